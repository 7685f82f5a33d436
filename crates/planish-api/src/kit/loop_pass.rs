//! Passes over one loop at a time.

use planish_analysis::{Loop, Loops};
use planish_ir::{Block, Body};
use planish_pass::{FunctionCx, FunctionPass};

/// A pass over one loop at a time. [`ForEachLoop`] makes it a function pass.
///
/// A plain `fn(&mut Body, &Loops, Loop, &mut FunctionCx)` is one.
///
/// ```
/// use planish::prelude::*;
///
/// fn count_innermost(body: &mut Body, loops: &Loops, current: Loop, cx: &mut FunctionCx) {
///     cx.count("innermost loops", usize::from(loops.is_innermost(body, current)));
/// }
///
/// let mut registry = planish::registry();
/// registry.function_pass("count-loops", "Count the innermost loops", ForEachLoop(count_innermost));
/// ```
pub trait LoopPass: Send + Sync + 'static {
    /// Runs on `current`. It may edit the whole function; once it changes the CFG, `loops` refuses to answer, and
    /// `cx.analysis::<Loops>(body)` gives the new ones.
    fn run(&self, body: &mut Body, loops: &Loops, current: Loop, cx: &mut FunctionCx<'_>);
}

impl<F: Fn(&mut Body, &Loops, Loop, &mut FunctionCx<'_>) + Send + Sync + 'static> LoopPass for F {
    fn run(&self, body: &mut Body, loops: &Loops, current: Loop, cx: &mut FunctionCx<'_>) {
        self(body, loops, current, cx);
    }
}

/// The function pass that runs a [`LoopPass`] once on each loop, inner loops before the one around them.
///
/// A loop is known by its header. One whose header an earlier run erased, or left heading no loop, is skipped. Loops
/// that a run creates are not visited, so a pass that clones loops ends. After a run that changes the CFG, the loops
/// are found again, which takes time for the whole function.
#[doc(alias = "FunctionToLoopPassAdaptor")]
pub struct ForEachLoop<P>(pub P);

impl<P: LoopPass> FunctionPass for ForEachLoop<P> {
    fn run(&self, body: &mut Body, cx: &mut FunctionCx<'_>) {
        let loops = cx.analysis::<Loops>(body);
        let headers: Vec<Block> = loops.all().rev().map(|each| loops.header(body, each)).collect();
        for header in headers {
            if !body.contains(header) {
                continue;
            }
            let loops = cx.analysis::<Loops>(body);
            if let Some(current) = loops.loop_of(body, header).filter(|&found| loops.header(body, found) == header) {
                self.0.run(body, &loops, current, cx);
            }
        }
    }
}
