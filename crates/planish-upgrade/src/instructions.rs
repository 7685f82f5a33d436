//! Upgrades of single instructions: their metadata, and the attributes and assembly of calls.

use planish_ir::{
    Attachments, AttrKind, AttrList, Body, ConstKind, Context, Inst, Md, MdKind, Module, Op, Symbols, Type,
};
use rustc_hash::FxHashMap;

use crate::{Source, attributes, objc};

pub(crate) fn upgrade(module: &mut Module, source: Source) {
    module.edit_together(|bodies, symbols| {
        use rayon::prelude::*;
        let upgrader = || Upgrader { symbols, source, attachments: FxHashMap::default(), calls: FxHashMap::default() };
        bodies.into_par_iter().for_each_init(upgrader, Upgrader::body);
    });
}

/// `!{}`, the content of an attachment that only marks.
pub(crate) fn marker(cx: &Context) -> Md {
    cx.md_tuple([None; 0])
}

/// Remembers its answers, as instructions share few attachments and attributes.
struct Upgrader<'a> {
    symbols: &'a Symbols,
    source: Source,
    attachments: FxHashMap<Attachments, Attachments>,
    calls: FxHashMap<AttrList, AttrList>,
}

impl Upgrader<'_> {
    fn body(&mut self, body: &mut Body) {
        let mut block = body.blocks().next();
        while let Some(current) = block {
            let mut walk = body.walk(current);
            while let Some(inst) = walk.next(body) {
                self.metadata(body, inst);
                if self.source == Source::Bitcode && body.op(inst).call_info().is_some() {
                    self.call(body, inst);
                }
            }
            block = body.next_block(current);
        }
    }

    fn metadata(&mut self, body: &mut Body, inst: Inst) {
        let (cx, old) = (self.symbols.cx(), body.attachments(inst));
        if old.is_empty() {
            return;
        }
        let from_bitcode = self.source == Source::Bitcode;
        let mut new = *self.attachments.entry(old).or_insert_with(|| {
            let tag = old.get(cx, MdKind::TBAA).and_then(|tag| access_tag(cx, tag));
            let id = old.get(cx, MdKind::LOOP).filter(|_| from_bitcode).and_then(|id| loop_id(cx, id));
            let changes = [(MdKind::TBAA, tag), (MdKind::LOOP, id)];
            changes.into_iter().fold(old, |list, (kind, md)| md.map_or(list, |md| list.with(cx, kind, md)))
        });
        if from_bitcode && new.get(cx, MdKind::PROF).is_some_and(|prof| miscounts_branches(body, inst, prof)) {
            new = new.without(cx, MdKind::PROF);
        }
        if new != old {
            body.set_attachments(inst, new);
        }
    }

    fn call(&mut self, body: &mut Body, inst: Inst) {
        let (cx, mut op) = (self.symbols.cx(), body.op(inst));
        let (Some(info), Some(callee)) = (op.call_info_mut(), body.operands(inst).next_back()) else { return };
        let old = info.attrs;
        if !old.function(cx).is_empty() {
            let rename = || old.with_function(cx, attributes::renamed(cx, old.function(cx)));
            info.attrs = *self.calls.entry(old).or_insert_with(rename);
        }
        // Outside a `strictfp` function, the attribute once served to keep library calls from being folded.
        if old.has(cx, AttrKind::StrictFp) && !self.symbols.function_attrs(body.function()).has(cx, AttrKind::StrictFp)
        {
            let name = body.intrinsic(inst).map_or("", |intrinsic| intrinsic.name());
            if !name.starts_with("llvm.experimental.constrained.") {
                let attrs = info.attrs.without_function_attr(cx, AttrKind::StrictFp);
                info.attrs = attrs.with_function_attr(cx, AttrKind::NoBuiltin);
            }
        }
        if info.attrs != old {
            body.set_op(inst, op);
        }
        if let Some(ConstKind::InlineAsm(asm)) = callee.as_const().map(|callee| cx.const_kind(callee))
            && let Some(asm) = objc::upgraded_marker_asm(cx, asm)
        {
            body.set_operand(inst, body.operands(inst).len() - 1, asm);
        }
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

/// Whether `prof` holds branch weights, but not one for each way that `inst` can go.
fn miscounts_branches(body: &Body, inst: Inst, prof: Md) -> bool {
    let cx = body.cx();
    let Some(node) = prof.as_tuple(cx) else { return false };
    let string_at = |index| node.operand(index).and_then(Md::as_str).map(|text| cx.str(text));
    let ways = match body.op(inst) {
        Op::Br | Op::CondBr | Op::Switch | Op::IndirectBr => body.targets(inst).len(),
        Op::Call(..) => 1,
        Op::Select => 2,
        _ => return false,
    };
    let labels = if string_at(1).is_some() { 2 } else { 1 };
    string_at(0).is_some_and(|name| name == "branch_weights") && node.len() != labels + ways
}
