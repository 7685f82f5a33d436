//! What a plugin's own tests call.

use planish_pass::{Pipeline, Registry, RunOptions};

use crate::{Error, Format};

/// Runs `passes` on the IR in `source` and returns the resulting text, for a plugin's tests.
///
/// The pipeline may name the built-in passes and those that `register` adds. The IR is verified after each.
///
/// ```
/// let source = "define void @f(i8 %x) {\n %unused = add i8 %x, 1\n ret void\n}";
/// let result = planish::plugin::run_on_text(|_| {}, "dce", source)?;
/// assert!(result.contains("ret void") && !result.contains("%unused"));
/// # Ok::<(), planish::Error>(())
/// ```
pub fn run_on_text(register: impl FnOnce(&mut Registry), passes: &str, source: &str) -> Result<String, Error> {
    let mut registry = crate::registry();
    register(&mut registry);
    let mut module = crate::parse(source, "<test>")?;
    Pipeline::parse(passes, &registry)?.run(&mut module, &RunOptions { verify_each: true, ..RunOptions::default() })?;
    let mut text = Vec::new();
    crate::write(&module, &mut text, Format::Text).expect("a vector takes any bytes");
    Ok(String::from_utf8_lossy(&text).into_owned())
}
