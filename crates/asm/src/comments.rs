//! Where comments start and end.

use std::borrow::Cow;

use memchr::{memchr, memchr2, memchr3, memmem, memrchr};

use crate::literal::{character_length, string_length};

/// The length of the first line of `text` without its comment, and where the next line starts.
#[inline]
pub fn split_line(text: &[u8]) -> (usize, usize) {
    let Some(stop) = memchr3(b'\n', b';', b'/', text) else { return (text.len(), text.len()) };
    if text[stop] == b'\n' {
        return (stop, stop + 1);
    }
    let end = memchr(b'\n', &text[stop..]).map_or(text.len(), |length| stop + length);
    let is_plain = text[stop] == b';' && memchr2(b'"', b'\'', &text[..stop]).is_none();
    (if is_plain { stop } else { comment_start(&text[..end]) }, text.len().min(end + 1))
}

/// The offset of the first `;`, `//` or `/*` outside quotes, or else the length of the line.
fn comment_start(line: &[u8]) -> usize {
    let mut at = 0;
    while at < line.len() {
        at += match &line[at..] {
            [b';', ..] | [b'/', b'/' | b'*', ..] => return at,
            rest @ [b'"', ..] => string_length(rest).unwrap_or(rest.len()),
            rest @ [b'\'', ..] => character_length(rest).unwrap_or(1),
            _ => 1,
        };
    }
    line.len()
}

/// `text` with blanks for its `/* */` comments, or the offset of one that never ends.
///
/// Statements keep their lines and columns.
pub fn without_block_comments(text: &str) -> Result<Cow<'_, str>, usize> {
    let bytes = text.as_bytes();
    let opening = memmem::Finder::new("/*");
    let line_end = |from| memchr(b'\n', &bytes[from..]).map_or(bytes.len(), |length| from + length);
    let mut blanker = Blanker { text, out: String::new(), copied: 0, owed_lines: 0 };
    let (mut at, mut end) = (0, 0);
    while let Some(found) = opening.find(&bytes[at..]) {
        let line = memrchr(b'\n', &bytes[at..at + found]).map_or(at, |newline| at + newline + 1);
        if line >= end {
            end = line_end(line);
        }
        let start = line + comment_start(&bytes[line..end]);
        if bytes[start..].starts_with(b"/*") && !text[line..].trim_ascii_start().starts_with('#') {
            at = start + 4 + memmem::find(&bytes[start + 2..], b"*/").ok_or(start)?;
            blanker.blank(start, at);
        } else {
            at = end;
        }
    }
    if blanker.copied == 0 {
        return Ok(Cow::Borrowed(text));
    }
    blanker.copy_to(text.len());
    Ok(Cow::Owned(blanker.out))
}

struct Blanker<'t> {
    text: &'t str,
    out: String,
    copied: usize,
    /// Line ends from a comment inside a statement, which are put after that statement.
    owed_lines: usize,
}

impl Blanker<'_> {
    fn copy_to(&mut self, end: usize) {
        let mut code = &self.text[self.copied..end];
        if self.owed_lines > 0
            && let Some(newline) = code.find('\n')
        {
            self.out.push_str(&code[..newline]);
            self.out.extend(std::iter::repeat_n('\n', std::mem::take(&mut self.owed_lines)));
            code = &code[newline..];
        }
        self.out.push_str(code);
    }

    fn blank(&mut self, start: usize, end: usize) {
        self.copy_to(start);
        self.copied = end;
        let comment = &self.text[start..end];
        let last_line = comment.rfind('\n').map_or(0, |newline| newline + 1);
        if last_line > 0 {
            let lines = memchr::memchr_iter(b'\n', comment.as_bytes()).count();
            let code = self.out.trim_end_matches([' ', '\t']);
            if code.is_empty() || code.ends_with('\n') {
                self.out.extend(std::iter::repeat_n('\n', lines));
            } else {
                self.owed_lines += lines;
            }
        }
        self.out.extend(std::iter::repeat_n(' ', comment.len() - last_line));
    }
}

#[cfg(test)]
mod tests {
    use super::{split_line, without_block_comments};

    #[test]
    fn quotes_hide_comment_marks() {
        assert_eq!(split_line(b"a \";\" ';' 1/2 // b\nc"), (14, 19));
    }

    #[test]
    fn a_statement_goes_on_after_a_comment_of_two_lines() {
        let text = "a /*\n*/ b ; /*\n/* c\n*/d";
        assert_eq!(without_block_comments(text).unwrap(), "a    b ; /*\n\n\n  d");
        assert_eq!(without_block_comments("a /*/"), Err(2));
    }
}
