//! Upgrades of single instructions: their metadata, and the attributes and assembly of calls.
//!
//! Instructions share few attachments and attributes, so those are examined instead, and bodies only if one is old.

use planish_ir::{Attachments, AttrKind, AttrSet, Body, ConstKind, Context, Inst, Md, MdKind, Module, Symbols, Type};
use rustc_hash::FxHashMap;

use crate::{Source, attributes, objc};

pub(crate) fn upgrade(module: &mut Module, source: Source) {
    let cx = &module.shared_cx();
    let changed = cx.attachment_lists().map(|old| (old, attachments(cx, old, source))).filter(|(old, new)| old != new);
    let changed: FxHashMap<Attachments, Attachments> = changed.collect();
    let is_suspect = |set: AttrSet| set.has(cx, AttrKind::StrictFp) || attributes::renamed(cx, set) != set;
    let has_old_marker = || cx.inline_asms().any(|asm| objc::upgraded_marker_asm(cx, asm).is_some());
    let check_calls = source == Source::Bitcode && (cx.attr_sets().any(is_suspect) || has_old_marker());
    if changed.is_empty() && !check_calls {
        return;
    }
    module.edit_all(|body, symbols| {
        for inst in body.all_insts().collect::<Vec<_>>() {
            if let Some(&new) = changed.get(&body.attachments(inst)) {
                body.set_attachments(inst, new);
            }
            if check_calls {
                upgrade_call(body, symbols, inst);
            }
        }
    });
}

/// `!{}`, the content of an attachment that only marks.
pub(crate) fn marker(cx: &Context) -> Md {
    cx.md_tuple([None; 0])
}

fn attachments(cx: &Context, old: Attachments, source: Source) -> Attachments {
    let tag = old.get(cx, MdKind::TBAA).and_then(|tag| access_tag(cx, tag));
    let id = old.get(cx, MdKind::LOOP).filter(|_| source == Source::Bitcode).and_then(|id| loop_id(cx, id));
    let changes = [(MdKind::TBAA, tag), (MdKind::LOOP, id)];
    changes.into_iter().fold(old, |list, (kind, md)| md.map_or(list, |md| list.with(cx, kind, md)))
}

fn upgrade_call(body: &mut Body, symbols: &Symbols, inst: Inst) {
    let (cx, mut op) = (symbols.cx(), body.op(inst));
    let (Some(info), Some(callee)) = (op.call_info_mut(), body.operands(inst).next_back()) else { return };
    let old = info.attrs.function(cx);
    let mut new = attributes::renamed(cx, old);
    // Outside a `strictfp` function, the attribute once served to keep library calls from being folded.
    let is_strict = |function| symbols.function_attrs(function).has(cx, AttrKind::StrictFp);
    if (old.has(cx, AttrKind::StrictFp) || callee.as_global().is_some_and(is_strict))
        && !is_strict(body.function())
        && !body.intrinsic(inst).is_some_and(|intrinsic| intrinsic.name().starts_with("llvm.experimental.constrained."))
    {
        new = new.without(cx, AttrKind::StrictFp).with(cx, AttrKind::NoBuiltin);
    }
    if new != old {
        info.attrs = info.attrs.with_function(cx, new);
        body.set_op(inst, op);
    }
    if let Some(ConstKind::InlineAsm(asm)) = callee.as_const().map(|callee| cx.const_kind(callee))
        && let Some(asm) = objc::upgraded_marker_asm(cx, asm)
    {
        body.set_operand(inst, body.operands(inst).len() - 1, asm);
    }
}

/// The `{base, access, offset}` tag for `tag`, if that is only a scalar type.
fn access_tag(cx: &Context, tag: Md) -> Option<Md> {
    let node = tag.as_tuple(cx).filter(|node| !node.is_empty())?;
    let offset = Some(cx.int(Type::I64, 0).into());
    match node.len() {
        3.. if node.operand(0).is_some_and(Md::is_node_like) => None,
        // The third operand says whether the memory is constant, and belongs to the tag.
        3 => {
            let scalar = Some(cx.md_tuple(node.operands().take(2)));
            Some(cx.md_tuple([scalar, scalar, offset, node.operand(2)]))
        }
        _ => Some(cx.md_tuple([Some(tag), Some(tag), offset])),
    }
}

/// `id` with its `llvm.vectorizer.*` hints renamed, if it has any.
fn loop_id(cx: &Context, id: Md) -> Option<Md> {
    let renamed = |hint: Option<Md>| {
        let hint = hint?.as_tuple(cx)?;
        let name = match cx.str(hint.operand(0)?.as_str()?).strip_prefix(b"llvm.vectorizer.")? {
            b"unroll" => cx.md_string("llvm.loop.interleave.count"),
            option => cx.md_string([b"llvm.loop.vectorize.", option].concat()),
        };
        Some(cx.md_tuple([Some(name)].into_iter().chain(hint.operands().skip(1))))
    };
    let hints = id.as_tuple(cx)?.operands();
    hints.clone().find_map(renamed)?;
    Some(cx.md_tuple(hints.map(|hint| renamed(hint).or(hint))))
}
