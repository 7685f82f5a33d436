//! Types and attributes.

use super::printer::Printer;
use super::text::Text;
use crate::{Attr, AttrKind, AttrSet, FloatKind, StructType, Type, TypeKind};

impl Printer<'_> {
    #[inline]
    pub(super) fn ty(&mut self, ty: Type) {
        match ty {
            Type::PTR => self.out.put("ptr"),
            Type::I32 => self.out.put("i32"),
            Type::I64 => self.out.put("i64"),
            _ => self.other_type(ty),
        }
    }

    fn other_type(&mut self, ty: Type) {
        if let Some(index) = ty.struct_index().filter(|_| ty.is_named_struct()) {
            return self.cached(|numbering| &numbering.struct_spellings, index, |printer| printer.struct_name(ty));
        }
        match self.cx.type_kind(ty) {
            TypeKind::Void => self.out.put("void"),
            TypeKind::Label => self.out.put("label"),
            TypeKind::Metadata => self.out.put("metadata"),
            TypeKind::Token => self.out.put("token"),
            TypeKind::X86Amx => self.out.put("x86_amx"),
            TypeKind::Opaque => self.out.put("opaque"),
            TypeKind::Int(width) => {
                self.out.push(b'i');
                self.out.unsigned(width);
            }
            TypeKind::Float(kind) => self.out.put(match kind {
                FloatKind::Half => "half",
                FloatKind::BFloat => "bfloat",
                FloatKind::Float => "float",
                FloatKind::Double => "double",
                FloatKind::X86Fp80 => "x86_fp80",
                FloatKind::Fp128 => "fp128",
                FloatKind::PpcFp128 => "ppc_fp128",
            }),
            TypeKind::Ptr(addr_space) => {
                self.out.put("ptr");
                self.addr_space(addr_space, 0);
            }
            TypeKind::Vector(vector) => {
                self.out.put(if vector.scalable { "<vscale x " } else { "<" });
                self.out.unsigned(vector.len);
                self.out.put(" x ");
                self.ty(vector.element);
                self.out.push(b'>');
            }
            TypeKind::Array(array) => {
                self.out.push(b'[');
                self.out.unsigned(array.len);
                self.out.put(" x ");
                self.ty(array.element);
                self.out.push(b']');
            }
            TypeKind::Struct(body) => self.struct_body(body),
            TypeKind::Function(signature) => {
                self.ty(signature.result);
                self.out.put(" (");
                self.list(&signature.params, ", ", |printer, &param| printer.ty(param));
                self.ellipsis(signature.variadic, signature.params.len());
                self.out.push(b')');
            }
            TypeKind::Target(target) => {
                self.out.put("target(");
                self.string(target.name);
                for &param in &target.types {
                    self.out.put(", ");
                    self.ty(param);
                }
                for &param in &target.ints {
                    self.out.put(", ");
                    self.out.unsigned(param);
                }
                self.out.push(b')');
            }
        }
    }

    fn struct_name(&mut self, ty: Type) {
        let name = self.cx.struct_name(ty).unwrap_or_default();
        self.out.push(b'%');
        match self.numbering.and_then(|numbering| numbering.unnamed_structs.get(&ty)) {
            Some(&number) => self.out.unsigned(number),
            None if name.is_empty() => self.out.put("<unnamed>"),
            None => self.out.name(self.cx.str(name)),
        }
    }

    /// `%name = type { ... }`
    pub(super) fn struct_definition(&mut self, ty: Type) {
        self.ty(ty);
        self.out.put(" = type ");
        match self.cx.as_struct(ty) {
            Some(body) => self.struct_body(body),
            None => self.out.put("opaque"),
        }
    }

    fn struct_body(&mut self, body: &StructType) {
        self.braced(&body.fields, body.packed, Self::ty);
    }

    /// `{ a, b }`, `{}` or `<{ a, b }>`
    pub(super) fn braced<T: Copy>(&mut self, items: &[T], packed: bool, print: impl FnMut(&mut Self, T)) {
        self.out.put(if packed { "<{" } else { "{" });
        self.put_if(!items.is_empty(), " ");
        self.list(items.iter().copied(), ", ", print);
        self.put_if(!items.is_empty(), " ");
        self.out.put(if packed { "}>" } else { "}" });
    }

    /// The `...` that ends a list of `count` parameters or arguments.
    pub(super) fn ellipsis(&mut self, variadic: bool, count: usize) {
        self.put_if(variadic, if count == 0 { "..." } else { ", ..." });
    }

    /// ` addrspace(n)`, unless both it and the one that would be `assumed` are zero.
    #[inline]
    pub(super) fn addr_space(&mut self, addr_space: u32, assumed: u32) {
        if addr_space != 0 || assumed != 0 {
            self.out.put(" addrspace(");
            self.out.unsigned(addr_space);
            self.out.push(b')');
        }
    }

    pub(super) fn attr(&mut self, attr: &Attr) {
        match *attr {
            Attr::Type(kind, ty) => {
                self.out.put(kind.keyword());
                self.out.push(b'(');
                self.ty(ty);
                self.out.push(b')');
            }
            Attr::String(key, value) => {
                // LLVM leaves a key's odd bytes raw. Only those that would not read back are escaped here.
                match self.cx.str(key) {
                    key if key.contains(&b'"') || key.contains(&b'\\') => self.out.quoted(key),
                    key => self.out.put([b"\"", &**key, b"\""].concat()),
                }
                if !value.is_empty() {
                    self.out.push(b'=');
                    self.string(value);
                }
            }
            _ => {
                if let Some(spelling) = attr.spelling() {
                    self.out.display(spelling);
                }
            }
        }
    }

    /// Each attribute of a parameter or result, after a space.
    #[inline]
    pub(super) fn attrs(&mut self, attrs: AttrSet) {
        if attrs.is_empty() {
            return;
        }
        self.cached(
            |numbering| &numbering.attr_spellings,
            attrs.index(),
            |printer| {
                for attr in attrs.attrs(printer.cx) {
                    printer.out.push(b' ');
                    printer.attr(attr);
                }
            },
        );
    }

    /// ` #7`, for the attributes of a function, call or variable.
    #[inline]
    pub(super) fn attr_group(&mut self, attrs: AttrSet) {
        match self.numbering.and_then(|numbering| numbering.attr_groups.number(attrs.index())) {
            Some(number) => {
                self.out.put(" #");
                self.out.unsigned(number);
            }
            None => self.attrs(attrs),
        }
    }

    /// `attributes #7 = { ... }`
    pub(super) fn attr_group_definition(&mut self, attrs: AttrSet) {
        self.out.put("attributes");
        self.attr_group(attrs);
        self.out.put(" = { ");
        self.list(attrs.attrs(self.cx), " ", |printer, attr| match *attr {
            Attr::Int(kind @ (AttrKind::Align | AttrKind::AlignStack), bytes) => {
                printer.out.display(format_args!("{kind}={bytes}"));
            }
            _ => printer.attr(attr),
        });
        self.out.put(" }");
    }
}
