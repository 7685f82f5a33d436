//! Running a pipeline, with the same result on any number of threads.

mod blame;
mod cgscc;
mod check;
mod devirt;
mod error;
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
use cgscc::Needs;
pub(crate) use check::Declarations;
pub use check::{Baseline, Check, CheckedCode, Checker, Finding};
use check::{CheckState, PassCx};
use devirt::Watcher;
pub use error::{Bug, Miscompile, RunError, Symptom};
use instrumentation::{Instrumentation, Journal, Journals};
use planish_analysis::Analyses;
use planish_ir::{Aspect, AttrKind, Body, LooseEnd, Module, Symbols};
use planish_parallel::Stages;
pub use progress::{Progress, StageStart};
use schedule::Order;
pub use settings::{ChangeStyle, Names, RunOptions};
use unit::Unit;

use crate::log::{Stop, Wanted};
use crate::pipeline::{ComponentStep, Stage, Step};
use crate::{
    CallGraphCx, CallGraphPass, FunctionCx, FunctionPass, Log, ModuleCx, ModulePass, NumberedRun, Panic, PanicTrap,
    Pipeline, Report,
};

impl Pipeline {
    /// Runs the passes on `module`, which must be valid, using the threads of the current `rayon` pool.
    /// What they print goes to standard output and standard error after each stage.
    ///
    /// After an error, the module may be in any state, and is only fit to be dropped or given to
    /// [`Miscompile::restore`].
    pub fn run(&self, module: &mut Module, options: &RunOptions) -> Result<Report, RunError> {
        let (start, mut report) =
            (Instant::now(), Report { stages: Stages::new(options.time_passes), ..Report::default() });
        let order = if options.bisect_limit.is_some() { Order::OneByOne } else { Order::Parallel };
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

/// One component's way through a `cgscc(...)` group.
struct ComponentRun<'task, 'body, 'module> {
    bodies: &'task mut [&'body mut Body],
    callees: &'task mut Callees<'module>,
    /// How many callees' attributes the bodies have been told.
    known_callees: usize,
    tasks: Vec<Task>,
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

    fn run_on_bodies(&self, steps: &[Step<dyn FunctionPass>], module: &mut Module) -> Vec<Task> {
        module.edit_together(|bodies, symbols| {
            schedule::each_body(bodies, self.order, |rank, body| {
                body.prefetch();
                let task = self.run_function_passes(steps, body, symbols, rank);
                body.trim();
                self.report_progress(|progress| progress.finish_functions(1));
                task
            })
        })
    }

    fn run_bottom_up(&self, steps: &[ComponentStep], module: &mut Module) -> Vec<Task> {
        if let [ComponentStep::Whole(step)] = steps
            && let Some(kind) = step.pass.only_for_attribute()
            && !module.bodies().any(|body| module.function_attrs(body.function()).has(module, kind))
        {
            return Vec::new();
        }
        let inlines =
            |step: &ComponentStep| matches!(step, ComponentStep::Whole(step) if step.pass.erases_unused_callees());
        let needs = Needs {
            // A plugin might call by name a function that is gone.
            frees_callees: ComponentStep::any(steps, &inlines) && !ComponentStep::any_in_plugin(steps),
            devirtualizes: steps.iter().any(|step| matches!(step, ComponentStep::Devirt { .. })),
        };
        let (tasks, dead) = module.edit_together(|bodies, symbols| {
            let run =
                |bodies: &mut [&mut Body], callees: &mut Callees<'_>| self.run_on_component(steps, bodies, callees);
            cgscc::run(bodies, symbols, self.order, needs, run)
        });
        let tasks: Vec<Task> = tasks.into_iter().flatten().collect();
        // A reproducer needs the callees that the failed pass began with.
        if tasks.iter().all(|(_, outcome)| outcome.is_ok()) {
            module.erase_globals(&dead);
        }
        tasks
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

    fn run_on_component(
        &self,
        steps: &[ComponentStep],
        bodies: &mut [&mut Body],
        callees: &mut Callees<'_>,
    ) -> Vec<Task> {
        let mut run = ComponentRun { bodies, callees, known_callees: 0, tasks: Vec::new() };
        steps.iter().try_for_each(|step| self.run_component_step(step, &mut run));
        self.report_progress(|progress| progress.finish_functions(run.bodies.len()));
        run.tasks
    }

    /// `None` if a pass has failed.
    fn run_component_step(&self, step: &ComponentStep, run: &mut ComponentRun<'_, '_, '_>) -> Option<()> {
        if std::mem::replace(&mut run.known_callees, run.callees.visible_count()) != run.known_callees {
            for body in run.bodies.iter_mut() {
                run.callees.propagate_attrs(body);
            }
        }
        match step {
            ComponentStep::Whole(step) => run.tasks.push(self.run_call_graph_pass(step, run.bodies, run.callees)),
            ComponentStep::Functions(steps) => {
                let (symbols, rank) = (run.callees.symbols, run.callees.component);
                let bodies = run.bodies.iter_mut().map(|body| &mut **body).collect();
                let on_body = |_, body: &mut Body| self.run_function_passes(steps, body, symbols, rank);
                run.tasks.extend(schedule::each_body(bodies, self.order, on_body));
            }
            ComponentStep::Devirt { max_repeats, steps } => self.run_devirt(*max_repeats, steps, run)?,
        }
        run.tasks.iter().all(|(_, outcome)| outcome.is_ok()).then_some(())
    }

    /// Runs `steps`, and again for as long as that makes an indirect call direct.
    fn run_devirt(
        &self,
        max_repeats: usize,
        steps: &[ComponentStep],
        run: &mut ComponentRun<'_, '_, '_>,
    ) -> Option<()> {
        for _ in 0..=max_repeats {
            let mut watcher = Watcher::default();
            for step in steps {
                watcher.observe(run.bodies, run.callees.graph());
                self.run_component_step(step, run)?;
                if watcher.had_indirect_calls() {
                    watcher.observe(run.bodies, run.callees.graph());
                }
            }
            if !watcher.has_seen_devirtualization() {
                break;
            }
        }
        Some(())
    }

    fn run_call_graph_pass(
        &self,
        step: &Step<dyn CallGraphPass>,
        bodies: &mut [&mut Body],
        callees: &mut Callees<'_>,
    ) -> Task {
        let (unit, rank) = (Unit::Component(bodies, callees.symbols), callees.component);
        let alias_evidence = self.options.alias_evidence;
        let mut cx = CallGraphCx { symbols: callees.symbols, callees, alias_evidence, log: Log::default() };
        let outcome = self.run_step(step, step.pass.is_required(), unit, rank, &mut cx, |unit, cx| {
            let Unit::Component(bodies, _) = unit else { unreachable!("it is the unit given") };
            step.pass.run(bodies, cx);
            true
        });
        (cx.log, outcome)
    }

    fn run_function_passes(
        &self,
        steps: &[Step<dyn FunctionPass>],
        body: &mut Body,
        symbols: &Symbols,
        rank: usize,
    ) -> Task {
        let analyses = Analyses::with_alias_evidence(symbols, self.options.alias_evidence);
        let mut cx = FunctionCx { symbols, analyses, log: Log::default() };
        let optnone = symbols.function_attrs(body.function()).has(symbols, AttrKind::OptNone);
        // Within a `cleanup(...)` group, whether it runs.
        let mut runs_cleanup = None;
        let outcome = steps.iter().try_for_each(|step| {
            runs_cleanup = step.is_cleanup.then(|| runs_cleanup.unwrap_or_else(|| body.take_cleanup_request()));
            if runs_cleanup == Some(false) {
                return Ok(());
            }
            let (is_required, unit) = (step.pass.is_required(), Unit::Function(body, symbols));
            if optnone && !is_required {
                cx.skipped_optnone = true;
                if self.options.announce_passes {
                    let _ =
                        writeln!(cx.stderr, "Skipping pass {} on {} due to optnone attribute", step.name, unit.name());
                }
                return Ok(());
            }
            self.run_step(step, is_required, unit, rank, &mut cx, |unit, cx| {
                let Unit::Function(body, _) = unit else { unreachable!("it is the unit given") };
                let before = body.snapshot(Aspect::All);
                step.pass.run(body, cx);
                !before.is_current(body)
            })?;
            if body.is_sparse() {
                body.compact();
            }
            Ok(())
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
