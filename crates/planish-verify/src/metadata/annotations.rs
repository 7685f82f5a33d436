//! The contents of the nodes that instructions carry.

use planish_ir::{CaptureParts, Context, Md, MdKind, Node, Type};

use super::{RangeUse, as_int, as_node, as_text, check_ranges, sole_constant};
use crate::checker::Checker;
use crate::fault::{Blame, Check};

impl Checker<'_> {
    /// Checks `md` as an attachment of `kind` on an instruction that gives a `ty`.
    #[inline]
    pub(crate) fn check_annotation(&mut self, kind: MdKind, md: Md, ty: Type) -> Check {
        let key = (kind, md, if kind == MdKind::RANGE { ty } else { Type::VOID });
        if !self.passed.attachments.contains(&key) {
            self.reach(md, kind == MdKind::LOOP);
            self.check_contents(kind, md, ty).in_node(md)?;
            self.passed.attachments.insert(key);
        }
        Ok(())
    }

    fn check_contents(&mut self, kind: MdKind, md: Md, ty: Type) -> Check {
        let cx = self.cx;
        let name = || String::from_utf8_lossy(kind.name(cx));
        require!(md.is_node_like(), "!{} must be a node", name());
        let operands = || md.as_node(cx).into_iter().flat_map(Node::operands);
        let count = md.as_node(cx).map_or(0, Node::len);
        let sole_i64 = || sole_constant(cx, md).and_then(|value| cx.as_int(value)).filter(|value| value.width() == 64);
        match kind {
            MdKind::TBAA => self.passed.tbaa.check_tag(cx, md)?,
            MdKind::RANGE => check_ranges(cx, md, cx.scalar_type(ty), RangeUse::Values)?,
            MdKind::NOALIAS_ADDRSPACE => check_ranges(cx, md, Type::I32, RangeUse::Values)?,
            MdKind::ALIAS_SCOPE | MdKind::NOALIAS => operands().try_for_each(|scope| self.check_alias_scope(scope))?,
            MdKind::NONNULL | MdKind::NOFREE => require!(count == 0, "!{} must be empty", name()),
            MdKind::DEREFERENCEABLE | MdKind::DEREFERENCEABLE_OR_NULL => {
                require!(sole_i64().is_some(), "!{} must hold one i64", name());
            }
            MdKind::ALIGN => {
                let align = sole_i64().and_then(|bytes| planish_ir::Align::new(bytes.low_u64()));
                require!(align.is_some(), "!align must hold one i64, a power of two up to 2^32");
            }
            MdKind::FPMATH => {
                let error = sole_constant(cx, md).filter(|&error| cx.const_type(error) == Type::FLOAT);
                let error = error.and_then(|error| cx.as_float(error)).map(|error| f32::from_bits(error.bits() as u32));
                require!(
                    error.is_some_and(|error| error > 0.0 && error.is_finite()),
                    "!fpmath must hold one positive float"
                );
            }
            MdKind::ACCESS_GROUP => {
                let is_group = |md| as_node(cx, md).is_some_and(|group| group.is_distinct() && group.is_empty());
                let valid = is_group(Some(md)) || operands().all(is_group);
                require!(valid, "!llvm.access.group must be a distinct empty node, or a list of those");
            }
            MdKind::ANNOTATION => {
                let is_text = |md| as_text(cx, md).is_some();
                let is_entry = |md| is_text(md) || as_node(cx, md).is_some_and(|texts| texts.operands().all(is_text));
                require!(count > 0 && operands().all(is_entry), "!annotation must list strings, or tuples of strings");
            }
            MdKind::MMRA => {
                let is_pair = |tag: Node<'_>| tag.len() == 2 && tag.operands().all(|md| as_text(cx, md).is_some());
                let is_tag = |md| as_node(cx, md).is_some_and(is_pair);
                let valid = is_tag(Some(md)) || md.as_tuple(cx).is_some() && operands().all(is_tag);
                require!(valid, "!mmra must be a pair of strings, or a list of those");
            }
            MdKind::CAPTURES => {
                let is_part =
                    |md| as_text(cx, md).and_then(CaptureParts::from_keyword).is_some_and(|part| !part.is_empty());
                require!(count > 0 && operands().all(is_part), "!captures must list parts of a pointer, as strings");
            }
            MdKind::ALLOC_TOKEN => {
                let valid = count == 2 && as_text(cx, operands().next().flatten()).is_some();
                let valid = valid && as_int(cx, operands().nth(1).flatten()).is_some();
                require!(valid, "!alloc_token must hold a string and an integer");
            }
            MdKind::CALLEE_TYPE => {
                let is_generalized = |ty: Node<'_>| {
                    let is_named = as_text(cx, ty.operand(1)).is_some_and(|name| name.ends_with(b".generalized"));
                    ty.len() == 2 && is_named && as_int(cx, ty.operand(0)).is_some_and(|offset| offset.is_zero())
                };
                let valid = operands().all(|ty| as_node(cx, ty).is_some_and(is_generalized));
                require!(valid, "!callee_type must list pairs of zero and the name of a generalized type");
            }
            MdKind::CALLSITE => check_call_stack(cx, Some(md))?,
            MdKind::MEMPROF => {
                require!(count > 0, "!memprof cannot be empty");
                operands().try_for_each(|context| check_allocation_context(cx, context))?;
            }
            _ => {}
        }
        Ok(())
    }

    fn check_alias_scope(&mut self, scope: Option<Md>) -> Check {
        let cx = self.cx;
        let scope = require_some!(as_node(cx, scope), "a list of alias scopes must hold nodes");
        if self.passed.alias_scopes.contains(&scope.md()) {
            return Ok(());
        }
        // An identity, then `parents` nodes, then perhaps a description.
        let is_shaped = |node: Node<'_>, parents: usize| {
            let identified = node.operand(0) == Some(node.md()) || as_text(cx, node.operand(0)).is_some();
            let described = node.len() == parents + 2 && as_text(cx, node.operand(parents + 1)).is_some();
            identified && (node.len() == parents + 1 || described)
        };
        let domain = as_node(cx, scope.operand(1)).filter(|_| is_shaped(scope, 1));
        let domain = require_some!(domain, "an alias scope must hold itself or a name, a domain and perhaps a string");
        require!(is_shaped(domain, 0), "the domain of an alias scope must hold itself or a name, and perhaps a string");
        self.passed.alias_scopes.insert(scope.md());
        Ok(())
    }
}

fn check_call_stack(cx: &Context, stack: Option<Md>) -> Check {
    let is_stack = |stack: Node<'_>| !stack.is_empty() && stack.operands().all(|frame| as_int(cx, frame).is_some());
    require!(as_node(cx, stack).is_some_and(is_stack), "a call stack must list one or more integers");
    Ok(())
}

fn check_allocation_context(cx: &Context, context: Option<Md>) -> Check {
    let context = as_node(cx, context).filter(|context| as_text(cx, context.operand(1)).is_some());
    let context = require_some!(context, "each entry of !memprof must start with a call stack and a string");
    check_call_stack(cx, context.operand(0))?;
    let is_pair = |pair: Node<'_>| pair.len() == 2 && pair.operands().all(|number| as_int(cx, number).is_some());
    let mut sizes = context.operands().skip(2);
    require!(
        sizes.all(|pair| as_node(cx, pair).is_some_and(is_pair)),
        "a !memprof entry must end with pairs of integers"
    );
    Ok(())
}

/// Checks `tuple` if it is a loop property with rules of its own.
pub(super) fn check_loop_property(cx: &Context, tuple: Node<'_>) -> Check {
    if as_text(cx, tuple.operand(0)) == Some(b"llvm.loop.estimated_trip_count") {
        let count = as_int(cx, tuple.operand(1)).filter(|count| count.width() <= 32 && tuple.len() == 2);
        require!(count.is_some(), "an estimated trip count must be one integer of at most 32 bits");
    }
    Ok(())
}
