//! The shape of a program: its classes, properties and methods, and who implements and writes what.
//!
//! Every object has the static type of the base class `$A`, and understands every message that is not direct.

use std::iter;

use fastrand::Rng;

use super::Dice;
use super::meddling::Trick;
use crate::arc::program::Setup;

/// What an expression may be, besides nil. Each kind includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// An instance of the hierarchy, which has its variables and its direct methods.
    Instance,
    /// That or a [`Stranger`].
    Any,
}

/// Something that only poses as an instance.
#[derive(Clone, Copy, PartialEq)]
pub enum Stranger {
    /// An instance of a class outside the module.
    Foreign,
    Tagged,
    /// Of a class in the module, which forwards what it does not implement.
    Proxy,
    /// The runtime's proxy.
    Relay,
    /// A class of the hierarchy.
    Class,
}

/// A type of classes.h, with the ending of its macros.
#[derive(Clone, Copy, PartialEq)]
pub struct Scalar(pub &'static str, &'static str);

impl Scalar {
    fn random(rng: &mut Rng) -> Self {
        if rng.bool() {
            Self(rng.pick(&["Integer", "Double", "Extended"]), "NUMBER")
        } else {
            Self(rng.pick(&["Floats", "Integers", "Mixed", "Large", "Large"]), "STRUCT")
        }
    }

    pub fn value(self) -> String {
        format!("MAKE_{}({})", self.1, self.0)
    }

    /// A statement that adds `value` to the trace.
    pub fn note(self, value: &str) -> String {
        format!("NOTE_{}({}, {value});", self.1, self.0)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Returns {
    Nothing,
    Instance,
    Retained,
    Scalar(Scalar),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Parameter {
    Held(Kind),
    Consumed,
    /// An instance that only the callee's own retain keeps alive. It comes last, so no other argument can free it.
    Loose,
    Scalar(Scalar),
}

/// What a method's implementations do.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Role {
    /// Anything.
    #[default]
    Plain,
    /// Only what releases nothing.
    Reader,
    /// It sets the first property of its argument, which may be the last owner of `self`, and then uses `self`.
    Leave,
    /// It has another object leave its second argument.
    Pass,
    Getter,
    Setter,
}

/// An `@implementation`.
#[derive(Clone, Copy, PartialEq)]
pub enum Site {
    Class(usize),
    Category(usize),
    /// The class methods of the base class, which answer an instance's messages when it poses as one.
    Metaclass,
    RootCategory,
    Foreign,
    ForeignCategory,
    Proxy,
}

#[derive(Clone)]
pub struct Method {
    /// The first part of the selector.
    pub name: String,
    pub role: Role,
    pub is_class_method: bool,
    pub is_direct: bool,
    pub parameters: Vec<Parameter>,
    pub returns: Returns,
    /// Where it is implemented, unless by `@synthesize`.
    pub sites: Vec<Site>,
}

impl Method {
    fn new(name: String, role: Role, parameters: Vec<Parameter>, returns: Returns) -> Self {
        Self { name, role, is_class_method: false, is_direct: false, parameters, returns, sites: Vec::new() }
    }

    /// Whether any object can be sent it.
    pub fn is_universal(&self) -> bool {
        !self.is_class_method && !self.is_direct
    }
}

/// A way to overwrite an instance variable.
#[derive(Clone, Copy, PartialEq)]
pub enum Write {
    Setter,
    /// By a method that is not the setter.
    Method,
    Assignment,
    /// By a function that gets its address.
    Address,
    Block,
    /// By another object's `dealloc`.
    Dealloc,
    /// By another object's `init`.
    OtherInit,
    /// By its own object's `init`, sent again.
    SecondInit,
    /// By the setter, which only code outside the module sends.
    SetterOutside,
    /// By the setter, through a cast of `objc_msgSend` or a pointer to the method.
    SetterIndirectly,
    Key,
    SetIvar,
}

impl Write {
    /// Whether it may store any object, and so close a cycle. The others store new objects that own nothing.
    pub fn stores_anything(self) -> bool {
        matches!(self, Self::Setter | Self::Method | Self::Assignment)
    }

    fn sends_setter(self) -> bool {
        matches!(self, Self::Setter | Self::SetterOutside | Self::SetterIndirectly)
    }

    fn needs_access(self) -> bool {
        matches!(self, Self::Assignment | Self::Address | Self::Block | Self::Dealloc | Self::OtherInit)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Getter {
    Synthesized,
    Written,
    /// It fills the variable if that is nil.
    Lazy,
}

/// A strong property of the base class, with its instance variable.
pub struct Field {
    pub name: String,
    pub kind: Kind,
    pub is_atomic: bool,
    pub is_copied: bool,
    pub is_direct: bool,
    pub is_readonly: bool,
    /// `@public` or `@package`, unless the variable is private.
    pub access: Option<&'static str>,
    pub getter: Getter,
    /// All that writes it besides `init` and `dealloc`. There are few, so that overlooking one shows.
    pub writes: Vec<Write>,
}

impl Field {
    fn random(rng: &mut Rng, index: usize, writes: Vec<Write>) -> Self {
        let has = |test: fn(Write) -> bool| writes.iter().copied().any(test);
        let is_looked_up = has(|write| matches!(write, Write::SetterOutside | Write::SetterIndirectly | Write::Key));
        let kind = if index > 0 && rng.one_in(4) { Kind::Any } else { Kind::Instance };
        let is_atomic = rng.one_in(5);
        let getters = [Getter::Synthesized, Getter::Synthesized, Getter::Synthesized, Getter::Written, Getter::Lazy];
        Self {
            // GNUstep puts a short key into a tagged pointer.
            name: format!("${}{index}", rng.pick(&["p", "property"])),
            kind,
            is_atomic,
            is_copied: kind == Kind::Instance && rng.one_in(6),
            is_direct: index > 0 && !is_looked_up && rng.one_in(5),
            is_readonly: !has(Write::sends_setter) && rng.bool(),
            access: (has(Write::needs_access) || rng.bool()).then(|| rng.pick(&["@public", "@package"])),
            getter: if is_atomic { Getter::Synthesized } else { rng.pick(&getters) },
            writes,
        }
    }
}

/// A property of the base class that is not strong.
pub struct Property {
    pub name: String,
    /// `None` for an instance.
    pub scalar: Option<Scalar>,
    pub ownership: &'static str,
    pub is_atomic: bool,
    pub is_direct: bool,
}

impl Property {
    fn random(rng: &mut Rng, index: usize) -> Self {
        let scalar = (index > 0).then(|| Scalar::random(rng));
        let ownership = if index > 0 { "assign" } else { rng.pick(&["weak", "weak", "unsafe_unretained", "assign"]) };
        Self { name: format!("$s{index}"), scalar, ownership, is_atomic: rng.one_in(3), is_direct: rng.one_in(5) }
    }
}

pub struct Class {
    pub name: String,
    /// `None` for the base class.
    pub parent: Option<usize>,
    /// Whether it has a private variable that only `init` writes.
    pub has_variable: bool,
}

pub struct Model {
    pub setup: Setup,
    pub is_predictable: bool,
    /// Whether the base class inherits from the class outside the module, and not straight from `NSObject`.
    pub has_foreign_base: bool,
    /// The words before the base class's variables. Where offsets are constants, a write in one program must not
    /// look like a write to a variable of the next.
    pub padding: usize,
    pub classes: Vec<Class>,
    /// The first holds an instance, and has a setter that any object can be sent.
    pub fields: Vec<Field>,
    /// The first holds an instance, and the others scalars.
    pub properties: Vec<Property>,
    /// The first has the role `Leave`.
    pub methods: Vec<Method>,
    /// The getters and setters of the fields that are not direct. The first is the first field's getter.
    pub accessors: Vec<Method>,
    pub strangers: Vec<Stranger>,
}

impl Model {
    pub fn random(rng: &mut Rng, setup: Setup) -> Self {
        use Stranger::*;
        let trick = setup.meddling.map(|meddling| meddling.trick);
        let class = |index: usize| self::Class {
            name: format!("${}", char::from(b'A' + index as u8)),
            parent: (index > 0).then(|| rng.usize(..index)),
            // An object can only move to a class of its own size.
            has_variable: index > 0 && trick != Some(Trick::SetClass) && rng.bool(),
        };
        let mut classes: Vec<_> = (0..4).map(class).collect();
        classes.truncate(rng.usize(1..=4));
        let mut model = Self {
            setup,
            is_predictable: !rng.one_in(4),
            has_foreign_base: rng.one_in(4),
            padding: 1 + 8 * rng.usize(..64),
            classes,
            fields: random_fields(rng, trick),
            properties: (0..rng.usize(2..=3)).map(|index| Property::random(rng, index)).collect(),
            methods: random_methods(rng),
            accessors: Vec::new(),
            strangers: [Foreign, Tagged, Proxy, Relay, Class].into_iter().filter(|_| rng.bool()).collect(),
        };
        let rarity = rng.pick(&[2, 4, 12]);
        for index in 0..model.methods.len() {
            model.methods[index].sites = model.random_sites(rng, &model.methods[index], rarity);
        }
        model.accessors = model.random_accessors(rng, 2 * rarity);
        model
    }

    /// One in `rarity` subclasses overrides a method.
    fn random_overrides(&self, rng: &mut Rng, rarity: u8) -> Vec<Site> {
        let mut sites: Vec<_> = (1..self.classes.len()).filter(|_| rng.one_in(rarity)).map(Site::Class).collect();
        sites.extend((0..self.classes.len()).filter(|_| rng.one_in(2 * rarity)).map(Site::Category));
        sites
    }

    fn random_sites(&self, rng: &mut Rng, method: &Method, rarity: u8) -> Vec<Site> {
        if method.is_direct {
            return vec![Site::Class(0)];
        }
        let mut sites = self.random_overrides(rng, rarity);
        // Otherwise an instance inherits the method from outside the hierarchy, or forwards it.
        if method.is_class_method || method.role == Role::Leave || !rng.one_in(6) {
            sites.push(Site::Class(0));
        }
        if method.is_universal() {
            sites.push(Site::Foreign);
            let others = [Site::Metaclass, Site::RootCategory, Site::ForeignCategory, Site::Proxy];
            sites.extend(others.into_iter().filter(|_| rng.one_in(3 * rarity)));
        }
        sites
    }

    fn random_accessors(&self, rng: &mut Rng, rarity: u8) -> Vec<Method> {
        let mut accessors = Vec::new();
        for field in self.fields.iter().filter(|field| !field.is_direct) {
            let getter = Method::new(field.name.clone(), Role::Getter, vec![], Returns::Instance);
            accessors.push(Method { sites: self.random_overrides(rng, rarity), ..getter });
            if !field.is_readonly {
                let value = vec![Parameter::Held(field.kind)];
                let setter = Method::new(format!("set{}", field.name), Role::Setter, value, Returns::Nothing);
                accessors.push(Method { sites: self.random_overrides(rng, rarity), ..setter });
            }
        }
        accessors
    }

    /// The superclasses of `class` in the hierarchy.
    pub fn ancestors(&self, class: usize) -> impl Iterator<Item = usize> {
        iter::successors(self.classes[class].parent, |&class| self.classes[class].parent)
    }

    /// Whether `class` can send `method` to `super`.
    pub fn inherits(&self, class: usize, method: &Method) -> bool {
        if matches!(method.role, Role::Getter | Role::Setter) {
            return class > 0;
        }
        let is_at = |site| method.sites.contains(&site);
        self.ancestors(class).any(|ancestor| is_at(Site::Class(ancestor)) || is_at(Site::Category(ancestor)))
            || is_at(Site::RootCategory)
            || self.has_foreign_base && is_at(Site::Foreign)
    }

    pub fn fields_with(&self, write: Write) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(move |field| field.writes.contains(&write))
    }
}

fn random_fields(rng: &mut Rng, trick: Option<Trick>) -> Vec<Field> {
    use Write::*;
    let common = [Setter, Method, Assignment];
    let rare = [Address, Block, Dealloc, Dealloc, OtherInit, SecondInit, SetterOutside, SetterIndirectly];
    let second = match trick {
        Some(Trick::Key) => Key,
        Some(Trick::SetIvar) => SetIvar,
        _ => rng.pick(&rare),
    };
    let mut writes = vec![vec![Setter], vec![second], vec![]];
    if rng.bool() {
        writes.push(vec![rng.pick(&common), rng.pick(&common)]);
    }
    writes.into_iter().enumerate().map(|(index, writes)| Field::random(rng, index, writes)).collect()
}

fn random_methods(rng: &mut Rng) -> Vec<Method> {
    let instance = Parameter::Held(Kind::Instance);
    let mut methods = vec![
        Method::new("$leave".into(), Role::Leave, vec![instance], Returns::Nothing),
        Method::new("$pass".into(), Role::Pass, vec![instance, instance], Returns::Nothing),
    ];
    let count = rng.usize(3..=4);
    let class_method = rng.usize(..count);
    for index in 0..count {
        let role = if rng.one_in(3) { Role::Reader } else { Role::Plain };
        let scalar = Scalar::random(rng);
        let is_class_method = index == class_method || rng.one_in(8);
        let choices = [instance, instance, Parameter::Held(Kind::Any), Parameter::Consumed, Parameter::Scalar(scalar)];
        let mut parameters: Vec<_> = (0..rng.usize(..=2)).map(|_| rng.pick(&choices)).collect();
        // `+initialize` may run between loading an argument and the callee's retain.
        if !is_class_method && rng.one_in(3) {
            parameters.push(Parameter::Loose);
        }
        let results = [Returns::Nothing, Returns::Instance, Returns::Retained, Returns::Scalar(scalar)];
        let method = Method::new(format!("$m{index}"), role, parameters, rng.pick(&results));
        // For GNUstep, clang 22 does not zero the struct that such a method gives for nil, if the method is direct.
        let consumes = method.parameters.contains(&Parameter::Consumed);
        let is_miscompiled = consumes && method.returns == Returns::Scalar(scalar);
        let is_direct = index != class_method && rng.one_in(6) && !is_miscompiled;
        methods.push(Method { is_class_method, is_direct, ..method });
    }
    methods
}
