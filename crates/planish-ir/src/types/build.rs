//! Making types, and the rules of what each kind can hold.

use std::sync::OnceLock;

use super::*;
use crate::print;

/// Where a type may stand.
#[doc(hidden)]
impl Type {
    /// Whether a struct may have a field of this type.
    #[inline]
    pub const fn can_be_field(self) -> bool {
        !matches!(self, Self::VOID | Self::LABEL | Self::METADATA | Self::TOKEN) && !self.is_function()
    }

    /// Whether an array may hold this type.
    #[inline]
    pub const fn can_be_element(self) -> bool {
        self.can_be_field() && !matches!(self, Self::X86_AMX)
    }

    /// Whether a vector may hold this type; of target types, only some.
    #[inline]
    pub const fn can_be_lane(self) -> bool {
        self.is_int() || self.is_float() || self.is_ptr() || self.is_target()
    }

    /// Whether a function may return this type.
    #[inline]
    pub const fn can_be_result(self) -> bool {
        !matches!(self, Self::LABEL | Self::METADATA) && !self.is_function()
    }

    /// Whether a function may have a parameter of this type.
    #[inline]
    pub const fn can_be_param(self) -> bool {
        !self.is_void() && !self.is_function()
    }
}

/// Making types. One that LLVM does not allow, such as an array of `void`, panics at the caller's line.
impl Context {
    /// `<len x element>`
    #[track_caller]
    pub fn vector_type(&self, element: Type, len: u32) -> Type {
        self.vector_type_of(VectorType { element, len, scalable: false })
    }

    /// A vector type, fixed or scalable.
    #[track_caller]
    pub fn vector_type_of(&self, vector: VectorType) -> Type {
        self.require_types(&[vector.element], Type::can_be_lane, "a vector holds numbers or pointers, not");
        assert!(vector.len > 0, "a vector has at least one lane");
        self.unchecked_vector_type(vector)
    }

    /// `[len x element]`
    #[track_caller]
    pub fn array_type(&self, element: Type, len: u64) -> Type {
        self.require_types(&[element], Type::can_be_element, "an array holds data, such as `i8` or `ptr`, not");
        self.unchecked_array_type(element, len)
    }

    /// A literal struct type.
    #[track_caller]
    pub fn struct_type(&self, fields: &[Type], packed: bool) -> Type {
        self.require_fields(fields);
        self.unchecked_struct_type(fields, packed)
    }

    /// The struct type called `name`, opaque until [`Self::set_struct_body`].
    /// An empty name gives a new type each time, which prints with a number.
    #[track_caller]
    pub fn named_struct_type(&self, name: Str) -> Type {
        self.assert_owns(name);
        let (table, make) = (&self.types.named_structs, || NamedStruct { name, body: OnceLock::new() });
        let id = match name {
            Str::EMPTY => table.push(make()),
            _ => table.intern_with(name, |known| known.name == name, make),
        };
        Type::new(NAMED_STRUCT, id)
    }

    /// Gives a named struct its fields, which must not contain it. Returns false if it has a body already.
    #[must_use]
    #[track_caller]
    pub fn set_struct_body(&self, ty: Type, fields: &[Type], packed: bool) -> bool {
        self.require_types(&[ty], Type::is_named_struct, "only a `named_struct_type` can be given a body, not");
        self.require_fields(fields);
        self.types.named_structs.get(ty.payload()).body.set(StructType { fields: fields.into(), packed }).is_ok()
    }

    /// `result (params)`, or `result (params, ...)`.
    #[track_caller]
    pub fn function_type(&self, result: Type, params: &[Type], variadic: bool) -> Type {
        self.require_types(&[result], Type::can_be_result, "a function returns data or `void`, not");
        let rule = "use `&[]` for no parameters, and `ptr` for a function's address: a parameter cannot be";
        self.require_types(params, Type::can_be_param, rule);
        self.unchecked_function_type(result, params, variadic)
    }

    /// `target("name", types, ints)`
    #[track_caller]
    pub fn target_type(&self, name: Str, types: &[Type], ints: &[u32]) -> Type {
        self.assert_owns(name);
        self.assert_owns_all(types);
        Type::new(TARGET, self.types.targets.intern(&TargetType { name, types: types.into(), ints: ints.into() }))
    }

    /// `scalar`, or a vector of it with as many lanes as `shape` if that is a vector.
    #[doc(alias = "getWithNewType")]
    #[inline]
    #[track_caller]
    pub fn with_scalar_type(&self, shape: Type, scalar: Type) -> Type {
        let vector = self.as_vector(shape);
        vector.map_or(scalar, |vector| self.unchecked_vector_type(VectorType { element: scalar, ..vector }))
    }

    #[track_caller]
    fn require_fields(&self, fields: &[Type]) {
        self.require_types(fields, Type::can_be_field, "a struct holds data, such as `i8` or `ptr`, not");
    }

    #[inline]
    #[track_caller]
    fn require_types(&self, types: &[Type], fits: impl Fn(Type) -> bool, rule: &str) {
        for &ty in types {
            self.assert_owns(ty);
            if !fits(ty) {
                self.refuse_type(rule, ty);
            }
        }
    }

    /// Panics with `rule`, which reads on into the type that breaks it.
    #[cold]
    #[inline(never)]
    #[track_caller]
    pub(crate) fn refuse_type(&self, rule: &str, ty: Type) -> ! {
        panic!("{rule} `{}`", print::ty(self, ty))
    }
}

/// Making types from input that may be invalid, which a later check reports as an error.
#[doc(hidden)]
impl Context {
    /// [`Self::vector_type_of`], of any lanes.
    pub fn unchecked_vector_type(&self, vector: VectorType) -> Type {
        Type::new(if vector.scalable { SCALABLE_VECTOR } else { FIXED_VECTOR }, self.types.vectors.intern(&vector))
    }

    /// [`Self::array_type`], of any element.
    pub fn unchecked_array_type(&self, element: Type, len: u64) -> Type {
        Type::new(ARRAY, self.types.arrays.intern(&ArrayType { element, len }))
    }

    /// [`Self::struct_type`], of any fields.
    pub fn unchecked_struct_type(&self, fields: &[Type], packed: bool) -> Type {
        let id = self.types.literal_structs.intern_with(
            (fields, packed),
            |known| *known.fields == *fields && known.packed == packed,
            || StructType { fields: fields.into(), packed },
        );
        Type::new(LITERAL_STRUCT, id)
    }

    /// [`Self::function_type`], of any result and parameters.
    pub fn unchecked_function_type(&self, result: Type, params: &[Type], variadic: bool) -> Type {
        let id = self.types.functions.intern_with(
            (result, params, variadic),
            |known| known.result == result && *known.params == *params && known.variadic == variadic,
            || FunctionType { result, params: params.into(), variadic },
        );
        Type::new(FUNCTION, id)
    }
}
