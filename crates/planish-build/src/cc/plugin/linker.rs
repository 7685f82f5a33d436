//! The plugin's boundary with GNU ld, gold or mold. It passes what the linker says on to `planish-cc`, which decides.
//!
//! # Safety
//!
//! The layouts, numbers and signatures are those of binutils' `plugin-api.h`. The linker's strings and descriptors are
//! used only during the call that lends them. It may keep pointers to our symbols and strings, so those are never freed.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::fs::File;
use std::mem::{self, ManuallyDrop};
use std::os::fd::FromRawFd;
use std::os::unix::fs::FileExt;
use std::ptr::null;
use std::sync::{Mutex, OnceLock};

use super::protocol::{self, number};

/// `ld_plugin_status`
const OK: c_int = 0;
const NO_SYMBOLS: c_int = 1;
const ERROR: c_int = 3;

/// `ld_plugin_tag`
const END: c_int = 0;
const REGISTER_CLAIM_FILE: c_int = 5;
const REGISTER_ALL_SYMBOLS_READ: c_int = 6;
const ADD_SYMBOLS: c_int = 8;
const ADD_INPUT_FILE: c_int = 10;
const GET_SYMBOLS_V2: c_int = 25;
const GET_SYMBOLS_V3: c_int = 28;

/// `ld_plugin_symbol_kind`, `ld_plugin_symbol_visibility` and `ld_plugin_symbol_resolution`
const DEFINITION: c_int = 0;
const REFERENCE: c_int = 2;
const HIDDEN: c_int = 3;
const UNRESOLVED: c_int = 1;

/// `ld_plugin_tv`
#[repr(C)]
struct Entry {
    tag: c_int,
    value: *const c_void,
}

/// `ld_plugin_input_file`, of a linker with large file support.
#[repr(C)]
struct InputFile {
    name: *const c_char,
    descriptor: c_int,
    offset: u64,
    size: u64,
    handle: Handle,
}

/// The linker's name for a file, which is never dereferenced.
type Handle = usize;

/// `ld_plugin_symbol`
#[repr(C)]
struct Symbol {
    name: *const c_char,
    version: *const c_char,
    kind: c_int,
    visibility: c_int,
    size: u64,
    comdat: *const c_char,
    resolution: c_int,
}

// SAFETY: its strings are never changed or freed.
unsafe impl Send for Symbol {}

type ClaimFile = unsafe extern "C" fn(&InputFile, &mut c_int) -> c_int;
type SymbolsCall = unsafe extern "C" fn(Handle, c_int, *mut Symbol) -> c_int;

struct Linker {
    add_symbols: SymbolsCall,
    get_symbols: SymbolsCall,
    add_input_file: unsafe extern "C" fn(*const c_char) -> c_int,
    /// GNU ld has a plugin claim some members of archives that it then leaves out, and has no way to say so. So each
    /// file gets a [probe], which resolves only if the file is linked.
    needs_probes: bool,
}

static LINKER: OnceLock<Linker> = OnceLock::new();
static CLAIMED: Mutex<Vec<(Handle, Vec<Symbol>)>> = Mutex::new(Vec::new());

#[unsafe(no_mangle)]
unsafe extern "C" fn onload(entries: *const Entry) -> c_int {
    status(unsafe { register(entries) })
}

unsafe fn register(entries: *const Entry) -> Option<()> {
    let entries = (0..).map(|index| unsafe { &*entries.add(index) }).take_while(|entry| entry.tag != END);
    let find = |tag| entries.clone().find(|entry| entry.tag == tag).map(|entry| entry.value);
    protocol::exchange(protocol::LINKER_LOADED, &[b""; 0])?;
    unsafe {
        let linker = Linker {
            add_symbols: function(find(ADD_SYMBOLS)?),
            get_symbols: function(find(GET_SYMBOLS_V3).or(find(GET_SYMBOLS_V2))?),
            add_input_file: function(find(ADD_INPUT_FILE)?),
            needs_probes: find(GET_SYMBOLS_V3).is_none(),
        };
        LINKER.set(linker).ok()?;
        let on_file: unsafe extern "C" fn(ClaimFile) -> c_int = function(find(REGISTER_CLAIM_FILE)?);
        let on_end: unsafe extern "C" fn(extern "C" fn() -> c_int) -> c_int =
            function(find(REGISTER_ALL_SYMBOLS_READ)?);
        (on_file(claim_file) == OK && on_end(all_symbols_read) == OK).then_some(())
    }
}

unsafe fn function<F>(address: *const c_void) -> F {
    unsafe { mem::transmute_copy(&address) }
}

unsafe extern "C" fn claim_file(file: &InputFile, is_claimed: &mut c_int) -> c_int {
    let (contents, mut magic) = (ManuallyDrop::new(unsafe { File::from_raw_fd(file.descriptor) }), [0; 4]);
    let is_bitcode = contents.read_exact_at(&mut magic, file.offset).is_ok() && magic == protocol::BITCODE_MAGIC;
    *is_claimed = is_bitcode.into();
    if is_bitcode { status(add_symbols(file, unsafe { CStr::from_ptr(file.name) })) } else { OK }
}

fn add_symbols(file: &InputFile, path: &CStr) -> Option<()> {
    let (linker, mut claimed) = (LINKER.get()?, CLAIMED.lock().ok()?);
    let [offset, size] = [file.offset, file.size].map(|number| number.to_string());
    let answer = protocol::exchange(protocol::CLAIM, &[path.to_bytes(), offset.as_bytes(), size.as_bytes()])?.leak();
    let symbol = |&[name, comdat, kind, visibility, size]: &[&CStr; 5]| {
        Some(Symbol {
            name: name.as_ptr(),
            version: null(),
            kind: number(kind)?,
            visibility: number(visibility)?,
            size: number(size)?,
            comdat: if comdat.is_empty() { null() } else { comdat.as_ptr() },
            resolution: 0,
        })
    };
    let mut symbols: Vec<_> = protocol::fields(answer).as_chunks().0.iter().map(symbol).collect::<Option<_>>()?;
    if linker.needs_probes {
        symbols.extend(probe(claimed.len()));
    }
    let status = unsafe { (linker.add_symbols)(file.handle, symbols.len() as c_int, symbols.as_mut_ptr()) };
    claimed.push((file.handle, symbols));
    (status == OK).then_some(())
}

/// The definition of a new symbol, and a reference to it.
fn probe(number: usize) -> [Symbol; 2] {
    let name = format!("planish.probe.{number}\0").leak().as_ptr().cast();
    let symbol =
        |kind| Symbol { name, version: null(), kind, visibility: HIDDEN, size: 0, comdat: null(), resolution: 0 };
    [DEFINITION, REFERENCE].map(symbol)
}

extern "C" fn all_symbols_read() -> c_int {
    status(add_objects())
}

fn add_objects() -> Option<()> {
    let (linker, mut resolutions) = (LINKER.get()?, Vec::new());
    for (handle, symbols) in CLAIMED.lock().ok()?.iter_mut() {
        resolutions.push(
            match unsafe { (linker.get_symbols)(*handle, symbols.len() as c_int, symbols.as_mut_ptr()) } {
                OK if linker.needs_probes && symbols.last()?.resolution == UNRESOLVED => protocol::UNUSED.to_vec(),
                OK => symbols.iter().map(|symbol| b'0' + symbol.resolution as u8).collect(),
                NO_SYMBOLS => protocol::UNUSED.to_vec(),
                _ => return None,
            },
        );
    }
    let objects = protocol::fields(protocol::exchange(protocol::RESOLVED, &resolutions)?.leak());
    objects.iter().all(|path| unsafe { (linker.add_input_file)(path.as_ptr()) } == OK).then_some(())
}

fn status(outcome: Option<()>) -> c_int {
    outcome.map_or(ERROR, |()| OK)
}
