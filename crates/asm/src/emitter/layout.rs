//! Padding and other fillers whose sizes may wait for later labels, and the final offsets.

use std::ops::Range;

use gfxas_isa::{Deferred, Value};
use gfxas_object::image::Spot;
use gfxas_object::{SectionId, elf, leb128};

use crate::Limit;
use crate::emitter::Emitter;
use crate::emitter::section::{Position, Sections};
use crate::error::Error;
use crate::scope::Labels;
use crate::session::Site;

const S_NOP: [u8; 4] = 0xbf80_0000u32.to_le_bytes();
/// Sizes that still change after so many passes depend on themselves.
const MOST_PASSES: usize = 64;
/// A chain of LEB128 numbers takes a pass for each link. This bounds the gaps that all passes visit.
const MOST_VISITS: usize = 1 << 24;
/// The bytes of the longest LEB128 number.
const LONGEST_PATTERN: usize = 10;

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

    fn times(self, count: u64) -> Filling {
        Filling::of(&self.value.to_le_bytes()[..self.width.into()], count)
    }
}

/// Bytes whose number follows from an offset or an expression.
#[derive(Debug, Clone, Copy)]
pub enum Filler {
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
    },
}

/// `count` copies of a pattern, after up to three zeros.
#[derive(Debug, Clone, Copy, Default)]
struct Filling {
    zeros: u8,
    bytes: [u8; LONGEST_PATTERN],
    width: u8,
    count: u64,
}

impl Filling {
    fn of(pattern: &[u8], count: u64) -> Self {
        let mut bytes = [0; LONGEST_PATTERN];
        bytes[..pattern.len()].copy_from_slice(pattern);
        Self { zeros: 0, bytes, width: pattern.len() as u8, count }
    }

    fn zeros(&self) -> &[u8] {
        &[0; 3][..self.zeros.into()]
    }

    fn pattern(&self) -> &[u8] {
        &self.bytes[..self.width.into()]
    }

    fn size(&self) -> u64 {
        self.count.saturating_mul(self.width.into()).saturating_add(self.zeros.into())
    }
}

/// A filler that waits for layout.
pub struct Gap {
    /// The fixed bytes before it in its part.
    at: u64,
    filler: Filler,
    site: Site,
    filling: Filling,
    /// The size of this gap and those before it in its part.
    pub total: u64,
}

impl Emitter<'_, '_> {
    /// Pads the current section to a multiple of `to`, with `s_nop` in code and zeros elsewhere.
    pub fn align(&mut self, to: u64, at: Range<usize>) -> Result<(), Error> {
        self.emit_filler(Filler::Align { to, fill: None, most: u64::MAX }, at)
    }

    pub fn move_to(&mut self, target: Value, fill: u8, at: Range<usize>) -> Result<(), Error> {
        self.emit_filler(Filler::Origin { target, fill }, at)
    }

    /// Appends a filler now if its size is known, and otherwise leaves a gap for it.
    pub fn emit_filler(&mut self, filler: Filler, at: Range<usize>) -> Result<(), Error> {
        let offset = self.sections.settled_offset();
        let is_known = match filler {
            Filler::Align { to, .. } => {
                self.sections.current().raise_alignment(to);
                offset.is_some()
            }
            Filler::Origin { target, .. } => offset.is_some() && matches!(target, Value::Known(_)),
            Filler::Fill { count: value, .. } | Filler::Leb128 { value, .. } => {
                self.scope().absolute(value, Labels::Measured).is_ok()
            }
            Filler::BranchPad { .. } => false,
        };
        if is_known {
            let section = self.sections.current_id();
            let filling = self.filling(filler, section, offset.unwrap_or(0), at.clone())?;
            self.emit(filling.zeros());
            return self.emit_copies(filling.pattern(), filling.count, at);
        }
        let site = self.session.site(at.start);
        let part = self.sections.part();
        let filling = Filling::of(&[0], matches!(filler, Filler::Leb128 { .. }).into());
        part.gaps.push(Gap { at: part.fixed_size(), filler, site, filling, total: 0 });
        self.session.budget.within(Limit::Output, self.sections.size(), at)
    }

    /// The bytes of a filler at an offset.
    fn filling(
        &mut self,
        filler: Filler,
        section: SectionId,
        offset: u64,
        at: Range<usize>,
    ) -> Result<Filling, Error> {
        match filler {
            Filler::Align { to, fill, most } => {
                let length = Some(offset.wrapping_neg() % to).filter(|&n| n <= most).unwrap_or(0);
                let flags = self.sections.all[section.index()].attributes.flags;
                padding(length, fill, flags & elf::SHF_EXECINSTR != 0, at)
            }
            Filler::Fill { count, pattern } => {
                let count = u64::try_from(self.scope().value_now(count, at.clone())?);
                let count = count.map_err(|_| Error::new(at, "the count is negative"))?;
                Ok(pattern.times(count))
            }
            Filler::Origin { target, fill } => {
                let target = self.scope().offset_in(section, target, at.clone())?;
                let length = u64::try_from(target).ok().and_then(|to| to.checked_sub(offset));
                let message = || format!("cannot move back from offset {offset} to {target}");
                Ok(Filling::of(&[fill], length.ok_or_else(|| Error::new(at, message()))?))
            }
            Filler::Leb128 { value, signed } => self.leb128(value, signed, 1, at),
            Filler::BranchPad { .. } => Ok(Filling::default()),
        }
    }

    /// A LEB128 number of at least so many bytes.
    fn leb128(
        &mut self,
        value: Value,
        signed: bool,
        least: u64,
        at: Range<usize>,
    ) -> Result<Filling, Error> {
        let value = self.scope().value_now(value, at)?;
        let mut bytes = Vec::with_capacity(LONGEST_PATTERN);
        leb128::put(leb128::widen(value, signed), signed, least, &mut bytes);
        Ok(Filling::of(&bytes, 1))
    }

    /// Settles every offset. It may be called again after more has been emitted.
    ///
    /// Padding follows from offsets, and is worked out anew in each pass. A LEB128 number or the pad
    /// after a branch only ever grows, so those are looked at only when all offsets agree.
    pub fn lay_out(&mut self) {
        self.sections.begin_layout();
        let gaps: usize = self.sections.parts.iter().map(|part| part.gaps.len()).sum();
        let (mut passes_left, mut unsettled) = (MOST_PASSES.max(MOST_VISITS / gaps.max(1)), 0);
        let errors = loop {
            let mut pass = Pass::default();
            for section in 0..self.sections.all.len() {
                self.lay_out_section(SectionId(section as u32), &mut pass);
            }
            self.symbols.epoch += 1;
            unsettled = if pass.changed.is_some() { unsettled + 1 } else { 0 };
            if unsettled == 0 {
                self.grow(&mut pass);
            }
            passes_left -= 1;
            let Some(site) = pass.changed else { break pass.errors };
            if unsettled == MOST_PASSES || passes_left == 0 {
                let message = match unsettled {
                    MOST_PASSES => "this size depends on itself",
                    _ => "this size depends on too long a chain of other sizes",
                };
                pass.errors.push((site, Error::new(0..0, message)));
                break pass.errors;
            }
        };
        for (site, error) in errors {
            self.session.report_error_at(site, error);
        }
    }

    /// Gives each LEB128 number and each branch pad the bytes that the present offsets call for.
    fn grow(&mut self, pass: &mut Pass) {
        for part in 0..self.sections.parts.len() {
            for index in 0..self.sections.parts[part].gaps.len() {
                let Gap { filler, site, filling: old, .. } = self.sections.parts[part].gaps[index];
                let filling = match filler {
                    Filler::Leb128 { value, signed } => {
                        self.leb128(value, signed, old.size(), 0..0)
                    }
                    Filler::BranchPad { from, target, faulty_offset } => {
                        let Spot { section, offset } = self.sections.spot_of(from);
                        let is_faulty = self.scope().label_offset(section, target)
                            == Some(offset as i64 + faulty_offset);
                        Ok(if is_faulty { Filling::of(&S_NOP, 1) } else { old })
                    }
                    _ => continue,
                };
                let filling =
                    filling.map_err(|error| pass.errors.push((site, error))).unwrap_or(old);
                self.sections.parts[part].gaps[index].filling = filling;
                if filling.size() != old.size() {
                    pass.changed = Some(site);
                }
            }
        }
    }

    fn lay_out_section(&mut self, id: SectionId, pass: &mut Pass) {
        let (mut start, mut numbers) = (0, 0..);
        while let Some((&number, &part)) = self.sections.all[id.index()].parts.range(numbers).next()
        {
            numbers = number + 1..;
            let part = part as usize;
            if std::mem::replace(&mut self.sections.parts[part].start, start) != start {
                pass.changed.get_or_insert_default();
            }
            let mut total = 0;
            for index in 0..self.sections.parts[part].gaps.len() {
                let Gap { at, filler, site, filling: old, .. } =
                    self.sections.parts[part].gaps[index];
                let filling = match filler {
                    Filler::Leb128 { .. } | Filler::BranchPad { .. } => Ok(old),
                    _ => self.filling(filler, id, start + at + total, 0..0),
                };
                let filling = filling.and_then(|filling| self.admit(filling, pass));
                let filling = filling.map_err(|error| pass.errors.push((site, error)));
                let gap = &mut self.sections.parts[part].gaps[index];
                gap.filling = filling.unwrap_or_default();
                total += gap.filling.size();
                gap.total = total;
                if gap.filling.size() != old.size() {
                    pass.changed = Some(site);
                }
            }
            start += self.sections.parts[part].fixed_size() + total;
        }
    }

    fn admit(&self, filling: Filling, pass: &mut Pass) -> Result<Filling, Error> {
        let bytes = pass.bytes.saturating_add(filling.size());
        self.session.budget.within(
            Limit::Output,
            bytes.saturating_add(self.sections.size()),
            0..0,
        )?;
        pass.bytes = bytes;
        Ok(filling)
    }
}

impl Sections {
    /// A section's bytes, with its gaps filled.
    pub fn contents(&self, id: SectionId) -> Vec<u8> {
        let mut contents = Vec::with_capacity(self.offset_of(self.end_of(id)) as usize);
        for &part in self.all[id.index()].parts.values() {
            let (part, mut copied) = (&self.parts[part as usize], 0);
            for Gap { at, filling, .. } in &part.gaps {
                contents.extend_from_slice(&part.data[copied..*at as usize]);
                contents.extend_from_slice(filling.zeros());
                contents.extend(filling.pattern().repeat(filling.count as usize));
                copied = *at as usize;
            }
            contents.extend_from_slice(&part.data[copied..]);
        }
        contents
    }

    /// [`Self::contents`] without a copy, where it can do without one. Offsets stay as they are.
    pub fn take_contents(&mut self, id: SectionId) -> Vec<u8> {
        let mut parts = self.all[id.index()].parts.values().map(|&part| part as usize);
        match (parts.next(), parts.next()) {
            (Some(only), None) if self.parts[only].gaps.is_empty() => {
                std::mem::take(&mut self.parts[only].data)
            }
            _ => self.contents(id),
        }
    }
}

/// What one pass over all gaps found.
#[derive(Default)]
struct Pass {
    /// A gap whose size changed.
    changed: Option<Site>,
    bytes: u64,
    errors: Vec<(Site, Error)>,
}

fn padding(
    length: u64,
    fill: Option<Pattern>,
    is_code: bool,
    at: Range<usize>,
) -> Result<Filling, Error> {
    match fill {
        None if is_code => {
            Ok(Filling { zeros: (length % 4) as u8, ..Filling::of(&S_NOP, length / 4) })
        }
        None => Ok(Filling::of(&[0], length)),
        Some(pattern) if length.is_multiple_of(pattern.width.into()) => {
            Ok(pattern.times(length / u64::from(pattern.width)))
        }
        Some(Pattern { width, .. }) => {
            Err(Error::new(at, format!("values of {width} bytes cannot fill {length} bytes")))
        }
    }
}
