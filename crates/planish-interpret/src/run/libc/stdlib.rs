//! `<stdlib.h>`, `<assert.h>` and `<setjmp.h>`.

use std::cmp::Ordering;

use super::Random;
use super::system::{EINVAL, ENOMEM};
use crate::machine::JumpTarget;
use crate::run::call::{Call, Function, Interrupt, NULL, Reply, Result, abort, defined, reply};
use crate::run::fields::HEAP_ALIGN;
use crate::run::process::Process;
use crate::{Rule, Word};

/// A larger allocation fails. A smaller one takes memory only where it is accessed.
pub(in crate::run) const MAX_ALLOCATION: u64 = 1 << 40;

pub(super) fn function(name: &str) -> Option<Function> {
    Some(match name {
        "malloc" => |process, call| reply(process.try_allocate(call.unsigned(0)?, HEAP_ALIGN, false)?),
        "calloc" => |process, call| {
            reply(process.try_allocate(call.unsigned(0)?.saturating_mul(call.unsigned(1)?), HEAP_ALIGN, true)?)
        },
        "realloc" => |process, call| reply(process.reallocate(call.pointer(0)?, call.unsigned(1)?)?),
        "reallocarray" => |process, call| {
            reply(process.reallocate(call.pointer(0)?, call.unsigned(1)?.saturating_mul(call.unsigned(2)?))?)
        },
        "posix_memalign" => |process, call| {
            let align = call.unsigned(1)?;
            if !align.is_power_of_two() || align < 8 {
                return reply(EINVAL);
            }
            match process.try_allocate(call.unsigned(2)?, align.max(HEAP_ALIGN), false)? {
                NULL => reply(ENOMEM),
                block => process.set_field(call.pointer(0)?, 0, block).and(reply(0)),
            }
        },
        "malloc_usable_size" => |process, call| match call.unsigned(0)? {
            0 => reply(0),
            _ => reply(process.machine.block_size(call.pointer(0)?)?),
        },

        "exit" => |process, call| Err(process.exit(call.byte(0)?)?),
        "_exit" | "_Exit" => |_, call| Err(Interrupt::Exit(call.byte(0)?)),
        "atexit" | "__cxa_atexit" | "__cxa_thread_atexit" => |process, call| {
            let argument = if call.name == "atexit" { NULL } else { call.pointer(1)? };
            process.machine.memory.charge(2 * size_of::<Word>())?;
            let handlers = match call.name {
                "__cxa_thread_atexit" => &mut process.thread_exit_handlers,
                _ => &mut process.exit_handlers,
            };
            handlers.push((call.pointer(0)?, argument));
            reply(0)
        },
        "abort" | "__stack_chk_fail" | "llvm.trap" | "llvm.debugtrap" | "llvm.ubsantrap" => {
            |_, call| abort(format!("it calls `{}`", call.name))
        }
        "__assert_fail" => |process, call| {
            let (condition, file) = (process.message(call.pointer(0)?)?, process.message(call.pointer(1)?)?);
            abort(format!("the assertion `{condition}` fails at {file}:{}", call.unsigned(2)?))
        },

        "setjmp" | "_setjmp" | "sigsetjmp" | "__sigsetjmp" => |process, call| {
            let (buffer, JumpTarget { depth, started_at, pc, stack }) =
                (call.pointer(0)?, process.machine.jump_target());
            for (index, number) in (0..).zip([depth, started_at, pc, stack]) {
                process.set_field(buffer, 8 * index, Word::new(number))?;
            }
            reply(0)
        },
        "longjmp" | "_longjmp" | "siglongjmp" => |process, call| {
            let buffer = call.pointer(0)?;
            let mut field = |index: i64| process.field(buffer, 8 * index).map(Word::bits);
            let target = JumpTarget { depth: field(0)?, started_at: field(1)?, pc: field(2)?, stack: field(3)? };
            process.machine.check_jump(target)?;
            Err(Interrupt::Jump(target, Some(call.signed(1)?).filter(|&value| value != 0).unwrap_or(1)))
        },

        "qsort" | "qsort_r" => |process, call| reply(process.sort(call)?),
        "bsearch" => |process, call| reply(process.search(call)?),
        "rand" | "random" => |process, _| reply(process.random.next()),
        "srand" | "srandom" => |process, call| {
            process.random = Random::new(call.unsigned(0)? as u32);
            reply(())
        },
        "div" | "ldiv" | "lldiv" | "imaxdiv" => |_, call| divide(call),
        _ => return None,
    })
}

/// The two `int`s of a `div_t` come back as one integer.
fn divide(call: &Call) -> Result<Reply> {
    let (dividend, divisor) = (call.signed(0)?, call.signed(1)?);
    let (quotient, remainder) = (dividend.checked_div(divisor).ok_or(Rule::Division)?, dividend % divisor);
    match call.name {
        "div" => reply(remainder << 32 | i64::from(i32::try_from(quotient).or(Err(Rule::Division))? as u32)),
        _ => Ok(Reply::pair(Word::int(64, quotient), Word::int(64, remainder))),
    }
}

impl Process<'_> {
    /// A heap block, or null.
    fn try_allocate(&mut self, size: u64, align: u64, is_zeroed: bool) -> Result<Word> {
        if size > MAX_ALLOCATION {
            return self.set_errno(ENOMEM).map(|()| NULL);
        }
        Ok(self.machine.allocate(size, align, is_zeroed)?)
    }

    fn reallocate(&mut self, old: Word, size: u64) -> Result<Word> {
        if old.bits() == 0 {
            return self.try_allocate(size, HEAP_ALIGN, false);
        }
        let kept = self.machine.block_size(old)?.min(size);
        let new = if size == 0 { NULL } else { self.try_allocate(size, HEAP_ALIGN, false)? };
        if size == 0 || new != NULL {
            self.machine.copy(new, old, kept, false)?;
            self.machine.free(old)?;
        }
        Ok(new)
    }

    fn order(&mut self, comparison: Word, args: [Word; 3]) -> Result<Ordering> {
        Ok((defined(self.call_back(comparison, &args)?)?.bits() as i32).cmp(&0))
    }

    /// A merge sort, since glibc's is stable too.
    fn sort(&mut self, call: &Call) -> Result<()> {
        let (array, count, size) = (call.pointer(0)?, call.unsigned(1)?, call.unsigned(2)?);
        let (comparison, context) = (call.pointer(3)?, call.pointer(4).unwrap_or(NULL));
        let total = count.saturating_mul(size);
        if count < 2 || self.machine.access_range(array, total, true)?.is_none() {
            return Ok(());
        }
        let element = |array: Word, index: usize| array.offset(index as i64 * size as i64);
        let (mut order, mut run_length): (Vec<usize>, _) = ((0..self.afford(count)?).collect(), 1);
        while run_length < order.len() {
            let mut merged = Vec::with_capacity(order.len());
            for runs in order.chunks(2 * run_length) {
                let (mut left, mut right) = runs.split_at(run_length.min(runs.len()));
                while let (Some(&a), Some(&b)) = (left.first(), right.first()) {
                    let is_in_order = self.order(comparison, [element(array, a), element(array, b), context])?.is_le();
                    merged.extend(if is_in_order { &mut left } else { &mut right }.split_off_first());
                }
                merged.extend(left.iter().chain(right));
            }
            (order, run_length) = (merged, 2 * run_length);
        }
        let unsorted = self.machine.allocate(total, 1, false)?;
        self.machine.copy(unsorted, array, total, false)?;
        for (to, from) in order.into_iter().enumerate() {
            self.machine.copy(element(array, to), element(unsorted, from), size, false)?;
        }
        Ok(self.machine.free(unsorted)?)
    }

    fn search(&mut self, call: &Call) -> Result<Word> {
        let (key, array, size, comparison) = (call.pointer(0)?, call.pointer(1)?, call.unsigned(3)?, call.pointer(4)?);
        let mut range = 0..call.unsigned(2)?;
        while !range.is_empty() {
            let middle = range.start.midpoint(range.end);
            let element = array.offset(middle.wrapping_mul(size) as i64);
            match self.order(comparison, [key, element, NULL])? {
                Ordering::Less => range.end = middle,
                Ordering::Greater => range.start = middle + 1,
                Ordering::Equal => return Ok(element),
            }
        }
        Ok(NULL)
    }
}
