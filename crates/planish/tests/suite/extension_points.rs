//! Passes added to the optimization levels, by `-passes-ep-*` and by plugins.

use planish::pass::{ExtensionPoint, Pipeline};
use planish::prelude::*;

use crate::support::planish;

const LEVELS: [&str; 6] = ["-O0", "-O1", "-O2", "-O3", "-Os", "-Oz"];

const INPUT: &str = "define i32 @f(i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %v = load i32, ptr %slot
  ret i32 %v
}";

fn passes_of(args: &[&str]) -> Vec<String> {
    let text = planish(&[args, &["-print-pipeline-passes"]].concat(), "").succeeds().stdout;
    let names = text.trim().split([',', '(', ')']).filter(|name| !["", "function", "cgscc"].contains(name));
    names.map(str::to_owned).collect()
}

#[test]
fn every_level_has_each_point_once_and_in_order() {
    use ExtensionPoint::{FullLinkTimeOptimizationEarly as Early, FullLinkTimeOptimizationLast as Last, Peephole};
    let points: Vec<_> = ExtensionPoint::ALL.iter().copied().filter(|&point| point != Peephole).collect();
    let marker = |&point: &ExtensionPoint| format!("loop-unroll<full-unroll-max={}>", point as usize);
    let options: Vec<_> = points.iter().map(|point| format!("-{}={}", point.option(), marker(point))).collect();
    let markers: Vec<_> = points.iter().map(marker).collect();

    let in_file: Vec<_> = points.iter().copied().filter(|point| ![Early, Last].contains(point)).collect();
    let (before_link, rest) = in_file.split_at(2);
    let at_link = [&[Early], rest, &[Last]].concat();
    for (name, expected) in [("default", &in_file[..]), ("lto-pre-link", before_link), ("lto", &at_link)] {
        for level in LEVELS {
            let level = format!("-passes={name}<{}>", &level[1..]);
            let args: Vec<_> = options.iter().chain([&level]).map(String::as_str).collect();
            let (added, own): (Vec<_>, Vec<_>) = passes_of(&args).into_iter().partition(|pass| markers.contains(pass));
            assert_eq!(added, expected.iter().map(marker).collect::<Vec<_>>(), "{level}");
            assert_eq!(own, passes_of(&[&level]), "{level}");
        }
    }
}

#[test]
fn peephole_follows_each_instcombine() {
    for level in &LEVELS[1..] {
        let passes = passes_of(&[level, "-passes-ep-peephole=instnamer"]);
        assert!(passes.iter().any(|pass| pass == "instnamer"));
        assert!(passes.windows(2).all(|pair| pair[0].starts_with("instcombine") == (pair[1] == "instnamer")));
    }
}

#[test]
fn a_registered_pass_sees_the_code_at_its_point() {
    for (point, level, seen) in [
        (ExtensionPoint::PipelineStart, "default<O2>", 4),
        (ExtensionPoint::OptimizerLast, "default<O2>", 1),
        (ExtensionPoint::OptimizerLast, "default<O0>", 4),
        (ExtensionPoint::VectorizerEnd, "mem2reg,extension-point<vectorizer-end>", 1),
    ] {
        let register = |registry: &mut Registry| {
            // The name need not be registered yet.
            registry.extend(point, "name-by-size");
            registry.function_pass("name-by-size", "", |body: &mut Body, _: &mut FunctionCx| {
                body.set_name(body.arg(0), body.cx().intern(format!("size{}", body.inst_count())));
            });
        };
        let output = planish::plugin::run_on_text(register, level, INPUT).unwrap();
        assert!(
            output.contains(&format!("ret i32 %size{seen}")) || output.contains(&format!("%size{seen},")),
            "{output}"
        );
    }
}

#[test]
fn loading_a_plugin_is_enough() {
    let plugin = crate::plugins::plugin("test-plugin");
    let args = ["-load", &plugin, "-disable-output", "-test-last-words=last"];
    assert_eq!(planish(&[&args[..], &["-O2"]].concat(), INPUT).succeeds().stdout, "last");
    let without_level = planish(&args, INPUT).succeeds();
    assert!(without_level.stdout.is_empty() && without_level.stderr.contains("add -O0 or -O2"));
}

#[test]
fn a_mistake_names_the_option() {
    for (option, problem) in [
        ("-passes-ep-peephole=globaldce", "in `-passes-ep-peephole=globaldce`: `globaldce` is a module pass"),
        ("-passes-ep-peephole=dcee", "in `-passes-ep-peephole=dcee`: unknown pass `dcee`; did you mean `dce`?"),
        ("-passes-ep-optimizer-last=default<O1>", "cannot hold a level or an extension point"),
    ] {
        // Whether or not the pipeline gets there.
        planish(&[option, "-O2"], INPUT).fails_with(problem);
        planish(&[option, "-dce"], INPUT).fails_with(problem);
    }
    planish(&["-passes=extension-point<last>"], INPUT).fails_with("there is no extension point `last`");
    let unreached = planish(&["-O0", "-passes-ep-peephole=dce"], INPUT).succeeds();
    assert!(unreached.stderr.contains("`-passes-ep-peephole` has no effect"));
}

#[test]
fn a_mistake_names_the_authors_line() {
    let mut registry = planish::registry();
    let ((), line) = (registry.extend(ExtensionPoint::VectorizerStart, "globaldce"), line!());
    let error = Pipeline::parse("default<O2>", &registry).err().unwrap().to_string();
    assert!(error.contains(&format!("{}:{line}:", file!())) && error.contains("is a module pass"), "{error}");
}
