//! Calls and returns.

use planish_ir::{Body, Global, Inst, MemoryEffects, ModRef, Type};
use smallvec::SmallVec;

use super::{Frame, Linked, Machine, Stop};
use crate::code::{CallSite, Code, Parameter, Reg, Step};
use crate::fault::{Fault, Result, Rule, require};
use crate::memory::{Fill, ObjectKind, ScopeLog};
use crate::value::{Mode, State, Word};

const MISMATCH: Fault = Fault::Unsupported("calls whose types are not the callee's");

/// A call that the host must answer.
pub struct ExternalCall<'p> {
    /// What is called.
    pub callee: Callee,
    /// The arguments, after their attributes have been checked.
    pub args: Vec<Argument>,
    /// The body that makes the call.
    pub body: &'p Body,
    /// The `call` or `invoke`.
    pub inst: Inst,
    pub(crate) site: &'p CallSite,
}

impl std::fmt::Debug for ExternalCall<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("ExternalCall").field("callee", &self.callee).field("args", &self.args).finish_non_exhaustive()
    }
}

/// What an [`ExternalCall`] calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    /// A function with no body, or an intrinsic that the machine does not run itself, such as `llvm.va_start`.
    Function(Global),
    /// Inline assembly.
    Asm,
    /// Unknown code at this address. Only a comparison has such pointers.
    Address(u64),
}

/// A value that a call passes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Argument {
    /// Its type.
    pub ty: Type,
    /// Its words.
    pub words: SmallVec<[Word; 1]>,
    /// For a pointer that is passed `byval`, the type of what is copied.
    pub byval: Option<Type>,
}

impl<'p> Machine<'p> {
    /// Starts a call of `function`, with the words of all its arguments. [`Self::run`] runs it.
    ///
    /// This may be done while an external call waits for its answer, as `qsort` must.
    pub fn call(&mut self, function: Global, args: &[Word]) -> Result<()> {
        let linked = self.link(function)?;
        let expected: u32 = linked.code.parameters.iter().map(|parameter| parameter.shape.words).sum();
        if args.len() != expected as usize {
            return Err(MISMATCH);
        }
        let registers = self.reserve_frame(linked.code)?;
        self.registers[registers..][..args.len()].copy_from_slice(args);
        self.enter(linked, registers, true, Vec::new())
    }

    /// Answers the external call that is waiting with the words of its result. Any that are missing are poison.
    pub fn finish_call(&mut self, result: &[Word]) -> Result<()> {
        let (code, site) = self.waiting_call().ok_or(Fault::Unsupported("answering a call that was not made"))?;
        require(!site.never_returns, Rule::NoReturn)?;
        let words = &mut self.words_mut(site.result)[..site.result_shape.words as usize];
        words.iter_mut().enumerate().for_each(|(at, word)| *word = result.get(at).copied().unwrap_or(Word::POISON));
        self.promise(site.result, &site.result_shape, &site.result_promises)?;
        match site.normal {
            Some(edge) => self.follow(code, edge),
            None => self.pc += 1,
        }
        Ok(())
    }

    /// The arguments of the innermost call in progress that follow its named parameters.
    pub fn variadic_args(&self) -> &[Argument] {
        self.frames.last().map_or(&[], |frame| &frame.variadic_args)
    }

    pub(super) fn waiting_call(&self) -> Option<(&'p Code, &'p CallSite)> {
        let code = self.frames.last()?.linked.code;
        if let Step::Call(site) = &code.steps[self.pc] { Some((code, site)) } else { None }
    }

    pub(super) fn call_from(&mut self, code: &'p Code, site: &'p CallSite) -> Result<()> {
        let callee = if site.is_asm { Callee::Asm } else { self.callee(self.get(site.callee))? };
        if let Some(listed) = &site.possible_callees {
            require(listed.iter().any(|&function| callee == Callee::Function(function)), Rule::InvalidCallee)?;
        }
        let (symbols, inst) = (self.program.symbols(), code.insts[self.pc]);
        let body_of = |function| self.program.body(function);
        if let Callee::Function(function) = callee
            && self.runs_callees
            && (self.linked.contains_key(&function) || body_of(function).is_some())
        {
            // A comparison cannot know which definition the linker picks, nor how variadic arguments are passed.
            let is_opaque =
                || symbols.is_interposable(function) || symbols.signature(symbols.global(function).value_type).variadic;
            if self.mode() == Mode::Program || !is_opaque() {
                return self.call_body(function, code, site);
            }
        }
        let body = body_of(code.function).ok_or(MISMATCH)?;
        let args = self.arguments(body, inst, site, 0);
        self.pending = Some(Stop::Call(ExternalCall { callee, args, body, inst, site }));
        Ok(())
    }

    pub(crate) fn callee(&mut self, pointer: Word) -> Result<Callee> {
        require(pointer.is_defined() && pointer.bits != 0, Rule::InvalidCallee)?;
        self.evaluator.is_approximate |= !(pointer.state - State::ADDRESS).is_empty();
        let object = self.memory.object_of(pointer)?.map(|id| &self.memory[id]).ok_or(Rule::InvalidCallee)?;
        match object.kind {
            ObjectKind::Function(function) if object.base == pointer.bits => Ok(Callee::Function(function)),
            ObjectKind::Outside => Ok(Callee::Address(pointer.bits)),
            _ => Err(Rule::InvalidCallee.into()),
        }
    }

    fn arguments(&self, body: &Body, inst: Inst, site: &CallSite, skipped: usize) -> Vec<Argument> {
        let cx = body.cx();
        let attrs = body.op(inst).call_info().map_or(planish_ir::AttrList::EMPTY, |info| info.attrs);
        let argument = |(index, (reg, ty, shape)): (usize, &crate::code::Passed)| Argument {
            ty: *ty,
            words: SmallVec::from_slice(&self.words(*reg)[..shape.words as usize]),
            byval: attrs.param(cx, index).ty(cx, planish_ir::AttrKind::ByVal),
        };
        site.args.iter().enumerate().skip(skipped).map(argument).collect()
    }

    fn call_body(&mut self, function: Global, caller: &Code, site: &CallSite) -> Result<()> {
        let linked = self.link(function)?;
        let code = linked.code;
        require(site.conv == code.conv, Rule::CallingConvention)?;
        let fits = |((_, ty, shape), parameter): (&crate::code::Passed, &Parameter)| {
            *ty == parameter.ty && shape.words == parameter.shape.words
        };
        let returns_enough = site.result_shape.words == 0 || site.result_shape.parts == code.result.parts;
        if site.args.len() < code.parameters.len()
            || !site.args.iter().zip(&code.parameters).all(fits)
            || !returns_enough
        {
            return Err(MISMATCH);
        }
        let registers = self.reserve_frame(code)?;
        let mut next = registers;
        for (reg, _, shape) in &site.args[..code.parameters.len()] {
            for word in 0..shape.words {
                self.registers[next] = self.get(reg.after(word));
                next += 1;
            }
        }
        let variadic_args = match self.program.body(caller.function).filter(|_| code.is_variadic) {
            Some(body) => self.arguments(body, caller.insts[self.pc], site, code.parameters.len()),
            None => Vec::new(),
        };
        self.enter(linked, registers, false, variadic_args)
    }

    /// Makes room for the registers of a call, and returns where they start.
    #[inline]
    fn reserve_frame(&mut self, code: &Code) -> Result<usize> {
        if self.frames.len() >= self.max_depth {
            return Err(Fault::StackOverflow);
        }
        let start = self.frames.last().map_or(0, |frame| frame.registers + frame.linked.code.frame_size as usize);
        let end = start + code.frame_size as usize;
        if end > self.registers.len() {
            self.memory.charge((end - self.registers.len()) * size_of::<Word>())?;
            self.registers.resize(end, Word::POISON);
        }
        Ok(start)
    }

    fn enter(
        &mut self,
        linked: Linked<'p>,
        registers: usize,
        is_entry: bool,
        variadic_args: Vec<Argument>,
    ) -> Result<()> {
        let code = linked.code;
        let (stack_objects, restrictions) = (self.stack_objects.len(), self.restrictions.mark());
        let pointers = || {
            let firsts = code
                .parameters
                .iter()
                .scan(registers, |next, it| Some(std::mem::replace(next, *next + it.shape.words as usize)));
            firsts.zip(&code.parameters).filter(|(_, parameter)| parameter.ty.is_ptr())
        };
        // The caller makes these copies, so the callee's restrictions do not apply to the reading.
        let mut copies = SmallVec::<[Word; 2]>::new();
        for (at, parameter) in pointers() {
            let Some((size, align)) = parameter.byval else { continue };
            let copy = self.memory.allocate(
                ObjectKind::Stack,
                size,
                align,
                Fill::Undef,
                parameter.shape.parts[0].scalar.width,
            )?;
            self.stack_objects.push((copy.provenance.object, true));
            self.copy(copy, self.registers[at], size, false)?;
            self.registers[at] = copy;
            copies.push(copy);
        }
        let is_limited = code.effects != MemoryEffects::ANY;
        if is_limited {
            self.restrictions.limit(code.effects, pointers().count() as u32, &mut self.memory);
        }
        let started_at = self.memory.tick();
        copies.iter().for_each(|copy| self.memory[copy.provenance.object].born_at = started_at + 1);
        for (at, parameter) in pointers() {
            self.registers[at] = self.restrict(self.registers[at], parameter, is_limited)?;
        }

        if code.has_scopes() {
            self.spend(code.is_scope_declared.len() as u64 / 16)?;
            self.scope_logs.push((self.frames.len(), ScopeLog::new(code)));
        }
        if let Some(caller) = self.frames.last_mut() {
            caller.pc = self.pc;
        }
        self.frames.push(Frame {
            linked,
            pc: 0,
            registers,
            stack_objects,
            restrictions,
            started_at,
            is_entry,
            variadic_args,
        });
        (self.pc, self.register_base, self.constant_base) = (0, registers, linked.constants);
        Ok(())
    }

    /// `pointer`, as the parameter that it is passed for.
    #[inline]
    fn restrict(&mut self, mut pointer: Word, parameter: &Parameter, is_limited: bool) -> Result<Word> {
        let is_marked = parameter.is_noalias || parameter.is_dead_on_return || parameter.is_dead_on_unwind;
        let is_pointer = pointer.is_defined() && pointer.bits != 0;
        let object = if is_marked && is_pointer { self.memory.object_of(pointer)? } else { None };
        if let Some(id) = object.filter(|&id| !self.memory[id].is_constant) {
            self.memory.visit(id);
            let object = &mut self.memory[id];
            object.is_dead_on_return |= parameter.is_dead_on_return;
            object.is_dead_on_unwind |= parameter.is_dead_on_unwind;
        }
        if is_limited || parameter.is_noalias || parameter.allows != ModRef::ModRef {
            let (parent, exclusive) = (pointer.provenance.basis, object.filter(|_| parameter.is_noalias));
            pointer.provenance.basis =
                self.restrictions.restrict(parent, parameter.allows, exclusive, &mut self.memory);
        }
        Ok(pointer)
    }

    /// Ends the innermost call, and tells whether the host made it.
    pub(super) fn leave(&mut self) -> bool {
        let Some(frame) = self.frames.pop() else { return true };
        self.restrictions.release(frame.restrictions, &mut self.memory);
        self.stack_objects.drain(frame.stack_objects..).for_each(|(object, _)| self.memory.free(object));
        self.scope_logs.pop_if(|(depth, _)| *depth == self.frames.len());
        if let Some(caller) = self.frames.last() {
            (self.pc, self.register_base, self.constant_base) = (caller.pc, caller.registers, caller.linked.constants);
        }
        frame.is_entry
    }

    pub(super) fn return_from(&mut self, code: &Code, value: Reg) -> Result<()> {
        let result = SmallVec::<[Word; 2]>::from_slice(&self.words(value)[..code.result.words as usize]);
        self.last_return = Some((code.function, code.insts[self.pc]));
        if self.leave() {
            self.pending = Some(Stop::Returned(result.into_vec()));
            return Ok(());
        }
        self.finish_call(&result)
    }
}
