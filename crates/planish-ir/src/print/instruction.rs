//! Blocks, instructions and debug records.

use super::comments::arg_remarks;
use super::printer::Printer;
use super::text::Text;
use crate::{
    Access, Align, AtomicOrdering, Block, Body, Call, CallConv, Inst, Intrinsic, MdKind, Op, Operands, Record,
    RecordKind, SyncScope, TailKind, Type, Value,
};

/// Where the comment after a block's label starts.
const COMMENT_COLUMN: usize = 50;
/// What starts the further lines of a long instruction.
const CONTINUATION: &str = "\n          ";

impl Printer<'_> {
    /// A block, with the blank line or line break that precedes it.
    pub(super) fn block(&mut self, body: &Body, block: Block) {
        let is_entry = body.blocks().next() == Some(block);
        self.out.push(b'\n');
        if !is_entry || !body.name(block).is_empty() {
            let label = &self.locals.spelling(block.into())[1..];
            let padding = COMMENT_COLUMN.saturating_sub(label.len() + 1).max(1);
            self.out.put(label);
            self.out.push(b':');
            if !is_entry {
                self.out.put(&[b' '; COMMENT_COLUMN][..padding]);
                let mut predecessors = body.predecessors(block).peekable();
                self.out.put(if predecessors.peek().is_some() { "; preds = " } else { "; No predecessors!" });
                self.list(predecessors, ", ", |printer, predecessor| printer.value(predecessor.into()));
            }
            self.out.push(b'\n');
        }
        for inst in body.insts(block) {
            for record in body.records_before(inst) {
                self.out.put("    ");
                self.record(body, record);
                self.out.push(b'\n');
            }
            self.out.put("  ");
            self.inst(body, inst);
            if self.numbering.is_some() {
                if let Some(loc) = body.loc(inst) {
                    self.attachment(", ", MdKind::DBG, loc.into());
                }
                self.attachments(", ", body.attachments(inst));
            }
            if body.intrinsic(inst) == Some(Intrinsic::EXPERIMENTAL_GC_RELOCATE) {
                self.relocation_remark(body, inst);
            }
            self.out.push(b'\n');
        }
    }

    pub(super) fn record(&mut self, body: &Body, record: Record) {
        let data = body.record(record);
        let mut operands = body.record_operands(record);
        self.out.put(match data.kind {
            RecordKind::Value => "#dbg_value(",
            RecordKind::Declare => "#dbg_declare(",
            RecordKind::DeclareValue => "#dbg_declare_value(",
            RecordKind::Assign { .. } => "#dbg_assign(",
            RecordKind::Label => "#dbg_label(",
        });
        let address = matches!(data.kind, RecordKind::Assign { .. }).then(|| operands.next_back()).flatten();
        if data.kind != RecordKind::Label {
            self.put_if(data.arg_list, "!DIArgList(");
            self.list(operands, ", ", |printer, operand| printer.value_as_metadata(body, operand));
            self.put_if(data.arg_list, ")");
            self.out.put(", ");
        }
        self.metadata(Some(data.variable));
        self.out.put(", ");
        if data.kind != RecordKind::Label {
            self.metadata(data.expression);
            self.out.put(", ");
        }
        if let RecordKind::Assign { id, address_expression } = data.kind {
            self.metadata(Some(id));
            self.out.put(", ");
            if let Some(address) = address {
                self.value_as_metadata(body, address);
            }
            self.out.put(", ");
            self.metadata(Some(address_expression));
            self.out.put(", ");
        }
        self.metadata(data.loc.map(Into::into));
        self.out.push(b')');
    }

    /// `i32 %x` or `!7`
    fn value_as_metadata(&mut self, body: &Body, value: Value) {
        if self.is_metadata(value) { self.value(value) } else { self.typed_value(body, value) }
    }

    fn is_metadata(&self, value: Value) -> bool {
        value.as_const().is_some_and(|constant| self.cx.const_type(constant) == Type::METADATA)
    }

    /// An instruction, without its attachments.
    pub(super) fn inst(&mut self, body: &Body, inst: Inst) {
        let (op, ty) = (body.op(inst), body.ty(inst));
        if !ty.is_void() {
            self.locals.write(inst.into(), &mut self.out);
            self.out.put(" = ");
        }
        self.opcode(op);
        self.flags(body.flags(inst));
        if let Some(call) = body.call(inst) {
            return self.call(body, inst, &call);
        }

        let mut operands = body.operands(inst);
        match op {
            Op::Load(access) => {
                self.out.push(b' ');
                self.ty(ty);
                self.out.push(b',');
                self.operands(body, operands);
                self.access(access, None);
            }
            Op::Store(access) => {
                self.operands(body, operands);
                self.access(access, None);
            }
            Op::AtomicRmw(update, access) => {
                self.word(update.keyword());
                self.operands(body, operands);
                self.access(access, None);
            }
            Op::CmpXchg { access, failure, .. } => {
                self.operands(body, operands);
                self.access(access, Some(failure));
            }
            Op::Fence(ordering, scope) => self.ordering(ordering, scope),
            Op::Gep(source) => {
                self.out.push(b' ');
                self.ty(source);
                self.out.push(b',');
                self.operands(body, operands);
            }
            Op::Alloca(alloca) => {
                self.put_if(alloca.inalloca, " inalloca");
                self.put_if(alloca.swifterror, " swifterror");
                self.out.push(b' ');
                self.ty(alloca.ty);
                if operands.get(0).is_some_and(|count| count != self.cx.int(Type::I32, 1)) {
                    self.out.push(b',');
                    self.operands(body, operands);
                }
                self.align(alloca.align);
                let addr_space = ty.addr_space().unwrap_or(0);
                self.put_if(addr_space != 0, ",");
                self.addr_space(addr_space, 0);
            }
            Op::Binary(_) => self.alike_operands(body, operands),
            Op::ICmp(predicate) => {
                self.word(predicate.keyword());
                self.alike_operands(body, operands);
            }
            Op::FCmp(predicate) => {
                self.word(predicate.keyword());
                self.alike_operands(body, operands);
            }
            Op::Cast(_) | Op::VaArg => {
                self.operands(body, operands);
                self.out.put(if op == Op::VaArg { ", " } else { " to " });
                self.ty(ty);
            }
            Op::Phi => {
                self.out.push(b' ');
                self.ty(ty);
                self.out.push(b' ');
                self.list(pairs(operands), ", ", |printer, (value, block)| {
                    printer.out.put("[ ");
                    printer.value(value);
                    printer.out.put(", ");
                    printer.value(block);
                    printer.out.put(" ]");
                });
            }
            Op::ShuffleVector if let Some(mask) = operands.get(2).and_then(Value::as_const) => {
                self.operands(body, operands.take(2));
                self.out.put(", ");
                self.shuffle_mask(mask);
            }
            Op::ExtractValue(path) | Op::InsertValue(path) => {
                self.operands(body, operands);
                for &index in self.cx.path_indices(path) {
                    self.out.put(", ");
                    self.out.unsigned(index);
                }
            }
            Op::Ret if operands.len() == 0 => self.out.put(" void"),
            Op::Switch => {
                self.operands(body, operands.by_ref().take(2));
                self.out.put(" [");
                for (case, target) in pairs(operands) {
                    self.out.put("\n   ");
                    self.operands(body, [case, target]);
                }
                self.out.put("\n  ]");
            }
            Op::IndirectBr => {
                self.operands(body, operands.next());
                self.out.push(b',');
                self.bracketed(body, operands);
            }
            Op::LandingPad { .. }
            | Op::CatchSwitch { .. }
            | Op::CatchPad
            | Op::CleanupPad
            | Op::CatchRet
            | Op::CleanupRet => self.exception_operands(body, op, ty, operands),
            _ => self.operands(body, operands),
        }
    }

    /// The opcode, with the markers that come before the flags.
    #[inline]
    fn opcode(&mut self, op: Op) {
        if let Op::Call(_, Some(tail)) = op {
            self.out.put(tail.keyword());
            self.out.push(b' ');
        }
        self.out.put(op.keyword());
        if let Some(access) = op.access() {
            self.put_if(access.ordering.is_some() && matches!(op, Op::Load(_) | Op::Store(_)), " atomic");
            self.put_if(matches!(op, Op::CmpXchg { weak: true, .. }), " weak");
            self.put_if(access.volatile, " volatile");
        }
    }

    fn exception_operands(&mut self, body: &Body, op: Op, ty: Type, mut operands: Operands<'_>) {
        if let Op::LandingPad { cleanup } = op {
            self.out.push(b' ');
            self.ty(ty);
            self.put_if(cleanup, CONTINUATION);
            self.put_if(cleanup, "cleanup");
            for clause in operands {
                self.out.put(CONTINUATION);
                self.out.put(if body.contains(clause) && body.ty(clause).is_array() { "filter" } else { "catch" });
                self.operands(body, [clause]);
            }
            return;
        }
        self.out.put(if op.is_exception_pad() { " within " } else { " from " });
        if let Some(pad) = operands.next() {
            self.value(pad);
        }
        let unwind = match op {
            Op::CatchRet => {
                self.out.put(" to");
                return self.operands(body, operands);
            }
            Op::CleanupRet => operands.next(),
            Op::CatchSwitch { has_unwind } => {
                let unwind = has_unwind.then(|| operands.next()).flatten();
                self.bracketed(body, operands);
                unwind
            }
            _ => return self.bracketed(body, operands),
        };
        self.out.put(if unwind.is_some() { " unwind" } else { " unwind to caller" });
        self.operands(body, unwind);
    }

    fn call(&mut self, body: &Body, inst: Inst, call: &Call<'_>) {
        let (cx, op, attrs) = (self.cx, body.op(inst), call.info.attrs);
        self.calling_convention(call.info.conv);
        self.attrs(attrs.ret(cx));
        if !matches!(op, Op::CallBr(..)) && body.contains(call.callee) {
            self.addr_space(body.ty(call.callee).addr_space().unwrap_or(0), cx.data_layout().program_addr_space());
        }
        self.out.push(b' ');
        let signature = cx.as_function(call.info.signature);
        let result = signature.filter(|signature| !signature.variadic).map(|signature| signature.result);
        self.ty(result.unwrap_or(call.info.signature));
        self.out.push(b' ');
        self.value(call.callee);

        self.out.push(b'(');
        let (params, param_attrs) = (signature.map_or(&[][..], |signature| &signature.params), attrs.params(cx));
        let remarks = arg_remarks(body.intrinsic(inst));
        self.list(call.args().enumerate(), ", ", |printer, (index, arg)| {
            if let Some(remark) = remarks.iter().find(|remark| remark.0 == index) {
                printer.arg_remark(remark, arg);
            }
            let attrs = param_attrs.get(index).copied().unwrap_or_default();
            if params.get(index) == Some(&Type::METADATA) {
                printer.out.put("metadata");
                printer.attrs(attrs);
                printer.out.push(b' ');
                printer.value_as_metadata(body, arg);
            } else {
                printer.type_of(body, arg);
                printer.attrs(attrs);
                printer.out.push(b' ');
                printer.value(arg);
            }
        });
        if let Op::Call(_, Some(TailKind::MustTail)) = op {
            self.ellipsis(cx.signature(body.signature()).variadic, call.args().len());
        }
        self.out.push(b')');
        self.attr_group(attrs.function(cx));

        if call.bundles().next().is_some() {
            self.out.put(" [ ");
            self.list(call.bundles(), ", ", |printer, bundle| {
                printer.string(bundle.tag);
                printer.out.push(b'(');
                printer.list(bundle.operands, ", ", |printer, operand| printer.typed_value(body, operand));
                printer.out.push(b')');
            });
            self.out.put(" ]");
        }

        if op.is_terminator() {
            let operands = body.operands(inst);
            let mut targets = op.successor_operands(operands.len()).filter_map(|index| operands.get(index));
            self.out.put(CONTINUATION);
            self.out.put("to");
            self.operands(body, targets.next());
            if let Op::Invoke(_) = op {
                self.out.put(" unwind");
                self.operands(body, targets);
            } else {
                self.bracketed(body, targets);
            }
        }
    }

    /// The convention after a space, unless it is C's.
    #[inline]
    pub(super) fn calling_convention(&mut self, conv: CallConv) {
        if conv != CallConv::C {
            self.out.push(b' ');
            self.out.display(conv);
        }
    }

    #[inline]
    pub(super) fn word(&mut self, keyword: &str) {
        self.out.push(b' ');
        self.out.put(keyword);
    }

    /// ` i32 %a, ptr %b`
    #[inline]
    fn operands(&mut self, body: &Body, operands: impl IntoIterator<Item = Value>) {
        self.list(operands, ",", |printer, operand| {
            printer.out.push(b' ');
            printer.typed_value(body, operand);
        });
    }

    /// ` i32 %a, %b`, or each with its type if invalid IR gives them different ones.
    fn alike_operands(&mut self, body: &Body, operands: Operands<'_>) {
        let type_of = |value| body.contains(value).then(|| body.ty(value));
        match (operands.get(0), operands.get(1)) {
            (Some(left), Some(right)) if operands.len() == 2 && type_of(left) == type_of(right) => {
                self.operands(body, [left]);
                self.out.put(", ");
                self.value(right);
            }
            _ => self.operands(body, operands),
        }
    }

    /// ` [i32 %a, ptr %b]`
    fn bracketed(&mut self, body: &Body, operands: impl Iterator<Item = Value>) {
        self.out.put(" [");
        self.list(operands, ", ", |printer, operand| printer.typed_value(body, operand));
        self.out.push(b']');
    }

    #[inline]
    fn access(&mut self, access: Access, failure: Option<AtomicOrdering>) {
        if let Some(ordering) = access.ordering {
            self.ordering(ordering, access.scope);
        }
        if let Some(failure) = failure {
            self.word(failure.keyword());
        }
        self.align(access.align);
    }

    fn ordering(&mut self, ordering: AtomicOrdering, scope: SyncScope) {
        if scope != SyncScope::SYSTEM {
            self.out.put(" syncscope(");
            self.string(scope.0);
            self.out.push(b')');
        }
        self.word(ordering.keyword());
    }

    #[inline]
    pub(super) fn align(&mut self, align: Align) {
        self.out.put(", align ");
        self.out.unsigned(align.bytes());
    }
}

fn pairs(mut operands: Operands<'_>) -> impl Iterator<Item = (Value, Value)> {
    std::iter::from_fn(move || operands.next().zip(operands.next()))
}
