//! What metadata says about a memory access, or about all those that a call makes.

use planish_analysis::{Loop, LoopHints, Loops, declared_scopes};
use planish_ir::{Block, Body, DomTree, Inst, Md, MdKind, Op};
use rustc_hash::FxHashMap;

use super::Promises;
use crate::memory::Types;

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Notes {
    pub(crate) tbaa: Option<Md>,
    /// The offset, size and tag of each field in `!tbaa.struct`.
    pub(crate) fields: Vec<(u64, u64, Md)>,
    pub(crate) independence: Option<Independence>,
    /// The memory never changes: `!invariant.load`, or a constant type in `!tbaa`.
    pub(crate) is_invariant: bool,
    /// It does not change from here on: `!invariant.group`.
    pub(crate) becomes_invariant: bool,
    pub(crate) is_volatile: bool,
    /// A store with `!captures`.
    pub(crate) limits_capture: bool,
    pub(crate) null_is_valid: bool,
    /// What a load promises about its result.
    pub(crate) promises: Promises,
}

/// The accesses that an access is independent of. Scopes and loops are numbered within the function.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Independence {
    /// Its `!alias.scope`, by domain.
    inside: Vec<Vec<u32>>,
    /// Its `!noalias`, in order.
    outside: Vec<u32>,
    /// The loops that list it among their parallel accesses.
    pub(crate) loops: Vec<u32>,
}

impl Independence {
    /// Whether, in some domain, all of its scopes are current and are ones that `other` does not alias.
    pub(crate) fn excludes(&self, other: &Self, is_current: impl Fn(u32) -> bool) -> bool {
        let is_excluded = |scope: &u32| other.outside.binary_search(scope).is_ok() && is_current(*scope);
        self.inside.iter().any(|scopes| scopes.iter().all(is_excluded))
    }
}

/// Numbers the alias scopes and parallel loops of a body.
#[derive(Default)]
pub(super) struct Annotations {
    scopes: FxHashMap<Md, u32>,
    pub(super) is_scope_declared: Vec<bool>,
    /// Only if some access is in an access group.
    loops: Option<Loops>,
    pub(super) parallel: FxHashMap<Loop, (u32, LoopHints)>,
}

impl Annotations {
    pub(super) fn new(body: &Body) -> Self {
        let mut annotations = Self::default();
        if body.all_insts().any(|inst| body.attachment(inst, MdKind::ACCESS_GROUP).is_some()) {
            let loops = Loops::new(body, &DomTree::new(body));
            for each in loops.all() {
                let hints = LoopHints::of(body, &loops, each);
                if hints.has(body.cx(), "llvm.loop.parallel_accesses") {
                    annotations.parallel.insert(each, (annotations.parallel.len() as u32, hints));
                }
            }
            annotations.loops = Some(loops);
        }
        annotations
    }

    fn scope(&mut self, scope: Md) -> u32 {
        *self.scopes.entry(scope).or_insert_with(|| {
            self.is_scope_declared.push(false);
            self.is_scope_declared.len() as u32 - 1
        })
    }

    /// The scopes that `inst` declares.
    pub(super) fn declare_scopes(&mut self, body: &Body, inst: Inst) -> Vec<u32> {
        let list = declared_scopes(body, inst).into_iter().flat_map(|list| list.items(body.cx()));
        let scopes: Vec<u32> = list.map(|scope| self.scope(scope)).collect();
        scopes.iter().for_each(|&scope| self.is_scope_declared[scope as usize] = true);
        scopes
    }

    /// The parallel loop whose header is `to`, and whether `from` is outside it.
    pub(super) fn iteration(&self, body: &Body, from: Block, to: Block) -> Option<(u32, bool)> {
        let loops = self.loops.as_ref()?;
        let headed = loops.loop_of(body, to).filter(|&headed| loops.header(body, headed) == to)?;
        Some((self.parallel.get(&headed)?.0, !loops.contains(body, headed, from)))
    }

    pub(super) fn notes(&mut self, body: &Body, inst: Inst) -> Notes {
        let (cx, op) = (body.cx(), body.op(inst));
        let number = |md: Md| cx.as_u64(md.as_const()?);
        let mut notes = Notes { is_volatile: op.access().is_some_and(|access| access.volatile), ..Notes::default() };
        let mut independence = Independence::default();
        for (kind, md) in body.attachments(inst).iter(cx) {
            match kind {
                MdKind::TBAA => {
                    let is_constant = md.items(cx).nth(if Types::has_sizes(cx, md) { 4 } else { 3 }).and_then(number);
                    notes.tbaa = Some(md);
                    notes.is_invariant |= is_constant.is_some_and(|flag| flag & 1 == 1);
                }
                MdKind::TBAA_STRUCT => {
                    let items: Vec<Md> = md.items(cx).collect();
                    let field = |field: &[Md]| Some((number(field[0])?, number(field[1])?, field[2]));
                    notes.fields = items.chunks_exact(3).filter_map(field).collect();
                }
                MdKind::INVARIANT_LOAD => notes.is_invariant = true,
                MdKind::INVARIANT_GROUP => notes.becomes_invariant = true,
                MdKind::CAPTURES => notes.limits_capture = true,
                MdKind::NOALIAS => {
                    independence.outside = md.items(cx).map(|scope| self.scope(scope)).collect();
                    independence.outside.sort_unstable();
                }
                MdKind::ALIAS_SCOPE => independence.inside = self.scopes_by_domain(body, md),
                MdKind::ACCESS_GROUP => independence.loops = self.parallel_loops(body, inst),
                _ => {}
            }
        }
        if matches!(op, Op::Load(_)) {
            notes.promises.add_metadata(cx, body.attachments(inst));
        }
        notes.independence = (independence != Independence::default()).then_some(independence);
        notes
    }

    fn scopes_by_domain(&mut self, body: &Body, list: Md) -> Vec<Vec<u32>> {
        let (mut domains, mut groups) = (FxHashMap::default(), Vec::<Vec<u32>>::new());
        for scope in list.items(body.cx()) {
            let Some(domain) = scope.as_tuple(body.cx()).and_then(|scope| scope.operands().nth(1)?) else { continue };
            let group = *domains.entry(domain).or_insert(groups.len());
            groups.resize(groups.len().max(group + 1), Vec::new());
            groups[group].push(self.scope(scope));
        }
        groups
    }

    fn parallel_loops(&self, body: &Body, inst: Inst) -> Vec<u32> {
        let Some(loops) = &self.loops else { return Vec::new() };
        let around =
            std::iter::successors(loops.loop_of(body, body.block_of(inst)), |&inner| loops.parent(body, inner));
        let hinted = around.filter_map(|each| self.parallel.get(&each));
        hinted.filter(|(_, hints)| hints.is_parallel(body, inst)).map(|&(number, _)| number).collect()
    }
}
