//! The signatures of intrinsics: building a function type from overloads, and finding the overloads of one.

use std::fmt;

use smallvec::{SmallVec, smallvec};

use super::{Intrinsic, table};
use crate::{Context, FloatKind, Type, VectorType};

/// The types that an overloaded intrinsic leaves open, in the order of its name's suffixes.
pub type Overloads = SmallVec<[Type; 4]>;

/// Where a function type departs from an intrinsic's signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SignatureMismatch {
    /// The result has a type that the intrinsic cannot return.
    Result,
    /// The parameter at this index has a type that the intrinsic cannot take.
    Param(usize),
    /// The intrinsic has this many fixed parameters.
    ParamCount(usize),
    /// Whether the intrinsic takes `...`, unlike the function type.
    Variadic(bool),
}

impl fmt::Display for SignatureMismatch {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Result => write!(out, "the result type does not fit the intrinsic"),
            Self::Param(index) => write!(out, "the type of parameter {} does not fit the intrinsic", index + 1),
            Self::ParamCount(1) => write!(out, "the intrinsic takes 1 parameter"),
            Self::ParamCount(count) => write!(out, "the intrinsic takes {count} parameters"),
            Self::Variadic(true) => write!(out, "the intrinsic takes `...`"),
            Self::Variadic(false) => write!(out, "the intrinsic does not take `...`"),
        }
    }
}

impl std::error::Error for SignatureMismatch {}

/// What a signature allows in one position. Indices are those of overloads.
enum Pattern {
    Exact(Type),
    /// Defines an overload.
    Any(usize, Class),
    /// Defines an overload: a vector of pointers with the lanes of the second.
    PointersLike(usize, usize),
    /// Follows from an overload defined elsewhere.
    Derived(usize, Derivation),
    /// The scalar, in as many lanes as an overload has.
    InLanesOf(usize, Box<Pattern>),
}

#[derive(Clone, Copy)]
enum Class {
    Any,
    Int,
    Float,
    Vector,
    Ptr,
}

#[derive(Clone, Copy)]
enum Derivation {
    Same,
    Widened,
    Narrowed,
    /// The same bits in lanes halved this many times.
    Subdivided(u32),
    /// The number of lanes divided by this.
    Fraction(u32),
    Element,
    AsIntegers,
}

struct Signature {
    /// More than one result makes a literal struct.
    results: SmallVec<[Pattern; 2]>,
    params: SmallVec<[Pattern; 8]>,
    variadic: bool,
}

/// Reads the prefix code that the `IIT_*` records of `Intrinsics.td` define.
struct Decoder<'cx> {
    cx: &'cx Context,
    codes: &'static [u8],
}

impl Decoder<'_> {
    const STRUCT: u8 = 21;
    const VARIADIC: u8 = 26;

    /// The code 0 is `void`, as is the end.
    fn next(&mut self) -> u8 {
        self.codes.split_off_first().copied().unwrap_or(0)
    }

    fn signature(mut self) -> Signature {
        let mut result_count = 1;
        if let [Self::STRUCT, extra, rest @ ..] = self.codes {
            (result_count, self.codes) = (extra + 2, rest);
        }
        let results = (0..result_count).map(|_| self.pattern()).collect();
        let mut params = SmallVec::new();
        while !matches!(self.codes, [] | [Self::VARIADIC]) {
            params.push(self.pattern());
        }
        Signature { results, params, variadic: !self.codes.is_empty() }
    }

    fn pattern(&mut self) -> Pattern {
        // Most references to an overload hold its index above three bits for its class.
        let derived = |reference: u8, derivation| Pattern::Derived((reference >> 3).into(), derivation);
        match self.next() {
            15 => {
                let reference = self.next();
                let classes = [Class::Any, Class::Int, Class::Float, Class::Vector, Class::Ptr];
                match classes.get(usize::from(reference & 7)) {
                    Some(&class) => Pattern::Any((reference >> 3).into(), class),
                    None => derived(reference, Derivation::Same),
                }
            }
            22 => derived(self.next(), Derivation::Widened),
            23 => derived(self.next(), Derivation::Narrowed),
            27 => Pattern::Derived(self.next().into(), Derivation::Fraction(self.next().into())),
            28 => Pattern::InLanesOf((self.next() >> 3).into(), Box::new(self.pattern())),
            29 => Pattern::PointersLike(self.next().into(), self.next().into()),
            34 => derived(self.next(), Derivation::Element),
            36 => derived(self.next(), Derivation::Subdivided(1)),
            37 => derived(self.next(), Derivation::Subdivided(2)),
            38 => derived(self.next(), Derivation::AsIntegers),
            code => Pattern::Exact(self.exact(code)),
        }
    }

    fn next_type(&mut self) -> Type {
        let code = self.next();
        self.exact(code)
    }

    fn exact(&mut self, code: u8) -> Type {
        let cx = self.cx;
        let mut vector = |len| cx.vector_type(self.next_type(), len);
        match code {
            0 => Type::VOID,
            1 => Type::I1,
            2..=5 => Type::int(2 << code),
            6 => Type::float(FloatKind::Half),
            7 => Type::FLOAT,
            8 => Type::DOUBLE,
            9..=13 => vector(1 << (code - 8)),
            14 => Type::PTR,
            16 => vector(64),
            17 => cx.vector_type(Type::I64, 1),
            18 => Type::TOKEN,
            19 => Type::METADATA,
            20 => cx.struct_type(&[], false),
            24 => Type::ptr(self.next().into()),
            25 => vector(1),
            30 => Type::int(128),
            31 => vector(512),
            32 => vector(1024),
            33 => Type::float(FloatKind::Fp128),
            35 => {
                let fixed = cx.as_vector(self.next_type()).expect("only vectors are scalable");
                cx.vector_type_of(VectorType { scalable: true, ..fixed })
            }
            39 => vector(128),
            40 => Type::float(FloatKind::BFloat),
            41 => vector(256),
            42 => Type::X86_AMX,
            43 => Type::float(FloatKind::PpcFp128),
            44 => vector(3),
            // WebAssembly's `externref` and `funcref`.
            45 => Type::ptr(10),
            46 => Type::ptr(20),
            47 => Type::int(2),
            48 => Type::int(4),
            49 => cx.target_type(cx.intern("aarch64.svcount"), &[], &[]),
            50 => vector(6),
            51 => vector(10),
            52 => vector(2048),
            53 => vector(4096),
            _ => unreachable!("the table holds no type code {code}"),
        }
    }
}

fn narrowed(scalar: Type) -> Option<Type> {
    match scalar {
        Type::DOUBLE => Some(Type::FLOAT),
        Type::FLOAT => Some(Type::float(FloatKind::Half)),
        _ => scalar.int_width().filter(|width| width % 2 == 0).map(|width| Type::int(width / 2)),
    }
}

impl Derivation {
    fn apply(self, cx: &Context, ty: Type) -> Option<Type> {
        let scalar = cx.scalar_type(ty);
        let with_scalar = |scalar| Some(cx.with_scalar_type(ty, scalar));
        match self {
            Self::Same => Some(ty),
            Self::Widened => {
                with_scalar(Type::int(scalar.int_width().filter(|&width| width <= Type::MAX_INT_WIDTH / 2)? * 2))
            }
            Self::Narrowed => with_scalar(narrowed(scalar).filter(|_| !ty.is_float())?),
            Self::Subdivided(times) => {
                let vector = cx.as_vector(ty)?;
                let element = (0..times).try_fold(scalar, |element, _| narrowed(element))?;
                Some(cx.unchecked_vector_type(VectorType {
                    element,
                    len: vector.len.checked_mul(1 << times)?,
                    ..vector
                }))
            }
            Self::Fraction(parts) => {
                let vector = cx.as_vector(ty).filter(|vector| vector.len % parts == 0)?;
                Some(cx.unchecked_vector_type(VectorType { len: vector.len / parts, ..vector }))
            }
            Self::Element => ty.is_vector().then_some(scalar),
            Self::AsIntegers => {
                let width = scalar.int_width().or(scalar.float_kind().map(FloatKind::bits));
                with_scalar(Type::int(width.filter(|_| ty.is_vector())?))
            }
        }
    }
}

impl Pattern {
    fn defines(&self) -> Option<usize> {
        match *self {
            Self::Any(index, _) | Self::PointersLike(index, _) => Some(index),
            Self::Exact(_) | Self::Derived(..) | Self::InLanesOf(..) => None,
        }
    }

    /// The type in this position, unless `overloads` are not of the kinds allowed.
    fn resolve(&self, cx: &Context, overloads: &[Type]) -> Option<Type> {
        match *self {
            Self::Exact(ty) => Some(ty),
            Self::Any(index, class) => overloads.get(index).copied().filter(|&ty| match class {
                Class::Any => true,
                Class::Int => cx.scalar_type(ty).is_int(),
                Class::Float => cx.scalar_type(ty).is_float(),
                Class::Vector => ty.is_vector(),
                Class::Ptr => ty.is_ptr(),
            }),
            Self::PointersLike(index, model) => {
                let pointer = cx.as_vector(*overloads.get(index)?)?.element;
                let model = *overloads.get(model)?;
                let ty = cx.with_scalar_type(model, pointer);
                (pointer.is_ptr() && ty == overloads[index]).then_some(ty)
            }
            Self::Derived(index, derivation) => derivation.apply(cx, *overloads.get(index)?),
            Self::InLanesOf(index, ref scalar) => {
                Some(cx.with_scalar_type(*overloads.get(index)?, scalar.resolve(cx, overloads)?))
            }
        }
    }
}

impl Signature {
    fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        self.results.iter().chain(&self.params)
    }

    fn overload_count(&self) -> usize {
        self.patterns().filter_map(Pattern::defines).count()
    }

    fn result(&self, cx: &Context, overloads: &[Type]) -> Option<Type> {
        let types: Overloads =
            self.results.iter().map(|result| result.resolve(cx, overloads)).collect::<Option<_>>()?;
        Some(if let [only] = *types { only } else { cx.unchecked_struct_type(&types, false) })
    }
}

impl Intrinsic {
    fn signature(self, cx: &Context) -> Signature {
        Decoder { cx, codes: table::shape(self.0).signature }.signature()
    }

    /// How many types its signature leaves open.
    pub fn overload_count(self, cx: &Context) -> usize {
        self.signature(cx).overload_count()
    }

    /// Its function type for `overloads`; `None` if they are not as many or of the kinds that it takes.
    #[track_caller]
    pub fn function_type(self, cx: &Context, overloads: &[Type]) -> Option<Type> {
        cx.assert_owns_all(overloads);
        let signature = self.signature(cx);
        let params: SmallVec<[Type; 8]> =
            signature.params.iter().map(|param| param.resolve(cx, overloads)).collect::<Option<_>>()?;
        let result = signature.result(cx, overloads).filter(|_| overloads.len() == signature.overload_count())?;
        Some(cx.unchecked_function_type(result, &params, signature.variadic))
    }

    /// The overloads for which the intrinsic has the function type `ty`.
    #[track_caller]
    pub fn match_type(self, cx: &Context, ty: Type) -> Result<Overloads, SignatureMismatch> {
        let (signature, actual) = (self.signature(cx), cx.signature(ty));
        if actual.params.len() != signature.params.len() {
            return Err(SignatureMismatch::ParamCount(signature.params.len()));
        }
        let results = match signature.results.len() {
            1 => std::slice::from_ref(&actual.result),
            count => match cx.as_struct(actual.result) {
                Some(body) if body.fields.len() == count => &body.fields,
                _ => return Err(SignatureMismatch::Result),
            },
        };
        // A position may follow from a later one, so take all the overloads before checking any.
        let mut overloads: Overloads = smallvec![Type::VOID; signature.overload_count()];
        for (pattern, &ty) in signature.patterns().zip(results.iter().chain(&actual.params)) {
            if let Some(index) = pattern.defines() {
                overloads[index] = ty;
            }
        }
        if signature.result(cx, &overloads) != Some(actual.result) {
            return Err(SignatureMismatch::Result);
        }
        let mut params = signature.params.iter().zip(&actual.params);
        match params.position(|(pattern, &ty)| pattern.resolve(cx, &overloads) != Some(ty)) {
            Some(index) => Err(SignatureMismatch::Param(index)),
            None if actual.variadic != signature.variadic => Err(SignatureMismatch::Variadic(signature.variadic)),
            None => Ok(overloads),
        }
    }
}
