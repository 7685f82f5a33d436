//! The comments that LLVM adds to the calls of a few intrinsics.

use super::printer::Printer;
use super::text::Text;
use crate::{Body, Inst, Intrinsic, Op, Value};

/// An immediate argument that is explained: its index, its name, and the names of its values, if they have any.
pub(super) type ArgRemark = (usize, &'static str, &'static [&'static str]);

#[rustfmt::skip]
const TENSOR_ELEMENTS: &[&str] = &[
    "u8", "u16", "u32", "s32", "u64", "s64", "f16", "f32", "f32.ftz", "f64", "bf16", "tf32", "tf32.ftz", "b4x16",
    "b4x16_p64", "b6x16_p32",
];

/// The explained arguments of a call of `intrinsic`.
pub(super) fn arg_remarks(intrinsic: Option<Intrinsic>) -> &'static [ArgRemark] {
    match intrinsic.and_then(|intrinsic| intrinsic.name().strip_prefix("llvm.nvvm.")) {
        Some("tcgen05.mma.tensor") => &[
            (5, "kind", &["f16", "tf32", "f8f6f4", "i8"]),
            (6, "cta_group", &[]),
            (7, "collector", &["discard", "lastuse", "fill", "use"]),
        ],
        Some("tensormap.replace.elemtype") => &[(1, "elemtype", TENSOR_ELEMENTS)],
        Some("tensormap.replace.interleave.layout") => {
            &[(1, "interleave_layout", &["No interleave", "16B interleave", "32B interleave"])]
        }
        Some("tensormap.replace.swizzle.mode") => &[(
            1,
            "swizzle_mode",
            &["No swizzling", "32B swizzling", "64B swizzling", "128B swizzling", "96B swizzling"],
        )],
        Some("tensormap.replace.swizzle.atomicity") => {
            &[(1, "swizzle_atomicity", &["16B", "32B", "32B + 8B flip", "64B"])]
        }
        Some("tensormap.replace.fill.mode") => &[(1, "fill_mode", &["Zero fill", "OOB-NaN fill"])],
        _ => &[],
    }
}

impl Printer<'_> {
    /// `/* kind=f16 */ `, before a constant argument.
    #[cold]
    pub(super) fn arg_remark(&mut self, &(_, name, values): &ArgRemark, arg: Value) {
        let Some(number) = arg.as_const().and_then(|constant| self.cx.as_u64(constant)) else { return };
        let value = usize::try_from(number).ok().and_then(|index| values.get(index)).unwrap_or(&"");
        self.out.display(format_args!("/* {name}={value} */ "));
    }

    /// ` ; (%base, %derived)`, after a `gc.relocate`.
    #[cold]
    pub(super) fn relocation_remark(&mut self, body: &Body, relocate: Inst) {
        if let Some(pointers) = relocated_pointers(body, relocate) {
            self.out.put(" ; (");
            self.list(pointers, ", ", Self::value);
            self.out.push(b')');
        }
    }
}

fn relocated_pointers(body: &Body, relocate: Inst) -> Option<[Value; 2]> {
    let (cx, args) = (body.cx(), body.call(relocate)?.args());
    let token = args.get(0).filter(|&token| body.contains(token))?;
    let statepoint = match body.definition(token) {
        None => return Some([cx.undef(body.ty(token)).into(); 2]),
        Some((pad, Op::LandingPad { .. })) => body.last_inst(body.predecessors(body.block_of(pad)).next()?)?,
        Some((statepoint, _)) => statepoint,
    };
    let statepoint = body.call(statepoint)?;
    let live = statepoint.bundle("gc-live").map_or(statepoint.args(), |bundle| bundle.operands);
    let pointer = |arg| live.get(cx.as_u64(args.get(arg)?.as_const()?)?.try_into().ok()?);
    Some([pointer(1)?, pointer(2)?])
}
