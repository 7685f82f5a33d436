//! Choosing, from a glance at the command line, how to run it with the fewest starts of clang.

use std::env;
use std::path::Path;

use super::cache::FINGERPRINT_OPTION;
use super::clang_fallback::{self, DRIVER_OPTIONS};
use super::compile::LOG_VARIABLE;
use super::options::{Arg, DriverArgs};
use super::{Invocation, contains};

/// With one of these the driver generates no code.
const NO_CODE: [&str; 5] = ["-E", "-M", "-MM", "-fsyntax-only", "-###"];

/// Prefixes of the arguments that may hide an input, an action or a level.
const OPAQUE: [&str; 10] = [
    "@",
    "--config",
    "--driver-mode",
    "--language",
    "--optimize",
    "-Xarch",
    "-Xclang",
    "-Xpreprocessor",
    "-cc1",
    FINGERPRINT_OPTION,
];

/// Prefixes of the options that would record the plugin's options, or that are known to need the plan.
const NEEDS_PLAN: [&str; 9] = [
    "-MJ",
    "-frecord-",
    "-grecord-",
    "-cc1",
    "-emit-llvm",
    "-fdriver-only",
    "-fno-integrated-",
    "-save-temps",
    "--verbose",
];

/// The extensions of the common inputs that the optimizer never sees.
const NOT_SOURCES: [&str; 8] = ["S", "a", "dylib", "lo", "o", "obj", "s", "so"];

#[derive(Debug, PartialEq)]
pub(super) enum Route {
    /// There is nothing to optimize, so this process becomes clang.
    Clang,
    /// One source is compiled. The driver gets the plugin's options, and logs the job that it runs in its own process.
    Direct,
    /// We ask the driver for its jobs with `-###`, and run them ourselves. This is right for any command.
    Planned,
}

impl Route {
    pub(super) fn of(Invocation { driver_args, clang, optimizer, cache, .. }: &Invocation) -> Self {
        let is_set = |variable| env::var_os(variable).is_some();
        if !clang.is_named_for_version() || is_set("CCC_OVERRIDE_OPTIONS") || is_set(LOG_VARIABLE) {
            return Self::Planned;
        }
        match Self::of_args(driver_args, clang_fallback::is_allowed(optimizer)) {
            Self::Clang if cache.is_present() => Self::Planned,
            // The default linker may be lld, which would optimize any bitcode without the user's passes.
            Self::Clang if !optimizer.flags.is_empty() && may_link(driver_args) => Self::Planned,
            Self::Direct if cache.is_distributed() => Self::Planned,
            route => route,
        }
    }

    /// If `may_skip_o0`, a compile with no level is clang's alone.
    fn of_args(args: &DriverArgs, may_skip_o0: bool) -> Self {
        let has_any = |prefixes: &[&str]| args.iter().any(|arg| prefixes.iter().any(|prefix| arg.starts_with(prefix)));
        let names_language = args.iter().any(|arg| arg.starts_with("-x"));
        let sources: Vec<_> =
            args.iter().filter(|arg| is_input(arg) && (names_language || may_be_source(arg))).collect();
        let is_o0 = args.iter().filter(|arg| arg.starts_with("-O")).last().is_none_or(|arg| arg.spelling == "-O0");
        let generates_code = !sources.is_empty() && !NO_CODE.iter().any(|option| args.has(option));
        let forwards_level =
            args.iter().any(|arg| arg.starts_with("-Wp,") && contains(arg.spelling.as_encoded_bytes(), ",-O"));
        let optimizes = generates_code && (!is_o0 || forwards_level || !may_skip_o0 || args.has_lto());
        // lld links bitcode whether or not it is asked to.
        let may_link_bitcode = may_link(args) && (args.has_lto() || args.iter().any(|arg| may_choose_lld(&arg)));
        if !optimizes && !may_link_bitcode && !has_any(&OPAQUE) {
            return Self::Clang;
        }
        let is_one_compile =
            matches!(&sources[..], [source] if source.spelling != "-") && (args.has("-c") || args.has("-S"));
        let needs_plan = has_any(&NEEDS_PLAN) || has_any(&DRIVER_OPTIONS) || args.has("-v") || args.has("--version");
        if generates_code && is_one_compile && !needs_plan { Self::Direct } else { Self::Planned }
    }
}

pub(super) fn may_link(args: &DriverArgs) -> bool {
    !NO_CODE.iter().chain(&["-c", "-S"]).any(|option| args.has(option))
}

fn may_choose_lld(arg: &Arg) -> bool {
    (arg.starts_with("-fuse-ld=") || arg.starts_with("--ld-path=")) && contains(arg.spelling.as_encoded_bytes(), "lld")
}

fn is_input(arg: &Arg) -> bool {
    arg.spelling == "-" || !arg.starts_with("-")
}

fn may_be_source(input: &Arg) -> bool {
    // A number is the version of a shared library.
    let extension = Path::new(input.spelling).extension().and_then(|extension| extension.to_str());
    !extension.is_some_and(|extension| NOT_SOURCES.contains(&extension) || extension.parse::<u32>().is_ok())
}

#[test]
fn only_plain_commands_go_without_the_plan() {
    let route = |args: &str, may_skip_o0| {
        Route::of_args(&DriverArgs::new(&args.split(' ').map(Into::into).collect::<Vec<_>>()), may_skip_o0)
    };
    for args in ["-O2 -E a.c", "-O2 a.o libb.so.1 -o a.c", "-O2 -O0 -c a.c", "a.c", "--version", "-O2 -c a.S"] {
        assert_eq!(route(args, true), Route::Clang, "{args}");
    }
    for args in ["-O2 -c a.c", "-Os -S a.cpp -o -", "-O2 -MT -E -c a.c", "-O1 -c -xc a.o", "-Xclang -O2 -c a.c"] {
        assert_eq!(route(args, true), Route::Direct, "{args}");
    }
    for args in ["-O2 a.c", "-O2 -c a.c b.c", "-O2 -c -xc -", "-O2 -c a.c -v", "-O2 -c a.c -MJ e", "@pipe"] {
        assert_eq!(route(args, true), Route::Planned, "{args}");
    }
    let lto = ["-flto -c a.c", "-flto a.o", "-flto -fno-lto a.o", "-fuse-ld=lld a.o", "-flto -E a.c"];
    assert_eq!(
        lto.map(|args| route(args, true)),
        [Route::Direct, Route::Planned, Route::Clang, Route::Planned, Route::Clang]
    );
    assert_eq!([route("-Wp,-DA,-O2 -c a.c", true), route("-Wp,-DA -c a.c", true)], [Route::Direct, Route::Clang]);
    assert_eq!([route("-c a.c", false), route("a.o", false)], [Route::Direct, Route::Clang]);
}
