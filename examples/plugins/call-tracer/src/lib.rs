//! Makes each function announce that it was called. It shows building instructions, and adding globals from a
//! function pass, which runs on many functions at once.
//!
//! ```text
//! planish -load libcall_tracer.so -passes=trace-calls in.ll -o traced.bc
//! ```
//!
//! `-check-each` reports the new calls as a change, unless the pass says `cx.declare_instrumentation(hook)`.

use planish::prelude::*;

planish::export_plugin!(register);

fn register(registry: &mut Registry) {
    let hook = registry.option::<String>("trace-hook", "FUNCTION", "The `int (const char *)` to call [default: puts]");
    registry.function_pass(
        "trace-calls",
        "Print each function's name as it is entered",
        move |body: &mut Body, cx: &mut FunctionCx| {
            trace(body, cx, hook.get().map_or("puts", String::as_str));
        },
    );
}

fn trace(body: &mut Body, cx: &mut FunctionCx, hook: &str) {
    let (symbols, function) = (cx.symbols, body.function());
    let name = symbols.str(symbols.global_name(function));
    if name == hook || symbols.function_attrs(function).has(symbols, AttrKind::Naked) {
        return;
    }

    let text = symbols.request_c_string(body, name);
    let hook = symbols.request_function(body, hook, symbols.function_type(Type::I32, &[Type::PTR], false));

    // The allocas stay at the top, where later passes look for them.
    let first = body.insts(body.entry()).find(|&inst| !matches!(body.op(inst), Op::Alloca(_)));
    let first = first.expect("a block ends in a terminator");
    body.before(first).call_function(symbols, hook, &[text.into()]);
    cx.remark(Remark::Passed, body, body.loc(first), format_args!("tracing {name}"));
    cx.count("functions traced", 1);
}
