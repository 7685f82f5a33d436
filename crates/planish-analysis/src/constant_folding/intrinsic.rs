//! Folding calls of the intrinsics whose results are defined to the last bit.

use planish_eval::intrinsic::{self, lanewise_arity, reduction};
use planish_eval::math::math_function;
use planish_eval::{NoValue, Number, integer};
use planish_ir::{AttrKind, BinOp, Bundles, CallInfo, Const, ConstKind, Float, FloatKind, Intrinsic as I, Type};
use smallvec::SmallVec;

use super::{Folder, MAX_REBUILT_ELEMENTS};

impl Folder<'_> {
    /// The intrinsic that a call runs, unless a bundle or an attribute gives the call a meaning of its own.
    #[inline]
    pub(crate) fn plain_intrinsic(&self, info: CallInfo, callee: Const) -> Option<I> {
        let callee = callee.as_global()?;
        let intrinsic = self.symbols.intrinsic_of(callee)?;
        let is_plain = info.bundles == Bundles::NONE
            && !info.attrs.has(self.symbols, AttrKind::StrictFp)
            && self.symbols.global(callee).value_type == info.signature;
        is_plain.then_some(intrinsic)
    }

    /// The result, of type `ty`, of calling `intrinsic`.
    #[doc(alias = "ConstantFoldCall")]
    #[track_caller]
    pub fn intrinsic(&self, intrinsic: I, ty: Type, args: &[Const]) -> Option<Const> {
        self.symbols.assert_owns_all(args);
        let cx = self.symbols.cx();
        if let (Some(op), &[a, b]) = (intrinsic.checked_operator(), args) {
            return self.with_overflow(op, ty, a, b);
        }
        match *args {
            [value] if intrinsic == I::IS_CONSTANT => (!cx.mentions_global(value)).then_some(Const::TRUE),
            [vector] if cx.const_type(vector).is_vector() && !ty.is_vector() => self.reduce(intrinsic, vector),
            _ if lanewise_arity(intrinsic).is_none() => None,
            [a] => cx.map_lanes(ty, [a], |lanes| self.lane(intrinsic, cx.scalar_type(ty), &lanes)),
            [a, b] => cx.map_lanes(ty, [a, b], |lanes| self.lane(intrinsic, cx.scalar_type(ty), &lanes)),
            [a, b, c] => cx.map_lanes(ty, [a, b, c], |lanes| self.lane(intrinsic, cx.scalar_type(ty), &lanes)),
            _ => None,
        }
    }

    /// The result of the `<math.h>` function for `double` called `name`, in the type of `args`, unless it may set
    /// `errno`. As in LLVM, the last bit is that of the C library that this program runs with.
    pub fn math_function(&self, name: &str, args: &[Const]) -> Option<Const> {
        let cx = self.symbols.cx();
        let (function, _) =
            math_function(name.as_bytes()).filter(|&(_, arity)| arity == args.len() && name != "exp10")?;
        let kind = cx.as_float(args[0])?.kind();
        let is_ordinary = |x: &Float| !x.is_nan() && !x.is_infinite() && !x.is_denormal();
        let number = |&arg: &Const| {
            Some(
                f64::from_bits(cx.as_float(arg).filter(is_ordinary)?.convert_exactly(FloatKind::Double)?.bits() as u64),
            )
        };
        let (x, y) = (number(args.first()?)?, number(args.last()?)?);
        let result = Float::from_f64(function(x, y)).convert(kind).filter(is_ordinary)?;
        // Any other zero has underflowed, and at the origin a function of two numbers may be undefined.
        let is_in_domain =
            if args.len() == 2 { x != 0.0 && !result.is_zero() } else { !result.is_zero() || x == 0.0 || x == 1.0 };
        let is_foldable = matches!(kind, FloatKind::Float | FloatKind::Double) && self.is_default_arithmetic(args);
        (is_in_domain && is_foldable).then(|| cx.const_float(result))
    }

    fn with_overflow(&self, (op, signed): (BinOp, bool), ty: Type, a: Const, b: Const) -> Option<Const> {
        let cx = self.symbols.cx();
        if cx.is_poison(a) || cx.is_poison(b) {
            return Some(cx.poison(ty));
        }
        let overflow =
            |[a, b]: [Const; 2]| Some(Const::bool(integer::overflows(op, signed, &cx.as_int(a)?, &cx.as_int(b)?)));
        let overflow = cx.map_lanes(cx.element_type(ty, 1)?, [a, b], overflow)?;
        Some(cx.aggregate(ty, &[cx.const_binary(op, a, b)?, overflow]))
    }

    fn reduce(&self, intrinsic: I, vector: Const) -> Option<Const> {
        let cx = self.symbols.cx();
        let step = reduction(intrinsic)?;
        let len = cx.element_count(cx.const_type(vector)).filter(|len| (2..=MAX_REBUILT_ELEMENTS).contains(len))?;
        let lane = |index| cx.as_int(cx.const_element(vector, index)?);
        let mut result = lane(0)?;
        for index in 1..len {
            result = step.on_integers(&result, &lane(index)?).ok()?;
        }
        Some(cx.const_int(result))
    }

    fn lane(&self, intrinsic: I, ty: Type, args: &[Const]) -> Option<Const> {
        let cx = self.symbols.cx();
        if args.iter().any(|&arg| cx.is_poison(arg)) {
            return Some(cx.poison(ty));
        }
        let number = |&arg: &Const| match cx.const_kind(arg) {
            ConstKind::Int(value) => Some(Number::Int(value)),
            ConstKind::Float(value) => Some(Number::Float(value)),
            _ => None,
        };
        let numbers: SmallVec<[Number; 3]> = args.iter().map(number).collect::<Option<_>>()?;
        let result = match intrinsic::lane(intrinsic, ty, &numbers) {
            Ok(Number::Int(value)) => cx.const_int(value),
            Ok(Number::Float(value)) => cx.const_float(value),
            Err(NoValue::Poison) => return Some(cx.poison(ty)),
            Err(NoValue::Undefined | NoValue::Unknown) => return None,
        };
        let ignores_mode = matches!(numbers[0], Number::Int(_)) || intrinsic::only_moves_bits(intrinsic);
        (ignores_mode || self.is_default_arithmetic(args) && self.is_default_arithmetic(&[result])).then_some(result)
    }
}
