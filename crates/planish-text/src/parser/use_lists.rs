//! `uselistorder` directives. The order of uses means nothing here, so they are checked and then dropped.

use planish_ir::{Body, Global, GlobalUser, GlobalUses, Module, Type, Use, Value};

use super::Parser;
use super::fault::{Result, require};
use super::tables::{Name, undefined};
use crate::lexer::Kind;

/// A directive at the top level, to be checked once the bodies are read.
pub(super) struct UseListOrder<'a> {
    pub global: Global,
    /// The block of `global` that the directive is about, if not `global` itself.
    pub block: Option<Name<'a>>,
    pub len: usize,
    pub offset: usize,
}

impl Parser<'_> {
    /// `uselistorder type constant, { indices }`
    pub(super) fn global_use_list_order(&mut self) -> Result {
        let offset = self.offset();
        self.advance();
        let constant = self.typed_constant()?;
        let len = self.permutation()?;
        let order = constant.as_global().map(|global| UseListOrder { global, block: None, len, offset });
        self.tables.top_level().use_list_orders.extend(order);
        Ok(())
    }

    /// `uselistorder_bb @function, %block, { indices }`
    pub(super) fn block_use_list_order(&mut self) -> Result {
        let offset = self.offset();
        self.advance();
        if !matches!(self.kind(), Kind::GlobalName | Kind::GlobalId) {
            return Err(self.expected("a function"));
        }
        let name = Name::of(self.token());
        let defined = self.tables.globals.get(&name).filter(|binding| binding.awaited.is_none());
        let global = defined.ok_or_else(|| undefined(self.offset(), "@", name))?.value;
        self.advance();
        self.expect(Kind::Comma)?;
        if !self.at(Kind::LocalName) {
            return Err(self.expected("a named block"));
        }
        let block = Some(self.local_name()?);
        let len = self.permutation()?;
        self.tables.top_level().use_list_orders.push(UseListOrder { global, block, len, offset });
        Ok(())
    }

    /// `, { 1, 0, 2 }`. Returns its length.
    pub(super) fn permutation(&mut self) -> Result<usize> {
        self.expect(Kind::Comma)?;
        let offset = self.offset();
        self.expect(Kind::LeftBrace)?;
        let mut indices = Vec::new();
        self.list(Kind::RightBrace, |parser| parser.u32().map(|index| indices.push(index as usize)))?;
        require(!indices.is_sorted(), offset, "these indices do not change the order")?;
        indices.sort_unstable();
        require(indices.iter().copied().eq(0..indices.len()), offset, "each index from 0 up must appear once")?;
        Ok(indices.len())
    }
}

fn require_count(uses: usize, indices: usize, offset: usize) -> Result {
    require(uses == indices, offset, format_args!("this orders {indices} uses, but the value has {uses}"))
}

/// Checks a directive of `len` indices for an argument, an instruction or a block.
pub(super) fn check_local(body: &Body, value: Value, len: usize, offset: usize) -> Result {
    if let Some(block) = value.as_block() {
        // A `blockaddress` is a use too, and one may be anywhere in the file.
        let jumps = body.predecessors(block).count();
        return require_count(jumps + usize::from(jumps + 1 == len), len, offset);
    }
    let is_metadata = |operand: &Use| {
        let call = body.op(operand.user).call_info();
        call.is_some_and(|call| body.cx().signature(call.signature).params.get(operand.index) == Some(&Type::METADATA))
    };
    require_count(body.uses(value).filter(|operand| !is_metadata(operand)).count(), len, offset)
}

/// Checks a directive of `len` indices for a global, unless other constants hold it: LLVM counts their uses
/// in ways that depend on how it folded them.
pub(super) fn check_global(module: &Module, uses: &GlobalUses, global: Global, len: usize, offset: usize) -> Result {
    let is_direct = |user: &GlobalUser| match *user {
        GlobalUser::Operand(function, operand) => {
            module.body(function).is_some_and(|body| body.operand(operand.user, operand.index) == global)
        }
        GlobalUser::Global(owner) => module.global(owner).constants().all(|constant| constant == global.into()),
    };
    let users = uses.of(global);
    if users.iter().all(is_direct) { require_count(users.len(), len, offset) } else { Ok(()) }
}
