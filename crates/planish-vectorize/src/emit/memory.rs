//! The loads and stores of a vector loop.

use planish_ir::{Attr, AttrKind, BinOp, CallInfo, Const, Flags, Inst, Intrinsic, Op, Type, Value};

use super::writer::Writer;
use crate::access::{Cycle, Form, WideAccess};
use crate::vplan::lane_bits;

/// Where one vector of a wide access is.
pub(super) struct Place {
    /// The address in the first iteration of this pass of the loop, and the step from there.
    pub(super) address: Option<[Value; 2]>,
    /// How many iterations later its first lane is.
    pub(super) first: u32,
    pub(super) lanes: u32,
    /// Whether the lanes hold the iterations from last to first.
    pub(super) is_backward: bool,
    /// The lanes that have an iteration to do, unless all have.
    pub(super) active: Option<Value>,
}

impl Place {
    fn of_lane(&self, out: &mut Writer<'_>, lane: u32) -> Value {
        let [start, step] = self.address.expect("it moves by a fixed step");
        out.advance(start, step, out.int(Type::I64, (self.first + lane).into()))
    }

    /// Where a vector of adjacent elements starts.
    fn lowest(&self, out: &mut Writer<'_>, wide: &WideAccess) -> Value {
        self.of_lane(out, if wide.is_reversed() { self.lanes - 1 } else { 0 })
    }

    /// The elements to access, in the order of memory, if the original does so in the lanes of `condition`.
    fn mask(&self, out: &mut Writer<'_>, wide: &WideAccess, condition: Option<Value>) -> Option<Value> {
        let mask = match self.active.zip(condition) {
            // The condition is poison in the other lanes.
            Some((active, condition)) => {
                out.inst(Op::Select, &[active, condition, out.symbols.zero(out.ty(active)).into()])
            }
            None => self.active.or(condition)?,
        };
        Some(self.reverse_if_needed(out, wide, mask))
    }

    /// `vector`, from the order of the lanes to that of memory, or back.
    fn reverse_if_needed(&self, out: &mut Writer<'_>, wide: &WideAccess, vector: Value) -> Value {
        if wide.is_reversed() != self.is_backward { out.shuffle(vector, None, (0..self.lanes).rev()) } else { vector }
    }
}

pub(super) fn load(out: &mut Writer<'_>, wide: &WideAccess, ty: Type, address: Value) -> Value {
    let load = out.builder().load(ty, address, wide.align);
    out.body.set_attachments(load, wide.tags);
    load.into()
}

fn store(out: &mut Writer<'_>, wide: &WideAccess, value: Value, address: Value) {
    let store = out.builder().store(value, address, wide.align);
    out.body.set_attachments(store, wide.tags);
}

/// Gives the masked load or store `call` the alignment of its `pointer` argument, and its metadata.
fn describe(out: &mut Writer<'_>, wide: &WideAccess, call: Inst, pointer: usize) {
    let Op::Call(info, tail) = out.body.op(call) else { unreachable!("it is a call") };
    let attrs = info.attrs.with_param_attr(out.symbols, pointer, Attr::Int(AttrKind::Align, wide.align.bytes()));
    out.body.set_op(call, Op::Call(CallInfo { attrs, ..info }, tail));
    out.body.set_attachments(call, wide.tags);
}

/// `inputs` are the indices, if it has any, and then perhaps a mask.
pub(super) fn load_vector(out: &mut Writer<'_>, wide: &WideAccess, place: &Place, inputs: &[Value]) -> Value {
    if wide.is_gathered {
        return gather(out, wide, place, inputs);
    }
    let ty = out.vector_type(wide.ty, place.lanes);
    let by_lane = |out: &mut Writer<'_>, address: &dyn Fn(&mut Writer<'_>, u32) -> Value| {
        (0..place.lanes).fold(out.poison(ty), |vector, lane| {
            let address = address(out, lane);
            let element = load(out, wide, wide.ty, address);
            out.insert(vector, lane, element)
        })
    };
    match wide.form {
        Form::Consecutive { .. } => {
            let address = place.lowest(out, wide);
            let loaded = match place.mask(out, wide, inputs.first().copied()) {
                Some(mask) => {
                    let args = [address, mask, out.poison(ty)];
                    let call = out.call(Intrinsic::MASKED_LOAD, Flags::empty(), &[ty, Type::PTR], &args);
                    describe(out, wide, call, 0);
                    call.into()
                }
                None => load(out, wide, ty, address),
            };
            place.reverse_if_needed(out, wide, loaded)
        }
        Form::Interleaved { fields, .. } => {
            let address = place.of_lane(out, 0);
            load(out, wide, out.vector_type(wide.ty, fields * place.lanes), address)
        }
        Form::Cyclic(Cycle { table, offset, repeats, period }, _) => {
            // A vector starts at a multiple of its lanes, so it holds whole periods or lies within one. Likewise for the
            // repeats of an element.
            let (run, size) = (period.unwrap_or(u32::MAX).min(place.lanes.div_ceil(repeats)), lane_bits(wide.ty) / 8);
            let first = place.of_lane(out, 0);
            let first = match period {
                Some(period) => out.binary(BinOp::And, first, out.int(Type::I64, (period - run).into())),
                None => out.binary(BinOp::LShr, first, out.int(Type::I64, repeats.ilog2().into())),
            };
            let element = out.advance(table, out.int(Type::I64, size.into()), first);
            let address = field_of(out, element, offset);
            let elements = load(out, wide, out.vector_type(wide.ty, run), address);
            out.shuffle(elements, None, (0..place.lanes).map(|lane| lane / repeats % run))
        }
        Form::Strided(_) => by_lane(out, &|out, lane| place.of_lane(out, lane)),
        Form::Gather { gep, place: operand, extension, offset, .. } => by_lane(out, &|out, lane| {
            let (original, index) = (out.body.operand(gep, operand), out.extract(inputs[0], lane));
            let index = extension.map_or(index, |op| out.cast(op, index, out.ty(original)));
            let here = out.builder().position();
            let element = out.body.insert_copy(here, gep, |value| if value == original { index } else { value });
            field_of(out, element.into(), offset)
        }),
        Form::Uniform(_) => unreachable!("it is loaded before the loop"),
    }
}

/// `offset` bytes past `element`, which may be a vector of addresses.
fn field_of(out: &mut Writer<'_>, element: Value, offset: i64) -> Value {
    if offset == 0 { element } else { out.inst(Op::Gep(Type::I8), &[element, out.int(Type::I64, offset)]) }
}

fn gather(out: &mut Writer<'_>, wide: &WideAccess, place: &Place, inputs: &[Value]) -> Value {
    let (lanes, ty) = (place.lanes, out.vector_type(wide.ty, place.lanes));
    let (addresses, mask) = if let Form::Gather { gep, place: operand, extension, offset, .. } = wide.form {
        let mut operands: Vec<Value> = out.body.operands(gep).collect();
        let extended = out.vector_type(out.ty(operands[operand]), lanes);
        operands[operand] = extension.map_or(inputs[0], |op| out.cast(op, inputs[0], extended));
        let elements = out.inst(out.body.op(gep), &operands);
        (field_of(out, elements, offset), inputs.get(1))
    } else {
        let [_, step] = place.address.expect("it moves by a fixed step");
        let (first, steps) = (place.of_lane(out, 0), out.splat(step, lanes));
        let offsets = out.binary(BinOp::Mul, steps, out.numbers(Type::I64, 0..lanes));
        (out.inst(Op::Gep(Type::I8), &[first, offsets]), inputs.first())
    };
    let mask = mask.copied().unwrap_or_else(|| out.splat(Const::TRUE.into(), lanes));
    let args = [addresses, mask, out.poison(ty)];
    let call = out.call(Intrinsic::MASKED_GATHER, Flags::empty(), &[ty, out.ty(addresses)], &args);
    describe(out, wide, call, 0);
    call.into()
}

/// `inputs` are the value and perhaps a mask, or the records, or their fields.
pub(super) fn store_vector(out: &mut Writer<'_>, wide: &WideAccess, place: &Place, inputs: &[Value]) {
    let lanes = place.lanes;
    match wide.form {
        Form::Consecutive { .. } => {
            let (address, value) = (place.lowest(out, wide), place.reverse_if_needed(out, wide, inputs[0]));
            let Some(mask) = place.mask(out, wide, inputs.get(1).copied()) else {
                return store(out, wide, value, address);
            };
            let call =
                out.call(Intrinsic::MASKED_STORE, Flags::empty(), &[out.ty(value), Type::PTR], &[value, address, mask]);
            describe(out, wide, call, 1);
        }
        Form::Interleaved { .. } => {
            let records = if let [records] = *inputs { records } else { interleave(out, inputs, lanes) };
            let address = place.of_lane(out, 0);
            store(out, wide, records, address);
        }
        Form::Strided(_) => {
            for lane in 0..lanes {
                let (element, address) = (out.extract(inputs[0], lane), place.of_lane(out, lane));
                store(out, wide, element, address);
            }
        }
        Form::Cyclic(..) | Form::Gather { .. } | Form::Uniform(_) => unreachable!("no vector loop does such a store"),
    }
}

/// The records that have one lane of each of `fields`.
fn interleave(out: &mut Writer<'_>, fields: &[Value], lanes: u32) -> Value {
    let (mut rows, mut length, count) = (fields.to_vec(), lanes, fields.len() as u32);
    while rows.len() > 2 {
        length *= 2;
        rows = rows.chunks(2).map(|pair| out.shuffle(pair[0], pair.get(1).copied(), 0..length)).collect();
    }
    out.shuffle(rows[0], Some(rows[1]), (0..count * lanes).map(|at| at % count * lanes + at / count))
}
