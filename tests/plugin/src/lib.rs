//! A plugin that makes every mistake, for `crates/planish/tests/suite/plugins.rs`. A test finds the line that it
//! expects in a report by the `// mark:` on it.

mod miscompiles;

use std::sync::Mutex;

use planish::pass::{Pipeline, RunOptions};
use planish::prelude::*;

planish::export_plugin!(register);

fn register(registry: &mut Registry) {
    miscompiles::register(registry);
    registry.function_pass("use-erased", "", use_erased);
    registry.function_pass("erase-used", "", erase_used);
    registry.function_pass("erase-asserted", "", erase_asserted);
    registry.function_pass("stale-domtree", "", stale_domtree);
    registry.function_pass("break-dominance", "", break_dominance);
    registry.function_pass("chatter", "", chatter);
    registry.module_pass("use-foreign", "", use_foreign);
    registry.module_pass("use-foreign-type", "", use_foreign_type);
    registry.module_pass("keep-body", "", keep_body);
    registry.module_pass("clone-unmapped", "", clone_unmapped);
    registry.module_pass("outlive-module", "", outlive_module);
    registry.module_pass("panic-in-worker", "", panic_in_worker);
    registry.module_pass("churn", "", churn);

    let kept = Mutex::new(None);
    registry.function_pass("keep-handle", "", move |body: &mut Body, _: &mut FunctionCx| {
        let earlier = *kept.lock().unwrap().get_or_insert(first(body));
        body.op(earlier); // mark: use kept
    });
    let held = Mutex::new(Vec::<WeakHandle<Inst>>::new());
    registry.module_pass("drop-module", "", move |module: &mut Module, _: &mut ModuleCx| {
        let mut held = held.lock().unwrap();
        held.extend(module.bodies().map(|body| body.weak_handle(first(body))));
        *module = Module::new();
        assert!(held.iter().all(|handle| handle.get().is_none()));
        Ok(())
    });
    registry.call_graph_pass("panic-in-group", "", |_: &mut [&mut Body], _: &mut CallGraphCx| {
        panic!("no components today"); // mark: group
    });
    registry.function_pass_with("panic-in-params", "", |params| {
        params.positional().expect("a parameter"); // mark: params
        Ok(chatter)
    });

    let words = registry.list_option::<String>("test-words", "WORD", "Words to echo");
    let loud = registry.switch("test-loud", "Echo loudly");
    registry.module_pass("echo", "", move |_: &mut Module, cx: &mut ModuleCx| {
        cx.stdout += &words.all().join(" ");
        cx.stdout += if loud.or(false) { "!" } else { "." };
        Ok(())
    });

    let words = registry.list_option::<String>("test-last-words", "WORD", "Words to echo at the end of a level");
    registry.module_pass("echo-last", "", move |_: &mut Module, cx: &mut ModuleCx| {
        cx.stdout += &words.all().join(" ");
        Ok(())
    });
    registry.extend(ExtensionPoint::OptimizerLast, "echo-last");
}

fn first(body: &Body) -> Inst {
    body.all_insts().next().unwrap()
}

fn use_erased(body: &mut Body, _: &mut FunctionCx) {
    let inst = first(body);
    body.replace_and_erase(inst, body.arg(0)); // mark: erase
    body.operand(inst, 0); // mark: use erased
}

fn erase_used(body: &mut Body, _: &mut FunctionCx) {
    body.erase(first(body)); // mark: erase used
}

fn erase_asserted(body: &mut Body, _: &mut FunctionCx) {
    let handle = body.asserting_handle(first(body)); // mark: assert
    body.replace_and_erase(handle.get(), body.arg(0)); // mark: erase asserted
}

fn stale_domtree(body: &mut Body, cx: &mut FunctionCx) {
    let tree = cx.analysis::<DomTree>(body);
    let tail = body.split_block(body.terminator(body.entry())); // mark: split
    assert!(cx.analysis::<DomTree>(body).dominates(body, body.entry(), tail));
    tree.dominates(body, body.entry(), tail); // mark: ask stale
}

fn break_dominance(body: &mut Body, _: &mut FunctionCx) {
    let inst = first(body);
    body.before(inst).binary(BinOp::Xor, inst, inst); // mark: too early
    let innocent = body.arg(0);
    body.before(inst).freeze(innocent);
}

fn chatter(body: &mut Body, cx: &mut FunctionCx) {
    let loc = body.loc(first(body));
    debug!(cx, "{} instructions", body.inst_count());
    cx.remark(Remark::Passed, body, loc, "did it");
    cx.remark(Remark::Missed, body, loc, "missed it");
    cx.remark(Remark::Analysis, body, loc, "saw it");
}

fn use_foreign_type(module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
    cx.stderr += "got here\n";
    // Each is the first such type of the first module that its side has made.
    let foreign = Module::new().function_type(Type::VOID, &[], false);
    module.signature(foreign); // mark: foreign type
    Ok(())
}

fn keep_body(module: &mut Module, _: &mut ModuleCx) -> Result<(), PassError> {
    let function = module.bodies().next().ok_or("it needs a function")?.function();
    drop(module.take_body(function)); // mark: take body
    Ok(())
}

fn use_foreign(module: &mut Module, _: &mut ModuleCx) -> Result<(), PassError> {
    let functions: Vec<_> = module.bodies().map(|body| (body.function(), first(body))).collect();
    let [(_, foreign), (function, user), ..] = functions[..] else { return Err("it needs two functions".into()) };
    module.edit(function, |body, _| body.set_operand(user, 0, foreign)); // mark: use foreign
    Ok(())
}

fn clone_unmapped(module: &mut Module, _: &mut ModuleCx) -> Result<(), PassError> {
    let (function, signature) = (module.functions().next().unwrap(), module.function_type(Type::I32, &[], false));
    clone_with_signature(module, function, "clone", signature, &[])?; // mark: clone
    Ok(())
}

fn outlive_module(module: &mut Module, _: &mut ModuleCx) -> Result<(), PassError> {
    let gone = first(planish::parse("define void @gone() { ret void }", "gone")?.bodies().next().unwrap());
    assert_eq!(module.bodies().next().unwrap().op(gone), Op::Ret); // mark: outlive
    Ok(())
}

fn panic_in_worker(module: &mut Module, _: &mut ModuleCx) -> Result<(), PassError> {
    module.edit_all(|body, _| assert_eq!(body.inst_count(), 0, "not empty")); // mark: worker
    Ok(())
}

/// Loads, optimizes and drops 1,000 modules, and prints the process's size in pages after each hundred.
fn churn(module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
    let mut bitcode = Vec::new();
    planish::write(module, &mut bitcode, planish::Format::Bitcode)?;
    let pipeline = Pipeline::parse("sroa,early-cse,inline,simplifycfg", &planish::registry())?;
    for _ in 0..10 {
        for _ in 0..100 {
            pipeline.run(&mut planish::parse(&bitcode, "copy")?, &RunOptions::default())?;
        }
        let sizes = std::fs::read_to_string("/proc/self/statm")?;
        cx.stdout += &format!("{}\n", sizes.split(' ').nth(1).unwrap());
    }
    Ok(())
}
