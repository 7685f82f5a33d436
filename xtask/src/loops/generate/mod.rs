//! Random C functions of one or two loops, each with a description of the memory that it may touch.

mod arrays;
mod callee;
mod expression;
mod idioms;
mod loops;
mod statement;

use std::fmt::Write;

use fastrand::Rng;

use arrays::{ARRAYS, Array, Element, Wrapping};
use callee::Callee;
use expression::Type::{Float, Signed, Unsigned};
use expression::{Term, Type};
use loops::{Loop, Shape};

/// The parameters of `function` in `harness.h` that follow the arrays.
const PARAMETERS: &str = "i64 n, i64 m, i64 step, u32 p, u64 q";

/// One seed's function.
struct Case {
    function: String,
    /// Its `struct loop`.
    description: String,
}

/// A C file with the cases of `seeds`.
pub(super) fn program(seeds: &[u64]) -> String {
    let cases: Vec<Case> = seeds.iter().map(|&seed| case(seed)).collect();
    let functions: String = cases.iter().map(|case| format!("{}\n", case.function)).collect();
    let table: String = cases.iter().map(|case| format!("    {},\n", case.description)).collect();
    format!("#include \"harness.h\"\n\n{functions}const struct loop loops[] = {{\n{table}    {{0}},\n}};\n")
}

fn case(seed: u64) -> Case {
    Generator { rng: Rng::with_seed(seed), seed, ..Generator::default() }.function()
}

/// `enum overlap` of `harness.h`.
#[derive(Clone, Copy, PartialEq, Default)]
enum Overlap {
    #[default]
    Apart,
    SameType,
    AnyBytes,
}

/// Where the results are kept.
#[derive(Clone, Copy, PartialEq, Default)]
enum Storage {
    #[default]
    Local,
    Volatile,
    Static,
    Heap,
}

#[derive(Clone, Copy)]
enum Jump {
    Library,
    Builtin,
}

/// The parts of the grammar that only some cases use. A case uses each of its own often, so that they meet.
#[derive(Clone, Copy, Default)]
struct Features {
    /// Few and shallow statements on plain arrays, which stay below the passes' limits on copying code.
    is_small: bool,
    callees: bool,
    shape: Shape,
    inner_loops: bool,
    retries: bool,
    first_iteration: bool,
    /// Statements before and after a loop.
    boundaries: bool,
    /// Whether those are about the last position, and not the first.
    boundary_is_last: bool,
    /// The kind of `longjmp` that early exits use in place of `break`.
    jump: Option<Jump>,
    atomics: bool,
    unions: bool,
}

#[derive(Default)]
struct Generator {
    rng: Rng,
    seed: u64,
    features: Features,
    overlap: Overlap,
    storage: Storage,
    arrays: Vec<Array>,
    wrapping: Option<Wrapping>,
    has_floats: bool,
    /// The variables that outlive the loops and make up the result, with their first values.
    results: Vec<(Term, String)>,
    /// The definitions that come before the function.
    globals: Vec<String>,
    /// The target of each store so far.
    stored: Vec<Element>,
    /// The elements of different arrays that one call takes as `restrict` pointers.
    restricted_pairs: Vec<[Element; 2]>,
    current: Loop,
    callee: Option<Callee>,
    /// How many indices the current expression is inside.
    index_depth: u32,
}

/// Choices.
impl Generator {
    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    fn of_width(&mut self, widths: &[u32]) -> Type {
        let width = self.pick(widths);
        if self.rng.bool() { Signed(width) } else { Unsigned(width) }
    }

    fn integer_type(&mut self) -> Type {
        self.of_width(&[8, 16, 32, 32, 64])
    }

    fn narrow_type(&mut self) -> Type {
        self.of_width(&[8, 16])
    }

    fn any_type(&mut self) -> Type {
        if self.has_floats && self.chance(70) { Float(self.pick(&[32, 32, 64])) } else { self.integer_type() }
    }
}

/// Variables.
impl Generator {
    fn variable(&mut self) -> Term {
        let variables = &self.current.variables;
        let chosen = self.rng.usize(..variables.len());
        // Two unsequenced reads of a volatile result would be undefined. The first variable is the position.
        let variable = variables[if self.storage == Storage::Volatile { 0 } else { chosen }].clone();
        match &mut self.callee {
            Some(callee) => callee.pass_by_value(variable),
            None => variable,
        }
    }

    fn result(&mut self, ty: Type) -> Term {
        let first = self.pick(&["0", "1", "-1", "p", "(i16)q", if ty.is_float() { "-0.0" } else { "q" }]);
        let name = format!("r{}", self.results.len());
        let variable = Term::new(if self.storage == Storage::Heap { format!("(*{name})") } else { name }, ty);
        self.results.push((variable.clone(), first.into()));
        variable
    }

    /// A name for the next of the `globals`.
    fn new_global_name(&self, stem: &str) -> String {
        format!("{stem}_{}_{}", self.seed, self.globals.len())
    }
}

/// The function.
impl Generator {
    /// Gives the case a theme, whose features it is likely to have. Any of the others may join them.
    fn choose_features(&mut self) -> Features {
        use Shape::{For, IncrementFirst, TestLast};
        let mut features = Features {
            is_small: self.chance(85),
            callees: self.chance(35),
            shape: self.pick(&[For, For, IncrementFirst, TestLast]),
            inner_loops: self.chance(5),
            retries: self.chance(8),
            first_iteration: self.chance(5),
            boundaries: self.chance(20),
            boundary_is_last: self.chance(15),
            ..Features::default()
        };
        match self.rng.u32(..100) {
            // Plain loops for the vectorizer.
            0..40 => return Features::default(),
            // Nests that flatten.
            40..58 => {
                features.inner_loops = true;
                features.shape = self.pick(&[For, IncrementFirst, IncrementFirst, IncrementFirst, TestLast]);
            }
            // Loops that get peeled.
            58..78 => {
                (features.first_iteration, features.callees, features.boundaries) =
                    (true, self.chance(85), self.chance(90));
                features.shape = self.pick(&[For, IncrementFirst, TestLast, TestLast, TestLast, TestLast]);
            }
            // Alias scopes.
            78..86 => (features.callees, features.retries) = (true, self.chance(70)),
            // Memory that is more than plain loads and stores.
            _ => {
                features.is_small = self.chance(25);
                features.jump = self.chance(45).then(|| self.pick(&[Jump::Library, Jump::Library, Jump::Builtin]));
                // They need aligned elements.
                features.atomics = self.overlap != Overlap::AnyBytes && self.chance(50);
                features.unions = self.chance(45);
            }
        }
        features
    }

    fn function(mut self) -> Case {
        self.overlap = self.pick(&[Overlap::Apart, Overlap::SameType, Overlap::SameType, Overlap::AnyBytes]);
        self.features = self.choose_features();
        // A callee's `restrict` says most where the case's own parameters have none.
        if self.features.callees && self.overlap == Overlap::Apart && self.chance(80) {
            self.overlap = Overlap::SameType;
        }
        // After a `longjmp`, a plain local that has changed is indeterminate.
        if self.features.jump.is_some() || self.chance(6) {
            self.storage = self.pick(&[Storage::Volatile, Storage::Static, Storage::Heap, Storage::Heap]);
        }
        // The bits of a NaN are not defined, so none may be read as anything else.
        self.has_floats = self.overlap != Overlap::AnyBytes && self.chance(40);
        if !self.features.is_small && self.chance(20) {
            self.wrapping = Some(Wrapping { ty: self.of_width(&[8, 16, 32]), step: self.pick(&[1, 1, 1, -1, 3]) });
        }
        let usual = self.any_type();
        for _ in 0..self.pick(if self.features.is_small { &[2, 2, 2, 3] } else { &[1, 2, 2, 3, 3, 4] }) {
            self.add_array(usual);
        }
        let count = self.chance(10).then(|| self.pick(&[1, 3, 4, 8, 15, 16, 17, 32, 33, 64, 100, 256]));
        let loops = self.pick(&[1, 1, 1, 1, 1, 1, 1, 2]);
        let body: String = (0..loops).map(|_| self.one_loop()).collect();

        let restrict_check = self.restrict_check();
        let overlap = ["APART", "SAME_TYPE", "ANY_BYTES"][self.overlap as usize];
        let arrays: String = self.arrays.iter().map(|array| self.describe(array)).collect();
        let description = format!(
            "{{{0}, case_{0}, {restrict_check}, {1}, {overlap}, {2}, {{{arrays}}}}}",
            self.seed,
            count.unwrap_or(-1),
            self.arrays.len()
        );
        Case { function: self.definitions(count, &body), description }
    }

    /// The function around `body`, after all that it needs. With a `count`, that is its only `n`.
    fn definitions(&self, count: Option<i32>, body: &str) -> String {
        let mut text = String::new();
        let attributes = if self.overlap == Overlap::AnyBytes { " __attribute__((may_alias, aligned(1)))" } else { "" };
        for (index, array) in self.arrays.iter().enumerate() {
            writeln!(text, "typedef {}{attributes} {};", array.ty, self.element_type(index)).unwrap();
        }
        for global in &self.globals {
            writeln!(text, "{global}").unwrap();
        }

        let idiom = self.seed.is_multiple_of(2).then(|| format!("idiom_{}", self.seed));
        if let Some(name) = &idiom {
            writeln!(text, "{}", idioms::function(name, self.seed)).unwrap();
        }

        let qualifier = if self.overlap == Overlap::Apart { "restrict " } else { "" };
        let pointers = ARRAYS.map(|name| format!("void *{qualifier}{name}_, ")).concat();
        writeln!(text, "u64 case_{}({pointers}{PARAMETERS}) {{", self.seed).unwrap();
        if let Some(count) = count {
            writeln!(text, "    n = {count};").unwrap();
        }
        for (index, name) in ARRAYS[..self.arrays.len()].iter().enumerate() {
            writeln!(text, "    {} *{name} = {name}_;", self.element_type(index)).unwrap();
        }
        let mut checksum = idiom.map_or("0ul".to_owned(), |name| format!("{name}(n, m, p, q)"));
        for (index, (result, first)) in self.results.iter().enumerate() {
            let (ty, name) = (result.ty, format!("r{index}"));
            text += &match self.storage {
                Storage::Local => format!("    {ty} {name} = {first};\n"),
                Storage::Volatile => format!("    volatile {ty} {name} = {first};\n"),
                Storage::Static => format!("    static {ty} {name}; {name} = {first};\n"),
                Storage::Heap => format!("    {ty} *{name} = malloc(sizeof *{name}); *{name} = {first};\n"),
            };
            checksum = format!("({checksum}) * 1000003 + {}({result})", if ty.is_float() { "float_bits" } else { "" });
        }
        text += match self.features.jump {
            Some(Jump::Library) => "    static jmp_buf target;\n    if (setjmp(target)) goto done;\n",
            Some(Jump::Builtin) => "    static jmp_buf target;\n    if (BUILTIN_SETJMP(target)) goto done;\n",
            None => "",
        };
        let label = if self.features.jump.is_some() { "done:\n" } else { "" };
        format!("{text}{body}{label}    return {checksum};\n}}\n")
    }
}
