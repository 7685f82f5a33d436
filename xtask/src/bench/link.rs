//! Linking: its speed beside `llvm-link-22`, and its growth with the size of the program.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::growth::SCALE;
use super::measure::{self, TimingArgs};
use super::table::{Ratio, Table, Unit};
use crate::cache::Cache;
use crate::corpus::Selection;
use crate::process::{Run, command};
use crate::tool::{Tool, ToolArgs};

/// How many times as much a program of ten times the size may cost.
const MAX_GROWTH: f64 = 12.0;
const FUNCTIONS_PER_FILE: usize = 100;

/// The command line of `bench link`.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    tool: ToolArgs,
    #[command(flatten)]
    timing: TimingArgs,
    /// Instead, measure generated programs of this many functions and of ten times as many
    #[arg(long, value_name = "FUNCTIONS")]
    growth: Option<usize>,
}

/// Prints the tables.
pub fn run(args: &Args) -> Result<()> {
    let (tool, cache) = (args.tool.prepare()?, Cache::open()?);
    let scratch = cache.scratch()?;
    match args.growth {
        Some(functions) => growth(&tool, &args.timing, functions, scratch.path()),
        None => beside_llvm(&tool, args, &cache, &scratch.path().join("linked.bc")),
    }
}

fn beside_llvm(tool: &Tool, args: &Args, cache: &Cache, output: &Path) -> Result<()> {
    for &debug in args.selection.debug_choices() {
        let mut rows = Vec::new();
        for module in args.selection.separate().into_iter().filter(|module| module.debug == debug) {
            let files = module.units(cache)?;
            let mut linkers = [command!(&tool.path, "-o", output), command!("llvm-link-22", "-o", output)];
            linkers.iter_mut().for_each(|linker| _ = linker.args(&files));
            let costs = measure::race(args.timing.rounds, &args.timing.cpus[..1], linkers.each_ref())?;
            let ratios = vec![Ratio::speedup("Speed-up, one core", super::seconds(costs)), super::memory(costs)];
            rows.push((format!("{}, {} files", module.program, files.len()), ratios));
        }
        println!("\n### Link, verify, write bitcode{}\n\n{}", if debug { ", with -g" } else { "" }, Table(rows));
    }
    Ok(())
}

fn growth(tool: &Tool, timing: &TimingArgs, functions: usize, scratch: &Path) -> Result<()> {
    let (small, large) = (generate(tool, functions, scratch)?, generate(tool, functions * SCALE, scratch)?);
    let mut rows = Vec::new();
    for (title, passes) in [("Linking", ""), ("Linking and `lto<O2>`", "internalize<preserve-gv=main>,lto<O2>")] {
        let [small, large] = [&small, &large].map(|list| {
            command!(&tool.path, format!("@{}", list.display()), format!("-passes={passes}"), "-o", "/dev/null")
        });
        let costs = measure::race(timing.rounds, &timing.cpus, [&large, &small])?;
        let report = measure::pinned(&timing.cpus[..1], &small).arg("-time-passes").run()?.stderr;
        let report = String::from_utf8_lossy(&report);
        println!("{title}, {functions} functions. {}", report.lines().last().unwrap_or_default());
        rows.push((
            title.into(),
            vec![Ratio::share("Time", Unit::Seconds, super::seconds(costs)), super::memory(costs)],
        ));
    }
    let worst = rows.iter().flat_map(|(_, ratios)| ratios).map(Ratio::value).fold(0.0, f64::max);
    println!("\n{}", Table(rows));
    ensure!(worst <= MAX_GROWTH, "time or memory grew more than {MAX_GROWTH} times");
    Ok(())
}

/// Writes the bitcode files of a program, and returns the response file that lists them.
fn generate(tool: &Tool, functions: usize, scratch: &Path) -> Result<PathBuf> {
    let count = functions.div_ceil(FUNCTIONS_PER_FILE);
    let write = |number| {
        let path = scratch.join(format!("{functions}.{number}.bc"));
        fs::write(&path, file(number, count)?)?;
        command!(&tool.path, &path, "--threads=1", "-o", &path).run().map(|_| format!("\"{}\"\n", path.display()))
    };
    let list = scratch.join(format!("{functions}.list"));
    fs::write(&list, (0..count).into_par_iter().map(write).collect::<Result<String>>()?)?;
    Ok(list)
}

/// The files form a binary tree of calls, and so do the functions in each. Every file has a type, a string, a constructor
/// and a copy of an inline function, and names its local functions as the others do.
fn file(number: usize, count: usize) -> Result<String> {
    let mut text = format!(
        "target triple = \"x86_64-unknown-linux-gnu\"
         %state = type {{ i32, [{number} x i8] }}
         $mix = comdat any
         @state = internal global %state zeroinitializer
         @.str = private unnamed_addr constant [8 x i8] c\"{number:08}\"
         @llvm.global_ctors = appending global [1 x {{ i32, ptr, ptr }}] [{{ i32, ptr, ptr }} {{ i32 65535, ptr @init, ptr null }}]
         declare i32 @report(ptr, i32)
         define internal void @init() {{\n call i32 @report(ptr @state, i32 0)\n ret void\n}}
         define linkonce_odr i32 @mix(i32 %a, i32 %b) comdat {{\n %c = mul i32 %a, 31\n %d = xor i32 %c, %b\n ret i32 %d\n}}\n"
    );
    let name = |index| match index {
        0 if number == 0 => "main".into(),
        0 => format!("file{number}"),
        _ if index % 2 == 0 => format!("local{index}"),
        _ => format!("file{number}.{index}"),
    };
    let children = [2 * number + 1, 2 * number + 2].into_iter().filter(|&child| child < count);
    let mut children: Vec<String> = children.map(|child| format!("file{child}")).collect();
    children.iter().try_for_each(|child| writeln!(text, "declare i32 @{child}(i32)"))?;
    for index in 0..FUNCTIONS_PER_FILE {
        let [left, right] = [2 * index + 1, 2 * index + 2].map(|child| {
            let callee = if child < FUNCTIONS_PER_FILE { Some(name(child)) } else { children.pop() };
            callee.map_or("@report(ptr @.str, ".into(), |callee| format!("@{callee}("))
        });
        let (linkage, name) = (if index > 0 && index % 2 == 0 { "internal" } else { "" }, name(index));
        writeln!(
            text,
            "define {linkage} i32 @{name}(i32 %x) {{
               %old = load i32, ptr @state
               %a = call i32 {left}i32 %old)
               %small = icmp ult i32 %a, {index}
               br i1 %small, label %more, label %done
             more:
               %b = call i32 {right}i32 %x)
               %c = call i32 {left}i32 %b)
               store i32 %c, ptr @state
               br label %done
             done:
               %d = phi i32 [ %x, %0 ], [ %b, %more ]
               %result = call i32 @mix(i32 %d, i32 {number})
               ret i32 %result
             }}"
        )?;
    }
    Ok(text)
}
