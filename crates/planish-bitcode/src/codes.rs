//! The numbers that the bitcode format gives to blocks and records.
//!
//! In the layouts, `type` is an index into the type table, `value` a value id and `md` a metadata id. Inside a
//! function, a value is counted backwards from the next id, and a `typed` one is followed by its type if it is defined
//! later. A field marked `?` may be absent.

/// Block ids.
pub mod block {
    /// The module.
    pub const MODULE: u32 = 8;
    /// Lists of attribute groups.
    pub const ATTRIBUTE_LISTS: u32 = 9;
    /// The attributes of one function, result or parameter each.
    pub const ATTRIBUTE_GROUPS: u32 = 10;
    /// Constants of the module or of one function.
    pub const CONSTANTS: u32 = 11;
    /// A function's body.
    pub const FUNCTION: u32 = 12;
    /// Who wrote the module that follows.
    pub const IDENTIFICATION: u32 = 13;
    /// Names of local values and blocks, or the offsets of function blocks.
    pub const VALUE_NAMES: u32 = 14;
    /// Metadata of the module or of one function.
    pub const METADATA: u32 = 15;
    /// Metadata attached to a function and its instructions.
    pub const METADATA_ATTACHMENTS: u32 = 16;
    /// The type table.
    pub const TYPES: u32 = 17;
    /// The order of use lists.
    pub const USE_LISTS: u32 = 18;
    /// The modules that a combined summary covers.
    pub const MODULE_PATHS: u32 = 19;
    /// A ThinLTO summary.
    pub const SUMMARY: u32 = 20;
    /// The tags of operand bundles.
    pub const BUNDLE_TAGS: u32 = 21;
    /// The names of attachment kinds.
    pub const METADATA_KINDS: u32 = 22;
    /// The names of globals and comdats.
    pub const STRING_TABLE: u32 = 23;
    /// A summary for full LTO.
    pub const FULL_LTO_SUMMARY: u32 = 24;
    /// A cache of symbols for linkers.
    pub const SYMBOL_TABLE: u32 = 25;
    /// The names of synchronization scopes.
    pub const SYNC_SCOPES: u32 = 26;
}

/// Records of the identification block.
pub mod identification {
    /// `[char...]`
    pub const STRING: u32 = 1;
    /// `[epoch]`
    pub const EPOCH: u32 = 2;
    /// The only epoch so far. It changes when the format breaks with its past.
    pub const CURRENT_EPOCH: u32 = 0;
}

/// Records of the module block. A `name` is an offset and a size in the string table.
pub mod module {
    /// `[version]`
    pub const VERSION: u32 = 1;
    /// `[char...]`
    pub const TRIPLE: u32 = 2;
    /// `[char...]`
    pub const DATA_LAYOUT: u32 = 3;
    /// `[char...]`
    pub const ASM: u32 = 4;
    /// `[char...]`
    pub const SECTION_NAME: u32 = 5;
    /// Retired.
    pub const DEPENDENT_LIBRARY: u32 = 6;
    /// `[name, type, flags, initializer, linkage, alignment, section, ...]`
    pub const GLOBAL_VARIABLE: u32 = 7;
    /// `[name, type, convention, is_declaration, linkage, attributes, alignment, section, ...]`
    pub const FUNCTION: u32 = 8;
    /// `[char...]`
    pub const GC_NAME: u32 = 11;
    /// `[name, selection]`
    pub const COMDAT: u32 = 12;
    /// `[offset in words]`
    pub const VALUE_NAMES_OFFSET: u32 = 13;
    /// `[name, type, address_space, aliasee, linkage, visibility, ...]`
    pub const ALIAS: u32 = 14;
    /// `[char...]`
    pub const SOURCE_FILENAME: u32 = 16;
    /// `[five words]`
    pub const HASH: u32 = 17;
    /// `[name, type, address_space, resolver, linkage, visibility, ...]`
    pub const IFUNC: u32 = 18;
    /// The version with relative value ids and a string table.
    pub const CURRENT_VERSION: u32 = 2;
}

/// Records of the two attribute blocks.
pub mod attribute {
    /// `[group...]`
    pub const LIST: u32 = 2;
    /// `[group, slot, attribute...]`
    pub const GROUP: u32 = 3;
}

/// How an attribute of a group is stored.
pub mod attribute_form {
    /// `[kind]`
    pub const FLAG: u64 = 0;
    /// `[kind, value]`
    pub const INTEGER: u64 = 1;
    /// `[char..., 0]`
    pub const KEY: u64 = 3;
    /// `[char..., 0, char..., 0]`
    pub const KEY_VALUE: u64 = 4;
    /// `[kind]`
    pub const TYPE_ABSENT: u64 = 5;
    /// `[kind, type]`
    pub const TYPE: u64 = 6;
    /// `[kind, width, range]`
    pub const RANGE: u64 = 7;
    /// `[kind, count, width, range...]`
    pub const RANGE_LIST: u64 = 8;
}

/// Records of the type table.
pub mod types {
    /// `[count]`
    pub const COUNT: u32 = 1;
    /// `[]`
    pub const VOID: u32 = 2;
    /// `[]`
    pub const FLOAT: u32 = 3;
    /// `[]`
    pub const DOUBLE: u32 = 4;
    /// `[]`
    pub const LABEL: u32 = 5;
    /// `[0]`
    pub const OPAQUE: u32 = 6;
    /// `[width]`
    pub const INTEGER: u32 = 7;
    /// `[pointee, address_space]`
    pub const TYPED_POINTER: u32 = 8;
    /// `[]`
    pub const HALF: u32 = 10;
    /// `[length, element]`
    pub const ARRAY: u32 = 11;
    /// `[length, element, scalable?]`
    pub const VECTOR: u32 = 12;
    /// `[]`
    pub const X86_FP80: u32 = 13;
    /// `[]`
    pub const FP128: u32 = 14;
    /// `[]`
    pub const PPC_FP128: u32 = 15;
    /// `[]`
    pub const METADATA: u32 = 16;
    /// Retired: it now means `<1 x i64>`.
    pub const X86_MMX: u32 = 17;
    /// `[packed, field...]`
    pub const LITERAL_STRUCT: u32 = 18;
    /// `[char...]`: the name of the next struct or target type.
    pub const NAME: u32 = 19;
    /// `[packed, field...]`
    pub const NAMED_STRUCT: u32 = 20;
    /// `[variadic, result, parameter...]`
    pub const FUNCTION: u32 = 21;
    /// `[]`
    pub const TOKEN: u32 = 22;
    /// `[]`
    pub const BFLOAT: u32 = 23;
    /// `[]`
    pub const X86_AMX: u32 = 24;
    /// `[address_space]`
    pub const POINTER: u32 = 25;
    /// `[type_count, type..., integer...]`
    pub const TARGET: u32 = 26;
}

/// Records of the value names block.
pub mod value_name {
    /// `[value, char...]`
    pub const VALUE: u32 = 1;
    /// `[block, char...]`
    pub const BLOCK: u32 = 2;
    /// `[value, offset in words]`
    pub const FUNCTION_OFFSET: u32 = 3;
}

/// The one record of each of the simple tables.
pub mod table {
    /// `[char...]`
    pub const BUNDLE_TAG: u32 = 1;
    /// `[char...]`
    pub const SYNC_SCOPE: u32 = 1;
    /// `[blob]`
    pub const STRINGS: u32 = 1;
    /// `[blob]`
    pub const SYMBOLS: u32 = 1;
}

/// Records of the metadata blocks.
pub mod metadata {
    /// `[type, value]`
    pub const VALUE: u32 = 2;
    /// `[md + 1 ...]`
    pub const TUPLE: u32 = 3;
    /// `[char...]`: the name of the list that follows.
    pub const NAME: u32 = 4;
    /// `[md + 1 ...]`
    pub const DISTINCT_TUPLE: u32 = 5;
    /// `[kind, char...]`
    pub const KIND: u32 = 6;
    /// `[md...]`
    pub const NAMED_LIST: u32 = 10;
    /// `[instruction?, (kind, md)...]`
    pub const ATTACHMENT: u32 = 11;
    /// `[count, offset of the characters, blob]`
    pub const STRINGS: u32 = 35;
    /// `[value, (kind, md)...]`
    pub const GLOBAL_ATTACHMENT: u32 = 36;
    /// `[low word, high word]`
    pub const INDEX_OFFSET: u32 = 38;
    /// `[size in bits...]`
    pub const INDEX: u32 = 39;
    /// `[md...]`
    pub const ARG_LIST: u32 = 46;
    /// A `DILocation`.
    pub const LOCATION: u32 = 7;
    /// A `GenericDINode`.
    pub const GENERIC_DEBUG: u32 = 12;
    /// A `DISubrange`.
    pub const SUBRANGE: u32 = 13;
    /// A `DIEnumerator`.
    pub const ENUMERATOR: u32 = 14;
    /// A `DIBasicType`.
    pub const BASIC_TYPE: u32 = 15;
    /// A `DIFile`.
    pub const FILE: u32 = 16;
    /// A `DIDerivedType`.
    pub const DERIVED_TYPE: u32 = 17;
    /// A `DICompositeType`.
    pub const COMPOSITE_TYPE: u32 = 18;
    /// A `DISubroutineType`.
    pub const SUBROUTINE_TYPE: u32 = 19;
    /// A `DICompileUnit`.
    pub const COMPILE_UNIT: u32 = 20;
    /// A `DISubprogram`.
    pub const SUBPROGRAM: u32 = 21;
    /// A `DILexicalBlock`.
    pub const LEXICAL_BLOCK: u32 = 22;
    /// A `DILexicalBlockFile`.
    pub const LEXICAL_BLOCK_FILE: u32 = 23;
    /// A `DINamespace`.
    pub const NAMESPACE: u32 = 24;
    /// A `DITemplateTypeParameter`.
    pub const TEMPLATE_TYPE_PARAMETER: u32 = 25;
    /// A `DITemplateValueParameter`.
    pub const TEMPLATE_VALUE_PARAMETER: u32 = 26;
    /// A `DIGlobalVariable`.
    pub const GLOBAL_VARIABLE: u32 = 27;
    /// A `DILocalVariable`.
    pub const LOCAL_VARIABLE: u32 = 28;
    /// A `DIExpression`.
    pub const EXPRESSION: u32 = 29;
    /// A `DIObjCProperty`.
    pub const OBJC_PROPERTY: u32 = 30;
    /// A `DIImportedEntity`.
    pub const IMPORTED_ENTITY: u32 = 31;
    /// A `DIModule`.
    pub const MODULE: u32 = 32;
    /// A `DIMacro`.
    pub const MACRO: u32 = 33;
    /// A `DIMacroFile`.
    pub const MACRO_FILE: u32 = 34;
    /// A `DIGlobalVariableExpression`.
    pub const GLOBAL_VARIABLE_EXPRESSION: u32 = 37;
    /// A `DILabel`.
    pub const LABEL: u32 = 40;
    /// A `DIStringType`.
    pub const STRING_TYPE: u32 = 41;
    /// A `DICommonBlock`.
    pub const COMMON_BLOCK: u32 = 44;
    /// A `DIGenericSubrange`.
    pub const GENERIC_SUBRANGE: u32 = 45;
    /// A `DIAssignID`.
    pub const ASSIGN_ID: u32 = 47;
    /// A `DISubrangeType`.
    pub const SUBRANGE_TYPE: u32 = 48;
    /// A `DIFixedPointType`.
    pub const FIXED_POINT_TYPE: u32 = 49;
}

/// Records of a constants block. Value ids are absolute.
pub mod constant {
    /// `[type]`: the type of the constants that follow.
    pub const SET_TYPE: u32 = 1;
    /// `[]`
    pub const NULL: u32 = 2;
    /// `[]`
    pub const UNDEF: u32 = 3;
    /// `[signed]`
    pub const INTEGER: u32 = 4;
    /// `[signed word...]`
    pub const WIDE_INTEGER: u32 = 5;
    /// `[bits...]`
    pub const FLOAT: u32 = 6;
    /// `[value...]`
    pub const AGGREGATE: u32 = 7;
    /// `[byte...]`
    pub const STRING: u32 = 8;
    /// `[byte...]`, without the final zero.
    pub const C_STRING: u32 = 9;
    /// `[operator, value, value, flags?]`
    pub const BINARY: u32 = 10;
    /// `[operator, type, value]`
    pub const CAST: u32 = 11;
    /// `[source type, (type, value)...]`
    pub const GEP_OLD: u32 = 12;
    /// `[value, value, value]`
    pub const SELECT: u32 = 13;
    /// `[type, value, type, value]`
    pub const EXTRACT_ELEMENT: u32 = 14;
    /// `[value, value, type, value]`
    pub const INSERT_ELEMENT: u32 = 15;
    /// `[value, value, mask]`
    pub const SHUFFLE: u32 = 16;
    /// `[type, value, value, predicate]`
    pub const COMPARE: u32 = 17;
    /// `[type, value, value, mask]`
    pub const RESIZING_SHUFFLE: u32 = 19;
    /// `[source type, (type, value)...]`
    pub const INBOUNDS_GEP_OLD: u32 = 20;
    /// `[type, function, block]`
    pub const BLOCK_ADDRESS: u32 = 21;
    /// `[element...]`
    pub const DATA: u32 = 22;
    /// `[flags, size, char..., size, char...]`
    pub const INLINE_ASM_OLD2: u32 = 23;
    /// `[source type, inbounds and index, (type, value)...]`
    pub const GEP_WITH_INRANGE_INDEX_OLD: u32 = 24;
    /// `[operator, value]`
    pub const UNARY: u32 = 25;
    /// `[]`
    pub const POISON: u32 = 26;
    /// `[type, value]`
    pub const DSO_LOCAL_EQUIVALENT: u32 = 27;
    /// `[flags, size, char..., size, char...]`
    pub const INLINE_ASM_OLD3: u32 = 28;
    /// `[type, value]`
    pub const NO_CFI: u32 = 29;
    /// `[function type, flags, size, char..., size, char...]`
    pub const INLINE_ASM: u32 = 30;
    /// `[source type, flags, width, range, (type, value)...]`
    pub const GEP_WITH_INRANGE: u32 = 31;
    /// `[source type, flags, (type, value)...]`
    pub const GEP: u32 = 32;
    /// `[pointer, key, discriminator, address]`
    pub const PTR_AUTH: u32 = 33;
    /// `[pointer, key, discriminator, address, deactivation symbol]`
    pub const PTR_AUTH2: u32 = 34;
}

/// Records of a function block.
pub mod function {
    /// `[count]`
    pub const DECLARE_BLOCKS: u32 = 1;
    /// `[typed, value, operator, flags?]`
    pub const BINARY: u32 = 2;
    /// `[typed, type, operator, flags?]`
    pub const CAST: u32 = 3;
    /// `[typed, typed]`
    pub const EXTRACT_ELEMENT: u32 = 6;
    /// `[typed, value, typed]`
    pub const INSERT_ELEMENT: u32 = 7;
    /// `[typed, value, typed]`
    pub const SHUFFLE: u32 = 8;
    /// `[typed?]`
    pub const RET: u32 = 10;
    /// `[block, (block, value)?]`
    pub const BR: u32 = 11;
    /// `[type, value, block, (absolute value, block)...]`
    pub const SWITCH: u32 = 12;
    /// `[attributes, convention, block, block, function type, typed, argument...]`
    pub const INVOKE: u32 = 13;
    /// `[]`
    pub const UNREACHABLE: u32 = 15;
    /// `[type, (signed value, block)..., flags?]`
    pub const PHI: u32 = 16;
    /// `[type, type, absolute value, alignment and flags, address_space?]`
    pub const ALLOCA: u32 = 19;
    /// `[typed, type, alignment, volatile]`
    pub const LOAD: u32 = 20;
    /// `[type, value, type]`
    pub const VA_ARG: u32 = 23;
    /// `[typed, index...]`
    pub const EXTRACT_VALUE: u32 = 26;
    /// `[typed, typed, index...]`
    pub const INSERT_VALUE: u32 = 27;
    /// `[typed, value, predicate, flags?]`
    pub const COMPARE: u32 = 28;
    /// `[typed, value, typed condition, flags?]`
    pub const SELECT: u32 = 29;
    /// `[type, value, block...]`
    pub const INDIRECT_BR: u32 = 31;
    /// `[]`
    pub const DEBUG_LOC_AGAIN: u32 = 33;
    /// `[attributes, convention and markers, flags?, function type, typed, argument...]`
    pub const CALL: u32 = 34;
    /// `[line, column, scope + 1, inlined_at + 1, implicit, atom_group?, atom_rank?]`
    pub const DEBUG_LOC: u32 = 35;
    /// `[ordering, scope]`
    pub const FENCE: u32 = 36;
    /// `[typed, value, operator, volatile, ordering, scope, alignment?]`
    pub const ATOMIC_RMW_OLD: u32 = 38;
    /// `[typed]`
    pub const RESUME: u32 = 39;
    /// `[type, cleanup, count, (is_filter, typed)...]`
    pub const LANDING_PAD: u32 = 47;
    /// `[typed, type, alignment, volatile, ordering, scope]`
    pub const ATOMIC_LOAD: u32 = 41;
    /// `[flags, source type, typed...]`
    pub const GEP: u32 = 43;
    /// `[typed pointer, typed, alignment, volatile]`
    pub const STORE: u32 = 44;
    /// `[typed pointer, typed, alignment, volatile, ordering, scope]`
    pub const ATOMIC_STORE: u32 = 45;
    /// `[typed, typed, value, volatile, ordering, scope, failure ordering, weak, alignment?]`
    pub const CMP_XCHG: u32 = 46;
    /// `[value, block?]`
    pub const CLEANUP_RET: u32 = 48;
    /// `[value, block]`
    pub const CATCH_RET: u32 = 49;
    /// `[value, count, typed...]`
    pub const CATCH_PAD: u32 = 50;
    /// `[value, count, typed...]`
    pub const CLEANUP_PAD: u32 = 51;
    /// `[value, count, block..., unwind block?]`
    pub const CATCH_SWITCH: u32 = 52;
    /// `[tag, typed...]`, for the next call.
    pub const OPERAND_BUNDLE: u32 = 55;
    /// `[typed, operator, flags?]`
    pub const UNARY: u32 = 56;
    /// `[attributes, convention, block, count, block..., function type, typed, argument...]`
    pub const CALL_BR: u32 = 57;
    /// `[typed]`
    pub const FREEZE: u32 = 58;
    /// `[typed, typed, operator, volatile, ordering, scope, alignment?]`
    pub const ATOMIC_RMW: u32 = 59;
    /// `[absolute value...]`
    pub const BLOCK_ADDRESS_USERS: u32 = 60;
    /// `[location, variable, expression, md]`
    pub const DEBUG_VALUE: u32 = 61;
    /// `[location, variable, expression, md]`
    pub const DEBUG_DECLARE: u32 = 62;
    /// `[location, variable, expression, md, assign id, address expression, address md]`
    pub const DEBUG_ASSIGN: u32 = 63;
    /// `[location, variable, expression, value]`
    pub const DEBUG_VALUE_SIMPLE: u32 = 64;
    /// `[location, label]`
    pub const DEBUG_LABEL: u32 = 65;
    /// `[location, variable, expression, md]`
    pub const DEBUG_DECLARE_VALUE: u32 = 66;
}

/// The bits of a call's second field, and other markers of calls.
pub mod call {
    /// `tail`, also set with `MUST_TAIL`.
    pub const TAIL: u64 = 1;
    /// Where the calling convention starts.
    pub const CONVENTION_SHIFT: u64 = 1;
    /// `musttail`.
    pub const MUST_TAIL: u64 = 1 << 14;
    /// The function type is a field.
    pub const EXPLICIT_TYPE: u64 = 1 << 15;
    /// `notail`.
    pub const NO_TAIL: u64 = 1 << 16;
    /// Fast-math flags follow.
    pub const HAS_FAST_MATH: u64 = 1 << 17;
    /// `EXPLICIT_TYPE` for `invoke`, whose convention is not shifted.
    pub const INVOKE_EXPLICIT_TYPE: u64 = 1 << 13;
    /// In an operand bundle: the next field is metadata, not a value.
    pub const BUNDLE_METADATA: u64 = 1 << 31;
}

/// What messages call the block with this id.
pub fn block_name(id: u32) -> &'static str {
    match id {
        crate::bitstream::BLOCK_INFO_ID => "shared abbreviations",
        block::MODULE => "module",
        block::ATTRIBUTE_LISTS => "attribute lists",
        block::ATTRIBUTE_GROUPS => "attribute groups",
        block::CONSTANTS => "constants",
        block::FUNCTION => "function",
        block::IDENTIFICATION => "identification",
        block::VALUE_NAMES => "value names",
        block::METADATA => "metadata",
        block::METADATA_ATTACHMENTS => "metadata attachments",
        block::TYPES => "types",
        block::USE_LISTS => "use lists",
        block::MODULE_PATHS => "module paths",
        block::SUMMARY => "summary",
        block::BUNDLE_TAGS => "bundle tags",
        block::METADATA_KINDS => "metadata kinds",
        block::STRING_TABLE => "string table",
        block::FULL_LTO_SUMMARY => "full LTO summary",
        block::SYMBOL_TABLE => "symbol table",
        block::SYNC_SCOPES => "sync scopes",
        _ => "unknown",
    }
}
