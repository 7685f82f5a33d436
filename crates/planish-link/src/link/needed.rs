//! Which of the inputs that are linked [only if needed](Input::only_if_needed) are.

use std::collections::VecDeque;

use planish_bitcode::LazyModule;
use planish_ir::{Context, Linkage};
use rustc_hash::{FxHashMap, FxHashSet};

use super::linkage::is_declaration_for_linker;
use super::{Input, LinkError, Result, try_map};

/// An input with its bitcode.
pub(super) type File<'a> = (&'a Input<'a>, &'a [u8]);

/// The names that a file shares with others.
#[derive(Default)]
struct Names {
    defined: Vec<Vec<u8>>,
    /// A weak reference asks for no definition, and is not among these.
    undefined: Vec<Vec<u8>>,
}

/// The needed files, in their order. As in lld, a file may be needed by a later one as well as by an earlier one.
pub(super) fn select(files: Vec<File>) -> Result<Vec<File>> {
    let mut is_needed: Vec<bool> = files.iter().map(|(input, _)| !input.only_if_needed).collect();
    if !is_needed.contains(&false) {
        return Ok(files);
    }
    let names = try_map(files.clone(), |(input, bytes)| Names::read(bytes).map_err(LinkError::reading(&input.name)))?;
    let (mut defined, mut providers) = (FxHashSet::default(), FxHashMap::default());
    for (index, names) in names.iter().enumerate().rev() {
        match is_needed[index] {
            true => defined.extend(&names.defined),
            false => providers.extend(names.defined.iter().map(|name| (name, index))),
        }
    }
    let mut pending: VecDeque<usize> = (0..files.len()).filter(|&index| is_needed[index]).collect();
    while let Some(index) = pending.pop_front() {
        for name in &names[index].undefined {
            if let Some(&provider) = providers.get(name).filter(|_| !defined.contains(name)) {
                is_needed[provider] = true;
                defined.extend(&names[provider].defined);
                pending.push_back(provider);
            }
        }
    }
    Ok(files.into_iter().zip(is_needed).filter_map(|(file, is_needed)| is_needed.then_some(file)).collect())
}

impl Names {
    /// Reads into a context of its own, so that a file which is not needed leaves no trace in the linked module.
    fn read(bytes: &[u8]) -> std::result::Result<Self, planish_bitcode::ReadError> {
        let (mut file, cx, mut names) = (LazyModule::open(bytes, None)?, Context::default(), Self::default());
        file.read_types(&cx, None)?;
        for symbol in file.read_symbols(&cx)? {
            let (linkage, name) = (symbol.data.linkage, cx.str(symbol.name).to_vec());
            match linkage {
                Linkage::Internal | Linkage::Private | Linkage::Appending | Linkage::ExternWeak => {}
                _ if is_declaration_for_linker(linkage, symbol.is_defined) => names.undefined.push(name),
                _ => names.defined.push(name),
            }
        }
        Ok(names)
    }
}
