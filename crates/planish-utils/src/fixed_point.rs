//! Skipping a transformation that runs until nothing changes, when nothing has changed since.

use std::marker::PhantomData;

use planish_analysis::{Analyses, Analysis};
use planish_ir::{Aspect, Body};

/// A transformation that has nothing to do right after it has run.
pub trait FixedPoint: Sized + 'static {
    /// An edit to this may give it more to do.
    const DEPENDS_ON: Aspect;

    /// Whether `body` is, in that aspect, as the transformation left it.
    fn is_reached(body: &Body, analyses: &Analyses<'_>) -> bool {
        analyses.cached::<Reached<Self>>(body).is_some()
    }

    /// Notes that the transformation has finished with `body`.
    fn record(body: &Body, analyses: &Analyses<'_>) {
        analyses.get::<Reached<Self>>(body);
    }
}

/// The cache drops it at the first edit that matters to `T`.
struct Reached<T>(PhantomData<T>);

impl<T: FixedPoint> Analysis for Reached<T> {
    const NAME: &'static str = "fixed-point";
    const DEPENDS_ON: Aspect = T::DEPENDS_ON;

    fn compute(_: &Body, _: &Analyses<'_>) -> Self {
        Self(PhantomData)
    }
}
