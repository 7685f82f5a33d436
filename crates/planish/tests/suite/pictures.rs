//! The `dot-*` passes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use crate::support::planish_in;

/// Every file that `args` write, by name.
fn draw(args: &[&str], input: &str) -> BTreeMap<String, String> {
    let folder = tempfile::tempdir().unwrap();
    let run = planish_in(folder.path(), &[&["-disable-output"], args].concat(), input).succeeds();
    let read = |file: fs::DirEntry| (file.file_name().into_string().unwrap(), fs::read_to_string(file.path()).unwrap());
    let files: BTreeMap<_, _> = fs::read_dir(&folder).unwrap().map(|file| read(file.unwrap())).collect();
    assert_eq!(run.stderr.lines().filter(|line| line.starts_with("Writing '")).count(), files.len());
    files
}

const LOOPS: &str = r#"
source_filename = "src/loops.c"
define void @f(i1 %c, i32 %n) !prof !0 {
entry:
  br label %head
head:
  call void @g()
  br i1 %c, label %head, label %fork, !prof !1
fork:
  switch i32 %n, label %left [ i32 7, label %right ]
left:
  br label %right
right:
  br i1 %c, label %left, label %done
done:
  ret void
}
declare void @g()
!0 = !{!"function_entry_count", i64 10}
!1 = !{!"branch_weights", i32 990, i32 10}
"#;

#[track_caller]
fn assert_has(picture: &str, parts: &[&str]) {
    for part in parts {
        assert!(picture.contains(part), "expected `{part}` in:\n{picture}");
    }
}

#[test]
fn the_cfg_shows_code_loops_and_heat() {
    let hottest =
        r##"n2 [label="%head  ×1000\l  call void @g()\l  br i1 %c, label %head, label %fork\l", fillcolor="#ff6e50""##;
    let edges = [r#"n2 -> n2 [label="T 99.0%", dir=back, color"#, r#"n3 -> n5 [label="7 50.0%"]"#];
    let picture = &draw(&["-passes=dot-cfg"], LOOPS)[".f.dot"];
    assert_has(picture, &[hottest, edges[0], edges[1], r#"label="loop""#, r#"label="irreducible loop""#]);

    let bare = LOOPS.replace(" !prof !0", "").replace(", !prof !1", "");
    let picture = &draw(&["-passes=dot-cfg-only", "-cfg-dot-filename-prefix=cfg"], &bare)["cfg.f.dot"];
    assert!(!picture.contains("call void") && !picture.contains("#ff"), "{picture}");
}

#[test]
fn trees_intervals_and_calls_have_their_own_files() {
    let files = draw(&["-passes=dot-dom,dot-post-dom,dot-intervals,dot-callgraph"], LOOPS);
    assert_has(&files["dom.f.dot"], &["n3 -> n4", "n3 -> n5", "n5 -> n6"]);
    assert_has(&files["postdom.f.dot"], &["n0 -> n6", "n5 -> n3", "n5 -> n4"]);
    assert_has(&files["intervals.f.dot"], &["interval 3", "Intervals (irreducible) of @f"]);
    assert_has(&files["loops.c.callgraph.dot"], &["@f  ×10", r#"n1 -> n2 [label=" ×1000"]"#]);
    assert!(draw(&["-passes=dot-cfg", "-cfg-func-name=other"], LOOPS).is_empty());
}

#[test]
fn any_name_is_safe_in_a_label_and_as_a_file() {
    let long = "x".repeat(5000);
    let odd = [
        r"\22];n9[",
        r"a\\",
        r"\\N",
        "{a|<b>}",
        r"a\0Ab",
        r"\FF\FE",
        "../../up",
        "a/b",
        "a_b",
        "..",
        "&lt;",
        "Twin",
        "twin",
    ];
    let names = odd.map(String::from).into_iter().chain([format!("{long}1"), format!("{long}2")]);
    let names: Vec<String> = names.map(|name| format!("\"{name}\"")).chain(["0".into(), "1".into()]).collect();
    let define = |name: &String| {
        let label = if name.starts_with('"') { name.as_str() } else { "next" };
        format!("define void @{name}() {{\n  br label %{label}\n{label}:\n  call void @{name}()\n  ret void\n}}\n")
    };
    let input: String = names.iter().map(define).collect();

    let files = draw(&["-passes=dot-cfg,dot-callgraph"], &input);
    assert_eq!(files, draw(&["-passes=function(dot-cfg),dot-callgraph"], &input));
    assert_eq!(files.keys().map(|name| name.to_lowercase()).collect::<BTreeSet<_>>().len(), names.len() + 1);
    assert!(files.contains_key(".a_b.dot"));
    let statement = r#"^(n\d+( -> n\d+)?|graph) \[label="([^"\\&]|\\["\\l]|&amp;)*"(, \w+=("[\w#,]*"|\w+))*\];$"#;
    let statement = regex_lite::Regex::new(statement).unwrap();
    for (name, picture) in &files {
        assert!(name.len() < 200 && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-~".contains(&byte)));
        for line in picture.lines().skip(4).filter(|&line| line != "}") {
            assert!(statement.is_match(line), "{line}");
        }
    }
}

#[test]
fn a_file_that_cannot_be_written_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    for pipeline in ["-passes=dot-cfg", "-passes=function(dot-cfg)"] {
        planish_in(folder.path(), &[pipeline, "-cfg-dot-filename-prefix=missing/cfg", "-disable-output"], LOOPS)
            .fails_with("cannot write `missing/cfg.f.dot`");
    }
}
