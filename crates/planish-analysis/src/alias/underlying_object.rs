//! The underlying object of a pointer: the allocation that it points into.

use planish_ir::{AttrKind, Body, CastOp, ConstKind, ExprOp, GlobalKind, Op, Symbols, Value, ValueKind};
use smallvec::{SmallVec, smallvec};

/// How many values the search for an object looks at.
const MAX_VISITED: usize = 24;
/// The most objects that one pointer is known to choose among.
const MAX_ROOTS: usize = 4;

/// Where a pointer comes from.
///
/// ```
/// use planish::analysis::{Object, ObjectKind};
///
/// let text = "
///     define void @f(i64 %i) {
///       %buffer = alloca [8 x i32]
///       %element = getelementptr i32, ptr %buffer, i64 %i
///       ret void
///     }";
/// let module = planish::parse(text, "in.ll")?;
/// let body = module.bodies().next().unwrap();
/// let [buffer, element, _] = body.all_insts().collect::<Vec<_>>()[..] else { unreachable!() };
/// let object = Object::of(&module, body, element.into());
///
/// assert_eq!((object.root, object.kind, object.size), (buffer.into(), ObjectKind::Slot, Some(32)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "getUnderlyingObject")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Object {
    /// The pointer that it is derived from.
    pub root: Value,
    /// What that is.
    pub kind: ObjectKind,
    /// The size of the allocation in bytes, if known.
    pub size: Option<u64>,
    /// Whether nothing writes to it while the function runs.
    pub is_constant: bool,
}

/// What an [`Object`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ObjectKind {
    /// An `alloca` of the entry block, or a `byval` argument: it ends with the function.
    Slot,
    /// The result of a `noalias` call, such as `malloc`.
    Fresh,
    /// A `noalias` argument.
    ExclusiveArg,
    /// A global variable or function.
    Global,
    /// Any other argument.
    Arg,
    /// A pointer that was loaded, returned by a call or made from an integer: it can only be one that had escaped.
    Recovered,
    /// Anything.
    Unknown,
}

impl ObjectKind {
    /// Whether only pointers derived from the root can reach it, until one of them escapes.
    #[doc(alias = "isIdentifiedFunctionLocal")]
    pub fn is_local(self) -> bool {
        matches!(self, Self::Slot | Self::Fresh | Self::ExclusiveArg)
    }

    /// Whether it is distinct from every other identified object.
    #[doc(alias = "isIdentifiedObject")]
    pub fn is_identified(self) -> bool {
        self.is_local() || self == Self::Global
    }
}

impl Object {
    /// The object of `pointer`, looking through offsets, and through phis and selects with one underlying object.
    #[track_caller]
    pub fn of(symbols: &Symbols, body: &Body, pointer: Value) -> Self {
        body.assert_contains(pointer);
        match underlying_objects(symbols, body, pointer).as_deref() {
            Some(&[root]) => Self::at(symbols, body, root),
            _ => Self::unknown(pointer),
        }
    }

    /// The same, and if phis and selects choose among a few objects, those.
    #[doc(alias = "getUnderlyingObjects")]
    pub(super) fn with_alternatives(symbols: &Symbols, body: &Body, pointer: Value) -> (Self, Box<[Self]>) {
        match underlying_objects(symbols, body, pointer).as_deref() {
            Some(&[root]) => (Self::at(symbols, body, root), Box::default()),
            roots => {
                let objects = roots.into_iter().flatten().map(|&root| Self::at(symbols, body, root));
                (Self::unknown(pointer), objects.collect())
            }
        }
    }

    fn unknown(root: Value) -> Self {
        Self { root, kind: ObjectKind::Unknown, size: None, is_constant: false }
    }

    /// The object that starts at `root`, which is not traced back.
    pub(crate) fn at(symbols: &Symbols, body: &Body, root: Value) -> Self {
        let plain = |kind| Self { kind, ..Self::unknown(root) };
        match root.kind() {
            ValueKind::Inst(inst) => match body.op(inst) {
                Op::Alloca(_) if body.is_static_slot(inst) => {
                    Self { size: body.slot_size(inst), ..plain(ObjectKind::Slot) }
                }
                Op::Load(_) | Op::Cast(CastOp::IntToPtr) | Op::ExtractValue(_) => plain(ObjectKind::Recovered),
                _ => match body.call(inst) {
                    Some(call) if symbols.call_result_has(&call, AttrKind::NoAlias) => plain(ObjectKind::Fresh),
                    Some(_) => plain(ObjectKind::Recovered),
                    None => Self::unknown(root),
                },
            },
            ValueKind::Arg(arg) => match symbols.function_attrs(body.function()).param(symbols, arg.index()) {
                attrs if attrs.has(symbols, AttrKind::ByVal) => plain(ObjectKind::Slot),
                // While a coroutine is suspended, its caller may reach the memory again.
                attrs
                    if attrs.has(symbols, AttrKind::NoAlias)
                        && !symbols.function_attrs(body.function()).has(symbols, AttrKind::PresplitCoroutine) =>
                {
                    Self { is_constant: attrs.has(symbols, AttrKind::ReadOnly), ..plain(ObjectKind::ExclusiveArg) }
                }
                _ => plain(ObjectKind::Arg),
            },
            _ => match root.as_global().map(|global| (global, symbols.global(global))) {
                Some((global, data)) if let GlobalKind::Variable(variable) = &data.kind => {
                    let size = symbols
                        .definitive_initializer(global)
                        .and_then(|_| symbols.alloc_size(data.value_type).fixed());
                    Self { size, is_constant: variable.constant, ..plain(ObjectKind::Global) }
                }
                _ => Self::unknown(root),
            },
        }
    }
}

/// The pointer that `value` is an offset from, or a cast of.
#[inline]
fn offset_source(symbols: &Symbols, body: &Body, value: Value) -> Option<Value> {
    if let Some((inst, op)) = body.definition(value) {
        return matches!(op, Op::Gep(_) | Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast))
            .then(|| body.operand(inst, 0));
    }
    let ConstKind::Expr(expr) = symbols.const_kind(value.as_const()?) else { return None };
    matches!(expr.op, ExprOp::Gep { .. } | ExprOp::Cast(CastOp::AddrSpaceCast)).then(|| expr.operands[0].into())
}

fn underlying_objects(symbols: &Symbols, body: &Body, pointer: Value) -> Option<SmallVec<[Value; MAX_ROOTS]>> {
    // Most pointers are a few offsets from their object, with no choice on the way.
    let (mut base, mut steps) = (pointer, 1);
    while let Some(source) = offset_source(symbols, body, base) {
        (base, steps) = (source, steps + 1);
        if steps > MAX_VISITED {
            return None;
        }
    }
    if !matches!(body.definition(base), Some((_, Op::Select | Op::Phi))) {
        return Some(smallvec![base]);
    }

    let mut seen: SmallVec<[Value; MAX_VISITED]> = smallvec![base];
    let (mut roots, mut next) = (SmallVec::new(), 0);
    while let Some(&value) = seen.get(next) {
        next += 1;
        let mut follow = |source: Value| {
            if !seen.contains(&source) {
                seen.push(source);
            }
        };
        match body.definition(value) {
            Some((inst, Op::Select)) => body.operands(inst).skip(1).for_each(follow),
            Some((inst, Op::Phi)) if body.operands(inst).len() > 2 * MAX_VISITED => return None,
            Some((inst, Op::Phi)) => body.incoming(inst).for_each(|(input, _)| follow(input)),
            _ if let Some(source) = offset_source(symbols, body, value) => follow(source),
            _ if roots.len() == MAX_ROOTS => return None,
            _ => roots.push(value),
        }
        if seen.len() > MAX_VISITED {
            return None;
        }
    }
    Some(roots)
}
