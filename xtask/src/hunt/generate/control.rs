//! Branches, calls and exceptions.

use super::{ARRAY_SIZE, Generator, STRAIGHT_STATEMENTS};
use crate::hunt::program::*;

impl Generator {
    pub(super) fn new_block(&mut self, phi_types: &[Ty]) -> usize {
        let phis = phi_types.iter().map(|&ty| self.node(Op::Phi, ty, &[], Promises::empty())).collect();
        self.function().blocks.push(Block { phis, ..Block::default() });
        self.entry_scopes.push(None);
        self.entry_scopes.len() - 1
    }

    pub(super) fn some_types(&mut self) -> Vec<Ty> {
        (0..self.rng.usize(..4)).map(|_| self.any_type()).collect()
    }

    /// A block where paths meet.
    pub(super) fn new_join(&mut self) -> usize {
        let types = self.some_types();
        self.new_block(&types)
    }

    pub(super) fn phis(&mut self, block: usize) -> Vec<Id> {
        self.function().blocks[block].phis.clone()
    }

    /// An edge from the current block. The first phis get the `given` values, and the rest get any.
    fn edge(&mut self, target: usize, given: &[Id]) -> Edge {
        let mut values = given.to_vec();
        for phi in self.phis(target).split_off(given.len()) {
            values.push(self.value(self.ty(phi)));
        }
        values.iter().for_each(|&value| self.notes[value].is_used = true);
        let known = self.entry_scopes[target].get_or_insert_with(|| self.scope.clone());
        known.retain(|id| self.scope.contains(id));
        Edge { target, values }
    }

    fn end(&mut self, end: Terminator) {
        let block = self.block;
        self.function().blocks[block].end = end;
    }

    /// Goes on in `block`. Any edge that is yet to be made to it must keep its scope.
    pub(super) fn enter(&mut self, block: usize) {
        self.block = block;
        self.scope = self.entry_scopes[block].clone().expect("an edge leads to the block");
        let phis = self.phis(block);
        self.scope.extend(phis);
    }

    pub(super) fn jump(&mut self, target: usize, given: &[Id]) {
        let edge = self.edge(target, given);
        self.end(Terminator::Jump(edge));
    }

    pub(super) fn branch(&mut self, test: Id, yes: (usize, &[Id]), no: (usize, &[Id])) {
        self.notes[test].is_used = true;
        let edges = [self.edge(yes.0, yes.1), self.edge(no.0, no.1)];
        self.end(Terminator::Branch(test, edges));
    }

    /// Goes on in a new block if `test` is `wanted`, and otherwise goes to `exit`.
    pub(super) fn go_on_if(&mut self, test: Id, wanted: bool, exit: usize) {
        let next = self.new_block(&[]);
        let (yes, no) = if wanted { (next, exit) } else { (exit, next) };
        self.branch(test, (yes, &[]), (no, &[]));
        self.enter(next);
    }

    /// Some statements, which may leave for `exits` early.
    pub(super) fn region(&mut self, most: u32, exits: &[usize]) {
        self.exits.extend(exits);
        self.statements(most);
        self.exits.truncate(self.exits.len() - exits.len());
    }

    pub(super) fn leave(&mut self) {
        let ty = self.function().result;
        let value = (ty != Ty::VOID).then(|| self.value(ty));
        self.end(Terminator::Return(value));
    }

    pub(super) fn conditional(&mut self) {
        let test = self.condition();
        self.conditional_on(test);
    }

    pub(super) fn conditional_on(&mut self, test: Id) {
        let join = self.new_join();
        let mut arms = [self.new_block(&[]), if self.chance(50) { join } else { self.new_block(&[]) }];
        self.rng.shuffle(&mut arms);
        self.branch(test, (arms[0], &[]), (arms[1], &[]));
        for arm in arms.into_iter().filter(|&arm| arm != join) {
            self.enter(arm);
            self.region(3, &[join]);
            self.jump(join, &[]);
        }
        self.enter(join);
    }

    pub(super) fn leave_early(&mut self) {
        let (test, wanted) = (self.condition(), self.rng.bool());
        if let Some(&exit) = self.rng.choice(&self.exits) {
            return self.go_on_if(test, wanted, exit);
        }
        // The entry would skip most of its output.
        if self.function().result != Ty::VOID {
            let (exit, next) = (self.new_block(&[]), self.new_block(&[]));
            self.branch(test, (exit, &[]), (next, &[]));
            self.enter(exit);
            self.leave();
            self.enter(next);
        }
    }

    pub(super) fn switch(&mut self) {
        let (ty, join, is_table, is_covered) = (self.int_type(), self.new_join(), self.chance(40), self.chance(20));
        let value = if is_covered || self.chance(50) { self.small(ty, 7) } else { self.variable(ty) };
        let first = if self.chance(70) { 0 } else { self.bits(ty.width()) };
        let mut keys: Vec<_> = match is_covered {
            true => (0..8).collect(),
            false => {
                (0..self.rng.u32(1..10)).map(|_| first.wrapping_add(self.rng.u128(..9)) & mask(ty.width())).collect()
            }
        };
        keys.sort_unstable();
        keys.dedup();

        let mut arms: Vec<_> = (0..self.rng.usize(1..6)).map(|_| self.new_block(&[])).collect();
        let edges: Vec<_> = arms.iter().chain([&join]).map(|&target| self.edge(target, &[])).collect();
        let cases: Vec<_> = keys.into_iter().map(|key| (key, edges[self.rng.usize(..edges.len())].clone())).collect();
        let default = match is_covered {
            true => Edge { target: self.new_block(&[]), values: Vec::new() },
            false => edges[self.rng.usize(..edges.len())].clone(),
        };
        self.end(Terminator::Switch(value, cases, default));
        while let Some(arm) = arms.pop() {
            self.enter(arm);
            if is_table {
                let entries: Vec<_> = self.phis(join).into_iter().map(|phi| self.constant(self.ty(phi))).collect();
                self.jump(join, &entries);
            } else {
                self.region(2, &[join]);
                let next = arms.last().copied().filter(|_| self.chance(25));
                self.jump(next.unwrap_or(join), &[]);
            }
        }
        self.enter(join);
    }

    /// A call or, in a `try`, an invoke.
    fn may_throw(&mut self, op: Op, ty: Ty, args: &[Id]) -> Id {
        let Some(handler) = self.handler else { return self.emit(op, ty, args) };
        let (unwind, next) = (self.edge(handler, &[]), self.new_block(&[]));
        let call = self.node(op, ty, args, Promises::empty());
        self.scope.extend((ty != Ty::VOID).then_some(call));
        let normal = self.edge(next, &[]);
        self.end(Terminator::Invoke(call, [normal, unwind]));
        self.enter(next);
        call
    }

    pub(super) fn throw(&mut self) {
        let ty = self.int_type();
        let (bits, key) = (self.small(ty, 3), self.number(ty, 3));
        let test = self.compare(Predicate::Eq, bits, key);
        self.may_throw(Op::ThrowIf, Ty::VOID, &[test]);
    }

    pub(super) fn try_block(&mut self) {
        let (handler, join) = (self.new_join(), self.new_join());
        let outer = self.handler.replace(handler);
        self.statements(3);
        if self.chance(50) && self.program.functions.len() > 1 {
            self.call()
        } else {
            self.throw()
        }
        self.statements(2);
        self.handler = outer;
        self.jump(join, &[]);
        self.enter(handler);
        if self.chance(70) {
            self.emit(Op::Catch, Ty::VOID, &[]);
            self.region(3, &[join]);
            self.jump(join, &[]);
        } else {
            let pad = self.emit(Op::Cleanup, Ty::VOID, &[]);
            (0..self.rng.u32(..3)).for_each(|_| self.statement_among(STRAIGHT_STATEMENTS));
            self.end(Terminator::Resume(pad));
        }
        self.enter(join);
    }

    fn arguments(&mut self, callee: usize) -> Vec<Id> {
        let params = self.program.functions[callee].params.clone();
        let argument = |param: Id| match (self.program.nodes[param].op.clone(), self.ty(param)) {
            (Op::Param(Passing::StructReturn), _) if self.chance(70) => self.slot(RECORD_SIZE, false),
            (Op::Param(Passing::ByVal), _) if self.chance(40) => {
                let (temporary, source) = (self.slot(RECORD_SIZE, false), self.address(RECORD_SIZE));
                self.copy(temporary, source, RECORD_SIZE);
                temporary
            }
            (Op::Param(Passing::Plain), Ty::PTR) if self.chance(50) => self.shared_address(ARRAY_SIZE / 2),
            (_, Ty::PTR) => self.address(RECORD_SIZE),
            (_, ty) => self.value(ty),
        };
        params.into_iter().map(argument).collect()
    }

    pub(super) fn call(&mut self) {
        if let Some(callee) = self.rng.choice(0..self.program.functions.len() - 1) {
            self.call_function(callee);
        }
    }

    pub(super) fn call_function(&mut self, callee: usize) {
        let (args, function) = (self.arguments(callee), &self.program.functions[callee]);
        let returns_record = self.program.nodes[function.params[0]].op == Op::Param(Passing::StructReturn);
        self.may_throw(Op::Call(callee), function.result, &args);
        if returns_record {
            let to = self.address(RECORD_SIZE);
            self.copy(to, args[0], RECORD_SIZE);
        }
    }

    /// Returns the result of a call to the function itself, unless the low bits of its parameter `fuel` are zero.
    pub(super) fn recurse(&mut self, fuel: Id) {
        let (itself, ty) = (self.program.functions.len() - 1, self.function().result);
        let (left, zero) = (self.with_number(Binary::And, fuel, 3), self.number(self.ty(fuel), 0));
        let (is_done, done) = (self.compare(Predicate::Eq, left, zero), self.new_block(&[]));
        self.go_on_if(is_done, false, done);
        let (mut args, less) = (self.arguments(itself), self.with_number(Binary::Sub, left, 1));
        args[self.function().params.iter().position(|&param| param == fuel).expect("fuel is a parameter")] = less;
        let mut result = self.emit(Op::Call(itself), ty, &args);
        if ty.is_int() && self.chance(60) {
            result = self.combine(result);
        }
        self.end(Terminator::Return((ty != Ty::VOID).then_some(result)));
        self.enter(done);
    }
}
