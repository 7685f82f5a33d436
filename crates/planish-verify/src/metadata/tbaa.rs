//! Type-based alias analysis: access tags, and the type nodes that they lead through.
//!
//! In the common format a tag is `{base, access, offset}` and a type is `{name, (field, offset)...}`. The format
//! with sizes has `{base, access, offset, size}` and `{parent, size, name, (field, offset, size)...}`.

use planish_ir::{Context, Int, Md, Node};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{as_int, as_node, as_text};
use crate::fault::{Blame, Check};

/// How many types a tag may lead through. Each tag is followed on its own.
const MAX_DEPTH: usize = 2048;

/// What is known of type nodes.
#[derive(Default)]
pub(crate) struct TbaaTypes {
    scalars: FxHashMap<Md, bool>,
    /// Valid types, each with its format, and the operand and offset of each of its fields.
    fields: FxHashMap<(Md, bool), Vec<(usize, Int)>>,
}

fn is_root(node: Node<'_>) -> bool {
    node.len() < 2
}

/// The operands at which the fields of `ty` start.
fn field_positions(ty: Node<'_>, sized: bool) -> impl Iterator<Item = usize> {
    if sized { (3..ty.len()).step_by(3) } else { (1..ty.len()).step_by(2) }
}

impl TbaaTypes {
    pub(crate) fn check_tag(&mut self, cx: &Context, md: Md) -> Check {
        let tag = md.as_tuple(cx).filter(|tag| tag.len() >= 3);
        let tag = require_some!(tag, "a TBAA tag must hold a base type, an access type and an offset");
        let types = as_node(cx, tag.operand(0)).zip(as_node(cx, tag.operand(1)));
        let (base, access) = require_some!(types, "the base and access types of a TBAA tag must be nodes");
        let sized = access.len() >= 3 && as_node(cx, access.operand(0)).is_some();
        let required = 3 + usize::from(sized);
        require!(tag.len() == required || tag.len() == required + 1, "a TBAA tag has the wrong number of operands");
        require!(!sized || as_int(cx, tag.operand(3)).is_some(), "the size in a TBAA tag must be an integer");
        if tag.len() > required {
            let immutable = as_int(cx, tag.operand(required)).filter(|flag| flag.is_zero() || flag.is_one());
            require!(immutable.is_some(), "the last operand of this TBAA tag must be 0 or 1");
        }
        require!(sized || self.is_scalar(cx, access), "the access type of a TBAA tag must be a scalar type");
        let offset = require_some!(as_int(cx, tag.operand(2)), "the offset in a TBAA tag must be an integer");
        self.check_path(cx, base, access, offset, sized)
    }

    /// Follows the fields at `offset` from `ty`, which must lead to `access`.
    fn check_path<'c>(
        &mut self,
        cx: &'c Context,
        mut ty: Node<'c>,
        access: Node<'c>,
        mut offset: Int,
        sized: bool,
    ) -> Check {
        let mut path = FxHashSet::default();
        while !is_root(ty) {
            require!(path.insert(ty.md()), "a TBAA type cannot contain itself");
            require!(path.len() <= MAX_DEPTH, "TBAA types cannot be nested more than {MAX_DEPTH} deep");
            self.check_type(cx, ty, sized).in_node(ty.md())?;
            let is_scalar = self.is_scalar(cx, ty);
            require!(offset.is_zero() || !is_scalar && ty != access, "a TBAA tag's offset lies inside a scalar");
            if ty == access && sized {
                return Ok(());
            }
            let next = if ty.len() == 2 {
                1
            } else if sized && ty.len() == 3 {
                0
            } else {
                let fields = &self.fields[&(ty.md(), sized)];
                let same_width = fields.last().is_some_and(|(_, start)| start.width() == offset.width());
                require!(same_width, "the offsets in a TBAA tag and its types must have the same width");
                let reached = &fields[..fields.partition_point(|(_, start)| start.unsigned_cmp(&offset).is_le())];
                let (at, start) = require_some!(reached.last(), "a TBAA tag's offset lies before the first field");
                offset = offset.sub(start);
                *at
            };
            ty = require_some!(as_node(cx, ty.operand(next)), "the parent of a TBAA type must be a node");
        }
        require!(path.contains(&access.md()), "a TBAA tag's access type must be at its offset in the base type");
        Ok(())
    }

    fn check_type(&mut self, cx: &Context, ty: Node<'_>, sized: bool) -> Check {
        if self.fields.contains_key(&(ty.md(), sized)) {
            return Ok(());
        }
        if ty.len() == 2 {
            require!(self.is_scalar(cx, ty), "a scalar TBAA type must hold a name and a scalar parent");
            return Ok(());
        }
        if sized {
            require!(ty.len().is_multiple_of(3), "each field of this TBAA type needs a type, an offset and a size");
            require!(as_int(cx, ty.operand(1)).is_some(), "the size of a TBAA type must be an integer");
        } else {
            require!(ty.len() % 2 == 1, "each field of a TBAA type needs a type and an offset");
            require!(as_text(cx, ty.operand(0)).is_some(), "a TBAA type must start with its name");
        }
        let mut fields = Vec::new();
        for at in field_positions(ty, sized) {
            require!(as_node(cx, ty.operand(at)).is_some(), "the type of a TBAA field must be a node");
            let offset = require_some!(as_int(cx, ty.operand(at + 1)), "a TBAA field's offset must be an integer");
            let follows =
                |(_, previous): &(_, Int)| previous.width() == offset.width() && previous.unsigned_cmp(&offset).is_le();
            require!(
                fields.last().is_none_or(follows),
                "the offsets of TBAA fields must be of one width, and in order"
            );
            require!(!sized || as_int(cx, ty.operand(at + 2)).is_some(), "a TBAA field's size must be an integer");
            fields.push((at, offset));
        }
        self.fields.insert((ty.md(), sized), fields);
        Ok(())
    }

    /// Whether `ty` is `{name, parent}` or `{name, parent, 0}`, as are its ancestors up to a root.
    fn is_scalar<'c>(&mut self, cx: &'c Context, mut ty: Node<'c>) -> bool {
        let mut chain = Vec::new();
        let answer = loop {
            if let Some(&known) = self.scalars.get(&ty.md()) {
                break known;
            }
            // Until the answer is known, so that a cycle ends here.
            self.scalars.insert(ty.md(), false);
            chain.push(ty.md());
            let no_offset = ty.len() == 2 || ty.len() == 3 && as_int(cx, ty.operand(2)).is_some_and(|at| at.is_zero());
            match as_node(cx, ty.operand(1)).filter(|_| no_offset && as_text(cx, ty.operand(0)).is_some()) {
                Some(parent) if !is_root(parent) => ty = parent,
                parent => break parent.is_some(),
            }
        };
        self.scalars.extend(chain.into_iter().map(|ty| (ty, answer)));
        answer
    }
}
