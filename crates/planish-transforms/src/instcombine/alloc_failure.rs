//! Which heap allocations may be assumed to succeed, and so may be removed when unused.

use planish_analysis::Patterns;
use planish_ir::{AllocKind, Call, Value};

use super::Combiner;
use crate::allocations::{alloc_kind, requested_align, size_factors};

/// A block of at most this many bytes is assumed to be available, as is such an alignment.
const MAX_ORDINARY_SIZE: u64 = i32::MAX as u64;

impl Combiner<'_> {
    /// Whether the allocator of `family` may refuse `call` for its arguments, however much memory is free. The program
    /// can see that, in a null result, in `errno` or as an exception, so the call must stay.
    pub(super) fn allocation_may_fail(&self, call: &Call<'_>, family: &[u8]) -> bool {
        let (cx, args) = (self.symbols.cx(), call.args());
        if family == b"new" {
            // `new T[n]` throws for a bad `n` by asking for an impossible size.
            let is_array = call.direct_callee().is_some_and(|callee| cx.str(cx.global_name(callee)) == "_Znam");
            return args.get(0).is_none_or(|size| self.is_excessive(&[size], is_array));
        }

        let (factors, align) = (size_factors(self.symbols, call), requested_align(self.symbols, call));
        // Other languages let an allocation be assumed to succeed. C's functions say when they fail.
        let is_c = family == b"malloc";
        let is_described = factors.len() + usize::from(align.is_some()) == args.len();
        if is_c && !is_described || self.is_excessive(&factors, is_c) {
            return true;
        }
        let Some(align) = align else { return alloc_kind(self.symbols, call).contains(AllocKind::ALIGNED) };
        let Some(align) = self.unsigned(align).filter(|&align| align.is_power_of_two() && align <= MAX_ORDINARY_SIZE)
        else {
            return true;
        };
        // Some libraries' `aligned_alloc` takes no less than a pointer's alignment, and only sizes that it divides.
        let is_multiple = |&size: &Value| self.unsigned(size).is_some_and(|size| size.is_multiple_of(align));
        is_c && (8 * align < cx.data_layout().pointer_width(0).into() || !factors.iter().any(is_multiple))
    }

    /// Whether the product of `factors` is more than an ordinary size; `if_unknown` if it may be either.
    fn is_excessive(&self, factors: &[Value], if_unknown: bool) -> bool {
        let mut size = 1_u128;
        for &factor in factors {
            let Some(bits) = self.facts().known_bits(factor) else { return if_unknown };
            size = size.saturating_mul(if if_unknown { bits.possible_ones() } else { bits.ones() });
        }
        // With 16-bit pointers, half of the address space is less than that.
        let half = 1_u128 << (self.symbols.data_layout().index_width(0) - 1).min(64);
        size > MAX_ORDINARY_SIZE.into() || size >= half
    }

    fn unsigned(&self, value: Value) -> Option<u64> {
        self.body.int(value)?.to_u64()
    }
}
