//! Finds the bundles in a file.

use std::borrow::Cow;
use std::ops::Range;

use gfxas_diag::Diagnostic;

use super::host::{self, HostSection};
use super::{Bundle, Entry, Result, compressed, corrupt, plain};

/// A file with bundles in it. They are opened one at a time, so a huge library costs little.
#[derive(Debug, Clone)]
pub struct Container<'a> {
    pub(super) file: &'a [u8],
    pub(super) layout: Layout<'a>,
    max_decompressed: u64,
}

#[derive(Debug, Clone)]
pub(super) enum Layout<'a> {
    /// The file is a row of bundles.
    Bare,
    /// This part of a host file is a row of bundles, whose addresses the host's code holds.
    Fatbin(Range<usize>),
    /// A host object with a section for each entry of one bundle.
    Sections(Vec<HostSection<'a>>),
}

fn starts_bundle(bytes: &[u8]) -> bool {
    bytes.starts_with(plain::MAGIC.as_bytes()) || bytes.starts_with(compressed::MAGIC)
}

impl<'a> Container<'a> {
    /// The most bytes that one compressed bundle may unpack to, unless the caller sets another limit.
    pub const MAX_DECOMPRESSED: u64 = 1 << 30;

    /// Whether a file starts as a bundle or a host ELF file does.
    pub fn recognizes(file: &[u8]) -> bool {
        starts_bundle(file) || host::header(file).is_some()
    }

    /// Opens a bundle, a row of bundles, or a host library, program or object.
    pub fn open(file: &'a [u8]) -> Result<Self> {
        let layout = match host::header(file) {
            Some(header) => host_layout(host::sections(file, &header)?)?,
            None if starts_bundle(file) => Layout::Bare,
            None => return Err(Diagnostic::error("not an offload bundle or a host ELF file")),
        };
        Ok(Self { file, layout, max_decompressed: Self::MAX_DECOMPRESSED })
    }

    /// Sets the most bytes that one compressed bundle may unpack to.
    #[must_use]
    pub fn with_max_decompressed(self, max_decompressed: u64) -> Self {
        Self { max_decompressed, ..self }
    }

    /// The bundles in file order. Nothing follows an error.
    pub fn bundles(&self) -> impl Iterator<Item = Result<Bundle<'a>>> {
        let mut cursor = Some(self.row().start);
        std::iter::from_fn(move || {
            let bundle = match &self.layout {
                Layout::Sections(sections) => {
                    cursor.take().map(|_| Ok(self.of_sections(sections)))?
                }
                _ => self.bundle_at(self.next_start(cursor.take()?)?),
            };
            cursor = bundle
                .as_ref()
                .ok()
                .map(|bundle| bundle.stored.end)
                .filter(|&end| end < self.row().end);
            Some(bundle)
        })
    }

    /// The bytes that hold bundles.
    pub(super) fn row(&self) -> Range<usize> {
        match &self.layout {
            Layout::Fatbin(range) => range.clone(),
            Layout::Bare | Layout::Sections(_) => 0..self.file.len(),
        }
    }

    /// Where the next bundle starts, after the zeros that align it.
    pub(super) fn next_start(&self, from: usize) -> Option<usize> {
        Some(from + self.file[from..self.row().end].iter().position(|&byte| byte != 0)?)
    }

    fn bundle_at(&self, start: usize) -> Result<Bundle<'a>> {
        let rest = &self.file[start..self.row().end];
        if rest.starts_with(compressed::MAGIC) {
            let unpacked = compressed::read(rest, self.max_decompressed)?;
            Ok(Bundle {
                stored: start..start + unpacked.stored_size,
                compression: Some(unpacked.compression),
                entries: plain::read(&unpacked.bytes)?.0,
                unpacked: Cow::Owned(unpacked.bytes),
            })
        } else if starts_bundle(rest) {
            let (entries, size) = plain::read(rest)?;
            let unpacked = Cow::Borrowed(&rest[..size]);
            Ok(Bundle { stored: start..start + size, compression: None, unpacked, entries })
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
        let entries = sections.iter().enumerate().map(entry).collect();
        Bundle {
            stored: self.row(),
            compression: None,
            unpacked: Cow::Borrowed(self.file),
            entries,
        }
    }
}

fn host_layout(mut sections: Vec<HostSection>) -> Result<Layout> {
    if let Some(fatbin) = sections.iter().find(|section| section.name == ".hip_fatbin") {
        return Ok(Layout::Fatbin(fatbin.range.clone()));
    }
    sections.retain(|section| section.name.starts_with(plain::MAGIC));
    if sections.is_empty() {
        return Err(Diagnostic::error(
            "a host ELF file with no GPU code: it has no `.hip_fatbin` section",
        ));
    }
    Ok(Layout::Sections(sections))
}
