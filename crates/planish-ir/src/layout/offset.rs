//! The byte offsets that `getelementptr` computes.

use super::TypeSize;
use crate::{Const, Context, Int, Type};

/// What one index of a `getelementptr` adds to the address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GepStep {
    /// This many bytes, to reach a struct's field.
    Field(TypeSize),
    /// The index, read as signed, times this many bytes.
    Stride(TypeSize),
}

/// Follows the indices of a `getelementptr` through its source type, one at a time.
#[doc(alias = "gep_type_iterator")]
#[derive(Clone, Copy)]
pub struct GepWalk<'cx> {
    cx: &'cx Context,
    ty: Type,
    is_at_start: bool,
}

impl<'cx> GepWalk<'cx> {
    /// Starts before the first index, which steps over whole values of `source`.
    #[inline]
    pub fn new(cx: &'cx Context, source: Type) -> Self {
        GepWalk { cx, ty: source, is_at_start: true }
    }

    /// The type that the indices so far lead to.
    #[inline]
    pub fn ty(&self) -> Type {
        self.ty
    }

    /// Takes the next index, given if it is a constant. `None` if it does not fit the type reached so far.
    #[inline]
    pub fn step(&mut self, index: Option<Const>) -> Option<GepStep> {
        let cx = self.cx;
        if std::mem::take(&mut self.is_at_start) {
            return cx.is_sized(self.ty).then(|| GepStep::Stride(cx.alloc_size(self.ty)));
        }
        if let Some(layout) = cx.struct_layout(self.ty) {
            let field = cx.as_u64(cx.splat_value(index?)?)?;
            self.ty = cx.element_type(self.ty, field)?;
            return Some(GepStep::Field(TypeSize { min: layout.offsets[field as usize], ..layout.size }));
        }
        // A vector's lanes are packed, unlike an array's elements.
        let is_packed = self.ty.is_vector();
        self.ty = cx.element_type(self.ty, 0)?;
        Some(GepStep::Stride(if is_packed { cx.store_size(self.ty) } else { cx.alloc_size(self.ty) }))
    }
}

/// Offsets.
impl Context {
    /// The byte offset that a `getelementptr` into `source` adds, wrapped to `index_width` bits.
    ///
    /// `None` unless every index is a constant integer, or a splat of one, and the offset is free of `vscale`.
    #[doc(alias = "accumulateConstantOffset")]
    pub fn gep_offset(
        &self,
        source: Type,
        indices: impl IntoIterator<Item = Option<Const>>,
        index_width: u32,
    ) -> Option<Int> {
        let mut walk = GepWalk::new(self, source);
        indices.into_iter().try_fold(Int::zero(index_width), |offset, index| {
            let value = self.as_int(self.splat_value(index?)?)?;
            let bytes = match walk.step(index)? {
                _ if value.is_zero() => return Some(offset),
                GepStep::Field(bytes) => Int::new(index_width, bytes.fixed()?),
                GepStep::Stride(bytes) => Int::new(index_width, bytes.fixed()?).mul(&value.sext(index_width)),
            };
            Some(offset.add(&bytes))
        })
    }
}
