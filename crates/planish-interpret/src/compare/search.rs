//! The search for an input on which two functions differ.
//!
//! As in a fuzzer, an input that does something new is kept, and later ones are made by changing it: at random, or so
//! as to turn a comparison that it met the other way.

use std::hash::{BuildHasher, Hash};
use std::rc::Rc;

use fastrand::Rng;
use planish_ir::{Body, Global, Inst, Int};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Sides;
use super::changes::changed_instructions;
use super::fitting::Fitting;
use super::report::{Coverage, Report, Setting, Verdict};
use super::trial::{End, Trial};
use super::world::{Choice, Draw, Input, Purpose};
use crate::code::Code;
use crate::fault::Fault;
use crate::machine::Comparison;
use crate::value::{low_bits, sign_extend};

/// A function of this many steps gets twice the effort of a tiny one, and so on up to [`MAX_EFFORT_FACTOR`].
const STEPS_PER_EFFORT: u64 = 400;
const MAX_EFFORT_FACTOR: u64 = 8;

/// How much less effort goes into a function in which nothing seems to have changed.
const UNCHANGED_DIVISOR: u64 = 16;

/// The steps that one run of the source gets at first, and at most.
const RUN_STEPS: (u64, u64) = (1_000, 512_000);

/// After this many inputs in a row that were tried before, there are taken to be no others.
const MAX_REPEATS: u32 = 200;

/// The most inputs that are kept, and that are tried in simplifying a difference.
const MAX_KEPT: usize = 512;
const MAX_SIMPLIFICATIONS: usize = 64;

/// An input that did something new.
struct Kept {
    seed: u64,
    draws: Vec<Draw>,
    values: Rc<FxHashMap<Purpose, Option<Int>>>,
    /// With the side of each.
    comparisons: Vec<(usize, Comparison)>,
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

struct Search<'p> {
    trial: Trial<'p>,
    rng: Rng,
    /// For each side, by site.
    seen: [Vec<Seen>; 2],
    kept: Vec<Kept>,
    run_steps: u64,
    simplifications: usize,
}

/// What to compare.
#[derive(Clone, Copy)]
pub(super) struct Task<'a> {
    /// The functions that are called.
    pub(super) roots: [Global; 2],
    /// Only inputs that reach these count, and coverage is of these: the roots, or functions that they call.
    pub(super) subjects: [Global; 2],
    pub(super) fitting: Option<&'a Fitting>,
    /// Whether a difference will be shown, and so is worth simplifying.
    pub(super) is_shown: bool,
}

impl Task<'_> {
    pub(super) fn new(functions: [Global; 2]) -> Self {
        Self { roots: functions, subjects: functions, fitting: None, is_shown: true }
    }
}

pub(super) fn search(sides: Sides, Task { roots, subjects, fitting, is_shown }: Task) -> Report {
    let codes = match [0, 1].map(|side| sides.programs[side].code(roots[side])) {
        [Ok(source), Ok(target)] => [source, target],
        [Err(fault), _] | [_, Err(fault)] => return Report::unchecked(fault.to_string()),
    };
    let bodies =
        |functions: [Global; 2]| Some([sides.programs[0].body(functions[0])?, sides.programs[1].body(functions[1])?]);
    let Some((root_bodies, subject_bodies)) = bodies(roots).zip(bodies(subjects)) else {
        return Report::unchecked("it has no body");
    };
    let shapes = codes.map(|code| code.parameters.iter().map(|it| &it.shape).chain([&code.result]).map(|it| &it.parts));
    if fitting.is_none() && !shapes[0].clone().eq(shapes[1].clone()) {
        return Report::unchecked("its type has changed");
    }
    if sides.programs[0].symbols().data_layout().is_big_endian()
        != sides.programs[1].symbols().data_layout().is_big_endian()
    {
        return Report::unchecked("the byte order has changed");
    }

    let changed = changed_instructions(subject_bodies);
    let size = (codes[0].steps.len() + codes[1].steps.len()) as u64 / 2;
    let effort = sides.options.effort;
    let effort = effort
        .saturating_add(effort.saturating_mul(size) / STEPS_PER_EFFORT)
        .min(effort.saturating_mul(MAX_EFFORT_FACTOR));
    let is_unchanged = changed.iter().all(Vec::is_empty) && roots == subjects;
    let mut search = Search {
        trial: Trial::new(sides, codes, root_bodies, fitting),
        simplifications: if is_shown { MAX_SIMPLIFICATIONS } else { 0 },
        rng: Rng::with_seed(sides.options.seed),
        seen: Default::default(),
        kept: Vec::new(),
        run_steps: RUN_STEPS.0 + 8 * size,
    };
    let (verdict, inputs) =
        search.run(subjects[1], effort, if is_unchanged { effort / UNCHANGED_DIVISOR } else { effort });
    let reached = (0..2).map(|side| search.count_reached(side, subject_bodies[side], &changed[side])).sum();
    Report {
        verdict,
        inputs,
        coverage: Coverage { changed: changed[0].len() + changed[1].len(), reached },
        setting: Setting::Alone,
    }
}

impl Search<'_> {
    /// Spends `enough`, or up to twice `effort` while no input has run. Returns the verdict, and how many agreed.
    fn run(&mut self, subject: Global, effort: u64, enough: u64) -> (Verdict, usize) {
        let (mut agreed, mut finished, mut repeats, mut timeouts) = (0, 0, 0, 0);
        let (mut tried, mut obstacle) = (FxHashSet::default(), None);
        while self.trial.work < if agreed == 0 { effort.saturating_mul(2) } else { enough } && repeats < MAX_REPEATS {
            let input = self.next_input();
            // Most runs are kept short, since a long one seldom shows more.
            let is_long = finished == 0 || self.rng.u8(..8) == 0;
            let end = self.trial.run(&input, if is_long { self.run_steps } else { self.run_steps / 4 });
            let is_new = tried.insert(self.fingerprint());
            repeats = if is_new { 0 } else { repeats + 1 };
            match end {
                End::Differs(_) if let Some(difference) = self.explain(input.clone()) => {
                    return (Verdict::Differs(Box::new(difference)), agreed);
                }
                End::Finished => finished += 1,
                End::Stopped(Fault::OutOfSteps) => timeouts += 1,
                _ => {}
            }
            // A loop with a constant count may need more.
            if finished == 0 && timeouts >= 4 && self.run_steps < RUN_STEPS.1.min(effort / 2) {
                (self.run_steps, timeouts, repeats) = (4 * self.run_steps, 0, 0);
            }
            let has_reached = self.trial.machines[1].first_site(subject).is_some_and(|site| self.was_visited(site));
            agreed += usize::from(self.trial.has_agreed && has_reached && is_new);
            obstacle = match (end, obstacle) {
                (End::Stopped(fault), None | Some(Some(Fault::Undefined(_)))) => Some(Some(fault)),
                (End::Unsure, _) => Some(None),
                (_, obstacle) => obstacle,
            };
            self.learn(&input);
        }
        let reason = match obstacle {
            _ if agreed > 0 => return (Verdict::Agrees, agreed),
            _ if finished > 0 => "no input reached it".into(),
            Some(Some(Fault::Undefined(rule))) => format!("no input was found on which it is defined: {rule}"),
            Some(Some(fault)) => fault.to_string(),
            _ => "its outcome depends on a free choice, or on what a library function or intrinsic means".into(),
        };
        (Verdict::Unchecked(reason), 0)
    }

    fn was_visited(&self, site: usize) -> bool {
        self.trial.machines[1].trace.as_ref().is_some_and(|trace| trace.count(site as u32) > 0)
    }

    fn fingerprint(&self) -> u64 {
        let world = self.trial.world.borrow();
        FxBuildHasher.hash_one(world.draws.iter().map(|draw| hash_of(&draw.value)).fold(0u64, crate::value::mix))
    }

    /// Notes what the latest trial saw, and keeps its input if any of that is new.
    fn learn(&mut self, input: &Input) {
        let mut is_new = false;
        let traces = self.trial.machines.each_ref().map(|machine| machine.trace.as_ref());
        for (side, trace) in traces.into_iter().flatten().enumerate() {
            let mut see = |site: u32, what: Seen| {
                let seen = &mut self.seen[side];
                seen.resize(seen.len().max(site as usize + 1), Seen::empty());
                is_new |= !seen[site as usize].contains(what);
                seen[site as usize] |= what;
            };
            for (index, &site) in trace.visited.iter().enumerate() {
                let count = [Seen::ONCE, Seen::TWICE, Seen::OFTEN][usize::from(trace.count(site).min(3) - 1)];
                see(site, if index < self.trial.checked_sites[side] { count | Seen::CHECKED } else { count });
            }
            trace.comparisons.iter().for_each(|comparison| see(comparison.site, relation(comparison)));
        }
        if !is_new {
            return;
        }
        let comparisons = traces
            .into_iter()
            .flatten()
            .enumerate()
            .flat_map(|(side, trace)| trace.comparisons.iter().map(move |&it| (side, it)));
        let kept = Kept { comparisons: comparisons.collect(), ..self.snapshot(input) };
        self.trial.work += 4 * kept.draws.len() as u64;
        if self.kept.len() == MAX_KEPT {
            self.kept.remove(self.rng.usize(..MAX_KEPT / 2));
        }
        self.kept.push(kept);
    }

    /// `input`, with every value that the latest trial drew.
    fn snapshot(&self, input: &Input) -> Kept {
        let draws = self.trial.world.borrow().draws.clone();
        let values = Rc::new(draws.iter().rev().map(|draw| (draw.purpose, draw.value.clone())).collect());
        Kept { seed: input.seed, draws, values, comparisons: Vec::new() }
    }

    fn next_input(&mut self) -> Input {
        let rng = &mut self.rng;
        let fresh = Input { seed: rng.u64(..), ..Input::default() };
        let newest = if rng.bool() { 4 } else { MAX_KEPT };
        let parent = rng.choice(&self.kept[self.kept.len().saturating_sub(newest)..]);
        let Some(parent) = parent.filter(|parent| !parent.draws.is_empty() && rng.u8(..8) >= 3) else { return fresh };
        // Another seed keeps what was drawn, and changes what the input has not come to yet.
        let seed = if rng.bool() { parent.seed } else { fresh.seed };
        let mut input = Input { seed, inherited: Rc::clone(&parent.values), ..Input::default() };
        while input.changes.is_empty() || rng.u8(..3) == 0 {
            let steered = if rng.bool() { steer(parent, &self.seen, rng) } else { None };
            input.changes.push(steered.unwrap_or_else(|| mutate(parent, rng)));
        }
        input
    }

    /// Describes the difference on `input`, after making as many of its values zero as it allows.
    fn explain(&mut self, mut input: Input) -> Option<super::Difference> {
        let original = input.clone();
        let snapshot = self.snapshot(&input);
        input = Input { inherited: snapshot.values, changes: Default::default(), ..input };
        let is_number =
            |draw: &&Draw| !draw.scalar.ty.is_ptr() && draw.value.as_ref().is_none_or(|value| !value.is_zero());
        for draw in snapshot.draws.iter().filter(is_number).take(self.simplifications) {
            input.changes.push((draw.purpose, Choice::Value(Int::zero(draw.scalar.width))));
            if !matches!(self.trial.run(&input, self.run_steps), End::Differs(_)) {
                input.changes.pop();
            }
        }
        let is_kept = matches!(self.trial.run(&input, self.run_steps), End::Differs(_));
        self.trial.explain(if is_kept { &input } else { &original }, self.run_steps)
    }

    /// How many of `insts`, which are in order, have run in a trial that the sides agreed on.
    fn count_reached(&self, side: usize, body: &Body, insts: &[Inst]) -> usize {
        let first_site = self.trial.machines[side].first_site(body.function());
        let (Some(first_site), Ok(code)) = (first_site, self.trial.sides.programs[side].code(body.function())) else {
            return 0;
        };
        let is_checked =
            |step: usize| self.seen[side].get(first_site + step).is_some_and(|seen| seen.contains(Seen::CHECKED));
        let mut wanted = insts.iter().peekable();
        first_steps(body, code).filter(|(inst, step)| wanted.next_if_eq(&inst).is_some() && is_checked(*step)).count()
    }
}

fn hash_of(value: &impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// Each instruction, with its first step. One that has none, such as a phi, gets the next instruction's.
fn first_steps<'a>(body: &'a Body, code: &'a Code) -> impl Iterator<Item = (Inst, usize)> + 'a {
    body.all_insts().scan(0, |next, inst| {
        let first = *next;
        *next += code.insts[first..].iter().take_while(|&&owner| owner == inst).count();
        Some((inst, first))
    })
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

/// A change to a value that one of `parent`'s comparisons depends on, which may bring its operands together or apart.
fn steer(parent: &Kept, seen: &[Vec<Seen>; 2], rng: &mut Rng) -> Option<(Purpose, Choice)> {
    let is_one_sided = |&&(side, comparison): &&(usize, Comparison)| {
        let seen = seen[side][comparison.site as usize];
        !seen.contains(Seen::EQUAL) || !seen.intersects(Seen::BELOW | Seen::ABOVE) || !seen.contains(Seen::ABOVE)
    };
    let any = rng.choice(&parent.comparisons)?;
    let (_, comparison) = (0..6).find_map(|_| rng.choice(&parent.comparisons).filter(is_one_sided)).unwrap_or(any);
    let which = if comparison.inputs[0] == 0 || comparison.inputs[1] != 0 && rng.bool() { 1 } else { 0 };
    let draw = parent.draws.get(usize::from(comparison.inputs[which]) - 1)?;
    let (value, width) = (draw.value.as_ref()?, draw.scalar.width);
    let (own, other) = (comparison.operands[which], comparison.operands[1 - which]);
    if draw.scalar.ty.is_ptr() && own == other || width == 1 {
        return Some((draw.purpose, if width == 1 { Choice::Value(value.not()) } else { Choice::Redraw(rng.u64(..)) }));
    }
    let offset = if draw.scalar.ty.is_ptr() { 0 } else { *rng.choice(&[0, 0, 0, 1, -1])? };
    let wanted = other.wrapping_add_signed(if own == other && offset == 0 {
        1 << rng.u32(..comparison.width.min(63))
    } else {
        offset
    });
    let signed = |bits: u64| Int::new(comparison.width, bits).sext(width);
    // The operand may be the value, or that with something added, flipped, masked or shifted.
    let shift = if rng.u8(..4) == 0 { rng.u32(..width) } else { 0 };
    let changed = match rng.u8(..8) {
        0 => signed(wanted),
        1 => value.sub(&signed(wanted.wrapping_sub(own))),
        2 | 3 => value.xor(&Int::new(width, (wanted ^ own) & low_bits(comparison.width)).shl(shift)),
        4 => value.add(&signed(wanted.wrapping_sub(own)).ashr(shift)),
        _ => value.add(&signed(wanted.wrapping_sub(own)).shl(shift)),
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
