//! The data layout that a target triple implies, for modules that state none.

use super::DataLayout;
use crate::{Arch, Environment, ObjectFormat, Os, Triple, Vendor};

/// The GPU targets' common vector alignments.
const GPU_VECTORS: &str = "i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024";

/// The pointers of explicit size that Microsoft's compilers offer.
const SIZED_POINTERS: &str = "p270:32:32-p271:32:32-p272:64:64";

impl DataLayout {
    /// The layout that LLVM infers from `triple`, or `None` if the architecture has none.
    pub fn for_triple(triple: &str) -> Option<DataLayout> {
        DataLayout::parse(&Triple::new(triple).layout()?).ok()
    }
}

impl Triple<'_> {
    fn mangling(&self) -> char {
        match self.object_format {
            ObjectFormat::MachO => 'o',
            ObjectFormat::Coff if matches!(self.os, Os::Win32 | Os::Uefi) => 'w',
            ObjectFormat::XCoff => 'a',
            ObjectFormat::Goff => 'l',
            _ => 'e',
        }
    }

    fn layout(&self) -> Option<String> {
        let fixed = match self.arch {
            Arch::Arc => "e-m:e-p:32:32-i1:8:32-i8:8:32-i16:16:32-i32:32:32-f32:32:32-i64:32-f64:32-a:0:32-n32",
            Arch::Avr => "e-P1-p:16:8-i8:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8:16-a:8",
            Arch::BpfEl | Arch::LoongArch64 => "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
            Arch::BpfEb => "E-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
            Arch::Csky => {
                "e-m:e-S32-p:32:32-i32:32:32-i64:32:32-f32:32:32-f64:32:32-v64:32:32-v128:32:32-a:0:32-Fi32-n32"
            }
            Arch::Hexagon => {
                "e-m:e-p:32:32:32-a:0-n16:32-i64:64:64-i32:32:32-i16:16:16-i1:8:8-f32:32:32-f64:64:64-\
                 v32:32:32-v64:64:64-v512:512:512-v1024:1024:1024-v2048:2048:2048"
            }
            Arch::Lanai => "E-m:e-p:32:32-i64:64-a:0:32-n32-S64",
            Arch::LoongArch32 => "e-m:e-p:32:32-i64:64-n32-S128",
            Arch::M68k => "E-m:e-p:32:16:32-i8:8:8-i16:16:16-i32:16:32-n8:16:32-a:0:16-S16",
            Arch::Msp430 => "e-m:e-p:16:16-i32:16-i64:16-f32:16-f64:16-a:8-n8:16-S16",
            Arch::Nvptx => "e-p:32:32-p6:32:32-p7:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
            Arch::Nvptx64 => "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
            Arch::Sparc => "E-m:e-p:32:32-i64:64-i128:128-f128:64-n32-S64",
            Arch::SparcEl => "e-m:e-p:32:32-i64:64-i128:128-f128:64-n32-S64",
            Arch::SparcV9 => "E-m:e-i64:64-i128:128-n32:64-S128",
            Arch::Ve => {
                "e-m:e-i64:64-n32:64-S128-v64:64:64-v128:64:64-v256:64:64-v512:64:64-v1024:64:64-\
                 v2048:64:64-v4096:64:64-v8192:64:64-v16384:64:64"
            }
            Arch::XCore => "e-m:e-p:32:32-i1:8:32-i8:8:32-i16:16:32-i64:32-f64:32-a:0:32-n32",
            Arch::Xtensa => "e-m:e-p:32:32-i8:8:32-i16:16:32-i64:64-n32",
            Arch::Dxil => {
                "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64-\
                 v48:16:16-v96:32:32-v192:64:64"
            }
            _ => return self.computed_layout(),
        };
        Some(fixed.to_owned())
    }

    fn computed_layout(&self) -> Option<String> {
        Some(match self.arch {
            Arch::X86 | Arch::Tce | Arch::TceLe => self.x86(false),
            Arch::X86_64 => self.x86(true),
            Arch::Ppc | Arch::PpcLe => self.powerpc(false),
            Arch::Ppc64 | Arch::Ppc64Le => self.powerpc(true),
            Arch::SystemZ => self.systemz(),
            Arch::R600 => format!("e-m:e-p:32:32-{GPU_VECTORS}-v2048:2048-n32:64-S32-A5-G1"),
            Arch::AmdGcn => format!(
                "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-\
                 p8:128:128:128:48-p9:192:256:256:32-{GPU_VECTORS}-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
            ),
            Arch::Spir | Arch::Spir64 | Arch::Spirv | Arch::Spirv32 | Arch::Spirv64 => self.spirv(),
            arch if arch.is_aarch64() => self.aarch64(),
            arch if arch.is_arm() => self.arm(),
            arch if arch.is_mips() => self.mips(),
            arch if arch.is_riscv() => self.riscv(),
            arch if arch.is_wasm() => self.webassembly(),
            _ => return None,
        })
    }

    fn x86(&self, is_64_bit: bool) -> String {
        let is_mcu = self.os == Os::ElfIamcu;
        let is_windows = self.os == Os::Win32;
        let is_x32 = matches!(self.environment, Environment::GnuX32 | Environment::MuslX32);
        let mangling = match self.mangling() {
            'w' if !is_64_bit => 'x',
            other => other,
        };
        let pointer = if is_64_bit && !is_x32 { "" } else { "-p:32:32" };
        let wide_scalars = match (is_64_bit || is_windows, is_mcu) {
            (true, _) => "i64:64-i128:128",
            (false, true) => "i64:32-f64:32",
            (false, false) => "i128:128-f64:32:64",
        };
        let long_double = match (is_mcu, is_64_bit || self.os.is_darwin() || self.is_windows_msvc()) {
            (true, _) => "f128:32",
            (false, true) => "f80:128",
            (false, false) => "f80:32",
        };
        let native = if is_64_bit { "n8:16:32:64" } else { "n8:16:32" };
        let stack = if is_mcu || !is_64_bit && is_windows { "a:0:32-S32" } else { "S128" };
        format!("e-m:{mangling}{pointer}-{SIZED_POINTERS}-{wide_scalars}-{long_double}-{native}-{stack}")
    }

    fn aarch64(&self) -> String {
        let big_endian = self.arch == Arch::AArch64Be;
        let pointer = |is_32_bit| if is_32_bit { "-p:32:32" } else { "" };
        let head = match self.object_format {
            ObjectFormat::MachO => format!("e-m:o{}-{SIZED_POINTERS}", pointer(self.arch == Arch::AArch64_32)),
            ObjectFormat::Coff => format!("e-m:w-{SIZED_POINTERS}-p:64:64-i32:32"),
            _ => {
                let pointer = pointer(self.environment == Environment::GnuIlp32);
                format!("{}-m:e{pointer}-{SIZED_POINTERS}-i8:8:32-i16:16:32", endianness(big_endian))
            }
        };
        head + "-i64:64-i128:128-n32:64-S128-Fn32"
    }

    fn arm(&self) -> String {
        use Environment::*;
        let big_endian = matches!(self.arch, Arch::ArmEb | Arch::ThumbEb);
        let version = self.arch_name.split_once('v').map_or("", |(_, version)| version);
        let is_eabi =
            matches!(self.environment, Eabi | EabiHf | GnuEabi | GnuEabiHf | MuslEabi | MuslEabiHf | Android | OpenHos);
        let is_apple_abi = self.object_format == ObjectFormat::MachO
            && !version.contains('m')
            && self.os != Os::Unknown
            && self.environment != Eabi;
        let tail = if is_apple_abi && version == "7k" {
            "i64:64-a:0:32-n32-S128"
        } else if is_apple_abi || self.os == Os::NetBsd && !is_eabi {
            "f64:32:64-v64:32:64-v128:32:128-a:0:32-n32-S32"
        } else {
            "i64:64-v128:64:128-a:0:32-n32-S64"
        };
        format!("{}-m:{}-p:32:32-Fi8-{tail}", endianness(big_endian), self.mangling())
    }

    fn mips(&self) -> String {
        let endianness = endianness(matches!(self.arch, Arch::Mips | Arch::Mips64));
        let is_n32 = matches!(self.environment, Environment::GnuAbiN32 | Environment::MuslAbiN32)
            || self.arch_name.starts_with("mipsn32") && self.vendor_name.is_empty();
        if !is_n32 && matches!(self.arch, Arch::Mips | Arch::MipsEl) {
            return format!("{endianness}-m:m-p:32:32-i8:8:32-i16:16:32-i64:64-n32-S64");
        }
        let pointer = if is_n32 { "-p:32:32" } else { "" };
        format!("{endianness}-m:e{pointer}-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128")
    }

    fn powerpc(&self, is_64_bit: bool) -> String {
        let big_endian = matches!(self.arch, Arch::Ppc | Arch::Ppc64);
        let is_aix = self.os == Os::Aix;
        let is_modern_freebsd = self.os == Os::FreeBsd && matches!(self.os_version().0, 0 | 13..);
        let is_elf_v2 = is_modern_freebsd || self.os == Os::OpenBsd || self.environment.is_musl();
        let has_function_descriptors = is_aix || is_64_bit && big_endian && !is_elf_v2;

        let mut layout = format!("{}-m:{}", endianness(big_endian), self.mangling());
        if !is_64_bit || self.os == Os::Lv2 {
            layout += "-p:32:32";
        }
        layout += match (has_function_descriptors, is_64_bit) {
            (true, true) => "-Fi64",
            (true, false) => "-Fi32",
            (false, _) => "-Fn32",
        };
        layout += if is_64_bit { "-i64:64-i128:128-n32:64" } else { "-i64:64-n32" };
        if is_aix {
            layout += "-f64:32:64";
        }
        if is_64_bit && matches!(self.os, Os::Aix | Os::Linux) {
            layout += "-S128-v256:256:256-v512:512:512";
        }
        layout
    }

    fn riscv(&self) -> String {
        if self.object_format == ObjectFormat::MachO {
            return "e-m:o-p:32:32-i64:64-n32-S128".to_owned();
        }
        let is_64_bit = matches!(self.arch, Arch::RiscV64 | Arch::RiscV64Be);
        let sizes = if is_64_bit { "p:64:64-i64:64-i128:128-n32:64" } else { "p:32:32-i64:64-n32" };
        format!("{}-m:e-{sizes}-S128", endianness(matches!(self.arch, Arch::RiscV32Be | Arch::RiscV64Be)))
    }

    fn spirv(&self) -> String {
        let pointer = if self.arch == Arch::Spirv32 { "-p:32:32" } else { "" };
        let tail = match self.vendor {
            _ if self.arch == Arch::Spirv => "n8:16:32:64-G10",
            Vendor::Amd if pointer.is_empty() && self.os == Os::AmdHsa => "n32:64-S32-G1-P4-A0",
            Vendor::Intel if pointer.is_empty() => "n8:16:32:64-G1-P9-A0",
            _ => "n8:16:32:64-G1",
        };
        format!("e{pointer}-{GPU_VECTORS}-{tail}")
    }

    fn systemz(&self) -> String {
        let (mangling, pointer) = (self.mangling(), if self.os == Os::Zos { "-p1:32:32" } else { "" });
        format!("E-m:{mangling}{pointer}-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64")
    }

    fn webassembly(&self) -> String {
        let bits = if self.arch == Arch::Wasm64 { 64 } else { 32 };
        let long_double = if self.os == Os::Emscripten { "-f128:64" } else { "" };
        format!("e-m:e-p:{bits}:{bits}-p10:8:8-p20:8:8-i64:64-i128:128{long_double}-n32:64-S128-ni:1:10:20")
    }
}

fn endianness(big: bool) -> char {
    if big { 'E' } else { 'e' }
}
