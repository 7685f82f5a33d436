//! Calls of a function's vector variants.

use planish_ir::{
    AttrKind, AttrList, AttrSet, CallInfo, Const, Global, GlobalData, Inst, MemoryEffects, ModRef, Type, Value,
};

use super::writer::Writer;
use crate::variants::{self, Callee, Param, Variant};

/// The results of `lanes` runs of `call`. `inputs` are vectors: the arguments, and then the mask if there is one.
pub(super) fn write(out: &mut Writer<'_>, call: Inst, variants: &[Variant], inputs: &[Value], lanes: u32) -> Value {
    let variant = variants::best(variants, lanes);
    let signature = variant.signature(out.symbols, out.body, call);
    let (callee, flags) = (declare(out, variant, signature), out.body.flags(call));
    let info = CallInfo { conv: variant.conv, attrs: pure_attrs(out), ..CallInfo::new(signature) };

    let mut results = Vec::new();
    for first in (0..lanes).step_by(variant.lanes as usize) {
        let mut args = Vec::new();
        for (place, &input) in inputs.iter().enumerate().take(variant.params.len() + usize::from(variant.is_masked)) {
            args.push(match variant.params.get(place) {
                Some(Param::Uniform) => out.body.operand(call, place),
                _ if variant.lanes == lanes => input,
                // A variant with lanes to spare does some twice.
                _ => out.shuffle(input, None, (first..first + variant.lanes).map(|lane| lane % lanes)),
            });
        }
        if variant.is_masked && inputs.len() == variant.params.len() {
            args.push(out.splat(Const::TRUE.into(), variant.lanes));
        }
        let result = out.builder().call(info, callee, &args);
        out.body.set_flags(result, flags);
        results.push(Value::from(result));
    }

    if variant.lanes > lanes {
        return out.shuffle(results[0], None, 0..lanes);
    }
    let mut width = variant.lanes;
    while results.len() > 1 {
        width *= 2;
        results = results.chunks(2).map(|pair| out.shuffle(pair[0], Some(pair[1]), 0..width)).collect();
    }
    results[0]
}

fn declare(out: &mut Writer<'_>, variant: &Variant, signature: Type) -> Global {
    match &variant.callee {
        Callee::InModule(callee) => *callee,
        Callee::Library(name) => {
            let attrs = pure_attrs(out).with_function_attr(out.symbols, AttrKind::WillReturn);
            let mut data = GlobalData::function(signature, attrs);
            data.as_function_mut().expect("it is a function").conv = variant.conv;
            out.symbols.request_global(out.body, name, out.symbols.data_layout().program_addr_space(), data)
        }
    }
}

/// What holds of any call that has a variant.
fn pure_attrs(out: &Writer<'_>) -> AttrList {
    let own = AttrSet::new(out.symbols, [AttrKind::NoUnwind]).with(out.symbols, MemoryEffects::all(ModRef::None));
    AttrList::EMPTY.with_function(out.symbols, own)
}
