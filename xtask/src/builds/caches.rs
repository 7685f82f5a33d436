//! Compiling through ccache and sccache, which must never serve a stale object.

use std::fs;
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::{Builds, CLANG, fixture};
use crate::cache::read;
use crate::process::{Run, command};

const FINGERPRINT: &str = "compiler_check = %compiler% --planish-fingerprint";

/// A way to run ccache: its configuration file, the shell command, and whether a rebuild must hit.
const CCACHE_MODES: &[(&str, &str, bool)] = &[
    ("", "ccache planish-cc main.c", true),
    ("", "ccache planish-cc --planish-flags=$FLAGS main.c", true),
    ("", "PATH=$PWD/masquerade:$PATH planish-cc -MD main.c", true),
    ("", "ccache planish-cc --no-line-commands main.c", true),
    ("direct_mode = false", "ccache planish-cc -MD main.c", true),
    ("run_second_cpp = false", "ccache planish-cc -MD main.c", true),
    ("prefix_command = nice\ncompiler_check = none", "ccache planish-cc -MD main.c", true),
    ("", "ccache planish-cc main.i", false),
    ("", "ccache planish-cc -E main.c -o own.i && ccache planish-cc own.i", false),
    ("depend_mode = true", "ccache planish-cc main.c", true),
    ("depend_mode = true", "ccache planish-cc -MD main.c", false),
    ("", "PATH=$PWD/masquerade:$PATH CCACHE_DEPEND=1 planish-cc -Wp,-MMD,main.d main.c", false),
    (FINGERPRINT, "ccache planish-cc main.i", true),
    (FINGERPRINT, "CCACHE_DEPEND=1 ccache planish-cc -MD main.c", true),
];

pub(super) fn ccache(builds: &Builds, folder: &Path) -> Result<()> {
    let project = Project::new(builds, folder)?;
    fs::create_dir(folder.join("masquerade"))?;
    symlink(command!("sh", "-c", "command -v ccache").read()?.trim(), folder.join("masquerade/planish-cc"))?;
    for (index, &(config, line, must_hit)) in CCACHE_MODES.iter().enumerate() {
        fs::write(folder.join("config"), config)?;
        let log = folder.join("log");
        let compile = |mut command: Command| {
            fs::write(&log, "")?;
            command.env("CCACHE_DIR", folder.join(format!("cache{index}"))).env("CCACHE_STATSLOG", &log);
            command.env("CCACHE_CONFIGPATH", folder.join("config")).run_silently()?;
            Ok(fs::read_to_string(&log)?.contains("_cache_hit"))
        };
        project.check(line, must_hit, compile).with_context(|| format!("`{line}` with `{config}`"))?;
    }
    Ok(())
}

pub(super) fn sccache(builds: &Builds, folder: &Path) -> Result<()> {
    let project = Project::new(builds, folder)?;
    // A server of our own, whose empty configuration gives it only a cache on disk.
    let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port().to_string();
    fs::write(folder.join("config"), "")?;
    let run = |mut command: Command| {
        command.env("SCCACHE_SERVER_PORT", &port).env("SCCACHE_IDLE_TIMEOUT", "120");
        command.env("SCCACHE_DIR", folder.join("cache")).env("SCCACHE_CONF", folder.join("config")).read()
    };
    let compile = |command| {
        run(project.shell("sccache --zero-stats")?)?;
        run(command)?;
        let stats = run(project.shell("sccache --show-stats --stats-format=json")?)?;
        let stats: serde_json::Value = serde_json::from_str(&stats)?;
        Ok(!stats["stats"]["cache_hits"]["counts"].as_object().context("sccache counts no hits")?.is_empty())
    };
    run(project.shell("sccache --start-server")?)?;
    let lines = [
        "sccache planish-cc main.c",
        "sccache planish-cc -DOTHER -MD main.c",
        "sccache planish-cc -x c main.i",
        "sccache planish-cc --planish-flags=$FLAGS main.c",
    ];
    let verdict = lines.into_iter().try_for_each(|line| project.check(line, true, compile).context(line));
    run(project.shell("sccache --stop-server")?)?;
    verdict
}

/// A folder with `main.c`, `main.i`, and a copy of `planish-cc` whose `planish` can be changed.
struct Project<'a> {
    builds: &'a Builds,
    folder: &'a Path,
}

impl<'a> Project<'a> {
    fn new(builds: &'a Builds, folder: &'a Path) -> Result<Self> {
        fs::create_dir(folder.join("bin"))?;
        command!("cp", builds.commands.path().join("planish-cc"), folder.join("bin")).run()?;
        fs::copy(fixture("options/main.c"), folder.join("main.c"))?;
        builds.within(folder, command!(CLANG, "-E", "-P", "main.c", "-o", "main.i"))?.run()?;
        Ok(Self { builds, folder })
    }

    fn shell(&self, line: &str) -> Result<Command> {
        self.builds.within(self.folder, command!("sh", "-c", format!("PATH=$PWD/bin:$PATH\n{line}")))
    }

    /// Installs a `planish` that adds `option` to its command line.
    fn install_planish(&self, option: &str) -> Result<()> {
        let planish = fs::canonicalize(self.builds.commands.path().join("planish-cc"))?.with_file_name("planish");
        let script = format!("#!/bin/sh\nexec '{}' \"$@\" {option}\n", planish.display());
        self.shell(r#"printf %s "$SCRIPT" >bin/planish && chmod +x bin/planish"#)?.env("SCRIPT", script).run()?;
        Ok(())
    }

    /// Runs `line` again and again, while the flags and then Planish change. `compile` returns whether the cache hit.
    fn check(&self, line: &str, must_hit: bool, compile: impl Fn(Command) -> Result<bool>) -> Result<()> {
        let build = |flags: &str| -> Result<_> {
            let mut command = self.shell(&format!("{line} -O2 -g -c -o main.o"))?;
            command.env(if line.contains("$FLAGS") { "FLAGS" } else { "PLANISH_FLAGS" }, flags);
            Ok((compile(command)?, read(&self.folder.join("main.o"))?))
        };
        self.install_planish("")?;
        let [first, again, new_flags, old_flags] = [build("")?, build("")?, build("-strip-debug")?, build("")?];
        self.install_planish("-strip-debug")?;
        let new_planish = build("")?;

        let hits = [first.0, again.0, new_flags.0, old_flags.0, new_planish.0];
        ensure!(hits == [false, must_hit, false, must_hit, false], "the hits are {hits:?}");
        ensure!(again.1 == first.1 && old_flags.1 == first.1, "the same compile gives another object");
        ensure!(new_flags.1 != first.1 && new_planish.1 == new_flags.1, "an object is stale");
        Ok(())
    }
}
