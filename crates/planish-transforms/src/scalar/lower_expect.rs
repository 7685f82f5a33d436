//! `lower-expect`: turns `llvm.expect` into weights on the branches that depend on it.

use planish_analysis::Simplifier;
use planish_ir::{BinOp, Body, Const, Inst, Intrinsic, Op, Symbols, Value, explain};
use planish_pass::FunctionCx;

use planish_utils::set_expected_weights;

/// The weights of the expected way and of each other way, unless a probability is given.
const PLAIN_WEIGHTS: (u64, u64) = (2000, 1);
/// How many conversions and comparisons may lie between the call and a branch or phi.
const MAX_STEPS: usize = 6;

pub(super) fn run(body: &mut Body, cx: &mut FunctionCx<'_>) {
    let is_hint = |&inst: &Inst| {
        matches!(body.op(inst), Op::Call(..))
            && matches!(body.intrinsic(inst), Some(Intrinsic::EXPECT | Intrinsic::EXPECT_WITH_PROBABILITY))
    };
    for call in body.all_insts().filter(is_hint).collect::<Vec<_>>() {
        let [value, expected] = body.first_operands(call);
        if body.as_int(expected).is_some() {
            let given = body.call(call).and_then(|call| call.args().get(2)?.as_const());
            let probability =
                given.and_then(|given| body.cx().as_float(given)).map(|given| f64::from_bits(given.bits() as u64));
            let hint = Hint { symbols: cx.symbols, probability };
            hint.annotate_users(body, call, expected, MAX_STEPS);
            hint.annotate_phi_predecessors(body, value, expected);
        }
        explain!(body, call, "replaced by its argument");
        // Only in unreachable code can the call be its own argument.
        body.replace_and_erase(call, if value == call { body.cx().poison(body.ty(call)).into() } else { value });
        cx.count("hints lowered", 1);
    }
}

struct Hint<'a> {
    symbols: &'a Symbols,
    probability: Option<f64>,
}

impl Hint<'_> {
    /// Sets the branch weights of `choice`, which has `ways` outcomes, of which `likely` is the expected one.
    fn set_weights(&self, body: &mut Body, choice: Inst, ways: usize, likely: usize) {
        let scale = |chance: f64| (chance * f64::from(i32::MAX - 1)).ceil() as u64 + 1;
        let (high, low) = self.probability.map_or(PLAIN_WEIGHTS, |chance| {
            (scale(chance.clamp(0.0, 1.0)), scale((1.0 - chance).clamp(0.0, 1.0) / (ways.max(2) - 1) as f64))
        });
        let weights: Vec<u64> = (0..ways).map(|way| if way == likely { high } else { low }).collect();
        explain!(body, choice, "gets the weights {weights:?}");
        set_expected_weights(body, choice, &weights);
    }

    /// The constant that `step` gives when its first operand is `input`.
    fn result_of(&self, body: &Body, step: Inst, input: Value) -> Option<Value> {
        let first = body.operand(step, 0);
        let result = Simplifier::new(self.symbols, body)
            .inst_with(step, |operand| if operand == first { input } else { operand });
        result.filter(|&result| body.as_int(result).is_some())
    }

    fn annotate_users(&self, body: &mut Body, inst: Inst, expected: Value, steps: usize) {
        let users: Vec<Inst> =
            body.uses(inst).filter(|operand| operand.index == 0).map(|operand| operand.user).collect();
        for user in users {
            match body.op(user) {
                Op::CondBr | Op::Select => self.set_weights(body, user, 2, usize::from(expected != Const::TRUE)),
                Op::Switch => {
                    let likely = body.cases(user).position(|(case, _)| expected == case).map_or(0, |case| case + 1);
                    let ways = body.targets(user).len();
                    self.set_weights(body, user, ways, likely);
                }
                _ if steps > 0
                    && is_step(body, user)
                    && let Some(result) = self.result_of(body, user, expected) =>
                {
                    self.annotate_users(body, user, result, steps - 1);
                }
                _ => {}
            }
        }
    }

    /// For `expect(a && b)`: an edge that gives a phi a constant other than the expected one is unlikely.
    #[doc(alias = "handlePhiDef")]
    fn annotate_phi_predecessors(&self, body: &mut Body, value: Value, expected: Value) -> Option<()> {
        let (mut source, mut steps) = (value.as_inst()?, Vec::new());
        while is_step(body, source) && steps.len() < MAX_STEPS {
            steps.push(source);
            source = body.operand(source, 0).as_inst()?;
        }
        let join = body.op(source).is_phi().then(|| body.block_of(source))?;
        for (input, predecessor) in body.incoming(source).collect::<Vec<_>>() {
            let result = steps.iter().rev().try_fold(input, |value, &step| self.result_of(body, step, value));
            let branch = body.terminator(predecessor);
            if body.op(branch) == Op::CondBr
                && result.is_some_and(|result| result.as_const().is_some() && result != expected)
            {
                let likely = usize::from(body.operand(branch, 1) == join);
                self.set_weights(body, branch, 2, likely);
            }
        }
        Some(())
    }
}

/// Whether `inst` is a cast, or a comparison or `xor` with a constant: a function of its first operand alone.
fn is_step(body: &Body, inst: Inst) -> bool {
    matches!(body.op(inst), Op::Cast(_) | Op::ICmp(_) | Op::Binary(BinOp::Xor))
        && body.operands(inst).skip(1).all(|operand| operand.as_const().is_some())
}
