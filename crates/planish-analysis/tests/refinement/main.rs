//! Checks simplifications and value facts on random programs over narrow integers, for every input, poison included.
//!
//! `PLANISH_PROGRAMS` sets how many programs are tried.

mod generate;
mod induction;
mod interpret;

use generate::Generator;
use interpret::{Outcome, Run};
use planish_analysis::{Facts, IntRange, KnownBits, simplify};
use planish_ir::{Body, Inst, Int, IntPredicate, Module, Type, Value, print};

const DEFAULT_PROGRAMS: u64 = 3000;

/// All that the analyses say about one instruction.
struct Claims {
    inst: Inst,
    replacement: Option<Value>,
    bits: KnownBits,
    range: Option<IntRange>,
    is_non_zero: bool,
    is_never_poison: bool,
}

impl Claims {
    fn new(module: &Module, body: &Body, inst: Inst) -> Claims {
        let facts = Facts::new(module, body);
        Claims {
            inst,
            replacement: simplify(module, body, inst),
            bits: facts.known_bits(inst.into()).unwrap(),
            range: facts.range(inst.into()),
            is_non_zero: facts.is_non_zero(inst.into()),
            is_never_poison: facts.is_never_poison(inst.into()),
        }
    }

    /// The first claim that `run` disproves.
    fn disproved_by(&self, run: &Run<'_>) -> Option<String> {
        let Some(value) = run.value(self.inst.into()) else {
            return self.is_never_poison.then(|| "is never poison".to_owned());
        };
        let alone = |value| IntRange::satisfying(IntPredicate::Eq, &Int::new(self.bits.width(), value)).unwrap();
        if self.replacement.is_some_and(|replacement| run.value(replacement) != Some(value)) {
            Some(format!("can be replaced by {}", print::value(run.body, self.replacement?)))
        } else if u128::from(value) & self.bits.zeros() != 0 || u128::from(!value) & self.bits.ones() != 0 {
            Some(format!("has {:?}", self.bits))
        } else if self.range.is_some_and(|range| !range.contains(alone(value))) {
            Some(format!("lies in {:?}", self.range))
        } else {
            (self.is_non_zero && value == 0).then(|| "is not zero".to_owned())
        }
    }
}

/// Every value of an integer type, and poison.
fn outcomes(ty: Type) -> impl Iterator<Item = Outcome> + Clone {
    (0..1 << ty.int_width().unwrap()).map(Some).chain([None])
}

#[test]
fn every_answer_refines_its_instruction() {
    let programs = std::env::var("PLANISH_PROGRAMS").map_or(DEFAULT_PROGRAMS, |count| count.parse().unwrap());
    let mut module = Module::new();
    let generator = Generator::new(&mut module);
    let mut replacements = 0;
    for seed in 0..programs {
        let body = generator.program(&module, seed);
        let claims: Vec<Claims> = body.all_insts().map(|inst| Claims::new(&module, &body, inst)).collect();
        replacements += claims.iter().filter(|claims| claims.replacement.is_some()).count() as u64;

        let types: Vec<Type> = body.args().map(|arg| body.ty(arg)).collect();
        for inputs in outcomes(types[0]).flat_map(|x| outcomes(types[1]).map(move |y| [x, y])) {
            let mut run = Run::new(&body, &inputs);
            // Nothing needs to hold from the first undefined behaviour on.
            for claims in &claims {
                if run.step(claims.inst).is_err() {
                    break;
                }
                if let Some(claim) = claims.disproved_by(&run) {
                    let inst = print::inst(&body, claims.inst);
                    panic!("seed {seed}: inputs {inputs:?} disprove that `{inst}` {claim}, in\n{}", print::body(&body));
                }
            }
        }
    }
    assert!(replacements > programs, "only {replacements} instructions were simplified");
}
