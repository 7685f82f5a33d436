//! `<stdarg.h>`. Clang expands `va_arg` inline, so a `va_list` has the target's layout. Ours say that no argument is
//! in a register.

use planish_ir::{Arch, Float, FloatKind, Os, Type};

use crate::run::call::{Function, NULL, Result, defined, float_of, reply};
use crate::run::process::Process;
use crate::{Argument, Rule, Word};

const SLOT: u64 = 8;
/// Enough for any vector.
const AREA_ALIGN: u64 = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum ListLayout {
    /// `{ i32 gp_offset, i32 fp_offset, ptr overflow_arg_area, ptr reg_save_area }`
    SystemV,
    /// `{ ptr stack, ptr gr_top, ptr vr_top, i32 gr_offs, i32 vr_offs }`
    Aapcs,
    Pointer,
}

/// The arguments that follow a format.
pub(super) enum Varargs<'a> {
    Passed(std::slice::Iter<'a, Argument>),
    /// The next slot of a `va_list`.
    InMemory(Word),
}

pub(super) fn function(name: &str) -> Option<Function> {
    Some(match name {
        "llvm.va_start" => |process, call| reply(process.start_list(call.pointer(0)?)?),
        "llvm.va_copy" => |process, call| {
            let size = match process.list_layout() {
                ListLayout::SystemV => 24,
                ListLayout::Aapcs => 32,
                ListLayout::Pointer => 8,
            };
            reply(process.machine.copy(call.pointer(0)?, call.pointer(1)?, size, true)?)
        },
        _ => return None,
    })
}

impl Process<'_> {
    fn list_layout(&self) -> ListLayout {
        match self.triple.arch {
            _ if self.triple.os == Os::Win32 => ListLayout::Pointer,
            Arch::X86_64 => ListLayout::SystemV,
            Arch::AArch64 | Arch::AArch64Be if !self.triple.os.is_darwin() => ListLayout::Aapcs,
            _ => ListLayout::Pointer,
        }
    }

    pub(in crate::run) fn long_double(&self) -> FloatKind {
        match self.triple.arch {
            _ if self.triple.is_windows_msvc() => FloatKind::Double,
            Arch::X86_64 => FloatKind::X86Fp80,
            _ if self.triple.os.is_darwin() => FloatKind::Double,
            _ => FloatKind::Fp128,
        }
    }

    fn start_list(&mut self, list: Word) -> Result<()> {
        let (args, mut offsets, mut end) = (self.machine.variadic_args().to_vec(), Vec::new(), 0u64);
        for arg in &args {
            let ty = arg.byval.unwrap_or(arg.ty);
            let offset = end.next_multiple_of(self.symbols.abi_align(ty).bytes().max(SLOT));
            end = offset + self.symbols.alloc_size(ty).min;
            offsets.push(offset as i64);
        }
        let area = self.machine.allocate_on_stack(end.next_multiple_of(SLOT), AREA_ALIGN)?;
        for (arg, offset) in args.iter().zip(offsets) {
            let slot = area.offset(offset);
            match arg.byval {
                Some(ty) => self.machine.copy(slot, arg.words[0], self.symbols.alloc_size(ty).min, false)?,
                None => self.machine.store_value(slot, arg.ty, &arg.words)?,
            }
        }
        // The offsets past the six general and the eight vector registers.
        let used_up = Word::new(304 << 32 | 48);
        let fields: &[Word] = match self.list_layout() {
            ListLayout::SystemV => &[used_up, area, area],
            ListLayout::Aapcs => &[area, area, area, NULL],
            ListLayout::Pointer => &[area],
        };
        (0..).zip(fields).try_for_each(|(index, &field)| self.set_field(list, 8 * index, field))
    }

    /// The arguments of a `va_list` that is passed as `list`.
    pub(super) fn listed_args(&mut self, list: Word) -> Result<Varargs<'static>> {
        Ok(Varargs::InMemory(match self.list_layout() {
            ListLayout::SystemV => self.field(list, 8)?,
            ListLayout::Aapcs => self.field(list, 0)?,
            ListLayout::Pointer => list,
        }))
    }

    /// The next argument, which is a pointer or an integer of at least `width` bits.
    pub(super) fn next_word(&mut self, args: &mut Varargs, width: u32) -> Result<Word> {
        defined(match args {
            Varargs::Passed(args) => {
                let fits = |arg: &&Argument| arg.ty.is_ptr() || arg.ty.int_width().is_some_and(|own| own >= width);
                args.next().filter(fits).ok_or(Rule::FormatArguments)?.words[0]
            }
            Varargs::InMemory(next) => {
                let slot = std::mem::replace(next, next.offset(SLOT as i64));
                self.machine.load(slot, Type::int(width))?
            }
        })
    }

    pub(super) fn next_float(&mut self, args: &mut Varargs, kind: FloatKind) -> Result<Float> {
        let ty = Type::float(kind);
        match args {
            Varargs::Passed(args) => {
                float_of(ty, &args.next().filter(|arg| arg.ty == ty).ok_or(Rule::FormatArguments)?.words)
            }
            Varargs::InMemory(next) => {
                let (size, mut words) = (self.symbols.alloc_size(ty).min, [NULL; 2]);
                let slot = next.offset((next.bits().wrapping_neg() % size) as i64);
                *next = slot.offset(size as i64);
                self.machine.load_value(slot, ty, &mut words)?;
                float_of(ty, &words)
            }
        }
    }
}
