//! Copying a callee's code into its caller, leaving out what constant arguments decide.

use planish_analysis::Folder;
use planish_ir::{
    Attachments, AttrKind, Block, BlockMap, Body, Const, ConstKind, DebugRecord, Inst, Intrinsic, Loc, Md, MdKind, Op,
    Position, RecordKind, Symbols, TailKind, Unchecked, Value, declared_scopes, without_scopes,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::funclets::{self, Funclet, LocalUnwinds};
use super::locations::InlinedAt;
use super::noalias::{ExclusiveArgs, Membership};
use super::strict_fp;
use crate::{FreshScopes, declare_scopes, target_for};

type Values = SmallVec<[Value; 8]>;

/// An access that names this many alias scopes gains no more, since every level of inlining copies them all.
const MAX_INHERITED_SCOPES: usize = 128;

const SCOPE_KINDS: [MdKind; 2] = [MdKind::ALIAS_SCOPE, MdKind::NOALIAS];

/// What the call that is being replaced imposes on the code that replaces it.
pub(super) struct Surroundings {
    pub(super) loc: Option<Loc>,
    pub(super) attachments: Attachments,
    /// Where exceptions go, if the call is an `invoke`.
    pub(super) unwind: Option<Block>,
    pub(super) funclet: Option<Funclet>,
    /// Whether the call's funclet unwinds to a pad of the caller, so that no cleanup in it may unwind further.
    pub(super) is_confined_to_funclet: bool,
    pub(super) never_unwinds: bool,
    /// Whether the call is `musttail`, so that the callee's own such calls can and must stay so.
    pub(super) is_must_tail: bool,
    /// Whether no argument can point into the caller's frame, so that `tail` markers stay true.
    pub(super) keeps_tail_calls: bool,
    /// Whether the caller is `strictfp` and the callee is not.
    pub(super) constrains_fp: bool,
}

/// What remains to be connected to the caller after cloning.
#[derive(Default)]
pub(super) struct Copied {
    /// The blocks that ended in a `ret`, and now lack a terminator, with what they returned and where.
    pub(super) returns: Vec<(Block, Option<Value>, Option<Loc>)>,
    /// Likewise for `resume`, if the call is an `invoke`.
    pub(super) resumes: Vec<(Block, Value, Option<Loc>)>,
    /// The blocks that now unwind to the `invoke`'s handler.
    pub(super) unwinding: Vec<Block>,
    pub(super) calls: Vec<Inst>,
    /// The callee's stack slots of fixed size, now in the caller's entry block.
    pub(super) slots: Vec<Inst>,
    pub(super) has_dynamic_slots: bool,
}

pub(super) struct Copier<'a> {
    symbols: &'a Symbols,
    callee: &'a Body,
    around: &'a Surroundings,
    /// By local index.
    values: Vec<Option<Value>>,
    /// Where the copy of each block starts and, once it is made, ends.
    starts: BlockMap<Option<Block>>,
    ends: BlockMap<Option<Block>>,
    pending: Vec<Block>,
    /// The caller's block that new blocks go before, and the place being written.
    next_block: Option<Block>,
    position: Position,
    inlined_at: InlinedAt<'a>,
    scopes: FreshScopes,
    exclusive: ExclusiveArgs,
    copied_attachments: FxHashMap<(Attachments, Option<Membership>), Attachments>,
    local_unwinds: LocalUnwinds,
    copied: Copied,
}

fn scope_count(symbols: &Symbols, attachments: Attachments) -> usize {
    let list = |kind| attachments.get(symbols, kind)?.as_tuple(symbols);
    SCOPE_KINDS.into_iter().filter_map(list).map(|scopes| scopes.len()).sum()
}

/// Whether `ret` returns the result of a `musttail` call, from which only a `bitcast` may part it.
fn follows_must_tail(body: &Body, ret: Inst) -> bool {
    body.insts_reversed(body.block_of(ret)).take(3).any(|inst| body.op(inst).is_must_tail())
}

impl<'a> Copier<'a> {
    pub(super) fn new(
        symbols: &'a Symbols,
        callee: &'a Body,
        args: &[Value],
        around: &'a Surroundings,
        position: Position,
    ) -> Self {
        let mut values = vec![None; callee.value_capacity()];
        for (arg, &value) in callee.args().zip(args) {
            values[arg.index()] = Some(value);
        }
        Self {
            symbols,
            callee,
            around,
            values,
            starts: BlockMap::new(callee),
            ends: BlockMap::new(callee),
            pending: Vec::new(),
            next_block: None,
            position,
            inlined_at: InlinedAt::new(symbols, around.loc),
            scopes: FreshScopes::default(),
            exclusive: ExclusiveArgs::new(symbols, callee),
            copied_attachments: FxHashMap::default(),
            local_unwinds: around.unwind.map_or_else(LocalUnwinds::default, |_| LocalUnwinds::new(callee)),
            copied: Copied::default(),
        }
    }

    /// Copies the entry block at the copier's position, and the blocks that it can reach before `next_block`.
    pub(super) fn run(mut self, caller: &mut Body, next_block: Option<Block>) -> Copied {
        let (symbols, callee) = (self.symbols, self.callee);
        self.next_block = next_block;
        let head = caller.block_at(self.position);
        let last_before = match self.position {
            Position::Before(call) => caller.prev_inst(call),
            _ => caller.last_inst(head),
        };
        // Most instructions have about two operands. A small caller would otherwise double its room again and again.
        Unchecked::new(caller).reserve(callee.inst_count(), 2 * callee.inst_count());
        declare_scopes(caller, symbols, self.position, self.around.loc, self.exclusive.scopes());
        // A block is copied after a path that leads to it, and so after the definitions of all that it uses.
        self.copy_block(caller, callee.entry());
        while let Some(block) = self.pending.pop() {
            self.position = Position::End(self.start_of(caller, block));
            self.copy_block(caller, block);
        }
        for block in callee.blocks() {
            let Some(start) = self.starts[block] else { continue };
            self.fill_phis(caller, block, start);
            self.keep_in_order(caller, start, self.ends[block].unwrap_or(start));
        }
        if !self.scopes.is_unused() {
            // What held for one call of the callee must not seem to hold for one of the caller.
            let undeclared = callee.undeclared_scopes().into_iter().filter_map(|scope| self.scopes.copy_of(scope));
            let start = last_before.map_or(Position::Start(head), Position::After);
            declare_scopes(caller, symbols, start, self.around.loc, undeclared);
            self.drop_scopes_of_skipped_blocks(caller);
        }
        self.copied
    }

    /// Leaving a block out is like erasing it: the scopes that it declares end.
    fn drop_scopes_of_skipped_blocks(&self, caller: &mut Body) {
        let (symbols, callee) = (self.symbols, self.callee);
        let skipped = callee.blocks().filter(|&block| self.ends[block].is_none()).flat_map(|block| callee.insts(block));
        let declared = skipped.filter_map(|inst| declared_scopes(callee, inst)).flat_map(|list| list.items(symbols));
        let void: FxHashSet<Md> = declared.filter_map(|scope| self.scopes.copy_of(scope)).collect();
        if void.is_empty() {
            return;
        }
        for copy in self.values.iter().filter_map(|copy| copy.and_then(Value::as_inst)) {
            let kept = without_scopes(symbols, caller.attachments(copy), |scope| void.contains(&scope));
            caller.set_attachments(copy, kept);
        }
    }

    /// Moves the run of blocks from `first` to `last` to the end of the copy, so that the callee's order is kept.
    fn keep_in_order(&self, caller: &mut Body, first: Block, last: Block) {
        let mut next = Some(first);
        while let Some((block, end)) = next.zip(self.next_block.and_then(|after| caller.prev_block(after))) {
            next = caller.next_block(block).filter(|_| block != last);
            caller.move_block_after(block, end);
        }
    }

    fn fill_phis(&self, caller: &mut Body, block: Block, start: Block) {
        if self.callee.phis(block).next().is_none() {
            return;
        }
        let (mut edges, mut unfilled) = (FxHashMap::<Block, usize>::default(), FxHashMap::default());
        for source in caller.predecessors(start) {
            *edges.entry(source).or_default() += 1;
        }
        for phi in self.callee.phis(block) {
            let Some(copy) = self.values[phi.index()].and_then(Value::as_inst) else { continue };
            unfilled.clone_from(&edges);
            for (value, source) in self.callee.incoming(phi) {
                // A branch that was decided may have lost some or all of its edges to here.
                if let Some(source) = self.ends[source]
                    && let Some(left @ 1..) = unfilled.get_mut(&source)
                {
                    *left -= 1;
                    caller.add_incoming(copy, self.value(value), source);
                }
            }
        }
    }

    fn start_of(&mut self, caller: &mut Body, block: Block) -> Block {
        *self.starts[block].get_or_insert_with(|| {
            let start =
                caller.insert_block_before(self.next_block.expect("a callee with several blocks splits its caller's"));
            caller.set_name(start, self.callee.name(block));
            self.pending.push(block);
            start
        })
    }

    /// Blocks and constants stay as they are. A debug record can mention a value that is not copied yet, or ever.
    fn value(&self, value: Value) -> Value {
        let copy = value.local_index().map_or(Some(value), |index| self.values[index]);
        copy.unwrap_or_else(|| self.symbols.poison(self.callee.ty(value)).into())
    }

    fn copy_block(&mut self, caller: &mut Body, block: Block) {
        for inst in self.callee.insts(block) {
            if self.callee.may_have_records() && self.around.loc.is_some() {
                self.copy_records(caller, inst);
            }
            self.values[inst.index()] = self.copy_inst(caller, inst);
        }
        self.ends[block] = Some(caller.block_at(self.position));
    }

    fn copy_records(&mut self, caller: &mut Body, inst: Inst) {
        for record in self.callee.records_before(inst) {
            let mut data = self.callee.record(record);
            let Some(loc) = data.loc.and_then(|loc| self.inlined_at.in_own_frame(loc)) else { continue };
            if let RecordKind::Assign { id, .. } = &mut data.kind {
                *id = self.inlined_at.assignment(*id);
            }
            let operands: Values = self.callee.record_operands(record).map(|operand| self.value(operand)).collect();
            caller.insert_record(self.position, DebugRecord { loc: Some(loc), ..data }, &operands);
        }
    }

    fn loc(&mut self, inst: Inst) -> Option<Loc> {
        match self.callee.loc(inst) {
            Some(loc) => self.inlined_at.location(loc),
            // Code with no debug information of its own is part of the call's line.
            None if self.around.loc.is_none() => None,
            None if self.callee.op(inst).call_info().is_some()
                || self.symbols.global(self.callee.function()).attachments.get(self.symbols, MdKind::DBG).is_none() =>
            {
                self.around.loc.filter(|_| !self.callee.is_static_slot(inst))
            }
            None => None,
        }
    }

    /// The value that stands for `inst`: a constant if it folds, or else its copy.
    fn copy_inst(&mut self, caller: &mut Body, inst: Inst) -> Option<Value> {
        let callee = self.callee;
        let (mut op, loc, mut operands) = (callee.op(inst), self.loc(inst), Values::new());
        for operand in callee.operands(inst).filter(|_| !op.is_phi()) {
            operands.push(self.value(operand));
        }
        let (mut position, mut attachments) = (self.position, callee.attachments(inst));
        match op {
            Op::Ret if self.around.is_must_tail && follows_must_tail(callee, inst) => {}
            Op::Ret => {
                self.copied.returns.push((caller.block_at(position), operands.first().copied(), loc));
                return None;
            }
            Op::Resume if self.around.unwind.is_some() => {
                self.copied.resumes.push((caller.block_at(position), operands[0], loc));
                return None;
            }
            Op::CondBr | Op::Switch
                if let Some(target) =
                    target_for(callee, inst, operands[0].as_const().map_or(callee.operand(inst, 0), Value::from)) =>
            {
                let loop_id = callee.loop_id(inst).filter(|id| id.header == target);
                attachments = Attachments::new(self.symbols, loop_id.map(|id| (MdKind::LOOP, id.node)));
                (op, operands) = (Op::Br, smallvec::smallvec![target.into()]);
            }
            Op::Alloca(_) if callee.is_static_slot(inst) => position = Position::Start(caller.entry()),
            Op::Alloca(_) => self.copied.has_dynamic_slots = true,
            Op::LandingPad { cleanup }
                if let Some(outer) = self.around.unwind.and_then(|handler| caller.first_non_phi(handler)) =>
            {
                op = Op::LandingPad { cleanup: cleanup || caller.op(outer) == Op::LandingPad { cleanup: true } };
                operands.extend(caller.operands(outer));
            }
            _ if let Some(folded) = self.fold(caller, inst, &operands) => return Some(folded),
            _ => {}
        }
        for at in op.successor_operands(operands.len()) {
            operands[at] = self.start_of(caller, operands[at].as_block()?).into();
        }
        let continuation = op.call_info().and_then(|_| self.adapt_call(caller, inst, &mut op, &mut operands));
        if matches!(op, Op::CleanupPad | Op::CleanupRet | Op::CatchSwitch { .. }) {
            self.adapt_funclet(caller, inst, &mut op, &mut operands);
        }

        let attachments = self.attachments(inst, attachments);
        let mut copy = Unchecked::new(caller).copy(position, callee, inst, op, &operands, (loc, attachments));
        if self.around.constrains_fp {
            copy = strict_fp::constrain(caller, self.symbols, copy);
        }
        self.copied.slots.extend((position != self.position).then_some(copy));
        self.copied.calls.extend(op.call_info().map(|_| copy));
        self.position = continuation.map_or(self.position, Position::End);
        Some(copy.into())
    }

    fn fold(&self, caller: &Body, inst: Inst, operands: &[Value]) -> Option<Value> {
        let (op, condition) = (self.callee.op(inst), operands.first()?.as_const()?);
        if op == Op::Select {
            return Some(operands[if condition.as_bool()? { 1 } else { 2 }]);
        }
        let constants: SmallVec<[Const; 4]> =
            operands.iter().map(|operand| operand.as_const()).collect::<Option<_>>()?;
        let folded = Folder::new(self.symbols, caller.function()).fold(
            op,
            self.callee.flags(inst),
            self.callee.ty(inst),
            &constants,
        )?;
        Some(folded.into())
    }

    fn attachments(&mut self, inst: Inst, own: Attachments) -> Attachments {
        let symbols = self.symbols;
        let gains_scopes = self.callee.op(inst).can_access_memory() && scope_count(symbols, own) < MAX_INHERITED_SCOPES;
        let membership = gains_scopes.then(|| self.exclusive.membership(symbols, self.callee, inst));
        let gains_none = |membership| membership == Membership::default() && self.around.attachments.is_empty();
        if own.is_empty() && membership.is_none_or(gains_none) {
            return own;
        }
        // Many accesses have the same metadata, and interning it is much of the cost of a copy.
        if let Some(&known) = self.copied_attachments.get(&(own, membership)) {
            return known;
        }
        let copied = self.copy_attachments(own, membership);
        self.copied_attachments.insert((own, membership), copied);
        copied
    }

    /// `own` with fresh scopes and, given a `membership`, those of the call and of the callee's arguments.
    fn copy_attachments(&mut self, own: Attachments, membership: Option<Membership>) -> Attachments {
        let (symbols, own) = (self.symbols, self.inlined_at.attachments(own));
        let mut lists = SmallVec::<[(MdKind, Md); 2]>::new();
        for kind in SCOPE_KINDS {
            let listed_in = |attachments: Attachments| {
                attachments.get(symbols, kind).into_iter().flat_map(|list| list.items(symbols))
            };
            let mut scopes: SmallVec<[Md; 16]> =
                listed_in(own).map(|scope| self.scopes.scope(symbols, scope)).collect();
            if let Some(membership) = membership {
                scopes.extend(listed_in(self.around.attachments).chain(self.exclusive.scopes_for(membership, kind)));
            }
            lists.extend((!scopes.is_empty()).then(|| (kind, symbols.md_tuple(scopes))));
        }
        if lists.is_empty() {
            return own;
        }
        Attachments::new(symbols, own.iter(symbols).filter(|(kind, _)| !SCOPE_KINDS.contains(kind)).chain(lists))
    }

    /// Fits a call to its new surroundings. If it becomes an `invoke`, returns the block that it returns to.
    fn adapt_call(&mut self, caller: &mut Body, inst: Inst, op: &mut Op, operands: &mut Values) -> Option<Block> {
        let (symbols, around, intrinsic) = (self.symbols, self.around, self.callee.intrinsic(inst));
        if intrinsic == Some(Intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL)
            && let ConstKind::Metadata(list) = symbols.const_kind(operands[0].as_const()?)
        {
            operands[0] = symbols.metadata_operand(self.scopes.list(symbols, list)).into();
        }
        if let Some(funclet) = around.funclet.filter(|_| Funclet::of_call(self.callee, inst).is_none()) {
            operands.insert(operands.len() - 1 - self.callee.targets(inst).len(), funclet.pad);
            let info = op.call_info_mut()?;
            info.bundles = funclet.appended_to(symbols, info.bundles).expect("`can_inline` has found room");
        }
        let Op::Call(info, tail) = op else { return None };
        if *tail == Some(TailKind::MustTail) && !around.is_must_tail {
            *tail = Some(TailKind::Tail);
        }
        tail.take_if(|&mut kind| kind == TailKind::Tail && !around.keeps_tail_calls);
        if !super::legality::may_throw(symbols, self.callee, inst)
            || !self.local_unwinds.may_reach_caller(self.callee, inst)
        {
            return None;
        }
        let Some(handler) = around.unwind else {
            info.attrs = if around.never_unwinds {
                info.attrs.with_function_attr(symbols, AttrKind::NoUnwind)
            } else {
                info.attrs
            };
            return None;
        };
        let block = caller.block_at(self.position);
        let continuation = caller.insert_block_after(block);
        operands.insert_from_slice(operands.len() - 1, &[continuation.into(), handler.into()]);
        *op = Op::Invoke(*info);
        self.copied.unwinding.push(block);
        Some(continuation)
    }

    /// Nests an outermost pad in the call's funclet, and sends an exit from the callee where the call unwinds to.
    fn adapt_funclet(&mut self, caller: &Body, inst: Inst, op: &mut Op, operands: &mut Values) {
        if let Some(funclet) = self.around.funclet.filter(|_| operands[0].as_const().is_some()) {
            operands[0] = funclet.pad;
        }
        if !funclets::unwinds_to_caller(self.callee, inst) || !self.local_unwinds.may_reach_caller(self.callee, inst) {
            return;
        }
        if let Some(handler) = self.around.unwind {
            if let Op::CatchSwitch { has_unwind } = op {
                *has_unwind = true;
            }
            operands.insert(1, handler.into());
            self.copied.unwinding.push(caller.block_at(self.position));
        } else if *op == Op::CleanupRet && self.around.is_confined_to_funclet {
            *op = Op::Unreachable;
            operands.clear();
        }
    }
}
