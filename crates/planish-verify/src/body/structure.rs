//! Blocks, phis, the types of operands, and dominance.

use planish_ir::{Block, Const, ConstKind, Inst, Op, Operands, Type, Use, Value, ValueKind, print};

use super::{BodyChecker, MAX_FAULTS};
use crate::constants::{Standing, has_reserved_name};
use crate::fault::{Blame, Check, broken};

/// What is known of one predecessor of the block whose phis are being checked.
#[derive(Clone, Copy, Default)]
struct Tally {
    edges: u32,
    /// The last phi to name it, the input that it gave, and how many times.
    inputs: Option<(Inst, Value, u32)>,
}

impl BodyChecker<'_, '_> {
    pub(super) fn check_structure(&mut self) {
        let body = self.body;
        body.prefetch();
        self.record(self.check_block_ends());
        if self.faults > 0 {
            return;
        }
        let (mut scratch, mut tallies) = ((!body.is_known_well_typed()).then(Vec::new), Vec::new());
        for block in body.blocks() {
            let faults_before = self.faults;
            let mut previous = None;
            for inst in body.insts(block) {
                let op = body.op(inst);
                let outcome =
                    check_order(previous, op).and_then(|()| self.check_operands(block, inst, op, scratch.as_mut()));
                self.record(outcome.at(inst));
                if self.faults >= MAX_FAULTS {
                    return;
                }
                previous = Some(op);
            }
            if self.faults == faults_before && body.phis(block).next().is_some() {
                tallies.resize(body.block_capacity(), Tally::default());
                self.record(self.check_phis(block, &mut tallies));
                body.predecessors(block).for_each(|source| tallies[source.index()] = Tally::default());
            }
        }
    }

    fn check_block_ends(&self) -> Check {
        let body = self.body;
        let entry = require_some!(body.blocks().next(), "a body must have a block");
        for block in body.blocks() {
            let last = require_some!(body.last_inst(block), "the block {} is empty", print::value(body, block));
            if !body.op(last).is_terminator() {
                return broken("a block must end with a terminator").at(last);
            }
            if body.trailing_records(block).next().is_some() {
                return broken("a debug record cannot follow a terminator").at(last);
            }
        }
        match body.users(entry).find(|&user| body.op(user).is_terminator()) {
            Some(jump) => broken("nothing can jump to the entry block").at(jump),
            None => Ok(()),
        }
    }

    /// `scratch` is room for the operands, or `None` if the loader has checked their types.
    #[inline(always)]
    fn check_operands(&mut self, block: Block, inst: Inst, op: Op, scratch: Option<&mut Vec<Value>>) -> Check {
        let body = self.body;
        let (operands, ty, flags) = (body.operands(inst), body.ty(inst), body.flags(inst));
        let mut needs_dominance = false;
        for (index, value) in operands.clone().enumerate() {
            match value.kind() {
                ValueKind::Inst(definition) => {
                    require!(body.contains(definition), "an operand has been erased");
                    let home = body.block_of(definition);
                    let is_plainly_available = if home == block {
                        !op.is_phi() && body.comes_before(definition, inst)
                    } else {
                        home == body.entry() && !body.op(definition).is_terminator()
                    };
                    needs_dominance |= !is_plainly_available;
                }
                ValueKind::Block(named) => require!(body.contains(named), "this names a block that has been erased"),
                ValueKind::Const(constant) if self.is_plainly_valid(constant) => {}
                ValueKind::Const(constant) => self.check_constant_operand(inst, op, constant, index)?,
                ValueKind::Arg(_) => {}
            }
        }
        if let Some(scratch) = scratch {
            scratch.clear();
            operands.clone().for_each(|operand| scratch.push(operand));
            body.check_types(op, ty, scratch).or_else(broken)?;
        }
        require!(
            flags.is_empty() || self.cx.allowed_flags(op, ty).contains(flags),
            "this `{}` cannot have these flags",
            op.keyword()
        );
        if needs_dominance { self.check_dominance(inst, operands) } else { Ok(()) }
    }

    fn check_dominance(&self, user: Inst, operands: Operands) -> Check {
        let (body, dominators) = (self.body, self.dominators());
        for (index, value) in operands.enumerate().filter(|(_, value)| value.as_inst().is_some()) {
            require!(
                dominators.dominates_use(body, value, Use { user, index }) || self.is_passed_as_metadata(user, index),
                "the definition of {} does not dominate this use",
                print::value(body, value)
            );
        }
        Ok(())
    }

    /// Such an operand is only mentioned, and never read.
    fn is_passed_as_metadata(&self, inst: Inst, index: usize) -> bool {
        let signature = self.body.op(inst).call_info().and_then(|info| self.cx.as_function(info.signature));
        signature.is_some_and(|signature| signature.params.get(index) == Some(&Type::METADATA))
    }

    /// Whether `constant` is one of the commonest, which can stand anywhere.
    #[inline]
    fn is_plainly_valid(&self, constant: Const) -> bool {
        match constant.as_global() {
            Some(global) => self.checker.standing.get(global.index()) == Some(&Standing::Ordinary),
            None => !self.cx.mentions_global(constant) && self.cx.const_type(constant).is_int(),
        }
    }

    #[inline(never)]
    fn check_constant_operand(&mut self, inst: Inst, op: Op, constant: Const, index: usize) -> Check {
        let cx = self.cx;
        let is_callee = index + 1 == self.body.operands(inst).len() && op.call_info().is_some();
        if let Some(global) = constant.as_global() {
            self.checker.check_in_module(global)?;
            if is_callee || !has_reserved_name(cx, global) || self.may_name_intrinsic(inst, index) {
                return Ok(());
            }
            require!(cx.global(global).as_function().is_none(), "an intrinsic can only be called: it has no address");
        }
        match cx.const_kind(constant) {
            ConstKind::InlineAsm(_) => require!(is_callee, "inline assembly can only be called: it has no address"),
            ConstKind::Metadata(md) => {
                require!(op.call_info().is_some(), "metadata can only be an argument of a call");
                self.checker.reach(md, false);
            }
            _ => self.checker.check_constant(constant)?,
        }
        Ok(())
    }

    /// Whether the operand at `index` names a function without taking its address.
    fn may_name_intrinsic(&self, inst: Inst, index: usize) -> bool {
        let Some(call) = self.body.call(inst) else { return false };
        let mut end = call.args().len();
        let holder = call.bundles().filter(|_| index >= call.args().len()).find(|bundle| {
            end += bundle.operands.len();
            index < end
        });
        holder.is_some_and(|bundle| self.cx.str(bundle.tag) == "clang.arc.attachedcall")
            || self.is_passed_as_metadata(inst, index)
    }

    /// Takes time in proportion to the edges and the inputs. `tallies` starts blank.
    fn check_phis(&self, block: Block, tallies: &mut [Tally]) -> Check {
        let body = self.body;
        let mut edge_count = 0;
        for source in body.predecessors(block) {
            tallies[source.index()].edges += 1;
            edge_count += 1;
        }
        body.phis(block).try_for_each(|phi| self.check_phi(phi, edge_count, tallies).at(phi))
    }

    fn check_phi(&self, phi: Inst, edge_count: usize, tallies: &mut [Tally]) -> Check {
        let body = self.body;
        let input_count = body.incoming(phi).len();
        require!(
            input_count == edge_count,
            "a phi needs one input for each edge into its block: it has {input_count} for {edge_count}"
        );
        for (value, source) in body.incoming(phi) {
            let name = || print::value(body, source);
            let tally = &mut tallies[source.index()];
            require!(tally.edges > 0, "a phi has an input from {}, which does not jump to its block", name());
            let (_, earlier, count) = tally.inputs.filter(|&(last, ..)| last == phi).unwrap_or((phi, value, 0));
            require!(earlier == value, "a phi has different inputs from {}", name());
            require!(count < tally.edges, "a phi has more inputs than edges from {}", name());
            tally.inputs = Some((phi, value, count + 1));
        }
        Ok(())
    }
}

/// Checks that `op` may follow `previous` in a block.
#[inline]
fn check_order(previous: Option<Op>, op: Op) -> Check {
    if let Some(previous) = previous.filter(|previous| !previous.is_phi()) {
        require!(!previous.is_terminator(), "nothing can follow a terminator in its block");
        require!(!op.is_phi(), "phis must come first in their block");
        require!(!op.is_exception_pad(), "only phis can come before a `{}` in its block", op.keyword());
    }
    Ok(())
}
