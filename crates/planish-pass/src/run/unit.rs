//! The IR unit that a pass runs on, so that checks and printing treat every kind of pass alike.

use planish_ir::{Body, Global, Module, Symbols, print};
use planish_verify::Report;

use super::CheckedCode;

pub(super) enum Unit<'a, 'body> {
    Module(&'a mut Module),
    Component(&'a mut [&'body mut Body], &'a Symbols),
    Function(&'a mut Body, &'a Symbols),
}

impl Unit<'_, '_> {
    pub(super) fn symbols(&self) -> &Symbols {
        match self {
            Self::Module(module) => module,
            Self::Component(_, symbols) | Self::Function(_, symbols) => symbols,
        }
    }

    pub(super) fn bodies(&self) -> Vec<&Body> {
        match self {
            Self::Module(module) => module.bodies().collect(),
            Self::Component(bodies, _) => bodies.iter().map(|body| &**body).collect(),
            Self::Function(body, _) => vec![body],
        }
    }

    pub(super) fn map_bodies<R>(&mut self, mut visit: impl FnMut(&mut Body) -> R) -> Vec<R> {
        match self {
            Self::Module(module) => module.edit_together(|bodies, _| bodies.into_iter().map(visit).collect()),
            Self::Component(bodies, _) => bodies.iter_mut().map(|body| visit(body)).collect(),
            Self::Function(body, _) => vec![visit(body)],
        }
    }

    pub(super) fn checked_code(&self) -> CheckedCode<'_> {
        match self {
            Self::Module(module) => CheckedCode::Module(module),
            _ => CheckedCode::Bodies(self.bodies(), self.symbols()),
        }
    }

    /// The pipeline that runs only `pass`, on this kind of unit.
    pub(super) fn pipeline_of(&self, pass: &str) -> String {
        match self {
            Self::Module(_) => pass.into(),
            Self::Component(..) => format!("cgscc({pass})"),
            Self::Function(..) => format!("function({pass})"),
        }
    }

    /// Its name as `opt` gives it.
    pub(super) fn name(&self) -> String {
        let name = |body: &Body| bare_name(self.symbols(), body.function());
        match self {
            Self::Module(_) => "[module]".into(),
            Self::Component(..) => format!("({})", self.bodies().into_iter().map(name).collect::<Vec<_>>().join(", ")),
            Self::Function(body, _) => name(body),
        }
    }

    /// Its IR, or that of the `shown` functions in it. `None` if it has none of them.
    pub(super) fn text(&self, shown: &[String]) -> Option<String> {
        if let (Self::Module(module), []) = (self, shown) {
            let mut text = Vec::new();
            print::module(module, &mut text).expect("a vector takes any bytes");
            return Some(String::from_utf8_lossy(&text).into_owned());
        }
        let spell = |body: &Body| match self {
            Self::Module(module) => format!("{}\n", print::global(module, body.function())),
            _ => format!("{}\n", print::body(body)),
        };
        let bodies = self.bodies().into_iter().filter(|body| is_shown(self.symbols(), body.function(), shown));
        Some(bodies.map(spell).collect::<String>()).filter(|text| !text.is_empty())
    }

    /// [`Self::text`], with the names and numbers from before the pass. `numbers` has those of a module.
    pub(super) fn steady_text(&self, shown: &[String], numbers: Option<&print::SteadyNumbers>) -> String {
        let bodies = self.bodies().into_iter().filter(|body| is_shown(self.symbols(), body.function(), shown));
        match (self, numbers) {
            (Self::Module(module), Some(numbers)) if shown.is_empty() => numbers.module(module),
            (Self::Module(module), Some(numbers)) => numbers.globals(module, bodies.map(Body::function)),
            _ => bodies.map(|body| format!("{}\n", print::steady_body(body))).collect(),
        }
    }

    pub(super) fn verify(&self) -> Result<(), Report> {
        match self {
            Self::Module(module) => planish_verify::verify_module(module),
            _ => self.bodies().into_iter().try_for_each(|body| planish_verify::verify_body(body, self.symbols())),
        }
    }
}

pub(super) fn bare_name(symbols: &Symbols, global: Global) -> String {
    symbols.str(symbols.global_name(global)).to_string()
}

pub(super) fn is_shown(symbols: &Symbols, global: Global, shown: &[String]) -> bool {
    shown.is_empty() || shown.contains(&bare_name(symbols, global))
}
