//! The `@implementation`s, with the methods of an object's life cycle.

use super::model::{Getter, Kind, Site, Stranger, Write};
use super::{Dice, Place, Writer};

const FORWARD: &str = "(id)forwardingTargetForSelector:(SEL)selector";

impl Writer<'_> {
    /// Those in the module. Each may go in any file.
    pub(super) fn implementations(&mut self) -> Vec<String> {
        let model = self.model;
        let mut parts = vec![self.base_class()];
        parts.extend((1..model.classes.len()).map(|class| self.subclass(class)));
        let mut categories = vec![("NSObject", Site::RootCategory), ("$Foreign", Site::ForeignCategory)];
        categories.extend(model.classes.iter().enumerate().map(|(index, class)| (&*class.name, Site::Category(index))));
        for (class, site) in categories {
            let methods = self.methods_at(site);
            if !methods.is_empty() {
                parts.push(format!("@implementation {class} ($Extra)\n{methods}@end\n"));
            }
        }
        if model.strangers.contains(&Stranger::Proxy) {
            parts.push(self.proxy());
        }
        if model.fields_with(Write::Dealloc).chain(model.fields_with(Write::OtherInit)).next().is_some() {
            parts.push(self.intruder());
        }
        parts
    }

    fn base_class(&mut self) -> String {
        let model = self.model;
        let mut text = "@implementation $A\n".to_owned() + &self.accessors();
        text += "- (instancetype)init { if ((self = [super init])) age = ++rt_born; return self; }\n";
        text += &self.base_init();
        self.enter_hook(0);
        text += &format!("- (void)$outlive:($A *)a {{ {} }}\n", self.outlive("self", "a"));
        if model.fields.iter().any(|field| field.is_copied) {
            text += &format!("- (id)copyWithZone:(void *)zone {{ {} return COIN ? self : [$A new]; }}\n", self.mark());
        }
        if model.classes.len() > 1 && self.rng.one_in(5) {
            text += "+ (instancetype)alloc { return self == [$A class] && COIN ? [$B alloc] : [super alloc]; }\n";
        }
        let lacks = |sites: &[Site]| !sites.contains(&Site::Class(0));
        if model.methods.iter().any(|method| lacks(&method.sites)) {
            text += &format!("- {FORWARD} {{ return [$Foreign new]; }}\n");
        }
        if model.strangers.contains(&Stranger::Class) {
            text += &format!("+ {FORWARD} {{ return [$Foreign new]; }}\n");
        }
        let cyclic = model.fields.iter().filter(|field| field.writes.iter().any(|write| write.stores_anything()));
        let unlink: String = cyclic.map(|field| format!("_{} = nil; ", field.name)).collect();
        text += &format!("- (void)$unlink {{ {unlink}}}\n");
        text + &self.initialize(0)
            + &self.dealloc(0)
            + &self.methods_at(Site::Class(0))
            + &self.methods_at(Site::Metaclass)
            + "@end\n"
    }

    fn accessors(&self) -> String {
        let mut text = String::new();
        for field in &self.model.fields {
            let name = &field.name;
            text += &format!("@synthesize {name} = _{name};\n");
            text += &match field.getter {
                Getter::Synthesized => String::new(),
                Getter::Written => format!("- ($A *){name} {{ return _{name}; }}\n"),
                Getter::Lazy => format!("- ($A *){name} {{ if (!_{name}) _{name} = [$A new]; return _{name}; }}\n"),
            };
            if field.writes.contains(&Write::Method) {
                text += &format!("- (void)replace{name}:($A *)value {{ _{name} = value; }}\n");
            }
        }
        text
    }

    fn base_init(&mut self) -> String {
        self.enter_hook(0);
        let mut body = String::new();
        for field in &self.model.fields {
            let value = if self.rng.one_in(4) { "a".into() } else { self.leaf() };
            let by = if !field.is_readonly && self.rng.bool() { "self." } else { "_" };
            body += &format!("{by}{} = {value}; ", field.name);
        }
        body += "\n";
        if self.rng.one_in(4) {
            body += &self.overwrite_own_field();
        }
        format!("- (instancetype)init$With:($A *)a {{ self = [self init];\n{body}{} }}\n", self.end_of_init())
    }

    /// What `init` and `dealloc` may do to any field.
    fn overwrite_own_field(&mut self) -> String {
        let field = self.field(Kind::Instance);
        let (name, value) = (&field.name, if self.place.callable > 0 { self.leaf() } else { "nil".into() });
        if self.sees(field) { format!("{{ $A *t = _{name}; _{name} = {value}; CHECK(t); }}\n") } else { String::new() }
    }

    fn end_of_init(&mut self) -> String {
        self.declare("self", Kind::Instance);
        (if self.rng.one_in(4) { self.fueled_statements() } else { String::new() }) + "return self;"
    }

    fn subclass(&mut self, index: usize) -> String {
        let class = &self.model.classes[index];
        let variable = if class.has_variable { format!(" {{ $A *own{index}; }}") } else { String::new() };
        let mut text = format!("@implementation {}{variable}\n", class.name);
        if class.has_variable || self.rng.one_in(3) {
            self.enter_hook(index);
            let mut body = String::new();
            // A subclass's `init` would take the substitute for one of its own.
            if self.model.classes.iter().all(|other| other.parent != Some(index)) && self.rng.one_in(3) {
                body += &format!("if (COIN && COIN) return COIN ? nil : (id){};\n", self.leaf());
            }
            if class.has_variable {
                body += &format!("own{index} = {};\n", self.leaf());
            }
            if self.rng.one_in(3) {
                body += &self.overwrite_own_field();
            }
            body += &self.end_of_init();
            text += &format!("- (instancetype)init$With:($A *)a {{ self = [super init$With:a];\n{body} }}\n");
        }
        text + &self.initialize(index) + &self.dealloc(index) + &self.methods_at(Site::Class(index)) + "@end\n"
    }

    fn initialize(&mut self, class: usize) -> String {
        if !self.rng.one_in(if class == 0 { 2 } else { 3 }) {
            return String::new();
        }
        self.enter_hook(class);
        let statements = if self.rng.bool() { self.fueled_statements() } else { String::new() };
        let (mark, name) = (self.mark(), &self.model.classes[class].name);
        format!("+ (void)initialize {{ {mark} NOTE(self == [{name} class]);\n{statements}}}\n")
    }

    /// `self` must not escape, so it is not in scope.
    fn dealloc(&mut self, class: usize) -> String {
        if self.model.is_predictable && !self.rng.one_in(3) {
            return String::new();
        }
        self.place = Place { is_in_base: class == 0, ..Place::default() };
        let mut body = self.overwrite_own_field();
        if !self.model.is_predictable {
            self.enter_hook(class);
            body += &self.fueled_statements();
        }
        format!("- (void)dealloc {{ {body}}}\n")
    }

    fn proxy(&mut self) -> String {
        format!(
            "@implementation $Proxy {{ $A *target; }}\n\
             + ($A *)$to:($A *)target {{\n\
             if (!target) return nil; $Proxy *proxy = [self alloc]; proxy->target = target; return (id)proxy; }}\n\
             - {FORWARD} {{ return target; }}\n\
             - (Class)class {{ return [target class]; }}\n{}@end\n",
            self.methods_at(Site::Proxy)
        )
    }

    /// A class whose `init` and `dealloc` write another object's variables. Its instances die at a precise time.
    fn intruder(&self) -> String {
        let writes = |write, object: &str| -> String {
            let fields = self.model.fields_with(write);
            fields.map(|field| format!("if ({object}) {object}->_{} = [$A new]; ", field.name)).collect()
        };
        format!(
            "@implementation $Intruder\n\
             - (instancetype)init$With:($A *)a {{ self = [super init]; {}return self; }}\n\
             - (void)dealloc {{ {}}}\n@end\n",
            writes(Write::OtherInit, "a"),
            writes(Write::Dealloc, "victim")
        )
    }

    /// The file outside the module. Its class answers the hierarchy's messages, and has variables that no other sees.
    pub(super) fn outside(&mut self) -> String {
        let mut text = "static $A *$kept;\nvoid $forget(void) { $kept = nil; }\n".to_owned();
        for field in self.model.fields_with(Write::SetterOutside) {
            text += &format!("void $set_outside($A *a) {{ a.{} = [objc_getClass(\"$A\") new]; }}\n", field.name);
        }
        text += "@implementation $Foreign { long hidden[3]; }\n";
        text += "- (instancetype)init { self = [super init]; hidden[0] = hidden[1] = hidden[2] = -1; return self; }\n";
        for field in &self.model.fields {
            text += &format!("- ($A *){} {{ {} return $kept; }}\n", field.name, self.mark());
        }
        text += &format!("- (void)set{}:($A *)value {{ $kept = value; }}\n", self.model.fields[0].name);
        for property in &self.model.properties {
            if let (name, Some(scalar)) = (&property.name, property.scalar) {
                text += &format!("- ({}){name} {{ return {}; }}\n", scalar.0, scalar.value());
                text += &format!("- (void)set{name}:({})value {{ {} }}\n", scalar.0, scalar.note("value"));
            }
        }
        text += "- (void)observeValueForKeyPath:(void *)a ofObject:(void *)b change:(void *)c context:(void *)d {";
        format!("{text} {} }}\n{}@end\n", self.mark(), self.methods_at(Site::Foreign))
    }
}
