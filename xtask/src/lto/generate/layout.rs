//! Chooses a program's files, and the options that compile and link them.

use fastrand::Rng;

use crate::builds::Linker;
use crate::lto::program::{Compiler, File, Place, Program};

/// A program with empty files, and whether its C++ has exceptions.
pub(super) fn choose(rng: &mut Rng, linker: Linker) -> (Program, bool) {
    let has_cxx = rng.u32(..3) == 0;
    let has_exceptions = has_cxx && rng.u32(..4) == 0;
    let (is_pie, has_gc) = (rng.u32(..3) != 0, rng.u32(..4) == 0);
    let vtables = (has_cxx && rng.u32(..4) != 0).then_some("-fwhole-program-vtables");

    let mut files = Vec::new();
    for place in places(rng) {
        let is_cxx = has_cxx && place != Place::SharedLibrary && rng.u32(..5) != 0;
        let relocations = match place {
            Place::SharedLibrary => "-fPIC",
            _ if is_pie => pick(rng, &["-fPIE", "-fPIE", "-fPIC"]),
            _ => pick(rng, &["-fno-pic", "-fno-pic", "-fPIE"]),
        };
        let mut flags = vec![relocations];
        flags.extend(has_gc.then_some("-ffunction-sections -fdata-sections"));
        flags.extend(is_cxx.then_some("-fno-threadsafe-statics"));
        flags.extend((is_cxx && !has_exceptions).then_some("-fno-exceptions -fno-rtti"));
        let mut lto_flags = vec![pick(rng, &["-O2", "-O2", "-O2", "-O2", "-O3", "-O1", "-Os", "-O0"]), lto_kind(rng)];
        lto_flags.extend(vtables.into_iter().chain((rng.u32(..6) == 0).then_some("-g")));
        let compiler = match rng.u32(..20) {
            0..5 => Compiler::Gcc,
            5..8 => Compiler::Clang,
            _ => Compiler::Planish,
        };
        files.push(File { place, compiler, is_cxx, flags, lto_flags, text: String::new() });
    }
    // The last link must have something to optimize.
    let objects = files.iter().filter(|file| file.place == Place::Object).count();
    if files[..objects].iter().all(|file| file.compiler == Compiler::Gcc) {
        files[rng.usize(..objects)].compiler = Compiler::Planish;
    }

    let link_flags = [
        Some(if is_pie { "-pie" } else { "-no-pie" }),
        has_gc.then_some("-Wl,--gc-sections"),
        (rng.u32(..8) == 0).then_some("-rdynamic"),
        has_exceptions.then_some("-lstdc++"),
    ];
    let link_flags = link_flags.into_iter().flatten().map(String::from).collect();
    let mut lto_flags = vec![lto_kind(rng)];
    lto_flags.extend(pick(rng, &[Some("-O2"), Some("-O2"), Some("-O3"), Some("-O1"), None]).into_iter().chain(vtables));
    (Program { files, linker, link_flags, lto_flags, is_archive_thin: rng.u32(..6) == 0 }, has_exceptions)
}

/// The place of each file, in order. The first is an object.
fn places(rng: &mut Rng) -> Vec<Place> {
    let mut choices = vec![Place::Object; 2];
    if rng.u32(..5) < 3 {
        choices.extend([Place::Member, Place::Member, Place::DeadMember, Place::UnusedMember]);
    }
    for (place, rarity) in [(Place::SharedLibrary, 4), (Place::PartialLink, 8)] {
        if rng.u32(..rarity) == 0 {
            choices.extend([place; 3]);
        }
    }
    let mut places = vec![Place::Object];
    for _ in 1..pick(rng, &[3, 3, 3, 4, 4, 4, 5, 6]) {
        places.push(pick(rng, &choices));
    }
    places.sort();
    places
}

fn lto_kind(rng: &mut Rng) -> &'static str {
    pick(rng, &["-flto", "-flto", "-flto=thin"])
}

fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}
