//! Copying blocks within a function.

use std::rc::Rc;

use planish::ir::RecordKind;
use planish::prelude::*;
use planish::utils::clone_blocks_with;

use super::support::*;

#[test]
fn a_loop_is_versioned_with_its_own_metadata_and_merged_afterwards() {
    let module = edit_sample(|body, symbols| {
        let (entry, head, exit) = (body.entry(), block(body, "head"), block(body, "exit"));
        body.redirect_edge(entry, 1, head, |_, _| symbols.int(Type::I32, 0).into());
        let loops = Loops::new(body, &DomTree::new(body));
        let only = loops.all().next().unwrap();
        assert!(can_clone_blocks(body, symbols, loops.blocks(body, only)));
        let map = clone_loop(body, &loops, only);
        map.enter_copy(body, entry, 1);
        repair_outside_uses(body, &Rc::new(DomTree::new(body)), &[&map]);

        let (x, next, latch) = (inst(body, "x"), inst(body, "next"), block(body, "latch"));
        let is_fresh =
            |inst, kind| body.attachment(inst, kind).unwrap() != body.attachment(map.inst(inst), kind).unwrap();
        assert!(is_fresh(body.terminator(latch), MdKind::LOOP) && is_fresh(x, MdKind::ALIAS_SCOPE));
        assert!(!is_fresh(x, MdKind::NOALIAS), "that scope is not declared in the loop");
        let declared = body.operand(body.prev_inst(map.inst(x)).unwrap(), 0);
        assert_eq!(declared, symbols.metadata_operand(body.attachment(map.inst(x), MdKind::ALIAS_SCOPE).unwrap()));

        let store = body.next_inst(next).unwrap();
        let record = body.debug_users(map.inst(next)).next().unwrap();
        let RecordKind::Assign { id, .. } = body.record(record).kind else { panic!("not an assignment") };
        assert!(is_fresh(store, MdKind::DI_ASSIGN_ID));
        assert_eq!(body.attachment(map.inst(store), MdKind::DI_ASSIGN_ID), Some(id));
        assert_eq!(body.incoming_from(body.first_inst(exit).unwrap(), map.block(latch)), map.get(next));

        let (early, i) = (block(body, "early"), inst(body, "i"));
        let merged = body.operand(body.terminator(early), 0).as_inst().unwrap();
        assert_eq!([head, map.block(head)].map(|from| body.incoming_from(merged, from)), [Some(i.into()), map.get(i)]);
        assert_eq!(body.phis(early).count(), 1, "a debug record must not cause a phi");
    });
    assert_contains(&text(&module), &["#dbg_value(i32 poison"]);
}

#[test]
fn an_iteration_is_peeled_by_binding_the_phis_whatever_the_order_of_the_blocks() {
    let module = edit_sample(|body, symbols| {
        let (entry, head, latch) = (body.entry(), block(body, "head"), block(body, "latch"));
        let (next, mut map) = (inst(body, "next"), CloneMap::new());
        map.insert(inst(body, "i"), symbols.int(Type::I32, 0));
        clone_blocks_with(body, &[latch, head], entry, &mut map);
        assert_eq!(body.phis(map.block(head)).count(), 0);
        assert_eq!(body.operand(map.inst(next), 0), symbols.int(Type::I32, 0));
        map.enter_copy(body, entry, 0);
        body.redirect_edge(map.block(latch), 0, head, |_, _| map.value(next));
        repair_outside_uses(body, &Rc::new(DomTree::new(body)), &[&map]);
        let merged = body.first_inst(block(body, "early")).unwrap();
        assert_eq!(body.incoming_from(merged, map.block(head)), Some(symbols.int(Type::I32, 0).into()));
        map.clear();
        assert_eq!(map.get(next), None);
    });
    assert_contains(&text(&module), &["add nsw i32 0, 1"]);
}

#[test]
fn a_use_in_an_earlier_block_of_the_list_gets_the_copy() {
    edit_sample(|body, _| {
        let (head, early) = (block(body, "head"), block(body, "early"));
        let map = clone_blocks(body, &[early, head], early);
        assert_eq!(body.operand(body.terminator(map.block(early)), 0), map.inst(inst(body, "i")));
        assert_eq!(body.debug_users(map.inst(inst(body, "x"))).count(), 2);
    });
}
