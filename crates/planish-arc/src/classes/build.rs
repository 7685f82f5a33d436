//! The steps of reading metadata that both ABIs share.

use planish_ir::Global;

use super::constants::Data;
use super::{Class, ClassId, Classes, Property, Side};

/// The field of a class object that points to its superclass.
const SUPERCLASS: u64 = 1;

impl Classes {
    pub(super) fn declare(&mut self, name: &str) -> ClassId {
        self.named(name).unwrap_or_else(|| {
            let id = ClassId(self.classes.len());
            self.classes.push(Class { name: name.into(), ..Class::default() });
            self.by_name.insert(name.into(), id);
            id
        })
    }

    /// `None` if a class of this name is defined already.
    pub(super) fn define(&mut self, name: &str, object: Global, metaclass: Global) -> Option<ClassId> {
        let id = self.declare(name);
        self.objects.extend([(object, (id, Side::Instance)), (metaclass, (id, Side::Class))]);
        self.class_mut(id).object.replace(object).is_none().then_some(id)
    }

    /// Links the class object at `pointer` to its superclass. `None` if that is unknown, or would make a cycle.
    pub(super) fn link_class(&mut self, pointer: Data) -> Option<()> {
        let superclass = pointer.pointee()?.field(SUPERCLASS)?;
        if superclass.is_null() {
            return Some(());
        }
        let (class, superclass) = (self.class_at(pointer)?, self.class_at(superclass)?);
        if self.inherits(superclass, class) {
            return None;
        }
        self.class_mut(class).superclass = Some(superclass);
        self.class_mut(superclass).subclasses.push(class);
        Some(())
    }

    pub(super) fn class_at(&self, pointer: Data) -> Option<ClassId> {
        Some(self.objects.get(&pointer.global()?)?.0)
    }

    pub(super) fn class_mut(&mut self, class: ClassId) -> &mut Class {
        &mut self.classes[class.0]
    }
}

impl Class {
    /// Each entry starts with a name and its attributes.
    pub(super) fn add_properties(&mut self, entries: Vec<Data>) -> Option<()> {
        for entry in entries {
            self.properties.push(Property { name: entry.string(0)?, attributes: entry.string(1)? });
        }
        Some(())
    }
}
