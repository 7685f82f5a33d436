//! Builds the direct calls and their guards.

use planish_ir::{
    Arch, AtomicOrdering, AttrKind, BinOp, Block, Body, Builder, CastOp, Global, Inst, IntPredicate, Op, Position,
    Symbols, Type, Value, explain, print,
};
use planish_utils::{accepts_return_value_handoff, set_branch_weights};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::initialization::{Flags, Initializer, load_pointer};
use super::plan::{Case, Plan, Site};
use crate::classes::{Dispatch, Runtime, Send, World};
use crate::model::ArcCall;

/// How many times likelier each class of a guard is than the send.
const CASE_WEIGHT: u64 = 1000;

/// The bits of Apple's `isa` that hold the class on macOS. Where a target has fewer, the rest make each guard fail.
const APPLE_ISA_MASK: i64 = 0x0000_7fff_ffff_fff8;

/// Rewrites the sends of one function.
pub(super) struct Rewriter<'a> {
    symbols: &'a Symbols,
    world: &'a World,
    flags: &'a Flags,
    /// By send, the class that its guard has read.
    classes_read: FxHashMap<Inst, Value>,
}

impl<'a> Rewriter<'a> {
    pub(super) fn new(symbols: &'a Symbols, world: &'a World, flags: &'a Flags) -> Self {
        Self { symbols, world, flags, classes_read: FxHashMap::default() }
    }

    pub(super) fn rewrite(mut self, body: &mut Body, sites: &[Site]) {
        for site in sites {
            // Read anew, since the receiver may be the result of a send that now has a guard.
            let Some(send) = Send::of(self.symbols, body, site.call) else { continue };
            for callee in site.plan.callees() {
                explain!(body, site.call, "calls {} directly", print::global_name(self.symbols, callee));
            }
            match site.plan {
                Plan::Direct(callee) => {
                    retarget(body, site.call, &send, callee);
                    body.erase_all(&send.lookup);
                }
                _ => self.guard(body, site, &send),
            }
        }
    }

    fn guard(&mut self, body: &mut Body, site: &Site, send: &Send) {
        let (call, loc) = (site.call, body.loc(site.call));
        for &inst in &send.lookup {
            body.move_keeping_metadata(inst, Position::Before(call));
        }
        let first = send.lookup.first().copied().unwrap_or(call);
        let subject = match site.plan {
            Plan::ByInstance(_) => {
                let earlier = site.class_from.and_then(|earlier| self.classes_read.get(&earlier).copied());
                let class = earlier.unwrap_or_else(|| self.read_class(&mut body.before(first), send.receiver));
                *self.classes_read.entry(call).or_insert(class)
            }
            Plan::Initialized(case) => self.object(case).into(),
            _ => send.receiver,
        };
        let mut test = body.block_of(call);
        let fallback = Fallback::isolate(body, first, call);
        let mut arms = SmallVec::<[(Global, Block); 4]>::new();
        let mut results = vec![(Value::from(call), fallback.end)];
        for callee in site.plan.callees() {
            let (start, result) = fallback.copy(body, send, callee);
            arms.push((callee, start));
            results.push(result);
        }
        fallback.merge(body, &results);

        body.erase(body.terminator(test));
        let cases = site.plan.cases();
        for (index, &case) in cases.iter().enumerate() {
            let later = (cases.len() - index - 1) as u64;
            let next = if later == 0 { fallback.start } else { body.insert_block_after(test) };
            let arm = arms.iter().find(|&&(callee, _)| callee == case.callee).map_or(next, |&(_, arm)| arm);
            let mut builder = body.at_end(test).with_loc(loc);
            let expected: Value =
                if case.awaits { self.flags.load(&mut builder, case.class).into() } else { self.object(case).into() };
            let is_match = builder.icmp(IntPredicate::Eq, subject, expected);
            let branch = builder.cond_br(is_match, arm, next);
            set_branch_weights(body, branch, &[CASE_WEIGHT, later * CASE_WEIGHT + 1]);
            test = next;
        }

        let mut op = body.op(call);
        if let Some(info) = op.call_info_mut() {
            info.attrs = info.attrs.with_function_attr(self.symbols, AttrKind::Cold);
        }
        body.set_op(call, op);
        // With no `+initialize` of the module's to set the flag, a send that has returned shows as much.
        if let Plan::Initialized(case) = site.plan
            && send.dispatch == Dispatch::Receiver
            && Initializer::of(self.world, case.class) == Initializer::None
        {
            let end = body.terminator(fallback.end);
            self.flags.set(&mut body.before(end), case.class, self.object(case));
        }
    }

    fn object(&self, case: Case) -> Global {
        self.world.classes[case.class].object.expect("a method is found only from a class of the module")
    }

    /// The class of `receiver`, or something that is no class if the receiver is nil or a tagged pointer.
    fn read_class(&self, builder: &mut Builder, receiver: Value) -> Value {
        let (symbols, is_apple) = (self.symbols, self.world.classes.runtime == Runtime::Apple);
        let number = |value| symbols.int(Type::I64, value);
        // Tags are in the three low bits, and on most of Apple's targets in the sign.
        let bits = builder.cast(CastOp::PtrToInt, receiver, Type::I64);
        let is_address = builder.icmp(if is_apple { IntPredicate::Sgt } else { IntPredicate::Ne }, bits, number(0));
        let tag = builder.binary(BinOp::And, bits, number(7));
        let is_aligned = builder.icmp(IntPredicate::Eq, tag, number(0));
        let is_object = builder.binary(BinOp::And, is_address, is_aligned);
        let object = builder.select(is_object, receiver, self.flags.no_object);
        // Another thread may change the count in Apple's `isa`, or give the object one of GNUstep's hidden classes.
        let isa = load_pointer(builder, object.into(), AtomicOrdering::Unordered);
        let target = symbols.target();
        if !is_apple || !target.os.is_darwin() && target.arch != Arch::X86_64 {
            return isa.into();
        }
        let packed = builder.cast(CastOp::PtrToInt, isa, Type::I64);
        let address = builder.binary(BinOp::And, packed, number(APPLE_ISA_MASK));
        builder.cast(CastOp::IntToPtr, address, Type::ptr(0)).into()
    }
}

/// Makes `call`, which is `send` or a copy of it, a call of `callee`.
fn retarget(body: &mut Body, call: Inst, send: &Send, callee: Global) {
    body.set_operand(call, send.receiver_index, send.receiver);
    body.set_operand(call, body.operands(call).len() - 1, callee);
}

/// A send in blocks of its own.
struct Fallback {
    call: Inst,
    /// What takes the result from the runtime, and so must directly follow the call.
    followers: SmallVec<[Inst; 2]>,
    start: Block,
    /// Another block than `start` if the call is an `invoke`.
    end: Block,
    join: Block,
}

impl Fallback {
    /// `first` is the call, or the start of its lookup.
    fn isolate(body: &mut Body, first: Inst, call: Inst) -> Self {
        let start = body.split_block(first);
        let normal = body.targets(call).next();
        if normal.is_some_and(|normal| body.single_predecessor(normal).is_none() || body.phis(normal).next().is_some())
        {
            body.split_edge(start, 0);
        }
        let end = body.targets(call).next().unwrap_or(start);
        let mut next = if end == start { body.next_inst(call) } else { body.first_inst(end) };
        let mut followers = SmallVec::new();
        while let Some(follower) = next.filter(|&inst| takes_result(body, inst, call)) {
            if body.has_uses(follower) {
                body.replace_uses(follower, call);
            }
            followers.push(follower);
            next = body.next_inst(follower);
        }
        let join = body.split_block(next.expect("a block ends with a terminator"));
        Self { call, followers, start, end, join }
    }

    /// Adds an arm that calls `callee`. Returns its first block, and its input for the phi of the results.
    fn copy(&self, body: &mut Body, send: &Send, callee: Global) -> (Block, (Value, Block)) {
        let start = body.insert_block_before(self.start);
        let end = if self.end == self.start { start } else { body.insert_block_after(start) };
        let call = body
            .insert_copy(Position::End(start), self.call, |value| if value == self.end { end.into() } else { value });
        retarget(body, call, send, callee);
        let handler_phis: Vec<Inst> = body.targets(call).skip(1).flat_map(|handler| body.phis(handler)).collect();
        for phi in handler_phis {
            if let Some(input) = body.incoming_from(phi, self.start) {
                body.add_incoming(phi, input, start);
            }
        }
        for &follower in &self.followers {
            body.insert_copy(
                Position::End(end),
                follower,
                |value| if value == self.call { call.into() } else { value },
            );
        }
        let loc = body.loc(call);
        body.at_end(end).with_loc(loc).br(self.join);
        (start, (call.into(), end))
    }

    /// Gives the users of the send a phi of `results`.
    fn merge(&self, body: &mut Body, results: &[(Value, Block)]) {
        let ty = body.ty(self.call);
        if ty.is_void() {
            return;
        }
        let phi = body.at(Position::Start(self.join)).phi(ty, &[]);
        body.replace_uses(self.call, phi);
        for &follower in &self.followers {
            body.set_operand(follower, 0, self.call);
        }
        for &(result, block) in results {
            body.add_incoming(phi, result, block);
        }
    }
}

fn takes_result(body: &Body, inst: Inst, call: Inst) -> bool {
    let is_follower = accepts_return_value_handoff(body, inst) || ArcCall::of(body, inst) == Some(ArcCall::KeepResult);
    is_follower
        && matches!(body.op(inst), Op::Call(..))
        && body.operands(inst).len() == 2
        && body.operand(inst, 0) == call
}
