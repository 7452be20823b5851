//! Places that wait for a value: filled in after layout, or left to the linker as relocations.

use std::cmp::Ordering;
use std::ops::Range;

use gfxas_isa::{Deferred, Value};
use gfxas_object::{RelocationKind, SectionId, SymbolKind, elf};
use gfxas_target::Os;

use crate::emitter::Emitter;
use crate::emitter::section::Position;
use crate::error::Error;
use crate::scope::{Definition, SymbolId};
use crate::scope::{Labels, Linear};
use crate::session::Site;

/// Symbols that a graphics driver fills with the halves of the scratch buffer's descriptor.
const SCRATCH_SYMBOLS: [&str; 2] = ["SCRATCH_RSRC_DWORD0", "SCRATCH_RSRC_DWORD1"];

#[derive(Debug, Clone, Copy)]
pub enum Field {
    /// A number of so many bytes.
    Data(u8),
    /// The same, where an address counts from the field itself.
    Relative(u8),
    /// A branch's 16-bit count of words.
    Branch,
    /// A relocation that `.reloc` asks for, at an offset of its own.
    Stated(RelocationKind, Deferred),
}

impl Field {
    /// The bytes that wait for the value.
    pub fn width(self) -> u8 {
        match self {
            Self::Data(width) | Self::Relative(width) => width,
            Self::Branch => 2,
            Self::Stated(..) => 0,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Fixup {
    pub position: Position,
    pub field: Field,
    pub value: Deferred,
    pub site: Site,
}

/// What a relocation counts from.
#[derive(Debug, Clone, Copy)]
pub enum Base {
    Nothing,
    Symbol(SymbolId),
    Section(SectionId),
}

/// A relocation whose symbol has no number yet.
#[derive(Debug, Clone, Copy)]
pub struct PendingRelocation {
    pub section: SectionId,
    pub offset: u64,
    pub kind: RelocationKind,
    pub base: Base,
    pub addend: i64,
}

/// Whether a number fits in so many bytes, as a signed or an unsigned one.
#[inline]
pub fn fits(value: i64, width: u8) -> bool {
    let bits = 8 * u32::from(width);
    (-1i128 << bits >> 1..1 << bits).contains(&value.into())
}

pub fn does_not_fit(value: i64, width: u8) -> String {
    let bits = 8 * u32::from(width);
    let (least, most) = (-1i128 << bits >> 1, (1i128 << bits) - 1);
    format!("{value} does not fit in {bits} bits, which hold {least} to {most}")
}

impl Emitter<'_, '_> {
    /// Appends a number of `width` bytes, or room for it.
    #[inline]
    pub fn emit_value(&mut self, value: Value, width: u8, at: Range<usize>) -> Result<(), Error> {
        let number = match value {
            Value::Known(number) if fits(number, width) => number,
            Value::Known(number) => return Err(Error::new(at, does_not_fit(number, width))),
            Value::Deferred(expression) => {
                self.add_fixup(self.sections.position(), Field::Data(width), expression, at.start);
                0
            }
        };
        self.emit(&number.to_le_bytes()[..width.into()]);
        Ok(())
    }

    /// Notes a field of the current section that waits for a value.
    pub fn add_fixup(&mut self, position: Position, field: Field, value: Deferred, column: usize) {
        let site = self.session.site(column);
        if self.sections.part().is_virtual {
            return self.refuse_contents(site);
        }
        self.scope().register_symbols_in(value);
        self.sections.part().fixups.push(Fixup { position, field, value, site });
    }

    /// Fills in every field, and gives the relocations that remain.
    pub fn resolve_fixups(&mut self) -> Vec<PendingRelocation> {
        let sections = self.sections.all.iter();
        let parts: Vec<u32> =
            sections.flat_map(|section| section.parts.values().copied()).collect();
        let mut relocations = Vec::new();
        for part in parts {
            let mut fixups = self.sections.parts[part as usize].fixups.clone();
            // LLVM lists stated relocations last, but those at plain offsets of `.text` first.
            fixups.sort_by_key(|fixup| match fixup.field {
                Field::Stated(_, at) if part == 0 && self.expressions.is_constant(at) => {
                    Ordering::Less
                }
                Field::Stated(..) => Ordering::Greater,
                _ => Ordering::Equal,
            });
            for fixup in fixups {
                match self.resolve(&fixup) {
                    Ok(relocation) => relocations.extend(relocation),
                    Err(error) => self.session.report_error_at(fixup.site, error),
                }
            }
        }
        relocations
    }

    fn resolve(&mut self, fixup: &Fixup) -> Result<Option<PendingRelocation>, Error> {
        let value = self.scope().evaluate(fixup.value, Labels::Measured);
        let value = value.map_err(|why| self.scope().explain(why, 0..0))?;
        let value = self.halve_local_constant(value);
        let section = self.sections.section_of(fixup.position);
        if let Field::Stated(kind, offset) = fixup.field {
            let offset = self.scope().offset_in(section, Value::Deferred(offset), 0..0)? as u64;
            let base = value.plus.map_or(Base::Nothing, |plus| self.named_base(plus));
            return Ok(Some(PendingRelocation {
                section,
                offset,
                kind,
                base,
                addend: value.constant,
            }));
        }
        if let Ok(number) = value.as_number() {
            return self.store(fixup, number).map(|()| None);
        }
        let offset = self.sections.offset_of(fixup.position);
        let (value, relative) = self.without_subtrahend(value, fixup)?;
        let Some(plus) = value.plus else {
            return Err(Error::new(0..0, "a relocation cannot negate an address"));
        };
        let named = value.alias.map_or(plus, |(alias, _)| alias);
        if relative
            && value.specifier.is_none()
            && self.symbols[named].is_local()
            && let Some(target) = self.scope().offset_if_in(section, plus)
        {
            let distance = value.constant.wrapping_add(target.wrapping_sub(offset) as i64);
            return self.store_distance(fixup, distance).map(|()| None);
        }
        let kind = self.relocation_kind(fixup.field, plus, value.specifier, relative)?;
        let (base, addend) = self.base_of(plus, &value)?;
        // Only HSA objects have a field for the addend; the others keep it in place.
        let is_in_place = self.platform.os() != Os::Hsa;
        self.store_distance(fixup, if is_in_place { addend } else { 0 })?;
        Ok(Some(PendingRelocation { section, offset, kind, base, addend }))
    }

    /// Works out `constant@abs32@lo` and its like, where no other object can see the constant.
    fn halve_local_constant(&mut self, value: Linear) -> Linear {
        if let (Some(plus), None) = (value.plus, value.minus)
            && self.symbols[plus].is_local()
            && let Ok(Ok(base)) =
                self.scope().evaluate_symbol(plus, Labels::Measured).map(|v| v.as_number())
        {
            let whole = base.wrapping_add(value.constant);
            let constant = match value.specifier {
                Some(RelocationKind::Abs32Lo) => whole & 0xffff_ffff,
                Some(RelocationKind::Abs32Hi) => (whole as u64 >> 32) as i64,
                Some(RelocationKind::Abs64) => whole,
                _ => return value,
            };
            return Linear { constant, ..Linear::default() };
        }
        value
    }

    /// Turns `x - label` into an address that counts from the field, and says whether it does.
    fn without_subtrahend(
        &mut self,
        value: Linear,
        fixup: &Fixup,
    ) -> Result<(Linear, bool), Error> {
        let relative = !matches!(fixup.field, Field::Data(_));
        let Some(minus) = value.minus else { return Ok((value, relative)) };
        let section = self.sections.section_of(fixup.position);
        let Some(from) = self.scope().offset_if_in(section, minus).filter(|_| !relative) else {
            let name = self.symbols.name(minus);
            return Err(if self.symbols[minus].is_defined() {
                Error::new(0..0, format!("no relocation can subtract `{name}` here"))
                    .with_help("subtract a label of the same section as the other, or as this line")
            } else {
                self.undefined(minus)
            });
        };
        let lead = self.sections.offset_of(fixup.position).wrapping_sub(from) as i64;
        Ok((Linear { minus: None, constant: value.constant.wrapping_add(lead), ..value }, true))
    }

    fn relocation_kind(
        &mut self,
        field: Field,
        symbol: SymbolId,
        specifier: Option<RelocationKind>,
        relative: bool,
    ) -> Result<RelocationKind, Error> {
        if SCRATCH_SYMBOLS.contains(&self.symbols.name(symbol)) {
            return Ok(RelocationKind::Abs32Lo);
        }
        match (specifier, field) {
            (Some(kind), _) => Ok(kind),
            (_, Field::Data(4) | Field::Relative(4)) if relative => Ok(RelocationKind::Rel32),
            (_, Field::Data(8) | Field::Relative(8)) if relative => Ok(RelocationKind::Rel64),
            (_, Field::Data(4)) => Ok(RelocationKind::Abs32),
            (_, Field::Data(8)) => Ok(RelocationKind::Abs64),
            _ if !self.symbols[symbol].is_defined() => Err(self.undefined(symbol)),
            (_, Field::Branch) => Ok(RelocationKind::Rel16),
            _ => Err(Error::new(0..0, "an address takes 4 or 8 bytes")),
        }
    }

    /// A local label is reached through its section, so that it can stay out of the object.
    fn base_of(&mut self, plus: SymbolId, value: &Linear) -> Result<(Base, i64), Error> {
        let (named, lead) = value.alias.unwrap_or((plus, 0));
        let addend = value.constant.wrapping_sub(lead);
        let symbol = &self.symbols[named];
        if symbol.temporary && !symbol.is_defined() {
            return Err(self.undefined(named));
        }
        if let Definition::Label(position) = self.symbols[plus].definition {
            let section = self.sections.section_of(position);
            let flags = self.sections.all[section.index()].attributes.flags;
            // Merging moves each item by itself, so the linker must know which one is meant.
            let needs_name = flags & elf::SHF_MERGE != 0 && addend != 0;
            if symbol.is_local() && symbol.kind != SymbolKind::Tls && !needs_name {
                let offset = self.sections.offset_of(position) as i64;
                return Ok((Base::Section(section), value.constant.wrapping_add(offset)));
            }
        }
        Ok((self.named_base(named), addend))
    }

    fn named_base(&mut self, id: SymbolId) -> Base {
        if let Some(section) = self.symbols[id].section {
            return Base::Section(section);
        }
        self.symbols[id].needed = true;
        self.symbols.register(id);
        Base::Symbol(id)
    }

    fn undefined(&mut self, id: SymbolId) -> Error {
        let value = Linear { plus: Some(id), ..Linear::default() };
        self.scope().explain(value.as_number().unwrap_err(), 0..0)
    }

    /// Stores a count of bytes from the field, which a branch holds in words from its end.
    fn store_distance(&mut self, fixup: &Fixup, bytes: i64) -> Result<(), Error> {
        if !matches!(fixup.field, Field::Branch) {
            return self.store(fixup, bytes);
        }
        let bytes = bytes.wrapping_sub(4);
        let Ok(words) = i16::try_from(bytes / 4) else {
            let message = format!(
                "the label is {bytes} bytes away, and a branch reaches from -131072 to 131068"
            );
            return Err(Error::new(0..0, message)
                .with_help("jump with `s_getpc_b64`, an addition and `s_setpc_b64`"));
        };
        if bytes % 4 != 0 {
            let message = format!("the label is {bytes} bytes away, which is no multiple of 4");
            self.session.report_loss_at(fixup.site, message);
        }
        self.store(fixup, words.into())
    }

    fn store(&mut self, fixup: &Fixup, number: i64) -> Result<(), Error> {
        let width = fixup.field.width();
        if !fits(number, width) {
            if matches!(fixup.field, Field::Branch) {
                return Err(Error::new(0..0, does_not_fit(number, width)));
            }
            self.session.report_loss_at(fixup.site, does_not_fit(number, width));
        }
        self.sections.patch(fixup.position, &number.to_le_bytes()[..width.into()]);
        Ok(())
    }
}
