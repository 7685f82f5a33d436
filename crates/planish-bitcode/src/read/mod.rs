//! Reading bitcode into a [`Module`].
//!
//! The module's own blocks are read first, into tables that are then frozen. Each function's block needs only those
//! tables, so the bodies are decoded on all threads.

mod attributes;
mod batch;
mod constants;
mod error;
mod fields;
mod function;
mod globals;
mod metadata;
mod module;
mod operators;
mod stream;
mod types;
mod values;

use planish_ir::{Global, Module, Unchecked};

pub use self::error::ReadError;
use self::error::{Fault, Result};
pub use self::function::{BodyCache, ReadFunction};
pub use self::globals::Symbol;
pub use self::module::{LazyModule, Outline};
use self::stream::{Item, Stream};
pub use self::types::NamedStructs;
use crate::bitstream::{BlockSpan, Cursor, Entry, MAGIC, Record};
use crate::codes::{block, identification, table};
use crate::wrapper;

/// The releases of LLVM whose bitcode is supported.
const SUPPORTED: std::ops::RangeInclusive<u32> = 14..=22;

/// Whether `bytes` start as bitcode does, with or without Darwin's wrapper.
pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC) || bytes.starts_with(&wrapper::MAGIC)
}

/// Reads the module in `bytes`, and upgrades it if an older LLVM wrote it. The module is not verified.
///
/// Use-list orders, summaries and the linker's symbol table are skipped: they say nothing that the module does not.
pub fn read(bytes: &[u8]) -> Result<Module, ReadError> {
    read_for_target(bytes, None)
}

/// Like [`read`], with `triple` in place of the file's own. A file that states no data layout gets that target's.
pub fn read_for_target(bytes: &[u8], triple: Option<&str>) -> Result<Module, ReadError> {
    let (mut file, mut module) = (LazyModule::open(bytes, triple)?, Module::new());
    let Outline { triple, data_layout, source_filename, asm } = std::mem::take(&mut file.outline);
    (module.triple, module.source_filename, module.asm) = (module.intern(triple), module.intern(source_filename), asm);
    assert!(module.set_data_layout(data_layout), "nothing has asked for a size yet");

    file.read_types(&module, None)?;
    let mut symbols = file.read_symbols(&module)?;
    let globals: Vec<Global> = symbols.iter().map(|symbol| module.reserve_global(symbol.addr_space)).collect();
    for (&global, symbol) in globals.iter().zip(&symbols) {
        module.name_uniquely(global, module.shared_cx().str(symbol.name));
    }
    module.named_metadata = file.read_contents(&module, &mut symbols, &globals, None)?;

    let defined: Vec<_> = globals.iter().zip(&symbols).filter(|(_, symbol)| symbol.has_body()).collect();
    let functions = planish_parallel::map_with(defined, BodyCache::default, |cache, (&function, symbol)| {
        file.read_body(&module, symbol, function, cache)
    });
    file.check_proportion()?;
    let mut functions = functions.into_iter().collect::<Result<Vec<_>, _>>()?;

    for (global, symbol) in globals.into_iter().zip(symbols) {
        module.define_global(global, symbol.data);
    }
    for read in &mut functions {
        let function = read.body.function();
        module.global_mut(function).attachments = read.attachments;
        for (block, address) in file.take_block_addresses(function, read)? {
            Unchecked::new(&mut read.body).bind_address(block, address);
        }
    }
    if !file.take_unbound_addresses().is_empty() {
        return Err(file.error_at_end("a `blockaddress` names a global that has no body".into()));
    }
    module.set_bodies(functions.into_iter().map(|read| read.body));

    if !LazyModule::is_current(bytes) {
        planish_upgrade::drop_inapplicable_attributes(&mut module);
    }
    planish_upgrade::upgrade_bitcode(&mut module).map_err(|error| file.error(Fault::unsupported(error.to_string())))?;
    Ok(module)
}

/// The block of the module in `bytes`, and its string table.
fn find_module<'file>(bytes: &'file [u8], producer: &mut Option<String>) -> Result<(BlockSpan, &'file [u8])> {
    if !bytes.starts_with(&MAGIC) {
        return Err(Fault::damaged("the file does not start with bitcode's magic number"));
    }
    let stream = Stream::new(bytes);
    let (mut module, mut names) = (None, None);
    let mut offset = MAGIC.len();
    while let Some(span) = top_level_block(bytes, offset)? {
        let here = |fault: Fault| fault.at(offset, None);
        match span.id {
            block::IDENTIFICATION | block::MODULE if module.is_some() => return Err(here(several_modules())),
            block::IDENTIFICATION => read_identification(&stream, span, producer)?,
            block::MODULE if producer.is_none() => {
                return Err(here(Fault::unsupported(
                    "the file does not name its producer, as none did before LLVM 3.8",
                )));
            }
            block::MODULE => module = Some(span),
            block::STRING_TABLE => names = Some(read_string_table(&stream, span)?),
            block::SYMBOL_TABLE => {}
            _ => return Err(here(Fault::unknown_block(span))),
        }
        offset = span.bytes().end;
    }
    let missing = |what| Fault::damaged(format!("the file ends before its {what}")).at(offset, None);
    Ok((module.ok_or_else(|| missing("module"))?, names.ok_or_else(|| missing("string table"))?))
}

fn several_modules() -> Fault {
    Fault::refused("the file holds several modules: split it with `llvm-modextract`")
}

/// The block at `offset`, or `None` if only padding is left.
fn top_level_block(bytes: &[u8], offset: usize) -> Result<Option<BlockSpan>> {
    // Sections are padded with zeros, and members of archives with newlines.
    let rest = &bytes[offset..];
    if rest.iter().all(|byte| matches!(byte, 0 | b'\n')) {
        return Ok(None);
    }
    let fault = match Cursor::top_level(bytes, offset).next(&mut Record::default()) {
        _ if is_bitcode(rest) => several_modules(),
        Ok(Entry::Block(span)) => return Ok(Some(span)),
        Ok(_) => Fault::damaged("a block should start here"),
        Err(error) => error.into(),
    };
    Err(fault.at(offset, None))
}

fn read_identification(stream: &Stream, span: BlockSpan, producer: &mut Option<String>) -> Result<()> {
    stream.walk(span, |item| match item {
        Item::Record(identification::STRING, mut fields, _) => {
            let name = producer.insert(String::from_utf8_lossy(&fields.text()?).into_owned());
            match llvm_release(name) {
                Some(release) if release < *SUPPORTED.start() => Err(Fault::unsupported("the file is too old")),
                _ => Ok(()),
            }
        }
        Item::Record(identification::EPOCH, mut fields, _) => match fields.next_u32()? {
            identification::CURRENT_EPOCH => Ok(()),
            epoch => Err(Fault::unsupported(format!("the file is in epoch {epoch} of the format, which is too new"))),
        },
        other => Err(other.unknown()),
    })
}

/// The major version in a producer string such as `LLVM19.1.7`. Other producers number their releases differently.
fn llvm_release(producer: &str) -> Option<u32> {
    producer.strip_prefix("LLVM")?.trim_start().split('.').next()?.parse().ok()
}

fn read_string_table<'a>(stream: &Stream<'a>, span: BlockSpan) -> Result<&'a [u8]> {
    let mut names: &[u8] = &[];
    stream.walk(span, |item| {
        let Item::Record(table::STRINGS, _, blob) = item else { return Err(item.unknown()) };
        names = blob;
        Ok(())
    })?;
    Ok(names)
}
