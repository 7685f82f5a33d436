//! `insert-edge-profiling`.

use planish_ir::{Attr, AttrKind, AttrList, Body, Context, Global, MemoryEffects, MemoryKind, ModRef, Module, Type};
use planish_pass::{ModuleCx, ModulePass, PassError};
use planish_utils::instrumentation::weaken_calls;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::counters::Counters;
use super::format::{self, Hash};
use super::runtime;
use super::spanning_tree::Plan;

const COUNTERS: &str = "__planish_profile_counters";

pub(super) struct InsertEdgeProfiling;

impl ModulePass for InsertEdgeProfiling {
    fn run(&self, module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
        if module.global_named(COUNTERS).is_some() {
            return Err("this module counts its edges already: instrument the original".into());
        }
        let profiled_functions = format::profiled_functions(module);
        if profiled_functions.is_empty() {
            return Ok(());
        }
        cx.declare_instrumentation(COUNTERS);
        let plan = |profiled: &format::ProfiledFunction| Some(Plan::new(module.body(profiled.function)?, module));
        let plans: Vec<Plan> = profiled_functions.par_iter().filter_map(plan).collect();
        let total: usize = plans.iter().map(|plan| plan.counter_count).sum();
        cx.count("counters", total);
        cx.count("edges", plans.iter().map(|plan| plan.edges.len()).sum());

        // The array is this module's own, even for a function that the linker may take from another module.
        // Each module then counts the copies of its own that run, inlined or not, and the loader adds them up.
        let array = runtime::add_zeroed(module, COUNTERS, Type::I64, total);
        let (mut work, mut records, mut first) = (FxHashMap::default(), Vec::new(), 0);
        for (profiled, plan) in profiled_functions.iter().zip(&plans) {
            records.push((profiled.name.as_str(), Hash::new(profiled.owner, plan.shape), plan.counter_count));
            work.insert(profiled.function, (plan, Counters { array, first }));
            first += plan.counter_count;
        }
        module.edit_all(|body, _| {
            allow_counter_writes_in_calls(body, |callee| work.contains_key(&callee));
            if let Some((plan, counters)) = work.get(&body.function()) {
                counters.insert(body, plan);
            }
        });
        for profiled in &profiled_functions {
            let attrs = allow_counter_writes(module, module.function_attrs(profiled.function));
            module.function_mut(profiled.function).attrs = attrs;
        }
        runtime::add_writer(module, array, &records)?;
        runtime::add_fork_handler(module, array, total)
    }

    fn is_required(&self) -> bool {
        true
    }
}

/// `attrs`, without any claim that the function leaves global variables alone.
fn allow_counter_writes(cx: &Context, attrs: AttrList) -> AttrList {
    let attrs = attrs.without_function_attr(cx, AttrKind::Speculatable);
    let memory = attrs.function(cx).memory(cx) | MemoryEffects::only(MemoryKind::Other, ModRef::ModRef);
    match memory {
        MemoryEffects::ANY => attrs.without_function_attr(cx, AttrKind::Memory),
        _ => attrs.with_function_attr(cx, Attr::Int(AttrKind::Memory, memory.bits())),
    }
}

fn allow_counter_writes_in_calls(body: &mut Body, is_counted: impl Fn(Global) -> bool) {
    weaken_calls(
        body,
        |cx, callee, attrs| {
            if callee.is_some_and(&is_counted) { allow_counter_writes(cx, attrs) } else { attrs }
        },
    );
}
