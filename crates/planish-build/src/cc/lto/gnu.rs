//! Linking with GNU ld, gold or mold, through the plugin that takes the place of LLVM's.

use std::collections::HashSet;
use std::ffi::{CStr, OsStr, OsString};
use std::fs::File;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use super::backend::Resolutions;
use super::options::OutputKind;
use super::symbol_table::{self, Symbol, Visibility};
use super::{LLVM_PLUGIN, Link, Stop};
use crate::cc::compile::report;
use crate::cc::job::Job;
use crate::cc::plugin::{Plugin, protocol};
use crate::cc::supervisor::{Stderr, Supervisor};
use crate::error::{Error, cannot, read, write, write_stderr};

/// The values of `ld_plugin_symbol_resolution` that matter here, as the plugin writes them.
const PREVAILING: u8 = b'2';
const PREVAILING_IR_ONLY: u8 = b'3';
const PREEMPTED_BY_IR: u8 = b'5';
const RESOLVED_TO_IR: u8 = b'6';
const PREVAILING_IR_ONLY_EXPORTED: u8 = b'9';

/// A module that the plugin has claimed.
struct Claimed {
    path: PathBuf,
    extent: Range<u64>,
    symbols: Vec<Symbol>,
}

pub(super) fn run(link: &Link, supervisor: &mut Supervisor) -> Result<ExitStatus, Stop> {
    let (plugin, mut job) = (Plugin::new(supervisor.temp_dir())?, link.job.clone());
    for arg in job.args.iter_mut().filter(|arg| Path::new(arg).ends_with(LLVM_PLUGIN)) {
        *arg = plugin.path.clone().into();
    }
    job.args.extend(link.runtime_references());

    let mut session = plugin.start(link.command(&job, supervisor)?, Stderr::LikeOurs)?;
    let mut claimed = Vec::new();
    while let Some((request, message)) = session.next_message(supervisor)? {
        write_stderr(session.host.take_messages());
        let fields = protocol::fields(&message);
        let answer = match request {
            protocol::CLAIM => {
                let module = claim(link, &fields, supervisor)?;
                let answer = module.symbols.iter().flat_map(describe).collect();
                claimed.push(module);
                answer
            }
            protocol::RESOLVED => {
                let resolutions = resolve(link, &claimed, &fields);
                claimed.clear();
                link.compile(resolutions, supervisor)?.iter().map(|path| path.as_os_str().as_bytes().into()).collect()
            }
            protocol::LINKER_LOADED => {
                claimed.clear();
                Vec::<Vec<u8>>::new()
            }
            _ => return Err(garbled().into()),
        };
        session.answer(&answer);
    }
    Ok(report(&session.host.finish(supervisor)?))
}

fn garbled() -> Error {
    Error::Message("cannot understand the linker's plugin".into())
}

fn claim(link: &Link, fields: &[&CStr], supervisor: &mut Supervisor) -> Result<Claimed, Stop> {
    let place = || Some((fields.first()?, protocol::number(fields.get(1)?)?, protocol::number::<u64>(fields.get(2)?)?));
    let (path, offset, size) = place().ok_or_else(garbled)?;
    let (path, mut bitcode) = (PathBuf::from(OsStr::from_bytes(path.to_bytes())), vec![0; size as usize]);
    let outcome = File::open(&path).and_then(|file| file.read_exact_at(&mut bitcode, offset));
    outcome.map_err(cannot(format!("read {}", path.display())))?;
    let symbols = match symbol_table::read(&bitcode) {
        Some(symbols) => Some(symbols),
        None => symbols_from_clang(link, &bitcode, supervisor)?,
    };
    let symbols = symbols.ok_or_else(|| link.fail("link", &format!("{} has invalid bitcode", path.display())))?;
    if let Some(path) = link.merge_modules(&bitcode, supervisor)? {
        return Ok(Claimed { extent: 0..read(&path)?.len() as u64, path, symbols });
    }
    Ok(Claimed { path, extent: offset..offset + size, symbols })
}

/// Has clang write `bitcode` again, and so add the symbol table that it lacks.
fn symbols_from_clang(link: &Link, bitcode: &[u8], supervisor: &mut Supervisor) -> Result<Option<Vec<Symbol>>, Error> {
    let [input, output] = ["plain.bc", "indexed.bc"].map(|name| supervisor.temp_dir().join(name));
    write(&input, bitcode)?;
    let options = ["-cc1", "-emit-llvm-bc", "-disable-llvm-passes", "-w", "-x", "ir"].map(OsString::from);
    let args = options.into_iter().chain(["-o".into(), output.clone().into(), input.into()]).collect();
    let clang = link.command(&Job { program: link.invocation.clang.path.clone(), args }, supervisor)?;
    let is_written = report(&supervisor.capture(clang, Stderr::Pipe)?).success();
    Ok(if is_written { symbol_table::read(&read(&output)?) } else { None })
}

/// The fields for `symbol` in the answer to [`protocol::CLAIM`].
fn describe(symbol: &Symbol) -> [Vec<u8>; 5] {
    // `ld_plugin_symbol_kind` and `ld_plugin_symbol_visibility`
    let kind = match (symbol.common_size, symbol.is_undefined, symbol.is_weak) {
        (Some(_), ..) => "4",
        (None, false, false) => "0",
        (None, false, true) => "1",
        (None, true, false) => "2",
        (None, true, true) => "3",
    };
    let visibility = match symbol.visibility {
        Visibility::Default => "0",
        Visibility::Protected => "1",
        Visibility::Hidden => "3",
    };
    let size = symbol.common_size.unwrap_or(0).to_string();
    [symbol.name.clone(), symbol.comdat.clone(), kind.into(), visibility.into(), size.into()]
}

/// `codes` has the field of [`protocol::RESOLVED`] for each of the `claimed` modules.
fn resolve(link: &Link, claimed: &[Claimed], codes: &[&CStr]) -> Resolutions {
    let modules = claimed.iter().zip(codes.iter().map(|codes| codes.to_bytes()));
    let modules: Vec<_> = modules.filter(|&(_, codes)| codes != protocol::UNUSED).collect();
    let symbols = || modules.iter().flat_map(|(module, codes)| module.symbols.iter().zip(*codes));
    let significant: HashSet<&[u8]> = symbols().filter(|(it, _)| !it.may_omit).map(|(it, _)| &it.name[..]).collect();
    let options = &link.options;
    let redefined: HashSet<Vec<u8>> = (options.wrapped.iter())
        .flat_map(|name| ["", "__wrap_", "__real_"].map(|prefix| [prefix.as_bytes(), name].concat()))
        .chain(options.assigned.iter().cloned())
        .collect();
    let is_executable = matches!(options.output_kind, OutputKind::Executable | OutputKind::Pie);

    let mut resolutions = Resolutions::default();
    for (module, codes) in modules.iter().copied() {
        resolutions.add_module(&module.path, module.extent.clone());
        for (symbol, &code) in module.symbols.iter().zip(codes) {
            let prevails =
                !symbol.is_undefined && [PREVAILING, PREVAILING_IR_ONLY, PREVAILING_IR_ONLY_EXPORTED].contains(&code);
            let is_redefined = redefined.contains(&symbol.name);
            let is_visible = code == PREVAILING
                || code == PREVAILING_IR_ONLY_EXPORTED && significant.contains(&symbol.name[..])
                || options.output_kind == OutputKind::Relocatable;
            // A definition elsewhere may be absolute, which code cannot reach by a relative address.
            let is_in_bitcode = prevails || code == PREEMPTED_BY_IR || code == RESOLVED_TO_IR;
            let is_final =
                is_in_bitcode && !is_redefined && (is_executable || symbol.visibility != Visibility::Default);
            let is_wrapped = options.wrapped.contains(&symbol.name);
            let letters =
                [(b'p', prevails), (b'l', is_final), (b'x', is_visible), (b'r', is_redefined), (b'w', is_wrapped)];
            resolutions.add_symbol(&symbol.name, &Vec::from_iter(letters.iter().filter(|it| it.1).map(|it| it.0)));
        }
    }
    resolutions
}
