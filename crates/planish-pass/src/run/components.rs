//! Running a `cgscc(...)` group on a batch of the call graph's components.

use planish_ir::{Body, Module, Symbols};

use super::cgscc::{self, Callees, Component, Needs};
use super::devirt::Watcher;
use super::{Runner, Task, Unit, schedule};
use crate::pipeline::{ComponentStep, Step};
use crate::{CallGraphCx, CallGraphPass, FunctionPass, Log};

/// One component's way through the group.
struct ComponentRun<'task, 'body, 'module> {
    bodies: &'task mut [&'body mut Body],
    callees: &'task mut Callees<'module>,
    /// How many callees' attributes the bodies have been told.
    known_callees: usize,
    tasks: Vec<Task>,
}

impl ComponentRun<'_, '_, '_> {
    fn has_failed(&self) -> bool {
        self.tasks.iter().any(|(_, outcome)| outcome.is_err())
    }

    /// Most tasks have nothing to say, and a large module has hundreds of thousands.
    fn record(&mut self, tasks: impl IntoIterator<Item = Task>) {
        self.tasks.extend(tasks.into_iter().filter(|(log, outcome)| outcome.is_err() || !log.is_empty()));
    }

    fn learn_new_callees(&mut self) {
        if std::mem::replace(&mut self.known_callees, self.callees.visible_count()) != self.known_callees {
            for body in self.bodies.iter_mut() {
                self.callees.propagate_attrs(body);
            }
        }
    }
}

impl Runner<'_> {
    pub(super) fn run_bottom_up(&self, steps: &[ComponentStep], module: &mut Module) -> Vec<Task> {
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
            cgscc::run(bodies, symbols, self.order, needs, |batch| self.run_on_components(steps, batch, symbols))
        });
        let tasks: Vec<Task> = tasks.into_iter().flatten().collect();
        // A reproducer needs the callees that the failed pass began with.
        if tasks.iter().all(|(_, outcome)| outcome.is_ok()) {
            module.erase_globals(&dead);
        }
        tasks
    }

    /// Gives the tasks of each component of `batch`.
    fn run_on_components(
        &self,
        steps: &[ComponentStep],
        batch: &mut [Component<'_, '_>],
        symbols: &Symbols,
    ) -> Vec<Vec<Task>> {
        let mut runs: Vec<_> = batch
            .iter_mut()
            .map(|Component { bodies, callees }| ComponentRun { bodies, callees, known_callees: 0, tasks: Vec::new() })
            .collect();
        for step in steps {
            self.run_component_step(step, runs.iter_mut().collect(), symbols);
        }
        self.report_progress(|progress| progress.finish_functions(runs.iter().map(|run| run.bodies.len()).sum()));
        runs.into_iter().map(|run| run.tasks).collect()
    }

    fn run_component_step(
        &self,
        step: &ComponentStep,
        mut runs: Vec<&mut ComponentRun<'_, '_, '_>>,
        symbols: &Symbols,
    ) {
        runs.retain(|run| !run.has_failed());
        for run in &mut runs {
            run.learn_new_callees();
        }
        match step {
            ComponentStep::Whole(step) => {
                for run in runs {
                    let task = self.run_call_graph_pass(step, run.bodies, run.callees);
                    run.record([task]);
                }
            }
            ComponentStep::Functions(steps) => self.run_on_members(steps, runs, symbols),
            ComponentStep::Devirt { max_repeats, steps } => self.run_devirt(*max_repeats, steps, runs, symbols),
        }
    }

    fn run_on_members(
        &self,
        steps: &[Step<dyn FunctionPass>],
        mut runs: Vec<&mut ComponentRun<'_, '_, '_>>,
        symbols: &Symbols,
    ) {
        let (is_alone, mut members) = (runs.len() == 1, Vec::new());
        for run in &mut runs {
            let rank = run.callees.component;
            members.extend(run.bodies.iter_mut().map(|body| (rank, &mut **body)));
        }
        // A component that has no batch may be large enough to share between threads.
        let tasks = if is_alone {
            schedule::each_batch(members, self.order, |mut batch| self.run_function_passes(steps, &mut batch, symbols))
        } else {
            self.run_function_passes(steps, &mut members, symbols)
        };
        let mut tasks = tasks.into_iter();
        for run in runs {
            run.record(tasks.by_ref().take(run.bodies.len()));
        }
    }

    /// Runs `steps` on each component, and again for as long as that makes an indirect call direct.
    fn run_devirt(
        &self,
        max_repeats: usize,
        steps: &[ComponentStep],
        mut runs: Vec<&mut ComponentRun<'_, '_, '_>>,
        symbols: &Symbols,
    ) {
        for _ in 0..=max_repeats {
            let mut watchers: Vec<_> = runs.iter().map(|_| Watcher::default()).collect();
            for step in steps {
                for (watcher, run) in watchers.iter_mut().zip(&runs).filter(|(_, run)| !run.has_failed()) {
                    watcher.observe(run.bodies, run.callees.graph());
                }
                self.run_component_step(step, runs.iter_mut().map(|run| &mut **run).collect(), symbols);
                for (watcher, run) in watchers.iter_mut().zip(&runs).filter(|(_, run)| !run.has_failed()) {
                    if watcher.had_indirect_calls() {
                        watcher.observe(run.bodies, run.callees.graph());
                    }
                }
            }
            let repeated = runs.into_iter().zip(watchers).filter(|(_, watcher)| watcher.has_seen_devirtualization());
            runs = repeated.map(|(run, _)| run).collect();
            if runs.is_empty() {
                return;
            }
        }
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
}
