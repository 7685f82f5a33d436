//! What is to be done about one declaration.

use planish_ir::{Context, Global, Intrinsic, Overloads, Symbols, Type, Value};
use smallvec::SmallVec;

use super::site::{Declared, Site, Values};
use super::{amdgpu, arm, generic, nvvm, other_targets, x86};

/// A declaration in the `llvm.` namespace, as it was loaded.
pub(super) struct Old {
    /// The name, without `llvm.`.
    pub(super) name: String,
    /// What that name means today.
    pub(super) intrinsic: Option<Intrinsic>,
    pub(super) ty: Type,
    pub(super) result: Type,
    pub(super) params: SmallVec<[Type; 8]>,
}

impl Old {
    pub(super) fn new(symbols: &Symbols, global: Global) -> Option<Self> {
        let name = symbols.str(symbols.global_name(global)).strip_prefix(Intrinsic::PREFIX)?;
        let ty = symbols.global(global).value_type;
        let signature = symbols.as_function(ty)?;
        Some(Self {
            name: String::from_utf8_lossy(name).into_owned(),
            intrinsic: symbols.intrinsic_of(global),
            ty,
            result: signature.result,
            params: SmallVec::from_slice(&signature.params),
        })
    }

    /// Whether the name is `stem`, alone or with a dotted suffix.
    pub(super) fn is(&self, stem: &str) -> bool {
        self.name.strip_prefix(stem).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }

    /// The value in `table` for the first stem that the name [is](Self::is).
    pub(super) fn find<T: Copy>(&self, table: &[(&str, T)]) -> Option<T> {
        table.iter().find(|(stem, _)| self.is(stem)).map(|&(_, value)| value)
    }

    /// The plan to call `intrinsic` instead, if it can have the same type.
    pub(super) fn rename(&self, cx: &Context, intrinsic: Intrinsic) -> Option<Plan> {
        Some(Plan::rename(intrinsic, intrinsic.match_type(cx, self.ty).ok()?))
    }

    /// The plan to convert calls to the present signature of an intrinsic with no overloads, if that differs.
    pub(super) fn retype(&self, cx: &Context) -> Option<Plan> {
        let intrinsic = self.intrinsic?;
        (intrinsic.function_type(cx, &[])? != self.ty).then(|| Plan::convert(intrinsic, &[]))
    }
}

/// The intrinsic whose name, after `llvm.`, is `name`.
pub(super) fn named(name: &str) -> Option<Intrinsic> {
    Intrinsic::from_name(format!("llvm.{name}").as_bytes())
}

/// Emits the code for one call, and gives what replaces its result; `None` if the call is malformed.
pub(super) type Expansion = fn(&mut Site<'_>) -> Option<Value>;

pub(super) enum Plan {
    /// The same type under another name. Calls keep their attributes and metadata.
    Rename(Intrinsic, Overloads),
    /// Declare this, and call it with the old arguments converted to its types, and zero for any new ones.
    Convert(Intrinsic, Overloads),
    /// Declare this, and replace each call.
    Adapt(Intrinsic, Overloads, Expansion),
    /// Replace each call.
    Expand(Expansion),
    /// LLVM would rewrite the calls, and we cannot.
    Unsupported,
}

impl Plan {
    fn rename(intrinsic: Intrinsic, overloads: Overloads) -> Self {
        use Intrinsic as I;
        match intrinsic {
            // LLVM builds these calls afresh, so they lose their attributes and metadata.
            I::BITREVERSE | I::CONVERT_FROM_FP16 | I::CTPOP | I::OBJECTSIZE | I::THREAD_POINTER => {
                Self::Convert(intrinsic, overloads)
            }
            _ if intrinsic.name().starts_with("llvm.arm.neon.vst") && !intrinsic.name().contains('x') => {
                Self::Convert(intrinsic, overloads)
            }
            _ => Self::Rename(intrinsic, overloads),
        }
    }

    pub(super) fn convert(intrinsic: Intrinsic, overloads: &[Type]) -> Self {
        Self::Convert(intrinsic, overloads.into())
    }

    pub(super) fn adapt(intrinsic: Intrinsic, overloads: &[Type], expansion: Expansion) -> Self {
        Self::Adapt(intrinsic, overloads.into(), expansion)
    }

    pub(super) fn declaration(&self) -> Option<(Intrinsic, &[Type])> {
        match self {
            Self::Rename(intrinsic, overloads)
            | Self::Convert(intrinsic, overloads)
            | Self::Adapt(intrinsic, overloads, _) => Some((*intrinsic, overloads)),
            Self::Expand(_) | Self::Unsupported => None,
        }
    }

    pub(super) fn apply<'a>(&'a self, mut site: Site<'a>) -> Option<Declared> {
        site.target = self.declaration();
        // The declaration was chosen for the old one's type.
        if site.target.is_some() && site.info.signature != site.old.ty {
            return None;
        }
        let result = match self {
            Self::Convert(intrinsic, overloads) => {
                let call = site.call_converting(*intrinsic, overloads, &site.args.clone())?;
                site.keep_name(call);
                site.convert_result(call)?
            }
            Self::Adapt(_, _, expansion) | Self::Expand(expansion) => expansion(&mut site)?,
            Self::Rename(..) | Self::Unsupported => return None,
        };
        site.finish(result)
    }
}

/// `None` if the declaration is up to date, or is nothing that LLVM ever had.
pub(super) fn choose(symbols: &Symbols, old: &Old) -> Option<Plan> {
    let of_family = match old.name.split('.').next()? {
        "aarch64" | "arm" => arm::plan,
        "amdgcn" => amdgpu::plan,
        "nvvm" => nvvm::plan,
        "riscv" | "wasm" => other_targets::plan,
        "x86" => x86::plan,
        _ => generic::plan,
    };
    of_family(symbols, old).or_else(|| literal_result(symbols, old)).or_else(|| remangle(symbols, old))
}

/// Several results were once allowed to come in a named or packed struct.
fn literal_result(cx: &Context, old: &Old) -> Option<Plan> {
    let (intrinsic, body) = (old.intrinsic?, cx.as_struct(old.result)?);
    if intrinsic.match_type(cx, old.ty).is_ok() {
        return None;
    }
    let ty = cx.function_type(cx.struct_type(&body.fields, false), &old.params, cx.signature(old.ty).variadic);
    Some(Plan::adapt(intrinsic, &intrinsic.match_type(cx, ty).ok()?, |site| {
        let args: Values = site.args.clone();
        let results = site.call_target(&args)?;
        site.set_attrs(results, site.info.attrs);
        (0..site.cx.element_count(site.result)? as u32).try_fold(site.poison(site.result), |all, index| {
            let field = site.extract_value(results, index)?;
            site.emit(planish_ir::Op::InsertValue(site.cx.field_path(&[index])), &[all, field])
        })
    }))
}

/// A suffix may be missing, or spell a typed pointer or a struct's former name.
fn remangle(symbols: &Symbols, old: &Old) -> Option<Plan> {
    let intrinsic = old.intrinsic.filter(|intrinsic| intrinsic.is_overloaded())?;
    let overloads = intrinsic.match_type(symbols, old.ty).ok()?;
    let wanted = intrinsic.mangled_name(symbols, &overloads);
    let wanted = String::from_utf8_lossy(&wanted[Intrinsic::PREFIX.len()..]);
    let is_right = match old.name.strip_prefix(&*wanted) {
        Some(rest) if intrinsic.mangles_uniquely(symbols, &overloads) => rest.is_empty(),
        Some(rest) => rest.strip_prefix('.').is_some_and(|number| number.parse::<u32>().is_ok()),
        None => false,
    };
    (!is_right).then(|| Plan::rename(intrinsic, overloads))
}
