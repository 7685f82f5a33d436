//! Making sense of a name that is not a pass or an option: an older spelling, something that only LLVM has, or a typo.

use planish_pass::Registry;

use super::unsupported::{self, llvm_passes};

/// Older names that differ by more than their dashes.
const RENAMED: [(&str, &str); 9] = [
    ("constprop", "instsimplify"),
    ("die", "dce"),
    ("early-cse-memssa", "early-cse<memssa>"),
    ("ipconstprop", "ipsccp"),
    ("loop-unswitch", "simple-loop-unswitch"),
    ("post-inline-ee-instrument", "ee-instrument<post-inline>"),
    ("prune-eh", "function-attrs"),
    ("scalarrepl", "sroa"),
    ("scalarrepl-ssa", "sroa"),
];

fn without_params(spelling: &str) -> &str {
    spelling.split_once('<').map_or(spelling, |(name, _)| name)
}

/// Today's name, among `known`, for what was once spelled `name`, as `lower-switch` is for `lowerswitch`.
fn modern(name: &str, mut known: impl Iterator<Item = &'static str>) -> Option<&'static str> {
    let letters = |name: &str| name.replace('-', "");
    match RENAMED.iter().find(|&&(old, _)| old == name) {
        Some(&(_, new)) => known.any(|known| known == without_params(new)).then_some(new),
        None => known.find(|known| letters(known) == letters(name)),
    }
}

/// The pipeline text that the flag `-name` stands for, if it is a pass.
pub(super) fn pass_for_flag(name: &str, registry: &Registry) -> Option<String> {
    let is_known = registry.names().any(|known| known == name || known == without_params(name));
    if is_known { Some(name.into()) } else { modern(name, registry.names()).map(Into::into) }
}

/// What to say about `name`, which is no pass of ours.
pub(super) fn unknown_pass(name: &str, registry: &Registry) -> String {
    if let Some(hint) = removed_pass(name).or_else(|| about_analysis(name, registry)) {
        return hint;
    }
    // LLVM has a `print` too, but `print<domtre>` is a typo.
    let is_typo = |known: &&str| name.contains('<') && strsim::osa_distance(name, known) <= 2;
    let current = modern(name, registry.names()).or_else(|| closest(name, registry.names().filter(is_typo)));
    if let Some(advice) = unsupported_pass(name).filter(|_| current.is_none()) {
        return advice;
    }
    match current.or_else(|| closest(name, registry.names())) {
        Some(meant) => format!("unknown pass `{name}`; did you mean `{meant}`?"),
        None => format!("unknown pass `{name}`; `--print-passes` lists them, and `-load FILE` adds a plugin's"),
    }
}

/// What to say about `-name`, which is neither a pass of ours nor one of `options`.
pub(super) fn unknown_option<'a>(name: &str, options: impl Iterator<Item = &'a str>, registry: &Registry) -> String {
    let known = options.chain(registry.names().map(|name| -> &'a str { name }));
    let unsupported_option = unsupported::instead_of_option(name)
        .map(|advice| format!("`-{name}` is an option of `opt` that Planish does not have; {advice}"));
    let hint = unsupported_option.or_else(|| about_analysis(name, registry)).or_else(|| unsupported_pass(name));
    hint.or_else(|| removed_pass(name)).unwrap_or_else(|| match closest(name, known) {
        Some(meant) => format!("unknown option `-{name}`; did you mean `-{meant}`?"),
        None => format!("unknown option `-{name}`; `--help` lists the options, and `--print-passes` the passes"),
    })
}

/// What to say about a pass that only an earlier release of Planish had.
fn removed_pass(name: &str) -> Option<String> {
    (name == "objc-arc-strict").then(|| format!("`{name}` has been renamed; write `objc-arc` instead"))
}

fn unsupported_pass(spelling: &str) -> Option<String> {
    let with_params = || modern(without_params(spelling), llvm_passes()).map(|_| spelling);
    let name = modern(spelling, llvm_passes()).or_else(with_params)?;
    let advice = unsupported::instead_of_pass(without_params(name)).unwrap_or("`--print-passes` lists those it has");
    Some(format!("`{name}` is a pass of LLVM's that Planish does not have; {advice}"))
}

/// What to say if `spelling` names an analysis: alone, as old flags did, or in `require<...>` and its kin.
fn about_analysis(spelling: &str, registry: &Registry) -> Option<String> {
    let (step, name) = spelling.strip_suffix('>').and_then(|text| text.split_once('<')).unwrap_or(("", spelling));
    let exists = unsupported::is_llvm_analysis(name) || registry.analysis_names().any(|ours| ours == name);
    let unneeded = "leave it out, since passes compute what they need";
    Some(match step {
        "" if exists => match registry.names().find(|pass| *pass == format!("print<{name}>")) {
            Some(printer) => format!("`{name}` is an analysis; {unneeded}, or see it with -passes='{printer}'"),
            None => format!("`{name}` is an analysis; {unneeded}"),
        },
        "verify" if exists => format!(
            "Planish does not have `{spelling}`; leave it out, since an edit drops the analyses that it outdates, \
             or check the IR with `verify`"
        ),
        "require" | "invalidate" if exists => format!("Planish does not have LLVM's analysis `{name}`; {unneeded}"),
        "require" | "invalidate" => match closest(name, registry.analysis_names()) {
            Some(meant) => format!("unknown analysis in `{spelling}`; did you mean `{step}<{meant}>`?"),
            None => format!("unknown analysis in `{spelling}`; `--print-passes` lists them"),
        },
        _ if matches!(spelling, "require" | "invalidate") => {
            format!("`{spelling}` needs an analysis, as in `{spelling}<domtree>`")
        }
        _ => return None,
    })
}

/// The nearest of `known`, if no more than about a third of `name` is wrong.
fn closest<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let distance = |known: &str| {
        let against = |typed| strsim::osa_distance(typed, &known.to_lowercase());
        against(&name).min(against(without_params(&name)))
    };
    let (distance, meant) = known.map(|known| (distance(known), known)).min()?;
    (distance <= without_params(&name).len().div_ceil(3)).then_some(meant)
}
