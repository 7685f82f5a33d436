//! The runtime's entry points.

use planish_ir::{Body, Inst, Intrinsic, Op, Symbols};

/// The tag of the bundle by which a call retains or claims its own result.
pub const ATTACHED_CALL: &str = "clang.arc.attachedcall";

/// The metadata on a release that may happen at any time after the object's last use.
pub const IMPRECISE_RELEASE: &str = "clang.imprecise_release";

/// The attribute of a function whose autoreleases must not become releases.
pub(crate) const KEEPS_AUTORELEASES: &str = "objc_keeps_autoreleases";

macro_rules! arc_calls {
    ($($(#[$doc:meta])* $kind:ident = $intrinsic:ident $(| $other:ident)*,)*) => {
        /// A call into the ARC runtime, or a marker that clang leaves for the optimizer.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum ArcCall {
            $($(#[$doc])* $kind,)*
        }

        impl ArcCall {
            const INTRINSICS: &[Intrinsic] = &[$(Intrinsic::$intrinsic, $(Intrinsic::$other,)*)*];

            /// What a call of `intrinsic` is.
            #[inline]
            pub fn from_intrinsic(intrinsic: Intrinsic) -> Option<Self> {
                match intrinsic {
                    $(Intrinsic::$intrinsic $(| Intrinsic::$other)* => Some(Self::$kind),)*
                    _ => None,
                }
            }

            /// The intrinsic to call for it.
            pub fn intrinsic(self) -> Intrinsic {
                match self {
                    $(Self::$kind => Intrinsic::$intrinsic,)*
                }
            }
        }
    };
}

arc_calls! {
    /// Adds one to the count.
    Retain = OBJC_RETAIN,
    /// Retains what a call has just returned, or takes over the count that the callee was about to autorelease.
    RetainResult = OBJC_RETAIN_AUTORELEASED_RETURN_VALUE,
    /// [`Self::RetainResult`], then a release.
    ClaimResult = OBJC_UNSAFE_CLAIM_AUTORELEASED_RETURN_VALUE,
    /// Retains a block, or copies it from the stack to the heap: the result may be another object.
    RetainBlock = OBJC_RETAIN_BLOCK,
    /// Takes one from the count. At zero that runs `dealloc`, which may do anything.
    Release = OBJC_RELEASE,
    /// Releases when the innermost pool is popped.
    Autorelease = OBJC_AUTORELEASE,
    /// Autoreleases what is about to be returned, or hands the count to the caller's [`Self::RetainResult`].
    AutoreleaseResult = OBJC_AUTORELEASE_RETURN_VALUE,
    /// [`Self::Retain`], then [`Self::Autorelease`].
    RetainAutorelease = OBJC_RETAIN_AUTORELEASE | OBJC_RETAIN_AUTORELEASE_DOTTED,
    /// [`Self::Retain`], then [`Self::AutoreleaseResult`].
    RetainAutoreleaseResult = OBJC_RETAIN_AUTORELEASE_RETURN_VALUE,
    /// Starts a pool.
    PoolPush = OBJC_AUTORELEASE_POOL_PUSH,
    /// Releases what is in a pool, and in those started since.
    PoolPop = OBJC_AUTORELEASE_POOL_POP,
    /// Returns its argument, and does nothing else.
    NoopCast = OBJC_RETAINED_OBJECT | OBJC_UNRETAINED_OBJECT | OBJC_UNRETAINED_POINTER,
    /// `(slot, object)`: retains the object, stores it, and releases what the slot held.
    StoreStrong = OBJC_STORE_STRONG,
    /// `(slot, object)`: makes a weak reference in a fresh slot.
    InitWeak = OBJC_INIT_WEAK,
    /// `(slot, object)`: changes a weak reference.
    StoreWeak = OBJC_STORE_WEAK,
    /// `(slot)`: [`Self::LoadWeakRetained`], then [`Self::Autorelease`].
    LoadWeak = OBJC_LOAD_WEAK,
    /// `(slot)`: the object, retained; or null once it has begun to die.
    LoadWeakRetained = OBJC_LOAD_WEAK_RETAINED,
    /// `(fresh slot, slot)`
    CopyWeak = OBJC_COPY_WEAK,
    /// `(fresh slot, slot)`
    MoveWeak = OBJC_MOVE_WEAK,
    /// `(slot)`
    DestroyWeak = OBJC_DESTROY_WEAK,
    /// `clang.arc.use`: its arguments must be alive here. It is no code.
    KeepAlive = OBJC_CLANG_ARC_USE,
    /// `clang.arc.noop.use`: keeps the result of a call with an [`ATTACHED_CALL`] from looking unused.
    KeepResult = OBJC_CLANG_ARC_NOOP_USE,
}

impl ArcCall {
    /// What `inst` is, if it is a plain call (not an `invoke`) of one of these.
    #[inline(always)]
    pub fn of(body: &Body, inst: Inst) -> Option<Self> {
        if matches!(body.op(inst), Op::Call(..)) { Self::from_intrinsic(body.intrinsic(inst)?) } else { None }
    }

    /// Whether its result is its first argument.
    pub fn returns_argument(self) -> bool {
        self == Self::NoopCast || self.takes_object() && !matches!(self, Self::Release | Self::RetainBlock)
    }

    /// Whether its only argument is an object, whose count it changes. On null it does nothing.
    pub fn takes_object(self) -> bool {
        self.is_retain()
            || self.is_autorelease()
            || matches!(self, Self::Release | Self::RetainBlock | Self::ClaimResult)
            || matches!(self, Self::RetainAutorelease | Self::RetainAutoreleaseResult)
    }

    /// Whether all that it does is add one to the count.
    pub fn is_retain(self) -> bool {
        matches!(self, Self::Retain | Self::RetainResult)
    }

    /// Whether all that it does is give up a count, later.
    pub fn is_autorelease(self) -> bool {
        matches!(self, Self::Autorelease | Self::AutoreleaseResult)
    }

    /// Whether it may take one from some object's count, or run other code that may.
    pub fn may_release(self) -> bool {
        use ArcCall::*;
        let only_counts_up = self.is_retain() || matches!(self, RetainAutorelease | RetainAutoreleaseResult);
        !(only_counts_up || self.is_autorelease() || matches!(self, NoopCast | KeepAlive | KeepResult))
    }

    /// Whether its first argument is the slot of a weak reference.
    pub fn is_weak(self) -> bool {
        use ArcCall::*;
        matches!(self, InitWeak | StoreWeak | LoadWeak | LoadWeakRetained | CopyWeak | MoveWeak | DestroyWeak)
    }
}

/// Whether the module has ever declared an entry point. It takes no time, however large the module is.
pub fn module_has_arc(symbols: &Symbols) -> bool {
    ArcCall::INTRINSICS.iter().any(|&intrinsic| symbols.may_declare(intrinsic))
}

/// The ARC calls of `body`, in the order that they print.
pub fn arc_calls(body: &Body) -> Vec<(Inst, ArcCall)> {
    let mut calls = Vec::new();
    for block in body.blocks() {
        for inst in body.insts(block) {
            if let Some(kind) = ArcCall::of(body, inst) {
                if calls.is_empty() {
                    calls.reserve(body.inst_count() / 2);
                }
                calls.push((inst, kind));
            }
        }
    }
    calls
}

/// What the [`ATTACHED_CALL`] bundle of `inst` does to its result: [`ArcCall::RetainResult`] or
/// [`ArcCall::ClaimResult`]. `None` also if it names a function that is not one of those intrinsics.
pub fn attached_call(body: &Body, inst: Inst) -> Option<ArcCall> {
    let function = body.call(inst)?.bundle(ATTACHED_CALL)?.operands.next()?.as_global()?;
    ArcCall::from_intrinsic(body.cx().intrinsic_of(function)?)
}

/// Whether `release` is marked [`IMPRECISE_RELEASE`]. Otherwise the object must live until it.
pub fn is_imprecise(body: &Body, release: Inst) -> bool {
    body.attachments(release).iter(body.cx()).any(|(kind, _)| kind.name(body.cx()) == IMPRECISE_RELEASE.as_bytes())
}
