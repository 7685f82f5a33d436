//! The `RUSTC_WRAPPER`.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::process::Command;

use super::backend::Backend;
use super::invocation::Invocation;
use super::settings::{FINGERPRINT, HAS_FLAGS, Settings};
use super::work_folder::WorkFolder;
use super::{archive, exit_status};
use crate::error::{Error, cannot, diagnostic, write_stderr};
use crate::jobserver::Jobserver;
use crate::optimizer::{VERSION, is_strict};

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
    let (status, depends_on) = if invocation.level() == "O0" && !settings.has_flags {
        (exit_status(&mut rustc)?, format!("{HAS_FLAGS}=false"))
    } else if let Some(reason) = invocation.unsupported(&settings.toolchain.host) {
        note_fallback(settings, &invocation, &reason)?;
        (exit_status(&mut rustc)?, format!("{FINGERPRINT}={}", settings.fingerprint))
    } else {
        let folder = WorkFolder::create(&invocation)?;
        let outcome = compile(&Backend { settings, invocation: &invocation, folder: &folder, jobserver }, rustc);
        folder.finish();
        if !matches!(outcome, Ok(0)) {
            // Cargo will build them again, but another build system might take an archive of bitcode for finished.
            invocation.archives().for_each(|archive| _ = fs::remove_file(archive));
        }
        (outcome?, format!("{FINGERPRINT}={}", settings.fingerprint))
    };
    if status == 0 {
        let dep_info = invocation.output("", "d");
        let file = File::options().append(true).open(&dep_info);
        let written = file.and_then(|mut file| writeln!(file, "\n# env-dep:{depends_on}"));
        written.map_err(cannot(format!("write {}", dep_info.display())))?;
    }
    Ok(status)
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
    let name = invocation.crate_name();
    let obstacle = match (settings.has_flags, is_strict()) {
        (true, _) => "the passes of PLANISH_FLAGS would not run",
        (_, true) => "PLANISH_STRICT is set",
        _ => {
            write_stderr(diagnostic(format_args!("note: rustc optimizes `{name}` itself, because of {reason}")));
            return Ok(());
        }
    };
    Err(Error::Message(format!("only rustc can optimize `{name}`, because of {reason}, and {obstacle}")))
}

fn compile(backend: &Backend<'_>, mut rustc: Command) -> Result<u8, Error> {
    let Backend { settings, invocation, folder, .. } = *backend;
    rustc.args(UNOPTIMIZED_BITCODE);
    if invocation.has_lto() {
        // Only this kind hands over one module. Planish optimizes that on all cores, which is what `thin` is for.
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
