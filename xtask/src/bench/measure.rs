//! Timing commands against each other.

use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result};

use crate::process::{Run, command, within, wrap};

/// What a run cost.
#[derive(Clone, Copy)]
pub struct Cost {
    /// Wall time.
    pub seconds: f64,
    /// User and system time.
    pub cpu_seconds: f64,
    /// Peak resident memory.
    pub megabytes: f64,
}

impl Cost {
    const INFINITE: Cost = Cost { seconds: f64::INFINITY, cpu_seconds: f64::INFINITY, megabytes: f64::INFINITY };

    /// The lower of each figure.
    pub fn min(self, other: Cost) -> Cost {
        Cost {
            seconds: self.seconds.min(other.seconds),
            cpu_seconds: self.cpu_seconds.min(other.cpu_seconds),
            megabytes: self.megabytes.min(other.megabytes),
        }
    }
}

/// How often to time something, and where.
#[derive(clap::Args)]
pub struct TimingArgs {
    /// Keep the best of this many timed runs
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    pub rounds: u32,
    /// The two CPUs to time on; one-core runs use the first
    #[arg(long, num_args = 2, default_values_t = [0, 1], value_name = "CPU")]
    pub cpus: Vec<u32>,
}

/// Runs the commands in turn, `rounds` times, on the listed CPUs. Returns the lowest cost of each.
pub fn race<const N: usize>(rounds: u32, cpus: &[u32], commands: [&Command; N]) -> Result<[Cost; N]> {
    let mut best = [Cost::INFINITE; N];
    for _ in 0..rounds {
        for (best, command) in best.iter_mut().zip(commands) {
            *best = best.min(cost(&mut pinned(cpus, &timed(command)))?);
        }
    }
    Ok(best)
}

/// Confines `command` to the listed CPUs.
pub fn pinned(cpus: &[u32], command: &Command) -> Command {
    let list: Vec<_> = cpus.iter().map(u32::to_string).collect();
    wrap(command!("taskset", "--cpu-list", list.join(",")), command)
}

/// The lowest cost of `rounds` runs on all CPUs. It fails if one has to be stopped after so many seconds.
pub fn best_within(seconds: u32, rounds: u32, command: &Command) -> Result<Cost> {
    let mut limited = within(seconds, &timed(command));
    (0..rounds).try_fold(Cost::INFINITE, |best, _| Ok(best.min(cost(&mut limited)?)))
}

/// Makes `command` report its CPU time and peak memory on its last line.
fn timed(command: &Command) -> Command {
    wrap(command!("time", "--format=\\n%U %S %M"), command)
}

fn cost(timed: &mut Command) -> Result<Cost> {
    let start = Instant::now();
    let output = timed.run()?;
    let seconds = start.elapsed().as_secs_f64();
    let report = String::from_utf8_lossy(&output.stderr);
    let figures: Vec<f64> = report.lines().last().unwrap_or_default().split(' ').flat_map(str::parse).collect();
    let [user, system, kibibytes] = figures[..].try_into().context("time reported nothing")?;
    Ok(Cost { seconds, cpu_seconds: user + system, megabytes: kibibytes * 1024.0 / 1e6 })
}

/// The user and system time that `command` takes. The shell gives milliseconds, where `time` gives only hundredths.
pub fn cpu_seconds(command: &Command) -> Result<f64> {
    let output =
        wrap(command!("bash", "-c", r#"LC_ALL=C TIMEFORMAT=$'\n%3U %3S'; time "$@""#, "bash"), command).run()?;
    let report = String::from_utf8_lossy(&output.stderr);
    let times = report.lines().last().context("bash reported no time")?;
    times.split(' ').map(|seconds| Ok(seconds.parse::<f64>()?)).sum()
}

/// The seconds on the `<seconds> s  total` line of a `-time-passes` report.
pub fn total_seconds(report: &str) -> Option<f64> {
    report.lines().find_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [seconds, "s", "total"] => seconds.parse().ok(),
        _ => None,
    })
}

/// The seconds of work, and of its longest chain, on the `all stages` line of a `-time-passes` report.
pub fn work_and_chain(report: &str) -> Option<[f64; 2]> {
    report.lines().find_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [work, "s", chain, "s", "all", "stages"] => Some([work.parse().ok()?, chain.parse().ok()?]),
        _ => None,
    })
}

/// The bytes of machine code in a report of `llvm-size -A`.
pub fn code_bytes(report: &str) -> f64 {
    let code = report.lines().filter(|line| line.starts_with(".text"));
    code.filter_map(|line| line.split_whitespace().nth(1)?.parse::<f64>().ok()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_reports() {
        assert_eq!(total_seconds("  0.250 s  sroa\n  1.500 s  total\n"), Some(1.5));
        assert_eq!(total_seconds("  0.250 s  sroa\n"), None);
        assert_eq!(work_and_chain(" 1.0 s  0.1 s  writing\n 6.0 s  0.5 s  all stages\n"), Some([6.0, 0.5]));
        assert_eq!(code_bytes("section size addr\n.text 100 0\n.text.f 20 0\n.data 8 0\nTotal 128\n"), 120.0);
    }
}
