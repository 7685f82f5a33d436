//! The triple and the data layout of the linked module.

use planish_bitcode::Outline;
use planish_ir::{Arch, Module, Triple, Vendor};

use super::{LinkError, Result};

/// Gives `module` the target of the inputs. One that states no triple or no layout takes that of the others.
pub(super) fn merge(module: &mut Module, inputs: &[(&str, &Outline)], warn: &dyn Fn(&str)) -> Result<()> {
    let mut triples = inputs.iter().map(|&(name, outline)| (name, &outline.triple)).filter(|(_, it)| !it.is_empty());
    if let Some((first, mut chosen)) = triples.next() {
        let mut warned = Vec::new();
        for (name, text) in triples {
            let (ours, theirs) = (Triple::new(chosen), Triple::new(text));
            let both = || format!("`{}` and `{}`", chosen.escape_ascii(), text.escape_ascii());
            if !can_share_an_object(&ours, &theirs) {
                return Err(LinkError::conflict(first, name, format!("their targets are {}", both())));
            }
            if !is_same_system(&ours, &theirs) && !warned.contains(&text) {
                warn(&format!("warning: linking {first} and {name}, whose target triples differ: {}", both()));
                warned.push(text);
            }
            if ours.vendor == Vendor::Apple && ours.os == theirs.os && theirs.os_version() > ours.os_version() {
                chosen = text;
            }
        }
        module.triple = module.intern(chosen);
    }

    let layouts = inputs.iter().map(|&(name, outline)| (name, &outline.data_layout));
    let mut layouts = layouts.filter(|(_, layout)| !layout.as_str().is_empty());
    let Some((first, layout)) = layouts.next() else { return Ok(()) };
    if let Some((name, other)) = layouts.find(|&(_, other)| other != layout) {
        let problem = format!("their data layouts are `{}` and `{}`", layout.as_str(), other.as_str());
        return Err(LinkError::conflict(first, name, problem));
    }
    assert!(module.set_data_layout(layout.clone()), "nothing has asked for a size yet");
    Ok(())
}

fn can_share_an_object(a: &Triple, b: &Triple) -> bool {
    (a.arch == b.arch || a.arch.is_arm() && b.arch.is_arm()) && a.object_format == b.object_format
}

/// Whether the triples differ only in a version, or as ARM and Thumb do.
fn is_same_system(a: &Triple, b: &Triple) -> bool {
    (a.vendor, a.os, a.environment) == (b.vendor, b.os, b.environment)
}

/// What must come before the assembly of a module for `triple`, since another's may have left the wrong mode on.
pub(super) fn asm_prologue(triple: &Triple) -> &'static str {
    match triple.arch {
        Arch::Thumb | Arch::ThumbEb => ".text\n.balign 2\n.thumb\n",
        Arch::Arm | Arch::ArmEb => ".text\n.balign 4\n.arm\n",
        _ => "",
    }
}
