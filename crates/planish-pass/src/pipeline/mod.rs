//! A pipeline: its text, resolved against a registry and arranged as the scheduler runs it.

mod extension;
mod syntax;

use std::fmt;
use std::sync::Arc;

pub(crate) use extension::Extension;
pub use extension::ExtensionPoint;
use planish_ir::Body;
pub use syntax::Params;
use syntax::{Element, MAX_NESTING};

use self::PipelineError::Malformed;
use crate::registry::{Definition, Entry};
use crate::{CallGraphPass, FunctionCx, FunctionPass, ModulePass, Registry};

/// More passes than any real pipeline runs, once repeats are written out.
const MAX_PASSES: usize = 100_000;

/// What is wrong with a pipeline's text.
#[derive(Debug)]
#[non_exhaustive]
pub enum PipelineError {
    /// No pass is spelled like this.
    UnknownPass(String),
    /// Anything else, in words.
    Malformed(String),
    /// A mistake in the passes that were added at an [`ExtensionPoint`], after the words that say who added them.
    InExtension(String, Box<Self>),
}

impl fmt::Display for PipelineError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownPass(spelling) => write!(out, "unknown pass `{spelling}`"),
            Self::Malformed(problem) => out.write_str(problem),
            Self::InExtension(origin, problem) => write!(out, "in {origin}: {problem}"),
        }
    }
}

impl std::error::Error for PipelineError {}

/// A pass with its parameters applied.
pub(crate) struct Step<P: ?Sized> {
    pub(crate) name: &'static str,
    pub(crate) spelling: String,
    pub(crate) pass: Arc<P>,
    pub(crate) in_plugin: bool,
    /// Whether it is in a `cleanup(...)` group, and so runs only on a function that has gained new code.
    pub(crate) is_cleanup: bool,
}

impl<P: ?Sized> Step<P> {
    fn new(name: &'static str, spelling: &str, pass: Arc<P>) -> Self {
        Self { name, spelling: spelling.into(), pass, in_plugin: false, is_cleanup: false }
    }

    fn of(entry: &Entry, spelling: &str, pass: Arc<P>) -> Self {
        Self { in_plugin: entry.in_plugin, ..Self::new(entry.name, spelling, pass) }
    }
}

/// What runs between two barriers.
pub(crate) enum Stage {
    Module(Step<dyn ModulePass>),
    /// Adjacent function passes: a worker takes one function through them all.
    Functions(Vec<Step<dyn FunctionPass>>),
    /// A `cgscc(...)` group: a worker takes one component of the call graph through it all.
    BottomUp(Vec<ComponentStep>),
}

/// What runs on one component of the call graph.
pub(crate) enum ComponentStep {
    Whole(Step<dyn CallGraphPass>),
    Functions(Vec<Step<dyn FunctionPass>>),
    /// A `devirt<N>(...)` group, which runs again each time that it has made an indirect call direct.
    Devirt {
        max_repeats: usize,
        steps: Vec<Self>,
    },
}

impl ComponentStep {
    /// Whether `test` holds for one of `steps`, or for a step within one.
    pub(crate) fn any(steps: &[Self], test: &impl Fn(&Self) -> bool) -> bool {
        steps.iter().any(|step| test(step) || matches!(step, Self::Devirt { steps, .. } if Self::any(steps, test)))
    }

    pub(crate) fn any_in_plugin(steps: &[Self]) -> bool {
        Self::any(steps, &|step| match step {
            Self::Whole(step) => step.in_plugin,
            Self::Functions(steps) => steps.iter().any(|step| step.in_plugin),
            Self::Devirt { .. } => false,
        })
    }

    fn spelling(&self) -> String {
        match self {
            Self::Whole(step) => step.spelling.clone(),
            Self::Functions(steps) => function_group(steps),
            Self::Devirt { max_repeats, steps } => format!("devirt<{max_repeats}>({})", list(steps, Self::spelling)),
        }
    }
}

/// Passes in order, ready to [run](Self::run). It displays as text that `opt` also reads.
#[doc(alias = "PassManager")]
#[derive(Default)]
pub struct Pipeline {
    pub(crate) stages: Vec<Stage>,
    extension_points: Vec<ExtensionPoint>,
}

/// What the passes in one list may see.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Scope {
    Function,
    CallGraph,
    Module,
}

impl Pipeline {
    /// Reads `text`, in the syntax of `opt -passes=`.
    #[doc(alias = "parsePassPipeline")]
    pub fn parse(text: &str, registry: &Registry) -> Result<Self, PipelineError> {
        // A mistake is reported even if this pipeline does not reach it.
        for extension in &registry.extensions {
            Builder::new(registry).add_extension(extension, Scope::Module, 0)?;
        }
        let mut builder = Builder::new(registry);
        builder.add_all(&syntax::parse(text)?, Scope::Module, 0)?;
        Ok(builder.pipeline)
    }

    /// Whether it has no passes.
    pub fn is_empty(&self) -> bool {
        self.stages.is_empty()
    }

    /// Whether it runs the passes that are added at `point`.
    pub fn reaches(&self, point: ExtensionPoint) -> bool {
        self.extension_points.contains(&point)
    }
}

impl fmt::Display for Pipeline {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&list(&self.stages, Stage::spelling))
    }
}

impl Stage {
    fn spelling(&self) -> String {
        match self {
            Self::Module(step) => step.spelling.clone(),
            Self::Functions(steps) => function_group(steps),
            Self::BottomUp(steps) => format!("cgscc({})", list(steps, ComponentStep::spelling)),
        }
    }

    pub(crate) fn has_plugin(&self) -> bool {
        match self {
            Self::Module(step) => step.in_plugin,
            Self::Functions(steps) => steps.iter().any(|step| step.in_plugin),
            Self::BottomUp(steps) => ComponentStep::any_in_plugin(steps),
        }
    }

    /// The name of its pass, or if it has several, all of its text.
    pub(crate) fn short_name(&self) -> String {
        match self {
            Self::Functions(steps) if steps.len() == 1 => steps[0].name.into(),
            Self::BottomUp(steps) if let [ComponentStep::Whole(step)] = &steps[..] => step.name.into(),
            _ => self.spelling(),
        }
    }

    /// The start of [`Self::short_name`], to fit a table.
    pub(crate) fn summary(&self) -> impl fmt::Display {
        const WIDTH: usize = 48;
        fmt::from_fn(|out| {
            let name = self.short_name();
            write!(out, "{name:.WIDTH$}{}", if name.chars().count() > WIDTH { "..." } else { "" })
        })
    }
}

fn function_group(steps: &[Step<dyn FunctionPass>]) -> String {
    let runs: Vec<_> = steps.chunk_by(|one, next| one.is_cleanup == next.is_cleanup).collect();
    let spell = |run: &&[Step<dyn FunctionPass>]| {
        let passes = list(run, |step| step.spelling.clone());
        if run[0].is_cleanup { format!("cleanup({passes})") } else { passes }
    };
    format!("function({})", list(&runs, spell))
}

fn list<T>(items: &[T], spell: impl Fn(&T) -> String) -> String {
    items.iter().map(spell).collect::<Vec<_>>().join(",")
}

struct Builder<'a> {
    registry: &'a Registry,
    pipeline: Pipeline,
    elements_seen: usize,
    /// The `cgscc(...)` group that is being read.
    open_group: Option<Vec<ComponentStep>>,
    in_extension: bool,
    in_cleanup: bool,
}

impl<'a> Builder<'a> {
    fn new(registry: &'a Registry) -> Self {
        Self {
            registry,
            pipeline: Pipeline::default(),
            elements_seen: 0,
            open_group: None,
            in_extension: false,
            in_cleanup: false,
        }
    }

    fn add_all(&mut self, elements: &[Element<'_>], scope: Scope, depth: usize) -> Result<(), PipelineError> {
        self.elements_seen += elements.len() + 1;
        if depth > MAX_NESTING || self.elements_seen > MAX_PASSES {
            return Err(Malformed(format!("the pipeline expands to more than {MAX_PASSES} passes")));
        }
        elements.iter().try_for_each(|element| match &element.nested {
            Some(nested) => self.add_group(element, nested, scope, depth + 1),
            None => self.add_pass(element, scope, depth + 1),
        })
    }

    fn add_group(
        &mut self,
        group: &Element<'_>,
        nested: &[Element<'_>],
        scope: Scope,
        depth: usize,
    ) -> Result<(), PipelineError> {
        let (name, mut params) = group.name_and_params();
        let (inner, times) = match name {
            "module" => (Scope::Module, 1),
            "cgscc" | "devirt" => (Scope::CallGraph, 1),
            "function" => {
                // These tune how `opt` caches analyses. Edit counts leave nothing to tune.
                let _ = (params.switch("eager-inv"), params.switch("rerun"));
                (Scope::Function, 1)
            }
            // A loop pass visits all of a function's loops itself, so as to share the work between them.
            "loop" | "loop-mssa" => (Scope::Function, 1),
            "cleanup" => (Scope::Function, 1),
            "repeat" => {
                let times = params.positional().and_then(|times| times.parse().ok());
                (scope, times.ok_or_else(|| Malformed("`repeat` needs a count, as in `repeat<2>(dce)`".into()))?)
            }
            _ => return Err(Malformed(format!("`{name}` cannot hold other passes"))),
        };
        let max_repeats = (name == "devirt").then(|| repeat_limit(&mut params)).transpose()?;
        require_all_read(name, params)?;
        if inner > scope {
            return Err(Malformed(format!("`{name}(...)` cannot be nested in a narrower group")));
        }
        if let Some(max_repeats) = max_repeats {
            let outer = self.open_group.replace(Vec::new());
            self.add_all(nested, inner, depth)?;
            let steps = std::mem::replace(&mut self.open_group, outer).unwrap_or_default();
            self.add_component_step(ComponentStep::Devirt { max_repeats, steps });
            return Ok(());
        }
        if name == "cleanup" {
            let outer = std::mem::replace(&mut self.in_cleanup, true);
            self.add_all(nested, inner, depth)?;
            self.in_cleanup = outer;
            return Ok(());
        }
        if inner == Scope::CallGraph && self.open_group.is_none() {
            self.open_group = Some(Vec::new());
            self.add_all(nested, inner, depth)?;
            self.pipeline.stages.extend(self.open_group.take().filter(|steps| !steps.is_empty()).map(Stage::BottomUp));
            return Ok(());
        }
        (0..times).try_for_each(|_: usize| self.add_all(nested, inner, depth))
    }

    fn add_pass(&mut self, element: &Element<'_>, scope: Scope, depth: usize) -> Result<(), PipelineError> {
        let spelling = element.spelling;
        let (name, mut params) = match self.registry.get(spelling) {
            Some(_) => (spelling, Params::default()),
            None => element.name_and_params(),
        };
        if let "require" | "invalidate" = name {
            self.add_analysis_step(name == "require", spelling, params.positional().unwrap_or_default())?;
            return require_all_read(name, params);
        }
        if name == "extension-point" {
            self.add_extension_point(params.positional().unwrap_or_default(), scope, depth)?;
            return require_all_read(name, params);
        }
        let function_form = self.registry.get_function_form(name).filter(|_| scope < Scope::Module);
        // `verify<loops>` names a pass of its own, as `verify<cycles>` does.
        let is_other_pass = name == "verify" && params.positional().is_some();
        let Some(entry) = function_form.or(self.registry.get(name)).filter(|_| !is_other_pass) else {
            return Err(PipelineError::UnknownPass(spelling.into()));
        };
        let bad_params = |problem| Malformed(format!("in `{spelling}`: {problem}"));
        let too_narrow =
            |kind| Malformed(format!("`{name}` is a {kind} pass, and cannot be nested in a narrower group"));
        match &entry.definition {
            Definition::Alias(text) => self.add_all(&syntax::parse(text)?, scope, depth)?,
            Definition::Module(_) if scope < Scope::Module => return Err(too_narrow("module")),
            Definition::CallGraph(_) if scope < Scope::CallGraph => return Err(too_narrow("call-graph")),
            Definition::Module(make) => {
                let step = Step::of(entry, spelling, make(&mut params).map_err(bad_params)?);
                self.pipeline.stages.push(Stage::Module(step));
            }
            Definition::CallGraph(make) => {
                let step = ComponentStep::Whole(Step::of(entry, spelling, make(&mut params).map_err(bad_params)?));
                self.add_component_step(step);
            }
            Definition::Function(make) => {
                self.add_function_step(Step::of(entry, spelling, make(&mut params).map_err(bad_params)?));
            }
        }
        require_all_read(name, params)
    }

    fn add_extension_point(&mut self, name: &str, scope: Scope, depth: usize) -> Result<(), PipelineError> {
        let Some(point) = ExtensionPoint::named(name) else {
            return Err(Malformed(format!("there is no extension point `{name}`; `--print-passes` lists them")));
        };
        if self.in_extension {
            return Err(Malformed("passes that are added to a level cannot hold a level or an extension point".into()));
        }
        self.pipeline.extension_points.push(point);
        for extension in self.registry.extensions.iter().filter(|extension| extension.point == point) {
            self.add_extension(extension, scope, depth)?;
        }
        Ok(())
    }

    fn add_extension(&mut self, extension: &Extension, scope: Scope, depth: usize) -> Result<(), PipelineError> {
        let scope = scope.min(extension.point.scope());
        self.in_extension = true;
        let added = syntax::parse(&extension.text).and_then(|elements| self.add_all(&elements, scope, depth));
        self.in_extension = false;
        added.map_err(|problem| PipelineError::InExtension(extension.to_string(), Box::new(problem)))
    }

    fn add_analysis_step(&mut self, require: bool, spelling: &str, analysis: &str) -> Result<(), PipelineError> {
        let step = match self.registry.analyses.get_key_value(analysis) {
            Some((_, compute)) if require => Step::new("require", spelling, Arc::clone(compute)),
            Some((&name, _)) => {
                let forget = move |_: &mut Body, cx: &mut FunctionCx<'_>| cx.analyses.invalidate(name);
                Step::new("invalidate", spelling, Arc::new(forget) as _)
            }
            None if analysis == "all" && !require => {
                let forget = |_: &mut Body, cx: &mut FunctionCx<'_>| cx.analyses.clear();
                Step::new("invalidate", spelling, Arc::new(forget) as _)
            }
            None => return Err(PipelineError::UnknownPass(spelling.into())),
        };
        self.add_function_step(step);
        Ok(())
    }

    fn add_component_step(&mut self, step: ComponentStep) {
        match &mut self.open_group {
            Some(group) => group.push(step),
            None => self.pipeline.stages.push(Stage::BottomUp(vec![step])),
        }
    }

    fn add_function_step(&mut self, step: Step<dyn FunctionPass>) {
        let step = Step { is_cleanup: self.in_cleanup, ..step };
        match (&mut self.open_group, self.pipeline.stages.last_mut()) {
            (Some(group), _) => match group.last_mut() {
                Some(ComponentStep::Functions(steps)) => steps.push(step),
                _ => group.push(ComponentStep::Functions(vec![step])),
            },
            (None, Some(Stage::Functions(steps))) => steps.push(step),
            (None, _) => self.pipeline.stages.push(Stage::Functions(vec![step])),
        }
    }
}

fn repeat_limit(params: &mut Params<'_>) -> Result<usize, PipelineError> {
    let limit = params.positional().and_then(|limit| limit.parse::<u32>().ok());
    limit
        .map(|limit| limit as usize)
        .ok_or_else(|| Malformed("`devirt` needs a count, as in `devirt<4>(inline)`".into()))
}

fn require_all_read(name: &str, mut params: Params<'_>) -> Result<(), PipelineError> {
    params.positional().map_or(Ok(()), |param| Err(Malformed(format!("`{name}` has no parameter `{param}`"))))
}

#[cfg(test)]
mod tests {
    use planish_ir::Module;

    use super::*;
    use crate::ModuleCx;

    fn parse(text: &str) -> String {
        let mut registry = Registry::default();
        let nothing = |_: &mut Body, _: &mut FunctionCx<'_>| {};
        registry.function_pass("f", "", nothing);
        registry.function_pass("print<f>", "", nothing);
        registry.function_pass_with("g", "", move |params| {
            params.switch("fast");
            params.value::<u32>("limit").map(|_| nothing)
        });
        registry.module_pass("m", "", |_: &mut Module, _: &mut ModuleCx| Ok(()));
        registry.pipeline("default<O2>", "", "f,m");
        Pipeline::parse(text, &registry).map_or_else(|error| error.to_string(), |pipeline| pipeline.to_string())
    }

    #[test]
    fn adjacent_function_passes_form_one_stage() {
        assert_eq!(
            parse("f, function(g<no-fast;limit=2>), m, print<f>"),
            "function(f,g<no-fast;limit=2>),m,function(print<f>)"
        );
        assert_eq!(
            parse("module(cgscc(function<eager-inv>(repeat<2>(f))),default<O2>)"),
            "cgscc(function(f,f)),function(f),m"
        );
        assert_eq!(parse("cgscc(f,devirt<4>(f,g),f)"), "cgscc(function(f),devirt<4>(function(f,g)),function(f))");
        assert_eq!(parse("f,cleanup(f,g),f"), "function(f,cleanup(f,g),f)");
        assert_eq!(parse("devirt<0>(f)"), "cgscc(devirt<0>(function(f)))");
        assert_eq!(parse(""), "");
    }

    #[test]
    fn errors_name_the_mistake() {
        assert_eq!(parse("function(m)"), "`m` is a module pass, and cannot be nested in a narrower group");
        assert_eq!(parse("devirt(f)"), "`devirt` needs a count, as in `devirt<4>(inline)`");
        assert_eq!(parse("function(devirt<1>(f))"), "`devirt(...)` cannot be nested in a narrower group");
        assert_eq!(parse("g<slow>"), "`g` has no parameter `slow`");
        assert_eq!(parse("g<limit=x>"), "in `g<limit=x>`: `limit=x` has a bad value");
        assert_eq!(parse("function(f"), "`function(` is never closed");
        assert_eq!(parse("f,,f"), "a pass name is missing from the pipeline");
        assert_eq!(parse("f)"), "unexpected `)` in the pipeline");
        assert!(parse("default<O9>").starts_with("unknown pass `default<O9>`"));
        assert!(parse("repeat<99999>(repeat<99999>())").contains("expands to more than"));
    }
}
