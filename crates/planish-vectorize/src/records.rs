//! Working on whole records where each field gets the same treatment, as in a loop unrolled by hand, or one over
//! pixels or points. The fields then need not be parted and joined again.
//!
//! The same goes for [channels](Role::Channel): several running values that are each updated in order.

use planish_ir::{Flags, Op};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::access::{Form, Transfer};
use super::carried::{Carried, Role};
use super::program::{Kind, Output, Program, Step, StepId};
use super::refusal::Refusal;

/// One step for each field.
type Fields = SmallVec<[StepId; 8]>;

struct Joining<'a> {
    program: &'a mut Program,
    joined: &'a mut FxHashMap<Fields, Option<StepId>>,
}

pub(super) fn joined(carried: &[Carried], transfers: &[Transfer], mut old: Program) -> Result<Program, Refusal> {
    let result_of = |program: &Program, place: usize| program.results[place].expect("a channel has a result").step;
    let channels = (0..carried.len()).filter(|&place| matches!(carried[place].role, Role::Channel(_)));
    let mut channels: Vec<usize> = channels.collect();
    channels.sort_by_cached_key(|&place| first_field(&old, result_of(&old, place)));
    old.channels = channels;

    let joined = &mut FxHashMap::default();
    let mut program = old.rebuilt(|program, step| {
        matches!(step.kind, Kind::Store(place) if matches!(transfers[place].form, Form::Interleaved { .. }))
            .then_some(())?;
        let records = Joining { program, joined }.join(step.inputs.iter().copied().collect())?;
        Some(program.push(step.kind.clone(), step.ty, &[records], step.origin))
    });
    let results = old.channels.iter().map(|&place| result_of(&program, place)).collect();
    let all_channels = Joining { program: &mut program, joined }.join(results);
    for (result, carried) in program.results.iter_mut().zip(carried) {
        if let Role::Channel(refusal) = carried.role {
            *result = Some(Output { step: all_channels.ok_or(refusal)?, extension: None });
        }
    }
    for step in program.needed() {
        if let Kind::Accumulator(place) = program[step].kind
            && let Role::Channel(refusal) = carried[place].role
        {
            return Err(refusal);
        }
    }
    Ok(program)
}

/// Of the fields that `step` is computed from, the one that is read first.
fn first_field(program: &Program, step: StepId) -> Option<u32> {
    program.needed_by([step]).into_iter().find_map(|step| match &program[step].kind {
        Kind::Pick(fields) => Some(fields[0]),
        _ => None,
    })
}

impl Joining<'_> {
    /// A step that gives records of `fields`, with no shuffle of more than one vector.
    fn join(&mut self, fields: Fields) -> Option<StepId> {
        if let Some(&known) = self.joined.get(&fields) {
            return known;
        }
        let joined = self.join_anew(&fields);
        self.joined.insert(fields, joined);
        joined
    }

    fn join_anew(&mut self, fields: &[StepId]) -> Option<StepId> {
        let steps: SmallVec<[Step; 8]> = fields.iter().map(|&field| self.program[field].clone()).collect();
        let first = steps.first()?;
        let all = |holds: &dyn Fn(&Step) -> bool| steps.iter().all(|step| step.ty == first.ty && holds(step));
        let flags = steps.iter().fold(Flags::all(), |common, step| match step.kind {
            Kind::Op(_, flags) | Kind::Call(_, flags) => common & flags,
            _ => common,
        });
        let (kind, inputs): (Kind, Fields) = match first.kind {
            _ if all(&|step| step.is_uniform) => (Kind::Pattern, fields.into()),
            Kind::Pick(_) if all(&|step| matches!(step.kind, Kind::Pick(_)) && step.inputs == first.inputs) => {
                let picks = steps.iter().flat_map(|step| if let Kind::Pick(own) = &step.kind { &own[..] } else { &[] });
                let (picks, source): (SmallVec<[u32; 8]>, _) = (picks.copied().collect(), first.inputs[0]);
                if picks.iter().copied().eq(0..self.program[source].fields) {
                    return Some(source);
                }
                (Kind::Pick(picks), SmallVec::from_elem(source, 1))
            }
            _ if fields.iter().all(|&field| field == fields[0]) => {
                (Kind::Pick(SmallVec::from_elem(0, fields.len())), SmallVec::from_elem(fields[0], 1))
            }
            Kind::Accumulator(_) => {
                let place = |step: &Step| if let Kind::Accumulator(place) = step.kind { Some(place) } else { None };
                steps.iter().map(place).eq(self.program.channels.iter().copied().map(Some)).then_some(())?;
                (Kind::Channels, SmallVec::new())
            }
            Kind::Op(Op::Gep(_), _) => return None,
            _ if steps.iter().flat_map(|step| &step.inputs).any(|&input| self.program[input].fields > 1) => {
                return None;
            }
            Kind::Op(op, _) if all(&|step| matches!(step.kind, Kind::Op(own, _) if own == op)) => {
                (Kind::Op(op, flags), self.join_inputs(&steps)?)
            }
            Kind::Call(called, _) if all(&|step| matches!(step.kind, Kind::Call(own, _) if own == called)) => {
                (Kind::Call(called, flags), self.join_inputs(&steps)?)
            }
            _ => return None,
        };
        Some(self.program.push_records(kind, first.ty, fields.len() as u32, &inputs, first.origin))
    }

    fn join_inputs(&mut self, steps: &[Step]) -> Option<Fields> {
        (0..steps[0].inputs.len())
            .map(|place| self.join(steps.iter().map(|step| step.inputs[place]).collect()))
            .collect()
    }
}
