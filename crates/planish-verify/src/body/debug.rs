//! The locations and debug records in a body.

#![allow(non_upper_case_globals)]

use planish_ir::dwarf::{DIFlagArtificial, DW_OP_LLVM_arg, DW_OP_LLVM_entry_value};
use planish_ir::{
    AttrKind, Body, ConstKind, DebugRecord, DiExpr, Field, Global, Inst, Loc, Md, MdKind, Node, NodeKind, Record,
    RecordKind, Symbols, Type, Value,
};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{BodyChecker, Occasion};
use crate::constants::check_exists;
use crate::fault::{Blame, Check};
use crate::links::Link;
use crate::metadata::{check_fragment, check_location, is_type};

/// A scope, and the call that it was inlined into.
type Place = (Md, Option<Md>);

/// What the walk has learned of a body's debug info.
#[derive(Default)]
pub(super) struct DebugState {
    pub(super) subprogram: Option<Md>,
    /// One fault is enough, as the cure for any is to strip it all.
    is_broken: bool,
    /// Neighbours mostly share a location, and nearly always a place.
    last_loc: Option<Loc>,
    last_place: Option<Place>,
    places: FxHashSet<Place>,
    /// Each variable, and the subprogram that it belongs to.
    variables: FxHashMap<Md, Option<Md>>,
    /// The variable for each of the function's own parameters.
    parameters: FxHashMap<u32, Md>,
}

impl DebugState {
    pub(super) fn new(cx: &Symbols, body: &Body) -> Self {
        let subprogram = subprogram_of(cx, body.function());
        // Enough to spare the tables their first few doublings.
        let expected = if subprogram.is_some() { body.inst_count() / 8 } else { 0 };
        Self {
            subprogram,
            places: FxHashSet::with_capacity_and_hasher(expected, FxBuildHasher),
            variables: FxHashMap::with_capacity_and_hasher(expected, FxBuildHasher),
            ..Self::default()
        }
    }
}

pub(super) fn subprogram_of(cx: &Symbols, function: Global) -> Option<Md> {
    cx.global(function).attachments.get(cx, MdKind::DBG).filter(|md| md.as_kind(cx, NodeKind::Subprogram).is_some())
}

impl BodyChecker<'_, '_> {
    #[inline]
    pub(super) fn record_debug(&mut self, outcome: Check) {
        if outcome.is_err() && !std::mem::replace(&mut self.debug.is_broken, true) {
            self.record(outcome.in_debug_info());
        }
    }

    #[inline]
    pub(super) fn check_debug_info(&mut self, inst: Inst) {
        let body = self.body;
        if self.debug.is_broken || body.loc(inst).is_none() && !body.may_have_records() {
            return;
        }
        let mut outcome = body.loc(inst).map_or(Ok(()), |loc| self.check_loc(loc));
        for record in body.records_before(inst) {
            outcome = outcome.and_then(|()| self.check_record(inst, record).in_node(body.record(record).variable));
        }
        self.record_debug(outcome.at(inst));
    }

    /// A loop's metadata may say where the loop starts and ends.
    pub(super) fn check_loop_locations(&mut self, inst: Inst, id: Md) {
        for loc in id.as_node(self.cx).into_iter().flat_map(Node::operands).flatten().filter_map(Md::as_loc) {
            let outcome = self.check_loc(loc);
            self.record_debug(outcome.at(inst));
        }
    }

    #[inline]
    fn check_loc(&mut self, loc: Loc) -> Check {
        if self.debug.last_loc.replace(loc) == Some(loc) {
            return Ok(());
        }
        let location = loc.get(self.cx);
        let place = (location.scope, location.inlined_at);
        if self.debug.last_place.replace(place) != Some(place) && self.debug.places.insert(place) {
            self.check_new_place(loc).in_node(loc.into())?;
        }
        if location.atom_group != 0 {
            let subprogram = self.subprogram_around(location.scope).and_then(|md| md.as_node(self.cx));
            require!(
                subprogram.is_some_and(|subprogram| subprogram.flag(Field::KeyInstructions)),
                "a location with an `atomGroup` must be in a subprogram with `keyInstructions`"
            );
        }
        Ok(())
    }

    /// Follows the calls that `loc` was inlined into, out to this function or to a place already checked.
    fn check_new_place(&mut self, loc: Loc) -> Check {
        let cx = self.cx;
        self.checker.reach(loc.into(), true);
        let mut location = loc.get(cx);
        let mut chain = SmallVec::<[Place; 8]>::new();
        loop {
            check_location(cx, &location)?;
            let subprogram = self.subprogram_around(location.scope);
            require!(subprogram.is_some(), "the scopes of a location must lead to a subprogram");
            let Some(call) = location.inlined_at.and_then(Md::as_loc) else {
                require!(
                    self.debug.subprogram.is_none() || subprogram == self.debug.subprogram,
                    "a location must be in its function's subprogram, or be inlined into it"
                );
                return Ok(());
            };
            chain.push((location.scope, location.inlined_at));
            location = call.get(cx);
            let place = (location.scope, location.inlined_at);
            if !self.debug.places.insert(place) {
                // All of the chain is among the places, so only here can it close.
                require!(!chain.contains(&place), "a location cannot be inlined into itself");
                return Ok(());
            }
        }
    }

    fn subprogram_around(&mut self, scope: Md) -> Option<Md> {
        self.checker.passed.scopes.subprogram(self.cx, scope)
    }

    fn check_record(&mut self, next: Inst, record: Record) -> Check {
        let (body, cx) = (self.body, self.cx);
        let (data, op) = (body.record(record), body.op(next));
        require!(
            !(op.is_phi() || op.is_exception_pad() && self.occasion == Occasion::AfterPass),
            "a debug record cannot come before a `{}`",
            op.keyword()
        );
        let loc = require_some!(data.loc, "a debug record must have a location");
        self.check_loc(loc)?;
        let location = loc.get(cx);

        let variable = match data.kind {
            RecordKind::Label => data.variable.as_kind(cx, NodeKind::Label),
            _ => data.variable.as_kind(cx, NodeKind::LocalVariable),
        };
        let variable = require_some!(variable, "a debug record must name a DILocalVariable, or for a label a DILabel");
        require!(
            self.check_variable(variable)? == self.subprogram_around(location.scope),
            "a debug record's variable and location must be in the same subprogram"
        );
        if data.kind == RecordKind::Label {
            return Ok(());
        }
        let position = variable.int(Field::Arg);
        if position != 0 && location.inlined_at.is_none() && self.debug.subprogram.is_some() {
            let first = *self.debug.parameters.entry(position).or_insert(data.variable);
            require!(first == data.variable, "two variables cannot both be parameter {position}");
        }
        let expression = self.check_expression(data.expression)?;
        if variable.int(Field::Flags) & DIFlagArtificial == 0 {
            check_fragment(cx, variable, expression)?;
        }
        self.check_record_operands(record, data, expression)
    }

    /// Returns the subprogram of a variable or label.
    fn check_variable(&mut self, variable: Node<'_>) -> Check<Option<Md>> {
        if let Some(&subprogram) = self.debug.variables.get(&variable.md()) {
            return Ok(subprogram);
        }
        self.checker.reach(variable.md(), false);
        require!(variable.get(Field::Type).is_none_or(|ty| is_type(self.cx, ty)), "a variable's `type` must be a type");
        let subprogram = variable.get(Field::Scope).and_then(|scope| self.subprogram_around(scope));
        self.debug.variables.insert(variable.md(), subprogram);
        Ok(subprogram)
    }

    fn check_expression(&mut self, md: Option<Md>) -> Check<DiExpr> {
        let expression = require_some!(md.and_then(Md::as_expr), "a debug record must have a DIExpression");
        if !self.checker.passed.expressions.contains(&expression.into()) {
            require!(expression.is_valid(self.cx), "the DIExpression of a debug record is malformed");
            self.checker.passed.expressions.insert(expression.into());
        }
        Ok(expression)
    }

    fn check_record_operands(&mut self, record: Record, data: DebugRecord, expression: DiExpr) -> Check {
        let (body, cx) = (self.body, self.cx);
        let mut operands = body.record_operands(record);
        for value in operands.clone() {
            self.check_record_operand(value)?;
        }
        if let RecordKind::Assign { id, address_expression } = data.kind {
            let is_id = id.as_kind(cx, NodeKind::AssignId).is_some_and(|id| id.is_distinct());
            require!(is_id, "a #dbg_assign must name a distinct DIAssignID");
            require!(operands.next_back().is_some(), "a #dbg_assign must have an address");
            self.check_expression(Some(address_expression))?;
            self.checker.link(Link::AssignRecord(id));
        }
        require!(data.arg_list || operands.len() == 1, "a debug record must have one value, or a DIArgList");
        let first = operands.get(0);
        if let Some(address) = first.filter(|_| data.kind == RecordKind::Declare && !data.arg_list) {
            let ty = body.ty(address);
            require!(
                ty.is_ptr() || ty.is_int() || ty == Type::METADATA,
                "a #dbg_declare needs a pointer or an integer"
            );
        }
        if let [DW_OP_LLVM_entry_value, ..] | [DW_OP_LLVM_arg, 0, DW_OP_LLVM_entry_value, ..] = *expression.elements(cx)
        {
            let is_async = |index| self.function.attrs.param(cx, index).has(cx, AttrKind::SwiftAsync);
            let is_gone = first.and_then(Value::as_const).is_some_and(|value| cx.is_undef_or_poison(value));
            require!(
                is_gone || first.and_then(Value::as_arg).is_some_and(|arg| is_async(arg.index())),
                "before code generation, only a `swiftasync` argument has an entry value"
            );
        }
        Ok(())
    }

    fn check_record_operand(&self, value: Value) -> Check {
        let cx = self.cx;
        require!(self.body.contains(value), "a debug record names a value that has been erased");
        require!(
            !matches!(self.body.ty(value), Type::VOID | Type::LABEL),
            "a debug record cannot name a block, or an instruction that has no result"
        );
        let is_empty = |node: Node<'_>| node.is_empty() && node.references().next().is_none();
        match value.as_const().map(|constant| cx.const_kind(constant)) {
            Some(ConstKind::Global(global)) => check_exists(cx, global)?,
            Some(ConstKind::Metadata(md)) => require!(
                md.as_expr().is_some() || md.as_node(cx).is_some_and(is_empty),
                "the operand of a debug record must be a value, or `!{{}}`"
            ),
            _ => {}
        }
        Ok(())
    }
}
