//! Names for which the linker has a choice of definitions.

use super::symbols::{HIDDEN, Kind, PROTECTED, WEAK};
use super::{Generator, Symbol, is_called_in_executable, is_in_executable};
use crate::lto::program::Place;

impl Generator {
    /// Weak definitions that differ, and perhaps a strong one. That prevails, or else the first.
    pub(super) fn weak_definitions(&mut self) -> Option<()> {
        let (kind, name) = (self.pick_kind(), self.fresh_name("weak"));
        // With one in an object, no reference extracts a member, and the order of extraction does not matter.
        let mut definers = self.pick_files(is_in_executable)?;
        definers.push(self.pick_file(|file| file.place.is_object())?);
        definers.sort();
        definers.dedup();
        let strong = self.rng.bool().then(|| self.pick(&definers));
        for &file in &definers {
            if strong == Some(file) || self.file(file).place == Place::UnusedMember {
                self.define(file, kind, "", &name);
            } else if kind == Kind::Function && !self.file(file).is_cxx && self.one_in(3) {
                self.emit_function(file, &format!("static unsigned {name}_default"));
                self.emit(file, &format!("Function {name} __attribute__((weak, alias(\"{name}_default\")));"));
            } else {
                self.define(file, kind, WEAK, &name);
            }
        }
        self.symbols.push(kind.symbol(&name, &definers, self.files(|_| true)));
        Some(())
    }

    /// A weak reference, which is null unless something else brings its definition into the link.
    pub(super) fn weak_reference(&mut self) -> Option<()> {
        let (kind, name) = (self.pick(&[Kind::Function, Kind::ReadOnly]), self.fresh_name("optional"));
        let definer = self.pick_file(is_in_executable).filter(|_| !self.one_in(3));
        if let Some(definer) = definer {
            self.define(definer, kind, "", &name);
        }
        let value = if kind == Kind::Function { format!("{name}(x)") } else { name.clone() };
        self.symbols.push(Symbol {
            declaration: format!("extern {WEAK}{};", kind.declarator(&name)),
            declared_in: definer.into_iter().collect(),
            users: self.files(is_in_executable),
            uses: vec![format!("MIX(&{name} ? {value} : 3);")],
            function: None,
        });
        Some(())
    }

    /// Common symbols of several sizes and alignments, and perhaps a definition.
    pub(super) fn common(&mut self) -> Option<()> {
        // Linkers differ in whether a common symbol extracts a member, so none that stays out has one.
        let files = self.pick_files(|file| is_called_in_executable(file) && !file.is_cxx)?;
        let (name, strong) = (self.fresh_name("common"), self.one_in(3).then_some(files[0]));
        for file in files {
            // GNU ld warns if a definition's size is not that of the common symbol.
            let size = if strong.is_some() { 8 } else { self.rng.u32(1..=8) };
            let alignment = self.pick(&[4, 16, 64]);
            if strong == Some(file) {
                let value = self.constant();
                self.emit(file, &format!("unsigned {name}[8] __attribute__((aligned(64))) = {{{value}, 2, 3}};"));
            } else {
                self.emit(file, &format!("unsigned {name}[{size}] __attribute__((common, aligned({alignment})));"));
            }
            let uses = vec![
                format!("MIX({name}[x % {size}] += x);"),
                format!("MIX({name}[0] += {name}[{size} - 1] + 1);"),
                format!("{{ volatile unsigned long address = (unsigned long){name}; MIX(address % {alignment}); }}"),
            ];
            self.symbols.push(Symbol { declared_in: vec![file], users: vec![file], uses, ..Symbol::default() });
        }
        Some(())
    }

    /// A second name for a definition.
    pub(super) fn alias(&mut self) -> Option<()> {
        let file = self.pick_file(|file| !file.is_cxx)?;
        let (kind, target) = (self.pick(&[Kind::Function, Kind::Function, Kind::Variable]), self.fresh_name("aliased"));
        let (name, prefix) = (format!("{target}_alias"), self.pick(&["", "", "static ", HIDDEN]));
        self.define(file, kind, prefix, &target);
        let visibility = self.pick(&["", "", HIDDEN, WEAK]);
        self.emit(
            file,
            &format!("extern {visibility}{} __attribute__((alias(\"{target}\")));", kind.declarator(&name)),
        );

        // A copy relocation would part a variable from its alias.
        let mut users = self.users(file, kind == Kind::Function && visibility != HIDDEN);
        let mut target_users = if prefix == "static " { vec![file] } else { self.users(file, false) };
        if kind == Kind::Variable {
            // A compiler may assume that two names are two variables, so each file keeps to one.
            target_users.retain(|_| self.rng.bool());
            users.retain(|user| !target_users.contains(user));
        }
        self.symbols.push(kind.symbol(&name, &[file], users));
        self.symbols.push(kind.symbol(&target, &[file], target_users));
        Some(())
    }

    /// A function under `--wrap`.
    pub(super) fn wrap(&mut self) -> Option<()> {
        // Linkers differ on references from the object that has the definition, so there are none.
        let definer =
            self.pick_file(|file| matches!(file.place, Place::Object | Place::Member | Place::SharedLibrary))?;
        let wrapper = self.pick_file(is_called_in_executable).filter(|&wrapper| wrapper != definer)?;
        let (name, value) = (self.fresh_name("wrapped"), self.constant());
        self.define(definer, Kind::Function, "", &name);
        self.emit(wrapper, &format!("Function __real_{name};"));
        self.emit(wrapper, &format!("unsigned __wrap_{name}(unsigned x) {{ return __real_{name}(x + 1) ^ {value}; }}"));
        self.program.link_flags.push(format!("-Wl,--wrap={name}"));
        let mut users = self.files(is_in_executable);
        users.retain(|&user| user != definer);
        self.symbols.push(Kind::Function.symbol(&name, &[], users));
        Some(())
    }

    /// A name that both the executable and the library define. The library's visibility decides which it uses.
    pub(super) fn interposition(&mut self) -> Option<()> {
        let library = self.pick_file(|file| file.place == Place::SharedLibrary)?;
        let object = self.pick_file(|file| file.place.is_object())?;
        let (kind, name) = (self.pick_kind(), self.fresh_name("interposed"));
        // Clang inlines a function of default visibility unless it is weak.
        let prefix = self.pick(&[WEAK, if kind == Kind::Function { WEAK } else { "" }, HIDDEN, PROTECTED]);
        self.define(library, kind, prefix, &name);
        self.define(object, kind, "", &name);
        let mut inside = kind.symbol(&name, &[library], self.users(library, false));
        if prefix == PROTECTED {
            // The dynamic linker may give a protected function the address of its namesake, and so only calls are defined.
            inside.uses.truncate(2);
            inside.function = None;
        }
        self.symbols.extend([inside, kind.symbol(&name, &[object], self.users(object, false))]);
        Some(())
    }
}
