//! The named structs of the linked module. As in `llvm-link`, those that have the same fields become one.

use planish_ir::{Context, Str, StructType, Type};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub(super) struct Structs {
    by_body: FxHashMap<StructType, Type>,
    by_name: FxHashMap<Str, Type>,
    /// The structs that were opaque, or held an opaque one, when they were added.
    incomplete: FxHashSet<Type>,
    last_suffix: u64,
}

impl Structs {
    /// The type for an input's struct.
    pub fn add(&mut self, cx: &Context, name: Str, body: Option<StructType>) -> Type {
        let namesake = self.by_name.get(&name).copied();
        let Some(body) = body else {
            return namesake.unwrap_or_else(|| {
                let ty = self.new_struct(cx, name);
                self.incomplete.insert(ty);
                ty
            });
        };
        if let Some(namesake) = namesake.filter(|&ty| cx.as_struct(ty) == Some(&body)) {
            return namesake;
        }
        // Completing an opaque struct with fields that hold one could make it contain itself.
        let is_complete = !body.fields.iter().any(|&field| self.is_incomplete(cx, field));
        let ty = match (namesake, self.by_body.get(&body)) {
            (Some(opaque), _) if is_complete && cx.as_struct(opaque).is_none() => opaque,
            (_, Some(&equal)) => return equal,
            _ => self.new_struct(cx, name),
        };
        assert!(cx.set_struct_body(ty, &body.fields, body.packed), "the struct is new or opaque");
        _ = if is_complete { self.incomplete.remove(&ty) } else { self.incomplete.insert(ty) };
        self.by_body.entry(body).or_insert(ty);
        ty
    }

    fn new_struct(&mut self, cx: &Context, name: Str) -> Type {
        let mut unique = name;
        while self.by_name.contains_key(&unique) {
            self.last_suffix += 1;
            unique = cx.intern([cx.str(name), format!(".{}", self.last_suffix).as_bytes()].concat());
        }
        let ty = cx.named_struct_type(unique);
        if !unique.is_empty() {
            self.by_name.insert(unique, ty);
        }
        ty
    }

    fn is_incomplete(&self, cx: &Context, ty: Type) -> bool {
        if self.incomplete.is_empty() || !ty.is_composite() {
            return false;
        }
        let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
        while let Some(ty) = pending.pop() {
            if self.incomplete.contains(&ty) {
                return true;
            }
            if !ty.is_named_struct() {
                pending.extend(cx.contained_types(ty).filter(|&part| seen.insert(part)));
            }
        }
        false
    }
}
