//! Files as people really save them, and files that are given by mistake.

use std::fs;

use crate::support::{Run, planish, planish_in};

/// It has a line end after every kind of token, and inside a string.
const MODULE: &str = r#"; A comment
source_filename = "näme.c"
module asm "one
two"
@text = constant [4 x i8] c"a
b\00"
@number = global double 1.5

define i32 @f(i32 %x) #0 {
entry:
  %sum = add i32 %x, 1
  br label %"the end"
"the end": ; Another
  ret i32 %sum, !note !0
}
attributes #0 = { nounwind }
!0 = !{!"note"}
; The last
"#;

fn saved_as(name: &str, contents: impl AsRef<[u8]>) -> Run {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), contents).unwrap();
    planish_in(folder.path(), &["-S", name], "")
}

#[test]
fn line_ends_and_a_byte_order_mark_make_no_difference() {
    let clean = planish(&["-S"], MODULE).succeeds().stdout;
    assert!(clean.contains(r#"c"a\0Ab\00""#), "{clean}");
    let crlf = MODULE.replace('\n', "\r\n");
    let unended = [MODULE.trim_end(), MODULE.trim_end_matches("\n; The last\n"), crlf.trim_end()];
    for text in [MODULE, &crlf].into_iter().chain(unended) {
        for mark in ["", "\u{feff}"] {
            let run = planish(&["-S"], format!("{mark}{text}")).succeeds();
            assert_eq!((&*run.stdout, &*run.stderr), (&*clean, ""), "{text:?}");
        }
    }
}

#[test]
fn a_carriage_return_in_a_string_is_kept_if_the_file_ends_its_lines_with_lf() {
    let output = planish(&["-S"], "!0 = !{!\"a\r\nb\"}\n!kept = !{!0}\n").succeeds().stdout;
    assert!(output.contains(r#"!"a\0D\0Ab""#), "{output}");
}

#[test]
fn they_move_no_error() {
    for faulty in ["define voi @f()\n", "\ndefine void @f() {\n  retu\n}\n"] {
        let clean = planish(&["-S"], faulty).fails_with("<stdin>:").stderr;
        assert_eq!(planish(&["-S"], format!("\u{feff}{}", faulty.replace('\n', "\r\n"))).stderr, clean);
    }
}

#[test]
fn wide_text_is_named_with_its_remedy() {
    let encode = |text: &str, unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect::<Vec<_>>();
    let marked = format!("\u{feff}{MODULE}");
    for (bytes, encoding) in [
        (encode(&marked, u16::to_le_bytes), "UTF-16"),
        (encode(&marked, u16::to_be_bytes), "UTF-16"),
        (encode(MODULE, u16::to_le_bytes), "UTF-16LE"),
        (encode(MODULE, u16::to_be_bytes), "UTF-16BE"),
        (marked.chars().flat_map(|letter| u32::from(letter).to_le_bytes()).collect(), "UTF-32"),
    ] {
        let run = saved_as("in.ll", bytes).fails_with(&format!("in.ll: it is {encoding} text"));
        run.fails_with(&format!("`iconv -f {encoding} -t UTF-8`"));
    }
}

#[test]
fn other_files_are_called_what_they_are() {
    let cases: [(&str, &[u8], &str, &str); 9] = [
        ("a.c", b"void f(void) {}\n", "C source code", "clang -c -emit-llvm"),
        ("a.ll", b"/* Hello */\n#include <stdio.h>\n", "C source code", "clang -c -emit-llvm"),
        ("a.cpp", b"#include <vector>\n", "C++ source code", "clang -c -emit-llvm"),
        ("a.rs", b"fn main() {}\n", "Rust source code", "rustc --emit=llvm-bc"),
        ("a.s", b"\t.text\nf:\n\tret\n", "assembly", "-emit-llvm"),
        ("a.bc", b"\x7fELF\x02\x01\x01\0\0\0", "an ELF object file", "-emit-llvm"),
        ("a.o", b"\xcf\xfa\xed\xfe\x0c\0\0\x01", "a Mach-O object file", "-emit-llvm"),
        ("a.obj", b"\x64\x86\x07\0\0\0", "a COFF object file", "-emit-llvm"),
        ("a.ll.gz", b"\x1f\x8b\x08\0\0\0", "compressed with gzip", "Unpack it"),
    ];
    for (name, contents, what, remedy) in cases {
        let run = saved_as(name, contents).fails_with(&format!("{name}: it is {what}")).fails_with(remedy);
        assert_eq!(run.stderr.lines().count(), 1, "{}", run.stderr);
    }
    planish(&["-S", "."], "").fails_with("it is a directory");
    saved_as("a.ll", [0; 100]).fails_with("only zero bytes");
}

#[test]
fn colour_codes_are_named() {
    saved_as("a.ll", MODULE.replace("define", "\x1b[1mdefine\x1b[0m")).fails_with("colour code");
}

#[test]
fn ir_is_ir_whatever_its_name() {
    saved_as("a.c", MODULE).succeeds();
    saved_as("a.c", MODULE.replace("add", "sum")).fails_with("a.c:11:10");
}

#[test]
fn an_empty_file_is_an_empty_module_with_a_warning() {
    assert!(saved_as("a.ll", "").succeeds().stderr.starts_with("warning: a.ll is empty"));
}
