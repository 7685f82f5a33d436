//! What an installed command brings with it. `.ci/installs` installs it, and builds plugins from the source it carries.

use std::fs;
use std::path::Path;

use crate::support::{planish, planish_in};

fn workspace() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}

#[test]
fn a_new_plugin_gets_every_crate_and_no_path_of_this_machine() {
    let folder = tempfile::tempdir().unwrap();
    planish_in(folder.path(), &["--new-plugin", "mine"], "").succeeds();
    for entry in fs::read_dir(workspace().join("crates")).unwrap() {
        let root = Path::new("crates").join(entry.unwrap().file_name()).join("src/lib.rs");
        let copy = fs::read(folder.path().join("mine/.planish").join(&root)).ok();
        assert!(copy == Some(fs::read(workspace().join(&root)).unwrap()), "{root:?} needs `planish_source::bundle!()`");
    }
    let read = |file| fs::read_to_string(folder.path().join("mine").join(file)).unwrap();
    assert!(read("Cargo.toml").contains(r#"path = ".planish/crates/planish-api""#));
    assert_eq!(read("Cargo.lock"), fs::read_to_string(workspace().join("Cargo.lock")).unwrap());
}

#[test]
fn updating_a_plugin_replaces_only_its_copy_of_the_source() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name| folder.path().join("mine").join(name);
    let update = || planish_in(folder.path(), &["--update-plugin", "mine"], "");
    update().fails_with("cannot read mine");
    planish_in(folder.path(), &["--new-plugin", "mine"], "").succeeds();
    fs::write(file("src/lib.rs"), "precious").unwrap();
    fs::rename(file(".planish/crates"), file(".planish/stale")).unwrap();
    update().succeeds();
    assert!(file(".planish/crates/planish/Cargo.toml").exists() && !file(".planish/stale").exists());
    assert_eq!(fs::read_to_string(file("src/lib.rs")).unwrap(), "precious");

    fs::write(file("Cargo.toml"), "[dependencies]\nplanish = { path = \"../checkout/crates/planish\" }").unwrap();
    update().fails_with("takes Planish from elsewhere");
}

#[test]
fn the_header_of_a_plugin_names_each_pinned_library() {
    let manifest = fs::read_to_string(workspace().join("Cargo.toml")).unwrap();
    let pin =
        |line: &str| Some(format!("{} {}", line.split(' ').next()?, line.split_once("\"=")?.1.split('"').next()?));
    let pins: Vec<_> = manifest.lines().filter(|line| !line.starts_with("planish")).filter_map(pin).collect();
    assert!(!pins.is_empty());
    for pin in pins {
        assert!(
            include_str!("../../../planish-api/src/plugin/abi.rs").contains(&pin),
            "`BUILD` in plugin/abi.rs lacks `{pin}`"
        );
    }
}

#[test]
fn completions_have_the_options_and_the_passes() {
    for shell in ["bash", "zsh", "fish"] {
        let script = planish(&["--completions", shell], "").succeeds().stdout;
        for word in ["verify-each", "inline-threshold", "mem2reg"] {
            assert!(script.contains(word), "{shell} lacks {word}");
        }
        assert!(!script.contains("print<loops>"), "{shell}");
    }
    planish(&["--completions", "cmd"], "").fails_with("bash");
}

#[cfg(target_os = "linux")]
#[test]
fn bash_completes_the_spellings_of_opt() {
    let script = planish(&["--completions", "bash"], "").succeeds().stdout;
    // The words are split as Bash splits them.
    let complete = |words: &str| {
        let press_tab = r#"COMP_WORDS=("$0" "$@") COMP_CWORD=$#
            _planish_as_opt "$0" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
            printf %s "${COMPREPLY[*]}""#;
        let mut bash = std::process::Command::new("bash");
        let output = bash.args(["-c", &format!("{script}{press_tab}"), "planish"]).args(words.split(' ')).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    assert_eq!(complete("--verify-e"), "--verify-each");
    assert_eq!(complete("-verify-e"), "-verify-each");
    assert_eq!(complete("-p mem2"), "mem2reg");
    assert_eq!(complete("-passes = sroa,instc"), "sroa,instcombine");
}

#[test]
fn the_manual_page_has_the_options_and_the_passes() {
    let page = planish(&["--man-page"], "").succeeds().stdout.replace(r"\-", "-");
    for text in [".TH planish 1", "--verify-each", "--inline-threshold", ".TP\nmem2reg\nTurn stack slots"] {
        assert!(page.contains(text), "expected `{text}` in:\n{page}");
    }
}
