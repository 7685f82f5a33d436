//! The linker that rustc is given. It replaces the crate's modules by objects, and runs the real one.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::process::Command;

use super::backend::{Backend, OBJECT_SUFFIX};
use super::exit_status;
use super::settings::Settings;
use super::work_folder::WorkFolder;
use crate::error::{Error, read, write};
use crate::jobserver::Jobserver;

/// What `-C linker-plugin-lto` adds, for a compiler driver and for a bare linker.
const PLUGIN_OPTIONS: [&str; 3] = ["-Wl,-plugin-opt=O", "-plugin-opt=O", "-plugin-opt=mcpu="];

pub(super) fn run(settings: &Settings, folder: &WorkFolder, args: &[OsString]) -> Result<u8, Error> {
    let jobserver = Jobserver::inherit();
    let invocation = &folder.invocation()?;
    let backend = Backend { settings, invocation, folder, jobserver };
    let mut linker = Command::new(invocation.linker(&settings.toolchain.host));
    for arg in args {
        let Some(file) = arg.as_bytes().strip_prefix(b"@") else {
            linker.args(translate(&backend, arg)?);
            continue;
        };
        // rustc writes a command line that is too long to a file.
        let mut translated = Vec::new();
        for line in read(OsStr::from_bytes(file).as_ref())?.split(|&byte| byte == b'\n').filter(|line| !line.is_empty())
        {
            translated.extend(translate(&backend, &unescape(line))?.iter().flat_map(|arg| escaped_line(arg)));
        }
        let file = folder.join("linker-arguments");
        write(&file, translated)?;
        linker.arg(OsString::from_iter(["@".as_ref(), file.as_os_str()]));
    }
    exit_status(&mut linker)
}

/// What the real linker gets in place of `arg`.
fn translate(backend: &Backend<'_>, arg: &OsStr) -> Result<Vec<OsString>, Error> {
    if PLUGIN_OPTIONS.iter().any(|option| arg.as_bytes().starts_with(option.as_bytes())) {
        return Ok(Vec::new());
    }
    let path = Path::new(arg);
    let objects = match path.file_name().and_then(OsStr::to_str).filter(|name| name.ends_with(OBJECT_SUFFIX)) {
        Some(name) => backend.compile_object(name, &read(path)?)?,
        None => None,
    };
    Ok(objects.map_or_else(|| vec![arg.into()], |objects| objects.into_iter().map(OsString::from).collect()))
}

fn unescape(line: &[u8]) -> OsString {
    let (mut arg, mut bytes) = (Vec::new(), line.iter());
    while let Some(&byte) = bytes.next() {
        arg.extend(if byte == b'\\' { bytes.next().copied() } else { Some(byte) });
    }
    OsString::from_vec(arg)
}

fn escaped_line(arg: &OsStr) -> Vec<u8> {
    let escape = |&byte: &u8| b"\\ '\"".contains(&byte).then_some(b'\\').into_iter().chain([byte]);
    arg.as_bytes().iter().flat_map(escape).chain([b'\n']).collect()
}

#[test]
fn an_argument_survives_a_response_file() {
    let arg = OsStr::new(r"/it's a\path/a.o");
    assert_eq!(escaped_line(arg), b"/it\\'s\\ a\\\\path/a.o\n");
    assert_eq!(unescape(escaped_line(arg).trim_ascii_end()), arg);
}
