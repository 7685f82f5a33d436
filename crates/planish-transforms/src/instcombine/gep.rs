//! `getelementptr`. The canonical form has one index, of the pointer's index type, and is over `i8` if that index is
//! constant. Each step of an address is then a value of its own, which CSE can share and LICM can hoist.

use planish_analysis::Patterns;
use planish_ir::{BinOp, CastOp, Flags, GepStep, GepWalk, Inst, Int, Op, Type, Value};
use smallvec::SmallVec;

use super::Combiner;

/// Two pointers, as indices from one base.
pub(super) struct CommonBaseIndices {
    pub left: Value,
    pub right: Value,
    /// The bytes for each unit of an index. It is positive.
    stride: Int,
    pub in_bounds: bool,
}

impl Combiner<'_> {
    pub(super) fn visit_gep(&mut self, inst: Inst, source: Type) -> Option<Value> {
        let ty = Some(self.body.ty(inst)).filter(|ty| ty.is_ptr())?;
        let (index_type, flags) = (self.symbols.index_type(ty), self.body.flags(inst));
        let (base, index) = (self.body.operand(inst, 0), self.body.operands(inst).get(1)?);
        let offset = self.body.as_int(index);
        if self.body.operands(inst).len() > 2
            || self.body.ty(index) != index_type
            || offset.is_some() && source != Type::I8
        {
            return self.split_gep(inst, source, index_type);
        }
        let folded = match &offset {
            Some(offset) => self.merge_offsets(base, offset, flags),
            None => self.split_constant_offset(inst, source, index),
        };
        folded.or_else(|| {
            let lacks_nuw = flags.contains(Flags::NUSW) && !flags.contains(Flags::NUW);
            if lacks_nuw && self.is_non_negative(index) { self.add_flags(inst, Flags::NUW) } else { None }
        })
    }

    fn make_gep(&mut self, flags: Flags, element: Type, base: Value, index: Value) -> Value {
        self.make(Op::Gep(element), flags, self.body.ty(base), &[base, index])
    }

    /// One canonical `getelementptr` for each variable index and for each run of constant ones.
    fn split_gep(&mut self, inst: Inst, source: Type, index_type: Type) -> Option<Value> {
        let (width, flags) = (index_type.int_width()?, self.body.flags(inst));
        let mut walk = GepWalk::new(self.symbols, source);
        let mut steps: SmallVec<[(Type, Value); 4]> = SmallVec::new();
        let mut offset = Int::zero(width);
        for (position, index) in self.body.operands(inst).skip(1).enumerate() {
            let is_lane = position > 0 && walk.ty().is_vector();
            let bytes = match (walk.step(index.as_const()).filter(|_| !is_lane)?, self.body.as_int(index)) {
                (GepStep::Field(bytes), _) => Int::new(width, bytes.fixed()?),
                (GepStep::Stride(bytes), Some(count)) => Int::new(width, bytes.fixed()?).mul(&count.sext(width)),
                (GepStep::Stride(_), None) => {
                    let before = std::mem::replace(&mut offset, Int::zero(width));
                    steps.extend([(Type::I8, self.constant(index_type, before)), (walk.ty(), index)]);
                    continue;
                }
            };
            if offset.sadd_overflows(&bytes) {
                return None;
            }
            offset = offset.add(&bytes);
        }
        steps.push((Type::I8, self.constant(index_type, offset)));
        let mut address = self.body.operand(inst, 0);
        for (element, index) in steps {
            let index = self.resize(index, CastOp::SExt, index_type);
            address = self.make_gep(flags, element, address, index);
        }
        Some(address)
    }

    /// The base and index of a canonical `getelementptr`, with its element type and flags.
    fn as_canonical_gep(&self, pointer: Value) -> Option<([Value; 2], Type, Flags)> {
        let (gep, Op::Gep(element)) = self.body.definition(pointer)? else { return None };
        let ty = self.body.ty(gep);
        if self.body.operands(gep).len() != 2 || !ty.is_ptr() {
            return None;
        }
        let operands @ [_, index] = self.body.first_operands(gep);
        (self.body.ty(index) == self.symbols.index_type(ty)).then(|| (operands, element, self.body.flags(gep)))
    }

    fn merge_offsets(&mut self, inner: Value, offset: &Int, flags: Flags) -> Option<Value> {
        let ([base, index], element, inner_flags) = self.as_canonical_gep(inner)?;
        let first = self.body.as_int(index).filter(|_| element == Type::I8)?;
        let mut flags = flags & inner_flags;
        if first.sadd_overflows(offset) {
            flags.remove(Flags::INBOUNDS);
        }
        Some(self.make_gep(flags, Type::I8, base, self.constant(self.body.ty(index), first.add(offset))))
    }

    /// `p[i + c]` is `c` elements past `p[i]`, which neighbouring accesses share and an addressing mode absorbs.
    fn split_constant_offset(&mut self, inst: Inst, element: Type, index: Value) -> Option<Value> {
        let (ty, (cast, op)) = (self.body.ty(index), self.one_use_definition(index)?);
        let (sum, needed) = match op {
            Op::Cast(CastOp::SExt) => (self.body.operand(cast, 0), Flags::NSW),
            Op::Cast(CastOp::ZExt) if self.body.flags(cast).contains(Flags::NNEG) => {
                (self.body.operand(cast, 0), Flags::NSW)
            }
            _ => (index, Flags::empty()),
        };
        let (variable, constant) =
            self.body.with_constant(sum, BinOp::Add, needed).filter(|_| self.has_one_use(sum))?;
        // `p[i]` is between `p` and `p[i + c]` only if neither part is negative.
        let is_between = self.body.flags(sum.as_inst()?).contains(Flags::NSW)
            && !constant.is_negative()
            && self.is_non_negative(variable);
        let flags = if is_between { self.body.flags(inst) } else { Flags::empty() };
        let constant = self.constant(ty, constant.sext(ty.int_width()?));
        let variable = self.resize(variable, CastOp::SExt, ty);
        let near = self.make_gep(flags, element, self.body.operand(inst, 0), variable);
        Some(self.make_gep(flags, element, near, constant))
    }

    pub(super) fn common_base_indices(&self, a: Value, b: Value) -> Option<CommonBaseIndices> {
        let zero = |index| self.int(self.body.ty(index), 0);
        let (left, right, element, flags) = match (self.as_canonical_gep(a), self.as_canonical_gep(b)) {
            (Some(([base, index], element, flags)), _) if base == b => (index, zero(index), element, flags),
            (_, Some(([base, index], element, flags))) if base == a => (zero(index), index, element, flags),
            (Some(([p, i], s, f)), Some(([q, j], t, g))) if p == q && s == t => (i, j, s, f & g),
            _ => return None,
        };
        let (bytes, width) = (self.symbols.alloc_size(element).fixed()?, self.width(left)?);
        let stride = (bytes.checked_ilog2()? + 1 < width).then(|| Int::new(width, bytes))?;
        Some(CommonBaseIndices { left, right, stride, in_bounds: flags.contains(Flags::INBOUNDS) })
    }

    /// `&p[i] - &p[j]` is `i - j` elements.
    #[doc(alias = "OptimizePointerDifference")]
    pub(super) fn fold_pointer_difference(&mut self, sub: Inst) -> Option<Value> {
        let ([a, b], ty) = (self.body.first_operands(sub), self.body.ty(sub));
        let (a, b) = (self.body.as_cast(a, CastOp::PtrToInt)?, self.body.as_cast(b, CastOp::PtrToInt)?);
        let indices = self.common_base_indices(a, b).filter(|_| self.is_address_type(ty, self.body.ty(a)))?;
        let flags = if indices.in_bounds { Flags::NSW } else { Flags::empty() };
        let elements = self.make_binary(BinOp::Sub, flags, indices.left, indices.right);
        Some(self.make_binary(BinOp::Mul, flags, elements, self.constant(ty, indices.stride)))
    }
}
