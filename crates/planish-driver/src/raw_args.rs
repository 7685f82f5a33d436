//! The arguments as `opt` reads them, put into the form that `clap` expects.

use std::ffi::OsString;

/// One argument, or an option with the value that follows it.
pub(super) struct RawArg {
    /// The option's name, without dashes or value. An input file has none.
    pub(super) name: Option<String>,
    pub(super) typed: Vec<OsString>,
}

impl RawArg {
    pub(super) fn is(&self, name: &str) -> bool {
        self.name.as_deref() == Some(name)
    }

    /// What was typed, with two dashes on a long option and one on `-O2`.
    pub(super) fn for_clap(&self) -> Vec<OsString> {
        let mut args = self.typed.clone();
        let has_two_dashes = args[0].as_encoded_bytes().starts_with(b"--");
        match self.name.as_deref() {
            Some("O") if has_two_dashes => args[0] = args[0].to_string_lossy()[1..].into(),
            Some(name) if name.len() > 1 && !has_two_dashes => {
                args[0] = ["-".as_ref(), &*args[0]].into_iter().collect()
            }
            _ => {}
        }
        args
    }
}

pub(super) fn is_named(option: &clap::Arg, name: &str) -> bool {
    option.get_long_and_visible_aliases().is_some_and(|longs| longs.contains(&name))
        || option.get_short().is_some_and(|short| name.chars().eq([short]))
}

/// Groups the arguments after the program's name. `opt` has no clusters of short options, so any longer word is a
/// long option, apart from `-O2`.
pub(super) fn split(args: &[OsString], command: &clap::Command) -> Vec<RawArg> {
    let value_follows = |name: &str| {
        let option = command.get_arguments().find(|option| is_named(option, name));
        option.is_some_and(|option| option.get_action().takes_values() && !option.is_require_equals_set())
    };
    let (mut raw_args, mut args) = (Vec::new(), args.iter().cloned());
    while let Some(arg) = args.next() {
        let text = arg.to_string_lossy().into_owned();
        if text == "--" {
            raw_args.push(RawArg { name: None, typed: std::iter::once(arg).chain(args).collect() });
            break;
        }
        let Some(option) = text.strip_prefix("--").or(text.strip_prefix('-')).filter(|rest| !rest.is_empty()) else {
            raw_args.push(RawArg { name: None, typed: vec![arg] });
            continue;
        };
        let name = match option.as_bytes() {
            [b'O', _] => "O",
            // The `=` in `-name<limit=3>` belongs to the pass.
            _ => option.split_once('=').map(|(name, _)| name).filter(|name| !name.contains('<')).unwrap_or(option),
        };
        let value = if value_follows(option) { args.next() } else { None };
        raw_args.push(RawArg { name: Some(name.into()), typed: std::iter::once(arg).chain(value).collect() });
    }
    raw_args
}
