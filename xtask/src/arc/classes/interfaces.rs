//! The declarations that all of a program's files share.

use super::GLOBALS;
use super::model::{Method, Model, Parameter, Returns, Write};

/// The names of a method's parameters.
pub const PARAMETERS: [&str; 3] = ["a", "b", "c"];

impl Returns {
    pub fn type_name(self) -> &'static str {
        match self {
            Self::Nothing => "void",
            Self::Instance | Self::Retained => "$A *",
            Self::Scalar(scalar) => scalar.0,
        }
    }

    pub fn attribute(self) -> &'static str {
        if self == Self::Retained { " RETAINED" } else { "" }
    }
}

impl Parameter {
    /// Its type, and its name after any attribute.
    pub fn declaration(self, name: &str) -> (&'static str, String) {
        match self {
            Self::Held(_) | Self::Loose => ("$A *", name.into()),
            Self::Consumed => ("$A *", format!("CONSUMED {name}")),
            Self::Scalar(scalar) => (scalar.0, name.into()),
        }
    }
}

impl Method {
    /// The selector, with `arguments` after its colons.
    pub fn with<T: AsRef<str>>(&self, arguments: impl IntoIterator<Item = T>) -> String {
        let mut text = self.name.clone();
        for (index, argument) in arguments.into_iter().enumerate() {
            text += &format!("{}:{}", if index == 0 { "" } else { " and" }, argument.as_ref());
        }
        text
    }

    pub fn selector(&self) -> String {
        self.with(self.parameters.iter().map(|_| "")).replace(' ', "")
    }

    /// The message that passes on the parameters.
    pub fn relayed_to(&self, receiver: &str) -> String {
        format!("[{receiver} {}]", self.with(&PARAMETERS[..self.parameters.len()]))
    }

    pub fn signature(&self, is_class_method: bool) -> String {
        let declarations = self.parameters.iter().zip(PARAMETERS).map(|(parameter, name)| parameter.declaration(name));
        let selector = self.with(declarations.map(|(type_name, name)| format!("({type_name}){name}")));
        let (side, direct) = (if is_class_method { '+' } else { '-' }, if self.is_direct { " DIRECT" } else { "" });
        format!("{side} ({}){selector}{}{direct}", self.returns.type_name(), self.returns.attribute())
    }
}

fn property(ownership: &str, is_atomic: bool, is_direct: bool, type_name: &str, name: &str) -> String {
    let (atomicity, direct) = (if is_atomic { "atomic" } else { "nonatomic" }, if is_direct { ", direct" } else { "" });
    format!("@property({ownership}, {atomicity}{direct}) {type_name} {name};\n")
}

pub fn header(model: &Model) -> String {
    let declarations = |is_universal: bool| -> String {
        let methods = model.methods.iter().filter(|method| method.is_universal() == is_universal);
        methods.map(|method| method.signature(method.is_class_method) + ";\n").collect()
    };
    let mut text = format!("@class $A;\n@interface NSObject ($Messages)\n{}@end\n", declarations(true));
    text += "@interface $Foreign : NSObject\n@end\n";

    let superclass = if model.has_foreign_base { "$Foreign" } else { "NSObject" };
    text += &format!("@interface $A : {superclass} {{ @package long padding[{}], age;", model.padding);
    for field in &model.fields {
        text += &field.access.map(|access| format!(" {access} $A *_{};", field.name)).unwrap_or_default();
    }
    text += " }\n";
    for field in &model.fields {
        let ownership = if field.is_copied { "copy" } else { "strong" }.to_owned();
        let ownership = ownership + if field.is_readonly { ", readonly" } else { "" };
        text += &property(&ownership, field.is_atomic, field.is_direct, "$A *", &field.name);
    }
    for other in &model.properties {
        let type_name = other.scalar.map_or("$A *", |scalar| scalar.0);
        text += &property(other.ownership, other.is_atomic, other.is_direct, type_name, &other.name);
    }
    for field in model.fields_with(Write::Method) {
        text += &format!("- (void)replace{}:($A *)value;\n", field.name);
    }
    text += &format!("- (instancetype)init$With:($A *)a;\n- (void)$outlive:($A *)a;\n{}@end\n", declarations(false));
    for class in &model.classes {
        if let Some(parent) = class.parent {
            text += &format!("@interface {} : {}\n@end\n", class.name, model.classes[parent].name);
        }
    }

    let proxy_root = if model.has_foreign_base { "NSObject" } else { "NSProxy" };
    text += &format!("@interface $Proxy : {proxy_root}\n+ ($A *)$to:($A *)target;\n@end\n");
    text += "@interface $Intruder : NSObject { @public $A *victim; }\n- (instancetype)init$With:($A *)a;\n@end\n";
    text.extend((0..GLOBALS.len()).map(|index| format!("extern $A *$g{index};\n")));
    text + "void $store($A *__strong *slot, $A *value), $set_outside($A *), $forget(void);\n$A *$meddle($A *);\n"
}
