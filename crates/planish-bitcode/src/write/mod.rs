//! Turns a module into bitcode.
//!
//! Bitcode refers to everything by number, so writing takes two steps. The first finds what each body refers to
//! ([`body_uses`]) and gives out the numbers ([`numbering`]); as they follow the module's order and not the handles, the
//! bytes are the same on every run. With the numbers frozen, each body is encoded on its own, on any thread.
//!
//! The caches that LLVM can rebuild are left out: the symbol table, the offsets of functions and metadata, the order of
//! use lists and the ThinLTO summary.

mod abbrevs;
mod attributes;
mod body_uses;
mod constants;
mod function;
mod globals;
mod instruction;
mod metadata;
mod metadata_ids;
mod numbering;
mod records;
mod table;
mod types;

use std::fmt;
use std::io::{self, BufWriter, Write};

use planish_ir::{Module, Str};

use self::abbrevs::Abbrevs;
use self::numbering::Numbering;
use self::records::Records;
use crate::bitstream::{Abbrev, BlockInfo, MAGIC, Operand, Writer};
use crate::codes::{self, block};
use crate::wrapper;

/// Enough for the end of the module, the header of the string table, and the room that the stream writes into.
const SPARE_BYTES: usize = 1024;

/// Small bodies are gathered into writes of this size.
const BYTES_PER_WRITE: usize = 64 << 10;

/// The width of abbreviation ids in the module's block.
const MODULE_WIDTH: u32 = 4;

/// Writes `module` to `out` as LLVM 22 bitcode, inside Darwin's wrapper if its target uses one.
///
/// The module should be valid: the bitcode of one that is not may be unreadable. The little that text can say
/// and bitcode cannot, such as a zero byte in an attribute, is an error of the kind [`io::ErrorKind::InvalidData`].
pub fn write(module: &Module, out: &mut impl Write) -> io::Result<()> {
    let stream = encode(module)?;
    let triple = module.str(module.triple);
    if wrapper::is_wrapped_for(triple) {
        return out.write_all(&wrapper::wrap(&stream.pieces().collect::<Vec<_>>().concat(), triple));
    }
    let mut out = BufWriter::with_capacity(BYTES_PER_WRITE, out);
    stream.pieces().try_for_each(|piece| out.write_all(piece))?;
    out.into_inner().map(drop).map_err(io::IntoInnerError::into_error)
}

/// A module's bitstream, in the pieces that it was encoded in.
struct Encoded {
    /// All but the bodies.
    frame: Vec<u8>,
    /// Where in `frame` they belong.
    gap: usize,
    bodies: Vec<Box<[u8]>>,
}

impl Encoded {
    fn pieces(&self) -> impl Iterator<Item = &[u8]> {
        let (before, after) = self.frame.split_at(self.gap);
        [before].into_iter().chain(self.bodies.iter().map(|body| &**body)).chain([after])
    }
}

fn encode(module: &Module) -> io::Result<Encoded> {
    let ids = Numbering::new(module)?;
    let mut info = BlockInfo::new();
    let abbrevs = Abbrevs::new(&mut info, &ids);
    let encoder = Encoder { module, ids: &ids, abbrevs: &abbrevs };

    let (head, bodies) = planish_parallel::join(
        || encoder.head(&info),
        || planish_parallel::map_with(&ids.bodies, || None, |room, plan| function::encode(encoder, &info, room, plan)),
    );
    let (mut out, names) = head?;
    let gap = out.stream.leave_gap(bodies.iter().map(|body| body.len()).sum());
    out.stream.reserve(names.len() + SPARE_BYTES);
    out.stream.end_block();
    string_table(&mut out, &names);
    Ok(Encoded { frame: out.stream.finish(), gap, bodies })
}

fn inexpressible(problem: fmt::Arguments) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("{problem}, which bitcode cannot express"))
}

/// What every part of the writer reads.
#[derive(Clone, Copy)]
struct Encoder<'a> {
    module: &'a Module,
    ids: &'a Numbering<'a>,
    abbrevs: &'a Abbrevs,
}

impl Encoder<'_> {
    /// All that comes before the bodies, and the string table, which comes after them.
    fn head<'i>(self, info: &'i BlockInfo) -> io::Result<(Records<'i>, Vec<u8>)> {
        let (ids, mut out) = (self.ids, Records::new(Writer::new(info)));
        out.stream.bytes(&MAGIC);
        identification(&mut out);
        out.stream.enter_block(block::MODULE, MODULE_WIDTH);
        out.stream.record(codes::module::VERSION, &[codes::module::CURRENT_VERSION.into()]);
        out.stream.block_info();
        self.types(&mut out);
        self.attributes(&mut out)?;
        let names = self.globals(&mut out);
        self.constants(&mut out, &ids.constants, &ids.constant_ids);
        self.metadata_kinds(&mut out);
        self.module_metadata(&mut out);
        self.name_list(&mut out, block::BUNDLE_TAGS, codes::table::BUNDLE_TAG, ids.bundle_tags.items());
        self.name_list(&mut out, block::SYNC_SCOPES, codes::table::SYNC_SCOPE, ids.sync_scopes.items());
        Ok((out, names))
    }

    /// A block with one record for each of `names`, unless there are none.
    fn name_list(self, out: &mut Records, block: u32, code: u32, names: &[Str]) {
        if !names.is_empty() {
            out.stream.enter_block(block, 3);
            names.iter().for_each(|&name| out.text(self.module.str(name)).emit(code));
            out.stream.end_block();
        }
    }
}

/// LLVM quotes the producer when it cannot read a file, so the string also says which format this is.
fn identification(out: &mut Records) {
    const PRODUCER: &str = concat!("LLVM22.Planish", env!("CARGO_PKG_VERSION"));
    out.stream.enter_block(block::IDENTIFICATION, 5);
    out.text(PRODUCER.as_bytes()).emit(codes::identification::STRING);
    out.push(codes::identification::CURRENT_EPOCH).emit(codes::identification::EPOCH);
    out.stream.end_block();
}

fn string_table(out: &mut Records, names: &[u8]) {
    out.stream.enter_block(block::STRING_TABLE, 3);
    let blob = out.stream.define_abbrev(Abbrev::new(codes::table::STRINGS, &[Operand::Blob]));
    out.stream.record_with_blob(blob, codes::table::STRINGS, &[], names);
    out.stream.end_block();
}
