//! The search for an input on which two functions differ.

use std::hash::BuildHasher;

use fastrand::Rng;
use planish_ir::{Body, Global, Inst, Int};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Sides;
use super::changes::{changed_instructions, distances_to, have_same_attributes};
use super::corpus::Corpus;
use super::fitting::Fitting;
use super::report::{Coverage, Difference, Report, Setting, Verdict};
use super::trial::{End, Trial};
use super::world::{Choice, Input};
use crate::code::Code;
use crate::fault::Fault;
use crate::value::mix;

/// A function of this many steps gets twice the effort of a tiny one, and so on up to [`MAX_EFFORT_FACTOR`].
const STEPS_PER_EFFORT: u64 = 400;
const MAX_EFFORT_FACTOR: u64 = 8;

/// How much less effort goes into a function in which nothing seems to have changed.
const UNCHANGED_DIVISOR: u64 = 16;

/// The steps that one run of the source gets at first, and at most.
const RUN_STEPS: (u64, u64) = (1_000, 512_000);

/// How many inputs are made from one that has shown a difference in another setting.
const HINTED_RUNS: usize = 12;

/// After this many inputs in a row that were tried before, there are taken to be no others.
const MAX_REPEATS: u32 = 200;

/// The most inputs that are tried in simplifying a difference.
const MAX_SIMPLIFICATIONS: usize = 64;

struct Search<'p> {
    trial: Trial<'p>,
    rng: Rng,
    corpus: Corpus<'p>,
    run_steps: u64,
    simplifications: usize,
    /// The input to start with, and in the end the one that differs.
    witness: Option<Witness>,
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

/// An input on which two functions differ.
pub(super) struct Witness {
    pub(super) input: Input,
    /// Whether nothing else in the module has a bearing on it, but for callees that a pass may have inlined.
    pub(super) is_self_contained: bool,
}

pub(super) fn search(sides: Sides, task: Task) -> Report {
    search_for_witness(sides, task, &mut None)
}

/// Starts from `witness`, if there is one, and leaves there the one that it finds.
pub(super) fn search_for_witness(sides: Sides, task: Task, witness: &mut Option<Witness>) -> Report {
    let Task { roots, subjects, fitting, is_shown } = task;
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
    let attrs = [0, 1].map(|side| sides.programs[side].symbols().own_function(subject_bodies[side]).attrs);
    let is_unchanged =
        changed.iter().all(Vec::is_empty) && roots == subjects && have_same_attributes(subject_bodies, attrs);
    let goals = |side: usize| -> Vec<Inst> {
        let root = root_bodies[side];
        let calls_subject =
            |&inst: &Inst| root.call(inst).is_some_and(|call| call.direct_callee() == Some(subjects[side]));
        if roots == subjects { changed[side].clone() } else { root.all_insts().filter(calls_subject).collect() }
    };
    let mut search = Search {
        trial: Trial::new(sides, codes, root_bodies, fitting),
        simplifications: if is_shown { MAX_SIMPLIFICATIONS } else { 0 },
        rng: Rng::with_seed(sides.options.seed),
        corpus: Corpus::new(root_bodies, [0, 1].map(|side| distances_to(root_bodies[side], &goals(side)))),
        run_steps: RUN_STEPS.0 + 8 * size,
        witness: witness.take(),
    };
    let (verdict, inputs) =
        search.run(subjects[1], effort, if is_unchanged { effort / UNCHANGED_DIVISOR } else { effort });
    *witness = search.witness.take();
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
        let hint = self.witness.take().map(|witness| witness.input);
        while self.trial.work < if agreed == 0 { effort.saturating_mul(2) } else { enough } && repeats < MAX_REPEATS {
            let input = match &hint {
                // What the hint leaves open is drawn afresh each time.
                Some(hint) if tried.len() < HINTED_RUNS && repeats == 0 => {
                    Input { seed: hint.seed.wrapping_add(tried.len() as u64), ..hint.clone() }
                }
                _ => self.corpus.next_input(&mut self.rng),
            };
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
            self.corpus.learn(&mut self.trial, &input, &mut self.rng);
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
        world.draws.iter().map(|draw| FxBuildHasher.hash_one(&draw.value)).fold(0, mix)
    }

    /// Describes the difference on `input`, after making as many of its values zero as it allows.
    fn explain(&mut self, mut input: Input) -> Option<Difference> {
        let original = input.clone();
        let mut draws = self.trial.world.borrow().draws.clone();
        input = Input::replaying(input.seed, &draws);
        draws.retain(|draw| !draw.scalar.ty.is_ptr() && draw.value.as_ref().is_none_or(|value| !value.is_zero()));
        for draw in draws.iter().take(self.simplifications) {
            input.changes.push((draw.purpose, Choice::Value(Int::zero(draw.scalar.width))));
            if !matches!(self.trial.run(&input, self.run_steps), End::Differs(_)) {
                input.changes.pop();
            }
        }
        let is_kept = matches!(self.trial.run(&input, self.run_steps), End::Differs(_));
        let input = if is_kept { input } else { original };
        let difference = self.trial.explain(&input, self.run_steps)?;
        let world = self.trial.world.borrow();
        let is_self_contained = !world.has_guessed_at_callee && !world.has_internal_variable();
        self.witness = Some(Witness { input: Input::replaying(input.seed, &world.draws), is_self_contained });
        Some(difference)
    }

    /// How many of `insts`, which are in order, have run in a trial that the sides agreed on.
    fn count_reached(&self, side: usize, body: &Body, insts: &[Inst]) -> usize {
        let first_site = self.trial.machines[side].first_site(body.function());
        let (Some(first_site), Ok(code)) = (first_site, self.trial.sides.programs[side].code(body.function())) else {
            return 0;
        };
        let is_checked = |step: usize| self.corpus.is_checked(side, first_site + step);
        let mut wanted = insts.iter().peekable();
        first_steps(body, code).filter(|(inst, step)| wanted.next_if_eq(&inst).is_some() && is_checked(*step)).count()
    }
}

/// Each instruction, with its first step. One that has none, such as a phi, gets the next instruction's.
fn first_steps<'a>(body: &'a Body, code: &'a Code) -> impl Iterator<Item = (Inst, usize)> + 'a {
    body.all_insts().scan(0, |next, inst| {
        let first = *next;
        *next += code.insts[first..].iter().take_while(|&&owner| owner == inst).count();
        Some((inst, first))
    })
}
