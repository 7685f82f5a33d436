//! The `RUSTC_WRAPPER`.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::process::parent_id;
use std::process::Command;

use super::backend::Backend;
use super::invocation::Invocation;
use super::settings::{FINGERPRINT, HAS_FLAGS, IS_STRICT, Settings};
use super::work_folder::WorkFolder;
use super::{archive, exit_status};
use crate::error::{Error, cannot, diagnostic, write_stderr};
use crate::jobserver::Jobserver;
use crate::optimizer::VERSION;

/// These make rustc write one module of bitcode for the crate, and run no optimization on it.
const UNOPTIMIZED_BITCODE: [&str; 4] =
    ["-Cno-prepopulate-passes", "-Clinker-plugin-lto", "-Cembed-bitcode=yes", "-Ccodegen-units=1"];

/// `args` start with rustc, or with the `RUSTC_WORKSPACE_WRAPPER`.
pub(super) fn run(settings: &Settings, args: &[OsString]) -> Result<u8, Error> {
    let jobserver = Jobserver::inherit();
    let mut words = Some(&settings.wrapper).filter(|wrapper| !wrapper.is_empty()).into_iter().chain(args);
    let mut rustc = Command::new(words.next().ok_or_else(|| Error::Message("run this as `cargo planish`".into()))?);
    rustc.args(words);

    if args.last().is_some_and(|arg| arg == "-vV") {
        return print_version(&mut rustc);
    }
    let invocation = Invocation::new(expand_argument_files(args));
    if !invocation.builds_crate() || settings.has_flags && invocation.is_build_tool() {
        return exit_status(&mut rustc);
    }
    // Its dependencies are unoptimized bitcode, which plain Cargo would have optimized at their own levels.
    if invocation.level() == "O0" && invocation.has_lto() {
        note_once(&invocation, "with `lto` at `opt-level = 0`, no dependency is optimized, whatever its own level");
    }
    let (status, depends_on) = if invocation.level() == "O0" && !settings.has_flags {
        (exit_status(&mut rustc)?, vec![(HAS_FLAGS, "false".into())])
    } else if let Some(reason) = reason_for_rustc(settings, args, &invocation)? {
        note_fallback(settings, &invocation, &reason)?;
        (exit_status(&mut rustc)?, vec![(HAS_FLAGS, "false".into()), (IS_STRICT, "false".into())])
    } else {
        if invocation.llvm_args().next().is_some() {
            note_once(&invocation, "`-C llvm-args` goes to the code generator, and not to Planish");
        }
        let folder = WorkFolder::create(&invocation)?;
        let outcome = compile(&Backend { settings, invocation: &invocation, folder: &folder, jobserver }, rustc);
        folder.finish();
        if !matches!(outcome, Ok(0)) {
            // Cargo will build them again, but another build system might take an archive of bitcode for finished.
            invocation.archives().for_each(|archive| _ = fs::remove_file(archive));
        }
        (outcome?, vec![(FINGERPRINT, settings.fingerprint.clone())])
    };
    if status == 0 {
        record_variables(&invocation, &depends_on)?;
    }
    Ok(status)
}

/// Why only rustc can optimize the crate, if that is so.
fn reason_for_rustc(settings: &Settings, args: &[OsString], invocation: &Invocation) -> Result<Option<String>, Error> {
    // A build script or a test may run `cargo +other`, which inherits this wrapper. Our lld may not read its bitcode.
    let is_program = |arg: &&OsString| !matches!(arg.as_encoded_bytes(), [b'-' | b'@', ..] | [.., b'.', b'r', b's']);
    match args.iter().take(2).take_while(is_program).last() {
        Some(rustc) if !settings.toolchain.has(rustc.as_ref())? => Ok(Some("a nested build's other toolchain".into())),
        _ => Ok(invocation.unsupported(&settings.toolchain.host)),
    }
}

/// Has Cargo rebuild the crate once one of these variables has another value.
fn record_variables(invocation: &Invocation, variables: &[(&str, String)]) -> Result<(), Error> {
    let lines: String = variables.iter().flat_map(|(name, value)| ["\n# env-dep:", name, "=", value]).collect();
    let dep_info = invocation.output("", "d");
    let file = File::options().append(true).open(&dep_info);
    file.and_then(|mut file| writeln!(file, "{lines}")).map_err(cannot(format!("write {}", dep_info.display())))
}

/// Cargo hashes this answer into the names of its artifacts and into their fingerprints. With a line of our own,
/// neither we nor plain Cargo take what the other built for fresh.
fn print_version(rustc: &mut Command) -> Result<u8, Error> {
    let status = exit_status(rustc)?;
    writeln!(io::stdout(), "Planish version: {VERSION}").map(|()| status).map_err(cannot("write to standard output"))
}

/// Cargo writes a command line that is too long to a file, one argument on each line. rustc reports one that it cannot
/// read, and any argument that is not UTF-8.
fn expand_argument_files(args: &[OsString]) -> Vec<String> {
    let expand = |arg: &str| match arg.strip_prefix('@').and_then(|file| fs::read_to_string(file).ok()) {
        Some(lines) => lines.lines().map(str::to_owned).collect(),
        None => vec![arg.to_owned()],
    };
    args.iter().flat_map(|arg| expand(&arg.to_string_lossy())).collect()
}

fn note_fallback(settings: &Settings, invocation: &Invocation, reason: &str) -> Result<(), Error> {
    let obstacle = match (settings.has_flags, settings.is_strict) {
        (true, _) => "the passes of PLANISH_FLAGS would not run",
        (_, true) => "PLANISH_STRICT is set",
        _ => {
            note_once(invocation, &format!("rustc optimizes in Planish's place, because of {reason}"));
            return Ok(());
        }
    };
    let name = invocation.crate_name();
    Err(Error::Message(format!("only rustc can optimize `{name}`, because of {reason}, and {obstacle}")))
}

/// A build's crates share their settings, so each would print the same `note`. The last one is kept, with Cargo's
/// process id, beside their outputs.
fn note_once(invocation: &Invocation, note: &str) {
    let (path, record) = (invocation.out_dir().join(".planish-note"), format!("{} {note}", parent_id()));
    let is_new = || {
        let lock = File::options().create(true).append(true).open(&path)?;
        lock.lock()?;
        let is_new = fs::read(&path)? != record.as_bytes();
        fs::write(&path, &record).map(|()| is_new)
    };
    if is_new().unwrap_or(true) {
        write_stderr(diagnostic(format_args!("note: {note}")));
    }
}

fn compile(backend: &Backend<'_>, mut rustc: Command) -> Result<u8, Error> {
    let Backend { settings, invocation, folder, .. } = *backend;
    rustc.args(UNOPTIMIZED_BITCODE);
    // Only this kind hands over a program as one module. Planish optimizes that on all cores, which is what `thin` is
    // for. To a library it does nothing but leave out the summary that ThinLTO would read.
    if invocation.has_lto() || invocation.discards_bitcode() {
        rustc.arg("-Clto=fat");
    }
    if invocation.is_linked() {
        let linker = folder.make_linker(invocation, invocation.linker(&settings.toolchain.host))?;
        rustc.arg(OsString::from_iter(["-Clinker=".as_ref(), linker.as_os_str()]));
    }
    let status = exit_status(&mut rustc)?;
    if status == 0 {
        invocation.archives().try_for_each(|path| archive::compile_members(backend, &path))?;
    }
    Ok(status)
}
