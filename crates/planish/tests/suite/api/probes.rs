//! Honest mistakes of pass authors, each made in a pass that a pipeline runs. The report must say what is wrong, and
//! name the line that [`mistake!`] marks.

use std::cell::Cell;
use std::sync::Mutex;

use planish::analysis::{Aliasing, Extent, Facts, Object, PostDomTree, simplify};
use planish::ir::{Field, Node, NodeDraft, NodeKind};
use planish::pass::{Pipeline, RunOptions, with_threads};
use planish::pattern::{add, any};
use planish::prelude::*;

use super::support::*;

const PROBE: &str = include_str!("probe.ll");

const OTHER: &str = "%pair = type { i64, i64, i64 }
    @secret = global %pair zeroinitializer
    @big = global i64 81985529216486895
    @a1 = global [3 x i16] zeroinitializer
    @a2 = global [5 x i16] zeroinitializer
    @a3 = global [7 x i16] zeroinitializer
    @a4 = global [9 x i16] zeroinitializer
    define void @other() {\n ret void\n}";

thread_local! {
    static MISTAKE: Cell<u32> = const { Cell::new(0) };
}

/// Marks the line that the report must name.
macro_rules! mistake {
    ($call:expr) => {{
        MISTAKE.set(line!());
        $call
    }};
}

/// Runs the pass `probe` on [`PROBE`], verifying as for a plugin. Gives the module, or the report and the marked line.
fn run(register: impl FnOnce(&mut Registry)) -> Result<Module, (String, u32)> {
    let (mut registry, mut module) = (Registry::default(), parse(PROBE));
    register(&mut registry);
    let pipeline = Pipeline::parse("probe", &registry).unwrap();
    let options = RunOptions { verify_each: true, silent: true, ..RunOptions::default() };
    let outcome = with_threads(1, || {
        let (outcome, panics) = record_panics(|| pipeline.run(&mut module, &options));
        let raised: String = panics.iter().map(|it| format!("\nraised at {}:{}:", it.file, it.line)).collect();
        outcome.map_err(|error| (format!("{error}{raised}"), MISTAKE.get()))
    });
    outcome.unwrap().map(|_| module)
}

fn module_pass(pass: impl Fn(&mut Module) + Send + Sync + 'static) -> impl FnOnce(&mut Registry) {
    move |registry| {
        registry.module_pass("probe", "", move |module: &mut Module, _: &mut ModuleCx| {
            pass(module);
            Ok(())
        });
    }
}

fn function_pass(pass: impl FunctionPass) -> impl FnOnce(&mut Registry) {
    move |registry| registry.function_pass("probe", "", pass)
}

/// A pass over `@f`, which is given its instruction `%sum`.
fn in_f(pass: impl Fn(&mut Body, &Symbols, Inst) + Send + Sync + 'static) -> impl FnOnce(&mut Registry) {
    module_pass(move |module| module.edit(global(module, "f"), |body, symbols| pass(body, symbols, inst(body, "sum"))))
}

#[track_caller]
fn stops(parts: &[&str], register: impl FnOnce(&mut Registry)) {
    let Err((report, line)) = run(register) else { panic!("the mistake went unnoticed") };
    assert_contains(&report, parts);
    assert_contains(&report, &[&format!("at {}:{line}:", file!())]);
    assert!(!report.contains("crates/planish-"), "Planish is blamed:\n{report}");
    let shows_id = report.as_bytes().windows(3).any(|it| matches!(it, [b'a'..=b'z', b'#', b'0'..=b'9']));
    assert!(!shows_id, "an id is shown:\n{report}");
}

#[track_caller]
fn gives(parts: &[&str], register: impl FnOnce(&mut Registry)) {
    assert_contains(&text(&run(register).unwrap_or_else(|(report, _)| panic!("{report}"))), parts);
}

fn variable(ty: Type, value: Const, linkage: Linkage) -> GlobalData {
    let variable = Variable { initializer: Some(value), ..Variable::default() };
    GlobalData { linkage, ..GlobalData::new(GlobalKind::Variable(variable), ty) }
}

fn procedure(module: &Module) -> GlobalData {
    GlobalData::function(module.function_type(Type::VOID, &[], false), AttrList::EMPTY)
}

fn subprogram(module: &Module) -> Node<'_> {
    module.global(global(module, "f")).attachments.get(module, MdKind::DBG).unwrap().as_node(module).unwrap()
}

#[test]
fn a_second_global_cannot_have_a_name_that_the_linker_sees() {
    let ctor_twice = module_pass(|m| {
        let row = m.struct_type(&[Type::I32, Type::PTR, Type::PTR], false);
        let rows = [m.aggregate(row, &[m.int(Type::I32, 1), global(m, "mine").into(), m.zero(Type::PTR)])];
        let ty = m.array_type(row, 1);
        let data = variable(ty, m.aggregate(ty, &rows), Linkage::Appending);
        mistake!(m.add_global("llvm.global_ctors", 0, data));
    });
    stops(&["has @llvm.global_ctors already", "`append_to_ctors`"], ctor_twice);
    let parts = ["has @puts already, and @puts.1 would be another symbol", "`get_or_insert_function`"];
    stops(&parts, module_pass(|m| _ = mistake!(m.add_global("puts", 0, procedure(m)))));
    stops(&parts, module_pass(|m| mistake!(m.rename_global(global(m, "mine"), "puts"))));
}

#[test]
fn a_new_global_gets_its_name_if_the_other_is_gone_or_local() {
    let replace = module_pass(|m| {
        let (old, new) = (global(m, "theirs"), m.add_global("theirs", 0, procedure(m)));
        m.replace_globals([(old, new.into())]);
        m.erase_globals(&[old]);
    });
    gives(&["declare void @theirs()", "i32 65535, ptr @theirs,"], replace);
    let displace = module_pass(|m| {
        m.global_mut(global(m, "mine")).linkage = Linkage::Internal;
        m.add_global("mine", 0, procedure(m));
        m.add_global("puts", 0, variable(Type::I8, m.zero(Type::I8), Linkage::Private));
    });
    gives(&["declare void @mine()", "define internal void @mine.3()", "@puts.2 = private global i8 0"], displace);
}

#[test]
fn ill_formed_types_constants_and_globals() {
    let bad_init = module_pass(|m| {
        let data = variable(Type::I32, m.int(Type::I64, 1), Linkage::Internal);
        mistake!(m.add_global("x", 0, data));
    });
    stops(&["a variable of type `i32` cannot have the initializer `i64 1`"], bad_init);
    let retyped = module_pass(|m| mistake!(m.global_mut(global(m, "wide"))).value_type = Type::I8);
    stops(&["a variable of type `i8` cannot have the initializer `i64 1111"], retyped);
    let bad_linkage = module_pass(|m| mistake!(m.global_mut(global(m, "puts"))).linkage = Linkage::Internal);
    stops(&["left invalid IR", "@puts", "The pass added or last changed it"], bad_linkage);
    let bad_aggregate = module_pass(|m| {
        let elements = [m.int(Type::I32, 1), m.int(Type::I64, 1)];
        mistake!(m.aggregate(m.array_type(Type::I32, 2), &elements));
    });
    stops(&["element 1 of a `[2 x i32]` must have the type `i32`, and this is `i64 1`"], bad_aggregate);
    stops(&["cannot be a `ptr`", "`zero`"], module_pass(|m| _ = mistake!(m.int(Type::PTR, 0))));
    stops(&["cannot be a `double`", "`const_float`"], module_pass(|m| _ = mistake!(m.int(Type::DOUBLE, 1))));
    stops(&["an array holds data", "not `void`"], module_pass(|m| _ = mistake!(m.array_type(Type::VOID, 2))));
}

#[test]
fn void_has_no_bytes() {
    let module = parse(PROBE);
    assert_eq!((module.is_sized(Type::VOID), module.alloc_size(Type::VOID).fixed()), (false, Some(0)));
}

#[test]
fn globals_that_are_gone_or_have_no_body() {
    stops(&["@puts has no body to edit"], module_pass(|m| mistake!(m.edit(global(m, "puts"), |_, _| ()))));
    let erase_used = module_pass(|m| mistake!(m.erase_globals(&[global(m, "g")])));
    stops(&["cannot erase @g", "in @f: %r = call i32 @g", "`replace_globals`"], erase_used);
    let erased = module_pass(|m| {
        let mine = global(m, "mine");
        m.erase_globals(&[mine]);
        m.edit(global(m, "f"), |body, symbols| {
            mistake!(body.before(inst(body, "sum")).call_function(symbols, mine, &[]));
        });
    });
    stops(&["@mine was erased at"], erased);
}

#[test]
fn a_body_must_go_back_to_the_module() {
    let forget_set_body = module_pass(|m| {
        let new = m.add_global("ctor", 0, procedure(m));
        let mut body = mistake!(m.new_body(new));
        let entry = body.append_block();
        body.at_end(entry).ret(None);
    });
    stops(&["the body of @ctor from this `new_body` was never given to the module", "`set_body`"], forget_set_body);
    let forget_put_back = module_pass(|m| _ = mistake!(m.take_body(global(m, "g"))));
    stops(&["the body of @g from this `take_body`", "`erase_body`"], forget_put_back);
    let put_back_or_erased = module_pass(|m| {
        let body = m.take_body(global(m, "g")).unwrap();
        m.set_body(body);
        _ = m.take_body(global(m, "mine"));
        m.erase_body(global(m, "mine"));
    });
    gives(&["define i32 @g(", "declare void @mine()"], put_back_or_erased);
}

#[test]
fn a_global_has_users_in_a_body() {
    let mut module = parse(PROBE);
    module.edit(global(&module, "f"), |body, symbols| {
        let (g, table, load) = (global(symbols, "g"), global(symbols, "table"), inst(body, "v"));
        assert!(body.users(g).eq([inst(body, "r")]));
        assert_eq!(body.single_use(Value::from(table)), Some(Use { user: load, index: 0 }));
        let store = body.before(load).store(table, table, Align::ONE);
        assert!(body.users(table).eq([store, store, load]));
        body.erase(store);
        body.set_operand(load, 0, g);
        assert!(!body.has_uses(table) && body.users(g).count() == 2);
    });
}

#[test]
fn what_belongs_to_another_module() {
    let type_of = |name| {
        let other = parse(OTHER);
        other.global(global(&other, name)).value_type
    };
    let (pair, far, other) = (type_of("secret"), type_of("a4"), parse(OTHER));
    let (secret, function, big) = (global(&other, "secret"), global(&other, "other"), global(&other, "big"));
    let number = other.definitive_initializer(big).unwrap();

    let a_global = ["this global belongs to another module", "`clone_function_into`"];
    stops(&a_global, module_pass(move |m| mistake!(m.replace_globals([(global(m, "g"), function.into())]))));
    stops(&a_global, module_pass(move |m| _ = mistake!(print::global(m, secret))));
    stops(&a_global, in_f(move |body, _, _| mistake!(body.set_operand(inst(body, "v"), 0, big))));
    for ty in [pair, far] {
        let alloca = in_f(move |body, _, sum| _ = mistake!(body.before(sum).alloca(ty, Align::ONE, 0)));
        stops(&["this type belongs to another module"], alloca);
    }
    let store = in_f(move |body, s, sum| _ = mistake!(body.before(sum).store(number, global(s, "table"), Align::ONE)));
    stops(&["this constant belongs to another module"], store);
    let assigned = module_pass(move |m| mistake!(m.global_mut(global(m, "flag"))).value_type = pair);
    stops(&["this type belongs to another module"], assigned);
}

#[test]
fn debug_fields_are_read_with_the_right_method() {
    // That lets one question serve every kind of node.
    assert_eq!(subprogram(&parse(PROBE)).string(Field::Filename), None);
    let int_of_name = module_pass(|m| _ = mistake!(subprogram(m).int(Field::Name)));
    stops(&["the `name` of a DISubprogram is a string: read it with `string`"], int_of_name);
    let get_of_line = module_pass(|m| _ = mistake!(subprogram(m).get(Field::Line)));
    stops(&["the `line` of a DISubprogram is a plain number: read it with `int`"], get_of_line);
    let string_of_file = module_pass(|m| _ = mistake!(subprogram(m).string(Field::File)));
    stops(&["the `file` of a DISubprogram is a node: read it with `get`"], string_of_file);
    let int_of_size = in_f(|body, symbols, _| {
        let variable = body.record(body.all_records().next().unwrap()).variable.as_node(symbols).unwrap();
        mistake!(variable.get(Field::Type).unwrap().as_node(symbols).unwrap().int(Field::Size));
    });
    stops(&["the `size` of a DIBasicType is a constant", "`DiType::size_in_bits`"], int_of_size);
    let draft = module_pass(|_| mistake!(_ = NodeDraft::new(NodeKind::File).set_int(Field::Line, 3)));
    stops(&["a File node has no field `line`"], draft);
}

#[test]
fn an_erased_instruction() {
    let uses: [fn(&mut Body, &Symbols, Inst); 8] = [
        |b, _, dead| _ = mistake!(b.op(dead)),
        |b, s, dead| _ = mistake!(simplify(s, b, dead)),
        |b, s, dead| _ = mistake!(Facts::new(s, b).known_bits(dead.into())),
        |b, _, dead| _ = mistake!(DomTree::new(b).dominates_inst(b, dead, inst(b, "sum"))),
        |b, s, dead| _ = mistake!(Aliasing::new(b, &Analyses::new(s)).accessed(b, dead)),
        |b, s, dead| _ = mistake!(Object::of(s, b, dead.into())),
        |b, s, dead| _ = mistake!(s.has_side_effects(b, dead)),
        |b, _, dead| _ = mistake!(b.matches(dead, add(any(), any()))),
    ];
    for use_it in uses {
        let stale = in_f(move |body, symbols, _| {
            let dead = inst(body, "dead");
            body.erase(dead);
            assert_eq!(show(body, dead), "%dead = add i32 %x, 0");
            assert_eq!(planish::utils::erase_if_dead(body, symbols, dead), 0);
            use_it(body, symbols, dead);
        });
        stops(&["this instruction of @f was erased at", "%dead = add i32 %x, 0"], stale);
    }
}

#[test]
fn an_analysis_from_before_an_edit() {
    let old_dom = in_f(|body, symbols, sum| {
        let post = Analyses::new(symbols).get::<PostDomTree>(body);
        let tail = body.split_block(sum);
        mistake!(post.post_dominates(body, tail, body.entry()));
    });
    stops(&["is out of date: the control flow of @f was changed at"], old_dom);
    let old_loop = in_f(|body, symbols, _| {
        let analyses = Analyses::new(symbols);
        let loops = analyses.get::<Loops>(body);
        let first = loops.all().next().unwrap();
        let exit = loops.exit_edges(body, first).next().unwrap().1;
        body.replace_terminator(loops.header(body, first), Op::Br, &[exit.into()]);
        mistake!(analyses.get::<Loops>(body).header(body, first));
    });
    stops(&["this loop is out of date: the control flow of @f was changed at", "`loop_of`"], old_loop);
    let old_alias = in_f(|body, symbols, _| {
        let mut aliasing = Aliasing::new(body, &Analyses::new(symbols));
        let (p, q) = (inst(body, "p"), inst(body, "q"));
        let [one, old] = [p, q].map(|pointer| aliasing.region(body, pointer.into(), Extent::Bytes(4)));
        assert!(!aliasing.may_overlap(body, one, old));
        body.set_operand(q, 1, symbols.int(Type::I64, 0));
        let new = aliasing.region(body, q.into(), Extent::Bytes(4));
        assert!(aliasing.may_overlap(body, one, new));
        mistake!(aliasing.may_overlap(body, one, old));
    });
    stops(&["this region is out of date: the address that %q computes was changed"], old_alias);
}

#[test]
fn a_value_of_another_function() {
    let uses: [fn(&mut Body, Inst, Inst); 2] = [
        |body, sum, in_g| mistake!(body.set_operand(sum, 0, in_g)),
        |body, sum, in_g| _ = mistake!(body.insert_copy(Position::Before(sum), in_g, |value| value)),
    ];
    for use_it in uses {
        let across = module_pass(move |m| {
            let in_g = inst(m.body(global(m, "g")).unwrap(), "y");
            m.edit(global(m, "f"), |body, _| use_it(body, inst(body, "sum"), in_g));
        });
        stops(&["belongs to @g, but was used in @f"], across);
    }
    let kept = Mutex::new(None);
    let keep_handle = function_pass(move |body: &mut Body, _: &mut FunctionCx| {
        let old = kept.lock().unwrap().replace(body.all_insts().next().unwrap());
        old.inspect(|&old| _ = mistake!(body.op(old)));
    });
    stops(&["this instruction belongs to @", "but was used in @"], keep_handle);
}

#[test]
fn ill_formed_edits() {
    let replace_global = in_f(|body, s, _| mistake!(body.replace_uses(global(s, "g"), global(s, "f"))));
    stops(&["`Module::replace_globals`"], replace_global);
    for count in [0, 1] {
        let call = in_f(move |body, s, sum| {
            mistake!(body.before(sum).call_function(s, global(s, "g"), &[s.int(Type::I64, 1).into()][..count]));
        });
        stops(&["ill-typed `call` in @f", "expected signature: i32 (i32)"], call);
    }
    let zext = in_f(|body, _, sum| _ = mistake!(body.before(inst(body, "dead")).cast(CastOp::ZExt, sum, Type::I32)));
    stops(&["ill-typed `zext`", "`zext_or_trunc`"], zext);
    stops(&["It is still used by:", "%r = call"], in_f(|body, _, sum| mistake!(body.erase(sum))));
}

#[test]
fn the_verifier_names_the_edit() {
    let own_operand = in_f(|body, symbols, sum| {
        let new = body.at(Position::After(sum)).binary(BinOp::Add, sum, symbols.int(Type::I32, 1));
        mistake!(body.replace_uses(sum, new));
    });
    stops(&["left invalid IR", "The pass replaced its operand"], own_operand);
    let after_terminator = in_f(|body, _, sum| _ = mistake!(body.at_end(body.entry()).freeze(sum)));
    stops(&["left invalid IR", "terminator"], after_terminator);
    let phi_out_of_step = in_f(|body, _, _| {
        let (new, header) = (body.append_block(), block(body, "first"));
        body.at_end(new).br(header);
        mistake!(body.set_operand(body.terminator(body.entry()), 0, new));
    });
    stops(&["left invalid IR", "%i = phi"], phi_out_of_step);
    let call_without_loc = in_f(|body, s, sum| {
        let (g, one) = (global(s, "g"), s.int(Type::I32, 1));
        mistake!(body.before(sum).with_loc(None).call_function(s, g, &[one.into()]));
    });
    stops(&["left invalid IR", "The pass created it"], call_without_loc);
    let loc_of_other = module_pass(|m| {
        let g = m.body(global(m, "g")).unwrap();
        let loc = g.loc(inst(g, "y"));
        m.edit(global(m, "f"), |body, _| {
            mistake!(body.set_loc(inst(body, "sum"), loc));
            body.erase(inst(body, "dead"));
        });
    });
    stops(&["left invalid IR", "%sum = add", "The pass last changed it"], loc_of_other);
    let hook = function_pass(|body: &mut Body, cx: &mut FunctionCx| {
        let hook = cx.symbols.request_function(body, "hook", cx.symbols.function_type(Type::VOID, &[], false));
        for block in body.blocks().collect::<Vec<_>>() {
            mistake!(body.at(Position::Start(block)).call_function(cx.symbols, hook, &[]));
        }
        body.set_name(body.entry(), cx.symbols.intern("hooked"));
    });
    stops(&["left invalid IR", "%i = phi", "`insertion_point`"], hook);
}

#[test]
fn each_function_gets_the_counter_that_it_requests() {
    let count = function_pass(|body: &mut Body, cx: &mut FunctionCx| {
        let data = variable(Type::I32, cx.symbols.zero(Type::I32), Linkage::Internal);
        let counter = cx.symbols.request_global(body, "counter", 0, data);
        body.before(body.terminator(body.entry())).store(cx.symbols.int(Type::I32, 1), counter, Align::ONE);
    });
    gives(&["ptr @counter,", "ptr @counter.1,", "ptr @counter.2,", "ptr @counter.3,"], count);
}

#[test]
fn every_function_can_be_cloned_printed_and_redirected() {
    let clone_all = module_pass(|m| {
        let mut pairs = Vec::new();
        for function in m.bodies().map(Body::function).collect::<Vec<_>>() {
            let name = format!("{}.copy", m.str(m.global_name(function)));
            let clone = clone_function(m, function, name).unwrap().function;
            let (old, new) = (m.body(function).unwrap(), m.body(clone).unwrap());
            let blocks = |body: &Body| body.blocks().map(|it| print::block(body, it).to_string()).collect::<String>();
            assert_eq!(blocks(old), blocks(new));
            pairs.push((function, clone.into()));
        }
        m.replace_globals(pairs);
    });
    gives(&["define internal i32 @f.copy(", "call i32 @g.copy(", "i32 65535, ptr @theirs.copy"], clone_all);
}

#[test]
fn a_function_pass_cannot_define_a_function() {
    let define = function_pass(|_: &mut Body, cx: &mut FunctionCx| {
        _ = mistake!(cx.symbols.new_body(global(cx.symbols, "puts")));
    });
    stops(&["the body of @puts from this `new_body`", "Only a module pass"], define);
}

#[test]
fn a_global_of_a_scratch_copy_cannot_be_used_in_the_original() {
    let count = function_pass(|body: &mut Body, cx: &mut FunctionCx| {
        let one = cx.symbols.int(Type::I32, 1);
        let counter = cx.symbols.request_variable(&mut scratch_copy(body).0, "runs", one);
        body.before(body.terminator(body.entry())).increment(counter, one);
    });
    let Err((report, _)) = run(count) else { panic!("the mistake went unnoticed") };
    assert_contains(&report, &["`probe`", "@runs is used, but was requested for a body that never joined the module"]);
}

#[test]
fn an_unfinished_ssa_builder_is_named() {
    let forget = in_f(|body, symbols, sum| {
        let (then, _) = insert_if_then_else(body, sum, Const::TRUE);
        let mut ssa = planish::utils::SsaBuilder::new(DomTree::new(body).into());
        ssa.start(symbols.int(Type::I8, 0));
        ssa.define(body, body.block_of(then), symbols.int(Type::I8, 1));
        mistake!(ssa.value_at_start(body, body.block_of(sum)));
    });
    stops(&["from `finish`"], forget);
}
