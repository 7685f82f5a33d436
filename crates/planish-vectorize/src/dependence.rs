//! Memory dependence analysis: the largest safe vectorization factor, and the run-time overlap checks that it needs.
//!
//! A vector loop does each step for all its lanes before the next step. So of two accesses, the one whose step comes
//! first overtakes the other's earlier iterations in the same vector, and nothing else changes places.

use std::ops::RangeInclusive;

use planish_analysis::{Aliasing, Expr, Extent, Recurrence, Region};

use super::access::{Access, Cycle, Form, WideAccess};
use super::legality::ScalarLoop;
use super::remarks::{Failure, Reason};
use super::runtime_checks::RuntimeCheck;
use super::vplan::{Kind, VPlan};

const MAX_LANES: u32 = 64;
/// Beyond this, sums of strides and distances might overflow.
const MAX_DISTANCE: u64 = 1 << 40;
/// Run-time checks whose bounds are this close are merged.
const MERGING_DISTANCE: u64 = 256;
/// Within this many vector iterations, a load of part of a store defeats store-to-load forwarding and stalls.
const STORE_LATENCY: i64 = 8;

#[doc(alias = "LoopAccessAnalysis")]
pub(super) struct Dependences {
    pub(super) max_lanes: u32,
    /// The loads that read exactly what a later step stored some iterations before.
    pub(super) forwarded_loads: Vec<ForwardedLoad>,
    /// The pairs that may alias, and so need a run-time check.
    may_alias_pairs: Vec<Pair>,
}

/// A wide load and a wide store. With `delay` lanes, each vector iteration loads what the one before stored.
pub(super) struct ForwardedLoad {
    pub(super) load: usize,
    pub(super) store: usize,
    pub(super) delay: i64,
}

/// The bytes that an access touches in iteration `k`: `size` of them, from `start + stride * k`.
#[derive(Clone)]
struct StridedRange {
    start: Expr,
    stride: i64,
    size: i64,
}

/// Two accesses, in the order of their steps.
struct Pair {
    first: StridedRange,
    second: StridedRange,
    /// Whether the original loop has them the other way round, so that the first overtakes the same iteration too.
    is_swapped: bool,
}

struct ScheduledAccess<'a> {
    access: &'a Access,
    /// In the original order.
    place: usize,
    wide: usize,
    is_fixed: bool,
    /// Whether only the original loop does it: a store to a fixed address, or a load for after the loop.
    is_left_out: bool,
    region: Region,
}

impl Dependences {
    pub(super) fn of(
        scalar: &ScalarLoop<'_>,
        accesses: &[Access],
        wide_accesses: &[WideAccess],
        vplan: &VPlan,
        aliasing: &mut Aliasing<'_>,
    ) -> Result<Self, Failure> {
        let in_steps = vplan.needed().into_iter().filter_map(|step| match vplan[step].kind {
            Kind::UniformLoad(wide) | Kind::Load(wide) | Kind::Store(wide) => Some(wide),
            _ => None,
        });
        let in_steps: Vec<usize> = in_steps.collect();
        let left_out = (0..wide_accesses.len()).filter(|wide| !in_steps.contains(wide));
        let mut placed = Vec::new();
        for (rank, wide) in in_steps.iter().copied().chain(left_out).enumerate() {
            let (is_fixed, is_left_out) =
                (matches!(wide_accesses[wide].form, Form::Uniform(_)), rank >= in_steps.len());
            for &(place, _) in &wide_accesses[wide].members {
                let (access, region) = (&accesses[place], accessed_region(scalar, &accesses[place], aliasing));
                placed.push(ScheduledAccess { access, place, wide, is_fixed, is_left_out, region });
            }
        }

        let mut dependences = Self { max_lanes: MAX_LANES, forwarded_loads: Vec::new(), may_alias_pairs: Vec::new() };
        for (index, first) in placed.iter().enumerate() {
            for second in placed[index + 1..].iter().filter(|second| may_conflict(scalar, first, second)) {
                dependences.add(scalar, first, second, aliasing).map_err(|reason| reason.at(second.access.inst))?;
            }
        }
        let is_plain = |wide: usize| matches!(wide_accesses[wide].form, Form::Consecutive { is_masked: false, .. });
        let has_one_store = wide_accesses.iter().filter(|wide| wide.is_store).count() == 1;
        dependences.forwarded_loads.retain(|&ForwardedLoad { load, store, .. }| {
            has_one_store && is_plain(load) && is_plain(store) && wide_accesses[load].ty == wide_accesses[store].ty
        });
        Ok(dependences)
    }

    fn add(
        &mut self,
        scalar: &ScalarLoop<'_>,
        first: &ScheduledAccess<'_>,
        second: &ScheduledAccess<'_>,
        aliasing: &mut Aliasing<'_>,
    ) -> Result<(), Reason> {
        let is_swapped = second.place < first.place && scalar.may_follow(second.access.inst, first.access.inst);
        let sweeps = StridedRange::of(first.access).zip(StridedRange::of(second.access));
        let pair = sweeps.map(|(first, second)| Pair { first, second, is_swapped });
        let Some((pair, distance)) = pair.as_ref().and_then(|pair| Some((pair, pair.constant_distance()?))) else {
            // TBAA cannot justify moving a store above an access: the store may change the type of the memory.
            let region = if first.access.is_store { first.region.untyped(scalar.symbols) } else { first.region };
            if aliasing.may_overlap(scalar.body, region, second.region) {
                self.may_alias_pairs.push(pair.ok_or(Reason::UnknownOverlap)?);
            }
            return Ok(());
        };
        let meets = |lead: &i64| pair.window(*lead..=*lead).contains(&distance);
        if let Some(lead) = pair.leads(self.max_lanes).find(meets) {
            self.max_lanes = 1 << lead.max(1).ilog2();
        }
        if !first.access.is_store && distance.checked_rem(pair.first.stride) == Some(0) {
            self.forwarded_loads.push(ForwardedLoad {
                load: first.wide,
                store: second.wide,
                delay: distance / pair.first.stride,
            });
        }
        if first.access.is_store != second.access.is_store && !scalar.candidate.request.is_forced {
            // How many iterations later the load reads what the store wrote.
            let sign = if first.access.is_store { -1 } else { 1 };
            let delay = (sign * distance).checked_div(pair.first.stride).filter(|delay| meets(&(sign * delay)));
            let stalls = |lanes: i64| {
                delay.is_some_and(|delay| (1..STORE_LATENCY * lanes).contains(&delay) && delay % lanes != 0)
            };
            while stalls(self.max_lanes.into()) {
                self.max_lanes /= 2;
            }
        }
        if self.max_lanes < 2 { Err(Reason::Dependence) } else { Ok(()) }
    }

    /// The run-time overlap checks for a vectorization factor of at most `lanes`.
    pub(super) fn runtime_checks(&self, backedges: &Expr, lanes: u32) -> Vec<RuntimeCheck> {
        let mut checks: Vec<RuntimeCheck> = Vec::new();
        for check in self.may_alias_pairs.iter().map(|pair| pair.runtime_check(backedges, lanes)) {
            match checks.iter_mut().find_map(|known| Some((merge_checks(known, &check)?, known))) {
                Some((merged, known)) => *known = merged,
                None => checks.push(check),
            }
        }
        checks
    }
}

/// All that `access` may touch, in any iteration.
fn accessed_region(scalar: &ScalarLoop<'_>, access: &Access, aliasing: &mut Aliasing<'_>) -> Region {
    let body = scalar.body;
    let pointer = body.address(access.inst).expect("it is a load or a store");
    let base = access.address.as_ref().and_then(|address| address.start.base()).unwrap_or(pointer);
    let mut region = aliasing.region(body, base, Extent::Anywhere);
    region.tags = body.attachments(access.inst);
    aliasing.across_iterations(body, region, scalar.candidate.header)
}

/// Whether an overlap of the two could change the result.
fn may_conflict(scalar: &ScalarLoop<'_>, first: &ScheduledAccess<'_>, second: &ScheduledAccess<'_>) -> bool {
    let (has_fixed, hints) = (first.is_fixed || second.is_fixed, scalar.candidate.request.hints);
    let is_promised = || [first, second].iter().all(|placed| hints.is_parallel(scalar.body, placed.access.inst));
    match (first.access.is_store, second.access.is_store) {
        (false, false) => false,
        // The last iteration overwrites a fixed address, whatever the others did to it.
        (true, true) if has_fixed => false,
        (_, false) if second.is_left_out => first.is_fixed,
        (false, _) if first.is_left_out => second.is_fixed,
        _ => first.wide != second.wide && (has_fixed || second.place < first.place || !is_promised()),
    }
}

impl StridedRange {
    fn of(access: &Access) -> Option<Self> {
        if let Some(Cycle { table, offset, period, .. }) = access.cycle {
            let (start, size) = (Expr::pointer(64, table).plus(offset), access.size() * i64::from(period?));
            return Some(Self { start, stride: 0, size });
        }
        let Recurrence { start, step } = access.address.as_ref()?;
        let stride = step.as_i64().filter(|stride| stride.unsigned_abs() < MAX_DISTANCE)?;
        Some(Self { start: start.clone(), stride, size: access.size() })
    }

    /// The lowest address of all its iterations, and how many bytes they span.
    fn span(&self, backedges: &Expr) -> (Expr, Expr) {
        (self.start.add(&backedges.times(self.stride.min(0))), backedges.times(self.stride.abs()).plus(self.size))
    }
}

impl Pair {
    /// How far the second is above the first, if that is known and never changes.
    fn constant_distance(&self) -> Option<i64> {
        let distance = self.second.start.distance_from(&self.first.start)?;
        (self.first.stride == self.second.stride && distance.unsigned_abs() < MAX_DISTANCE).then_some(distance)
    }

    /// By how many iterations the first may be ahead of the second, and wrongly run before it.
    fn leads(&self, lanes: u32) -> RangeInclusive<i64> {
        i64::from(!self.is_swapped)..=i64::from(lanes) - 1
    }

    /// With equal strides, the distances at which the first meets the second when it is ahead by one of `leads`.
    fn window(&self, leads: RangeInclusive<i64>) -> RangeInclusive<i64> {
        let [one, other] = [leads.start(), leads.end()].map(|lead| lead * self.first.stride);
        one.min(other) - self.second.size + 1..=one.max(other) + self.first.size - 1
    }

    fn runtime_check(&self, backedges: &Expr, lanes: u32) -> RuntimeCheck {
        if self.first.stride == self.second.stride {
            let (lowest, highest) = self.window(self.leads(lanes)).into_inner();
            let distance = self.second.start.sub(&self.first.start);
            return RuntimeCheck::below(distance.plus(-lowest), Expr::constant(64, highest - lowest + 1));
        }
        // One comparison, which is right even if a span that is never touched wraps around.
        let [(one, one_size), (other, other_size)] = [&self.first, &self.second].map(|sweep| sweep.span(backedges));
        RuntimeCheck::below(one.sub(&other).add(&one_size).plus(-1), one_size.add(&other_size).plus(-1))
    }
}

/// One check that fails whenever either does, if they test nearly the same interval.
fn merge_checks(one: &RuntimeCheck, other: &RuntimeCheck) -> Option<RuntimeCheck> {
    let near = |a: &Expr, b: &Expr| a.distance_from(b).filter(|gap| gap.unsigned_abs() <= MERGING_DISTANCE);
    let (sooner, longer) = (near(&other.left, &one.left)?, near(&other.right, &one.right)?);
    let (below, above) = (sooner.max(0), (longer - sooner).max(0));
    Some(RuntimeCheck::below(one.left.plus(below), one.right.plus(below + above)))
}
