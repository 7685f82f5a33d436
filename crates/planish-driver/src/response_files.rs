//! `@FILE` among the arguments, which stands for the arguments in that file.

use std::ffi::OsString;

use planish_api::link::path_from;

/// Only files that name each other nest this deep.
const MAX_DEPTH: usize = 32;

/// Replaces each `@FILE` before any `--`. As in GNU's tools and LLVM's, one that names no file is left as it is.
pub(super) fn expand(args: &[OsString]) -> Result<Vec<OsString>, String> {
    let mut pending: Vec<(OsString, usize)> = args.iter().rev().map(|arg| (arg.clone(), 0)).collect();
    let mut expanded = Vec::new();
    while let Some((arg, depth)) = pending.pop_if(|(arg, _)| arg != "--") {
        let Some(path) = arg.as_encoded_bytes().strip_prefix(b"@").map(path_from).filter(|path| path.exists()) else {
            expanded.push(arg);
            continue;
        };
        if depth == MAX_DEPTH {
            return Err(format!("the response file {} names itself", path.display()));
        }
        let text = std::fs::read(&path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        if text.contains(&0) {
            return Err(format!("{} is not a response file: it has a zero byte", path.display()));
        }
        pending.extend(split(&text).into_iter().rev().map(|word| (path_from(&word).into(), depth + 1)));
    }
    expanded.extend(pending.into_iter().rev().map(|(arg, _)| arg));
    Ok(expanded)
}

/// White space parts the arguments, except within quotes of either kind or after a backslash.
fn split(text: &[u8]) -> Vec<Vec<u8>> {
    let mut bytes = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text).iter().copied();
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => word.get_or_insert_default().extend(bytes.next()),
            _ if quote == Some(byte) => quote = None,
            b'"' | b'\'' if quote.is_none() => (quote, _) = (Some(byte), word.get_or_insert_default()),
            _ if quote.is_none() && byte.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.extend(word);
    words
}

#[cfg(test)]
mod tests {
    #[test]
    fn quotes_and_backslashes_keep_an_argument_whole() {
        let words = super::split(b"\xef\xbb\xbfa.bc\r\n'b c'.bc \"it's\" d\\ e \"\" #f");
        assert_eq!(words, ["a.bc", "b c.bc", "it's", "d e", "", "#f"].map(str::as_bytes));
    }
}
