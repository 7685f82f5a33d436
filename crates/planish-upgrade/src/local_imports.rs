//! Before LLVM 17, a compile unit listed what its functions import. Now each subprogram retains its own imports.

use planish_ir::{Context, Field, Md, Module, Node, NodeKind};
use rustc_hash::FxHashMap;

pub(crate) fn upgrade(module: &Module) {
    let cx = module.cx();
    let mut owners = FxHashMap::default();
    for unit in module.named_nodes("llvm.dbg.cu").iter().filter_map(|unit| unit.as_kind(cx, NodeKind::CompileUnit)) {
        let Some(imports) = unit.get(Field::Imports).and_then(|list| list.as_tuple(cx)) else { continue };
        let mut kept = Vec::new();
        let mut moved: FxHashMap<Md, Vec<Option<Md>>> = FxHashMap::default();
        for import in imports.operands() {
            let scope = import.and_then(|import| import.as_kind(cx, NodeKind::ImportedEntity)?.get(Field::Scope));
            match owner(cx, scope, &mut owners) {
                Some(subprogram) => moved.entry(subprogram.md()).or_default().push(import),
                None => kept.push(import),
            }
        }
        if moved.is_empty() || !unit.is_distinct() {
            continue;
        }
        unit.set(Field::Imports, Some(cx.md_tuple(kept)));
        for (subprogram, imports) in moved {
            let subprogram = subprogram.as_node(cx).expect("an owner is a node");
            let retained = subprogram.get(Field::RetainedNodes).and_then(|list| list.as_tuple(cx));
            let retained = retained.into_iter().flat_map(Node::operands).chain(imports);
            subprogram.set(Field::RetainedNodes, Some(cx.md_tuple(retained)));
        }
    }
}

/// The definition of a function that `scope` lies in. `known` holds the answers for the scopes passed so far.
fn owner<'cx>(
    cx: &'cx Context,
    mut scope: Option<Md>,
    known: &mut FxHashMap<Md, Option<Node<'cx>>>,
) -> Option<Node<'cx>> {
    let mut passed = Vec::new();
    let found = loop {
        let Some(node) = scope.and_then(|scope| scope.as_node(cx)) else { break None };
        match node.kind() {
            _ if let Some(&answer) = known.get(&node.md()) => break answer,
            NodeKind::Subprogram => break node.is_distinct().then_some(node),
            NodeKind::LexicalBlock | NodeKind::LexicalBlockFile => scope = node.get(Field::Scope),
            _ => break None,
        }
        // The provisional answer ends a cycle of scopes.
        known.insert(node.md(), None);
        passed.push(node.md());
    };
    known.extend(passed.into_iter().map(|scope| (scope, found)));
    found
}
