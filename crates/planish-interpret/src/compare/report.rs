//! The result of a comparison, and its text.

use std::fmt;

use planish_ir::{Global, Inst, print};

use crate::machine::Machine;
use crate::memory::ObjectKind;
use crate::value::{Lane, Scalar, Shape, State, Word};

/// The most lanes, and lines of input, that are shown.
const MAX_SHOWN: usize = 32;

/// What comparing two functions found. It displays as the verdict, then any detail.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The verdict.
    pub verdict: Verdict,
    /// On how many inputs the two agreed, to the end or up to a call that need not return.
    pub inputs: usize,
    /// What those inputs reached.
    pub coverage: Coverage,
    /// How the function was called.
    pub setting: Setting,
}

/// How a function was called, to be compared.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Setting {
    /// With any arguments.
    Alone,
    /// By the function with this name, since it may have been fitted to its callers.
    FromCaller(String),
    /// With the arguments that it has been fitted to, since no input reached it from a caller.
    AsFitted,
}

/// Whether the second function refines the first.
#[derive(Clone, Debug)]
pub enum Verdict {
    /// It did on every input that was tried, and there was at least one.
    Agrees,
    /// It does not.
    Differs(Box<Difference>),
    /// No input ran, for this reason.
    Unchecked(String),
}

/// How many instructions are in only one of the two functions, and how many of those the inputs ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    /// Those added, removed or altered.
    pub changed: usize,
    /// Those of them that ran.
    pub reached: usize,
}

/// An input on which two functions differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Difference {
    /// Each argument, as in `i32 %n = 7`.
    pub arguments: Vec<String>,
    /// The memory that was read, and what unknown calls did, in order.
    pub surroundings: Vec<String>,
    /// What the first function does.
    pub before: Outcome,
    /// What the second does instead.
    pub after: Outcome,
}

/// What one side does where the two part.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// What happens, as in `returns i32 7`.
    pub event: String,
    /// The instruction that it happens at, and its function, which may be a callee.
    pub inst: Option<(Global, Inst)>,
    /// That instruction's text.
    pub text: Option<String>,
    /// Its file, line and column.
    pub source: Option<String>,
}

impl Report {
    pub(super) fn unchecked(reason: impl Into<String>) -> Self {
        Self {
            verdict: Verdict::Unchecked(reason.into()),
            inputs: 0,
            coverage: Coverage::default(),
            setting: Setting::Alone,
        }
    }

    /// The difference, if there is one.
    pub fn difference(&self) -> Option<&Difference> {
        if let Verdict::Differs(difference) = &self.verdict { Some(difference) } else { None }
    }
}

impl Outcome {
    /// `event`, at the instruction that `machine` has stopped at or has left by.
    pub(super) fn new(machine: &Machine, event: String) -> Self {
        let inst = machine.backtrace().first().map(|frame| (frame.function, frame.inst)).or(machine.last_return);
        let place = inst.and_then(|(function, inst)| Some((machine.program().body(function)?, inst)));
        Self {
            event,
            inst,
            text: place.map(|(body, inst)| print::abridged(print::inst(body, inst).to_string().trim())),
            source: place.and_then(|(body, inst)| Some(print::source_location(body.cx(), body.loc(inst)?).to_string())),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let through = match &self.setting {
            Setting::Alone => String::new(),
            Setting::FromCaller(caller) => format!(" when called from {caller}"),
            Setting::AsFitted => " of the kind that it now expects".into(),
        };
        let Coverage { changed, reached } = self.coverage;
        match &self.verdict {
            Verdict::Agrees => {
                write!(out, "agrees on {} input{}{through}", self.inputs, if self.inputs == 1 { "" } else { "s" })?;
                match changed {
                    0 => write!(out, "; no instruction changed"),
                    _ => write!(out, "; reached {reached} of {changed} changed instructions"),
                }
            }
            Verdict::Differs(difference) => write!(out, "differs{through}\n{difference}"),
            Verdict::Unchecked(reason) => write!(out, "unchecked: {reason}"),
        }
    }
}

/// Indented lines, without the last newline.
impl fmt::Display for Difference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (heading, lines) in [("arguments:", &self.arguments), ("memory:", &self.surroundings)] {
            for (index, line) in lines.iter().take(MAX_SHOWN).enumerate() {
                writeln!(out, "  {:11}{line}", if index == 0 { heading } else { "" })?;
            }
            if lines.len() > MAX_SHOWN {
                writeln!(out, "  {:11}and {} more", "", lines.len() - MAX_SHOWN)?;
            }
        }
        write!(out, "  {:11}{}\n  {:11}{}", "before:", self.before, "after:", self.after)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.event)?;
        let Some(text) = &self.text else { return Ok(()) };
        write!(out, "\n  {:11}  at `{}`", "", text.split_whitespace().collect::<Vec<_>>().join(" "))?;
        self.source.iter().try_for_each(|source| write!(out, ", {source}"))
    }
}

/// A value with several scalars is shown as a list of them.
pub(super) fn show_value(machine: &mut Machine, words: &[Word], shape: &Shape) -> String {
    let mut scalars: Vec<String> = shape
        .scalars()
        .take(MAX_SHOWN + 1)
        .map(|(first, scalar)| show_scalar(machine, &words[first..], scalar))
        .collect();
    scalars.iter_mut().skip(MAX_SHOWN).for_each(|more| *more = "...".into());
    if let [only] = &scalars[..] { only.clone() } else { format!("<{}>", scalars.join(", ")) }
}

pub(super) fn show_scalar(machine: &mut Machine, words: &[Word], scalar: Scalar) -> String {
    let lane = Lane::read(words, scalar.width);
    let number = match scalar.ty.float_kind().map(|kind| lane.to_float(kind)) {
        _ if lane.is_poison() => return "poison".into(),
        _ if lane.state.contains(State::UNDEF) && lane.unknown.is_all_ones() => return "undef".into(),
        _ if scalar.ty.is_ptr() => return show_pointer(machine, words[0]),
        Some(_) if lane.state.contains(State::NAN) => return "NaN".into(),
        Some(number) => match number.convert(planish_ir::FloatKind::Double).and_then(planish_eval::float::to_host) {
            Some(value) if !value.is_nan() => format!("{value:?}"),
            _ => format!("{}0x{:X}", if number.is_nan() { "NaN " } else { "" }, number.bits()),
        },
        None if scalar.width == 1 => lane.bits.is_one().to_string(),
        None => lane.bits.to_string(),
    };
    match lane.unknown {
        unknown if unknown.is_zero() => number,
        unknown if unknown.is_all_ones() => format!("any value, such as {number}"),
        unknown => format!("{number} (with any bits in 0x{unknown:X})"),
    }
}

pub(super) fn show_pointer(machine: &mut Machine, pointer: Word) -> String {
    let object = machine.memory.object_of(pointer).ok().flatten().map(|id| &machine.memory[id]);
    let name = match object.map(|object| object.kind) {
        _ if pointer.bits == 0 => return "null".into(),
        Some(ObjectKind::Function(global) | ObjectKind::Variable(global)) => {
            print::global_name(machine.program().symbols(), global).to_string()
        }
        Some(ObjectKind::Stack) => "a stack slot".into(),
        Some(ObjectKind::Heap) => "a heap block".into(),
        Some(ObjectKind::Label(_)) => "a block's address".into(),
        Some(ObjectKind::Outside) | None => return format!("{:#x}", pointer.bits),
    };
    match object.map_or(0, |object| pointer.bits.wrapping_sub(object.base) as i64) {
        0 => name,
        offset => format!("{name}{offset:+}"),
    }
}
