//! What a linker does: finding the function or the contents behind each declaration.

use std::ops::Range;
use std::rc::Rc;

use planish_ir::Global;
use rustc_hash::FxHashMap;

use super::call::{Function, Result};
use super::fields::HEAP_ALIGN;
use super::process::Process;
use super::{cxx, libc};
use crate::memory::{Fill, ObjectKind};
use crate::{Callee, Rule, Word};

/// Enough for any variable of the libraries.
const DATA_SIZE: u64 = 2048;

/// What a call of a function without a body does.
pub(super) struct Target {
    /// Its usual name.
    pub(super) name: String,
    /// Without one, the machine's own library may have it.
    pub(super) function: Option<Function>,
    /// The arguments that the function of the usual name does not take.
    pub(super) ignored_args: Range<usize>,
}

impl Target {
    fn named(name: &str) -> Rc<Self> {
        let (name, ignored_args) = libc::usual_name(name);
        let function = if name.starts_with("_Z") { cxx::mangled_function(name) } else { None };
        let function = function.or_else(|| libc::function(name)).or_else(|| cxx::abi_function(name));
        Rc::new(Self { name: name.into(), function, ignored_args })
    }
}

#[derive(Default)]
pub(super) struct Links {
    declarations: FxHashMap<Global, Rc<Target>>,
    /// By address, the functions that only the library's own data points to.
    undeclared: FxHashMap<u64, Rc<Target>>,
    variables: FxHashMap<String, Word>,
    own_data: FxHashMap<String, Word>,
}

impl Process<'_> {
    pub(super) fn target(&mut self, callee: Callee) -> Result<Rc<Target>> {
        let symbols = self.symbols;
        let declared = |function| match symbols.intrinsic_of(function) {
            Some(intrinsic) => Target::named(intrinsic.name()),
            None => Target::named(&symbols.str(symbols.global_name(function)).to_string()),
        };
        Ok(Rc::clone(match callee {
            Callee::Function(function) => self.links.declarations.entry(function).or_insert_with(|| declared(function)),
            Callee::Address(address) => self.links.undeclared.get(&address).ok_or(Rule::InvalidCallee)?,
            Callee::Asm => return Err(Rule::InvalidCallee.into()),
        }))
    }

    /// The program's own function called `name`.
    pub(super) fn definition(&self, name: &str) -> Option<Global> {
        self.symbols.global_named(name).filter(|&function| self.machine.program().body(function).is_some())
    }

    /// The address of a function of the library, whether or not the module declares it.
    pub(super) fn function_address(&mut self, name: &str) -> Result<Word> {
        if let Some(function) = self.symbols.global_named(name) {
            return Ok(self.machine.address_of(function)?);
        }
        let address = self.machine.memory.allocate(ObjectKind::Outside, 1, HEAP_ALIGN, Fill::Zero, 64)?;
        self.links.undeclared.insert(address.bits(), Target::named(name));
        Ok(address)
    }

    /// Gives the declared variables their contents. Any that the libraries lack stops the program when it is accessed.
    pub(super) fn link_variables(&mut self) -> Result<()> {
        let symbols = self.symbols;
        for variable in symbols.variables().filter(|&variable| symbols.is_declaration(variable)) {
            self.variable(&symbols.str(symbols.global_name(variable)).to_string())?;
        }
        Ok(())
    }

    /// The address of a variable of the library, whether or not the module declares it.
    pub(super) fn variable(&mut self, name: &str) -> Result<Word> {
        if let Some(&address) = self.links.variables.get(name) {
            return Ok(address);
        }
        let global = self.symbols.global_named(name);
        let address = match global {
            Some(global) => self.machine.address_of(global)?,
            None => self.machine.allocate(DATA_SIZE, HEAP_ALIGN, true)?,
        };
        self.links.variables.insert(name.into(), address);
        let is_settled = address.bits() == 0 || global.is_some_and(|global| !self.symbols.is_declaration(global));
        if is_settled || self.initialize_c_variable(name, address)? || self.initialize_cxx_variable(name, address)? {
            return Ok(address);
        }
        if let Some(global) = global {
            self.machine.memory[address.provenance.object].fill = Fill::Missing(global);
        }
        Ok(address)
    }

    /// Data that the library keeps to itself, under any `name`. It starts as zeros.
    pub(super) fn own_data(&mut self, name: &str) -> Result<Word> {
        self.own_data_with(name, |_, _| Ok(()))
    }

    /// The same, for data that `initialize` fills at its first use.
    pub(super) fn own_data_with(
        &mut self,
        name: &str,
        initialize: impl FnOnce(&mut Self, Word) -> Result<()>,
    ) -> Result<Word> {
        if let Some(&address) = self.links.own_data.get(name) {
            return Ok(address);
        }
        let address = self.machine.allocate(DATA_SIZE, HEAP_ALIGN, true)?;
        self.links.own_data.insert(name.into(), address);
        initialize(self, address).map(|()| address)
    }
}
