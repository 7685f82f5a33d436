//! The records of the module block itself: the target, comdats and globals.

use planish_ir::{CodeModel, Const, DllStorage, Global, GlobalKind, Str, TlsModel, UnnamedAddr};
use rustc_hash::FxHashMap;

use super::Encoder;
use super::attributes::variable_attrs;
use super::records::{Records, alignment};
use super::table::Table;
use crate::bitstream::Operand::{Array, Fixed, Vbr};
use crate::bitstream::{Abbrev, AbbrevId};
use crate::codes::module as code;

/// In the second field of a variable: the type is that of the value, not of the address.
const EXPLICIT_TYPE: u64 = 2;

/// A variable's record may stop here if all its later fields are zero.
const SHORT_VARIABLE: usize = 8;

/// Writes globals, and collects their names.
struct GlobalWriter<'a> {
    encoder: Encoder<'a>,
    /// The string table. A comdat usually shares its entry with a member.
    names: Vec<u8>,
    offsets: FxHashMap<Str, u64>,
    sections: Table<Str>,
    collectors: Table<Str>,
    comdats: Table<Str>,
    /// Fields are numbers or flags, and most are zero.
    sparse: AbbrevId,
}

impl Encoder<'_> {
    /// Writes what describes the module and its globals. Returns the string table.
    pub(super) fn globals(self, out: &mut Records) -> Vec<u8> {
        let module = self.module;
        let described: [(u32, &[u8]); 3] = [
            (code::TRIPLE, module.str(module.triple)),
            (code::DATA_LAYOUT, module.data_layout().as_str().as_bytes()),
            (code::ASM, &module.asm),
        ];
        let bytes = out.stream.define_abbrev(Abbrev::with_code(Fixed(5), &[Array, Fixed(8)]));
        for (code, text) in described.into_iter().filter(|(_, text)| !text.is_empty()) {
            out.text(text).emit_as(&[bytes], code);
        }
        out.text(module.str(module.source_filename)).emit_as(&[bytes], code::SOURCE_FILENAME);

        let mut writer = GlobalWriter {
            encoder: self,
            names: Vec::new(),
            offsets: FxHashMap::default(),
            sections: Table::default(),
            collectors: Table::default(),
            comdats: Table::default(),
            sparse: out.stream.define_abbrev(Abbrev::with_code(Fixed(5), &[Vbr(10), Vbr(6), Vbr(6), Array, Vbr(4)])),
        };
        module.globals().iter().for_each(|&global| writer.shared_parts(out, global));
        module.globals().iter().for_each(|&global| writer.global(out, global));
        writer.names
    }
}

impl GlobalWriter<'_> {
    /// The offset and size of `name` in the string table.
    fn name(&mut self, name: Str) -> [u64; 2] {
        if name.is_empty() {
            return [0, 0];
        }
        let text = self.encoder.module.str(name);
        let offset = *self.offsets.entry(name).or_insert_with(|| {
            self.names.extend_from_slice(text);
            (self.names.len() - text.len()) as u64
        });
        [offset, text.len() as u64]
    }

    /// Declares the section, collector and comdat of `global`, if it is the first to have them.
    fn shared_parts(&mut self, out: &mut Records, global: Global) {
        let module = self.encoder.module;
        let data = module.global(global);
        if !data.section.is_empty() && self.sections.add(data.section) {
            out.text(module.str(data.section)).emit(code::SECTION_NAME);
        }
        if let Some(function) = data.as_function()
            && !function.gc.is_empty()
            && self.collectors.add(function.gc)
        {
            out.text(module.str(function.gc)).emit(code::GC_NAME);
        }
        if let Some(comdat) = data.comdat
            && self.comdats.add(comdat.name)
        {
            out.extend(self.name(comdat.name)).push(comdat.selection.code()).emit_as(&[self.sparse], code::COMDAT);
        }
    }

    fn global(&mut self, out: &mut Records, global: Global) {
        let Encoder { module, ids, .. } = self.encoder;
        let data = module.global(global);
        out.extend(self.name(module.global_name(global))).push(self.encoder.type_id(data.value_type));

        let partition = self.name(data.partition);
        let id = |constant| self.encoder.constant_id(&ids.constant_ids, constant);
        let id_plus_one = |constant: Option<Const>| constant.map_or(0, |constant| id(constant) + 1);
        let addr_space = u64::from(module.global_ptr_type(global).addr_space().unwrap_or_default());
        let (linkage, visibility) = (data.linkage.code(), data.visibility.code());
        let align = data.align.map_or(0, alignment);
        let section = self.sections.id_plus_one(data.section).into();
        let comdat = data.comdat.map_or(0, |comdat| self.comdats.id_plus_one(comdat.name).into());
        let thread_local = data.thread_local.map_or(0, TlsModel::code);
        let unnamed_addr = data.unnamed_addr.map_or(0, UnnamedAddr::code);
        let dll_storage = data.dll_storage.map_or(0, DllStorage::code);
        let dso_local = data.is_dso_local().into();

        let code = match &data.kind {
            GlobalKind::Variable(variable) => {
                let attrs = ids.attr_lists.id_plus_one(variable_attrs(module, variable.attrs)).into();
                out.push(addr_space << 2 | EXPLICIT_TYPE | u64::from(variable.constant));
                out.extend([id_plus_one(variable.initializer), linkage, align, section, visibility, thread_local]);
                out.extend([unnamed_addr, variable.externally_initialized.into(), dll_storage, comdat, attrs]);
                out.push(dso_local).extend(partition).push(variable.sanitize.bits());
                out.push(variable.code_model.map_or(0, CodeModel::code));
                if out.fields[SHORT_VARIABLE..].iter().all(|&field| field == 0) {
                    out.fields.truncate(SHORT_VARIABLE);
                }
                code::GLOBAL_VARIABLE
            }
            GlobalKind::Function(function) => {
                out.push(function.conv.code()).push(module.body(global).is_none()).push(linkage);
                out.push(ids.attr_lists.id_plus_one(function.attrs)).extend([align, section, visibility]);
                out.push(self.collectors.id_plus_one(function.gc));
                out.extend([unnamed_addr, id_plus_one(function.prologue), dll_storage, comdat]);
                out.extend([id_plus_one(function.prefix), id_plus_one(function.personality), dso_local, addr_space]);
                out.extend(partition);
                code::FUNCTION
            }
            GlobalKind::Alias(target) => {
                out.extend([addr_space, id(*target), linkage, visibility, dll_storage, thread_local, unnamed_addr]);
                out.push(dso_local).extend(partition);
                code::ALIAS
            }
            GlobalKind::IFunc(resolver) => {
                out.extend([addr_space, id(*resolver), linkage, visibility, dso_local]).extend(partition);
                code::IFUNC
            }
        };
        out.emit_as(&[self.sparse], code);
    }
}
