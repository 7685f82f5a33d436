//! `profile-loader`.

use std::fmt::Write;
use std::path::PathBuf;

use planish_ir::{Body, Int, MdKind, Module, Op, Symbols, print};
use planish_pass::{ModuleCx, ModulePass, PassError, Setting, debug};
use rustc_hash::FxHashMap;

use super::format::{self, DEFAULT_PATH, Hash, ProfiledFunction, Record};
use super::spanning_tree::Plan;
use planish_utils::set_branch_weights;

pub(super) struct ProfileLoader {
    pub path: Setting<PathBuf>,
}

impl ModulePass for ProfileLoader {
    fn run(&self, module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
        let path = self.path.or(DEFAULT_PATH.into());
        let unusable = |why: String| format!("cannot load the profile `{}`: {why}", path.display());
        let text = std::fs::read(&path).map_err(|why| unusable(why.to_string()))?;
        let records = format::parse(&text).map_err(unusable)?;
        let profiled_functions = format::profiled_functions(module);
        let versions =
            |profiled: &ProfiledFunction| records.get(profiled.name.as_bytes()).map_or(&[][..], Vec::as_slice);
        if !profiled_functions.is_empty() && profiled_functions.iter().all(|profiled| versions(profiled).is_empty()) {
            return Err(unusable("it names none of this module's functions".into()).into());
        }

        let profiled_functions: FxHashMap<_, _> =
            profiled_functions.iter().map(|profiled| (profiled.function, profiled)).collect();
        let outcomes = module.edit_all(|body, symbols| {
            let profiled = profiled_functions.get(&body.function())?;
            Some((profiled.function, annotate(body, symbols, profiled, versions(profiled))))
        });
        for (function, outcome) in outcomes.into_iter().flatten() {
            let name = print::global_name(module, function).to_string();
            match outcome {
                Ok(calls) => {
                    debug!(cx, "{name} has the entry count {calls}");
                    cx.count("functions given counts", 1);
                    let calls = module.const_int(Int::new(64, calls)).into();
                    let node = module.md_tuple([module.md_string("function_entry_count"), calls]);
                    let attachments = module.global(function).attachments.with(module, MdKind::PROF, node);
                    module.global_mut(function).attachments = attachments;
                }
                Err(why) => writeln!(cx.stderr, "warning: {name} is left without counts: {why}")?,
            }
        }
        Ok(())
    }

    fn is_required(&self) -> bool {
        true
    }
}

/// The record that was counted with `plan`, or why there is none.
fn choose<'a>(profiled: &ProfiledFunction, plan: &Plan, versions: &'a [Record]) -> Result<&'a Record, &'static str> {
    // An edit elsewhere in the module can change a local function's owner, which matters only if several have its name.
    let first = versions.first().ok_or("it is not in the profile")?;
    let has_one_owner = versions.iter().all(|record| record.hash.owner() == first.hash.owner());
    let owner = if has_one_owner { first.hash.owner() } else { profiled.owner };
    let mut own = versions.iter().filter(|record| record.hash.owner() == owner).peekable();
    own.peek().ok_or("the profile has several functions of its name, from other modules")?;

    let fits =
        |record: &&Record| record.hash == Hash::new(owner, plan.shape) && record.counters.len() == plan.counter_count;
    own.find(fits).ok_or("its control flow has changed since the profile was taken")
}

/// Sets the branch weights of `body`, and returns how often it was called.
fn annotate(
    body: &mut Body,
    symbols: &Symbols,
    profiled: &ProfiledFunction,
    versions: &[Record],
) -> Result<u64, &'static str> {
    let plan = Plan::new(body, symbols);
    let counters = &choose(profiled, &plan, versions)?.counters;
    let is_shared = symbols.global(profiled.function).linkage.is_replaceable();
    if is_shared && counters[0] == 0 && versions.iter().any(|record| record.counters[0] > 0) {
        return Err("the copy that ran is another module's, whose control flow differs");
    }

    let mut counts = plan.solve(body, counters).into_iter();
    for edges in plan.edges.chunk_by(|one, next| one.from == next.from) {
        let (jump, weights) = (body.terminator(edges[0].from), counts.by_ref().take(edges.len()).collect::<Vec<_>>());
        // The `!prof` of an `invoke` may be a profile of its callees, which is worth more than its weights.
        let old = body.attachment(jump, MdKind::PROF).and_then(|node| node.as_tuple(symbols)?.operand(0));
        if weights.len() < 2 || matches!(body.op(jump), Op::CatchSwitch { .. }) || old == Some(symbols.md_string("VP"))
        {
            continue;
        }
        if weights.iter().any(|&weight| weight > 0) {
            set_branch_weights(body, jump, &weights);
        } else {
            body.set_attachment(jump, MdKind::PROF, None);
        }
    }
    Ok(counters[0])
}
