//! Function attributes in bitcode that have been renamed, or have moved elsewhere.

use planish_ir::{AttrKind, AttrList, AttrSet, Body, Context, Global, Module, Op, Type};
use smallvec::SmallVec;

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

/// Drops the attributes of results and parameters that do not apply to their types, which older verifiers let pass.
///
/// This visits every call, so it is only for bitcode that an older LLVM may have written.
pub fn drop_inapplicable_attributes(module: &mut Module) {
    let cx = &module.shared_cx();
    for function in module.functions().collect::<Vec<_>>() {
        let signature = cx.signature(module.global(function).value_type);
        let attrs = &mut module.function_mut(function).attrs;
        *attrs = applicable(cx, *attrs, signature.result, signature.params.iter().copied());
    }
    module.edit_all(|body, _| {
        let changes = body.all_insts().filter_map(|inst| {
            let call = body.call(inst)?;
            let attrs = applicable(cx, call.info.attrs, body.ty(inst), call.args().map(|arg| body.ty(arg)));
            let mut op = body.op(inst);
            op.call_info_mut()?.attrs = attrs;
            (attrs != call.info.attrs).then_some((inst, op))
        });
        for (inst, op) in changes.collect::<Vec<_>>() {
            body.set_op(inst, op);
        }
    });
}

fn applicable(cx: &Context, attrs: AttrList, result: Type, params: impl Iterator<Item = Type>) -> AttrList {
    let applicable = |set: AttrSet, ty| set.retain(cx, |attr| attr.applies_to(cx, ty));
    let (ret, old) = (applicable(attrs.ret(cx), result), attrs.params(cx));
    let new: SmallVec<[AttrSet; 8]> = old.iter().zip(params).map(|(&set, ty)| applicable(set, ty)).collect();
    if ret == attrs.ret(cx) && old.starts_with(&new) {
        return attrs;
    }
    AttrList::new(cx, attrs.function(cx), ret, &[&new, &old[new.len()..]].concat())
}

const UNSAFE_ATOMICS: &str = "amdgpu-unsafe-fp-atomics";

/// `set`, with the present names of its attributes.
pub(crate) fn renamed(cx: &Context, mut set: AttrSet) -> AttrSet {
    let mut take = |key| set.string(cx, key).inspect(|_| set = set.without_string(cx, key));
    let always = take("no-frame-pointer-elim").map(|value| value == "true");
    let in_callers = take("no-frame-pointer-elim-non-leaf").is_some();
    let is_coroutine = take("coroutine.presplit").is_some();
    if take("null-pointer-is-valid").is_some_and(|value| value == "true") {
        set = set.with(cx, AttrKind::NullPointerIsValid);
    }
    if is_coroutine {
        set = set.with(cx, AttrKind::PresplitCoroutine);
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
