//! The data layout that a target triple implies, for modules that state none.

use super::DataLayout;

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

#[derive(Clone, Copy, PartialEq)]
enum ObjectFormat {
    Elf,
    MachO,
    Coff,
    XCoff,
    Goff,
}

/// A triple's fields by position. As in `opt`, one that omits its vendor is not normalized.
struct Triple<'a> {
    arch: &'a str,
    vendor: &'a str,
    os: &'a str,
    environment: &'a str,
}

impl<'a> Triple<'a> {
    fn new(triple: &'a str) -> Triple<'a> {
        let mut fields = triple.splitn(4, '-');
        let [arch, vendor, os, environment] = std::array::from_fn(|_| fields.next().unwrap_or(""));
        Triple { arch, vendor, os, environment }
    }

    fn os_is(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.os.starts_with(name))
    }

    fn environment_is(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.environment.starts_with(name))
    }

    fn is_darwin(&self) -> bool {
        self.os_is(&["darwin", "macos", "ios", "tvos", "watchos", "bridgeos", "driverkit", "xros", "visionos"])
    }

    fn is_windows(&self) -> bool {
        self.os_is(&["windows", "win32"])
    }

    /// The object format that the environment names, or else `default`.
    fn format_or(&self, default: ObjectFormat) -> ObjectFormat {
        use ObjectFormat::*;
        let suffixes = [("xcoff", XCoff), ("coff", Coff), ("elf", Elf), ("goff", Goff), ("macho", MachO)];
        suffixes
            .into_iter()
            .find(|(suffix, _)| self.environment.ends_with(suffix))
            .map_or(default, |(_, format)| format)
    }

    /// The object format of an architecture that Apple and Microsoft both ship.
    fn desktop_format(&self) -> ObjectFormat {
        self.format_or(if self.is_darwin() {
            ObjectFormat::MachO
        } else if self.is_windows() || self.os_is(&["uefi"]) {
            ObjectFormat::Coff
        } else {
            ObjectFormat::Elf
        })
    }

    fn mangling(&self, format: ObjectFormat) -> char {
        match format {
            ObjectFormat::MachO => 'o',
            ObjectFormat::Coff if self.is_windows() || self.os_is(&["uefi"]) => 'w',
            ObjectFormat::XCoff => 'a',
            ObjectFormat::Goff => 'l',
            ObjectFormat::Elf | ObjectFormat::Coff => 'e',
        }
    }

    fn layout(&self) -> Option<String> {
        let fixed = match self.arch {
            "arc" => "e-m:e-p:32:32-i1:8:32-i8:8:32-i16:16:32-i32:32:32-f32:32:32-i64:32-f64:32-a:0:32-n32",
            "avr" => "e-P1-p:16:8-i8:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8:16-a:8",
            "bpf" | "bpfel" | "bpf_le" | "loongarch64" => "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
            "bpfeb" | "bpf_be" => "E-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
            "csky" => "e-m:e-S32-p:32:32-i32:32:32-i64:32:32-f32:32:32-f64:32:32-v64:32:32-v128:32:32-a:0:32-Fi32-n32",
            "hexagon" => {
                "e-m:e-p:32:32:32-a:0-n16:32-i64:64:64-i32:32:32-i16:16:16-i1:8:8-f32:32:32-f64:64:64-\
                 v32:32:32-v64:64:64-v512:512:512-v1024:1024:1024-v2048:2048:2048"
            }
            "lanai" => "E-m:e-p:32:32-i64:64-a:0:32-n32-S64",
            "loongarch32" => "e-m:e-p:32:32-i64:64-n32-S128",
            "m68k" => "E-m:e-p:32:16:32-i8:8:8-i16:16:16-i32:16:32-n8:16:32-a:0:16-S16",
            "msp430" => "e-m:e-p:16:16-i32:16-i64:16-f32:16-f64:16-a:8-n8:16-S16",
            "nvptx" => "e-p:32:32-p6:32:32-p7:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
            "nvptx64" => "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
            "sparc" => "E-m:e-p:32:32-i64:64-i128:128-f128:64-n32-S64",
            "sparcel" => "e-m:e-p:32:32-i64:64-i128:128-f128:64-n32-S64",
            "sparcv9" | "sparc64" => "E-m:e-i64:64-i128:128-n32:64-S128",
            "ve" => {
                "e-m:e-i64:64-n32:64-S128-v64:64:64-v128:64:64-v256:64:64-v512:64:64-v1024:64:64-\
                 v2048:64:64-v4096:64:64-v8192:64:64-v16384:64:64"
            }
            "xcore" => "e-m:e-p:32:32-i1:8:32-i8:8:32-i16:16:32-i64:32-f64:32-a:0:32-n32",
            "xtensa" => "e-m:e-p:32:32-i8:8:32-i16:16:32-i64:64-n32",
            arch if arch == "dxil" || arch.starts_with("dxilv") => {
                "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64-\
                 v48:16:16-v96:32:32-v192:64:64"
            }
            _ => return self.computed_layout(),
        };
        Some(fixed.to_owned())
    }

    fn computed_layout(&self) -> Option<String> {
        Some(match self.arch {
            "i386" | "i486" | "i586" | "i686" | "i786" | "i886" | "i986" | "tce" | "tcele" => self.x86(false),
            "x86_64" | "x86_64h" | "amd64" => self.x86(true),
            "aarch64" | "aarch64_be" | "aarch64_32" | "aarch64_lfi" | "arm64" | "arm64e" | "arm64ec" | "arm64_32" => {
                self.aarch64()
            }
            "powerpc" | "powerpcspe" | "powerpcle" | "ppc" | "ppcle" | "ppc32" | "ppc32le" => self.powerpc(false),
            "powerpc64" | "powerpc64le" | "ppc64" | "ppc64le" | "ppu" => self.powerpc(true),
            "riscv32" | "riscv32be" | "riscv64" | "riscv64be" => self.riscv(),
            "s390x" | "systemz" => self.systemz(),
            "wasm32" | "wasm64" => self.webassembly(),
            "r600" => format!("e-m:e-p:32:32-{GPU_VECTORS}-v2048:2048-n32:64-S32-A5-G1"),
            "amdgcn" => format!(
                "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-\
                 p8:128:128:128:48-p9:192:256:256:32-{GPU_VECTORS}-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
            ),
            arch if arch.starts_with("mips") => self.mips(),
            arch if arch.starts_with("spir") => self.spirv(),
            _ => self.arm()?,
        })
    }

    fn x86(&self, is_64_bit: bool) -> String {
        let is_mcu = self.os_is(&["elfiamcu"]);
        let is_msvc = self.is_windows() && !self.environment_is(&["gnu", "musl", "cygnus", "itanium", "coreclr"]);
        let mangling = match self.mangling(self.desktop_format()) {
            'w' if !is_64_bit => 'x',
            other => other,
        };
        let pointer = if is_64_bit && !self.environment_is(&["gnux32", "muslx32"]) { "" } else { "-p:32:32" };
        let wide_scalars = match (is_64_bit || self.is_windows(), is_mcu) {
            (true, _) => "i64:64-i128:128",
            (false, true) => "i64:32-f64:32",
            (false, false) => "i128:128-f64:32:64",
        };
        let long_double = match (is_mcu, is_64_bit || self.is_darwin() || is_msvc) {
            (true, _) => "f128:32",
            (false, true) => "f80:128",
            (false, false) => "f80:32",
        };
        let native = if is_64_bit { "n8:16:32:64" } else { "n8:16:32" };
        let stack = if is_mcu || !is_64_bit && self.is_windows() { "a:0:32-S32" } else { "S128" };
        format!("e-m:{mangling}{pointer}-{SIZED_POINTERS}-{wide_scalars}-{long_double}-{native}-{stack}")
    }

    fn aarch64(&self) -> String {
        let big_endian = self.arch.ends_with("_be");
        let format = if big_endian { self.format_or(ObjectFormat::Elf) } else { self.desktop_format() };
        let pointer = |is_32_bit| if is_32_bit { "-p:32:32" } else { "" };
        let head = match format {
            ObjectFormat::MachO => format!("e-m:o{}-{SIZED_POINTERS}", pointer(self.arch.ends_with("_32"))),
            ObjectFormat::Coff => format!("e-m:w-{SIZED_POINTERS}-p:64:64-i32:32"),
            _ => {
                let pointer = pointer(self.environment_is(&["gnu_ilp32"]));
                format!("{}-m:e{pointer}-{SIZED_POINTERS}-i8:8:32-i16:16:32", endianness(big_endian))
            }
        };
        head + "-i64:64-i128:128-n32:64-S128-Fn32"
    }

    fn arm(&self) -> Option<String> {
        let rest = ["arm", "thumb", "xscale"].iter().find_map(|family| self.arch.strip_prefix(family))?;
        let little_endian_version = rest.strip_prefix("eb").or(rest.strip_suffix("eb"));
        let big_endian = little_endian_version.is_some();
        let version = little_endian_version.unwrap_or(rest);
        if !matches!(version.as_bytes(), [] | [b'v', b'0'..=b'9', ..]) {
            return None;
        }
        let format = if big_endian { self.format_or(ObjectFormat::Elf) } else { self.desktop_format() };
        let is_eabi = self.environment_is(&["eabi", "gnueabi", "musleabi", "android", "ohos"]);
        let is_apple_abi = format == ObjectFormat::MachO
            && !version.contains('m')
            && !matches!(self.os, "" | "none" | "unknown")
            && (!self.environment_is(&["eabi"]) || self.environment_is(&["eabihf"]));
        let tail = if is_apple_abi && version == "v7k" {
            "i64:64-a:0:32-n32-S128"
        } else if is_apple_abi || self.os_is(&["netbsd"]) && !is_eabi {
            "f64:32:64-v64:32:64-v128:32:128-a:0:32-n32-S32"
        } else {
            "i64:64-v128:64:128-a:0:32-n32-S64"
        };
        Some(format!("{}-m:{}-p:32:32-Fi8-{tail}", endianness(big_endian), self.mangling(format)))
    }

    fn mips(&self) -> String {
        let endianness = endianness(!self.arch.ends_with("el"));
        let is_n32 = self.environment_is(&["gnuabin32", "muslabin32"])
            || self.arch.starts_with("mipsn32") && self.vendor.is_empty();
        if !is_n32 && !self.arch.contains("64") && !self.arch.contains("n32") {
            return format!("{endianness}-m:m-p:32:32-i8:8:32-i16:16:32-i64:64-n32-S64");
        }
        let pointer = if is_n32 { "-p:32:32" } else { "" };
        format!("{endianness}-m:e{pointer}-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128")
    }

    fn powerpc(&self, is_64_bit: bool) -> String {
        let big_endian = !self.arch.ends_with("le");
        let is_aix = self.os_is(&["aix"]);
        let format = self.format_or(match (big_endian, is_aix, self.is_darwin()) {
            (true, true, _) => ObjectFormat::XCoff,
            (true, _, true) => ObjectFormat::MachO,
            _ => ObjectFormat::Elf,
        });
        let is_modern_freebsd = self.os.strip_prefix("freebsd").is_some_and(|version| {
            version
                .split('.')
                .next()
                .and_then(|major| major.parse().ok())
                .is_none_or(|major: u32| major == 0 || major >= 13)
        });
        let is_elf_v2 = is_modern_freebsd || self.os_is(&["openbsd"]) || self.environment_is(&["musl", "ohos"]);
        let has_function_descriptors = is_aix || is_64_bit && big_endian && !is_elf_v2;

        let mut layout = format!("{}-m:{}", endianness(big_endian), self.mangling(format));
        if !is_64_bit || self.os_is(&["lv2"]) {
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
        if is_64_bit && self.os_is(&["aix", "linux"]) {
            layout += "-S128-v256:256:256-v512:512:512";
        }
        layout
    }

    fn riscv(&self) -> String {
        if self.format_or(ObjectFormat::Elf) == ObjectFormat::MachO {
            return "e-m:o-p:32:32-i64:64-n32-S128".to_owned();
        }
        let sizes = if self.arch.contains("64") { "p:64:64-i64:64-i128:128-n32:64" } else { "p:32:32-i64:64-n32" };
        format!("{}-m:e-{sizes}-S128", endianness(self.arch.ends_with("be")))
    }

    fn spirv(&self) -> String {
        let is_logical = self.arch == "spirv" || self.arch.starts_with("spirv1.");
        let pointer = if self.arch.starts_with("spirv32") { "-p:32:32" } else { "" };
        let tail = match self.vendor {
            _ if is_logical => "n8:16:32:64-G10",
            "amd" if pointer.is_empty() && self.os_is(&["amdhsa"]) => "n32:64-S32-G1-P4-A0",
            "intel" if pointer.is_empty() => "n8:16:32:64-G1-P9-A0",
            _ => "n8:16:32:64-G1",
        };
        format!("e{pointer}-{GPU_VECTORS}-{tail}")
    }

    fn systemz(&self) -> String {
        let (format, pointer) =
            if self.os_is(&["zos"]) { (ObjectFormat::Goff, "-p1:32:32") } else { (ObjectFormat::Elf, "") };
        let mangling = self.mangling(self.format_or(format));
        format!("E-m:{mangling}{pointer}-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64")
    }

    fn webassembly(&self) -> String {
        let bits = if self.arch == "wasm64" { 64 } else { 32 };
        let long_double = if self.os_is(&["emscripten"]) { "-f128:64" } else { "" };
        format!("e-m:e-p:{bits}:{bits}-p10:8:8-p20:8:8-i64:64-i128:128{long_double}-n32:64-S128-ni:1:10:20")
    }
}

fn endianness(big: bool) -> char {
    if big { 'E' } else { 'e' }
}
