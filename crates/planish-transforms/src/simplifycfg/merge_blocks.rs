//! Merging blocks, bypassing empty ones, and removing trivial phis.

use planish_analysis::{Simplifier, simplify};
use planish_ir::{Block, Body, Inst, LoopId, Op, Use, Value, explain, print};
use smallvec::{SmallVec, smallvec};

use super::{Applied, SimplifyCfg};
use planish_utils::budget::{phi_input_count, unique_blocks};
use planish_utils::bypass::{
    IncomingValues, add_incoming_values, has_loop_hints, incoming_values, is_redirectable, phi_translate,
};
use planish_utils::{erase_if_dead, target_for};

/// How many earlier phis of its block a phi is compared with.
const MAX_PHIS_COMPARED: usize = 16;
/// How many phi inputs bypassing one empty block may add.
const MAX_NEW_INPUTS: usize = 1000;

/// Where the edges from one predecessor will go instead.
struct Redirect {
    predecessor: Block,
    destination: Block,
    inputs: IncomingValues,
    /// The predecessor already reaches the destination with other inputs.
    needs_own_block: bool,
    /// The loop that the new edges close.
    loop_id: Option<LoopId>,
}

impl Redirect {
    /// Plans for `predecessor` to skip `block`, whose terminator has `latch_id`. Fails if loop hints would be lost.
    fn plan(
        body: &Body,
        predecessor: Block,
        block: Block,
        destination: Block,
        latch_id: Option<LoopId>,
    ) -> Option<Self> {
        let is_new_edge = || body.successors(predecessor).all(|next| next != destination);
        let loop_id = match latch_id.filter(|id| id.header == destination) {
            Some(id) => {
                // One branch cannot carry the hints of two loops.
                let targets = body.successors(predecessor).map(|next| if next == block { destination } else { next });
                let can_inherit = is_new_edge() && body.loop_closed_by(predecessor, targets) == Some(destination);
                if !can_inherit && has_loop_hints(body, body.terminator(block)) {
                    return None;
                }
                can_inherit.then_some(id)
            }
            // When a header is bypassed, the destination becomes the header of its loop.
            None => body
                .loop_id(body.terminator(predecessor))
                .filter(|id| id.header == block && is_new_edge())
                .map(|id| LoopId { header: destination, ..id }),
        };
        let mut inputs = incoming_values(body, destination, block);
        for input in &mut inputs {
            *input = phi_translate(body, *input, block, predecessor);
        }
        let existing = incoming_values(body, destination, predecessor);
        let needs_own_block = !existing.is_empty() && existing != inputs;
        Some(Self { predecessor, destination, inputs, needs_own_block, loop_id })
    }
}

impl SimplifyCfg<'_, '_> {
    /// Erases the phis that are unused, have one value, or repeat another.
    #[doc(alias = "EliminateDuplicatePHINodes")]
    pub(super) fn simplify_phis(&mut self, block: Block) -> Applied {
        let (mut walk, mut kept, mut applied) =
            (self.body.walk(block), SmallVec::<[Inst; MAX_PHIS_COMPARED]>::new(), None);
        while let Some(phi) = walk.next(self.body).filter(|&inst| self.body.op(inst).is_phi()) {
            let body = &*self.body;
            let is_identical = |&other: &Inst| {
                body.contains(other)
                    && body.operands(other).eq(body.operands(phi))
                    && body.flags(other) == body.flags(phi)
            };
            if !body.has_uses(phi) {
                explain!(body, phi, "erased, as it is unused");
                erase_if_dead(self.body, self.symbols, phi);
            } else if let Some(value) =
                simplify(self.symbols, body, phi).or_else(|| kept.iter().copied().find(is_identical).map(Value::from))
            {
                for user in body.users(phi) {
                    self.is_pending[body.block_of(user)] = true;
                }
                explain!(body, phi, "replaced by {}", print::quoted(body, value));
                self.body.replace_and_erase(phi, value);
            } else {
                if kept.len() < MAX_PHIS_COMPARED {
                    kept.push(phi);
                }
                continue;
            }
            applied = Some(());
        }
        applied
    }

    /// Appends the only successor of `block`, if nothing else leads there.
    #[doc(alias = "MergeBlockIntoPredecessor")]
    pub(super) fn merge_successor(&mut self, block: Block) -> Applied {
        let successor = self.body.successors(block).next()?;
        self.body.mergeable_predecessor(successor)?;
        self.spend_on_successors(successor)?;
        self.simplify_phis(successor);
        self.body.merge_into_predecessor(successor);
        Some(())
    }

    /// Sends the predecessors of a block that only jumps on straight to its target.
    #[doc(alias = "TryToSimplifyUncondBranchFromEmptyBlock")]
    pub(super) fn forward_empty_blocks(&mut self, block: Block) -> Applied {
        // A run of such blocks is taken from its end, so that each edge moves once.
        let mut run: SmallVec<[Block; 4]> = smallvec![];
        let mut next = block;
        while let Some(target) = forwarding_target(self.body, next).filter(|_| run.len() < self.body.block_count()) {
            run.push(next);
            next = target;
            if self.is_loop_header[next] {
                break;
            }
        }
        self.budget.spend(run.len())?;
        let mut applied = None;
        for block in run.into_iter().rev() {
            applied = self.forward(block).or(applied);
        }
        applied
    }

    fn forward(&mut self, block: Block) -> Applied {
        let body = &*self.body;
        if !body.contains(block) {
            return None;
        }
        let target = forwarding_target(body, block)?;
        // Such a block is a loop's preheader, its only latch or its header.
        let shapes_loop = self.is_loop_header[block] || self.is_loop_header[target];
        let other_edges = body.uses(block).skip(1).take(MAX_NEW_INPUTS + 1).count();
        if body.is_address_taken(block)
            || self.options.keep_loops && shapes_loop && other_edges > 0
            || other_edges > 0
                && body.phis(block).next().is_none()
                && other_edges * body.phis(target).skip(2).count() > MAX_NEW_INPUTS
            || !body.phis(block).all(|phi| only_feeds_successors(body, phi, None))
        {
            return None;
        }
        self.bypass(block, false, |_, _| Some(target))
    }

    /// Where a block does nothing but branch on a phi, lets the predecessors that bring a constant skip it.
    #[doc(alias = "foldCondBranchOnValueKnownInPredecessor")]
    pub(super) fn thread_constant_inputs(&mut self, block: Block) -> Applied {
        let (body, symbols) = (&*self.body, self.symbols);
        let branch = body.terminator(block);
        let (condition, op) = body.definition(body.operand(branch, 0))?;
        let (phi, compare) = match op {
            Op::Phi => (condition, None),
            Op::ICmp(_) if body.single_use(condition).is_some() => {
                (body.operand(condition, 0).as_inst()?, Some(condition))
            }
            _ => return None,
        };
        // Skipping a loop's header would give the loop a second entry.
        if !body.op(phi).is_phi() || body.block_of(phi) != block || self.is_loop_header[block] {
            return None;
        }
        let reader = compare.unwrap_or(branch);
        if !body.insts(block).skip_while(|&inst| body.op(inst).is_phi()).eq(compare.into_iter().chain([branch]))
            || !body.incoming(phi).any(|(input, _)| input.as_const().is_some())
            || !body.phis(block).all(|phi| only_feeds_successors(body, phi, Some(reader)))
        {
            return None;
        }
        self.budget.spend(body.operands(phi).len() * body.operands(branch).len())?;
        self.bypass(block, true, |body, predecessor| {
            let input = body.incoming_from(phi, predecessor).filter(|input| input.as_const().is_some())?;
            let decided = compare.map_or(Some(input), |compare| {
                Simplifier::new(symbols, body)
                    .inst_with(compare, |operand| phi_translate(body, operand, block, predecessor))
            })?;
            target_for(body, branch, decided).filter(|&target| target != block)
        })
    }

    /// Points the edges into `block` at the successors that `choose` picks for their sources.
    fn bypass(
        &mut self,
        block: Block,
        may_add_blocks: bool,
        choose: impl Fn(&Body, Block) -> Option<Block>,
    ) -> Applied {
        let body = &*self.body;
        let (branch, predecessors) = (body.terminator(block), unique_blocks(body.predecessors(block)));
        let widths: usize = unique_blocks(body.successors(block)).iter().map(|&next| phi_input_count(body, next)).sum();
        self.budget.spend(predecessors.len() * (1 + widths + phi_input_count(body, block)))?;

        let latch_id = body.loop_id(branch);
        let mut redirects = SmallVec::<[Redirect; 2]>::new();
        for predecessor in predecessors {
            if is_redirectable(body, predecessor)
                && let Some(destination) = choose(body, predecessor)
                && let Some(redirect) = Redirect::plan(body, predecessor, block, destination, latch_id)
                && (may_add_blocks || !redirect.needs_own_block)
            {
                redirects.push(redirect);
            }
        }
        if redirects.is_empty() {
            return None;
        }

        for redirect in &mut redirects {
            self.is_loop_header[redirect.destination] |= self.is_loop_header[block];
            self.revisit(redirect.predecessor);
            self.revisit(redirect.destination);
            if redirect.needs_own_block {
                let middle = self.body.insert_block_after(redirect.predecessor);
                let loc = self.body.loc(branch);
                self.body.at_end(middle).with_loc(loc).br(redirect.destination);
                add_incoming_values(self.body, redirect.destination, middle, &redirect.inputs);
                redirect.destination = middle;
            }
        }
        let redirect_from =
            |source: Block| redirects.binary_search_by_key(&source, |redirect| redirect.predecessor).ok();
        let edges: SmallVec<[Use; 4]> = self.body.uses(block).collect();
        for edge in edges.into_iter().rev() {
            let Some(index) = redirect_from(self.body.block_of(edge.user)) else { continue };
            let Redirect { predecessor, destination, ref inputs, .. } = redirects[index];
            self.body.set_operand(edge.user, edge.index, destination);
            add_incoming_values(self.body, destination, predecessor, inputs);
        }
        for phi in self.body.phis(block).collect::<SmallVec<[Inst; 4]>>() {
            self.body.retain_incoming(phi, |_, source| redirect_from(source).is_none());
        }
        for redirect in &redirects {
            self.body.attach_loop_id(self.body.terminator(redirect.predecessor), redirect.loop_id);
        }
        self.lost_edge(block);
        Some(())
    }
}

/// Where `block` goes, if it holds nothing but phis and a jump to another block.
pub(super) fn forwarding_target(body: &Body, block: Block) -> Option<Block> {
    let jump = body.terminator(block);
    let is_empty = body.op(jump) == Op::Br && body.prev_inst(jump).is_none_or(|inst| body.op(inst).is_phi());
    is_empty.then(|| body.operand(jump, 0).as_block())?.filter(|&target| target != block)
}

/// Whether `phi` is used only by `reader`, and by phis as it leaves its block.
fn only_feeds_successors(body: &Body, phi: Inst, reader: Option<Inst>) -> bool {
    body.uses(phi).all(|operand| {
        Some(operand.user) == reader
            || body.op(operand.user).is_phi() && body.block_of_use(operand) == body.block_of(phi)
    })
}
