//! `blockaddress` constants. The constant is only a token; the body knows which block it stands for.

use rustc_hash::FxHashMap;

use super::{Aspect, Block, Body};
use crate::Const;

#[derive(Clone, Default)]
pub(super) struct BlockAddresses {
    blocks: FxHashMap<Const, u32>,
    /// Addresses of erased blocks, which the module has yet to replace.
    pub(super) lost: Vec<Const>,
}

/// The addresses of blocks.
impl Body {
    /// The `blockaddress` of `block`, which from now on counts as address-taken.
    #[doc(alias = "BlockAddress")]
    #[track_caller]
    pub fn block_address(&mut self, block: Block) -> Const {
        if let Some(address) = self.existing_address(block) {
            return address;
        }
        let address = self.cx.new_block_address(self.function);
        self.bind_address(block, address);
        address
    }

    /// The `blockaddress` of `block`, if it has been taken.
    #[inline]
    #[track_caller]
    pub fn existing_address(&self, block: Block) -> Option<Const> {
        self.blocks[self.check_block(block)].address
    }

    /// Whether a `blockaddress` names `block`.
    #[doc(alias = "hasAddressTaken")]
    #[inline]
    #[track_caller]
    pub fn is_address_taken(&self, block: Block) -> bool {
        self.existing_address(block).is_some()
    }

    /// The block of this body that `address` names.
    pub fn addressed_block(&self, address: Const) -> Option<Block> {
        self.addresses.blocks.get(&address).map(|&index| self.block_handle(index))
    }

    #[track_caller]
    pub(super) fn bind_address(&mut self, block: Block, address: Const) {
        let index = self.check_block(block);
        self.blocks[index].address = Some(address);
        self.addresses.blocks.insert(address, block.index);
        self.count_edit(Aspect::Code);
    }

    pub(super) fn release_address(&mut self, block: Block) {
        if let Some(address) = self.blocks[block.index()].address.take() {
            self.addresses.blocks.remove(&address);
            self.addresses.lost.push(address);
        }
    }

    /// The addresses of the blocks erased since the last call.
    pub(crate) fn take_lost_addresses(&mut self) -> Vec<Const> {
        std::mem::take(&mut self.addresses.lost)
    }

    /// Every address into this body, of live blocks and erased ones, in no particular order.
    pub(crate) fn all_addresses(&self) -> impl Iterator<Item = Const> + '_ {
        self.addresses.blocks.keys().chain(&self.addresses.lost).copied()
    }
}
