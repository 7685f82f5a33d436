//! Wrong call-graph passes and module passes.

use planish::prelude::*;

pub(super) fn register(registry: &mut Registry) {
    registry.call_graph_pass("wrong-readonly", "Miss the stores through derived pointers", infer_readonly);
    registry.call_graph_pass("wrong-result", "Take a callee's first constant result for all", propagate_result);
    registry.module_pass("wrong-argument", "Take the first call's constant argument for all", propagate_argument);
    registry.module_pass("wrong-nonnull", "Promise that no function returns null", promise_nonnull);
    registry.module_pass("wrong-noalias", "Promise that no two arguments alias", promise_noalias);
    registry.module_pass("wrong-table", "Make zero of the constant tables", clear_tables);
}

fn infer_readonly(bodies: &mut [&mut Body], cx: &mut CallGraphCx) {
    for body in bodies {
        for arg in body.args() {
            let attrs = cx.symbols.own_function(body).attrs;
            let exclusive = [AttrKind::ReadNone, AttrKind::WriteOnly, AttrKind::Writable];
            let only_reads = body.users(arg).all(|user| matches!(body.op(user), Op::Load(_) | Op::Gep(_)));
            if body.ty(arg).is_ptr()
                && only_reads
                && !attrs.param(cx.symbols, arg.index()).has_any(cx.symbols, &exclusive)
            {
                cx.symbols.own_function_mut(body).attrs =
                    attrs.with_param_attr(cx.symbols, arg.index(), AttrKind::ReadOnly);
            }
        }
    }
}

fn propagate_result(bodies: &mut [&mut Body], cx: &mut CallGraphCx) {
    for body in bodies {
        for call in body.all_insts().collect::<Vec<_>>() {
            let callee = body.call(call).and_then(|call| call.direct_callee()).and_then(|it| cx.callees.body(it));
            let result = callee.and_then(|callee| first_constant_result(&callee));
            if let Some(result) = result.filter(|&result| body.ty(result) == body.ty(call)) {
                body.replace_uses(call, result);
            }
        }
    }
}

fn first_constant_result(body: &Body) -> Option<Const> {
    let (merged, _) = body.definition(body.operands(body.returns().next()?).next()?)?;
    let is_merge = matches!(body.op(merged), Op::Phi | Op::Select);
    body.operands(merged).find_map(|operand| operand.as_const()).filter(|_| is_merge)
}

fn propagate_argument(module: &mut Module, _: &mut ModuleCx) -> Result<(), PassError> {
    let mut constants = Vec::new();
    for body in module.bodies() {
        for call in body.all_insts().filter_map(|inst| body.call(inst)) {
            let is_local = |&callee: &Global| module.global(callee).linkage.is_local() && module.body(callee).is_some();
            let Some(callee) = call.direct_callee().filter(is_local) else { continue };
            let integers = call.args().enumerate().filter(|&(_, arg)| body.as_int(arg).is_some());
            constants.extend(integers.map(|(index, arg)| (callee, index, arg)));
        }
    }
    for (callee, index, constant) in constants {
        module.edit(callee, |body, _| {
            if let Some(arg) = body.args().nth(index).filter(|&arg| body.ty(arg) == body.ty(constant)) {
                body.replace_uses(arg, constant);
            }
        });
    }
    Ok(())
}

fn promise_nonnull(module: &mut Module, _: &mut ModuleCx) -> Result<(), PassError> {
    module.edit_all(|body, symbols| {
        if body.result_type().is_ptr() {
            let function = symbols.own_function_mut(body);
            function.attrs = function.attrs.with_ret_attr(symbols, AttrKind::NonNull);
        }
    });
    Ok(())
}

fn promise_noalias(module: &mut Module, _: &mut ModuleCx) -> Result<(), PassError> {
    module.edit_all(|body, symbols| {
        for arg in body.args().filter(|&arg| body.ty(arg).is_ptr()).collect::<Vec<_>>() {
            let function = symbols.own_function_mut(body);
            function.attrs = function.attrs.with_param_attr(symbols, arg.index(), AttrKind::NoAlias);
        }
    });
    Ok(())
}

fn clear_tables(module: &mut Module, _: &mut ModuleCx) -> Result<(), PassError> {
    for global in module.variables().collect::<Vec<_>>() {
        let zero = module.zero(module.global(global).value_type);
        if let Some(Variable { initializer: Some(value), constant: true, .. }) =
            module.global_mut(global).as_variable_mut()
        {
            *value = zero;
        }
    }
    Ok(())
}
