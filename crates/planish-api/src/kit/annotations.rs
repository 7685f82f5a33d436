//! What `__attribute__((annotate("text")))` leaves in the IR.

use planish_analysis::global_string;
use planish_ir::{Body, Const, Inst, Intrinsic, Symbols, Value};

/// One `__attribute__((annotate("text", args...)))`, or `__builtin_annotation`.
///
/// ```
/// use planish::prelude::*;
/// # let module = planish::parse(r#"
/// # @text = private constant [7 x i8] c"secret\00"
/// # @file = private constant [4 x i8] c"a.c\00"
/// # @key = global i32 0
/// # @llvm.global.annotations = appending global [1 x { ptr, ptr, ptr, i32, ptr }]
/// #   [{ ptr, ptr, ptr, i32, ptr } { ptr @key, ptr @text, ptr @file, i32 3, ptr null }]"#, "a.ll")?;
///
/// // a.c, line 3: __attribute__((annotate("secret"))) int key;
/// let found = &Annotation::of_globals(&module)[0];
/// assert_eq!((found.text.as_str(), found.file.as_str(), found.line), ("secret", "a.c", 3));
/// assert_eq!(found.target.as_global(), module.global_named("key"));
/// # Ok::<(), planish::Error>(())
/// ```
#[doc(alias("annotate", "llvm.global.annotations", "llvm.var.annotation", "llvm.ptr.annotation"))]
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Annotation {
    /// What is annotated: a function or a global variable, a local variable's `alloca`, the address of a field, or an
    /// integer. For the last two, the code goes on to use the result of the call, which is equal to this.
    pub target: Value,
    /// The attribute's string.
    pub text: String,
    /// The file that has the attribute.
    pub file: String,
    /// Its line.
    pub line: u32,
    /// The attribute's other arguments.
    pub args: Vec<Const>,
}

impl Annotation {
    /// The annotations of all functions and global variables, in order. It reads the whole list, so ask once.
    pub fn of_globals(symbols: &Symbols) -> Vec<Self> {
        let list = symbols.global_named("llvm.global.annotations");
        let Some(rows) = list.and_then(|list| symbols.global(list).as_variable()?.initializer) else {
            return Vec::new();
        };
        let read = |row: Const| {
            let fields: Vec<Const> = elements(symbols, row).collect();
            let (&target, details) = fields.split_first()?;
            Self::read(symbols, without_cast(symbols, target).into(), details)
        };
        elements(symbols, rows).filter_map(read).collect()
    }

    /// The annotation of a local variable, a field or an integer that `inst` makes, if it is such a call.
    #[track_caller]
    pub fn of_call(symbols: &Symbols, body: &Body, inst: Inst) -> Option<Self> {
        let (Intrinsic::VAR_ANNOTATION | Intrinsic::PTR_ANNOTATION | Intrinsic::ANNOTATION) = body.intrinsic(inst)?
        else {
            return None;
        };
        let details: Vec<Const> = body.call(inst)?.args().skip(1).map(Value::as_const).collect::<Option<_>>()?;
        Self::read(symbols, body.operand(inst, 0), &details)
    }

    fn read(symbols: &Symbols, target: Value, details: &[Const]) -> Option<Self> {
        let &[text, file, line, ref args @ ..] = details else { return None };
        let global = |pointer: Const| without_cast(symbols, pointer).as_global();
        let string = |pointer| Some(String::from_utf8_lossy(global_string(symbols, global(pointer)?)?).into_owned());
        let args = args.first().and_then(|&args| symbols.definitive_initializer(global(args)?));
        Some(Self {
            target,
            text: string(text)?,
            file: string(file).unwrap_or_default(),
            line: symbols.as_u64(line)?.try_into().ok()?,
            args: args.into_iter().flat_map(|args| elements(symbols, args)).collect(),
        })
    }
}

fn elements(symbols: &Symbols, aggregate: Const) -> impl Iterator<Item = Const> {
    (0..).map_while(move |index| symbols.const_element(aggregate, index))
}

/// A global of another address space is listed through an `addrspacecast`.
fn without_cast(symbols: &Symbols, pointer: Const) -> Const {
    match symbols.const_operands(pointer) {
        &[source] => source,
        _ => pointer,
    }
}
