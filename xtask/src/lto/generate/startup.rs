//! Constructors, destructors, and the functions through which `main` reaches every file.

use super::symbols::{HIDDEN, Kind, WEAK};
use super::{Generator, is_called_in_executable, is_in_executable};
use crate::lto::program::{Compiler, Place};

/// Priorities in order, each with the operator that its functions apply to a shared word. The order within a priority is
/// unspecified, and cannot show. That of two neighbours does.
const PRIORITIES: [(Option<u32>, &str); 4] = [(Some(150), "+="), (Some(200), "^="), (Some(1000), "*="), (None, "+=")];

const MAIN: &str = "int printf(const char *, ...);
int pthread_create(unsigned long *, const void *, void *(*)(void *), void *);
int pthread_join(unsigned long, void **);
__attribute__((destructor(101))) static void report(void) { printf(\"finished %08x\\n\", finished); }
static void *run_all(void *none) {
    unsigned x = started;
@    return none;
}
int main(void) {
    printf(\"started %08x\\n\", started);
    run_all(0);
    unsigned long thread;
    if (pthread_create(&thread, 0, run_all, 0) || pthread_join(thread, 0))
        return 1;
    run_all(0);
    return 0;
}";

impl Generator {
    /// Declares the words that constructors and destructors change. The library has a `started` of its own.
    pub(super) fn declare_startup_state(&mut self, file: usize) {
        match is_in_executable(self.file(file)) {
            true => self.emit(file, "extern unsigned started, finished;"),
            false => self.emit(file, &format!("extern {HIDDEN}unsigned started;")),
        }
    }

    fn define_started(&mut self, file: usize) {
        // Otherwise LLVM runs the file's constructors as it compiles, whatever the priorities in other files.
        let prefix = if self.file(file).compiler == Compiler::Clang { WEAK } else { "" };
        self.emit(file, &format!("{prefix}unsigned started = 1;"));
    }

    pub(super) fn random_constructor(&mut self) -> Option<()> {
        let file = self.pick_file(|_| true)?;
        self.constructor(file);
        Some(())
    }

    fn constructor(&mut self, file: usize) {
        let ((priority, operator), name, value) = (self.pick(&PRIORITIES), self.fresh_name("ready"), self.constant());
        // Only some can be run at compile time.
        let qualifier = self.pick(&["", "volatile "]);
        self.emit(file, &format!("static unsigned {name};\nstatic {qualifier}unsigned {name}_step = {value};"));
        let body = format!("{{ started {operator} {name}_step; {name} = {value}; }}");
        if self.file(file).is_cxx && self.rng.bool() {
            let attribute =
                priority.map_or(String::new(), |priority| format!(" __attribute__((init_priority({priority})))"));
            let class =
                format!("struct Init_{name} {{ Init_{name}() {body} ~Init_{name}() {{ finished += {value}; }} }}");
            self.emit(file, &format!("{class};\nstatic Init_{name} {name}_object{attribute};"));
        } else {
            self.emit(file, &format!("{} static void {name}_init(void) {body}", attribute("constructor", priority)));
        }
        self.symbols.push(Kind::ReadOnly.symbol(&name, &[file], vec![file]));
    }

    pub(super) fn destructor(&mut self) -> Option<()> {
        let file = self.pick_file(is_in_executable)?;
        let ((priority, operator), name, value) = (self.pick(&PRIORITIES), self.fresh_name("finish"), self.constant());
        let attribute = attribute("destructor", priority);
        self.emit(file, &format!("{attribute} static void {name}(void) {{ finished {operator} {value}; }}"));
        Some(())
    }

    /// Gives each file a function that uses most of what it may, and writes `main`.
    pub(super) fn entry_points(&mut self) {
        // A member's constructor shows whether the linker extracted it.
        for member in self.files(|file| file.place.is_member()) {
            self.constructor(member);
        }
        if let Some(library) = self.pick_file(|file| file.place == Place::SharedLibrary) {
            self.define_started(library);
        }
        let objects = self.files(|file| file.place.is_object());
        let main = self.pick(&objects);

        // The lines that each file's entry point starts with. Only earlier files call a member's.
        let mut calls = vec![String::new(); self.program.files.len()];
        let mut calls_of_main = String::new();
        for file in self.files(|_| true).into_iter().rev() {
            self.entry_point(file, &calls[file]);
            let mut callers = self.files(is_called_in_executable);
            callers.retain(|&caller| caller < file);
            let declaration = format!("Function run{file};");
            let place = self.file(file).place;
            match place {
                Place::UnusedMember => {}
                Place::DeadMember => {
                    let caller = self.pick(&callers);
                    self.emit(
                        caller,
                        &format!("{declaration}\nunsigned never_called{file}(void) {{ return run{file}(1); }}"),
                    );
                }
                Place::Member if self.rng.bool() => {
                    let caller = self.pick(&callers);
                    self.emit(caller, &declaration);
                    calls[caller] += &format!("    MIX(run{file}(x));\n");
                }
                _ => {
                    self.emit(main, &declaration);
                    calls_of_main += &format!("    printf(\"file{file} %08x\\n\", x = run{file}(x));\n");
                }
            }
        }
        self.define_started(main);
        self.emit(main, "unsigned finished = 1;");
        self.emit(main, &MAIN.replace('@', &calls_of_main));
    }

    fn entry_point(&mut self, file: usize, calls: &str) {
        let mut symbols = self.usable(file);
        self.rng.shuffle(&mut symbols);
        symbols.truncate(symbols.len() - symbols.len() / 3);
        let statements: String = symbols.into_iter().map(|symbol| self.statement(symbol, file)).collect();
        self.emit(
            file,
            &format!("unsigned run{file}(unsigned x) {{\n    MIX(started);\n{calls}{statements}    return x;\n}}"),
        );
    }
}

fn attribute(name: &str, priority: Option<u32>) -> String {
    format!("__attribute__(({name}{}))", priority.map_or(String::new(), |priority| format!("({priority})")))
}
