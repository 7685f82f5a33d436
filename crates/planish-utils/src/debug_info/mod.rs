//! Typed views of debug info, and a builder for it.

mod builder;
mod scopes;
mod types;
mod variables;

use std::borrow::Cow;

pub use builder::DiBuilder;
pub(crate) use builder::subprogram_for_part;
use planish_ir::{Context, Field, Md, Node, NodeKind};
pub use scopes::{DiFile, DiLocation, DiSubprogram, line_zero};
pub use types::{DiMember, DiType};
pub use variables::DiVariable;

/// Longer than any real chain of typedefs or of scopes; metadata can be cyclic.
const MAX_CHAIN: usize = 64;

/// A node with its context. A field that its kind lacks reads as absent.
#[derive(Clone, Copy)]
struct View<'cx> {
    cx: &'cx Context,
    node: Node<'cx>,
}

impl<'cx> View<'cx> {
    #[track_caller]
    fn new(cx: &'cx Context, md: Md, kinds: &[NodeKind]) -> Option<Self> {
        cx.assert_owns(md);
        md.as_node(cx).filter(|node| kinds.contains(&node.kind())).map(|node| Self { cx, node })
    }

    fn get(self, field: Field) -> Option<Md> {
        self.node.get(field)
    }

    fn follow(self, field: Field) -> Option<Self> {
        Some(Self { node: self.get(field)?.as_node(self.cx)?, ..self })
    }

    fn number(self, field: Field) -> u32 {
        self.node.int(field)
    }

    /// A size, offset or count, unless it is computed at run time.
    fn constant(self, field: Field) -> Option<u64> {
        self.cx.as_u64(self.get(field)?.as_const()?)
    }

    fn text(self, field: Field) -> Cow<'cx, str> {
        String::from_utf8_lossy(self.cx.str(self.get(field).and_then(Md::as_str).unwrap_or_default()))
    }

    fn file(self) -> Option<DiFile<'cx>> {
        DiFile::new(self.cx, self.get(Field::File)?)
    }

    /// The name, after those of the namespaces and types around it.
    fn qualified_name(self) -> String {
        let is_named_scope = |scope: &Self| matches!(scope.node.kind(), NodeKind::Namespace | NodeKind::CompositeType);
        let scopes = std::iter::successors(Some(self), |inner| inner.follow(Field::Scope).filter(is_named_scope));
        let mut names: Vec<Cow<'_, str>> = scopes.take(MAX_CHAIN).map(|scope| scope.text(Field::Name)).collect();
        names.retain(|name| !name.is_empty());
        names.reverse();
        names.join("::")
    }
}

impl PartialEq for View<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.node == other.node
    }
}

impl Eq for View<'_> {}

impl std::fmt::Debug for View<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let name = self.text(if self.node.kind() == NodeKind::File { Field::Filename } else { Field::Name });
        write!(out, "{name:?}")
    }
}
