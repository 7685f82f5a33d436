//! Random programs of class hierarchies that are correct under ARC and under `-objc-closed-world`.
//!
//! A method does not retain `self`, so a receiver is always *held*: something keeps it alive to the end of the send,
//! even in clang's optimized build. That is a precise variable, a variable that is used later, the result of a message
//! that is not direct, a held argument, or an instance variable of `self` that nothing overwrites. The one
//! exception is `outlive:`, which is done with `self` before it releases anything.
//!
//! Methods call only those before them, so nothing recurses without spending fuel. Arguments throw nothing.

mod expressions;
mod implementations;
mod interfaces;
mod meddling;
mod methods;
mod model;
mod statements;

use fastrand::Rng;

use super::program::{Abi, Family, Program, Setup, Text};
pub use meddling::Meddling;
use model::{Kind, Model, Returns};

const FILES: usize = 3;
/// So many consecutive seeds have one setup, so that a small sample needs few modules.
const SEEDS_PER_SETUP: u64 = 10;
/// What each global variable may hold.
const GLOBALS: [Kind; 3] = [Kind::Instance, Kind::Instance, Kind::Any];

/// The program for `seed`.
pub fn generate(seed: u64) -> Program {
    // The periods have no common factor, so every combination occurs.
    let group = seed / SEEDS_PER_SETUP;
    let setup = Setup {
        family: Family::Classes,
        abi: if group.is_multiple_of(2) { Abi::Apple } else { Abi::GnuStep },
        is_lto: group % 3 == 2,
        throws: matches!(group % 5, 3 | 4),
        meddling: matches!(group % 7, 4 | 6).then(|| Meddling::random(&mut Rng::with_seed(group))),
    };
    let mut rng = Rng::with_seed(seed);
    let model = Model::random(&mut rng, setup);
    let text = Writer { rng, model: &model, place: Place::default(), names: 0 }.program(seed);
    Program { seed, is_predictable: model.is_predictable, setup, text }
}

/// Random choices.
trait Dice {
    fn one_in(&mut self, count: u8) -> bool;
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T;
}

impl Dice for Rng {
    fn one_in(&mut self, count: u8) -> bool {
        self.u8(..count) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.usize(..choices.len())].clone()
    }
}

/// A held expression without side effects.
#[derive(Clone)]
struct Variable {
    name: String,
    kind: Kind,
}

/// What the code that is being written may do.
#[derive(Clone, Default)]
struct Place {
    /// Code outside the module refers to nothing in it but by name, and sends only messages.
    is_outside: bool,
    /// Whether it sees the private variables of the base class.
    is_in_base: bool,
    /// Whether `self` is a class of the hierarchy.
    has_class_self: bool,
    /// Whether it keeps to what releases nothing, so that summaries have something to find.
    only_reads: bool,
    /// How many methods it may call.
    callable: usize,
    /// What a `return` gives, if one may go here.
    returns: Option<Returns>,
    scope: Vec<Variable>,
}

struct Writer<'a> {
    rng: Rng,
    model: &'a Model,
    place: Place,
    names: usize,
}

impl Writer<'_> {
    fn program(&mut self, seed: u64) -> Text {
        let mut files = vec![String::new(); FILES];
        files[0] = self.main(seed);
        let mut parts = self.implementations();
        parts.extend((0..GLOBALS.len()).map(|index| format!("$A *$g{index};\n")));
        let mut outside = self.outside();
        let mut open_classes = Vec::new();
        if let Some(meddling) = self.model.setup.meddling {
            let class = self.class_name();
            let meddler = self.meddler(meddling, &class);
            if meddling.is_outside {
                outside += &meddler;
                open_classes.push(class);
            } else {
                parts.push(meddler);
            }
        }
        let store = "void $store($A *__strong *slot, $A *value) { *slot = value; }\n";
        if self.rng.bool() {
            outside += store;
        } else {
            parts.push(store.into());
        }
        for part in parts {
            files[self.rng.usize(..FILES)] += &part;
        }
        Text { header: interfaces::header(self.model), files, outside, open_classes }
    }

    fn main(&mut self, seed: u64) -> String {
        self.place = Place { callable: self.model.methods.len(), ..Place::default() };
        // No class has been initialized yet.
        let class_methods = self.model.methods.iter().filter(|method| method.is_class_method);
        let first = class_methods.cycle().take(2).map(|method| self.call(method, statements::MAX_NESTING)).collect();
        let first = self.contained(first);
        let fill = format!("$g0 = {}; $g1 = {}; $g2 = {};", self.filled(), self.filled(), self.held(Kind::Any));

        let start = format!(
            "PRECISE $A *a = {}; PRECISE $A *b = $g0; PRECISE $A *c = {};",
            self.filled(),
            self.any_stranger().unwrap_or("$g2".into())
        );
        self.declare("a", Kind::Instance);
        self.declare("b", Kind::Instance);
        self.declare("c", Kind::Any);
        let mut work: Vec<_> = self.model.methods.iter().map(|method| self.call(method, 1)).collect();
        work.extend(self.model.strangers.iter().map(|&stranger| self.send_to(stranger)));
        work.extend((0..2).map(|_| self.overwrite_in_use("a", 1)));
        work.push(format!("a.{} = {}; {}", self.model.fields[0].name, self.filled(), self.free_holder("a")));
        work.extend((0..3).map(|_| self.statement(0)));
        if self.model.setup.meddling.is_some() {
            work.push("if (round == 1) $g0 = $meddle(a);".into());
        }
        self.rng.shuffle(&mut work);
        let work: String = work.into_iter().map(|statement| self.contained(statement) + "\n").collect();
        format!(
            "static void $main(void) {{ rt_start({seed});\n@autoreleasepool {{ {first}\n{fill} }}\n\
             for (int round = 0; round < 3; round++) @autoreleasepool {{ {start}\n{work}}}\n\
             rt_fuel = 0; $g0 = nil; $g1 = nil; $g2 = nil; $forget(); rt_send_to_all(@selector($unlink)); }}\n"
        )
    }

    fn declare(&mut self, name: &str, kind: Kind) {
        self.place.scope.push(Variable { name: name.into(), kind });
    }

    fn fresh_name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    /// A statement that leaves a mark of its own in the trace.
    fn mark(&mut self) -> String {
        self.names += 1;
        format!("NOTE({});", self.names)
    }

    /// `statements`, so that no exception leaves them.
    fn contained(&self, statements: String) -> String {
        if self.model.setup.throws {
            format!("@try {{ {statements} }} @catch (...) {{ NOTE(0); }}")
        } else {
            statements
        }
    }
}
