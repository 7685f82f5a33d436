//! `insert-edge-profiling`.

use planish_ir::{Attr, AttrKind, AttrList, Body, Context, Global, MemoryEffects, MemoryKind, ModRef, Module, Type};
use planish_pass::{ModuleCx, ModulePass, PassError};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::counters::Counters;
use super::dump;
use super::file::{self, Hash};
use super::plan::Plan;

const COUNTERS: &str = "__planish_profile_counters";

pub(super) struct InsertEdgeProfiling;

impl ModulePass for InsertEdgeProfiling {
    fn run(&self, module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
        if module.global_named(COUNTERS).is_some() {
            return Err("this module counts its edges already: instrument the original".into());
        }
        let subjects = file::subjects(module);
        if subjects.is_empty() {
            return Ok(());
        }
        let plan = |subject: &file::Subject| Some(Plan::new(module.body(subject.function)?, module));
        let plans: Vec<Plan> = subjects.par_iter().filter_map(plan).collect();
        let total: usize = plans.iter().map(|plan| plan.counter_count).sum();
        cx.count("counters", total);
        cx.count("edges", plans.iter().map(|plan| plan.edges.len()).sum());

        // The array is this module's own, even for a function that the linker may take from another module.
        // Each module then counts the copies of its own that run, inlined or not, and the loader adds them up.
        let array = dump::add_zeroed(module, COUNTERS, Type::I64, total);
        let (mut work, mut records, mut first) = (FxHashMap::default(), Vec::new(), 0);
        for (subject, plan) in subjects.iter().zip(&plans) {
            records.push((subject.name.as_str(), Hash::new(subject.owner, plan.shape), plan.counter_count));
            work.insert(subject.function, (plan, Counters { array, first }));
            first += plan.counter_count;
        }
        module.edit_all(|body, _| {
            admit_counting_in_calls(body, |callee| work.contains_key(&callee));
            if let Some((plan, counters)) = work.get(&body.function()) {
                counters.insert(body, plan);
            }
        });
        for subject in &subjects {
            let attrs = admit_counting(module, module.function_attrs(subject.function));
            module.function_mut(subject.function).attrs = attrs;
        }
        dump::add_writer(module, array, &records)?;
        dump::add_fork_handler(module, array, total)
    }

    fn is_required(&self) -> bool {
        true
    }
}

/// `attrs`, without the promises that writing to a counter breaks.
fn admit_counting(cx: &Context, attrs: AttrList) -> AttrList {
    let attrs = attrs.without_function_attr(cx, AttrKind::Speculatable);
    let memory = attrs.function(cx).memory(cx) | MemoryEffects::only(MemoryKind::Other, ModRef::ModRef);
    match memory {
        MemoryEffects::ANY => attrs.without_function_attr(cx, AttrKind::Memory),
        _ => attrs.with_function_attr(cx, Attr::Int(AttrKind::Memory, memory.bits())),
    }
}

fn admit_counting_in_calls(body: &mut Body, is_counted: impl Fn(Global) -> bool) {
    let is_counted = |&inst: &_| body.call(inst).and_then(|call| call.direct_callee()).is_some_and(&is_counted);
    for call in body.all_insts().filter(is_counted).collect::<Vec<_>>() {
        let mut op = body.op(call);
        op.call_info_mut().into_iter().for_each(|info| info.attrs = admit_counting(body.cx(), info.attrs));
        if op != body.op(call) {
            body.set_op(call, op);
        }
    }
}
