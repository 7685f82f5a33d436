//! Compiling through a distcc server of our own on loopback, which must give the local object or refuse.

use std::fs;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::{Builds, fixture};
use crate::cache::read;
use crate::process::{Run, command, excerpt};

/// The client's environment and options, and whether the server can compile with them.
const CASES: [(&str, &str, bool); 4] = [
    ("", "", true),
    ("", "--planish-flags=-O1", true),
    ("PLANISH_FLAGS=-O1", "", false),
    ("PLANISH_FLAGS=-O1", "-O0", false),
];

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub(super) fn check(builds: &Builds) -> Result<()> {
    // Started by root, the server becomes another user, who must be able to reach the commands.
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    fs::set_permissions(folder, fs::Permissions::from_mode(0o755))?;
    for name in ["planish", "planish-cc"] {
        let command = fs::canonicalize(builds.commands.path().join(name))?;
        fs::hard_link(&command, folder.join(name)).or_else(|_| fs::copy(&command, folder.join(name)).map(drop))?;
    }
    symlink(fixture("options/main.c"), folder.join("main.c"))?;
    let compiler = folder.join("planish-cc");
    fs::write(folder.join("compilers"), format!("{}\n", compiler.display()))?;

    let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
    let _server = serve(builds, folder, port)?;
    for (environment, options, is_accepted) in CASES {
        let compile = |prefix: &str| -> Result<_> {
            let line = format!("{environment} {prefix} '{}' -O2 {options} -c main.c -o main.o", compiler.display());
            let mut shell = builds.within(folder, command!("sh", "-c", line))?;
            shell.env("DISTCC_HOSTS", format!("127.0.0.1:{port}")).env("DISTCC_DIR", folder);
            let output = shell.env("DISTCC_BACKOFF_PERIOD", "0").attempt()?;
            Ok(if output.status.success() { Ok(read(&folder.join("main.o"))?) } else { Err(excerpt(&output.stderr)) })
        };
        let (local, case) = (compile("")?, format!("`{environment} {options}`"));
        ensure!(local.is_ok() && compile("distcc")? == local, "with {case}, distcc gives another object");
        match compile("DISTCC_FALLBACK=0 distcc")? {
            Ok(object) => ensure!(is_accepted && Ok(object) == local, "with {case}, the server gives another object"),
            Err(error) => ensure!(!is_accepted && error.contains("client's object"), "with {case}: {error}"),
        }
    }
    Ok(())
}

/// Starts a server that runs only the commands that `folder` lists.
fn serve(builds: &Builds, folder: &Path, port: u16) -> Result<Server> {
    let mut server =
        builds.within(folder, command!("distccd", "--daemon", "--no-detach", "--no-fork", "--log-stderr"))?;
    server.args(["--listen=127.0.0.1", "--allow=127.0.0.1", &format!("--port={port}")]);
    server.env("DISTCC_CMDLIST", folder.join("compilers")).stderr(Stdio::null());
    let server = Server(server.spawn().context("cannot start distccd")?);
    let is_listening =
        || TcpStream::connect((Ipv4Addr::LOCALHOST, port)).inspect_err(|_| sleep(Duration::from_millis(50))).is_ok();
    ensure!((0..200).any(|_| is_listening()), "distccd does not listen");
    Ok(server)
}
