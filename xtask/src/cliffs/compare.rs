//! Comparing the functions of two optimized modules, although they were inlined differently.

use std::collections::{BTreeMap, HashMap, HashSet};

use planish_analysis::CallGraph;
use planish_ir::Module;

use super::work::{Summaries, Work};

/// Each function's height in the call graph before any optimization. A caller is above its callees.
pub struct Heights(HashMap<String, u32>);

impl Heights {
    /// Those of `input`.
    pub fn of(input: &Module) -> Heights {
        let graph = CallGraph::new(input);
        let name = |function| input.str(input.global_name(function)).to_string();
        Heights(
            (0..).zip(graph.functions()).map(|(number, &function)| (name(function), graph.height(number))).collect(),
        )
    }

    /// A function that an optimizer made, such as a specialized copy, counts as the highest.
    fn get(&self, function: &str) -> u32 {
        self.0.get(function).copied().unwrap_or(u32::MAX)
    }
}

/// One function on both sides.
pub struct Comparison {
    /// Its symbol.
    pub name: String,
    /// The work of one call. It includes that of the callees which only that side calls.
    pub work: [Work; 2],
    /// Those callees, the costliest first.
    pub own_callees: [Vec<String>; 2],
    /// How many calls both sides made, or one without a profile.
    pub calls: f64,
}

impl Comparison {
    /// How much more the first side does, over all calls.
    pub fn excess(&self) -> f64 {
        self.calls * (self.work[0].cost() - self.work[1].cost())
    }
}

/// Every function that both sides have, and have run if they were profiled. The greatest excess comes first.
pub fn compare(sides: [&Summaries; 2], heights: &Heights) -> Vec<Comparison> {
    let shared = sides[0].keys().filter(|name| sides[1].contains_key(*name));
    let mut all: Vec<_> = shared.map(|name| compare_function(sides, heights, name)).collect();
    all.retain(|comparison| comparison.calls > 0.0);
    all.sort_by(|a, b| b.excess().total_cmp(&a.excess()).then_with(|| a.name.cmp(&b.name)));
    all
}

/// Inlines on paper each callee that only one side calls, until both call the same. It starts with the highest, whose
/// body may hold a call that the other side makes directly.
fn compare_function(sides: [&Summaries; 2], heights: &Heights, name: &str) -> Comparison {
    let mut work = sides.map(|side| side[name].work);
    let mut callees: [BTreeMap<&str, f64>; 2] =
        sides.map(|side| side[name].callees.iter().map(|(callee, &times)| (callee.as_str(), times)).collect());
    let mut expanded = [(); 2].map(|()| HashSet::from([name]));
    let mut own_callees = [Vec::new(), Vec::new()];
    loop {
        let all = [0, 1].into_iter().flat_map(|side| callees[side].keys().map(move |&callee| (side, callee)));
        let unmatched =
            all.filter(|&(side, callee)| !callees[1 - side].contains_key(callee) && !expanded[side].contains(callee));
        let Some((side, callee)) = unmatched.max_by_key(|&(_, callee)| heights.get(callee)) else { break };
        let (times, summary) = (callees[side].remove(callee).unwrap_or_default(), &sides[side][callee]);
        expanded[side].insert(callee);
        work[side].add(&summary.work, times);
        own_callees[side].push((times * (summary.work.cost() + 1.0), callee));
        for (inner, inner_times) in &summary.callees {
            *callees[side].entry(inner).or_default() += times * inner_times;
        }
    }
    let own_callees = own_callees.map(|mut callees| {
        callees.retain(|&(cost, _)| cost > 0.0);
        callees.sort_by(|a, b| b.0.total_cmp(&a.0));
        callees.into_iter().map(|(_, callee)| callee.to_owned()).collect()
    });
    let [ours, theirs] = sides.map(|side| side[name].entries.unwrap_or(1.0));
    Comparison { name: name.into(), work, own_callees, calls: ours.min(theirs) }
}

#[cfg(test)]
mod tests {
    use super::super::work::Summary;
    use super::*;

    /// A name, the loads and the callees.
    type Function<'a> = (&'a str, f64, &'a [(&'a str, f64)]);

    fn module(functions: &[Function]) -> Summaries {
        let summary = |&(name, loads, callees): &Function| {
            let callees = callees.iter().map(|&(callee, times)| (callee.into(), times)).collect();
            let mut work = Work::default();
            work.0[3] = loads;
            (name.into(), Summary { work, callees, entries: None })
        };
        functions.iter().map(summary).collect()
    }

    #[test]
    fn only_the_callees_that_differ_are_counted() {
        let leaf = ("leaf", 1000.0, &[("leaf", 0.5)][..]);
        let ours = module(&[("top", 1.0, &[("middle", 2.0)]), ("middle", 10.0, &[("leaf", 1.0)]), leaf]);
        let theirs = module(&[("top", 15.0, &[("leaf", 2.0)]), leaf]);
        let heights = Heights([("top".into(), 2), ("middle".into(), 1), ("leaf".into(), 0)].into());
        let all = compare([&ours, &theirs], &heights);
        let excesses: Vec<_> = all.iter().map(|function| (function.name.as_str(), function.excess())).collect();
        assert_eq!(excesses, [("top", 6.0), ("leaf", 0.0)]);
        assert_eq!(all[0].own_callees, [vec!["middle"], vec![]]);
    }
}
