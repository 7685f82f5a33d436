//! The names that a pipeline can use.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::panic::Location;
use std::sync::Arc;

use planish_analysis::Analysis;
use planish_ir::Body;

use crate::panics::Origin;
use crate::pipeline::Extension;
use crate::{
    CallGraphPass, ExtensionPoint, FunctionCx, FunctionPass, ModulePass, Panic, PanicTrap, Params, PassOption,
};

/// Makes a pass from the parameters in its angle brackets, or says what is wrong with them.
type Factory<P> = Box<dyn Fn(&mut Params<'_>) -> Result<Arc<P>, String> + Send + Sync>;

pub(crate) enum Definition {
    Module(Factory<dyn ModulePass>),
    CallGraph(Factory<dyn CallGraphPass>),
    Function(Factory<dyn FunctionPass>),
    /// Stands for this pipeline text.
    Alias(String),
}

impl Definition {
    fn heading(&self) -> &'static str {
        match self {
            Self::Module(_) => "Module passes",
            Self::CallGraph(_) => "Call-graph passes",
            Self::Function(_) => "Function passes",
            Self::Alias(_) => "Pipelines",
        }
    }
}

pub(crate) struct Entry {
    pub(crate) name: &'static str,
    summary: &'static str,
    pub(crate) definition: Definition,
    pub(crate) in_plugin: bool,
}

/// Passes by name. A name may include angle brackets, as `print<domtree>` does.
#[doc(alias = "PassBuilder")]
#[derive(Default)]
pub struct Registry {
    entries: BTreeMap<&'static str, Entry>,
    /// What a module pass's name means in a narrower group.
    function_forms: BTreeMap<&'static str, Entry>,
    /// For each analysis, the pass that computes it.
    pub(crate) analyses: BTreeMap<&'static str, Arc<dyn FunctionPass>>,
    pub(crate) options: BTreeMap<&'static str, PassOption>,
    /// In the order in which they were added.
    pub(crate) extensions: Vec<Extension>,
    /// Where the passes that are being added come from.
    pub(crate) origin: Origin,
}

impl Registry {
    /// Adds a function pass. `summary` is its line in `--print-passes`.
    #[track_caller]
    pub fn function_pass(&mut self, name: &'static str, summary: &'static str, pass: impl FunctionPass) {
        let pass: Arc<dyn FunctionPass> = Arc::new(self.origin.guard(pass));
        self.add(name, summary, Definition::Function(Box::new(move |_| Ok(pass.clone()))));
    }

    /// Adds a function pass that takes parameters, as in `name<fast;limit=3>`. Any that `make` leaves is an error.
    #[track_caller]
    pub fn function_pass_with<P: FunctionPass>(
        &mut self,
        name: &'static str,
        summary: &'static str,
        make: impl Fn(&mut Params<'_>) -> Result<P, String> + Send + Sync + 'static,
    ) {
        let origin = self.origin.clone();
        let make = move |params: &mut Params<'_>| Ok(Arc::new(origin.guard(origin.attempt(|| make(params))?)) as _);
        self.add(name, summary, Definition::Function(Box::new(make)));
    }

    /// Adds a call-graph pass. `summary` is its line in `--print-passes`.
    #[track_caller]
    pub fn call_graph_pass(&mut self, name: &'static str, summary: &'static str, pass: impl CallGraphPass) {
        let pass: Arc<dyn CallGraphPass> = Arc::new(self.origin.guard(pass));
        self.add(name, summary, Definition::CallGraph(Box::new(move |_| Ok(pass.clone()))));
    }

    /// Adds a call-graph pass that takes parameters. Any that `make` leaves is an error.
    #[track_caller]
    pub fn call_graph_pass_with<P: CallGraphPass>(
        &mut self,
        name: &'static str,
        summary: &'static str,
        make: impl Fn(&mut Params<'_>) -> Result<P, String> + Send + Sync + 'static,
    ) {
        let origin = self.origin.clone();
        let make = move |params: &mut Params<'_>| Ok(Arc::new(origin.guard(origin.attempt(|| make(params))?)) as _);
        self.add(name, summary, Definition::CallGraph(Box::new(make)));
    }

    /// Adds a module pass. `summary` is its line in `--print-passes`.
    #[track_caller]
    pub fn module_pass(&mut self, name: &'static str, summary: &'static str, pass: impl ModulePass) {
        let pass: Arc<dyn ModulePass> = Arc::new(self.origin.guard(pass));
        self.add(name, summary, Definition::Module(Box::new(move |_| Ok(pass.clone()))));
    }

    /// Adds a module pass that takes parameters. Any that `make` leaves is an error.
    #[track_caller]
    pub fn module_pass_with<P: ModulePass>(
        &mut self,
        name: &'static str,
        summary: &'static str,
        make: impl Fn(&mut Params<'_>) -> Result<P, String> + Send + Sync + 'static,
    ) {
        let origin = self.origin.clone();
        let make = move |params: &mut Params<'_>| Ok(Arc::new(origin.guard(origin.attempt(|| make(params))?)) as _);
        self.add(name, summary, Definition::Module(Box::new(make)));
    }

    /// Says what the module pass `name` does inside `function(...)` or `cgscc(...)`, where it sees one function.
    pub fn function_form(&mut self, name: &'static str, pass: impl FunctionPass) {
        let pass: Arc<dyn FunctionPass> = Arc::new(self.origin.guard(pass));
        let definition = Definition::Function(Box::new(move |_| Ok(pass.clone())));
        self.function_forms.insert(name, Entry { name, summary: "", definition, in_plugin: self.origin.is_plugin });
    }

    /// Lets pipelines name the analysis `A`, in `require<name>` and `invalidate<name>`. Passes can use it without this.
    pub fn analysis<A: Analysis>(&mut self) {
        let require = |body: &mut Body, cx: &mut FunctionCx<'_>| drop(cx.analysis::<A>(body));
        self.analyses.insert(A::NAME, Arc::new(self.origin.guard(require)));
    }

    /// Adds a name, such as `default<O2>`, that stands for the pipeline `text`.
    #[track_caller]
    pub fn pipeline(&mut self, name: &'static str, summary: &'static str, text: impl Into<String>) {
        self.add(name, summary, Definition::Alias(text.into()));
    }

    /// Has every optimization level run the pipeline `text` at `point`, so that loading a plugin is enough to run its
    /// passes. Those that are added at one point run in the order of these calls.
    ///
    /// `registry.extend(ExtensionPoint::OptimizerLast, "my-pass")` runs `my-pass` on optimized code.
    #[doc(alias("registerPipelineStartEPCallback", "registerOptimizerLastEPCallback", "registerPeepholeEPCallback"))]
    #[track_caller]
    pub fn extend(&mut self, point: ExtensionPoint, text: impl Into<String>) {
        self.extensions.push(Extension { point, text: text.into(), caller: Some(Location::caller()) });
    }

    /// [`extend`](Self::extend) for a `-passes-ep-*` option, which errors then name.
    #[doc(hidden)]
    pub fn extend_by_option(&mut self, point: ExtensionPoint, text: &str) {
        self.extensions.push(Extension { point, text: text.into(), caller: None });
    }

    /// Whether passes have been added at any extension point.
    #[doc(hidden)]
    pub fn is_extended(&self) -> bool {
        !self.extensions.is_empty()
    }

    #[track_caller]
    fn add(&mut self, name: &'static str, summary: &'static str, definition: Definition) {
        let earlier = self.entries.insert(name, Entry { name, summary, definition, in_plugin: self.origin.is_plugin });
        assert!(earlier.is_none(), "there is already a pass called `{name}`: give this one another name");
    }

    /// What catches the panics of these passes. A driver [installs](PanicTrap::install) it.
    #[doc(hidden)]
    pub fn panic_trap(&self) -> PanicTrap {
        self.origin.trap.clone()
    }

    /// Runs a plugin's `register` function. The plugin calls this itself, so that it acts on the plugin's copy of `std`.
    #[doc(hidden)]
    pub fn add_plugin(&mut self, register: fn(&mut Self)) -> Result<(), Box<Panic>> {
        let trap = self.panic_trap();
        trap.install();
        self.origin.is_plugin = true;
        let outcome = trap.catch(|| register(self));
        self.origin.is_plugin = false;
        outcome
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Entry> {
        self.entries.get(name)
    }

    pub(crate) fn get_function_form(&self, name: &str) -> Option<&Entry> {
        self.function_forms.get(name)
    }

    /// Every name, in alphabetical order.
    pub fn names(&self) -> impl Iterator<Item = &'static str> + '_ {
        self.entries.keys().copied()
    }

    /// The names that `require<...>` takes, in alphabetical order.
    pub fn analysis_names(&self) -> impl Iterator<Item = &'static str> + '_ {
        self.analyses.keys().copied()
    }

    /// The list that `--print-passes` prints.
    pub fn listing(&self) -> impl fmt::Display {
        let width = self.names().map(str::len).max().unwrap_or(0);
        let mut sections = BTreeMap::<&str, String>::new();
        for Entry { name, summary, definition, .. } in self.entries.values() {
            let _ = writeln!(sections.entry(definition.heading()).or_default(), "  {name:width$}  {summary}");
        }
        for name in self.analyses.keys() {
            let _ = writeln!(sections.entry("Analyses, for require<...> and invalidate<...>").or_default(), "  {name}");
        }
        for &point in ExtensionPoint::ALL {
            let lines = sections.entry("Extension points, for -passes-ep-... and extension-point<...>").or_default();
            let _ = writeln!(lines, "  {:width$}  {}", point.name(), point.summary());
            for extension in self.extensions.iter().filter(|extension| extension.point == point) {
                let _ = writeln!(lines, "    runs {}", extension.text);
            }
        }
        sections.into_iter().map(|(heading, lines)| format!("{heading}:\n{lines}")).collect::<String>()
    }
}
