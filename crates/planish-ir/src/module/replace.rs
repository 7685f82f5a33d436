//! Finding, replacing and erasing globals. Constants have no use lists, so each of these walks the module once,
//! and takes a whole batch.

use std::panic::Location;

use planish_parallel as parallel;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Module;
use super::symbols::Status;
use crate::owner::{Interned, Tag, foreign};
use crate::{Body, CastOp, Const, ConstKind, Context, ExprOp, Flags, Global, Type, Use, print};

/// Rebuilds constants with some of their parts replaced, remembering what it has done.
#[doc(alias = "ValueMapper")]
pub struct ConstRewriter<'a> {
    cx: &'a Context,
    replacements: &'a FxHashMap<Const, Const>,
    done: FxHashMap<Const, Const>,
}

impl<'a> ConstRewriter<'a> {
    /// Each key of `replacements` mentions a global, and has the type of its value.
    pub fn new(cx: &'a Context, replacements: &'a FxHashMap<Const, Const>) -> Self {
        Self { cx, replacements, done: FxHashMap::default() }
    }

    fn known(&self, constant: Const) -> Option<Const> {
        if !self.cx.mentions_global(constant) {
            return Some(constant);
        }
        let leaf = constant.as_global().map(|_| constant);
        self.replacements.get(&constant).or_else(|| self.done.get(&constant)).copied().or(leaf)
    }

    /// `constant`, with the replacements made.
    #[track_caller]
    pub fn rewrite(&mut self, constant: Const) -> Const {
        if let Some(known) = self.known(constant) {
            return known;
        }
        let mut pending = vec![constant];
        while let Some(&next) = pending.last() {
            let (operands, depth) = (self.cx.const_operands(next), pending.len());
            pending.extend(operands.iter().filter(|&&operand| self.known(operand).is_none()));
            if pending.len() == depth {
                let operands: SmallVec<[Const; 8]> =
                    operands.iter().filter_map(|&operand| self.known(operand)).collect();
                self.done.insert(next, self.rebuild(next, &operands));
                pending.pop();
            }
        }
        self.done[&constant]
    }

    fn rebuild(&self, constant: Const, operands: &[Const]) -> Const {
        let replaced = |global: Global| self.replacements.get(&global.into()).copied();
        let wrap = |target: Const, make: fn(&Context, Global) -> Const| {
            target.as_global().map_or(target, |global| make(self.cx, global))
        };
        match self.cx.const_kind(constant) {
            ConstKind::DsoLocalEquivalent(global) => {
                replaced(global).map_or(constant, |new| wrap(new, Context::dso_local_equivalent))
            }
            ConstKind::NoCfi(global) => replaced(global).map_or(constant, |new| wrap(new, Context::no_cfi)),
            _ if operands == self.cx.const_operands(constant) => constant,
            _ => self.cx.with_const_operands(constant, operands),
        }
    }
}

impl Context {
    /// Calls `visit` with each global named inside `constant`. Parts already in `seen` are skipped.
    #[track_caller]
    pub fn for_each_global_in(&self, constant: Const, seen: &mut FxHashSet<Const>, mut visit: impl FnMut(Global)) {
        self.assert_owns(constant);
        let mut pending: SmallVec<[Const; 8]> = smallvec::smallvec![constant];
        while let Some(next) = pending.pop() {
            if let Some(global) = self.named_global(next) {
                visit(global);
            } else if self.mentions_global(next) && seen.insert(next) {
                pending.extend(self.const_operands(next).iter().rev().copied());
            }
        }
    }

    /// The address of `global`, cast to the pointer type `ty` if that is in another address space.
    #[track_caller]
    pub fn address_as(&self, global: Global, ty: Type) -> Const {
        if self.global_ptr_type(global) == ty {
            return global.into();
        }
        self.const_expr(ExprOp::Cast(CastOp::AddrSpaceCast), Flags::empty(), ty, &[global.into()])
    }
}

/// Something that mentions a global. Metadata and debug records do not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GlobalUser {
    /// An operand in this function: the address itself, or a constant that contains it.
    Operand(Global, Use),
    /// The initializer, aliasee, resolver, personality, prefix or prologue of this global.
    Global(Global),
}

/// Who mentions each global, as of [`Module::global_uses`].
pub struct GlobalUses {
    /// Those of each global stand together.
    users: Vec<GlobalUser>,
    /// Where they start, by [`Global::index`], and then where the last end.
    starts: Vec<usize>,
    tag: Tag,
}

impl GlobalUses {
    /// The users of `global`, in the module's order.
    #[track_caller]
    pub fn of(&self, global: Global) -> &[GlobalUser] {
        let Some(index) = self.tag.index(global.0) else { foreign(Global::NOUN) };
        self.starts.get(index..index + 2).map_or(&[], |bounds| &self.users[bounds[0]..bounds[1]])
    }

    /// Sorts `mentions` by counting, which keeps the order of each global's.
    fn new(cx: &Context, mentions: &[Vec<(Global, GlobalUser)>]) -> Self {
        let mut starts = vec![0; cx.global_capacity() + 1];
        for (global, _) in mentions.iter().flatten() {
            starts[global.index()] += 1;
        }
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut users = mentions.iter().flatten().next().map_or_else(Vec::new, |&(_, any)| vec![any; total]);
        for &(global, user) in mentions.iter().flatten().rev() {
            starts[global.index()] -= 1;
            users[starts[global.index()]] = user;
        }
        Self { users, starts, tag: cx.lease.tag }
    }
}

/// Replacing and erasing globals.
impl Module {
    /// Indexes the uses of every global. Only the bodies that have changed since the last time are read.
    pub fn global_uses(&self) -> GlobalUses {
        self.uses_among(&self.order, |_| true)
    }

    fn uses_among(&self, owners: &[Global], wanted: impl Fn(Global) -> bool + Sync) -> GlobalUses {
        let mentions_by = |&owner: &Global| {
            let mut found = Vec::new();
            for constant in self.global(owner).constants() {
                let note = |global| found.extend(wanted(global).then_some((global, GlobalUser::Global(owner))));
                self.for_each_global_in(constant, &mut FxHashSet::default(), note);
            }
            let in_body = self.body(owner).into_iter().flat_map(Body::mentioned_globals);
            let in_body = in_body.filter(|&(global, _)| wanted(global));
            found.extend(in_body.map(|(global, operand)| (global, GlobalUser::Operand(owner, operand))));
            found
        };
        GlobalUses::new(self, &parallel::map(owners, mentions_by))
    }

    /// Replaces constants that mention globals, in bodies, globals and metadata, by others of the same types.
    /// A replacement is not itself rewritten.
    #[track_caller]
    pub fn replace_constants(&mut self, replacements: &FxHashMap<Const, Const>) {
        if replacements.is_empty() {
            return;
        }
        let cx = self.shared_cx();
        for (&old, &new) in replacements {
            assert!(cx.mentions_global(old), "only a constant that mentions a global can be replaced");
            let (shown, replacement) = (print::typed_constant(&cx, old), print::typed_constant(&cx, new));
            assert!(
                cx.const_type(old) == cx.const_type(new),
                "`{shown}` cannot be replaced by `{replacement}`, of another type"
            );
        }
        parallel::map_with(
            self.bodies.iter_mut().flatten().collect::<Vec<_>>(),
            || ConstRewriter::new(&cx, replacements),
            |rewriter, body| body.map_constants(|constant| rewriter.rewrite(constant)),
        );
        let mut rewriter = ConstRewriter::new(&cx, replacements);
        for global in self.order.clone() {
            let data = self.symbols.entry_mut(global).data.as_mut().expect("a placed global has its data");
            data.constants_mut().for_each(|constant| *constant = rewriter.rewrite(*constant));
        }
        cx.map_metadata_constants(|constant| Some(rewriter.rewrite(constant)));
    }

    /// Makes everything that mentions the first of each pair mention the second instead.
    #[doc(alias = "replaceAllUsesWith")]
    #[track_caller]
    pub fn replace_globals(&mut self, pairs: impl IntoIterator<Item = (Global, Const)>) {
        let mut replacements = FxHashMap::default();
        for (old, new) in pairs {
            self.assert_owns(old);
            self.assert_owns(new.as_global());
            replacements.insert(old.into(), new);
        }
        self.replace_constants(&replacements);
    }

    /// What the addresses of erased blocks become: not null, as code may test that, and no use as a target.
    #[doc(hidden)]
    pub fn dead_addresses(&self, addresses: impl IntoIterator<Item = Const>) -> FxHashMap<Const, Const> {
        let one = self.int(Type::I32, 1);
        let dead =
            |address| self.const_expr(ExprOp::Cast(CastOp::IntToPtr), Flags::empty(), self.const_type(address), &[one]);
        addresses.into_iter().map(|address| (address, dead(address))).collect()
    }

    /// Erases globals that may mention each other, but that nothing else does. Metadata that mentions one is left
    /// with `null`, and a debug record with `poison`.
    #[doc(alias = "eraseFromParent")]
    #[track_caller]
    pub fn erase_globals(&mut self, globals: &[Global]) {
        if globals.is_empty() {
            return;
        }
        self.assert_owns_all(globals);
        let doomed: FxHashSet<Global> = globals.iter().copied().collect();
        self.require_unused(globals, &doomed);
        parallel::map(globals.iter().filter_map(|&global| self.remove_body(global)).collect::<Vec<_>>(), drop);
        for &global in globals {
            self.forget_name(global);
            let entry = self.symbols.entry_mut(global);
            (entry.data, entry.status) = (None, Status::Erased(Location::caller()));
        }
        self.symbols.order.retain(|global| !doomed.contains(global));

        let cx = self.shared_cx();
        let survives = |constant| {
            let mut survives = true;
            cx.for_each_global_in(constant, &mut FxHashSet::default(), |global| survives &= !doomed.contains(&global));
            survives
        };
        cx.map_metadata_constants(|constant| survives(constant).then_some(constant));
        let with_records: Vec<_> = self.bodies.iter_mut().flatten().filter(|body| body.may_have_records()).collect();
        parallel::map(with_records, |body| {
            body.map_constants(|constant| match !cx.mentions_global(constant) || survives(constant) {
                true => constant,
                false => cx.poison(cx.const_type(constant)),
            });
        });
    }

    #[track_caller]
    fn require_unused(&self, globals: &[Global], doomed: &FxHashSet<Global>) {
        let survivors: Vec<Global> = self.order.iter().copied().filter(|global| !doomed.contains(global)).collect();
        let uses = self.uses_among(&survivors, |global| doomed.contains(&global));
        for &global in globals {
            self.global(global);
            let describe = |user: &GlobalUser| {
                let (GlobalUser::Operand(owner, _) | GlobalUser::Global(owner)) = *user;
                let name = print::global_name(self, owner);
                match (user, self.body(owner)) {
                    (GlobalUser::Operand(_, operand), Some(body)) => {
                        format!("  in {name}: {}\n", print::inst(body, operand.user))
                    }
                    _ => format!("  {name}\n"),
                }
            };
            let users: String = uses.of(global).iter().map(describe).take(8).collect();
            assert!(
                users.is_empty(),
                "cannot erase {}. It is still used by:\n{users}Use `replace_globals` first, or erase the users with it.",
                print::global_name(self, global),
            );
        }
    }
}
