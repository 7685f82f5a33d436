//! Calling conventions.

use std::fmt;

/// A calling convention: a number up to 1023, of which some have keywords.
#[doc(alias = "CallingConv")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CallConv(u16);

macro_rules! conventions {
    ($($name:ident = $keyword:literal $code:literal,)*) => {
        impl CallConv {
            $(#[doc = concat!("`", $keyword, "`")] pub const $name: Self = Self($code);)*

            /// Its keyword, if it has one.
            pub const fn keyword(self) -> Option<&'static str> {
                match self { $(Self::$name => Some($keyword),)* _ => None }
            }

            /// The convention spelled `keyword`. See also [`Self::riscv_vls`].
            #[inline]
            pub fn from_keyword(keyword: &[u8]) -> Option<Self> {
                mod spelling {
                    $(pub const $name: &[u8] = $keyword.as_bytes();)*
                }
                match keyword { $(spelling::$name => Some(Self::$name),)* _ => None }
            }
        }
    };
}

conventions! {
    C = "ccc" 0,
    FAST = "fastcc" 8,
    COLD = "coldcc" 9,
    GHC = "ghccc" 10,
    ANY_REG = "anyregcc" 13,
    PRESERVE_MOST = "preserve_mostcc" 14,
    PRESERVE_ALL = "preserve_allcc" 15,
    SWIFT = "swiftcc" 16,
    CXX_FAST_TLS = "cxx_fast_tlscc" 17,
    TAIL = "tailcc" 18,
    CFGUARD_CHECK = "cfguard_checkcc" 19,
    SWIFT_TAIL = "swifttailcc" 20,
    PRESERVE_NONE = "preserve_nonecc" 21,
    X86_STDCALL = "x86_stdcallcc" 64,
    X86_FASTCALL = "x86_fastcallcc" 65,
    ARM_APCS = "arm_apcscc" 66,
    ARM_AAPCS = "arm_aapcscc" 67,
    ARM_AAPCS_VFP = "arm_aapcs_vfpcc" 68,
    MSP430_INTR = "msp430_intrcc" 69,
    X86_THISCALL = "x86_thiscallcc" 70,
    PTX_KERNEL = "ptx_kernel" 71,
    PTX_DEVICE = "ptx_device" 72,
    SPIR_FUNC = "spir_func" 75,
    SPIR_KERNEL = "spir_kernel" 76,
    INTEL_OCL_BI = "intel_ocl_bicc" 77,
    X86_64_SYSV = "x86_64_sysvcc" 78,
    WIN64 = "win64cc" 79,
    X86_VECTORCALL = "x86_vectorcallcc" 80,
    HHVM = "hhvmcc" 81,
    HHVM_C = "hhvm_ccc" 82,
    X86_INTR = "x86_intrcc" 83,
    AVR_INTR = "avr_intrcc" 84,
    AVR_SIGNAL = "avr_signalcc" 85,
    AMDGPU_VS = "amdgpu_vs" 87,
    AMDGPU_GS = "amdgpu_gs" 88,
    AMDGPU_PS = "amdgpu_ps" 89,
    AMDGPU_CS = "amdgpu_cs" 90,
    AMDGPU_KERNEL = "amdgpu_kernel" 91,
    X86_REGCALL = "x86_regcallcc" 92,
    AMDGPU_HS = "amdgpu_hs" 93,
    AMDGPU_LS = "amdgpu_ls" 95,
    AMDGPU_ES = "amdgpu_es" 96,
    AARCH64_VECTOR_PCS = "aarch64_vector_pcs" 97,
    AARCH64_SVE_VECTOR_PCS = "aarch64_sve_vector_pcs" 98,
    AMDGPU_GFX = "amdgpu_gfx" 100,
    AARCH64_SME_PRESERVEMOST_FROM_X0 = "aarch64_sme_preservemost_from_x0" 102,
    AARCH64_SME_PRESERVEMOST_FROM_X2 = "aarch64_sme_preservemost_from_x2" 103,
    AMDGPU_CS_CHAIN = "amdgpu_cs_chain" 104,
    AMDGPU_CS_CHAIN_PRESERVE = "amdgpu_cs_chain_preserve" 105,
    M68K_RTD = "m68k_rtdcc" 106,
    GRAAL = "graalcc" 107,
    RISCV_VECTOR = "riscv_vector_cc" 110,
    AARCH64_SME_PRESERVEMOST_FROM_X1 = "aarch64_sme_preservemost_from_x1" 111,
    AMDGPU_GFX_WHOLE_WAVE = "amdgpu_gfx_whole_wave" 124,
    CHERIOT_COMPARTMENTCALL = "cheriot_compartmentcallcc" 125,
    CHERIOT_COMPARTMENTCALLEE = "cheriot_compartmentcalleecc" 126,
    CHERIOT_LIBRARYCALL = "cheriot_librarycallcc" 127,
}

/// The numbers of `riscv_vls_cc(32)` to `riscv_vls_cc(65536)`.
const RISCV_VLS: std::ops::RangeInclusive<u16> = 112..=123;

impl CallConv {
    /// The convention numbered `code`, in bitcode or after `cc`; `None` above 1023.
    pub const fn from_code(code: u64) -> Option<Self> {
        if code <= 1023 { Some(Self(code as u16)) } else { None }
    }

    /// Its number.
    pub const fn code(self) -> u64 {
        self.0 as u64
    }

    /// `riscv_vls_cc(bits)`, where `bits` is a power of two from 32 to 65536.
    pub fn riscv_vls(bits: u64) -> Option<Self> {
        RISCV_VLS.map(Self).find(|convention| convention.riscv_vls_bits() == Some(bits))
    }

    /// The `bits` of `riscv_vls_cc(bits)`.
    pub fn riscv_vls_bits(self) -> Option<u64> {
        RISCV_VLS.contains(&self.0).then(|| 32 << (self.0 - RISCV_VLS.start()))
    }
}

/// Spells the convention as LLVM prints it.
impl fmt::Display for CallConv {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.keyword(), self.riscv_vls_bits()) {
            // LLVM pads these two with a space.
            (Some(keyword), _) if matches!(*self, Self::AVR_INTR | Self::AVR_SIGNAL) => write!(out, "{keyword} "),
            (Some(keyword), _) => out.write_str(keyword),
            (None, Some(bits)) => write!(out, "riscv_vls_cc({bits})"),
            (None, None) => write!(out, "cc{}", self.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings() {
        assert_eq!(CallConv::from_keyword(b"fastcc"), CallConv::from_code(8));
        assert_eq!(CallConv::riscv_vls(128).unwrap().to_string(), "riscv_vls_cc(128)");
        assert_eq!(CallConv::riscv_vls(100), None);
        assert_eq!(CallConv::from_code(11).unwrap().to_string(), "cc11");
        assert_eq!(CallConv::from_code(1024), None);
    }
}
