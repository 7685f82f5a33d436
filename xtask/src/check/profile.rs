//! Checks on edge profiles, in programs that really run.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::{Checker, compare};
use crate::cache::read;
use crate::corpus::program::workloads;
use crate::corpus::{self, Form, Module, Program};
use crate::native;
use crate::process::{Run, command, within};

/// Functions' entry counts, by their names in the source.
type EntryCounts = BTreeMap<String, u64>;

/// Runs `executable` with `variable` naming the file for its profile, and returns what it prints.
fn run_into(executable: &Path, variable: &str, profile: &Path) -> Result<Vec<u8>> {
    Ok(within(native::RUN_SECONDS, &Command::new(executable)).env(variable, profile).run_silently()?.stdout)
}

/// The numbers in the `!prof` of each function of a module's text: its entry count, then each branch's weights.
fn annotations(text: &str) -> BTreeMap<&str, Vec<Vec<u64>>> {
    let numbers = |node: &str| node.split([' ', ',', '}']).filter_map(|word| word.parse().ok()).collect::<Vec<u64>>();
    let nodes: BTreeMap<&str, &str> = text.lines().filter_map(|line| line.split_once(" = !{")).collect();
    let (mut functions, mut current) = (BTreeMap::<_, Vec<_>>::new(), "");
    for line in text.lines() {
        if line.starts_with("define ") {
            current = line.split(['@', '(']).find(|part| line.contains(&format!("@{part}("))).unwrap_or_default();
        }
        let node = line.split_once(" !prof ").and_then(|(_, rest)| nodes.get(rest.split([' ', ',']).next()?));
        functions.entry(current).or_default().extend(node.map(|node| numbers(node)));
    }
    functions
}

/// Sums the counts of local functions of one name, which clang tells apart by a prefix and `llvm-link` by a suffix.
fn by_source_name<'a>(counts: impl Iterator<Item = (&'a str, u64)>) -> EntryCounts {
    let mut sums = EntryCounts::new();
    for (name, count) in counts.filter(|&(_, count)| count > 0) {
        let name = name.rsplit([':', ';']).next().and_then(|name| name.split('.').next()).unwrap_or(name);
        *sums.entry(name.into()).or_default() += count;
    }
    sums
}

impl Checker {
    fn instrument(&self, input: &Path, output: &Path) -> Result<()> {
        self.tool.on(input).args(["-passes=insert-edge-profiling", "-o"]).arg(output).run_silently().map(drop)
    }

    /// The text of `input` with the counts in `profile`, every function of which must match.
    fn load_profile(&self, input: &Path, profile: &Path) -> Result<String> {
        let flags = ["-S", "-passes=profile-loader", "-profile-info-file"];
        Ok(String::from_utf8(self.tool.on(input).args(flags).arg(profile).run_silently()?.stdout)?)
    }

    /// Checks that the instrumented program prints the same, that LLVM takes its profile, and that this loads alike
    /// before and after LLVM has rewritten it. For zlib, the entry counts must be clang's.
    pub(super) fn profiles(&self, module: Module) -> Result<()> {
        ensure!(!module.program.is_application(), "this check takes no application; `cliffs --profile` does");
        let (input, scratch) = (module.file(&self.cache, Form::Bitcode)?.path, self.cache.scratch()?);
        let [counting, merged] = ["counting.bc", "merged.proftext"].map(|name| scratch.path().join(name));
        self.instrument(&input, &counting)?;
        let expected = read(&corpus::expected_output(&self.cache, module.program)?.path)?;
        let profile = self.cache.get(&format!("{module}.proftext"), (read(&counting)?, &expected), |profile| {
            let executable = native::build(&counting, 0, &module.program.link_flags(&self.cache)?, scratch.path())?;
            let printed = run_into(&executable, "PLANISH_PROFILE_FILE", profile)?;
            compare::same_text(&printed, &expected).context("the program's output changed")
        })?;
        command!("llvm-profdata-22", "show", "--all-functions", &profile.path).run_silently()?;
        command!("llvm-profdata-22", "merge", "--text", &profile.path, "-o", &merged).run_silently()?;
        let loaded = self.load_profile(&input, &profile.path)?;
        compare::same_text(self.load_profile(&input, &merged)?.as_bytes(), loaded.as_bytes())
            .context("the merged profile loads differently")?;

        if module.program == Program::Zlib {
            let functions = annotations(&loaded);
            let got =
                by_source_name(functions.iter().filter_map(|(&name, nodes)| Some((name, *nodes.first()?.first()?))));
            let want = self.entry_counts_from_clang(module.program)?;
            ensure!(!want.is_empty(), "clang's profile has no counts");
            for name in got.keys().chain(want.keys()) {
                let (got, want) = (got.get(name).unwrap_or(&0), want.get(name).unwrap_or(&0));
                ensure!(got == want, "{name} has the entry count {got}, but clang counts {want}");
            }
        }
        Ok(())
    }

    fn entry_counts_from_clang(&self, program: Program) -> Result<EntryCounts> {
        let listing = self.cache.get(&format!("{program}.clang-counts"), program.fingerprint()?, |listing| {
            let scratch = self.cache.scratch()?;
            let [executable, raw] = ["program", "program.profraw"].map(|name| scratch.path().join(name));
            let mut link = command!("clang-22", "-fprofile-instr-generate", "-o", &executable);
            for (index, source) in program.sources(&self.cache)?.iter().enumerate() {
                let unit = scratch.path().join(format!("unit{index}.bc"));
                let mut compiler = program.compiler(&self.cache, 22, false)?;
                compiler.arg("-fprofile-instr-generate").arg(source).arg("-o").arg(&unit).run()?;
                link.arg(unit);
            }
            link.args(program.link_flags(&self.cache)?).run().context("libclang-rt-22-dev may be missing")?;
            run_into(&executable, "LLVM_PROFILE_FILE", &raw)?;
            command!("llvm-profdata-22", "show", "--all-functions", raw, "-o", listing).run().map(drop)
        })?;
        let listing = fs::read_to_string(listing.path)?;
        let names = listing.lines().filter_map(|line| line.strip_prefix("  ")?.strip_suffix(':'));
        let counts = listing.lines().filter_map(|line| line.strip_prefix("    Function count: ")?.parse().ok());
        Ok(by_source_name(names.zip(counts)))
    }

    /// Checks the `counts` lines of `workloads/profile`, with the instrumented modules compiled at `level` and run
    /// twice, so that every count doubles.
    pub(super) fn counts_exactly(&self, level: &str) -> Result<()> {
        let (folder, scratch) = (workloads().join("profile"), self.cache.scratch()?);
        let [executable, profile] = ["program", "program.proftext"].map(|name| scratch.path().join(name));
        let units =
            ["main.cpp", "other.cpp"].map(|name| (folder.join(name), scratch.path().join(name).with_extension("bc")));
        let mut link = command!("clang++-22", level, "-pthread", "-o", &executable);
        for (source, module) in &units {
            let mut compiler = command!("clang++-22", "-xc++", "-", "-c", "-emit-llvm", "-I", &folder, "-o", module);
            // Without `optnone` and `noinline`, the shared function can be inlined once it has its counters.
            compiler.args(["-O1", "-Xclang", "-disable-llvm-passes", "-Xclang", "-disable-lifetime-markers"]);
            ensure!(compiler.stdin(File::open(source)?).status()?.success(), "cannot compile {}", source.display());
            let counting = module.with_extension("counting.bc");
            self.instrument(module, &counting)?;
            link.arg(counting);
        }
        link.run()?;
        (0..2).try_for_each(|_| run_into(&executable, "PLANISH_PROFILE_FILE", &profile).map(drop))?;
        command!("llvm-profdata-22", "merge", &profile, "-o", profile.with_extension("profdata")).run_silently()?;

        for (source, module) in &units {
            let (source, loaded) = (fs::read_to_string(source)?, self.load_profile(module, &profile)?);
            let functions = annotations(&loaded);
            for (name, counts) in source.lines().filter_map(|line| line.strip_prefix("// counts ")?.split_once(": ")) {
                let doubled = |node: &str| node.split(' ').map(|count| Ok(2 * count.parse::<u64>()?)).collect();
                let want = counts.split(" | ").map(doubled).collect::<Result<Vec<Vec<u64>>>>()?;
                // Even in `extern "C"`, a local function's name is mangled.
                let is_named = |symbol: &str| symbol == name || symbol.starts_with(&format!("_ZL{}{name}", name.len()));
                let got = functions.iter().find(|(symbol, _)| is_named(symbol)).map(|(_, got)| got);
                ensure!(got == Some(&want), "two runs gave {name} the counts {got:?}, not {want:?}");
            }
        }
        Ok(())
    }
}
