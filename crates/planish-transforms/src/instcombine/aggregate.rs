//! `extractvalue`, `insertvalue` and the `*.with.overflow` intrinsics.

use planish_analysis::Patterns;
use planish_ir::{BinOp, Const, FieldPath, Flags, Inst, Int, IntPredicate, Op, Value};

use super::Combiner;

/// How many later insertions are searched for one that overwrites a field.
const MAX_STEPS: usize = 8;

impl Combiner<'_> {
    pub(super) fn visit_extract_value(&mut self, inst: Inst, path: FieldPath) -> Option<Value> {
        let (cx, ty) = (self.symbols.cx(), self.body.ty(inst));
        let (source, op) = self.body.definition(self.body.operand(inst, 0))?;
        let wanted = cx.path_indices(path);
        match op {
            Op::InsertValue(inserted) => {
                let (inserted, [rest, value]) = (cx.path_indices(inserted), self.body.first_operands(source));
                match wanted.strip_prefix(inserted) {
                    Some(inner) => {
                        Some(self.make(Op::ExtractValue(cx.field_path(inner)), Flags::empty(), ty, &[value]))
                    }
                    None => (!inserted.starts_with(wanted)).then(|| self.set_operand(inst, 0, rest)),
                }
            }
            Op::Load(access) if access.is_simple() && self.has_one_use(source) => {
                let indices = [0].iter().chain(wanted).map(|&index| Some(cx.const_int(Int::new(64, index.into()))));
                let offset = cx.gep_offset(self.body.ty(source), indices, 64)?.to_u64()?;
                Some(self.before(source, |this| this.load_part(source, access, offset, ty)))
            }
            Op::Call(..) if self.has_one_use(source) => self.fold_extract_of_overflow_intrinsic(source, wanted == [0]),
            _ => self.fold_into_select_or_phi(inst),
        }
    }

    /// Computes just the result, or just the overflow bit, of a `*.with.overflow` call whose other field is unused.
    #[doc(alias = "foldExtractOfOverflowIntrinsic")]
    fn fold_extract_of_overflow_intrinsic(&mut self, call: Inst, wants_result: bool) -> Option<Value> {
        let (op, signed) = self.body.intrinsic(call)?.checked_operator()?;
        let [a, b] = self.body.first_operands(call);
        let greatest = match op {
            _ if wants_result => return Some(self.make_binary(op, Flags::empty(), a, b)),
            _ if signed => return None,
            BinOp::Sub => return Some(self.make_icmp(IntPredicate::Ult, a, b)),
            BinOp::Add => self.body.int(b)?.not(),
            _ => Int::all_ones(self.width(b)?).udiv(&self.body.int(b)?)?,
        };
        Some(self.make_icmp(IntPredicate::Ugt, a, self.constant(self.body.ty(a), greatest)))
    }

    /// Turns a `*.with.overflow` call that cannot overflow into plain arithmetic.
    #[doc(alias = "OptimizeOverflowCheck")]
    pub(super) fn fold_overflow_check(&mut self, call: Inst, op: BinOp, signed: bool) -> Option<Value> {
        let ([a, b], ty) = (self.body.first_operands(call), self.body.ty(call));
        if !self.bounds(a)?.range(signed).never_overflows(op, signed, self.bounds(b)?.range(signed)) {
            return if op == BinOp::Mul && !signed { self.expand_checked_scaling(call) } else { None };
        }
        let cx = self.symbols.cx();
        let no_overflow = cx.splat(cx.element_type(ty, 1)?, Const::FALSE);
        let pair = cx.aggregate(ty, &[cx.poison(self.body.ty(a)), no_overflow]);
        let result = self.make_binary(op, if signed { Flags::NSW } else { Flags::NUW }, a, b);
        Some(self.make(Op::InsertValue(cx.field_path(&[0])), Flags::empty(), ty, &[pair.into(), result]))
    }

    /// A checked product by a power of two, as for the size of an array, is a shift and a comparison.
    fn expand_checked_scaling(&mut self, call: Inst) -> Option<Value> {
        let ([count, size], ty) = (self.body.first_operands(call), self.body.ty(call));
        let factor = self.body.int(size).filter(Int::is_power_of_two)?;
        let (cx, greatest) = (self.symbols.cx(), Int::all_ones(factor.width()).udiv(&factor)?);
        // Both fields must see one value of `undef`.
        if !self.facts().is_never_undef_or_poison(count) {
            return None;
        }
        let product = self.make_binary(BinOp::Mul, Flags::empty(), count, size);
        let overflows = self.make_icmp(IntPredicate::Ugt, count, self.constant(self.body.ty(count), greatest));
        let pair =
            self.make(Op::InsertValue(cx.field_path(&[0])), Flags::empty(), ty, &[cx.poison(ty).into(), product]);
        Some(self.make(Op::InsertValue(cx.field_path(&[1])), Flags::empty(), ty, &[pair, overflows]))
    }

    pub(super) fn visit_insert_value(&mut self, inst: Inst, path: FieldPath) -> Option<Value> {
        let next = |&inst: &Inst| {
            let only = self.body.single_use(inst)?;
            (only.index == 0 && matches!(self.body.op(only.user), Op::InsertValue(_))).then_some(only.user)
        };
        let mut later = std::iter::successors(next(&inst), next).take(MAX_STEPS);
        if later.any(|insert| self.body.op(insert) == Op::InsertValue(path)) {
            return Some(self.body.operand(inst, 0));
        }
        self.reuse_rebuilt_aggregate(inst)
    }

    /// Reuses the pair that `inst` rebuilds from its extracted fields, which may have passed through phis.
    #[doc(alias = "foldAggregateConstructionIntoAggregateReuse")]
    fn reuse_rebuilt_aggregate(&mut self, inst: Inst) -> Option<Value> {
        let (cx, ty) = (self.symbols.cx(), self.body.ty(inst));
        if cx.element_count(ty)? != 2 {
            return None;
        }
        let paths = [0, 1].map(|field| cx.field_path(&[field]));
        let [rest, second] = self.body.operands_of(inst.into(), Op::InsertValue(paths[1]), Flags::empty())?;
        let [_, first] = self.body.operands_of(rest, Op::InsertValue(paths[0]), Flags::empty())?;
        let common_source = |first, second| {
            let [a] = self.body.operands_of(first, Op::ExtractValue(paths[0]), Flags::empty())?;
            let [b] = self.body.operands_of(second, Op::ExtractValue(paths[1]), Flags::empty())?;
            (a == b && self.body.ty(a) == ty).then_some(a)
        };
        let (Some((first, Op::Phi)), Some((second, Op::Phi))) =
            (self.body.definition(first), self.body.definition(second))
        else {
            return common_source(first, second);
        };
        if self.body.block_of(first) != self.body.block_of(second) {
            return None;
        }
        let inputs = self.body.incoming(first).zip(self.body.incoming(second));
        let sources = inputs.map(|((a, from), (b, also_from))| common_source(a, b).filter(|_| from == also_from));
        let sources: Vec<Value> = sources.collect::<Option<_>>()?;
        Some(self.make_phi(first, ty, &sources))
    }
}
