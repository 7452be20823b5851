//! Splits a whole text into comments, strings, numbers and words, for an editor's colours.
//!
//! Unlike [`events`](crate::events), tokens also cover the lines that are not assembled. They follow
//! the same rules for comments, quotes and names, and say nothing of what a word means.

use std::ops::Range;

use crate::comments::block_end;
use crate::cursor::{continues_name, is_blank, starts_name};
use crate::literal::{character_length, string_length};

/// What a [`Token`] is, judged by its own line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    /// A comment, which may span lines.
    Comment,
    /// A string or a character, with its quotes.
    String,
    /// A number, or a use of a numbered label.
    Number,
    /// A macro's parameter, with its backslash.
    Parameter,
    /// The name of a label that is being defined, without its colon.
    Label,
    /// The first word of a statement: an instruction, a directive or a macro.
    Operation,
    /// Any other word.
    Word,
}

/// Some bytes of a text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Token {
    /// What they are.
    pub kind: TokenKind,
    /// Where they are.
    pub range: Range<usize>,
}

/// The tokens of a text, in order. Blanks and punctuation give none.
pub fn tokens(text: &str) -> Vec<Token> {
    let (mut tokens, mut at, mut starts_statement) = (Vec::new(), 0, true);
    while let rest @ [first, ..] = &text.as_bytes()[at..] {
        let Some((kind, length)) = first_token(rest, starts_statement) else {
            starts_statement = match first {
                b'\n' | b'\r' => true,
                // `::` starts the second half of a dual instruction.
                b':' => starts_statement || rest.starts_with(b"::"),
                // An item of a list in metadata starts with `-`.
                _ => starts_statement && (is_blank(*first) || *first == b'-'),
            };
            at += 1;
            continue;
        };
        starts_statement &= matches!(kind, TokenKind::Comment | TokenKind::Label);
        tokens.push(Token { kind, range: at..at + length });
        at += length;
    }
    tokens
}

/// The kind and length of the token that `rest` starts with.
fn first_token(rest: &[u8], starts_statement: bool) -> Option<(TokenKind, usize)> {
    let line = || memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
    let name =
        |from: usize| from + rest[from..].iter().take_while(|it| continues_name(**it)).count();
    let next = |after: usize| rest[after..].iter().copied().find(|&byte| !is_blank(byte));
    Some(match *rest {
        [b';', ..] | [b'/', b'/', ..] => (TokenKind::Comment, line()),
        [b'#', ..] if starts_statement => (TokenKind::Comment, line()),
        [b'/', b'*', ..] => (TokenKind::Comment, block_end(rest, 0).unwrap_or(rest.len())),
        [b'"', ..] => (TokenKind::String, string_length(rest).unwrap_or_else(line)),
        [b'\'', ..] => (TokenKind::String, character_length(rest)?),
        [b'\\', b'(', b')', ..] => (TokenKind::Parameter, 3),
        [b'\\', ..] => (TokenKind::Parameter, name(1)),
        [first, ..] if starts_name(first) || first.is_ascii_digit() => {
            let length = name(0);
            let kind = match next(length).filter(|_| starts_statement) {
                Some(b':') if !rest[length..].trim_ascii_start().starts_with(b"::") => {
                    TokenKind::Label
                }
                _ if first.is_ascii_digit() => TokenKind::Number,
                Some(b'=') => TokenKind::Word,
                _ if starts_statement => TokenKind::Operation,
                _ => TokenKind::Word,
            };
            (kind, length)
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::TokenKind::*;

    #[test]
    fn tokens_follow_the_rules_for_comments_and_quotes() {
        let text = "# é\rtop: /* a\n*/ op v\\n, \";\", ';' ; b\nN = 1.5\nx v0 :: y\n.ascii \"open";
        let found = super::tokens(text).into_iter().map(|token| (token.kind, &text[token.range]));
        #[rustfmt::skip]
        let expected = [
            (Comment, "# é"), (Label, "top"), (Comment, "/* a\n*/"), (Operation, "op"), (Word, "v"),
            (Parameter, "\\n"), (String, "\";\""), (String, "';'"), (Comment, "; b"), (Word, "N"),
            (Number, "1.5"), (Operation, "x"), (Word, "v0"), (Operation, "y"),
            (Operation, ".ascii"), (String, "\"open"),
        ];
        assert_eq!(found.collect::<Vec<_>>(), expected);
    }
}
