//! A program of several files, and the scripts that build it with and without link-time optimization.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::builds::Linker;

/// Builds `reference/program` with GCC, unoptimized.
pub const REFERENCE: &str = "reference.sh";
/// Makes the inputs of the last link with `$CC`. It needs the reference's native objects.
pub const COMPILE: &str = "compile.sh";
/// Links `lto/program` with `$CC`.
pub const LINK: &str = "link.sh";

/// How a file reaches the link. The variants are in the order of the command line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Object,
    /// An object that goes through `-r` first.
    PartialLink,
    /// A member of the archive, which the program calls.
    Member,
    /// A member that the linker extracts only for the sake of a function that nothing calls.
    DeadMember,
    /// A member that the linker must not extract.
    UnusedMember,
    SharedLibrary,
}

impl Place {
    /// Whether the linker has its symbols before it searches the archive.
    pub fn is_object(self) -> bool {
        matches!(self, Self::Object | Self::PartialLink)
    }

    pub fn is_member(self) -> bool {
        matches!(self, Self::Member | Self::DeadMember | Self::UnusedMember)
    }
}

/// What compiles a file in the optimized build.
#[derive(Clone, Copy, PartialEq)]
pub enum Compiler {
    Planish,
    Clang,
    /// The reference's native object is used.
    Gcc,
}

pub struct File {
    pub place: Place,
    pub compiler: Compiler,
    pub is_cxx: bool,
    /// For both builds.
    pub flags: Vec<&'static str>,
    /// For the optimized build alone.
    pub lto_flags: Vec<&'static str>,
    pub text: String,
}

pub struct Program {
    /// In the order of the command line.
    pub files: Vec<File>,
    pub linker: Linker,
    /// For the executable's link in both builds.
    pub link_flags: Vec<String>,
    /// For every link of the optimized build.
    pub lto_flags: Vec<&'static str>,
    pub is_archive_thin: bool,
}

impl Program {
    /// Writes the sources and the three scripts. GCC finds lld in `lld_folder`.
    pub fn write(&self, folder: &Path, lld_folder: &Path) -> Result<()> {
        let mut reference = String::from("mkdir -p reference\n");
        let mut compile = String::from("rm -rf lto\nmkdir lto\n");
        for (index, file) in self.files.iter().enumerate() {
            let source = format!("file{index}.{}", if file.is_cxx { "cpp" } else { "c" });
            fs::write(folder.join(&source), &file.text)?;
            let (flags, lto_flags) = (file.flags.join(" "), file.lto_flags.join(" "));
            writeln!(reference, "gcc -w {flags} -c {source} -o reference/file{index}.o")?;
            let compiler = match file.compiler {
                Compiler::Planish => "$CC",
                Compiler::Clang => "clang-22",
                Compiler::Gcc => continue,
            };
            writeln!(compile, "{compiler} -w {flags} {lto_flags} -c {source} -o lto/file{index}.o")?;
        }

        // Left to itself, GNU ar loads every linker plugin of the system.
        let gcc = format!("gcc -B'{}' -fno-use-linker-plugin -fuse-ld={}", lld_folder.display(), self.linker);
        let native = Side { folder: "reference", driver: gcc, ar: "ar --target=elf64-x86-64", program: self };
        let cc = format!("$CC {} -fuse-ld={}", self.lto_flags.join(" "), self.linker);
        let lto = Side { folder: "lto", driver: cc, ar: "llvm-ar-22", program: self };
        fs::write(folder.join(REFERENCE), reference + &native.bundle() + &native.link())?;
        fs::write(folder.join(COMPILE), compile + &lto.bundle())?;
        Ok(fs::write(folder.join(LINK), lto.link())?)
    }
}

/// One of the two builds.
struct Side<'a> {
    folder: &'static str,
    driver: String,
    ar: &'static str,
    program: &'a Program,
}

impl Side<'_> {
    /// The objects of the files in some places, if there are any.
    fn objects(&self, is_wanted: impl Fn(Place) -> bool) -> Option<String> {
        let files = self.program.files.iter().enumerate().filter(|(_, file)| is_wanted(file.place));
        let objects = files.map(|(index, file)| {
            format!("{}/file{index}.o", if file.compiler == Compiler::Gcc { "reference" } else { self.folder })
        });
        Some(Vec::from_iter(objects).join(" ")).filter(|objects| !objects.is_empty())
    }

    /// The command and the result of the partial link, the archive and the shared library, if the program has them.
    fn bundles(&self) -> impl Iterator<Item = (String, String)> {
        let (Self { folder, driver, ar, .. }, thin) = (self, if self.program.is_archive_thin { "T" } else { "" });
        let bundle = |tool: String, name: &str, objects: Option<String>| {
            objects.map(|objects| (format!("{tool} {folder}/{name} {objects}\n"), format!("{folder}/{name}")))
        };
        let in_place = |wanted| self.objects(|place| place == wanted);
        let bundles = [
            bundle(format!("{driver} -r -nostdlib -o"), "partial.o", in_place(Place::PartialLink)),
            bundle(format!("{ar} -rcs{thin}"), "archive.a", self.objects(Place::is_member)),
            bundle(format!("{driver} -shared -o"), "library.so", in_place(Place::SharedLibrary)),
        ];
        bundles.into_iter().flatten()
    }

    fn bundle(&self) -> String {
        self.bundles().map(|(command, _)| command).collect()
    }

    fn link(&self) -> String {
        let objects = self.objects(|place| place == Place::Object);
        let bundles = self.bundles().map(|(_, result)| result);
        let arguments: Vec<_> = objects.into_iter().chain(bundles).chain(self.program.link_flags.clone()).collect();
        format!("{} {} -o {}/program\n", self.driver, arguments.join(" "), self.folder)
    }
}
