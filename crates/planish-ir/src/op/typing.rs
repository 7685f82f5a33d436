//! The typing rules of instructions: one statement of them for the editor, the loaders and the verifier.

use smallvec::SmallVec;

use super::{BinOp, CastOp, Flags, Op, RmwOp};
use crate::{Body, Const, ConstKind, Context, ExprOp, Type, TypeKind, Value, VectorType};

/// The rule that was broken.
type Check = Result<(), &'static str>;

fn require(holds: bool, rule: &'static str) -> Check {
    if holds { Ok(()) } else { Err(rule) }
}

const OPERAND_COUNT: &str = "the instruction has the wrong number of operands";

/// Typing rules.
impl Context {
    /// The lane count and scalability of a vector; `None` for any other type.
    fn lanes(&self, ty: Type) -> Option<(u32, bool)> {
        self.as_vector(ty).map(|vector| (vector.len, vector.scalable))
    }

    /// The size of a number or vector of numbers, with whether it is scalable.
    fn bit_pattern_size(&self, ty: Type) -> Option<(u64, bool)> {
        let (len, scalable) = self.lanes(ty).unwrap_or((1, false));
        let lane = match self.type_kind(self.scalar_type(ty)) {
            TypeKind::Int(width) => width,
            TypeKind::Float(kind) => kind.bits(),
            TypeKind::X86Amx => 8192,
            _ => return None,
        };
        Some((u64::from(lane) * u64::from(len), scalable))
    }

    /// Whether `op` converts `from` to `to`.
    #[doc(alias = "castIsValid")]
    #[track_caller]
    pub fn is_valid_cast(&self, op: CastOp, from: Type, to: Type) -> bool {
        let (source, target) = (self.scalar_type(from), self.scalar_type(to));
        let same_lanes = self.lanes(from) == self.lanes(to);
        let ints = source.int_width().zip(target.int_width());
        let floats = source.float_kind().zip(target.float_kind()).map(|(from, to)| (from.bits(), to.bits()));
        let lanewise = match op {
            CastOp::Trunc => ints.is_some_and(|(from, to)| from > to),
            CastOp::ZExt | CastOp::SExt => ints.is_some_and(|(from, to)| from < to),
            CastOp::FpTrunc => floats.is_some_and(|(from, to)| from > to),
            CastOp::FpExt => floats.is_some_and(|(from, to)| from < to),
            CastOp::FpToUi | CastOp::FpToSi => source.is_float() && target.is_int(),
            CastOp::UiToFp | CastOp::SiToFp => source.is_int() && target.is_float(),
            CastOp::PtrToInt | CastOp::PtrToAddr => source.is_ptr() && target.is_int(),
            CastOp::IntToPtr => source.is_int() && target.is_ptr(),
            CastOp::AddrSpaceCast => source.is_ptr() && target.is_ptr() && source != target,
            CastOp::BitCast if source.is_ptr() => {
                let lanes = |ty| self.lanes(ty).unwrap_or((1, false));
                return source == target && lanes(from) == lanes(to);
            }
            CastOp::BitCast => {
                return self.bit_pattern_size(from).is_some_and(|size| Some(size) == self.bit_pattern_size(to));
            }
        };
        lanewise && same_lanes
    }

    /// Whether a `phi`, `select` or `call` of type `ty` may carry fast-math flags.
    #[doc(alias = "FPMathOperator")]
    #[track_caller]
    pub fn takes_fast_math(&self, mut ty: Type) -> bool {
        if let Some(body) = self.as_struct(ty).filter(|_| !ty.is_named_struct()) {
            let Some(&first) = body.fields.first() else { return false };
            return body.fields.iter().all(|&field| field == first) && self.scalar_type(first).is_float();
        }
        while let Some(array) = self.as_array(ty) {
            ty = array.element;
        }
        self.scalar_type(ty).is_float()
    }

    /// The flags that `op` may carry when its result has type `ty`.
    pub fn allowed_flags(&self, op: Op, ty: Type) -> Flags {
        match op {
            Op::Binary(BinOp::Add | BinOp::Sub | BinOp::Mul | BinOp::Shl) | Op::Cast(CastOp::Trunc) => {
                Flags::NUW | Flags::NSW
            }
            Op::Binary(BinOp::UDiv | BinOp::SDiv | BinOp::LShr | BinOp::AShr) => Flags::EXACT,
            Op::Binary(BinOp::Or) => Flags::DISJOINT,
            Op::Binary(op) if op.is_float() => Flags::FAST,
            Op::Cast(CastOp::ZExt | CastOp::UiToFp) => Flags::NNEG,
            Op::FNeg | Op::FCmp(_) | Op::Cast(CastOp::FpTrunc | CastOp::FpExt) => Flags::FAST,
            Op::ICmp(_) => Flags::SAMESIGN,
            Op::Gep(_) => Flags::INBOUNDS | Flags::NUW,
            Op::Phi | Op::Select | Op::Call(..) if self.takes_fast_math(ty) => Flags::FAST,
            _ => Flags::empty(),
        }
    }
}

/// Typing rules.
impl Body {
    /// The type of `op`'s result. `None` where the operands do not settle it (a `load`, cast, `phi`, `alloca`,
    /// `va_arg` or `landingpad`), or make no sense.
    #[track_caller]
    pub fn infer_type(&self, op: Op, operands: &[Value]) -> Option<Type> {
        let typing = Typing::of(self);
        typing.infer_type(op, operands.iter().map(|&value| typing.ty(value)))
    }

    /// Whether `op` may have these operands and give a `ty`; if not, the rule that it breaks.
    ///
    /// What needs the data layout, the attributes or the place of the instruction is left to the verifier.
    #[inline]
    #[track_caller]
    pub fn check_types(&self, op: Op, ty: Type, operands: &[Value]) -> Result<(), &'static str> {
        Typing::of(self).check_types(op, ty, operands)
    }

    /// The type that a `getelementptr` over `source` reaches with `indices`, if they are valid.
    #[doc(alias = "getIndexedType")]
    #[track_caller]
    pub fn indexed_type(&self, source: Type, indices: &[Value]) -> Option<Type> {
        self.cx().assert_owns(source);
        Typing::of(self).indexed_type(source, indices)
    }
}

impl Context {
    /// [`Body::check_types`] for a constant expression. A loader asks this before [`Self::const_expr`].
    pub fn check_expr(&self, op: &ExprOp, ty: Type, operands: &[Const]) -> Result<(), &'static str> {
        let op = match *op {
            ExprOp::Binary(op) => Op::Binary(op),
            ExprOp::Cast(op) => Op::Cast(op),
            ExprOp::Gep { source, .. } => Op::Gep(source),
            ExprOp::ExtractElement => Op::ExtractElement,
            ExprOp::InsertElement => Op::InsertElement,
            ExprOp::ShuffleVector => Op::ShuffleVector,
        };
        let operands: SmallVec<[Value; 8]> = operands.iter().map(|&operand| operand.into()).collect();
        Typing { cx: self, body: None }.check_types(op, ty, &operands)
    }
}

/// Applies the rules within a body, or with no body to constants.
struct Typing<'a> {
    cx: &'a Context,
    body: Option<&'a Body>,
}

impl<'a> Typing<'a> {
    #[inline]
    fn of(body: &'a Body) -> Self {
        Self { cx: body.cx(), body: Some(body) }
    }

    #[inline(always)]
    #[track_caller]
    fn ty(&self, value: Value) -> Type {
        match self.body {
            Some(body) => body.ty(value),
            None => self.cx.const_type(value.as_const().expect("only constants exist outside a body")),
        }
    }

    /// `types` are those of the operands.
    #[inline(always)]
    #[track_caller]
    fn infer_type(&self, op: Op, mut types: impl Iterator<Item = Type> + Clone) -> Option<Type> {
        let cx = self.cx;
        let operand = |index: usize| types.clone().nth(index);
        match op {
            Op::Load(_) | Op::Cast(_) | Op::Phi | Op::Alloca(_) | Op::VaArg | Op::LandingPad { .. } => None,
            Op::Call(info, _) | Op::Invoke(info) | Op::CallBr(info, _) => Some(cx.as_function(info.signature)?.result),
            Op::CatchSwitch { .. } | Op::CatchPad | Op::CleanupPad => Some(Type::TOKEN),
            Op::FNeg | Op::Binary(_) | Op::Freeze | Op::InsertElement | Op::InsertValue(_) => operand(0),
            Op::Select | Op::AtomicRmw(..) => operand(1),
            Op::ICmp(_) | Op::FCmp(_) => Some(cx.with_scalar_type(operand(0)?, Type::I1)),
            Op::CmpXchg { .. } => Some(cx.unchecked_struct_type(&[operand(1)?, Type::I1], false)),
            Op::ExtractElement => Some(cx.as_vector(operand(0)?)?.element),
            Op::ExtractValue(path) => cx.type_at_path(operand(0)?, cx.path_indices(path)),
            Op::ShuffleVector => {
                let element = cx.as_vector(operand(0)?)?.element;
                Some(cx.unchecked_vector_type(VectorType { element, ..cx.as_vector(operand(2)?)? }))
            }
            Op::Gep(_) => {
                let base = types.next()?;
                let shape = types.find(|ty| ty.is_vector()).filter(|_| !base.is_vector());
                Some(shape.map_or(base, |shape| cx.with_scalar_type(shape, cx.scalar_type(base))))
            }
            Op::Store(_) | Op::Fence(..) | Op::Ret | Op::Br | Op::CondBr | Op::Switch | Op::IndirectBr => {
                Some(Type::VOID)
            }
            Op::Resume | Op::Unreachable | Op::CleanupRet | Op::CatchRet => Some(Type::VOID),
        }
    }

    #[track_caller]
    fn check_types(&self, op: Op, ty: Type, operands: &[Value]) -> Result<(), &'static str> {
        // Every instruction that is read, made or verified comes here, so each type is looked up only once.
        let (mut few, mut many) = ([Type::VOID; 8], Vec::new());
        let types = few.get_mut(..operands.len()).unwrap_or_else(|| {
            many.resize(operands.len(), Type::VOID);
            &mut many
        });
        for (ty, &value) in types.iter_mut().zip(operands) {
            *ty = self.ty(value);
        }
        self.check_operands(op, ty, operands, types)?;
        if op.is_terminator() {
            let are_blocks = op.successor_operands(operands.len()).all(|at| operands[at].as_block().is_some());
            require(are_blocks, "a jump's target must be a block")?;
        }
        let inferred = self.infer_type(op, types.iter().copied());
        require(inferred.is_none_or(|inferred| inferred == ty), "the result has the wrong type")
    }

    #[inline(always)]
    fn check_operands(&self, op: Op, ty: Type, operands: &[Value], types: &[Type]) -> Check {
        let cx = self.cx;
        let lane = |ty: Type| cx.scalar_type(ty);
        let is_data = |ty: Type| !ty.is_void() && !ty.is_function() && ty != Type::LABEL && ty != Type::METADATA;
        let address = |ty: Type| require(ty.is_ptr(), "the address must be a pointer");
        let alike = |left: Type, right: Type| require(left == right, "both operands must have the same type");
        let token = |ty: Type| require(ty == Type::TOKEN, "a pad must be named by a token");
        match (op, types) {
            (Op::Ret, [] | [_]) => require(
                Some(types.first().copied().unwrap_or(Type::VOID)) == self.body.map(Body::result_type),
                "the returned value must have the function's result type",
            ),
            (Op::Br | Op::Resume, [_]) | (Op::Unreachable | Op::Fence(..), []) => Ok(()),
            (Op::CondBr, &[condition, _, _]) => require(condition == Type::I1, "a branch's condition must be an i1"),
            (Op::Switch, &[value, _, ref cases @ ..]) if cases.len() % 2 == 0 => {
                require(value.is_int(), "a switch's value must be an integer")?;
                let is_case = |(&ty, case): (&Type, &Value)| {
                    ty == value && case.as_const().is_some_and(|case| cx.as_int(case).is_some())
                };
                let are_cases = cases.iter().zip(&operands[2..]).step_by(2).all(is_case);
                require(are_cases, "a case must be an integer constant of the switch's type")
            }
            (Op::IndirectBr, &[target, ..]) => address(target),
            (Op::CleanupRet, &[pad] | &[pad, _]) | (Op::CatchRet, &[pad, _]) => token(pad),
            (Op::CatchSwitch { .. } | Op::CatchPad | Op::CleanupPad, &[parent, ..]) => token(parent),
            (Op::Call(..) | Op::Invoke(_) | Op::CallBr(..), [_, ..]) => self.check_call(op, types),
            (Op::FNeg, &[value]) => require(lane(value).is_float(), "fneg takes a floating-point operand"),
            (Op::Binary(op), &[left, right]) if op.is_float() => {
                alike(left, right).and(require(lane(left).is_float(), "this operator takes floating-point operands"))
            }
            (Op::Binary(_), &[left, right]) => {
                alike(left, right).and(require(lane(left).is_int(), "this operator takes integer operands"))
            }
            (Op::Cast(op), &[value]) => {
                require(cx.is_valid_cast(op, value, ty), "this cast cannot convert between these types")
            }
            (Op::ICmp(_), &[left, right]) => alike(left, right)
                .and(require(lane(left).is_int() || lane(left).is_ptr(), "icmp compares integers or pointers")),
            (Op::FCmp(_), &[left, right]) => {
                alike(left, right).and(require(lane(left).is_float(), "fcmp compares floating-point numbers"))
            }
            (Op::Select, &[condition, if_true, if_false]) => {
                require(if_true == if_false, "both choices of a select must have the same type")?;
                require(is_data(ty) && ty != Type::TOKEN, "a select cannot choose between values of this type")?;
                let fits = condition == Type::I1 || condition == cx.with_scalar_type(if_true, Type::I1);
                require(fits, "a select's condition must be an i1, or a vector of i1 as long as its choices")
            }
            (Op::Freeze, &[value]) => require(is_data(value), "a value of this type cannot be frozen"),
            (Op::Phi, _) if operands.len().is_multiple_of(2) => {
                require(!ty.is_void() && !ty.is_function() && ty != Type::TOKEN, "a phi cannot have this type")?;
                require(types.chunks_exact(2).all(|pair| pair[0] == ty), "a phi's inputs must have its type")?;
                let from_blocks = operands.chunks_exact(2).all(|pair| pair[1].as_block().is_some());
                require(from_blocks, "a phi's inputs must come from blocks")
            }
            (Op::Alloca(slot), &[count]) => {
                require(is_data(slot.ty), "a value of this type cannot be allocated")?;
                require(count.is_int() && ty.is_ptr(), "an alloca takes an integer count and gives a pointer")
            }
            (Op::Load(_), &[from]) => address(from).and(require(is_data(ty), "a value of this type cannot be loaded")),
            (Op::Store(_), &[value, to]) => {
                address(to).and(require(is_data(value), "a value of this type cannot be stored"))
            }
            (Op::Gep(source), &[base, ref indices @ ..]) => {
                require(lane(base).is_ptr(), "the base of a getelementptr must be a pointer")?;
                require(indices.iter().all(|&index| lane(index).is_int()), "an index must be an integer")?;
                let lanes_agree = types.iter().all(|&value| !value.is_vector() || cx.lanes(value) == cx.lanes(ty));
                require(lanes_agree, "the vectors in a getelementptr must have the same length")?;
                require(self.indexed_type(source, &operands[1..]).is_some(), "the indices do not fit the indexed type")
            }
            (Op::CmpXchg { .. }, &[at, expected, replacement]) => {
                address(at).and(alike(expected, replacement))?;
                require(expected.is_int() || expected.is_ptr(), "cmpxchg works on an integer or a pointer")
            }
            (Op::AtomicRmw(op, _), &[at, value]) => {
                let fits = match op {
                    RmwOp::Xchg => value.is_int() || value.is_float() || value.is_ptr(),
                    _ if op.is_float() => lane(value).is_float() && !value.is_scalable_vector(),
                    _ => value.is_int(),
                };
                address(at).and(require(fits, "this atomicrmw operation does not work on this type"))
            }
            (Op::VaArg, [_]) => require(is_data(ty), "va_arg cannot give a value of this type"),
            (Op::ExtractElement, &[vector, index]) => {
                require(vector.is_vector() && index.is_int(), "extractelement takes a vector and an integer")
            }
            (Op::InsertElement, &[vector, value, index]) => require(
                vector.is_vector() && lane(vector) == value && index.is_int(),
                "insertelement takes a vector, a value of its lane type and an integer",
            ),
            (Op::ShuffleVector, &[left, right, _]) => alike(left, right).and(require(
                self.is_shuffle_mask(operands[2], left),
                "the mask must be constant i32 lanes of the operands",
            )),
            (Op::ExtractValue(path), &[aggregate]) => {
                let path = cx.path_indices(path);
                require(!path.is_empty() && cx.type_at_path(aggregate, path).is_some(), "the indices name no field")
            }
            (Op::InsertValue(path), &[aggregate, value]) => {
                let path = cx.path_indices(path);
                let fits = !path.is_empty() && cx.type_at_path(aggregate, path) == Some(value);
                require(fits, "the indices must name a field of the inserted value's type")
            }
            (Op::LandingPad { .. }, _) => {
                require(operands.iter().all(|clause| clause.as_const().is_some()), "a clause must be a constant")
            }
            _ => Err(OPERAND_COUNT),
        }
    }

    #[inline]
    fn check_call(&self, op: Op, types: &[Type]) -> Check {
        let cx = self.cx;
        let info = op.call_info().ok_or(OPERAND_COUNT)?;
        let signature = cx.as_function(info.signature).ok_or("a call's signature must be a function type")?;
        let arg_count = cx.call_arg_count(op, types.len()).ok_or(OPERAND_COUNT)?;
        require(types[types.len() - 1].is_ptr(), "the callee must be a pointer")?;
        let fixed = signature.params.len();
        let count_fits = arg_count == fixed || signature.variadic && arg_count > fixed;
        require(count_fits, "the call has the wrong number of arguments for its signature")?;
        // Any value may be passed as `metadata`: it is wrapped on the way.
        let fits = |(&param, &arg): (&Type, &Type)| param == Type::METADATA || param == arg;
        require(signature.params.iter().zip(types).all(fits), "an argument does not have its parameter's type")
    }

    fn indexed_type(&self, source: Type, indices: &[Value]) -> Option<Type> {
        let cx = self.cx;
        indices.iter().skip(1).try_fold(source, |ty, &index| {
            if !ty.is_struct() {
                return cx.element_type(ty, 0);
            }
            if let Some((32, field @ 0..)) = index.as_const()?.as_small_int() {
                return cx.element_type(ty, field as u64);
            }
            let field = cx.splat_value(index.as_const()?).filter(|_| !self.ty(index).is_scalable_vector())?;
            cx.element_type(ty, cx.as_u64(field).filter(|_| cx.const_type(field) == Type::I32)?)
        })
    }

    fn is_shuffle_mask(&self, mask: Value, operand: Type) -> bool {
        let cx = self.cx;
        let (Some(constant), Some(shape), Some(source)) =
            (mask.as_const(), cx.as_vector(self.ty(mask)), cx.as_vector(operand))
        else {
            return false;
        };
        let in_range =
            |&lane| cx.is_undef_or_poison(lane) || cx.as_u64(lane).is_some_and(|at| at < 2 * u64::from(source.len));
        let lanes_fit = match cx.const_kind(constant) {
            ConstKind::Zero | ConstKind::Undef | ConstKind::Poison => true,
            ConstKind::Splat(_) | ConstKind::Aggregate(_) => {
                !shape.scalable && cx.const_operands(constant).iter().all(in_range)
            }
            _ => false,
        };
        shape.element == Type::I32 && shape.scalable == source.scalable && lanes_fit
    }
}
