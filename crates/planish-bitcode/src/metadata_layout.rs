//! The record of each kind of metadata node, as data, with the one encoder and the one decoder that follow it.
//!
//! A specialized node's record starts with a header, whose lowest bit says `distinct`. Over the years fields were
//! only appended, so an older producer's record is a prefix of today's, and the fields it lacks keep their defaults.

use planish_ir::metadata::{ABSENT, FieldType, MdRef};
use planish_ir::{Context, Field, Int, Md, Node, NodeDraft, NodeKind, Type};

use crate::bitstream::{decode_signed, encode_signed};
use crate::codes::metadata as code;

/// What one place in a record holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// A metadata id plus one, or zero for null.
    Ref(Field),
    /// A `Ref` that is left out when it is null. Only the last slot can be one.
    TrailingRef(Field),
    /// A `Ref` if the header has [`Layout::sizes_are_refs`]; before LLVM 21, a plain number.
    Size(Field),
    /// A 32-bit number.
    Number(Field),
    /// A 32-bit number, sign-extended.
    Signed(Field),
    /// A number plus one, or zero if it is absent.
    NumberPlusOne(Field),
    /// A number, or 64 set bits if it is absent.
    NumberOrOnes(Field),
    /// A 64-bit number that the node holds as a constant.
    Number64(Field),
    /// Always zero.
    Reserved,
    /// A compile unit's `language`, or its `sourceLanguageName` with the top bit set.
    Language,
    /// The five `ptrAuth` fields, packed as [`PTR_AUTH`] says.
    PtrAuth,
    /// The width of an enumerator's value.
    ValueWidth,
    /// All remaining places: the words of an enumerator's value.
    ValueWords,
    /// Several places: a count of words above a 32-bit width, then the words.
    CountedWords(Field),
    /// All remaining places: a `Ref` for each operand.
    Operands,
}

/// The record of one kind of specialized node.
#[derive(Debug)]
pub struct Layout {
    /// The kind of node.
    pub kind: NodeKind,
    /// The record's code.
    pub code: u32,
    /// The header bits that mark the revision of the layout. Every supported producer sets them.
    pub revision: u64,
    /// The header bit which says that [`Slot::Size`] holds a reference, or zero.
    pub sizes_are_refs: u64,
    /// The boolean field that is stored in the header's second bit.
    pub header_flag: Option<Field>,
    /// What follows the header.
    pub slots: &'static [Slot],
    /// How many of the last slots an older producer may leave out.
    pub optional: usize,
}

/// The fields of [`Slot::PtrAuth`], each with its first bit and its width.
pub const PTR_AUTH: [(Field, u32, u32); 5] = [
    (Field::PtrAuthKey, 0, 4),
    (Field::PtrAuthIsAddressDiscriminated, 4, 1),
    (Field::PtrAuthExtraDiscriminator, 5, 16),
    (Field::PtrAuthIsaPointer, 21, 1),
    (Field::PtrAuthAuthenticatesNullValues, 22, 1),
];

const LANGUAGE_IS_A_NAME: u64 = 1 << 63;

/// The header of a `DIExpression`, whose elements follow it.
pub const EXPRESSION_HEADER: u64 = 3 << 1;

macro_rules! layouts {
    ($($kind:ident = $code:ident { $($option:ident: $value:expr),* } [$($slot:ident $(($field:ident))?),* $(,)?])*) => {
        #[allow(non_upper_case_globals)]
        mod table {
            use super::*;
            const PLAIN: Layout = Layout {
                kind: NodeKind::Tuple, code: 0, revision: 0, sizes_are_refs: 0, header_flag: None, slots: &[], optional: 0,
            };
            $(pub static $kind: Layout = Layout {
                kind: NodeKind::$kind,
                code: code::$code,
                slots: &[$(Slot::$slot $((Field::$field))?),*],
                $($option: $value,)*
                ..PLAIN
            };)*
        }

        impl Layout {
            /// The layout of a kind of node. A tuple has none: its record is only its operands.
            pub fn of_kind(kind: NodeKind) -> Option<&'static Layout> {
                match kind { NodeKind::Tuple => None, $(NodeKind::$kind => Some(&table::$kind),)* }
            }

            /// The layout of the records with this code, if they are specialized nodes.
            pub fn of_code(code: u32) -> Option<&'static Layout> {
                match code { $(code::$code => Some(&table::$kind),)* _ => None }
            }
        }
    };
}

layouts! {
    Generic = GENERIC_DEBUG {} [Number(Tag), Reserved, Ref(Header), Operands]
    AssignId = ASSIGN_ID {} []
    Subrange = SUBRANGE { revision: 4 } [Ref(Count), Ref(LowerBound), Ref(UpperBound), Ref(Stride)]
    GenericSubrange = GENERIC_SUBRANGE {} [Ref(Count), Ref(LowerBound), Ref(UpperBound), Ref(Stride)]
    Enumerator = ENUMERATOR { revision: 4, header_flag: Some(Field::IsUnsigned) } [ValueWidth, Ref(Name), ValueWords]
    BasicType = BASIC_TYPE { sizes_are_refs: 2, optional: 2 } [
        Number(Tag), Ref(Name), Size(Size), Number(Align), Number(Encoding), Number(Flags),
        Number(NumExtraInhabitants), Number(DataSize),
    ]
    FixedPointType = FIXED_POINT_TYPE { sizes_are_refs: 2 } [
        Number(Tag), Ref(Name), Size(Size), Number(Align), Number(Encoding), Number(Flags), Number(Kind),
        Signed(Factor), CountedWords(Numerator), CountedWords(Denominator),
    ]
    StringType = STRING_TYPE { sizes_are_refs: 2 } [
        Number(Tag), Ref(Name), Ref(StringLength), Ref(StringLengthExpression), Ref(StringLocationExpression),
        Size(Size), Number(Align), Number(Encoding),
    ]
    DerivedType = DERIVED_TYPE { sizes_are_refs: 2, optional: 2 } [
        Number(Tag), Ref(Name), Ref(File), Number(Line), Ref(Scope), Ref(BaseType), Size(Size), Number(Align),
        Size(Offset), Number(Flags), Ref(ExtraData), NumberPlusOne(DwarfAddressSpace), Ref(Annotations), PtrAuth,
    ]
    SubrangeType = SUBRANGE_TYPE { sizes_are_refs: 2 } [
        Ref(Name), Ref(File), Number(Line), Ref(Scope), Size(Size), Number(Align), Number(Flags), Ref(BaseType),
        Ref(LowerBound), Ref(UpperBound), Ref(Stride), Ref(Bias),
    ]
    CompositeType = COMPOSITE_TYPE { revision: 2, sizes_are_refs: 4, optional: 5 } [
        Number(Tag), Ref(Name), Ref(File), Number(Line), Ref(Scope), Ref(BaseType), Size(Size), Number(Align),
        Size(Offset), Number(Flags), Ref(Elements), Number(RuntimeLang), Ref(VtableHolder), Ref(TemplateParams),
        Ref(Identifier), Ref(Discriminator), Ref(DataLocation), Ref(Associated), Ref(Allocated), Ref(Rank),
        Ref(Annotations), Number(NumExtraInhabitants), Ref(Specification), Number(EnumKind), Ref(BitStride),
    ]
    SubroutineType = SUBROUTINE_TYPE { revision: 2 } [Number(Flags), Ref(Types), Number(Cc)]
    File = FILE { optional: 1 } [
        Ref(Filename), Ref(Directory), Number(ChecksumKind), Ref(Checksum), TrailingRef(Source),
    ]
    CompileUnit = COMPILE_UNIT { optional: 1 } [
        Language, Ref(File), Ref(Producer), Number(IsOptimized), Ref(Flags), Number(RuntimeVersion),
        Ref(SplitDebugFilename), Number(EmissionKind), Ref(Enums), Ref(RetainedTypes), Reserved, Ref(Globals),
        Ref(Imports), Number64(DwoId), Ref(Macros), Number(SplitDebugInlining), Number(DebugInfoForProfiling),
        Number(NameTableKind), Number(RangesBaseAddress), Ref(Sysroot), Ref(Sdk), Number(SourceLanguageVersion),
    ]
    Subprogram = SUBPROGRAM { revision: 6, optional: 3 } [
        Ref(Scope), Ref(Name), Ref(LinkageName), Ref(File), Number(Line), Ref(Type), Number(ScopeLine),
        Ref(ContainingType), Number(SpFlags), Number(VirtualIndex), Number(Flags), Ref(Unit), Ref(TemplateParams),
        Ref(Declaration), Ref(RetainedNodes), Signed(ThisAdjustment), Ref(ThrownTypes), Ref(Annotations),
        Ref(TargetFuncName), Number(KeyInstructions),
    ]
    LexicalBlock = LEXICAL_BLOCK {} [Ref(Scope), Ref(File), Number(Line), Number(Column)]
    LexicalBlockFile = LEXICAL_BLOCK_FILE {} [Ref(Scope), Ref(File), Number(Discriminator)]
    Namespace = NAMESPACE { header_flag: Some(Field::ExportSymbols) } [Ref(Scope), Ref(Name)]
    CommonBlock = COMMON_BLOCK {} [Ref(Scope), Ref(Declaration), Ref(Name), Ref(File), Number(Line)]
    Module = MODULE {} [
        Ref(File), Ref(Scope), Ref(Name), Ref(ConfigMacros), Ref(IncludePath), Ref(ApiNotes), Number(Line),
        Number(IsDecl),
    ]
    TemplateTypeParameter = TEMPLATE_TYPE_PARAMETER {} [Ref(Name), Ref(Type), Number(Defaulted)]
    TemplateValueParameter = TEMPLATE_VALUE_PARAMETER {} [
        Number(Tag), Ref(Name), Ref(Type), Number(Defaulted), Ref(Value),
    ]
    GlobalVariable = GLOBAL_VARIABLE { revision: 4, optional: 1 } [
        Ref(Scope), Ref(Name), Ref(LinkageName), Ref(File), Number(Line), Ref(Type), Number(IsLocal),
        Number(IsDefinition), Ref(Declaration), Ref(TemplateParams), Number(Align), Ref(Annotations),
    ]
    GlobalVariableExpression = GLOBAL_VARIABLE_EXPRESSION {} [Ref(Var), Ref(Expr)]
    LocalVariable = LOCAL_VARIABLE { revision: 2, optional: 1 } [
        Ref(Scope), Ref(Name), Ref(File), Number(Line), Ref(Type), Number(Arg), Number(Flags), Number(Align),
        Ref(Annotations),
    ]
    Label = LABEL { header_flag: Some(Field::IsArtificial), optional: 2 } [
        Ref(Scope), Ref(Name), Ref(File), Number(Line), Number(Column), NumberOrOnes(CoroSuspendIdx),
    ]
    ObjCProperty = OBJC_PROPERTY {} [
        Ref(Name), Ref(File), Number(Line), Ref(Setter), Ref(Getter), Number(Attributes), Ref(Type),
    ]
    ImportedEntity = IMPORTED_ENTITY { optional: 1 } [
        Number(Tag), Ref(Scope), Ref(Entity), Number(Line), Ref(Name), Ref(File), Ref(Elements),
    ]
    Macro = MACRO {} [Number(Type), Number(Line), Ref(Name), Ref(Value)]
    MacroFile = MACRO_FILE {} [Number(Type), Number(Line), Ref(File), Ref(Nodes)]
}

/// Appends the fields of `node`'s record to `out`, and returns the record's code.
///
/// `id_plus_one` is asked about exactly the metadata of [`Node::references`], though not in that order.
pub fn encode_node(cx: &Context, node: Node, out: &mut Vec<u64>, mut id_plus_one: impl FnMut(Md) -> u64) -> u32 {
    let mut reference = |md: Option<Md>| md.map_or(0, &mut id_plus_one);
    let Some(layout) = Layout::of_kind(node.kind()) else {
        out.extend(node.operands().map(reference));
        return if node.is_distinct() { code::DISTINCT_TUPLE } else { code::TUPLE };
    };
    let number = |field| u64::from(node.int(field));
    let wide = |field| node.get(field).and_then(|md| cx.as_int(md.as_const()?)).unwrap_or_else(|| Int::zero(1));
    let flag = layout.header_flag.map_or(0, number);
    out.push(layout.revision | layout.sizes_are_refs | flag << 1 | u64::from(node.is_distinct()));
    for &slot in layout.slots {
        match slot {
            Slot::TrailingRef(field) if node.get(field).is_none() => {}
            Slot::Ref(field) | Slot::TrailingRef(field) | Slot::Size(field) => out.push(reference(node.get(field))),
            Slot::NumberOrOnes(field) if node.int(field) == ABSENT => out.push(u64::MAX),
            Slot::Number(field) | Slot::NumberOrOnes(field) => out.push(number(field)),
            Slot::Signed(field) => out.push(i64::from(node.int(field) as i32) as u64),
            Slot::NumberPlusOne(field) => out.push(node.int(field).wrapping_add(1).into()),
            Slot::Number64(field) => out.push(wide(field).low_u64()),
            Slot::Reserved => out.push(0),
            Slot::Language if node.int(Field::SourceLanguageName) == ABSENT => out.push(number(Field::Language)),
            Slot::Language => out.push(number(Field::SourceLanguageName) | LANGUAGE_IS_A_NAME),
            Slot::PtrAuth => out.push(PTR_AUTH.iter().map(|&(field, shift, _)| number(field) << shift).sum()),
            Slot::ValueWidth => out.push(wide(Field::Value).width().into()),
            Slot::ValueWords => out.extend(encode_wide_int(&wide(Field::Value))),
            Slot::CountedWords(field) => {
                let value = wide(field);
                let words = encode_wide_int(&value);
                out.push((words.len() as u64) << 32 | u64::from(value.width()));
                out.extend(words);
            }
            Slot::Operands => out.extend(node.operands().map(&mut reference)),
        }
    }
    layout.code
}

/// The fields that store an integer of any width: its words from the lowest up, without the leading zero ones.
pub fn encode_wide_int(value: &Int) -> impl ExactSizeIterator<Item = u64> + use<> {
    let count = value.active_bits().div_ceil(64).max(1) as usize;
    value.to_words().into_iter().take(count).map(|word| encode_signed(word as i64))
}

/// The inverse of [`encode_wide_int`]; `None` if there is no such width or the words do not fit in it.
pub fn decode_wide_int(width: u64, fields: &[u64]) -> Option<Int> {
    let width = u32::try_from(width).ok().filter(|width| (1..=Int::MAX_WIDTH).contains(width))?;
    let words: smallvec::SmallVec<[u64; 4]> = fields.iter().map(|&field| decode_signed(field) as u64).collect();
    (1..=width.div_ceil(64) as usize).contains(&words.len()).then(|| Int::from_words(width, &words))
}

impl Layout {
    /// The node that a record with these `fields` describes, or what is wrong with it.
    ///
    /// `resolve` gives the metadata for an id.
    pub fn decode(
        &self,
        cx: &Context,
        fields: &[u64],
        mut resolve: impl FnMut(u32) -> MdRef,
    ) -> Result<NodeDraft, &'static str> {
        const TOO_SHORT: &str = "has too few fields";
        const OUT_OF_RANGE: &str = "has a field that is out of range";
        let narrow = |value: u64| u32::try_from(value).map_err(|_| OUT_OF_RANGE);
        let number = |field, value| narrow(value).ok().filter(|&value| self.allows(field, value)).ok_or(OUT_OF_RANGE);
        let constant = |value: Int| Some(Md::from(cx.const_int(value)));
        let wide = |width, words| decode_wide_int(width, words).map(constant).ok_or(OUT_OF_RANGE);
        let mut reference = |value| Ok::<_, &str>(narrow(value)?.checked_sub(1).map(&mut resolve));

        let (&header, mut rest) = fields.split_first().ok_or(TOO_SHORT)?;
        let flag_bit = if self.header_flag.is_some() { 2 } else { 0 };
        if header & !(1 | flag_bit | self.sizes_are_refs) != self.revision {
            return Err("is in a revision of its layout that is not supported");
        }
        let mut draft = NodeDraft::new(self.kind);
        draft.distinct = header & 1 != 0;
        if let Some(field) = self.header_flag {
            draft.set_int(field, u32::from(header & 2 != 0));
        }
        let mut value_width = 0;
        for (index, &slot) in self.slots.iter().enumerate() {
            if slot == Slot::Operands {
                for &operand in std::mem::take(&mut rest) {
                    draft.push(reference(operand)?);
                }
                break;
            }
            let remaining = rest;
            let Some(&value) = rest.split_off_first() else {
                return if index + self.optional >= self.slots.len() { Ok(draft) } else { Err(TOO_SHORT) };
            };
            match slot {
                Slot::Size(field) if header & self.sizes_are_refs == 0 => {
                    draft.set(field, Some(Md::from(cx.int(Type::I64, value as i64))))
                }
                Slot::Ref(field) | Slot::TrailingRef(field) | Slot::Size(field) => {
                    draft.set(field, self.checked_reference(field, reference(value)?)?)
                }
                Slot::NumberOrOnes(field) if value == u64::MAX => draft.set_int(field, ABSENT),
                // As in a location, a column that is too large is unknown.
                Slot::Number(Field::Column) => draft.set_int(Field::Column, number(Field::Column, value).unwrap_or(0)),
                Slot::Number(field) | Slot::NumberOrOnes(field) => draft.set_int(field, number(field, value)?),
                Slot::Signed(field) => draft.set_int(field, value as u32),
                Slot::NumberPlusOne(field) => draft.set_int(field, narrow(value)?.wrapping_sub(1)),
                Slot::Number64(field) => draft.set(field, constant(Int::new(64, value)).filter(|_| value != 0)),
                Slot::Reserved if value == 0 => continue,
                Slot::Reserved | Slot::Operands => return Err(OUT_OF_RANGE),
                Slot::Language if value & LANGUAGE_IS_A_NAME == 0 => {
                    draft.set_int(Field::Language, number(Field::Language, value)?)
                }
                Slot::Language => draft
                    .set_int(Field::SourceLanguageName, number(Field::SourceLanguageName, value ^ LANGUAGE_IS_A_NAME)?),
                Slot::PtrAuth => PTR_AUTH.iter().fold(&mut draft, |draft, &(field, shift, width)| {
                    draft.set_int(field, (value >> shift) as u32 & ((1 << width) - 1))
                }),
                Slot::ValueWidth => {
                    value_width = value;
                    continue;
                }
                Slot::ValueWords => {
                    rest = &[];
                    draft.set(Field::Value, wide(value_width, remaining)?)
                }
                Slot::CountedWords(field) => {
                    let words = rest.split_off(..(value >> 32) as usize).ok_or(TOO_SHORT)?;
                    draft.set(field, wide(value & u64::from(u32::MAX), words)?)
                }
            };
        }
        if rest.is_empty() { Ok(draft) } else { Err("has more fields than are known") }
    }

    /// Whether text could give `field` this value.
    #[inline]
    fn allows(&self, field: Field, value: u32) -> bool {
        self.kind.schema().spec(field).is_none_or(|spec| match spec.ty {
            FieldType::Unsigned { max } | FieldType::Named { max, .. } => value <= max || value == spec.default,
            _ => true,
        })
    }

    /// Strings precede the nodes that use them, so a string field never holds a promise.
    #[inline]
    fn checked_reference(&self, field: Field, value: Option<MdRef>) -> Result<Option<MdRef>, &'static str> {
        let (Some(reference), Some(spec)) = (value, self.kind.schema().spec(field)) else { return Ok(None) };
        if !matches!(spec.ty, FieldType::String | FieldType::NonEmptyString | FieldType::OptionalString) {
            return Ok(value);
        }
        let string = reference.resolved().and_then(Md::as_str).ok_or("has something else where a string belongs")?;
        Ok(value.filter(|_| !string.is_empty() || spec.ty == FieldType::OptionalString))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A node whose fields all differ from their defaults and, as far as their ranges allow, from each other.
    fn sample(cx: &Context, kind: NodeKind) -> Md {
        let mut draft = NodeDraft::new(kind);
        for (index, spec) in (2_u32..).zip(kind.schema().fields) {
            match spec.ty {
                _ if spec.field == Field::Language => continue,
                FieldType::Unsigned64 | FieldType::WideInt => {
                    draft.set(spec.field, Some(Md::from(cx.int(Type::I64, -i64::from(index)))))
                }
                ty if ty.holds_metadata() => draft.set(spec.field, Some(cx.md_string(spec.name()))),
                FieldType::Bool => draft.set_int(spec.field, 1 - spec.default),
                FieldType::Signed => draft.set_int(spec.field, index.wrapping_neg()),
                FieldType::Unsigned { max } | FieldType::Named { max, .. } => draft.set_int(spec.field, index.min(max)),
                _ => draft.set_int(spec.field, index),
            };
        }
        if kind.has_operands() {
            draft.push(None::<Md>).push(Some(cx.md_string("operand")));
        }
        cx.md_node(&draft)
    }

    #[test]
    fn every_field_of_every_kind_survives() {
        let cx = Context::default();
        for &kind in NodeKind::ALL.iter().filter(|&&kind| kind != NodeKind::Tuple) {
            let node = sample(&cx, kind).as_node(&cx).unwrap();
            let (mut fields, mut ids) = (Vec::new(), Vec::new());
            let code = encode_node(&cx, node, &mut fields, |md| {
                ids.push(md);
                ids.len() as u64
            });
            assert_eq!(ids.len(), node.references().count(), "{kind:?}");
            let draft = Layout::of_code(code).unwrap().decode(&cx, &fields, |id| ids[id as usize].into()).unwrap();
            assert_eq!(cx.md_node(&draft), node.md(), "{kind:?}");
        }
    }
}
