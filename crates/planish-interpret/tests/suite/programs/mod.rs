//! Whole programs. What they should print is what they print when compiled with glibc and libstdc++.

mod c;
mod cxx;

use std::collections::BTreeSet;

use planish_interpret::{Budget, RunError, Streams, run_program};
use regex_lite::{Captures, Regex};

/// The module that `text` abbreviates. In it, `$"text"` points to a C string, and called functions need no declaration.
fn module(text: &str) -> planish_ir::Module {
    let mut globals = String::from("target triple = \"x86_64-pc-linux-gnu\"\n");
    let text = Regex::new(r#"\$"([^"]*)""#).unwrap().replace_all(text, |found: &Captures| {
        let (name, contents) = (format!("@text{}", globals.len()), &found[1]);
        globals += &format!("{name} = constant [{} x i8] c\"{contents}\\00\"\n", contents.len() + 1);
        name
    });
    let names = |pattern| -> BTreeSet<&str> {
        Regex::new(pattern).unwrap().captures_iter(&text).map(|found| found.extract::<1>().1[0]).collect()
    };
    for name in names(r"(@\w+)\(").difference(&names(r"(?:define|declare) .*?(@\w+)\(")) {
        globals += &format!("declare void {name}(...)\n");
    }
    crate::parse(&(globals + &text))
}

struct Run {
    end: Result<u8, RunError>,
    printed: String,
}

fn run_with(text: &str, input: &str, budget: Budget) -> Run {
    let mut printed = Vec::new();
    let streams = Streams { input: &mut input.as_bytes(), output: &mut printed, error: &mut std::io::sink() };
    let end = run_program(&module(text), &[b"test"], streams, budget);
    Run { end, printed: String::from_utf8(printed).unwrap() }
}

fn run(text: &str) -> Run {
    run_with(text, "", Budget::default())
}

/// A program whose `main` has these instructions.
fn main_of(instructions: &str) -> String {
    format!("define i32 @main() personality ptr null {{\n{instructions}\nret i32 0\n}}\n")
}

impl Run {
    #[track_caller]
    fn prints(self, expected: &str) {
        assert_eq!((self.end.map_err(|error| error.to_string()), &*self.printed), (Ok(0), expected));
    }

    #[track_caller]
    fn stops_with(self, expected: &str) -> String {
        let message = self.end.unwrap_err().to_string();
        assert!(message.contains(expected), "expected `{expected}` in:\n{message}");
        self.printed
    }
}
