//! An interval is idempotent if it never overwrites memory whose earlier contents it has read. Run again from its
//! header, it then sees the same inputs. Registers need no thought: in SSA form, nothing overwrites them.

use std::collections::BTreeSet;
use std::rc::Rc;

use planish::analysis::{Aliasing, Extent, Interval, Intervals, Region};
use planish::ir::ModRef;
use planish::prelude::*;

/// Why an interval may not be idempotent.
pub enum Hazard {
    Overwrite {
        read: Inst,
        write: Inst,
    },
    /// A volatile or atomic access, or a call that writes who knows where.
    Effect(Inst),
    TooLarge,
}

#[derive(Clone, Copy)]
struct Place {
    pointer: Value,
    region: Region,
}

#[derive(Clone, Copy)]
enum Access {
    /// With no place, a call that reads wherever it can reach.
    Read(Inst, Option<Place>),
    Write(Inst, Place),
}

/// Judges the intervals of one function.
pub struct Judge<'a> {
    body: &'a Body,
    symbols: &'a Symbols,
    dom: Rc<DomTree>,
    intervals: Rc<Intervals>,
    aliasing: Aliasing<'a>,
    /// For each block, the accesses that may have read the interval's inputs by its end.
    reads_after: BlockMap<BTreeSet<usize>>,
}

impl<'a> Judge<'a> {
    pub fn new(body: &'a Body, analyses: &Analyses<'a>) -> Self {
        Self {
            body,
            symbols: analyses.symbols,
            dom: analyses.get(body),
            intervals: analyses.get(body),
            aliasing: Aliasing::new(body, analyses),
            reads_after: BlockMap::new(body),
        }
    }

    /// Finds a hazard in `interval`, if it has one. The work grows with the square of `max_accesses`.
    pub fn check(&mut self, interval: Interval, max_accesses: usize) -> Result<(), Hazard> {
        let (body, intervals) = (self.body, self.intervals.clone());
        let (mut accesses, mut spans) = (Vec::new(), Vec::new());
        for &block in intervals.blocks(body, interval) {
            let start = accesses.len();
            body.insts(block).try_for_each(|inst| self.collect(inst, &mut accesses))?;
            spans.push((block, start..accesses.len()));
        }
        if accesses.len() > max_accesses {
            return Err(Hazard::TooLarge);
        }

        // Blocks come after their predecessors, so one trip follows every path. A second goes round the loop.
        for trip in 0..=usize::from(intervals.is_loop(body, interval)) {
            for (block, span) in spans.clone() {
                let inside =
                    body.predecessors(block).filter(|&from| intervals.interval_of(body, from) == Some(interval));
                let mut reads: BTreeSet<usize> = inside.flat_map(|from| &self.reads_after[from]).copied().collect();
                for index in span {
                    match accesses[index] {
                        Access::Read(inst, place) if self.reads_input(inst, place, &accesses) => {
                            _ = reads.insert(index)
                        }
                        Access::Read(..) => {}
                        Access::Write(write, place) => {
                            let varies_in = (trip > 0).then_some(interval);
                            let read = reads.iter().find_map(|&read| self.clobbered(accesses[read], place, varies_in));
                            read.map_or(Ok(()), |read| Err(Hazard::Overwrite { read, write }))?;
                        }
                    }
                }
                self.reads_after[block] = reads;
            }
        }
        Ok(())
    }

    fn collect(&mut self, inst: Inst, accesses: &mut Vec<Access>) -> Result<(), Hazard> {
        let (body, symbols) = (self.body, self.symbols);
        let at = |operand, region| Place { pointer: body.operand(inst, operand), region };
        if let Some(transfer) = self.aliasing.transfer(body, inst) {
            accesses.extend(transfer.source.map(|source| Access::Read(inst, Some(at(1, source)))));
            accesses.push(Access::Write(inst, at(0, transfer.destination)));
            return Ok(());
        }
        match body.intrinsic(inst) {
            Some(Intrinsic::LIFETIME_START) => {}
            Some(Intrinsic::LIFETIME_END) => {
                let slot = self.aliasing.region(body, body.operand(inst, 0), Extent::Anywhere);
                accesses.push(Access::Write(inst, at(0, slot)));
            }
            // These two only pretend to write, so as to stay in place.
            Some(Intrinsic::ASSUME | Intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL) => {}
            _ => match (symbols.memory_access(body, inst), self.aliasing.accessed(body, inst)) {
                (ModRef::None, _) => {}
                (ModRef::Ref, region) => accesses.push(Access::Read(inst, region.map(|region| at(0, region)))),
                (ModRef::Mod, Some(region)) => accesses.push(Access::Write(inst, at(1, region))),
                _ => return Err(Hazard::Effect(inst)),
            },
        }
        Ok(())
    }

    /// Whether `read` may see what was there before the interval, rather than what the interval has just written.
    fn reads_input(&self, read: Inst, place: Option<Place>, accesses: &[Access]) -> bool {
        let body = self.body;
        let precedes = |write: Inst| match (body.block_of(write), body.block_of(read)) {
            (above, below) if above == below => body.comes_before(write, read),
            (above, below) => self.dom.dominates(body, above, below),
        };
        !accesses.iter().any(|&access| match (access, place) {
            (Access::Write(write, written), Some(place)) => {
                precedes(write) && self.aliasing.offset_within(written.region, place.region).is_some()
            }
            _ => false,
        })
    }

    /// The instruction of `read`, if it may have read some of `written`. With `varies_in`, the two are on different
    /// trips round that interval, so an address computed there may be anywhere in its object, and alias scopes may
    /// not hold.
    fn clobbered(&mut self, read: Access, written: Place, varies_in: Option<Interval>) -> Option<Inst> {
        let (body, Access::Read(inst, place)) = (self.body, read) else { return None };
        let mut widen = |Place { pointer, region }| {
            let home = pointer.as_inst().and_then(|inst| self.intervals.interval_of(body, body.block_of(inst)));
            match varies_in {
                None => region,
                Some(_) if home == varies_in => self.aliasing.region(body, pointer, Extent::Anywhere),
                Some(_) => region.untagged(),
            }
        };
        let overlaps = match (place.map(&mut widen), widen(written)) {
            (Some(region), written) => self.aliasing.may_overlap(body, region, written),
            (None, written) => self.aliasing.effect(body, inst, written).reads(),
        };
        overlaps.then_some(inst)
    }
}
