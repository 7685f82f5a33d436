//! Walking a function while editing it.

use std::ops::{Deref, DerefMut};

use planish_ir::{Block, Body, Builder, Inst, Position, Value, print};

/// A walk over instructions during which the body may be edited in any way. It dereferences to the [`Body`].
///
/// It visits the instructions that there were at its start, in order, wherever they have moved since. It skips those
/// that were erased, and visits new ones only [on request](Self::revisit), so a rewrite cannot loop by accident.
///
/// ```
/// use planish::prelude::*;
/// # let text = "define i32 @f(i32 %x) {\n %y = mul i32 %x, 2\n ret i32 %y\n}";
/// # let mut module = planish::parse(text, "f.ll")?;
/// # module.edit(module.global_named("f").unwrap(), |body, symbols| {
///
/// let mut cursor = Cursor::new(body);
/// while let Some(inst) = cursor.advance() {
///     if cursor.op(inst) == Op::Binary(BinOp::Mul) && cursor.operand(inst, 1) == symbols.int(Type::I32, 2) {
///         let x = cursor.operand(inst, 0);
///         let sum = cursor.insert_before().binary(BinOp::Add, x, x);
///         cursor.replace_current(sum);
///     }
/// }
/// assert!(print::body(body).to_string().contains("%y = add i32 %x, %x"));
/// # });
/// # Ok::<(), planish::Error>(())
/// ```
#[doc(alias = "make_early_inc_range")]
pub struct Cursor<'body> {
    body: &'body mut Body,
    current: Option<Inst>,
    /// The next is last.
    upcoming: Vec<Inst>,
}

impl<'body> Cursor<'body> {
    /// A cursor ahead of the function's first instruction.
    pub fn new(body: &'body mut Body) -> Self {
        let blocks: Vec<Block> = body.blocks().collect();
        Self::over(body, &blocks)
    }

    /// A cursor over just these blocks, in this order.
    #[track_caller]
    pub fn over(body: &'body mut Body, blocks: &[Block]) -> Self {
        let mut upcoming = Vec::new();
        for &block in blocks.iter().rev() {
            upcoming.extend(body.insts_reversed(block));
        }
        Self { body, current: None, upcoming }
    }

    /// Moves to the next instruction, and returns it.
    pub fn advance(&mut self) -> Option<Inst> {
        self.current = std::iter::from_fn(|| self.upcoming.pop()).find(|&inst| self.body.contains(inst));
        self.current
    }

    /// Makes `inst`, new or visited already, the next to be visited.
    #[track_caller]
    pub fn revisit(&mut self, inst: Inst) {
        self.body.op(inst);
        self.upcoming.push(inst);
    }

    /// The instruction that [`Self::advance`] last returned.
    #[track_caller]
    pub fn current(&self) -> Inst {
        self.current.expect("this cursor is at no instruction: use it while `advance` returns one")
    }

    /// A builder just before the current instruction, with its source location.
    #[track_caller]
    pub fn insert_before(&mut self) -> Builder<'_> {
        self.body.before(self.current())
    }

    /// A builder where the current instruction's result can first be used, with its source location: just after it,
    /// or for a phi, past the block's phis and exception pad.
    #[track_caller]
    pub fn insert_after(&mut self) -> Builder<'_> {
        let (inst, body) = (self.current(), &mut *self.body);
        let position = match body.op(inst) {
            op if op.is_phi() => body.insertion_point(body.block_of(inst)),
            op => (!op.is_terminator()).then_some(Position::After(inst)),
        };
        let Some(position) = position else {
            panic!(
                "nothing can follow this in its block:\n  {}\nInsert on an edge instead: see `split_edge`.",
                print::inst(body, inst),
            )
        };
        let loc = body.loc(inst);
        body.at(position).with_loc(loc)
    }

    /// Replaces the current instruction by `value` and erases it. An instruction with no name takes over its name.
    #[track_caller]
    pub fn replace_current(&mut self, value: impl Into<Value>) {
        let (old, new) = (self.current(), value.into());
        let name = self.body.name(old);
        self.body.replace_and_erase(old, new);
        if new.as_inst().is_some_and(|new| self.body.contains(new) && self.body.name(new).is_empty()) {
            self.body.set_name(new, name);
        }
    }

    /// Erases the current instruction, which must be unused.
    #[track_caller]
    pub fn erase_current(&mut self) {
        self.body.erase(self.current());
    }
}

impl Deref for Cursor<'_> {
    type Target = Body;

    fn deref(&self) -> &Body {
        self.body
    }
}

impl DerefMut for Cursor<'_> {
    fn deref_mut(&mut self) -> &mut Body {
        self.body
    }
}
