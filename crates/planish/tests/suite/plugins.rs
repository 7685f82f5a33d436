//! Real plugins, loaded into the command: the one in `tests/plugin`, which makes every mistake, and the examples.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Once;

use crate::support::{Run, planish};

const SOURCE: &str = include_str!("../../../../tests/plugin/src/lib.rs");
const INPUT: &str = include_str!("../../../../tests/plugin/input.ll");
const EXAMPLES: [&str; 6] =
    ["opcode-counter", "call-tracer", "specializer", "regions", "edge-coverage", "loop-outliner"];

/// The path of a plugin. The test plugin has the command's own profile. The examples are always unoptimized, so that
/// `cargo test --release` also mixes the two.
pub fn plugin(name: &str) -> String {
    static BUILD: Once = Once::new();
    let own_folder = Path::new(env!("CARGO_BIN_EXE_planish")).parent().unwrap();
    let target = own_folder.parent().unwrap();
    BUILD.call_once(|| {
        let own_profile = own_folder.file_name().unwrap().to_str().unwrap().replace("debug", "dev");
        for (profile, packages) in [(own_profile.as_str(), ["test-plugin"].as_slice()), ("dev", &EXAMPLES)] {
            let mut cargo = Command::new(env!("CARGO"));
            cargo.args(["build", "--profile", profile, "--target-dir"]).arg(target);
            let built = cargo.args(packages.iter().flat_map(|package| ["-p", package])).output().unwrap();
            assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
        }
    });
    let folder = if EXAMPLES.contains(&name) { &target.join("debug") } else { own_folder };
    folder.join(format!("{DLL_PREFIX}{}{DLL_SUFFIX}", name.replace('-', "_"))).display().to_string()
}

fn with_plugin(name: &str, args: &[&str], input: &str) -> Run {
    planish(&[&["-load", &plugin(name)], args].concat(), input)
}

/// The place in the test plugin that has `mark`, up to its column.
fn line(mark: &str) -> String {
    let index = SOURCE.lines().position(|line| line.ends_with(&format!("// mark: {mark}"))).unwrap();
    format!("tests/plugin/src/lib.rs:{}:", index + 1)
}

/// Runs a pass that must be stopped at the line with `mark`.
#[track_caller]
fn stopped_at(pass: &str, mark: &str) -> Run {
    let run = with_plugin("test-plugin", &["-S", "--threads=1", "-p", pass], INPUT);
    assert!(run.stdout.is_empty() && !run.stderr.contains("thread '"), "{}{}", run.stdout, run.stderr);
    run.fails_with(&format!("error: the pass `{pass}`")).fails_with(&format!("stopped at {}", line(mark)))
}

#[test]
fn an_erased_instruction_is_shown_with_its_eraser() {
    stopped_at("use-erased", "use erased")
        .fails_with("running on @_ZN4demo4nextEi (demo.cpp:3)")
        .fails_with("@_ZN4demo4nextEi is `demo::next(int)`")
        .fails_with(&format!("was erased at {}", line("erase")))
        .fails_with("%sum = add i32 %x, 1  ; demo.cpp:4:15");
}

#[test]
fn a_handle_kept_until_the_next_function_names_both() {
    stopped_at("keep-handle", "use kept")
        .fails_with("belongs to @_ZN4demo4nextEi, but was used in @_ZN4demo5other17h0123456789abcdefE")
        .fails_with("is `demo::other`");
}

#[test]
fn a_handle_kept_past_its_module_is_caught() {
    stopped_at("outlive-module", "outlive")
        .fails_with("another module, which may be gone, but was used in @_ZN4demo4next");
}

#[test]
fn erasing_a_used_value_lists_the_users() {
    stopped_at("erase-used", "erase used").fails_with("still used by:").fails_with("%square = mul i32 %sum, %sum");
}

#[test]
fn an_asserting_handle_names_where_it_was_made() {
    stopped_at("erase-asserted", "erase asserted").fails_with(&line("assert"));
}

#[test]
fn a_value_of_another_function_is_refused_at_the_edit() {
    stopped_at("use-foreign", "use foreign").fails_with("belongs to @_ZN4demo4nextEi, but was used in @_ZN4demo5other");
}

#[test]
fn a_type_of_the_plugins_own_module_is_refused_in_the_hosts() {
    stopped_at("use-foreign-type", "foreign type").fails_with("type belongs to another module").fails_with("got here");
}

#[test]
fn a_body_that_is_never_put_back_names_where_it_was_taken() {
    stopped_at("keep-body", "take body").fails_with("was never given to the module");
}

#[test]
fn a_clone_with_an_unmapped_argument_names_it() {
    stopped_at("clone-unmapped", "clone").fails_with("argument 0 of @_ZN4demo4nextEi, `i32 %x`, is unmapped");
}

#[test]
fn a_stale_dominator_tree_refuses_to_answer() {
    stopped_at("stale-domtree", "ask stale")
        .fails_with("dominator tree is out of date")
        .fails_with(&format!("was changed at {}", line("split")));
}

#[test]
fn a_panic_is_caught_wherever_it_is_raised() {
    stopped_at("panic-in-group", "group").fails_with("no components today");
    let in_worker = with_plugin("test-plugin", &["-S", "--threads=4", "-p=panic-in-worker"], INPUT);
    in_worker.fails_with(&format!("stopped at {}", line("worker"))).fails_with("not empty");
    with_plugin("test-plugin", &["-S", "-p=panic-in-params"], INPUT).fails_with(&line("params"));
}

#[test]
fn invalid_ir_is_reported_before_a_later_pass_can_hide_it() {
    with_plugin("test-plugin", &["-S", "-p=break-dominance,dce"], INPUT)
        .fails_with("the pass `break-dominance`, running on @_ZN4demo4nextEi (demo.cpp:3), left invalid IR")
        .fails_with("xor i32 %sum, %sum")
        .fails_with("the code at demo.cpp:4:15")
        .fails_with(&format!("created it at {}", line("too early")));
}

#[cfg(unix)]
#[test]
fn the_printed_command_replays_the_failure() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out.ll");
    let failed =
        with_plugin("test-plugin", &["-p", "function(dce, erase-used)", "-o", output.to_str().unwrap()], INPUT);
    let failed = failed.fails_with("No output was written");
    let (report, command) = failed.stderr.split_once("To see this again:\n").unwrap();
    let replayed =
        Command::new("sh").args(["-c", command]).env("TMPDIR", folder.path()).env_remove("RUST_BACKTRACE").output();
    let place = report.lines().next().unwrap().split_once("stopped at").unwrap().1;
    Run::from(replayed.unwrap()).fails_with("the pass `erase-used`").fails_with(place);
    assert!(!output.exists());
}

#[cfg(unix)]
#[test]
fn a_reproducer_is_reduced() {
    for pass in ["erase-used", "break-dominance"] {
        let failed = with_plugin("test-plugin", &["-S", "-p", pass], INPUT).fails_with("To see this again");
        let reproducer = fs::read_to_string(failed.stderr.split_whitespace().last().unwrap()).unwrap();
        assert!(reproducer.matches("define").count() == 1 && !reproducer.contains('!'), "{reproducer}");
        with_plugin("test-plugin", &["-S", "-p", pass], &reproducer).fails_with(&format!("the pass `{pass}`"));
    }
}

#[test]
fn a_plugin_has_options_of_its_own() {
    let echo = |args: &[&str]| with_plugin("test-plugin", &[&["-echo", "-disable-output"], args].concat(), "");
    assert_eq!(echo(&[]).succeeds().stdout, ".");
    assert_eq!(echo(&["-test-words=a,b", "--test-words", "c", "-test-loud", "-"]).succeeds().stdout, "a b c!");
    assert_eq!(echo(&["-test-loud", "-test-loud=false"]).succeeds().stdout, ".");
    echo(&["-test-loud=very"]).fails_with("`-test-loud=very` has a bad value");
    echo(&["-test-word=a"]).fails_with("did you mean `-test-words`?");
    assert!(echo(&["-help"]).succeeds().stdout.contains("--test-words <WORD>"));
}

#[test]
fn debug_messages_and_remarks_are_shown_on_request() {
    let said = |flag| with_plugin("test-plugin", &["-chatter", "-disable-output", flag], INPUT).succeeds().stderr;
    assert_eq!(said("-debug"), "chatter: 3 instructions\nchatter: 2 instructions\n");
    assert_eq!(said("-debug-only=dce,chatter"), said("-debug"));
    assert_eq!(said("-debug-only=dce") + &said("-pass-remarks=dce"), "");
    assert_eq!(said("-pass-remarks=^chat"), "remark: demo.cpp:4:15: did it\nremark: <unknown>:0:0: did it\n");
    assert_eq!(said("-pass-remarks-missed=.*"), said("-pass-remarks=.*").replace("did", "missed"));
    assert_eq!(said("-pass-remarks-analysis=.*"), said("-pass-remarks=.*").replace("did", "saw"));
}

#[test]
fn a_plugin_from_another_build_is_refused_with_the_remedy() {
    let library = fs::read(plugin("opcode-counter")).unwrap();
    let load_patched = |old: &str, new: &str| {
        let mut bytes = library.clone();
        for start in memchr::memmem::find_iter(&library, old) {
            bytes[start..start + old.len()].copy_from_slice(new.as_bytes());
        }
        let file = tempfile::NamedTempFile::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        fs::write(&file, bytes).unwrap();
        planish(&["-S", "-load", file.path().to_str().unwrap()], "")
    };
    load_patched("compiler=rustc 1", "compiler=rustc 0").fails_with("its compiler is `rustc 0").fails_with("Rebuild");
    load_patched("\nversion=0", "\nversion=9").fails_with("its version is `9").fails_with("--update-plugin");
    load_patched("PLANISH_PLUGIN_HEADER", "SOME_OTHER_SYMBOL_123").fails_with("Add `planish::export_plugin!");
    load_patched("PLANISH_PLUGIN_HEADER", "llvmGetPassPluginInfo").fails_with("C++ plugin for LLVM");
    planish(&["-load", "missing.so"], "").fails_with("cannot load the plugin missing.so");
    planish(&["-load", "Cargo.toml"], "").fails_with("cannot load the plugin Cargo.toml");
}

#[test]
fn a_second_pass_of_the_same_name_is_refused() {
    let copy = tempfile::NamedTempFile::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    fs::copy(plugin("opcode-counter"), &copy).unwrap();
    with_plugin("opcode-counter", &["-load", copy.path().to_str().unwrap()], "")
        .fails_with("opcode-counter/src/lib.rs:")
        .fails_with("there is already a pass called `count-opcodes`");
}

#[test]
fn a_module_can_be_dropped_whatever_is_held() {
    let printed = with_plugin("test-plugin", &["-S", "-drop-module"], INPUT).succeeds().stdout;
    assert!(!printed.contains("define"), "{printed}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_thousand_modules_do_not_grow_the_process() {
    let printed = with_plugin("test-plugin", &["-disable-output", "--threads=1", "-churn"], INPUT).succeeds().stdout;
    let pages: Vec<usize> = printed.lines().map(|line| line.parse().unwrap()).collect();
    assert!(pages[9] <= pages[2] + 64, "{pages:?}");
}

#[test]
fn the_opcode_counter_counts() {
    let count = |args: &[&str]| with_plugin("opcode-counter", &[args, &["-disable-output"]].concat(), INPUT).succeeds();
    let run = count(&["-passes=require<opcode-counts>,count-opcodes,invalidate<opcode-counts>", "-stats"]);
    assert!(run.stdout.starts_with("@_ZN4demo4nextEi:\n      1 add\n      1 mul\n      1 ret\n@"), "{}", run.stdout);
    assert!(run.stderr.contains("5 count-opcodes - instructions counted"), "{}", run.stderr);
    assert_eq!(count(&["-count-opcodes", "-min-opcode-count=2"]).stdout.lines().count(), 2);
}

#[test]
fn several_plugins_work_together() {
    let counter = format!("-load-pass-plugin={}", plugin("opcode-counter"));
    let args = [&counter, &counter, "-S", "-passes=trace-calls,count-opcodes", "-trace-hook=note"];
    let printed = with_plugin("call-tracer", &args, INPUT).succeeds().stdout;
    for expected in ["      1 call", r#"c"_ZN4demo4nextEi\00""#, "call i32 @note(ptr @.str)", "declare i32 @note(ptr)"]
    {
        assert!(printed.contains(expected), "expected `{expected}` in:\n{printed}");
    }
}

#[test]
fn the_specializer_clones_once_for_each_set_of_constants() {
    let input = "define i32 @scale(i32 %x, i32 %by) {\n %r = mul i32 %x, %by\n ret i32 %r\n}
        define i32 @main(i32 %x) {
          %a = call i32 @scale(i32 %x, i32 3)
          %b = call i32 @scale(i32 %a, i32 3)
          %c = call i32 @scale(i32 %b, i32 %x)
          ret i32 %c
        }";
    let run = |pass| with_plugin("specializer", &["-S", pass], input).succeeds().stdout;
    let printed = run("-specialize");
    for expected in ["%b = call i32 @scale.specialized(i32 %a)", "%c = call i32 @scale(", "%r = mul i32 %x, 3"] {
        assert!(printed.contains(expected), "expected `{expected}` in:\n{printed}");
    }
    assert_eq!(printed.matches("define").count(), 3);
    assert!(!run("-specialize<max-size=1>").contains("specialized"));
}

const COUNTDOWN: &str = "define i32 @main(i32 %n) memory(none) {
    entry:
      br label %loop
    loop:
      %i = phi i32 [ %n, %entry ], [ %next, %loop ]
      %next = sub i32 %i, 1
      %more = icmp sgt i32 %next, 0
      br i1 %more, label %loop, label %exit
    exit:
      ret i32 %next
    }";

#[test]
fn edge_coverage_gives_a_critical_edge_a_counter() {
    let printed = with_plugin("edge-coverage", &["-S", "-edge-coverage", "-check-each"], COUNTDOWN).succeeds().stdout;
    assert!(printed.contains("@__edges_counts = internal global [4 x i64]"), "{printed}");
    assert_eq!(printed.matches("store i64").count(), 4);
    assert!(printed.contains("{ i32 0, ptr @__edges_dump, ptr null }") && !printed.contains("memory(none)"));
}

#[test]
fn the_loop_outliner_leaves_a_call() {
    let printed = with_plugin("loop-outliner", &["-S", "-outline-loops", "-check-each"], COUNTDOWN).succeeds().stdout;
    let (main, outlined) = printed.split_once("define internal void @main.loop(").unwrap();
    assert!(main.contains("call void @main.loop(i32 %n, ptr %next.out)") && !main.contains("phi"), "{printed}");
    assert!(outlined.contains("phi"));
}

/// Building the new crate takes as long as building Planish, so `.ci/plugins` does that.
#[test]
fn a_new_plugin_is_named_after_its_folder_and_overwrites_nothing() {
    let parent = tempfile::tempdir().unwrap();
    let new = |name| planish(&["--new-plugin", parent.path().join(name).to_str().unwrap()], "");
    assert!(new("my pass").succeeds().stdout.contains("-passes=my-pass"));
    assert!(fs::read_to_string(parent.path().join("my pass/src/lib.rs")).unwrap().contains(r#"pass("my-pass""#));
    new("my pass").fails_with("it is not empty");
    new("dce").fails_with("the name `dce` is taken");
    new("2fast").fails_with("must start with a letter");
}
