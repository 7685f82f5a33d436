//! The integer peepholes of `instcombine`, as one-line rules that can be proved.
//!
//! `table.rules` holds the rules and describes their language. This crate parses them, says what they mean, and
//! checks that each is a refinement: by trying every input at small widths, and as a query for an SMT solver.

mod exhaustive;
mod meaning;
mod parse;
mod rule;
mod smt;
mod table;

pub use rule::{Fact, Kind, Operator, Rule, Term, TypeClass};
pub use table::{Section, sections};

planish_source::bundle!();
