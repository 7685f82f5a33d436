//! Variables, aliases, ifuncs and comdats, and what functions share with them.

use planish_ir::{
    CodeModel, ComdatSelection, DllStorage, Global, GlobalData, GlobalKind, Linkage, Sanitize, Str, TlsModel, Type,
    UnnamedAddr, Variable, Visibility,
};

use super::Parser;
use super::fault::{Fault, Result, require};
use super::tables::{Binding, Name, Trimmings};
use crate::lexer::{Kind, unescape};

/// A global that is being read.
pub(super) struct Draft<'a> {
    pub name: Name<'a>,
    /// Where its name is.
    pub offset: usize,
    pub data: GlobalData,
    pub trimmings: Trimmings,
}

fn sanitizer_marker(word: &[u8]) -> Option<Sanitize> {
    Some(match word {
        b"no_sanitize_address" => Sanitize::NO_ADDRESS,
        b"no_sanitize_hwaddress" => Sanitize::NO_HWADDRESS,
        b"sanitize_memtag" => Sanitize::MEMTAG,
        b"sanitize_address_dyninit" => Sanitize::ADDRESS_DYNINIT,
        _ => return None,
    })
}

impl<'a> Parser<'a> {
    /// `@name = ...`
    pub(super) fn global_definition(&mut self) -> Result {
        let (name, offset) = self.defined_name()?;
        self.expect(Kind::Equals)?;
        let is_declaration = matches!(self.word(), b"external" | b"extern_weak");
        let mut draft = Draft { name, offset, data: self.symbol_prefix()?, trimmings: Trimmings::default() };
        if self.eat_word("thread_local") {
            let named = |word: &[u8]| TlsModel::from_keyword(word).filter(|&model| model != TlsModel::GeneralDynamic);
            let model = |parser: &mut Self| parser.keyword("a thread-local storage model", named);
            let model = if self.at(Kind::LeftParen) { self.parenthesized(model)? } else { TlsModel::GeneralDynamic };
            draft.data.thread_local = Some(model);
        }
        draft.data.unnamed_addr = self.eat_keyword(UnnamedAddr::from_keyword);
        let addr_space = match self.word() {
            b"alias" | b"ifunc" => self.alias_or_ifunc(&mut draft)?,
            _ => self.variable(&mut draft, is_declaration)?,
        };
        self.define_global(draft, addr_space).map(drop)
    }

    /// The name of a global that is being defined, and where it is.
    pub(super) fn defined_name(&mut self) -> Result<(Name<'a>, usize)> {
        if !matches!(self.kind(), Kind::GlobalName | Kind::GlobalId) {
            return Err(self.expected("a global's name"));
        }
        let (written, offset) = (Name::of(self.token()), self.offset());
        let name = self.tables.top_level().global_numbering.assign(Some(written), offset)?;
        Ok(self.then((name, offset)))
    }

    /// The linkage, preemption, visibility and DLL storage, in a global whose kind and type are yet to be set.
    pub(super) fn symbol_prefix(&mut self) -> Result<GlobalData> {
        let offset = self.offset();
        let mut data = GlobalData::new(GlobalKind::Variable(Variable::default()), Type::VOID);
        data.linkage = self.eat_keyword(Linkage::from_keyword).unwrap_or_default();
        data.dso_local = !self.eat_word("dso_preemptable") && self.eat_word("dso_local");
        data.visibility = self.eat_keyword(Visibility::from_keyword).unwrap_or_default();
        data.dll_storage = self.eat_keyword(DllStorage::from_keyword);

        let is_imported = data.dll_storage == Some(DllStorage::Import);
        require(!(data.dso_local && is_imported), offset, "a dllimport symbol cannot be dso_local")?;
        if data.linkage.is_local() {
            require(data.visibility == Visibility::Default, offset, "a local symbol cannot be hidden or protected")?;
            require(data.dll_storage.is_none(), offset, "a local symbol cannot be dllimport or dllexport")?;
        }
        data.dso_local |= data.is_implicitly_dso_local();
        Ok(data)
    }

    /// The rest of a variable. Returns its address space.
    fn variable(&mut self, draft: &mut Draft<'a>, is_declaration: bool) -> Result<u32> {
        let addr_space = self.optional_addr_space()?.unwrap_or(0);
        let externally_initialized = self.eat_word("externally_initialized");
        let constant = self.eat_word("constant");
        if !constant && !self.eat_word("global") {
            return Err(self.expected("`global`, `constant`, `alias` or `ifunc`"));
        }
        let (offset, ty) = (self.offset(), self.ty()?);
        let fits = !ty.is_function() && !matches!(ty, Type::LABEL | Type::METADATA | Type::TOKEN | Type::X86_AMX);
        require(fits, offset, "a global variable cannot have this type")?;
        let initializer = (!is_declaration).then(|| self.constant(ty)).transpose()?;
        let mut variable = Variable { initializer, constant, externally_initialized, ..Variable::default() };

        while self.eat(Kind::Comma) {
            if self.eat_word("section") {
                draft.data.section = self.interned_string()?;
            } else if self.eat_word("partition") {
                draft.data.partition = self.interned_string()?;
            } else if let Some(align) = self.optional_alignment()? {
                draft.data.align = Some(align);
            } else if self.eat_word("code_model") {
                let (offset, name) = (self.offset(), self.string()?);
                variable.code_model = CodeModel::from_keyword(&name);
                require(variable.code_model.is_some(), offset, "there is no such code model")?;
            } else if let Some(marker) = self.eat_keyword(sanitizer_marker) {
                variable.sanitize |= marker;
            } else if self.at(Kind::MetadataName) {
                draft.trimmings.attachments.push(self.attachment()?);
            } else if !self.optional_comdat(draft)? {
                return Err(self.expected("a property of a global variable"));
            }
        }
        let (attrs, groups) = self.function_attributes()?;
        (variable.attrs, draft.trimmings.groups) = (attrs, groups);
        (draft.data.kind, draft.data.value_type) = (GlobalKind::Variable(variable), ty);
        Ok(addr_space)
    }

    /// The rest of an alias or an ifunc. Returns its address space.
    fn alias_or_ifunc(&mut self, draft: &mut Draft<'a>) -> Result<u32> {
        let is_alias = self.word() == b"alias";
        let can_alias = !matches!(draft.data.linkage, Linkage::Appending | Linkage::ExternWeak | Linkage::Common);
        require(can_alias || !is_alias, draft.offset, "an alias cannot have this linkage")?;
        self.advance();
        draft.data.value_type = self.ty()?;
        self.expect(Kind::Comma)?;
        let offset = self.offset();
        let target = match self.word() {
            b"bitcast" | b"getelementptr" | b"addrspacecast" | b"inttoptr" => self.constant_expr()?,
            _ => self.typed_constant()?,
        };
        let addr_space = self.cx.const_type(target).addr_space();
        let addr_space = addr_space.ok_or_else(|| Fault::new(offset, "an alias or an ifunc takes a pointer"))?;
        draft.data.kind = if is_alias { GlobalKind::Alias(target) } else { GlobalKind::IFunc(target) };

        while self.eat(Kind::Comma) {
            if !is_alias && self.at(Kind::MetadataName) {
                draft.trimmings.attachments.push(self.attachment()?);
            } else {
                self.expect_word("partition")?;
                draft.data.partition = self.interned_string()?;
            }
        }
        Ok(addr_space)
    }

    /// `comdat` or `comdat($name)`. Returns whether it is there.
    pub(super) fn optional_comdat(&mut self, draft: &mut Draft<'a>) -> Result<bool> {
        let offset = self.offset();
        if !self.eat_word("comdat") {
            return Ok(false);
        }
        let name = if self.at(Kind::LeftParen) {
            self.parenthesized(Self::comdat_name)?
        } else {
            require(!draft.name.text().is_empty(), offset, "a global with no name must name its comdat")?;
            self.cx.intern(draft.name.text())
        };
        draft.trimmings.comdat = Some((name, offset));
        Ok(true)
    }

    fn comdat_name(&mut self) -> Result<Str> {
        let text = self.token().text;
        self.expect(Kind::ComdatName)?;
        Ok(self.cx.intern(unescape(text)))
    }

    /// `$name = comdat any`
    pub(super) fn comdat_definition(&mut self) -> Result {
        let (offset, name) = (self.offset(), self.comdat_name()?);
        self.expect(Kind::Equals)?;
        self.expect_word("comdat")?;
        let selection = self.keyword("a way to select a comdat, such as `any`", ComdatSelection::from_keyword)?;
        let earlier = self.tables.top_level().comdats.insert(name, selection);
        require(earlier.is_none(), offset, "this comdat is defined twice")
    }

    /// Adds the global to the module, as what its earlier uses refer to.
    pub(super) fn define_global(&mut self, draft: Draft<'a>, addr_space: u32) -> Result<Global> {
        let Draft { name, offset, data, trimmings } = draft;
        let global = match self.tables.globals.get(&name) {
            Some(&Binding { value, awaited: Some(first_use) }) => {
                self.require_type(Type::ptr(addr_space), self.cx.global_ptr_type(value), first_use)?;
                value
            }
            Some(_) => return Err(Fault::new(offset, format_args!("@{name} is defined twice"))),
            None => self.tables.top_level().module.reserve_global(addr_space),
        };
        let tables = self.tables.top_level();
        tables.module.define_global(global, data);
        tables.module.name_uniquely(global, name.text());
        tables.globals.insert(name, Binding { value: global, awaited: None });
        tables.trimmings.push((global, trimmings));
        Ok(global)
    }
}
