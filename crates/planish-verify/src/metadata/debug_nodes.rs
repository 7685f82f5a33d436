//! The rules of debug info nodes that go beyond what each field refers to.

#![allow(non_upper_case_globals)]

use planish_ir::dwarf::*;
use planish_ir::metadata::ABSENT;
use planish_ir::{Context, DiExpr, Field, Md, Node, NodeKind};

use super::scopes::is_definition;
use super::{as_int, as_node, as_text, debug_fields, is_type, sole_constant};
use crate::checker::Checker;
use crate::fault::Check;

/// The size of a variable is sought through this many typedefs and qualifiers, which may form a cycle.
const MAX_TYPE_CHAIN: usize = 256;

impl Checker<'_> {
    pub(super) fn check_debug_node(&mut self, node: Node<'_>) -> Check {
        let cx = self.cx;
        let kind = node.kind();
        let has = |field| node.get(field).is_some();
        require!(has_fitting_tag(node), "a {} cannot have this tag", kind.name());
        debug_fields::check(cx, node)?;
        if matches!(kind, NodeKind::CompositeType | NodeKind::SubroutineType | NodeKind::Subprogram) {
            let has_both = |pair| node.int(Field::Flags) & pair == pair;
            require!(
                !has_both(DIFlagLValueReference | DIFlagRValueReference),
                "nothing is both an lvalue and an rvalue reference"
            );
            require!(
                !has_both(DIFlagTypePassByValue | DIFlagTypePassByReference),
                "nothing is passed both by value and by reference"
            );
        }
        match kind {
            NodeKind::Subrange | NodeKind::GenericSubrange => {
                require!(
                    !has(Field::Count) || !has(Field::UpperBound),
                    "a subrange has a count or an upper bound, not both"
                );
                let count = as_int(cx, node.get(Field::Count)).and_then(|count| count.to_i64());
                require!(count.is_none_or(|count| count >= -1), "the count of a subrange cannot be below -1");
            }
            NodeKind::FixedPointType => check_fixed_point(cx, node)?,
            NodeKind::DerivedType => check_derived_type(cx, node)?,
            NodeKind::CompositeType => check_composite_type(cx, node)?,
            NodeKind::File => check_file(cx, node)?,
            NodeKind::CompileUnit => {
                require!(node.is_distinct(), "a DICompileUnit must be distinct");
                let name = as_node(cx, node.get(Field::File)).and_then(|file| file.string(Field::Filename));
                require!(name.is_some(), "the file of a DICompileUnit must have a name");
            }
            NodeKind::Subprogram => self.check_subprogram(node)?,
            NodeKind::Module => require!(has(Field::Name), "a DIModule must have a name"),
            NodeKind::Macro => {
                let is_macro = matches!(node.int(Field::Type), DW_MACINFO_define | DW_MACINFO_undef);
                require!(is_macro && has(Field::Name), "a DIMacro must define or undefine a name");
            }
            NodeKind::MacroFile => {
                require!(node.int(Field::Type) == DW_MACINFO_start_file, "a DIMacroFile must start a file");
            }
            NodeKind::GlobalVariable => {
                require!(has(Field::Type) || !node.flag(Field::IsDefinition), "a defined variable must have a type");
            }
            NodeKind::GlobalVariableExpression => {
                let expression = node.get(Field::Expr).and_then(Md::as_expr);
                if let Some((variable, expression)) = as_node(cx, node.get(Field::Var)).zip(expression) {
                    check_fragment(cx, variable, expression)?;
                }
            }
            NodeKind::AssignId => require!(node.is_distinct(), "a DIAssignID must be distinct"),
            _ => {}
        }
        Ok(())
    }

    fn check_subprogram(&mut self, node: Node<'_>) -> Check {
        let cx = self.cx;
        let has = |field| node.get(field).is_some();
        require!(has(Field::File) || node.int(Field::Line) == 0, "a DISubprogram with a line must have a file");
        for retained in as_node(cx, node.get(Field::RetainedNodes)).into_iter().flat_map(Node::operands) {
            let scope = as_node(cx, retained).and_then(|retained| retained.get(Field::Scope));
            let owner = scope.and_then(|scope| self.passed.scopes.subprogram(cx, scope));
            require!(owner == Some(node.md()), "what a DISubprogram retains must lie in its own scopes");
        }
        if is_definition(node) {
            require!(node.is_distinct(), "the definition of a subprogram must be distinct");
            require!(has(Field::Unit), "the definition of a subprogram must have a unit");
            let in_shared_type =
                as_node(cx, node.get(Field::Scope)).is_some_and(|ty| ty.get(Field::Identifier).is_some());
            require!(
                !in_shared_type || has(Field::Declaration),
                "a subprogram defined in a type with an identifier must have a declaration"
            );
        } else {
            require!(!has(Field::Unit), "the declaration of a subprogram cannot have a unit");
            require!(!has(Field::Declaration), "the declaration of a subprogram cannot have a declaration");
            let describes_calls = node.int(Field::Flags) & DIFlagAllCallsDescribed != 0;
            require!(!describes_calls, "DIFlagAllCallsDescribed is only for the definition of a subprogram");
        }
        Ok(())
    }
}

fn has_fitting_tag(node: Node<'_>) -> bool {
    let tag = node.int(Field::Tag);
    match node.kind() {
        NodeKind::Generic => tag != DW_TAG_null,
        NodeKind::BasicType => matches!(tag, DW_TAG_base_type | DW_TAG_unspecified_type | DW_TAG_string_type),
        NodeKind::FixedPointType => tag == DW_TAG_base_type,
        NodeKind::StringType => tag == DW_TAG_string_type,
        NodeKind::DerivedType => match tag {
            DW_TAG_pointer_type | DW_TAG_ptr_to_member_type | DW_TAG_reference_type | DW_TAG_rvalue_reference_type => {
                true
            }
            DW_TAG_const_type | DW_TAG_immutable_type | DW_TAG_volatile_type | DW_TAG_restrict_type => true,
            DW_TAG_atomic_type | DW_TAG_LLVM_ptrauth_type | DW_TAG_typedef | DW_TAG_template_alias => true,
            DW_TAG_member | DW_TAG_inheritance | DW_TAG_friend | DW_TAG_set_type => true,
            _ => tag == DW_TAG_variable && node.int(Field::Flags) & DIFlagStaticMember != 0,
        },
        NodeKind::CompositeType => {
            matches!(tag, DW_TAG_structure_type | DW_TAG_class_type | DW_TAG_union_type | DW_TAG_enumeration_type)
                || matches!(tag, DW_TAG_array_type | DW_TAG_variant_part | DW_TAG_variant | DW_TAG_namelist)
        }
        NodeKind::TemplateValueParameter => matches!(
            tag,
            DW_TAG_template_value_parameter | DW_TAG_GNU_template_template_param | DW_TAG_GNU_template_parameter_pack
        ),
        NodeKind::ImportedEntity => matches!(tag, DW_TAG_imported_module | DW_TAG_imported_declaration),
        _ => true,
    }
}

fn check_fixed_point(cx: &Context, ty: Node<'_>) -> Check {
    let is_fixed = matches!(ty.int(Field::Encoding), DW_ATE_signed_fixed | DW_ATE_unsigned_fixed);
    require!(is_fixed, "a DIFixedPointType must have a fixed-point encoding");
    let is_zero = |field| as_int(cx, ty.get(field)).is_none_or(|value| value.is_zero());
    if ty.int(Field::Kind) == Rational {
        require!(ty.int(Field::Factor) == 0, "a rational DIFixedPointType cannot have a factor");
    } else {
        require!(is_zero(Field::Numerator) && is_zero(Field::Denominator), "only a rational type has a ratio");
    }
    Ok(())
}

fn check_derived_type(cx: &Context, ty: Node<'_>) -> Check {
    let tag = ty.int(Field::Tag);
    let extra_fits = |extra: Md| match tag {
        DW_TAG_ptr_to_member_type => is_type(cx, extra),
        DW_TAG_template_alias => extra.as_tuple(cx).is_some(),
        DW_TAG_inheritance | DW_TAG_member | DW_TAG_variable => {
            !extra.is_node_like()
                || extra.as_kind(cx, NodeKind::ObjCProperty).is_some()
                || sole_constant(cx, extra).is_some()
        }
        _ => true,
    };
    require!(ty.get(Field::ExtraData).is_none_or(extra_fits), "the `extraData` of a DIDerivedType must suit its tag");
    if let Some(base) = as_node(cx, ty.get(Field::BaseType)).filter(|_| tag == DW_TAG_set_type) {
        let is_countable = match base.kind() {
            NodeKind::CompositeType => base.int(Field::Tag) == DW_TAG_enumeration_type,
            NodeKind::BasicType => {
                matches!(base.int(Field::Encoding), DW_ATE_boolean | DW_ATE_signed..=DW_ATE_unsigned_char)
            }
            kind => kind == NodeKind::SubrangeType,
        };
        require!(is_countable, "a set must be of an enumeration, a subrange or an integer type");
    }
    let points = matches!(tag, DW_TAG_pointer_type | DW_TAG_reference_type | DW_TAG_rvalue_reference_type);
    require!(points || ty.int(Field::DwarfAddressSpace) == ABSENT, "only a pointer or reference has an address space");
    Ok(())
}

fn check_composite_type(cx: &Context, ty: Node<'_>) -> Check {
    let (tag, flags) = (ty.int(Field::Tag), ty.int(Field::Flags));
    let has = |field| ty.get(field).is_some();
    require!(flags & DIFlagReservedBit4 == 0, "a DICompositeType cannot have DIFlagReservedBit4");
    if flags & DIFlagVector != 0 {
        let elements = as_node(cx, ty.get(Field::Elements)).filter(|elements| elements.len() == 1);
        let lanes = elements.and_then(|elements| as_node(cx, elements.operand(0))).map(Node::kind);
        require!(matches!(lanes, Some(NodeKind::Subrange | NodeKind::SubrangeType)), "a vector must have one subrange");
    }
    require!(tag == DW_TAG_variant_part || !has(Field::Discriminator), "only a variant part has a `discriminator`");
    if tag == DW_TAG_array_type {
        require!(has(Field::BaseType), "an array type must have a `baseType`");
    } else {
        for field in [Field::DataLocation, Field::Associated, Field::Allocated, Field::Rank] {
            require!(!has(field), "only an array type has `{}`", field.name());
        }
    }
    Ok(())
}

fn check_file(cx: &Context, file: Node<'_>) -> Check {
    let length = match file.int(Field::ChecksumKind) {
        0 => return Ok(()),
        CSK_MD5 => 32,
        CSK_SHA1 => 40,
        _ => 64,
    };
    let digits = as_text(cx, file.get(Field::Checksum)).unwrap_or_default();
    let valid = digits.len() == length && digits.iter().all(u8::is_ascii_hexdigit);
    require!(valid, "a checksum of this kind must be {length} hexadecimal digits");
    Ok(())
}

/// Checks that the fragment of `expression`, if it has one, is a proper part of `variable`.
pub(crate) fn check_fragment(cx: &Context, variable: Node<'_>, expression: DiExpr) -> Check {
    let Some(fragment) = expression.fragment(cx) else { return Ok(()) };
    let base = |ty: &Node<'_>| as_node(cx, ty.get(Field::BaseType)).filter(|_| ty.kind() == NodeKind::DerivedType);
    let mut types = std::iter::successors(as_node(cx, variable.get(Field::Type)), base).take(MAX_TYPE_CHAIN);
    let size = types.find_map(|ty| as_int(cx, ty.get(Field::Size))?.to_u64().filter(|&size| size != 0));
    let Some(size) = size else { return Ok(()) };
    require!(fragment.offset.saturating_add(fragment.size) <= size, "a fragment must lie within its variable");
    require!(fragment.size != size, "a fragment must be smaller than its variable");
    Ok(())
}
