//! How `planish-cc` and its plugin talk.
//!
//! The plugin writes a request of one byte to a pipe, and waits for a byte on another. If that pipe ends, it gives up.
//! Everything else is in the files of one folder.

/// The environment variables with the paths of the folder and the two pipes.
pub(super) const FOLDER: &str = "PLANISH_CC_FOLDER";
pub(super) const REQUESTS: &str = "PLANISH_CC_REQUESTS";
pub(super) const ANSWERS: &str = "PLANISH_CC_ANSWERS";

/// Clang has loaded the plugin, and has not yet read or written anything. The answer says that [`SETTINGS`] is there.
pub(super) const LOADED: u8 = b'l';
/// [`RAW_MODULE`] is there. The answer says that [`OPTIMIZED_MODULE`] is.
pub(super) const OPTIMIZE: u8 = b'o';

/// Strings that each end in a NUL: LLVM's pipeline to run before Planish, that to run after it, and the file for the
/// program's profile, any of which may be empty; and then options for LLVM.
pub(super) const SETTINGS: &str = "settings";
pub(super) const RAW_MODULE: &str = "raw.bc";
pub(super) const OPTIMIZED_MODULE: &str = "optimized.bc";
