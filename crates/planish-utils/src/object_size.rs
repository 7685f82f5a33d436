//! Lowering `llvm.objectsize`. `_FORTIFY_SOURCE` checks a buffer only if its size is known, so each "unknown" is a
//! check that the program loses.

use planish_analysis::{Facts, Object, Patterns};
use planish_ir::{BinOp, Body, CastOp, Const, GepStep, GepWalk, Inst, Int, IntPredicate, Op, Symbols, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

/// How many pointers the search for one pointer's objects looks at.
const MAX_VISITED: usize = 64;

/// A call of `llvm.objectsize`: how many bytes are there from a pointer to the end of its object?
#[doc(alias = "lowerObjectSizeCall")]
pub struct ObjectSizeQuery {
    call: Inst,
    pointer: Value,
    ty: Type,
    wants_min: bool,
    null_is_empty: bool,
    is_dynamic: bool,
}

impl ObjectSizeQuery {
    /// Reads the operands of `call`.
    pub fn of(symbols: &Symbols, body: &Body, call: Inst) -> Self {
        let pointer = body.operand(call, 0);
        let [wants_min, null_is_unknown, is_dynamic] = [1, 2, 3].map(|at| body.is_all_ones(body.operand(call, at)));
        let null_is_empty = !null_is_unknown && !Facts::new(symbols, body).null_is_valid(body.ty(pointer));
        Self { call, pointer, ty: body.ty(call), wants_min, null_is_empty, is_dynamic }
    }

    /// The answer, if it is the same on every path, so that no later pass could give a better one.
    pub fn exact(&self, symbols: &Symbols, body: &Body) -> Option<Const> {
        let [least, most] = self.bounds(symbols, body)?;
        self.constant(symbols, least).filter(|_| least == most)
    }

    /// The best constant answer, which may be "unknown".
    pub fn bound(&self, symbols: &Symbols, body: &Body) -> Const {
        let bound = self.bounds(symbols, body).map(|[least, most]| if self.wants_min { least } else { most });
        let unknown = || symbols.int(self.ty, if self.wants_min { 0 } else { -1 });
        bound.and_then(|bytes| self.constant(symbols, bytes)).unwrap_or_else(unknown)
    }

    /// Adds code that computes the answer, if that is allowed and needed. Every block must be reachable.
    pub fn compute(&self, symbols: &Symbols, body: &mut Body) -> Option<Value> {
        let is_wanted = self.is_dynamic && self.exact(symbols, body).is_none();
        if !is_wanted || self.ty != symbols.index_type(body.ty(self.pointer)) {
            return None;
        }
        let mut evaluator = SizeOffsetEvaluator { symbols, body, query: self, extents: FxHashMap::default() };
        if !evaluator.can_track() {
            return None;
        }
        let SizeOffset { size, offset } = evaluator.extent(self.pointer);
        let mut build = body.before(self.call);
        let is_outside = build.icmp(IntPredicate::Ult, size, offset);
        let left = build.binary(BinOp::Sub, size, offset);
        Some(build.select(is_outside, symbols.zero(self.ty), left).into())
    }

    fn constant(&self, symbols: &Symbols, bytes: u64) -> Option<Const> {
        let width = self.ty.int_width().filter(|&width| width >= 64 || bytes >> width == 0)?;
        Some(symbols.const_int(Int::new(width, bytes)))
    }

    /// The least and the most bytes that are left, over all the objects that the pointer may be in.
    fn bounds(&self, symbols: &Symbols, body: &Body) -> Option<[u64; 2]> {
        let mut places: SmallVec<[(Value, i64); 8]> = smallvec![(self.pointer, 0)];
        let (mut bounds, mut next) = (None, 0);
        while let Some(&(pointer, offset)) = places.get(next) {
            next += 1;
            let parts = Facts::new(symbols, body).base_and_offset(pointer)?;
            let offset = offset.checked_add(parts.offset.to_i64()?)?;
            if let Some(choices) = choices(body, parts.base) {
                for choice in choices {
                    if !places.contains(&(choice, offset)) {
                        places.push((choice, offset));
                    }
                    if places.len() > MAX_VISITED {
                        return None;
                    }
                }
                continue;
            }
            let (unit, counts) = self.allocation(symbols, body, parts.base)?;
            let size = counts.iter().try_fold(unit, |size, &count| size.checked_mul(body.int(count)?.to_u64()?))?;
            let left = u64::try_from(offset).map_or(0, |offset| size.saturating_sub(offset));
            bounds = Some(bounds.map_or([left; 2], |[least, most]: [u64; 2]| [least.min(left), most.max(left)]));
        }
        bounds
    }

    /// The size of the object that starts at `root`, as a number of bytes and the counts that multiply it.
    fn allocation(&self, symbols: &Symbols, body: &Body, root: Value) -> Option<(u64, SmallVec<[Value; 2]>)> {
        let Some((inst, op)) = body.definition(root) else {
            let is_empty = self.null_is_empty && root.as_const().is_some_and(|constant| symbols.is_zero(constant));
            let object = Some(Object::of(symbols, body, root)).filter(|object| object.root == root)?;
            return Some((if is_empty { 0 } else { object.size? }, smallvec![]));
        };
        if let Op::Alloca(slot) = op {
            return Some((symbols.alloc_size(slot.ty).fixed()?, smallvec![body.operand(inst, 0)]));
        }
        let call = body.call(inst)?;
        let lists = [call.info.attrs, symbols.callee_attrs(&call)];
        let shape = lists.iter().find_map(|attrs| attrs.function(symbols).alloc_size(symbols))?;
        let count = |index: u32| call.args().get(index as usize).filter(|&count| body.ty(count).is_int());
        Some((1, [shape.size].into_iter().chain(shape.count).map(count).collect::<Option<_>>()?))
    }
}

/// What a `select` or a phi chooses among.
fn choices(body: &Body, pointer: Value) -> Option<Vec<Value>> {
    match body.definition(pointer)? {
        (select, Op::Select) => Some(body.operands(select).skip(1).collect()),
        (phi, Op::Phi) => Some(body.incoming(phi).map(|(input, _)| input).collect()),
        _ => None,
    }
}

/// The size of a pointer's object, and how far into it the pointer is.
#[derive(Clone, Copy)]
struct SizeOffset {
    size: Value,
    offset: Value,
}

/// Computes the extent of each pointer beside the instruction that makes the pointer.
struct SizeOffsetEvaluator<'a> {
    symbols: &'a Symbols,
    body: &'a mut Body,
    query: &'a ObjectSizeQuery,
    extents: FxHashMap<Value, SizeOffset>,
}

impl SizeOffsetEvaluator<'_> {
    /// Whether every way to the pointer starts at an object of known size.
    fn can_track(&self) -> bool {
        let (mut seen, mut next) = (vec![self.query.pointer], 0);
        while let Some(&pointer) = seen.get(next) {
            next += 1;
            let sources = match self.body.definition(pointer) {
                Some((gep, Op::Gep(_))) => self.terms(gep).map(|_| vec![self.body.operand(gep, 0)]),
                _ => choices(self.body, pointer).or_else(|| self.origin(pointer).map(|_| Vec::new())),
            };
            let Some(sources) = sources else { return false };
            for source in sources {
                if !seen.contains(&source) {
                    seen.push(source);
                }
                if seen.len() > MAX_VISITED {
                    return false;
                }
            }
        }
        true
    }

    /// The size of the object that `pointer` names, and its offset, which only a constant can have.
    fn origin(&self, pointer: Value) -> Option<(u64, SmallVec<[Value; 2]>, Const)> {
        let parts = Facts::new(self.symbols, self.body).base_and_offset(pointer)?;
        // An allocation that may have been skipped is still worth checking where it was not.
        let is_null = parts.base.as_const().is_some_and(|constant| self.symbols.is_zero(constant));
        let unknown = || is_null.then(|| (if self.query.wants_min { 0 } else { u64::MAX }, smallvec![]));
        let (unit, counts) = self.query.allocation(self.symbols, self.body, parts.base).or_else(unknown)?;
        Some((unit, counts, self.symbols.const_int(parts.offset)))
    }

    /// What `gep` adds to its base: numbers of bytes, each perhaps times an index.
    fn terms(&self, gep: Inst) -> Option<Vec<(u64, Option<Value>)>> {
        let Op::Gep(source) = self.body.op(gep) else { return None };
        let mut walk = GepWalk::new(self.symbols, source);
        let term = |index: Value| match walk.step(index.as_const())? {
            GepStep::Field(bytes) => Some((bytes.fixed()?, None)),
            GepStep::Stride(bytes) => Some((bytes.fixed()?, Some(index))),
        };
        self.body.operands(gep).skip(1).map(term).collect()
    }

    fn extent(&mut self, pointer: Value) -> SizeOffset {
        const CHECKED: &str = "`can_track` has looked at every pointer";
        if let Some(&known) = self.extents.get(&pointer) {
            return known;
        }
        let extent = match self.body.definition(pointer) {
            Some((gep, Op::Gep(_))) => {
                let SizeOffset { size, mut offset } = self.extent(self.body.operand(gep, 0));
                for (bytes, index) in self.terms(gep).expect(CHECKED) {
                    let term = self.product(gep, bytes, index, CastOp::SExt);
                    offset = self.body.before(gep).binary(BinOp::Add, offset, term).into();
                }
                SizeOffset { size, offset }
            }
            Some((select, Op::Select)) => {
                let [condition, a, b] = self.body.first_operands(select);
                let [a, b] = [a, b].map(|arm| self.extent(arm));
                let mut choose = |a, b| self.body.before(select).select(condition, a, b).into();
                SizeOffset { size: choose(a.size, b.size), offset: choose(a.offset, b.offset) }
            }
            Some((phi, Op::Phi)) => self.merge(phi),
            definition => {
                let (unit, counts, offset) = self.origin(pointer).expect(CHECKED);
                let place = definition.map_or(self.query.call, |(inst, _)| inst);
                SizeOffset { size: self.product(place, unit, counts, CastOp::ZExt), offset: offset.into() }
            }
        };
        self.extents.insert(pointer, extent);
        extent
    }

    fn merge(&mut self, phi: Inst) -> SizeOffset {
        let [size, offset] = [(); 2].map(|()| self.body.before(phi).phi(self.query.ty, &[]));
        let merged = SizeOffset { size: size.into(), offset: offset.into() };
        // Before the inputs, which a loop leads back here.
        self.extents.insert(phi.into(), merged);
        for (input, predecessor) in self.body.incoming(phi).collect::<Vec<_>>() {
            let input = self.extent(input);
            self.body.add_incoming(size, input.size, predecessor);
            self.body.add_incoming(offset, input.offset, predecessor);
        }
        merged
    }

    /// `bytes` times the `factors`, computed before `place`.
    fn product(&mut self, place: Inst, bytes: u64, factors: impl IntoIterator<Item = Value>, widen: CastOp) -> Value {
        let ty = self.query.ty;
        let mut product = Value::from(self.symbols.int(ty, bytes as i64));
        for mut factor in factors {
            let from = self.body.ty(factor);
            if from != ty {
                let cast = if from.int_width() < ty.int_width() { widen } else { CastOp::Trunc };
                factor = self.body.before(place).cast(cast, factor, ty).into();
            }
            product = self.body.before(place).binary(BinOp::Mul, product, factor).into();
        }
        product
    }
}
