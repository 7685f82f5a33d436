//! Passes that remove or shrink accesses to memory.

mod dse;
mod mem2reg;
mod memcpyopt;
mod sroa;

use planish_ir::{Body, Builder, Flags, Inst, Type, Value};
use planish_pass::Registry;

/// How many instructions [`preceding`] gives.
const MAX_DISTANCE: usize = 200;

pub(crate) fn register(registry: &mut Registry) {
    registry.function_pass("dse", "Erase stores that nothing reads", dse::run);
    registry.function_pass("memcpyopt", "Remove copies by way of temporaries", memcpyopt::run);
    registry.function_pass("mem2reg", "Turn stack slots that are only loaded and stored into values", mem2reg::run);
    registry.function_pass_with("sroa", "Split stack slots into their parts, and turn those into values", |params| {
        // This pass never changes the CFG, which `preserve-cfg` demands and `modify-cfg` allows.
        let _ = (params.switch("preserve-cfg"), params.switch("modify-cfg"));
        Ok(sroa::run)
    });
}

/// `base`, `offset` bytes on, within the same object.
fn address_at(builder: &mut Builder<'_>, base: Value, offset: u64) -> Value {
    if offset == 0 {
        return base;
    }
    let body = builder.body();
    let index = body.cx().int(body.cx().index_type(body.ty(base)), offset as i64);
    builder.gep(Flags::INBOUNDS, Type::I8, base, &[index.into()]).into()
}

/// The instructions before `inst`, latest first, for as long as there is only one way to have come.
pub(crate) fn preceding(body: &Body, inst: Inst) -> impl Iterator<Item = Inst> {
    let previous =
        |&inst: &Inst| body.prev_inst(inst).or_else(|| body.last_inst(body.single_predecessor(body.block_of(inst))?));
    std::iter::successors(Some(inst), previous).skip(1).take(MAX_DISTANCE)
}
