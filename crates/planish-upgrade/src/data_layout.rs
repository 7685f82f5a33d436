//! The entries that targets have added to their data layouts.

use planish_ir::{Arch, Os, Triple};

/// The data layout that LLVM 22 gives to bitcode for `triple` that states `layout`. Text is not upgraded.
pub fn data_layout(layout: &str, triple: &str) -> String {
    let mut specs = Specs(layout.split('-').filter(|_| !layout.is_empty()).collect());
    let triple = Triple::new(triple);
    let arch = triple.arch;

    if matches!(arch, Arch::Spir | Arch::Spir64 | Arch::Spirv32 | Arch::Spirv64) {
        specs.append_unless("G", "G1");
    } else if matches!(arch, Arch::LoongArch64 | Arch::RiscV64 | Arch::RiscV64Be) {
        specs.replace_inner("n64", "n32:64");
    } else if arch.is_amdgpu() {
        specs.upgrade_amdgpu(arch == Arch::AmdGcn);
    } else if arch.is_aarch64() {
        if !layout.is_empty() {
            specs.append_unless("Fn32", "Fn32");
        }
        specs.add_mixed_size_pointers();
    } else if arch.is_x86() {
        specs.add_mixed_size_pointers();
        if triple.os != Os::ElfIamcu {
            specs.add_x86_i128();
        }
        if triple.is_windows_msvc() && arch == Arch::X86 {
            specs.replace_inner("f80:32", "f80:128");
        }
    } else {
        // MIPS's o32 ABI, known by its mangling, has no aligned i128.
        let has_i128 = matches!(arch, Arch::Sparc | Arch::SparcEl | Arch::SparcV9 | Arch::Ppc64 | Arch::Ppc64Le)
            || arch.is_wasm()
            || matches!(arch, Arch::Mips64 | Arch::Mips64El) && !specs.has("m:m");
        if let Some(place) = specs.place("i64:64").filter(|_| has_i128 && !specs.has("i128:128")) {
            specs.0.insert(place + 1, "i128:128");
        }
        if arch.is_ppc() && triple.os == Os::Aix && !layout.is_empty() && !specs.has("f64:32:64") {
            specs.0.insert(specs.place("S128").unwrap_or(specs.0.len()), "f64:32:64");
        }
    }
    specs.0.join("-")
}

struct Specs<'a>(Vec<&'a str>);

impl Specs<'_> {
    fn place(&self, prefix: &str) -> Option<usize> {
        self.0.iter().position(|spec| spec.starts_with(prefix))
    }

    fn has(&self, prefix: &str) -> bool {
        self.place(prefix).is_some()
    }

    fn append_unless(&mut self, prefix: &str, spec: &'static str) {
        if !self.has(prefix) {
            self.0.push(spec);
        }
    }

    /// Replaces `old`, unless it is the first or the last entry.
    fn replace_inner(&mut self, old: &str, new: &'static str) {
        if let [_, inner @ .., _] = &mut *self.0 {
            inner.iter_mut().filter(|spec| **spec == old).for_each(|spec| *spec = new);
        }
    }

    /// The address spaces of Microsoft's `__ptr32` and `__ptr64`, for a layout of the usual form.
    fn add_mixed_size_pointers(&mut self) {
        let place = match *self.0 {
            ["e" | "E", mangling, "p:32:32", _, ..] if mangling.starts_with("m:") => 3,
            ["e" | "E", mangling, _, ..] if mangling.starts_with("m:") => 2,
            _ => return,
        };
        if !self.has("p270:") {
            self.0.splice(place..place, ["p270:32:32", "p271:32:32", "p272:64:64"]);
        }
    }

    /// Puts `i128` after the entries for mangling, pointers and integers, provided that those come first.
    fn add_x86_i128(&mut self) {
        let is_early = |spec: &&str| spec.starts_with(['m', 'p', 'i']);
        let ["e", rest @ ..] = &*self.0 else { return };
        let early = rest.iter().copied().take_while(is_early).count();
        if !self.has("i128:128") && !rest[early..].iter().any(is_early) {
            self.0.insert(1 + early, "i128:128");
        }
    }

    fn upgrade_amdgpu(&mut self, has_buffer_pointers: bool) {
        self.append_unless("G", "G1");
        if has_buffer_pointers {
            if let Some(last @ &mut ("ni:7" | "ni:7:8")) = self.0.last_mut() {
                *last = "ni:7:8:9";
            }
            self.append_unless("ni", "ni:7:8:9");
            self.append_unless("p7", "p7:160:256:256:32");
            self.append_unless("p8", "p8:128:128:128:48");
            self.replace_inner("p8:128:128", "p8:128:128:128:48");
            self.append_unless("p9", "p9:192:256:256:32");
        }
        if !self.has("m:e") {
            self.0.insert(0, "m:e");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::data_layout;

    #[test]
    fn old_layouts_gain_entries_once() {
        for (triple, old, new) in [
            ("x86_64-linux", "e-m:e-i64:64-n8", "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-n8"),
            ("i686-pc-windows-msvc", "e-i64:64-f80:32-S32", "e-i64:64-i128:128-f80:128-S32"),
            ("arm64-apple-macosx", "e-m:o-n32", "e-m:o-p270:32:32-p271:32:32-p272:64:64-n32-Fn32"),
            ("riscv64", "e-n64-S128", "e-n32:64-S128"),
            ("wasm32", "e-i64:64-n32", "e-i64:64-i128:128-n32"),
            ("x86_64-linux", "", ""),
            ("spir64", "", "G1"),
            ("avr", "e-i64:64", "e-i64:64"),
        ] {
            assert_eq!(data_layout(old, triple), new, "{triple}");
            assert_eq!(data_layout(new, triple), new, "{triple}");
        }
    }
}
