//! `expand-libcalls`: replaces calls of the C library by code with branches, which `instcombine` may not add.

use planish_analysis::{Facts, Patterns, Simplifier, constant_string};
use planish_ir::{
    Align, AttrKind, BinOp, Body, CastOp, Float, FloatPredicate, Inst, Int, IntPredicate, Intrinsic, Op, Position,
    Symbols, Type, Value, explain,
};
use planish_pass::FunctionCx;
use planish_target::LibraryFunction;
use planish_utils::{inbounds_ptr_add, set_branch_weights};

/// The most bytes that are compared one at a time.
const MAX_BYTES: usize = 3;
/// The weights of a branch to a call that is made only to set `errno`.
const RARELY: [u64; 2] = [1, 2000];

pub(super) fn run(body: &mut Body, cx: &mut FunctionCx<'_>) {
    let symbols = cx.symbols;
    if symbols
        .function_attrs(body.function())
        .function(symbols)
        .has_any(symbols, &[AttrKind::OptSize, AttrKind::MinSize])
    {
        return;
    }
    // Each expansion needs a constant argument.
    let is_candidate = |&inst: &Inst| {
        matches!(body.op(inst), Op::Call(..))
            && !body.op(inst).is_must_tail()
            && body.has_uses(inst)
            && body
                .call(inst)
                .is_some_and(|call| call.args().len() > 1 && call.args().take(2).any(|arg| arg.as_const().is_some()))
    };
    for call in body.all_insts().filter(is_candidate).collect::<Vec<_>>().into_iter().rev() {
        let expanded = match LibraryFunction::called_by(symbols, body, call).map(|function| function.name) {
            Some("strcmp") => expand_strcmp(body, symbols, call, usize::MAX),
            Some("strncmp") => {
                let limit = body.int(body.operand(call, 2)).and_then(|limit| limit.to_u64()?.try_into().ok());
                limit.and_then(|limit| expand_strcmp(body, symbols, call, limit))
            }
            Some("pow" | "powf") => expand_square(body, symbols, call),
            _ => None,
        };
        cx.count("calls expanded", usize::from(expanded.is_some()));
    }
}

/// A comparison with short constant text mostly ends at its first byte.
#[doc(alias = "StrNCmpInliner")]
fn expand_strcmp(body: &mut Body, symbols: &Symbols, call: Inst, limit: usize) -> Option<()> {
    let (facts, texts) = (Facts::new(symbols, body), body.first_operands::<2>(call));
    let (side, known) = (0..2).find_map(|side| Some((side, constant_string(symbols, body, texts[side])?)))?;
    let bytes: Vec<u8> = known.iter().copied().chain([0]).take(limit.min(MAX_BYTES + 1)).collect();
    // A sanitizer checks the whole of the text in the library's function.
    if !(2..=MAX_BYTES).contains(&bytes.len()) || facts.are_loads_checked() {
        return None;
    }
    explain!(body, call, "expanded to {} comparisons of bytes", bytes.len());
    let (ty, loc, mut block) = (body.ty(call), body.loc(call), body.block_of(call));
    let join = body.split_block(call);
    let mut differences = Vec::new();
    for (offset, &byte) in bytes.iter().enumerate() {
        let mut build = body.before(body.terminator(block)).with_loc(loc);
        let address = inbounds_ptr_add(&mut build, texts[1 - side], offset as u64);
        let loaded = build.load(Type::I8, address, Align::ONE);
        let mut operands: [Value; 2] = [build.cast(CastOp::ZExt, loaded, ty).into(); 2];
        operands[side] = symbols.int(ty, byte.into()).into();
        let difference = build.binary(BinOp::Sub, operands[0], operands[1]);
        differences.push((difference.into(), block));
        if offset + 1 < bytes.len() {
            let is_same = build.icmp(IntPredicate::Eq, loaded, symbols.const_int(Int::new(8, byte.into())));
            let next = body.insert_block_after(block);
            body.at_end(next).with_loc(loc).br(join);
            body.replace_terminator(block, Op::CondBr, &[is_same.into(), next.into(), join.into()]);
            block = next;
        }
    }
    let result = body.at(Position::Start(join)).phi(ty, &differences);
    body.replace_and_erase(call, result);
    Some(())
}

/// `pow(x, 2)` is `x * x`. The call is needed only to set `errno`, if that is too large or too small.
#[doc(alias = "LibCallsShrinkWrap")]
fn expand_square(body: &mut Body, symbols: &Symbols, call: Inst) -> Option<()> {
    let ([x, exponent], ty) = (body.first_operands(call), body.ty(call));
    let kind = ty.float_kind().filter(|_| Simplifier::new(symbols, body).follows_ieee(ty))?;
    let after = body.next_inst(call).filter(|_| body.float(exponent) == Float::from_f64(2.0).convert(kind))?;
    let limit = if ty == Type::FLOAT { 1e18 } else { 1e150 };
    let [tiny, huge, zero] =
        [1.0 / limit, limit, 0.0].map(|it| Float::from_f64(it).convert(kind).map(|it| symbols.const_float(it)));
    let (tiny, huge, zero) = (tiny?, huge?, zero?);
    explain!(body, call, "replaced by a product, and made only if it may set `errno`");
    let mut build = body.before(call);
    let square = build.binary(BinOp::FMul, x, x);
    let magnitude = build.call_intrinsic(symbols, Intrinsic::FABS, &[ty], &[x]);
    let magnitude = build.freeze(magnitude);
    let is_huge = build.fcmp(FloatPredicate::Ogt, magnitude, huge);
    let is_small = build.fcmp(FloatPredicate::Olt, magnitude, tiny);
    let is_positive = build.fcmp(FloatPredicate::Ogt, magnitude, zero);
    let is_tiny = build.binary(BinOp::And, is_small, is_positive);
    let is_extreme = build.binary(BinOp::Or, is_huge, is_tiny);
    body.replace_uses(call, square);
    let head = body.block_of(call);
    let join = body.split_block(after);
    let rare = body.split_block(call);
    let branch = body.replace_terminator(head, Op::CondBr, &[is_extreme.into(), rare.into(), join.into()]);
    set_branch_weights(body, branch, &RARELY);
    Some(())
}
