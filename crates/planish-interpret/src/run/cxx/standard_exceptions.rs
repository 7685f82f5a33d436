//! The exception classes of the standard library, and the functions that throw them.

use super::type_info::ADDRESS_POINT;
use crate::Word;
use crate::run::call::{Call, Function, NULL, Reply, Result, reply};
use crate::run::fields::HEAP_ALIGN;
use crate::run::process::Process;

/// The field of a `logic_error` or a `runtime_error` that owns its text.
const MESSAGE: i64 = 8;

#[derive(Clone, Copy)]
pub(super) struct Class {
    name: &'static str,
    base: &'static str,
    /// What `what` says, unless each object has its own message.
    what: Option<&'static str>,
}

const fn class(name: &'static str, base: &'static str, what: Option<&'static str>) -> Class {
    Class { name, base, what }
}

const CLASSES: [Class; 17] = [
    class("exception", "", Some("std::exception")),
    class("bad_alloc", "exception", Some("std::bad_alloc")),
    class("bad_array_new_length", "bad_alloc", Some("std::bad_array_new_length")),
    class("bad_cast", "exception", Some("std::bad_cast")),
    class("bad_typeid", "exception", Some("std::bad_typeid")),
    class("bad_exception", "exception", Some("std::bad_exception")),
    class("bad_function_call", "exception", Some("bad_function_call")),
    class("bad_weak_ptr", "exception", Some("bad_weak_ptr")),
    class("logic_error", "exception", None),
    class("domain_error", "logic_error", None),
    class("invalid_argument", "logic_error", None),
    class("length_error", "logic_error", None),
    class("out_of_range", "logic_error", None),
    class("runtime_error", "exception", None),
    class("range_error", "runtime_error", None),
    class("overflow_error", "runtime_error", None),
    class("underflow_error", "runtime_error", None),
];

impl Class {
    fn named(name: &str) -> Option<Self> {
        CLASSES.into_iter().find(|class| class.name == name)
    }

    /// The class whose mangled name `text` starts with, and what follows that.
    pub(super) fn at_start_of(text: &str) -> Option<(Self, &str)> {
        let (name, rest) = split_identifier(text.strip_prefix("St")?)?;
        Some((Self::named(name)?, rest))
    }

    /// The class that `symbol` is a member of, and the member's name and parameters.
    fn of_member(symbol: &str) -> Option<(Self, &str)> {
        Self::at_start_of(symbol.strip_prefix("_ZNK").or(symbol.strip_prefix("_ZN"))?)
    }

    pub(super) fn base(self) -> Option<Self> {
        Self::named(self.base)
    }

    fn symbol(self, prefix: &str, suffix: &str) -> String {
        format!("{prefix}St{}{}{suffix}", self.name.len(), self.name)
    }

    pub(super) fn type_info(self) -> String {
        self.symbol("_ZTI", "")
    }
}

/// The identifier at the start of a mangled name, without its length, and the rest.
pub(super) fn split_identifier(text: &str) -> Option<(&str, &str)> {
    let (length, rest) = text.split_at(text.find(|letter: char| !letter.is_ascii_digit())?);
    rest.split_at_checked(length.parse().ok()?)
}

/// The class that a function such as `std::__throw_length_error` throws.
fn thrown_by(symbol: &str) -> Option<Class> {
    let name = match symbol {
        "__cxa_bad_cast" | "__cxa_bad_typeid" => symbol.strip_prefix("__cxa_")?,
        "__cxa_throw_bad_array_new_length" => "bad_array_new_length",
        _ => split_identifier(symbol.strip_prefix("_ZSt")?)?.0.strip_prefix("__throw_")?,
    };
    Class::named(name.strip_suffix("_fmt").unwrap_or(name))
}

pub(super) fn function(name: &str) -> Option<Function> {
    if thrown_by(name).is_some() {
        return Some(throw);
    }
    let member = Class::of_member(name)?.1;
    let is_known =
        ["C1E", "C2E", "aSE", "D0Ev", "D1Ev", "D2Ev", "4whatEv"].iter().any(|known| member.starts_with(known));
    is_known.then_some(call_member)
}

fn throw(process: &mut Process, call: &Call) -> Result<Reply> {
    let message = match call.args {
        [] => Vec::new(),
        _ if call.name.ends_with("PKcz") => process.format(call, 0)?,
        _ => process.c_string(call.pointer(0)?)?,
    };
    process.throw_standard(thrown_by(call.name).expect("`function` has checked the name").name, &message)
}

fn call_member(process: &mut Process, call: &Call) -> Result<Reply> {
    let (class, member) = Class::of_member(call.name).expect("`function` has checked the name");
    let this = call.pointer(0)?;
    if member == "4whatEv" {
        return reply(match class.what {
            Some(what) => process.static_string(what)?,
            None => process.field(this, MESSAGE)?,
        });
    }
    let (operation, parameters) = member.split_at(3);
    let message = match parameters {
        "v" => Vec::new(),
        "PKc" => process.c_string(call.pointer(1)?)?,
        "RKS_" | "OS_" => {
            let text = process.field(call.pointer(1)?, MESSAGE)?;
            process.c_string(text)?
        }
        _ => process.string_contents(call.pointer(1)?)?,
    };
    if !operation.starts_with('C') && class.what.is_none() {
        let old = process.field(this, MESSAGE)?;
        process.machine.free(old)?;
    }
    match operation {
        "C1E" | "C2E" => process.construct_exception(this, class, &message)?,
        "aSE" => process.set_message(this, &message)?,
        "D0E" => process.machine.free(this)?,
        _ => {}
    }
    reply(this)
}

impl Process<'_> {
    /// Fills the vtable of an exception class, and tells whether `name` is one.
    pub(super) fn initialize_exception_vtable(&mut self, name: &str, address: Word) -> Result<bool> {
        let Some((class, "")) = name.strip_prefix("_ZTV").and_then(Class::at_start_of) else { return Ok(false) };
        let mut fields = vec![NULL, self.variable(&class.type_info())?];
        for (prefix, member) in [("_ZN", "D1Ev"), ("_ZN", "D0Ev"), ("_ZNK", "4whatEv")] {
            fields.push(self.function_address(&class.symbol(prefix, member))?);
        }
        self.initialize_fields(address, &fields).map(|()| true)
    }

    fn construct_exception(&mut self, this: Word, class: Class, message: &[u8]) -> Result<()> {
        let vtable = self.variable(&class.symbol("_ZTV", ""))?.offset(ADDRESS_POINT);
        self.set_field(this, 0, vtable)?;
        if class.what.is_none() { self.set_message(this, message) } else { Ok(()) }
    }

    fn set_message(&mut self, this: Word, message: &[u8]) -> Result<()> {
        let text = self.new_c_string(message)?;
        self.set_field(this, MESSAGE, text)
    }

    /// Throws an object of the standard class called `name`.
    pub(super) fn throw_standard<T>(&mut self, name: &str, message: &[u8]) -> Result<T> {
        let class = Class::named(name).expect("the library throws only its own classes");
        let object = self.machine.allocate(16, HEAP_ALIGN, false)?;
        self.construct_exception(object, class, message)?;
        let vtable = self.field(object, 0)?;
        let (type_info, destructor) = (self.field(vtable, -8)?, self.field(vtable, 0)?);
        self.register_exception(object, type_info, destructor);
        self.throw(object)
    }
}
