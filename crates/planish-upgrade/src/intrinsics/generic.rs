//! Old forms of the target-independent intrinsics.

use planish_ir::{Align, AttrList, AttrSet, CastOp, Context, Intrinsic, Op, Type, Value};

use super::plan::{Old, Plan, named};
use super::site::Site;

pub(super) fn plan(cx: &Context, old: &Old) -> Option<Plan> {
    use Intrinsic as I;
    if old.is("experimental.vector.splice") || old.is("vector.splice") && old.intrinsic.is_none() {
        return Some(Plan::Expand(splice));
    }
    let Some(intrinsic) = old.intrinsic else { return plan_for_retired_name(cx, old) };
    Some(match (intrinsic, &*old.params) {
        (I::LIFETIME_START | I::LIFETIME_END, &[size, _]) => Plan::adapt(intrinsic, &[size], lifetime),
        (I::CTLZ | I::CTTZ, &[value]) => Plan::convert(intrinsic, &[value]),
        (I::OBJECTSIZE, &([pointer, _] | [pointer, _, _])) => Plan::convert(intrinsic, &[old.result, pointer]),
        (I::PTR_ANNOTATION | I::VAR_ANNOTATION, &[pointer, text, _, _]) => Plan::convert(intrinsic, &[pointer, text]),
        (I::CORO_END, [_, _] | [_, _, _]) if old.result == Type::I1 => Plan::adapt(intrinsic, &[], coroutine_end),
        (I::CORO_END, [_, _]) => Plan::convert(intrinsic, &[]),
        (I::MEMCPY | I::MEMMOVE, &[to, from, size, _, _]) => Plan::adapt(intrinsic, &[to, from, size], memory),
        (I::MEMSET, &[to, _, size, _, _]) => Plan::adapt(intrinsic, &[to, size], memory),
        (I::MASKED_LOAD | I::MASKED_GATHER, &[address, _, _, _]) => {
            Plan::adapt(intrinsic, &[old.result, address], masked)
        }
        (I::MASKED_STORE | I::MASKED_SCATTER, &[value, address, _, _]) => {
            Plan::adapt(intrinsic, &[value, address], masked)
        }
        _ => return None,
    })
}

fn plan_for_retired_name(cx: &Context, old: &Old) -> Option<Plan> {
    if old.is("stackprotectorcheck") {
        return Some(Plan::Expand(|site| site.nothing()));
    }
    let renamed =
        [("flt.rounds", Intrinsic::GET_ROUNDING), ("invariant.group.barrier", Intrinsic::LAUNDER_INVARIANT_GROUP)];
    let graduated = || {
        let name = old.name.strip_prefix("experimental.")?;
        match name.strip_prefix("vector.reduce.v2.") {
            Some(reduction) => named(&format!("vector.reduce.{reduction}")),
            // Before `v2`, these two ignored their first argument under fast-math flags.
            None if name.starts_with("vector.reduce.fadd") || name.starts_with("vector.reduce.fmul") => None,
            None => named(name).filter(|_| name.starts_with("vector.") || name.starts_with("stepvector")),
        }
    };
    old.rename(cx, old.find(&renamed).or_else(graduated)?)
}

/// It used to say whether the coroutine had been resumed, which `llvm.coro.is_in_ramp` now denies.
fn coroutine_end(site: &mut Site<'_>) -> Option<Value> {
    site.call_converting(Intrinsic::CORO_END, &[], &site.args.clone())?;
    if !site.body.has_uses(site.call) {
        return Some(site.poison(Type::I1));
    }
    let is_in_ramp = site.call(Intrinsic::CORO_IS_IN_RAMP, &[], &[])?;
    site.binary(planish_ir::BinOp::Xor, is_in_ramp, site.int(Type::I1, 1))
}

/// The markers have lost their size, and now apply only to a whole `alloca`.
fn lifetime(site: &mut Site<'_>) -> Option<Value> {
    let [_, mut pointer] = site.args()?;
    let is_zero = |index: Value| index.as_const().is_some_and(|index| site.cx.is_zero(index));
    // Unreachable code may hold a cycle of casts.
    for _ in 0..site.body.inst_count() {
        pointer = match site.body.definition(pointer) {
            Some((_, Op::Alloca(_))) => return site.call_like_first(site.target?.0, &[pointer]),
            Some((cast, Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast))) => site.body.operand(cast, 0),
            Some((gep, Op::Gep(_))) if site.body.operands(gep).skip(1).all(is_zero) => site.body.operand(gep, 0),
            _ => break,
        };
    }
    site.nothing()
}

/// The alignment argument has become an attribute of each pointer.
fn memory(site: &mut Site<'_>) -> Option<Value> {
    let [to, from, size, align, volatile] = site.args()?;
    let (cx, old) = (site.cx, site.info.attrs);
    let mut params = [0, 1, 2, 4].map(|index| old.param(cx, index));
    let pointers = if site.target?.0 == Intrinsic::MEMSET { 1 } else { 2 };
    if let bytes @ 1.. = site.number(align)? {
        for param in &mut params[..pointers] {
            *param = param.with(cx, Align::new(bytes)?);
        }
    }
    let call = site.call_target(&[to, from, size, volatile])?;
    site.set_attrs(call, AttrList::new(cx, old.function(cx), old.ret(cx), &params));
    Some(call)
}

/// The alignment argument has become an attribute of the address before it.
fn masked(site: &mut Site<'_>) -> Option<Value> {
    let (cx, (intrinsic, overloads)) = (site.cx, site.target?);
    let address = usize::from(site.result.is_void());
    let mut args = site.args.clone();
    let lane = cx.scalar_type(*overloads.first()?);
    let per_lane = matches!(intrinsic, Intrinsic::MASKED_GATHER | Intrinsic::MASKED_SCATTER);
    let align = match site.number(args.remove(address + 1))? {
        0 if per_lane && cx.is_sized(lane) => cx.abi_align(lane),
        bytes => Align::new(bytes)?,
    };
    let call = site.call_target(&args)?;
    let (new, Op::Call(info, _)) = site.body.definition(call)? else { return None };
    let Op::Call(_, tail) = site.body.op(site.call) else { return None };
    site.body.set_op(new, Op::Call(info, tail));
    site.set_attrs(call, AttrList::EMPTY.with_param(cx, address, AttrSet::new(cx, [align])));
    site.body.set_attachments(new, site.body.attachments(site.call));
    Some(site.keep_name(call))
}

/// The sign of the offset once chose the direction.
fn splice(site: &mut Site<'_>) -> Option<Value> {
    let [left, right, offset] = site.args()?;
    let offset = site.cx.as_i64(offset.as_const()?)?;
    let direction = if offset < 0 { Intrinsic::VECTOR_SPLICE_RIGHT } else { Intrinsic::VECTOR_SPLICE_LEFT };
    site.call_like_first(direction, &[left, right, site.int(Type::I32, offset.wrapping_abs())])
}
