//! Why a plugin is not loaded, and what to do about it.

use planish_pass::Panic;

/// Why a file is not loaded as a plugin.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The file is missing, or the system's loader rejects it.
    #[error("{0}")]
    Unloadable(String),
    /// It is a plugin for LLVM's `opt`.
    #[error(
        "it is a C++ plugin for LLVM's `opt`, and Planish has no LLVM in it.\n\
         Run it with `opt`, before or after Planish, or port it: `planish --new-plugin DIR` writes a Rust plugin, and \
         docs/writing-a-pass.md has a table from LLVM's API to ours."
    )]
    ForLlvm,
    /// It is some other library.
    #[error("it is not a Planish plugin.\nAdd `planish::export_plugin!(register);` to its crate.")]
    NoHeader,
    /// Its header is from another version.
    #[error("it was built for another version of Planish.\n{}", remedy("version"))]
    OtherFormat,
    /// It was not built as this program was.
    #[error("its {property} is `{plugin}`, but this Planish's is `{host}`.\n{}", remedy(property))]
    Mismatch {
        /// What differs, such as `compiler`.
        property: String,
        /// What the plugin has.
        plugin: String,
        /// What this program has.
        host: String,
    },
    /// Its `register` function panicked.
    #[error("its `register` function stopped{0}")]
    Panicked(Box<Panic>),
}

fn remedy(property: &str) -> String {
    match property {
        "compiler" => {
            "Rust has no stable ABI. Rebuild the plugin with that compiler, or Planish with the plugin's.".into()
        }
        "target" => "Rebuild the plugin for that target.".into(),
        "panic strategy" => "Set `panic` in the plugin's Cargo profile to match, and rebuild it.".into(),
        "layout" => "Build the plugin without changing the features or versions of Planish's dependencies.".into(),
        _ => "Rebuild the plugin with this Planish's source, which `planish --update-plugin DIR` gives it.".into(),
    }
}
