//! Random C functions of one or two loops, each with a description of the memory that it may touch.

use std::fmt::Write;

use fastrand::Rng;

use super::expression::Type::{Float, Signed, Unsigned};
use super::expression::{Term, Type};

/// The names of the arrays, as many as `harness.h` allows.
const ARRAYS: [char; 4] = ['a', 'b', 'c', 'd'];
/// An index that comes from data is masked with this.
const TABLE_MASK: u32 = 63;

/// One seed's function.
pub(super) struct Case {
    function: String,
    /// Its `struct loop`.
    description: String,
    pub(super) loops: usize,
}

/// A C file with the cases of `seeds`.
pub(super) fn program(seeds: &[u64]) -> String {
    let cases: Vec<Case> = seeds.iter().map(|&seed| case(seed)).collect();
    let functions: String = cases.iter().map(|case| format!("{}\n", case.function)).collect();
    let table: String = cases.iter().map(|case| format!("    {},\n", case.description)).collect();
    format!("#include \"harness.h\"\n\n{functions}const struct loop loops[] = {{\n{table}    {{0}},\n}};\n")
}

pub(super) fn case(seed: u64) -> Case {
    Generator { rng: Rng::with_seed(seed), ..Generator::default() }.function(seed)
}

/// How the index of an array moves.
#[derive(Clone, Copy, PartialEq)]
enum Walk {
    /// By this many elements. With 0, it stays.
    Up(u32),
    Down(u32),
    /// By the argument `step`.
    Variable,
    /// It comes from data.
    Table,
    /// It is the narrow counter.
    Wrapping,
}

struct Array {
    ty: Type,
    walk: Walk,
    /// Whether it has only `m` elements or records, so that each access needs a guard.
    is_short: bool,
    /// The constants that may be added to its index are below this.
    reach: u32,
    /// The least and the greatest that have been.
    used: Option<(u32, u32)>,
}

/// A counter that passes from one end of its type to the other.
#[derive(Clone, Copy)]
struct Wrapping {
    ty: Type,
    step: i32,
}

/// The loop that is being written.
#[derive(Default)]
struct Loop {
    /// Takes each value below `n` at most once.
    position: String,
    /// Whether it takes them in order, and skips none.
    counts_from_zero: bool,
    /// Whether arrays are reached through pointers that move.
    has_cursors: bool,
    narrow_counter: String,
    /// What ends each iteration.
    updates: Vec<String>,
    is_below_m: bool,
    variables: Vec<Term>,
}

#[derive(Default)]
pub(super) struct Generator {
    pub(super) rng: Rng,
    arrays: Vec<Array>,
    wrapping: Option<Wrapping>,
    has_floats: bool,
    /// The variables that outlive the loops and make up the result, with their first values.
    results: Vec<(Term, String)>,
    current: Loop,
    /// How many indices the current expression is inside.
    index_depth: u32,
}

/// Choices.
impl Generator {
    pub(super) fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    pub(super) fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    fn of_width(&mut self, widths: &[u32]) -> Type {
        let width = self.pick(widths);
        if self.rng.bool() { Signed(width) } else { Unsigned(width) }
    }

    pub(super) fn integer_type(&mut self) -> Type {
        self.of_width(&[8, 16, 32, 32, 64])
    }

    pub(super) fn narrow_type(&mut self) -> Type {
        self.of_width(&[8, 16])
    }

    fn any_type(&mut self) -> Type {
        if self.has_floats && self.chance(70) { Float(self.pick(&[32, 32, 64])) } else { self.integer_type() }
    }
}

/// Memory and variables.
impl Generator {
    fn add_array(&mut self, usual: Type) {
        let ty = if self.chance(70) { usual } else { self.any_type() };
        // The first array is always there to be read.
        let is_first = self.arrays.is_empty();
        let walk = match self.rng.u32(..40) {
            _ if self.wrapping.is_some_and(|counter| counter.step.abs() == 1) && self.chance(40) => Walk::Wrapping,
            0..5 => Walk::Down(1),
            5..11 => Walk::Up(self.pick(&[2, 2, 3, 4, 5])),
            11 => Walk::Down(self.pick(&[2, 3])),
            12 => Walk::Variable,
            13 if !is_first => Walk::Up(0),
            14 | 15 if !is_first => Walk::Table,
            _ => Walk::Up(1),
        };
        let reach = match walk {
            Walk::Up(stride @ 2..) | Walk::Down(stride @ 2..) => stride + u32::from(self.chance(15)),
            Walk::Up(1) | Walk::Down(1) => self.pick(&[1, 1, 1, 1, 1, 2, 3, 5, 9, 18]),
            _ => 1,
        };
        let is_short = !is_first && matches!(walk, Walk::Up(_) | Walk::Down(_)) && self.chance(15);
        self.arrays.push(Array { ty, walk, is_short, reach, used: None });
    }

    fn usable_array(&mut self) -> usize {
        let is_usable = |array: &Array| {
            (!array.is_short || self.current.is_below_m) && (array.walk != Walk::Table || self.index_depth == 0)
        };
        let usable: Vec<usize> = (0..self.arrays.len()).filter(|&index| is_usable(&self.arrays[index])).collect();
        let short = usable.iter().copied().find(|&index| self.arrays[index].is_short);
        short.filter(|_| self.chance(50)).unwrap_or_else(|| self.pick(&usable))
    }

    pub(super) fn element(&mut self) -> Term {
        let index = self.usable_array();
        let offset = self.rng.u32(..self.arrays[index].reach);
        self.element_at(index, offset)
    }

    fn element_at(&mut self, index: usize, offset: u32) -> Term {
        let (name, array, position) = (ARRAYS[index], &mut self.arrays[index], &self.current.position);
        array.used = Some(array.used.map_or((offset, offset), |(low, high)| (low.min(offset), high.max(offset))));
        let (ty, count) = (array.ty, if array.is_short { 'm' } else { 'n' });
        let text = match array.walk {
            Walk::Up(1..) if self.current.has_cursors && !array.is_short => format!("{name}_at[{offset}]"),
            Walk::Up(stride) => format!("{name}[{stride} * {position} + {offset}]"),
            Walk::Down(stride) => format!("{name}[{stride} * ({count} - 1 - {position}) + {offset}]"),
            Walk::Variable => format!("{name}[{position} * step]"),
            Walk::Wrapping => format!("{name}[{}]", self.current.narrow_counter),
            Walk::Table => {
                array.used = Some((0, TABLE_MASK));
                self.index_depth += 1;
                let index = self.value(Unsigned(32), 0);
                self.index_depth -= 1;
                format!("{name}[{index} & {TABLE_MASK}]")
            }
        };
        Term::new(text, ty)
    }

    pub(super) fn variable(&mut self) -> Term {
        let variables = &self.current.variables;
        variables[self.rng.usize(..variables.len())].clone()
    }

    /// A test, and something that may touch the short arrays as it runs only if that holds.
    pub(super) fn below_m<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> (String, T) {
        let before = std::mem::replace(&mut self.current.is_below_m, true);
        let guarded = make(self);
        self.current.is_below_m = before;
        (format!("({} < m)", self.current.position), guarded)
    }

    fn result(&mut self, ty: Type) -> Term {
        let first = self.pick(&["0", "1", "-1", "p", "(i16)q", if ty.is_float() { "-0.0" } else { "q" }]);
        let variable = Term::new(format!("r{}", self.results.len()), ty);
        self.results.push((variable.clone(), first.into()));
        variable
    }
}

/// Statements.
impl Generator {
    fn statement(&mut self, depth: u32) -> String {
        match self.rng.u32(..40) {
            0..6 if depth > 0 => format!("if {} {{ {} }}", self.condition(1), self.statement(depth - 1)),
            6..9 if depth > 0 => {
                let (test, then) = (self.condition(1), self.statement(depth - 1));
                format!("if {test} {{ {then} }} else {{ {} }}", self.statement(depth - 1))
            }
            9 if depth > 0 => {
                let (tested, [one, other]) = (self.value(Unsigned(8), 0), [(); 2].map(|()| self.statement(0)));
                format!("switch ({tested} & 7) {{ case 0: case 3: {{ {one} }} break; case 1: {{ {other} }} }}")
            }
            10..26 if depth > 0 && self.arrays.iter().any(|array| array.is_short) && !self.current.is_below_m => {
                let (test, guarded) = self.below_m(|this| this.statement(depth - 1));
                format!("if {test} {{ {guarded} }}")
            }
            0..27 => self.store(),
            _ => self.reduction(),
        }
    }

    fn store(&mut self) -> String {
        let index = self.usable_array();
        let Array { ty, walk, reach, .. } = self.arrays[index];
        let fills_record = matches!(walk, Walk::Up(2..) | Walk::Down(2..)) && self.chance(60);
        let mut offsets: Vec<u32> = if fills_record { (0..reach).collect() } else { vec![self.rng.u32(..reach)] };
        self.rng.shuffle(&mut offsets);
        let depth = if fills_record { 1 } else { self.pick(&[0, 1, 2, 2]) };
        let store = |offset| format!("{} = {};", self.element_at(index, offset), self.value(ty, depth));
        offsets.into_iter().map(store).collect::<Vec<_>>().join(" ")
    }

    fn reduction(&mut self) -> String {
        let ty = self.any_type();
        let (total, depth) = (self.result(ty), self.pick(&[0, 1, 1, 2]));
        let (term, relation) = (self.value(ty, depth), self.pick(&["<", ">", "<=", ">="]));
        let position = self.current.position.clone();
        let text = match self.rng.u32(..14) {
            0 | 1 => format!("{{ {ty} x = {term}; if (x {relation} {total}) {total} = x; }}"),
            2 => format!("if {} {total} = {};", self.condition(1), self.pick(&["0", "1", "p"])),
            3 => format!("if {} {total} = {position};", self.condition(1)),
            4 => format!("{total} = {term};"),
            5 if self.chance(40) => {
                let place = self.result(Signed(32));
                format!("{{ {ty} x = {term}; if (x {relation} {total}) {total} = x, {place} = {position}; }}")
            }
            5..8 if ty.is_float() => return self.float_extremum(&total, &term),
            8..12 if ty.is_float() => return self.exact_sum(&total),
            _ if ty.is_float() => format!("{total} {}= {term};", self.pick(&["+", "-", "*"])),
            5 | 6 if ty.width() >= 32 => format!("{total} += {};", self.small_addend(&total)),
            _ => {
                let (operator, wide) =
                    (self.pick(&["+", "+", "+", "-", "*", "&", "|", "^"]), Unsigned(ty.width().max(32)));
                format!("{total} = ({wide}){total} {operator} ({wide}){term};")
            }
        };
        // A running value that something else reads is no reduction, however much it looks like one.
        if self.chance(6) {
            self.current.variables.push(total);
        }
        text
    }

    /// Makes `total` start small, and returns something that cannot make it overflow or round.
    fn small_addend(&mut self, total: &Term) -> Term {
        let first = self.pick(&["0", "p", if total.ty.is_float() { "-0.0" } else { "-1" }]);
        self.results.last_mut().expect("`total` is the latest result").1 = first.into();
        let ty = self.of_width(&[8]);
        self.value(ty, 1).to(total.ty)
    }

    /// A floating-point sum that may be reordered, of numbers for which the order makes no difference.
    fn exact_sum(&mut self, total: &Term) -> String {
        let (term, factor) = (self.small_addend(total), self.pick(&["", " * 3"]));
        format!(
            "{{ {0} x = {term}; {{ _Pragma(\"clang fp reassociate(on) contract(on)\") {total} += x{factor}; }} }}",
            total.ty
        )
    }

    fn float_extremum(&mut self, total: &Term, term: &Term) -> String {
        // LLVM does not settle which zero is the greater.
        self.results.last_mut().expect("`total` is the latest result").0 = Term::new(format!("{total} + 0"), total.ty);
        let (function, suffix) = (self.pick(&["fmin", "fmax"]), if total.ty == Float(32) { "f" } else { "" });
        format!("{total} = __builtin_{function}{suffix}({total}, {term});")
    }

    fn early_exit(&mut self) -> String {
        let position = self.current.position.clone();
        let test = match self.rng.u32(..4) {
            0 => self.condition(0),
            kind => {
                self.current.is_below_m = true;
                format!("({position} {} m)", if kind == 1 && self.current.counts_from_zero { "==" } else { ">=" })
            }
        };
        let mark = self.result(Signed(64));
        format!("if {test} {{ {mark} = {position}; break; }}")
    }

    /// A variable that holds what an earlier iteration computed.
    fn carry(&mut self) {
        let ty = self.any_type();
        let (next, carried) = (self.value(ty, 1), self.result(ty));
        self.current.updates.insert(0, format!("{carried} = {next};"));
        self.current.variables.extend([carried.clone(), carried]);
    }
}

/// Loops.
impl Generator {
    /// Starts a loop. Returns its declarations, and its `for`.
    fn header(&mut self) -> (String, String) {
        let ty =
            self.pick(&[Signed(32), Signed(32), Signed(64), Unsigned(64), Unsigned(64), Unsigned(32), Unsigned(16)]);
        let (mut declarations, mut position) = (String::new(), "i".to_owned());
        let mut narrow_counter = String::new();
        let mut control = match self.rng.u32(..16) {
            0 => format!("{ty} i = 0; i != ({ty})n; i++"),
            1 => "i32 i = 0; i <= (i32)n - 1; i++".into(),
            2 => format!("{0} i = 0; i < ({0})n; i++", self.of_width(&[8])),
            3 => format!("{ty} i = 0, left = n; left--; i++"),
            4 => format!("{ty} i = p & 3; i < ({ty})n; i++"),
            5 => format!("{ty} i = 0; i < ({ty})n; i += {}", self.pick(&[2, 3, 4])),
            6 => {
                position = "(i - p)".into();
                "i64 i = p; i < n + p; i++".into()
            }
            7 => "i32 i = n - 1; i >= 0; i--".into(),
            8 => format!("{ty} i = n; i-- > 0;"),
            _ => format!("{ty} i = 0; i < ({ty})n; i++"),
        };
        let counts_from_zero = control.contains(" i = 0") && control.ends_with("i++");
        let mut updates = Vec::new();
        let mut variables = vec![Term::new(format!("(i32){position}"), Signed(32)).within(10)];
        if let Some(Wrapping { ty, step }) = self.wrapping {
            let (low, high) = ty.limits();
            let first = if step > 0 { format!("{high} - (i64)p") } else { format!("{low} + (i64)p") };
            narrow_counter = format!("({ty})({first} + {step} * (i64){position})");
            if counts_from_zero && self.chance(70) {
                write!(declarations, "{ty} w = {first}; ").unwrap();
                updates.push(format!("w = (u32)w + {step};"));
                narrow_counter = "w".into();
                if self.chance(40) {
                    control = format!("i64 i = 0; w != ({ty})({first} + {step} * n); i++");
                }
            }
            variables.push(Term::new(&narrow_counter, ty));
        }
        let has_cursors = counts_from_zero && self.chance(30);
        for (array, name) in self.arrays.iter().zip(ARRAYS).filter(|(array, _)| has_cursors && !array.is_short) {
            let Walk::Up(stride @ 1..) = array.walk else { continue };
            write!(declarations, "__auto_type {name}_at = {name}; ").unwrap();
            updates.push(format!("{name}_at += {stride};"));
            if self.rng.u32(..4) == 0 {
                control =
                    format!("i64 i = 0; {name}_at {} {name} + {stride} * n; i++", ["!=", "<"][self.rng.usize(..2)]);
            }
        }
        // What an earlier loop has computed.
        let earlier = self.results.iter().map(|(result, _)| result.clone()).filter(|result| !result.ty.is_float());
        variables.extend(earlier.take(2));
        self.current =
            Loop { position, counts_from_zero, has_cursors, narrow_counter, updates, is_below_m: false, variables };
        (declarations, format!("for ({control})"))
    }

    fn pragma(&mut self) -> String {
        let request = match self.rng.u32(..20) {
            0..3 => "vectorize(enable)".into(),
            3..6 => format!("vectorize_width({})", self.pick(&[2, 4, 4, 8, 16])),
            6..8 => format!("vectorize_width({}) interleave_count({})", self.pick(&[2, 4, 8]), self.pick(&[1, 2, 4])),
            8 => self.pick(&["vectorize(disable)", "interleave_count(2)", "unroll_count(3)", "unroll(disable)"]).into(),
            _ => return String::new(),
        };
        format!("#pragma clang loop {request}\n")
    }

    fn one_loop(&mut self) -> String {
        let ((declarations, header), pragma) = (self.header(), self.pragma());
        for _ in 0..self.pick(&[0, 0, 0, 0, 0, 0, 1, 1, 2]) {
            self.carry();
        }
        let mut lines = Vec::new();
        for index in 0..self.pick(&[1, 1, 1, 2, 2, 3]) {
            if self.chance(8) {
                lines.push(self.early_exit());
            }
            if self.chance(15) {
                let ty = self.any_type();
                lines.push(format!("{ty} t{index} = {};", self.value(ty, 1)));
                self.current.variables.push(Term::new(format!("t{index}"), ty));
            }
            lines.push(self.statement(2));
        }
        if self.chance(5) {
            lines.push(self.early_exit());
        }
        lines.append(&mut self.current.updates);
        let mut after = String::new();
        if self.current.narrow_counter == "w" {
            write!(after, "{} = w; ", self.result(Signed(64))).unwrap();
        }
        if declarations.contains("a_at") {
            write!(after, "{} = a_at - a; ", self.result(Signed(64))).unwrap();
        }
        let outer = if self.chance(8) { "for (u32 round = 0; round <= p % 3; round++) " } else { "" };
        let body: String = lines.iter().map(|line| format!("            {line}\n")).collect();
        format!("    {outer}{{ {declarations}\n{pragma}        {header} {{\n{body}        }}\n    {after}}}\n")
    }

    fn function(mut self, seed: u64) -> Case {
        let overlap = self.pick(&["APART", "SAME_TYPE", "SAME_TYPE", "ANY_BYTES"]);
        // The bits of a NaN are not defined, so none may be read as anything else.
        self.has_floats = overlap != "ANY_BYTES" && self.chance(40);
        if self.chance(20) {
            self.wrapping = Some(Wrapping { ty: self.of_width(&[8, 16, 32]), step: self.pick(&[1, 1, 1, -1, 3]) });
        }
        let usual = self.any_type();
        (0..self.pick(&[1, 2, 2, 3, 3, 4])).for_each(|_| self.add_array(usual));
        let count = self.chance(10).then(|| self.pick(&[1, 3, 4, 8, 15, 16, 17, 32, 33, 64, 100, 256]));
        let loops = self.pick(&[1, 1, 1, 1, 1, 1, 1, 2]);
        let body: String = (0..loops).map(|_| self.one_loop()).collect();

        let qualifier = if overlap == "APART" { "restrict " } else { "" };
        let pointers = ARRAYS.map(|name| format!("void *{qualifier}{name}_, ")).concat();
        let mut function = format!("u64 case_{seed}({pointers}i64 n, i64 m, i64 step, u32 p, u64 q) {{\n");
        count.inspect(|count| writeln!(function, "    n = {count};").unwrap());
        let attributes = if overlap == "ANY_BYTES" { " __attribute__((may_alias, aligned(1)))" } else { "" };
        for (Array { ty, .. }, name) in self.arrays.iter().zip(ARRAYS) {
            writeln!(function, "    typedef {ty}{attributes} {name}_type; {name}_type *{name} = {name}_;").unwrap();
        }
        let mut checksum = "0ul".to_owned();
        for (index, (result, first)) in self.results.iter().enumerate() {
            writeln!(function, "    {} r{index} = {first};", result.ty).unwrap();
            checksum =
                format!("({checksum}) * 1000003 + {}({result})", if result.ty.is_float() { "float_bits" } else { "" });
        }
        writeln!(function, "{body}    return {checksum};\n}}").unwrap();

        let arrays: String = self.arrays.iter().map(|array| self.describe(array)).collect();
        let description =
            format!("{{{seed}, case_{seed}, {}, {overlap}, {}, {{{arrays}}}}}", count.unwrap_or(-1), self.arrays.len());
        Case { function, description, loops }
    }

    /// Its `struct array`.
    fn describe(&self, array: &Array) -> String {
        let stride = match array.walk {
            Walk::Up(stride) | Walk::Down(stride) => stride.to_string(),
            Walk::Variable => "VARIABLE".into(),
            Walk::Table | Walk::Wrapping => "0".into(),
        };
        let (wraps_at, is_signed) = match self.wrapping.filter(|_| array.walk == Walk::Wrapping) {
            Some(Wrapping { ty, .. }) => (ty.width(), matches!(ty, Signed(_))),
            None => (0, false),
        };
        let [is_float, is_short, is_signed] = [array.ty.is_float(), array.is_short, is_signed].map(u8::from);
        let (size, (first, last)) = (array.ty.width() / 8, array.used.unwrap_or_default());
        format!("{{{size}, {is_float}, {stride}, {first}, {last}, {is_short}, {wraps_at}, {is_signed}}}, ")
    }
}
