//! Small helpers of the passes that rewrite memory accesses.

use planish_ir::{Body, Builder, Flags, Inst, Type, Value};

/// How many instructions [`preceding`] gives.
const MAX_DISTANCE: usize = 200;

/// An `inbounds` address `offset` bytes past `base`.
pub fn inbounds_ptr_add(builder: &mut Builder<'_>, base: Value, offset: u64) -> Value {
    if offset == 0 {
        return base;
    }
    let body = builder.body();
    let index = body.cx().int(body.cx().index_type(body.ty(base)), offset as i64);
    builder.gep(Flags::INBOUNDS, Type::I8, base, &[index.into()]).into()
}

/// The instructions before `inst`, latest first, continuing into single predecessors.
pub fn preceding(body: &Body, inst: Inst) -> impl Iterator<Item = Inst> {
    let previous =
        |&inst: &Inst| body.prev_inst(inst).or_else(|| body.last_inst(body.single_predecessor(body.block_of(inst))?));
    std::iter::successors(Some(inst), previous).skip(1).take(MAX_DISTANCE)
}
