//! `lcssa`: loop-closed form, in which a value is used outside its loop only by phis at the loop's exits.
//!
//! A pass can then copy the loop or add edges to its exits, and has just those phis to keep right.

use std::rc::Rc;

use planish_analysis::Analyses;
use planish_analysis::{Loop, Loops};
use planish_ir::{Block, Body, DomTree, Inst, Position, Type, Use, Value, explain};
use smallvec::SmallVec;

use super::loop_simplify::find_loops;
use super::{exit_blocks, insts_of};
use crate::{SsaBuilder, prune_phis};

/// Puts every loop of `body` in loop-closed SSA form.
#[doc(alias = "formLCSSA")]
pub fn form_lcssa(body: &mut Body, analyses: &Analyses<'_>) {
    let Some(loops) = find_loops(body, analyses) else { return };
    let mut own_blocks = vec![Vec::new(); loops.len()];
    for block in body.blocks() {
        if let Some(of) = loops.loop_of(body, block) {
            own_blocks[of.index()].push(block);
        }
    }
    let mut updater = LcssaUpdater::new(analyses.get(body));
    updater.explains = true;
    // Once the inner loops are closed, only a loop's own blocks have values that leave it.
    for of in loops.all().rev() {
        updater.close_blocks(body, &loops, of, &own_blocks[of.index()]);
    }
}

/// Forms LCSSA for chosen loops, and later erases the phis that were not needed.
pub struct LcssaUpdater {
    dom: Rc<DomTree>,
    ssa: SsaBuilder,
    phis: Vec<Inst>,
    /// Whether the phis are the point, and not a step of some other edit.
    explains: bool,
}

impl LcssaUpdater {
    /// An updater for the CFG that `dom` describes.
    pub fn new(dom: Rc<DomTree>) -> Self {
        Self { ssa: SsaBuilder::new(dom.clone()), dom, phis: Vec::new(), explains: false }
    }

    /// Puts `of` in LCSSA form, except for its tokens. Do inner loops before those around them.
    pub fn close(&mut self, body: &mut Body, loops: &Loops, of: Loop) {
        self.close_blocks(body, loops, of, loops.blocks(body, of));
    }

    /// Erases the phis that were added and turned out to merge nothing. The CFG may have changed since.
    pub fn reopen(mut self, body: &mut Body) {
        self.phis.sort_unstable();
        prune_phis(body, &mut self.phis);
    }

    fn close_blocks(&mut self, body: &mut Body, loops: &Loops, of: Loop, blocks: &[Block]) {
        let is_outside = |body: &Body, operand: Use| !loops.contains(body, of, body.block_of_use(operand));
        let leaving: SmallVec<[Inst; 8]> = insts_of(body, blocks)
            .filter(|&inst| body.ty(inst) != Type::TOKEN && body.uses(inst).any(|operand| is_outside(body, operand)))
            .collect();
        if leaving.is_empty() {
            return;
        }
        let exits = exit_blocks(body, loops, of);
        for inst in leaving {
            if self.explains {
                explain!(body, inst, "now leaves its loop by way of a phi");
            }
            let ty = body.ty(inst);
            let mut at_exits = SmallVec::<[Inst; 4]>::new();
            self.ssa.start(body.cx().poison(ty));
            for &exit in &exits {
                if self.dom.dominates_inst(body, inst, body.terminator(exit)) {
                    let inputs: SmallVec<[(Value, Block); 4]> =
                        body.predecessors(exit).map(|source| (inst.into(), source)).collect();
                    let phi = body.at(Position::Start(exit)).phi(ty, &inputs);
                    self.ssa.define(body, exit, phi);
                    at_exits.push(phi);
                }
            }
            // No use is in a block that defines the variable, other than below the phi that does so.
            for operand in body.uses(inst).filter(|&operand| is_outside(body, operand)).collect::<Vec<Use>>() {
                let value = self.ssa.value_at_end(body, body.block_of_use(operand));
                body.set_operand(operand.user, operand.index, value);
            }
            self.ssa.finish(body);
            self.phis.extend(self.ssa.prune(body));
            for phi in at_exits {
                if body.has_uses(phi) {
                    body.name_after(phi, inst, ".lcssa");
                    self.phis.push(phi);
                } else {
                    body.erase(phi);
                }
            }
        }
    }
}
