//! Coroutines that cannot be lowered.

use crate::support::planish;

#[test]
fn another_kind_of_coroutine_is_refused_at_every_level() {
    let module = "define ptr @swift(ptr %buffer) presplitcoroutine {
        %id = call token @llvm.coro.id.retcon(i32 8, i32 8, ptr %buffer, ptr @swift, ptr @swift, ptr @swift)
        %frame = call ptr @llvm.coro.begin(token %id, ptr null)
        unreachable
    }";
    for level in ["-O0", "-O2", "-Oz"] {
        planish(&["-S", level], module).fails_with("cannot lower the coroutine @swift: it calls llvm.coro.id.retcon");
    }
}

#[test]
fn a_slot_of_unknown_size_cannot_outlast_a_suspension() {
    let module = "declare void @show(ptr)
    define void @grows(i64 %n, ptr %memory) presplitcoroutine {
        %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
        %frame = call ptr @llvm.coro.begin(token %id, ptr %memory)
        %bytes = alloca i8, i64 %n
        %outcome = call i8 @llvm.coro.suspend(token none, i1 false)
        call void @show(ptr %bytes)
        unreachable
    }";
    planish(&["-S", "-O1"], module).fails_with("is needed after a suspension, but has no fixed size");
}

#[test]
fn a_return_proxy_that_another_optimizer_left_to_the_destroy_function_is_refused() {
    let module = include_str!("../../../../tests/passes/coro-split/return-proxy.ll");
    let optimized = module.replace("br i1 %is_active, label %action, label %done", "br label %action");
    planish(&["-S", "-O2"], &optimized).fails_with("uses the result of get_return_object after the ramp has returned");
}
