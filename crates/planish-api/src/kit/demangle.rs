//! The source names of C++ and Rust symbols.

/// The name that the C++ (Itanium) or Rust symbol `symbol` stands for, or `None` if it is not mangled. A Rust name
/// loses its hash.
///
/// ```
/// assert_eq!(planish::demangle("_ZN4demo4nextEi").unwrap(), "demo::next(int)");
/// assert_eq!(planish::demangle("_ZN4demo5other17h0123456789abcdefE").unwrap(), "demo::other");
/// assert_eq!(planish::demangle("i"), None);
/// ```
///
/// For a global, that is `demangle(symbols.str(symbols.global_name(global)))`.
#[doc(alias("itaniumDemangle", "rustDemangle"))]
pub fn demangle(symbol: impl AsRef<[u8]>) -> Option<String> {
    let symbol = str::from_utf8(symbol.as_ref()).ok()?;
    // A leading 1 tells the code generator to add no prefix.
    let symbol = symbol.strip_prefix('\x01').unwrap_or(symbol);
    // Without this, a C function called `f` would be read as the type `float`.
    if !symbol.starts_with('_') {
        return None;
    }
    match rustc_demangle::try_demangle(symbol) {
        Ok(name) => Some(format!("{name:#}")),
        Err(_) => cpp_demangle::Symbol::new(symbol).ok()?.demangle(&Default::default()).ok(),
    }
}
