//! The schema of attributes: one table for the parser, printer, bitcode and verifier.

use std::fmt;

/// What an attribute carries beside its keyword: which variant of [`Attr`](super::Attr) holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttrShape {
    /// Nothing.
    Flag,
    /// A type.
    Type,
    /// An integer, which for some kinds packs several fields.
    Int,
    /// A range of integers.
    Range,
    /// A list of ranges of byte offsets.
    RangeList,
}

const FUNCTION: u8 = 1;
const PARAM: u8 = 2;
const RETURN: u8 = 4;

/// What becomes of an attribute when two calls that disagree on it are merged.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OnMerge {
    /// It changes the meaning, so the calls cannot be merged.
    Keep,
    /// It is only a fact, which may be weakened or dropped.
    Weaken,
}

macro_rules! attributes {
    ($($name:ident = $keyword:tt $code:literal, $shape:ident, $($place:ident)|+, $merge:ident;)*) => {
        /// An attribute that LLVM knows by a keyword. The order is the one in which attributes print.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum AttrKind {
            $(#[doc = concat!("`", $keyword, "`")] $name,)*
        }

        impl AttrKind {
            /// Every kind, in order.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// Its spelling in text.
            pub const fn keyword(self) -> &'static str {
                match self { $(Self::$name => $keyword,)* }
            }

            /// The kind spelled `keyword`.
            #[inline]
            pub fn from_keyword(keyword: &[u8]) -> Option<Self> {
                #[allow(non_upper_case_globals)]
                mod spelling {
                    $(pub const $name: &[u8] = $keyword.as_bytes();)*
                }
                match keyword { $(spelling::$name => Some(Self::$name),)* _ => None }
            }

            /// Its number in bitcode.
            #[doc(hidden)]
            pub const fn code(self) -> u64 {
                match self { $(Self::$name => $code,)* }
            }

            /// The kind numbered `code`. Retired numbers, such as that of `nocapture`, have none.
            #[doc(hidden)]
            pub const fn from_code(code: u64) -> Option<Self> {
                match code { $($code => Some(Self::$name),)* _ => None }
            }

            /// What it carries.
            pub const fn shape(self) -> AttrShape {
                match self { $(Self::$name => AttrShape::$shape,)* }
            }

            const fn places(self) -> u8 {
                match self { $(Self::$name => $($place)|+,)* }
            }

            const fn on_merge(self) -> OnMerge {
                match self { $(Self::$name => OnMerge::$merge,)* }
            }
        }
    };
}

attributes! {
    AllocAlign = "allocalign" 80, Flag, PARAM, Weaken;
    AllocPtr = "allocptr" 81, Flag, PARAM, Weaken;
    AlwaysInline = "alwaysinline" 2, Flag, FUNCTION, Keep;
    Builtin = "builtin" 35, Flag, FUNCTION, Keep;
    Cold = "cold" 36, Flag, FUNCTION, Weaken;
    Convergent = "convergent" 43, Flag, FUNCTION, Keep;
    CoroOnlyDestroyWhenComplete = "coro_only_destroy_when_complete" 90, Flag, FUNCTION, Keep;
    CoroElideSafe = "coro_elide_safe" 98, Flag, FUNCTION, Keep;
    DeadOnReturn = "dead_on_return" 103, Flag, PARAM, Weaken;
    DeadOnUnwind = "dead_on_unwind" 91, Flag, PARAM, Weaken;
    DisableSanitizerInstrumentation = "disable_sanitizer_instrumentation" 78, Flag, FUNCTION, Keep;
    FnRetThunkExtern = "fn_ret_thunk_extern" 84, Flag, FUNCTION, Keep;
    Hot = "hot" 72, Flag, FUNCTION, Weaken;
    HybridPatchable = "hybrid_patchable" 95, Flag, FUNCTION, Keep;
    ImmArg = "immarg" 60, Flag, PARAM, Keep;
    InReg = "inreg" 5, Flag, PARAM | RETURN, Keep;
    InlineHint = "inlinehint" 4, Flag, FUNCTION, Weaken;
    JumpTable = "jumptable" 40, Flag, FUNCTION, Keep;
    MinSize = "minsize" 6, Flag, FUNCTION, Keep;
    MustProgress = "mustprogress" 70, Flag, FUNCTION, Weaken;
    Naked = "naked" 7, Flag, FUNCTION, Keep;
    Nest = "nest" 8, Flag, PARAM, Keep;
    NoAlias = "noalias" 9, Flag, PARAM | RETURN, Weaken;
    NoBuiltin = "nobuiltin" 10, Flag, FUNCTION, Keep;
    NoCallback = "nocallback" 71, Flag, FUNCTION, Weaken;
    NoCfCheck = "nocf_check" 56, Flag, FUNCTION, Keep;
    NoCreateUndefOrPoison = "nocreateundeforpoison" 105, Flag, FUNCTION, Weaken;
    NoDivergenceSource = "nodivergencesource" 100, Flag, FUNCTION, Weaken;
    NoDuplicate = "noduplicate" 12, Flag, FUNCTION, Keep;
    NoExt = "noext" 99, Flag, PARAM | RETURN, Keep;
    NoFree = "nofree" 62, Flag, FUNCTION | PARAM, Weaken;
    NoImplicitFloat = "noimplicitfloat" 13, Flag, FUNCTION, Keep;
    NoInline = "noinline" 14, Flag, FUNCTION, Keep;
    NoMerge = "nomerge" 66, Flag, FUNCTION, Keep;
    NoProfile = "noprofile" 73, Flag, FUNCTION, Keep;
    NoRecurse = "norecurse" 48, Flag, FUNCTION, Weaken;
    NoRedZone = "noredzone" 16, Flag, FUNCTION, Keep;
    NoReturn = "noreturn" 17, Flag, FUNCTION, Weaken;
    NoSanitizeBounds = "nosanitize_bounds" 79, Flag, FUNCTION, Keep;
    NoSanitizeCoverage = "nosanitize_coverage" 76, Flag, FUNCTION, Keep;
    NoSync = "nosync" 63, Flag, FUNCTION, Weaken;
    NoUndef = "noundef" 68, Flag, PARAM | RETURN, Weaken;
    NoUnwind = "nounwind" 18, Flag, FUNCTION, Weaken;
    NonLazyBind = "nonlazybind" 15, Flag, FUNCTION, Keep;
    NonNull = "nonnull" 39, Flag, PARAM | RETURN, Weaken;
    NullPointerIsValid = "null_pointer_is_valid" 67, Flag, FUNCTION, Keep;
    OptForFuzzing = "optforfuzzing" 57, Flag, FUNCTION, Keep;
    OptDebug = "optdebug" 88, Flag, FUNCTION, Keep;
    OptSize = "optsize" 19, Flag, FUNCTION, Keep;
    OptNone = "optnone" 37, Flag, FUNCTION, Keep;
    PresplitCoroutine = "presplitcoroutine" 83, Flag, FUNCTION, Keep;
    ReadNone = "readnone" 20, Flag, PARAM, Weaken;
    ReadOnly = "readonly" 21, Flag, PARAM, Weaken;
    Returned = "returned" 22, Flag, PARAM, Weaken;
    ReturnsTwice = "returns_twice" 23, Flag, FUNCTION, Keep;
    SExt = "signext" 24, Flag, PARAM | RETURN, Keep;
    SafeStack = "safestack" 44, Flag, FUNCTION, Keep;
    SanitizeAddress = "sanitize_address" 30, Flag, FUNCTION, Keep;
    SanitizeAllocToken = "sanitize_alloc_token" 104, Flag, FUNCTION, Keep;
    SanitizeHwAddress = "sanitize_hwaddress" 55, Flag, FUNCTION, Keep;
    SanitizeMemTag = "sanitize_memtag" 64, Flag, FUNCTION, Keep;
    SanitizeMemory = "sanitize_memory" 32, Flag, FUNCTION, Keep;
    SanitizeNumericalStability = "sanitize_numerical_stability" 93, Flag, FUNCTION, Keep;
    SanitizeRealtime = "sanitize_realtime" 96, Flag, FUNCTION, Keep;
    SanitizeRealtimeBlocking = "sanitize_realtime_blocking" 97, Flag, FUNCTION, Keep;
    SanitizeThread = "sanitize_thread" 31, Flag, FUNCTION, Keep;
    SanitizeType = "sanitize_type" 101, Flag, FUNCTION, Keep;
    ShadowCallStack = "shadowcallstack" 58, Flag, FUNCTION, Keep;
    SkipProfile = "skipprofile" 85, Flag, FUNCTION, Keep;
    Speculatable = "speculatable" 53, Flag, FUNCTION, Weaken;
    SpeculativeLoadHardening = "speculative_load_hardening" 59, Flag, FUNCTION, Keep;
    StackProtect = "ssp" 26, Flag, FUNCTION, Keep;
    StackProtectReq = "sspreq" 27, Flag, FUNCTION, Keep;
    StackProtectStrong = "sspstrong" 28, Flag, FUNCTION, Keep;
    StrictFp = "strictfp" 54, Flag, FUNCTION, Keep;
    SwiftAsync = "swiftasync" 75, Flag, PARAM, Keep;
    SwiftError = "swifterror" 47, Flag, PARAM, Keep;
    SwiftSelf = "swiftself" 46, Flag, PARAM, Keep;
    WillReturn = "willreturn" 61, Flag, FUNCTION, Weaken;
    Writable = "writable" 89, Flag, PARAM, Weaken;
    WriteOnly = "writeonly" 52, Flag, PARAM, Weaken;
    ZExt = "zeroext" 34, Flag, PARAM | RETURN, Keep;
    ByRef = "byref" 69, Type, PARAM, Keep;
    ByVal = "byval" 3, Type, PARAM, Keep;
    ElementType = "elementtype" 77, Type, PARAM, Keep;
    InAlloca = "inalloca" 38, Type, PARAM, Keep;
    Preallocated = "preallocated" 65, Type, FUNCTION | PARAM, Keep;
    StructRet = "sret" 29, Type, PARAM, Keep;
    Align = "align" 1, Int, PARAM | RETURN, Weaken;
    AllocKind = "allockind" 82, Int, FUNCTION, Keep;
    AllocSize = "allocsize" 51, Int, FUNCTION, Keep;
    Captures = "captures" 102, Int, PARAM, Weaken;
    Dereferenceable = "dereferenceable" 41, Int, PARAM | RETURN, Weaken;
    DereferenceableOrNull = "dereferenceable_or_null" 42, Int, PARAM | RETURN, Weaken;
    Memory = "memory" 86, Int, FUNCTION, Weaken;
    NoFpClass = "nofpclass" 87, Int, PARAM | RETURN, Weaken;
    AlignStack = "alignstack" 25, Int, FUNCTION | PARAM | RETURN, Keep;
    UwTable = "uwtable" 33, Int, FUNCTION, Keep;
    VScaleRange = "vscale_range" 74, Int, FUNCTION, Keep;
    Range = "range" 92, Range, PARAM | RETURN, Weaken;
    Initializes = "initializes" 94, RangeList, PARAM, Keep;
}

impl AttrKind {
    /// Whether it may stand on a function or a call as a whole.
    pub const fn fits_function(self) -> bool {
        self.places() & FUNCTION != 0
    }

    /// Whether it may stand on a parameter or an argument.
    pub const fn fits_param(self) -> bool {
        self.places() & PARAM != 0
    }

    /// Whether it may stand on a result.
    pub const fn fits_return(self) -> bool {
        self.places() & RETURN != 0
    }

    /// Whether it only states a fact, so that dropping it is always correct.
    pub fn is_droppable(self) -> bool {
        self.on_merge() == OnMerge::Weaken
    }

    pub(super) const fn bit(self) -> u128 {
        1 << self as u32
    }
}

impl fmt::Display for AttrKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.keyword())
    }
}
