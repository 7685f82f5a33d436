//! Writing a module as parts, for `--split`.

use std::fs::File;
use std::io::Write;

use planish_api::{Error, Format};
use planish_ir::{Global, Module};

use crate::options::Options;
use crate::output::is_standard_stream;

/// A build has other work for its cores beside one module, but seldom beside its link.
const LEAST_PARTS_OF_LINK: usize = 4;

/// By the value of the module flag.
const CODE_MODELS: [&str; 5] = ["tiny", "small", "kernel", "medium", "large"];

pub(super) fn write(
    module: &mut Module,
    most: usize,
    pinned: &[Global],
    format: Format,
    options: &Options,
) -> Result<(), Error> {
    if is_standard_stream(&options.output) {
        return Err(Error::Usage("`--split` writes several files; give `-o` the start of their names".into()));
    }
    let cannot_list = |error| Error::Write(options.list_parts.clone().unwrap_or_default().display().to_string(), error);
    let mut list = options.list_parts.as_ref().map(File::create).transpose().map_err(cannot_list)?;
    let line = target_settings(module) + "\n";
    let mut paths = (0_usize..).map(|index| options.output.with_added_extension(index.to_string()));
    let mut next_path = || paths.next().expect("numbers do not run out");
    let least = if options.resolutions.is_some() { LEAST_PARTS_OF_LINK } else { 1 };
    planish_link::split(module, least..=most, pinned, |part| {
        planish_api::save(part, next_path(), format)?;
        list.as_mut().map_or(Ok(()), |list| list.write_all(line.as_bytes())).map_err(cannot_list)
    })?;
    match next_path() {
        stale if stale.exists() => Err(Error::Usage(format!(
            "{} is from an earlier run, and would pass for a part; remove it",
            stale.display()
        ))),
        _ => Ok(()),
    }
}

/// What `module` says of its target that a code generator takes from its own options, as words `key=value`.
fn target_settings(module: &Module) -> String {
    let text = |string| Some(String::from_utf8_lossy(module.str(string)).into_owned());
    let number = |key| module.as_u64(module.module_flag(key)?.as_const()?);
    let settings = [
        ("triple", text(module.triple)),
        ("target-abi", module.module_flag("target-abi").and_then(|name| text(name.as_str()?))),
        ("pic-level", number("PIC Level").map(|level| level.to_string())),
        ("code-model", number("Code Model").and_then(|model| Some(CODE_MODELS.get(model as usize)?.to_string()))),
        ("large-data-threshold", number("Large Data Threshold").map(|size| size.to_string())),
    ];
    let is_word = |value: &String| !value.is_empty() && !value.contains(char::is_whitespace);
    let words = settings.into_iter().filter_map(|(key, value)| Some(format!("{key}={}", value.filter(is_word)?)));
    words.collect::<Vec<_>>().join(" ")
}
