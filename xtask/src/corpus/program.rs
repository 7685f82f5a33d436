//! The corpus's programs: where their sources come from, and how they are compiled and linked.

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use super::package::{self, Package};
use super::{Variant, crates, debian};
use crate::cache::{Cache, digest, read};
use crate::process::{Run, command};

/// A real library together with our workload for it.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Program {
    /// The zstd compressor (C).
    Zstd,
    /// The SQLite database (C).
    Sqlite,
    /// nlohmann's JSON library, with exceptions (C++).
    Json,
    /// The standard collections and iterators (Rust).
    Rust,
    /// The Lua interpreter (C).
    Lua,
    /// The zlib compressor (C).
    Zlib,
    /// The Python interpreter (C).
    Cpython,
    /// The ripgrep search tool, with its crates and `std` (Rust).
    Ripgrep,
    /// The pixman compositor (C).
    Pixman,
    /// The libsodium cryptography library (C).
    Libsodium,
    /// The simdjson parser (C++).
    Simdjson,
}

/// A C library whose sources a crate bundles.
#[derive(Hash)]
struct Library {
    package: &'static str,
    version: &'static str,
    /// The folder of its public headers.
    root: &'static str,
    /// Folders under `root`, all of whose C files are compiled.
    folders: &'static [&'static str],
    /// The C files there that are not.
    except: &'static [&'static str],
    flags: &'static [&'static str],
}

const ZSTD: Library = Library {
    package: "zstd-sys",
    version: "2.2.1",
    root: "zstd/lib",
    folders: &["common", "compress", "decompress"],
    except: &[],
    flags: &["-DZSTD_DISABLE_ASM", "-DZSTD_TRACE=0"],
};
const SQLITE: Library = Library {
    package: "libsqlite3-sys",
    version: "0.41.0",
    root: "sqlite3",
    folders: &[""],
    except: &["wasm32-wasi-vfs.c"],
    flags: &[],
};
const LUA: Library = Library {
    package: "lua-src",
    version: "551.1.1",
    root: "lua-5.4.9",
    folders: &[""],
    except: &[],
    flags: &["-DLUA_USE_POSIX"],
};
const ZLIB: Library = Library {
    package: "libz-sys",
    version: "1.1.33",
    root: "src/zlib",
    folders: &[""],
    except: &[],
    flags: &["-DHAVE_UNISTD_H"],
};

/// Makes clang emit the IR that it would hand to its `-O2` pipeline.
pub const UNOPTIMIZED: [&str; 4] = ["-O2", "-Xclang", "-disable-llvm-passes", "-emit-llvm"];
/// Before C++20, libstdc++'s strings call functions that exist only once inlined, so unoptimized IR would not link.
pub const CXX_STANDARD: &str = "-std=c++20";
/// Makes rustc emit the IR that it would hand to its `-O2` pipeline.
pub const RUSTC_FLAGS: [&str; 6] = [
    "--edition=2024",
    "-Copt-level=2",
    "-Cno-prepopulate-passes",
    "-Ccodegen-units=1",
    "-Cprefer-dynamic",
    "--emit=llvm-bc",
];

/// The folder of our own sources.
pub fn workloads() -> PathBuf {
    crate::workspace().join("xtask/workloads")
}

/// Where a program's translation unit is in the `folder` of them all.
pub(super) fn unit_path(folder: &Path, index: usize) -> PathBuf {
    folder.join(format!("unit{index}.bc"))
}

impl Program {
    /// Whether it is one of the programs that take minutes to build, and that most commands use only if named.
    pub fn is_application(self) -> bool {
        self.package().is_some() || matches!(self, Program::Ripgrep | Program::Simdjson)
    }

    /// Its recipe, if it is a C project with a build system of its own.
    pub(super) fn package(self) -> Option<&'static Package> {
        match self {
            Program::Cpython => Some(&package::CPYTHON),
            Program::Pixman => Some(&package::PIXMAN),
            Program::Libsodium => Some(&package::LIBSODIUM),
            _ => None,
        }
    }

    fn library(self) -> Option<&'static Library> {
        match self {
            Program::Zstd => Some(&ZSTD),
            Program::Sqlite => Some(&SQLITE),
            Program::Lua => Some(&LUA),
            Program::Zlib => Some(&ZLIB),
            _ => None,
        }
    }

    /// The source of our own that exercises it.
    pub(super) fn workload(self) -> PathBuf {
        let extension = match self {
            Program::Json | Program::Simdjson => "cpp",
            Program::Rust => "rs",
            Program::Cpython => "py",
            _ => "c",
        };
        workloads().join(if self.is_application() { "applications" } else { "" }).join(format!("{self}.{extension}"))
    }

    /// The folder of its C library's public headers.
    pub fn library_folder(self, cache: &Cache) -> Result<PathBuf> {
        self.library().with_context(|| format!("{self} has no C library"))?.fetch(cache)
    }

    /// What its C library must be compiled with.
    pub fn library_flags(self) -> &'static [&'static str] {
        self.library().map_or(&[], |library| library.flags)
    }

    /// A digest of the program's sources and flags.
    pub fn fingerprint(self) -> Result<u64> {
        if let Some(package) = self.package() {
            return Ok(digest((debian::SUITE, package, UNOPTIMIZED)));
        }
        let rustc = || command!("rustc", "--version").read();
        if self == Program::Ripgrep {
            return Ok(digest((crates::RIPGREP_VERSION, crates::WHOLE_PROGRAM_FLAGS, rustc()?)));
        }
        let workload = read(&self.workload())?;
        let header = read(&workloads().join("workload.h"))?;
        Ok(match self {
            Program::Rust => digest((workload, RUSTC_FLAGS, rustc()?)),
            Program::Simdjson => digest((workload, header, UNOPTIMIZED, CXX_STANDARD, debian::SUITE)),
            Program::Json => {
                let library =
                    read(Path::new("/usr/include/nlohmann/json.hpp")).context("install nlohmann-json3-dev")?;
                digest((workload, header, UNOPTIMIZED, CXX_STANDARD, library))
            }
            _ => digest((workload, header, UNOPTIMIZED, self.library())),
        })
    }

    /// Writes the whole program, as the front end emits it, to `module`.
    pub(super) fn compile(self, cache: &Cache, variant: Variant, debug: bool, module: &Path) -> Result<()> {
        if self == Program::Ripgrep {
            return crates::compile_ripgrep(cache, variant, debug, module);
        }
        let units = self.compile_units(cache, variant, debug, &module.with_file_name(""))?;
        command!("llvm-link-22", "-o", module).args(units).run().map(drop)
    }

    /// Writes each translation unit to `folder`, and returns the files.
    pub(super) fn compile_units(
        self,
        cache: &Cache,
        variant: Variant,
        debug: bool,
        folder: &Path,
    ) -> Result<Vec<PathBuf>> {
        let mut compilers = Vec::new();
        if let Some(package) = self.package() {
            compilers = package.compilers(cache)?;
            compilers.iter_mut().for_each(|compiler| _ = compiler.args(debug.then_some("-g")));
        } else {
            for source in self.sources(cache)? {
                let mut compiler = self.compiler(cache, 22, debug)?;
                compiler.arg(source);
                compilers.push(compiler);
            }
        }
        let mut units = Vec::new();
        for (index, mut compiler) in compilers.into_iter().enumerate() {
            let unit = unit_path(folder, index);
            let flag = if self == Program::Rust { variant.rustc_flag() } else { variant.clang_flag() };
            compiler.args(flag).arg("-o").arg(&unit).run()?;
            units.push(unit);
        }
        Ok(units)
    }

    /// The program's translation units, the workload last.
    pub fn sources(self, cache: &Cache) -> Result<Vec<PathBuf>> {
        ensure!(self.package().is_none() && self != Program::Ripgrep, "only its own build system can compile {self}");
        let mut sources = Vec::new();
        if self == Program::Simdjson {
            sources.push(debian::source(cache, "simdjson")?.join("src/simdjson.cpp"));
        }
        if let Some(library) = self.library() {
            let root = library.fetch(cache)?;
            for folder in library.folders {
                sources.extend(files_in(&root.join(folder))?);
            }
            sources.retain(|path| path.extension().is_some_and(|extension| extension == "c"));
            sources.retain(|path| !library.except.iter().any(|name| path.ends_with(name)));
        }
        sources.push(self.workload());
        Ok(sources)
    }

    /// The command that compiles the source file added to it into unoptimized bitcode.
    pub fn compiler(self, cache: &Cache, clang_version: u32, debug: bool) -> Result<Command> {
        // The prefix maps keep the checkout's and the cache's locations out of the modules.
        let mut compiler;
        if self == Program::Rust {
            compiler = command!("rustc", format!("--remap-path-prefix={}=workloads", workloads().display()));
            compiler.args(RUSTC_FLAGS);
        } else {
            compiler = command!(format!("clang-{clang_version}"), "-c", "-ffile-compilation-dir=.");
            compiler.args(UNOPTIMIZED).arg(format!("-ffile-prefix-map={}=workloads", workloads().display()));
        }
        if matches!(self, Program::Json | Program::Simdjson) {
            compiler.arg(CXX_STANDARD);
        }
        if self == Program::Simdjson {
            let root = debian::source(cache, "simdjson")?;
            compiler.args(["include", "src"].map(|folder| format!("-I{}", root.join(folder).display())));
            compiler.arg("-DNDEBUG").arg(format!("-ffile-prefix-map={}={self}", root.display()));
        }
        if let Some(library) = self.library() {
            let root = library.fetch(cache)?;
            compiler.args(library.flags).arg("-I").arg(&root);
            compiler.arg(format!("-ffile-prefix-map={}={self}", root.display()));
        }
        compiler.args(debug.then_some("-g"));
        Ok(compiler)
    }

    /// What the linker needs beside the program's object file.
    pub fn link_flags(self, cache: &Cache) -> Result<Vec<String>> {
        if let Some(package) = self.package() {
            let client = (self != Program::Cpython).then(|| package.client(cache, &self.workload())).transpose()?;
            let files = client.into_iter().chain([package.archive(cache)?]).map(|file| file.display().to_string());
            return Ok(files.chain(["-lm".into()]).collect());
        }
        Ok(match self {
            Program::Json | Program::Simdjson => vec!["-lstdc++".into(), "-lm".into()],
            Program::Rust => {
                let folder = command!("rustc", "--print", "target-libdir").read()?;
                let folder = folder.trim();
                let mut files = files_in(Path::new(folder))?.into_iter().map(|path| path.display().to_string());
                let std = files.find(|path| path.contains("/libstd-") && path.ends_with(".so"));
                let std = std.with_context(|| format!("no libstd-*.so in {folder}"))?;
                vec![std, format!("-Wl,-rpath,{folder}"), "-lm".into()]
            }
            _ => vec!["-lm".into()],
        })
    }
}

impl fmt::Display for Program {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

impl Library {
    /// The library's root.
    fn fetch(&self, cache: &Cache) -> Result<PathBuf> {
        Ok(crates::source(cache, self.package, self.version)?.join(self.root))
    }
}

/// A folder's entries, in order of name.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}
