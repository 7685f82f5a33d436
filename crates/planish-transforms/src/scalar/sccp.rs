//! `sccp`: sparse conditional constant propagation, after Wegman and Zadeck.
//!
//! It assumes that no block runs and that every value is constant until shown otherwise, and so finds the constants
//! that go round a loop, which simplifying one instruction at a time cannot.

use planish_analysis::Simplifier;
use planish_ir::{Block, BlockMap, Body, Const, Inst, InstMap, Op, Symbols, Value};
use planish_pass::FunctionCx;
use rustc_hash::FxHashSet;

use planish_utils::{erase_if_dead, erase_unreachable_blocks, fold_terminator, target_for};

/// A wider phi is not tracked, since each change to it costs its width.
const MAX_PHI_OPERANDS: usize = 128;

pub(super) fn run(body: &mut Body, cx: &mut FunctionCx<'_>) {
    let replaced = propagate_constants(body, cx.symbols);
    cx.count("instructions made constant", replaced);
}

/// Returns how many instructions became constants.
pub(crate) fn propagate_constants(body: &mut Body, symbols: &Symbols) -> usize {
    let (constants, live_blocks) = Solver::solve(body, symbols);
    constants.iter().for_each(|&(inst, constant)| body.replace_uses(inst, constant));
    constants.iter().for_each(|&(inst, _)| _ = erase_if_dead(body, symbols, inst));
    if live_blocks.into_iter().filter(|&block| fold_terminator(body, symbols, block)).count() > 0 {
        erase_unreachable_blocks(body);
    }
    constants.len()
}

/// What is known of a value. It only ever moves down this list.
#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Unreached,
    Constant(Const),
    Varying,
}

impl State {
    fn meet(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unreached, only) | (only, Self::Unreached) => only,
            _ if self == other => self,
            _ => Self::Varying,
        }
    }
}

struct Solver<'a> {
    body: &'a Body,
    symbols: &'a Symbols,
    states: InstMap<State>,
    is_live: BlockMap<bool>,
    /// Only the edges into blocks with phis.
    live_edges: FxHashSet<(Block, Block)>,
    live_blocks: Vec<Block>,
    changed: Vec<Inst>,
}

impl<'a> Solver<'a> {
    fn solve(body: &'a Body, symbols: &'a Symbols) -> (Vec<(Inst, Const)>, Vec<Block>) {
        let (states, is_live, live_blocks) = (InstMap::new(body), BlockMap::new(body), vec![body.entry()]);
        let mut solver =
            Self { body, symbols, states, is_live, live_edges: FxHashSet::default(), live_blocks, changed: Vec::new() };
        solver.is_live[body.entry()] = true;
        let mut next = 0;
        while let Some(&block) = solver.live_blocks.get(next) {
            next += 1;
            body.insts(block).for_each(|inst| solver.visit(inst));
            while let Some(inst) = solver.changed.pop() {
                body.users(inst).for_each(|user| solver.visit(user));
            }
        }
        let constant =
            |inst| if let State::Constant(constant) = solver.states[inst] { Some((inst, constant)) } else { None };
        (body.all_insts().filter_map(constant).collect(), solver.live_blocks)
    }

    fn state(&self, value: Value) -> State {
        value
            .as_inst()
            .map(|inst| self.states[inst])
            .or(value.as_const().map(State::Constant))
            .unwrap_or(State::Varying)
    }

    fn visit(&mut self, inst: Inst) {
        let (body, old) = (self.body, self.states[inst]);
        if old == State::Varying || !self.is_live[body.block_of(inst)] {
            return;
        }
        let new = old.meet(if body.op(inst).is_terminator() { self.follow(inst) } else { self.evaluate(inst) });
        if new != old {
            self.states[inst] = new;
            self.changed.push(inst);
        }
    }

    /// Marks the edges that `jump` can take. It is `Varying` once that is all of them.
    fn follow(&mut self, jump: Inst) -> State {
        let (body, source) = (self.body, self.body.block_of(jump));
        let only = match matches!(body.op(jump), Op::CondBr | Op::Switch).then(|| self.state(body.operand(jump, 0))) {
            Some(State::Unreached) => return State::Unreached,
            Some(State::Constant(condition)) => target_for(body, jump, condition.into()),
            _ => None,
        };
        for target in body.targets(jump).filter(|&target| only.is_none_or(|only| only == target)) {
            let is_new_edge = body.phis(target).next().is_some() && self.live_edges.insert((source, target));
            if !std::mem::replace(&mut self.is_live[target], true) {
                self.live_blocks.push(target);
            } else if is_new_edge {
                body.phis(target).for_each(|phi| self.visit(phi));
            }
        }
        if only.is_some() { State::Unreached } else { State::Varying }
    }

    fn evaluate(&self, inst: Inst) -> State {
        let body = self.body;
        let states = || body.operands(inst).map(|operand| self.state(operand));
        match body.op(inst) {
            Op::Phi if body.operands(inst).len() > MAX_PHI_OPERANDS => State::Varying,
            Op::Phi => {
                let live =
                    body.incoming(inst).filter(|&(_, source)| self.live_edges.contains(&(source, body.block_of(inst))));
                live.fold(State::Unreached, |all, (input, _)| all.meet(self.state(input)))
            }
            _ if !body.has_uses(inst) => State::Varying,
            _ if states().any(|state| state == State::Unreached) => State::Unreached,
            Op::Select => match states().next() {
                Some(State::Constant(condition)) if let Some(holds) = condition.as_bool() => {
                    self.state(body.operand(inst, if holds { 1 } else { 2 }))
                }
                _ => states().skip(1).fold(State::Unreached, State::meet),
            },
            _ if states().all(|state| state == State::Varying) => State::Varying,
            _ => {
                let known = |operand| {
                    if let State::Constant(constant) = self.state(operand) { constant.into() } else { operand }
                };
                let simplified = Simplifier::new(self.symbols, body).inst_with(inst, known);
                simplified.and_then(Value::as_const).map_or(State::Varying, State::Constant)
            }
        }
    }
}
