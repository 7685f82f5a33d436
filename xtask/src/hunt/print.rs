//! Writes programs as one LLVM module.

use std::fmt::{self, Display, Formatter};

use super::program::*;

const PRELUDE: &str = r#"target triple = "x86_64-pc-linux-gnu"

declare void @hunt_observe(i64) nounwind willreturn memory(inaccessiblemem: readwrite)
declare void @hunt_digest(ptr captures(none), i64) nounwind willreturn memory(argmem: read, inaccessiblemem: readwrite)
declare void @hunt_throw_if(i1 zeroext)
declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_begin_catch(ptr) nounwind
declare void @__cxa_end_catch() nounwind

!0 = !{!12, !12, i64 0}
!1 = !{!13, !13, i64 0}
!2 = !{!14, !12, i64 0}
!3 = !{!14, !12, i64 4}
!4 = !{!14, !13, i64 8}
!10 = !{!"root"}
!11 = !{!"char", !10, i64 0}
!12 = !{!"int", !11, i64 0}
!13 = !{!"long", !11, i64 0}
!14 = !{!"struct", !12, i64 0, !12, i64 4, !13, i64 8}
"#;

const RECORD: &str = "{ i64, i32, [2 x i16] }";
const FLOAT_PREDICATES: [&str; 16] =
    ["false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true"];
const KEYWORDS: [(Promises, &str); 11] = [
    (Promises::INBOUNDS, " inbounds"),
    (Promises::NUW, " nuw"),
    (Promises::NSW, " nsw"),
    (Promises::EXACT, " exact"),
    (Promises::DISJOINT, " disjoint"),
    (Promises::NNEG, " nneg"),
    (Promises::SAMESIGN, " samesign"),
    (Promises::NOUNDEF, " noundef"),
    (Promises::NONNULL, " nonnull"),
    (Promises::NOALIAS, " noalias"),
    (Promises::DEREFERENCEABLE, " dereferenceable(16)"),
];

/// Displays as the programs, with the table of calls that the runtime makes.
pub struct Module<'a>(pub &'a [Program]);

impl Display for Module<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "{PRELUDE}")?;
        let (call, mut calls) = ("{ ptr, i64, i64, i64 }", Vec::new());
        for program in self.0 {
            Printer(program).program(out)?;
            let entry = Printer(program).function_name(program.functions.len() - 1);
            let row = |[a, b, c]: &[u64; 3]| format!("{call} {{ ptr {entry}, i64 {a}, i64 {b}, i64 {c} }}");
            calls.extend(program.inputs.iter().map(row));
        }
        calls.push(format!("{call} zeroinitializer"));
        writeln!(out, "@hunt_calls = constant [{} x {call}] [\n  {}\n]", calls.len(), calls.join(",\n  "))
    }
}

impl Display for Ty {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self.scalar {
            _ if self.lanes > 1 => write!(out, "<{} x {}>", self.lanes, self.with_lanes(1)),
            Scalar::Void => out.write_str("void"),
            Scalar::Int(width) => write!(out, "i{width}"),
            Scalar::Double => out.write_str("double"),
            Scalar::Ptr => out.write_str("ptr"),
        }
    }
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

fn constant(ty: Ty, lanes: &[u128]) -> String {
    let element = ty.with_lanes(1);
    match ty.scalar {
        _ if ty.lanes > 1 => {
            format!("<{}>", list(lanes.iter().map(|&l| format!("{element} {}", constant(element, &[l])))))
        }
        Scalar::Double => format!("0x{:016X}", lanes[0]),
        Scalar::Ptr => "null".into(),
        _ => signed(lanes[0], ty.width()).to_string(),
    }
}

fn keywords(promises: Promises) -> String {
    KEYWORDS.iter().filter(|(promise, _)| promises.contains(*promise)).map(|(_, word)| *word).collect()
}

fn passing(param: &Node) -> String {
    match param.op {
        Op::Param(Passing::ByVal) => format!(" byval({RECORD}) align 8"),
        Op::Param(Passing::StructReturn) => format!(" sret({RECORD}) align 8"),
        _ => String::new(),
    }
}

/// A type of `size` bytes.
fn storage(size: u64) -> String {
    match size {
        1 | 2 | 4 | 8 => Ty::int(size as u32 * 8).to_string(),
        RECORD_SIZE => RECORD.into(),
        _ => format!("[{size} x i8]"),
    }
}

struct Printer<'a>(&'a Program);

impl Printer<'_> {
    fn function_name(&self, index: usize) -> String {
        format!("@f{}.{index}", self.0.seed)
    }

    /// The metadata that lists the scope of `declaration`, which has a domain to itself.
    fn scope_list(&self, declaration: Id) -> String {
        let name = format!("{}.{declaration}", self.0.seed);
        format!(r#"!{{!{{!"scope{name}", !{{!"domain{name}"}}}}}}"#)
    }

    fn value(&self, id: Id) -> String {
        let node = &self.0.nodes[id];
        match &node.op {
            Op::Constant(lanes) => constant(node.ty, lanes),
            Op::Unspecified(word) => (*word).into(),
            Op::Global(index) => format!("@g{}.{index}", self.0.seed),
            _ => format!("%v{id}"),
        }
    }

    fn typed(&self, id: Id) -> String {
        format!("{} {}", self.0.nodes[id].ty, self.value(id))
    }

    fn program(&self, out: &mut Formatter) -> fmt::Result {
        for (index, Global { is_internal, is_constant, element, values }) in self.0.globals.iter().enumerate() {
            let linkage = if *is_internal { "internal " } else { "" };
            let kind = if *is_constant { "constant" } else { "global" };
            let typed = |&bits: &u128| format!("{element} {}", constant(*element, &[bits]));
            let value = match &values[..] {
                _ if *element == Ty::PTR => self.typed(SPARE_MEMORY),
                [only] => typed(only),
                _ => format!("[{} x {element}] [{}]", values.len(), list(values.iter().map(typed))),
            };
            writeln!(out, "@g{}.{index} = {linkage}{kind} {value}, align 16", self.0.seed)?;
        }
        (0..self.0.functions.len()).try_for_each(|index| self.function(out, index))
    }

    fn function(&self, out: &mut Formatter, index: usize) -> fmt::Result {
        let Function { linkage, attributes, result, params, blocks, .. } = &self.0.functions[index];
        let params = list(params.iter().map(|&id| {
            let param @ Node { ty, promises, .. } = &self.0.nodes[id];
            let range = promises.contains(Promises::RANGE).then(|| format!(" range({ty} 0, {RANGE_END})"));
            format!("{ty}{}{}{} %v{id}", passing(param), keywords(*promises), range.unwrap_or_default())
        }));
        let invokes = blocks.iter().any(|block| matches!(block.end, Terminator::Invoke(..)));
        let personality = if invokes { "personality ptr @__gxx_personality_v0" } else { "" };
        let name = self.function_name(index);
        writeln!(out, "\ndefine {linkage} {result} {name}({params}) {attributes} {personality} {{")?;

        let mut incoming = vec![Vec::new(); blocks.len()];
        for (source, block) in blocks.iter().enumerate() {
            block.end.edges().into_iter().for_each(|edge| incoming[edge.target].push((source, edge)));
        }
        for (number, block) in blocks.iter().enumerate() {
            writeln!(out, "b{number}:")?;
            for (place, &phi) in block.phis.iter().enumerate() {
                let input =
                    |(source, edge): &(usize, &Edge)| format!("[ {}, %b{source} ]", self.value(edge.values[place]));
                writeln!(out, "  %v{phi} = phi {} {}", self.0.nodes[phi].ty, list(incoming[number].iter().map(input)))?;
            }
            for text in block.insts.iter().filter_map(|&id| self.inst(id, "call")) {
                writeln!(out, "  {text}")?;
            }
            writeln!(out, "  {}", self.terminator(&block.end))?;
        }
        writeln!(out, "}}")
    }

    fn terminator(&self, end: &Terminator) -> String {
        let label = |edge: &Edge| format!("label %b{}", edge.target);
        match end {
            Terminator::Unreachable => "unreachable".into(),
            Terminator::Jump(edge) => format!("br {}", label(edge)),
            Terminator::Branch(test, [yes, no]) => format!("br {}, {}, {}", self.typed(*test), label(yes), label(no)),
            Terminator::Switch(value, cases, default) => {
                let ty = self.0.nodes[*value].ty;
                let case = |(bits, edge): &(u128, Edge)| format!(" {ty} {}, {}", constant(ty, &[*bits]), label(edge));
                format!(
                    "switch {}, {} [{} ]",
                    self.typed(*value),
                    label(default),
                    cases.iter().map(case).collect::<String>()
                )
            }
            Terminator::Invoke(call, [normal, unwind]) => {
                let call = self.inst(*call, "invoke").expect("an invoke is never erased");
                format!("{call} to {} unwind {}", label(normal), label(unwind))
            }
            Terminator::Return(value) => format!("ret {}", value.map_or("void".into(), |value| self.typed(value))),
            Terminator::Resume(pad) => format!("resume {{ ptr, i32 }} %v{pad}"),
        }
    }

    /// The text of an instruction, unless it has become a constant. `call` is the keyword for a call that may throw.
    fn inst(&self, id: Id, call: &str) -> Option<String> {
        let Node { op, ty, operands, promises, alias_scope } = &self.0.nodes[id];
        let (flags, has) = (keywords(*promises), |promise| promises.contains(promise));
        let all = list(operands.iter().map(|&operand| self.typed(operand)));
        let pair = || format!("{}, {}", self.typed(operands[0]), self.value(operands[1]));
        let first_ty = || self.0.nodes[operands[0]].ty;
        // There is one thread, so the ordering may be any.
        let ordering = |allowed: &[&'static str]| allowed[id % allowed.len()];
        let update_ordering = ordering(&["monotonic", "acquire", "release", "acq_rel", "seq_cst"]);
        let atomic = if has(Promises::ATOMIC) { " atomic" } else { "" };
        let access = |ty: Ty, tag: Tag, one_way| {
            let mut text = match has(Promises::ATOMIC) {
                true => format!(" {}, align {}", ordering(&["unordered", "monotonic", one_way, "seq_cst"]), ty.align()),
                false => format!(", align {}", if has(Promises::ALIGNED) { ty.align() } else { 1 }),
            };
            if has(Promises::TBAA) {
                text += &format!(", !tbaa !{}", tag as u8);
            }
            if let Some(ScopeUse { declaration, is_inside }) = alias_scope.filter(|_| has(Promises::SCOPED)) {
                let kind = if is_inside { "alias.scope" } else { "noalias" };
                text += &format!(", !{kind} {}", self.scope_list(declaration));
            }
            text
        };
        let aligned = |index: usize| {
            format!("ptr align {} {}", if has(Promises::ALIGNED) { 8 } else { 1 }, self.value(operands[index]))
        };
        let text = match op {
            Op::Constant(_) | Op::Unspecified(_) | Op::Global(_) | Op::Param(_) | Op::Phi => return None,
            Op::Binary(op) => format!("{}{flags} {}", op.name(), pair()),
            Op::Float(op) => format!("{} {}", op.name(), pair()),
            Op::Compare(predicate) => format!("icmp{flags} {} {}", predicate.name(), pair()),
            Op::FloatCompare(outcomes) => format!("fcmp {} {}", FLOAT_PREDICATES[*outcomes as usize], pair()),
            Op::Cast(cast) => format!("{}{flags} {all} to {ty}", format!("{cast:?}").to_lowercase()),
            Op::Select => format!("select {all}"),
            Op::Freeze => format!("freeze {all}"),
            Op::Intrinsic(which @ (Intrinsic::Abs | Intrinsic::CtLz | Intrinsic::CtTz)) => {
                format!("call {ty} @llvm.{}({all}, i1 {})", which.name(), has(Promises::NOT_EXTREME))
            }
            Op::Intrinsic(which) => format!("call {ty} @llvm.{}({all})", which.name()),
            Op::Checked { op, is_signed, field } => {
                let (both, sign) = (format!("{{ {}, i1 }}", first_ty()), if *is_signed { 's' } else { 'u' });
                let checked = format!("%t{id} = call {both} @llvm.{sign}{}.with.overflow({all})", op.name());
                return Some(format!("{checked}\n  %v{id} = extractvalue {both} %t{id}, {field}"));
            }
            Op::Extract(lane) => format!("extractelement {all}, i32 {lane}"),
            Op::Insert(lane) => format!("insertelement {all}, i32 {lane}"),
            Op::Shuffle(lanes) => {
                format!(
                    "shufflevector {all}, <{} x i32> <{}>",
                    lanes.len(),
                    list(lanes.iter().map(|l| format!("i32 {l}")))
                )
            }
            Op::Reduce(op) => format!("call {ty} @llvm.vector.reduce.{}({all})", op.name()),
            Op::Assume => format!("call void @llvm.assume({all})"),
            Op::Slot { size, .. } => format!("alloca {}, align 16", storage(*size)),
            Op::LifetimeStart => format!("call void @llvm.lifetime.start({all})"),
            Op::LifetimeEnd => format!("call void @llvm.lifetime.end({all})"),
            Op::Malloc(size) => format!("call ptr @malloc(i64 {size})"),
            Op::Free => format!("call void @free({all})"),
            Op::Offset(stride) => format!("getelementptr{flags} {}, {all}", storage(*stride)),
            Op::Load(tag) => {
                let facts = [
                    (Promises::NOUNDEF, ", !noundef !{}".into()),
                    (Promises::NONNULL, ", !nonnull !{}".into()),
                    (Promises::RANGE, format!(", !range !{{{ty} 0, {ty} {RANGE_END}}}")),
                ];
                let facts: String = facts.into_iter().filter(|fact| has(fact.0)).map(|fact| fact.1).collect();
                format!("load{atomic} {ty}, {all}{}{facts}", access(*ty, *tag, "acquire"))
            }
            Op::Store(tag) => format!("store{atomic} {all}{}", access(first_ty(), *tag, "release")),
            Op::AtomicUpdate(op) => format!("atomicrmw {} {all} {update_ordering}", op.map_or("xchg", Binary::name)),
            Op::CompareExchange => {
                let exchange = format!("%t{id} = cmpxchg {all} {update_ordering} monotonic");
                return Some(format!("{exchange}\n  %v{id} = extractvalue {{ {ty}, i1 }} %t{id}, 0"));
            }
            Op::Fence => format!("fence {}", ordering(&["acquire", "release", "acq_rel", "seq_cst"])),
            Op::DeclareScope => {
                format!("call void @llvm.experimental.noalias.scope.decl(metadata {})", self.scope_list(id))
            }
            Op::Fill => {
                format!(
                    "call void @llvm.memset({}, {}, {}, i1 0)",
                    aligned(0),
                    self.typed(operands[1]),
                    self.typed(operands[2])
                )
            }
            Op::Copy => {
                let name = if has(Promises::DISJOINT) { "memcpy" } else { "memmove" };
                format!("call void @llvm.{name}({}, {}, {}, i1 0)", aligned(0), aligned(1), self.typed(operands[2]))
            }
            Op::CopyRecord => {
                let [to, from] = [0, 1].map(|index| self.typed(operands[index]));
                format!("%t{id} = load {RECORD}, {from}, align 1\n  store {RECORD} %t{id}, {to}, align 1")
            }
            Op::Call(callee) => {
                let params = self.0.functions[*callee].params.iter().map(|&param| &self.0.nodes[param]);
                let arg = |(param, &arg): (&Node, &Id)| format!("{}{} {}", param.ty, passing(param), self.value(arg));
                format!("{call} {ty} {}({})", self.function_name(*callee), list(params.zip(operands).map(arg)))
            }
            Op::Observe => format!("call void @hunt_observe({all})"),
            Op::Digest(size) => format!("call void @hunt_digest({all}, i64 {size})"),
            Op::ThrowIf => format!("{call} void @hunt_throw_if(i1 zeroext {})", self.value(operands[0])),
            Op::Catch => format!(
                "%v{id} = landingpad {{ ptr, i32 }} catch ptr null\n  %t{id} = extractvalue {{ ptr, i32 }} %v{id}, 0\n  \
                 %u{id} = call ptr @__cxa_begin_catch(ptr %t{id})\n  call void @__cxa_end_catch()"
            ),
            Op::Cleanup => format!("%v{id} = landingpad {{ ptr, i32 }} cleanup"),
        };
        Some(if *ty == Ty::VOID { text } else { format!("%v{id} = {text}") })
    }
}
