//! Reads the classes that the metadata's encoded types name.

use rustc_hash::FxHashMap;

use crate::classes::Classes;

/// The class in an encoded type such as `@"Name<Protocol>"`.
pub(super) fn declared_class(encoding: &str) -> Option<&str> {
    encoding.strip_prefix("@\"")?.split(['"', '<']).next().filter(|name| !name.is_empty())
}

/// The encoded types of a method's result and parameters. A number follows each.
pub(super) fn split_signature(signature: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut is_quoted) = (0, false);
    let is_separator = move |character: char| {
        is_quoted ^= character == '"';
        match character {
            '{' | '(' | '[' | '<' => depth += 1,
            '}' | ')' | ']' | '>' => depth -= 1,
            _ => {}
        }
        depth == 0 && !is_quoted && character.is_ascii_digit()
    };
    signature.split(is_separator).filter(|ty| !ty.is_empty())
}

/// By selector, the class that methods and properties declare as their result. `None` if they disagree.
pub(super) fn declared_results(classes: &Classes) -> FxHashMap<&str, Option<&str>> {
    let mut results = FxHashMap::default();
    for class in classes.ids().map(|class| &classes[class]) {
        let methods = class.methods.iter().map(|method| (&*method.selector, &*method.signature));
        let getters = class.properties.iter().filter_map(|it| Some((&*it.name, it.attributes.strip_prefix('T')?)));
        for (selector, name) in methods.chain(getters).filter_map(|(name, ty)| Some((name, declared_class(ty)?))) {
            let known = results.entry(selector).or_insert(Some(name));
            *known = known.filter(|&known| known == name);
        }
    }
    results
}
