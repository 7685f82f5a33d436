//! `print<objc-classes>`

use std::fmt::{self, Write};

use planish_ir::{Module, Symbols, print};
use planish_pass::{ModuleCx, PassError, Registry};

use super::{ClassId, Classes, Ownership, Promise, Side, World};

pub(crate) fn register(registry: &mut Registry, promise: &Promise) {
    let (promise, summary) = (promise.clone(), "Print the Objective-C classes that the metadata describes");
    registry.module_pass("print<objc-classes>", summary, move |module: &mut Module, cx: &mut ModuleCx| {
        let _ = write_classes(&mut cx.stderr, module, promise.world(module).as_ref());
        Ok::<(), PassError>(())
    });
}

fn write_classes(out: &mut String, symbols: &Symbols, world: Option<&World>) -> fmt::Result {
    let classes = Classes::read(symbols);
    if let Some(list) = classes.unreadable {
        writeln!(out, "unreadable: {}", print::global_name(symbols, list))?;
    }
    for id in classes.ids().filter(|&id| classes[id].superclass.is_none()).flat_map(|root| classes.descendants(root)) {
        let class = &classes[id];
        if class.object.is_none() && class.subclasses.is_empty() && class.methods.is_empty() {
            continue;
        }
        match (class.object, class.superclass) {
            (None, _) => writeln!(out, "class {} (defined outside)", class.name)?,
            (_, None) => writeln!(out, "class {} (root)", class.name)?,
            (_, Some(superclass)) => writeln!(out, "class {} : {}", class.name, classes[superclass].name)?,
        }
        if let Some(world) = world.filter(|_| class.object.is_some()) {
            write_openings(out, symbols, world, id)?;
        }
        for ivar in &class.ivars {
            let ownership = match ivar.ownership {
                Ownership::Strong => " strong",
                Ownership::Weak => " weak",
                Ownership::Unretained => " unretained",
                Ownership::None => "",
            };
            let offset = print::global_name(symbols, ivar.offset_variable);
            writeln!(out, "  ivar {} {}{ownership}, offset in {offset}", ivar.name, ivar.encoding)?;
        }
        for property in &class.properties {
            writeln!(out, "  property {} {}", property.name, property.attributes)?;
        }
        for method in &class.methods {
            let sign = if method.side == Side::Class { '+' } else { '-' };
            let category = method.category.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
            writeln!(out, "  {sign}{}{category} {}", method.selector, print::global_name(symbols, method.function))?;
        }
    }
    Ok(())
}

fn write_openings(out: &mut String, symbols: &Symbols, world: &World, class: ClassId) -> fmt::Result {
    let mut openings = world.openings_of(class).peekable();
    if openings.peek().is_none() {
        writeln!(out, "  closed")?;
    }
    openings.try_for_each(|opening| writeln!(out, "  open: {}", opening.describe(symbols)))
}
