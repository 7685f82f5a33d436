//! Keeping `!alias.scope` and `!noalias` true.
//!
//! A scope begins anew each time that its `llvm.experimental.noalias.scope.decl` runs, and says nothing of accesses
//! from different beginnings. One with no declaration holds for a whole call of the function. So an edit that erases,
//! copies or moves a declaration takes its scopes off the accesses, and so does one that moves or copies an access past it.

use std::iter::successors;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Block, Body, Inst, Position, State, linked};
use crate::{Attachments, ConstKind, Context, Intrinsic, Md, MdKind};

const SCOPE_KINDS: [MdKind; 2] = [MdKind::ALIAS_SCOPE, MdKind::NOALIAS];
/// What an access claims about the other iterations of a loop.
const ITERATION_KINDS: [MdKind; 2] = [MdKind::ACCESS_GROUP, MdKind::MEM_PARALLEL_LOOP_ACCESS];
/// The most instructions that a move is checked against. A longer one is taken to cross anything.
const MAX_DISTANCE: usize = 64;

/// The list of scopes that `inst` declares.
#[inline]
#[track_caller]
pub fn declared_scopes(body: &Body, inst: Inst) -> Option<Md> {
    body.intrinsic(inst).filter(|&called| called == Intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL)?;
    let ConstKind::Metadata(list) = body.cx().const_kind(body.operand(inst, 0).as_const()?) else { return None };
    Some(list)
}

/// `tags`, without any claim that rests on a scope for which `is_void` holds.
pub fn without_scopes(cx: &Context, tags: Attachments, is_void: impl Fn(Md) -> bool) -> Attachments {
    let domain = |scope: Md| scope.as_tuple(cx)?.operands().nth(1)?;
    SCOPE_KINDS.into_iter().fold(tags, |tags, kind| {
        let Some(list) = tags.get(cx, kind) else { return tags };
        let void: Vec<Md> = list.items(cx).filter(|&scope| is_void(scope)).collect();
        if void.is_empty() {
            return tags;
        }
        // To be in fewer scopes of a domain would be a stronger claim, so the whole domain goes.
        let is_lost = |scope: Md| {
            void.iter().any(|&void| void == scope || kind == MdKind::ALIAS_SCOPE && domain(void) == domain(scope))
        };
        let kept: Vec<Md> = list.items(cx).filter(|&scope| !is_lost(scope)).collect();
        if kept.is_empty() { tags.without(cx, kind) } else { tags.with(cx, kind, cx.md_tuple(kept)) }
    })
}

fn scopes_in(cx: &Context, tags: Attachments) -> impl Iterator<Item = Md> {
    tags.iter(cx).filter(|(kind, _)| SCOPE_KINDS.contains(kind)).flat_map(|(_, list)| list.items(cx))
}

/// For each scope, the instructions that mention it, and some that once did. A body makes this when it first drops a
/// scope, so that dropping many, one at a time, does not take a walk for each.
#[derive(Default)]
pub(super) struct ScopeUsers(FxHashMap<Md, SmallVec<[u32; 4]>>);

impl ScopeUsers {
    pub(super) fn add(&mut self, cx: &Context, inst: Inst, tags: Attachments) {
        for scope in scopes_in(cx, tags) {
            self.0.entry(scope).or_default().push(inst.index);
        }
    }
}

/// Alias scopes.
impl Body {
    /// Takes the scopes that `blocks` declare off every instruction in other blocks, and returns those scopes. The
    /// blocks may then be copied, if each copy gets scopes of its own.
    #[track_caller]
    pub fn confine_scopes(&mut self, blocks: &[Block]) -> Vec<Md> {
        let scopes = self.scopes_declared_by(blocks.iter().flat_map(|&block| self.insts(block)));
        if !scopes.is_empty() {
            let inside: FxHashSet<Block> = blocks.iter().copied().collect();
            self.drop_scopes_unless(&scopes, |block| inside.contains(&block));
        }
        scopes
    }

    /// The scopes that separate two accesses and have no declaration. They hold for one call of the function, so they
    /// need one when the code comes to run several times in a call, as when recursion becomes a loop.
    pub fn undeclared_scopes(&self) -> Vec<Md> {
        let mut scopes = self.separating_scopes();
        if !scopes.is_empty() {
            let declared: FxHashSet<Md> = self.scopes_declared_by(self.calls_in_any_order()).into_iter().collect();
            scopes.retain(|scope| !declared.contains(scope));
        }
        scopes
    }

    /// Erases those of `declarations` whose scopes separate no two accesses. Any may have been erased already.
    #[track_caller]
    pub fn erase_idle_scope_declarations(&mut self, declarations: &[Inst]) {
        let separating: FxHashSet<Md> = self.separating_scopes().into_iter().collect();
        for &declaration in declarations {
            if self.contains(declaration)
                && let Some(list) = declared_scopes(self, declaration)
                && !list.items(&self.cx).any(|scope| separating.contains(&scope))
            {
                self.require_unpinned([declaration]);
                self.discard(declaration.index);
            }
        }
    }

    /// The scopes that one access is inside and another claims to avoid, in the order that the code shows them so.
    fn separating_scopes(&self) -> Vec<Md> {
        let (mut lists, mut mentions, mut scopes) = (FxHashSet::default(), FxHashSet::default(), Vec::new());
        for (kind, list) in self.all_insts().flat_map(|inst| self.attachments(inst).iter(&self.cx)) {
            if !SCOPE_KINDS.contains(&kind) || !lists.insert((kind, list)) {
                continue;
            }
            let opposite = if kind == MdKind::NOALIAS { MdKind::ALIAS_SCOPE } else { MdKind::NOALIAS };
            for scope in list.items(&self.cx) {
                if mentions.insert((kind, scope)) && mentions.contains(&(opposite, scope)) {
                    scopes.push(scope);
                }
            }
        }
        scopes
    }

    #[inline]
    #[track_caller]
    pub(super) fn scopes_declared_by(&self, insts: impl IntoIterator<Item = Inst>) -> Vec<Md> {
        let mut scopes = Vec::new();
        for inst in insts {
            if let Some(list) = declared_scopes(self, inst) {
                scopes.extend(list.items(&self.cx));
            }
        }
        scopes
    }

    /// Takes `scopes` off every instruction.
    #[inline]
    #[track_caller]
    pub(super) fn drop_scopes(&mut self, scopes: &[Md]) {
        if !scopes.is_empty() {
            self.drop_scopes_unless(scopes, |_| false);
        }
    }

    #[track_caller]
    fn drop_scopes_unless(&mut self, scopes: &[Md], is_spared: impl Fn(Block) -> bool) {
        let cx = self.shared_cx();
        let void: FxHashSet<Md> = scopes.iter().copied().collect();
        let mut users = self.scope_users.take().unwrap_or_else(|| self.find_scope_users());
        for &scope in &void {
            let Some(listed) = users.0.get_mut(&scope) else { continue };
            for index in std::mem::take(listed) {
                let (inst, tags) = (self.inst_handle(index), self.notes[index as usize].attachments);
                if self.slots[inst.index()].state != State::Placed || !scopes_in(&cx, tags).any(|own| own == scope) {
                    continue;
                }
                if is_spared(self.block_of(inst)) {
                    listed.push(index);
                } else {
                    self.set_attachments(inst, without_scopes(&cx, tags, |scope| void.contains(&scope)));
                }
            }
        }
        self.scope_users = Some(users);
    }

    fn find_scope_users(&self) -> Box<ScopeUsers> {
        let mut users = Box::<ScopeUsers>::default();
        for inst in self.all_insts() {
            users.add(&self.cx, inst, self.attachments(inst));
        }
        users
    }

    /// The metadata of `inst`, less what it says of its run of a scope or its iteration of a loop if at `position` it
    /// may be in another.
    #[track_caller]
    pub(super) fn metadata_at(&self, inst: Inst, position: Position) -> Attachments {
        let (cx, tags) = (&*self.cx, self.attachments(inst));
        if !tags.iter(cx).any(|(kind, _)| SCOPE_KINDS.contains(&kind) || ITERATION_KINDS.contains(&kind)) {
            return tags;
        }
        let crossed = self.crossed_by_move(inst, position);
        let may_cross = |is_limit: &dyn Fn(Inst) -> bool| {
            crossed.as_ref().is_none_or(|crossed| crossed.iter().any(|&other| is_limit(other)))
        };
        let leaves_scope = may_cross(&|other| declared_scopes(self, other).is_some());
        let leaves_iteration = may_cross(&|other| self.attachment(other, MdKind::LOOP).is_some());
        if !leaves_scope && !leaves_iteration {
            return tags;
        }
        let is_lost =
            |kind| leaves_scope && SCOPE_KINDS.contains(&kind) || leaves_iteration && ITERATION_KINDS.contains(&kind);
        tags.retain(cx, |kind, _| !is_lost(kind))
    }

    /// The instructions between `inst` and `position`, if they are few and at most one edge apart.
    #[track_caller]
    fn crossed_by_move(&self, inst: Inst, position: Position) -> Option<SmallVec<[Inst; 16]>> {
        let (block, next) = self.resolve(position);
        let (from, to, next) =
            (self.block_of(inst), self.block_handle(block), linked(next).map(|at| self.inst_handle(at)));
        let mut crossed = SmallVec::<[Inst; 16]>::new();
        let mut cross = |first: Option<Inst>, end: Option<Inst>| {
            let run = successors(first, |&other| self.next_inst(other)).take_while(|&other| Some(other) != end);
            crossed.extend(run.take(MAX_DISTANCE + 1));
        };
        let leads_to = |source, target| self.successors(source).take(MAX_DISTANCE).any(|next| next == target);
        if from != to {
            // Two blocks that form a loop are neighbours both ways.
            let (sinks, rises) = (leads_to(from, to), leads_to(to, from));
            if !sinks && !rises {
                return None;
            }
            if sinks {
                cross(Some(inst), None);
                cross(self.first_inst(to), next);
            }
            if rises {
                cross(next, None);
                cross(self.first_inst(from), Some(inst));
            }
        } else if next.is_some_and(|next| self.comes_before(next, inst)) {
            cross(next, Some(inst));
        } else {
            cross(Some(inst), next);
        }
        (crossed.len() <= MAX_DISTANCE).then_some(crossed)
    }
}
