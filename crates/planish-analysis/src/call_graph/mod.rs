//! The call graph and its strongly connected components.

mod references;

use planish_ir::{Body, Global, Module, Symbols, Use, Value};
use rustc_hash::FxHashSet;

const NONE: u32 = u32::MAX;

/// The direct calls among the functions that a module defines, as they were when it was built.
///
/// A function is numbered by its place among the bodies, in the module's order.
///
/// ```
/// use planish::analysis::CallGraph;
///
/// let text = "
///     define void @main() { call void @even()  ret void }
///     define void @even() { call void @odd()  ret void }
///     define void @odd() { call void @even()  ret void }";
/// let module = planish::parse(text, "in.ll")?;
/// let graph = CallGraph::new(&module);
/// let number = |name| graph.number(module.global_named(name).unwrap()).unwrap();
/// let [main, even, odd] = ["main", "even", "odd"].map(number);
///
/// assert_eq!(graph.callees(main), [even]);
/// // Mutual recursion makes one component, and callees come before their callers.
/// assert_eq!(graph.component_of(even), graph.component_of(odd));
/// assert!(graph.component_of(even) < graph.component_of(main));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "LazyCallGraph")]
#[derive(Default)]
pub struct CallGraph {
    functions: Vec<Global>,
    /// By [`Global::index`].
    numbers: Vec<u32>,
    callees: Vec<Vec<u32>>,
    mentioned: Vec<Vec<u32>>,
    mentions: Vec<u32>,
    /// The last function that calls each, or `NONE`.
    last_callers: Vec<u32>,
    /// Empty unless references have been added.
    is_referenced: Vec<bool>,
    /// Empty unless components have been cut.
    is_in_cut_cycle: Vec<bool>,
    components: Vec<Vec<u32>>,
    places: Vec<Place>,
}

#[derive(Clone, Copy, Default)]
struct Place {
    component: u32,
    height: u32,
}

impl CallGraph {
    /// The call graph of `module`.
    pub fn new(module: &Module) -> Self {
        Self::of_bodies(module, &module.bodies().collect::<Vec<_>>())
    }

    /// The call graph of these bodies, which it numbers in this order.
    pub fn of_bodies(symbols: &Symbols, bodies: &[&Body]) -> Self {
        let functions: Vec<Global> = bodies.iter().map(|body| body.function()).collect();
        let mut numbers = vec![NONE; symbols.global_capacity()];
        for (number, function) in (0..).zip(&functions) {
            numbers[function.index()] = number;
        }
        let mentions = vec![0; functions.len()];
        let mut graph = Self { functions, numbers, mentions, ..Self::default() };
        (graph.callees, graph.mentioned) = planish_parallel::map(bodies, |body| graph.scan(body)).into_iter().unzip();
        let mut in_globals = Vec::new();
        for constant in symbols.globals().iter().flat_map(|&global| symbols.global(global).constants()) {
            symbols.for_each_global_in(constant, &mut FxHashSet::default(), |global| {
                in_globals.extend(graph.number(global))
            });
        }
        graph
            .mentioned
            .iter()
            .flatten()
            .chain(&in_globals)
            .for_each(|&function| graph.mentions[function as usize] += 1);
        graph.last_callers = vec![NONE; bodies.len()];
        for (caller, callees) in (0..).zip(&graph.callees) {
            for &callee in callees {
                graph.last_callers[callee as usize] = caller;
            }
        }
        graph.find_components();
        graph
    }

    /// The functions of this graph that `body` now calls, each once; and those that it names, once for each time.
    pub fn scan(&self, body: &Body) -> (Vec<u32>, Vec<u32>) {
        let (mut called, mut mentioned, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
        for (global, operand) in body.mentioned_globals() {
            let Some(number) = self.number(global) else { continue };
            mentioned.push(number);
            called.extend((is_callee(body, global, operand) && seen.insert(number)).then_some(number));
        }
        (called, mentioned)
    }

    fn find_components(&mut self) {
        self.components = strong_components(&self.callees);
        self.places = vec![Place::default(); self.functions.len()];
        for (component, members) in (0..).zip(&self.components) {
            let below = members
                .iter()
                .flat_map(|&member| self.callees(member))
                .map(|&callee| self.places[callee as usize].height);
            let place = Place { component, height: below.max().unwrap_or(0) + 1 };
            for &member in members {
                self.places[member as usize] = place;
            }
        }
    }

    /// Counts each mention of a function that `is_picked` as a call, since inlining may make it one.
    pub fn treat_mentions_as_calls(&mut self, is_picked: impl Fn(Global) -> bool) {
        let is_picked: Vec<bool> = self.functions.iter().copied().map(is_picked).collect();
        let mut has_grown = false;
        for (callees, mentioned) in self.callees.iter_mut().zip(&self.mentioned) {
            let mut picked = mentioned.iter().copied().filter(|&function| is_picked[function as usize]).peekable();
            if picked.peek().is_some() {
                let mut seen: FxHashSet<u32> = callees.iter().copied().collect();
                let before = callees.len();
                callees.extend(picked.filter(|&function| seen.insert(function)));
                has_grown |= callees.len() > before;
            }
        }
        if has_grown {
            self.find_components();
        }
    }

    /// Breaks up each component of more than `size` functions, by forgetting the calls within it that `is_cut`
    /// picks, given the caller and the callee.
    pub fn cut_components(&mut self, size: usize, is_cut: impl Fn(&Self, u32, u32) -> bool) {
        let large: Vec<u32> =
            self.components.iter().filter(|members| members.len() > size).flatten().copied().collect();
        self.is_in_cut_cycle.resize(self.functions.len(), false);
        for &caller in &large {
            self.is_in_cut_cycle[caller as usize] = true;
            let is_kept =
                |&callee: &u32| self.component_of(callee) != self.component_of(caller) || !is_cut(self, caller, callee);
            self.callees[caller as usize] = self.callees(caller).iter().copied().filter(is_kept).collect();
        }
        if !large.is_empty() {
            self.find_components();
        }
    }

    /// Whether function `number` is recursive through a component that [`Self::cut_components`] has broken up.
    #[doc(hidden)]
    pub fn is_in_cut_cycle(&self, number: u32) -> bool {
        self.is_in_cut_cycle.get(number as usize) == Some(&true)
    }

    /// The defined functions that function `number` names, in calls and otherwise, once for each time.
    pub fn mentioned_by(&self, number: u32) -> &[u32] {
        &self.mentioned[number as usize]
    }

    /// How often the module names function `number`, in calls and otherwise.
    pub fn mentions(&self, number: u32) -> u32 {
        self.mentions[number as usize]
    }

    /// The function that calls function `number`, if that one call is all that names it.
    #[doc(hidden)]
    pub fn sole_caller(&self, number: u32) -> Option<u32> {
        Some(self.last_callers[number as usize]).filter(|&caller| caller != NONE && self.mentions(number) == 1)
    }

    /// The number of components on the longest chain of calls that starts at function `number`.
    pub fn height(&self, number: u32) -> u32 {
        self.places[number as usize].height
    }

    /// The defined functions, by number.
    pub fn functions(&self) -> &[Global] {
        &self.functions
    }

    /// The number of `function`, if it is defined.
    #[inline]
    #[track_caller]
    pub fn number(&self, function: Global) -> Option<u32> {
        let number = self.numbers.get(function.index()).copied().filter(|&number| number != NONE)?;
        assert!(
            self.functions[number as usize] == function,
            "this global belongs to another module than the call graph"
        );
        Some(number)
    }

    /// The defined functions that function `number` calls directly, each once, in the order of their first calls.
    pub fn callees(&self, number: u32) -> &[u32] {
        &self.callees[number as usize]
    }

    /// The strongly connected components, callees first. Within one, too, a callee tends to come first.
    pub fn components(&self) -> &[Vec<u32>] {
        &self.components
    }

    /// The place in [`Self::components`] of the one that holds function `number`.
    #[inline]
    pub fn component_of(&self, number: u32) -> usize {
        self.places[number as usize].component as usize
    }
}

fn is_callee(body: &Body, global: Global, Use { user, index }: Use) -> bool {
    body.op(user).call_info().is_some() && body.operands(user).skip(index).eq([Value::from(global)])
}

/// A rank for each function: its place in `order`, once the `callees` of each are moved ahead of it. Those that call
/// each other share a rank.
pub fn rank_callees_first<I: Iterator<Item = u32>>(order: &[u32], callees: impl Fn(u32) -> I) -> Vec<u32> {
    let mut rank = vec![0; order.len()];
    for (place, &function) in (0..).zip(order) {
        rank[function as usize] = place;
    }
    let places = |&caller: &u32| callees(caller).map(|callee| rank[callee as usize]).collect();
    let components = strong_components(&order.iter().map(places).collect::<Vec<_>>());
    for (place, members) in (0..).zip(components) {
        for old_place in members {
            rank[order[old_place as usize] as usize] = place;
        }
    }
    rank
}

/// The strongly connected components of the graph with these successor lists, each after all that it leads to,
/// and with its members in postorder. This is Tarjan's algorithm, without recursion.
#[doc(alias("scc_iterator", "SCC"))]
pub fn strong_components(successors: &[Vec<u32>]) -> Vec<Vec<u32>> {
    // The least discovery number that each node reaches: 0 until it is seen, and NONE once it has a component.
    let mut low = vec![0; successors.len()];
    let (mut components, mut finished, mut path) = (Vec::new(), Vec::new(), Vec::new());
    let mut discovered = 0;
    for root in 0..successors.len() {
        let mut next = Some(root);
        loop {
            if let Some(node) = next.take().filter(|&node| low[node] == 0) {
                discovered += 1;
                low[node] = discovered;
                path.push((node, discovered, finished.len(), 0));
            }
            let Some((node, own_number, first_finished, edge)) = path.last_mut() else { break };
            match successors[*node].get(*edge).map(|&target| target as usize) {
                Some(target) if low[target] == 0 => next = Some(target),
                Some(target) => (low[*node], *edge) = (low[*node].min(low[target]), *edge + 1),
                None => {
                    finished.push(*node as u32);
                    if low[*node] == *own_number {
                        let members = finished.split_off(*first_finished);
                        for &member in &members {
                            low[member as usize] = NONE;
                        }
                        components.push(members);
                    }
                    path.pop();
                }
            }
        }
    }
    components
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn components_come_after_what_they_lead_to() {
        let graph = [vec![1, 4], vec![2], vec![1, 3], vec![3], vec![0, 3], vec![2]];
        assert_eq!(strong_components(&graph), [vec![3], vec![2, 1], vec![4, 0], vec![5]]);
    }
}
