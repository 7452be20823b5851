//! Puts new contents in one entry of a container.

use std::borrow::Cow;
use std::ops::Range;

use gfxas_diag::Diagnostic;

use super::compressed::{self, Effort};
use super::container::Part;
use super::{Bundle, Container, Entry, Kind, Result, plain, targets};
use crate::elf::records::{Record, SectionHeader, pad};

impl<'a> Container<'a> {
    /// The file with new contents in one entry of one of its bundles, as pieces to write in order.
    ///
    /// The bundle keeps its alignment and compression. In a host library nothing else may move, so
    /// a bundle that outgrows its place is an error. So is a code object that the runtime could not
    /// load in that entry: a relocatable one, or one for another processor.
    pub fn replace(
        &self,
        bundle: &Bundle,
        entry: &Entry,
        contents: &[u8],
    ) -> Result<Vec<Cow<'a, [u8]>>> {
        let foreign = || Diagnostic::error(format!("`{}` is not in this bundle", entry.id));
        let index = bundle.entries.iter().position(|own| own == entry).ok_or_else(foreign)?;
        targets::check_replacement(entry, bundle.contents(entry), contents)?;
        match (&bundle.kind, &self.parts[..]) {
            (Kind::Clang, _) => {
                let holds = |part: &&Part| {
                    let row = self.row(part);
                    row.start <= bundle.stored.start && bundle.stored.end <= row.end
                };
                let part = self.parts.iter().find(holds).ok_or_else(foreign)?;
                self.with_bundle(part, bundle, &repacked(bundle, index, contents))
            }
            (Kind::Sections, [Part::Sections(sections)])
                if let Some(section) = sections.get(index)
                    && let Some(header_offset) = section.header_offset =>
            {
                Ok(vec![self.with_section(header_offset, &section.range, contents).into()])
            }
            (Kind::Sections, _) => Err(read_only("the sections of a COFF object or an archive")),
            (Kind::Offloading, _) => Err(read_only("LLVM's offload binaries")),
            (Kind::Kpack(_), _) => Err(read_only("kpack archives")),
        }
    }

    /// The file with `plain` in place of one bundle of a row.
    fn with_bundle(&self, part: &Part, old: &Bundle, plain: &[u8]) -> Result<Vec<Cow<'a, [u8]>>> {
        let (start, row_end) = (old.stored.start, self.row(part).end);
        let next = self.next_start(old.stored.end..row_end);
        let end = next.unwrap_or(row_end);
        let new = if let Part::BareRow = part {
            let mut new = stored(old, plain, Effort::Usual)?;
            if next.is_some_and(|next| (next - start).is_multiple_of(plain::PAGE)) {
                pad(&mut new, plain::PAGE as u64);
            }
            new
        } else {
            fitted(old, plain, end - start)?
        };
        Ok(vec![self.file[..start].into(), new.into(), self.file[end..].into()])
    }

    /// An object's sections may lie anywhere, so the new contents go at the end of the file.
    fn with_section(&self, header_offset: usize, old: &Range<usize>, contents: &[u8]) -> Vec<u8> {
        let mut file = self.file.to_vec();
        let mut header = SectionHeader::take(&mut &file[header_offset..]);
        file[old.clone()].fill(0);
        header.offset = pad(&mut file, header.align.min(plain::PAGE as u64));
        header.size = contents.len() as u64;
        header.put_at(&mut file, header_offset);
        file.extend_from_slice(contents);
        file
    }
}

fn read_only(form: &str) -> Diagnostic {
    Diagnostic::error(format!("gfxas reads {form}, but cannot replace an entry there"))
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
