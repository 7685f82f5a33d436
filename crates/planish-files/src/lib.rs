//! Writing a file, so that a failure destroys nothing and leaves nothing behind.

#[cfg(unix)]
mod descriptor;
#[cfg(target_os = "linux")]
mod nameless;
mod signals;
#[cfg(all(test, unix))]
mod tests;

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};

pub use signals::uninterrupted;
use tempfile::NamedTempFile;

planish_source::bundle!();

/// More links than Linux itself follows.
const MAX_LINKS: usize = 40;

/// What writes a file's contents.
type Fill<'a> = &'a dyn Fn(&mut dyn Write) -> io::Result<()>;

/// Gives `path` the contents that `fill` writes, for which it may be called twice.
///
/// A file there is replaced in one step, once the new one is complete, and keeps its permissions. A symbolic link is
/// followed, and a device, a pipe or a name such as `/dev/stdout` is written to as it is.
pub fn write_file(path: impl AsRef<Path>, fill: impl Fn(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let target = match resolve(path.as_ref()) {
        // These go through `std`, to stay in order with what it has buffered.
        Target::Descriptor(1) => return fill(&mut io::stdout()).and_then(|()| io::stdout().flush()),
        Target::Descriptor(2) => return fill(&mut io::stderr()),
        Target::Descriptor(number) => return write_to_descriptor(number, &fill),
        Target::ForeignDescriptor => return fill(&mut File::options().append(true).open(path)?),
        Target::Path(target) => target,
    };
    // Opening what is there checks that we may write it, and changes nothing.
    let mut old = match File::options().write(true).open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return replace(&target, None, &fill),
        old => old?,
    };
    let metadata = old.metadata()?;
    if !metadata.is_file() {
        return fill(&mut old);
    }
    match replace(&target, Some(&metadata), &fill) {
        Err(error) if name_is_fixed(&error) => overwrite(&mut old, &fill),
        outcome => outcome,
    }
}

enum Target {
    /// A file that the process already has open.
    Descriptor(i32),
    /// A file that another process has open. Replacing it would lose what that process writes later.
    ForeignDescriptor,
    Path(PathBuf),
}

/// Where `path` leads, even if nothing is there yet. Replacing that file keeps the links to it.
fn resolve(path: &Path) -> Target {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        if let Some(descriptor) = as_descriptor(&path) {
            return descriptor;
        }
        let Ok(link) = fs::read_link(&path) else { break };
        path = folder_of(&path).join(link);
    }
    Target::Path(path)
}

/// Recognizes `/dev/fd/N`, `/proc/PID/fd/N` and `/proc/PID/task/TID/fd/N`, however their folder is spelled.
fn as_descriptor(path: &Path) -> Option<Target> {
    let number = path.file_name()?.to_str()?.parse().ok().filter(|&number| number >= 0)?;
    // `/dev/fd` is a dangling link where `/proc` is not mounted.
    let folder = fs::canonicalize(folder_of(path)).unwrap_or_else(|_| folder_of(path).to_owned());
    if folder == Path::new("/dev/fd") {
        return Some(Target::Descriptor(number));
    }
    if !folder.starts_with("/proc") || !folder.ends_with("fd") {
        return None;
    }
    let process = fs::canonicalize("/proc/self").unwrap_or_else(|_| "/proc/self".into());
    Some(if folder.starts_with(process) { Target::Descriptor(number) } else { Target::ForeignDescriptor })
}

/// Opening `/dev/fd/N` would lose the descriptor's position and its mode, such as that of `>>`. A duplicate shares
/// them.
#[cfg(unix)]
fn write_to_descriptor(number: i32, fill: Fill) -> io::Result<()> {
    let duplicate = descriptor::duplicate(number);
    fill(&mut duplicate.ok_or_else(|| io::Error::other(format!("file descriptor {number} is not open")))?)
}

#[cfg(not(unix))]
fn write_to_descriptor(_: i32, _: Fill) -> io::Result<()> {
    Err(ErrorKind::Unsupported.into())
}

fn replace(target: &Path, old: Option<&Metadata>, fill: Fill) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    if let Some(mut file) = nameless::create(folder_of(target)) {
        inherit(&file, old)?;
        fill(&mut file)?;
        return match nameless::link(&file, target) {
            // A link cannot replace a file, so that takes a second step.
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                uninterrupted(|| Ok(draft(target, |name| nameless::link(&file, name))?.persist(target)?))
            }
            outcome => outcome,
        };
    }
    replace_by_draft(target, old, fill)
}

/// The way that every system has.
fn replace_by_draft(target: &Path, old: Option<&Metadata>, fill: Fill) -> io::Result<()> {
    let contents = in_memory(fill)?;
    uninterrupted(|| {
        // `create_new` gives the permissions that any new file gets; `tempfile`'s own are private.
        let mut draft = draft(target, |name| File::create_new(name))?;
        inherit(draft.as_file(), old)?;
        draft.as_file_mut().write_all(&contents)?;
        draft.persist(target)?;
        Ok(())
    })
}

/// Writes what lies past the old end first, so that a full disk shows before anything is lost.
fn overwrite(file: &mut File, fill: Fill) -> io::Result<()> {
    let contents = in_memory(fill)?;
    uninterrupted(|| {
        let old_len = file.seek(io::SeekFrom::End(0))?;
        let (head, tail) = contents.split_at(old_len.min(contents.len() as u64) as usize);
        file.write_all(tail).inspect_err(|_| _ = file.set_len(old_len))?;
        file.rewind()?;
        file.write_all(head)?;
        file.set_len(contents.len() as u64)
    })
}

/// Does the slow part first, while Ctrl-C can still stop it.
fn in_memory(fill: Fill) -> io::Result<Vec<u8>> {
    let mut contents = Vec::new();
    fill(&mut contents).map(|()| contents)
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Something with a new name beside `target`, which goes again unless it is persisted.
fn draft<T>(target: &Path, create: impl FnMut(&Path) -> io::Result<T>) -> io::Result<NamedTempFile<T>> {
    tempfile::Builder::new().prefix(".planish").make_in(folder_of(target), create)
}

fn inherit(file: &File, old: Option<&Metadata>) -> io::Result<()> {
    let Some(old) = old else { return Ok(()) };
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root can give a file away, and only a member can choose its group.
        let _ = fchown(file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(file, None, Some(old.gid())));
    }
    file.set_permissions(old.permissions())
}

/// Whether a file cannot be replaced because its folder is not ours to change, or because it is mounted there.
fn name_is_fixed(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem | ErrorKind::ResourceBusy)
}
