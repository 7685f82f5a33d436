//! Throwing and catching. The pointer that a landing pad gets is that of the thrown object.

use planish_ir::Global;
use rustc_hash::FxHashMap;

use crate::code::Clause;
use crate::run::call::{Function, Interrupt, NULL, Result, abort, reply};
use crate::run::fields::HEAP_ALIGN;
use crate::run::process::Process;
use crate::{Exception, Rule, Word};

/// The slot of `std::exception::what` in its vtable.
const WHAT: i64 = 16;

#[derive(Default)]
pub(in crate::run) struct Exceptions {
    /// By the address of the object.
    live: FxHashMap<u64, Thrown>,
    /// The objects whose handlers are running, innermost last.
    caught: Vec<Word>,
    uncaught_count: u64,
    terminate_handler: Word,
}

#[derive(Clone, Copy)]
struct Thrown {
    type_info: Word,
    destructor: Word,
    /// One for each throw in progress, running handler and `exception_ptr`.
    references: u64,
    /// What the handler of the latest throw is given.
    as_caught: Word,
}

pub(super) fn function(name: &str) -> Option<Function> {
    Some(match name {
        "__cxa_allocate_exception" => {
            |process, call| reply(process.machine.allocate(call.unsigned(0)?, HEAP_ALIGN, false)?)
        }
        "__cxa_free_exception" => |process, call| reply(process.machine.free(call.pointer(0)?)?),
        "__cxa_init_primary_exception" => |process, call| {
            process.register_exception(call.pointer(0)?, call.pointer(1)?, call.pointer(2)?);
            reply(call.pointer(0)?)
        },
        "__cxa_throw" => |process, call| {
            process.register_exception(call.pointer(0)?, call.pointer(1)?, call.pointer(2)?);
            process.throw(call.pointer(0)?)
        },
        "__cxa_rethrow" => |process, _| match process.exceptions.caught.last() {
            Some(&object) => process.throw(object),
            None => process.terminate("it rethrows with no exception"),
        },
        "__cxa_get_exception_ptr" => |process, call| reply(process.thrown(call.pointer(0)?)?.as_caught),
        "__cxa_begin_catch" => |process, call| {
            process.begin_catch(call.pointer(0)?);
            reply(process.thrown(call.pointer(0)?)?.as_caught)
        },
        "__cxa_end_catch" => |process, _| {
            let object = process.exceptions.caught.pop().ok_or(Rule::LibraryArguments)?;
            reply(process.release_exception(object)?)
        },
        "__cxa_call_unexpected" | "__cxa_call_terminate" => |process, call| {
            process.begin_catch(call.pointer(0)?);
            process.terminate("an exception breaks an exception specification")
        },
        "__cxa_current_exception_type" => |process, _| match process.exceptions.caught.last() {
            Some(&object) => reply(process.thrown(object)?.type_info),
            None => reply(NULL),
        },
        "_ZSt9terminatev" => |process, _| process.terminate("it calls `std::terminate`"),
        "_ZSt13set_terminatePFvvE" => {
            |process, call| reply(std::mem::replace(&mut process.exceptions.terminate_handler, call.pointer(0)?))
        }
        "_ZSt18uncaught_exceptionv" => |process, _| reply(process.exceptions.uncaught_count > 0),
        "_ZSt19uncaught_exceptionsv" => |process, _| reply(process.exceptions.uncaught_count),

        "_ZSt17current_exceptionv" => |process, call| {
            let object = process.exceptions.caught.last().copied().unwrap_or(NULL);
            reply(process.initialize_exception_ptr(call.pointer(0)?, object)?)
        },
        "_ZNSt15__exception_ptr13exception_ptrC1EPv" => {
            |process, call| reply(process.initialize_exception_ptr(call.pointer(0)?, call.pointer(1)?)?)
        }
        "_ZNSt15__exception_ptr13exception_ptr9_M_addrefEv" => |process, call| {
            let object = process.field(call.pointer(0)?, 0)?;
            process.thrown(object)?.references += 1;
            reply(())
        },
        "_ZNSt15__exception_ptr13exception_ptr10_M_releaseEv" => |process, call| {
            let object = process.field(call.pointer(0)?, 0)?;
            reply(process.release_exception(object)?)
        },
        "_ZSt17rethrow_exceptionNSt15__exception_ptr13exception_ptrE" => |process, call| {
            let object = process.field(call.pointer(0)?, 0)?;
            process.throw(object)
        },
        _ => return None,
    })
}

impl Process<'_> {
    fn thrown(&mut self, object: Word) -> Result<&mut Thrown> {
        Ok(self.exceptions.live.get_mut(&object.bits()).ok_or(Rule::LibraryArguments)?)
    }

    pub(super) fn register_exception(&mut self, object: Word, type_info: Word, destructor: Word) {
        self.exceptions.live.insert(object.bits(), Thrown { type_info, destructor, references: 0, as_caught: object });
    }

    fn initialize_exception_ptr(&mut self, exception_ptr: Word, object: Word) -> Result<()> {
        if object.bits() != 0 {
            self.thrown(object)?.references += 1;
        }
        self.set_field(exception_ptr, 0, object)
    }

    /// The handler takes over the reference of the throw.
    fn begin_catch(&mut self, object: Word) {
        self.exceptions.uncaught_count = self.exceptions.uncaught_count.saturating_sub(1);
        self.exceptions.caught.push(object);
    }

    fn release_exception(&mut self, object: Word) -> Result<()> {
        let thrown = self.thrown(object)?;
        thrown.references = thrown.references.saturating_sub(1);
        let Thrown { references: 0, destructor, .. } = *thrown else { return Ok(()) };
        self.exceptions.live.remove(&object.bits());
        self.machine.forget_exception(object);
        if destructor.bits() != 0 {
            self.call_back(destructor, &[object])?;
        }
        Ok(self.machine.free(object)?)
    }

    /// Throws a registered object. If nothing would catch it, the program ends where it is.
    pub(super) fn throw<T>(&mut self, object: Word) -> Result<T> {
        self.thrown(object)?.references += 1;
        self.exceptions.uncaught_count += 1;
        match self.find_handler(object)? {
            Some(types) => Err(Interrupt::Throw(Exception { pointer: object, types })),
            None => {
                self.begin_catch(object);
                self.terminate("an exception is not caught")
            }
        }
    }

    /// The search phase. Returns the types that match in the clauses on the way to the handler, if there is one.
    fn find_handler(&mut self, object: Word) -> Result<Option<Vec<Global>>> {
        let mut matching = Vec::new();
        for depth in (0..self.machine.depth()).rev() {
            self.machine.spend(1)?;
            for clause in self.machine.clauses_at(depth) {
                let is_handler = match clause {
                    Clause::Catch(caught) => self.matches(object, *caught, &mut matching)?,
                    Clause::Filter(allowed) => {
                        let mut is_allowed = false;
                        for &named in allowed {
                            is_allowed |= self.matches(object, named, &mut matching)?;
                        }
                        !is_allowed
                    }
                };
                if is_handler {
                    return Ok(Some(matching));
                }
            }
        }
        Ok(None)
    }

    /// Whether the type that a clause names catches `object`. If so, it is added to `matching`.
    fn matches(&mut self, object: Word, named: Option<Global>, matching: &mut Vec<Global>) -> Result<bool> {
        let Some(named) = named else { return Ok(true) };
        let (thrown, caught) = (self.thrown(object)?.type_info, self.machine.address_of(named)?);
        let Some(as_caught) = self.catch_as(thrown, object, caught)? else { return Ok(false) };
        self.thrown(object)?.as_caught = as_caught;
        matching.push(named);
        Ok(true)
    }

    fn terminate<T>(&mut self, reason: &str) -> Result<T> {
        let handler = std::mem::take(&mut self.exceptions.terminate_handler);
        if handler.bits() != 0 {
            self.call_back(handler, &[])?;
        }
        let Some(&object) = self.exceptions.caught.last() else { return abort(reason) };
        let (type_info, standard) = (self.thrown(object)?.type_info, self.variable("_ZTISt9exception")?);
        let mut reason = format!("{reason}; the exception has the type `{}`", demangled(&self.type_name(type_info)?));
        if let Some(base) = self.upcast(type_info, object, standard)? {
            let vtable = self.field(base, 0)?;
            let what = self.field(vtable, WHAT)?;
            let text = self.call_back(what, &[base])?;
            reason += &format!(" and says: {}", self.message(text)?);
        }
        abort(reason)
    }
}

fn demangled(type_name: &str) -> String {
    let symbol = cpp_demangle::Symbol::new(type_name).ok();
    symbol.and_then(|symbol| symbol.demangle(&Default::default()).ok()).unwrap_or_else(|| type_name.into())
}
