//! Arm's branch protection, which module flags once turned on for every function that did not say otherwise.
//! Now each function says it all, and a flag's value of 2 records that it does.

use planish_ir::{AttrSet, Context, Module, Type};

use crate::module_flags::{self, Behavior};

/// Protections that a function has or lacks. Their flags and attributes have the same keys.
const SWITCHES: [&str; 3] = ["branch-target-enforcement", "branch-protection-pauth-lr", "guarded-control-stack"];
const SIGN: &str = "sign-return-address";
const SIGN_ALL: &str = "sign-return-address-all";
const SIGN_WITH_B_KEY: &str = "sign-return-address-with-bkey";
const SIGN_KEY: &str = "sign-return-address-key";

pub(crate) fn upgrade(module: &mut Module) {
    let cx = &module.shared_cx();
    let arch = module.target().arch;
    if !arch.is_arm() && !arch.is_aarch64() {
        return;
    }
    let value = |key| module_flags::integer(cx, module.module_flag(key));
    let keys = SWITCHES.into_iter().chain([SIGN, SIGN_ALL, SIGN_WITH_B_KEY]);
    if keys.clone().any(|key| value(key) == Some(2)) {
        return;
    }
    let applies = |key: &str| !key.starts_with(SIGN) || value(SIGN) == Some(1);
    let enabled: Vec<&str> = keys.filter(|&key| value(key) == Some(1) && applies(key)).collect();

    let mut upgraded = rustc_hash::FxHashMap::default();
    for function in module.bodies().map(|body| body.function()).collect::<Vec<_>>() {
        let attrs = &mut module.function_mut(function).attrs;
        let set = *upgraded.entry(attrs.function(cx)).or_insert_with_key(|&set| spell_out(cx, set, &enabled));
        *attrs = attrs.with_function(cx, set);
    }
    for key in enabled {
        module_flags::set(module, Behavior::Min, key, cx.int(Type::I32, 2).into());
    }
}

fn spell_out(cx: &Context, mut set: AttrSet, enabled: &[&str]) -> AttrSet {
    if enabled.contains(&SIGN) {
        let scope = if enabled.contains(&SIGN_ALL) { "all" } else { "non-leaf" };
        let key = if enabled.contains(&SIGN_WITH_B_KEY) { "b_key" } else { "a_key" };
        set = AttrSet::EMPTY.with_string(cx, SIGN, scope).with_string(cx, SIGN_KEY, key).union(cx, set);
    } else if set.string(cx, SIGN).is_some_and(|scope| scope == "none") {
        set = set.without_string(cx, SIGN).without_string(cx, SIGN_KEY);
    }
    SWITCHES.into_iter().fold(set, |set, key| match set.string(cx, key).map(|value| &**value) {
        Some(b"false") => set.without_string(cx, key),
        Some(b"true") => set.with_string(cx, key, ""),
        None if enabled.contains(&key) => set.with_string(cx, key, ""),
        _ => set,
    })
}
