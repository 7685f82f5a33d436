//! `loop-vectorize`: runs several iterations of an innermost counted loop at once.
//!
//! A loop must pass the [`legality`] checks. Its [`header_phis`] and memory [`access`]es are classified, and
//! [`if_conversion`] turns it into a branch-free [`vplan`], which [`load_combine`], [`minimal_bit_widths`] and
//! [`loop_aware_slp`] improve. [`dependence`] analysis limits the vectorization factor or calls for [`runtime_checks`],
//! and the [`cost_model`] picks the factor. Only then does [`emit`] change anything: it puts vector loops before the
//! original, which stays as the scalar epilogue.
//!
//! [`slp`] is the vectorizer of straight code. The two share [`lane_cost`].

mod access;
mod cost_model;
mod dependence;
mod early_exit;
mod emit;
mod header_phis;
mod if_conversion;
mod in_loop_reduction;
mod lane_cost;
mod legality;
mod library;
mod load_combine;
mod lookup_table;
mod loop_aware_slp;
mod minimal_bit_widths;
mod remarks;
mod runtime_checks;
mod slp;
mod tail_folding;
mod trip_count;
mod variants;
mod vplan;

use std::fmt::{self, Write};

use planish_analysis::{Aliasing, Induction, Loop, Loops, tracks_initialization};
use planish_ir::{Block, Body, DomTree, explain, print};
use planish_pass::{FunctionCx, FunctionPass, Params, Remark};
use planish_target::VectorUnit;

use access::{Form, WideAccess};
use cost_model::Stage;
use dependence::{Dependences, ForwardedLoad};
use header_phis::{HeaderPhi, PhiKind};
use legality::{Candidate, Request, ScalarLoop};
use library::VectorLibrary;
use planish_pass::Registry;
use planish_utils::erase_unreachable_blocks;
use planish_utils::loops::{LcssaUpdater, LoopProfile, optimizes_for_size, simplified_loops};
use remarks::{Failure, Reason};
use runtime_checks::RuntimeCheck;
use trip_count::TripCount;
use vplan::VPlan;

/// More run-time checks than this are unlikely to pay.
const MAX_RUNTIME_CHECKS: usize = 24;
/// A loop with a lower maximum trip count is not worth any run-time check.
const MIN_TRIP_COUNT_FOR_CHECKS: u64 = 16;

planish_source::bundle!();

/// Adds `loop-vectorize` and `slp-vectorizer` to `registry`.
pub fn register(registry: &mut Registry) {
    slp::register(registry);
    let vectorize_loops =
        registry.switch("vectorize-loops", "Whether `loop-vectorize` takes loops that do not ask for it");
    let library = registry.option("vector-library", "NAME", "The vector math library to call: `LIBMVEC` or `none`");
    registry.function_pass_with(
        "loop-vectorize",
        "Run several iterations of a loop at once, in vector registers",
        move |params| {
            Vectorize::parse(params, vectorize_loops.get().copied(), library.get().copied().unwrap_or_default())
        },
    );
}

struct Vectorize {
    /// Whether only what the source asks for is done.
    is_forced_only: bool,
    interleaves_forced_only: bool,
    library: VectorLibrary,
}

/// All that is needed to vectorize one loop.
struct Plan {
    candidate: Candidate,
    header_phis: Vec<HeaderPhi>,
    wide_accesses: Vec<WideAccess>,
    vplan: VPlan,
    trip_count: TripCount,
    checks: Vec<RuntimeCheck>,
    forwarded_loads: Vec<ForwardedLoad>,
    /// The vector loops, widest first.
    stages: Vec<Stage>,
}

impl Vectorize {
    /// `vectorize_loops` is the value of `-vectorize-loops`, which overrides the pipeline.
    fn parse(params: &mut Params<'_>, vectorize_loops: Option<bool>, library: VectorLibrary) -> Result<Self, String> {
        let is_forced_only = params.switch("vectorize-forced-only").unwrap_or(false);
        Ok(Self {
            is_forced_only: vectorize_loops.map_or(is_forced_only, |vectorize_loops| !vectorize_loops),
            interleaves_forced_only: params.switch("interleave-forced-only").unwrap_or(false),
            library,
        })
    }
}

impl FunctionPass for Vectorize {
    fn run(&self, body: &mut Body, cx: &mut FunctionCx<'_>) {
        if tracks_initialization(cx.symbols, body) {
            return explain!(body, "no loop vectorized: that could hide uninitialized values from the sanitizer");
        }
        let Some(loops) = simplified_loops(body, &cx.analyses) else { return };
        let (symbols, dom) = (cx.symbols, cx.analysis::<DomTree>(body));
        let unit = VectorUnit::of(symbols, body.function());
        let mut candidates = Vec::new();
        for of in loops.all().filter(|&of| loops.is_innermost(body, of)) {
            let request = Request::of(body, &loops, of);
            if request.is_done || self.is_forced_only && !request.is_forced {
                explain!(
                    body,
                    loops.header(body, of),
                    "loop not vectorized: {}",
                    if request.is_done { "that has been done" } else { "no pragma asks for it" }
                );
                continue;
            }
            match Candidate::of(symbols, body, &dom, &loops, of, request, (unit, self.library)) {
                Ok(candidate) => {
                    let profile = LoopProfile::of(body, &cx.analyses, candidate.preheader, candidate.header);
                    candidates.push(Candidate { profile, ..candidate });
                }
                Err(failure) => report(body, cx, loops.header(body, of), &request, failure),
            }
        }
        if candidates.is_empty() {
            return;
        }

        // Form LCSSA first: a plan may use a value from an earlier loop, and must then use that loop's exit phi.
        let mut lcssa = LcssaUpdater::new(dom.clone());
        for candidate in &candidates {
            lcssa.close(body, &loops, candidate.of);
        }
        let (mut aliasing, mut plans) = (Aliasing::across_edits(body, &cx.analyses), Vec::new());
        for candidate in &candidates {
            match self.plan(body, cx, &dom, &loops, candidate, &mut aliasing) {
                Ok(plan) => {
                    let Stage { lanes, parts, .. } = plan.stages[0];
                    let message =
                        format_args!("vectorized loop (vectorization width: {lanes}, interleaved count: {parts})");
                    cx.remark(Remark::Passed, body, candidate.request.loc, message);
                    explain!(
                        body,
                        candidate.header,
                        "loop vectorized: {lanes} lanes, interleaved by {parts}, behind {} run-time checks",
                        plan.checks.len()
                    );
                    plans.push(plan);
                }
                Err(failure) => report(body, cx, candidate.header, &candidate.request, failure),
            }
        }
        // A loop may now be skipped, and with it the declarations of its alias scopes.
        for plan in &plans {
            body.confine_scopes(loops.blocks(body, plan.candidate.of));
        }
        for plan in &plans {
            emit::vector_loops(body, symbols, plan);
        }
        if !plans.is_empty() {
            erase_unreachable_blocks(body);
            body.request_cleanup();
        }
        lcssa.reopen(body);
        cx.count("loops vectorized", plans.len());
        cx.count("run-time tests", plans.iter().map(|plan| plan.checks.len()).sum());
    }
}

/// Whether the loop `of` would be vectorized as it stands, with no run-time check and no scalar epilogue.
pub fn vectorizes_without_epilogue(body: &Body, cx: &FunctionCx<'_>, dom: &DomTree, loops: &Loops, of: Loop) -> bool {
    let (request, unit) = (Request::of(body, loops, of), VectorUnit::of(cx.symbols, body.function()));
    let pass = Vectorize { is_forced_only: false, interleaves_forced_only: false, library: VectorLibrary::None };
    let plan = Candidate::of(cx.symbols, body, dom, loops, of, request, (unit, pass.library)).and_then(|candidate| {
        pass.plan(body, cx, dom, loops, &candidate, &mut Aliasing::across_edits(body, &cx.analyses))
    });
    !request.is_done && plan.is_ok_and(|plan| plan.needs_no_scalar_loop())
}

impl Vectorize {
    fn plan(
        &self,
        body: &Body,
        cx: &FunctionCx<'_>,
        dom: &DomTree,
        loops: &Loops,
        candidate: &Candidate,
        aliasing: &mut Aliasing<'_>,
    ) -> Result<Plan, Failure> {
        let induction = Induction::new(cx.symbols, body, dom, loops, candidate.of).ok_or(Reason::Irregular)?;
        let mut scalar = ScalarLoop { symbols: cx.symbols, body, dom, loops, candidate, induction };
        self.try_plan(&scalar, aliasing).or_else(|failure| {
            if !failure.reason.may_be_from_wrapping() {
                return Err(failure);
            }
            scalar.induction = scalar.induction.assuming_no_wrap();
            self.try_plan(&scalar, aliasing)
        })
    }

    fn try_plan(&self, scalar: &ScalarLoop<'_>, aliasing: &mut Aliasing<'_>) -> Result<Plan, Failure> {
        let (candidate, induction) = (scalar.candidate, &scalar.induction);
        let backedges = induction.backedge_count().or_else(|| early_exit::bound(scalar)).ok_or(Reason::Uncounted)?;
        // A count that is `undef` must be the same wherever it is used.
        let backedges = induction.extend_invariant(&backedges, false, 64).frozen();
        let header_phis = header_phis::classify(scalar)?;
        let (accesses, mut checks) = access::classify(scalar, &backedges)?;
        let wide_accesses = access::group(scalar, &accesses, aliasing);
        let vplan = load_combine::combine_byte_loads(
            scalar,
            if_conversion::lower(scalar, &header_phis, &accesses, &wide_accesses)?,
        );
        if scalar.is_search() {
            early_exit::check(&header_phis, &vplan)?;
        }
        let vplan = minimal_bit_widths::narrowed(scalar, &header_phis, &vplan);
        let vplan = in_loop_reduction::totalled(scalar, &header_phis, vplan);
        let vplan = loop_aware_slp::packed(&header_phis, &wide_accesses, vplan)?;
        let dependences = Dependences::of(scalar, &accesses, &wide_accesses, &vplan, aliasing)?;

        let trip_count = TripCount::of(scalar, &backedges, &accesses, &wide_accesses);
        let interleaves = !self.interleaves_forced_only && !optimizes_for_size(scalar.body, scalar.symbols);
        let stages =
            cost_model::choose(scalar, &header_phis, &vplan, &wide_accesses, &trip_count, &dependences, interleaves)?;

        checks.extend(dependences.runtime_checks(&backedges, stages[0].lanes));
        checks.extend(induction.assumptions().iter().map(|claim| {
            let [room, needed] = claim.room_and_need(&backedges);
            RuntimeCheck::below(room, needed)
        }));
        let checks = runtime_checks::undecided(induction, checks)?;
        let (candidate, forwarded_loads) = (candidate.clone(), dependences.forwarded_loads);
        let plan = Plan { candidate, header_phis, wide_accesses, vplan, trip_count, checks, forwarded_loads, stages };
        let is_short = plan.trip_count.max < MIN_TRIP_COUNT_FOR_CHECKS;
        if plan.candidate.request.is_forced {
            return Ok(plan);
        }
        if plan.checks.len() > MAX_RUNTIME_CHECKS {
            return Err(Reason::TooManyChecks.into());
        }
        if is_short && !plan.checks.is_empty() {
            return Err(Reason::Short.into());
        }
        if optimizes_for_size(scalar.body, scalar.symbols) && !plan.needs_no_scalar_loop() {
            return Err(Reason::ForSize.into());
        }
        if let Some(LoopProfile { is_cold, trip_count }) = plan.candidate.profile {
            let narrowest = plan.stages.iter().map(|stage| stage.iterations()).min().unwrap_or(1);
            let is_short = trip_count < if plan.checks.is_empty() { narrowest } else { MIN_TRIP_COUNT_FOR_CHECKS };
            if (is_cold || is_short) && !plan.needs_no_scalar_loop() {
                return Err(Reason::Profile.into());
            }
        }
        Ok(plan)
    }
}

impl Plan {
    /// Whether to reverse the lanes, which saves shuffles if most accesses descend and nothing depends on lane order.
    fn is_backward(&self) -> bool {
        let needs_lane_order =
            |wide: &WideAccess| matches!(wide.form, Form::Interleaved { .. } | Form::Cyclic(..) | Form::Strided(_));
        let vote = |wide: &WideAccess| wide.form.address().map_or(0, |address| address.step.offset().signum());
        self.wide_accesses.iter().map(vote).sum::<i64>() < 0
            && !self.wide_accesses.iter().any(needs_lane_order)
            && !self.header_phis.iter().any(|header_phi| matches!(header_phi.kind, PhiKind::FirstOrderRecurrence))
    }

    /// Whether the vector loops always do every iteration.
    fn needs_no_scalar_loop(&self) -> bool {
        let divides = |count: u64| self.stages.iter().any(|stage| count.is_multiple_of(stage.iterations()));
        let TripCount { available, total, .. } = &self.trip_count;
        total.as_ref() == Some(available) && self.checks.is_empty() && available.as_u64().is_some_and(divides)
    }
}

fn report(
    body: &Body,
    cx: &mut FunctionCx<'_>,
    header: Block,
    request: &Request,
    Failure { reason, culprit }: Failure,
) {
    match culprit {
        Some(inst) => explain!(body, header, "loop not vectorized: {reason}: {}", print::quoted(body, inst)),
        None => explain!(body, header, "loop not vectorized: {reason}"),
    }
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
