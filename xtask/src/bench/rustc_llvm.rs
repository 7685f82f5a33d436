//! `opt -O2` over the C API of rustc's own LLVM library, which is built with a profile and so is faster than Debian's.
//!
//! # Why it is sound
//!
//! The library is the one that rustc itself loads, and each function is given the signature that `llvm-c` declares.
//! Every pointer that is passed comes from the library or from a live C string, and every failure is tested before its
//! results are used. Nothing is freed: the process does this one job, and ends.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, ptr};

use anyhow::{Context, Result, ensure};
use libloading::Library;

use crate::process::{Run, command};

/// What the C API calls this machine's target.
const TARGET: &str = if cfg!(target_arch = "aarch64") { "AArch64" } else { "X86" };

// The members of `llvm-c`'s enumerations that are used.
const RETURN_STATUS: c_int = 2;
const CODE_GEN_LEVEL_DEFAULT: c_int = 2;
const RELOC_DEFAULT: c_int = 0;
const CODE_MODEL_DEFAULT: c_int = 0;

type Handle = *mut c_void;
type Text = *const c_char;

/// The command line of the process that is timed.
#[derive(clap::Args)]
pub struct Args {
    library: PathBuf,
    input: PathBuf,
    output: PathBuf,
}

/// The command that optimizes the bitcode in `input`, and writes it to `output`.
pub fn optimizer(input: &Path, output: &Path) -> Result<Command> {
    let folder = Path::new(command!("rustc", "--print", "sysroot").read()?.trim()).join("lib");
    // The one that is called `libLLVM-*.so` is a linker script.
    let is_library = |name: &str| name.starts_with("libLLVM.so") || name == "libLLVM.dylib";
    let library = fs::read_dir(&folder)?.flatten().find(|file| is_library(&file.file_name().to_string_lossy()));
    let library = library.with_context(|| format!("{} has no libLLVM; use rustup's rustc", folder.display()))?;
    Ok(command!(env::current_exe()?, "bench", "rustc-llvm", library.path(), input, output))
}

/// Reads, verifies, optimizes, verifies and writes, as `opt` does.
pub fn run(args: &Args) -> Result<()> {
    let [input, output] = [&args.input, &args.output].map(|path| CString::new(path.as_os_str().as_encoded_bytes()));
    // SAFETY: see the top of this file.
    unsafe {
        let llvm = Box::leak(Box::new(Library::new(&args.library)?));
        optimize(llvm, &input?, &output?)
    }
}

unsafe fn optimize(llvm: &Library, input: &CStr, output: &CStr) -> Result<()> {
    macro_rules! call {
        ($name:ident($($argument:expr => $ty:ty),*) -> $result:ty) => {
            llvm.get::<unsafe extern "C" fn($($ty),*) -> $result>(stringify!($name).as_bytes())?($($argument),*)
        };
    }
    let (mut buffer, mut module, mut target): (Handle, Handle, Handle) = Default::default();
    let mut message: Text = ptr::null();
    // SAFETY: see the top of this file.
    unsafe {
        let said = |message| CStr::from_ptr(message).to_string_lossy();
        let verify = |module| -> Result<()> {
            let mut message: Text = ptr::null();
            let failed =
                call!(LLVMVerifyModule(module => Handle, RETURN_STATUS => c_int, &mut message => *mut Text) -> c_int);
            ensure!(failed == 0, "the module is invalid: {}", said(message));
            Ok(())
        };
        for part in ["TargetInfo", "Target", "TargetMC"] {
            llvm.get::<unsafe extern "C" fn()>(format!("LLVMInitialize{TARGET}{part}").as_bytes())?();
        }

        let failed = call!(LLVMCreateMemoryBufferWithContentsOfFile(
            input.as_ptr() => Text, &mut buffer => *mut Handle, &mut message => *mut Text
        ) -> c_int);
        ensure!(failed == 0, "cannot read {input:?}: {}", said(message));
        let context = call!(LLVMContextCreate() -> Handle);
        let failed =
            call!(LLVMParseBitcodeInContext2(context => Handle, buffer => Handle, &mut module => *mut Handle) -> c_int);
        ensure!(failed == 0, "{input:?} is not valid bitcode");
        verify(module)?;

        let (triple, unset) = (call!(LLVMGetTarget(module => Handle) -> Text), c"".as_ptr());
        let failed = call!(LLVMGetTargetFromTriple(
            triple => Text, &mut target => *mut Handle, &mut message => *mut Text
        ) -> c_int);
        ensure!(failed == 0, "{}", said(message));
        let machine = call!(LLVMCreateTargetMachine(
            target => Handle, triple => Text, unset => Text, unset => Text,
            CODE_GEN_LEVEL_DEFAULT => c_int, RELOC_DEFAULT => c_int, CODE_MODEL_DEFAULT => c_int
        ) -> Handle);
        let options = call!(LLVMCreatePassBuilderOptions() -> Handle);
        let error = call!(LLVMRunPasses(
            module => Handle, c"default<O2>".as_ptr() => Text, machine => Handle, options => Handle
        ) -> Handle);
        ensure!(error.is_null(), "{}", said(call!(LLVMGetErrorMessage(error => Handle) -> Text)));

        verify(module)?;
        let failed = call!(LLVMWriteBitcodeToFile(module => Handle, output.as_ptr() => Text) -> c_int);
        ensure!(failed == 0, "cannot write {output:?}");
    }
    Ok(())
}
