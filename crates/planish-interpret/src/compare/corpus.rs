//! The inputs worth keeping, and how to make the next from them.
//!
//! As in a fuzzer, an input that does something new is kept. Later ones are made by changing it: at random, or so as
//! to turn a comparison that it met the other way.

use std::rc::Rc;

use fastrand::Rng;
use planish_ir::{BlockMap, Body, Int};
use rustc_hash::FxHashMap;

use super::trial::Trial;
use super::world::{Choice, Draw, Input, Purpose};
use crate::code::Step;
use crate::machine::{Comparison, Machine};
use crate::value::{low_bits, sign_extend};

/// The most inputs that are kept.
const MAX_KEPT: usize = 512;

/// How far from a goal a comparison in a callee is taken to be.
const CALLEE_DISTANCE: u8 = 3;

struct Kept {
    input: Input,
    draws: Vec<Draw>,
}

/// A comparison that may be turned the other way, and an input that gets there.
struct Lead<'p> {
    side: usize,
    comparison: Comparison,
    parent: Rc<Kept>,
    /// If it is a `switch`, its cases.
    cases: &'p [(Int, u32)],
    /// The edges from there to what has changed.
    distance: u8,
    attempts: u32,
}

bitflags::bitflags! {
    /// What has been seen at a site.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    struct Seen: u16 {
        const ONCE = 1;
        const TWICE = 1 << 1;
        const OFTEN = 1 << 2;
        /// In a run that the sides agreed on, for certain.
        const CHECKED = 1 << 3;
        const EQUAL = 1 << 4;
        const BELOW = 1 << 5;
        const ABOVE = 1 << 6;
        const JUST_BELOW = 1 << 7;
        const JUST_ABOVE = 1 << 8;
        const OTHER_SIGN = 1 << 9;
    }
}

pub(super) struct Corpus<'p> {
    roots: [&'p Body; 2],
    distances: [BlockMap<u8>; 2],
    /// For each side, by site.
    seen: [Vec<Seen>; 2],
    kept: Vec<Rc<Kept>>,
    leads: Vec<Lead<'p>>,
    lead_at: FxHashMap<(usize, u32), usize>,
}

impl<'p> Corpus<'p> {
    /// `distances` tells how far each block of `roots` is from the code that matters.
    pub(super) fn new(roots: [&'p Body; 2], distances: [BlockMap<u8>; 2]) -> Self {
        Self {
            roots,
            distances,
            seen: Default::default(),
            kept: Vec::new(),
            leads: Vec::new(),
            lead_at: FxHashMap::default(),
        }
    }

    /// Whether `site` has run in a trial that the sides agreed on, for certain.
    pub(super) fn is_checked(&self, side: usize, site: usize) -> bool {
        self.seen[side].get(site).is_some_and(|seen| seen.contains(Seen::CHECKED))
    }

    /// Notes what `trial` has just seen, and keeps its input if any of that is new.
    pub(super) fn learn(&mut self, trial: &mut Trial<'p>, input: &Input, rng: &mut Rng) {
        let mut is_new = false;
        for (side, trace) in trial.machines.iter().flat_map(|machine| &machine.trace).enumerate() {
            let mut see = |site: u32, what: Seen| {
                let seen = &mut self.seen[side];
                seen.resize(seen.len().max(site as usize + 1), Seen::empty());
                is_new |= !seen[site as usize].contains(what);
                seen[site as usize] |= what;
            };
            for (index, &site) in trace.visited.iter().enumerate() {
                let count = [Seen::ONCE, Seen::TWICE, Seen::OFTEN][usize::from(trace.count(site).min(3) - 1)];
                see(site, if index < trial.checked_sites[side] { count | Seen::CHECKED } else { count });
            }
            trace.comparisons.iter().for_each(|comparison| see(comparison.site, relation(comparison)));
        }
        let draws = if is_new { trial.world.borrow().draws.clone() } else { Vec::new() };
        if draws.is_empty() {
            return;
        }
        trial.work += 4 * draws.len() as u64;
        let kept = Rc::new(Kept { input: Input::replaying(input.seed, &draws), draws });
        for (side, machine) in trial.machines.iter().enumerate() {
            for &comparison in machine.trace.iter().flat_map(|trace| &trace.comparisons) {
                match self.lead_at.get(&(side, comparison.site)).map(|&index| &mut self.leads[index]) {
                    // Another way there may be easier to turn, or may get further afterwards.
                    Some(lead) if rng.u8(..8) < if trial.has_agreed { 3 } else { 1 } => {
                        (lead.comparison, lead.parent) = (comparison, Rc::clone(&kept));
                    }
                    Some(_) => {}
                    None => self.add_lead(side, machine, comparison, &kept),
                }
            }
        }
        if self.kept.len() == MAX_KEPT {
            self.kept.remove(rng.usize(..MAX_KEPT / 2));
        }
        self.kept.push(kept);
    }

    fn add_lead(&mut self, side: usize, machine: &Machine<'p>, comparison: Comparison, parent: &Rc<Kept>) {
        let Some((code, pc)) = machine.step_at(comparison.site) else { return };
        let root = self.roots[side];
        let distance = match code.function == root.function() {
            true => self.distances[side][root.block_of(code.insts[pc])],
            false => CALLEE_DISTANCE,
        };
        let cases = if let Step::Switch(switch) = &code.steps[pc] { &switch.cases[..] } else { &[] };
        self.lead_at.insert((side, comparison.site), self.leads.len());
        self.leads.push(Lead { side, comparison, parent: Rc::clone(parent), cases, distance, attempts: 0 });
    }

    pub(super) fn next_input(&mut self, rng: &mut Rng) -> Input {
        let seed = rng.u64(..);
        let (parent, steered) = match rng.u8(..16) {
            ..7 if let Some(lead) = self.choose_lead(rng) => (Rc::clone(&lead.parent), steer(lead, rng)),
            ..12 if !self.kept.is_empty() => {
                let newest = if rng.bool() { 4 } else { MAX_KEPT };
                (Rc::clone(&self.kept[rng.usize(self.kept.len().saturating_sub(newest)..self.kept.len())]), None)
            }
            _ => return Input { seed, ..Input::default() },
        };
        // Another seed keeps what was drawn, and changes what the input has not come to yet.
        let mut input = Input { seed: if rng.bool() { parent.input.seed } else { seed }, ..parent.input.clone() };
        input.changes.extend(steered);
        while input.changes.is_empty() || rng.u8(..4) == 0 {
            input.changes.insert(0, mutate(&parent, rng));
        }
        input
    }

    /// The best of a few leads: one that has gone only one way, is near a goal, and has seldom been tried.
    fn choose_lead(&mut self, rng: &mut Rng) -> Option<&Lead<'p>> {
        let cost = |&index: &usize| {
            let lead = &self.leads[index];
            let seen = self.seen[lead.side][lead.comparison.site as usize];
            let has_extreme = lead.comparison.operands.contains(&0) && seen.intersects(Seen::BELOW | Seen::ABOVE);
            let is_open = !seen.contains(Seen::EQUAL) || !has_extreme && !seen.contains(Seen::BELOW | Seen::ABOVE);
            let rounds = lead.attempts / lead.cases.len().max(1) as u32;
            (rounds + 1) * if is_open || !lead.cases.is_empty() { 1 } else { 4 } * (2 + u32::from(lead.distance))
        };
        let candidates = std::iter::repeat_with(|| rng.usize(..self.leads.len())).take(self.leads.len().min(12));
        let index = candidates.min_by_key(cost)?;
        self.leads[index].attempts += 1;
        Some(&self.leads[index])
    }
}

fn relation(comparison: &Comparison) -> Seen {
    let (&Comparison { operands: [a, b], width, .. }, mut seen) = (comparison, Seen::empty());
    let difference = sign_extend(a.wrapping_sub(b) & low_bits(width), width);
    seen.set(Seen::EQUAL, a == b);
    seen.set(Seen::BELOW, a < b);
    seen.set(Seen::ABOVE, a > b);
    seen.set(Seen::JUST_BELOW, difference == -1);
    seen.set(Seen::JUST_ABOVE, difference == 1);
    seen.set(Seen::OTHER_SIGN, (a ^ b) >> (width - 1) != 0);
    seen
}

/// A change to a value that the lead's comparison depends on, which may bring its operands together or apart.
fn steer(lead: &Lead, rng: &mut Rng) -> Option<(Purpose, Choice)> {
    let Comparison { operands, inputs, width: compared_width, .. } = lead.comparison;
    let which = usize::from(inputs[0] == 0 || inputs[1] != 0 && rng.bool());
    let draw = lead.parent.draws.get(usize::from(inputs[which]) - 1)?;
    let (value, width) = (draw.value.as_ref()?, draw.scalar.width);
    let (own, other) =
        (operands[which], rng.choice(lead.cases).map_or(operands[1 - which], |(case, _)| case.low_u64()));
    if width == 1 {
        return Some((draw.purpose, Choice::Value(value.not())));
    }
    if draw.scalar.ty.is_ptr() && own == other || rng.u8(..12) == 0 {
        return Some((draw.purpose, Choice::Redraw(rng.u64(..))));
    }
    let offset = match rng.u8(..8) {
        _ if own == other && rng.bool() => 1 << rng.u32(..compared_width.min(63)),
        _ if !lead.cases.is_empty() => 0,
        0 => (1u64 << (compared_width - 1)) as i64,
        1 | 2 => 1,
        3 => -1,
        _ => i64::from(own == other),
    };
    let wanted = other.wrapping_add_signed(offset);
    let signed = |bits: u64| Int::new(compared_width, bits).sext(width);
    let (gap, flipped) = (signed(wanted.wrapping_sub(own)), Int::new(width, (wanted ^ own) & low_bits(compared_width)));
    // The operand may be the value, or that with something added, flipped, masked, shifted or scaled.
    let found_at =
        (0..width.min(64)).find(|&shift| own != 0 && (value.low_u64() >> shift ^ own) & low_bits(own.ilog2() + 1) == 0);
    let shift = match rng.u8(..4) {
        0 => rng.u32(..width),
        1 => rng.u32(..width.min(5)),
        _ => found_at.unwrap_or(0),
    };
    let changed = match rng.u8(..8) {
        _ if signed(own) == *value && rng.u8(..4) > 0 => signed(wanted),
        0 | 1 => value.sub(&gap.shl(shift)),
        2..5 => value.xor(&flipped.shl(shift)),
        5 => value.add(&gap.ashr(shift)),
        _ => value.add(&gap.shl(shift)),
    };
    Some((draw.purpose, Choice::Value(changed)))
}

/// A random change to one of `parent`'s values, most often one of the first or the last.
fn mutate(parent: &Kept, rng: &mut Rng) -> (Purpose, Choice) {
    let count = parent.draws.len();
    let draw = &parent.draws[match rng.u8(..4) {
        0 => rng.usize(..count.min(6)),
        1 => rng.usize(count.saturating_sub(3)..count),
        _ => rng.usize(..count),
    }];
    let width = draw.scalar.width;
    let choice = match (&draw.value, rng.u8(..8)) {
        (Some(value), _) if width == 1 && (matches!(draw.purpose, Purpose::Decision(..)) || rng.u8(..4) > 0) => {
            Choice::Value(value.not())
        }
        (_, ..4)
            if draw.scalar.ty.is_ptr()
                && let Some(near) = near_another(draw, parent, rng) =>
        {
            Choice::Value(near)
        }
        (Some(value), 0) if draw.scalar.ty.is_int() => Choice::Value(value.xor(&Int::one(width).shl(rng.u32(..width)))),
        (Some(value), 1) if draw.scalar.ty.is_int() => Choice::Value(value.add(&Int::from_i64(width, rng.i64(-2..=2)))),
        _ => Choice::Redraw(rng.u64(..)),
    };
    (draw.purpose, choice)
}

/// An address at or just beside that of another of `parent`'s pointers.
fn near_another(pointer: &Draw, parent: &Kept, rng: &mut Rng) -> Option<Int> {
    let is_other = |other: &&Draw| other.scalar == pointer.scalar && other.value != pointer.value;
    let others: Vec<&Draw> = parent.draws.iter().filter(is_other).collect();
    let other = rng.choice(others)?.value.as_ref()?;
    let offset = *rng.choice(&[0, 0, 0, 1, -1, 4, -4, 8, -8, 16])?;
    (!other.is_zero()).then(|| other.add(&Int::from_i64(other.width(), offset)))
}
