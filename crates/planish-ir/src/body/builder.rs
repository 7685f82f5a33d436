//! Creating instructions one after another.

use smallvec::SmallVec;

use super::{Block, Body, Inst, Position, Value};
use crate::{
    Access, Align, Alloca, BinOp, CallInfo, CastOp, Const, Flags, FloatPredicate, IntPredicate, Loc, Op, Type,
};

/// Creates instructions at one place, in the order they are asked for, each with the builder's source location.
///
/// ```
/// use planish::prelude::*;
///
/// let mut module = planish::parse("define i32 @f(i32 %x) { ret i32 %x }", "in.ll")?;
/// module.edit(module.global_named("f").unwrap(), |body, symbols| {
///     let (ret, x, zero) = (body.terminator(body.entry()), body.arg(0), symbols.zero(Type::I32));
///     let mut builder = body.before(ret);
///     let is_negative = builder.icmp(IntPredicate::Slt, x, zero);
///     let clamped = builder.select(is_negative, zero, x);
///     body.set_operand(ret, 0, clamped);
///
///     assert_eq!(print::inst(body, clamped).to_string(), "%2 = select i1 %1, i32 0, i32 %x");
/// });
/// planish::verify_module(&module)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "IRBuilder")]
pub struct Builder<'body> {
    body: &'body mut Body,
    position: Position,
    loc: Option<Loc>,
}

impl Body {
    /// A builder at `position`, with the source location of the instruction that `position` names, if any.
    #[inline]
    #[track_caller]
    pub fn at(&mut self, position: Position) -> Builder<'_> {
        let loc = match position {
            Position::Before(inst) | Position::After(inst) => self.loc(inst),
            Position::Start(_) | Position::End(_) => None,
        };
        Builder { body: self, position, loc }
    }

    /// A builder just before `inst`, with its source location.
    #[inline]
    #[track_caller]
    pub fn before(&mut self, inst: Inst) -> Builder<'_> {
        self.at(Position::Before(inst))
    }

    /// A builder at the end of `block`.
    #[inline]
    #[track_caller]
    pub fn at_end(&mut self, block: Block) -> Builder<'_> {
        self.at(Position::End(block))
    }
}

impl Builder<'_> {
    /// Gives what follows this source location.
    #[doc(alias = "SetCurrentDebugLocation")]
    #[must_use]
    #[track_caller]
    pub fn with_loc(self, loc: Option<Loc>) -> Self {
        self.body.cx.assert_owns(loc);
        Self { loc, ..self }
    }

    /// The body being built.
    pub fn body(&mut self) -> &mut Body {
        self.body
    }

    /// Where the next instruction goes.
    pub fn position(&self) -> Position {
        self.position
    }

    /// Any instruction, of type `ty`. Its [`Op`] lists the operands.
    #[track_caller]
    pub fn typed(&mut self, op: Op, ty: Type, operands: &[Value]) -> Inst {
        let inst = self.body.insert(self.position, op, ty, operands);
        self.body.notes[inst.index()].loc = self.loc;
        if let Position::After(_) | Position::Start(_) = self.position {
            self.position = Position::After(inst);
        }
        inst
    }

    /// Any instruction whose type [follows from its operands](Body::infer_type).
    #[track_caller]
    pub fn inst(&mut self, op: Op, operands: &[Value]) -> Inst {
        self.body.check_values(operands);
        self.body.cx.assert_owns_op(op);
        self.typed(op, self.body.infer_type(op, operands).unwrap_or(Type::VOID), operands)
    }

    /// `add`, `and`, `fmul` and the like, with no flags.
    #[doc(alias = "CreateBinOp")]
    #[track_caller]
    pub fn binary(&mut self, op: BinOp, left: impl Into<Value>, right: impl Into<Value>) -> Inst {
        self.inst(Op::Binary(op), &[left.into(), right.into()])
    }

    /// A conversion to `ty`.
    #[doc(alias = "CreateCast")]
    #[track_caller]
    pub fn cast(&mut self, op: CastOp, value: impl Into<Value>, ty: Type) -> Inst {
        self.typed(Op::Cast(op), ty, &[value.into()])
    }

    /// `icmp`
    #[doc(alias = "CreateICmp")]
    #[track_caller]
    pub fn icmp(&mut self, predicate: IntPredicate, left: impl Into<Value>, right: impl Into<Value>) -> Inst {
        self.inst(Op::ICmp(predicate), &[left.into(), right.into()])
    }

    /// `fcmp`
    #[doc(alias = "CreateFCmp")]
    #[track_caller]
    pub fn fcmp(&mut self, predicate: FloatPredicate, left: impl Into<Value>, right: impl Into<Value>) -> Inst {
        self.inst(Op::FCmp(predicate), &[left.into(), right.into()])
    }

    /// `select`
    #[doc(alias = "CreateSelect")]
    #[track_caller]
    pub fn select(
        &mut self,
        condition: impl Into<Value>,
        if_true: impl Into<Value>,
        if_false: impl Into<Value>,
    ) -> Inst {
        self.inst(Op::Select, &[condition.into(), if_true.into(), if_false.into()])
    }

    /// `freeze`
    #[doc(alias = "CreateFreeze")]
    #[track_caller]
    pub fn freeze(&mut self, value: impl Into<Value>) -> Inst {
        self.inst(Op::Freeze, &[value.into()])
    }

    /// A phi with these inputs; [`Body::add_incoming`] adds more.
    #[doc(alias = "CreatePHI")]
    #[track_caller]
    pub fn phi(&mut self, ty: Type, incoming: &[(Value, Block)]) -> Inst {
        let operands: SmallVec<[Value; 8]> =
            incoming.iter().flat_map(|&(value, block)| [value, block.into()]).collect();
        self.typed(Op::Phi, ty, &operands)
    }

    /// A stack slot for one `ty`, in `addr_space`.
    #[doc(alias = "CreateAlloca")]
    #[track_caller]
    pub fn alloca(&mut self, ty: Type, align: Align, addr_space: u32) -> Inst {
        let one = self.body.cx.int(Type::I32, 1);
        self.typed(
            Op::Alloca(Alloca { ty, align, inalloca: false, swifterror: false }),
            Type::ptr(addr_space),
            &[one.into()],
        )
    }

    /// A load that is neither volatile nor atomic.
    #[doc(alias = "CreateLoad")]
    #[track_caller]
    pub fn load(&mut self, ty: Type, address: impl Into<Value>, align: Align) -> Inst {
        self.typed(Op::Load(Access::simple(align)), ty, &[address.into()])
    }

    /// A store that is neither volatile nor atomic.
    #[doc(alias = "CreateStore")]
    #[track_caller]
    pub fn store(&mut self, value: impl Into<Value>, address: impl Into<Value>, align: Align) -> Inst {
        self.inst(Op::Store(Access::simple(align)), &[value.into(), address.into()])
    }

    /// `getelementptr flags source, base, indices`. With `i8` as the source, the one index counts bytes.
    #[doc(alias("CreateGEP", "getelementptr"))]
    #[track_caller]
    pub fn gep(&mut self, flags: Flags, source: Type, base: impl Into<Value>, indices: &[Value]) -> Inst {
        let operands: SmallVec<[Value; 4]> = std::iter::once(base.into()).chain(indices.iter().copied()).collect();
        if !self.body.cx.allowed_flags(Op::Gep(source), Type::ptr(0)).contains(flags) {
            self.body.refuse("a `getelementptr` can only be `inbounds`, `nusw` or `nuw`; its base is", operands[0]);
        }
        let gep = self.inst(Op::Gep(source), &operands);
        self.body.set_flags(gep, flags);
        gep
    }

    /// `extractvalue`
    #[doc(alias = "CreateExtractValue")]
    #[track_caller]
    pub fn extract_value(&mut self, aggregate: impl Into<Value>, path: &[u32]) -> Inst {
        self.inst(Op::ExtractValue(self.body.cx.field_path(path)), &[aggregate.into()])
    }

    /// `insertvalue`
    #[doc(alias = "CreateInsertValue")]
    #[track_caller]
    pub fn insert_value(&mut self, aggregate: impl Into<Value>, value: impl Into<Value>, path: &[u32]) -> Inst {
        self.inst(Op::InsertValue(self.body.cx.field_path(path)), &[aggregate.into(), value.into()])
    }

    /// A `call`. `args` is followed by the operands of `info`'s bundles, if it has any.
    #[doc(alias = "CreateCall")]
    #[track_caller]
    pub fn call(&mut self, info: CallInfo, callee: impl Into<Value>, args: &[Value]) -> Inst {
        let operands: SmallVec<[Value; 8]> = args.iter().copied().chain([callee.into()]).collect();
        self.inst(Op::Call(info, None), &operands)
    }

    /// `br label target`
    #[doc(alias = "CreateBr")]
    #[track_caller]
    pub fn br(&mut self, target: Block) -> Inst {
        self.inst(Op::Br, &[target.into()])
    }

    /// `br i1 condition, label if_true, label if_false`
    #[doc(alias = "CreateCondBr")]
    #[track_caller]
    pub fn cond_br(&mut self, condition: impl Into<Value>, if_true: Block, if_false: Block) -> Inst {
        self.inst(Op::CondBr, &[condition.into(), if_true.into(), if_false.into()])
    }

    /// `switch`
    #[doc(alias = "CreateSwitch")]
    #[track_caller]
    pub fn switch(&mut self, value: impl Into<Value>, default: Block, cases: &[(Const, Block)]) -> Inst {
        let cases = cases.iter().flat_map(|&(case, target)| [case.into(), target.into()]);
        self.inst(Op::Switch, &[value.into(), default.into()].into_iter().chain(cases).collect::<Vec<_>>())
    }

    /// `ret value`, or `ret void`.
    #[doc(alias = "CreateRet")]
    #[inline]
    #[track_caller]
    pub fn ret(&mut self, value: Option<Value>) -> Inst {
        self.inst(Op::Ret, value.as_slice())
    }

    /// `unreachable`
    #[doc(alias = "CreateUnreachable")]
    #[track_caller]
    pub fn unreachable(&mut self) -> Inst {
        self.inst(Op::Unreachable, &[])
    }
}
