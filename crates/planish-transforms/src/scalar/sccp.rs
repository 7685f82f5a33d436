//! `sccp`: sparse conditional constant propagation, after Wegman and Zadeck.
//!
//! It assumes that no block runs and that every value is constant until shown otherwise, and so finds the constants
//! that go round a loop, which simplifying one instruction at a time cannot.

use planish_analysis::Simplifier;
use planish_ir::{Block, BlockMap, Body, Const, Inst, InstMap, Op, Symbols, Value, explain, print};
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
    let (constants, executable_blocks) = Solver::solve(body, symbols);
    for &(inst, constant) in &constants {
        explain!(body, inst, "is always {}", print::quoted(body, constant));
        body.replace_uses(inst, constant);
    }
    for &(inst, _) in &constants {
        erase_if_dead(body, symbols, inst);
    }
    let mut has_folded = false;
    for block in executable_blocks {
        has_folded |= fold_terminator(body, symbols, block);
    }
    if has_folded {
        erase_unreachable_blocks(body);
    }
    constants.len()
}

/// The lattice. A value only ever moves down this list.
#[derive(Clone, Copy, Default, PartialEq)]
enum Lattice {
    #[default]
    Unknown,
    Constant(Const),
    Overdefined,
}

impl Lattice {
    fn meet(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unknown, only) | (only, Self::Unknown) => only,
            _ if self == other => self,
            _ => Self::Overdefined,
        }
    }
}

struct Solver<'a> {
    body: &'a Body,
    symbols: &'a Symbols,
    states: InstMap<Lattice>,
    is_executable: BlockMap<bool>,
    /// Only the edges into blocks with phis.
    feasible_edges: FxHashSet<(Block, Block)>,
    executable_blocks: Vec<Block>,
    changed: Vec<Inst>,
    /// How many instructions are `Constant` at present.
    constant_count: usize,
}

impl<'a> Solver<'a> {
    fn solve(body: &'a Body, symbols: &'a Symbols) -> (Vec<(Inst, Const)>, Vec<Block>) {
        let (states, is_executable, executable_blocks) = (InstMap::new(body), BlockMap::new(body), vec![body.entry()]);
        let mut solver = Self {
            body,
            symbols,
            states,
            is_executable,
            feasible_edges: FxHashSet::default(),
            executable_blocks,
            changed: Vec::new(),
            constant_count: 0,
        };
        solver.is_executable[body.entry()] = true;
        let mut next = 0;
        while let Some(&block) = solver.executable_blocks.get(next) {
            next += 1;
            for inst in body.insts(block) {
                solver.visit(inst);
            }
            while let Some(inst) = solver.changed.pop() {
                for user in body.users(inst) {
                    solver.visit(user);
                }
            }
        }
        let constant =
            |inst| if let Lattice::Constant(constant) = solver.states[inst] { Some((inst, constant)) } else { None };
        (body.all_insts().filter_map(constant).take(solver.constant_count).collect(), solver.executable_blocks)
    }

    fn state(&self, value: Value) -> Lattice {
        match value.as_inst() {
            Some(inst) => self.states[inst],
            None => value.as_const().map_or(Lattice::Overdefined, Lattice::Constant),
        }
    }

    fn visit(&mut self, inst: Inst) {
        let (body, old) = (self.body, self.states[inst]);
        if old == Lattice::Overdefined || !self.is_executable[body.block_of(inst)] {
            return;
        }
        let new =
            old.meet(if body.op(inst).is_terminator() { self.mark_feasible_edges(inst) } else { self.evaluate(inst) });
        if new != old {
            self.constant_count += usize::from(matches!(new, Lattice::Constant(_)));
            self.constant_count -= usize::from(matches!(old, Lattice::Constant(_)));
            self.states[inst] = new;
            self.changed.push(inst);
        }
    }

    /// Marks the edges that `jump` can take. It is `Overdefined` once that is all of them.
    fn mark_feasible_edges(&mut self, jump: Inst) -> Lattice {
        let (body, source) = (self.body, self.body.block_of(jump));
        let only = match matches!(body.op(jump), Op::CondBr | Op::Switch).then(|| self.state(body.operand(jump, 0))) {
            Some(Lattice::Unknown) => return Lattice::Unknown,
            Some(Lattice::Constant(condition)) => target_for(body, jump, condition.into()),
            _ => None,
        };
        for target in body.targets(jump).filter(|&target| only.is_none_or(|only| only == target)) {
            let is_new_edge = body.phis(target).next().is_some() && self.feasible_edges.insert((source, target));
            if !std::mem::replace(&mut self.is_executable[target], true) {
                self.executable_blocks.push(target);
            } else if is_new_edge {
                for phi in body.phis(target) {
                    self.visit(phi);
                }
            }
        }
        if only.is_some() { Lattice::Unknown } else { Lattice::Overdefined }
    }

    /// Whether `call` passes a variable to a known function that is no intrinsic.
    fn is_opaque_call(&self, call: Inst) -> bool {
        let mut operands = self.body.operands(call);
        operands.next_back().and_then(Value::as_global).is_some()
            && operands.any(|operand| self.state(operand) == Lattice::Overdefined)
            && self.body.intrinsic(call).is_none()
    }

    /// Whether `gep` has a variable base, and no index that is poison.
    fn is_offset_from_variable(&self, gep: Inst) -> bool {
        let mut states = self.body.operands(gep).map(|operand| self.state(operand));
        states.next() == Some(Lattice::Overdefined)
            && !states.any(|state| matches!(state, Lattice::Constant(index) if self.symbols.is_poison(index)))
    }

    fn evaluate(&self, inst: Inst) -> Lattice {
        let body = self.body;
        let states = || body.operands(inst).map(|operand| self.state(operand));
        match body.op(inst) {
            Op::Phi if body.operands(inst).len() > MAX_PHI_OPERANDS => Lattice::Overdefined,
            Op::Phi => {
                let live = body
                    .incoming(inst)
                    .filter(|&(_, source)| self.feasible_edges.contains(&(source, body.block_of(inst))));
                live.fold(Lattice::Unknown, |all, (input, _)| all.meet(self.state(input)))
            }
            _ if !body.has_uses(inst) => Lattice::Overdefined,
            _ if states().any(|state| state == Lattice::Unknown) => Lattice::Unknown,
            Op::Select => match states().next() {
                Some(Lattice::Constant(condition)) if let Some(holds) = condition.as_bool() => {
                    self.state(body.operand(inst, if holds { 1 } else { 2 }))
                }
                _ => states().skip(1).fold(Lattice::Unknown, Lattice::meet),
            },
            _ if states().all(|state| state == Lattice::Overdefined) => Lattice::Overdefined,
            // These are most of the instructions with a constant operand, and the simplifier can do nothing for them.
            Op::Call(..) if self.is_opaque_call(inst) => Lattice::Overdefined,
            Op::Gep(_) if self.is_offset_from_variable(inst) => Lattice::Overdefined,
            _ => {
                let known = |operand| {
                    if let Lattice::Constant(constant) = self.state(operand) { constant.into() } else { operand }
                };
                let simplified = Simplifier::new(self.symbols, body).inst_with(inst, known);
                simplified.and_then(Value::as_const).map_or(Lattice::Overdefined, Lattice::Constant)
            }
        }
    }
}
