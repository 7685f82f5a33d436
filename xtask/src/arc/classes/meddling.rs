//! Changing classes and objects at run time: where the optimizer can see it, or in a class that is exempt.

use fastrand::Rng;

use super::interfaces::PARAMETERS;
use super::model::{Field, Method, Site};
use super::{Dice, Writer};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trick {
    Exchange,
    ExchangeInLoad,
    SetImplementation,
    AddMethod,
    ReplaceMethod,
    ReplaceClassMethod,
    Subclass,
    SetClass,
    Observe,
    Key,
    SetIvar,
}

/// How a trick names its class, selector or key.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Naming {
    Literal,
    String,
    /// The class is that of an object.
    Object,
    /// Through a function outside the module.
    Hidden,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Meddling {
    pub trick: Trick,
    naming: Naming,
    /// Whether the file outside the module plays the trick.
    pub is_outside: bool,
}

impl Meddling {
    pub fn random(rng: &mut Rng) -> Self {
        use Trick::*;
        let swizzles = [Exchange, ExchangeInLoad, SetImplementation, AddMethod, ReplaceMethod, ReplaceClassMethod];
        let others = [Subclass, SetClass, Observe, Key, SetIvar];
        let trick = if rng.bool() { rng.pick(&swizzles) } else { rng.pick(&others) };
        // These change only the class that they name.
        if matches!(trick, AddMethod | ReplaceMethod | ReplaceClassMethod | Subclass) && rng.one_in(3) {
            return Self { trick, naming: Naming::String, is_outside: true };
        }
        let naming = rng.pick(&[Naming::Literal, Naming::String, Naming::Object, Naming::Hidden]);
        Self { trick, naming, is_outside: false }
    }

    fn class(self, name: &str) -> String {
        match self.naming {
            Naming::Literal => format!("[{name} class]"),
            Naming::String => format!("objc_getClass(\"{name}\")"),
            Naming::Object => format!("object_getClass([{name} new])"),
            Naming::Hidden => format!("(__bridge Class)rt_hide((__bridge void *)[{name} class])"),
        }
    }

    fn selector(self, method: &Method) -> String {
        let selector = method.selector();
        match self.naming {
            Naming::Literal | Naming::Object => format!("@selector({selector})"),
            Naming::String => format!("sel_registerName(\"{selector}\")"),
            Naming::Hidden => format!("(SEL)rt_hide(@selector({selector}))"),
        }
    }

    fn key(self, field: &Field) -> String {
        let key = format!("@\"{}\"", field.name);
        if self.naming == Naming::Hidden { format!("(__bridge id)rt_hide((__bridge void *){key})") } else { key }
    }
}

impl Writer<'_> {
    /// Defines `$meddle`, which plays a trick on the class `class_name` or on its argument, and returns an instance.
    pub(super) fn meddler(&mut self, meddling: Meddling, class_name: &str) -> String {
        let model = self.model;
        let is_target = |method: &&Method| {
            method.is_class_method == (meddling.trick == Trick::ReplaceClassMethod)
                && !method.is_direct
                && (method.sites.contains(&Site::Class(0)) || method.name == model.fields[0].name)
        };
        let targets: Vec<_> = model.methods.iter().chain(&model.accessors).filter(is_target).collect();
        let target = self.rng.pick(&targets);
        let (class, selector) = (meddling.class(class_name), meddling.selector(target));
        let replacement = format!("{selector}, (void *)$replacement, \"\"");

        let once = |code: String| format!("static int is_done; if (!is_done++) {{ {code} }}");
        let exchange = |class: &str| {
            let other = meddling.selector(&substitute(target));
            format!(
                "Class class = {class}; method_exchangeImplementations(\
                 class_getInstanceMethod(class, {selector}), class_getInstanceMethod(class, {other}));"
            )
        };
        let (definitions, body) = match meddling.trick {
            Trick::Exchange => (self.wrapper(target, ""), once(exchange(&class))),
            Trick::ExchangeInLoad => {
                (self.wrapper(target, &format!("+ (void)load {{ {} }}\n", exchange("self"))), String::new())
            }
            Trick::SetImplementation => (
                self.replacement(target),
                format!(
                    "method_setImplementation(class_getInstanceMethod({class}, {selector}), (void *)$replacement);"
                ),
            ),
            Trick::AddMethod => (self.replacement(target), format!("class_addMethod({class}, {replacement});")),
            Trick::ReplaceMethod => (self.replacement(target), format!("class_replaceMethod({class}, {replacement});")),
            Trick::ReplaceClassMethod => {
                (self.replacement(target), format!("class_replaceMethod(object_getClass({class}), {replacement});"))
            }
            Trick::Subclass => (
                self.replacement(target),
                once(format!(
                    "Class made = objc_allocateClassPair({class}, \"$Made\", 0);\n\
                     class_addMethod(made, {replacement}); objc_registerClassPair(made);\n\
                     return [($A *)[made alloc] init$With:[made new]];"
                )),
            ),
            // The message initializes the class, so that the object's next one need not.
            Trick::SetClass => (String::new(), format!("object_setClass(a, [{class} class]);")),
            Trick::Observe => {
                let key = meddling.key(&model.fields[0]);
                (
                    String::new(),
                    format!("[a addObserver:rt_tagged([$Foreign class]) forKeyPath:{key} options:0 context:0];"),
                )
            }
            // These are ways to write a field.
            Trick::Key | Trick::SetIvar => Default::default(),
        };
        format!("{definitions}$A *$meddle($A *a) {{ {body} return a; }}\n")
    }

    /// A function that can stand for `method`.
    fn replacement(&mut self, method: &Method) -> String {
        let declarations =
            method.parameters.iter().zip(PARAMETERS).map(|(parameter, name)| parameter.declaration(name));
        let parameters: String = declarations.map(|(type_name, name)| format!(", {type_name} {name}")).collect();
        let receiver = if method.is_class_method { "Class" } else { "__unsafe_unretained $A *" };
        let (attribute, result) = (method.returns.attribute(), method.returns.type_name());
        let body = self.body(method, None);
        format!("static{attribute} {result} $replacement({receiver} self, SEL _cmd{parameters}) {{ {body} }}\n")
    }

    /// A category with a method to exchange for `method`, and with `more`.
    fn wrapper(&mut self, method: &Method, more: &str) -> String {
        let wrapper = substitute(method);
        let (signature, original) = (wrapper.signature(false), wrapper.relayed_to("self"));
        format!(
            "@implementation $A ($Swizzled)\n\
             {signature} {{ {} rt_note_selector(_cmd); return {original}; }}\n{more}@end\n",
            self.mark()
        )
    }

    /// Sets `field` of the instance `owner` by the program's trick.
    pub(super) fn set_by_name(&self, owner: &str, field: &Field, value: &str) -> String {
        let meddling = self.model.setup.meddling.expect("only a trick sets a field by name");
        if meddling.trick == Trick::Key {
            return format!("[{owner} setValue:{value} forKey:{}];", meddling.key(field));
        }
        let variable = format!("class_getInstanceVariable({}, \"_{}\")", meddling.class("$A"), field.name);
        format!("object_setIvar({owner}, {variable}, {value});")
    }
}

/// A method like `method`, with another name.
fn substitute(method: &Method) -> Method {
    Method { name: "$swizzled".into(), ..method.clone() }
}
