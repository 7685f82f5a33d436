//! Finds where the program itself changes its classes, or reaches into them by name.

use planish_ir::{Body, Global, Inst, Module, Op, Symbols, Value};

use super::constants::name_of;
use super::inference::Inference;
use super::openings::{Cause, Change, Opening};
use super::{ClassId, Classes, Dispatch, Send, mentioned_selectors, offset_variable, selector_name};

/// How an operation's arguments say what it concerns. For a message, the receiver is the first.
#[derive(Clone, Copy)]
enum Subject {
    /// A class or an object, then a selector.
    Selector,
    /// A class or an object.
    Class,
    /// Each is a `Method`.
    Methods(usize),
    /// This one is an `Ivar`.
    Ivar(usize),
    /// An object, and at this position the name of one of its properties or instance variables.
    Key(usize),
    /// At this position, a key or a path of keys that may lead to any object.
    KeyPath(usize),
    /// They do not.
    Anything,
}

type Operation = (&'static [Change], Subject);

fn runtime_function(name: &str) -> Option<Operation> {
    use Change::*;
    Some(match name {
        "class_addMethod" | "class_replaceMethod" => (&[Methods], Subject::Selector),
        "class_addMethodsBulk"
        | "class_replaceMethodsBulk"
        | "GSObjCAddMethods"
        | "GSObjCAddClassBehavior"
        | "GSObjCAddClassOverride" => (&[Methods], Subject::Class),
        "method_setImplementation" => (&[Methods], Subject::Methods(1)),
        "method_exchangeImplementations" => (&[Methods], Subject::Methods(2)),
        "method_getImplementation" => (&[Callers], Subject::Methods(1)),
        "method_invoke" | "method_invoke_stret" => (&[Callers], Subject::Anything),
        "class_getMethodImplementation"
        | "class_getMethodImplementation_stret"
        | "objc_msg_lookup"
        | "objc_get_slot"
        | "objc_get_slot2" => (&[Callers], Subject::Selector),
        "objc_allocateClassPair"
        | "objc_duplicateClass"
        | "objc_initializeClassPair"
        | "object_addMethod_np"
        | "object_replaceMethod_np"
        | "object_clone_np" => (&[Subclasses], Subject::Class),
        "objc_readClassPair" | "GSObjCMakeClass" => (&[Subclasses], Subject::Anything),
        "object_setClass" | "GSClassSwizzle" => (&[Subclasses, Ivars], Subject::Class),
        "class_setSuperclass" => (&[Methods, Subclasses, Ivars], Subject::Anything),
        "object_setIvar" | "object_setIvarWithStrongDefault" => (&[Ivars], Subject::Ivar(1)),
        "ivar_getOffset" => (&[Ivars], Subject::Ivar(0)),
        "object_setInstanceVariable"
        | "object_setInstanceVariableWithStrongDefault"
        | "GSObjCFindVariable"
        | "GSObjCSetVal" => (&[Ivars], Subject::Key(1)),
        "GSObjCSetVariable" => (&[Ivars], Subject::Class),
        _ => return None,
    })
}

fn foundation_method(selector: &str) -> Option<Operation> {
    use Change::*;
    Some(match selector {
        "methodForSelector:" | "instanceMethodForSelector:" => (&[Callers], Subject::Selector),
        // An observed object moves to a subclass that Foundation makes.
        "addObserver:forKeyPath:options:context:" => (&[Subclasses], Subject::KeyPath(2)),
        "addObserver:toObjectsAtIndexes:forKeyPath:options:context:" => (&[Subclasses], Subject::KeyPath(3)),
        "bind:toObject:withKeyPath:options:" => (&[Subclasses, Ivars], Subject::Anything),
        "setValue:forKey:" | "takeValue:forKey:" | "takeStoredValue:forKey:" => (&[Ivars], Subject::Key(2)),
        "mutableArrayValueForKey:" | "mutableSetValueForKey:" | "mutableOrderedSetValueForKey:" => {
            (&[Ivars], Subject::Key(1))
        }
        "setValue:forKeyPath:" | "takeValue:forKeyPath:" => (&[Ivars], Subject::KeyPath(2)),
        "mutableArrayValueForKeyPath:" | "mutableSetValueForKeyPath:" | "mutableOrderedSetValueForKeyPath:" => {
            (&[Ivars], Subject::KeyPath(1))
        }
        "setValuesForKeysWithDictionary:" | "takeValuesFromDictionary:" => (&[Ivars], Subject::Class),
        // Then the return from `+initialize` need not be the end of initialization.
        "initialize" => (&[Initialization], Subject::Anything),
        _ => return None,
    })
}

/// A send to `super`, which runs a method without a dispatch on its receiver.
pub(super) struct SuperSend {
    /// The method that sends it, if the receiver is that method's own `self`.
    pub(super) from_self_of: Option<Global>,
    /// The class where the search starts.
    pub(super) start: Option<ClassId>,
    pub(super) selector: Option<String>,
}

#[derive(Default)]
pub(super) struct Findings {
    pub(super) openings: Vec<Opening>,
    pub(super) super_sends: Vec<SuperSend>,
}

pub(super) fn scan(module: &Module, classes: &Classes) -> Findings {
    let mut findings = Findings::default();
    for body in module.bodies() {
        let mut scanner = Scanner { symbols: module, classes, body, findings: &mut findings };
        body.all_insts().for_each(|inst| scanner.visit(inst));
    }
    // A table of functions hides the arguments that they get.
    let mut seen = Default::default();
    for constant in module.globals().iter().flat_map(|&global| module.global(global).constants()) {
        module.for_each_global_in(constant, &mut seen, |global| {
            let name = name_of(module, global);
            for &change in runtime_function(name).map_or(&[][..], |(changes, _)| changes) {
                findings.openings.push(Opening { change, classes: None, name: None, cause: Cause::Mention(global) });
            }
        });
    }
    findings
}

/// The classes that something concerns, and the selector or key. `None` is any.
type Scope = (Option<Vec<ClassId>>, Option<String>);

struct Scanner<'a> {
    symbols: &'a Symbols,
    classes: &'a Classes,
    body: &'a Body,
    findings: &'a mut Findings,
}

impl<'a> Scanner<'a> {
    fn visit(&mut self, inst: Inst) {
        let (symbols, body) = (self.symbols, self.body);
        if self.is_lookup_of_send(inst) {
            return;
        }
        // The operand that names an operation whose arguments are in view.
        let mut accounted = None;
        if let Some(send) = Send::of(symbols, body, inst) {
            accounted = Some(send.receiver_index + 1);
            self.visit_send(inst, &send);
        } else if let Some((name, args)) = self.infer().named_call(inst.into()) {
            accounted = Some(body.operands(inst).len() - 1);
            if let Some(operation) = runtime_function(name) {
                self.record(inst, name, operation, &args);
            }
        } else if matches!(body.op(inst), Op::Store(_))
            && let Some(object) = self.self_with_isa_at(body.operand(inst, 1))
        {
            self.record(inst, "a store to `isa`", (&[Change::Subclasses, Change::Ivars], Subject::Class), &[object]);
        }
        for (_, operand) in body.operands(inst).enumerate().filter(|&(index, _)| Some(index) != accounted) {
            let selectors = mentioned_selectors(symbols, body, inst, operand).into_iter();
            let methods = selectors.filter_map(|name| Some((name, foundation_method(name)?)));
            let function = operand.as_global().map(|global| name_of(symbols, global));
            for (name, (changes, _)) in methods.chain(function.and_then(|name| Some((name, runtime_function(name)?)))) {
                self.record(inst, name, (changes, Subject::Anything), &[]);
            }
        }
    }

    /// Whether `inst` looks up a method only for a send, which is visited in its place.
    fn is_lookup_of_send(&self, inst: Inst) -> bool {
        let body = self.body;
        let is_send = |user| Send::of(self.symbols, body, user).is_some_and(|send| send.lookup.first() == Some(&inst));
        let last = std::iter::successors(Some(inst), |&inst| Some(body.single_use(inst)?.user));
        self.infer().named_call(inst.into()).is_some_and(|(name, _)| name.starts_with("objc_msg_lookup"))
            && last.take(4).any(is_send)
    }

    fn visit_send(&mut self, inst: Inst, send: &Send) {
        let body = self.body;
        if send.dispatch != Dispatch::Receiver {
            let start = self.classes.super_start(body, send).map(|(class, _)| class);
            let is_self = send.dispatch != Dispatch::UnknownSuper && self.is_self(send.receiver);
            let (from_self_of, selector) = (is_self.then(|| body.function()), send.name.map(String::from));
            self.findings.super_sends.push(SuperSend { from_self_of, start, selector });
            // A superclass's `+initialize` then runs for another class than its own.
            if send.name == Some("initialize") {
                return;
            }
        }
        if let Some((name, (changes, subject))) = send.name.and_then(|name| Some((name, foundation_method(name)?))) {
            let own = (0..).map_while(|index| send.argument(body, inst, index));
            let args: Vec<Value> = [send.receiver].into_iter().chain(own).collect();
            let mut scopes = self.scopes(subject, &args);
            if self.infer().may_pass_on(send.receiver, self.infer().family(send.receiver).as_deref()) {
                scopes.iter_mut().flatten().for_each(|(classes, _)| *classes = None);
            }
            self.open(inst, name, changes, scopes);
        }
    }

    fn record(&mut self, inst: Inst, what: &str, (changes, subject): Operation, args: &[Value]) {
        self.open(inst, what, changes, self.scopes(subject, args));
    }

    fn open(&mut self, inst: Inst, what: &str, changes: &[Change], scopes: Option<Vec<Scope>>) {
        for (classes, name) in scopes.unwrap_or_else(|| vec![(None, None)]) {
            for &change in changes {
                let cause = Cause::Code { function: self.body.function(), loc: self.body.loc(inst), what: what.into() };
                self.findings.openings.push(Opening { change, classes: classes.clone(), name: name.clone(), cause });
            }
        }
    }

    fn scopes(&self, subject: Subject, args: &[Value]) -> Option<Vec<Scope>> {
        let selector = |value| selector_name(self.symbols, self.body, value).map(String::from);
        let first = *args.first()?;
        Some(match subject {
            Subject::Selector => vec![(self.infer().family(first), selector(*args.get(1)?))],
            Subject::Class => vec![(self.infer().family(first), None)],
            Subject::Methods(count) => {
                let scope = |&method| {
                    let [class, name] = self.member(method, &["class_getInstanceMethod", "class_getClassMethod"])?;
                    Some((self.infer().family(class), selector(name)))
                };
                args.get(..count)?.iter().map(scope).collect::<Option<_>>()?
            }
            Subject::Ivar(index) => match self.member(*args.get(index)?, &["class_getInstanceVariable"]) {
                Some([class, name]) => vec![(self.infer().family(class), self.infer().string(name))],
                None => vec![(self.infer().family(*args[..index].first()?), None)],
            },
            Subject::Key(index) => vec![(self.infer().family(first), self.infer().string(*args.get(index)?))],
            Subject::KeyPath(index) => {
                self.infer().string(*args.get(index)?)?.split('.').map(|key| (None, Some(key.into()))).collect()
            }
            Subject::Anything => return None,
        })
    }

    /// The class and the name by which one of `getters` found `value`.
    fn member(&self, value: Value, getters: &[&str]) -> Option<[Value; 2]> {
        self.infer().named_call(value).filter(|(name, _)| getters.contains(name))?.1.try_into().ok()
    }

    /// This method's `self`, if `address` is that of its class pointer.
    fn self_with_isa_at(&self, address: Value) -> Option<Value> {
        let is_isa = |variable| name_of(self.symbols, variable).split('.').nth(1) == Some("isa");
        let object = match offset_variable(self.body, address) {
            Some((base, variable)) if is_isa(variable) => base,
            _ => address,
        };
        self.is_self(object).then_some(object)
    }

    fn is_self(&self, value: Value) -> bool {
        self.classes.method_of_self(self.symbols, self.body, value).is_some()
    }

    fn infer(&self) -> Inference<'a> {
        Inference { symbols: self.symbols, classes: self.classes, body: self.body }
    }
}
