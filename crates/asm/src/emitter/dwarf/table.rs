//! The bytes of a debug section, with the addresses in them still to be filled in.

use gfxas_isa::Deferred;
use gfxas_object::{elf, leb128};

use super::ADDRESS_SIZE;
use crate::emitter::Emitter;
use crate::emitter::fixup::Field;
use crate::emitter::section::{Attributes, Position};

pub const PLAIN: Attributes = Attributes::new(elf::SHT_PROGBITS, 0);

#[derive(Clone, Copy)]
pub enum Address {
    Of(Position),
    Value(Deferred),
}

#[derive(Default)]
pub struct Table {
    pub bytes: Vec<u8>,
    addresses: Vec<(usize, Field, Address)>,
}

impl Table {
    pub fn put(&mut self, bytes: &[u8]) -> &mut Self {
        self.bytes.extend_from_slice(bytes);
        self
    }

    /// A number of `width` bytes.
    pub fn number(&mut self, value: u64, width: u8) -> &mut Self {
        self.put(&value.to_le_bytes()[..width.into()])
    }

    pub fn unsigned(&mut self, value: u64) -> &mut Self {
        leb128::put(value.into(), false, 1, &mut self.bytes);
        self
    }

    pub fn signed(&mut self, value: i64) -> &mut Self {
        leb128::put(value.into(), true, 1, &mut self.bytes);
        self
    }

    pub fn string(&mut self, text: &[u8]) -> &mut Self {
        self.put(text).put(&[0])
    }

    pub fn field(&mut self, field: Field, address: Address) -> &mut Self {
        self.addresses.push((self.bytes.len(), field, address));
        self.number(0, field.width())
    }

    pub fn address(&mut self, position: Position) -> &mut Self {
        self.field(Field::Data(ADDRESS_SIZE), Address::Of(position))
    }

    /// The offset of a place in another debug section.
    pub fn offset(&mut self, position: Position) -> &mut Self {
        self.field(Field::Data(4), Address::Of(position))
    }

    pub fn pad(&mut self, to: usize) {
        self.bytes.resize(self.bytes.len().next_multiple_of(to), 0);
    }

    /// Writes some contents after their length, which takes four bytes.
    pub fn counted(&mut self, contents: impl FnOnce(&mut Self)) {
        let start = self.number(0, 4).bytes.len();
        contents(self);
        let length = (self.bytes.len() - start) as u32;
        self.bytes[start - 4..start].copy_from_slice(&length.to_le_bytes());
    }
}

impl Emitter<'_, '_> {
    /// Where the next table of a section will start. The section is made if there is none.
    pub(super) fn table_start(&mut self, section: &str, attributes: Attributes) -> Position {
        self.in_section(section, attributes, |this| this.sections.position())
    }

    pub(super) fn emit_table(&mut self, section: &str, attributes: Attributes, table: &Table) {
        self.in_section(section, attributes, |this| {
            let start = this.sections.position();
            for &(offset, field, address) in &table.addresses {
                let value = match address {
                    Address::Value(value) => value,
                    Address::Of(position) => {
                        let label = this.symbols.label_at(position);
                        this.scope().reference(label, None)
                    }
                };
                this.add_fixup(start.plus(offset as u64), field, value, 0);
            }
            this.emit(&table.bytes);
        });
    }
}
