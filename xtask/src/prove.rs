//! Proving `instcombine`'s table of rules with Z3.

use std::fs;

use anyhow::{Result, anyhow, bail, ensure};
use planish_rules::Rule;
use rayon::prelude::*;

use crate::process::{Run, command, excerpt};

/// Each rule that Z3 cannot decide at every width, after the widths at which it is proved.
const UNDECIDED: &str = "crates/planish-rules/undecided.txt";

/// The command line of `prove`.
#[derive(clap::Args)]
pub struct Args {
    /// The widths that each type of a rule may have
    #[arg(long, value_delimiter = ',', default_value = "4,8,16,32,64", value_parser = clap::value_parser!(u32).range(1..=64))]
    widths: Vec<u32>,
    /// Z3's limit for one rule at one choice of widths. It counts work, so the verdicts do not depend on the machine
    #[arg(long, default_value_t = 5_000_000)]
    rlimit: u32,
    /// Only the rules that contain this text
    #[arg(long, default_value = "", allow_hyphen_values = true, value_name = "TEXT")]
    only: String,
    /// Rewrite the list of undecided rules, rather than fail for one that it lacks
    #[arg(long, conflicts_with = "only")]
    record: bool,
}

#[derive(PartialEq)]
enum Verdict {
    Proved,
    /// It is proved where no type is wider than one of these.
    Undecided(Vec<u32>),
    /// The widths of its terms in a counterexample.
    Wrong(Vec<u32>),
}

/// Asks Z3 for a counterexample to each rule, at every choice of widths.
pub fn run(args: &Args) -> Result<()> {
    let known_wrong = "select(c, x, 0) => x & (0 - select(c, 1, 0))";
    let is_refuted = matches!(prove(known_wrong, args)?, Verdict::Wrong(_));
    ensure!(is_refuted, "Z3 did not refute `{known_wrong}`, so it cannot be trusted");

    let rules = planish_rules::sections().flat_map(|section| section.rules());
    let rules: Vec<String> = rules.filter(|rule| rule.contains(&args.only)).collect();
    ensure!(!rules.is_empty(), "no rule contains `{}`", args.only);
    let verdicts: Vec<Verdict> = rules.par_iter().map(|rule| prove(rule, args)).collect::<Result<_>>()?;

    let path = crate::workspace().join(UNDECIDED);
    let listed = if args.record { String::new() } else { fs::read_to_string(&path)? };
    let (mut undecided, mut wrong, mut unlisted) = (Vec::new(), 0, 0);
    for (rule, verdict) in rules.iter().zip(verdicts) {
        match verdict {
            Verdict::Proved => {}
            Verdict::Undecided(widths) => {
                println!("UNDECIDED  {rule}  is proved at {widths:?}");
                unlisted += usize::from(!listed.lines().any(|line| line.ends_with(&format!("] {rule}"))));
                undecided.push(format!("{widths:?} {rule}\n"));
            }
            Verdict::Wrong(widths) => {
                println!("WRONG      {rule}  with terms of {widths:?} bits");
                wrong += 1;
            }
        }
    }
    let proved = rules.len() - undecided.len() - wrong;
    println!("prove: of {} rules, {proved} are proved, {} undecided and {wrong} wrong", rules.len(), undecided.len());
    ensure!(wrong == 0, "a rule is wrong");
    if args.record {
        let heading = "# The rules that Z3 cannot decide at every width, each after the widths at which it is proved.\n\
            # `cargo xtask prove --record` writes this file.\n";
        return Ok(fs::write(path, heading.to_owned() + &undecided.concat())?);
    }
    ensure!(unlisted == 0, "{unlisted} undecided rules are not in {UNDECIDED}: raise --rlimit, or give --record");
    Ok(())
}

/// Goes from narrow types to wide ones, and stops at the first that Z3 cannot decide, since wider ones are harder.
fn prove(text: &str, args: &Args) -> Result<Verdict> {
    let rule = Rule::parse(text).map_err(|problem| anyhow!(problem))?;
    let widest = |typing: &Vec<u32>| typing.iter().copied().max().unwrap_or(1);
    let mut typings = rule.typings(&args.widths);
    if typings.is_empty() {
        return Ok(Verdict::Undecided(Vec::new()));
    }
    typings.sort_by_key(widest);

    let mut proved = Vec::new();
    for group in typings.chunk_by(|a, b| widest(a) == widest(b)) {
        for typing in group {
            let query = rule.counterexample_query(typing);
            let file = tempfile::NamedTempFile::new()?;
            fs::write(&file, format!("(set-option :rlimit {})\n(set-logic QF_BV)\n{query}(check-sat)", args.rlimit))?;
            let reply = command!("z3", "-smt2", file.path()).attempt()?.stdout;
            match reply.trim_ascii() {
                b"unsat" => {}
                b"sat" => return Ok(Verdict::Wrong(typing.clone())),
                b"unknown" => return Ok(Verdict::Undecided(proved)),
                _ => bail!("Z3 did not understand `{text}`\n{}", excerpt(&reply)),
            }
        }
        proved.push(widest(&group[0]));
    }
    Ok(Verdict::Proved)
}
