use super::Kind::*;
use super::{Kind, Lexer, closing_brace, unescape};

fn tokens(source: &str) -> Vec<(Kind, &str)> {
    let mut lexer = Lexer::new(source.as_bytes(), 0);
    let next = || {
        let token = lexer.token;
        lexer.advance();
        (token.kind != End).then(|| (token.kind, str::from_utf8(token.text).unwrap()))
    };
    std::iter::from_fn(next).collect()
}

#[test]
fn a_colon_makes_a_label_of_almost_anything() {
    let expected = [(Label, "i32"), (Label, "-1"), (Label, "1.5"), (LabelId, "7"), (QuotedLabel, "a b"), (Label, "$.")];
    assert_eq!(tokens(r#"i32: -1: 1.5: 7: "a b": $.:"#), expected);
}

#[test]
fn numbers() {
    let expected = [
        (Negative, "-1"),
        (DecimalFloat, "+1.e-3"),
        (HexFloat, "K0F"),
        (HexInt, "s0xFF"),
        (Word, "cc"),
        (Unsigned, "10"),
        (IntType, "8"),
    ];
    assert_eq!(tokens("-1 +1.e-3 0xK0F s0xFF cc10 /* i1 */ i8 ; i16"), expected);
}

#[test]
fn escapes() {
    assert_eq!(*unescape(br"a\\41\41\4"), *br"a\41A\4");
}

#[test]
fn braces_in_strings_and_comments_close_nothing() {
    let body = b"{ {i8} \"}\" ; }\n /* } \" */ / }";
    assert_eq!(closing_brace(body, 0), Some(body.len() - 1));
    assert_eq!(closing_brace(&body[..body.len() - 1], 0), None);
}
