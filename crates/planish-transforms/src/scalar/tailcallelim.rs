//! `tailcallelim`: marks the calls that cannot see the caller's frame `tail`, and turns self-recursion into a loop.

use planish_analysis::{Facts, for_each_pointer_use};
use planish_ir::{
    AttrKind, BinOp, Block, BlockMap, Body, CaptureParts, Flags, Inst, InstMap, Intrinsic, Op, Position, Symbols,
    TailKind, Use, Value, decline, explain,
};
use planish_pass::{FunctionCx, FunctionPass, Params};

use planish_utils::bypass::phi_translate;
use planish_utils::{declare_scopes, drop_promises, erase_unreachable_blocks, is_lifetime_marker, poison_uses};

/// Arguments that live in the frame, or that no phi can stand for.
const PINNED: [AttrKind; 4] = [AttrKind::ByVal, AttrKind::InAlloca, AttrKind::Preallocated, AttrKind::SwiftError];

pub(super) struct TailCallElim {
    /// Whether to run only where recursion keeps an `alwaysinline` function from being inlined.
    is_for_always_inline: bool,
}

impl TailCallElim {
    pub(super) fn parse(params: &mut Params<'_>) -> Result<Self, String> {
        Ok(Self { is_for_always_inline: params.switch("for-always-inline").unwrap_or(false) })
    }
}

impl FunctionPass for TailCallElim {
    fn run(&self, body: &mut Body, cx: &mut FunctionCx<'_>) {
        let is_always_inline = || cx.symbols.own_function(body).attrs.has(cx.symbols, AttrKind::AlwaysInline);
        let is_recursion = |inst| body.call(inst).is_some_and(|call| call.callee == body.function());
        if !self.is_for_always_inline || is_always_inline() && body.all_insts().any(is_recursion) {
            eliminate(body, cx);
        }
    }
}

fn eliminate(body: &mut Body, cx: &mut FunctionCx<'_>) {
    let symbols = cx.symbols;
    let attrs = symbols.function_attrs(body.function());
    let is_disabled =
        attrs.function(symbols).string(symbols, "disable-tail-calls").is_some_and(|setting| setting == "true");
    // Each call of a coroutine needs a frame of its own.
    if is_disabled || attrs.has(symbols, AttrKind::PresplitCoroutine) || symbols.signature(body.signature()).variadic {
        return decline!(body, "left alone: it is variadic or a coroutine, or tail calls are disabled");
    }
    let pinned = body.args().filter(|arg| attrs.param(symbols, arg.index()).has_any(symbols, &PINNED));
    let mut slots: Vec<Value> = pinned.map(Value::from).collect();
    let (mut calls, mut has_fixed_frame) = (Vec::new(), slots.is_empty());
    for inst in body.all_insts() {
        if let Op::Alloca(_) = body.op(inst) {
            slots.push(inst.into());
            has_fixed_frame &= body.is_static_slot(inst);
        } else if let Some(call) = body.call(inst) {
            // A `longjmp` may come back to this frame.
            if symbols.call_has(&call, AttrKind::ReturnsTwice) {
                return decline!(body, inst, "returns twice, so no call is marked `tail`");
            }
            let is_plain = match call.bundles().count() {
                0 => true,
                1 => call.has_attached_call() && has_arc_noop_use(body, inst),
                _ => false,
            };
            if matches!(body.op(inst), Op::Call(..)) && is_plain {
                calls.push(inst);
            }
        }
    }
    if calls.is_empty() {
        return;
    }
    let Some(sees_frame) = frame_readers(body, symbols, &slots) else {
        return decline!(body, "no call is marked `tail`: a stack slot has too many uses to follow");
    };
    for call in calls.extract_if(.., |call| sees_frame[*call]) {
        explain!(body, call, "not marked `tail`: it may see a stack slot of its caller");
    }
    for &call in &calls {
        if let Op::Call(info, None) = body.op(call) {
            explain!(body, call, "marked `tail`");
            body.set_op(call, Op::Call(info, Some(TailKind::Tail)));
            cx.count("calls marked tail", 1);
        }
    }
    // An attached call runs after its call returns.
    calls.retain(|&call| body.call(call).is_some_and(|call| call.bundles().next().is_none()));
    if has_fixed_frame && !symbols.is_interposable(body.function()) {
        eliminate_tail_recursion(body, cx, &calls);
    }
}

/// Turns those of the tail `calls` that are self-recursive into jumps, with at most one kind of accumulator.
#[doc(alias = "TailRecursionEliminator")]
fn eliminate_tail_recursion(body: &mut Body, cx: &mut FunctionCx<'_>, calls: &[Inst]) {
    let symbols = cx.symbols;
    let mut sites: Vec<Recursion> = calls.iter().filter_map(|&call| Recursion::at(body, symbols, call)).collect();
    let accumulation = sites.iter().find_map(|site| Some(site.pending?.1));
    sites.retain(|site| site.pending.is_none_or(|(_, op)| Some(op) == accumulation));
    // Nothing may come between these and their `ret`.
    let must_tail =
        |inst| body.op(inst).is_must_tail() || body.intrinsic(inst) == Some(Intrinsic::EXPERIMENTAL_DEOPTIMIZE);
    if sites.is_empty() || accumulation.is_some() && body.all_insts().any(must_tail) {
        return;
    }
    for site in &sites {
        explain!(body, site.call, "turned into a jump to the start");
    }
    make_loop(body, symbols, &sites, accumulation);
    cx.count("recursive calls turned into jumps", sites.len());
}

/// Whether `llvm.objc.clang.arc.noop.use` keeps `call` out of tail position. As a jump it would lose its attached
/// call, and only an optimizing code generator knows not to make it one.
fn has_arc_noop_use(body: &Body, call: Inst) -> bool {
    body.users(call).any(|user| {
        body.intrinsic(user) == Some(Intrinsic::OBJC_CLANG_ARC_NOOP_USE) && body.block_of(user) == body.block_of(call)
    })
}

/// The instructions that are handed one of `slots`, or may run after one has escaped. `None` if that is all of them.
#[doc(alias = "AllocaDerivedValueTracker")]
fn frame_readers(body: &Body, symbols: &Symbols, slots: &[Value]) -> Option<InstMap<bool>> {
    let (mut sees_frame, mut escapes) = (InstMap::new(body), Vec::new());
    for &slot in slots {
        let visit = |operand: Use, captured: CaptureParts| {
            sees_frame[operand.user] = true;
            if !captured.is_empty() {
                escapes.push(operand.user);
            }
        };
        if !for_each_pointer_use(symbols, body, slot, visit) {
            return None;
        }
    }
    let (mut is_after_escape, mut is_entered) = (InstMap::<bool>::new(body), BlockMap::<bool>::new(body));
    while let Some(inst) = escapes.pop() {
        if !std::mem::replace(&mut is_after_escape[inst], true) {
            sees_frame[inst] = true;
            escapes.extend(body.next_inst(inst));
            let unentered = body.targets(inst).filter(|&target| !std::mem::replace(&mut is_entered[target], true));
            escapes.extend(unentered.filter_map(|target| body.first_inst(target)));
        }
    }
    Some(sees_frame)
}

/// A call of the function itself, whose result is returned.
struct Recursion {
    call: Inst,
    /// An associative and commutative operation that is first applied to the result.
    pending: Option<(Inst, BinOp)>,
}

impl Recursion {
    fn at(body: &Body, symbols: &Symbols, call: Inst) -> Option<Self> {
        let Op::Call(info, Some(TailKind::Tail)) = body.op(call) else { return None };
        let function = body.call(call)?.direct_callee().filter(|&callee| callee == body.function())?;
        let (block, end) = (body.block_of(call), body.terminator(body.block_of(call)));
        // A library's `fabs` may just call `fabs`, for the code generator to expand. That must not become a loop.

        if info.signature != body.signature() || info.conv != symbols.function(function).conv || block == body.entry() {
            return None;
        }
        let returned = returned_by(body, block)?;
        let pending = body.single_use(call).and_then(|only| match body.op(only.user) {
            Op::Binary(op) if op.is_commutative() && !op.is_float() && body.block_of(only.user) == block => {
                Some((only.user, op))
            }
            _ => None,
        });
        let result = pending.map_or(call, |(inst, _)| inst);
        let is_harmless = |inst: Inst| {
            inst == result
                || is_lifetime_marker(body, inst)
                || !body.op(inst).can_access_memory() && Facts::new(symbols, body).is_speculatable(inst)
        };
        let mut rest =
            std::iter::successors(body.next_inst(call), |&inst| body.next_inst(inst)).filter(|&inst| inst != end);
        let is_returned = returned.is_none_or(|value| value == result && body.single_use(result).is_some());
        if !is_returned || !rest.all(is_harmless) {
            return decline!(body, call, "stays recursive: there is more to do once it returns");
        }
        Some(Self { call, pending })
    }
}

/// What the function returns right after `block`, if it does.
fn returned_by(body: &Body, block: Block) -> Option<Option<Value>> {
    let end = body.terminator(block);
    match body.op(end) {
        Op::Ret => Some(body.operands(end).next()),
        Op::Br => {
            let exit = body.targets(end).next()?;
            let is_idle = |&inst: &Inst| body.op(inst).is_phi() || is_lifetime_marker(body, inst);
            let ret = body.insts(exit).find(|inst| !is_idle(inst)).filter(|&inst| body.op(inst) == Op::Ret)?;
            Some(body.operands(ret).next().map(|value| phi_translate(body, value, exit, block)))
        }
        _ => None,
    }
}

fn make_loop(body: &mut Body, symbols: &Symbols, sites: &[Recursion], accumulation: Option<BinOp>) {
    let header = body.entry();
    let entry = body.insert_block_before(header);
    body.set_name(entry, body.name(header));
    body.set_name(header, body.cx().intern("tailrecurse"));
    for slot in body.insts(header).filter(|&inst| matches!(body.op(inst), Op::Alloca(_))).collect::<Vec<_>>() {
        body.move_inst(slot, Position::End(entry));
    }
    body.at_end(entry).br(header);
    declare_scopes(body, symbols, Position::Start(header), None, body.undeclared_scopes());
    let carry = |body: &mut Body, initial: Value| {
        let ty = body.ty(initial);
        let phi = body.at(Position::Start(header)).phi(ty, &[]);
        if initial.as_arg().is_some() {
            body.replace_uses(initial, phi);
            body.name_after(phi, initial, ".tr");
        }
        body.add_incoming(phi, initial, entry);
        phi
    };
    let parameters: Vec<Inst> = body.args().map(|arg| carry(body, arg.into())).collect();
    let accumulator = accumulation.map(|op| {
        let (cx, ty) = (body.cx(), body.result_type());
        let identity = cx.scalar_type(ty).int_width().and_then(|width| op.identity(width));
        let identity = cx.splat(ty, cx.const_int(identity.expect("a commutative integer operator has one")));
        (carry(body, identity.into()), op)
    });
    for site in sites {
        let block = body.block_of(site.call);
        for (index, &phi) in parameters.iter().enumerate() {
            body.add_incoming(phi, body.operand(site.call, index), block);
        }
        // What follows the call now also runs when the call would not have returned.
        let mut next = body.next_inst(site.call);
        while let Some(inst) = next {
            drop_promises(body, inst);
            next = body.next_inst(inst);
        }
        let jump = body.replace_terminator(block, Op::Br, &[header.into()]);
        body.set_loc(jump, body.loc(site.call));
        if let Some((total, _)) = accumulator {
            body.add_incoming(total, site.pending.map_or(total, |(inst, _)| inst), block);
            // The operands are now combined in another order.
            if let Some((inst, _)) = site.pending {
                body.set_flags(inst, Flags::empty());
            }
            body.replace_uses_if(site.call, total, |_, _| true);
        }
        poison_uses(body, site.call);
        body.erase(site.call);
    }
    erase_unreachable_blocks(body);
    if let Some((total, op)) = accumulator {
        for ret in body.returns().collect::<Vec<_>>() {
            let last = body.operand(ret, 0);
            let result = body.before(ret).binary(op, total, last);
            body.set_operand(ret, 0, result);
        }
    }
}
