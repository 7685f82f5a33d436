//! How `planish-cc` and its plugin talk.
//!
//! The plugin writes a request of one byte to a pipe, and waits for a byte on another. If that pipe ends, it gives up.
//! For clang, everything else is in the files of one folder. For a linker, each of those bytes is followed by a
//! [message](send).

use std::env;
use std::ffi::CStr;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::FileTypeExt;

/// The environment variables with the paths of the folder and the two pipes.
pub(crate) const FOLDER: &str = "PLANISH_CC_FOLDER";
pub(crate) const REQUESTS: &str = "PLANISH_CC_REQUESTS";
pub(crate) const ANSWERS: &str = "PLANISH_CC_ANSWERS";

/// Clang has loaded the plugin, and has not yet read or written anything. The answer says that [`SETTINGS`] is there.
pub(crate) const LOADED: u8 = b'l';
/// [`RAW_MODULE`] is there. The answer says that [`OPTIMIZED_MODULE`] is.
pub(crate) const OPTIMIZE: u8 = b'o';

/// How the files that the plugin claims from a linker start.
pub(crate) const BITCODE_MAGIC: [u8; 4] = *b"BC\xC0\xDE";

/// A linker has loaded the plugin. mold may start again, and then says so twice.
pub(crate) const LINKER_LOADED: u8 = b'L';
/// The linker has met bitcode, with this path, offset and size. The answer has five fields for each symbol: its name,
/// its comdat or nothing, and as the linker numbers them, its kind, its visibility and its size.
pub(crate) const CLAIM: u8 = b'C';
/// The linker has resolved every symbol. There is a field for each claimed file: [`UNUSED`], or for each symbol the
/// digit of its resolution, and perhaps more digits. The answer has the paths of the objects to link in their place.
pub(crate) const RESOLVED: u8 = b'R';
pub(crate) const UNUSED: &[u8] = b"-";
/// lld has started its distributor, and gave it this last argument. The answer says that the objects are there.
pub(crate) const DISTRIBUTE: u8 = b'D';

/// Strings that each end in a NUL: LLVM's pipeline to run before Planish, that to run after it, and the file for the
/// program's profile and [`BITCODE`], any of which may be empty; and then options for LLVM.
pub(crate) const SETTINGS: &str = "settings";
/// The output is to be bitcode for link-time optimization.
pub(crate) const BITCODE: &str = "bitcode";
pub(crate) const RAW_MODULE: &str = "raw.bc";
pub(crate) const OPTIMIZED_MODULE: &str = "optimized.bc";

/// Makes `request`, and returns the pipes once `planish-cc` has it.
pub(crate) fn request(request: u8) -> Option<(File, File)> {
    // A script around the host may have closed the descriptors, and their numbers may now be those of other files.
    let pipe = |variable| env::var_os(variable).filter(|it| fs::metadata(it).is_ok_and(|it| it.file_type().is_fifo()));
    let answers = File::open(pipe(ANSWERS)?).ok()?;
    let mut requests = File::options().write(true).open(pipe(REQUESTS)?).ok()?;
    requests.write_all(&[request]).ok().map(|()| (requests, answers))
}

/// Makes a request with `fields`, and waits for the answer's message.
pub(crate) fn exchange(kind: u8, fields: &[impl AsRef<[u8]>]) -> Option<Vec<u8>> {
    let (mut requests, mut answers) = request(kind)?;
    send(&mut requests, fields).ok()?;
    answers.read_exact(&mut [0]).and_then(|()| receive(&mut answers)).ok()
}

/// A message is its length, and then fields that each end in a NUL.
pub(crate) fn send(pipe: &mut impl Write, fields: &[impl AsRef<[u8]>]) -> io::Result<()> {
    let message = fields.iter().flat_map(|field| [field.as_ref(), b"\0"]).collect::<Vec<_>>().concat();
    pipe.write_all(&(message.len() as u64).to_le_bytes())?;
    pipe.write_all(&message)
}

pub(crate) fn receive(pipe: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 8];
    pipe.read_exact(&mut length)?;
    let mut message = vec![0; u64::from_le_bytes(length) as usize];
    pipe.read_exact(&mut message).map(|()| message)
}

pub(crate) fn fields(message: &[u8]) -> Vec<&CStr> {
    message.split_inclusive(|&byte| byte == 0).flat_map(CStr::from_bytes_with_nul).collect()
}

pub(crate) fn number<T: std::str::FromStr>(field: &CStr) -> Option<T> {
    field.to_str().ok()?.parse().ok()
}
