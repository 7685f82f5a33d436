//! Infers which classes and names the arguments of a reflective operation stand for.

use planish_ir::{Body, Symbols, Value};

use super::constants::{name_of, string_literal};
use super::{ClassId, Classes, Send, Side};
use crate::model::{Family, identity};

/// How many calls are followed back from a value to the class that it comes from.
const MAX_DEPTH: usize = 4;

/// What is certain of the values of one function.
pub(super) struct Inference<'a> {
    pub(super) symbols: &'a Symbols,
    pub(super) classes: &'a Classes,
    pub(super) body: &'a Body,
}

impl<'a> Inference<'a> {
    /// The classes that `value` may be, or be an instance of, and those from which they inherit.
    pub(super) fn family(&self, value: Value) -> Option<Vec<ClassId>> {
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
        if let Some((class, method)) = classes.method_of_self(self.symbols, self.body, value) {
            let is_exact = method.side == Side::Class && method.selector == "load";
            // A class that is defined outside may be an ancestor of any other.
            let subclasses = || classes[class].object.map(|_| classes.descendants(class).collect());
            return if is_exact { Some(vec![class]) } else { subclasses() };
        }
        if let Some(send) = Send::of(self.symbols, self.body, value.as_inst()?) {
            return match send.name? {
                name @ ("class" | "self") => {
                    let family = self.possible_classes(send.receiver, depth)?;
                    let is_relative = |&class: &ClassId| {
                        classes[class].object.is_none() || family.iter().any(|&member| classes.inherits(member, class))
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
    pub(super) fn may_pass_on(&self, receiver: Value, family: Option<&[ClassId]>) -> bool {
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
        let Some(inst) = value.as_inst() else { return false };
        let source = match Send::of(self.symbols, body, inst) {
            Some(Send { name: Some(name), receiver, .. }) => {
                // Another message with such a prefix may return any object, as a category's `-dictionaryOwner` does.
                let is_factory = matches!(name, "alloc" | "allocWithZone:" | "new" | "dictionary")
                    || name.starts_with("dictionaryWith");
                let is_to_class = self.classes.class_constant(body, identity(body, receiver)).is_some();
                let is_init = Family::of_selector(name.as_bytes()) == Some(Family::Init);
                (is_factory && is_to_class || is_init).then_some(receiver)
            }
            _ => body.call(inst).and_then(|call| {
                Family::of_shortcut(self.symbols, call.direct_callee()?)?;
                call.args().next()
            }),
        };
        depth > 0 && source.is_some_and(|source| self.is_new_dictionary(source, depth - 1))
    }

    pub(super) fn string(&self, value: Value) -> Option<String> {
        string_literal(self.symbols, identity(self.body, value).as_const()?)
    }

    /// The function whose result `value` is, and its arguments.
    pub(super) fn named_call(&self, value: Value) -> Option<(&'a str, Vec<Value>)> {
        let call = self.body.call(value.as_inst()?)?;
        Some((name_of(self.symbols, call.direct_callee()?), call.args().collect()))
    }
}
