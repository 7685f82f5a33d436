//! The bodies of methods.

use super::interfaces::PARAMETERS;
use super::model::{Getter, Kind, Method, Parameter, Role, Site, Write};
use super::statements::MAX_NESTING;
use super::{Place, Writer};

impl Writer<'_> {
    /// The methods that `site` implements, other than those of an object's life cycle.
    pub(super) fn methods_at(&mut self, site: Site) -> String {
        let all = self.model.methods.iter().chain(&self.model.accessors);
        let here = all.filter(|method| method.sites.contains(&site));
        here.map(|method| {
            let signature = method.signature(method.is_class_method || site == Site::Metaclass);
            format!("{signature} {{ {} }}\n", self.body(method, Some(site)))
        })
        .collect()
    }

    /// The body of `method` at `site`, or else in a function that replaces it.
    pub(super) fn body(&mut self, method: &Method, site: Option<Site>) -> String {
        let class = match site {
            Some(Site::Class(class) | Site::Category(class)) => Some(class),
            _ => None,
        };
        let inherited = class.filter(|&class| self.model.inherits(class, method)).map(|_| method.relayed_to("super"));
        let own_kind = if class.is_some() || site.is_none() { Kind::Instance } else { Kind::Any };
        self.enter(method, site, own_kind);

        let mut text = self.mark() + &self.selector_use(method);
        for (parameter, name) in method.parameters.iter().zip(PARAMETERS) {
            if let Parameter::Scalar(scalar) = parameter {
                text += &scalar.note(name);
            }
        }
        text += "\n";
        match method.role {
            Role::Getter => return format!("{text}return {};", inherited.unwrap_or_else(|| self.leaf())),
            Role::Setter => return format!("{text}{};", inherited.unwrap_or("use(a)".into())),
            Role::Leave => text += &self.overwrite("a", &self.model.fields[0]),
            Role::Pass => text += &format!("[{} $leave:b];", self.variable_or_nil(Kind::Any)),
            Role::Plain | Role::Reader => text += &self.statements(0..=3, usize::from(site == Some(Site::Foreign))),
        }
        if let Some(send) = inherited.filter(|_| self.rng.bool()) {
            text += &self.take_result(&send, method, MAX_NESTING - 1);
        }

        // The callee's own count of these lasts only to their last use.
        for (parameter, name) in method.parameters.iter().zip(PARAMETERS) {
            if matches!(parameter, Parameter::Loose | Parameter::Consumed) {
                text += &self.touch(name, Kind::Instance);
                self.place.scope.retain(|variable| variable.name != name);
            }
        }
        if !method.is_class_method && (method.role == Role::Leave || method.role != Role::Pass && self.rng.bool()) {
            text += &self.touch("self", own_kind);
        }
        format!("{text} return {};", self.result(method.returns))
    }

    /// Moves to the start of an implementation of `method`.
    fn enter(&mut self, method: &Method, site: Option<Site>, own_kind: Kind) {
        let meddles_outside = self.model.setup.meddling.is_some_and(|meddling| meddling.is_outside);
        self.place = Place {
            is_outside: site.map_or(meddles_outside, |site| site == Site::Foreign),
            is_in_base: site == Some(Site::Class(0)),
            has_class_self: method.is_class_method,
            only_reads: method.role == Role::Reader,
            callable: self.model.methods.iter().position(|other| other.name == method.name).unwrap_or(0),
            returns: Some(method.returns),
            scope: Vec::new(),
        };
        for (parameter, name) in method.parameters.iter().zip(PARAMETERS) {
            match *parameter {
                Parameter::Held(kind) => self.declare(name, kind),
                Parameter::Consumed | Parameter::Loose => self.declare(name, Kind::Instance),
                Parameter::Scalar(_) => {}
            }
        }
        if method.is_class_method {
            return;
        }
        if own_kind == Kind::Any {
            return self.declare("(($A *)(id)self)", Kind::Any);
        }
        self.declare("self", Kind::Instance);
        // The caller holds `self` to the end of a message, and `self` holds what nothing overwrites.
        if method.is_direct || self.model.fields_with(Write::SecondInit).next().is_some() {
            return;
        }
        for field in &self.model.fields {
            if field.writes.is_empty() && field.getter != Getter::Lazy && self.sees(field) {
                self.declare(&format!("self->_{}", field.name), field.kind);
            }
        }
        if let Some(Site::Class(class)) = site
            && self.model.classes[class].has_variable
        {
            self.declare(&format!("self->own{class}"), Kind::Instance);
        }
    }

    fn selector_use(&mut self, method: &Method) -> String {
        match self.rng.u8(..5) {
            0 if !self.place.only_reads => " rt_note_selector(_cmd);".into(),
            1 if !method.is_direct => format!(" NOTE(SAME_SELECTOR(_cmd, @selector({})));", method.selector()),
            _ => String::new(),
        }
    }

    /// The start of a body that returns nothing, and that may call any method.
    pub(super) fn enter_hook(&mut self, class: usize) {
        self.place = Place { is_in_base: class == 0, callable: self.model.methods.len(), ..Place::default() };
    }

    /// Statements for `init`, `dealloc` and `+initialize`, which any method may cause, and which throw nothing.
    pub(super) fn fueled_statements(&mut self) -> String {
        self.declare("g", Kind::Instance);
        let statements = self.statements(1..=2, 1);
        self.place.scope.pop();
        format!("if (rt_fuel-- > 0) {{ PRECISE $A *g = $g0; {} }}\n", self.contained(statements))
    }
}
