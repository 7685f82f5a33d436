//! The inputs of link-time optimization, with what the system's linker has decided about their symbols.
//!
//! `--resolutions` names a file of records that each end in a NUL. `module OFFSET SIZE PATH` says where a module is, and
//! is followed by `symbol LETTERS NAME` for each of its symbols.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use planish_api::link::{self, Input, Resolution, Resolutions};
use planish_api::{Error, Format, input};
use planish_ir::{ConstKind, Global, Linkage, Module};

#[derive(Default)]
pub(super) struct ResolvedInputs {
    modules: Vec<ResolvedModule>,
    /// The symbols of GNU's `--wrap` that some module defines for the link.
    wrapped: Vec<Vec<u8>>,
}

struct ResolvedModule {
    path: PathBuf,
    offset: u64,
    size: u64,
    resolutions: Resolutions,
}

impl ResolvedInputs {
    pub(super) fn open(path: &Path) -> Result<Self, Error> {
        let text = input::read(path).map_err(|error| Error::Read(path.display().to_string(), error))?;
        let mut this = Self::default();
        for record in text.split(|&byte| byte == 0).filter(|record| !record.is_empty()) {
            let invalid =
                || Error::Usage(format!("{}: `{}` is not a valid record", path.display(), record.escape_ascii()));
            this.add(record).ok_or_else(invalid)?;
        }
        Ok(this)
    }

    fn add(&mut self, record: &[u8]) -> Option<()> {
        let mut words = record.splitn(2, |&byte| byte == b' ');
        let (kind, rest) = (words.next()?, words.next()?);
        let mut words = rest.splitn(if kind == b"module" { 3 } else { 2 }, |&byte| byte == b' ');
        if kind == b"module" {
            let mut number = || str::from_utf8(words.next()?).ok()?.parse().ok();
            let (offset, size) = (number()?, number()?);
            let path = link::path_from(words.next()?);
            self.modules.push(ResolvedModule { path, offset, size, resolutions: Resolutions::default() });
            return Some(());
        }
        let (letters, name) = words.next().zip(words.next()).filter(|_| kind == b"symbol")?;
        // A symbol that the module's assembly defines and its IR declares is listed twice.
        let resolution: &mut Resolution = self.modules.last_mut()?.resolutions.entry(name.into()).or_default();
        for letter in letters {
            match letter {
                b'p' => resolution.prevailing = true,
                b'l' => resolution.is_final = true,
                b'x' => resolution.visible_outside = true,
                b'r' => resolution.redefined = true,
                b'w' => self.wrapped.extend(letters.contains(&b'p').then(|| name.into())),
                _ => return None,
            }
        }
        Some(())
    }

    pub(super) fn inputs(&self) -> Result<Vec<Input<'static>>, Error> {
        let input = |module: &ResolvedModule| {
            Ok(Input::new(module.name(), self.read(module)?).with_resolutions(module.resolutions.clone()))
        };
        planish_parallel::map(&self.modules, input).into_iter().collect()
    }

    /// The wrapped symbols of the linked `module`. The linker would redirect a reference from any object but their own.
    pub(super) fn pinned(&self, module: &Module) -> Vec<Global> {
        self.wrapped.iter().filter_map(|name| module.global_named(name)).collect()
    }

    fn read(&self, module: &ResolvedModule) -> Result<Vec<u8>, Error> {
        let bytes = module.read().map_err(|error| Error::Read(module.name(), error))?;
        let is_used_here = |name: &&Vec<u8>| module.resolutions.get(*name).is_some_and(|it| !it.prevailing);
        let wrapped: Vec<_> = self.wrapped.iter().filter(is_used_here).collect();
        if wrapped.is_empty() {
            return Ok(bytes);
        }
        let (mut parsed, mut bytes) = (input::parse_unverified(bytes, &module.name(), None, &|_| {})?, Vec::new());
        wrapped.into_iter().for_each(|name| wrap(&mut parsed, name));
        planish_api::write(&parsed, &mut bytes, Format::Bitcode).map_err(|error| Error::Write(module.name(), error))?;
        Ok(bytes)
    }
}

impl ResolvedModule {
    fn name(&self) -> String {
        match self.offset {
            0 => self.path.display().to_string(),
            offset => format!("{}(at {offset})", self.path.display()),
        }
    }

    fn read(&self) -> io::Result<Vec<u8>> {
        let (mut file, mut bytes) = (File::open(&self.path)?, Vec::new());
        file.seek(SeekFrom::Start(self.offset))?;
        let is_whole = file.take(self.size).read_to_end(&mut bytes)? as u64 == self.size;
        if is_whole { Ok(bytes) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }
}

/// Where ThinLTO's writer splits a module, it renames local functions, and has the assembler give them their old names
/// too. Those may be another file's, so this keeps only the ones that some assembly may use.
pub(super) fn drop_unused_old_names(module: &mut Module) {
    let old_name =
        |line: &[u8]| Some(line.strip_prefix(b".lto_set_conditional ")?.split(|&it| it == b',').next()?.to_vec());
    let lines: Vec<&[u8]> = module.asm.split_inclusive(|&byte| byte == b'\n').collect();
    if lines.iter().all(|line| old_name(line).is_none()) {
        return;
    }
    let operands = module.bodies().flat_map(|body| body.all_insts().flat_map(|inst| body.operands(inst)));
    let inline = operands.filter_map(|value| match module.const_kind(value.as_const()?) {
        ConstKind::InlineAsm(asm) => Some(module.str(asm.template).as_ref()),
        _ => None,
    });
    let texts: Vec<&[u8]> = lines.iter().copied().filter(|line| old_name(line).is_none()).chain(inline).collect();
    let is_used = |name: Vec<u8>| texts.iter().any(|text| memchr::memmem::find(text, &name).is_some());
    module.asm = lines.into_iter().filter(|line| old_name(line).is_none_or(is_used)).flatten().copied().collect();
}

/// GNU's linkers redirect only the references that an object leaves undefined. Once the modules are one, none is.
fn wrap(module: &mut Module, name: &[u8]) {
    let is_undefined = |&it: &_| module.is_declaration(it) || module.global(it).linkage == Linkage::AvailableExternally;
    let Some(original) = module.global_named(name).filter(is_undefined) else { return };
    let (name, address_type) = ([b"__wrap_", name].concat(), module.const_type(original.into()));
    let wrapper = module.global_named(&name).unwrap_or_else(|| {
        let declaration = module.global(original).to_declaration();
        module.add_global(name, 0, declaration)
    });
    module.replace_globals([(original, module.address_as(wrapper, address_type))]);
    module.erase_globals(&[original]);
}
