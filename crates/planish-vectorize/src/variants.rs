//! The vector variants of a called function: those that `"vector-function-abi-variant"` lists, and a [library]'s.
//!
//! [library]: super::library

use planish_analysis::Facts;
use planish_ir::{AttrKind, Body, CallConv, Global, Inst, ModRef, Symbols, Type, VectorAbiName};
use planish_target::{LibraryFunction, VectorUnit};

use super::library::VectorLibrary;
use super::vplan::{is_lane_type, lane_bits};

/// A function that does the work of `lanes` calls.
#[derive(Clone)]
pub(super) struct Variant {
    pub(super) callee: Callee,
    pub(super) conv: CallConv,
    /// A power of two.
    pub(super) lanes: u32,
    pub(super) params: Vec<Param>,
    /// Whether a last parameter says which lanes run.
    pub(super) is_masked: bool,
}

#[derive(Clone)]
pub(super) enum Callee {
    InModule(Global),
    /// A math function, which is declared when it is first called. It is safe on any number.
    Library(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Param {
    /// A value for each lane.
    Vector,
    /// One value for all.
    Uniform,
}

/// The variants that can stand for `inst` in a function that has `unit`.
///
/// A call that touches memory has none, so one that may set `errno` stays scalar.
pub(super) fn of(symbols: &Symbols, body: &Body, inst: Inst, unit: VectorUnit, library: VectorLibrary) -> Vec<Variant> {
    let Some(call) = body.call(inst) else { return Vec::new() };
    let is_pinned = [AttrKind::Convergent, AttrKind::NoDuplicate, AttrKind::StrictFp];
    let is_plain = call.direct_callee().is_some()
        && call.bundles().next().is_none()
        && is_lane_type(body.ty(inst))
        && call.args().all(|arg| is_lane_type(body.ty(arg)))
        && symbols.memory_access(body, inst) == ModRef::None
        && !symbols.has_side_effects(body, inst)
        && !is_pinned.iter().any(|&kind| symbols.call_has(&call, kind));
    if !is_plain {
        return Vec::new();
    }

    let mut variants = Vec::new();
    if let Some(name) = math_name(symbols, body, inst).filter(|_| library != VectorLibrary::None) {
        variants = library.variants(unit, name, body.ty(inst), call.args().len());
    }
    let listed = [call.info.attrs, symbols.callee_attrs(&call)]
        .into_iter()
        .find_map(|attrs| attrs.function(symbols).string(symbols, "vector-function-abi-variant"))
        .and_then(|names| str::from_utf8(names).ok())
        .filter(|_| !symbols.call_has(&call, AttrKind::NoBuiltin));
    for name in listed.into_iter().flat_map(|names| names.split(',')) {
        variants.extend(Variant::demangle(symbols, name, unit));
    }
    variants.retain(|variant| variant.fits(symbols, body, inst, unit));
    variants
}

/// The math function that `call` computes, in its spelling for `double`.
fn math_name(symbols: &Symbols, body: &Body, call: Inst) -> Option<&'static str> {
    if let Some(intrinsic) = body.intrinsic(call) {
        return intrinsic.name().strip_prefix("llvm.");
    }
    let name = LibraryFunction::called_by(symbols, body, call)?.name;
    if body.ty(call) == Type::FLOAT { name.strip_suffix('f') } else { Some(name) }
}

/// The one of `variants` that does `lanes` lanes in the fewest calls, and then with the fewest to spare.
pub(super) fn best(variants: &[Variant], lanes: u32) -> &Variant {
    let waste = |variant: &&Variant| (lanes.div_ceil(variant.lanes), variant.lanes, variant.is_masked);
    variants.iter().min_by_key(waste).expect("a call that is vectorized has a variant")
}

impl Variant {
    /// `None` if it has a linear parameter, scalable vectors, or an instruction set that `unit` lacks.
    fn demangle(symbols: &Symbols, mangled: &str, unit: VectorUnit) -> Option<Self> {
        let name = VectorAbiName::parse(mangled)?;
        // A mapping for any instruction set may lead to a function that needs one.
        let isa = VectorAbiName::parse(name.vector_name).and_then(|own| own.isa).or(name.isa);
        let known = match unit {
            VectorUnit::Sse2 => "b",
            VectorUnit::Neon => "n",
            // Not AVX-512's `e`, whose masks are integers.
            _ => "bcd",
        };
        if isa.is_some_and(|isa| !known.contains(isa)) {
            return None;
        }
        let param = |letter| match letter {
            'v' => Some(Param::Vector),
            'u' => Some(Param::Uniform),
            _ => None,
        };
        let callee = symbols.global_named(name.vector_name)?;
        Some(Self {
            callee: Callee::InModule(callee),
            conv: symbols.global(callee).as_function()?.conv,
            lanes: name.lanes.filter(|lanes| (2..=64).contains(lanes) && lanes.is_power_of_two())?,
            params: name.params().map(param).collect::<Option<_>>()?,
            is_masked: name.is_masked,
        })
    }

    /// Its type, as a variant of the function that `call` calls.
    pub(super) fn signature(&self, symbols: &Symbols, body: &Body, call: Inst) -> Type {
        let vector = |ty| symbols.vector_type(ty, self.lanes);
        let mut params = Vec::new();
        for (&param, arg) in self.params.iter().zip(body.operands(call)) {
            params.push(if param == Param::Vector { vector(body.ty(arg)) } else { body.ty(arg) });
        }
        params.extend(self.is_masked.then(|| vector(Type::I1)));
        symbols.function_type(vector(body.ty(call)), &params, false)
    }

    fn fits(&self, symbols: &Symbols, body: &Body, call: Inst, unit: VectorUnit) -> bool {
        if body.call(call).is_none_or(|call| call.args().len() != self.params.len()) {
            return false;
        }
        // A vector that fills two registers here would be passed otherwise than the callee may expect.
        let vectors = self.params.iter().zip(body.operands(call)).filter(|&(&param, _)| param == Param::Vector);
        let widest = vectors.map(|(_, arg)| lane_bits(body.ty(arg))).fold(lane_bits(body.ty(call)), u32::max);
        let known = match &self.callee {
            Callee::InModule(callee) => Some(*callee),
            Callee::Library(name) => symbols.global_named(name),
        };
        let is_usable = |callee| {
            let data = symbols.global(callee);
            callee != body.function()
                && data.value_type == self.signature(symbols, body, call)
                && data.as_function().is_some_and(|function| function.conv == self.conv)
        };
        widest * self.lanes <= unit.register_bits() && known.is_none_or(is_usable)
    }

    /// Whether it may also run in the lanes that would have skipped `call`.
    pub(super) fn is_speculatable(&self, symbols: &Symbols, body: &Body, call: Inst) -> bool {
        matches!(self.callee, Callee::Library(_)) || Facts::new(symbols, body).is_speculatable(call)
    }
}
