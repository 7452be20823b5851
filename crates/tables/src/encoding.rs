//! Encodings: the families of instructions, each known by the top bits of its first word.

use std::cmp::Reverse;

use crate::Result;
use crate::expand::Scope;
use crate::layout::{Bits, Words};
use crate::shape::{Pool, setting};
use crate::source::number;

const MOST_SOURCES: usize = 3;

/// A profile's encodings as Rust values, the most specific first.
pub fn all(scope: &Scope, pool: &mut Pool) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for statement in &scope.tables.encodings {
        let Some(name) = statement.words.first() else { continue };
        if statement.locate(scope.profile.select(name))?.is_some() {
            let words = statement.locate(scope.selected(&statement.words))?;
            found.push(statement.locate(compile(&words, scope, pool))?);
        }
    }
    found.sort_by_key(|&(mask, _)| Reverse(mask.count_ones()));
    Ok(found.into_iter().map(|(_, rust)| rust).collect())
}

/// The bits of the first word that mark an encoding, and its Rust value.
fn compile(words: &[&str], scope: &Scope, pool: &mut Pool) -> Result<(u32, String)> {
    let layout = scope.layout(setting(words, "layout").ok_or("the encoding names no layout")?)?;
    let (mut bits, mut mask) = (Words::default(), Words::default());
    for (mark, value) in &layout.marks {
        mark.set(&mut bits, *value)?;
        mark.fill(&mut mask, true);
    }
    let to_rust = |field: Option<&str>| match field {
        Some(field) => layout.field(field)?.1.to_rust(),
        None => Bits::default().to_rust(),
    };
    let mut fields = setting(words, "sources").into_iter().flat_map(|list| list.split(','));
    let sources = (0..MOST_SOURCES).map(|_| to_rust(fields.next())).collect::<Result<Vec<_>>>()?;
    let rust = format!(
        "Encoding {{ name: Name({}), mask: {}, bits: {}, words: {}, sources: [{}], more_words: {} }}",
        pool.names.intern(words[0].into()),
        mask[0],
        bits[0],
        number(setting(&layout.words, "words").ok_or("the layout has no size")?)?,
        sources.join(","),
        to_rust(setting(words, "more_words"))?,
    );
    Ok((mask[0], rust))
}
