//! The type table.

use planish_ir::{Context, FloatKind, Str, StructType, Type, VectorType};
use rustc_hash::{FxHashMap, FxHashSet};

use super::error::{Fault, Result, entry, require};
use super::fields::{Fields, checked_name, narrow};
use super::stream::Stream;
use crate::bitstream::BlockSpan;
use crate::codes::types as code;

/// How deep a type may be, counting what the named structs in it hold.
const MAX_DEPTH: u32 = 2048;

/// How many types the spelling of one may hold. A record names its parts by id, so a few can double again and again.
const MAX_SIZE: u32 = 1 << 24;

/// Gives the type for a struct of this name and, unless it is opaque, these fields.
pub type NamedStructs<'a> = &'a mut dyn FnMut(Str, Option<StructType>) -> Type;

/// The types by id, with the ids that each one's record names.
#[derive(Default)]
pub(super) struct TypeTable {
    types: Vec<Type>,
    /// For each type, where its parts end in `parts`.
    part_ends: Vec<usize>,
    /// The ids of elements, fields, results and parameters; and of the pointee of a typed pointer.
    parts: Vec<u32>,
    /// For each type, how many types its spelling holds, where a named struct is one.
    sizes: Vec<u32>,
    has_typed_pointers: bool,
}

impl TypeTable {
    #[inline]
    pub fn get(&self, id: u64) -> Result<Type> {
        entry(&self.types, id, "type")
    }

    /// Whether pointers had pointee types, as they did up to LLVM 16.
    #[inline]
    pub fn has_typed_pointers(&self) -> bool {
        self.has_typed_pointers
    }

    /// How many types the spelling of the type `id` holds.
    pub fn size(&self, id: u64) -> Result<u32> {
        entry(&self.sizes, id, "type")
    }

    /// The type whose id is the next field.
    #[inline]
    pub fn next(&self, fields: &mut Fields) -> Result<Type> {
        self.get(fields.next()?)
    }

    /// What parameter `index` of the function type `signature` points to, in a file with typed pointers.
    pub fn param_pointee(&self, signature: u64, index: usize) -> Option<Type> {
        let param = *self.parts_of(signature as usize).get(1 + index)? as usize;
        let pointee = self.parts_of(param).first().filter(|_| self.types[param].is_ptr())?;
        self.types.get(*pointee as usize).copied()
    }

    fn parts_of(&self, id: usize) -> &[u32] {
        let start = id.checked_sub(1).map_or(0, |previous| self.part_ends[previous]);
        &self.parts[start..self.part_ends[id]]
    }

    /// With `named_structs`, no type may be used ahead of its record, as none is since pointers became opaque.
    pub fn read(stream: &Stream, span: BlockSpan, cx: &Context, named_structs: Option<NamedStructs>) -> Result<Self> {
        let structs = if named_structs.is_some() { FxHashMap::default() } else { declare_structs(stream, span, cx)? };
        let mut reader = TypeReader { cx, table: Self::default(), structs, named_structs };
        let mut name = Str::EMPTY;
        stream.records(span, |code, mut fields| {
            match code {
                code::COUNT => {}
                code::NAME => name = cx.intern(fields.text()?),
                _ => {
                    let ty = reader.definition(code, &mut fields, std::mem::take(&mut name))?;
                    reader.table.push(ty)?;
                    fields.end()?;
                }
            }
            Ok(())
        })?;
        reader.table.check_nesting().map_err(|fault| fault.at_end_of(span))?;
        Ok(reader.table)
    }

    /// Adds `ty`, whose parts have just been noted.
    fn push(&mut self, ty: Type) -> Result<()> {
        self.types.push(ty);
        self.part_ends.push(self.parts.len());
        let parts = if ty.is_ptr() { &[] } else { self.parts_of(self.types.len() - 1) };
        // What is yet to come is a named struct.
        let sizes = parts.iter().map(|&part| self.sizes.get(part as usize).copied().unwrap_or(1));
        let size = sizes.fold(1, u32::saturating_add);
        if size > MAX_SIZE {
            return Err(Fault::refused("a type is too large to be written out in full"));
        }
        self.sizes.push(if ty.is_named_struct() { 1 } else { size });
        Ok(())
    }

    /// Checks that no type contains itself, or is nested too deeply.
    fn check_nesting(&self) -> Result<()> {
        const OPEN: u32 = u32::MAX;
        let contained = |id: usize| if self.types[id].is_ptr() { &[] } else { self.parts_of(id) };
        let mut depths: Vec<Option<u32>> = vec![None; self.types.len()];
        let mut stack: Vec<(usize, usize)> = Vec::new();
        for root in 0..self.types.len() {
            stack.extend(depths[root].is_none().then_some((root, 0)));
            while let Some((id, next)) = stack.pop() {
                if let Some(&part) = contained(id).get(next) {
                    depths[id] = Some(OPEN);
                    stack.push((id, next + 1));
                    require(depths[part as usize] != Some(OPEN), "a struct contains itself")?;
                    stack.extend(depths[part as usize].is_none().then_some((part as usize, 0)));
                    continue;
                }
                let deepest = contained(id).iter().filter_map(|&part| depths[part as usize]).max().unwrap_or(0);
                if deepest > MAX_DEPTH {
                    return Err(Fault::refused(format!("types are nested more than {MAX_DEPTH} deep")));
                }
                depths[id] = Some(deepest + 1);
            }
        }
        Ok(())
    }
}

/// Makes the named structs, by id. Only they may be used ahead of their records.
fn declare_structs(stream: &Stream, span: BlockSpan, cx: &Context) -> Result<FxHashMap<u32, Type>> {
    let (mut structs, mut names) = (FxHashMap::default(), FxHashSet::default());
    let (mut id, mut name) = (0, Str::EMPTY);
    stream.records(span, |code, mut fields| {
        match code {
            code::COUNT => {}
            code::NAME => name = cx.intern(checked_name(fields.text()?)?),
            _ => {
                let name = std::mem::take(&mut name);
                if matches!(code, code::NAMED_STRUCT | code::OPAQUE) {
                    require(name.is_empty() || names.insert(name), "two structs have the same name")?;
                    structs.insert(id, cx.named_struct_type(name));
                }
                id += 1;
            }
        }
        Ok(())
    })?;
    Ok(structs)
}

struct TypeReader<'cx, 'a> {
    cx: &'cx Context,
    table: TypeTable,
    structs: FxHashMap<u32, Type>,
    named_structs: Option<NamedStructs<'a>>,
}

impl TypeReader<'_, '_> {
    fn definition(&mut self, code: u32, fields: &mut Fields, name: Str) -> Result<Type> {
        let cx = self.cx;
        Ok(match code {
            code::VOID => Type::VOID,
            code::LABEL => Type::LABEL,
            code::METADATA => Type::METADATA,
            code::TOKEN => Type::TOKEN,
            code::X86_AMX => Type::X86_AMX,
            code::X86_MMX => cx.vector_type(Type::I64, 1),
            code::HALF => Type::float(FloatKind::Half),
            code::BFLOAT => Type::float(FloatKind::BFloat),
            code::FLOAT => Type::FLOAT,
            code::DOUBLE => Type::DOUBLE,
            code::X86_FP80 => Type::float(FloatKind::X86Fp80),
            code::FP128 => Type::float(FloatKind::Fp128),
            code::PPC_FP128 => Type::float(FloatKind::PpcFp128),
            code::INTEGER => {
                let width = fields.next_u32()?;
                require((1..=Type::MAX_INT_WIDTH).contains(&width), "an integer type has an impossible width")?;
                Type::int(width)
            }
            code::TYPED_POINTER => {
                self.table.has_typed_pointers = true;
                self.table.parts.push(fields.next_u32()?);
                pointer(fields.or_zero())?
            }
            code::POINTER => pointer(fields.next()?)?,
            code::ARRAY => {
                let len = fields.next()?;
                cx.array_type(self.part(fields.next()?, Type::can_be_element)?, len)
            }
            code::VECTOR => {
                let len = fields.next_u32()?;
                require(len != 0, "a vector type has no lanes")?;
                let element = self.part(fields.next()?, Type::can_be_lane)?;
                cx.vector_type_of(VectorType { element, len, scalable: fields.or_zero() != 0 })
            }
            code::LITERAL_STRUCT => {
                let packed = fields.flag()?;
                cx.struct_type(&self.parts(fields.rest(), Type::can_be_field)?, packed)
            }
            code::NAMED_STRUCT => {
                let packed = fields.flag()?;
                let fields = self.parts(fields.rest(), Type::can_be_field)?.into();
                self.named_struct(name, Some(StructType { fields, packed }))?
            }
            code::OPAQUE => {
                fields.optional();
                self.named_struct(name, None)?
            }
            code::FUNCTION => {
                let variadic = fields.flag()?;
                let result = self.part(fields.next()?, Type::can_be_result)?;
                cx.function_type(result, &self.parts(fields.rest(), Type::can_be_param)?, variadic)
            }
            code::TARGET => {
                let count = fields.next()?;
                let types = self.parts(fields.take(count)?.rest(), |_| true)?;
                let ints = fields.rest().iter().map(|&int| narrow(int)).collect::<Result<Vec<_>>>()?;
                Context::check_target_type(cx.str(name), types.len(), ints.len())?;
                cx.target_type(name, &types, &ints)
            }
            _ => return Err(Fault::unknown("record code", code)),
        })
    }

    fn named_struct(&mut self, name: Str, body: Option<StructType>) -> Result<Type> {
        if let Some(named_structs) = &mut self.named_structs {
            checked_name(self.cx.str(name))?;
            return Ok(named_structs(name, body));
        }
        let ty = self.structs[&(self.table.types.len() as u32)];
        let is_new = body.is_none_or(|body| self.cx.set_struct_body(ty, &body.fields, body.packed));
        require(is_new, "a struct has two bodies").map(|()| ty)
    }

    fn part(&mut self, id: u64, is_allowed: impl Fn(Type) -> bool) -> Result<Type> {
        let id = narrow(id)?;
        let ty = self.structs.get(&id).copied().map_or_else(|| self.table.get(id.into()), Ok)?;
        require(is_allowed(ty), "a type contains one that it cannot")?;
        self.table.parts.push(id);
        Ok(ty)
    }

    fn parts(&mut self, ids: &[u64], is_allowed: fn(Type) -> bool) -> Result<Vec<Type>> {
        ids.iter().map(|&id| self.part(id, is_allowed)).collect()
    }
}

pub(super) fn pointer(addr_space: u64) -> Result<Type> {
    require(addr_space <= Type::MAX_ADDR_SPACE.into(), "an address space has more than 24 bits")?;
    Ok(Type::ptr(addr_space as u32))
}

/// Whether instructions and constants can have this type.
pub(super) fn has_values(ty: Type) -> bool {
    !ty.is_void() && !ty.is_function() && ty != Type::LABEL && ty != Type::METADATA
}
