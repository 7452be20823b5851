//! Puts new contents in one entry of a container.

use std::borrow::Cow;

use gfxas_diag::Diagnostic;

use super::compressed::{self, Effort};
use super::container::Layout;
use super::host::HostSection;
use super::{Bundle, Container, Entry, Result, plain};
use crate::elf::records::{Record, SectionHeader, pad};

impl<'a> Container<'a> {
    /// The file with new contents in one entry of one of its bundles, as pieces to write in order.
    ///
    /// The bundle keeps its alignment and compression. In a host library nothing else may move, so
    /// a bundle that outgrows its place is an error.
    pub fn replace(
        &self,
        bundle: &Bundle,
        entry: &Entry,
        contents: &[u8],
    ) -> Result<Vec<Cow<'a, [u8]>>> {
        let foreign = || Diagnostic::error(format!("`{}` is not in this bundle", entry.id));
        let index = bundle.entries.iter().position(|own| own == entry).ok_or_else(foreign)?;
        if bundle.stored.start < self.row().start || bundle.stored.end > self.row().end {
            return Err(foreign());
        }
        let start = bundle.stored.start;
        let next = self.next_start(bundle.stored.end);
        let end = next.unwrap_or(self.row().end);
        let new = match &self.layout {
            Layout::Sections(sections) => {
                let section = sections.get(index).ok_or_else(foreign)?;
                return Ok(vec![self.with_section(section, contents).into()]);
            }
            Layout::Fatbin(_) => fitted(bundle, &repacked(bundle, index, contents), end - start)?,
            Layout::Bare => {
                let mut new = stored(bundle, &repacked(bundle, index, contents), Effort::Usual)?;
                if next.is_some_and(|next| (next - start).is_multiple_of(plain::PAGE)) {
                    pad(&mut new, plain::PAGE as u64);
                }
                new
            }
        };
        Ok(vec![self.file[..start].into(), new.into(), self.file[end..].into()])
    }

    /// An object's sections may lie anywhere, so the new contents go at the end of the file.
    fn with_section(&self, section: &HostSection, contents: &[u8]) -> Vec<u8> {
        let mut file = self.file.to_vec();
        let mut header = SectionHeader::take(&mut &file[section.header_offset..]);
        file[section.range.clone()].fill(0);
        header.offset = pad(&mut file, header.align.min(plain::PAGE as u64));
        header.size = contents.len() as u64;
        header.put_at(&mut file, section.header_offset);
        file.extend_from_slice(contents);
        file
    }
}

/// The plain form of a bundle with new contents in one entry.
fn repacked(bundle: &Bundle, index: usize, contents: &[u8]) -> Vec<u8> {
    let mut entries: Vec<_> =
        bundle.entries.iter().map(|entry| (entry.id(), bundle.contents(entry))).collect();
    entries[index].1 = contents;
    plain::write(&entries, plain::alignment(&bundle.entries))
}

fn stored(bundle: &Bundle, plain: &[u8], effort: Effort) -> Result<Vec<u8>> {
    match bundle.compression {
        Some(compression) => compressed::write(plain, compression, effort),
        None => Ok(plain.to_vec()),
    }
}

/// The bundle in exactly `room` bytes.
fn fitted(bundle: &Bundle, plain: &[u8], room: usize) -> Result<Vec<u8>> {
    let mut new = stored(bundle, plain, Effort::Usual)?;
    if new.len() > room && bundle.compression.is_some() {
        new = stored(bundle, plain, Effort::Utmost)?;
    }
    if new.len() > room {
        let (size, excess) = (new.len(), new.len() - room);
        return Err(Diagnostic::error(format!(
            "the new code object does not fit: its bundle would take {size} bytes, \
             {excess} more than the {room} that `.hip_fatbin` has for it"
        ))
        .with_help("the host code holds each bundle's address, so shrink the object or link the host file again"));
    }
    new.resize(room, 0);
    Ok(new)
}
