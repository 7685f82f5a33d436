//! Functions that move the lanes of 128-bit vectors about, in registers and through a stack slot.

use super::Function;

const SHAPES: [(usize, &str); 4] = [(16, "i8"), (8, "i16"), (4, "i32"), (2, "i64")];

/// A vector's name and its place in [`SHAPES`].
type Vector = (String, usize);

fn ty(shape: usize) -> String {
    format!("<{} x {}>", SHAPES[shape].0, SHAPES[shape].1)
}

pub(super) fn write(out: &mut Function, seed: u64) {
    let shape = out.rng.usize(..SHAPES.len());
    out.text += &format!("define void @f{seed}({0} %a, {0} %b, ptr noalias %p) {{\n", ty(shape));
    out.line("%slot = alloca [16 x i8], align 16");
    out.line(&format!("store {} %b, ptr %slot", ty(shape)));
    let mut vectors = vec![("%a".to_owned(), shape), ("%b".to_owned(), shape)];
    for _ in 0..out.rng.u32(2..9) {
        let (latest, other) = (vectors[vectors.len() - 1].clone(), out.pick(&vectors));
        let shape = if out.one_in(3) { out.rng.usize(..SHAPES.len()) } else { latest.1 };
        let [one, other] = [latest, other].map(|vector| cast(out, vector, shape));
        vectors.push((step(out, &one, &other, shape), shape));
    }
    let (last, shape) = vectors.pop().unwrap();
    let (result, ty) =
        if out.one_in(3) { (extract(out, &last, shape), SHAPES[shape].1.to_owned()) } else { (last, ty(shape)) };
    out.line(&format!("store {ty} {result}, ptr %p, align 1"));
    out.text += "  ret void\n}\n";
}

fn cast(out: &mut Function, (name, from): Vector, to: usize) -> String {
    if from == to { name } else { out.value(&format!("bitcast {} {name} to {}", ty(from), ty(to))) }
}

fn extract(out: &mut Function, vector: &str, shape: usize) -> String {
    let ((lanes, lane_type), ty) = (SHAPES[shape], ty(shape));
    let lane = out.rng.usize(..lanes);
    if !out.one_in(4) {
        return out.value(&format!("extractelement {ty} {vector}, i32 {lane}"));
    }
    let whole = out.value(&format!("bitcast {ty} {vector} to i128"));
    let shifted = out.value(&format!("lshr i128 {whole}, {}", lane * 128 / lanes));
    out.value(&format!("trunc i128 {shifted} to {lane_type}"))
}

fn shuffle(out: &mut Function, one: &str, other: &str, shape: usize) -> String {
    let (lanes, style) = (SHAPES[shape].0, out.rng.u32(..4));
    let mut pick = |lane: usize| match style {
        _ if out.one_in(24) => "i32 poison".to_owned(),
        0 => format!("i32 {}", lanes - 1 - lane),
        1 => format!("i32 {}", lane + lanes * out.rng.usize(..2)),
        2 => "i32 0".to_owned(),
        _ => format!("i32 {}", out.rng.usize(..2 * lanes)),
    };
    let mask = (0..lanes).map(&mut pick).collect::<Vec<_>>().join(", ");
    out.value(&format!("shufflevector {0} {one}, {0} {other}, <{lanes} x i32> <{mask}>", ty(shape)))
}

/// A vector that is computed from `one` and `other`.
fn step(out: &mut Function, one: &str, other: &str, shape: usize) -> String {
    let ((lanes, lane_type), ty) = (SHAPES[shape], ty(shape));
    let op = out.pick(&["add nsw", "and", "or", "xor", "mul"]);
    match out.rng.u32(..10) {
        0 | 1 => shuffle(out, one, other, shape),
        2 | 3 => {
            let (mut vector, mut scalar) = (out.pick(&[one, one, "poison"]).to_owned(), extract(out, other, shape));
            for _ in 0..out.rng.usize(1..=lanes) {
                if out.rng.bool() {
                    scalar = extract(out, other, shape);
                }
                let lane = out.rng.usize(..lanes);
                vector = out.value(&format!("insertelement {ty} {vector}, {lane_type} {scalar}, i32 {lane}"));
            }
            vector
        }
        4 => out.value(&format!("{op} {ty} {one}, {other}")),
        5 => out.value(&format!("{op} {ty} {one}, splat ({lane_type} -1)")),
        6 => out.value(&format!("freeze {ty} {one}")),
        7 => {
            let condition = out.value(&format!("icmp slt {ty} {one}, {other}"));
            let mask = out.value(&format!("sext <{lanes} x i1> {condition} to {ty}"));
            let [mask, one, other] = [&mask, one, other].map(|vector| cast(out, (vector.to_owned(), shape), 3));
            let inverse = out.value(&format!("xor <2 x i64> {mask}, splat (i64 -1)"));
            let [one, other] =
                [(mask, one), (inverse, other)].map(|(mask, arm)| out.value(&format!("and <2 x i64> {mask}, {arm}")));
            let merged = out.value(&format!("or <2 x i64> {one}, {other}"));
            cast(out, (merged, 3), shape)
        }
        _ => {
            let (offset, size) = (out.rng.usize(..lanes) * 16 / lanes, 16 / lanes);
            let (address, scalar) =
                (out.value(&format!("getelementptr i8, ptr %slot, i64 {offset}")), extract(out, one, shape));
            let access = out.pick(&[
                format!("store {lane_type} {scalar}, ptr {address}, align 1"),
                format!("store {ty} {one}, ptr %slot"),
                format!("call void @llvm.memcpy.p0.p0.i64(ptr {address}, ptr %p, i64 {}, i1 false)", 16 - offset),
                format!("call void @llvm.memset.p0.i64(ptr {address}, i8 7, i64 {size}, i1 false)"),
            ]);
            out.line(&access);
            out.value(&format!("load {ty}, ptr %slot"))
        }
    }
}
