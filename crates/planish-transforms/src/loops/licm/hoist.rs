//! Moving invariant instructions to the preheader.

use planish_analysis::{Extent, Facts, Region};
use planish_ir::{
    AttrKind, Block, Body, Inst, MdKind, MemoryKind, Op, Position, TailKind, Type, decline, explain, print,
};

use super::{CodeMotion, CurrentLoop};
use planish_utils::loops::function_has;
use planish_utils::{drop_loc, speculate};

impl CodeMotion<'_> {
    /// Returns how many instructions moved.
    pub(super) fn hoist(&mut self, body: &mut Body, site: &CurrentLoop, preheader: Block) -> usize {
        let (end, mut hoisted) = (Position::Before(body.terminator(preheader)), 0);
        for &block in &site.own_blocks {
            let mut walk = body.walk(block);
            while let Some(inst) = walk.next(body) {
                let is_invariant = |operand| self.loops.is_invariant(body, site.of, operand);
                if !self.can_move(body, inst) || !body.operands(inst).all(is_invariant) {
                    continue;
                }
                let must_execute = self.must_execute_in[inst] == Some(site.of);
                let is_safe = must_execute || self.speculates && Facts::new(self.symbols, body).is_speculatable(inst);
                if !is_safe {
                    explain!(body, inst, "not hoisted: the loop may never run it, and it is not safe to run early");
                    continue;
                }
                if !self.reads_invariant_memory(body, site, inst) {
                    continue;
                }
                explain!(body, inst, "hoisted out of the loop at `{}`", print::value(body, site.header));
                if must_execute {
                    self.keep_lasting_scopes(body, site, inst);
                    drop_loc(body, inst);
                    body.move_keeping_metadata(inst, end);
                } else {
                    speculate(body, inst, end);
                }
                if body.op(inst).call_info().is_some() && body.intrinsic(inst).is_none() {
                    self.aliasing.forget();
                }
                hoisted += 1;
            }
        }
        hoisted
    }

    /// Whether `inst` has no effect, and nothing but its operands and the memory that it reads ties it to its place.
    fn can_move(&self, body: &Body, inst: Inst) -> bool {
        match body.op(inst) {
            Op::Load(access) => access.is_unordered(),
            Op::Call(_, tail) => body.call(inst).is_some_and(|call| {
                !self.symbols.has_side_effects(body, inst)
                    && !self.symbols.call_has(&call, AttrKind::Convergent)
                    && !(0..call.args().len()).any(|index| self.symbols.call_arg_has(&call, index, AttrKind::ByVal))
                    && call.bundles().next().is_none()
                    && tail != Some(TailKind::MustTail)
                    && body.ty(inst) != Type::TOKEN
                    // A coroutine may resume on another thread, whose thread-local addresses differ.
                    && !function_has(body, self.symbols, AttrKind::PresplitCoroutine)
            }),
            op => is_pure(op),
        }
    }

    /// Whether nothing in the loop changes the memory that `inst` reads.
    fn reads_invariant_memory(&mut self, body: &Body, site: &CurrentLoop, inst: Inst) -> bool {
        if !self.symbols.memory_access(body, inst).reads() || site.summary.first_writer == self.writers.len() {
            return true;
        }
        let Some(call) = body.call(inst) else {
            return body.attachment(inst, MdKind::INVARIANT_LOAD).is_some()
                || self
                    .aliasing
                    .accessed(body, inst)
                    .is_some_and(|region| self.is_unwritten(body, site, inst, region));
        };
        if !self.symbols.call_memory(&call).is_only(MemoryKind::Arg) {
            return decline!(body, inst, "not hoisted: it may read any memory, and the loop writes some");
        }
        call.args().filter(|&arg| self.symbols.scalar_type(body.ty(arg)).is_ptr()).all(|arg| {
            let region = body.ty(arg).is_ptr().then(|| self.aliasing.region(body, arg, Extent::Anywhere));
            region.is_some_and(|region| self.is_unwritten(body, site, inst, region))
        })
    }

    fn is_unwritten(&mut self, body: &Body, site: &CurrentLoop, reader: Inst, region: Region) -> bool {
        if self.aliasing.object(region).is_constant {
            return true;
        }
        let region = self.aliasing.across_iterations(body, region, site.header);
        let writers = &mut self.writers[site.summary.first_writer..];
        let clobber = writers.iter().position(|&writer| {
            self.alias_budget = self.alias_budget.saturating_sub(1);
            self.alias_budget == 0 || body.contains(writer) && self.aliasing.effect(body, writer, region).writes()
        });
        let Some(clobber) = clobber else { return true };
        match self.alias_budget {
            0 => explain!(body, reader, "not hoisted: the budget of alias queries is spent"),
            _ => {
                explain!(body, reader, "not hoisted: {} may write what it reads", print::quoted(body, writers[clobber]))
            }
        }
        // What clobbers this load is the likeliest to clobber the next.
        writers.swap(0, clobber);
        false
    }

    /// A hoisted load leaves the scopes that the loop declares.
    fn keep_lasting_scopes(&mut self, body: &mut Body, site: &CurrentLoop, inst: Inst) {
        let tags = body.attachments(inst);
        if !tags.is_empty() && body.op(inst).can_access_memory() {
            let lasting = self.aliasing.lasting_tags(body, tags, site.header);
            body.set_attachments(inst, lasting);
        }
    }
}

/// Whether `op` computes a value from its operands alone.
pub(super) fn is_pure(op: Op) -> bool {
    !op.can_access_memory() && !op.is_terminator() && !op.is_exception_pad() && !matches!(op, Op::Phi | Op::Alloca(_))
}
