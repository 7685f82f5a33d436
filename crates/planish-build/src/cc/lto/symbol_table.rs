//! The table of symbols that LLVM's writer puts after a module, so that a linker need not read the IR. The layout is
//! that of `llvm/Object/IRSymtab.h`, in little-endian words.

use super::bitstream;

const VERSION: u32 = 3;

/// The header's words that give the offset of each array. The next word gives its length.
const COMDATS: usize = 5;
const SYMBOLS: usize = 7;
const UNCOMMONS: usize = 9;

/// A symbol's flags, above the two bits of its visibility.
const HAS_UNCOMMON: u32 = 1 << 2;
const UNDEFINED: u32 = 1 << 3;
const WEAK: u32 = 1 << 4;
const COMMON: u32 = 1 << 5;
const MAY_OMIT: u32 = 1 << 9;
const GLOBAL: u32 = 1 << 10;
const FORMAT_SPECIFIC: u32 = 1 << 11;

const NO_DEDUPLICATE: u32 = 3;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Visibility {
    Default,
    Hidden,
    Protected,
}

pub(super) struct Symbol {
    pub(super) name: Vec<u8>,
    /// The group of which the linker keeps one copy, or nothing.
    pub(super) comdat: Vec<u8>,
    pub(super) visibility: Visibility,
    pub(super) is_undefined: bool,
    pub(super) is_weak: bool,
    pub(super) common_size: Option<u32>,
    /// It need not be exported: whoever uses it has a copy, and no address tells them apart.
    pub(super) may_omit: bool,
}

/// The symbols that a linker sees. `None` if `bitcode` has no table that can be read.
pub(super) fn read(bitcode: &[u8]) -> Option<Vec<Symbol>> {
    let table = bitstream::blob(bitcode, bitstream::SYMBOL_TABLE_BLOCK)?;
    let strings = bitstream::blob(bitcode, bitstream::STRING_TABLE_BLOCK)?;
    let words: Vec<u32> = table.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    if *words.first()? != VERSION {
        return None;
    }
    let string = |offset: u32, length: u32| strings.get(offset as usize..)?.get(..length as usize);
    let (comdats, mut uncommons) = (array::<3>(&words, COMDATS)?, array::<6>(&words, UNCOMMONS)?.iter());

    let mut symbols = Vec::new();
    for &[name, length, _, _, comdat, flags] in array(&words, SYMBOLS)? {
        let has = |flag| flags & flag != 0;
        let [size, ..] = if has(HAS_UNCOMMON) { *uncommons.next()? } else { [0; 6] };
        if !has(GLOBAL) || has(FORMAT_SPECIFIC) {
            continue;
        }
        let comdat = match comdats.get(comdat as usize) {
            Some(&[name, length, selection]) if selection != NO_DEDUPLICATE => string(name, length)?,
            _ => &[],
        };
        symbols.push(Symbol {
            name: Some(string(name, length)?).filter(|name| !name.contains(&0))?.into(),
            comdat: Some(comdat).filter(|name| !name.contains(&0))?.into(),
            visibility: *[Visibility::Default, Visibility::Hidden, Visibility::Protected].get(flags as usize & 3)?,
            is_undefined: has(UNDEFINED),
            is_weak: has(WEAK),
            common_size: has(COMMON).then_some(size),
            may_omit: has(MAY_OMIT),
        });
    }
    Some(symbols)
}

/// The records of `N` words that the header's word at `field` points to.
fn array<const N: usize>(words: &[u32], field: usize) -> Option<&[[u32; N]]> {
    let (offset, length) = (*words.get(field)? as usize, *words.get(field + 1)? as usize);
    words.get(offset / size_of::<u32>()..)?.as_chunks().0.get(..length)
}
