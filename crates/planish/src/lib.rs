//! An optimizer for LLVM IR, and the library to write passes for it. Nothing here links LLVM.
//!
//! This crate is [`planish_api`], whose front page is the map of the library, with the built-in passes and the
//! [`driver`] added. A plugin builds sooner if it takes that crate alone, as those from `planish --new-plugin` do.

#[doc(inline)]
pub use planish_api::{
    AddGlobals, CallFunction, Cursor, Error, ForEachLoop, Format, LoopPass, ParseError, Problem, ReadError,
    RequestGlobals, VerifyReport, analysis, check, debug_info, demangle, export_plugin, interpret, ir, link, load,
    parse, pass, pattern, prelude, reduce, registry, save, utils, verify_body, verify_module, write,
};

planish_source::bundle!();

/// Plugins: passes in a shared library that `planish -load FILE` loads. See [`planish_api::plugin`].
pub mod plugin {
    pub use planish_api::plugin::{Refusal, check_on_text, run_on_text};
    #[cfg(feature = "command")]
    pub use planish_driver::Loader;
}

/// The `planish` command, as a function that a custom driver can call with passes of its own.
#[cfg(feature = "command")]
pub mod driver {
    pub use planish_driver::OrExit;
    use planish_driver::SourceFiles;

    /// Does what the process's arguments ask, with the passes in `registry`. Any failure gives status 1.
    ///
    /// It replaces the panic hook, in order to report a panic in its own words.
    pub fn main(registry: crate::pass::Registry) -> std::process::ExitCode {
        planish_driver::main(registry, bundled_source)
    }

    fn bundled_source() -> SourceFiles {
        let mut files: SourceFiles = planish_source::workspace_files!().iter().copied().collect();
        crate::add_source(&mut files);
        files
    }
}
