//! Instruction simplification: finds an existing value or a constant that equals an instruction.
//!
//! Nothing here creates or changes an instruction. An answer refines the instruction: it is the same wherever that
//! is well defined, and is available wherever the operands are.

mod aggregate;
mod arithmetic;
mod bitwise;
mod cast;
mod compare;
mod float;
mod intrinsic;
mod memory;
mod select_phi;

use planish_ir::{BinOp, Block, Body, Const, Flags, Inst, Int, Op, Symbols, Type, Value};
use smallvec::SmallVec;

use crate::pattern_match::Patterns;
use crate::{Facts, Folder};

/// The recursion limit for simplifying hypothetical operations.
const MAX_DEPTH: u32 = 2;

/// A value that can replace `inst`. If there is one, `inst` has no side effect, and can be erased.
///
/// ```
/// use planish::analysis::simplify;
///
/// let text = "
///     define i32 @f(i32 %x, i32 %y) {
///       %sum = add i32 %x, %y
///       %back = sub i32 %sum, %y
///       ret i32 %back
///     }";
/// let module = planish::parse(text, "in.ll")?;
/// let body = module.bodies().next().unwrap();
/// let [sum, back, _] = body.all_insts().collect::<Vec<_>>()[..] else { unreachable!() };
///
/// assert_eq!(simplify(&module, body, back), Some(body.arg(0).into()));
/// assert_eq!(simplify(&module, body, sum), None);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "simplifyInstruction")]
#[inline]
#[track_caller]
pub fn simplify(symbols: &Symbols, body: &Body, inst: Inst) -> Option<Value> {
    Simplifier::new(symbols, body).inst(inst)
}

/// Simplifies the instructions of one function, or operations that it might contain. It costs nothing to make.
#[doc(alias("InstSimplify", "SimplifyQuery"))]
#[derive(Clone, Copy)]
pub struct Simplifier<'a> {
    symbols: &'a Symbols,
    body: &'a Body,
    dominates: Option<&'a dyn Fn(Inst, Block) -> bool>,
    depth: u32,
}

impl<'a> Simplifier<'a> {
    /// A simplifier for `body`.
    #[inline]
    #[track_caller]
    pub fn new(symbols: &'a Symbols, body: &'a Body) -> Self {
        body.assert_in(symbols);
        Simplifier { symbols, body, dominates: None, depth: MAX_DEPTH }
    }

    /// Lets more phis with `undef` inputs simplify. `dominates` tells whether an instruction's result is available
    /// at the start of a block; it is rarely called.
    pub fn with_dominance(self, dominates: &'a dyn Fn(Inst, Block) -> bool) -> Self {
        Simplifier { dominates: Some(dominates), ..self }
    }

    /// A value that can replace `inst`. If there is one, `inst` has no side effect, and can be erased.
    #[inline]
    #[track_caller]
    pub fn inst(&self, inst: Inst) -> Option<Value> {
        let body = self.body;
        let result = match body.op(inst) {
            Op::Store(_) | Op::Alloca(_) | Op::Br | Op::CondBr | Op::Ret => return None,
            Op::Load(access) if access.is_unordered() => self.load(body.operand(inst, 0), body.ty(inst)),
            Op::Phi => self.phi(inst, body.incoming(inst).map(|(value, _)| value)),
            op @ Op::ICmp(_) => self
                .operation(op, body.flags(inst), body.ty(inst), &body.first_operands::<2>(inst))
                .or_else(|| self.implied_on_entry(inst)),
            op @ Op::Binary(_) => self.operation(op, body.flags(inst), body.ty(inst), &body.first_operands::<2>(inst)),
            op @ Op::Cast(_) => self.operation(op, body.flags(inst), body.ty(inst), &body.first_operands::<1>(inst)),
            Op::Call(..) if body.ty(inst).is_void() || body.intrinsic_call(inst.into()).is_none() => return None,
            op @ Op::Gep(_) if body.operands(inst).len() == 2 => {
                self.operation(op, body.flags(inst), body.ty(inst), &body.first_operands::<2>(inst))
            }
            op if op.is_terminator() => return None,
            op => self.operation(
                op,
                body.flags(inst),
                body.ty(inst),
                &body.operands(inst).collect::<SmallVec<[Value; 4]>>(),
            ),
        };
        // In unreachable code, an instruction can be its own operand.
        result.filter(|&value| value != inst)
    }

    /// [`Self::inst`], for one that did not simplify before, and since then may have been [marked](Body::take_mark).
    /// If not, only its surroundings are worth another look: a variable that is now constant, a new branch above it.
    #[doc(hidden)]
    #[inline]
    pub fn revisit(&self, inst: Inst, is_marked: bool) -> Option<Value> {
        match self.body.op(inst) {
            _ if is_marked => self.inst(inst),
            Op::Load(_) if self.body.operand(inst, 0).as_const().is_some() => self.inst(inst),
            Op::Phi => self.inst(inst),
            Op::ICmp(_) => self.implied_on_entry(inst),
            _ => None,
        }
    }

    fn implied_on_entry(&self, compare: Inst) -> Option<Value> {
        let holds = self.facts().implied_on_entry(self.body.block_of(compare), compare.into())?;
        Some(Const::bool(holds).into())
    }

    /// What `inst` would give if `substitute` replaced each of its operands, blocks aside.
    #[doc(alias = "simplifyInstructionWithOperands")]
    #[track_caller]
    pub fn inst_with(&self, inst: Inst, mut substitute: impl FnMut(Value) -> Value) -> Option<Value> {
        let body = self.body;
        match body.op(inst) {
            Op::Phi => self.phi(inst, body.incoming(inst).map(|(value, _)| substitute(value))),
            op if op.is_terminator() => None,
            op => {
                let operands: SmallVec<[Value; 4]> = body.operands(inst).map(substitute).collect();
                self.op(op, body.flags(inst), body.ty(inst), &operands)
            }
        }
    }

    /// What an instruction of type `ty` with these well-typed `operands` would give. A phi gives no answer.
    #[track_caller]
    pub fn op(&self, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> Option<Value> {
        for &operand in operands {
            self.body.assert_contains(operand);
        }
        self.operation(op, flags, ty, operands)
    }

    /// [`Self::op`], for operands that are known to be of this body.
    fn operation(&self, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> Option<Value> {
        if op.is_must_tail() {
            return None;
        }
        if operands.iter().all(|operand| operand.as_const().is_some()) {
            let constants: SmallVec<[Const; 4]> = operands.iter().filter_map(|operand| operand.as_const()).collect();
            if let Some(folded) = self.folder().fold(op, flags, ty, &constants) {
                return Some(folded.into());
            }
        }
        match (op, operands) {
            (Op::Binary(op), &[a, b]) if op.is_float() => self.float_binary(op, flags, ty, a, b),
            (Op::Binary(op), &[a, b]) => self.integer_binary(op, flags, ty, a, b),
            (Op::FNeg, &[value]) => self.body.operands_of(value, Op::FNeg, Flags::empty()).map(|[source]| source),
            (Op::Cast(op), &[value]) => self.cast(op, ty, value),
            (Op::ICmp(predicate), &[a, b]) => self.icmp(predicate, ty, a, b),
            (Op::FCmp(predicate), &[a, b]) => self.fcmp(predicate, flags, ty, a, b),
            (Op::Select, &[condition, a, b]) => self.select(ty, condition, a, b),
            (Op::Freeze, &[value]) => self.freeze(ty, value),
            (Op::Gep(source), &[base, ref indices @ ..]) => self.gep(source, ty, base, indices),
            (Op::Load(access), &[address]) if access.is_unordered() => self.load(address, ty),
            (Op::ExtractValue(path), &[aggregate]) => self.extract_value(aggregate, path, ty),
            (Op::InsertValue(path), &[aggregate, value]) => self.insert_value(aggregate, value, path),
            (Op::ExtractElement, &[vector, index]) => self.extract_element(ty, vector, index),
            (Op::InsertElement, &[vector, lane, index]) => self.insert_element(vector, lane, index),
            (Op::ShuffleVector, &[a, b, mask]) => self.shuffle(ty, a, b, mask.as_const()?),
            (Op::Call(info, _), &[ref args @ .., callee]) => {
                self.intrinsic(self.folder().plain_intrinsic(info, callee.as_const()?)?, ty, args)
            }
            _ => None,
        }
    }

    /// In a constant, each `undef` or poison number becomes zero.
    fn freeze(&self, ty: Type, value: Value) -> Option<Value> {
        if self.facts().is_never_undef_or_poison(value) {
            return Some(value);
        }
        let (cx, constant) = (self.symbols.cx(), value.as_const()?);
        let lane_type = Some(cx.scalar_type(ty)).filter(|lane| lane.is_int() || lane.is_float())?;
        let frozen = cx.map_lanes(ty, [constant], |[lane]| match cx.is_undef_or_poison(lane) {
            true => Some(cx.zero(lane_type)),
            false => self.facts().is_never_undef_or_poison(lane.into()).then_some(lane),
        });
        frozen.map(Value::from)
    }

    fn integer_binary(&self, op: BinOp, flags: Flags, ty: Type, a: Value, b: Value) -> Option<Value> {
        let (a, b) = if op.is_commutative() && a.as_const().is_some() { (b, a) } else { (a, b) };
        let constant = self.body.int(b);
        if constant.as_ref().is_some_and(|constant| op.is_identity(constant)) {
            return Some(a);
        }
        if self.body.is_undef_or_poison(a) || self.body.is_undef_or_poison(b) {
            return Some(self.binary_with_undef(op, ty, a, b));
        }
        let by_rule = match op {
            BinOp::Add => self.add(flags, ty, a, b),
            BinOp::Sub => self.sub(flags, ty, a, b),
            BinOp::Mul => self.mul(ty, a, b),
            BinOp::And | BinOp::Or => self.and_or(op, ty, a, b),
            BinOp::Xor => self.xor(ty, a, b),
            _ if op.is_shift() => self.shift(op, flags, ty, a, b),
            _ => self.divide(op, ty, a, b),
        };
        by_rule.or_else(|| self.reassociate(op, a, &constant?))
    }

    /// The result is `undef` only if it can be any value; otherwise it is the one for a convenient choice of operand.
    #[cold]
    fn binary_with_undef(&self, op: BinOp, ty: Type, a: Value, b: Value) -> Value {
        match op {
            _ if self.body.is_poison(a) || self.body.is_poison(b) => self.poison(ty),
            _ if (op.is_shift() || op.is_division()) && self.body.is_undef_or_poison(b) => self.poison(ty),
            BinOp::Add | BinOp::Sub | BinOp::Xor => self.symbols.undef(ty).into(),
            BinOp::Or => self.int(ty, -1),
            _ => self.int(ty, 0),
        }
    }

    /// `(x op c) op d`, where `c op d` does nothing, or the same as `c`.
    fn reassociate(&self, op: BinOp, a: Value, d: &Int) -> Option<Value> {
        let (x, c) = self.body.with_constant(a, op, Flags::empty()).filter(|_| op.is_commutative())?;
        let merged = op.apply(&c, d)?;
        if op.is_identity(&merged) { Some(x) } else { (merged == c).then_some(a) }
    }

    /// The simplifier for a recursive query; `None` at the recursion limit.
    fn nested(&self) -> Option<Self> {
        Some(Simplifier { depth: self.depth.checked_sub(1)?, ..*self })
    }

    #[inline]
    fn facts(&self) -> Facts<'a> {
        Facts::new(self.symbols, self.body)
    }

    #[inline]
    fn folder(&self) -> Folder<'a> {
        Folder::new(self.symbols, self.body.function())
    }

    fn int(&self, ty: Type, value: i64) -> Value {
        self.symbols.int(ty, value).into()
    }

    fn constant(&self, ty: Type, value: Int) -> Value {
        self.symbols.splat(ty, self.symbols.const_int(value)).into()
    }

    fn bool(&self, ty: Type, value: bool) -> Value {
        self.symbols.splat(ty, Const::bool(value)).into()
    }

    fn poison(&self, ty: Type) -> Value {
        self.symbols.poison(ty).into()
    }

    fn is_bool(&self, ty: Type) -> bool {
        self.symbols.scalar_type(ty) == Type::I1
    }
}
