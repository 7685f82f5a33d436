//! The optimizations, in folders named as the passes are.

mod allocations;
mod coroutines;
mod gvn;
mod inline;
mod instcombine;
mod ipo;
mod jump_threading;
mod loops;
mod memcpyopt;
mod normalize;
mod scalar;
mod simplifycfg;
mod sroa;
mod verify;

use planish_pass::Registry;

planish_source::bundle!();

/// Adds these passes to `registry`.
pub fn register(registry: &mut Registry) {
    allocations::register(registry);
    coroutines::register(registry);
    gvn::register(registry);
    inline::register(registry);
    instcombine::register(registry);
    ipo::register(registry);
    jump_threading::register(registry);
    loops::register(registry);
    memcpyopt::register(registry);
    normalize::register(registry);
    scalar::register(registry);
    simplifycfg::register(registry);
    sroa::register(registry);
    verify::register(registry);
}
