//! Keeping variables visible in a debugger when the instructions that computed them go.

#![allow(non_upper_case_globals)] // DWARF's own spelling

use planish_ir::dwarf::*;
use planish_ir::metadata::operators;
use planish_ir::{
    BinOp, Body, CastOp, DebugRecord, GepStep, GepWalk, Inst, IntPredicate, Op, Record, RecordKind, Type, Value,
};
use smallvec::{SmallVec, smallvec};

/// Past these sizes, an expression costs more than the variable is worth.
const MAX_ELEMENTS: usize = 128;
const MAX_OPERANDS: usize = 16;

type Elements = SmallVec<[u64; 16]>;

/// How to compute an instruction's result in DWARF: push `base`, then run `steps`, in which
/// `DW_OP_LLVM_arg n` pushes `others[n]`.
struct Recipe {
    base: Value,
    steps: Elements,
    others: SmallVec<[Value; 2]>,
}

/// Restates the debug records that mention `inst` in terms of its operands, where DWARF can say what it does.
/// The others are left to become `poison` when it is erased.
#[doc(alias = "salvageDebugInfo")]
#[inline]
#[track_caller]
pub fn salvage_debug_users(body: &mut Body, inst: Inst) {
    let body = &mut *body.credit_caller();
    if !body.may_have_records() || body.debug_users(inst).next().is_none() {
        return;
    }
    let Some(recipe) = Recipe::of(body, inst) else { return };
    for record in body.debug_users(inst).collect::<SmallVec<[Record; 8]>>() {
        restate(body, record, inst, &recipe);
    }
}

fn restate(body: &mut Body, record: Record, inst: Inst, recipe: &Recipe) -> Option<()> {
    let cx = body.cx();
    let mut data = body.record(record);
    let mut operands: SmallVec<[Value; 4]> = body.record_operands(record).collect();
    let mut address = None;
    if let RecordKind::Assign { address_expression, .. } = &mut data.kind {
        address = operands.pop();
        if address == Some(inst.into()) && recipe.others.is_empty() {
            let elements = [&recipe.steps, address_expression.as_expr()?.elements(cx)].concat();
            (address, *address_expression) = (Some(recipe.base), cx.expression(&elements).into());
        }
    }
    if operands.contains(&inst.into()) {
        let elements = recipe.substitute(&mut data, &mut operands, inst, cx)?;
        data.expression = Some(cx.expression(&elements).into());
    }
    operands.extend(address);
    body.set_record(record, data, &operands);
    Some(())
}

impl Recipe {
    fn of(body: &Body, inst: Inst) -> Option<Self> {
        let cx = body.cx();
        let base = body.operands(inst).next().filter(|&base| base != inst)?;
        let width =
            |ty: Type| (ty.is_int() || ty.is_ptr()).then(|| cx.size_in_bits(ty).fixed())?.filter(|&bits| bits <= 64);
        let (from, to) = (width(body.ty(base))?, width(body.ty(inst))?);
        let mut recipe = Self { base, steps: smallvec![], others: smallvec![] };
        match body.op(inst) {
            Op::Cast(CastOp::AddrSpaceCast) => return None,
            Op::Cast(_) if from == to => {}
            Op::Cast(op) => {
                let encoding = u64::from(if op == CastOp::SExt { DW_ATE_signed } else { DW_ATE_unsigned });
                recipe.steps.extend([DW_OP_LLVM_convert, from, encoding, DW_OP_LLVM_convert, to, encoding]);
            }
            Op::Gep(source) => recipe.add_indices(body, source, body.operands(inst).skip(1))?,
            Op::Binary(op) => match (op, body.as_int(body.operand(inst, 1)).and_then(|amount| amount.to_i64())) {
                (BinOp::Add, Some(amount)) => recipe.add_offset(amount),
                (BinOp::Sub, Some(amount)) => recipe.add_offset(amount.wrapping_neg()),
                _ => recipe.apply(body, body.operand(inst, 1), binary_operator(op)?),
            },
            Op::ICmp(predicate) => recipe.apply(body, body.operand(inst, 1), comparison(predicate)),
            _ => return None,
        }
        Some(recipe)
    }

    fn add_offset(&mut self, offset: i64) {
        match offset {
            0 => {}
            1.. => self.steps.extend([DW_OP_plus_uconst, offset.unsigned_abs()]),
            _ => self.steps.extend([DW_OP_constu, offset.unsigned_abs(), DW_OP_minus]),
        }
    }

    /// Pushes `operand`, then runs `operator`.
    fn apply(&mut self, body: &Body, operand: Value, operator: u64) {
        self.push(body, operand);
        self.steps.push(operator);
    }

    fn push(&mut self, body: &Body, operand: Value) {
        if let Some(value) = body.as_int(operand).and_then(|value| value.to_i64()) {
            self.steps.extend([DW_OP_constu, value as u64]);
        } else {
            self.steps.extend([DW_OP_LLVM_arg, self.others.len() as u64]);
            self.others.push(operand);
        }
    }

    fn add_indices(&mut self, body: &Body, source: Type, indices: impl Iterator<Item = Value>) -> Option<()> {
        let (mut walk, mut offset) = (GepWalk::new(body.cx(), source), 0_i64);
        for index in indices {
            let bytes = match (walk.step(index.as_const())?, body.as_int(index)) {
                (GepStep::Field(at), _) => at.fixed()? as i64,
                (GepStep::Stride(size), Some(count)) => count.to_i64()?.wrapping_mul(size.fixed()? as i64),
                (GepStep::Stride(size), None) => {
                    self.push(body, index);
                    self.steps.extend([DW_OP_constu, size.fixed()?, DW_OP_mul, DW_OP_plus]);
                    0
                }
            };
            offset = offset.wrapping_add(bytes);
        }
        self.add_offset(offset);
        Some(())
    }

    /// Puts the recipe in the place of `inst` among `operands`, and returns the expression that then reads them.
    fn substitute(
        &self,
        data: &mut DebugRecord,
        operands: &mut SmallVec<[Value; 4]>,
        inst: Inst,
        cx: &planish_ir::Context,
    ) -> Option<Elements> {
        let old = data.expression?.as_expr()?.elements(cx);
        let is_address = matches!(data.kind, RecordKind::Declare | RecordKind::DeclareValue);
        let needs_list = data.arg_list || !self.others.is_empty();
        if needs_list && data.kind != RecordKind::Value
            || operators(old).any(|step| step.code == DW_OP_LLVM_entry_value)
        {
            return None;
        }
        let mut elements = Elements::new();
        let push_steps = |elements: &mut Elements| {
            for step in operators(&self.steps) {
                let shift = if step.code == DW_OP_LLVM_arg { operands.len() as u64 } else { 0 };
                elements.push(step.code);
                elements.extend(step.arguments.iter().map(|argument| argument + shift));
            }
        };
        // An expression that names no operand starts with its only one on the stack.
        if !operators(old).any(|step| step.code == DW_OP_LLVM_arg) {
            if needs_list {
                elements.extend([DW_OP_LLVM_arg, 0]);
            }
            push_steps(&mut elements);
        }
        // A computed value is no longer a place that a debugger could write to; a computed address still is.
        let is_place =
            is_address || operators(old).any(|step| !matches!(step.code, DW_OP_LLVM_fragment | DW_OP_LLVM_arg));
        let mut lacks_stack_value = !is_place && !self.steps.is_empty();
        for step in operators(old) {
            if step.code == DW_OP_LLVM_fragment && std::mem::take(&mut lacks_stack_value) {
                elements.push(DW_OP_stack_value);
            }
            elements.push(step.code);
            elements.extend_from_slice(step.arguments);
            if matches!(step.arguments, &[index] if step.code == DW_OP_LLVM_arg && operands.get(index as usize) == Some(&inst.into()))
            {
                push_steps(&mut elements);
            }
        }
        elements.extend(lacks_stack_value.then_some(DW_OP_stack_value));
        for operand in operands.iter_mut().filter(|operand| **operand == inst) {
            *operand = self.base;
        }
        operands.extend_from_slice(&self.others);
        data.arg_list = needs_list;
        (elements.len() <= MAX_ELEMENTS && operands.len() <= MAX_OPERANDS).then_some(elements)
    }
}

fn binary_operator(op: BinOp) -> Option<u64> {
    Some(match op {
        BinOp::Add => DW_OP_plus,
        BinOp::Sub => DW_OP_minus,
        BinOp::Mul => DW_OP_mul,
        BinOp::SDiv => DW_OP_div,
        BinOp::SRem => DW_OP_mod,
        BinOp::And => DW_OP_and,
        BinOp::Or => DW_OP_or,
        BinOp::Xor => DW_OP_xor,
        BinOp::Shl => DW_OP_shl,
        BinOp::LShr => DW_OP_shr,
        BinOp::AShr => DW_OP_shra,
        _ => return None,
    })
}

fn comparison(predicate: IntPredicate) -> u64 {
    use IntPredicate::*;
    match predicate {
        Eq => DW_OP_eq,
        Ne => DW_OP_ne,
        Ugt | Sgt => DW_OP_gt,
        Uge | Sge => DW_OP_ge,
        Ult | Slt => DW_OP_lt,
        Ule | Sle => DW_OP_le,
    }
}
