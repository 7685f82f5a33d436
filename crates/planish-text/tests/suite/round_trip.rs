//! Each file in `tests/text` prints as itself.

use crate::{on_threads, reprint, samples};

fn assert_prints_as(source: &str, expected: &str, what: &std::path::Path) {
    let printed = reprint(source).unwrap_or_else(|error| panic!("{}\n{error}", what.display()));
    for (line, (printed, expected)) in (1..).zip(printed.lines().zip(expected.lines())) {
        assert_eq!(printed, expected, "{}:{line}", what.display());
    }
    assert_eq!(printed.len(), expected.len(), "{}", what.display());
}

#[test]
fn on_any_number_of_threads() {
    for threads in [1, 2, 7] {
        on_threads(threads, || samples().iter().for_each(|(path, text)| assert_prints_as(text, text, path)));
    }
}

#[test]
fn with_a_byte_order_mark_windows_line_ends_and_no_last_one() {
    for (path, text) in samples() {
        assert_prints_as(&format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n")), &text, &path);
    }
}

#[test]
fn on_one_line() {
    for (path, text) in samples() {
        let code: Vec<_> = text.lines().map(|line| line.split(';').next().unwrap()).collect();
        assert_prints_as(&code.join(" /* { \" */ "), &text, &path);
    }
}

#[test]
fn a_required_field_is_printed_even_when_it_is_empty() {
    let label = r#"!DILabel(scope: !1, name: "", file: null, line: 0)"#;
    let printed = reprint(format!("!all = !{{!0}}\n!0 = {label}\n!1 = distinct !DISubprogram()")).unwrap();
    assert!(printed.contains(label), "{printed}");
}
