//! Why a mnemonic has no form: a misspelling, another processor, or another mode.

use std::ops::Range;

use gfxas_target::{LlvmVersion, Processor, Target, WaveSize};

use super::Cursor;
use super::mnemonic::{DUAL_SEPARATOR, second_mnemonic};
use crate::model::Name;
use crate::{Error, Isa};

#[cold]
pub fn unknown(isa: &Isa, base: &str, cursor: &Cursor) -> Error {
    let is_known = |word: &str| isa.spellings().any(|name| name.eq_ignore_ascii_case(word));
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
    match gfxas_diag::nearest(word, isa.spellings()) {
        Some(near) => error.with_help(format!("did you mean `{near}`?")),
        None => error,
    }
}

#[cold]
pub fn unavailable(isa: &Isa, name: Name, suffix: &str, range: Range<usize>) -> Error {
    let (text, processor) = (name.text(), isa.processor);
    let has_it = |target: &Target| Isa::new(target).profile.forms_named(name).len() > 0;
    if isa.profile.forms_named(name).len() > 0 {
        return Error::new(range, format!("`{text}` has no `{suffix}` form on {processor}"));
    }
    let here = Processor::named(processor).map(|it| Target::new(it).with_llvm(isa.llvm()));
    if let Some(mode) = here.and_then(|target| mode_with(target, has_it)) {
        return Error::new(range, format!("`{text}` needs {mode} on {processor}"));
    }
    if here.is_some_and(|target| has_it(&target.with_llvm(LlvmVersion::V23))) {
        return Error::new(range, format!("`{text}` needs the dialect `llvm23`"));
    }
    match processors_where(|target| has_it(&target.with_llvm(isa.llvm()))) {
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
