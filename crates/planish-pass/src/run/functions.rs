//! Running a group of function passes.

use std::fmt::Write;

use planish_analysis::Analyses;
use planish_ir::{Aspect, AttrKind, Body, Module, Symbols};

use super::schedule::{self, Ranked};
use super::{RunError, Runner, Task, Unit};
use crate::pipeline::Step;
use crate::{FunctionCx, FunctionPass, Log};

/// One function's way through the group.
struct FunctionRun<'body, 'module> {
    body: &'body mut Body,
    rank: usize,
    cx: FunctionCx<'module>,
    is_optnone: bool,
    /// Within a `cleanup(...)` group, whether that runs.
    runs_cleanup: Option<bool>,
    outcome: Result<(), RunError>,
}

impl Runner<'_> {
    pub(super) fn run_on_bodies(&self, steps: &[Step<dyn FunctionPass>], module: &mut Module) -> Vec<Task> {
        module.edit_together(|bodies, symbols| {
            schedule::each_batch(bodies.into_iter().enumerate().collect(), self.order, |mut batch| {
                for (_, body) in &batch {
                    body.prefetch();
                }
                let tasks = self.run_function_passes(steps, &mut batch, symbols);
                self.report_progress(|progress| progress.finish_functions(batch.len()));
                for (_, body) in batch {
                    body.trim();
                }
                tasks
            })
        })
    }

    /// Gives a task for each body of `batch`.
    pub(super) fn run_function_passes(
        &self,
        steps: &[Step<dyn FunctionPass>],
        batch: &mut [Ranked<'_>],
        symbols: &Symbols,
    ) -> Vec<Task> {
        let mut runs = Vec::with_capacity(batch.len());
        for (rank, body) in batch {
            let analyses = Analyses::with_alias_evidence(symbols, self.options.alias_evidence);
            let cx = FunctionCx { symbols, analyses, log: Log::default() };
            let is_optnone = symbols.function_attrs(body.function()).has(symbols, AttrKind::OptNone);
            runs.push(FunctionRun { body, rank: *rank, cx, is_optnone, runs_cleanup: None, outcome: Ok(()) });
        }
        for step in steps {
            for run in runs.iter_mut().filter(|run| run.outcome.is_ok()) {
                if let Err(error) = self.run_function_pass(step, run) {
                    run.outcome = Err(error);
                }
            }
        }
        runs.into_iter().map(|run| (run.cx.log, run.outcome)).collect()
    }

    fn run_function_pass(&self, step: &Step<dyn FunctionPass>, run: &mut FunctionRun<'_, '_>) -> Result<(), RunError> {
        let FunctionRun { body, rank, cx, is_optnone, runs_cleanup, .. } = run;
        *runs_cleanup = step.is_cleanup.then(|| runs_cleanup.unwrap_or_else(|| body.take_cleanup_request()));
        if *runs_cleanup == Some(false) {
            return Ok(());
        }
        let (is_required, unit) = (step.pass.is_required(), Unit::Function(body, cx.symbols));
        if *is_optnone && !is_required {
            cx.skipped_optnone = true;
            if self.options.announce_passes {
                let _ = writeln!(cx.stderr, "Skipping pass {} on {} due to optnone attribute", step.name, unit.name());
            }
            return Ok(());
        }
        self.run_step(step, is_required, unit, *rank, cx, |unit, cx| {
            let Unit::Function(body, _) = unit else { unreachable!("it is the unit given") };
            let before = body.snapshot(Aspect::All);
            step.pass.run(body, cx);
            !before.is_current(body)
        })?;
        if body.is_sparse() {
            body.compact();
        }
        Ok(())
    }
}
