//! The life of a program: its constructors, `main`, its external calls and its exit.

use std::rc::Rc;

use planish_ir::{Global, Symbols, Triple, Type};
use smallvec::smallvec;

use super::call::{Call, Interrupt, NULL, Result};
use super::cxx::Exceptions;
use super::libc::{Random, Stdio};
use super::link::{Links, Target};
use super::{Cause, Streams};
use crate::{Argument, Budget, Callee, ExternalCall, Fault, Machine, Program, Rule, Stop, Word};

/// How deeply the program and the library may call each other, as in a `qsort` whose comparison sorts. These calls take
/// the host's stack.
const MAX_CALLBACK_DEPTH: usize = 100;

/// A function to call at the exit, and its argument.
pub(super) type ExitHandler = (Word, Word);

/// A running program, and the state of its libraries.
pub(super) struct Process<'p> {
    pub(super) machine: Machine<'p>,
    pub(super) symbols: &'p Symbols,
    pub(super) triple: Triple<'p>,
    pub(super) links: Links,
    pub(super) stdio: Stdio<'p>,
    pub(super) random: Random,
    pub(super) exceptions: Exceptions,
    pub(super) exit_handlers: Vec<ExitHandler>,
    /// The destructors of thread-local variables, which come before the other handlers.
    pub(super) thread_exit_handlers: Vec<ExitHandler>,
    /// Where `strtok` goes on.
    pub(super) next_token: Word,
    step_budget: u64,
    callback_depth: usize,
}

impl<'p> Process<'p> {
    pub(super) fn new(program: &'p Program<'p>, streams: Streams<'p>, budget: Budget) -> Self {
        let mut machine = Machine::new(program, budget);
        // Optimized code copies a struct with a poison field as an integer.
        machine.keeps_poison_in_bytes = true;
        Self {
            machine,
            symbols: program.symbols(),
            triple: program.symbols().target(),
            links: Links::default(),
            stdio: Stdio::new(streams),
            random: Random::new(1),
            exceptions: Exceptions::default(),
            exit_handlers: Vec::new(),
            thread_exit_handlers: Vec::new(),
            next_token: NULL,
            step_budget: budget.steps,
            callback_depth: 0,
        }
    }

    /// Runs the whole program, and returns its status.
    pub(super) fn run(&mut self, args: &[&[u8]]) -> std::result::Result<u8, Cause> {
        let (Ok(end) | Err(end)) = self.run_main(args).and_then(|status| self.exit(status));
        let flushed = self.stdio.flush();
        match end {
            Interrupt::Exit(status) => Ok(flushed.map(|()| status)?),
            Interrupt::Stop(cause) => Err(cause),
            Interrupt::Throw(_) => Err(Cause::Aborted("an exception was not caught".into())),
            Interrupt::Jump(..) => Err(Rule::LongJump.into()),
        }
    }

    fn run_main(&mut self, args: &[&[u8]]) -> Result<u8> {
        let main = self.definition("main").ok_or(Cause::NoMain)?;
        if self.symbols.data_layout().pointer_width(0) != 64 {
            return Err(Fault::Unsupported("programs whose pointers do not have 64 bits").into());
        }
        self.link_variables()?;
        let strings: Vec<Word> = args.iter().map(|arg| self.new_c_string(arg)).collect::<Result<_>>()?;
        let argv = self.machine.allocate(8 * (strings.len() as u64 + 1), 8, true)?;
        self.initialize_fields(argv, &strings)?;
        let args = [Word::new(args.len() as u64), argv, self.own_data("environment")?];

        // Handlers run in reverse, so these come last, and the one of the highest priority first.
        let destructors = self.structors("llvm.global_dtors")?;
        self.exit_handlers.extend(destructors.into_iter().map(|destructor| (destructor, NULL)));
        for constructor in self.structors("llvm.global_ctors")? {
            self.call_back(constructor, &args)?;
        }
        let main = self.machine.address_of(main)?;
        let status = self.call_back(main, &args)?;
        if status.is_poison() {
            return Err(Rule::PoisonInNoUndef.into());
        }
        // Before C99, `main` may end without a value.
        Ok(if status.is_defined() { status.bits() as u8 } else { 0 })
    }

    /// The functions in a list of constructors or destructors, by rising priority.
    fn structors(&mut self, name: &str) -> Result<Vec<Word>> {
        let symbols = self.symbols;
        let list = symbols.global_named(name).and_then(|list| symbols.global(list).as_variable()?.initializer);
        let entries = (0..).map_while(|index| symbols.const_element(list?, index));
        let priority_and_function = |entry| {
            let priority = symbols.as_int(symbols.const_element(entry, 0)?)?.low_u64();
            Some((priority, symbols.const_element(entry, 1)?.as_global()?))
        };
        let mut functions: Vec<(u64, Global)> = entries.filter_map(priority_and_function).collect();
        functions.sort_by_key(|&(priority, _)| priority);
        functions.into_iter().map(|(_, function)| Ok(self.machine.address_of(function)?)).collect()
    }

    /// Runs the exit handlers, and gives what ends the program.
    pub(super) fn exit(&mut self, status: u8) -> Result<Interrupt> {
        while let Some((handler, argument)) = self.thread_exit_handlers.pop().or_else(|| self.exit_handlers.pop()) {
            self.call_back(handler, &[argument])?;
        }
        Ok(Interrupt::Exit(status))
    }

    /// The steps taken so far.
    pub(super) fn steps(&self) -> u64 {
        self.step_budget - self.machine.fuel
    }

    /// Calls the function at `pointer` with as many of `args` as it takes, and returns the first word of its result.
    pub(super) fn call_back(&mut self, pointer: Word, args: &[Word]) -> Result<Word> {
        if self.callback_depth == MAX_CALLBACK_DEPTH {
            return Err(Fault::StackOverflow.into());
        }
        self.machine.spend(1)?;
        self.callback_depth += 1;
        let result = self.call_pointer(pointer, args);
        self.callback_depth -= 1;
        result
    }

    fn call_pointer(&mut self, pointer: Word, args: &[Word]) -> Result<Word> {
        let callee = self.machine.callee(pointer)?;
        if let Callee::Function(function) = callee
            && self.machine.program().body(function).is_some()
        {
            let taken = self.symbols.signature(self.symbols.global(function).value_type).params.len();
            self.machine.call(function, &args[..taken.min(args.len())])?;
            return self.serve();
        }
        let target = self.target(callee)?;
        let function = target.function.ok_or_else(|| Cause::UnknownSymbol(target.name.clone()))?;
        let args: Vec<_> =
            args.iter().map(|&word| Argument { ty: Type::PTR, words: smallvec![word], byval: None }).collect();
        Ok(function(self, &Call { name: &target.name, args: &args, result: Type::PTR })?.0[0])
    }

    /// Runs the call that was just started, and answers the external calls that it makes.
    fn serve(&mut self) -> Result<Word> {
        let depth = self.machine.depth() as u64;
        loop {
            let mut call = match self.machine.run()? {
                Stop::Call(call) => call,
                Stop::Returned(words) => return Ok(words.first().copied().unwrap_or(NULL)),
                Stop::Unwound(exception) => return Err(Interrupt::Throw(exception)),
            };
            match self.answer(&mut call) {
                Err(Interrupt::Throw(exception)) => self.machine.throw(exception)?,
                Err(Interrupt::Jump(target, value)) if target.depth >= depth => {
                    self.machine.jump(target)?;
                    self.machine.finish_call(&[Word::int(32, value)])?;
                }
                answered => answered?,
            }
        }
    }

    fn answer(&mut self, call: &mut ExternalCall) -> Result<()> {
        if call.callee == Callee::Asm {
            return self.run_asm(call);
        }
        let target: Rc<Target> = self.target(call.callee)?;
        if target.ignored_args.end <= call.args.len() {
            call.args.drain(target.ignored_args.clone());
        }
        if let Some(function) = target.function {
            let result = call.body.ty(call.inst);
            let reply = function(self, &Call { name: &target.name, args: &call.args, result })?;
            return Ok(self.machine.finish_call(&reply.words(result))?);
        }
        match self.machine.call_library_as(target.name.as_bytes(), call)? {
            true => Ok(()),
            false => Err(Cause::UnknownSymbol(target.name.clone()).into()),
        }
    }

    /// Only an empty template runs. Programs use it to hide things from the optimizer.
    fn run_asm(&mut self, call: &ExternalCall) -> Result<()> {
        const UNSUPPORTED: Fault = Fault::Unsupported("inline assembly");
        let asm = call.body.call(call.inst).and_then(|call| call.inline_asm()).ok_or(UNSUPPORTED)?;
        if !self.symbols.str(asm.template).trim_ascii().is_empty() {
            return Err(UNSUPPORTED.into());
        }
        // An output in a register has the value of the input that is tied to it by its number.
        let constraints = self.symbols.str(asm.constraints).to_string();
        let is_result = |constraint: &&str| constraint.starts_with('=') && !constraint.contains('*');
        let mut result = Vec::new();
        for (number, _) in constraints.split(',').enumerate().filter(|(_, constraint)| is_result(constraint)) {
            let mut inputs = constraints.split(',').filter(|constraint| !is_result(constraint)).zip(&call.args);
            let (_, tied) = inputs.find(|(constraint, _)| constraint.parse() == Ok(number)).ok_or(UNSUPPORTED)?;
            result.extend_from_slice(&tied.words);
        }
        Ok(self.machine.finish_call(&result)?)
    }
}
