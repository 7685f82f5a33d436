//! Finding the line of a pass that made the IR invalid.

use planish_ir::{Body, Change, Inst, JournalEntry, print};
use planish_verify::Problem;

use super::instrumentation::{Journal, Journals};
use super::unit::Unit;

/// Sentences that lead from `problem`, which is in `body` if there is one, to its cause.
pub(super) fn blame(problem: &Problem, body: Option<&Body>, unit: &Unit<'_, '_>, journals: &Journals) -> Vec<String> {
    let mut lines = Vec::new();
    let inst = body.and_then(|body| problem.inst.filter(|&inst| body.contains(inst)));
    if let (Unit::Module(module), Some(global), None) = (unit, problem.global, inst) {
        lines.extend(module.global_edit(global).map(|line| format!("The pass added or last changed it at {line}")));
    }
    let Some(body) = body else { return lines };
    if let Some(loc) = inst.and_then(|inst| body.loc(inst)) {
        lines.push(format!("This is the code at {}", print::source_location(body.cx(), loc)));
    }
    let Some(journal) = journals.iter().find(|journal| journal.function == body.function()) else { return lines };
    let causes = inst.map(|inst| causes(body, inst, journal)).unwrap_or_default();
    if causes.is_empty() {
        // An edit from before the pass, such as the parser's, is not to blame.
        let last = body.last_edit().filter(|line| journal.lines.contains(line));
        lines.extend(last.map(|line| format!("The function was last edited at {line}")));
    }
    lines.extend(causes);
    lines
}

/// The edits that most likely made `inst` invalid.
fn causes(body: &Body, inst: Inst, journal: &Journal) -> Vec<String> {
    if let Some(intruder) = body.prev_inst(inst).filter(|&prev| body.op(inst).is_phi() && !body.op(prev).is_phi()) {
        let mut causes = history(body, intruder, &format!("`{}`", print::inst(body, intruder)), journal);
        if !causes.is_empty() {
            causes.push("Other instructions go at the block's `insertion_point`, after its phis".into());
            return causes;
        }
    }
    let mut causes = history(body, inst, "it", journal);
    if body.op(inst).is_phi() && body.operands(inst).len() == 0 && !causes.is_empty() {
        causes.push("A phi gets its inputs from `add_incoming`, or if an `SsaBuilder` made it, from `finish`".into());
    }
    causes
}

/// What the pass last did to `inst`, which is called `name`.
fn history(body: &Body, inst: Inst, name: &str, journal: &Journal) -> Vec<String> {
    let describe = |entry: &JournalEntry| match entry.change {
        Change::Created if entry.value == inst => Some(format!("The pass created {name} at {}", entry.line)),
        Change::Replaced(new) | Change::PartlyReplaced(new) if body.operands(inst).any(|used| used == new) => {
            Some(format!("The pass replaced its operand at {}", entry.line))
        }
        _ => None,
    };
    let latest = journal.entries.iter().rev().find_map(|entry| Some((entry.line, describe(entry)?)));
    let changed = journal.changes.get(&inst).filter(|&line| latest.as_ref().is_none_or(|(said, _)| said != line));
    let changed = changed.map(|line| format!("The pass last changed {name} at {line}"));
    latest.map(|(_, sentence)| sentence).into_iter().chain(changed).collect()
}
