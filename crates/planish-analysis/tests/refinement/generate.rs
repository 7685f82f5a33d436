//! Short straight-line programs whose instructions often share operands, as the patterns of rules do.

use fastrand::Rng;
use planish_ir::{
    AttrList, BinOp, Body, CallInfo, CastOp, Flags, Global, GlobalData, IntPredicate, Intrinsic, Module, Op, Type,
    Value,
};

const LENGTH: usize = 8;

/// The widths that programs compute in. Each also uses `i1`, and a type one bit narrower.
const WIDTHS: [u32; 2] = [3, 4];

pub struct Generator {
    /// For each width, a function of two such integers and the binary intrinsics of that type.
    families: Vec<(Global, Vec<Global>)>,
}

impl Generator {
    pub fn new(module: &mut Module) -> Generator {
        let mut family = |width: u32| {
            let signature = module.function_type(Type::int(width), &[Type::int(width); 2], false);
            let mut declare = |name: &str| {
                module.add_global(format!("{name}.i{width}"), 0, GlobalData::function(signature, AttrList::EMPTY))
            };
            use Intrinsic as I;
            let intrinsics = [
                I::SMAX,
                I::SMIN,
                I::UMAX,
                I::UMIN,
                I::UADD_SAT,
                I::USUB_SAT,
                I::SADD_SAT,
                I::SSUB_SAT,
                I::SCMP,
                I::UCMP,
            ];
            (declare("program"), intrinsics.iter().map(|intrinsic| declare(intrinsic.name())).collect())
        };
        Generator { families: WIDTHS.into_iter().map(&mut family).collect() }
    }

    pub fn program(&self, module: &Module, seed: u64) -> Body {
        // The wider family has four times the inputs, so it gets fewer turns.
        let (function, intrinsics) = &self.families[usize::from(seed.is_multiple_of(8))];
        let mut body = module.new_body(*function);
        body.append_block();
        let values = body.args().map(Value::from).collect();
        let mut program = Program { rng: Rng::with_seed(seed), body, values };
        // Rules pair up related operators, so each program draws on only a few.
        let operators: Vec<BinOp> = (0..3).map(|_| program.choose(&BinOp::ALL[..13])).collect();
        for _ in 0..LENGTH {
            program.extend(&operators, intrinsics);
        }
        program.body
    }
}

struct Program {
    rng: Rng,
    body: Body,
    values: Vec<Value>,
}

impl Program {
    fn choose<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    fn operand(&mut self, ty: Type) -> Value {
        let existing: Vec<Value> = self.values.iter().copied().filter(|&value| self.body.ty(value) == ty).collect();
        match (self.rng.u8(..100), existing.last()) {
            (0, _) => self.body.cx().poison(ty).into(),
            (1..35, Some(&latest)) => latest,
            (35..75, Some(_)) => self.choose(&existing),
            (roll, _) if roll % 2 == 0 => self.body.cx().int(ty, self.rng.i64(-1..=1)).into(),
            _ => self.body.cx().int(ty, self.rng.i64(..)).into(),
        }
    }

    fn extend(&mut self, operators: &[BinOp], intrinsics: &[Global]) {
        let wide = self.body.result_type();
        let narrow = Type::int(wide.int_width().unwrap() - 1);
        let model = self.rng.usize(..self.values.len());
        let ty = self.body.ty(self.values[model]);
        let pair = vec![self.operand(ty), self.operand(ty)];
        let (op, result, operands) = match self.rng.u8(..20) {
            0..10 => (Op::Binary(self.choose(operators)), ty, pair),
            10..15 => (Op::ICmp(self.choose(IntPredicate::ALL)), Type::I1, pair),
            15..17 => (Op::Select, ty, vec![self.operand(Type::I1), pair[0], pair[1]]),
            17..19 => {
                let to = self.choose(&[Type::I1, narrow, wide]);
                let op = match to.int_width().cmp(&ty.int_width()) {
                    std::cmp::Ordering::Less => CastOp::Trunc,
                    std::cmp::Ordering::Equal => CastOp::BitCast,
                    std::cmp::Ordering::Greater => self.choose(&[CastOp::ZExt, CastOp::SExt]),
                };
                (Op::Cast(op), to, vec![pair[0]])
            }
            _ => {
                let operands = vec![self.operand(wide), self.operand(wide), self.choose(intrinsics).into()];
                (Op::Call(CallInfo::new(self.body.signature()), None), wide, operands)
            }
        };
        let entry = self.body.entry();
        let inst = self.body.at_end(entry).typed(op, result, &operands);
        let flags = Flags::from_bits_truncate(self.rng.u16(..) & self.rng.u16(..));
        self.body.set_flags(inst, flags & self.body.cx().allowed_flags(op, result));
        self.values.push(inst.into());
    }
}
