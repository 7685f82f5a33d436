//! The exceptions to the closed-world promise.

use planish_ir::{Global, Loc, Symbols, print};

use super::{ClassId, Classes};

/// An assumption that does not hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Change {
    /// A method may be added or replaced.
    Methods,
    /// There may be a subclass that is not in the module, or an instance may change its class.
    Subclasses,
    /// An instance variable may be written by name.
    Ivars,
    /// A method's function may be called with any `self`.
    Callers,
    /// `+initialize` may run more than once.
    Initialization,
}

#[derive(Clone)]
pub(super) enum Cause {
    Code {
        function: Global,
        loc: Option<Loc>,
        what: String,
    },
    Mention(Global),
    Unreadable(Global),
    Visible(Global),
    /// Foundation does it to every subclass of this class.
    Superclass(&'static str),
    Exempt,
}

/// An exception to the promise.
pub(super) struct Opening {
    pub(super) change: Change,
    /// `None` is every class.
    pub(super) classes: Option<Vec<ClassId>>,
    /// The one selector or key concerned.
    pub(super) name: Option<String>,
    pub(super) cause: Cause,
}

impl Opening {
    pub(super) fn describe(&self, symbols: &Symbols) -> String {
        let effect = match (self.change, &self.name) {
            (Change::Methods, Some(name)) => format!("`{name}` may be replaced"),
            (Change::Methods, None) => "methods may be replaced".into(),
            (Change::Subclasses, _) => "instances may have a class that is not in the module".into(),
            (Change::Ivars, Some(name)) => format!("`{name}` may be set by name"),
            (Change::Ivars, None) => "instance variables may be set by name".into(),
            (Change::Callers, Some(name)) => format!("`{name}` may be called on any object"),
            (Change::Callers, None) => "methods may be called on any object".into(),
            (Change::Initialization, _) => "`+initialize` may run twice".into(),
        };
        let name = |global| print::global_name(symbols, global);
        match &self.cause {
            Cause::Code { function, what, .. } => format!("{effect}, as {} uses {what}", name(*function)),
            Cause::Mention(function) => format!("{effect}, as a variable holds the address of {}", name(*function)),
            Cause::Unreadable(list) => format!("{effect}, as {} cannot be read", name(*list)),
            Cause::Visible(symbol) => format!("{effect}, as {} is visible outside the link", name(*symbol)),
            Cause::Superclass(name) => format!("{effect}, as it inherits from {name}"),
            Cause::Exempt => format!("{effect}, as -objc-open-class names it"),
        }
    }
}

/// The openings that the options and the metadata show.
pub(super) fn declared_openings(symbols: &Symbols, classes: &Classes, exempt: &[String]) -> Vec<Opening> {
    const EVERYTHING: &[Change] = &[Change::Methods, Change::Subclasses, Change::Ivars];
    let mut openings = Vec::new();
    let mut open = |changes: &[Change], classes: Option<Vec<ClassId>>, cause: Cause| {
        let opening = |&change| Opening { change, classes: classes.clone(), name: None, cause: cause.clone() };
        openings.extend(changes.iter().map(opening));
    };
    if let Some(list) = classes.unreadable {
        open(EVERYTHING, None, Cause::Unreadable(list));
    }
    for class in exempt.iter().filter_map(|name| classes.named(name)) {
        open(EVERYTHING, Some(vec![class]), Cause::Exempt);
    }
    // Core Data makes subclasses and accessors, and a queue observes its operations.
    for (name, changes) in [("NSManagedObject", EVERYTHING), ("NSOperation", &[Change::Subclasses])] {
        if let Some(superclass) = classes.named(name) {
            open(changes, Some(classes.descendants(superclass).collect()), Cause::Superclass(name));
        }
    }
    // If a linker has internalized any class, then it knows of a use outside for each symbol that it has left.
    let is_local = |symbol: Global| symbols.global(symbol).linkage.is_local();
    if classes.ids().any(|class| classes[class].subclassing_symbol.is_some_and(is_local)) {
        for class in classes.ids() {
            if let Some(symbol) = classes[class].subclassing_symbol.filter(|&symbol| !is_local(symbol)) {
                open(&[Change::Subclasses, Change::Ivars], Some(vec![class]), Cause::Visible(symbol));
            }
        }
    }
    openings
}
