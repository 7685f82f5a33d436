//! Building instructions at the insertion point, and queries that many folds share.

use planish_analysis::{Facts, Simplifier};
use planish_ir::{BinOp, Block, CastOp, Flags, Inst, Int, IntPredicate, Intrinsic, Op, Position, Type, Value};

use super::Combiner;

/// Nothing is put after the phis of a block that has more, since finding the place walks them.
const MAX_PHIS: usize = 256;

/// Builders.
impl Combiner<'_> {
    /// The result of `op`: a value that already exists if there is one, or else a new instruction.
    pub(super) fn make(&mut self, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> Value {
        self.simplifier().op(op, flags, ty, operands).unwrap_or_else(|| self.insert(op, flags, ty, operands).into())
    }

    /// A new instruction.
    pub(super) fn insert(&mut self, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> Inst {
        let inst = self.body.before(self.insert_point).typed(op, ty, operands);
        self.body.set_flags(inst, flags);
        self.push_new(inst);
        inst
    }

    /// Runs `build` with the insertion point before `inst`.
    pub(super) fn before<T>(&mut self, inst: Inst, build: impl FnOnce(&mut Self) -> T) -> T {
        let insert_point = std::mem::replace(&mut self.insert_point, inst);
        let built = build(self);
        self.insert_point = insert_point;
        built
    }

    pub(super) fn make_binary(&mut self, op: BinOp, flags: Flags, a: Value, b: Value) -> Value {
        self.make(Op::Binary(op), flags, self.body.ty(a), &[a, b])
    }

    pub(super) fn make_icmp(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Value {
        let ty = self.symbols.with_scalar_type(self.body.ty(a), Type::I1);
        self.make(Op::ICmp(predicate), Flags::empty(), ty, &[a, b])
    }

    pub(super) fn make_cast(&mut self, op: CastOp, value: Value, ty: Type) -> Value {
        self.make(Op::Cast(op), Flags::empty(), ty, &[value])
    }

    /// The integer `value` as a `ty`: itself, truncated, or else widened by `extension`.
    pub(super) fn resize(&mut self, value: Value, extension: CastOp, ty: Type) -> Value {
        match self.width(value).cmp(&self.symbols.scalar_type(ty).int_width()) {
            std::cmp::Ordering::Less => self.make_cast(extension, value, ty),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.make_cast(CastOp::Trunc, value, ty),
        }
    }

    pub(super) fn make_intrinsic(&mut self, intrinsic: Intrinsic, overloads: &[Type], args: &[Value]) -> Value {
        let call = self.body.before(self.insert_point).call_intrinsic(self.symbols, intrinsic, overloads, args);
        self.push_new(call)
    }

    /// A phi with the incoming blocks of `model`, and `values` for its inputs in order.
    pub(super) fn make_phi(&mut self, model: Inst, ty: Type, values: &[Value]) -> Value {
        let inputs: Vec<_> = self.body.incoming(model).zip(values).map(|((_, from), &value)| (value, from)).collect();
        let phi = self.body.before(model).phi(ty, &inputs);
        self.push_new(phi)
    }

    pub(super) fn constant(&self, ty: Type, value: Int) -> Value {
        self.symbols.splat(ty, self.symbols.const_int(value)).into()
    }

    pub(super) fn int(&self, ty: Type, value: i64) -> Value {
        self.symbols.int(ty, value).into()
    }
}

/// Queries.
impl Combiner<'_> {
    pub(super) fn facts(&self) -> Facts<'_> {
        Facts::new(self.symbols, self.body)
    }

    pub(super) fn simplifier(&self) -> Simplifier<'_> {
        Simplifier::new(self.symbols, self.body)
    }

    /// The width of an integer, or of each lane.
    pub(super) fn width(&self, value: Value) -> Option<u32> {
        self.symbols.scalar_type(self.body.ty(value)).int_width()
    }

    pub(super) fn has_one_use(&self, value: impl Into<Value>) -> bool {
        let value = value.into();
        value.as_const().is_none() && self.body.single_use(value).is_some()
    }

    pub(super) fn is_null(&self, pointer: Value) -> bool {
        pointer.as_const().is_some_and(|constant| self.symbols.is_zero(constant))
    }

    /// The instruction that defines `value`, if it has just one use.
    pub(super) fn one_use_definition(&self, value: Value) -> Option<(Inst, Op)> {
        self.body.definition(value).filter(|_| self.has_one_use(value))
    }

    /// Whether it is profitable to compute in `to` rather than `from`. This avoids making illegal integer types.
    #[doc(alias = "shouldChangeType")]
    pub(super) fn should_change_type(&self, from: Type, to: Type) -> bool {
        let Some((from, to)) = from.int_width().zip(to.int_width()) else { return true };
        let is_legal = |width| width == 1 || self.symbols.data_layout().is_legal_int(width);
        let is_common = |width| matches!(width, 8 | 16 | 32);
        is_legal(to) || to < from && (is_common(to) || !is_legal(from) && !is_common(from))
    }

    /// The first insertion point of `block`, unless it has too many phis to walk past.
    pub(super) fn first_insertion_point(&self, block: Block) -> Option<Position> {
        if self.body.phis(block).nth(MAX_PHIS).is_some() { None } else { self.body.insertion_point(block) }
    }
}
