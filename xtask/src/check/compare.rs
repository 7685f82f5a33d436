//! Comparing two printouts, with a message that shows the first difference.

use anyhow::{Result, bail};
use bstr::ByteSlice;

/// Requires equal IR, apart from the `ModuleID` line and the order within `preds` comments.
pub fn same_ir(got: &[u8], want: &[u8]) -> Result<()> {
    same_lines(got, want, |got, want| {
        let is_module_id = |line: &[u8]| line.starts_with(b"; ModuleID = ");
        (is_module_id(got) && is_module_id(want)) || label(got).is_some_and(|got| Some(got) == label(want))
    })
}

/// Requires equal bytes.
pub fn same_text(got: &[u8], want: &[u8]) -> Result<()> {
    same_lines(got, want, |_, _| false)
}

/// Splits a block's label line into what precedes its predecessors, and those in sorted order.
fn label(line: &[u8]) -> Option<(&[u8], Vec<&[u8]>)> {
    let (start, list) = line.rsplit_once_str("; preds = ")?;
    let mut predecessors: Vec<_> = list.split_str(", ").collect();
    predecessors.sort();
    start.trim_ascii_end().ends_with(b":").then_some((start, predecessors))
}

fn same_lines(got: &[u8], want: &[u8], equivalent: impl Fn(&[u8], &[u8]) -> bool) -> Result<()> {
    let (mut got, mut want) = (got.split_str("\n"), want.split_str("\n"));
    for number in 1.. {
        match (got.next(), want.next()) {
            (None, None) => break,
            (Some(got), Some(want)) if got == want || equivalent(got, want) => {}
            (got, want) => {
                let (got, want) = (got.unwrap_or(b"<end>"), want.unwrap_or(b"<end>"));
                let column = got.iter().zip(want).take_while(|(got, want)| got == want).count();
                let (got, want) = (around(got, column), around(want, column));
                bail!("line {number}, column {}\n   got: {got}\n  want: {want}", column + 1);
            }
        }
    }
    Ok(())
}

/// As much of a line as is worth showing.
fn around(line: &[u8], column: usize) -> String {
    const REACH: usize = 160;
    line[column.saturating_sub(REACH)..line.len().min(column + REACH)].to_str_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ignores_the_module_id_and_the_order_of_predecessors() -> Result<()> {
        same_ir(b"; ModuleID = 'a'\nb:   ; preds = %1, %2\n", b"; ModuleID = 'b'\nb:   ; preds = %2, %1\n")
    }

    #[test]
    fn sees_every_other_difference() {
        for (got, want) in [
            ("b: ; preds = %1, %2", "b: ; preds = %1, %3"),
            ("b: ; preds = %1, %1", "b: ; preds = %1"),
            ("b:  ; preds = %1", "b: ; preds = %1"),
            ("@s = c\"; preds = a, b, \"", "@s = c\"; preds = b, a, \""),
            ("a\n\nb", "a\nb"),
            ("a", "a\n"),
        ] {
            assert!(same_ir(got.as_bytes(), want.as_bytes()).is_err(), "{got:?} passed for {want:?}");
        }
    }

    #[test]
    fn locates_the_difference() {
        let error = same_text(b"a\nbcd", b"a\nbcx").unwrap_err();
        assert_eq!(error.to_string(), "line 2, column 3\n   got: bcd\n  want: bcx");
    }
}
