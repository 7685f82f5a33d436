//! Statements.

use super::expressions::NIL;
use super::model::{Field, Getter, Kind, Method, Returns, Stranger, Write};
use super::{Dice, Writer};

pub const MAX_NESTING: usize = 2;

impl Writer<'_> {
    pub(super) fn statements(&mut self, count: std::ops::RangeInclusive<usize>, depth: usize) -> String {
        (0..self.rng.usize(count)).map(|_| self.statement(depth) + "\n").collect()
    }

    /// The statements within one at `depth`.
    fn nested(&mut self, least: usize, depth: usize) -> String {
        if depth >= MAX_NESTING { String::new() } else { self.statements(least..=2, depth + 1) }
    }

    pub(super) fn statement(&mut self, depth: usize) -> String {
        let choice = self.rng.u8(..if self.place.only_reads { 12 } else { 28 });
        let may_nest = depth < MAX_NESTING;
        let throws = self.model.setup.throws;
        match (choice, self.variable(Kind::Instance)) {
            (0..=4, _) if let Some(method) = self.callee() => self.call(method, depth),
            (5, _) => self.scalar_access(),
            (6, _) if may_nest => {
                format!("if (COIN) {{ {} }} else {{ {} }}", self.nested(1, depth), self.nested(0, depth))
            }
            (7, Some(start)) => self.walk(&start, depth),
            // This is the only kind of exit, so a later use of a variable is never unreachable.
            (8, _) if let Some(returns) = self.place.returns => format!("if (COIN) return {};", self.result(returns)),
            (12..=14, Some(owner)) => self.overwrite_in_use(&owner, depth),
            (15 | 16, Some(owner)) => {
                let field = self.field(Kind::Any);
                self.overwrite(&owner, field)
            }
            (17, _) => {
                format!("{}.{} = {};", self.held(Kind::Any), self.model.fields[0].name, self.held(Kind::Instance))
            }
            (18, _) if !self.place.is_outside => {
                let kind = self.rng.pick(&[Kind::Instance, Kind::Any]);
                format!("{} = {};", self.global(|global| global >= kind), self.held(kind))
            }
            (19, Some(owner)) if !self.place.is_outside => self.reference_access(&owner),
            (20, _) if may_nest => format!("@autoreleasepool {{ {} }}", self.nested(1, depth)),
            (21, _) if may_nest => {
                let returns = self.place.returns.take();
                let body = self.nested(1, depth);
                self.place.returns = returns;
                format!("rt_call(^{{ {body} }});")
            }
            (22, _) if throws => format!("if (COIN && COIN) @throw {};", self.variable_or_nil(Kind::Instance)),
            (23, _) if throws && may_nest => {
                format!("@try {{ {} }} @catch (...) {{ {} }}", self.nested(1, depth), self.nested(0, depth))
            }
            (24, Some(object)) if self.model.setup.meddling.is_some() && !self.place.is_outside => {
                format!("if (COIN && COIN) $g1 = $meddle({object});")
            }
            (25 | 26, Some(owner)) => self.free_holder(&owner),
            _ => {
                let kind = self.rng.pick(&[Kind::Instance, Kind::Instance, Kind::Any]);
                let is_held = self.rng.one_in(3);
                let value = if is_held { self.held(kind) } else { self.loose(kind) };
                self.bind(&value, kind, is_held, depth)
            }
        }
    }

    /// A statement that needs the variable `name` alive.
    pub(super) fn touch(&mut self, name: &str, kind: Kind) -> String {
        let may_read = kind == Kind::Instance && !self.place.is_outside;
        if may_read && (self.place.only_reads || !self.rng.one_in(6)) {
            format!("TOUCH({name});")
        } else {
            format!("use({name});")
        }
    }

    /// Statements that see `name` too.
    fn with_variable(&mut self, name: &str, kind: Kind, depth: usize) -> String {
        // Twice, so that it is the likeliest to be used.
        self.declare(name, kind);
        self.declare(name, kind);
        let body = self.nested(0, depth);
        self.place.scope.truncate(self.place.scope.len() - 2);
        body
    }

    /// A scope with a variable that holds `value`.
    fn bind(&mut self, value: &str, kind: Kind, is_held: bool, depth: usize) -> String {
        let (name, is_precise) = (self.fresh_name(), self.rng.one_in(8));
        let body = self.with_variable(&name, kind, depth);
        let needs_use = body.is_empty() || !is_held && !is_precise;
        let last = if needs_use || self.rng.bool() { self.touch(&name, kind) } else { String::new() };
        format!("{{ {}$A *{name} = {value};\n{body}{last} }}", if is_precise { "PRECISE " } else { "" })
    }

    pub(super) fn call(&mut self, method: &Method, depth: usize) -> String {
        let send = self.send(method);
        self.take_result(&send, method, depth)
    }

    /// Sends `stranger` one of the messages that it understands.
    pub(super) fn send_to(&mut self, stranger: Stranger) -> String {
        let methods = self.model.methods.iter().filter(|method| method.is_universal());
        let method = self.rng.pick(&methods.chain(&self.model.accessors[..1]).collect::<Vec<_>>());
        let send = format!("[{} {}]", self.stranger(stranger), method.with(self.arguments(method)));
        self.take_result(&send, method, MAX_NESTING)
    }

    /// A statement that does something with the result of `send`.
    pub(super) fn take_result(&mut self, send: &str, method: &Method, depth: usize) -> String {
        match method.returns {
            Returns::Scalar(scalar) => scalar.note(send),
            Returns::Instance | Returns::Retained if !self.rng.one_in(4) => {
                self.bind(send, Kind::Instance, !method.is_direct, depth)
            }
            _ => format!("(void){send};"),
        }
    }

    /// Follows a field from object to object.
    fn walk(&mut self, start: &str, depth: usize) -> String {
        let (name, field) = (self.fresh_name(), self.field(Kind::Instance));
        let next = match self.sees(field) && self.rng.bool() {
            true => format!("{name}->_{}", field.name),
            false if field.is_direct => format!("{name}.{}", self.model.fields[0].name),
            false => format!("{name}.{}", field.name),
        };
        // A getter may use `self` after a release, so the next object is found before the last use of this one.
        let (body, last) = (self.with_variable(&name, Kind::Instance, depth + 1), self.touch(&name, Kind::Instance));
        format!(
            "{{ $A *{name} = {start}; for (int step = 0; {name} && step < 3; step++) {{\n\
             {body}$A *next = {next}; {last} {name} = next; }} }}"
        )
    }

    fn scalar_access(&mut self) -> String {
        let property = &self.model.properties[self.rng.usize(1..self.model.properties.len())];
        let Some(scalar) = property.scalar.filter(|_| !property.is_direct || !self.place.is_outside) else {
            return self.mark();
        };
        let owner = self.held(if property.is_direct { Kind::Instance } else { Kind::Any });
        let access = format!("{owner}.{}", property.name);
        if self.rng.one_in(3) { format!("{access} = {};", scalar.value()) } else { scalar.note(&access) }
    }

    /// Uses the property that does not own its object.
    fn reference_access(&mut self, owner: &str) -> String {
        let (property, value) = (&self.model.properties[0], self.held(Kind::Instance));
        let (access, name) = (format!("{owner}.{}", property.name), self.fresh_name());
        if property.ownership == "weak" && !self.model.is_predictable {
            return format!("{access} = {value};");
        }
        format!("{{ PRECISE $A *{name} = {value}; {access} = {name}; $A *t = {access}; {access} = nil; TOUCH(t); }}")
    }

    /// Loads a field of `owner`, overwrites the field, and then uses the value.
    pub(super) fn overwrite_in_use(&mut self, owner: &str, depth: usize) -> String {
        let written: Vec<_> = self.model.fields.iter().filter(|field| !field.writes.is_empty()).collect();
        let (field, name) = (self.rng.pick(&written), self.fresh_name());
        let Some(value) = self.load(owner, field) else { return self.mark() };
        let overwrite = self.overwrite(owner, field);
        let last = self.with_variable(&name, field.kind, depth + 1) + &self.touch(&name, field.kind);
        if field.writes == [Write::Dealloc] && !self.place.is_outside && self.rng.bool() {
            // Nothing but a release comes between the load and the use.
            let intruder = format!("PRECISE $Intruder *t = [$Intruder new]; t->victim = {owner};");
            return format!("{{ $A *{name}; {{ {intruder} {name} = {value}; }} {last} }}");
        }
        format!("{{ $A *{name} = {value}; {overwrite} {last} }}")
    }

    /// Frees the object in the first field of `owner`, while one of that object's own fields is in use.
    pub(super) fn free_holder(&mut self, owner: &str) -> String {
        let Some(holder) = self.load(owner, &self.model.fields[0]) else { return self.mark() };
        if self.rng.bool() {
            return format!("[{holder} $outlive:{owner}];");
        }
        let name = self.fresh_name();
        let later_use = if self.rng.one_in(3) { format!("if (COIN) use({name});") } else { String::new() };
        format!("{{ $A *{name} = {holder}; {} {later_use} }}", self.outlive(&name, owner))
    }

    /// Uses a field of `holder` after overwriting the first field of `owner`. Nothing needs to keep `holder` alive.
    pub(super) fn outlive(&mut self, holder: &str, owner: &str) -> String {
        // A lazy getter uses `self` after a message.
        let fields = self.model.fields.iter().filter(|field| field.getter != Getter::Lazy);
        let fewest_writes = fields.clone().min_by_key(|field| field.writes.len());
        let fields: Vec<_> = fields.chain(fewest_writes).chain(fewest_writes).collect();
        let Some(field) = self.rng.choice(fields) else { return self.mark() };
        let Some(value) = self.load(holder, field) else { return self.mark() };
        let (name, overwrite) = (self.fresh_name(), self.overwrite(owner, &self.model.fields[0]));
        format!("$A *{name} = {value}; {overwrite} {}", self.touch(&name, field.kind))
    }

    /// Overwrites `field` of the instance `owner` in one of its ways, or else the first field.
    pub(super) fn overwrite(&mut self, owner: &str, field: &Field) -> String {
        let works_outside = |write| write == Write::Method || write == Write::Setter && !field.is_direct;
        let Some(&write) =
            self.rng.choice(&field.writes).filter(|&&write| !self.place.is_outside || works_outside(write))
        else {
            return self.overwrite(owner, &self.model.fields[0]);
        };
        let value = match self.rng.u8(..6) {
            0 => NIL.into(),
            1 | 2 if write.stores_anything() => self.filled(),
            3 if write.stores_anything() => self.held(field.kind),
            _ => self.leaf(),
        };
        let name = &field.name;
        let (variable, setter) = (format!("{owner}->_{name}"), format!("@selector(set{name}:)"));
        match write {
            Write::Setter => format!("{owner}.{name} = {value};"),
            Write::Method => format!("[{owner} replace{name}:{value}];"),
            Write::Assignment => format!("if ({owner}) {variable} = {value};"),
            Write::Address => format!("if ({owner}) $store(&{variable}, {value});"),
            Write::Block => format!("if ({owner}) rt_call(^{{ {variable} = {value}; }});"),
            Write::Dealloc => format!("{{ PRECISE $Intruder *t = [$Intruder new]; t->victim = {owner}; }}"),
            Write::OtherInit => format!("(void)[[$Intruder alloc] init$With:{owner}];"),
            Write::SecondInit => format!("(void)[($A *)(id)({owner} ?: 0) init$With:{value}];"),
            Write::SetterOutside => format!("$set_outside({owner});"),
            Write::SetterIndirectly => {
                let (code, selector) = match self.rng.u8(..3) {
                    0 => ("objc_msgSend".into(), setter),
                    1 => ("objc_msgSend".into(), format!("(SEL)rt_hide({setter})")),
                    _ => (format!("[{owner} methodForSelector:{setter}]"), setter),
                };
                format!("if ({owner}) ((void (*)(id, SEL, id)){code})({owner}, {selector}, {value});")
            }
            Write::Key | Write::SetIvar => self.set_by_name(owner, field, &value),
        }
    }
}
