//! Loop-aware SLP: packing the isomorphic operations on the fields of an interleave group, as in a loop unrolled by
//! hand, or one over pixels or points. The fields then need not be deinterleaved and interleaved again.
//!
//! The same goes for [channels](Role::Channel): several running values that are each updated in order.

use planish_ir::{Flags, Op};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::access::{Form, WideAccess};
use super::header_phis::{HeaderPhi, PhiKind};
use super::remarks::Failure;
use super::vplan::{Kind, Output, Step, StepId, VPlan};

/// One step for each field.
type Fields = SmallVec<[StepId; 8]>;

struct Packer<'a> {
    vplan: &'a mut VPlan,
    packed: &'a mut FxHashMap<Fields, Option<StepId>>,
}

pub(super) fn packed(
    header_phis: &[HeaderPhi],
    wide_accesses: &[WideAccess],
    mut old: VPlan,
) -> Result<VPlan, Failure> {
    let result_of = |vplan: &VPlan, place: usize| vplan.results[place].expect("a channel has a result").step;
    let channels = (0..header_phis.len()).filter(|&place| matches!(header_phis[place].kind, PhiKind::Channel(_)));
    let mut channels: Vec<usize> = channels.collect();
    channels.sort_by_cached_key(|&place| first_field(&old, result_of(&old, place)));
    old.channels = channels;

    let packed = &mut FxHashMap::default();
    let mut vplan = old.rebuilt(|vplan, step| {
        if !matches!(step.kind, Kind::Store(place) if matches!(wide_accesses[place].form, Form::Interleaved { .. })) {
            return None;
        }
        let records = Packer { vplan, packed }.pack(step.inputs.iter().copied().collect())?;
        Some(vplan.push(step.kind.clone(), step.ty, &[records], step.origin))
    });
    let results = old.channels.iter().map(|&place| result_of(&vplan, place)).collect();
    let all_channels = Packer { vplan: &mut vplan, packed }.pack(results);
    for (result, header_phi) in vplan.results.iter_mut().zip(header_phis) {
        if let PhiKind::Channel(failure) = header_phi.kind {
            *result = Some(Output { step: all_channels.ok_or(failure)?, extension: None });
        }
    }
    for step in vplan.needed() {
        if let Kind::Accumulator(place) = vplan[step].kind
            && let PhiKind::Channel(failure) = header_phis[place].kind
        {
            return Err(failure);
        }
    }
    Ok(vplan)
}

/// Of the fields that `step` is computed from, the one that is read first.
fn first_field(vplan: &VPlan, step: StepId) -> Option<u32> {
    vplan.needed_by([step]).into_iter().find_map(|step| match &vplan[step].kind {
        Kind::Pick(fields) => Some(fields[0]),
        _ => None,
    })
}

impl Packer<'_> {
    /// A step that gives records of `fields`, with no shuffle of more than one vector.
    fn pack(&mut self, fields: Fields) -> Option<StepId> {
        if let Some(&known) = self.packed.get(&fields) {
            return known;
        }
        let packed = self.pack_uncached(&fields);
        self.packed.insert(fields, packed);
        packed
    }

    fn pack_uncached(&mut self, fields: &[StepId]) -> Option<StepId> {
        let steps: SmallVec<[Step; 8]> = fields.iter().map(|&field| self.vplan[field].clone()).collect();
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
                if picks.iter().copied().eq(0..self.vplan[source].fields) {
                    return Some(source);
                }
                (Kind::Pick(picks), SmallVec::from_elem(source, 1))
            }
            _ if fields.iter().all(|&field| field == fields[0]) => {
                (Kind::Pick(SmallVec::from_elem(0, fields.len())), SmallVec::from_elem(fields[0], 1))
            }
            Kind::Accumulator(_) => {
                let place = |step: &Step| if let Kind::Accumulator(place) = step.kind { Some(place) } else { None };
                if !steps.iter().map(place).eq(self.vplan.channels.iter().copied().map(Some)) {
                    return None;
                }
                (Kind::Channels, SmallVec::new())
            }
            Kind::Op(Op::Gep(_), _) => return None,
            _ if steps.iter().flat_map(|step| &step.inputs).any(|&input| self.vplan[input].fields > 1) => {
                return None;
            }
            Kind::Op(op, _) if all(&|step| matches!(step.kind, Kind::Op(own, _) if own == op)) => {
                (Kind::Op(op, flags), self.pack_inputs(&steps)?)
            }
            Kind::Call(called, _) if all(&|step| matches!(step.kind, Kind::Call(own, _) if own == called)) => {
                (Kind::Call(called, flags), self.pack_inputs(&steps)?)
            }
            _ => return None,
        };
        Some(self.vplan.push_records(kind, first.ty, fields.len() as u32, &inputs, first.origin))
    }

    fn pack_inputs(&mut self, steps: &[Step]) -> Option<Fields> {
        (0..steps[0].inputs.len())
            .map(|place| self.pack(steps.iter().map(|step| step.inputs[place]).collect()))
            .collect()
    }
}
