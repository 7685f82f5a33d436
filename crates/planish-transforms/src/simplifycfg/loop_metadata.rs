//! Restoring `!llvm.loop` to the back edge of a `continue` that first has to run cleanups.
//!
//! Clang puts the `!llvm.loop` on the jump to the cleanup. The back edge is a case of the `switch` that ends the
//! cleanup, and has none. The latches of the loop then disagree, and it would lose its pragmas and `mustprogress`.

use planish_ir::{Block, Body, Inst, LoopId, Md, MdKind, Op, Value, explain};
use planish_utils::target_for;

/// How many phi inputs and blocks are followed back from one `switch`, and how many latches are looked at.
const MAX_STEPS: usize = 256;

/// If `block` ends a cleanup, and only a `continue` takes its back edge, gives that edge the hints of the loop.
pub(super) fn restore_loop_metadata(body: &mut Body, block: Block, is_header: impl Fn(Block) -> bool) -> Option<()> {
    let switch = body.terminator(block);
    if body.op(switch) != Op::Switch || body.attachment(switch, MdKind::LOOP).is_some() {
        return None;
    }
    let (phi, Op::Phi) = body.definition(body.operand(switch, 0))? else { return None };
    body.targets(switch).find(|&target| is_header(target))?;
    let header = body.loop_closed_by(block, body.targets(switch))?;
    let node = body.users(header).take(MAX_STEPS).find_map(|jump| body.attachment(jump, MdKind::LOOP))?;
    if is_taken_only_after(body, switch, phi, LoopId { node, header }) {
        explain!(body, switch, "gets the hints of the loop that it closes");
        body.set_attachment(switch, MdKind::LOOP, Some(node));
    }
    Some(())
}

/// Whether each input of `phi` that sends `switch` to the loop's header comes by a jump with the loop's node.
fn is_taken_only_after(body: &Body, switch: Inst, phi: Inst, id: LoopId) -> bool {
    let mut pending: Vec<(Value, Block)> = body.incoming(phi).take(MAX_STEPS).collect();
    for _ in 0..MAX_STEPS {
        let Some((choice, source)) = pending.pop() else { return true };
        if let Some((inner, Op::Phi)) = body.definition(choice)
            && body.block_of(inner) != id.header
        {
            pending.extend(body.incoming(inner).take(MAX_STEPS));
            continue;
        }
        let goes_elsewhere = target_for(body, switch, choice).is_some_and(|target| target != id.header);
        if goes_elsewhere || ends_with(body, source, id.node) {
            continue;
        }
        // An inner cleanup that only the `continue` needs has no phi.
        match body.single_predecessor(source) {
            Some(earlier) => pending.push((choice, earlier)),
            None => return false,
        }
    }
    false
}

fn ends_with(body: &Body, block: Block, node: Md) -> bool {
    let jump = body.terminator(block);
    body.op(jump) == Op::Br && body.attachment(jump, MdKind::LOOP) == Some(node)
}
