//! The Itanium C++ ABI, and the parts of libstdc++ that small programs call rather than inline.

mod allocation;
mod containers;
mod exceptions;
mod iostream;
mod standard_exceptions;
mod string;
mod string_members;
mod tree;
mod type_info;

pub(super) use exceptions::Exceptions;

use super::call::{Call, Function, Reply, Result, abort, reply};
use super::process::Process;
use crate::Word;

/// A function of the ABI, which has a plain name.
pub(super) fn abi_function(name: &str) -> Option<Function> {
    Some(match name {
        // The first byte of a guard says that its variable is initialized, and the second that it is being.
        "__cxa_guard_acquire" => |process, call| match process.bytes(call.pointer(0)?, 2)?[..] {
            [0, 0] => reply(process.machine.write_bytes(call.pointer(0)?, &[0, 1]).map(|()| true)?),
            [0, _] => abort("the initializer of a static variable uses that variable"),
            _ => reply(false),
        },
        "__cxa_guard_release" => |process, call| reply(process.machine.write_bytes(call.pointer(0)?, &[1, 0])?),
        "__cxa_guard_abort" => |process, call| reply(process.machine.write_bytes(call.pointer(0)?, &[0, 0])?),
        "__cxa_pure_virtual" => |_, _| abort("it calls a pure virtual function"),
        "__cxa_deleted_virtual" => |_, _| abort("it calls a deleted virtual function"),
        "__dynamic_cast" => {
            |process, call| reply(process.dynamic_cast(call.pointer(0)?, call.pointer(1)?, call.pointer(2)?)?)
        }
        _ => return exceptions::function(name).or_else(|| standard_exceptions::function(name)),
    })
}

pub(super) fn mangled_function(name: &str) -> Option<Function> {
    match name {
        "_ZNSt6chrono3_V212steady_clock3nowEv" | "_ZNSt6chrono3_V212system_clock3nowEv" => {
            return Some(|process, _| reply(process.steps()));
        }
        "_ZSt21__glibcxx_assert_failPKciS0_S0_" => return Some(failed_assertion),
        _ => {}
    }
    let parts = [
        allocation::function,
        exceptions::function,
        standard_exceptions::function,
        string_members::function,
        tree::function,
        containers::function,
        iostream::function,
    ];
    parts.iter().find_map(|part| part(name))
}

fn failed_assertion(process: &mut Process, call: &Call) -> Result<Reply> {
    abort(format!("the library's assertion `{}` fails", process.message(call.pointer(3)?)?))
}

impl Process<'_> {
    /// Fills the variable at `address`, and tells whether the library has one of that name.
    pub(super) fn initialize_cxx_variable(&mut self, name: &str, address: Word) -> Result<bool> {
        Ok(name == "_ZSt7nothrow"
            || self.initialize_type_info(name, address)?
            || self.initialize_exception_vtable(name, address)?
            || self.initialize_stream(name, address)?)
    }
}
