//! Builds the add recurrence of a value from the instructions that compute it.

use std::collections::hash_map::Entry;

use planish_ir::{BinOp, CastOp, Flags, GepStep, GepWalk, Inst, Op, Value};
use smallvec::SmallVec;

use super::{Atom, Expr, Induction, Recurrence};
use crate::Patterns;

/// The recursion limit for analyzing a value.
const MAX_DEPTH: u32 = 12;
/// An invariant with more terms, or a higher cost, stays an opaque atom.
const MAX_TERMS: usize = 5;
const MAX_COST: u32 = 24;
/// The cache starts with room for this many recurrences.
const EXPECTED_EVOLUTIONS: usize = 14;

/// Each index of a `getelementptr` with the bytes that it counts. A field is `None`, and counts once.
type GepSteps = SmallVec<[(Option<Value>, i64); 2]>;

/// How a value is read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum View {
    Plain,
    /// As if extended. An extension can be pushed through arithmetic whose flags say that it does not wrap.
    Extended {
        signed: bool,
        width: u32,
    },
}

/// The flag that rules out signed, or unsigned, wrapping.
pub(super) fn no_wrap_flag(signed: bool) -> Flags {
    if signed { Flags::NSW } else { Flags::NUW }
}

impl Induction<'_> {
    pub(super) fn evolve(&self, value: Value, view: View, depth: u32) -> Option<Recurrence> {
        let width = self.width_of(self.body.ty(value))?;
        let Some(inst) = value.as_inst() else { return self.whole(value, width, view) };
        let opaque = || self.is_invariant(value).then(|| self.whole(value, width, view))?;
        if view == View::Plain && !self.has_parts(inst) {
            return opaque();
        }
        {
            let mut evolutions = self.evolutions.borrow_mut();
            if evolutions.is_empty() {
                evolutions.reserve(EXPECTED_EVOLUTIONS);
            }
            match evolutions.entry((inst, view)) {
                Entry::Occupied(known) => return known.get().clone(),
                // A placeholder, which ends the recursion on a cycle.
                Entry::Vacant(unknown) => unknown.insert(None),
            };
        }
        let is_small = |expr: &Expr| expr.terms().len() <= MAX_TERMS && expr.cost() <= MAX_COST;
        let by_parts = (depth < MAX_DEPTH).then(|| self.by_parts(inst, width, view, depth + 1)).flatten();
        let found = by_parts.filter(|found| is_small(&found.start) && is_small(&found.step)).or_else(|| match view {
            View::Extended { signed, width } => self.extend(&self.evolve(value, View::Plain, depth)?, signed, width),
            View::Plain => opaque(),
        });
        self.evolutions.borrow_mut().insert((inst, view), found.clone());
        found
    }

    /// The invariant `value` as an opaque atom.
    fn whole(&self, value: Value, width: u32, view: View) -> Option<Recurrence> {
        let plain = match self.body.as_int(value) {
            Some(constant) => Expr::of_int(&constant),
            None if self.body.is_undef_or_poison(value) => return None,
            None if self.body.ty(value).is_ptr() => self.opaque_pointer(value, width),
            None => Expr::atom(width, Atom::Value(value)),
        };
        Some(Recurrence::invariant(match view {
            View::Plain => plain,
            View::Extended { signed, width } => self.extend_invariant(&plain, signed, width),
        }))
    }

    /// The constant offset of a place in a global is kept apart, so that the two ends of a table have one base.
    fn opaque_pointer(&self, pointer: Value, width: u32) -> Expr {
        let parts = pointer.as_const().and_then(|_| self.facts().base_and_offset(pointer));
        match parts.and_then(|parts| Some((parts.base.as_global().and(Some(parts.base))?, parts.offset.to_i64()?))) {
            Some((global, offset)) => Expr::pointer(width, global).plus(offset),
            None => Expr::pointer(width, pointer),
        }
    }

    /// The operation of `inst`, if it is arithmetic that `view` can be pushed through.
    fn arithmetic(&self, inst: Inst, view: View) -> Option<BinOp> {
        let (Op::Binary(op), flags) = (self.body.op(inst), self.body.flags(inst)) else { return None };
        match (op, view) {
            (BinOp::Or, _) => flags.contains(Flags::DISJOINT).then_some(BinOp::Add),
            (_, View::Plain) => Some(op),
            (_, View::Extended { signed, .. }) => flags.contains(no_wrap_flag(signed)).then_some(op),
        }
    }

    /// Whether [`Self::by_parts`] may look into `inst`.
    fn has_parts(&self, inst: Inst) -> bool {
        match self.body.op(inst) {
            Op::Phi => self.body.block_of(inst) == self.header,
            op => matches!(op, Op::Binary(_) | Op::Cast(_) | Op::Gep(_)),
        }
    }

    fn by_parts(&self, inst: Inst, width: u32, view: View, depth: u32) -> Option<Recurrence> {
        let body = self.body;
        let operand = |index| self.evolve(body.operand(inst, index), view, depth);
        match (body.op(inst), view) {
            (Op::Phi, _) if body.block_of(inst) == self.header => {
                self.of_phi(inst, view, depth).or_else(|| self.of_shifted_phi(inst, view, depth))
            }
            (Op::Binary(_), _) => match self.arithmetic(inst, view)? {
                BinOp::Add => Some(operand(0)?.zip(&operand(1)?, Expr::add)),
                BinOp::Sub => Some(operand(0)?.zip(&operand(1)?, Expr::sub)),
                BinOp::Xor if body.is_all_ones(body.operand(inst, 1)) => Some(operand(1)?.zip(&operand(0)?, Expr::sub)),
                BinOp::Shl => {
                    let amount =
                        body.as_int(body.operand(inst, 1))?.to_u64().filter(|&amount| amount < width.into())?;
                    Some(operand(0)?.map(|part| part.times(1 << amount)))
                }
                BinOp::Mul => {
                    let (left, right) = (operand(0)?, operand(1)?);
                    let (scaled, factor) = if right.step.is_zero() { (left, right) } else { (right, left) };
                    // A product of two unknowns cannot simplify, so prefer the instruction that already computes it.
                    let is_opaque = scaled.start.as_u64().or(factor.start.as_u64()).is_none();
                    let factor = factor.as_invariant().filter(|_| !(is_opaque && self.is_invariant(inst.into())))?;
                    Some(scaled.map(|part| part.mul(factor)))
                }
                _ => None,
            },
            (Op::Cast(op @ (CastOp::ZExt | CastOp::SExt)), _) => {
                let (signed, source) = (op == CastOp::SExt, body.operand(inst, 0));
                let width = match view {
                    View::Plain => width,
                    View::Extended { signed: false, .. } if signed => return None,
                    View::Extended { width, .. } => width,
                };
                let read = |signed| self.evolve(source, View::Extended { signed, width }, depth);
                let is_natural = || {
                    body.flags(inst).contains(Flags::NNEG)
                        || self.facts().known_bits(source).is_some_and(|bits| bits.is_non_negative())
                };
                read(signed).or_else(|| is_natural().then(|| read(!signed))?)
            }
            (Op::Cast(CastOp::Trunc), View::Plain) => Some(operand(0)?.map(|part| part.resize(width, false))),
            (Op::Cast(CastOp::Trunc), View::Extended { signed, width }) => {
                let is_undone = body.ty(body.operand(inst, 0)).int_width() == Some(width);
                if !is_undone || !body.flags(inst).contains(no_wrap_flag(signed)) {
                    return None;
                }
                self.evolve(body.operand(inst, 0), View::Plain, depth)
            }
            (Op::Cast(CastOp::PtrToInt), View::Plain) => {
                Some(operand(0).filter(|pointer| pointer.start.width() == width)?.map(Expr::address))
            }
            (Op::Gep(_), View::Plain) => Some(operand(0)?.zip(&self.gep_offset(inst, width, depth)?, Expr::add)),
            _ => None,
        }
    }

    pub(super) fn gep_steps(&self, inst: Inst) -> Option<GepSteps> {
        let Op::Gep(source) = self.body.op(inst) else { return None };
        let mut walk = GepWalk::new(self.symbols, source);
        let step = |index: Value| match walk.step(index.as_const())? {
            GepStep::Field(offset) => Some((None, i64::try_from(offset.fixed()?).ok()?)),
            GepStep::Stride(size) => Some((Some(index), i64::try_from(size.fixed()?).ok()?)),
        };
        self.body.operands(inst).skip(1).map(step).collect()
    }

    fn gep_offset(&self, inst: Inst, width: u32, depth: u32) -> Option<Recurrence> {
        let mut offset = Recurrence::invariant(Expr::constant(width, 0));
        for (index, bytes) in self.gep_steps(inst)? {
            let Some(index) = index else {
                offset.start = offset.start.plus(bytes);
                continue;
            };
            let is_narrow = self.body.ty(index).int_width()? < width;
            let index = self.evolve(
                index,
                if is_narrow { View::Extended { signed: true, width } } else { View::Plain },
                depth,
            )?;
            offset = offset.zip(&index, |sum, index| sum.add(&index.resize(width, true).times(bytes)));
        }
        Some(offset)
    }

    /// The instructions that lead from the header's `phi` to its next value, last first, if each has just one operand
    /// that changes; with the index of that operand.
    pub(super) fn increments(&self, phi: Inst) -> Option<SmallVec<[(Inst, usize); 2]>> {
        let (mut value, mut chain) = (self.body.incoming_from(phi, self.latch)?, SmallVec::new());
        while value != phi {
            let (inst, op) = self.body.definition(value).filter(|_| chain.len() < 2 * MAX_DEPTH as usize)?;
            let mut changing = self.body.operands(inst).enumerate().filter(|&(_, operand)| !self.is_invariant(operand));
            let (index, operand) = changing.next().filter(|_| changing.next().is_none())?;
            matches!((op, index), (Op::Binary(BinOp::Add | BinOp::Or), _) | (Op::Binary(BinOp::Sub) | Op::Gep(_), 0))
                .then(|| chain.push((inst, index)))?;
            value = operand;
        }
        Some(chain)
    }

    /// A phi that repeats another recurrence one iteration late, and starts one step before it.
    fn of_shifted_phi(&self, phi: Inst, view: View, depth: u32) -> Option<Recurrence> {
        let input = |source| self.evolve(self.body.incoming_from(phi, source)?, view, depth);
        let (next, start) = (input(self.latch)?, input(self.preheader)?.start);
        (next.stride().is_some() && start.add(&next.step) == next.start)
            .then_some(Recurrence { start, step: next.step })
    }

    fn of_phi(&self, phi: Inst, view: View, depth: u32) -> Option<Recurrence> {
        let chain = self.increments(phi)?;
        let first = self.body.incoming_from(phi, self.preheader)?;
        let read = |view| {
            let start = self.evolve(first, view, depth)?.start;
            let mut step = Expr::constant(start.width(), 0);
            for &(inst, changing) in &chain {
                let amount = || Some(self.evolve(self.body.operand(inst, 1 - changing), view, depth)?.start);
                step = match self.body.op(inst) {
                    Op::Gep(_) => step.add(&self.gep_offset(inst, start.width(), depth)?.start),
                    _ if self.arithmetic(inst, view)? == BinOp::Add => step.add(&amount()?),
                    _ => step.sub(&amount()?),
                };
            }
            Some(Recurrence { start, step })
        };
        read(view).or_else(|| {
            // A non-negative `nsw` recurrence has equal zero and sign extensions.
            let View::Extended { signed: false, width } = view else { return None };
            let plain = self.evolve(phi.into(), View::Plain, depth)?;
            read(View::Extended { signed: true, width }).filter(|wide| {
                self.range(&plain.start).is_non_negative()
                    && wide.stride().is_some_and(|step| step > 0)
                    && chain.len() == 1
            })
        })
    }
}
