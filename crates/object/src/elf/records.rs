//! The fixed-size records of a little-endian ELF64 file, and of the formats around it.

use gfxas_target::Abi;

/// A value with a fixed little-endian form.
pub(crate) trait Record: Sized {
    const SIZE: usize;

    /// Reads the front of `bytes`, which holds at least `SIZE` of them, and steps past it.
    fn take(bytes: &mut &[u8]) -> Self;

    fn put(&self, out: &mut Vec<u8>);

    /// The record at an offset, if it is all there.
    fn at(bytes: &[u8], offset: usize) -> Option<Self> {
        bytes.get(offset..)?.get(..Self::SIZE).map(|mut bytes| Self::take(&mut bytes))
    }

    /// The whole records of a table.
    fn all(bytes: &[u8]) -> impl ExactSizeIterator<Item = Self> {
        bytes.chunks_exact(Self::SIZE).map(|mut bytes| Self::take(&mut bytes))
    }

    /// Replaces the record at an offset.
    fn put_at(&self, out: &mut [u8], offset: usize) {
        let mut bytes = Vec::with_capacity(Self::SIZE);
        self.put(&mut bytes);
        out[offset..][..Self::SIZE].copy_from_slice(&bytes);
    }
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Record for $integer {
            const SIZE: usize = size_of::<Self>();

            fn take(bytes: &mut &[u8]) -> Self {
                let (front, rest) = bytes.split_first_chunk().expect("the length is checked");
                *bytes = rest;
                Self::from_le_bytes(*front)
            }

            fn put(&self, out: &mut Vec<u8>) {
                out.extend_from_slice(&self.to_le_bytes());
            }
        }
    )*};
}

integers!(u8, u16, u32, u64, i64);

macro_rules! records {
    ($($record:ident { $($field:ident: $kind:ty),* })*) => {$(
        #[derive(Debug, Clone, Copy, Default)]
        pub(crate) struct $record {
            $(pub $field: $kind),*
        }

        impl Record for $record {
            const SIZE: usize = 0 $(+ <$kind>::SIZE)*;

            fn take(bytes: &mut &[u8]) -> Self {
                Self { $($field: Record::take(bytes)),* }
            }

            fn put(&self, out: &mut Vec<u8>) {
                $(self.$field.put(out);)*
            }
        }
    )*};
}

pub(crate) use records;

records! {
    FileHeader {
        magic: u32, class: u8, byte_order: u8, ident_version: u8, os_abi: u8, abi_version: u64,
        kind: u16, machine: u16, version: u32, entry: u64, segments_offset: u64,
        sections_offset: u64, flags: u32, size: u16, segment_size: u16, segment_count: u16,
        section_size: u16, section_count: u16, names_index: u16
    }
    SectionHeader {
        name: u32, kind: u32, flags: u64, address: u64, offset: u64, size: u64, link: u32,
        info: u32, align: u64, entry_size: u64
    }
    SegmentHeader {
        kind: u32, flags: u32, offset: u64, address: u64, physical_address: u64, file_size: u64,
        memory_size: u64, align: u64
    }
    SymbolEntry { name: u32, info: u8, other: u8, section: u16, value: u64, size: u64 }
    RelEntry { offset: u64, kind: u32, symbol: u32 }
    NoteHeader { name_size: u32, size: u32, kind: u32 }
}

impl FileHeader {
    pub fn new(kind: u16, abi: Abi) -> Self {
        Self {
            magic: u32::from_le_bytes(object::elf::ELFMAG),
            class: object::elf::ELFCLASS64.0,
            byte_order: object::elf::ELFDATA2LSB.0,
            ident_version: 1,
            os_abi: abi.os_abi,
            // The padding of the identification follows this one byte.
            abi_version: abi.abi_version.into(),
            kind,
            machine: super::EM_AMDGPU,
            version: 1,
            flags: abi.flags,
            size: Self::SIZE as u16,
            section_size: SectionHeader::SIZE as u16,
            ..Self::default()
        }
    }
}

/// Pads with zeros to a multiple of `align`, and gives the new length.
pub(crate) fn pad(out: &mut Vec<u8>, align: u64) -> u64 {
    let end = (out.len() as u64).next_multiple_of(align.max(1));
    out.resize(end as usize, 0);
    end
}
