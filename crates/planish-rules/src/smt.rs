//! A rule as a question for an SMT solver.

use planish_ir::{BinOp, CastOp, Flags, IntPredicate, Intrinsic};

use crate::{Fact, Kind, Operator, Rule, Term};

impl Rule {
    /// SMT-LIB assertions that can be satisfied exactly if the rule is wrong at `widths`, one of its
    /// [typings](Self::typings). Term `n` has the bits `vn`, and is poison if `pn`.
    pub fn counterexample_query(&self, widths: &[u32]) -> String {
        let mut query = String::new();
        let mut failures = format!("(and (not p{0}) (or p{1} (distinct v{0} v{1})))", self.pattern, self.result);
        for (n, (term, &width)) in self.terms.iter().zip(widths).enumerate() {
            let sort = format!("(_ BitVec {width})");
            let encoder = Encoder { term, width, arg_width: widths[usize::from(term.args[0])] };
            query += &match encoder.value_and_poison() {
                Some((value, poison)) => {
                    format!("(define-fun v{n} () {sort} {value}) (define-fun p{n} () Bool {poison})\n")
                }
                None => format!("(declare-const v{n} {sort}) (declare-const p{n} Bool)\n"),
            };
            if term.is_constant {
                query += &format!("(assert (not p{n}))\n");
            }
            match encoder.trap() {
                Some(trap) if term.is_constant || n <= self.pattern => query += &format!("(assert (not {trap}))\n"),
                Some(trap) => failures += &format!(" {trap}"),
                None => {}
            }
        }
        self.guards.iter().for_each(|guard| query += &format!("(assert (= v{guard} #b1))\n"));
        query + &format!("(assert (or false {failures}))\n")
    }
}

struct Encoder<'rule> {
    term: &'rule Term,
    width: u32,
    arg_width: u32,
}

impl Encoder<'_> {
    fn number(&self, value: i64) -> String {
        let magnitude = format!("(_ bv{} {})", u128::from(value.unsigned_abs()) % (1 << self.width), self.width);
        if value < 0 { format!("(bvneg {magnitude})") } else { magnitude }
    }

    fn signed_min(&self) -> String {
        format!("(_ bv{} {})", 1u128 << (self.width - 1), self.width)
    }

    /// `None` for a symbol, which is free.
    fn value_and_poison(&self) -> Option<(String, String)> {
        let [a, b, c] = self.term.args;
        let bit = |condition: String| format!("(ite {condition} #b1 #b0)");
        let zero = format!("(_ bv0 {})", self.arg_width);
        let value = match self.term.kind {
            Kind::Symbol => return None,
            Kind::Same(first) => return Some((format!("v{first}"), format!("p{first}"))),
            Kind::Literal(number) => self.number(number.into()),
            Kind::SignedMin => self.signed_min(),
            Kind::Width => {
                let bits = if self.term.arg_count == 0 { self.width } else { self.arg_width };
                return Some((self.number(bits.into()), (bits.ilog2() >= self.width).to_string()));
            }
            Kind::Known(Fact::Defined) => bit(format!("(not p{a})")),
            Kind::Known(Fact::NonNegative) => bit(format!("(or p{a} (bvsge v{a} {zero}))")),
            Kind::Known(Fact::Disjoint) => bit(format!("(or p{a} p{b} (= (bvand v{a} v{b}) {zero}))")),
            Kind::Apply(Operator::Select) => {
                let poison = format!("(or p{a} (ite (= v{a} #b1) p{b} p{c}))");
                return Some((format!("(ite (= v{a} #b1) v{b} v{c})"), poison));
            }
            Kind::Apply(operator) => {
                let mut poison: Vec<String> = self.term.args().iter().map(|arg| format!("p{arg}")).collect();
                let [a, b, c] = self.term.args.map(|arg| format!("v{arg}"));
                let value = match operator {
                    Operator::Binary(op) => self.binary(op, &a, &b, &mut poison),
                    Operator::Cast(op) => self.cast(op, &a, &mut poison),
                    Operator::Compare(IntPredicate::Eq) => bit(format!("(= {a} {b})")),
                    Operator::Compare(IntPredicate::Ne) => bit(format!("(distinct {a} {b})")),
                    Operator::Compare(predicate) => bit(format!("(bv{} {a} {b})", predicate.keyword())),
                    Operator::Call(intrinsic) => self.call(intrinsic, [&a, &b, &c], &mut poison),
                    Operator::Select => unreachable!("a select is poison only with the arm that it picks"),
                };
                return Some((value, format!("(or false {})", poison.join(" "))));
            }
        };
        Some((value, "false".into()))
    }

    fn binary(&self, op: BinOp, a: &str, b: &str, poison: &mut Vec<String>) -> String {
        let (name, flags) = (op.keyword(), self.term.flags);
        let value = format!("(bv{name} {a} {b})");
        if op.is_shift() {
            poison.push(format!("(bvuge {b} {})", self.number(self.width.into())));
        }
        for (flag, extension, shift) in [(Flags::NUW, "zero", "lshr"), (Flags::NSW, "sign", "ashr")] {
            let widen = format!("(_ {extension}_extend {})", if op == BinOp::Mul { self.width } else { 1 });
            if flags.contains(flag) {
                poison.push(match op {
                    BinOp::Shl => format!("(distinct (bv{shift} {value} {b}) {a})"),
                    _ => format!("(distinct ({widen} {value}) (bv{name} ({widen} {a}) ({widen} {b})))"),
                });
            }
        }
        if flags.contains(Flags::EXACT) {
            poison.push(format!("(distinct (bv{} {value} {b}) {a})", if op.is_shift() { "shl" } else { "mul" }));
        }
        if flags.contains(Flags::DISJOINT) {
            poison.push(format!("(distinct (bvand {a} {b}) {})", self.number(0)));
        }
        value
    }

    fn cast(&self, op: CastOp, a: &str, poison: &mut Vec<String>) -> String {
        let added = self.width.abs_diff(self.arg_width);
        let value = match op {
            CastOp::Trunc => format!("((_ extract {} 0) {a})", self.width - 1),
            CastOp::ZExt => format!("((_ zero_extend {added}) {a})"),
            _ => format!("((_ sign_extend {added}) {a})"),
        };
        for (flag, extension) in [(Flags::NUW, "zero"), (Flags::NSW, "sign")] {
            if self.term.flags.contains(flag) {
                poison.push(format!("(distinct ((_ {extension}_extend {added}) {value}) {a})"));
            }
        }
        if self.term.flags.contains(Flags::NNEG) {
            poison.push(format!("(bvslt {a} (_ bv0 {}))", self.arg_width));
        }
        value
    }

    fn call(&self, intrinsic: Intrinsic, [a, b, c]: [&str; 3], poison: &mut Vec<String>) -> String {
        let (width, [minus_one, zero, one]) = (self.width, [-1, 0, 1].map(|value| self.number(value)));
        let all = self.number(width.into());
        if self.term.flags.contains(Flags::NSW) {
            poison.push(format!(
                "(= {a} {})",
                if intrinsic == Intrinsic::ABS { self.signed_min() } else { self.number(0) }
            ));
        }
        let if_set = |index: u32, then: &str, otherwise: &str| {
            format!("(ite (= ((_ extract {index} {index}) {a}) #b1) {then} {otherwise})")
        };
        let pick = |order: &str| format!("(ite ({order} {a} {b}) {a} {b})");
        let three_way = |less: &str| format!("(ite ({less} {a} {b}) {minus_one} (ite (= {a} {b}) {zero} {one}))");
        let saturated = |op: &str| {
            let (least, wider) = (self.signed_min(), "(_ sign_extend 1)");
            let fits = format!("(= ({wider} ({op} {a} {b})) ({op} ({wider} {a}) ({wider} {b})))");
            format!("(ite {fits} ({op} {a} {b}) (ite (bvslt {a} {zero}) {least} (bvnot {least})))")
        };
        let amount = format!("(bvurem {c} {all})");
        let funnel = |left: &str, right: &str| format!("(bvor (bvshl {a} {left}) (bvlshr {b} {right}))");
        match intrinsic {
            Intrinsic::UMIN => pick("bvult"),
            Intrinsic::UMAX => pick("bvugt"),
            Intrinsic::SMIN => pick("bvslt"),
            Intrinsic::SMAX => pick("bvsgt"),
            Intrinsic::UADD_SAT => format!("(ite (bvult (bvadd {a} {b}) {a}) {minus_one} (bvadd {a} {b}))"),
            Intrinsic::USUB_SAT => format!("(ite (bvult {a} {b}) {zero} (bvsub {a} {b}))"),
            Intrinsic::SADD_SAT => saturated("bvadd"),
            Intrinsic::SSUB_SAT => saturated("bvsub"),
            Intrinsic::UCMP => three_way("bvult"),
            Intrinsic::SCMP => three_way("bvslt"),
            Intrinsic::ABS => format!("(ite (bvslt {a} {zero}) (bvneg {a}) {a})"),
            Intrinsic::CTPOP => {
                (0..width).fold(zero.clone(), |sum, index| format!("(bvadd {sum} {})", if_set(index, &one, &zero)))
            }
            Intrinsic::CTLZ => {
                (0..width).fold(all, |lower, index| if_set(index, &self.number((width - 1 - index).into()), &lower))
            }
            Intrinsic::CTTZ => {
                (0..width).rev().fold(all, |higher, index| if_set(index, &self.number(index.into()), &higher))
            }
            Intrinsic::FSHL => funnel(&amount, &format!("(bvsub {all} {amount})")),
            Intrinsic::FSHR => funnel(&format!("(bvsub {all} {amount})"), &amount),
            _ => unreachable!("rules cannot name {intrinsic}"),
        }
    }

    /// When a division has undefined behaviour.
    fn trap(&self) -> Option<String> {
        let Kind::Apply(Operator::Binary(op)) = self.term.kind else { return None };
        let [a, b, _] = self.term.args;
        let overflows = match op {
            BinOp::UDiv | BinOp::URem => "false".into(),
            BinOp::SDiv | BinOp::SRem => {
                format!("(and (= v{b} {}) (or p{a} (= v{a} {})))", self.number(-1), self.signed_min())
            }
            _ => return None,
        };
        Some(format!("(or p{b} (= v{b} {}) {overflows})", self.number(0)))
    }
}
