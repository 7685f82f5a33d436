//! What the C library's functions are known to do.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use planish_ir::{
    AllocKind, AllocSize, Arch, Attr, AttrKind, AttrList, AttrSet, Body, CallConv, CallInfo, CaptureParts, Captures,
    Environment, Global, GlobalData, Inst, Linkage, Md, MemoryEffects, MemoryKind, ModRef, Os, Symbols, Triple, Type,
};

/// What a function may do, besides what its prototype's letters say.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Behaviour {
    /// It accesses only what its arguments point to.
    Local,
    /// It may also set `errno`.
    Math,
    /// It may read the locale, and set `errno`.
    Locale,
    /// It may access anything and block, but neither throws nor frees.
    Stream,
    Allocate,
    Reallocate,
    Free,
}

use Behaviour::*;

/// A prototype is the result, a colon, then the parameters:
///
/// - `v` void, `i` int, `z` size_t, `l` any integer, `f` float, `d` double, `.` more arguments;
/// - a pointer that is not kept, and is `r` only read, `w` only written or `u` both;
/// - `R`, `W` and `U` likewise, but the result may point into it; `p` any pointer.
#[rustfmt::skip]
const FUNCTIONS: &[(Behaviour, &str, &[&str])] = &[
    (Local, "z:r", &["strlen"]),
    (Local, "z:rz", &["strnlen"]),
    (Local, "i:rr", &["strcmp"]),
    (Local, "i:rrz", &["memcmp", "bcmp", "strncmp"]),
    (Local, "z:rr", &["strspn", "strcspn"]),
    (Local, "p:Ri", &["strchr", "strrchr"]),
    (Local, "p:Riz", &["memchr", "memrchr"]),
    (Local, "p:Rr", &["strstr", "strpbrk"]),
    (Local, "p:Wr", &["strcpy", "stpcpy"]),
    (Local, "p:Ur", &["strcat"]),
    (Local, "p:Wrz", &["memcpy", "memmove", "mempcpy", "strncpy", "stpncpy"]),
    (Local, "p:Urz", &["strncat"]),
    (Local, "p:Wiz", &["memset"]),
    (Local, "i:i", &["abs", "isdigit", "ffs"]),
    (Local, "l:l", &["labs", "llabs"]),
    (Local, "i:l", &["ffsl", "ffsll"]),
    (Local, "d:d", &["fabs", "floor", "ceil", "trunc", "round"]),
    (Local, "f:f", &["fabsf", "floorf", "ceilf", "truncf", "roundf"]),
    (Local, "d:dd", &["copysign", "fmin", "fmax"]),
    (Local, "f:ff", &["copysignf", "fminf", "fmaxf"]),
    (Local, "d:dw", &["frexp", "modf"]),
    (Math, "d:d", &["sqrt", "cbrt", "exp", "exp2", "exp10", "expm1", "log", "log2", "log10", "log1p", "erf", "erfc"]),
    (Math, "d:d", &["sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"]),
    (Math, "f:f", &["sqrtf", "cbrtf", "expf", "exp2f", "exp10f", "expm1f", "logf", "log2f", "log10f", "log1pf"]),
    (Math, "f:f", &["erff", "erfcf", "sinf", "cosf", "tanf", "asinf", "acosf", "atanf", "sinhf", "coshf", "tanhf"]),
    (Math, "f:f", &["asinhf", "acoshf", "atanhf"]),
    (Math, "d:dd", &["pow", "fmod", "atan2", "hypot"]),
    (Math, "f:ff", &["powf", "fmodf", "atan2f", "hypotf"]),
    (Math, "d:di", &["ldexp"]),
    (Locale, "i:rr", &["strcoll", "strcasecmp"]),
    (Locale, "i:rrz", &["strncasecmp"]),
    (Locale, "l:r", &["atoi", "atol", "atoll"]),
    // These may end the program.
    (Stream, "p:Wrzz", &["__memcpy_chk", "__memmove_chk", "__mempcpy_chk", "__strncpy_chk", "__stpncpy_chk"]),
    (Stream, "p:Wrz", &["__strcpy_chk", "__stpcpy_chk"]),
    (Stream, "p:Urz", &["__strcat_chk"]),
    (Stream, "p:Urzz", &["__strncat_chk"]),
    (Stream, "i:uizr.", &["__sprintf_chk"]),
    (Stream, "i:uzizr.", &["__snprintf_chk"]),
    (Stream, "i:uizrp", &["__vsprintf_chk"]),
    (Stream, "i:uzizrp", &["__vsnprintf_chk"]),
    (Stream, "p:Wizz", &["__memset_chk"]),
    (Stream, "i:r", &["puts"]),
    (Stream, "i:i", &["putchar"]),
    (Stream, "i:r.", &["printf"]),
    (Stream, "i:ur.", &["fprintf", "sprintf"]),
    (Stream, "i:uzr.", &["snprintf"]),
    (Stream, "i:urp", &["vsprintf"]),
    (Stream, "i:uzrp", &["vsnprintf"]),
    (Stream, "i:ru", &["fputs"]),
    (Stream, "i:iu", &["fputc", "putc"]),
    (Stream, "i:u", &["fflush", "fgetc", "getc", "feof", "ferror"]),
    (Stream, "z:rzzu", &["fwrite"]),
    (Stream, "z:uzzu", &["fread"]),
    (Allocate, "p:z", &["malloc"]),
    (Allocate, "p:zz", &["calloc"]),
    (Reallocate, "p:uz", &["realloc"]),
    (Free, "v:u", &["free"]),
];

/// A function of the C library.
#[doc(alias("TargetLibraryInfo", "LibFunc"))]
#[derive(Clone, Copy)]
pub struct LibraryFunction {
    /// Its name.
    pub name: &'static str,
    prototype: &'static str,
    behaviour: Behaviour,
}

impl LibraryFunction {
    /// The function called `name`, if the target has a C library with it.
    pub fn named(symbols: &Symbols, name: &[u8]) -> Option<Self> {
        static BY_NAME: LazyLock<BTreeMap<&[u8], LibraryFunction>> = LazyLock::new(|| {
            let all = FUNCTIONS.iter().flat_map(|&(behaviour, prototype, names)| {
                names.iter().map(move |&name| (name.as_bytes(), LibraryFunction { name, prototype, behaviour }))
            });
            all.collect()
        });
        let function = *BY_NAME.get(name)?;
        function.exists_on(&symbols.target()).then_some(function)
    }

    /// Where a name is not the library's, the program may use it for anything, or a call of it would not link.
    fn exists_on(self, target: &Triple<'_>) -> bool {
        // These have no C library, or one whose `int` has 16 bits.
        if target.arch.is_gpu() || target.arch.is_bpf() || matches!(target.arch, Arch::Avr | Arch::Msp430) {
            return false;
        }
        let is_glibc_or_musl = target.os == Os::Linux && (target.environment.is_gnu() || target.environment.is_musl());
        let is_bionic = target.os == Os::Linux && target.environment == Environment::Android;
        let is_bsd = matches!(target.os, Os::FreeBsd | Os::NetBsd | Os::OpenBsd | Os::DragonFly);
        match self.name {
            "bcmp" => is_glibc_or_musl || matches!(target.os, Os::FreeBsd | Os::Solaris),
            "exp10" | "exp10f" | "mempcpy" | "ffsl" | "ffsll" => is_glibc_or_musl,
            "memrchr" => is_glibc_or_musl || is_bionic,
            // Windows has the plain functions only inline, or with formats of its own.
            "__sprintf_chk" | "__snprintf_chk" | "__vsprintf_chk" | "__vsnprintf_chk" => target.os != Os::Win32,
            // POSIX has these.
            "stpcpy" | "stpncpy" | "ffs" | "strnlen" | "strcasecmp" | "strncasecmp" => {
                is_glibc_or_musl || is_bionic || is_bsd || target.os.is_darwin() || target.os == Os::Solaris
            }
            _ => true,
        }
    }

    /// The function that `global` declares, with the right type.
    pub fn declared_by(symbols: &Symbols, global: Global) -> Option<Self> {
        let data = symbols.global(global);
        let function =
            data.as_function().filter(|function| function.conv == CallConv::C && !data.linkage.is_local())?;
        if symbols.intrinsic_of(global).is_some() || function.attrs.has(symbols, AttrKind::NoBuiltin) {
            return None;
        }
        Self::named(symbols, symbols.str(symbols.global_name(global)))
            .filter(|known| known.fits(symbols, data.value_type))
    }

    /// The function that `inst` calls, if the call may be treated as that function's definition in the standard.
    #[doc(alias = "getLibFunc")]
    #[track_caller]
    pub fn called_by(symbols: &Symbols, body: &Body, inst: Inst) -> Option<Self> {
        let call = body.call(inst).filter(|call| call.info.conv == CallConv::C && call.bundles().next().is_none())?;
        let callee = call.direct_callee().filter(|&callee| {
            symbols.is_declaration(callee) && symbols.global(callee).value_type == call.info.signature
        })?;
        let is_plain =
            !call.info.attrs.has(symbols, AttrKind::NoBuiltin) && !call.info.attrs.has(symbols, AttrKind::StrictFp);
        Self::declared_by(symbols, callee).filter(|function| is_plain && function.is_builtin_in(symbols, body))
    }

    /// Whether `body` was compiled to know this function, and cannot be a part of it.
    ///
    /// In a module that defines the name, a new call could lead back to `body`, or to something else altogether.
    pub fn is_builtin_in(self, symbols: &Symbols, body: &Body) -> bool {
        let attrs = symbols.own_function(body).attrs.function(symbols);
        let is_external = |global| {
            let is_copy = symbols.global(global).linkage == Linkage::AvailableExternally && global != body.function();
            symbols.is_declaration(global) || is_copy
        };
        let forbids = |attr: &Attr| {
            let Attr::String(key, _) = *attr else { return false };
            let rest = symbols.str(key).strip_prefix(b"no-builtin");
            rest.is_some_and(|rest| rest == b"s" || rest.strip_prefix(b"-") == Some(self.name.as_bytes()))
        };
        !attrs.strings(symbols).iter().any(forbids) && symbols.global_named(self.name).is_none_or(is_external)
    }

    /// The function called `name`, if `body` may gain a call of it, or of the intrinsic that becomes one.
    pub fn available_in(symbols: &Symbols, body: &Body, name: &str) -> Option<Self> {
        Self::named(symbols, name.as_bytes()).filter(|function| function.is_builtin_in(symbols, body))
    }

    /// Declares the function called `name` for a new call in `body`, if `body` may call it and the name is not taken
    /// by something else.
    #[doc(alias = "getOrInsertLibFunc")]
    pub fn declare(symbols: &Symbols, body: &mut Body, name: &str) -> Option<(Global, CallInfo)> {
        let function =
            Self::available_in(symbols, body, name).filter(|function| function.needs_no_abi_marks(symbols))?;
        let (result, params, variadic) = function.letters();
        let types: Vec<Type> = params.iter().map(|&letter| type_of(symbols, letter)).collect::<Option<_>>()?;
        let signature = symbols.function_type(type_of(symbols, result)?, &types, variadic);
        let is_usable =
            |known| symbols.global(known).value_type == signature && Self::declared_by(symbols, known).is_some();
        if !symbols.global_named(name).is_none_or(is_usable) {
            return None;
        }
        let data = GlobalData::function(signature, function.add_attributes(symbols, AttrList::EMPTY));
        Some((
            symbols.request_global(body, name, symbols.data_layout().program_addr_space(), data),
            CallInfo::new(signature),
        ))
    }

    /// Whether the target's ABI takes its arguments with no `signext` and no `inreg`.
    fn needs_no_abi_marks(self, symbols: &Symbols) -> bool {
        let arch = symbols.target().arch;
        let registers = symbols.module_flag("NumRegisterParameters").and_then(Md::as_const);
        let has_regparm = arch == Arch::X86 && registers.is_some_and(|count| !symbols.is_zero(count));
        let leaves_int = arch.is_x86() || arch.is_aarch64() || arch.is_arm() || arch.is_wasm();
        !has_regparm && (leaves_int || !self.prototype.contains('i'))
    }

    fn letters(self) -> (u8, &'static [u8], bool) {
        let params = self.prototype[2..].trim_end_matches('.');
        (self.prototype.as_bytes()[0], params.as_bytes(), self.prototype.ends_with('.'))
    }

    fn fits(self, symbols: &Symbols, signature: Type) -> bool {
        let ((result, params, variadic), signature) = (self.letters(), symbols.signature(signature));
        let fits = |letter: u8, ty: Type| type_of(symbols, letter).map_or(ty.is_int(), |expected| expected == ty);
        variadic == signature.variadic
            && params.len() == signature.params.len()
            && fits(result, signature.result)
            && params.iter().zip(&signature.params).all(|(&letter, &ty)| fits(letter, ty))
    }

    /// `attrs`, with what is known of this function added.
    #[doc(alias = "inferNonMandatoryLibFuncAttrs")]
    pub fn add_attributes(self, symbols: &Symbols, mut attrs: AttrList) -> AttrList {
        let mut through_args = ModRef::None;
        for (index, letter) in self.letters().1.iter().enumerate() {
            let (access, promise) = match letter.to_ascii_lowercase() {
                b'r' => (ModRef::Ref, Some(AttrKind::ReadOnly)),
                b'w' => (ModRef::Mod, Some(AttrKind::WriteOnly)),
                b'u' => (ModRef::ModRef, None),
                _ => continue,
            };
            through_args = through_args | access;
            let ret = if letter.is_ascii_uppercase() { CaptureParts::all() } else { CaptureParts::empty() };
            let mut set = attrs.param(symbols, index).with(symbols, Captures { ret, ..Captures::NONE });
            if !set.has_any(symbols, &[AttrKind::ReadNone, AttrKind::ReadOnly, AttrKind::WriteOnly, AttrKind::Writable])
            {
                set = promise.map_or(set, |promise| set.with(symbols, promise));
            }
            attrs = attrs.with_param(symbols, index, set);
        }

        let args = MemoryEffects::only(MemoryKind::Arg, through_args);
        let memory = match self.behaviour {
            Local => args,
            Math => args.with(MemoryKind::Errno, ModRef::Mod),
            Locale => MemoryEffects::all(ModRef::Ref).with(MemoryKind::Errno, ModRef::ModRef),
            Stream => MemoryEffects::all(ModRef::ModRef),
            Allocate | Reallocate | Free => {
                args.with(MemoryKind::Inaccessible, ModRef::ModRef).with(MemoryKind::Errno, ModRef::Mod)
            }
        };
        let mut own = attrs.function(symbols).with(symbols, AttrKind::NoUnwind);
        if self.behaviour != Stream {
            let memory = memory & own.memory(symbols);
            own = own.with(symbols, memory).with(symbols, AttrKind::WillReturn);
        }
        match self.behaviour {
            Local | Math | Locale => attrs.with_function(
                symbols,
                own.union(symbols, AttrSet::new(symbols, [AttrKind::NoFree, AttrKind::NoCallback, AttrKind::NoSync])),
            ),
            Stream => attrs.with_function(symbols, own.with(symbols, AttrKind::NoFree)),
            Allocate | Reallocate | Free => self.add_allocator_attributes(symbols, attrs.with_function(symbols, own)),
        }
    }

    fn add_allocator_attributes(self, symbols: &Symbols, mut attrs: AttrList) -> AttrList {
        let (kind, size) = match self.name {
            "malloc" => (AllocKind::ALLOC | AllocKind::UNINITIALIZED, Some(AllocSize { size: 0, count: None })),
            "calloc" => (AllocKind::ALLOC | AllocKind::ZEROED, Some(AllocSize { size: 0, count: Some(1) })),
            "realloc" => (AllocKind::REALLOC, Some(AllocSize { size: 1, count: None })),
            _ => (AllocKind::FREE, None),
        };
        let own = attrs.function(symbols).with(symbols, kind);
        attrs = attrs.with_function(symbols, own.with_string(symbols, "alloc-family", "malloc"));
        if let Some(size) = size {
            attrs = attrs.with_function_attr(symbols, size).with_ret_attr(symbols, AttrKind::NoAlias);
        }
        if self.behaviour == Allocate { attrs } else { attrs.with_param_attr(symbols, 0, AttrKind::AllocPtr) }
    }
}

/// `None` for an integer of any width.
fn type_of(symbols: &Symbols, letter: u8) -> Option<Type> {
    Some(match letter {
        b'l' => return None,
        b'v' => Type::VOID,
        b'i' => Type::I32,
        b'z' => symbols.index_type(Type::PTR),
        b'f' => Type::FLOAT,
        b'd' => Type::DOUBLE,
        _ => Type::PTR,
    })
}
