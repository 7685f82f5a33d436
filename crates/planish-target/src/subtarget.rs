//! The features that a function may use: those of its processor, those that it lists, and all that these imply.

use planish_ir::{Arch, CallConv, Context, Global, Symbols, Type};

use super::family::{Family, default_processor};
use super::table::Table;

/// A processor with some features added and others taken away.
#[doc(alias = "TargetSubtargetInfo")]
pub struct Subtarget<'a> {
    arch: Arch,
    /// By place in the family's table.
    enabled: Vec<bool>,
    /// The processor and the signed features that no table explains.
    unknown: Vec<&'a [u8]>,
}

impl<'a> Subtarget<'a> {
    /// That of `function`, by the module's triple and its own `target-cpu`, `tune-cpu` and `target-features`.
    pub fn of(symbols: &'a Symbols, function: Global) -> Self {
        let attrs = symbols.function_attrs(function).function(symbols);
        let text = |key| attrs.string(symbols, key).map_or(&[][..], |value| value);
        let (processor, tuning) = (text("target-cpu"), text("tune-cpu"));
        Self::tuned(
            symbols.target().arch,
            processor,
            if tuning.is_empty() { processor } else { tuning },
            text("target-features"),
        )
    }

    /// `processor` may be empty. In `features`, such as `+avx2,-fma`, each overrides those before it.
    pub fn new(arch: Arch, processor: &'a [u8], features: &'a [u8]) -> Self {
        Self::tuned(arch, processor, processor, features)
    }

    /// The instructions of `processor`, chosen as suits the processor `tuning`.
    fn tuned(arch: Arch, processor: &'a [u8], tuning: &[u8], features: &'a [u8]) -> Self {
        let features = features.split(|&byte| byte == b',').filter(|feature| !feature.is_empty());
        let Some(table) = Family::of(arch).map(|family| &*family.table) else {
            return Self { arch, enabled: Vec::new(), unknown: std::iter::once(processor).chain(features).collect() };
        };
        let mut this = Self { arch, enabled: vec![false; table.features.len()], unknown: Vec::new() };
        let processor = if processor.is_empty() { default_processor(arch).as_bytes() } else { processor };
        match table.processor(processor) {
            Some(row) => this.enable(table, table.implied_by(row)),
            None => this.unknown.push(processor),
        }
        if let Some(row) = table.tuning(tuning) {
            this.enable(table, table.implied_by(row));
        }
        if arch == Arch::X86_64 {
            this.enable(table, table.feature(b"sse2").as_slice());
        }
        for feature in features {
            match (feature[0], table.feature(&feature[1..])) {
                (b'+', Some(index)) => this.enable(table, &[index]),
                (b'-', Some(index)) => this.disable(table, index),
                _ => this.unknown.push(feature),
            }
        }
        this
    }

    /// Adds `features` and all that they imply.
    fn enable(&mut self, table: &Table, features: &[usize]) {
        for &index in features {
            if !std::mem::replace(&mut self.enabled[index], true) {
                self.enable(table, table.implied_by(&table.features[index]));
            }
        }
    }

    /// Takes away a feature and all that imply it.
    fn disable(&mut self, table: &Table, feature: usize) {
        if !std::mem::take(&mut self.enabled[feature]) {
            return;
        }
        for (index, row) in table.features.iter().enumerate() {
            if self.enabled[index] && table.implied_by(row).contains(&feature) {
                self.disable(table, index);
            }
        }
    }

    /// The architecture that it belongs to.
    pub fn arch(&self) -> Arch {
        self.arch
    }

    /// Whether it is known to have `feature`, such as `avx2`.
    pub fn has(&self, feature: &str) -> bool {
        let index = Family::of(self.arch).and_then(|family| family.table.feature(feature.as_bytes()));
        index.is_some_and(|index| self.enabled[index])
    }

    /// The processor and the signed features that LLVM 22 does not know. None, if the architecture has no table here.
    pub fn unrecognized(&self) -> &[&'a [u8]] {
        if Family::of(self.arch).is_some() { &self.unknown } else { &[] }
    }

    /// Whether code written for `other` can be compiled for this. Without a table, the two must be spelled alike.
    pub fn can_run(&self, other: &Subtarget<'_>) -> bool {
        let Some(family) = Family::of(self.arch) else { return self.unknown == other.unknown };
        let mut features = family.table.features.iter().zip(self.enabled.iter().zip(&other.enabled));
        features.all(|(row, (ours, theirs))| ours >= theirs || row.is_tuning)
            && family.modes.iter().all(|mode| self.has(mode) == other.has(mode))
            && other.unknown.iter().all(|name| name.starts_with(b"-") || self.unknown.contains(name))
    }

    /// Whether a call by `conv` passes or returns a `ty` in the same place here as on `other`.
    pub fn passes_alike(&self, other: &Subtarget<'_>, cx: &Context, ty: Type, conv: CallConv) -> bool {
        let family = Family::of(self.arch);
        let agree_on = |feature: &str| self.has(feature) == other.has(feature);
        if ty.is_aggregate() {
            return cx.contained_types(ty).all(|part| self.passes_alike(other, cx, part, conv));
        }
        if ty.is_float() {
            // 32-bit x86 passes these on the stack and returns them in an x87 register, with or without SSE.
            let is_x87_only = self.arch == Arch::X86 && conv == CallConv::C && cx.size_in_bits(ty).min > 16;
            let features =
                if is_x87_only { &["soft-float", "x87"] } else { family.map_or(&[][..], |family| family.float_abi) };
            return features.iter().all(|feature| agree_on(feature));
        }
        // A scalable vector has only one kind of register to go in.
        if !ty.is_vector() || ty.is_scalable_vector() {
            return true;
        }
        // Masks have registers of their own, under many features.
        let is_mask = cx.scalar_type(ty) == Type::I1;
        match family.and_then(|family| family.vector_abi).filter(|_| !is_mask) {
            Some(rules) => rules.iter().all(|&(bits, feature)| cx.size_in_bits(ty).min <= bits || agree_on(feature)),
            None => self.can_run(other) && other.can_run(self),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn subtarget(arch: Arch, text: &str) -> Subtarget<'_> {
        let (processor, features) = text.split_once(' ').unwrap_or((text, ""));
        Subtarget::new(arch, processor.as_bytes(), features.as_bytes())
    }

    #[test]
    fn features_follow_from_the_processor_and_from_each_other() {
        for (arch, text, feature, has) in [
            (Arch::X86_64, "", "sse2", true),
            (Arch::X86, "i686", "sse2", false),
            (Arch::X86_64, "x86-64-v3", "sse4.1", true),
            (Arch::X86_64, "x86-64 +avx512vbmi", "avx2", true),
            (Arch::X86_64, "haswell -sse4.1", "avx2", false),
            (Arch::X86_64, "haswell -sse4.1", "bmi2", true),
            (Arch::X86_64, "haswell -avx,+fma", "avx", true),
            (Arch::X86_64, "haswell -avx,+fma", "avx2", false),
            (Arch::X86_64, "x86-64-v4", "prefer-256-bit", true),
            (Arch::X86_64, "x86-64-v4 -prefer-256-bit", "prefer-256-bit", false),
            (Arch::X86_64, "znver5", "prefer-256-bit", false),
            (Arch::AArch64, "apple-m1", "dotprod", true),
            (Arch::AArch64, "generic +v8.2a", "lse", true),
            (Arch::AArch64, "generic +sve2,-fp-armv8", "neon", false),
            (Arch::RiscV64, " +v", "zve32x", true),
        ] {
            assert_eq!(subtarget(arch, text).has(feature), has, "{feature} in {text}");
        }
    }

    #[test]
    fn code_runs_where_its_features_are() {
        for (arch, ours, theirs, runs) in [
            (Arch::X86_64, "x86-64", "x86-64 +sse2", true),
            (Arch::X86_64, "skylake", "x86-64-v3", true),
            (Arch::X86_64, "x86-64-v3", "skylake", false),
            (Arch::X86_64, "x86-64", "x86-64 +fast-gather", true),
            (Arch::X86_64, "x86-64", "x86-64 +retpoline", false),
            (Arch::X86_64, "x86-64 +soft-float", "x86-64", false),
            (Arch::X86_64, "haswell", "x86-64 +future", false),
            (Arch::X86_64, "haswell +future", "x86-64 +future", true),
            (Arch::X86_64, "haswell", "future", false),
            (Arch::AArch64, "generic +sve2", "generic +neon", true),
            (Arch::AArch64, "generic", "generic +strict-align", false),
            (Arch::Wasm32, "generic +relaxed-simd,+simd128", "generic +simd128", true),
            (Arch::Arm, "generic +neon,+thumb-mode", "generic +neon", false),
            (Arch::Arm, "generic +neon", "generic +neon", true),
        ] {
            assert_eq!(subtarget(arch, ours).can_run(&subtarget(arch, theirs)), runs, "{theirs} on {ours}");
        }
    }
}
