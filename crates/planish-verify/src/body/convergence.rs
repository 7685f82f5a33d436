//! Convergence control tokens: where they are made, and the regions in which they are live.

use planish_ir::{AttrKind, Block, Call, Inst, Intrinsic};
use rustc_hash::{FxHashMap, FxHashSet};

use super::BodyChecker;
use crate::fault::{Blame, Check, broken};

const ANCHOR: Intrinsic = Intrinsic::EXPERIMENTAL_CONVERGENCE_ANCHOR;
const ENTRY: Intrinsic = Intrinsic::EXPERIMENTAL_CONVERGENCE_ENTRY;
const LOOP: Intrinsic = Intrinsic::EXPERIMENTAL_CONVERGENCE_LOOP;

/// What the walk has learned of a body's convergent operations.
#[derive(Default)]
pub(super) struct Convergence {
    /// The block of the last one, and whether it was controlled by tokens.
    last: Option<(Block, bool)>,
    /// The instructions that make tokens.
    tokens: Vec<Inst>,
    /// For each block, its users of tokens in order, each with its token.
    uses: FxHashMap<Block, Vec<(Inst, Inst)>>,
    /// For each token, its users.
    users: FxHashMap<Inst, Vec<Inst>>,
}

impl BodyChecker<'_, '_> {
    pub(super) fn check_convergence(
        &mut self,
        inst: Inst,
        call: &Call<'_>,
        intrinsic: Option<Intrinsic>,
        is_convergent: bool,
    ) -> Check {
        let body = self.body;
        let block = body.block_of(inst);
        let makes_token = |intrinsic| matches!(intrinsic, Some(ANCHOR | ENTRY | LOOP));
        let token = call.bundle("convergencectrl").and_then(|bundle| bundle.operands.get(0));
        if let Some(token) = token {
            let token = token.as_inst().filter(|&token| makes_token(body.intrinsic(token)));
            let token = require_some!(token, "a convergence token must come from a convergence intrinsic");
            self.convergence.uses.entry(block).or_default().push((inst, token));
            self.convergence.users.entry(token).or_default().push(inst);
        }
        if !is_convergent {
            return Ok(());
        }
        let is_controlled = token.is_some() || makes_token(intrinsic);
        let last = self.convergence.last.replace((block, is_controlled));
        require!(
            last.is_none_or(|(_, was_controlled)| was_controlled == is_controlled),
            "either all the convergent operations of a function use tokens, or none does"
        );
        let Some(intrinsic) = intrinsic.filter(|_| makes_token(intrinsic)) else { return Ok(()) };
        self.convergence.tokens.push(inst);
        require!(
            token.is_some() == (intrinsic == LOOP),
            "of the convergence intrinsics, exactly the loop takes a token"
        );
        require!(
            intrinsic == ANCHOR || last.is_none_or(|(last_block, _)| last_block != block),
            "{intrinsic} must be the first convergent operation in its block"
        );
        require!(
            intrinsic != ENTRY || block == body.entry() && self.function.attrs.has(self.cx, AttrKind::Convergent),
            "{intrinsic} is only for the entry block of a `convergent` function"
        );
        Ok(())
    }

    pub(super) fn check_convergence_regions(&self) -> Check {
        if self.convergence.users.is_empty() {
            return Ok(());
        }
        let body = self.body;
        let rank: FxHashMap<Block, usize> =
            self.dominators().reverse_postorder(body).iter().copied().zip(0..).collect();
        for &token in &self.convergence.tokens {
            let Some(users) = self.convergence.users.get(&token) else { continue };
            let home = body.block_of(token);
            let starts = users.iter().map(|&user| body.block_of(user));
            let mut region = self.flood_backwards(starts, |block| block != home && rank.contains_key(&block));
            region.sort_by_key(|block| rank[block]);
            self.check_token_cycles(token, &region)?;
            if rank.contains_key(&home) {
                self.check_token_nesting(token, &region)?;
            }
        }
        Ok(())
    }

    /// The blocks that lead to `starts` through blocks that are `inside`, those included.
    fn flood_backwards(&self, starts: impl IntoIterator<Item = Block>, inside: impl Fn(Block) -> bool) -> Vec<Block> {
        let mut seen = FxHashSet::default();
        let mut admit = |&block: &Block| inside(block) && seen.insert(block);
        let mut found: Vec<Block> = starts.into_iter().filter(&mut admit).collect();
        let mut next = 0;
        while let Some(&block) = found.get(next) {
            found.extend(self.body.predecessors(block).filter(&mut admit));
            next += 1;
        }
        found
    }

    fn token_uses(&self, block: Block) -> &[(Inst, Inst)] {
        self.convergence.uses.get(&block).map_or(&[], Vec::as_slice)
    }

    /// A cycle that uses a token from outside does so once, at its heart. `region`, in reverse postorder, holds the
    /// blocks on whose entry the token is live.
    fn check_token_cycles(&self, token: Inst, region: &[Block]) -> Check {
        let body = self.body;
        let mut unassigned: FxHashSet<Block> = region.iter().copied().collect();
        for &header in region {
            // In this order, a backward flood finds exactly one strongly connected component.
            let cycle = self.flood_backwards([header], |block| unassigned.contains(&block));
            cycle.iter().for_each(|block| _ = unassigned.remove(block));
            if cycle.len() == 1 && !body.successors(header).any(|next| next == header) {
                continue;
            }
            let uses = cycle.iter().flat_map(|&block| self.token_uses(block));
            for &(user, _) in uses.filter(|&&(_, used)| used == token) {
                if body.intrinsic(user) != Some(LOOP) {
                    return broken("in a cycle, only the loop intrinsic can use a convergence token from outside")
                        .at(user);
                }
                if !cycle.iter().all(|&block| self.dominators().dominates(body, body.block_of(user), block)) {
                    return broken("the heart of a cycle must dominate all its blocks").at(user);
                }
            }
        }
        Ok(())
    }

    /// While a token is live, no older token is used.
    fn check_token_nesting(&self, token: Inst, region: &[Block]) -> Check {
        let body = self.body;
        let home = body.block_of(token);
        let live_in: FxHashSet<Block> = region.iter().copied().collect();
        for &block in region.iter().chain([&home]) {
            let mut is_live = body.successors(block).any(|next| live_in.contains(&next));
            for &(user, used) in self.token_uses(block).iter().rev() {
                if block == home && !body.comes_before(token, user) {
                    break;
                }
                is_live |= used == token;
                if is_live && used != token && self.dominators().dominates_inst(body, used, token) {
                    return broken("the regions of convergence tokens must nest").at(user);
                }
            }
        }
        Ok(())
    }
}
