//! `cargo planish`, with the real Cargo and rustc. `cargo xtask builds` has whole programs, and each kind of profile.

mod workspace;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::support::Run;

type Env<'a> = &'a [(&'a str, &'a str)];

struct Workspace(TempDir);

impl Workspace {
    fn new() -> Self {
        let workspace = Self(TempDir::with_prefix("it's a folder").unwrap());
        workspace::FILES.iter().for_each(|(name, text)| workspace.write(name, text));
        workspace
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn script(&self, name: &str, text: &str) -> String {
        self.write(name, &format!("#!/bin/sh\n{text}\n"));
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
        self.path(name).display().to_string()
    }

    fn run(&self, program: impl Into<PathBuf>, args: &str, env: Env) -> Run {
        let mut command = Command::new(program.into());
        command.args(args.split_whitespace()).current_dir(&self.0).env_clear();
        let is_toolchains = |name: &str| ["PATH", "HOME", "CARGO_HOME"].contains(&name) || name.starts_with("RUSTUP_");
        command.envs(std::env::vars().filter(|(name, _)| is_toolchains(name))).envs(env.iter().copied());
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    fn planish(&self, args: &str, env: Env) -> Run {
        self.run(env!("CARGO_BIN_EXE_cargo-planish"), &format!("planish {args}"), env)
    }

    fn names_planish(&self, file: &str) -> bool {
        memchr::memmem::find(&fs::read(self.path(file)).unwrap(), b"Planish version").is_some()
    }
}

/// The crates that Cargo says that it compiled, in alphabetical order.
fn compiled(run: &Run) -> Vec<&str> {
    let mut names: Vec<_> =
        run.stderr.lines().filter_map(|line| line.trim().strip_prefix("Compiling ")?.split(' ').next()).collect();
    names.sort_unstable();
    names
}

#[test]
fn every_crate_type_works() {
    let workspace = Workspace::new();
    let env = [("CARGO_PROFILE_RELEASE_DEBUG", "true"), ("RUSTFLAGS", "--cfg mine"), ("PLANISH_STRICT", "1")];
    workspace.planish("build --release", &env).succeeds();
    for file in ["app", "libmaths.rlib", "libmaths.so", "libmaths.a", "libbare.rlib", "libshared.so"] {
        assert!(workspace.names_planish(&format!("target/release/{file}")), "{file}");
    }
    assert_eq!(workspace.planish("run --release -p app", &env).succeeds().stdout, "28 14 5 true\n");
    assert!(workspace.planish("test --release -p app", &env).succeeds().stdout.contains("1 passed"));

    let backtrace = workspace.run(workspace.path("target/release/app"), "panic", &[("RUST_BACKTRACE", "1")]).stderr;
    assert!(backtrace.contains("maths/src/lib.rs:5:13\n") && backtrace.contains("app/src/main.rs:3:"), "{backtrace}");

    for library in ["libmaths.a", "libmaths.so"] {
        workspace.run("cc", &format!("user.c ./target/release/{library} -o user"), &[]).succeeds();
        assert_eq!(
            workspace.run(workspace.path("user"), "", &[("LD_LIBRARY_PATH", "target/release")]).status,
            Some(10)
        );
    }
}

#[test]
fn neither_cargo_takes_the_others_artifacts() {
    let workspace = Workspace::new();
    for (round, is_ours) in [false, true, false, true].into_iter().enumerate() {
        let args = "build --release -p bare";
        let run = if is_ours { workspace.planish(args, &[]) } else { workspace.run(env!("CARGO"), args, &[]) };
        assert_eq!(compiled(&run.succeeds()).is_empty(), round >= 2);
        assert_eq!(workspace.names_planish("target/release/libbare.rlib"), is_ours);
    }
}

#[test]
fn another_toolchain_is_left_to_itself() {
    let workspace = Workspace::new();
    // The subcommand sees the real one, as it would if only a nested Cargo used the other.
    let script =
        r#"[ "$1" = --print=sysroot ] && [ -n "$PLANISH_CARGO_SYSROOT" ] && exec echo /other; exec rustc "$@""#;
    let rustc = workspace.script("other-rustc", script);
    let run = workspace.planish("build --release -p bare", &[("RUSTC", &rustc)]).succeeds();
    assert!(run.stderr.contains("because of a nested build's other toolchain"), "{}", run.stderr);
    assert!(!workspace.names_planish("target/release/libbare.rlib"));
}

#[test]
fn a_build_script_may_probe_through_the_wrapper() {
    let workspace = Workspace::new();
    let script = r#"fn main() {
        let variable = |name| std::env::var_os(name).unwrap();
        let mut probe = std::process::Command::new(variable("RUSTC_WRAPPER"));
        probe.arg(variable("RUSTC")).args(["probe.rs", "--crate-name", "probe", "--crate-type=lib"]);
        probe.args(["--emit=dep-info,link", "-Copt-level=2", "--out-dir"]).arg(variable("OUT_DIR"));
        assert!(probe.status().unwrap().success());
    }"#;
    workspace.write("bare/build.rs", script);
    workspace.write("bare/probe.rs", "pub fn probe() {}");
    let run = workspace.planish("build --release -v -p bare", &[]).succeeds();
    assert!(run.stderr.contains("build-script-build"), "{}", run.stderr);
}

/// Cargo gives a dynamic library no name of its own for each compiler.
#[test]
fn a_dynamic_library_is_rebuilt_by_the_other_cargo() {
    let workspace = Workspace::new();
    for is_ours in [false, true, false] {
        let args = "build --release -p shared";
        if is_ours { workspace.planish(args, &[]) } else { workspace.run(env!("CARGO"), args, &[]) }.succeeds();
        assert_eq!(workspace.names_planish("target/release/libshared.so"), is_ours);
    }
}

#[test]
fn a_plugin_sees_the_programs_crates_and_not_the_build_tools() {
    let workspace = Workspace::new();
    fs::copy(crate::plugins::plugin("test-plugin"), workspace.path("plugin.so")).unwrap();
    let build = |flags| workspace.planish("build -p app", &[("PLANISH_FLAGS", flags)]).succeeds();
    assert_eq!(compiled(&build("")), ["app", "bare", "macros", "maths"]);

    let flags = "-load ./plugin.so -debug-pass-manager -chatter";
    let first = build(flags);
    let ran_on = |name| first.stderr.lines().filter(|line| line.contains("chatter on") && line.contains(name)).count();
    assert_eq!(["4bare5twice", "triangle", "3app4main", "build_script", "6macros"].map(ran_on), [1, 1, 1, 0, 0]);
    assert!(compiled(&build(flags)).is_empty());

    let mut plugin = fs::read(workspace.path("plugin.so")).unwrap();
    plugin.push(0);
    fs::write(workspace.path("plugin.so"), plugin).unwrap();
    assert_eq!(compiled(&build(flags)), ["app", "bare", "maths"]);
}

#[test]
fn a_failure_leaves_nothing_that_passes_for_finished() {
    let workspace = Workspace::new();
    for _ in 0..2 {
        let failed = workspace.planish("build --release -p bare", &[("PLANISH_FLAGS", "-no-such-pass")]);
        assert!(failed.status == Some(101) && failed.stderr.contains("cannot optimize `bare`"), "{}", failed.stderr);
    }
    let left = fs::read_dir(workspace.path("target/release/deps")).unwrap().map(|entry| entry.unwrap().path());
    assert!(left.filter_map(|path| path.extension().map(ToOwned::to_owned)).all(|it| it == "d" || it == "rmeta"));
}

#[test]
fn flags_in_cargos_configuration_count() {
    let workspace = Workspace::new();
    let args = "build --release -p bare";
    let is_refused = |run: Run| run.status == Some(101) && run.stderr.contains("unknown option `-no-such-pass`");
    workspace.planish(args, &[]).succeeds();
    workspace.write(".cargo/config.toml", "env.PLANISH_FLAGS = '-no-such-pass'");
    assert!(is_refused(workspace.planish(args, &[])));
    workspace.planish(args, &[("PLANISH_FLAGS", "")]).succeeds();
    workspace.write(".cargo/config.toml", "env.PLANISH_FLAGS = { value = '-no-such-pass', force = true }");
    assert!(is_refused(workspace.planish(args, &[("PLANISH_FLAGS", "")])));
    workspace.planish("build --config env.PLANISH_STRICT='1'", &[]).fails_with("not with `--config`");
}

#[test]
fn install_reads_the_packages_configuration() {
    let workspace = Workspace::new();
    workspace.write("app/.cargo/config.toml", "env.PLANISH_LLD = 'no-such-lld'");
    workspace.planish("install --root installed --path app", &[]).fails_with("cannot find no-such-lld");
}

#[test]
fn lto_that_optimizes_nothing_gets_a_note() {
    let workspace = Workspace::new();
    workspace
        .write("Cargo.toml", "package = { name = 'tiny', edition = '2024' }\nprofile.dev.lto = 'thin'\n[workspace]");
    workspace.write("src/main.rs", "fn main() {}");
    // The note comes first, and the LTO of the standard library is slow.
    let run = workspace.planish("rustc -- --no-such-option", &[]);
    assert!(run.stderr.contains("note: with `lto` at `opt-level = 0`, no dependency is optimized"), "{}", run.stderr);
}

#[test]
fn the_users_wrapper_and_linker_still_run() {
    let workspace = Workspace::new();
    workspace.script("wrapper", "echo \"$3\" >> wrapped\nexec \"$@\"");
    workspace.script("my-gcc", "echo \"$@\" > linked\nexec cc \"$@\"");
    let config = "build.rustc-wrapper = './wrapper'\n[target.'cfg(all())']\nlinker = './my-gcc'\n";
    workspace.write(".cargo/config.toml", config);
    workspace.planish("build --release -p shared", &[]).succeeds();
    assert!(fs::read_to_string(workspace.path("wrapped")).unwrap().lines().any(|name| name == "shared"));
    assert!(!fs::read_to_string(workspace.path("linked")).unwrap().contains("plugin-opt"));
    assert!(workspace.names_planish("target/release/libshared.so"));
}

#[test]
fn what_is_left_to_rustc_gets_a_note_or_an_error() {
    let workspace = Workspace::new();
    let build =
        |setting| workspace.planish("build --release -p bare -p shared", &[("RUSTFLAGS", "--emit=asm"), setting]);
    let noted = build(("PLANISH_STRICT", "0")).succeeds();
    assert_eq!(noted.stderr.matches("note: rustc optimizes in Planish's place, because of `--emit=asm`").count(), 1);
    // Even though both crates have just been built.
    for setting in [("PLANISH_STRICT", "1"), ("PLANISH_FLAGS", "-dce")] {
        let refused = build(setting);
        assert!(refused.status == Some(101) && refused.stderr.contains("only rustc can optimize `"));
    }
}

#[test]
fn the_users_lld_generates_the_code() {
    let workspace = Workspace::new();
    let lld = r#""$(rustc --print target-libdir)/../bin/rust-lld""#;
    workspace.script("my-lld", &format!("echo \"$@\" >> \"$0.log\"\nexec {lld} \"$@\""));
    let env = [("PLANISH_LLD", "./my-lld"), ("RUSTFLAGS", "-Cllvm-args=-align-all-functions=5")];
    assert!(workspace.planish("build --release -p bare", &env).succeeds().stderr.contains("note: `-C llvm-args`"));
    assert!(fs::read_to_string(workspace.path("my-lld.log")).unwrap().contains("-mllvm=-align-all-functions=5"));

    workspace.script("my-lld", "echo LLD 21.1.0");
    workspace.planish("build --release -p bare", &env).fails_with("which is not lld 22");
}

#[test]
fn another_llvm_is_refused_with_the_remedy() {
    let workspace = Workspace::new();
    for (version, problem) in
        [(21, "cannot read what Planish writes"), (23, "Planish cannot read"), (22, "no rust-lld")]
    {
        let rustc = workspace.script("rustc", &format!("echo 'release: 1.2.3'; echo 'LLVM version: {version}.1.0'"));
        workspace.planish("build", &[("RUSTC", &rustc)]).fails_with(problem).fails_with("rustup toolchain install");
    }
}
