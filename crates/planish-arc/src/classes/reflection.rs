//! Finds where the program itself changes its classes, or reaches into them by name.

use planish_ir::{Body, Global, Inst, Module, Op, Symbols, Value};

use super::constants::{name_of, string_literal};
use super::world::{Cause, Change, Opening};
use super::{ClassId, Classes, Dispatch, Send, Side, mentioned_selectors, offset_variable, selector_name};
use crate::model::identity;

/// How many calls are followed back from a value to the class that it comes from.
const MAX_DEPTH: usize = 4;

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
        } else if let Some((name, args)) = self.named_call(inst.into()) {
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
        self.named_call(inst.into()).is_some_and(|(name, _)| name.starts_with("objc_msg_lookup"))
            && last.take(4).any(is_send)
    }

    fn visit_send(&mut self, inst: Inst, send: &Send) {
        let body = self.body;
        if send.dispatch != Dispatch::Receiver {
            let start = self.classes.super_start(body, send).map(|(class, _)| class);
            let is_self = send.dispatch != Dispatch::UnknownSuper && self.own_class(send.receiver).is_some();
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
            if self.may_pass_on(send.receiver, self.family(send.receiver).as_deref()) {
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
            Subject::Selector => vec![(self.family(first), selector(*args.get(1)?))],
            Subject::Class => vec![(self.family(first), None)],
            Subject::Methods(count) => {
                let scope = |&method| {
                    let [class, name] = self.member(method, &["class_getInstanceMethod", "class_getClassMethod"])?;
                    Some((self.family(class), selector(name)))
                };
                args.get(..count)?.iter().map(scope).collect::<Option<_>>()?
            }
            Subject::Ivar(index) => match self.member(*args.get(index)?, &["class_getInstanceVariable"]) {
                Some([class, name]) => vec![(self.family(class), self.string(name))],
                None => vec![(self.family(*args[..index].first()?), None)],
            },
            Subject::Key(index) => vec![(self.family(first), self.string(*args.get(index)?))],
            Subject::KeyPath(index) => {
                self.string(*args.get(index)?)?.split('.').map(|key| (None, Some(key.into()))).collect()
            }
            Subject::Anything => return None,
        })
    }

    /// The class and the name by which one of `getters` found `value`.
    fn member(&self, value: Value, getters: &[&str]) -> Option<[Value; 2]> {
        self.named_call(value).filter(|(name, _)| getters.contains(name))?.1.try_into().ok()
    }

    /// The classes that `value` may be, or be an instance of, and those from which they inherit.
    fn family(&self, value: Value) -> Option<Vec<ClassId>> {
        let classes = self.classes;
        let mut family = self.possible_classes(value, MAX_DEPTH)?;
        family.extend(family.first().into_iter().flat_map(|&top| classes.ancestors(top).skip(1)).collect::<Vec<_>>());
        Some(family)
    }

    /// The classes that `value` may be, or be an instance of. The first is an ancestor of the others.
    fn possible_classes(&self, value: Value, depth: usize) -> Option<Vec<ClassId>> {
        let (classes, value, depth) = (self.classes, identity(self.body, value), depth.checked_sub(1)?);
        if let Some((class, _)) = classes.class_constant(self.body, value) {
            return Some(vec![class]);
        }
        if let Some((class, is_exact)) = self.own_class(value) {
            // A class that is defined outside may be an ancestor of any other.
            let subclasses = || classes[class].object.map(|_| classes.descendants(class).collect());
            return if is_exact { Some(vec![class]) } else { subclasses() };
        }
        if let Some(send) = Send::of(self.symbols, self.body, value.as_inst()?) {
            return match send.name? {
                name @ ("class" | "self") => {
                    let family = self.possible_classes(send.receiver, depth)?;
                    let is_relative = |&class: &ClassId| {
                        classes[class].object.is_none()
                            || family.iter().any(|&member| classes.ancestors(member).any(|above| above == class))
                    };
                    let mut methods = classes.ids().filter(is_relative).flat_map(|class| &classes[class].methods);
                    let is_overridden = methods.any(|method| method.selector == name);
                    (!is_overridden && !self.may_pass_on(send.receiver, Some(&family))).then_some(family)
                }
                _ => self.is_new_dictionary(value, depth).then(Vec::new),
            };
        }
        let (name, args) = self.named_call(value)?;
        match name {
            "object_getClass" | "objc_opt_class" | "objc_opt_self" => self.possible_classes(*args.first()?, depth),
            "objc_getClass" | "objc_lookUpClass" | "objc_getMetaClass" | "NSClassFromString" => {
                Some(classes.named(&self.string(*args.first()?)?).into_iter().collect())
            }
            // The new class stands for its superclass, whose methods it inherits.
            "objc_allocateClassPair" => self.possible_classes(*args.first()?, depth),
            _ => self.is_new_dictionary(value, depth).then(Vec::new),
        }
    }

    /// Whether `receiver` may hand one of `NSObject`'s messages to another object, as a proxy or a collection does.
    fn may_pass_on(&self, receiver: Value, family: Option<&[ClassId]>) -> bool {
        let classes = self.classes;
        let is_plain = |&class: &ClassId| classes.ancestors(class).any(|above| classes[above].name == "NSObject");
        classes.class_constant(self.body, identity(self.body, receiver)).is_none()
            && !family.is_some_and(|family| family.iter().all(is_plain))
    }

    /// Whether Foundation has just made `value` as a dictionary, which keeps what is set by key to itself.
    fn is_new_dictionary(&self, value: Value, depth: usize) -> bool {
        let (body, value) = (self.body, identity(self.body, value));
        if let Some((class, _)) = self.classes.class_constant(body, value) {
            return self.classes[class].name == "NSMutableDictionary";
        }
        let source = match value.as_inst().and_then(|inst| Send::of(self.symbols, body, inst)) {
            Some(Send { name: Some(name), receiver, .. }) => {
                ["alloc", "new", "init", "dictionary"].iter().any(|start| name.starts_with(start)).then_some(receiver)
            }
            _ => self
                .named_call(value)
                .filter(|(name, _)| ["objc_alloc", "objc_alloc_init", "objc_opt_new"].contains(name))
                .and_then(|(_, args)| args.first().copied()),
        };
        depth > 0 && source.is_some_and(|source| self.is_new_dictionary(source, depth - 1))
    }

    /// If `value` is this method's `self`, its class, and whether it cannot be a subclass.
    fn own_class(&self, value: Value) -> Option<(ClassId, bool)> {
        let (class, method) = self.classes.method_of(self.body.function())?;
        let is_self = identity(self.body, value).as_arg()?.index() == method.self_index(self.symbols);
        is_self.then_some((class, method.side == Side::Class && method.selector == "load"))
    }

    /// This method's `self`, if `address` is that of its class pointer.
    fn self_with_isa_at(&self, address: Value) -> Option<Value> {
        let is_isa = |variable| name_of(self.symbols, variable).split('.').nth(1) == Some("isa");
        let object = match offset_variable(self.body, address) {
            Some((base, variable)) if is_isa(variable) => base,
            _ => address,
        };
        self.own_class(object).map(|_| object)
    }

    fn string(&self, value: Value) -> Option<String> {
        string_literal(self.symbols, identity(self.body, value).as_const()?)
    }

    /// The function whose result `value` is, and its arguments.
    fn named_call(&self, value: Value) -> Option<(&'a str, Vec<Value>)> {
        let call = self.body.call(value.as_inst()?)?;
        Some((name_of(self.symbols, call.direct_callee()?), call.args().collect()))
    }
}
