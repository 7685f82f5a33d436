//! Finding things by name, catching refusals, and checking a body's links from scratch.

use std::cell::RefCell;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Once;

use planish::ir::Record;
use planish::prelude::*;

/// A loop with two exits, a duplicate switch edge and debug information, beside a second function.
pub const SAMPLE: &str = include_str!("sample.ll");

pub fn parse(text: &str) -> Module {
    planish::parse(text, "test.ll").unwrap_or_else(|error| panic!("{error}"))
}

/// The module's text, which must verify.
#[track_caller]
pub fn text(module: &Module) -> String {
    let mut bytes = Vec::new();
    planish::write(module, &mut bytes, planish::Format::Text).unwrap();
    let text = String::from_utf8(bytes).unwrap();
    if let Err(report) = planish::verify_module(module) {
        panic!("{report}\n{text}");
    }
    text
}

/// Edits `@f` of [`SAMPLE`], and returns the module.
pub fn edit_sample(edit: impl FnOnce(&mut Body, &Symbols)) -> Module {
    let mut module = parse(SAMPLE);
    module.edit(global(&module, "f"), |body, symbols| {
        edit(body, symbols);
        audit(body);
    });
    module
}

#[track_caller]
pub fn global(symbols: &Symbols, name: &str) -> Global {
    symbols.global_named(name).unwrap()
}

#[track_caller]
pub fn inst(body: &Body, name: &str) -> Inst {
    body.all_insts().find(|&inst| body.cx().str(body.name(inst)) == name).unwrap()
}

#[track_caller]
pub fn block(body: &Body, name: &str) -> Block {
    body.blocks().find(|&block| body.cx().str(body.name(block)) == name).unwrap()
}

pub fn show(body: &Body, inst: Inst) -> String {
    print::inst(body, inst).to_string()
}

#[track_caller]
pub fn assert_contains(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "expected `{part}` in:\n{text}");
    }
}

/// A panic.
#[derive(Debug)]
pub struct Refusal {
    pub message: String,
    pub file: String,
    pub line: u32,
}

thread_local! {
    /// `Some` while this thread is in `record_panics`.
    static CAUGHT: RefCell<Option<Vec<Refusal>>> = const { RefCell::new(None) };
}

/// Runs `action`, and quietly catches its panic.
pub fn attempt(action: impl FnOnce()) -> Result<(), Refusal> {
    let (outcome, caught) = record_panics(|| catch_unwind(AssertUnwindSafe(action)));
    outcome.map_err(|_| caught.into_iter().next().unwrap())
}

/// The result of `action`, with the panics that were raised and caught inside it, which print nothing.
pub fn record_panics<R>(action: impl FnOnce() -> R) -> (R, Vec<Refusal>) {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |info| {
            CAUGHT.with_borrow_mut(|caught| match (caught, info.location()) {
                (Some(caught), Some(at)) => caught.push(Refusal {
                    message: info.payload_as_str().unwrap_or_default().into(),
                    file: at.file().into(),
                    line: at.line(),
                }),
                _ => usual(info),
            });
        }));
    });
    CAUGHT.set(Some(Vec::new()));
    (action(), CAUGHT.take().unwrap())
}

/// Checks every link of `body` against a count from scratch. It must hold even when the IR is invalid.
#[track_caller]
pub fn audit(body: &Body) {
    let mut uses = HashMap::<Value, Vec<(Inst, usize)>>::new();
    let mut mentions = HashMap::<Value, Vec<Record>>::new();
    let blocks: Vec<Block> = body.blocks().collect();
    for (at, &block) in blocks.iter().enumerate() {
        assert_eq!(body.prev_block(block), at.checked_sub(1).map(|before| blocks[before]));
        let insts: Vec<Inst> = body.insts(block).collect();
        assert!(body.insts_reversed(block).eq(insts.iter().rev().copied()));
        assert_eq!(body.first_non_phi(block), insts.iter().copied().find(|&inst| !body.op(inst).is_phi()));
        assert!(insts.windows(2).all(|pair| body.comes_before(pair[0], pair[1])));
        for &inst in &insts {
            assert_eq!(body.block_of(inst), block);
            for (index, operand) in body.operands(inst).enumerate() {
                // A phi's blocks are on no list, and the verifier reports one that is erased.
                if operand.as_const().is_none() && !(body.op(inst).is_phi() && operand.as_block().is_some()) {
                    uses.entry(operand).or_default().push((inst, index));
                }
            }
        }
        let placed = insts.iter().flat_map(|&inst| body.records_before(inst).map(move |r| (r, Position::Before(inst))));
        for (record, position) in placed.chain(body.trailing_records(block).map(|r| (r, Position::End(block)))) {
            assert_eq!(body.record_position(record), position);
            for operand in body.record_operands(record).filter(|operand| operand.local_index().is_some()) {
                mentions.entry(operand).or_default().push(record);
            }
        }
    }
    assert_eq!((body.block_count(), body.inst_count()), (blocks.len(), body.all_insts().count()));

    fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut items = Vec::from_iter(items);
        items.sort();
        items
    }
    let args = body.args().map(Value::from);
    for value in args.chain(body.blocks().map(Value::from)).chain(body.all_insts().map(Value::from)) {
        let listed = body.uses(value).map(|operand| (operand.user, operand.index));
        assert_eq!(sorted(listed), sorted(uses.remove(&value).unwrap_or_default()));
        assert_eq!(sorted(body.debug_users(value)), sorted(mentions.remove(&value).unwrap_or_default()));
    }
    assert!(uses.is_empty() && mentions.is_empty(), "erased, yet still used: {uses:?} {mentions:?}");
}

/// What the program `module`, which must verify and succeed, prints.
#[track_caller]
pub fn output(module: &Module) -> String {
    use planish::interpret::{Budget, Streams, run_program};
    let (source, mut printed) = (text(module), Vec::new());
    let streams = Streams { input: &mut std::io::empty(), output: &mut printed, error: &mut std::io::sink() };
    match run_program(module, &[b"test"], streams, Budget { steps: 1_000_000, ..Budget::default() }) {
        Ok(0) => String::from_utf8(printed).unwrap(),
        Ok(status) => panic!("it exits with {status}:\n{source}"),
        Err(error) => panic!("{error}\n{source}"),
    }
}
