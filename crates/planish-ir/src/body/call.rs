//! One view of `call`, `invoke` and `callbr`.

use super::{Body, Inst, Operands, State, Value};
use crate::{AttrList, Bundles, CallInfo, ConstKind, Context, Global, InlineAsm, Op, Str};

/// A `call`, `invoke` or `callbr`, from [`Body::call`].
///
/// ```
/// let text = "
///     declare i32 @puts(ptr)
///     define void @f(ptr %text) {
///       call i32 @puts(ptr %text)
///       ret void
///     }";
/// let module = planish::parse(text, "in.ll")?;
/// let body = module.bodies().next().unwrap();
/// let call = body.all_insts().find_map(|inst| body.call(inst)).unwrap();
///
/// assert_eq!(call.direct_callee(), module.global_named("puts"));
/// assert_eq!(call.args().collect::<Vec<_>>(), [body.arg(0)]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias("CallBase", "CallInst", "InvokeInst"))]
#[derive(Clone)]
pub struct Call<'body> {
    /// The signature, attributes, convention and bundle shapes.
    pub info: CallInfo,
    /// What is called.
    pub callee: Value,
    body: &'body Body,
    operands: Operands<'body>,
    arg_count: usize,
}

/// An operand bundle.
#[doc(alias = "OperandBundleUse")]
#[derive(Clone)]
pub struct Bundle<'body> {
    /// The tag, such as `funclet`.
    pub tag: Str,
    /// The operands.
    pub operands: Operands<'body>,
}

impl<'body> Call<'body> {
    /// The arguments, which are the instruction's first operands.
    #[inline]
    pub fn args(&self) -> Operands<'body> {
        self.operands.slice(0..self.arg_count)
    }

    /// The global that is called directly, whether or not its type is the call's.
    #[doc(alias = "getCalledFunction")]
    #[inline]
    pub fn direct_callee(&self) -> Option<Global> {
        self.callee.as_global()
    }

    /// The inline assembly that is run, if that is what is called.
    #[inline]
    pub fn inline_asm(&self) -> Option<&'body InlineAsm> {
        if let ConstKind::InlineAsm(asm) = self.body.cx.const_kind(self.callee.as_const()?) { Some(asm) } else { None }
    }

    /// The callee's attributes, if the caller has [learnt](Body::learn_callee) newer ones than the module has.
    #[inline]
    pub(crate) fn learnt_attrs(&self) -> Option<AttrList> {
        self.body.pending.callees.get(&self.direct_callee()?).copied()
    }

    /// The operand bundles, in order.
    pub fn bundles(&self) -> impl Iterator<Item = Bundle<'body>> + use<'body> {
        let (operands, mut end) = (self.operands.clone(), self.arg_count);
        self.body.cx.bundle_shapes(self.info.bundles).iter().map(move |shape| {
            let start = end;
            end += shape.len as usize;
            Bundle { tag: shape.tag, operands: operands.slice(start..end) }
        })
    }

    /// The first bundle with this tag.
    #[doc(alias = "getOperandBundle")]
    pub fn bundle(&self, tag: &str) -> Option<Bundle<'body>> {
        self.bundles().find(|bundle| self.body.cx.str(bundle.tag) == tag)
    }

    /// Whether a `clang.arc.attachedcall` bundle has Objective-C's runtime retain or claim the result. That is a
    /// second call, of which the attributes say nothing.
    #[inline]
    pub fn has_attached_call(&self) -> bool {
        self.info.bundles != Bundles::NONE && self.bundle("clang.arc.attachedcall").is_some()
    }
}

impl Context {
    /// How many of a call's operands are arguments; `None` if it is no call, or has too few.
    #[inline]
    pub(crate) fn call_arg_count(&self, op: Op, operand_count: usize) -> Option<usize> {
        let (info, targets) = match op {
            Op::Call(info, _) => (info, 0),
            Op::Invoke(info) => (info, 2),
            Op::CallBr(info, indirect) => (info, 1 + usize::from(indirect)),
            _ => return None,
        };
        let bundled = if info.bundles == Bundles::NONE { 0 } else { self.bundled_operands(info.bundles) };
        operand_count.checked_sub(bundled + targets + 1)
    }

    #[cold]
    fn bundled_operands(&self, bundles: Bundles) -> usize {
        self.bundle_shapes(bundles).iter().map(|shape| shape.len as usize).sum()
    }
}

impl Body {
    /// Every `call`, `invoke` and `callbr`, in the order of creation, which is quicker to follow than the layout.
    #[doc(hidden)]
    #[inline]
    pub fn calls_in_any_order(&self) -> impl Iterator<Item = Inst> {
        let calls =
            (0..).zip(&self.slots).filter(|(_, slot)| slot.op.call_info().is_some() && slot.state == State::Placed);
        calls.map(|(index, _)| self.inst_handle(index))
    }

    /// The parts of `inst`, if it is a `call`, `invoke` or `callbr`.
    #[inline(always)]
    #[track_caller]
    pub fn call(&self, inst: Inst) -> Option<Call<'_>> {
        let op = self.op(inst);
        let info = op.call_info()?;
        let operands = self.operands(inst);
        let arg_count = self.cx.call_arg_count(op, operands.len())?;
        Some(Call { info, callee: operands.clone().next_back()?, body: self, operands, arg_count })
    }
}
