//! `.vgpr`, `.sgpr` and `.agpr` give registers to a name, and `.release` takes them back.

use std::ops::Range;

use gfxas_isa::Isa;
use gfxas_target::Target;

use super::files::{FILES, RegisterFile, is_prefix};
use super::{Declared, Slot};
use crate::Limit;
use crate::cursor::Cursor;
use crate::error::Error;
use crate::machine::{Directives, Machine};
use crate::scope::{Definition, SymbolId};
use crate::session::events::NameKind;

pub const DIRECTIVES: Directives = &[
    (".vgpr", |machine, cursor| declare(machine, cursor, &FILES[0])),
    (".sgpr", |machine, cursor| declare(machine, cursor, &FILES[1])),
    (".agpr", |machine, cursor| declare(machine, cursor, &FILES[2])),
    (".release", release),
];

/// Named registers are no part of LLVM's language, which lenient assembly keeps to.
fn need_strict(machine: &Machine, cursor: &Cursor) -> Result<(), Error> {
    if machine.session.options.strict {
        return Ok(());
    }
    let at = cursor.first_word();
    Err(Error::new(at.clone(), format!("unknown directive `{}`", &cursor.text[at]))
        .with_help("LLVM has no named registers; `gfxas asm` takes them"))
}

/// `.vgpr name`, `.vgpr name, count` and `.vgpr name = place`, and the same for the other files.
fn declare(
    machine: &mut Machine,
    cursor: &mut Cursor,
    file: &'static RegisterFile,
) -> Result<(), Error> {
    need_strict(machine, cursor)?;
    let target = machine.need_target(cursor)?;
    let (at, size) = (cursor.here(), file.size(&target));
    if size == 0 {
        let message = format!("{} has no {}s", target.processor.name, file.noun);
        return Err(Error::new(cursor.first_word(), message));
    }
    let index = machine.state.registers.declared.len();
    machine.session.budget.within(Limit::Symbols, index as u64, at.clone())?;
    if !machine.state.registers.are_in_use() {
        machine.start_tracking(&Isa::new(&target));
    }
    let symbol = machine.new_register_name(cursor)?;
    let is_allocated = !cursor.eat(b'=');
    let registers = if is_allocated {
        let count = match cursor.eat(b',') {
            true => {
                machine.scope().constant_in(1..=size.into(), "the number of registers", cursor)?
                    as u16
            }
            false => 1,
        };
        let place = machine.free_place(file, count, &target);
        place.ok_or_else(|| machine.no_room(file, size, (symbol, count), at.clone()))?
    } else {
        machine.fixed_place(file, size, symbol, cursor)?
    };
    cursor.expect_end()?;
    let name = &cursor.text[at.clone()];
    // Matrix code calls its tiles `a` and `acc`, and each leaves the other word for the AGPRs.
    if registers.len() > 1 && is_prefix(name.as_bytes()) && !FILES[2].prefixes.contains(&name) {
        let message =
            format!("`{name}[…]` means numbered registers, so `{name}` can name only one");
        return Err(Error::new(at, message));
    }
    let recorded = machine.session.recorder.as_mut().map(|recorder| {
        let id = recorder.define_new(NameKind::Register, name, at.clone());
        recorder[id].place.get_or_insert_with(|| file.spell(&registers));
        id
    });
    let (site, holder) = (machine.session.site(at.start), Some(index as u32));
    for slot in machine.state.registers.slots(file.file, registers.clone()) {
        (slot.holder, slot.last_holder) = (holder, holder.filter(|_| is_allocated));
    }
    let named = &mut machine.names.symbols[symbol];
    (named.definition, named.site) = (Definition::Register(index as u32), site);
    let turns = machine.output.marks.turn()..u32::MAX;
    let declared = Declared { symbol, file, registers, site, released_at: None, turns, recorded };
    machine.state.registers.declared.push(declared);
    machine.state.forget_encodings();
    Ok(())
}

/// `.release name, …`
fn release(machine: &mut Machine, cursor: &mut Cursor) -> Result<(), Error> {
    need_strict(machine, cursor)?;
    if cursor.at_end() {
        return Err(cursor.expected("the name of a register"));
    }
    machine.state.forget_encodings();
    cursor.each(|cursor| {
        let (at, name) = (cursor.here(), cursor.name()?);
        let id = machine.names.symbols.named(name);
        let Definition::Register(index) = machine.names.symbols[id].definition else {
            machine.refuse_released(id, at.clone())?;
            return Err(Error::new(at, format!("no register is named `{name}`")));
        };
        machine.names.symbols[id].definition = Definition::Undefined;
        let registers = &mut machine.state.registers;
        registers.released.insert(id, index);
        let declared = &mut registers.declared[index as usize];
        declared.released_at = Some(machine.session.site(at.start));
        declared.turns.end = machine.output.marks.turn();
        if let (Some(recorder), Some(recorded)) = (&mut machine.session.recorder, declared.recorded)
        {
            recorder.note_use(recorded, at);
        }
        let (file, place) = (declared.file.file, declared.registers.clone());
        registers.slots(file, place).iter_mut().for_each(|slot| slot.holder = None);
        Ok(())
    })
}

impl Machine<'_, '_> {
    /// Reads the name of a declaration, which must be new.
    fn new_register_name(&mut self, cursor: &mut Cursor) -> Result<SymbolId, Error> {
        let at = cursor.here();
        let name = cursor.word().ok_or_else(|| cursor.expected("a name for the register"))?;
        if gfxas_isa::is_reserved_operand(name) || name.contains(['.', '@']) {
            let message = format!("`{name}` cannot be the name of a register");
            return Err(Error::new(at, message).with_help(
                "a name has no dot, and is not `off` or a register such as `v1` or `vcc`",
            ));
        }
        let id = self.names.symbols.named(name);
        let symbol = &self.names.symbols[id];
        if symbol.is_defined() {
            return Err(self.scope().redefinition(id, at));
        }
        if symbol.referenced || symbol.order != 0 {
            let error = Error::new(at, format!("`{name}` is used as a symbol before this line"))
                .with_help("declare a register above its first use");
            return Err(if symbol.referenced {
                error.with_note("it is used here", symbol.site)
            } else {
                error
            });
        }
        Ok(id)
    }

    /// Reads a place such as `v0` or `s[4:7]`, which no name may have yet.
    fn fixed_place(
        &mut self,
        file: &RegisterFile,
        size: u16,
        name: SymbolId,
        cursor: &mut Cursor,
    ) -> Result<Range<u16>, Error> {
        let (before, word) = (*cursor, cursor.word().unwrap_or_default());
        let number = |prefix: &&str| word.strip_prefix(prefix)?.parse::<u32>().ok().map(i64::from);
        let prefix = file.prefixes[0];
        let (first, last) = match file.prefixes.iter().find_map(number) {
            Some(index) => (index, index),
            None if file.prefixes.contains(&word) => self.read_indices(cursor)?.0,
            None => {
                return Err(
                    before.expected(&format!("a place such as `{prefix}0` or `{prefix}[4:7]`"))
                );
            }
        };
        let at = cursor.since(before.at);
        if first < 0 || last < first || last >= size.into() {
            let message = format!("a place runs upward, within {prefix}0 to {prefix}{}", size - 1);
            return Err(Error::new(at, message));
        }
        let place = first as u16..last as u16 + 1;
        let slots = self.state.registers.slots(file.file, place.clone());
        let Some((shared, holder)) =
            place.clone().zip(slots).find_map(|(it, slot)| Some((it, slot.holder?)))
        else {
            return Ok(place);
        };
        let Declared { symbol, site, .. } = self.state.registers.declared[holder as usize];
        let [name, other] = [name, symbol].map(|id| self.names.symbols.name(id));
        Err(Error::new(at, format!("`{name}` and `{other}` would both name {prefix}{shared}"))
            .with_note(format!("`{other}` is declared here"), site)
            .with_help(format!("`.release {other}` frees its registers")))
    }

    /// The lowest run of free registers that is aligned as the target needs.
    fn free_place(
        &mut self,
        file: &RegisterFile,
        count: u16,
        target: &Target,
    ) -> Option<Range<u16>> {
        let slots = self.state.registers.slots(file.file, 0..file.size(target));
        let is_free =
            |run: &[Slot]| run.iter().all(|slot| slot.holder.is_none() && !slot.is_numbered);
        let mut runs =
            (0..).zip(slots.windows(count.into())).step_by(file.alignment(count, target).into());
        runs.find(|(_, run)| is_free(run)).map(|(first, _)| first..first + count)
    }

    /// The error for a name that there is no room for. It points at the name that takes the most.
    #[cold]
    fn no_room(
        &mut self,
        file: &RegisterFile,
        size: u16,
        (name, count): (SymbolId, u16),
        at: Range<usize>,
    ) -> Error {
        let slots = self.state.registers.slots(file.file, 0..size).to_vec();
        let named = slots.iter().filter(|slot| slot.holder.is_some()).count();
        let numbered =
            slots.iter().filter(|slot| slot.holder.is_none() && slot.is_numbered).count();
        let (name, noun) = (self.names.symbols.name(name), file.noun);
        let wanted = if count == 1 {
            format!("no {noun} is")
        } else {
            format!("no aligned run of {count} {noun}s is")
        };
        let message = format!(
            "{wanted} free for `{name}`: of {size}, {named} have names and {numbered} are used by number"
        );
        let error = Error::new(at, message)
            .with_help("`.release NAME` frees registers that are no longer needed");
        let holders = slots.iter().filter_map(|slot| slot.holder);
        let holders = holders.map(|index| &self.state.registers.declared[index as usize]);
        match holders.max_by_key(|declared| declared.registers.len()) {
            Some(Declared { symbol, registers, site, .. }) => {
                let (other, place) = (self.names.symbols.name(*symbol), file.spell(registers));
                error.with_note(format!("`{other}` takes the most, {place}"), *site)
            }
            None => error,
        }
    }
}
