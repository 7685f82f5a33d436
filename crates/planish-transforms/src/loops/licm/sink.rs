//! Sinking instructions that are used only after the loop into its exits.

use planish_ir::{Block, Body, Inst, explain, print};
use smallvec::SmallVec;

use super::hoist::is_pure;
use super::{CodeMotion, CurrentLoop};
use planish_utils::{drop_loc, erase_salvaging, starts_with_return_value_handoff};

/// With more exits than this, few values are needed beyond just one.
const MAX_EXITS: usize = 16;

impl CodeMotion<'_> {
    /// Returns how many instructions moved.
    pub(super) fn sink(&mut self, body: &mut Body, site: &CurrentLoop) -> usize {
        if site.exits.len() > MAX_EXITS {
            return 0;
        }
        let has_room =
            |&exit: &Block| self.is_dedicated_exit(body, site, exit) && !starts_with_return_value_handoff(body, exit);
        let exits: SmallVec<[Block; 4]> = site.exits.iter().copied().filter(has_room).collect();
        if exits.is_empty() {
            return 0;
        }
        let mut sunk = 0;
        for &block in site.own_blocks.iter().rev() {
            let mut next = body.last_inst(block);
            while let Some(inst) = next {
                next = body.prev_inst(inst);
                let Some(position) = self.only_exit_for(body, inst, &exits).and_then(|exit| body.insertion_point(exit))
                else {
                    continue;
                };
                explain!(
                    body,
                    inst,
                    "sunk to the exit `{}`, beyond which are all its uses",
                    print::value(body, body.block_at(position))
                );
                // A copy, so that the debug records in the loop can be restated without it.
                let copy = body.insert_copy(position, inst, |operand| operand);
                drop_loc(body, copy);
                body.replace_uses_if(inst, copy, |_, _| true);
                erase_salvaging(body, inst);
                sunk += 1;
            }
        }
        sunk
    }

    /// The exit that every use of `inst` lies beyond.
    fn only_exit_for(&self, body: &Body, inst: Inst, exits: &[Block]) -> Option<Block> {
        if !is_pure(body.op(inst)) {
            return None;
        }
        let mut places = body.uses(inst).map(|operand| body.block_of_use(operand));
        let first = places.next()?;
        let home = body.block_of(inst);
        let exit = exits.iter().copied().find(|&exit| first != home && self.dom.dominates(body, exit, first))?;
        (self.dom.dominates(body, home, exit) && places.all(|place| self.dom.dominates(body, exit, place)))
            .then_some(exit)
    }
}
