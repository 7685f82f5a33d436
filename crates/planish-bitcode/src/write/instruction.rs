//! The record of each instruction.

use planish_ir::{Access, Alloca, Call, CallInfo, Flags, Inst, Op, Operands, SyncScope, TailKind, Type, Value};

use super::function::FunctionWriter;
use super::records::{alignment, gep_flags};
use crate::bitstream::{AbbrevId, encode_signed};
use crate::codes::{call, function as code};

/// Fields.
impl FunctionWriter<'_> {
    #[inline]
    fn field(&mut self, field: impl Into<u64>) -> &mut Self {
        self.out.push(field);
        self
    }

    #[inline]
    fn ty(&mut self, ty: Type) -> &mut Self {
        self.field(self.encoder.type_id(ty))
    }

    /// The id of a block, or of a value that is not counted from here.
    #[inline]
    fn absolute(&mut self, value: Value) -> &mut Self {
        self.field(self.value_id(value))
    }

    #[inline]
    fn all_absolute(&mut self, values: impl Iterator<Item = Value>) -> &mut Self {
        values.fold(self, Self::absolute)
    }

    #[inline]
    fn relative(&mut self, id: u32) -> &mut Self {
        self.field(self.next_value.wrapping_sub(id))
    }

    /// A value whose type the reader knows.
    #[inline]
    pub(super) fn value(&mut self, value: Value) -> &mut Self {
        self.relative(self.value_id(value))
    }

    /// A value, and its type too if the reader has not met it yet.
    #[inline(always)]
    fn typed(&mut self, value: Value) -> &mut Self {
        let id = self.value_id(value);
        self.relative(id);
        if id < self.next_value { self } else { self.type_of(value) }
    }

    #[cold]
    fn type_of(&mut self, value: Value) -> &mut Self {
        self.ty(self.body.ty(value))
    }

    #[inline]
    fn all_typed(&mut self, values: Operands) -> &mut Self {
        values.fold(self, Self::typed)
    }

    #[inline]
    fn flags(&mut self, flags: Flags) -> &mut Self {
        self.out.optional_flags(flags);
        self
    }

    fn scope(&mut self, scope: SyncScope) -> &mut Self {
        self.field(self.encoder.ids.sync_scopes.id(scope.0))
    }

    fn ordering(&mut self, access: Access) -> &mut Self {
        self.field(access.ordering.map_or(0, |ordering| ordering.code())).scope(access.scope)
    }

    #[inline]
    fn emit(&mut self, code: u32) {
        self.out.emit(code);
    }

    #[inline]
    fn emit_as(&mut self, abbrevs: &[AbbrevId], code: u32) {
        self.out.emit_as(abbrevs, code);
    }
}

/// Records.
impl FunctionWriter<'_> {
    pub(super) fn instruction(&mut self, inst: Inst) {
        let (body, abbrevs) = (self.body, self.encoder.abbrevs);
        let (op, operands, flags) = (body.op(inst), body.operands(inst), body.flags(inst));
        let at = |index| body.operand(inst, index);
        match op {
            Op::Ret => self.all_typed(operands).emit_as(&abbrevs.ret, code::RET),
            Op::Br => self.absolute(at(0)).emit_as(&[abbrevs.br], code::BR),
            Op::CondBr => self.absolute(at(1)).absolute(at(2)).value(at(0)).emit_as(&[abbrevs.cond_br], code::BR),
            Op::Switch => self.ty(body.ty(at(0))).value(at(0)).all_absolute(operands.skip(1)).emit(code::SWITCH),
            Op::IndirectBr => {
                self.ty(body.ty(at(0))).value(at(0)).all_absolute(operands.skip(1)).emit(code::INDIRECT_BR);
            }
            Op::Resume => self.typed(at(0)).emit(code::RESUME),
            Op::Unreachable => self.emit(code::UNREACHABLE),
            Op::CleanupRet => self.value(at(0)).all_absolute(operands.skip(1)).emit(code::CLEANUP_RET),
            Op::CatchRet => self.value(at(0)).absolute(at(1)).emit(code::CATCH_RET),
            Op::CatchSwitch { has_unwind } => {
                let handlers = operands.skip(1 + usize::from(has_unwind));
                self.value(at(0)).field(handlers.len() as u64).all_absolute(handlers);
                self.all_absolute(has_unwind.then(|| at(1)).into_iter()).emit(code::CATCH_SWITCH);
            }
            Op::CatchPad | Op::CleanupPad => {
                self.value(at(0)).field(operands.len() as u64 - 1);
                let code = if op == Op::CatchPad { code::CATCH_PAD } else { code::CLEANUP_PAD };
                operands.skip(1).fold(self, Self::typed).emit(code);
            }
            Op::LandingPad { cleanup } => {
                self.ty(body.ty(inst)).field(cleanup).field(operands.len() as u64);
                for clause in operands {
                    self.field(body.ty(clause).is_array()).typed(clause);
                }
                self.emit(code::LANDING_PAD);
            }
            Op::Call(..) | Op::Invoke(_) | Op::CallBr(..) => self.call(inst),

            // `fneg` is the only unary operator, and has the number 0.
            Op::FNeg => self.typed(at(0)).field(0_u8).flags(flags).emit(code::UNARY),
            Op::Binary(op) => {
                let abbrev = abbrevs.binary[usize::from(!flags.is_empty())];
                self.typed(at(0)).value(at(1)).field(op.code()).flags(flags).emit_as(&[abbrev], code::BINARY);
            }
            Op::Cast(op) => {
                let abbrev = abbrevs.cast[usize::from(!flags.is_empty())];
                self.typed(at(0)).ty(body.ty(inst)).field(op.code()).flags(flags).emit_as(&[abbrev], code::CAST);
            }
            Op::ICmp(predicate) => self.compare(at(0), at(1), predicate.code(), flags),
            Op::FCmp(predicate) => self.compare(at(0), at(1), predicate.code(), flags),
            Op::Select => self.typed(at(1)).value(at(2)).typed(at(0)).flags(flags).emit(code::SELECT),
            Op::Freeze => self.typed(at(0)).emit(code::FREEZE),
            Op::Phi => {
                self.ty(body.ty(inst));
                for (value, predecessor) in body.incoming(inst) {
                    let distance = i64::from(self.next_value) - i64::from(self.value_id(value));
                    self.field(encode_signed(distance)).absolute(predecessor.into());
                }
                self.flags(flags).emit(code::PHI);
            }
            Op::VaArg => self.ty(body.ty(at(0))).value(at(0)).ty(body.ty(inst)).emit(code::VA_ARG),

            Op::ExtractElement => self.all_typed(operands).emit(code::EXTRACT_ELEMENT),
            Op::InsertElement => self.typed(at(0)).value(at(1)).typed(at(2)).emit(code::INSERT_ELEMENT),
            Op::ShuffleVector => self.typed(at(0)).value(at(1)).typed(at(2)).emit(code::SHUFFLE),
            Op::ExtractValue(path) | Op::InsertValue(path) => {
                let code = if op == Op::ExtractValue(path) { code::EXTRACT_VALUE } else { code::INSERT_VALUE };
                self.all_typed(operands).out.extend(body.cx().path_indices(path).iter().copied()).emit(code);
            }

            Op::Alloca(alloca) => self.alloca(alloca, at(0), body.ty(inst)),
            Op::Gep(source) => {
                self.field(gep_flags(flags)).ty(source).all_typed(operands).emit_as(&[abbrevs.gep], code::GEP);
            }
            Op::Load(access) => {
                self.typed(at(0)).ty(body.ty(inst)).access(access, abbrevs.load, code::LOAD, code::ATOMIC_LOAD);
            }
            Op::Store(access) => {
                self.typed(at(1)).typed(at(0)).access(access, abbrevs.store, code::STORE, code::ATOMIC_STORE);
            }
            Op::Fence(ordering, scope) => self.field(ordering.code()).scope(scope).emit(code::FENCE),
            Op::CmpXchg { access, failure, weak } => {
                self.typed(at(0)).typed(at(1)).value(at(2)).field(access.volatile).ordering(access);
                self.field(failure.code()).field(weak).field(alignment(access.align)).emit(code::CMP_XCHG);
            }
            Op::AtomicRmw(op, access) => {
                self.all_typed(operands).field(op.code()).field(access.volatile).ordering(access);
                self.field(alignment(access.align)).emit(code::ATOMIC_RMW);
            }
        }
    }

    fn compare(&mut self, left: Value, right: Value, predicate: u64, flags: Flags) {
        let abbrev = self.encoder.abbrevs.compare;
        self.typed(left).value(right).field(predicate).flags(flags).emit_as(&[abbrev], code::COMPARE);
    }

    /// Ends the record of a `load` or a `store`.
    #[inline]
    fn access(&mut self, access: Access, abbrev: AbbrevId, plain: u32, atomic: u32) {
        self.field(alignment(access.align)).field(access.volatile);
        if access.ordering.is_none() { self.emit_as(&[abbrev], plain) } else { self.ordering(access).emit(atomic) }
    }

    fn alloca(&mut self, alloca: Alloca, count: Value, result: Type) {
        const EXPLICIT_TYPE: u64 = 1 << 6;
        // The alignment outgrew its five bits, and goes on above the flags.
        let align = alignment(alloca.align);
        let flags = u64::from(alloca.inalloca) << 5 | EXPLICIT_TYPE | u64::from(alloca.swifterror) << 7;
        let count_type = self.body.ty(count);
        self.ty(alloca.ty).ty(count_type).absolute(count).field(align & 31 | flags | align >> 5 << 8);
        let usual_space = self.body.cx().data_layout().alloca_addr_space();
        self.out.extend(result.addr_space().filter(|&space| space != usual_space));
        self.emit_as(&[self.encoder.abbrevs.alloca], code::ALLOCA);
    }

    fn call(&mut self, inst: Inst) {
        let body = self.body;
        let call = body.call(inst).expect("a call has a callee");
        self.bundles(&call);
        let CallInfo { signature, attrs, conv, .. } = call.info;
        let markers = conv.code() << call::CONVENTION_SHIFT | call::EXPLICIT_TYPE;
        let mut targets = body.targets(inst).map(Value::from);
        self.field(self.encoder.ids.attr_lists.id_plus_one(attrs));
        let code = match body.op(inst) {
            Op::Call(_, tail) => {
                let tail = match tail {
                    None => 0,
                    Some(TailKind::Tail) => call::TAIL,
                    Some(TailKind::MustTail) => call::TAIL | call::MUST_TAIL,
                    Some(TailKind::NoTail) => call::NO_TAIL,
                };
                let flags = body.flags(inst);
                self.field(markers | tail | if flags.is_empty() { 0 } else { call::HAS_FAST_MATH }).flags(flags);
                code::CALL
            }
            Op::CallBr(_, indirect) => {
                self.field(markers).all_absolute(targets.next().into_iter()).field(indirect).all_absolute(targets);
                code::CALL_BR
            }
            _ => {
                self.field(conv.code() | call::INVOKE_EXPLICIT_TYPE).all_absolute(targets);
                code::INVOKE
            }
        };
        self.ty(signature).typed(call.callee);
        let mut args = call.args();
        for (&param, arg) in body.cx().signature(signature).params.iter().zip(&mut args) {
            match param {
                Type::METADATA => self.relative(self.metadata_id(arg)),
                Type::LABEL => self.absolute(arg),
                _ => self.value(arg),
            };
        }
        let abbrev = self.encoder.abbrevs.call;
        self.all_typed(args).emit_as(&[abbrev], code);
    }

    /// Each bundle is a record before that of its call.
    fn bundles(&mut self, call: &Call) {
        for bundle in call.bundles() {
            self.field(self.encoder.ids.bundle_tags.id(bundle.tag));
            for operand in bundle.operands {
                if self.body.ty(operand) == Type::METADATA {
                    self.field(call::BUNDLE_METADATA).value(operand);
                } else {
                    self.typed(operand);
                }
            }
            self.emit(code::OPERAND_BUNDLE);
        }
    }
}
