//! The header that Apple's tools put before the bitstream.
//!
//! It is five little-endian words: a magic number, a version, the stream's offset and size, and a Mach-O CPU type.

use std::ops::Range;

use planish_ir::{Arch, ObjectFormat, Triple};

/// The first four bytes of a wrapped file.
pub const MAGIC: [u8; 4] = 0x0B17_C0DE_u32.to_le_bytes();

const HEADER_SIZE: usize = 20;

/// Where the bitstream lies in `file`: all of it if there is no wrapper, and `None` if the wrapper is damaged.
pub fn stream_range(file: &[u8]) -> Option<Range<usize>> {
    if !file.starts_with(&MAGIC) {
        return Some(0..file.len());
    }
    let (words, _) = file.get(..HEADER_SIZE)?.as_chunks();
    let [offset, size] = [words[2], words[3]].map(|word| u32::from_le_bytes(word) as usize);
    let end = offset.checked_add(size)?;
    (end <= file.len()).then_some(offset..end)
}

/// Whether bitcode for the target `triple` is wrapped: Darwin's, and any other that uses Mach-O.
pub fn is_wrapped_for(triple: &[u8]) -> bool {
    let triple = Triple::new(triple);
    triple.os.is_darwin() || triple.object_format == ObjectFormat::MachO
}

/// Puts the header for the target `triple` before `stream`, and pads the file to a multiple of 16 bytes.
///
/// # Panics
/// If the stream has 4 GiB or more, which the header cannot express.
pub fn wrap(stream: &[u8], triple: &[u8]) -> Vec<u8> {
    let size = u32::try_from(stream.len()).expect("a wrapped stream is smaller than 4 GiB");
    let mut file = Vec::with_capacity(HEADER_SIZE + stream.len() + 15);
    file.extend(MAGIC);
    file.extend([0, HEADER_SIZE as u32, size, cpu_type(triple)].into_iter().flat_map(u32::to_le_bytes));
    file.extend_from_slice(stream);
    file.resize(file.len().next_multiple_of(16), 0);
    file
}

/// The header only knows the oldest architectures; all others, arm64 included, are "any".
fn cpu_type(triple: &[u8]) -> u32 {
    const X86: u32 = 7;
    const ARM: u32 = 12;
    const POWER_PC: u32 = 18;
    const WIDE: u32 = 1 << 24;
    match Triple::new(triple).arch {
        Arch::X86_64 => X86 | WIDE,
        Arch::X86 => X86,
        Arch::Ppc => POWER_PC,
        Arch::Ppc64 => POWER_PC | WIDE,
        Arch::Arm | Arch::Thumb => ARM,
        _ => u32::MAX,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrapped_stream_is_found_again() {
        let file = wrap(b"BC\xC0\xDE", b"x86_64-apple-macosx14.0.0");
        assert_eq!((file.len(), stream_range(&file)), (32, Some(20..24)));
        assert_eq!(file[16..20], [7, 0, 0, 1]);
        assert_eq!(stream_range(&file[..22]), None);
    }

    #[test]
    fn only_mach_o_targets_are_wrapped() {
        assert!(is_wrapped_for(b"arm64-apple-ios17.0-simulator") && is_wrapped_for(b"thumbv7m-none-unknown-macho"));
        assert!(!is_wrapped_for(b"x86_64-pc-linux-gnu") && !is_wrapped_for(b""));
    }
}
