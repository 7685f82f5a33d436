//! What the terms of a rule compute.

use planish_ir::{BinOp, CastOp, Flags, Int, Intrinsic};

use crate::{Kind, Operator, Term};

impl Term {
    /// Its value at `width` bits, given those of the terms before it; `None` is poison. `arg_width` is the width of
    /// its first argument. A symbol or a fact has no value of its own.
    pub fn evaluate(&self, width: u32, arg_width: u32, earlier: &[Option<Int>]) -> Option<Int> {
        let arg = |index: usize| earlier[usize::from(self.args[index])].as_ref();
        let unless =
            |flag: Flags, is_broken: &dyn Fn() -> bool| (!self.flags.contains(flag) || !is_broken()).then_some(());
        match self.kind {
            Kind::Symbol | Kind::Known(_) => None,
            Kind::Same(first) => earlier[usize::from(first)].clone(),
            Kind::Literal(number) => Some(Int::from_i64(width, number.into())),
            Kind::SignedMin => Some(Int::signed_min(width)),
            Kind::Width => {
                let bits = if self.arg_count == 0 { width } else { arg_width };
                (bits.ilog2() < width).then(|| Int::new(width, bits.into()))
            }
            Kind::Apply(Operator::Select) => arg(if arg(0)?.is_one() { 1 } else { 2 }).cloned(),
            Kind::Apply(Operator::Compare(predicate)) => Some(Int::from_bool(predicate.apply(arg(0)?, arg(1)?))),
            Kind::Apply(Operator::Cast(op)) => {
                let source = arg(0)?;
                unless(Flags::NNEG, &|| source.is_negative())?;
                unless(Flags::NUW, &|| source.active_bits() > width)?;
                unless(Flags::NSW, &|| source.significant_bits() > width)?;
                Some(match op {
                    CastOp::Trunc => source.trunc(width),
                    CastOp::ZExt => source.zext(width),
                    _ => source.sext(width),
                })
            }
            Kind::Apply(Operator::Binary(op)) => {
                let (a, b) = (arg(0)?, arg(1)?);
                let result = op.apply(a, b)?;
                let undoes = |inverse: BinOp| inverse.apply(&result, b).as_ref() == Some(a);
                unless(Flags::DISJOINT, &|| !a.and(b).is_zero())?;
                unless(Flags::EXACT, &|| !undoes(if op.is_shift() { BinOp::Shl } else { BinOp::Mul }))?;
                unless(Flags::NUW, &|| match op {
                    BinOp::Add => a.uadd_overflows(b),
                    BinOp::Sub => a.usub_overflows(b),
                    BinOp::Mul => a.umul_overflows(b),
                    _ => !undoes(BinOp::LShr),
                })?;
                unless(Flags::NSW, &|| match op {
                    BinOp::Add => a.sadd_overflows(b),
                    BinOp::Sub => a.ssub_overflows(b),
                    BinOp::Mul => a.smul_overflows(b),
                    _ => !undoes(BinOp::AShr),
                })?;
                Some(result)
            }
            Kind::Apply(Operator::Call(intrinsic)) => {
                let a = arg(0)?;
                unless(Flags::NSW, &|| if intrinsic == Intrinsic::ABS { a.is_signed_min() } else { a.is_zero() })?;
                match self.arg_count {
                    1 => unary_call(intrinsic, a),
                    2 => binary_call(intrinsic, width, a, arg(1)?),
                    _ => funnel_shift(intrinsic, a, arg(1)?, arg(2)?),
                }
            }
        }
    }
}

fn unary_call(intrinsic: Intrinsic, a: &Int) -> Option<Int> {
    let count = match intrinsic {
        Intrinsic::ABS => return Some(a.abs()),
        Intrinsic::CTPOP => a.count_ones(),
        Intrinsic::CTLZ => a.leading_zeros(),
        Intrinsic::CTTZ => a.trailing_zeros(),
        _ => return None,
    };
    Some(Int::new(a.width(), count.into()))
}

fn binary_call(intrinsic: Intrinsic, width: u32, a: &Int, b: &Int) -> Option<Int> {
    let limit_towards = |sign: &Int| if sign.is_negative() { Int::signed_min(width) } else { Int::signed_max(width) };
    let first_if = |is_first: bool| if is_first { a } else { b }.clone();
    Some(match intrinsic {
        Intrinsic::UMIN => first_if(a.unsigned_cmp(b).is_lt()),
        Intrinsic::UMAX => first_if(a.unsigned_cmp(b).is_gt()),
        Intrinsic::SMIN => first_if(a.signed_cmp(b).is_lt()),
        Intrinsic::SMAX => first_if(a.signed_cmp(b).is_gt()),
        Intrinsic::UADD_SAT if a.uadd_overflows(b) => Int::all_ones(width),
        Intrinsic::UADD_SAT => a.add(b),
        Intrinsic::USUB_SAT if a.usub_overflows(b) => Int::zero(width),
        Intrinsic::USUB_SAT => a.sub(b),
        Intrinsic::SADD_SAT if a.sadd_overflows(b) => limit_towards(a),
        Intrinsic::SADD_SAT => a.add(b),
        Intrinsic::SSUB_SAT if a.ssub_overflows(b) => limit_towards(a),
        Intrinsic::SSUB_SAT => a.sub(b),
        Intrinsic::UCMP => Int::from_i64(width, a.unsigned_cmp(b) as i64),
        Intrinsic::SCMP => Int::from_i64(width, a.signed_cmp(b) as i64),
        _ => return None,
    })
}

fn funnel_shift(intrinsic: Intrinsic, high: &Int, low: &Int, amount: &Int) -> Option<Int> {
    let width = high.width();
    let amount = amount.urem(&Int::new(width, width.into()))?.low_u64() as u32;
    let whole = high.zext(2 * width).shl(width).or(&low.zext(2 * width));
    Some(whole.lshr(if intrinsic == Intrinsic::FSHL { width - amount } else { amount }).trunc(width))
}
