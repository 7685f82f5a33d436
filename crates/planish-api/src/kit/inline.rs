//! Inlining from a module pass.

use std::panic::Location;

use planish_ir::{Global, Inst, Module, print};
use planish_utils::{can_inline, inline_call};

/// Replaces `call`, in the function `caller`, by the body of the function that it calls directly. Returns the calls in
/// the copy, or else why it cannot be inlined; nothing has then been changed.
///
/// It asks only whether inlining is right, not whether it pays, and does not heed `noinline`. A call-graph pass, which
/// has both bodies at hand, uses [`can_inline`] and [`inline_call`].
///
/// ```
/// use planish::prelude::*;
///
/// let text = "define i32 @double(i32 %x) {\n %y = shl i32 %x, 1\n ret i32 %y\n}
///             define i32 @f(i32 %n) {\n %r = call i32 @double(i32 %n)\n ret i32 %r\n}";
/// let mut module = planish::parse(text, "f.ll")?;
/// let f = module.global_named("f").unwrap();
/// let call = module.body(f).unwrap().all_insts().next().unwrap();
/// inline_direct_call(&mut module, f, call)?;
/// assert!(print::global(&module, f).to_string().contains("shl i32 %n, 1"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Panics
///
/// If `call` is not a call in `caller`.
#[doc(alias = "InlineFunction")]
#[track_caller]
pub fn inline_direct_call(module: &mut Module, caller: Global, call: Inst) -> Result<Vec<Inst>, &'static str> {
    let Some(body) = module.body(caller) else {
        panic!("{} has no body: give the function that has the call", print::global_name(module, caller))
    };
    let Some(site) = body.call(call) else { panic!("`{}` is not a call", print::inst(body, call)) };
    let callee = site.direct_callee().ok_or("the call is indirect")?;
    let callee = module.body(callee).ok_or("the callee has no body")?;
    can_inline(body, module, call, callee)?;
    // The module lends out one body at a time.
    let callee = callee.duplicate();
    let line = Location::caller();
    Ok(module.edit(caller, |body, symbols| inline_call(&mut body.credit_line(line), symbols, call, &callee)))
}
