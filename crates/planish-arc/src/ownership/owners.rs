//! Finds the owners that keep an object alive throughout an instruction.

use planish_ir::{Body, Inst, Op, Symbols, Value};
use smallvec::{SmallVec, smallvec};

use super::held_counts::{HeldCounts, Kind, Site};
use crate::model::{identity, is_immortal};

/// How many values a search through phis and selects looks at.
const MAX_VISITED: usize = 32;

/// The possible owners in one function.
pub(super) struct Owners<'a> {
    pub(super) symbols: &'a Symbols,
    pub(super) body: &'a Body,
    pub(super) held_counts: &'a HeldCounts,
    /// Which parameters the caller keeps alive. Those past its end are not.
    pub(super) borrowed: &'a [bool],
}

impl Owners<'_> {
    /// Whether `pointer` is alive throughout `site`, without the count `site.held[except]` and those nested in it.
    /// Calls `rely` with the counts that keep it so.
    ///
    /// Such a count may itself go, but only for an owner further out, so the reasoning is never circular.
    pub(super) fn keep_alive(
        &self,
        pointer: Value,
        site: &Site,
        except: Option<usize>,
        rely: &mut impl FnMut(usize),
    ) -> bool {
        let body = self.body;
        // The flag is false if the value may have been redefined, in a loop, since it flowed into `pointer`.
        let mut seen: SmallVec<[(Value, bool); 8]> = smallvec![(identity(body, pointer), true)];
        let mut next = 0;
        while let Some(&(object, is_current)) = seen.get(next) {
            let outer = &site.held[..except.filter(|_| next == 0).unwrap_or(site.held.len())];
            next += 1;
            let is_borrowed = object.as_arg().is_some_and(|arg| self.borrowed.get(arg.index()) == Some(&true));
            if is_borrowed || is_immortal(self.symbols, body, object) {
                continue;
            }
            let mut owners = outer.iter().filter(|held| is_current && held.object == object);
            if let Some(owner) = owners.find(|held| self.held_counts.counts[held.count].kind != Kind::Unknown) {
                rely(owner.count);
                continue;
            }
            let mut visit = |source: (Value, bool)| {
                if !seen.contains(&source) {
                    seen.push(source);
                }
                seen.len() <= MAX_VISITED
            };
            let has_sources = match body.definition(object) {
                Some((select, Op::Select)) => {
                    body.operands(select).skip(1).all(|arm| visit((identity(body, arm), is_current)))
                }
                Some((phi, Op::Phi)) if body.incoming(phi).len() <= MAX_VISITED => {
                    let mut inputs = body.incoming(phi).map(|(input, _)| identity(body, input));
                    inputs.all(|input| input == object || visit((input, is_current && self.precedes(input, phi))))
                }
                _ => false,
            };
            if !has_sources {
                return false;
            }
        }
        true
    }

    /// Whether `input` cannot be computed anew between `phi` and a use of `phi`.
    fn precedes(&self, input: Value, phi: Inst) -> bool {
        let (body, below) = (self.body, self.body.block_of(phi));
        let above = input.as_inst().map(|inst| body.block_of(inst));
        above.is_none_or(|above| above != below && self.held_counts.dom(body).dominates(body, above, below))
    }
}
