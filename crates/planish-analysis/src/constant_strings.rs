//! The text in constant globals.

use planish_ir::{Body, ConstKind, Global, Symbols, Value};

use crate::Facts;

/// The bytes from `pointer` to the end of the constant array of `i8` that it points into, such as a Rust `str`.
/// Of a constant that is all zeros, only the first is given.
#[doc(alias = "getConstantDataArrayInfo")]
#[track_caller]
pub fn constant_bytes<'a>(symbols: &'a Symbols, body: &Body, pointer: impl Into<Value>) -> Option<&'a [u8]> {
    let parts = Facts::new(symbols, body).base_and_offset(pointer.into())?;
    global_bytes(symbols, parts.base.as_global()?)?.get(usize::try_from(parts.offset.to_u64()?).ok()?..)
}

/// The C string that `pointer` points at, without the zero that must end it, if it is in a constant global. For the
/// format of a call of `printf`, that is `constant_string(symbols, body, body.operand(call, 0))`.
#[doc(alias("getConstantStringInfo", "c_string"))]
#[track_caller]
pub fn constant_string<'a>(symbols: &'a Symbols, body: &Body, pointer: impl Into<Value>) -> Option<&'a [u8]> {
    until_zero(constant_bytes(symbols, body, pointer)?)
}

/// The C string that the constant `global` starts with, without the zero that must end it.
#[doc(alias("getAsCString", "c_string"))]
#[track_caller]
pub fn global_string(symbols: &Symbols, global: Global) -> Option<&[u8]> {
    until_zero(global_bytes(symbols, global)?)
}

#[track_caller]
fn global_bytes(symbols: &Symbols, global: Global) -> Option<&[u8]> {
    symbols.global(global).as_variable().filter(|variable| variable.constant)?;
    let contents = symbols.definitive_initializer(global)?;
    match symbols.const_kind(contents) {
        ConstKind::Bytes(bytes) => Some(bytes),
        ConstKind::Zero if symbols.store_size(symbols.const_type(contents)).min > 0 => Some(&[0]),
        _ => None,
    }
}

fn until_zero(bytes: &[u8]) -> Option<&[u8]> {
    Some(&bytes[..bytes.iter().position(|&byte| byte == 0)?])
}
