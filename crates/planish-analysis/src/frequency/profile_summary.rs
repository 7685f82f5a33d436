//! Which counts are hot and which are cold, by the summary that comes with a profile.

use planish_ir::{Md, Symbols};

/// The hottest blocks that together make up so many millionths of all counts are hot.
const HOT_CUTOFF: u64 = 990_000;
/// Those that are not needed to make up so many are cold.
const COLD_CUTOFF: u64 = 999_999;

/// The module flag `ProfileSummary`, which describes the counts of the whole program.
#[derive(Clone, Copy)]
pub struct ProfileSummary {
    least_hot: u64,
    greatest_cold: u64,
}

impl ProfileSummary {
    /// `None` unless the profile is from instrumentation. Sampling may have missed code that runs often.
    pub fn of(symbols: &Symbols) -> Option<Self> {
        let summary = symbols.module_flag("ProfileSummary")?.as_tuple(symbols)?;
        let field = |name: &str| {
            let mut fields = summary.operands().flatten().filter_map(|field| field.as_tuple(symbols));
            fields
                .find(|field| field.operand(0).and_then(Md::as_str).is_some_and(|it| symbols.str(it) == name))?
                .operand(1)
        };
        field("ProfileFormat")?.as_str().filter(|&format| symbols.str(format) == "InstrProf")?;
        let rows = field("DetailedSummary")?.as_tuple(symbols)?;
        let least_count = |cutoff| {
            rows.operands().flatten().find_map(|row| {
                let number = |index| symbols.as_u64(row.as_tuple(symbols)?.operand(index)?.as_const()?);
                (number(0)? >= cutoff).then(|| number(1))?
            })
        };
        Some(Self { least_hot: least_count(HOT_CUTOFF)?, greatest_cold: least_count(COLD_CUTOFF)? })
    }

    /// Whether code that ran `count` times is where the program spends its time.
    pub fn is_hot(self, count: u64) -> bool {
        count >= self.least_hot.max(1)
    }

    /// Whether the speed of code that ran `count` times does not matter.
    pub fn is_cold(self, count: u64) -> bool {
        count <= self.greatest_cold && !self.is_hot(count)
    }
}
