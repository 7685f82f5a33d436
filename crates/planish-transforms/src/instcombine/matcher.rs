//! Applying the table of proved rules.
//!
//! A rule is entered once for each way to commute its pattern. Bit sets over the opcodes and constants in the top
//! three levels pick out the few entries worth trying, so most instructions are matched against none.

use std::ops::Range;
use std::sync::OnceLock;

use planish_analysis::Patterns;
use planish_ir::{Body, CastOp, Const, Flags, Inst, Int, Intrinsic, Op, Type, Value};
use planish_rules::{Fact, Kind, Operator, Rule, Term, TypeClass};
use smallvec::SmallVec;

use super::Combiner;

/// Rules are indexed by heads: a small number for each operator, and these for other operands.
const ZERO: usize = 48;
const ONE: usize = 49;
const ALL_ONES: usize = 50;
/// `i1 true`, which is both.
const TRUE: usize = 51;
const CONSTANT: usize = 52;
const OTHER: usize = 53;
const HEADS: usize = 54;

/// The places that are indexed: the root, its three operands, and the first two operands of each of the first two.
const PLACES: usize = 8;
const FIRST_INNER: usize = 4;

const FIRST_COMPARE: usize = 21;
const FIRST_CALL: usize = 32;

fn head(operator: Operator) -> usize {
    match operator {
        Operator::Binary(op) => op as usize,
        Operator::Cast(op) => 18 + op as usize,
        Operator::Compare(predicate) => FIRST_COMPARE + predicate as usize,
        Operator::Select => FIRST_CALL - 1,
        Operator::Call(intrinsic) => {
            Operator::INTRINSICS.iter().position(|known| known.1 == intrinsic).map_or(OTHER, |index| FIRST_CALL + index)
        }
    }
}

#[inline]
fn operator_of(body: &Body, inst: Inst) -> Option<Operator> {
    Some(match body.op(inst) {
        Op::Binary(op) => Operator::Binary(op),
        Op::Cast(op @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt)) => Operator::Cast(op),
        Op::ICmp(predicate) => Operator::Compare(predicate),
        Op::Select => Operator::Select,
        Op::Call(..) => Operator::Call(body.intrinsic_call(inst.into())?.1),
        _ => return None,
    })
}

#[inline]
fn head_of(body: &Body, value: Value) -> usize {
    let Some(constant) = value.as_const() else {
        return value.as_inst().and_then(|inst| operator_of(body, inst)).map_or(OTHER, head);
    };
    let number = body.cx().splat_value(constant).and_then(|lane| body.cx().as_i64(lane));
    match number {
        Some(0) => ZERO,
        Some(1) => ONE,
        Some(-1) if body.cx().splat_value(constant) == Some(Const::TRUE) => TRUE,
        Some(-1) => ALL_ONES,
        _ => CONSTANT,
    }
}

/// Whether the last argument of `intrinsic` is a flag that lets the result be poison.
fn has_poison_flag_arg(intrinsic: Intrinsic) -> bool {
    matches!(intrinsic, Intrinsic::ABS | Intrinsic::CTLZ | Intrinsic::CTTZ)
}

/// The table. Each section is parsed when an instruction first needs it.
pub(super) struct Rules {
    sections: [OnceLock<Section>; FIRST_CALL + 1],
}

impl Rules {
    pub fn new() -> Self {
        Rules { sections: [const { OnceLock::new() }; _] }
    }
}

#[derive(Default)]
struct Section {
    rules: Vec<Rule>,
    /// A rule, and the set of its terms whose operands are swapped.
    entries: Vec<(usize, u64)>,
    /// For each 64 entries, those that accept each head at each place.
    accepting: Vec<[[u64; HEADS]; PLACES]>,
}

impl Section {
    fn parse(opcode: &str) -> Self {
        let mut section = Section::default();
        let texts = planish_rules::sections().filter(|section| section.opcode == opcode).flat_map(|it| it.rules());
        for text in texts {
            let rule = Rule::parse(&text).expect("every rule of the table is tested");
            let commutes = |term: &Term| {
                matches!(term.kind, Kind::Apply(operator) if operator.commuted().is_some())
                    && !rule.terms[usize::from(term.args()[1])].is_constant
            };
            let mut variants = vec![0u64];
            for position in (0..=rule.pattern).filter(|&position| commutes(&rule.terms[position])) {
                variants.extend(variants.clone().into_iter().map(|swaps| swaps | 1 << position));
            }
            for swaps in variants {
                section.enter(&rule, swaps);
            }
            section.rules.push(rule);
        }
        section
    }

    fn enter(&mut self, rule: &Rule, swaps: u64) {
        let (group, bit) = (self.entries.len() / 64, 1 << (self.entries.len() % 64));
        self.entries.push((self.rules.len(), swaps));
        self.accepting.resize(group + 1, [[0; HEADS]; PLACES]);
        let is_swapped = |position: usize| swaps >> position & 1 == 1;
        let operand = |position: Option<usize>, index: usize| {
            let position = position.filter(|&position| !rule.terms[position].is_constant)?;
            rule.terms[position].args().get(index ^ usize::from(is_swapped(position))).map(|&arg| usize::from(arg))
        };
        let root = Some(rule.pattern);
        let [left, right, third] = [0, 1, 2].map(|index| operand(root, index));
        let inner = [(left, 0), (left, 1), (right, 0), (right, 1)].map(|(side, index)| operand(side, index));
        for (accepting, position) in
            self.accepting[group].iter_mut().zip([root, left, right, third].into_iter().chain(inner))
        {
            let mut accept = |heads: Range<usize>| accepting[heads].iter_mut().for_each(|entries| *entries |= bit);
            let only = |head: usize| head..head + 1;
            match position.map(|position| (rule.terms[position], is_swapped(position))) {
                Some((Term { kind: Kind::Literal(0), .. }, _)) => accept(only(ZERO)),
                Some((Term { kind: Kind::Literal(number @ (1 | -1)), .. }, _)) => {
                    accept(only(if number == 1 { ONE } else { ALL_ONES }));
                    accept(only(TRUE));
                }
                Some((term, _)) if term.is_constant => accept(ZERO..OTHER),
                Some((Term { kind: Kind::Apply(operator), .. }, is_swapped)) => {
                    accept(only(head(operator.commuted().filter(|_| is_swapped).unwrap_or(operator))));
                }
                _ => accept(0..HEADS),
            }
        }
    }
}

/// One attempt to match a pattern.
struct Match<'a> {
    body: &'a Body,
    rule: &'a Rule,
    swaps: u64,
    /// What each term of the pattern has matched.
    values: &'a mut [Value; Rule::MAX_TERMS],
}

impl Match<'_> {
    /// Whether `value` has the shape of the term at `position`. Types and computed constants are checked later.
    fn has_shape(&mut self, position: usize, value: Value) -> bool {
        let (body, term) = (self.body, &self.rule.terms[position]);
        self.values[position] = value;
        match term.kind {
            Kind::Same(first) => self.values[usize::from(first)] == value,
            Kind::Literal(number) => body.int(value).is_some_and(|it| it == Int::from_i64(it.width(), number.into())),
            Kind::SignedMin => body.int(value).is_some_and(|it| it.is_signed_min()),
            _ if term.is_constant => {
                // The parts of a computed constant have the type of the matched value.
                for &arg in term.args().iter() {
                    self.bind_type(arg.into(), value);
                }
                body.int(value).is_some()
            }
            Kind::Apply(operator) => {
                let Some(inst) = value.as_inst() else { return false };
                let is_swapped = self.swaps >> position & 1 == 1;
                let wanted = if is_swapped { operator.commuted() } else { Some(operator) };
                let has_flags = || match operator {
                    Operator::Call(_) => body.is_all_ones(body.operand(inst, 1)),
                    _ => body.flags(inst).contains(term.flags),
                };
                operator_of(body, inst) == wanted
                    && (term.flags.is_empty() || has_flags())
                    && (!term.once || body.single_use(inst).is_some())
                    && (term.args().iter().enumerate()).all(|(index, &arg)| {
                        self.has_shape(arg.into(), body.operand(inst, index ^ usize::from(is_swapped)))
                    })
            }
            _ => true,
        }
    }

    /// Binds the term at `position` and its subterms to `value`, only to give them its type.
    fn bind_type(&mut self, position: usize, value: Value) {
        self.values[position] = value;
        for &arg in self.rule.terms[position].args().iter() {
            self.bind_type(arg.into(), value);
        }
    }
}

/// A rule whose pattern has the right shape.
struct Candidate<'a> {
    rule: &'a Rule,
    values: &'a [Value; Rule::MAX_TERMS],
    /// The value of each constant term.
    constants: SmallVec<[Option<Int>; 24]>,
}

impl Combiner<'_> {
    /// Applies the first rule of the table that fits `inst`.
    pub(super) fn apply_rules(&mut self, inst: Inst) -> Option<Value> {
        let operator = operator_of(self.body, inst)?;
        let root = Some(head(operator)).filter(|&root| root != OTHER)?;
        let slot = if matches!(operator, Operator::Compare(_)) { FIRST_COMPARE } else { root.min(FIRST_CALL) };
        let section = self.rules.sections[slot].get_or_init(|| Section::parse(self.body.op(inst).keyword()));
        let mut heads = [OTHER; PLACES];
        heads[0] = root;
        for (index, operand) in self.body.operands(inst).take(3).enumerate() {
            heads[1 + index] = head_of(self.body, operand);
            if let Some(inner) = operand.as_inst().filter(|_| index < 2 && heads[1 + index] != OTHER) {
                for (head, operand) in heads[FIRST_INNER + 2 * index..][..2].iter_mut().zip(self.body.operands(inner)) {
                    *head = head_of(self.body, operand);
                }
            }
        }
        let mut values = None;
        for (group, accepting) in section.accepting.iter().enumerate() {
            let mut entries = accepting.iter().zip(heads).fold(u64::MAX, |entries, (sets, head)| entries & sets[head]);
            while entries != 0 {
                let (rule, swaps) = section.entries[group * 64 + entries.trailing_zeros() as usize];
                entries &= entries - 1;
                let (rule, values) = (&section.rules[rule], values.get_or_insert_with(|| [inst.into(); _]));
                if (Match { body: self.body, rule, swaps, values }).has_shape(rule.pattern, inst.into()) {
                    let mut candidate = Candidate { rule, values, constants: SmallVec::new() };
                    if self.check_constants(&mut candidate) && self.guards_hold(&candidate) {
                        return Some(self.build(&candidate, rule.result));
                    }
                }
            }
        }
        None
    }

    fn type_of(&self, candidate: &Candidate<'_>, class: TypeClass) -> Type {
        match class {
            TypeClass::Of(first) => self.body.ty(candidate.values[usize::from(first)]),
            TypeClass::Count => Type::I32,
            TypeClass::Bool => {
                self.symbols.with_scalar_type(self.body.ty(candidate.values[candidate.rule.pattern]), Type::I1)
            }
        }
    }

    /// Checks the types and evaluates the constant terms, which must be defined and equal what they matched.
    fn check_constants(&self, candidate: &mut Candidate<'_>) -> bool {
        let (rule, values) = (candidate.rule, candidate.values);
        let mut widths = [0; Rule::MAX_TERMS];
        for (position, term) in rule.terms[..=rule.pattern].iter().enumerate() {
            let ty = self.body.ty(values[position]);
            let Some(width) = self.symbols.scalar_type(ty).int_width() else { return false };
            if ty != self.type_of(candidate, term.class) {
                return false;
            }
            widths[position] = width;
        }
        if !rule.accepts_widths(|position| widths[position]) {
            return false;
        }
        let width_of = |term: &Term| term.class.width(|position| widths[position]);
        for (position, term) in rule.terms.iter().enumerate() {
            let value = match term.kind {
                _ if !term.is_constant => None,
                Kind::Symbol => self.body.int(values[position]),
                _ => {
                    let arg_width = term.args().first().map_or(0, |&arg| width_of(&rule.terms[usize::from(arg)]));
                    term.evaluate(width_of(term), arg_width, &candidate.constants)
                }
            };
            if term.is_constant && value.is_none() {
                return false;
            }
            candidate.constants.push(value);
        }
        let instructions = rule.terms[..=rule.pattern].iter().filter(|term| !term.is_constant);
        let agrees =
            |arg: usize| candidate.constants[arg].is_none() || candidate.constants[arg] == self.body.int(values[arg]);
        instructions.flat_map(Term::args).all(|&arg| agrees(arg.into()))
    }

    fn guards_hold(&self, candidate: &Candidate<'_>) -> bool {
        let (rule, facts) = (candidate.rule, self.facts());
        rule.guards.iter().all(|&guard| {
            let arg = |index: usize| self.existing(candidate, rule.terms[guard].args()[index].into());
            let possible_ones = |index| Some(facts.known_bits(arg(index)?)?.possible_ones());
            match rule.terms[guard].kind {
                Kind::Known(Fact::Defined) => arg(0).is_some_and(|value| facts.is_never_undef_or_poison(value)),
                Kind::Known(Fact::NonNegative) => arg(0).is_some_and(|value| self.is_non_negative(value)),
                Kind::Known(Fact::Disjoint) => possible_ones(0).zip(possible_ones(1)).is_some_and(|(a, b)| a & b == 0),
                _ => candidate.constants[guard].as_ref().is_some_and(Int::is_one),
            }
        })
    }

    /// The value of a term after the pattern, unless it needs an instruction.
    fn existing(&self, candidate: &Candidate<'_>, position: usize) -> Option<Value> {
        let term = &candidate.rule.terms[position];
        match (term.kind, &candidate.constants[position]) {
            (Kind::Same(first), _) => Some(candidate.values[usize::from(first)]),
            (_, constant) => Some(self.constant(self.type_of(candidate, term.class), constant.clone()?)),
        }
    }

    fn build(&mut self, candidate: &Candidate<'_>, position: usize) -> Value {
        if let Some(value) = self.existing(candidate, position) {
            return value;
        }
        let term = &candidate.rule.terms[position];
        let ty = self.type_of(candidate, term.class);
        let mut args: SmallVec<[Value; 3]> = term.args().iter().map(|&arg| self.build(candidate, arg.into())).collect();
        let op = match term.kind {
            Kind::Apply(Operator::Binary(op)) => Op::Binary(op),
            Kind::Apply(Operator::Cast(op)) => Op::Cast(op),
            Kind::Apply(Operator::Compare(predicate)) => Op::ICmp(predicate),
            Kind::Apply(Operator::Select) => Op::Select,
            Kind::Apply(Operator::Call(intrinsic)) => {
                if has_poison_flag_arg(intrinsic) {
                    args.push(Const::bool(term.flags.contains(Flags::NSW)).into());
                }
                let is_three_way = matches!(intrinsic, Intrinsic::UCMP | Intrinsic::SCMP);
                let overloads = [ty, self.body.ty(args[0])];
                return self.make_intrinsic(intrinsic, &overloads[..1 + usize::from(is_three_way)], &args);
            }
            kind => unreachable!("{kind:?} cannot be in the result of a rule"),
        };
        self.make(op, term.flags, ty, &args)
    }
}
