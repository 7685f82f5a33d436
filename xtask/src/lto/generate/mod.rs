//! Writes a random program whose output follows from the rules of C, C++ and ELF alone.
//!
//! The program grows one symbol at a time, and a body uses only earlier symbols, so nothing recurses. All text is both C and
//! C++ unless a feature asks for files in one language. The members that the linker extracts are fixed by [`Place`], whatever
//! an optimizer does to a single file and in whatever order the linker looks at symbols.

mod cxx;
mod layout;
mod resolution;
mod startup;
mod symbols;

use fastrand::Rng;

use super::program::{File, Place, Program};
use crate::builds::Linker;

/// Adds to the program. It returns `None`, having changed nothing, if the program lacks the files that it needs.
type Feature = fn(&mut Generator) -> Option<()>;

/// Each feature with its weight.
const FEATURES: &[(usize, Feature)] = &[
    (8, Generator::external),
    (4, Generator::same_named_statics),
    (2, Generator::odd_signature),
    (2, Generator::function_table),
    (3, Generator::equal_twins),
    (1, Generator::c_inline),
    (1, Generator::ifunc),
    (1, Generator::module_assembly),
    (1, Generator::linker_set),
    (1, Generator::library_function),
    (5, Generator::weak_definitions),
    (2, Generator::weak_reference),
    (3, Generator::common),
    (3, Generator::alias),
    (1, Generator::wrap),
    (4, Generator::interposition),
    (4, Generator::random_constructor),
    (2, Generator::destructor),
    (5, Generator::comdat),
    (5, Generator::class_hierarchy),
    (4, Generator::exception),
];

/// Starts every file. Bodies fold all that they see into `x`.
const PRELUDE: &str =
    "#define MIX(...) do { unsigned value = (__VA_ARGS__); x = (x ^ value) * 0x9e3779b1u; x ^= x >> 15; } while (0)
typedef unsigned Function(unsigned);
";

/// The program for `seed`.
pub fn program(seed: u64, linker: Linker) -> Program {
    let mut rng = Rng::with_seed(seed);
    let (program, has_exceptions) = layout::choose(&mut rng, linker);
    let mut generator = Generator { rng, program, has_exceptions, symbols: Vec::new(), names: 0 };
    for file in generator.files(|_| true) {
        generator.emit(file, if generator.file(file).is_cxx { "extern \"C\" {" } else { "" });
        generator.emit(file, PRELUDE);
        generator.declare_startup_state(file);
    }
    let features: Vec<_> = FEATURES.iter().flat_map(|&(weight, feature)| vec![feature; weight]).collect();
    let mut missing = generator.rng.usize(8..=16);
    while missing > 0 {
        missing -= usize::from(generator.pick(&features)(&mut generator).is_some());
    }
    generator.entry_points();
    for file in generator.files(|file| file.is_cxx) {
        generator.emit(file, "}");
    }
    generator.program
}

/// Something that later bodies can use.
#[derive(Default)]
struct Symbol {
    /// What a file needs before it uses the symbol.
    declaration: String,
    /// The files that need no declaration, or have it.
    declared_in: Vec<usize>,
    /// The files that may use it.
    users: Vec<usize>,
    /// Statements that do so.
    uses: Vec<String>,
    /// Its name, if it is a `Function` whose address may be taken.
    function: Option<String>,
}

struct Generator {
    rng: Rng,
    program: Program,
    /// Whether the C++ files have exceptions, and so the C++ library.
    has_exceptions: bool,
    symbols: Vec<Symbol>,
    /// How many names have been made.
    names: usize,
}

impl Generator {
    fn one_in(&mut self, times: u32) -> bool {
        self.rng.u32(..times) == 0
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    /// An odd `unsigned` constant.
    fn constant(&mut self) -> String {
        format!("{}u", self.rng.u32(..100_000) | 1)
    }

    fn fresh_name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn file(&self, index: usize) -> &File {
        &self.program.files[index]
    }

    fn files(&self, is_wanted: impl Fn(&File) -> bool) -> Vec<usize> {
        (0..self.program.files.len()).filter(|&index| is_wanted(self.file(index))).collect()
    }

    fn pick_file(&mut self, is_wanted: impl Fn(&File) -> bool) -> Option<usize> {
        let files = self.files(is_wanted);
        self.rng.choice(files)
    }

    /// At least one and at most three of the wanted files, in random order.
    fn pick_files(&mut self, is_wanted: impl Fn(&File) -> bool) -> Option<Vec<usize>> {
        let mut files = self.files(is_wanted);
        self.rng.shuffle(&mut files);
        files.truncate(self.pick(&[1, 2, 2, 3]));
        (!files.is_empty()).then_some(files)
    }

    /// The files that may use a definition in `definer`. A hidden or protected one is not `exported`.
    fn users(&self, definer: usize, exported: bool) -> Vec<usize> {
        match self.file(definer).place {
            // Another reference would make the linker extract these.
            Place::DeadMember | Place::UnusedMember => vec![definer],
            Place::SharedLibrary => self.files(|file| exported || file.place == Place::SharedLibrary),
            place => self.files(|file| is_in_executable(file) || exported && place.is_object()),
        }
    }

    fn emit(&mut self, file: usize, text: &str) {
        self.program.files[file].text += &format!("{text}\n");
    }

    /// Defines a `Function`, of which `head` is all that comes before the parameter.
    fn emit_function(&mut self, file: usize, head: &str) {
        let body = self.body(file);
        self.emit(file, &format!("{head}(unsigned x) {body}"));
    }

    /// The places in `symbols` of those that `file` may use.
    fn usable(&self, file: usize) -> Vec<usize> {
        (0..self.symbols.len()).filter(|&symbol| self.symbols[symbol].users.contains(&file)).collect()
    }

    fn declare(&mut self, symbol: usize, file: usize) {
        if !self.symbols[symbol].declared_in.contains(&file) {
            self.symbols[symbol].declared_in.push(file);
            self.emit(file, &self.symbols[symbol].declaration.clone());
        }
    }

    /// A line that uses `symbol`, which is declared first if need be.
    fn statement(&mut self, symbol: usize, file: usize) -> String {
        self.declare(symbol, file);
        let control = self.pick(&["", "", "", "", "if (x & 6) ", "for (unsigned i = x & 3; i; i--) "]);
        let uses = self.symbols[symbol].uses.clone();
        format!("    {control}{}\n", self.pick(&uses))
    }

    /// The body of a `Function` in `file`, with a result that no other body has.
    fn body(&mut self, file: usize) -> String {
        let mut body = format!("{{\n    x += {};\n", self.constant());
        for _ in 0..self.rng.usize(..=2) {
            let usable = self.usable(file);
            if let Some(symbol) = self.rng.choice(usable) {
                body += &self.statement(symbol, file);
            }
        }
        body + "    return x;\n}"
    }
}

/// Whether `file` is on the command line of the executable's link, alone or in a bundle other than the shared library.
fn is_in_executable(file: &File) -> bool {
    file.place != Place::SharedLibrary
}

/// Whether the executable contains `file` and may refer to it at will.
fn is_called_in_executable(file: &File) -> bool {
    file.place.is_object() || file.place == Place::Member
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(seed: u64) -> String {
        let program = program(seed, Linker::Lld);
        program.files.iter().map(|file| file.text.as_str()).collect::<String>() + &program.link_flags.join(" ")
    }

    #[test]
    fn a_seed_always_gives_the_same_program() {
        assert_eq!(text(7), text(7));
        assert_ne!(text(7), text(8));
    }

    #[test]
    fn no_feature_is_rare() {
        let texts: Vec<_> = (0..400).map(text).collect();
        let signs = "weak common alias( ifunc( hidden protected __thread constructor( destructor init_priority --wrap= \
                     __start_ .globl memcpy inline virtual throw never_called interposed twin";
        for sign in signs.split(' ') {
            assert!(texts.iter().filter(|text| text.contains(sign)).count() >= 8, "few programs have {sign}");
        }
    }
}
