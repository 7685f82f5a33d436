//! Removing a module's debug info.

use rustc_hash::FxHashMap;

use super::Module;
use crate::{Attachments, Body, Context, Inst, Md, MdKind, Node, Record};

/// How deeply nested loop properties are searched for locations. Real ones nest a few levels.
const MAX_LOOP_PROPERTY_DEPTH: usize = 64;

/// Removes all debug info: locations, debug records, `!dbg` on globals and the `!llvm.dbg.*` lists.
/// Returns whether there was any.
///
/// This is what `opt` does when the debug info is invalid or of another version.
#[doc(alias = "StripDebugInfo")]
pub fn strip_debug_info(module: &mut Module) -> bool {
    let cx = &*module.shared_cx();
    let list_count = module.named_metadata.len();
    module
        .named_metadata
        .retain(|named| !cx.str(named.name).starts_with(b"llvm.dbg.") && cx.str(named.name) != "llvm.gcov");
    let mut changed = module.named_metadata.len() != list_count;

    for global in module.globals().to_vec() {
        let old = module.global(global).attachments;
        let new = old.without(cx, MdKind::DBG);
        if new != old {
            module.global_mut(global).attachments = new;
            changed = true;
        }
    }
    let heap_alloc_site = cx.md_kinds().find(|kind| kind.name(cx) == b"heapallocsite");
    let is_debug_info = |kind| kind == MdKind::DBG || kind == MdKind::DI_ASSIGN_ID || Some(kind) == heap_alloc_site;
    // Every module without debug info comes here, and its instructions need not be read.
    let may_have_any = cx.metadata_counts().locations > 0
        || cx.attachment_lists().any(|list| list.iter(cx).any(|(kind, _)| is_debug_info(kind)))
        || module.bodies().any(Body::may_have_records);
    may_have_any && module.edit_all(|body, _| strip_body(cx, body, is_debug_info)).contains(&true) || changed
}

fn strip_body(cx: &Context, body: &mut Body, is_debug_info: impl Fn(MdKind) -> bool) -> bool {
    let records: Vec<Record> = body.all_records().collect();
    let mut changed = !records.is_empty();
    for record in records {
        body.erase_record(record);
    }

    let mut loops = LoopStripper { cx, done: FxHashMap::default() };
    let described = |&inst: &Inst| {
        body.loc(inst).is_some()
            || body.attachments(inst).iter(cx).any(|(kind, _)| kind == MdKind::LOOP || is_debug_info(kind))
    };
    for inst in body.all_insts().filter(described).collect::<Vec<_>>() {
        let old = body.attachments(inst);
        let kept = old.iter(cx).filter(|&(kind, _)| !is_debug_info(kind)).filter_map(|(kind, md)| match kind {
            MdKind::LOOP => Some((kind, loops.strip(md, 0)?)),
            _ => Some((kind, md)),
        });
        let new = Attachments::new(cx, kept);
        if new != old || body.loc(inst).is_some() {
            body.set_loc(inst, None);
            body.set_attachments(inst, new);
            changed = true;
        }
    }
    changed
}

/// Takes the locations out of `!llvm.loop` metadata. The latches of one loop keep sharing their id.
struct LoopStripper<'cx> {
    cx: &'cx Context,
    done: FxHashMap<Md, Option<Md>>,
}

impl LoopStripper<'_> {
    /// `md` without its locations; `None` if it held nothing else.
    fn strip(&mut self, md: Md, depth: usize) -> Option<Md> {
        let Some(tuple) = md.as_tuple(self.cx).filter(|_| depth < MAX_LOOP_PROPERTY_DEPTH) else {
            return md.as_loc().is_none().then_some(md);
        };
        if let Some(&known) = self.done.get(&md) {
            return known;
        }
        // A cycle that leads back here finds the tuple unchanged.
        self.done.insert(md, Some(md));
        let stripped = self.strip_tuple(tuple, depth);
        self.done.insert(md, stripped);
        stripped
    }

    fn strip_tuple(&mut self, tuple: Node<'_>, depth: usize) -> Option<Md> {
        let has_identity = tuple.operand(0) == Some(tuple.md());
        let old = tuple.operands().skip(has_identity.into());
        let new: Vec<Option<Md>> = old
            .clone()
            .filter_map(|operand| operand.map_or(Some(None), |operand| self.strip(operand, depth + 1).map(Some)))
            .collect();
        if old.eq(new.iter().copied()) {
            Some(tuple.md())
        } else if new.is_empty() {
            None
        } else if has_identity {
            Some(self.cx.md_self_tuple(new))
        } else if tuple.is_distinct() {
            Some(self.cx.md_distinct_tuple(new))
        } else {
            Some(self.cx.md_tuple(new))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Location;

    #[test]
    fn a_loop_keeps_its_properties_and_loses_its_locations() {
        let cx = &Context::default();
        let loc: Md = cx.location(Location::new(1, 1, cx.md_string("scope"))).into();
        let property = cx.md_tuple([cx.md_string("llvm.loop.mustprogress")]);
        let mut loops = LoopStripper { cx, done: FxHashMap::default() };

        assert_eq!(loops.strip(cx.md_self_tuple([loc, cx.md_tuple([loc])]), 0), None);
        let plain = cx.md_self_tuple([property]);
        assert_eq!(loops.strip(plain, 0), Some(plain));
        let mixed = cx.md_self_tuple([loc, property]);
        let stripped = loops.strip(mixed, 0).unwrap();
        assert_eq!(stripped.as_tuple(cx).unwrap().operands().collect::<Vec<_>>(), [Some(stripped), Some(property)]);
        assert_eq!(loops.strip(mixed, 0), Some(stripped));
    }
}
