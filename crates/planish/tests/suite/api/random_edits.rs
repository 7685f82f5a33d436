//! Random sequences of edits, with stale and foreign handles among their arguments.
//!
//! Each edit is refused at the caller's line and changes nothing, or leaves a body whose links are all sound. The
//! verifier then either reports that body, or it is IR that can be written and read back.

use fastrand::Rng;
use planish::ir::Record;
use planish::prelude::*;

use super::support::*;

/// Every handle seen so far.
#[derive(Default)]
struct Pool {
    values: Vec<Value>,
    /// Where the values that are alive start.
    first_live: usize,
    records: Vec<Record>,
    weak: Vec<WeakHandle>,
    tracking: Vec<TrackingHandle>,
    asserting: Vec<AssertingHandle>,
}

impl Pool {
    fn gather(&mut self, body: &Body) {
        self.first_live = self.values.len();
        let insts = body.all_insts().map(Value::from);
        self.values.extend(insts.chain(body.blocks().map(Value::from)).chain(body.args().map(Value::from)));
        self.records.extend(body.all_records());
    }

    fn pick<T>(&self, rng: &mut Rng, narrow: impl Fn(Value) -> Option<T>) -> T {
        let first = if rng.u8(..16) > 0 { self.first_live } else { 0 };
        let found = (0..32).find_map(|_| narrow(*rng.choice(&self.values[first..])?));
        found.or_else(|| self.values.iter().find_map(|&value| narrow(value))).unwrap()
    }
}

fn edit(body: &mut Body, symbols: &Symbols, pool: &mut Pool, rng: &mut Rng) {
    let [inst, other] = [(); 2].map(|()| pool.pick(rng, Value::as_inst));
    let [block, target] = [(); 2].map(|()| pool.pick(rng, Value::as_block));
    let constants = [symbols.int(Type::I32, 3), Const::TRUE, symbols.zero(Type::PTR), symbols.poison(Type::LABEL)];
    let [value, second] = [(); 2].map(|()| match rng.u8(..4) {
        0 => rng.choice(constants).unwrap().into(),
        _ => pool.pick(rng, Some),
    });
    let places = [Position::Before(inst), Position::After(inst), Position::Start(block), Position::End(block)];
    let (place, index, record) = (
        rng.choice(places).unwrap(),
        rng.usize(..3),
        *rng.choice(&pool.records[pool.records.len().saturating_sub(8)..]).unwrap(),
    );
    match rng.u8(..36) {
        0 => _ = body.at(place).binary(BinOp::Add, value, second),
        1 => _ = body.at(place).store(value, second, Align::ONE),
        2 => _ = body.at(place).phi(Type::I32, &[(value, target)]),
        3 => _ = body.at(place).cond_br(value, block, target),
        4 => _ = body.insert_copy(place, other, |operand| operand),
        5 => body.move_inst(other, place),
        6 => body.set_operand(inst, index, value),
        7 => body.set_op(inst, body.op(other)),
        8 => body.set_flags(inst, Flags::NSW),
        9 => body.add_incoming(inst, value, block),
        10 => body.retain_incoming(inst, |_, source| source != block),
        11 => body.replace_uses(value, second),
        12 => body.replace_and_erase(inst, value),
        13 => body.erase(inst),
        14 => body.erase_all(&[inst, other]),
        15 => _ = body.insert_block_before(block),
        16 => body.move_block_after(block, target),
        17 => body.rename_incoming(block, target, pool.pick(rng, Value::as_block)),
        18 => body.redirect_edge(block, index, target, |_, _| value),
        19 => _ = body.replace_terminator(block, Op::Br, &[target.into()]),
        20 => _ = body.replace_terminator(block, Op::Unreachable, &[]),
        21 => _ = body.split_block(inst),
        22 => _ = body.split_edge(block, index),
        23 => body.merge_into_predecessor(block),
        24 => body.erase_blocks(&[block, target][..index.max(1)]),
        25 => _ = body.block_address(block),
        26 => _ = body.insert_record(place, body.record(record), &Vec::from_iter(body.record_operands(record))),
        27 => body.set_record(record, body.record(record), &vec![value; body.record_operands(record).len()]),
        28 => body.erase_record(record),
        29 => body.move_records_before(inst, other),
        30 => body.compact(),
        31 => _ = clone_blocks(body, &[block, target][..index.max(1)], target),
        32 => pool.weak.push(body.weak_handle(value)),
        33 => pool.tracking.push(body.tracking_handle(value)),
        34 => pool.asserting.push(body.asserting_handle(value)),
        _ => _ = DomTree::new(body).dominates_inst(body, value, inst),
    }
}

#[derive(Debug, Default)]
struct Outcomes {
    refused: usize,
    reported: usize,
    verified: usize,
}

fn run_sequence(seed: u64, outcomes: &mut Outcomes) {
    let (mut module, mut pool, mut rng) = (parse(SAMPLE), Pool::default(), Rng::with_seed(seed));
    pool.gather(module.body(global(&module, "g")).unwrap());
    let is_valid = module.edit(global(&module, "f"), |body, symbols| {
        body.start_journal(true);
        // Half of the sequences go back to the last valid body, and so go further among valid ones.
        let (goes_back, mut last_valid) = (seed.is_multiple_of(2), body.duplicate());
        for step in 0..40 {
            pool.gather(body);
            let before = body.snapshot(Aspect::All);
            if let Err(refusal) = attempt(|| edit(body, symbols, &mut pool, &mut rng)) {
                assert_eq!(refusal.file, file!(), "seed {seed}, step {step}: {refusal:?}");
                assert!(before.is_current(body), "seed {seed}, step {step} changed the body: {refusal:?}");
                outcomes.refused += 1;
                continue;
            }
            audit(body);
            let held = pool.weak.iter().map(WeakHandle::get).chain(pool.tracking.iter().map(TrackingHandle::get));
            assert!(held.flatten().chain(pool.asserting.iter().map(AssertingHandle::get)).all(|v| body.contains(v)));
            if planish::verify_body(body, symbols).is_ok() {
                outcomes.verified += 1;
                last_valid = body.duplicate();
                continue;
            }
            outcomes.reported += 1;
            assert!(print::body(body).to_string().contains("@f"));
            if goes_back {
                pool.asserting.clear();
                *body = last_valid.duplicate();
            }
        }
        assert!(body.take_journal().iter().all(|entry| !entry.text.is_empty()));
        planish::verify_body(body, symbols).is_ok()
    });
    if is_valid {
        let mut bitcode = Vec::new();
        planish::write(&module, &mut bitcode, planish::Format::Bitcode).unwrap();
        for written in [bitcode, text(&module).into_bytes()] {
            planish::parse(written, "edited").unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        }
    }
}

#[test]
fn every_edit_is_refused_or_reported_or_valid() {
    let mut outcomes = Outcomes::default();
    (0..300).for_each(|seed| run_sequence(seed, &mut outcomes));
    assert!(outcomes.refused > 1000 && outcomes.reported > 1000 && outcomes.verified > 1000, "{outcomes:?}");
}
