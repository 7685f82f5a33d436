//! The reducer beside `llvm-reduce-22`, on parts of the corpus.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::measure;
use super::table::{Ratio, Table, Unit};
use crate::cache::Cache;
use crate::corpus::{Form, Module, Program};
use crate::process::{Run, command};
use crate::tool::ToolArgs;

struct Case {
    name: &'static str,
    program: Program,
    debug: bool,
    /// The input has the functions that match this.
    functions: &'static str,
    with_callees: bool,
    /// A line of shell that succeeds if the module in `$1` is interesting.
    test: &'static str,
}

const CASES: [Case; 5] = [
    Case {
        name: "one instruction",
        program: Program::Zlib,
        debug: false,
        functions: "^deflate$",
        with_callees: true,
        test: r#"grep -q ' udiv \| sdiv ' "$1""#,
    },
    Case {
        name: "debug records",
        program: Program::Zlib,
        debug: true,
        functions: "^adler32$",
        with_callees: true,
        test: r#"grep -q '#dbg_declare' "$1" && grep -q ' urem ' "$1""#,
    },
    Case {
        name: "exceptions",
        program: Program::Json,
        debug: false,
        functions: "^_ZNSt6vectorINSt7__cxx1112basic_string.*_M_realloc_insert",
        with_callees: true,
        test: r#"grep -q 'landingpad' "$1" && grep -q 'invoke .*@__cxa_rethrow' "$1""#,
    },
    Case {
        name: "opt forms a byte swap",
        program: Program::Zstd,
        debug: false,
        functions: "^ZSTD_XXH32(_canonicalFromHash)?$",
        with_callees: true,
        test: r#"opt-22 -S -passes='sroa,instcombine<no-verify-fixpoint>' "$1" | grep -q 'call .*@llvm.bswap'"#,
    },
    Case {
        name: "llc selects a division",
        program: Program::Lua,
        debug: false,
        functions: "^luaV_(idiv|mod|modf|shiftl|equalobj|objlen)$",
        with_callees: false,
        test: r#"llc-22 -O1 -mtriple=x86_64-linux-gnu -o - "$1" | grep -q idivq"#,
    },
];

/// The command line of `bench reduce`.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    tool: ToolArgs,
    /// How many tests each reducer runs at once
    #[arg(long, default_value_t = 1)]
    jobs: u32,
    /// Only the cases whose names contain this
    #[arg(long, default_value = "", value_name = "TEXT")]
    only: String,
}

/// What one reducer took, and what it left.
struct Outcome {
    seconds: f64,
    cpu_seconds: f64,
    tests: f64,
    instructions: f64,
    bytes: f64,
}

/// Runs both reducers once on each case, with the same script, and prints a table.
pub fn run(args: &Args) -> Result<()> {
    let (tool, cache) = (args.tool.prepare()?, Cache::open()?);
    let mut rows = Vec::new();
    for case in CASES.iter().filter(|case| case.name.contains(&args.only)) {
        let scratch = cache.scratch()?;
        let folder = scratch.path().canonicalize()?;
        let [input, output, script, tally] = ["in.ll", "out.ll", "test.sh", "tally"].map(|name| folder.join(name));
        let whole = Module::new(case.program, case.debug).file(&cache, Form::Bitcode)?;
        let mut extract = command!("llvm-extract-22", "--rfunc", case.functions, &whole.path, "-S", "-o", &input);
        extract.args(case.with_callees.then_some("--recursive")).run()?;
        fs::write(&script, format!("#!/bin/sh\necho >> '{}'\n{}\n", tally.display(), case.test))?;
        fs::set_permissions(&script, fs::Permissions::from_mode(0o755))?;

        let (threads, jobs) = (format!("--threads={}", args.jobs), format!("-j={}", args.jobs));
        let measure = |reducer| -> Result<Outcome> {
            fs::write(&tally, "")?;
            let start = Instant::now();
            let cpu_seconds = measure::cpu_seconds(&reducer)?;
            let (seconds, tests) = (start.elapsed().as_secs_f64(), fs::metadata(&tally)?.len() as f64);
            ensure!(command!(&script, &output).attempt()?.status.success(), "{}: the result fails the test", case.name);
            let (instructions, bytes) = size(&output)?;
            Ok(Outcome { seconds, cpu_seconds, tests, instructions, bytes })
        };
        let both = [
            measure(command!(&tool.path, "--interesting", "--reduce", &script, &input, "-S", "-o", &output, threads))?,
            measure(command!("llvm-reduce-22", "--test", &script, &input, "-o", &output, jobs))?,
        ];
        let pair = |figure: fn(&Outcome) -> f64| both.each_ref().map(figure);
        let ratios = vec![
            Ratio::speedup("Speed-up", pair(|outcome| outcome.seconds)),
            Ratio::speedup("In CPU time", pair(|outcome| outcome.cpu_seconds)),
            Ratio::share("Tests", Unit::Count("runs"), pair(|outcome| outcome.tests)),
            Ratio::share("Result", Unit::Count("instructions"), pair(|outcome| outcome.instructions)),
            Ratio::share("As text", Unit::Count("bytes"), pair(|outcome| outcome.bytes)),
        ];
        rows.push((case.name.into(), ratios));
    }
    println!("A speed-up is llvm-reduce-22's time over Planish's. The other ratios are Planish's figure over its.\n");
    print!("{}", Table(rows));
    Ok(())
}

/// The instructions of a module, and the bytes of its text without comments.
fn size(module: &Path) -> Result<(f64, f64)> {
    let text = fs::read_to_string(module)?;
    let code: Vec<&str> = text.lines().map(|line| line.split(';').next().unwrap_or_default().trim_end()).collect();
    let is_instruction = |line: &&&str| line.strip_prefix("  ").is_some_and(|rest| !rest.starts_with([' ', ']']));
    Ok((code.iter().filter(is_instruction).count() as f64, code.concat().len() as f64))
}
