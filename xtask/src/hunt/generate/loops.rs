//! Loops: counted, over arrays, and irreducible.

use super::{ARRAY_SIZE, Generator};
use crate::hunt::program::*;

impl Generator {
    /// The start, step, predicate and bound of a loop that goes on while the predicate holds.
    fn loop_bounds(&mut self, ty: Ty) -> (Id, u128, Predicate, Id) {
        let limit = 15.min(mask(ty.width()) >> 1);
        let (low, high) = (self.rng.u128(..2), self.rng.u128(2..=limit));
        let mut low = if self.chance(80) { self.number(ty, low) } else { self.small(ty, 1) };
        let mut high = if self.chance(40) { self.number(ty, high) } else { self.small(ty, limit) };
        // Far from zero, the counter comes close to wrapping.
        if self.chance(15) {
            let shift = self.bits(ty.width()).wrapping_sub(self.rng.u128(..=limit));
            [low, high] = [low, high].map(|bound| self.with_number(Binary::Add, bound, shift));
        }
        let step: u128 = self.choose(&[1, 1, 1, 1, 2, 3]);
        use Predicate::*;
        match self.chance(75) {
            true => {
                (low, step, self.choose(&[Slt, Slt, Ult, Ult, Sle, Ule, Ne][..if step == 1 { 7 } else { 6 }]), high)
            }
            false => {
                (high, step.wrapping_neg(), self.choose(&[Sgt, Sge, Ugt, Ne][..if step == 1 { 4 } else { 2 }]), low)
            }
        }
    }

    pub(super) fn counted_loop(&mut self) {
        let ty = if self.chance(40) { Ty::I64 } else { self.int_type() };
        let (start, step, predicate, bound) = self.loop_bounds(ty);
        // The second phi is true only in the first iteration.
        let mut types = vec![ty, Ty::BOOL];
        types.extend(self.some_types());
        let (header, latch, exit) = (self.new_block(&types), self.new_join(), self.new_join());
        let tests_first = self.chance(50);
        if !tests_first && (predicate == Predicate::Ne || self.chance(50)) {
            let test = self.compare(predicate, start, bound);
            self.go_on_if(test, true, exit);
        }
        let mut initial = vec![start, self.number(Ty::BOOL, 1)];
        for &ty in &types[2..] {
            initial.push(if ty == Ty::PTR { self.shared_address(ARRAY_SIZE / 2) } else { self.value(ty) });
        }
        self.jump(header, &initial);
        self.enter(header);
        let phis = self.phis(header);
        self.notes[phis[0]].is_counter = true;
        if tests_first {
            let test = self.compare(predicate, phis[0], bound);
            self.go_on_if(test, true, exit);
        }
        match self.rng.u32(..10) {
            0..2 if let Some(accessor) = self.accessor => {
                let size = self.choose(&[4, 8]);
                let pointers = [self.address(size), self.address(size)];
                self.emit(Op::Call(accessor), Ty::VOID, &pointers);
            }
            2 => self.in_alias_scope(Self::update),
            0..8 => self.update(),
            _ => {}
        }
        if self.chance(25) {
            self.conditional_on(phis[1]);
        }
        self.region(5, &[latch, exit]);
        self.jump(latch, &[]);
        self.enter(latch);

        let mut next = vec![self.with_number(Binary::Add, phis[0], step), self.number(Ty::BOOL, 0)];
        next.extend(phis[2..].iter().map(|&phi| self.advance(phi)));
        if tests_first {
            self.jump(header, &next);
        } else {
            let tested = if self.chance(80) { next[0] } else { phis[0] };
            let test = self.compare(predicate, tested, bound);
            self.branch(test, (header, &next), (exit, &[]));
        }
        self.enter(exit);
        self.notes[phis[0]].is_counter = false;
    }

    /// A plain loop that fills, copies or maps the elements of arrays that may overlap, by index or by pointer.
    pub(super) fn array_loop(&mut self) {
        let (ty, index_ty) = (Ty::int(self.choose(&[8, 16, 32, 64])), Ty::int(self.choose(&[32, 64])));
        let (to, from) = (self.shared_address(ARRAY_SIZE / 2), self.shared_address(ARRAY_SIZE / 2));
        let (limit, by_pointer, goes_down) =
            (u128::from(ARRAY_SIZE / 2 / ty.size()).min(32) - 1, self.chance(30), self.chance(25));
        let count = self.rng.u128(1..=limit);
        let count = if self.chance(30) { self.number(index_ty, count) } else { self.small(index_ty, limit) };
        let (zero, filler) = (self.number(index_ty, 0), self.value(ty));
        let element = |this: &mut Self, base, index| {
            let index = if this.chance(70) { this.convert(index, Ty::I64) } else { index };
            this.emit(Op::Offset(ty.size()), Ty::PTR, &[base, index])
        };
        let (first, last) = if goes_down { (count, zero) } else { (zero, count) };
        let [to_first, from_first, to_last] =
            [(to, first), (from, first), (to, last)].map(|(base, index)| element(self, base, index));

        let (header, exit) = (self.new_block(&[index_ty, Ty::PTR, Ty::PTR, ty]), self.new_block(&[]));
        self.jump(header, &[first, to_first, from_first, filler]);
        self.enter(header);
        let [index, to_now, from_now, total] = self.phis(header)[..] else { unreachable!("it has four phis") };
        let predicate = match self.rng.u32(..3) {
            0 => Predicate::Ne,
            roll => [[Predicate::Ult, Predicate::Slt], [Predicate::Ugt, Predicate::Sgt]][usize::from(goes_down)]
                [usize::from(roll == 1 && !by_pointer)],
        };
        let test =
            if by_pointer { self.compare(predicate, to_now, to_last) } else { self.compare(predicate, index, last) };
        self.go_on_if(test, true, exit);
        let [target, source] =
            if by_pointer { [to_now, from_now] } else { [to, from].map(|base| element(self, base, index)) };
        let transfer = |this: &mut Self| {
            let loaded = this.emit(Op::Load(Tag::Int), ty, &[source]);
            let stored = match this.rng.u32(..4) {
                0 => filler,
                1 => loaded,
                _ => this.combine(loaded),
            };
            if this.chance(85) {
                this.emit(Op::Store(Tag::Int), Ty::VOID, &[stored, target]);
            }
            stored
        };
        let stored = match self.rng.u32(..4) {
            0 if let Some(accessor) = self.accessor => {
                self.emit(Op::Call(accessor), Ty::VOID, &[target, source]);
                filler
            }
            1 => self.in_alias_scope(transfer),
            _ => transfer(self),
        };
        let total = if self.chance(40) { self.binary(Binary::Add, total, stored) } else { total };
        let step = self.number(index_ty, if goes_down { u128::MAX } else { 1 });
        let next = [
            self.binary(Binary::Add, index, step),
            self.emit(Op::Offset(ty.size()), Ty::PTR, &[to_now, step]),
            self.emit(Op::Offset(ty.size()), Ty::PTR, &[from_now, step]),
            total,
        ];
        self.jump(header, &next);
        self.enter(exit);
    }

    /// The next value of something that a loop carries.
    fn advance(&mut self, phi: Id) -> Id {
        match self.ty(phi) {
            ty if self.chance(25) => self.value(ty),
            Ty::PTR => {
                let (one, stride) = (self.number(Ty::I64, 1), self.choose(&[1, 2, 4, 8]));
                self.emit(Op::Offset(stride), Ty::PTR, &[phi, one])
            }
            Ty::DOUBLE => {
                let addend = self.value(Ty::DOUBLE);
                self.emit(Op::Float(Float::Add), Ty::DOUBLE, &[phi, addend])
            }
            ty if self.chance(40) => {
                let addend = self.value(ty);
                self.binary(Binary::Add, phi, addend)
            }
            _ => self.combine(phi),
        }
    }

    /// Blocks that branch to each other at random until their fuel runs out: mostly an irreducible loop.
    pub(super) fn tangle(&mut self) {
        let mut types = vec![Ty::int(32)];
        types.extend(self.some_types());
        let knots: Vec<_> = (0..self.rng.usize(2..5)).map(|_| self.new_block(&types)).collect();
        let (exit, fuel, test) = (self.new_join(), self.small(types[0], 7), self.condition());
        let outer = self.scope.clone();
        self.branch(test, (knots[0], &[fuel]), (knots[1], &[fuel]));
        for (place, &knot) in knots.iter().enumerate() {
            self.entry_scopes[knot] = Some(outer.clone());
            self.enter(knot);
            let (fuel, zero) = (self.phis(knot)[0], self.number(types[0], 0));
            self.region(3, &[exit]);
            let has_fuel = self.compare(Predicate::Sgt, fuel, zero);
            self.go_on_if(has_fuel, true, exit);
            let (left, test) = (self.with_number(Binary::Sub, fuel, 1), self.condition());
            let (next, other) = (knots[(place + 1) % knots.len()], self.choose(&knots));
            if next == other { self.jump(next, &[left]) } else { self.branch(test, (next, &[left]), (other, &[left])) }
        }
        self.enter(exit);
    }
}
