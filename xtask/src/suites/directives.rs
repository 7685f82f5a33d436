//! The `{ dg-... }` comments in a test, as far as they bear on building it with clang for x86-64 Linux.

/// How the flags start that change what a program means or what it needs. The rest steer GCC's own passes.
const KEPT_FLAGS: &[&str] = &[
    "-D",
    "-fPIC",
    "-fcommon",
    "-fexceptions",
    "-ffast-math",
    "-ffp-contract",
    "-fgnu89-inline",
    "-fno-builtin",
    "-fno-exceptions",
    "-fno-fast-math",
    "-fno-math-errno",
    "-fno-strict-aliasing",
    "-fno-strict-overflow",
    "-fopenmp-simd",
    "-fpic",
    "-fstrict-enums",
    "-ftrapv",
    "-fwrapv",
    "-mavx2",
    "-mfma",
    "-msse",
    "-pthread",
    "-std=",
];

#[derive(Default, PartialEq, Debug)]
pub struct Directives {
    /// Whether `dg-do` says to run the test, if there is one.
    pub runs: Option<bool>,
    pub flags: Vec<String>,
    /// More files to link, from the same folder.
    pub sources: Vec<String>,
}

impl Directives {
    pub fn parse(text: &str) -> Self {
        let mut directives = Self::default();
        for line in text.lines() {
            let Some((_, directive)) = line.split_once("{ dg-") else { continue };
            let (command, selector) = directive.split_once("{ target").unwrap_or((directive, ""));
            let command = command.split('}').next().unwrap_or_default();
            let mut words = command.split([' ', '\t', '"', '{']).filter(|word| !word.is_empty());
            match words.next() {
                // A test for another target is tried all the same, and then counts as one that clang does not pass.
                Some("do") => directives.runs = Some(directives.runs == Some(true) || words.next() == Some("run")),
                Some("options" | "additional-options") if selects_host(selector) => {
                    directives.flags.extend(words.filter_map(clang_flag).map(String::from));
                }
                Some("additional-sources") => directives.sources.extend(words.map(String::from)),
                _ => {}
            }
        }
        directives
    }
}

/// Errs on the side of leaving flags out: it does not evaluate a selector's logic.
fn selects_host(selector: &str) -> bool {
    let mentions = |words: &[&str]| words.iter().any(|word| selector.contains(word));
    selector.is_empty() || mentions(&["x86_64-*-*", "sse", "avx", "fpic"]) && !mentions(&["!", "ia32", "ilp32"])
}

fn clang_flag(flag: &str) -> Option<&str> {
    match flag {
        "-Ofast" => Some("-ffast-math"),
        "-g" | "-mavx" => Some(flag),
        _ => KEPT_FLAGS.iter().any(|start| flag.starts_with(start)).then_some(flag),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_what_clang_needs_on_this_target() {
        let text = r#"
            /* { dg-do run { target lp64 } } */
            /* { dg-options "-O3 -fwrapv -fno-tree-pre -DN=4" } */
            // { dg-additional-options "-mavx" { target avx_runtime } }
            // { dg-additional-options "-fpic" { target { { i?86-*-* x86_64-*-* } && ia32 } } }
            // { dg-additional-sources "other.c" }"#;
        let flags = ["-fwrapv", "-DN=4", "-mavx"].map(String::from).into();
        assert_eq!(Directives::parse(text), Directives { runs: Some(true), flags, sources: vec!["other.c".into()] });
        assert_eq!(Directives::parse("/* { dg-do compile } */").runs, Some(false));
        assert_eq!(Directives::parse("int main() {}").runs, None);
    }
}
