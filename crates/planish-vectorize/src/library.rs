//! Vector math libraries, as `-vector-library` names them.

use std::str::FromStr;

use planish_ir::{CallConv, Type};
use planish_target::VectorUnit;

use super::variants::{Callee, Param, Variant};
use super::vplan::lane_bits;

/// The functions of glibc's libmvec on x86-64 that clang calls too, so that we need no newer glibc than it does.
const LIBMVEC_X86: &str = "cos exp log pow sin tan";

/// Those on AArch64, where glibc 2.40 has them all.
const LIBMVEC_AARCH64: &str = "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp10 exp2 expm1 \
    hypot log log10 log1p log2 pow sin sinh tan tanh";

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum VectorLibrary {
    #[default]
    None,
    Libmvec,
}

impl FromStr for VectorLibrary {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "none" => Ok(Self::None),
            "LIBMVEC" => Ok(Self::Libmvec),
            _ => Err("the vector libraries that Planish supports are `LIBMVEC` and `none`"),
        }
    }
}

impl VectorLibrary {
    /// The variants for `unit` of the math function `name`, in its spelling for `double`, on `arity` values of `ty`.
    pub(super) fn variants(self, unit: VectorUnit, name: &str, ty: Type, arity: usize) -> Vec<Variant> {
        // The vector function ABI has a letter for each instruction set, and a register's width fixes the lanes.
        let (names, forms, conv): (_, &[(char, u32)], _) = match (self, unit) {
            (Self::None, _) => return Vec::new(),
            (Self::Libmvec, VectorUnit::Sse2 | VectorUnit::Avx512(128)) => (LIBMVEC_X86, &[('b', 128)], CallConv::C),
            (Self::Libmvec, VectorUnit::Neon) => (LIBMVEC_AARCH64, &[('n', 128)], CallConv::AARCH64_VECTOR_PCS),
            (Self::Libmvec, _) => (LIBMVEC_X86, &[('b', 128), ('d', 256)], CallConv::C),
        };
        if !ty.is_float() || !names.split(' ').any(|known| known == name) {
            return Vec::new();
        }
        let (params, suffix) = ("v".repeat(arity), if ty == Type::FLOAT { "f" } else { "" });
        let variant = |&(isa, bits): &(char, u32)| {
            let lanes = bits / lane_bits(ty);
            let callee = Callee::Library(format!("_ZGV{isa}N{lanes}{params}_{name}{suffix}"));
            Variant { callee, conv, lanes, params: vec![Param::Vector; arity], is_masked: false }
        };
        forms.iter().map(variant).collect()
    }
}
