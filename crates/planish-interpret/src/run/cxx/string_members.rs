//! The members of `std::string`. Before C++20 they are all in the library, and unoptimized code calls them there.

use super::standard_exceptions::split_identifier;
use super::string::{DATA, LENGTH, LOCAL, MAX_SIZE, NPOS};
use crate::Word;
use crate::run::Cause;
use crate::run::call::{Call, Function, Reply, Result, reply};
use crate::run::process::Process;

const CLASS: &str = "St7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE";

/// How the parameters of a member give it some text.
#[derive(Clone, Copy)]
enum Text {
    Empty,
    CString,
    PointerAndLength,
    Range,
    String,
    Substring,
    Character,
    Repeated,
}

impl Text {
    /// By the mangled parameters, which may end in an allocator.
    fn of(parameters: &str) -> Option<Self> {
        Some(match parameters.strip_suffix("RKS3_").unwrap_or(parameters) {
            "" | "v" => Self::Empty,
            "PKc" => Self::CString,
            "PKcm" | "St16initializer_listIcE" => Self::PointerAndLength,
            "RKS4_" => Self::String,
            "RKS4_mm" => Self::Substring,
            "c" => Self::Character,
            "mc" => Self::Repeated,
            _ => return None,
        })
    }
}

/// The name of the member that `symbol` is, such as `append` or `pL` for `+=`, and its mangled parameters.
fn member(symbol: &str) -> Option<(&str, &str)> {
    let rest = symbol.strip_prefix("_ZNK").or(symbol.strip_prefix("_ZN"))?.strip_prefix(CLASS)?;
    let (name, rest) = split_identifier(rest).or(rest.split_at_checked(2))?;
    Some((name, rest.strip_prefix('E').unwrap_or(rest)))
}

/// The text that a member takes after the `skipped` parameters, which are all sizes.
fn text_after(symbol: &str, skipped: usize) -> Option<Text> {
    Text::of(member(symbol)?.1.strip_prefix(&"mm"[..skipped])?)
}

pub(super) fn function(symbol: &str) -> Option<Function> {
    if ["_ZNSaIcEC", "_ZNSaIcED"].iter().any(|allocator| symbol.starts_with(allocator)) {
        return Some(|_, _| reply(()));
    }
    let (name, parameters) = member(symbol)?;
    public_member(symbol, name, parameters).or_else(|| private_member(name, parameters))
}

fn public_member(symbol: &str, name: &str, parameters: &str) -> Option<Function> {
    let takes_text = |skipped| text_after(symbol, skipped).is_some();
    Some(match name {
        "C1" | "C2" if parameters.starts_with("OS4_") => |process, call| {
            process.relocate(call.pointer(0)?, call.pointer(1)?)?;
            reply(process.construct_string(call.pointer(1)?, b"")?)
        },
        "C1" | "C2" if takes_text(0) => |process, call| {
            let text = process.text(call, 1, text_after(call.name, 0))?;
            reply(process.construct_string(call.pointer(0)?, &text)?)
        },
        "D1" | "D2" => |process, call| reply(process.dispose(call.pointer(0)?)?),
        "aS" | "assign" if parameters == "OS4_" => |process, call| {
            process.swap_strings(call.pointer(0)?, call.pointer(1)?)?;
            process.set_length(call.pointer(1)?, 0).and(reply(call.pointer(0)?))
        },
        "aS" | "assign" if takes_text(0) => assign,
        "pL" | "append" | "push_back" if takes_text(0) => append,
        "insert" if takes_text(1) => |process, call| {
            let text = process.text(call, 2, text_after(call.name, 1))?;
            reply(process.replace(call.pointer(0)?, call.unsigned(1)?, 0, &text)?)
        },
        "replace" | "erase" if takes_text(2) => replace,
        "erase" if parameters.starts_with("N9__gnu_cxx") => |process, call| {
            let (this, first) = (call.pointer(0)?, call.pointer(1)?);
            let count = if call.args.len() > 2 { call.unsigned(2)?.wrapping_sub(first.bits()) } else { 1 };
            let position = first.bits().wrapping_sub(process.field(this, DATA)?.bits());
            process.replace(this, position, count, b"").and(reply(first))
        },
        "clear" => |process, call| reply(process.set_length(call.pointer(0)?, 0)?),
        "pop_back" => |process, call| {
            let length = process.length(call.pointer(0)?)?;
            reply(process.set_length(call.pointer(0)?, length.wrapping_sub(1))?)
        },
        "resize" => |process, call| {
            let (this, wanted) = (call.pointer(0)?, call.unsigned(1)?);
            let length = process.length(this)?;
            let added =
                process.repeated(wanted.saturating_sub(length), if call.args.len() > 2 { call.byte(2)? } else { 0 })?;
            reply(process.replace(this, wanted.min(length), NPOS, &added)?)
        },
        "reserve" | "shrink_to_fit" => |process, call| {
            let (this, wanted) = (call.pointer(0)?, if call.args.len() > 1 { call.unsigned(1)? } else { 0 });
            reply(process.reserve(this, wanted)?)
        },
        "swap" => |process, call| reply(process.swap_strings(call.pointer(0)?, call.pointer(1)?)?),

        "size" | "length" => |process, call| reply(process.length(call.pointer(0)?)?),
        "empty" => |process, call| reply(process.length(call.pointer(0)?)? == 0),
        "capacity" => |process, call| reply(process.capacity(call.pointer(0)?)?),
        "max_size" => |_, _| reply(MAX_SIZE),
        "get_allocator" => |_, _| reply(()),
        "data" | "c_str" | "begin" | "cbegin" | "front" => {
            |process, call| reply(process.field(call.pointer(0)?, DATA)?)
        }
        "end" | "cend" => |process, call| reply(process.end(call.pointer(0)?)?),
        "back" => |process, call| reply(process.end(call.pointer(0)?)?.offset(-1)),
        // A reverse iterator is returned in memory.
        "rbegin" | "crbegin" => |process, call| {
            let end = process.end(call.pointer(1)?)?;
            reply(process.set_field(call.pointer(0)?, 0, end)?)
        },
        "rend" | "crend" => |process, call| {
            let start = process.field(call.pointer(1)?, DATA)?;
            reply(process.set_field(call.pointer(0)?, 0, start)?)
        },
        "ix" => |process, call| reply(process.field(call.pointer(0)?, DATA)?.offset(call.signed(1)?)),
        "at" => |process, call| {
            let (this, index) = (call.pointer(0)?, call.unsigned(1)?);
            let length = process.length(this)?;
            if index >= length {
                let message = format!("basic_string::at: __n (which is {index}) >= this->size() (which is {length})");
                return process.throw_standard("out_of_range", message.as_bytes());
            }
            reply(process.field(this, DATA)?.offset(index as i64))
        },
        "cv" if parameters.starts_with("St17basic_string_view") => |process, call| {
            Ok(Reply::pair(process.field(call.pointer(0)?, LENGTH)?, process.field(call.pointer(0)?, DATA)?))
        },
        "substr" => |process, call| {
            let text = process.substring(call.pointer(1)?, call.unsigned(2)?, call.unsigned(3)?)?;
            reply(process.construct_string(call.pointer(0)?, &text)?)
        },
        "compare" if takes_text(0) => |process, call| {
            let (own, other) =
                (process.string_contents(call.pointer(0)?)?, process.text(call, 1, text_after(call.name, 0))?);
            reply(own.cmp(&other) as i32)
        },
        "compare" if takes_text(2) => |process, call| {
            let own = process.substring(call.pointer(0)?, call.unsigned(1)?, call.unsigned(2)?)?;
            reply(own.cmp(&process.text(call, 3, text_after(call.name, 2))?) as i32)
        },
        "find" | "rfind" | "find_first_of" | "find_last_of" | "find_first_not_of" | "find_last_not_of" => find,
        _ => return None,
    })
}

/// The members that inlined code calls.
fn private_member(name: &str, parameters: &str) -> Option<Function> {
    Some(match name {
        "_M_data" if parameters == "v" => |process, call| reply(process.field(call.pointer(0)?, DATA)?),
        "_M_data" | "_Alloc_hider" => {
            |process, call| reply(process.set_field(call.pointer(0)?, DATA, call.pointer(1)?)?)
        }
        "_M_length" => |process, call| reply(process.set_field(call.pointer(0)?, LENGTH, call.pointer(1)?)?),
        "_M_capacity" => |process, call| reply(process.set_field(call.pointer(0)?, LOCAL, call.pointer(1)?)?),
        "_M_set_length" => |process, call| reply(process.set_length(call.pointer(0)?, call.unsigned(1)?)?),
        "_M_local_data" => |_, call| reply(call.pointer(0)?.offset(LOCAL)),
        "_M_get_allocator" => |_, call| reply(call.pointer(0)?),
        "_M_is_local" => |process, call| reply(process.is_local(call.pointer(0)?)?),
        "_M_dispose" => |process, call| reply(process.dispose(call.pointer(0)?)?),
        "_M_destroy" => |process, call| {
            let data = process.field(call.pointer(0)?, DATA)?;
            reply(process.operator_delete(data)?)
        },
        "_M_create" => |process, call| {
            let wanted = process.field(call.pointer(1)?, 0)?.bits();
            let (data, capacity) = process.new_buffer(wanted, call.unsigned(2)?)?;
            process.set_field(call.pointer(1)?, 0, Word::new(capacity)).and(reply(data))
        },
        "_M_construct" if parameters == "mc" => |process, call| {
            let text = process.text(call, 1, Some(Text::Repeated))?;
            reply(process.construct_string(call.pointer(0)?, &text)?)
        },
        "_M_assign" => assign,
        "_M_append" => append,
        "_M_replace" | "_M_replace_aux" | "_M_erase" => replace,
        "_M_mutate" => |process, call| {
            let (this, position, count) = (call.pointer(0)?, call.unsigned(1)?, call.unsigned(4)?);
            // Without a source, the caller fills the gap.
            let text = match call.pointer(3)? {
                source if source.bits() == 0 => process.repeated(count, 0)?,
                source => process.bytes(source, count)?,
            };
            let length = process.field(this, LENGTH)?;
            process.replace(this, position, call.unsigned(2)?, &text)?;
            reply(process.set_field(this, LENGTH, length)?)
        },
        "_S_copy_chars" | "_S_copy" => |process, call| {
            let text = process.text(
                call,
                1,
                Some(if call.arg(2)?.ty.is_ptr() { Text::Range } else { Text::PointerAndLength }),
            )?;
            reply(process.machine.write_bytes(call.pointer(0)?, &text)?)
        },
        _ => return None,
    })
}

fn assign(process: &mut Process, call: &Call) -> Result<Reply> {
    let text = process.text(call, 1, text_after(call.name, 0))?;
    reply(process.replace(call.pointer(0)?, 0, NPOS, &text)?)
}

fn append(process: &mut Process, call: &Call) -> Result<Reply> {
    let (this, text) = (call.pointer(0)?, process.text(call, 1, text_after(call.name, 0))?);
    let length = process.length(this)?;
    reply(process.replace(this, length, 0, &text)?)
}

fn replace(process: &mut Process, call: &Call) -> Result<Reply> {
    let text = process.text(call, 3, text_after(call.name, 2))?;
    reply(process.replace(call.pointer(0)?, call.unsigned(1)?, call.unsigned(2)?, &text)?)
}

/// Any of the members that search. The position to start at is their second parameter.
fn find(process: &mut Process, call: &Call) -> Result<Reply> {
    let (name, parameters) = member(call.name).unwrap_or_default();
    let wanted = match parameters {
        "PKcmm" => process.bytes(call.pointer(1)?, call.unsigned(3)?)?,
        _ => process.text(call, 1, parameters.strip_suffix('m').and_then(Text::of))?,
    };
    let (this, start) = (call.pointer(0)?, call.unsigned(2)?);
    let (data, length) = (process.field(this, DATA)?, process.length(this)?);
    let (size, is_backward) = match name {
        "find" | "rfind" => (wanted.len() as u64, name == "rfind"),
        _ => (1, name.contains("last")),
    };
    let Some(last) = length.checked_sub(size) else { return reply(NPOS) };
    let mut positions = if is_backward { 0..=start.min(last) } else { start..=last };
    while let Some(position) = if is_backward { positions.next_back() } else { positions.next() } {
        process.machine.spend(1)?;
        let window = process.bytes(data.offset(position as i64), size)?;
        let is_match = if name.ends_with("_of") { wanted.contains(&window[0]) } else { window == wanted };
        if is_match != name.contains("not") {
            return reply(position);
        }
    }
    reply(NPOS)
}

impl Process<'_> {
    /// The text that the arguments from `first` on give.
    fn text(&mut self, call: &Call, first: usize, form: Option<Text>) -> Result<Vec<u8>> {
        let (pointer, second) = (|| call.pointer(first), || call.unsigned(first + 1));
        match form.ok_or_else(|| Cause::UnknownSymbol(call.name.into()))? {
            Text::Empty => Ok(Vec::new()),
            Text::CString => self.c_string(pointer()?),
            Text::PointerAndLength => self.bytes(pointer()?, second()?),
            Text::Range => self.bytes(pointer()?, second()?.wrapping_sub(pointer()?.bits())),
            Text::String => self.string_contents(pointer()?),
            Text::Substring => self.substring(pointer()?, second()?, call.unsigned(first + 2)?),
            Text::Character => Ok(vec![call.byte(first)?]),
            Text::Repeated => self.repeated(call.unsigned(first)?, second()? as u8),
        }
    }
}
