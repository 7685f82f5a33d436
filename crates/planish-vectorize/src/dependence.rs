//! Whether running several iterations at once could change the order of two accesses to one byte.
//!
//! A vector loop does each step for all its lanes before the next step. So of two accesses, the one whose step comes
//! first overtakes the other's earlier iterations in the same vector, and nothing else changes places.

use std::ops::RangeInclusive;

use planish_analysis::{Aliasing, Expr, Extent, Recurrence, Region};

use super::access::{Access, Cycle, Form, Transfer};
use super::program::{Kind, Program};
use super::refusal::{Reason, Refusal};
use super::runtime_checks::Guard;
use super::shape::Scalar;

const MAX_LANES: u32 = 64;
/// Beyond this, sums of strides and distances might overflow.
const MAX_DISTANCE: u64 = 1 << 40;
/// Tests of distances that are this near become one.
const MERGING_DISTANCE: u64 = 256;
/// For this many vector iterations, a load of part of a store waits for it to reach the cache.
const STORE_LATENCY: i64 = 8;

pub(super) struct Dependences {
    pub(super) max_lanes: u32,
    /// The loads that read exactly what a later step stored some iterations before.
    pub(super) relays: Vec<Relay>,
    /// The pairs that only a test at run time can keep apart.
    doubts: Vec<Pair>,
}

/// Two transfers. With `delay` lanes, what one vector stores is what the next one loads.
pub(super) struct Relay {
    pub(super) load: usize,
    pub(super) store: usize,
    pub(super) delay: i64,
}

/// The bytes that an access touches in iteration `k`: `size` of them, from `start + stride * k`.
#[derive(Clone)]
struct Sweep {
    start: Expr,
    stride: i64,
    size: i64,
}

/// Two accesses, in the order of their steps.
struct Pair {
    first: Sweep,
    second: Sweep,
    /// Whether the original loop has them the other way round, so that the first overtakes the same iteration too.
    is_swapped: bool,
}

struct Placed<'a> {
    access: &'a Access,
    /// In the original order.
    place: usize,
    transfer: usize,
    is_fixed: bool,
    /// Whether only the original loop does it: a store to a fixed address, or a load for after the loop.
    is_left_out: bool,
    region: Region,
}

impl Dependences {
    pub(super) fn of(
        scalar: &Scalar<'_>,
        accesses: &[Access],
        transfers: &[Transfer],
        program: &Program,
        aliasing: &mut Aliasing<'_>,
    ) -> Result<Self, Refusal> {
        let in_steps = program.needed().into_iter().filter_map(|step| match program[step].kind {
            Kind::FixedLoad(transfer) | Kind::Load(transfer) | Kind::Store(transfer) => Some(transfer),
            _ => None,
        });
        let in_steps: Vec<usize> = in_steps.collect();
        let left_out = (0..transfers.len()).filter(|transfer| !in_steps.contains(transfer));
        let mut placed = Vec::new();
        for (rank, transfer) in in_steps.iter().copied().chain(left_out).enumerate() {
            let (is_fixed, is_left_out) = (matches!(transfers[transfer].form, Form::Fixed(_)), rank >= in_steps.len());
            for &(place, _) in &transfers[transfer].members {
                let (access, region) = (&accesses[place], reach(scalar, &accesses[place], aliasing));
                placed.push(Placed { access, place, transfer, is_fixed, is_left_out, region });
            }
        }

        let mut dependences = Self { max_lanes: MAX_LANES, relays: Vec::new(), doubts: Vec::new() };
        for (index, first) in placed.iter().enumerate() {
            for second in placed[index + 1..].iter().filter(|second| matters(scalar, first, second)) {
                dependences.add(scalar, first, second, aliasing).map_err(|reason| reason.at(second.access.inst))?;
            }
        }
        let is_plain = |transfer: usize| matches!(transfers[transfer].form, Form::Adjacent { is_masked: false, .. });
        let has_one_store = transfers.iter().filter(|transfer| transfer.is_store).count() == 1;
        dependences.relays.retain(|&Relay { load, store, .. }| {
            has_one_store && is_plain(load) && is_plain(store) && transfers[load].ty == transfers[store].ty
        });
        Ok(dependences)
    }

    fn add(
        &mut self,
        scalar: &Scalar<'_>,
        first: &Placed<'_>,
        second: &Placed<'_>,
        aliasing: &mut Aliasing<'_>,
    ) -> Result<(), Reason> {
        let is_swapped = second.place < first.place && scalar.may_follow(second.access.inst, first.access.inst);
        let sweeps = Sweep::of(first.access).zip(Sweep::of(second.access));
        let pair = sweeps.map(|(first, second)| Pair { first, second, is_swapped });
        let Some((pair, distance)) = pair.as_ref().and_then(|pair| Some((pair, pair.constant_distance()?))) else {
            // Types cannot justify a store's overtaking an access: it may change the type of the memory.
            let region = if first.access.is_store { first.region.untyped(scalar.symbols) } else { first.region };
            if aliasing.may_overlap(scalar.body, region, second.region) {
                self.doubts.push(pair.ok_or(Reason::UnknownOverlap)?);
            }
            return Ok(());
        };
        let meets = |lead: &i64| pair.window(*lead..=*lead).contains(&distance);
        if let Some(lead) = pair.leads(self.max_lanes).find(meets) {
            self.max_lanes = 1 << lead.max(1).ilog2();
        }
        if !first.access.is_store && distance.checked_rem(pair.first.stride) == Some(0) {
            self.relays.push(Relay {
                load: first.transfer,
                store: second.transfer,
                delay: distance / pair.first.stride,
            });
        }
        if first.access.is_store != second.access.is_store && !scalar.shape.request.is_forced {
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

    /// The tests that vectors of at most `lanes` lanes need.
    pub(super) fn guards(&self, backedges: &Expr, lanes: u32) -> Vec<Guard> {
        let mut guards: Vec<Guard> = Vec::new();
        for guard in self.doubts.iter().map(|pair| pair.guard(backedges, lanes)) {
            match guards.iter_mut().find_map(|known| Some((hull(known, &guard)?, known))) {
                Some((merged, known)) => *known = merged,
                None => guards.push(guard),
            }
        }
        guards
    }
}

/// All that `access` may touch, in any iteration.
fn reach(scalar: &Scalar<'_>, access: &Access, aliasing: &mut Aliasing<'_>) -> Region {
    let body = scalar.body;
    let pointer = body.address(access.inst).expect("it is a load or a store");
    let base = access.address.as_ref().and_then(|address| address.start.base()).unwrap_or(pointer);
    let mut region = aliasing.region(body, base, Extent::Anywhere);
    region.tags = body.attachments(access.inst);
    aliasing.across_iterations(body, region, scalar.shape.header)
}

/// Whether it would show if the two overlapped.
fn matters(scalar: &Scalar<'_>, first: &Placed<'_>, second: &Placed<'_>) -> bool {
    let (has_fixed, hints) = (first.is_fixed || second.is_fixed, scalar.shape.request.hints);
    let is_promised = || [first, second].iter().all(|placed| hints.is_parallel(scalar.body, placed.access.inst));
    match (first.access.is_store, second.access.is_store) {
        (false, false) => false,
        // The last iteration overwrites a fixed address, whatever the others did to it.
        (true, true) if has_fixed => false,
        (_, false) if second.is_left_out => first.is_fixed,
        (false, _) if first.is_left_out => second.is_fixed,
        _ => first.transfer != second.transfer && (has_fixed || second.place < first.place || !is_promised()),
    }
}

impl Sweep {
    fn of(access: &Access) -> Option<Self> {
        if let Some(Cycle { table, period }) = access.cycle {
            return Some(Self { start: Expr::pointer(64, table), stride: 0, size: access.size() * i64::from(period) });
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

    fn guard(&self, backedges: &Expr, lanes: u32) -> Guard {
        if self.first.stride == self.second.stride {
            let (lowest, highest) = self.window(self.leads(lanes)).into_inner();
            let distance = self.second.start.sub(&self.first.start);
            return Guard::below(distance.plus(-lowest), Expr::constant(64, highest - lowest + 1));
        }
        // One comparison, which is right even if a span that is never touched wraps around.
        let [(one, one_size), (other, other_size)] = [&self.first, &self.second].map(|sweep| sweep.span(backedges));
        Guard::below(one.sub(&other).add(&one_size).plus(-1), one_size.add(&other_size).plus(-1))
    }
}

/// One guard that fails whenever either does, if they test nearly the same interval.
fn hull(one: &Guard, other: &Guard) -> Option<Guard> {
    let near = |a: &Expr, b: &Expr| a.distance_from(b).filter(|gap| gap.unsigned_abs() <= MERGING_DISTANCE);
    let (sooner, longer) = (near(&other.left, &one.left)?, near(&other.right, &one.right)?);
    let (below, above) = (sooner.max(0), (longer - sooner).max(0));
    Some(Guard::below(one.left.plus(below), one.right.plus(below + above)))
}
