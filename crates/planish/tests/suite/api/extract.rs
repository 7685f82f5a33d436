//! Moving blocks to a function of their own.

use planish::prelude::*;
use planish::utils::can_extract_blocks;

use super::support::{SAMPLE, assert_contains, attempt, block, global, output, parse, text};

pub const PROGRAM: &str = include_str!("extract.ll");

/// Extracts the blocks called `names` from `function`, as `@part`.
fn extract(module: &mut Module, function: &str, names: &[&str]) -> Result<(), String> {
    let function = global(module, function);
    let blocks: Vec<Block> = names.iter().map(|name| block(module.body(function).unwrap(), name)).collect();
    extract_blocks(module, function, &blocks, "part").map(drop).map_err(|error| error.to_string())
}

fn printed(module: &Module, name: &str) -> String {
    print::global(module, global(module, name)).to_string()
}

/// Calls `check` on a fresh `source` with each set of blocks extracted that can be, and returns how many those are.
fn for_each_region(source: &str, check: impl Fn(&Module)) -> usize {
    let (original, mut count) = (parse(source), 0);
    for body in original.bodies() {
        let (dom, all) = (DomTree::new(body), body.blocks().collect::<Vec<_>>());
        for set in 1..1u32 << all.len() {
            let mut places: Vec<usize> = (0..all.len()).filter(|place| set >> place & 1 == 1).collect();
            places.sort_by_key(|&place| dom.depth(body, all[place]));
            if can_extract_blocks(body, &original, &Vec::from_iter(places.iter().map(|&at| all[at]))).is_err() {
                continue;
            }
            let mut module = parse(source);
            let function = module.global_named(original.str(original.global_name(body.function()))).unwrap();
            let blocks: Vec<Block> = module.body(function).unwrap().blocks().collect();
            extract_blocks(&mut module, function, &Vec::from_iter(places.iter().map(|&at| blocks[at])), "part")
                .unwrap();
            check(&module);
            count += 1;
        }
    }
    count
}

#[test]
fn a_program_prints_the_same_whichever_region_is_extracted() {
    let expected = output(&parse(PROGRAM));
    assert!(expected.contains("100") && expected.contains("200"), "{expected}");
    assert!(for_each_region(PROGRAM, |module| assert_eq!(output(module), expected, "{}", text(module))) > 40);
}

#[test]
fn any_region_has_valid_debug_info() {
    let count = for_each_region(SAMPLE, |module| {
        let text = text(module);
        let Some(part) = DiSubprogram::of(module, global(module, "part")) else { return };
        assert_eq!(part.name(), "part");
        let body = module.body(global(module, "part")).unwrap();
        for variable in body.all_records().filter_map(|record| DiVariable::new(module, body.record(record).variable)) {
            assert_eq!((variable.function(), variable.parameter_number()), (Some(part), None), "{text}");
        }
    });
    assert!(count > 5);
}

#[test]
fn debug_info_does_not_change_the_parameters() {
    let signature = |is_stripped| {
        let mut module = parse(SAMPLE);
        if is_stripped {
            planish::ir::strip_debug_info(&mut module);
        }
        let f = global(&module, "f");
        let body = module.body(f).unwrap();
        let loops = Loops::new(body, &DomTree::new(body));
        let header = loops.header(body, loops.all().next().unwrap());
        let part = extract_loop(&mut module, f, header, "part").unwrap().function;
        print::ty(&module, module.global(part).value_type).to_string()
    };
    assert_eq!(signature(false), signature(true));
}

#[test]
fn a_selector_is_translated_to_the_callers_numbers() {
    let mut module = parse(PROGRAM);
    extract(&mut module, "catcher", &["loop", "latch"]).unwrap();
    let (caller, part) = (printed(&module, "catcher"), printed(&module, "part"));
    assert_contains(&part, &["landingpad", "@llvm.eh.typeid.for.p0(ptr @_ZTIi)", "select i1", "insertvalue"]);
    assert_eq!(caller.matches("@llvm.eh.typeid.for").count(), 2);
    assert!(module.function_attrs(global(&module, "catcher")).has(&module, AttrKind::NoInline));

    let mut module = parse(PROGRAM);
    module.edit(global(&module, "catcher"), |body, _| {
        let tail = body.split_block(super::support::inst(body, "id"));
        body.set_name(tail, body.cx().intern("dispatch"));
    });
    extract(&mut module, "catcher", &["dispatch"]).unwrap();
    assert!(!printed(&module, "part").contains("typeid"));
    assert!(!module.function_attrs(global(&module, "catcher")).has(&module, AttrKind::NoInline));
}

/// The code generator would make a `resume` that no landing pad leads to `unreachable`.
#[test]
fn an_exception_that_landed_in_the_new_function_is_resumed_by_a_call() {
    let mut module = parse(PROGRAM);
    extract(&mut module, "catcher", &["loop", "latch"]).unwrap();
    let caller = printed(&module, "catcher");
    assert!(caller.contains("call void @_Unwind_Resume(") && !caller.contains("  resume "), "{caller}");

    let main = global(&module, "main");
    let invoke = super::support::inst(module.body(main).unwrap(), "b");
    assert_eq!(inline_direct_call(&mut module, main, invoke), Err("the callee calls `_Unwind_Resume`"));

    let on_arm = format!("target triple = \"armv7-unknown-linux-gnueabihf\"\n{PROGRAM}");
    for source in [on_arm, PROGRAM.replace("personality_v0", "personality_sj0")] {
        assert_contains(
            &extract(&mut parse(&source), "catcher", &["loop", "latch"]).unwrap_err(),
            &["must be resumed"],
        );
    }
}

#[test]
fn a_slot_that_the_next_call_would_read_is_refused() {
    for (carried, blocks) in [("%slot", &["head", "work"][..]), ("%field", &["head", "work"]), ("%field", &["work"])] {
        let mut module = parse(&format!(
            "define void @f(ptr %first) {{
             entry:
               br label %head
             head:
               %previous = phi ptr [ %first, %entry ], [ {carried}, %latch ]
               br label %work
             work:
               %slot = alloca i64
               %field = getelementptr i8, ptr %slot, i64 4
               %old = load i32, ptr %previous
               store i32 %old, ptr {carried}
               br label %latch
             latch:
               br label %head
             }}"
        ));
        assert_contains(&extract(&mut module, "f", blocks).unwrap_err(), &["may be used after"]);
    }
}

#[test]
fn an_unreachable_block_causes_no_parameter() {
    let mut module = parse(
        "define i32 @f(ptr %p) {
           br label %live
         live:
           br label %exit
         dead:
           %count = phi i32 [ %late, %dead ]
           store i32 %count, ptr %p
           br i1 true, label %dead, label %exit
         exit:
           %late = phi i32 [ 1, %live ], [ %count, %dead ]
           ret i32 %late
         }",
    );
    extract(&mut module, "f", &["live", "dead"]).unwrap();
    assert_contains(&text(&module), &["call void @part()"]);
}

#[test]
fn a_slot_moves_only_if_it_is_dead_outside() {
    let mut module = parse(PROGRAM);
    extract(&mut module, "slots", &["inner", "latch"]).unwrap();
    let (caller, part) = (printed(&module, "slots"), printed(&module, "part"));
    assert_contains(
        &part,
        &["%confined = alloca", "lifetime.start.p0(ptr %confined)", "ptr %carried", "%array = alloca"],
    );
    assert!(caller.contains("%carried = alloca") && !caller.contains("lifetime") && !caller.contains("%confined"));
}

#[test]
fn unreachable_code_is_no_second_entry() {
    let mut module = parse(
        "define void @f(i1 %c) {
           br label %head
         head:
           br label %latch
         dead:
           br label %latch
         latch:
           %again = phi i1 [ %c, %head ], [ false, %dead ]
           br i1 %again, label %head, label %exit
         exit:
           ret void
         }",
    );
    extract(&mut module, "f", &["head", "latch"]).unwrap();
    assert_contains(&text(&module), &["call void @part(i1 %c)", "%again = phi i1 [ %c, %head ]\n"]);
}

#[test]
fn what_cannot_move_is_refused_with_the_reason() {
    let cases = [
        ("call void @llvm.va_start.p0(ptr %p)\n ret void", "frame of its own function"),
        ("call ptr @llvm.frameaddress.p0(i32 0)\n ret void", "frame of its own function"),
        ("musttail call void (ptr, ...) @f(ptr %p, ...)\n ret void", "must replace the frame"),
        ("call i32 @setjmp(ptr %p)\n ret void", "may return again"),
        ("call void @use(ptr %p) convergent\n ret void", "is convergent"),
        ("store ptr blockaddress(@f, %part), ptr %p\n ret void", "the address of %part is taken"),
        ("indirectbr ptr %p, []", "jumps to the address of a block"),
        ("%slot = alloca i8\n store ptr %slot, ptr %p\n ret void", "may be used after"),
        ("call void @llvm.stackrestore.p0(ptr %p)\n ret void", "saved outside"),
        (
            "%t = call token @llvm.coro.save(ptr %p)\n br label %b\nb: call i8 @llvm.coro.suspend(token %t, i1 0)\n ret void",
            "passed back",
        ),
        ("ret void\nb: %pad = cleanuppad within none []\n unreachable", "funclets"),
    ];
    for (code, reason) in cases {
        let mut module = parse(&format!(
            "declare i32 @setjmp(ptr) returns_twice\ndeclare void @use(ptr)
             define void @f(ptr %p, ...) personality ptr @use {{\n br label %part\npart:\n{code}\n}}"
        ));
        let before = text(&module);
        assert_contains(&extract(&mut module, "f", &["part"]).unwrap_err(), &["cannot extract from @f: ", reason]);
        assert_eq!(text(&module), before);
    }
    let mut module = parse(PROGRAM);
    assert_contains(&extract(&mut module, "slots", &["inner", "outer"]).unwrap_err(), &["control enters at %outer"]);
    assert_contains(&extract(&mut module, "catcher", &["pad"]).unwrap_err(), &["is a landing pad"]);
}

#[test]
fn a_wrong_request_stops_at_the_callers_line() {
    let mut module = parse(PROGRAM);
    let slots = global(&module, "slots");
    let latch = block(module.body(slots).unwrap(), "latch");
    for (refusal, message) in [
        (attempt(|| _ = extract_blocks(&mut module, slots, &[], "part")), "no blocks"),
        (attempt(|| _ = extract_blocks(&mut module, slots, &[latch, latch], "part")), "listed twice"),
        (attempt(|| _ = extract_loop(&mut module, slots, latch, "part")), "not the header of a loop"),
    ] {
        let refusal = refusal.unwrap_err();
        assert!(refusal.message.contains(message) && refusal.file == file!(), "{refusal:?}");
    }
}
