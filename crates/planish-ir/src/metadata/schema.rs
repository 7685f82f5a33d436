//! The one description of every specialized node: it drives the parser, the printer and the cloner.

use super::dwarf::{self, Names};
use super::node::Node;

/// What a field's 32-bit word holds, and how it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldType {
    /// Any metadata, or null.
    Ref,
    /// Any metadata but null.
    NonNullRef,
    /// A string. The empty string is stored as null.
    String,
    /// A string that is an error when it is written empty.
    NonEmptyString,
    /// A string for which empty and absent differ.
    OptionalString,
    /// An integer up to `max`.
    Unsigned {
        /// The largest value allowed.
        max: u32,
    },
    /// An `i32`.
    Signed,
    /// `true` or `false`.
    Bool,
    /// One of `names`, or an integer up to `max`.
    Named {
        /// The values that have names.
        names: &'static Names,
        /// The largest value allowed.
        max: u32,
    },
    /// Some of these names, and integers, joined by `|`.
    Flags(&'static Names),
    /// Any metadata. A bare unsigned integer stands for an `i64` constant.
    UnsignedOrRef,
    /// Any metadata. A bare signed integer stands for an `i64` constant.
    SignedOrRef,
    /// Any metadata. A bare signed integer `n` stands for `!DIExpression(DW_OP_consts, n)`.
    SignedExprOrRef,
    /// A `u64`, stored as an `i64` constant, or as null when it is zero.
    Unsigned64,
    /// An integer of any width, stored as a constant.
    WideInt,
}

impl FieldType {
    pub(super) const fn is_string(self) -> bool {
        matches!(self, Self::String | Self::NonEmptyString | Self::OptionalString)
    }

    /// Whether the word is an [`Md`](super::Md) (zero for null) and not a plain number.
    pub const fn holds_metadata(self) -> bool {
        use FieldType::*;
        !matches!(self, Unsigned { .. } | Signed | Bool | Named { .. } | Flags(_))
    }
}

/// When the printer shows a field.
#[derive(Clone, Copy, Debug)]
pub enum Shown {
    /// Whatever it holds.
    Always,
    /// When it differs from its default.
    UnlessDefault,
    /// When it is neither null nor the constant zero.
    UnlessZero,
    /// When this holds of the node.
    When(fn(Node<'_>) -> bool),
}

/// One field of one kind of node.
#[derive(Clone, Copy, Debug)]
pub struct FieldSpec {
    /// Which field it is.
    pub field: Field,
    /// What it holds.
    pub ty: FieldType,
    /// Its word when the text leaves it out.
    pub default: u32,
    /// Whether leaving it out of the text is an error.
    pub required: bool,
    /// When it is printed.
    pub shown: Shown,
}

impl FieldSpec {
    /// The field's name in `.ll` files.
    pub const fn name(&self) -> &'static str {
        self.field.name()
    }

    /// It is printed even when empty, or the text could not be read back.
    const fn required(self) -> Self {
        Self { required: true, ..self.always() }
    }

    const fn default(self, default: u32) -> Self {
        Self { default, ..self }
    }

    const fn always(self) -> Self {
        Self { shown: Shown::Always, ..self }
    }

    const fn when(self, shown: fn(Node<'_>) -> bool) -> Self {
        Self { shown: Shown::When(shown), ..self }
    }
}

/// The word of an optional integer field that is absent.
pub const ABSENT: u32 = u32::MAX;

macro_rules! fields {
    ($($field:ident $name:literal,)*) => {
        /// A field of a specialized node. Several kinds of node share each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Field {
            $(#[doc = concat!("`", $name, ":`")] $field,)*
        }

        const FIELD_NAMES: &[&str] = &[$($name),*];
    };
}

fields! {
    Align "align", Allocated "allocated", Annotations "annotations", ApiNotes "apinotes",
    Arg "arg", Associated "associated", Attributes "attributes", BaseType "baseType", Bias "bias",
    BitStride "bitStride", Cc "cc", Checksum "checksum", ChecksumKind "checksumkind",
    Column "column", ConfigMacros "configMacros", ContainingType "containingType",
    CoroSuspendIdx "coroSuspendIdx", Count "count", DataLocation "dataLocation",
    DataSize "dataSize", DebugInfoForProfiling "debugInfoForProfiling", Declaration "declaration",
    Defaulted "defaulted", Denominator "denominator", Directory "directory",
    Discriminator "discriminator", DwarfAddressSpace "dwarfAddressSpace", DwoId "dwoId",
    Elements "elements", EmissionKind "emissionKind", Encoding "encoding", Entity "entity",
    EnumKind "enumKind", Enums "enums", ExportSymbols "exportSymbols", Expr "expr",
    ExtraData "extraData", Factor "factor", File "file", Filename "filename", Flags "flags",
    Getter "getter", Globals "globals", Header "header", Identifier "identifier",
    Imports "imports", IncludePath "includePath", IsArtificial "isArtificial", IsDecl "isDecl",
    IsDefinition "isDefinition", IsLocal "isLocal", IsOptimized "isOptimized",
    IsUnsigned "isUnsigned", KeyInstructions "keyInstructions", Kind "kind", Language "language",
    Line "line", LinkageName "linkageName", LowerBound "lowerBound", Macros "macros", Name "name",
    NameTableKind "nameTableKind", Nodes "nodes", NumExtraInhabitants "num_extra_inhabitants",
    Numerator "numerator", Offset "offset", Producer "producer",
    PtrAuthAuthenticatesNullValues "ptrAuthAuthenticatesNullValues",
    PtrAuthExtraDiscriminator "ptrAuthExtraDiscriminator",
    PtrAuthIsAddressDiscriminated "ptrAuthIsAddressDiscriminated",
    PtrAuthIsaPointer "ptrAuthIsaPointer", PtrAuthKey "ptrAuthKey",
    RangesBaseAddress "rangesBaseAddress", Rank "rank", RetainedNodes "retainedNodes",
    RetainedTypes "retainedTypes", RuntimeLang "runtimeLang", RuntimeVersion "runtimeVersion",
    Scope "scope", ScopeLine "scopeLine", Sdk "sdk", Setter "setter", Size "size", Source "source",
    SourceLanguageName "sourceLanguageName", SourceLanguageVersion "sourceLanguageVersion",
    SpFlags "spFlags", Specification "specification", SplitDebugFilename "splitDebugFilename",
    SplitDebugInlining "splitDebugInlining", Stride "stride", StringLength "stringLength",
    StringLengthExpression "stringLengthExpression",
    StringLocationExpression "stringLocationExpression", Sysroot "sysroot", Tag "tag",
    TargetFuncName "targetFuncName", TemplateParams "templateParams",
    ThisAdjustment "thisAdjustment", ThrownTypes "thrownTypes", Type "type", Types "types",
    Unit "unit", UpperBound "upperBound", Value "value", Var "var", VirtualIndex "virtualIndex",
    Virtuality "virtuality", VtableHolder "vtableHolder",
}

impl Field {
    /// The field's name in `.ll` files.
    pub const fn name(self) -> &'static str {
        FIELD_NAMES[self as usize]
    }
}

/// The layout of one kind of node.
#[derive(Debug)]
pub struct Schema {
    /// The name after `!`, such as `DIFile`. Empty for a tuple.
    pub name: &'static str,
    /// The fields, in the order in which they are stored and printed.
    pub fields: &'static [FieldSpec],
    /// The fields that LLVM counts as operands, in its order, which decides the `!N` numbering.
    pub operand_order: &'static [Field],
    /// Bit `n` is set if field `n` holds metadata.
    metadata_mask: u32,
    /// For each [`Field`], one more than its place in `fields`, or zero.
    positions: [u8; FIELD_NAMES.len()],
    /// The first `operand_count` are the places of those fields in `operand_order` that hold metadata.
    operand_positions: [u8; u32::BITS as usize],
    operand_count: usize,
}

impl Schema {
    const fn new(name: &'static str, fields: &'static [FieldSpec], order: &'static [Field]) -> Self {
        let mut positions = [0; FIELD_NAMES.len()];
        let mut metadata_mask = 0;
        let mut index = 0;
        while index < fields.len() {
            positions[fields[index].field as usize] = index as u8 + 1;
            metadata_mask |= (fields[index].ty.holds_metadata() as u32) << index;
            index += 1;
        }
        let (mut operand_positions, mut operand_count) = ([0; _], 0);
        index = 0;
        while index < order.len() {
            if let Some(position) = positions[order[index] as usize].checked_sub(1)
                && metadata_mask >> position & 1 != 0
            {
                operand_positions[operand_count] = position;
                operand_count += 1;
            }
            index += 1;
        }
        Self { name, fields, operand_order: order, metadata_mask, positions, operand_positions, operand_count }
    }

    /// The places in [`Self::fields`] of the fields of [`Self::operand_order`].
    #[inline]
    pub(super) fn operand_positions(&self) -> &[u8] {
        &self.operand_positions[..self.operand_count]
    }

    /// The place of `field` in [`Self::fields`], if this kind has it.
    #[inline]
    pub fn position(&self, field: Field) -> Option<usize> {
        usize::from(self.positions[field as usize]).checked_sub(1)
    }

    /// The description of `field`, if this kind has it.
    pub fn spec(&self, field: Field) -> Option<&'static FieldSpec> {
        self.position(field).map(|position| &self.fields[position])
    }

    /// Whether the word at `position` is metadata. The words after the fields all are.
    #[inline]
    pub(super) fn holds_metadata(&self, position: usize) -> bool {
        position >= self.fields.len() || self.metadata_mask >> position & 1 != 0
    }
}

const fn field(field: Field, ty: FieldType) -> FieldSpec {
    FieldSpec { field, ty, default: 0, required: false, shown: Shown::UnlessDefault }
}

const fn node(name: Field) -> FieldSpec {
    field(name, FieldType::Ref)
}

const fn string(name: Field) -> FieldSpec {
    field(name, FieldType::String)
}

const fn flag(name: Field) -> FieldSpec {
    field(name, FieldType::Bool)
}

const fn up_to(name: Field, max: u32) -> FieldSpec {
    field(name, FieldType::Unsigned { max })
}

const fn number(name: Field) -> FieldSpec {
    up_to(name, u32::MAX)
}

const fn named(name: Field, names: &'static Names, max: u32) -> FieldSpec {
    field(name, FieldType::Named { names, max })
}

const fn bits(name: Field) -> FieldSpec {
    FieldSpec { shown: Shown::UnlessZero, ..field(name, FieldType::UnsignedOrRef) }
}

const TAG: FieldSpec = named(Field::Tag, &dwarf::TAGS, 0xffff);
const ENCODING: FieldSpec = named(Field::Encoding, &dwarf::ENCODINGS, 0xff);
const FLAGS: FieldSpec = field(Field::Flags, FieldType::Flags(&dwarf::FLAGS));
const LOCAL_SCOPE: FieldSpec = field(Field::Scope, FieldType::NonNullRef).required();

/// The older spellings that a `DISubprogram` accepts in text in place of `spFlags`.
/// They are not stored: the parser folds them into the flags.
pub const SUBPROGRAM_SHORTHANDS: [FieldSpec; 4] = [
    flag(Field::IsLocal),
    flag(Field::IsDefinition).default(1),
    flag(Field::IsOptimized),
    named(Field::Virtuality, &dwarf::VIRTUALITIES, 2),
];

fn is_ptrauth(node: Node<'_>) -> bool {
    node.int(Field::Tag) == dwarf::DW_TAG_LLVM_ptrauth_type
}

fn is_rational(node: Node<'_>) -> bool {
    node.int(Field::Kind) == dwarf::Rational
}

fn has_factor(node: Node<'_>) -> bool {
    !is_rational(node) && node.int(Field::Factor) != 0
}

fn has_virtual_index(node: Node<'_>) -> bool {
    let virtuality = dwarf::DISPFlagVirtual | dwarf::DISPFlagPureVirtual;
    node.int(Field::SpFlags) & virtuality != 0 || node.int(Field::VirtualIndex) != 0
}

macro_rules! node_kinds {
    ($($kind:ident $name:literal { $($field:expr),* $(,)? } [$($operand:ident),*])*) => {
        /// What a node is: a tuple, or one of the specialized nodes of debug info.
        ///
        /// Locations and expressions are not nodes: see [`Loc`](super::Loc) and
        /// [`DiExpr`](super::DiExpr).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum NodeKind {
            $(#[doc = concat!("`!", $name, "`")] $kind,)*
        }

        impl NodeKind {
            /// Every kind.
            pub const ALL: &[NodeKind] = &[$(NodeKind::$kind),*];

            /// The kind that is written `!name(...)`.
            pub fn from_name(name: &[u8]) -> Option<NodeKind> {
                $(if name == $name.as_bytes() { return Some(NodeKind::$kind); })*
                None
            }
        }

        static SCHEMAS: [Schema; NodeKind::ALL.len()] = {
            use Field::*;
            use FieldType::{
                NonEmptyString, NonNullRef, OptionalString, Signed, SignedExprOrRef, SignedOrRef,
                Unsigned64, WideInt,
            };
            [$(Schema::new($name, &const { [$($field),*] }, &[$($operand),*])),*]
        };
    };
}

impl NodeKind {
    /// The kind's layout.
    #[doc(hidden)]
    #[inline]
    pub fn schema(self) -> &'static Schema {
        &SCHEMAS[self as usize]
    }

    /// The name after `!`, such as `DIFile`. Empty for a tuple.
    pub fn name(self) -> &'static str {
        self.schema().name
    }

    /// Whether any number of operands follows the fields.
    pub fn has_operands(self) -> bool {
        matches!(self, NodeKind::Tuple | NodeKind::Generic)
    }
}

node_kinds! {
    Tuple "" {} []
    Generic "GenericDINode" { TAG.required(), string(Header) } [Header]
    AssignId "DIAssignID" {} []
    Subrange "DISubrange" {
        field(Count, SignedOrRef), field(LowerBound, SignedOrRef), field(UpperBound, SignedOrRef),
        field(Stride, SignedOrRef),
    } [Count, LowerBound, UpperBound, Stride]
    GenericSubrange "DIGenericSubrange" {
        field(Count, SignedExprOrRef), field(LowerBound, SignedExprOrRef),
        field(UpperBound, SignedExprOrRef), field(Stride, SignedExprOrRef),
    } [Count, LowerBound, UpperBound, Stride]
    Enumerator "DIEnumerator" {
        string(Name).required(), field(Value, WideInt).required(),
        flag(IsUnsigned),
    } [Name]
    BasicType "DIBasicType" {
        TAG.default(dwarf::DW_TAG_base_type), string(Name), bits(Size), number(Align),
        number(DataSize), ENCODING, number(NumExtraInhabitants), FLAGS,
    } [Name, Size]
    FixedPointType "DIFixedPointType" {
        TAG.default(dwarf::DW_TAG_base_type), string(Name), bits(Size), number(Align), ENCODING,
        FLAGS, named(Kind, &dwarf::FIXED_POINT_KINDS, 2).always(),
        field(Factor, Signed).when(has_factor), field(Numerator, WideInt).when(is_rational),
        field(Denominator, WideInt).when(is_rational),
    } [Name, Size]
    StringType "DIStringType" {
        TAG.default(dwarf::DW_TAG_string_type), string(Name), node(StringLength),
        node(StringLengthExpression), node(StringLocationExpression), bits(Size), number(Align),
        ENCODING,
    } [Name, Size, StringLength, StringLengthExpression, StringLocationExpression]
    DerivedType "DIDerivedType" {
        TAG.required(), string(Name), node(Scope), node(File), number(Line),
        node(BaseType).required(), bits(Size), number(Align), bits(Offset), FLAGS,
        node(ExtraData), number(DwarfAddressSpace).default(ABSENT), node(Annotations),
        up_to(PtrAuthKey, 7), flag(PtrAuthIsAddressDiscriminated).when(is_ptrauth),
        up_to(PtrAuthExtraDiscriminator, 0xffff), flag(PtrAuthIsaPointer).when(is_ptrauth),
        flag(PtrAuthAuthenticatesNullValues).when(is_ptrauth),
    } [File, Scope, Name, Size, Offset, BaseType, ExtraData, Annotations]
    SubrangeType "DISubrangeType" {
        string(Name), node(Scope), node(File), number(Line), bits(Size), number(Align), FLAGS,
        node(BaseType).always(), field(LowerBound, SignedOrRef), field(UpperBound, SignedOrRef),
        field(Stride, SignedOrRef), field(Bias, SignedOrRef),
    } [File, Scope, Name, Size, BaseType, LowerBound, UpperBound, Stride, Bias]
    CompositeType "DICompositeType" {
        TAG.required(), string(Name), node(Scope), node(File), number(Line),
        node(BaseType), bits(Size), number(Align), bits(Offset), number(NumExtraInhabitants), FLAGS,
        node(Elements), named(RuntimeLang, &dwarf::LANGUAGES, 0xffff), node(VtableHolder),
        node(TemplateParams), string(Identifier), node(Discriminator), node(DataLocation),
        node(Associated), node(Allocated), field(Rank, SignedOrRef), node(Annotations),
        node(Specification), named(EnumKind, &dwarf::ENUM_KINDS, 1).default(ABSENT),
        node(BitStride),
    } [
        File, Scope, Name, Size, Offset, BaseType, Elements, VtableHolder, TemplateParams,
        Identifier, Discriminator, DataLocation, Associated, Allocated, Rank, Annotations,
        Specification, BitStride
    ]
    SubroutineType "DISubroutineType" {
        FLAGS, named(Cc, &dwarf::CALLING_CONVENTIONS, 0xff), node(Types).required(),
    } [Types]
    File "DIFile" {
        string(Filename).required(), string(Directory).required(),
        named(ChecksumKind, &dwarf::CHECKSUM_KINDS, 3),
        string(Checksum).when(|file| file.int(ChecksumKind) != 0), field(Source, OptionalString),
    } [Filename, Directory, Checksum, Source]
    CompileUnit "DICompileUnit" {
        named(Language, &dwarf::LANGUAGES, 0xffff).default(ABSENT),
        named(SourceLanguageName, &dwarf::LANGUAGE_NAMES, 0xffff).default(ABSENT),
        number(SourceLanguageVersion), field(File, NonNullRef).required(),
        string(Producer), flag(IsOptimized).always(), string(Flags),
        number(RuntimeVersion).always(), string(SplitDebugFilename),
        named(EmissionKind, &dwarf::EMISSION_KINDS, 3).always(), node(Enums), node(RetainedTypes),
        node(Globals), node(Imports), node(Macros), field(DwoId, Unsigned64),
        flag(SplitDebugInlining).default(1), flag(DebugInfoForProfiling),
        named(NameTableKind, &dwarf::NAME_TABLE_KINDS, 3), flag(RangesBaseAddress),
        string(Sysroot), string(Sdk),
    } [
        File, Producer, Flags, SplitDebugFilename, Enums, RetainedTypes, Globals, Imports, Macros,
        Sysroot, Sdk
    ]
    Subprogram "DISubprogram" {
        string(Name), string(LinkageName), node(Scope).always(), node(File), number(Line),
        node(Type), number(ScopeLine), node(ContainingType),
        number(VirtualIndex).when(has_virtual_index), field(ThisAdjustment, Signed), FLAGS,
        field(SpFlags, FieldType::Flags(&dwarf::SUBPROGRAM_FLAGS)).always(), node(Unit),
        node(TemplateParams), node(Declaration), node(RetainedNodes), node(ThrownTypes),
        node(Annotations), string(TargetFuncName), flag(KeyInstructions),
    } [
        File, Scope, Name, LinkageName, Type, Unit, Declaration, RetainedNodes, ContainingType,
        TemplateParams, ThrownTypes, Annotations, TargetFuncName
    ]
    LexicalBlock "DILexicalBlock" {
        LOCAL_SCOPE, node(File), number(Line), up_to(Column, 0xffff),
    } [File, Scope]
    LexicalBlockFile "DILexicalBlockFile" {
        LOCAL_SCOPE, node(File), number(Discriminator).required(),
    } [File, Scope]
    Namespace "DINamespace" {
        string(Name), node(Scope).required(), flag(ExportSymbols),
    } [Scope, Name]
    CommonBlock "DICommonBlock" {
        node(Scope).required(), node(Declaration).always(), string(Name), node(File),
        number(Line),
    } [Scope, Declaration, Name, File]
    Module "DIModule" {
        node(Scope).required(), string(Name).required(), string(ConfigMacros),
        string(IncludePath), string(ApiNotes), node(File), number(Line), flag(IsDecl),
    } [File, Scope, Name, ConfigMacros, IncludePath, ApiNotes]
    TemplateTypeParameter "DITemplateTypeParameter" {
        string(Name), node(Type).required(), flag(Defaulted),
    } [Name, Type]
    TemplateValueParameter "DITemplateValueParameter" {
        TAG.default(dwarf::DW_TAG_template_value_parameter), string(Name), node(Type),
        flag(Defaulted), node(Value).required(),
    } [Name, Type, Value]
    GlobalVariable "DIGlobalVariable" {
        field(Name, NonEmptyString), string(LinkageName), node(Scope).always(), node(File),
        number(Line), node(Type), flag(IsLocal).always(), flag(IsDefinition).default(1).always(),
        node(Declaration), node(TemplateParams), number(Align), node(Annotations),
    } [Scope, Name, File, Type, LinkageName, Declaration, TemplateParams, Annotations]
    GlobalVariableExpression "DIGlobalVariableExpression" {
        node(Var).required(), node(Expr).required(),
    } [Var, Expr]
    LocalVariable "DILocalVariable" {
        string(Name), up_to(Arg, 0xffff), LOCAL_SCOPE, node(File), number(Line), node(Type), FLAGS,
        number(Align), node(Annotations),
    } [Scope, Name, File, Type, Annotations]
    Label "DILabel" {
        LOCAL_SCOPE, string(Name).required(), node(File).required(), number(Line).required(),
        up_to(Column, 0xffff), flag(IsArtificial), number(CoroSuspendIdx).default(ABSENT),
    } [Scope, Name, File]
    ObjCProperty "DIObjCProperty" {
        string(Name), node(File), number(Line), string(Setter), string(Getter), number(Attributes),
        node(Type),
    } [Name, File, Getter, Setter, Type]
    ImportedEntity "DIImportedEntity" {
        TAG.required(), string(Name), node(Scope).required(), node(Entity),
        node(File), number(Line), node(Elements),
    } [Scope, Entity, Name, File, Elements]
    Macro "DIMacro" {
        named(Type, &dwarf::MACRO_KINDS, 0xff).required(), number(Line),
        string(Name).required(), string(Value),
    } [Name, Value]
    MacroFile "DIMacroFile" {
        named(Type, &dwarf::MACRO_KINDS, 0xff).default(dwarf::DW_MACINFO_start_file).when(|_| false),
        number(Line), node(File).required(), node(Nodes),
    } [File, Nodes]
}
