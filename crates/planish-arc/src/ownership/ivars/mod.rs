//! `objc-arc-ivars`: finds the strong instance variables that are *set once*, and marks their loads.
//!
//! Only an initializer gives such a variable a value, and only its holder's `dealloc` takes that away. So the holder
//! owns the value for as long as it lives. The pass runs before any method is inlined, while each store is still in the
//! method that it was written in. `docs/arc.md` has the argument.

mod accesses;
mod construction;
mod literal_offsets;
mod receiver;

use accesses::{Access, Kind};
use construction::Construction;
use planish_ir::{AttrKind, Body, Flags, Inst, Md, Module, Op, Position, Symbols, Type, Value, explain};
use planish_pass::{ModuleCx, PassError, Registry, Setting};

use crate::classes::{Promise, World};
use crate::model::{ArcCall, Emitter, FAMILY, Family, add_attribute, identity, module_has_arc};

/// The metadata on a load from a variable that is set once.
const SET_ONCE: &str = "objc.set_once";

/// The attribute of a function that may clear such a variable of an object that it still uses.
const CLEARS_IVARS: &str = "objc_clears_ivars";

pub(crate) fn register(registry: &mut Registry, enabled: &Setting<bool>, promise: &Promise) {
    let (enabled, promise) = (enabled.clone(), promise.clone());
    let summary = "Mark the loads of instance variables that only `init` sets, under -objc-closed-world";
    registry.module_pass("objc-arc-ivars", summary, move |module: &mut Module, cx: &mut ModuleCx| {
        if enabled.or(true)
            && module_has_arc(module)
            && let Some(world) = promise.world(module)
        {
            cx.exempt_from_check(crate::UNCHECKABLE);
            mark(module, &world, cx);
        }
        Ok::<(), PassError>(())
    });
}

/// The identity of the object that owns what `load` reads, for as long as it lives.
pub(super) fn holder_of(symbols: &Symbols, body: &Body, load: Inst) -> Option<Value> {
    let (gep, Op::Gep(_)) = body.definition(body.operand(load, 0))? else { return None };
    let is_marked = body.attachments(load).iter(symbols).any(|(kind, _)| kind.name(symbols) == SET_ONCE.as_bytes());
    let clears = || symbols.function_attrs(body.function()).function(symbols).string(symbols, CLEARS_IVARS).is_some();
    (is_marked && !clears()).then(|| identity(body, body.operand(gep, 0)))
}

fn mark(module: &mut Module, world: &World, cx: &mut ModuleCx) {
    let uses = module.global_uses();
    let accesses = accesses::find(module, world, &uses);
    let construction = Construction::new(module, world, &uses, &accesses);
    construction.report(module, world, cx);
    for access in accesses.iter().filter(|access| construction.is_set_once(access.ivar)) {
        if matches!(access.kind, Kind::Load | Kind::GetProperty) {
            module.edit(access.function, |body, symbols| mark_read(body, symbols, access));
            cx.count("loads of instance variables that are set once", 1);
        }
    }
    for &destructor in &construction.destructors {
        add_attribute(module, destructor, CLEARS_IVARS, "");
        // Inlined, its stores would be in a function without that attribute.
        let attrs = module.function_attrs(destructor).with_function_attr(module, AttrKind::NoInline);
        module.function_mut(destructor).attrs = attrs;
    }
    for method in world.classes.ids().flat_map(|class| &world.classes[class].methods) {
        if let Some(family) = Family::of_selector(method.selector.as_bytes())
            && world.classes.method_of(method.function).is_some()
        {
            add_attribute(module, method.function, FAMILY, family.name());
        }
    }
}

fn mark_read(body: &mut Body, symbols: &Symbols, access: &Access) {
    let load = if access.kind == Kind::Load { access.inst } else { expand_get_property(body, symbols, access.inst) };
    explain!(body, load, "reads a variable that is set once");
    body.set_attachment(load, symbols.md_kind(SET_ONCE), Some(symbols.md_tuple(std::iter::empty::<Md>())));
}

/// An atomic getter takes a lock so that no setter releases the object before it is retained. Here none can. Returns
/// the load.
fn expand_get_property(body: &mut Body, symbols: &Symbols, call: Inst) -> Inst {
    let [holder, _, offset] = body.first_operands(call);
    let (ty, loc, emitter) = (body.ty(call), body.loc(call), Emitter::new(symbols));
    let slot = body.before(call).gep(Flags::default(), Type::I8, holder, &[offset]);
    let load = body.before(call).load(ty, slot, symbols.abi_align(ty));
    for kind in [ArcCall::Retain, ArcCall::AutoreleaseResult] {
        emitter.call(body, Position::Before(call), loc, kind, &[load.into()]);
    }
    body.replace_and_erase(call, load);
    load
}
