//! LLVM's passes for profiles, coverage and sanitizers, with the options that clang would give them.
//!
//! Clang configures them in C++. The plugin has only pipelines in text and LLVM's options, which cannot say everything.

use std::ffi::{OsStr, OsString};

use super::job::Job;

/// Prefixes of the options that those cannot express.
const UNSUPPORTED_OPTIONS: [&str; 7] = [
    "-fallow-runtime-check-skip-hot-cutoff",
    "-fexperimental-sanitize-metadata",
    "-fprofile-continuous",
    "-fsanitize-coverage-allowlist",
    "-fsanitize-coverage-ignorelist",
    "-fsanitize-skip-hot-cutoff",
    "-fsanitize-stats",
];

/// Prefixes of the sanitizers whose needs Planish's passes do not know.
const UNSUPPORTED_SANITIZERS: [&str; 8] =
    ["alloc-token", "cfi", "dataflow", "kcfi", "memtag", "numerical", "realtime", "type"];

/// What follows `-fsanitize-coverage-` for clang, and `-sanitizer-coverage-` for LLVM.
const COVERAGE_OPTIONS: [(&str, &str); 13] = [
    ("control-flow", "control-flow"),
    ("inline-8bit-counters", "inline-8bit-counters"),
    ("inline-bool-flag", "inline-bool-flag"),
    ("no-prune", "prune-blocks=false"),
    ("pc-table", "pc-table"),
    ("stack-depth", "stack-depth"),
    ("trace-cmp", "trace-compares"),
    ("trace-div", "trace-divs"),
    ("trace-gep", "trace-geps"),
    ("trace-loads", "trace-loads"),
    ("trace-pc", "trace-pc"),
    ("trace-pc-guard", "trace-pc-guard"),
    ("trace-stores", "trace-stores"),
];

/// Written without its parameters, it would abort unless one round reached a fixed point.
const INSTCOMBINE: &str = "instcombine<no-verify-fixpoint>";

#[derive(Debug, Default)]
pub(super) struct Instrumentation {
    /// The passes to run before Planish, and after it.
    pub(super) before: Vec<String>,
    pub(super) after: Vec<String>,
    /// Where the program is to write its profile, unless that is the default of the run-time library.
    pub(super) profile_file: OsString,
    pub(super) llvm_options: Vec<OsString>,
}

impl Instrumentation {
    /// The error names an option of `job` for which LLVM's own pipeline must run.
    pub(super) fn of(job: &Job) -> Result<Self, String> {
        refuse(job, &UNSUPPORTED_OPTIONS)?;
        let mut this = Self::default();
        this.add_gcov(job)?;
        this.add_profile(job)?;
        this.add_sanitizers(job)?;
        if job.options().any(|option| option.starts_with("-finstrument-function")) {
            this.before.push("function(ee-instrument)".into());
        }
        // Planish mends the front end's code for a return proxy, which it cannot do once those passes have changed it.
        if !this.before.is_empty() {
            this.before.push("coro-cond(coro-early,cgscc(coro-split),coro-cleanup,globaldce)".into());
        }
        Ok(this)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.before.is_empty() && self.after.is_empty()
    }

    /// As in clang, the user's own `-mllvm` wins.
    fn set(&mut self, job: &Job, name: &str, value: impl AsRef<OsStr>) {
        if !job.llvm_options().any(|option| option == name) {
            self.llvm_options.push(OsString::from_iter([format!("-{name}=").as_ref(), value.as_ref()]));
        }
    }

    fn add_gcov(&mut self, job: &Job) -> Result<(), String> {
        match ["-coverage-notes-file=", "-coverage-data-file="].map(|it| job.joined_values(it).next().is_some()) {
            [false, false] => return Ok(()),
            [true, true] => {}
            [true, false] => return Err("-ftest-coverage without -fprofile-arcs".into()),
            [false, true] => return Err("-fprofile-arcs without -ftest-coverage".into()),
        }
        refuse(job, &["-fprofile-exclude-files", "-fprofile-filter-files", "-disable-red-zone"])?;
        if let Some(version) = job.setting("-coverage-version=") {
            self.set(job, "default-gcov-version", version);
        }
        self.set(job, "gcov-atomic-counter", has_atomic_counters(job));
        self.before.push("insert-gcov-profiling".into());
        Ok(())
    }

    fn add_profile(&mut self, job: &Job) -> Result<(), String> {
        let file = job.joined_values("-fprofile-instrument-path=").last();
        let kind = |option| job.setting(option).filter(|&kind| kind != "none");
        match kind("-fprofile-instrument=") {
            None => {}
            // The front end has placed the counters.
            Some("clang") => self.lower_counters(job, file.unwrap_or_default())?,
            Some("llvm") => {
                self.simplify_as_clang_does(job);
                self.before.push("pgo-instr-gen".into());
                if job.level() != "O0" {
                    // Counters are kept in registers only in rotated loops.
                    let header = if job.level() == "Oz" { "no-header-duplication" } else { "header-duplication" };
                    self.before.push(format!("function(loop(loop-rotate<{header}>))"));
                    self.set(job, "do-counter-promotion", "true");
                }
                return self.lower_counters(job, file.unwrap_or("default_%m.profraw".as_ref()));
            }
            Some(kind) => return Err(format!("-fprofile-instrument={kind}")),
        }
        match kind("-fprofile-instrument-use=") {
            None => return Ok(()),
            // The front end has attached the counts.
            Some("clang") => {}
            Some("llvm") => self.read_profile(job),
            Some(kind) => return Err(format!("-fprofile-instrument-use={kind}")),
        }
        // For the linker, which orders functions by it. Only the integrated assembler knows the section.
        if job.level() != "O0" && !job.is_pre_link() && !job.has("-no-integrated-as") {
            self.after.push("cg-profile".into());
        }
        Ok(())
    }

    fn lower_counters(&mut self, job: &Job, file: &OsStr) -> Result<(), String> {
        refuse(job, &["-disable-red-zone"])?;
        // There a weak variable cannot name the file.
        if let Some(triple) = triple(job).filter(|triple| triple.contains("windows")) {
            return Err(format!("profiling on {triple}"));
        }
        self.set(job, "instrprof-atomic-counter-update-all", has_atomic_counters(job));
        self.before.push("instrprof".into());
        self.profile_file = file.into();
        Ok(())
    }

    fn read_profile(&mut self, job: &Job) {
        for (clangs, llvms) in [
            ("-fprofile-instrument-use-path=", "pgo-test-profile-file"),
            ("-fprofile-remapping-file=", "pgo-test-profile-remapping-file"),
        ] {
            if let Some(file) = job.joined_values(clangs).last() {
                self.set(job, llvms, file);
            }
        }
        self.simplify_as_clang_does(job);
        self.before.push("pgo-instr-use".into());
        if job.level() != "O0" {
            // These two apply the profiled values: the targets of indirect calls, and the lengths of copies.
            self.before.push("require<profile-summary>,pgo-icall-prom,function(pgo-memop-opt)".into());
        }
    }

    /// A profile is of the control flow as it is after clang's first passes. With the very same passes, a profile from
    /// either compiler suits the other, and any version of Planish.
    fn simplify_as_clang_does(&mut self, job: &Job) {
        if job.level() == "O0" {
            return;
        }
        let splitting = if job.level() == "O3" { ",callsite-splitting" } else { "" };
        let simplifycfg = "simplifycfg<switch-range-to-icmp>";
        self.before.extend([
            "inferattrs,coro-early".into(),
            format!("function(ee-instrument,lower-expect,simplifycfg,sroa,early-cse{splitting})"),
            "openmp-opt,ipsccp,called-value-propagation,globalopt".into(),
            format!("function<eager-inv>(mem2reg,{INSTCOMBINE},{simplifycfg})"),
            format!(
                "cgscc(inline<only-mandatory>,inline,function<eager-inv>(sroa,early-cse,{simplifycfg},{INSTCOMBINE}))"
            ),
            "globaldce".into(),
        ]);
        let hinted = if matches!(job.level(), "Os" | "Oz") { 75 } else { 325 };
        self.llvm_options.extend(["-inline-threshold=75".into(), format!("-inlinehint-threshold={hinted}").into()]);
    }

    /// The checks of `-fsanitize=undefined` are the front end's. The others see optimized code, as they do in clang.
    fn add_sanitizers(&mut self, job: &Job) -> Result<(), String> {
        if let Some(name) = job.list("-fsanitize=").find(|name| is_unsupported_sanitizer(name)) {
            return Err(format!("-fsanitize={name}"));
        }
        // Clang runs it after the sanitizers, so that it sees their calls.
        let call_graph = self.after.pop();
        let is_on = |name: &str| job.list("-fsanitize=").any(|it| it == name);
        let recovers = |name: &str| job.list("-fsanitize-recover=").any(|it| it == name);
        // The sanitizer that is on of a pair for programs and for kernels, and whether it is the second.
        let either = |name: &str| {
            [(name.to_owned(), false), (format!("kernel-{name}"), true)].into_iter().find(|(name, _)| is_on(name))
        };

        if is_on("thread") || ["address", "hwaddress", "memory"].into_iter().any(|name| either(name).is_some()) {
            self.after.push("function(lower-allow-check)".into());
        }
        if is_on("local-bounds") {
            self.after.push(format!("function({})", bounds_checking(job, recovers("local-bounds"))));
        }
        self.add_sanitizer_coverage(job)?;
        if let Some((name, kernel)) = either("memory") {
            let origins = if kernel { "2" } else { job.setting("-fsanitize-memory-track-origins=").unwrap_or("0") };
            let origins = format!("track-origins={origins}");
            let eager = !job.has("-fno-sanitize-memory-param-retval");
            let parameters =
                [("recover", recovers(&name)), ("kernel", kernel), ("eager-checks", eager), (&origins, true)];
            self.after.push(pass("msan", &parameters));
            if job.level() != "O0" {
                let cleanup = format!("early-cse<memssa>,{INSTCOMBINE},jump-threading,gvn,{INSTCOMBINE}");
                self.after.push(format!("require<globals-aa>,function({cleanup})"));
            }
        }
        if is_on("thread") {
            self.after.push("tsan-module,function(tsan)".into());
        }
        if let Some((name, kernel)) = either("address") {
            self.add_asan(job, kernel, recovers(&name));
        }
        if let Some((name, kernel)) = either("hwaddress") {
            if job.level() == "O0" {
                self.set(job, "hwasan-use-stack-safety", "false");
            }
            self.after.push(pass("hwasan", &[("kernel", kernel), ("recover", recovers(&name))]));
        }
        if !self.after.is_empty() && job.level() != "O0" {
            self.after.push("globaldce,constmerge".into());
        }
        self.after.extend(call_graph);
        Ok(())
    }

    fn add_asan(&mut self, job: &Job, kernel: bool, recovers: bool) {
        let assembler_allows = !job.has("-no-integrated-as") || triple(job).is_some_and(|it| it.contains("-apple-"));
        let strips_globals = job.has("-fsanitize-address-globals-dead-stripping") && assembler_allows;
        self.set(job, "asan-recover", recovers.to_string());
        self.set(job, "asan-use-odr-indicator", (!job.has("-fno-sanitize-address-use-odr-indicator")).to_string());
        self.set(job, "asan-use-private-alias", (!job.has("-fno-sanitize-address-use-odr-indicator")).to_string());
        if !strips_globals {
            self.set(job, "asan-globals-live-support", "false");
            self.set(job, "asan-with-comdat", "false");
        }
        for (clangs, llvms) in [
            ("-fsanitize-address-use-after-return=", "asan-use-after-return"),
            ("-fsanitize-address-destructor=", "asan-destructor-kind"),
        ] {
            if let Some(value) = job.setting(clangs) {
                self.set(job, llvms, value);
            }
        }
        let scopes = job.has("-fsanitize-address-use-after-scope");
        self.after.push(pass("asan", &[("kernel", kernel), ("use-after-scope", scopes)]));
    }

    fn add_sanitizer_coverage(&mut self, job: &Job) -> Result<(), String> {
        let level = match (job.setting("-fsanitize-coverage-type="), job.has("-fsanitize-coverage-indirect-calls")) {
            (None, _) => return Ok(()),
            (Some(level), false) => level,
            (Some("3"), true) => "4",
            (Some(_), true) => return Err("-fsanitize-coverage=indirect-calls without edge".into()),
        };
        self.set(job, "sanitizer-coverage-level", level);
        for (clangs, llvms) in COVERAGE_OPTIONS {
            if job.has(&format!("-fsanitize-coverage-{clangs}")) {
                let (name, value) = llvms.split_once('=').unwrap_or((llvms, "true"));
                self.set(job, &format!("sanitizer-coverage-{name}"), value);
            }
        }
        if let Some(size) = job.setting("-fsanitize-coverage-stack-depth-callback-min=") {
            self.set(job, "sanitizer-coverage-stack-depth-callback-min", size);
        }
        self.after.push("sancov-module".into());
        Ok(())
    }
}

pub(super) fn is_unsupported_sanitizer(name: &str) -> bool {
    UNSUPPORTED_SANITIZERS.iter().any(|prefix| name.starts_with(prefix))
}

fn refuse(job: &Job, prefixes: &[&str]) -> Result<(), String> {
    let found = prefixes.iter().find(|prefix| job.joined_values(prefix).next().is_some());
    found.map_or(Ok(()), |option| Err(option.to_string()))
}

fn bounds_checking(job: &Job, recovers: bool) -> String {
    let has = |option| job.list(option).any(|name| name == "local-bounds");
    let runtime = if job.has("-fsanitize-minimal-runtime") { "min-rt" } else { "rt" };
    let handler = format!("{runtime}{}", if recovers { "" } else { "-abort" });
    let handler = if has("-fsanitize-trap=") { "trap" } else { &handler };
    pass("bounds-checking", &[(handler, true), ("merge", has("-fsanitize-merge="))])
}

/// The pass `name`, with the `parameters` that are on.
fn pass(name: &str, parameters: &[(&str, bool)]) -> String {
    let parameters: Vec<_> = parameters.iter().filter(|(_, is_on)| *is_on).map(|&(parameter, _)| parameter).collect();
    format!("{name}<{}>", parameters.join(";"))
}

fn has_atomic_counters(job: &Job) -> String {
    job.setting("-fprofile-update=").is_some_and(|method| method.ends_with("atomic")).to_string()
}

fn triple(job: &Job) -> Option<&str> {
    job.values("-triple").last()?.to_str()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(args: &str) -> Result<Instrumentation, String> {
        Instrumentation::of(&Job::cc1(args))
    }

    #[test]
    fn the_front_ends_checks_need_no_pass() {
        assert!(of("-O2 -fsanitize=null,shift-base,leak -fsanitize-recover=null").unwrap().is_empty());
    }

    #[test]
    fn sanitizers_run_in_clangs_order() {
        let found =
            of("-O0 -fsanitize=kernel-memory,local-bounds -fsanitize-recover=kernel-memory -fsanitize-coverage-type=3");
        let expected = "function(lower-allow-check),function(bounds-checking<rt-abort>),sancov-module,\
                        msan<recover;kernel;eager-checks;track-origins=2>";
        assert_eq!(found.unwrap().after.join(","), expected);
    }

    #[test]
    fn the_users_own_option_wins() {
        let has_ours = |args| of(args).unwrap().llvm_options.contains(&"-asan-recover=false".into());
        assert!(has_ours("-fsanitize=address") && !has_ours("-fsanitize=address -mllvm -asan-recover"));
    }

    #[test]
    fn what_cannot_be_said_is_refused() {
        for args in ["-coverage-data-file=a", "-fprofile-instrument=csllvm", "-fsanitize-coverage-allowlist=a"] {
            assert!(of(args).is_err(), "{args}");
        }
    }
}
