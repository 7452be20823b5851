//! ELF notes, which hold metadata and build ids.

use gfxas_diag::Diagnostic;

use crate::elf::records::{NoteHeader, Record, pad};
use crate::{Object, elf};

/// Who defines a note, and which of theirs it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct NoteKind<'a> {
    /// The owner's name, without its closing zero.
    pub owner: &'a [u8],
    /// The type number.
    pub number: u32,
}

/// Two numbers: the version of a version 2 code object.
pub const HSA_CODE_OBJECT_VERSION: NoteKind = NoteKind { owner: b"AMD", number: 1 };
/// The processor of a version 2 code object, as numbers and names.
pub const HSA_ISA_VERSION: NoteKind = NoteKind { owner: b"AMD", number: 3 };
/// The metadata of a version 2 code object, as YAML.
pub const HSA_METADATA_V2: NoteKind = NoteKind { owner: b"AMD", number: 10 };
/// A full target id, as text.
pub const ISA_NAME: NoteKind = NoteKind { owner: b"AMD", number: 11 };
/// PAL's pairs of register and value.
pub const PAL_REGISTERS: NoteKind = NoteKind { owner: b"AMD", number: 12 };
/// HSA or PAL metadata, as MessagePack.
pub const METADATA: NoteKind = NoteKind { owner: b"AMDGPU", number: 32 };
/// A build id.
pub const BUILD_ID: NoteKind = NoteKind { owner: b"GNU", number: 3 };

/// One note.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Note<'a> {
    /// What it holds.
    pub kind: NoteKind<'a>,
    /// The contents.
    pub data: &'a [u8],
}

impl<'a> Note<'a> {
    /// Appends the note to a section's contents, whose length is a multiple of four.
    pub fn write(&self, out: &mut Vec<u8>) {
        let NoteKind { owner, number } = self.kind;
        NoteHeader {
            name_size: owner.len() as u32 + 1,
            size: self.data.len() as u32,
            kind: number,
        }
        .put(out);
        out.extend_from_slice(owner);
        out.push(0);
        pad(out, 4);
        out.extend_from_slice(self.data);
        pad(out, 4);
    }

    /// The notes in a section's contents.
    pub fn parse_all(mut bytes: &'a [u8]) -> Result<Vec<Self>, Diagnostic> {
        let mut notes = Vec::new();
        while !bytes.is_empty() {
            let note = Self::take(&mut bytes);
            notes.push(
                note.ok_or_else(|| Diagnostic::error("a note runs past the end of its section"))?,
            );
        }
        Ok(notes)
    }

    fn take(bytes: &mut &'a [u8]) -> Option<Self> {
        let header = NoteHeader::at(bytes, 0)?;
        *bytes = &bytes[NoteHeader::SIZE..];
        let mut padded = |size: u32| {
            let field = bytes.get(..size as usize)?;
            *bytes = bytes.get(field.len().next_multiple_of(4)..).unwrap_or_default();
            Some(field)
        };
        let (owner, data) = (padded(header.name_size)?, padded(header.size)?);
        let owner = owner.strip_suffix(b"\0").unwrap_or(owner);
        Some(Self { kind: NoteKind { owner, number: header.kind }, data })
    }
}

impl Object<'_> {
    /// The notes of all note sections.
    pub fn notes(&self) -> Result<Vec<Note<'_>>, Diagnostic> {
        let mut notes = Vec::new();
        for section in self.sections.iter().filter(|section| section.kind == elf::SHT_NOTE) {
            notes.extend(Note::parse_all(&section.data)?);
        }
        Ok(notes)
    }
}
