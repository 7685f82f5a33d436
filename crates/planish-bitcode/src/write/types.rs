//! The type table.

use planish_ir::{Context, FloatKind, Type, TypeKind};

use super::Encoder;
use super::records::Records;
use super::table::Table;
use crate::bitstream::Abbrev;
use crate::bitstream::Operand::{Array, Char6, Fixed, Vbr};
use crate::codes::{block, types as code};

/// Appends `ty` to `table`, after the types that it is made of.
#[inline]
pub(super) fn add_type(cx: &Context, table: &mut Table<Type>, ty: Type) {
    if !table.contains(ty) {
        add_new_type(cx, table, ty);
    }
}

#[cold]
fn add_new_type(cx: &Context, table: &mut Table<Type>, ty: Type) {
    // A struct that contains itself is invalid, but must not make the walk endless.
    let mut entered = Table::from_iter([ty]);
    let mut path = vec![(ty, cx.contained_types(ty))];
    while let Some((outer, parts)) = path.last_mut() {
        match parts.find(|&part| !table.contains(part) && entered.add(part)) {
            Some(part) => path.push((part, cx.contained_types(part))),
            None => {
                table.add(*outer);
                path.pop();
            }
        }
    }
}

/// Gives the shortest ids to the types that instructions name most.
pub(super) fn scalars_first(table: Table<Type>) -> Table<Type> {
    let mut types = table.into_items();
    types.sort_by_key(|ty| !(ty.is_int() || ty.is_ptr() || ty.is_float()));
    types.into_iter().collect()
}

impl Encoder<'_> {
    #[inline]
    pub(super) fn type_id(self, ty: Type) -> u64 {
        self.ids.types.id(ty).into()
    }

    pub(super) fn types(self, out: &mut Records) {
        let (cx, types) = (self.module.cx(), self.ids.types.items());
        let type_id = |&ty: &Type| self.type_id(ty);
        out.stream.enter_block(block::TYPES, 3);
        let mut define = |abbrev| out.stream.define_abbrev(abbrev);
        let names = [Char6, Fixed(8)].map(|char| define(Abbrev::new(code::NAME, &[Array, char])));
        let compound = define(Abbrev::with_code(Fixed(5), &[Fixed(1), Array, Vbr(6)]));
        out.count(types.len()).emit(code::COUNT);
        for &ty in types {
            if let Some(name) = cx.struct_name(ty).filter(|name| !name.is_empty()) {
                out.text(cx.str(name)).emit_as(&names, code::NAME);
            }
            match cx.type_kind(ty) {
                TypeKind::Void => out.emit(code::VOID),
                TypeKind::Label => out.emit(code::LABEL),
                TypeKind::Metadata => out.emit(code::METADATA),
                TypeKind::Token => out.emit(code::TOKEN),
                TypeKind::X86Amx => out.emit(code::X86_AMX),
                TypeKind::Int(width) => out.push(width).emit(code::INTEGER),
                TypeKind::Float(kind) => out.emit(float_code(kind)),
                TypeKind::Ptr(addr_space) => out.push(addr_space).emit(code::POINTER),
                TypeKind::Vector(vector) => {
                    let scalable = vector.scalable.then_some(true);
                    out.push(vector.len).push(type_id(&vector.element)).extend(scalable).emit(code::VECTOR);
                }
                TypeKind::Array(array) => out.push(array.len).push(type_id(&array.element)).emit(code::ARRAY),
                TypeKind::Struct(body) => {
                    let code = if ty.is_named_struct() { code::NAMED_STRUCT } else { code::LITERAL_STRUCT };
                    out.push(body.packed).extend(body.fields.iter().map(type_id)).emit_as(&[compound], code);
                }
                TypeKind::Opaque => out.push(false).emit(code::OPAQUE),
                TypeKind::Function(signature) => {
                    out.push(signature.variadic).push(type_id(&signature.result));
                    out.extend(signature.params.iter().map(type_id)).emit_as(&[compound], code::FUNCTION);
                }
                TypeKind::Target(target) => {
                    out.text(cx.str(target.name)).emit_as(&names, code::NAME);
                    out.count(target.types.len()).extend(target.types.iter().map(type_id));
                    out.extend(target.ints.iter().copied()).emit(code::TARGET);
                }
            }
        }
        out.stream.end_block();
    }
}

fn float_code(kind: FloatKind) -> u32 {
    match kind {
        FloatKind::Half => code::HALF,
        FloatKind::BFloat => code::BFLOAT,
        FloatKind::Float => code::FLOAT,
        FloatKind::Double => code::DOUBLE,
        FloatKind::X86Fp80 => code::X86_FP80,
        FloatKind::Fp128 => code::FP128,
        FloatKind::PpcFp128 => code::PPC_FP128,
    }
}
