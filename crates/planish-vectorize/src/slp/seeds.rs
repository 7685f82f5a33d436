//! The bundles that trees grow from, and the order of their lanes.

use planish_analysis::Patterns;
use planish_ir::{BinOp, Block, Body, CastOp, Flags, Inst, Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::memory::{Address, Memory, is_plain_access};
use super::operands::extracted_lane;
use super::reduction::{is_inner_link, link};
use super::tree::Bundle;
use crate::vplan::{is_lane_type, lane_bits};

pub(super) const MAX_LANES: usize = 64;
/// How many levels of operands decide the order of the lanes.
const SOURCE_DEPTH: u32 = 4;

/// The instructions of a block at which a tree may start.
#[derive(Default)]
pub(super) struct Seeds {
    pub(super) stores: Vec<Inst>,
    /// The ends of chains of insertions and of arithmetic.
    pub(super) ends: Vec<Inst>,
    pub(super) phis: Vec<Inst>,
}

fn is_number_or_pointer(ty: Type) -> bool {
    is_lane_type(ty) && ty != Type::I1
}

impl Seeds {
    pub(super) fn of(body: &Body, block: Block) -> Self {
        let mut seeds = Self::default();
        for inst in body.insts(block) {
            match body.op(inst) {
                Op::Store(_) if is_number_or_pointer(body.ty(body.operand(inst, 0))) && is_plain_access(body, inst) => {
                    seeds.stores.push(inst);
                }
                Op::Phi if is_number_or_pointer(body.ty(inst)) && body.ty(inst) != Type::PTR => seeds.phis.push(inst),
                op if is_end(body, inst, op) => seeds.ends.push(inst),
                _ => {}
            }
        }
        if seeds.stores.len() < 2 {
            seeds.stores.clear();
        }
        if seeds.phis.len() < seeds.phis.iter().map(|&phi| min_lanes(body.ty(phi))).min().unwrap_or(0) {
            seeds.phis.clear();
        }
        seeds
    }

    pub(super) fn is_empty(&self) -> bool {
        self.stores.is_empty() && self.ends.is_empty() && self.phis.is_empty()
    }
}

/// Integers are dear to move out of a vector, so two of them never pay for that.
pub(super) fn min_lanes(ty: Type) -> usize {
    if ty.is_float() { 2 } else { 4 }
}

fn is_end(body: &Body, inst: Inst, op: Op) -> bool {
    let continues = || {
        let next = body.single_use(inst).filter(|only| only.index == 0);
        next.is_some_and(|only| body.op(only.user).keyword() == op.keyword())
    };
    match op {
        Op::InsertElement => !continues(),
        Op::InsertValue(_) => body.cx().scalar_type(body.ty(body.operand(inst, 1))).is_float() && !continues(),
        Op::Binary(BinOp::FSub | BinOp::FDiv) | Op::FCmp(_) => is_lane_type(body.ty(body.operand(inst, 0))),
        Op::Binary(_) | Op::Select | Op::Call(..) => link(body, inst).is_some_and(|(operation, operands)| {
            let is_link = |operand: Value| {
                operand.as_inst().and_then(|inst| link(body, inst)).is_some_and(|(own, _)| own == operation)
            };
            (body.ty(inst).is_float() || operands.into_iter().any(is_link)) && !is_inner_link(body, inst, operation)
        }),
        _ => false,
    }
}

/// The runs of `stores` to adjacent elements, each in the order of its addresses.
pub(super) fn store_chains(body: &Body, memory: &mut Memory<'_>, stores: &[Inst]) -> Vec<Vec<Inst>> {
    /// Stores of one type from one base, no two of which have the same address.
    #[derive(Default)]
    struct Group {
        stores: Vec<(i64, Inst)>,
        offsets: FxHashSet<i64>,
    }
    let (mut groups, mut latest) = (Vec::<Group>::new(), FxHashMap::default());
    for &store in stores {
        let Address { base, offset } = memory.address(body, store);
        let group = latest.entry((base, body.ty(body.operand(store, 0)))).or_insert(groups.len());
        if groups.get(*group).is_none_or(|group| group.offsets.contains(&offset)) {
            *group = groups.len();
            groups.push(Group::default());
        }
        groups[*group].offsets.insert(offset);
        groups[*group].stores.push((offset, store));
    }
    let mut chains = Vec::new();
    for Group { mut stores, .. } in groups {
        stores.sort_unstable();
        let size = i64::from(lane_bits(body.ty(body.operand(stores[0].1, 0))) / 8);
        let runs = stores.chunk_by(|lower, upper| upper.0 - lower.0 == size).filter(|run| run.len() > 1);
        chains.extend(runs.map(|run| run.iter().map(|&(_, store)| store).collect()));
    }
    chains
}

/// Whether `scalars` are pieces of one word, whose stores the code generator merges.
pub(super) fn splits_word(body: &Body, scalars: &[Value]) -> bool {
    let word = |scalar: Value| {
        let shifted = body.as_cast(scalar, CastOp::Trunc)?;
        Some(body.with_constant(shifted, BinOp::LShr, Flags::empty()).map_or(shifted, |(word, _)| word))
    };
    word(scalars[0]).is_some() && word(scalars[0]) == word(scalars[1])
}

/// A vector that is filled lane by lane, or an aggregate of such, which is how x86-64 returns four floats.
#[doc(alias = "findBuildAggregate")]
pub(super) struct Built {
    pub(super) last: Inst,
    pub(super) inserts: Vec<Inst>,
    pub(super) scalars: Bundle,
    /// For an aggregate, the `insertvalue` of each vector, in order.
    pub(super) fields: Vec<Inst>,
}

impl Built {
    pub(super) fn ending_at(body: &Body, last: Inst) -> Option<Self> {
        if body.op(last) == Op::InsertElement {
            let (inserts, scalars) = built_vector(body, last)?;
            return Some(Self { last, inserts, scalars, fields: Vec::new() });
        }
        let is_field = |&inst: &Inst| matches!(body.op(inst), Op::InsertValue(_));
        let first = Some(last).filter(is_field).and_then(|last| body.operand(last, 0).as_inst()).filter(is_field)?;
        let mut built = Self { last, inserts: Vec::new(), scalars: Bundle::new(), fields: vec![first, last] };
        for field in [first, last] {
            let (vector, Op::InsertElement) = body.definition(body.operand(field, 1))? else { return None };
            body.single_use(vector).filter(|_| body.ty(vector) == body.ty(body.operand(last, 1)))?;
            let (inserts, scalars) = built_vector(body, vector)?;
            built.inserts.extend(inserts);
            built.scalars.extend(scalars);
        }
        body.single_use(first).map(|_| built)
    }
}

/// The insertions that fill every lane of the vector `last`, and what they insert.
fn built_vector(body: &Body, last: Inst) -> Option<(Vec<Inst>, Bundle)> {
    let lanes = body.cx().element_count(body.ty(last))? as usize;
    if !(2..=MAX_LANES).contains(&lanes) || !lanes.is_power_of_two() || !is_lane_type(body.ty(body.operand(last, 1))) {
        return None;
    }
    let (mut inserts, mut scalars) = (vec![last], SmallVec::<[Option<Value>; 8]>::from_elem(None, lanes));
    loop {
        let [rest, scalar, index] = body.first_operands(inserts[inserts.len() - 1]);
        scalars.get_mut(usize::try_from(body.int(index)?.to_u64()?).ok()?)?.get_or_insert(scalar);
        match body.definition(rest) {
            Some((insert, Op::InsertElement)) if body.single_use(insert).is_some() && inserts.len() < lanes => {
                inserts.push(insert)
            }
            _ => return Some((inserts, scalars.into_iter().collect::<Option<_>>()?)),
        }
    }
}

/// The fields of the aggregate `last` that are inserted just before it, and have the type of the latest.
pub(super) fn built_fields(body: &Body, last: Inst) -> Vec<Value> {
    let previous =
        |&insert: &Inst| body.operand(insert, 0).as_inst().filter(|&inst| matches!(body.op(inst), Op::InsertValue(_)));
    let fields = std::iter::successors(Some(last), previous).take(MAX_LANES).map(|insert| body.operand(insert, 1));
    let mut fields: Vec<Value> = fields.filter(|&field| body.ty(field) == body.ty(body.operand(last, 1))).collect();
    fields.reverse();
    fields
}

/// Sorts `scalars`, whose order is free, into groups that are alike. Each is in the order of the memory or the vector
/// that it is computed from, so that those need no shuffle. Groups too small for a vector are left out.
pub(super) fn isomorphic_groups(body: &Body, memory: &mut Memory<'_>, scalars: &[Value]) -> Vec<Vec<Value>> {
    let (mut groups, mut places, mut seen) = (Vec::<Vec<Value>>::new(), FxHashMap::default(), FxHashSet::default());
    for &scalar in scalars {
        let Some((inst, op)) = body.definition(scalar).filter(|_| is_lane_type(body.ty(scalar)) && seen.insert(scalar))
        else {
            continue;
        };
        let detail = match op {
            Op::Load(_) => None,
            Op::Phi => {
                body.incoming(inst).filter_map(|(input, _)| body.definition(input)).map(|(_, op)| op.keyword()).max()
            }
            Op::Call(..) => body.intrinsic(inst).map(|called| called.name()),
            _ => None,
        };
        let source = (!op.is_phi()).then(|| body.operands(inst).next().map(|operand| body.ty(operand)));
        let place =
            *places.entry((op.keyword(), detail, body.ty(inst), source, body.block_of(inst))).or_insert(groups.len());
        if place == groups.len() {
            groups.push(Vec::new());
        }
        groups[place].push(scalar);
    }
    groups.retain(|group| group.len() >= min_lanes(body.ty(group[0])));
    for group in &mut groups {
        group.sort_by_cached_key(|&scalar| {
            let mut sources = SmallVec::<[Source; 4]>::new();
            add_sources(body, memory, scalar, SOURCE_DEPTH, &mut sources);
            sources.sort_unstable();
            sources
        });
    }
    groups
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    Memory(Address),
    /// The index of a vector, and a lane.
    Lane(Option<usize>, u32),
}

fn add_sources(body: &Body, memory: &mut Memory<'_>, value: Value, depth: u32, sources: &mut SmallVec<[Source; 4]>) {
    let Some((inst, op)) = body.definition(value) else { return };
    memory.work += 1;
    match op {
        Op::Load(_) => sources.push(Source::Memory(memory.address(body, inst))),
        Op::ExtractElement => {
            sources.extend(extracted_lane(body, value).map(|(vector, lane)| Source::Lane(vector.local_index(), lane)))
        }
        // Past the first, a phi leads around a loop.
        _ if depth == 0 || op.is_phi() && depth < SOURCE_DEPTH => {}
        _ => {
            for operand in body.operands(inst).take(4) {
                add_sources(body, memory, operand, depth - 1, sources);
            }
        }
    }
}
