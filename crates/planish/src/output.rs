//! Writing a module, so that a failure destroys nothing.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use planish_ir::Module;

use crate::Error;

/// More links than Linux itself follows.
const MAX_LINKS: usize = 40;

/// The form that a module is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// `.ll`
    Text,
    /// `.bc`
    Bitcode,
}

/// Writes `module` to `out`, in large pieces.
pub fn write(module: &Module, out: &mut impl Write, format: Format) -> io::Result<()> {
    match format {
        Format::Text => planish_ir::print::module(module, out)?,
        Format::Bitcode => planish_bitcode::write(module, out)?,
    }
    out.flush()
}

/// Writes `module` to `path`. A file there is replaced in one step, once the new one is complete.
pub fn save(module: &Module, path: impl AsRef<Path>, format: Format) -> Result<(), Error> {
    let path = path.as_ref();
    replace_file(path, |file| write(module, file, format))
        .map_err(|error| Error::Write(path.display().to_string(), error))
}

fn replace_file(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    // Opening what is there checks that we may write it, and changes nothing.
    let permissions = match File::options().write(true).open(path) {
        Ok(mut file) => match file.metadata()? {
            metadata if metadata.is_file() => Some(metadata.permissions()),
            _ => return fill(&mut file), // a device or a pipe
        },
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let target = follow_links(path);
    let folder = target.parent().unwrap_or(Path::new("."));
    // `create_new` gives the permissions that any new file gets; `tempfile`'s own are private.
    let mut draft = tempfile::Builder::new().prefix(".planish").make_in(folder, |path| File::create_new(path))?;
    fill(draft.as_file_mut())?;
    if let Some(permissions) = permissions {
        draft.as_file().set_permissions(permissions)?;
    }
    draft.persist(target)?;
    Ok(())
}

/// Where `path` leads, even if nothing is there yet. Replacing that file keeps the links to it.
fn follow_links(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS).last().unwrap_or_default()
}
