//! Edge profiles, from instrumenting to loading. A walk through the instrumented IR stands in for running it;
//! `cargo xtask check profile profile-counts` runs real programs.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;

use planish::analysis::{branch_weights, entry_count};
use planish::prelude::*;

use crate::plugins::plugin;
use crate::support::{Run, planish, planish_in};

fn parse(text: &str) -> Module {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.ll"), text).unwrap();
    planish::load(folder.path().join("in.ll")).unwrap()
}

/// How often each edge was taken, by the name of its block and its place there.
type Taken = BTreeMap<(String, usize), u64>;

/// Instruments `source`, calls each function `calls` times, and returns the profile that it would write.
/// `choose` is given a block's name and number of edges. With `None`, the call in that block does not return.
pub fn run(source: &str, calls: usize, mut choose: impl FnMut(&str, usize) -> Option<usize>) -> (String, Taken) {
    let text = planish(&["-S", "-passes=insert-edge-profiling"], source).succeeds().stdout;
    let module = parse(&text);
    let (mut counters, mut taken) = (BTreeMap::<u64, u64>::new(), Taken::new());
    let is_counted = |body: &&Body| !module.function_attrs(body.function()).has(&module, AttrKind::NoProfile);
    for body in module.bodies().filter(is_counted).flat_map(|body| std::iter::repeat_n(body, calls)) {
        let (mut previous, mut block) = (body.entry(), body.entry());
        'call: loop {
            let number = |value: Value| {
                let value = value.as_inst().and_then(|phi| body.incoming_from(phi, previous)).unwrap_or(value);
                body.as_int(value).unwrap().to_u64().unwrap()
            };
            let (name, edges) = (module.str(body.name(block)).to_string(), body.successors(block).len());
            let edge = if name.is_empty() { Some(0) } else { choose(&name, edges) };
            for inst in body.insts(block) {
                match body.op(inst) {
                    Op::AtomicRmw(..) => {
                        let [address, amount] = body.first_operands(inst);
                        let slot = number(body.operand(address.as_inst().unwrap(), 1));
                        *counters.entry(slot).or_default() += number(amount);
                    }
                    Op::Call(..) | Op::Invoke(_) if edge.is_none() => break 'call,
                    _ => {}
                }
            }
            let Some(next) = body.successors(block).nth(edge.unwrap_or(0)) else { break };
            *taken.entry((name, edge.unwrap_or(0))).or_default() += 1;
            (previous, block) = (block, next);
        }
    }
    let headings = text.lines().find_map(|line| line.split_once(" c\"\\0A")).unwrap().1;
    let headings = format!("\n{}", headings.split_once("\\00\"").unwrap().0.replace("\\0A", "\n"));
    let line = |(heading, slot): (&str, u64)| format!("{heading}{}\n", counters.get(&slot).unwrap_or(&0));
    (headings.split_terminator("\\00").zip(0..).map(line).collect(), taken)
}

fn load(source: &str, profile: impl AsRef<[u8]>) -> Run {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("planish.proftext"), profile).unwrap();
    planish_in(folder.path(), &["-S", "-passes=profile-loader"], source)
}

/// A function with loops of any shape, calls, parallel edges, indirect branches and shared landing pads.
fn random_function(random: &mut fastrand::Rng, name: &str) -> String {
    let (count, mut arrivals) = (random.usize(2..14), BTreeMap::<usize, Vec<usize>>::new());
    let mut bodies = Vec::new();
    for block in 0..count {
        let (call, kind) = (["", "call void @g()\n"][random.usize(..2)], random.usize(..8));
        let mut targets: Vec<usize> = (0..[0, 1, 1, 2, 2, 2, 4, 3][kind]).map(|_| random.usize(1..count)).collect();
        if kind == 7 {
            targets.sort_unstable();
            targets.dedup();
        }
        targets.iter().for_each(|&target| arrivals.entry(target).or_default().push(block));
        let labels: Vec<String> = targets.iter().map(|target| format!("label %{name}.{target}")).collect();
        let jump = match (kind, labels.as_slice()) {
            (7, _) => format!("indirectbr ptr %p, [{}]", labels.join(", ")),
            (1, [next]) => format!("invoke void @g() to {next} unwind label %{name}.pad"),
            (_, [next]) => format!("br {next}"),
            (_, [yes, no]) => format!("br i1 %c, {yes}, {no}"),
            (_, [other, a, b, c]) => format!("switch i8 0, {other} [i8 1, {a} i8 2, {b} i8 3, {c}]"),
            _ => "ret void".into(),
        };
        bodies.push(format!("{call}{jump}"));
    }
    let mut text = format!("define void @{name}(i1 %c, ptr %p) personality ptr @g {{\n");
    for (block, code) in bodies.iter().enumerate() {
        let inputs = arrivals.get(&block).into_iter().flatten().map(|from| format!("[{from}, %{name}.{from}]"));
        let inputs = inputs.collect::<Vec<_>>().join(", ");
        let phi = if inputs.is_empty() { inputs } else { format!("%v{block} = phi i32 {inputs}") };
        writeln!(text, "{name}.{block}:\n{phi}\n{code}").unwrap();
    }
    text + &format!("{name}.pad:\n%caught = landingpad i32 cleanup\nresume i32 %caught\n}}\n")
}

#[test]
fn loaded_counts_are_those_of_the_run_on_random_graphs() {
    let mut random = fastrand::Rng::with_seed(5);
    let functions: Vec<String> = (0..300).map(|number| random_function(&mut random, &format!("f{number}"))).collect();
    // A function that can get stuck in a loop without calls is left out, as no run of it would end.
    let can_end = |text: &&String| {
        let module = parse(&format!("{text}declare void @g()"));
        let body = module.bodies().next().unwrap();
        let mut ends = BlockMap::<bool>::new(body);
        for block in std::iter::repeat_n(body.blocks(), body.block_count()).flatten() {
            let calls = body.insts(block).any(|inst| body.call(inst).is_some());
            ends[block] = calls || body.successors(block).len() == 0 || body.successors(block).any(|to| ends[to]);
        }
        body.blocks().all(|block| ends[block])
    };
    let source = functions.iter().filter(can_end).cloned().collect::<String>() + "declare void @g()";
    let (profile, taken) = run(&source, 20, |_, edges| (random.u8(..8) > 0).then(|| random.usize(..edges.max(1))));

    let module = parse(&load(&source, profile).succeeds().stdout);
    assert!(module.bodies().count() > 200);
    for body in module.bodies() {
        assert_eq!(entry_count(&module, body.function()), Some(20));
        for block in body.blocks().filter(|&block| body.successors(block).len() > 1) {
            let (name, edges) = (module.str(body.name(block)).to_string(), body.successors(block).len());
            let want: Vec<u64> = (0..edges).map(|edge| *taken.get(&(name.clone(), edge)).unwrap_or(&0)).collect();
            let got = branch_weights(body, body.terminator(block)).map_or(vec![0; edges], |weights| weights.to_vec());
            assert_eq!(got, want, "at {name} in {}", print::body(body));
        }
    }
}

const PROGRAM: &str = r#"
source_filename = "prog.c"
define internal void @copy(ptr noalias %to, ptr noalias %from, i1 %more) {
entry:
  br label %loop
loop:
  %value = load i32, ptr %from
  store i32 %value, ptr %to
  br i1 %more, label %loop, label %done
done:
  ret void
}
define void @bump(ptr %p) {
start:
  %old = load i32, ptr %p
  %new = add i32 %old, 1
  store i32 %new, ptr %p
  ret void
}
"#;

/// Two calls of each function in `source`, with ten trips round each loop.
fn profile_of(source: &str) -> String {
    let mut trips = 0;
    let choose = |_: &str, edges| {
        trips += usize::from(edges == 2);
        Some(usize::from(edges == 2 && trips % 10 == 0))
    };
    run(source, 2, choose).0
}

#[test]
fn runs_are_summed_however_the_file_is_saved() {
    let once = profile_of(PROGRAM);
    assert!(once.contains("\nprog.c;copy\n") && once.contains("\nbump\n"), "{once}");
    let twice = once.repeat(2);
    let want = load(PROGRAM, &twice).succeeds().stdout;
    assert!(want.contains(r#""function_entry_count", i64 4}"#) && want.contains("i32 36, i32 4}"), "{want}");
    let commented = format!(":fe\n# Counts\n{twice}");
    for saved in [twice.replace('\n', "\r\n"), format!("\u{feff}{}", twice.trim()), commented] {
        assert_eq!(load(PROGRAM, saved).succeeds().stdout, want);
    }
}

#[test]
fn a_changed_function_is_named_and_left_alone() {
    let changed = PROGRAM.replace("label %loop, label %done", "label %done, label %loop");
    let run = load(&changed, profile_of(PROGRAM)).succeeds();
    assert_eq!(
        run.stderr,
        "warning: @copy is left without counts: its control flow has changed since the profile was taken\n"
    );
    assert!(!run.stdout.contains("branch_weights") && run.stdout.contains("@bump(ptr %p) !prof"), "{}", run.stdout);
}

#[test]
fn local_namesakes_keep_their_own_counts() {
    let other = PROGRAM.replace("@bump", "@other");
    let alone = load(PROGRAM, profile_of(PROGRAM)).succeeds().stdout;
    assert_eq!(load(PROGRAM, profile_of(&other).repeat(3) + &profile_of(PROGRAM)).succeeds().stdout, alone);
    // With no namesake, it does not matter what else the module has come to define.
    assert_eq!(load(&format!("{PROGRAM}@added = global i8 0"), profile_of(PROGRAM)).succeeds().stderr, "");
}

#[test]
fn a_shared_function_whose_other_copy_ran_is_not_taken_for_cold() {
    let ours = PROGRAM.replace("internal", "linkonce_odr");
    let theirs = ours.replace("label %loop, label %done", "label %done, label %loop");
    let run = load(&ours, run(&ours, 0, |_, _| None).0 + &profile_of(&theirs)).succeeds();
    assert!(
        run.stderr.contains("@copy is left without counts: the copy that ran is another module's"),
        "{}",
        run.stderr
    );
}

#[test]
fn any_name_makes_a_record() {
    let names = [r#""12""#, r#""a\0Ab""#, r##""#c""##, r#""\FF %s""#, r#"":ir""#, "0", "1"];
    let source = names.map(|name| format!("define void @{name}() {{\n  ret void\n}}\n")).concat();
    let run = load(&source, profile_of(&source)).succeeds();
    assert_eq!((run.stderr.as_str(), run.stdout.matches("() !prof").count()), ("", names.len()));
}

#[test]
fn a_missing_or_wrong_profile_is_an_error() {
    planish(&["-S", "-profile-loader", "-profile-info-file=absent"], PROGRAM)
        .fails_with("cannot load the profile `absent`");
    let good = profile_of(PROGRAM);
    for (profile, message) in [
        (&b""[..], "no counts from insert-edge-profiling"),
        (b"bump\n24\n1\n3\n", "no counts from insert-edge-profiling"),
        (b":ir\nbump\n24\n1\n3\n", "line 1: this header"),
        (b"\xfflprofi\x81", "binary profile"),
        (PROGRAM.as_bytes(), "line 3: expected a function's hash"),
        (b"bump\n24\n99999999999999\n3\n", "the record on line 1 is cut short"),
        (b"bump\n24\n1\n-3\n", "line 4: expected a count"),
        (b"bump\n24\n0\n", "has no counters"),
        (good.replace("bump", "x").replace("copy", "y").as_bytes(), "none of this module's functions"),
    ] {
        load(PROGRAM, profile).fails_with(message);
    }
}

#[test]
fn instrumenting_twice_is_an_error() {
    planish(&["-S", "-passes=insert-edge-profiling,insert-edge-profiling"], PROGRAM)
        .fails_with("counts its edges already");
}

#[test]
fn the_research_plugin_weighs_regions_by_the_profile() {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(plugin("regions"), folder.path().join("regions.so")).unwrap();
    fs::write(folder.path().join("planish.proftext"), profile_of(PROGRAM)).unwrap();
    let planish = |line: &str| planish_in(folder.path(), &line.split(' ').collect::<Vec<_>>(), PROGRAM);
    planish("-o prog.bc").succeeds();

    let run = planish(
        "-debug -load regions.so -profile-loader -profile-info-file=planish.proftext -idempotent-regions \
         -regions-use-profile prog.bc -o out.bc",
    );
    let report = run.succeeds().stderr;
    for line in [
        "@copy, interval 1, 62 instructions: idempotent\n",
        "`store i32 %new, ptr %p, align 4` may overwrite what `%old = load i32, ptr %p, align 4` read\n",
        "2 of 3 intervals are idempotent\nthey cover 88.9% of executed instructions (64 of 72, profiled)\n",
    ] {
        assert!(report.contains(line), "expected `{line}` in:\n{report}");
    }
    assert!(planish("out.bc -S").succeeds().stdout.contains("function_entry_count"));
    planish("-load regions.so -idempotent-regions -regions-use-profile -S").fails_with("put -profile-loader before");
}

#[test]
fn the_research_plugin_follows_paths_and_trips() {
    let verdict = |code: &str| {
        let source = format!("define void @f(ptr %p, i1 %c) {{\nentry:\n{code}\nret void\n}}\ndeclare void @g()");
        let run = planish(&["-load", &plugin("regions"), "-debug", "-idempotent-regions", "-S"], source).succeeds();
        !run.stderr.contains(" may ")
    };
    assert!(verdict("store i8 1, ptr %p\n%x = load i8, ptr %p\nstore i8 2, ptr %p"));
    assert!(!verdict("store i8 1, ptr %p\n%x = load i16, ptr %p\nstore i16 2, ptr %p"));
    assert!(verdict("br i1 %c, label %a, label %b\na:\n%x = load i8, ptr %p\nret void\nb:\nstore i8 2, ptr %p"));
    assert!(!verdict("call void @g()"));
    let shift = "br label %loop\nloop:\n%at = phi ptr [%p, %entry], [%next, %loop]\n%next = getelementptr i8, ptr %at, i64 1\n\
                 %x = load i8, ptr %next\nstore i8 %x, ptr %at\nbr i1 %c, label %loop, label %done\ndone:";
    assert!(!verdict(shift));
}

#[test]
fn a_fork_handler_is_registered_only_where_the_c_library_has_fork() {
    for (triple, has_fork) in [
        ("x86_64-unknown-linux-musl", true),
        ("arm64-apple-macosx14.0.0", true),
        ("x86_64-pc-windows-msvc", false),
        ("wasm32-unknown-wasi", false),
    ] {
        let flags = ["-S", "-passes=insert-edge-profiling", &format!("-mtriple={triple}")];
        let output = planish(&flags, "define void @f() { ret void }").succeeds().stdout;
        assert_eq!(output.contains("@pthread_atfork(ptr null, ptr null, ptr @__planish_profile_reset)"), has_fork);
    }
}
