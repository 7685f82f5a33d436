//! The tables of cases in `cases/`.
//!
//! A file starts with what its cases share. Each case starts with `;; valid`, or with `;; error: ` or
//! `;; debug info: ` and a part of the rule that it breaks.

use planish_verify::verify_module;

fn check_cases(file: &str) {
    let mut pieces = file.split("\n;; ");
    let shared = pieces.next().unwrap();
    let mut failures = Vec::new();
    for case in pieces {
        let (expectation, text) = case.split_once('\n').unwrap();
        let outcome = verify_module(&crate::parse(&format!("{shared}\n{text}")));
        let is_met = match (expectation.split_once(": "), &outcome) {
            (Some((kind @ ("error" | "debug info"), rule)), Err(report)) => {
                report.only_debug_info() == (kind == "debug info")
                    && report.problems().next().unwrap().rule.contains(rule)
            }
            _ => expectation == "valid" && outcome.is_ok(),
        };
        if !is_met {
            failures.push(format!(
                ";; {case}\ngave: {}",
                outcome.map_or_else(|report| report.to_string(), |()| "valid".into())
            ));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

macro_rules! tables {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            check_cases(include_str!(concat!("cases/", stringify!($name), ".ll")));
        }
    )*};
}

tables!(attributes, calls, convergence, debug_info, exceptions, globals, intrinsics, metadata, structure);
