//! Turning the constant expressions that LLVM has retired into instructions, placed and named as `opt` does it.

use planish_ir::{Block, Flags, Op, Str, Type, Unchecked, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::FunctionReader;
use crate::read::error::{Fault, Result, require};
use crate::read::values::Defined;

/// About what an argument or an instruction takes in memory.
pub(super) const BYTES_PER_VALUE: u64 = 128;

/// The state of one function's expansions.
#[derive(Default)]
pub(super) struct Expansion {
    stems: FxHashSet<&'static str>,
    last_suffix: u64,
    /// The name of the next block on an edge, which is settled before it is needed.
    edge_name: Option<Str>,
    /// For each edge whose phi inputs are computed, from and to, the block that computes them.
    edges: FxHashMap<(Block, Block), Block>,
    /// What each constant came to in the block of each edge, for the phi being read.
    on_edges: FxHashMap<(Block, u32), Value>,
    /// How many instructions preceded that phi.
    phi_number: usize,
}

impl FunctionReader<'_> {
    /// Computes the retired constant `root` at the end of `block`.
    #[cold]
    pub(super) fn expand(&mut self, root: u32, block: Block) -> Result<Value> {
        let mut computed: FxHashMap<u32, Value> = FxHashMap::default();
        let mut stack = vec![root];
        while let Some(id) = stack.pop() {
            let retired = match self.values.get(id).ok_or_else(|| Fault::undefined("value", id))? {
                Defined::Retired(retired) if !computed.contains_key(&id) => retired,
                Defined::Retired(_) => continue,
                Defined::Value(value) => {
                    require(value.as_const().is_some(), "a local value is used as a constant")?;
                    computed.insert(id, value);
                    continue;
                }
            };
            self.tables.stream.spend(retired.operands.len() as u64 * BYTES_PER_VALUE)?;
            let operands: Option<Vec<Value>> = retired.operands.iter().map(|id| computed.get(id).copied()).collect();
            let Some(operands) = operands else {
                stack.push(id);
                stack.extend(retired.operands.iter().rev());
                continue;
            };
            let value = match (retired.op, retired.flags, retired.ty) {
                (Some(op), flags, ty) => self.append_named(block, (op, flags), ty, &operands, "constexpr")?,
                (None, _, ty) => self.expand_aggregate(block, ty, &operands)?,
            };
            computed.insert(id, value);
        }
        Ok(computed[&root])
    }

    fn expand_aggregate(&mut self, block: Block, ty: Type, elements: &[Value]) -> Result<Value> {
        let cx = self.cx;
        require(cx.element_count(ty) == Some(elements.len() as u64), "a constant has the wrong number of elements")?;
        (0..).zip(elements).try_fold(cx.poison(ty).into(), |aggregate, (index, &element)| {
            let operands = [aggregate, element, cx.int(Type::I32, i64::from(index)).into()];
            let (op, operands) = match ty.is_vector() {
                true => (Op::InsertElement, &operands[..]),
                false => (Op::InsertValue(cx.field_path(&[index])), &operands[..2]),
            };
            self.append_named(block, (op, Flags::empty()), ty, operands, "constexpr.ins")
        })
    }

    fn append_named(
        &mut self,
        block: Block,
        operation: (Op, Flags),
        ty: Type,
        operands: &[Value],
        stem: &'static str,
    ) -> Result<Value> {
        let (inst, name) = (self.append(block, operation, ty, operands)?, self.fresh_name(stem));
        self.body.set_name(inst, name);
        Ok(inst.into())
    }

    fn fresh_name(&mut self, stem: &'static str) -> Str {
        if self.expansion.stems.insert(stem) {
            return self.cx.intern(stem);
        }
        self.expansion.last_suffix += 1;
        self.cx.intern(format!("{stem}{}", self.expansion.last_suffix))
    }

    /// The value `id` as the input of a phi in `to`. If it has to be computed, that takes a new block on the edge.
    pub(super) fn value_on_edge(&mut self, id: u32, ty: Type, from: Block, to: Block) -> Result<Value> {
        let existing = self.expansion.edges.get(&(from, to)).copied();
        if existing.is_none() && self.expansion.edge_name.is_none() {
            self.expansion.edge_name = Some(self.fresh_name("phi.constexpr"));
        }
        if !matches!(self.values.get(id), Some(Defined::Retired(_))) {
            return self.value_in(id, ty, from);
        }
        let edge = existing.unwrap_or_else(|| {
            let edge = self.body.append_block();
            self.body.set_name(edge, self.expansion.edge_name.take().unwrap_or_default());
            self.expansion.edges.insert((from, to), edge);
            edge
        });
        // A switch may reach the phi several times from one block, always with the same value.
        if std::mem::replace(&mut self.expansion.phi_number, self.made.len()) != self.made.len() {
            self.expansion.on_edges = FxHashMap::default();
        }
        if let Some(&value) = self.expansion.on_edges.get(&(edge, id)) {
            return Ok(value);
        }
        let value = self.expand(id, edge)?;
        self.expansion.on_edges.insert((edge, id), value);
        Ok(value)
    }

    /// Routes each edge whose phi inputs are computed through the block that computes them.
    pub(super) fn place_edge_blocks(&mut self) -> Result<()> {
        let mut edges: Vec<_> = self.expansion.edges.drain().collect();
        edges.sort_by_key(|&(_, edge)| edge);
        for ((from, to), edge) in edges {
            let body = &mut self.body;
            let (jump, phis) = (body.terminator(from), body.phis(to).collect::<Vec<_>>());
            let work: usize = phis.iter().chain([&jump]).map(|&inst| body.operands(inst).len()).sum();
            self.tables.stream.spend(work as u64)?;
            for index in body.op(jump).successor_operands(body.operands(jump).len()) {
                if body.operand(jump, index) == to {
                    body.set_operand(jump, index, edge);
                }
            }
            for phi in phis {
                let mut seen = false;
                body.retain_incoming(phi, |_, block| block != from || !std::mem::replace(&mut seen, true));
            }
            body.rename_incoming(to, from, edge);
            Unchecked::new(body).append(edge, Op::Br, Flags::empty(), Type::VOID, &[to.into()]);
            body.move_block_after(edge, body.prev_block(to).ok_or("the entry block has a phi")?);
        }
        Ok(())
    }
}
