//! The CGSCC pass manager: runs over the components of the call graph from callees to callers, on all threads.
//!
//! A component starts as soon as those it calls are done, the one with the longest chain of callers first.
//! A task sees only the functions that are certain to be done by then, so timing never shows in the result.

use std::collections::{BinaryHeap, VecDeque};
use std::ops::Deref;
use std::sync::{Mutex, OnceLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use planish_analysis::{CallGraph, rank_callees_first};
use planish_ir::{AttrKind, AttrList, Body, Global, Symbols};
use planish_parallel::TaskGraph;
use rustc_hash::FxHashSet;

use super::schedule::{Order, size_in_batch};
use super::use_counts::UseCounts;

/// A larger recursive group is broken up, so that its members are simplified before they are inlined, and in
/// parallel. It is cut first at the calls of functions that are too large and too popular to be inlined anyway.
const SMALL_COMPONENT: usize = 4;
const SMALL_FUNCTION: usize = 100;
/// No caller waits for a larger function in case a call of it should become direct.
const MAX_DEVIRTUALIZED_FUNCTION: usize = 1000;
/// How many edges a task follows to learn which functions are certain to be finished.
const MAX_SEARCHED_EDGES: usize = 4096;

/// The bodies of the stage, by their numbers in the call graph. One is written by its own task, and once more to free
/// its code when it is dead.
struct Bodies<'module>(Vec<RwLock<&'module mut Body>>);

impl<'module> Bodies<'module> {
    fn write(&self, number: u32) -> RwLockWriteGuard<'_, &'module mut Body> {
        self.0[number as usize].write().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Hides the lifetime of [`Bodies`], which a lock would make invariant.
trait ReadBodies: Sync {
    fn read(&self, number: u32) -> BodyGuard<'_>;
}

impl ReadBodies for Bodies<'_> {
    fn read(&self, number: u32) -> BodyGuard<'_> {
        BodyGuard(self.0[number as usize].read().unwrap_or_else(PoisonError::into_inner))
    }
}

struct BodyGuard<'a>(RwLockReadGuard<'a, &'a mut Body>);

impl Deref for BodyGuard<'_> {
    type Target = Body;

    fn deref(&self) -> &Body {
        &self.0
    }
}

/// A function that no pass of this stage will change again.
struct Finished {
    attrs: AttrList,
    /// The finished functions that it calls, and so that are done whenever it is.
    callees: Vec<u32>,
}

/// The finished functions that one task may look at: those that its own functions called to begin with, and
/// those called by any whose body it has asked for. Within `devirt<N>(...)` there are also most of those whose address
/// any of these takes, directly or through a constant table.
pub struct Callees<'a> {
    pub(super) symbols: &'a Symbols,
    /// The one that the task runs on.
    pub(super) component: usize,
    graph: &'a CallGraph,
    bodies: &'a dyn ReadBodies,
    finished: &'a [OnceLock<Finished>],
    visible: FxHashSet<u32>,
    opened: FxHashSet<u32>,
    /// Functions that the task has waited for, found when a call first becomes direct.
    awaited: Option<FxHashSet<u32>>,
}

impl<'a> Callees<'a> {
    /// The call graph as it was when the stage began.
    pub fn graph(&self) -> &'a CallGraph {
        self.graph
    }

    /// The final body of `function`, if it is one of these. Its own callees then join them.
    pub fn body(&mut self, function: Global) -> Option<impl Deref<Target = Body> + use<'a>> {
        let number = self.graph.number(function)?;
        let (graph, component) = (self.graph, self.component);
        let is_earlier = graph.is_referenced(number) && graph.component_of(number) < component;
        if is_earlier
            && !self.visible.contains(&number)
            && self.awaited.get_or_insert_with(|| nearest_descendants(graph, component)).contains(&number)
        {
            self.visible.insert(number);
        }
        let done = self.finished(number)?;
        if self.opened.insert(number) {
            self.visible.extend(&done.callees);
        }
        Some(self.bodies.read(number))
    }

    fn finished(&self, number: u32) -> Option<&'a Finished> {
        self.finished[number as usize].get().filter(|_| self.visible.contains(&number))
    }

    /// Tells `body` the attributes that all the functions visible so far have gained in this stage.
    pub(super) fn propagate_attrs(&self, body: &mut Body) {
        for &number in &self.visible {
            if let Some(done) = self.finished(number) {
                body.learn_callee(self.symbols, self.graph.functions()[number as usize], done.attrs);
            }
        }
    }

    /// [`Self::propagate_attrs`], for only the functions that `body` names.
    #[doc(hidden)]
    pub fn propagate_mentioned_attrs(&self, body: &mut Body) {
        for (function, _) in body.mentioned_globals() {
            if let Some(done) = self.graph.number(function).and_then(|number| self.finished(number)) {
                body.learn_callee(self.symbols, function, done.attrs);
            }
        }
    }

    /// Copies of the bodies that the task has asked for so far.
    #[doc(hidden)]
    pub fn copy_opened(&self) -> Vec<Body> {
        self.opened.iter().map(|&number| self.bodies.read(number).duplicate()).collect()
    }

    /// Grows whenever [`Self::propagate_attrs`] has more to propagate.
    pub(super) fn visible_count(&self) -> usize {
        self.visible.len()
    }
}

/// What a task has of one component.
pub(super) struct Component<'body, 'module> {
    pub(super) bodies: Vec<&'body mut Body>,
    pub(super) callees: Callees<'module>,
}

/// The functions that `component` leads to, as many as a breadth-first search of bounded length finds.
fn nearest_descendants(graph: &CallGraph, component: usize) -> FxHashSet<u32> {
    let (mut found, mut edges) = (FxHashSet::default(), 0);
    let mut pending = VecDeque::from(graph.components()[component].clone());
    while let Some(function) = pending.pop_front().filter(|_| edges < MAX_SEARCHED_EDGES) {
        let callees = graph.callees(function);
        edges += callees.len();
        pending.extend(callees.iter().take(MAX_SEARCHED_EDGES).filter(|&&callee| found.insert(callee)));
    }
    found
}

/// What is left to do.
struct Worklist<R> {
    unfinished_callees: Vec<usize>,
    /// By the work on the longest chain of callers.
    ready: BinaryHeap<(usize, usize)>,
    /// The sum of their sizes.
    ready_size: usize,
    results: Vec<Option<R>>,
}

struct Scheduler<'module, R, Task> {
    symbols: &'module Symbols,
    graph: CallGraph,
    bodies: Bodies<'module>,
    callers: Vec<Vec<usize>>,
    priority: Vec<usize>,
    sizes: Vec<usize>,
    order: Order,
    worklist: Mutex<Worklist<R>>,
    finished: Vec<OnceLock<Finished>>,
    use_counts: Option<UseCounts>,
    task: Task,
}

/// The call graph that orders the work: large components are broken up, but never so that a function which must be
/// inlined is unfinished when its caller needs it.
fn schedule_graph(symbols: &Symbols, bodies: &[&Body]) -> CallGraph {
    let mut graph = CallGraph::of_bodies(symbols, bodies);
    let is_always_inline = |function| symbols.function_attrs(function).has(symbols, AttrKind::AlwaysInline);
    // Inlining the function that it is passed to makes a direct call of it.
    graph.treat_mentions_as_calls(is_always_inline);
    if graph.components().iter().all(|members| members.len() <= SMALL_COMPONENT) {
        return graph;
    }

    let mut forced = FxHashSet::default();
    for &caller in graph.components().iter().filter(|members| members.len() > SMALL_COMPONENT).flatten() {
        let body = bodies[caller as usize];
        for (callee, mention) in body.mentioned_globals() {
            let Some(number) = graph.number(callee) else { continue };
            let site = body.op(mention.user).call_info();
            if is_always_inline(callee) || site.is_some_and(|site| site.attrs.has(symbols, AttrKind::AlwaysInline)) {
                forced.insert((caller, number));
            }
        }
    }
    graph.cut_components(SMALL_COMPONENT, |graph, caller, callee| {
        graph.mentions(callee) > 1
            && bodies[callee as usize].inst_count() > SMALL_FUNCTION
            && !forced.contains(&(caller, callee))
    });
    // What still holds together is cut at the calls that go against the order of its members.
    let forced_callees = |caller: u32| {
        let forced = &forced;
        graph.callees(caller).iter().copied().filter(move |&callee| forced.contains(&(caller, callee)))
    };
    let rank = rank_callees_first(&graph.components().concat(), forced_callees);
    graph.cut_components(SMALL_COMPONENT, |_, caller, callee| rank[callee as usize] > rank[caller as usize]);
    graph
}

/// The edges between the components of a call graph. Each vector is indexed by component.
struct Dependencies {
    callers: Vec<Vec<usize>>,
    unfinished_callees: Vec<usize>,
    /// The number of instructions on the longest chain of callers, the component included.
    priority: Vec<usize>,
}

impl Dependencies {
    fn new(graph: &CallGraph, bodies: &[&mut Body]) -> Self {
        let count = graph.components().len();
        let (mut callers, mut unfinished_callees, mut priority) =
            (vec![Vec::new(); count], vec![0; count], vec![0; count]);
        for (component, members) in graph.components().iter().enumerate().rev() {
            let above = callers[component].iter().map(|&caller| priority[caller]).max().unwrap_or(0);
            priority[component] =
                above + members.iter().map(|&member| bodies[member as usize].inst_count()).sum::<usize>();
            for callee in
                members.iter().flat_map(|&member| graph.callees(member)).map(|&callee| graph.component_of(callee))
            {
                if callee != component && callers[callee].last() != Some(&component) {
                    callers[callee].push(component);
                    unfinished_callees[component] += 1;
                }
            }
        }
        Self { callers, unfinished_callees, priority }
    }
}

/// What the passes of a stage ask of the scheduler.
#[derive(Clone, Copy)]
pub(super) struct Needs {
    /// A function that the tasks leave dead loses its code at once, and is listed for erasing.
    pub(super) frees_callees: bool,
    /// A task waits for the functions that its indirect calls may turn out to call.
    pub(super) devirtualizes: bool,
}

/// Runs `task` on batches of the call graph's components. Gives its result for each, callees first, and the functions
/// that are dead.
pub(super) fn run<R: Send>(
    bodies: Vec<&mut Body>,
    symbols: &Symbols,
    order: Order,
    needs: Needs,
    task: impl Fn(&mut [Component<'_, '_>]) -> Vec<R> + Sync,
) -> (Vec<R>, Vec<Global>) {
    let shared: Vec<&Body> = bodies.iter().map(|body| &**body).collect();
    let mut graph = schedule_graph(symbols, &shared);
    if needs.devirtualizes {
        let is_small = |number: u32| shared[number as usize].inst_count() <= MAX_DEVIRTUALIZED_FUNCTION;
        graph.add_references(symbols, &shared, is_small);
    }
    let count = graph.components().len();
    let Dependencies { callers, unfinished_callees, priority } = Dependencies::new(&graph, &bodies);
    let ready: BinaryHeap<_> =
        (0..count).filter(|&leaf| unfinished_callees[leaf] == 0).map(|leaf| (priority[leaf], leaf)).collect();
    let (leaves, finished) = (ready.len(), bodies.iter().map(|_| OnceLock::new()).collect());
    let size = |members: &Vec<u32>| members.iter().map(|&member| size_in_batch(bodies[member as usize])).sum();
    let sizes: Vec<usize> = graph.components().iter().map(size).collect();
    let ready_size = ready.iter().map(|&(_, leaf)| sizes[leaf]).sum();
    let bodies = Bodies(bodies.into_iter().map(RwLock::new).collect());
    let use_counts = needs.frees_callees.then(|| UseCounts::new(symbols, &graph));

    let worklist =
        Mutex::new(Worklist { unfinished_callees, ready, ready_size, results: (0..count).map(|_| None).collect() });
    let scheduler =
        Scheduler { symbols, graph, bodies, callers, priority, sizes, order, worklist, finished, use_counts, task };
    let results = if order == Order::OneByOne {
        (0..count).flat_map(|component| scheduler.run_batch(&[component])).collect()
    } else {
        let tasks = TaskGraph::new(count);
        rayon::scope(|scope| scheduler.spawn(scope, &tasks, leaves));
        std::mem::take(&mut scheduler.worklist().results).into_iter().flatten().collect()
    };
    (results, scheduler.use_counts.map_or_else(Vec::new, |use_counts| use_counts.into_dead(&scheduler.graph)))
}

impl<'module, R: Send, Task: Fn(&mut [Component<'_, '_>]) -> Vec<R> + Sync> Scheduler<'module, R, Task> {
    fn worklist(&self) -> std::sync::MutexGuard<'_, Worklist<R>> {
        self.worklist.lock().expect("no pass runs while the worklist is locked")
    }

    /// Starts one job for each of `count` components that have become ready. A job takes those of highest priority,
    /// and so may find that others have left none.
    fn spawn<'scope>(&'scope self, scope: &rayon::Scope<'scope>, tasks: &'scope TaskGraph, count: usize) {
        for _ in 0..count {
            scope.spawn(|scope| self.spawn(scope, tasks, self.run_next(tasks)));
        }
    }

    fn next_batch(&self) -> Vec<usize> {
        let mut worklist = self.worklist();
        let (mut batch, mut size, limit) = (Vec::new(), 0, self.order.batch_size(worklist.ready_size));
        while let Some(&(_, next)) = worklist.ready.peek()
            && (batch.is_empty() || size + self.sizes[next] <= limit)
        {
            worklist.ready.pop();
            batch.push(next);
            size += self.sizes[next];
        }
        worklist.ready_size -= size;
        batch
    }

    /// Returns how many components that makes ready.
    fn run_next(&self, tasks: &TaskGraph) -> usize {
        let batch = self.next_batch();
        let results = match batch[..] {
            [] => return 0,
            [only] => tasks.task(only, &self.callers[only], || self.run_batch(&batch)),
            _ => self.run_batch(&batch),
        };

        let mut worklist = self.worklist();
        let already_ready = worklist.ready.len();
        for (component, result) in batch.into_iter().zip(results) {
            worklist.results[component] = Some(result);
            for &caller in &self.callers[component] {
                worklist.unfinished_callees[caller] -= 1;
                if worklist.unfinished_callees[caller] == 0 {
                    worklist.ready.push((self.priority[caller], caller));
                    worklist.ready_size += self.sizes[caller];
                }
            }
        }
        worklist.ready.len() - already_ready
    }

    fn run_batch(&self, batch: &[usize]) -> Vec<R> {
        let lock = |&component: &usize| -> Vec<_> {
            self.graph.components()[component].iter().map(|&member| self.bodies.write(member)).collect()
        };
        let mut locked: Vec<_> = batch.iter().map(lock).collect();
        let mut components = Vec::with_capacity(batch.len());
        for (&component, bodies) in batch.iter().zip(&mut locked) {
            let bodies = bodies.iter_mut().map(|body| &mut ***body).collect();
            components.push(Component { bodies, callees: self.callees_of(component) });
        }
        let results = (self.task)(&mut components);

        let mentions: Vec<_> = components.into_iter().flat_map(|component| self.finish(component)).collect();
        drop(locked);
        if let Some(use_counts) = &self.use_counts {
            for dead in use_counts.update(&self.graph, mentions) {
                self.bodies.write(dead).discard_code();
            }
        }
        results
    }

    fn callees_of(&self, component: usize) -> Callees<'_> {
        let (symbols, graph, members) = (self.symbols, &self.graph, &self.graph.components()[component]);
        // Its own members are not finished while it runs, but are for those that come to see its bodies.
        let visible = members.iter().flat_map(|&member| graph.callees(member)).copied().collect();
        let (bodies, finished) = (&self.bodies, &self.finished);
        Callees { symbols, component, graph, bodies, finished, visible, opened: FxHashSet::default(), awaited: None }
    }

    /// Publishes the members of `component`, and gives each with the functions that it now mentions.
    fn finish(&self, Component { bodies, callees }: Component<'_, '_>) -> Vec<(u32, Vec<u32>)> {
        let finish = |(&member, body): (&u32, &mut Body)| {
            body.trim();
            let (mut called, mentioned) = self.graph.scan(body);
            called.retain(|callee| callees.visible.contains(callee));
            let done = Finished { attrs: self.symbols.own_function(body).attrs, callees: called };
            self.finished[member as usize].get_or_init(|| done);
            (member, mentioned)
        };
        self.graph.components()[callees.component].iter().zip(bodies).map(finish).collect()
    }
}
