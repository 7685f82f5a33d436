//! What is in the files that a linker's command line names, before the linker has chosen among them.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::Cursor;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, write_archive_to_stream};
use object::elf::ELFMAG;
use object::read::archive::{ArchiveFile, ArchiveMember};
use object::{ReadCache, ReadRef};

use super::Stop;
use super::options::{name_and_value, parse};
use crate::cc::job::Job;
use crate::cc::options::Arg;
use crate::cc::plugin::protocol::BITCODE_MAGIC;
use crate::error::{Error, cannot, write};

pub(super) struct Input {
    pub(super) path: PathBuf,
    /// The arguments that name it.
    args: Range<usize>,
}

/// The files that `args` name by path or with `-l`. Those that only a linker script names are left out.
pub(super) fn of(args: &[OsString]) -> Vec<Input> {
    let value_of = |arg: &Arg<'_>, short: &str, long: &str| match name_and_value(arg)? {
        (name, value) if name == long || name == &short[1..] && arg.value.is_some() => Some(value.to_owned()),
        _ => Some(OsStr::from_bytes(arg.spelling.as_bytes().strip_prefix(short.as_bytes())?).to_owned()),
    };
    let folders: Vec<_> = parse(args).filter_map(|arg| value_of(&arg, "-L", "library-path")).collect();
    let (mut inputs, mut is_static, mut saved) = (Vec::new(), false, Vec::new());
    for arg in parse(args) {
        let mut path = None;
        match name_and_value(&arg).map(|(name, _)| name) {
            None => path = Some(PathBuf::from(arg.spelling)).filter(|path| path.is_file()),
            Some("static" | "Bstatic" | "dn" | "non_shared") => is_static = true,
            Some("Bdynamic" | "dy" | "call_shared") => is_static = false,
            Some("push-state") => saved.push(is_static),
            Some("pop-state") => is_static = saved.pop().unwrap_or(is_static),
            Some(_) => path = value_of(&arg, "-l", "library").and_then(|name| find_library(&name, &folders, is_static)),
        }
        inputs.extend(path.map(|path| Input { path, args: arg.range }));
    }
    inputs
}

fn find_library(name: &OsStr, folders: &[OsString], is_static: bool) -> Option<PathBuf> {
    let with_suffix = |suffix: &str| OsString::from_iter(["lib".as_ref(), name, suffix.as_ref()]);
    let names = match name.as_bytes().strip_prefix(b":") {
        Some(exact) => vec![OsStr::from_bytes(exact).to_owned()],
        None if is_static => vec![with_suffix(".a")],
        None => vec![with_suffix(".so"), with_suffix(".a")],
    };
    let mut paths = folders.iter().flat_map(|folder| names.iter().map(move |name| Path::new(folder).join(name)));
    paths.find(|path| path.is_file())
}

/// A file that may be an archive, of which only what is asked for is read.
struct Contents<'a> {
    path: &'a Path,
    data: ReadCache<File>,
}

impl<'a> Contents<'a> {
    fn open(path: &'a Path) -> Option<Self> {
        Some(Self { path, data: ReadCache::new(File::open(path).ok()?) })
    }

    fn archive(&self) -> Option<ArchiveFile<'_, &ReadCache<File>>> {
        ArchiveFile::parse(&self.data).ok()
    }

    /// At most the first `length` bytes of `member`, or of the file itself.
    fn read(&self, member: Option<&ArchiveMember>, length: u64) -> Option<Vec<u8>> {
        let (start, size) = match member {
            Some(member) if member.is_thin() => {
                return Contents::open(&self.path.parent()?.join(OsStr::from_bytes(member.name())))?.read(None, length);
            }
            Some(member) => member.file_range(),
            None => (0, self.data.len().ok()?),
        };
        self.data.read_bytes_at(start, size.min(length)).ok().map(Vec::from)
    }

    fn is_bitcode(&self, member: Option<&ArchiveMember>) -> bool {
        self.starts_with(member, &BITCODE_MAGIC)
    }

    fn starts_with(&self, member: Option<&ArchiveMember>, magic: &[u8]) -> bool {
        self.read(member, magic.len() as u64).is_some_and(|start| start == magic)
    }
}

/// The symbols that are `wanted`, among those that bitcode defines in the archive at `path`, if it is one.
pub(super) fn defined_in_bitcode(path: &Path, wanted: fn(&str) -> bool) -> Vec<String> {
    let search = |contents: Contents| {
        let archive = contents.archive()?;
        let symbols = archive.symbols().ok()??.map_while(Result::ok);
        let mut members = HashMap::new();
        let names = symbols.filter_map(|symbol| {
            let name = str::from_utf8(symbol.name()).ok().filter(|name| wanted(name))?;
            let is_bitcode = || archive.member(symbol.offset()).is_ok_and(|member| contents.is_bitcode(Some(&member)));
            members.entry(symbol.offset().0).or_insert_with(is_bitcode).then(|| name.to_owned())
        });
        Some(names.collect())
    };
    Contents::open(path).and_then(search).unwrap_or_default()
}

/// Calls `visit` with the file at `path` or with each of its members, if that is ELF.
pub(super) fn for_each_elf_file(path: &Path, mut visit: impl FnMut(&[u8])) {
    let Some(contents) = Contents::open(path) else { return };
    let mut visit = |member: Option<&ArchiveMember>| {
        if contents.starts_with(member, &ELFMAG)
            && let Some(bytes) = contents.read(member, u64::MAX)
        {
            visit(&bytes);
        }
    };
    match contents.archive() {
        Some(archive) => archive.members().map_while(Result::ok).for_each(|member| visit(Some(&member))),
        None => visit(None),
    }
}

/// Gives a copy of some bitcode that is one module for ThinLTO, unless it is that already.
type Converter<'a> = &'a mut dyn FnMut(&[u8]) -> Result<Option<Vec<u8>>, Stop>;

/// What [`make_thin`] finds in a file.
enum Survey {
    NoBitcode,
    Thin,
    /// The file, as it would be if all its bitcode were for ThinLTO.
    Copy(Vec<u8>),
}

/// lld distributes only bitcode for ThinLTO. This gives `job` copies, in `folder`, of the inputs that have any other.
/// `args` are its expanded arguments. Returns whether there is bitcode of either kind.
pub(super) fn make_thin(job: &mut Job, args: &[OsString], folder: &Path, convert: Converter) -> Result<bool, Stop> {
    let (mut has_bitcode, mut copies) = (false, HashMap::<PathBuf, Option<PathBuf>>::new());
    let mut new_args = args.to_vec();
    for Input { path, args } in of(args).into_iter().rev() {
        if !copies.contains_key(&path) {
            let survey = survey(&path, convert)?;
            has_bitcode |= !matches!(survey, Survey::NoBitcode);
            let copy = match survey {
                Survey::Copy(bytes) => Some(write_copy(&folder.join(copies.len().to_string()), &path, &bytes)?),
                Survey::NoBitcode | Survey::Thin => None,
            };
            copies.insert(path.clone(), copy);
        }
        if let Some(copy) = &copies[&path] {
            new_args.splice(args, [copy.into()]);
        }
    }
    if new_args != args {
        job.args = new_args;
    }
    Ok(has_bitcode)
}

/// It keeps its name, for messages and for `--exclude-libs`.
fn write_copy(folder: &Path, original: &Path, bytes: &[u8]) -> Result<PathBuf, Error> {
    fs::create_dir(folder).map_err(cannot(format!("create {}", folder.display())))?;
    let copy = folder.join(original.file_name().unwrap_or_default());
    write(&copy, bytes).map(|()| copy)
}

/// A file that cannot be read is for the linker to report.
fn survey(path: &Path, convert: Converter) -> Result<Survey, Stop> {
    let Some(contents) = Contents::open(path) else { return Ok(Survey::NoBitcode) };
    let bitcode = |member| contents.is_bitcode(member).then(|| contents.read(member, u64::MAX))?;
    let Some(archive) = contents.archive() else {
        let Some(bitcode) = bitcode(None) else { return Ok(Survey::NoBitcode) };
        return Ok(convert(&bitcode)?.map_or(Survey::Thin, Survey::Copy));
    };
    let members: Vec<_> = archive.members().collect::<Result<_, _>>().unwrap_or_default();
    let mut copies = HashMap::new();
    for (index, member) in members.iter().enumerate() {
        if let Some(bitcode) = bitcode(Some(member)) {
            copies.insert(index, convert(&bitcode)?);
        }
    }
    if copies.values().all(Option::is_none) {
        return Ok(if copies.is_empty() { Survey::NoBitcode } else { Survey::Thin });
    }
    Ok(copy_archive(&contents, &members, copies).map_or(Survey::Thin, Survey::Copy))
}

/// An archive of the `members`, or of their `copies` by index.
fn copy_archive(
    contents: &Contents,
    members: &[ArchiveMember],
    mut copies: HashMap<usize, Option<Vec<u8>>>,
) -> Option<Vec<u8>> {
    let new_member = |(index, member): (usize, &ArchiveMember)| {
        let bytes = copies.remove(&index).flatten().or_else(|| contents.read(Some(member), u64::MAX))?;
        let name = Path::new(OsStr::from_bytes(member.name())).file_name()?.to_string_lossy().into_owned();
        Some(NewArchiveMember::new(bytes, &DEFAULT_OBJECT_READER, name))
    };
    let new_members: Vec<_> = members.iter().enumerate().map(new_member).collect::<Option<_>>()?;
    let mut copy = Cursor::new(Vec::new());
    write_archive_to_stream(&mut copy, &new_members, ArchiveKind::Gnu, false, None).ok()?;
    Some(copy.into_inner())
}
