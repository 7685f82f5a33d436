//! The statistics and remarks of one function.

use planish_ir::{Body, Inst, Loc, print};
use planish_pass::{Log, Remark};

use crate::model::ArcCall;

pub(super) const NO_OPS: &str = "no-op calls eliminated";
pub(super) const PARTIAL_NO_OPS: &str = "partly no-op calls eliminated";
pub(super) const AUTORELEASES: &str = "autoreleases converted to releases";
pub(super) const RETURN_PAIRS: &str = "return-value pairs eliminated";
pub(super) const PAIRS: &str = "retain-release pairs eliminated";
pub(super) const MOVED_PAIRS: &str = "retain-release pairs moved";
pub(super) const PEEPHOLES: &str = "peepholes";
pub(super) const POOLS: &str = "empty pools eliminated";

#[derive(Clone)]
pub(super) struct Report {
    counts: Vec<(&'static str, usize)>,
    remarks: Vec<(Remark, Option<Loc>, String)>,
    pub(super) wants_counts: bool,
    wants_passed: bool,
    wants_missed: bool,
}

impl Report {
    pub(super) fn new(log: &Log) -> Self {
        let [wants_passed, wants_missed] = [Remark::Passed, Remark::Missed].map(|kind| log.wants_remarks(kind));
        Self {
            counts: Vec::new(),
            remarks: Vec::new(),
            wants_counts: log.wants_statistics(),
            wants_passed,
            wants_missed,
        }
    }

    pub(super) fn count(&mut self, what: &'static str, amount: usize) {
        if !self.wants_counts {
            return;
        }
        match self.counts.iter_mut().find(|(known, _)| *known == what) {
            Some((_, total)) => *total += amount,
            None => self.counts.push((what, amount)),
        }
    }

    pub(super) fn count_calls(&mut self, calls: &[(Inst, ArcCall)], [retains, releases]: [&'static str; 2]) {
        self.count(retains, calls.iter().filter(|(_, kind)| kind.is_retain()).count());
        self.count(releases, calls.iter().filter(|(_, kind)| *kind == ArcCall::Release).count());
    }

    pub(super) fn remark(&mut self, kind: Remark, loc: Option<Loc>, message: impl FnOnce() -> String) {
        let is_wanted = if kind == Remark::Passed { self.wants_passed } else { self.wants_missed };
        if is_wanted {
            self.remarks.push((kind, loc, message()));
        }
    }

    pub(super) fn emit(&self, body: &Body, log: &mut Log) {
        for &(what, amount) in &self.counts {
            log.count(what, amount);
        }
        for (kind, loc, message) in &self.remarks {
            log.remark(*kind, body, *loc, message);
        }
    }
}

/// Names `inst` in a remark, by what it does and where it is.
pub(super) fn describe(body: &Body, inst: Inst) -> String {
    let text = match body.call(inst).and_then(|call| call.direct_callee()) {
        Some(callee) => format!("the call of `{}`", body.cx().str(body.cx().global_name(callee))),
        None => format!("the `{}`", body.op(inst).keyword()),
    };
    match (body.loc(inst), body.name(body.block_of(inst))) {
        (Some(loc), _) => format!("{text} at {}", print::source_location(body.cx(), loc)),
        (None, block) if block.is_empty() => text,
        (None, block) => format!("{text} in `{}`", body.cx().str(block)),
    }
}
