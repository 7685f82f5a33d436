//! Turning the callee's `noalias` parameters into alias scopes, so that inlining does not lose them.

use planish_analysis::{Object, ObjectKind, for_each_pointer_use};
use planish_ir::{Arg, AttrKind, Body, CaptureParts, Inst, Intrinsic, Md, MdKind, Op, Symbols, Value};
use smallvec::SmallVec;

/// More scopes than this cost more, in every later alias query, than they gain.
const MAX_SCOPES: usize = 4;

struct Exclusive {
    arg: Arg,
    scope: Md,
    /// Whether a pointer that the callee loads or is returned could be based on it.
    escapes: bool,
}

/// The scopes for one inlined call.
#[derive(Default)]
pub(super) struct ExclusiveArgs(SmallVec<[Exclusive; MAX_SCOPES]>);

/// The addresses that `inst` accesses, if it accesses nothing else.
fn addresses(callee: &Body, inst: Inst) -> Option<SmallVec<[Value; 2]>> {
    match callee.intrinsic(inst) {
        Some(Intrinsic::MEMCPY | Intrinsic::MEMMOVE) => Some(callee.operands(inst).take(2).collect()),
        Some(Intrinsic::MEMSET) => Some(callee.operands(inst).take(1).collect()),
        _ => callee
            .op(inst)
            .access()
            .filter(|access| access.is_simple())
            .map(|_| callee.address(inst).into_iter().collect()),
    }
}

impl ExclusiveArgs {
    pub(super) fn new(symbols: &Symbols, callee: &Body) -> Self {
        let attrs = symbols.own_function(callee).attrs;
        let is_exclusive = |arg: &Arg| {
            let set = attrs.param(symbols, arg.index());
            set.has(symbols, AttrKind::NoAlias) && !set.has(symbols, AttrKind::ByVal) && callee.has_uses(*arg)
        };
        let args: SmallVec<[Arg; MAX_SCOPES]> = callee.args().filter(is_exclusive).take(MAX_SCOPES).collect();
        // Only a write can be in another access's way.
        let writes = |inst| !matches!(callee.op(inst), Op::Load(_)) && addresses(callee, inst).is_some();
        if args.is_empty() || !callee.all_insts().any(writes) {
            return Self::default();
        }
        let domain = symbols.md_self_tuple([None::<Md>; 0]);
        let exclusive = |arg: Arg| {
            let mut escapes = false;
            let saw_all = for_each_pointer_use(symbols, callee, arg.into(), |operand, captured| {
                escapes |= captured.intersects(CaptureParts::PROVENANCE) && callee.op(operand.user) != Op::Ret;
            });
            Exclusive { arg, scope: symbols.md_self_tuple([domain]), escapes: escapes || !saw_all }
        };
        Self(args.into_iter().map(exclusive).collect())
    }

    pub(super) fn scopes(&self) -> impl Iterator<Item = Md> {
        self.0.iter().map(|exclusive| exclusive.scope)
    }

    /// Which scopes the callee's `inst` is in, and which it is certainly not in.
    pub(super) fn membership(&self, symbols: &Symbols, callee: &Body, inst: Inst) -> Membership {
        let Some(addresses) = (!self.0.is_empty()).then(|| addresses(callee, inst)).flatten() else {
            return Membership::default();
        };
        let objects: SmallVec<[Object; 2]> =
            addresses.into_iter().map(|address| Object::of(symbols, callee, address)).collect();
        let is_covered = objects.iter().all(|object| self.0.iter().any(|exclusive| object.root == exclusive.arg));
        let mut membership = Membership::default();
        for (index, exclusive) in self.0.iter().enumerate() {
            membership.is_inside[index] = is_covered && objects.iter().any(|object| object.root == exclusive.arg);
            membership.is_outside[index] = objects.iter().all(|object| match object.kind {
                ObjectKind::Unknown => false,
                ObjectKind::Recovered => !exclusive.escapes,
                _ => object.root != exclusive.arg,
            });
        }
        membership
    }

    /// The scopes that `membership` adds to an access's `!alias.scope` or `!noalias`.
    pub(super) fn scopes_for(&self, membership: Membership, kind: MdKind) -> impl Iterator<Item = Md> {
        let is_listed = if kind == MdKind::ALIAS_SCOPE { membership.is_inside } else { membership.is_outside };
        self.scopes().zip(is_listed).filter_map(|(scope, is_listed)| is_listed.then_some(scope))
    }
}

/// How one access relates to each of the [`ExclusiveArgs`].
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Membership {
    is_inside: [bool; MAX_SCOPES],
    is_outside: [bool; MAX_SCOPES],
}
