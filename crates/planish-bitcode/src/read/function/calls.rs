//! `call`, `invoke` and `callbr`.

use planish_ir::{
    Attr, AttrKind, Block, BundleShape, Bundles, CallConv, CallInfo, ConstKind, ConstraintRole as Role, InlineAsm, Op,
    TailKind, Type, Value,
};

use super::FunctionReader;
use super::instructions::Decoded;
use crate::codes::call as marker;
use crate::read::error::{Fault, Result, entry, require};
use crate::read::fields::{Fields, keyword};

/// The operand bundles that the next call will take.
#[derive(Default)]
pub(super) struct PendingBundles {
    shapes: Vec<BundleShape>,
    operands: Vec<Value>,
}

impl PendingBundles {
    pub fn is_empty(&self) -> bool {
        self.shapes.is_empty()
    }
}

/// What the three kinds of call say before their arguments.
struct Head {
    info: CallInfo,
    signature_id: u64,
    callee: Value,
}

const CONVENTION_MASK: u64 = 0x3ff;

impl FunctionReader<'_> {
    pub(super) fn operand_bundle(&mut self, fields: &mut Fields) -> Result<()> {
        let tag = entry(&self.tables.bundle_tags, fields.next()?, "bundle tag")?;
        while !fields.is_empty() {
            let mut after_marker = *fields;
            if after_marker.next()? == marker::BUNDLE_METADATA {
                *fields = after_marker;
                self.metadata_operand(fields)?;
            } else {
                self.any_operand(fields)?;
            }
        }
        self.bundles.shapes.push(BundleShape { tag, len: self.operands.len() as u32 });
        self.bundles.operands.append(&mut self.operands);
        Ok(())
    }

    /// `None` if the call became a debug record.
    #[inline]
    pub(super) fn call(&mut self, fields: &mut Fields) -> Result<Option<Decoded>> {
        let (attrs, markers) = (fields.next()?, fields.next()?);
        let flag_bits = if markers & marker::HAS_FAST_MATH != 0 { fields.next()? } else { 0 };
        let mut head =
            self.head(attrs, markers >> marker::CONVENTION_SHIFT, markers & marker::EXPLICIT_TYPE, fields)?;
        if !self.outer.debug_intrinsics.is_empty()
            && let Some(&intrinsic) =
                head.callee.as_global().and_then(|callee| self.outer.debug_intrinsics.get(&callee))
        {
            return self.debug_intrinsic_call(intrinsic, head.info.signature, fields).map(|()| None);
        }
        self.arguments(&mut head, fields)?;
        let info = self.finish_call(head, &[])?;
        let tail = [
            (marker::NO_TAIL, TailKind::NoTail),
            (marker::MUST_TAIL, TailKind::MustTail),
            (marker::TAIL, TailKind::Tail),
        ]
        .into_iter()
        .find_map(|(bit, kind)| (markers & bit != 0).then_some(kind));
        Ok(Some(Decoded { op: Op::Call(info, tail), ty: None, flag_bits }))
    }

    pub(super) fn invoke(&mut self, fields: &mut Fields) -> Result<Decoded> {
        let (attrs, markers) = (fields.next()?, fields.next()?);
        let targets = [self.block(fields.next()?)?, self.block(fields.next()?)?];
        let mut head = self.head(attrs, markers, markers & marker::INVOKE_EXPLICIT_TYPE, fields)?;
        self.arguments(&mut head, fields)?;
        Ok(Op::Invoke(self.finish_call(head, &targets)?).into())
    }

    pub(super) fn call_br(&mut self, fields: &mut Fields) -> Result<Decoded> {
        let (attrs, markers) = (fields.next()?, fields.next()?);
        let mut targets = vec![self.block(fields.next()?)?];
        let count = u16::try_from(fields.next()?).map_err(|_| Fault::refused("a `callbr` has over 65,535 targets"))?;
        for &number in fields.take(count.into())?.rest() {
            targets.push(self.block(number)?);
        }
        let mut head =
            self.head(attrs, markers >> marker::CONVENTION_SHIFT, markers & marker::EXPLICIT_TYPE, fields)?;
        self.arguments(&mut head, fields)?;
        self.upgrade_label_arguments(&mut head, &targets[1..])?;
        Ok(Op::CallBr(self.finish_call(head, &targets)?, count).into())
    }

    #[inline]
    fn head(&mut self, attrs: u64, convention: u64, explicit_type: u64, fields: &mut Fields) -> Result<Head> {
        let signature_id = fields.next()?;
        let signature = self.tables.types.get(signature_id)?;
        require(explicit_type != 0 && signature.is_function(), "a call does not have a function type")?;
        let conv = keyword(convention & CONVENTION_MASK, CallConv::from_code, "calling convention")?;
        let info = CallInfo { signature, attrs: self.tables.attributes.get(attrs)?, conv, bundles: Bundles::NONE };
        self.any_operand(fields)?;
        Ok(Head { info, signature_id, callee: self.operands.pop().expect("it has just been added") })
    }

    #[inline]
    fn arguments(&mut self, head: &mut Head, fields: &mut Fields) -> Result<()> {
        let signature = self.cx.signature(head.info.signature);
        for &param in &signature.params {
            match param {
                Type::LABEL => self.block_operand(fields)?,
                Type::METADATA => self.metadata_operand(fields)?,
                _ => self.operand(fields, param)?,
            }
        }
        while signature.variadic && !fields.is_empty() {
            self.any_operand(fields)?;
        }
        if self.tables.types.has_typed_pointers() {
            self.add_element_types(head)?;
        }
        Ok(())
    }

    /// Metadata has ids of its own, which are counted back from the next value's all the same.
    fn metadata_operand(&mut self, fields: &mut Fields) -> Result<()> {
        let value = self.metadata_value(self.metadata.get(self.relative_id(fields)?.into())?)?;
        self.operands.push(value);
        Ok(())
    }

    /// Adds the operands that follow the arguments.
    #[inline]
    fn finish_call(&mut self, Head { mut info, callee, .. }: Head, targets: &[Block]) -> Result<CallInfo> {
        if !self.bundles.is_empty() {
            let too_many = || Fault::refused("the module has over 65,535 combinations of operand bundles");
            info.bundles = self.cx.bundles(&self.bundles.shapes).ok_or_else(too_many)?;
            self.bundles.shapes.clear();
            self.operands.append(&mut self.bundles.operands);
        }
        self.operands.extend(targets.iter().map(|&target| Value::from(target)));
        self.operands.push(callee);
        Ok(info)
    }
}

/// Calls from older producers.
impl<'a> FunctionReader<'a> {
    /// The assembly that `callee` is and the roles of its constraints, unless those are for the verifier to refuse.
    fn inline_asm(&self, callee: Value) -> Result<Option<(&'a InlineAsm, Vec<Role>)>> {
        let Some(ConstKind::InlineAsm(asm)) = callee.as_const().map(|callee| self.cx.const_kind(callee)) else {
            return Ok(None);
        };
        self.tables.stream.spend(self.cx.str(asm.constraints).len() as u64)?;
        Ok(asm.constraint_roles(self.cx).ok().map(|roles| (asm, roles)))
    }

    /// Where the meaning of a call depended on the type that an argument points to, says it with `elementtype`.
    fn add_element_types(&mut self, head: &mut Head) -> Result<()> {
        let cx = self.cx;
        let mut pointers = Vec::new();
        if let Some((_, roles)) = self.inline_asm(head.callee)? {
            let arguments = roles.into_iter().filter(|&role| takes_argument(role)).enumerate();
            pointers.extend(arguments.filter(|&(_, role)| role != Role::Input).map(|(index, _)| index));
        } else if let Some(callee) = head.callee.as_global() {
            let name = cx.str(cx.global_name(callee));
            let intrinsic = POINTEE_INTRINSICS.iter().find(|(prefix, _)| name.starts_with(prefix.as_bytes()));
            pointers.extend(intrinsic.map(|&(_, index)| index));
        }
        for index in pointers {
            let attrs = &mut head.info.attrs;
            if !attrs.param(cx, index).has(cx, AttrKind::ElementType)
                && let Some(pointee) = self.tables.types.param_pointee(head.signature_id, index)
            {
                *attrs = attrs.with_param_attr(cx, index, Attr::Type(AttrKind::ElementType, pointee));
                self.tables.stream.spend(size_of_val(attrs.sets(cx)) as u64)?;
            }
        }
        Ok(())
    }

    /// Before LLVM 15, `asm goto` took the address of each indirect target as an argument, and had no `!` constraints.
    fn upgrade_label_arguments(&mut self, head: &mut Head, labels: &[Block]) -> Result<()> {
        let cx = self.cx;
        let is_old = |(_, roles): &(_, Vec<Role>)| !labels.is_empty() && !roles.contains(&Role::Label);
        let Some((asm, roles)) = self.inline_asm(head.callee)?.filter(is_old) else { return Ok(()) };
        let function = self.body.function();
        let addresses = labels.iter().map(|label| self.tables.addresses.get(cx, function, label.index() as u32));
        let kept = self.operands.len().saturating_sub(labels.len());
        require(self.operands[kept..].iter().copied().eq(addresses), "a `callbr` does not pass its targets")?;
        self.operands.truncate(kept);

        let mut arguments = 0;
        let marked = cx.str(asm.constraints).split(|&byte| byte == b',').zip(roles).map(|(constraint, role)| {
            arguments += usize::from(takes_argument(role));
            [if takes_argument(role) && arguments > kept { &b"!"[..] } else { b"" }, constraint].concat()
        });
        let constraints = cx.intern(marked.collect::<Vec<_>>().join(&b','));
        let params: Vec<Type> = self.operands.iter().map(|&arg| self.body.ty(arg)).collect();
        let signature = cx.unchecked_function_type(cx.signature(head.info.signature).result, &params, false);
        head.info.signature = signature;
        head.callee = cx.inline_asm(&InlineAsm { signature, constraints, ..*asm }).into();
        Ok(())
    }
}

/// The intrinsics that need `elementtype`, by the start of their names, with the argument that carries it.
const POINTEE_INTRINSICS: [(&str, usize); 10] = [
    ("llvm.preserve.array.access.index.", 0),
    ("llvm.preserve.struct.access.index.", 0),
    ("llvm.aarch64.ldaxr.", 0),
    ("llvm.aarch64.ldxr.", 0),
    ("llvm.aarch64.stlxr.", 1),
    ("llvm.aarch64.stxr.", 1),
    ("llvm.arm.ldaex.", 0),
    ("llvm.arm.ldrex.", 0),
    ("llvm.arm.stlex.", 1),
    ("llvm.arm.strex.", 1),
];

fn takes_argument(role: Role) -> bool {
    matches!(role, Role::Input | Role::IndirectInput | Role::IndirectOutput)
}
