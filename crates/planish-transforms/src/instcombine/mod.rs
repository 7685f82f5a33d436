//! `instcombine`: rewrites instructions into fewer, cheaper or more canonical ones. The canonical forms are LLVM's.
//!
//! A fold returns the value that replaces its instruction, or the instruction itself if it changed or erased it.
//! It builds nothing until it is certain to succeed, and never changes what an existing value computes.

mod address;
mod aggregate;
mod allocation;
mod branch;
mod build;
mod byte_swap;
mod call;
mod cast;
mod compare;
mod decided;
mod demanded;
mod flags;
mod float;
mod freeze;
mod library;
mod logic;
mod matcher;
mod memory;
mod objects;
mod phi;
mod select;
mod sink;
mod worklist;

use planish_analysis::Simplifier;
use planish_ir::{BinOp, Body, DomTree, Inst, Op, Value};
use planish_pass::{FunctionCx, FunctionPass, Registry};

use matcher::Rules;
use worklist::Combiner;

pub(crate) fn register(registry: &mut Registry) {
    let rules = std::sync::Arc::new(Rules::new());
    registry.function_pass_with("instcombine", "Combine instructions into fewer and simpler ones", move |params| {
        // One run already goes on until nothing changes, so these settings of LLVM's are met whatever they say.
        params.switch("verify-fixpoint");
        params.value::<u32>("max-iterations")?;
        Ok(InstCombine(rules.clone()))
    });
}

struct InstCombine(std::sync::Arc<Rules>);

impl FunctionPass for InstCombine {
    fn run(&self, body: &mut Body, cx: &mut FunctionCx<'_>) {
        let (combined, is_finished) = Combiner::run(body, cx, &self.0);
        cx.count("instructions combined", combined);
        cx.count("functions left unfinished", usize::from(!is_finished));
    }
}

impl Combiner<'_> {
    fn fold(&mut self, inst: Inst) -> Option<Value> {
        let op = self.body.op(inst);
        match op {
            Op::Store(access) => return self.store(inst, access),
            Op::Alloca(_) => return self.slot(inst),
            _ if op.is_terminator() => return None,
            _ => {}
        }
        self.simplify(inst).or_else(|| match op {
            Op::Load(access) => self.load(inst, access),
            Op::Gep(source) => self.gep(inst, source),
            Op::Call(..) => self.call(inst),
            Op::Phi => self.phi(inst),
            Op::Binary(op) if op.is_float() => self.float_binary(inst, op).or_else(|| self.fold_into_choice(inst)),
            Op::Binary(op) => self.binary(inst, op),
            Op::Cast(op) => self.cast(inst, op),
            Op::ICmp(predicate) => self.icmp(inst, predicate),
            Op::FCmp(predicate) => self.fcmp(inst, predicate).or_else(|| self.fold_into_choice(inst)),
            Op::Select => self.select(inst),
            Op::Freeze => self.freeze(inst),
            Op::ExtractValue(path) => self.extract_value(inst, path),
            Op::InsertValue(path) => self.insert_value(inst, path),
            _ => None,
        })
    }

    fn simplify(&self, inst: Inst) -> Option<Value> {
        let body = &*self.body;
        let dominates = |value: Inst, block| {
            let tree = self.cx.analysis::<DomTree>(body);
            body.first_inst(block).is_some_and(|first| tree.dominates_inst(body, value, first))
        };
        Simplifier::new(self.symbols, body).with_dominance(&dominates).inst(inst)
    }

    fn binary(&mut self, inst: Inst, op: BinOp) -> Option<Value> {
        if op.is_commutative() && self.move_constant_right(inst) {
            return Some(inst.into());
        }
        self.apply_rules(inst)
            .or_else(|| match op {
                BinOp::Sub => self.pointer_difference(inst),
                BinOp::Xor => self.inverted_compare(inst),
                BinOp::And => self.joined_compares(true, self.body.first_operands(inst)),
                BinOp::Or => {
                    self.joined_compares(false, self.body.first_operands(inst)).or_else(|| self.byte_swap(inst))
                }
                _ => None,
            })
            .or_else(|| self.fold_into_choice(inst))
            .or_else(|| self.drop_unused_bits(inst))
            .or_else(|| self.infer_binary_flags(inst, op))
    }

    /// Swaps the first two operands if only the first is a constant.
    fn move_constant_right(&mut self, inst: Inst) -> bool {
        let [a, b] = self.body.first_operands(inst);
        let is_misplaced = a.as_const().is_some() && b.as_const().is_none();
        if is_misplaced {
            self.body.set_operand(inst, 0, b);
            self.body.set_operand(inst, 1, a);
        }
        is_misplaced
    }

    /// Moves an operation whose other operands are constants into the `select` or `phi` that it uses.
    fn fold_into_choice(&mut self, inst: Inst) -> Option<Value> {
        let mut variables = self.body.operands(inst).filter(|operand| operand.as_const().is_none());
        match self.body.definition(variables.next().filter(|_| variables.next().is_none())?)? {
            (select, Op::Select) => self.fold_into_select(inst, select),
            (phi, Op::Phi) => self.fold_into_phi(inst, phi),
            _ => None,
        }
    }
}
