//! Edits of ARC calls.

use std::cell::OnceCell;

use planish_ir::{
    AttrKind, AttrList, Block, BlockMap, Body, BundleShape, CallInfo, Global, Inst, Loc, Module, Op, Position, Symbols,
    TailKind, Value, explain, print,
};
use smallvec::SmallVec;

use super::{ATTACHED_CALL, ArcCall, IMPRECISE_RELEASE};

/// Whether a module pass may change `body`.
pub(crate) fn is_optimizable(symbols: &Symbols, body: &Body) -> bool {
    !symbols.function_attrs(body.function()).has(symbols, AttrKind::OptNone)
}

/// Erases an ARC call whose result, if used, is its first argument.
pub fn erase_call(body: &mut Body, call: Inst) {
    explain!(body, call, "erased");
    if body.ty(call).is_ptr() && ArcCall::of(body, call) != Some(ArcCall::PoolPush) {
        // In unreachable code a call may be its own argument.
        let object = Some(body.operand(call, 0)).filter(|&object| object != call);
        body.replace_uses(call, object.unwrap_or_else(|| body.cx().poison(body.ty(call)).into()));
    }
    body.erase(call);
}

/// Replaces `old` with an instruction that has its name, location and metadata.
pub fn rebuild_call(body: &mut Body, old: Inst, op: Op, operands: &[Value]) -> Inst {
    let new = body.insert(Position::Before(old), op, body.ty(old), operands);
    body.set_flags(new, body.flags(old));
    body.set_name(new, body.name(old));
    body.set_loc(new, body.loc(old));
    body.set_attachments(new, body.attachments(old));
    body.replace_and_erase(old, new);
    new
}

/// Replaces a `call` or `invoke` with one whose [`ATTACHED_CALL`] bundle names `function`, or that has no such
/// bundle and no `clang.arc.noop.use`. `None`, with nothing changed, if the module can take no more shapes of bundle.
pub fn set_attached_call(body: &mut Body, inst: Inst, function: Option<Value>) -> Option<Inst> {
    let cx = body.shared_cx();
    let call = body.call(inst)?;
    let tag = cx.intern(ATTACHED_CALL);
    let mut operands: Vec<Value> = call.args().collect();
    let mut shapes = Vec::new();
    let mut rest = operands.len();
    for bundle in call.bundles() {
        rest += bundle.operands.len();
        if bundle.tag != tag {
            shapes.push(BundleShape { tag: bundle.tag, len: bundle.operands.len() as u32 });
            operands.extend(bundle.operands);
        }
    }
    shapes.extend(function.map(|_| BundleShape { tag, len: 1 }));
    operands.extend(function.into_iter().chain(body.operands(inst).skip(rest)));
    let mut op = body.op(inst);
    op.call_info_mut()?.bundles = cx.bundles(&shapes)?;
    if function.is_none() {
        let is_marker =
            |&user: &Inst| ArcCall::of(body, user) == Some(ArcCall::KeepResult) && body.operands(user).len() == 2;
        let markers: Vec<Inst> = body.users(inst).filter(is_marker).collect();
        body.erase_all(&markers);
    }
    explain!(body, inst, "its attached call is {}", if function.is_some() { "changed" } else { "dropped" });
    Some(rebuild_call(body, inst, op, &operands))
}

/// Marks a plain call `tail` or `notail`, or neither. One that is `musttail` or `notail` stays so.
pub fn set_tail(body: &mut Body, call: Inst, tail: Option<TailKind>) {
    if let Op::Call(info, old @ (None | Some(TailKind::Tail))) = body.op(call)
        && old != tail
    {
        body.set_op(call, Op::Call(info, tail));
        explain!(body, call, "has a new tail marker");
    }
}

/// Makes the object of `release` live until it.
pub(crate) fn make_precise(body: &mut Body, symbols: &Symbols, release: Inst) {
    body.set_attachment(release, symbols.md_kind(IMPRECISE_RELEASE), None);
}

/// Gives `function` a string attribute.
pub(crate) fn add_attribute(module: &mut Module, function: Global, key: &str, value: &str) {
    let attrs = module.function_attrs(function);
    let own = attrs.function(module).with_string(module, key, value);
    module.function_mut(function).attrs = attrs.with_function(module, own);
    if module.body(function).is_some() {
        module.edit(function, |body, _| explain!(body, body.entry(), "is in a function that is marked `{key}`"));
    }
}

/// Creates ARC calls in one function, whose CFG must not change meanwhile.
pub struct Emitter<'module> {
    /// The rest of the module.
    pub symbols: &'module Symbols,
    funclets: OnceCell<BlockMap<Option<Inst>>>,
}

impl<'module> Emitter<'module> {
    /// An emitter for one function. It finds the function's funclets when it first needs them.
    pub fn new(symbols: &'module Symbols) -> Self {
        Self { symbols, funclets: OnceCell::new() }
    }

    /// Calls `callee`, with the `funclet` bundle that `position` needs.
    pub fn call_any(
        &self,
        body: &mut Body,
        position: Position,
        mut info: CallInfo,
        callee: Value,
        args: &[Value],
    ) -> Inst {
        let mut operands = SmallVec::<[Value; 4]>::from_slice(args);
        if let Some(pad) = self.funclet(body, body.block_at(position)) {
            let shape = BundleShape { tag: self.symbols.intern("funclet"), len: 1 };
            info.bundles = self.symbols.bundles(&[shape]).expect("the module has too many shapes of operand bundle");
            operands.push(pad.into());
        }
        body.at(position).call(info, callee, &operands)
    }

    /// Makes a call of `kind`, with the usual markings.
    pub fn call(&self, body: &mut Body, position: Position, loc: Option<Loc>, kind: ArcCall, args: &[Value]) -> Inst {
        let callee = self.symbols.declare_intrinsic(body, kind.intrinsic(), &[]);
        let attrs = AttrList::EMPTY.with_function_attr(self.symbols, AttrKind::NoUnwind);
        let info = CallInfo { attrs, ..CallInfo::new(self.symbols.global(callee).value_type) };
        let call = self.call_any(body, position, info, callee.into(), args);
        body.set_loc(call, loc);
        explain!(body, call, "added");
        self.mark(body, call, kind);
        call
    }

    /// Makes a release that may be moved up to the object's last use.
    pub fn imprecise_release(&self, body: &mut Body, position: Position, loc: Option<Loc>, object: Value) -> Inst {
        let release = self.call(body, position, loc, ArcCall::Release, &[object]);
        let empty = self.symbols.md_tuple(std::iter::empty::<planish_ir::Md>());
        body.set_attachment(release, self.symbols.md_kind(IMPRECISE_RELEASE), Some(empty));
        release
    }

    /// Turns an ARC call into one of `kind`, which has the same signature.
    pub fn convert(&self, body: &mut Body, call: Inst, kind: ArcCall) {
        let callee = self.symbols.declare_intrinsic(body, kind.intrinsic(), &[]);
        explain!(body, call, "now calls {}", print::global_name(self.symbols, callee));
        body.set_operand(call, body.operands(call).len() - 1, callee);
    }

    /// Gives `call` the `tail` and `nounwind` markings that every call of `kind` can have.
    pub fn mark(&self, body: &mut Body, call: Inst, kind: ArcCall) {
        use ArcCall::*;
        let Op::Call(info, tail) = body.op(call) else { return };
        let wanted = match kind {
            Retain | RetainResult | ClaimResult | AutoreleaseResult => Some(TailKind::Tail),
            // As a tail call, the runtime could take it for an `AutoreleaseResult` and keep the object out of the pool.
            Autorelease => None,
            Release | PoolPush | PoolPop => tail,
            _ => return,
        };
        if !info.attrs.has(self.symbols, AttrKind::NoUnwind) {
            let attrs = info.attrs.with_function_attr(self.symbols, AttrKind::NoUnwind);
            explain!(body, call, "marked `nounwind`");
            body.set_op(call, Op::Call(CallInfo { attrs, ..info }, tail));
        }
        if wanted != tail {
            set_tail(body, call, wanted);
        }
    }

    fn funclet(&self, body: &Body, block: Block) -> Option<Inst> {
        self.symbols.function(body.function()).personality?;
        self.funclets.get_or_init(|| funclets(body))[block]
    }
}

/// The `catchpad` or `cleanuppad` that each block runs within.
fn funclets(body: &Body) -> BlockMap<Option<Inst>> {
    let (mut pads, mut seen) = (BlockMap::new(body), BlockMap::<bool>::new(body));
    let mut pending = vec![(body.entry(), None)];
    while let Some((block, inherited)) = pending.pop() {
        if std::mem::replace(&mut seen[block], true) {
            continue;
        }
        let own = body.first_non_phi(block).filter(|&first| matches!(body.op(first), Op::CatchPad | Op::CleanupPad));
        pads[block] = own.or(inherited);
        let parent = |inst: Inst| body.operand(inst, 0).as_inst();
        let exit = body.terminator(block);
        let onward =
            if body.op(exit) == Op::CatchRet { parent(exit).and_then(parent).and_then(parent) } else { pads[block] };
        pending.extend(body.successors(block).map(|successor| (successor, onward)));
    }
    pads
}
