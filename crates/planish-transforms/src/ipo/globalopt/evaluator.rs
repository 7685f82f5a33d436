//! Runs a function at compile time, by constant folding. It gives up at anything whose effect it cannot write down.

use planish_analysis::{Facts, Folder};
use planish_ir::{
    AttrKind, Block, Body, CastOp, Const, ConstKind, ExprOp, Global, GlobalKind, Inst, Intrinsic, Module, Op, Type,
    Value,
};
use planish_utils::target_for;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::memory::{Contents, Fuel, Known, Memory};

const MAX_CALL_DEPTH: usize = 32;
/// A variable of zeros takes no room in the object file until it holds something else. This many bytes cost one step.
const ZEROS_PER_STEP: u64 = 16;

/// A variable that is not constant, and that the code has read or written.
pub(super) struct Touched {
    pub(super) variable: Global,
    pub(super) contents: Contents,
    /// Whether `llvm.invariant.start` has promised that it never changes again.
    pub(super) is_sealed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Object {
    Variable(usize),
    Constant(Const),
    Slot(usize),
}

pub(super) struct Evaluator<'a, 'fuel> {
    module: &'a Module,
    pub(super) memory: Memory<'a>,
    fuel: &'fuel mut Fuel,
    pub(super) touched: Vec<Touched>,
    places: FxHashMap<Global, usize>,
    /// `None` once its function has returned.
    slots: Vec<Option<Contents>>,
    depth: usize,
}

/// The values of one call, by local index.
struct Frame<'a> {
    body: &'a Body,
    values: Vec<Option<Known>>,
}

impl Frame<'_> {
    fn known(&self, value: Value) -> Option<Known> {
        value.local_index().map_or(value.as_const().map(Known::Const), |index| self.values[index])
    }

    fn operand(&self, inst: Inst, index: usize) -> Option<Known> {
        self.known(self.body.operand(inst, index))
    }

    fn constants(&self, inst: Inst) -> Option<SmallVec<[Const; 4]>> {
        self.body.operands(inst).map(|operand| self.known(operand)?.as_const()).collect()
    }
}

impl<'a, 'fuel> Evaluator<'a, 'fuel> {
    pub(super) fn new(module: &'a Module, function: Global, fuel: &'fuel mut Fuel) -> Self {
        let memory = Memory { symbols: module, folder: Folder::new(module, function) };
        Self { module, memory, fuel, touched: Vec::new(), places: FxHashMap::default(), slots: Vec::new(), depth: 0 }
    }

    /// Runs `function`, and gives its result: `poison` if it has none.
    pub(super) fn call(&mut self, function: Global, args: &[Known]) -> Option<Known> {
        let module = self.module;
        let body = module.body(function).filter(|body| body.args().len() == args.len())?;
        let attrs = module.function_attrs(function);
        let is_opaque =
            attrs.function(module).has_any(module, &[AttrKind::OptNone, AttrKind::Naked, AttrKind::StrictFp]);
        let copies = [AttrKind::ByVal, AttrKind::InAlloca].iter().any(|&kind| attrs.find_param(module, kind).is_some());
        if is_opaque || copies || module.is_interposable(function) || self.depth == MAX_CALL_DEPTH {
            return None;
        }
        self.fuel.burn(body.value_capacity() as u64 / 16)?;
        let mut frame = Frame { body, values: vec![None; body.value_capacity()] };
        for (arg, &known) in body.args().zip(args) {
            frame.values[arg.index()] = Some(known);
        }
        let first_slot = self.slots.len();
        self.depth += 1;
        let result = self.run(&mut frame)?;
        self.depth -= 1;
        self.fuel.burn((self.slots.len() - first_slot) as u64)?;
        self.slots[first_slot..].fill_with(|| None);
        Some(result)
    }

    fn run(&mut self, frame: &mut Frame<'_>) -> Option<Known> {
        let (body, mut block) = (frame.body, frame.body.entry());
        loop {
            let exit = body.terminator(block);
            for inst in body.insts(block).filter(|&inst| !body.op(inst).is_phi()) {
                self.fuel.burn(1)?;
                if inst != exit || matches!(body.op(inst), Op::Invoke(_)) {
                    frame.values[inst.index()] = Some(self.step(frame, inst)?);
                }
            }
            let next = match body.op(exit) {
                Op::Ret if body.result_type().is_void() => return Some(self.nothing()),
                Op::Ret => return frame.operand(exit, 0),
                Op::Br | Op::Invoke(_) => body.targets(exit).next()?,
                Op::CondBr | Op::Switch => {
                    let condition =
                        frame.operand(exit, 0)?.as_const().filter(|&it| self.module.as_int(it).is_some())?;
                    self.fuel.burn(body.operands(exit).len() as u64)?;
                    target_for(body, exit, condition.into())?
                }
                _ => return None,
            };
            self.enter(frame, block, next)?;
            block = next;
        }
    }

    fn enter(&mut self, frame: &mut Frame<'_>, source: Block, block: Block) -> Option<()> {
        let (body, mut inputs) = (frame.body, SmallVec::<[(Inst, Known); 4]>::new());
        for phi in body.phis(block) {
            self.fuel.burn(body.operands(phi).len() as u64)?;
            inputs.push((phi, frame.known(body.incoming_from(phi, source)?)?));
        }
        for (phi, input) in inputs {
            frame.values[phi.index()] = Some(input);
        }
        Some(())
    }

    fn nothing(&self) -> Known {
        Known::Const(self.module.poison(Type::I1))
    }

    fn step(&mut self, frame: &Frame<'_>, inst: Inst) -> Option<Known> {
        let (module, body) = (self.module, frame.body);
        match (body.op(inst), body.operands(inst).next().and_then(|first| frame.known(first))) {
            (Op::Alloca(alloca), _) if body.is_static_slot(inst) => {
                self.slots.push(Some(self.memory.holding(module.undef(alloca.ty))));
                Some(Known::InSlot { slot: self.slots.len() - 1, offset: 0 })
            }
            (Op::Load(access), Some(address)) if access.is_simple() => {
                let (object, offset) = self.locate(body, address)?;
                self.read(object, offset, body.ty(inst))
            }
            (Op::Store(access), Some(value)) if access.is_simple() => {
                let (ty, folder) = (body.ty(body.operand(inst, 0)), self.memory.folder);
                let part = |offset, part_ty, _: &mut Fuel| match value {
                    _ if offset == 0 && part_ty == ty => Some(value),
                    _ => folder.read(value.as_const()?, offset, part_ty).map(Known::Const),
                };
                self.write(body, frame.operand(inst, 1)?, module.store_size(ty).fixed()?, part)
            }
            (Op::Gep(source), Some(Known::InSlot { slot, offset })) if body.ty(inst).is_ptr() => {
                let indices = body.operands(inst).skip(1).map(|index| frame.known(index)?.as_const());
                let step = module.gep_offset(source, indices, module.data_layout().index_width(0))?;
                Some(Known::InSlot { slot, offset: offset.checked_add_signed(step.to_i64()?)? })
            }
            (Op::Call(..) | Op::Invoke(_), _) => self.step_call(frame, inst),
            _ => self.fold(frame, inst),
        }
    }

    fn fold(&self, frame: &Frame<'_>, inst: Inst) -> Option<Known> {
        let body = frame.body;
        let folder = Folder::new(self.module, body.function());
        folder.fold(body.op(inst), body.flags(inst), body.ty(inst), &frame.constants(inst)?).map(Known::Const)
    }

    fn step_call(&mut self, frame: &Frame<'_>, inst: Inst) -> Option<Known> {
        let (module, body) = (self.module, frame.body);
        let call = body.call(inst).filter(|call| call.bundles().next().is_none())?;
        let number = |index| module.as_u64(frame.operand(inst, index)?.as_const()?);
        match body.intrinsic(inst) {
            Some(
                Intrinsic::LIFETIME_START
                | Intrinsic::LIFETIME_END
                | Intrinsic::ASSUME
                | Intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL,
            ) => Some(self.nothing()),
            Some(Intrinsic::INVARIANT_START) if !body.has_uses(inst) => {
                if let (Object::Variable(place), 0) = self.locate(body, frame.operand(inst, 1)?)? {
                    let touched = &mut self.touched[place];
                    touched.is_sealed |=
                        number(0) >= module.store_size(module.global(touched.variable).value_type).fixed();
                }
                Some(self.nothing())
            }
            Some(Intrinsic::MEMSET) if number(3)? == 0 => {
                let (byte, folder) = (number(1)? as u8, self.memory.folder);
                let part = |_, ty, fuel: &mut Fuel| {
                    let size = module.store_size(ty).fixed()?;
                    fuel.burn(size / 8)?;
                    folder.read(module.bytes(&vec![byte; size as usize]), 0, ty).map(Known::Const)
                };
                self.write(body, frame.operand(inst, 0)?, number(2)?, part)
            }
            Some(Intrinsic::MEMCPY | Intrinsic::MEMMOVE) if number(3)? == 0 => {
                self.copy(body, frame.operand(inst, 0)?, frame.operand(inst, 1)?, number(2)?)
            }
            Some(_) => self.fold(frame, inst),
            None => {
                let callee = frame.known(call.callee)?.as_const()?.as_global()?;
                let fits = module.body(callee)?.signature() == call.info.signature
                    && (0..call.args().len()).all(|index| !module.call_arg_has(&call, index, AttrKind::ByVal));
                let args: SmallVec<[Known; 4]> = call.args().map(|arg| frame.known(arg)).collect::<Option<_>>()?;
                if fits { self.call(callee, &args) } else { None }
            }
        }
    }

    /// The object that `address` points into, and where.
    fn locate(&mut self, body: &Body, address: Known) -> Option<(Object, u64)> {
        let module = self.module;
        let address = match address {
            Known::InSlot { slot, offset } => return Some((Object::Slot(slot), offset)),
            Known::Const(address) => Facts::new(module, body).base_and_offset(address.into())?,
        };
        let (variable, offset) = (address.base.as_global()?, address.offset.to_u64()?);
        let (data, initial) = (module.global(variable), module.definitive_initializer(variable)?);
        if data.as_variable()?.constant {
            return Some((Object::Constant(initial), offset));
        }
        // Another copy of it may be the one that runs, and a section may be one that holds only zeros.
        if data.linkage.is_replaceable() || data.thread_local.is_some() || !data.section.is_empty() {
            return None;
        }
        if module.is_zero(initial) && !self.places.contains_key(&variable) {
            self.fuel.burn(module.store_size(data.value_type).fixed()? / ZEROS_PER_STEP)?;
        }
        let place = *self.places.entry(variable).or_insert_with(|| {
            self.touched.push(Touched { variable, contents: self.memory.holding(initial), is_sealed: false });
            self.touched.len() - 1
        });
        Some((Object::Variable(place), offset))
    }

    fn read(&mut self, object: Object, offset: u64, ty: Type) -> Option<Known> {
        let contents = match object {
            Object::Constant(constant) => &self.memory.holding(constant),
            Object::Variable(place) => &self.touched[place].contents,
            Object::Slot(slot) => self.slots[slot].as_ref()?,
        };
        self.memory.read(contents, offset, ty, self.fuel)
    }

    /// Lends `edit` the contents of `object`, which meanwhile seems to hold nothing.
    fn edit(&mut self, object: Object, edit: impl FnOnce(&mut Self, &mut Contents) -> Option<()>) -> Option<Known> {
        let mut contents = self.memory.holding(self.module.poison(Type::I1));
        std::mem::swap(self.writable(object)?, &mut contents);
        edit(self, &mut contents)?;
        *self.writable(object)? = contents;
        Some(self.nothing())
    }

    fn writable(&mut self, object: Object) -> Option<&mut Contents> {
        match object {
            Object::Constant(_) => None,
            Object::Variable(place) => {
                Some(&mut self.touched[place]).filter(|it| !it.is_sealed).map(|it| &mut it.contents)
            }
            Object::Slot(slot) => self.slots[slot].as_mut(),
        }
    }

    fn write(
        &mut self,
        body: &Body,
        address: Known,
        size: u64,
        mut source: impl FnMut(u64, Type, &mut Fuel) -> Option<Known>,
    ) -> Option<Known> {
        let (module, (object, offset)) = (self.module, self.locate(body, address)?);
        let mut checked = |offset, ty, fuel: &mut Fuel| source(offset, ty, fuel).filter(|&it| can_store(module, it));
        self.edit(object, |this, contents| this.memory.write(contents, offset, size, &mut checked, this.fuel))
    }

    fn copy(&mut self, body: &Body, to: Known, from: Known, size: u64) -> Option<Known> {
        let ((to, to_offset), (from, from_offset)) = (self.locate(body, to)?, self.locate(body, from)?);
        if to == from {
            return None;
        }
        self.edit(to, |this, contents| {
            let (module, memory) = (this.module, this.memory);
            let source = match from {
                Object::Constant(constant) => &memory.holding(constant),
                Object::Variable(place) => &this.touched[place].contents,
                Object::Slot(slot) => this.slots[slot].as_ref()?,
            };
            let mut part = |offset: u64, ty, fuel: &mut Fuel| {
                memory.read(source, from_offset.checked_add(offset)?, ty, fuel).filter(|&it| can_store(module, it))
            };
            memory.write(contents, to_offset, size, &mut part, this.fuel)
        })
    }
}

/// Whether every object file format can hold `known` in an initializer. An address in a slot is refused later.
fn can_store(module: &Module, known: Known) -> bool {
    let Known::Const(constant) = known else { return true };
    let all = |operands: &[Const]| operands.iter().all(|&operand| can_store(module, Known::Const(operand)));
    match module.const_kind(constant) {
        ConstKind::Global(global) => {
            let data = module.global(global);
            data.thread_local.is_none() && data.dll_storage.is_none() && !matches!(data.kind, GlobalKind::IFunc(_))
        }
        ConstKind::Expr(expr) => match expr.op {
            ExprOp::Gep { .. } => {
                module.as_expr(expr.operands[0]).is_none()
                    && all(&expr.operands[..1])
                    && expr.operands[1..].iter().all(|&it| module.as_int(it).is_some())
            }
            ExprOp::Cast(CastOp::IntToPtr) => module.as_int(expr.operands[0]).is_some(),
            _ => false,
        },
        ConstKind::Aggregate(lanes) => all(lanes),
        ConstKind::Splat(lane) => all(&[lane]),
        ConstKind::Int(_) | ConstKind::Float(_) | ConstKind::Zero | ConstKind::Undef | ConstKind::Poison => true,
        _ => false,
    }
}
