//! What the terms of a rule compute.

use planish_eval::{integer, intrinsic};
use planish_ir::{Flags, Int};

use crate::{Kind, Operator, Term};

impl Term {
    /// Its value at `width` bits, given those of the terms before it; `None` is poison. `arg_width` is the width of
    /// its first argument. A symbol or a fact has no value of its own.
    pub fn evaluate(&self, width: u32, arg_width: u32, earlier: &[Option<Int>]) -> Option<Int> {
        let arg = |index: usize| earlier[usize::from(self.args[index])].as_ref();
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
            Kind::Apply(Operator::Compare(predicate)) => {
                integer::compare(predicate, self.flags, arg(0)?, arg(1)?).ok().map(Int::from_bool)
            }
            Kind::Apply(Operator::Cast(op)) => integer::cast(op, self.flags, arg(0)?, width).ok(),
            Kind::Apply(Operator::Binary(op)) => integer::binary(op, self.flags, arg(0)?, arg(1)?).ok(),
            Kind::Apply(Operator::Call(called)) => {
                let allows_poison = Int::from_bool(self.flags.contains(Flags::NSW));
                let args: &[&Int] = match self.arg_count {
                    1 => &[arg(0)?, &allows_poison],
                    2 => &[arg(0)?, arg(1)?],
                    _ => &[arg(0)?, arg(1)?, arg(2)?],
                };
                intrinsic::integer_lane(called, width, args).ok()
            }
        }
    }
}
