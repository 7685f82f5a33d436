//! `new` and `delete`. A program may replace some forms, and the others then call those.

use crate::Word;
use crate::run::call::{Call, Function, NULL, Reply, Result, reply};
use crate::run::fields::HEAP_ALIGN;
use crate::run::libc::MAX_ALLOCATION;
use crate::run::process::Process;

const NEW: &str = "_Znwm";
const NEW_ARRAY: &str = "_Znam";
const DELETE: &str = "_ZdlPv";
const DELETE_ARRAY: &str = "_ZdaPv";

/// The forms that take an alignment are left to the machine's own library.
pub(super) fn function(name: &str) -> Option<Function> {
    Some(match name {
        NEW | NEW_ARRAY => |process, call| reply(process.operator_new(call.unsigned(0)?)?),
        "_ZnwmRKSt9nothrow_t" | "_ZnamRKSt9nothrow_t" => new_without_throwing,
        DELETE | DELETE_ARRAY | "_ZdlPvm" | "_ZdlPvRKSt9nothrow_t" => {
            |process, call| reply(process.operator_delete(call.pointer(0)?)?)
        }
        "_ZdaPvm" | "_ZdaPvRKSt9nothrow_t" => {
            |process, call| match process.call_replacement(DELETE_ARRAY, call.pointer(0)?)? {
                Some(_) => reply(()),
                None => reply(process.operator_delete(call.pointer(0)?)?),
            }
        }
        _ => return None,
    })
}

fn new_without_throwing(process: &mut Process, call: &Call) -> Result<Reply> {
    let size = call.unsigned(0)?;
    if size > MAX_ALLOCATION {
        return reply(NULL);
    }
    match process.call_replacement(&call.name[..NEW.len()], Word::new(size))? {
        Some(block) => reply(block),
        None => reply(process.operator_new(size)?),
    }
}

impl Process<'_> {
    /// Calls the function `name`, if the program defines it.
    fn call_replacement(&mut self, name: &str, argument: Word) -> Result<Option<Word>> {
        let Some(function) = self.definition(name) else { return Ok(None) };
        let function = self.machine.address_of(function)?;
        self.call_back(function, &[argument]).map(Some)
    }

    pub(super) fn operator_new(&mut self, size: u64) -> Result<Word> {
        match self.call_replacement(NEW, Word::new(size))? {
            Some(block) => Ok(block),
            None if size > MAX_ALLOCATION => self.throw_standard("bad_alloc", b""),
            None => Ok(self.machine.allocate(size, HEAP_ALIGN, false)?),
        }
    }

    pub(super) fn operator_delete(&mut self, block: Word) -> Result<()> {
        if self.call_replacement(DELETE, block)?.is_none() && block.bits() != 0 {
            self.machine.free(block)?;
        }
        Ok(())
    }
}
