//! Finds the owners that keep an object alive throughout an instruction.

use planish_ir::{Body, Inst, Op, Symbols, Value};
use smallvec::{SmallVec, smallvec};

use super::held_counts::{HeldCounts, Kind, Site};
use super::ivars::holder_of;
use crate::model::{identity, is_immortal};

/// How many values a search through phis, selects and instance variables looks at.
const MAX_VISITED: usize = 32;

/// What a function relies on to keep an object alive.
#[derive(Clone, Copy)]
pub(super) enum Owner {
    /// One of its own counts.
    Count(usize),
    /// The caller, for this parameter.
    Param(usize),
}

/// A value that must be alive for the one in question to be.
#[derive(Clone, Copy, PartialEq)]
struct Source {
    object: Value,
    /// Whether the value may have been redefined, in a loop, since it flowed into the one in question.
    age: Age,
    /// Whether it only holds the one in question, in an instance variable.
    is_holder: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Age {
    Current,
    /// It is an input of this phi, which is current. So are the values that it is computed from, if they precede the phi.
    Before(Inst),
    Unknown,
}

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
    /// Calls `rely` with the owners that keep it so.
    ///
    /// A count among them may itself go, but only for an owner further out, so the reasoning is never circular.
    pub(super) fn keep_alive(
        &self,
        pointer: Value,
        site: &Site,
        except: Option<usize>,
        rely: &mut impl FnMut(Owner),
    ) -> bool {
        self.keep_alive_unless(pointer, site, except, &[], rely)
    }

    /// [`Self::keep_alive`], apart from the cases where `pointer` is one of the `exempt` results.
    pub(super) fn keep_alive_unless(
        &self,
        pointer: Value,
        site: &Site,
        except: Option<usize>,
        exempt: &[Inst],
        rely: &mut impl FnMut(Owner),
    ) -> bool {
        let (symbols, body) = (self.symbols, self.body);
        let mut seen: SmallVec<[Source; 8]> =
            smallvec![Source { object: identity(body, pointer), age: Age::Current, is_holder: false }];
        let mut next = 0;
        while let Some(&source @ Source { object, age, is_holder }) = seen.get(next) {
            let is_current = match age {
                Age::Current => true,
                Age::Before(phi) => self.precedes(object, phi),
                Age::Unknown => object.as_inst().is_none(),
            };
            let outer = &site.held[..except.filter(|_| next == 0).unwrap_or(site.held.len())];
            next += 1;
            if is_immortal(symbols, body, object) || !is_holder && exempt.iter().any(|&result| object == result) {
                continue;
            }
            let param = object.as_arg().map(|arg| arg.index()).filter(|&index| self.borrowed.get(index) == Some(&true));
            let mut counts = outer.iter().filter(|held| is_current && held.object == object).map(|held| held.count);
            let count = || counts.find(|&count| self.held_counts.counts[count].kind != Kind::Unknown).map(Owner::Count);
            if let Some(owner) = param.map(Owner::Param).or_else(count) {
                rely(owner);
                continue;
            }
            let mut visit = |source: Source| {
                if !seen.contains(&source) {
                    seen.push(source);
                }
                seen.len() <= MAX_VISITED
            };
            let has_sources = match body.definition(object) {
                Some((select, Op::Select)) => {
                    body.operands(select).skip(1).all(|arm| visit(Source { object: identity(body, arm), ..source }))
                }
                Some((phi, Op::Phi)) if body.incoming(phi).len() <= MAX_VISITED => {
                    let inputs = body.incoming(phi).map(|(input, _)| identity(body, input));
                    let age = if is_current { Age::Before(phi) } else { Age::Unknown };
                    inputs.filter(|&input| input != object).all(|input| visit(Source { object: input, age, is_holder }))
                }
                Some((load, Op::Load(_))) => holder_of(symbols, body, load)
                    .is_some_and(|holder| visit(Source { object: holder, age, is_holder: true })),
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
