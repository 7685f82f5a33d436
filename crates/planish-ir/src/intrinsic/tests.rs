use super::*;
use crate::{MemoryEffects, VectorType};

#[test]
fn names_match_by_whole_words() {
    let find = |name: &str| Intrinsic::from_name(name.as_bytes());
    assert_eq!(find("llvm.memcpy.p0.p0.i64"), Some(Intrinsic::MEMCPY));
    assert_eq!(find("llvm.memcpy.inline.p0.p0.i64"), Some(Intrinsic::MEMCPY_INLINE));
    assert_eq!(find("llvm.x86.sse2.pause").and_then(Intrinsic::target), Some("x86"));
    for unknown in ["llvm.", "llvm.trap.i32", "llvm.memcpyx", "llvm.memcp", "memcpy", "llvm.zzz"] {
        assert_eq!(find(unknown), None, "{unknown}");
    }
}

#[test]
fn every_entry_decodes() {
    let cx = &Context::default();
    for intrinsic in Intrinsic::all() {
        assert_eq!(Intrinsic::from_name(intrinsic.name().as_bytes()), Some(intrinsic));
        assert_eq!(intrinsic.overload_count(cx) > 0, intrinsic.is_overloaded(), "{intrinsic}");
        if let Some(ty) = intrinsic.function_type(cx, &[]) {
            assert_eq!(intrinsic.match_type(cx, ty), Ok(Overloads::new()), "{intrinsic}");
            assert!(intrinsic.attributes(cx, ty).params(cx).len() <= cx.signature(ty).params.len());
        }
    }
}

#[test]
fn overloads_and_types_convert_both_ways() {
    let cx = &Context::default();
    let (ints, bools) = (cx.vector_type(Type::I32, 4), cx.vector_type(Type::I1, 4));
    let ty = Intrinsic::UADD_WITH_OVERFLOW.function_type(cx, &[ints]).unwrap();
    assert_eq!(ty, cx.function_type(cx.struct_type(&[ints, bools], false), &[ints, ints], false));
    assert_eq!(*Intrinsic::UADD_WITH_OVERFLOW.match_type(cx, ty).unwrap(), [ints]);
    assert_eq!(Intrinsic::UADD_WITH_OVERFLOW.function_type(cx, &[Type::FLOAT]), None);

    let mixed = cx.function_type(Type::I32, &[Type::I32, Type::I64], false);
    assert_eq!(Intrinsic::SMAX.match_type(cx, mixed), Err(SignatureMismatch::Param(1)));
    assert_eq!(Intrinsic::CTPOP.match_type(cx, mixed), Err(SignatureMismatch::ParamCount(1)));
}

#[test]
fn ranges_take_the_width_of_their_value() {
    let cx = &Context::default();
    let ty = Intrinsic::SCMP.function_type(cx, &[Type::I8, Type::I64]).unwrap();
    let attributes = Intrinsic::SCMP.attributes(cx, ty);
    assert_eq!(attributes.ret(cx).range(cx).unwrap().to_string(), "i8 -1, 2");
    assert_eq!(attributes.function(cx).memory(cx), MemoryEffects::NONE);
}

#[test]
fn names_spell_nested_types() {
    let cx = &Context::default();
    let scalable = cx.vector_type_of(VectorType { element: Type::DOUBLE, len: 2, scalable: true });
    let nested = cx.struct_type(&[cx.array_type(Type::ptr(3), 5), scalable], false);
    assert_eq!(Intrinsic::SSA_COPY.mangled_name(cx, &[nested]), "llvm.ssa.copy.sl_a5p3nxv2f64s");
    assert!(!Intrinsic::SSA_COPY.mangles_uniquely(cx, &[cx.named_struct_type(crate::Str::EMPTY)]));
}
