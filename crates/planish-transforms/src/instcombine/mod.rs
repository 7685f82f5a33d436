//! `instcombine`: rewrites instructions into fewer, cheaper or more canonical ones. The canonical forms are LLVM's.
//!
//! A fold returns the value that replaces its instruction, or the instruction itself if it changed or erased it.
//! It builds nothing until it is certain to succeed, and never changes what an existing value computes.

mod aggregate;
mod alloc_failure;
mod alloc_site;
mod and_or_xor;
mod branch;
mod bswap;
mod builder;
mod call;
mod cast;
mod compare;
mod correlated_select;
mod demanded_bits;
mod fcmp_pairs;
mod float;
mod freeze;
mod gep;
mod infer_flags;
mod libcalls;
mod load_combine;
mod load_store;
mod masked_compare;
mod matcher;
mod merge_stores;
mod null_choice;
mod phi;
mod popcount;
mod select;
mod signed_division;
mod sink;
mod vector;
mod worklist;

use planish_analysis::Simplifier;
use planish_ir::{Aspect, BinOp, Body, DomTree, Inst, Op, Peephole, Value, explain};
use planish_pass::{FunctionCx, FunctionPass, Registry};
use planish_utils::fixed_point::FixedPoint;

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

impl FixedPoint for InstCombine {
    const DEPENDS_ON: Aspect = Aspect::Code;
}

impl FunctionPass for InstCombine {
    fn run(&self, body: &mut Body, cx: &mut FunctionCx<'_>) {
        if Self::is_reached(body, &cx.analyses) {
            return;
        }
        let (combined, is_finished) = Combiner::run(body, cx, &self.0);
        if is_finished {
            Self::record(body, &cx.analyses);
        } else {
            explain!(body, "stopped early: the budget of folds is spent");
        }
        cx.count("instructions combined", combined);
        cx.count("functions left unfinished", usize::from(!is_finished));
    }
}

impl Combiner<'_> {
    fn fold(&mut self, inst: Inst) -> Option<Value> {
        let op = self.body.op(inst);
        let is_marked = self.body.take_mark(inst, Peephole::Combine);
        match op {
            Op::Store(access) => return self.visit_store(inst, access),
            Op::Alloca(_) => return self.visit_alloca(inst),
            _ if op.is_terminator() => return None,
            _ => {}
        }
        if let Some(value) = self.simplify(inst) {
            return Some(value);
        }
        // What the others fold to depends on their operands and users alone.
        if !is_marked && !matches!(op, Op::Load(_) | Op::Call(..) | Op::Phi) {
            return None;
        }
        let folded = match op {
            Op::Load(access) => self.visit_load(inst, access),
            Op::Gep(source) => self.visit_gep(inst, source),
            Op::Call(..) => self.visit_call(inst),
            Op::Phi => self.visit_phi(inst),
            Op::Binary(op) if op.is_float() => {
                self.visit_float_binary(inst, op).or_else(|| self.fold_into_select_or_phi(inst))
            }
            Op::Binary(op) => self.visit_binary(inst, op),
            Op::Cast(op) => self.visit_cast(inst, op),
            Op::ICmp(predicate) => self.visit_icmp(inst, predicate),
            Op::FCmp(predicate) => self.visit_fcmp(inst, predicate).or_else(|| self.fold_into_select_or_phi(inst)),
            Op::Select => self.visit_select(inst),
            Op::Freeze => self.visit_freeze(inst),
            Op::ExtractValue(path) => self.visit_extract_value(inst, path),
            Op::InsertValue(path) => self.visit_insert_value(inst, path),
            _ => None,
        };
        folded.or_else(|| self.fold_vector(inst, op))
    }

    fn simplify(&mut self, inst: Inst) -> Option<Value> {
        let is_marked = self.body.take_mark(inst, Peephole::Simplify);
        let body = &*self.body;
        let dominates = |value: Inst, block| {
            let tree = self.cx.analysis::<DomTree>(body);
            body.first_inst(block).is_some_and(|first| tree.dominates_inst(body, value, first))
        };
        Simplifier::new(self.symbols, body).with_dominance(&dominates).revisit(inst, is_marked)
    }

    fn visit_binary(&mut self, inst: Inst, op: BinOp) -> Option<Value> {
        if op.is_commutative() && self.move_constant_right(inst) {
            return Some(inst.into());
        }
        self.apply_rules(inst)
            .or_else(|| match op {
                BinOp::Sub => self.fold_pointer_difference(inst),
                BinOp::Xor => self.fold_not(inst),
                BinOp::SDiv => self.make_division_unsigned(inst, BinOp::UDiv),
                BinOp::SRem => self.make_division_unsigned(inst, BinOp::URem),
                BinOp::LShr => self.match_popcount(inst),
                BinOp::And => self.fold_and_or_of_compares(true, self.body.first_operands(inst)),
                BinOp::Or => self
                    .fold_and_or_of_compares(false, self.body.first_operands(inst))
                    .or_else(|| self.match_bswap(inst)),
                _ => None,
            })
            .or_else(|| matches!(op, BinOp::Or | BinOp::Add | BinOp::Xor).then(|| self.combine_loads(inst))?)
            .or_else(|| self.fold_into_select_or_phi(inst))
            .or_else(|| self.simplify_demanded_bits(inst))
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
    #[doc(alias = "foldBinOpIntoSelectOrPhi")]
    fn fold_into_select_or_phi(&mut self, inst: Inst) -> Option<Value> {
        let mut variables = self.body.operands(inst).filter(|operand| operand.as_const().is_none());
        match self.body.definition(variables.next().filter(|_| variables.next().is_none())?)? {
            (select, Op::Select) => self.fold_into_select(inst, select),
            (phi, Op::Phi) => self.fold_into_phi(inst, phi),
            _ => None,
        }
    }
}
