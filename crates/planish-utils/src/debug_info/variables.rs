//! The variables of the source.

use std::borrow::Cow;

use planish_ir::{Body, Context, Field, Global, Md, MdKind, NodeKind, RecordKind, Symbols, Value};

use super::{DiFile, DiSubprogram, DiType, View};

/// A local variable, a parameter or a global variable of the source.
#[doc(alias("DILocalVariable", "DIGlobalVariable"))]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DiVariable<'cx>(View<'cx>);

impl<'cx> DiVariable<'cx> {
    /// The variable that lives at `value`, an `alloca`, argument or global; or else the first that has `value` as its
    /// value, as in optimized code. It looks through no `getelementptr` or load: find the object first.
    ///
    /// It may be only part of the variable, if that was split. For all that `value` stands for, give
    /// `body.record(record).variable` for each of `body.debug_users(value)` to [`Self::new`].
    #[doc(alias("findDVRDeclares", "findDbgValues", "findDbgUsers"))]
    #[track_caller]
    pub fn of(symbols: &'cx Symbols, body: &Body, value: impl Into<Value>) -> Option<Self> {
        let value = value.into();
        if let Some(constant) = value.as_const() {
            return Self::of_global(symbols, constant.as_global()?);
        }
        let rank = |record| {
            let data = body.record(record);
            let (is_address, expression) = match data.kind {
                RecordKind::Assign { address_expression, .. } if body.record_operands(record).next_back()? == value => {
                    (true, address_expression)
                }
                kind => (kind == RecordKind::Declare, data.expression?),
            };
            // With any other operator, the variable is only computed from the value.
            let expression = expression.as_expr()?;
            let is_plain = expression.operators(symbols).count() == usize::from(expression.fragment(symbols).is_some());
            let is_inlined = data.loc.is_some_and(|loc| loc.inlined_at(symbols).is_some());
            (is_address || is_plain).then_some(((!is_address, is_inlined, record.index()), data.variable))
        };
        Self::new(symbols, body.debug_users(value).filter_map(rank).min_by_key(|&(rank, _)| rank)?.1)
    }

    /// The variable that `global` holds, if it was compiled with debug info.
    #[doc(alias = "getDebugInfo")]
    #[track_caller]
    pub fn of_global(symbols: &'cx Symbols, global: Global) -> Option<Self> {
        let attached = symbols.global(global).attachments.get(symbols, MdKind::DBG)?;
        Self::new(symbols, View::new(symbols, attached, &[NodeKind::GlobalVariableExpression])?.get(Field::Var)?)
    }

    /// The view of `md`, if it is a `DILocalVariable` or a `DIGlobalVariable`.
    #[track_caller]
    pub fn new(cx: &'cx Context, md: Md) -> Option<Self> {
        View::new(cx, md, &[NodeKind::LocalVariable, NodeKind::GlobalVariable]).map(Self)
    }

    /// The node.
    pub fn md(self) -> Md {
        self.0.node.md()
    }

    /// The name in the source, or empty.
    #[doc(alias = "getName")]
    pub fn name(self) -> Cow<'cx, str> {
        self.0.text(Field::Name)
    }

    /// The file that declares it.
    #[doc(alias = "getFile")]
    pub fn file(self) -> Option<DiFile<'cx>> {
        self.0.file()
    }

    /// The line that declares it.
    #[doc(alias = "getLine")]
    pub fn line(self) -> u32 {
        self.0.number(Field::Line)
    }

    /// Its type, which has its size.
    #[doc(alias("getType", "getSizeInBits"))]
    pub fn ty(self) -> Option<DiType<'cx>> {
        DiType::new(self.0.cx, self.0.get(Field::Type)?)
    }

    /// For a parameter, its place among those of the source, from 1.
    #[doc(alias("getArg", "isParameter"))]
    pub fn parameter_number(self) -> Option<u32> {
        Some(self.0.number(Field::Arg)).filter(|&number| number != 0)
    }

    /// Whether it is a global or `static` variable.
    pub fn is_global(self) -> bool {
        self.0.node.kind() == NodeKind::GlobalVariable
    }

    /// The function that declares it, if any does.
    #[doc(alias = "getSubprogram")]
    pub fn function(self) -> Option<DiSubprogram<'cx>> {
        // Only a cycle of scopes, which is invalid, is longer than this.
        let limit = self.0.cx.metadata_counts().nodes;
        let mut scopes = std::iter::successors(Some(self.0), |inner| inner.follow(Field::Scope)).take(limit);
        scopes.find(|scope| scope.node.kind() == NodeKind::Subprogram).map(DiSubprogram)
    }
}
