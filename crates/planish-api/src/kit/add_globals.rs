//! The globals that instrumentation needs most, from a module pass.

use planish_ir::{
    AttrKind, AttrList, Body, Const, Global, GlobalData, GlobalKind, Linkage, Module, Symbols, Type, print,
};
use planish_utils::instrumentation::{append_structor, append_used, required_attrs, weaken_calls};

use super::globals::{c_string, function_declaration, require_type, variable};

/// Short forms of [`Module::add_global`], and the lists of globals that the linker reads. A function pass has
/// [`RequestGlobals`](crate::RequestGlobals).
///
/// ```
/// use planish::prelude::*;
///
/// let mut module = Module::new();
/// let runs = module.add_variable("runs", module.int(Type::I32, 0));
/// let puts = module.get_or_insert_function("puts", module.function_type(Type::I32, &[Type::PTR], false));
/// let hello = module.add_c_string("hello");
/// let greet = module.add_function("greet", module.function_type(Type::VOID, &[], false), |body, symbols| {
///     let mut build = body.at_end(body.entry());
///     build.call_function(symbols, puts, &[hello.into()]);
///     build.ret(None);
/// });
/// module.append_to_ctors(greet, 65535);
/// module.append_to_used(&[runs]);
///
/// assert_eq!(print::global(&module, runs).to_string().trim(), "@runs = internal global i32 0, align 4");
/// # planish::verify_module(&module).unwrap();
/// ```
pub trait AddGlobals {
    /// The function called `name`, which is declared with `signature` if the module lacks it.
    ///
    /// # Panics
    ///
    /// If the module has something else by that name.
    #[doc(alias = "getOrInsertFunction")]
    #[track_caller]
    fn get_or_insert_function(&mut self, name: impl AsRef<[u8]>, signature: Type) -> Global;

    /// The variable called `name`, which is declared as an external `ty` if the module lacks it.
    ///
    /// # Panics
    ///
    /// If the module has something else by that name.
    #[doc(alias = "getOrInsertGlobal")]
    #[track_caller]
    fn get_or_insert_variable(&mut self, name: impl AsRef<[u8]>, ty: Type) -> Global;

    /// A new internal variable that starts as `initializer`, such as `module.zero(ty)`. If `name` is taken, a number is
    /// added to it. [`Module::global_mut`] changes its linkage, section and so on.
    #[doc(alias = "GlobalVariable")]
    #[track_caller]
    fn add_variable(&mut self, name: impl AsRef<[u8]>, initializer: Const) -> Global;

    /// A new private constant that holds `text` and a zero byte.
    #[doc(alias = "CreateGlobalString")]
    fn add_c_string(&mut self, text: impl AsRef<[u8]>) -> Global;

    /// A new internal function, whose code `build` adds to a body with one empty block, `body.entry()`. If `name` is
    /// taken, a number is added to it.
    ///
    /// # Panics
    ///
    /// If `build` leaves a block without a terminator.
    #[doc(alias("Function::Create", "createSanitizerCtor"))]
    #[track_caller]
    fn add_function(
        &mut self,
        name: impl AsRef<[u8]>,
        signature: Type,
        build: impl FnOnce(&mut Body, &Symbols),
    ) -> Global;

    /// Makes `function`, a `void ()`, run before `main`. Lower priorities run first; a C++ program's own have 65535.
    #[doc(alias("appendToGlobalCtors", "llvm.global_ctors", "constructor"))]
    #[track_caller]
    fn append_to_ctors(&mut self, function: Global, priority: u16);

    /// Makes `function`, a `void ()`, run at exit. Lower priorities run last.
    #[doc(alias("appendToGlobalDtors", "llvm.global_dtors", "destructor"))]
    #[track_caller]
    fn append_to_dtors(&mut self, function: Global, priority: u16);

    /// Keeps `globals`, which must have names, from being removed by the optimizer or the linker.
    #[doc(alias("appendToUsed", "llvm.used"))]
    #[track_caller]
    fn append_to_used(&mut self, globals: &[Global]);

    /// Keeps `globals`, which must have names, from being removed by the optimizer. The linker still may.
    #[doc(alias("appendToCompilerUsed", "llvm.compiler.used"))]
    #[track_caller]
    fn append_to_compiler_used(&mut self, globals: &[Global]);

    /// Drops `memory(...)` and `speculatable` from every defined function, and from the calls that may reach one.
    ///
    /// Call it after adding counters or hooks. A function that still claimed to write nothing could have its calls
    /// merged or removed by later passes.
    #[doc(alias = "removeASanIncompatibleFnAttributes")]
    fn forget_memory_effects(&mut self);
}

impl AddGlobals for Module {
    fn get_or_insert_function(&mut self, name: impl AsRef<[u8]>, signature: Type) -> Global {
        let (data, space) = (function_declaration(self, signature), self.data_layout().program_addr_space());
        let function = match self.global_named(&name) {
            Some(existing) => existing,
            None => self.add_global(name, space, data),
        };
        require_type(self, function, signature);
        function
    }

    fn get_or_insert_variable(&mut self, name: impl AsRef<[u8]>, ty: Type) -> Global {
        assert!(self.is_sized(ty), "a variable cannot be a `{}`, which has no size", print::ty(self, ty));
        let Some(existing) = self.global_named(&name) else {
            let data = GlobalData::new(GlobalKind::Variable(Default::default()), ty);
            return self.add_global(name, self.data_layout().globals_addr_space(), data);
        };
        require_type(self, existing, ty);
        existing
    }

    fn add_variable(&mut self, name: impl AsRef<[u8]>, initializer: Const) -> Global {
        self.add_global(name, self.data_layout().globals_addr_space(), variable(self, initializer))
    }

    fn add_c_string(&mut self, text: impl AsRef<[u8]>) -> Global {
        self.add_global(".str", self.data_layout().globals_addr_space(), c_string(self, text.as_ref()))
    }

    fn add_function(
        &mut self,
        name: impl AsRef<[u8]>,
        signature: Type,
        build: impl FnOnce(&mut Body, &Symbols),
    ) -> Global {
        let data = GlobalData { linkage: Linkage::Internal, ..function_declaration(self, signature) };
        let function = self.add_global(name, self.data_layout().program_addr_space(), data);
        self.function_mut(function).attrs = required_attrs(self);
        let mut body = self.new_body(function);
        body.append_block();
        build(&mut body, self);
        let is_finished = |block| body.last_inst(block).is_some_and(|last| body.op(last).is_terminator());
        let unfinished = body.blocks().find(|&block| !is_finished(block));
        let unfinished = unfinished.map(|block| print::value(&body, block).to_string());
        self.set_body(body);
        if let Some(block) = unfinished {
            panic!("{block} of {} has no terminator: end it with `ret` or `br`", print::global_name(self, function));
        }
        function
    }

    fn append_to_ctors(&mut self, function: Global, priority: u16) {
        require_structor(self, function);
        append_structor(self, "llvm.global_ctors", function, priority);
    }

    fn append_to_dtors(&mut self, function: Global, priority: u16) {
        require_structor(self, function);
        append_structor(self, "llvm.global_dtors", function, priority);
    }

    fn append_to_used(&mut self, globals: &[Global]) {
        require_names(self, globals);
        append_used(self, "llvm.used", globals);
    }

    fn append_to_compiler_used(&mut self, globals: &[Global]) {
        require_names(self, globals);
        append_used(self, "llvm.compiler.used", globals);
    }

    fn forget_memory_effects(&mut self) {
        self.edit_all(|body, symbols| {
            let forget = |attrs: AttrList| {
                attrs
                    .without_function_attr(symbols, AttrKind::Memory)
                    .without_function_attr(symbols, AttrKind::Speculatable)
            };
            let own = &mut symbols.own_function_mut(body).attrs;
            *own = forget(*own);
            weaken_calls(body, |_, callee, attrs| {
                if callee.is_some_and(|callee| symbols.is_declaration(callee)) { attrs } else { forget(attrs) }
            });
        });
    }
}

#[track_caller]
fn require_structor(module: &Module, function: Global) {
    let ty = module.global(function).value_type;
    assert!(
        ty == module.function_type(Type::VOID, &[], false),
        "{} is a `{}`, but a constructor or destructor is a `void ()`: call it from one that `add_function` makes",
        print::global_name(module, function),
        print::ty(module, ty),
    );
}

#[track_caller]
fn require_names(module: &Module, globals: &[Global]) {
    for &global in globals {
        module.global(global);
        assert!(!module.global_name(global).is_empty(), "a used global must have a name: call `rename_global` first");
    }
}
