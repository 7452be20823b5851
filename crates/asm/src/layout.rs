//! Padding and other stretches whose sizes may wait for later labels, and the final offsets.

use std::ops::Range;

use gfxas_isa::{Deferred, Error, Value};
use gfxas_object::{SectionId, elf};

use crate::assembler::Assembler;
use crate::expr::Labels;
use crate::origin::Site;
use crate::section::Position;
use crate::{Limit, leb128};

const S_NOP: [u8; 4] = 0xbf80_0000u32.to_le_bytes();
/// Sizes that still change after so many passes depend on themselves.
const MOST_PASSES: usize = 64;

/// Up to eight bytes that are repeated.
#[derive(Debug, Clone, Copy)]
pub struct Pattern {
    pub value: u64,
    pub width: u8,
}

impl Pattern {
    pub fn byte(value: u8) -> Self {
        Self { value: value.into(), width: 1 }
    }

    fn bytes(self) -> Vec<u8> {
        self.value.to_le_bytes()[..self.width.into()].to_vec()
    }
}

/// Bytes whose number follows from an offset or an expression.
#[derive(Debug, Clone, Copy)]
pub enum Stretch {
    /// Up to a multiple of `to`, unless that takes more than `most`. Code is padded with `s_nop`.
    Align {
        to: u64,
        fill: Option<Pattern>,
        most: u64,
    },
    Fill {
        count: Value,
        pattern: Pattern,
    },
    /// Up to an offset in the section.
    Origin {
        target: Value,
        fill: u8,
    },
    Leb128 {
        value: Value,
        signed: bool,
    },
    /// After a branch that ends at `from`: one `s_nop`, once its offset has been the faulty one.
    BranchPad {
        from: Position,
        target: Deferred,
        faulty_offset: i64,
        is_needed: bool,
    },
}

/// `count` copies of `pattern`, after some zeros.
#[derive(Debug, Clone, Default)]
struct Filling {
    zeros: u64,
    pattern: Vec<u8>,
    count: u64,
}

impl Filling {
    fn of(pattern: Vec<u8>, count: u64) -> Self {
        Self { zeros: 0, pattern, count }
    }

    fn size(&self) -> u64 {
        self.count.saturating_mul(self.pattern.len() as u64).saturating_add(self.zeros)
    }
}

/// A stretch that waits for layout.
pub struct Gap {
    /// The fixed bytes before it in its part.
    at: u64,
    stretch: Stretch,
    site: Site,
    filling: Filling,
    /// The size of this gap and those before it in its part.
    pub total: u64,
}

impl Assembler<'_, '_> {
    /// Pads the current section to a multiple of `to`, with `s_nop` in code and zeros elsewhere.
    pub fn align(&mut self, to: u64, at: Range<usize>) -> Result<(), Error> {
        self.emit_stretch(Stretch::Align { to, fill: None, most: u64::MAX }, at)
    }

    pub fn move_to(&mut self, target: Value, fill: u8, at: Range<usize>) -> Result<(), Error> {
        self.emit_stretch(Stretch::Origin { target, fill }, at)
    }

    /// Appends a stretch now if its size is known, and otherwise leaves a gap for it.
    pub fn emit_stretch(&mut self, stretch: Stretch, at: Range<usize>) -> Result<(), Error> {
        let offset = self.sections.settled_offset();
        let is_known = match stretch {
            Stretch::Align { to, .. } => {
                self.sections.current().raise_alignment(to);
                offset.is_some()
            }
            Stretch::Origin { target, .. } => offset.is_some() && matches!(target, Value::Known(_)),
            Stretch::Fill { count: value, .. } | Stretch::Leb128 { value, .. } => {
                self.absolute(value, Labels::Measured).is_ok()
            }
            Stretch::BranchPad { .. } => false,
        };
        if is_known {
            let section = self.sections.current_id();
            let filling = self.filling(stretch, section, offset.unwrap_or(0), 0, at.clone())?;
            self.emit(&[0; 3][..filling.zeros as usize]);
            return self.emit_copies(&filling.pattern, filling.count, at);
        }
        let site = self.site(at.start);
        let part = self.sections.part();
        let filling = Filling::default();
        part.gaps.push(Gap { at: part.fixed_size(), stretch, site, filling, total: 0 });
        self.count_output(size_of::<Gap>() as u64, at)
    }

    /// The bytes of a stretch at an offset. A number never shrinks, so that layout settles.
    fn filling(
        &mut self,
        stretch: Stretch,
        section: SectionId,
        offset: u64,
        last_size: u64,
        at: Range<usize>,
    ) -> Result<Filling, Error> {
        match stretch {
            Stretch::Align { to, fill, most } => {
                let length = Some(offset.wrapping_neg() % to).filter(|&n| n <= most).unwrap_or(0);
                let flags = self.sections.all[section.index()].attributes.flags;
                padding(length, fill, flags & elf::SHF_EXECINSTR != 0, at)
            }
            Stretch::Fill { count, pattern } => {
                let count = u64::try_from(self.value_now(count, at.clone())?);
                let count = count.map_err(|_| Error::new(at, "the count is negative"))?;
                Ok(Filling::of(pattern.bytes(), count))
            }
            Stretch::Origin { target, fill } => {
                let target = self.offset_in(section, target, at.clone())?;
                let length = u64::try_from(target).ok().and_then(|to| to.checked_sub(offset));
                let message = || format!("cannot move back from offset {offset} to {target}");
                Ok(Filling::of(vec![fill], length.ok_or_else(|| Error::new(at, message()))?))
            }
            Stretch::Leb128 { value, signed } => {
                let (value, mut bytes) = (self.value_now(value, at)?, Vec::new());
                leb128::put(leb128::widen(value, signed), signed, last_size, &mut bytes);
                Ok(Filling::of(bytes, 1))
            }
            Stretch::BranchPad { is_needed, .. } => Ok(Filling::of(S_NOP.into(), is_needed.into())),
        }
    }

    /// The offset that a number or a label of a section stands for, during or after layout.
    pub fn offset_in(
        &mut self,
        id: SectionId,
        value: Value,
        at: Range<usize>,
    ) -> Result<i64, Error> {
        if let Value::Deferred(expression) = value
            && let Some(offset) = self.label_offset(id, expression)
        {
            return Ok(offset);
        }
        self.value_now(value, at)
    }

    /// The offset of an address, if it counts from a label of the section.
    fn label_offset(&mut self, id: SectionId, address: Deferred) -> Option<i64> {
        let linear = self.evaluate(address, Labels::Measured).ok()?;
        let label = linear.plus.filter(|_| linear.minus.is_none())?;
        Some(linear.constant.wrapping_add(self.offset_if_in(id, label)? as i64))
    }

    /// Settles every offset. It may be called again after more has been emitted.
    pub fn lay_out(&mut self) {
        self.sections.begin_layout();
        let mut pass = Pass::default();
        for _ in 0..MOST_PASSES {
            pass = Pass::default();
            for section in 0..self.sections.all.len() {
                self.lay_out_section(SectionId(section as u32), &mut pass);
            }
            self.symbols.epoch += 1;
            pass.changed = pass.changed.or_else(|| self.pad_faulty_branches());
            if pass.changed.is_none() {
                break;
            }
        }
        if let Some(site) = pass.changed {
            pass.faults.push((site, Error::new(0..0, "this size depends on itself")));
        }
        for (site, error) in pass.faults {
            self.report_error_at(site, error);
        }
    }

    /// Marks the branches that need an `s_nop`, and gives one of them. A mark is never taken back,
    /// so the offsets must be settled.
    fn pad_faulty_branches(&mut self) -> Option<Site> {
        let mut marked = None;
        for part in 0..self.sections.parts.len() {
            for index in 0..self.sections.parts[part].gaps.len() {
                let Gap { stretch, site, .. } = self.sections.parts[part].gaps[index];
                if let Stretch::BranchPad { from, target, faulty_offset, is_needed: false } =
                    stretch
                    && self.label_offset(self.sections.section_of(from), target)
                        == Some(self.sections.offset_of(from) as i64 + faulty_offset)
                {
                    self.sections.parts[part].gaps[index].stretch =
                        Stretch::BranchPad { from, target, faulty_offset, is_needed: true };
                    marked = Some(site);
                }
            }
        }
        marked
    }

    fn lay_out_section(&mut self, id: SectionId, pass: &mut Pass) {
        let mut start = 0;
        for part in self.sections.all[id.index()].parts.clone().into_values() {
            let part = part as usize;
            if std::mem::replace(&mut self.sections.parts[part].start, start) != start {
                pass.changed.get_or_insert_default();
            }
            let mut total = 0;
            for index in 0..self.sections.parts[part].gaps.len() {
                let Gap { at, stretch, site, ref filling, .. } =
                    self.sections.parts[part].gaps[index];
                let last_size = filling.size();
                let filling = self.filling(stretch, id, start + at + total, last_size, 0..0);
                let filling = filling.and_then(|filling| self.admit(filling, pass));
                let filling = filling.map_err(|error| pass.faults.push((site, error)));
                let gap = &mut self.sections.parts[part].gaps[index];
                gap.filling = filling.unwrap_or_default();
                total += gap.filling.size();
                gap.total = total;
                if gap.filling.size() != last_size {
                    pass.changed = Some(site);
                }
            }
            start += self.sections.parts[part].fixed_size() + total;
        }
    }

    fn admit(&self, filling: Filling, pass: &mut Pass) -> Result<Filling, Error> {
        let bytes = pass.bytes.saturating_add(filling.size());
        if bytes.saturating_add(self.bulk_bytes) > self.options.limits[Limit::Output] {
            return Err(self.options.limits.passed(Limit::Output, 0..0));
        }
        pass.bytes = bytes;
        Ok(filling)
    }

    /// Takes a section's bytes out, with its gaps filled.
    pub fn take_contents(&mut self, id: SectionId) -> Vec<u8> {
        let mut contents = Vec::new();
        for &part in self.sections.all[id.index()].parts.values() {
            let part = &mut self.sections.parts[part as usize];
            let data = std::mem::take(&mut part.data);
            if contents.is_empty() && part.gaps.is_empty() {
                contents = data;
                continue;
            }
            let mut copied = 0;
            for Gap { at, filling, .. } in &part.gaps {
                contents.extend_from_slice(&data[copied..*at as usize]);
                contents.extend_from_slice(&[0; 3][..filling.zeros as usize]);
                contents.extend(filling.pattern.repeat(filling.count as usize));
                copied = *at as usize;
            }
            contents.extend_from_slice(&data[copied..]);
        }
        contents
    }
}

/// What one pass over all gaps found.
#[derive(Default)]
struct Pass {
    /// A gap whose size changed.
    changed: Option<Site>,
    bytes: u64,
    faults: Vec<(Site, Error)>,
}

fn padding(
    length: u64,
    fill: Option<Pattern>,
    is_code: bool,
    at: Range<usize>,
) -> Result<Filling, Error> {
    match fill {
        None if is_code => {
            Ok(Filling { zeros: length % 4, ..Filling::of(S_NOP.into(), length / 4) })
        }
        None => Ok(Filling::of(vec![0], length)),
        Some(pattern) if length.is_multiple_of(pattern.width.into()) => {
            Ok(Filling::of(pattern.bytes(), length / u64::from(pattern.width)))
        }
        Some(Pattern { width, .. }) => {
            Err(Error::new(at, format!("values of {width} bytes cannot fill {length} bytes")))
        }
    }
}
