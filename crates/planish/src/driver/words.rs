//! The arguments as `opt` reads them, put into the form that `clap` expects.

use std::ffi::OsString;

/// One argument, or an option with the value that follows it.
#[allow(dead_code)]
pub(super) struct Word {
    /// The option's name, without dashes or value. An input file has none.
    pub(super) name: Option<String>,
    /// What was typed, with two dashes on a long option.
    pub(super) args: Vec<OsString>,
}

#[allow(dead_code)]
impl Word {
    pub(super) fn is(&self, name: &str) -> bool {
        self.name.as_deref() == Some(name)
    }
}

/// Groups the arguments after the program's name. `opt` has no clusters of short options, so any longer word is a
/// long option, apart from `-O2`.
pub(super) fn split(args: &[OsString], command: &clap::Command) -> Vec<Word> {
    let value_follows = |name: &str| {
        let is_named = |option: &&clap::Arg| {
            option.get_long() == Some(name) || option.get_short().is_some_and(|short| name.chars().eq([short]))
        };
        let option = command.get_arguments().find(is_named);
        option.is_some_and(|option| option.get_action().takes_values() && !option.is_require_equals_set())
    };
    let (mut words, mut args) = (Vec::new(), args.iter().cloned());
    while let Some(mut arg) = args.next() {
        let text = arg.to_string_lossy().into_owned();
        if text == "--" {
            words.push(Word { name: None, args: std::iter::once(arg).chain(args).collect() });
            break;
        }
        let Some(option) = text.strip_prefix("--").or(text.strip_prefix('-')).filter(|rest| !rest.is_empty()) else {
            words.push(Word { name: None, args: vec![arg] });
            continue;
        };
        let name = match option.as_bytes() {
            [b'O', _] => {
                arg = format!("-{option}").into();
                "O"
            }
            // The `=` in `-name<limit=3>` belongs to the pass.
            _ => option.split_once('=').map(|(name, _)| name).filter(|name| !name.contains('<')).unwrap_or(option),
        };
        if name.len() > 1 && !text.starts_with("--") {
            arg = [OsString::from("-"), arg].into_iter().collect();
        }
        let value = if value_follows(option) { args.next() } else { None };
        words.push(Word { name: Some(name.into()), args: std::iter::once(arg).chain(value).collect() });
    }
    words
}
