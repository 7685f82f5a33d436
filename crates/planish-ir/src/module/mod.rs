//! A module: its globals, and the bodies of its functions.

mod effects;
mod global;
mod loose_ends;
mod pending_edits;
mod replace;
mod strip;
mod symbols;

use std::num::NonZeroU32;
use std::ops::Deref;

pub use global::*;
pub use loose_ends::LooseEnd;
pub(crate) use pending_edits::PendingModuleEdits;
pub use replace::{ConstRewriter, GlobalUser, GlobalUses};
use rustc_hash::FxHashMap;
pub use strip::strip_debug_info;
use symbols::Status;
pub use symbols::{NamedMetadata, Symbols};

use crate::{Arg, Body, Global, Md, Str, Type, Value, print};

/// One translation unit. It dereferences to its [`Symbols`], and through them to its [`Context`](crate::Context).
///
/// ```
/// use planish::prelude::*;
///
/// let mut module = planish::parse("define i32 @answer() { ret i32 42 }", "in.ll")?;
/// let answer = module.global_named("answer").unwrap();
/// // A body is edited while the rest of the module is frozen.
/// module.edit(answer, |body, symbols| {
///     let ret = body.terminator(body.entry());
///     body.set_operand(ret, 0, symbols.int(Type::I32, 43));
/// });
/// module.global_mut(answer).linkage = Linkage::Internal;
///
/// assert_eq!(print::global(&module, answer).to_string(), "define internal i32 @answer() {\n  ret i32 43\n}");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Default)]
pub struct Module {
    symbols: Symbols,
    /// By [`Global::index`].
    bodies: Vec<Option<Box<Body>>>,
    /// The last number added to a name to make it unique.
    last_suffix: u64,
    /// The copies of other modules' variables, by each original and its module's first stamp.
    imported: FxHashMap<(NonZeroU32, Global), Global>,
}

impl Deref for Module {
    type Target = Symbols;

    #[inline]
    fn deref(&self) -> &Symbols {
        &self.symbols
    }
}

impl std::ops::DerefMut for Module {
    fn deref_mut(&mut self) -> &mut Symbols {
        &mut self.symbols
    }
}

/// Globals.
impl Module {
    /// An empty module.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a global at the end, in `addr_space`, and names it as [`Self::rename_global`] does.
    #[track_caller]
    pub fn add_global(&mut self, name: impl AsRef<[u8]>, addr_space: u32, data: GlobalData) -> Global {
        let global = self.reserve_global(addr_space);
        self.define_global(global, data);
        self.rename_global(global, name);
        global
    }

    /// A global with no name, whose address can be used before [`Self::define_global`] says what it is.
    pub fn reserve_global(&mut self, addr_space: u32) -> Global {
        self.symbols.new_entry(addr_space, None)
    }

    /// Says what a reserved global is, and places it at the end.
    #[track_caller]
    pub fn define_global(&mut self, global: Global, data: GlobalData) {
        self.require_well_formed(&data);
        self.symbols.loose_ends.note_edit(global);
        let entry = self.symbols.entry_mut(global);
        assert!(entry.status == Status::Unplaced, "this global is defined already: use `global_mut` to change it");
        (entry.data, entry.status) = (Some(data), Status::Placed);
        self.symbols.order.push(global);
    }

    /// The properties of `global`, to change.
    #[track_caller]
    pub fn global_mut(&mut self, global: Global) -> &mut GlobalData {
        self.global(global);
        self.symbols.loose_ends.note_edit(global);
        self.symbols.entry_mut(global).data.as_mut().expect("`global` has checked")
    }

    /// The properties of `global`, which must be a function, to change.
    #[track_caller]
    pub fn function_mut(&mut self, global: Global) -> &mut Function {
        self.function(global);
        self.global_mut(global).as_function_mut().expect("`function` has checked")
    }

    /// Names `global`, or with an empty name, leaves it to be numbered. If `name` is taken, a number is added to
    /// whichever of the two is local.
    ///
    /// # Panics
    ///
    /// If neither is local, or the name is of a list such as `llvm.used`. A module pass has until it returns to erase
    /// or rename one of them; meanwhile `global` has the number.
    #[track_caller]
    pub fn rename_global(&mut self, global: Global, name: impl AsRef<[u8]>) {
        self.name_uniquely(global, &name);
        if self.str(self.global_name(global)) != name.as_ref() {
            self.claim_name(global, self.intern(name));
        }
    }

    /// Names `global`, with a number added if `name` is taken, whatever its linkage.
    #[doc(hidden)]
    #[track_caller]
    pub fn name_uniquely(&mut self, global: Global, name: impl AsRef<[u8]>) {
        self.forget_name(global);
        let mut unique = self.intern(&name);
        while self.by_name.contains_key(&unique) {
            self.last_suffix += 1;
            unique = self.intern([name.as_ref(), format!(".{}", self.last_suffix).as_bytes()].concat());
        }
        if !unique.is_empty() {
            self.symbols.by_name.insert(unique, global);
        }
        self.set_global_name(global, unique);
    }

    #[track_caller]
    fn forget_name(&mut self, global: Global) {
        let name = self.global_name(global);
        if self.by_name.get(&name) == Some(&global) {
            self.symbols.by_name.remove(&name);
        }
    }

    /// The copy that this module has of the variable `original` of `source`.
    #[doc(hidden)]
    pub fn imported(&self, source: &Module, original: Global) -> Option<Global> {
        self.imported.get(&(source.first_stamp, original)).copied().filter(|&copy| self.contains(copy))
    }

    /// Notes the answer to [`Self::imported`].
    #[doc(hidden)]
    pub fn note_import(&mut self, source: &Module, original: Global, copy: Global) {
        self.imported.insert((source.first_stamp, original), copy);
    }

    /// Makes `globals` all that is listed, printed or written, until the next call. They must mention no other.
    #[doc(hidden)]
    pub fn show_only(&mut self, globals: Vec<Global>) {
        self.symbols.order = globals;
    }

    /// Reorders the globals by `key`, keeping the order of equal ones.
    pub fn sort_globals_by_key<K: Ord>(&mut self, mut key: impl FnMut(Global) -> K) {
        self.symbols.order.sort_by_cached_key(|&global| key(global));
    }

    /// The nodes of the named metadata `name`, to change. The list is added if it is missing.
    pub fn named_nodes_mut(&mut self, name: impl AsRef<[u8]>) -> &mut Vec<Md> {
        let name: Str = self.intern(name);
        let lists = &mut self.symbols.named_metadata;
        let index = lists.iter().position(|named| named.name == name).unwrap_or_else(|| {
            lists.push(NamedMetadata { name, nodes: Vec::new() });
            lists.len() - 1
        });
        &mut lists[index].nodes
    }
}

/// Bodies.
impl Module {
    /// The body of `function`, if it is defined here.
    #[inline]
    #[track_caller]
    pub fn body(&self, function: Global) -> Option<&Body> {
        self.assert_owns(function);
        self.bodies.get(function.index())?.as_deref()
    }

    /// The bodies, in the module's order.
    pub fn bodies(&self) -> impl DoubleEndedIterator<Item = &Body> + Clone {
        self.order.iter().filter_map(|&global| self.body(global))
    }

    /// Edits the body of `function`, which must have one.
    #[track_caller]
    pub fn edit<R>(&mut self, function: Global, edit: impl FnOnce(&mut Body, &Symbols) -> R) -> R {
        self.function(function);
        let Some(body) = self.bodies.get_mut(function.index()).and_then(Option::as_deref_mut) else {
            panic!(
                "{} has no body to edit.\nSkip it if it `is_declaration`, or define it with `new_body` and `set_body`.",
                print::global_name(&self.symbols, function)
            )
        };
        let result = edit(body, &self.symbols);
        assert!(
            body.function() == function,
            "{} was left with the body of another function: copy code with `clone_function`",
            print::global_name(&self.symbols, function)
        );
        self.settle(&[function]);
        result
    }

    /// Edits every body, on all threads. The results are in the module's order.
    pub fn edit_all<R: Send>(&mut self, edit: impl Fn(&mut Body, &Symbols) -> R + Sync) -> Vec<R> {
        self.edit_together(|bodies, symbols| planish_parallel::map(bodies, |body| edit(body, symbols)))
    }

    /// Lends out every body at once, in the module's order, to be edited as the caller schedules.
    pub fn edit_together<R>(&mut self, edit: impl FnOnce(Vec<&mut Body>, &Symbols) -> R) -> R {
        let mut by_index: Vec<Option<&mut Body>> = self.bodies.iter_mut().map(Option::as_deref_mut).collect();
        let order = self.symbols.order.iter();
        let bodies: Vec<&mut Body> = order.filter_map(|global| by_index.get_mut(global.index())?.take()).collect();
        let functions: Vec<Global> = bodies.iter().map(|body| body.function()).collect();
        let result = edit(bodies, &self.symbols);
        self.settle(&functions);
        result
    }

    /// Makes `body`, from [`Symbols::new_body`] or [`Self::take_body`], the definition of its function.
    #[track_caller]
    pub fn set_body(&mut self, body: Body) {
        self.set_bodies([body]);
    }

    /// [`Self::set_body`] for several, whose requests for globals are then met in this order.
    #[doc(hidden)]
    #[track_caller]
    pub fn set_bodies(&mut self, bodies: impl IntoIterator<Item: Into<Box<Body>>>) {
        self.bodies.resize_with(self.global_capacity(), || None);
        let mut functions = Vec::new();
        for body in bodies.into_iter().map(Into::<Box<Body>>::into) {
            let function = body.function();
            body.assert_in(self);
            assert!(body.signature() == self.global(function).value_type, "this body is not of its function's type");
            self.symbols.entry_mut(function).has_body = true;
            self.bodies[function.index()] = Some(body);
            functions.push(function);
        }
        self.settle(&functions);
    }

    /// Takes the body of `function`, in order to put it back. To make it a declaration, use [`Self::erase_body`].
    ///
    /// A module pass that returns without doing either is stopped, and the report names this call.
    #[must_use = "give the body back with `set_body`; to drop it, use `erase_body`"]
    #[track_caller]
    pub fn take_body(&mut self, function: Global) -> Option<Body> {
        self.assert_owns(function);
        let body = self.remove_body(function)?;
        self.loose_ends.expect_body(function, "take_body");
        Some(body)
    }

    fn remove_body(&mut self, function: Global) -> Option<Body> {
        let body = self.bodies.get_mut(function.index())?.take()?;
        self.symbols.entry_mut(function).has_body = false;
        Some(*body)
    }

    /// Gives the defined `function` a `signature` that lacks the unused parameters for which `is_kept` is false, and
    /// perhaps the result. Its attributes and its calls are the caller's to change.
    ///
    /// Every handle into the body goes stale. Returns the values that are no longer returned.
    #[track_caller]
    pub fn narrow_signature(&mut self, function: Global, is_kept: &[bool], signature: Type) -> Vec<Value> {
        self.global_mut(function).value_type = signature;
        self.edit(function, |body, symbols| {
            let (kept, dropped): (Vec<Arg>, Vec<Arg>) = body.args().partition(|arg| is_kept[arg.index()]);
            let new = symbols.signature(signature);
            let fits = kept.iter().map(|&arg| body.ty(arg)).eq(new.params.iter().copied());
            assert!(
                fits && [Type::VOID, body.result_type()].contains(&new.result),
                "this signature is not what is left"
            );
            assert!(!dropped.iter().any(|&arg| body.has_uses(arg)), "an argument that is still used cannot be dropped");
            body.rebuild(signature, kept.into_iter())
        })
    }

    /// Makes `function` an external declaration.
    #[doc(alias = "deleteBody")]
    #[track_caller]
    pub fn erase_body(&mut self, function: Global) {
        self.function(function);
        self.loose_ends.forgo_body(function);
        let addresses = self.remove_body(function).map(|body| body.all_addresses().collect::<Vec<_>>());
        let data = self.global_mut(function);
        (data.linkage, data.comdat, data.attachments) = (Linkage::External, None, crate::Attachments::EMPTY);
        let declared = self.function_mut(function);
        (declared.personality, declared.prefix, declared.prologue) = (None, None, None);
        self.replace_constants(&self.dead_addresses(addresses.into_iter().flatten()));
    }

    /// Makes the changes that these bodies asked for, and replaces the addresses of blocks they erased.
    fn settle(&mut self, functions: &[Global]) {
        let mut replacements = FxHashMap::default();
        for &function in functions {
            let Some(body) = self.bodies[function.index()].as_deref_mut() else { continue };
            let (PendingModuleEdits { requested, own, .. }, lost) =
                (std::mem::take(&mut body.pending), body.take_lost_addresses());
            if let Some(own) = own {
                let data = self.symbols.entry_mut(function).data.as_mut().expect("a body's function exists");
                data.kind = GlobalKind::Function(*own);
            }
            replacements.extend(self.dead_addresses(lost));
            for global in requested {
                if let Some(existing) = self.place_requested(global) {
                    replacements.insert(global.into(), self.address_as(existing, self.global_ptr_type(global)));
                }
            }
        }
        self.symbols.requests = Default::default();
        self.replace_constants(&replacements);
    }

    /// Returns the global to use instead, if an earlier request has taken the name.
    fn place_requested(&mut self, global: Global) -> Option<Global> {
        if self.symbols.entry_mut(global).status != Status::Unplaced {
            return None;
        }
        let name = self.global_name(global);
        if let Some(&existing) = self.by_name.get(&name).filter(|_| !self.global(global).linkage.is_local()) {
            return Some(existing);
        }
        self.symbols.entry_mut(global).status = Status::Placed;
        self.symbols.order.push(global);
        let name = self.str(name).to_vec();
        self.name_uniquely(global, name);
        None
    }
}

impl Symbols {
    /// A body with no blocks for `function`, to fill and give to [`Module::set_body`].
    #[must_use = "give the body to the module with `set_body`"]
    #[track_caller]
    pub fn new_body(&self, function: Global) -> Body {
        self.function(function);
        if self.is_declaration(function) {
            self.loose_ends.expect_body(function, "new_body");
        }
        Body::new(self.shared_cx(), function, self.global(function).value_type)
    }

    /// [`Self::new_body`] for a function that is only [reserved](Module::reserve_global), and will have `signature`.
    #[doc(hidden)]
    pub fn new_reserved_body(&self, function: Global, signature: Type) -> Body {
        Body::new(self.shared_cx(), function, signature)
    }
}
