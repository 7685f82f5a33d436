//! DWARF expressions: how to get from a debug record's operands to a variable's value.

#![allow(non_upper_case_globals)]

use super::dwarf::*;
use super::{Md, tag};
use crate::Context;

/// A `DIExpression`: an interned list of operators, each followed by its arguments.
#[doc(alias = "DIExpression")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DiExpr(pub(super) Md);

/// One step of an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operator<'a> {
    /// One of [`OPERATORS`].
    pub code: u64,
    /// Its arguments. Only the last step of an invalid expression can have too few.
    pub arguments: &'a [u64],
}

/// The part of a variable that an expression describes, in bits.
#[doc(alias = "FragmentInfo")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fragment {
    /// Where the part starts.
    pub offset: u64,
    /// How long it is.
    pub size: u64,
}

fn argument_count(code: u64) -> usize {
    match code {
        DW_OP_LLVM_convert | DW_OP_LLVM_fragment | DW_OP_bregx => 2,
        DW_OP_LLVM_extract_bits_sext | DW_OP_LLVM_extract_bits_zext => 2,
        DW_OP_constu | DW_OP_consts | DW_OP_deref_size | DW_OP_plus_uconst => 1,
        DW_OP_LLVM_tag_offset | DW_OP_LLVM_entry_value | DW_OP_LLVM_arg => 1,
        DW_OP_regx | DW_OP_breg0..=DW_OP_breg31 => 1,
        _ => 0,
    }
}

/// Splits the elements of an expression into its steps.
pub fn operators(mut elements: &[u64]) -> impl Iterator<Item = Operator<'_>> + Clone {
    std::iter::from_fn(move || {
        let (&code, rest) = elements.split_first()?;
        let (arguments, rest) = rest.split_at(argument_count(code).min(rest.len()));
        elements = rest;
        Some(Operator { code, arguments })
    })
}

impl DiExpr {
    /// A dense index, below [`MetadataCounts::expressions`](super::MetadataCounts::expressions).
    #[doc(hidden)]
    #[inline]
    pub fn index(self) -> usize {
        self.0.index()
    }

    /// The operators and their arguments, as one flat list.
    #[inline]
    #[track_caller]
    pub fn elements(self, context: &Context) -> &[u64] {
        context.metadata.expressions.get(self.0.payload())
    }

    /// The steps, in order.
    #[track_caller]
    pub fn operators(self, context: &Context) -> impl Iterator<Item = Operator<'_>> + Clone {
        operators(self.elements(context))
    }

    /// Whether LLVM accepts the expression.
    #[track_caller]
    pub fn is_valid(self, context: &Context) -> bool {
        let elements = self.elements(context);
        let mut start = 0;
        for Operator { code, arguments } in operators(elements) {
            if arguments.len() != argument_count(code) {
                return false;
            }
            let (before, after) = (&elements[..start], &elements[start + 1 + arguments.len()..]);
            let allowed = match code {
                // What follows a register is the target's business.
                DW_OP_reg0..=DW_OP_reg31 | DW_OP_breg0..=DW_OP_breg31 => return true,
                DW_OP_LLVM_fragment => after.is_empty(),
                DW_OP_stack_value => matches!(after, [] | [DW_OP_LLVM_fragment, ..]),
                DW_OP_swap => elements.len() > 1,
                DW_OP_LLVM_entry_value => matches!(before, [] | [DW_OP_LLVM_arg, 0]) && arguments == [1],
                DW_OP_deref | DW_OP_dup | DW_OP_over | DW_OP_lit0 => true,
                DW_OP_rot..=DW_OP_xor | DW_OP_eq..=DW_OP_ne => true,
                DW_OP_push_object_address | DW_OP_LLVM_implicit_pointer => true,
                _ => !arguments.is_empty(),
            };
            if !allowed {
                return false;
            }
            start += 1 + arguments.len();
        }
        true
    }

    /// The part of the variable that this describes, if not all of it.
    #[track_caller]
    pub fn fragment(self, context: &Context) -> Option<Fragment> {
        self.operators(context).find_map(|operator| match (operator.code, operator.arguments) {
            (DW_OP_LLVM_fragment, &[offset, size]) => Some(Fragment { offset, size }),
            _ => None,
        })
    }

    /// The expression for `part` of what this one describes: its offset is relative to this
    /// expression's own fragment, if any.
    ///
    /// `None` if the part lies outside that fragment, or if the expression computes a value whose
    /// parts do not follow from the parts of its operand, as when an addition carries.
    #[doc(alias = "createFragmentExpression")]
    #[track_caller]
    pub fn with_fragment(self, context: &Context, mut part: Fragment) -> Option<DiExpr> {
        let mut elements = Vec::new();
        let mut mixes_bits = false;
        for Operator { code, arguments } in self.operators(context) {
            match (code, arguments) {
                (DW_OP_LLVM_fragment, &[offset, size]) => {
                    part.offset.checked_add(part.size).filter(|&end| end <= size)?;
                    part.offset = part.offset.checked_add(offset)?;
                    continue;
                }
                // What came before computed an address, not the value.
                (DW_OP_deref | DW_OP_deref_size | DW_OP_xderef, _) => mixes_bits = false,
                (DW_OP_stack_value, _) if mixes_bits => return None,
                (DW_OP_LLVM_extract_bits_sext | DW_OP_LLVM_extract_bits_zext, _) => return None,
                (DW_OP_abs..=DW_OP_xor, _) => mixes_bits = true,
                _ => {}
            }
            elements.push(code);
            elements.extend(arguments);
        }
        elements.extend([DW_OP_LLVM_fragment, part.offset, part.size]);
        Some(context.expression(&elements))
    }
}

impl From<DiExpr> for Md {
    #[inline]
    fn from(expression: DiExpr) -> Md {
        expression.0
    }
}

impl Context {
    /// `!DIExpression(...)`
    pub fn expression(&self, elements: &[u64]) -> DiExpr {
        DiExpr(Md::new(tag::EXPR, self.metadata.expressions.intern_slice(elements)))
    }
}
