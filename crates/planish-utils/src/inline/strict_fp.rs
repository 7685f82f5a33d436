//! Strict floating point. A function does either all of its arithmetic by constrained intrinsics, or none of it.

use planish_ir::{AttrKind, AttrList, Body, CallInfo, Inst, Intrinsic, Op, Symbols, Type, Value};

pub(super) fn is_strict(symbols: &Symbols, body: &Body) -> bool {
    symbols.own_function(body).attrs.has(symbols, AttrKind::StrictFp)
}

/// Turns `body` into a `strictfp` function that computes the same.
pub(super) fn make_strict(body: &mut Body, symbols: &Symbols) {
    for inst in body.all_insts().collect::<Vec<_>>() {
        constrain(body, symbols, inst);
    }
    let function = symbols.own_function_mut(body);
    function.attrs = function.attrs.with_function_attr(symbols, AttrKind::StrictFp);
}

/// Rewrites `inst`, which assumes the default environment, for a `strictfp` function. Returns what stands for it.
pub(super) fn constrain(body: &mut Body, symbols: &Symbols, inst: Inst) -> Inst {
    let Some((intrinsic, overloads, args)) = constrained_form(body, symbols, inst) else {
        let mut op = body.op(inst);
        if let Some(info) = op.call_info_mut() {
            info.attrs = info.attrs.with_function_attr(symbols, AttrKind::StrictFp);
            body.set_op(inst, op);
        }
        return inst;
    };
    let callee = symbols.declare_intrinsic(body, intrinsic, &overloads);
    let attrs = AttrList::EMPTY.with_function_attr(symbols, AttrKind::StrictFp);
    let info = CallInfo { attrs, ..CallInfo::new(symbols.global(callee).value_type) };
    let call = body.before(inst).call(info, callee, &args);
    body.set_name(call, body.name(inst));
    body.replace_and_erase(inst, call);
    call
}

/// The constrained intrinsic for `inst`, with its overloads and arguments. It is named after the plain operation.
fn constrained_form(body: &Body, symbols: &Symbols, inst: Inst) -> Option<(Intrinsic, Vec<Type>, Vec<Value>)> {
    let text = |text: &str| Value::from(symbols.metadata_operand(symbols.md_string(text)));
    let op = body.op(inst);
    let (operation, mut args): (&str, Vec<Value>) = match op {
        Op::Binary(_) | Op::Cast(_) => (op.keyword(), body.operands(inst).collect()),
        // These two have no constrained form, and look at no operand.
        Op::FCmp(predicate) if matches!(predicate.keyword(), "true" | "false") => return None,
        Op::FCmp(predicate) => ("fcmp", body.operands(inst).chain([text(predicate.keyword())]).collect()),
        Op::Call(..) => (body.intrinsic(inst)?.name().strip_prefix("llvm.")?, body.call(inst)?.args().collect()),
        _ => return None,
    };
    let name = format!("llvm.experimental.constrained.{operation}");
    let intrinsic = Intrinsic::from_name(name.as_bytes()).filter(|intrinsic| intrinsic.name() == name)?;

    // Only the signature tells whether it takes a rounding mode.
    let (rounding, exceptions) = (text("round.tonearest"), text("fpexcept.ignore"));
    for environment in [&[rounding, exceptions][..], &[exceptions]] {
        let params: Vec<Type> = args.iter().chain(environment).map(|&arg| body.ty(arg)).collect();
        if let Ok(overloads) = intrinsic.match_type(symbols, symbols.function_type(body.ty(inst), &params, false)) {
            args.extend(environment);
            return Some((intrinsic, overloads.to_vec(), args));
        }
    }
    None
}
