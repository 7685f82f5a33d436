//! Loading a plugin, or saying why not and what to do.

use std::path::Path;

use planish_api::Error;
use planish_api::plugin::Refusal;
use planish_pass::Registry;

use super::library::Plugin;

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
