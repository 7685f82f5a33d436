//! Reads the metadata of GNUstep's ABI, version 2, on ELF.

use planish_ir::{Global, Symbols};

use super::constants::{Data, declarations, section};
use super::{Class, Classes, Ivar, Method, Ownership, Runtime, Side};

/// The fields of `objc_class`.
mod class {
    pub const METACLASS: u64 = 0;
    pub const NAME: u64 = 2;
    pub const IVARS: u64 = 6;
    pub const METHODS: u64 = 7;
    pub const PROPERTIES: u64 = 16;
}

/// The fields of `objc_category`.
mod category {
    pub const NAME: u64 = 0;
    pub const CLASS_NAME: u64 = 1;
    pub const METHODS: u64 = 2;
    pub const CLASS_METHODS: u64 = 3;
    pub const PROPERTIES: u64 = 5;
}

/// The field of a property list that has its entries.
const PROPERTY_ENTRIES: u64 = 3;

pub(super) fn read(symbols: &Symbols, classes: &mut Classes) {
    if section(symbols, "objc_selectors").next().is_none() {
        return;
    }
    if classes.ids().next().is_some() {
        // The guards of one runtime would be wrong for the other's classes.
        classes.unreadable = section(symbols, "objc_selectors").next();
    }
    classes.runtime = Runtime::GnuStep;
    for (object, name) in declarations(symbols, "._OBJC_CLASS_") {
        let id = classes.declare(name);
        classes.objects.insert(object, (id, Side::Instance));
    }
    type Reader = fn(&mut Classes, Data) -> Option<()>;
    let steps: [(&str, Reader); 3] =
        [("objc_classes", define_class), ("objc_classes", Classes::link_class), ("objc_cats", add_category)];
    for (name, reader) in steps {
        for variable in section(symbols, name) {
            // Clang puts a null entry in a section that would be empty.
            let entry = Data::new(symbols, variable).pointee();
            if !entry.is_some_and(|entry| entry.is_null() || reader(classes, entry).is_some()) {
                classes.unreadable = Some(variable);
            }
        }
    }
    for (reference, name) in declarations(symbols, "._OBJC_REF_CLASS_") {
        let id = classes.declare(name);
        classes.references.insert(reference, (id, Side::Instance));
    }
    for reference in section(symbols, "objc_class_refs") {
        let class = Data::new(symbols, reference).pointee().and_then(|pointer| classes.class_at(pointer));
        classes.references.extend(class.map(|class| (reference, (class, Side::Instance))));
    }
}

fn define_class(classes: &mut Classes, pointer: Data) -> Option<()> {
    let own = pointer.pointee()?;
    let metaclass = own.field(class::METACLASS)?;
    let object: Global = pointer.global()?;
    let id = classes.define(&own.string(class::NAME)?, object, metaclass.global()?)?;
    let class = classes.class_mut(id);
    // Users of the class go through its reference.
    class.subclassing_symbol = Some(object);
    add_methods(class, own.field(class::METHODS)?, Side::Instance, None)?;
    add_methods(class, metaclass.pointee()?.field(class::METHODS)?, Side::Class, None)?;
    class.add_properties(own.field(class::PROPERTIES)?.entries(PROPERTY_ENTRIES)?)?;
    add_ivars(class, own.field(class::IVARS)?)
}

fn add_category(classes: &mut Classes, fields: Data) -> Option<()> {
    let (name, id) = (fields.string(category::NAME)?, classes.declare(&fields.string(category::CLASS_NAME)?));
    let class = classes.class_mut(id);
    add_methods(class, fields.field(category::METHODS)?, Side::Instance, Some(&name))?;
    add_methods(class, fields.field(category::CLASS_METHODS)?, Side::Class, Some(&name))?;
    class.add_properties(fields.field(category::PROPERTIES)?.entries(PROPERTY_ENTRIES)?)
}

/// Each entry is a function, a selector and its extended types. A selector is a name and its types.
fn add_methods(class: &mut Class, list: Data, side: Side, category: Option<&str>) -> Option<()> {
    for entry in list.entries(3)? {
        let (function, typed) = (entry.field(0)?.function()?, entry.field(1)?.pointee()?);
        let (selector, types) = (typed.string(0)?, typed.string(1));
        // Clang lists an accessor twice if it is written out for a synthesized property.
        if class.methods.iter().any(|known| known.function == function && known.selector == selector) {
            continue;
        }
        let (signature, category) = (entry.string(2).unwrap_or_default(), category.map(String::from));
        class.methods.push(Method { selector, types, signature, side, function, category });
    }
    Some(())
}

/// Each entry is a name, a type, an offset variable, a size and flags, whose low bits are the ownership.
fn add_ivars(class: &mut Class, list: Data) -> Option<()> {
    for entry in list.entries(2)? {
        let (name, encoding, variable) = (entry.string(0)?, entry.string(1)?, entry.field(2)?);
        let ownership = match entry.field(4)?.number()? & 3 {
            _ if !encoding.starts_with('@') => Ownership::None,
            1 => Ownership::Strong,
            2 => Ownership::Weak,
            _ => Ownership::Unretained,
        };
        let (offset, size) = (variable.pointee().and_then(Data::number), entry.field(3)?.number()?);
        class.ivars.push(Ivar { name, encoding, offset_variable: variable.global()?, offset, size, ownership });
    }
    Some(())
}
