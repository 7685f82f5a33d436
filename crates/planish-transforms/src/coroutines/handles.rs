//! `coro-early` and `coro-cleanup`: lowers the operations on a coroutine's handle, which is the address of its frame.
//!
//! Handles pass between object files, so every frame starts as clang's do: the resume function, which is null once the
//! coroutine is done; the destroy function; and the promise.

use planish_ir::{
    Align, AttrKind, AttrList, Body, Builder, CallConv, CallInfo, Const, Context, Flags, GlobalData, Inst,
    IntPredicate, Intrinsic, Linkage, Module, Op, Position, Symbols, Type, Value, explain, print,
};
use planish_pass::{ModuleCx, PassError};

use super::{calls_in, cannot_lower, shape};
use planish_utils::poison_uses;

/// The two functions that a frame starts with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Entry {
    Resume,
    Destroy,
}

impl Entry {
    pub(super) fn offset(self, cx: &Context) -> u64 {
        self as u64 * pointer_size(cx)
    }

    /// How either is called.
    pub(super) fn call_info(cx: &Context) -> CallInfo {
        CallInfo { conv: CallConv::FAST, ..CallInfo::new(cx.function_type(Type::VOID, &[Type::PTR], false)) }
    }

    /// Loads this function from `frame`.
    pub(super) fn load(self, builder: &mut Builder<'_>, frame: Value) -> Value {
        let cx = builder.body().shared_cx();
        let address = field(builder, frame, self.offset(&cx) as i64);
        builder.load(Type::PTR, address, cx.abi_align(Type::PTR)).into()
    }

    pub(super) fn store(self, builder: &mut Builder<'_>, frame: Value, function: Const) {
        let cx = builder.body().shared_cx();
        let address = field(builder, frame, self.offset(&cx) as i64);
        builder.store(function, address, cx.abi_align(Type::PTR));
    }
}

fn pointer_size(cx: &Context) -> u64 {
    u64::from(cx.data_layout().pointer_width(0)).div_ceil(8)
}

/// Where a promise with this alignment is in a frame.
pub(super) fn promise_offset(cx: &Context, align: Align) -> u64 {
    (2 * pointer_size(cx)).next_multiple_of(align.bytes())
}

/// The address `offset` bytes into `frame`.
pub(super) fn field(builder: &mut Builder<'_>, frame: Value, offset: i64) -> Value {
    if offset == 0 {
        return frame;
    }
    let cx = builder.body().shared_cx();
    builder.gep(Flags::INBOUNDS, Type::I8, frame, &[cx.int(cx.index_type(Type::PTR), offset).into()]).into()
}

/// Replaces the call or invoke `old` with one of `callee`, which takes over its bundles and its uses.
pub(super) fn redirect(body: &mut Body, old: Inst, info: CallInfo, callee: Value, args: &[Value]) -> Inst {
    let call = body.call(old).expect("it is a call");
    let (info, old_args) = (CallInfo { bundles: call.info.bundles, ..info }, call.args().len());
    let between = body.operands(old).skip(old_args).take(body.operands(old).len() - old_args - 1);
    let operands: Vec<Value> = args.iter().copied().chain(between).chain([callee]).collect();
    let op = if body.op(old).is_terminator() { Op::Invoke(info) } else { Op::Call(info, None) };
    let (result, loc) = (body.cx().signature(info.signature).result, body.loc(old));
    let new = body.at(Position::After(old)).with_loc(loc).typed(op, result, &operands);
    if body.has_uses(old) {
        body.replace_uses(old, new);
    }
    body.erase(old);
    new
}

pub(super) fn lower_all(module: &mut Module, _: &mut ModuleCx) -> Result<(), PassError> {
    let calls_noop = |body: &Body| body.all_insts().any(|inst| body.intrinsic(inst) == Some(Intrinsic::CORO_NOOP));
    let needs_noop = module.bodies().any(calls_noop);
    let noop = needs_noop.then(|| noop_frame(module));
    module.edit_all(|body, symbols| {
        for (call, called) in calls_in(body) {
            match noop {
                Some(frame) if called == Intrinsic::CORO_NOOP => {
                    explain!(body, call, "replaced by a constant frame");
                    body.replace_and_erase(call, frame);
                }
                _ => lower(body, symbols, call, called),
            }
        }
    });
    Ok(())
}

/// The frame of a coroutine that does nothing, and is never done.
fn noop_frame(module: &mut Module) -> Const {
    let (cx, info) = (module.shared_cx(), Entry::call_info(module));
    let data = GlobalData::function(info.signature, AttrList::EMPTY.with_function_attr(&cx, AttrKind::NoUnwind));
    let function = module.add_global("coro.noop.entry", 0, GlobalData { linkage: Linkage::Private, ..data });
    module.function_mut(function).conv = info.conv;
    let mut body = module.new_body(function);
    let entry = body.append_block();
    body.at_end(entry).ret(None);
    module.set_body(body);
    let ty = cx.array_type(Type::PTR, 2);
    module
        .add_global("coro.noop.frame", 0, GlobalData::private_constant(ty, cx.aggregate(ty, &[function.into(); 2])))
        .into()
}

/// Lowers `call` if it is an operation on a handle.
pub(super) fn lower(body: &mut Body, symbols: &Symbols, call: Inst, called: Intrinsic) {
    let (cx, first) = (symbols.cx(), body.operand(call, 0));
    let number = |body: &Body, index| body.as_int(body.operand(call, index)).and_then(|int| int.to_u64());
    let result = match called {
        Intrinsic::CORO_RESUME | Intrinsic::CORO_DESTROY => {
            let entry = if called == Intrinsic::CORO_RESUME { Entry::Resume } else { Entry::Destroy };
            explain!(body, call, "lowered to a call through the frame");
            let function = entry.load(&mut body.before(call), first);
            redirect(body, call, Entry::call_info(cx), function, &[first]);
            return;
        }
        Intrinsic::CORO_DONE => {
            let resume = Entry::Resume.load(&mut body.before(call), first);
            body.before(call).icmp(IntPredicate::Eq, resume, cx.zero(Type::PTR)).into()
        }
        Intrinsic::CORO_SUBFN_ADDR if let Some(index) = number(body, 1) => {
            (if index == 0 { Entry::Resume } else { Entry::Destroy }).load(&mut body.before(call), first)
        }
        Intrinsic::CORO_PROMISE if let Some((align, is_from_promise)) = number(body, 1).zip(number(body, 2)) => {
            let offset = promise_offset(cx, Align::new(align).unwrap_or(Align::ONE)) as i64;
            field(&mut body.before(call), first, if is_from_promise == 0 { offset } else { -offset })
        }
        _ => return,
    };
    explain!(body, call, "lowered to {}", print::quoted(body, result));
    body.replace_and_erase(call, result);
}

/// Lowers what is left where `opt` has split a coroutine, or where one never begins.
pub(super) fn clean_up(module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
    lower_all(module, cx)?;
    let outcomes = module.edit_all(|body, symbols| (body.function(), lower_leftovers(body, symbols)));
    for (function, outcome) in outcomes {
        outcome.map_err(|why| cannot_lower(module, function, &why))?;
    }
    Ok(())
}

fn lower_leftovers(body: &mut Body, symbols: &Symbols) -> Result<(), String> {
    if !shape::is_unsplit(body) {
        for (call, called) in calls_in(body) {
            lower_leftover(body, symbols, call, called)?;
        }
    }
    Ok(())
}

fn lower_leftover(body: &mut Body, symbols: &Symbols, call: Inst, called: Intrinsic) -> Result<(), String> {
    use Intrinsic as I;
    let result = match called {
        I::CORO_BEGIN | I::CORO_FREE => body.operand(call, 1),
        I::CORO_ALLOC | I::CORO_IS_IN_RAMP => Const::TRUE.into(),
        I::CORO_ID | I::CORO_ID_RETCON | I::CORO_ID_RETCON_ONCE | I::CORO_ID_ASYNC | I::CORO_SAVE => {
            symbols.zero(Type::TOKEN).into()
        }
        I::CORO_END | I::CORO_SUSPEND | I::CORO_FRAME | I::CORO_SIZE | I::CORO_ALIGN => {
            explain!(body, call, "erased: it is in no coroutine");
            poison_uses(body, call);
            body.erase(call);
            return Ok(());
        }
        _ => return Err(shape::unsupported(called)),
    };
    explain!(body, call, "replaced by {}", print::quoted(body, result));
    body.replace_and_erase(call, result);
    Ok(())
}
