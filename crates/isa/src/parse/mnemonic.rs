//! From a mnemonic to its forms, or to the reason why it has none.

use std::ops::Range;

use gfxas_target::{Processor, Target, WaveSize};

use super::Cursor;
use crate::model::{Form, Name, Variant};
use crate::{Error, Isa};

/// Longest first, since one ends with another.
const SUFFIXES: [(&str, Variant); 5] = [
    ("_e64_dpp", Variant::E64_DPP),
    ("_e32", Variant::E32),
    ("_e64", Variant::E64),
    ("_dpp", Variant::DPP),
    ("_sdwa", Variant::SDWA),
];
const DUAL_PREFIX: &str = "v_dual_";
/// What stands between the halves of a dual instruction, in its text and in its name.
pub(crate) const DUAL_SEPARATOR: &str = "::";
/// Room for the two names of a dual instruction.
const LONGEST_NAME: usize = 80;

/// Consumes the mnemonic, and gives the forms that it may stand for.
#[inline]
pub(super) fn forms(
    isa: &Isa,
    cursor: &mut Cursor,
) -> Result<impl Iterator<Item = Form> + Clone + use<>, Error> {
    let start = cursor.position;
    let written = cursor.word();
    let (base, variant) = split_suffix(written);
    let name = Name::find(base.as_bytes()).filter(|_| !base.starts_with(DUAL_PREFIX));
    let Some(name) = name.or_else(|| rare_name(base, cursor.rest())) else {
        return Err(unknown(isa, base, cursor, start));
    };
    let wanted = move |form: &Form| variant.is_none_or(|variant| form.shape().variant == variant);
    let forms = isa.profile.forms_named(name).filter(wanted);
    if forms.clone().next().is_none() {
        return Err(unavailable(isa, name, &written[base.len()..], cursor.since(start)));
    }
    Ok(forms)
}

#[inline]
fn split_suffix(written: &str) -> (&str, Option<Variant>) {
    for (suffix, variant) in SUFFIXES {
        let (base, end) = written.split_at(written.len().saturating_sub(suffix.len()));
        if end.eq_ignore_ascii_case(suffix) {
            return (base, Some(variant));
        }
    }
    (written, None)
}

/// The second mnemonic of a dual instruction, from the text after the first.
fn second_mnemonic(operands: &str) -> Option<&str> {
    let (_, second_half) = operands.split_once(DUAL_SEPARATOR)?;
    Some(Cursor::new(second_half).word())
}

/// Looks up a mnemonic in upper case, or the joined names of a dual instruction.
fn rare_name(base: &str, operands: &str) -> Option<Name> {
    let (mut buffer, mut length) = ([0; LONGEST_NAME], 0);
    let second = second_mnemonic(operands).map(|second| [DUAL_SEPARATOR, second]);
    for part in std::iter::once(base).chain(second.into_iter().flatten()) {
        buffer.get_mut(length..length + part.len())?.copy_from_slice(part.as_bytes());
        length += part.len();
    }
    buffer.make_ascii_lowercase();
    Name::find(&buffer[..length])
}

/// The mnemonics of an instruction set; for a dual instruction, each half's.
fn mnemonics(isa: &Isa) -> impl Iterator<Item = &'static str> {
    let names = Name::all().filter(|&name| isa.profile.forms_named(name).len() > 0);
    names.flat_map(|name| name.text().split(DUAL_SEPARATOR))
}

#[cold]
fn unknown(isa: &Isa, base: &str, cursor: &Cursor, start: usize) -> Error {
    let is_known = |word: &str| mnemonics(isa).any(|name| name.eq_ignore_ascii_case(word));
    let (word, range) = match second_mnemonic(cursor.rest()) {
        _ if !is_known(base) => (base, cursor.since(start)),
        Some(second) if is_known(second) => {
            let message = format!(
                "`{base}` and `{second}` cannot be paired in this order on {}",
                isa.processor
            );
            return Error::new(cursor.since(start), message);
        }
        Some(second) => {
            let at = cursor.text.rfind(second).unwrap_or(start);
            (second, at..at + second.len())
        }
        None => {
            let message = format!("`{base}` needs a second instruction after `{DUAL_SEPARATOR}`");
            return Error::new(cursor.since(start), message);
        }
    };
    with_suggestion(Error::new(range, format!("unknown instruction `{word}`")), isa, word)
}

fn with_suggestion(error: Error, isa: &Isa, word: &str) -> Error {
    match gfxas_diag::nearest(word, mnemonics(isa)) {
        Some(near) => error.with_help(format!("did you mean `{near}`?")),
        None => error,
    }
}

#[cold]
fn unavailable(isa: &Isa, name: Name, suffix: &str, range: Range<usize>) -> Error {
    let (text, processor) = (name.text(), isa.processor);
    let has_it = |target: &Target| Isa::new(target).profile.forms_named(name).len() > 0;
    if isa.profile.forms_named(name).len() > 0 {
        return Error::new(range, format!("`{text}` has no `{suffix}` form on {processor}"));
    }
    let here = Processor::named(processor).map(Target::new);
    if let Some(mode) = here.and_then(|target| mode_with(target, has_it)) {
        return Error::new(range, format!("`{text}` needs {mode} on {processor}"));
    }
    match processors_where(has_it) {
        others if others.is_empty() => {
            with_suggestion(Error::new(range, format!("unknown instruction `{text}`")), isa, text)
        }
        others => {
            let error = Error::new(range, format!("{processor} has no `{text}`"));
            match successor(isa, name) {
                Some(new) => {
                    error.with_help(format!("it is `{new}` here; this name is for {others}"))
                }
                None => error.with_help(format!("it exists on {others}")),
            }
        }
    }
}

/// The setting under which a processor passes a test.
fn mode_with(mut target: Target, test: impl Fn(&Target) -> bool) -> Option<&'static str> {
    let modes = [
        (WaveSize::Wave32, Some(false), "wave32"),
        (WaveSize::Wave64, Some(false), "wave64"),
        (target.wave, Some(true), "16-bit register halves (`+real-true16`)"),
    ];
    modes.into_iter().find_map(|(wave, true16, words)| {
        (target.wave, target.true16) = (wave, true16);
        test(&target).then_some(words)
    })
}

/// What this processor calls an instruction that another generation calls `name`.
fn successor(isa: &Isa, name: Name) -> Option<&'static str> {
    let others = Processor::all().iter().map(|processor| Isa::new(&Target::new(processor)));
    others
        .flat_map(|other| other.profile.forms_named(name).next().map(|form| (other, form)))
        .find_map(|(other, form)| {
            let is_synonym = |it: &Name| other.profile.forms_named(*it).next() == Some(form);
            let mut synonyms = Name::all().filter(is_synonym);
            synonyms
                .find_map(|synonym| isa.profile.forms_named(synonym).next())
                .map(|form| form.name().text())
        })
}

/// The processors that pass a test, with runs shortened: `gfx600 to gfx90c, gfx1010`.
fn processors_where(test: impl Fn(&Target) -> bool) -> String {
    let chips: Vec<_> =
        (Processor::all().iter().filter(|processor| !processor.name.contains("generic")))
            .map(|processor| (processor.name, test(&Target::new(processor))))
            .collect();
    let runs = chips.chunk_by(|a, b| a.1 == b.1).filter(|run| run[0].1).map(|run| match run {
        [first, _, .., last] => format!("{} to {}", first.0, last.0),
        _ => run.iter().map(|chip| chip.0).collect::<Vec<_>>().join(", "),
    });
    runs.collect::<Vec<_>>().join(", ")
}
