//! Loads from small constant tables, such as those that switches become. Comparisons and selects do these for all
//! lanes at once, and need no mask.

use planish_analysis::Folder;
use planish_ir::{Const, Flags, Inst, Value};

use super::access::{Form, as_cycle, as_gather, indexed_size};
use super::legality::ScalarLoop;
use super::vplan::lane_bits;

const MAX_ENTRIES: u64 = 64;
/// Each costs a comparison and a select.
const MAX_EXCEPTIONS: usize = 7;

/// `table[index]`
pub(super) struct Lookup {
    pub(super) index: Value,
    /// The commonest entry.
    pub(super) default: Const,
    /// The other entries, each with its index.
    pub(super) exceptions: Vec<(i64, Const)>,
}

impl Lookup {
    pub(super) fn of(scalar: &ScalarLoop<'_>, load: Inst) -> Option<Self> {
        let ScalarLoop { symbols, body, .. } = *scalar;
        let (pointer, ty) = (body.address(load)?, body.ty(load));
        let Form::Gather { gep, place, index, offset: 0, .. } = as_gather(scalar, pointer)? else { return None };
        let folder = Folder::new(symbols, body.function());
        let contents = folder.constant_contents(body.operand(gep, 0).as_const()?.as_global()?)?;
        let size = indexed_size(scalar, gep, place).filter(|&size| size >= (lane_bits(ty) / 8).into())?;
        let count = symbols.alloc_size(symbols.const_type(contents)).fixed()?.div_ceil(size);
        // Each entry must have just one index, which the type of `index` can hold.
        let is_exact = body.flags(gep).contains(Flags::NUSW) && lane_bits(body.ty(index)) >= 8;
        let is_regular =
            || scalar.induction.recurrence(pointer).is_some() || as_cycle(scalar, pointer, size as i64).is_some();
        if count > MAX_ENTRIES || !is_exact || is_regular() {
            return None;
        }
        let entries: Vec<Const> = (0..count).map(|at| folder.read(contents, at * size, ty)).collect::<Option<_>>()?;
        let default = *entries.iter().max_by_key(|&entry| entries.iter().filter(|&other| other == entry).count())?;
        let exceptions: Vec<_> = (0..).zip(entries).filter(|&(_, entry)| entry != default).collect();
        (exceptions.len() <= MAX_EXCEPTIONS).then_some(Self { index, default, exceptions })
    }
}
