//! Finds all code that reads or writes each strong instance variable.

use planish_ir::{Body, Global, GlobalUser, GlobalUses, Inst, Module, Op, Symbols, Type, Use, Value};

use super::literal_offsets::Layout;
use super::receiver::is_self;
use crate::classes::World;
use crate::model::ArcCall;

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
    for class in classes.ids() {
        for ivar in classes[class].strong_ivars() {
            let variable = ivar.offset_variable;
            for &user in uses.of(variable) {
                if let GlobalUser::Operand(function, Use { user, .. }) = user
                    && let Some(body) = module.body(function)
                {
                    let mut record = |inst, kind| accesses.push(Access { ivar: variable, function, inst, kind });
                    Finder { symbols: module, world, body }.follow_offset_variable(user, variable, &mut record);
                }
            }
        }
    }
    if let Some(layout) = Layout::new(module, classes) {
        module.bodies().for_each(|body| layout.find(&Finder { symbols: module, world, body }, &mut accesses));
    }
    accesses
}

pub(super) struct Finder<'a> {
    pub(super) symbols: &'a Symbols,
    pub(super) world: &'a World,
    pub(super) body: &'a Body,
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

    /// If `operand` is used as an offset into an object, records the accesses there and returns the object.
    pub(super) fn follow_offset(&self, Use { user, index }: Use, record: &mut impl FnMut(Inst, Kind)) -> Option<Value> {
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

    pub(super) fn is_self(&self, value: Value) -> bool {
        is_self(self.symbols, &self.world.classes, self.body, value)
    }
}
