//! `devirt<N>(...)`: notices when a pass has made an indirect call direct, so that its group can run again.

use planish_analysis::CallGraph;
use planish_ir::{Aspect, Body, Snapshot, Value};

/// Counts the calls of a component between steps. Counts outlast the compaction of a body, which handles do not, and a
/// wrong guess costs only time or an optimization.
#[derive(Default)]
pub(super) struct Watcher {
    indirect: usize,
    /// Only those of functions whose address is taken: no other call can have been indirect.
    direct: usize,
    /// The code that was counted.
    snapshots: Vec<Snapshot>,
    has_seen_devirtualization: bool,
}

impl Watcher {
    pub(super) fn has_seen_devirtualization(&self) -> bool {
        self.has_seen_devirtualization
    }

    /// Looks at `bodies`, which a step may have changed.
    pub(super) fn observe(&mut self, bodies: &[&mut Body], graph: &CallGraph) {
        let is_counted = !self.snapshots.is_empty()
            && self.snapshots.iter().zip(bodies).all(|(snapshot, body)| snapshot.is_current(body));
        if is_counted || self.has_seen_devirtualization {
            return;
        }
        let (mut indirect, mut direct) = (0, 0);
        for body in bodies {
            body.calls_in_any_order().for_each(|call| {
                let callee = body.operands(call).next_back();
                let number = callee.and_then(Value::as_global).and_then(|callee| graph.number(callee));
                direct += usize::from(number.is_some_and(|number| graph.is_referenced(number)));
                indirect += usize::from(callee.and_then(Value::as_const).is_none());
            });
        }
        *self = Self {
            indirect,
            direct,
            snapshots: bodies.iter().map(|body| body.snapshot(Aspect::Code)).collect(),
            has_seen_devirtualization: indirect < self.indirect && direct > self.direct,
        };
    }

    /// Whether the last step could have made a call direct.
    pub(super) fn had_indirect_calls(&self) -> bool {
        self.indirect > 0
    }
}
