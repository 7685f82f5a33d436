//! Finds the accesses that do not name their variable. On Apple's ABI, clang writes the offset itself in the code if it
//! knows the class's whole layout. An optimizer may then have merged the accesses to several variables.

use std::ops::Range;

use planish_ir::{BinOp, Body, Global, Inst, Intrinsic, Op, Symbols, Use, Value};
use smallvec::{SmallVec, smallvec};

use super::accesses::{Access, Finder, Kind};
use crate::classes::{ClassId, Classes, Runtime, is_switch_table};
use crate::model::{ArcCall, identity};

/// How many values a search for an offset's constants, or for the uses of a pointer, looks at.
const MAX_VISITED: usize = 32;
/// How many operations deep the arithmetic of an offset is followed.
const MAX_DEPTH: usize = 4;

struct Field {
    offset: u64,
    class: ClassId,
    /// Its offset variable.
    ivar: Global,
    /// Whether it is certain to be there. Otherwise, later code of the same file may still use the number.
    is_fixed: bool,
}

/// The strong variables of all classes, by offset.
pub(super) struct Layout(Vec<Field>);

impl Layout {
    /// `None` if no access can lack its variable's name.
    pub(super) fn new(symbols: &Symbols, classes: &Classes) -> Option<Self> {
        let mut fields = Vec::new();
        for class in classes.ids().filter(|_| classes.runtime == Runtime::Apple) {
            for ivar in classes[class].strong_ivars() {
                let is_fixed = symbols.global(ivar.offset_variable).as_variable().is_some_and(|it| it.constant);
                fields.extend(ivar.offset.map(|offset| Field { offset, class, ivar: ivar.offset_variable, is_fixed }));
            }
        }
        fields.sort_by_key(|field| field.offset);
        (!fields.is_empty()).then_some(Self(fields))
    }

    pub(super) fn find(&self, finder: &Finder, accesses: &mut Vec<Access>) {
        let body = finder.body;
        for user in body.all_insts() {
            for (index, offset) in body.operands(user).enumerate().filter(|&(_, operand)| body.ty(operand).is_int()) {
                let mut found = Vec::new();
                if let Some(holder) =
                    finder.follow_offset(Use { user, index }, &mut |inst, kind| found.push((inst, kind)))
                    && !matches!(body.definition(identity(body, holder)), Some((_, Op::Alloca(_))))
                {
                    self.attribute(finder, holder, offset, &found, accesses);
                }
            }
        }
    }

    /// An access is to whichever variable the object has there. That is known only of `self`, so any other write counts
    /// for every variable that it may reach.
    fn attribute(
        &self,
        finder: &Finder,
        holder: Value,
        offset: Value,
        found: &[(Inst, Kind)],
        accesses: &mut Vec<Access>,
    ) {
        let (symbols, body, classes) = (finder.symbols, finder.body, &finder.world.classes);
        let function = body.function();
        let own_class = classes.method_of(function).filter(|_| finder.is_self(holder)).map(|(class, _)| class);
        let exact = offset.as_const().and_then(|constant| symbols.as_u64(constant)).and_then(|offset| {
            let is_own =
                |field: &&Field| field.is_fixed && own_class.is_some_and(|own| classes.inherits(own, field.class));
            self.within(offset..offset.saturating_add(1)).iter().find(is_own)
        });
        // A method's `self` is no instance of a class in another branch of the hierarchy.
        let is_related = |own: ClassId, of| classes[own].object.is_none() || classes.are_related(own, of);
        let is_rival = |field: &&Field| {
            exact.is_none_or(|exact| exact.offset != field.offset)
                && own_class.is_none_or(|own| is_related(own, field.class))
        };
        let (starts, computed) = possible_offsets(symbols, classes, body, offset);
        let reaches =
            |is_target: &dyn Fn(Inst) -> bool| found.iter().any(|&(user, _)| may_reach(body, user, is_target));
        let is_anywhere = !computed.is_empty()
            && (own_class.is_some()
                || reaches(&|inst| gives_up_old(symbols, body, inst))
                || computed.iter().any(|&offset| may_choose_word(symbols, body, offset, MAX_DEPTH))
                    && reaches(&|inst| may_escape(body, inst)));
        for &(inst, kind) in found {
            accesses.extend(exact.map(|field| Access { ivar: field.ivar, function, inst, kind }));
            if !matches!(kind, Kind::Load | Kind::GetProperty) {
                let ranges = starts.iter().map(|&start| start..start.saturating_add(width(symbols, body, inst)));
                let reached = ranges.chain(is_anywhere.then_some(0..u64::MAX)).flat_map(|range| self.within(range));
                let write = |field: &Field| Access { ivar: field.ivar, function, inst, kind: Kind::Other };
                accesses.extend(reached.filter(is_rival).map(write));
            }
        }
    }

    fn within(&self, range: Range<u64>) -> &[Field] {
        let [start, end] = [range.start, range.end].map(|bound| self.0.partition_point(|field| field.offset < bound));
        &self.0[start..end]
    }
}

/// The constants that `offset` may be, and the computed values. A load of an offset variable is neither.
fn possible_offsets(
    symbols: &Symbols,
    classes: &Classes,
    body: &Body,
    offset: Value,
) -> (SmallVec<[u64; 2]>, SmallVec<[Value; 2]>) {
    let (mut constants, mut computed) = (SmallVec::new(), SmallVec::new());
    let (mut seen, mut next): (SmallVec<[Value; 8]>, _) = (smallvec![offset], 0);
    while let Some(&value) = seen.get(next) {
        next += 1;
        let is_named = |load| {
            body.operand(load, 0).as_global().is_some_and(|global| {
                classes.ivar_at(global).is_some()
                    || symbols.str(symbols.global_name(global)).starts_with(b"OBJC_IVAR_$_")
            })
        };
        let sources: SmallVec<[Value; 4]> = match body.definition(value) {
            Some((phi, Op::Phi)) => body.incoming(phi).map(|(input, _)| input).take(MAX_VISITED + 1).collect(),
            Some((select, Op::Select)) => body.operands(select).skip(1).collect(),
            Some((cast, Op::Cast(_))) => smallvec![body.operand(cast, 0)],
            Some((load, Op::Load(_))) if is_named(load) => continue,
            _ => {
                let constant = value.as_const().and_then(|constant| symbols.as_u64(constant));
                constants.extend(constant);
                computed.extend(value.as_const().is_none().then_some(value));
                continue;
            }
        };
        for source in sources {
            if seen.len() == MAX_VISITED {
                computed.push(source);
            } else if !seen.contains(&source) {
                seen.push(source);
            }
        }
    }
    (constants, computed)
}

/// How many bytes `inst` is known to cover, or else one.
fn width(symbols: &Symbols, body: &Body, inst: Inst) -> u64 {
    let bytes = match (body.op(inst), body.intrinsic(inst)) {
        (Op::Store(_), _) => Some(symbols.store_size(body.ty(body.operand(inst, 0))).min),
        (_, Some(Intrinsic::MEMSET | Intrinsic::MEMCPY | Intrinsic::MEMMOVE)) => {
            body.operand(inst, 2).as_const().and_then(|length| symbols.as_u64(length))
        }
        _ => None,
    };
    bytes.unwrap_or(1).max(1)
}

/// Whether `inst` releases what it finds in its slot, as a part of every assignment to a strong variable does.
fn gives_up_old(symbols: &Symbols, body: &Body, inst: Inst) -> bool {
    match body.op(inst) {
        Op::Load(_) => {
            let is_release = |inst| ArcCall::of(body, inst) == Some(ArcCall::Release);
            body.ty(inst).is_ptr() && body.users(inst).any(|user| may_reach(body, user, is_release))
        }
        _ => {
            let callee = body.call(inst).and_then(|call| call.direct_callee());
            ArcCall::of(body, inst) == Some(ArcCall::StoreStrong)
                || callee
                    .is_some_and(|callee| symbols.str(symbols.global_name(callee)).starts_with(b"objc_setProperty"))
        }
    }
}

/// Whether `user` of a pointer is a target, or may pass it on to one. An optimizer splits the offset `8 * i + 8` over two
/// `getelementptr`s, and merges the ends of branches with phis.
fn may_reach(body: &Body, user: Inst, is_target: impl Fn(Inst) -> bool) -> bool {
    let (mut seen, mut pending): (SmallVec<[Inst; 8]>, SmallVec<[Inst; 8]>) = (SmallVec::new(), smallvec![user]);
    while let Some(inst) = pending.pop() {
        if is_target(inst) || seen.len() == MAX_VISITED {
            return true;
        }
        if matches!(body.op(inst), Op::Gep(_) | Op::Phi | Op::Select) && !seen.contains(&inst) {
            seen.push(inst);
            pending.extend(body.users(inst));
        }
    }
    false
}

/// Whether `offset` is what a switch over the offsets of words becomes: a multiple of four, or an entry of a table.
fn may_choose_word(symbols: &Symbols, body: &Body, offset: Value, depth: usize) -> bool {
    let number = |value: Value| value.as_const().and_then(|constant| symbols.as_u64(constant));
    let Some((inst, op)) = body.definition(offset).filter(|_| depth > 0) else {
        return number(offset).is_some_and(|bytes| bytes.is_multiple_of(4));
    };
    let is_word = |operand| may_choose_word(symbols, body, operand, depth - 1);
    match op {
        Op::Binary(BinOp::Shl) => number(body.operand(inst, 1)).is_some_and(|bits| bits >= 2),
        Op::Binary(BinOp::Mul | BinOp::And) => body.operands(inst).any(is_word),
        Op::Binary(BinOp::Add | BinOp::Sub | BinOp::Or | BinOp::Xor) | Op::Cast(_) => body.operands(inst).all(is_word),
        Op::Load(_) => match body.definition(body.operand(inst, 0)) {
            Some((entry, Op::Gep(_))) => {
                body.operand(entry, 0).as_global().is_some_and(|it| is_switch_table(symbols, it))
            }
            _ => false,
        },
        _ => false,
    }
}

/// Whether `inst` may hand a pointer that it uses to other code.
fn may_escape(body: &Body, inst: Inst) -> bool {
    match body.op(inst) {
        Op::Store(_) => body.ty(body.operand(inst, 0)).is_ptr(),
        op => op == Op::Ret || body.call(inst).is_some() && body.intrinsic(inst).is_none(),
    }
}
