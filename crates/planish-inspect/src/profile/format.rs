//! The profile's format: `llvm-profdata`'s text, in the front-end variety, which has no header.
//!
//! A record is a name, a hash, the number of counters and their values, each on a line.

use std::fmt::Write;

use planish_ir::{AttrKind, Global, Linkage, Module};
use rustc_hash::FxHashMap;

use crate::digest::Digest;

/// Where a program writes its counts, and the loader looks for them, unless told otherwise.
pub(super) const DEFAULT_PATH: &str = "planish.proftext";

/// A record's hash. LLVM keeps the top four bits for itself. Below them are 8 bits that mark it as ours, 16 for the
/// module of a local function, and 36 for the shape of its CFG.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Hash(pub u64);

impl Hash {
    const MARK: u64 = 0xe1;

    pub fn new(owner: u16, shape: u64) -> Self {
        Self(Self::MARK << 52 | u64::from(owner) << 36 | shape & ((1 << 36) - 1))
    }

    pub fn owner(self) -> u16 {
        (self.0 >> 36) as u16
    }

    fn is_ours(self) -> bool {
        self.0 >> 52 == Self::MARK
    }
}

/// A function that gets a record.
pub(super) struct ProfiledFunction {
    pub function: Global,
    /// The record's name: for a local function, `file;name`.
    pub name: String,
    /// For a local function, tells its module from others with the same source file name.
    pub owner: u16,
}

/// The functions of `module` that get records, in order.
pub(super) fn profiled_functions(module: &Module) -> Vec<ProfiledFunction> {
    let name_of = |global| module.str(module.global_name(global));
    // No two modules of a program define the same strong symbol.
    let mut exports = Digest::default();
    for &global in module.globals() {
        if module.global(global).linkage == Linkage::External && !module.is_declaration(global) {
            exports.add(name_of(global));
            exports.add([0]);
        }
    }
    let (owner, file, mut unnamed) = (exports.finish() as u16, escape(module.str(module.source_filename)), 0..);

    let opts_out = [AttrKind::Naked, AttrKind::NoProfile, AttrKind::SkipProfile];
    let functions = module.bodies().map(|body| body.function());
    let counted =
        functions.filter(|&function| !module.function_attrs(function).function(module).has_any(module, &opts_out));
    let profiled = |function| match escape(name_of(function)) {
        name if name.is_empty() => {
            ProfiledFunction { function, name: format!("{file};{}", unnamed.next().unwrap_or(0)), owner }
        }
        name if module.global(function).linkage.is_local() => {
            ProfiledFunction { function, name: format!("{file};{name}"), owner }
        }
        name => ProfiledFunction { function, name, owner: 0 },
    };
    counted.map(profiled).collect()
}

/// `name` as one printable word, which cannot be taken for a number, a comment or a header. Other bytes become `%XX`.
fn escape(name: &[u8]) -> String {
    let mut text = String::with_capacity(name.len());
    for &byte in name {
        let is_ambiguous_start = text.is_empty() && (byte.is_ascii_digit() || b"#$:".contains(&byte));
        if byte.is_ascii_graphic() && !b"%;".contains(&byte) && !is_ambiguous_start {
            text.push(byte.into());
        } else {
            let _ = write!(text, "%{byte:02X}");
        }
    }
    text
}

/// The counters of one version of a function, summed over all runs.
pub(super) struct Record {
    pub hash: Hash,
    pub counters: Vec<u64>,
}

/// The records of each name.
pub(super) type Records<'text> = FxHashMap<&'text [u8], Vec<Record>>;

/// Reads a profile, or says what is wrong with it.
pub(super) fn parse(text: &[u8]) -> Result<Records<'_>, String> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    if text.starts_with(b"\xfflprof") || text.starts_with(b"\x81rforpl") {
        return Err("it is a binary profile: `llvm-profdata merge --text` converts it".into());
    }
    let lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).zip(1_usize..);
    let mut lines = lines.filter(|(line, _)| !line.is_empty() && !line.starts_with(b"#") && line != b":fe");

    let (mut records, mut places) = (Records::default(), FxHashMap::default());
    while let Some((name, start)) = lines.next() {
        if name.starts_with(b":") {
            return Err(format!("line {start}: this header is not one of insert-edge-profiling's"));
        }
        let mut number = |what: &str| {
            let (line, at) = lines.next().ok_or_else(|| format!("the record on line {start} is cut short"))?;
            let value = str::from_utf8(line).ok().and_then(|line| line.parse::<u64>().ok());
            value.ok_or_else(|| format!("line {at}: expected {what}"))
        };
        let hash = Hash(number("a function's hash")?);
        let counters: Vec<u64> =
            (0..number("a number of counters")?).map(|_| number("a count")).collect::<Result<_, _>>()?;
        if counters.is_empty() {
            return Err(format!("the record on line {start} has no counters"));
        }
        let versions = records.entry(name).or_default();
        let place = *places.entry((name, hash, counters.len())).or_insert(versions.len());
        match versions.get_mut(place) {
            Some(sum) => {
                for (sum, count) in sum.counters.iter_mut().zip(counters) {
                    *sum = sum.saturating_add(count);
                }
            }
            None => versions.push(Record { hash, counters }),
        }
    }
    if !records.values().flatten().any(|record| record.hash.is_ours()) {
        return Err("it has no counts from insert-edge-profiling".into());
    }
    Ok(records)
}
