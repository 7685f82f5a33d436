//! The range of a value at one point, from its definition and from the conditions on the way there.

use std::cell::OnceCell;

use planish_ir::{
    BinOp, Block, Body, CastOp, DomTree, Flags, Inst, InstMap, IntPredicate, Intrinsic, Op, Symbols, Value,
};
use smallvec::SmallVec;

use super::IntRange;
use super::conditions::{Constraint, Guards, can_be_guarded, edge_constraints};
use crate::{Facts, Patterns, predicate_implies};

/// How many definitions deep one question goes. Each is worked out only once.
const MAX_DEPTH: u32 = 24;
/// A phi with more inputs, or a switch with more edges, is not looked through.
const MAX_EDGES: usize = 64;
/// How many uses of a pointer, and of each offset from it, are searched for an access.
const MAX_USES: usize = 8;

/// A reachable place in a function.
#[derive(Clone, Copy, Debug)]
pub enum Point {
    /// Just before the instruction.
    Before(Inst),
    /// On the way from the first block to its successor, the second.
    Edge(Block, Block),
}

impl Point {
    #[inline]
    #[track_caller]
    fn assert_in(self, body: &Body) {
        match self {
            Self::Before(inst) => body.assert_contains(inst),
            Self::Edge(from, to) => {
                body.assert_contains(from);
                body.assert_contains(to);
            }
        }
    }
}

/// Ranges of scalar integers, computed on demand. Each holds unless the value is poison.
///
/// A pointer has a range of one bit, which is 0 for null and 1 for any other address.
///
/// ```
/// use planish::analysis::{Point, ValueRanges};
/// use planish::ir::DomTree;
///
/// let text = "
///     define i32 @f(i32 %x) {
///       %is_digit = icmp ult i32 %x, 10
///       br i1 %is_digit, label %digit, label %other
///     digit:
///       ret i32 %x
///     other:
///       ret i32 %x
///     }";
/// let module = planish::parse(text, "in.ll")?;
/// let body = module.bodies().next().unwrap();
/// let [_, digit, other] = body.blocks().collect::<Vec<_>>()[..] else { unreachable!() };
/// let dom = DomTree::new(body);
/// let mut ranges = ValueRanges::new(&module, body, &dom);
/// let mut range_in = |block| ranges.range(body.arg(0).into(), Point::Before(body.terminator(block))).unwrap();
///
/// assert_eq!(range_in(digit).unsigned_max(), 9);
/// assert_eq!(range_in(other).unsigned_min(), 10);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias("LazyValueInfo", "LVI"))]
pub struct ValueRanges<'a> {
    body: &'a Body,
    dom: &'a DomTree,
    facts: Facts<'a>,
    /// Found when a query first needs them.
    guards: OnceCell<Guards>,
    definitions: Definitions,
    depth: u32,
}

/// The ranges that instructions have wherever they are available.
#[derive(Default)]
struct Definitions {
    ranges: Vec<IntRange>,
    /// One more than each instruction's place in `ranges`, or zero. It is made for the first range.
    places: Option<InstMap<u32>>,
}

impl Definitions {
    fn get(&self, inst: Inst) -> Option<IntRange> {
        Some(self.ranges[self.places.as_ref()?[inst].checked_sub(1)? as usize])
    }

    /// Returns the place of the new range.
    fn add(&mut self, body: &Body, inst: Inst, range: IntRange) -> usize {
        let places = self.places.get_or_insert_with(|| {
            self.ranges.reserve(body.inst_count() / 4);
            InstMap::new(body)
        });
        self.ranges.push(range);
        places[inst] = self.ranges.len() as u32;
        self.ranges.len() - 1
    }
}

impl<'a> ValueRanges<'a> {
    /// Indexes the conditions of `body`.
    #[track_caller]
    pub fn new(symbols: &'a Symbols, body: &'a Body, dom: &'a DomTree) -> Self {
        dom.by_index(body);
        let facts = Facts::new(symbols, body);
        Self { body, dom, facts, guards: OnceCell::new(), definitions: Definitions::default(), depth: 0 }
    }

    /// The range of `value` at `point`; `None` if its type has no ranges.
    #[doc(alias = "getConstantRange")]
    #[track_caller]
    pub fn range(&mut self, value: Value, point: Point) -> Option<IntRange> {
        self.body.assert_contains(value);
        point.assert_in(self.body);
        self.constrained(value, point, true)
    }

    /// The result of `left predicate right` at `point`, if only one is possible.
    #[doc(alias = "getPredicateAt")]
    #[track_caller]
    pub fn compare(&mut self, predicate: IntPredicate, left: Value, right: Value, point: Point) -> Option<bool> {
        let (a, b) = (self.range(left, point)?, self.range(right, point)?);
        let is_pointer = self.body.ty(left).is_ptr();
        if (!is_pointer || predicate.is_equality() && b.unsigned_max() == 0)
            && let Some(answer) = a.compare(predicate, b)
        {
            return Some(answer);
        }
        if is_pointer && predicate.is_equality() && b.unsigned_max() == 0 && self.is_dereferenced_before(left, point) {
            return Some(predicate == IntPredicate::Ne);
        }
        if right.as_const().is_some() && !predicate.is_equality() {
            return None;
        }
        let signs_agree = !is_pointer && a.is_non_negative() && b.is_non_negative();
        let normal = |predicate: IntPredicate| {
            if signs_agree && predicate.is_signed() { predicate.with_other_sign() } else { predicate }
        };
        let relations = self.relations(left, point);
        let direct = relations.iter().filter(|&&(_, other)| other == right).map(|&(known, _)| known);
        let onward = if right.as_const().is_none() && !relations.is_empty() {
            self.relations(right, point)
        } else {
            SmallVec::new()
        };
        let indirect = relations.iter().flat_map(|&(first, middle)| {
            let to_right = onward.iter().filter(move |&&(_, other)| other == middle && middle.as_const().is_none());
            to_right.filter_map(move |&(second, _)| chained(first, second.swapped()))
        });
        direct.chain(indirect).find_map(|known| predicate_implies(normal(known), normal(predicate)))
    }

    /// Whether every way to `point` has read or written memory at `pointer`, which is then not null.
    #[doc(alias = "isNonNullAtEndOfBlock")]
    fn is_dereferenced_before(&self, pointer: Value, point: Point) -> bool {
        let body = self.body;
        if pointer.as_const().is_some() || self.facts.null_is_valid(body.ty(pointer)) {
            return false;
        }
        let place = match point {
            Point::Before(inst) => inst,
            Point::Edge(from, _) => body.terminator(from),
        };
        let precedes = |inst: Inst| match body.block_of(inst) {
            block if block == body.block_of(place) => body.comes_before(inst, place),
            block => self.dom.dominates(body, block, body.block_of(place)),
        };
        let is_access = |user: Inst, address: Value| {
            matches!(body.op(user), Op::Load(access) | Op::Store(access) if !access.volatile)
                && body.address(user) == Some(address)
                && precedes(user)
        };
        body.users(pointer).take(MAX_USES).any(|user| {
            let is_offset = matches!(body.op(user), Op::Gep(_)) && body.flags(user).contains(Flags::INBOUNDS);
            is_access(user, pointer)
                || is_offset && body.users(user).take(MAX_USES).any(|it| is_access(it, user.into()))
        })
    }

    /// The comparisons with other values that hold for `value`.
    fn relations(&self, value: Value, point: Point) -> SmallVec<[(IntPredicate, Value); 4]> {
        let compared =
            |claim| if let Constraint::Compares(predicate, other) = claim { Some((predicate, other)) } else { None };
        let mut relations = SmallVec::new();
        self.visit_claims(value, point, |claim| relations.extend(compared(claim)));
        let Some((inst, op)) = self.body.definition(value) else { return relations };
        let (body, has_nuw) = (self.body, self.body.flags(inst).contains(Flags::NUW));
        let operand = |index| body.operand(inst, index);
        match op {
            Op::Binary(BinOp::URem) => relations.push((IntPredicate::Ult, operand(1))),
            Op::Binary(BinOp::LShr | BinOp::UDiv) => relations.push((IntPredicate::Ule, operand(0))),
            Op::Binary(BinOp::Sub) if has_nuw => relations.push((IntPredicate::Ule, operand(0))),
            Op::Call(..) if body.intrinsic(inst) == Some(Intrinsic::UMIN) => {
                relations.extend([0, 1].map(|index| (IntPredicate::Ule, operand(index))));
            }
            // One more than what is below a bound is at most that bound.
            Op::Binary(BinOp::Add) if body.as_int(operand(1)).is_some_and(|step| step.is_one()) => {
                let loosen = |(predicate, bound)| match predicate {
                    IntPredicate::Ult => Some((IntPredicate::Ule, bound)),
                    IntPredicate::Slt => Some((IntPredicate::Sle, bound)),
                    _ => None,
                };
                self.visit_claims(operand(0), point, |claim| relations.extend(compared(claim).and_then(loosen)));
            }
            _ => {}
        }
        relations
    }

    /// Calls `visit` with what the conditions on the way to `point` say of `value`.
    fn visit_claims(&self, value: Value, point: Point, mut visit: impl FnMut(Constraint)) {
        let body = self.body;
        let inst = match point {
            Point::Before(inst) => inst,
            Point::Edge(from, to) => {
                let branch = body.terminator(from);
                let mut edges = body.operands(branch).enumerate().filter(|&(_, operand)| operand == to);
                if matches!(body.op(branch), Op::CondBr | Op::Switch)
                    && body.targets(branch).len() <= MAX_EDGES
                    && let (Some((index, _)), None) = (edges.next(), edges.next())
                {
                    edge_constraints(self.facts, body, branch, index, &mut |subject, claim| {
                        if subject == value {
                            visit(claim);
                        }
                    });
                }
                branch
            }
        };
        if can_be_guarded(body, value) {
            let guards = self.guards.get_or_init(|| Guards::new(self.facts, body, self.dom));
            guards.visit(body, self.dom, value, inst, visit);
        }
    }

    /// With `looks_further`, the values that it was compared with are constrained too.
    fn constrained(&mut self, value: Value, point: Point, looks_further: bool) -> Option<IntRange> {
        let mut range = self.defined(value)?;
        if range.span() == 0 || value.as_const().is_some() {
            return Some(range);
        }
        let mut claims = SmallVec::<[Constraint; 8]>::new();
        self.visit_claims(value, point, |claim| claims.push(claim));
        let is_pointer = self.body.ty(value).is_ptr();
        for &claim in &claims {
            let allowed = match claim {
                Constraint::Within(allowed) => Some(allowed),
                Constraint::Compares(predicate, _) if is_pointer && !predicate.is_equality() => None,
                Constraint::Compares(predicate, other) => {
                    let bounds =
                        if looks_further { self.constrained(other, point, false) } else { self.defined(other) };
                    // Two pointers can differ although neither is null.
                    let bounds = bounds.filter(|bounds| !is_pointer || bounds.unsigned_max() == 0);
                    bounds.and_then(|bounds| IntRange::allowed_by(predicate, bounds))
                }
            };
            range = allowed.and_then(|allowed| range.intersect(allowed)).unwrap_or(range);
        }
        Some(range)
    }

    /// The range that `value` has wherever it is available.
    fn defined(&mut self, value: Value) -> Option<IntRange> {
        if let Some(known) = value.as_inst().and_then(|inst| self.definitions.get(inst)) {
            return Some(known);
        }
        let ty = self.body.ty(value);
        let width = if ty.is_ptr() { 1 } else { ty.int_width().filter(|&width| width <= IntRange::MAX_WIDTH)? };
        if let Some(number) = self.body.as_int(value) {
            return IntRange::exactly(&number);
        }
        let declared = match value.as_const() {
            _ if !ty.is_ptr() => self.facts.range(value),
            Some(constant) if self.body.cx().is_zero(constant) => Some(IntRange::new(1, 0, 0)),
            _ => self.facts.is_non_zero(value).then(|| IntRange::new(1, 1, 1)),
        };
        let declared = declared.unwrap_or(IntRange::full(width));
        let Some(inst) = value.as_inst().filter(|_| self.depth < MAX_DEPTH) else { return Some(declared) };
        // A placeholder, which ends the recursion on a cycle.
        let declared = self.counter_range(inst).unwrap_or(declared);
        let place = self.definitions.add(self.body, inst, declared);
        self.depth += 1;
        let range = self.computed(inst, width).and_then(|computed| computed.intersect(declared)).unwrap_or(declared);
        self.depth -= 1;
        self.definitions.ranges[place] = range;
        Some(range)
    }

    fn computed(&mut self, inst: Inst, width: u32) -> Option<IntRange> {
        let (body, facts) = (self.body, self.facts);
        let mut operand = |index| self.constrained(body.operand(inst, index), Point::Before(inst), true);
        match body.op(inst) {
            Op::Binary(op) => Some(operand(0)?.binary(op, body.flags(inst), operand(1)?)),
            Op::Cast(op @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt)) => Some(operand(0)?.cast(op, width)),
            Op::Gep(_) if facts.gep_preserves_non_null(inst) => operand(0).filter(|base| base.unsigned_min() == 1),
            Op::Select => Some(operand(1)?.union(operand(2)?)),
            Op::Call(..) if body.operands(inst).len() == 3 && body.ty(inst).is_int() => {
                let intrinsic = body.intrinsic(inst)?;
                operand(0)?.intrinsic(intrinsic, operand(1)?)
            }
            Op::Phi if body.incoming(inst).len() <= MAX_EDGES => {
                let mut all: Option<IntRange> = None;
                for (input, source) in body.incoming(inst) {
                    if !body.is_poison(input) && self.dom.is_reachable(body, source) {
                        let range = self.constrained(input, Point::Edge(source, body.block_of(inst)), true)?;
                        all = Some(Some(all.map_or(range, |all| all.union(range))).filter(|all| !all.is_full())?);
                    }
                }
                all
            }
            _ => None,
        }
    }

    /// The range of a phi that starts at a constant and steps one way without wrapping.
    fn counter_range(&self, phi: Inst) -> Option<IntRange> {
        let body = self.body;
        let [one, _, other, _] =
            (body.op(phi).is_phi() && body.operands(phi).len() == 4).then(|| body.first_operands(phi))?;
        let (start, next) =
            body.as_int(one).map(|start| (start, other)).or_else(|| Some((body.as_int(other)?, one)))?;
        let (_, step) = body.with_constant(next, BinOp::Add, Flags::empty()).filter(|&(base, _)| base == phi)?;
        match body.flags(next.as_inst()?) {
            flags if flags.contains(Flags::NSW) && step.is_negative() => {
                IntRange::satisfying(IntPredicate::Sle, &start)
            }
            flags if flags.contains(Flags::NSW) => IntRange::satisfying(IntPredicate::Sge, &start),
            flags if flags.contains(Flags::NUW) => IntRange::satisfying(IntPredicate::Uge, &start),
            _ => None,
        }
    }
}

/// How `a` relates to `c`, given `a first b` and `b second c`.
fn chained(first: IntPredicate, second: IntPredicate) -> Option<IntPredicate> {
    use IntPredicate::*;
    match (first, second) {
        (Eq, other) | (other, Eq) => Some(other),
        (Ne, _) | (_, Ne) => None,
        // The result is strict if either comparison is.
        _ if predicate_implies(first, second) == Some(true) => Some(first),
        _ if predicate_implies(second, first) == Some(true) => Some(second),
        _ => None,
    }
}
