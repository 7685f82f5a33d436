//! A pipeline: its text, resolved against a registry and arranged as the scheduler runs it.

mod syntax;

use std::fmt;
use std::sync::Arc;

pub use syntax::Params;
use syntax::{Element, MAX_NESTING};

use crate::registry::Definition;
use crate::{FunctionPass, ModulePass, Registry};

/// More passes than any real pipeline runs, once repeats are written out.
const MAX_PASSES: usize = 100_000;

/// What is wrong with a pipeline's text.
#[derive(Debug)]
pub struct PipelineError(String);

impl fmt::Display for PipelineError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for PipelineError {}

/// A pass with its parameters applied.
pub(crate) struct Step<P: ?Sized> {
    pub(crate) name: &'static str,
    spelling: String,
    pub(crate) pass: Arc<P>,
}

/// What runs between two barriers.
pub(crate) enum Stage {
    Module(Step<dyn ModulePass>),
    /// Adjacent function passes: a worker takes one function through them all.
    Functions(Vec<Step<dyn FunctionPass>>),
}

/// Passes in order, ready to [run](Self::run). It displays as text that `opt` also reads.
#[derive(Default)]
pub struct Pipeline {
    pub(crate) stages: Vec<Stage>,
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
    pub fn parse(text: &str, registry: &Registry) -> Result<Self, PipelineError> {
        let mut builder = Builder { registry, pipeline: Self::default(), elements_seen: 0 };
        builder.add_all(&syntax::parse(text)?, Scope::Module, 0)?;
        Ok(builder.pipeline)
    }

    /// Whether it has no passes.
    pub fn is_empty(&self) -> bool {
        self.stages.is_empty()
    }
}

impl fmt::Display for Pipeline {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spell = |stage: &Stage| match stage {
            Stage::Module(step) => step.spelling.clone(),
            Stage::Functions(steps) => {
                format!("function({})", steps.iter().map(|step| &*step.spelling).collect::<Vec<_>>().join(","))
            }
        };
        out.write_str(&self.stages.iter().map(spell).collect::<Vec<_>>().join(","))
    }
}

struct Builder<'a> {
    registry: &'a Registry,
    pipeline: Pipeline,
    elements_seen: usize,
}

impl Builder<'_> {
    fn add_all(&mut self, elements: &[Element<'_>], scope: Scope, depth: usize) -> Result<(), PipelineError> {
        self.elements_seen += elements.len() + 1;
        if depth > MAX_NESTING || self.elements_seen > MAX_PASSES {
            return Err(PipelineError(format!("the pipeline expands to more than {MAX_PASSES} passes")));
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
            "cgscc" => (Scope::CallGraph, 1),
            "function" => {
                // These tune how `opt` caches analyses. Edit counts leave nothing to tune.
                let _ = (params.switch("eager-inv"), params.switch("rerun"));
                (Scope::Function, 1)
            }
            "repeat" => {
                let times = params.positional().and_then(|times| times.parse().ok());
                (scope, times.ok_or_else(|| PipelineError("`repeat` needs a count, as in `repeat<2>(dce)`".into()))?)
            }
            _ => return Err(PipelineError(format!("`{name}` cannot hold other passes"))),
        };
        require_all_read(name, params)?;
        if inner > scope {
            return Err(PipelineError(format!("`{name}(...)` cannot be nested in a narrower group")));
        }
        (0..times).try_for_each(|_: usize| self.add_all(nested, inner, depth))
    }

    fn add_pass(&mut self, element: &Element<'_>, scope: Scope, depth: usize) -> Result<(), PipelineError> {
        let spelling = element.spelling;
        let (name, mut params) = match self.registry.get(spelling) {
            Some(_) => (spelling, Params::default()),
            None => element.name_and_params(),
        };
        let Some(entry) = self.registry.get(name) else {
            return Err(PipelineError(format!("unknown pass `{spelling}`; `--print-passes` lists them")));
        };
        let bad_params = |problem| PipelineError(format!("in `{spelling}`: {problem}"));
        match &entry.definition {
            Definition::Alias(text) => self.add_all(&syntax::parse(text)?, scope, depth)?,
            Definition::Module(_) if scope != Scope::Module => {
                return Err(PipelineError(format!(
                    "`{name}` is a module pass, and cannot be nested in a narrower group"
                )));
            }
            Definition::Module(make) => {
                let step =
                    Step { name: entry.name, spelling: spelling.into(), pass: make(&mut params).map_err(bad_params)? };
                self.pipeline.stages.push(Stage::Module(step));
            }
            Definition::Function(make) => {
                let step =
                    Step { name: entry.name, spelling: spelling.into(), pass: make(&mut params).map_err(bad_params)? };
                match self.pipeline.stages.last_mut() {
                    Some(Stage::Functions(steps)) => steps.push(step),
                    _ => self.pipeline.stages.push(Stage::Functions(vec![step])),
                }
            }
        }
        require_all_read(name, params)
    }
}

fn require_all_read(name: &str, mut params: Params<'_>) -> Result<(), PipelineError> {
    params.positional().map_or(Ok(()), |param| Err(PipelineError(format!("`{name}` has no parameter `{param}`"))))
}

#[cfg(test)]
mod tests {
    use planish_ir::{Body, Module};

    use super::*;
    use crate::{FunctionCx, ModuleCx};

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
        assert_eq!(parse("module(cgscc(function<eager-inv>(repeat<2>(f))),default<O2>)"), "function(f,f,f),m");
        assert_eq!(parse(""), "");
    }

    #[test]
    fn errors_name_the_mistake() {
        assert_eq!(parse("function(m)"), "`m` is a module pass, and cannot be nested in a narrower group");
        assert_eq!(parse("g<slow>"), "`g` has no parameter `slow`");
        assert_eq!(parse("g<limit=x>"), "in `g<limit=x>`: `limit=x` has a bad value");
        assert_eq!(parse("function(f"), "`function(` is never closed");
        assert_eq!(parse("f,,f"), "a pass name is missing from the pipeline");
        assert_eq!(parse("f)"), "unexpected `)` in the pipeline");
        assert!(parse("default<O9>").starts_with("unknown pass `default<O9>`"));
        assert!(parse("repeat<99999>(repeat<99999>())").contains("expands to more than"));
    }
}
