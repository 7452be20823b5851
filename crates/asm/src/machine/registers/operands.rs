//! Names in an instruction's operands, and numbered operands that clash with a name.

use std::ops::Range;

use gfxas_isa::{File, Instruction, Isa, Meaning, Register};

use super::files::{WIDEST_OPERAND, is_prefix};
use super::{Declared, NamedRegisters};
use crate::cursor::{Cursor, continues_name};
use crate::error::{Error, Problem};
use crate::machine::Machine;
use crate::scope::{Definition, SymbolId};

impl NamedRegisters {
    /// Notes a use of a declared name, and gives its registers. A single register that is named
    /// like a file gives none, since `a[0]` is then an AGPR.
    #[inline]
    pub fn use_name(&mut self, declaration: u32, name: &[u8]) -> Option<Meaning> {
        let declared = &self.declared[declaration as usize];
        let (file, range) = (declared.file.file, declared.registers.clone());
        (range.len() > 1 || !is_prefix(name)).then_some(())?;
        self.reach_to(file, range.end);
        Some(Meaning::Registers { file, range })
    }

    /// Notes that the current function uses a name whose registers end at `end`.
    #[inline]
    fn reach_to(&mut self, file: File, end: u16) {
        let reach = match file {
            File::Vgpr => &mut self.extent.vgprs,
            File::Sgpr => &mut self.extent.sgprs,
            _ => &mut self.extent.agprs,
        };
        *reach = end.max(*reach);
    }
}

impl Machine<'_, '_> {
    /// The register that the name at the cursor stands for, with any index after it. The cursor
    /// moves past both, but not past a `.l` or `.h`. Also says whether an index had a symbol in it.
    #[inline]
    pub(in crate::machine) fn named_register(
        &mut self,
        cursor: &mut Cursor,
    ) -> Result<Option<(Register, bool)>, Error> {
        let start = cursor.at;
        let word = &cursor.text[start..start + cursor.run_length(continues_name)];
        let name = word.strip_suffix(".l").or(word.strip_suffix(".h")).unwrap_or(word);
        let Some(id) = self.names.symbols.find(name) else { return Ok(None) };
        cursor.skip(name.len());
        // A modifier may have the same name: `offset:16`, `vmcnt(0)`.
        if cursor.peek() == b'(' || cursor.peek() == b':' && cursor.peek_at(1) != b':' {
            return Ok(None);
        }
        let Definition::Register(index) = self.names.symbols[id].definition else {
            return self.refuse_released(id, start..start + name.len()).map(|()| None);
        };
        let declared = &self.state.registers.declared[index as usize];
        let (file, whole) = (declared.file.file, declared.registers.clone());
        if whole.len() == 1 && cursor.peek() == b'[' && is_prefix(name.as_bytes()) {
            return Ok(None);
        }
        if let (Some(recorder), Some(id)) = (&mut self.session.recorder, declared.recorded) {
            recorder.note_use(id, start..start + name.len());
        }
        self.state.registers.reach_to(file, whole.end);
        let (picked, has_symbols) = match cursor.peek() {
            b'[' => self.read_indices(cursor)?,
            _ => ((0, whole.len() as i64 - 1), false),
        };
        let (first, last) = picked;
        if first < 0
            || last < first
            || last >= whole.len() as i64
            || last - first >= WIDEST_OPERAND.into()
        {
            return Err(self.bad_indices(index, picked, cursor.since(start)));
        }
        let register = Register::new(file, whole.start + first as u16, (last - first + 1) as u8);
        Ok(Some((register, has_symbols)))
    }

    /// Reads `[first]` or `[first:last]`, and says whether that is more than plain numbers.
    #[inline]
    pub(super) fn read_indices(
        &mut self,
        cursor: &mut Cursor,
    ) -> Result<((i64, i64), bool), Error> {
        let (mut scope, mut has_symbols) = (self.scope(), false);
        let mut index = |cursor: &mut Cursor| {
            if let Some(number) = cursor.lone_integer() {
                return Ok(number);
            }
            has_symbols = true;
            scope.constant(cursor)
        };
        cursor.expect(b'[')?;
        let first = index(cursor)?;
        let last = if cursor.eat(b':') { index(cursor)? } else { first };
        cursor.expect(b']').map(|()| ((first, last), has_symbols))
    }

    #[cold]
    fn bad_indices(&self, index: u32, (first, last): (i64, i64), at: Range<usize>) -> Error {
        let Declared { symbol, registers, site, .. } =
            &self.state.registers.declared[index as usize];
        let (name, count) = (self.names.symbols.name(*symbol), registers.len() as i64);
        let message = match [first, last].into_iter().find(|index| !(0..count).contains(index)) {
            Some(index) if count == 1 => {
                format!("there is no `{name}[{index}]`: `{name}` is one register")
            }
            Some(index) => {
                format!(
                    "there is no `{name}[{index}]`: the indices of `{name}` are 0 to {}",
                    count - 1
                )
            }
            None => format!(
                "an operand runs upward over at most {WIDEST_OPERAND} registers, not from `{name}[{first}]` to `{name}[{last}]`"
            ),
        };
        Error::new(at, message).with_note(format!("`{name}` is declared here"), *site)
    }

    /// Refuses a symbol that is undefined because it was released.
    #[inline]
    pub(super) fn refuse_released(&mut self, id: SymbolId, at: Range<usize>) -> Result<(), Error> {
        let registers = &self.state.registers;
        let is_undefined = !self.names.symbols[id].is_defined();
        let Some(&index) = is_undefined.then(|| registers.released.get(&id)).flatten() else {
            return Ok(());
        };
        let Declared { site, released_at, recorded, .. } = registers.declared[index as usize];
        if let (Some(recorder), Some(recorded)) = (&mut self.session.recorder, recorded) {
            recorder.note_use(recorded, at.clone());
        }
        let name = self.names.symbols.name(id);
        Err(Error::new(at, format!("`{name}` has been released"))
            .with_note("it is released here", released_at.unwrap_or(site)))
    }

    /// Reports the numbered operands of an instruction that use a register which the assembler gave
    /// to a name. After the name's release, only reading what it left there is an error.
    #[cold]
    pub(in crate::machine) fn report_clashes(
        &mut self,
        isa: &Isa,
        instruction: Option<&Instruction>,
    ) {
        let suspects = std::mem::take(&mut self.state.registers.suspects);
        let Some(instruction) = instruction else { return };
        for (register, at) in suspects {
            let is_read =
                isa.registers(instruction).any(|it| it.is_read && it.register == register);
            let slots = self.state.registers.slots(register.file, register.index..register.end());
            let clash = slots
                .iter()
                .find_map(|slot| slot.last_holder.filter(|_| is_read || slot.holder.is_some()));
            slots
                .iter_mut()
                .filter(|slot| slot.holder.is_none())
                .for_each(|slot| slot.last_holder = None);
            let Some(index) = clash else { continue };
            let Declared { symbol, file, registers, site, .. } =
                &self.state.registers.declared[index as usize];
            let (name, place) = (self.names.symbols.name(*symbol), file.spell(registers));
            let message = format!(
                "`{register}` is named by number, and the assembler has given {place} to `{name}`"
            );
            let directive = file.noun.to_lowercase();
            let help = format!(
                "use a name here, or reserve the register with `.{directive} NAME = {register}` before `{name}` is declared"
            );
            let error =
                Error::new(at, message).with_note(format!("`{name}` is declared here"), *site);
            self.session.report(error.with_help(help));
        }
    }

    /// Adds "did you mean" to an instruction's error about a word that is close to a name.
    #[cold]
    pub(in crate::machine) fn suggest_register_name(&self, error: Error, line: &str) -> Error {
        let Problem { range, help, .. } = error.problem();
        let marked = line.get(range.clone()).unwrap_or_default();
        let word = marked.split(['[', '.']).next().unwrap_or_default();
        let symbols = &self.names.symbols;
        let is_known = gfxas_isa::is_reserved_operand(word)
            || is_prefix(word.as_bytes())
            || symbols.find(word).is_some_and(|id| symbols[id].is_defined());
        if help.is_some() || is_known || !word.starts_with(|it: char| it.is_ascii_alphabetic()) {
            return error;
        }
        let holders = self.state.registers.slots.iter().filter_map(|slot| slot.holder);
        let names =
            holders.map(|index| symbols.name(self.state.registers.declared[index as usize].symbol));
        let help = self.session.searches.suggest(word, names);
        error.with_any_help(help)
    }
}
