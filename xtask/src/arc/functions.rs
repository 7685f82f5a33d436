//! Random programs of C functions that are correct under ARC, and that check what its specification promises.
//!
//! ARC does not retain an argument for the caller, so arguments have no side effects. Nothing else depends on when an
//! object dies. No exception leaves a `dealloc`, or a `@finally`, where it would leak a result on its way out.

use fastrand::Rng;

use super::program::{Family, Program, Setup, Text};

const GLOBALS: usize = 3;
const MAX_NESTING: usize = 2;
/// One seed in this many gives a program with exceptions.
const THROWING_SEEDS: u64 = 4;

/// The program for `seed`.
pub fn generate(seed: u64) -> Program {
    let mut rng = Rng::with_seed(seed);
    let (is_predictable, throws) = (rng.u8(..3) == 0, seed.is_multiple_of(THROWING_SEEDS));
    let mut writer = Writer { rng, is_predictable, throws, ..Writer::default() };
    let text = Text { files: vec![writer.program(seed)], ..Text::default() };
    Program { seed, is_predictable, setup: Setup { family: Family::Functions, throws, ..Setup::default() }, text }
}

#[derive(Clone)]
struct Variable {
    name: String,
    is_assignable: bool,
}

#[derive(Default)]
struct Writer {
    rng: Rng,
    is_predictable: bool,
    throws: bool,
    /// Whether the current function keeps to what releases nothing, so that summaries have something to find.
    only_reads: bool,
    /// How many functions may be called.
    functions: usize,
    scope: Vec<Variable>,
    names: usize,
    /// Whether a `return` may go here.
    may_return: bool,
}

impl Writer {
    fn program(&mut self, seed: u64) -> String {
        let mut text = String::new();
        for index in 0..GLOBALS {
            text += &format!("{}Node *$g{index};\n", self.pick(&["", "static "]));
        }
        text += "static __weak Node *$weak;\n";
        text += &format!("NOINLINE static void $drain(void) {{ @autoreleasepool {{ {} = nil; }} }}\n", self.global());
        text += "NOINLINE static void $pool(void) { long n = rt_pooled(); $drain(); rt_expect_pooled(n); }\n";
        text += "static void $out(Node *__autoreleasing *out, Node *value) { *out = value; }\n";
        if self.throws {
            let linkage = self.pick(&["NOINLINE static", "NOINLINE", "static"]);
            text += &format!("{linkage} Node *$risky(Node *x) {{ if (COIN && COIN) @throw x; return x; }}\n");
        }
        for _ in 0..self.rng.usize(1..=3) {
            text += &self.function();
        }
        (self.only_reads, self.may_return) = (false, false);
        let mut start = format!("dice = {seed};");
        if !self.is_predictable {
            let (global, more) = (self.global(), self.statements(1, MAX_NESTING));
            let pooled = self.pick(&["", "__autoreleasing Node *t = [Node new]; use(t);"]);
            let more = self.contained(more);
            text += &format!("static void $dealloc(void) {{ {global} = nil; {pooled}\n{more}}}\n");
            start += " on_dealloc = $dealloc;";
        }
        let fill = "$g0 = [Node new]; $g1 = [Node new]; $g1->left = $g0; $g0 = [Node new]; $g2 = [Node new];";
        let (first, second) = (self.owned(), self.owned());
        self.declare_pair();
        let (body, last) = (self.statements(3, 1), self.functions - 1);
        let call = format!("use($f{last}({}, {}));", self.argument(), self.argument());
        let work = self.contained(body) + &self.contained(call);
        let clear = "on_dealloc = 0; stored_block = 0; $g0 = nil; $g1 = nil; $g2 = nil; $weak = nil;";
        let end = self.pick(&["", "use(a);", "use(a); use(b);"]);
        text + &format!(
            "static void $main(void) {{ {start} {fill}\n\
             for (int round = 0; round < 3; round++) @autoreleasepool {{ Node *a = {first}, *b = {second};\n\
             {work} {end} }}\n{clear} }}\n"
        )
    }

    /// `statements`, so that no exception leaves them.
    fn contained(&self, statements: String) -> String {
        if self.throws { format!("@try {{ {statements} }} @catch (...) {{ total++; }}\n") } else { statements }
    }

    fn function(&mut self) -> String {
        (self.only_reads, self.may_return) = (self.rng.u8(..4) == 0, true);
        let index = self.functions;
        let linkage = self.pick(&["NOINLINE static", "NOINLINE static", "NOINLINE", "static"]);
        let (result, first) = (self.pick(&["", "", "RETAINED"]), self.pick(&["", "", "", "CONSUMED"]));
        self.declare_pair();
        let mut body = self.statements(3, 0);
        if self.rng.u8(..4) == 0 {
            body += &format!("if (fuel-- > 30) a = $f{index}({}, {});\n", self.argument(), self.argument());
            body += &self.statements(1, 1);
        }
        let value = if self.rng.bool() { self.argument() } else { "nil".into() };
        self.scope.clear();
        self.functions += 1;
        format!("{linkage} {result} Node *$f{index}({first} Node *a, Node *b) {{\n{body}return {value}; }}\n")
    }

    fn declare_pair(&mut self) {
        self.scope = ["a", "b"].map(|name| Variable { name: name.into(), is_assignable: true }).into();
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.usize(..choices.len())]
    }

    fn fresh(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn global(&mut self) -> String {
        format!("$g{}", self.rng.usize(..GLOBALS))
    }

    fn local(&mut self) -> String {
        self.rng.choice(&self.scope).map(|variable| variable.name.clone()).unwrap_or_else(|| self.global())
    }

    /// Somewhere to assign.
    fn place(&mut self) -> String {
        let variable = self.rng.choice(&self.scope).filter(|variable| variable.is_assignable);
        let name = variable.map(|variable| variable.name.clone());
        name.filter(|_| self.only_reads || self.rng.bool()).unwrap_or_else(|| self.global())
    }

    /// An expression that releases nothing.
    fn argument(&mut self) -> String {
        match self.rng.u8(..10) {
            0 | 1 => self.global(),
            2 => format!("({0} ? {0}->{1} : nil)", self.local(), self.pick(&["left", "right"])),
            3 => format!("(total & 1 ? {} : {})", self.local(), self.local()),
            _ => self.local(),
        }
    }

    fn owned(&mut self) -> String {
        if self.rng.bool() { "[Node new]".into() } else { self.global() }
    }

    /// Whether to write something that throws or catches here.
    fn is_exceptional(&mut self) -> bool {
        self.throws && !self.only_reads && self.rng.u8(..5) == 0
    }

    fn value(&mut self) -> String {
        if self.is_exceptional() {
            return format!("$risky({})", self.argument());
        }
        match self.rng.u8(..12) {
            0 | 1 if self.functions > 0 => {
                format!("$f{}({}, {})", self.rng.usize(..self.functions), self.argument(), self.argument())
            }
            2 => format!("(COIN ? {} : {})", self.local(), self.local()),
            3 | 4 if !self.only_reads => "[Node new]".into(),
            5 if !self.only_reads => format!("[{} leftOr:{}]", self.local(), self.argument()),
            6 if !self.only_reads && !self.is_predictable => "$weak".into(),
            _ => self.argument(),
        }
    }

    fn statements(&mut self, most: usize, depth: usize) -> String {
        (0..self.rng.usize(1..=most)).map(|_| self.statement(depth) + "\n").collect()
    }

    /// Statements that can see `name` too.
    fn with_variable(&mut self, name: &str, is_assignable: bool, depth: usize) -> String {
        self.scope.push(Variable { name: name.into(), is_assignable });
        let body = self.statements(3, depth + 1);
        self.scope.pop();
        body
    }

    fn statement(&mut self, depth: usize) -> String {
        match (depth < MAX_NESTING && self.rng.bool(), self.is_exceptional()) {
            (true, true) => self.try_statement(depth),
            (true, false) => self.compound(depth),
            (false, true) => format!("if (COIN) {{ {} = nil; @throw {}; }}", self.global(), self.value()),
            (false, false) => self.simple(),
        }
    }

    fn try_statement(&mut self, depth: usize) -> String {
        let (name, body) = (self.fresh(), self.statements(3, depth + 1));
        let risk = format!("{} = $risky({});", self.place(), self.argument());
        let handler = match self.rng.u8(..4) {
            0 => format!("@catch (...) {{ {} }}", self.statements(2, depth + 1)),
            1 => format!("@catch (...) {{ {} if (COIN) @throw; }}", self.statements(1, depth + 1)),
            2 => format!("@catch (id e) {{ Node *{name} = e; {} }}", self.with_variable(&name, true, depth)),
            _ => format!("@finally {{ {} = nil; use({}); }}", self.global(), self.local()),
        };
        format!("@try {{ {body}{risk} }} {handler} use({});", self.local())
    }

    fn simple(&mut self) -> String {
        let (name, local, field) = (self.fresh(), self.local(), self.pick(&["left", "right"]));
        match self.rng.u8(..if self.only_reads { 4 } else { 18 }) {
            0 => format!("if ({local}) total += {local}->age;"),
            1 => format!("for (Node *{name} = {local}; {name}; {name} = {name}->{field}) total += {name}->age;"),
            2 => format!("{} = {};", self.place(), self.value()),
            3 if self.may_return => format!("if (COIN && COIN) return {local};"),
            3 => "total++;".into(),
            4 | 5 => format!("{} = nil; use({local});", self.global()),
            6 => format!("{} = {};", self.place(), self.value()),
            7 | 8 => format!(
                "{{ Node *{name} = {}, *to = {local}; if (to && (!{name} || {name}->age < to->age)) to->{field} = {name}; }}",
                self.value()
            ),
            9 => format!("{{ Node *{name} = {0}; {0} = {1}; {1} = {name}; }}", self.place(), self.place()),
            10 => format!("{{ Node *{name} = {0}; {0} = nil; use({name}); }}", self.place()),
            11 if !self.is_predictable => format!("$weak = {local};"),
            12 => "$pool();".into(),
            13 => format!("{{ Node *{name}; $out(&{name}, {}); $pool(); use({name}); }}", self.argument()),
            14 => {
                format!("if (stored_block && fuel-- > 0) {{ PRECISE void (^{name})(void) = stored_block; {name}(); }}")
            }
            15 => format!(
                "for (Node *{name} = {local}; {name}; {name} = {name}->{field}) {{ {} = nil; use({name}); }}",
                self.global()
            ),
            _ => format!("use({});", self.value()),
        }
    }

    fn compound(&mut self, depth: usize) -> String {
        let (name, inner) = (self.fresh(), depth + 1);
        match self.rng.u8(..if self.only_reads { 4 } else { 11 }) {
            0 => format!("if (COIN) {{ {} }} else {{ {} }}", self.statements(2, inner), self.statements(1, inner)),
            1 => {
                let exit = self.pick(&["", "if (COIN) break;", "if (COIN) continue;"]);
                let (first, second) = (self.statement(inner), self.statement(inner));
                format!("for (int {name} = 0; {name} < 2 + (total & 1); {name}++) {{ {first} {exit} {second} }}")
            }
            2..=4 => {
                let (value, body) = (self.value(), self.with_variable(&name, true, depth));
                let last = if self.only_reads { String::new() } else { format!("use({name});") };
                format!("{{ Node *{name} = {value};\n{body}{last} }}")
            }
            5 => {
                let (value, body) = (self.value(), self.with_variable(&name, false, depth));
                format!("{{ PRECISE Node *{name} = {value}; long k = rt_serial({name});\n{body}rt_expect_alive(k); }}")
            }
            6 => {
                let (value, body) = (self.value(), self.with_variable(&name, false, depth));
                format!(
                    "{{ PRECISE Node *{name} = {value}; __weak Node *w = {name}; long k = rt_serial({name});\n\
                     {body}rt_expect_serial(w, k); }}"
                )
            }
            7 => {
                let (value, body) = (self.value(), self.statements(2, inner));
                format!("{{ __autoreleasing Node *{name} = {value};\n{body}use({name}); }}")
            }
            8 | 9 => format!("@autoreleasepool {{ {} }}", self.statements(3, inner)),
            _ => self.block(&name, depth),
        }
    }

    fn block(&mut self, name: &str, depth: usize) -> String {
        let (value, outer, may_return) = (self.value(), self.scope.clone(), self.may_return);
        self.scope.iter_mut().for_each(|variable| variable.is_assignable = false);
        self.may_return = false;
        let body = self.with_variable(name, true, MAX_NESTING.max(depth));
        (self.scope, self.may_return) = (outer, may_return);
        let run = self.pick(&["run();", "run(); run();", "stored_block = run;"]);
        format!("{{ __block Node *{name} = {value}; PRECISE void (^run)(void) = ^{{ {body} }}; {run} use({name}); }}")
    }
}
