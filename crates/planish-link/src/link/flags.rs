//! Merging `!llvm.module.flags`, whose entries are `!{behavior, !"key", value}`.

use planish_ir::{Context, Md, Str, Type, print};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{LinkError, Result};

pub(super) const LIST: &str = "llvm.module.flags";

/// These tell a system's linker how to treat one object, and differ between those of full LTO and of ThinLTO.
const FOR_ONE_OBJECT: [&str; 3] = ["ThinLTO", "EnableSplitLTOUnit", "UnifiedLTO"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Behavior {
    Error = 1,
    Warning,
    Require,
    Override,
    Append,
    AppendUnique,
    Max,
    Min,
}

struct Flag<'a> {
    /// The name of the input that it is from.
    input: &'a str,
    /// The entry as that input has it.
    node: Md,
    behavior: Behavior,
    key: Str,
    value: Md,
    /// The operands of a list that others have been appended to.
    items: Option<Vec<Option<Md>>>,
    /// Whether both the input at hand and the earlier ones have it.
    is_shared: bool,
}

pub(super) struct Flags<'a> {
    cx: &'a Context,
    warn: &'a dyn Fn(&str),
    is_for_lto: bool,
    flags: Vec<Flag<'a>>,
    places: FxHashMap<Str, usize>,
    requirements: FxHashSet<Md>,
    has_any_input: bool,
}

impl<'a> Flags<'a> {
    pub fn new(cx: &'a Context, is_for_lto: bool, warn: &'a dyn Fn(&str)) -> Self {
        let (flags, places, requirements) = Default::default();
        Self { cx, warn, is_for_lto, flags, places, requirements, has_any_input: false }
    }

    pub fn add(&mut self, input: &'a str, nodes: &[Md]) -> Result<()> {
        for &node in nodes {
            let flag = Flag::read(self.cx, input, node)
                .ok_or_else(|| LinkError::Invalid(input.into(), "one of its module flags is malformed".into()))?;
            if self.is_for_lto && FOR_ONE_OBJECT.iter().any(|&key| self.cx.str(flag.key) == key) {
                continue;
            }
            if flag.behavior == Behavior::Require {
                self.flags.extend(self.requirements.insert(flag.value).then_some(flag));
            } else if let Some(&place) = self.places.get(&flag.key) {
                self.flags[place].merge(self.cx, flag, self.warn)?;
            } else {
                self.places.insert(flag.key, self.flags.len());
                self.flags.push(flag);
            }
        }
        // An input that has flags, but not this one, counts as having zero.
        for flag in &mut self.flags {
            let is_missing = !std::mem::take(&mut flag.is_shared) && self.has_any_input;
            let value = flag.value.as_const().filter(|&value| self.cx.const_type(value).is_int());
            if let Some(value) = value.filter(|_| is_missing && flag.behavior == Behavior::Min) {
                flag.value = self.cx.zero(self.cx.const_type(value)).into();
            }
        }
        self.has_any_input = true;
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<Md>> {
        let cx = self.cx;
        let nodes = self.flags.iter_mut().map(|flag| flag.finish(cx)).collect();
        for flag in self.flags.iter().filter(|flag| flag.behavior == Behavior::Require) {
            let pair = flag.value.as_tuple(cx).and_then(|pair| pair.operand(0)?.as_str().zip(pair.operand(1)));
            // It is for the verifier to refuse what one input alone gets wrong.
            let Some(((key, wanted), &place)) = pair.and_then(|pair| Some((pair, self.places.get(&pair.0)?))) else {
                continue;
            };
            let found = &self.flags[place];
            if found.value != wanted {
                let (key, wanted, value) = (cx.str(key), show(cx, wanted), show(cx, found.value));
                let problem = format!("the module flag \"{key}\" is required to be {wanted}, but is {value}");
                return Err(LinkError::conflict(flag.input, found.input, problem));
            }
        }
        Ok(nodes)
    }
}

impl<'a> Flag<'a> {
    fn read(cx: &Context, input: &'a str, node: Md) -> Option<Self> {
        use Behavior::*;
        let tuple = node.as_tuple(cx).filter(|tuple| tuple.len() == 3)?;
        let code = integer(cx, tuple.operand(0)?)?;
        let all = [Error, Warning, Require, Override, Append, AppendUnique, Max, Min];
        let behavior = all.into_iter().find(|&behavior| behavior as u64 == code)?;
        let (key, value) = (tuple.operand(1)?.as_str()?, tuple.operand(2)?);
        Some(Self { input, node, behavior, key, value, items: None, is_shared: false })
    }

    fn merge(&mut self, cx: &Context, new: Self, warn: &dyn Fn(&str)) -> Result<()> {
        use Behavior::*;
        self.is_shared = true;
        let (key, differs) = (cx.str(self.key), self.value != new.value);
        let values = || {
            let (ours, theirs) = (show(cx, self.value), show(cx, new.value));
            format!("the module flag \"{key}\" is {ours} in one and {theirs} in the other")
        };
        let behaviors = [self.behavior, new.behavior];
        if differs && behaviors.contains(&Warning) && !behaviors.contains(&Override) {
            warn(&format!("warning: linking {} and {}: {}", self.input, new.input, values()));
        }
        let (ours, theirs) = (integer(cx, self.value), integer(cx, new.value));
        let (behavior, takes_new) = match behaviors {
            [Override, Override] | [Error, Error] if differs => {
                return Err(LinkError::conflict(self.input, new.input, values()));
            }
            [Override, _] | [Error, Error] | [Warning, Warning] => return Ok(()),
            [_, Override] => (Override, true),
            [Min, Min | Warning] | [Warning, Min] => (Min, theirs < ours),
            [Max, Max | Warning] | [Warning, Max] => (Max, theirs > ours),
            [Append, Append] | [AppendUnique, AppendUnique] => {
                let items = |list: Md| list.as_tuple(cx).into_iter().flat_map(|list| list.operands());
                self.items.get_or_insert_with(|| items(self.value).collect()).extend(items(new.value));
                return Ok(());
            }
            _ => {
                let problem = format!("they merge the module flag \"{key}\" in different ways");
                return Err(LinkError::conflict(self.input, new.input, problem));
            }
        };
        if takes_new {
            *self = Self { is_shared: true, ..new };
        }
        self.behavior = behavior;
        Ok(())
    }

    /// The merged entry.
    fn finish(&mut self, cx: &Context) -> Md {
        let behavior: Md = cx.int(Type::I32, self.behavior as i64).into();
        if let Some(mut items) = self.items.take() {
            let mut seen = FxHashSet::default();
            items.retain(|&item| self.behavior == Behavior::Append || seen.insert(item));
            self.value = cx.md_distinct_tuple(items);
            return cx.md_distinct_tuple([behavior, self.key.into(), self.value]);
        }
        match self.behavior {
            Behavior::Min | Behavior::Max => cx.md_tuple([behavior, self.key.into(), self.value]),
            _ => self.node,
        }
    }
}

fn integer(cx: &Context, md: Md) -> Option<u64> {
    cx.as_u64(md.as_const()?)
}

fn show(cx: &Context, value: Md) -> String {
    match (value.as_const(), value.as_str()) {
        (Some(constant), _) => format!("`{}`", print::typed_constant(cx, constant)),
        (_, Some(text)) => format!("\"{}\"", cx.str(text)),
        _ => "a node".into(),
    }
}
