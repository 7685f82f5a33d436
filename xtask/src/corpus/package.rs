//! C projects from Debian as single modules. Each is built once by its own build system, which yields its generated
//! sources and the command for each file. Those commands are then run again for bitcode.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::debian;
use super::program::{UNOPTIMIZED, workloads};
use crate::cache::{Artifact, Cache, read};
use crate::process::{Run, command};

const RECORD: &str = "compiler-commands.tsv";

/// The recipe for one source package. Its scripts run in a copy of the source, with `CC` set.
#[derive(Hash)]
pub struct Package {
    /// Debian's name for it.
    name: &'static str,
    configure: &'static str,
    build: &'static str,
    /// The ends of the names of the sources that are compiled only for the build's own tools.
    except: &'static [&'static str],
    /// The library that the build leaves. It supplies what is written in assembly.
    archive: &'static str,
    /// The folders of its public headers.
    headers: &'static [&'static str],
}

pub const CPYTHON: Package = Package {
    name: "python3.13",
    configure: "./configure --without-ensurepip --without-system-libmpdec
                printf '*static*\\n_heapq _heapqmodule.c\\n_json _json.c\\nmath mathmodule.c\\n' >Modules/Setup.local
                make Makefile",
    build: "make python",
    except: &["_bootstrap_python.c", "_freeze_module.c", "getpath_noop.c"],
    archive: "libpython3.13.a",
    headers: &[],
};
pub const LIBSODIUM: Package = Package {
    name: "libsodium",
    configure: "autoreconf -i; ./configure --disable-shared --disable-dependency-tracking",
    build: "make -C src",
    except: &[],
    archive: "src/libsodium/.libs/libsodium.a",
    headers: &["src/libsodium/include"],
};
pub const PIXMAN: Package = Package {
    name: "pixman",
    configure: "meson setup build --buildtype=release --default-library=static -Dtests=disabled -Ddemos=disabled \
                -Dgtk=disabled -Dopenmp=disabled -Dlibpng=disabled",
    build: "meson compile -C build",
    except: &[],
    archive: "build/pixman/libpixman-1.a",
    headers: &["pixman", "build/pixman"],
};

impl Package {
    /// The source tree after a build.
    pub fn tree(&self, cache: &Cache) -> Result<Artifact> {
        let compiler = workloads().join("applications/recording-cc");
        let inputs = (debian::SUITE, self.configure, self.build, read(&compiler)?);
        cache.get(&format!("configured/{}", self.name), inputs, |tree| {
            command!("cp", "-a", debian::source(cache, self.name)?, tree).run()?;
            for script in [self.configure, self.build] {
                // What was compiled to configure is no part of the program.
                fs::write(tree.join(RECORD), "")?;
                let mut shell = command!("sh", "-ec", script);
                shell.env("MAKEFLAGS", format!("-j{}", rayon::current_num_threads()));
                shell.current_dir(tree).env("CC", &compiler).env("RECORD", tree.join(RECORD)).run()?;
            }
            Ok(())
        })
    }

    /// For each C file, the command that compiles it into unoptimized bitcode. It lacks only `-o`.
    pub fn compilers(&self, cache: &Cache) -> Result<Vec<Command>> {
        let tree = self.tree(cache)?.path;
        let record = String::from_utf8(read(&tree.join(RECORD))?)?;
        let mut lines: Vec<_> = record.lines().collect();
        // A parallel build wrote them in any order.
        lines.sort_unstable();
        let mut compilers = Vec::new();
        for line in lines {
            let (folder, arguments) = line.split_once('\t').with_context(|| format!("{RECORD} is damaged"))?;
            let arguments = front_end_arguments(arguments.split('\t'));
            let is_wanted = |file: &&str| file.ends_with(".c") && !self.except.iter().any(|end| file.ends_with(end));
            if arguments.contains(&"-c") && arguments.iter().any(is_wanted) {
                let mut compiler = Command::new("clang-22");
                compiler.current_dir(tree.join(folder)).env("SOURCE_DATE_EPOCH", "0");
                compiler.args(arguments).args(UNOPTIMIZED).args(["-g0", "-ffile-compilation-dir=."]);
                compilers.push(compiler);
            }
        }
        ensure!(!compilers.is_empty(), "the build of {} compiled no C file", self.name);
        Ok(compilers)
    }

    /// The library to link after the module.
    pub fn archive(&self, cache: &Cache) -> Result<PathBuf> {
        Ok(self.tree(cache)?.path.join(self.archive))
    }

    /// Compiles a client of the library. It stays out of the module, so it is the same for every optimizer.
    pub fn client(&self, cache: &Cache, source: &Path) -> Result<PathBuf> {
        let tree = self.tree(cache)?;
        let inputs = (tree.key, self.headers, read(source)?, read(&workloads().join("workload.h"))?);
        let object = cache.get(&format!("configured/{}-client.o", self.name), inputs, |object| {
            let includes = self.headers.iter().map(|folder| format!("-I{}", tree.path.join(folder).display()));
            command!("clang-22", "-O2", "-c", source, "-o", object).args(includes).run().map(drop)
        })?;
        Ok(object.path)
    }
}

/// A command's arguments without those that name its outputs.
fn front_end_arguments<'a>(mut arguments: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut kept = Vec::new();
    while let Some(argument) = arguments.next() {
        match argument {
            "-o" | "-MF" | "-MQ" | "-MT" => _ = arguments.next(),
            "-MD" | "-MMD" | "-MP" => {}
            _ => kept.push(argument),
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    #[test]
    fn outputs_are_left_out_of_a_recorded_command() {
        let recorded = "-Ia -MD -MQ a.o -MF a.d -o a.o -c a.c".split(' ');
        assert_eq!(super::front_end_arguments(recorded), ["-Ia", "-c", "a.c"]);
    }
}
