//! The cursor, patterns, loop passes and users' analyses.

use std::rc::Rc;
use std::sync::{Arc, Mutex};

use planish::pattern::*;
use planish::prelude::*;
use planish::utils::{erase_unreachable_blocks, jump_to};

use super::support::{block, edit_sample, global, inst as named, parse, text};

#[test]
fn a_cursor_survives_splitting_and_erasing_ahead_of_it() {
    let module = edit_sample(|body, _| {
        let (unused, mut seen) = (named(body, "unused"), Vec::new());
        let expected: Vec<Inst> = body.all_insts().filter(|&inst| inst != unused).collect();
        let mut cursor = Cursor::new(body);
        while let Some(inst) = cursor.advance() {
            seen.push(inst);
            if cursor.contains(unused) {
                cursor.erase(unused);
            }
            if !cursor.ty(inst).is_void() {
                let frozen = cursor.insert_after().freeze(inst);
                cursor.split_block(frozen);
            }
        }
        assert_eq!(seen, expected);
    });
    assert_eq!(text(&module).matches("freeze").count(), 6);
}

#[test]
fn patterns_capture_in_their_own_order() {
    edit_sample(|body, symbols| {
        let (next, more, n) = (named(body, "next"), named(body, "more"), Value::from(body.arg(0)));
        let step = || with_flags(Flags::NSW, add(int_equal(1), any()));
        let captured = body.matches(more, icmp(n, inst(step())));
        assert_eq!(captured, Some((IntPredicate::Sgt, (), (next, ((), named(body, "i").into())))));
        assert!(body.matches(next, one_use(step())).is_none());
        assert!(body.matches(next, with_flags(Flags::NUW, any())).is_none());
        assert_eq!(body.matches(named(body, "x"), either(not(any()), load(any()))), Some(body.arg(1).into()));

        let difference = body.before(more).binary(BinOp::Sub, n, symbols.int(Type::I32, -1));
        assert!(body.matches(difference, sub(int(), any())).is_none(), "`sub` does not commute");
        assert!(body.matches(difference, sub(any(), int_equal(-1))).is_some());
        assert!(body.matches(difference, sub(any(), int_equal(0xffff_ffff))).is_some());
    });
}

const NEST: &str = "
    define void @f(i1 %c) {
    entry:
      br label %outer
    outer:
      br label %first
    first:
      br i1 %c, label %first, label %second
    second:
      br i1 %c, label %second, label %latch
    latch:
      br i1 %c, label %outer, label %exit
    exit:
      ret void
    }";

/// The headers that a loop pass is given, when each run does `edit`.
fn visits(edit: fn(&mut Body, &Loops, Loop, &Symbols)) -> Vec<String> {
    let (mut module, seen) = (parse(NEST), Arc::new(Mutex::new(Vec::new())));
    let log = seen.clone();
    let pass = ForEachLoop(move |body: &mut Body, loops: &Loops, current: Loop, cx: &mut FunctionCx<'_>| {
        log.lock().unwrap().push(print::value(body, loops.header(body, current)).to_string());
        edit(body, loops, current, cx.symbols);
    });
    module.edit(global(&module, "f"), |body, symbols| pass.run(body, &mut FunctionCx::new(symbols)));
    text(&module);
    seen.lock().unwrap().clone()
}

#[test]
fn a_loop_pass_sees_inner_loops_first_whatever_it_edits() {
    assert_eq!(visits(|_, _, _, _| {}), ["%second", "%first", "%outer"]);
    assert_eq!(visits(|body, loops, current, _| _ = clone_loop(body, loops, current)), ["%second", "%first", "%outer"]);
    let without_first = visits(|body, _, _, symbols| {
        jump_to(body, symbols, block(body, "outer"), block(body, "second"));
        erase_unreachable_blocks(body);
    });
    assert_eq!(without_first, ["%second", "%outer"]);
    let straightened =
        visits(|body, _, _, symbols| _ = jump_to(body, symbols, block(body, "first"), block(body, "second")));
    assert_eq!(straightened, ["%second", "%outer"]);
}

#[test]
fn a_users_analysis_is_cached_until_what_it_depends_on_changes() {
    struct Depth(u32);

    impl Analysis for Depth {
        const NAME: &'static str = "depth";
        const DEPENDS_ON: Aspect = Aspect::Cfg;

        fn compute(body: &Body, analyses: &Analyses<'_>) -> Self {
            let dom = analyses.get::<DomTree>(body);
            Self(body.blocks().map(|block| dom.depth(body, block)).max().unwrap())
        }
    }
    edit_sample(|body, symbols| {
        let cx = FunctionCx::new(symbols);
        let first = cx.analysis::<Depth>(body);
        body.erase(named(body, "unused"));
        assert!(Rc::ptr_eq(&first, &cx.analysis(body)));
        body.split_edge(body.entry(), 0);
        assert_eq!((first.0, cx.analysis::<Depth>(body).0), (2, 3));
    });
}
