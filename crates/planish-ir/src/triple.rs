//! Target triples, such as `x86_64-unknown-linux-gnu`.

/// Declares a part of a triple, with the spellings of each variant.
macro_rules! part {
    ($(#[$meta:meta])* $name:ident { $($variant:ident = $first:literal $(| $other:literal)*,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            /// Absent, or not recognized.
            Unknown,
            $(#[doc = concat!("`", $first, "`" $(, ", `", $other, "`")*)] $variant,)*
        }

        impl $name {
            /// The first variant that has a spelling which `matches`.
            #[inline]
            fn find(matches: impl Fn(&str) -> bool) -> Self {
                $(if matches($first) $(|| matches($other))* { return Self::$variant; })*
                Self::Unknown
            }
        }
    };
}

part! {
    /// An architecture, as LLVM's `Triple::ArchType`. A version, as in `thumbv7m`, is in [`Triple::arch_name`].
    Arch {
        X86_64 = "x86_64" | "x86_64h" | "amd64",
        X86 = "i386" | "i486" | "i586" | "i686" | "i786" | "i886" | "i986",
        AArch64 = "aarch64" | "aarch64_lfi" | "arm64" | "arm64e" | "arm64ec",
        AArch64Be = "aarch64_be",
        AArch64_32 = "aarch64_32" | "arm64_32",
        AmdGcn = "amdgcn",
        Arc = "arc",
        Arm = "arm" | "xscale",
        ArmEb = "armeb" | "xscaleeb",
        Avr = "avr",
        BpfEb = "bpfeb" | "bpf_be",
        BpfEl = "bpfel" | "bpf_le" | "bpf",
        Csky = "csky",
        Dxil = "dxil",
        Hexagon = "hexagon",
        Lanai = "lanai",
        LoongArch32 = "loongarch32",
        LoongArch64 = "loongarch64",
        M68k = "m68k",
        Mips = "mips" | "mipseb" | "mipsallegrex" | "mipsisa32r6" | "mipsr6",
        MipsEl = "mipsel" | "mipsallegrexel" | "mipsisa32r6el" | "mipsr6el",
        Mips64 = "mips64" | "mips64eb" | "mipsn32" | "mipsisa64r6" | "mips64r6" | "mipsn32r6",
        Mips64El = "mips64el" | "mipsn32el" | "mipsisa64r6el" | "mips64r6el" | "mipsn32r6el",
        Msp430 = "msp430",
        Nvptx = "nvptx",
        Nvptx64 = "nvptx64",
        Ppc = "powerpc" | "powerpcspe" | "ppc" | "ppc32",
        PpcLe = "powerpcle" | "ppcle" | "ppc32le",
        Ppc64 = "powerpc64" | "ppc64" | "ppu",
        Ppc64Le = "powerpc64le" | "ppc64le",
        R600 = "r600",
        RiscV32 = "riscv32",
        RiscV32Be = "riscv32be",
        RiscV64 = "riscv64",
        RiscV64Be = "riscv64be",
        Sparc = "sparc",
        SparcEl = "sparcel",
        SparcV9 = "sparcv9" | "sparc64",
        Spir = "spir",
        Spir64 = "spir64",
        Spirv = "spirv",
        Spirv32 = "spirv32",
        Spirv64 = "spirv64",
        SystemZ = "s390x" | "systemz",
        Tce = "tce",
        TceLe = "tcele",
        Thumb = "thumb",
        ThumbEb = "thumbeb",
        Ve = "ve",
        Wasm32 = "wasm32",
        Wasm64 = "wasm64",
        XCore = "xcore",
        Xtensa = "xtensa",
    }
}

part! {
    /// A vendor, as LLVM's `Triple::VendorType`.
    Vendor {
        Amd = "amd",
        Apple = "apple",
        Csr = "csr",
        Freescale = "fsl",
        Ibm = "ibm",
        ImaginationTechnologies = "img",
        Intel = "intel",
        Mesa = "mesa",
        Meta = "meta",
        MipsTechnologies = "mti",
        Nvidia = "nvidia",
        OpenEmbedded = "oe",
        Pc = "pc",
        Scei = "scei" | "sie",
        Suse = "suse",
    }
}

part! {
    /// An operating system, as LLVM's `Triple::OSType`. Bare metal (`none`) is `Unknown`.
    Os {
        Linux = "linux",
        Aix = "aix",
        AmdHsa = "amdhsa",
        AmdPal = "amdpal",
        BridgeOs = "bridgeos",
        CheriotRtos = "cheriotrtos",
        Cuda = "cuda",
        Darwin = "darwin",
        DragonFly = "dragonfly",
        DriverKit = "driverkit",
        ElfIamcu = "elfiamcu",
        Emscripten = "emscripten",
        FreeBsd = "freebsd",
        Fuchsia = "fuchsia",
        Haiku = "haiku",
        HermitCore = "hermit",
        Hurd = "hurd",
        Ios = "ios",
        KFreeBsd = "kfreebsd",
        LiteOs = "liteos",
        Lv2 = "lv2",
        MacOsX = "macos",
        Managarm = "managarm",
        Mesa3d = "mesa3d",
        NetBsd = "netbsd",
        Nvcl = "nvcl",
        OpenBsd = "openbsd",
        Ps4 = "ps4",
        Ps5 = "ps5",
        Rtems = "rtems",
        Serenity = "serenity",
        ShaderModel = "shadermodel",
        Solaris = "solaris",
        TvOs = "tvos",
        Uefi = "uefi",
        Vulkan = "vulkan",
        Wasi = "wasi",
        WatchOs = "watchos",
        Win32 = "windows" | "win32",
        XrOs = "xros" | "visionos",
        Zos = "zos",
    }
}

part! {
    /// A C library or an ABI, as LLVM's `Triple::EnvironmentType`. The stages of shaders are `Unknown`.
    Environment {
        // They match by prefix, so the longer of two comes first.
        GnuAbiN32 = "gnuabin32",
        GnuAbi64 = "gnuabi64",
        GnuEabiHf = "gnueabihf",
        GnuEabi = "gnueabi",
        GnuIlp32 = "gnu_ilp32",
        GnuX32 = "gnux32",
        Gnu = "gnu",
        MuslAbiN32 = "muslabin32",
        MuslAbi64 = "muslabi64",
        MuslEabiHf = "musleabihf",
        MuslEabi = "musleabi",
        MuslX32 = "muslx32",
        Musl = "musl",
        EabiHf = "eabihf",
        Eabi = "eabi",
        Android = "android",
        Code16 = "code16",
        CoreClr = "coreclr",
        Cygnus = "cygnus",
        Itanium = "itanium",
        Llvm = "llvm",
        MacAbi = "macabi",
        Mlibc = "mlibc",
        Msvc = "msvc",
        OpenCl = "opencl",
        OpenHos = "ohos",
        PAuthTest = "pauthtest",
        Simulator = "simulator",
    }
}

part! {
    /// The format of object files, as LLVM's `Triple::ObjectFormatType`.
    ObjectFormat {
        // They match by suffix, so the longer of two comes first.
        XCoff = "xcoff",
        Coff = "coff",
        DxContainer = "dxcontainer",
        Elf = "elf",
        Goff = "goff",
        MachO = "macho",
        Spirv = "spirv",
        Wasm = "wasm",
    }
}

impl Arch {
    fn parse(name: &str) -> Self {
        let exact = Self::find(|spelling| spelling == name);
        if exact != Self::Unknown {
            return exact;
        }
        // The others have a version: `armv7a`, `thumbv7eb`, `spirv1.5`, `spirv64v1.5` or `dxilv1.8`.
        let (stem, version) = match name.split_once("v1.") {
            Some(("spir", minor)) => ("spirv", minor),
            Some(parts) => parts,
            None => name.split_once('v').unwrap_or((name, "")),
        };
        if !version.starts_with(|first: char| first.is_ascii_digit()) {
            return Self::Unknown;
        }
        match Self::find(|spelling| spelling == stem) {
            Self::Arm if version.ends_with("eb") => Self::ArmEb,
            Self::Thumb if version.ends_with("eb") => Self::ThumbEb,
            arch if arch.is_arm() || arch.is_spirv() || arch == Self::Dxil => arch,
            _ => Self::Unknown,
        }
    }

    /// Whether this is x86, of 32 or 64 bits.
    pub fn is_x86(self) -> bool {
        matches!(self, Self::X86 | Self::X86_64)
    }

    /// Whether this is 32-bit Arm, with either of its instruction sets.
    pub fn is_arm(self) -> bool {
        matches!(self, Self::Arm | Self::ArmEb | Self::Thumb | Self::ThumbEb)
    }

    /// Whether this is AArch64, of either byte order and pointer size.
    pub fn is_aarch64(self) -> bool {
        matches!(self, Self::AArch64 | Self::AArch64Be | Self::AArch64_32)
    }

    /// Whether this is any MIPS.
    pub fn is_mips(self) -> bool {
        matches!(self, Self::Mips | Self::MipsEl | Self::Mips64 | Self::Mips64El)
    }

    /// Whether this is any PowerPC.
    pub fn is_ppc(self) -> bool {
        matches!(self, Self::Ppc | Self::PpcLe | Self::Ppc64 | Self::Ppc64Le)
    }

    /// Whether this is any RISC-V.
    pub fn is_riscv(self) -> bool {
        matches!(self, Self::RiscV32 | Self::RiscV32Be | Self::RiscV64 | Self::RiscV64Be)
    }

    /// Whether this is WebAssembly.
    pub fn is_wasm(self) -> bool {
        matches!(self, Self::Wasm32 | Self::Wasm64)
    }

    /// Whether this is BPF, of either byte order.
    pub fn is_bpf(self) -> bool {
        matches!(self, Self::BpfEb | Self::BpfEl)
    }

    /// Whether this is one of AMD's GPUs.
    pub fn is_amdgpu(self) -> bool {
        matches!(self, Self::AmdGcn | Self::R600)
    }

    /// Whether this is logical or physical SPIR-V.
    pub fn is_spirv(self) -> bool {
        matches!(self, Self::Spirv | Self::Spirv32 | Self::Spirv64)
    }

    /// Whether this is a GPU, or a portable form of code for GPUs. Its threads run in groups, so branches diverge.
    pub fn is_gpu(self) -> bool {
        self.is_amdgpu()
            || self.is_spirv()
            || matches!(self, Self::Nvptx | Self::Nvptx64 | Self::Spir | Self::Spir64 | Self::Dxil)
    }
}

impl Os {
    /// Whether this is one of Apple's systems.
    pub fn is_darwin(self) -> bool {
        use Os::*;
        matches!(self, Darwin | MacOsX | Ios | TvOs | WatchOs | BridgeOs | DriverKit | XrOs)
    }
}

impl Environment {
    /// Whether this is `gnu`, with any ABI.
    pub fn is_gnu(self) -> bool {
        use Environment::*;
        matches!(self, Gnu | GnuAbiN32 | GnuAbi64 | GnuEabi | GnuEabiHf | GnuIlp32 | GnuX32)
    }

    /// Whether the C library is musl, or OpenHarmony's fork of it.
    pub fn is_musl(self) -> bool {
        use Environment::*;
        matches!(self, Musl | MuslAbiN32 | MuslAbi64 | MuslEabi | MuslEabiHf | MuslX32 | OpenHos)
    }
}

/// A parsed target triple. [`Symbols::target`](crate::Symbols::target) gives the module's.
///
/// The parts are taken by position, as LLVM takes a module's: `x86_64-linux-gnu` has no known system.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Triple<'a> {
    /// The architecture.
    pub arch: Arch,
    /// The vendor.
    pub vendor: Vendor,
    /// The operating system.
    pub os: Os,
    /// The C library or ABI.
    pub environment: Environment,
    /// The format that the triple ends with, or else the target's usual one.
    pub object_format: ObjectFormat,
    /// The architecture as it is spelled, such as `thumbv7m` or `arm64e`.
    pub arch_name: &'a str,
    /// The vendor as it is spelled.
    pub vendor_name: &'a str,
    /// The operating system as it is spelled, such as `macosx14.0.0`.
    pub os_name: &'a str,
    /// The environment as it is spelled, such as `android21`.
    pub environment_name: &'a str,
}

impl<'a> Triple<'a> {
    /// Parses `text`. A part that is not recognized is `Unknown`.
    pub fn new(text: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        let mut parts = str::from_utf8(text.as_ref()).unwrap_or_default().splitn(4, '-');
        let [arch_name, vendor_name, os_name, environment_name] = std::array::from_fn(|_| parts.next().unwrap_or(""));
        let arch = Arch::parse(arch_name);
        let os = Os::find(|spelling| os_name.starts_with(spelling));
        let object_format = match ObjectFormat::find(|spelling| environment_name.ends_with(spelling)) {
            ObjectFormat::Unknown => default_format(arch, os),
            stated => stated,
        };
        Self {
            arch,
            vendor: Vendor::find(|spelling| spelling == vendor_name),
            os,
            environment: Environment::find(|spelling| environment_name.starts_with(spelling)),
            object_format,
            arch_name,
            vendor_name,
            os_name,
            environment_name,
        }
    }

    /// `text` with the vendor that a user may leave out: `x86_64-linux-gnu` becomes `x86_64-unknown-linux-gnu`.
    pub fn normalize(text: &str) -> String {
        match text.split_once('-') {
            Some((arch, rest)) if Os::find(|spelling| rest.starts_with(spelling)) != Os::Unknown => {
                format!("{arch}-unknown-{rest}")
            }
            _ => text.into(),
        }
    }

    /// The system's major and minor version, as in `macosx10.9`. What is not stated is 0.
    pub fn os_version(&self) -> (u32, u32) {
        version(self.os_name)
    }

    /// The environment's major version, such as Android's API level; 0 if none is stated.
    pub fn environment_version(&self) -> u32 {
        version(self.environment_name).0
    }

    /// Whether this is Windows with Microsoft's C library and ABI, which it is unless it names others.
    pub fn is_windows_msvc(&self) -> bool {
        self.os == Os::Win32 && matches!(self.environment, Environment::Msvc | Environment::Unknown)
    }
}

fn version(name: &str) -> (u32, u32) {
    let digits = name.trim_start_matches(|letter: char| !letter.is_ascii_digit());
    let mut numbers = digits.split(['.', '-']).map(|number| number.parse().unwrap_or(0));
    (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0))
}

fn default_format(arch: Arch, os: Os) -> ObjectFormat {
    use Arch::*;
    let is_desktop = matches!(arch, Unknown | X86 | X86_64 | Arm | Thumb | AArch64 | AArch64_32);
    match (arch, os) {
        (_, Os::Win32 | Os::Uefi) if is_desktop => ObjectFormat::Coff,
        _ if os.is_darwin() && (is_desktop || matches!(arch, Ppc | Ppc64)) => ObjectFormat::MachO,
        (Ppc | Ppc64, Os::Aix) => ObjectFormat::XCoff,
        (SystemZ, Os::Zos) => ObjectFormat::Goff,
        (Wasm32 | Wasm64, _) => ObjectFormat::Wasm,
        (Spirv | Spirv32 | Spirv64, _) => ObjectFormat::Spirv,
        (Dxil, _) => ObjectFormat::DxContainer,
        _ => ObjectFormat::Elf,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_are_taken_by_position() {
        use {Environment as Env, ObjectFormat as Format};
        for (text, parts) in [
            ("x86_64-pc-linux-gnux32", (Arch::X86_64, Os::Linux, Env::GnuX32, Format::Elf)),
            ("arm64e-apple-ios17.0-simulator", (Arch::AArch64, Os::Ios, Env::Simulator, Format::MachO)),
            ("i686-pc-windows-msvc-elf", (Arch::X86, Os::Win32, Env::Msvc, Format::Elf)),
            ("thumbv7eb-unknown-none-eabihf", (Arch::ThumbEb, Os::Unknown, Env::EabiHf, Format::Elf)),
            ("powerpc64-ibm-aix7.2", (Arch::Ppc64, Os::Aix, Env::Unknown, Format::XCoff)),
            ("x86_64-linux-gnu", (Arch::X86_64, Os::Unknown, Env::Unknown, Format::Elf)),
        ] {
            let triple = Triple::new(text);
            assert_eq!((triple.arch, triple.os, triple.environment, triple.object_format), parts, "{text}");
        }
    }

    #[test]
    fn architectures_may_have_versions() {
        for (name, arch) in [
            ("armv7ve", Arch::Arm),
            ("armebv7", Arch::ArmEb),
            ("spirv1.6", Arch::Spirv),
            ("spirv64v1.2", Arch::Spirv64),
            ("dxilv1.8", Arch::Dxil),
            ("armchair", Arch::Unknown),
            ("x86_64v2", Arch::Unknown),
        ] {
            assert_eq!(Triple::new(name).arch, arch, "{name}");
        }
    }

    #[test]
    fn versions_are_zero_unless_stated() {
        assert_eq!(Triple::new("x86_64-apple-macosx10.9.5").os_version(), (10, 9));
        let android = Triple::new("aarch64-unknown-linux-android21");
        assert_eq!((android.os_version(), android.environment_version()), ((0, 0), 21));
    }
}
