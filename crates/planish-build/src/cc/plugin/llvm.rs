//! The plugin's boundary with the clang that has loaded it.
//!
//! Every function is looked up in that process, so nothing links LLVM. All are of LLVM's C API but four. One writes to
//! clang's output, and with three, clang's module takes the contents of Planish's. The C API could only generate code from
//! a new module by itself, without split DWARF and without what clang tells its code generator of the libraries.
//!
//! # Safety
//!
//! `planish-cc` runs only clang 22, and the signatures and [`PluginInfo`] are those of its headers. A [`Module`] exists
//! only during the callback, while clang lends us its module, target machine and output on its one thread. LLVM copies
//! every string that it is given, and we copy those that it lends.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::ptr::{null, null_mut};
use std::{iter, mem, slice};

use super::guest;

/// Any of LLVM's objects.
type Ref = *mut c_void;

/// `llvm::StringRef`
#[repr(C)]
struct StringRef(*const u8, usize);

unsafe extern "C" {
    fn dlopen(file: *const c_char, mode: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    safe fn raise(signal: c_int) -> c_int;
}

const RTLD_LAZY: c_int = 1;
const SIGTERM: c_int = 15;
const WEAK_ANY_LINKAGE: c_int = 5;
const HIDDEN_VISIBILITY: c_int = 1;

/// `raw_ostream::write`, whose name has the type of `size_t` in it.
const WRITE: &CStr =
    if usize::BITS == 32 { c"_ZN4llvm11raw_ostream5writeEPKcj" } else { c"_ZN4llvm11raw_ostream5writeEPKcm" };

macro_rules! api {
    ($($field:ident = $symbol:tt: $signature:ty;)*) => {
        struct Api {
            $($field: $signature,)*
        }

        impl Api {
            /// A clang that has LLVM linked statically lacks the functions that it does not call itself.
            fn find() -> Option<Self> {
                // SAFETY: a symbol's address is null, or is that of a function with this signature.
                unsafe {
                    let process = dlopen(null(), RTLD_LAZY);
                    Some(Self {
                        $($field: mem::transmute::<Ref, Option<$signature>>(dlsym(process, $symbol.as_ptr()))?,)*
                    })
                }
            }
        }
    };
}

api! {
    parse_options = c"LLVMParseCommandLineOptions": unsafe extern "C" fn(c_int, *const *const c_char, *const c_char);
    context = c"LLVMGetModuleContext": unsafe extern "C" fn(Ref) -> Ref;
    assembly = c"LLVMGetModuleInlineAsm": unsafe extern "C" fn(Ref, *mut usize) -> *const u8;
    set_assembly = c"LLVMSetModuleInlineAsm2": unsafe extern "C" fn(Ref, *const u8, usize);
    write_bitcode = c"LLVMWriteBitcodeToFile": unsafe extern "C" fn(Ref, *const c_char) -> c_int;
    read_file = c"LLVMCreateMemoryBufferWithContentsOfFile":
        unsafe extern "C" fn(*const c_char, *mut Ref, *mut *mut c_char) -> c_int;
    dispose_buffer = c"LLVMDisposeMemoryBuffer": unsafe extern "C" fn(Ref);
    parse_bitcode = c"LLVMParseBitcodeInContext2": unsafe extern "C" fn(Ref, Ref, *mut Ref) -> c_int;
    identifier = c"LLVMGetModuleIdentifier": unsafe extern "C" fn(Ref, *mut usize) -> *const c_char;
    set_identifier = c"LLVMSetModuleIdentifier": unsafe extern "C" fn(Ref, *const c_char, usize);
    move_module = c"_ZN4llvm6ModuleaSEOS0_": unsafe extern "C" fn(Ref, Ref) -> Ref;
    first_function = c"LLVMGetFirstFunction": unsafe extern "C" fn(Ref) -> Ref;
    next_function = c"LLVMGetNextFunction": unsafe extern "C" fn(Ref) -> Ref;
    first_variable = c"LLVMGetFirstGlobal": unsafe extern "C" fn(Ref) -> Ref;
    next_variable = c"LLVMGetNextGlobal": unsafe extern "C" fn(Ref) -> Ref;
    comdat = c"LLVMGetComdat": unsafe extern "C" fn(Ref) -> Ref;
    set_comdat = c"LLVMSetComdat": unsafe extern "C" fn(Ref, Ref);
    comdat_name = c"_ZNK4llvm6Comdat7getNameEv": unsafe extern "C" fn(Ref) -> StringRef;
    add_comdat = c"LLVMGetOrInsertComdat": unsafe extern "C" fn(Ref, *const c_char) -> Ref;
    selection = c"LLVMGetComdatSelectionKind": unsafe extern "C" fn(Ref) -> c_int;
    set_selection = c"LLVMSetComdatSelectionKind": unsafe extern "C" fn(Ref, c_int);
    first_metadata = c"LLVMGetFirstNamedMetadata": unsafe extern "C" fn(Ref) -> Ref;
    metadata_name = c"LLVMGetNamedMetadataName": unsafe extern "C" fn(Ref, *mut usize) -> *const u8;
    operand_count = c"LLVMGetNamedMetadataNumOperands": unsafe extern "C" fn(Ref, *const c_char) -> c_uint;
    operands = c"LLVMGetNamedMetadataOperands": unsafe extern "C" fn(Ref, *const c_char, *mut Ref);
    add_operand = c"LLVMAddNamedMetadataOperand": unsafe extern "C" fn(Ref, *const c_char, Ref);
    erase_metadata = c"_ZN4llvm6Module18eraseNamedMetadataEPNS_11NamedMDNodeE": unsafe extern "C" fn(Ref, Ref);
    dispose_module = c"LLVMDisposeModule": unsafe extern "C" fn(Ref);
    pass_options = c"LLVMCreatePassBuilderOptions": unsafe extern "C" fn() -> Ref;
    dispose_pass_options = c"LLVMDisposePassBuilderOptions": unsafe extern "C" fn(Ref);
    run_passes = c"LLVMRunPasses": unsafe extern "C" fn(Ref, *const c_char, Ref, Ref) -> Ref;
    string = c"LLVMConstStringInContext": unsafe extern "C" fn(Ref, *const c_char, c_uint, c_int) -> Ref;
    type_of = c"LLVMTypeOf": unsafe extern "C" fn(Ref) -> Ref;
    add_global = c"LLVMAddGlobal": unsafe extern "C" fn(Ref, Ref, *const c_char) -> Ref;
    set_initializer = c"LLVMSetInitializer": unsafe extern "C" fn(Ref, Ref);
    set_constant = c"LLVMSetGlobalConstant": unsafe extern "C" fn(Ref, c_int);
    set_linkage = c"LLVMSetLinkage": unsafe extern "C" fn(Ref, c_int);
    set_visibility = c"LLVMSetVisibility": unsafe extern "C" fn(Ref, c_int);
    variable_named = c"LLVMGetNamedGlobal": unsafe extern "C" fn(Ref, *const c_char) -> Ref;
    initializer = c"LLVMGetInitializer": unsafe extern "C" fn(Ref) -> Ref;
    as_string = c"LLVMGetAsString": unsafe extern "C" fn(Ref, *mut usize) -> *const u8;
    write = WRITE: unsafe extern "C" fn(Ref, *const u8, usize) -> Ref;
}

/// `llvm::PassPluginLibraryInfo`
#[repr(C)]
struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register_passes: Option<extern "C" fn(Ref)>,
    before_codegen: unsafe extern "C" fn(Ref, Ref, c_int, Ref) -> bool,
}

/// To decline, this gives a version that clang refuses. Clang then ends before it reads the source.
#[unsafe(export_name = "llvmGetPassPluginInfo")]
extern "C" fn plugin_info() -> PluginInfo {
    let api_version = if Api::find().is_some() && guest::load() { 2 } else { 0 };
    PluginInfo { api_version, name: c"Planish".as_ptr(), version: c"".as_ptr(), register_passes: None, before_codegen }
}

/// Returns whether clang is to skip code generation.
unsafe extern "C" fn before_codegen(module: Ref, machine: Ref, _file_type: c_int, output: Ref) -> bool {
    let api = Api::find().expect("the plugin was loaded");
    !guest::optimize(&mut Module { api, module, machine, output })
}

pub(super) fn raise_sigterm() {
    raise(SIGTERM);
}

/// The module that clang is compiling.
pub(super) struct Module {
    api: Api,
    module: Ref,
    machine: Ref,
    output: Ref,
}

impl Module {
    pub(super) fn set_llvm_options(&self, options: &[&CStr]) {
        let argv: Vec<_> = [c"clang"].iter().chain(options).map(|word| word.as_ptr()).collect();
        unsafe { (self.api.parse_options)(argv.len() as c_int, argv.as_ptr(), c"".as_ptr()) }
    }

    pub(super) fn assembly(&self) -> Vec<u8> {
        let mut length = 0;
        unsafe { slice::from_raw_parts((self.api.assembly)(self.module, &mut length), length).into() }
    }

    pub(super) fn set_assembly(&mut self, text: &[u8]) {
        unsafe { (self.api.set_assembly)(self.module, text.as_ptr(), text.len()) }
    }

    /// Adds a constant that is hidden outside its program or library.
    pub(super) fn add_weak_string(&mut self, name: &CStr, text: &CStr) {
        let Self { api, module, .. } = self;
        unsafe {
            let value = (api.string)((api.context)(*module), text.as_ptr(), text.count_bytes() as c_uint, 0);
            let global = (api.add_global)(*module, (api.type_of)(value), name.as_ptr());
            (api.set_initializer)(global, value);
            (api.set_constant)(global, 1);
            (api.set_linkage)(global, WEAK_ANY_LINKAGE);
            (api.set_visibility)(global, HIDDEN_VISIBILITY);
        }
    }

    pub(super) fn run_passes(&mut self, pipeline: &CStr) {
        if pipeline.is_empty() {
            return;
        }
        unsafe {
            let options = (self.api.pass_options)();
            let error = (self.api.run_passes)(self.module, pipeline.as_ptr(), self.machine, options);
            assert!(error.is_null(), "LLVM does not know the pipeline {pipeline:?}");
            (self.api.dispose_pass_options)(options);
        }
    }

    pub(super) fn write(&self, file: &CStr) {
        let failed = unsafe { (self.api.write_bitcode)(self.module, file.as_ptr()) };
        assert!(failed == 0, "cannot write {file:?}");
    }

    /// Writes the bytes of the variable `name` to clang's output.
    pub(super) fn output_string(&self, name: &CStr) {
        let (api, mut length) = (&self.api, 0);
        unsafe {
            let variable = non_null((api.variable_named)(self.module, name.as_ptr())).expect("LLVM has made it");
            let bytes = (api.as_string)((api.initializer)(variable), &mut length);
            (api.write)(self.output, bytes, length);
        }
    }

    /// Takes the contents of the bitcode `file`. If that is invalid, clang reports it, and this returns false.
    pub(super) fn replace(&mut self, file: &CStr) -> bool {
        let (api, module) = (&self.api, self.module);
        let (mut buffer, mut new, mut length) = (null_mut(), null_mut(), 0);
        unsafe {
            assert!((api.read_file)(file.as_ptr(), &mut buffer, &mut null_mut()) == 0, "cannot read {file:?}");
            let failed = (api.parse_bitcode)((api.context)(module), buffer, &mut new);
            (api.dispose_buffer)(buffer);
            if failed != 0 {
                return false;
            }
            let identifier = (api.identifier)(module, &mut length);
            (api.set_identifier)(new, identifier, length);

            // In LLVM 22, moving a module leaves its tables of named metadata and of comdats behind.
            api.take_metadata(module);
            let metadata = api.take_metadata(new);
            (api.move_module)(module, new);
            for (name, operands) in metadata {
                operands.into_iter().for_each(|operand| (api.add_operand)(module, name.as_ptr(), operand));
            }
            api.adopt_comdats(module);
            (api.dispose_module)(new);
        }
        true
    }
}

impl Api {
    /// Erases the named metadata of `module`, and returns the name and the operands of each.
    unsafe fn take_metadata(&self, module: Ref) -> Vec<(CString, Vec<Ref>)> {
        let take_first = || unsafe {
            let (node, mut length) = (non_null((self.first_metadata)(module))?, 0);
            let name = c_string(StringRef((self.metadata_name)(node, &mut length), length));
            let mut operands = vec![null_mut(); (self.operand_count)(module, name.as_ptr()) as usize];
            (self.operands)(module, name.as_ptr(), operands.as_mut_ptr());
            (self.erase_metadata)(module, node);
            Some((name, operands))
        };
        iter::from_fn(take_first).collect()
    }

    /// Moves each global of `module` to the comdat of the same name that `module` itself owns.
    unsafe fn adopt_comdats(&self, module: Ref) {
        for (first, next) in [(self.first_function, self.next_function), (self.first_variable, self.next_variable)] {
            unsafe {
                for global in iter::successors(non_null(first(module)), |&global| non_null(next(global))) {
                    let Some(foreign) = non_null((self.comdat)(global)) else { continue };
                    let own = (self.add_comdat)(module, c_string((self.comdat_name)(foreign)).as_ptr());
                    (self.set_selection)(own, (self.selection)(foreign));
                    (self.set_comdat)(global, own);
                }
            }
        }
    }
}

fn non_null(object: Ref) -> Option<Ref> {
    (!object.is_null()).then_some(object)
}

unsafe fn c_string(StringRef(start, length): StringRef) -> CString {
    CString::new(unsafe { slice::from_raw_parts(start, length) }).expect("a name holds no NUL")
}
