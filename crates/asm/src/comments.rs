//! Where comments start and end.

use std::borrow::Cow;

use memchr::{memchr_iter, memmem, memrchr};

use crate::cursor::is_blank;
use crate::literal::{character_length, string_length};
use crate::scan::first_of;

/// The length of the first line of `text` without its comment, and where the next line starts.
///
/// A `/* */` comment ends the statement here, and the line runs on to the end of the line on which
/// that comment closes. [`readable`] has blanked those that more code follows.
#[inline(always)]
pub fn split_line(text: &[u8]) -> (usize, usize) {
    let stop = first_of(*b"\n;/", text);
    match text.get(stop) {
        Some(b'\n') => (stop - usize::from(text[..stop].ends_with(b"\r")), stop + 1),
        Some(_) => split_commented_line(text, stop),
        None => (stop, stop),
    }
}

/// [`split_line`], where a comment may start at `mark`.
fn split_commented_line(text: &[u8], mark: usize) -> (usize, usize) {
    let mut end = line_end(text, mark);
    let is_line_comment = matches!(text[mark..], [b';', ..] | [b'/', b'/', ..]);
    let code = if is_line_comment && first_of(*b"\"';/", text) == mark {
        mark
    } else {
        let code = comment_start(&text[..end]);
        if opens_block(&text[..end], code) {
            end = block_end(text, code).map_or(end, |close| line_end(text, close));
        }
        code - usize::from(text[..code].ends_with(b"\r"))
    };
    (code, text.len().min(end + 1))
}

/// The offset of the first line feed from `from` on, or else the length of the text.
pub fn line_end(text: &[u8], from: usize) -> usize {
    from + first_of(*b"\n", &text[from..])
}

/// The offset of the first `;`, `//` or `/*` outside quotes, or else the length of the line.
pub fn comment_start(line: &[u8]) -> usize {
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

/// Whether a `/* */` comment starts at an offset of a line. None does after a leading `#`.
pub fn opens_block(line: &[u8], at: usize) -> bool {
    line[at..].starts_with(b"/*") && !line.trim_ascii_start().starts_with(b"#")
}

/// The offset after the `*/` that closes the comment at `start`.
pub fn block_end(text: &[u8], start: usize) -> Option<usize> {
    let inside = &text[start + 2..];
    let slash = memchr_iter(b'/', inside).find(|&at| inside[..at].ends_with(b"*"))?;
    Some(start + 2 + slash + 1)
}

/// `text` as [`split_line`] needs it, with every byte at its old offset. Most files are that way
/// already. The error is the offset of a comment that never ends.
///
/// A lone carriage return becomes a line feed, and a `/* */` comment that code follows on its last
/// line becomes blanks. If it stands inside a statement, so do its line ends.
pub fn readable(text: &str) -> Result<Cow<'_, str>, usize> {
    let mut text = with_line_feeds(text);
    let opening = memmem::Finder::new("/*");
    let (mut at, mut end, mut has_code) = (0, 0, false);
    while let Some(found) = opening.find(&text.as_bytes()[at..]) {
        let bytes = text.as_bytes();
        let newline = memrchr(b'\n', &bytes[at..at + found]);
        let line = newline.map_or(at, |newline| at + newline + 1);
        if line >= end {
            end = line_end(bytes, line);
        }
        let code = comment_start(&bytes[line..end]);
        if !opens_block(&bytes[line..end], code) {
            at = end;
            continue;
        }
        let start = line + code;
        has_code = has_code && newline.is_none() || !bytes[line..start].trim_ascii().is_empty();
        at = block_end(bytes, start).ok_or(start)?;
        if is_code_next(&bytes[at..]) {
            let blank = |&byte: &u8| if byte == b'\n' && !has_code { '\n' } else { ' ' };
            let blanks: String = bytes[start..at].iter().map(blank).collect();
            text.to_mut().replace_range(start..at, &blanks);
        }
    }
    Ok(text)
}

/// Whether a line holds more than blanks and a comment to its end.
fn is_code_next(line: &[u8]) -> bool {
    let blanks = line.iter().take_while(|&&byte| is_blank(byte)).count();
    !matches!(line[blanks..], [] | [b'\n' | b'\r' | b';', ..] | [b'/', b'/', ..])
}

fn with_line_feeds(text: &str) -> Cow<'_, str> {
    let mut changed = Cow::Borrowed(text);
    for at in memchr_iter(b'\r', text.as_bytes()) {
        if text.as_bytes().get(at + 1) != Some(&b'\n') {
            changed.to_mut().replace_range(at..=at, "\n");
        }
    }
    changed
}

#[cfg(test)]
mod tests {
    use super::{readable, split_line};

    #[test]
    fn quotes_hide_comment_marks() {
        assert_eq!(split_line(b"a \";\" ';' 1/2 // b\nc"), (14, 19));
        assert_eq!(split_line(b"a 1/2\r\nc"), (5, 7));
    }

    #[test]
    fn a_block_comment_that_ends_its_line_needs_no_copy() {
        let text = "a /* b\nc */ ; d\r\ne";
        assert_eq!(readable(text).unwrap().as_ptr(), text.as_ptr());
        assert_eq!(split_line(text.as_bytes()), (2, 17));
    }

    #[test]
    fn a_statement_goes_on_after_a_comment_of_two_lines() {
        let text = "a /*\n*/ b ; /*\r/* c\n*/d";
        assert_eq!(readable(text).unwrap(), "a       b ; /*\n    \n  d");
        assert_eq!(readable("a /*/"), Err(2));
    }
}
