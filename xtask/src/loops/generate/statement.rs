//! The statements in a loop's body: stores, reductions, conditions and early exits.

use super::arrays::{Array, Element, Walk};
use super::expression::Term;
use super::expression::Type::{Float, Signed, Unsigned};
use super::{Generator, Jump};

impl Generator {
    pub(super) fn statement(&mut self, depth: u32) -> String {
        match self.rng.u32(..40) {
            _ if self.features.is_small && !self.features.atomics && self.chance(78) => self.transfer(),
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
            _ if self.features.atomics && self.chance(40) => self.atomic(),
            // A callee cannot reach the results.
            roll if roll < 27 || self.callee.is_some() => self.store(),
            _ => self.reduction(),
        }
    }

    pub(super) fn store(&mut self) -> String {
        let index = self.usable_array();
        let Array { walk, reach, .. } = self.arrays[index];
        let fills_record = matches!(walk, Walk::Up(2..) | Walk::Down(2..)) && self.chance(60);
        let mut offsets: Vec<u32> = if fills_record { (0..reach).collect() } else { vec![self.rng.u32(..reach)] };
        self.rng.shuffle(&mut offsets);
        let depths: &[u32] = if self.features.is_small { &[0, 0, 1] } else { &[0, 1, 2, 2] };
        let depth = if fills_record { 1 } else { self.pick(depths) };
        let store = |offset| self.store_to(Element { array: index, offset }, depth);
        offsets.into_iter().map(store).collect::<Vec<_>>().join(" ")
    }

    fn store_to(&mut self, element: Element, depth: u32) -> String {
        self.stored.push(element);
        let place = self.place(element);
        format!("{place} = {};", self.value(place.ty, depth))
    }

    /// Stores a simple function of one element into another, so that all depends on how the arrays overlap.
    fn transfer(&mut self) -> String {
        let to = self.usable_element();
        let from = self.other_element(&[to]);
        self.stored.push(to);
        let (to, from) = (self.place(to), self.place(from));
        let operation = self.pick(if from.ty.is_float() { &["", " + 1", " * 2"] } else { &["", " + 1u", " ^ 5"] });
        // The sum must not be signed, which could overflow.
        let from = if from.ty == Signed(64) { from.to(Unsigned(64)) } else { from };
        format!("{to} = {};", Term::new(format!("({from}{operation})"), from.ty).to(to.ty))
    }

    /// A store that reads no memory.
    pub(super) fn fill(&mut self, element: Element) -> String {
        self.stored.push(element);
        let place = self.place(element);
        let value = Term::new(self.pick(&["0", "7", "p", "(i16)q", "(i32)i"]), Signed(32));
        format!("{place} = {};", value.to(place.ty))
    }

    /// An atomic write or a fence. There is one thread, so every ordering gives the same result.
    fn atomic(&mut self) -> String {
        let element = self.usable_element();
        let order = self.pick(&["RELAXED", "RELEASE", "SEQ_CST"]);
        let ty = self.arrays[element.array].ty;
        if ty.is_float() || self.chance(15) {
            return format!("__atomic_thread_fence(__ATOMIC_{});", self.pick(&["ACQUIRE", "RELEASE", "SEQ_CST"]));
        }
        self.stored.push(element);
        let (place, value) = (self.place(element), self.value(ty, 1));
        let update = match self.pick(&["store", "exchange", "compare", "add", "sub", "and", "or", "xor", "max"]) {
            "store" => return format!("__atomic_store_n(&{place}, {value}, __ATOMIC_{order});"),
            "exchange" => format!("__atomic_exchange_n(&{place}, {value}, __ATOMIC_{order})"),
            "compare" => format!("__sync_val_compare_and_swap(&{place}, {}, {value})", self.value(ty, 0)),
            operation => format!("__atomic_fetch_{operation}(&{place}, {value}, __ATOMIC_{order})"),
        };
        if self.chance(50) {
            return format!("{update};");
        }
        let other = self.usable_element();
        self.stored.push(other);
        let other = self.place(other);
        format!("{{ {ty} old = {update}; {other} = {}; }}", Term::new("old", ty).to(other.ty))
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

    pub(super) fn early_exit(&mut self) -> String {
        let position = self.current.position.clone();
        let test = match self.rng.u32(..4) {
            0 => self.condition(0),
            kind => {
                self.current.is_below_m = true;
                format!("({position} {} m)", if kind == 1 && self.current.counts_from_zero { "==" } else { ">=" })
            }
        };
        let is_in_callee = self.chance(50);
        let exit = match self.features.jump {
            Some(Jump::Builtin) => return format!("builtin_longjmp_if(target, !!{test});"),
            Some(Jump::Library) if is_in_callee => return format!("longjmp_if(target, !!{test});"),
            Some(Jump::Library) => "longjmp(target, 1)",
            None => "break",
        };
        format!("if {test} {{ {} = {position}; {exit}; }}", self.result(Signed(64)))
    }

    /// A variable that holds what an earlier iteration computed.
    pub(super) fn carry(&mut self) {
        let ty = self.any_type();
        let (next, carried) = (self.value(ty, 1), self.result(ty));
        self.current.updates.insert(0, format!("{carried} = {next};"));
        self.current.variables.extend([carried.clone(), carried]);
    }
}
