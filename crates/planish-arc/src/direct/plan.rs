//! Decides which sends become direct calls, and behind which guards.

use planish_ir::{AttrKind, AttrSet, Body, DomTree, Global, Inst, Module, Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::candidates::Candidates;
use super::initialization::Initializer;
use super::policy::Policy;
use crate::classes::{ClassId, Dispatch, Send, Side, World, selector_name, selector_types};
use crate::model::{ATTACHED_CALL, identity};

/// How many earlier sends to a receiver are asked for its class.
const MAX_EARLIER: usize = 8;

/// The attributes that decide how a value is passed.
const ABI: &[AttrKind] = &[
    AttrKind::ZExt,
    AttrKind::SExt,
    AttrKind::InReg,
    AttrKind::ByVal,
    AttrKind::StructRet,
    AttrKind::InAlloca,
    AttrKind::SwiftSelf,
    AttrKind::SwiftError,
];

/// One class that a guard tests.
#[derive(Clone, Copy)]
pub(super) struct Case {
    pub(super) class: ClassId,
    pub(super) callee: Global,
    /// Whether the class's flag must be set too.
    pub(super) awaits: bool,
}

pub(super) enum Plan {
    /// The method is certain.
    Direct(Global),
    /// It is certain, but the class may not be initialized.
    Initialized(Case),
    /// It depends on the class of the receiver.
    ByInstance(Vec<Case>),
    /// It depends on which class the receiver is.
    ByClass(Vec<Case>),
}

impl Plan {
    pub(super) fn cases(&self) -> &[Case] {
        match self {
            Self::Direct(_) => &[],
            Self::Initialized(case) => std::slice::from_ref(case),
            Self::ByInstance(cases) | Self::ByClass(cases) => cases,
        }
    }

    /// The functions that it may call, each once.
    pub(super) fn callees(&self) -> Vec<Global> {
        let mut seen = FxHashSet::default();
        match self {
            Self::Direct(callee) => vec![*callee],
            _ => self.cases().iter().map(|case| case.callee).filter(|&callee| seen.insert(callee)).collect(),
        }
    }

    /// The classes whose flags it reads.
    pub(super) fn awaited(&self) -> impl Iterator<Item = ClassId> {
        self.cases().iter().filter(|case| case.awaits).map(|case| case.class)
    }
}

pub(super) struct Site {
    pub(super) call: Inst,
    pub(super) plan: Plan,
    /// A send that dominates this one, and whose guard has read the class of the same receiver.
    pub(super) class_from: Option<Inst>,
}

pub(super) struct Planner<'a> {
    module: &'a Module,
    world: &'a World,
    candidates: Candidates<'a>,
    initializers: FxHashMap<ClassId, Initializer>,
    policy: Policy<'a>,
}

impl<'a> Planner<'a> {
    pub(super) fn new(module: &'a Module, world: &'a World) -> Self {
        let classes = &world.classes;
        Self {
            module,
            world,
            candidates: Candidates::new(module, classes),
            initializers: classes.ids().map(|class| (class, Initializer::of(world, class))).collect(),
            policy: Policy::new(module, classes),
        }
    }

    /// The sends of `body` to change, each after those that dominate it.
    pub(super) fn plan(&self, body: &Body) -> Vec<Site> {
        let dom = DomTree::new(body);
        let mut budget = self.policy.budget(body, &dom);
        let mut readers = FxHashMap::<Value, Vec<Inst>>::default();
        let mut sites = Vec::new();
        for call in dom.reverse_postorder(body).iter().flat_map(|&block| body.insts(block)) {
            let Some(send) = Send::of(self.module, body, call) else { continue };
            let Some(plan) = self.plan_send(body, call, &send) else { continue };
            if !matches!(plan, Plan::Direct(_)) && !budget.admits(call, &send, plan.cases()) {
                continue;
            }
            let mut class_from = None;
            if let Plan::ByInstance(cases) = &plan {
                let earlier = readers.entry(identity(body, send.receiver)).or_default();
                if cases.iter().all(|case| self.world.has_known_subclasses(case.class)) {
                    let mut nearest = earlier.iter().rev().take(MAX_EARLIER).copied();
                    class_from = nearest.find(|&earlier| dom.dominates_inst(body, earlier, call));
                }
                earlier.extend(class_from.is_none().then_some(call));
            }
            sites.push(Site { call, plan, class_from });
        }
        sites
    }

    fn plan_send(&self, body: &Body, call: Inst, send: &Send) -> Option<Plan> {
        let (classes, selector) = (&self.world.classes, selector_name(self.module, body, send.selector)?);
        if !can_rewrite(body, call, send) {
            return None;
        }
        let case = |class, side, awaits| {
            let method = self.world.lookup(class, side, selector)?;
            let own_types = method.types.as_deref().map(str::as_bytes);
            let has_types = selector_types(self.module, send.selector).is_none_or(|types| Some(types) == own_types);
            (has_types && self.can_call(body, call, method.function)).then_some(Case {
                class,
                callee: method.function,
                awaits,
            })
        };
        let own = self.own_class(body, send.receiver);
        if send.dispatch != Dispatch::Receiver {
            let (start, side) = classes.super_start(body, send)?;
            own.filter(|&(class, own_side)| own_side == side && classes[class].superclass == Some(start))?;
            let case = case(start, side, self.has_initializer(start)?)?;
            return Some(if case.awaits { Plan::Initialized(case) } else { Plan::Direct(case.callee) });
        }
        if let Some((class, Side::Instance)) = classes.class_constant(body, identity(body, send.receiver)) {
            self.has_initializer(class)?;
            return case(class, Side::Class, true).map(Plan::Initialized);
        }
        let (side, cases): (Side, Vec<Case>) = match own {
            Some((class, side)) => {
                let all: Vec<_> = classes.descendants(class).map(|class| case(class, side, false)).collect();
                let callee = |case: &Option<Case>| case.map(|case| case.callee);
                if let Some(only) = callee(&all[0]).filter(|&first| all.iter().all(|case| callee(case) == Some(first)))
                {
                    return Some(Plan::Direct(only));
                }
                (side, all.into_iter().flatten().collect())
            }
            None => {
                let likely = self.candidates.of(body, send.receiver, selector).into_iter();
                (
                    Side::Instance,
                    likely.filter_map(|class| case(class, Side::Instance, self.has_initializer(class)?)).collect(),
                )
            }
        };
        match side {
            Side::Class => Some(Plan::ByClass(cases)),
            // Smaller targets pack `isa` in other ways.
            Side::Instance => (self.module.data_layout().pointer_width(0) == 64).then_some(Plan::ByInstance(cases)),
        }
    }

    /// The class and side of this method, if `receiver` is its `self` and can be relied on.
    fn own_class(&self, body: &Body, receiver: Value) -> Option<(ClassId, Side)> {
        let class = self.world.self_class(body.function())?;
        let (_, method) = self.world.classes.method_of_self(self.module, body, receiver)?;
        Some((class, method.side))
    }

    /// `None` if there is no telling when `class` is initialized.
    fn has_initializer(&self, class: ClassId) -> Option<bool> {
        let initializer = self.initializers[&class];
        (initializer != Initializer::Unknown).then_some(initializer != Initializer::None)
    }

    /// Whether `call` passes its arguments and takes its result exactly as `callee` declares them.
    fn can_call(&self, body: &Body, call: Inst, callee: Global) -> bool {
        let (symbols, function) = (self.module, self.module.function(callee));
        let Some(call) = body.call(call) else { return false };
        let agree = |ours: AttrSet, theirs: AttrSet| {
            ABI.iter().all(|&kind| ours.has(symbols, kind) == theirs.has(symbols, kind))
                && same_size(symbols, ours.ty(symbols, AttrKind::ByVal), theirs.ty(symbols, AttrKind::ByVal))
        };
        let (ours, theirs) = (call.info.attrs, function.attrs);
        symbols.has_exact_definition(callee)
            && call.info.signature == symbols.global(callee).value_type
            && call.info.conv == function.conv
            && agree(ours.ret(symbols), theirs.ret(symbols))
            && (0..symbols.signature(call.info.signature).params.len())
                .all(|index| agree(ours.param(symbols, index), theirs.param(symbols, index)))
    }
}

fn same_size(module: &Module, ours: Option<Type>, theirs: Option<Type>) -> bool {
    let size = |ty: Option<Type>| ty.map(|ty| (module.alloc_size(ty).min, module.abi_align(ty)));
    size(ours) == size(theirs)
}

/// Whether `call` can be copied into the arms of a branch, and its lookup moved down to it.
fn can_rewrite(body: &Body, call: Inst, send: &Send) -> bool {
    let is_plain = matches!(body.op(call), Op::Call(..) | Op::Invoke(_)) && !body.op(call).is_must_tail();
    let bundles = body.call(call).into_iter().flat_map(|call| call.bundles());
    let has_known_bundles = bundles.map(|bundle| body.cx().str(bundle.tag)).all(|tag| tag == ATTACHED_CALL);
    let is_inner = |inst: Inst| inst == call || send.lookup.contains(&inst);
    let can_move = |&first: &Inst| {
        let between = std::iter::successors(Some(first), |&inst| body.next_inst(inst)).take_while(|&inst| inst != call);
        body.block_of(first) == body.block_of(call)
            && between.into_iter().all(|inst| is_inner(inst) || !body.op(inst).can_access_memory())
            && send
                .lookup
                .iter()
                .all(|&inst| body.block_of(inst) == body.block_of(call) && body.single_use(inst).is_some())
    };
    is_plain && has_known_bundles && send.lookup.first().is_none_or(can_move)
}
