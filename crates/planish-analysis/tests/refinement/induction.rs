//! Checks the induction analysis against the execution of random loops over narrow integers.

use fastrand::Rng;
use planish_analysis::{ExitCount, Expr, Induction, Loops, Recurrence};
use planish_ir::{
    AttrList, BinOp, Block, Body, CastOp, DomTree, Flags, GlobalData, Inst, IntPredicate, Module, Op, Type, Value,
    print,
};

use crate::interpret::Run;

const NARROW: Type = Type::int(4);
const WIDE: Type = Type::int(6);
const INPUTS_PER_LOOP: usize = 24;
/// More than any loop that ends can run.
const MAX_ITERATIONS: u64 = 70;

struct Maker {
    rng: Rng,
    body: Body,
    block: Block,
}

impl Maker {
    fn choose<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    fn constant(&mut self, ty: Type) -> Value {
        let any = self.rng.i64(-8..8);
        let value = self.choose(&[0, 1, 1, -1, -1, 2, 3, -2, any, any]);
        self.body.cx().int(ty, value).into()
    }

    fn flagged(&mut self, inst: Inst) -> Value {
        let flags = self.choose(&[Flags::empty(), Flags::NSW | Flags::NNEG, Flags::NUW, Flags::NSW | Flags::NUW]);
        let allowed = self.body.cx().allowed_flags(self.body.op(inst), self.body.ty(inst));
        self.body.set_flags(inst, (flags | Flags::DISJOINT) & allowed);
        inst.into()
    }

    fn cast(&mut self, value: Value, ty: Type) -> Value {
        let op = if ty == NARROW { CastOp::Trunc } else { self.choose(&[CastOp::ZExt, CastOp::SExt]) };
        if self.body.ty(value) == ty {
            return value;
        }
        let cast = self.body.at_end(self.block).cast(op, value, ty);
        self.flagged(cast)
    }

    /// One of `values` or a constant, as a `ty`.
    fn operand(&mut self, values: &[Value], ty: Type, constants_in_four: u8) -> Value {
        let value = if self.rng.u8(..4) < constants_in_four { self.constant(ty) } else { self.choose(values) };
        self.cast(value, ty)
    }

    fn combine(&mut self, left: Value, operators: &[BinOp], values: &[Value]) -> Value {
        let (op, right) = (self.choose(operators), self.operand(values, self.body.ty(left), 3));
        let inst = self.body.at_end(self.block).binary(op, left, right);
        self.flagged(inst)
    }

    fn derive(&mut self, values: &[Value]) -> Value {
        use BinOp::{Add, Mul, Or, Shl, Sub, Xor};
        let ty = self.choose(&[NARROW, NARROW, WIDE]);
        let left = self.operand(values, ty, 0);
        if self.rng.bool() { left } else { self.combine(left, &[Add, Add, Sub, Mul, Shl, Or, Xor], values) }
    }

    fn compare(&mut self, left: &[Value], right: &[Value]) -> Value {
        let (predicate, left) = (self.choose(IntPredicate::ALL), self.choose(left));
        let right = self.operand(right, self.body.ty(left), 1);
        self.body.at_end(self.block).icmp(predicate, left, right).into()
    }

    /// Goes on to `next`, unless a comparison or two say to go to `exit`.
    fn branch(&mut self, left: &[Value], right: &[Value], next: Block, exit: Block) {
        let (mut condition, stays) = (self.compare(left, right), self.rng.bool());
        if self.rng.u8(..6) == 0 {
            let (second, leaves) = (self.compare(left, right), planish_ir::Const::bool(!stays).into());
            let [if_true, if_false] = if stays { [second, leaves] } else { [leaves, second] };
            condition = self.body.at_end(self.block).select(condition, if_true, if_false).into();
        }
        let [if_true, if_false] = if stays { [next, exit] } else { [exit, next] };
        self.body.at_end(self.block).cond_br(condition, if_true, if_false);
        self.block = next;
    }

    fn finish(mut self) -> Body {
        let [preheader, header, latch, exit] = std::array::from_fn(|_| self.body.append_block());
        let mut fixed: Vec<Value> = self.body.args().map(Value::from).collect();
        let derived = self.derive(&fixed);
        fixed.push(derived);
        let starts = [NARROW, self.choose(&[NARROW, WIDE])].map(|ty| self.operand(&fixed, ty, 2));
        self.branch(&[starts[0], starts[0], fixed[0], fixed[1]], &fixed, preheader, exit);
        self.body.at_end(preheader).br(header);

        self.block = header;
        let phis = starts.map(|start| {
            let ty = self.body.ty(start);
            self.body.at_end(header).phi(ty, &[(start, preheader)])
        });
        let mut moving = phis.map(Value::from).to_vec();
        let derived = self.derive(&moving);
        moving.push(derived);
        if self.rng.bool() {
            self.branch(&moving, &fixed, latch, exit);
        } else {
            self.body.at_end(header).br(latch);
            self.block = latch;
        }
        for phi in phis {
            let next = self.combine(phi.into(), &[BinOp::Add, BinOp::Add, BinOp::Sub], &fixed);
            self.body.add_incoming(phi, next, latch);
            moving.extend([next, next]);
        }
        for _ in 0..2 {
            let derived = self.derive(&moving);
            moving.push(derived);
            self.compare(&moving, &fixed);
        }
        let bounds = if self.rng.u8(..8) == 0 { &moving } else { &fixed };
        self.branch(&moving, bounds, header, exit);
        self.body.at_end(exit).ret(None);
        self.body
    }
}

/// All that the analysis says of one value. Each pair is for unsigned, then signed.
struct Claims {
    plain: Option<Recurrence>,
    extended: [Option<Recurrence>; 2],
    never_wraps: [bool; 2],
    outcome: Option<bool>,
}

struct Analysed {
    body: Body,
    header: Block,
    values: Vec<Option<Claims>>,
    exits: Vec<ExitCount>,
    backedges: Option<Expr>,
}

fn read(bits: u64, width: u32, signed: bool) -> i64 {
    if signed { (bits << (64 - width)) as i64 >> (64 - width) } else { bits as i64 }
}

impl Analysed {
    fn new(module: &Module, body: Body) -> Self {
        let dom = DomTree::new(&body);
        let loops = Loops::new(&body, &dom);
        let of = loops.all().next().unwrap();
        let induction = Induction::new(module, &body, &dom, &loops, of).unwrap();
        let mut values: Vec<_> = (0..body.value_capacity()).map(|_| None).collect();
        for inst in loops.blocks(&body, of).iter().flat_map(|&block| body.insts(block)) {
            values[inst.index()] = Some(Claims {
                plain: induction.recurrence(inst),
                extended: [false, true].map(|signed| induction.extended(inst, signed, 20)),
                never_wraps: [false, true].map(|signed| induction.never_wraps(inst, signed)),
                outcome: match body.op(inst) {
                    Op::ICmp(predicate) => induction.compare(predicate, body.operand(inst, 0), body.operand(inst, 1)),
                    _ => None,
                },
            });
        }
        let (exits, backedges) = (induction.exits().to_vec(), induction.backedge_count());
        Self { header: loops.header(&body, of), values, exits, backedges, body }
    }

    /// Each block that ran, with its iteration and the values after it. `None` if a branch was on poison.
    fn execute(&self, inputs: [u64; 2]) -> Option<Vec<(Block, u64, Run<'_>)>> {
        let (body, mut trace) = (&self.body, Vec::<(Block, u64, Run<'_>)>::new());
        let (mut run, mut block, mut entries) = (Run::new(body, &inputs.map(Some)), body.entry(), 0u64);
        while entries <= MAX_ITERATIONS {
            entries += u64::from(block == self.header);
            let last = body.terminator(block);
            for inst in body.insts(block).filter(|&inst| inst != last) {
                match trace.last().filter(|_| body.op(inst).is_phi()) {
                    Some((source, _, before)) => run.set(inst, before.value(body.incoming_from(inst, *source)?)),
                    None => run.step(inst).ok()?,
                }
            }
            trace.push((block, entries.saturating_sub(1), run.clone()));
            let goes_second = body.op(last) == Op::CondBr && run.value(body.operand(last, 0))? == 0;
            let Some(next) = body.targets(last).nth(goes_second.into()) else { break };
            block = next;
        }
        Some(trace)
    }

    fn check(&self, inputs: [u64; 2]) -> Result<(), String> {
        let (body, trace) = (&self.body, self.execute(inputs).unwrap_or_default());
        let mut earlier = vec![None::<(u64, u64)>; self.values.len()];
        for (index, (block, iteration, run)) in trace.iter().enumerate() {
            let evaluate = |expr: &Expr| expr.evaluate(&|value| run.value(value).unwrap_or(0));
            let predicted = |moving: &Recurrence| evaluate(&moving.at(&Expr::constant(8, *iteration as i64)));
            for inst in body.insts(*block).filter(|&inst| body.ty(inst).is_int()) {
                let Some((claims, bits)) = self.values[inst.index()].as_ref().zip(run.value(inst.into())) else {
                    continue;
                };
                let width = body.ty(inst).int_width().unwrap();
                let wrong =
                    |what: &str| Err(format!("{what} of {} in iteration {iteration}", print::value(body, inst)));
                if claims.plain.as_ref().is_some_and(|moving| predicted(moving) != bits) {
                    return wrong("recurrence");
                }
                if claims.outcome.is_some_and(|outcome| u64::from(outcome) != bits) {
                    return wrong("outcome");
                }
                for signed in [false, true] {
                    let (side, number) = (usize::from(signed), read(bits, width, signed));
                    if claims.extended[side].as_ref().is_some_and(|wide| read(predicted(wide), 20, true) != number) {
                        return wrong("extension");
                    }
                    if let Some((then, old)) = earlier[inst.index()].filter(|_| claims.never_wraps[side]) {
                        let stride = claims.plain.as_ref().and_then(Recurrence::stride).unwrap();
                        if number - read(old, width, signed) != stride * (iteration - then) as i64 {
                            return wrong("no-wrap claim");
                        }
                    }
                }
                earlier[inst.index()] = Some((*iteration, bits));
            }
            let Some((next, ..)) = trace.get(index + 1) else { break };
            for exit in self.exits.iter().filter(|exit| exit.source == *block) {
                let (count, leaves) = (evaluate(&exit.count), *next == exit.target);
                if count > exit.max || if leaves { exit.is_exact && count != *iteration } else { count <= *iteration } {
                    return Err(format!(
                        "count {} (max {}) in iteration {iteration}",
                        exit.count.to_text(&|value| print::value(body, value).to_string()),
                        exit.max
                    ));
                }
                if leaves && self.backedges.as_ref().is_some_and(|total| evaluate(total) != *iteration) {
                    return Err(format!("backedge count, leaving in iteration {iteration}"));
                }
            }
        }
        Ok(())
    }
}

#[test]
fn induction_agrees_with_execution() {
    let programs = std::env::var("PLANISH_PROGRAMS").map_or(400, |count| count.parse().unwrap());
    let mut module = Module::default();
    let signature = module.function_type(Type::VOID, &[NARROW; 2], false);
    let function = module.add_global("program", 0, GlobalData::function(signature, AttrList::EMPTY));
    let mut counted = 0;
    for seed in 0..programs {
        let mut body = module.new_body(function);
        let block = body.append_block();
        let analysed = Analysed::new(&module, Maker { rng: Rng::with_seed(seed), body, block }.finish());
        counted += u64::from(!analysed.exits.is_empty());
        let mut rng = Rng::with_seed(!seed);
        for inputs in (0..INPUTS_PER_LOOP).map(|_| [rng.u64(..16), rng.u64(..16)]) {
            if let Err(claim) = analysed.check(inputs) {
                let code = analysed.body.all_insts().map(|inst| print::inst(&analysed.body, inst).to_string());
                panic!("seed {seed}, inputs {inputs:?}: wrong {claim}\n{}", code.collect::<Vec<_>>().join("\n"));
            }
        }
    }
    assert!(counted > programs / 5, "only {counted} of {programs} loops were counted");
}
