//! Generates the table of intrinsics from LLVM's TableGen definitions.
//!
//! `crates/planish-ir/src/intrinsic/table.rs` reads the table and describes its layout.

use std::collections::HashMap;
use std::fmt::Write;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

/// The command line of `cargo xtask intrinsics`.
#[derive(clap::Args)]
pub struct Args {
    /// Write nothing, and fail if the committed table is stale
    #[arg(long)]
    check: bool,
    /// Where LLVM 22's headers are installed
    #[arg(long, default_value = "/usr/include/llvm-22")]
    include: PathBuf,
}

struct Intrinsic {
    name: String,
    has_target: bool,
    /// The flags and the signature, then the attributes.
    shape: [Vec<u8>; 2],
}

/// Regenerates the table, or checks that it is fresh.
pub fn run(args: &Args) -> Result<()> {
    let mut tblgen = Command::new("llvm-tblgen-22");
    tblgen.args(["--dump-json", "-I"]).arg(&args.include).arg(args.include.join("llvm/IR/Intrinsics.td"));
    let dump = tblgen.output().context("cannot run llvm-tblgen-22")?;
    ensure!(dump.status.success(), "llvm-tblgen-22 failed: {}", String::from_utf8_lossy(&dump.stderr));
    let records: Value = serde_json::from_slice(&dump.stdout)?;

    let mut intrinsics = list(&records["!instanceof"], "Intrinsic")?
        .iter()
        .map(|id| read_intrinsic(&records, lookup(&records, id)?).with_context(|| format!("in {id}")))
        .collect::<Result<Vec<_>>>()?;
    intrinsics.sort_by(|a, b| (a.has_target, &a.name).cmp(&(b.has_target, &b.name)));

    let folder = crate::workspace().join("crates/planish-ir/src/intrinsic");
    for (file, content) in [("table.bin", encode(&intrinsics)?), ("generic.rs", constants(&intrinsics)?.into_bytes())] {
        let path = folder.join(file);
        if args.check {
            ensure!(fs::read(&path)? == content, "{} is stale: run `cargo xtask intrinsics`", path.display());
        } else {
            fs::write(&path, content)?;
        }
    }
    println!("{} intrinsics", intrinsics.len());
    Ok(())
}

fn list<'a>(record: &'a Value, field: &str) -> Result<&'a Vec<Value>> {
    record[field].as_array().with_context(|| format!("{field} is not a list"))
}

fn text<'a>(record: &'a Value, field: &str) -> Result<&'a str> {
    record[field].as_str().with_context(|| format!("{field} is not a string"))
}

fn number(record: &Value, field: &str) -> Result<i64> {
    record[field].as_i64().with_context(|| format!("{field} is not an integer"))
}

fn lookup<'a>(records: &'a Value, id: &Value) -> Result<&'a Value> {
    id.as_str().and_then(|id| records.get(id)).with_context(|| format!("there is no record {id}"))
}

fn read_intrinsic(records: &Value, record: &Value) -> Result<Intrinsic> {
    let name = match text(record, "LLVMName")? {
        "" => text(record, "!name")?.replacen("int_", "llvm.", 1).replace('_', "."),
        name => name.to_owned(),
    };
    let types = lookup(records, &record["TypeInfo"]["def"])?;
    let signature: Vec<u8> = serde_json::from_value(types["TypeSig"].clone())?;
    let mut properties = Properties::new(number(record, "DisableDefaultAttributes")? == 0);
    for property in list(record, "IntrProperties")? {
        properties.add(lookup(records, &property["def"])?)?;
    }
    let flags = u8::from(number(types, "isOverloaded")? != 0) | u8::from(properties.commutative) << 1;
    let shape = [[&[flags], &*signature].concat(), properties.finish().into_bytes()];
    Ok(Intrinsic { name, has_target: !text(record, "TargetPrefix")?.is_empty(), shape })
}

// Masks over the integer of the `memory` attribute, which has a read and a write bit for each kind of memory.
const ANY_MEMORY: u32 = 0xfff;
const READS: u32 = 0x555;
const WRITES: u32 = 0xaaa;
const ARGUMENT_MEMORY: u32 = 0b0011;
const INACCESSIBLE_MEMORY: u32 = 0b1100;

/// The attributes that an intrinsic's TableGen properties amount to.
struct Properties {
    /// Each attribute with its slot: 0 for the function, 1 for the result, then the parameters.
    attributes: Vec<(i64, String)>,
    memory: u32,
    side_effects: bool,
    commutative: bool,
}

impl Properties {
    fn new(defaults: bool) -> Self {
        let defaults: &[_] = if defaults { &["nocallback", "nofree", "nosync", "willreturn"] } else { &[] };
        let attributes = defaults.iter().chain(&["nounwind"]).map(|&keyword| (0, keyword.to_owned())).collect();
        Self { attributes, memory: ANY_MEMORY, side_effects: false, commutative: false }
    }

    fn add(&mut self, property: &Value) -> Result<()> {
        if property.get("ArgNo").is_some() {
            return self.add_to_argument(property);
        }
        match text(property, "!name")? {
            "IntrNoMem" => self.memory = 0,
            "IntrReadMem" => self.memory &= READS,
            "IntrWriteMem" => self.memory &= WRITES,
            "IntrArgMemOnly" => self.memory &= ARGUMENT_MEMORY,
            "IntrInaccessibleMemOnly" => self.memory &= INACCESSIBLE_MEMORY,
            "IntrInaccessibleMemOrArgMemOnly" => self.memory &= INACCESSIBLE_MEMORY | ARGUMENT_MEMORY,
            "IntrHasSideEffects" => self.side_effects = true,
            "Commutative" => self.commutative = true,
            "Throws" => self.attributes.retain(|(_, keyword)| keyword != "nounwind"),
            // The rest are named after their attribute.
            name => match name.strip_prefix("Intr") {
                Some(keyword) => self.attributes.push((0, keyword.to_lowercase())),
                None => bail!("unknown property {name}"),
            },
        }
        Ok(())
    }

    fn add_to_argument(&mut self, property: &Value) -> Result<()> {
        let attribute = match list(property, "!superclasses")?.last().and_then(Value::as_str) {
            Some("ArgInfo") => return Ok(()),
            Some("NoCapture") => "captures=0".to_owned(),
            Some("Align") => format!("align={}", number(property, "Align")?),
            Some("Dereferenceable") => format!("dereferenceable={}", number(property, "Bytes")?),
            Some("Range") => format!("range={}={}", number(property, "Lower")?, number(property, "Upper")?),
            Some(class) => class.to_lowercase(),
            None => bail!("a property of an argument has no class"),
        };
        self.attributes.push((1 + number(property, "ArgNo")?, attribute));
        Ok(())
    }

    fn finish(mut self) -> String {
        // Side effects without memory can only be expressed as unknown memory effects.
        if self.memory != ANY_MEMORY && !(self.memory == 0 && self.side_effects) {
            self.attributes.push((0, format!("memory={}", self.memory)));
        }
        self.attributes.sort();
        self.attributes.dedup();
        let slots = 0..self.attributes.last().map_or(0, |(last, _)| last + 1);
        let in_slot = |slot| self.attributes.iter().filter(move |(at, _)| *at == slot).map(|(_, text)| text.as_str());
        slots.map(|slot| in_slot(slot).collect::<Vec<_>>().join(" ")).collect::<Vec<_>>().join(";")
    }
}

fn encode(intrinsics: &[Intrinsic]) -> Result<Vec<u8>> {
    let mut blobs: Vec<&[u8]> = intrinsics.iter().map(|intrinsic| intrinsic.name.as_bytes()).collect();
    let mut shape_blobs = HashMap::new();
    let mut shapes = Vec::new();
    for part in intrinsics.iter().flat_map(|intrinsic| &intrinsic.shape) {
        let blob = *shape_blobs.entry(part).or_insert_with(|| {
            blobs.push(part);
            blobs.len() - 1
        });
        shapes.extend(u16::try_from(blob)?.to_le_bytes());
    }
    let generic = intrinsics.iter().filter(|intrinsic| !intrinsic.has_target).count();
    let mut table = [u16::try_from(intrinsics.len())?.to_le_bytes(), u16::try_from(generic)?.to_le_bytes()].concat();
    table.extend(shapes);
    let mut offset = table.len() + 4 * (blobs.len() + 1);
    for length in std::iter::once(0).chain(blobs.iter().map(|blob| blob.len())) {
        offset += length;
        table.extend(u32::try_from(offset)?.to_le_bytes());
    }
    table.extend(blobs.concat());
    Ok(table)
}

fn constants(intrinsics: &[Intrinsic]) -> Result<String> {
    let mut source = String::from(
        "//! The target-independent intrinsics, by their place in the table. Written by `cargo xtask intrinsics`.\n\n\
         constants! {\n",
    );
    let mut taken = std::collections::HashSet::new();
    let generic = intrinsics.iter().enumerate().filter(|(_, intrinsic)| !intrinsic.has_target);
    let mut rows = Vec::new();
    // Backwards, so that `objc.retainAutorelease` gets the plain name rather than `objc.retain.autorelease`.
    for (index, Intrinsic { name, .. }) in generic.rev() {
        let mut constant = constant_name(name);
        while !taken.insert(constant.clone()) {
            constant.push_str("_DOTTED");
        }
        rows.push((constant, index, name));
    }
    for (constant, index, name) in rows.iter().rev() {
        writeln!(source, "    {constant} = {index} \"{name}\",")?;
    }
    Ok(source + "}\n")
}

/// `llvm.objc.storeStrong` gives `OBJC_STORE_STRONG`.
fn constant_name(name: &str) -> String {
    let mut constant = String::new();
    for letter in name.trim_start_matches("llvm.").chars() {
        if letter.is_ascii_uppercase() {
            constant.push('_');
        }
        constant.push(if letter == '.' { '_' } else { letter.to_ascii_uppercase() });
    }
    constant
}
