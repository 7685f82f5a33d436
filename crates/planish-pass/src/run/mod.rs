//! Running a pipeline, with the same result on any number of threads.

mod blame;
mod cgscc;
mod check;
mod components;
mod devirt;
mod error;
mod functions;
mod instrumentation;
mod progress;
mod schedule;
mod settings;
mod unit;
mod use_counts;

use std::fmt::Write;
use std::io;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

pub use cgscc::Callees;
pub(crate) use check::Declarations;
pub use check::{Baseline, Check, CheckedCode, Checker, Finding};
use check::{CheckState, PassCx};
pub use error::{Bug, Miscompile, RunError, Symptom};
use instrumentation::{Instrumentation, Journal, Journals};
use planish_ir::{Body, LooseEnd, Module};
use planish_parallel::Stages;
pub use progress::{Progress, StageStart};
use schedule::Order;
pub use settings::{ChangeStyle, Names, RunOptions};
use unit::Unit;

use crate::log::{Stop, Wanted};
use crate::pipeline::{Stage, Step};
use crate::{Log, ModuleCx, ModulePass, NumberedRun, Panic, PanicTrap, Pipeline, Report};

impl Pipeline {
    /// Runs the passes on `module`, which must be valid, using the threads of the current `rayon` pool.
    /// What they print goes to standard output and standard error after each stage.
    ///
    /// After an error, the module may be in any state, and is only fit to be dropped or given to
    /// [`Miscompile::restore`].
    pub fn run(&self, module: &mut Module, options: &RunOptions) -> Result<Report, RunError> {
        let (start, mut report) =
            (Instant::now(), Report { stages: Stages::new(options.time_passes), ..Report::default() });
        let order = match options.bisect_limit {
            Some(_) => Order::OneByOne,
            None if options.time_passes => Order::Unbatched,
            None => Order::Batched,
        };
        let runner = Runner {
            options,
            is_instrumented: options.is_instrumented(),
            // Only valid IR can be run.
            verifies_each: options.verify_each || options.check.is_some(),
            check: CheckState::new(options),
            order,
            runs: AtomicU64::new(0),
            last_run: Mutex::default(),
        };
        if options.print_changed.is_some_and(|style| !style.quiet) {
            let text = Unit::Module(module).text(&options.shown_functions).unwrap_or_default();
            runner.flush("", &format!("*** IR Dump At Start ***\n{text}"))?;
        }
        for (index, stage) in self.stages.iter().enumerate() {
            runner.report_progress(|progress| progress.begin_stage(StageStart::new(&self.stages, index, module)));
            for (log, outcome) in report.stages.run(stage.summary(), || runner.run_stage(stage, module)) {
                runner.flush(&log.stdout, &log.stderr)?;
                report.add(&log);
                outcome?;
            }
            // Some rules join a function to the rest of the module, which only now has all the changes.
            if runner.verifies_each && !matches!(stage, Stage::Module(_)) {
                verify(&stage.short_name(), stage.has_plugin(), &Unit::Module(module), &Journals::new())?;
            }
        }
        if let Some(check) = runner.check.filter(|_| options.statistics) {
            check.add_totals(&mut report);
        }
        report.last_numbered_run = runner.last_run.into_inner().expect("nothing panics under the lock");
        report.total = start.elapsed();
        Ok(report)
    }
}

type Task = (Log, Result<(), RunError>);

/// Calls `run` for a `stage` whose passes cannot define a function, and adds a failed task if one of them began to.
fn refusing_new_bodies(stage: &Stage, module: &mut Module, run: impl FnOnce(&mut Module) -> Vec<Task>) -> Vec<Task> {
    module.begin_pass();
    let mut tasks = run(module);
    if let Err(LooseEnd { message, line }) = module.end_pass() {
        let message = format!("{message}\nOnly a module pass can do that.");
        let symptom = Symptom::Panic(Panic { message, line: line.map(ToString::to_string), backtrace: None });
        let error = RunError::bug(&stage.short_name(), stage.has_plugin(), &Unit::Module(module), symptom);
        tasks.push((Log::default(), Err(error)));
    }
    tasks
}

struct Runner<'a> {
    options: &'a RunOptions,
    is_instrumented: bool,
    verifies_each: bool,
    check: Option<CheckState<'a>>,
    order: Order,
    /// How many passes have been numbered for the bisection.
    runs: AtomicU64,
    /// The last of them that was allowed.
    last_run: Mutex<Option<NumberedRun>>,
}

impl Runner<'_> {
    fn report_progress(&self, report: impl FnOnce(&dyn Progress)) {
        if let Some(progress) = &self.options.progress {
            report(&**progress);
        }
    }

    fn flush(&self, stdout: &str, stderr: &str) -> Result<(), RunError> {
        use io::Write;
        if self.options.silent || stdout.is_empty() && stderr.is_empty() {
            return Ok(());
        }
        self.report_progress(|progress| progress.make_way());
        let written = io::stdout().write_all(stdout.as_bytes());
        written.and_then(|()| io::stderr().write_all(stderr.as_bytes())).map_err(RunError::Io)
    }

    fn run_stage(&self, stage: &Stage, module: &mut Module) -> Vec<Task> {
        match stage {
            Stage::Module(step) => vec![self.run_module_pass(step, module)],
            Stage::Functions(steps) => refusing_new_bodies(stage, module, |module| self.run_on_bodies(steps, module)),
            Stage::BottomUp(steps) => refusing_new_bodies(stage, module, |module| self.run_bottom_up(steps, module)),
        }
    }

    fn run_module_pass(&self, step: &Step<dyn ModulePass>, module: &mut Module) -> Task {
        let alias_evidence = self.options.alias_evidence;
        let mut cx = ModuleCx { alias_evidence, log: Log::default(), threads: rayon::current_num_threads() };
        let outcome = self.run_step(step, step.pass.is_required(), Unit::Module(module), 0, &mut cx, |unit, cx| {
            let Unit::Module(module) = unit else { unreachable!("it is the unit given") };
            step.pass.run(module, cx).unwrap_or_else(|error| cx.fail(error));
            true
        });
        (cx.log, outcome)
    }

    /// Everything that surrounds one run of one pass. `run` says whether it may have edited `unit`. `rank` is the
    /// place of its task among the results of the stage.
    fn run_step<P: ?Sized, Cx: PassCx>(
        &self,
        step: &Step<P>,
        is_required: bool,
        mut unit: Unit<'_, '_>,
        rank: usize,
        cx: &mut Cx,
        run: impl FnOnce(&mut Unit<'_, '_>, &mut Cx) -> bool,
    ) -> Result<(), RunError> {
        let (options, pass) = (self.options, step.name);
        let remarks = options.remarks.each_ref().map(|names| names.has(pass));
        cx.pass = pass;
        cx.wanted = Wanted { statistics: options.statistics, debug: options.debug.has(pass), remarks, check: false };
        if options.bisect_limit.is_some_and(|limit| !is_required && !self.passes_bisect_limit(limit, &unit, cx)) {
            return Ok(());
        }
        let instrumentation = self.is_instrumented.then(|| Instrumentation::before(&mut unit, cx, options));
        let baseline = self.check.as_ref().and_then(|check| check.before_pass(pass, &unit, rank));
        cx.wanted.check = baseline.is_some();
        let verifies = self.verifies_each || step.in_plugin;
        if verifies {
            unit.map_bodies(|body| body.start_journal(false));
        }

        let start = options.time_passes.then(Instant::now);
        let edited = run(&mut unit, cx);
        if let Some(start) = start {
            cx.add_time(start.elapsed());
        }

        let mut journals = Journals::new();
        if verifies {
            journals = unit.map_bodies(Journal::take);
        }
        // A plugin cannot know which of our passes would tidy up after it.
        if step.in_plugin && edited {
            unit.map_bodies(Body::request_cleanup);
        }
        if let Some(instrumentation) = &instrumentation {
            instrumentation.narrate(&unit, cx);
        }
        let mut outcome = match cx.stop.take() {
            Some(Stop::Error(error)) => Err(RunError::Failed { pass, error }),
            Some(Stop::Panic(panic)) => Err(RunError::bug(pass, step.in_plugin, &unit, Symptom::Panic(*panic))),
            None => {
                if let Some(instrumentation) = &instrumentation {
                    instrumentation.after(&unit, cx);
                }
                if verifies && edited { verify(pass, step.in_plugin, &unit, &journals) } else { Ok(()) }
            }
        };
        if instrumentation.is_some() {
            unit.map_bodies(Body::end_narration);
        }
        let Some(check) = &self.check else { return outcome };
        if let Some(baseline) = baseline.filter(|_| outcome.is_ok()) {
            outcome = check.after_pass(baseline, step, &unit, &journals, cx);
        }
        outcome.inspect_err(|_| check.note_failure(rank))
    }

    /// Numbers the next run of a pass, and says whether it is to happen.
    #[cold]
    fn passes_bisect_limit(&self, limit: u64, unit: &Unit<'_, '_>, log: &mut Log) -> bool {
        let number = self.runs.fetch_add(1, Relaxed) + 1;
        let verb = if number <= limit { "running" } else { "NOT running" };
        let _ = writeln!(log.stderr, "BISECT: {verb} pass ({number}) {} on {}", log.pass, unit.name());
        if number <= limit {
            let run = NumberedRun { number, pass: log.pass, unit: unit.name() };
            *self.last_run.lock().expect("nothing panics under the lock") = Some(run);
        }
        number <= limit
    }
}

fn verify(pass: &str, in_plugin: bool, unit: &Unit<'_, '_>, journals: &Journals) -> Result<(), RunError> {
    // A handle of another module that was assigned to a public field is refused only as the verifier reads it.
    let symptom = match PanicTrap::default().catch(|| unit.verify()) {
        Ok(Ok(())) => return Ok(()),
        Ok(Err(report)) => Symptom::invalid_ir(&report, unit, journals),
        Err(panic) => Symptom::InvalidIr(panic.message),
    };
    Err(RunError::bug(pass, in_plugin, unit, symptom))
}
