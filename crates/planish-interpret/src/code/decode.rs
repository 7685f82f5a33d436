//! Decoding a body: its registers, constants and edges, and the means to emit steps.

use std::sync::Arc;

use planish_ir::{
    AttrKind, AttrList, Block, Body, CastOp, Const, Flags, FloatKind, Inst, MdKind, ModRef, Symbols, Type, Value,
};
use rustc_hash::FxHashMap;

use super::notes::Annotations;
use super::{Code, Edge, EdgeId, Lanewise, Literal, Notes, Operand, Parameter, Promises, Reg, Step};
use crate::fault::{Fault, Result};
use crate::lanes::{Denormals, LaneOp, Operation};
use crate::value::{Part, Shape, Shapes, Word};

/// The most words in a frame, and among a function's constants.
const MAX_WORDS: u32 = 1 << 22;

/// `vscale`, if the function allows it.
const USUAL_VSCALE: u32 = 2;

pub(super) const INVALID: Fault = Fault::Unsupported("invalid IR");
pub(super) const FUNCLETS: Fault = Fault::Unsupported("Windows exception handling");

pub(super) struct Decoder<'a> {
    pub(super) symbols: &'a Symbols,
    pub(super) body: &'a Body,
    pub(super) attrs: AttrList,
    pub(super) shapes: Shapes<'a>,
    pub(super) annotations: Annotations,
    code: Code,
    /// The instruction being decoded, and the place of its notes.
    pub(super) inst: Inst,
    notes: u32,
    registers: Vec<Option<Reg>>,
    constants: FxHashMap<Const, Reg>,
    constant_words: u32,
    edges: FxHashMap<(Block, Block), EdgeId>,
    /// The phis at the end of each edge, with their inputs.
    phi_inputs: FxHashMap<(Block, Block), Vec<(Inst, Value)>>,
    /// The modes for `float` and for the other types.
    denormals: [Denormals; 2],
}

pub(crate) fn decode(symbols: &Symbols, body: &Body) -> Result<Code> {
    let mut decoder = Decoder::new(symbols, body)?;
    decoder.parameters()?;
    let mut starts = vec![0; body.block_capacity()];
    for block in body.blocks() {
        if block != body.entry() {
            starts[block.index()] = decoder.code.steps.len() as u32;
        }
        body.insts(block).for_each(|inst| decoder.add(inst));
    }
    let Decoder { mut code, edges, annotations, .. } = decoder;
    for ((_, to), edge) in edges {
        code.edges[edge as usize].target = starts[to.index()];
    }
    code.parallel_loops = annotations.parallel.len();
    code.is_scope_declared = annotations.is_scope_declared;
    if !code.is_scope_declared.is_empty() {
        code.dominated_declarations = super::scopes::dominated_declarations(body, &code);
    }
    Ok(code)
}

impl<'a> Decoder<'a> {
    fn new(symbols: &'a Symbols, body: &'a Body) -> Result<Self> {
        let function = symbols.own_function(body);
        let own = function.attrs.function(symbols);
        let clamp = |range: planish_ir::VScaleRange| USUAL_VSCALE.min(range.max.unwrap_or(u32::MAX)).max(range.min);
        let mut shapes = Shapes::new(symbols, own.vscale_range(symbols).map_or(USUAL_VSCALE, clamp));
        let mode = |key| own.string(symbols, key).map(|mode| Denormals::parse(mode));
        let general = mode("denormal-fp-math").unwrap_or(Denormals::Kept);
        let mut phi_inputs = FxHashMap::<_, Vec<(Inst, Value)>>::default();
        for phi in body.blocks().flat_map(|block| body.phis(block)) {
            for (value, from) in body.incoming(phi) {
                let inputs = phi_inputs.entry((from, body.block_of(phi))).or_default();
                if inputs.last().is_none_or(|&(last, _)| last != phi) {
                    inputs.push((phi, value));
                }
            }
        }
        let code = Code {
            function: body.function(),
            steps: Vec::with_capacity(body.inst_count()),
            insts: Vec::with_capacity(body.inst_count()),
            notes_of: Vec::with_capacity(body.inst_count()),
            notes: Vec::new(),
            edges: Vec::new(),
            moves: Vec::new(),
            constants: Vec::new(),
            frame_size: 0,
            vscale: shapes.vscale,
            parameters: Vec::new(),
            result: shapes.of(body.result_type())?,
            conv: function.conv,
            is_variadic: symbols.signature(body.signature()).variadic,
            effects: own.memory(symbols),
            never_unwinds: own.has(symbols, AttrKind::NoUnwind),
            will_return: own.has(symbols, AttrKind::WillReturn),
            is_scope_declared: Vec::new(),
            dominated_declarations: Vec::new(),
            parallel_loops: 0,
        };
        if own.has_any(symbols, &[AttrKind::PresplitCoroutine, AttrKind::Naked]) {
            return Err(Fault::Unsupported("naked functions, and coroutines that are not split yet"));
        }
        Ok(Self {
            symbols,
            body,
            attrs: function.attrs,
            shapes,
            annotations: Annotations::new(body),
            code,
            inst: body.first_inst(body.entry()).ok_or(Fault::Unsupported("empty blocks"))?,
            notes: u32::MAX,
            registers: vec![None; body.value_capacity()],
            constants: FxHashMap::default(),
            constant_words: 0,
            edges: FxHashMap::default(),
            phi_inputs,
            denormals: [mode("denormal-fp-math-f32").unwrap_or(general), general],
        })
    }

    /// The arguments take the first registers, in order.
    fn parameters(&mut self) -> Result<()> {
        let cx = self.symbols.cx();
        for arg in self.body.args() {
            let (ty, set) = (self.body.ty(arg), self.attrs.param(cx, arg.index()));
            let (reg, shape) = (self.reg(arg)?, self.shapes.of(ty)?);
            let promises = Promises::of_attrs(cx, &[set]);
            self.promise(reg, &shape, promises.clone());
            let layout = |copied| {
                let align = set.align(cx).unwrap_or_else(|| cx.abi_align(copied));
                (self.shapes.bytes(cx.alloc_size(copied)), align.bytes())
            };
            let byval = set.ty(cx, AttrKind::ByVal).map(layout);
            let allows = match () {
                () if set.has(cx, AttrKind::ReadNone) => ModRef::None,
                () if set.has(cx, AttrKind::ReadOnly) => ModRef::Ref,
                () if set.has(cx, AttrKind::WriteOnly) => ModRef::Mod,
                () => ModRef::ModRef,
            };
            self.code.parameters.push(Parameter {
                ty,
                shape,
                promises,
                byval,
                allows,
                is_noalias: set.has(cx, AttrKind::NoAlias),
                is_dead_on_return: set.has(cx, AttrKind::DeadOnReturn),
                is_dead_on_unwind: set.has(cx, AttrKind::DeadOnUnwind),
            });
        }
        Ok(())
    }

    /// An instruction that cannot be decoded stops only the runs that reach it.
    fn add(&mut self, inst: Inst) {
        (self.inst, self.notes) = (inst, u32::MAX);
        if self.body.op(inst).can_access_memory() {
            let mut notes = self.annotations.notes(self.body, inst);
            let is_pointer = |&operand: &Value| self.symbols.scalar_type(self.body.ty(operand)).is_ptr();
            let mut pointers = self
                .body
                .address(inst)
                .into_iter()
                .chain(self.body.call(inst).into_iter().flat_map(|call| call.args()).filter(is_pointer));
            notes.null_is_valid = pointers.any(|pointer| self.null_is_valid(self.body.ty(pointer)));
            if notes != Notes::default() {
                self.notes = self.code.notes.len() as u32;
                self.code.notes.push(notes);
            }
        }
        if let Err(fault) = self.instruction(inst) {
            self.emit(Step::Fail(fault));
        }
    }

    pub(super) fn null_is_valid(&self, pointer: Type) -> bool {
        self.symbols.scalar_type(pointer) != Type::PTR || self.attrs.has(self.symbols, AttrKind::NullPointerIsValid)
    }

    /// What the metadata of the load being decoded promises.
    pub(super) fn load_promises(&self) -> Promises {
        self.code.notes.get(self.notes as usize).map(|notes| notes.promises.clone()).unwrap_or_default()
    }

    pub(super) fn emit(&mut self, step: Step) {
        self.code.steps.push(step);
        self.code.insts.push(self.inst);
        self.code.notes_of.push(self.notes);
    }

    pub(super) fn temporary(&mut self, words: u32) -> Result<Reg> {
        let reg = Reg(self.code.frame_size);
        self.code.frame_size = (reg.0 + words).min(MAX_WORDS);
        if self.code.frame_size == MAX_WORDS { Err(Fault::Unsupported("functions this large")) } else { Ok(reg) }
    }

    fn literal(&mut self, literal: Literal, words: u32) -> Result<Reg> {
        if self.constant_words + words > MAX_WORDS {
            return Err(Fault::Unsupported("functions this large"));
        }
        self.code.constants.push(literal);
        self.constant_words += words;
        Ok(Reg(Reg::CONSTANT | (self.constant_words - words)))
    }

    pub(super) fn word(&mut self, word: Word) -> Result<Reg> {
        self.literal(Literal::Word(word), 1)
    }

    pub(super) fn reg(&mut self, value: impl Into<Value>) -> Result<Reg> {
        let value = value.into();
        let known = match (value.local_index(), value.as_const()) {
            (Some(index), _) => self.registers[index],
            (_, constant) => constant.and_then(|constant| self.constants.get(&constant).copied()),
        };
        if let Some(reg) = known {
            return Ok(reg);
        }
        let words = self.shape(value)?.words;
        match (value.local_index(), value.as_const()) {
            (Some(index), _) => self.temporary(words).inspect(|&reg| self.registers[index] = Some(reg)),
            (_, Some(constant)) => self.literal(Literal::Const(constant), words).inspect(|&reg| {
                self.constants.insert(constant, reg);
            }),
            _ => self.word(Word::new(0)),
        }
    }

    pub(super) fn shape(&mut self, value: impl Into<Value>) -> Result<Arc<Shape>> {
        self.shapes.of(self.body.ty(value))
    }

    /// A scalar or a vector, with its register.
    pub(super) fn typed(&mut self, value: impl Into<Value>) -> Result<(Reg, Part)> {
        let value = value.into();
        Ok((self.reg(value)?, self.shapes.part(self.body.ty(value))?))
    }

    pub(super) fn operand(&mut self, value: Value) -> Result<Operand> {
        self.typed(value).map(as_operand)
    }

    /// The register of an integer that is used as a size or a count.
    pub(super) fn size(&mut self, value: Value) -> Result<Reg> {
        let (reg, part) = self.typed(value)?;
        if part.scalar.width > 64 { Err(Fault::Unsupported("sizes of more than 64 bits")) } else { Ok(reg) }
    }

    pub(super) fn edge(&mut self, to: Block) -> Result<EdgeId> {
        let from = self.body.block_of(self.inst);
        if let Some(&edge) = self.edges.get(&(from, to)) {
            return Ok(edge);
        }
        let start = self.code.moves.len() as u32;
        for (phi, input) in self.phi_inputs.get(&(from, to)).cloned().unwrap_or_default() {
            let (destination, source, words) = (self.reg(phi)?, self.reg(input)?, self.shape(phi)?.words);
            self.code.moves.extend((0..words).map(|word| (destination.after(word), source.after(word))));
        }
        let iterates = self.annotations.iteration(self.body, from, to);
        self.code.edges.push(Edge { target: 0, moves: start..self.code.moves.len() as u32, iterates });
        let edge = self.code.edges.len() as EdgeId - 1;
        self.edges.insert((from, to), edge);
        Ok(edge)
    }

    /// Applies `promises` to the value in `reg`, in place.
    pub(super) fn promise(&mut self, value: Reg, shape: &Arc<Shape>, promises: Promises) {
        if promises.constrain_value() {
            self.emit(Step::Promise { value, promised: Box::new((Arc::clone(shape), promises)) });
        } else if promises.is_defined {
            self.emit(Step::NoUndef { value, words: shape.words });
        }
    }

    /// The register of `value` as one use sees it, which makes `promises`.
    pub(super) fn promised(&mut self, value: Value, promises: Promises) -> Result<Reg> {
        let (mut reg, shape) = (self.reg(value)?, self.shape(value)?);
        if promises.constrain_value() {
            let result = self.temporary(shape.words)?;
            self.emit(Step::Copy { result, value: reg, words: shape.words });
            reg = result;
        }
        self.promise(reg, &shape, promises);
        Ok(reg)
    }

    /// The flags of `inst`. `!fpmath` allows an inexact result, as `afn` does.
    pub(super) fn flags(&self, inst: Inst) -> Flags {
        let is_inexact = self.body.attachment(inst, MdKind::FPMATH).is_some();
        self.body.flags(inst) | if is_inexact { Flags::AFN } else { Flags::empty() }
    }

    /// Emits `op` on each lane, by the quickest step that can do it.
    pub(super) fn lanewise(&mut self, op: LaneOp, flags: Flags, (result, part): (Reg, Part), args: &[(Reg, Part)]) {
        let operand = args[usize::from(matches!(op, LaneOp::Select))].1.scalar;
        let (width, reg) = (operand.width, |index: usize| args[index].0);
        let is_word = part.lanes == 1 && width <= 64 && part.scalar.width <= 64;
        let step = match op {
            LaneOp::Binary(op) if is_word && !op.is_float() => {
                Step::Binary { op, flags, width, result, a: reg(0), b: reg(1) }
            }
            LaneOp::ICmp(predicate) if is_word => Step::ICmp { predicate, flags, width, result, a: reg(0), b: reg(1) },
            LaneOp::Cast(op @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt)) if is_word => {
                Step::Resize { op, flags, from: width, to: part.scalar.width, result, value: reg(0) }
            }
            LaneOp::Select if is_word => Step::Select { width, result, condition: reg(0), a: reg(1), b: reg(2) },
            _ => {
                let is_single = [operand, part.scalar].iter().any(|it| it.ty.float_kind() == Some(FloatKind::Float));
                let [for_single, general] = self.denormals;
                let denormals = match operand.ty.float_kind() {
                    Some(FloatKind::Float) => for_single,
                    _ if is_single && for_single != general => Denormals::Dynamic,
                    _ => general,
                };
                let operation = Operation { denormals, ..Operation::new(op, flags, operand, part.scalar) };
                let operands = args.iter().copied().map(as_operand).collect();
                Step::Lanewise(Box::new(Lanewise { operation, lanes: part.lanes, result, operands }))
            }
        };
        self.emit(step);
    }

    /// Emits an operation that takes aggregates apart, and gives what its last operand is.
    pub(super) fn for_each_part(
        &mut self,
        op: LaneOp,
        inst: Inst,
        shared: &[(Reg, Part)],
        operands: &[Value],
    ) -> Result<()> {
        let (result, shape) = (self.reg(inst)?, self.shape(inst)?);
        let regs: Vec<Reg> = operands.iter().map(|&operand| self.reg(operand)).collect::<Result<_>>()?;
        let mut done = 0;
        for &part in &shape.parts {
            let args: Vec<_> = shared.iter().copied().chain(regs.iter().map(|reg| (reg.after(done), part))).collect();
            self.lanewise(op, Flags::empty(), (result.after(done), part), &args);
            done += part.words();
        }
        Ok(())
    }

    /// Applies the fast-math flags of a `phi`, `select` or call to its result.
    pub(super) fn fast_math(&mut self, inst: Inst) -> Result<()> {
        let flags = self.body.flags(inst) & (Flags::NNAN | Flags::NINF | Flags::NSZ);
        if flags.is_empty() {
            return Ok(());
        }
        let mut reg = self.reg(inst)?;
        for &part in &self.shape(inst)?.parts {
            if part.scalar.ty.is_float() {
                self.lanewise(LaneOp::FastMath, flags, (reg, part), &[(reg, part)]);
            }
            reg = reg.after(part.words());
        }
        Ok(())
    }

    pub(super) fn copy(&mut self, result: Reg, value: Value) -> Result<()> {
        let (words, value) = (self.shape(value)?.words, self.reg(value)?);
        self.emit(Step::Copy { result, value, words });
        Ok(())
    }
}

pub(super) fn as_operand((reg, part): (Reg, Part)) -> Operand {
    Operand { reg, width: part.scalar.width, stride: if part.lanes == 1 { 0 } else { part.scalar.words() } }
}
