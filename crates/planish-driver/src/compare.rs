//! `planish --compare BEFORE AFTER`

use std::io::Write;
use std::path::Path;

use planish_api::{Error, input};
use planish_interpret::{CompareOptions, Program, Verdict, common_functions, compare_functions};
use planish_ir::{Module, print};

use crate::input_file::InputFile;
use crate::options::Options;

/// Prints a verdict for each function that both modules define. It is an error if any differs.
pub(super) fn run(before: &Path, after: &Path, options: &Options) -> Result<(), Error> {
    if !options.pipeline.is_empty() || options.disable_verify {
        return Err(Error::Usage("--compare runs no passes, and needs both modules verified".into()));
    }
    let modules = [load(before, options)?, load(after, options)?];
    let [before, after] = modules.each_ref().map(Program::new);
    let functions = common_functions(&before, &after);
    let reports = compare_functions(&before, &after, &functions, &CompareOptions::default());

    let (mut text, mut differing, mut unchecked) = (String::new(), 0, 0);
    for ([function, _], report) in functions.iter().zip(&reports) {
        text += &format!("{}: {report}\n", print::global_name(&modules[0], *function));
        differing += usize::from(report.difference().is_some());
        unchecked += usize::from(matches!(report.verdict, Verdict::Unchecked(_)));
    }
    crate::to_stdout(|out| out.write_all(text.as_bytes()))?;
    match (reports.len(), differing) {
        (0, _) => input::to_stderr("warning: no function is defined in both modules, so nothing was compared"),
        (total, 0) if unchecked > 0 => {
            input::to_stderr(&format!("note: {unchecked} of {total} functions could not be checked"))
        }
        (_, 0) => {}
        (total, _) => return Err(Error::Usage(format!("found a difference in {differing} of {total} functions"))),
    }
    Ok(())
}

fn load(path: &Path, options: &Options) -> Result<Module, Error> {
    let file = InputFile::open(path)?;
    let contents = file.read().map_err(|error| Error::Read(file.name.clone(), error))?;
    crate::parse(contents, &file, options, &input::to_stderr)
}
