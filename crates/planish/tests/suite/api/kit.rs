//! Globals, conditions, demotion, strings, debug info and data flow.

use std::collections::HashSet;

use planish::analysis::{Analyses, constant_bytes, constant_string, global_string};
use planish::debug_info::{DiBuilder, dwarf};
use planish::prelude::*;
use planish::utils::{demote_phi_to_stack, demote_to_stack, inline_call};

use super::extract::PROGRAM;
use super::support::{assert_contains, attempt, block, global, inst, output, parse, text};

#[track_caller]
fn assert_refused(message: &str, action: impl FnOnce()) {
    let refusal = attempt(action).unwrap_err();
    assert!(refusal.message.contains(message) && refusal.file == file!(), "{refusal:?}");
}

#[test]
fn constructors_and_destructors_run_by_priority() {
    let mut module = parse("define i32 @main() {\n ret i32 0\n}");
    for (name, priority) in [("late", 200), ("early", 100)] {
        let puts = module.get_or_insert_function("puts", module.function_type(Type::I32, &[Type::PTR], false));
        let message = module.add_c_string(name);
        let function = module.add_function(name, module.function_type(Type::VOID, &[], false), |body, symbols| {
            body.at_end(body.entry()).call_function(symbols, puts, &[message.into()]);
            body.at_end(body.entry()).ret(None);
        });
        module.append_to_ctors(function, priority);
        module.append_to_dtors(function, priority);
    }
    assert_eq!(output(&module), "early\nlate\nlate\nearly\n");

    let (main, void) = (global(&module, "main"), module.function_type(Type::VOID, &[], false));
    assert_refused("is a `void ()`", || module.append_to_ctors(main, 0));
    assert_refused("@main is a `i32 ()`", || _ = module.get_or_insert_function("main", void));
    assert_refused("@main is a `i32 ()`", || _ = module.get_or_insert_variable("main", Type::I32));
    assert_refused("has no terminator", || _ = module.add_function("empty", void, |_, _| {}));
}

#[test]
fn a_used_list_has_each_global_once() {
    let mut module = parse("@a = global i8 0\n@llvm.used = appending global [1 x ptr] [ptr @a]");
    let (a, b) = (global(&module, "a"), module.add_variable("b", module.zero(module.array_type(Type::I16, 2))));
    module.append_to_used(&[b, a, b]);
    module.append_to_compiler_used(&[b]);
    let used = r#"@llvm.used = appending global [2 x ptr] [ptr @a, ptr @b], section "llvm.metadata""#;
    assert_contains(&text(&module), &[used, "@llvm.compiler.used = appending global [1 x ptr] [ptr @b]"]);
    assert_refused("has no element 2", || _ = element_address(&module, b, 2));
}

#[test]
fn each_requested_variable_is_new() {
    let mut module = parse("define void @f() {\n ret void\n}\ndefine void @g() {\n ret void\n}");
    module.edit_all(|body, symbols| {
        let counter = symbols.request_variable(body, "calls", symbols.int(Type::I64, 0));
        body.before(body.terminator(body.entry())).increment(counter, symbols.int(Type::I64, 1));
    });
    assert_eq!(text(&module).matches("= internal global i64 0").count(), 2);
}

#[test]
fn a_condition_leaves_fixed_slots_in_the_entry() {
    let mut module = parse("define i8 @f(i1 %c, i8 %x) {\n %y = add i8 %x, 1\n %slot = alloca i8\n ret i8 %y\n}");
    module.edit_all(|body, symbols| {
        let (y, c, x) = (inst(body, "y"), body.arg(0), body.arg(1));
        assert_refused("must be an i1", || _ = insert_if_then(body, y, x));
        assert_refused("cannot be resized", || _ = body.before(y).zext_or_trunc(x, Type::PTR));
        let (then, otherwise) = insert_if_then_else(body, y, c);
        let sources = [(x.into(), body.block_of(then)), (symbols.int(Type::I8, 7).into(), body.block_of(otherwise))];
        let merged = body.before(y).phi(Type::I8, &sources);
        body.set_operand(y, 0, merged);
        assert!(body.successors(body.entry()).eq(sources.map(|(_, source)| source)));
        assert!(body.is_static_slot(inst(body, "slot")));
        assert_eq!(body.before(y).sext_or_trunc(x, Type::I8), Value::from(x));
    });
    text(&module);
}

#[test]
fn demoting_any_value_or_phi_keeps_the_meaning() {
    let (expected, mut module) = (output(&parse(PROGRAM)), parse(PROGRAM));
    module.edit_all(|body, _| {
        for value in body.all_insts().filter(|&value| !body.ty(value).is_void()).collect::<Vec<_>>() {
            let is_fixed = body.is_static_slot(value);
            assert_eq!(demote_to_stack(body, value).is_none(), is_fixed);
        }
    });
    assert_eq!(output(&module), expected);

    let mut module = parse(PROGRAM);
    module.edit_all(|body, _| {
        for phi in body.all_insts().filter(|&phi| body.op(phi).is_phi()).collect::<Vec<_>>() {
            demote_phi_to_stack(body, phi).unwrap();
        }
    });
    assert!(!text(&module).contains("phi"));
    assert_eq!(output(&module), expected);
}

#[test]
fn inlining_undoes_extraction() {
    let (expected, mut module) = (output(&parse(PROGRAM)), parse(PROGRAM));
    for name in ["catcher", "main"] {
        let function = global(&module, name);
        let header = block(module.body(function).unwrap(), "loop");
        let call = extract_loop(&mut module, function, header, "part").unwrap().call;
        let calls = inline_direct_call(&mut module, function, call).unwrap();
        assert!(!calls.is_empty() && !print::global(&module, function).to_string().contains("@part"));
    }
    assert_eq!(output(&module), expected);
    let show = global(&module, "show");
    let printf = module.body(show).unwrap().all_insts().next().unwrap();
    assert_eq!(inline_direct_call(&mut module, show, printf), Err("the callee has no body"));
}

#[test]
fn a_callee_of_another_type_is_not_inlined() {
    let mut module = parse(
        "define i32 @next(i32 %x) {\n %y = add i32 %x, 1\n ret i32 %y\n}
         define i32 @f(i64 %x) {\n %call = call i32 @next(i64 %x)\n ret i32 %call\n}",
    );
    let (f, callee) = (global(&module, "f"), module.body(global(&module, "next")).unwrap().duplicate());
    let call = inst(module.body(f).unwrap(), "call");
    assert_refused("not a call of the callee's type", || {
        module.edit(f, |body, symbols| _ = inline_call(body, symbols, call, &callee));
    });
}

#[test]
fn strings_and_annotations_are_read() {
    let module = parse(
        r#"@text = constant [7 x i8] c"secret\00"
        @raw = constant [2 x i8] c"ab"
        @changing = global [2 x i8] c"a\00"
        @args = constant { i32 } { i32 5 }
        define void @f() {
          %slot = alloca i32
          %inner = getelementptr i8, ptr @text, i64 2
          call void @llvm.var.annotation.p0.p0(ptr %slot, ptr @text, ptr @text, i32 9, ptr @args)
          ret void
        }"#,
    );
    let (body, raw) = (module.bodies().next().unwrap(), global(&module, "raw"));
    assert_eq!(constant_string(&module, body, inst(body, "inner")), Some(&b"cret"[..]));
    assert_eq!((constant_bytes(&module, body, raw), global_string(&module, raw)), (Some(&b"ab"[..]), None));
    assert_eq!(global_string(&module, global(&module, "changing")), None);

    let found: Vec<_> = body.all_insts().filter_map(|call| Annotation::of_call(&module, body, call)).collect();
    let [Annotation { target, text, line: 9, args, .. }] = &found[..] else { panic!("{found:?}") };
    assert_eq!((*target, &**text, &**args), (inst(body, "slot").into(), "secret", &[module.int(Type::I32, 5)][..]));
}

#[test]
fn built_debug_info_survives_a_round_trip() {
    let mut module =
        parse("@table = global [2 x { ptr, i32 }] zeroinitializer\ndefine i32 @f(i32 %n) {\n ret i32 %n\n}");
    let (table, f, builder) =
        (global(&module, "table"), global(&module, "f"), DiBuilder::new(&mut module, "a.c", "/src"));
    let int = builder.basic_type(&module, "int", 32, dwarf::DW_ATE_signed);
    let count = builder.typedef(&module, "count_t", int);
    let fields = [("data", builder.pointer_type(&module, None), 0), ("len", count, 64)];
    let rows = builder.array_type(&module, builder.struct_type(&module, "Row", 128, &fields), 2);
    builder.describe_global(&mut module, table, "table", 2, rows);
    let scope = builder.describe_function(&mut module, f, "f", 4, Some(int), &[count]);
    let n = builder.parameter(&module, scope, "n", 1, 4, count);
    let copy = builder.local_variable(&module, builder.lexical_block(&module, scope, 5, 1), "copy", 5, int);
    module.edit(f, |body, symbols| {
        let (builder, start) = (DiBuilder::for_function(symbols, f).unwrap(), Position::Start(body.entry()));
        let arg = body.arg(0);
        builder.set_value(body, start, n, arg);
        builder.set_value(body, Position::Before(body.terminator(body.entry())), copy, arg);
        assert_refused("is not an address", || _ = builder.declare(body, start, n, arg));
        assert_refused("is not a local variable", || _ = builder.set_value(body, start, int, arg));
        assert_refused("is not a type", || _ = builder.typedef(symbols, "t", scope));
    });
    assert_refused("has debug info already", || _ = builder.describe_function(&mut module, f, "f", 4, None, &[]));

    let module = parse(&text(&module));
    let (body, table) =
        (module.bodies().next().unwrap(), DiVariable::of_global(&module, global(&module, "table")).unwrap());
    let (rows, function) = (table.ty().unwrap(), DiSubprogram::of(&module, body.function()).unwrap());
    assert_eq!((rows.to_string(), rows.size_in_bits(), table.is_global()), ("Row[2]".into(), Some(256), true));
    let members = rows.base().unwrap().members().into_iter();
    let members: Vec<_> = members.map(|member| (member.ty().unwrap().to_string(), member.offset_in_bits())).collect();
    assert_eq!(members, [("void *".into(), Some(0)), ("count_t".into(), Some(64))]);
    assert_eq!(function.file().unwrap().path(), std::path::Path::new("/src").join("a.c"));

    let n = DiVariable::of(&module, body, body.arg(0)).unwrap();
    let count = n.ty().unwrap();
    assert_eq!((&*n.name(), n.parameter_number(), n.function()), ("n", Some(1), Some(function)));
    assert_eq!((count.size_in_bits(), count.encoding()), (Some(32), Some(dwarf::DW_ATE_signed)));
    assert_eq!((function.result_type(), function.parameter_types()), (Some(count.underlying()), vec![count]));
}

/// The blocks that every path passes through: forward, from the entry; backward, to an exit.
struct Unavoidable<const FORWARD: bool>;

impl<const FORWARD: bool> DataFlowProblem for Unavoidable<FORWARD> {
    type State = Option<HashSet<Block>>;
    const DIRECTION: Direction = if FORWARD { Direction::Forward } else { Direction::Backward };

    fn bottom(&self, _: &Body) -> Self::State {
        None
    }

    fn boundary(&self, _: &Body, _: Block) -> Self::State {
        Some(HashSet::new())
    }

    fn join(&self, state: &mut Self::State, other: &Self::State) {
        if let Some(other) = other {
            state.get_or_insert_with(|| other.clone()).retain(|block| other.contains(block));
        }
    }

    fn transfer(&self, body: &Body, inst: Inst, state: &mut Self::State) {
        if let Some(blocks) = state.as_mut().filter(|_| body.op(inst).is_terminator()) {
            blocks.insert(body.block_of(inst));
        }
    }
}

#[test]
fn data_flow_agrees_with_both_dominator_trees() {
    let module = parse(PROGRAM);
    for body in module.bodies() {
        let (dom, post) = (DomTree::new(body), Analyses::new(&module).get::<planish::analysis::PostDomTree>(body));
        let (forward, backward) =
            (DataFlow::solve(body, Unavoidable::<true>), DataFlow::solve(body, Unavoidable::<false>));
        for block in body.blocks() {
            let above = Some(body.blocks().filter(|&other| dom.dominates(body, other, block)).collect());
            let below = Some(body.blocks().filter(|&other| post.post_dominates(body, other, block)).collect());
            let end = body.terminator(block);
            assert_eq!([forward.at_end(body, block), forward.after(body, end)], [above.clone(), above]);
            assert_eq!([backward.at_start(body, block), backward.before(body, end)], [below.clone(), below]);
            assert_eq!(forward.before(body, end), forward.at_start(body, block));
            assert_eq!(backward.after(body, end), backward.at_end(body, block));
        }
    }
}

/// The most instructions that can have run, which a loop makes unbounded.
struct Steps {
    widens: bool,
}

impl DataFlowProblem for Steps {
    type State = u32;
    const DIRECTION: Direction = Direction::Forward;

    fn bottom(&self, _: &Body) -> u32 {
        0
    }

    fn join(&self, state: &mut u32, other: &u32) {
        *state = (*state).max(*other);
    }

    fn transfer(&self, _: &Body, _: Inst, state: &mut u32) {
        *state = state.saturating_add(1);
    }

    fn widen(&self, _: &u32, new: &mut u32) {
        if self.widens {
            *new = u32::MAX;
        }
    }
}

#[test]
fn data_flow_widens_or_says_that_it_must() {
    parse("define void @f() {\n br label %loop\nloop:\n br label %loop\n}").edit_all(|body, _| {
        assert_refused("does not settle", || _ = DataFlow::solve(body, Steps { widens: false }));
        let (flow, entry) = (DataFlow::solve(body, Steps { widens: true }), body.entry());
        assert_eq!((flow.at_end(body, entry), flow.at_start(body, block(body, "loop"))), (1, u32::MAX));
        body.split_edge(entry, 0);
        assert_refused("out of date", || _ = flow.at_end(body, entry));
    });
}

#[test]
fn the_result_of_a_musttail_call_stays_in_its_register() {
    let mut module = parse("define i32 @f() {\n %r = musttail call i32 @f()\n ret i32 %r\n}");
    assert_eq!(module.edit_all(|body, _| demote_to_stack(body, inst(body, "r"))), [None]);
}

#[test]
fn a_new_function_is_a_branch_target_if_the_module_promises_them() {
    for flag in [0, 2] {
        let mut module = parse(&format!(
            "!llvm.module.flags = !{{!0}}\n!0 = !{{i32 8, !\"branch-target-enforcement\", i32 {flag}}}"
        ));
        module.add_function("init", module.function_type(Type::VOID, &[], false), |body, _| {
            body.at_end(body.entry()).ret(None);
        });
        assert_eq!(text(&module).contains(r#"{ "branch-target-enforcement" }"#), flag != 0);
    }
}

#[test]
fn every_edit_of_a_helper_is_credited_to_its_caller() {
    let helpers: [fn(&mut Module, Global); 4] = [
        |module, f| _ = module.edit(f, |body, _| planish::utils::demote_all_to_stack(body)),
        |module, f| module.edit(f, |body, symbols| planish::utils::loop_simplify(body, &Analyses::new(symbols))),
        |module, f| _ = extract_loop(module, f, block(module.body(f).unwrap(), "loop"), "part").unwrap(),
        |module, f| _ = inline_direct_call(module, f, inst(module.body(f).unwrap(), "first")).unwrap(),
    ];
    for helper in helpers {
        let mut module = parse(PROGRAM);
        let f = global(&module, "catcher");
        module.edit(f, |body, _| body.start_journal(false));
        helper(&mut module, f);
        let lines = module.body(f).unwrap().journal_lines();
        assert!(matches!(lines, [only] if only.file() == file!()), "{lines:?}");
    }
}

#[test]
fn a_misused_helper_stops_at_its_call() {
    let (mut module, other) = (parse(PROGRAM), Module::new());
    let builder = DiBuilder::new(&mut module, "a.c", "/");
    let (show, int) = (global(&module, "show"), builder.basic_type(&module, "int", 32, dwarf::DW_ATE_signed));
    let scope = builder.describe_function(&mut module, show, "show", 1, None, &[]);
    let variable = builder.local_variable(&module, scope, "v", 1, int);
    module.edit(global(&module, "slots"), |body, symbols| {
        let (slot, phi, inner) = (inst(body, "plain"), inst(body, "i"), block(body, "inner"));
        let (after, wide) = (Position::After(slot), symbols.int(Type::I64, 1));
        assert_refused("another function than @slots", || _ = builder.declare(body, after, variable, slot));
        assert_refused("of the slot's type", || _ = body.at(after).increment(slot, wide));
        assert_refused("must stay at the start", || planish::utils::make_unreachable(body, phi));
        assert_refused("another module", || planish::utils::loop_simplify(body, &Analyses::new(&other)));
        let copies = clone_blocks(body, &[inner], inner);
        assert_refused("%latch, which was not copied", || copies.enter_copy(body, inner, 1));
    });
}
