//! Value tracking: what is known about a value from the instructions that compute it.
//!
//! Every query looks a bounded distance back and keeps nothing, so none can go stale. A fact about a vector holds
//! for each lane, and every fact but freedom from poison reads "or else the value is poison".

mod base_offset;
mod implied_condition;
mod known_bits;
mod known_bits_ops;
mod known_fp_class;
mod non_zero;
mod poison;
mod range;
mod speculation;
mod stack_lifetime;

pub use base_offset::BaseAndOffset;
pub use implied_condition::predicate_implies;
pub use known_bits_ops::KnownBits;
pub(crate) use known_bits_ops::low_mask;
use planish_ir::{AttrSet, Body, Inst, Op, Symbols, Value, ValueKind};

use crate::Folder;

/// How many instructions deep a query looks.
const MAX_DEPTH: u32 = 5;

/// A phi with more inputs than this is not looked through.
const MAX_PHI_INPUTS: usize = 8;

/// Answers questions about the values of one function. It costs nothing to make.
///
/// ```
/// use planish::analysis::Facts;
///
/// let text = "
///     define i32 @f(i8 %byte) {
///       %wide = zext i8 %byte to i32
///       %scaled = shl i32 %wide, 2
///       %share = udiv i32 100, %scaled
///       ret i32 %share
///     }";
/// let module = planish::parse(text, "in.ll")?;
/// let body = module.bodies().next().unwrap();
/// let [_, scaled, share, _] = body.all_insts().collect::<Vec<_>>()[..] else { unreachable!() };
/// let facts = Facts::new(&module, body);
///
/// assert_eq!(facts.known_bits(scaled.into()).unwrap().possible_ones(), 0b11_1111_1100);
/// // The divisor may be zero, so the division must stay where it is.
/// assert!(!facts.is_non_zero(scaled.into()) && !facts.is_speculatable(share));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "ValueTracking")]
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    symbols: &'a Symbols,
    body: &'a Body,
}

impl<'a> Facts<'a> {
    /// Facts about the values of `body`.
    #[inline]
    #[track_caller]
    pub fn new(symbols: &'a Symbols, body: &'a Body) -> Self {
        body.assert_in(symbols);
        Facts { symbols, body }
    }

    #[inline]
    fn folder(&self) -> Folder<'a> {
        Folder::new(self.symbols, self.body.function())
    }

    /// The attributes that describe `value`: an argument's, or a result's at the call and on the callee.
    fn attributes(&self, value: Value) -> impl Iterator<Item = AttrSet> + use<> {
        let cx = self.symbols.cx();
        let sets = match value.kind() {
            ValueKind::Arg(arg) => {
                [self.symbols.function_attrs(self.body.function()).param(cx, arg.index()), AttrSet::EMPTY]
            }
            ValueKind::Inst(inst) if let Some(call) = self.body.call(inst) => {
                [call.info.attrs.ret(cx), self.symbols.callee_attrs(&call).ret(cx)]
            }
            _ => [AttrSet::EMPTY; 2],
        };
        sets.into_iter().filter(|set| !set.is_empty())
    }

    /// The values that a `select` or a small `phi` chooses among, and the depth left for looking at them.
    /// A phi leaves little, since a loop leads back to it.
    fn choices(&self, inst: Inst, op: Op, depth: u32) -> Option<(impl Iterator<Item = Value> + use<'a>, u32)> {
        let operands = self.body.operands(inst);
        let (skipped, step, depth) = match op {
            Op::Select => (1, 1, depth),
            Op::Phi if operands.len() <= 2 * MAX_PHI_INPUTS => (0, 2, depth.min(1)),
            _ => return None,
        };
        Some((operands.skip(skipped).step_by(step).filter(move |&choice| choice != inst), depth))
    }
}
