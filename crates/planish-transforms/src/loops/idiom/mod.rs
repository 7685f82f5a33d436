//! `loop-idiom`: replaces a loop's stores to consecutive addresses with one `memset`, `memcpy` or `memmove` before it.
//! It also replaces a loop that only [counts](scan), or computes a [`crc`].

mod bits;
mod crc;
mod emitter;
mod scan;

use planish_analysis::{Aliasing, Expr, Extent, Induction, Loop, Loops, Region, tracks_initialization};
use planish_ir::{
    Align, Body, Const, DomTree, Inst, Int, Intrinsic, ModRef, Op, Symbols, Type, Value, decline, explain,
};
use planish_pass::FunctionCx;
use planish_target::LibraryFunction;

use planish_utils::erase_if_dead;
use planish_utils::loops::{Expander, insts_of, is_annotation, simplified_loops};
use scan::Scan;

/// Each access is compared with each store.
const MAX_ACCESSES: usize = 32;

/// What one iteration writes.
struct Write {
    inst: Inst,
    size: u64,
    to: Access,
    source: Source,
}

#[derive(Clone, Copy)]
enum Source {
    /// This `i8`, repeated.
    Byte(Value),
    Memory(Access),
}

#[derive(Clone, Copy)]
struct Access {
    /// The instruction that makes the access.
    access: Inst,
    pointer: Value,
    align: Align,
}

/// A write, with the lowest addresses that it touches in any iteration, and its length over all of them.
struct Plan {
    write: Write,
    to: Expr,
    from: Option<Expr>,
    length: Expr,
    /// Whether a copy's two sides may overlap.
    is_move: bool,
}

pub(super) fn run(body: &mut Body, cx: &mut FunctionCx<'_>) {
    if tracks_initialization(cx.symbols, body) {
        return;
    }
    let Some(loops) = simplified_loops(body, &cx.analyses) else { return };
    let (symbols, dom) = (cx.symbols, cx.analysis::<DomTree>(body));
    // A call in a funclet must name it in a bundle, or the code generator takes the call for unreachable.
    let (may_call, mut aliasing) = (!has_funclets(body, symbols), None);
    for of in loops.all().filter(|&of| loops.is_innermost(body, of)).collect::<Vec<Loop>>() {
        if let Some(scan) = Scan::of(body, symbols, &dom, &loops, of, may_call) {
            cx.count("loops replaced", usize::from(scan.replace(body, symbols).is_some()));
            aliasing = None;
            continue;
        }
        let plans = plan_loop(body, cx, &dom, &loops, of, &mut aliasing).unwrap_or_default();
        let Some(preheader) = loops.preheader(body, of).filter(|_| !plans.is_empty()) else { continue };
        let mut expander = Expander::new(symbols, body.terminator(preheader));
        for plan in &plans {
            plan.emit(body, symbols, &mut expander);
        }
        for plan in &plans {
            let operands: Vec<Value> = body.operands(plan.write.inst).collect();
            body.erase(plan.write.inst);
            for operand in operands {
                erase_if_dead(body, symbols, operand);
            }
        }
        if let Some(aliasing) = &mut aliasing {
            aliasing.forget();
        }
        cx.count("stores replaced", plans.len());
    }
}

fn has_funclets(body: &Body, symbols: &Symbols) -> bool {
    let is_funclet = |op: Op| op.is_exception_pad() && !matches!(op, Op::LandingPad { .. });
    symbols.own_function(body).personality.is_some()
        && body.blocks().filter_map(|block| body.first_non_phi(block)).any(|first| is_funclet(body.op(first)))
}

fn plan_loop<'module>(
    body: &Body,
    cx: &FunctionCx<'module>,
    dom: &DomTree,
    loops: &Loops,
    of: Loop,
    aliasing: &mut Option<Aliasing<'module>>,
) -> Option<Vec<Plan>> {
    let (symbols, blocks) = (cx.symbols, loops.blocks(body, of));
    let is_usable = |write: &Write| match write.source {
        Source::Byte(byte) => loops.is_invariant(body, of, byte),
        Source::Memory(from) => !loops.is_invariant(body, of, from.access.into()),
    };
    let writes: Vec<Write> =
        insts_of(body, blocks).filter_map(|inst| Write::of(body, inst)).filter(is_usable).collect();
    if writes.is_empty() {
        return None;
    }
    let accesses: Vec<Inst> = insts_of(body, blocks)
        .filter(|&inst| body.op(inst).can_access_memory() && !is_annotation(body, inst))
        .collect();
    if accesses.len() > MAX_ACCESSES {
        return decline!(body, blocks[0], "loop left alone: it has more than {MAX_ACCESSES} accesses");
    }
    let induction = Induction::new(symbols, body, dom, loops, of).filter(Induction::only_goes_forward);
    let backedges = induction.as_ref().and_then(Induction::backedge_count).filter(|count| !count.is_zero());
    let Some((induction, backedges)) = induction.zip(backedges) else {
        return decline!(body, blocks[0], "loop left alone: how often it repeats is not known when it starts");
    };

    let plan = |write: Write| {
        let home = body.block_of(write.inst);
        if !induction.exits().iter().all(|exit| dom.dominates(body, home, exit.source)) {
            return decline!(body, write.inst, "stays: it does not run in every iteration");
        }
        let stride = induction.recurrence(write.to.pointer).and_then(|recurrence| recurrence.stride());
        let Some(stride) = stride.filter(|step| step.unsigned_abs() == write.size) else {
            return decline!(body, write.inst, "stays: its address does not move by its size in each iteration");
        };
        let lowest = |side: Access| {
            let recurrence =
                induction.recurrence(side.pointer).filter(|recurrence| recurrence.stride() == Some(stride))?;
            let last = induction.extend_invariant(&backedges, false, recurrence.start.width());
            Some(if stride > 0 { recurrence.start } else { recurrence.at(&last) })
        };
        let (to, read) = (lowest(write.to)?, if let Source::Memory(from) = write.source { Some(from) } else { None });
        let from = if let Some(read) = read { Some(lowest(read)?) } else { None };
        // Within one array, each element must be read before the copy gets there to overwrite it.
        let lead = from.as_ref().and_then(|from| from.distance_from(&to));
        let is_move = lead.is_some_and(|lead| lead.signum() == stride.signum());
        let name: &[u8] = if is_move {
            b"memmove"
        } else if read.is_some() {
            b"memcpy"
        } else {
            b"memset"
        };
        LibraryFunction::named(symbols, name).filter(|function| function.is_builtin_in(symbols, body))?;

        let aliasing = aliasing.get_or_insert_with(|| Aliasing::across_edits(body, &cx.analyses));
        let mut whole = |side: Access| -> Region {
            let mut region = aliasing.region(body, side.pointer, Extent::Anywhere);
            region.tags = body.attachments(side.access);
            aliasing.across_iterations(body, region, blocks[0])
        };
        // The stores move above the accesses of earlier iterations, whatever type the memory had then.
        let (written, source) = (whole(write.to).untyped(symbols), read.map(&mut whole));
        let is_apart = is_move || source.is_none_or(|source| !aliasing.may_overlap(body, written, source));
        let is_own = |other| other == write.inst || is_move && read.is_some_and(|read| read.access == other);
        let has_no_conflict = accesses.iter().filter(|&&other| !is_own(other)).all(|&other| {
            aliasing.effect(body, other, written) == ModRef::None
                && source.is_none_or(|source| !aliasing.effect(body, other, source).writes())
        });
        if !is_apart || !has_no_conflict {
            return decline!(body, write.inst, "stays: another access in the loop may touch the same memory");
        }
        explain!(body, write.inst, "replaced by one `{}` before the loop", name.escape_ascii());
        let length = induction.extend_invariant(&backedges, false, to.width()).plus(1).times(write.size as i64);
        Some(Plan { write, to, from, length, is_move })
    };
    Some(writes.into_iter().filter_map(plan).collect())
}

impl Write {
    fn of(body: &Body, inst: Inst) -> Option<Self> {
        let cx = body.cx();
        match body.op(inst) {
            Op::Store(access) if access.is_simple() => {
                let [value, pointer] = body.first_operands(inst);
                let (ty, scalar) = (body.ty(value), cx.scalar_type(body.ty(value)));
                let is_plain = scalar.is_int() || scalar.is_float() || scalar == Type::ptr(0);
                if !is_plain {
                    return None;
                }
                let size = cx.store_size(ty).fixed()?;
                if cx.size_in_bits(ty).fixed() != Some(8 * size) {
                    return None;
                }
                let source = match body.definition(value) {
                    Some((load, Op::Load(read))) if read.is_simple() && body.single_use(load).is_some() => {
                        Source::Memory(Access { access: load, pointer: body.operand(load, 0), align: read.align })
                    }
                    _ => Source::Byte(repeated_byte(body, value)?),
                };
                Some(Self { inst, size, to: Access { access: inst, pointer, align: access.align }, source })
            }
            Op::Call(info, _) => {
                let intrinsic =
                    body.intrinsic(inst).filter(|&called| matches!(called, Intrinsic::MEMSET | Intrinsic::MEMCPY))?;
                let [_, byte, length, volatile] = body.first_operands(inst);
                let size = body.as_int(length)?.to_u64().filter(|&size| size > 0 && volatile == Const::FALSE)?;
                let side = |index| Access {
                    access: inst,
                    pointer: body.operand(inst, index),
                    align: info.attrs.param(cx, index).align(cx).unwrap_or(Align::ONE),
                };
                let source = if intrinsic == Intrinsic::MEMSET { Source::Byte(byte) } else { Source::Memory(side(1)) };
                (body.operands(inst).len() == 5).then(|| Self { inst, size, to: side(0), source })
            }
            _ => None,
        }
    }
}

/// The `i8` that each byte of `value` is.
fn repeated_byte(body: &Body, value: Value) -> Option<Value> {
    let cx = body.cx();
    if body.ty(value) == Type::I8 {
        return Some(value);
    }
    let constant = value.as_const()?;
    let bytes = if cx.is_zero(constant) { vec![0] } else { cx.as_int(constant)?.to_le_bytes() };
    bytes.iter().all(|&byte| byte == bytes[0]).then(|| cx.const_int(Int::new(8, bytes[0].into())).into())
}

impl Plan {
    fn emit(&self, body: &mut Body, symbols: &Symbols, expander: &mut Expander<'_>) {
        let [to, length] = [&self.to, &self.length].map(|part| expander.expand(body, part));
        let from = self.from.as_ref().map(|from| expander.expand(body, from));
        let (intrinsic, source, aligns) = match (self.write.source, from) {
            (Source::Memory(read), Some(from)) => {
                let intrinsic = if self.is_move { Intrinsic::MEMMOVE } else { Intrinsic::MEMCPY };
                (intrinsic, from, vec![self.write.to.align, read.align])
            }
            (Source::Byte(byte), _) => (Intrinsic::MEMSET, byte, vec![self.write.to.align]),
            (Source::Memory(_), None) => unreachable!("a copy is planned with its source"),
        };
        let overloads: Vec<Type> =
            [Some(to), from, Some(length)].into_iter().flatten().map(|arg| body.ty(arg)).collect();
        let (args, loc) = ([to, source, length, Const::FALSE.into()], body.loc(self.write.inst));
        let call = expander.builder(body).with_loc(loc).call_intrinsic(symbols, intrinsic, &overloads, &args);
        let mut op = body.op(call);
        for (index, align) in aligns.into_iter().enumerate() {
            let info = op.call_info_mut().expect("it is a call");
            info.attrs = info.attrs.with_param_attr(symbols, index, align);
        }
        body.set_op(call, op);
    }
}
