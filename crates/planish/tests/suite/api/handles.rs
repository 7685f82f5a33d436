//! Handles and maps that follow edits.

use planish::prelude::*;

use super::support::*;

#[test]
fn a_weak_handle_empties_and_a_tracking_one_follows() {
    edit_sample(|body, symbols| {
        let (x, unused, early) = (inst(body, "x"), inst(body, "unused"), block(body, "early"));
        let (weak, tracking, of_block) = (body.weak_handle(x), body.tracking_handle(x), body.weak_handle(early));
        let doomed = body.tracking_handle(unused);
        body.replace_uses(x, inst(body, "i"));
        assert_eq!((weak.get(), tracking.get()), (Some(x), Some(inst(body, "i").into())));
        body.erase(x);
        assert_eq!(weak.get(), None);

        body.compact();
        assert_eq!((tracking.get(), of_block.get()), (Some(inst(body, "i").into()), Some(block(body, "early"))));
        body.replace_and_erase(inst(body, "i"), symbols.int(Type::I32, 7));
        assert_eq!(tracking.get(), Some(symbols.int(Type::I32, 7).into()));
        body.replace_terminator(block(body, "head"), Op::Br, &[block(body, "latch").into()]);
        body.erase_blocks(&[of_block.get().unwrap()]);
        assert_eq!((of_block.get(), doomed.get()), (None, None));
    });
}

#[test]
fn an_asserting_handle_stops_every_way_of_erasing() {
    let ways: [fn(&mut Body, Inst, Block); 5] = [
        |body, held, _| body.erase(held),
        |body, held, _| body.erase_all(&[inst(body, "unused"), held]),
        |body, held, _| body.replace_and_erase(held, held),
        |body, _, spare| body.erase_blocks(&[spare]),
        |body, _, spare| _ = body.replace_terminator(spare, Op::Unreachable, &[]),
    ];
    for erase in ways {
        edit_sample(|body, _| {
            let spare = body.append_block();
            let held = body.at_end(spare).unreachable();
            let (handle, line) = (body.asserting_handle(held), line!());
            let before = print::body(body).to_string();
            let refusal = attempt(|| erase(body, held, spare)).unwrap_err();
            assert_contains(&refusal.message, &["unreachable", &format!("handle made at {}:{line}:", file!())]);
            assert_eq!((refusal.file.as_str(), handle.get()), (file!(), held));
            assert_eq!(print::body(body).to_string(), before);
            drop(handle);
            erase(body, held, spare);
        });
    }
}

#[test]
fn a_value_map_follows_its_keys() {
    edit_sample(|body, _| {
        let mut map = ValueMap::new(body);
        for name in ["x", "unused", "next", "i"] {
            assert_eq!(map.insert(body, inst(body, name), name), None);
        }
        body.replace_and_erase(inst(body, "x"), body.arg(0));
        body.replace_and_erase(inst(body, "next"), inst(body, "i"));
        body.erase(inst(body, "unused"));
        body.compact();
        for _ in 0..100 {
            map.insert(body, body.entry(), "passing");
            assert_eq!(map.remove(body.entry()), Some("passing"));
        }
        assert_eq!(Vec::from_iter(map.iter()), [(body.arg(0).into(), &"x"), (inst(body, "i").into(), &"i")]);
        assert_eq!((map.len(), map.get(body.arg(0)), map.get(body.arg(1))), (2, Some(&"x"), None));
    });
}

#[test]
fn a_module_can_be_dropped_whatever_is_held() {
    let module = parse(SAMPLE);
    let body = module.body(global(&module, "f")).unwrap();
    let x = inst(body, "x");
    let (weak, tracking, asserting) = (body.weak_handle(x), body.tracking_handle(x), body.asserting_handle(x));
    let mut map = ValueMap::new(body);
    map.insert(body, x, 1);
    let (scratch, _) = scratch_copy(body);
    drop(module);
    assert_eq!((weak.get(), tracking.get(), map.len()), (None, None, 0));
    assert_contains(&attempt(|| _ = asserting.get()).unwrap_err().message, &["has outlived its function"]);
    assert_contains(&print::body(&scratch).to_string(), &["%x = load i32, ptr %p"]);
}
