//! The `llvm.dbg.*` intrinsics, which debug records replaced in LLVM 19.
//!
//! A `DIArgList` cannot be an argument in this IR, so each loader makes the record as it reads the call.

use planish_ir::metadata::operators;
use planish_ir::{Context, Global, Md, Module, dwarf};

/// An intrinsic whose calls are read as debug records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DebugIntrinsic {
    /// `llvm.dbg.value`
    Value,
    /// `llvm.dbg.declare`
    Declare,
    /// `llvm.dbg.assign`
    Assign,
    /// `llvm.dbg.label`
    Label,
    /// `llvm.dbg.addr`: a `Value` that is in memory at the operand. See [`Self::dereferenced`].
    Addr,
}

impl DebugIntrinsic {
    /// The intrinsic called `name`.
    #[inline]
    pub fn named(name: &[u8]) -> Option<Self> {
        Some(match name.strip_prefix(b"llvm.dbg.")? {
            b"value" => Self::Value,
            b"declare" => Self::Declare,
            b"assign" => Self::Assign,
            b"label" => Self::Label,
            b"addr" => Self::Addr,
            _ => return None,
        })
    }

    /// The intrinsic that `global` is, by its name.
    pub fn of(cx: &Context, global: Global) -> Option<Self> {
        Self::named(cx.str(cx.global_name(global)))
    }

    /// `expression` with a load as its last computing step.
    pub fn dereferenced(cx: &Context, expression: Md) -> Md {
        let Some(elements) = expression.as_expr().map(|expression| expression.elements(cx)) else {
            return expression;
        };
        let steps = operators(elements)
            .take_while(|step| !matches!(step.code, dwarf::DW_OP_stack_value | dwarf::DW_OP_LLVM_fragment));
        let (computation, tail) = elements.split_at(steps.map(|step| 1 + step.arguments.len()).sum());
        let effective = operators(computation)
            .filter(|step| !matches!((step.code, step.arguments), (dwarf::DW_OP_plus_uconst, [0])));
        let computation = effective.flat_map(|step| [step.code].into_iter().chain(step.arguments.iter().copied()));
        cx.expression(&computation.chain([dwarf::DW_OP_deref]).chain(tail.iter().copied()).collect::<Vec<_>>()).into()
    }
}

/// Erases the declarations whose calls have all become debug records.
pub(crate) fn erase_declarations(module: &mut Module) {
    let is_retired =
        |&function: &Global| DebugIntrinsic::of(module, function).is_some() && module.is_declaration(function);
    let mut retired: Vec<Global> = module.functions().filter(is_retired).collect();
    if !retired.is_empty() {
        let uses = module.global_uses();
        retired.retain(|&function| uses.of(function).is_empty());
        module.erase_globals(&retired);
    }
}
