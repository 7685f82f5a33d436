//! Linking with lld, which has no plugins of that kind, through its distributed ThinLTO.
//!
//! lld lists its resolutions, and runs a distributor that is to make one object of each module. Ours has `planish-cc` make
//! objects of the whole program instead, which take the first of those places. The others stay empty.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::{env, io, slice};

use super::backend::Resolutions;
use super::commons::Commons;
use super::{Link, Stop, bitstream, inputs};
use crate::cc::compile::report;
use crate::cc::job::Job;
use crate::cc::plugin::{Plugin, protocol};
use crate::cc::supervisor::{Stderr, Supervisor};
use crate::cc::{clang_fallback, lines};
use crate::error::{Error, cannot, read, write, write_stderr};

/// With this first argument, `planish-cc` is the distributor.
pub(in crate::cc) const DISTRIBUTOR_OPTION: &str = "--planish-distribute";

/// No module is compiled alone, so there is nothing to import or to cache.
const OPTIONS: [&str; 4] =
    ["--save-temps=resolution", "--thinlto-remote-compiler=none", "--thinlto-cache-dir=", "-mllvm=-import-cutoff=0"];

/// `jobs` is the file in which lld describes them.
pub(in crate::cc) fn distribute(jobs: &OsStr) -> Result<u8, Error> {
    let answer = protocol::exchange(protocol::DISTRIBUTE, &[jobs.as_bytes()]);
    answer.map(|_| 0).ok_or_else(|| Error::Message("the linker has lost touch with planish-cc".into()))
}

pub(super) fn run(link: &Link, supervisor: &mut Supervisor) -> Result<ExitStatus, Stop> {
    let as_given = |supervisor: &mut Supervisor| Ok(supervisor.run(link.command(link.job, supervisor)?)?);
    let mut job = link.job.clone();
    let folder = supervisor.temp_dir().to_owned();
    let has_bitcode = inputs::make_thin(&mut job, &link.options.args, &folder, &mut |bitcode| {
        let merged = link.merge_modules(bitcode, supervisor)?.map(|path| read(&path)).transpose()?;
        Ok(bitstream::as_thin(merged.as_deref().unwrap_or(bitcode)))
    })?;
    if !has_bitcode && !link.invocation.driver_args.has_lto() {
        return as_given(supervisor);
    }
    job.args.extend(link.runtime_references());
    if let Some(status) = run_distributed(link, job, supervisor)? {
        return Ok(status);
    }
    let reason = "bitcode that lld does not distribute";
    clang_fallback::announce(reason, slice::from_ref(link.job), &link.invocation.optimizer)?;
    as_given(supervisor)
}

/// Returns `None` if lld keeps some of the bitcode for itself.
fn run_distributed(link: &Link, mut job: Job, supervisor: &mut Supervisor) -> Result<Option<ExitStatus>, Stop> {
    // lld works beside its output, which it cannot do for one such as `/dev/null`.
    let is_stream = link.job.output().is_none_or(|path| path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir()));
    let output = if is_stream { supervisor.temp_dir().join("output") } else { link.output().into() };
    let program = env::current_exe().map_err(cannot("find this program"))?;
    job.args.extend(["-o".into(), output.clone().into()]);
    job.args.push(OsString::from_iter(["--thinlto-distributor=".as_ref(), program.as_os_str()]));
    job.args.push(format!("--thinlto-distributor-arg={DISTRIBUTOR_OPTION}").into());
    job.args.extend(OPTIONS.map(OsString::from));

    // It is declared first, so that it is dropped once lld has ended.
    let mut files = WorkFiles { output, process: 0 };
    let command = link.command(&job, supervisor)?;
    let mut session = Plugin::new(supervisor.temp_dir())?.start(command, Stderr::LikeOurs)?;
    files.process = session.host.id();
    let request = session.next_message(supervisor)?;
    if let Some((_, message)) = &request {
        write_stderr(session.host.take_messages());
        // A script may have started lld as another process.
        files.process = process_of(message).unwrap_or(files.process);
        let (places, list) = (files.places(), read(&files.resolutions())?);
        let Some((mut resolutions, commons)) = resolve(&list, places.len()) else { return Ok(None) };
        commons.join(&link.options.args, &supervisor.temp_dir().join("native-commons.ll"), &mut resolutions)?;
        let objects = link.compile(resolutions, supervisor)?;
        fill(link, &places, objects, supervisor)?;
        session.answer(&[b""; 0]);
    }
    let lld = session.host.finish(supervisor)?;
    if lld.status.success() && request.is_none() && files.resolutions().metadata().is_ok_and(|it| it.len() > 0) {
        return Ok(None);
    }
    if lld.status.success() && is_stream {
        copy_to_stream(&files.output, link.job.output())
            .map_err(cannot(format!("write {}", link.output().display())))?;
    }
    Ok(Some(report(&lld)))
}

/// lld's process id, from the name of its file of jobs.
fn process_of(message: &[u8]) -> Option<u32> {
    let stem = message.strip_suffix(b".dist-file.json\0")?;
    str::from_utf8(stem.rsplit(|&byte| byte == b'.').next()?).ok()?.parse().ok()
}

/// Reads lld's `list`, unless it has another number of modules than the `distributed`. Each module's path is followed by
/// a line `-r=path,symbol,letters` for each symbol.
fn resolve(list: &[u8], distributed: usize) -> Option<(Resolutions, Commons<'_>)> {
    let (mut resolutions, mut commons, mut count) = (Resolutions::default(), Commons::default(), 0);
    let mut lines = lines(list).map(|line| line.strip_suffix(b"\n").unwrap_or(line)).peekable();
    while let Some(line) = lines.next() {
        let (path, prefix) = (Path::new(OsStr::from_bytes(line)), [b"-r=", line, b","].concat());
        resolutions.add_module(path, 0..path.metadata().ok()?.len());
        let mut visible = Vec::new();
        while let Some(line) = lines.next_if(|line| line.starts_with(&prefix)) {
            let rest = &line[prefix.len()..];
            let comma = memchr::memrchr(b',', rest)?;
            let (name, letters) = (&rest[..comma], &rest[comma + 1..]);
            resolutions.add_symbol(name, letters);
            visible.extend((letters.contains(&b'p') && letters.contains(&b'x')).then_some(name));
        }
        commons.add(path, visible);
        count += 1;
    }
    (count == distributed).then_some((resolutions, commons))
}

/// Puts the `objects` in the `places` where lld looks for them.
fn fill(link: &Link, places: &[PathBuf], mut objects: Vec<PathBuf>, supervisor: &mut Supervisor) -> Result<(), Stop> {
    if objects.len() > places.len() {
        let merged = supervisor.temp_dir().join("merged.o");
        let surplus = objects.drain(places.len() - 1..).map(OsString::from);
        let args = ["-r".into(), "-o".into(), merged.clone().into()].into_iter().chain(surplus).collect();
        let lld = link.command(&Job { program: link.job.program.clone(), args }, supervisor)?;
        if !supervisor.run(lld)?.success() {
            return Err(link.fail("link", "lld cannot merge its objects"));
        }
        objects.push(merged);
    }
    for (index, place) in places.iter().enumerate() {
        let link_to = |object| std::path::absolute(object).and_then(|object| symlink(object, place));
        match objects.get(index) {
            Some(object) if link_to(object).is_ok() => {}
            Some(object) => write(place, read(object)?)?,
            None => write(place, "")?,
        }
    }
    Ok(())
}

fn copy_to_stream(file: &Path, stream: Option<&Path>) -> io::Result<u64> {
    match stream {
        Some(path) => io::copy(&mut File::open(file)?, &mut File::create(path)?),
        None => io::copy(&mut File::open(file)?, &mut io::stdout()),
    }
}

/// What lld writes beside its output, and keeps as it is told to save the resolutions. Dropping this removes it.
///
/// The files are found by their names, since the JSON that lists them cannot hold every path.
struct WorkFiles {
    output: PathBuf,
    process: u32,
}

impl WorkFiles {
    fn resolutions(&self) -> PathBuf {
        self.output.with_added_extension("resolution.txt")
    }

    /// The files beside the output whose names have one of these `endings`.
    fn ending_in(&self, endings: &[String]) -> Vec<PathBuf> {
        let folder = self.output.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        paths.filter(|path| endings.iter().any(|it| path.as_os_str().as_bytes().ends_with(it.as_bytes()))).collect()
    }

    /// Where lld expects the objects, in the order in which it links them. Each is named `STEM.TASK.PROCESS.native.o`,
    /// and has its index beside it.
    fn places(&self) -> Vec<PathBuf> {
        let indexes = self.ending_in(&[format!(".{}.native.o.thinlto.bc", self.process)]);
        let mut places: Vec<_> = indexes.iter().map(|index| index.with_extension("").with_extension("")).collect();
        places.sort_by_cached_key(|place| place.to_string_lossy().rsplit('.').nth(3)?.parse::<u32>().ok());
        places
    }
}

impl Drop for WorkFiles {
    fn drop(&mut self) {
        let endings = ["dist-file.json", "native.o", "native.o.thinlto.bc"].map(|it| format!(".{}.{it}", self.process));
        // A copy of an archive's member is named `ARCHIVE(MEMBER at OFFSET).NUMBER.PROCESS.o`.
        let is_member = |path: &PathBuf| path.to_string_lossy().rsplit('.').nth(3).is_some_and(|it| it.ends_with(')'));
        let members = self.ending_in(&[format!(".{:X}.o", self.process)]).into_iter().filter(is_member);
        for path in self.ending_in(&endings).into_iter().chain(members).chain([self.resolutions()]) {
            let _ = fs::remove_file(path);
        }
    }
}
