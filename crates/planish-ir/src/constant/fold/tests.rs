use crate::{BinOp, CastOp, Const, Context, ExprOp, Flags, Float, Type, VectorType};

fn address_as(cx: &Context, ty: Type) -> Const {
    cx.const_cast(CastOp::PtrToInt, cx.new_global(0).into(), ty).unwrap()
}

#[test]
fn numbers_fold_and_undefined_results_are_poison() {
    let cx = Context::default();
    let int = |value| cx.int(Type::I8, value);
    assert_eq!(cx.const_binary(BinOp::Add, int(127), int(1)), Some(int(-128)));
    for (op, lhs, rhs) in [(BinOp::UDiv, 1, 0), (BinOp::SRem, -128, -1), (BinOp::Shl, 1, 8)] {
        assert_eq!(cx.const_binary(op, int(lhs), int(rhs)), Some(cx.poison(Type::I8)));
    }
    let to_byte = |value| cx.const_cast(CastOp::FpToSi, cx.const_float(Float::from_f64(value)), Type::I8);
    assert_eq!([to_byte(-128.9), to_byte(128.0)], [Some(int(-128)), Some(cx.poison(Type::I8))]);
}

#[test]
fn expressions_are_canonical() {
    let cx = Context::default();
    let address = address_as(&cx, Type::I64);
    let add = |lhs, rhs| cx.const_binary(BinOp::Add, lhs, rhs).unwrap();
    let int = |value| cx.int(Type::I64, value);
    assert_eq!(add(int(2), add(address, int(1))), add(address, int(3)));
    assert_eq!(add(add(address, int(1)), int(-1)), address);
    assert_eq!(cx.const_binary(BinOp::Mul, address, int(3)), None);

    let global = cx.const_operands(address)[0];
    assert_eq!(cx.const_cast(CastOp::Trunc, address, Type::I8), cx.const_cast(CastOp::PtrToInt, global, Type::I8));
    let gep = ExprOp::Gep { source: Type::I32, in_range: None };
    assert_eq!(cx.const_expr(gep, Flags::INBOUNDS, Type::PTR, &[global, int(0)]), global);
}

#[test]
fn the_long_spelling_of_a_splat_is_that_splat() {
    let cx = Context::default();
    let ty = cx.vector_type_of(VectorType { element: Type::I32, len: 4, scalable: true });
    let (seven, poison) = (cx.int(Type::I32, 7), cx.poison(ty));
    let inserted = cx.const_expr(ExprOp::InsertElement, Flags::empty(), ty, &[poison, seven, cx.zero(Type::I64)]);
    let shuffled = cx.const_expr(ExprOp::ShuffleVector, Flags::empty(), ty, &[inserted, poison, cx.zero(ty)]);
    assert_eq!(shuffled, cx.splat(ty, seven));
}
