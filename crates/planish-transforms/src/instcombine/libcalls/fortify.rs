//! The checked functions of `_FORTIFY_SOURCE`. A check goes only if it cannot fail.

use planish_analysis::Patterns;
use planish_ir::{AttrKind, Inst, IntPredicate, Value};
use smallvec::SmallVec;

use crate::instcombine::Combiner;

impl Combiner<'_> {
    /// Turns a call of `__NAME_chk` into one of `name`, or what that simplifies to.
    #[doc(alias = "FortifiedLibCallSimplifier")]
    pub(super) fn simplify_fortified(&mut self, call: Inst, name: &str, args: &[Value]) -> Option<Value> {
        let size_of_text = |text| Some(self.make_size(self.constant_string(text)?.len() + 1));
        // Where the arguments of the check start, and the most bytes that the call writes.
        let (start, written) = match name {
            "strcpy" | "stpcpy" => (2, size_of_text(args[1])),
            "strcat" => (2, None),
            "strncat" => (3, None),
            "sprintf" | "vsprintf" => (1, None),
            "snprintf" | "vsnprintf" => (2, Some(args[1])),
            _ => (3, Some(args[2])),
        };
        // The `printf` family has a flag first, which asks for checks of the format.
        let has_flag = name.ends_with("printf");
        let place_of_room = start + usize::from(has_flag);
        let room = args[place_of_room];
        let fits = self.body.is_all_ones(room) || written.is_some_and(|written| self.is_at_most(written, room));
        if !fits || has_flag && !self.body.is_zero(args[start]) || !self.has_library(name) {
            return None;
        }
        let args: SmallVec<[Value; 4]> = args[..start].iter().chain(&args[place_of_room + 1..]).copied().collect();
        self.simplify_as(call, name, &args)
            .or_else(|| self.has_plain_arguments(call).then(|| self.call_library(name, &args))?)
    }

    fn is_at_most(&self, size: Value, room: Value) -> bool {
        let holds = |room| self.facts().compare_with_constant(IntPredicate::Ule, size, &room) == Some(true);
        size == room || self.body.int(room).is_some_and(holds)
    }

    /// Whether `call` passes each argument by its type alone, so that another call can do the same.
    fn has_plain_arguments(&self, call: Inst) -> bool {
        use AttrKind::{AlignStack, ByVal, InAlloca, InReg, Preallocated, SExt, ZExt};
        let marks = [ByVal, InAlloca, InReg, Preallocated, SExt, AlignStack, ZExt];
        let mut sets = self.body.call(call).into_iter().flat_map(|call| call.info.attrs.params(self.symbols));
        !sets.any(|set| set.has_any(self.symbols, &marks))
    }
}
