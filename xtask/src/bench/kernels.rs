//! How fast small numeric loops run after Planish, beside the same loops after `opt-22 -O2`.

use anyhow::Result;

use super::short_code::{self, Cpu, Suite};
use super::table::Limits;
use crate::corpus::program::workloads;

/// The command line of `bench kernels`.
#[derive(clap::Args)]
pub struct Args {
    /// The processors to compile for
    #[arg(long, value_delimiter = ',', default_value = "x86-64,x86-64-v3")]
    targets: Vec<Cpu>,
    #[command(flatten)]
    common: short_code::Args,
}

/// Prints a table for each target, and fails if Planish's code is too slow on one.
pub fn run(args: &Args) -> Result<()> {
    let suite = Suite {
        name: "kernels".into(),
        folder: workloads().join("kernels"),
        driver: |_| Ok("void measure_all(void) { measure_c(), measure_cpp(), measure_rust(); }".into()),
        // No kernel is this quick, unless its call was hoisted out of the timing loop.
        least_nanoseconds: 10.0,
        limits: Limits { mean: 1.15, worst: 2.0 },
    };
    suite.run(&args.targets, &args.common)
}
