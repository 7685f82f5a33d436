//! The families of methods that return a retained object.

use planish_ir::{Body, Global, Inst, Symbols};

use crate::classes::Send;

/// The attribute that names the [`Family`] of a method's function, for the calls that reach it directly.
pub(crate) const FAMILY: &str = "objc_family";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    Alloc,
    Copy,
    Init,
    New,
}

impl Family {
    const NAMES: [(&str, Self); 5] = [
        ("alloc", Self::Alloc),
        ("copy", Self::Copy),
        ("init", Self::Init),
        ("mutableCopy", Self::Copy),
        ("new", Self::New),
    ];

    /// The family that the first word of `selector` names.
    pub(crate) fn of_selector(selector: &[u8]) -> Option<Self> {
        let name = &selector[selector.iter().take_while(|&&byte| byte == b'_').count()..];
        let is_first_word = |word: &str| {
            name.strip_prefix(word.as_bytes()).is_some_and(|rest| !rest.first().is_some_and(u8::is_ascii_lowercase))
        };
        Self::NAMES.into_iter().find(|(word, _)| is_first_word(word)).map(|(_, family)| family)
    }

    /// The family of the method that `inst` calls: by a send, directly, or through the runtime's shortcut.
    pub(crate) fn of_call(symbols: &Symbols, body: &Body, inst: Inst) -> Option<Self> {
        if let Some(send) = Send::of(symbols, body, inst) {
            return Self::of_selector(send.name?.as_bytes());
        }
        let callee = body.call(inst)?.direct_callee()?;
        Self::of_shortcut(symbols, callee)
            .or_else(|| Self::of_selector(symbols.function_attrs(callee).function(symbols).string(symbols, FAMILY)?))
    }

    /// The family of the message that the runtime's `function` sends to its first argument.
    pub(crate) fn of_shortcut(symbols: &Symbols, function: Global) -> Option<Self> {
        match &**symbols.str(symbols.global_name(function)) {
            b"objc_alloc" | b"objc_allocWithZone" => Some(Self::Alloc),
            b"objc_alloc_init" | b"objc_opt_new" => Some(Self::New),
            _ => None,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        Self::NAMES.into_iter().find(|&(_, family)| family == self).map_or("", |(name, _)| name)
    }
}
