//! Addresses and loads.

use planish_ir::{Op, Type, Value};

use super::Simplifier;
use crate::pattern_match::Patterns;

/// How many `getelementptr`s are followed back from a load.
const MAX_STEPS: usize = 4;

impl Simplifier<'_> {
    pub(super) fn gep(&self, source: Type, ty: Type, base: Value, indices: &[Value]) -> Option<Value> {
        let body = self.body;
        if body.is_poison(base) || indices.iter().any(|&index| body.is_poison(index)) {
            return Some(self.poison(ty));
        }
        if body.is_undef_or_poison(base) {
            return Some(self.symbols.undef(ty).into());
        }
        let adds_nothing = indices.iter().rev().all(|&index| body.is_zero(index))
            || indices.len() == 1 && source.is_aggregate() && self.symbols.alloc_size(source).min == 0;
        (adds_nothing && body.ty(base) == ty).then_some(base)
    }

    pub(super) fn load(&self, address: Value, ty: Type) -> Option<Value> {
        let mut object = address;
        for _ in 0..MAX_STEPS {
            let Some((gep, Op::Gep(_))) = self.body.definition(object) else { break };
            object = self.body.operand(gep, 0);
        }
        let folder = self.folder();
        let global = folder.address(object.as_const()?)?.base.as_global()?;
        let contents = folder.constant_contents(global)?;
        let at_known_offset = || {
            let pointer = self.facts().base_and_offset(address).filter(|pointer| pointer.base == global)?;
            folder.read(contents, pointer.offset.to_u64()?, ty)
        };
        folder.read_anywhere(contents, ty).or_else(at_known_offset).map(Value::from)
    }
}
