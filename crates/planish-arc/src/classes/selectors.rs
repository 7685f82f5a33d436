//! Recognizes constant selectors.

use planish_ir::{Body, Global, Inst, Op, Symbols, Value};
use smallvec::SmallVec;

use super::constants::{Data, is_in_section, is_switch_table};

/// The name of the selector `value`, if that is a constant. At load, the runtime only swaps it for an equal one.
pub fn selector_name<'a>(symbols: &'a Symbols, body: &Body, value: Value) -> Option<&'a str> {
    if let Some((load, Op::Load(_))) = body.definition(value) {
        return referenced_selector(symbols, body.operand(load, 0).as_global()?);
    }
    typed_selector(symbols, value)?.field(0)?.text()
}

/// The selectors that `user` may get at through `operand`. Where an optimizer has merged sends, their selectors or the
/// references to them are in a phi, a select or the table of a switch.
pub(crate) fn mentioned_selectors<'a>(
    symbols: &'a Symbols,
    body: &Body,
    user: Inst,
    operand: Value,
) -> SmallVec<[&'a str; 2]> {
    let mut names: SmallVec<[&str; 2]> = selector_name(symbols, body, operand).into_iter().collect();
    let Some(global) = operand.as_global() else { return names };
    if !matches!(body.op(user), Op::Load(_)) {
        names.extend(referenced_selector(symbols, global));
    }
    if is_switch_table(symbols, global) {
        for table in symbols.global(global).constants() {
            symbols.for_each_global_in(table, &mut Default::default(), |entry| {
                names
                    .extend(referenced_selector(symbols, entry).or_else(|| selector_name(symbols, body, entry.into())));
            });
        }
    }
    names
}

fn referenced_selector(symbols: &Symbols, reference: Global) -> Option<&str> {
    is_in_section(symbols, reference, "objc_selrefs").then(|| Data::new(symbols, reference).pointee())??.text()
}

/// The types in the selector `value`, if it is GNUstep's and has any.
pub fn selector_types(symbols: &Symbols, value: Value) -> Option<&[u8]> {
    typed_selector(symbols, value)?.field(1)?.bytes()
}

fn typed_selector(symbols: &Symbols, value: Value) -> Option<Data<'_>> {
    let selector = value.as_global().filter(|&global| is_in_section(symbols, global, "objc_selectors"))?;
    Data::new(symbols, selector).pointee()
}
