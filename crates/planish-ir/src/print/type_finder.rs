//! Finds the named structs that a module uses, in the order in which LLVM lists them.

use rustc_hash::FxHashSet;

use crate::{AttrList, Body, Const, ConstKind, Context, ExprOp, GlobalKind, Md, MdData, Module, Op, Type, Value};

/// The structs with an identity that `module` uses, by first use.
pub(super) fn named_structs(module: &Module) -> Vec<Type> {
    let counts = module.metadata_counts();
    let mut finder = Finder {
        cx: module,
        structs: Vec::new(),
        seen_types: FxHashSet::default(),
        seen_constants: FxHashSet::default(),
        seen_attrs: FxHashSet::default(),
        seen_nodes: vec![false; counts.nodes],
        seen_locations: vec![false; counts.locations],
        pending: Vec::new(),
    };
    for section in super::numbering::SECTIONS {
        for &global in module.globals().iter().filter(|&&global| section(&module.global(global).kind)) {
            let data = module.global(global);
            finder.ty(data.value_type);
            match &data.kind {
                GlobalKind::Function(function) => {
                    finder.attrs(function.attrs);
                    let constants = [function.personality, function.prefix, function.prologue];
                    constants.into_iter().flatten().for_each(|constant| finder.constant(constant));
                    if let Some(body) = module.body(global) {
                        finder.body(body);
                    }
                }
                _ => data.constants().for_each(|constant| finder.constant(constant)),
            }
        }
    }
    module.named_metadata.iter().flat_map(|named| &named.nodes).for_each(|&md| finder.metadata(md));
    finder.structs
}

struct Finder<'a> {
    cx: &'a Context,
    structs: Vec<Type>,
    seen_types: FxHashSet<Type>,
    seen_constants: FxHashSet<Const>,
    seen_attrs: FxHashSet<AttrList>,
    seen_nodes: Vec<bool>,
    seen_locations: Vec<bool>,
    /// Constants and metadata yet to visit, the next one last.
    pending: Vec<Md>,
}

impl Finder<'_> {
    fn body(&mut self, body: &Body) {
        for inst in body.all_insts() {
            self.ty(body.ty(inst));
            body.operands(inst).filter_map(Value::as_const).for_each(|constant| self.constant(constant));
            match body.op(inst) {
                Op::Gep(source) => self.ty(source),
                Op::Alloca(alloca) => self.ty(alloca.ty),
                op => {
                    if let Some(info) = op.call_info() {
                        self.attrs(info.attrs);
                    }
                }
            }
            body.attachments(inst).iter(self.cx).for_each(|(_, md)| self.metadata(md));
            for record in body.records_before(inst) {
                body.record_operands(record).filter_map(Value::as_const).for_each(|constant| self.constant(constant));
            }
        }
    }

    fn attrs(&mut self, attrs: AttrList) {
        if !attrs.is_empty() && self.seen_attrs.insert(attrs) {
            let cx = self.cx;
            attrs.sets(cx).iter().flat_map(|set| set.types(cx)).for_each(|ty| self.ty(ty));
        }
    }

    #[inline]
    fn ty(&mut self, ty: Type) {
        if ty.is_composite() && self.seen_types.insert(ty) {
            self.new_type(ty);
        }
    }

    /// A type counts as seen once its parent is, so this is not quite a depth-first order.
    fn new_type(&mut self, ty: Type) {
        let mut pending = vec![ty];
        while let Some(ty) = pending.pop() {
            self.structs.extend(ty.is_named_struct().then_some(ty));
            let parts = self.cx.contained_types(ty).rev();
            pending.extend(parts.filter(|&part| part.is_composite() && self.seen_types.insert(part)));
        }
    }

    #[inline]
    fn constant(&mut self, constant: Const) {
        if constant.as_small_int().is_none() && constant.as_global().is_none() {
            self.metadata(constant.into());
        }
    }

    #[inline]
    fn metadata(&mut self, root: Md) {
        let mut next = Some(root);
        while let Some(md) = next {
            let seen = match md.data() {
                MdData::Const(constant) => {
                    self.visit_constant(constant);
                    None
                }
                MdData::Node(index) => self.seen_nodes.get_mut(index),
                MdData::Loc(loc) => self.seen_locations.get_mut(loc.index()),
                MdData::String(_) | MdData::Expr(_) => None,
            };
            if seen.is_some_and(|seen| !std::mem::replace(seen, true)) {
                let start = self.pending.len();
                md.for_each_reference(self.cx, |reference| self.pending.push(reference));
                self.pending[start..].reverse();
            }
            next = self.pending.pop();
        }
    }

    fn visit_constant(&mut self, constant: Const) {
        let (ty, operands) = (self.cx.const_type(constant), self.cx.const_operands(constant));
        self.ty(ty);
        if (operands.is_empty() && ty != Type::METADATA) || !self.seen_constants.insert(constant) {
            return;
        }
        match self.cx.const_kind(constant) {
            ConstKind::Metadata(md) => self.pending.push(md),
            ConstKind::Expr(expr) if let ExprOp::Gep { source, .. } = expr.op => self.ty(source),
            _ => {}
        }
        let stored = operands.iter().rev().filter(|operand| operand.as_small_int().is_none());
        self.pending.extend(stored.map(|&operand| Md::from(operand)));
    }
}
