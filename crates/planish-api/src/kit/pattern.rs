//! Patterns that take a value apart.
//!
//! A pattern is built from the functions here, and [`Matches::matches`] returns what its parts captured, in the shape
//! of the pattern. A [`Value`] is the pattern for exactly itself. Commutative operations match either way round, and a
//! vector constant matches if all its lanes are the same.
//!
//! ```
//! use planish::pattern::{add, any, int, mul, one_use};
//! use planish::prelude::*;
//! # let text = "define i32 @f(i32 %x, i32 %y) {\n %m = mul i32 8, %x\n %a = add i32 %y, %m\n ret i32 %a\n}";
//! # let module = planish::parse(text, "f.ll")?;
//! # let body = module.bodies().next().unwrap();
//! # let value = body.operand(body.terminator(body.entry()), 0);
//!
//! // %m = mul i32 8, %x
//! // %a = add i32 %y, %m
//! let ((x, scale), y) = body.matches(value, add(one_use(mul(any(), int())), any())).unwrap();
//! assert_eq!((x, scale.to_u64(), y), (body.arg(0).into(), Some(8), body.arg(1).into()));
//! # Ok::<(), planish::Error>(())
//! ```

use planish_analysis::Patterns;
use planish_ir::{BinOp, Body, CastOp, Const, Flags, Float, Global, Inst, Int, IntPredicate, Intrinsic, Op, Value};

/// A shape that a value may have.
pub trait Pattern {
    /// What a match captures.
    type Captured;

    /// What `value` has in the pattern's places, if it has the shape.
    fn capture(&self, body: &Body, value: Value) -> Option<Self::Captured>;
}

/// Matching a [`Pattern`].
pub trait Matches {
    /// What `pattern` captures in `value`, if it matches.
    #[track_caller]
    fn matches<P: Pattern>(&self, value: impl Into<Value>, pattern: P) -> Option<P::Captured>;
}

impl Matches for Body {
    fn matches<P: Pattern>(&self, value: impl Into<Value>, pattern: P) -> Option<P::Captured> {
        let value = value.into();
        // A stale handle is reported here, at the caller's line. The operands of a good one are all good.
        self.ty(value);
        pattern.capture(self, value)
    }
}

impl Pattern for Value {
    type Captured = ();

    fn capture(&self, _: &Body, value: Value) -> Option<()> {
        (*self == value).then_some(())
    }
}

/// A pattern of your own, from the function that matches it.
pub fn custom<T>(capture: impl Fn(&Body, Value) -> Option<T>) -> impl Pattern<Captured = T> {
    struct Custom<F>(F);

    impl<T, F: Fn(&Body, Value) -> Option<T>> Pattern for Custom<F> {
        type Captured = T;

        fn capture(&self, body: &Body, value: Value) -> Option<T> {
            self.0(body, value)
        }
    }
    Custom(capture)
}

/// Any value.
#[doc(alias = "m_Value")]
pub fn any() -> impl Pattern<Captured = Value> {
    custom(|_, value| Some(value))
}

/// Any constant.
#[doc(alias = "m_Constant")]
pub fn constant() -> impl Pattern<Captured = Const> {
    custom(|_, value| value.as_const())
}

/// An integer constant.
#[doc(alias = "m_APInt")]
pub fn int() -> impl Pattern<Captured = Int> {
    custom(Body::int)
}

/// The integer constant that is `expected` when read as signed or as unsigned.
#[doc(alias = "m_SpecificInt")]
pub fn int_equal(expected: i64) -> impl Pattern<Captured = ()> {
    custom(move |body, value| {
        let found = body.int(value)?;
        let as_unsigned = found.to_u64().is_some_and(|found| Ok(found) == u64::try_from(expected));
        (as_unsigned || found.to_i64() == Some(expected)).then_some(())
    })
}

/// A floating-point constant.
#[doc(alias = "m_APFloat")]
pub fn float() -> impl Pattern<Captured = Float> {
    custom(Body::float)
}

/// An instruction that matches `pattern`, and that only one operand uses.
#[doc(alias = "m_OneUse")]
pub fn one_use<P: Pattern>(pattern: P) -> impl Pattern<Captured = P::Captured> {
    custom(move |body, value| body.single_use(value.as_inst()?).and_then(|_| pattern.capture(body, value)))
}

/// An instruction that matches `pattern`, and has at least `flags`.
pub fn with_flags<P: Pattern>(flags: Flags, pattern: P) -> impl Pattern<Captured = P::Captured> {
    custom(move |body, value| body.flags(value.as_inst()?).contains(flags).then(|| pattern.capture(body, value))?)
}

/// An instruction that matches `pattern`, captured along with its parts.
pub fn inst<P: Pattern>(pattern: P) -> impl Pattern<Captured = (Inst, P::Captured)> {
    custom(move |body, value| Some((value.as_inst()?, pattern.capture(body, value)?)))
}

/// `first`, or failing that `second`.
#[doc(alias = "m_CombineOr")]
pub fn either<T>(first: impl Pattern<Captured = T>, second: impl Pattern<Captured = T>) -> impl Pattern<Captured = T> {
    custom(move |body, value| first.capture(body, value).or_else(|| second.capture(body, value)))
}

/// `left op right`
#[doc(alias = "m_BinOp")]
pub fn binary<L: Pattern, R: Pattern>(
    op: BinOp,
    left: L,
    right: R,
) -> impl Pattern<Captured = (L::Captured, R::Captured)> {
    custom(move |body, value| {
        let [a, b] = body.as_binary(value, op)?;
        let in_order = |a, b| Some((left.capture(body, a)?, right.capture(body, b)?));
        in_order(a, b).or_else(|| op.is_commutative().then(|| in_order(b, a))?)
    })
}

macro_rules! binary_patterns {
    ($($name:ident: $op:ident,)*) => {$(
        #[doc = concat!("`", stringify!($name), " left, right`")]
        pub fn $name<L: Pattern, R: Pattern>(left: L, right: R) -> impl Pattern<Captured = (L::Captured, R::Captured)> {
            binary(BinOp::$op, left, right)
        }
    )*};
}

binary_patterns! { add: Add, sub: Sub, mul: Mul, and: And, or: Or, xor: Xor, shl: Shl, lshr: LShr, ashr: AShr, }

/// `xor source, -1`
#[doc(alias = "m_Not")]
pub fn not<P: Pattern>(source: P) -> impl Pattern<Captured = P::Captured> {
    custom(move |body, value| source.capture(body, body.as_not(value)?))
}

/// The conversion `op` of `source`.
pub fn cast<P: Pattern>(op: CastOp, source: P) -> impl Pattern<Captured = P::Captured> {
    custom(move |body, value| source.capture(body, body.as_cast(value, op)?))
}

/// An `icmp`, either way round. The predicate that it captures is the one for `left` and `right` in that order.
#[doc(alias = "m_ICmp")]
pub fn icmp<L: Pattern, R: Pattern>(
    left: L,
    right: R,
) -> impl Pattern<Captured = (IntPredicate, L::Captured, R::Captured)> {
    custom(move |body, value| {
        let (predicate, a, b) = body.as_icmp(value)?;
        let in_order = |predicate, a, b| Some((predicate, left.capture(body, a)?, right.capture(body, b)?));
        in_order(predicate, a, b).or_else(|| in_order(predicate.swapped(), b, a))
    })
}

/// `select condition, if_true, if_false`
#[doc(alias = "m_Select")]
pub fn select<C: Pattern, T: Pattern, F: Pattern>(
    condition: C,
    if_true: T,
    if_false: F,
) -> impl Pattern<Captured = (C::Captured, T::Captured, F::Captured)> {
    custom(move |body, value| {
        let [c, t, f] = body.operands_of(value, Op::Select, Flags::empty())?;
        Some((condition.capture(body, c)?, if_true.capture(body, t)?, if_false.capture(body, f)?))
    })
}

/// A load from `address` that is neither volatile nor atomic.
#[doc(alias = "m_Load")]
pub fn load<P: Pattern>(address: P) -> impl Pattern<Captured = P::Captured> {
    custom(move |body, value| match body.definition(value)? {
        (load, Op::Load(access)) if access.is_simple() => address.capture(body, body.operand(load, 0)),
        _ => None,
    })
}

/// A direct call or invoke of `function`. It captures the arguments.
pub fn call_to(function: Global) -> impl Pattern<Captured = Vec<Value>> {
    custom(move |body, value| {
        let call = body.call(value.as_inst()?)?;
        (call.direct_callee() == Some(function)).then(|| call.args().collect())
    })
}

/// A call of `wanted`, with any overloads. It captures the arguments.
#[doc(alias = "m_Intrinsic")]
pub fn intrinsic(wanted: Intrinsic) -> impl Pattern<Captured = Vec<Value>> {
    custom(move |body, value| {
        let (call, _) = body.intrinsic_call(value).filter(|&(_, called)| called == wanted)?;
        Some(body.call(call)?.args().collect())
    })
}
