//! Proves that a variable is written only as its holder is built or destroyed, and at most once as it is built.

use planish_ir::{AttrKind, Block, Body, Global, GlobalUser, GlobalUses, Inst, Module, Op, Symbols, Value, print};
use planish_pass::{Log, Remark};
use rustc_hash::{FxHashMap, FxHashSet};

use super::accesses::{Access, Kind};
use super::receiver::is_self;
use crate::classes::{ClassId, Classes, Dispatch, Ivar, Method, Send, Side, World, mentioned_selectors};
use crate::model::Family;

/// The part that a method has in the life of an object.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Initializer,
    Destructor,
}

/// Something that an initializer does to `self`.
enum Step {
    Write(Global),
    /// A message that may run any of these methods.
    Send(Vec<Global>),
}

/// Why a variable is not set once.
#[derive(Clone, Copy)]
struct Objection {
    function: Global,
    inst: Option<Inst>,
    what: &'static str,
}

pub(super) struct Construction {
    /// By offset variable, each strong variable that only this module writes.
    verdicts: FxHashMap<Global, Option<Objection>>,
    pub(super) destructors: Vec<Global>,
}

impl Construction {
    pub(super) fn new(module: &Module, world: &World, uses: &GlobalUses, accesses: &[Access]) -> Self {
        let classes = &world.classes;
        let mut prover = Prover::new(module, world);
        for class in classes.ids().filter(|&class| is_built_plainly(module, world, class)) {
            let is_private = |ivar: &&Ivar| world.has_private_ivar(class, ivar);
            let strong = classes[class].strong_ivars();
            prover.verdicts.extend(strong.filter(is_private).map(|ivar| (ivar.offset_variable, None)));
        }
        accesses.iter().for_each(|access| prover.visit_access(access));
        module.bodies().for_each(|body| prover.visit_sends(body));
        prover.visit_other_callers(uses);
        prover.prove();

        let destructors =
            prover.methods.into_iter().filter(|method| prover.roles[method] == Role::Destructor).collect();
        Self { destructors, verdicts: prover.verdicts }
    }

    pub(super) fn is_set_once(&self, ivar: Global) -> bool {
        matches!(self.verdicts.get(&ivar), Some(None))
    }

    pub(super) fn report(&self, module: &Module, world: &World, log: &mut Log) {
        if !log.wants_remarks(Remark::Missed) {
            return;
        }
        for class in world.classes.ids().map(|class| &world.classes[class]) {
            for ivar in &class.ivars {
                if let Some(&Some(Objection { function, inst, what })) = self.verdicts.get(&ivar.offset_variable)
                    && let Some(body) = module.body(function)
                {
                    let (loc, culprit) = (inst.and_then(|inst| body.loc(inst)), print::global_name(module, function));
                    let message = format_args!("{}.{} is not set once: {culprit} {what}", class.name, ivar.name);
                    log.remark(Remark::Missed, body, loc, message);
                }
            }
        }
    }
}

struct Prover<'a> {
    module: &'a Module,
    classes: &'a Classes,
    verdicts: FxHashMap<Global, Option<Objection>>,
    /// The methods that have a role, in the order of the metadata.
    methods: Vec<Global>,
    roles: FxHashMap<Global, Role>,
    by_selector: FxHashMap<&'a str, Vec<(ClassId, Global)>>,
    steps: FxHashMap<Global, Vec<(Inst, Step)>>,
    /// The variables that each method may write, by its own steps or by those of the methods that it sends for.
    writes: FxHashMap<Global, Vec<Global>>,
    /// The methods that may run for an object that is built already, with the evidence.
    repeatable: Vec<(Global, Objection)>,
}

impl<'a> Prover<'a> {
    fn new(module: &'a Module, world: &'a World) -> Self {
        let classes = &world.classes;
        let (verdicts, roles, by_selector, steps, writes) = Default::default();
        let (methods, repeatable) = Default::default();
        let mut prover = Self { module, classes, verdicts, methods, roles, by_selector, steps, writes, repeatable };
        for class in classes.ids() {
            for method in classes[class].methods.iter().filter(|method| method.side == Side::Instance) {
                let function = method.function;
                let Some(body) = module.body(function).filter(|_| classes.method_of(function).is_some()) else {
                    continue;
                };
                let role = match &*method.selector {
                    "dealloc" | ".cxx_destruct" if is_inlined_always(module, function) => continue,
                    "dealloc" | ".cxx_destruct" => Role::Destructor,
                    _ if is_initializer(method, body) => Role::Initializer,
                    _ => continue,
                };
                if role == Role::Initializer {
                    prover.by_selector.entry(&method.selector).or_default().push((class, function));
                    if world.self_class(function).is_none() {
                        prover.repeat(function, function, None, "may be called on any object");
                    }
                }
                prover.methods.push(function);
                prover.roles.insert(function, role);
                prover.steps.insert(function, Vec::new());
                prover.writes.insert(function, Vec::new());
            }
        }
        prover
    }

    fn object(&mut self, ivar: Global, objection: Objection) {
        if let Some(verdict) = self.verdicts.get_mut(&ivar) {
            verdict.get_or_insert(objection);
        }
    }

    fn repeat(&mut self, method: Global, function: Global, inst: Option<Inst>, what: &'static str) {
        self.repeatable.push((method, Objection { function, inst, what }));
    }

    fn visit_access(&mut self, &Access { ivar, function, inst, kind }: &Access) {
        let what = match (kind, self.roles.get(&function)) {
            (Kind::Load | Kind::GetProperty, _) | (Kind::WriteToSelf, Some(Role::Destructor)) => return,
            (Kind::WriteToSelf, Some(Role::Initializer)) => {
                return self.steps.entry(function).or_default().push((inst, Step::Write(ivar)));
            }
            (Kind::WriteToSelf, None) => "writes it",
            (Kind::Other, _) => "writes it in another object, or takes its address",
        };
        self.object(ivar, Objection { function, inst: Some(inst), what });
    }

    fn visit_sends(&mut self, body: &Body) {
        let (module, function) = (self.module, body.function());
        let sends: Vec<(Inst, Send)> =
            body.all_insts().filter_map(|inst| Some((inst, Send::of(module, body, inst)?))).collect();
        let mut accounted = FxHashSet::default();
        for (inst, send) in &sends {
            accounted.insert((*inst, send.receiver_index + 1));
            accounted.extend(send.lookup.first().map(|&lookup| (lookup, 1)));
            self.visit_send(body, *inst, send);
        }
        for inst in body.all_insts() {
            let others = body.operands(inst).enumerate().filter(|&(index, _)| !accounted.contains(&(inst, index)));
            for name in others.flat_map(|(_, operand)| mentioned_selectors(module, body, inst, operand)) {
                for (_, method) in self.by_selector.get(name).cloned().unwrap_or_default() {
                    self.repeat(method, function, Some(inst), "names the selector of a method that writes it");
                }
            }
        }
    }

    fn visit_send(&mut self, body: &Body, inst: Inst, send: &Send) {
        let (module, classes, function) = (self.module, self.classes, body.function());
        let Some(name) = send.name else { return };
        let Some(mut targets) = self.by_selector.get(name).cloned() else { return };
        let to_self = send.dispatch != Dispatch::UnknownSuper && is_self(module, classes, body, send.receiver);
        if let Some((own, _)) = classes.method_of(function).filter(|&(own, _)| to_self && classes[own].object.is_some())
        {
            targets.retain(|&(class, _)| match send.dispatch {
                Dispatch::Receiver => classes.are_related(own, class),
                _ => class != own && classes.inherits(own, class),
            });
        }
        let targets: Vec<Global> = targets.into_iter().map(|(_, method)| method).collect();
        match self.roles.get(&function).filter(|_| to_self) {
            Some(Role::Initializer) => self.steps.entry(function).or_default().push((inst, Step::Send(targets))),
            _ if is_first_init(module, body, inst, send.receiver) => {}
            _ => {
                let what = "may initialize an object again";
                targets.into_iter().for_each(|method| self.repeat(method, function, Some(inst), what));
            }
        }
    }

    /// Code that names a method's function runs it without a send.
    fn visit_other_callers(&mut self, uses: &GlobalUses) {
        for method in self.methods.clone() {
            for &user in uses.of(method) {
                if let GlobalUser::Operand(function, operand) = user {
                    self.repeat(method, function, Some(operand.user), "calls a method that writes it");
                }
            }
        }
    }

    fn prove(&mut self) {
        self.gather_writes();
        self.find_substitutes();
        for (method, objection) in std::mem::take(&mut self.repeatable) {
            self.writes[&method].clone().into_iter().for_each(|ivar| self.object(ivar, objection));
        }
        for function in self.methods.clone() {
            let Some(body) = self.module.body(function) else { continue };
            for ivar in self.writes[&function].clone() {
                let writers = self.steps[&function].iter().filter(|(_, step)| self.written_by(step).contains(&ivar));
                if let Some(again) = first_repeat(body, &writers.map(|&(inst, _)| inst).collect::<Vec<_>>(), None) {
                    self.object(ivar, Objection { function, inst: Some(again), what: "may set it twice" });
                }
            }
        }
    }

    fn written_by(&self, step: &Step) -> Vec<Global> {
        match step {
            Step::Write(ivar) => vec![*ivar],
            Step::Send(targets) => targets.iter().flat_map(|target| &self.writes[target]).copied().collect(),
        }
    }

    fn gather_writes(&mut self) {
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for method in &self.methods {
                let written: Vec<Global> =
                    self.steps[method].iter().flat_map(|(_, step)| self.written_by(step)).collect();
                let known = self.writes.entry(*method).or_default();
                for ivar in written {
                    if !known.contains(&ivar) {
                        known.push(ivar);
                        has_grown = true;
                    }
                }
            }
        }
    }

    /// An initializer may return another object than its receiver. One that delegates to it goes on with that object.
    fn find_substitutes(&mut self) {
        let (module, classes) = (self.module, self.classes);
        let returns_other = |&method: &Global| {
            let is_other =
                |body: &Body, exit| body.op(exit) == Op::Ret && !is_self(module, classes, body, body.operand(exit, 0));
            self.roles[&method] == Role::Initializer
                && module
                    .body(method)
                    .is_some_and(|body| body.blocks().any(|block| is_other(body, body.terminator(block))))
        };
        let mut pending: Vec<Global> = self.methods.iter().copied().filter(returns_other).collect();
        let mut seen = FxHashSet::default();
        while let Some(substituting) = pending.pop() {
            for method in self.methods.clone() {
                let delegates =
                    |(_, step): &&(Inst, Step)| matches!(step, Step::Send(to) if to.contains(&substituting));
                if let Some(&(inst, _)) = self.steps[&method].iter().find(delegates).filter(|_| seen.insert(method)) {
                    self.repeat(method, method, Some(inst), "may go on with an object that is built already");
                    pending.push(method);
                }
            }
        }
    }
}

/// Whether the instances of `class` come fresh from `alloc`, and run no initializer but the module's and `NSObject`'s.
fn is_built_plainly(module: &Module, world: &World, class: ClassId) -> bool {
    let classes = &world.classes;
    let is_plain = |relative: ClassId| {
        let is_root = classes[relative].superclass.is_none();
        let is_unusual = |method: &Method| match method.side {
            Side::Class => !is_root && Family::of_selector(method.selector.as_bytes()) == Some(Family::Alloc),
            Side::Instance => {
                let is_unclear =
                    classes.method_of(method.function).is_none() || is_inlined_always(module, method.function);
                is_unclear
                    && (method.selector == "dealloc"
                        || Family::of_selector(method.selector.as_bytes()) == Some(Family::Init))
            }
        };
        (world.has_fixed_methods(relative) || classes[relative].name == "NSObject")
            && !classes[relative].methods.iter().any(is_unusual)
    };
    world.has_known_subclasses(class) && classes.ancestors(class).chain(classes.descendants(class)).all(is_plain)
}

fn is_inlined_always(symbols: &Symbols, function: Global) -> bool {
    symbols.function_attrs(function).has(symbols, AttrKind::AlwaysInline)
}

fn is_initializer(method: &Method, body: &Body) -> bool {
    Family::of_selector(method.selector.as_bytes()) == Some(Family::Init) && body.result_type().is_ptr()
}

/// Whether `receiver` comes straight from `alloc`, and `send` is the only initializer that this function sends it.
fn is_first_init(symbols: &Symbols, body: &Body, send: Inst, receiver: Value) -> bool {
    let is_in = |family, inst| Family::of_call(symbols, body, inst) == Some(family);
    let Some(alloc) = receiver.as_inst().filter(|&inst| is_in(Family::Alloc, inst)) else { return false };
    // Any other initializer gets a copy of the pointer, for which this does not hold.
    body.users(alloc).all(|user| user == send || !is_in(Family::Init, user))
        && first_repeat(body, &[send], Some(body.block_of(alloc))).is_none()
}

/// One of `insts` that may run after another of them, or after itself, on a path that does not enter `barrier`.
fn first_repeat(body: &Body, insts: &[Inst], barrier: Option<Block>) -> Option<Inst> {
    let mut by_block = FxHashMap::default();
    if let Some(&second) = insts.iter().find(|&&inst| by_block.insert(body.block_of(inst), inst).is_some()) {
        return Some(second);
    }
    let mut pending: Vec<Block> = insts.iter().flat_map(|&inst| body.successors(body.block_of(inst))).collect();
    let mut seen: FxHashSet<Block> = barrier.into_iter().collect();
    while let Some(block) = pending.pop() {
        if seen.insert(block) {
            if let Some(&again) = by_block.get(&block) {
                return Some(again);
            }
            pending.extend(body.successors(block));
        }
    }
    None
}
