//! The machine that runs decoded functions. Its calls are frames on a stack of its own, not the host's.

mod access;
mod byte_poison;
mod calls;
mod execute;
mod host;
mod loads;
mod pointers;
mod runtime;
mod trace;
mod unwind;

use std::cell::RefCell;
use std::rc::Rc;

pub use calls::{Argument, Callee, ExternalCall};
use planish_ir::{Global, Inst, Loc};
pub(crate) use runtime::JumpTarget;
use rustc_hash::FxHashMap;
pub(crate) use trace::{Comparison, Trace};
pub use unwind::Exception;

use crate::Program;
use crate::code::{Code, Literal, Reg};
use crate::fault::{Fault, Result};
use crate::lanes::Evaluator;
use crate::memory::{Mark, Memory, Outside, Restrictions, ScopeLog, Types};
use crate::value::{Lane, Mode, ObjectId, Shapes, Word};

/// The limits of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    /// About the number of instructions. One on many lanes or bytes counts as several.
    pub steps: u64,
    /// About the bytes of the host's memory. A byte that the program has touched takes 16 of them.
    pub memory: u64,
    /// The most calls in progress.
    pub depth: usize,
}

impl Default for Budget {
    /// A few minutes, and 4 GiB.
    fn default() -> Self {
        Self { steps: 10_000_000_000, memory: 4 << 30, depth: 100_000 }
    }
}

/// Why [`Machine::run`] gave control back.
#[derive(Debug)]
pub enum Stop<'p> {
    /// The function of the latest [`Machine::call`] returned this value.
    Returned(Vec<Word>),
    /// An exception left it.
    Unwound(Exception),
    /// The code calls something that has no body. Answer with [`Machine::finish_call`] or [`Machine::throw`].
    Call(ExternalCall<'p>),
}

/// A call in progress, in a [backtrace](Machine::backtrace).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StackFrame {
    /// The function.
    pub function: Global,
    /// The instruction that it is running.
    pub inst: Inst,
    /// Where that is in the source.
    pub loc: Option<Loc>,
}

/// A function, with this machine's copy of its constants.
#[derive(Clone, Copy)]
struct Linked<'p> {
    code: &'p Code,
    constants: usize,
    /// The number of its first step among those of all functions.
    first_site: usize,
}

struct Frame<'p> {
    linked: Linked<'p>,
    /// The step that it is running. For the innermost frame, see [`Machine::pc`].
    pc: usize,
    registers: usize,
    stack_objects: usize,
    restrictions: Mark,
    started_at: u64,
    /// Whether the host called it, and gets control when it ends.
    is_entry: bool,
    variadic_args: Vec<Argument>,
}

/// Runs the functions of a [`Program`], and stops at undefined behaviour.
///
/// It has no way to reach a file or a process: whatever has no body comes back to the host as a [`Stop::Call`].
pub struct Machine<'p> {
    program: &'p Program<'p>,
    pub(crate) memory: Memory<'p>,
    pub(crate) evaluator: Evaluator,
    pub(crate) restrictions: Restrictions,
    types: Types,
    /// For each frame that has alias scopes or parallel loops, its depth and its log.
    scope_logs: Vec<(usize, ScopeLog<'p>)>,
    pub(crate) trace: Option<Trace>,
    /// Whether a call of a function that has a body runs it, rather than stopping.
    pub(crate) runs_callees: bool,
    /// See [`CompareOptions`](crate::CompareOptions).
    pub(crate) keeps_poison_in_bytes: bool,
    /// The steps that are left.
    pub(crate) fuel: u64,
    max_depth: usize,

    linked: FxHashMap<Global, Linked<'p>>,
    site_count: usize,
    constants: Vec<Word>,
    registers: Vec<Word>,
    frames: Vec<Frame<'p>>,
    /// The innermost frame's step, and where its registers and constants start.
    pc: usize,
    register_base: usize,
    constant_base: usize,
    /// The stack objects of all frames, and whether each is static.
    stack_objects: Vec<(ObjectId, bool)>,
    /// The types of the exceptions that have been thrown, by address.
    thrown: FxHashMap<u64, Vec<Global>>,
    /// What [`Self::run`] must report before it runs anything.
    pending: Option<Stop<'p>>,
    /// The instruction by which a function last returned or unwound.
    pub(crate) last_return: Option<(Global, Inst)>,
    scratch: Vec<Word>,
}

impl<'p> Machine<'p> {
    /// A machine with no calls in progress, whose globals have their initializers.
    pub fn new(program: &'p Program<'p>, budget: Budget) -> Self {
        Self::with_mode(program, budget, Mode::Program, None)
    }

    pub(crate) fn with_mode(
        program: &'p Program<'p>,
        budget: Budget,
        mode: Mode,
        outside: Option<Rc<RefCell<dyn Outside + 'p>>>,
    ) -> Self {
        let mut memory = Memory::new(program.symbols(), mode, budget.memory);
        memory.outside = outside;
        Self {
            program,
            memory,
            evaluator: Evaluator::new(mode),
            restrictions: Restrictions::default(),
            types: Types::new(),
            scope_logs: Vec::new(),
            trace: None,
            runs_callees: true,
            keeps_poison_in_bytes: false,
            fuel: budget.steps,
            max_depth: budget.depth,
            linked: FxHashMap::default(),
            site_count: 0,
            constants: Vec::new(),
            registers: Vec::new(),
            frames: Vec::new(),
            pc: 0,
            register_base: 0,
            constant_base: 0,
            stack_objects: Vec::new(),
            thrown: FxHashMap::default(),
            pending: None,
            last_return: None,
            scratch: Vec::new(),
        }
    }

    /// Forgets a run, but keeps what was worked out about the code.
    pub(crate) fn reset(&mut self, steps: u64) {
        self.restrictions.reset(&mut self.memory);
        self.memory.reset();
        self.frames.clear();
        self.scope_logs.clear();
        self.stack_objects.clear();
        self.thrown.clear();
        (self.fuel, self.pending, self.evaluator.is_approximate) = (steps, None, false);
        self.trace.iter_mut().for_each(Trace::reset);
    }

    /// What it runs.
    pub fn program(&self) -> &'p Program<'p> {
        self.program
    }

    /// The calls in progress, innermost first.
    pub fn backtrace(&self) -> Vec<StackFrame> {
        let describe = |depth: usize| {
            let code = self.frames[depth].linked.code;
            let inst = code.insts[self.pc_at(depth)];
            StackFrame {
                function: code.function,
                inst,
                loc: self.program.body(code.function).and_then(|body| body.loc(inst)),
            }
        };
        (0..self.frames.len()).rev().map(describe).collect()
    }

    /// Takes `steps` from the budget, for work that the host does on the program's behalf.
    #[inline]
    pub fn spend(&mut self, steps: u64) -> Result<()> {
        self.fuel = self.fuel.checked_sub(steps).ok_or(Fault::OutOfSteps)?;
        Ok(())
    }

    /// Whether a function in progress promises to return, so that whatever it calls does too.
    pub(crate) fn must_return(&self) -> bool {
        self.frames.iter().any(|frame| frame.linked.code.will_return)
    }

    /// The number of the first step of `function` in the [`Trace`], if it has been run.
    pub(crate) fn first_site(&self, function: Global) -> Option<usize> {
        self.linked.get(&function).map(|linked| linked.first_site)
    }

    #[inline]
    fn mode(&self) -> Mode {
        self.evaluator.mode
    }

    #[inline]
    fn pc_at(&self, depth: usize) -> usize {
        if depth + 1 == self.frames.len() { self.pc } else { self.frames[depth].pc }
    }

    #[inline]
    fn link(&mut self, function: Global) -> Result<Linked<'p>> {
        match self.linked.get(&function) {
            Some(&linked) => Ok(linked),
            None => self.link_anew(function),
        }
    }

    fn link_anew(&mut self, function: Global) -> Result<Linked<'p>> {
        let code = self.program.code(function)?;
        let (shapes, mut words) = (Shapes::new(self.program.symbols(), code.vscale), Vec::new());
        for literal in &code.constants {
            match *literal {
                Literal::Const(constant) => self.memory.evaluate(&shapes, constant, &mut words)?,
                Literal::Word(word) => words.push(word),
            }
        }
        self.memory.charge(size_of_val(&words[..]))?;
        let linked = Linked { code, constants: self.constants.len(), first_site: self.site_count };
        self.constants.extend(words);
        self.site_count += code.steps.len();
        self.trace.iter_mut().for_each(|trace| trace.grow(self.site_count));
        self.linked.insert(function, linked);
        Ok(linked)
    }

    /// The words from `reg` on.
    #[inline]
    fn words(&self, reg: Reg) -> &[Word] {
        match reg.is_constant() {
            true => &self.constants[self.constant_base + reg.index()..],
            false => &self.registers[self.register_base + reg.index()..],
        }
    }

    #[inline]
    fn words_mut(&mut self, reg: Reg) -> &mut [Word] {
        &mut self.registers[self.register_base + reg.index()..]
    }

    #[inline]
    fn get(&self, reg: Reg) -> Word {
        match reg.is_constant() {
            true => self.constants[self.constant_base + reg.index()],
            false => self.registers[self.register_base + reg.index()],
        }
    }

    #[inline]
    fn set(&mut self, reg: Reg, word: Word) {
        self.registers[self.register_base + reg.index()] = word;
    }

    #[inline]
    fn lane(&self, reg: Reg, width: u32) -> Lane {
        Lane::read(self.words(reg), width)
    }
}
