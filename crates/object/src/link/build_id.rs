//! Build ids: a note that names a code object by its contents.

use std::str::FromStr;

use super::output::{Outputs, Synthetic};
use crate::note::{self, Note};

/// The id's bytes follow a note header and the owner's name.
const ID_OFFSET: usize = 16;

/// What a build id holds.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum BuildId {
    /// This many bytes, at most 20, of the SHA-1 of the file.
    Hash(usize),
    /// These bytes.
    Fixed(Vec<u8>),
}

/// Reads the styles of `ld.lld --build-id`. As there, a style sets only the length of the hash.
impl FromStr for BuildId {
    type Err = String;

    fn from_str(style: &str) -> Result<Self, String> {
        let bytes = |digits: &str| {
            let byte = |at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
            (0..digits.len()).step_by(2).map(byte).collect::<Option<Vec<u8>>>()
        };
        match style {
            "sha1" | "tree" => Ok(Self::Hash(20)),
            "md5" => Ok(Self::Hash(16)),
            "fast" => Ok(Self::Hash(8)),
            _ => (style.strip_prefix("0x").and_then(bytes).map(Self::Fixed)).ok_or_else(|| {
                format!(
                    "a build id is sha1, md5, fast or 0x and pairs of hex digits, not `{style}`"
                )
            }),
        }
    }
}

impl BuildId {
    /// The note, with zeros for a hash.
    pub(super) fn note(&self) -> Vec<u8> {
        let data = match self {
            Self::Hash(size) => {
                &[0; sha1_smol::DIGEST_LENGTH][..sha1_smol::DIGEST_LENGTH.min(*size)]
            }
            Self::Fixed(bytes) => bytes,
        };
        let mut bytes = Vec::new();
        Note { kind: note::BUILD_ID, data }.write(&mut bytes);
        bytes
    }

    pub(super) fn fill_in(&self, outputs: &Outputs, file: &mut [u8]) {
        if let Self::Hash(size) = *self {
            let hash = sha1_smol::Sha1::from(&*file).digest().bytes();
            let id = &mut file[outputs.header(Synthetic::BuildId).offset as usize + ID_OFFSET..];
            id.iter_mut().zip(hash).take(size).for_each(|(slot, byte)| *slot = byte);
        }
    }
}
