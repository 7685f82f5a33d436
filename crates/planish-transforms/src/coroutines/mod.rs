//! Lowering C++20 coroutines, which LLVM calls the switched-resume kind. No code generator can compile their
//! intrinsics.
//!
//! A coroutine becomes three functions over one heap frame: the ramp, which keeps its name and runs up to the first
//! suspension; `.resume`; and `.destroy`. Its [`shape`] is found, and [`liveness`] tells which values and stack
//! [`slots`] live across a suspension. Those move to the [`frame`], and [`split`] makes the functions. [`handles`]
//! lowers what any function can do with a coroutine's handle, and [`unwind`] prepares for destroying one that has
//! thrown. After inlining, [`elide`] moves short-lived frames to the stack.

mod elide;
mod frame;
mod handles;
mod liveness;
mod shape;
mod sharing;
mod slots;
mod split;
mod unwind;

pub(crate) use elide::{frees_elided_frame, is_guarded_delete, is_on_elided_frame};
use planish_ir::{Body, Global, Inst, Intrinsic, Module, print};
use planish_pass::{ModuleCx, ModulePass, PassError, Registry};

pub(crate) fn register(registry: &mut Registry) {
    registry.module_pass("coro-early", "Lower the operations on coroutines' handles", Lowering(handles::lower_all));
    registry.module_pass(
        "coro-split",
        "Split each coroutine into a ramp, a resume and a destroy function",
        Lowering(split_all),
    );
    registry.function_pass("coro-elide", "Move the frame of a short-lived coroutine to the stack", elide::run);
    registry.module_pass("coro-cleanup", "Lower the coroutine intrinsics that are left", Lowering(handles::clean_up));
}

/// A pass that must run, even on `optnone` functions, if the module declares a coroutine intrinsic.
struct Lowering(fn(&mut Module, &mut ModuleCx) -> Result<(), PassError>);

impl ModulePass for Lowering {
    fn run(&self, module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
        let is_used =
            module.functions().filter_map(|function| module.intrinsic_of(function)).any(is_coroutine_intrinsic);
        if !is_used {
            return Ok(());
        }
        cx.exempt_from_check("a coroutine cannot be run until it is lowered");
        self.0(module, cx)
    }

    fn is_required(&self) -> bool {
        true
    }
}

fn is_coroutine_intrinsic(intrinsic: Intrinsic) -> bool {
    intrinsic.name().starts_with("llvm.coro.")
}

/// The calls of coroutine intrinsics in `body`, in order.
fn calls_in(body: &Body) -> Vec<(Inst, Intrinsic)> {
    let call = |inst| Some((inst, body.intrinsic(inst).filter(|&called| is_coroutine_intrinsic(called))?));
    body.all_insts().filter_map(call).collect()
}

fn split_all(module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
    let coroutines: Vec<Global> = module.bodies().filter(|body| shape::is_unsplit(body)).map(Body::function).collect();
    for &coroutine in &coroutines {
        split::coroutine(module, coroutine).map_err(|why| cannot_lower(module, coroutine, &why))?;
    }
    cx.count("coroutines split", coroutines.len());
    Ok(())
}

fn cannot_lower(module: &Module, function: Global, why: &str) -> PassError {
    format!("cannot lower the coroutine {}: {why}", print::global_name(module, function)).into()
}
