//! The arrays that a case works on, and how its loops index them.

use super::Generator;
use super::expression::Type::{Signed, Unsigned};
use super::expression::{Term, Type};

/// The names of the arrays, as many as `harness.h` allows.
pub(super) const ARRAYS: [char; 4] = ['a', 'b', 'c', 'd'];
/// An index that comes from data is masked with this.
const TABLE_MASK: u32 = 63;

/// How the index of an array moves.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Walk {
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

pub(super) struct Array {
    pub(super) ty: Type,
    pub(super) walk: Walk,
    /// Whether it has only `m` elements or records, so that each access needs a guard.
    pub(super) is_short: bool,
    /// The constants that may be added to its index are below this.
    pub(super) reach: u32,
    /// The least and the greatest that have been.
    used: Option<(u32, u32)>,
}

impl Array {
    /// The index of an element at `position` in the loop, if that is all it depends on.
    pub(super) fn affine_index(&self, position: &str, offset: u32) -> Option<String> {
        let count = if self.is_short { 'm' } else { 'n' };
        match self.walk {
            Walk::Up(stride) => Some(format!("{stride} * {position} + {offset}")),
            Walk::Down(stride) => Some(format!("{stride} * ({count} - 1 - {position}) + {offset}")),
            Walk::Variable => Some(format!("{position} * step")),
            Walk::Table | Walk::Wrapping => None,
        }
    }

    /// Whether no two iterations touch the same element.
    pub(super) fn iterations_are_disjoint(&self) -> bool {
        matches!(self.walk, Walk::Up(stride) | Walk::Down(stride) if self.reach <= stride)
    }
}

/// An element that each iteration has: an array, and the constant that is added to its index.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Element {
    pub(super) array: usize,
    pub(super) offset: u32,
}

/// A counter that passes from one end of its type to the other.
#[derive(Clone, Copy)]
pub(super) struct Wrapping {
    pub(super) ty: Type,
    pub(super) step: i32,
}

impl Wrapping {
    pub(super) fn start(self) -> String {
        let (low, high) = self.ty.limits();
        if self.step > 0 { format!("{high} - (i64)p") } else { format!("{low} + (i64)p") }
    }

    /// Its value at `position` in the loop.
    pub(super) fn at(self, position: &str) -> String {
        format!("({})({} + {} * (i64){position})", self.ty, self.start(), self.step)
    }
}

impl Generator {
    pub(super) fn add_array(&mut self, usual: Type) {
        let ty = if self.chance(if self.features.is_small { 95 } else { 70 }) { usual } else { self.any_type() };
        // The first array is always there to be read.
        let is_first = self.arrays.is_empty();
        let walk = match self.rng.u32(..40) {
            _ if self.features.is_small && self.chance(88) => Walk::Up(1),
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
            Walk::Up(1) | Walk::Down(1) if self.features.is_small => self.pick(&[1, 1, 1, 2]),
            Walk::Up(1) | Walk::Down(1) => self.pick(&[1, 1, 1, 1, 1, 2, 3, 5, 9, 18]),
            _ => 1,
        };
        let is_short = !is_first && matches!(walk, Walk::Up(_) | Walk::Down(_)) && self.chance(15);
        self.arrays.push(Array { ty, walk, is_short, reach, used: None });
    }

    pub(super) fn usable_array(&mut self) -> usize {
        // A callee gets pointers to its elements, so they must be valid where it is called.
        let is_below_m = self.callee.as_ref().map_or(self.current.is_below_m, |callee| callee.is_called_below_m);
        let allows_tables = self.index_depth == 0 && self.callee.is_none();
        let is_usable = |array: &Array| (!array.is_short || is_below_m) && (array.walk != Walk::Table || allows_tables);
        let usable: Vec<usize> = (0..self.arrays.len()).filter(|&index| is_usable(&self.arrays[index])).collect();
        let short = usable.iter().copied().find(|&index| self.arrays[index].is_short);
        short.filter(|_| self.chance(50)).unwrap_or_else(|| self.pick(&usable))
    }

    pub(super) fn usable_element(&mut self) -> Element {
        let array = self.usable_array();
        Element { array, offset: self.rng.u32(..self.arrays[array].reach) }
    }

    /// A usable element that is not among the `avoided`, if a few tries find one.
    pub(super) fn other_element(&mut self, avoided: &[Element]) -> Element {
        let tries = [(); 4].map(|()| self.usable_element());
        tries.into_iter().find(|element| !avoided.contains(element)).unwrap_or(tries[0])
    }

    /// Reads some element.
    pub(super) fn load(&mut self) -> Term {
        let element = self.usable_element();
        let place = self.place(element);
        if self.features.atomics && !place.ty.is_float() && self.chance(15) {
            let order = self.pick(&["RELAXED", "ACQUIRE", "SEQ_CST"]);
            return Term::new(format!("__atomic_load_n(&{place}, __ATOMIC_{order})"), place.ty);
        }
        place
    }

    /// The lvalue of `element`.
    pub(super) fn place(&mut self, element: Element) -> Term {
        let (name, array, offset) = (ARRAYS[element.array], &mut self.arrays[element.array], element.offset);
        array.used = Some(array.used.map_or((offset, offset), |(low, high)| (low.min(offset), high.max(offset))));
        let ty = array.ty;
        let text = match array.walk {
            Walk::Up(1..) if self.current.has_cursors && !array.is_short => format!("{name}_at[{offset}]"),
            _ if let Some(index) = array.affine_index(&self.current.position, offset) => format!("{name}[{index}]"),
            Walk::Wrapping => format!("{name}[{}]", self.current.narrow_counter),
            _ => {
                array.used = Some((0, TABLE_MASK));
                self.index_depth += 1;
                let index = self.value(Unsigned(32), 0);
                self.index_depth -= 1;
                format!("{name}[{index} & {TABLE_MASK}]")
            }
        };
        let element_type = self.element_type(element.array);
        match &mut self.callee {
            Some(callee) => Term::new(callee.pass_by_pointer(element, &element_type, &text), ty),
            None => Term::new(text, ty),
        }
    }

    /// The name of the `typedef` for an array's elements.
    pub(super) fn element_type(&self, array: usize) -> String {
        format!("{}_type_{}", ARRAYS[array], self.seed)
    }

    /// A test, and something that may touch the short arrays as it runs only if that holds.
    pub(super) fn below_m<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> (String, T) {
        let before = std::mem::replace(&mut self.current.is_below_m, true);
        let guarded = make(self);
        self.current.is_below_m = before;
        (format!("({} < m)", self.current.position), guarded)
    }

    /// Its `struct array`.
    pub(super) fn describe(&self, array: &Array) -> String {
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
