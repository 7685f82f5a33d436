//! Finds all code that reads or writes each strong instance variable.

use planish_ir::{Body, Global, GlobalUser, GlobalUses, Inst, Module, Op, Symbols, Type, Use, Value};
use rustc_hash::FxHashMap;

use super::construction::is_self;
use crate::classes::{ClassId, Ownership, World};
use crate::model::{ArcCall, identity};

/// Which argument of `objc_getProperty` and `objc_setProperty` is the offset.
const PROPERTY_OFFSET: usize = 2;
/// Which one it is in the setters for one kind of property, such as `objc_setProperty_nonatomic_copy`.
const SPECIALIZED_OFFSET: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// A plain load.
    Load,
    /// A plain call of `objc_getProperty`.
    GetProperty,
    /// It replaces the value in the object that the method is running for.
    WriteToSelf,
    /// It may do anything else, such as take the address.
    Other,
}

pub(super) struct Access {
    /// The variable's offset variable.
    pub(super) ivar: Global,
    pub(super) function: Global,
    pub(super) inst: Inst,
    pub(super) kind: Kind,
}

pub(super) fn find(module: &Module, world: &World, uses: &GlobalUses) -> Vec<Access> {
    let classes = &world.classes;
    let mut accesses = Vec::new();
    // Where clang knows the whole layout, it makes the offset a constant and writes the number in the code.
    let mut at_constant_offset = FxHashMap::<u64, Vec<(ClassId, Global)>>::default();
    for class in classes.ids() {
        for ivar in classes[class].ivars.iter().filter(|ivar| ivar.ownership == Ownership::Strong) {
            let variable = ivar.offset_variable;
            for &user in uses.of(variable) {
                if let GlobalUser::Operand(function, Use { user, .. }) = user
                    && let Some(body) = module.body(function)
                {
                    let mut record = |inst, kind| accesses.push(Access { ivar: variable, function, inst, kind });
                    Finder { symbols: module, world, body }.follow_offset_variable(user, variable, &mut record);
                }
            }
            let is_constant = module.global(variable).as_variable().is_some_and(|variable| variable.constant);
            if let Some(offset) = ivar.offset.filter(|_| is_constant) {
                at_constant_offset.entry(offset).or_default().push((class, variable));
            }
        }
    }
    if !at_constant_offset.is_empty() {
        for body in module.bodies() {
            Finder { symbols: module, world, body }.find_constant_offsets(&at_constant_offset, &mut accesses);
        }
    }
    accesses
}

struct Finder<'a> {
    symbols: &'a Symbols,
    world: &'a World,
    body: &'a Body,
}

impl Finder<'_> {
    fn follow_offset_variable(&self, load: Inst, variable: Global, record: &mut impl FnMut(Inst, Kind)) {
        let body = self.body;
        if !matches!(body.op(load), Op::Load(_)) || body.operand(load, 0) != variable {
            return record(load, Kind::Other);
        }
        let mut pending: Vec<Use> = body.uses(load).collect();
        while let Some(operand) = pending.pop() {
            if matches!(body.op(operand.user), Op::Cast(_)) {
                pending.extend(body.uses(operand.user));
            } else if self.follow_offset(operand, record).is_none() {
                record(operand.user, Kind::Other);
            }
        }
    }

    /// Without the offset's name, an access is to whichever variable the object has there. That is known only of `self`.
    fn find_constant_offsets(&self, ivars_at: &FxHashMap<u64, Vec<(ClassId, Global)>>, accesses: &mut Vec<Access>) {
        let (body, classes, function) = (self.body, &self.world.classes, self.body.function());
        let own_class = classes.method_of(function).map(|(class, _)| class);
        for user in body.all_insts() {
            for (index, operand) in body.operands(user).enumerate() {
                let offset = operand.as_const().and_then(|constant| self.symbols.as_u64(constant));
                let Some(ivars) = offset.and_then(|offset| ivars_at.get(&offset)) else { continue };
                let mut found = Vec::new();
                let Some(holder) = self.follow_offset(Use { user, index }, &mut |inst, kind| found.push((inst, kind)))
                else {
                    continue;
                };
                if matches!(body.definition(identity(body, holder)), Some((_, Op::Alloca(_)))) {
                    continue;
                }
                let inherited =
                    own_class.filter(|_| self.is_self(holder)).into_iter().flat_map(|id| classes.ancestors(id));
                let own = inherited.into_iter().find_map(|id| ivars.iter().find(|&&(class, _)| class == id));
                for (inst, kind) in found {
                    match own {
                        Some(&(_, ivar)) => accesses.push(Access { ivar, function, inst, kind }),
                        None if matches!(kind, Kind::Load | Kind::GetProperty) => {}
                        None => {
                            let others = ivars.iter().filter(|&&(class, _)| self.may_be_instance(holder, class));
                            accesses.extend(others.map(|&(_, ivar)| Access {
                                ivar,
                                function,
                                inst,
                                kind: Kind::Other,
                            }));
                        }
                    }
                }
            }
        }
    }

    /// If `operand` is used as an offset into an object, records the accesses there and returns the object.
    fn follow_offset(&self, Use { user, index }: Use, record: &mut impl FnMut(Inst, Kind)) -> Option<Value> {
        let (symbols, body) = (self.symbols, self.body);
        let holder = body.operand(user, 0);
        let write = || if self.is_self(holder) { Kind::WriteToSelf } else { Kind::Other };
        if body.op(user) == Op::Gep(Type::I8) && index == 1 {
            for Use { user, index } in body.uses(user) {
                let kind = match (body.op(user), index) {
                    (Op::Load(_), _) => Kind::Load,
                    (Op::Store(_), 1) => write(),
                    (_, 0) if ArcCall::of(body, user) == Some(ArcCall::StoreStrong) => write(),
                    _ => Kind::Other,
                };
                record(user, kind);
            }
            return Some(holder);
        }
        let name = symbols.str(symbols.global_name(body.call(user)?.direct_callee()?));
        match (&**name, index) {
            (b"objc_getProperty", PROPERTY_OFFSET) => {
                let is_plain =
                    matches!(body.op(user), Op::Call(..)) && body.ty(user).is_ptr() && body.ty(holder).is_ptr();
                if is_plain && body.call(user)?.bundles().next().is_none() {
                    record(user, Kind::GetProperty);
                }
            }
            (b"objc_setProperty", PROPERTY_OFFSET) => record(user, write()),
            (name, SPECIALIZED_OFFSET) if name.starts_with(b"objc_setProperty_") => record(user, write()),
            _ => return None,
        }
        Some(holder)
    }

    fn is_self(&self, value: Value) -> bool {
        is_self(self.symbols, &self.world.classes, self.body, value)
    }

    /// A method's `self` is no instance of a class in another branch of the hierarchy.
    fn may_be_instance(&self, object: Value, of: ClassId) -> bool {
        let classes = &self.world.classes;
        let own = classes.method_of(self.body.function()).filter(|_| self.is_self(object)).map(|(class, _)| class);
        own.is_none_or(|own| classes[own].object.is_none() || classes.ancestors(of).any(|class| class == own))
    }
}
