//! What is written as bitcode reads back the same, and is the same bytes on any number of threads.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use planish::Format;
use planish::ir::Module;

fn written(module: &Module, format: Format) -> Vec<u8> {
    let mut bytes = Vec::new();
    planish::write(module, &mut bytes, format).unwrap();
    bytes
}

/// The lines of `module` in text, without the comments on predecessors, whose order means nothing.
fn lines(module: &Module) -> Vec<String> {
    let text = written(module, Format::Text);
    String::from_utf8_lossy(&text).lines().map(|line| line.split("; preds =").next().unwrap().to_owned()).collect()
}

/// Checks that `text` survives the way through bitcode, and returns the bitcode.
#[track_caller]
fn round_trip(text: &[u8], name: &str) -> Vec<u8> {
    let load = |bytes: &[u8]| planish::parse(bytes, name).unwrap_or_else(|error| panic!("{error}"));
    let convert_on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| written(&load(text), Format::Bitcode))
    };
    let bitcode = convert_on(1);
    assert!(bitcode == convert_on(5), "{name}: the bitcode depends on the number of threads");

    let (before, after) = (lines(&load(text)), lines(&load(&bitcode)));
    before.iter().zip(&after).for_each(|(before, after)| assert_eq!(before, after, "{name}"));
    assert_eq!(before.len(), after.len(), "{name}");
    bitcode
}

#[test]
fn the_text_tests_survive() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/text");
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<PathBuf> = paths.filter(|path| path.extension().is_some_and(|ending| ending == "ll")).collect();
    assert!(!files.is_empty());
    for file in files {
        // The format cannot say that an instruction's own location is distinct.
        let text = std::fs::read_to_string(&file).unwrap().replace("distinct !DILocation", "!DILocation");
        round_trip(text.as_bytes(), &file.display().to_string());
    }
}

#[test]
fn splats_of_addresses_survive_at_any_length() {
    let text = b"
        @g = global i8 0
        @fixed = global <4 x ptr> <ptr @g, ptr @g, ptr @g, ptr @g>
        define <vscale x 2 x ptr> @scalable() {
          ret <vscale x 2 x ptr> splat (ptr @g)
        }
        define <vscale x 2 x double> @number() {
          ret <vscale x 2 x double> splat (double -1.5)
        }";
    round_trip(text, "splats");
}

#[test]
fn metadata_of_one_body_and_of_several_survives() {
    let mut text = String::from("declare void @use(i32)\n");
    for index in 0..200 {
        // Each body has a node of its own, and shares one with its neighbour through that.
        let (own, shared) = (1000 + index, index / 2);
        writeln!(text, "define void @f{index}() {{\n call void @use(i32 {index}), !note !{own}\n ret void\n}}")
            .unwrap();
        writeln!(text, "!{own} = distinct !{{!{own}, !\"own {index}\", !{shared}}}").unwrap();
    }
    (0..100).for_each(|index| writeln!(text, "!{index} = !{{!\"shared {index}\", i64 {index}}}").unwrap());
    round_trip(text.as_bytes(), "shared");
}

#[test]
fn long_chains_need_no_stack() {
    const LENGTH: usize = 30_000;
    let mut text = String::from("!chain = !{!0}\n");
    (0..LENGTH).for_each(|index| writeln!(text, "!{index} = !{{!{}}}", index + 1).unwrap());
    writeln!(text, "!{LENGTH} = !{{}}").unwrap();
    round_trip(text.as_bytes(), "chain");
}

#[test]
fn only_darwin_gets_the_wrapper() {
    let wrapped = round_trip(b"target triple = \"arm64-apple-macosx14.0.0\"", "darwin");
    assert_eq!((&wrapped[..4], &wrapped[20..22], wrapped.len() % 16), (&[0xDE, 0xC0, 0x17, 0x0B][..], &b"BC"[..], 0));
    assert!(round_trip(b"target triple = \"aarch64-unknown-linux-gnu\"", "linux").starts_with(b"BC\xC0\xDE"));
}

#[test]
fn a_zero_byte_in_an_attribute_is_refused() {
    let module = planish::parse(r#"declare void @f() "key"="a\00b""#, "zero").unwrap();
    let error = planish::write(&module, &mut Vec::new(), Format::Bitcode).unwrap_err();
    assert_eq!(error.to_string(), r#"the attribute "key" holds a zero byte, which bitcode cannot express"#);
}
