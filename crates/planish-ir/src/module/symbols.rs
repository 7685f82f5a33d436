//! Everything in a module but the bodies: what a function pass may read while other functions are edited.

use std::ops::Deref;
use std::panic::Location;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::loose_ends::LooseEnds;
use super::{Function, GlobalData, GlobalKind};
use crate::owner::{Interned, foreign};
use crate::{AttrList, Body, Const, Context, Global, Md, Str, Triple, print};

/// A module's globals and module-wide facts, without the bodies. It dereferences to the [`Context`].
///
/// A function pass sees this frozen, so nothing that it reads depends on another thread. It can still
/// [ask for](Self::request_global) new globals, which join the module when the pass has run on every function.
///
/// ```
/// use planish::prelude::*;
///
/// let module = planish::parse("@limit = constant i32 7\ndeclare void @stop() noreturn", "in.ll")?;
/// let symbols: &Symbols = &module; // in a function pass, `cx.symbols`
/// let [limit, stop] = ["limit", "stop"].map(|name| symbols.global_named(name).unwrap());
///
/// assert_eq!(symbols.definitive_initializer(limit), Some(symbols.int(Type::I32, 7)));
/// assert!(symbols.is_declaration(stop));
/// assert!(symbols.function_attrs(stop).has(symbols, AttrKind::NoReturn));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Default)]
pub struct Symbols {
    pub(super) cx: Arc<Context>,
    /// The `source_filename`.
    pub source_filename: Str,
    /// The `target triple`, or empty.
    pub triple: Str,
    /// The `module asm`, each line ended by a newline.
    pub asm: Vec<u8>,
    /// The named metadata, such as `!llvm.module.flags`, in order.
    pub named_metadata: Vec<NamedMetadata>,

    pub(super) entries: boxcar::Vec<Entry>,
    pub(super) order: Vec<Global>,
    pub(super) by_name: FxHashMap<Str, Global>,
    /// Equal requests share one global until they are placed.
    pub(super) requests: Mutex<FxHashMap<(Str, u32, GlobalData), Global>>,
    pub(super) loose_ends: LooseEnds,
}

/// `!name = !{nodes}`
#[doc(alias = "NamedMDNode")]
#[derive(Clone, Debug)]
pub struct NamedMetadata {
    /// The name, without the `!`.
    pub name: Str,
    /// The nodes.
    pub nodes: Vec<Md>,
}

pub(super) struct Entry {
    pub(super) data: Option<GlobalData>,
    pub(super) status: Status,
    pub(super) has_body: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Status {
    /// Reserved by a loader or requested by a pass.
    Unplaced,
    Placed,
    Erased(&'static Location<'static>),
}

impl Deref for Symbols {
    type Target = Context;

    #[inline]
    fn deref(&self) -> &Context {
        &self.cx
    }
}

impl Symbols {
    /// The module's types, constants, attributes and metadata.
    #[inline]
    pub fn cx(&self) -> &Context {
        &self.cx
    }

    /// [`Self::cx`], to keep while the module is edited.
    pub fn shared_cx(&self) -> Arc<Context> {
        Arc::clone(&self.cx)
    }

    /// Every global, in the order they were added. Text groups them by kind, keeping this order in each.
    pub fn globals(&self) -> &[Global] {
        &self.order
    }

    /// The functions, defined or declared, in order.
    pub fn functions(&self) -> impl DoubleEndedIterator<Item = Global> + Clone + '_ {
        self.order.iter().copied().filter(|&global| self.global(global).as_function().is_some())
    }

    /// The global variables, in order.
    pub fn variables(&self) -> impl DoubleEndedIterator<Item = Global> + Clone + '_ {
        self.order.iter().copied().filter(|&global| self.global(global).as_variable().is_some())
    }

    /// The global called `name`, without the `@`.
    #[doc(alias("getNamedValue", "getFunction", "getGlobalVariable"))]
    pub fn global_named(&self, name: impl AsRef<[u8]>) -> Option<Global> {
        self.by_name.get(&self.intern(name)).copied()
    }

    /// Whether `global` has been defined, declared or requested, and not erased.
    #[inline]
    pub fn contains(&self, global: Global) -> bool {
        self.entry(global).is_some_and(|entry| entry.data.is_some())
    }

    #[inline]
    fn entry(&self, global: Global) -> Option<&Entry> {
        self.entries.get(self.lease.tag.index(global.0)?)
    }

    /// The properties of `global`.
    #[inline]
    #[track_caller]
    pub fn global(&self, global: Global) -> &GlobalData {
        match self.entry(global) {
            Some(Entry { data: Some(data), .. }) => data,
            _ => self.missing(global),
        }
    }

    #[cold]
    #[track_caller]
    fn missing(&self, global: Global) -> ! {
        let Some(entry) = self.entry(global) else { foreign(Global::NOUN) };
        let name = print::global_name(self, global);
        match entry.status {
            Status::Erased(line) => panic!("{name} was erased at {line}.\nAsk `contains` before you use it."),
            _ => panic!("{name} is reserved, but has not been defined"),
        }
    }

    /// The properties of `global`, which must be a function.
    #[inline]
    #[track_caller]
    pub fn function(&self, global: Global) -> &Function {
        let Some(function) = self.global(global).as_function() else {
            panic!("{} is not a function", print::global_name(self, global))
        };
        function
    }

    /// The attributes of `global` if it is a function, and otherwise none.
    #[inline]
    #[track_caller]
    pub fn function_attrs(&self, global: Global) -> AttrList {
        self.global(global).as_function().map_or(AttrList::EMPTY, |function| function.attrs)
    }

    /// Whether `global` is a function with no body or a variable with no initializer.
    #[doc(alias = "isDeclaration")]
    #[inline]
    #[track_caller]
    pub fn is_declaration(&self, global: Global) -> bool {
        match &self.global(global).kind {
            GlobalKind::Function(_) => !self.entries[global.index()].has_body,
            GlobalKind::Variable(variable) => variable.initializer.is_none(),
            GlobalKind::Alias(_) | GlobalKind::IFunc(_) => false,
        }
    }

    /// Whether the linker or loader may replace `global` by one that behaves differently.
    #[doc(alias = "isInterposable")]
    #[track_caller]
    pub fn is_interposable(&self, global: Global) -> bool {
        let data = self.global(global);
        let semantic_interposition = || {
            let flag = self.module_flag("SemanticInterposition").and_then(Md::as_const);
            flag.is_some_and(|value| !self.is_zero(value))
        };
        data.linkage.is_interposable() || !data.is_dso_local() && semantic_interposition()
    }

    /// Whether the definition here is the one that runs, so that facts inferred from it hold for its users.
    #[doc(alias = "hasExactDefinition")]
    #[track_caller]
    pub fn has_exact_definition(&self, global: Global) -> bool {
        !self.is_declaration(global) && !self.global(global).linkage.is_replaceable() && !self.is_interposable(global)
    }

    /// The value that the variable `global` is certain to have when the program starts.
    #[doc(alias = "hasDefinitiveInitializer")]
    #[track_caller]
    pub fn definitive_initializer(&self, global: Global) -> Option<Const> {
        let data = self.global(global);
        let variable = data.as_variable().filter(|variable| !variable.externally_initialized)?;
        variable.initializer.filter(|_| data.linkage != super::Linkage::Appending && !self.is_interposable(global))
    }

    /// The target that [`Self::triple`] names. Each call parses it, so ask once, outside any loop.
    pub fn target(&self) -> Triple<'_> {
        Triple::new(self.str(self.triple))
    }

    /// Whether the name of the target's architecture starts with one of `prefixes`, such as `x86_64` or `arm`.
    pub fn has_arch(&self, prefixes: &[&str]) -> bool {
        let name = self.target().arch_name;
        prefixes.iter().any(|prefix| name.starts_with(prefix))
    }

    /// The nodes of the named metadata `name`; none if there is no such list.
    #[doc(alias = "getNamedMetadata")]
    pub fn named_nodes(&self, name: &str) -> &[Md] {
        self.named_metadata.iter().find(|named| self.str(named.name) == name).map_or(&[], |named| &named.nodes)
    }

    /// The value of the entry called `key` in `!llvm.module.flags`.
    #[doc(alias = "getModuleFlag")]
    pub fn module_flag(&self, key: &str) -> Option<Md> {
        self.named_nodes("llvm.module.flags").iter().find_map(|flag| {
            let flag = flag.as_tuple(self)?;
            (self.str(flag.operand(1)?.as_str()?) == key).then(|| flag.operand(2))?
        })
    }

    /// A global for `body` to use at once, which the module places when it has the body back.
    ///
    /// - A local one is new, and a number is added to `name` if that is taken. Equal requests share only an
    ///   `unnamed_addr` constant.
    /// - For any other linkage, a global already called `name` is used instead, whatever its type.
    #[track_caller]
    pub fn request_global(&self, body: &mut Body, name: impl AsRef<[u8]>, addr_space: u32, data: GlobalData) -> Global {
        self.require_well_formed(&data);
        body.assert_in(self);
        let name = self.intern(name);
        if let Some(&existing) = self.by_name.get(&name).filter(|_| !data.linkage.is_local()) {
            return existing;
        }
        // The lock also keeps `entries` in step with the context's table of globals.
        let mut requests = self.requests.lock().unwrap_or_else(PoisonError::into_inner);
        let add = |data| {
            let global = self.new_entry(addr_space, Some(data));
            self.set_global_name(global, name);
            global
        };
        let is_plain_data = data.unnamed_addr.is_some() && data.as_variable().is_some_and(|variable| variable.constant);
        let global = match data.linkage.is_local() && !is_plain_data {
            true => add(data),
            false => *requests.entry((name, addr_space, data)).or_insert_with_key(|(_, _, data)| add(data.clone())),
        };
        body.pending.requested.push(global);
        global
    }

    pub(super) fn new_entry(&self, addr_space: u32, data: Option<GlobalData>) -> Global {
        self.entries.push(Entry { data, status: Status::Unplaced, has_body: false });
        self.new_global(addr_space)
    }

    #[track_caller]
    pub(super) fn entry_mut(&mut self, global: Global) -> &mut Entry {
        self.assert_owns(global);
        let Some(entry) = self.entries.get_mut(global.index()) else { foreign(Global::NOUN) };
        entry
    }
}
