//! Classifying loads and stores by stride, and forming interleave groups.

use planish_analysis::{Aliasing, Atom, Expr, Facts, Recurrence};
use planish_ir::{Align, Attachments, BinOp, CastOp, Context, Inst, Md, MdKind, Op, Type, Value};
use planish_target::LaneOp;
use smallvec::SmallVec;

use super::header_phis::with_frozen_step;
use super::legality::ScalarLoop;
use super::lookup_table::Lookup;
use super::remarks::{Failure, Reason};
use super::runtime_checks::RuntimeCheck;
use super::vplan::lane_bits;

/// The largest factor of an interleave group, and of one with gaps.
pub(super) const MAX_FIELDS: i64 = 8;
const MAX_FIELDS_WITH_GAPS: i64 = 4;

/// A load or store of the original loop.
pub(super) struct Access {
    pub(super) inst: Inst,
    pub(super) is_store: bool,
    ty: Type,
    /// `None` for a load whose address is an index into an invariant.
    pub(super) address: Option<Recurrence>,
    pub(super) cycle: Option<Cycle>,
    /// Whether it must be kept from the lanes in which its block does not run.
    needs_mask: bool,
}

/// A load of `table[k % period]` in iteration `k`, as of a repeating key; or of `table[k / repeats]`, as of the words of
/// a bit set. Both numbers are powers of two.
#[derive(Clone, Copy)]
pub(super) struct Cycle {
    pub(super) table: Value,
    /// In bytes, from `table` to the first element.
    pub(super) offset: i64,
    pub(super) repeats: u32,
    /// `None` if it never starts again, and only then is `repeats` above 1.
    pub(super) period: Option<u32>,
}

impl Access {
    pub(super) fn size(&self) -> i64 {
        (lane_bits(self.ty) / 8).into()
    }

    pub(super) fn stride(&self) -> Option<i64> {
        self.address.as_ref()?.stride()
    }

    fn is_consecutive(&self) -> bool {
        self.stride().is_some_and(|stride| stride.unsigned_abs() == self.size() as u64)
    }

    fn can_gather(&self, scalar: &ScalarLoop<'_>) -> bool {
        let is_plain = scalar.body.address(self.inst).is_some_and(|pointer| scalar.body.ty(pointer) == Type::PTR);
        !self.is_store && is_plain && scalar.candidate.unit.cost(LaneOp::Gather, lane_bits(self.ty)).is_some()
    }
}

/// A widened load or store. It replaces one access, an interleave group, or several stores to one address.
pub(super) struct WideAccess {
    pub(super) form: Form,
    pub(super) members: Members,
    pub(super) is_store: bool,
    /// Whether a load that would be scalarized is one `llvm.masked.gather`, as it must be if it needs a mask.
    pub(super) is_gathered: bool,
    pub(super) ty: Type,
    pub(super) align: Align,
    pub(super) tags: Attachments,
}

/// The index of each access, with its field in the interleave group, in program order.
type Members = SmallVec<[(usize, u32); 1]>;

pub(super) enum Form {
    /// Consecutive elements, at ascending or descending addresses.
    Consecutive { address: Recurrence, is_masked: bool },
    /// An interleave group: consecutive records of `fields` elements. It may have gaps, but not at the first field.
    Interleaved { address: Recurrence, fields: u32, reads_past_last: bool },
    /// Adjacent elements, each in one lane or more. The recurrence counts the iterations.
    Cyclic(Cycle, Recurrence),
    /// Scalarized, with a loop-invariant stride.
    Strided(Recurrence),
    /// A scalarized gather from `offset` bytes past `gep`, whose operand at `place` is `index` after `extension`.
    Gather { gep: Inst, place: usize, index: Value, extension: Option<CastOp>, offset: i64 },
    /// A loop-invariant address. A load is hoisted above the vector loop, and a store is left to the scalar epilogue.
    Uniform(Expr),
}

impl Form {
    /// The recurrence that locates its first element, if it has one: the address, or the iteration count of a cycle.
    pub(super) fn address(&self) -> Option<&Recurrence> {
        match self {
            Self::Consecutive { address, .. } | Self::Interleaved { address, .. } | Self::Strided(address) => {
                Some(address)
            }
            Self::Cyclic(_, iteration) => Some(iteration),
            Self::Gather { .. } | Self::Uniform(_) => None,
        }
    }
}

impl WideAccess {
    /// Whether each lane's element is just below the one before.
    pub(super) fn is_reversed(&self) -> bool {
        matches!(&self.form, Form::Consecutive { address, .. } if address.step.offset() < 0)
    }

    /// Whether the scalar loop must run afterwards: to make a read past the last member safe, or to do a uniform store.
    pub(super) fn requires_scalar_epilogue(&self) -> bool {
        match self.form {
            Form::Interleaved { reads_past_last, .. } => reads_past_last,
            Form::Uniform(_) => self.is_store,
            _ => false,
        }
    }
}

/// The loop's accesses in order, and a run-time check for each symbolic stride that is assumed to be one element.
pub(super) fn classify(scalar: &ScalarLoop<'_>, backedges: &Expr) -> Result<(Vec<Access>, Vec<RuntimeCheck>), Failure> {
    let (body, mut accesses, mut checks) = (scalar.body, Vec::new(), Vec::new());
    for (inst, pointer) in scalar.insts().filter_map(|inst| Some((inst, body.address(inst)?))) {
        let is_store = matches!(body.op(inst), Op::Store(_));
        if !is_store && Lookup::of(scalar, inst).is_some() {
            continue;
        }
        let ty = body.ty(if is_store { body.operand(inst, 0) } else { inst.into() });
        let needs_mask = !scalar.always_runs(body.block_of(inst));
        let mut access =
            Access { inst, is_store, ty, address: scalar.induction.recurrence(pointer), cycle: None, needs_mask };
        let size = access.size();
        match &mut access.address {
            Some(address) if is_likely_one_element(&address.step, size, backedges) => {
                checks.push(RuntimeCheck::unless_zero(address.step.plus(-size)));
                address.step = Expr::constant(64, size);
            }
            None if is_store || as_gather(scalar, pointer).is_none() => return Err(Reason::Address.at(inst)),
            None => access.cycle = as_cycle(scalar, pointer, size).filter(|_| !needs_mask),
            Some(_) => {}
        }
        accesses.push(access);
    }
    let is_safe = |access: &Access| is_inside_object(scalar, access) == Some(true);
    if scalar.is_search() && !(checks.is_empty() && accesses.iter().all(is_safe)) {
        return Err(Reason::Uncounted.into());
    }
    for place in 0..accesses.len() {
        let access = &accesses[place];
        if access.needs_mask && can_always_load(scalar, &accesses, access) {
            accesses[place].needs_mask = false;
        } else if access.needs_mask && !access.is_consecutive() && !access.can_gather(scalar) {
            return Err(Reason::Conditional.at(access.inst));
        }
    }
    Ok((accesses, checks))
}

/// Whether `step` is an unknown number of elements that callers mostly give as 1, as in BLAS. One that also counts the
/// iterations is the length of a row.
fn is_likely_one_element(step: &Expr, size: i64, backedges: &Expr) -> bool {
    let argument = sole_value(step).filter(|value| value.as_arg().is_some());
    step.offset() == 0
        && step.terms().all(|(_, factor)| factor == size)
        && argument.is_some_and(|argument| sole_value(backedges) != Some(argument))
}

/// The value that `expr` is computed from, if there is just one.
fn sole_value(expr: &Expr) -> Option<Value> {
    match expr.terms().next().filter(|_| expr.terms().len() == 1)?.0 {
        Atom::Value(value) => Some(*value),
        Atom::Cast(_, source) | Atom::Frozen(source) => sole_value(source),
        Atom::Binary(..) | Atom::Extremum(..) => None,
    }
}

/// Whether the conditional `access` is a load that cannot fault in any iteration.
fn can_always_load(scalar: &ScalarLoop<'_>, accesses: &[Access], access: &Access) -> bool {
    let facts = Facts::new(scalar.symbols, scalar.body);
    if access.address.is_none() || access.is_store || facts.are_loads_checked() {
        return false;
    }
    let alike = accesses.iter().filter(|other| other.address == access.address && other.size() >= access.size());
    scalar.always_runs_one(alike.map(|other| other.inst)) || is_inside_object(scalar, access) == Some(true)
}

/// Whether the load `access` may be done in every iteration that there can be.
fn is_inside_object(scalar: &ScalarLoop<'_>, access: &Access) -> Option<bool> {
    let (facts, address) = (Facts::new(scalar.symbols, scalar.body), access.address.as_ref()?);
    let first = u64::try_from(address.start.without_base().as_i64()?).ok()?;
    let travel = u64::try_from(address.stride()?).ok()?.checked_mul(scalar.max_iterations() - 1)?;
    let end = first.checked_add(travel)?.checked_add(access.size() as u64)?;
    Some(!facts.are_loads_checked() && facts.is_dereferenceable(address.start.base()?, end, Align::ONE))
}

/// `pointer` as a `getelementptr` with one integer operand that changes, and then perhaps the offset of a field.
pub(super) fn as_gather(scalar: &ScalarLoop<'_>, pointer: Value) -> Option<Form> {
    let body = scalar.body;
    let parts = Facts::new(scalar.symbols, body).base_and_offset(pointer)?;
    let ((gep, Op::Gep(_)), offset) = (body.definition(parts.base)?, parts.offset.to_i64()?) else { return None };
    let mut changing = body.operands(gep).enumerate().filter(|&(_, operand)| !scalar.is_invariant(operand));
    let (place, index) = changing.next().filter(|&(place, _)| place > 0 && changing.next().is_none())?;
    Some(match body.definition(index) {
        Some((cast, Op::Cast(op @ (CastOp::ZExt | CastOp::SExt)))) => {
            Form::Gather { gep, place, index: body.operand(cast, 0), extension: Some(op), offset }
        }
        _ => Form::Gather { gep, place, index, extension: None, offset },
    })
}

/// The size of the elements that the operand of `gep` at `place` counts, if no other operand adds to the address.
pub(super) fn indexed_size(scalar: &ScalarLoop<'_>, gep: Inst, place: usize) -> Option<u64> {
    let (body, cx) = (scalar.body, scalar.symbols.cx());
    let Op::Gep(source) = body.op(gep) else { return None };
    let element = match (place, body.operands(gep).len()) {
        (1, 2) => source,
        (2, 3) if body.as_int(body.operand(gep, 1))?.is_zero() => cx.element_type(source, 0)?,
        _ => return None,
    };
    cx.alloc_size(element).fixed()
}

/// How `pointer` goes through a table of elements of `size` bytes, from its start.
pub(super) fn as_cycle(scalar: &ScalarLoop<'_>, pointer: Value, size: i64) -> Option<Cycle> {
    let (body, induction) = (scalar.body, &scalar.induction);
    let Form::Gather { gep, place, index, offset, .. } = as_gather(scalar, pointer)? else { return None };
    let (inst, Op::Binary(op)) = body.definition(index)? else { return None };
    // A mask that is not negative, or a shift, gives the same index however it is extended.
    let (counter, constant) =
        (body.operand(inst, 0), u32::try_from(body.as_int(body.operand(inst, 1))?.to_i64()?).ok()?);
    let (counter, repeats, period) = match op {
        BinOp::And => (induction.recurrence(counter)?, 1, Some(constant.checked_add(1)?)),
        BinOp::LShr if body.ty(counter) == Type::I64 => {
            (induction.recurrence(counter)?, 1u32.checked_shl(constant)?, None)
        }
        BinOp::LShr => (induction.extended(counter, false, 64)?, 1u32.checked_shl(constant)?, None),
        _ => return None,
    };
    let start = counter.start.as_u64().filter(|_| constant > 0 && counter.stride() == Some(1))?;
    let is_aligned =
        period.map_or(start == 0, |period| period.is_power_of_two() && start.is_multiple_of(period.into()));
    (is_aligned && indexed_size(scalar, gep, place) == Some(size as u64)).then_some(Cycle {
        table: body.operand(gep, 0),
        offset,
        repeats,
        period,
    })
}

/// Widens `accesses`. The members of an interleave group share one wide access.
pub(super) fn group(scalar: &ScalarLoop<'_>, accesses: &[Access], aliasing: &mut Aliasing<'_>) -> Vec<WideAccess> {
    let (body, cx) = (scalar.body, scalar.symbols.cx());
    let (mut wide_accesses, mut is_taken) = (Vec::new(), vec![false; accesses.len()]);
    for (place, access) in accesses.iter().enumerate() {
        if is_taken[place] {
            continue;
        }
        let shared =
            interleave_group(scalar, accesses, place, &is_taken).or_else(|| merged_stores(scalar, accesses, place));
        let (form, members) = shared.unwrap_or_else(|| {
            let form = match access.address.clone() {
                Some(address) if address.step.is_zero() && !access.needs_mask => Form::Uniform(address.start),
                Some(address) if access.is_consecutive() => Form::Consecutive { address, is_masked: access.needs_mask },
                Some(address) => Form::Strided(with_frozen_step(address)),
                None if let Some(cycle) = access.cycle => {
                    Form::Cyclic(cycle, Recurrence { start: Expr::constant(64, 0), step: Expr::constant(64, 1) })
                }
                None => as_gather(scalar, body.operand(access.inst, 0)).expect("it was classified so"),
            };
            (form, SmallVec::from_elem((place, 0), 1))
        });
        for &(member, _) in &members {
            is_taken[member] = true;
        }

        let insts = || members.iter().map(|&(member, _)| accesses[member].inst);
        // The alignment and metadata of a conditional access do not hold in the lanes that skip it.
        let is_speculated = !access.needs_mask && !scalar.always_runs(body.block_of(access.inst)) || scalar.is_search();
        let promised = insts().filter_map(|inst| body.op(inst).access()).map(|access| access.align).min();
        let align =
            promised.filter(|_| !is_speculated).map_or(Align::ONE, |align| align.at_offset(access.size() as u64));
        let has_gaps = matches!(form, Form::Interleaved { fields, .. } if fields as usize > members.len());
        let tags = aliasing.lasting_tags(body, body.attachments(access.inst), scalar.candidate.header).retain(
            cx,
            |kind, md| {
                [MdKind::TBAA, MdKind::ALIAS_SCOPE, MdKind::NOALIAS].contains(&kind)
                    && !(has_gaps || is_speculated)
                    && insts().all(|inst| body.attachment(inst, kind) == body.attachment(access.inst, kind))
                    && (kind != MdKind::TBAA || is_scalar_tag(cx, md))
            },
        );
        let is_gathered = access.needs_mask && !access.is_consecutive();
        wide_accesses.push(WideAccess {
            form,
            members,
            is_store: access.is_store,
            is_gathered,
            ty: access.ty,
            align,
            tags,
        });
    }
    wide_accesses
}

/// Whether a `!tbaa` tag names no field of a struct, and so is still true of several elements.
pub(crate) fn is_scalar_tag(cx: &Context, tag: Md) -> bool {
    tag.as_tuple(cx).is_some_and(|tag| tag.len() == 3 && tag.operand(0) == tag.operand(1))
}

/// The store at `first` and the later ones to its address, if some are conditional. Together they may need no mask.
fn merged_stores(scalar: &ScalarLoop<'_>, accesses: &[Access], first: usize) -> Option<(Form, Members)> {
    let leader = &accesses[first];
    let is_alike = |&place: &usize| {
        let other = &accesses[place];
        leader.is_store && other.is_store && other.ty == leader.ty && other.address == leader.address
    };
    let alike = (first..accesses.len()).filter(is_alike);
    if !alike.clone().any(|place| accesses[place].needs_mask) {
        return None;
    }
    let is_masked = !scalar.always_runs_one(alike.clone().map(|place| accesses[place].inst));
    Some((Form::Consecutive { address: leader.address.clone()?, is_masked }, alike.map(|place| (place, 0)).collect()))
}

/// The interleave group that starts with the access at `first`, if its stride is a few elements.
fn interleave_group(
    scalar: &ScalarLoop<'_>,
    accesses: &[Access],
    first: usize,
    is_taken: &[bool],
) -> Option<(Form, Members)> {
    let (body, leader) = (scalar.body, &accesses[first]);
    let (address, size) = (leader.address.as_ref()?, leader.size());
    let fields = address.stride().filter(|stride| stride % size == 0)? / size;
    let runs = |access: &Access| scalar.always_runs(body.block_of(access.inst));
    if !(2..=MAX_FIELDS).contains(&fields) || !runs(leader) {
        return None;
    }

    let (mut found, mut lowest, mut highest) = (SmallVec::<[(usize, i64); 4]>::new(), 0, 0);
    for (place, other) in accesses.iter().enumerate().skip(first) {
        let is_alike = (other.is_store, other.ty, other.stride()) == (leader.is_store, leader.ty, leader.stride());
        let distance = other.address.as_ref().and_then(|other| other.start.distance_from(&address.start));
        let Some(field) = distance.filter(|distance| distance % size == 0).map(|distance| distance / size) else {
            continue;
        };
        let fits = (highest - fields + 1..lowest + fields).contains(&field);
        if is_alike && runs(other) && !is_taken[place] && fits && found.iter().all(|&(_, known)| known != field) {
            found.push((place, field));
            (lowest, highest) = (lowest.min(field), highest.max(field));
        }
    }
    let may_have_gaps =
        !leader.is_store && fields <= MAX_FIELDS_WITH_GAPS && !Facts::new(scalar.symbols, body).are_loads_checked();
    if found.len() as i64 != fields && !may_have_gaps {
        return None;
    }
    let address = Recurrence { start: address.start.plus(lowest * size), step: address.step.clone() };
    let form = Form::Interleaved { address, fields: fields as u32, reads_past_last: highest - lowest + 1 < fields };
    Some((form, found.into_iter().map(|(place, field)| (place, (field - lowest) as u32)).collect()))
}
