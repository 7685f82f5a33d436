//! Running independent jobs on all cores.

use std::fmt::Display;
use std::time::Instant;

use anyhow::{Result, ensure};
use rayon::iter::{ParallelBridge, ParallelIterator};

/// Runs `check` on every item, starting them in order, and prints each verdict. Fails at the end if any did.
pub fn check_each<T: Display + Sync>(title: &str, items: &[T], check: impl Fn(&T) -> Result<()> + Sync) -> Result<()> {
    let fails = |item: &&T| {
        let start = Instant::now();
        let verdict = check(item);
        match &verdict {
            Ok(()) => println!("ok    {title} {item} ({:.1} s)", start.elapsed().as_secs_f64()),
            Err(error) => println!("FAIL  {title} {item}: {error:#}"),
        }
        verdict.is_err()
    };
    let failures = items.iter().par_bridge().filter(fails).count();
    ensure!(failures == 0, "{title}: {failures} of {} failed", items.len());
    Ok(())
}
