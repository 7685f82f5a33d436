//! Files that are given by mistake: what they are, and how to get IR instead.

use std::path::Path;

/// How much of a file is looked at.
const SAMPLE_BYTES: usize = 64 << 10;

const FROM_CLANG: &str = "Compile it to IR first, with `clang -c -emit-llvm -O2 -Xclang -disable-llvm-passes`";
const FROM_RUSTC: &str = "Compile it to IR first, with `rustc --emit=llvm-bc -O -C no-prepopulate-passes`";
const FROM_SOURCE: &str = "Have the compiler write IR instead, with `clang -emit-llvm` or `rustc --emit=llvm-bc`";
const UNPACK: &str = "Unpack it first";
const LINK: &str = "Link its members first, with `planish ARCHIVE -o linked.bc`";

/// The bytes that a format starts with, its name and the remedy.
const FORMATS: &[(&[&[u8]], &str, &str)] = &[
    (&[b"\x7fELF"], "an ELF object file or program", FROM_SOURCE),
    (&[b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe"], "a Mach-O object file or program", FROM_SOURCE),
    (&[b"\x64\x86", b"\x4c\x01", b"\x64\xaa", b"\xc4\x01", b"\0\0\xff\xff"], "a COFF object file", FROM_SOURCE),
    (&[b"MZ\x90\0", b"MZx\0"], "a Windows program", FROM_SOURCE),
    (&[b"\0asm"], "a WebAssembly module", FROM_SOURCE),
    (&[b"CPCH"], "a precompiled header", FROM_SOURCE),
    (&[b"!<arch>\n", b"!<thin>\n"], "an archive", LINK),
    (&[b"\x1f\x8b"], "compressed with gzip", UNPACK),
    (&[b"\xfd7zXZ\0"], "compressed with xz", UNPACK),
    (&[b"\x28\xb5\x2f\xfd"], "compressed with zstd", UNPACK),
    (&[b"BZh"], "compressed with bzip2", UNPACK),
    (&[b"PK\x03\x04"], "a zip archive", UNPACK),
    (&[b"version https://git-lfs"], "a pointer to a file in Git LFS", "Fetch that with `git lfs pull`"),
];

struct Language {
    name: &'static str,
    extensions: &'static [&'static str],
    /// What some line of it starts with.
    openings: &'static [&'static str],
    remedy: &'static str,
}

/// Those whose openings are the most telling come first.
const LANGUAGES: [Language; 5] = [
    Language {
        name: "assembly",
        extensions: &["s", "S", "asm"],
        openings: &[".text", ".section", ".globl", ".file"],
        remedy: FROM_SOURCE,
    },
    Language {
        name: "Rust source code",
        extensions: &["rs"],
        openings: &["fn ", "pub fn ", "use std::", "#![", "#[derive"],
        remedy: FROM_RUSTC,
    },
    Language {
        name: "Objective-C source code",
        extensions: &["m", "mm"],
        openings: &["#import ", "@interface ", "@implementation "],
        remedy: FROM_CLANG,
    },
    Language {
        name: "C++ source code",
        extensions: &["cc", "cpp", "cxx", "C", "hpp", "ii"],
        openings: &["namespace ", "template", "class ", "using ", "std::"],
        remedy: FROM_CLANG,
    },
    Language {
        name: "C source code",
        extensions: &["c", "h", "i"],
        openings: &["#include", "#define ", "#if", "typedef ", "int ", "static ", "extern ", "struct "],
        remedy: FROM_CLANG,
    },
];

/// What a file that does not parse really is and what to do about it, unless it may be IR with a fault.
pub(crate) fn diagnose(bytes: &[u8], name: &str) -> Option<String> {
    let sample = &bytes[..bytes.len().min(SAMPLE_BYTES)];
    let starts = |magics: &[&[u8]]| magics.iter().any(|magic| sample.starts_with(magic));
    if let Some((_, format, remedy)) = FORMATS.iter().find(|(magics, ..)| starts(magics)) {
        return Some(format!("it is {format}, not LLVM IR. {remedy}"));
    }
    if let Some(encoding) = wide_encoding(sample) {
        return Some(format!(
            "it is {encoding} text. Save it as UTF-8, or convert it with `iconv -f {encoding} -t UTF-8`"
        ));
    }
    let text = String::from_utf8_lossy(sample);
    if text.lines().any(is_ir) {
        return None;
    }
    if sample.contains(&0) {
        return Some(format!("it is a binary file, but not LLVM bitcode. {FROM_SOURCE}"));
    }
    let extension = Path::new(name).extension().and_then(|extension| extension.to_str()).unwrap_or_default();
    let opens = |opening: &&str| text.lines().any(|line| line.trim_start().starts_with(opening));
    let by_name = LANGUAGES.iter().find(|language| language.extensions.contains(&extension));
    let language = by_name.or_else(|| LANGUAGES.iter().find(|language| language.openings.iter().any(opens)))?;
    Some(format!("it is {}, not LLVM IR. {}", language.name, language.remedy))
}

/// The name that `iconv` has for text whose characters take two or four bytes.
fn wide_encoding(sample: &[u8]) -> Option<&'static str> {
    match sample {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => Some("UTF-32"),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Some("UTF-16"),
        [1..0x80, 0, 1..0x80, 0, ..] => Some("UTF-16LE"),
        [0, 1..0x80, 0, 1..0x80, ..] => Some("UTF-16BE"),
        _ => None,
    }
}

fn is_ir(line: &str) -> bool {
    let line = line.trim_start();
    let openings = ["define ", "declare ", "target ", "source_filename", "attributes #", "; ModuleID"];
    openings.iter().any(|opening| line.starts_with(opening))
        || line.starts_with(['@', '%', '!']) && line.contains(" = ")
}
