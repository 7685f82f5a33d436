//! What most passes need: `use planish::prelude::*`.

pub use planish_analysis::{Analyses, Analysis, DataFlow, DataFlowProblem, Direction, Loop, Loops, Patterns};
pub use planish_ir::{
    Align, Arg, Aspect, AssertingHandle, Attr, AttrKind, AttrList, AttrSet, BinOp, Block, BlockMap, Body, Builder,
    CallInfo, CastOp, Const, ConstKind, Context, DomTree, Flags, FloatPredicate, Global, GlobalData, GlobalKind,
    GlobalUser, Inst, InstMap, Int, IntPredicate, Intrinsic, Linkage, Md, MdKind, Module, Op, Position, Symbols,
    TrackingHandle, Type, Use, Value, ValueKind, ValueMap, Variable, WeakHandle,
};
pub use planish_pass::{
    CallGraphCx, CallGraphPass, ExtensionPoint, FunctionCx, FunctionPass, ModuleCx, ModulePass, Params, PassError,
    Registry, Remark, Setting, debug,
};
pub use planish_utils::{
    ArgSource, CloneError, CloneMap, Cloned, ResizeInt, SsaBuilder, can_clone_blocks, clone_blocks, clone_function,
    clone_function_into, clone_loop, clone_with_signature, extract_blocks, extract_loop, insert_if_then,
    insert_if_then_else, repair_outside_uses, scratch_copy, specialize_function,
};

pub use crate::debug_info::{DiLocation, DiSubprogram, DiType, DiVariable, line_zero};
pub use crate::ir::print;
pub use crate::kit::{Annotation, Increment, element_address, inline_direct_call};
pub use crate::pattern::Matches;
pub use crate::{AddGlobals, CallFunction, Cursor, ForEachLoop, LoopPass, RequestGlobals};
