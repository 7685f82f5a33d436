//! Constants.

use std::iter::repeat_n;

use rustc_apfloat::Float as _;
use rustc_apfloat::ieee::Double;

use super::printer::Printer;
use super::text::Text;
use crate::{Const, ConstExpr, ConstKind, ExprOp, Flags, Float, FloatKind, InlineAsm, Int, Type, VectorType};

/// A longer splat is printed as `splat (...)`, which LLVM reads, even where LLVM would list its lanes.
const MAX_LISTED_LANES: u32 = 1 << 16;

impl Printer<'_> {
    /// `i32 42`
    pub(super) fn typed_constant(&mut self, constant: Const) {
        self.ty(self.cx.const_type(constant));
        self.out.push(b' ');
        self.constant(constant);
    }

    /// `42`
    #[inline]
    pub(super) fn constant(&mut self, constant: Const) {
        if let Some(global) = constant.as_global() {
            self.global_name(global);
        } else if let Some(value) = constant.as_bool() {
            self.out.put(if value { "true" } else { "false" });
        } else if let Some((_, value)) = constant.as_small_int() {
            self.out.signed(value);
        } else {
            self.stored_constant(constant);
        }
    }

    fn stored_constant(&mut self, constant: Const) {
        let ty = self.cx.const_type(constant);
        match self.cx.const_kind(constant) {
            ConstKind::Int(value) => self.signed_int(&value),
            ConstKind::Float(value) => self.float(value),
            ConstKind::Zero if ty.is_ptr() => self.out.put("null"),
            ConstKind::Zero if ty == Type::TOKEN => self.out.put("none"),
            ConstKind::Zero => self.out.put("zeroinitializer"),
            ConstKind::Undef => self.out.put("undef"),
            ConstKind::Poison => self.out.put("poison"),
            ConstKind::Bytes(bytes) => {
                self.out.push(b'c');
                self.out.quoted(bytes);
            }
            ConstKind::Splat(lane) => self.splat(ty, lane),
            ConstKind::Aggregate(elements) => match self.cx.as_struct(ty) {
                Some(body) => self.braced(elements, body.packed, Self::typed_constant),
                None if ty.is_vector() => self.constants("<", elements.iter().copied(), ">"),
                None => self.constants("[", elements.iter().copied(), "]"),
            },
            ConstKind::Global(global) => self.global_name(global),
            ConstKind::BlockAddress(function) => {
                self.out.put("blockaddress(");
                self.global_name(function);
                self.out.put(", ");
                let block = match self.numbering {
                    Some(numbering) => numbering.block_addresses.get(&constant).map(Vec::as_slice),
                    None => self.locals.addresses().find(|&(address, _)| address == constant).map(|(_, block)| block),
                };
                self.out.put(block.unwrap_or(b"%<block>"));
                self.out.push(b')');
            }
            ConstKind::DsoLocalEquivalent(global) => {
                self.out.put("dso_local_equivalent ");
                self.global_name(global);
            }
            ConstKind::NoCfi(global) => {
                self.out.put("no_cfi ");
                self.global_name(global);
            }
            ConstKind::PtrAuth(operands) => {
                let optional = operands[2..].iter().rposition(|&operand| !self.cx.is_zero(operand));
                let shown = &operands[..optional.map_or(2, |last| last + 3)];
                self.constants("ptrauth (", shown.iter().copied(), ")");
            }
            ConstKind::Expr(expr) => self.expr(ty, expr),
            ConstKind::InlineAsm(asm) => self.inline_asm(asm),
            ConstKind::Metadata(md) => self.metadata(Some(md)),
        }
    }

    fn constants(&mut self, open: &str, constants: impl Iterator<Item = Const>, close: &str) {
        self.out.put(open);
        self.list(constants, ", ", Self::typed_constant);
        self.out.put(close);
    }

    pub(super) fn signed_int(&mut self, value: &Int) {
        match value.to_i64() {
            Some(value) => self.out.signed(value),
            None => self.out.put(value.to_signed_string()),
        }
    }

    pub(super) fn unsigned_int(&mut self, value: &Int) {
        match value.to_u64() {
            Some(value) => self.out.unsigned(value),
            None => self.out.put(value.to_unsigned_string()),
        }
    }

    fn float(&mut self, value: Float) {
        let bits = value.bits();
        let (low, high) = (bits as u64, (bits >> 64) as u64);
        match value.kind() {
            FloatKind::Half => self.out.display(format_args!("0xH{bits:04X}")),
            FloatKind::BFloat => self.out.display(format_args!("0xR{bits:04X}")),
            FloatKind::X86Fp80 => self.out.display(format_args!("0xK{bits:020X}")),
            FloatKind::Fp128 => self.out.display(format_args!("0xL{low:016X}{high:016X}")),
            FloatKind::PpcFp128 => self.out.display(format_args!("0xM{low:016X}{high:016X}")),
            FloatKind::Float | FloatKind::Double => {
                let double = value.convert_exactly(FloatKind::Double).expect("a double holds every float").bits();
                match decimal(double as u64) {
                    Some(text) => self.out.put(text),
                    None => self.out.display(format_args!("0x{double:X}")),
                }
            }
        }
    }

    /// Only numbers have the `splat` shorthand.
    fn splat(&mut self, ty: Type, lane: Const) {
        let is_number = matches!(self.cx.const_kind(lane), ConstKind::Int(_) | ConstKind::Float(_));
        match self.cx.as_vector(ty).filter(|vector| !is_number && (vector.scalable || vector.len <= MAX_LISTED_LANES)) {
            None => self.constants("splat (", [lane].into_iter(), ")"),
            Some(VectorType { len, scalable: false, .. }) => self.constants("<", repeat_n(lane, len as usize), ">"),
            Some(vector) => {
                let poison = self.cx.poison(ty);
                let mask = self.cx.zero(self.cx.vector_type_of(VectorType { element: Type::I32, ..vector }));
                self.out.put("shufflevector (");
                self.ty(ty);
                self.constants(" insertelement (", [poison, lane, self.cx.int(Type::I64, 0)].into_iter(), "), ");
                self.constants("", [poison, mask].into_iter(), ")");
            }
        }
    }

    /// The mask of a `shufflevector`, which has no `splat` and no `undef`.
    pub(super) fn shuffle_mask(&mut self, mask: Const) {
        let cx = self.cx;
        let ty = cx.const_type(mask);
        self.ty(ty);
        self.out.push(b' ');
        let lanes = (0..cx.element_count(ty).unwrap_or(0)).map_while(|index| cx.const_element(mask, index));
        match cx.const_kind(mask) {
            ConstKind::Undef => self.out.put("poison"),
            ConstKind::Aggregate(lanes) if lanes.iter().all(|&lane| cx.is_undef_or_poison(lane)) => {
                self.out.put("poison");
            }
            ConstKind::Splat(_) if cx.element_count(ty) > Some(MAX_LISTED_LANES.into()) => self.constant(mask),
            ConstKind::Aggregate(_) | ConstKind::Splat(_) if !ty.is_scalable_vector() => {
                let defined = |lane| if cx.is_undef_or_poison(lane) { cx.poison(Type::I32) } else { lane };
                self.constants("<", lanes.map(defined), ">");
            }
            _ => self.constant(mask),
        }
    }

    /// Each flag, after a space.
    #[inline]
    pub(super) fn flags(&mut self, flags: Flags) {
        match flags {
            _ if flags.is_empty() => {}
            Flags::NSW => self.out.put(" nsw"),
            Flags::INBOUNDS => self.out.put(" inbounds"),
            _ if flags == Flags::INBOUNDS | Flags::NUW => self.out.put(" inbounds nuw"),
            _ => flags.keywords().for_each(|keyword| {
                self.out.push(b' ');
                self.out.put(keyword);
            }),
        }
    }

    fn expr(&mut self, ty: Type, expr: &ConstExpr) {
        self.out.put(match expr.op {
            ExprOp::Binary(op) => op.keyword(),
            ExprOp::Cast(op) => op.keyword(),
            ExprOp::Gep { .. } => "getelementptr",
            ExprOp::ExtractElement => "extractelement",
            ExprOp::InsertElement => "insertelement",
            ExprOp::ShuffleVector => "shufflevector",
        });
        self.flags(expr.flags);
        if let ExprOp::Gep { in_range: Some((start, end)), .. } = &expr.op {
            self.out.put(" inrange(");
            self.list([start, end], ", ", Self::signed_int);
            self.out.push(b')');
        }
        self.out.put(" (");
        if let ExprOp::Gep { source, .. } = expr.op {
            self.ty(source);
            self.out.put(", ");
        }
        self.list(expr.operands.iter().enumerate(), ", ", |printer, (index, &operand)| match expr.op {
            ExprOp::ShuffleVector if index == 2 => printer.shuffle_mask(operand),
            _ => printer.typed_constant(operand),
        });
        if let ExprOp::Cast(_) = expr.op {
            self.out.put(" to ");
            self.ty(ty);
        }
        self.out.push(b')');
    }

    fn inline_asm(&mut self, asm: &InlineAsm) {
        self.out.put("asm ");
        self.put_if(asm.side_effects, "sideeffect ");
        self.put_if(asm.align_stack, "alignstack ");
        self.put_if(asm.intel_dialect, "inteldialect ");
        self.put_if(asm.may_unwind, "unwind ");
        self.list([asm.template, asm.constraints], ", ", Self::string);
    }
}

/// The double with these bits in scientific notation, if six significant digits read back exactly.
fn decimal(bits: u64) -> Option<String> {
    let value = f64::from_bits(bits);
    let reads_back = |text: &String| text.parse() == Ok(value);
    // LLVM's digits are not always the nearest, so the slow software float has the last word: 1e-6 prints in hex.
    let is_short = value.is_finite() && reads_back(&format!("{value:.5e}"));
    is_short.then(|| format!("{:#padding$.6}", Double::from_bits(bits.into()), padding = 0)).filter(reads_back)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn doubles_are_decimal_only_where_llvm_makes_them_so() {
        let spell = |value: f64| decimal(value.to_bits());
        assert_eq!(spell(0.1).unwrap(), "1.000000e-01");
        assert_eq!(spell(-0.0).unwrap(), "-0.000000e+00");
        assert_eq!(spell(1.5e100).unwrap(), "1.500000e+100");
        assert_eq!([1_234_567.0, 1e-6, f64::INFINITY].map(spell), [None, None, None]);
    }
}
