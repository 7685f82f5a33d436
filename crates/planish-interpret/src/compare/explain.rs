//! Putting a difference into words.

use planish_ir::{Global, print};

use super::effects::{UNWINDS, WRITTEN_PLACES};
use super::refinement::Mismatch;
use super::report::{Difference, Outcome, show_pointer, show_scalar, show_value};
use super::trial::{End, Trial};
use super::world::{Draw, Input, Purpose};
use crate::machine::{Callee, ExternalCall, Stop};
use crate::value::{Lane, Word};

impl Trial<'_> {
    /// Runs `input` again, which must be one on which the sides differ, and tells how.
    pub(super) fn explain(&mut self, input: &Input, steps: u64) -> Option<Difference> {
        self.labels = Some(Vec::new());
        let end = self.run(input, steps);
        let labels = self.labels.take()?;
        let End::Differs([before, after]) = end else { return None };
        let (args, code) = (self.arguments().ok()?, self.codes[0]);
        let body = self.sides.programs[0].body(code.function)?;
        let mut arguments = Vec::new();
        for (arg, parameter) in body.args().zip(&code.parameters) {
            let value = show_value(&mut self.machines[0], &args[arg.index()], &parameter.shape);
            arguments.push(format!("{} = {value}", print::typed_value(body, arg)));
        }
        let draws = self.world.borrow().draws.clone();
        let surroundings = draws.iter().filter_map(|draw| self.describe_draw(draw, &labels)).collect();
        let (before, after) = (Outcome::new(&self.machines[0], before), Outcome::new(&self.machines[1], after));
        Some(Difference { arguments, surroundings, before, after })
    }

    pub(super) fn label(&mut self, key: u64, side: usize, call: &ExternalCall) {
        if self.labels.is_some() {
            let name = self.callee_name(side, call.callee);
            self.labels.iter_mut().for_each(|labels| labels.push((key, name.clone())));
        }
    }

    fn callee_name(&self, side: usize, callee: Callee) -> String {
        let name = |function: Global| print::global_name(self.sides.programs[side].symbols(), function).to_string();
        match callee {
            Callee::Function(function) => name(function),
            Callee::Asm => "inline assembly".into(),
            Callee::Address(address) => format!("{address:#x}"),
        }
    }

    fn describe_draw(&mut self, draw: &Draw, labels: &[(u64, String)]) -> Option<String> {
        let machine = &mut self.machines[0];
        let mut words = vec![Word::POISON; draw.scalar.words() as usize];
        draw.value.iter().for_each(|value| Lane::known(value.clone()).write(&mut words));
        let value = format!(
            "{} {}",
            print::ty(machine.program().symbols(), draw.scalar.ty),
            show_scalar(machine, &words, draw.scalar)
        );
        let callee = |key: u64| labels.iter().find(|(known, _)| *known == key).map(|(_, name)| name);
        Some(match draw.purpose {
            Purpose::Memory(place) if place >= WRITTEN_PLACES => format!("a callee has written {value}"),
            Purpose::Memory(place) => format!("{} holds {value}", show_pointer(machine, Word::new(place))),
            Purpose::Result(key, 0) => format!("{} returns {value}", callee(key)?),
            Purpose::Result(key, _) => format!("{} also returns {value}", callee(key)?),
            Purpose::Decision(key, UNWINDS) if words[0].bits == 1 => {
                format!("{} unwinds", callee(key)?)
            }
            Purpose::Argument(_) | Purpose::Decision(..) => return None,
        })
    }

    /// What a side does at `stop`. The text is needed only when explaining.
    pub(super) fn describe(&mut self, side: usize, stop: &Stop) -> String {
        match stop {
            _ if self.labels.is_none() => String::new(),
            Stop::Returned(words) if words.is_empty() => "returns".into(),
            Stop::Returned(words) => {
                format!("returns {}", show_value(&mut self.machines[side], words, &self.codes[side].result))
            }
            Stop::Unwound(exception) => {
                format!("unwinds with {}", show_pointer(&mut self.machines[side], exception.pointer))
            }
            Stop::Call(call) => {
                if call.args.iter().flat_map(|arg| &arg.words).any(|word| !word.is_defined()) {
                    self.note_guess(side, call);
                }
                let args = call.args.iter().zip(&call.site.args);
                let args: Vec<String> =
                    args.map(|(arg, (_, _, shape))| show_value(&mut self.machines[side], &arg.words, shape)).collect();
                format!("calls {}({})", self.callee_name(side, call.callee), args.join(", "))
            }
        }
    }

    pub(super) fn in_memory(&mut self, stops: [&Stop; 2], Mismatch(contents): Mismatch) -> Mismatch {
        Mismatch([0, 1].map(|side| format!("{}, with {}", self.describe(side, stops[side]), contents[side])))
    }
}
