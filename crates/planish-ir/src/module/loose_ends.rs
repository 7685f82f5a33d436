//! What a module pass may leave unfinished for a while, but not when it returns.

use std::panic::Location;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use super::{GlobalData, GlobalKind, Module, Symbols};
use crate::owner::foreign_message;
use crate::{Global, Str, print};

type Line = &'static Location<'static>;

/// What the running module pass has done to the globals.
#[derive(Default)]
pub(super) struct LooseEnds {
    /// How many passes are running: one may run a pipeline of its own.
    depth: u32,
    /// The line that last added or changed each global.
    edits: FxHashMap<Global, Line>,
    claims: Vec<Claim>,
    /// The functions whose only body is out of the module, each with the method that gave it out.
    bodies: Mutex<FxHashMap<Global, (Line, &'static str)>>,
}

/// A global that asked for a name that was taken.
struct Claim {
    global: Global,
    wanted: Str,
    given: Str,
    line: Line,
}

/// A mistake that shows only when a module pass has returned.
#[doc(hidden)]
pub struct LooseEnd {
    /// What is wrong, and what to do.
    pub message: String,
    /// The line that began it, unless it was an assignment to a field.
    pub line: Option<Line>,
}

impl LooseEnds {
    #[track_caller]
    pub(super) fn note_edit(&mut self, global: Global) {
        if self.depth > 0 {
            self.edits.insert(global, Location::caller());
        }
    }

    #[track_caller]
    pub(super) fn expect_body(&self, function: Global, method: &'static str) {
        if self.depth > 0 {
            self.bodies().insert(function, (Location::caller(), method));
        }
    }

    pub(super) fn forgo_body(&self, function: Global) {
        self.bodies().remove(&function);
    }

    fn bodies(&self) -> MutexGuard<'_, FxHashMap<Global, (Line, &'static str)>> {
        self.bodies.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The pass manager's side.
#[doc(hidden)]
impl Module {
    /// Starts to note what a module pass does to the globals.
    pub fn begin_pass(&mut self) {
        let ends = &mut self.symbols.loose_ends;
        if ends.depth == 0 {
            *ends = LooseEnds::default();
        }
        ends.depth += 1;
    }

    /// Gives globals the names that they are owed, and fails with the first thing that the pass left unfinished.
    pub fn end_pass(&mut self) -> Result<(), LooseEnd> {
        let ends = &mut self.symbols.loose_ends;
        ends.depth = ends.depth.saturating_sub(1);
        if ends.depth > 0 {
            return Ok(());
        }
        for claim in std::mem::take(&mut ends.claims) {
            self.settle_claim(&claim).map_err(|message| LooseEnd { message, line: Some(claim.line) })?;
        }
        let edits = self.loose_ends.edits.iter().filter(|&(&global, _)| self.contains(global));
        let ill_formed =
            edits.filter_map(|(&global, &line)| Some((global, line, self.vet(self.global(global)).err()?)));
        let bodies = self.loose_ends.bodies();
        let absent = bodies.iter().filter(|&(&function, _)| self.contains(function) && self.is_declaration(function));
        let absent = absent.map(|(&function, &(line, method))| {
            let message = format!(
                "the body of {} from this `{method}` was never given to the module.\n\
                 Call `set_body` with it, or `erase_body` to leave only a declaration.",
                print::global_name(self, function)
            );
            (function, line, message)
        });
        if let Some((_, line, message)) = ill_formed.chain(absent).min_by_key(|(global, ..)| global.index()) {
            return Err(LooseEnd { message, line: Some(line) });
        }
        self.owns_fields().map_err(|noun| LooseEnd { message: foreign_message(noun), line: None })
    }

    /// The line of the latest module pass that added or changed `global`.
    pub fn global_edit(&self, global: Global) -> Option<Line> {
        self.loose_ends.edits.get(&global).copied()
    }
}

impl Module {
    /// Sees to a `global` that has just been numbered because `wanted` was taken. A pass has until it returns to free
    /// the name or to make the global local.
    #[track_caller]
    pub(super) fn claim_name(&mut self, global: Global, wanted: Str) {
        let claim = Claim { global, wanted, given: self.global_name(global), line: Location::caller() };
        if self.loose_ends.depth > 0 {
            self.symbols.loose_ends.claims.push(claim);
        } else if let Err(message) = self.settle_claim(&claim) {
            panic!("{message}");
        }
    }

    /// Under another name, a symbol that the linker or the code generator looks for is another symbol.
    fn settle_claim(&mut self, &Claim { global, wanted, given, .. }: &Claim) -> Result<(), String> {
        if !self.contains(global) || self.global_name(global) != given {
            return Ok(());
        }
        let is_local = |global| self.contains(global) && self.global(global).linkage.is_local();
        let (name, holder) = (self.str(wanted).to_vec(), self.by_name.get(&wanted).copied());
        if let Some(holder) = holder.filter(|&holder| !is_local(holder))
            && (!is_local(global) || name.starts_with(b"llvm."))
        {
            let remedy = match &name[..] {
                b"llvm.global_ctors" => "Add to it with `append_to_ctors`",
                b"llvm.global_dtors" => "Add to it with `append_to_dtors`",
                b"llvm.used" => "Add to it with `append_to_used`",
                b"llvm.compiler.used" => "Add to it with `append_to_compiler_used`",
                _ if name.starts_with(b"llvm.") => "Use `global_named`, or `add_intrinsic` for an intrinsic",
                _ => "Use `get_or_insert_function` or `global_named`, or give the new one internal linkage",
            };
            let (taken, given) = (print::global_name(self, holder), print::global_name(self, global));
            return Err(format!("the module has {taken} already, and {given} would be another symbol.\n{remedy}."));
        }
        if !is_local(global) {
            holder.inspect(|&holder| self.forget_name(holder));
            self.name_uniquely(global, &name);
            holder.inspect(|&holder| self.name_uniquely(holder, &name));
        }
        Ok(())
    }
}

impl Symbols {
    /// Panics unless a global of this module can be `data`. The verifier has the finer rules.
    #[track_caller]
    pub(super) fn require_well_formed(&self, data: &GlobalData) {
        if let Err(message) = self.vet(data) {
            panic!("{message}");
        }
    }

    fn vet(&self, data: &GlobalData) -> Result<(), String> {
        self.owns_data(data).map_err(foreign_message)?;
        let ty = print::ty(self, data.value_type);
        if data.as_function().is_some() && !data.value_type.is_function() {
            return Err(format!("a function's type is its signature, from `function_type`, not `{ty}`"));
        }
        match data.as_variable().and_then(|variable| variable.initializer) {
            Some(value) if self.const_type(value) != data.value_type => Err(format!(
                "a variable of type `{ty}` cannot have the initializer `{}`.\nIts `value_type` must be that of the constant.",
                print::abridged(&print::typed_constant(self, value).to_string())
            )),
            _ => Ok(()),
        }
    }

    fn owns_data(&self, data: &GlobalData) -> Result<(), &'static str> {
        self.owns(data.value_type).and(self.owns(data.attachments))?;
        self.owns(data.section).and(self.owns(data.partition)).and(self.owns(data.comdat.map(|comdat| comdat.name)))?;
        data.constants().try_for_each(|constant| self.owns(constant))?;
        match &data.kind {
            GlobalKind::Function(function) => self.owns(function.attrs).and(self.owns(function.gc)),
            GlobalKind::Variable(variable) => self.owns(variable.attrs),
            GlobalKind::Alias(_) | GlobalKind::IFunc(_) => Ok(()),
        }
    }

    /// The public fields, which no method guards.
    fn owns_fields(&self) -> Result<(), &'static str> {
        self.owns(self.source_filename).and(self.owns(self.triple))?;
        for named in &self.named_metadata {
            self.owns(named.name)?;
            named.nodes.iter().try_for_each(|&node| self.owns(node))?;
        }
        Ok(())
    }
}
