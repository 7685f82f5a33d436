//! `!nvvm.annotations`, whose entries `!{function, !"key", value, ...}` have mostly become attributes.

use planish_ir::{Align, Attr, AttrKind, CallConv, Context, Function, Md, Module};
use rustc_hash::FxHashSet;

use crate::module_flags::integer;

const ANNOTATIONS: &str = "nvvm.annotations";

pub(crate) fn upgrade(module: &mut Module) {
    let mut entries = module.named_nodes(ANNOTATIONS).to_vec();
    if entries.is_empty() {
        return;
    }
    let mut seen = FxHashSet::default();
    entries.retain(|&entry| seen.insert(entry));
    let remaining = entries.into_iter().filter_map(|entry| remainder(module, entry)).collect();
    *module.named_nodes_mut(ANNOTATIONS) = remaining;
}

/// Applies what it can of `entry`, and returns the rest.
fn remainder(module: &mut Module, entry: Md) -> Option<Md> {
    let cx = &module.shared_cx();
    let operands: Vec<Option<Md>> = entry.as_tuple(cx)?.operands().collect();
    let (&subject, pairs) = operands.split_first()?;
    let global = subject?.as_const()?.as_global()?;
    let param_count = cx.as_function(module.global(global).value_type).map_or(0, |signature| signature.params.len());
    let mut rest = vec![subject];
    for pair in pairs.chunks(2) {
        let applied = match (module.global_mut(global).as_function_mut(), pair) {
            (Some(function), &[Some(key), value]) => {
                key.as_str().and_then(|key| apply(cx, function, param_count, cx.str(key), value))
            }
            _ => None,
        };
        if applied.is_none() {
            rest.extend(pair);
        }
    }
    (rest.len() > 1).then(|| cx.md_tuple(rest))
}

/// `None` if the annotation has no newer form, or is malformed.
fn apply(cx: &Context, function: &mut Function, param_count: usize, key: &[u8], value: Option<Md>) -> Option<()> {
    let attrs = function.attrs;
    let string = |key: &str, value: &str| Attr::String(cx.intern(format!("nvvm.{key}")), cx.intern(value));
    let number = integer(cx, value);
    // Annotations count parameters from 1.
    let param = |position: u64| (position as usize).checked_sub(1).filter(|&index| index < param_count);
    function.attrs = match str::from_utf8(key).ok()? {
        "kernel" => {
            if number? != 0 {
                function.conv = CallConv::PTX_KERNEL;
            }
            attrs
        }
        "align" => {
            let align = Attr::Int(AttrKind::AlignStack, Align::new(number? & 0xffff)?.bytes());
            match number? >> 16 {
                0 => attrs.with_ret_attr(cx, align),
                position => attrs.with_param_attr(cx, param(position)?, align),
            }
        }
        "grid_constant" => value?.as_tuple(cx)?.operands().try_fold(attrs, |attrs, position| {
            Some(attrs.with_param_attr(cx, param(integer(cx, position)?)?, string("grid_constant", "")))
        })?,
        "cluster_max_blocks" => attrs.with_function_attr(cx, string("maxclusterrank", &number?.to_string())),
        key @ ("maxclusterrank" | "minctasm" | "maxnreg") => {
            attrs.with_function_attr(cx, string(key, &number?.to_string()))
        }
        key => {
            let (stem, axis) = key.split_at_checked(key.len().checked_sub(1)?)?;
            let name = ["maxntid", "reqntid", "cluster_dim_"].contains(&stem).then(|| stem.trim_end_matches('_'))?;
            let known = attrs.function(cx).string(cx, format!("nvvm.{name}")).map(ToString::to_string);
            let mut sizes: Vec<String> = known.iter().flat_map(|sizes| sizes.split(',')).map(str::to_owned).collect();
            let axis = "xyz".find(axis)?;
            sizes.resize(sizes.len().max(axis + 1), "1".to_owned());
            sizes[axis] = number?.to_string();
            attrs.with_function_attr(cx, string(name, &sizes.join(",")))
        }
    };
    Some(())
}
