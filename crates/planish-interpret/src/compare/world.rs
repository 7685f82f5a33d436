//! One input, as both sides find it: arguments, memory, and what unknown calls give.
//!
//! Nothing is made until it is needed. Each value is *drawn* when either side first asks for it, in the type that it
//! asks for, and is the same for the other side. So a loaded pointer points to further memory, and a loaded count is
//! small.

use std::rc::Rc;

use fastrand::Rng;
use planish_ir::{Global, Int, Symbols};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::generate::{Constants, Generator, Style};
use super::{Scope, Sides};
use crate::code::Promises;
use crate::memory::addresses::{Region, SHARED_GLOBALS, is_local_address};
use crate::memory::{Byte, Encoding, Outside, Sharing, global_layout, is_mergeable};
use crate::value::{Lane, Mode, Part, Scalar, Shape, Word, mix};

/// What a value is drawn for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Purpose {
    /// The word at this index among all the arguments.
    Argument(u32),
    /// The lazy bytes from this place on.
    Memory(u64),
    /// A word of the result of a call, which the number stands for.
    Result(u64, u32),
    /// Something else that the call does.
    Decision(u64, u32),
}

#[derive(Clone, Debug)]
pub(super) struct Draw {
    pub(super) purpose: Purpose,
    pub(super) scalar: Scalar,
    /// `None` is poison.
    pub(super) value: Option<Int>,
}

/// What the search chooses. Whatever it leaves open follows from the seed.
#[derive(Clone, Default)]
pub(super) struct Input {
    pub(super) seed: u64,
    /// The values of an earlier input, and the changes to them.
    pub(super) inherited: Rc<FxHashMap<Purpose, Option<Int>>>,
    pub(super) changes: SmallVec<[(Purpose, Choice); 2]>,
}

impl Input {
    /// The input that has drawn `draws`, with all of those fixed.
    pub(super) fn replaying(seed: u64, draws: &[Draw]) -> Self {
        let inherited = Rc::new(draws.iter().rev().map(|draw| (draw.purpose, draw.value.clone())).collect());
        Self { seed, inherited, changes: SmallVec::new() }
    }
}

#[derive(Clone)]
pub(super) enum Choice {
    Value(Int),
    /// Another value, from this seed.
    Redraw(u64),
}

/// A global that has the same address on both sides.
struct Placement {
    base: u64,
    size: u64,
    globals: [Option<Global>; 2],
    sharing: Sharing,
}

pub(super) struct World<'p> {
    sides: Sides<'p>,
    constants: Constants,
    region: Region,
    /// In order of address.
    placements: Vec<Placement>,
    placed: FxHashMap<(usize, Global), Option<usize>>,

    input: Input,
    pub(super) style: Style,
    /// Whether the run has depended on something that the module's code tells: what a callee with a body gives, or
    /// which of its arguments it ignores.
    pub(super) has_guessed_at_callee: bool,
    /// A word's [`input`](Word::input) is its place here, plus one.
    pub(super) draws: Vec<Draw>,
    by_purpose: FxHashMap<Purpose, usize>,
    /// The lazy bytes that have been decided, by eights.
    bytes: FxHashMap<u64, [Option<Byte>; 8]>,
}

impl<'p> World<'p> {
    pub(super) fn new(sides: Sides<'p>, constants: Constants) -> Self {
        let mut world = Self {
            sides,
            constants,
            region: Region(SHARED_GLOBALS),
            placements: Vec::new(),
            placed: FxHashMap::default(),
            input: Input::default(),
            style: Style::default(),
            has_guessed_at_callee: false,
            draws: Vec::new(),
            by_purpose: FxHashMap::default(),
            bytes: FxHashMap::default(),
        };
        let symbols = sides.programs[0].symbols();
        for global in std::mem::take(&mut world.constants.globals) {
            // Passes may know that no pointer from outside leads to an internal variable.
            let data = symbols.global(global);
            if data.as_variable().is_some() && (!data.linkage.is_local() || sides.scope == Scope::Function) {
                let placed = world.place(Mode::Source, global).filter(|&(_, sharing)| sharing != Sharing::Nothing);
                world.constants.addresses.extend(placed.map(|(address, _)| address));
            }
        }
        world
    }

    pub(super) fn begin(&mut self, input: &Input) {
        (self.input, self.style) = (input.clone(), Style::new(input.seed));
        self.has_guessed_at_callee = false;
        self.draws.clear();
        self.by_purpose.clear();
        self.bytes.clear();
    }

    /// The words of a value, each drawn for the purpose that `purpose` makes of its index.
    pub(super) fn value(&mut self, shape: &Shape, promises: &Promises, purpose: impl Fn(u32) -> Purpose) -> Vec<Word> {
        let mut words = vec![Word::POISON; shape.words as usize];
        for (first, scalar) in shape.scalars() {
            let make = |generator: &mut Generator| generator.value(scalar, promises, true);
            self.draw(purpose(first as u32), scalar, make).write(&mut words[first..]);
        }
        words
    }

    /// Whether the call that `call` stands for does the thing numbered `which`, which has this chance in 16.
    pub(super) fn decide(&mut self, call: u64, which: u32, chance: u8) -> bool {
        let make = |generator: &mut Generator| Some(Int::from_bool(generator.chance(chance)));
        self.draw(Purpose::Decision(call, which), Scalar::int(1), make).bits.is_one()
    }

    /// A number that follows from the seed and `key`.
    pub(super) fn hash(&self, key: u64) -> u64 {
        mix(self.input.seed, key)
    }

    fn draw(&mut self, purpose: Purpose, scalar: Scalar, make: impl Fn(&mut Generator) -> Option<Int>) -> Lane {
        let known = self.by_purpose.get(&purpose).copied().filter(|&index| self.draws[index].scalar == scalar);
        let index = known.unwrap_or_else(|| {
            let value = self.choose(purpose, scalar, make);
            self.by_purpose.insert(purpose, self.draws.len());
            self.draws.push(Draw { purpose, scalar, value });
            self.draws.len() - 1
        });
        let lane = self.draws[index].value.clone().map_or_else(|| Lane::poison(scalar.width), Lane::known);
        Lane { input: u16::try_from(index + 1).unwrap_or(0), ..lane }
    }

    fn choose(&self, purpose: Purpose, scalar: Scalar, make: impl Fn(&mut Generator) -> Option<Int>) -> Option<Int> {
        let change = self.input.changes.iter().rev().find(|(changed, _)| *changed == purpose);
        let (seed, style) = match (change, self.input.inherited.get(&purpose)) {
            (Some((_, Choice::Value(value))), _) if value.width() == scalar.width => return Some(value.clone()),
            (Some((_, Choice::Redraw(seed))), _) => (*seed, Style::new(*seed)),
            (_, Some(value)) if value.as_ref().is_none_or(|value| value.width() == scalar.width) => {
                return value.clone();
            }
            _ => (self.input.seed, self.style),
        };
        let key = match purpose {
            Purpose::Argument(index) => index.into(),
            Purpose::Memory(place) => !place,
            Purpose::Result(call, index) => call.wrapping_add(index.into()),
            Purpose::Decision(call, index) => (!call).wrapping_add(index.into()),
        };
        let mut rng = Rng::with_seed(mix(seed, key));
        let is_alike = |draw: &&Draw| {
            let (a, b) = (draw.scalar.ty, scalar.ty);
            a == b || a.is_int() && b.is_int() && draw.scalar.width > 1
        };
        let reach = if rng.bool() { 4 } else { 32 };
        let recent = &self.draws[self.draws.len().saturating_sub(reach)..];
        let earlier = (0..4).find_map(|_| rng.choice(recent).filter(is_alike)).and_then(|draw| draw.value.clone());
        make(&mut Generator { rng, style, constants: &self.constants, earlier })
    }

    fn decided(&self, place: u64) -> Option<Byte> {
        self.bytes.get(&(place / 8))?[place as usize % 8]
    }

    /// Decides those of the bytes of a `scalar` at `start` that are still open.
    fn decide_bytes(&mut self, start: u64, scalar: Scalar, promises: Option<&Promises>) {
        let none = Promises::default();
        let make = |generator: &mut Generator| generator.value(scalar, promises.unwrap_or(&none), false);
        let mut words = SmallVec::<[Word; 2]>::from_elem(Word::POISON, scalar.words() as usize);
        self.draw(Purpose::Memory(start), scalar, make).write(&mut words);
        let is_big_endian = self.sides.programs[0].symbols().data_layout().is_big_endian();
        let mut bytes = SmallVec::<[Byte; 16]>::from_elem(Byte::default(), scalar.bytes() as usize);
        Encoding { is_big_endian, mode: Mode::Target }.encode_part(
            Part { scalar, lanes: 1, offset: 0 },
            &words,
            &mut bytes,
        );
        for (offset, byte) in bytes.into_iter().enumerate() {
            let place = start.wrapping_add(offset as u64);
            self.bytes.entry(place / 8).or_default()[place as usize % 8].get_or_insert(byte);
        }
    }

    /// What the sides share of a global, which each has under one of these handles.
    fn sharing(&self, globals: [Option<Global>; 2]) -> Sharing {
        let [before, after] = self.sides.programs.map(|program| program.symbols());
        let present: SmallVec<[(&Symbols, Global); 2]> =
            [before, after].into_iter().zip(globals).filter_map(|(symbols, global)| Some((symbols, global?))).collect();
        let (symbols, global) = present[0];
        let data = symbols.global(global);
        if self.sides.options.ignores(symbols.str(symbols.global_name(global))) || is_mergeable(symbols, global) {
            return Sharing::Nothing;
        }
        let Some(variable) = data.as_variable() else { return Sharing::Identity };
        if !data.linkage.is_local() || self.sides.scope == Scope::Function && globals[0].is_some() {
            let is_known = variable.constant && symbols.definitive_initializer(global).is_some();
            return if is_known { Sharing::Identity } else { Sharing::Contents };
        }
        // A pass across functions may have made an internal variable constant or smaller, or have removed it.
        let size = |symbols: &Symbols, global| symbols.size_in_bits(symbols.global(global).value_type);
        let is_intact = |&(after, other): &(&Symbols, Global)| {
            !is_mergeable(after, other) && size(symbols, global) == size(after, other)
        };
        match present.get(1).is_some_and(is_intact) {
            false => Sharing::Nothing,
            true if data.value_type.is_aggregate() => Sharing::Contents,
            // It may also know every value that a scalar is given.
            true => Sharing::Identity,
        }
    }

    /// Whether the target has had what it may count on: no pointer from outside to a global that it has lost or may
    /// know all the uses of, no made-up contents for a constant that the source knows, and no variable as it
    /// was before a constructor that the target has folded away.
    pub(super) fn is_fair(&self) -> bool {
        let is_out_of_reach = |placement: &Placement| match placement.globals {
            [Some(global), Some(_)] => placement.sharing == Sharing::Nothing || self.sides.hides(global),
            _ => true,
        };
        let [before, after] = self.sides.programs.map(|program| constructor_count(program.symbols()));
        let is_constant = |side: usize, placement: &Placement| {
            let data = placement.globals[side].map(|global| self.sides.programs[side].symbols().global(global));
            data.and_then(|data| data.as_variable()).is_some_and(|variable| variable.constant)
        };
        let has_new_constant = || self.placements.iter().any(|it| !is_constant(0, it) && is_constant(1, it));
        if after < before && (self.sides.scope == Scope::Module && self.has_internal_variable() || has_new_constant()) {
            return false;
        }
        self.draws.iter().all(|draw| {
            // The search may have matched the address of a local, which is somewhere else on the other side.
            let Scalar { ty, width, .. } = draw.scalar;
            let address = draw.value.as_ref().and_then(Int::to_u64).filter(|_| ty.is_ptr() || width == 64);
            if address.is_some_and(|address| is_local_address(address, width)) {
                return false;
            }
            let pointee = draw.value.as_ref().and_then(|value| self.placement_at(value.to_u64()?));
            let home = if let Purpose::Memory(place) = draw.purpose { self.placement_at(place) } else { None };
            !pointee.is_some_and(is_out_of_reach) && home.is_none_or(|home| home.sharing == Sharing::Contents)
        })
    }

    /// Whether the source's code names a variable that a pass may know all the uses of.
    pub(super) fn has_internal_variable(&self) -> bool {
        let symbols = self.sides.programs[0].symbols();
        let mut named = self.placements.iter().filter_map(|placement| Some(symbols.global(placement.globals[0]?)));
        named.any(|data| data.linkage.is_local() && data.as_variable().is_some_and(|variable| !variable.constant))
    }

    fn placement_at(&self, address: u64) -> Option<&Placement> {
        let placement = self.placements[..self.placements.partition_point(|it| it.base <= address)].last()?;
        (address - placement.base <= placement.size).then_some(placement)
    }
}

impl Outside for World<'_> {
    fn place(&mut self, side: Mode, global: Global) -> Option<(u64, Sharing)> {
        if !self.placed.contains_key(&(side.side(), global)) {
            let globals = self.sides.pair(side.side(), global);
            let layouts =
                (0..2).filter_map(|side| Some(global_layout(self.sides.programs[side].symbols(), globals[side]?)));
            let (size, align) = layouts.fold((0, 1), |(size, align), other| (other.0.max(size), other.1.max(align)));
            let sharing = self.sharing(globals);
            let placement = self.region.take(size, align).ok().map(|base| Placement { base, size, globals, sharing });
            let index = placement.is_some().then_some(self.placements.len());
            self.placements.extend(placement);
            self.placed.extend((0..2).filter_map(|side| Some(((side, globals[side]?), index))));
        }
        let placement = &self.placements[self.placed[&(side.side(), global)]?];
        let symbols = self.sides.programs[side.side()].symbols();
        let has_lost_initializer =
            symbols.global(global).as_variable().is_some_and(|it| it.constant && it.initializer.is_none());
        Some((placement.base, if has_lost_initializer { Sharing::Contents } else { placement.sharing }))
    }

    fn global_at(&self, side: Mode, address: u64) -> Option<Global> {
        self.placement_at(address)?.globals[side.side()]
    }

    fn resolve(&mut self, bytes: &mut [Byte], scalar: Scalar, promises: Option<&Promises>) {
        let follows = |start: u64| bytes.iter().zip(0..).all(|(byte, at)| byte.place() == Some(start.wrapping_add(at)));
        let whole = bytes[0].place().filter(|&start| follows(start));
        for byte in bytes {
            let Some(place) = byte.place() else { continue };
            if self.decided(place).is_none() {
                match whole {
                    Some(start) => self.decide_bytes(start, scalar, promises),
                    None => self.decide_bytes(place, Scalar::int(8), None),
                }
            }
            *byte = self.decided(place).unwrap_or_default();
        }
    }
}

fn constructor_count(symbols: &Symbols) -> u64 {
    let list = symbols.global_named("llvm.global_ctors");
    list.and_then(|list| symbols.element_count(symbols.global(list).value_type)).unwrap_or(0)
}
