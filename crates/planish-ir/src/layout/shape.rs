//! The sizes and alignments of types.

use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use super::slots::Slots;
use super::spec::Alignments;
use super::{DataLayout, TargetProperties};
use crate::{Align, Context, StructType, Type, TypeKind};

/// A size in bits or bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TypeSize {
    /// The size, or for a scalable type the least size. It is `u64::MAX` if it would not fit.
    pub min: u64,
    /// Whether the size is `min` times the machine's `vscale`.
    pub scalable: bool,
}

impl TypeSize {
    /// The size, unless it is scalable or too large to count.
    #[inline]
    pub fn fixed(self) -> Option<u64> {
        (!self.scalable && self.min != u64::MAX).then_some(self.min)
    }
}

/// Where the fields of a struct lie. For a struct of scalable vectors, `vscale` multiplies every figure.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StructLayout {
    /// The byte offset of each field.
    pub offsets: Box<[u64]>,
    /// The size in bytes, with the padding after the last field.
    pub size: TypeSize,
}

impl StructLayout {
    /// The last field that starts at or before byte `offset`, which may lie in the padding after it.
    #[doc(alias = "getElementContainingOffset")]
    pub fn field_at(&self, offset: u64) -> Option<usize> {
        self.offsets.partition_point(|&start| start <= offset).checked_sub(1)
    }
}

/// All that the layout says of one type. The default is that of an unsized type.
#[derive(Clone, Copy, Default)]
struct Shape {
    bits: u64,
    /// Kept apart from `bits`, which saturates first.
    bytes: u64,
    alignments: Alignments,
    sized: bool,
    scalable: bool,
    /// What some target type within this one cannot do.
    lacks: TargetProperties,
}

impl Shape {
    #[inline]
    fn of_bits(bits: u64, alignments: Alignments) -> Shape {
        Shape { bits, bytes: bits.div_ceil(8), alignments, sized: true, ..Shape::default() }
    }

    #[inline]
    fn alloc_bytes(&self) -> u64 {
        round_up(self.bytes, self.alignments.abi)
    }
}

#[inline]
fn round_up(bytes: u64, align: Align) -> u64 {
    bytes.checked_add(align.bytes() - 1).map_or(u64::MAX, |sum| sum & !(align.bytes() - 1))
}

/// An array's or struct's shape. An array has no field offsets.
struct Aggregate {
    shape: Shape,
    fields: StructLayout,
}

/// A context's layout, and the shapes of the aggregates asked about so far.
#[derive(Default)]
pub(crate) struct LayoutTables {
    layout: OnceLock<DataLayout>,
    arrays: Slots<Aggregate>,
    literal_structs: Slots<Aggregate>,
    named_structs: Slots<Aggregate>,
}

/// Sizes and alignments. A type that is not [sized](Self::is_sized) has size 0 and alignment 1.
impl Context {
    /// Sets the data layout. Returns false if a different one has been set or, by any question about sizes, assumed.
    #[must_use]
    pub fn set_data_layout(&self, layout: DataLayout) -> bool {
        self.layouts.layout.set(layout).err().is_none_or(|layout| layout == *self.data_layout())
    }

    /// The data layout. Asking before it is set makes it the default one.
    #[doc(alias = "getDataLayout")]
    #[inline]
    pub fn data_layout(&self) -> &DataLayout {
        self.layouts.layout.get_or_init(DataLayout::default)
    }

    /// Whether values of `ty` have a size, and so can be in memory.
    #[doc(alias = "isSized")]
    #[inline]
    #[track_caller]
    pub fn is_sized(&self, ty: Type) -> bool {
        ty.is_int() || ty.is_ptr() || ty.is_float() || ty.is_vector() || self.shape(ty).sized
    }

    /// Whether `ty` is, or contains, a type whose size depends on `vscale`.
    #[inline]
    #[track_caller]
    pub fn is_scalable(&self, ty: Type) -> bool {
        ty.is_composite() && self.shape(ty).scalable
    }

    /// Whether every target extension type within `ty` has all of `properties`.
    #[track_caller]
    pub fn target_types_allow(&self, ty: Type, properties: TargetProperties) -> bool {
        !ty.is_composite() || !self.shape(ty).lacks.intersects(properties)
    }

    /// The number of bits in a value: 1 for `i1`, 80 for `x86_fp80`.
    #[doc(alias = "getTypeSizeInBits")]
    #[inline]
    #[track_caller]
    pub fn size_in_bits(&self, ty: Type) -> TypeSize {
        let shape = self.shape(ty);
        TypeSize { min: shape.bits, scalable: shape.scalable }
    }

    /// The number of bytes that a store writes: 1 for `i1`, 10 for `x86_fp80`, and 0 unless `ty` [is sized](Self::is_sized).
    #[doc(alias = "getTypeStoreSize")]
    #[inline]
    #[track_caller]
    pub fn store_size(&self, ty: Type) -> TypeSize {
        let shape = self.shape(ty);
        TypeSize { min: shape.bytes, scalable: shape.scalable }
    }

    /// The number of bytes from one array element to the next: the store size, rounded up to the alignment.
    /// It is 0 unless `ty` [is sized](Self::is_sized), which `void`, a signature and an opaque struct are not.
    #[doc(alias = "getTypeAllocSize")]
    #[inline]
    #[track_caller]
    pub fn alloc_size(&self, ty: Type) -> TypeSize {
        let shape = self.shape(ty);
        TypeSize { min: shape.alloc_bytes(), scalable: shape.scalable }
    }

    /// The alignment that `ty` needs.
    #[doc(alias = "getABITypeAlign")]
    #[inline]
    #[track_caller]
    pub fn abi_align(&self, ty: Type) -> Align {
        self.shape(ty).alignments.abi
    }

    /// The alignment that an `alloca` or a global of `ty` gets when it states none.
    #[doc(alias = "getPrefTypeAlign")]
    #[inline]
    #[track_caller]
    pub fn pref_align(&self, ty: Type) -> Align {
        self.shape(ty).alignments.preferred
    }

    /// Where the fields of `ty` lie, if it is a sized struct.
    #[doc(alias = "getStructLayout")]
    #[inline]
    #[track_caller]
    pub fn struct_layout(&self, ty: Type) -> Option<&StructLayout> {
        let aggregate = if ty.is_struct() { self.aggregate_shape(ty)? } else { return None };
        aggregate.shape.sized.then_some(&aggregate.fields)
    }

    /// The integer type of offsets from `pointer`; for a vector of pointers, a vector of them.
    #[doc(alias = "getIndexType")]
    #[inline]
    #[track_caller]
    pub fn index_type(&self, pointer: Type) -> Type {
        self.int_type_for(pointer, DataLayout::index_width)
    }

    /// The integer type with all the bits of `pointer`; for a vector of pointers, a vector of them.
    #[doc(alias = "getIntPtrType")]
    #[inline]
    #[track_caller]
    pub fn int_ptr_type(&self, pointer: Type) -> Type {
        self.int_type_for(pointer, DataLayout::pointer_width)
    }

    #[inline]
    #[track_caller]
    fn int_type_for(&self, pointer: Type, width_in: fn(&DataLayout, u32) -> u32) -> Type {
        let Some(space) = self.scalar_type(pointer).addr_space() else {
            self.refuse_type("expected a pointer, not", pointer)
        };
        self.with_scalar_type(pointer, Type::int(width_in(self.data_layout(), space).min(Type::MAX_INT_WIDTH)))
    }

    #[inline]
    #[track_caller]
    fn shape(&self, ty: Type) -> Shape {
        let layout = self.data_layout();
        if let Some(width) = ty.int_width() {
            Shape::of_bits(width.into(), layout.int_alignments(width))
        } else if let Some(space) = ty.addr_space() {
            Shape::of_bits(layout.pointer_width(space).into(), layout.pointer_alignments(space))
        } else if ty.is_aggregate() {
            self.aggregate_shape(ty).map_or_else(Shape::default, |aggregate| aggregate.shape)
        } else {
            self.rarer_shape(ty)
        }
    }

    #[track_caller]
    fn rarer_shape(&self, ty: Type) -> Shape {
        let layout = self.data_layout();
        match self.type_kind(ty) {
            TypeKind::Float(kind) => Shape::of_bits(kind.bits().into(), layout.float_alignments(kind.bits())),
            TypeKind::X86Amx => Shape::of_bits(8192, Alignments::natural(512)),
            TypeKind::Vector(vector) => {
                let lane = self.shape(vector.element);
                let bits = lane.bits.saturating_mul(vector.len.into());
                Shape {
                    scalable: vector.scalable,
                    lacks: lane.lacks,
                    ..Shape::of_bits(bits, layout.vector_alignments(bits))
                }
            }
            TypeKind::Target(target) => {
                let (stand_in, properties) = self.describe_target_type(target);
                Shape { lacks: !properties, ..self.shape(stand_in) }
            }
            _ => Shape::default(),
        }
    }

    #[inline]
    fn slot(&self, ty: Type) -> Option<&OnceLock<Aggregate>> {
        Some(match ty.struct_index() {
            Some(index) if ty.is_named_struct() => self.layouts.named_structs.slot(index),
            Some(index) => self.layouts.literal_structs.slot(index),
            None => self.layouts.arrays.slot(ty.array_index()?),
        })
    }

    #[inline]
    #[track_caller]
    fn aggregate_shape(&self, ty: Type) -> Option<&Aggregate> {
        self.assert_owns(ty);
        self.slot(ty)?.get().or_else(|| self.measure(ty))
    }

    /// Measures `root` and the aggregates within it, innermost first. Gives up on one that contains itself or an
    /// opaque struct, and remembers nothing of it: that struct may yet get a body.
    #[cold]
    fn measure(&self, root: Type) -> Option<&Aggregate> {
        let is_unmeasured = |&ty: &Type| self.slot(ty).is_some_and(|slot| slot.get().is_none());
        let mut entered = FxHashSet::default();
        let mut path = vec![(root, self.contained_types(root))];
        while let Some((ty, members)) = path.last_mut() {
            if let Some(member) = members.find(is_unmeasured) {
                if !entered.insert(member) {
                    return None;
                }
                path.push((member, self.contained_types(member)));
                continue;
            }
            let measured = match self.type_kind(*ty) {
                TypeKind::Array(array) => self.measure_array(array.element, array.len),
                TypeKind::Struct(body) => self.measure_struct(body),
                _ => return None,
            };
            self.slot(*ty)?.get_or_init(|| measured);
            path.pop();
        }
        self.slot(root)?.get()
    }

    fn measure_array(&self, element: Type, len: u64) -> Aggregate {
        let element = self.shape(element);
        let bytes = element.alloc_bytes().saturating_mul(len);
        Aggregate { shape: Shape { bits: bytes.saturating_mul(8), bytes, ..element }, fields: StructLayout::default() }
    }

    fn measure_struct(&self, body: &StructType) -> Aggregate {
        let mut shape = Shape { sized: true, ..Shape::default() };
        let mut align = Align::ONE;
        let place = |&field: &Type| {
            let field = self.shape(field);
            let field_align = if body.packed { Align::ONE } else { field.alignments.abi };
            let offset = round_up(shape.bytes, field_align);
            align = align.max(field_align);
            shape.bytes = offset.saturating_add(field.alloc_bytes());
            shape.sized &= field.sized;
            shape.scalable |= field.scalable;
            shape.lacks |= field.lacks;
            offset
        };
        let offsets = body.fields.iter().map(place).collect();
        // Offsets can only scale together, so a scalable struct has a size only as a tuple of one vector type.
        if shape.scalable {
            shape.sized = body.fields.iter().all(|&field| field == body.fields[0] && field.is_scalable_vector());
        }
        if !shape.sized {
            let shape = Shape { scalable: shape.scalable, lacks: shape.lacks, ..Shape::default() };
            return Aggregate { shape, fields: StructLayout::default() };
        }
        shape.bytes = round_up(shape.bytes, align);
        shape.bits = shape.bytes.saturating_mul(8);
        let least = self.data_layout().aggregate_alignments();
        let abi = if body.packed { Align::ONE } else { align.max(least.abi) };
        shape.alignments = Alignments { abi, preferred: align.max(least.preferred) };
        Aggregate {
            shape,
            fields: StructLayout { offsets, size: TypeSize { min: shape.bytes, scalable: shape.scalable } },
        }
    }
}
