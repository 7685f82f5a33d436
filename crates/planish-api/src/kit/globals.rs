//! The globals that instrumentation needs most, and calls to them.

use planish_ir::{
    Align, AttrList, Body, Builder, CallInfo, Const, Global, GlobalData, GlobalKind, Inst, Linkage, Symbols, Type,
    Value, Variable, print,
};

/// Short forms of [`Symbols::request_global`], for a function pass or inside [`Module::edit`](planish_ir::Module::edit).
///
/// ```
/// use planish::prelude::*;
/// # let mut module = planish::parse("define void @f() {\n ret void\n}", "f.ll")?;
///
/// module.edit_all(|body, symbols| {
///     let puts = symbols.request_function(body, "puts", symbols.function_type(Type::I32, &[Type::PTR], false));
///     let text = symbols.request_c_string(body, "entered");
///     body.at(Position::Start(body.entry())).call_function(symbols, puts, &[text.into()]);
/// });
/// assert!(module.global_named("puts").is_some());
/// # planish::verify_module(&module).unwrap();
/// # Ok::<(), planish::Error>(())
/// ```
pub trait RequestGlobals {
    /// The function called `name`, which is declared with `signature` if the module lacks it.
    ///
    /// # Panics
    ///
    /// If the module has something else by that name.
    #[doc(alias = "getOrInsertFunction")]
    #[track_caller]
    fn request_function(&self, body: &mut Body, name: impl AsRef<[u8]>, signature: Type) -> Global;

    /// A private constant that holds `text` and a zero byte.
    #[doc(alias = "CreateGlobalString")]
    fn request_c_string(&self, body: &mut Body, text: impl AsRef<[u8]>) -> Global;

    /// A new internal variable that starts as `initializer`, such as `symbols.zero(ty)`. Each call gives another, with
    /// a number added to `name` if that is taken. For one that all functions share, use a module pass and
    /// [`add_variable`](crate::AddGlobals::add_variable).
    #[doc(alias = "GlobalVariable")]
    #[track_caller]
    fn request_variable(&self, body: &mut Body, name: impl AsRef<[u8]>, initializer: Const) -> Global;
}

impl RequestGlobals for Symbols {
    fn request_function(&self, body: &mut Body, name: impl AsRef<[u8]>, signature: Type) -> Global {
        let data = function_declaration(self, signature);
        let function = self.request_global(body, name, self.data_layout().program_addr_space(), data);
        require_type(self, function, signature);
        function
    }

    fn request_c_string(&self, body: &mut Body, text: impl AsRef<[u8]>) -> Global {
        self.request_global(body, ".str", self.data_layout().globals_addr_space(), c_string(self, text.as_ref()))
    }

    fn request_variable(&self, body: &mut Body, name: impl AsRef<[u8]>, initializer: Const) -> Global {
        self.request_global(body, name, self.data_layout().globals_addr_space(), variable(self, initializer))
    }
}

#[track_caller]
pub(super) fn function_declaration(symbols: &Symbols, signature: Type) -> GlobalData {
    let wanted = print::ty(symbols, signature);
    assert!(signature.is_function(), "{wanted} is not a signature: make one with `function_type`");
    GlobalData::function(signature, AttrList::EMPTY)
}

#[track_caller]
pub(super) fn require_type(symbols: &Symbols, global: Global, wanted: Type) {
    let found = symbols.global(global).value_type;
    assert!(
        found == wanted,
        "{} is a `{}` in this module, not a `{}`: use that type, or another name",
        print::global_name(symbols, global),
        print::ty(symbols, found),
        print::ty(symbols, wanted),
    );
}

pub(super) fn c_string(symbols: &Symbols, text: &[u8]) -> GlobalData {
    let bytes = symbols.bytes(&[text, &[0]].concat());
    GlobalData { align: Some(Align::ONE), ..GlobalData::private_constant(symbols.const_type(bytes), bytes) }
}

#[track_caller]
pub(super) fn variable(symbols: &Symbols, initializer: Const) -> GlobalData {
    let ty = symbols.const_type(initializer);
    assert!(
        symbols.is_sized(ty) && !symbols.is_scalable(ty),
        "a variable cannot be a `{}`, which has no fixed size",
        print::ty(symbols, ty),
    );
    let kind = GlobalKind::Variable(Variable { initializer: Some(initializer), ..Variable::default() });
    GlobalData { linkage: Linkage::Internal, align: Some(symbols.pref_align(ty)), ..GlobalData::new(kind, ty) }
}

/// Direct calls from a [`Builder`].
pub trait CallFunction {
    /// A call of `function`, with its signature and convention, and the attributes of its parameters and result.
    #[track_caller]
    fn call_function(&mut self, symbols: &Symbols, function: Global, args: &[Value]) -> Inst;
}

impl CallFunction for Builder<'_> {
    fn call_function(&mut self, symbols: &Symbols, function: Global, args: &[Value]) -> Inst {
        let data = symbols.global(function);
        // An alias or ifunc can be called too.
        let (attrs, conv) = data.as_function().map(|callee| (callee.attrs, callee.conv)).unwrap_or_default();
        let attrs = attrs.with_function(symbols, Default::default());
        self.call(CallInfo { attrs, conv, ..CallInfo::new(data.value_type) }, function, args)
    }
}
