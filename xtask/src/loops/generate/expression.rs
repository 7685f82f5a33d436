//! C expressions that have no undefined behaviour, and the same value on every target.

use std::fmt;

use super::Generator;

/// A type of `harness.h`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Type {
    Signed(u32),
    Unsigned(u32),
    Float(u32),
}

use Type::{Float, Signed, Unsigned};

impl Type {
    pub(super) fn width(self) -> u32 {
        let (Signed(width) | Unsigned(width) | Float(width)) = self;
        width
    }

    pub(super) fn is_float(self) -> bool {
        matches!(self, Float(_))
    }

    /// The least and the greatest value of an integer type.
    pub(super) fn limits(self) -> (i128, i128) {
        match self {
            Signed(width) => (-1 << (width - 1), (1 << (width - 1)) - 1),
            _ => (0, (1 << self.width()) - 1),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Signed(width) => write!(out, "i{width}"),
            Unsigned(width) => write!(out, "u{width}"),
            Float(width) => write!(out, "f{width}"),
        }
    }
}

#[derive(Clone)]
pub(super) struct Term {
    text: String,
    pub(super) ty: Type,
    /// An integer's magnitude is below two to this power.
    bits: u32,
}

impl Term {
    pub(super) fn new(text: impl Into<String>, ty: Type) -> Self {
        Self { text: text.into(), ty, bits: ty.width() }
    }

    pub(super) fn within(self, bits: u32) -> Self {
        Self { bits, ..self }
    }

    pub(super) fn renamed(self, text: String) -> Self {
        Self { text, ..self }
    }

    pub(super) fn to(&self, ty: Type) -> Self {
        match (self.ty, ty) {
            _ if self.ty == ty => self.clone(),
            (Float(_), Signed(_) | Unsigned(_)) => {
                Self::new(format!("({self} > -3e4 && {self} < 3e4 ? (i32){self} : 7)"), Signed(32)).within(15).to(ty)
            }
            (_, Signed(width)) if self.bits < width => Self::new(format!("({ty}){self}"), ty).within(self.bits),
            _ => Self::new(format!("({ty}){self}"), ty),
        }
    }
}

impl fmt::Display for Term {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}

/// Both, in a type where a result of `bits` cannot overflow: signed if it fits, so that the IR gets `nsw`.
fn promoted(a: &Term, b: &Term, bits: u32) -> (Term, Term, Type) {
    let width = a.ty.width().max(b.ty.width()).max(32);
    let ty = if bits < width { Signed(width) } else { Unsigned(width) };
    (a.to(ty), b.to(ty), ty)
}

impl Generator {
    /// A value of type `ty`, at most `depth` operations deep.
    pub(super) fn value(&mut self, ty: Type, depth: u32) -> Term {
        if ty.is_float() { self.float(ty, depth) } else { self.integer(depth).to(ty) }
    }

    pub(super) fn condition(&mut self, depth: u32) -> String {
        let relation = self.pick(&["<", "<=", ">", ">=", "==", "!="]);
        match self.rng.u32(..10) {
            0 if depth > 0 => {
                let connective = self.pick(&["&&", "||"]);
                format!("({} {connective} {})", self.condition(depth - 1), self.condition(depth - 1))
            }
            1 => format!("({} & {})", self.integer(0), self.pick(&[1, 2, 3])),
            2 if self.chance(30) => "(p & 1)".into(),
            _ => {
                let left = self.load();
                format!("({left} {relation} {})", self.value(left.ty, depth.saturating_sub(1)))
            }
        }
    }

    fn leaf(&mut self) -> Term {
        match self.rng.u32(..10) {
            0..6 => self.load(),
            6 => Term::new("q", Unsigned(64)).to(self.integer_type()),
            _ => self.variable(),
        }
    }

    fn integer(&mut self, depth: u32) -> Term {
        let Some(depth) = depth.checked_sub(1).filter(|_| self.chance(85)) else {
            let leaf = self.leaf();
            return if leaf.ty.is_float() { leaf.to(Signed(32)) } else { leaf };
        };
        let a = self.integer(depth);
        let b = match self.chance(30) {
            true => Term::new(self.pick(&["1", "2", "3", "7", "10", "77", "128", "255", "(-5)"]), Signed(32)).within(8),
            false => self.integer(depth),
        };
        if self.features.unions && self.chance(40) {
            return self.through_union(&a, &b);
        }
        let widest = a.bits.max(b.bits);
        let binary = |operator: &str, bits: u32| {
            let (a, b, ty) = promoted(&a, &b, bits);
            Term::new(format!("({a} {operator} {b})"), ty).within(bits.min(ty.width()))
        };
        // With a bit to spare, neither a negation nor a quotient overflows.
        let (x, y, ty) = promoted(&a, &b, widest + 1);
        let no_larger =
            |text: String| Term::new(text, ty).within(if ty == Signed(ty.width()) { widest } else { ty.width() });
        match self.rng.u32(..20) {
            0..5 => binary(self.pick(&["+", "+", "-"]), widest + 1),
            5..7 => binary("*", a.bits + b.bits),
            7..9 => binary(self.pick(&["&", "|", "^"]), widest + 1),
            9 => no_larger(format!("({x} >> {})", self.pick(&[1, 2, 4, 7, 8, 9, 15, 16, 31]))),
            10 if self.chance(50) => no_larger(format!("({x} >> ({y} & {}))", self.pick(&[7, 15, 31]))),
            10 => Term::new(format!("((u32){x} << ({y} & {}))", self.pick(&[3, 15, 31])), Unsigned(32)),
            11 if self.chance(60) => {
                no_larger(format!("({x} {} {})", self.pick(&["/", "%"]), self.pick(&[2, 3, 9, 255])))
            }
            11 => no_larger(format!("({y} ? {x} {} {y} : {x})", self.pick(&["/", "%"]))),
            12 => no_larger(format!("({x} {} {y} ? {x} : {y})", self.pick(&["<", ">"]))),
            13 => no_larger(format!("({x} < {y} ? {y} - {x} : {x} - {y})")).within((widest + 1).min(ty.width())),
            14 => {
                let (narrow, sum) = (self.narrow_type(), binary(self.pick(&["+", "-"]), widest + 1).to(Signed(32)));
                let (low, high) = narrow.limits();
                Term::new(format!("({sum} > {high} ? {high} : {sum} < {low} ? {low} : {sum})"), Signed(32)).within(16)
            }
            15 => a.to(self.integer_type()),
            16 => Term::new(format!("!!{}", self.condition(depth)), Signed(32)).within(1),
            17 if self.chance(30) => Term::new(format!("__builtin_popcount({a})"), Signed(32)).within(6),
            17 => {
                let (test, guarded) = self.below_m(|this| this.integer(depth).to(ty));
                Term::new(format!("({test} ? {guarded} : {x})"), ty)
            }
            _ => no_larger(format!("({} ? {x} : {y})", self.condition(depth))),
        }
    }

    /// Writes a union through one member, perhaps only in part, copies it, and reads what was written through another.
    fn through_union(&mut self, a: &Term, b: &Term) -> Term {
        let (width, count) = self.pick(&[(8, 2), (8, 4), (8, 8), (16, 2), (16, 4), (32, 2)]);
        let (part, whole, lane) = (Unsigned(width), Unsigned(width * count), self.rng.u32(..count));
        let (first, second) = (a.to(part), b.to(part));
        let index = if self.chance(20) { format!("p % {count}") } else { lane.to_string() };
        let (write, read) = match self.rng.u32(..4) {
            0 => (format!("u.whole = {}; u.parts[{index}] = {second};", a.to(whole)), Term::new("v.whole", whole)),
            1 => (format!("u.parts[{index}] = {first};"), Term::new(format!("v.parts[{index}]"), part)),
            _ => {
                // A lane whose index is -1 is poison.
                let source = |other| if other == lane { 0 } else { self.pick(&[-1, -1, count as i32]) };
                let mask: String = (0..count).map(source).map(|source| format!(", {source}")).collect();
                let write =
                    format!("u.lanes = __builtin_shufflevector((vector){{{first}}}, (vector){{{second}}}{mask});");
                (write, Term::new(format!("v.parts[{lane}]"), part))
            }
        };
        let copy = self.pick(&["v = u;", "__builtin_memcpy(&v, &u, sizeof v);"]);
        let text = format!(
            "({{ typedef {part} vector __attribute__((vector_size(sizeof({whole})))); \
             union {{ {whole} whole; {part} parts[{count}]; vector lanes; }} u, v; {write} {copy} {read}; }})"
        );
        Term::new(text, read.ty)
    }

    fn float(&mut self, ty: Type, depth: u32) -> Term {
        let Some(depth) = depth.checked_sub(1).filter(|_| self.chance(85)) else { return self.leaf().to(ty) };
        let (a, suffix) = (self.float(ty, depth), if ty == Float(32) { "f" } else { "" });
        let b = match self.chance(30) {
            true => Term::new(format!("({ty}){}", self.pick(&["0.0", "-0.0", "1", "-1", "0.1", "2", "3"])), ty),
            false => self.float(ty, depth),
        };
        let text = match self.rng.u32(..14) {
            0..8 => format!("({a} {} {b})", self.pick(&["+", "+", "-", "*", "*", "/"])),
            8 => format!("({}({a}))", self.pick(&["-", "__builtin_elementwise_abs", "__builtin_elementwise_sqrt"])),
            // For AArch64, `llc-22` may make `fmaxnm` of this, which prefers the other zero.
            9 if b.text.ends_with("0.0") => return a,
            9 => format!("({a} {} {b} ? {a} : {b})", self.pick(&["<", ">", "<=", ">="])),
            // Either zero may come of two that differ, and adding zero hides which.
            10 => format!("(__builtin_{}{suffix}({a}, {b}) + 0)", self.pick(&["fmin", "fmax"])),
            11 => return self.integer(depth).to(ty),
            _ => format!("({} ? {a} : {b})", self.condition(depth)),
        };
        Term::new(text, ty)
    }
}
