//! What LLVM knows about target extension types.

use crate::{Context, TargetType, Type, TypeKind, VectorType};

bitflags::bitflags! {
    /// What may be done with a `target(...)` type.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct TargetProperties: u8 {
        /// It has a `zeroinitializer`.
        const ZERO_INIT = 1;
        /// A global variable may hold it.
        const GLOBAL = 1 << 1;
        /// An `alloca` or a `byval` parameter may hold it.
        const LOCAL = 1 << 2;
        /// It may be a vector's lane.
        const VECTOR_ELEMENT = 1 << 3;
        /// Like a token, it may only pass between intrinsics.
        const TOKEN_LIKE = 1 << 4;
    }
}

/// Target extension types.
impl Context {
    /// What may be done with `ty`, if it is a target extension type.
    #[track_caller]
    pub fn target_properties(&self, ty: Type) -> Option<TargetProperties> {
        match self.type_kind(ty) {
            TypeKind::Target(target) => Some(self.describe_target_type(target).1),
            _ => None,
        }
    }

    /// Checks the numbers of type and integer parameters of the target types that prescribe them.
    pub fn check_target_type(name: &[u8], types: usize, ints: usize) -> Result<(), &'static str> {
        match name {
            b"aarch64.svcount" if (types, ints) != (0, 0) => Err("aarch64.svcount takes no parameters"),
            b"riscv.vector.tuple" if (types, ints) != (1, 1) => Err("riscv.vector.tuple takes a type and an integer"),
            b"amdgcn.named.barrier" if (types, ints) != (0, 1) => Err("amdgcn.named.barrier takes one integer"),
            _ => Ok(()),
        }
    }

    /// The ordinary type that `target` is laid out as, `void` if it has no size, and its properties.
    pub(super) fn describe_target_type(&self, target: &TargetType) -> (Type, TargetProperties) {
        use TargetProperties as P;
        let int = |index: usize| target.ints.get(index).copied().unwrap_or(0);
        let scalable = |element, len| self.vector_type_of(VectorType { element, len, scalable: true });
        let name: &[u8] = self.str(target.name);
        match name {
            b"aarch64.svcount" => (scalable(Type::I1, 16), P::ZERO_INIT | P::LOCAL),
            b"amdgcn.named.barrier" => (self.vector_type(Type::I32, 4), P::GLOBAL),
            b"llvm.test.vectorelement" => (Type::I32, P::LOCAL | P::VECTOR_ELEMENT),
            b"riscv.vector.tuple" => {
                // Each member takes at least one register of 8 bytes per `vscale`.
                let member_bytes =
                    target.types.first().and_then(|&ty| self.as_vector(ty)).map_or(0, |member| member.len);
                (scalable(Type::I8, member_bytes.max(8).saturating_mul(int(0))), P::ZERO_INIT | P::LOCAL)
            }
            b"dx.Padding" | b"spirv.Padding" => (self.array_type(Type::I8, int(0).into()), P::GLOBAL),
            b"spirv.Image" | b"spirv.SignedImage" => (Type::PTR, P::GLOBAL | P::LOCAL),
            b"spirv.IntegralConstant" | b"spirv.Literal" => (Type::VOID, P::empty()),
            b"spirv.Type" => {
                let stand_in = match (int(1), int(2)) {
                    (size @ 1.., align @ 1..=Type::MAX_INT_WIDTH) => {
                        self.array_type(Type::int(align), u64::from(size) * 8 / u64::from(align))
                    }
                    _ => Type::I32,
                };
                (stand_in, P::GLOBAL | P::LOCAL)
            }
            _ if name.starts_with(b"spirv.") => (Type::PTR, P::ZERO_INIT | P::GLOBAL | P::LOCAL),
            _ if name.starts_with(b"dx.") => (Type::PTR, P::GLOBAL | P::LOCAL | P::TOKEN_LIKE),
            _ => (Type::VOID, P::empty()),
        }
    }
}
