//! `instnamer`: names make two versions of a function easier to compare than numbers do.

use planish_ir::{Body, Value, explain};
use planish_pass::FunctionCx;

pub(super) fn run(body: &mut Body, _: &mut FunctionCx<'_>) {
    let [arg, block, inst] = ["arg", "bb", "i"].map(|stem| body.cx().intern(stem));
    let results = body.all_insts().filter(|&result| !body.ty(result).is_void());
    let unnamed: Vec<_> = (body.args().map(|value| (Value::from(value), arg)))
        .chain(body.blocks().map(|value| (value.into(), block)))
        .chain(results.map(|value| (value.into(), inst)))
        .filter(|&(value, _)| body.name(value).is_empty())
        .collect();
    for (value, name) in unnamed {
        explain!(body, value, "named `{}`", body.cx().str(name));
        body.set_name(value, name);
    }
}
