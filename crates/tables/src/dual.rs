//! VOPD: two instructions in one encoding, from rows that each describe a half.
//!
//! A half's signature is `vopd(NAME)` or `vopd3(NAME)`. The table's `ENCODING_NAME(x)` and
//! `ENCODING_NAME(y)` then give its operands in either place.

use crate::row::Row;
use crate::source::call;

/// Marks a half that cannot come first.
const SECOND_ONLY: &str = "second_only";
/// Marks a half that cannot come second.
const FIRST_ONLY: &str = "first_only";

pub struct Pair {
    /// `first::second`, for each spelling of either.
    pub spellings: Vec<String>,
    pub words: Vec<String>,
}

fn encoding_and_operands<'a>(row: &Row<'a>) -> Option<(&'a str, &'a str)> {
    let (encoding @ ("vopd" | "vopd3"), arguments) = call(row.words[0])? else { return None };
    Some((encoding, arguments.first()?))
}

pub fn is_half(row: &Row) -> bool {
    encoding_and_operands(row).is_some()
}

/// The instruction made of two halves, if they can pair in this order.
pub fn pair(x: &Row, y: &Row) -> Option<Pair> {
    let (encoding, x_operands) = encoding_and_operands(x)?;
    let (y_encoding, y_operands) = encoding_and_operands(y)?;
    if encoding != y_encoding || x.words.contains(&SECOND_ONLY) || y.words.contains(&FIRST_ONLY) {
        return None;
    }
    let mut words = vec![
        format!("layout={encoding}"),
        format!("opy={}", y.opcode),
        format!("{encoding}_{x_operands}(x)"),
        format!("_:second_half,bare,role=SecondMnemonic,name={}", y.printed),
        format!("{encoding}_{y_operands}(y)"),
    ];
    let extras = x.words[1..]
        .iter()
        .chain(&y.words[1..])
        .filter(|&&word| ![FIRST_ONLY, SECOND_ONLY].contains(&word));
    words.extend(extras.map(|&word| word.to_owned()));
    let spellings = x.names.iter().flat_map(|x| y.names.iter().map(move |y| format!("{x}::{y}")));
    Some(Pair { spellings: spellings.collect(), words })
}
