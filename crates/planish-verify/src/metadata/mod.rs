//! Metadata: the walk over all that a module can reach, and the shapes of the nodes that LLVM gives a meaning to.

mod annotations;
mod debug_fields;
mod debug_nodes;
mod named;
mod profile;
mod ranges;
mod scopes;
mod tbaa;

pub(crate) use debug_fields::is_type;
pub(crate) use debug_nodes::check_fragment;
use planish_ir::{Const, Context, Global, Int, Md, MdData, Node, NodeKind};
pub(crate) use profile::{check_entry_count, check_profile};
pub(crate) use ranges::{RangeUse, check_ranges};
pub(crate) use scopes::{Scopes, check_location};
pub(crate) use tbaa::TbaaTypes;

use crate::checker::Checker;
use crate::constants::check_exists;
use crate::fault::{Blame, Check, broken};

/// Where the walk starts.
#[derive(Clone, Copy)]
pub(crate) struct Root {
    pub(crate) md: Md,
    pub(crate) owner: Option<Global>,
    pub(crate) may_hold_locations: bool,
}

/// The nodes, locations and expressions that the walk has met.
struct Visited([Vec<bool>; 3]);

impl Visited {
    /// Whether `md` needs a visit. Constants have no table, and always do.
    #[inline]
    fn insert(&mut self, md: Md) -> bool {
        let seen = match md.data() {
            MdData::String(_) => return false,
            MdData::Const(_) => return true,
            MdData::Node(index) => &mut self.0[0][index],
            MdData::Loc(loc) => &mut self.0[1][loc.index()],
            MdData::Expr(expr) => &mut self.0[2][expr.index()],
        };
        !std::mem::replace(seen, true)
    }
}

impl Checker<'_> {
    /// Checks, once each, the nodes that globals, instructions and named metadata lead to.
    pub(crate) fn check_reachable_metadata(&mut self) {
        let cx = self.cx;
        let counts = cx.metadata_counts();
        let mut visited = Visited([counts.nodes, counts.locations, counts.expressions].map(|count| vec![false; count]));
        let mut pending = Vec::new();
        for root in std::mem::take(&mut self.found.roots) {
            self.owner = root.owner;
            pending.extend(Some(root.md).filter(|&md| visited.insert(md)));
            while let Some(md) = pending.pop() {
                let mut holds_location = false;
                md.for_each_reference(cx, |reference| {
                    holds_location |= reference.as_loc().is_some();
                    if visited.insert(reference) {
                        pending.push(reference);
                    }
                });
                let mut outcome = self.check_metadata(md);
                if holds_location && !root.may_hold_locations {
                    outcome = outcome.and(broken("only !dbg and !llvm.loop can lead to a DILocation").in_debug_info());
                }
                self.record(outcome.in_node(md));
            }
        }
    }

    fn check_metadata(&mut self, md: Md) -> Check {
        let cx = self.cx;
        match (md.data(), md.as_node(cx)) {
            (_, Some(node)) if node.kind() == NodeKind::Tuple => annotations::check_loop_property(cx, node),
            (_, Some(node)) => self.check_debug_node(node).in_debug_info(),
            (MdData::Loc(loc), _) => check_location(cx, &loc.get(cx)).in_debug_info(),
            (MdData::Expr(expr), _) if !expr.is_valid(cx) => broken("this DIExpression is malformed").in_debug_info(),
            (MdData::Const(constant), _) => constant.as_global().map_or(Ok(()), |global| check_exists(cx, global)),
            _ => Ok(()),
        }
    }
}

/// The constant in `!{constant}`.
pub(crate) fn sole_constant(cx: &Context, md: Md) -> Option<Const> {
    md.as_tuple(cx).filter(|tuple| tuple.len() == 1)?.operand(0)?.as_const()
}

fn as_int(cx: &Context, operand: Option<Md>) -> Option<Int> {
    cx.as_int(operand?.as_const()?)
}

fn as_text(cx: &Context, operand: Option<Md>) -> Option<&[u8]> {
    Some(cx.str(operand?.as_str()?))
}

fn as_node(cx: &Context, operand: Option<Md>) -> Option<Node<'_>> {
    operand?.as_node(cx)
}
