//! Applying the table of proved rules.
//!
//! A rule is entered once for each way to commute its pattern. Bit sets over the opcodes and constants in the top
//! three levels pick out the few entries worth trying, and each of those first tests for a repeated value and for a
//! boolean. So most instructions are matched against none.

use std::sync::OnceLock;

use planish_analysis::Patterns;
use planish_ir::{BinOp, Body, CastOp, Const, Flags, Inst, Int, Intrinsic, Op, Type, Value};
use planish_rules::{Fact, Kind, Operator, Rule, Term, TypeClass};
use smallvec::SmallVec;

use super::Combiner;

/// Rules are indexed by heads: a small number for each operator, and these for other operands.
const ZERO: usize = 48;
const ONE: usize = 49;
const ALL_ONES: usize = 50;
const CONSTANT: usize = 51;
const FALSE: usize = 52;
const TRUE: usize = 53;
/// The least or the greatest signed value of a wider type. In `i2`, the greatest is one.
const EXTREME: usize = 54;
const OTHER: usize = 55;
const HEADS: usize = 56;

/// The places that are indexed: the root's three operands, and the first two operands of each of the first two.
const PLACES: usize = 7;
const FIRST_INNER: usize = 3;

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
    if let Some(inst) = value.as_inst() {
        return operator_of(body, inst).map_or(OTHER, head);
    }
    let Some(number) = body.int(value) else { return OTHER };
    match number.width() {
        1 if number.is_zero() => FALSE,
        1 => TRUE,
        _ if number.is_zero() => ZERO,
        _ if number.is_all_ones() => ALL_ONES,
        _ if number.is_signed_min() || number.is_signed_max() => EXTREME,
        _ if number.is_one() => ONE,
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

struct Section {
    rules: Vec<Rule>,
    /// The entries for each head of the root, in the order of the table.
    groups: [Vec<Group>; ZERO],
}

/// Up to 64 entries.
struct Group {
    entries: Vec<Entry>,
    /// Those that accept each head at each place.
    accepting: [[u64; HEADS]; PLACES],
}

/// One way to commute the pattern of a rule.
#[derive(Clone, Copy)]
struct Entry {
    rule: u16,
    /// The set of its terms whose operands are swapped.
    swaps: u64,
    /// Two places that must hold one value.
    repeated: Option<[u8; 2]>,
    /// A place that must hold an `i1`, or a vector of them.
    boolean: Option<u8>,
}

impl Entry {
    /// Whether it is worth matching against an instruction with `values` at its places.
    fn may_fit(self, body: &Body, values: &[Value; PLACES]) -> bool {
        let at = |place: u8| values[usize::from(place)];
        self.repeated.is_none_or(|[one, other]| at(one) == at(other))
            && self.boolean.is_none_or(|place| body.cx().scalar_type(body.ty(at(place))) == Type::I1)
    }
}

impl Section {
    fn parse(opcode: &str) -> Self {
        let mut section = Section { rules: Vec::new(), groups: [const { Vec::new() }; _] };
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
        let is_swapped = |position: usize| swaps >> position & 1 == 1;
        let operand = |position: Option<usize>, index: usize| {
            let position = position.filter(|&position| !rule.terms[position].is_constant)?;
            rule.terms[position].args().get(index ^ usize::from(is_swapped(position))).map(|&arg| usize::from(arg))
        };
        let head_at = |position: usize| match rule.terms[position].kind {
            Kind::Apply(operator) => {
                Some(head(operator.commuted().filter(|_| is_swapped(position)).unwrap_or(operator)))
            }
            _ => None,
        };
        let [left, right, third] = [0, 1, 2].map(|index| operand(Some(rule.pattern), index));
        let places = [left, right, third, operand(left, 0), operand(left, 1), operand(right, 0), operand(right, 1)];

        let groups = &mut self.groups[head_at(rule.pattern).expect("a pattern is an instruction")];
        if groups.last().is_none_or(|group| group.entries.len() == 64) {
            groups.push(Group { entries: Vec::new(), accepting: [[0; HEADS]; PLACES] });
        }
        let group = groups.last_mut().expect("there is a group");
        let bit = 1 << group.entries.len();
        let (repeated, boolean) = (repeated_places(rule, places), boolean_place(rule, places));
        group.entries.push(Entry { rule: self.rules.len() as u16, swaps, repeated, boolean });
        for (accepting, position) in group.accepting.iter_mut().zip(places) {
            let mut accept = |head: usize| accepting[head] |= bit;
            match position.map(|position| (&rule.terms[position], head_at(position))) {
                Some((Term { kind: Kind::Literal(0), .. }, _)) => [ZERO, FALSE].into_iter().for_each(accept),
                Some((Term { kind: Kind::Literal(1), .. }, _)) => [ONE, TRUE, EXTREME].into_iter().for_each(accept),
                Some((Term { kind: Kind::Literal(-1), .. }, _)) => [ALL_ONES, TRUE].into_iter().for_each(accept),
                Some((term, _)) if is_extreme(rule, term) => [FALSE, TRUE, EXTREME].into_iter().for_each(accept),
                Some((term, _)) if term.is_constant => (ZERO..OTHER).for_each(accept),
                Some((_, Some(head))) => accept(head),
                _ => (0..HEADS).for_each(accept),
            }
        }
    }
}

/// The position in a pattern of the term at each place.
type Places = [Option<usize>; PLACES];

/// Two places at which `rule` has the same name.
fn repeated_places(rule: &Rule, places: Places) -> Option<[u8; 2]> {
    let names = places.map(|position| match rule.terms[position?].kind {
        Kind::Symbol => position,
        Kind::Same(first) => Some(first.into()),
        _ => None,
    });
    (0..PLACES).filter(|&place| names[place].is_some()).find_map(|place| {
        let earlier = names[..place].iter().position(|&name| name == names[place])?;
        Some([earlier as u8, place as u8])
    })
}

/// A place at which `rule` has a boolean that its head does not show. It is the last, since the first may be the
/// condition of a `select`.
fn boolean_place(rule: &Rule, places: Places) -> Option<u8> {
    let is_boolean = |term: Term| term.class == TypeClass::Bool && !matches!(term.kind, Kind::Apply(_));
    let place = places.iter().rposition(|position| position.is_some_and(|position| is_boolean(rule.terms[position])));
    place.map(|place| place as u8)
}

/// Whether `term` is `MIN` or `~MIN`.
fn is_extreme(rule: &Rule, term: &Term) -> bool {
    let args = term.args().iter().map(|&arg| rule.terms[usize::from(arg)].kind);
    term.kind == Kind::SignedMin
        || term.kind == Kind::Apply(Operator::Binary(BinOp::Xor)) && args.eq([Kind::SignedMin, Kind::Literal(-1)])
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
        // Rules are of integers alone, and a `select` may be of anything.
        self.width(inst.into())?;
        let slot = if matches!(operator, Operator::Compare(_)) { FIRST_COMPARE } else { root.min(FIRST_CALL) };
        let section = self.rules.sections[slot].get_or_init(|| Section::parse(self.body.op(inst).keyword()));
        let (mut heads, mut operands) = ([OTHER; PLACES], [inst.into(); PLACES]);
        for (index, operand) in self.body.operands(inst).take(FIRST_INNER).enumerate() {
            (heads[index], operands[index]) = (head_of(self.body, operand), operand);
            if let Some(inner) = operand.as_inst().filter(|_| index < 2 && heads[index] != OTHER) {
                for (place, operand) in (FIRST_INNER + 2 * index..).zip(self.body.operands(inner).take(2)) {
                    (heads[place], operands[place]) = (head_of(self.body, operand), operand);
                }
            }
        }
        let mut values = None;
        for Group { entries, accepting } in &section.groups[root] {
            let mut left = accepting.iter().zip(heads).fold(u64::MAX, |left, (sets, head)| left & sets[head]);
            while left != 0 {
                let entry @ Entry { rule, swaps, .. } = entries[left.trailing_zeros() as usize];
                left &= left - 1;
                if !entry.may_fit(self.body, &operands) {
                    continue;
                }
                let (rule, values) =
                    (&section.rules[usize::from(rule)], values.get_or_insert_with(|| [inst.into(); _]));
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
