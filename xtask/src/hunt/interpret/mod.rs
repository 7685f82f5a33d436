//! Runs a program, to mend it and to learn what it prints.
//!
//! Poison remembers its causes. Only when it reaches something that matters (a branch, an address, the output) are
//! those causes removed, so a finished program still makes poison wherever that is harmless. Undefined behaviour
//! is mended the same way. Values whose bits are merely unspecified, such as frozen poison, count as poison.

mod arithmetic;
mod memory;

use smallvec::{SmallVec, smallvec};

use super::program::*;
use arithmetic::Outcome;
use memory::{NoaliasArgument, Object, ScopeInstance, Sealed, Storage};

const MAX_STEPS: u32 = 30_000;
const MAX_CALL_DEPTH: u32 = 32;
const MAX_ROUNDS: u32 = 30;

/// Mends `program` until a run finds nothing wrong, and records what that run prints. `None` if it runs too long.
pub fn settle(mut program: Program) -> Option<Program> {
    for _ in 0..MAX_ROUNDS {
        let mut machine = Machine::new(&program);
        let (checksums, fixes) = (machine.run(), machine.fixes);
        if fixes.is_empty() {
            return Some(Program { expected: checksums?, ..program });
        }
        for fix in fixes {
            match fix {
                Fix::Withdraw(id, promises) => program.nodes[id].promises -= promises,
                Fix::Erase(id) => program.erase(id),
                Fix::Redirect(call, index) => program.nodes[call].operands[index] = SPARE_MEMORY,
            }
        }
    }
    None
}

/// A change that removes a cause of poison or of undefined behaviour.
#[derive(Clone, Copy)]
enum Fix {
    Withdraw(Id, Promises),
    Erase(Id),
    /// Points an argument of a call at memory that is valid.
    Redirect(Id, usize),
}

/// An index into [`Machine::causes`].
type Poison = Option<u32>;

enum Cause {
    Own(Fix),
    Both(Poison, Poison),
    Reported,
}

/// A scalar. Poison keeps the bits that it would have without the broken promise.
#[derive(Clone, Copy, Default)]
struct Lane {
    /// For a pointer, the offset into its object.
    bits: u128,
    poison: Poison,
    object: usize,
    /// The last `noalias` argument that a pointer went through.
    based_on: Option<usize>,
}

impl Lane {
    fn of(bits: u128) -> Self {
        Self { bits, ..Self::default() }
    }

    fn global(index: usize) -> Self {
        Self { object: index + 1, ..Self::default() }
    }
}

type Value = SmallVec<[Lane; 1]>;

/// Why a call did not return.
enum Abort {
    Thrown,
    GaveUp,
}

/// The values of one call.
struct Frame {
    first: Id,
    values: Vec<Value>,
    slots: Vec<Lane>,
}

struct Machine<'a> {
    program: &'a Program,
    objects: Vec<Object>,
    sealed: Vec<Sealed>,
    noalias_arguments: Vec<NoaliasArgument>,
    active_noalias: Vec<usize>,
    scopes: Vec<ScopeInstance>,
    causes: Vec<Cause>,
    fixes: Vec<Fix>,
    checksum: u64,
    steps: u32,
    depth: u32,
}

impl<'a> Machine<'a> {
    fn new(program: &'a Program) -> Self {
        let (objects, sealed, noalias_arguments, active_noalias, scopes, causes, fixes) = Default::default();
        Self {
            program,
            objects,
            sealed,
            noalias_arguments,
            active_noalias,
            scopes,
            causes,
            fixes,
            checksum: 0,
            steps: 0,
            depth: 0,
        }
    }

    /// Does what `runtime.cpp` does.
    fn run(&mut self) -> Option<Vec<u64>> {
        self.allocate_globals();
        let program = self.program;
        let checksums = program.inputs.iter().map(|inputs| {
            self.checksum = 0;
            let args = inputs.iter().map(|&input| smallvec![Lane::of(input.into())]).collect();
            match self.call(SPARE_MEMORY, program.functions.len() - 1, args) {
                Ok(_) => Some(self.checksum),
                Err(Abort::Thrown) => Some(!self.checksum),
                Err(Abort::GaveUp) => None,
            }
        });
        checksums.collect()
    }

    fn observe(&mut self, lane: Lane) {
        let bits = self.require(lane) as u64;
        self.checksum = (self.checksum.rotate_left(5) ^ bits).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(1);
    }

    fn poison(&mut self, cause: Cause) -> Poison {
        self.causes.push(cause);
        Some(self.causes.len() as u32 - 1)
    }

    fn join(&mut self, one: Poison, other: Poison) -> Poison {
        if one.is_some() && other.is_some() && one != other {
            self.poison(Cause::Both(one, other))
        } else {
            one.or(other)
        }
    }

    /// The bits of a lane that must not be poison.
    fn require(&mut self, lane: Lane) -> u128 {
        let mut pending: SmallVec<[u32; 8]> = lane.poison.into_iter().collect();
        while let Some(cause) = pending.pop() {
            match std::mem::replace(&mut self.causes[cause as usize], Cause::Reported) {
                Cause::Own(fix) => self.fixes.push(fix),
                Cause::Both(one, other) => pending.extend(one.into_iter().chain(other)),
                Cause::Reported => {}
            }
        }
        lane.bits
    }

    /// Withdraws a promise whose breach is undefined behaviour at once.
    fn insist(&mut self, id: Id, promise: Promises, holds: bool) {
        if !holds && self.program.nodes[id].promises.contains(promise) {
            self.fixes.push(Fix::Withdraw(id, promise));
        }
    }

    /// A result that nothing may depend on, with the value that `id` will have if it is erased for that.
    fn unspecified(&mut self, id: Id) -> Lane {
        let erased = if self.program.nodes[id].ty == Ty::PTR { Lane::global(0) } else { Lane::of(1) };
        Lane { poison: self.poison(Cause::Own(Fix::Erase(id))), ..erased }
    }

    /// The result of `id`, which is poison if an input is or if it breaks a promise.
    fn result(&mut self, id: Id, outcome: Option<Outcome>, inputs: &[Lane]) -> Lane {
        let mut lane = match outcome.map(|(bits, broken)| (bits, broken & self.program.nodes[id].promises)) {
            None => self.unspecified(id),
            Some((bits, broken)) if broken.is_empty() => Lane::of(bits),
            Some((bits, broken)) => {
                Lane { poison: self.poison(Cause::Own(Fix::Withdraw(id, broken))), ..Lane::of(bits) }
            }
        };
        inputs.iter().for_each(|input| lane.poison = self.join(lane.poison, input.poison));
        lane
    }

    /// Holds a parameter or a loaded value to what is promised about it.
    fn check_facts(&mut self, id: Id, lane: Lane) -> Lane {
        let mut broken = Promises::empty();
        broken.set(Promises::RANGE, lane.bits >= RANGE_END);
        broken.set(Promises::NONNULL, !self.holds(lane, 0));
        let poison = self.result(id, Some((0, broken)), &[lane]).poison;
        self.insist(id, Promises::NOUNDEF, poison.is_none());
        Lane { poison, ..lane }
    }

    fn value(&mut self, frame: &Frame, id: Id) -> Value {
        let node = &self.program.nodes[id];
        match &node.op {
            Op::Constant(lanes) => lanes.iter().map(|&bits| Lane::of(bits)).collect(),
            Op::Unspecified(_) => smallvec![self.unspecified(id); node.ty.lanes],
            Op::Global(index) => smallvec![Lane::global(*index)],
            _ => frame.values[id - frame.first].clone(),
        }
    }

    fn call(&mut self, site: Id, callee: usize, args: Vec<Value>) -> Result<Value, Abort> {
        let function = &self.program.functions[callee];
        let values = vec![Value::new(); function.nodes.len()];
        let mut frame = Frame { first: function.nodes.start, values, slots: Vec::new() };
        let outer_noalias = self.active_noalias.len();
        for (index, (&param, mut arg)) in function.params.iter().zip(args).enumerate() {
            arg[0] = self.pass(&mut frame, (site, index), param, arg[0]);
            frame.values[param - frame.first] = arg;
        }
        self.depth += 1;
        let result = if self.depth > MAX_CALL_DEPTH { Err(Abort::GaveUp) } else { self.body(function, &mut frame) };
        self.depth -= 1;
        self.active_noalias.truncate(outer_noalias);
        frame.slots.into_iter().for_each(|slot| self.objects[slot.object].is_alive = false);
        result
    }

    /// What the callee sees of an argument.
    fn pass(&mut self, frame: &mut Frame, (site, index): (Id, usize), param: Id, mut arg: Lane) -> Lane {
        let node = &self.program.nodes[param];
        if node.op != Op::Param(Passing::Plain) {
            self.require(arg);
            let may_change = node.op == Op::Param(Passing::ByVal) || self.storage(arg) != Storage::Constant;
            if !(self.holds(arg, RECORD_SIZE) && self.is_aligned(arg, 8) && may_change) {
                self.fixes.push(Fix::Redirect(site, index));
                arg = Lane::global(0);
            }
        }
        if node.op == Op::Param(Passing::ByVal) {
            let copy = self.allocate(RECORD_SIZE, Storage::Variable, 8);
            self.copy(site, copy, arg, RECORD_SIZE);
            frame.slots.push(copy);
            return copy;
        }
        let arg = self.check_facts(param, arg);
        let stays_valid = self.holds(arg, RECORD_SIZE) && self.storage(arg) != Storage::Heap && arg.poison.is_none();
        self.insist(param, Promises::DEREFERENCEABLE, stays_valid);
        if node.promises.contains(Promises::NOALIAS) { self.track_noalias(param, arg) } else { arg }
    }

    fn body(&mut self, function: &Function, frame: &mut Frame) -> Result<Value, Abort> {
        let mut block = &function.blocks[0];
        loop {
            self.steps += block.insts.len() as u32 + 1;
            if self.steps > MAX_STEPS {
                return Err(Abort::GaveUp);
            }
            block.insts.iter().try_for_each(|&id| self.step(frame, id))?;
            let mut decide = |id| {
                let lane = self.value(frame, id)[0];
                self.require(lane)
            };
            let edge = match &block.end {
                Terminator::Jump(edge) => edge,
                Terminator::Branch(test, edges) => &edges[usize::from(decide(*test) == 0)],
                Terminator::Switch(value, cases, default) => {
                    let bits = decide(*value);
                    cases.iter().find(|case| case.0 == bits).map_or(default, |case| &case.1)
                }
                Terminator::Invoke(call, [normal, unwind]) => match self.step(frame, *call) {
                    Ok(()) => normal,
                    Err(Abort::Thrown) => unwind,
                    Err(abort) => return Err(abort),
                },
                Terminator::Return(value) => return Ok(value.map(|id| self.value(frame, id)).unwrap_or_default()),
                Terminator::Resume(_) => return Err(Abort::Thrown),
                Terminator::Unreachable => return Err(Abort::GaveUp),
            };
            block = &function.blocks[edge.target];
            let values: Vec<Value> = edge.values.iter().map(|&id| self.value(frame, id)).collect();
            block.phis.iter().zip(values).for_each(|(phi, value)| frame.values[phi - frame.first] = value);
        }
    }

    fn step(&mut self, frame: &mut Frame, id: Id) -> Result<(), Abort> {
        let Node { op, ty, operands, promises, alias_scope } = &self.program.nodes[id];
        let args: Vec<Value> = operands.iter().map(|&operand| self.value(frame, operand)).collect();
        let arg = |index: usize| args[index][0];
        if let Some(ScopeUse { declaration, is_inside }) = alias_scope.filter(|_| promises.contains(Promises::SCOPED)) {
            let instance = frame.values[declaration - frame.first][0].bits as usize;
            let (pointer, accessed) = match op {
                Op::Store(_) => (arg(1), self.program.nodes[operands[0]].ty),
                _ => (arg(0), *ty),
            };
            self.check_scope(id, instance, is_inside, pointer, accessed.size());
        }
        frame.values[id - frame.first] = match *op {
            Op::DeclareScope => {
                self.scopes.push(ScopeInstance::default());
                smallvec![Lane::of(self.scopes.len() as u128 - 1)]
            }
            Op::AtomicUpdate(_) | Op::CompareExchange => smallvec![self.atomic_update(id, &args)],
            Op::Call(callee) => self.call(id, callee, args)?,
            Op::ThrowIf if self.require(arg(0)) != 0 => return Err(Abort::Thrown),
            Op::Load(tag) => self.load(id, arg(0), tag),
            Op::Malloc(size) => smallvec![self.allocate(size, Storage::Heap, 16)],
            Op::Slot { size, has_markers } => {
                let slot = self.allocate(size, Storage::Variable, 16);
                self.set_lifetime(slot, !has_markers);
                frame.slots.push(slot);
                smallvec![slot]
            }
            Op::Constant(_) | Op::Global(_) => return Ok(()),
            _ if *ty == Ty::VOID => {
                self.act(id, &args);
                return Ok(());
            }
            _ => (0..ty.lanes).map(|lane| self.compute(id, &args, lane)).collect(),
        };
        Ok(())
    }

    /// Runs an `atomicrmw` or a `cmpxchg`, and returns the old value.
    fn atomic_update(&mut self, id: Id, args: &[Value]) -> Lane {
        let (node, pointer, operand) = (&self.program.nodes[id], args[0][0], args[1][0]);
        if !self.is_aligned(pointer, node.ty.align()) {
            self.fixes.push(Fix::Erase(id));
        }
        let old = self.load(id, pointer, Tag::Int)[0];
        let new = match node.op {
            Op::AtomicUpdate(Some(op)) => {
                self.result(id, arithmetic::binary(op, node.ty.width(), old.bits, operand.bits), &[old, operand])
            }
            Op::AtomicUpdate(None) => operand,
            _ if self.require(old) == self.require(operand) => args[2][0],
            _ => old,
        };
        self.store(id, node.ty, &[new], pointer, Tag::Int);
        old
    }

    /// Runs an instruction that has no result.
    fn act(&mut self, id: Id, args: &[Value]) {
        let (node, arg) = (&self.program.nodes[id], |index: usize| args[index][0]);
        match node.op {
            Op::Assume if arg(0).bits == 0 || arg(0).poison.is_some() => self.fixes.push(Fix::Erase(id)),
            Op::LifetimeStart | Op::LifetimeEnd => self.set_lifetime(arg(0), node.op == Op::LifetimeStart),
            Op::Free => self.free(id, arg(0)),
            Op::Store(tag) => self.store(id, self.program.nodes[node.operands[0]].ty, &args[0], arg(1), tag),
            Op::Fill | Op::Copy => {
                let size = self.require(arg(2)) as u64;
                if node.op == Op::Fill {
                    self.fill(id, arg(0), arg(1), size)
                } else {
                    self.copy(id, arg(0), arg(1), size)
                }
            }
            Op::CopyRecord => self.copy(id, arg(0), arg(1), RECORD_SIZE),
            Op::Observe => self.observe(arg(0)),
            Op::Digest(size) => self.digest(id, arg(0), size),
            _ => {}
        }
    }

    /// One lane of the result of an instruction that has no effect.
    fn compute(&mut self, id: Id, args: &[Value], lane: usize) -> Lane {
        let node = &self.program.nodes[id];
        let from = self.program.nodes[node.operands[0]].ty;
        let inputs: SmallVec<[Lane; 3]> = args.iter().map(|arg| arg[lane.min(arg.len() - 1)]).collect();
        let [a, b, c] = [0, 1, 2].map(|index| inputs.get(index).map_or(0, |input| input.bits));
        let (width, plain) = (from.width(), |bits| Some((bits, Promises::empty())));
        let outcome = match node.op {
            Op::Binary(op @ (Binary::UDiv | Binary::SDiv | Binary::URem | Binary::SRem)) => {
                let outcome = arithmetic::binary(op, width, a, self.require(inputs[1]));
                if b == mask(width) {
                    self.require(inputs[0]);
                }
                self.fixes.extend(outcome.is_none().then_some(Fix::Erase(id)));
                outcome
            }
            Op::Binary(op) => arithmetic::binary(op, width, a, b),
            Op::Float(op) => arithmetic::float(op, a, b),
            Op::Compare(predicate) if from == Ty::PTR => self.compare_pointers(predicate, inputs[0], inputs[1]),
            Op::Compare(predicate) => Some(arithmetic::compare(predicate, width, a, b)),
            Op::FloatCompare(outcomes) => Some(arithmetic::float_compare(outcomes, a, b)),
            Op::Cast(Cast::Bitcast) => {
                let whole = args[0].iter().rev().fold(0u128, |whole, part| whole.unbounded_shl(width) | part.bits);
                let bits = (whole >> (lane as u32 * node.ty.width())) & mask(node.ty.width());
                return self.result(id, plain(bits), &args[0]);
            }
            Op::Cast(cast) => arithmetic::cast(cast, width, node.ty.width(), a),
            Op::Select => {
                let chosen = inputs[if a != 0 { 1 } else { 2 }];
                return Lane { poison: self.join(chosen.poison, inputs[0].poison), ..chosen };
            }
            Op::Freeze => return inputs[0],
            Op::Intrinsic(which) => Some(arithmetic::intrinsic(which, width, [a, b, c])),
            Op::Checked { op, is_signed, field } => arithmetic::binary(op, width, a, b).and_then(|(bits, broken)| {
                let overflows = broken.contains(if is_signed { Promises::NSW } else { Promises::NUW });
                plain(if field == 0 { bits } else { overflows.into() })
            }),
            Op::Extract(index) => return args[0][index],
            Op::Insert(index) => return inputs[usize::from(lane == index)],
            Op::Shuffle(ref lanes) => return args[lanes[lane] / from.lanes][lanes[lane] % from.lanes],
            Op::Reduce(op) => {
                let total =
                    args[0][1..].iter().try_fold(a, |sum, next| Some(arithmetic::binary(op, width, sum, next.bits)?.0));
                return self.result(id, total.and_then(plain), &args[0]);
            }
            Op::Offset(stride) => {
                let index = signed(b, self.program.nodes[node.operands[1]].ty.width());
                let (offset, end) = (a as i128 + index * i128::from(stride), self.size_of(inputs[0]));
                let mut broken = Promises::empty();
                broken.set(Promises::INBOUNDS, a > end.into() || !(0..=end.into()).contains(&offset));
                broken.set(Promises::NUW, index < 0 || offset > 1 << 32);
                let Lane { bits, poison, .. } = self.result(id, Some((offset as u128 & mask(64), broken)), &inputs);
                return Lane { bits, poison, ..inputs[0] };
            }
            ref op => unreachable!("{op:?} is not a computation"),
        };
        self.result(id, outcome, &inputs)
    }

    /// `None` where the answer depends on how objects are laid out.
    fn compare_pointers(&self, predicate: Predicate, one: Lane, other: Lane) -> Option<Outcome> {
        let is_inside = |pointer: Lane| self.holds(pointer, 1) || pointer.object == 0 && pointer.bits == 0;
        match predicate {
            _ if one.object == other.object => (self.holds(one, 0) && self.holds(other, 0))
                .then(|| arithmetic::compare(predicate, 64, one.bits, other.bits)),
            Predicate::Eq | Predicate::Ne if is_inside(one) && is_inside(other) => {
                Some(((predicate == Predicate::Ne).into(), Promises::empty()))
            }
            _ => None,
        }
    }
}
