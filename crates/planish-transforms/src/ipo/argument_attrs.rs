//! `argument-attrs`: gives the parameters of a local function the `range` or `nonnull` that holds at all its calls.
//!
//! `function-attrs` works up the call graph, and this works down it. An argument that a caller only hands on is assumed to
//! add nothing until the caller's own range is known, so recursion loses nothing.

use planish_analysis::{Facts, IntRange};
use planish_ir::{Arg, Attr, AttrKind, AttrRange, Body, Global, GlobalUses, Inst, Int, Module, Value, print};
use planish_pass::{ModuleCx, PassError, debug};
use rustc_hash::FxHashMap;

use super::callers::known_call_sites;

/// A range that has grown this often is given up, which keeps the propagation linear.
const MAX_WIDENINGS: u32 = 8;

/// A function, and the index of one of its parameters.
type ParamId = (Global, usize);

struct Param {
    id: ParamId,
    /// What it has been seen to be given. A pointer counts as one bit, which is set if it is not null.
    range: Option<IntRange>,
    width: u32,
    widenings: u32,
    /// The callers' parameters that are handed on to it.
    sources: Vec<ParamId>,
}

pub(super) fn run(module: &mut Module, cx: &mut ModuleCx) -> Result<(), PassError> {
    let (uses, bodies) = (module.global_uses(), module.bodies().collect::<Vec<_>>());
    let params = planish_parallel::map(bodies, |body| params_of(module, &uses, body));
    let mut params: Vec<Param> = params.into_iter().flatten().collect();
    propagate(&mut params);

    for Param { id: (function, index), range, .. } in params {
        let Some(attr) = range.and_then(|range| attribute(module, (function, index), range)) else { continue };
        debug!(
            cx,
            "{}: parameter {index} is `{}` at every call",
            print::global_name(module, function),
            print::attr(module, &attr)
        );
        module.function_mut(function).attrs = module.function_attrs(function).with_param_attr(module, index, attr);
        cx.count("parameters annotated", 1);
    }
    Ok(())
}

/// The parameters of `body` of which something may hold at all its calls.
fn params_of(module: &Module, uses: &GlobalUses, body: &Body) -> Vec<Param> {
    let Some(calls) = known_call_sites(module, uses, body.function()) else { return Vec::new() };
    let attrs = module.own_function(body).attrs;
    // Either attribute would turn `undef` into poison.
    let is_candidate =
        |&arg: &Arg| body.has_uses(arg) && attrs.param(module, arg.index()).has(module, AttrKind::NoUndef);
    body.args().filter(is_candidate).filter_map(|arg| Param::of(module, body, arg, &calls)).collect()
}

impl Param {
    fn of(module: &Module, body: &Body, arg: Arg, calls: &[(Global, Inst)]) -> Option<Self> {
        let width = if body.ty(arg).is_ptr() { 1 } else { body.ty(arg).int_width()? };
        if width > IntRange::MAX_WIDTH || body.ty(arg).is_ptr() && Facts::new(module, body).is_non_zero(arg.into()) {
            return None;
        }
        let mut param =
            Self { id: (body.function(), arg.index()), range: None, width, widenings: 0, sources: Vec::new() };
        for &(function, call) in calls {
            let caller = module.body(function)?;
            let value = caller.operand(call, arg.index());
            match known_range(module, caller, value) {
                Some(range) => param.range = Some(param.range.map_or(range, |seen| seen.union(range))),
                None => param.sources.push((function, value.as_arg()?.index())),
            }
        }
        Some(param).filter(|param| !param.range.is_some_and(IntRange::is_full))
    }

    /// Returns whether `range` adds anything.
    fn widen(&mut self, range: IntRange) -> bool {
        if self.range.is_some_and(|seen| seen.contains(range)) {
            return false;
        }
        self.widenings += 1;
        let both = self.range.map_or(range, |seen| seen.union(range));
        self.range = Some(if self.widenings > MAX_WIDENINGS { IntRange::full(self.width) } else { both });
        true
    }
}

/// What `body` shows of `value` wherever it is used, if anything.
fn known_range(module: &Module, body: &Body, value: Value) -> Option<IntRange> {
    let facts = Facts::new(module, body);
    if body.ty(value).is_ptr() {
        return facts.is_non_zero(value).then(|| IntRange::new(1, 1, 1));
    }
    let range = facts.range(value).or_else(|| Some(facts.known_bits(value)?.range(false)));
    range.filter(|range| !range.is_full())
}

/// Widens each parameter's range by those of its sources, to a fixed point.
fn propagate(params: &mut [Param]) {
    let numbers: FxHashMap<ParamId, usize> = params.iter().map(|param| param.id).zip(0..).collect();
    let mut receivers = vec![Vec::new(); params.len()];
    for (number, param) in params.iter_mut().enumerate() {
        for source in std::mem::take(&mut param.sources) {
            match numbers.get(&source) {
                Some(&source) => receivers[source].push(number),
                None => param.range = Some(IntRange::full(param.width)),
            }
        }
    }
    let mut pending: Vec<usize> = (0..params.len()).collect();
    while let Some(source) = pending.pop() {
        let Some(range) = params[source].range else { continue };
        pending.extend(receivers[source].iter().filter(|&&receiver| params[receiver].widen(range)));
    }
}

/// The attribute that says `range`, unless the parameter has one that says as much.
fn attribute(module: &Module, (function, index): ParamId, range: IntRange) -> Option<Attr> {
    if range.is_full() {
        return None;
    }
    if module.signature(module.global(function).value_type).params[index].is_ptr() {
        return Some(AttrKind::NonNull.into());
    }
    let declared = module.function_attrs(function).param(module, index).range(module);
    let declared = declared.and_then(|declared| IntRange::half_open(&declared.lower, &declared.upper));
    let [lower, upper] =
        [range.first(), range.last().wrapping_add(1)].map(|bound| Int::from_u128(range.width(), bound));
    declared
        .is_none_or(|declared| declared != range && declared.contains(range))
        .then(|| AttrRange { lower, upper }.into())
}
