//! The editor: use lists, debug records, edges, order, compaction, pending edits and the journal.

use planish::ir::Change;
use planish::prelude::*;

use super::support::*;

#[test]
fn uses_follow_replacement_and_debug_records_do_not_count() {
    edit_sample(|body, _| {
        let (x, i) = (inst(body, "x"), inst(body, "i"));
        assert_eq!(body.single_use(x), Some(Use { user: inst(body, "found"), index: 0 }));
        assert_eq!(body.replace_uses_if(x, i, |_, _| true), 1);
        assert_eq!((body.has_uses(x), body.debug_users(x).count()), (false, 2));
        body.replace_uses(x, i);
        assert_eq!((body.debug_users(x).count(), body.debug_users(i).count()), (0, 2));
    });
}

#[test]
fn a_phi_can_grow_and_shrink() {
    edit_sample(|body, _| {
        let (phi, next, entry) = (inst(body, "result"), inst(body, "next"), body.entry());
        for _ in 0..100 {
            body.add_incoming(phi, next, entry);
            audit(body);
        }
        body.retain_incoming(phi, |value, source| value != next || source != entry);
        assert_eq!(show(body, phi), "%result = phi i32 [ -1, %entry ], [ -1, %entry ], [ %next, %latch ]");
    });
}

#[test]
fn records_stay_at_their_place_in_the_block() {
    edit_sample(|body, symbols| {
        let (x, found, unused) = (inst(body, "x"), inst(body, "found"), inst(body, "unused"));
        let record = body.records_before(found).next().unwrap();
        body.insert_copy(Position::After(x), unused, |operand| operand);
        assert_eq!(body.record_position(record), Position::Before(found));
        let past = body.insert_copy(Position::Before(found), unused, |operand| operand);
        assert_eq!(body.record_position(record), Position::Before(past));
        body.move_inst(past, Position::Before(x));
        assert_eq!(body.record_position(record), Position::Before(found));
        let tail = body.split_block(found);
        assert_eq!(body.block_at(body.record_position(record)), tail);
        body.merge_into_predecessor(tail);
        assert_eq!(body.record_position(record), Position::Before(found));

        body.set_operand(found, 0, body.arg(0));
        body.erase(x);
        assert!(body.record_operands(record).eq([Value::from(symbols.poison(Type::I32))]));
    });
}

#[test]
fn duplicate_switch_edges_each_have_an_input() {
    let result_after = |edit: fn(&mut Body, Block)| {
        let module = edit_sample(|body, _| edit(body, body.entry()));
        text(&module).lines().find_map(|line| Some(line.split_once("%result = phi i32 ")?.1.to_owned())).unwrap()
    };
    let split = result_after(|body, entry| _ = body.split_edge(entry, 2));
    assert_eq!(split, "[ -1, %0 ], [ -1, %entry ], [ %next, %latch ]");
    let redirected = result_after(|body, entry| {
        body.redirect_edge(entry, 1, block(body, "head"), |body, phi| body.incoming_from(phi, entry).unwrap());
    });
    assert_eq!(redirected, "[ -1, %entry ], [ %next, %latch ]");
    let bypassed =
        result_after(|body, entry| _ = body.replace_terminator(entry, Op::Br, &[block(body, "head").into()]));
    assert_eq!(bypassed, "[ %next, %latch ]");
    let tripled = result_after(|body, entry| {
        let mut operands: Vec<Value> = body.operands(body.terminator(entry)).collect();
        operands.extend([Value::from(body.cx().int(Type::I32, 2)), block(body, "exit").into()]);
        body.replace_terminator(entry, Op::Switch, &operands);
    });
    assert_eq!(tripled, "[ -1, %entry ], [ -1, %entry ], [ %next, %latch ], [ -1, %entry ]");
}

#[test]
fn erasing_blocks_takes_their_values_from_phis_even_after_the_jump_is_gone() {
    edit_sample(|body, _| {
        let [entry, head, latch, early, exit] = ["entry", "head", "latch", "early", "exit"].map(|n| block(body, n));
        body.replace_terminator(entry, Op::Br, &[exit.into()]);
        body.erase(body.terminator(latch));
        body.erase_blocks(&[head, latch, early]);
        assert_eq!(show(body, inst(body, "result")), "%result = phi i32 [ -1, %entry ]");
    });
}

#[test]
fn order_survives_insertions_that_keep_hitting_one_gap() {
    let places: [fn(Inst, Inst, usize) -> Position; 4] = [
        |first, _, _| Position::After(first),
        |_, latest, _| Position::Before(latest),
        |_, latest, _| Position::After(latest),
        |_, latest, turn| if turn % 2 == 0 { Position::Before(latest) } else { Position::After(latest) },
    ];
    for place in places {
        edit_sample(|body, _| {
            let first = inst(body, "unused");
            let mut latest = first;
            for turn in 0..3000 {
                latest = body.insert_copy(place(first, latest, turn), first, |operand| operand);
                assert!(body.prev_inst(latest).is_none_or(|prev| body.comes_before(prev, latest)));
                assert!(body.comes_before(latest, body.next_inst(latest).unwrap()));
            }
        });
    }
}

#[test]
fn compaction_frees_slots_and_changes_nothing_else() {
    let module = edit_sample(|body, _| {
        let unused = inst(body, "unused");
        for _ in 0..100 {
            let copy = body.insert_copy(Position::After(unused), unused, |operand| operand);
            let tail = body.split_block(copy);
            body.merge_into_predecessor(tail);
            body.erase(copy);
        }
        assert!(body.is_sparse());
        body.compact();
        assert_eq!((body.value_capacity(), body.block_capacity()), (body.inst_count() + 2, 5));
        assert!(!body.contains(unused));
    });
    assert_eq!(text(&module), text(&parse(SAMPLE)));
}

#[test]
fn compaction_leaves_a_fault_for_the_verifier() {
    edit_sample(|body, symbols| {
        let spare = body.append_block();
        body.add_incoming(inst(body, "result"), body.arg(0), spare);
        body.erase_blocks(&[spare]);
        body.compact();
        assert_contains(&planish::verify_body(body, symbols).unwrap_err().to_string(), &["block that has been erased"]);
    });
}

#[test]
fn pending_edits_are_applied_in_the_order_of_the_module() {
    let mut module = parse(SAMPLE);
    module.edit_together(|bodies, symbols| {
        for body in bodies.into_iter().rev() {
            let name = symbols.str(symbols.global_name(body.function())).to_vec();
            let puts = symbols.request_function(body, "puts", symbols.function_type(Type::I32, &[Type::PTR], false));
            let message = symbols.request_c_string(body, name);
            body.before(body.terminator(body.entry())).call_function(symbols, puts, &[message.into()]);
            let own = symbols.own_function_mut(body);
            own.attrs = own.attrs.with_function_attr(symbols, AttrKind::Cold);
            assert!(symbols.global_named("puts").is_none());
        }
    });
    assert!(module.function_attrs(global(&module, "g")).has(&module, AttrKind::Cold));
    let text = text(&module);
    assert_contains(&text, &[r#"@.str = private unnamed_addr constant [2 x i8] c"f\00""#, r#"c"g\00""#]);
    assert_eq!(text.matches("declare i32 @puts").count(), 1);
}

#[test]
fn the_journal_has_each_edit_with_its_line_and_text() {
    edit_sample(|body, _| {
        assert!(body.take_journal().is_empty());
        body.start_journal(true);
        let (next, i) = (inst(body, "next"), inst(body, "i"));
        let line = line!();
        let double = body.before(next).binary(BinOp::Add, i, i);
        body.replace_and_erase(next, double);
        body.compact();
        let spare = body.append_block();
        body.erase_blocks(&[spare]);

        let journal = body.take_journal();
        assert!(journal.iter().all(|entry| entry.line.file() == file!()));
        let seen = journal.iter().map(|entry| (entry.change, entry.line.line() - line, entry.text.as_str()));
        let expected = [
            (Change::Created, 1, "%0 = add i32 %i, %i"),
            (Change::Replaced(double.into()), 2, "%next = add nsw i32 %i, 1"),
            (Change::Erased, 2, "%next = add nsw i32 %i, 1"),
            (Change::Created, 4, "label %erased.0"),
            (Change::Erased, 5, "label %erased.0"),
        ];
        assert_eq!(Vec::from_iter(seen), expected);
        assert_eq!(journal[1].replacement_text, "i32 %0");
    });
}
