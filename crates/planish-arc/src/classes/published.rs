//! Finds the selectors that code outside the module is seen to know.

use planish_ir::Symbols;

use super::constants::{Data, name_of, section};

/// Those of every protocol that a class adopts or the code names, and on GNUstep those that a linker has not
/// internalized, as it does not if a native object uses them.
pub(crate) fn published_selectors(symbols: &Symbols) -> impl Iterator<Item = &str> {
    let in_protocols = symbols.variables().flat_map(move |list| {
        let name = name_of(symbols, list);
        let is_gnustep = name.starts_with(".objc_protocol_method_list");
        let is_list = is_gnustep || name.starts_with("_OBJC_$_PROTOCOL_INSTANCE_METHODS");
        let entries = is_list.then(|| Data::new(symbols, list).entries(2)).flatten().unwrap_or_default();
        // An entry starts with the name. On GNUstep it starts with a selector, which does.
        entries.into_iter().filter_map(move |entry| if is_gnustep { entry.field(0)?.pointee() } else { Some(entry) })
    });
    let visible = section(symbols, "objc_selectors").filter(|&selector| !symbols.global(selector).linkage.is_local());
    let visible = visible.filter_map(|selector| Data::new(symbols, selector).pointee());
    in_protocols.chain(visible).filter_map(|named| named.field(0)?.text())
}
