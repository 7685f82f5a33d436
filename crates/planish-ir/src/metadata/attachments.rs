//! The metadata attached to instructions and globals, such as `!tbaa !7`.

use smallvec::SmallVec;

use super::Md;
use crate::Context;
use crate::intern::Interner;
use crate::owner::{Interned, Tag, index_of};

/// The name of an attachment, such as `tbaa`.
///
/// Attachments print in order of kind: LLVM's fixed kinds, then the others as they were first seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MdKind(u32);

macro_rules! fixed_kinds {
    ($($number:literal $kind:ident $name:literal,)*) => {
        impl MdKind {
            $(
                #[doc = concat!("`!", $name, "`")]
                pub const $kind: MdKind = MdKind($number);
            )*
        }

        const FIXED_KINDS: &[&str] = &[$($name),*];

        #[inline]
        fn fixed_kind(name: &[u8]) -> Option<MdKind> {
            $(if name == $name.as_bytes() { return Some(MdKind::$kind); })*
            None
        }
    };
}

fixed_kinds! {
    0 DBG "dbg",
    1 TBAA "tbaa",
    2 PROF "prof",
    3 FPMATH "fpmath",
    4 RANGE "range",
    5 TBAA_STRUCT "tbaa.struct",
    6 INVARIANT_LOAD "invariant.load",
    7 ALIAS_SCOPE "alias.scope",
    8 NOALIAS "noalias",
    9 NONTEMPORAL "nontemporal",
    10 MEM_PARALLEL_LOOP_ACCESS "llvm.mem.parallel_loop_access",
    11 NONNULL "nonnull",
    12 DEREFERENCEABLE "dereferenceable",
    13 DEREFERENCEABLE_OR_NULL "dereferenceable_or_null",
    14 MAKE_IMPLICIT "make.implicit",
    15 UNPREDICTABLE "unpredictable",
    16 INVARIANT_GROUP "invariant.group",
    17 ALIGN "align",
    18 LOOP "llvm.loop",
    19 TYPE "type",
    20 SECTION_PREFIX "section_prefix",
    21 ABSOLUTE_SYMBOL "absolute_symbol",
    22 ASSOCIATED "associated",
    23 CALLEES "callees",
    24 IRR_LOOP "irr_loop",
    25 ACCESS_GROUP "llvm.access.group",
    26 CALLBACK "callback",
    27 PRESERVE_ACCESS_INDEX "llvm.preserve.access.index",
    28 VCALL_VISIBILITY "vcall_visibility",
    29 NOUNDEF "noundef",
    30 ANNOTATION "annotation",
    31 NOSANITIZE "nosanitize",
    32 FUNC_SANITIZE "func_sanitize",
    33 EXCLUDE "exclude",
    34 MEMPROF "memprof",
    35 CALLSITE "callsite",
    36 KCFI_TYPE "kcfi_type",
    37 PCSECTIONS "pcsections",
    38 DI_ASSIGN_ID "DIAssignID",
    39 CORO_OUTSIDE_FRAME "coro.outside.frame",
    40 MMRA "mmra",
    41 NOALIAS_ADDRSPACE "noalias.addrspace",
    42 CALLEE_TYPE "callee_type",
    43 NOFREE "nofree",
    44 CAPTURES "captures",
    45 ALLOC_TOKEN "alloc_token",
    46 IMPLICIT_REF "implicit.ref",
}

impl MdKind {
    /// The kind with this name, if it is one of LLVM's fixed kinds, which need no registration.
    #[inline]
    pub fn fixed(name: &[u8]) -> Option<MdKind> {
        fixed_kind(name)
    }

    /// The kind's number: LLVM's own for the fixed kinds.
    pub fn number(self) -> u32 {
        self.id().map_or(self.0, |id| (FIXED_KINDS.len() + index_of(id)) as u32)
    }

    /// The kind's name, without the `!`.
    #[inline]
    #[track_caller]
    pub fn name(self, context: &Context) -> &[u8] {
        match FIXED_KINDS.get(self.0 as usize) {
            Some(name) => name.as_bytes(),
            None => context.metadata.attachments.kinds.get(self.0 - FIXED_KINDS.len() as u32),
        }
    }
}

impl Interned for MdKind {
    const NOUN: &str = "kind of metadata";

    #[inline]
    fn id(self) -> Option<u32> {
        self.0.checked_sub(FIXED_KINDS.len() as u32)
    }
}

/// The custom kinds and the lists of a context.
pub(super) struct AttachmentTables {
    kinds: Interner<Box<[u8]>>,
    lists: Interner<Box<[(MdKind, Md)]>>,
}

impl AttachmentTables {
    pub(super) fn new(tag: Tag) -> Self {
        Self { kinds: Interner::new(tag, MdKind::NOUN), lists: Interner::starting_with_empty(tag, Attachments::NOUN) }
    }
}

impl Context {
    /// The attachment kind with this name, registered if it is new.
    ///
    /// The order of registration decides the order of printing, so a pass should register its own
    /// kinds before it runs on several threads.
    #[doc(alias = "getMDKindID")]
    #[inline]
    pub fn md_kind(&self, name: impl AsRef<[u8]>) -> MdKind {
        let name = name.as_ref();
        fixed_kind(name)
            .unwrap_or_else(|| MdKind(FIXED_KINDS.len() as u32 + self.metadata.attachments.kinds.intern_slice(name)))
    }

    /// Every attachment kind so far, in order.
    pub fn md_kinds(&self) -> impl ExactSizeIterator<Item = MdKind> + use<> {
        let (tag, fixed) = (self.lease.tag, FIXED_KINDS.len());
        let kind =
            move |number: usize| number.checked_sub(fixed).map_or(number as u32, |index| fixed as u32 + tag.id(index));
        (0..fixed + self.metadata.attachments.kinds.len()).map(kind).map(MdKind)
    }

    /// Every list of attachments so far, in use or not, in no fixed order: a quick way to rule something out.
    #[doc(hidden)]
    pub fn attachment_lists(&self) -> impl Iterator<Item = Attachments> + use<> {
        self.metadata.attachments.lists.ids().skip(1).map(Attachments)
    }
}

/// An interned list of attachments, in order of kind.
///
/// An instruction has at most one of each kind; a global may have several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attachments(u32);

impl Interned for Attachments {
    const NOUN: &str = "list of metadata";

    #[inline]
    fn id(self) -> Option<u32> {
        (!self.is_empty()).then_some(self.0)
    }
}

impl Attachments {
    /// No attachments.
    pub const EMPTY: Attachments = Attachments(0);

    /// The list of all these entries. Those of one kind keep their order.
    #[track_caller]
    pub fn new(context: &Context, entries: impl IntoIterator<Item = (MdKind, Md)>) -> Attachments {
        let mut entries: SmallVec<[_; 8]> = entries.into_iter().collect();
        if entries.is_empty() {
            return Attachments::EMPTY;
        }
        for &(kind, md) in &entries {
            context.assert_owns(kind);
            context.assert_owns(md);
        }
        entries.sort_by_key(|&(kind, _)| kind);
        Attachments(context.metadata.attachments.lists.intern_slice(entries.as_slice()))
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(self) -> bool {
        self == Attachments::EMPTY
    }

    /// A dense index, for caches.
    #[doc(hidden)]
    #[inline]
    pub fn index(self) -> usize {
        index_of(self.0)
    }

    /// The entries, in order of kind.
    #[inline]
    #[track_caller]
    pub fn as_slice(self, context: &Context) -> &[(MdKind, Md)] {
        if self.is_empty() { &[] } else { context.metadata.attachments.lists.get(self.0) }
    }

    /// The entries, in order of kind.
    #[inline]
    #[track_caller]
    pub fn iter(self, context: &Context) -> impl ExactSizeIterator<Item = (MdKind, Md)> + Clone {
        self.as_slice(context).iter().copied()
    }

    /// The first attachment of this kind.
    #[inline]
    #[track_caller]
    pub fn get(self, context: &Context, kind: MdKind) -> Option<Md> {
        self.get_all(context, kind).next()
    }

    /// Every attachment of this kind.
    #[inline]
    #[track_caller]
    pub fn get_all(self, context: &Context, kind: MdKind) -> impl Iterator<Item = Md> {
        self.iter(context).filter(move |entry| entry.0 == kind).map(|entry| entry.1)
    }

    /// The list with `md` in place of whatever it had of this kind.
    #[must_use]
    #[track_caller]
    pub fn with(self, context: &Context, kind: MdKind, md: Md) -> Attachments {
        let others = self.iter(context).filter(|entry| entry.0 != kind);
        Attachments::new(context, others.chain([(kind, md)]))
    }

    /// The list with `md` after whatever it had of this kind. Only for globals.
    #[must_use]
    #[track_caller]
    pub fn with_another(self, context: &Context, kind: MdKind, md: Md) -> Attachments {
        Attachments::new(context, self.iter(context).chain([(kind, md)]))
    }

    /// The list with nothing of this kind.
    #[must_use]
    #[track_caller]
    pub fn without(self, context: &Context, kind: MdKind) -> Attachments {
        match self.get(context, kind) {
            Some(_) => self.retain(context, |other, _| other != kind),
            None => self,
        }
    }

    /// The list of the entries that `keep` accepts.
    #[must_use]
    #[track_caller]
    pub fn retain(self, context: &Context, mut keep: impl FnMut(MdKind, Md) -> bool) -> Attachments {
        Attachments::new(context, self.iter(context).filter(|&(kind, md)| keep(kind, md)))
    }
}
