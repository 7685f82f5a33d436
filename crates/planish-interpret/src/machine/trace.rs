//! What a run did, for coverage and to steer the search for inputs.

use super::Machine;
use crate::code::Code;
use crate::value::Word;

/// The most comparisons that a run records.
const MAX_COMPARISONS: usize = 512;

/// A *site* is a step, numbered among those of all the functions that a machine has run.
#[derive(Default)]
pub(crate) struct Trace {
    /// How often this run has reached each site, up to 255.
    counts: Vec<u8>,
    /// The sites that it has reached, in the order of their first visits.
    pub(crate) visited: Vec<u32>,
    pub(crate) comparisons: Vec<Comparison>,
    /// The address and size of each volatile access to memory that both sides share, and whether it was a write.
    pub(crate) volatile: Vec<(u64, u64, bool)>,
    site: u32,
}

/// Two numbers that the code compared.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Comparison {
    pub(crate) site: u32,
    pub(crate) width: u32,
    pub(crate) operands: [u64; 2],
    /// The [inputs](Word::input) that they came from.
    pub(crate) inputs: [u16; 2],
}

impl Trace {
    pub(super) fn grow(&mut self, sites: usize) {
        self.counts.resize(sites, 0);
    }

    pub(super) fn reset(&mut self) {
        self.visited.drain(..).for_each(|site| self.counts[site as usize] = 0);
        self.comparisons.clear();
        self.volatile.clear();
    }

    /// How often this run has reached `site`, up to 255.
    pub(crate) fn count(&self, site: u32) -> u8 {
        self.counts[site as usize]
    }

    #[inline]
    pub(super) fn visit(&mut self, site: usize) {
        self.site = site as u32;
        let count = &mut self.counts[site];
        if *count == 0 {
            self.visited.push(self.site);
        }
        *count = count.saturating_add(1);
    }

    /// Records a comparison at the present site, unless a loop keeps repeating it.
    #[inline]
    pub(super) fn compare(&mut self, a: Word, b: Word, width: u32) {
        let is_steerable = a.is_known() && b.is_known() && (a.input != 0 || b.input != 0);
        if is_steerable && self.count(self.site) <= 2 && self.comparisons.len() < MAX_COMPARISONS {
            let (operands, inputs) = ([a.bits, b.bits], [a.input, b.input]);
            self.comparisons.push(Comparison { site: self.site, width: width.min(64), operands, inputs });
        }
    }
}

impl<'p> Machine<'p> {
    /// The function that `site` is in, and the place of its step there.
    pub(crate) fn step_at(&self, site: u32) -> Option<(&'p Code, usize)> {
        let within =
            |first: usize, code: &'p Code| (site as usize).checked_sub(first).filter(|&pc| pc < code.steps.len());
        self.linked.values().find_map(|linked| Some((linked.code, within(linked.first_site, linked.code)?)))
    }
}
