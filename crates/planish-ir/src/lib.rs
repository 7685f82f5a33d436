//! LLVM IR as data: types, constants, metadata, globals and checked function bodies.

mod align;
mod attribute;
mod body;
mod call_conv;
mod constant;
mod context;
mod dominators;
mod intern;
mod intrinsic;
mod keyword;
mod layout;
pub mod metadata;
mod module;
mod number;
mod op;
mod owner;
pub mod print;
mod string;
mod triple;
mod types;

pub use align::Align;
pub use attribute::*;
pub use body::*;
pub use call_conv::CallConv;
pub use constant::{Const, ConstExpr, ConstKind, ConstraintRole, ExprOp, InlineAsm};
pub use context::{Context, Global};
pub use dominators::{DomTree, Dominators};
pub use intrinsic::{Intrinsic, Overloads, SignatureMismatch};
pub use layout::{DataLayout, DataLayoutError, GepStep, GepWalk, StructLayout, TargetProperties, TypeSize};
pub use metadata::{Attachments, DiExpr, Field, Loc, Location, Md, MdData, MdKind, Node, NodeDraft, NodeKind, dwarf};
pub use module::*;
pub use number::{Float, FloatKind, Int, Rounding};
pub use op::*;
pub use owner::{Interned, use_plugin_tags};
pub use string::Str;
pub use triple::{Arch, Environment, ObjectFormat, Os, Triple, Vendor};
pub use types::{ArrayType, FunctionType, StructType, TargetType, Type, TypeKind, VectorType};

planish_source::bundle!();
