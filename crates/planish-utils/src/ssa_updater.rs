//! Putting a variable with several definitions into SSA form.

use std::rc::Rc;

use planish_analysis::FrontierFinder;
use planish_ir::{Block, Body, DomTree, Inst, Position, Type, Use, Value, print};
use smallvec::SmallVec;

/// How far above a variable's definitions, in the dominator tree, their joins are sought at first. Otherwise each
/// variable of a deep nest of scopes would pay for the end of every scope around it.
const NEARBY_DEPTH: u32 = 32;

/// Finds the value of a variable anywhere in a function, creating just the phis that the questions need.
///
/// For each variable: [`start`](Self::start), [`define`](Self::define) it in some blocks, ask for its values, then
/// [`finish`](Self::finish). One builder serves any number of variables while the CFG stays the same, and each
/// costs time for its own definitions and uses, not for the whole function.
#[doc(alias = "SSAUpdater")]
pub struct SsaBuilder {
    dom: Rc<DomTree>,
    frontiers: Option<FrontierFinder>,
    /// The value before any definition.
    initial: Option<Value>,
    /// The blocks that define the variable or where definitions meet, in preorder once `ranges` is built.
    sites: Vec<Site>,
    /// From each place in preorder on, the site that is the nearest dominator. Empty until the first question.
    ranges: Vec<(usize, Option<usize>)>,
    /// The joins that are less deep than this in the tree are not among the sites yet.
    min_depth: u32,
    /// In the order of their creation, which is also the order of handles.
    phis: Vec<Inst>,
}

struct Site {
    block: Block,
    place: usize,
    at_end: Option<Value>,
    is_join: bool,
    phi: Option<Inst>,
}

impl SsaBuilder {
    /// A builder for the CFG that `dom` describes.
    pub fn new(dom: Rc<DomTree>) -> Self {
        let (sites, ranges, phis) = Default::default();
        Self { dom, frontiers: None, initial: None, sites, ranges, min_depth: 0, phis }
    }

    /// Starts a variable that is `initial`, such as `poison`, until it is defined.
    #[track_caller]
    pub fn start(&mut self, initial: impl Into<Value>) {
        self.initial = Some(initial.into());
        self.sites.clear();
        self.ranges.clear();
        self.phis.clear();
    }

    /// Says that the variable is `value` at the end of `block`. A later call for the same block wins.
    #[doc(alias = "AddAvailableValue")]
    #[track_caller]
    pub fn define(&mut self, body: &Body, block: Block, value: impl Into<Value>) {
        assert!(self.ranges.is_empty(), "give every definition before asking for a value");
        let value = value.into();
        assert!(
            body.ty(value) == body.ty(self.initial()),
            "a definition must have the type of the variable, `{}`, and `{}` does not",
            print::ty(body.cx(), body.ty(self.initial())),
            print::typed_value(body, value)
        );
        if self.dom.is_reachable(body, block) {
            self.sites.push(Site {
                block,
                place: self.place(body, block),
                at_end: Some(value),
                is_join: false,
                phi: None,
            });
        }
    }

    /// The variable's value on entry to `block`. It may be a phi that has no inputs until [`Self::finish`].
    #[doc(alias = "GetValueInMiddleOfBlock")]
    #[track_caller]
    pub fn value_at_start(&mut self, body: &mut Body, block: Block) -> Value {
        match self.nearest_site(body, block) {
            Some(site) if self.sites[site].block == block && self.sites[site].is_join => self.phi(body, site),
            Some(site) if self.sites[site].block == block => match self.dom.idom(body, block) {
                Some(above) => self.value_at_end(body, above),
                None => self.initial(),
            },
            site => self.value_after(body, site),
        }
    }

    /// The variable's value at the end of `block`. It may be a phi that has no inputs until [`Self::finish`].
    #[doc(alias = "GetValueAtEndOfBlock")]
    #[track_caller]
    pub fn value_at_end(&mut self, body: &mut Body, block: Block) -> Value {
        let site = self.nearest_site(body, block);
        self.value_after(body, site)
    }

    /// The variable's value at the end of `block`, unless that needs a phi that no question has caused yet.
    #[doc(alias = "FindValueForBlock")]
    #[track_caller]
    pub fn existing_value_at_end(&mut self, body: &Body, block: Block) -> Option<Value> {
        let Some(site) = self.nearest_site(body, block) else { return Some(self.initial()) };
        self.sites[site].at_end.or(self.sites[site].phi.map(Value::from))
    }

    /// Gives `operand` the variable's value: on its edge for a phi, and otherwise on entry to its block.
    #[doc(alias = "RewriteUse")]
    #[track_caller]
    pub fn rewrite_use(&mut self, body: &mut Body, operand: Use) {
        let block = body.block_of_use(operand);
        let value = if body.op(operand.user).is_phi() {
            self.value_at_end(body, block)
        } else {
            self.value_at_start(body, block)
        };
        body.set_operand(operand.user, operand.index, value);
    }

    /// Completes the new phis. Follow it with [`Self::prune`], once the values asked for are in use.
    #[track_caller]
    pub fn finish(&mut self, body: &mut Body) {
        let mut done = 0;
        while let Some(&phi) = self.phis.get(done) {
            let predecessors: SmallVec<[Block; 8]> = body.predecessors(body.block_of(phi)).collect();
            for predecessor in predecessors.into_iter().rev() {
                let value = self.value_at_end(body, predecessor);
                body.add_incoming(phi, value, predecessor);
            }
            done += 1;
        }
    }

    /// Replaces each new phi whose inputs all agree, and returns the others.
    #[track_caller]
    pub fn prune(&mut self, body: &mut Body) -> &[Inst] {
        prune_phis(body, &mut self.phis);
        &self.phis
    }

    #[track_caller]
    fn initial(&self) -> Value {
        self.initial.expect("call `start` for each variable first")
    }

    fn place(&self, body: &Body, block: Block) -> usize {
        self.dom.by_index(body).subtree(block.index() as u32).start
    }

    #[track_caller]
    fn value_after(&mut self, body: &mut Body, site: Option<usize>) -> Value {
        let Some(site) = site else { return self.initial() };
        match self.sites[site].at_end {
            Some(value) => value,
            None => self.phi(body, site),
        }
    }

    #[track_caller]
    fn phi(&mut self, body: &mut Body, site: usize) -> Value {
        let ty: Type = body.ty(self.initial());
        let site = &mut self.sites[site];
        if let Some(phi) = site.phi {
            return phi.into();
        }
        let phi = body.at(Position::Start(site.block)).phi(ty, &[]);
        site.phi = Some(phi);
        self.phis.push(phi);
        phi.into()
    }

    #[track_caller]
    fn nearest_site(&mut self, body: &Body, block: Block) -> Option<usize> {
        let place = self.dom.is_reachable(body, block).then(|| self.place(body, block))?;
        if self.ranges.is_empty() {
            let depths = self.sites.iter().filter(|site| site.place != 0).map(|site| self.dom.depth(body, site.block));
            self.add_joins(body, depths.min().unwrap_or(0).saturating_sub(NEARBY_DEPTH));
        }
        let is_certain = |site: usize| self.dom.depth(body, self.sites[site].block) >= self.min_depth;
        if self.min_depth > 0 && !self.site_over(place).is_some_and(is_certain) {
            self.add_joins(body, 0);
        }
        self.site_over(place)
    }

    fn site_over(&self, place: usize) -> Option<usize> {
        self.ranges[self.ranges.partition_point(|&(start, _)| start <= place) - 1].1
    }

    fn add_joins(&mut self, body: &Body, min_depth: u32) {
        self.min_depth = min_depth;
        // What the entry block defines meets nothing.
        let mut definitions = self.sites.iter().filter(|site| site.place != 0).map(|site| site.block).peekable();
        if definitions.peek().is_some() {
            let frontiers = self.frontiers.get_or_insert_with(|| FrontierFinder::new(body, &self.dom));
            for block in frontiers.iterated_below(body, &self.dom, definitions, min_depth) {
                self.sites.push(Site { block, place: self.place(body, block), at_end: None, is_join: true, phi: None });
            }
        }
        self.sites.sort_by_key(|site| site.place);
        self.sites.dedup_by(|later, earlier| {
            let same_block = later.place == earlier.place;
            if same_block {
                (earlier.at_end, earlier.is_join) = (later.at_end.or(earlier.at_end), later.is_join);
            }
            same_block
        });
        self.index_sites(body);
    }

    /// The sites' subtrees nest, so one sweep with a stack cuts the preorder into ranges.
    fn index_sites(&mut self, body: &Body) {
        let tree = self.dom.by_index(body);
        let mut open: SmallVec<[(usize, usize); 16]> = SmallVec::new();
        self.ranges.clear();
        self.ranges.push((0, None));
        for index in 0..=self.sites.len() {
            let subtree = self.sites.get(index).map(|site| tree.subtree(site.block.index() as u32));
            while let Some(&(_, end)) =
                open.last().filter(|(_, end)| subtree.as_ref().is_none_or(|next| *end <= next.start))
            {
                open.pop();
                self.ranges.push((end, open.last().map(|&(site, _)| site)));
            }
            if let Some(subtree) = subtree {
                self.ranges.push((subtree.start, Some(index)));
                open.push((index, subtree.end));
            }
        }
    }
}

/// Replaces each of `phis` whose inputs all agree, and leaves the others in the list, which is oldest first.
#[track_caller]
pub fn prune_phis(body: &mut Body, phis: &mut Vec<Inst>) {
    let body = &mut *body.credit_caller();
    let mut pending = phis.clone();
    while let Some(phi) = pending.pop() {
        let Some(value) = body.contains(phi).then(|| sole_input(body, phi)).flatten() else { continue };
        pending.extend(body.users(phi).filter(|user| phis.binary_search(user).is_ok()));
        body.replace_and_erase(phi, value);
    }
    phis.retain(|&phi| body.contains(phi));
}

/// The one value that `phi` receives, apart from itself.
fn sole_input(body: &Body, phi: Inst) -> Option<Value> {
    let mut inputs = body.incoming(phi).map(|(value, _)| value).filter(|&value| value != phi);
    let first = inputs.next()?;
    inputs.all(|value| value == first).then_some(first)
}
