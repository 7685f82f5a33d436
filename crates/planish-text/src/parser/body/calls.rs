//! `call`, `invoke` and `callbr`.

use planish_ir::{
    AttrList, AttrSet, Block, BundleShape, Bundles, CallInfo, Flags, InlineAsm, Op, Str, TailKind, Type, Value,
};
use planish_upgrade::DebugIntrinsic;
use smallvec::SmallVec;

use super::{BodyParser, Parsed};
use crate::lexer::Kind;
use crate::parser::fault::{Fault, Result, require};
use crate::parser::metadata::settled;
use crate::parser::tables::Name;
use crate::parser::types::Types;

/// What is called, which is written before the arguments that may settle its type.
enum Callee {
    Value(Value),
    Asm(InlineAsm),
}

/// The types and attributes of a call's arguments.
#[derive(Default)]
struct Arguments {
    types: Types,
    attrs: SmallVec<[AttrSet; 16]>,
}

impl BodyParser<'_> {
    /// A call of any kind; `None` if it became a debug record in `block`.
    /// If the callee is an intrinsic with no declaration, `undeclared` gets its name and offset.
    pub(super) fn call(
        &mut self,
        block: Block,
        is_named: bool,
        undeclared: &mut Option<(Str, usize)>,
    ) -> Result<Option<Parsed>> {
        let cx = self.cx;
        let tail = self.eat_keyword(TailKind::from_keyword);
        let keyword = if tail.is_some() { b"call" } else { self.word() };
        if tail.is_some() {
            self.expect_word("call")?
        } else {
            self.advance()
        }
        let flags = if keyword == b"call" { self.flags() } else { Flags::empty() };
        let conv = self.calling_convention()?;
        let result_attrs = self.result_attributes()?;
        let addr_space = self.optional_addr_space()?.unwrap_or(cx.data_layout().program_addr_space());
        let (type_offset, written_type) = (self.offset(), self.type_or_void()?);

        let callee_offset = self.offset();
        if keyword == b"call"
            && !is_named
            && self.at(Kind::GlobalName)
            && let Some(intrinsic) = DebugIntrinsic::named(self.token().text)
        {
            return self.debug_call(intrinsic, block).map(|()| None);
        }
        let callee = self.callee(Type::ptr(addr_space), undeclared)?;
        let arguments_offset = self.offset();
        let arguments = self.arguments(tail == Some(TailKind::MustTail))?;
        let signature = if written_type.is_function() {
            self.check_arguments(written_type, &arguments.types, arguments_offset)?;
            written_type
        } else {
            require(written_type.can_be_result(), type_offset, "a function cannot return this type")?;
            cx.unchecked_function_type(written_type, &arguments.types, false)
        };
        let (attrs, groups) = self.function_attributes()?;
        let attrs = AttrList::new(cx, self.tables.with_groups(attrs, &groups), result_attrs, &arguments.attrs);
        let info = CallInfo { signature, attrs, conv, bundles: self.bundles()? };

        let op = match keyword {
            b"call" => Op::Call(info, tail),
            b"invoke" => self.invoke_targets().map(|()| Op::Invoke(info))?,
            _ => Op::CallBr(info, self.callbr_targets()?),
        };
        self.operands.push(match callee {
            Callee::Value(value) => value,
            Callee::Asm(asm) => {
                let asm = InlineAsm { signature, ..asm };
                asm.constraint_roles(cx).map_err(|rule| Fault::new(callee_offset, rule))?;
                cx.inline_asm(&asm).into()
            }
        });
        Ok(Some(Parsed { op, flags, ty: None }))
    }

    fn callee(&mut self, ty: Type, undeclared: &mut Option<(Str, usize)>) -> Result<Callee> {
        if self.eat_word("asm") {
            return self.inline_asm().map(Callee::Asm);
        }
        if self.at(Kind::GlobalName)
            && self.token().text.starts_with(b"llvm.")
            && let name = Name::of(self.token())
            && !self.tables.globals.contains_key(&name)
        {
            let cx = self.cx;
            *undeclared = Some((cx.intern(name.text()), self.offset()));
            return Ok(self.then(Callee::Value(cx.poison(ty).into())));
        }
        self.value(ty).map(Callee::Value)
    }

    /// Reads `(type attributes value, ...)`, as the first operands.
    fn arguments(&mut self, is_musttail: bool) -> Result<Arguments> {
        let forwards_varargs = is_musttail && self.cx.signature(self.body.signature()).variadic;
        let mut arguments = Arguments::default();
        self.expect(Kind::LeftParen)?;
        loop {
            let offset = self.offset();
            if !self.has_item(arguments.types.len(), Kind::RightParen)? {
                require(!forwards_varargs, offset, "a musttail call in a variadic function ends in `...`")?;
                return Ok(arguments);
            }
            if forwards_varargs && self.eat(Kind::Ellipsis) {
                return self.expect(Kind::RightParen).map(|()| arguments);
            }
            let ty = self.parameter_type()?;
            arguments.types.push(ty);
            arguments.attrs.push(if ty == Type::METADATA { AttrSet::EMPTY } else { self.parameter_attributes()? });
            self.argument(ty)?;
        }
    }

    /// Reads a value, or metadata, as the next operand.
    #[inline]
    fn argument(&mut self, ty: Type) -> Result {
        if ty != Type::METADATA {
            return self.operand(ty);
        }
        let value = self.metadata_value()?;
        self.operands.push(value);
        Ok(())
    }

    /// What follows the type `metadata`: a node, a string, or a value with its own type.
    pub(super) fn metadata_value(&mut self) -> Result<Value> {
        if matches!(self.kind(), Kind::MetadataId | Kind::MetadataName | Kind::Bang) {
            let metadata = settled(self.metadata()?);
            return Ok(self.cx.metadata_operand(metadata).into());
        }
        let ty = self.wrapped_type()?;
        self.value(ty)
    }

    /// Reads arguments with no attributes, up to `close`, as the next operands. Returns how many there are.
    pub(super) fn argument_list(&mut self, close: Kind) -> Result<usize> {
        let mut count = 0;
        while self.has_item(count, close)? {
            let ty = self.ty()?;
            self.argument(ty)?;
            count += 1;
        }
        Ok(count)
    }

    fn check_arguments(&self, signature: Type, types: &[Type], offset: usize) -> Result {
        let params = &self.cx.signature(signature).params;
        let Some(index) = params.iter().zip(types).position(|(param, ty)| param != ty) else { return Ok(()) };
        let (found, wanted) = (self.show(types[index]), self.show(params[index]));
        Err(Fault::new(offset, format_args!("argument {} has type {found}, but {wanted} is needed", index + 1)))
    }

    /// Reads `["tag"(type value, ...), ...]`, if it is there, as the next operands.
    #[inline]
    fn bundles(&mut self) -> Result<Bundles> {
        let offset = self.offset();
        if !self.eat(Kind::LeftBracket) {
            return Ok(Bundles::NONE);
        }
        let mut shapes = Vec::new();
        while self.has_item(shapes.len(), Kind::RightBracket)? {
            let tag = self.interned_string()?;
            self.expect(Kind::LeftParen)?;
            shapes.push(BundleShape { tag, len: self.argument_list(Kind::RightParen)? as u32 });
        }
        require(!shapes.is_empty(), offset, "a list of operand bundles cannot be empty")?;
        self.cx.bundles(&shapes).ok_or_else(|| Fault::new(offset, "the module has too many kinds of operand bundle"))
    }

    fn invoke_targets(&mut self) -> Result {
        self.expect_word("to")?;
        self.label_operand()?;
        self.expect_word("unwind")?;
        self.label_operand()
    }

    /// Returns how many indirect targets there are.
    fn callbr_targets(&mut self) -> Result<u16> {
        self.expect_word("to")?;
        self.label_operand()?;
        let offset = self.offset();
        self.label_list()?.try_into().map_err(|_| Fault::new(offset, "a callbr has at most 65535 indirect targets"))
    }
}
