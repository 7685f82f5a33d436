//! Which calls can be inlined without changing what the program does.

use planish_ir::{AttrKind, Body, Bundles, Inst, Intrinsic, Op, Symbols, TailKind, Type};

use super::{arc, attributes};

/// Whether the plain call `inst` can throw, and so must become an `invoke` to be caught.
pub(super) fn may_throw(symbols: &Symbols, body: &Body, inst: Inst) -> bool {
    symbols.may_unwind(body, inst)
        && body.call(inst).and_then(|call| call.inline_asm()).is_none_or(|asm| asm.may_unwind)
}

/// Whether `callee` can be inlined at `call`, or else why not. Takes time in proportion to the callee.
#[track_caller]
pub fn can_inline(caller: &Body, symbols: &Symbols, call: Inst, callee: &Body) -> Result<(), &'static str> {
    check_site(caller, symbols, call, callee)?;
    check_code(caller, symbols, call, callee)
}

fn require(holds: bool, reason: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(reason) }
}

fn check_site(caller: &Body, symbols: &Symbols, inst: Inst, callee: &Body) -> Result<(), &'static str> {
    let call = caller.call(inst).ok_or("it is not a call")?;
    let (ours, theirs) = (symbols.own_function(caller), symbols.own_function(callee));
    require(
        call.info.signature == callee.signature() && call.info.conv == theirs.conv,
        "the call does not match the callee",
    )?;
    require(
        !matches!(caller.op(inst), Op::CallBr(..) | Op::Call(_, Some(TailKind::MustTail))),
        "the call must stay a call",
    )?;
    let only_funclet = call.bundles().all(|bundle| symbols.str(bundle.tag) == "funclet");
    require(only_funclet || arc::attached(symbols, &call).is_some(), "the call has an operand bundle")?;
    require(!symbols.is_interposable(callee.function()), "the linker may replace the callee")?;
    require(theirs.gc.is_empty() || theirs.gc == ours.gc, "the callee has another garbage collector")?;
    let personalities = ours.personality.zip(theirs.personality);
    require(personalities.is_none_or(|(ours, theirs)| ours == theirs), "the callee has another personality")?;

    let special = [AttrKind::InAlloca, AttrKind::Preallocated, AttrKind::SwiftError, AttrKind::SwiftAsync];
    for (index, arg) in call.args().enumerate() {
        let [at_site, declared] = [call.info.attrs, theirs.attrs].map(|attrs| attrs.param(symbols, index));
        require(
            !at_site.has_any(symbols, &special) && !declared.has_any(symbols, &special),
            "an argument is passed in a special way",
        )?;
        let is_copyable = |ty: Type| {
            symbols.store_size(ty).fixed().is_some()
                && caller.ty(arg).addr_space() == Some(symbols.data_layout().alloca_addr_space())
        };
        let by_value = declared.ty(symbols, AttrKind::ByVal);
        require(
            by_value.is_none_or(is_copyable) && (by_value.is_some() || !at_site.has(symbols, AttrKind::ByVal)),
            "a byval argument cannot be copied",
        )?;
    }
    attributes::check(caller, symbols, callee)
}

fn check_code(caller: &Body, symbols: &Symbols, call: Inst, callee: &Body) -> Result<(), &'static str> {
    let handler = caller.targets(call).nth(1).and_then(|handler| caller.first_non_phi(handler));
    let in_funclet = caller.call(call).is_some_and(|call| call.bundle("funclet").is_some());
    let other_features = !attributes::have_same_features(caller, symbols, callee);
    require(!callee.blocks().any(|block| callee.is_address_taken(block)), "the callee takes the address of a block")?;
    for inst in callee.all_insts() {
        let op = callee.op(inst);
        require(op != Op::IndirectBr, "the callee has an indirect branch")?;
        if op.is_exception_pad() || op == Op::Resume {
            let fits_handler = |pad| match op {
                Op::LandingPad { .. } => {
                    matches!(caller.op(pad), Op::LandingPad { .. }) && caller.ty(pad) == callee.ty(inst)
                }
                Op::Resume => {
                    matches!(caller.op(pad), Op::LandingPad { .. })
                        && caller.ty(pad) == callee.ty(callee.operand(inst, 0))
                }
                _ => false,
            };
            require(
                !in_funclet && handler.is_none_or(fits_handler),
                "the callee's exception handlers cannot nest here",
            )?;
        }
        let Some(inner) = callee.call(inst) else { continue };
        require(inner.direct_callee() != Some(callee.function()), "the callee is recursive")?;
        require(!op.is_must_tail(), "the callee has a musttail call")?;
        require(!symbols.call_has(&inner, AttrKind::ReturnsTwice), "the callee calls a function that returns twice")?;
        require(!symbols.call_has(&inner, AttrKind::NoDuplicate), "the callee has a call that must not be duplicated")?;
        require(
            !in_funclet || !op.is_terminator() && inner.info.bundles == Bundles::NONE,
            "the callee's bundles cannot join a funclet's",
        )?;
        require(inner.args().all(|arg| arg.as_block().is_none()), "the callee passes a label")?;
        if let Some(intrinsic) = callee.intrinsic(inst) {
            require(!is_tied_to_frame(intrinsic), "the callee calls an intrinsic that is tied to its own frame")?;
            require(
                handler.is_none() || !may_throw(symbols, callee, inst),
                "the callee calls an intrinsic that may throw",
            )?;
        } else if other_features {
            // How a vector is passed depends on the features of the function that passes it.
            let is_wide =
                |ty: Type| ty.is_vector() || ty.is_aggregate() && symbols.contained_types(ty).any(Type::is_composite);
            require(
                !symbols.contained_types(inner.info.signature).any(is_wide),
                "the callee passes vectors under other target features",
            )?;
        }
    }
    Ok(())
}

fn is_tied_to_frame(intrinsic: Intrinsic) -> bool {
    matches!(
        intrinsic,
        Intrinsic::VA_START
            | Intrinsic::LOCALESCAPE
            | Intrinsic::ICALL_BRANCH_FUNNEL
            | Intrinsic::EXPERIMENTAL_DEOPTIMIZE
            | Intrinsic::EXPERIMENTAL_GUARD
            | Intrinsic::EXPERIMENTAL_CONVERGENCE_ENTRY
            | Intrinsic::EXPERIMENTAL_CONVERGENCE_ANCHOR
            | Intrinsic::GCROOT
            | Intrinsic::STACKPROTECTOR
            | Intrinsic::EH_SJLJ_SETJMP
            | Intrinsic::EH_RETURN_I32
            | Intrinsic::EH_RETURN_I64
    )
}
