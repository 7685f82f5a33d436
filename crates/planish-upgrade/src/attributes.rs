//! Function attributes in bitcode that have been renamed, or have moved elsewhere.

use planish_ir::{AttrKind, AttrSet, Body, Context, Global, Module, Op};

pub(crate) fn upgrade(module: &mut Module) {
    let cx = module.shared_cx();
    // Functions share few sets, so most are never looked at by key.
    let mut current = rustc_hash::FxHashSet::default();
    for function in module.functions().collect::<Vec<_>>() {
        let attrs = module.function(function).attrs;
        let old = attrs.function(&cx);
        if current.contains(&old) {
            continue;
        }
        let new = move_out(module, function, renamed(&cx, old));
        module.function_mut(function).attrs = attrs.with_function(&cx, new);
        if new == old && old.string(&cx, UNSAFE_ATOMICS).is_none() {
            current.insert(old);
        }
    }
}

const UNSAFE_ATOMICS: &str = "amdgpu-unsafe-fp-atomics";

/// `set`, with the present names of its attributes.
pub(crate) fn renamed(cx: &Context, mut set: AttrSet) -> AttrSet {
    let mut take = |key| set.string(cx, key).inspect(|_| set = set.without_string(cx, key));
    let always = take("no-frame-pointer-elim").map(|value| value == "true");
    let in_callers = take("no-frame-pointer-elim-non-leaf").is_some();
    if take("null-pointer-is-valid").is_some_and(|value| value == "true") {
        set = set.with(cx, AttrKind::NullPointerIsValid);
    }
    match (always, in_callers) {
        (Some(true), _) => set.with_string(cx, "frame-pointer", "all"),
        (_, true) => set.with_string(cx, "frame-pointer", "non-leaf"),
        (Some(false), false) => set.with_string(cx, "frame-pointer", "none"),
        (None, false) => set,
    }
}

/// Applies to `function` what is no longer said by an attribute, and returns the rest of `set`.
fn move_out(module: &mut Module, function: Global, mut set: AttrSet) -> AttrSet {
    let cx = &module.shared_cx();
    if let Some(section) = set.string(cx, "implicit-section-name") {
        module.global_mut(function).section = cx.intern(section);
        set = set.without_string(cx, "implicit-section-name");
    }
    if let Some(value) = set.string(cx, UNSAFE_ATOMICS).filter(|_| module.body(function).is_some()) {
        if value == "true" {
            module.edit(function, |body, _| mark_unsafe_atomics(cx, body));
        }
        set = set.without_string(cx, UNSAFE_ATOMICS);
    }
    set
}

fn mark_unsafe_atomics(cx: &Context, body: &mut Body) {
    let is_float_atomic = |&inst: &_| matches!(body.op(inst), Op::AtomicRmw(op, _) if op.is_float());
    for inst in body.all_insts().filter(is_float_atomic).collect::<Vec<_>>() {
        for kind in
            ["amdgpu.no.fine.grained.host.memory", "amdgpu.no.remote.memory.access", "amdgpu.ignore.denormal.mode"]
        {
            body.set_attachment(inst, cx.md_kind(kind), Some(crate::instructions::marker(cx)));
        }
    }
}
