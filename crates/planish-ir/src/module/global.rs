//! What a global is, apart from its name and a function's body.

use crate::keyword::keywords;
use crate::{Align, Attachments, AttrList, AttrSet, CallConv, Const, Str, Type};

keywords! {
    /// How a symbol combines with others of its name.
    #[derive(Default)]
    Linkage {
        #[default] External = "external" 0, AvailableExternally = "available_externally" 12,
        LinkOnce = "linkonce" 18, LinkOnceOdr = "linkonce_odr" 19, Weak = "weak" 16, WeakOdr = "weak_odr" 17,
        Appending = "appending" 2, Internal = "internal" 3, Private = "private" 9, ExternWeak = "extern_weak" 7,
        Common = "common" 8,
    }
}

impl Linkage {
    /// Whether no other module can name the symbol.
    #[doc(alias = "hasLocalLinkage")]
    pub const fn is_local(self) -> bool {
        matches!(self, Self::Internal | Self::Private)
    }

    /// Whether the linker may choose a definition that behaves differently.
    #[doc(alias = "isInterposable")]
    pub const fn is_interposable(self) -> bool {
        matches!(self, Self::LinkOnce | Self::Weak | Self::Common | Self::ExternWeak)
    }

    /// Whether the linker may choose another definition, even one only optimized differently.
    pub const fn is_replaceable(self) -> bool {
        self.is_interposable() || matches!(self, Self::LinkOnceOdr | Self::WeakOdr | Self::AvailableExternally)
    }

    /// Whether a definition that this module does not use may be dropped.
    #[doc(alias = "isDiscardableIfUnused")]
    pub const fn is_discardable(self) -> bool {
        self.is_local() || matches!(self, Self::LinkOnce | Self::LinkOnceOdr | Self::AvailableExternally)
    }
}

keywords! {
    /// Which other linked objects see a symbol.
    #[derive(Default)]
    Visibility { #[default] Default = "default" 0, Hidden = "hidden" 1, Protected = "protected" 2, }
}

keywords! {
    /// How a symbol crosses the boundary of a Windows DLL.
    DllStorage { Import = "dllimport" 1, Export = "dllexport" 2, }
}

keywords! {
    /// How a thread-local symbol is found. Plain `thread_local` is the general-dynamic model.
    TlsModel {
        GeneralDynamic = "generaldynamic" 1, LocalDynamic = "localdynamic" 2, InitialExec = "initialexec" 3,
        LocalExec = "localexec" 4,
    }
}

keywords! {
    /// Where a symbol's address is known not to matter: everywhere, or within this module.
    UnnamedAddr { Global = "unnamed_addr" 1, Local = "local_unnamed_addr" 2, }
}

keywords! {
    /// How the linker chooses among comdats of one name.
    ComdatSelection {
        Any = "any" 1, ExactMatch = "exactmatch" 2, Largest = "largest" 3, NoDeduplicate = "nodeduplicate" 4,
        SameSize = "samesize" 5,
    }
}

keywords! {
    /// How far from the code a variable may lie.
    CodeModel { Tiny = "tiny" 1, Small = "small" 2, Kernel = "kernel" 3, Medium = "medium" 4, Large = "large" 5, }
}

bitflags::bitflags! {
    /// How sanitizers treat a variable, with the bits that bitcode gives them.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Sanitize: u8 {
        /// `no_sanitize_address`
        const NO_ADDRESS = 1;
        /// `no_sanitize_hwaddress`
        const NO_HWADDRESS = 2;
        /// `sanitize_memtag`
        const MEMTAG = 4;
        /// `sanitize_address_dyninit`
        const ADDRESS_DYNINIT = 8;
    }
}

/// A group of globals that the linker keeps or drops as one. Its members hold equal copies of this.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Comdat {
    /// The name, without the `$`.
    pub name: Str,
    /// How the linker chooses.
    pub selection: ComdatSelection,
}

/// A global's properties.
#[doc(alias = "GlobalObject")]
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GlobalData {
    /// What only this kind of global has.
    pub kind: GlobalKind,
    /// The type of what is at the address: for a function, its signature.
    pub value_type: Type,
    /// The linkage.
    pub linkage: Linkage,
    /// The visibility.
    pub visibility: Visibility,
    /// `dso_local`, as written. See [`Self::is_dso_local`].
    pub dso_local: bool,
    /// `dllimport` or `dllexport`.
    pub dll_storage: Option<DllStorage>,
    /// `thread_local`
    pub thread_local: Option<TlsModel>,
    /// `unnamed_addr` or `local_unnamed_addr`.
    pub unnamed_addr: Option<UnnamedAddr>,
    /// The section, or empty.
    pub section: Str,
    /// The partition, or empty.
    pub partition: Str,
    /// The alignment, if stated.
    pub align: Option<Align>,
    /// The comdat.
    pub comdat: Option<Comdat>,
    /// The metadata, `!dbg` included.
    pub attachments: Attachments,
}

/// The four kinds of global.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum GlobalKind {
    /// A function, defined or declared.
    Function(Function),
    /// A variable or constant.
    Variable(Variable),
    /// Another name for this address.
    Alias(Const),
    /// A function whose address this resolver chooses at load time.
    IFunc(Const),
}

/// What only a function has.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Function {
    /// The attributes of the function, its result and its parameters.
    pub attrs: AttrList,
    /// The calling convention.
    pub conv: CallConv,
    /// The garbage collector's name, or empty.
    pub gc: Str,
    /// The routine that unwinds its frames.
    pub personality: Option<Const>,
    /// Data placed before the entry point.
    pub prefix: Option<Const>,
    /// Bytes placed at the entry point.
    pub prologue: Option<Const>,
}

/// What only a variable has.
#[doc(alias = "GlobalVariable")]
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Variable {
    /// The first value; `None` for a declaration.
    pub initializer: Option<Const>,
    /// Whether it is `constant`, and so never written.
    pub constant: bool,
    /// `externally_initialized`
    pub externally_initialized: bool,
    /// The code model, if stated.
    pub code_model: Option<CodeModel>,
    /// The sanitizer markers.
    pub sanitize: Sanitize,
    /// The attributes.
    pub attrs: AttrSet,
}

impl GlobalData {
    /// An external global with no other properties.
    pub fn new(kind: GlobalKind, value_type: Type) -> Self {
        Self {
            kind,
            value_type,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            dso_local: false,
            dll_storage: None,
            thread_local: None,
            unnamed_addr: None,
            section: Str::EMPTY,
            partition: Str::EMPTY,
            align: None,
            comdat: None,
            attachments: Attachments::EMPTY,
        }
    }

    /// An external C function.
    pub fn function(signature: Type, attrs: AttrList) -> Self {
        Self::new(GlobalKind::Function(Function { attrs, ..Function::default() }), signature)
    }

    /// A private constant of type `ty` whose address does not matter, such as a string or a table.
    pub fn private_constant(ty: Type, value: Const) -> Self {
        let variable = Variable { initializer: Some(value), constant: true, ..Variable::default() };
        Self {
            linkage: Linkage::Private,
            unnamed_addr: Some(UnnamedAddr::Global),
            ..Self::new(GlobalKind::Variable(variable), ty)
        }
    }

    /// How another module declares it. An alias becomes a function or a variable.
    pub fn to_declaration(&self) -> Self {
        let kind = match &self.kind {
            GlobalKind::Function(function) => {
                GlobalKind::Function(Function { personality: None, prefix: None, prologue: None, ..*function })
            }
            GlobalKind::Variable(variable) => GlobalKind::Variable(Variable { initializer: None, ..*variable }),
            _ if self.value_type.is_function() => GlobalKind::Function(Function::default()),
            _ => GlobalKind::Variable(Variable::default()),
        };
        Self {
            kind,
            linkage: if self.linkage == Linkage::ExternWeak { self.linkage } else { Linkage::External },
            dll_storage: self.dll_storage.filter(|&storage| storage != DllStorage::Export),
            comdat: None,
            attachments: Attachments::EMPTY,
            ..*self
        }
    }

    /// Its properties as a function, if it is one.
    #[inline]
    pub fn as_function(&self) -> Option<&Function> {
        if let GlobalKind::Function(function) = &self.kind { Some(function) } else { None }
    }

    /// Its properties as a function, to change.
    pub fn as_function_mut(&mut self) -> Option<&mut Function> {
        if let GlobalKind::Function(function) = &mut self.kind { Some(function) } else { None }
    }

    /// Its properties as a variable, if it is one.
    #[inline]
    pub fn as_variable(&self) -> Option<&Variable> {
        if let GlobalKind::Variable(variable) = &self.kind { Some(variable) } else { None }
    }

    /// Its properties as a variable, to change.
    pub fn as_variable_mut(&mut self) -> Option<&mut Variable> {
        if let GlobalKind::Variable(variable) = &mut self.kind { Some(variable) } else { None }
    }

    /// Whether its linkage or visibility makes it `dso_local` without saying so.
    pub fn is_implicitly_dso_local(&self) -> bool {
        self.linkage.is_local() || self.visibility != Visibility::Default && self.linkage != Linkage::ExternWeak
    }

    /// Whether it resolves within the same linked object.
    pub fn is_dso_local(&self) -> bool {
        self.dso_local || self.is_implicitly_dso_local()
    }

    /// The constants that it holds: an initializer, aliasee or resolver; or a prefix, prologue and personality.
    pub fn constants(&self) -> impl Iterator<Item = Const> + use<> {
        let held = match &self.kind {
            GlobalKind::Function(function) => [function.prefix, function.prologue, function.personality],
            GlobalKind::Variable(variable) => [variable.initializer, None, None],
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => [Some(*target), None, None],
        };
        held.into_iter().flatten()
    }

    /// [`Self::constants`], to change.
    pub fn constants_mut(&mut self) -> impl Iterator<Item = &mut Const> {
        let held = match &mut self.kind {
            GlobalKind::Function(Function { prefix, prologue, personality, .. }) => {
                [prefix.as_mut(), prologue.as_mut(), personality.as_mut()]
            }
            GlobalKind::Variable(variable) => [variable.initializer.as_mut(), None, None],
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => [Some(target), None, None],
        };
        held.into_iter().flatten()
    }
}
