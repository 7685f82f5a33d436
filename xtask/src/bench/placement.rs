//! Linking the same code at several addresses, so that luck in its alignment does not pass for quality.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::process::{Run, command};

/// Where a loop falls in a cache line can halve its speed. Code is aligned to 16 bytes, so these addresses for it
/// give each loop every place that it can have.
const CODE_ADDRESSES: [u32; 4] = [0x100_0000, 0x100_0010, 0x100_0020, 0x100_0030];

/// Planish's executable and `opt-22`'s, for each address.
pub type Executables = Vec<[PathBuf; 2]>;

/// Links each side's `objects`, followed by the `shared` arguments, in `folder`.
pub fn link(objects: &[[PathBuf; 2]], shared: &[String], folder: &Path) -> Result<Executables> {
    let link = |side: usize, address: u32| -> Result<PathBuf> {
        let executable = folder.join(format!("{}-{:02x}", ["planish", "opt"][side], address % 64));
        let mut link = command!("clang++-22", "-fuse-ld=lld", format!("-Wl,-Ttext={address:#x}"));
        link.args(objects.iter().map(|pair| &pair[side])).args(shared).arg("-o").arg(&executable).run()?;
        Ok(executable)
    };
    CODE_ADDRESSES.iter().map(|&address| Ok([link(0, address)?, link(1, address)?])).collect()
}
