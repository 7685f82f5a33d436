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
    Visibility, Walk, WeakHandle, decline, dwarf, explain, strip_debug_info,
};

pub mod metadata {
    //! Metadata: strings, constants, tuples and debug info.
    //!
    //! An [`Md`] is a 32-bit handle. Source locations ([`Loc`]) and DWARF expressions ([`DiExpr`]) have compact forms,
    //! and whatever else is not a string or a constant is a [`Node`]. Equal nodes have equal handles, unless they are
    //! `distinct` or lie on a cycle. A [`GraphBuilder`] makes nodes that refer to each other.

    pub use planish_ir::metadata::{
        Attachments, DiExpr, Field, Fragment, GraphBuilder, Loc, Location, Md, MdData, MdKind, MdRef, Node, NodeDraft,
        NodeKind, Operator, Redefined, Undefined, dwarf, operators,
    };
}

pub mod print {
    //! IR as text, exactly as LLVM's `opt -S` prints it.
    //!
    //! [`module`] writes a whole module. The other functions give something to put in a `format!`. They also show
    //! invalid IR and erased instructions, and refuse only a type, constant, global or metadata of another module.
    //! Those that are not given the module cannot know its `!N` and `#N`
    //! numbers, so they leave attachments out, abbreviate metadata and spell attributes in place.

    pub use planish_ir::print::{
        Speller, abridged, attr, attrs, block, body, constant, global, global_name, inst, metadata, module,
        numbered_metadata, quoted, record, source_location, ty, typed_constant, typed_value, value,
    };
}
