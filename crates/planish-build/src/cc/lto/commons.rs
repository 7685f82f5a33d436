//! Common symbols that both bitcode and native code define.
//!
//! A linker gives such a symbol the largest size and alignment of any definition. But if the bitcode's prevails, lld forgets
//! the others, and takes the symbol from the compiled objects alone. So the native ones join the link as one more module.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use object::elf::{FileHeader32, FileHeader64, SHT_DYNSYM, SHT_SYMTAB, STT_COMMON, STT_OBJECT};
use object::read::elf::{FileHeader, Sym};
use object::{Endianness, elf};

use super::backend::Resolutions;
use super::{inputs, symbol_table};
use crate::error::{Error, write};

/// The most that IR can state.
const MAX_ALIGN: u64 = 1 << 32;

/// The symbols that may be common, prevail in bitcode, and are known to native code.
#[derive(Default)]
pub(super) struct Commons<'a>(HashSet<&'a [u8]>);

#[derive(Clone, Copy)]
struct Layout {
    size: u64,
    align: u64,
}

impl<'a> Commons<'a> {
    /// Adds those of the `visible` symbols that are common in the module at `path`, or all if it does not say.
    pub(super) fn add(&mut self, path: &Path, visible: Vec<&'a [u8]>) {
        if visible.is_empty() {
            return;
        }
        let table = fs::read(path).ok().and_then(|bitcode| symbol_table::read(&bitcode));
        let common: Option<HashSet<_>> =
            table.map(|symbols| symbols.into_iter().filter_map(|it| it.common_size.and(Some(it.name))).collect());
        self.0.extend(visible.into_iter().filter(|name| common.as_ref().is_none_or(|it| it.contains(*name))));
    }

    /// Adds to `resolutions` a module, written to `path`, with their definitions in the native files that `args` name.
    /// A member that stays in its archive counts too. A variable that grows by this loses its debug information.
    pub(super) fn join(&self, args: &[OsString], path: &Path, resolutions: &mut Resolutions) -> Result<(), Error> {
        if self.0.is_empty() {
            return Ok(());
        }
        let mut layouts = BTreeMap::<&[u8], Layout>::new();
        let mut merge = |name: &[u8], new: Layout| {
            let Some(name) = self.0.get(name) else { return };
            let old = layouts.entry(name).or_insert(new);
            *old = Layout { size: old.size.max(new.size), align: old.align.max(new.align) };
        };
        for input in inputs::of(args) {
            inputs::for_each_elf_file(&input.path, |bytes| {
                read::<FileHeader64<_>>(bytes, &mut merge).or_else(|| read::<FileHeader32<_>>(bytes, &mut merge));
            });
        }
        if layouts.is_empty() {
            return Ok(());
        }
        let text: String = layouts.iter().map(|(name, layout)| definition(name, *layout)).collect();
        resolutions.add_module(path, 0..text.len() as u64);
        layouts.keys().for_each(|name| resolutions.add_symbol(name, b"x"));
        write(path, text)
    }
}

/// Calls `merge` with what an ELF file asks of a common symbol of each name. `None` if it is not such a file.
fn read<Elf: FileHeader<Endian = Endianness>>(bytes: &[u8], merge: &mut impl FnMut(&[u8], Layout)) -> Option<()> {
    let header = Elf::parse(bytes).ok()?;
    let endian = header.endian().ok()?;
    let is_library = header.e_type(endian) == elf::ET_DYN;
    let kind = if is_library { SHT_DYNSYM } else { SHT_SYMTAB };
    let symbols = header.sections(endian, bytes).ok()?.symbols(endian, bytes, kind).ok()?;
    for symbol in symbols.iter() {
        let align: u64 = if symbol.is_common(endian) {
            symbol.st_value(endian).into()
        } else if is_library && !symbol.is_undefined(endian) && matches!(symbol.st_type(), STT_OBJECT | STT_COMMON) {
            // It may have been common before the library was linked, and the library's code will use ours.
            1
        } else {
            continue;
        };
        if let Ok(name) = symbols.symbol_name(endian, symbol) {
            // An assembler takes any number as the alignment.
            let align = align.min(MAX_ALIGN).next_power_of_two();
            merge(name, Layout { size: symbol.st_size(endian).into(), align });
        }
    }
    Some(())
}

fn definition(name: &[u8], Layout { size, align }: Layout) -> String {
    let name: String = name.iter().map(|byte| format!("\\{byte:02X}")).collect();
    format!("@\"{name}\" = common global [{size} x i8] zeroinitializer, align {align}\n")
}
