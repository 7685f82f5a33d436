//! The closed-world promise, less what the program visibly does against it.

use planish_ir::{Global, Module, Symbols};
use planish_pass::{Log, Remark};
use rustc_hash::FxHashSet;

use super::openings::{Cause, Change, Opening, declared_openings};
use super::reflection::{self, SuperSend};
use super::{ClassId, Classes, Ivar, Method, Side};

/// The classes of a module, and what may be assumed of them.
pub struct World {
    /// The classes.
    pub classes: Classes,
    openings: Vec<Opening>,
    /// By class, the indices of the openings that concern it.
    concerning: Vec<Vec<usize>>,
    /// The methods whose `self` is certain to have had a message dispatched on it, and to be of their class.
    trusted: FxHashSet<Global>,
}

impl World {
    pub(super) fn new(module: &Module, exempt: &[String]) -> Self {
        let classes = Classes::read(module);
        let mut findings = reflection::Findings::default();
        if classes.defined().next().is_some() {
            findings = reflection::scan(module, &classes);
        }
        let mut openings = declared_openings(module, &classes, exempt);
        openings.append(&mut findings.openings);
        let mut world = Self { classes, openings, concerning: Vec::new(), trusted: FxHashSet::default() };
        world.concerning = world.classes.ids().map(|class| world.find_openings(class)).collect();
        world.trusted = world.find_trusted(module, findings.super_sends);
        world
    }

    /// Whether `class` is defined here, and none of its methods can be replaced.
    pub fn has_fixed_methods(&self, class: ClassId) -> bool {
        self.classes[class].object.is_some() && !self.is_open(class, Change::Methods, |_| true)
    }

    /// Whether every instance of `class` or of a subclass has one of the module's classes, and keeps it.
    pub fn has_known_subclasses(&self, class: ClassId) -> bool {
        self.classes[class].object.is_some()
            && self.classes.descendants(class).all(|class| !self.is_open(class, Change::Subclasses, |_| true))
    }

    /// Whether only this module's code writes `ivar` of `class`, through its offset.
    pub fn has_private_ivar(&self, class: ClassId, ivar: &Ivar) -> bool {
        let is_named = |key: &str| is_for_key(&ivar.name, key);
        self.classes.descendants(class).all(|class| !self.is_open(class, Change::Ivars, is_named))
    }

    /// Whether only the runtime sends `+initialize`, apart from sends to `super`.
    pub fn initializes_once(&self, class: ClassId) -> bool {
        !self.is_open(class, Change::Initialization, |_| true)
    }

    /// The class of the method `function`, if its `self` is certainly not nil, and is that class or a subclass in the
    /// module, or an instance of one. The caller has waited for its `+initialize`, unless this thread is running that.
    pub fn self_class(&self, function: Global) -> Option<ClassId> {
        Some(self.classes.method_of(function).filter(|_| self.trusted.contains(&function))?.0)
    }

    /// Whether `class` is defined here, and neither gains nor loses a definition of `selector` at run time.
    pub fn is_fixed(&self, class: ClassId, selector: &str) -> bool {
        self.classes[class].object.is_some() && !self.is_open(class, Change::Methods, |name| name == selector)
    }

    /// The method that a search from `class` is certain to find.
    pub fn lookup(&self, class: ClassId, side: Side, selector: &str) -> Option<&Method> {
        let fixed = self.classes.ancestors(class).take_while(|&class| self.is_fixed(class, selector));
        let (owner, method) =
            fixed.filter_map(|class| Some((class, self.classes.own_methods(class, side, selector).next()?))).next()?;
        // Whether a category overrides depends on when it is loaded.
        let definitions = |class| self.classes.own_methods(class, side, selector).count();
        let overridable = if method.category.is_some() { usize::MAX } else { 1 };
        (self.classes.ancestors(owner).take(overridable).map(definitions).sum::<usize>() == 1).then_some(method)
    }

    /// Says which classes the program's own code or metadata opens.
    pub fn report(&self, module: &Module, log: &mut Log) {
        if !log.wants_remarks(Remark::Missed) {
            return;
        }
        for (index, opening) in self.openings.iter().enumerate() {
            let concerned = self.classes.defined().filter(|class| self.concerning[class.0].contains(&index));
            let names: Vec<&str> = concerned.map(|class| &*self.classes[class].name).collect();
            let (body, loc) = match opening.cause {
                Cause::Code { function, loc, .. } => (module.body(function), loc),
                _ => (module.bodies().next(), None),
            };
            if let Some(body) = body.filter(|_| !names.is_empty()) {
                let who = if names.len() > 1 && names.len() == self.classes.defined().count() {
                    "any class".into()
                } else {
                    names.join(", ")
                };
                log.remark(Remark::Missed, body, loc, format_args!("in {who}, {}", opening.describe(module)));
            }
        }
    }

    pub(super) fn openings_of(&self, class: ClassId) -> impl Iterator<Item = &Opening> {
        self.concerning[class.0].iter().map(|&index| &self.openings[index])
    }

    fn is_open(&self, class: ClassId, change: Change, is_named: impl Fn(&str) -> bool) -> bool {
        self.openings_of(class).any(|opening| opening.change == change && opening.name.as_deref().is_none_or(&is_named))
    }

    fn find_openings(&self, class: ClassId) -> Vec<usize> {
        let inherited = || self.classes.ancestors(class).map(|class| &self.classes[class]);
        let has_ivar = |key: &str| inherited().flat_map(|class| &class.ivars).any(|ivar| is_for_key(&ivar.name, key));
        let has_method =
            |key: &str| inherited().flat_map(|class| &class.methods).any(|method| mentions_key(&method.selector, key));
        // Observing one key observes those that it depends on, in any class.
        let has_dependent_keys = || {
            let mut methods = self.classes.ids().flat_map(|class| &self.classes[class].methods);
            methods.any(|method| method.selector.starts_with("keyPathsForValuesAffecting"))
        };
        let concerns = |opening: &Opening| {
            opening.classes.as_ref().is_none_or(|classes| classes.contains(&class))
                && match (opening.change, &opening.name) {
                    (Change::Subclasses, Some(key)) => has_method(key) || has_ivar(key) || has_dependent_keys(),
                    (Change::Ivars, Some(key)) => has_ivar(key),
                    _ => true,
                }
        };
        (0..self.openings.len()).filter(|&index| concerns(&self.openings[index])).collect()
    }

    fn find_trusted(&self, symbols: &Symbols, mut super_sends: Vec<SuperSend>) -> FxHashSet<Global> {
        let classes = &self.classes;
        let mut trusted = FxHashSet::default();
        for class in classes.ids().filter(|&class| self.has_known_subclasses(class)) {
            for method in &classes[class].methods {
                let is_dispatched = match method.side {
                    // Class objects inherit the instance methods of their root class.
                    Side::Instance => classes[class].superclass.is_some(),
                    Side::Class => method.selector != "load",
                };
                let is_taken = |change| self.is_open(class, change, |name| name == method.selector);
                if is_dispatched
                    && symbols.global(method.function).linkage.is_local()
                    && !is_taken(Change::Methods)
                    && !is_taken(Change::Callers)
                    && classes.method_of(method.function).is_some()
                {
                    trusted.insert(method.function);
                }
            }
        }
        // A send to `super` passes on whatever receiver it has, on Apple's runtime even nil.
        loop {
            let is_doubtful = |send: &mut SuperSend| send.from_self_of.is_none_or(|sender| !trusted.contains(&sender));
            let doubtful: Vec<SuperSend> = super_sends.extract_if(.., is_doubtful).collect();
            if doubtful.is_empty() {
                return trusted;
            }
            for SuperSend { start, selector, .. } in doubtful {
                let searched: Vec<ClassId> =
                    start.map_or_else(|| classes.ids().collect(), |start| classes.ancestors(start).collect());
                for method in searched.into_iter().flat_map(|class| &classes[class].methods) {
                    if selector.as_ref().is_none_or(|selector| *selector == method.selector) {
                        trusted.remove(&method.function);
                    }
                }
            }
        }
    }
}

/// Whether key-value coding may take the instance variable `name` for `key`. It tries `_key`, `_isKey`, `key` and `isKey`.
fn is_for_key(name: &str, key: &str) -> bool {
    let unprefixed = name.strip_prefix('_').unwrap_or(name);
    [Some(name), Some(unprefixed), unprefixed.strip_prefix("is")]
        .into_iter()
        .flatten()
        .any(|name| name.eq_ignore_ascii_case(key))
}

/// Whether `selector` may be one of the accessors of `key`, such as `setKey:` or `insertObject:inKeyAtIndex:`.
fn mentions_key(selector: &str, key: &str) -> bool {
    selector.to_ascii_lowercase().contains(&key.to_ascii_lowercase())
}
