//! Finding the parts of a coroutine, and giving each suspension and each end a block of its own.

use std::iter::successors;

use planish_analysis::{Folder, Object};
use planish_ir::{
    Align, AttrKind, Block, Body, CallInfo, Const, DomTree, Inst, Intrinsic, Op, Position, Symbols, Type, Value,
};

use planish_utils::target_for;
use rustc_hash::FxHashMap;

use super::elide::{HeapCalls, NEW_ALIGN};
use super::handles::{self, Entry};
use super::{calls_in, unwind};

/// The result of `llvm.coro.suspend` when the coroutine suspends. It is 0 on resumption and 1 on destruction.
const SUSPENDED: i64 = -1;

/// How many instructions may lie between a transfer and its suspension, or that and the end.
pub(super) const MAX_DISTANCE: usize = 32;

pub(super) struct Shape {
    /// It stands for the frame's address until the functions are made.
    pub(super) begin: Inst,
    pub(super) promise: Option<Inst>,
    /// The alignment of the frame's memory. `None` if the coroutine allocates by `llvm.coro.align`.
    pub(super) given_align: Option<Align>,
    pub(super) suspensions: Vec<Suspension>,
    /// Where the resume and destroy functions return. Each starts its block, and only the ramp goes on from it.
    pub(super) ends: Vec<Inst>,
    /// Where an exception leaves the body, and so finishes the coroutine.
    pub(super) unwinding_ends: Vec<Inst>,
    /// The calls that resume the handle which an `await_suspend` returned, oldest first.
    pub(super) symmetric_transfers: Vec<Inst>,
    /// The blocks that ask whether to free the frame.
    pub(super) freeing_blocks: Vec<Block>,
    /// `None` if the frame can never move to a caller's stack.
    pub(super) heap_calls: Option<HeapCalls>,
    /// The calls of `llvm.coro.size`, `llvm.coro.align` and `llvm.coro.is_in_ramp`.
    pub(super) queries: Vec<(Inst, Intrinsic)>,
}

pub(super) struct Suspension {
    /// From here on, another thread may resume the coroutine.
    pub(super) save: Inst,
    /// The phi that replaces `llvm.coro.suspend`. Its block is where the coroutine continues.
    pub(super) outcome: Inst,
    /// Where the coroutine goes once it has suspended, if it does nothing first but test the outcome.
    pub(super) when_suspended: Option<Block>,
    pub(super) is_final: bool,
    /// The unwinding end for which [`unwind`] added it, if the source has no such suspension.
    pub(super) unwinding_end: Option<Inst>,
}

/// The `llvm.coro.begin` of `body` itself. One whose `llvm.coro.id` lists functions is from a coroutine split before.
fn own_begins(body: &Body) -> impl Iterator<Item = Inst> {
    let is_split = |begin| {
        let id = body.operand(begin, 0).as_inst().filter(|&id| body.intrinsic(id) == Some(Intrinsic::CORO_ID));
        id.is_some_and(|id| body.operand(id, 3).as_global().is_some())
    };
    let is_begin =
        |inst| matches!(body.intrinsic(inst), Some(Intrinsic::CORO_BEGIN | Intrinsic::CORO_BEGIN_CUSTOM_ABI));
    body.all_insts().filter(move |&inst| is_begin(inst) && !is_split(inst))
}

pub(super) fn is_unsplit(body: &Body) -> bool {
    own_begins(body).next().is_some()
}

/// The funclet that `inst` names, if it is a call in one.
pub(super) fn funclet_pad(body: &Body, inst: Inst) -> Option<Value> {
    body.call(inst)?.bundle("funclet")?.operands.next()
}

pub(super) fn unsupported(called: Intrinsic) -> String {
    format!(
        "it calls {}, and Planish lowers only the switched-resume coroutines of C++20; run \
         `opt -passes=coro-early,coro-split,coro-cleanup` on the module first",
        called.name()
    )
}

impl Shape {
    /// Also lowers the intrinsics that need nothing more. Every block must be reachable. `None` if none begins a
    /// coroutine.
    pub(super) fn of(body: &mut Body, symbols: &Symbols) -> Result<Option<Self>, String> {
        use Intrinsic as I;
        let begin = match own_begins(body).collect::<Vec<_>>()[..] {
            [] => return Ok(None),
            [only] => only,
            _ => return Err("it calls llvm.coro.begin more than once".into()),
        };
        let id = body.operand(begin, 0).as_inst().and_then(|id| Some((id, body.intrinsic(id)?)));
        let id = match (id, body.intrinsic(begin)) {
            (Some((id, I::CORO_ID)), Some(I::CORO_BEGIN)) => id,
            (Some((_, I::CORO_ID)), Some(other)) | (Some((_, other)), _) => return Err(unsupported(other)),
            (None, _) => return Err("its llvm.coro.begin is given no llvm.coro.id".into()),
        };
        let promise = Object::of(symbols, body, body.operand(id, 1)).root.as_inst();
        let align = body.as_int(body.operand(id, 0)).and_then(|align| Align::new(align.to_u64()?));
        let mut shape = Self {
            begin,
            promise: promise.filter(|&slot| matches!(body.op(slot), Op::Alloca(_))),
            given_align: align.or(Align::new(handles::promise_offset(symbols, Align::ONE))),
            suspensions: Vec::new(),
            ends: Vec::new(),
            unwinding_ends: Vec::new(),
            symmetric_transfers: Vec::new(),
            freeing_blocks: Vec::new(),
            heap_calls: None,
            queries: Vec::new(),
        };

        let added = unwind::add_suspensions(body, symbols, begin)?;
        let dom = DomTree::new(body);
        let placed = |(call, called)| (call, called, dom.dominates_inst(body, begin, call));
        let calls: Vec<(Inst, Intrinsic, bool)> = calls_in(body).into_iter().map(placed).collect();
        let needs_frame = |called| matches!(called, I::CORO_SUSPEND | I::CORO_SAVE | I::CORO_FRAME);
        if let Some((_, early, _)) = calls.iter().find(|&&(_, called, has_begun)| needs_frame(called) && !has_begun) {
            return Err(format!("it can call {} without having called llvm.coro.begin", early.name()));
        }
        let is_own_free = |call, called| called == I::CORO_FREE && body.operand(call, 0) == id;
        let frees: Vec<Inst> = calls.iter().filter(|it| is_own_free(it.0, it.1)).map(|it| it.0).collect();
        // A ramp that is never inlined has no use for this.
        if !symbols.own_function(body).attrs.has(symbols, AttrKind::NoInline)
            && shape.given_align.is_some_and(|align| align.bytes() <= NEW_ALIGN)
            && frees.iter().all(|&free| dom.dominates_inst(body, begin, free))
        {
            shape.heap_calls = HeapCalls::of(body, symbols, begin, &frees);
        }
        let (awaits, calls): (Vec<_>, Vec<_>) = calls.into_iter().partition(|&(_, called, _)| is_await(called));
        let suspends: Vec<_> = awaits.iter().map(|&(call, ..)| suspend_after(body, &dom, call)).collect();
        for ((call, called, _), suspend) in awaits.into_iter().zip(suspends) {
            shape.symmetric_transfers.extend(call_awaiter(body, symbols, call, called, suspend));
        }
        for (call, called, has_begun) in calls {
            let is_own = body.operand(call, 0) == id;
            match called {
                I::CORO_ALLOC if is_own => body.replace_and_erase(call, Const::TRUE),
                I::CORO_FREE if is_own => {}
                I::CORO_FRAME => body.replace_and_erase(call, begin),
                I::CORO_SIZE | I::CORO_ALIGN | I::CORO_IS_IN_RAMP => shape.queries.push((call, called)),
                I::CORO_SUSPEND => shape.suspensions.push(Suspension::new(body, symbols, call)?),
                I::CORO_END if !has_begun && body.operand(call, 1) != Const::FALSE => body.erase(call),
                I::CORO_END if body.operand(call, 1) != Const::FALSE => shape.unwinding_ends.push(call),
                I::CORO_END => {
                    body.split_block(call);
                    shape.ends.push(call);
                }
                _ => handles::lower(body, symbols, call, called),
            }
        }
        for free in frees {
            shape.freeing_blocks.push(body.block_of(free));
            body.replace_and_erase(free, body.operand(free, 1));
        }
        for suspension in &mut shape.suspensions {
            suspension.unwinding_end = added.iter().find(|&&(_, save)| save == suspension.save).map(|&(end, _)| end);
            suspension.when_suspended = block_when_suspended(body, symbols, suspension.outcome);
        }
        if shape.queries.iter().any(|&(_, called)| called == I::CORO_ALIGN) {
            shape.given_align = None;
        }
        body.replace_and_erase(id, symbols.zero(Type::TOKEN));
        Ok(Some(shape))
    }

    /// The blocks where execution goes on, one for each suspension.
    pub(super) fn continuations(&self, body: &Body) -> impl Iterator<Item = Block> {
        self.suspensions.iter().map(|suspension| body.block_of(suspension.outcome))
    }

    /// The blocks that are entered only if `llvm.coro.is_in_ramp` holds. Clang converts the return object in one, by
    /// which time the frame may have been freed.
    pub(super) fn ramp_sides(&self, body: &Body) -> impl Iterator<Item = Block> {
        let tests = self.queries.iter().filter(|&&(_, called)| called == Intrinsic::CORO_IS_IN_RAMP);
        let branches = tests.flat_map(|&(test, _)| body.users(test)).filter(|&user| body.op(user) == Op::CondBr);
        branches.filter_map(|branch| body.targets(branch).next()).filter(|&side| body.single_use(side).is_some())
    }
}

impl Suspension {
    fn new(body: &mut Body, symbols: &Symbols, suspend: Inst) -> Result<Self, String> {
        let save = match body.operand(suspend, 0).as_inst() {
            Some(save) if body.intrinsic(save) == Some(Intrinsic::CORO_SAVE) && body.single_use(save).is_some() => save,
            Some(_) => return Err("a suspension has no llvm.coro.save of its own".into()),
            None => body.before(suspend).call_intrinsic(
                symbols,
                Intrinsic::CORO_SAVE,
                &[],
                &[symbols.zero(Type::PTR).into()],
            ),
        };
        let (is_final, head) = (body.operand(suspend, 1) == Const::TRUE, body.block_of(suspend));
        let continuation = body.split_block(suspend);
        let outcome =
            body.at(Position::Start(continuation)).phi(Type::I8, &[(symbols.int(Type::I8, SUSPENDED).into(), head)]);
        body.replace_and_erase(suspend, outcome);
        Ok(Self { save, outcome, when_suspended: None, is_final, unwinding_end: None })
    }
}

/// Follows the branches that `outcome` alone decides. Clang writes one switch, which passes may turn into comparisons.
fn block_when_suspended(body: &Body, symbols: &Symbols, outcome: Inst) -> Option<Block> {
    let folder = Folder::new(symbols, body.function());
    let mut known = FxHashMap::from_iter([(Value::from(outcome), symbols.int(Type::I8, SUSPENDED))]);
    let (mut next, mut reached) = (body.next_inst(outcome), None);
    for _ in 0..MAX_DISTANCE {
        let Some(inst) = next.take() else { break };
        match body.op(inst) {
            Op::Br => next = body.targets(inst).next().and_then(|target| body.first_inst(target)),
            Op::CondBr | Op::Switch => {
                let Some(&condition) = known.get(&body.operand(inst, 0)) else { break };
                reached = target_for(body, inst, condition.into());
                next = reached.and_then(|target| body.first_inst(target));
            }
            op @ (Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::Select) => {
                let constant = |value: Value| value.as_const().or_else(|| known.get(&value).copied());
                let operands: Option<Vec<Const>> = body.operands(inst).map(constant).collect();
                let result = operands.and_then(|operands| folder.fold(op, body.flags(inst), body.ty(inst), &operands));
                known.extend(result.map(|result| (Value::from(inst), result)));
                next = result.and(body.next_inst(inst));
            }
            _ => {}
        }
    }
    reached
}

fn is_await(called: Intrinsic) -> bool {
    use Intrinsic as I;
    matches!(called, I::CORO_AWAIT_SUSPEND_VOID | I::CORO_AWAIT_SUSPEND_BOOL | I::CORO_AWAIT_SUSPEND_HANDLE)
}

/// The `llvm.coro.suspend` that `call` leads to, which is that of the nearest `llvm.coro.save` above it.
fn suspend_after(body: &Body, dom: &DomTree, call: Inst) -> Option<Inst> {
    let above =
        |&inst: &Inst| body.prev_inst(inst).or_else(|| Some(body.terminator(dom.idom(body, body.block_of(inst))?)));
    let save = successors(Some(call), above).find(|&inst| body.intrinsic(inst) == Some(Intrinsic::CORO_SAVE))?;
    let suspend = body.single_use(save)?.user;
    (body.intrinsic(suspend) == Some(Intrinsic::CORO_SUSPEND) && dom.dominates_inst(body, call, suspend))
        .then_some(suspend)
}

/// Clang hides each call of `await_suspend` in an intrinsic, so that none of its values is spilled to the frame.
/// Returns the call that resumes another coroutine, if it adds one. That comes just before `suspend`, after whatever
/// passes have put there, such as a profile's counters. It can then be a tail call.
fn call_awaiter(
    body: &mut Body,
    symbols: &Symbols,
    call: Inst,
    called: Intrinsic,
    suspend: Option<Inst>,
) -> Option<Inst> {
    let [awaiter, frame, wrapper] = body.first_operands(call);
    let transfers = called == Intrinsic::CORO_AWAIT_SUSPEND_HANDLE;
    let result = if transfers { Type::PTR } else { body.ty(call) };
    let mut info = CallInfo::new(symbols.function_type(result, &[Type::PTR; 2], false));
    info.conv = wrapper.as_global().and_then(|own| symbols.global(own).as_function()).map_or(info.conv, |own| own.conv);
    let call = handles::redirect(body, call, info, wrapper, &[awaiter, frame]);
    transfers.then(|| {
        let position = match (suspend, body.op(call)) {
            (Some(suspend), _) => Position::Before(suspend),
            (None, Op::Invoke(_)) => Position::Start(body.split_edge(body.block_of(call), 0)),
            (None, _) => Position::After(call),
        };
        let (loc, next) = (body.loc(call), Value::from(call));
        let mut builder = body.at(position).with_loc(loc);
        let resume = Entry::Resume.load(&mut builder, next);
        builder.call(Entry::call_info(symbols), resume, &[next])
    })
}
