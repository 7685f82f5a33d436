//! Module and inline assembly, which is only searched, never parsed.

use planish_ir::{Arch, ObjectFormat, Symbols, Triple};
use rustc_hash::FxHashSet;

use super::preserved::object_name;
use super::program::Unit;
use super::target;

const INSTRUCTION_PREFIXES: [&[u8]; 6] = [b"lock", b"rep", b"repe", b"repne", b"repnz", b"repz"];
const EXPORT_DIRECTIVES: [&[u8]; 3] = [b".global", b".globl", b".weak"];
/// The directives whose operands are not symbols.
const TEXT_DIRECTIVES: [&[u8]; 9] =
    [b".ascii", b".asciz", b".error", b".incbin", b".macro", b".pushsection", b".section", b".string", b".warning"];

/// The words of `asm`, among which are the symbols that it names. An immediate operand's `$` may be part of a name too.
pub(crate) fn words(asm: &[u8]) -> impl Iterator<Item = &[u8]> {
    let words = asm.split(|&byte| !is_in_word(byte));
    let bare = |word: &'_ [u8]| word.iter().take_while(|&&byte| byte == b'$').count();
    words.flat_map(move |word| [word, &word[bare(word)..]]).filter(|word| !word.is_empty())
}

fn is_in_word(byte: u8) -> bool {
    !byte.is_ascii() || byte.is_ascii_alphanumeric() || b"_.$".contains(&byte)
}

/// The [`words`] that stand where a symbol can: all but mnemonics, `%` registers, modifiers, text and most comments. So a function
/// `cpuid` is not named by its own instruction.
pub(super) fn operands(asm: &[u8]) -> Vec<&[u8]> {
    let mut found = Vec::new();
    for Statement { labels, mnemonic, rest } in statements(asm) {
        found.extend(labels.into_iter().flat_map(words));
        if !TEXT_DIRECTIVES.contains(&mnemonic) {
            let mut before = b' ';
            for piece in rest.split_inclusive(|&byte| !is_in_word(byte)) {
                let after = piece[piece.len() - 1];
                // These mark `%eax`, `@PLT`, a macro's `\parameter` and the modifier of `${0:k}`.
                if !b"%@\\".contains(&before) && after != b'}' {
                    found.extend(words(piece));
                }
                before = after;
            }
        }
    }
    found
}

struct Statement<'a> {
    labels: Vec<&'a [u8]>,
    mnemonic: &'a [u8],
    rest: &'a [u8],
}

fn statements(asm: &[u8]) -> impl Iterator<Item = Statement<'_>> {
    let code = asm.split(|&byte| byte == b'\n').map(|line| {
        let comment = line.windows(2).position(|pair| pair == b"# " || pair == b"//");
        &line[..comment.unwrap_or(line.len())]
    });
    code.flat_map(|line| line.split(|&byte| byte == b';')).map(|mut rest| {
        let mut labels = Vec::new();
        loop {
            let word;
            (word, rest) = first_word(rest);
            if let Some(after_label) = rest.strip_prefix(b":") {
                labels.push(word);
                rest = after_label;
            } else if !INSTRUCTION_PREFIXES.contains(&word) {
                break Statement { labels, mnemonic: word, rest };
            }
        }
    })
}

/// The labels that no other object could see, in the module assembly of `unit` and in its `inline` assembly.
pub(super) fn local_labels<'a>(module: &Symbols, unit: &'a Unit, inline: &[&'a [u8]]) -> FxHashSet<&'a [u8]> {
    let (mut labels, mut exported) = (FxHashSet::default(), FxHashSet::default());
    for statement in inline.iter().copied().chain([&unit.file.outline.asm[..]]).flat_map(statements) {
        labels.extend(statement.labels);
        if EXPORT_DIRECTIVES.contains(&statement.mnemonic) {
            exported.extend(words(statement.rest));
        }
    }
    // A macro may have exported one. It then has a resolution, but so has a local label that the IR declares.
    let is_declared = |label| {
        unit.symbols.iter().any(|symbol| !symbol.is_defined && object_name(module, module.str(symbol.name)) == label)
    };
    labels.retain(|&label| {
        let resolution = unit.input.resolutions.as_ref().and_then(|all| all.get(label));
        !exported.contains(label) && resolution.is_none_or(|resolution| !resolution.prevailing && is_declared(label))
    });
    labels
}

/// The word that `statement` starts with, and what follows it.
fn first_word(statement: &[u8]) -> (&[u8], &[u8]) {
    let text = statement.trim_ascii_start();
    text.split_at(text.iter().take_while(|&&byte| is_in_word(byte)).count())
}

/// The module assembly of all the `units`, as one text.
pub(super) fn join(module: &Symbols, units: &[Unit], is_for_lto: bool) -> Vec<u8> {
    let (mut joined, mut macros) = (Vec::new(), FxHashSet::default());
    for unit in units.iter().filter(|unit| !unit.file.outline.asm.is_empty()) {
        let (asm, triple) = (&unit.file.outline.asm[..], Triple::new(&unit.file.outline.triple));
        if is_for_lto && !joined.is_empty() {
            joined.extend(initial_state(&triple).bytes());
        }
        let lost = lost_labels(module, unit);
        if !lost.is_empty() {
            joined.extend([b".lto_discard ", &lost.join(&b", "[..])[..], b"\n"].concat());
        }
        joined.extend(target::asm_prologue(&triple).bytes());
        match is_for_lto {
            true => append_without_known_macros(&mut joined, asm, &mut macros),
            false => joined.extend(asm),
        }
        if !lost.is_empty() {
            joined.extend(b".lto_discard\n");
        }
    }
    joined
}

/// The directives that put the assembler back as it is at the start of a file.
fn initial_state(triple: &Triple) -> &'static str {
    match triple.arch {
        Arch::X86_64 => ".text\n.att_syntax\n.code64\n",
        Arch::X86 => ".text\n.att_syntax\n",
        arch if arch.is_gpu() => "",
        _ if matches!(triple.object_format, ObjectFormat::Elf | ObjectFormat::MachO | ObjectFormat::Coff) => ".text\n",
        _ => "",
    }
}

/// The labels that have lost to another object's, which the assembler must skip.
fn lost_labels<'a>(module: &Symbols, unit: &'a Unit) -> Vec<&'a [u8]> {
    let locals = local_labels(module, unit, &[]);
    let has_lost = |label: &&[u8]| {
        unit.input.resolutions.as_ref().and_then(|all| all.get(*label)).is_some_and(|resolved| !resolved.prevailing)
    };
    let pieces = unit.file.outline.asm.split_inclusive(|&byte| byte == b':');
    let labels = pieces.filter_map(|text| words(text.strip_suffix(b":")?).last());
    labels.filter(|label| has_lost(label) && !locals.contains(label)).collect()
}

/// The assembler refuses a second definition of a macro, which two files get from one header. `known` has the name and
/// the text of each that is in force.
fn append_without_known_macros<'a>(joined: &mut Vec<u8>, asm: &'a [u8], known: &mut FxHashSet<(&'a [u8], &'a [u8])>) {
    // All before `start` has been dealt with.
    let (mut start, mut end, mut depth, mut name) = (0, 0, 0, &b""[..]);
    for statement in asm.split_inclusive(|&byte| byte == b'\n' || byte == b';') {
        end += statement.len();
        let (directive, rest) = first_word(statement);
        match (directive, depth) {
            (b".macro", 0) => (depth, name) = (1, first_word(rest).0),
            (b".macro", _) => depth += 1,
            (b".endm" | b".endmacro", 1) => {
                depth = 0;
                if !known.insert((name, asm[start..end].trim_ascii())) {
                    start = end;
                }
            }
            (b".endm" | b".endmacro", 2..) => depth -= 1,
            (b".purgem", _) => known.retain(|&(name, _)| name != first_word(rest).0),
            _ => {}
        }
        if depth == 0 {
            joined.extend(&asm[start..end]);
            start = end;
        }
    }
    joined.extend(&asm[start..]);
}
