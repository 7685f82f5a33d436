//! What both fuzz targets do with their input.

use std::fmt::Display;
use std::hint::black_box;
use std::io;

use planish_ir::{Module, print};

/// Keeps all work on the fuzzer's thread, so that an input always gives the same coverage.
pub fn use_one_thread() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().expect("no pool exists yet");
}

/// Shows the error, or verifies, prints and writes the module. None of that may panic, whether it is valid or not.
pub fn exercise(loaded: Result<Module, impl Display>) {
    let module = match loaded {
        Ok(module) => module,
        Err(error) => return drop(black_box(error.to_string())),
    };
    let verdict = planish_verify::verify_module(&module).map_err(|report| report.to_string());
    print::module(&module, &mut io::sink()).expect("a sink takes everything");
    let mut bitcode = Vec::new();
    let written = planish_bitcode::write(&module, &mut bitcode);
    if verdict.is_ok()
        && written.is_ok()
        && let Err(error) = planish_bitcode::read(&bitcode)
    {
        panic!("the bitcode of a valid module cannot be read: {error}");
    }
}
