//! Named metadata, and the module flags among it.

use planish_ir::{Md, MdKind, Node, NodeKind, Str, Symbols, Type};
use rustc_hash::FxHashMap;

use super::{as_int, as_node, as_text};
use crate::checker::Checker;
use crate::constants::strip_casts;
use crate::fault::{Blame, Check, broken};

// How the flags of two modules combine when they are linked.
const ERROR: u64 = 1;
const REQUIRE: u64 = 3;
const APPEND: u64 = 5;
const APPEND_UNIQUE: u64 = 6;
const MAX: u64 = 7;
const MIN: u64 = 8;

impl Checker<'_> {
    pub(crate) fn check_named_metadata(&mut self) {
        self.owner = None;
        let cx = self.cx;
        for list in &cx.named_metadata {
            let name = cx.str(list.name);
            if name.starts_with(b"llvm.dbg.") && name != "llvm.dbg.cu" {
                self.record(broken("the only list whose name starts with `llvm.dbg.` is !llvm.dbg.cu").in_debug_info());
            }
            if name == "llvm.errno.tbaa" && list.nodes.is_empty() {
                self.record(broken("!llvm.errno.tbaa cannot be empty"));
            }
            for &md in &list.nodes {
                self.reach(md, true);
                let outcome = self.check_member(list.name, md);
                self.record(outcome.in_node(md));
            }
        }
        self.record(check_flags(cx));
    }

    fn check_member(&mut self, list: Str, md: Md) -> Check {
        let cx = self.cx;
        let name = cx.str(list);
        match &**name {
            b"llvm.dbg.cu" if md.as_kind(cx, NodeKind::CompileUnit).is_none() => {
                broken("!llvm.dbg.cu must list compile units").in_debug_info()
            }
            b"llvm.ident" | b"llvm.commandline" => {
                let is_text = |entry: Node<'_>| entry.len() == 1 && as_text(cx, entry.operand(0)).is_some();
                require!(md.as_node(cx).is_some_and(is_text), "each entry of !{name} must hold one string");
                Ok(())
            }
            b"llvm.errno.tbaa" => self.check_annotation(MdKind::TBAA, md, Type::VOID),
            _ => Ok(()),
        }
    }
}

fn check_flags(cx: &Symbols) -> Check {
    let mut values = FxHashMap::default();
    let mut requirements = Vec::new();
    for &flag in cx.named_nodes("llvm.module.flags") {
        let (behavior, key, value) = check_flag(cx, flag).in_node(flag)?;
        if behavior == REQUIRE {
            requirements.extend(as_node(cx, value));
        } else {
            require!(values.insert(key, value).is_none(), "the module flag \"{}\" is set twice", cx.str(key));
        }
    }
    for requirement in requirements {
        let Some(key) = requirement.operand(0).and_then(Md::as_str) else { continue };
        let is_met = values.get(&key) == Some(&requirement.operand(1));
        require!(is_met, "the module flag \"{}\" must be set to the value that another flag requires", cx.str(key));
    }
    let is_set = |key| as_int(cx, cx.module_flag(key)).is_some();
    require!(
        is_set("aarch64-elf-pauthabi-platform") == is_set("aarch64-elf-pauthabi-version"),
        "the module flags for the platform and the version of \"aarch64-elf-pauthabi\" go together"
    );
    Ok(())
}

/// Returns the behavior, key and value.
fn check_flag(cx: &Symbols, flag: Md) -> Check<(u64, Str, Option<Md>)> {
    let flag = flag.as_tuple(cx).filter(|flag| flag.len() == 3);
    let flag = require_some!(flag, "a module flag must hold a behavior, a key and a value");
    let behavior = as_int(cx, flag.operand(0)).and_then(|behavior| behavior.to_u64());
    let behavior = behavior.filter(|behavior| (ERROR..=MIN).contains(behavior));
    let behavior = require_some!(behavior, "the behavior of a module flag must be an integer from 1 to 8");
    let key = require_some!(flag.operand(1).and_then(Md::as_str), "the key of a module flag must be a string");
    let (name, value) = (cx.str(key), flag.operand(2));
    let (number, list) = (as_int(cx, value), as_node(cx, value));
    match behavior {
        MAX => require!(number.is_some(), "a module flag that keeps the maximum must be an integer"),
        MIN => require!(
            number.as_ref().is_some_and(|number| !number.is_negative()),
            "a module flag that keeps the minimum must be an integer that is not negative"
        ),
        APPEND | APPEND_UNIQUE => {
            require!(value.is_some_and(Md::is_node_like), "a module flag that appends must be a node");
        }
        REQUIRE => require!(
            list.is_some_and(|pair| pair.len() == 2 && as_text(cx, pair.operand(0)).is_some()),
            "a module flag that requires another must hold its key and value"
        ),
        _ => {}
    }
    match &**name {
        b"wchar_size" | b"SemanticInterposition" => {
            require!(number.is_some(), "the module flag \"{name}\" must be an integer");
        }
        b"Linker Options" => require!(
            cx.named_metadata.iter().any(|list| cx.str(list.name) == "llvm.linker.options"),
            "the module flag \"{name}\" has been replaced by !llvm.linker.options"
        ),
        b"CG Profile" => require!(
            list.is_some_and(|edges| edges.operands().all(|edge| is_call_edge(cx, edge))),
            "each entry of \"{name}\" must hold two functions and a count"
        ),
        _ => {}
    }
    Ok((behavior, key, value))
}

fn is_call_edge(cx: &Symbols, edge: Option<Md>) -> bool {
    let is_function = |md: Md| {
        let global = md.as_const().and_then(|pointer| strip_casts(cx, pointer).as_global());
        global.is_some_and(|global| cx.contains(global) && cx.global(global).as_function().is_some())
    };
    as_node(cx, edge).is_some_and(|edge| {
        let is_count = edge.operand(2).and_then(Md::as_const).is_some_and(|count| cx.const_type(count).is_int());
        edge.len() == 3 && is_count && edge.operands().take(2).flatten().all(is_function)
    })
}
