//! Copying graphs of metadata, which may have cycles and be of any depth.

use planish_ir::metadata::{GraphBuilder, MdRef};
use planish_ir::{Context, Field, Location, Md, NodeKind};
use rustc_hash::FxHashMap;

/// The copies made so far of the metadata of one context, in the same one or another.
#[derive(Default)]
pub(super) struct GraphCopies(FxHashMap<Md, Md>);

impl GraphCopies {
    /// The copy of `root`. Wherever `stop` gives an answer, that is used and the walk goes no further; it must for
    /// all but nodes and locations.
    pub(super) fn copy(
        &mut self,
        from: &Context,
        to: &Context,
        root: Md,
        mut stop: impl FnMut(Md) -> Option<Md>,
    ) -> Md {
        if let Some(copy) = self.0.get(&root).copied().or_else(|| stop(root)) {
            return copy;
        }
        // What has to be copied is numbered as it is found, and defined by those numbers as a file would be.
        let mut builder = GraphBuilder::new(to);
        let (mut found, mut numbers) = (vec![root], FxHashMap::from_iter([(root, 0)]));
        let mut next = 0;
        while let Some(&md) = found.get(next as usize) {
            let mut refer = |md: Md| match self.0.get(&md).copied().or_else(|| stop(md)) {
                Some(known) => MdRef::from(known),
                None => builder.reference(*numbers.entry(md).or_insert_with(|| {
                    found.push(md);
                    found.len() as u32 - 1
                })),
            };
            let copy = if let Some(loc) = md.as_loc() {
                let Location { line, column, scope, inlined_at, implicit, distinct, atom_group, atom_rank } =
                    loc.get(from);
                let (scope, inlined_at) = (refer(scope), inlined_at.map(refer));
                let location = Location { line, column, scope, inlined_at, implicit, distinct, atom_group, atom_rank };
                builder.add_location(location)
            } else {
                let mut draft = md.as_node(from).expect("the walk stops at all else").to_draft();
                draft.map_references(|md| Some(refer(md)));
                builder.add_node(&draft)
            };
            builder.define(next, copy).expect("each number is defined once");
            next += 1;
        }
        builder.finish().expect("each number is defined");
        self.0.extend((0..).zip(found).filter_map(|(number, md)| Some((md, builder.numbered(number)?))));
        self.0[&root]
    }

    /// Each original with its copy, in no particular order.
    pub(super) fn pairs(&self) -> impl Iterator<Item = (Md, Md)> {
        self.0.iter().map(|(&original, &copy)| (original, copy))
    }
}

/// Copies what belongs to one function: its subprogram and all that is scoped in it, and the identities of its loops,
/// assignments, alias scopes and access groups. Types, units and the scopes of inlined functions stay shared.
pub(super) struct OwnMetadata<'cx> {
    cx: &'cx Context,
    /// For a subprogram, or something scoped in one, whether that is the function's.
    is_own: FxHashMap<Md, bool>,
    copies: GraphCopies,
}

fn is_in_local_scope(kind: NodeKind) -> bool {
    use NodeKind::*;
    matches!(kind, LexicalBlock | LexicalBlockFile | LocalVariable | Label | ImportedEntity)
}

impl<'cx> OwnMetadata<'cx> {
    pub(super) fn new(cx: &'cx Context, subprogram: Option<Md>) -> Self {
        Self { cx, is_own: subprogram.into_iter().map(|own| (own, true)).collect(), copies: GraphCopies::default() }
    }

    /// Makes `copy` stand for `original`, which is then not copied.
    pub(super) fn substitute(&mut self, original: Md, copy: Md) {
        self.copies.0.insert(original, copy);
    }

    pub(super) fn copy(&mut self, md: Md) -> Md {
        let cx = self.cx;
        self.copies.copy(cx, cx, md, |md| {
            let may_differ = match md.as_node(cx).map(|node| node.kind()) {
                Some(NodeKind::Tuple | NodeKind::AssignId) => true,
                Some(_) => belongs(cx, &mut self.is_own, md),
                None => md.as_loc().is_some(),
            };
            (!may_differ).then_some(md)
        })
    }
}

/// Follows the scopes of `md` out to one whose answer is known, and notes the answer on the way back.
fn belongs(cx: &Context, known: &mut FxHashMap<Md, bool>, md: Md) -> bool {
    let (mut path, mut next) = (Vec::new(), Some(md));
    let answer = loop {
        let Some(scope) = next else { break false };
        if let Some(&answer) = known.get(&scope) {
            break answer;
        }
        // This also ends the walk around a cycle of scopes.
        known.insert(scope, false);
        path.push(scope);
        next = scope.as_node(cx).filter(|node| is_in_local_scope(node.kind())).and_then(|node| node.get(Field::Scope));
    };
    known.extend(path.into_iter().map(|scope| (scope, answer)));
    answer
}
