//! What attributes and metadata promise about a value.

use planish_eval::float::class_of;
use planish_ir::{Attachments, Attr, AttrKind, AttrSet, Context, FpClass, Int, Md, MdKind};

use crate::value::{Lane, Scalar, State, low_bits};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Promises {
    pub(crate) is_defined: bool,
    pub(crate) is_non_null: bool,
    /// It is an `sret` pointer.
    pub(crate) is_result_slot: bool,
    /// 0 if there is no promise.
    pub(crate) align: u64,
    pub(crate) dereferenceable: u64,
    pub(crate) dereferenceable_or_null: u64,
    /// The value is in one of the half-open ranges of each list.
    pub(crate) ranges: Vec<Vec<(Int, Int)>>,
    pub(crate) excluded_classes: Option<FpClass>,
}

impl Promises {
    pub(crate) const NONE: Self = Self {
        is_defined: false,
        is_non_null: false,
        is_result_slot: false,
        align: 0,
        dereferenceable: 0,
        dereferenceable_or_null: 0,
        ranges: Vec::new(),
        excluded_classes: None,
    };

    /// What all of `sets` promise together.
    pub(crate) fn of_attrs(cx: &Context, sets: &[AttrSet]) -> Self {
        let mut promises = Self::default();
        sets.iter().for_each(|&set| promises.add_attrs(cx, set));
        promises
    }

    pub(crate) fn add_attrs(&mut self, cx: &Context, set: AttrSet) {
        for attr in set.attrs(cx) {
            match *attr {
                Attr::Flag(AttrKind::NoUndef) => self.is_defined = true,
                Attr::Flag(AttrKind::NonNull) => self.is_non_null = true,
                Attr::Int(AttrKind::Align, _) => self.align = self.align.max(set.align(cx).map_or(0, |it| it.bytes())),
                Attr::Int(AttrKind::Dereferenceable, bytes) => self.dereferenceable = self.dereferenceable.max(bytes),
                Attr::Int(AttrKind::DereferenceableOrNull, bytes) => {
                    self.dereferenceable_or_null = self.dereferenceable_or_null.max(bytes);
                }
                Attr::Int(AttrKind::NoFpClass, _) => {
                    self.excluded_classes =
                        Some(set.no_fp_class(cx) | self.excluded_classes.unwrap_or(FpClass::empty()));
                }
                Attr::Type(kind @ (AttrKind::StructRet | AttrKind::ByRef | AttrKind::InAlloca), ty)
                    if cx.is_sized(ty) =>
                {
                    self.is_result_slot |= kind == AttrKind::StructRet;
                    self.dereferenceable = self.dereferenceable.max(cx.store_size(ty).min);
                    if set.has(cx, AttrKind::StructRet) && set.align(cx).is_none() {
                        self.align = self.align.max(cx.abi_align(ty).bytes());
                    }
                }
                Attr::Range(ref range) => {
                    let list = vec![(range.lower.clone(), range.upper.clone())];
                    if !self.ranges.contains(&list) {
                        self.ranges.push(list);
                    }
                }
                _ => {}
            }
        }
        self.is_defined |= self.dereferenceable > 0 || self.dereferenceable_or_null > 0;
    }

    pub(crate) fn add_metadata(&mut self, cx: &Context, attachments: Attachments) {
        let numbers = |list: Md| list.items(cx).filter_map(|item| cx.as_int(item.as_const()?)).collect::<Vec<_>>();
        for (kind, md) in attachments.iter(cx) {
            let number = || numbers(md).first().map_or(0, Int::low_u64);
            match kind {
                MdKind::NOUNDEF => self.is_defined = true,
                MdKind::NONNULL => self.is_non_null = true,
                MdKind::ALIGN => self.align = number(),
                MdKind::DEREFERENCEABLE => self.dereferenceable = number(),
                MdKind::DEREFERENCEABLE_OR_NULL => self.dereferenceable_or_null = number(),
                MdKind::RANGE => {
                    self.ranges
                        .push(numbers(md).chunks_exact(2).map(|ends| (ends[0].clone(), ends[1].clone())).collect());
                }
                _ => {}
            }
        }
        self.is_defined |= self.dereferenceable > 0 || self.dereferenceable_or_null > 0;
    }

    /// What both promise.
    pub(crate) fn and(&self, other: &Self) -> Self {
        Self {
            is_defined: self.is_defined || other.is_defined,
            is_non_null: self.is_non_null || other.is_non_null,
            is_result_slot: self.is_result_slot || other.is_result_slot,
            align: self.align.max(other.align),
            dereferenceable: self.dereferenceable.max(other.dereferenceable),
            dereferenceable_or_null: self.dereferenceable_or_null.max(other.dereferenceable_or_null),
            ranges: [&other.ranges[..], &self.ranges].concat(),
            excluded_classes: self.excluded_classes.into_iter().chain(other.excluded_classes).reduce(|a, b| a | b),
        }
    }

    /// Whether they promise more than `noundef`.
    #[inline]
    pub(crate) fn constrain_value(&self) -> bool {
        self.is_non_null
            || self.align > 1
            || self.dereferenceable > 0
            || self.dereferenceable_or_null > 0
            || !self.ranges.is_empty()
            || self.excluded_classes.is_some()
    }

    /// Whether `lane` keeps the promises whose breach is poison. With `for_every_choice`, its unknown bits must be
    /// unable to break them.
    pub(crate) fn admit(&self, lane: &Lane, scalar: Scalar, for_every_choice: bool) -> bool {
        let is_vague = for_every_choice && !lane.is_known();
        if scalar.ty.is_ptr() {
            let misaligning = low_bits(self.align.max(1).trailing_zeros());
            let may_be_null = if is_vague && lane.state != State::ADDRESS { lane.min() } else { lane.bits.clone() };
            let may_be_set = if is_vague { lane.max() } else { lane.bits.clone() };
            return !(self.is_non_null && may_be_null.is_zero()) && may_be_set.low_u64() & misaligning == 0;
        }
        if let Some(kind) = scalar.ty.float_kind() {
            let classes = match class_of(lane.to_float(kind)) {
                _ if is_vague && lane.state == State::NAN => FpClass::SNAN | FpClass::QNAN,
                _ if is_vague => FpClass::all(),
                Some(class) => class,
                None if for_every_choice => FpClass::all(),
                None => FpClass::empty(),
            };
            return self.excluded_classes.is_none_or(|excluded| !excluded.intersects(classes));
        }
        let (least, greatest) =
            if is_vague { (lane.min(), lane.max()) } else { (lane.bits.clone(), lane.bits.clone()) };
        let contains = |(lower, upper): &(Int, Int)| {
            let (first, last) = (least.sub(lower), greatest.sub(lower));
            first.unsigned_cmp(&last).is_le() && last.unsigned_cmp(&upper.sub(lower)).is_lt()
        };
        self.ranges.iter().all(|list| list[0].0.width() != scalar.width || list.iter().any(contains))
    }
}
