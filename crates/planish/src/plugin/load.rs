//! Loading a plugin, or saying why not and what to do.

use std::path::Path;

use planish_pass::{Panic, Registry};

use super::abi::Header;
use super::abi::host::Plugin;
use crate::Error;

/// Why a file is not loaded as a plugin.
#[derive(Debug, thiserror::Error)]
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

/// The first way in which `plugin` was not built as `host` was.
pub(super) fn compare(plugin: &Header, host: &Header) -> Result<(), Refusal> {
    let properties = |header: &Header| {
        let strategy = if header.unwinds == 1 { "unwind" } else { "abort" };
        let build = String::from_utf8_lossy(&header.build);
        format!("{}panic strategy={strategy}\nlayout={:?}", build.trim_end_matches('\0'), header.sizes)
    };
    let (plugin, host) = (properties(plugin), properties(host));
    let Some((plugin, host)) = plugin.lines().zip(host.lines()).find(|(plugin, host)| plugin != host) else {
        return Ok(());
    };
    let ((_, plugin), (property, host)) =
        plugin.split_once('=').zip(host.split_once('=')).ok_or(Refusal::OtherFormat)?;
    Err(Refusal::Mismatch { property: property.into(), plugin: plugin.into(), host: host.into() })
}

/// Loads plugins into one registry, each of them once however often it is named. They are never unloaded.
#[derive(Default)]
pub struct Loader {
    loaded: Vec<Plugin>,
}

impl Loader {
    /// Adds the passes, analyses and options of the plugin at `path` to `registry`.
    pub fn load(&mut self, path: impl AsRef<Path>, registry: &mut Registry) -> Result<(), Error> {
        let path = path.as_ref();
        let refuse = |why| Error::Plugin(path.display().to_string(), why);
        // The system's loader would look for a bare name on its own search path.
        let file = path.canonicalize().map_err(|error| refuse(Refusal::Unloadable(error.to_string())))?;
        let plugin = Plugin::open(&file).map_err(|why| match why {
            Refusal::Unloadable(_) | Refusal::NoHeader if is_for_llvm(&file) => refuse(Refusal::ForLlvm),
            _ => refuse(why),
        })?;
        if !self.loaded.iter().any(|earlier| earlier.is(&plugin)) {
            plugin.register(registry).map_err(|panic| refuse(Refusal::Panicked(panic)))?;
            self.loaded.push(plugin);
        }
        Ok(())
    }
}

/// Such a plugin seldom loads without LLVM's symbols, so this looks for their names in the file: the entry point of a
/// new-style plugin, or anything in the namespace `llvm`.
fn is_for_llvm(file: &Path) -> bool {
    let bytes = if file.is_file() { std::fs::read(file).unwrap_or_default() } else { Vec::new() };
    let mentions = |symbol: &&str| memchr::memmem::find(&bytes, symbol.as_bytes()).is_some();
    ["\0llvmGetPassPluginInfo\0", "\0_ZN4llvm"].iter().any(mentions)
}
