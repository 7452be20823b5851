//! Finds the bundles in a file.

use std::borrow::Cow;
use std::ops::Range;

use gfxas_diag::Diagnostic;

use super::host::{self, HostSection};
use super::{Bundle, Entry, Kind, Result, compressed, corrupt, kpack, offloading, plain};

/// A file with bundles in it. They are opened one at a time, so a huge library costs little.
#[derive(Debug, Clone)]
pub struct Container<'a> {
    pub(super) file: &'a [u8],
    pub(super) parts: Vec<Part<'a>>,
    max_decompressed: u64,
}

/// A part of a file that holds bundles.
#[derive(Debug, Clone)]
pub(super) enum Part<'a> {
    /// The whole file is a row of bundles.
    BareRow,
    /// A section of a host file is a row of bundles, whose addresses the host's code may hold.
    HostRow(Range<usize>),
    /// A host object has a section for each entry of one bundle.
    Sections(Vec<HostSection<'a>>),
    /// A kpack archive has these code objects for one host file.
    Kpack(kpack::Group<'a>),
}

fn starts_bundle(bytes: &[u8]) -> bool {
    let magics = [plain::MAGIC.as_bytes(), compressed::MAGIC, offloading::MAGIC];
    magics.iter().any(|magic| bytes.starts_with(magic))
}

impl<'a> Container<'a> {
    /// The most bytes that one compressed bundle may unpack to, unless the caller sets another limit.
    pub const MAX_DECOMPRESSED: u64 = 1 << 30;

    /// Whether a file starts as a bundle, a kpack archive or a host file does.
    pub fn recognizes(file: &[u8]) -> bool {
        starts_bundle(file) || kpack::recognizes(file) || host::recognizes(file)
    }

    /// Opens a bundle, a row of bundles, a kpack archive, or a library, program or object for a
    /// Linux or Windows host.
    pub fn open(file: &'a [u8]) -> Result<Self> {
        let parts = if starts_bundle(file) {
            vec![Part::BareRow]
        } else if kpack::recognizes(file) {
            kpack::groups(file)?.into_iter().map(Part::Kpack).collect()
        } else if host::recognizes(file) {
            host::parts(file)?
        } else {
            return Err(Diagnostic::error("not an offload bundle, a kpack archive or a host file"));
        };
        Ok(Self { file, parts, max_decompressed: Self::MAX_DECOMPRESSED })
    }

    /// Sets the most bytes that one compressed bundle may unpack to.
    #[must_use]
    pub fn with_max_decompressed(self, max_decompressed: u64) -> Self {
        Self { max_decompressed, ..self }
    }

    /// The bundles in file order. Nothing follows an error.
    pub fn bundles(&self) -> impl Iterator<Item = Result<Bundle<'a>>> {
        // A part, and how far its row has been read.
        let (mut position, mut read_to) = (0, 0);
        std::iter::from_fn(move || {
            let bundle = loop {
                let part = self.parts.get(position)?;
                let row = self.row(part);
                if let Some(start) = self.next_start(read_to.max(row.start)..row.end) {
                    break self.bundle_at(start..row.end).inspect(|it| read_to = it.stored.end);
                }
                (position, read_to) = (position + 1, 0);
                match part {
                    Part::Sections(sections) => break Ok(self.of_sections(sections)),
                    Part::Kpack(group) => break group.open(self.max_decompressed),
                    Part::BareRow | Part::HostRow(_) => {}
                }
            };
            Some(bundle.inspect_err(|_| position = self.parts.len()))
        })
    }

    /// The bytes of a part that hold a row of bundles.
    pub(super) fn row(&self, part: &Part) -> Range<usize> {
        match part {
            Part::BareRow => 0..self.file.len(),
            Part::HostRow(range) => range.clone(),
            Part::Sections(_) | Part::Kpack(_) => 0..0,
        }
    }

    /// Where the first bundle in the rest of a row starts, after the zeros that align it.
    pub(super) fn next_start(&self, rest: Range<usize>) -> Option<usize> {
        Some(rest.start + self.file[rest].iter().position(|&byte| byte != 0)?)
    }

    /// The bundle that the rest of a row starts with.
    fn bundle_at(&self, Range { start, end }: Range<usize>) -> Result<Bundle<'a>> {
        let rest = &self.file[start..end];
        if rest.starts_with(compressed::MAGIC) {
            let unpacked = compressed::read(rest, self.max_decompressed)?;
            Ok(Bundle {
                kind: Kind::Clang,
                stored: start..start + unpacked.stored_size,
                compression: Some(unpacked.compression),
                entries: plain::read(&unpacked.bytes)?.0,
                unpacked: Cow::Owned(unpacked.bytes),
            })
        } else if rest.starts_with(offloading::MAGIC) {
            offloading::read(&self.file[..end], start)
        } else if starts_bundle(rest) {
            let (entries, size) = plain::read(rest)?;
            let (stored, unpacked) = (start..start + size, Cow::Borrowed(&rest[..size]));
            Ok(Bundle { kind: Kind::Clang, stored, compression: None, unpacked, entries })
        } else {
            Err(corrupt(format_args!("the bytes at {start:#x} belong to no bundle")))
        }
    }

    fn of_sections(&self, sections: &[HostSection]) -> Bundle<'a> {
        let entry = |(index, section): (usize, &HostSection)| Entry {
            index,
            id: section.name[plain::MAGIC.len()..].to_owned(),
            range: section.range.clone(),
        };
        Bundle {
            kind: Kind::Sections,
            stored: 0..self.file.len(),
            compression: None,
            unpacked: Cow::Borrowed(self.file),
            entries: sections.iter().enumerate().map(entry).collect(),
        }
    }
}
