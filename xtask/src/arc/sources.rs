//! Counting the calls that remain in real ARC sources, which are compiled against GNUstep's headers and never run.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rayon::prelude::*;

use crate::native;
use crate::process::{Run, command};
use crate::tool::Tool;

const LANGUAGE: [&str; 3] = ["-fobjc-arc", "-fblocks", "-w"];
const LINUX: &str = "-fobjc-runtime=gnustep-2.0";
const TARGETS: [(&str, &str); 2] = [("Linux", LINUX), ("arm64 macOS", "--target=arm64-apple-macos14")];

/// For each target: the calls before optimization, after ours, and after clang's.
type Counts = [[usize; 3]; TARGETS.len()];

/// Optimizes each file under `package` that compiles here, checks the result with LLVM, and prints the totals.
pub fn run(tool: &Tool, package: &Path, keep_ir: Option<&Path>) -> Result<()> {
    let files = command!("find", package, "-name", "*.[hm]").read()?;
    let (sources, headers): (BTreeSet<_>, _) = files.lines().partition(|file| file.ends_with(".m"));
    let folders: BTreeSet<_> =
        headers.iter().flat_map(|header| Path::new(header).ancestors().skip(1).take(2)).collect();
    let compiler_headers = command!("gcc", "-print-file-name=include").read()?;
    let mut flags: Vec<PathBuf> = vec!["-isystem".into(), crate::workspace().join("xtask/workloads/arc/shims")];
    flags.extend(["-isystem", "/usr/include/GNUstep", "-idirafter", compiler_headers.trim()].map(PathBuf::from));
    flags.extend(folders.into_iter().flat_map(|folder| ["-I".into(), folder.into()]));

    let counts = sources.par_iter().map(|source| count(tool, source, &flags, keep_ir)).collect::<Result<Vec<_>>>()?;
    let counts: Vec<Counts> = counts.into_iter().flatten().collect();
    println!("arc: {} of {} files compile in {}", counts.len(), sources.len(), package.display());
    ensure!(!counts.is_empty(), "are libgnustep-base-dev, libobjc-12-dev and libblocksruntime-dev installed?");
    let mut is_behind = false;
    for (target, (name, _)) in TARGETS.iter().enumerate() {
        let [before, ours, clangs] =
            [0, 1, 2].map(|stage| counts.iter().map(|file| file[target][stage]).sum::<usize>());
        println!("arc: {name}: of {before} calls, {ours} remain, against clang's {clangs}");
        is_behind |= ours > clangs;
    }
    ensure!(!is_behind, "arc: more calls remain than under clang");
    Ok(())
}

/// `None` if clang rejects the file, as it does those that need Apple's frameworks.
fn count(tool: &Tool, source: &str, flags: &[PathBuf], keep_ir: Option<&Path>) -> Result<Option<Counts>> {
    let folder = tempfile::tempdir()?;
    let stages = ["before.ll", "ours.ll", "clangs.ll"].map(|name| folder.path().join(name));
    let ([before, ours, clangs], expanded) = (&stages, folder.path().join("source.mi"));
    let mut preprocess = command!("clang-22", "-E", LINUX, source, "-o", &expanded);
    if !preprocess.args(LANGUAGE).args(flags).attempt()?.status.success() {
        return Ok(None);
    }
    let mut counts = Counts::default();
    for ((name, target), counts) in TARGETS.iter().zip(&mut counts) {
        let clang = |output| command!("clang-22", "-O2", "-S", "-emit-llvm", target, &expanded, "-o", output);
        if !clang(before).args(LANGUAGE).args(["-Xclang", "-disable-llvm-passes"]).attempt()?.status.success() {
            return Ok(None);
        }
        if let Some(kept) = keep_ir.map(|folder| folder.join(name.replace(' ', "-"))) {
            fs::create_dir_all(&kept)?;
            fs::copy(before, kept.join(Path::new(source).with_extension("ll").file_name().unwrap_or_default()))?;
        }
        clang(clangs).args(LANGUAGE).run()?;
        tool.on(before).arg(tool.pipeline_flag()).args(["-S", "-o"]).arg(ours).run()?;
        command!("opt-22", "-passes=verify", "-disable-output", ours).run_silently()?;
        native::llc(ours, 2, &folder.path().join("ours.o")).run()?;
        for (count, stage) in counts.iter_mut().zip(&stages) {
            *count = calls_in(&fs::read_to_string(stage)?);
        }
    }
    Ok(Some(counts))
}

/// The reference-count calls in a module. A bundle is one, and a fused call two.
fn calls_in(module: &str) -> usize {
    let code = module.lines().filter(|line| line.starts_with(' '));
    let names =
        code.flat_map(|line| line.split("@llvm.objc.").skip(1)).filter_map(|rest| rest.split(['(', ')']).next());
    let weight = |name| match name {
        "storeStrong" | "retainAutorelease" | "retainAutoreleaseReturnValue" => 2,
        "retain" | "retainBlock" | "release" | "autorelease" => 1,
        _ => usize::from(name.ends_with("ReturnValue")),
    };
    names.map(weight).sum()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_bundle_is_one_call_and_a_fused_call_two() {
        let module = "declare void @llvm.objc.release(ptr)
  %p = call ptr @f() [ \"clang.arc.attachedcall\"(ptr @llvm.objc.retainAutoreleasedReturnValue) ]
  call void (...) @llvm.objc.clang.arc.noop.use(ptr %p)
  call void @llvm.objc.storeStrong(ptr @g, ptr %p)
  call void @llvm.objc.release(ptr %p)";
        assert_eq!(super::calls_in(module), 4);
    }
}
