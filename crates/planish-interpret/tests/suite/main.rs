//! The tests of the interpreter, and of comparing by running.

mod agreements;
mod differences;
mod programs;
mod running;
mod undefined;

use planish_interpret::{Budget, CompareOptions, Fault, Machine, Program, Report, Stop, Word};
use planish_ir::Module;

#[track_caller]
fn parse(text: &str) -> Module {
    let module = planish_text::parse(text.as_bytes(), "test").unwrap_or_else(|error| panic!("{error}"));
    planish_verify::verify_module(&module).unwrap_or_else(|report| panic!("{report}"));
    module
}

/// Runs `@main`, with the built-in library.
#[track_caller]
fn run_with(text: &str, budget: Budget) -> Result<Vec<Word>, Fault> {
    let module = parse(text);
    let program = Program::new(&module);
    let mut machine = Machine::new(&program, budget);
    machine.call(module.global_named("main").unwrap(), &[])?;
    loop {
        match machine.run()? {
            Stop::Returned(words) => return Ok(words),
            Stop::Call(call) => assert!(machine.call_library(&call)?, "{call:?}"),
            Stop::Unwound(_) => panic!("nothing throws"),
        }
    }
}

#[track_caller]
fn run(text: &str) -> Result<Vec<Word>, Fault> {
    run_with(text, Budget::default())
}

/// The two modules that `diff` stands for: a line that starts with `-` is only in the first, and with `+` the second.
#[track_caller]
fn modules(diff: &str) -> [Module; 2] {
    [('-', '+'), ('+', '-')].map(|(own, other)| {
        let lines = diff.lines().map(str::trim_start).filter(|line| !line.starts_with(other));
        parse(&lines.map(|line| line.strip_prefix(own).unwrap_or(line)).collect::<Vec<_>>().join("\n"))
    })
}

/// The report on `@f`.
#[track_caller]
fn compare_with(diff: &str, options: &CompareOptions) -> Report {
    let modules = modules(diff);
    let [before, after] = modules.each_ref().map(Program::new);
    let pair = modules.each_ref().map(|module| module.global_named("f").unwrap());
    planish_interpret::compare_functions(&before, &after, &[pair], options).remove(0)
}

#[track_caller]
fn compare(diff: &str) -> Report {
    let mut options = CompareOptions::default();
    options.effort = 30_000;
    compare_with(diff, &options)
}
