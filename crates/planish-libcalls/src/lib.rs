//! The functions and variables that a program may come to need only when its code is generated.

#[rustfmt::skip]
const NAMES: &[&str] = &[
    "_Unwind_Resume", "__cxa_end_cleanup", "__emutls_get_address", "__fentry__", "__morestack", "__stack_chk_fail",
    "__stack_chk_guard", "__tls_get_addr", "_mcount", "bcmp", "mcount", "memcmp", "memcpy", "memmove", "memset",
];

const PREFIXES: [&str; 6] = ["__aarch64_", "__aeabi_", "__atomic_", "__gnu_", "__riscv_", "__sync_"];

/// The C library's functions for LLVM's floating-point intrinsics. Each has forms for other types too.
#[rustfmt::skip]
const MATH: &[&str] = &[
    "acos", "asin", "atan", "atan2", "cbrt", "ceil", "copysign", "cos", "cosh", "exp", "exp10", "exp2", "fabs", "floor",
    "fma", "fmax", "fmaximum", "fmaximum_num", "fmin", "fminimum", "fminimum_num", "fmod", "frexp", "ldexp", "llrint",
    "llround", "log", "log10", "log2", "lrint", "lround", "modf", "nearbyint", "pow", "rint", "round", "roundeven", "sin",
    "sincos", "sinh", "sqrt", "tan", "tanh", "trunc",
];

/// The names of libgcc's and compiler-rt's arithmetic end in one of GCC's machine modes, as `__udivti3` does.
const MODES: [&str; 13] = ["qi", "hi", "si", "di", "ti", "hf", "bf", "sf", "df", "xf", "tf", "sc", "dc"];

/// Whether the code generator may add a use of `name`. A link takes any definition of one from its archives, so this
/// leaves out names that programs often have for other purposes.
#[doc(alias = "RuntimeLibcalls")]
pub fn is_libcall(name: &str) -> bool {
    let is_math =
        |name: &str| ["", "f", "l", "f128"].iter().filter_map(|it| name.strip_suffix(it)).any(|it| MATH.contains(&it));
    // Such as libmvec's `_ZGVdN4v_sin`. C++'s guard variables go on with a capital or a digit.
    let is_vector_math = |rest: &str| {
        rest.starts_with(|isa: char| isa.is_ascii_lowercase()) && rest.split_once('_').is_some_and(|it| is_math(it.1))
    };
    let is_arithmetic = |rest: &str| {
        let stem = rest.trim_end_matches(['2', '3', '4']);
        stem.bytes().all(|byte| byte.is_ascii_lowercase()) && MODES.iter().any(|mode| stem.ends_with(mode))
    };
    NAMES.contains(&name)
        || is_math(name)
        || name.strip_prefix("_ZGV").is_some_and(is_vector_math)
        || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || name.strip_prefix("__").is_some_and(is_arithmetic)
}

planish_source::bundle!();

#[test]
fn only_the_code_generators_names_are_included() {
    assert!(["memcpy", "fmodf", "ceil", "__udivti3", "__fixunsdfdi", "__atomic_load_16"].into_iter().all(is_libcall));
    assert!(is_libcall("_ZGVdN8v_sinf") && !is_libcall("_ZGVdN4v_mine") && !is_libcall("_ZGVZ1fvE5a_sin"));
    assert!(!["main", "logger", "__my_hi", "sushi"].into_iter().any(is_libcall));
}
