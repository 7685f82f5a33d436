//! Skipping a pass that runs until nothing changes, when nothing has changed since.

use std::marker::PhantomData;

use planish_analysis::{Analyses, Analysis};
use planish_ir::{Aspect, Body};
use planish_pass::FunctionCx;

/// In a function's cache for as long as its code is what the pass `P` left.
pub(crate) struct FixedPoint<P>(PhantomData<P>);

impl<P: 'static> FixedPoint<P> {
    pub(crate) fn holds(body: &Body, cx: &FunctionCx<'_>) -> bool {
        cx.analyses.cached::<Self>(body).is_some()
    }

    pub(crate) fn record(body: &Body, cx: &FunctionCx<'_>) {
        cx.analysis::<Self>(body);
    }
}

impl<P: 'static> Analysis for FixedPoint<P> {
    const NAME: &'static str = "fixed-point";
    const DEPENDS_ON: Aspect = Aspect::Code;

    fn compute(_: &Body, _: &Analyses<'_>) -> Self {
        Self(PhantomData)
    }
}
