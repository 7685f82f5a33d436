//! Loads and stores, and the small `memcpy` and `memset` that become them.

use planish_analysis::Patterns;
use planish_ir::{Access, Align, CastOp, Flags, Inst, Int, Intrinsic, MdKind, Op, Type, Value};
use smallvec::SmallVec;

use super::Combiner;
use planish_utils::{has_plain_bits, int_of_bytes};

/// The most fields of an aggregate that is accessed one field at a time.
const MAX_FIELDS: u64 = 8;

/// The metadata that holds for any part of an access, of any type. Stores take the first four, and the load of a
/// `memcpy` the first three.
const PARTIAL_ACCESS_METADATA: [MdKind; 5] =
    [MdKind::ALIAS_SCOPE, MdKind::NOALIAS, MdKind::ACCESS_GROUP, MdKind::NONTEMPORAL, MdKind::INVARIANT_LOAD];

/// How many instructions before a load are searched for another access to its address.
const MAX_DISTANCE: usize = 16;
/// How many selects deep its address may be. `std::clamp` has two.
const MAX_SELECTS: u32 = 3;

/// Where the value at one of the addresses that a `select` chooses between comes from.
enum Arm {
    Known(Value),
    Load(Value),
    Select(Inst, Box<[Arm; 2]>),
}

#[derive(Clone, Copy)]
enum Recent {
    /// The address still holds this value.
    Holds(Value),
    /// It can be read, but may have been written since.
    Accessible,
}

/// Whether `intrinsic` is modelled as writing memory only so that it is not reordered.
fn is_assume_like(intrinsic: Intrinsic) -> bool {
    matches!(intrinsic, Intrinsic::ASSUME | Intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL)
}

impl Combiner<'_> {
    pub(super) fn copy_metadata(&mut self, from: Inst, to: Inst, kinds: &[MdKind]) {
        if !self.body.attachments(from).is_empty() {
            for &kind in kinds {
                self.body.set_attachment(to, kind, self.body.attachment(from, kind));
            }
        }
    }

    pub(super) fn visit_load(&mut self, load: Inst, access: Access) -> Option<Value> {
        let (ty, address) = (self.body.ty(load), self.body.operand(load, 0));
        if !access.is_simple() {
            return None;
        }
        if let Some(changed) = self.skip_null_choice(load, 0) {
            return Some(changed);
        }
        if ty.is_aggregate() {
            return self.unpack_aggregate_load(load, access);
        }
        if let Some(only) = self.body.single_use(load)
            && self.body.op(only.user) == Op::Cast(CastOp::BitCast)
            && self.are_interchangeable(ty, self.body.ty(only.user))
        {
            let retyped = self.load_part(load, access, 0, self.body.ty(only.user));
            self.copy_metadata(load, retyped.as_inst()?, &[MdKind::TBAA]);
            self.replace(only.user, retyped);
            return Some(load.into());
        }
        self.speculate_load_of_select(load, access, address)
    }

    /// Loads a small aggregate one field at a time.
    #[doc(alias = "unpackLoadToAggregate")]
    fn unpack_aggregate_load(&mut self, load: Inst, access: Access) -> Option<Value> {
        let ty = self.body.ty(load);
        let mut whole = self.symbols.poison(ty).into();
        for (index, (offset, field)) in (0..).zip(self.fields(ty)?) {
            let part = self.load_part(load, access, offset, field);
            let path = self.symbols.field_path(&[index]);
            whole = self.make(Op::InsertValue(path), Flags::empty(), ty, &[whole, part]);
        }
        Some(whole)
    }

    /// `load (select c, p, q)` is `select c, (load p), (load q)`. This suits `std::min` and sorting networks.
    fn speculate_load_of_select(&mut self, load: Inst, access: Access, address: Value) -> Option<Value> {
        let (select, Op::Select) = self.body.definition(address)? else { return None };
        let arms = self.plan_arms(load, access.align, select, MAX_SELECTS, true)?;
        (!self.facts().are_loads_checked()).then(|| self.load_arms(load, access, select, arms))
    }

    /// How to get what `load` would read at each arm of `select`. New loads pay only if all the selects go away.
    fn plan_arms(&self, load: Inst, align: Align, select: Inst, depth: u32, may_load: bool) -> Option<[Arm; 2]> {
        let (size, depth) = (self.symbols.store_size(self.body.ty(load)).fixed()?, depth.checked_sub(1)?);
        let may_load = may_load && self.has_one_use(select);
        let plan = |address| match (self.recent_access(load, align, address), self.body.definition(address)) {
            (Some(Recent::Holds(value)), _) => Some(Arm::Known(value)),
            (Some(Recent::Accessible), _) => may_load.then_some(Arm::Load(address)),
            (None, Some((inner, Op::Select))) => {
                Some(Arm::Select(inner, Box::new(self.plan_arms(load, align, inner, depth, may_load)?)))
            }
            (None, _) => {
                (may_load && self.facts().is_dereferenceable(address, size, align)).then_some(Arm::Load(address))
            }
        };
        Some([plan(self.body.operand(select, 1))?, plan(self.body.operand(select, 2))?])
    }

    fn load_arms(&mut self, load: Inst, access: Access, select: Inst, arms: [Arm; 2]) -> Value {
        let values = arms.map(|arm| match arm {
            Arm::Known(value) => value,
            Arm::Load(address) => self.make(Op::Load(access), Flags::empty(), self.body.ty(load), &[address]),
            Arm::Select(inner, arms) => self.load_arms(load, access, inner, *arms),
        });
        self.select_like(select, values)
    }

    /// What an access to `address` shortly before `load`, of the same type, tells about it.
    #[doc(alias("FindAvailableLoadedValue", "isSafeToLoadUnconditionally"))]
    fn recent_access(&self, load: Inst, align: Align, address: Value) -> Option<Recent> {
        let (body, mut is_intact) = (&*self.body, true);
        for inst in std::iter::successors(body.prev_inst(load), |&inst| body.prev_inst(inst)).take(MAX_DISTANCE) {
            let (value, access) = match body.op(inst) {
                Op::Load(access) if access.is_simple() => (inst.into(), access),
                Op::Store(access) if access.is_simple() => (body.operand(inst, 0), access),
                Op::Call(..) if body.intrinsic(inst).is_some_and(is_assume_like) => continue,
                op if op.can_access_memory() && self.symbols.memory_access(body, inst).writes() => return None,
                _ => continue,
            };
            if body.address(inst) == Some(address) && body.ty(value) == body.ty(load) && access.align >= align {
                // Such metadata makes a load poison where the new one would not be.
                let has = |kind| body.attachment(inst, kind).is_some();
                let is_plain =
                    ![MdKind::RANGE, MdKind::NONNULL, MdKind::ALIGN].into_iter().any(has) || has(MdKind::NOUNDEF);
                return Some(if is_intact && is_plain { Recent::Holds(value) } else { Recent::Accessible });
            }
            is_intact &= value == inst;
        }
        None
    }

    fn are_interchangeable(&self, a: Type, b: Type) -> bool {
        has_plain_bits(self.symbols, a) && has_plain_bits(self.symbols, b)
    }

    /// The offset and type of each field of a small aggregate without padding.
    fn fields(&self, ty: Type) -> Option<SmallVec<[(u64, Type); 4]>> {
        let cx = self.symbols.cx();
        let (mut fields, mut end) = (SmallVec::new(), 0u64);
        for index in 0..cx.element_count(ty).filter(|&count| (1..=MAX_FIELDS).contains(&count))? {
            let field = cx.element_type(ty, index)?;
            fields.push((end, field));
            end = end.checked_add(cx.store_size(field).fixed()?)?;
        }
        (cx.store_size(ty).fixed()? == end).then_some(fields)
    }

    /// The address `offset` bytes into an object that is being accessed.
    pub(super) fn make_inbounds_offset(&mut self, address: Value, offset: u64) -> Value {
        let ty = self.body.ty(address);
        let offset = self.int(self.symbols.index_type(ty), offset as i64);
        self.make(Op::Gep(Type::I8), Flags::INBOUNDS, ty, &[address, offset])
    }

    pub(super) fn load_part(&mut self, load: Inst, access: Access, offset: u64, ty: Type) -> Value {
        let address = self.make_inbounds_offset(self.body.operand(load, 0), offset);
        let part =
            self.insert(Op::Load(Access::simple(access.align.at_offset(offset))), Flags::empty(), ty, &[address]);
        self.copy_metadata(load, part, &PARTIAL_ACCESS_METADATA);
        part.into()
    }

    /// A store that does some or all of the work of `model`.
    fn store_like(&mut self, model: Inst, value: Value, address: Value, align: Align) -> Inst {
        let store = self.insert(Op::Store(Access::simple(align)), Flags::empty(), Type::VOID, &[value, address]);
        self.copy_metadata(model, store, &PARTIAL_ACCESS_METADATA[..4]);
        self.copy_metadata(model, store, &[MdKind::DI_ASSIGN_ID]);
        store
    }

    /// Erases `inst`, and returns what a fold must return for that.
    pub(super) fn erased(&mut self, inst: Inst) -> Option<Value> {
        self.erase(inst);
        Some(inst.into())
    }

    pub(super) fn visit_store(&mut self, store: Inst, access: Access) -> Option<Value> {
        let [value, address] = self.body.first_operands(store);
        let ty = self.body.ty(value);
        if !access.is_simple() {
            return None;
        }
        // A store to an invalid address marks code that cannot run, for `simplifycfg` to find.
        let is_marker =
            address.as_const().is_some_and(|it| self.symbols.is_zero(it) || self.symbols.is_undef_or_poison(it));
        if self.body.is_undef_or_poison(value) && !is_marker {
            return self.erased(store);
        }
        if ty.is_aggregate() {
            for (index, (offset, field)) in (0..).zip(self.fields(ty)?) {
                let part =
                    self.make(Op::ExtractValue(self.symbols.field_path(&[index])), Flags::empty(), field, &[value]);
                let address = self.make_inbounds_offset(address, offset);
                self.store_like(store, part, address, access.align.at_offset(offset));
            }
            return self.erased(store);
        }
        if let Some(source) = self.body.as_cast(value, CastOp::BitCast)
            && self.are_interchangeable(ty, self.body.ty(source))
        {
            let retyped = self.store_like(store, source, address, access.align);
            self.copy_metadata(store, retyped, &[MdKind::TBAA]);
            return self.erased(store);
        }
        self.skip_null_choice(store, 1).or_else(|| self.merge_store_into_successor(store))
    }

    /// Erases a `memcpy`, `memmove` or `memset` that does nothing, and turns a small one into a store.
    #[doc(alias("SimplifyAnyMemTransfer", "SimplifyAnyMemSet"))]
    pub(super) fn visit_mem_intrinsic(&mut self, call: Inst, intrinsic: Intrinsic) -> Option<Value> {
        let [destination, source, len, volatile] = self.body.first_operands(call);
        let is_fill = intrinsic == Intrinsic::MEMSET;
        if !self.body.is_zero(volatile) {
            return None;
        }
        if self.body.is_zero(len) || destination == source || is_fill && self.body.is_poison(source) {
            return self.erased(call);
        }
        if is_fill && let Some(erased) = self.fold_into_calloc(call) {
            return Some(erased);
        }
        let size = self.body.int(len)?.to_u64().filter(|&size| size <= 8 && size.is_power_of_two())?;
        let (ty, attrs) = (int_of_bytes(size), self.body.op(call).call_info()?.attrs);
        let [to_align, from_align] =
            [0, 1].map(|arg| attrs.param(self.symbols, arg).align(self.symbols).unwrap_or_default());
        let value = if is_fill {
            let byte = self.body.int(source)?.low_u64();
            self.constant(ty, Int::new(8 * size as u32, byte * (u64::MAX / 0xff)))
        } else {
            let load = self.insert(Op::Load(Access::simple(from_align)), Flags::empty(), ty, &[source]);
            self.copy_metadata(call, load, &PARTIAL_ACCESS_METADATA[..3]);
            load.into()
        };
        self.store_like(call, value, destination, to_align);
        self.erased(call)
    }
}
