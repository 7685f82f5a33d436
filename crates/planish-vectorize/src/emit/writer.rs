//! Writing new blocks between a loop's preheader and its header, with constants folded on the way.

use planish_analysis::{Expr, Folder};
use planish_ir::{
    BinOp, Block, Body, Builder, CastOp, Const, Flags, Inst, IntPredicate, Intrinsic, Loc, Op, Position, Symbols, Type,
    Value,
};
use smallvec::SmallVec;

use crate::lane_cost::Operation;
use crate::vplan::{Kind, Step, lane_bits};
use planish_utils::loops::Expander;

pub(crate) struct Writer<'a> {
    pub(crate) body: &'a mut Body,
    pub(crate) symbols: &'a Symbols,
    /// The jump to the header. Everything is written just before it, and it moves on to each new block.
    jump: Inst,
    /// It reuses values, so it is used only in blocks that dominate all the vector code.
    expander: Expander<'a>,
    loc: Option<Loc>,
}

/// A block that is not written yet, with the edges into it and the values that each brings.
#[derive(Default)]
pub(crate) struct Junction {
    block: Option<Block>,
    edges: Vec<(Block, Vec<Value>)>,
}

/// Blocks.
impl<'a> Writer<'a> {
    pub(crate) fn new(body: &'a mut Body, symbols: &'a Symbols, preheader: Block) -> Self {
        let jump = body.terminator(preheader);
        Self::before(body, symbols, jump)
    }

    /// A writer just before `jump`, which may be any instruction if no block is added.
    pub(crate) fn before(body: &'a mut Body, symbols: &'a Symbols, jump: Inst) -> Self {
        Self { loc: body.loc(jump), body, symbols, jump, expander: Expander::new(symbols, jump) }
    }

    /// The block being written.
    pub(crate) fn block(&self) -> Block {
        self.body.block_of(self.jump)
    }

    /// Goes on in a new block.
    pub(crate) fn start_block(&mut self, name: &str) -> Block {
        let block = self.body.split_block(self.jump);
        self.body.set_name(block, self.symbols.intern(name));
        block
    }

    /// Ends the block with a branch to `target` if `condition` holds, and otherwise goes on in a new one.
    pub(crate) fn branch_if(&mut self, condition: Value, target: Block, otherwise: &str) -> Inst {
        let (source, next) = (self.block(), self.start_block(otherwise));
        let branch = self.body.replace_terminator(source, Op::CondBr, &[condition, target.into(), next.into()]);
        self.body.set_loc(branch, self.loc);
        branch
    }

    /// Takes `values` to `junction` if `condition` holds.
    pub(crate) fn skip_if(&mut self, condition: Value, junction: &mut Junction, values: &[Value], otherwise: &str) {
        if condition != Const::FALSE {
            let source = self.block();
            let target = *junction.block.get_or_insert_with(|| self.body.insert_block_after(source));
            self.branch_if(condition, target, otherwise);
            junction.edges.push((source, values.to_vec()));
        }
    }

    /// Takes `values` to `junction`, and goes on there with what any edge may have brought.
    pub(crate) fn join(&mut self, mut junction: Junction, values: Vec<Value>, name: &str) -> Vec<Value> {
        let Some(block) = junction.block else { return values };
        let (source, count) = (self.block(), values.len());
        let header = self.body.targets(self.jump).next().expect("it is a jump");
        self.body.set_name(block, self.symbols.intern(name));
        self.body.move_block_after(block, source);
        self.body.move_inst(self.jump, Position::End(block));
        self.body.rename_incoming(header, source, block);
        self.body.at_end(source).with_loc(self.loc).br(block);
        junction.edges.push((source, values));
        let merge = |place: usize| {
            let inputs: Vec<_> = junction.edges.iter().map(|(source, values)| (values[place], *source)).collect();
            let first = inputs[0].0;
            if inputs.iter().all(|input| input.0 == first) { first } else { self.phi(&inputs).into() }
        };
        (0..count).map(merge).collect()
    }
}

/// Instructions.
impl Writer<'_> {
    /// Gives what follows the source location of `origin`.
    pub(crate) fn locate(&mut self, origin: Inst) {
        self.loc = self.body.loc(origin);
    }

    pub(crate) fn builder(&mut self) -> Builder<'_> {
        self.body.before(self.jump).with_loc(self.loc)
    }

    pub(crate) fn ty(&self, value: Value) -> Type {
        self.body.ty(value)
    }

    pub(crate) fn int(&self, ty: Type, value: i64) -> Value {
        self.symbols.int(ty, value).into()
    }

    pub(crate) fn expand(&mut self, expr: &Expr) -> Value {
        self.expander.expand(self.body, expr)
    }

    /// The block must have nothing but phis yet.
    pub(crate) fn phi(&mut self, inputs: &[(Value, Block)]) -> Inst {
        let ty = self.ty(inputs[0].0);
        self.builder().with_loc(None).phi(ty, inputs)
    }

    /// Folds without analysing the operands, since a phi may still lack its backedge input.
    pub(crate) fn typed(&mut self, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> Value {
        let constants: Option<SmallVec<[Const; 3]>> = operands.iter().map(|operand| operand.as_const()).collect();
        let folder = Folder::new(self.symbols, self.body.function());
        if let Some(folded) = constants.and_then(|constants| folder.fold(op, flags, ty, &constants)) {
            return folded.into();
        }
        let is = |operand: Value, number| self.body.as_int(operand).is_some_and(|int| int.to_u64() == Some(number));
        match (op, operands) {
            (Op::Binary(BinOp::Add | BinOp::Or), &[zero, other] | &[other, zero]) if is(zero, 0) => other,
            (Op::Binary(BinOp::Mul), &[one, other] | &[other, one]) if is(one, 1) => other,
            (Op::ICmp(IntPredicate::Eq), &[left, right]) if left == right && ty == Type::I1 => Const::TRUE.into(),
            (Op::Gep(_), &[base, zero]) if is(zero, 0) && self.ty(base) == ty => base,
            _ => {
                let inst = self.builder().typed(op, ty, operands);
                self.body.set_flags(inst, flags);
                inst.into()
            }
        }
    }

    pub(crate) fn inst(&mut self, op: Op, operands: &[Value]) -> Value {
        let ty = self.body.infer_type(op, operands).expect("the operands decide its type");
        self.typed(op, Flags::empty(), ty, operands)
    }

    pub(crate) fn binary(&mut self, op: BinOp, left: Value, right: Value) -> Value {
        self.inst(Op::Binary(op), &[left, right])
    }

    pub(crate) fn cast(&mut self, op: CastOp, value: Value, ty: Type) -> Value {
        if self.ty(value) == ty { value } else { self.typed(Op::Cast(op), Flags::empty(), ty, &[value]) }
    }

    pub(crate) fn call(&mut self, called: Intrinsic, flags: Flags, overloads: &[Type], args: &[Value]) -> Inst {
        let symbols = self.symbols;
        let call = self.builder().call_intrinsic(symbols, called, overloads, args);
        self.body.set_flags(call, flags);
        call
    }

    /// What the arithmetic `step` gives for `inputs`, as the scalar or vector type `ty`.
    pub(crate) fn compute(&mut self, step: &Step, ty: Type, inputs: &[Value]) -> Value {
        match step.kind {
            Kind::Op(op, flags) => self.apply(Operation::Op(op), flags, ty, inputs),
            Kind::Call(called, flags) => self.apply(Operation::Call(called), flags, ty, inputs),
            _ => unreachable!("it is arithmetic"),
        }
    }

    pub(crate) fn apply(&mut self, operation: Operation, flags: Flags, ty: Type, inputs: &[Value]) -> Value {
        use Intrinsic as I;
        let called = match operation {
            Operation::Op(op) => return self.typed(op, flags, ty, inputs),
            Operation::Call(called) => called,
        };
        // Clear the flag that makes zero or the minimum poison: narrowing may have made that input possible.
        let switch = matches!(called, I::ABS | I::CTLZ | I::CTTZ).then_some(Const::FALSE.into());
        let args: SmallVec<[Value; 3]> = inputs.iter().copied().chain(switch).collect();
        let overloads = [ty, self.ty(inputs[0])];
        let converts = matches!(called, I::FPTOSI_SAT | I::FPTOUI_SAT | I::SCMP | I::UCMP);
        self.call(called, flags, &overloads[..1 + usize::from(converts)], &args).into()
    }

    /// The integer or pointer `start`, after an unsigned `count` of `step`s.
    pub(crate) fn advance(&mut self, start: Value, step: Value, count: Value) -> Value {
        let ty = self.ty(step);
        let count =
            self.cast(if lane_bits(ty) < lane_bits(self.ty(count)) { CastOp::Trunc } else { CastOp::ZExt }, count, ty);
        let travel = self.binary(BinOp::Mul, count, step);
        self.inst(if self.ty(start).is_int() { Op::Binary(BinOp::Add) } else { Op::Gep(Type::I8) }, &[start, travel])
    }
}

/// Moving lanes.
impl Writer<'_> {
    pub(crate) fn vector_type(&self, lane: Type, lanes: u32) -> Type {
        self.symbols.vector_type(lane, lanes)
    }

    pub(crate) fn poison(&self, ty: Type) -> Value {
        self.symbols.poison(ty).into()
    }

    /// The constant vector of `numbers`.
    pub(crate) fn numbers(&self, lane: Type, numbers: impl Iterator<Item = u32>) -> Value {
        let numbers: Vec<Const> = numbers.map(|number| self.symbols.int(lane, number.into())).collect();
        self.symbols.aggregate(self.vector_type(lane, numbers.len() as u32), &numbers).into()
    }

    pub(crate) fn extract(&mut self, vector: Value, lane: u32) -> Value {
        self.inst(Op::ExtractElement, &[vector, self.int(Type::I64, lane.into())])
    }

    pub(crate) fn insert(&mut self, vector: Value, lane: u32, value: Value) -> Value {
        self.inst(Op::InsertElement, &[vector, value, self.int(Type::I64, lane.into())])
    }

    /// The lanes of `first` and then `second` that have the numbers `picks`.
    pub(crate) fn shuffle(&mut self, first: Value, second: Option<Value>, picks: impl Iterator<Item = u32>) -> Value {
        let second = second.unwrap_or_else(|| self.poison(self.ty(first)));
        self.inst(Op::ShuffleVector, &[first, second, self.numbers(Type::I32, picks)])
    }

    pub(crate) fn record(&mut self, fields: &[Value]) -> Value {
        let empty = self.poison(self.vector_type(self.ty(fields[0]), fields.len() as u32));
        (0..).zip(fields).fold(empty, |record, (place, &field)| self.insert(record, place, field))
    }

    pub(crate) fn splat(&mut self, value: Value, lanes: u32) -> Value {
        let ty = self.vector_type(self.ty(value), lanes);
        if let Some(constant) = value.as_const() {
            return self.symbols.splat(ty, constant).into();
        }
        let first = self.insert(self.poison(ty), 0, value);
        self.shuffle(first, None, (0..lanes).map(|_| 0))
    }
}
