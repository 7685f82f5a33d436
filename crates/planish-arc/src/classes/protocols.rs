//! Reads which instance methods the module's protocols declare.

use planish_ir::Symbols;

use super::constants::{Data, name_of};

/// The selectors of every protocol that a class adopts or the code names. Code anywhere may send these.
pub(crate) fn protocol_selectors(symbols: &Symbols) -> impl Iterator<Item = &str> {
    symbols.variables().flat_map(move |list| {
        let name = name_of(symbols, list);
        let is_gnustep = name.starts_with(".objc_protocol_method_list");
        let is_list = is_gnustep || name.starts_with("_OBJC_$_PROTOCOL_INSTANCE_METHODS");
        let entries = is_list.then(|| Data::new(symbols, list).entries(2)).flatten().unwrap_or_default();
        entries.into_iter().filter_map(move |entry| {
            // An entry starts with the name. On GNUstep it starts with a selector, which does.
            let named = if is_gnustep { entry.field(0)?.pointee()? } else { entry };
            named.field(0)?.text()
        })
    })
}
