//! Symbols with one definition, which an optimizer that sees the whole program may be tempted to change or drop.

use super::{Generator, Symbol, is_called_in_executable, is_in_executable};
use crate::lto::program::{File, Place};

/// What a symbol is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Function,
    Variable,
    /// A variable that nothing writes.
    ReadOnly,
    ThreadLocal,
}

pub(super) const WEAK: &str = "__attribute__((weak)) ";
pub(super) const HIDDEN: &str = "__attribute__((visibility(\"hidden\"))) ";
pub(super) const PROTECTED: &str = "__attribute__((visibility(\"protected\"))) ";

impl Kind {
    /// The declaration of `name`, without a storage class or a semicolon.
    pub(super) fn declarator(self, name: &str) -> String {
        match self {
            Self::Function => format!("Function {name}"),
            Self::Variable | Self::ReadOnly => format!("unsigned {name}"),
            Self::ThreadLocal => format!("__thread unsigned {name}"),
        }
    }

    fn uses(self, name: &str) -> Vec<String> {
        let uses: &[&str] = match self {
            Self::Function => &["MIX(@(x));", "MIX(@(x));", "MIX(@(7));", "{ Function *volatile p = @; MIX(p(x)); }"],
            Self::ReadOnly => &["MIX(@);"],
            Self::Variable | Self::ThreadLocal => {
                &["MIX(@);", "MIX(@ += x);", "@ = x;", "{ unsigned *volatile p = &@; MIX(*p ^= x); }"]
            }
        };
        uses.iter().map(|statement| statement.replace('@', name)).collect()
    }

    /// The symbol `name`, for `users` of which the `definers` need no declaration.
    pub(super) fn symbol(self, name: &str, definers: &[usize], users: Vec<usize>) -> Symbol {
        Symbol {
            declaration: format!("extern {};", self.declarator(name)),
            declared_in: definers.into(),
            users,
            uses: self.uses(name),
            function: (self == Self::Function).then(|| name.into()),
        }
    }
}

impl Generator {
    pub(super) fn pick_kind(&mut self) -> Kind {
        use Kind::*;
        self.pick(&[Function, Function, Function, Function, Variable, Variable, ReadOnly, ThreadLocal])
    }

    /// Defines `name` with a value of its own. `prefix` has its storage class and its attributes.
    pub(super) fn define(&mut self, file: usize, kind: Kind, prefix: &str, name: &str) {
        if kind == Kind::Function {
            let inlining = self.pick(&["", "", "__attribute__((noinline)) "]);
            self.emit_function(file, &format!("{prefix}{inlining}unsigned {name}"));
        } else {
            let value = if self.one_in(4) { "0".into() } else { self.constant() };
            self.emit(file, &format!("{prefix}{} = {value};", kind.declarator(name)));
        }
    }

    fn define_static(&mut self, file: usize, kind: Kind, name: &str) {
        self.define(file, kind, "static ", name);
        self.symbols.push(kind.symbol(name, &[file], vec![file]));
    }

    /// A symbol of any visibility. Another file may have a static one of its name.
    pub(super) fn external(&mut self) -> Option<()> {
        let (file, kind, name) = (self.pick_file(|_| true)?, self.pick_kind(), self.fresh_name("global"));
        let visibility = self.pick(&["", "", "", HIDDEN, PROTECTED]);
        self.define(file, kind, visibility, &name);
        let mut symbol = kind.symbol(&name, &[file], self.users(file, visibility.is_empty()));
        if visibility == HIDDEN && self.rng.bool() {
            symbol.declaration.insert_str(0, HIDDEN);
        }
        let other = self.pick_file(|_| true)?;
        if other != file && self.one_in(3) {
            symbol.users.retain(|&user| user != other);
            let kind = self.pick_kind();
            self.define_static(other, kind, &name);
        } else if self.file(other).place == Place::UnusedMember && self.file(file).place.is_object() {
            // The object's definition comes first, so this one is no reason to extract the member.
            self.define(other, kind, "", &name);
            symbol.declared_in.push(other);
        }
        self.symbols.push(symbol);
        Some(())
    }

    /// One name for different things, and one tag for different structs.
    pub(super) fn same_named_statics(&mut self) -> Option<()> {
        let name = self.fresh_name("local");
        for file in self.pick_files(|_| true)? {
            if self.file(file).is_cxx || self.rng.bool() {
                let kind = self.pick_kind();
                self.define_static(file, kind, &name);
                continue;
            }
            let first = self.pick(&["char first", "long first", "char first[9]", "void *first"]);
            let (inner, value) = (self.pick(&["unsigned short", "unsigned", "unsigned long"]), self.constant());
            self.emit(
                file,
                &format!("static struct {name} {{ {first}; {inner} last[2]; }} {name} = {{.last = {{{value}}}}};"),
            );
            let uses = vec![format!("MIX({name}.last[x & 1] += sizeof {name});")];
            self.symbols.push(Symbol { declared_in: vec![file], users: vec![file], uses, ..Symbol::default() });
        }
        Some(())
    }

    /// A function with arguments that are dead, always the same, in memory or variadic.
    pub(super) fn odd_signature(&mut self) -> Option<()> {
        let (file, name, value) = (self.pick_file(|_| true)?, self.fresh_name("odd"), self.constant());
        let record = format!("struct {name}_record");
        let (result, parameters, body, statement) = self.pick(&[
            ("unsigned", "unsigned dead, unsigned same, unsigned x", "return x * same;", "MIX(@(x, #, x >> 3));"),
            (
                "void",
                "unsigned *to, const unsigned *from",
                "*to += *from * #;",
                "{ unsigned y = x; @(&y, &x); MIX(y); }",
            ),
            ("$", "$ r", "r.w[r.w[0] % 5] += #; return r;", "{ $ r = {{x, 1, 2}}; r = @(r); MIX(r.w[1] + r.w[4]); }"),
            ("unsigned", "unsigned x, ...", "return x + #;", "MIX(@(x, 1, 2.0));"),
            (
                "unsigned",
                "int count, ...",
                "__builtin_va_list list; __builtin_va_start(list, count); unsigned x = #; \
                 while (count--) MIX(__builtin_va_arg(list, unsigned)); __builtin_va_end(list); return x;",
                "MIX(@(2, x, #));",
            ),
        ]);
        let fill = |text: &str| text.replace('@', &name).replace('#', &value).replace('$', &record);
        let head = fill(&format!("$ {{ unsigned w[5]; }};\n__attribute__((noinline)) {result} @({parameters})"));
        self.emit(file, &format!("{head} {{ {} }}", fill(body)));
        let (declaration, users, uses) = (head + ";", self.users(file, true), vec![fill(statement)]);
        self.symbols.push(Symbol { declaration, declared_in: vec![file], users, uses, function: None });
        Some(())
    }

    /// The addresses of earlier functions in an initializer.
    pub(super) fn function_table(&mut self) -> Option<()> {
        let file = self.pick_file(|_| true)?;
        let mut functions = self.usable(file);
        functions.retain(|&symbol| self.symbols[symbol].function.is_some());
        let [first, second] = [self.rng.choice(functions.clone())?, self.rng.choice(functions)?].map(|symbol| {
            self.declare(symbol, file);
            self.symbols[symbol].function.clone().unwrap_or_default()
        });
        let (name, qualifier) = (self.fresh_name("table"), self.pick(&["", "const "]));
        let head = format!("extern Function *{qualifier}{name}[2]");
        self.emit(file, &format!("{head} = {{{first}, {second}}};"));
        let uses = ["MIX(@[x & 1](x));", "MIX(@[1](x));"].map(|statement| statement.replace('@', &name)).into();
        let (declaration, users) = (head + ";", self.users(file, true));
        self.symbols.push(Symbol { declaration, declared_in: vec![file], users, uses, function: None });
        Some(())
    }

    /// Two equal functions or constants, whose addresses must differ if anything compares them.
    pub(super) fn equal_twins(&mut self) -> Option<()> {
        let is_called = |file: &File| !matches!(file.place, Place::DeadMember | Place::UnusedMember);
        let files = [self.pick_file(is_called)?, self.pick_file(is_called)?];
        let names = [self.fresh_name("twin"), self.fresh_name("twin")];
        let (is_function, value) = (!self.one_in(4), self.constant());
        let mut declaration = String::new();
        for (&file, name) in files.iter().zip(&names) {
            let (head, definition) = match is_function {
                true => (
                    "__attribute__((noinline)) unsigned @(unsigned x)",
                    "{ MIX(#); MIX(x >> 7); MIX(x / 3); return x; }",
                ),
                false => ("extern const unsigned @[2]", "= {#, 1};"),
            };
            let head = head.replace('@', name);
            self.emit(file, &format!("{head} {}", definition.replace('#', &value)));
            declaration += &format!("{head};\n");
        }
        let [a, b] = &names;
        let mut uses =
            vec![if is_function { format!("MIX({a}(x) + {b}(5));") } else { format!("MIX({a}[x & 1] + {b}[0]);") }];
        if !self.one_in(4) {
            uses.push(format!("MIX({a} == {b});"));
            uses.push(format!("{{ void *volatile a = (void *){a}, *volatile b = (void *){b}; MIX(a == b); }}"));
        }
        let mut users = self.users(files[0], true);
        users.retain(|user| self.users(files[1], true).contains(user));
        self.symbols.push(Symbol { declaration, users, uses, ..Symbol::default() });
        Some(())
    }

    /// A C `inline` function: every user has its body, and one file has the external definition.
    pub(super) fn c_inline(&mut self) -> Option<()> {
        let (file, name, value) = (self.pick_file(|file| !file.is_cxx)?, self.fresh_name("c_inline"), self.constant());
        let declaration = format!("inline unsigned {name}(unsigned x) {{ MIX({value}); return x; }}");
        self.emit(file, &format!("extern {declaration}"));
        let mut users = self.users(file, true);
        users.retain(|&user| !self.file(user).is_cxx);
        self.symbols.push(Symbol { declaration, ..Kind::Function.symbol(&name, &[file], users) });
        Some(())
    }

    pub(super) fn ifunc(&mut self) -> Option<()> {
        let (file, name) = (self.pick_file(|file| !file.is_cxx)?, self.fresh_name("indirect"));
        self.emit_function(file, &format!("static unsigned {name}_chosen"));
        self.emit(file, &format!("static Function *{name}_resolver(void) {{ return {name}_chosen; }}"));
        self.emit(file, &format!("Function {name} __attribute__((ifunc(\"{name}_resolver\")));"));
        // The library is relocated first, and so cannot call a resolver in the executable.
        let symbol =
            Kind::Function.symbol(&name, &[file], self.users(file, self.file(file).place == Place::SharedLibrary));
        self.symbols.push(Symbol { uses: vec![format!("MIX({name}(x));")], function: None, ..symbol });
        Some(())
    }

    /// A function in assembly, which holds the only reference to one in C.
    pub(super) fn module_assembly(&mut self) -> Option<()> {
        let (file, name) = (self.pick_file(|_| true)?, self.fresh_name("assembled"));
        let mut definers = self.files(|_| true);
        definers.retain(|&definer| self.users(definer, true).contains(&file));
        let definer = self.pick(&definers);
        self.emit_function(definer, &format!("unsigned {name}_target"));
        let code = format!(".globl {name}; .type {name}, @function; {name}: add $7, %edi; jmp {name}_target@PLT");
        self.emit(file, &format!("__asm__(\".pushsection .text; {code}; .size {name}, . - {name}; .popsection\");"));
        self.symbols.push(Kind::Function.symbol(&name, &[], self.users(file, true)));
        Some(())
    }

    /// Entries in a section of their own, which only the linker's symbols for its ends lead to.
    pub(super) fn linker_set(&mut self) -> Option<()> {
        let name = self.fresh_name("set");
        let object = self.pick_file(|file| file.place.is_object())?;
        for (index, file) in self.pick_files(is_in_executable)?.into_iter().chain([object]).enumerate() {
            let (attributes, value) = (format!("used, retain, section(\"{name}\")"), self.constant());
            self.emit(file, &format!("static const unsigned {name}_{index} __attribute__(({attributes})) = {value};"));
        }
        self.symbols.push(Symbol {
            declaration: format!("extern const unsigned __start_{name}[], __stop_{name}[];"),
            users: self.files(is_in_executable),
            uses: vec![format!("for (const unsigned *p = __start_{name}; p < __stop_{name}; p++) x += *p;")],
            ..Symbol::default()
        });
        Some(())
    }

    /// The program's own `memcpy` or the like, which only the code generator calls.
    pub(super) fn library_function(&mut self) -> Option<()> {
        let (name, parameter, byte, arguments) = self.pick(&[
            ("memcpy", "const void *from", "((const char *)from)[i]", "bytes, bytes + 48"),
            ("memset", "int value", "value", "bytes, x"),
        ]);
        let file = self.pick_file(|file| is_called_in_executable(file) && !file.is_cxx)?;
        if self.program.files.iter().any(|file| file.text.contains(name)) {
            return None;
        }
        self.program.files[file].flags.push("-fno-builtin");
        self.emit(
            file,
            &format!(
                "volatile unsigned {name}_calls;\nvoid *{name}(void *to, {parameter}, unsigned long size) {{\n    \
                 {name}_calls++;\n    for (unsigned long i = 0; i < size; i++) ((volatile char *)to)[i] = {byte};\n    \
                 return to;\n}}"
            ),
        );
        let barrier = "__asm__ volatile(\"\" : : \"r\"(bytes) : \"memory\");";
        let statement = format!(
            "{{ char bytes[96]; bytes[49] = x; volatile unsigned long size = 40; {barrier} unsigned calls = {name}_calls; \
             {barrier} __builtin_{name}({arguments}, size); {barrier} MIX(bytes[1] + {name}_calls - calls); }}"
        );
        let mut users = self.files(is_in_executable);
        users.retain(|&user| user != file);
        let declaration = format!("extern volatile unsigned {name}_calls;");
        self.symbols.push(Symbol { declaration, users, uses: vec![statement], ..Symbol::default() });
        Some(())
    }
}
