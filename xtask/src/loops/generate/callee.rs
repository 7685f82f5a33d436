//! Statements that are moved into functions with `restrict` parameters, which the inliner turns into alias scopes.
//!
//! The elements of one call never overlap, but those of different calls may.

use std::fmt::Write;

use super::arrays::{ARRAYS, Element};
use super::expression::Term;
use super::{Generator, PARAMETERS};

/// The function that is being written. Whatever its body uses of the loop becomes a parameter.
pub(super) struct Callee {
    pub(super) is_called_below_m: bool,
    /// Each declaration, with its argument.
    parameters: Vec<(String, String)>,
    /// What the pointers among them point to.
    elements: Vec<Element>,
}

impl Callee {
    /// The callee's lvalue for `element`, which is `place` in the caller.
    pub(super) fn pass_by_pointer(&mut self, element: Element, ty: &str, place: &str) -> String {
        let name = format!("{}{}", ARRAYS[element.array], element.offset);
        if !self.elements.contains(&element) {
            self.elements.push(element);
            self.parameters.push((format!("{ty} *restrict {name}"), format!("&{place}")));
        }
        format!("(*{name})")
    }

    /// The callee's copy of `variable`.
    pub(super) fn pass_by_value(&mut self, variable: Term) -> Term {
        let name = format!("v{}", self.parameters.len());
        self.parameters.push((format!("{} {name}", variable.ty), variable.to_string()));
        variable.renamed(name)
    }
}

impl Generator {
    /// A call of a new function that runs a statement and returns 1. With `may_refuse`, the function returns 0 at once
    /// unless the caller's `ticket` is a multiple of four.
    pub(super) fn call(&mut self, may_refuse: bool) -> String {
        let mut shared = vec![("i64", "i"), ("i64", "m"), ("u32", "p"), ("u64", "q")];
        shared.extend(may_refuse.then_some(("u32", "ticket")));
        let parameters = shared.iter().map(|(ty, name)| (format!("{ty} {name}"), name.to_string())).collect();
        self.callee = Some(Callee { is_called_below_m: self.current.is_below_m, parameters, elements: Vec::new() });
        let depth = self.pick(&[0, 0, 0, 1]);
        let body = self.statement(depth);
        let Callee { parameters, elements, .. } = self.callee.take().expect("it was just begun");

        for (index, &one) in elements.iter().enumerate() {
            let others = elements[..index].iter().filter(|other| other.array != one.array);
            self.restricted_pairs.extend(others.map(|&other| [one, other]));
        }
        let (parameters, arguments): (Vec<_>, Vec<_>) = parameters.into_iter().unzip();
        let inlining = if self.chance(8) { "__attribute__((noinline))" } else { "inline" };
        let refusal = if may_refuse { "if (ticket & 3) return 0; " } else { "" };
        let (name, parameters) = (self.new_global_name("step"), parameters.join(", "));
        self.globals
            .push(format!("static {inlining} int {name}({parameters}) {{\n    {refusal}{body}\n    return 1;\n}}"));
        format!("{name}({})", arguments.join(", "))
    }

    /// Defines the function that tells the harness whether an input would break a callee's `restrict`. Returns its
    /// name, or a null pointer if no input can.
    pub(super) fn restrict_check(&mut self) -> String {
        let bytes = |Element { array, offset }: Element| {
            let size = self.arrays[array].ty.width() / 8;
            let index = self.arrays[array].affine_index("i", offset)?;
            Some(format!("(u64){}_ + {size} * ({index}), {size}", ARRAYS[array]))
        };
        let mut tests = String::new();
        // The harness never overlaps an array whose index wraps, and a callee takes no element of a table.
        for &[one, other] in &self.restricted_pairs {
            if let Some((one, other)) = bytes(one).zip(bytes(other)) {
                writeln!(tests, "        if (OVERLAP({one}, {other})) return 1;").unwrap();
            }
        }
        if tests.is_empty() {
            return "0".into();
        }
        let (name, pointers) =
            (self.new_global_name("breaks_restrict"), ARRAYS.map(|it| format!("void *{it}_, ")).concat());
        self.globals.push(format!(
            "static __attribute__((optnone)) u64 {name}({pointers}{PARAMETERS}) {{\n    \
             for (i64 i = 0; i < n; i++) {{\n{tests}    }}\n    return 0;\n}}"
        ));
        name
    }
}
