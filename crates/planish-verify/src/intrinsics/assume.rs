//! The bundles of `llvm.assume`, each of which states an attribute.

use planish_ir::{AttrKind, AttrShape, Const, Type};
use smallvec::SmallVec;

use super::Site;
use crate::fault::Check;

impl Site<'_, '_, '_> {
    pub(super) fn check_assumptions(&self) -> Check {
        for bundle in self.call.bundles() {
            require!(self.arg(0) == Const::TRUE, "the condition of an llvm.assume with bundles must be `true`");
            let tag = self.cx.str(bundle.tag);
            let types: SmallVec<[Type; 3]> = bundle.operands.clone().map(|value| self.checker.body.ty(value)).collect();
            let is_pointer_then_ints = || types[0].is_ptr() && types[1..].iter().all(|ty| ty.is_int());
            let (fits, operands) = match AttrKind::from_keyword(tag) {
                None if tag == "ignore" => (types.len() <= 2, "at most two operands"),
                None if tag == "separate_storage" => {
                    (types.len() == 2 && types.iter().all(|ty| ty.is_ptr()), "two pointers")
                }
                None => fail!("the bundle \"{tag}\" of an llvm.assume must be named after an attribute"),
                Some(AttrKind::Align) => {
                    (matches!(types.len(), 2 | 3) && is_pointer_then_ints(), "a pointer and one or two integers")
                }
                Some(AttrKind::Dereferenceable) => {
                    (types.len() == 2 && is_pointer_then_ints(), "a pointer and an integer")
                }
                Some(kind) if kind.shape() == AttrShape::Int => {
                    let number = bundle.operands.get(1).and_then(|value| self.checker.body.as_int(value));
                    (types.len() == 2 && number.is_some(), "a value and a constant integer")
                }
                Some(kind) if kind.fits_param() => (types.len() == 1, "one operand"),
                Some(_) => (types.is_empty(), "no operands"),
            };
            require!(fits, "the bundle \"{tag}\" of an llvm.assume must have {operands}");
        }
        Ok(())
    }
}
