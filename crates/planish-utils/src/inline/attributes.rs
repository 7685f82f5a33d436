//! Whether the attributes of a caller and a callee are compatible for inlining, and how they merge.

use planish_ir::{Attr, AttrKind, AttrSet, Body, Context, Symbols};

/// Both have these, or neither, unless the call is `alwaysinline`.
const MUST_AGREE: [AttrKind; 11] = {
    use AttrKind::*;
    [
        SanitizeAddress,
        SanitizeHwAddress,
        SanitizeMemTag,
        SanitizeMemory,
        SanitizeThread,
        SanitizeType,
        SanitizeNumericalStability,
        SafeStack,
        ShadowCallStack,
        NoProfile,
        StrictFp,
    ]
};

/// Both have the same value for each key that starts with one of these.
const KEYS_MUST_AGREE: [&str; 7] = [
    "denormal-fp-math",
    "use-soft-float",
    "aarch64_",
    "sign-return-address",
    "branch-protection",
    "ptrauth-",
    "use-sample-profile",
];

/// The caller gains these from the callee.
const CONTAGIOUS: [AttrKind; 3] =
    [AttrKind::NoImplicitFloat, AttrKind::NullPointerIsValid, AttrKind::SpeculativeLoadHardening];

/// The caller keeps these only if the callee has them too.
const SHARED_LICENCES: [&str; 6] = [
    "less-precise-fpmad",
    "no-infs-fp-math",
    "no-nans-fp-math",
    "approx-func-fp-math",
    "no-signed-zeros-fp-math",
    "unsafe-fp-math",
];

/// Weakest first.
const STACK_PROTECTION: [AttrKind; 3] =
    [AttrKind::StackProtect, AttrKind::StackProtectStrong, AttrKind::StackProtectReq];

fn of(symbols: &Symbols, body: &Body) -> AttrSet {
    symbols.own_function(body).attrs.function(symbols)
}

/// The string attributes of `set`, as key and value.
fn strings(cx: &Context, set: AttrSet) -> impl Iterator<Item = (&[u8], &[u8])> {
    set.strings(cx).iter().filter_map(|attr| match *attr {
        Attr::String(key, value) => Some((&**cx.str(key), &**cx.str(value))),
        _ => None,
    })
}

pub(super) fn have_same_features(caller: &Body, symbols: &Symbols, callee: &Body) -> bool {
    let (ours, theirs) = (of(symbols, caller), of(symbols, callee));
    ours.strings(symbols) == theirs.strings(symbols)
        || ["target-cpu", "target-features"].iter().all(|key| ours.string(symbols, key) == theirs.string(symbols, key))
}

/// Whether the attributes, other than the target's, let the callee's code run in the caller.
pub(super) fn are_compatible(caller: &Body, symbols: &Symbols, callee: &Body) -> bool {
    let (ours, theirs) = (of(symbols, caller), of(symbols, callee));
    if ours == theirs {
        return true;
    }
    let binding = |set| {
        strings(symbols, set).filter(|(key, _)| KEYS_MUST_AGREE.iter().any(|start| key.starts_with(start.as_bytes())))
    };
    MUST_AGREE.iter().all(|&kind| ours.has(symbols, kind) == theirs.has(symbols, kind))
        && (ours.strings(symbols) == theirs.strings(symbols)
            || binding(ours).eq(binding(theirs))
                && strings(symbols, theirs).all(|(key, _)| !is_new_builtin_ban(symbols, ours, key)))
}

/// Whether `key` switches off builtins that a function with the attributes `ours` may still use.
fn is_new_builtin_ban(cx: &Context, ours: AttrSet, key: &[u8]) -> bool {
    key.starts_with(b"no-builtin") && ours.string(cx, key).is_none() && ours.string(cx, "no-builtins").is_none()
}

/// Whether the caller may be able to inline a call that its callee's attributes kept it from inlining.
pub fn may_accept_more(caller: &Body, symbols: &Symbols, callee: &Body) -> bool {
    let (ours, theirs) = (of(symbols, caller), of(symbols, callee));
    let differ_in = |kind| ours.has(symbols, kind) != theirs.has(symbols, kind);
    !have_same_features(caller, symbols, callee)
        || differ_in(AttrKind::OptNone)
        || differ_in(AttrKind::NullPointerIsValid)
        || !are_compatible(callee, symbols, caller)
}

/// Gives `caller` what the code of `callee` needs.
pub(super) fn merge(caller: &mut Body, symbols: &Symbols, callee: &Body) {
    let (old, theirs) = (of(symbols, caller), of(symbols, callee));
    let new = if old == theirs { old } else { merged(symbols, old, theirs) };
    let personality = symbols.own_function(caller).personality.or(symbols.own_function(callee).personality);
    if new != old || personality != symbols.own_function(caller).personality {
        let function = symbols.own_function_mut(caller);
        (function.attrs, function.personality) = (function.attrs.with_function(symbols, new), personality);
    }
}

fn merged(cx: &Context, mut ours: AttrSet, theirs: AttrSet) -> AttrSet {
    for kind in CONTAGIOUS {
        ours = if theirs.has(cx, kind) && !ours.has(cx, kind) { ours.with(cx, kind) } else { ours };
    }
    if ours.has(cx, AttrKind::MustProgress) && !theirs.has_any(cx, &[AttrKind::MustProgress, AttrKind::WillReturn]) {
        ours = ours.without(cx, AttrKind::MustProgress);
    }
    // A caller with no protection at all has asked for none.
    let protection = |set: AttrSet| STACK_PROTECTION.iter().rposition(|&kind| set.has(cx, kind));
    if let Some((own, needed)) = protection(ours).zip(protection(theirs)).filter(|(own, needed)| own < needed) {
        ours = ours.without(cx, STACK_PROTECTION[own]).with(cx, STACK_PROTECTION[needed]);
    }
    if ours.strings(cx) == theirs.strings(cx) { ours } else { with_merged_strings(cx, ours, theirs) }
}

fn with_merged_strings(cx: &Context, mut ours: AttrSet, theirs: AttrSet) -> AttrSet {
    for key in SHARED_LICENCES {
        if ours.string(cx, key).is_some_and(|value| value == "true")
            && theirs.string(cx, key).is_none_or(|value| value != "true")
        {
            ours = ours.without_string(cx, key);
        }
    }
    for (key, value) in strings(cx, theirs) {
        let number = |text: &[u8]| str::from_utf8(text).ok()?.parse::<u64>().ok();
        let own = || ours.string(cx, key).and_then(|own| number(own));
        let takes_theirs = match key {
            b"probe-stack" => ours.string(cx, key).is_none(),
            b"no-jump-tables" => value == b"true",
            b"stack-probe-size" => own().is_none_or(|own| Some(own) > number(value)),
            b"min-legal-vector-width" => own().is_some_and(|own| Some(own) < number(value)),
            _ => is_new_builtin_ban(cx, ours, key),
        };
        ours = if takes_theirs { ours.with_string(cx, key, value) } else { ours };
    }
    // No stated width means that any may be needed.
    let width = "min-legal-vector-width";
    if theirs.string(cx, width).is_none() && ours.string(cx, width).is_some() {
        ours.without_string(cx, width)
    } else {
        ours
    }
}
