//! A process that loads, optimizes and drops modules does not grow.
//!
//! This is a program of its own, so that no other test allocates while it counts.

use std::alloc::System;

use planish::pass::{Pipeline, RunOptions};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

fn live_bytes() -> usize {
    let stats = ALLOCATOR.stats();
    stats.bytes_allocated - stats.bytes_deallocated
}

/// Each module has names and constants of its own, which a table shared between modules would collect.
fn process(number: usize, pipeline: &Pipeline) {
    let text = include_str!("suite/api/sample.ll").replace("@f", &format!("@f{number}"));
    let mut bitcode = Vec::new();
    let parsed = planish::parse(text.replace("i32 %i, 1", &format!("i32 %i, {}", number << 20)), "in.ll").unwrap();
    planish::write(&parsed, &mut bitcode, planish::Format::Bitcode).unwrap();
    let mut module = planish::parse(bitcode, "in.bc").unwrap();
    let held = module.bodies().map(|body| body.weak_handle(body.entry())).collect::<Vec<_>>();
    pipeline.run(&mut module, &RunOptions::default()).unwrap();
    planish::write(&module, &mut std::io::sink(), planish::Format::Text).unwrap();
    drop(module);
    assert!(held.iter().all(|handle| handle.get().is_none()));
}

#[test]
fn a_thousand_modules_leave_nothing_behind() {
    let pipeline = Pipeline::parse("clone-functions,default<O2>", &planish::registry()).unwrap();
    // A fixed number of threads, since each keeps a few buffers of its own.
    rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap().install(|| {
        (0..20).for_each(|number| process(number, &pipeline));
        let before = live_bytes();
        (20..1020).for_each(|number| process(number, &pipeline));
        let growth = live_bytes().saturating_sub(before);
        assert!(growth < 4000, "{growth} more bytes are live after 1,000 modules");
    });
}
