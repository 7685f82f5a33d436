//! The manual page and the shell completions, both made from the real options.

use std::io::{self, Write};

use clap::builder::PossibleValuesParser;
use clap_complete::{Generator, Shell};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};
use planish_pass::Registry;

use super::options::Options;

const DESCRIPTION: &str = "Planish reads LLVM IR or bitcode, verifies it, runs passes on it and writes it out, as \
    LLVM's opt does. It uses every core, and the output does not depend on how many there are.\n\n\
    Long options take one dash or two. A pass may be given as a flag, as in -mem2reg.\n\n\
    The exit status is 0, or 1 for any failure. A run that fails leaves the output file as it was.";

const EXAMPLES: &str = "\
Optimize a module:
  planish -O2 in.bc -o out.bc

Run two passes, and see what each changes:
  planish -passes=sroa,instcombine -print-changed=diff -disable-output in.ll

Write a pass of your own, build it and run it:
  planish --new-plugin my-pass
  cargo build --manifest-path my-pass/Cargo.toml
  planish -load my-pass/target/debug/libmy_pass.so -my-pass -S in.ll";

const COMPILERS: &str = "\
planish-cc and planish-cxx are clang and clang++ with Planish as
their optimizer. A link named planish-c++ to either compiles C++.

  make CC=planish-cc CXX=planish-cxx

PLANISH_CLANG
  The clang 22 to use. The default is clang-22, then clang.
PLANISH_FLAGS
  More options for planish. Passes run after those of the -O level.";

/// The options whose values are the names of passes.
const NAMING_PASSES: [&str; 4] = ["passes", "print_before", "print_after", "debug_only"];

pub(super) fn write_page(registry: &Registry, out: &mut dyn Write) -> io::Result<()> {
    let page = Man::new(Options::command_with(registry).long_about(DESCRIPTION)).manual("User Commands");
    page.render_title(out)?;
    page.render_name_section(out)?;
    write_verbatim("SYNOPSIS", "planish [OPTIONS] [INPUT]", out)?;
    page.render_description_section(out)?;
    page.render_options_section(out)?;
    write_passes(registry, out)?;
    write_verbatim("COMPILERS", COMPILERS, out)?;
    write_verbatim("EXAMPLES", EXAMPLES, out)?;
    write_verbatim("SEE ALSO", "opt(1), llc(1), clang(1)", out)
}

fn write_verbatim(heading: &str, text: &str, out: &mut dyn Write) -> io::Result<()> {
    Roff::new().control("SH", [heading]).control("nf", []).text([roman(text)]).control("fi", []).to_writer(out)
}

/// What `--print-passes` lists, as paragraphs that fit any width.
fn write_passes(registry: &Registry, out: &mut dyn Write) -> io::Result<()> {
    let mut section = Roff::new();
    section.control("SH", ["PASSES"]);
    for line in registry.listing().to_string().lines() {
        match line.strip_prefix("  ").map(|entry| entry.split_once("  ")) {
            None => section.control("SS", [line.trim_end_matches(':')]),
            Some(None) => section.text([roman(line.trim())]).control("br", []),
            Some(Some((name, summary))) => section.control("TP", []).text([roman(name)]).text([roman(summary.trim())]),
        };
    }
    section.to_writer(out)
}

pub(super) fn write_completions(shell: Shell, registry: &Registry, out: &mut dyn Write) -> io::Result<()> {
    // A shell would take the `<` of `print<loops>` for a redirection.
    let is_plain = |name: &&str| name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
    let passes = PossibleValuesParser::new(registry.names().filter(is_plain));
    let mut command = Options::command_with(registry).bin_name("planish");
    for option in NAMING_PASSES {
        command = command.mut_arg(option, |option| option.value_parser(passes.clone()));
    }
    command.build();
    shell.try_generate(&command, out)?;
    if shell == Shell::Bash {
        out.write_all(include_bytes!("completions.bash"))?;
    }
    Ok(())
}
