//! Run-time type information: which handlers catch a type, and `dynamic_cast`.

use super::standard_exceptions::Class;
use crate::Word;
use crate::run::call::{NULL, Result};
use crate::run::process::Process;
use crate::value::sign_extend;

/// The offset in a vtable that objects point to.
pub(super) const ADDRESS_POINT: i64 = 16;

/// The fields of a `type_info`, after its vtable.
const NAME: i64 = 8;
const ONLY_BASE: i64 = 16;
const BASE_COUNT: i64 = 20;
const BASES: i64 = 24;
const QUALIFIERS: i64 = 16;
const POINTEE: i64 = 24;

const CONST: u32 = 1;
const CONST_VOLATILE_RESTRICT: u32 = 7;
const NOEXCEPT: u32 = 0x40;
const VIRTUAL_BASE: i64 = 1;
const PUBLIC_BASE: i64 = 2;

/// The mangled names of the types whose information is the library's, as is that of pointers to them.
const FUNDAMENTAL_TYPES: &str = "v b c a h s t i j l m x y n o f d e g w Dn Ds Di Du";

/// The class of a `type_info` object.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Fundamental,
    Function,
    Class,
    SingleInheritance,
    MultipleInheritance,
    Pointer,
}

const VTABLES: [(Kind, &str); 6] = [
    (Kind::Fundamental, "_ZTVN10__cxxabiv123__fundamental_type_infoE"),
    (Kind::Function, "_ZTVN10__cxxabiv120__function_type_infoE"),
    (Kind::Class, "_ZTVN10__cxxabiv117__class_type_infoE"),
    (Kind::SingleInheritance, "_ZTVN10__cxxabiv120__si_class_type_infoE"),
    (Kind::MultipleInheritance, "_ZTVN10__cxxabiv121__vmi_class_type_infoE"),
    (Kind::Pointer, "_ZTVN10__cxxabiv119__pointer_type_infoE"),
];

/// An object or one of its bases, by one path.
#[derive(Clone, Copy)]
struct Subobject {
    type_info: Word,
    address: Word,
    is_public: bool,
}

impl Process<'_> {
    /// Fills the information of a type that the library defines, and tells whether `name` is that or its vtable.
    pub(super) fn initialize_type_info(&mut self, name: &str, address: Word) -> Result<bool> {
        let Some(ty) = name.strip_prefix("_ZTI") else { return Ok(name.starts_with("_ZTVN10__cxxabiv1")) };
        let is_fundamental = |ty: &&str| FUNDAMENTAL_TYPES.split(' ').any(|fundamental| fundamental == *ty);
        let (kind, rest) = if is_fundamental(&ty) {
            (Kind::Fundamental, [NULL; 2])
        } else if let Some(pointee) = ty.strip_prefix("PK").or(ty.strip_prefix('P')).filter(is_fundamental) {
            let qualifiers = Word::new(if ty.starts_with("PK") { CONST.into() } else { 0 });
            (Kind::Pointer, [qualifiers, self.variable(&format!("_ZTI{pointee}"))?])
        } else if let Some((class, "")) = Class::at_start_of(ty) {
            match class.base() {
                Some(base) => (Kind::SingleInheritance, [self.variable(&base.type_info())?, NULL]),
                None => (Kind::Class, [NULL; 2]),
            }
        } else {
            return Ok(false);
        };
        let (vtable, name) = (self.variable(VTABLES[kind as usize].1)?, self.static_string(ty)?);
        self.initialize_fields(address, &[vtable.offset(ADDRESS_POINT), name, rest[0], rest[1]]).map(|()| true)
    }

    /// Enumerations, arrays and pointers to members count as fundamental: they match only themselves.
    fn kind(&mut self, type_info: Word) -> Result<Kind> {
        let vtable = self.field(type_info, 0)?.offset(-ADDRESS_POINT);
        for (kind, name) in VTABLES {
            if self.variable(name)?.bits() == vtable.bits() {
                return Ok(kind);
            }
        }
        Ok(Kind::Fundamental)
    }

    /// The mangled name of a type.
    pub(super) fn type_name(&mut self, type_info: Word) -> Result<String> {
        let name = self.field(type_info, NAME)?;
        self.message(name)
    }

    /// The object at `address`, which may be null, and its bases by every path.
    fn subobjects(&mut self, type_info: Word, address: Word) -> Result<Vec<Subobject>> {
        let (mut found, mut next) = (vec![Subobject { type_info, address, is_public: true }], 0);
        while let Some(&object) = found.get(next) {
            next += 1;
            self.afford(4 * found.len() as u64)?;
            match self.kind(object.type_info)? {
                Kind::SingleInheritance => {
                    found.push(Subobject { type_info: self.field(object.type_info, ONLY_BASE)?, ..object });
                }
                Kind::MultipleInheritance => {
                    for index in 0..self.int_field(object.type_info, BASE_COUNT)? {
                        found.push(self.base(object, index)?);
                    }
                }
                _ => {}
            }
        }
        Ok(found)
    }

    fn base(&mut self, object: Subobject, index: u32) -> Result<Subobject> {
        let entry = object.type_info.offset(BASES + 16 * i64::from(index));
        let flags = sign_extend(self.field(entry, 8)?.bits(), 64);
        let offset = match flags >> 8 {
            _ if object.address.bits() == 0 => 0,
            slot if flags & VIRTUAL_BASE != 0 => {
                let vtable = self.field(object.address, 0)?;
                self.field(vtable, slot)?.bits() as i64
            }
            offset => offset,
        };
        let is_public = object.is_public && flags & PUBLIC_BASE != 0;
        Ok(Subobject { type_info: self.field(entry, 0)?, address: object.address.offset(offset), is_public })
    }

    /// The object at `address` as the type `wanted`, if that is its own or an unambiguous public base.
    pub(super) fn upcast(&mut self, type_info: Word, address: Word, wanted: Word) -> Result<Option<Word>> {
        let mut found = self.subobjects(type_info, address)?;
        found.retain(|object| object.type_info.bits() == wanted.bits());
        let public = found.iter().find(|object| object.is_public).map(|object| object.address);
        Ok(public.filter(|public| found.iter().all(|object| object.address.bits() == public.bits())))
    }

    pub(super) fn dynamic_cast(&mut self, address: Word, from: Word, to: Word) -> Result<Word> {
        let vtable = self.field(address, 0)?;
        let (whole, whole_type) = (address.offset(self.field(vtable, -16)?.bits() as i64), self.field(vtable, -8)?);
        let is_source = |object: &Subobject| {
            object.is_public && object.type_info.bits() == from.bits() && object.address.bits() == address.bits()
        };
        let (objects, mut derived) = (self.subobjects(whole_type, whole)?, Vec::new());
        for object in objects.iter().filter(|object| object.type_info.bits() == to.bits()) {
            if self.subobjects(to, object.address)?.iter().any(is_source) {
                derived.push(object.address);
            }
        }
        derived.dedup();
        Ok(match derived[..] {
            [only] => only,
            // A cast across the hierarchy.
            _ if objects.iter().any(is_source) => self.upcast(whole_type, whole, to)?.unwrap_or(NULL),
            _ => NULL,
        })
    }

    /// What a handler for the type `caught` is given for this exception, if it catches it: a pointer itself, or else
    /// the address of the object.
    pub(super) fn catch_as(&mut self, thrown: Word, object: Word, caught: Word) -> Result<Option<Word>> {
        if self.kind(caught)? != Kind::Pointer {
            return self.upcast(thrown, object, caught);
        }
        if self.kind(thrown)? != Kind::Pointer {
            return Ok((self.type_name(thrown)? == "Dn").then_some(NULL));
        }
        let pointer = self.field(object, 0)?;
        let (mut from, mut to, mut is_outermost, mut is_const_so_far) = (thrown, caught, true, true);
        while from.bits() != to.bits() {
            if self.kind(from)? != Kind::Pointer || self.kind(to)? != Kind::Pointer || !is_const_so_far {
                return Ok(None);
            }
            let (had, has) = (self.int_field(from, QUALIFIERS)?, self.int_field(to, QUALIFIERS)?);
            if had & !has & CONST_VOLATILE_RESTRICT != 0 || has & !had & NOEXCEPT != 0 {
                return Ok(None);
            }
            (from, to) = (self.field(from, POINTEE)?, self.field(to, POINTEE)?);
            is_const_so_far = has & CONST != 0;
            if std::mem::take(&mut is_outermost) && self.kind(from)? != Kind::Function {
                if self.type_name(to)? == "v" {
                    break;
                }
                if let Some(base) = self.upcast(from, pointer, to)? {
                    return Ok(Some(base));
                }
            }
        }
        Ok(Some(pointer))
    }
}
