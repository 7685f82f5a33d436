//! Who calls whom, and the groups of functions that call each other.

use planish_ir::{Body, Global, Module, Symbols};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

const NONE: u32 = u32::MAX;

/// The direct calls among the functions that a module defines, as they were when it was built.
///
/// A function is numbered by its place among the bodies, in the module's order.
pub struct CallGraph {
    functions: Vec<Global>,
    /// By [`Global::index`].
    numbers: Vec<u32>,
    callees: Vec<Vec<u32>>,
    components: Vec<Vec<u32>>,
    component_of: Vec<u32>,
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
        (0..).zip(&functions).for_each(|(number, function)| numbers[function.index()] = number);
        let callees_of = |body: &&Body| {
            let mut seen = FxHashSet::default();
            let called = body.all_insts().filter_map(|inst| Some(numbers[body.call(inst)?.direct_callee()?.index()]));
            called.filter(|&callee| callee != NONE && seen.insert(callee)).collect()
        };
        let callees: Vec<Vec<u32>> = bodies.par_iter().map(callees_of).collect();
        let components = strong_components(&callees);
        let mut component_of = vec![0; functions.len()];
        for (component, members) in (0..).zip(&components) {
            members.iter().for_each(|&member| component_of[member as usize] = component);
        }
        Self { functions, numbers, callees, components, component_of }
    }

    /// The defined functions, by number.
    pub fn functions(&self) -> &[Global] {
        &self.functions
    }

    /// The number of `function`, if it is defined.
    #[inline]
    pub fn number(&self, function: Global) -> Option<u32> {
        self.numbers.get(function.index()).copied().filter(|&number| number != NONE)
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
        self.component_of[number as usize] as usize
    }
}

/// The strongly connected components of the graph with these successor lists, each after all that it leads to,
/// and with its members in postorder. This is Tarjan's algorithm, without recursion.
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
                        members.iter().for_each(|&member| low[member as usize] = NONE);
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
