//! Constants, and the globals that they name.

use planish_ir::{CastOp, Const, ConstKind, Context, ExprOp, Global, GlobalKind, Symbols, Type, print};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::checker::Checker;
use crate::fault::Check;
use crate::links::Link;

/// The variables that only the code generator reads.
pub(crate) const STRUCTOR_LISTS: [&[u8]; 2] = [b"llvm.global_ctors", b"llvm.global_dtors"];
pub(crate) const USED_LISTS: [&[u8]; 2] = [b"llvm.used", b"llvm.compiler.used"];

/// What the uses of a global need to know of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Standing {
    /// It is not in the module's list.
    Unlisted,
    /// Its name starts with `llvm.`.
    Reserved,
    /// Any use of it is valid.
    Ordinary,
}

impl Standing {
    /// That of each global, by its index.
    pub(crate) fn of_all(cx: &Symbols) -> Vec<Self> {
        let mut all = vec![Self::Unlisted; cx.global_capacity()];
        for &global in cx.globals() {
            all[global.index()] = if has_reserved_name(cx, global) { Self::Reserved } else { Self::Ordinary };
        }
        all
    }
}

impl Checker<'_> {
    /// Checks `constant` and all that it is made of.
    #[inline]
    pub(crate) fn check_constant(&mut self, constant: Const) -> Check {
        match constant.as_global() {
            Some(global) => self.check_address(global),
            // Anything else is folded, or checked, as it is built.
            None if !self.cx.mentions_global(constant) && self.cx.const_operands(constant).is_empty() => Ok(()),
            None => self.walk_constant(constant).inspect_err(|_| self.passed.constants.clear()),
        }
    }

    /// Checks that `global` exists, and will be written out with the module.
    #[inline]
    pub(crate) fn check_in_module(&self, global: Global) -> Check {
        check_exists(self.cx, global)?;
        require!(
            self.standing.get(global.index()) != Some(&Standing::Unlisted),
            "{} is used, but was requested for a body that never joined the module, such as a scratch copy",
            print::global_name(self.cx, global)
        );
        Ok(())
    }

    fn check_address(&self, global: Global) -> Check {
        self.check_in_module(global)?;
        check_has_address(self.cx, global)
    }

    fn walk_constant(&mut self, root: Const) -> Check {
        let cx = self.cx;
        let mut pending: SmallVec<[Const; 16]> = smallvec![root];
        while let Some(constant) = pending.pop() {
            if let Some(global) = constant.as_global() {
                self.check_address(global)?;
            } else if self.passed.constants.insert(constant) {
                self.check_own_rules(constant)?;
                let has_rules = |&part: &Const| cx.mentions_global(part) || !cx.const_operands(part).is_empty();
                pending.extend(cx.const_operands(constant).iter().copied().filter(has_rules));
            }
        }
        Ok(())
    }

    fn check_own_rules(&mut self, constant: Const) -> Check {
        let cx = self.cx;
        let ty = cx.const_type(constant);
        if let Some(global) = cx.named_global(constant) {
            self.check_address(global)?;
        }
        match cx.const_kind(constant) {
            ConstKind::BlockAddress(function) => self.link(Link::BlockAddress(function, constant)),
            ConstKind::Expr(expr) => {
                require!(expr.op.is_allowed(), "this operation cannot be part of a constant");
                if let (&ExprOp::Cast(op), &[source]) = (&expr.op, &*expr.operands) {
                    let from = cx.const_type(source);
                    require!(cx.is_valid_cast(op, from, ty), "a constant `{op}` cannot convert between these types");
                    check_cast_width(cx, op, from, ty)?;
                }
            }
            ConstKind::PtrAuth(&[pointer, key, discriminator, address, deactivation]) => {
                require!(ty.is_ptr() && cx.const_type(pointer) == ty, "`ptrauth` must sign a pointer of its own type");
                let is_int = |value, ty| cx.const_type(value) == ty && cx.as_int(value).is_some();
                require!(is_int(key, Type::I32), "the key of `ptrauth` must be an i32");
                require!(is_int(discriminator, Type::I64), "the discriminator of `ptrauth` must be an i64");
                require!(cx.const_type(address).is_ptr(), "the address discriminator of `ptrauth` must be a pointer");
                let is_null = cx.const_type(deactivation).is_ptr() && cx.is_zero(deactivation);
                require!(
                    is_null || deactivation.as_global().is_some(),
                    "the deactivation symbol of `ptrauth` must be a global or null"
                );
            }
            _ => {}
        }
        Ok(())
    }
}

/// The part of a cast's typing that needs the data layout.
#[inline]
pub(crate) fn check_cast_width(cx: &Context, op: CastOp, from: Type, to: Type) -> Check {
    require!(
        op != CastOp::PtrToAddr || cx.index_type(cx.scalar_type(from)) == cx.scalar_type(to),
        "`ptrtoaddr` must give an integer as wide as the address"
    );
    Ok(())
}

pub(crate) fn check_exists(cx: &Symbols, global: Global) -> Check {
    require!(cx.contains(global), "{} is used, but was erased or never defined", print::global_name(cx, global));
    Ok(())
}

/// Checks that the name of `global` does not forbid using its address as a value.
fn check_has_address(cx: &Symbols, global: Global) -> Check {
    if has_reserved_name(cx, global) {
        let name = cx.str(cx.global_name(global));
        require!(cx.intrinsic_of(global).is_none(), "the intrinsic @{name} can only be called: it has no address");
        let is_list = STRUCTOR_LISTS.contains(&&**name) || USED_LISTS.contains(&&**name);
        require!(!is_list || cx.global(global).as_variable().is_none(), "@{name} cannot be used as a value");
    }
    Ok(())
}

/// Whether the name starts with `llvm.`. For a function, the rules of intrinsics then hold even if it is unknown.
#[inline]
pub(crate) fn has_reserved_name(cx: &Context, global: Global) -> bool {
    cx.str(cx.global_name(global)).starts_with(b"llvm.")
}

/// `pointer` without the casts and all-zero `getelementptr`s around it.
pub(crate) fn strip_casts(cx: &Context, mut pointer: Const) -> Const {
    while let ConstKind::Expr(expr) = cx.const_kind(pointer) {
        match expr.op {
            ExprOp::Cast(CastOp::BitCast | CastOp::AddrSpaceCast) => {}
            ExprOp::Gep { .. } if expr.operands[1..].iter().all(|&index| cx.is_zero(index)) => {}
            _ => break,
        }
        pointer = expr.operands[0];
    }
    pointer
}

/// Where the aliases that have been followed lead, so that no chain is followed twice.
#[derive(Default)]
pub(crate) struct AliasTargets(FxHashMap<Global, Option<Global>>);

impl AliasTargets {
    /// The function, variable or ifunc that `pointer` names through casts and aliases.
    pub(crate) fn resolve(&mut self, cx: &Symbols, mut pointer: Const) -> Option<Global> {
        let mut chain = Vec::new();
        let target = loop {
            let Some(global) = strip_casts(cx, pointer).as_global().filter(|&global| cx.contains(global)) else {
                break None;
            };
            let GlobalKind::Alias(aliasee) = cx.global(global).kind else { break Some(global) };
            if let Some(&known) = self.0.get(&global) {
                break known;
            }
            // A cycle comes back to this, and so leads nowhere.
            self.0.insert(global, None);
            chain.push(global);
            pointer = aliasee;
        };
        self.0.extend(chain.into_iter().map(|alias| (alias, target)));
        target
    }
}
