//! `lower-constant-intrinsics`: gives `llvm.is.constant` and `llvm.objectsize` their final answers, and removes the
//! code that those rule out, which may hold assembly or calls that only compile with constants.

use planish_analysis::{Facts, Object, Patterns, simplify};
use planish_ir::{Body, Const, Inst, Int, Intrinsic, Op, Symbols, Value};
use planish_pass::FunctionCx;

use crate::utils::{erase_unreachable_blocks, fold_terminator};

pub(super) fn run(body: &mut Body, cx: &mut FunctionCx<'_>) {
    let symbols = cx.symbols;
    let is_question = |body: &Body, inst: Inst| {
        matches!(body.op(inst), Op::Call(..))
            && matches!(body.intrinsic(inst), Some(Intrinsic::IS_CONSTANT | Intrinsic::OBJECTSIZE))
    };
    let mut pending: Vec<Inst> = body.all_insts().filter(|&inst| is_question(body, inst)).collect();
    if pending.is_empty() {
        return;
    }
    cx.count("questions answered", pending.len());
    pending.reverse();
    while let Some(inst) = pending.pop() {
        if !body.contains(inst) {
            continue;
        }
        if body.op(inst).is_terminator() {
            fold_terminator(body, symbols, body.block_of(inst));
            continue;
        }
        let value = if is_question(body, inst) {
            Some(answer(body, symbols, inst).into())
        } else {
            simplify(symbols, body, inst)
        };
        if let Some(value) = value {
            pending.extend(body.users(inst).filter(|&user| !is_question(body, user)));
            body.replace_and_erase(inst, value);
        }
    }
    erase_unreachable_blocks(body);
}

fn answer(body: &Body, symbols: &Symbols, call: Inst) -> Const {
    let subject = body.operand(call, 0);
    if body.intrinsic(call) == Some(Intrinsic::IS_CONSTANT) {
        return Const::bool(subject.as_const().is_some_and(|constant| !symbols.mentions_global(constant)));
    }
    let [wants_least, null_is_unknown] = [1, 2].map(|index| body.is_all_ones(body.operand(call, index)));
    let is_null = subject.as_const().is_some_and(|constant| symbols.is_zero(constant));
    let is_empty = is_null && !null_is_unknown && !Facts::new(symbols, body).null_is_valid(body.ty(subject));
    let size = if is_empty { Some(0) } else { bytes_left(body, symbols, subject) };
    let fitting = size.zip(body.ty(call).int_width()).filter(|&(size, width)| width >= 64 || size >> width == 0);
    match fitting {
        Some((size, width)) => symbols.const_int(Int::new(width, size)),
        None => symbols.int(body.ty(call), if wants_least { 0 } else { -1 }),
    }
}

/// The bytes from `pointer` to the end of its object.
fn bytes_left(body: &Body, symbols: &Symbols, pointer: Value) -> Option<u64> {
    let parts = Facts::new(symbols, body).base_and_offset(pointer)?;
    let object = Some(Object::of(symbols, body, parts.base)).filter(|object| object.root == parts.base)?;
    let size = object.size.or_else(|| allocated_size(body, symbols, object.root.as_inst()?))?;
    Some(u64::try_from(parts.offset.to_i64()?).map_or(0, |offset| size.saturating_sub(offset)))
}

/// What a call with `allocsize` and constant arguments allocates.
fn allocated_size(body: &Body, symbols: &Symbols, inst: Inst) -> Option<u64> {
    let call = body.call(inst)?;
    let lists = [call.info.attrs, symbols.callee_attrs(&call)];
    let shape = lists.iter().find_map(|attrs| attrs.function(symbols).alloc_size(symbols))?;
    let argument = |index: u32| body.as_int(call.args().get(index as usize)?)?.to_u64();
    argument(shape.size)?.checked_mul(shape.count.map_or(Some(1), argument)?)
}
