//! Symbols in local memory, which a graphics driver places when it loads the code.

use gfxas_isa::Value;
use gfxas_object::{Binding, SymbolKind};

use crate::cursor::Cursor;
use crate::error::Error;
use crate::machine::Machine;
use crate::scope::Definition;

const USUAL_ALIGNMENT: u64 = 4;

/// `.amdgpu_lds name, size[, alignment]`
pub fn declare(machine: &mut Machine, cursor: &mut Cursor) -> Result<(), Error> {
    let target = machine.need_target(cursor)?;
    let at = cursor.here();
    let id = machine.scope().symbol(cursor)?;
    cursor.expect(b',')?;
    let units = if target.processor.version.major >= 10 && !target.cu_mode { 2 } else { 1 };
    let size = Value::Known(machine.scope().constant_in(
        0..=units * i64::from(target.addressable_lds()),
        "the size",
        cursor,
    )?);
    let align = if cursor.eat(b',') { alignment(machine, cursor)? } else { USUAL_ALIGNMENT };

    let site = machine.session.site(at.start);
    let (symbols, definition) = (&mut machine.names.symbols, Definition::Lds { align });
    let has_size = symbols.sizes.get(&id).is_some_and(|earlier| earlier.0 == size);
    if symbols[id].is_defined() && !(symbols[id].definition == definition && has_size) {
        return Err(machine.scope().redefinition(id, at));
    }
    // The object lists it only if something else names it.
    let symbol = &mut symbols[id];
    (symbol.definition, symbol.kind, symbol.site) = (definition, SymbolKind::Object, site);
    symbol.binding.get_or_insert(Binding::Global);
    symbols.sizes.insert(id, (size, site));
    machine.scope().record_definition(id, at);
    Ok(())
}

fn alignment(machine: &mut Machine, cursor: &mut Cursor) -> Result<u64, Error> {
    let start = cursor.at;
    let align = machine.scope().constant_in(1..=1 << 30, "the alignment", cursor)? as u64;
    if !align.is_power_of_two() {
        return Err(Error::new(
            cursor.since(start),
            format!("the alignment must be a power of two, not {align}"),
        ));
    }
    Ok(align)
}
