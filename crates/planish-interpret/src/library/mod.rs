//! The functions of the C and C++ libraries that touch only memory. Passes rewrite calls of these by what they mean,
//! so a comparison must know that too.

mod heap;
mod math;
mod strings;

use planish_ir::Type;

use crate::fault::Result;
use crate::machine::{Callee, ExternalCall, Machine};
use crate::value::Word;

/// The arguments of a call, each of one word.
struct Args<'a> {
    call: &'a ExternalCall<'a>,
    result: Type,
}

impl Args<'_> {
    /// Whether the call has this prototype: the result, a colon, then the parameters. `p` is a pointer, `i` an integer
    /// of 8 to 64 bits, and `v` nothing.
    fn fit(&self, prototype: &str) -> bool {
        let fits = |letter: u8, ty: Type| match letter {
            b'p' => ty == Type::PTR,
            b'i' => ty.int_width().is_some_and(|width| (8..=64).contains(&width)),
            _ => ty.is_void(),
        };
        let (letters, args) = (prototype.as_bytes(), &self.call.args);
        letters.len() == args.len() + 2
            && fits(letters[0], self.result)
            && letters[2..].iter().zip(args).all(|(&letter, arg)| fits(letter, arg.ty))
    }

    fn word(&self, index: usize) -> Word {
        self.call.args[index].words[0]
    }

    /// An integer result.
    fn int(&self, value: i64) -> Word {
        Word::int(self.result.int_width().unwrap_or(64), value)
    }
}

impl Machine<'_> {
    /// Does what `call` asks and answers it, if its callee is a known function that touches only memory: an allocator,
    /// or one from `<string.h>` or `<math.h>`. Allocation never fails, and `errno` is left alone.
    pub fn call_library(&mut self, call: &ExternalCall) -> Result<bool> {
        let symbols = self.program().symbols();
        let Callee::Function(callee) = call.callee else { return Ok(false) };
        if symbols.global(callee).linkage.is_local() || symbols.intrinsic_of(callee).is_some() {
            return Ok(false);
        }
        self.call_library_as(symbols.str(symbols.global_name(callee)), call)
    }

    /// The same, as if the callee were called `name`.
    pub(crate) fn call_library_as(&mut self, name: &[u8], call: &ExternalCall) -> Result<bool> {
        let args = Args { call, result: call.body.ty(call.inst) };
        if let Some(lane) = self.call_math(name, &args)? {
            let mut words = [Word::POISON; 2];
            lane.write(&mut words);
            return self.finish_call(&words).map(|()| true);
        }
        let result = match self.call_string_function(name, &args)? {
            None => self.call_allocator(name, &args)?,
            result => result,
        };
        result.map_or(Ok(false), |word| self.finish_call(&[word]).map(|()| true))
    }

    /// The number that a library function is given.
    fn number(&mut self, args: &Args, index: usize) -> Result<u64> {
        self.evaluator.decide(args.word(index))
    }
}
