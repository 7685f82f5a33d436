//! The work that one call of a function does, by kind.

use std::collections::{BTreeMap, HashMap};

use planish_analysis::{Analyses, BlockFrequencies, Loop, LoopHints, Loops, entry_count};
use planish_ir::{BinOp, Body, CastOp, Inst, Module, Op, Value};

/// A kind of instruction.
#[derive(Clone, Copy)]
enum Kind {
    Call,
    Allocation,
    Slot,
    Load,
    Store,
    Branch,
    Division,
    Scalar,
    Vector,
}

/// The heading and the rough cost of each [`Kind`].
pub const KINDS: [(&str, f64); 9] = [
    ("Calls", 6.0),
    ("Allocations", 50.0),
    ("Slots", 1.0),
    ("Loads", 1.0),
    ("Stores", 1.0),
    ("Branches", 1.0),
    ("Divisions", 10.0),
    ("Scalar", 1.0),
    ("Vector", 1.0),
];

/// An estimate gives every loop the same trip count. A loop that finishes another's work gets this share of it.
const REMAINDER_SHARE: f64 = 1.0 / 16.0;

/// How many instructions of each of [`KINDS`] run.
#[derive(Clone, Copy, Default)]
pub struct Work(pub [f64; KINDS.len()]);

impl Work {
    /// Adds `other`, so many times.
    pub fn add(&mut self, other: &Work, times: f64) {
        self.0.iter_mut().zip(other.0).for_each(|(count, more)| *count += times * more);
    }

    /// All kinds together.
    pub fn cost(&self) -> f64 {
        self.0.iter().zip(KINDS).map(|(count, (_, cost))| count * cost).sum()
    }
}

/// What a function does in one call, without its callees' work.
#[derive(Default)]
pub struct Summary {
    /// Its own instructions.
    pub work: Work,
    /// How often it calls each function that the module defines.
    pub callees: BTreeMap<String, f64>,
    /// How often it was called, if the module has a profile.
    pub entries: Option<f64>,
}

/// A module's functions by name.
pub type Summaries = HashMap<String, Summary>;

/// Weighs each function's instructions by the profile, if `is_profiled`, or else by estimated frequency.
pub fn summarize(module: &Module, is_profiled: bool) -> Summaries {
    let name = |function| module.str(module.global_name(function)).to_string();
    let mut summaries = Summaries::new();
    for body in module.bodies() {
        let entries = is_profiled.then(|| entry_count(module, body.function()).unwrap_or(0) as f64);
        let mut summary = Summary { entries, ..Summary::default() };
        let analyses = Analyses::new(module);
        let (frequencies, loops) = (analyses.get::<BlockFrequencies>(body), analyses.get::<Loops>(body));
        let shares: Vec<_> =
            loops.all().map(|of| if is_profiled { 1.0 } else { trip_share(body, &loops, of) }).collect();
        for block in body.blocks() {
            let nest = std::iter::successors(loops.loop_of(body, block), |&of| loops.parent(body, of));
            let runs = frequencies.per_call(body, block) * nest.map(|of| shares[of.index()]).product::<f64>();
            for inst in body.insts(block) {
                let callee = body.call(inst).and_then(|call| call.direct_callee());
                let callee_name = callee.map(name).unwrap_or_default();
                let Some(kind) = kind(body, inst, &callee_name) else { continue };
                summary.work.0[kind as usize] += runs;
                if callee.is_some_and(|callee| module.body(callee).is_some()) {
                    *summary.callees.entry(callee_name).or_default() += runs;
                }
            }
        }
        summaries.insert(name(body.function()), summary);
    }
    summaries
}

/// The share of its estimated trips that a loop makes: one that is vectorized or unrolled takes longer steps.
fn trip_share(body: &Body, loops: &Loops, of: Loop) -> f64 {
    let mut steps = Vec::new();
    for phi in body.phis(loops.header(body, of)) {
        let back_edges = body.incoming(phi).filter(|&(_, from)| loops.contains(body, of, from));
        steps.extend(back_edges.filter_map(|(next, _)| step(body, phi, next)));
    }
    let step = steps.into_iter().min().unwrap_or(1);
    let hints = LoopHints::of(body, loops, of);
    let is_transformed =
        ["llvm.loop.isvectorized", "llvm.loop.unroll.disable"].iter().any(|name| hints.has(body.cx(), name));
    if step == 1 && is_transformed { REMAINDER_SHARE } else { 1.0 / step as f64 }
}

/// How far `next` is from `phi`, if it is a chain of additions of constants.
fn step(body: &Body, phi: Inst, mut next: Value) -> Option<u64> {
    let mut total = 0_i64;
    while next != Value::from(phi) {
        let add = next.as_inst().filter(|&inst| body.op(inst) == Op::Binary(BinOp::Add))?;
        total = total.checked_add(body.cx().as_i64(body.operand(add, 1).as_const()?)?)?;
        next = body.operand(add, 0);
    }
    (total != 0).then_some(total.unsigned_abs())
}

/// `None` for what usually needs no machine instruction.
fn kind(body: &Body, inst: Inst, callee: &str) -> Option<Kind> {
    let is_constant = |value: Value| value.as_const().is_some();
    let is_vector = |value: Value| body.cx().as_vector(body.ty(value)).is_some();
    let operation = || match is_vector(inst.into()) || body.operands(inst).any(is_vector) {
        true => Kind::Vector,
        false => Kind::Scalar,
    };
    Some(match body.op(inst) {
        Op::Phi | Op::Br | Op::Ret | Op::Unreachable | Op::Freeze | Op::ExtractValue(_) | Op::InsertValue(_) => {
            return None;
        }
        Op::Cast(CastOp::BitCast | CastOp::PtrToInt | CastOp::IntToPtr) => return None,
        Op::Cast(CastOp::Trunc | CastOp::ZExt) if !is_vector(inst.into()) => return None,
        Op::Gep(_) if body.operands(inst).skip(1).all(is_constant) => return None,
        Op::Alloca(_) => Kind::Slot,
        Op::Load(_) => Kind::Load,
        Op::Store(_) => Kind::Store,
        Op::CondBr | Op::Switch | Op::IndirectBr => Kind::Branch,
        Op::Binary(BinOp::UDiv | BinOp::SDiv | BinOp::URem | BinOp::SRem) if !is_constant(body.operand(inst, 1)) => {
            Kind::Division
        }
        Op::Call(..) | Op::Invoke(_) => match callee.strip_prefix("llvm.").and_then(|name| name.split('.').next()) {
            Some("lifetime" | "assume" | "experimental" | "invariant") => return None,
            // The code generator expands those of a known size.
            Some("memcpy" | "memmove" | "memset") if is_constant(body.operand(inst, 2)) => Kind::Store,
            Some("memcpy" | "memmove" | "memset") => Kind::Call,
            Some(_) => operation(),
            None if is_allocator(callee) => Kind::Allocation,
            None => Kind::Call,
        },
        _ => operation(),
    })
}

fn is_allocator(function: &str) -> bool {
    ["malloc", "calloc", "realloc", "aligned_alloc"].contains(&function)
        || ["_Znw", "_Zna"].iter().any(|prefix| function.starts_with(prefix))
        || ["__rust_alloc", "__rust_alloc_zeroed", "__rust_realloc"].iter().any(|suffix| function.ends_with(suffix))
}
