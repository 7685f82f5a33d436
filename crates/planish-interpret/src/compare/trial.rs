//! Running both sides on one input, in step.
//!
//! A call of unknown code that has side effects is an *event*. The source runs to its next event, and then the target
//! does. The two calls and the memory that the callee could see are compared, and both get the same answer.

use std::cell::RefCell;
use std::rc::Rc;

use planish_ir::{AttrKind, Body, MemoryKind, ModRef};

use super::callees::{Behaviour, Callees};
use super::effects::{Ending, has_alias_metadata, is_hidden};
use super::fitting::Fitting;
use super::generate::Constants;
use super::refinement::{Matcher, Mismatch, Refinement};

use super::world::{Input, Purpose, World};
use super::{Scope, Sides, Uses};
use crate::code::Code;
use crate::fault::{Fault, Result};
use crate::machine::{Budget, Callee, ExternalCall, Machine, Stop, Trace};
use crate::memory::{Object, ObjectKind};
use crate::value::{Mode, Shapes, Word};

const BUDGET: Budget = Budget { steps: 0, memory: 64 << 20, depth: 48 };

/// What an external call costs, in steps.
const CALL_STEPS: u64 = 20;

/// The target is taken not to finish after this many steps, and this many more for each of the source's.
const TARGET_STEPS: (u64, u64) = (20_000, 32);

/// How a trial ends.
pub(super) enum End {
    /// Both sides finished, and agree.
    Finished,
    /// The source could not go on, or a side used what we cannot run.
    Stopped(Fault),
    /// The sides parted, but that may be right.
    Unsure,
    Differs([String; 2]),
}

pub(super) struct Trial<'p> {
    pub(super) sides: Sides<'p>,
    pub(super) codes: [&'p Code; 2],
    fitting: Option<&'p Fitting>,
    pub(super) machines: [Machine<'p>; 2],
    pub(super) world: Rc<RefCell<World<'p>>>,
    pub(super) refinement: Refinement,
    callees: Callees<'p>,
    pub(super) events: u64,
    /// The events that may have changed what a callee reads.
    pub(super) writing_events: u64,
    /// The keys of those that read nothing. A pass may drop a repetition of such a call.
    pub(super) write_only_callees: Vec<u64>,
    /// Whether the sides have agreed up to a point where the run could have ended.
    pub(super) has_agreed: bool,
    /// How many sites each side had visited at the latest such point at which a difference would have been certain.
    pub(super) checked_sites: [usize; 2],
    /// The steps that all trials have taken.
    pub(super) work: u64,
    /// The callee that each key stands for, while a difference is being described.
    pub(super) labels: Option<Vec<(u64, String)>>,
}

impl<'p> Trial<'p> {
    pub(super) fn new(
        sides: Sides<'p>,
        codes: [&'p Code; 2],
        bodies: [&Body; 2],
        fitting: Option<&'p Fitting>,
    ) -> Self {
        let world = Rc::new(RefCell::new(World::new(sides, Constants::of(bodies))));
        let machines = [Mode::Source, Mode::Target].map(|mode| {
            let mut machine = Machine::with_mode(sides.programs[mode.side()], BUDGET, mode, Some(world.clone()));
            (machine.trace, machine.runs_callees) = (Some(Trace::default()), sides.scope == Scope::Module);
            machine.keeps_poison_in_bytes = sides.options.keeps_poison_in_bytes;
            machine.restrictions.allows_speculation = mode == Mode::Target && !adds_noalias(sides, bodies);
            machine
        });
        Self {
            sides,
            codes,
            fitting,
            machines,
            world,
            refinement: Refinement::default(),
            callees: Callees::new(sides, bodies),
            events: 0,
            writing_events: 0,
            write_only_callees: Vec::new(),
            has_agreed: false,
            checked_sites: [0; 2],
            work: 0,
            labels: None,
        }
    }

    /// Runs `input`, giving the source at most `steps`.
    pub(super) fn run(&mut self, input: &Input, steps: u64) -> End {
        self.world.borrow_mut().begin(input);
        self.refinement.reset();
        self.write_only_callees.clear();
        (self.events, self.writing_events, self.has_agreed, self.checked_sites) = (0, 0, false, [0; 2]);
        for (machine, steps) in self.machines.iter_mut().zip([steps, TARGET_STEPS.0]) {
            machine.reset(steps);
            machine.evaluator.garbage = if input.seed & 1 == 0 { 0 } else { input.seed >> 1 };
        }
        let end = self.run_in_step();
        self.work +=
            std::mem::take(&mut self.refinement.work) + CALL_STEPS + 8 * self.world.borrow().draws.len() as u64;
        end
    }

    /// The source's arguments.
    pub(super) fn arguments(&mut self) -> Result<Vec<Vec<Word>>> {
        let (mut args, mut first) = (Vec::new(), 0);
        for (index, parameter) in self.codes[0].parameters.iter().enumerate() {
            let position = self.fitting.and_then(|fitting| fitting.kept.iter().position(|&kept| kept == index));
            let expected =
                position.map(|position| self.codes[1].parameters[position].promises.and(&parameter.promises));
            let promises = expected.as_ref().unwrap_or(&parameter.promises);
            let mut words = Vec::new();
            match self.fitting.and_then(|fitting| fitting.constants[index]) {
                Some(constant) => {
                    let shapes = Shapes::new(self.sides.programs[0].symbols(), self.codes[0].vscale);
                    self.machines[0].memory.evaluate(&shapes, constant, &mut words)?;
                }
                None => {
                    words =
                        self.world.borrow_mut().value(&parameter.shape, promises, |at| Purpose::Argument(first + at))
                }
            }
            if expected.is_some() {
                self.machines[0].apply_promises(&mut words, &parameter.shape, promises)?;
            }
            first += parameter.shape.words;
            args.push(words);
        }
        Ok(args)
    }

    /// Starts the source, and returns the target's arguments.
    fn start_source(&mut self) -> Result<Vec<Word>> {
        let args = self.arguments()?;
        self.machines[0].call(self.codes[0].function, &args.concat())?;
        let Some(fitting) = self.fitting else { return Ok(args.concat()) };
        // An address means the same on both sides, but the rest of a pointer does not.
        let plain =
            |word: &Word| if word.is_poison() { *word } else { Word { input: word.input, ..Word::new(word.bits) } };
        Ok(fitting.kept.iter().flat_map(|&kept| &args[kept]).map(plain).collect())
    }

    fn run_in_step(&mut self) -> End {
        // What stops the target counts only once the source has got as far.
        let mut target_status = match self.start_source() {
            Ok(args) => self.machines[1].call(self.codes[1].function, &args),
            Err(fault) => return End::Stopped(fault),
        };
        loop {
            let fuel = self.machines[0].fuel;
            let source = match self.advance(0) {
                Ok(stop) => stop,
                Err(fault) => return End::Stopped(fault),
            };
            self.machines[1].fuel += (fuel - self.machines[0].fuel) * TARGET_STEPS.1;
            let target = match target_status.and_then(|()| self.advance(1)) {
                Ok(stop) => stop,
                Err(fault @ (Fault::Undefined(_) | Fault::OutOfSteps)) => {
                    let instead =
                        if fault == Fault::OutOfSteps { "does not finish".into() } else { format!("has {fault}") };
                    let expected = self.describe(0, &source);
                    return self.confirm(&source, None, [expected, instead]);
                }
                Err(fault) => return End::Stopped(fault),
            };
            let (Stop::Call(source_call), Stop::Call(target_call)) = (&source, &target) else {
                return match self.compare_exits([&source, &target]) {
                    Ok(()) => self.finish(),
                    Err(Mismatch(parting)) => self.confirm(&source, Some(&target), parting),
                };
            };
            let calls = [source_call, target_call];
            let behaviour = self.callees.behaviour(0, source_call).within(&self.callees.behaviour(1, target_call));
            if let Err(Mismatch(parting)) = self.compare_calls([&source, &target], calls, &behaviour) {
                return self.confirm(&source, Some(&target), parting);
            }
            let may_end_here = self.may_end_at(&behaviour);
            if may_end_here {
                self.note_agreement();
            }
            match self.answer_event(&calls, &behaviour) {
                Ok(Ending::Continues) => {}
                Ok(Ending::NeverReturns) if may_end_here => return self.finish(),
                Ok(Ending::NeverReturns) => return End::Stopped(crate::Rule::NoReturn.into()),
                Err((0, fault)) => return End::Stopped(fault),
                Err((_, fault)) => target_status = Err(fault),
            }
        }
    }

    /// Runs one side to its next event, or to its end.
    fn advance(&mut self, side: usize) -> Result<Stop<'p>> {
        let fuel = self.machines[side].fuel;
        let stop = self.answer_until_event(side);
        self.work += fuel - self.machines[side].fuel;
        stop
    }

    fn answer_until_event(&mut self, side: usize) -> Result<Stop<'p>> {
        loop {
            let mut call = match self.machines[side].run()? {
                Stop::Call(call) => call,
                end => return Ok(end),
            };
            self.machines[side].spend(CALL_STEPS)?;
            let behaviour = self.callees.behaviour(side, &call);
            if behaviour.is_ignored {
                self.machines[side].finish_call(&vec![Word::new(0); call.site.result_shape.words as usize])?;
                continue;
            }
            if side == 0 {
                for ((arg, (_, _, shape)), usage) in
                    call.args.iter_mut().zip(&call.site.args).zip(&behaviour.parameters)
                {
                    self.machines[0].apply_promises(&mut arg.words, shape, &usage.declared)?;
                }
            }
            if self.machines[side].call_library(&call)? || self.start_variadic(side, &call)? {
                continue;
            }
            self.machines[side].evaluator.is_approximate |= behaviour.is_better_known;
            if !behaviour.control.is_functional() {
                return Ok(Stop::Call(call));
            }
            self.answer_functional(side, &call, &behaviour)?;
        }
    }

    /// Whether the callee may end the program, so that nothing after it can excuse a difference before it.
    fn may_end_at(&self, behaviour: &Behaviour) -> bool {
        !behaviour.control.will_return && !self.machines[0].must_return()
    }

    fn is_certain(&self) -> bool {
        self.machines.iter().all(|machine| !machine.evaluator.is_approximate)
    }

    fn note_agreement(&mut self) {
        self.has_agreed = true;
        if self.is_certain() {
            self.checked_sites =
                self.machines.each_ref().map(|it| it.trace.as_ref().map_or(0, |trace| trace.visited.len()));
        }
    }

    fn matcher(&mut self) -> Matcher<'_, 'p> {
        Matcher { state: &mut self.refinement, machines: &mut self.machines }
    }

    /// The checks that need a whole run.
    fn finish(&mut self) -> End {
        let [source, target] =
            self.machines.each_ref().map(|it| it.trace.as_ref().map_or(&[][..], |trace| &trace.volatile));
        let parting = match (0..source.len().max(target.len())).find(|&index| source.get(index) != target.get(index)) {
            Some(index) => Err(Mismatch([source, target].map(|accesses| match accesses.get(index) {
                Some((address, size, true)) => format!("makes a volatile write of {size} bytes at {address:#x}"),
                Some((address, size, false)) => format!("makes a volatile read of {size} bytes at {address:#x}"),
                None => "makes no further volatile access".into(),
            }))),
            None => self.matcher().compare_footprints(),
        };
        match parting {
            Ok(()) => {
                self.note_agreement();
                End::Finished
            }
            Err(Mismatch(parting)) if self.is_certain() && self.world.borrow().is_fair() => End::Differs(parting),
            Err(_) => End::Unsure,
        }
    }

    /// Decides whether the sides really differ, given where they stopped.
    fn confirm(&mut self, source: &Stop<'p>, target: Option<&Stop<'p>>, parting: [String; 2]) -> End {
        let calls =
            [Some(source), target].map(|stop| if let Some(Stop::Call(call)) = stop { Some(call) } else { None });
        let behaviours = [0, 1].map(|side| calls[side].map(|call| self.callees.behaviour(side, call)));
        if !self.is_certain() || !self.world.borrow().is_fair() || self.may_be_rewritten(&behaviours, calls[1]) {
            return End::Unsure;
        }
        let (Some(call), Some(behaviour)) = (calls[0], &behaviours[0]) else { return End::Differs(parting) };
        if self.may_end_at(behaviour) || self.labels.is_some() {
            return End::Differs(parting);
        }
        match self.run_source_alone(call, Rc::clone(behaviour)) {
            Ok(()) if self.is_certain() => End::Differs(parting),
            Ok(()) => End::Unsure,
            Err(fault) => End::Stopped(fault),
        }
    }

    /// Whether a pass may rightly have replaced one side's next event with the other's.
    fn may_be_rewritten(&self, behaviours: &[Option<Rc<Behaviour>>; 2], target: Option<&ExternalCall>) -> bool {
        let is_same_callee = matches!(behaviours, [Some(a), Some(b)] if a.key == b.key);
        if !is_same_callee && behaviours.iter().flatten().any(|behaviour| behaviour.has_hidden_meaning) {
            return true;
        }
        if behaviours[0].as_ref().is_some_and(|behaviour| self.write_only_callees.contains(&behaviour.key)) {
            return true;
        }
        // It may drop a body that is defined elsewhere too, which the source has run.
        let Some(Callee::Function(callee)) = target.map(|call| call.callee) else { return false };
        let was_run = self.sides.pair(1, callee)[0].is_some_and(|it| self.machines[0].first_site(it).is_some());
        self.sides.scope == Scope::Module && was_run && self.sides.programs[1].body(callee).is_none()
    }

    /// Undefined behaviour later in the source excuses anything, back to the last call that might not have returned.
    fn run_source_alone(&mut self, call: &ExternalCall<'p>, mut behaviour: Rc<Behaviour>) -> Result<()> {
        let mut later = None;
        while !self.may_end_at(&behaviour) {
            let ending =
                self.answer_event(&[later.as_ref().unwrap_or(call)], &behaviour).map_err(|(_, fault)| fault)?;
            crate::fault::require(matches!(ending, Ending::Continues), crate::Rule::NoReturn)?;
            let Stop::Call(next) = self.advance(0)? else { break };
            behaviour = self.callees.behaviour(0, &next);
            later = Some(next);
        }
        Ok(())
    }

    fn compare_exits(&mut self, stops: [&Stop; 2]) -> std::result::Result<(), Mismatch> {
        let (shape, start) = (&self.codes[1].result, self.fitting.map_or(Some(0), |fitting| fitting.result));
        let matches = match stops {
            [Stop::Returned(source), Stop::Returned(target)] => {
                start.is_none_or(|start| self.matcher().values_match([&source[start..], target], shape, ModRef::ModRef))
            }
            [Stop::Unwound(source), Stop::Unwound(target)] => {
                !source.pointer.is_known() || source.pointer.bits == target.pointer.bits
            }
            _ => false,
        };
        if !matches {
            return Err(Mismatch([0, 1].map(|side| self.describe(side, stops[side]))));
        }
        let has_returned = matches!(stops[0], Stop::Returned(_));
        let sides = self.sides;
        let is_unread = |object: &Object| match object.kind {
            ObjectKind::Variable(global) if sides.hides(global) => {
                !sides.pair(0, global)[1].is_some_and(|global| Uses::of(sides.programs[1]).loaded.contains(&global))
            }
            _ => {
                if has_returned {
                    object.is_dead_on_return
                } else {
                    object.is_dead_on_unwind
                }
            }
        };
        let compared = self.matcher().compare_visible(is_unread);
        compared.map_err(|mismatch| self.in_memory(stops, mismatch))
    }

    fn compare_calls(
        &mut self,
        stops: [&Stop; 2],
        calls: [&ExternalCall; 2],
        behaviour: &Behaviour,
    ) -> std::result::Result<(), Mismatch> {
        let [source, target] = calls;
        let is_same_callee = match (source.callee, target.callee) {
            (Callee::Address(a), Callee::Address(b)) => a == b,
            _ => behaviour.key == self.callees.behaviour(1, target).key,
        };
        let mut matches = is_same_callee
            && source.args.len() == target.args.len()
            && source.site.result_shape.words == target.site.result_shape.words;
        for (index, usage) in behaviour.parameters.iter().enumerate() {
            let shape = &source.site.args[index].2;
            matches = matches && shape.parts == target.site.args[index].2.parts;
            // The callee sees only a copy of what is passed `byval`.
            let values = || calls.map(|call| &call.args[index].words[..]);
            matches = matches && (usage.copied.is_some() || self.matcher().values_match(values(), shape, usage.escape));
        }
        if !matches {
            return Err(Mismatch([0, 1].map(|side| self.describe(side, stops[side]))));
        }
        self.compare_readable(calls, behaviour).map_err(|mismatch| self.in_memory(stops, mismatch))
    }

    /// Compares the memory that a callee could read.
    fn compare_readable(
        &mut self,
        calls: [&ExternalCall; 2],
        behaviour: &Behaviour,
    ) -> std::result::Result<(), Mismatch> {
        if has_alias_metadata(&self.machines[0]) {
            return Ok(());
        }
        let effects = behaviour.control.effects;
        for (index, usage) in
            behaviour.parameters.iter().enumerate().filter(|&(index, _)| calls[0].args[index].ty.is_ptr())
        {
            if (usage.access & effects.get(MemoryKind::Arg)).reads() && usage.initializes.is_empty()
                || usage.copied.is_some()
            {
                self.matcher().compare_pointees(calls.map(|call| call.args[index].words[0]), usage.copied)?;
            }
        }
        if !effects.get(MemoryKind::Other).reads() {
            return Ok(());
        }
        let sides = self.sides;
        self.matcher().compare_visible(|object| is_hidden(sides, behaviour, object))
    }
}

/// Whether the target has a `noalias` parameter that the source lacks. Even a read can then show that it is false.
fn adds_noalias(sides: Sides, bodies: [&Body; 2]) -> bool {
    let is_noalias = |side: usize, index: usize| {
        let symbols = sides.programs[side].symbols();
        symbols.own_function(bodies[side]).attrs.param(symbols, index).has(symbols, AttrKind::NoAlias)
    };
    (0..bodies[1].args().len()).any(|index| is_noalias(1, index) && !is_noalias(0, index))
}
