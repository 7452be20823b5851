//! From a mnemonic to its forms, or to the reason why it has none.

use std::ops::Range;

use gfxas_target::{Processor, Target, WaveSize};

use super::Cursor;
use crate::model::{Form, Name, Variant};
use crate::{Error, Isa};

const DUAL_PREFIX: &str = "v_dual_";
/// What stands between the halves of a dual instruction, in its text and in its name.
pub(crate) const DUAL_SEPARATOR: &str = "::";
/// Room for the two names of a dual instruction.
const LONGEST_NAME: usize = 80;

/// A mnemonic that the tables know.
#[derive(Clone, Copy)]
pub(super) struct Mnemonic<'a> {
    name: Name,
    variant: Option<Variant>,
    suffix: &'a str,
}

impl<'a> Mnemonic<'a> {
    /// Looks up the first word of a statement, which the cursor has just passed.
    #[inline]
    pub fn read(isa: &Isa, cursor: &Cursor<'a>) -> Result<Self, Error> {
        let written = &cursor.text[..cursor.token_end];
        let (base, variant) = split_suffix(written);
        let name = (!base.starts_with(DUAL_PREFIX)).then(|| Name::find(base.as_bytes())).flatten();
        match name.or_else(|| rare_name(base, cursor.rest())) {
            Some(name) => Ok(Self { name, variant, suffix: &written[base.len()..] }),
            None => Err(unknown(isa, base, cursor)),
        }
    }

    /// The forms that it may stand for.
    #[inline]
    pub fn forms(self, isa: &Isa) -> impl Iterator<Item = Form> + use<> {
        let variant = self.variant;
        let wanted = move |form: &Form| variant.is_none_or(|it| form.shape().variant == it);
        isa.profile.forms_named(self.name).filter(wanted)
    }

    /// Why there is no form, if there is none.
    #[cold]
    pub fn absence(self, isa: &Isa, range: Range<usize>) -> Option<Error> {
        self.forms(isa).next().is_none().then(|| unavailable(isa, self.name, self.suffix, range))
    }
}

#[inline]
fn split_suffix(written: &str) -> (&str, Option<Variant>) {
    let ends_with = |suffix: &[u8; 4], before: usize| {
        let end = written.as_bytes().get(..written.len().wrapping_sub(before));
        // Setting this bit of each byte makes letters small, and confuses no other word bytes.
        let small = |bytes: &[u8; 4]| u32::from_ne_bytes(*bytes) | 0x2020_2020;
        end.and_then(<[u8]>::last_chunk).is_some_and(|end| small(end) == small(suffix))
    };
    let (length, variant) = match () {
        () if ends_with(b"_e32", 0) => (4, Variant::E32),
        () if ends_with(b"_e64", 0) => (4, Variant::E64),
        () if ends_with(b"_dpp", 0) && ends_with(b"_e64", 4) => (8, Variant::E64_DPP),
        () if ends_with(b"_dpp", 0) => (4, Variant::DPP),
        () if ends_with(b"sdwa", 0) && ends_with(b"_sdw", 1) => (5, Variant::SDWA),
        () => return (written, None),
    };
    (&written[..written.len() - length], Some(variant))
}

/// The second mnemonic of a dual instruction, from the text after the first.
fn second_mnemonic(operands: &str) -> Option<&str> {
    let mut colons = operands.match_indices(':').map(|(at, _)| &operands[at..]);
    Some(Cursor::new(colons.find_map(|rest| rest.strip_prefix(DUAL_SEPARATOR))?).word())
}

/// Looks up a mnemonic in upper case, or the joined names of a dual instruction.
fn rare_name(base: &str, operands: &str) -> Option<Name> {
    let (mut buffer, mut length) = ([0; LONGEST_NAME], 0);
    let second = second_mnemonic(operands).map(|second| [DUAL_SEPARATOR, second]);
    for part in std::iter::once(base).chain(second.into_iter().flatten()) {
        buffer.get_mut(length..length + part.len())?.copy_from_slice(part.as_bytes());
        length += part.len();
    }
    buffer[..length].make_ascii_lowercase();
    Name::find(&buffer[..length])
}

/// The mnemonics of an instruction set; for a dual instruction, each half's.
fn mnemonics(isa: &Isa) -> impl Iterator<Item = &'static str> {
    let names = Name::all().filter(|&name| isa.profile.forms_named(name).len() > 0);
    names.flat_map(|name| name.text().split(DUAL_SEPARATOR))
}

#[cold]
fn unknown(isa: &Isa, base: &str, cursor: &Cursor) -> Error {
    let is_known = |word: &str| mnemonics(isa).any(|name| name.eq_ignore_ascii_case(word));
    let (word, range) = match second_mnemonic(cursor.rest()) {
        _ if !is_known(base) => (base, cursor.since(0)),
        Some(second) if is_known(second) => {
            let message = format!(
                "`{base}` and `{second}` cannot be paired in this order on {}",
                isa.processor
            );
            return Error::new(cursor.since(0), message);
        }
        Some(second) => {
            let at = cursor.text.rfind(second).unwrap_or(0);
            (second, at..at + second.len())
        }
        None => {
            let message = format!("`{base}` needs a second instruction after `{DUAL_SEPARATOR}`");
            return Error::new(cursor.since(0), message);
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
