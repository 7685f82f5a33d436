//! `wholeprogramdevirt`: makes a virtual call direct if every vtable that it can go through has the same function.
//!
//! Under `-fwhole-program-vtables`, clang names the class of each virtual call in a type test, and lists the classes
//! of each vtable in `!type`. [`calls`] reads the first, and [`vtables`] the second.

mod calls;
mod vtables;

use calls::VirtualCall;
use planish_ir::{Body, Global, Md, MdKind, Module, decline, explain, print};
use planish_pass::{ModuleCx, ModulePass, PassError, Setting};
use rustc_hash::{FxHashMap, FxHashSet};
use vtables::Vtables;

use super::lowertypetests::declared_type_intrinsics;

pub(super) struct WholeProgramDevirt {
    /// The user's promise that no class has a subclass outside the module, whatever its visibility.
    pub(super) whole_program_visibility: Setting<bool>,
}

/// An entry of the vtables of one class and its subclasses.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Slot {
    type_id: Md,
    /// In bytes, from the address point.
    offset: i64,
    /// Whether it holds the function's distance from the address point, rather than its address.
    is_relative: bool,
}

impl ModulePass for WholeProgramDevirt {
    fn run(&self, module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
        if declared_type_intrinsics(module).is_empty() {
            return Ok(());
        }
        let is_all_visible = self.whole_program_visibility.or(false);
        let bodies: Vec<&Body> = module.bodies().collect();
        let calls = planish_parallel::map(&bodies, |body| calls::in_body(module, body, is_all_visible));

        // Each slot is looked up once, for the first body that calls through it.
        let (mut slots, mut seen) = (Vec::new(), FxHashSet::default());
        for (&body, calls) in bodies.iter().zip(&calls) {
            slots.extend(calls.iter().filter(|call| seen.insert(call.slot)).map(|call| (body, call.slot)));
        }
        let vtables = Vtables::of(module, is_all_visible);
        let look_up = |(body, slot)| (slot, vtables.sole_target(module, body, slot));
        let targets: FxHashMap<Slot, Result<Global, &str>> =
            planish_parallel::map(slots, look_up).into_iter().collect();

        let counts = module.edit_together(|bodies, _| {
            let work: Vec<_> = bodies.into_iter().zip(calls).collect();
            planish_parallel::map(work, |(body, calls)| {
                calls.iter().filter_map(|call| make_direct(body, call, targets[&call.slot])).count()
            })
        });
        cx.exempt_from_check("it relies on `!type`, which a run does not obey");
        cx.count("virtual calls made direct", counts.into_iter().sum());
        Ok(())
    }
}

fn make_direct(body: &mut Body, &VirtualCall { call, .. }: &VirtualCall, target: Result<Global, &str>) -> Option<()> {
    // A call that has several type tests may be direct by now.
    let callee = body.call(call).map(|call| call.callee).filter(|callee| callee.as_const().is_none())?;
    let target = match target {
        Ok(target) => target,
        Err(reason) => return decline!(body, call, "stays virtual: {reason}"),
    };
    if body.ty(callee) != body.cx().global_ptr_type(target) {
        return decline!(body, call, "stays virtual: its target is in another address space");
    }
    explain!(body, call, "now calls {}, its only target", print::global_name(body.cx(), target));
    body.set_operand(call, body.operands(call).len() - 1, target);
    for kind in [MdKind::CALLEES, MdKind::CALLEE_TYPE] {
        body.set_attachment(call, kind, None);
    }
    Some(())
}
