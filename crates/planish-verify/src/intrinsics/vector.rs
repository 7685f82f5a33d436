//! Intrinsics on vectors and matrices.

use planish_ir::{Intrinsic as I, Type, VectorType};

use super::Site;
use crate::fault::Check;

impl Site<'_, '_, '_> {
    /// The number of lanes and whether it is scalable; `None` for a scalar.
    pub(super) fn lanes(&self, ty: Type) -> Option<(u32, bool)> {
        self.cx.as_vector(ty).map(|vector| (vector.len, vector.scalable))
    }

    fn vector(&self, ty: Type) -> Check<VectorType> {
        Ok(require_some!(self.cx.as_vector(ty), "{} works on vectors", self.intrinsic))
    }

    pub(super) fn check_vector(&self) -> Check {
        let intrinsic = self.intrinsic;
        let lane = |ty| self.vector(ty).map(|vector| vector.element);
        match intrinsic {
            I::VECTOR_REDUCE_ADD
            | I::VECTOR_REDUCE_MUL
            | I::VECTOR_REDUCE_AND
            | I::VECTOR_REDUCE_OR
            | I::VECTOR_REDUCE_XOR
            | I::VECTOR_REDUCE_SMAX
            | I::VECTOR_REDUCE_SMIN
            | I::VECTOR_REDUCE_UMAX
            | I::VECTOR_REDUCE_UMIN => require!(lane(self.arg_type(0))?.is_int(), "{intrinsic} works on integers"),
            I::VECTOR_REDUCE_FMAX | I::VECTOR_REDUCE_FMIN | I::VECTOR_REDUCE_FADD | I::VECTOR_REDUCE_FMUL => {
                require!(self.result().is_float(), "{intrinsic} works on floating-point numbers");
            }
            I::GET_ACTIVE_LANE_MASK => require!(lane(self.result())? == Type::I1, "{intrinsic} must give lanes of i1"),
            I::STEPVECTOR => require!(
                lane(self.result())?.int_width().is_some_and(|width| width >= 8),
                "{intrinsic} must give integers of at least 8 bits"
            ),
            I::EXPERIMENTAL_GET_VECTOR_LENGTH => {
                require!(self.immediate(1)? as i32 > 0, "the vectorization factor of {intrinsic} must be positive");
            }
            I::VECTOR_INSERT => self.check_subvector(self.result(), self.arg_type(1), self.immediate(2)?)?,
            I::VECTOR_EXTRACT => self.check_subvector(self.arg_type(0), self.result(), self.immediate(1)?)?,
            I::VECTOR_SPLICE_LEFT | I::VECTOR_SPLICE_RIGHT | I::EXPERIMENTAL_VP_SPLICE => self.check_splice()?,
            I::VECTOR_PARTIAL_REDUCE_ADD | I::VECTOR_PARTIAL_REDUCE_FADD => require!(
                self.vector(self.arg_type(1))?.len.is_multiple_of(self.vector(self.result())?.len),
                "the input of {intrinsic} must be a whole number of times as long as its result"
            ),
            I::EXPERIMENTAL_VECTOR_MATCH => {
                let (haystack, needles) = (self.vector(self.arg_type(0))?, self.vector(self.arg_type(1))?);
                let comparable = haystack.element.is_int() && haystack.element == needles.element && !needles.scalable;
                require!(comparable, "{intrinsic} looks for a fixed number of integers among those of the same type");
            }
            I::MATRIX_MULTIPLY => {
                let [rows, inner, columns] = [self.immediate(2)?, self.immediate(3)?, self.immediate(4)?];
                self.check_matrix(self.result(), rows, columns)?;
                self.check_matrix(self.arg_type(0), rows, inner)?;
                self.check_matrix(self.arg_type(1), inner, columns)?;
                let element = lane(self.result())?;
                let alike = lane(self.arg_type(0))? == element && lane(self.arg_type(1))? == element;
                require!(alike, "the matrices of {intrinsic} must have the same type of element");
            }
            I::MATRIX_TRANSPOSE => self.check_matrix(self.result(), self.immediate(1)?, self.immediate(2)?)?,
            I::MATRIX_COLUMN_MAJOR_LOAD => self.check_matrix_access(self.result(), 1)?,
            I::MATRIX_COLUMN_MAJOR_STORE => self.check_matrix_access(self.arg_type(0), 2)?,
            _ => {}
        }
        Ok(())
    }

    fn check_subvector(&self, whole: Type, part: Type, index: u64) -> Check {
        let (whole, part) = (self.vector(whole)?, self.vector(part)?);
        require!(whole.element == part.element, "a subvector must have the lane type of its vector");
        require!(index.is_multiple_of(part.len.into()), "the index of a subvector must be a multiple of its length");
        let fits = index.saturating_add(part.len.into()) <= whole.len.into();
        require!(fits || whole.scalable != part.scalable, "a subvector must lie within its vector");
        Ok(())
    }

    fn check_splice(&self) -> Check {
        let (cx, vector) = (self.cx, self.vector(self.result())?);
        let vscale = self.checker.function.attrs.function(cx).vscale_range(cx).filter(|_| vector.scalable);
        let lanes = i128::from(vector.len) * i128::from(vscale.map_or(1, |range| range.min));
        let offset = self.immediate(2)? as u32;
        let fits = match self.intrinsic {
            I::VECTOR_SPLICE_LEFT => i128::from(offset) < lanes,
            I::VECTOR_SPLICE_RIGHT => i128::from(offset) <= lanes,
            _ => (-lanes..lanes).contains(&i128::from(offset as i32)),
        };
        require!(fits, "the offset of {} must lie within the lanes that the vector is known to have", self.intrinsic);
        Ok(())
    }

    fn check_matrix(&self, ty: Type, rows: u64, columns: u64) -> Check {
        let VectorType { element, len, .. } = self.vector(ty)?;
        require!(element.is_int() || element.is_float(), "a matrix must hold integers or floating-point numbers");
        require!(rows.checked_mul(columns) == Some(len.into()), "a matrix must have a lane for each row and column");
        Ok(())
    }

    /// The stride is at `stride_at`; then come the volatility, the rows and the columns.
    fn check_matrix_access(&self, ty: Type, stride_at: usize) -> Check {
        let rows = self.immediate(stride_at + 2)?;
        self.check_matrix(ty, rows, self.immediate(stride_at + 3)?)?;
        let Some(stride) = self.checker.body.as_int(self.arg(stride_at)) else { return Ok(()) };
        require!(stride.width() <= 64, "the stride of a matrix can have at most 64 bits");
        require!(stride.low_u64() >= rows, "the stride of a matrix cannot be less than its number of rows");
        Ok(())
    }
}
