//! `loop-vectorize`: runs several iterations of an innermost counted loop at once.
//!
//! A loop's [`shape`] must be simple. Its [`carried`] values and [`access`]es are classified, and it is [`lower`]ed to
//! a [`program`] with no branches. That is made to read whole [`words`], [`narrow`]ed to the fewest bits, and made to
//! work on whole [`records`]. The [`dependence`]s limit the number of lanes or call for [`runtime_checks`]s, and the [`cost`]
//! picks that number. Only then does [`emit`] change anything: it puts vector loops before the original, which stays
//! as it is and finishes the job.

mod access;
mod carried;
mod cost;
mod dependence;
mod emit;
mod library;
mod lower;
mod narrow;
mod program;
mod records;
mod refusal;
mod runtime_checks;
mod shape;
mod variants;
mod words;

use std::fmt::{self, Write};

use planish_analysis::{Aliasing, Expr, Extremum, Induction, Loop, Loops};
use planish_ir::{Body, DomTree, Inst, Value, print};
use planish_pass::{FunctionCx, FunctionPass, Params, Remark};
use planish_target::VectorUnit;

use access::{Form, Transfer};
use carried::{Carried, Role};
use cost::Stage;
use dependence::{Dependences, Relay};
use library::VectorLibrary;
use planish_pass::Registry;
use planish_utils::erase_unreachable_blocks;
use planish_utils::loops::{LcssaUpdater, optimizes_for_size, simplified_loops};
use program::Program;
use refusal::{Reason, Refusal};
use runtime_checks::Guard;
use shape::{Request, Scalar, Shape};

/// More tests than this at the start of a loop are unlikely to pay.
const MAX_GUARDS: usize = 24;
/// Nor is a vector loop that needs any test, if the loop never has this many iterations.
const MIN_GUARDED_ITERATIONS: u64 = 16;

planish_source::bundle!();

/// Adds `loop-vectorize` to `registry`.
pub fn register(registry: &mut Registry) {
    let unasked = registry.switch("vectorize-loops", "Whether `loop-vectorize` takes loops that do not ask for it");
    let library = registry.option("vector-library", "NAME", "The vector math library to call: `LIBMVEC` or `none`");
    registry.function_pass_with(
        "loop-vectorize",
        "Run several iterations of a loop at once, in vector registers",
        move |params| Vectorize::parse(params, unasked.get().copied(), library.get().copied().unwrap_or_default()),
    );
}

struct Vectorize {
    /// Whether only what the source asks for is done.
    is_on_request: bool,
    interleaves_on_request: bool,
    library: VectorLibrary,
}

/// All that is needed to vectorize one loop.
struct Plan {
    shape: Shape,
    carried: Vec<Carried>,
    transfers: Vec<Transfer>,
    program: Program,
    /// How many iterations the vector loops may do.
    available: Expr,
    /// Whether that is all of them, so that the original loop may be left out.
    may_finish: bool,
    guards: Vec<Guard>,
    relays: Vec<Relay>,
    /// The vector loops, widest first.
    stages: Vec<Stage>,
}

impl Vectorize {
    /// `unasked` is the value of `-vectorize-loops`, which overrides the pipeline.
    fn parse(params: &mut Params<'_>, unasked: Option<bool>, library: VectorLibrary) -> Result<Self, String> {
        let is_forced_only = params.switch("vectorize-forced-only").unwrap_or(false);
        Ok(Self {
            is_on_request: unasked.map_or(is_forced_only, |unasked| !unasked),
            interleaves_on_request: params.switch("interleave-forced-only").unwrap_or(false),
            library,
        })
    }
}

impl FunctionPass for Vectorize {
    fn run(&self, body: &mut Body, cx: &mut FunctionCx<'_>) {
        let Some(loops) = simplified_loops(body, &cx.analyses) else { return };
        let (symbols, dom) = (cx.symbols, cx.analysis::<DomTree>(body));
        let unit = VectorUnit::of(symbols, body.function());
        let mut shapes = Vec::new();
        for of in loops.all().filter(|&of| loops.is_innermost(body, of)) {
            let request = Request::of(body, &loops, of);
            if request.is_done || self.is_on_request && !request.is_forced {
                continue;
            }
            match Shape::of(symbols, body, &dom, &loops, of, request, (unit, self.library)) {
                Ok(shape) => shapes.push(shape),
                Err(refusal) => report(body, cx, &request, refusal),
            }
        }
        if shapes.is_empty() {
            return;
        }

        // A plan may name a value from an earlier loop, which must by then be the phi at that loop's exit.
        let mut closer = LcssaUpdater::new(dom.clone());
        shapes.iter().for_each(|shape| closer.close(body, &loops, shape.of));
        let (mut aliasing, mut plans) = (Aliasing::new(body, &cx.analyses), Vec::new());
        for shape in &shapes {
            match self.plan(body, cx, &dom, &loops, shape, &mut aliasing) {
                Ok(plan) => {
                    let Stage { lanes, parts } = plan.stages[0];
                    let message =
                        format_args!("vectorized loop (vectorization width: {lanes}, interleaved count: {parts})");
                    cx.remark(Remark::Passed, body, shape.request.loc, message);
                    plans.push(plan);
                }
                Err(refusal) => report(body, cx, &shape.request, refusal),
            }
        }
        // A loop may now be skipped, and with it the declarations of its alias scopes.
        for plan in &plans {
            body.confine_scopes(loops.blocks(body, plan.shape.of));
        }
        plans.iter().for_each(|plan| emit::vector_loops(body, symbols, plan));
        if !plans.is_empty() {
            erase_unreachable_blocks(body);
        }
        closer.reopen(body);
        cx.count("loops vectorized", plans.len());
        cx.count("run-time tests", plans.iter().map(|plan| plan.guards.len()).sum());
    }
}

/// Whether the loop `of` would be vectorized as it stands, with no test and nothing left over.
pub fn takes_whole(body: &Body, cx: &FunctionCx<'_>, dom: &DomTree, loops: &Loops, of: Loop) -> bool {
    let (request, unit) = (Request::of(body, loops, of), VectorUnit::of(cx.symbols, body.function()));
    let pass = Vectorize { is_on_request: false, interleaves_on_request: false, library: VectorLibrary::None };
    let plan = Shape::of(cx.symbols, body, dom, loops, of, request, (unit, pass.library))
        .and_then(|shape| pass.plan(body, cx, dom, loops, &shape, &mut Aliasing::new(body, &cx.analyses)));
    !request.is_done && plan.is_ok_and(|plan| plan.is_whole())
}

impl Vectorize {
    fn plan(
        &self,
        body: &Body,
        cx: &FunctionCx<'_>,
        dom: &DomTree,
        loops: &Loops,
        shape: &Shape,
        aliasing: &mut Aliasing<'_>,
    ) -> Result<Plan, Refusal> {
        let induction = Induction::new(cx.symbols, body, dom, loops, shape.of).ok_or(Reason::Irregular)?;
        let mut scalar = Scalar { symbols: cx.symbols, body, dom, loops, shape, induction };
        self.plan_as_seen(&scalar, aliasing).or_else(|refusal| {
            if !refusal.reason.may_be_from_wrapping() {
                return Err(refusal);
            }
            scalar.induction = scalar.induction.assuming_no_wrap();
            self.plan_as_seen(&scalar, aliasing)
        })
    }

    fn plan_as_seen(&self, scalar: &Scalar<'_>, aliasing: &mut Aliasing<'_>) -> Result<Plan, Refusal> {
        let (shape, induction) = (scalar.shape, &scalar.induction);
        let backedges = induction.backedge_count().ok_or(Reason::Uncounted)?;
        // A count that is `undef` must be the same wherever it is used.
        let backedges = induction.extend_invariant(&backedges, false, 64).frozen();
        let carried = carried::classify(scalar)?;
        let (accesses, mut guards) = access::classify(scalar, &backedges)?;
        let transfers = access::group(scalar, &accesses, aliasing);
        let program = words::read_whole(scalar, lower::lower(scalar, &carried, &accesses, &transfers)?);
        let program = narrow::narrowed(scalar, &carried, &program);
        let program = records::joined(&carried, &transfers, program)?;
        let dependences = Dependences::of(scalar, &accesses, &transfers, &program, aliasing)?;

        // What only the original loop does needs an iteration that gets to the end, and the last one may not.
        let leaves_at_latch = matches!(induction.exits(), [only] if only.source == shape.latch);
        let may_finish = leaves_at_latch && !transfers.iter().any(Transfer::needs_scalar_tail) && hands_on_all(scalar);
        let available = match may_finish {
            true => backedges.plus(1),
            false if leaves_at_latch || !transfers.iter().any(Transfer::needs_scalar_tail) => backedges.clone(),
            false => backedges.sub(&backedges.extremum(Extremum::UMIN, &Expr::constant(64, 1))),
        };
        let interleaves = !self.interleaves_on_request && !optimizes_for_size(scalar.body, scalar.symbols);
        let stages = cost::choose(scalar, &program, &transfers, &available, dependences.max_lanes, interleaves)?;

        guards.extend(dependences.guards(&backedges, stages[0].lanes));
        guards.extend(induction.assumptions().iter().map(|claim| {
            let [room, needed] = claim.room_and_need(&backedges);
            Guard::below(room, needed)
        }));
        let guards = runtime_checks::undecided(induction, guards)?;
        let (shape, relays) = (shape.clone(), dependences.relays);
        let plan = Plan { shape, carried, transfers, program, available, may_finish, guards, relays, stages };
        let is_short = scalar.max_iterations() < MIN_GUARDED_ITERATIONS;
        match () {
            () if plan.shape.request.is_forced => Ok(plan),
            () if plan.guards.len() > MAX_GUARDS => Err(Reason::TooManyTests.into()),
            () if is_short && !plan.guards.is_empty() => Err(Reason::Short.into()),
            () if optimizes_for_size(scalar.body, scalar.symbols) && !plan.is_whole() => Err(Reason::ForSize.into()),
            () => Ok(plan),
        }
    }
}

impl Plan {
    /// Whether the first lane is to be the latest iteration, since most accesses go downwards and none minds.
    fn is_backward(&self) -> bool {
        let minds = |transfer: &Transfer| {
            matches!(transfer.form, Form::Interleaved { .. } | Form::Cyclic(..) | Form::Strided(_))
        };
        let vote = |transfer: &Transfer| transfer.form.address().map_or(0, |address| address.step.offset().signum());
        self.transfers.iter().map(vote).sum::<i64>() < 0
            && !self.transfers.iter().any(minds)
            && !self.carried.iter().any(|carried| matches!(carried.role, Role::Previous))
    }

    /// Whether the vector loops always do every iteration.
    fn is_whole(&self) -> bool {
        let divides = |count: u64| self.stages.iter().any(|stage| count.is_multiple_of(stage.iterations()));
        self.may_finish && self.guards.is_empty() && self.available.as_u64().is_some_and(divides)
    }
}

/// Whether all that the loop computes for later code is what it would hand to another iteration.
fn hands_on_all(scalar: &Scalar<'_>) -> bool {
    let body = scalar.body;
    let is_handed_on = |value: Value| body.phis(scalar.shape.header).any(|phi| scalar.next_value(phi) == value);
    let leaves = |&inst: &Inst| body.users(inst).any(|user| scalar.is_invariant(user.into()));
    scalar.insts().filter(leaves).all(|inst| is_handed_on(inst.into()))
}

fn report(body: &Body, cx: &mut FunctionCx<'_>, request: &Request, Refusal { reason, culprit }: Refusal) {
    let loc = culprit.and_then(|inst| body.loc(inst)).or(request.loc);
    // Without debug information, the function is the only clue.
    let place = fmt::from_fn(|out| match loc {
        Some(_) => Ok(()),
        None => write!(out, " in {}", body.cx().str(body.cx().global_name(body.function()))),
    });
    let kind = if cx.wants_remarks(Remark::Missed) { Remark::Missed } else { Remark::Analysis };
    cx.remark(kind, body, loc, format_args!("loop not vectorized{place}: {reason}"));
    if request.is_forced && reason != Reason::Disabled {
        let source = loc.map_or_else(String::new, |loc| format!("{}: ", print::source_location(body.cx(), loc)));
        let _ =
            writeln!(cx.stderr, "warning: {source}loop not vectorized{place}, though the source asks for it: {reason}");
    }
}
