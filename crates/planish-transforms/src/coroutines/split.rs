//! Splits a coroutine into its ramp, resume and destroy functions.
//!
//! The body first gets a second entry, a dispatch block that switches on the frame's suspension index. The ramp then
//! keeps the original entry, and two clones keep the dispatch block.

use std::iter::successors;

use planish_analysis::simplify;
use planish_ir::dwarf::{DW_OP_deref, DW_OP_plus_uconst};
use planish_ir::{
    Attr, AttrKind, AttrList, AttrSet, Block, Body, CallInfo, Const, DebugRecord, Global, Inst, Intrinsic, Module, Op,
    Position, RecordKind, Symbols, TailKind, Type, Value, declared_scopes, explain,
};

use super::elide::with_heap_flag;
use super::frame::{Frame, INDEX, MovedSlot};
use super::handles::{Entry, field};
use super::shape::{MAX_DISTANCE, Shape, Suspension, funclet_pad};
use super::slots;
use planish_utils::{ArgSource, CloneMap, clone_with_signature};
use planish_utils::{
    erase_unreachable_blocks, fold_terminator, invoke_to_call, is_lifetime_marker, jump_to, make_unreachable,
};

/// A coroutine that has both entries, and is ready to be cloned.
struct Splitter {
    shape: Shape,
    frame: Frame,
    moved: Vec<MovedSlot>,
    /// The copies that stand for the arguments.
    copies: Vec<Inst>,
    /// The entry of the ramp, and that of the clones.
    start: Block,
    dispatch: Block,
    /// For each suspension, the block that leads from `dispatch` to it.
    landings: Vec<Block>,
    /// The calls that resume another coroutine just before this one is suspended.
    transfers: Vec<Inst>,
    /// The jumps into suspensions that are plain returns in the clones, which then need no phi for the outcome.
    returns: Vec<Inst>,
}

pub(super) fn coroutine(module: &mut Module, ramp: Global) -> Result<(), String> {
    let splitter = module.edit(ramp, Splitter::new)?;
    let attrs = module.function_attrs(ramp).without_function_attr(module, AttrKind::PresplitCoroutine);
    if let Some(splitter) = splitter {
        // The clones have none of the parameters, however those are passed.
        module.function_mut(ramp).attrs = AttrList::EMPTY;
        let [resume, destroy] =
            [Entry::Resume, Entry::Destroy].map(|entry| splitter.add_entry(module, ramp, attrs, entry));
        let entries = [resume?, destroy?];
        module.edit(ramp, |body, symbols| splitter.finish_ramp(body, symbols, entries));
    }
    module.function_mut(ramp).attrs = attrs;
    Ok(())
}

impl Splitter {
    fn new(body: &mut Body, symbols: &Symbols) -> Result<Option<Self>, String> {
        erase_unreachable_blocks(body);
        if !is_unoptimized(body, symbols) {
            slots::promote(body);
        }
        let Some(shape) = Shape::of(body, symbols)? else {
            explain!(body, "not split: it never begins");
            return Ok(None);
        };
        // A resumption may enter a loop below a scope declaration, and so run parts of two instances of the scope with
        // no declaration between them.
        let declarations: Vec<Inst> = body.all_insts().filter(|&inst| declared_scopes(body, inst).is_some()).collect();
        body.erase_all(&declarations);
        let copies = slots::copy_arguments(body, symbols);
        let frame = Frame::of(body, symbols, &shape)?;
        explain!(body, "split at {} suspensions, with a frame of {} bytes", shape.suspensions.len(), frame.size);
        let transfers =
            shape.suspensions.iter().filter_map(|suspension| transfer_before(body, &shape, suspension)).collect();
        let plain = shape.suspensions.iter().filter(|suspension| ends_at_once(body, suspension));
        let heads = plain.filter_map(|suspension| body.single_predecessor(body.block_of(suspension.outcome)));
        let returns = heads.map(|head| body.terminator(head)).collect();
        let moved = frame.insert_spills(body, symbols, shape.begin)?;
        for slot in &moved {
            explain!(
                body,
                slot.address[slot.address.len() - 1],
                "is the address of a slot that lives across a suspension"
            );
        }
        record_states(body, &shape, &frame);
        let start = body.entry();
        let (dispatch, landings) = add_dispatch(body, symbols, &shape, &frame);
        frame.insert_reloads(body, shape.begin, &landings);
        if let Some((calls, offset)) = shape.heap_calls.as_ref().zip(frame.heap_flag_offset) {
            calls.guard_deletes(body, symbols, shape.begin, offset);
        }
        Ok(Some(Self { shape, frame, moved, copies, start, dispatch, landings, transfers, returns }))
    }

    fn add_entry(&self, module: &mut Module, ramp: Global, attrs: AttrList, entry: Entry) -> Result<Global, String> {
        let (cx, info) = (module.shared_cx(), Entry::call_info(module));
        let params = &cx.signature(module.global(ramp).value_type).params;
        let args: Vec<_> = params.iter().map(|&ty| ArgSource::Const(cx.poison(ty))).enumerate().collect();
        let suffix: &[u8] = if entry == Entry::Resume { b".resume" } else { b".destroy" };
        let name = [cx.str(cx.global_name(ramp)), suffix].concat();
        let clone =
            clone_with_signature(module, ramp, name, info.signature, &args).map_err(|error| error.to_string())?;

        // These describe a call of the ramp, not of the clone.
        use AttrKind::{AllocKind, AllocSize, Memory, NoFree, NoRecurse, NoReturn, NoSync, WillReturn};
        let lost = [AllocKind, AllocSize, Memory, NoFree, NoRecurse, NoReturn, NoSync, WillReturn];
        let own = attrs.function(&cx).retain(&cx, |attr| attr.kind().is_none_or(|kind| !lost.contains(&kind)));
        let own = self.frame.heap_flag_offset.map_or(own, |offset| with_heap_flag(module, own, offset));
        let frame = AttrSet::new(&cx, [Attr::from(AttrKind::NoUndef), AttrKind::NonNull.into()]);
        let function = module.function_mut(clone.function);
        (function.attrs, function.conv) = (AttrList::new(&cx, own, AttrSet::EMPTY, &[frame]), info.conv);
        (function.prefix, function.prologue) = (None, None);
        module.edit(clone.function, |body, symbols| self.finish_entry(body, symbols, &clone.map, entry));
        Ok(clone.function)
    }

    fn finish_entry(&self, body: &mut Body, symbols: &Symbols, map: &CloneMap, entry: Entry) {
        let (shape, dispatch, frame) = (&self.shape, map.block(self.dispatch), Value::from(body.arg(0)));
        jump_to(body, symbols, body.entry(), dispatch);
        body.replace_and_erase(map.inst(shape.begin), frame);
        let switch = body.terminator(dispatch);
        for &inst in self.moved.iter().flat_map(|moved| &moved.address) {
            body.move_inst(map.inst(inst), Position::Before(switch));
        }
        self.declare_variables(body, symbols, frame, |inst| map.inst(inst), Some(switch));
        self.lower_queries(body, symbols, |inst| map.inst(inst), false);
        for (suspension, &landing) in shape.suspensions.iter().zip(&self.landings) {
            let (outcome, landing) = (map.inst(suspension.outcome), map.block(landing));
            body.retain_incoming(outcome, |_, source| source != landing);
            body.add_incoming(outcome, symbols.int(Type::I8, entry as i64), landing);
            if suspension.is_final && entry == Entry::Resume {
                make_unreachable(body, body.terminator(landing));
            }
        }

        for end in shape.unwinding_ends.iter().map(|&end| map.inst(end)) {
            match funclet_pad(body, end) {
                Some(pad) => terminate_at(body, end, Op::CleanupRet, &[pad]),
                None => body.erase(end),
            }
        }
        for &end in self.returns.iter().chain(&shape.ends) {
            terminate_at(body, map.inst(end), Op::Ret, &[]);
        }
        for &transfer in &self.transfers {
            make_tail_call(body, symbols, map.inst(transfer));
        }
        erase_dead_paths(body, symbols, shape.suspensions.iter().map(|suspension| map.inst(suspension.outcome)));
    }

    fn finish_ramp(&self, body: &mut Body, symbols: &Symbols, entries: [Global; 2]) {
        let (shape, memory) = (&self.shape, body.operand(self.shape.begin, 1));
        jump_to(body, symbols, body.entry(), self.start);
        for (entry, function) in [Entry::Resume, Entry::Destroy].into_iter().zip(entries) {
            entry.store(&mut body.before(shape.begin), memory, function.into());
        }
        self.declare_variables(body, symbols, memory, |inst| inst, None);
        body.replace_and_erase(shape.begin, memory);
        self.lower_queries(body, symbols, |inst| inst, true);
        for &end in shape.ends.iter().chain(&shape.unwinding_ends) {
            body.erase(end);
        }
        for &copy in &self.copies {
            body.replace_and_erase(copy, body.operand(copy, 1));
        }
        erase_dead_paths(body, symbols, shape.suspensions.iter().map(|suspension| suspension.outcome));
    }

    /// Replaces `llvm.coro.size`, `llvm.coro.align` and `llvm.coro.is_in_ramp` with constants.
    fn lower_queries(&self, body: &mut Body, symbols: &Symbols, own: impl Fn(Inst) -> Inst, is_in_ramp: bool) {
        for &(query, called) in &self.shape.queries {
            let number = match called {
                Intrinsic::CORO_SIZE => self.frame.size,
                Intrinsic::CORO_ALIGN => self.frame.align.bytes(),
                _ => is_in_ramp.into(),
            };
            body.replace_and_erase(own(query), symbols.int(body.ty(own(query)), number as i64));
        }
    }

    /// Tells the debugger where the variables are in `frame`. The records go just before `place`, if there is one.
    fn declare_variables(
        &self,
        body: &mut Body,
        symbols: &Symbols,
        frame: Value,
        own: impl Fn(Inst) -> Inst,
        place: Option<Inst>,
    ) {
        // Unoptimized code keeps no value in a register for long.
        let holder = is_unoptimized(body, symbols).then(|| {
            let (align, space) = (symbols.abi_align(Type::PTR), symbols.data_layout().alloca_addr_space());
            let holder = body.at(Position::Start(body.entry())).alloca(Type::PTR, align, space);
            body.before(place.unwrap_or_else(|| own(self.shape.begin))).store(frame, holder, align);
            holder
        });
        for MovedSlot { address, offset } in &self.moved {
            let address = own(address[address.len() - 1]);
            for record in body.debug_users(address).collect::<Vec<_>>() {
                let Some(data) = body.contains_record(record).then(|| body.record(record)) else { continue };
                let Some(old) =
                    data.expression.and_then(|md| md.as_expr()).filter(|_| data.kind == RecordKind::Declare)
                else {
                    continue;
                };
                let (base, mut steps) = match (*offset, holder) {
                    (Some(offset), Some(holder)) => (holder.into(), vec![DW_OP_deref, DW_OP_plus_uconst, offset]),
                    (Some(offset), None) => (frame, vec![DW_OP_plus_uconst, offset]),
                    (None, _) => (address.into(), Vec::new()),
                };
                steps.extend(old.elements(symbols));
                let position = place.map_or(body.record_position(record), Position::Before);
                body.erase_record(record);
                body.insert_record(
                    position,
                    DebugRecord { expression: Some(symbols.expression(&steps).into()), ..data },
                    &[base],
                );
            }
        }
    }
}

/// Stores the suspension index at each save and each unwinding end.
fn record_states(body: &mut Body, shape: &Shape, frame: &Frame) {
    for (number, suspension) in shape.suspensions.iter().enumerate() {
        frame.record_state(body, shape, suspension.save, Some(number), suspension.is_final);
        body.erase(suspension.save);
    }
    // Where an unwinding end has no suspension of its own, LLVM defines the coroutine to be at the final one.
    let is_final = |suspension: &Suspension| suspension.is_final && suspension.unwinding_end.is_none();
    let last = shape.suspensions.iter().position(is_final);
    for &end in &shape.unwinding_ends {
        if shape.suspensions.iter().all(|suspension| suspension.unwinding_end != Some(end)) {
            frame.record_state(body, shape, end, last, true);
        }
    }
}

/// Adds the block that switches on the suspension index, behind a branch that is never taken. Returns that block, and
/// the landing of each suspension.
fn add_dispatch(body: &mut Body, symbols: &Symbols, shape: &Shape, frame: &Frame) -> (Block, Vec<Block>) {
    let start = body.entry();
    let (entry, dispatch) = (body.insert_block_before(start), body.insert_block_before(start));
    let branch = body.at_end(entry).cond_br(Const::TRUE, start, dispatch);
    for slot in body.all_insts().filter(|&inst| body.slot_size(inst).is_some()).collect::<Vec<Inst>>() {
        // One that is made anew in a loop stays there.
        if body.block_of(slot) == start {
            body.move_inst(slot, Position::Before(branch));
        }
    }
    let landings: Vec<Block> =
        shape.suspensions.iter().map(|suspension| add_landing(body, suspension.outcome)).collect();
    let nowhere = body.insert_block_after(dispatch);
    body.at_end(nowhere).unreachable();
    let builder = &mut body.at_end(dispatch);
    let address = field(builder, shape.begin.into(), frame.index_offset);
    let index = builder.load(INDEX, address, symbols.abi_align(INDEX));
    let cases: Vec<_> = (0..).zip(&landings).map(|(number, &landing)| (symbols.int(INDEX, number), landing)).collect();
    builder.switch(index, nowhere, &cases);
    (dispatch, landings)
}

fn is_unoptimized(body: &Body, symbols: &Symbols) -> bool {
    symbols.function_attrs(body.function()).has(symbols, AttrKind::OptNone)
}

/// Adds the block by which the dispatch reaches the phi `outcome`.
fn add_landing(body: &mut Body, outcome: Inst) -> Block {
    let continuation = body.block_of(outcome);
    let landing = body.insert_block_before(continuation);
    let loc = body.loc(body.terminator(continuation));
    body.at_end(landing).with_loc(loc).br(continuation);
    body.add_incoming(outcome, body.cx().poison(Type::I8), landing);
    landing
}

/// The call of another coroutine's resume function, if nothing else happens from there until this one returns.
fn transfer_before(body: &Body, shape: &Shape, suspension: &Suspension) -> Option<Inst> {
    let previous = |&inst: &Inst| {
        let mut sources = body.predecessors(body.block_of(inst));
        body.prev_inst(inst)
            .or_else(|| sources.next().filter(|_| sources.next().is_none()).map(|only| body.terminator(only)))
    };
    let last = successors(Some(suspension.outcome), previous).take(MAX_DISTANCE).find(|&inst| !is_no_op(body, inst))?;
    // What follows such a suspension is for the ramp alone, as the conversion of the return object is.
    if shape.symmetric_transfers.binary_search(&last).is_ok() {
        return Some(last);
    }
    let resumption = Entry::call_info(body.cx());
    body.call(last).filter(|call| CallInfo { attrs: resumption.attrs, ..call.info } == resumption)?;

    ends_at_once(body, suspension).then_some(last)
}

/// Whether the coroutine does nothing between `suspension` and its end.
fn ends_at_once(body: &Body, suspension: &Suspension) -> bool {
    let first = suspension.when_suspended.and_then(|block| body.first_inst(block));
    let next = |&inst: &Inst| body.next_inst(inst).or_else(|| body.first_inst(body.targets(inst).next()?));
    let end = successors(first, next).take(MAX_DISTANCE).find(|&inst| !is_no_op(body, inst));
    end.is_some_and(|end| body.intrinsic(end) == Some(Intrinsic::CORO_END) && body.operand(end, 1) == Const::FALSE)
}

fn is_no_op(body: &Body, inst: Inst) -> bool {
    matches!(body.op(inst), Op::Br | Op::Phi) || is_lifetime_marker(body, inst)
}

/// Ends the block with `op` in place of `inst` and all that follows it.
fn terminate_at(body: &mut Body, inst: Inst, op: Op, operands: &[Value]) {
    let block = body.block_of(inst);
    make_unreachable(body, inst);
    body.replace_terminator(block, op, operands);
}

/// A chain of symmetric transfers may be endless, so none may grow the stack.
fn make_tail_call(body: &mut Body, symbols: &Symbols, transfer: Inst) {
    let call = if body.op(transfer).is_terminator() { invoke_to_call(body, transfer) } else { transfer };
    let Op::Call(info, _) = body.op(call) else { unreachable!("it is a call") };
    // These targets do not support `musttail` here.
    let arch = symbols.target().arch;
    let lacks_musttail = arch.is_wasm() || arch.is_ppc() || arch.is_mips();
    terminate_at(body, body.next_inst(call).expect("a call ends no block"), Op::Ret, &[]);
    body.set_op(call, Op::Call(info, Some(if lacks_musttail { TailKind::Tail } else { TailKind::MustTail })));
}

/// Erases the code that belongs to the other functions.
fn erase_dead_paths(body: &mut Body, symbols: &Symbols, outcomes: impl Iterator<Item = Inst>) {
    let prune = |body: &mut Body| {
        for block in body.blocks().collect::<Vec<Block>>() {
            fold_terminator(body, symbols, block);
        }
        erase_unreachable_blocks(body);
    };
    prune(body);
    for outcome in outcomes {
        if let Some(value) = body.contains(outcome).then(|| simplify(symbols, body, outcome)).flatten() {
            body.replace_and_erase(outcome, value);
        }
    }
    prune(body);
}
