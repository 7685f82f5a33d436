//! The globals that instrumentation needs most, and calls to them.

use planish_ir::{Align, AttrList, Body, Builder, CallInfo, Global, GlobalData, Inst, Symbols, Type, Value, print};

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
    #[track_caller]
    fn request_function(&self, body: &mut Body, name: impl AsRef<[u8]>, signature: Type) -> Global;

    /// A private constant that holds `text` and a zero byte.
    fn request_c_string(&self, body: &mut Body, text: impl AsRef<[u8]>) -> Global;
}

impl RequestGlobals for Symbols {
    fn request_function(&self, body: &mut Body, name: impl AsRef<[u8]>, signature: Type) -> Global {
        let wanted = print::ty(self, signature);
        assert!(signature.is_function(), "{wanted} is not a signature: make one with `function_type`");
        let data = GlobalData::function(signature, AttrList::EMPTY);
        let function = self.request_global(body, name, self.data_layout().program_addr_space(), data);
        let found = self.global(function);
        assert!(
            found.value_type == signature,
            "{} is a `{}` in this module, not a `{wanted}`: use that type, or another name",
            print::global_name(self, function),
            print::ty(self, found.value_type),
        );
        function
    }

    fn request_c_string(&self, body: &mut Body, text: impl AsRef<[u8]>) -> Global {
        let bytes = self.bytes(&[text.as_ref(), &[0]].concat());
        let data =
            GlobalData { align: Some(Align::ONE), ..GlobalData::private_constant(self.const_type(bytes), bytes) };
        self.request_global(body, ".str", self.data_layout().globals_addr_space(), data)
    }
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
