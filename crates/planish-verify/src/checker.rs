//! The state of one thread's run over some of a module's globals.

use planish_ir::{
    Arch, Attachments, AttrList, AttrSet, Body, CallInfo, Const, Global, Md, MdKind, Symbols, Type, print,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::body::CallFacts;
use crate::constants::{AliasTargets, Standing};
use crate::fault::{Check, Fault};
use crate::links::Link;
use crate::metadata::{Root, Scopes, TbaaTypes};
use crate::{Problem, Report};

/// Checks globals, one after another.
pub(crate) struct Checker<'m> {
    pub(crate) cx: &'m Symbols,
    pub(crate) arch: Arch,
    /// The global that is being checked.
    pub(crate) owner: Option<Global>,
    /// By [`Global::index`]. Empty during a pass, whose requests are still to be met.
    pub(crate) standing: &'m [Standing],
    pub(crate) passed: Passed,
    pub(crate) found: Findings,
}

/// What has been checked already.
///
/// Only successes are kept. A fault is found again at each use.
#[derive(Default)]
pub(crate) struct Passed {
    pub(crate) value_attrs: FxHashSet<(AttrSet, Type)>,
    pub(crate) function_attrs: FxHashSet<AttrSet>,
    pub(crate) attr_lists: FxHashSet<(AttrList, Type)>,
    pub(crate) calls: FxHashMap<(CallInfo, Option<Global>), CallFacts>,
    pub(crate) constants: FxHashSet<Const>,
    pub(crate) attachments: FxHashSet<(MdKind, Md, Type)>,
    /// Lists on a load or a store that gives this type, whose rules ask nothing more of the instruction.
    pub(crate) access_attachments: FxHashSet<(Attachments, Type)>,
    pub(crate) expressions: FxHashSet<Md>,
    pub(crate) alias_scopes: FxHashSet<Md>,
    pub(crate) tbaa: TbaaTypes,
    pub(crate) scopes: Scopes,
    pub(crate) aliases: AliasTargets,
}

/// The problems so far, and what is left for the checks of the whole module.
#[derive(Default)]
pub(crate) struct Findings {
    pub(crate) report: Report,
    pub(crate) roots: Vec<Root>,
    pub(crate) links: Vec<(Option<Global>, Link)>,
}

impl Findings {
    pub(crate) fn append(&mut self, later: Self) {
        self.report.append(later.report);
        self.roots.extend(later.roots);
        self.links.extend(later.links);
    }
}

impl<'m> Checker<'m> {
    pub(crate) fn new(cx: &'m Symbols) -> Self {
        Self {
            cx,
            arch: cx.target().arch,
            owner: None,
            standing: &[],
            passed: Passed::default(),
            found: Findings::default(),
        }
    }

    /// Leaves `md`, and all that it refers to, for the walk over the module's metadata.
    #[inline]
    pub(crate) fn reach(&mut self, md: Md, may_hold_locations: bool) {
        self.found.roots.push(Root { md, owner: self.owner, may_hold_locations });
    }

    /// Leaves something that involves another global for the checks of the whole module.
    pub(crate) fn link(&mut self, link: Link) {
        self.found.links.push((self.owner, link));
    }

    /// Reports the fault of a rule outside any body, if it has one.
    #[inline]
    pub(crate) fn record(&mut self, outcome: Check) {
        if let Err(fault) = outcome {
            self.report(*fault, None);
        }
    }

    #[cold]
    pub(crate) fn report(&mut self, fault: Fault, body: Option<&Body>) {
        let (cx, global) = (self.cx, self.owner);
        let Fault { rule, inst, metadata, in_debug_info } = fault;
        self.found.report.add(in_debug_info, || {
            let inst_text = body.zip(inst).map(|(body, inst)| print::inst(body, inst).to_string());
            let lines: Vec<_> =
                inst_text.into_iter().chain(metadata.map(|md| print::metadata(cx, md).to_string())).collect();
            let global_name = global.map(|global| print::global_name(cx, global).to_string()).unwrap_or_default();
            let [rule, global_name, text] = [rule, global_name, lines.join("\n")].map(|text| print::abridged(&text));
            Problem { rule, global, global_name, inst, text, in_debug_info }
        });
    }
}
