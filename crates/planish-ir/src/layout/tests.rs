use super::*;
use crate::{Context, FloatKind, Str, Type, VectorType};

fn context_for(triple: &str) -> Context {
    let cx = Context::default();
    assert!(cx.set_data_layout(DataLayout::for_triple(triple).unwrap()));
    cx
}

#[test]
fn scalars_follow_the_target() {
    let long_double = Type::float(FloatKind::X86Fp80);
    for (triple, pointer, long_double_size, i64_align) in [("x86_64-pc-linux", 8, 16, 8), ("i686-pc-linux", 4, 12, 4)] {
        let cx = context_for(triple);
        assert_eq!(cx.alloc_size(Type::PTR).min, pointer);
        assert_eq!(cx.store_size(Type::ptr(270)).min, 4);
        assert_eq!(cx.store_size(long_double).min, 10);
        assert_eq!(cx.alloc_size(long_double).min, long_double_size);
        assert_eq!(cx.abi_align(Type::int(33)).bytes(), i64_align);
        assert_eq!(cx.abi_align(Type::int(300)).bytes(), 16);
        assert_eq!(cx.alloc_size(cx.vector_type(Type::I32, 3)).min, 16);
        assert_eq!(cx.store_size(cx.vector_type(Type::I1, 9)).min, 2);
    }
}

#[test]
fn structs_are_padded_unless_packed() {
    let cx = context_for("x86_64");
    let fields = [Type::I8, cx.array_type(Type::I32, 3), Type::I16];
    let [padded, packed] = [false, true].map(|packed| cx.struct_type(&fields, packed));
    assert_eq!(*cx.struct_layout(padded).unwrap().offsets, [0, 4, 16]);
    assert_eq!(*cx.struct_layout(packed).unwrap().offsets, [0, 1, 13]);
    assert_eq!([padded, packed].map(|ty| cx.alloc_size(ty).min), [20, 15]);
    let indices = [-1, 1, 2].map(|index| Some(cx.int(Type::I32, index)));
    assert_eq!(cx.gep_offset(padded, indices, 64).unwrap().to_i64(), Some(-20 + 4 + 8));
}

#[test]
fn a_struct_is_sized_once_its_members_are() {
    let cx = Context::default();
    let [later, cyclic] = [(); 2].map(|()| cx.named_struct_type(Str::EMPTY));
    let outer = cx.array_type(later, 2);
    assert!(!cx.is_sized(outer));
    assert!(cx.set_struct_body(later, &[Type::I32], false));
    assert_eq!(cx.alloc_size(outer).fixed(), Some(8));
    assert!(cx.set_struct_body(cyclic, &[cx.array_type(cyclic, 1)], false));
    assert!(!cx.is_sized(cyclic));

    let scalable = cx.vector_type_of(VectorType { element: Type::I32, len: 4, scalable: true });
    assert_eq!(cx.alloc_size(cx.struct_type(&[scalable; 2], false)), TypeSize { min: 32, scalable: true });
    assert!(!cx.is_sized(cx.struct_type(&[scalable, Type::I32], false)));
}

#[test]
fn deep_and_huge_types_are_measured() {
    let cx = Context::default();
    let doubled = (0..20_000).fold(Type::I32, |ty, _| cx.struct_type(&[ty, ty], false));
    assert!(cx.is_sized(doubled));
    assert_eq!(cx.alloc_size(doubled).fixed(), None);
}

#[test]
fn the_layout_cannot_change_after_use() {
    let cx = Context::default();
    assert_eq!(cx.abi_align(Type::I64).bytes(), 4);
    assert!(!cx.set_data_layout(DataLayout::parse("i64:64").unwrap()));
}

#[test]
fn strings_are_validated() {
    for text in ["", "s0:64", "a0:0:64", "p(a):64:64", "pu1(heap):128:128:128:64", "i32:32768", "ni:1:2", "Fn8"] {
        assert_eq!(DataLayout::parse(text).unwrap().as_str(), text);
    }
    let invalid = "e- e1 p:0:8 p:8:8:8:16 pu:64:64 px1:64:64 p1():8:8 p1(A):8:8 p1(a):8:8-p2(a):8:8 p1(a:8:8 S0 S24 \
                   a1:0:64 a:0:0 a:64:32 n n0 ni ni:0 Fi Fi0 Fx8 m:ee i8:16 i32:65536 i32:+32 i32:32:32:32 A é";
    for text in invalid.split(' ') {
        assert!(DataLayout::parse(text).is_err(), "{text}");
    }
}

#[test]
fn triples_imply_layouts() {
    for (triple, layout) in [
        ("thumbv7k-apple-watchos2", Some("e-m:o-p:32:32-Fi8-i64:64-a:0:32-n32-S128")),
        ("ppc64-unknown-freebsd12.1", Some("E-m:e-Fi64-i64:64-i128:128-n32:64")),
        ("mipsel-unknown-linux-gnu", Some("e-m:m-p:32:32-i8:8:32-i16:16:32-i64:64-n32-S64")),
        ("armchair", None),
        ("", None),
    ] {
        assert_eq!(DataLayout::for_triple(triple).as_ref().map(DataLayout::as_str), layout);
    }
}
