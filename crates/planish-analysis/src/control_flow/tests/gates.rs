//! Gates against execution, along random walks.

use planish_ir::{Block, BlockMap, Body, DomTree, Position, Type, Value};

use super::on_random_functions;
use crate::{Edge, Gate, GateKind, GatedInput, GatedPhi, GatedSsa, Intervals, Loops};

struct Walk<'a> {
    body: &'a Body,
    dom: &'a DomTree,
    gates: &'a GatedSsa,
    last_taken: BlockMap<Option<Edge>>,
}

impl Walk<'_> {
    /// Whether following the edges last taken leads from `start` to `end`.
    fn leads(&self, start: Block, end: Block) -> bool {
        let path = std::iter::successors(Some(start), |&block| Some(self.last_taken[block]?.to));
        path.take(self.body.block_count()).any(|block| block == end)
    }

    fn holds(&self, gate: Gate) -> bool {
        match self.gates.kind(self.body, gate) {
            GateKind::Always => true,
            GateKind::Takes(edge) => self.last_taken[edge.from] == Some(edge),
            GateKind::Through(block) => self.leads(self.dom.idom(self.body, block).unwrap(), block),
            GateKind::And(first, second) => self.holds(first) && self.holds(second),
            GateKind::Or(one, other) => self.holds(one) || self.holds(other),
            GateKind::Not(opposite) => !self.holds(opposite),
        }
    }

    fn chosen(&self, inputs: &[GatedInput]) -> Vec<Value> {
        inputs.iter().filter(|input| self.holds(input.gate)).map(|input| input.value).collect()
    }
}

#[test]
fn the_gate_picks_the_input_that_arrived() {
    let mut seen = [0; 3];
    on_random_functions(1500, |body, analyses, random| {
        let (cx, ty) = (body.shared_cx(), Type::int(32));
        let input = |from: Block| Value::from(cx.int(ty, from.index() as i64));
        for block in body.blocks().skip(1).collect::<Vec<_>>() {
            let inputs: Vec<_> = body.predecessors(block).map(|from| (input(from), from)).collect();
            body.at(Position::Start(block)).phi(ty, &inputs);
        }
        let (body, gates) = (&*body, analyses.get::<GatedSsa>(body));
        let (dom, loops) = (analyses.get::<DomTree>(body), analyses.get::<Loops>(body));
        for _ in 0..5 {
            let mut walk = Walk { body, dom: &dom, gates: &gates, last_taken: BlockMap::new(body) };
            let mut block = body.entry();
            for _ in 0..30 {
                let Some(edge) = random.choice(Edge::leaving(body, block).collect::<Vec<_>>()) else {
                    for &other in dom.preorder(body) {
                        let condition = gates.path_condition(body, other).unwrap();
                        assert_eq!(walk.holds(condition), walk.leads(body.entry(), other));
                    }
                    break;
                };
                (walk.last_taken[block], block) = (Some(edge), edge.to);
                let (kind, chosen) = match gates.phi(body, body.phis(block).next().unwrap()) {
                    GatedPhi::Gamma(inputs) => (0, walk.chosen(&inputs)),
                    GatedPhi::Mu { repeated, .. } if dom.dominates(body, block, edge.from) => {
                        (1, walk.chosen(&repeated))
                    }
                    GatedPhi::Mu { initial, .. } => (1, walk.chosen(&initial)),
                    GatedPhi::Irreducible => {
                        assert!(!analyses.get::<Intervals>(body).is_reducible(body));
                        seen[2] += 1;
                        continue;
                    }
                };
                seen[kind] += 1;
                assert_eq!(chosen, [input(edge.from)]);
                for own in loops.all().filter(|&own| loops.contains(body, own, edge.from)) {
                    let is_left = !loops.contains(body, own, block);
                    if is_left || block == loops.header(body, own) {
                        assert_eq!(walk.holds(gates.exit_condition(body, own)), is_left);
                    }
                }
            }
        }
    });
    assert!(seen.iter().all(|&count| count > 500), "{seen:?}");
}
