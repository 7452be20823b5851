//! Characters that look right and are not, such as a pasted no-break space.

use crate::error::Error;
use crate::literal::string_length;

/// Characters that arrive by pasting, each with its name and what was meant.
const LOOKALIKES: &[(&str, &str, &str)] = &[
    ("\u{a0}\u{202f}", "a no-break space", "a plain space"),
    ("\u{2002}\u{2003}\u{2009}\u{3000}", "a typographic space", "a plain space"),
    ("\u{ad}\u{200b}\u{200c}\u{200d}\u{2060}\u{feff}", "an invisible character", "nothing"),
    ("\u{201c}\u{201d}", "a curly quote", "`\"`"),
    ("\u{2018}\u{2019}", "a curly quote", "`'`"),
    ("\u{2010}\u{2011}\u{2013}\u{2014}\u{2212}", "a typographic dash", "`-`"),
    ("\u{ff0c}", "a full-width comma", "`,`"),
    ("\u{ff1a}", "a full-width colon", "`:`"),
    ("\u{ff1b}", "a full-width semicolon", "`;`"),
];

/// The first character outside strings that the language has no use for.
pub fn stray_character(statement: &str) -> Option<Error> {
    let (bytes, mut at) = (statement.as_bytes(), 0);
    while let b'\t' | b' '..=b'~' = *bytes.get(at)? {
        at += if bytes[at] == b'"' { string_length(&bytes[at..]).unwrap_or(1) } else { 1 };
    }
    let stray = statement[at..].chars().next()?;
    let (range, code) = (at..at + stray.len_utf8(), u32::from(stray));
    Some(match LOOKALIKES.iter().find(|(characters, ..)| characters.contains(stray)) {
        Some((_, name, meant)) => Error::new(range, format!("this is {name} (U+{code:04X})"))
            .with_help(format!("write {meant} in its place")),
        None if stray == char::REPLACEMENT_CHARACTER || stray == '\0' => {
            Error::new(range, "this byte is not text")
                .with_help("a source is UTF-8, or UTF-16 with a byte-order mark")
        }
        None => Error::new(range, format!("U+{code:04X} may stand only in a comment or a string")),
    })
}
