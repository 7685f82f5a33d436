//! Graphviz pictures of control flow, dominators, intervals and calls.

mod calls;
mod dot;
mod files;
mod functions;

use planish_ir::{Body, Module, Symbols};
use planish_pass::{FunctionCx, FunctionPass, ModuleCx, ModulePass, PassError, Registry, Setting};
use rayon::prelude::*;

use self::functions::{Canvas, Detail};

type Draw = fn(&mut Canvas<'_>);

pub(crate) fn register(registry: &mut Registry) {
    let only = registry.option("cfg-func-name", "TEXT", "Draw only the functions whose names contain this");
    let cfg_prefix =
        registry.option("cfg-dot-filename-prefix", "PREFIX", "Start the names of dot-cfg's files with this");
    let pictures: [(_, _, _, Draw, _); 7] = [
        ("dot-cfg", "Draw each function's control flow", "", functions::cfg, Detail::Code),
        ("dot-cfg-only", "Draw each function's control flow, without code", "", functions::cfg, Detail::Names),
        ("dot-dom", "Draw each dominator tree", "dom", functions::dominators, Detail::Code),
        ("dot-dom-only", "Draw each dominator tree, without code", "domonly", functions::dominators, Detail::Names),
        ("dot-post-dom", "Draw each post-dominator tree", "postdom", functions::post_dominators, Detail::Code),
        (
            "dot-post-dom-only",
            "Draw each post-dominator tree, without code",
            "postdomonly",
            functions::post_dominators,
            Detail::Names,
        ),
        ("dot-intervals", "Draw each function's intervals", "intervals", functions::intervals, Detail::Names),
    ];
    for (name, summary, prefix, draw, detail) in pictures {
        let chosen_prefix = if prefix.is_empty() { cfg_prefix.clone() } else { Setting::default() };
        let pass = Picture { draw, detail, prefix, chosen_prefix, only: only.clone() };
        registry.module_pass(name, summary, pass.clone());
        registry.function_form(name, pass);
    }
    let prefix =
        registry.option("callgraph-dot-filename-prefix", "PREFIX", "Start the name of dot-callgraph's file with this");
    registry.module_pass("dot-callgraph", "Draw the call graph", calls::DotCallGraph { prefix });
}

/// A pass that writes one file for each function, `PREFIX.NAME.dot`.
#[derive(Clone)]
struct Picture {
    draw: Draw,
    detail: Detail,
    prefix: &'static str,
    chosen_prefix: Setting<String>,
    only: Setting<String>,
}

impl Picture {
    /// Writes the picture of `body`, if it is wanted, and returns the line that says so.
    fn write(&self, body: &Body, symbols: &Symbols, stem: impl FnOnce() -> String) -> Result<String, PassError> {
        let name = symbols.str(symbols.global_name(body.function()));
        if self.only.get().is_some_and(|part| !name.to_string().contains(part.as_str())) {
            return Ok(String::new());
        }
        let mut canvas = Canvas::new(body, symbols, self.detail);
        (self.draw)(&mut canvas);
        files::write(&format!("{}.{}.dot", self.chosen_prefix.or(self.prefix.into()), stem()), &canvas.finish())
    }
}

impl ModulePass for Picture {
    fn run(&self, module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
        let bodies: Vec<&Body> = module.bodies().collect();
        let pictures = bodies.into_par_iter().zip(files::stems(module));
        for line in pictures.map(|(body, stem)| self.write(body, module, || stem)).collect::<Vec<_>>() {
            cx.stderr.push_str(&line?);
        }
        Ok(())
    }

    fn is_required(&self) -> bool {
        true
    }
}

impl FunctionPass for Picture {
    fn run(&self, body: &mut Body, cx: &mut FunctionCx<'_>) {
        match self.write(body, cx.symbols, || files::stem_of(cx.symbols, body.function())) {
            Ok(line) => cx.stderr.push_str(&line),
            Err(error) => cx.fail(error),
        }
    }

    fn is_required(&self) -> bool {
        true
    }
}
