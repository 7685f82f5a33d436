//! Recognizing, declaring and calling intrinsics.

use bstr::BString;

use super::Intrinsic;
use crate::{Body, Builder, CallInfo, Global, GlobalData, Inst, Module, Symbols, Type, Value, print};

impl Body {
    /// The intrinsic that `inst` calls or invokes.
    #[doc(alias("getIntrinsicID", "IntrinsicInst"))]
    #[inline(always)]
    #[track_caller]
    pub fn intrinsic(&self, inst: Inst) -> Option<Intrinsic> {
        self.op(inst).call_info()?;
        self.cx().intrinsic_of(self.operands(inst).next_back()?.as_global()?)
    }
}

impl Symbols {
    /// The name and properties of the declaration of `intrinsic` for `overloads`.
    #[track_caller]
    fn intrinsic_declaration(&self, intrinsic: Intrinsic, overloads: &[Type]) -> (BString, GlobalData) {
        let Some(ty) = intrinsic.function_type(self, overloads) else {
            let count = intrinsic.overload_count(self);
            let given = overloads.iter().map(|&ty| print::ty(self, ty).to_string()).collect::<Vec<_>>().join(", ");
            let remedy = match count {
                _ if count == overloads.len() => "LangRef says which types it takes".into(),
                0 => "It has no overloads, so give `&[]`".into(),
                1 => "Give the one type that its name spells".into(),
                _ => format!("Give the {count} types that its name spells"),
            };
            panic!("{intrinsic} cannot be overloaded on [{given}]. {remedy}.")
        };
        (self.intrinsic_name(intrinsic, overloads, ty), GlobalData::function(ty, intrinsic.attributes(self, ty)))
    }

    /// The name that this module has or would have for `intrinsic` with `overloads`, whose function type is `ty`.
    pub fn intrinsic_name(&self, intrinsic: Intrinsic, overloads: &[Type], ty: Type) -> BString {
        let name = intrinsic.mangled_name(self, overloads);
        if intrinsic.mangles_uniquely(self, overloads) {
            return name;
        }
        let mut numbered = (0u32..).map(|number| BString::from([&name, format!(".{number}").as_bytes()].concat()));
        let fits = |name: &BString| self.global_named(name).is_none_or(|taken| self.global(taken).value_type == ty);
        numbered.find(fits).expect("a module has fewer globals than there are numbers")
    }

    /// The declaration of `intrinsic` for `overloads`, [requested](Self::request_global) if the module lacks it.
    #[doc(alias = "getOrInsertDeclaration")]
    #[track_caller]
    pub fn declare_intrinsic(&self, body: &mut Body, intrinsic: Intrinsic, overloads: &[Type]) -> Global {
        if overloads.is_empty()
            && !intrinsic.is_overloaded()
            && let Some(declared) = self.global_named(intrinsic.name())
        {
            return declared;
        }
        let (name, data) = self.intrinsic_declaration(intrinsic, overloads);
        self.request_global(body, name, self.data_layout().program_addr_space(), data)
    }
}

impl Module {
    /// The declaration of `intrinsic` for `overloads`, added at the end if the module lacks it.
    #[track_caller]
    pub fn add_intrinsic(&mut self, intrinsic: Intrinsic, overloads: &[Type]) -> Global {
        let (name, data) = self.intrinsic_declaration(intrinsic, overloads);
        let addr_space = self.data_layout().program_addr_space();
        self.global_named(&name).unwrap_or_else(|| self.add_global(name, addr_space, data))
    }
}

impl Builder<'_> {
    /// A call of `intrinsic`, where `overloads` are the types that its name spells:
    /// for `llvm.memcpy.p0.p0.i64`, two pointers and an integer.
    #[doc(alias = "CreateIntrinsic")]
    #[track_caller]
    pub fn call_intrinsic(
        &mut self,
        symbols: &Symbols,
        intrinsic: Intrinsic,
        overloads: &[Type],
        args: &[Value],
    ) -> Inst {
        let callee = symbols.declare_intrinsic(self.body(), intrinsic, overloads);
        self.call(CallInfo::new(symbols.global(callee).value_type), callee, args)
    }
}
