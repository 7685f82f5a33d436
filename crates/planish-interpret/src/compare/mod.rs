//! Testing whether one function refines another, by running both on generated inputs.
//!
//! On an input where the source is defined, the target must be defined too, make the same calls, and leave the same
//! result and visible memory, except where the source has poison or a free choice. A false alarm is worse than a miss,
//! so a difference is reported only if it is certain.
//!
//! | Module | Its job |
//! |---|---|
//! | `module` | comparing many functions, after passes that look across them |
//! | `uses`, `fitting` | matching an internal function with what such passes have made of it |
//! | `search`, `corpus` | choosing inputs, by what earlier ones reached |
//! | `generate` | plausible and awkward values |
//! | `world` | one input: the values and memory that both sides find |
//! | `trial` | running both sides on it, from one unknown call to the next |
//! | `callees`, `effects` | what an unknown callee may do, and what it does |
//! | `refinement` | whether the target's values and memory refine the source's |
//! | `changes`, `explain`, `report` | what to tell the user |

mod callees;
mod changes;
mod corpus;
mod effects;
mod explain;
mod fitting;
mod generate;
mod module;
mod refinement;
mod report;
mod search;
mod trial;
mod uses;
mod world;

pub use module::{common_functions, compare_functions};
use planish_ir::Global;
pub use report::{Coverage, Difference, Outcome, Report, Setting, Verdict};

pub(crate) use uses::Uses;

use crate::Program;

/// How much of the module a comparison takes as given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Every call is to unknown code, and every variable may hold anything. This is what a function pass may assume.
    Function,
    /// Callees with bodies are run, and only the module's own code touches its internal variables.
    Module,
}

/// How to compare.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CompareOptions {
    /// About how many steps to spend on a small function. A large one gets more, and an unchanged one fewer.
    pub effort: u64,
    /// Another seed gives other inputs.
    pub seed: u64,
    /// The functions and variables that instrumentation adds, by name; one that ends in `*` is a prefix. Calls of
    /// these functions do nothing and give zero, and these variables are not compared.
    pub ignored: Vec<String>,
    /// Whether a load and a store copy bytes as `memcpy` does, each with its own poison. Planish's passes rely on that,
    /// and must preserve it. By LangRef, one poison byte poisons the whole value.
    pub keeps_poison_in_bytes: bool,
}

impl Default for CompareOptions {
    fn default() -> Self {
        Self { effort: 200_000, seed: 0, ignored: Vec::new(), keeps_poison_in_bytes: false }
    }
}

impl CompareOptions {
    fn ignores(&self, name: &[u8]) -> bool {
        self.ignored.iter().any(|pattern| match pattern.strip_suffix('*') {
            Some(prefix) => name.starts_with(prefix.as_bytes()),
            None => name == pattern.as_bytes(),
        })
    }
}

/// The two programs, and the settings.
#[derive(Clone, Copy)]
struct Sides<'p> {
    programs: [&'p Program<'p>; 2],
    scope: Scope,
    options: &'p CompareOptions,
}

impl Sides<'_> {
    /// Whether only the module's own code is taken to touch the source's `variable`.
    fn hides(&self, variable: Global) -> bool {
        self.scope == Scope::Module && self.programs[0].symbols().global(variable).linkage.is_local()
    }

    /// `global`, which is of the program at `side`, and its namesake in the other.
    fn pair(&self, side: usize, global: Global) -> [Option<Global>; 2] {
        let other = module::namesake(self.programs[side].symbols(), self.programs[1 - side].symbols(), global);
        if side == 0 { [Some(global), other] } else { [other, Some(global)] }
    }
}

/// Whether the function `after`, of the second program, refines `before`, of the first, for any caller.
///
/// The verdict depends only on the arguments, and never on threads or time. After a pass that may have fitted an
/// internal function to its callers, use [`compare_functions`].
pub fn compare_function(
    (before_program, before): (&Program, Global),
    (after_program, after): (&Program, Global),
    scope: Scope,
    options: &CompareOptions,
) -> Report {
    let sides = Sides { programs: [before_program, after_program], scope, options };
    search::search(sides, search::Task::new([before, after]))
}
