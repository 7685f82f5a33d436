//! Writes a random program that is valid IR. Whether it is also well defined is the interpreter's concern.

mod control;
mod loops;
mod memory;
mod values;

use fastrand::Rng;

use super::interpret::settle;
use super::program::*;

/// The size in bytes of the objects that loops walk over.
const ARRAY_SIZE: u64 = 256;
const CALLS_OF_ENTRY: usize = 4;

type Statement = fn(&mut Generator);

/// Each kind of statement with its usual weight. The first [`STRAIGHT_STATEMENTS`] leave the CFG alone.
const STATEMENTS: &[(u32, Statement)] = &[
    (30, Generator::expression),
    (3, Generator::vector_expression),
    (2, Generator::float_expression),
    (4, Generator::repeat),
    (3, Generator::observe_something),
    (1, Generator::assume),
    (10, Generator::load),
    (10, Generator::store),
    (4, Generator::update),
    (3, Generator::derive_pointer),
    (3, Generator::new_object),
    (4, Generator::transfer),
    (2, Generator::atomic),
    (2, Generator::union),
    (6, Generator::call),
    (1, Generator::throw),
    (2, Generator::scoped_slot),
    (2, Generator::declare_scope),
    (7, Generator::conditional),
    (2, Generator::switch),
    (3, Generator::leave_early),
    (5, Generator::counted_loop),
    (2, Generator::array_loop),
    (1, Generator::tangle),
    (2, Generator::try_block),
];
const STRAIGHT_STATEMENTS: usize = 14;

/// The program for `seed`: free of undefined behaviour, with its expected output.
pub fn generate(seed: u64) -> Program {
    let mut rng = Rng::with_seed(seed);
    std::iter::repeat_with(|| Generator::new(rng.fork(), seed).program())
        .find_map(settle)
        .expect("the drafts never end")
}

/// What the generator remembers about a node.
#[derive(Clone, Copy, Default)]
struct Note {
    is_used: bool,
    /// How many bytes a pointer probably has after it.
    room: u64,
    /// A pointer that is only accessed, never passed on, so that its object can be taken apart.
    is_private: bool,
    /// A small number that a loop steps.
    is_counter: bool,
}

struct Generator {
    rng: Rng,
    program: Program,
    notes: Vec<Note>,
    /// Each program has its own mix of statements and few types, so that its values meet often.
    weights: Vec<u32>,
    ints: Vec<Ty>,
    vector: Ty,
    /// How often an instruction makes each promise that it could.
    promise_percent: u32,
    /// The block being filled, in the last function.
    block: usize,
    /// The values that dominate the end of that block.
    scope: Vec<Id>,
    /// For each block, the values that dominate all the edges to it so far.
    entry_scopes: Vec<Option<Vec<Id>>>,
    /// The blocks that an early exit may go to.
    exits: Vec<usize>,
    /// The landing pad that calls unwind to.
    handler: Option<usize>,
    /// The declaration of the alias scope that loads and stores make claims about.
    alias_scope: Option<Id>,
    /// The function that [`Self::accessor`] made.
    accessor: Option<usize>,
    /// The function that [`Self::copier`] made, and how many bytes it copies.
    copier: Option<(usize, u64)>,
    /// How many more statements the function may have.
    budget: u32,
    depth: u32,
}

impl Generator {
    fn new(mut rng: Rng, seed: u64) -> Self {
        let mut weights: Vec<_> =
            STATEMENTS.iter().map(|(weight, _)| weight * [0, 1, 1, 1, 4][rng.usize(..5)]).collect();
        weights[0] += 5;
        let widths = [8, 8, 16, 32, 32, 32, 64, 64, 3, 4, 5, 7, 13, 24, 33, 48, 65, 128];
        let ints = (0..rng.usize(1..4)).map(|_| Ty::int(widths[rng.usize(..widths.len())])).collect();
        let (width, lanes) = [(32, 4), (32, 2), (64, 2), (16, 4), (8, 4), (8, 8)][rng.usize(..6)];
        Self {
            program: Program { seed, ..Program::default() },
            notes: Vec::new(),
            weights,
            ints,
            vector: Ty::int(width).with_lanes(lanes),
            promise_percent: [10, 40, 80][rng.usize(..3)],
            block: 0,
            scope: Vec::new(),
            entry_scopes: Vec::new(),
            exits: Vec::new(),
            handler: None,
            alias_scope: None,
            accessor: None,
            copier: None,
            budget: 0,
            depth: 0,
            rng,
        }
    }

    fn program(mut self) -> Program {
        let globals = self.globals();
        if self.chance(40) {
            self.accessor();
        }
        if self.chance(30) {
            self.copier();
        }
        for _ in 0..self.rng.usize(..4) {
            self.helper(&globals);
        }
        self.entry(&globals);
        for _ in 0..CALLS_OF_ENTRY {
            let inputs = [(); 3].map(|()| self.bits(64) as u64);
            self.program.inputs.push(inputs);
        }
        self.program
    }

    fn helper(&mut self, globals: &[Id]) {
        let linkage = self.choose(&["internal", "internal", "internal", "", "linkonce_odr", "weak"]);
        let attributes = self.choose(&["", "", "", "noinline", "noinline", "alwaysinline"]);
        let result = if self.chance(25) { Ty::VOID } else { self.any_type() };
        self.begin(globals, linkage, attributes, result);
        if result == Ty::VOID && self.chance(50) {
            let record = self.param(Ty::PTR, Passing::StructReturn);
            self.initialize(record, RECORD_SIZE);
        }
        let ty = self.int_type();
        let number = self.param(ty, Passing::Plain);
        for _ in 0..self.rng.usize(..4) {
            let ty = if self.chance(40) { Ty::PTR } else { self.any_type() };
            let passing = if ty == Ty::PTR && self.chance(20) { Passing::ByVal } else { Passing::Plain };
            self.param(ty, passing);
        }
        self.budget = self.rng.u32(1..20);
        while self.budget > 0 {
            self.statement();
        }
        self.observe_unused(globals.len(), 50);
        if self.chance(15) {
            self.recurse(number);
        }
        self.leave();
        self.function().nodes.end = self.program.nodes.len();
    }

    /// A small function that touches only what its two `noalias` parameters point to. Loops call it on their elements.
    fn accessor(&mut self) {
        self.accessor = Some(self.program.functions.len());
        self.begin(&[], "internal", "", Ty::VOID);
        let [to, from] = [(); 2].map(|()| self.param(Ty::PTR, Passing::Plain));
        for param in [to, from] {
            self.program.nodes[param].promises |= Promises::NOALIAS;
        }
        let ty = Ty::int(self.choose(&[8, 16, 32, 32, 64]));
        let loaded = self.emit(Op::Load(Tag::Int), ty, &[from]);
        let stored = self.combine(loaded);
        self.emit(Op::Store(Tag::Int), Ty::VOID, &[stored, to]);
        self.leave();
        self.function().nodes.end = self.program.nodes.len();
    }

    /// A function that copies a few bytes, and is optimized before it is known what they hold.
    fn copier(&mut self) {
        let size = self.choose(&[2, 4, 8]);
        self.copier = Some((self.program.functions.len(), size));
        self.begin(&[], "internal", "", Ty::VOID);
        let [to, from] = [(); 2].map(|()| self.param(Ty::PTR, Passing::Plain));
        self.copy(to, from, size);
        self.leave();
        self.function().nodes.end = self.program.nodes.len();
    }

    fn entry(&mut self, globals: &[Id]) {
        self.begin(globals, "", "", Ty::VOID);
        for _ in 0..3 {
            let input = self.param(Ty::I64, Passing::Plain);
            let ty = self.int_type();
            self.convert(input, ty);
        }
        self.budget = self.rng.u32(5..45);
        while self.budget > 0 {
            self.statement();
        }
        for callee in 0..self.program.functions.len() - 1 {
            if self.chance(60) {
                self.call_function(callee);
            }
        }
        self.observe_unused(globals.len(), 90);
        self.digest_objects();
        self.leave();
        self.function().nodes.end = self.program.nodes.len();
    }

    fn begin(&mut self, globals: &[Id], linkage: &'static str, attributes: &'static str, result: Ty) {
        let nodes = self.program.nodes.len()..self.program.nodes.len();
        let (params, blocks) = Default::default();
        self.program.functions.push(Function { linkage, attributes, result, params, blocks, nodes });
        self.entry_scopes.clear();
        self.block = self.new_block(&[]);
        self.scope = globals.to_vec();
    }

    fn param(&mut self, ty: Ty, passing: Passing) -> Id {
        let possible = match passing {
            Passing::Plain if ty == Ty::PTR => Promises::NOALIAS | Promises::DEREFERENCEABLE | values::facts(ty),
            Passing::Plain => values::facts(ty),
            Passing::StructReturn => Promises::NOALIAS,
            Passing::ByVal => Promises::empty(),
        };
        let param = self.node(Op::Param(passing), ty, &[], possible);
        self.notes[param].room = if passing == Passing::Plain { ARRAY_SIZE / 2 } else { RECORD_SIZE };
        self.function().params.push(param);
        self.scope.push(param);
        param
    }

    fn statement(&mut self) {
        let kinds = if self.depth < 4 && self.budget > 0 { STATEMENTS.len() } else { STRAIGHT_STATEMENTS };
        self.statement_among(kinds);
    }

    fn statement_among(&mut self, kinds: usize) {
        self.budget = self.budget.saturating_sub(1);
        let mut ticket = self.rng.u32(..self.weights[..kinds].iter().sum::<u32>());
        let mut kind = 0;
        while ticket >= self.weights[kind] {
            ticket -= self.weights[kind];
            kind += 1;
        }
        STATEMENTS[kind].1(self);
    }

    /// Up to `most` statements, nested in another.
    fn statements(&mut self, most: u32) {
        let start = self.scope.len();
        self.depth += 1;
        (0..self.rng.u32(..=most)).for_each(|_| self.statement());
        self.depth -= 1;
        self.observe_unused(start, 20);
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn choose<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn function(&mut self) -> &mut Function {
        self.program.functions.last_mut().expect("a function has begun")
    }

    fn ty(&self, id: Id) -> Ty {
        self.program.nodes[id].ty
    }

    /// Makes a node with some of the `possible` promises, and places it nowhere.
    fn node(&mut self, op: Op, ty: Ty, operands: &[Id], possible: Promises) -> Id {
        let promises = possible.iter().filter(|_| self.chance(self.promise_percent)).collect();
        operands.iter().for_each(|&operand| self.notes[operand].is_used = true);
        self.program.nodes.push(Node { op, ty, operands: operands.to_vec(), promises, alias_scope: None });
        self.notes.push(Note { room: RECORD_SIZE, ..Note::default() });
        self.notes.len() - 1
    }

    /// Appends an instruction to the block.
    fn emit(&mut self, op: Op, ty: Ty, operands: &[Id]) -> Id {
        let possible = values::possible_promises(&op, ty, operands.first().map(|&first| self.ty(first)));
        let (id, block) = (self.node(op, ty, operands, possible), self.block);
        self.annotate_access(id);
        self.function().blocks[block].insts.push(id);
        self.scope.extend((ty != Ty::VOID).then_some(id));
        id
    }

    /// A value in scope that is `wanted`, and most often a recent one.
    fn pick(&mut self, wanted: impl Fn(&Node, Note) -> bool) -> Option<Id> {
        let found: Vec<_> =
            self.scope.iter().rev().filter(|&&id| wanted(&self.program.nodes[id], self.notes[id])).collect();
        let reach = [1, 2, 4, usize::MAX][self.rng.usize(..4)].min(found.len());
        (reach > 0).then(|| *found[self.rng.usize(..reach)])
    }
}
