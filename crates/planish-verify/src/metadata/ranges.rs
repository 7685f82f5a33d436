//! Lists of half-open, wrapping ranges: `!range`, `!absolute_symbol` and `!noalias.addrspace`.

use planish_ir::{Context, Int, Md, Type, print};

use super::as_int;
use crate::fault::Check;

/// What the ranges hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RangeUse {
    Values,
    /// Only these may cover everything.
    Addresses,
}

struct Range {
    lower: Int,
    upper: Int,
}

impl Range {
    fn contains(&self, value: &Int) -> bool {
        self.lower == self.upper || value.sub(&self.lower).unsigned_cmp(&self.upper.sub(&self.lower)).is_lt()
    }

    fn check_apart(&self, other: &Self) -> Check {
        require!(!self.contains(&other.lower) && !other.contains(&self.lower), "ranges cannot overlap");
        require!(self.upper != other.lower && other.upper != self.lower, "ranges that touch must be written as one");
        Ok(())
    }
}

/// Checks that `md` lists ranges of integers of type `ty`.
pub(crate) fn check_ranges(cx: &Context, md: Md, ty: Type, usage: RangeUse) -> Check {
    let bounds = md.as_tuple(cx).filter(|bounds| !bounds.is_empty() && bounds.len() % 2 == 0);
    let bounds = require_some!(bounds, "a list of ranges must hold one or more pairs of bounds");
    let bound = |index| {
        let value = as_int(cx, bounds.operand(index)).filter(|value| ty.int_width() == Some(value.width()));
        Check::Ok(require_some!(value, "the bounds of a range must be integers of type {}", print::ty(cx, ty)))
    };
    let range = |index| Check::Ok(Range { lower: bound(2 * index)?, upper: bound(2 * index + 1)? });
    let count = bounds.len() / 2;
    let mut previous: Option<Range> = None;
    for index in 0..count {
        let current = range(index)?;
        let may_be_full = usage == RangeUse::Addresses && current.lower.is_all_ones();
        require!(current.lower != current.upper || may_be_full, "the bounds of a range must differ");
        if let Some(previous) = previous {
            previous.check_apart(&current)?;
            require!(previous.lower.signed_cmp(&current.lower).is_lt(), "ranges must be in signed order");
        }
        previous = Some(current);
    }
    // The last may wrap around to the first.
    previous.filter(|_| count > 2).map_or(Ok(()), |last| last.check_apart(&range(0)?))
}
