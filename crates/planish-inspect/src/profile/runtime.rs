//! The run-time code of an instrumented module: a fork handler, and a destructor that appends the counts to the
//! profile. In C, the destructor would be:
//!
//! ```c
//! const char *path = getenv("PLANISH_PROFILE_FILE");
//! if (!path || !*path) path = "planish.proftext";
//! FILE *file = fopen(path, "ab");
//! if (!file) return perror(path);
//! setvbuf(file, buffer, _IOFBF, sizeof buffer);
//! for (size_t slot = 0; slot < total; slot++, text += strlen(text) + 1)
//!     fprintf(file, "%s%llu\n", text, counters[slot]);
//! if (fclose(file)) perror(path);
//! ```
//!
//! `text` has a string for each counter: the start of a record, or nothing. The buffer holds all the output, which is
//! therefore appended in one write, and cannot mix with that of another process.

use planish_ir::{
    Align, AttrKind, AttrList, BinOp, Builder, CallInfo, Const, Environment, Flags, Global, GlobalData, GlobalKind,
    Inst, IntPredicate, Intrinsic, Linkage, Module, Op, Os, Type, Value, Variable,
};
use planish_pass::PassError;
use planish_utils::instrumentation::{append_structor, required_attrs};

use super::counters::{ACCESS, ALIGN};
use super::format::{DEFAULT_PATH, Hash};

/// Runs before the program's own constructors, and after its destructors and `atexit` handlers.
const PRIORITY: u16 = 0;
/// The digits of the greatest count, and a newline.
const COUNT_BYTES: usize = 21;
/// Room for what a C library keeps in a stream's buffer besides the output.
const SPARE_BYTES: usize = 1024;

/// Adds an internal array of zeros, and returns its address.
pub(super) fn add_zeroed(module: &mut Module, name: &str, element: Type, len: usize) -> Const {
    let ty = module.array_type(element, len as u64);
    let variable = Variable { initializer: Some(module.zero(ty)), ..Variable::default() };
    let data = GlobalData::new(GlobalKind::Variable(variable), ty);
    add_data(module, name, GlobalData { linkage: Linkage::Internal, align: Some(ALIGN), ..data })
}

fn add_data(module: &mut Module, name: &str, data: GlobalData) -> Const {
    let global = module.add_global(name, module.data_layout().globals_addr_space(), data);
    module.address_as(global, Type::PTR)
}

fn add_string(module: &mut Module, text: &str) -> Value {
    let bytes = module.bytes(format!("{text}\0").as_bytes());
    let data = GlobalData::private_constant(module.const_type(bytes), bytes);
    add_data(module, "__planish_profile_text", data).into()
}

/// A function of the C library.
#[derive(Clone, Copy)]
struct Import(CallInfo, Const);

impl Import {
    fn new(module: &mut Module, name: &str, result: Type, params: &[Type]) -> Result<Self, PassError> {
        let signature = module.function_type(result, params, name == "fprintf");
        let mut found = module.global_named(name);
        if let Some(local) = found.take_if(|&mut global| module.global(global).linkage.is_local()) {
            module.rename_global(local, format!("{name}.local"));
        }
        if found.is_some_and(|global| module.global(global).as_variable().is_some()) {
            return Err(
                format!("the profile is written with the C library's `{name}`, but here that is a variable").into()
            );
        }
        let (space, data) =
            (module.data_layout().program_addr_space(), GlobalData::function(signature, AttrList::EMPTY));
        Ok(Self(CallInfo::new(signature), found.unwrap_or_else(|| module.add_global(name, space, data)).into()))
    }

    fn call(self, builder: &mut Builder<'_>, args: &[Value]) -> Value {
        builder.call(self.0, self.1, args).into()
    }
}

/// Adds the destructor. Each of `records` is a name, a hash and a number of counters, which lie in `array` in order.
pub(super) fn add_writer(module: &mut Module, array: Const, records: &[(&str, Hash, usize)]) -> Result<(), PassError> {
    let (ptr, int, size) = (Type::PTR, Type::I32, module.int_ptr_type(Type::PTR));
    let getenv = Import::new(module, "getenv", ptr, &[ptr])?;
    let fopen = Import::new(module, "fopen", ptr, &[ptr, ptr])?;
    let setvbuf = Import::new(module, "setvbuf", int, &[ptr, ptr, int, size])?;
    let fprintf = Import::new(module, "fprintf", int, &[ptr, ptr])?;
    let strlen = Import::new(module, "strlen", size, &[ptr])?;
    let fclose = Import::new(module, "fclose", int, &[ptr])?;
    let perror = Import::new(module, "perror", Type::VOID, &[ptr])?;

    let total: usize = records.iter().map(|&(_, _, count)| count).sum();
    let heading =
        |&(name, hash, count): &(&str, Hash, usize)| format!("\n{name}\n{}\n{count}\n{}", hash.0, "\0".repeat(count));
    let headings: String = records.iter().map(heading).collect();
    let buffer_len = headings.len() + total * COUNT_BYTES + SPARE_BYTES;
    let buffer = add_zeroed(module, "__planish_profile_buffer", Type::I8, buffer_len);
    let [variable, default_path, mode, format, headings] =
        ["PLANISH_PROFILE_FILE", DEFAULT_PATH, "ab", "%s%llu\n", &headings].map(|text| add_string(module, text));

    let writer = add_function(module, "__planish_profile_write");
    let mut body = module.new_body(writer);
    let [entry, prepare, next, close, fail, done] = [(); 6].map(|()| body.append_block());
    let number = |ty, value: usize| Value::from(module.int(ty, value as i64));
    let is_zero = |at: &mut Builder<'_>, value: Value| -> Inst {
        let zero = module.zero(at.body().ty(value));
        at.icmp(IntPredicate::Eq, value, zero)
    };
    let or_default = |at: &mut Builder<'_>, path: Value, test: Value| -> Value {
        let is_missing = is_zero(at, test);
        at.select(is_missing, default_path, path).into()
    };

    let at = &mut body.at_end(entry);
    let path = getenv.call(at, &[variable]);
    let path = or_default(at, path, path);
    let initial = at.load(Type::I8, path, Align::ONE);
    let path = or_default(at, path, initial.into());
    let file = fopen.call(at, &[path, mode]);
    let is_closed = is_zero(at, file);
    at.cond_br(is_closed, fail, prepare);

    let at = &mut body.at_end(prepare);
    setvbuf.call(at, &[file, buffer.into(), number(int, 0), number(size, buffer_len)]);
    at.br(next);

    let at = &mut body.at_end(next);
    let (slot, text) = (at.phi(size, &[(number(size, 0), prepare)]), at.phi(ptr, &[(headings, prepare)]));
    let address = at.gep(Flags::empty(), Type::I64, array, &[slot.into()]);
    let count = at.typed(Op::Load(ACCESS), Type::I64, &[address.into()]);
    fprintf.call(at, &[file, format, text.into(), count.into()]);
    let len = strlen.call(at, &[text.into()]);
    let step = at.binary(BinOp::Add, len, number(size, 1));
    let next_text = at.gep(Flags::empty(), Type::I8, text, &[step.into()]);
    let next_slot = at.binary(BinOp::Add, slot, number(size, 1));
    let is_last = at.icmp(IntPredicate::Eq, next_slot, number(size, total));
    at.cond_br(is_last, close, next);
    body.add_incoming(slot, next_slot, next);
    body.add_incoming(text, next_text, next);

    let at = &mut body.at_end(close);
    let status = fclose.call(at, &[file]);
    let is_written = is_zero(at, status);
    at.cond_br(is_written, done, fail);

    let at = &mut body.at_end(fail);
    perror.call(at, &[path]);
    at.br(done);
    body.at_end(done).ret(None);
    module.set_body(body);
    append_structor(module, "llvm.global_dtors", writer, PRIORITY);
    Ok(())
}

/// Makes the child of a `fork` start with its `total` counters at zero, since the parent writes the earlier counts.
///
/// The child goes on from within calls, and no count is derived from the balance of a block that holds one.
pub(super) fn add_fork_handler(module: &mut Module, array: Const, total: usize) -> Result<(), PassError> {
    if !has_fork(module) {
        return Ok(());
    }
    let reset = add_function(module, "__planish_profile_reset");
    let mut body = module.new_body(reset);
    let (entry, size) = (body.append_block(), module.int_ptr_type(Type::PTR));
    let bytes = module.int(size, (total * size_of::<u64>()) as i64);
    let args = [array, module.zero(Type::I8), bytes, Const::FALSE].map(Value::from);
    body.at_end(entry).call_intrinsic(module, Intrinsic::MEMSET, &[Type::PTR, size], &args);
    body.at_end(entry).ret(None);
    module.set_body(body);

    let null = Value::from(module.zero(Type::PTR));
    let mut args = vec![null, null, module.address_as(reset, Type::PTR).into()];
    // In glibc, `pthread_atfork` is a wrapper in a static library, which a JIT such as `lli` cannot find.
    let target = module.target();
    let is_glibc = target.os == Os::Linux && target.environment.is_gnu();
    if is_glibc {
        args.push(dso_handle(module).into());
    }
    let name = if is_glibc { "__register_atfork" } else { "pthread_atfork" };
    let at_fork = Import::new(module, name, Type::I32, &vec![Type::PTR; args.len()])?;
    let constructor = add_function(module, "__planish_profile_init");
    let mut body = module.new_body(constructor);
    let entry = body.append_block();
    at_fork.call(&mut body.at_end(entry), &args);
    body.at_end(entry).ret(None);
    module.set_body(body);
    append_structor(module, "llvm.global_ctors", constructor, PRIORITY);
    Ok(())
}

/// The address that identifies a shared library, so that `dlclose` can remove its fork handlers.
fn dso_handle(module: &mut Module) -> Const {
    const NAME: &str = "__dso_handle";
    if let Some(handle) = module.global_named(NAME) {
        return module.address_as(handle, Type::PTR);
    }
    let data = GlobalData::new(GlobalKind::Variable(Variable::default()), Type::I8);
    add_data(module, NAME, GlobalData { linkage: Linkage::ExternWeak, ..data })
}

/// Whether the target's C library has `fork` and `pthread_atfork`. A module with no triple is taken to be for Unix.
fn has_fork(module: &Module) -> bool {
    use Os::*;
    let target = module.target();
    let is_unix = matches!(target.os, Linux | FreeBsd | NetBsd | OpenBsd | DragonFly | Solaris | Aix | Haiku | Hurd);
    is_unix
        || target.os.is_darwin()
        || target.environment == Environment::Cygnus
        || module.str(module.triple).is_empty()
}

/// Declares an internal `void()` function that is never instrumented.
fn add_function(module: &mut Module, name: &str) -> Global {
    let attrs = required_attrs(module).with_function_attr(module, AttrKind::NoProfile);
    let data = GlobalData::function(module.function_type(Type::VOID, &[], false), attrs);
    let data = GlobalData { linkage: Linkage::Internal, ..data };
    module.add_global(name, module.data_layout().program_addr_space(), data)
}
