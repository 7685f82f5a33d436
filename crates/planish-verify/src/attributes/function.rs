//! The attributes of a function or call as a whole.

use planish_ir::AttrKind::*;
use planish_ir::{AllocKind as Alloc, Attr, AttrKind, AttrSet, Context, FunctionType, Symbols, VectorAbiName};

use super::{check_exclusive, kinds};
use crate::fault::Check;

/// No two of a row stand together.
const EXCLUSIVE: &[&[AttrKind]] = &[
    &[NoInline, AlwaysInline],
    &[OptNone, OptSize],
    &[OptNone, MinSize],
    &[OptDebug, OptNone],
    &[OptDebug, OptSize],
    &[OptDebug, MinSize],
    &[SanitizeRealtime, SanitizeRealtimeBlocking],
];

/// The same for string attributes: how a function treats each part of AArch64's matrix state.
const EXCLUSIVE_STRINGS: &[&[&str]] = &[
    &["aarch64_pstate_sm_enabled", "aarch64_pstate_sm_compatible"],
    &[
        "aarch64_new_za",
        "aarch64_in_za",
        "aarch64_out_za",
        "aarch64_inout_za",
        "aarch64_preserves_za",
        "aarch64_za_state_agnostic",
    ],
    &[
        "aarch64_new_zt0",
        "aarch64_in_zt0",
        "aarch64_out_zt0",
        "aarch64_inout_zt0",
        "aarch64_preserves_zt0",
        "aarch64_za_state_agnostic",
    ],
];

const BOOLEANS: &[&str] = &[
    "allow_direct_access_in_hot_patch_function",
    "less-precise-fpmad",
    "loader-replaceable",
    "marked_for_windows_hot_patching",
    "no-infs-fp-math",
    "no-inline-line-tables",
    "no-jump-tables",
    "no-nans-fp-math",
    "no-signed-zeros-fp-math",
    "profile-sample-accurate",
    "use-sample-profile",
];

pub(super) fn check(cx: &Context, set: AttrSet) -> Check {
    for kind in kinds(cx, set) {
        require!(kind.fits_function(), "`{kind}` cannot stand on a function");
    }
    EXCLUSIVE.iter().try_for_each(|row| check_exclusive(cx, set, row))?;
    require!(!set.has(cx, OptNone) || set.has(cx, NoInline), "`optnone` needs `noinline`");
    if set.has(cx, AllocKind) {
        let kind = set.alloc_kind(cx);
        let role = kind & (Alloc::ALLOC | Alloc::REALLOC | Alloc::FREE);
        require!(role.bits().is_power_of_two(), "`allockind` needs exactly one of alloc, realloc and free");
        require!(role != Alloc::FREE || kind == role, "`allockind` allows nothing beside free");
        require!(!kind.contains(Alloc::ZEROED | Alloc::UNINITIALIZED), "memory cannot be zeroed and uninitialized");
    }
    if let Some(range) = set.vscale_range(cx) {
        let fits = range.min.is_power_of_two() && range.max.is_none_or(|max| max.is_power_of_two() && max >= range.min);
        require!(fits, "the bounds of `vscale_range` must be powers of two, the least first");
    }
    for attr in set.attrs(cx) {
        let &Attr::String(key, value) = attr else { continue };
        let (key, value) = (cx.str(key), cx.str(value));
        check_boolean(key, value)?;
        let allowed = str::from_utf8(value).map_or(true, |value| allows(key, value));
        require!(allowed, "\"{value}\" is not a value that the attribute \"{key}\" can have");
        for row in EXCLUSIVE_STRINGS.iter().filter(|row| row.iter().any(|&member| key == member)) {
            let rival = row.iter().find(|&&other| key != other && set.string(cx, other).is_some());
            if let Some(rival) = rival {
                fail!("\"{key}\" and \"{rival}\" cannot stand together");
            }
        }
    }
    require!(
        set.string(cx, "sign-return-address-key").is_none() || set.string(cx, "sign-return-address").is_some(),
        "\"sign-return-address-key\" needs \"sign-return-address\""
    );
    Ok(())
}

pub(super) fn check_boolean(key: &[u8], value: &[u8]) -> Check {
    if !matches!(value, b"" | b"true" | b"false")
        && let Some(key) = BOOLEANS.iter().find(|known| known.as_bytes() == key)
    {
        fail!("the attribute \"{key}\" must be \"true\" or \"false\"");
    }
    Ok(())
}

fn allows(key: &[u8], value: &str) -> bool {
    match key {
        b"frame-pointer" => matches!(value, "all" | "non-leaf" | "non-leaf-no-reserve" | "none" | "reserved"),
        b"patchable-function-entry" | b"patchable-function-prefix" | b"warn-stack-size" => number(value).is_some(),
        b"patchable-function-entry-section" | b"alloc-variant-zeroed" => !value.is_empty(),
        b"sign-return-address" => matches!(value, "none" | "all" | "non-leaf"),
        b"sign-return-address-key" => matches!(value, "a_key" | "b_key"),
        b"branch-target-enforcement" | b"branch-protection-pauth-lr" | b"guarded-control-stack" => {
            matches!(value, "" | "true" | "false")
        }
        b"denormal-fp-math" | b"denormal-fp-math-f32" => {
            value.splitn(2, ',').all(|mode| matches!(mode, "" | "ieee" | "preserve-sign" | "positive-zero" | "dynamic"))
        }
        b"target-features" => value.is_empty() || value.split(',').all(|feature| feature.starts_with(['+', '-'])),
        _ => true,
    }
}

fn number(digits: &str) -> Option<u32> {
    digits.parse().ok().filter(|_| !digits.starts_with('+'))
}

pub(super) fn check_strings_against_signature(cx: &Symbols, set: AttrSet, signature: &FunctionType) -> Check {
    if let Some(name) = set.string(cx, "alloc-variant-zeroed")
        && let Some(variant) = cx.global_named(name).map(|global| cx.global(global))
        && let Some(function) = variant.as_function()
    {
        let theirs = function.attrs.function(cx);
        let family = set.string(cx, "alloc-family");
        require!(
            family.is_none() || family == theirs.string(cx, "alloc-family"),
            "the zeroed variant @{name} must be of the same \"alloc-family\""
        );
        require!(theirs.alloc_kind(cx).contains(Alloc::ZEROED), "the `allockind` of @{name} must say zeroed");
        require!(cx.signature(variant.value_type) == signature, "the zeroed variant @{name} must have the same type");
    }
    if let Some(format) = set.string(cx, "modular-format") {
        let format = format.to_string();
        let parts: Vec<_> = format.split(',').collect();
        require!(parts.len() >= 5, "\"modular-format\" must have at least five parts");
        let last = signature.params.len() + usize::from(signature.variadic);
        let first_argument = number(parts[2]).filter(|&index| index as usize <= last);
        require!(first_argument.is_some(), "the third part of \"modular-format\" must number an argument");
    }
    if let Some(variants) = set.string(cx, "vector-function-abi-variant").filter(|variants| !variants.is_empty()) {
        let first = str::from_utf8(variants).ok().and_then(|names| VectorAbiName::parse(names.split(',').next()?));
        require!(
            first.map(|name| name.params().count()) == Some(signature.params.len()),
            "\"{variants}\" does not name a vector variant of this function"
        );
    }
    Ok(())
}
