//! What each field of a debug info node may refer to.

use planish_ir::NodeKind::{self, *};
use planish_ir::{Context, Field, Md, Node, dwarf};

use super::scopes::{holds_code, is_definition};
use crate::fault::Check;

/// A sort of metadata, and its name in messages.
#[derive(Clone, Copy)]
struct Sort(&'static str, fn(&Context, Md) -> bool);

#[derive(Clone, Copy)]
enum Holds {
    Optional(Sort),
    Required(Sort),
    /// Null, or a tuple of these.
    List(Sort),
    /// Null, or a tuple of these and nulls.
    SparseList(Sort),
}

fn kind(cx: &Context, md: Md) -> NodeKind {
    md.as_node(cx).map_or(Tuple, Node::kind)
}

pub(crate) fn is_type(cx: &Context, md: Md) -> bool {
    matches!(
        kind(cx, md),
        BasicType | FixedPointType | StringType | DerivedType | SubrangeType | CompositeType | SubroutineType
    )
}

fn is_local_scope(cx: &Context, md: Md) -> bool {
    matches!(kind(cx, md), Subprogram | LexicalBlock | LexicalBlockFile)
}

fn is_computed(cx: &Context, md: Md) -> bool {
    md.as_expr().is_some() || matches!(kind(cx, md), LocalVariable | GlobalVariable)
}

fn is_quantity(cx: &Context, md: Md) -> bool {
    md.as_const().is_some() || is_computed(cx, md)
}

fn is_declaration(cx: &Context, md: Md) -> bool {
    md.as_kind(cx, Subprogram).is_some_and(|subprogram| !is_definition(subprogram))
}

macro_rules! kinds {
    ($name:literal: $kinds:pat) => {
        Sort($name, |cx, md| matches!(kind(cx, md), $kinds))
    };
}

const ANYTHING: Sort = Sort("metadata", |_, _| true);
const TYPE: Sort = Sort("a type", is_type);
const SCOPE: Sort = Sort("a scope", |cx, md| {
    is_type(cx, md)
        || is_local_scope(cx, md)
        || matches!(kind(cx, md), File | CompileUnit | Namespace | CommonBlock | Module)
});
const LOCAL_SCOPE: Sort = Sort("a subprogram or a lexical block", is_local_scope);
const CODE_SCOPE: Sort =
    Sort("a lexical block or the definition of a subprogram", |cx, md| md.as_node(cx).is_some_and(holds_code));
const CONSTANT: Sort = Sort("a constant", |_, md| md.as_const().is_some());
const COMPUTED: Sort = Sort("a variable or an expression", is_computed);
const QUANTITY: Sort = Sort("a constant, a variable or an expression", is_quantity);
const BOUND: Sort = Sort("a constant, a variable, an expression or a member", |cx, md| {
    is_quantity(cx, md) || kind(cx, md) == DerivedType
});
const ENTITY: Sort = Sort("a debug info entry", |cx, md| {
    !matches!(kind(cx, md), Tuple | AssignId | GlobalVariableExpression | Macro | MacroFile)
});
const DECLARATION: Sort = Sort("the declaration of a subprogram", is_declaration);
const RETAINED_TYPE: Sort =
    Sort("a type or the declaration of a subprogram", |cx, md| is_type(cx, md) || is_declaration(cx, md));
const ENUMERATION: Sort = Sort("an enumeration type", |cx, md| {
    md.as_kind(cx, CompositeType).is_some_and(|ty| ty.int(Field::Tag) == dwarf::DW_TAG_enumeration_type)
});
const DATA_TYPE: Sort =
    Sort("a type other than a subroutine's", |cx, md| is_type(cx, md) && kind(cx, md) != SubroutineType);
const EXPRESSION: Sort = Sort("a DIExpression", |_, md| md.as_expr().is_some());
const FILE: Sort = kinds!("a DIFile": File);
const MEMBER: Sort = kinds!("a DIDerivedType": DerivedType);
const SIGNATURE: Sort = kinds!("a DISubroutineType": SubroutineType);
const UNIT: Sort = kinds!("a DICompileUnit": CompileUnit);
const GLOBAL: Sort = kinds!("a DIGlobalVariable": GlobalVariable);
const GLOBAL_EXPRESSION: Sort = kinds!("a DIGlobalVariableExpression": GlobalVariableExpression);
const IMPORT: Sort = kinds!("a DIImportedEntity": ImportedEntity);
const MACRO: Sort = kinds!("a DIMacro or a DIMacroFile": Macro | MacroFile);
const PARAMETER: Sort = kinds!("a template parameter": TemplateTypeParameter | TemplateValueParameter);
const LOCAL: Sort = kinds!("a local variable, a label or an imported entity": LocalVariable | Label | ImportedEntity);

macro_rules! fields {
    ($($field:ident: $holds:ident($sort:ident)),* $(,)?) => {
        &[$((Field::$field, Holds::$holds($sort))),*]
    };
}

#[rustfmt::skip]
fn rules(kind: NodeKind) -> &'static [(Field, Holds)] {
    match kind {
        Tuple | Generic | AssignId | Enumerator | File | Module | Macro | StringType => &[],
        Subrange => fields![
            Count: Optional(QUANTITY), LowerBound: Optional(QUANTITY), UpperBound: Optional(QUANTITY),
            Stride: Optional(QUANTITY),
        ],
        GenericSubrange => fields![
            Count: Optional(COMPUTED), LowerBound: Required(COMPUTED), UpperBound: Optional(COMPUTED),
            Stride: Required(COMPUTED),
        ],
        BasicType | FixedPointType => fields![Size: Optional(CONSTANT)],
        SubrangeType => fields![
            BaseType: Optional(TYPE), LowerBound: Optional(BOUND), UpperBound: Optional(BOUND),
            Stride: Optional(QUANTITY), Bias: Optional(QUANTITY), Size: Optional(QUANTITY),
        ],
        DerivedType => fields![
            File: Optional(FILE), Scope: Optional(SCOPE), BaseType: Optional(TYPE), Size: Optional(QUANTITY),
        ],
        CompositeType => fields![
            File: Optional(FILE), Scope: Optional(SCOPE), BaseType: Optional(TYPE), Size: Optional(QUANTITY),
            Elements: List(ANYTHING), VtableHolder: Optional(TYPE), TemplateParams: List(PARAMETER),
            Discriminator: Optional(MEMBER),
        ],
        SubroutineType => fields![Types: SparseList(TYPE)],
        CompileUnit => fields![
            File: Required(FILE), Enums: List(ENUMERATION), RetainedTypes: List(RETAINED_TYPE),
            Globals: List(GLOBAL_EXPRESSION), Imports: List(IMPORT), Macros: List(MACRO),
        ],
        Subprogram => fields![
            Scope: Optional(SCOPE), File: Optional(FILE), Type: Optional(SIGNATURE), ContainingType: Optional(TYPE),
            TemplateParams: List(PARAMETER), Declaration: Optional(DECLARATION), RetainedNodes: List(LOCAL),
            Unit: Optional(UNIT), ThrownTypes: List(TYPE),
        ],
        LexicalBlock | LexicalBlockFile => fields![Scope: Required(CODE_SCOPE)],
        Namespace => fields![Scope: Optional(SCOPE)],
        CommonBlock => fields![Scope: Optional(SCOPE), Declaration: Optional(GLOBAL)],
        TemplateTypeParameter | TemplateValueParameter => fields![Type: Optional(TYPE)],
        GlobalVariable => fields![
            Scope: Optional(SCOPE), File: Optional(FILE), Type: Optional(TYPE), Declaration: Optional(MEMBER),
        ],
        GlobalVariableExpression => fields![Var: Required(GLOBAL), Expr: Optional(EXPRESSION)],
        LocalVariable => fields![Scope: Required(LOCAL_SCOPE), File: Optional(FILE), Type: Optional(DATA_TYPE)],
        Label => fields![Scope: Required(LOCAL_SCOPE), File: Optional(FILE)],
        ObjCProperty => fields![Type: Optional(TYPE), File: Optional(FILE)],
        ImportedEntity => fields![Scope: Optional(SCOPE), Entity: Optional(ENTITY)],
        MacroFile => fields![File: Optional(FILE), Nodes: List(MACRO)],
    }
}

pub(super) fn check(cx: &Context, node: Node<'_>) -> Check {
    let owner = || node.kind().name();
    for &(field, holds) in rules(node.kind()) {
        match (holds, node.get(field)) {
            (Holds::Required(_), None) => fail!("a {} must have a `{}`", owner(), field.name()),
            (_, None) => {}
            (Holds::Optional(Sort(sort, fits)) | Holds::Required(Sort(sort, fits)), Some(md)) => {
                require!(fits(cx, md), "the `{}` of a {} must be {sort}", field.name(), owner());
            }
            (Holds::List(Sort(sort, fits)) | Holds::SparseList(Sort(sort, fits)), Some(md)) => {
                let list = require_some!(md.as_tuple(cx), "the `{}` of a {} must be a tuple", field.name(), owner());
                let null_fits = matches!(holds, Holds::SparseList(_));
                let all_fit = list.operands().all(|entry| entry.map_or(null_fits, |entry| fits(cx, entry)));
                require!(all_fit, "each entry in the `{}` of a {} must be {sort}", field.name(), owner());
            }
        }
    }
    Ok(())
}
