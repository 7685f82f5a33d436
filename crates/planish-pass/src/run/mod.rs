//! Running a pipeline, with the same result on any number of threads.

mod bottom_up;
mod schedule;

use std::time::Instant;
use std::{fmt, io};

pub use bottom_up::Callees;
use planish_ir::{Aspect, AttrKind, Body, Module, Symbols};

use crate::log::Wanted;
use crate::pipeline::{ComponentStep, Stage, Step};
use crate::{
    CallGraphCx, CallGraphPass, FunctionCx, FunctionPass, Log, ModuleCx, ModulePass, PassError, Pipeline, Report,
};

/// A choice of passes or functions.
#[derive(Clone, Debug, Default)]
pub enum Names {
    /// None of them.
    #[default]
    None,
    /// All of them.
    All,
    /// Those called one of these.
    Only(Vec<String>),
}

impl Names {
    fn has(&self, name: &str) -> bool {
        match self {
            Self::None => false,
            Self::All => true,
            Self::Only(names) => names.iter().any(|chosen| chosen == name),
        }
    }
}

/// What to check and measure during a run.
#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    /// Verify after every pass that edits.
    pub verify_each: bool,
    /// Measure each pass.
    pub time_passes: bool,
    /// Keep the passes' statistics.
    pub statistics: bool,
    /// The passes whose debug messages are shown.
    pub debug: Names,
    /// For each kind of [`Remark`](crate::Remark), the passes whose remarks are shown.
    pub remarks: [Names; 3],
}

/// Why a run stopped.
#[derive(Debug)]
pub enum RunError {
    /// A pass left IR that does not verify.
    InvalidIr {
        /// The pass.
        pass: &'static str,
        /// What is wrong.
        problems: planish_verify::Report,
    },
    /// A pass gave up.
    Failed {
        /// The pass.
        pass: &'static str,
        /// Its reason.
        error: PassError,
    },
    /// What the passes printed could not be written.
    Io(io::Error),
}

impl fmt::Display for RunError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InvalidIr { pass, problems } => write!(out, "the pass `{pass}` left invalid IR:\n{problems}"),
            Self::Failed { pass, error } => write!(out, "{pass}: {error}"),
            Self::Io(error) => write!(out, "cannot write what the passes printed: {error}"),
        }
    }
}

impl std::error::Error for RunError {}

impl Pipeline {
    /// Runs the passes on `module`, which must be valid, using the threads of the current `rayon` pool.
    /// What they print goes to standard output and standard error after each stage.
    pub fn run(&self, module: &mut Module, options: &RunOptions) -> Result<Report, RunError> {
        let start = Instant::now();
        let mut report = Report::default();
        for stage in &self.stages {
            let tasks = match stage {
                Stage::Module(step) => vec![run_module_pass(step, module, options)],
                Stage::Functions(steps) => module.edit_together(|bodies, symbols| {
                    schedule::largest_first(bodies, |body| run_function_passes(steps, body, symbols, options))
                }),
                Stage::BottomUp(steps) => module.edit_together(|bodies, symbols| {
                    let run = |bodies: &mut [&mut Body], callees: &mut Callees<'_>| {
                        run_on_component(steps, bodies, callees, options)
                    };
                    bottom_up::run(bodies, symbols, run).into_iter().flatten().collect()
                }),
            };
            for (log, outcome) in tasks {
                flush(&log).map_err(RunError::Io)?;
                report.add(&log);
                outcome?;
            }
        }
        report.total = start.elapsed();
        Ok(report)
    }
}

type Task = (Log, Result<(), RunError>);

fn flush(log: &Log) -> io::Result<()> {
    use io::Write;
    io::stdout().write_all(log.stdout.as_bytes())?;
    io::stderr().write_all(log.stderr.as_bytes())
}

/// Runs one pass under `cx`'s log, which is charged with its time.
fn logged<Cx: std::ops::DerefMut<Target = Log>, R>(
    pass: &'static str,
    cx: &mut Cx,
    options: &RunOptions,
    run: impl FnOnce(&mut Cx) -> R,
) -> R {
    let remarks = options.remarks.each_ref().map(|names| names.has(pass));
    (cx.pass, cx.wanted) = (pass, Wanted { statistics: options.statistics, debug: options.debug.has(pass), remarks });
    let start = options.time_passes.then(Instant::now);
    let result = run(cx);
    if let Some(start) = start {
        cx.add_time(start.elapsed());
    }
    result
}

fn run_module_pass(step: &Step<dyn ModulePass>, module: &mut Module, options: &RunOptions) -> Task {
    let (pass, mut cx) = (step.name, ModuleCx::default());
    let ran = logged(pass, &mut cx, options, |cx| step.pass.run(module, cx));
    let mut outcome = ran.map_err(|error| RunError::Failed { pass, error });
    if outcome.is_ok() && options.verify_each {
        outcome = planish_verify::verify_module(module).map_err(|problems| RunError::InvalidIr { pass, problems });
    }
    (cx.log, outcome)
}

fn run_on_component(
    steps: &[ComponentStep],
    bodies: &mut [&mut Body],
    callees: &mut Callees<'_>,
    options: &RunOptions,
) -> Vec<Task> {
    let (symbols, mut tasks) = (callees.symbols, Vec::<Task>::new());
    let mut informed = vec![None; bodies.len()];
    for step in steps {
        for (body, informed) in bodies.iter_mut().zip(&mut informed) {
            if informed.replace(body.snapshot(Aspect::Memory)) != Some(body.snapshot(Aspect::Memory)) {
                callees.inform(body);
            }
        }
        match step {
            ComponentStep::Whole(step) => tasks.push(run_call_graph_pass(step, bodies, callees, options)),
            ComponentStep::Functions(steps) => {
                let bodies = bodies.iter_mut().map(|body| &mut **body).collect();
                tasks
                    .extend(schedule::largest_first(bodies, |body| run_function_passes(steps, body, symbols, options)));
            }
        }
        if tasks.iter().any(|(_, outcome)| outcome.is_err()) {
            break;
        }
    }
    tasks
}

fn run_call_graph_pass(
    step: &Step<dyn CallGraphPass>,
    bodies: &mut [&mut Body],
    callees: &mut Callees<'_>,
    options: &RunOptions,
) -> Task {
    let (pass, symbols) = (step.name, callees.symbols);
    let mut cx = CallGraphCx { symbols, callees, log: Log::default() };
    logged(pass, &mut cx, options, |cx| step.pass.run(bodies, cx));
    let mut checked = bodies.iter().filter(|_| options.verify_each);
    let outcome = checked.try_for_each(|body| planish_verify::verify_body(body, symbols));
    (cx.log, outcome.map_err(|problems| RunError::InvalidIr { pass, problems }))
}

fn run_function_passes(
    steps: &[Step<dyn FunctionPass>],
    body: &mut Body,
    symbols: &Symbols,
    options: &RunOptions,
) -> Task {
    let mut cx = FunctionCx::new(symbols);
    let optnone = symbols.function_attrs(body.function()).has(symbols, AttrKind::OptNone);
    let outcome = steps.iter().filter(|step| !optnone || step.pass.is_required()).try_for_each(|step| {
        let (pass, before) = (step.name, body.snapshot(Aspect::All));
        logged(pass, &mut cx, options, |cx| step.pass.run(body, cx));
        cx.failure.take().map_or(Ok(()), |error| Err(RunError::Failed { pass, error }))?;
        if options.verify_each && !before.is_current(body) {
            planish_verify::verify_body(body, symbols).map_err(|problems| RunError::InvalidIr { pass, problems })?;
        }
        if body.is_sparse() {
            body.compact();
        }
        Ok(())
    });
    (cx.log, outcome)
}
