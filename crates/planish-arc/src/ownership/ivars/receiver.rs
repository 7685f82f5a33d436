//! Recognizes `self`, which an initializer assigns again.

use planish_ir::{Body, Op, Symbols, Value};
use smallvec::{SmallVec, smallvec};

use crate::classes::{Classes, Send, Side};
use crate::model::{Family, identity, is_null};

/// How many values the search for `self` looks at.
const MAX_VISITED: usize = 32;

/// Whether `value` is nil or this instance method's `self`, perhaps as an initializer has handed it back.
pub(super) fn is_self(symbols: &Symbols, classes: &Classes, body: &Body, value: Value) -> bool {
    let Some((_, method)) = classes.method_of(body.function()).filter(|(_, method)| method.side == Side::Instance)
    else {
        return false;
    };
    let (mut seen, mut next): (SmallVec<[Value; 8]>, _) = (smallvec![identity(body, value)], 0);
    while let Some(&value) = seen.get(next) {
        next += 1;
        let sources: SmallVec<[Value; 4]> = match body.definition(value) {
            Some((phi, Op::Phi)) => body.incoming(phi).map(|(input, _)| input).take(MAX_VISITED + 1).collect(),
            Some((select, Op::Select)) => body.operands(select).skip(1).collect(),
            Some((call, _)) if Family::of_call(symbols, body, call) == Some(Family::Init) => {
                let Some(send) = Send::of(symbols, body, call) else { return false };
                smallvec![send.receiver]
            }
            None if is_null(body, value) => continue,
            None if value.as_arg().is_some_and(|arg| arg.index() == method.self_index(symbols)) => continue,
            _ => return false,
        };
        if seen.len() + sources.len() > MAX_VISITED {
            return false;
        }
        for source in sources.into_iter().map(|source| identity(body, source)) {
            if !seen.contains(&source) {
                seen.push(source);
            }
        }
    }
    true
}
