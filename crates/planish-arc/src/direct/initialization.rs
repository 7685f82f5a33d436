//! A direct call must not overtake `+initialize`, which the first send to a class runs, and other threads' sends wait
//! for. So a class may get a *flag*: a variable that is null until the class is initialized, and then points to it.

use std::collections::BTreeMap;

use planish_ir::{
    Access, AtomicOrdering, Body, Builder, Global, GlobalData, GlobalKind, Inst, IntPredicate, Linkage, Module, Op,
    Symbols, Type, Value, Variable, explain,
};
use planish_utils::insert_if_then;

use crate::classes::{ClassId, Side, World};

const SELECTOR: &str = "initialize";

/// What the module runs to initialize a class.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Initializer {
    None,
    /// Its own `+initialize`, or one that it inherits.
    Function(Global),
    Unknown,
}

impl Initializer {
    pub(super) fn of(world: &World, class: ClassId) -> Self {
        let classes = &world.classes;
        let defines = |class, side| classes.own_methods(class, side, SELECTOR).next().is_some();
        // A class that is defined outside may be an ancestor of any other, and a root lends its instance methods.
        let mut tops = classes.ids().filter(|&class| classes[class].superclass.is_none());
        let is_hidden =
            tops.any(|top| defines(top, if classes[top].object.is_some() { Side::Instance } else { Side::Class }));
        let inside = || classes.ancestors(class).filter(|&class| classes[class].object.is_some());
        if is_hidden || !inside().all(|class| world.is_fixed(class, SELECTOR)) {
            return Self::Unknown;
        }
        if !inside().any(|class| defines(class, Side::Class)) {
            return Self::None;
        }
        let is_certain = |class| {
            let is_inherited = classes.ancestors(class).any(|class| defines(class, Side::Class));
            world.initializes_once(class) && (!is_inherited || world.lookup(class, Side::Class, SELECTOR).is_some())
        };
        let method = world.lookup(class, Side::Class, SELECTOR).filter(|_| inside().all(is_certain));
        method.map_or(Self::Unknown, |method| Self::Function(method.function))
    }
}

/// The variables that guards read.
pub(super) struct Flags {
    by_class: BTreeMap<ClassId, Global>,
    /// Stands in for nil and for tagged pointers. Its `isa` is itself, so it is no class, nor a flag's null.
    pub(super) no_object: Global,
}

impl Flags {
    /// Gives each of `awaited` a flag, which its `+initialize` sets if it has one.
    pub(super) fn new(module: &mut Module, world: &World, awaited: impl Iterator<Item = ClassId>) -> Self {
        let no_object = add_pointer(module, "objc.no_object");
        if let Some(variable) = module.global_mut(no_object).as_variable_mut() {
            (variable.initializer, variable.constant) = (Some(no_object.into()), true);
        }
        let mut flags = Self { by_class: BTreeMap::new(), no_object };
        awaited.for_each(|class| flags.add(module, world, class));
        flags
    }

    fn add(&mut self, module: &mut Module, world: &World, class: ClassId) {
        if self.by_class.contains_key(&class) {
            return;
        }
        let classes = &world.classes;
        self.by_class.insert(class, add_pointer(module, &format!("objc.initialized.{}", classes[class].name)));
        let (Initializer::Function(function), Some(object)) = (Initializer::of(world, class), classes[class].object)
        else {
            return;
        };
        let superclass = classes[class].superclass;
        let superclass = superclass.filter(|&above| matches!(Initializer::of(world, above), Initializer::Function(_)));
        superclass.into_iter().for_each(|superclass| self.add(module, world, superclass));
        if module.body(function).is_some() {
            module.edit(function, |body, symbols| self.set_at_returns(body, symbols, class, object, superclass));
        }
    }

    /// A superclass's `+initialize` may send to the class, and so finish after it. Then the flag stays null.
    fn set_at_returns(
        &self,
        body: &mut Body,
        symbols: &Symbols,
        class: ClassId,
        object: Global,
        above: Option<ClassId>,
    ) {
        let Some(receiver) = body.args().next().filter(|&receiver| body.ty(receiver) == Type::ptr(0)) else { return };
        let has_room = |&ret: &Inst| body.prev_inst(ret).is_none_or(|last| !body.op(last).is_must_tail());
        for ret in body.returns().filter(has_room).collect::<Vec<_>>() {
            explain!(body, ret, "now records that the class is initialized");
            let mut builder = body.before(ret);
            let mut expected = Value::from(object);
            if let Some(above) = above {
                let (flag, null) = (self.load(&mut builder, above), symbols.zero(Type::ptr(0)));
                let is_ready = builder.icmp(IntPredicate::Ne, flag, null);
                expected = builder.select(is_ready, object, null).into();
            }
            let is_done = builder.icmp(IntPredicate::Eq, receiver, expected);
            let end = insert_if_then(body, ret, is_done);
            self.set(&mut body.before(end), class, object);
        }
    }

    pub(super) fn load(&self, builder: &mut Builder, class: ClassId) -> Inst {
        load_pointer(builder, self.by_class[&class].into(), AtomicOrdering::Acquire)
    }

    pub(super) fn set(&self, builder: &mut Builder, class: ClassId, object: Global) {
        let access = atomic(builder.body(), AtomicOrdering::Release);
        builder.inst(Op::Store(access), &[object.into(), self.by_class[&class].into()]);
    }
}

pub(super) fn load_pointer(builder: &mut Builder, address: Value, ordering: AtomicOrdering) -> Inst {
    let access = atomic(builder.body(), ordering);
    builder.typed(Op::Load(access), Type::ptr(0), &[address])
}

fn atomic(body: &Body, ordering: AtomicOrdering) -> Access {
    Access { ordering: Some(ordering), ..Access::simple(body.cx().abi_align(Type::ptr(0))) }
}

fn add_pointer(module: &mut Module, name: &str) -> Global {
    let variable = Variable { initializer: Some(module.zero(Type::ptr(0))), ..Variable::default() };
    let data = GlobalData::new(GlobalKind::Variable(variable), Type::ptr(0));
    let align = Some(module.abi_align(Type::ptr(0)));
    let global = module.add_global("", 0, GlobalData { linkage: Linkage::Internal, align, ..data });
    module.name_uniquely(global, name);
    global
}
