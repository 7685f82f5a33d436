//! LLVM IR as data: types, constants, metadata, globals and checked function bodies.

pub use planish_analysis::AliasEvidence;
pub use planish_ir::{
    Access, Align, AllocKind, AllocSize, Alloca, Arch, Arg, ArrayType, Aspect, AssertingHandle, AtomicOrdering,
    Attachments, Attr, AttrKind, AttrList, AttrRange, AttrSet, AttrShape, BinOp, Block, BlockMap, Body, Builder,
    Bundle, BundleShape, Bundles, Call, CallConv, CallInfo, CaptureParts, Captures, CastOp, Change, CodeModel, Comdat,
    ComdatSelection, Const, ConstExpr, ConstKind, ConstRewriter, ConstraintRole, Context, DataLayout, DataLayoutError,
    DebugRecord, DiExpr, DllStorage, DomTree, Dominators, Environment, ExprOp, Field, FieldPath, Flags, Float,
    FloatKind, FloatPredicate, FpClass, Function, FunctionType, GepStep, GepWalk, Global, GlobalData, GlobalKind,
    GlobalUser, GlobalUses, HandleTarget, InlineAsm, Inst, InstMap, Int, IntPredicate, Intrinsic, JournalEntry,
    Linkage, Loc, LocalNames, Location, LoopId, Md, MdData, MdKind, MemoryEffects, MemoryKind, ModRef, Module,
    NamedMetadata, Node, NodeDraft, NodeKind, ObjectFormat, Op, Operands, Os, Overloads, Position, Record, RecordKind,
    RmwOp, Rounding, Sanitize, SideTable, SignatureMismatch, Snapshot, Str, StructLayout, StructType, Symbols,
    SyncScope, TableKey, TailKind, TargetProperties, TargetType, TlsModel, TrackingHandle, Triple, Type, TypeKind,
    TypeSize, UnnamedAddr, Use, UwTable, VScaleRange, Value, ValueKind, ValueMap, Variable, VectorType, Vendor,
    Visibility, Walk, WeakHandle, dwarf, metadata, print, strip_debug_info,
};
