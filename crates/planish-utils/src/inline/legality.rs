//! Which calls can be inlined without changing what the program does.

use planish_ir::{AttrKind, Body, Bundles, Call, Inst, Intrinsic, Op, Symbols, Type, Value};
use planish_target::Subtarget;
use rustc_hash::FxHashSet;

use super::funclets::Funclet;
use super::{arc, attributes};

type Verdict = Result<(), &'static str>;

/// Whether the plain call `inst` can throw, and so must become an `invoke` to be caught.
pub(super) fn may_throw(symbols: &Symbols, body: &Body, inst: Inst) -> bool {
    symbols.may_unwind(body, inst)
        && body.call(inst).and_then(|call| call.inline_asm()).is_none_or(|asm| asm.may_unwind)
}

/// Whether `alwaysinline` demands that the call be inlined, or `noinline` forbids it. The call overrules its callee.
pub fn forced_decision(symbols: &Symbols, caller: &Body, inst: Inst) -> Option<bool> {
    let call = caller.call(inst)?;
    [call.info.attrs, symbols.callee_attrs(&call)].into_iter().find_map(|attrs| {
        let forbids = attrs.has(symbols, AttrKind::NoInline);
        (forbids || attrs.has(symbols, AttrKind::AlwaysInline)).then_some(!forbids)
    })
}

/// Whether `callee` can be inlined at `call`, or else why not. Takes time in proportion to the callee.
///
/// With `alwaysinline` on either, the program vouches that the callee's code suits the caller, so more is allowed.
#[doc(alias = "isInlineViable")]
#[track_caller]
pub fn can_inline(caller: &Body, symbols: &Symbols, call: Inst, callee: &Body) -> Result<(), &'static str> {
    let candidate = Candidate {
        symbols,
        caller,
        callee,
        call: caller.call(call).filter(|_| !matches!(caller.op(call), Op::CallBr(..))).ok_or("it is not a call")?,
        is_forced: forced_decision(symbols, caller, call) == Some(true),
        handler: caller.targets(call).nth(1).and_then(|handler| caller.first_non_phi(handler)),
        funclet: Funclet::of_call(caller, call),
        subtargets: (!attributes::have_same_features(caller, symbols, callee))
            .then(|| [caller, callee].map(|body| Subtarget::of(symbols, body.function()))),
    };
    candidate.check_functions()?;
    candidate.check_site()?;
    candidate.check_code()
}

fn require(holds: bool, reason: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(reason) }
}

struct Candidate<'a> {
    symbols: &'a Symbols,
    caller: &'a Body,
    callee: &'a Body,
    call: Call<'a>,
    is_forced: bool,
    /// The pad that the call unwinds to, if it is an `invoke`.
    handler: Option<Inst>,
    funclet: Option<Funclet>,
    /// The caller's and the callee's, if they are spelled differently.
    subtargets: Option<[Subtarget<'a>; 2]>,
}

impl Candidate<'_> {
    /// A requirement that `alwaysinline` waives.
    fn unless_forced(&self, holds: bool, reason: &'static str) -> Verdict {
        require(holds || self.is_forced, reason)
    }

    fn check_functions(&self) -> Verdict {
        let Self { symbols, caller, callee, .. } = *self;
        let (ours, theirs) = (symbols.own_function(caller), symbols.own_function(callee));
        let callee_is = |kind| theirs.attrs.has(symbols, kind);
        require(
            !callee_is(AttrKind::PresplitCoroutine) && !callee_is(AttrKind::Naked),
            "the callee needs a frame of its own",
        )?;
        self.unless_forced(!callee_is(AttrKind::ReturnsTwice), "the callee returns twice")?;
        self.unless_forced(!symbols.is_interposable(callee.function()), "the linker may replace the callee")?;
        require(theirs.gc.is_empty() || theirs.gc == ours.gc, "the callee has another garbage collector")?;
        let personalities = ours.personality.zip(theirs.personality);
        require(personalities.is_none_or(|(ours, theirs)| ours == theirs), "the callee has another personality")?;
        self.unless_forced(
            !callee_is(AttrKind::NullPointerIsValid) || ours.attrs.has(symbols, AttrKind::NullPointerIsValid),
            "only the callee may access the null address",
        )?;
        self.unless_forced(
            self.subtargets.as_ref().is_none_or(|[ours, theirs]| ours.can_run(theirs)),
            "the callee has target features that the caller lacks",
        )?;
        self.unless_forced(
            attributes::are_compatible(caller, symbols, callee),
            "the callee's attributes conflict with the caller's",
        )
    }

    fn check_site(&self) -> Verdict {
        let (symbols, call) = (self.symbols, &self.call);
        let theirs = symbols.own_function(self.callee);
        require(call.info.signature == self.callee.signature(), "the call does not match the callee")?;
        self.unless_forced(call.info.conv == theirs.conv, "the call does not match the callee")?;
        // `kcfi` checks the target of an indirect call, and means nothing once that is known.
        let are_bundles_known = call.bundles().all(|bundle| matches!(&**symbols.str(bundle.tag), b"funclet" | b"kcfi"));
        require(are_bundles_known || arc::attached(symbols, call).is_some(), "the call has an operand bundle")?;

        let special = [AttrKind::InAlloca, AttrKind::SwiftError, AttrKind::SwiftAsync];
        for (index, arg) in call.args().enumerate() {
            let [at_site, declared] = [call.info.attrs, theirs.attrs].map(|attrs| attrs.param(symbols, index));
            let has_any = |kinds: &[AttrKind]| at_site.has_any(symbols, kinds) || declared.has_any(symbols, kinds);
            require(!has_any(&[AttrKind::Preallocated]), "an argument is preallocated")?;
            self.unless_forced(!has_any(&special), "an argument is passed in a special way")?;
            let is_copyable = |ty: Type| {
                symbols.store_size(ty).fixed().is_some()
                    && self.caller.ty(arg).addr_space() == Some(symbols.data_layout().alloca_addr_space())
            };
            let by_value = declared.ty(symbols, AttrKind::ByVal);
            require(
                by_value.is_none_or(is_copyable) && (by_value.is_some() || !at_site.has(symbols, AttrKind::ByVal)),
                "a byval argument cannot be copied",
            )?;
        }
        Ok(())
    }

    fn check_code(&self) -> Verdict {
        let callee = self.callee;
        require(!uses_block_address(callee), "the callee takes the address of a block")?;
        for block in callee.blocks() {
            for inst in [callee.first_non_phi(block), callee.last_inst(block)].into_iter().flatten() {
                let op = callee.op(inst);
                require(!matches!(op, Op::IndirectBr), "the callee has an indirect branch")?;
                if op.is_exception_pad() || matches!(op, Op::Resume) {
                    require(self.can_nest(inst), "the callee's exception handlers cannot nest here")?;
                }
            }
        }
        let mut calls = callee.calls_in_any_order().filter_map(|inst| Some((inst, callee.call(inst)?)));
        calls.try_for_each(|(inst, inner)| self.check_inner_call(inst, &inner))
    }

    /// Whether the callee's pad or `resume` fits the handlers that surround the call.
    fn can_nest(&self, inst: Inst) -> bool {
        let Self { caller, callee, .. } = *self;
        if self.handler.is_none() && self.funclet.is_none() {
            return true;
        }
        let landing_pad = self.handler.filter(|&pad| matches!(caller.op(pad), Op::LandingPad { .. }));
        let lands_with = |ty| self.funclet.is_none() && landing_pad.is_some_and(|pad| caller.ty(pad) == ty);
        match callee.op(inst) {
            Op::LandingPad { .. } => lands_with(callee.ty(inst)),
            Op::Resume => lands_with(callee.ty(callee.operand(inst, 0))),
            Op::CatchSwitch { .. } if self.is_in_windows_cleanup() => false,
            _ => self.is_forced && landing_pad.is_none(),
        }
    }

    /// The tables of Windows cannot describe a `catch` within a cleanup.
    fn is_in_windows_cleanup(&self) -> bool {
        let pad = self.funclet.and_then(|funclet| self.caller.definition(funclet.pad));
        matches!(pad, Some((_, Op::CleanupPad))) && !self.symbols.target().arch.is_wasm()
    }

    fn check_inner_call(&self, inst: Inst, inner: &Call<'_>) -> Verdict {
        let Self { symbols, callee, .. } = *self;
        require(inner.direct_callee() != Some(callee.function()), "the callee is recursive")?;
        require(
            !callee.op(inst).is_must_tail() || !symbols.signature(callee.signature()).variadic,
            "the callee forwards its variable arguments",
        )?;
        // The unwinder may not be resumed from the frame that it has found to have the handler.
        require(self.handler.is_none() || !calls_unwind_resume(symbols, inner), "the callee calls `_Unwind_Resume`")?;
        let intrinsic = callee.intrinsic(inst);
        require(
            intrinsic.is_some()
                || !symbols.call_has(inner, AttrKind::ReturnsTwice)
                || symbols.own_function(callee).attrs.has(symbols, AttrKind::ReturnsTwice),
            "the callee calls a function that returns twice",
        )?;
        self.unless_forced(
            !symbols.call_has(inner, AttrKind::NoDuplicate),
            "the callee has a call that must not be duplicated",
        )?;
        let bundles = inner.info.bundles;
        require(
            bundles == Bundles::NONE || self.funclet.is_none_or(|site| site.appended_to(symbols, bundles).is_some()),
            "the callee's bundles cannot join a funclet's",
        )?;
        require(inner.args().all(|arg| arg.as_block().is_none()), "the callee passes a label")?;

        let Some(intrinsic) = intrinsic else {
            return require(
                self.keeps_abi(inner),
                "the caller's target features would change how a call passes values",
            );
        };
        require(!is_tied_to_frame(intrinsic), "the callee calls an intrinsic that is tied to its own frame")?;
        self.unless_forced(!switches_frames(intrinsic), "the callee saves or replaces its frame")?;
        let can_be_invoked = || matches!(intrinsic.name(), "llvm.wasm.throw" | "llvm.wasm.rethrow");
        require(
            self.handler.is_none() || !may_throw(symbols, callee, inst) || can_be_invoked(),
            "the callee calls an intrinsic that may throw",
        )
    }

    /// Whether `inner` will still pass its values where its target expects them, once the caller makes the call.
    fn keeps_abi(&self, inner: &Call<'_>) -> bool {
        let symbols = self.symbols;
        let Some([ours, theirs]) = &self.subtargets else { return true };
        let defined = inner
            .direct_callee()
            .filter(|&target| symbols.global(target).as_function().is_some() && !symbols.is_declaration(target));
        let agrees_with = |other: &Subtarget<'_>| {
            let mut types =
                inner.args().map(|arg| self.callee.ty(arg)).chain([symbols.signature(inner.info.signature).result]);
            types.all(|ty| ours.passes_alike(other, symbols, ty, inner.info.conv))
        };
        inner.inline_asm().is_some()
            || agrees_with(theirs)
            || defined.is_some_and(|target| agrees_with(&Subtarget::of(symbols, target)))
    }
}

/// Whether `body` may still compute the address of one of its blocks, or let its assembly jump to one.
fn uses_block_address(body: &Body) -> bool {
    if !body.blocks().any(|block| body.is_address_taken(block)) {
        return false;
    }
    let (mut seen, mut is_used) = (FxHashSet::default(), false);
    for inst in body.all_insts() {
        is_used |= matches!(body.op(inst), Op::CallBr(..));
        for constant in body.operands(inst).filter_map(Value::as_const) {
            body.cx().for_each_global_in(constant, &mut seen, |global| is_used |= global == body.function());
        }
    }
    is_used
}

/// The function that a `resume` becomes a call of, in the Itanium ABI.
pub(crate) const UNWIND_RESUME: &str = "_Unwind_Resume";

pub(crate) fn calls_unwind_resume(symbols: &Symbols, call: &Call<'_>) -> bool {
    call.direct_callee().is_some_and(|callee| symbols.str(symbols.global_name(callee)) == UNWIND_RESUME)
}

pub(crate) fn is_tied_to_frame(intrinsic: Intrinsic) -> bool {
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
    )
}

/// These work in any frame, but the function that gains one has to save all its registers.
pub(crate) fn switches_frames(intrinsic: Intrinsic) -> bool {
    matches!(intrinsic, Intrinsic::EH_SJLJ_SETJMP | Intrinsic::EH_RETURN_I32 | Intrinsic::EH_RETURN_I64)
}
