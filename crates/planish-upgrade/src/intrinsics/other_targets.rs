//! Old forms of RISC-V's and WebAssembly's intrinsics.

use planish_ir::{Context, Type};

use super::plan::{Old, Plan, named};

const RELAXED_SIMD: &[(&str, &str)] = &[
    ("wasm.fma", "wasm.relaxed.madd"),
    ("wasm.fms", "wasm.relaxed.nmadd"),
    ("wasm.laneselect", "wasm.relaxed.laneselect"),
    ("wasm.dot.i8x16.i7x16.signed", "wasm.relaxed.dot.i8x16.i7x16.signed"),
    ("wasm.dot.i8x16.i7x16.add.signed", "wasm.relaxed.dot.i8x16.i7x16.add.signed"),
];

pub(super) fn plan(cx: &Context, old: &Old) -> Option<Plan> {
    if let Some(new) = old.find(RELAXED_SIMD) {
        return old.rename(cx, named(new)?);
    }
    // The scalar cryptography instructions now take and give 32 bits on every machine.
    let instruction = old.name.strip_prefix("riscv.")?.split('.').next()?;
    let is_old = old.result == Type::I64 || old.params.get(2).is_some_and(|&selector| selector != Type::I32);
    let is_crypto = ["aes32", "sm3p", "sm4", "sha256s"].iter().any(|family| instruction.starts_with(family));
    (is_old && is_crypto).then(|| Some(Plan::convert(named(&format!("riscv.{instruction}"))?, &[])))?
}
