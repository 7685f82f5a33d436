//! The nodes of debug info, read as their schemas describe them.

use planish_ir::dwarf::{self, Names};
use planish_ir::metadata::{FieldSpec, FieldType, MdRef, SUBPROGRAM_SHORTHANDS};
use planish_ir::{Field, Int, Md, NodeDraft, NodeKind, Type};

use crate::lexer::Kind;
use crate::parser::Parser;
use crate::parser::fault::{Fault, Result, require};
use crate::parser::numbers::Literal;

/// A node whose fields are being read.
struct Fields {
    draft: NodeDraft,
    /// A bit for each field written: the schema's, and then those that only text has.
    seen: u64,
    /// The values of [`SUBPROGRAM_SHORTHANDS`].
    shorthands: [u32; 4],
    /// The value of an enumerator, whose width depends on `isUnsigned`.
    enumerator: Option<Literal>,
}

impl Fields {
    fn has(&self, field: Field) -> bool {
        self.draft.kind().schema().position(field).is_some_and(|position| self.seen & 1 << position != 0)
    }
}

impl Parser<'_> {
    /// The fields of the node whose name is at `offset`.
    pub(super) fn specialized_node(&mut self, kind: NodeKind, distinct: bool, offset: usize) -> Result<MdRef> {
        let shorthands = SUBPROGRAM_SHORTHANDS.map(|spec| spec.default);
        let mut fields = Fields { draft: NodeDraft::new(kind), seen: 0, shorthands, enumerator: None };
        fields.draft.distinct = distinct;
        self.expect(Kind::LeftParen)?;
        self.list(Kind::RightParen, |parser| parser.field(&mut fields))?;
        if let Some(missing) = kind.schema().fields.iter().find(|spec| spec.required && !fields.has(spec.field)) {
            return Err(Fault::new(offset, format_args!("a {} needs a `{}`", kind.name(), missing.name())));
        }
        self.complete(&mut fields, offset)?;
        Ok(self.add_node(&fields.draft))
    }

    fn field(&mut self, fields: &mut Fields) -> Result {
        let (kind, name) = (fields.draft.kind(), self.token().text);
        let stored = kind.schema().fields;
        let find = |specs: &[FieldSpec]| specs.iter().position(|spec| spec.name().as_bytes() == name);
        let unstored = || match kind {
            NodeKind::Subprogram => find(&SUBPROGRAM_SHORTHANDS),
            NodeKind::Generic => (name == b"operands").then_some(0),
            _ => None,
        };
        let position = find(stored).or_else(|| Some(stored.len() + unstored()?));
        let position = self.field_label(position, &mut fields.seen)?;
        match stored.get(position) {
            Some(spec) if spec.ty == FieldType::WideInt && kind == NodeKind::Enumerator => {
                fields.enumerator = Some(self.literal()?);
            }
            Some(spec) if spec.ty.holds_metadata() => _ = fields.draft.set(spec.field, self.metadata_field(spec)?),
            Some(spec) => _ = fields.draft.set_int(spec.field, self.number_field(spec)?),
            None if kind == NodeKind::Generic => self.node_operands(&mut fields.draft)?,
            None => {
                let index = position - stored.len();
                fields.shorthands[index] = self.number_field(&SUBPROGRAM_SHORTHANDS[index])?;
            }
        }
        Ok(())
    }

    fn metadata_field(&mut self, spec: &FieldSpec) -> Result<Option<MdRef>> {
        let (cx, offset) = (self.cx, self.offset());
        let constant = |bits: u64| Some(cx.int(Type::I64, bits as i64).into());
        Ok(match spec.ty {
            FieldType::String | FieldType::NonEmptyString | FieldType::OptionalString => {
                let text = self.interned_string()?;
                require(spec.ty != FieldType::NonEmptyString || !text.is_empty(), offset, "this cannot be empty")?;
                (spec.ty == FieldType::OptionalString || !text.is_empty()).then(|| text.into())
            }
            FieldType::UnsignedOrRef if self.at_integer() => constant(self.u64()?),
            FieldType::SignedOrRef if self.at_integer() => {
                // A count of -1 is an unknown one.
                let min = if spec.field == Field::Count { -1 } else { i64::MIN };
                constant(self.signed_between(min, i64::MAX)? as u64)
            }
            FieldType::SignedExprOrRef if self.at_integer() => {
                Some(cx.expression(&[dwarf::DW_OP_consts, self.signed_between(i64::MIN, i64::MAX)? as u64]).into())
            }
            // Planish 0.1.0 wrote a constant stride without its type.
            FieldType::Ref if spec.field == Field::BitStride && self.at_integer() => constant(self.u64()?),
            FieldType::Unsigned64 => Some(self.u64()?).filter(|&number| number != 0).and_then(constant),
            FieldType::WideInt => Some(cx.const_int(self.literal()?.value).into()),
            _ => {
                let metadata = self.metadata_or_null()?;
                require(spec.ty != FieldType::NonNullRef || metadata.is_some(), offset, "this cannot be null")?;
                metadata
            }
        })
    }

    fn number_field(&mut self, spec: &FieldSpec) -> Result<u32> {
        Ok(match spec.ty {
            FieldType::Bool => self.boolean()?.into(),
            FieldType::Signed => self.signed_between(i32::MIN.into(), i32::MAX.into())? as u32,
            FieldType::Unsigned { max } => self.unsigned_up_to(max.into())? as u32,
            FieldType::Named { names, max } => self.named_number(spec, names, max)?,
            FieldType::Flags(names) => {
                let mut flags = self.named_number(spec, names, u32::MAX)?;
                while self.eat(Kind::Bar) {
                    flags |= self.named_number(spec, names, u32::MAX)?;
                }
                flags
            }
            _ => unreachable!("the other types of field hold metadata"),
        })
    }

    fn named_number(&mut self, spec: &FieldSpec, names: &Names, max: u32) -> Result<u32> {
        if self.at_integer() && spec.field != Field::ChecksumKind {
            return Ok(self.unsigned_up_to(max.into())? as u32);
        }
        let value = self.eat_keyword(|word| names.value(word));
        value.ok_or_else(|| self.expected(format_args!("a value for `{}`", spec.name())))
    }

    /// Applies the rules that span several fields.
    fn complete(&self, fields: &mut Fields, offset: usize) -> Result {
        let distinct = fields.draft.distinct;
        match fields.draft.kind() {
            NodeKind::AssignId => require(distinct, offset, "a DIAssignID must be distinct")?,
            NodeKind::CompileUnit => {
                require(distinct, offset, "a DICompileUnit must be distinct")?;
                let is_named = fields.has(Field::SourceLanguageName);
                let has_one = fields.has(Field::Language) != is_named;
                require(has_one, offset, "a DICompileUnit needs either a `language` or a `sourceLanguageName`")?;
                let version_fits = is_named || !fields.has(Field::SourceLanguageVersion);
                require(version_fits, offset, "a `sourceLanguageVersion` needs a `sourceLanguageName`")?;
            }
            NodeKind::File => {
                let is_paired = fields.has(Field::Checksum) == fields.has(Field::ChecksumKind);
                require(is_paired, offset, "`checksum` and `checksumkind` go together")?;
            }
            NodeKind::Subprogram => {
                if !fields.has(Field::SpFlags) {
                    let [local, definition, optimized, virtuality] = fields.shorthands;
                    let flags = virtuality
                        | (local * dwarf::DISPFlagLocalToUnit)
                        | (definition * dwarf::DISPFlagDefinition)
                        | (optimized * dwarf::DISPFlagOptimized);
                    fields.draft.set_int(Field::SpFlags, flags);
                }
                let is_definition = fields.draft.int(Field::SpFlags) & dwarf::DISPFlagDefinition != 0;
                require(distinct || !is_definition, offset, "a DISubprogram that is a definition must be distinct")?;
            }
            NodeKind::Subrange => {
                let has_count = fields.draft.get(Field::Count).is_some();
                require(has_count == fields.has(Field::Count), offset, "the `count` of a DISubrange cannot be null")?;
                // Bounds of equal value make equal nodes, whatever their widths.
                for spec in NodeKind::Subrange.schema().fields {
                    let bound = fields.draft.get(spec.field).and_then(MdRef::resolved).and_then(Md::as_const);
                    if let Some(bound) = bound.and_then(|bound| self.cx.as_i64(bound)) {
                        fields.draft.set(spec.field, Some(self.cx.int(Type::I64, bound)));
                    }
                }
            }
            // LLVM takes key 0 for a pointer that is not signed.
            NodeKind::DerivedType if fields.draft.int(Field::PtrAuthKey) == 0 => {
                fields
                    .draft
                    .set_int(Field::PtrAuthIsAddressDiscriminated, 0)
                    .set_int(Field::PtrAuthExtraDiscriminator, 0)
                    .set_int(Field::PtrAuthIsaPointer, 0)
                    .set_int(Field::PtrAuthAuthenticatesNullValues, 0);
            }
            _ => {}
        }
        if let Some(literal) = &fields.enumerator {
            let is_unsigned = fields.draft.int(Field::IsUnsigned) != 0;
            require(!(is_unsigned && literal.is_negative()), offset, "an unsigned enumerator cannot be negative")?;
            let needs_sign_bit = !is_unsigned && !literal.signed && literal.value.is_negative();
            let width = (literal.value.width() + u32::from(needs_sign_bit)).min(Int::MAX_WIDTH);
            fields.draft.set(Field::Value, Some(Md::from(self.cx.const_int(literal.resized(width)))));
        }
        Ok(())
    }
}
