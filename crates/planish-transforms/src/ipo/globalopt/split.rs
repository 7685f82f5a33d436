//! Splits a local aggregate variable, of which only fixed parts are loaded and stored, into a variable for each part.
//! One that is never written then becomes constant, and one that is never read goes.

use planish_analysis::{Facts, Folder};
use planish_ir::metadata::Fragment;
use planish_ir::{
    Attachments, Const, Field, Global, GlobalData, GlobalUser, GlobalUses, Md, MdKind, Module, Op, Type, Use, print,
};
use planish_pass::{ModuleCx, debug};
use planish_utils::variable_size;

const MAX_PARTS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
struct Part {
    offset: u64,
    size: u64,
    ty: Type,
    initializer: Const,
}

/// An address operand of a load or a store in a function, with the part that it accesses.
type Access = (Global, Use, usize);

/// Returns whether anything changed. The old variables are left unused.
pub(super) fn split_aggregates(module: &mut Module, cx: &mut ModuleCx, uses: &GlobalUses) -> bool {
    let mut edits = vec![Vec::new(); module.global_capacity()];
    let mut has_split = false;
    let splits = planish_parallel::map(module.globals(), |&global| Some((global, parts_of(module, uses, global)?)));
    for (variable, (parts, accesses)) in splits.into_iter().flatten() {
        debug!(cx, "{}: split into {} variables", print::global_name(module, variable), parts.len());
        cx.count("variables split", 1);
        let globals: Vec<Global> = parts.iter().map(|&part| add_part(module, variable, part)).collect();
        for (function, operand, part) in accesses {
            edits[function.index()].push((operand, globals[part]));
        }
        has_split = true;
    }
    if has_split {
        module.edit_all(|body, _| {
            for &(operand, global) in &edits[body.function().index()] {
                body.set_operand(operand.user, operand.index, global);
            }
        });
    }
    has_split
}

fn parts_of(module: &Module, uses: &GlobalUses, variable: Global) -> Option<(Vec<Part>, Vec<Access>)> {
    let data = module.global(variable);
    let is_ordinary = data.linkage.is_local() && data.section.is_empty() && data.comdat.is_none();
    if !is_ordinary || !data.value_type.is_aggregate() || data.as_variable()?.constant || uses.of(variable).is_empty() {
        return None;
    }
    let (whole, mut parts, mut accesses) = (module.definitive_initializer(variable)?, Vec::<Part>::new(), Vec::new());
    for user in uses.of(variable) {
        let GlobalUser::Operand(function, operand) = *user else { return None };
        let (body, inst) = (module.body(function)?, operand.user);
        let ty = match (body.op(inst), operand.index) {
            (Op::Load(access), 0) if access.is_simple() => body.ty(inst),
            (Op::Store(access), 1) if access.is_simple() => body.ty(body.operand(inst, 0)),
            _ => return None,
        };
        let address = Facts::new(module, body).base_and_offset(body.operand(inst, operand.index))?;
        let offset = address.offset.to_u64().filter(|_| address.base == variable && !ty.is_aggregate())?;
        let (size, initializer) =
            (module.store_size(ty).fixed()?, Folder::new(module, function).read(whole, offset, ty)?);
        let part = Part { offset, size, ty, initializer };
        let index =
            match parts.iter().position(|other| other.offset < offset + size && offset < other.offset + other.size) {
                Some(index) if parts[index] == part => index,
                None if parts.len() < MAX_PARTS => {
                    parts.push(part);
                    parts.len() - 1
                }
                _ => return None,
            };
        accesses.push((function, operand, index));
    }
    Some((parts, accesses))
}

fn add_part(module: &mut Module, variable: Global, part: Part) -> Global {
    let old = module.global(variable);
    // The accesses may count on the alignment that the part had within the whole.
    let align = old.align.unwrap_or_else(|| module.pref_align(old.value_type)).at_offset(part.offset);
    let described = old.attachments.get_all(module, MdKind::DBG).filter_map(|md| describe_part(module, md, part));
    let attachments = Attachments::new(module, described.map(|md| (MdKind::DBG, md)));
    let mut data = GlobalData { value_type: part.ty, align: Some(align), attachments, ..old.clone() };
    if let Some(variable) = data.as_variable_mut() {
        variable.initializer = Some(part.initializer);
    }
    let name = [module.str(module.global_name(variable)), format!(".at{}", part.offset).as_bytes()].concat();
    module.add_global(name, module.global_ptr_type(variable).addr_space().unwrap_or_default(), data)
}

/// The `DIGlobalVariableExpression` for `part` of what `whole` describes.
fn describe_part(module: &Module, whole: Md, part: Part) -> Option<Md> {
    let node = whole.as_node(module)?;
    let expression = node.get(Field::Expr)?.as_expr().filter(|it| it.elements(module).is_empty())?;
    let (fragment, size) =
        (Fragment { offset: 8 * part.offset, size: 8 * part.size }, variable_size(module, node.get(Field::Var)?)?);
    if fragment.size >= size || fragment.offset + fragment.size > size {
        return (fragment.offset == 0).then_some(whole);
    }
    let mut draft = node.to_draft();
    draft.set(Field::Expr, Some(Md::from(expression.with_fragment(module, fragment)?)));
    Some(module.md_node(&draft))
}
