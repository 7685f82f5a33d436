//! `dse`: erases a write if, on every path, its bytes are written again or their object ends before any read.

use std::rc::Rc;

use planish_analysis::{Aliasing, Extent, ObjectKind, Reachability, Region};
use planish_ir::{
    AllocKind, AttrKind, Block, Body, DomTree, Inst, Intrinsic, Op, Symbols, Value, decline, explain, print,
};
use planish_pass::FunctionCx;
use smallvec::SmallVec;

use planish_utils::erase_if_dead;
use planish_utils::inbounds_ptr_add;

/// The work allowed for one write, where stepping over an instruction costs 1.
const BUDGET: u32 = 1000;
const ALIAS_QUERY_COST: u32 = 5;
/// A `memset` is trimmed in units of this many bytes, so that it keeps its wide stores.
const TRIM_UNIT: u64 = 16;

pub(super) fn run(body: &mut Body, cx: &mut FunctionCx<'_>) {
    let symbols = cx.symbols;
    let mut aliasing = Aliasing::across_edits(body, &cx.analyses);
    if aliasing.calls_setjmp(body) {
        return decline!(body, "left alone: it has a call that returns twice");
    }
    let dom = cx.analysis::<DomTree>(body);
    let mut search = Search { symbols, aliasing, order: cx.analysis(body), budget: 0, reader: None };
    let (mut erased, mut trimmed) = (0, 0);
    // Last first, since a dead copy keeps the writes to its source alive.
    for &block in dom.reverse_postorder(body).iter().rev() {
        let accesses: SmallVec<[Inst; 16]> =
            body.insts_reversed(block).filter(|&inst| body.op(inst).can_access_memory()).collect();
        for write in accesses {
            if !body.contains(write) {
                continue;
            }
            let Some(written) = search.written_by(body, write) else { continue };
            match search.live_part(body, write, written) {
                None => {
                    explain!(body, write, "erased: nothing reads it before it is overwritten or its object ends");
                    let operands: SmallVec<[Value; 5]> = body.operands(write).collect();
                    body.erase(write);
                    for operand in operands {
                        erase_if_dead(body, symbols, operand);
                    }
                    erased += 1;
                }
                Some(live) => {
                    explain!(body, write, "stays: {}", search.why_live(body));
                    trimmed += usize::from(shorten_memset(body, &search.aliasing, write, written, live).is_some())
                }
            }
        }
    }
    cx.count("writes erased", erased);
    cx.count("memsets trimmed", trimmed);
}

/// Shortens a `memset` of `written` to about `live`.
#[doc(alias = "tryToShorten")]
fn shorten_memset(body: &mut Body, aliasing: &Aliasing<'_>, memset: Inst, written: Region, live: Region) -> Option<()> {
    if body.intrinsic(memset)? != Intrinsic::MEMSET {
        return None;
    }
    let (cx, offset, mut op) = (body.shared_cx(), aliasing.offset_within(written, live)?, body.op(memset));
    let start = offset - offset % TRIM_UNIT;
    let size = (offset + live.size()?).checked_next_multiple_of(TRIM_UNIT)?.min(written.size()?) - start;
    if size >= written.size()? {
        return None;
    }

    explain!(body, memset, "trimmed to bytes {start}..{}, as the rest is overwritten", start + size);
    let info = op.call_info_mut()?;
    let align = info.attrs.param(&cx, 0).align(&cx).map(|align| align.at_offset(start));
    info.attrs = info.attrs.with_param(&cx, 0, planish_ir::AttrSet::new(&cx, align));
    let [base, _, length] = body.first_operands(memset);
    let address = inbounds_ptr_add(&mut body.before(memset), base, start);
    body.set_op(memset, op);
    body.set_operand(memset, 0, address);
    body.set_operand(memset, 2, cx.int(body.ty(length), size as i64));
    body.set_attachment(memset, planish_ir::MdKind::TBAA_STRUCT, None);
    Some(())
}

struct Search<'module> {
    symbols: &'module Symbols,
    aliasing: Aliasing<'module>,
    order: Rc<Reachability>,
    budget: u32,
    /// What ended the last search, unless it gave up.
    reader: Option<Inst>,
}

/// What the rest of a block does with some bytes.
enum Liveness {
    Dead,
    MayBeRead,
    Undecided,
}

impl Search<'_> {
    /// What `inst` writes, if that is all that it does to memory that others can see.
    fn written_by(&mut self, body: &Body, inst: Inst) -> Option<Region> {
        match body.op(inst) {
            Op::Store(access) if access.is_simple() => self.aliasing.accessed(body, inst),
            Op::Call(..) => Some(self.aliasing.transfer(body, inst)?.destination),
            _ => None,
        }
    }

    /// The part of `written` that something may read after `write`.
    fn live_part(&mut self, body: &Body, write: Inst, mut written: Region) -> Option<Region> {
        (self.budget, self.reader) = (BUDGET, None);
        let is_dead = match self.scan(body, body.next_inst(write), &mut written) {
            Liveness::Dead => true,
            Liveness::MayBeRead => false,
            Liveness::Undecided => self.is_dead_after(body, body.block_of(write), written),
        };
        (!is_dead).then_some(written)
    }

    fn why_live(&self, body: &Body) -> String {
        match self.reader {
            Some(reader) => format!("it may be read at or after {}", print::quoted(body, reader)),
            None => "the search came round a loop, or ran out of its budget".into(),
        }
    }

    fn is_dead_after(&mut self, body: &Body, start: Block, region: Region) -> bool {
        let mut reached: SmallVec<[(Block, Region); 16]> = SmallVec::new();
        let mut pending: SmallVec<[(Block, Region); 16]> = smallvec::smallvec![(start, region)];
        while let Some((source, region)) = pending.pop() {
            for target in body.successors(source) {
                let Some(mut region) = self.across_edge(body, source, target, region) else { return false };
                if reached.contains(&(target, region)) {
                    continue;
                }
                reached.push((target, region));
                match self.scan(body, body.first_inst(target), &mut region) {
                    Liveness::Dead => {}
                    Liveness::MayBeRead => return false,
                    Liveness::Undecided => pending.push((target, region)),
                }
            }
        }
        true
    }

    /// The region to follow after an edge. Across a back edge its address may be computed anew, and the loop may never
    /// end; so only an alloca is followed there, and as a whole.
    fn across_edge(&mut self, body: &Body, source: Block, target: Block, region: Region) -> Option<Region> {
        self.budget = self.budget.checked_sub(ALIAS_QUERY_COST)?;
        if !self.order.is_backward(body, source, target) {
            return Some(region);
        }
        let object = self.aliasing.object(region);
        (object.kind == ObjectKind::Slot).then(|| self.aliasing.region(body, object.root, Extent::Anywhere))
    }

    /// Follows `region` from `next` to the end of its block, leaving out of it what is written at either end.
    fn scan(&mut self, body: &Body, mut next: Option<Inst>, region: &mut Region) -> Liveness {
        while let Some(inst) = next {
            let op = body.op(inst);
            let Some(left) = self.budget.checked_sub(if op.can_access_memory() { ALIAS_QUERY_COST } else { 1 }) else {
                return Liveness::MayBeRead;
            };
            self.budget = left;
            let liveness = if op.can_access_memory() || op.is_terminator() {
                self.step(body, inst, region)
            } else {
                Liveness::Undecided
            };
            if !matches!(liveness, Liveness::Undecided) {
                self.reader = matches!(liveness, Liveness::MayBeRead).then_some(inst);
                return liveness;
            }
            next = body.next_inst(inst);
        }
        Liveness::Undecided
    }

    fn step(&mut self, body: &Body, inst: Inst, region: &mut Region) -> Liveness {
        let object = self.aliasing.object(*region);
        let outlives_function = object.kind != ObjectKind::Slot;
        match body.op(inst) {
            Op::Unreachable => return Liveness::Dead,
            Op::Ret | Op::Resume => return if outlives_function { Liveness::MayBeRead } else { Liveness::Dead },
            Op::Call(..) if self.object_ended_by(body, inst) == Some(object.root) => return Liveness::Dead,
            _ => {}
        }
        let may_leave = || self.symbols.may_unwind(body, inst) || !self.symbols.will_finish(body, inst);
        let only_writes = matches!(body.op(inst), Op::Store(access) if access.is_simple());
        if !only_writes && (outlives_function && may_leave() || self.aliasing.effect(body, inst, *region).reads()) {
            return Liveness::MayBeRead;
        }
        let Some(later) = self.written_by(body, inst) else { return Liveness::Undecided };
        let (Some(start), Some(size), Some(own_size)) =
            (self.aliasing.distance(*region, later), later.size(), region.size())
        else {
            return Liveness::Undecided;
        };
        let end = start.saturating_add_unsigned(size);
        let rest = match (start <= 0, u64::try_from(end)) {
            (true, Ok(end)) if end >= own_size => return Liveness::Dead,
            (true, Ok(end @ 1..)) => self.aliasing.part(body, *region, end, own_size - end),
            (false, Ok(end)) if end >= own_size && start.unsigned_abs() < own_size => {
                self.aliasing.part(body, *region, 0, start.unsigned_abs())
            }
            _ => None,
        };
        *region = rest.unwrap_or(*region);
        Liveness::Undecided
    }

    /// The object whose content `call` discards: a slot whose lifetime starts or ends, or memory that it frees.
    fn object_ended_by(&self, body: &Body, call: Inst) -> Option<Value> {
        if planish_utils::is_lifetime_marker(body, call) {
            return Some(body.operand(call, 0));
        }
        let (symbols, call) = (self.symbols, body.call(call)?);
        let attrs = symbols.callee_attrs(&call);
        let frees = attrs.function(symbols).alloc_kind(symbols) == AllocKind::FREE
            && !symbols.call_has(&call, AttrKind::NoBuiltin);
        call.args().get(attrs.find_param(symbols, AttrKind::AllocPtr).filter(|_| frees)?)
    }
}
