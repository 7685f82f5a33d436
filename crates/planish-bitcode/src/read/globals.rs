//! The records of variables, functions, aliases, ifuncs and comdats.

use planish_ir::{
    CallConv, CodeModel, Comdat, ComdatSelection, Const, Context, DllStorage, Function, GlobalData, GlobalKind,
    Linkage, Sanitize, Str, TlsModel, Type, UnnamedAddr, Variable, Visibility,
};

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::error::{Fault, Result, entry, require};
use super::fields::{Fields, alignment, checked_name, keyword, narrow, optional_keyword};
use super::module::Tables;
use super::types::{has_values, pointer};
use super::values::ValueTable;
use crate::codes::module as code;

/// A global as one file has it.
pub struct Symbol {
    /// Its name, or empty.
    pub name: Str,
    /// The address space that it lies in.
    pub addr_space: u32,
    /// Its properties. The constants and attachments come with the module's contents.
    pub data: GlobalData,
    /// Whether it has a body, an initializer or a target.
    pub is_defined: bool,
    /// For a defined function, the place of its block among the bodies.
    pub(super) body: u32,
}

impl Symbol {
    /// Whether it is a function that the file defines.
    pub fn has_body(&self) -> bool {
        self.is_defined && self.data.as_function().is_some()
    }
}

/// A place in a global that holds a constant.
#[derive(Clone, Copy)]
enum Holder {
    Initializer,
    Target,
    Prologue,
    Prefix,
    Personality,
}

/// Reads the module's globals. The constants that they hold come later in the file, and are filled in then.
pub(super) struct GlobalReader<'a> {
    cx: &'a Context,
    tables: &'a Tables<'a>,
    names: &'a [u8],
    sections: Vec<Str>,
    collectors: Vec<Str>,
    comdats: Vec<Comdat>,
    taken_names: FxHashSet<Str>,
    /// In the order of their value ids.
    pub symbols: Vec<Symbol>,
    pub body_count: u32,
    pub held: HeldConstants,
}

/// The value ids of the constants that globals hold, each with the value id of its global.
#[derive(Default)]
pub(super) struct HeldConstants(Vec<(usize, Holder, u32)>);

impl<'a> GlobalReader<'a> {
    pub fn new(cx: &'a Context, tables: &'a Tables<'a>, names: &'a [u8], global_count: usize) -> Self {
        let (sections, collectors, comdats, held) = Default::default();
        let taken_names = FxHashSet::with_capacity_and_hasher(global_count, FxBuildHasher);
        let symbols = Vec::with_capacity(global_count);
        Self { cx, tables, names, sections, collectors, comdats, taken_names, symbols, body_count: 0, held }
    }

    /// Reads one record of the module's block. Those that are about the module as a whole have been read already.
    pub fn record(&mut self, code: u32, mut fields: Fields) -> Result<()> {
        match code {
            code::SECTION_NAME => self.sections.push(self.cx.intern(fields.text()?)),
            code::GC_NAME => self.collectors.push(self.cx.intern(fields.text()?)),
            code::COMDAT => {
                let name = self.cx.intern(self.name(&mut fields)?);
                let selection = keyword(fields.next()?, ComdatSelection::from_code, "comdat selection")?;
                self.comdats.push(Comdat { name, selection });
            }
            code::GLOBAL_VARIABLE | code::FUNCTION | code::ALIAS | code::IFUNC => self.global(code, &mut fields)?,
            _ => return Err(Fault::unknown("record code", code)),
        }
        fields.end()
    }

    fn global(&mut self, code: u32, fields: &mut Fields) -> Result<()> {
        let (name, ty) = (self.name(fields)?, self.tables.types.next(fields)?);
        let (mut data, addr_space, is_defined) = match code {
            code::GLOBAL_VARIABLE => self.variable(ty, fields)?,
            code::FUNCTION => self.function(ty, fields)?,
            _ => self.indirect(code, ty, fields)?,
        };
        // Old producers let these through on symbols that no other module sees.
        if data.linkage.is_local() {
            (data.visibility, data.dll_storage) = (Visibility::Default, None);
        }
        pointer(addr_space)?;
        let name = self.cx.intern(name);
        require(name.is_empty() || self.taken_names.insert(name), "two globals have the same name")?;
        self.symbols.push(Symbol { name, addr_space: addr_space as u32, data, is_defined, body: self.body_count });
        self.body_count += u32::from(is_defined && code == code::FUNCTION);
        Ok(())
    }

    fn variable(&mut self, ty: Type, fields: &mut Fields) -> Result<(GlobalData, u64, bool)> {
        const CONSTANT: u64 = 1;
        const EXPLICIT_TYPE: u64 = 2;
        let flags = fields.next()?;
        require(has_values(ty) && flags & EXPLICIT_TYPE != 0, "a global variable has an impossible type")?;
        let mut variable = Variable { constant: flags & CONSTANT != 0, ..Variable::default() };
        let mut data = GlobalData::new(GlobalKind::Variable(Variable::default()), ty);
        let initializer = fields.next()?;
        self.hold(Holder::Initializer, initializer)?;
        data.linkage = linkage(fields)?;
        data.align = alignment(fields.next()?)?;
        data.section = numbered(&self.sections, fields.next()?, "section")?.unwrap_or_default();
        data.visibility = visibility(fields)?;
        data.thread_local = thread_local(fields)?;
        data.unnamed_addr = unnamed_addr(fields)?;
        variable.externally_initialized = fields.or_zero() != 0;
        data.dll_storage = dll_storage(fields)?;
        data.comdat = numbered(&self.comdats, fields.or_zero(), "comdat")?;
        variable.attrs = self.tables.attributes.get(fields.or_zero())?.function(self.cx);
        data.dso_local = fields.or_zero() != 0;
        data.partition = self.partition(fields)?;
        let sanitize = |bits| Sanitize::from_bits(u8::try_from(bits).ok()?);
        variable.sanitize = keyword(fields.or_zero(), sanitize, "set of sanitizer markers")?;
        variable.code_model = optional_keyword(fields.or_zero(), CodeModel::from_code, "code model")?;
        Ok((GlobalData { kind: GlobalKind::Variable(variable), ..data }, flags >> 2, initializer != 0))
    }

    fn function(&mut self, ty: Type, fields: &mut Fields) -> Result<(GlobalData, u64, bool)> {
        require(ty.is_function(), "a function does not have a function type")?;
        let mut function = Function::default();
        let mut data = GlobalData::new(GlobalKind::Function(Function::default()), ty);
        function.conv = keyword(fields.next()?, CallConv::from_code, "calling convention")?;
        let has_body = !fields.flag()?;
        data.linkage = linkage(fields)?;
        function.attrs = self.tables.attributes.get(fields.next()?)?;
        data.align = alignment(fields.next()?)?;
        data.section = numbered(&self.sections, fields.next()?, "section")?.unwrap_or_default();
        data.visibility = visibility(fields)?;
        function.gc = numbered(&self.collectors, fields.or_zero(), "garbage collector")?.unwrap_or_default();
        data.unnamed_addr = unnamed_addr(fields)?;
        self.hold(Holder::Prologue, fields.or_zero())?;
        data.dll_storage = dll_storage(fields)?;
        data.comdat = numbered(&self.comdats, fields.or_zero(), "comdat")?;
        self.hold(Holder::Prefix, fields.or_zero())?;
        self.hold(Holder::Personality, fields.or_zero())?;
        data.dso_local = fields.or_zero() != 0;
        let addr_space = fields.optional().unwrap_or_else(|| self.cx.data_layout().program_addr_space().into());
        data.partition = self.partition(fields)?;
        Ok((GlobalData { kind: GlobalKind::Function(function), ..data }, addr_space, has_body))
    }

    /// An alias or an ifunc.
    fn indirect(&mut self, code: u32, ty: Type, fields: &mut Fields) -> Result<(GlobalData, u64, bool)> {
        let (addr_space, is_alias) = (fields.next()?, code == code::ALIAS);
        self.held.0.push((self.symbols.len(), Holder::Target, fields.next_u32()?));
        let unread = self.cx.poison(Type::PTR);
        let mut data =
            GlobalData::new(if is_alias { GlobalKind::Alias(unread) } else { GlobalKind::IFunc(unread) }, ty);
        data.linkage = linkage(fields)?;
        data.visibility = visibility(fields)?;
        if is_alias {
            data.dll_storage = dll_storage(fields)?;
            data.thread_local = thread_local(fields)?;
            data.unnamed_addr = unnamed_addr(fields)?;
        }
        data.dso_local = fields.or_zero() != 0;
        data.partition = self.partition(fields)?;
        Ok((data, addr_space, true))
    }

    fn hold(&mut self, holder: Holder, id_plus_one: u64) -> Result<()> {
        self.held.0.extend(narrow(id_plus_one)?.checked_sub(1).map(|id| (self.symbols.len(), holder, id)));
        Ok(())
    }

    /// A string of the string table.
    fn name(&self, fields: &mut Fields) -> Result<&'a [u8]> {
        let (offset, size) = (fields.next_u32()? as usize, fields.next_u32()? as usize);
        let name = self.names.get(offset..).and_then(|rest| rest.get(..size));
        let name = name.ok_or("a name lies outside the string table")?;
        self.tables.stream.spend(size as u64).and_then(|()| checked_name(name))
    }

    fn partition(&self, fields: &mut Fields) -> Result<Str> {
        if fields.is_empty() { Ok(Str::EMPTY) } else { self.name(fields).map(|name| self.cx.intern(name)) }
    }
}

impl HeldConstants {
    /// Gives the globals the constants that they hold.
    pub fn fill_in(self, cx: &Context, symbols: &mut [Symbol], values: &ValueTable) -> Result<()> {
        self.0.into_iter().try_for_each(|(at, holder, id)| fill_in(cx, &mut symbols[at], holder, values.constant(id)?))
    }
}

fn fill_in(cx: &Context, symbol: &mut Symbol, holder: Holder, constant: Const) -> Result<()> {
    let (ty, address_type, data) = (cx.const_type(constant), Type::ptr(symbol.addr_space), &mut symbol.data);
    match (&mut data.kind, holder) {
        (GlobalKind::Variable(variable), _) => {
            require(ty == data.value_type, "an initializer does not have the type of its variable")?;
            variable.initializer = Some(constant);
        }
        (GlobalKind::Alias(aliasee), _) => {
            require(ty == address_type, "an alias and its aliasee have different types")?;
            *aliasee = constant;
        }
        (GlobalKind::IFunc(resolver), _) => *resolver = constant,
        (GlobalKind::Function(function), Holder::Prologue) => function.prologue = Some(constant),
        (GlobalKind::Function(function), Holder::Prefix) => function.prefix = Some(constant),
        (GlobalKind::Function(function), _) => function.personality = Some(constant),
    }
    Ok(())
}

/// The entry of a table that is numbered from one; zero stands for none.
fn numbered<T: Copy>(table: &[T], number: u64, what: &str) -> Result<Option<T>> {
    number.checked_sub(1).map(|index| entry(table, index, what)).transpose()
}

fn linkage(fields: &mut Fields) -> Result<Linkage> {
    keyword(fields.next()?, Linkage::from_code, "linkage")
}

fn visibility(fields: &mut Fields) -> Result<Visibility> {
    keyword(fields.or_zero(), Visibility::from_code, "visibility")
}

fn thread_local(fields: &mut Fields) -> Result<Option<TlsModel>> {
    optional_keyword(fields.or_zero(), TlsModel::from_code, "thread-local model")
}

fn unnamed_addr(fields: &mut Fields) -> Result<Option<UnnamedAddr>> {
    optional_keyword(fields.or_zero(), UnnamedAddr::from_code, "kind of `unnamed_addr`")
}

fn dll_storage(fields: &mut Fields) -> Result<Option<DllStorage>> {
    optional_keyword(fields.or_zero(), DllStorage::from_code, "DLL storage class")
}
