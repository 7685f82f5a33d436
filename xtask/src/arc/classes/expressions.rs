//! Expressions. Each has the type of the base class.

use super::model::{Field, Kind, Method, Parameter, Returns, Role, Stranger};
use super::{Dice, GLOBALS, Writer};

pub const NIL: &str = "(($A *)0)";

impl<'a> Writer<'a> {
    pub(super) fn variable(&mut self, kind: Kind) -> Option<String> {
        let fitting: Vec<_> = self.place.scope.iter().filter(|variable| variable.kind <= kind).collect();
        self.rng.choice(fitting).map(|variable| variable.name.clone())
    }

    pub(super) fn variable_or_nil(&mut self, kind: Kind) -> String {
        self.variable(kind).unwrap_or(NIL.into())
    }

    /// Something to send class methods to.
    pub(super) fn class(&mut self) -> String {
        let name = self.class_name();
        match self.rng.u8(..6) {
            _ if self.place.is_outside => format!("objc_getClass(\"{name}\")"),
            0..=2 if self.place.has_class_self => "self".into(),
            3 => self.variable(Kind::Instance).map_or(name, |object| format!("[{object} class]")),
            _ => name,
        }
    }

    pub(super) fn class_name(&mut self) -> String {
        self.model.classes[self.rng.usize(..self.model.classes.len())].name.clone()
    }

    /// A new instance that owns nothing.
    pub(super) fn leaf(&mut self) -> String {
        let class = self.class();
        if self.rng.bool() { format!("(($A *)[{class} new])") } else { format!("(($A *)[[{class} alloc] init])") }
    }

    /// A new instance with its properties set.
    pub(super) fn filled(&mut self) -> String {
        let argument = self.variable(Kind::Instance).filter(|_| self.rng.bool()).unwrap_or_else(|| self.leaf());
        format!("[($A *)[{} alloc] init$With:{argument}]", self.class())
    }

    pub(super) fn any_stranger(&mut self) -> Option<String> {
        let stranger = self.rng.choice(&self.model.strangers).filter(|_| !self.place.is_outside)?;
        Some(self.stranger(*stranger))
    }

    pub(super) fn stranger(&mut self, stranger: Stranger) -> String {
        let target = self.variable(Kind::Instance).unwrap_or_else(|| self.filled());
        match stranger {
            Stranger::Foreign => "(($A *)[$Foreign new])".into(),
            Stranger::Tagged => "(($A *)rt_tagged([$Foreign class]))".into(),
            Stranger::Proxy => format!("[$Proxy $to:{target}]"),
            Stranger::Relay => format!("(($A *)rt_new_relay({target}))"),
            Stranger::Class => format!("(($A *)(id)[{} class])", self.class_name()),
        }
    }

    pub(super) fn field(&mut self, kind: Kind) -> &'a Field {
        let fitting: Vec<_> = self.model.fields.iter().filter(|field| field.kind <= kind).collect();
        self.rng.pick(&fitting)
    }

    /// An object that lives to the end of the statement, or of the last use of a variable that it initializes.
    pub(super) fn held(&mut self, kind: Kind) -> String {
        let may_allocate = !self.place.only_reads;
        match self.rng.u8(..16) {
            0..=3 => {
                let field = Some(self.field(kind)).filter(|field| !field.is_direct).unwrap_or(&self.model.fields[0]);
                let owner = if self.rng.one_in(4) { self.held(Kind::Any) } else { self.variable_or_nil(Kind::Any) };
                format!("{owner}.{}", field.name)
            }
            4 if may_allocate => self.leaf(),
            5 if may_allocate => self.filled(),
            6..=8 if may_allocate && kind == Kind::Any => self.any_stranger().unwrap_or(NIL.into()),
            9 => format!("(($A *)(COIN ? {} : {}))", self.variable_or_nil(kind), self.variable_or_nil(kind)),
            10 => format!("(($A *)(COIN ? {} : 0))", self.variable_or_nil(kind)),
            _ => self.variable_or_nil(kind),
        }
    }

    pub(super) fn sees(&self, field: &Field) -> bool {
        !self.place.is_outside && (field.access.is_some() || self.place.is_in_base)
    }

    /// The value of a field of the instance `owner`, which is not held. `None` if this place cannot read it.
    pub(super) fn load(&mut self, owner: &str, field: &Field) -> Option<String> {
        let name = &field.name;
        if !self.sees(field) || self.rng.one_in(3) {
            return (!field.is_direct || !self.place.is_outside).then(|| format!("{owner}.{name}"));
        }
        Some(if owner == "self" { format!("self->_{name}") } else { format!("({owner} ? {owner}->_{name} : {NIL})") })
    }

    pub(super) fn global(&mut self, fits: impl Fn(Kind) -> bool) -> String {
        let fitting: Vec<_> = (0..GLOBALS.len()).filter(|&index| fits(GLOBALS[index])).collect();
        format!("$g{}", self.rng.pick(&fitting))
    }

    /// An object that the next release may free.
    pub(super) fn loose(&mut self, kind: Kind) -> String {
        let (owner, field) = (self.variable(Kind::Instance), self.field(kind));
        let reference = &self.model.properties[0];
        match owner {
            _ if self.place.is_outside => self.held(kind),
            Some(owner) if !self.model.is_predictable && reference.ownership == "weak" && self.rng.one_in(5) => {
                format!("{owner}.{}", reference.name)
            }
            Some(owner) if !self.rng.one_in(4) => self.load(&owner, field).unwrap_or(owner),
            _ => self.global(|other| other <= kind),
        }
    }

    /// One of the methods that this place may call.
    pub(super) fn callee(&mut self) -> Option<&'a Method> {
        let fits = |method: &&Method| {
            (method.role == Role::Reader || !self.place.only_reads) && !(method.is_direct && self.place.is_outside)
        };
        let callees: Vec<_> = self.model.methods[..self.place.callable].iter().filter(fits).collect();
        self.rng.choice(callees)
    }

    fn receiver(&mut self, method: &Method) -> String {
        match (method.is_class_method, method.is_direct) {
            (true, true) => self.class_name(),
            (true, false) => self.class(),
            (false, true) => self.held(Kind::Instance),
            (false, false) => match self.callee() {
                Some(inner) if inner.returns == Returns::Instance && !inner.is_direct && self.rng.bool() => {
                    self.send(inner)
                }
                _ => self.held(Kind::Any),
            },
        }
    }

    pub(super) fn send(&mut self, method: &Method) -> String {
        let owner = self.variable_or_nil(Kind::Instance);
        let owned = format!("{owner}.{}", self.model.fields[0].name);
        let (receiver, arguments) = match method.role {
            // Only the caller's count of the getter's result keeps these receivers alive.
            Role::Leave if !self.rng.one_in(4) => (owned, vec![owner]),
            Role::Pass if self.rng.bool() => (owned, vec![self.held(Kind::Instance), owner]),
            Role::Pass => (self.receiver(method), vec![owned, owner]),
            _ => (self.receiver(method), self.arguments(method)),
        };
        format!("[{receiver} {}]", method.with(arguments))
    }

    pub(super) fn arguments(&mut self, method: &Method) -> Vec<String> {
        let argument = |parameter: &Parameter| match *parameter {
            Parameter::Held(kind) => self.held(kind),
            Parameter::Consumed => self.held(Kind::Instance),
            Parameter::Loose => self.loose(Kind::Instance),
            Parameter::Scalar(scalar) => scalar.value(),
        };
        method.parameters.iter().map(argument).collect()
    }

    /// What a method returns.
    pub(super) fn result(&mut self, returns: Returns) -> String {
        match returns {
            Returns::Nothing => String::new(),
            Returns::Scalar(scalar) => scalar.value(),
            _ if self.rng.bool() => self.held(Kind::Instance),
            _ => self.loose(Kind::Instance),
        }
    }
}
