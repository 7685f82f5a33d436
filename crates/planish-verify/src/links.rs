//! The rules that tie one global to another, which no single thread can check.

use planish_ir::{Const, Global, GlobalKind, Intrinsic, Md, MdKind, Module, NodeKind, print};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::checker::Checker;
use crate::cycles::find_cycle;
use crate::fault::{Blame, Check, broken};

/// Something in one global whose validity depends on another.
#[derive(Clone, Copy)]
pub(crate) enum Link {
    /// A `blockaddress` into this function.
    BlockAddress(Global, Const),
    /// A call of `llvm.localescape` with this many slots.
    Escape(u64),
    /// A call of `llvm.localrecover` for a slot of this function.
    Recover(Global, u64),
    /// An instruction that carries this `DIAssignID`.
    Assignment(Md),
    /// A `#dbg_assign` that names this `DIAssignID`.
    AssignRecord(Md),
}

impl Checker<'_> {
    pub(crate) fn check_links(&mut self, module: &Module) {
        let links = std::mem::take(&mut self.found.links);
        let (mut escaped, mut assigned_in) = (FxHashMap::default(), FxHashMap::default());
        for &(owner, link) in &links {
            match link {
                Link::Escape(count) => _ = escaped.insert(owner, count),
                // `None` once there are several functions.
                Link::Assignment(id) => {
                    let function = assigned_in.entry(id).or_insert(owner);
                    *function = owner.filter(|_| *function == owner);
                }
                _ => {}
            }
        }
        let mut addresses = FxHashSet::default();
        for (owner, link) in links {
            self.owner = owner;
            self.record(match link {
                Link::BlockAddress(function, address) if addresses.insert(address) => {
                    check_block_address(module, function, address)
                }
                Link::Recover(function, slot) if escaped.get(&Some(function)).is_none_or(|&count| slot >= count) => {
                    broken("llvm.localrecover must name a slot that its function passes to llvm.localescape")
                }
                Link::AssignRecord(id) if assigned_in.get(&id).is_some_and(|&function| function != owner) => {
                    broken("a #dbg_assign must be in the same function as the instructions with its ID").in_debug_info()
                }
                _ => Ok(()),
            });
        }
        self.check_alias_cycles();
        self.check_function_pairs();
    }

    fn check_alias_cycles(&mut self) {
        let cx = self.cx;
        let aliasee = |global| match cx.contains(global).then(|| &cx.global(global).kind) {
            Some(GlobalKind::Alias(aliasee)) => Some(aliasee),
            _ => None,
        };
        let aliases = cx.globals().iter().copied().filter(|&global| aliasee(global).is_some());
        let parts = |constant: Const| match constant.as_global().and_then(aliasee) {
            Some(aliasee) => std::slice::from_ref(aliasee).iter().copied(),
            None => cx.const_operands(constant).iter().copied(),
        };
        if let Some(constant) = find_cycle(aliases.map(Const::from), parts) {
            self.owner = constant.as_global();
            self.record(broken("an alias cannot lead back to itself"));
        }
    }

    /// What two functions must share, or must not.
    fn check_function_pairs(&mut self) {
        let cx = self.cx;
        let mut subprograms = FxHashSet::default();
        let mut deoptimize_conv = None;
        for function in cx.functions() {
            self.owner = Some(function);
            let conv = cx.function(function).conv;
            if cx.intrinsic_of(function) == Some(Intrinsic::EXPERIMENTAL_DEOPTIMIZE)
                && *deoptimize_conv.get_or_insert(conv) != conv
            {
                self.record(broken("every llvm.experimental.deoptimize must have the same calling convention"));
            }
            if let Some(md) = cx.global(function).attachments.get(cx, MdKind::DBG)
                && md.as_kind(cx, NodeKind::Subprogram).is_some()
                && !cx.is_declaration(function)
                && !subprograms.insert(md)
            {
                self.record(broken("two functions cannot share a DISubprogram").in_node(md).in_debug_info());
            }
        }
    }
}

fn check_block_address(module: &Module, function: Global, address: Const) -> Check {
    let name = || print::global_name(module, function);
    let body = require_some!(module.body(function), "a blockaddress names {}, which has no body", name());
    let block = require_some!(body.addressed_block(address), "a blockaddress names a block that {} lacks", name());
    require!(block != body.entry(), "a blockaddress cannot name the entry block of {}", name());
    Ok(())
}
