//! `printf` and its kin with a format that needs no parsing, and output of one byte.

use planish_ir::{Access, Align, AttrKind, CastOp, Flags, GlobalData, Inst, Intrinsic as I, Op, Type, Value};
use planish_target::LibraryFunction;

use crate::instcombine::Combiner;

/// What a format and its arguments print.
enum Printed {
    Text(Value),
    Byte(Value),
}

impl Combiner<'_> {
    pub(super) fn simplify_stdio(&mut self, call: Inst, name: &str, args: &[Value]) -> Option<Value> {
        match (name, args) {
            ("sprintf", &[to, format, ref rest @ ..]) => self.simplify_sprintf(call, to, None, format, rest),
            ("snprintf", &[to, room, format, ref rest @ ..]) => {
                self.simplify_sprintf(call, to, Some(self.size(room)?), format, rest)
            }
            // The functions that these become have other results.
            _ if self.body.has_uses(call) => None,
            ("printf", &[format, ref rest @ ..]) => self.simplify_printf(format, rest),
            ("fprintf", &[stream, format, ref rest @ ..]) => match self.printed(format, rest)? {
                Printed::Text(text) => {
                    self.simplify_fputs(text, stream).or_else(|| self.call_library("fputs", &[text, stream]))
                }
                Printed::Byte(byte) => self.call_library("fputc", &[byte, stream]),
            },
            ("fputs", &[text, stream]) => self.simplify_fputs(text, stream),
            ("puts", &[text]) if self.constant_string(text)?.is_empty() => {
                self.call_library("putchar", &[self.int(Type::I32, b'\n'.into())])
            }
            _ => None,
        }
    }

    fn printed(&self, format: Value, args: &[Value]) -> Option<Printed> {
        match (self.constant_string(format)?, args) {
            (b"%s", &[text]) if self.body.ty(text) == Type::PTR => Some(Printed::Text(text)),
            (b"%c", &[byte]) if self.body.ty(byte) == Type::I32 => Some(Printed::Byte(byte)),
            (text, _) => (!text.contains(&b'%')).then_some(Printed::Text(format)),
        }
    }

    fn simplify_fputs(&mut self, text: Value, stream: Value) -> Option<Value> {
        match *self.constant_string(text)? {
            [] => None,
            [byte] => self.call_library("fputc", &[self.int(Type::I32, byte.into()), stream]),
            // It takes two more arguments.
            _ if self.symbols.function_attrs(self.body.function()).has(self.symbols, AttrKind::OptSize) => None,
            ref bytes => {
                self.call_library("fwrite", &[text, self.make_size(bytes.len()), self.make_size(1), stream])?;
                Some(self.int(Type::I32, 0))
            }
        }
    }

    fn simplify_printf(&mut self, format: Value, args: &[Value]) -> Option<Value> {
        if let (b"%s\n", &[text]) = (self.constant_string(format)?, args) {
            return (self.body.ty(text) == Type::PTR).then(|| self.call_library("puts", &[text]))?;
        }
        let text = match self.printed(format, args)? {
            Printed::Text(text) => self.constant_string(text)?,
            Printed::Byte(byte) => return self.call_library("putchar", &[byte]),
        };
        match text {
            [] => Some(self.int(Type::I32, 0)),
            &[byte] => self.call_library("putchar", &[self.int(Type::I32, byte.into())]),
            [line @ .., b'\n'] if self.symbols.data_layout().globals_addr_space() == 0 => {
                LibraryFunction::declare(self.symbols, self.body, "puts")?;
                let text = self.symbols.bytes(&[line, b"\0"].concat());
                let data = GlobalData::private_constant(self.symbols.const_type(text), text);
                let text =
                    self.symbols.request_global(self.body, "str", 0, GlobalData { align: Some(Align::ONE), ..data });
                self.call_library("puts", &[text.into()])
            }
            _ => None,
        }
    }

    /// With `room`, it is `snprintf`.
    fn simplify_sprintf(
        &mut self,
        call: Inst,
        to: Value,
        room: Option<usize>,
        format: Value,
        args: &[Value],
    ) -> Option<Value> {
        // POSIX lets a size above `INT_MAX` fail.
        let limit = Some(room.unwrap_or(i32::MAX as usize)).filter(|&limit| limit <= i32::MAX as usize)?;
        let text = match self.printed(format, args)? {
            Printed::Text(text) => text,
            Printed::Byte(_) if limit < 2 => return None,
            Printed::Byte(byte) => {
                let byte = self.make_cast(CastOp::Trunc, byte, Type::I8);
                self.store_byte(byte, to, 0);
                self.store_byte(self.int(Type::I8, 0), to, 1);
                return Some(self.int(Type::I32, 1));
            }
        };
        let Some(bytes) = self.constant_string(text) else {
            let is_strcpy = room.is_none() && !self.body.has_uses(call);
            return is_strcpy.then(|| self.call_library("strcpy", &[to, text]))?.map(|_| self.int(Type::I32, 0));
        };
        let len = i32::try_from(bytes.len()).ok().filter(|_| self.has_library("memcpy"))?;
        if bytes.len() < limit {
            self.copy_constant_string(to, text);
        } else if let Some(kept) = limit.checked_sub(1) {
            self.make_mem_intrinsic(I::MEMCPY, to, text, self.make_size(kept));
            self.store_byte(self.int(Type::I8, 0), to, kept);
        }
        Some(self.int(Type::I32, len.into()))
    }

    fn store_byte(&mut self, byte: Value, base: Value, offset: usize) {
        let address = self.make_inbounds_offset(base, offset as u64);
        self.insert(Op::Store(Access::simple(Align::ONE)), Flags::empty(), Type::VOID, &[byte, address]);
    }
}
