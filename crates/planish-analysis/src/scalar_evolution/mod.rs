//! Scalar evolution: how values change from one iteration of a loop to the next, and when the loop ends.
//!
//! It looks at one loop at a time, in terms of the values that are available in its preheader. A value that changes
//! by a fixed step is a [`Recurrence`] ([`add_rec`]). From those come each exit's [count](exit_count), with the help of
//! the conditions that guard the loop ([`loop_guards`]); and the counts show which values [cannot wrap](no_wrap).
//!
//! As with all facts about values, each reads "or else the value is poison". An expression carries no flags, so the
//! `nsw` of one instruction can never be mistaken for a promise about another.

mod add_rec;
mod brute_force;
mod exit_count;
mod expr;
mod loop_guards;
mod no_wrap;
mod predicates;
mod print;

use std::cell::{Cell, OnceCell, RefCell};

pub use exit_count::ExitCount;
pub use expr::{Atom, Expr, Extremum, Recurrence};
use planish_ir::{Block, Body, DomTree, Inst, Symbols, Type, Value};
pub use predicates::Assumption;
use rustc_hash::FxHashMap;

use crate::{Facts, IntRange, Loop, Loops};

type Evolutions = FxHashMap<(Inst, add_rec::View), Option<Recurrence>>;

/// Answers questions about one loop, and caches its results. The answers do not borrow the body.
///
/// ```
/// use planish::analysis::Induction;
/// use planish::prelude::*;
///
/// let text = "
///     define void @f() {
///     entry:
///       br label %header
///     header:
///       %i = phi i32 [ 0, %entry ], [ %next, %header ]
///       %next = add nuw i32 %i, 2
///       %more = icmp ult i32 %next, 100
///       br i1 %more, label %header, label %exit
///     exit:
///       ret void
///     }";
/// let module = planish::parse(text, "in.ll")?;
/// let body = module.bodies().next().unwrap();
/// let dom = DomTree::new(body);
/// let loops = Loops::new(body, &dom);
/// let of = loops.all().next().unwrap();
/// let induction = Induction::new(&module, body, &dom, &loops, of).unwrap();
///
/// let i = body.phis(loops.header(body, of)).next().unwrap();
/// let recurrence = induction.recurrence(i).unwrap();
/// assert_eq!((recurrence.start.as_u64(), recurrence.stride()), (Some(0), Some(2)));
/// // The body runs 50 times.
/// assert_eq!(induction.backedge_count().and_then(|count| count.as_u64()), Some(49));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias("ScalarEvolution", "SCEV"))]
pub struct Induction<'a> {
    symbols: &'a Symbols,
    body: &'a Body,
    dom: &'a DomTree,
    loops: &'a Loops,
    of: Loop,
    header: Block,
    preheader: Block,
    latch: Block,
    evolutions: RefCell<Evolutions>,
    /// What the definitions of integers alone show.
    defined_ranges: RefCell<FxHashMap<Value, IntRange>>,
    guards: OnceCell<Vec<loop_guards::Guard>>,
    exits: OnceCell<Vec<ExitCount>>,
    /// The counts that may be relied on while `exits` is being found.
    early_exits: OnceCell<Vec<ExitCount>>,
    /// Set while the counts, or the guards, are being found: nested queries must not use them.
    is_counting: Cell<bool>,
    is_reading_guards: Cell<bool>,
    /// Set while the operand of a minimum or maximum is analyzed, as it may come from a long chain of others.
    is_inside_extremum: Cell<bool>,
    /// `None` unless predicates may be assumed.
    assumptions: Option<RefCell<Vec<Assumption>>>,
    /// Whether some answer would have used a predicate, had that been allowed.
    has_wanted_assumption: Cell<bool>,
    /// Instructions of the loop that are taken not to change.
    assumed_invariant: Option<Vec<Inst>>,
}

impl<'a> Induction<'a> {
    /// The analysis of `of`; `None` unless it has a preheader and a single latch.
    #[track_caller]
    pub fn new(symbols: &'a Symbols, body: &'a Body, dom: &'a DomTree, loops: &'a Loops, of: Loop) -> Option<Self> {
        dom.by_index(body);
        Some(Self {
            symbols,
            body,
            dom,
            loops,
            of,
            header: loops.header(body, of),
            preheader: loops.preheader(body, of)?,
            latch: loops.latch(body, of)?,
            evolutions: RefCell::default(),
            defined_ranges: RefCell::default(),
            guards: OnceCell::new(),
            exits: OnceCell::new(),
            early_exits: OnceCell::new(),
            is_counting: Cell::new(false),
            is_reading_guards: Cell::new(false),
            is_inside_extremum: Cell::new(false),
            assumptions: None,
            has_wanted_assumption: Cell::new(false),
            assumed_invariant: None,
        })
    }

    /// The block at whose end every expression can be computed.
    pub fn preheader(&self) -> Block {
        self.preheader
    }

    /// The block that jumps back to the header.
    pub fn latch(&self) -> Block {
        self.latch
    }

    /// How the integer or pointer `value` changes, if by a fixed step. That of an invariant is zero.
    #[doc(alias = "getSCEV")]
    #[track_caller]
    pub fn recurrence(&self, value: impl Into<Value>) -> Option<Recurrence> {
        let value = value.into();
        self.body.assert_contains(value);
        self.evolve(value, add_rec::View::Plain, 0)
    }

    /// How the integer `value` would change if it were extended to `width` bits. It needs proof that it does not wrap.
    #[track_caller]
    pub fn extended(&self, value: impl Into<Value>, signed: bool, width: u32) -> Option<Recurrence> {
        let value = value.into();
        if self.body.ty(value).int_width()? >= width || width > Expr::MAX_WIDTH {
            return None;
        }
        self.evolve(value, add_rec::View::Extended { signed, width }, 0)
    }

    /// The width of the expressions for values of type `ty`, if there are any.
    fn width_of(&self, ty: Type) -> Option<u32> {
        let layout = self.symbols.data_layout();
        let is_flat =
            |&space: &u32| !layout.is_non_integral(space) && layout.index_width(space) == layout.pointer_width(space);
        let width = ty.int_width().or_else(|| Some(layout.index_width(ty.addr_space().filter(is_flat)?)));
        width.filter(|&width| width <= Expr::MAX_WIDTH)
    }

    fn is_invariant(&self, value: Value) -> bool {
        self.loops.is_invariant(self.body, self.of, value)
            || self.assumed_invariant.iter().flatten().any(|&inst| value == inst)
    }

    fn facts(&self) -> Facts<'a> {
        Facts::new(self.symbols, self.body)
    }
}
