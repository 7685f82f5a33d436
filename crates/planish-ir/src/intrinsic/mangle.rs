//! The suffixes that tell the overloads of an intrinsic apart.

use bstr::{BString, ByteVec};

use super::Intrinsic;
use crate::{Context, FloatKind, Str, Type, TypeKind};

impl Intrinsic {
    /// The name of the declaration for `overloads`, such as `llvm.memcpy.p0.p0.i64`.
    ///
    /// Unless [`Self::mangles_uniquely`], a module appends `.0`, `.1` and so on to tell declarations apart.
    pub fn mangled_name(self, cx: &Context, overloads: &[Type]) -> BString {
        self.mangle(cx, overloads).name
    }

    /// Whether no other types give the same name, which fails when a struct has only a number.
    pub fn mangles_uniquely(self, cx: &Context, overloads: &[Type]) -> bool {
        self.mangle(cx, overloads).unique
    }

    fn mangle<'cx>(self, cx: &'cx Context, overloads: &[Type]) -> Mangler<'cx> {
        let mut mangler = Mangler { cx, name: self.name().into(), unique: true, pending: Vec::new() };
        mangler.defer_types(".", overloads.iter().copied());
        while let Some(piece) = mangler.pending.pop() {
            match piece {
                Piece::Text(text) => mangler.name.push_str(text),
                Piece::Number(prefix, number) => mangler.number(prefix, number.into()),
                Piece::Type(ty) => mangler.open(ty),
            }
        }
        mangler
    }
}

enum Piece {
    Text(&'static str),
    Number(&'static str, u32),
    Type(Type),
}

struct Mangler<'cx> {
    cx: &'cx Context,
    name: BString,
    unique: bool,
    /// What is still to be written, last first, as types may nest without limit.
    pending: Vec<Piece>,
}

impl Mangler<'_> {
    fn number(&mut self, prefix: &str, number: u64) {
        self.name.push_str(prefix);
        self.name.push_str(itoa::Buffer::new().format(number));
    }

    fn defer_types(&mut self, prefix: &'static str, types: impl DoubleEndedIterator<Item = Type>) {
        self.pending.extend(types.rev().flat_map(|ty| [Piece::Type(ty), Piece::Text(prefix)]));
    }

    fn enclose(&mut self, opening: &str, closing: &'static str) {
        self.name.push_str(opening);
        self.pending.push(Piece::Text(closing));
    }

    /// Writes the start of `ty` and defers the rest.
    fn open(&mut self, ty: Type) {
        let cx = self.cx;
        if let Some(name) = cx.struct_name(ty) {
            self.unique &= name != Str::EMPTY;
            self.enclose("s_", "s");
            return self.name.push_str(cx.str(name));
        }
        match cx.type_kind(ty) {
            TypeKind::Void => self.name.push_str("isVoid"),
            TypeKind::Metadata => self.name.push_str("Metadata"),
            TypeKind::X86Amx => self.name.push_str("x86amx"),
            // LLVM defines no spelling for these.
            TypeKind::Label | TypeKind::Token | TypeKind::Opaque => self.name.push_str("opaque"),
            TypeKind::Int(width) => self.number("i", width.into()),
            TypeKind::Float(FloatKind::BFloat) => self.name.push_str("bf16"),
            TypeKind::Float(FloatKind::PpcFp128) => self.name.push_str("ppcf128"),
            TypeKind::Float(kind) => self.number("f", kind.bits().into()),
            TypeKind::Ptr(addr_space) => self.number("p", addr_space.into()),
            TypeKind::Vector(vector) => self.number(if vector.scalable { "nxv" } else { "v" }, vector.len.into()),
            TypeKind::Array(array) => self.number("a", array.len),
            TypeKind::Struct(_) => self.enclose("sl_", "s"),
            TypeKind::Function(signature) => self.enclose("f_", if signature.variadic { "varargf" } else { "f" }),
            TypeKind::Target(target) => {
                self.enclose("t", "t");
                self.name.push_str(cx.str(target.name));
                self.pending.extend(target.ints.iter().rev().map(|&int| Piece::Number("_", int)));
            }
        }
        self.defer_types(if ty.is_target() { "_" } else { "" }, cx.contained_types(ty));
    }
}
