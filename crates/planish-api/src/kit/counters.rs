//! Counters in memory.

use planish_ir::{BinOp, Builder, Const, ExprOp, Flags, Global, Inst, Op, Symbols, Type, Value, print};

/// Adding to a counter, from a [`Builder`].
pub trait Increment {
    /// Adds the integer `amount` to the one of its type at `address`, which is aligned for it, and returns the sum. If that is
    /// a global, it must be a variable of that type and not a constant, which a builder cannot check.
    ///
    /// It is a load, an `add` and a store, so threads that race may lose counts. If they must not, build an
    /// [`Op::AtomicRmw`](planish_ir::Op::AtomicRmw).
    #[track_caller]
    fn increment(&mut self, address: impl Into<Value>, amount: impl Into<Value>) -> Inst;
}

impl Increment for Builder<'_> {
    fn increment(&mut self, address: impl Into<Value>, amount: impl Into<Value>) -> Inst {
        let (address, amount, body) = (address.into(), amount.into(), self.body());
        let ty = body.ty(amount);
        assert!(
            body.ty(address).is_ptr() && ty.is_int(),
            "`increment` takes an address and then an integer, not `{}` and `{}`",
            print::typed_value(body, address),
            print::typed_value(body, amount),
        );
        if let Some((slot, Op::Alloca(alloca))) = body.definition(address) {
            let is_single = body.operand(slot, 0).as_const().and_then(|count| body.cx().as_u64(count)) == Some(1);
            assert!(
                alloca.ty == ty || !alloca.ty.is_int() || !is_single,
                "`{}` cannot be added to `{}`: give an amount of the slot's type",
                print::typed_value(body, amount),
                print::inst(body, slot),
            );
        }
        let align = body.cx().abi_align(ty);
        let old = self.load(ty, address, align);
        let sum = self.binary(BinOp::Add, old, amount);
        self.store(sum, address, align);
        sum
    }
}

/// The constant address of element `index` of `global`, which is an array or a struct.
///
/// # Panics
///
/// If it has no such element.
#[doc(alias("getInBoundsGetElementPtr", "CreateConstInBoundsGEP2_64"))]
#[track_caller]
pub fn element_address(symbols: &Symbols, global: Global, index: usize) -> Const {
    let ty = symbols.global(global).value_type;
    assert!(
        ty.is_aggregate() && symbols.element_count(ty).is_some_and(|count| (index as u64) < count),
        "{} is a `{}`, which has no element {index}",
        print::global_name(symbols, global),
        print::ty(symbols, ty),
    );
    let index_type = if ty.is_struct() { Type::I32 } else { Type::I64 };
    let operands = [global.into(), symbols.int(index_type, 0), symbols.int(index_type, index as i64)];
    let gep = ExprOp::Gep { source: ty, in_range: None };
    symbols.const_expr(gep, Flags::INBOUNDS | Flags::NUSW, symbols.global_ptr_type(global), &operands)
}
