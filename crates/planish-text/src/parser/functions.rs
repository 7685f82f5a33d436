//! Function declarations, and the headers of definitions.

use planish_ir::{AttrKind, AttrList, AttrSet, Function, GlobalKind, Linkage, Str, Type, UnnamedAddr};
use rustc_hash::FxHashSet;

use super::Parser;
use super::fault::{Result, require};
use super::globals::Draft;
use super::tables::{Attachment, Name, Numbering, PendingBody, Trimmings};
use super::types::Types;
use crate::lexer::{Kind, Lexer, closing_brace};

#[derive(Default)]
struct Parameters<'a> {
    types: Types,
    attrs: Vec<AttrSet>,
    names: Vec<Name<'a>>,
    numbering: Numbering,
    variadic: bool,
}

struct Header<'a> {
    draft: Draft<'a>,
    addr_space: u32,
    parameters: Parameters<'a>,
}

impl<'a> Parser<'a> {
    pub(super) fn function_declaration(&mut self) -> Result {
        self.advance();
        let attachments = self.function_attachments()?;
        let offset = self.offset();
        let Header { mut draft, addr_space, .. } = self.function_header()?;
        let fits = matches!(draft.data.linkage, Linkage::External | Linkage::ExternWeak);
        require(fits, offset, "a declaration is external or extern_weak")?;
        draft.trimmings.attachments = attachments;
        self.define_global(draft, addr_space).map(drop)
    }

    /// Reads the header, and leaves the body for later.
    pub(super) fn function_definition(&mut self) -> Result {
        self.advance();
        let offset = self.offset();
        let Header { mut draft, addr_space, parameters } = self.function_header()?;
        let fits = !matches!(draft.data.linkage, Linkage::ExternWeak | Linkage::Appending | Linkage::Common);
        require(fits, offset, "a function definition cannot have this linkage")?;
        draft.trimmings.attachments = self.function_attachments()?;
        let function = self.define_global(draft, addr_space)?;

        let (source, start) = (self.lexer.source(), self.offset());
        self.expect(Kind::LeftBrace)?;
        let end = closing_brace(source, start);
        let (span, arg_names, numbering) = (start..end.unwrap_or(source.len()), parameters.names, parameters.numbering);
        self.tables.top_level().bodies.push(PendingBody { function, arg_names, numbering, span });
        // Reading the body finds where the brace is missing, which is earlier than this.
        require(end.is_some(), source.len(), "a function has no closing `}`")?;
        self.lexer = Lexer::new(source, end.map_or(source.len(), |end| end + 1));
        Ok(())
    }

    fn function_attachments(&mut self) -> Result<Vec<Attachment>> {
        std::iter::from_fn(|| self.at(Kind::MetadataName).then(|| self.attachment())).collect()
    }

    fn function_header(&mut self) -> Result<Header<'a>> {
        let cx = self.cx;
        let data = self.symbol_prefix()?;
        let conv = self.calling_convention()?;
        let result_attrs = self.result_attributes()?;
        let (result_offset, result) = (self.offset(), self.type_or_void()?);
        require(result.can_be_result(), result_offset, "a function cannot return this type")?;
        let (name, offset) = self.defined_name()?;
        let parameters = self.parameters()?;
        let returns_in_memory = parameters.attrs.first().is_some_and(|attrs| attrs.has(cx, AttrKind::StructRet));
        require(result == Type::VOID || !returns_in_memory, result_offset, "a function with sret returns void")?;

        let mut draft = Draft { name, offset, data, trimmings: Trimmings::default() };
        draft.data.value_type = cx.function_type(result, &parameters.types, parameters.variadic);
        draft.data.unnamed_addr = self.eat_keyword(UnnamedAddr::from_keyword);
        let addr_space = self.optional_addr_space()?.unwrap_or(cx.data_layout().program_addr_space());
        let (attrs_offset, (attrs, groups)) = (self.offset(), self.function_attributes()?);
        require(!attrs.has(cx, AttrKind::Builtin), attrs_offset, "only a call can be `builtin`")?;
        draft.trimmings.groups = groups;
        let attrs = AttrList::new(cx, attrs, result_attrs, &parameters.attrs);
        let mut function = Function { attrs, conv, ..Function::default() };

        draft.data.section = self.optional_string("section")?;
        draft.data.partition = self.optional_string("partition")?;
        self.optional_comdat(&mut draft)?;
        draft.data.align = self.optional_alignment()?;
        function.gc = self.optional_string("gc")?;
        let mut optional_constant = |word| self.eat_word(word).then(|| self.typed_constant()).transpose();
        function.prefix = optional_constant("prefix")?;
        function.prologue = optional_constant("prologue")?;
        function.personality = optional_constant("personality")?;
        draft.data.kind = GlobalKind::Function(function);
        Ok(Header { draft, addr_space, parameters })
    }

    /// `word "text"`, or else the empty string.
    fn optional_string(&mut self, word: &str) -> Result<Str> {
        Ok(self.eat_word(word).then(|| self.interned_string()).transpose()?.unwrap_or_default())
    }

    fn parameters(&mut self) -> Result<Parameters<'a>> {
        self.expect(Kind::LeftParen)?;
        let mut parameters = Parameters::default();
        let mut taken = FxHashSet::default();
        parameters.variadic = self.parameter_list(|parser| {
            parameters.types.push(parser.parameter_type()?);
            parameters.attrs.push(parser.parameter_attributes()?);
            let offset = parser.offset();
            let is_named = matches!(parser.kind(), Kind::LocalName | Kind::LocalId);
            let name = parameters.numbering.assign(is_named.then(|| parser.local_name()).transpose()?, offset)?;
            let is_new = matches!(name, Name::Number(_)) || taken.insert(name.clone());
            require(is_new, offset, format_args!("%{name} is defined twice"))?;
            parameters.names.push(name);
            Ok(())
        })?;
        Ok(parameters)
    }
}
