//! What a command line of rustc's asks for.

use std::path::{Path, PathBuf};

/// With `PLANISH_FLAGS`, the `codegen-units` that Cargo is told to give build scripts, procedural macros and their
/// dependencies. Nothing else tells a wrapper which crates those are, and the user's passes are not for them.
pub(super) const BUILD_TOOL_UNITS: &str = "251";

/// rustc's default, without `-C incremental`.
const DEFAULT_UNITS: usize = 16;

/// The other names of `-C`, and the options that stand for one of its settings.
const CODEGEN: [&str; 2] = ["-C", "--codegen"];
const SHORTHANDS: [(&str, &str); 2] = [("-O", "opt-level=3"), ("-g", "debuginfo=2")];

/// The starts and ends of the names of the targets for which lld generates code as rustc does. Only for ELF can it write
/// an object that is linked later. Targets such as RISC-V's also need features that rustc leaves out of the module.
const ARCHITECTURES: [&str; 3] = ["x86_64-", "i686-", "aarch64-"];
const SYSTEMS: [&str; 5] = ["-linux-gnu", "-linux-musl", "-linux-android", "-none", "-none-softfloat"];

/// The settings that need LLVM's own pipeline, or that rustc gives to the code generator but lld cannot.
const UNSUPPORTED: [&str; 6] =
    ["profile-generate", "profile-use", "passes", "no-prepopulate-passes", "remark", "save-temps"];

pub(super) struct Invocation {
    /// With the contents of each `@file` in its place.
    pub(super) args: Vec<String>,
    /// Each `-C name=value`, in order, with `-` for `_` in its name.
    settings: Vec<(String, Option<String>)>,
}

impl Invocation {
    pub(super) fn new(args: Vec<String>) -> Self {
        let mut settings = Vec::new();
        let mut words = args.iter().map(String::as_str);
        while let Some(word) = words.next() {
            let setting = match SHORTHANDS.iter().find(|(shorthand, _)| *shorthand == word) {
                Some(&(_, setting)) => Some(setting),
                None if CODEGEN.contains(&word) => words.next(),
                None => word.strip_prefix("-C").or_else(|| word.strip_prefix("--codegen=")),
            };
            if let Some(setting) = setting {
                let (name, value) =
                    setting.split_once('=').map_or((setting, None), |(name, value)| (name, Some(value)));
                settings.push((name.replace('_', "-"), value.map(str::to_owned)));
            }
        }
        Self { args, settings }
    }

    fn option<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        option_values(&self.args, name)
    }

    /// The values of `-C name`. A switch with no value is `yes`.
    fn settings<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.settings.iter().filter(move |(key, _)| key == name).map(|(_, value)| value.as_deref().unwrap_or("yes"))
    }

    fn setting<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        self.settings(name).last()
    }

    fn is_off(&self, name: &str) -> bool {
        self.setting(name).is_some_and(|value| ["n", "no", "off", "false"].contains(&value))
    }

    fn is_on(&self, name: &str) -> bool {
        self.setting(name).is_some() && !self.is_off(name)
    }

    fn emits(&self) -> impl Iterator<Item = &str> {
        self.option("--emit").flat_map(|kinds| kinds.split(','))
    }

    pub(super) fn crate_name(&self) -> &str {
        self.option("--crate-name").last().unwrap_or_default()
    }

    /// Whether Cargo is compiling a crate to machine code, rather than checking it, or a build script probing rustc.
    pub(super) fn builds_crate(&self) -> bool {
        ["link", "dep-info"].iter().all(|&kind| self.emits().any(|emitted| emitted == kind))
            && self.option("--out-dir").next().is_some()
            && !self.crate_name().is_empty()
    }

    pub(super) fn is_build_tool(&self) -> bool {
        self.settings("codegen-units").any(|units| units == BUILD_TOOL_UNITS)
    }

    /// The name that the crate's files and objects start with.
    pub(super) fn stem(&self) -> String {
        format!("{}{}", self.crate_name(), self.setting("extra-filename").unwrap_or_default())
    }

    pub(super) fn out_dir(&self) -> &Path {
        Path::new(self.option("--out-dir").last().unwrap_or_default())
    }

    pub(super) fn output(&self, prefix: &str, extension: &str) -> PathBuf {
        self.out_dir().join(format!("{prefix}{}.{extension}", self.stem()))
    }

    fn has_crate_type(&self, wanted: &[&str]) -> bool {
        let mut types = self.option("--crate-type").flat_map(|types| types.split(','));
        !self.args.iter().any(|arg| arg == "--test") && types.any(|kind| wanted.contains(&kind))
    }

    pub(super) fn is_rlib(&self) -> bool {
        self.has_crate_type(&["lib", "rlib"])
    }

    pub(super) fn archives(&self) -> impl Iterator<Item = PathBuf> {
        let rlib = self.is_rlib().then(|| self.output("lib", "rlib"));
        rlib.into_iter().chain(self.has_crate_type(&["staticlib"]).then(|| self.output("lib", "a")))
    }

    pub(super) fn is_linked(&self) -> bool {
        self.has_crate_type(&["bin", "cdylib", "dylib", "proc-macro"]) || self.archives().next().is_none()
    }

    /// Whether rustc merges the whole program into this crate's module.
    pub(super) fn has_lto(&self) -> bool {
        self.is_on("lto")
    }

    /// Whether this is a library that only link-time optimization will read, so that it needs no machine code.
    pub(super) fn is_bitcode_only(&self) -> bool {
        self.is_on("linker-plugin-lto") && self.has_only_rlib()
    }

    fn has_only_rlib(&self) -> bool {
        !self.is_linked() && !self.has_crate_type(&["staticlib"])
    }

    /// Whether its objects must hold its bitcode too, for a later link-time optimization.
    pub(super) fn embeds_bitcode(&self) -> bool {
        self.is_rlib() && !self.is_off("embed-bitcode")
    }

    /// Whether this is a library whose bitcode only Planish will read.
    pub(super) fn discards_bitcode(&self) -> bool {
        self.has_only_rlib() && !self.is_bitcode_only() && !self.embeds_bitcode()
    }

    pub(super) fn merges_functions(&self) -> bool {
        !["O0", "O1"].contains(&&*self.level())
    }

    /// The level, as Planish spells it.
    pub(super) fn level(&self) -> String {
        format!("O{}", self.setting("opt-level").unwrap_or("0"))
    }

    /// Whether the linker will throw away all debug information, that of the standard library included.
    pub(super) fn strips_debug_info(&self) -> bool {
        self.has_lto() && self.archives().next().is_none() && self.setting("strip").is_some_and(|what| what != "none")
    }

    /// The options of Planish's that follow from rustc's.
    pub(super) fn optimizer_options(&self) -> impl Iterator<Item = &str> {
        let is_for_size = ["Os", "Oz"].contains(&&*self.level());
        let loops = (is_for_size || self.is_on("no-vectorize-loops")).then_some("-vectorize-loops=false");
        let slp = (is_for_size || self.is_on("no-vectorize-slp")).then_some("-vectorize-slp=false");
        loops.into_iter().chain(slp).chain(self.strips_debug_info().then_some("-strip-debug"))
    }

    /// The most objects to make of its module.
    pub(super) fn most_objects(&self) -> usize {
        let units = self.setting("codegen-units").and_then(|units| units.parse().ok()).unwrap_or(DEFAULT_UNITS);
        match self.archives().next() {
            Some(_) if self.embeds_bitcode() => 1,
            Some(_) => units,
            // Few units are asked for to get better code, but the module is optimized whole, and the linker hides the rest.
            None => units.max(DEFAULT_UNITS),
        }
    }

    pub(super) fn llvm_args(&self) -> impl Iterator<Item = &str> {
        self.settings("llvm-args").flat_map(str::split_whitespace)
    }

    pub(super) fn target<'a>(&'a self, host: &'a str) -> &'a str {
        self.option("--target").last().unwrap_or(host)
    }

    /// The linker that rustc would run.
    pub(super) fn linker(&self, host: &str) -> &Path {
        let usual = match self.setting("linker-flavor") {
            Some("ld") => "ld",
            Some("ld.lld") => "lld",
            None if self.target(host).contains("-unknown-none") => "rust-lld",
            _ => "cc",
        };
        Path::new(self.setting("linker").unwrap_or(usual))
    }

    /// What keeps Planish from compiling this crate as rustc would, if anything does.
    pub(super) fn unsupported(&self, host: &str) -> Option<String> {
        let target = self.target(host);
        if !ARCHITECTURES.iter().any(|it| target.starts_with(it)) || !SYSTEMS.iter().any(|it| target.ends_with(it)) {
            return Some(format!("the target {target}"));
        }
        let has_debug_info = self.setting("debuginfo").is_some_and(|level| !["0", "none"].contains(&level));
        let splits_debug_info = (has_debug_info && self.is_on("split-debuginfo")).then_some("split-debuginfo");
        // On a program, this is the user's, who wants the linker to optimize it together with C.
        let links_bitcode = (self.is_on("linker-plugin-lto") && !self.has_only_rlib()).then_some("linker-plugin-lto");
        let setting = UNSUPPORTED.into_iter().find(|name| self.is_on(name)).or(splits_debug_info).or(links_bitcode);
        let output =
            self.emits().find(|kind| ["asm", "llvm-ir", "llvm-bc", "obj"].iter().any(|it| kind.starts_with(it)));
        let unstable = self.args.iter().any(|arg| arg.starts_with("-Z")).then(|| "`-Z` options".into());
        setting.map(|name| format!("`-C {name}`")).or(output.map(|kind| format!("`--emit={kind}`"))).or(unstable)
    }
}

/// The values of the long option `name` in `args`, given after `=` or as the next word.
pub(super) fn option_values<'a>(args: &'a [impl AsRef<str>], name: &'a str) -> impl Iterator<Item = &'a str> {
    args.iter().enumerate().filter_map(move |(index, word)| match word.as_ref().strip_prefix(name)? {
        "" => args.get(index + 1).map(AsRef::as_ref),
        rest => rest.strip_prefix('='),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rustc(args: &str) -> Invocation {
        Invocation::new(args.split(' ').map(str::to_owned).collect())
    }

    #[test]
    fn the_last_spelling_of_a_setting_counts() {
        for (args, level) in [
            ("a.rs", "O0"),
            ("-C opt-level=3 -Copt_level=s", "Os"),
            ("--codegen opt-level=1 -O", "O3"),
            ("-O --codegen=opt-level=2", "O2"),
        ] {
            assert_eq!(rustc(args).level(), level, "{args}");
        }
        assert!(rustc("-C lto").has_lto() && rustc("-Clto=thin").has_lto() && !rustc("-Clto -Clto=off").has_lto());
    }

    #[test]
    fn each_crate_type_has_its_outputs() {
        let outputs = |types: &str| {
            let invocation = rustc(&format!("--crate-name a --out-dir=deps -C extra-filename=-1 {types}"));
            (invocation.archives().map(|path| path.display().to_string()).collect::<Vec<_>>(), invocation.is_linked())
        };
        assert_eq!(outputs("--crate-type lib"), (vec!["deps/liba-1.rlib".into()], false));
        assert_eq!(outputs("--crate-type staticlib --crate-type cdylib"), (vec!["deps/liba-1.a".into()], true));
        assert_eq!(outputs("--crate-type lib --test"), (vec![], true));
    }

    #[test]
    fn only_an_archive_shows_its_codegen_units() {
        let objects = |types| rustc(&format!("-Ccodegen-units=2 {types}")).most_objects();
        let types =
            ["--crate-type=bin", "--crate-type=staticlib", "--crate-type=lib -Cembed-bitcode=no", "--crate-type=lib"];
        assert_eq!(types.map(objects), [16, 2, 2, 1]);
    }

    #[test]
    fn the_linker_is_the_one_that_rustc_would_run() {
        for (args, linker) in [
            ("a.rs", "cc"),
            ("-Clinker-flavor=ld", "ld"),
            ("-Clinker-flavor=ld -Clinker=mold", "mold"),
            ("--target=aarch64-unknown-none", "rust-lld"),
        ] {
            assert_eq!(rustc(args).linker("x86_64-unknown-linux-gnu"), Path::new(linker));
        }
    }

    #[test]
    fn what_needs_llvms_pipeline_is_named() {
        let unsupported = |args| rustc(args).unsupported("x86_64-unknown-linux-gnu");
        assert_eq!(unsupported("--crate-type lib -C linker-plugin-lto -C split-debuginfo=packed"), None);
        assert_eq!(unsupported("-g -Csplit-debuginfo=off --target aarch64-unknown-linux-musl"), None);
        for (args, reason) in [
            ("-Cprofile-use=a.profdata", "`-C profile-use`"),
            ("-g -Csplit-debuginfo=packed", "`-C split-debuginfo`"),
            ("--crate-type bin -Clinker-plugin-lto", "`-C linker-plugin-lto`"),
            ("--emit=link --emit asm", "`--emit=asm`"),
            ("--target wasm32-wasip1", "the target wasm32-wasip1"),
            ("--target riscv64gc-unknown-linux-gnu", "the target riscv64gc-unknown-linux-gnu"),
        ] {
            assert_eq!(unsupported(args).as_deref(), Some(reason));
        }
    }
}
