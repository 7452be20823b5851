//! Directives that define symbols, or say how the object lists them.

use gfxas_isa::{Error, Value};
use gfxas_object::{Binding, SymbolKind, Visibility, elf};

use super::{Table, each, ignore};
use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::section::Attributes;
use crate::symbol::{Definition, SymbolId};

pub const TABLE: Table = &[
    (".set", assign::<true>),
    (".equ", assign::<true>),
    (".equiv", assign::<false>),
    (".globl", |asm, cursor| bind(asm, cursor, Binding::Global)),
    (".global", |asm, cursor| bind(asm, cursor, Binding::Global)),
    (".weak", |asm, cursor| bind(asm, cursor, Binding::Weak)),
    (".local", |asm, cursor| bind(asm, cursor, Binding::Local)),
    (".hidden", |asm, cursor| restrict(asm, cursor, Visibility::Hidden)),
    (".internal", |asm, cursor| restrict(asm, cursor, Visibility::Internal)),
    (".protected", |asm, cursor| restrict(asm, cursor, Visibility::Protected)),
    (".type", kind),
    (".size", size),
    (".comm", common::<false>),
    (".common", common::<false>),
    (".lcomm", common::<true>),
    (".addrsig", list_address_significance),
    (".addrsig_sym", address_significant),
    (".extern", ignore),
    (".no_dead_strip", |asm, cursor| each(cursor, |cursor| asm.mention(cursor).map(drop))),
];

const KINDS: [(&str, &str, SymbolKind); 6] = [
    ("function", "STT_FUNC", SymbolKind::Function),
    ("object", "STT_OBJECT", SymbolKind::Object),
    ("notype", "STT_NOTYPE", SymbolKind::None),
    ("tls_object", "STT_TLS", SymbolKind::Tls),
    ("common", "STT_COMMON", SymbolKind::Object),
    ("gnu_unique_object", "gnu_unique_object", SymbolKind::Object),
];

impl Assembler<'_, '_> {
    /// Reads a symbol's name, which gives it its turn in the symbol table.
    pub fn mention(&mut self, cursor: &mut Cursor) -> Result<SymbolId, Error> {
        let id = self.symbols.named(cursor.name()?);
        self.symbols.register(id);
        Ok(id)
    }
}

/// `.set name, expression`
fn assign<const MAY_CHANGE: bool>(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    let start = cursor.at;
    let name = cursor.name()?;
    cursor.expect(b',')?;
    asm.assignment(name, start..start + name.len(), cursor, MAY_CHANGE)
}

fn bind(asm: &mut Assembler, cursor: &mut Cursor, binding: Binding) -> Result<(), Error> {
    each(cursor, |cursor| {
        let at = cursor.here();
        let id = asm.mention(cursor)?;
        let symbol = &mut asm.symbols[id];
        if symbol.temporary && binding != Binding::Local {
            return Err(Error::new(at, "a name that starts with `.L` stays out of the object"));
        }
        let Some(old) = symbol.binding.replace(binding).filter(|&old| old != binding) else {
            return Ok(());
        };
        let old = format!("{old:?}").to_lowercase();
        let change = Error::new(at, format!("`{}` was declared {old} before", symbol.name));
        if binding != Binding::Weak {
            return Err(change);
        }
        asm.warn(change);
        Ok(())
    })
}

fn restrict(asm: &mut Assembler, cursor: &mut Cursor, visibility: Visibility) -> Result<(), Error> {
    each(cursor, |cursor| asm.mention(cursor).map(|id| asm.symbols[id].visibility = visibility))
}

/// `.type name, @function`
fn kind(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    let id = asm.mention(cursor)?;
    cursor.eat(b',');
    _ = cursor.eat(b'@') || cursor.eat(b'%') || cursor.eat(b'#');
    let (before, name) = (*cursor, cursor.name()?);
    let found = KINDS.iter().find(|row| row.0 == name || row.1 == name);
    let &(_, _, kind) = found.ok_or_else(|| before.expected("`function`, `object` or `notype`"))?;
    let symbol = &mut asm.symbols[id];
    // A second type counts only if it says more than the first.
    if kind as u8 > symbol.kind as u8
        || symbol.kind == SymbolKind::HsaKernel && kind != SymbolKind::None
    {
        symbol.kind = kind;
    }
    if name == "gnu_unique_object" {
        symbol.binding = Some(Binding::Unique);
    }
    Ok(())
}

/// `.size name, expression`
fn size(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    let id = asm.symbols.named(cursor.name()?);
    cursor.expect(b',')?;
    let site = asm.site(cursor.at);
    asm.symbols[id].size = Some((asm.expression(cursor)?, site));
    Ok(())
}

/// `.comm name, size[, power of two to align to]`, and `.lcomm name, size`
fn common<const LOCAL: bool>(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    let at = cursor.here();
    let id = asm.mention(cursor)?;
    cursor.expect(b',')?;
    let size = asm.constant_in(0..=i64::MAX, "the size", cursor)?;
    let has_alignment = !LOCAL && cursor.eat(b',');
    let align =
        1 << if has_alignment { asm.constant_in(0..=31, "the power of two", cursor)? } else { 0 };
    let site = asm.site(at.start);
    let symbol = &mut asm.symbols[id];
    let (definition, stated_size) = (Definition::Common { align }, Some(Value::Known(size)));
    if symbol.definition == definition && symbol.size.map(|size| size.0) == stated_size {
        return Ok(());
    }
    (symbol.kind, symbol.size) = (SymbolKind::Object, Some((Value::Known(size), site)));
    if !LOCAL && symbol.binding != Some(Binding::Local) {
        return asm.define(id, definition, at);
    }
    symbol.binding = Some(Binding::Local);
    let zeroed = Attributes::new(elf::SHT_NOBITS, elf::SHF_ALLOC | elf::SHF_WRITE);
    asm.in_section(".bss", zeroed, |asm| {
        asm.align(align, at.clone())?;
        asm.define_label(id, at.clone())?;
        asm.emit_copies(&[0], size as u64, at)
    })
}

fn list_address_significance(asm: &mut Assembler, _: &mut Cursor) -> Result<(), Error> {
    asm.symbols.lists_address_significance = true;
    Ok(())
}

fn address_significant(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    let id = asm.symbols.named(cursor.name()?);
    asm.symbols.address_significant.push(id);
    Ok(())
}
