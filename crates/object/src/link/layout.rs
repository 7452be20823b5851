//! Gives output sections their addresses and file offsets, and groups them into segments.

use std::ops::Range;

use gfxas_diag::Diagnostic;

use super::output::{Output, Outputs, Synthetic};
use crate::elf::records::{FileHeader, Record, SectionHeader, SegmentHeader};
use crate::elf::{self, PF_R, PF_W, PF_X};
use crate::write::check_size;

const PAGE: u64 = 0x1000;
/// Below this, no sum of an address, a size and an alignment can overflow.
const MOST_ADDRESS: u64 = 1 << 48;

/// A segment, and the positions of its sections in file order.
struct Segment {
    kind: u32,
    flags: u32,
    sections: Range<usize>,
}

pub(super) struct Layout {
    pub segments: Vec<SegmentHeader>,
    pub section_headers_offset: u64,
}

impl Layout {
    pub fn new(outputs: &mut Outputs, max_size: u64) -> Result<Self, Diagnostic> {
        if outputs.order.len() >= usize::from(elf::SHN_LORESERVE) - 1 {
            return Err(Diagnostic::error(format!(
                "a code object is limited to {} sections",
                elf::SHN_LORESERVE - 2
            )));
        }
        let mut loads = loads(outputs);
        let others = other_segments(outputs);
        let headers_size = ((1 + loads.len() + others.len()) * SegmentHeader::SIZE) as u64;
        let start = FileHeader::SIZE as u64 + headers_size;
        assign_addresses(outputs, &loads, start).ok_or_else(|| {
            Diagnostic::error("the sections' sizes, alignments or addresses pass the limit of 2^48")
        })?;
        // An empty segment's header keeps its room, as in ld.lld.
        loads.retain(|load| load.sections.start == 0 || load.header(outputs).memory_size != 0);
        let section_headers_offset = assign_offsets(outputs, &loads, start).next_multiple_of(8);
        let section_headers_size = (outputs.order.len() + 1) * SectionHeader::SIZE;
        check_size(section_headers_offset + section_headers_size as u64, max_size)?;
        let mut segments = vec![own_header(headers_size)];
        segments.extend(loads.iter().chain(&others).map(|segment| segment.header(outputs)));
        Ok(Self { segments, section_headers_offset })
    }
}

/// The segment that holds the segment headers.
fn own_header(size: u64) -> SegmentHeader {
    let offset = FileHeader::SIZE as u64;
    SegmentHeader {
        kind: elf::PT_PHDR,
        flags: PF_R,
        offset,
        address: offset,
        physical_address: offset,
        file_size: size,
        memory_size: size,
        align: 8,
    }
}

fn permissions(output: &Output) -> u32 {
    PF_R | if output.has(elf::SHF_WRITE) { PF_W } else { 0 }
        | if output.has(elf::SHF_EXECINSTR) { PF_X } else { 0 }
}

/// Runs of sections that one mapping can hold. The first also holds the file's headers.
fn loads(outputs: &Outputs) -> Vec<Segment> {
    let mut loads = vec![Segment { kind: elf::PT_LOAD, flags: PF_R, sections: 0..0 }];
    let mut previous: Option<&Output> = None;
    for (position, output) in
        outputs.in_order().take_while(|output| output.has(elf::SHF_ALLOC)).enumerate()
    {
        let flags = permissions(output);
        let is_break = previous.is_some_and(|before| {
            (before.is_relro() && !output.is_relro()) || (!before.has_bytes() && output.has_bytes())
        });
        match loads.last_mut() {
            Some(load) if load.flags == flags && !is_break => load.sections.end += 1,
            _ => {
                loads.push(Segment { kind: elf::PT_LOAD, flags, sections: position..position + 1 })
            }
        }
        previous = Some(output);
    }
    loads
}

fn other_segments(outputs: &Outputs) -> Vec<Segment> {
    let dynamic = outputs[Synthetic::Dynamic].index as usize - 1;
    let sections: Vec<_> = outputs.in_order().collect();
    let relro_start =
        dynamic - sections[..dynamic].iter().rev().take_while(|output| output.is_relro()).count();
    let relro_end =
        dynamic + sections[dynamic..].iter().take_while(|output| output.is_relro()).count();
    let mut segments = vec![
        Segment { kind: elf::PT_DYNAMIC, flags: PF_R | PF_W, sections: dynamic..dynamic + 1 },
        Segment { kind: elf::PT_GNU_RELRO, flags: PF_R, sections: relro_start..relro_end },
        Segment { kind: elf::PT_GNU_STACK, flags: PF_R | PF_W, sections: 0..0 },
    ];
    let is_note =
        |output: &Output| output.header.kind == elf::SHT_NOTE && output.has(elf::SHF_ALLOC);
    let mut position = 0;
    for run in
        sections.chunk_by(|a, b| is_note(a) && is_note(b) && a.header.align == b.header.align)
    {
        if is_note(run[0]) {
            segments.push(Segment {
                kind: elf::PT_NOTE,
                flags: permissions(run[0]),
                sections: position..position + run.len(),
            });
        }
        position += run.len();
    }
    segments
}

fn assign_addresses(outputs: &mut Outputs, loads: &[Segment], mut address: u64) -> Option<()> {
    if outputs.in_order().any(|output| output.header.size.max(output.header.align) > MOST_ADDRESS) {
        return None;
    }
    for load in loads {
        for position in load.sections.clone() {
            let id = outputs.order[position];
            // A new segment starts on a new page, at the same offset in it, so the file has no gap.
            let opens_segment = position == load.sections.start && position != 0;
            let least = if opens_segment { address.next_multiple_of(PAGE) } else { address };
            let usual = if opens_segment { least + address % PAGE } else { address };
            let pin = outputs.pin(outputs[id].name).filter(|&pin| pin >= least);
            let header = &mut outputs[id].header;
            header.address = pin
                .unwrap_or(usual)
                .checked_next_multiple_of(header.align.max(1))
                .filter(|&start| start < MOST_ADDRESS)?;
            address = header.address + header.size;
            if id == Synthetic::RelroPadding.into() {
                // It fills its page, and the next segment's place in a page does not count it.
                header.size = header.address.next_multiple_of(PAGE) - header.address;
            }
        }
    }
    Some(())
}

/// Gives the offset of the end of the last section.
fn assign_offsets(outputs: &mut Outputs, loads: &[Segment], mut offset: u64) -> u64 {
    let mut loads = loads.iter().peekable();
    // An address in the current segment, less its file offset.
    let mut distance = 0;
    for position in 0..outputs.order.len() {
        while loads.next_if(|load| load.sections.end <= position).is_some() {}
        let load = loads.peek().filter(|load| load.sections.contains(&position));
        let id = outputs.order[position];
        let SectionHeader { address, align, size, .. } = outputs[id].header;
        match load {
            Some(load) if position == load.sections.start && position != 0 => {
                offset += address.wrapping_sub(offset) % load.align(outputs);
                distance = address.wrapping_sub(offset);
            }
            _ if !outputs[id].has_bytes() => {}
            Some(_) => offset = address.wrapping_sub(distance),
            None => offset = offset.next_multiple_of(align.max(1)),
        }
        outputs[id].header.offset = offset;
        offset = (offset + if outputs[id].has_bytes() { size } else { 0 }).min(MOST_ADDRESS);
    }
    offset
}

impl Segment {
    fn align(&self, outputs: &Outputs) -> u64 {
        let widest =
            outputs.order[self.sections.clone()].iter().map(|&id| outputs.header(id).align).max();
        match self.kind {
            elf::PT_LOAD => widest.unwrap_or(0).max(PAGE),
            elf::PT_GNU_RELRO => 1,
            _ => widest.unwrap_or(0),
        }
    }

    fn header(&self, outputs: &Outputs) -> SegmentHeader {
        let empty = SegmentHeader {
            kind: self.kind,
            flags: self.flags,
            align: self.align(outputs),
            ..SegmentHeader::default()
        };
        let members = &outputs.order[self.sections.clone()];
        let (Some(&first), Some(&last)) = (members.first(), members.last()) else {
            return empty;
        };
        let holds_headers = self.kind == elf::PT_LOAD && self.sections.start == 0;
        let (offset, address) = if holds_headers {
            (0, 0)
        } else {
            (outputs.header(first).offset, outputs.header(first).address)
        };
        let end = outputs.header(last);
        let file_size = end.offset + if outputs[last].has_bytes() { end.size } else { 0 } - offset;
        let memory_size = end.address + end.size - address;
        SegmentHeader {
            offset,
            address,
            physical_address: address,
            file_size,
            memory_size,
            ..empty
        }
    }
}
