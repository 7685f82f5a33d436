//! What a plugin's own tests call.

use planish_pass::{Names, Pipeline, Registry, RunOptions};

use crate::check::Comparison;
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
    run(register, passes, source, &RunOptions { verify_each: true, ..RunOptions::default() })
}

/// [`run_on_text`] with `-check-each`: it is also an error if a pass changes what a function does.
///
/// ```
/// use planish::prelude::*;
///
/// fn register(registry: &mut Registry) {
///     registry.function_pass("swap", "", |body: &mut Body, _: &mut FunctionCx| {
///         let first = body.all_insts().next().unwrap();
///         let (a, b) = (body.operand(first, 0), body.operand(first, 1));
///         body.set_operand(first, 0, b);
///         body.set_operand(first, 1, a);
///     });
/// }
/// let sum = "define i8 @f(i8 %a, i8 %b) {\n %c = add i8 %a, %b\n ret i8 %c\n}";
/// assert!(planish::plugin::check_on_text(register, "swap", sum).is_ok());
/// assert!(planish::plugin::check_on_text(register, "swap", &sum.replace("add", "sub")).is_err());
/// ```
pub fn check_on_text(register: impl FnOnce(&mut Registry), passes: &str, source: &str) -> Result<String, Error> {
    let check = Some(Comparison::default().after(Names::All));
    run(register, passes, source, &RunOptions { check, ..RunOptions::default() })
}

fn run(
    register: impl FnOnce(&mut Registry),
    passes: &str,
    source: &str,
    options: &RunOptions,
) -> Result<String, Error> {
    let mut registry = crate::registry();
    register(&mut registry);
    let mut module = crate::parse(source, "<test>")?;
    Pipeline::parse(passes, &registry)?.run(&mut module, options)?;
    let mut text = Vec::new();
    crate::write(&module, &mut text, Format::Text).expect("a vector takes any bytes");
    Ok(String::from_utf8_lossy(&text).into_owned())
}
