//! A clone's signature: where each argument comes from, and which attributes are still true.

use planish_ir::{
    AttrKind, AttrList, AttrSet, Body, Const, GlobalData, Intrinsic, MdKind, Op, Symbols, TailKind, Type, print,
};

/// What takes the place of one of the original's arguments in a clone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgSource {
    /// The clone's parameter at this index.
    Param(usize),
    /// This constant. For an argument that no longer matters, use `poison`.
    Const(Const),
}

/// A checked request for a clone's signature.
pub(super) struct Reshape {
    pub(super) signature: Type,
    /// For each argument of the original.
    pub(super) sources: Vec<ArgSource>,
    is_identity: bool,
}

/// With these, the caller makes or lends the memory in a special way, which no constant can stand for.
const PASSED_SPECIALLY: [AttrKind; 4] =
    [AttrKind::ByVal, AttrKind::InAlloca, AttrKind::Preallocated, AttrKind::SwiftError];

impl Reshape {
    /// Panics unless `args` gives each argument of `body` one source of its type.
    #[track_caller]
    pub(super) fn new(body: &Body, signature: Type, args: &[(usize, ArgSource)]) -> Self {
        let (cx, name) = (body.cx(), print::global_name(body.cx(), body.function()));
        let Some(new) = cx.as_function(signature) else {
            panic!("{} is not a signature: make one with `function_type`", print::ty(cx, signature))
        };
        assert!(
            new.result.is_void() || new.result == body.result_type(),
            "a clone of {name} can return {} or void, but not {}",
            print::ty(cx, body.result_type()),
            print::ty(cx, new.result),
        );
        let mut given = vec![None; body.args().len()];
        for &(index, source) in args {
            let arg = body.arg(index);
            let shown = print::typed_value(body, arg);
            let ty = match source {
                ArgSource::Const(constant) => cx.const_type(constant),
                ArgSource::Param(param) if param < new.params.len() => new.params[param],
                ArgSource::Param(param) => panic!(
                    "`{shown}` of {name} is mapped to parameter {param}, but `{}` has none at that index",
                    print::ty(cx, signature),
                ),
            };
            assert!(
                ty == body.ty(arg),
                "`{shown}` of {name} is mapped to a value of type {}: give it one of its own type",
                print::ty(cx, ty),
            );
            assert!(given[index].replace(source).is_none(), "`{shown}` of {name} is mapped twice: map it once");
        }
        if let Some(index) = given.iter().position(Option::is_none) {
            panic!(
                "argument {index} of {name}, `{}`, is unmapped.\n\
                 Map it to a parameter of the clone or to a constant: `poison`, if it no longer matters.",
                print::typed_value(body, body.arg(index)),
            );
        }
        let sources: Vec<ArgSource> = given.into_iter().flatten().collect();
        let in_place = sources.iter().enumerate().all(|(index, &source)| source == ArgSource::Param(index));
        Self { signature, sources, is_identity: in_place && signature == body.signature() }
    }

    /// The original's arguments that each parameter stands for.
    fn origins(&self, symbols: &Symbols) -> Vec<Vec<usize>> {
        let mut origins = vec![Vec::new(); symbols.signature(self.signature).params.len()];
        for (index, &source) in self.sources.iter().enumerate() {
            if let ArgSource::Param(param) = source {
                origins[param].push(index);
            }
        }
        origins
    }

    /// Why `body` cannot take this signature, if it cannot.
    pub(super) fn check(&self, symbols: &Symbols, body: &Body) -> Result<(), String> {
        if self.is_identity {
            return Ok(());
        }
        let (attrs, origins) = (symbols.function_attrs(body.function()), self.origins(symbols));
        for (arg, &source) in body.args().zip(&self.sources) {
            let has_own_param = matches!(source, ArgSource::Param(param) if origins[param].len() == 1);
            if !has_own_param && attrs.param(symbols, arg.index()).has_any(symbols, &PASSED_SPECIALLY) {
                return Err(format!("the way that {} is passed needs a parameter of its own", print::value(body, arg)));
            }
        }
        let loses_varargs = !symbols.signature(self.signature).variadic;
        let loses_result = symbols.signature(self.signature).result != body.result_type();
        let obstacle = |inst| match body.op(inst) {
            Op::Call(_, Some(TailKind::MustTail)) => Some("its musttail call fixes its signature"),
            _ if loses_varargs && body.intrinsic(inst) == Some(Intrinsic::VA_START) => Some("it must stay variadic"),
            _ if loses_result && body.intrinsic(inst) == Some(Intrinsic::EXPERIMENTAL_DEOPTIMIZE) => {
                Some("it deoptimizes, so it must keep its result")
            }
            _ => None,
        };
        let naked = attrs.has(symbols, AttrKind::Naked).then_some("it is naked, so its assembly fixes its signature");
        naked.or_else(|| body.all_insts().find_map(obstacle)).map_or(Ok(()), |reason| Err(reason.into()))
    }

    /// Gives the properties of the original the new signature, and drops what spoke of the old one.
    pub(super) fn apply(&self, symbols: &Symbols, data: &mut GlobalData) {
        if self.is_identity {
            return;
        }
        let about_signature =
            [MdKind::TYPE, MdKind::KCFI_TYPE, MdKind::FUNC_SANITIZE, MdKind::CALLBACK, MdKind::CALLEE_TYPE];
        data.attachments = data.attachments.retain(symbols, |kind, _| !about_signature.contains(&kind));
        data.value_type = self.signature;
        if let Some(function) = data.as_function_mut() {
            function.attrs = self.attributes(symbols, function.attrs);
        }
    }

    fn attributes(&self, symbols: &Symbols, old: AttrList) -> AttrList {
        let without = |set: AttrSet, kinds: &[AttrKind]| {
            set.retain(symbols, |attr| attr.kind().is_none_or(|kind| !kinds.contains(&kind)))
        };
        let returns = !symbols.signature(self.signature).result.is_void();
        let param = |(param, origins): (usize, Vec<usize>)| {
            let [origin] = origins[..] else { return AttrSet::EMPTY };
            let mut lost = vec![AttrKind::AllocAlign, AttrKind::AllocPtr];
            lost.extend((!returns).then_some(AttrKind::Returned));
            lost.extend((param > 1).then_some(AttrKind::StructRet));
            without(old.param(symbols, origin), &lost)
        };
        let params: Vec<AttrSet> = self.origins(symbols).into_iter().enumerate().map(param).collect();

        let mut lost = vec![AttrKind::AllocSize, AttrKind::AllocKind];
        // What was reached through a bound argument is no longer argument memory.
        let may_be_address = |&source: &ArgSource| {
            let ArgSource::Const(constant) = source else { return false };
            let scalar = symbols.scalar_type(symbols.const_type(constant));
            !scalar.is_int() && !scalar.is_float()
        };
        lost.extend(self.sources.iter().any(may_be_address).then_some(AttrKind::Memory));
        let function = without(old.function(symbols), &lost).without_string(symbols, "alloc-family");
        AttrList::new(symbols, function, if returns { old.ret(symbols) } else { AttrSet::EMPTY }, &params)
    }
}
