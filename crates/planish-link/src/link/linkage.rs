//! How two symbols of one name combine.

use planish_ir::{DllStorage, GlobalData, Linkage, UnnamedAddr, Visibility};

use super::Result;
use super::program::{Origin, Program};
use super::selection::Chosen;

/// Whether an object file would only refer to the symbol.
pub(super) fn is_declaration_for_linker(linkage: Linkage, is_defined: bool) -> bool {
    !is_defined || linkage == Linkage::AvailableExternally
}

pub(super) fn is_link_once(linkage: Linkage) -> bool {
    matches!(linkage, Linkage::LinkOnce | Linkage::LinkOnceOdr)
}

/// Of two definitions, the stronger prevails.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Strength {
    AvailableExternally,
    LinkOnce,
    Weak,
    Common,
    Strong,
}

impl Strength {
    pub fn of(linkage: Linkage) -> Self {
        match linkage {
            Linkage::AvailableExternally => Self::AvailableExternally,
            Linkage::LinkOnce | Linkage::LinkOnceOdr => Self::LinkOnce,
            Linkage::Weak | Linkage::WeakOdr | Linkage::ExternWeak => Self::Weak,
            Linkage::Common => Self::Common,
            Linkage::External | Linkage::Appending | Linkage::Internal | Linkage::Private => Self::Strong,
        }
    }
}

/// Whether the definition `new` takes the place of `old`, which came earlier.
pub(super) fn overrides(program: &Program, new: Origin, old: &Chosen) -> Result<bool> {
    let data = &program.symbol(new).data;
    if !old.is_defined {
        return Ok(true);
    }
    let size = |data: &GlobalData| program.module.alloc_size(data.value_type).fixed();
    match (Strength::of(old.data.linkage), Strength::of(data.linkage)) {
        (Strength::Strong, Strength::Strong) => {
            Err(program.conflict(old.origin, new, format_args!("both define {}", program.name(new))))
        }
        (Strength::Common, Strength::Common) => Ok(size(data) > size(&old.data)),
        (Strength::AvailableExternally, Strength::AvailableExternally) => {
            Ok(data.dll_storage == Some(DllStorage::Import))
        }
        (old, new) => Ok(new > old),
    }
}

/// Makes two symbols of one name agree on what all who use it must respect.
pub(super) fn reconcile(a: &mut GlobalData, b: &mut GlobalData) {
    let openness = |visibility: &Visibility| match visibility {
        Visibility::Hidden => 0,
        Visibility::Protected => 1,
        Visibility::Default => 2,
    };
    let freedom = |unnamed_addr: &Option<UnnamedAddr>| match unnamed_addr {
        None => 0,
        Some(UnnamedAddr::Local) => 1,
        Some(UnnamedAddr::Global) => 2,
    };
    a.visibility = std::cmp::min_by_key(a.visibility, b.visibility, openness);
    a.unnamed_addr = std::cmp::min_by_key(a.unnamed_addr, b.unnamed_addr, freedom);
    (b.visibility, b.unnamed_addr) = (a.visibility, a.unnamed_addr);

    if (a.linkage, b.linkage) == (Linkage::Common, Linkage::Common) {
        a.align = a.align.max(b.align);
        b.align = a.align;
    }
    if let (Some(a), Some(b)) = (a.as_variable_mut(), b.as_variable_mut())
        && a.initializer.or(b.initializer).is_none()
    {
        a.constant &= b.constant;
        b.constant = a.constant;
    }
}

pub(super) fn make_local(data: &mut GlobalData, linkage: Linkage) {
    (data.linkage, data.visibility, data.dll_storage) = (linkage, Visibility::Default, None);
}
