//! The program's Objective-C classes, as its metadata describes them, and what the closed-world promise lets a pass
//! assume of them. `docs/objc-classes.md` has the arguments.

mod apple;
mod build;
mod constants;
mod gnustep;
mod inference;
mod openings;
mod print;
mod promise;
mod reflection;
mod selectors;
mod send;
mod world;

use std::ops::Index;

pub(crate) use constants::is_switch_table;
use planish_ir::{AttrKind, Body, Global, Op, Symbols, Value};
pub(crate) use print::register;
pub use promise::Promise;
use rustc_hash::FxHashMap;
pub(crate) use selectors::mentioned_selectors;
pub use selectors::{selector_name, selector_types};
pub use send::{Dispatch, Send};
pub use world::World;

use crate::model::identity;

/// Whose layout the metadata has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Runtime {
    /// Apple's non-fragile ABI.
    #[default]
    Apple,
    /// Version 2 of GNUstep's ABI.
    GnuStep,
}

/// A class, within its [`Classes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClassId(usize);

/// Whether a method is for instances, or for the class object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// `-`
    Instance,
    /// `+`
    Class,
}

/// A class that the module defines or names.
#[derive(Default)]
pub struct Class {
    /// Its name at run time.
    pub name: String,
    /// The class object. `None` if the class is defined outside the module: then only its categories are known.
    pub object: Option<Global>,
    /// A global that every subclass refers to, and that a mere user of the class does not.
    pub subclassing_symbol: Option<Global>,
    /// `None` for a root class, and for one that is defined outside.
    pub superclass: Option<ClassId>,
    /// Its direct subclasses in the module.
    pub subclasses: Vec<ClassId>,
    /// Its methods, and those of its categories.
    pub methods: Vec<Method>,
    /// The properties of its instances, and those of its categories.
    pub properties: Vec<Property>,
    /// The instance variables that it adds.
    pub ivars: Vec<Ivar>,
}

impl Class {
    pub(crate) fn strong_ivars(&self) -> impl Iterator<Item = &Ivar> {
        self.ivars.iter().filter(|ivar| ivar.ownership == Ownership::Strong)
    }
}

/// One definition of a method.
pub struct Method {
    /// Such as `setValue:forKey:`.
    pub selector: String,
    /// The types in its selector, by which GNUstep dispatches too.
    pub types: Option<String>,
    /// The encoded types of its result and parameters. GNUstep's name the declared classes.
    pub signature: String,
    /// Whom it is for.
    pub side: Side,
    /// Its implementation.
    pub function: Global,
    /// The category that defines it.
    pub category: Option<String>,
}

impl Method {
    /// Which parameter is `self`.
    pub fn self_index(&self, symbols: &Symbols) -> usize {
        usize::from(symbols.function_attrs(self.function).param(symbols, 0).has(symbols, AttrKind::StructRet))
    }
}

/// A declared property.
pub struct Property {
    /// Its name.
    pub name: String,
    /// As `property_getAttributes` gives them, such as `T@,&,N,V_name`.
    pub attributes: String,
}

/// How an instance variable holds its object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ownership {
    /// `__strong`
    Strong,
    /// `__weak`
    Weak,
    /// `__unsafe_unretained`, or any object in a class that is compiled without ARC.
    Unretained,
    /// It is not an object.
    None,
}

/// An instance variable.
pub struct Ivar {
    /// Its name.
    pub name: String,
    /// Its type, as `@encode` writes it.
    pub encoding: String,
    /// The variable from which code loads its offset. The runtime may write that.
    pub offset_variable: Global,
    /// The initializer of that variable. On GNUstep it counts from the end of the superclass.
    pub offset: Option<u64>,
    /// Its size in bytes.
    pub size: u64,
    /// How it holds its object.
    pub ownership: Ownership,
}

/// All classes of a module.
#[derive(Default)]
pub struct Classes {
    /// Whose metadata they come from.
    pub runtime: Runtime,
    /// A list of classes or categories in an unknown form. It might subclass or extend any class.
    pub unreadable: Option<Global>,
    classes: Vec<Class>,
    by_name: FxHashMap<String, ClassId>,
    /// The class objects, and with [`Side::Class`] the metaclasses.
    objects: FxHashMap<Global, (ClassId, Side)>,
    /// The variables that point to one of those.
    references: FxHashMap<Global, (ClassId, Side)>,
    /// `None` for a function that implements several methods.
    methods: FxHashMap<Global, Option<(ClassId, usize)>>,
    ivars: FxHashMap<Global, (ClassId, usize)>,
}

impl Index<ClassId> for Classes {
    type Output = Class;

    fn index(&self, class: ClassId) -> &Class {
        &self.classes[class.0]
    }
}

impl Classes {
    /// Reads the metadata. The result is empty if there is none.
    pub fn read(symbols: &Symbols) -> Self {
        let mut classes = Self::default();
        apple::read(symbols, &mut classes);
        gnustep::read(symbols, &mut classes);
        for (index, class) in classes.classes.iter().enumerate() {
            for (number, method) in class.methods.iter().enumerate() {
                let owner = classes.methods.entry(method.function);
                owner.and_modify(|owner| *owner = None).or_insert(Some((ClassId(index), number)));
            }
            for (number, ivar) in class.ivars.iter().enumerate() {
                classes.ivars.insert(ivar.offset_variable, (ClassId(index), number));
            }
        }
        classes
    }

    /// Every class.
    pub fn ids(&self) -> impl Iterator<Item = ClassId> + use<> {
        (0..self.classes.len()).map(ClassId)
    }

    /// The classes that the module defines.
    pub(crate) fn defined(&self) -> impl Iterator<Item = ClassId> {
        self.ids().filter(|&class| self[class].object.is_some())
    }

    /// The class of this name.
    pub fn named(&self, name: &str) -> Option<ClassId> {
        self.by_name.get(name).copied()
    }

    /// `class` and its superclasses, up to a root or to the first that is defined outside.
    pub fn ancestors(&self, class: ClassId) -> impl Iterator<Item = ClassId> + '_ {
        std::iter::successors(Some(class), |&class| self[class].superclass)
    }

    /// Whether `class` is `ancestor` or a subclass of it.
    pub(crate) fn inherits(&self, class: ClassId, ancestor: ClassId) -> bool {
        self.ancestors(class).any(|above| above == ancestor)
    }

    /// Whether either class [inherits](Self::inherits) from the other.
    pub(crate) fn are_related(&self, one: ClassId, other: ClassId) -> bool {
        self.inherits(one, other) || self.inherits(other, one)
    }

    /// `class` and all its subclasses in the module.
    pub fn descendants(&self, class: ClassId) -> impl Iterator<Item = ClassId> + '_ {
        let mut pending = vec![class];
        std::iter::from_fn(move || pending.pop().inspect(|&class| pending.extend(self[class].subclasses.iter().rev())))
    }

    /// The definitions of `selector` in `class` itself and in its categories.
    pub fn own_methods(&self, class: ClassId, side: Side, selector: &str) -> impl Iterator<Item = &Method> {
        self[class].methods.iter().filter(move |method| method.side == side && method.selector == selector)
    }

    /// The one method that `function` implements.
    pub fn method_of(&self, function: Global) -> Option<(ClassId, &Method)> {
        let (class, index) = (*self.methods.get(&function)?)?;
        Some((class, &self[class].methods[index]))
    }

    /// The method that `body` implements, if `value` is its parameter `self`.
    pub(crate) fn method_of_self(&self, symbols: &Symbols, body: &Body, value: Value) -> Option<(ClassId, &Method)> {
        let index = identity(body, value).as_arg()?.index();
        self.method_of(body.function()).filter(|(_, method)| method.self_index(symbols) == index)
    }

    /// The instance variable whose offset is in `offset_variable`.
    pub fn ivar_at(&self, offset_variable: Global) -> Option<(ClassId, &Ivar)> {
        let &(class, index) = self.ivars.get(&offset_variable)?;
        Some((class, &self[class].ivars[index]))
    }

    /// The instance variable at `address`, if the code loads its offset.
    pub fn ivar_addressed(&self, body: &Body, address: Value) -> Option<&Ivar> {
        Some(self.ivar_at(offset_variable(body, address)?.1)?.1)
    }

    /// The class that `value` names, and whose methods are in it: [`Side::Class`] if it is the metaclass.
    pub fn class_constant(&self, body: &Body, value: Value) -> Option<(ClassId, Side)> {
        let direct = |value: Value| match body.definition(value) {
            Some((load, Op::Load(_))) => self.references.get(&body.operand(load, 0).as_global()?).copied(),
            _ => self.objects.get(&value.as_global()?).copied(),
        };
        direct(value).or_else(|| {
            let (isa, Op::Load(_)) = body.definition(value)? else { return None };
            direct(body.operand(isa, 0)).filter(|&(_, side)| side == Side::Instance).map(|(id, _)| (id, Side::Class))
        })
    }

    /// Where the search for the method of a send to `super` starts.
    pub fn super_start(&self, body: &Body, send: &Send) -> Option<(ClassId, Side)> {
        match send.dispatch {
            Dispatch::At(class) => self.class_constant(body, class),
            Dispatch::Above(class) => {
                let (class, side) = self.class_constant(body, class)?;
                Some((self[class].superclass?, side))
            }
            Dispatch::Receiver | Dispatch::UnknownSuper => None,
        }
    }
}

/// If `address` adds the contents of a variable to a base, those two.
fn offset_variable(body: &Body, address: Value) -> Option<(Value, Global)> {
    let (gep, Op::Gep(_)) = body.definition(address)? else { return None };
    let mut offset = body.operands(gep).get(1)?;
    if let Some((cast, Op::Cast(_))) = body.definition(offset) {
        offset = body.operand(cast, 0);
    }
    let (load, Op::Load(_)) = body.definition(offset)? else { return None };
    Some((body.operand(gep, 0), body.operand(load, 0).as_global()?))
}
