//! The folder that holds one crate's modules and objects while it is compiled.
//!
//! It is beside the crate's outputs, under a fixed name. So whatever an interrupted build leaves is inside Cargo's
//! own folder, and the next build of that crate clears it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::symlink;
use std::path::{self, Path, PathBuf};

use super::invocation::Invocation;
use crate::error::{Error, cannot, read, write, write_stderr};

const EXTENSION: &str = "planish";

pub(super) struct WorkFolder(PathBuf);

impl WorkFolder {
    pub(super) fn create(invocation: &Invocation) -> Result<Self, Error> {
        let folder = path::absolute(invocation.output("", EXTENSION)).map_err(cannot("find the current folder"))?;
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(folder.join("linker")).map_err(cannot(format!("create {}", folder.display())))?;
        Ok(Self(folder))
    }

    /// Gives this program the name of the real `linker`, from which rustc infers what arguments it takes.
    pub(super) fn make_linker(&self, invocation: &Invocation, linker: &Path) -> Result<PathBuf, Error> {
        write(&self.join("arguments"), invocation.args.join("\0"))?;
        let link = self.join("linker").join(linker.file_name().unwrap_or("cc".as_ref()));
        let made = std::env::current_exe().and_then(|program| symlink(program, &link));
        made.map_err(cannot(format!("create {}", link.display()))).map(|()| link)
    }

    /// The folder that `program` is in, if [`Self::make_linker`] gave that name.
    pub(super) fn of_linker(program: &Path) -> Option<Self> {
        let folder = program.parent().filter(|folder| folder.ends_with("linker"))?.parent()?;
        (folder.extension()? == EXTENSION).then(|| Self(folder.into()))
    }

    /// What [`Self::make_linker`] was given.
    pub(super) fn invocation(&self) -> Result<Invocation, Error> {
        let args = read(&self.join("arguments"))?;
        Ok(Invocation::new(String::from_utf8_lossy(&args).split('\0').map(str::to_owned).collect()))
    }

    pub(super) fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.join(name)
    }

    /// A file for a tool's `stdout` or `stderr`, since rustc shows nothing of what its linker prints.
    pub(super) fn log(&self, stream: &str) -> Result<File, Error> {
        let path = self.join(stream);
        File::options().create(true).append(true).open(&path).map_err(cannot(format!("write {}", path.display())))
    }

    /// Prints the logs, and removes the folder.
    pub(super) fn finish(self) {
        let _ = io::stdout().write_all(&fs::read(self.join("stdout")).unwrap_or_default());
        write_stderr(fs::read(self.join("stderr")).unwrap_or_default());
        let _ = fs::remove_dir_all(&self.0);
    }
}
