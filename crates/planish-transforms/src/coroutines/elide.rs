//! `coro-elide`: once a ramp is inlined, calls the coroutine's functions directly, and moves its frame to the stack if
//! the caller destroys it on every path.
//!
//! Coroutines are split before any inlining, so `coro-split` leaves what this needs in plain code. A frame that comes
//! from the global `operator new` has a flag, without which it is not freed, and its two functions have an attribute
//! that says where that flag is.

use planish_analysis::{Facts, for_each_pointer_use};
use planish_ir::{
    Align, AllocKind, AttrKind, AttrSet, Body, Call, Global, Inst, IntPredicate, Intrinsic, Op, Position, Symbols,
    Type, Use, Value, explain, print,
};
use planish_pass::FunctionCx;
use planish_utils::budget::Budget;

use super::handles::{Entry, field};
use crate::allocations::{Survival, move_to_stack, operator_role, suits_stack_objects};

/// On a resume or destroy function: the offset in its frame of the byte that is 1 if the frame is on the heap.
const HEAP_FLAG: &str = "coro-heap-flag";
/// A larger frame stays on the heap.
const MAX_FRAME_SIZE: u64 = 4096;
/// How many values may be merged into the callee of a call through a frame.
const MAX_SOURCES: usize = 16;
/// What `operator new` gives at most.
pub(super) const NEW_ALIGN: u64 = 16;

/// The calls that allocate and free the frame of a coroutine that is being split.
pub(super) struct HeapCalls {
    new: Inst,
    deletes: Vec<Inst>,
}

impl HeapCalls {
    /// `None` unless they are all of the global operators, which the program cannot count on being called.
    pub(super) fn of(body: &Body, symbols: &Symbols, begin: Inst, frees: &[Inst]) -> Option<Self> {
        let has_role = |inst: Inst, role| {
            body.call(inst).is_some_and(|call| {
                operator_role(symbols, &call) == Some(role)
                    && call.direct_callee().is_some_and(|callee| symbols.is_declaration(callee))
            })
        };
        let memory = body.operand(begin, 1).as_inst()?;
        let new = match body.op(memory) {
            Op::Phi => {
                let mut inputs = body.incoming(memory).filter_map(|(input, _)| input.as_inst());
                inputs.next().filter(|_| inputs.next().is_none())?
            }
            _ => memory,
        };
        let size = body.operand(new, 0).as_inst().filter(|_| has_role(new, AllocKind::ALLOC))?;
        let users = frees.iter().flat_map(|&free| body.users(free));
        let deletes: Vec<Inst> = users.filter(|&user| !matches!(body.op(user), Op::ICmp(_))).collect();
        let is_plain = |&call: &Inst| {
            has_role(call, AllocKind::FREE) && body.ty(call).is_void() && matches!(body.op(call), Op::Call(_, None))
        };
        (body.intrinsic(size) == Some(Intrinsic::CORO_SIZE) && !deletes.is_empty() && deletes.iter().all(is_plain))
            .then_some(Self { new, deletes })
    }

    /// Sets the flag at `offset` as the coroutine begins, and frees the frame only if it is set.
    pub(super) fn guard_deletes(&self, body: &mut Body, symbols: &Symbols, begin: Inst, offset: i64) {
        add_call_attr(body, symbols, self.new, AttrKind::Builtin);
        let builder = &mut body.at(Position::After(begin));
        let flag = field(builder, begin.into(), offset);
        builder.store(symbols.int(Type::I8, 1), flag, Align::ONE);
        for &delete in &self.deletes {
            // It must still be this call when its frame moves to the stack.
            add_call_attr(body, symbols, delete, AttrKind::NoInline);
            add_call_attr(body, symbols, delete, AttrKind::Builtin);
            let (head, loc) = (body.block_of(delete), body.loc(delete));
            let rest = body.split_block(body.next_inst(delete).expect("a call ends no block"));
            let guarded = body.split_block(delete);
            body.erase(body.terminator(head));
            let mut builder = body.at_end(head).with_loc(loc);
            let flag = field(&mut builder, begin.into(), offset);
            let flag = builder.load(Type::I8, flag, Align::ONE);
            let is_on_heap = builder.icmp(IntPredicate::Ne, flag, symbols.zero(Type::I8));
            builder.cond_br(is_on_heap, guarded, rest);
        }
    }
}

fn add_call_attr(body: &mut Body, symbols: &Symbols, call: Inst, kind: AttrKind) {
    let mut op = body.op(call);
    if let Some(info) = op.call_info_mut() {
        info.attrs = info.attrs.with_function_attr(symbols, kind);
    }
    body.set_op(call, op);
}

/// The attributes of a function whose frame has its flag at `offset`.
pub(super) fn with_heap_flag(symbols: &Symbols, attrs: AttrSet, offset: i64) -> AttrSet {
    attrs.with_string(symbols, HEAP_FLAG, offset.to_string())
}

/// Whether `inst` is the `operator delete` that a frame's flag guards. It never runs if it is given a stack slot.
pub(crate) fn is_guarded_delete(body: &Body, symbols: &Symbols, inst: Inst) -> bool {
    let Op::Call(info, _) = body.op(inst) else { return false };
    info.attrs.has(symbols, AttrKind::NoInline)
        && info.attrs.has(symbols, AttrKind::Builtin)
        && is_delete(body, symbols, inst)
}

/// Whether `inst` would free a frame that has moved to the stack.
pub(crate) fn frees_elided_frame(body: &Body, symbols: &Symbols, inst: Inst) -> bool {
    matches!(body.definition(body.operand(inst, 0)), Some((_, Op::Alloca(_)))) && is_guarded_delete(body, symbols, inst)
}

/// Whether `inst` resumes or destroys a coroutine whose frame has moved to the stack.
pub(crate) fn is_on_elided_frame(body: &Body, symbols: &Symbols, inst: Inst) -> bool {
    let has_flag = |call: Call<'_>| symbols.callee_attrs(&call).function(symbols).string(symbols, HEAP_FLAG).is_some();
    matches!(body.definition(body.operand(inst, 0)), Some((_, Op::Alloca(_)))) && body.call(inst).is_some_and(has_flag)
}

fn is_delete(body: &Body, symbols: &Symbols, inst: Inst) -> bool {
    body.ty(inst).is_void()
        && body.call(inst).is_some_and(|call| operator_role(symbols, &call) == Some(AllocKind::FREE))
}

pub(super) fn run(body: &mut Body, cx: &mut FunctionCx<'_>) {
    let symbols = cx.symbols;
    if symbols.global_named("_Znwm").is_none() {
        return;
    }
    let frames: Vec<InlinedFrame> = body.all_insts().filter_map(|inst| InlinedFrame::of(body, symbols, inst)).collect();
    let mut budget = Budget::new(body);
    for frame in frames {
        if !body.contains(frame.new) {
            continue;
        }
        let Some(uses) = frame.uses(body, symbols) else { continue };
        cx.exempt_from_check("the check does not know what a coroutine's functions do with its frame");
        for &(call, function) in &uses.calls {
            explain!(body, call, "now calls {}", print::global_name(symbols, function));
            body.set_operand(call, body.operands(call).len() - 1, function);
        }
        match frame.elide(body, symbols, &uses, &mut budget) {
            Ok(()) => cx.count("frames moved to the stack", 1),
            Err(reason) => explain!(body, frame.new, "the frame stays on the heap: {reason}"),
        }
    }
}

/// The frame of a coroutine whose ramp is in this function.
struct InlinedFrame {
    new: Inst,
    destroy: Global,
    flag_offset: u64,
}

#[derive(Default)]
struct FrameUses {
    /// The calls through the frame's two function pointers, with what they call.
    calls: Vec<(Inst, Global)>,
    /// The calls that destroy the coroutine, and those that free its frame.
    releases: Vec<Inst>,
    flag_stores: Vec<Inst>,
    /// Whether an `operator delete` is given either this frame or something else.
    has_shared_delete: bool,
}

impl InlinedFrame {
    /// The frame that `store` gives its destroy function.
    fn of(body: &Body, symbols: &Symbols, store: Inst) -> Option<Self> {
        let Op::Store(_) = body.op(store) else { return None };
        let destroy = body.operand(store, 0).as_global()?;
        let attrs = symbols.global(destroy).as_function()?.attrs.function(symbols);
        let flag_offset = str::from_utf8(attrs.string(symbols, HEAP_FLAG)?).ok()?.parse().ok()?;
        let address = Facts::new(symbols, body).base_and_offset(body.operand(store, 1))?;
        let new = address.base.as_inst().filter(|_| address.offset.to_u64() == Some(Entry::Destroy.offset(symbols)))?;
        let is_new = operator_role(symbols, &body.call(new)?) == Some(AllocKind::ALLOC);
        // An allocation that was hoisted out of a branch may be another coroutine's frame in the other arm.
        let next = if body.op(new).is_terminator() { body.targets(new).next()? } else { body.block_of(new) };
        (is_new && body.block_of(store) == next).then_some(Self { new, destroy, flag_offset })
    }

    fn offset_of(&self, body: &Body, symbols: &Symbols, pointer: Value) -> Option<u64> {
        Facts::new(symbols, body).base_and_offset(pointer).filter(|it| it.base == self.new)?.offset.to_u64()
    }

    /// Where in the frame `value` is loaded from.
    fn loaded_from(&self, body: &Body, symbols: &Symbols, value: Value) -> Option<u64> {
        let (load, Op::Load(_)) = body.definition(value)? else { return None };
        self.offset_of(body, symbols, body.operand(load, 0))
    }

    /// `None` if there are too many.
    fn uses(&self, body: &Body, symbols: &Symbols) -> Option<FrameUses> {
        let (mut uses, mut resume, mut calls) = (FrameUses::default(), None, Vec::new());
        let saw_all = for_each_pointer_use(symbols, body, self.new.into(), |Use { user, index }, _| {
            let offset = self.offset_of(body, symbols, body.operand(user, index));
            if let Op::Store(_) = body.op(user) {
                let stored = body.operand(user, 0);
                if index == 1 && offset == Some(Entry::Resume.offset(symbols)) {
                    resume = resume.or(stored.as_global());
                } else if index == 1 && offset == Some(self.flag_offset) && stored == symbols.int(Type::I8, 1) {
                    uses.flag_stores.push(user);
                }
            } else if is_delete(body, symbols, user) {
                uses.has_shared_delete |= offset != Some(0) || body.op(user).is_terminator();
                uses.releases.push(user);
                uses.releases.extend(self.guard_of(body, symbols, user));
            } else if let Some(call) = body.call(user).filter(|_| index == 0 && offset == Some(0)) {
                calls.push((user, call.callee));
            }
        });
        for (call, callee) in calls {
            let calls_entry = |entry: Entry, function| self.can_only_be(body, symbols, callee, entry, function);
            let target = if calls_entry(Entry::Destroy, self.destroy) {
                uses.releases.push(call);
                Some(self.destroy)
            } else {
                resume.filter(|&resume| calls_entry(Entry::Resume, resume))
            };
            uses.calls.extend(target.filter(|&target| callee != target).map(|target| (call, target)));
        }
        saw_all.then_some(uses)
    }

    /// Whether `callee` is `function` or null, as the frame's `entry` always is.
    fn can_only_be(&self, body: &Body, symbols: &Symbols, callee: Value, entry: Entry, function: Global) -> bool {
        let (mut sources, mut next) = (vec![callee], 0);
        while let Some(&value) = sources.get(next).filter(|_| sources.len() <= MAX_SOURCES) {
            next += 1;
            let inputs: Vec<Value> = match body.definition(value) {
                Some((phi, Op::Phi)) => body.incoming(phi).map(|(input, _)| input).take(MAX_SOURCES + 1).collect(),
                Some((select, Op::Select)) => body.operands(select).skip(1).collect(),
                _ if value == function || value == symbols.zero(Type::PTR) => continue,
                _ if self.loaded_from(body, symbols, value) == Some(entry.offset(symbols)) => continue,
                _ => return false,
            };
            if inputs.len() > MAX_SOURCES {
                return false;
            }
            for input in inputs {
                if !sources.contains(&input) {
                    sources.push(input);
                }
            }
        }
        sources.len() <= MAX_SOURCES
    }

    /// The branch on the flag that leads to `delete`. As the flag is set, no path goes on from there with the frame.
    fn guard_of(&self, body: &Body, symbols: &Symbols, delete: Inst) -> Option<Inst> {
        let block = Some(body.block_of(delete)).filter(|&block| body.first_inst(block) == Some(delete))?;
        let branch = Some(body.terminator(body.single_predecessor(block)?)).filter(|&it| body.op(it) == Op::CondBr)?;
        let (test, Op::ICmp(predicate)) = body.definition(body.operand(branch, 0))? else { return None };
        let [flag, zero] = body.first_operands(test);
        let when_set = body.targets(branch).nth(usize::from(predicate == IntPredicate::Eq));
        let tests_flag =
            zero == symbols.zero(Type::I8) && self.loaded_from(body, symbols, flag) == Some(self.flag_offset);
        (tests_flag && predicate.is_equality() && when_set == Some(block)).then_some(branch)
    }

    fn elide(
        &self,
        body: &mut Body,
        symbols: &Symbols,
        uses: &FrameUses,
        budget: &mut Budget,
    ) -> Result<(), &'static str> {
        let size = body.as_int(body.operand(self.new, 0)).and_then(|size| size.to_u64());
        let size = size.filter(|&size| size <= MAX_FRAME_SIZE).ok_or("it is too large")?;
        if uses.flag_stores.is_empty() || uses.has_shared_delete {
            return Err("its ramp has been merged with other code");
        }
        let survival = Survival::of(body, symbols, self.new, &uses.releases, budget).ok_or("the budget is spent")?;
        if survival.past_exit || survival.into_next_iteration {
            return Err("it is not destroyed on every path");
        }
        budget.spend(body.inst_count()).ok_or("the budget is spent")?;
        if !suits_stack_objects(body, symbols, self.new) || uses.releases.iter().any(|&it| body.op(it).is_must_tail()) {
            return Err("the function cannot hold it");
        }
        explain!(body, self.new, "the frame moves to the stack");
        for &store in &uses.flag_stores {
            body.set_operand(store, 0, symbols.zero(Type::I8));
        }
        move_to_stack(body, symbols, self.new, (size, Align::new(NEW_ALIGN).unwrap_or(Align::ONE)), &uses.releases);
        let deletes: Vec<Inst> = uses.releases.iter().copied().filter(|&call| is_delete(body, symbols, call)).collect();
        body.erase_all(&deletes);
        Ok(())
    }
}
