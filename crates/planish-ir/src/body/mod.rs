//! A function's body: its storage, and the checked way to read and edit it.
//!
//! Everything lives in dense arrays that the body owns. What an instruction is ([`Slot`]), where it sits
//! ([`Place`]) and what only describes it ([`Notes`]) are stored apart, so that a walk loads no more than it needs.

mod alias_scopes;
mod alloca;
mod block_address;
mod builder;
mod call;
mod copy;
mod credit;
mod debug_records;
mod edges;
mod edit;
mod edit_counts;
mod handle;
mod journal;
mod layout;
mod loop_ids;
mod mentions;
mod misuse;
mod names;
mod narration;
mod read;
mod revisit;
mod side_table;
mod trace;
mod unchecked;
mod uses;
mod value_handles;
mod value_map;

use std::panic::Location;
use std::sync::{Arc, Mutex, OnceLock};

pub use alias_scopes::{declared_scopes, without_scopes};
pub use builder::Builder;
pub use call::{Bundle, Call};
pub use debug_records::{DebugRecord, RecordKind};
pub use edit_counts::{Aspect, Snapshot};
pub(crate) use handle::Stamp;
pub use handle::{Arg, Block, Inst, Position, Record, Use, Value, ValueKind};
pub use journal::{Change, JournalEntry};
pub use layout::Walk;
pub use loop_ids::LoopId;
pub use names::LocalNames;
pub use narration::Narrative;
pub use read::Operands;
pub use revisit::Peephole;
pub use side_table::{BlockMap, InstMap, SideTable, TableKey};
pub use unchecked::Unchecked;
pub use value_handles::{AssertingHandle, HandleTarget, TrackingHandle, WeakHandle};
pub use value_map::ValueMap;

use self::handle::{MAX_INDEX, RawValue};
use self::revisit::Marks;
use crate::module::PendingModuleEdits;
use crate::{Attachments, Const, Context, Flags, Global, Loc, Op, Str, Type};

/// The end of a linked list.
const NONE: u32 = u32::MAX;

#[inline]
fn linked(index: u32) -> Option<u32> {
    (index != NONE).then_some(index)
}

/// The index that the next item pushed on `items` gets.
fn next_index<T>(items: &[T]) -> u32 {
    assert!(items.len() < MAX_INDEX, "a function holds at most {MAX_INDEX} instructions, blocks or operands");
    items.len() as u32
}

/// The blocks and instructions of one function.
///
/// Every method checks the handles that it is given, in release builds too. One that belongs to another
/// function or was erased, an ill-typed edit, or erasing what is still in use, panics at the caller's line with
/// a message that says what to do, and leaves the body as it was. Dominance is left to the verifier.
///
/// ```
/// use planish::prelude::*;
///
/// let text = "
///     define i32 @f(i32 %x) {
///       %same = add i32 %x, 0
///       %square = mul i32 %same, %same
///       ret i32 %square
///     }";
/// let mut module = planish::parse(text, "in.ll")?;
/// module.edit(module.global_named("f").unwrap(), |body, _| {
///     let [add, mul, _] = body.all_insts().collect::<Vec<_>>()[..] else { unreachable!() };
///     assert_eq!(body.op(add), Op::Binary(BinOp::Add));
///     assert_eq!(body.users(add).collect::<Vec<_>>(), [mul, mul]);
///
///     body.replace_and_erase(add, body.operand(add, 0));
///     assert!(!body.contains(add));
///     assert_eq!(print::inst(body, mul).to_string(), "%square = mul i32 %x, %x");
/// });
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "Function")]
pub struct Body {
    cx: Arc<Context>,
    stamp: Stamp,
    function: Global,
    signature: Type,
    arg_count: u32,

    // One entry each for the arguments, then the instructions. An erased one keeps its entry.
    slots: Vec<Slot>,
    places: Vec<Place>,
    notes: Vec<Notes>,
    inst_count: u32,

    blocks: Vec<BlockData>,
    block_count: u32,
    first_block: u32,
    last_block: u32,

    operands: Vec<Operand>,
    records: Vec<debug_records::RecordData>,
    addresses: block_address::BlockAddresses,
    pub(crate) pending: PendingModuleEdits,
    edits: edit_counts::EditCounts,
    needs_cleanup: bool,
    mentions: mentions::Mentions,
    /// The code as a loader left it, if that checked the types of every instruction.
    well_typed: Option<Snapshot>,
    scope_users: Option<Box<alias_scopes::ScopeUsers>>,
    tombstones: Vec<(RawValue, &'static Location<'static>)>,
    journal: Option<Box<journal::Journal>>,
    /// Shared with the copies that are made to show what was erased.
    narration: Option<Arc<narration::Narration>>,
    watchers: OnceLock<Box<Mutex<value_handles::Watchers>>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Placed,
    Argument,
    /// Stands for something that a loader has not read yet.
    Reserved,
    Erased,
}

/// A run of [`Body::operands`].
#[derive(Clone, Copy, Default)]
struct Span {
    start: u32,
    len: u32,
}

impl Span {
    #[inline]
    fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

#[derive(Clone, Copy)]
struct Slot {
    op: Op,
    ty: Type,
    operands: Span,
    flags: Flags,
    state: State,
    marks: Marks,
}

impl Slot {
    #[inline]
    fn new(op: Op, ty: Type, state: State) -> Self {
        Self { op, ty, operands: Span::default(), flags: Flags::empty(), state, marks: Marks::EDITED }
    }
}

#[derive(Clone, Copy)]
struct Place {
    /// Rises through the block, with gaps, so that "comes before" is a comparison.
    sequence: u64,
    block: u32,
    prev: u32,
    next: u32,
    first_use: u32,
}

#[derive(Clone, Copy)]
struct Notes {
    name: Str,
    loc: Option<Loc>,
    attachments: Attachments,
    /// The debug records just before the instruction.
    first_record: u32,
    first_debug_use: u32,
}

#[derive(Clone, Copy)]
struct BlockData {
    first_inst: u32,
    /// Kept so that thousands of phis need not be stepped over.
    first_non_phi: u32,
    last_inst: u32,
    prev: u32,
    next: u32,
    first_use: u32,
    name: Str,
    /// Debug records after the last instruction, while the block lacks its terminator.
    first_trailing_record: u32,
    address: Option<Const>,
    state: State,
}

/// An operand, and its link in the list of its value's uses.
#[derive(Clone, Copy)]
struct Operand {
    value: RawValue,
    user: uses::User,
    prev: u32,
    next: u32,
}

impl Body {
    /// A body with no blocks yet, for `function`, whose type is `signature`.
    pub(crate) fn new(cx: Arc<Context>, function: Global, signature: Type) -> Self {
        let params = &cx.signature(signature).params;
        let mut body = Self {
            cx: Arc::clone(&cx),
            stamp: cx.new_stamp(function),
            function,
            signature,
            arg_count: params.len() as u32,
            slots: Vec::new(),
            places: Vec::new(),
            notes: Vec::new(),
            inst_count: 0,
            blocks: Vec::new(),
            block_count: 0,
            first_block: NONE,
            last_block: NONE,
            operands: Vec::new(),
            records: Vec::new(),
            addresses: block_address::BlockAddresses::default(),
            pending: PendingModuleEdits::default(),
            edits: edit_counts::EditCounts::default(),
            needs_cleanup: false,
            mentions: mentions::Mentions::default(),
            well_typed: None,
            scope_users: None,
            tombstones: Vec::new(),
            journal: None,
            narration: None,
            watchers: OnceLock::new(),
        };
        for &param in params {
            body.new_value_slot(param, State::Argument);
        }
        body
    }

    #[inline]
    fn new_slot(&mut self, slot: Slot) -> u32 {
        let index = next_index(&self.slots);
        self.slots.push(slot);
        self.places.push(Place { sequence: 0, block: NONE, prev: NONE, next: NONE, first_use: NONE });
        self.notes.push(Notes {
            name: Str::EMPTY,
            loc: None,
            attachments: Attachments::EMPTY,
            first_record: NONE,
            first_debug_use: NONE,
        });
        index
    }

    /// A slot for a value that is not an instruction, whose `op` is never read.
    fn new_value_slot(&mut self, ty: Type, state: State) -> u32 {
        self.new_slot(Slot::new(Op::Unreachable, ty, state))
    }

    fn new_block_slot(&mut self) -> u32 {
        let index = next_index(&self.blocks);
        self.blocks.push(BlockData {
            first_inst: NONE,
            first_non_phi: NONE,
            last_inst: NONE,
            prev: NONE,
            next: NONE,
            first_use: NONE,
            name: Str::EMPTY,
            first_trailing_record: NONE,
            address: None,
            state: State::Reserved,
        });
        index
    }

    #[inline]
    fn inst_handle(&self, index: u32) -> Inst {
        Inst { index, stamp: self.stamp }
    }

    #[inline]
    pub(crate) fn block_handle(&self, index: u32) -> Block {
        Block { index, stamp: self.stamp }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hot_structures_stay_small() {
        assert_eq!(size_of::<Op>(), 16);
        assert_eq!(size_of::<Slot>(), 32);
        assert_eq!(size_of::<Place>(), 24);
        assert_eq!(size_of::<Notes>(), 20);
        assert_eq!(size_of::<Operand>(), 16);
        assert_eq!(size_of::<Option<Value>>(), 8);
    }
}
