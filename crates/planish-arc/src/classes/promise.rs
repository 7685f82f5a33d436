//! `-objc-closed-world` and `-objc-open-class`.

use planish_ir::Module;
use planish_pass::{Registry, Setting};

use super::World;

/// The options that make the promise.
#[derive(Clone)]
pub struct Promise {
    is_made: Setting<bool>,
    exempt: Setting<String>,
}

impl Promise {
    pub(crate) fn register(registry: &mut Registry) -> Self {
        let help = "Promise that nothing outside this module subclasses or changes its Objective-C classes";
        Self {
            is_made: registry.switch("objc-closed-world", help),
            exempt: registry.list_option("objc-open-class", "NAME", "Exempt these classes from -objc-closed-world"),
        }
    }

    /// Whether the user has made it.
    pub fn is_made(&self) -> bool {
        self.is_made.or(false)
    }

    /// The classes that are exempt from it.
    pub fn exempt(&self) -> &[String] {
        self.exempt.all()
    }

    /// What may be assumed of the classes of `module`. `None` without the promise.
    pub fn world(&self, module: &Module) -> Option<World> {
        self.is_made().then(|| World::new(module, self.exempt()))
    }
}
