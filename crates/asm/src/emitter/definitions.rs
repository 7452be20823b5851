//! Statements that define a symbol and may also add to a section.

use std::ops::Range;

use gfxas_isa::Value;
use gfxas_object::{Binding, SymbolKind, elf};

use super::{Attributes, Directives, Emitter};
use crate::cursor::Cursor;
use crate::error::Error;
use crate::scope::{Definition, SymbolId};

pub const DIRECTIVES: Directives = &[
    (".set", assign::<true>),
    (".equ", assign::<true>),
    (".equiv", assign::<false>),
    (".comm", common::<false>),
    (".common", common::<false>),
    (".lcomm", common::<true>),
];

impl Emitter<'_, '_> {
    /// Defines the label whose name is at `at`.
    #[inline]
    pub fn label(&mut self, name: &str, at: Range<usize>) -> Result<SymbolId, Error> {
        if name == "." {
            return Err(Error::new(at, "`.` is the current place, and cannot be a label"));
        }
        let mut scope = self.scope();
        let id = scope.symbols.named(name);
        scope.record_definition(id, at.clone());
        scope.define_label(id, at)?;
        scope.list_label(id);
        if self.sections.current().attributes.flags & elf::SHF_TLS != 0 {
            self.symbols[id].kind = SymbolKind::Tls;
        }
        if self.describes_source() {
            self.describe_label(id);
        }
        Ok(id)
    }

    /// Reads the expression that ends a statement, and gives its value to the name at `at`.
    #[inline]
    pub fn assignment(
        &mut self,
        name: &str,
        at: Range<usize>,
        cursor: &mut Cursor,
        may_change: bool,
    ) -> Result<(), Error> {
        let mut scope = self.scope();
        let value = scope.expression(cursor)?;
        cursor.expect_end()?;
        if name == "." {
            return self.move_to(value, 0, cursor.whole());
        }
        scope.assign(name, at, value, may_change)
    }
}

/// `.set name, expression`
fn assign<const MAY_CHANGE: bool>(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<(), Error> {
    let (start, name) = (cursor.at, cursor.name()?);
    let at = cursor.name_since(start);
    cursor.expect(b',')?;
    emitter.assignment(name, at, cursor, MAY_CHANGE)
}

/// `.comm name, size[, power of two to align to]`, and `.lcomm name, size`
fn common<const LOCAL: bool>(emitter: &mut Emitter, cursor: &mut Cursor) -> Result<(), Error> {
    let (at, mut scope) = (cursor.here(), emitter.scope());
    let id = scope.mention(cursor)?;
    scope.record_definition(id, cursor.name_since(at.start));
    cursor.expect(b',')?;
    let size = scope.constant_in(0..=i64::MAX, "the size", cursor)?;
    let has_alignment = !LOCAL && cursor.eat(b',');
    let power =
        if has_alignment { scope.constant_in(0..=31, "the power of two", cursor)? } else { 0 };
    let (align, site) = (1 << power, scope.session.site(at.start));
    let definition = Definition::Common { align };
    let earlier_size = scope.symbols.sizes.insert(id, (Value::Known(size), site));
    let symbol = &mut scope.symbols[id];
    if symbol.definition == definition && earlier_size.is_some_and(|it| it.0 == Value::Known(size))
    {
        return Ok(());
    }
    symbol.kind = SymbolKind::Object;
    if !LOCAL && symbol.binding != Some(Binding::Local) {
        return scope.define(id, definition, at);
    }
    symbol.binding = Some(Binding::Local);
    let zeroed = Attributes::new(elf::SHT_NOBITS, elf::SHF_ALLOC | elf::SHF_WRITE);
    emitter.in_section(".bss", zeroed, |emitter| {
        emitter.align(align, at.clone())?;
        emitter.scope().define_label(id, at.clone())?;
        emitter.emit_copies(&[0], size as u64, at)
    })
}
