//! The grammar, by recursive descent.
//!
//! A file is read in three steps:
//!
//! 1. [`top_level`] reads everything but the function bodies, which it only skips, and fills the [`Tables`].
//! 2. [`body`] reads each body, in parallel. The tables are frozen by then, so nothing needs a lock or a fix-up.
//! 3. [`link`] ties up, in the order of the file, the few things that cross from one body to another.
//!
//! Each step reports its first fault, and the earliest of those is the error.

mod asm;
mod attributes;
mod body;
mod budget;
mod constant_exprs;
mod constants;
mod fault;
mod functions;
mod globals;
mod link;
mod metadata;
mod numbers;
mod tables;
mod tokens;
mod top_level;
mod types;
mod use_lists;

use std::ops::Deref;

use planish_ir::{Context, Module};

use self::fault::{Fault, Faults, Result};
use self::tables::Tables;
use crate::lexer::Lexer;

/// How deep the text may nest constant expressions, metadata nodes and all else but aggregates.
pub const MAX_NESTING: u32 = 256;

/// How deep it may nest arrays and structs, as types or constants. C++ templates make them up to 512 deep.
pub const MAX_AGGREGATE_NESTING: u32 = 768;

/// How deep a type may be, counting what the named types in it hold.
pub const MAX_TYPE_DEPTH: u32 = 2048;

/// Reads types, constants, attributes and metadata, at the top level or in a body.
struct Parser<'a> {
    lexer: Lexer<'a>,
    cx: &'a Context,
    tables: TableAccess<'a>,
    nesting: u32,
    /// What the enclosing rules count for, in levels of aggregates.
    nesting_cost: u32,
}

enum TableAccess<'a> {
    /// At the top level, where a name may be used before it is defined.
    Open(Box<Tables<'a>>),
    /// In a body.
    Frozen(&'a Tables<'a>),
}

impl<'a> TableAccess<'a> {
    #[inline]
    fn open(&mut self) -> Option<&mut Tables<'a>> {
        match self {
            Self::Open(tables) => Some(tables),
            Self::Frozen(_) => None,
        }
    }

    /// The tables, for the rules that only the top level has.
    fn top_level(&mut self) -> &mut Tables<'a> {
        self.open().expect("a body defines nothing module-wide")
    }

    fn close(self) -> Tables<'a> {
        match self {
            Self::Open(tables) => *tables,
            Self::Frozen(_) => unreachable!("only the top level owns the tables"),
        }
    }
}

impl<'a> Deref for TableAccess<'a> {
    type Target = Tables<'a>;

    #[inline]
    fn deref(&self) -> &Tables<'a> {
        match self {
            Self::Open(tables) => tables,
            Self::Frozen(tables) => tables,
        }
    }
}

impl<'a> Parser<'a> {
    fn new(source: &'a [u8], offset: usize, cx: &'a Context, tables: TableAccess<'a>) -> Self {
        Self { lexer: Lexer::new(source, offset), cx, tables, nesting: 0, nesting_cost: 0 }
    }

    /// Runs a rule that may come back to itself.
    #[inline]
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.descend(MAX_AGGREGATE_NESTING / MAX_NESTING, rule)
    }

    /// Like [`Self::nested`] for an array or a struct.
    #[inline]
    fn nested_aggregate<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.descend(1, rule)
    }

    #[inline]
    fn descend<T>(&mut self, cost: u32, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outside = (self.nesting, self.nesting_cost);
        if self.nesting_cost + cost > MAX_AGGREGATE_NESTING {
            return Err(self.fault(format_args!("this is nested more than {} levels deep", self.nesting)));
        }
        (self.nesting, self.nesting_cost) = (self.nesting + 1, self.nesting_cost + cost);
        let result = rule(self);
        (self.nesting, self.nesting_cost) = outside;
        result
    }
}

pub(crate) fn parse_module(source: &[u8], file_name: &str, triple: Option<&str>) -> Result<Module, Fault> {
    let mut module = Module::new();
    module.source_filename = module.intern(file_name);
    let cx = module.shared_cx();
    let mut faults = Faults::default();

    let mut parser = Parser::new(source, 0, &cx, TableAccess::Open(Box::new(Tables::new(module, &cx, source.len()))));
    let outcome = parser.top_level(triple);
    let mut tables = parser.tables.close();
    faults.note(outcome.and_then(|()| tables.resolve(source)));
    tables.incomplete = faults.any();

    let bodies = planish_parallel::map(&tables.bodies, |pending| body::parse(source, &tables, pending));
    let bodies: Vec<_> = bodies.into_iter().filter_map(|body| faults.note(body)).collect();
    tables.budget.check()?;
    faults.first()?;
    link::link(source, tables, bodies)
}
