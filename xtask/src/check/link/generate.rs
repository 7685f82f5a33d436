//! Random small modules that share a few names, with every linkage, comdats, aliases, lists and module flags.

use std::fmt::Write;

use fastrand::Rng;

const FUNCTIONS: [&str; 5] = ["f", "g", "h", "i", "j"];
const VARIABLES: [&str; 4] = ["u", "v", "w", "x"];
const SELECTIONS: [&str; 7] = ["any", "any", "largest", "largest", "nodeduplicate", "samesize", "exactmatch"];
const DEFINITIONS: [&str; 12] = [
    "",
    "weak",
    "weak",
    "weak_odr",
    "linkonce",
    "linkonce_odr",
    "linkonce_odr",
    "linkonce_odr",
    "internal",
    "internal",
    "private",
    "available_externally",
];

/// The text of the modules of case `seed`. Each is valid, but they may conflict.
pub fn modules(seed: u64) -> Vec<String> {
    let mut rng = Rng::with_seed(seed);
    let (selection, behaviors) = (pick(&mut rng, &SELECTIONS), [(); 3].map(|()| rng.u8(1..=8)));
    let unit =
        |number| Unit { rng: Rng::with_seed(seed << 8 | number), number, text: String::new(), objects: Vec::new() };
    (0..rng.u64(2..=4)).map(|number| unit(number).write(selection, behaviors)).collect()
}

fn pick(rng: &mut Rng, choices: &[&'static str]) -> &'static str {
    choices[rng.usize(..choices.len())]
}

struct Unit {
    rng: Rng,
    number: u64,
    text: String,
    /// The definitions that an alias may stand for.
    objects: Vec<&'static str>,
}

impl Unit {
    fn line(&mut self, line: std::fmt::Arguments) {
        writeln!(self.text, "{line}").expect("a string takes any text");
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        pick(&mut self.rng, choices)
    }

    fn any_name(&mut self) -> &'static str {
        self.pick(&[&FUNCTIONS[..], &VARIABLES].concat())
    }

    fn write(mut self, selection: &str, behaviors: [u8; 3]) -> String {
        let (number, field) = (self.number, self.pick(&["i8", "i16", "[3 x i32]"]));
        self.line(format_args!("%s = type {{ ptr, {field} }}\n%t{number} = type {{ %s }}"));
        self.line(format_args!("$f = comdat any\n$u = comdat {selection}\nmodule asm \"# {number}\""));
        VARIABLES.into_iter().for_each(|name| self.variable(name, selection));
        FUNCTIONS.into_iter().for_each(|name| self.function(name));
        self.indirect();
        self.lists();
        self.flags(behaviors);
        self.text
    }

    /// The visibility and `unnamed_addr` for a global with `linkage`.
    fn properties(&mut self, linkage: &str) -> (&'static str, &'static str) {
        let is_local = matches!(linkage, "internal" | "private");
        let visibility = if is_local { "" } else { self.pick(&["", "", "", "dso_local", "hidden", "protected"]) };
        (visibility, self.pick(&["", "unnamed_addr", "unnamed_addr", "local_unnamed_addr"]))
    }

    fn variable(&mut self, name: &'static str, selection: &str) {
        // A comdat that is chosen by size needs the variable that it is named after.
        let linkage = match self.rng.u8(..6) {
            _ if name == "u" => self.pick(&["weak", "weak_odr"]),
            0 | 1 => self.pick(&["external", "external", "extern_weak"]),
            2 => "common",
            _ => self.pick(&DEFINITIONS),
        };
        let (visibility, unnamed_addr) = self.properties(linkage);
        let (number, kind, align) = (self.number, self.pick(&["global", "constant"]), 1 << self.rng.u8(..5));
        let contents = match linkage {
            "external" | "extern_weak" => format!("{kind} {}", self.pick(&["i8", "%s"])),
            "common" => format!("global {} zeroinitializer", self.pick(&["i8", "i64", "%s"])),
            _ => {
                let comdat = match linkage {
                    _ if name == "u" => ", comdat",
                    "available_externally" | "private" => "",
                    _ => self.pick(&["", "", ", comdat($f)"]),
                };
                self.objects.extend((linkage != "available_externally").then_some(name));
                // llvm-link finds no two addresses or structs of different modules equal.
                let value = match self.rng.u8(if selection == "exactmatch" { 2..3 } else { 0..3 }) {
                    0 => format!("ptr @{}", self.any_name()),
                    1 => format!("%t{number} zeroinitializer"),
                    _ => format!("i64 {}", self.rng.u8(..2)),
                };
                format!("{kind} {value}{comdat}")
            }
        };
        self.line(format_args!("@{name} = {linkage} {visibility} {unnamed_addr} {contents}, align {align}"));
    }

    fn function(&mut self, name: &'static str) {
        let is_declared = self.rng.u8(..3) == 0;
        let linkage = if is_declared { self.pick(&["", "", "extern_weak"]) } else { self.pick(&DEFINITIONS) };
        let ((visibility, unnamed_addr), number) = (self.properties(linkage), self.number);
        let header = format!(
            "{linkage} {visibility} ptr @{name}(ptr byval(%s)) {unnamed_addr} nocallback \"unit\"=\"{number}\""
        );
        if is_declared {
            return self.line(format_args!("declare {header}"));
        }
        let comdat = if matches!(linkage, "" | "available_externally" | "private") {
            ""
        } else {
            self.pick(&["", "", "comdat($f)"])
        };
        self.objects.extend((linkage != "available_externally").then_some(name));
        let (stored, returned) = (self.any_name(), self.any_name());
        self.line(format_args!("define {header} {comdat} {{\n store ptr @{stored}, ptr %0\n ret ptr @{returned}\n}}"));
    }

    /// An alias, and an ifunc.
    fn indirect(&mut self) {
        let (number, objects) = (self.number, self.objects.clone());
        let (linkage, aliasee) = (self.pick(&["weak", "weak_odr", "linkonce_odr", "internal"]), self.pick(&objects));
        // llvm-link leaves invalid IR if a local member of a comdat that it replaces is used.
        let linkage = if aliasee == "u" { "weak" } else { linkage };
        self.line(format_args!("@alias = {linkage} alias i8, getelementptr (i8, ptr @{aliasee}, i64 {number})"));
        let user = self.pick(&["", "internal"]);
        self.line(format_args!("@user{number} = {user} global ptr @alias"));
        if self.rng.u8(..4) == 0 {
            let linkage = self.pick(&["weak", "internal", "linkonce_odr"]);
            self.line(format_args!("@chosen = weak ifunc void (), ptr @resolver"));
            self.line(format_args!("define {linkage} ptr @resolver() {{\n ret ptr @g\n}}"));
        }
    }

    fn lists(&mut self) {
        if self.rng.bool() {
            let (function, key) = (self.pick(&FUNCTIONS), self.any_name());
            let (entry, number) = ("{ i32, ptr, ptr }", self.number);
            let [keyed, plain] = [format!("@{key}"), "null".into()]
                .map(|key| format!("{entry} {{ i32 {number}, ptr @{function}, ptr {key} }}"));
            self.line(format_args!("@llvm.global_ctors = appending global [2 x {entry}] [{keyed}, {plain}]"));
        }
        if self.rng.bool() {
            // If its comdat loses, llvm-link takes a private member for any namesake, so this one has none.
            let (used, number) = (self.any_name(), self.number);
            self.line(format_args!("@member{number} = private global ptr @{used}, comdat($f)"));
            self.line(format_args!(
                "@llvm.used = appending global [1 x ptr] [ptr @member{number}], section \"llvm.metadata\""
            ));
        }
    }

    fn flags(&mut self, behaviors: [u8; 3]) {
        let mut flags = Vec::new();
        for (index, usual) in behaviors.into_iter().enumerate() {
            let behavior = if self.rng.u8(..10) == 0 { [2, 4][self.rng.usize(..2)] } else { usual };
            let value = if behavior == 1 { self.rng.u8(..10) / 9 } else { self.rng.u8(..3) };
            match behavior {
                _ if self.rng.u8(..4) == 0 => continue,
                3 => {
                    flags.push(format!("!{{i32 7, !\"k{index}\", i32 {}}}", value / 2));
                    flags.push(format!("!{{i32 3, !\"needs\", !{{!\"k{index}\", i32 {}}}}}", value / 2));
                }
                5 | 6 => flags.push(format!("!{{i32 {behavior}, !\"k{index}\", !{{i32 {value}}}}}")),
                _ => flags.push(format!("!{{i32 {behavior}, !\"k{index}\", i32 {value}}}")),
            }
        }
        let names: Vec<String> = (1..=flags.len()).map(|index| format!("!{index}")).collect();
        if !names.is_empty() {
            self.line(format_args!("!llvm.module.flags = !{{{}}}", names.join(", ")));
        }
        names.iter().zip(flags).for_each(|(name, flag)| self.line(format_args!("{name} = {flag}")));
        let note = self.rng.u8(..2);
        self.line(format_args!("!notes = !{{!0}}\n!0 = !{{i8 {note}}}"));
    }
}
