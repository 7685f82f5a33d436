//! What C++ adds: comdats, virtual calls and exceptions. The shared library has no C++.

use super::symbols::HIDDEN;
use super::{Generator, Symbol, is_called_in_executable};
use crate::lto::program::{Compiler, File, Place};

impl Generator {
    /// A definition that each user repeats, with state that they must all share.
    pub(super) fn comdat(&mut self) -> Option<()> {
        self.pick_file(|file| file.is_cxx)?;
        let (name, value) = (self.fresh_name("comdat"), self.constant());
        let (definition, statement) = self.pick(&[
            ("inline unsigned @(unsigned x) { static unsigned sum = #; return sum += x; }", "MIX(@(x));"),
            (
                "__attribute__((noinline)) inline unsigned @(unsigned x) { static unsigned first = x; return first; }",
                "MIX(@(x));",
            ),
            ("inline unsigned @(unsigned x) { static __thread unsigned sum = #; return sum += x; }", "MIX(@(x));"),
            (
                "template <class T> struct @ { static T sum; };\ntemplate <class T> T @<T>::sum = #;",
                "MIX(@<unsigned>::sum += x);",
            ),
            // Its initializer has the default priority, and must run once.
            ("inline unsigned @ = (started += #, #);", "MIX(@ += x);"),
            (
                "inline unsigned @(unsigned x) { return x * #; }\ninline Function *volatile @_seen;",
                "{ MIX(@_seen == @); @_seen = @; }",
            ),
        ]);
        let fill = |text: &str| text.replace('@', &name).replace('#', &value);
        let (declaration, users) = (in_cxx(&fill(definition)), self.files(|file| file.is_cxx));
        self.symbols.push(Symbol { declaration, users, uses: vec![fill(statement)], ..Symbol::default() });
        Some(())
    }

    /// A base class, and classes in several files that override some of its methods.
    pub(super) fn class_hierarchy(&mut self) -> Option<()> {
        // With -fwhole-program-vtables, a hidden class promises that only the bitcode of one link knows it.
        let visibility = self.pick(&["", HIDDEN]);
        let may_know = |file: &File| {
            file.is_cxx && (visibility.is_empty() || file.compiler != Compiler::Gcc && file.place != Place::PartialLink)
        };
        let definers = self.pick_files(|file| may_know(file) && is_called_in_executable(file))?;
        let (base, value, has_key_function) = (self.fresh_name("Base"), self.constant(), self.rng.bool());
        let first = if has_key_function { ";" } else { " { return x + field; }" };
        let mut declaration = in_cxx(&format!(
            "struct {visibility}{base} {{\n    unsigned field = {value};\n    virtual unsigned first(unsigned x){first}\n    \
             virtual unsigned second(unsigned x) {{ return field ^= x; }}\n    virtual unsigned tag() {{ return 0; }}\n}};\n\
             struct {visibility}{base}_other {{ virtual void other() {{}} }};"
        ));
        declaration.extend(definers.iter().map(|file| format!("\n{base} *make_{base}_{file}();")));
        for &file in &definers {
            self.emit(file, &declaration);
            self.derived_class(file, &base, visibility);
        }
        if has_key_function {
            let body = self.body(definers[0]);
            self.emit(definers[0], &in_cxx(&format!("unsigned {base}::first(unsigned x) {body}")));
        }

        let [a, b] = [definers[0], definers[definers.len() - 1]].map(|file| format!("make_{base}_{file}()"));
        let call = |method| format!("{{ {base} *volatile p = x & 8 ? {a} : {b}; MIX(p->{method}); }}");
        let mut uses = Vec::from(["first(x)", "second(x)", "tag()"].map(call));
        uses.push(format!("MIX({b}->first(x));"));
        self.symbols.push(Symbol {
            declaration,
            declared_in: definers,
            users: self.files(may_know),
            uses,
            function: None,
        });
        Some(())
    }

    /// A class with one object, which `make_BASE_FILE` returns.
    fn derived_class(&mut self, file: usize, base: &str, visibility: &str) {
        let mut methods = String::new();
        for method in ["first", "second"] {
            if self.one_in(3) {
                methods += &format!("unsigned {method}(unsigned x) override {}\n", self.body(file));
            }
        }
        if self.rng.bool() {
            methods += &format!("unsigned tag() override {{ return {}; }}\n", self.constant());
        }
        // Behind another base, the calls go through thunks.
        let bases = if self.one_in(3) { format!("{base}_other, {base}") } else { base.into() };
        let (namespace, class) =
            (if self.rng.bool() { String::new() } else { format!("file{file} ") }, format!("Derived_{base}"));
        let (class, qualified) = (
            format!(
                "namespace {namespace}{{\nstruct {visibility}{class} : {bases} {{\n{methods}}} {class}_object;\n}}"
            ),
            format!("{namespace}::{class}_object"),
        );
        self.emit(file, &in_cxx(&class));
        self.emit(file, &format!("{base} *make_{base}_{file}() {{ return &{qualified}; }}"));
    }

    /// An exception that is thrown in one file, and caught by its type in others.
    pub(super) fn exception(&mut self) -> Option<()> {
        let file = self.pick_file(|file| file.is_cxx).filter(|_| self.has_exceptions)?;
        let name = self.fresh_name("Error");
        let declaration = in_cxx(&format!(
            "struct {name} {{ unsigned code; }};\nstruct {name}_derived : {name} {{}};\nunsigned throw_{name}(unsigned x);"
        ));
        self.emit(file, &declaration);
        let throws = format!("if (x & 1) throw {name}_derived{{x / 3}}; if (x & 2) throw x; return x + 1;");
        self.emit(file, &in_cxx(&format!("unsigned throw_{name}(unsigned x) {{ {throws} }}")));
        let handlers = format!("catch ({name} &error) {{ MIX(error.code); }} catch (unsigned) {{ MIX(9); }}");
        let uses = vec![format!("try {{ MIX(throw_{name}(x)); }} {handlers}")];
        let mut users = self.users(file, false);
        users.retain(|&user| self.file(user).is_cxx);
        self.symbols.push(Symbol { declaration, declared_in: vec![file], users, uses, function: None });
        Some(())
    }
}

/// Undoes the `extern "C"` that surrounds a C++ file.
fn in_cxx(text: &str) -> String {
    format!("extern \"C++\" {{\n{text}\n}}")
}
