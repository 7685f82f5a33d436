//! Gated SSA. Each compound gate is printed once, under a name, so that the text is as small as the graph.

use std::fmt::{self, Write};

use planish_analysis::{Edge, Gate, GateKind, GatedInput, GatedPhi, GatedSsa, Loops};
use planish_ir::{Body, Op};
use planish_pass::FunctionCx;

use super::{Labels, joined};

pub(super) fn print(body: &Body, cx: &FunctionCx<'_>, labels: &Labels<'_>, out: &mut String) -> fmt::Result {
    let (gates, loops) = (cx.analysis::<GatedSsa>(body), cx.analysis::<Loops>(body));
    writeln!(out, "Gated SSA for function: {}", labels.function())?;
    let (mut names, mut compounds) = (Vec::<String>::new(), 0);
    for gate in gates.all() {
        let kind = gates.kind(body, gate);
        let mut text = match kind {
            GateKind::Always => "true".to_owned(),
            GateKind::Takes(edge) => condition(body, labels, edge),
            GateKind::Through(block) => format!("through({})", labels.of(block)),
            GateKind::And(first, second) => format!("{} and {}", names[first.index()], names[second.index()]),
            GateKind::Or(one, other) => format!("{} or {}", names[one.index()], names[other.index()]),
            GateKind::Not(opposite) => format!("not {}", names[opposite.index()]),
        };
        if let GateKind::And(..) | GateKind::Or(..) | GateKind::Not(_) = kind {
            compounds += 1;
            writeln!(out, "  g{compounds} = {text}")?;
            text = format!("g{compounds}");
        }
        names.push(text);
    }

    let name = |gate: Gate| &names[gate.index()];
    let gamma = |inputs: &[GatedInput]| {
        let arms = inputs.iter().map(|input| format!("{} -> {}", name(input.gate), labels.of(input.value)));
        format!("gamma({})", joined(arms, ", "))
    };
    let choice = |inputs: &[GatedInput]| match inputs {
        [only] => labels.of(only.value).to_string(),
        _ => gamma(inputs),
    };
    for block in body.blocks() {
        let Some(path) = gates.path_condition(body, block) else {
            writeln!(out, "  {}: unreachable", labels.of(block))?;
            continue;
        };
        let remark = if gates.is_irreducible(body, block) { ", in an irreducible region" } else { "" };
        writeln!(out, "  {}: when {}{remark}", labels.of(block), name(path))?;
        for phi in body.phis(block) {
            let function = match gates.phi(body, phi) {
                GatedPhi::Gamma(inputs) => gamma(&inputs),
                GatedPhi::Mu { initial, repeated } => format!("mu({}, {})", choice(&initial), choice(&repeated)),
                GatedPhi::Irreducible => "irreducible".to_owned(),
            };
            writeln!(out, "    {} = {function}", labels.of(phi))?;
        }
        for (inst, eta) in
            body.insts(block).flat_map(|inst| gates.etas(body, inst).into_iter().map(move |eta| (inst, eta)))
        {
            let (value, header) = (labels.of(inst), labels.of(loops.header(body, eta.leaves)));
            writeln!(out, "    {value} after loop {header} = eta({}, {value})", name(eta.gate))?;
        }
    }
    Ok(())
}

/// What made the edge's source take it.
fn condition(body: &Body, labels: &Labels<'_>, edge: Edge) -> String {
    let (jump, from) = (body.terminator(edge.from), labels.of(edge.from));
    let operand = |index: u32| labels.of(body.operand(jump, index as usize));
    match (body.op(jump), edge.index) {
        (Op::CondBr, 0) => operand(0).to_string(),
        (Op::CondBr, _) => format!("!{}", operand(0)),
        (Op::Switch, 0) => format!("default({from})"),
        (Op::Switch, case) => format!("{}=={}", operand(0), operand(2 * case)),
        (Op::Invoke(_), 0) => format!("returns({from})"),
        (Op::Invoke(_), _) => format!("unwinds({from})"),
        _ => format!("jumps({from}, {})", labels.of(edge.to)),
    }
}
