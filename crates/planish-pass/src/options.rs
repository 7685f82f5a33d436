//! Passes' own command-line options.

use std::fmt::Display;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};

use crate::Registry;

/// What the command line gave for one option. A pass keeps it, and reads it when it is made or run.
///
/// ```
/// # use planish_ir::Body;
/// # use planish_pass::{FunctionCx, Registry};
/// # let mut registry = Registry::default();
/// let limit = registry.option::<usize>("large-limit", "N", "The size at which a function counts as large");
/// # let seen = limit.clone();
/// registry.function_pass("large", "Count large functions", move |body: &mut Body, cx: &mut FunctionCx| {
///     cx.count("large functions", usize::from(body.inst_count() >= limit.or(1000)));
/// });
/// # registry.set_option("large-limit", &["7"]).unwrap();
/// # assert_eq!(seen.or(1000), 7);
/// ```
pub struct Setting<T>(Arc<OnceLock<Vec<T>>>);

impl<T> Clone for Setting<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

/// A setting that is never given.
impl<T> Default for Setting<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T> Setting<T> {
    /// Every value given, in order.
    pub fn all(&self) -> &[T] {
        self.0.get().map_or(&[], Vec::as_slice)
    }

    /// The last value given.
    pub fn get(&self) -> Option<&T> {
        self.all().last()
    }

    /// The last value given, or else `default`.
    pub fn or(&self, default: T) -> T
    where
        T: Clone,
    {
        self.get().cloned().unwrap_or(default)
    }
}

/// How an option is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OptionForm {
    /// `-name`, `-name=true` or `-name=false`.
    Switch,
    /// `-name=VALUE` or `-name VALUE`, with the word that stands for the value in `--help`.
    Value(&'static str),
    /// `-name=A,B`, with the word that stands for one item in `--help`.
    List(&'static str),
}

type Receiver = Box<dyn Fn(&[&str]) -> Result<(), String> + Send + Sync>;

/// An option that passes have registered, for a driver to offer.
pub struct PassOption {
    /// Its name, without dashes.
    pub name: &'static str,
    /// How it is written.
    pub form: OptionForm,
    /// Its line in `--help`.
    pub help: &'static str,
    receivers: Vec<Receiver>,
}

/// Command-line options. Several passes may register the same one, and each gets its value.
impl Registry {
    /// Adds the option `-name=VALUE`. `value_name` stands for the value in `--help`.
    #[track_caller]
    pub fn option<T>(&mut self, name: &'static str, value_name: &'static str, help: &'static str) -> Setting<T>
    where
        T: FromStr<Err: Display> + Send + Sync + 'static,
    {
        self.add_option(name, OptionForm::Value(value_name), help, parse)
    }

    /// Adds the option `-name=A,B`, which may also be repeated. [`Setting::all`] gives the items.
    #[track_caller]
    pub fn list_option<T>(&mut self, name: &'static str, item_name: &'static str, help: &'static str) -> Setting<T>
    where
        T: FromStr<Err: Display> + Send + Sync + 'static,
    {
        self.add_option(name, OptionForm::List(item_name), help, parse)
    }

    /// Adds the option `-name`, which may also be written `-name=true` or `-name=false`.
    #[track_caller]
    pub fn switch(&mut self, name: &'static str, help: &'static str) -> Setting<bool> {
        self.add_option(name, OptionForm::Switch, help, |text| match text {
            "true" | "True" | "TRUE" | "1" => Ok(true),
            "false" | "False" | "FALSE" | "0" => Ok(false),
            _ => Err("write `true` or `false`".into()),
        })
    }

    #[track_caller]
    fn add_option<T: Send + Sync + 'static>(
        &mut self,
        name: &'static str,
        form: OptionForm,
        help: &'static str,
        parse: fn(&str) -> Result<T, String>,
    ) -> Setting<T> {
        assert!(
            name.len() > 1 && !name.starts_with('-') && !name.contains(['=', ' ']),
            "`{name}` cannot name an option: write a word of two or more letters, without the leading dash"
        );
        let option = self.options.entry(name).or_insert(PassOption { name, form, help, receivers: Vec::new() });
        assert!(
            std::mem::discriminant(&option.form) == std::mem::discriminant(&form),
            "there is already an option called `-{name}`, of another form: give this one another name"
        );
        let setting = Setting::default();
        let (values, origin) = (Arc::clone(&setting.0), self.origin.clone());
        option.receivers.push(Box::new(move |texts| {
            let read = |text: &&str| {
                origin.attempt(|| parse(text)).map_err(|why| format!("`-{name}={text}` has a bad value: {why}"))
            };
            let given = texts.iter().map(read).collect::<Result<_, _>>()?;
            values.set(given).map_err(|_| format!("`-{name}` has been set already"))
        }));
        setting
    }

    /// The options that passes have registered, in alphabetical order.
    pub fn options(&self) -> impl Iterator<Item = &PassOption> {
        self.options.values()
    }

    /// Gives the option `name` its values, one for each time that it was written. Do it once, before a pipeline is
    /// parsed.
    pub fn set_option(&self, name: &str, values: &[&str]) -> Result<(), String> {
        let option = self.options.get(name).ok_or_else(|| format!("no pass has an option `-{name}`"))?;
        let values: Vec<&str> = match option.form {
            OptionForm::List(_) => {
                values.iter().flat_map(|list| list.split(',')).filter(|item| !item.is_empty()).collect()
            }
            _ => values.to_vec(),
        };
        option.receivers.iter().try_for_each(|receive| receive(&values))
    }
}

fn parse<T: FromStr<Err: Display>>(text: &str) -> Result<T, String> {
    text.parse().map_err(|why: T::Err| why.to_string())
}
