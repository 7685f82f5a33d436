//! One call of an old intrinsic, and a builder for what replaces it.
//!
//! The module is not verified yet, so every step checks its types, and gives `None` instead of panicking.
//! Operations on constants are folded, as LLVM's builder folds them.

use planish_ir::{
    Access, Align, AttrList, BinOp, Body, CallInfo, CastOp, Const, Context, Global, Inst, IntPredicate, Intrinsic, Op,
    Position, Symbols, Type, Value,
};
use smallvec::SmallVec;

use super::plan::Old;

pub(super) type Values = SmallVec<[Value; 8]>;
pub(super) type Declared = SmallVec<[Global; 2]>;

pub(super) struct Site<'a> {
    pub(super) body: &'a mut Body,
    pub(super) cx: &'a Context,
    symbols: &'a Symbols,
    pub(super) old: &'a Old,
    pub(super) call: Inst,
    pub(super) info: CallInfo,
    pub(super) args: Values,
    /// The call's type, which in unverified code need not be the declaration's.
    pub(super) result: Type,
    /// What the plan has declared.
    pub(super) target: Option<(Intrinsic, &'a [Type])>,
    first_emitted: Option<Inst>,
    declared: Declared,
}

/// The old call.
impl<'a> Site<'a> {
    pub(super) fn new(body: &'a mut Body, symbols: &'a Symbols, call: Inst, old: &'a Old) -> Option<Self> {
        let view = body.call(call)?;
        let (info, args) = (view.info, view.args().collect());
        let (result, declared) = (body.ty(call), Declared::new());
        Some(Self {
            body,
            cx: symbols,
            symbols,
            old,
            call,
            info,
            args,
            result,
            target: None,
            first_emitted: None,
            declared,
        })
    }

    /// The arguments, if there are `N`.
    pub(super) fn args<const N: usize>(&self) -> Option<[Value; N]> {
        self.args.as_slice().try_into().ok()
    }

    /// The value of an integer constant.
    pub(super) fn number(&self, value: Value) -> Option<u64> {
        self.cx.as_u64(value.as_const()?)
    }

    /// The number of lanes in `value`.
    pub(super) fn lanes(&self, value: Value) -> Option<u32> {
        Some(self.cx.as_vector(self.body.ty(value))?.len)
    }

    /// Gives `value` the old call's name.
    pub(super) fn keep_name(&mut self, value: Value) -> Value {
        let name = self.body.name(self.call);
        if value.as_inst().is_some() && !name.is_empty() && !self.body.ty(value).is_void() {
            self.body.set_name(value, name);
        }
        value
    }

    /// What an expansion gives for a call that has no result.
    pub(super) fn nothing(&self) -> Option<Value> {
        self.result.is_void().then(|| Const::bool(false).into())
    }

    /// Puts `result` in the old call's place.
    pub(super) fn finish(self, result: Value) -> Option<Declared> {
        let is_used = self.body.has_uses(self.call) || !self.body.name(self.call).is_empty();
        // In unreachable code, a call may be its own argument.
        if self.body.ty(result) == self.result && !self.result.is_void() && result != self.call {
            self.body.replace_uses(self.call, result);
        } else if is_used {
            return None;
        }
        if let Some(first) = self.first_emitted {
            self.body.move_records_before(self.call, first);
        }
        self.body.erase(self.call);
        Some(self.declared)
    }
}

/// New instructions.
impl Site<'_> {
    pub(super) fn int(&self, ty: Type, value: i64) -> Value {
        self.cx.int(ty, value).into()
    }

    pub(super) fn poison(&self, ty: Type) -> Value {
        self.cx.poison(ty).into()
    }

    pub(super) fn named(&mut self, value: Value, name: &str) -> Value {
        if value.as_inst().is_some() {
            self.body.set_name(value, self.cx.intern(name));
        }
        value
    }

    pub(super) fn emit_typed(&mut self, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
        self.body.check_types(op, ty, operands).ok()?;
        let inst = self.body.at(Position::Before(self.call)).typed(op, ty, operands);
        self.first_emitted.get_or_insert(inst);
        Some(inst.into())
    }

    pub(super) fn emit(&mut self, op: Op, operands: &[Value]) -> Option<Value> {
        self.emit_typed(op, self.body.infer_type(op, operands)?, operands)
    }

    /// [`Self::emit`], unless the operands are constants that `fold` can evaluate, given the result's type.
    fn fold<const N: usize>(
        &mut self,
        op: Op,
        operands: [Value; N],
        fold: impl FnOnce(&Context, Type, [Const; N]) -> Option<Const>,
    ) -> Option<Value> {
        let ty = self.body.infer_type(op, &operands)?;
        self.body.check_types(op, ty, &operands).ok()?;
        let constants: Option<SmallVec<[Const; 3]>> = operands.iter().map(|operand| operand.as_const()).collect();
        match constants.and_then(|constants| fold(self.cx, ty, constants.as_slice().try_into().ok()?)) {
            Some(folded) => Some(folded.into()),
            None => self.emit_typed(op, ty, &operands),
        }
    }

    pub(super) fn binary(&mut self, op: BinOp, left: Value, right: Value) -> Option<Value> {
        self.fold(Op::Binary(op), [left, right], |cx, _, [left, right]| cx.const_binary(op, left, right))
    }

    pub(super) fn icmp(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Option<Value> {
        self.emit(Op::ICmp(predicate), &[left, right])
    }

    pub(super) fn cast(&mut self, op: CastOp, value: Value, ty: Type) -> Option<Value> {
        if self.body.ty(value) == ty {
            return Some(value);
        }
        self.body.check_types(Op::Cast(op), ty, &[value]).ok()?;
        match value.as_const().and_then(|constant| self.cx.const_cast(op, constant, ty)) {
            Some(folded) => Some(folded.into()),
            None => self.emit_typed(Op::Cast(op), ty, &[value]),
        }
    }

    /// `value` as a `ty`: an integer resized by `extend` or `trunc`, a pointer moved, or the same bits.
    pub(super) fn convert(&mut self, value: Value, ty: Type, extend: CastOp) -> Option<Value> {
        let op = match (self.body.ty(value).int_width(), ty.int_width()) {
            (Some(from), Some(to)) if from < to => extend,
            (Some(_), Some(_)) => CastOp::Trunc,
            _ if ty.is_ptr() => CastOp::AddrSpaceCast,
            _ => CastOp::BitCast,
        };
        self.cast(op, value, ty)
    }

    /// `value` in the old call's type, if it has one.
    pub(super) fn convert_result(&mut self, value: Value) -> Option<Value> {
        if self.body.ty(value).is_void() { Some(value) } else { self.convert(value, self.result, CastOp::SExt) }
    }

    pub(super) fn extract_value(&mut self, aggregate: Value, index: u32) -> Option<Value> {
        self.emit(Op::ExtractValue(self.cx.field_path(&[index])), &[aggregate])
    }

    /// Lane 0 of `vector`, by an index of type `index`.
    pub(super) fn first_lane(&mut self, vector: Value, index: Type) -> Option<Value> {
        self.fold(Op::ExtractElement, [vector, self.int(index, 0)], |cx, _, [vector, _]| cx.const_element(vector, 0))
    }

    pub(super) fn with_first_lane(&mut self, vector: Value, lane: Value, index: Type) -> Option<Value> {
        self.fold(Op::InsertElement, [vector, lane, self.int(index, 0)], |cx, ty, [vector, lane, _]| {
            let rest = (1..small_len(cx, ty)?).map(|index| cx.const_element(vector, index));
            Some(cx.aggregate(ty, &std::iter::once(Some(lane)).chain(rest).collect::<Option<Vec<_>>>()?))
        })
    }

    /// These consecutive lanes of `left` followed by `right`.
    pub(super) fn slice(&mut self, left: Value, right: Value, lanes: std::ops::Range<u32>) -> Option<Value> {
        let len = small_len(self.cx, self.body.ty(left))?;
        if lanes.is_empty() || u64::from(lanes.end) > 2 * len {
            return None;
        }
        let mask: Vec<Const> = lanes.clone().map(|lane| self.cx.int(Type::I32, lane.into())).collect();
        let mask = self.cx.aggregate(self.cx.vector_type(Type::I32, lanes.len() as u32), &mask);
        self.fold(Op::ShuffleVector, [left, right, mask.into()], |cx, ty, [left, right, _]| {
            let pick = |lane: u64| cx.const_element(if lane < len { left } else { right }, lane % len);
            Some(cx.aggregate(ty, &lanes.map(|lane| pick(lane.into())).collect::<Option<Vec<_>>>()?))
        })
    }

    pub(super) fn store_unaligned(&mut self, value: Value, address: Value) -> Option<Value> {
        self.emit_typed(Op::Store(Access::simple(Align::ONE)), Type::VOID, &[value, address])
    }

    /// A plain call of `intrinsic`.
    pub(super) fn call(&mut self, intrinsic: Intrinsic, overloads: &[Type], args: &[Value]) -> Option<Value> {
        let signature = intrinsic.function_type(self.cx, overloads)?;
        let callee = self.symbols.declare_intrinsic(self.body, intrinsic, overloads);
        self.declared.push(callee);
        let operands: Values = args.iter().copied().chain([callee.into()]).collect();
        self.emit_typed(Op::Call(CallInfo::new(signature), None), self.cx.signature(signature).result, &operands)
    }

    /// A call of an intrinsic that is overloaded on the type of its first argument alone.
    pub(super) fn call_like_first(&mut self, intrinsic: Intrinsic, args: &[Value]) -> Option<Value> {
        self.call(intrinsic, &[self.body.ty(*args.first()?)], args)
    }

    /// A call of what the plan has declared.
    pub(super) fn call_target(&mut self, args: &[Value]) -> Option<Value> {
        let (intrinsic, overloads) = self.target?;
        self.call(intrinsic, overloads, args)
    }

    /// A call with `args` converted to the parameters' types, and zero for the parameters after them.
    pub(super) fn call_converting(
        &mut self,
        intrinsic: Intrinsic,
        overloads: &[Type],
        args: &[Value],
    ) -> Option<Value> {
        let cx = self.cx;
        let params = &cx.signature(intrinsic.function_type(cx, overloads)?).params;
        let padding = params.get(args.len()..)?.iter().map(|&ty| Some(cx.zero(ty).into()));
        let converted = args.iter().zip(params).map(|(&arg, &ty)| self.convert(arg, ty, CastOp::ZExt));
        let args: Values = converted.chain(padding).collect::<Option<_>>()?;
        self.call(intrinsic, overloads, &args)
    }

    pub(super) fn set_attrs(&mut self, call: Value, attrs: AttrList) {
        if let Some((call, Op::Call(info, tail))) = self.body.definition(call) {
            self.body.set_op(call, Op::Call(CallInfo { attrs, ..info }, tail));
        }
    }
}

/// The lanes of a fixed vector no longer than any that a target's intrinsic takes.
fn small_len(cx: &Context, ty: Type) -> Option<u64> {
    cx.element_count(ty).filter(|&len| ty.is_vector() && len <= 4096)
}
