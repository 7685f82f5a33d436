//! Finds the intervals that are idempotent, and reports the share of executed instructions that they cover.
//! It shows a study built from stock analyses: intervals, dominators, aliasing and block frequencies.
//!
//! ```text
//! planish -debug -load regions.so -profile-loader -profile-info-file=planish.proftext \
//!     -idempotent-regions -regions-use-profile prog.bc -o out.bc
//! ```

mod idempotence;

use std::fmt::Write;

use planish::analysis::{BlockFrequencies, Intervals, entry_count};
use planish::prelude::*;

use self::idempotence::{Hazard, Judge};

planish::export_plugin!(register);

fn register(registry: &mut Registry) {
    let pass = IdempotentRegions {
        use_profile: registry.switch("regions-use-profile", "Weigh blocks by their loaded counts, not by estimates"),
        max_accesses: registry.option("regions-max-accesses", "N", "Give up on intervals with more [default: 256]"),
    };
    registry.module_pass("idempotent-regions", "Report how much of the program is safe to run again", pass);
}

struct IdempotentRegions {
    use_profile: Setting<bool>,
    max_accesses: Setting<usize>,
}

#[derive(Default)]
struct Tally {
    intervals: usize,
    instructions: f64,
}

impl Tally {
    fn add(&mut self, instructions: f64) {
        self.intervals += 1;
        self.instructions += instructions;
    }
}

impl ModulePass for IdempotentRegions {
    fn run(&self, module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
        let use_profile = self.use_profile.or(false);
        if use_profile && module.functions().all(|function| entry_count(module, function).is_none()) {
            return Err("-regions-use-profile needs counts: put -profile-loader before -idempotent-regions".into());
        }

        let (mut all, mut safe) = (Tally::default(), Tally::default());
        for body in module.bodies() {
            let analyses = Analyses::new(module);
            let (intervals, frequencies) = (analyses.get::<Intervals>(body), analyses.get::<BlockFrequencies>(body));
            let runs = |block| match use_profile {
                true => frequencies.count(body, block).unwrap_or(0) as f64,
                false => frequencies.per_call(body, block),
            };
            let (name, mut judge) = (print::global_name(module, body.function()), Judge::new(body, &analyses));
            for interval in intervals.all() {
                let blocks = intervals.blocks(body, interval).iter();
                let executed: f64 = blocks.map(|&block| runs(block) * body.insts(block).count() as f64).sum();
                let verdict = judge.check(interval, self.max_accesses.or(256));
                all.add(executed);
                if verdict.is_ok() {
                    safe.add(executed);
                }
                debug!(
                    cx,
                    "{name}, interval {}, {executed:.0} instructions: {}",
                    interval.index(),
                    explain(body, verdict)
                );
            }
        }

        let share = if all.instructions > 0.0 { 100.0 * safe.instructions / all.instructions } else { 0.0 };
        writeln!(cx.stderr, "{} of {} intervals are idempotent", safe.intervals, all.intervals)?;
        let basis = if use_profile { "profiled" } else { "estimated for one call of each function" };
        let (covered, executed) = (safe.instructions, all.instructions);
        writeln!(
            cx.stderr,
            "they cover {share:.1}% of executed instructions ({covered:.0} of {executed:.0}, {basis})"
        )?;
        cx.count("idempotent intervals", safe.intervals);
        Ok(())
    }

    fn is_required(&self) -> bool {
        true
    }
}

fn explain(body: &Body, verdict: Result<(), Hazard>) -> String {
    let show = |inst| print::inst(body, inst);
    match verdict {
        Ok(()) => "idempotent".into(),
        Err(Hazard::Overwrite { read, write }) => format!("`{}` may overwrite what `{}` read", show(write), show(read)),
        Err(Hazard::Effect(inst)) => format!("`{}` may not be safe to repeat", show(inst)),
        Err(Hazard::TooLarge) => "more accesses than -regions-max-accesses".into(),
    }
}
