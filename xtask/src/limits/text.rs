//! Extreme inputs as text. Those that are accepted are tried as bitcode too.

use super::Shape;

const TOO_NESTED: &str = "nested more than";
const TOO_DEEP: &str = "levels deep";
const OUT_OF_PROPORTION: &str = "out of all proportion";

/// Enough doublings to pass any memory.
const DOUBLINGS: usize = 60;

pub(super) const SHAPES: &[Shape] = &[
    Shape::refused("nested array types", TOO_NESTED, |n| nest("@g = external global ", "[1 x ", "i8", "]", n)),
    Shape::refused("nested struct types", TOO_NESTED, |n| nest("@g = external global ", "{", "i8", "}", n)),
    Shape::refused("nested function types", TOO_NESTED, |n| nest("@g = external global ", "i8 (", "i8", ")*", n)),
    Shape::refused("nested constant expressions", TOO_NESTED, |n| {
        nest("@g = global ptr ", "getelementptr (i8, ptr ", "@g", ", i8 1)", n)
    }),
    Shape::refused("nested metadata", TOO_NESTED, |n| nest("!0 = ", "!{", "null", "}", n)),
    Shape::refused("nested locations", TOO_NESTED, |n| {
        nest("!0 = ", "!DILocation(scope: !0, inlinedAt: ", "null", ")", n)
    }),
    Shape::refused("nested target types", TOO_NESTED, |n| {
        nest("@g = external global ", "target(\"t\", ", "i8", ")", n)
    }),
    Shape::refused("chain of named structs", TOO_DEEP, |n| {
        format!("{}%t{n} = type {{ i8 }}", lines(n, |at| format!("%t{at} = type {{ %t{} }}", at + 1))).into()
    }),
    Shape::refused("chain of type aliases", TOO_DEEP, |n| {
        format!("%t0 = type i8\n{}", lines(n, |at| format!("%t{} = type [1 x %t{at}]", at + 1))).into()
    }),
    Shape::accepted("named structs 2,000 deep", |_| {
        let types = lines(2000, |at| format!("%t{} = type {{ %t{at} }}", at + 1));
        format!("%t0 = type {{ i8 }}\n{types}{}", uses_of("%t2000")).into()
    }),
    Shape::accepted("arrays nested 750 deep", |_| {
        uses_of(&format!("{}i8{}", "[1 x ".repeat(750), "]".repeat(750))).into()
    }),
    Shape::accepted("struct constants nested 750 deep", |_| {
        let wrap = |(ty, value), _| (format!("{{{ty}}}"), format!("{{{ty} {value}}}"));
        let (ty, value) = (0..750).fold(("ptr".to_owned(), "@g".to_owned()), wrap);
        format!("@g = internal constant {ty} {value}\ndefine {ty} @f() {{ %v = load {ty}, ptr @g  ret {ty} %v }}")
            .into()
    }),
    Shape::accepted("constant expressions nested 250 deep", |_| {
        let start = "define ptr @f() { ret ptr ";
        [nest(start, "getelementptr (i8, ptr ", "@f", ", i8 1)", 250), b" }".into()].concat()
    }),
    Shape::accepted("stars of a typed pointer", |n| nest("@g = external global ", "", "i8", "*", n)),
    Shape::accepted("chain of structs through typed pointers", |n| {
        let types = lines(n, |at| format!("%t{at} = type {{ %t{}* }}", at + 1));
        format!("{types}%t{n} = type opaque\n@g = external global %t0").into()
    }),
    Shape::accepted("chain of aliases", |n| chain_of_globals(n, "internal alias ptr, ptr NEXT")),
    Shape::accepted("chain of aliases with offsets", |n| {
        chain_of_globals(n, "internal alias ptr, getelementptr (i8, ptr NEXT, i64 1)")
    }),
    Shape::accepted("chain of initializers", |n| chain_of_globals(n, "internal global ptr NEXT")),
    Shape::accepted("chain of dead initializers", |n| {
        let globals = lines(n, |at| format!("@g{at} = internal global ptr @g{}", at + 1));
        format!("{globals}@g{n} = internal global ptr null").into()
    }),
    Shape::accepted("chain of aliases, each a resolver", |n| {
        let aliases =
            lines(n, |at| format!("@g{at} = alias ptr (), ptr @g{}\n@i{at} = ifunc void (), ptr @g{at}", at + 1));
        format!("{aliases}define ptr @g{n}() {{ ret ptr null }}").into()
    }),
    Shape::accepted("chain of foldable instructions", |n| {
        let step = |at| format!("%v{} = {} i64 %v{at}, ptrtoint (ptr @f to i64)", at + 1, ["add", "xor"][at % 2]);
        format!("define i64 @f() {{\n%v0 = add i64 1, 1\n{}ret i64 %v{n} }}", lines(n, step)).into()
    }),
    Shape::accepted("chain of foldable addresses", |n| {
        let step =
            |at| format!("%v{} = getelementptr [2 x i8], ptr %v{at}, i64 1, i64 ptrtoint (ptr @f to i64)", at + 1);
        format!("define ptr @f() {{\n%v0 = freeze ptr @f\n{}ret ptr %v{n} }}", lines(n, step)).into()
    }),
    Shape::accepted("chain of constants that are loaded", |n| {
        let globals =
            lines(n, |at| format!("@g{at} = internal constant ptr getelementptr (i8, ptr @g{}, i64 0)", at + 1));
        let loads = lines(n, |at| format!("%v{} = load ptr, ptr %v{at}", at + 1));
        let code = format!("define ptr @f() {{\n%v0 = freeze ptr @g0\n{loads}ret ptr %v{n} }}");
        format!("{globals}@g{n} = global ptr null\n{code}").into()
    }),
    Shape::accepted("chain of blocks, each dominating the next", |n| {
        let block =
            |at| format!("b{at}: %c{at} = load volatile i1, ptr %p  br i1 %c{at}, label %b{}, label %end", at + 1);
        format!("define void @f(ptr %p) {{\n{}b{n}: ret void\nend: ret void }}", lines(n, block)).into()
    }),
    Shape::accepted("chain of funclets", |n| {
        let pad = |at| {
            let parent = if at == 0 { "none".into() } else { format!("%p{}", at - 1) };
            let call =
                format!("invoke void @g() [\"funclet\"(token %p{at})] to label %d{at} unwind label %b{}", at + 1);
            format!("b{at}: %p{at} = cleanuppad within {parent} []  {call}\nd{at}: unreachable")
        };
        format!(
            "declare void @g()  declare i32 @__CxxFrameHandler3(...)
             define void @f() personality ptr @__CxxFrameHandler3 {{ invoke void @g() to label %end unwind label %b0
             {}b{n}: cleanuppad within %p{} []  unreachable
             end: ret void }}",
            lines(n, pad),
            n - 1
        )
        .into()
    }),
    Shape::accepted("chain of uniqued nodes", |n| chain_of_nodes(n, "", "!{}")),
    Shape::accepted("chain of distinct nodes", |n| chain_of_nodes(n, "distinct", "!{}")),
    Shape::accepted("cycle of uniqued nodes", |n| chain_of_nodes(n, "", "!{!0}")),
    Shape::accepted("chain of lexical blocks", |n| {
        let blocks = lines(n, |at| format!("!{} = distinct !DILexicalBlock(scope: !{})", at + 11, at + 10));
        let place = |at| format!("!DILocation(line: 1, scope: !{})", at + 11);
        debug_module(&stores(n, place), &blocks, "!3")
    }),
    Shape::accepted("chain of inlinedAt", |n| {
        let call = |at| format!("!{} = distinct !DILocation(line: 1, scope: !10, inlinedAt: !{})", at + 12, at + 11);
        let calls = format!("!11 = !DILocation(line: 1, scope: !10)\n{}", lines(n, call));
        debug_module(&stores(n, |at| format!("!{}", at + 12)), &calls, "!3")
    }),
    Shape::accepted("chain of uniqued inlinedAt", |n| {
        let call = |at| format!("!{} = !DILocation(line: 1, scope: !10, inlinedAt: !{})", at + 11, at + 12);
        let calls = format!("{}!{} = !DILocation(line: 1, scope: !10)", lines(n, call), n + 11);
        debug_module(&stores(1, |_| "!11".into()), &calls, "!3")
    }),
    Shape::accepted("chain of debug structs", |n| {
        let level = |at| {
            let member = format!("!DIDerivedType(tag: DW_TAG_member, scope: !{}, baseType: !{})", at + 12, at + 11);
            format!("!{} = !DICompositeType(tag: DW_TAG_structure_type, size: 32, elements: !{{{member}}})", at + 12)
        };
        let types = format!("!11 = !DIBasicType(size: 32)\n{}", lines(n, level));
        debug_module("#dbg_value(i32 %x, !4, !DIExpression(), !5)\n", &types, &format!("!{}", n + 11))
    }),
    Shape::accepted("chain of debug types", |n| {
        let typedef = |at| format!("!{} = !DIDerivedType(tag: DW_TAG_typedef, baseType: !{})", at + 12, at + 11);
        let types = format!("!11 = !DIBasicType(size: 64)\n{}", lines(n, typedef));
        let record = "#dbg_value(i32 %x, !4, !DIExpression(DW_OP_LLVM_fragment, 0, 32), !5)\n";
        debug_module(&record.repeat(n), &types, &format!("!{}", n + 11))
    }),
    Shape::accepted("long DIExpression", |n| {
        let sums = "DW_OP_plus_uconst, 1, ".repeat(n);
        let code = format!("%y = add i32 %x, 1\n#dbg_value(i32 %y, !4, !DIExpression({sums}DW_OP_stack_value), !5)\n");
        debug_module(&code, "", "!3")
    }),
    Shape::refused("chain of TBAA types", TOO_NESTED, |n| {
        let types = lines(n, |at| format!("!{at} = !{{!\"t\", !{}, i64 0}}", at + 1));
        let loads = lines(n, |at| format!("load i8, ptr %p, !tbaa !{{!{at}, !{at}, i64 0}}"));
        format!("define void @f(ptr %p) {{\n{loads}ret void }}\n{types}!{n} = !{{!\"root\"}}").into()
    }),
    Shape::refused("type aliases that double", "too large", |_| {
        let aliases = lines(DOUBLINGS, |at| format!("%t{} = type [1 x {{ %t{at}, %t{at} }}]", at + 1));
        format!("%t0 = type i8\n{aliases}").into()
    }),
    Shape::refused("many uses of a large type alias", OUT_OF_PROPORTION, |n| {
        let aliases = lines(14, |at| format!("%t{} = type [1 x {{ %t{at}, %t{at} }}]", at + 1));
        format!("%t0 = type i8\n{aliases}{}", lines(n, |at| format!("@g{at} = external global %t14"))).into()
    }),
    Shape::accepted("named structs that double", |_| without_byval(&doubling_structs("i8"))),
    Shape::accepted("empty structs that double", |_| doubling_structs("").into()),
    Shape::accepted("instructions that double a constant", |_| {
        let sums = lines(DOUBLINGS, |at| format!("%v{} = add i64 %v{at}, %v{at}", at + 1));
        format!("define i64 @f() {{\n%v0 = ptrtoint ptr @f to i64\n{sums}ret i64 %v{DOUBLINGS} }}").into()
    }),
    Shape::accepted("instructions that double an aggregate", |_| {
        let level = |at| {
            let (next, insert) = (at + 1, format!("insertvalue %t{}", at + 1));
            format!("%h{at} = {insert} poison, %t{at} %v{at}, 0\n%v{next} = {insert} %h{at}, %t{at} %v{at}, 1")
        };
        let (types, code) = (doubling_types("ptr"), lines(DOUBLINGS, level));
        let start = "%v0 = insertvalue %t0 poison, ptr @f, 0";
        format!("{types}define %t{DOUBLINGS} @f() {{\n{start}\n{code}ret %t{DOUBLINGS} %v{DOUBLINGS} }}").into()
    }),
    Shape::accepted("array of 2^32 - 1 bytes", |_| uses_of("[4294967295 x i8]").into()),
    Shape::accepted("array of 2^64 - 1 words", |_| without_byval(&uses_of("[18446744073709551615 x i64]"))),
    Shape::accepted("array of 2^60 empty structs", |_| uses_of("[1152921504606846976 x {}]").into()),
    Shape::accepted("vector of 2^32 - 1 lanes", |_| HUGE_VECTORS.replace("N x", "4294967295 x").into()),
    Shape::refused("many folds of long vectors", OUT_OF_PROPORTION, |n| {
        let global = |at| format!("@g{at} = global V insertelement (V zeroinitializer, i32 {at}, i32 1)");
        lines(n, global).replace('V', "<65536 x i32>").into()
    }),
    Shape::accepted("arithmetic on i8388608", |_| WIDE_ARITHMETIC.replace("iN", "i8388608").into()),
    Shape::accepted("number of two million digits", |_| {
        format!("@g = global i8388608 {}", "7".repeat(2_000_000)).into()
    }),
    Shape::refused("many negative i8388608", OUT_OF_PROPORTION, |n| {
        lines(n, |at| format!("@g{at} = global i8388608 -{}", at + 1)).into()
    }),
    Shape::accepted("alignment of 2^32", |_| {
        uses_of("i64")
            .replace("alloca i64", "alloca i64, align 4294967296")
            .replace("ptr %p)", "ptr align 4294967296 %p)")
            .into()
    }),
    Shape::accepted("highest numbers for values and nodes", |_| {
        let function = "define i8 @4294967294(i8 %4294967294) #4294967294 { ret i8 %4294967294, !x !4294967294 }";
        format!("{function}\nattributes #4294967294 = {{ nounwind }}\n!4294967294 = !{{}}").into()
    }),
    Shape::refused("syntax error in a long line", "expected a type", |n| {
        let elements = "i32 1, ".repeat(n);
        format!("@g = global [{} x i32] [{elements}oops, {elements}i32 1]", 2 * n + 2).into()
    }),
    Shape::refused("invalid instruction in a long line", "not valid IR", |n| {
        let (name, arguments) = ("f".repeat(n), ", i32 1".repeat(n));
        format!("define i32 @{name}(...) {{\n%x = call i32 (...) @{name}(i32 %x{arguments})\nret i32 %x }}").into()
    }),
];

const HUGE_VECTORS: &str = "
    @numbers = constant <N x i32> splat (i32 7)
    @addresses = constant <N x ptr> splat (ptr @numbers)
    declare i32 @llvm.vector.reduce.add(<N x i32>)
    define i32 @f(<N x i32> %v, i32 %x, ptr %p) {
      %slot = alloca <N x i32>
      %sum = add <N x i32> splat (i32 1), splat (i32 2)
      %one = insertelement <N x i32> %sum, i32 5, i32 3
      %other = insertelement <N x i32> %one, i32 %x, i32 4
      %spread = shufflevector <N x i32> %other, <N x i32> %v, <N x i32> splat (i32 1)
      %less = icmp ult <N x i32> %spread, splat (i32 9)
      %loaded = load <N x i32>, ptr @numbers
      %chosen = select <N x i1> %less, <N x i32> %loaded, <N x i32> %v
      store <N x i32> %chosen, ptr %slot
      %fields = getelementptr i8, ptr @numbers, <N x i64> splat (i64 4)
      store <N x ptr> %fields, ptr %p
      %first = load i32, ptr %slot
      %lane = extractelement <N x i32> %spread, i32 4000000000
      %total = call i32 @llvm.vector.reduce.add(<N x i32> %sum)
      %a = add i32 %first, %lane
      %b = add i32 %a, %total
      ret i32 %b
    }";

const WIDE_ARITHMETIC: &str = "
    define i1 @f(iN %x, ptr %p) {
    entry:
      %half = lshr iN -1, 4194304
      %quotient = udiv iN -3, %half
      %square = mul iN %quotient, %quotient
      %rest = srem iN %square, 1000003
      br label %loop
    loop:
      %i = phi iN [ 0, %entry ], [ %next, %loop ]
      %next = add nuw iN %i, 3
      store volatile iN %i, ptr %p
      %more = icmp ult iN %next, %x
      br i1 %more, label %loop, label %done
    done:
      %masked = and iN %next, -2
      %same = icmp eq iN %masked, %rest
      ret i1 %same
    }";

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|at| line(at) + "\n").collect()
}

fn nest(start: &str, open: &str, core: &str, close: &str, depth: usize) -> Vec<u8> {
    format!("{start}{}{core}{}", open.repeat(depth), close.repeat(depth)).into()
}

/// Globals that each name the `NEXT`, and code that goes through the first.
fn chain_of_globals(count: usize, definition: &str) -> Vec<u8> {
    let globals = lines(count, |at| format!("@g{at} = {}", definition.replace("NEXT", &format!("@g{}", at + 1))));
    let code = "define ptr @f() {\n%a = load ptr, ptr @g0\n%b = load ptr, ptr %a\nret ptr %b }";
    format!("{globals}@g{count} = global ptr null\n{code}").into()
}

/// Nodes that each name the next. The first is on a loop that is inlined.
fn chain_of_nodes(count: usize, kind: &str, last: &str) -> Vec<u8> {
    let nodes = lines(count, |at| format!("!{at} = {kind} !{{!{}}}", at + 1));
    let id = count + 1;
    format!(
        "define void @callee(ptr %p) {{ br label %loop
         loop: %more = load volatile i1, ptr %p, !own !0  br i1 %more, label %loop, label %done, !llvm.loop !{id}
         done: ret void }}
         define void @caller(ptr %p) {{ call void @callee(ptr %p)  ret void }}
         !all = !{{!0}}\n{nodes}!{count} = {last}\n!{id} = distinct !{{!{id}, !0}}"
    )
    .into()
}

fn stores(count: usize, place: impl Fn(usize) -> String) -> String {
    lines(count, |at| format!("store volatile i32 %x, ptr null, !dbg {}", place(at)))
}

/// `code` in a function that is inlined. Its subprogram is `!10`, and it has the variable `!4` and the location `!5`.
fn debug_module(code: &str, nodes: &str, variable_type: &str) -> Vec<u8> {
    format!(
        r#"define void @callee(i32 %x) alwaysinline !dbg !10 {{
        {code}ret void, !dbg !5 }}
        define void @caller(i32 %x) !dbg !6 {{ call void @callee(i32 %x), !dbg !DILocation(line: 1, scope: !6)  ret void }}
        !llvm.module.flags = !{{!0}}
        !llvm.dbg.cu = !{{!1}}
        !0 = !{{i32 2, !"Debug Info Version", i32 3}}
        !1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
        !2 = !DIFile(filename: "a.c", directory: "/")
        !3 = !DIBasicType(size: 32)
        !4 = !DILocalVariable(name: "x", scope: !10, type: {variable_type})
        !5 = !DILocation(line: 1, scope: !10)
        !6 = distinct !DISubprogram(name: "caller", unit: !1, spFlags: DISPFlagDefinition)
        !10 = distinct !DISubprogram(name: "callee", unit: !1, spFlags: DISPFlagDefinition)
        {nodes}"#
    )
    .into()
}

fn doubling_types(core: &str) -> String {
    let types = lines(DOUBLINGS, |at| format!("%t{} = type {{ %t{at}, %t{at} }}", at + 1));
    format!("%t0 = type {{ {core} }}\n{types}")
}

fn doubling_structs(core: &str) -> String {
    doubling_types(core) + &uses_of(&format!("%t{DOUBLINGS}"))
}

/// What is passed by value must be smaller than 4 GiB.
fn without_byval(module: &str) -> Vec<u8> {
    module.split_inclusive('\n').filter(|line| !line.contains("byval")).collect::<String>().into()
}

/// What tempts a pass to take a value of type `ty` apart.
fn uses_of(ty: &str) -> String {
    "@zero = constant T zeroinitializer
     @state = internal global T undef
     define internal T @same(T %v) { ret T %v }
     define internal i8 @peek(ptr byval(T) %copy) { %byte = load i8, ptr %copy  ret i8 %byte }
     define i8 @f(i1 %c, T %v, ptr %p) {
       %slot = alloca T
       store T zeroinitializer, ptr %slot
       store i8 1, ptr %slot
       %whole = load T, ptr %slot
       %known = load T, ptr @zero
       %frozen = freeze T poison
       %either = select i1 %c, T %whole, T %known
       %back = call T @same(T %frozen)
       store T %either, ptr %p
       store T %back, ptr @state
       %inside = getelementptr i8, ptr @zero, i64 5
       %a = load i8, ptr %inside
       ret i8 %a
     }
     define i8 @poke() { %byte = call i8 @peek(ptr byval(T) @state)  ret i8 %byte }
     define i8 @g(T %v) { %slot = alloca T  store T %v, ptr %slot  %byte = load i8, ptr %slot  ret i8 %byte }"
        .replace('T', ty)
}
