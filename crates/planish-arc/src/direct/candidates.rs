//! Guesses the classes that a receiver may have. A guard tests each guess, so a wrong one only costs time.

use planish_ir::{Body, Inst, Module, Op, Symbols, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::declared_types::{declared_class, declared_results, split_signature};
use crate::classes::{ClassId, Classes, Send, Side};
use crate::model::{Family, identity};

/// How many calls are followed back from a receiver.
const MAX_DEPTH: usize = 4;
/// How many uses of a receiver are looked at.
const MAX_USES: usize = 64;

/// What the code says of an object's class.
enum Hint {
    Exactly(ClassId),
    KindOf(ClassId),
    /// One that the module neither defines nor subclasses.
    Foreign,
}

pub(super) struct Candidates<'a> {
    symbols: &'a Symbols,
    classes: &'a Classes,
    /// The classes of the module that define or inherit each instance method.
    responders: FxHashMap<&'a str, Vec<ClassId>>,
    /// The [`declared_results`].
    results: FxHashMap<&'a str, Option<&'a str>>,
    /// The classes that have subclasses, and that no code makes or sends to by name.
    abstract_classes: FxHashSet<ClassId>,
}

impl<'a> Candidates<'a> {
    pub(super) fn new(module: &'a Module, classes: &'a Classes) -> Self {
        let mut responders = FxHashMap::<&str, Vec<ClassId>>::default();
        for class in classes.ids() {
            let inside = classes.ancestors(class).map(|class| &classes[class]).filter(|class| class.object.is_some());
            for method in inside.flat_map(|class| &class.methods).filter(|method| method.side == Side::Instance) {
                let known = responders.entry(&method.selector).or_default();
                if known.last() != Some(&class) {
                    known.push(class);
                }
            }
        }
        let mut abstract_classes: FxHashSet<_> =
            classes.ids().filter(|&class| !classes[class].subclasses.is_empty()).collect();
        for body in module.bodies() {
            let receivers = body.all_insts().filter_map(|inst| Some(message(module, body, inst)?.0));
            for (class, _) in receivers.filter_map(|receiver| classes.class_constant(body, receiver)) {
                abstract_classes.remove(&class);
            }
        }
        Self { symbols: module, classes, responders, results: declared_results(classes), abstract_classes }
    }

    /// The classes that `receiver` is likely to have as it gets `selector`.
    pub(super) fn of(&self, body: &Body, receiver: Value, selector: &str) -> Vec<ClassId> {
        let Some(responders) = self.responders.get(selector).filter(|_| receiver.as_const().is_none()) else {
            return Vec::new();
        };
        let mut likely = responders.clone();
        match self.hint(body, receiver, MAX_DEPTH) {
            Some(Hint::Exactly(exact)) => likely.retain(|&class| class == exact),
            Some(Hint::KindOf(top)) => likely.retain(|&class| self.classes.inherits(class, top)),
            Some(Hint::Foreign) => return Vec::new(),
            None => {}
        }
        // It probably responds to the other messages that it gets.
        let sends = body.users(receiver).take(MAX_USES).filter_map(|user| Send::of(self.symbols, body, user));
        let mut others: Vec<&str> =
            sends.filter(|send| send.receiver == receiver).filter_map(|send| send.name).collect();
        others.sort_unstable();
        for responders in others.into_iter().filter_map(|other| self.responders.get(other)) {
            narrow(&mut likely, |class| responders.contains(class));
        }
        narrow(&mut likely, |class| !self.abstract_classes.contains(class));
        likely
    }

    fn hint(&self, body: &Body, object: Value, depth: usize) -> Option<Hint> {
        let (classes, object, depth) = (self.classes, identity(body, object), depth.checked_sub(1)?);
        if let Some((class, _)) = classes.class_constant(body, object) {
            return Some(Hint::Exactly(class));
        }
        let Some((inst, op)) = body.definition(object) else {
            return self.parameter_hint(body, object.as_arg()?.index());
        };
        if let Op::Load(_) = op {
            return Some(self.kind_of(declared_class(&classes.ivar_addressed(body, body.operand(inst, 0))?.encoding)?));
        }
        let (receiver, selector) = message(self.symbols, body, inst)?;
        let is_foreign = |(class, _)| classes[class].object.is_none();
        let gives_own_kind = ["alloc", "init", "new"].iter().any(|family| selector.starts_with(family))
            || classes.class_constant(body, receiver).is_some_and(is_foreign);
        if gives_own_kind {
            self.hint(body, receiver, depth)
        } else {
            Some(self.kind_of((*self.results.get(selector)?)?))
        }
    }

    fn parameter_hint(&self, body: &Body, index: usize) -> Option<Hint> {
        let (class, method) = self.classes.method_of(body.function())?;
        let position = index.checked_sub(method.self_index(self.symbols))?;
        if position == 0 {
            return Some(Hint::KindOf(class));
        }
        // A structure may be passed as several parameters.
        let types: Vec<&str> = split_signature(&method.signature).skip(1).take(position + 1).collect();
        let is_in_step = !types.iter().any(|ty| ty.starts_with(['{', '(']));
        Some(self.kind_of(declared_class(types.get(position).filter(|_| is_in_step)?)?))
    }

    fn kind_of(&self, name: &str) -> Hint {
        self.classes.named(name).map_or(Hint::Foreign, Hint::KindOf)
    }
}

/// Keeps the classes that are `preferred`, if there are any.
fn narrow(classes: &mut Vec<ClassId>, preferred: impl Fn(&ClassId) -> bool) {
    if classes.iter().any(&preferred) {
        classes.retain(preferred);
    }
}

/// The receiver and selector of a send, or of a runtime function that stands for one.
fn message<'a>(symbols: &'a Symbols, body: &Body, inst: Inst) -> Option<(Value, &'a str)> {
    if let Some(send) = Send::of(symbols, body, inst) {
        return Some((send.receiver, send.name?));
    }
    let call = body.call(inst)?;
    let family = Family::of_shortcut(symbols, call.direct_callee()?)?;
    Some((call.args().next()?, family.name()))
}
