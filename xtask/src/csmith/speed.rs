//! The time that `--run` takes, beside LLVM's interpreter.

use anyhow::{Result, ensure};

use super::case::Case;
use crate::bench::measure::cpu_seconds;
use crate::process::command;
use crate::tool::Tool;

const MIN_SPEEDUP: f64 = 2.0;

/// CPU seconds for one program.
pub struct Times {
    planish: f64,
    lli: f64,
}

/// `None` if LLVM's interpreter cannot run the program.
pub fn measure(case: &Case, tool: &Tool) -> Result<Option<Times>> {
    let lli = command!("prlimit", "--core=0", "lli-22", "-force-interpreter", case.module());
    let Ok(lli) = cpu_seconds(&lli) else { return Ok(None) };
    let planish = cpu_seconds(&command!("prlimit", "--core=0", &tool.path, "--run", case.module()))?;
    Ok(Some(Times { planish, lli }))
}

/// Prints the totals, and fails unless Planish is fast enough.
pub fn report(times: &[Times]) -> Result<()> {
    ensure!(!times.is_empty(), "csmith: lli-22 ran none of the programs");
    let (planish, lli): (f64, f64) = (times.iter().map(|it| it.planish).sum(), times.iter().map(|it| it.lli).sum());
    let speedup = lli / planish;
    println!(
        "csmith: the {} programs that lli-22 can interpret take it {lli:.2} s, and Planish {planish:.2} s: \
         {speedup:.1} times as fast",
        times.len()
    );
    ensure!(speedup >= MIN_SPEEDUP, "csmith: --run must be {MIN_SPEEDUP} times as fast");
    Ok(())
}
