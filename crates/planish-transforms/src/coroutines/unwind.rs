//! Destroying a coroutine that an exception has left.
//!
//! Such a coroutine counts as finished, but never reached its final suspension. The cleanups of that suspension would
//! destroy an awaiter that was never made, and the suspension may have been optimized away. What is left to do is to
//! destroy the promise and the parameters, and free the frame. The ramp does just that when an exception leaves it, in
//! the code after an unwinding `llvm.coro.end`. So each such end gets a suspension that leads to a copy of that code.

use planish_analysis::simplify;
use planish_ir::{
    Block, Body, BundleShape, Const, DomTree, Inst, IntPredicate, Intrinsic, Op, Position, Symbols, Type, Value,
};
use rustc_hash::FxHashSet;

use super::calls_in;
use super::shape::funclet_pad;
use planish_utils::clone_blocks;
use planish_utils::{erase_unreachable_blocks, fold_terminator, invoke_to_call};

/// Returns each unwinding end that got a suspension, with the `llvm.coro.save` of that suspension.
pub(super) fn add_suspensions(body: &mut Body, symbols: &Symbols, begin: Inst) -> Result<Vec<(Inst, Inst)>, String> {
    let calls = calls_in(body);
    let calls_of = |wanted| calls.iter().filter(move |&&(_, called)| called == wanted).map(|&(call, _)| call);
    if calls_of(Intrinsic::CORO_SUSPEND).next().is_none() {
        return Ok(Vec::new());
    }
    let frees_frame = calls_of(Intrinsic::CORO_FREE).next().is_some();
    let dom = DomTree::new(body);
    let is_unwinding = |&end: &Inst| body.operand(end, 1) != Const::FALSE && dom.dominates_inst(body, begin, end);
    let ends: Vec<Inst> = calls_of(Intrinsic::CORO_END).filter(is_unwinding).collect();
    let mut added = Vec::new();
    for end in ends {
        let head = body.block_of(end);
        let tail = body.split_block(end);
        let start = body.split_block(body.next_inst(end).expect("a call ends no block"));
        let blocks = cleanup_blocks(body, start);
        let has_call = |wanted| {
            blocks.iter().flat_map(|&block| body.insts(block)).any(|inst| body.intrinsic(inst) == Some(wanted))
        };
        // Other front ends need not clean up here.
        if has_call(Intrinsic::CORO_SUSPEND)
            || has_call(Intrinsic::CORO_END)
            || frees_frame && !has_call(Intrinsic::CORO_FREE)
        {
            continue;
        }
        let cleanup = copy_cleanup(body, symbols, &blocks, funclet_pad(body, end))?;

        // The edge to the suspension is never taken. It shows which values and slots the copy needs.
        let suspension = body.insert_block_before(cleanup);
        let no_handle = symbols.zero(Type::PTR).into();
        let save = body.before(body.terminator(head)).call_intrinsic(symbols, Intrinsic::CORO_SAVE, &[], &[no_handle]);
        body.replace_terminator(head, Op::CondBr, &[Const::TRUE.into(), tail.into(), suspension.into()]);
        body.at_end(suspension).call_intrinsic(
            symbols,
            Intrinsic::CORO_SUSPEND,
            &[],
            &[save.into(), Const::TRUE.into()],
        );
        body.at_end(suspension).br(cleanup);
        added.push((end, save));
    }
    erase_unreachable_blocks(body);
    Ok(added)
}

/// The blocks from `start`, which comes first, until the frame is freed. What follows that cleans up the ramp's own
/// stack, such as the arguments that a callee destroys.
fn cleanup_blocks(body: &mut Body, start: Block) -> Vec<Block> {
    let (mut blocks, mut seen, mut next) = (vec![start], FxHashSet::from_iter([start]), 0);
    while let Some(&block) = blocks.get(next) {
        next += 1;
        let free = body.insts(block).find(|&inst| body.intrinsic(inst) == Some(Intrinsic::CORO_FREE));
        if let Some(free) = free {
            seen.extend(block_after_deallocation(body, free));
        }
        blocks.extend(body.successors(block).filter(|&successor| seen.insert(successor)));
    }
    blocks
}

/// Where execution goes on once the result of `free`, an `llvm.coro.free`, has been deallocated.
fn block_after_deallocation(body: &mut Body, free: Inst) -> Option<Block> {
    let block = body.block_of(free);
    let branch = body.terminator(block);
    // Clang writes `if (memory) operator delete(memory)`.
    if body.op(branch) == Op::CondBr
        && let Some((test, Op::ICmp(predicate))) = body.definition(body.operand(branch, 0))
        && body.operand(test, 0) == free
    {
        return body.targets(branch).nth(usize::from(predicate == IntPredicate::Ne));
    }
    let only_user = body.single_use(free)?.user;
    if body.block_of(only_user) != block || !body.ty(only_user).is_void() {
        return None;
    }
    Some(body.split_block(body.next_inst(only_user)?))
}

/// Copies `blocks` as the ramp would run them, but to end by returning. Returns the first block of the copy.
fn copy_cleanup(body: &mut Body, symbols: &Symbols, blocks: &[Block], pad: Option<Value>) -> Result<Block, String> {
    let map = clone_blocks(body, blocks, blocks[blocks.len() - 1]);
    let copies: Vec<Block> = blocks.iter().map(|&block| map.block(block)).collect();
    let exit = body.insert_block_after(copies[copies.len() - 1]);
    let args = [symbols.zero(Type::PTR).into(), Const::FALSE.into(), symbols.zero(Type::TOKEN).into()];
    body.at_end(exit).call_intrinsic(symbols, Intrinsic::CORO_END, &[], &args);
    body.at_end(exit).unreachable();

    if let Some(pad) = pad {
        leave_funclets(body, symbols, &copies, pad, exit)?;
    }
    let inside: FxHashSet<Block> = copies.iter().copied().collect();
    for &block in &copies {
        let mut walk = body.walk(block);
        while let Some(inst) = walk.next(body) {
            for index in 0..body.operands(inst).len() {
                let call = body.operand(inst, index).as_inst();
                if call.is_some_and(|call| body.intrinsic(call) == Some(Intrinsic::CORO_IS_IN_RAMP)) {
                    body.set_operand(inst, index, Const::TRUE);
                }
            }
            if matches!(body.op(inst), Op::Binary(_) | Op::Select)
                && let Some(value) = simplify(symbols, body, inst)
            {
                body.replace_and_erase(inst, value);
            }
        }
        fold_terminator(body, symbols, block);
        if matches!(body.op(body.terminator(block)), Op::Resume | Op::Ret) {
            body.replace_terminator(block, Op::Br, &[exit.into()]);
        }
        for (index, target) in body.successors(block).enumerate().collect::<Vec<_>>() {
            if !inside.contains(&target) && target != exit {
                body.redirect_edge(block, index, exit, |_, _| unreachable!("the exit has no phis"));
            }
        }
    }
    Ok(copies[0])
}

/// Turns the chain of cleanup funclets in `blocks`, which starts within `first_pad`, into ordinary code.
fn leave_funclets(
    body: &mut Body,
    symbols: &Symbols,
    blocks: &[Block],
    first_pad: Value,
    exit: Block,
) -> Result<(), String> {
    let insts: Vec<Inst> = blocks.iter().flat_map(|&block| body.insts(block)).collect();
    let is_outermost = |&inst: &Inst| body.op(inst) == Op::CleanupPad && body.operand(inst, 0).as_const().is_some();
    let pads: Vec<Inst> = insts.iter().copied().filter(is_outermost).collect();
    let in_chain = |value: Value| value == first_pad || value.as_inst().is_some_and(|inst| pads.contains(&inst));
    let none = symbols.zero(Type::TOKEN);
    for mut inst in insts {
        let block = body.block_of(inst);
        match body.op(inst) {
            Op::CleanupRet if in_chain(body.operand(inst, 0)) => {
                let next = body.targets(inst).next().unwrap_or(exit);
                body.replace_terminator(block, Op::Br, &[next.into()]);
            }
            Op::CleanupPad | Op::CatchSwitch { .. } if in_chain(body.operand(inst, 0)) => {
                body.set_operand(inst, 0, none)
            }
            _ if funclet_pad(body, inst).is_some_and(in_chain) => {
                // An exception from a cleanup ends the program, so the next cleanup would not have run.
                let handler = body.targets(inst).nth(1).and_then(|target| body.first_non_phi(target));
                if handler.is_some_and(|pad| in_chain(pad.into())) {
                    inst = invoke_to_call(body, inst);
                }
                drop_funclet_bundle(body, inst);
            }
            _ => {}
        }
    }
    for pad in pads {
        if body.predecessors(body.block_of(pad)).any(|source| body.op(body.terminator(source)) != Op::Br) {
            return Err("a handler is nested in the cleanup of its frame; run coro-split before inlining".into());
        }
        body.replace_and_erase(pad, none);
    }
    Ok(())
}

fn drop_funclet_bundle(body: &mut Body, old: Inst) {
    let call = body.call(old).expect("it has a bundle");
    let (mut operands, mut shapes) = (call.args().collect::<Vec<Value>>(), Vec::new());
    let mut rest = operands.len();
    for bundle in call.bundles() {
        rest += bundle.operands.len();
        if body.cx().str(bundle.tag) != b"funclet" {
            shapes.push(BundleShape { tag: bundle.tag, len: bundle.operands.len() as u32 });
            operands.extend(bundle.operands);
        }
    }
    operands.extend(body.operands(old).skip(rest));
    let mut op = body.op(old);
    op.call_info_mut().expect("it is a call").bundles =
        body.cx().bundles(&shapes).expect("there is room for another shape");
    let (ty, loc) = (body.ty(old), body.loc(old));
    let new = body.at(Position::After(old)).with_loc(loc).typed(op, ty, &operands);
    if body.has_uses(old) {
        body.replace_uses(old, new);
    }
    body.erase(old);
}
