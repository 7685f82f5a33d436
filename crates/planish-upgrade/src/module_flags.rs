//! Upgrades of `!llvm.module.flags`, whose entries are `!{behavior, !"key", value}`.

use planish_ir::{Context, Md, Module, Type};

const FLAGS: &str = "llvm.module.flags";

/// How the linker merges two flags of one key.
#[derive(Clone, Copy)]
pub(crate) enum Behavior {
    Error = 1,
    Override = 4,
    Max = 7,
    Min = 8,
}

fn flag(cx: &Context, behavior: Behavior, key: impl AsRef<[u8]>, value: Option<Md>) -> Md {
    cx.md_tuple([Some(cx.int(Type::I32, behavior as i64).into()), Some(cx.md_string(key)), value])
}

fn key_of(cx: &Context, flag: Md) -> Option<&[u8]> {
    Some(cx.str(flag.as_tuple(cx).filter(|flag| flag.len() == 3)?.operand(1)?.as_str()?))
}

/// The value of `md`, if it is an integer.
pub(crate) fn integer(cx: &Context, md: Option<Md>) -> Option<u64> {
    cx.as_u64(md?.as_const()?)
}

/// Replaces the flag called `key`, or adds it.
pub(crate) fn set(module: &mut Module, behavior: Behavior, key: &str, value: Md) {
    let new = flag(module, behavior, key, Some(value));
    let place = module.named_nodes(FLAGS).iter().position(|&old| key_of(module, old) == Some(key.as_bytes()));
    let flags = module.named_nodes_mut(FLAGS);
    match place {
        Some(place) => flags[place] = new,
        None => flags.push(new),
    }
}

pub(crate) fn upgrade(module: &mut Module) {
    if module.named_nodes(FLAGS).is_empty() {
        return;
    }
    let cx = &module.shared_cx();
    let collector = integer(cx, module.module_flag("Objective-C Garbage Collection"));
    for old in module.named_nodes_mut(FLAGS) {
        *old = upgraded(cx, *old).unwrap_or(*old);
    }
    // Linking with a module that has class properties needs an explicit "no" in one that lacks them.
    let has = |key| module.module_flag(key).is_some();
    if has("Objective-C Image Info Version") && !has("Objective-C Class Properties") {
        set(module, Behavior::Override, "Objective-C Class Properties", cx.int(Type::I32, 0).into());
    }
    // Swift kept its versions in the upper bytes of the garbage collector's flag.
    if let Some([_, abi, minor, major]) = collector.filter(|&bits| bits > 0xff).map(|bits| (bits as u32).to_le_bytes())
    {
        for (part, ty, version) in [("ABI", Type::I32, abi), ("Major", Type::I8, major), ("Minor", Type::I8, minor)] {
            set(module, Behavior::Error, &format!("Swift {part} Version"), cx.int(ty, version.into()).into());
        }
    }
}

/// What replaces the flag `old`, if it is out of date.
fn upgraded(cx: &Context, old: Md) -> Option<Md> {
    let (key, node) = (key_of(cx, old)?, old.as_tuple(cx)?);
    let (behavior, value) = (node.operand(0), node.operand(2));
    let merges_by = |wanted: Behavior| integer(cx, behavior) == Some(wanted as u64);
    let protects_branches = key == b"branch-target-enforcement" || key.starts_with(b"sign-return-address");
    Some(match key {
        b"PIC Level" if merges_by(Behavior::Error) || merges_by(Behavior::Max) => flag(cx, Behavior::Min, key, value),
        b"PIE Level" if merges_by(Behavior::Error) => flag(cx, Behavior::Max, key, value),
        _ if protects_branches && merges_by(Behavior::Error) => flag(cx, Behavior::Min, key, value),
        b"Objective-C Image Info Section" => {
            let mut section = cx.str(value?.as_str()?).to_vec();
            if !section.contains(&b' ') {
                return None;
            }
            section.retain(|&byte| byte != b' ');
            cx.md_tuple([behavior, node.operand(1), Some(cx.md_string(section))])
        }
        b"Objective-C Garbage Collection" if cx.const_type(value?.as_const()?) != Type::I8 => {
            flag(cx, Behavior::Error, key, Some(cx.int(Type::I8, integer(cx, value)? as i8 as i64).into()))
        }
        b"amdgpu_code_object_version" => {
            cx.md_tuple([behavior, Some(cx.md_string("amdhsa_code_object_version")), value])
        }
        _ => return None,
    })
}

/// Copies the "Linker Options" flag to the named metadata that has replaced it.
pub(crate) fn move_linker_options(module: &mut Module) {
    const LIST: &str = "llvm.linker.options";
    let Some(options) = module.module_flag("Linker Options").and_then(|options| options.as_tuple(module)) else {
        return;
    };
    let options: Vec<Md> = options.operands().flatten().filter(|option| option.is_node_like()).collect();
    if module.named_nodes(LIST).is_empty() {
        *module.named_nodes_mut(LIST) = options;
    }
}
