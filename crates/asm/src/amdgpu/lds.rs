//! Symbols in local memory, which a graphics driver places when it loads the code.

use gfxas_isa::{Error, Value};
use gfxas_object::{Binding, SymbolKind};

use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::symbol::Definition;

const USUAL_ALIGNMENT: u64 = 4;

/// `.amdgpu_lds name, size[, alignment]`
pub fn declare(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    let target = asm.need_target(cursor)?;
    let at = cursor.here();
    let id = asm.symbols.named(cursor.name()?);
    cursor.expect(b',')?;
    let units = if target.processor.version.major >= 10 && !target.cu_mode { 2 } else { 1 };
    let size = Value::Known(asm.constant_in(
        0..=units * i64::from(target.addressable_lds()),
        "the size",
        cursor,
    )?);
    let align = if cursor.eat(b',') { alignment(asm, cursor)? } else { USUAL_ALIGNMENT };

    let site = asm.site(at.start);
    let (symbol, definition) = (&mut asm.symbols[id], Definition::Lds { align });
    let is_repeat = symbol.definition == definition && symbol.size.map(|size| size.0) == Some(size);
    if symbol.is_defined() && !is_repeat {
        return Err(Error::new(at, format!("`{}` is already defined", symbol.name)));
    }
    // The object lists it only if something else names it.
    (symbol.definition, symbol.kind, symbol.site) = (definition, SymbolKind::Object, site);
    symbol.size = Some((size, site));
    symbol.binding.get_or_insert(Binding::Global);
    Ok(())
}

fn alignment(asm: &mut Assembler, cursor: &mut Cursor) -> Result<u64, Error> {
    let start = cursor.at;
    let align = asm.constant_in(1..=1 << 30, "the alignment", cursor)? as u64;
    if !align.is_power_of_two() {
        return Err(Error::new(
            cursor.since(start),
            format!("the alignment must be a power of two, not {align}"),
        ));
    }
    Ok(align)
}
