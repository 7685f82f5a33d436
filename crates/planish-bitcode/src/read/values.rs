//! The table that gives each value its id, and the addresses of blocks.

use std::sync::{Mutex, PoisonError};

use planish_ir::{Block, Const, Context, Flags, Global, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::error::{Fault, Result};
use super::function::ReadFunction;

/// A constant that LLVM 22 cannot express, such as `icmp` or `zext` of an address, or anything that contains one.
/// Each use of it in a function becomes instructions.
pub(super) struct Retired {
    /// The operation; `None` for an aggregate.
    pub op: Option<Op>,
    pub flags: Flags,
    pub ty: Type,
    /// The ids of the operands.
    pub operands: Box<[u32]>,
}

/// How big a constant is.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    /// The levels of constants with operands in it. Zero, too, until it is built.
    pub depth: u32,
    /// The constants and types that its spelling holds.
    pub size: u64,
}

impl Extent {
    const OF_NAME: Self = Self { depth: 0, size: 1 };
}

/// What an id stands for.
#[derive(Clone, Copy)]
pub(super) enum Defined<'table> {
    Value(Value),
    Retired(&'table Retired),
}

/// The module's globals and constants, or a function's arguments, constants and results, whose ids follow those.
#[derive(Default)]
pub(super) struct ValueTable<'outer> {
    outer: Option<&'outer ValueTable<'outer>>,
    first: u32,
    /// `None` for what is retired, or waits for its operands.
    own: Vec<Option<Value>>,
    retired: FxHashMap<u32, Retired>,
    /// As far as the last constant in `own`.
    extents: Vec<Extent>,
}

/// The memory of a [`ValueTable`] that has been emptied.
#[derive(Default)]
pub(super) struct Room {
    own: Vec<Option<Value>>,
    extents: Vec<Extent>,
}

impl<'outer> ValueTable<'outer> {
    /// A function's table, in the memory of `room`.
    pub fn within(outer: &'outer ValueTable<'outer>, room: Room) -> Self {
        let Room { own, extents } = room;
        Self { outer: Some(outer), first: outer.next_id(), own, retired: FxHashMap::default(), extents }
    }

    pub fn into_room(mut self) -> Room {
        self.own.clear();
        self.extents.clear();
        Room { own: self.own, extents: self.extents }
    }

    /// Whether this is a function's table.
    pub fn is_local(&self) -> bool {
        self.outer.is_some()
    }

    #[inline]
    pub fn next_id(&self) -> u32 {
        self.first + self.own.len() as u32
    }

    #[inline]
    pub fn push(&mut self, value: impl Into<Value>) {
        self.own.push(Some(value.into()));
    }

    /// Takes the next id for a later [`Self::fill`] or [`Self::retire`].
    pub fn reserve(&mut self) -> u32 {
        self.own.push(None);
        self.next_id() - 1
    }

    pub fn fill(&mut self, id: u32, constant: Const) {
        self.own[(id - self.first) as usize] = Some(constant.into());
    }

    pub fn retire(&mut self, id: u32, retired: Retired) {
        self.retired.insert(id, retired);
    }

    pub fn set_extent(&mut self, id: u32, extent: Extent) {
        self.extents.resize(self.own.len(), Extent::OF_NAME);
        self.extents[(id - self.first) as usize] = extent;
    }

    pub fn extent(&self, id: u32) -> Extent {
        match (id.checked_sub(self.first), self.outer) {
            (None, Some(outer)) => outer.extent(id),
            (index, _) => index.and_then(|index| self.extents.get(index as usize)).copied().unwrap_or(Extent::OF_NAME),
        }
    }

    pub fn has_retired(&self) -> bool {
        !self.retired.is_empty() || self.outer.is_some_and(Self::has_retired)
    }

    /// The value `id`, unless it is retired or not defined yet.
    #[inline]
    pub fn value(&self, id: u32) -> Option<Value> {
        match id.checked_sub(self.first) {
            Some(index) => *self.own.get(index as usize)?,
            None => self.outer?.own[id as usize],
        }
    }

    pub fn get(&self, id: u32) -> Option<Defined<'_>> {
        let retired = || self.retired.get(&id).or_else(|| self.outer?.retired.get(&id));
        self.value(id).map(Defined::Value).or_else(|| retired().map(Defined::Retired))
    }

    /// The value `id`, for a place where only a constant can stand.
    pub fn constant(&self, id: u32) -> Result<Const> {
        match self.get(id) {
            Some(Defined::Value(value)) => Ok(value.as_const().ok_or("a local value is used as a constant")?),
            Some(Defined::Retired(_)) => Err(Fault::unsupported(
                "a constant expression that LLVM 22 no longer has is used where it cannot become instructions",
            )),
            None => Err(Fault::undefined("value", id)),
        }
    }
}

/// The `blockaddress` of each block that has one. Any function may name any other's blocks, so they are bound last.
#[derive(Default)]
pub(super) struct BlockAddresses(Mutex<FxHashMap<Global, FxHashMap<u32, Const>>>);

impl BlockAddresses {
    /// The address of the block numbered `block` in `function`.
    pub fn get(&self, cx: &Context, function: Global, block: u32) -> Const {
        let mut addresses = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        *addresses.entry(function).or_default().entry(block).or_insert_with(|| cx.new_block_address(function))
    }

    /// Takes the addresses in `function`, each with its block in `read`.
    pub fn take(&mut self, function: Global, read: &ReadFunction) -> Result<Vec<(Block, Const)>> {
        let addresses = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        let Some(mut unbound) = addresses.remove(&function) else { return Ok(Vec::new()) };
        let declared = read.body.blocks().filter(|block| block.index() < read.declared_blocks);
        let found = declared.filter_map(|block| Some((block, unbound.remove(&(block.index() as u32))?))).collect();
        match unbound.keys().min() {
            Some(block) => {
                Err(Fault::damaged(format!("a `blockaddress` names block {block}, which its function lacks")))
            }
            None => Ok(found),
        }
    }

    /// The addresses that were not taken, in no particular order.
    pub fn take_rest(&mut self) -> Vec<Const> {
        let addresses = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        addresses.drain().flat_map(|(_, addresses)| addresses.into_values()).collect()
    }
}
