//! Metadata. The specialized nodes are printed from their schema.

use super::printer::Printer;
use super::text::Text;
use crate::dwarf::{self, Names};
use crate::metadata::{FieldSpec, FieldType, Shown};
use crate::{Attachments, DiExpr, Field, Loc, Md, MdData, MdKind, NamedMetadata, Node, NodeKind, Str};

impl Printer<'_> {
    /// Metadata as an operand: `!7`, `!"text"`, `i32 1` or `null`.
    #[inline]
    pub(super) fn metadata(&mut self, md: Option<Md>) {
        match self.numbering.and_then(|numbering| numbering.metadata_number(md?)) {
            Some(number) => {
                self.out.push(b'!');
                self.out.unsigned(number);
            }
            None => self.unnumbered(md),
        }
    }

    fn unnumbered(&mut self, md: Option<Md>) {
        let Some(md) = md else { return self.out.put("null") };
        match md.data() {
            MdData::String(_) | MdData::Const(_) | MdData::Expr(_) => self.metadata_in_full(md),
            MdData::Loc(loc) => {
                let location = loc.get(self.cx);
                self.out
                    .display(format_args!("!DILocation(line: {}, column: {}, ...)", location.line, location.column));
            }
            MdData::Node(_) => {
                if let Some(node) = md.as_node(self.cx) {
                    self.abbreviation(node);
                }
            }
        }
    }

    fn abbreviation(&mut self, node: Node<'_>) {
        if node.kind() == NodeKind::Tuple {
            return self.out.put(if node.is_empty() { "!{}" } else { "!{...}" });
        }
        self.out.display(format_args!("!{}(", node.kind().name()));
        if let Some(name) = node.string(Field::Name) {
            self.out.put("name: ");
            self.string(name);
            self.out.put(", ");
        }
        self.out.put("...)");
    }

    /// `!7 = !{...}`, or only the right side for what has no number.
    pub(super) fn metadata_definition(&mut self, md: Md) {
        if let Some(number) = self.numbering.and_then(|numbering| numbering.metadata_number(md)) {
            self.out.push(b'!');
            self.out.unsigned(number);
            self.out.put(" = ");
        }
        self.metadata_in_full(md);
    }

    pub(super) fn metadata_in_full(&mut self, md: Md) {
        match md.data() {
            MdData::String(string) => {
                self.out.push(b'!');
                self.string(string);
            }
            MdData::Const(constant) => self.typed_constant(constant),
            MdData::Node(_) => {
                if let Some(node) = md.as_node(self.cx) {
                    self.node(node);
                }
            }
            MdData::Loc(loc) => self.location(loc),
            MdData::Expr(expression) => self.cached(
                |numbering| &numbering.expression_spellings,
                expression.index(),
                |printer| printer.expression(expression),
            ),
        }
    }

    /// `!name = !{!0, !1}`
    pub(super) fn named_metadata(&mut self, named: &NamedMetadata) {
        self.out.push(b'!');
        self.out.metadata_name(self.cx.str(named.name));
        self.out.put(" = !{");
        self.list(named.nodes.iter().copied().map(Some), ", ", Self::metadata);
        self.out.push(b'}');
    }

    #[inline]
    pub(super) fn attachments(&mut self, separator: &str, attachments: Attachments) {
        for (kind, md) in attachments.iter(self.cx) {
            self.attachment(separator, kind, md);
        }
    }

    #[inline(always)]
    pub(super) fn attachment(&mut self, separator: &str, kind: MdKind, md: Md) {
        self.out.put(separator);
        match kind {
            MdKind::DBG => self.out.put("!dbg "),
            MdKind::TBAA => self.out.put("!tbaa "),
            _ => {
                self.out.push(b'!');
                self.out.metadata_name(kind.name(self.cx));
                self.out.push(b' ');
            }
        }
        self.metadata(Some(md));
    }

    fn location(&mut self, loc: Loc) {
        let location = loc.get(self.cx);
        self.put_if(location.distinct, "distinct ");
        self.out.put("!DILocation(line: ");
        self.out.unsigned(location.line);
        self.nonzero(", column: ", location.column.into());
        self.out.put(", scope: ");
        self.metadata(Some(location.scope));
        if location.inlined_at.is_some() {
            self.out.put(", inlinedAt: ");
            self.metadata(location.inlined_at);
        }
        self.put_if(location.implicit, ", isImplicitCode: true");
        self.nonzero(", atomGroup: ", location.atom_group);
        self.nonzero(", atomRank: ", location.atom_rank.into());
        self.out.push(b')');
    }

    #[inline(always)]
    fn nonzero(&mut self, label: &str, value: u64) {
        if value != 0 {
            self.out.put(label);
            self.out.unsigned(value);
        }
    }

    fn expression(&mut self, expression: DiExpr) {
        self.out.put("!DIExpression(");
        if expression.is_valid(self.cx) {
            self.list(expression.operators(self.cx), ", ", |printer, operator| {
                printer.named_number(&dwarf::OPERATORS, operator.code);
                for (index, &argument) in operator.arguments.iter().enumerate() {
                    printer.out.put(", ");
                    if operator.code == dwarf::DW_OP_LLVM_convert && index == 1 {
                        printer.named_number(&dwarf::ENCODINGS, argument);
                    } else {
                        printer.out.unsigned(argument);
                    }
                }
            });
        } else {
            self.list(expression.elements(self.cx), ", ", |printer, &element| printer.out.unsigned(element));
        }
        self.out.push(b')');
    }

    fn named_number(&mut self, names: &Names, value: u64) {
        match names.name(value) {
            Some(name) => self.out.put(name),
            None => self.out.unsigned(value),
        }
    }

    fn node(&mut self, node: Node<'_>) {
        self.put_if(node.is_distinct(), "distinct ");
        self.out.push(b'!');
        if node.kind() == NodeKind::Tuple {
            return self.node_operands(node);
        }
        let (cx, schema) = (self.cx, node.kind().schema());
        self.out.put(schema.name);
        self.out.push(b'(');
        let shown = schema.fields.iter().enumerate().filter(|&(position, spec)| match spec.shown {
            Shown::Always => true,
            Shown::UnlessDefault => node.word(position) != spec.default,
            Shown::UnlessZero => {
                node.get_at(position).is_some_and(|md| md.as_const().and_then(|size| cx.as_u64(size)) != Some(0))
            }
            Shown::When(holds) => holds(node),
        });
        self.list(shown, ", ", |printer, (position, spec)| {
            printer.out.put(spec.name());
            printer.out.put(": ");
            printer.field(node, position, spec);
        });
        if !node.is_empty() {
            self.out.put(", operands: ");
            self.node_operands(node);
        }
        self.out.push(b')');
    }

    fn node_operands(&mut self, node: Node<'_>) {
        self.out.push(b'{');
        self.list(node.operands(), ", ", Self::metadata);
        self.out.push(b'}');
    }

    fn field(&mut self, node: Node<'_>, position: usize, spec: &FieldSpec) {
        let cx = self.cx;
        let (word, md) = (node.word(position), node.get_at(position));
        let int = || cx.as_int(md?.as_const()?);
        match spec.ty {
            FieldType::Unsigned { .. } => self.out.unsigned(word),
            FieldType::Signed => self.out.signed((word as i32).into()),
            FieldType::Bool => self.out.put(if word != 0 { "true" } else { "false" }),
            FieldType::Named { names, .. } => self.named_number(names, word.into()),
            FieldType::Flags(names) => self.debug_flags(names, spec.field, word),
            FieldType::String | FieldType::NonEmptyString | FieldType::OptionalString
                if let Some(string) = md.map_or(Some(Str::EMPTY), Md::as_str) =>
            {
                self.string(string);
            }
            FieldType::UnsignedOrRef | FieldType::Unsigned64 if let Some(int) = int() => self.unsigned_int(&int),
            // LLVM shows the bounds of a subrange type as typed constants.
            FieldType::SignedOrRef
                if node.kind() != NodeKind::SubrangeType
                    && let Some(int) = int() =>
            {
                self.signed_int(&int);
            }
            FieldType::SignedExprOrRef if let Some(value) = md.and_then(|md| self.signed_expression(md)) => {
                self.out.signed(value);
            }
            FieldType::WideInt => {
                let signed = match node.kind() {
                    NodeKind::Enumerator => !node.flag(Field::IsUnsigned),
                    _ => node.int(Field::Encoding) == dwarf::DW_ATE_signed_fixed,
                };
                match int() {
                    Some(int) if signed => self.signed_int(&int),
                    Some(int) => self.unsigned_int(&int),
                    None => self.out.push(b'0'),
                }
            }
            _ => self.metadata(md),
        }
    }

    /// The value of an expression that is just a signed constant.
    fn signed_expression(&self, md: Md) -> Option<i64> {
        match *md.as_expr()?.elements(self.cx) {
            [dwarf::DW_OP_consts, value]
            | [dwarf::DW_OP_consts, value, dwarf::DW_OP_stack_value]
            | [dwarf::DW_OP_consts, value, dwarf::DW_OP_stack_value, dwarf::DW_OP_LLVM_fragment, _, _] => {
                Some(value as i64)
            }
            _ => None,
        }
    }

    fn debug_flags(&mut self, names: &Names, field: Field, flags: u32) {
        // Some of the `flags` span two bits. Those come first.
        let mut spanning = [0; 3];
        if field == Field::Flags {
            let indirect = dwarf::DIFlagIndirectVirtualBase;
            let indirect = if flags & indirect == indirect { indirect } else { 0 };
            spanning = [flags & dwarf::DIFlagPublic, flags & dwarf::DIFlagVirtualInheritance, indirect];
        }
        let mut rest = spanning.iter().fold(flags, |rest, flag| rest & !flag);
        let single = std::iter::from_fn(|| {
            let lowest = rest & rest.wrapping_neg();
            rest ^= lowest;
            (lowest != 0).then_some(lowest)
        });
        let mut unnamed = 0;
        let named = spanning.into_iter().filter(|&flag| flag != 0).chain(single).filter_map(|flag| {
            let name = names.name(flag.into());
            unnamed |= if name.is_none() { flag } else { 0 };
            name
        });
        self.list(named, " | ", |printer, name| printer.out.put(name));
        if unnamed != 0 || flags == 0 {
            self.put_if(unnamed != flags, " | ");
            self.out.unsigned(unnamed);
        }
    }
}
