//! How a program uses its globals, which limits what a pass across functions can have assumed.

use planish_ir::{Body, Const, Global, Inst, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Program;

#[derive(Default)]
pub(crate) struct Uses {
    /// For each function, the others that call it directly.
    pub(super) callers: FxHashMap<Global, Vec<Global>>,
    /// The globals that are named other than to be called.
    pub(super) address_taken: FxHashSet<Global>,
    /// The variables that a `load` is seen to read. No store to one of those is dead for want of readers.
    pub(super) loaded: FxHashSet<Global>,
}

impl Uses {
    pub(super) fn of<'p>(program: &'p Program) -> &'p Self {
        program.uses.get_or_init(|| Self::find(program))
    }

    fn find(program: &Program) -> Self {
        let (symbols, mut uses) = (program.symbols(), Self::default());
        let mut pending: Vec<Const> =
            symbols.globals().iter().flat_map(|&global| symbols.global(global).constants()).collect();
        for body in symbols.functions().filter_map(|function| program.body(function)) {
            for inst in body.all_insts() {
                let callee = body.call(inst).and_then(|call| call.direct_callee());
                let operands = body.operands(inst).take(body.operands(inst).len() - usize::from(callee.is_some()));
                pending.extend(operands.filter_map(Value::as_const).filter(|&it| symbols.mentions_global(it)));
                uses.loaded.extend(loaded_variable(body, inst));
                if let Some(callee) = callee.filter(|&callee| callee != body.function()) {
                    let callers = uses.callers.entry(callee).or_default();
                    callers.extend(Some(body.function()).filter(|caller| callers.last() != Some(caller)));
                }
            }
        }
        let mut seen = FxHashSet::default();
        while let Some(constant) = pending.pop() {
            if symbols.mentions_global(constant) && seen.insert(constant) {
                uses.address_taken.extend(constant.as_global());
                pending.extend(symbols.const_operands(constant));
            }
        }
        uses
    }
}

fn loaded_variable(body: &Body, inst: Inst) -> Option<Global> {
    let address = body.address(inst).filter(|_| matches!(body.op(inst), Op::Load(_)))?;
    let base = match body.definition(address) {
        Some((gep, Op::Gep(_))) => body.operand(gep, 0),
        _ => address,
    };
    base.as_global().or_else(|| body.cx().as_expr(base.as_const()?)?.operands[0].as_global())
}
