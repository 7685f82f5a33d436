//! The tables that all of a module's functions share.

use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroU32;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU16, AtomicU32, Ordering::Relaxed};

use rustc_hash::FxHashMap;

use crate::attribute::AttrTables;
use crate::body::Stamp;
use crate::constant::ConstTable;
use crate::intern::Interner;
use crate::layout::LayoutTables;
use crate::metadata::MetadataStore;
use crate::owner::{Interned, Lease, Tag, index_of};
use crate::types::TypeTables;
use crate::{AttrList, BundleShape, FieldPath, Intrinsic, Str, Type};

/// A module's strings, types, constants, attributes and metadata.
///
/// The tables only grow, and any thread may add to them, so every method takes `&self`.
/// They are freed with the module: a handle from another module is refused.
///
/// ```
/// use planish::prelude::*;
///
/// let module = planish::parse(r#"target datalayout = "e-i64:64""#, "in.ll")?;
/// let cx: &Context = &module; // or `body.cx()`
/// let pair = cx.struct_type(&[Type::I8, Type::I64], false);
/// assert_eq!(cx.alloc_size(pair).fixed(), Some(16));
///
/// let value = cx.aggregate(pair, &[cx.int(Type::I8, 1), cx.int(Type::I64, -1)]);
/// assert_eq!(print::typed_constant(cx, value).to_string(), "{ i8, i64 } { i8 1, i64 -1 }");
/// // Equal constants have equal handles.
/// assert_eq!(cx.const_element(value, 0), Some(cx.int(Type::I8, 1)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "LLVMContext")]
pub struct Context {
    pub(crate) strings: Interner<Box<[u8]>>,
    pub(crate) types: TypeTables,
    pub(crate) layouts: LayoutTables,
    pub(crate) constants: ConstTable,
    pub(crate) attributes: AttrTables,
    pub(crate) metadata: MetadataStore,
    pub(crate) field_paths: Interner<Box<[u32]>>,
    pub(crate) bundles: Interner<Box<[BundleShape]>>,
    pub(crate) globals: Interner<GlobalLabel>,
    /// For each intrinsic, whether a global was ever named after it.
    named_intrinsics: Box<[AtomicBool]>,
    /// The attributes of each intrinsic that has been declared, for each function type.
    pub(crate) intrinsic_attrs: Mutex<FxHashMap<(Intrinsic, Type), AttrList>>,
    /// The function of each body ever made, by its stamp less `first_stamp`.
    stamp_owners: boxcar::Vec<Global>,
    pub(crate) first_stamp: NonZeroU32,
    pub(crate) lease: Lease,
}

impl Default for Context {
    fn default() -> Self {
        let lease = Lease::new();
        let tag = lease.tag;
        Self {
            lease,
            strings: Interner::starting_with_empty(tag, Str::NOUN),
            types: TypeTables::new(tag),
            layouts: LayoutTables::default(),
            constants: ConstTable::new(tag),
            attributes: AttrTables::new(tag),
            metadata: MetadataStore::new(tag),
            field_paths: Interner::new(tag, FieldPath::NOUN),
            // Their handle has no room for a tag, but is only ever beside a signature, which has one.
            bundles: Interner::starting_with_empty(Tag::default(), "list of bundles"),
            globals: Interner::new(tag, Global::NOUN),
            named_intrinsics: Intrinsic::all().map(|_| AtomicBool::new(false)).collect(),
            intrinsic_attrs: Mutex::default(),
            stamp_owners: boxcar::Vec::new(),
            // Random, so that a handle kept from another module is caught too, with no counter shared between them.
            first_stamp: NonZeroU32::MIN.saturating_add(RandomState::new().hash_one(()) as u32 >> 1),
        }
    }
}

/// A function, global variable, alias or ifunc.
#[doc(alias = "GlobalValue")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Global(pub(crate) u32);

impl Global {
    /// A key for dense side tables, below [`Context::global_capacity`]. It says nothing about order.
    #[inline]
    pub fn index(self) -> usize {
        index_of(self.0)
    }
}

impl Interned for Global {
    const NOUN: &str = "global";

    #[inline]
    fn id(self) -> Option<u32> {
        Some(self.0)
    }
}

const NO_INTRINSIC: u16 = u16::MAX;

/// The part of a global that its users need in order to be typed and printed.
pub(crate) struct GlobalLabel {
    name: AtomicU32,
    /// The intrinsic that the name stands for, or [`NO_INTRINSIC`].
    intrinsic: AtomicU16,
    ty: Type,
}

impl Context {
    pub(crate) fn new_stamp(&self, function: Global) -> Stamp {
        Stamp(self.first_stamp.saturating_add(self.stamp_owners.push(function) as u32))
    }

    /// The function whose body has or had `stamp`, if it is one of this module's.
    pub(crate) fn stamp_owner(&self, stamp: Stamp) -> Option<Global> {
        let index = stamp.0.get().checked_sub(self.first_stamp.get())?;
        self.stamp_owners.get(index as usize).copied()
    }

    pub(crate) fn new_global(&self, addr_space: u32) -> Global {
        let (name, intrinsic) = (AtomicU32::new(Str::EMPTY.0), AtomicU16::new(NO_INTRINSIC));
        Global(self.globals.push(GlobalLabel { name, intrinsic, ty: Type::ptr(addr_space) }))
    }

    pub(crate) fn set_global_name(&self, global: Global, name: Str) {
        let label = self.globals.get(global.0);
        label.name.store(name.0, Relaxed);
        let intrinsic = Intrinsic::from_name(self.str(name));
        label.intrinsic.store(intrinsic.map_or(NO_INTRINSIC, |found| found.0), Relaxed);
        if let Some(found) = intrinsic {
            self.named_intrinsics[usize::from(found.0)].store(true, Relaxed);
        }
    }

    /// False if the module never declared `intrinsic`, so that a pass need not look for calls of it. Another thread
    /// may declare it at any time, so the answer must decide nothing else.
    #[inline]
    pub fn may_declare(&self, intrinsic: Intrinsic) -> bool {
        self.named_intrinsics[usize::from(intrinsic.0)].load(Relaxed)
    }

    /// The intrinsic that `global` is named after.
    #[doc(alias = "getIntrinsicID")]
    #[inline]
    #[track_caller]
    pub fn intrinsic_of(&self, global: Global) -> Option<Intrinsic> {
        let index = self.globals.get(global.0).intrinsic.load(Relaxed);
        (index != NO_INTRINSIC).then_some(Intrinsic(index))
    }

    /// The name of `global`, without the `@`; empty if it has none.
    #[inline]
    #[track_caller]
    pub fn global_name(&self, global: Global) -> Str {
        Str(self.globals.get(global.0).name.load(Relaxed))
    }

    /// The type of `global`'s address.
    #[inline]
    #[track_caller]
    pub fn global_ptr_type(&self, global: Global) -> Type {
        self.globals.get(global.0).ty
    }

    /// One more than the highest [`Global::index`] so far.
    pub fn global_capacity(&self) -> usize {
        self.globals.len()
    }
}
