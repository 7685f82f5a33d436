//! A parsed rule.

use planish_ir::{BinOp, CastOp, Flags, IntPredicate, Intrinsic};

/// A pattern, what may replace it, and the guards that must hold.
#[derive(Clone, Debug)]
pub struct Rule {
    /// Every term, each after its arguments: first the pattern's, then the result's, then the guards'.
    pub terms: Vec<Term>,
    /// The position of the whole pattern, which is the last of its terms.
    pub pattern: usize,
    /// The position of the whole result.
    pub result: usize,
    /// The positions of the guards.
    pub guards: Vec<usize>,
}

/// A leaf, or an operation on earlier terms.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    /// What it is.
    pub kind: Kind,
    /// Which terms share its type.
    pub class: TypeClass,
    /// In a pattern, the flags required; in a result, those given.
    pub flags: Flags,
    /// Whether it matches only an instruction that has one use.
    pub once: bool,
    /// Whether its value is known as soon as the pattern has matched.
    pub is_constant: bool,
    pub(crate) args: [u8; 3],
    pub(crate) arg_count: u8,
}

/// What a [`Term`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The first mention of a name, which matches any value, or any constant if the term is constant.
    Symbol,
    /// A later mention of the symbol at this position.
    Same(u8),
    /// A number, wrapped to the term's width.
    Literal(i8),
    /// The least signed value.
    SignedMin,
    /// The number of bits in the argument or, without one, in the term itself.
    Width,
    /// An instruction, or the same computation on constants.
    Apply(Operator),
    /// A guard that analysis must establish.
    Known(Fact),
}

/// What a guard can ask about values that are not constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fact {
    /// The sign bit is clear, unless the value is poison.
    NonNegative,
    /// The two share no set bit, unless one is poison.
    Disjoint,
    /// The value is neither `undef` nor poison, so the result may use it twice.
    Defined,
}

/// An integer operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// Arithmetic, logic or a shift.
    Binary(BinOp),
    /// `trunc`, `zext` or `sext`.
    Cast(CastOp),
    /// `icmp`
    Compare(IntPredicate),
    /// `select`
    Select,
    /// One of [`Operator::INTRINSICS`].
    Call(Intrinsic),
}

impl Operator {
    /// The intrinsics that rules can name, with their numbers of arguments. The extra argument of `abs`, `ctlz` and
    /// `cttz`, which allows poison, is written as the flag `nsw`.
    pub const INTRINSICS: [(&str, Intrinsic, u8); 16] = [
        ("umin", Intrinsic::UMIN, 2),
        ("umax", Intrinsic::UMAX, 2),
        ("smin", Intrinsic::SMIN, 2),
        ("smax", Intrinsic::SMAX, 2),
        ("uadd_sat", Intrinsic::UADD_SAT, 2),
        ("usub_sat", Intrinsic::USUB_SAT, 2),
        ("sadd_sat", Intrinsic::SADD_SAT, 2),
        ("ssub_sat", Intrinsic::SSUB_SAT, 2),
        ("ucmp", Intrinsic::UCMP, 2),
        ("scmp", Intrinsic::SCMP, 2),
        ("abs", Intrinsic::ABS, 1),
        ("ctpop", Intrinsic::CTPOP, 1),
        ("ctlz", Intrinsic::CTLZ, 1),
        ("cttz", Intrinsic::CTTZ, 1),
        ("fshl", Intrinsic::FSHL, 3),
        ("fshr", Intrinsic::FSHR, 3),
    ];

    /// The operator that does the same with its two operands swapped.
    pub fn commuted(self) -> Option<Self> {
        match self {
            Self::Binary(op) => op.is_commutative().then_some(self),
            Self::Compare(predicate) => Some(Self::Compare(predicate.swapped())),
            Self::Call(intrinsic) => intrinsic.is_commutative().then_some(self),
            Self::Cast(_) | Self::Select => None,
        }
    }
}

/// A set of terms that have one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeClass {
    /// `i1`
    Bool,
    /// `i32`, for arithmetic on widths that involves no matched type.
    Count,
    /// The type of the pattern's term at this position, which is the first in the set.
    Of(u8),
}

impl Term {
    /// The positions of its arguments.
    #[inline]
    pub fn args(&self) -> &[u8] {
        &self.args[..self.arg_count.into()]
    }
}

impl TypeClass {
    /// Its width, given that of each term of the pattern.
    #[inline]
    pub fn width(self, of_term: impl Fn(usize) -> u32) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Count => 32,
            Self::Of(term) => of_term(term.into()),
        }
    }
}

impl Rule {
    /// The most terms in a rule.
    pub const MAX_TERMS: usize = 48;

    /// Whether every conversion and three-way comparison is well typed, given the width of each term of the pattern.
    pub fn accepts_widths(&self, of_term: impl Fn(usize) -> u32 + Copy) -> bool {
        self.terms.iter().all(|term| {
            let source = || self.terms[usize::from(term.args[0])].class.width(of_term);
            match term.kind {
                Kind::Apply(Operator::Cast(CastOp::Trunc)) => source() > term.class.width(of_term),
                Kind::Apply(Operator::Cast(_)) => source() < term.class.width(of_term),
                Kind::Apply(Operator::Call(Intrinsic::UCMP | Intrinsic::SCMP)) => term.class.width(of_term) > 1,
                _ => true,
            }
        })
    }

    /// Every well-typed way to give the rule's types widths from `choices`, as the width of each term.
    pub fn typings(&self, choices: &[u32]) -> Vec<Vec<u32>> {
        let mut typings = vec![Vec::new()];
        for (position, term) in self.terms.iter().enumerate() {
            if term.class == TypeClass::Of(position as u8) {
                let extend = |known: &Vec<u32>| choices.iter().map(|&width| [known, &[width][..]].concat()).collect();
                typings = typings.iter().flat_map(|known| -> Vec<_> { extend(known) }).collect();
            } else {
                typings.iter_mut().for_each(|known| known.push(term.class.width(|first| known[first])));
            }
        }
        typings.retain(|widths| self.accepts_widths(|term| widths[term]));
        typings
    }
}
