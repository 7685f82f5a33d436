//! How the values of a type are laid out, in words and in memory.

use std::sync::Arc;

use planish_ir::{Context, Type, TypeKind, TypeSize};
use rustc_hash::FxHashMap;

use crate::fault::{Fault, Result};

/// The most words in one value.
const MAX_WORDS: u64 = 1 << 15;

/// The widest integer. Arithmetic on wider ones would take too long for one step.
const MAX_WIDTH: u32 = 1 << 12;

const TOO_LARGE: Fault = Fault::Unsupported("values this large");

/// An integer, floating-point or pointer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Scalar {
    pub(crate) ty: Type,
    pub(crate) width: u32,
}

impl Scalar {
    pub(crate) const fn int(width: u32) -> Self {
        Self { ty: Type::int(width), width }
    }

    pub(crate) fn of(cx: &Context, ty: Type) -> Result<Self> {
        let width = match cx.type_kind(ty) {
            TypeKind::Int(width) if width <= MAX_WIDTH => width,
            TypeKind::Int(_) => return Err(TOO_LARGE),
            TypeKind::Float(kind) => kind.bits(),
            TypeKind::Ptr(space) => match cx.data_layout().pointer_width(space) {
                width @ 32..=64 => width,
                _ => return Err(Fault::Unsupported("pointers of fewer than 32 or more than 64 bits")),
            },
            // Nothing looks into these.
            TypeKind::Token | TypeKind::Metadata | TypeKind::Label => return Ok(Self::int(1)),
            _ => return Err(Fault::Unsupported("target extension types")),
        };
        Ok(Self { ty, width })
    }

    #[inline]
    pub(crate) fn words(self) -> u32 {
        self.width.div_ceil(64)
    }

    #[inline]
    pub(crate) fn bytes(self) -> u32 {
        self.width.div_ceil(8)
    }
}

/// A scalar or a vector, within a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Part {
    pub(crate) scalar: Scalar,
    pub(crate) lanes: u32,
    /// Where it starts in memory, in bytes.
    pub(crate) offset: u32,
}

impl Part {
    pub(crate) fn words(self) -> u32 {
        self.scalar.words() * self.lanes
    }

    pub(crate) fn bits(self) -> u32 {
        self.scalar.width * self.lanes
    }
}

/// A type, flattened.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Shape {
    pub(crate) parts: Vec<Part>,
    pub(crate) words: u32,
    /// The bytes that a store writes.
    pub(crate) size: u32,
}

impl Shape {
    /// Every scalar, with the index of its first word.
    pub(crate) fn scalars(&self) -> impl Iterator<Item = (usize, Scalar)> + '_ {
        let scalars = self.parts.iter().flat_map(|part| std::iter::repeat_n(part.scalar, part.lanes as usize));
        scalars.scan(0, |next, scalar| Some((std::mem::replace(next, *next + scalar.words() as usize), scalar)))
    }
}

/// The shapes of a module's types, for one value of `vscale`.
pub(crate) struct Shapes<'cx> {
    cx: &'cx Context,
    pub(crate) vscale: u32,
    known: FxHashMap<Type, Arc<Shape>>,
}

impl<'cx> Shapes<'cx> {
    pub(crate) fn new(cx: &'cx Context, vscale: u32) -> Self {
        Self { cx, vscale, known: FxHashMap::default() }
    }

    pub(crate) fn of(&mut self, ty: Type) -> Result<Arc<Shape>> {
        if let Some(shape) = self.known.get(&ty) {
            return Ok(Arc::clone(shape));
        }
        let shape = Arc::new(self.flatten(ty)?);
        self.known.insert(ty, Arc::clone(&shape));
        Ok(shape)
    }

    /// The one part of a scalar or vector type.
    pub(crate) fn part(&self, ty: Type) -> Result<Part> {
        let scalar = Scalar::of(self.cx, self.cx.scalar_type(ty))?;
        let lanes = self
            .cx
            .as_vector(ty)
            .map_or(1, |vector| self.bytes(TypeSize { min: vector.len.into(), scalable: vector.scalable }));
        if lanes.saturating_mul(scalar.words().into()) > MAX_WORDS {
            return Err(TOO_LARGE);
        }
        Ok(Part { scalar, lanes: lanes as u32, offset: 0 })
    }

    /// `size`, with `vscale` multiplied in.
    pub(crate) fn bytes(&self, size: TypeSize) -> u64 {
        size.min.saturating_mul(if size.scalable { self.vscale.into() } else { 1 })
    }

    fn flatten(&self, ty: Type) -> Result<Shape> {
        let cx = self.cx;
        let size = if cx.is_sized(ty) { self.bytes(cx.store_size(ty)) } else { 0 };
        if size > 8 * MAX_WORDS {
            return Err(TOO_LARGE);
        }
        let mut shape = Shape { size: size as u32, ..Shape::default() };
        let mut pending = Vec::from_iter((!ty.is_void()).then_some((ty, 0)));
        let mut visited = 0;
        while let Some((ty, offset)) = pending.pop() {
            if !ty.is_aggregate() {
                let part = Part { offset: offset as u32, ..self.part(ty)? };
                shape.parts.push(part);
                shape.words += part.words();
                continue;
            }
            let count = cx.element_count(ty).ok_or(Fault::Unsupported("values of opaque types"))?;
            visited = count.saturating_add(visited);
            if visited > 2 * MAX_WORDS {
                return Err(TOO_LARGE);
            }
            for index in (0..count).rev() {
                let element = cx.element_type(ty, index).ok_or(TOO_LARGE)?;
                let start = match cx.struct_layout(ty) {
                    Some(layout) => TypeSize { min: layout.offsets[index as usize], ..layout.size },
                    None if !cx.is_sized(element) => TypeSize { min: 0, scalable: false },
                    None => TypeSize { min: cx.alloc_size(element).min * index, ..cx.alloc_size(element) },
                };
                pending.push((element, offset + self.bytes(start)));
            }
        }
        Ok(shape)
    }
}
