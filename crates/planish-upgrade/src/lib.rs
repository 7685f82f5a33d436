//! Brings IR from older producers up to LLVM 22's form, as `opt` does when it loads a module.
//!
//! A loader calls [`upgrade`] or [`upgrade_bitcode`] on a module that is complete but not yet verified.
//! What is malformed is left for the verifier, or is an [`Error`]. The instructions of a current module
//! are not even visited, unless it has coroutines.

mod attributes;
mod branch_protection;
mod coroutines;
mod data_layout;
mod debug_intrinsics;
mod globals;
mod instructions;
mod intrinsics;
mod local_imports;
mod module_flags;
mod nvvm_annotations;
mod objc;

use std::fmt;

pub use attributes::drop_inapplicable_attributes;
pub use data_layout::data_layout;
pub use debug_intrinsics::DebugIntrinsic;
use planish_ir::{Global, Module};

/// Something old that cannot be brought up to date.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    intrinsic: String,
    message: String,
}

impl Error {
    /// An error about the intrinsic whose name is `llvm.` and then `name`.
    fn new(name: &str, message: String) -> Self {
        Self { intrinsic: format!("llvm.{name}"), message }
    }

    /// The name of the intrinsic at fault, without the `@`.
    pub fn intrinsic(&self) -> &str {
        &self.intrinsic
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Where a module came from. Only bitcode is promised to stay readable, so it gets more upgrades.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Text,
    Bitcode,
}

/// Upgrades a module that was parsed from text. After an error, the module is only fit to be dropped.
///
/// `undeclared` are the module's last globals, which the parser added for calls of intrinsics with no declaration.
pub fn upgrade(module: &mut Module, undeclared: &[Global]) -> Result<(), Error> {
    upgrade_from(module, Source::Text, undeclared)
}

/// Upgrades a module that was read from bitcode: all that [`upgrade`] does, and more.
pub fn upgrade_bitcode(module: &mut Module) -> Result<(), Error> {
    attributes::upgrade(module);
    globals::upgrade_constructor_lists(module);
    local_imports::upgrade(module);
    module_flags::move_linker_options(module);
    upgrade_from(module, Source::Bitcode, &[])?;
    objc::upgrade_runtime_calls(module);
    Ok(())
}

fn upgrade_from(module: &mut Module, source: Source, undeclared: &[Global]) -> Result<(), Error> {
    debug_intrinsics::erase_declarations(module);
    instructions::upgrade(module, source);
    intrinsics::upgrade(module, source, undeclared)?;
    coroutines::upgrade(module);
    module_flags::upgrade(module);
    nvvm_annotations::upgrade(module);
    globals::upgrade_sections(module);
    branch_protection::upgrade(module);
    Ok(())
}

planish_source::bundle!();
