//! The edits that `correlated-propagation` and `constraint-elimination` decide on.

use planish_analysis::{Facts, Patterns};
use planish_ir::{
    BinOp, Body, CastOp, Const, DomTree, Flags, Inst, IntPredicate, Intrinsic as I, Op, Symbols, Type, Use, Value,
    explain, print,
};
use planish_utils::budget::Budget;
use planish_utils::{erase_if_dead, erase_unreachable_blocks, fold_terminator, retain_cases};
use smallvec::SmallVec;

/// A change to one instruction. All are found before any is made, so none may hold another's result.
pub(super) enum Change {
    Becomes(Const),
    BecomesOperand(usize),
    /// Each of these uses takes that operand instead.
    UsesTakeOperands(SmallVec<[(Use, usize); 2]>),
    Condition(Const),
    Weakens(Op, Flags),
    /// A comparison of `x + c` with a constant becomes this one of `x`. The index says which addend that is, since it
    /// may have become a constant too by then.
    ComparesAddend(usize, IntPredicate, Const),
    /// A 64-bit division whose operands fit 32 bits.
    Narrows(BinOp),
    /// A `urem` whose dividend is less than twice its divisor.
    SubtractsOnce,
    /// A checked or saturating operation that stays in range.
    CannotOverflow(BinOp, Flags),
    KeepsCases(Vec<bool>),
}

impl Change {
    fn describe(&self, body: &Body, inst: Inst) -> String {
        match *self {
            Self::Becomes(constant) => format!("it is {}", print::quoted(body, constant)),
            Self::BecomesOperand(index) => format!("it is `{}`", print::value(body, body.operand(inst, index))),
            Self::UsesTakeOperands(_) => "some of its users know which operand it chooses".into(),
            Self::Condition(constant) => format!("its condition is {}", print::quoted(body, constant)),
            Self::Weakens(op, flags) => {
                let words: Vec<&str> = std::iter::once(op.keyword()).chain(flags.keywords()).collect();
                format!("it can be `{}`", words.join(" "))
            }
            Self::ComparesAddend(..) => "only one end of its range needs a test".into(),
            Self::Narrows(_) => "its operands fit 32 bits".into(),
            Self::SubtractsOnce => "it needs at most one subtraction".into(),
            Self::CannotOverflow(..) => "it cannot overflow".into(),
            Self::KeepsCases(_) => "some of its cases cannot happen".into(),
        }
    }
}

/// The operator of a checked or saturating `intrinsic`, and whether it is signed.
pub(super) fn unchecked_operator(intrinsic: I) -> Option<(BinOp, bool)> {
    match intrinsic {
        I::UADD_SAT => Some((BinOp::Add, false)),
        I::SADD_SAT => Some((BinOp::Add, true)),
        I::USUB_SAT => Some((BinOp::Sub, false)),
        I::SSUB_SAT => Some((BinOp::Sub, true)),
        _ => intrinsic.checked_operator(),
    }
}

/// Makes `changes`, and folds the branches that they decide.
pub(super) fn apply_changes(body: &mut Body, symbols: &Symbols, dom: &DomTree, mut changes: Vec<(Inst, Change)>) {
    if changes.is_empty() {
        return;
    }
    // A phi is read before any of its inputs changes for one edge, and dropping a case renumbers those inputs.
    changes.sort_by_key(|(inst, change)| (!body.op(*inst).is_phi(), matches!(change, Change::KeepsCases(_))));
    let mut budget = Budget::new(body);
    for (inst, change) in changes {
        if body.contains(inst) {
            explain!(body, inst, "by what holds here, {}", change.describe(body, inst));
            apply(body, symbols, &mut budget, inst, change);
        }
    }
    for block in body.blocks().collect::<Vec<_>>() {
        let is_decided = body.operands(body.terminator(block)).next().is_some_and(|first| first.as_const().is_some());
        if is_decided && budget.spend_on_successors(body, block).is_some() {
            fold_terminator(body, symbols, block);
        }
    }
    if !dom.is_current(body) {
        erase_unreachable_blocks(body);
    }
}

fn apply(body: &mut Body, symbols: &Symbols, budget: &mut Budget, inst: Inst, change: Change) {
    let replacement: Value = match change {
        Change::Becomes(constant) => constant.into(),
        Change::BecomesOperand(index) => body.operand(inst, index),
        Change::UsesTakeOperands(uses) => {
            for (Use { user, index }, operand) in uses {
                if body.contains(user) && body.operands(user).get(index) == Some(inst.into()) {
                    body.set_operand(user, index, body.operand(inst, operand));
                }
            }
            erase_if_dead(body, symbols, inst);
            return;
        }
        Change::Condition(constant) => {
            let old = body.operand(inst, 0);
            body.set_operand(inst, 0, constant);
            erase_if_dead(body, symbols, old);
            return;
        }
        Change::Weakens(op, flags) => {
            body.set_op(inst, op);
            return body.set_flags(inst, flags);
        }
        Change::KeepsCases(is_kept) => {
            if budget.spend_on_successors(body, body.block_of(inst)).is_some() {
                retain_cases(body, body.block_of(inst), &is_kept);
            }
            return;
        }
        Change::ComparesAddend(index, predicate, bound) => {
            let Some(addends) = body.operands_of::<2>(body.operand(inst, 0), Op::Binary(BinOp::Add), Flags::empty())
            else {
                return;
            };
            body.before(inst).icmp(predicate, addends[index], bound).into()
        }
        Change::Narrows(op) => {
            let operands = body.first_operands::<2>(inst);
            let mut build = body.before(inst);
            let [left, right] = operands.map(|operand| build.cast(CastOp::Trunc, operand, Type::I32));
            let narrow = build.binary(op, left, right);
            build.cast(CastOp::ZExt, narrow, Type::I64).into()
        }
        Change::SubtractsOnce => {
            let [dividend, divisor] = body.first_operands(inst).map(|operand| {
                let is_defined = Facts::new(symbols, body).is_never_undef_or_poison(operand);
                if is_defined { operand } else { body.before(inst).freeze(operand).into() }
            });
            let mut build = body.before(inst);
            let is_below = build.icmp(IntPredicate::Ult, dividend, divisor);
            let difference = build.binary(BinOp::Sub, dividend, divisor);
            build.select(is_below, dividend, difference).into()
        }
        Change::CannotOverflow(op, flags) => {
            let [left, right] = body.first_operands(inst);
            let plain = body.before(inst).binary(op, left, right);
            body.set_flags(plain, flags);
            if body.ty(inst).is_struct() { replace_overflow_intrinsic(body, inst, plain) } else { plain.into() }
        }
    };
    body.replace_uses(inst, replacement);
    erase_if_dead(body, symbols, inst);
    erase_if_dead(body, symbols, replacement);
}

/// Replaces the `*.with.overflow` call `checked` by `plain` and `false` in its `extractvalue`s, and returns that pair.
fn replace_overflow_intrinsic(body: &mut Body, checked: Inst, plain: Inst) -> Value {
    for user in body.users(checked).collect::<SmallVec<[Inst; 2]>>() {
        if let Op::ExtractValue(path) = body.op(user) {
            let part: Value = if body.cx().path_indices(path) == [0] { plain.into() } else { Const::FALSE.into() };
            body.replace_and_erase(user, part);
        }
    }
    let zeros = body.cx().zero(body.ty(checked));
    body.before(checked).insert_value(zeros, plain, &[0]).into()
}
