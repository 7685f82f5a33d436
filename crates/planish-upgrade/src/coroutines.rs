//! Corrects clang 22's code for a coroutine with a proxy return object.
//!
//! If `get_return_object` does not return the coroutine's own type, its result stays on the ramp's stack until it is
//! converted. Clang destroys it along with the promise. A ramp that suspends never gets there, and the resume and
//! destroy functions, which do, have no such object. Any optimization may blur which code is that destructor, so this
//! cannot wait for `coro-split`.

use planish_ir::{Access, Block, BlockMap, Body, Const, Inst, Intrinsic, MdKind, Module, Op, Symbols, Type};

pub(crate) fn upgrade(module: &mut Module) {
    if module.may_declare(Intrinsic::CORO_IS_IN_RAMP) {
        module.edit_all(|body, symbols| {
            let Some(conversion) = body.all_insts().find_map(|inst| Conditional::conversion(body, inst)) else {
                return;
            };
            convert_after_final_await(body, &conversion);
            destroy_proxy_in_ramp(body, symbols, &conversion);
        });
    }
}

/// If the final awaiter is a reference, clang puts the conversion before its `await_resume` rather than after it, and
/// treats a coroutine that has finished as suspended. That leaks the frame, and is seldom even valid IR.
fn convert_after_final_await(body: &mut Body, conversion: &Conditional) {
    let (test, join, branch) = (conversion.test, conversion.join, body.terminator(conversion.join));
    let [is_finished] = body.phis(test).collect::<Vec<_>>()[..] else { return };
    if body.op(branch) != Op::CondBr
        || body.operand(branch, 0) != is_finished
        || body.incoming(is_finished).any(|(input, _)| input != Const::FALSE)
    {
        return;
    }
    let Some(ready) = body.targets(branch).next() else { return };
    let [cleanup] = body.successors(ready).collect::<Vec<_>>()[..] else { return };
    if body.single_predecessor(ready).is_none() || body.phis(ready).next().is_some() || cleanup == test {
        return;
    }

    // A coroutine suspends by the default edge of a switch. Every other edge to the conversion finishes it.
    let mut finishing_edges = Vec::new();
    for block in body.blocks() {
        let suspending_edges = usize::from(body.op(body.terminator(block)) == Op::Switch);
        let edges = body.successors(block).enumerate().skip(suspending_edges);
        finishing_edges.extend(edges.filter(|&(_, target)| target == test).map(|(index, _)| (block, index)));
    }
    let resumes_here = finishing_edges.iter().any(|&(block, _)| body.op(body.terminator(block)) == Op::Switch);
    if !resumes_here || body.phis(cleanup).any(|phi| body.incoming_from(phi, ready).is_none()) {
        return;
    }
    body.redirect_edge(join, 0, cleanup, |body, phi| body.incoming_from(phi, ready).expect("that was checked"));
    body.redirect_edge(ready, 0, test, |_, _| Const::TRUE.into());
    for (block, index) in finishing_edges {
        body.redirect_edge(block, index, ready, |_, _| unreachable!("it has no phis"));
    }
}

fn destroy_proxy_in_ramp(body: &mut Body, symbols: &Symbols, conversion: &Conditional) {
    let cleanup = |block| Conditional::proxy_cleanup(body, block);
    let Some((cleanup, flag_load)) = normal_blocks(body).into_iter().find_map(cleanup) else { return };

    // The destructor moves to just after the conversion.
    body.replace_terminator(conversion.last, Op::Br, &[cleanup.first.into()]);
    body.replace_terminator(cleanup.last, Op::Br, &[conversion.join.into()]);
    body.replace_terminator(cleanup.test, Op::Br, &[cleanup.join.into()]);

    // Its twin on the unwinding path stays. `coro-split` copies that path to destroy the frame, where the flag that
    // guards the twin must be false. Volatile accesses keep passes from replacing the flag with the ramp's value.
    let flag = body.operand(flag_load, 0);
    body.erase(flag_load);
    let access = Access { volatile: true, ..Access::simple(symbols.abi_align(Type::I1)) };
    for user in body.users(flag).collect::<Vec<_>>() {
        if matches!(body.op(user), Op::Load(_)) {
            body.set_op(user, Op::Load(access));
        }
    }
    let is_unwinding_end = |&inst: &Inst| {
        body.intrinsic(inst) == Some(Intrinsic::CORO_END) && body.operands(inst).nth(1) == Some(Const::TRUE.into())
    };
    for end in body.all_insts().filter(is_unwinding_end).collect::<Vec<_>>() {
        let is_in_ramp = body.before(end).call_intrinsic(symbols, Intrinsic::CORO_IS_IN_RAMP, &[], &[]);
        body.before(end).inst(Op::Store(access), &[is_in_ramp.into(), flag]);
    }
}

/// An `if` with no `else`: `test` branches to `join`, either directly or by way of the blocks from `first` to `last`.
struct Conditional {
    test: Block,
    first: Block,
    last: Block,
    join: Block,
}

impl Conditional {
    /// The one that `condition` decides.
    fn on(body: &Body, condition: Inst) -> Option<Self> {
        let branch = body.next_inst(condition)?;
        if body.op(branch) != Op::CondBr || body.operand(branch, 0) != condition {
            return None;
        }
        let (test, first, join) = (body.block_of(branch), body.targets(branch).next()?, body.targets(branch).nth(1)?);
        let last = body.predecessors(join).find(|&source| source != test)?;
        let has_phis = |block| body.phis(block).next().is_some();
        let is_plain = body.predecessors(join).count() == 2
            && body.op(body.terminator(last)) == Op::Br
            && !has_phis(first)
            && !has_phis(join);
        is_plain.then_some(Self { test, first, last, join })
    }

    /// The conversion of the return object, if `inst` is the `llvm.coro.is_in_ramp` that guards it.
    fn conversion(body: &Body, inst: Inst) -> Option<Self> {
        let follows_end = || body.prev_inst(inst).is_some_and(|prev| body.intrinsic(prev) == Some(Intrinsic::CORO_END));
        if body.intrinsic(inst) != Some(Intrinsic::CORO_IS_IN_RAMP) || follows_end() {
            return None;
        }
        Self::on(body, inst)
    }

    /// The proxy's destructor and the load of the flag that guards it, if `block` ends by testing that flag.
    fn proxy_cleanup(body: &Body, block: Block) -> Option<(Self, Inst)> {
        let load = body.prev_inst(body.terminator(block))?;
        if !matches!(body.op(load), Op::Load(_)) || !matches!(body.definition(body.operand(load, 0))?.1, Op::Alloca(_))
        {
            return None;
        }
        body.single_use(load)?;
        let cleanup = Self::on(body, load)?;
        let is_proxy = |slot| body.attachment(slot, MdKind::CORO_OUTSIDE_FRAME).is_some();
        let mut operands = body.operands(body.first_inst(cleanup.first)?).filter_map(|operand| operand.as_inst());
        operands.any(is_proxy).then_some((cleanup, load))
    }
}

/// The blocks that can run without an exception.
fn normal_blocks(body: &Body) -> Vec<Block> {
    let (mut blocks, mut seen, mut pending) = (Vec::new(), BlockMap::<bool>::new(body), vec![body.entry()]);
    while let Some(block) = pending.pop() {
        let is_pad = body.first_non_phi(block).is_some_and(|first| body.op(first).is_exception_pad());
        if !is_pad && !std::mem::replace(&mut seen[block], true) {
            blocks.push(block);
            pending.extend(body.successors(block));
        }
    }
    blocks
}
