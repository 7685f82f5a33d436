//! The vtables of each class, and whether the module has them all.

use planish_analysis::{Facts, Folder};
use planish_ir::{BinOp, Body, CastOp, Const, ConstKind, ExprOp, Global, GlobalKind, Md, MdKind, Module, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Slot;

/// What fills the slot of a pure virtual function, in the Itanium ABI and in Microsoft's. Calling it is undefined.
const PURE_VIRTUAL: [&str; 2] = ["__cxa_pure_virtual", "_purecall"];

pub(super) struct Vtables {
    /// For each type identifier, the vtables that an object of that class may have, with their address points.
    members: FxHashMap<Md, Vec<(Global, u64)>>,
    /// The types that may have further vtables, and why.
    open: FxHashMap<Md, &'static str>,
    /// Whether some vtable does not say which classes it is for.
    has_untyped: bool,
}

impl Vtables {
    pub(super) fn of(module: &Module, is_all_visible: bool) -> Self {
        let exposed = exposed_globals(module);
        // An Itanium type identifier is the name of the class's type string.
        let is_exposed_class = |type_id: Md| {
            let mangled = type_id.as_str().and_then(|name| module.str(name).strip_prefix(b"_ZTS"));
            let type_info = mangled.and_then(|mangled| module.global_named([b"_ZTI", mangled].concat()));
            type_info.is_some_and(|type_info| exposed.contains(&type_info))
        };
        let mut vtables = Self { members: FxHashMap::default(), open: FxHashMap::default(), has_untyped: false };
        for vtable in module.variables() {
            let types = types_of(module, vtable);
            if types.is_empty() {
                vtables.has_untyped |= has_prefix(module, vtable, "_ZTV") && !module.is_declaration(vtable);
                continue;
            }
            let why_open = if !is_all_visible && is_public(module, vtable) {
                Some("a class has public LTO visibility, and there is no `-whole-program-visibility`")
            } else if exposed.contains(&vtable) || types.iter().any(|&(_, type_id)| is_exposed_class(type_id)) {
                Some("other modules see the vtable or the type information of a class, and may derive from it")
            } else {
                None
            };
            for (address_point, type_id) in types {
                vtables.members.entry(type_id).or_default().push((vtable, address_point));
                vtables.open.extend(why_open.map(|reason| (type_id, reason)));
            }
        }
        vtables
    }

    /// The one function that a call through `slot` in `body` can reach, or why there is none.
    pub(super) fn sole_target(&self, module: &Module, body: &Body, slot: Slot) -> Result<Global, &'static str> {
        if self.has_untyped {
            return Err("a vtable has no `!type`, so its classes are unknown");
        }
        if let Some(reason) = self.open.get(&slot.type_id) {
            return Err(reason);
        }
        // A cast can give such a pointer a type that its slot does not have.
        if slot.type_id.as_str().is_some_and(|name| module.str(name).ends_with(b".virtual")) {
            return Err("it is through a pointer to a member");
        }
        let mut sole = None;
        for &(vtable, address_point) in self.members.get(&slot.type_id).into_iter().flatten() {
            let entry = read_slot(module, body, vtable, address_point, slot).ok_or("a vtable's entry is unknown")?;
            if module.is_zero(entry) {
                continue;
            }
            let target = function_at(module, entry).ok_or("a vtable's entry is not a plain function")?;
            let is_pure = PURE_VIRTUAL.iter().any(|&name| module.str(module.global_name(target)) == name);
            if !is_pure && *sole.get_or_insert(target) != target {
                return Err("it has several targets");
            }
        }
        sole.ok_or("no vtable has a function for it")
    }
}

/// The address points and the type identifiers in the `!type` attachments of `vtable`.
fn types_of(module: &Module, vtable: Global) -> Vec<(u64, Md)> {
    let entry = |node: Md| {
        let node = node.as_tuple(module)?;
        Some((module.as_u64(node.operand(0)?.as_const()?)?, node.operand(1)?))
    };
    module.global(vtable).attachments.get_all(module, MdKind::TYPE).filter_map(entry).collect()
}

fn is_public(module: &Module, vtable: Global) -> bool {
    let node = module.global(vtable).attachments.get(module, MdKind::VCALL_VISIBILITY);
    node.and_then(|node| node.items(module).next()?.as_const()).is_none_or(|visibility| module.is_zero(visibility))
}

fn has_prefix(module: &Module, global: Global, prefix: &str) -> bool {
    module.str(module.global_name(global)).starts_with(prefix.as_bytes())
}

/// The globals that another module can name, also by an alias, and the type information of their base classes.
///
/// A subclass in a native object need not mention its base's vtable, but its type information points to its base's.
fn exposed_globals(module: &Module) -> FxHashSet<Global> {
    let mut pending = module.globals().to_vec();
    pending.retain(|&global| !module.global(global).linkage.is_local());
    let mut exposed: FxHashSet<Global> = pending.iter().copied().collect();
    while let Some(global) = pending.pop() {
        let data = module.global(global);
        if matches!(data.kind, GlobalKind::Alias(_)) || has_prefix(module, global, "_ZTI") {
            for constant in data.constants() {
                let expose = |other| pending.extend(exposed.insert(other).then_some(other));
                module.for_each_global_in(constant, &mut FxHashSet::default(), expose);
            }
        }
    }
    exposed
}

/// The address that `slot` gives in `vtable`, or zero.
fn read_slot(module: &Module, body: &Body, vtable: Global, address_point: u64, slot: Slot) -> Option<Const> {
    let folder = Folder::new(module, body.function());
    let (contents, offset) = (folder.constant_contents(vtable)?, address_point.checked_add_signed(slot.offset)?);
    if !slot.is_relative {
        return folder.read(contents, offset, module.global_ptr_type(body.function()));
    }
    let distance = folder.read(contents, offset, Type::I32)?;
    if module.is_zero(distance) {
        return Some(distance);
    }
    let operands = |constant, op| module.as_expr(constant).filter(|expr| expr.op == op).map(|expr| &expr.operands[..]);
    let difference = operands(distance, ExprOp::Cast(CastOp::Trunc)).map_or(distance, |wide| wide[0]);
    let ends = operands(difference, ExprOp::Binary(BinOp::Sub))?;
    let [target, origin] = [0, 1].map(|end| operands(ends[end], ExprOp::Cast(CastOp::PtrToInt)));
    let origin = Facts::new(module, body).base_and_offset(origin?[0].into())?;
    (origin.base == vtable && origin.offset.to_u64() == Some(address_point)).then_some(target?[0])
}

/// The function at `address`. An alias that cannot be replaced stands for its target, as destructors often do.
fn function_at(module: &Module, address: Const) -> Option<Global> {
    let (ConstKind::Global(global) | ConstKind::DsoLocalEquivalent(global)) = module.const_kind(address) else {
        return None;
    };
    let data = module.global(global);
    match data.kind {
        GlobalKind::Alias(target) if data.linkage.is_local() => {
            let is_local_function = |&it: &Global| module.global(it).linkage.is_local() && module.body(it).is_some();
            Some(target.as_global().filter(is_local_function).unwrap_or(global))
        }
        GlobalKind::Variable(_) => None,
        _ => Some(global),
    }
}
