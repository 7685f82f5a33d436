//! Loops: their counters, shapes and pragmas, the control flow inside them, and the statements around them.

use std::fmt::Write;

use super::arrays::{ARRAYS, Walk};
use super::expression::Term;
use super::expression::Type::{Signed, Unsigned};
use super::{Generator, Overlap, Storage};

/// The loop that is being written.
#[derive(Default)]
pub(super) struct Loop {
    /// Takes each value below `n` at most once.
    pub(super) position: String,
    /// Whether it takes them in order, and skips none.
    pub(super) counts_from_zero: bool,
    /// Whether arrays are reached through pointers that move.
    pub(super) has_cursors: bool,
    pub(super) narrow_counter: String,
    /// What ends each iteration.
    pub(super) updates: Vec<String>,
    pub(super) is_below_m: bool,
    pub(super) variables: Vec<Term>,
}

/// Where a loop steps and tests its counter.
#[derive(Clone, Copy, PartialEq, Default)]
pub(super) enum Shape {
    #[default]
    For,
    /// Both at the top, so that the body's last branch is the back edge.
    IncrementFirst,
    /// Both at the bottom, so that the body starts in the header.
    TestLast,
}

/// The text around a loop's body.
struct Frame {
    declarations: String,
    open: String,
    close: String,
    /// Whether the body runs even if `n` is 0.
    needs_guard: bool,
}

impl Generator {
    pub(super) fn one_loop(&mut self) -> String {
        let Frame { mut declarations, open, close, needs_guard } =
            if self.features.shape == Shape::For { self.begin_for_loop() } else { self.begin_other_loop() };
        let body: String = self.body().iter().map(|line| format!("            {line}\n")).collect();
        if self.features.first_iteration {
            declarations += "int is_first = 1; ";
        }
        let is_parallel = self.is_parallel();
        // A pragma on an outer loop would hide what becomes of an inner loop's.
        let pragma =
            if self.features.inner_loops && self.chance(75) { String::new() } else { self.pragma(is_parallel) };

        let mut after = String::new();
        if self.current.narrow_counter == "w" {
            write!(after, "{} = w; ", self.result(Signed(64))).unwrap();
        }
        if declarations.contains("a_at") {
            write!(after, "{} = a_at - a; ", self.result(Signed(64))).unwrap();
        }
        let [prologue, epilogue] = [35, 90].map(|percent| {
            if self.features.boundaries && self.chance(percent) { self.boundary() } else { String::new() }
        });
        let guard = if needs_guard || self.features.boundaries { "if (n > 0) " } else { "" };
        let outer = if self.chance(8) { "for (u32 round = 0; round <= p % 3; round++) " } else { "" };
        format!(
            "    {outer}{guard}{{ {prologue}{declarations}\n        {pragma}{open}\n{body}        {close}\n    {after}{epilogue}}}\n"
        )
    }

    fn begin_for_loop(&mut self) -> Frame {
        let ty =
            self.pick(&[Signed(32), Signed(32), Signed(64), Unsigned(64), Unsigned(64), Unsigned(32), Unsigned(16)]);
        let (mut declarations, mut position) = (String::new(), "i".to_owned());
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
        self.current = Loop { counts_from_zero, ..self.plain_loop(position) };
        if let Some(counter) = self.wrapping
            && counts_from_zero
            && self.chance(70)
        {
            write!(declarations, "{} w = {}; ", counter.ty, counter.start()).unwrap();
            self.current.updates.push(format!("w = (u32)w + {};", counter.step));
            self.current.narrow_counter = "w".into();
            self.current.variables.push(Term::new("w", counter.ty));
            if self.chance(40) {
                control = format!("i64 i = 0; w != {}; i++", counter.at("n"));
            }
        }
        let has_cursors = counts_from_zero && self.chance(30);
        for (array, name) in self.arrays.iter().zip(ARRAYS).filter(|(array, _)| has_cursors && !array.is_short) {
            let Walk::Up(stride @ 1..) = array.walk else { continue };
            write!(declarations, "__auto_type {name}_at = {name}; ").unwrap();
            self.current.updates.push(format!("{name}_at += {stride};"));
            if self.rng.u32(..4) == 0 {
                control =
                    format!("i64 i = 0; {name}_at {} {name} + {stride} * n; i++", ["!=", "<"][self.rng.usize(..2)]);
            }
        }
        self.current.has_cursors = has_cursors;
        Frame { declarations, open: format!("for ({control}) {{"), close: "}".into(), needs_guard: false }
    }

    /// Starts a loop of another shape, which counts up from 0.
    fn begin_other_loop(&mut self) -> Frame {
        self.current = self.plain_loop("i".into());
        self.current.counts_from_zero = true;
        let (tests_last, relation) = (self.features.shape == Shape::TestLast, self.pick(&[">=", "=="]));
        let exit = format!("if (++i {relation} n) break;");
        let (open, close) = match (tests_last, self.chance(15)) {
            (false, false) => (format!("for (;;) {{ {exit}"), "}".into()),
            (false, true) => ("while (++i < n) {".into(), "}".into()),
            (true, false) => ("for (;;) {".into(), format!("{exit} }}")),
            (true, true) => ("do {".into(), "} while (++i < n);".into()),
        };
        let (ty, start) = (Signed(self.pick(&[32, 64, 64, 64])), if tests_last { 0 } else { -1 });
        Frame { declarations: format!("{ty} i = {start}; "), open, close, needs_guard: tests_last }
    }

    /// A loop that derives everything from its `position`.
    fn plain_loop(&self, position: String) -> Loop {
        let mut variables = vec![Term::new(format!("(i32){position}"), Signed(32)).within(10)];
        let narrow_counter = self.wrapping.map(|counter| counter.at(&position)).unwrap_or_default();
        variables.extend(self.wrapping.map(|counter| Term::new(&narrow_counter, counter.ty)));
        // What an earlier loop has computed.
        let earlier = self.results.iter().map(|(result, _)| result.clone()).filter(|result| !result.ty.is_float());
        variables.extend(earlier.take(2));
        Loop { position, narrow_counter, variables, ..Loop::default() }
    }

    /// A statement about the first or the last position, which often overwrites what the loop stores there.
    fn boundary(&mut self) -> String {
        let fixed = self.plain_loop("i".into());
        let outer = std::mem::replace(&mut self.current, fixed);
        let mut statements = Vec::new();
        if self.chance(90) {
            let mut rewritten = Vec::new();
            for element in self.stored.clone() {
                if rewritten.len() < 3 && !self.arrays[element.array].is_short && !rewritten.contains(&element) {
                    rewritten.push(element);
                    statements.push(self.fill(element));
                }
            }
        }
        if statements.is_empty() {
            statements.push(self.statement(0));
        }
        self.current = outer;
        format!(
            "{{ i64 i = {}; {} }} ",
            if self.features.boundary_is_last { "n - 1" } else { "0" },
            statements.join(" ")
        )
    }

    fn body(&mut self) -> Vec<String> {
        let is_small = self.features.is_small;
        for _ in 0..self.pick(if is_small { &[0, 0, 0, 0, 0, 0, 0, 1] } else { &[0, 0, 0, 0, 0, 0, 1, 1, 2] }) {
            self.carry();
        }
        let (exit_percent, mut lines) = (
            if self.features.jump.is_some() {
                50
            } else if is_small {
                2
            } else {
                6
            },
            Vec::new(),
        );
        let count = self.pick(if is_small { &[1, 1, 1, 1, 1, 2] } else { &[1, 1, 1, 2, 2, 3] });
        let flag_place = self.features.first_iteration.then(|| self.rng.u32(..count));
        for index in 0..count {
            if self.chance(exit_percent) {
                lines.push(self.early_exit());
            }
            if !is_small && self.chance(15) {
                let ty = self.any_type();
                lines.push(format!("{ty} t{index} = {};", self.value(ty, 1)));
                self.current.variables.push(Term::new(format!("t{index}"), ty));
            }
            let is_nested = self.features.inner_loops && self.chance(90);
            lines.push(if is_nested { self.inner_loop() } else { self.retried_statement() });
            if flag_place == Some(index) {
                lines.push(self.first_iteration_test());
            }
        }
        if self.chance(exit_percent) {
            lines.push(self.early_exit());
        }
        lines.append(&mut self.current.updates);
        lines
    }

    /// Treats the first iteration unlike the others.
    fn first_iteration_test(&mut self) -> String {
        let later = if self.chance(70) { self.boundary() } else { self.statement(0) };
        let element = self.other_element(&self.stored.clone());
        let first = if self.chance(85) { self.fill(element) } else { self.statement(0) };
        match self.rng.u32(..8) {
            0 => format!("if (is_first) {{ is_first = 0; {first} }} {later}"),
            1 => format!("{first} if (!is_first) {{ {later} }} is_first = 0;"),
            2..5 => format!("if (is_first) {{ {first} }} else {{ {later} }} is_first = 0;"),
            _ => format!("if (is_first) {{ is_first = 0; {first} }} else {{ {later} }}"),
        }
    }

    /// A statement that runs once, perhaps in a callee, and perhaps after some attempts that do nothing.
    fn retried_statement(&mut self) -> String {
        let is_call = self.features.callees && self.chance(85);
        if !(self.features.retries && self.chance(75)) {
            return if is_call { format!("{};", self.call(false)) } else { self.statement(2) };
        }
        let attempts = match is_call {
            true if self.chance(60) => format!("do ticket++; while (!{});", self.call(true)),
            true => format!("while (!{}) ticket++;", self.call(true)),
            false => format!("for (;;) {{ if (++ticket & 3) continue; {} break; }}", self.statement(1)),
        };
        format!("{{ u32 ticket = p + i; {attempts} }}")
    }

    /// A loop of one or two iterations. Where it has one, different passes are the first to find that out.
    fn inner_loop(&mut self) -> String {
        let name = self.new_global_name("lanes");
        let (global, goes_on, runs_once) = match self.rng.u32(..12) {
            0 => (None, format!("++lane < {}", self.pick(&["2", "(i32)(p & 1) + 1"])), false),
            1 => (None, format!("++lane < {}", self.pick(&["1", "(i32)(p & 1) / 2 + 1"])), true),
            2 => (Some(format!("static i32 {name} = 1;")), format!("++lane < {name}"), true),
            3..5 => (Some(format!("static i32 {name}(void) {{ return 1; }}")), format!("++lane < {name}()"), true),
            5..7 => (Some(format!("static int {name};")), format!("lane++, {name}"), true),
            _ => {
                let answer = self.pick(&["0", "0", "lane < 1"]);
                (Some(format!("static int {name}(i32 lane) {{ return {answer}; }}")), format!("{name}(++lane)"), true)
            }
        };
        self.globals.extend(global);
        let place = self.current.variables.len();
        self.current.variables.push(Term::new("lane", Signed(32)).within(1));
        let (statement, pragma) = (self.retried_statement(), self.pragma(runs_once));
        self.current.variables.remove(place);
        let inner = match self.rng.u32(..6) {
            0 => format!("for (int more = 1; more; more = ({goes_on})) {{ {statement} }}"),
            1 => format!("do {{ {statement} }} while ({goes_on});"),
            _ => format!("for (;;) {{ {statement} if (!({goes_on})) break; }}"),
        };
        format!("{{ i32 lane = 0; {pragma}{inner} }}")
    }

    /// Whether it is certain that no iteration of the current loop depends on another through memory.
    fn is_parallel(&self) -> bool {
        let features = self.features;
        (self.overlap == Overlap::Apart || self.arrays.len() == 1)
            && self.stored.iter().all(|element| self.arrays[element.array].iterations_are_disjoint())
            && self.storage == Storage::Local
            && !(features.atomics || features.unions || features.first_iteration)
    }

    fn pragma(&mut self, is_parallel: bool) -> String {
        let request = match self.rng.u32(..20) {
            _ if is_parallel && self.chance(60) => "vectorize(assume_safety)".into(),
            0..3 => "vectorize(enable)".into(),
            3..6 => format!("vectorize_width({})", self.pick(&[2, 4, 4, 8, 16])),
            6..8 => format!("vectorize_width({}) interleave_count({})", self.pick(&[2, 4, 8]), self.pick(&[1, 2, 4])),
            8 => self.pick(&["vectorize(disable)", "interleave_count(2)", "unroll_count(3)", "unroll(disable)"]).into(),
            _ => return String::new(),
        };
        format!("_Pragma(\"clang loop {request}\") ")
    }
}
