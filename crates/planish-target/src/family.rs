//! The families of processors that have a table, and what the tables do not say about them.

use std::sync::LazyLock;

use planish_ir::Arch;

use super::table::Table;

pub(super) struct Family {
    pub(super) table: LazyLock<Table>,
    /// Features that do not add instructions, but change the meaning or the ABI of those that are there.
    pub(super) modes: &'static [&'static str],
    /// The features that decide where a call passes a floating-point number.
    pub(super) float_abi: &'static [&'static str],
    /// Likewise for a vector of more than so many bits. `None` if any feature may.
    pub(super) vector_abi: Option<&'static [(u64, &'static str)]>,
}

macro_rules! table {
    ($name:literal) => {
        LazyLock::new(|| Table::parse(include_str!(concat!("tables/", $name, ".txt"))))
    };
}

static X86: Family = Family {
    table: table!("x86"),
    modes: &["soft-float", "16bit-mode", "32bit-mode", "64bit-mode"],
    float_abi: &["soft-float", "x87", "sse", "sse2"],
    vector_abi: Some(&[(0, "soft-float"), (0, "sse"), (0, "sse2"), (128, "avx"), (256, "avx512f")]),
};

static AARCH64: Family = Family {
    table: table!("aarch64"),
    modes: &[],
    float_abi: &["fp-armv8"],
    vector_abi: Some(&[(0, "fp-armv8"), (0, "neon")]),
};

static LOONGARCH: Family = Family {
    table: table!("loongarch"),
    modes: &[],
    float_abi: &["f", "d"],
    vector_abi: Some(&[(0, "lsx"), (128, "lasx")]),
};

static POWERPC: Family = Family {
    table: table!("powerpc"),
    modes: &["hard-float", "spe", "efpu2"],
    float_abi: &["hard-float", "spe", "efpu2"],
    vector_abi: Some(&[(0, "altivec"), (0, "vsx"), (0, "power8-altivec"), (128, "paired-vector-memops"), (128, "mma")]),
};

static RISCV: Family = Family { table: table!("riscv"), modes: &["e"], float_abi: &[], vector_abi: None };

static SYSTEMZ: Family = Family {
    table: table!("systemz"),
    modes: &["soft-float"],
    float_abi: &["soft-float"],
    vector_abi: Some(&[(0, "soft-float"), (0, "vector")]),
};

static WEBASSEMBLY: Family =
    Family { table: table!("webassembly"), modes: &[], float_abi: &[], vector_abi: Some(&[(0, "simd128")]) };

impl Family {
    /// 32-bit Arm has none: its triple brings features of its own, and its table mixes modes and tuning with the rest.
    pub(super) fn of(arch: Arch) -> Option<&'static Self> {
        Some(match arch {
            Arch::LoongArch32 | Arch::LoongArch64 => &LOONGARCH,
            Arch::SystemZ => &SYSTEMZ,
            _ if arch.is_x86() => &X86,
            _ if arch.is_aarch64() => &AARCH64,
            _ if arch.is_ppc() => &POWERPC,
            _ if arch.is_riscv() => &RISCV,
            _ if arch.is_wasm() => &WEBASSEMBLY,
            _ => return None,
        })
    }
}

/// The processor that LLVM's code generator assumes if none is named.
pub(super) fn default_processor(arch: Arch) -> &'static str {
    match arch {
        Arch::LoongArch32 => "generic-la32",
        Arch::LoongArch64 => "generic-la64",
        Arch::Ppc64 => "ppc64",
        Arch::Ppc64Le => "ppc64le",
        Arch::RiscV32 | Arch::RiscV32Be => "generic-rv32",
        Arch::RiscV64 | Arch::RiscV64Be => "generic-rv64",
        _ => "generic",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_is_in_its_table() {
        use Arch::*;
        for arch in [X86, AArch64, LoongArch32, LoongArch64, Ppc, Ppc64, Ppc64Le, RiscV32, RiscV64, SystemZ, Wasm32] {
            let family = Family::of(arch).unwrap();
            let table = &*family.table;
            assert!(table.processor(default_processor(arch).as_bytes()).is_some(), "{arch:?}");
            let vector_abi = family.vector_abi.unwrap_or_default().iter().map(|(_, name)| name);
            let named = family.modes.iter().chain(family.float_abi).chain(vector_abi).map(|name| name.as_bytes());
            let implied = table.features.iter().chain(&table.processors).flat_map(|row| row.implied());
            for name in named.chain(implied) {
                assert!(table.feature(name).is_some(), "{arch:?}: {}", name.escape_ascii());
            }
        }
    }
}
