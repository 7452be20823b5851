//! From a mnemonic to its forms.

use super::Cursor;
use super::absence::{unavailable, unknown};
use crate::model::{Form, Name, Profile, Variant};
use crate::{Context, Error, Isa};

pub(super) const DUAL_PREFIX: &str = "v_dual_";
/// What stands between the halves of a dual instruction, in its text and in its name.
pub(crate) const DUAL_SEPARATOR: &str = "::";
/// Room for the two names of a dual instruction.
const LONGEST_NAME: usize = 80;

/// A mnemonic that the tables know.
#[derive(Clone, Copy)]
pub(super) struct Mnemonic {
    name: Name,
    variant: Option<Variant>,
}

impl Mnemonic {
    /// Looks up the first word of a statement, which the cursor has just passed.
    #[inline]
    pub fn read(cursor: &Cursor) -> Option<Self> {
        let written = &cursor.text[..cursor.token_end];
        let (base, variant) = split_suffix(written);
        let name = (!base.starts_with(DUAL_PREFIX)).then(|| Name::find(base.as_bytes())).flatten();
        let name = name.or_else(|| rare_name(base, cursor.rest()))?;
        Some(Self { name, variant })
    }

    /// Why [`Self::read`] found nothing.
    #[cold]
    pub fn unknown(isa: &Isa, cursor: &Cursor, context: &mut dyn Context) -> Error {
        match context.allows_search() {
            true => unknown(isa, split_suffix(&cursor.text[..cursor.token_end]).0, cursor),
            false => Error::new(cursor.since(0), "unknown instruction"),
        }
    }

    /// The forms that it may stand for in one instruction set.
    #[inline(always)]
    pub fn forms(self, profile: &Profile) -> impl Iterator<Item = Form> + use<> {
        let variant = self.variant;
        let is_wanted = move |form: &Form| variant.is_none_or(|it| form.shape().is(it));
        profile.forms_named(self.name).filter(is_wanted)
    }

    /// Why there is no form, if there is none.
    #[cold]
    pub fn absence(self, isa: &Isa, written: &str, context: &mut dyn Context) -> Option<Error> {
        let (range, suffix) = (0..written.len(), &written[split_suffix(written).0.len()..]);
        let is_absent = isa.profiles().all(|profile| self.forms(profile).next().is_none());
        is_absent.then(|| match context.allows_search() {
            true => unavailable(isa, self.name, suffix, range),
            false => Error::new(range, format!("{} has no such instruction", isa.processor)),
        })
    }
}

#[inline]
pub(crate) fn split_suffix(written: &str) -> (&str, Option<Variant>) {
    let ends_with = |suffix: &[u8; 4], before: usize| {
        let end = written.as_bytes().get(..written.len().wrapping_sub(before));
        // Setting this bit of each byte makes letters small, and confuses no other word bytes.
        let small = |bytes: &[u8; 4]| u32::from_ne_bytes(*bytes) | 0x2020_2020;
        end.and_then(<[u8]>::last_chunk).is_some_and(|end| small(end) == small(suffix))
    };
    let (length, variant) = match () {
        () if ends_with(b"_e32", 0) => (4, Variant::E32),
        () if ends_with(b"_e64", 0) => (4, Variant::E64),
        () if ends_with(b"_dpp", 0) && ends_with(b"_e64", 4) => (8, Variant::E64Dpp),
        () if ends_with(b"_dpp", 0) => (4, Variant::Dpp),
        () if ends_with(b"sdwa", 0) && ends_with(b"_sdw", 1) => (5, Variant::Sdwa),
        () => return (written, None),
    };
    (&written[..written.len() - length], Some(variant))
}

/// The second mnemonic of a dual instruction, from the text after the first.
pub fn second_mnemonic(operands: &str) -> Option<&str> {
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
