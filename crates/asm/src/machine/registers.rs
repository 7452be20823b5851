//! Named registers: `.vgpr`, `.sgpr`, `.agpr` and `.release`.
//!
//! A name is a symbol, so it cannot also be a label or a constant. This module keeps track of which
//! registers are free, and refuses what would let two values share one.

use std::ops::Range;

use gfxas_isa::{File, Instruction, Isa, Register, RegisterCounts};
use gfxas_object::{Binding, SymbolKind};
use gfxas_target::Target;
use rustc_hash::FxHashMap;

use super::platform::has_agprs;
use super::{Directives, Machine};
use crate::Limit;
use crate::cursor::{Cursor, continues_name};
use crate::emitter::Position;
use crate::error::Error;
use crate::scope::{Definition, SymbolId};
use crate::session::events::{NameId, NameKind};
use crate::session::{Origins, RegisterName, Site};

pub const DIRECTIVES: Directives = &[
    (".vgpr", |machine, cursor| declare(machine, cursor, &FILES[0])),
    (".sgpr", |machine, cursor| declare(machine, cursor, &FILES[1])),
    (".agpr", |machine, cursor| declare(machine, cursor, &FILES[2])),
    (".release", release),
];

/// A file whose registers can have names.
struct RegisterFile {
    file: File,
    noun: &'static str,
    /// What the number of one of its registers follows. The usual spelling is first.
    prefixes: &'static [&'static str],
}

const FILES: [RegisterFile; 3] = [
    RegisterFile { file: File::Vgpr, noun: "VGPR", prefixes: &["v"] },
    RegisterFile { file: File::Sgpr, noun: "SGPR", prefixes: &["s"] },
    RegisterFile { file: File::Agpr, noun: "AGPR", prefixes: &["a", "acc"] },
];
/// The most registers of one file that an operand can reach.
const FILE_SIZE: u16 = 256;
pub const WIDEST_OPERAND: u16 = 32;

impl RegisterFile {
    fn size(&self, target: &Target) -> u16 {
        match self.file {
            File::Sgpr => target.addressable_sgprs() as u16,
            File::Agpr if !has_agprs(target) => 0,
            _ => FILE_SIZE,
        }
    }

    /// What the first of so many registers must be a multiple of, for an operand to take them.
    fn alignment(&self, count: u16, target: &Target) -> u16 {
        let needs_even = target.processor.has_unified_vgprs() || target.processor.is_gfx125x();
        let most = if self.file == File::Sgpr { 4 } else { 1 + u16::from(needs_even) };
        count.next_power_of_two().min(most)
    }

    fn spell(&self, registers: &Range<u16>) -> String {
        match (self.prefixes[0], registers.start, registers.len()) {
            (prefix, first, 1) => format!("{prefix}{first}"),
            (prefix, first, _) => format!("{prefix}[{first}:{}]", registers.end - 1),
        }
    }
}

struct Declared {
    symbol: SymbolId,
    file: &'static RegisterFile,
    registers: Range<u16>,
    site: Site,
    released_at: Option<Site>,
    /// The turns of the instructions that can use the name, for origins.
    turns: Range<u32>,
    recorded: Option<NameId>,
}

/// What is known about one register. Declarations are given by their indices.
#[derive(Clone, Copy, Default)]
struct Slot {
    /// The name that has it now.
    holder: Option<u32>,
    /// The name that the assembler last gave it to, until it is written by number after the release.
    last_holder: Option<u32>,
    /// Whether the current function names it by number.
    is_numbered: bool,
}

#[derive(Default)]
pub struct NamedRegisters {
    declared: Vec<Declared>,
    /// The slots of all [`FILES`], one after the other. There are none before the first declaration.
    slots: Vec<Slot>,
    /// The last declaration of each name that has been released.
    released: FxHashMap<SymbolId, u32>,
    /// The label and the start of the kernel or function that is being assembled.
    function: Option<(SymbolId, Position)>,
    /// The registers that the names which this function has used so far reach.
    extent: RegisterCounts,
    /// The same for earlier functions.
    extents: Vec<(Option<SymbolId>, RegisterCounts)>,
    /// The numbered operands of the current instruction that meet a name, with their columns.
    suspects: Vec<(Register, Range<usize>)>,
}

impl NamedRegisters {
    /// Whether the source has declared a name.
    #[inline]
    pub fn are_in_use(&self) -> bool {
        !self.slots.is_empty()
    }

    fn slots(&mut self, file: File, registers: Range<u16>) -> &mut [Slot] {
        let Some(index) = FILES.iter().position(|known| known.file == file) else { return &mut [] };
        let [start, end] =
            [registers.start, registers.end].map(|it| usize::from(it.min(FILE_SIZE)));
        &mut self.slots[index * usize::from(FILE_SIZE)..][start..end]
    }

    /// Notes an operand that is written with a number. False if it meets a name, which
    /// [`Machine::report_clashes`] must then look into.
    #[inline]
    pub fn note_numbered(&mut self, register: Register, at: Range<usize>) -> bool {
        let mut is_clear = true;
        let slots = self.slots(register.file, register.index..register.end());
        for slot in slots {
            slot.is_numbered = true;
            is_clear &= slot.last_holder.is_none();
        }
        if !is_clear && !self.suspects.contains(&(register, at.clone())) {
            self.suspects.push((register, at));
        }
        is_clear
    }

    /// The registers that the names which a kernel uses reach. An instruction may index them, so
    /// each name counts whole. Names in functions count for every kernel.
    pub fn reach(&self, kernels: &[SymbolId]) -> Vec<RegisterCounts> {
        let mut own: FxHashMap<_, _> =
            kernels.iter().map(|&it| (it, RegisterCounts::default())).collect();
        let mut shared = RegisterCounts::default();
        let current = (self.function.map(|function| function.0), self.extent);
        for &(label, extent) in self.extents.iter().chain([&current]) {
            label.and_then(|label| own.get_mut(&label)).unwrap_or(&mut shared).cover(extent);
        }
        let with_shared = |kernel| {
            let mut counts = own[kernel];
            counts.cover(shared);
            counts
        };
        kernels.iter().map(with_shared).collect()
    }
}

impl Machine<'_, '_> {
    /// A global or `@function` label starts a function, whose numbered registers are its own.
    #[inline]
    pub(super) fn start_function_at(&mut self, label: SymbolId) {
        let symbol = &self.names.symbols[label];
        if symbol.kind != SymbolKind::Function
            && symbol.binding.is_none_or(|it| it == Binding::Local)
        {
            return;
        }
        let registers = &mut self.state.registers;
        let earlier = registers.function.replace((label, self.output.sections.position()));
        if registers.are_in_use() {
            registers.extents.push((earlier.map(|it| it.0), std::mem::take(&mut registers.extent)));
            for slot in &mut registers.slots {
                let last_holder = slot.last_holder.filter(|_| slot.holder.is_some());
                *slot = Slot { last_holder, is_numbered: false, ..*slot };
            }
            self.state.recent.clear();
        }
    }

    /// Starts keeping track of registers. Those that the function has used so far are found by
    /// decoding it, so that a source without names pays nothing.
    fn start_tracking(&mut self, isa: &Isa) {
        let registers = &mut self.state.registers;
        registers.slots = vec![Slot::default(); FILES.len() * usize::from(FILE_SIZE)];
        let sections = &self.output.sections;
        let mut code = sections.code_since(registers.function.map(|function| function.1));
        let mut note = |instruction: &Instruction| {
            isa.registers(instruction)
                .for_each(|it| _ = registers.note_numbered(it.register, 0..0));
        };
        while !code.is_empty() {
            let instruction = isa.decode(code).inspect(&mut note);
            code = code.get(4 * instruction.map_or(1, |it| it.words().len())..).unwrap_or_default();
        }
    }

    /// The register that the name at the cursor stands for, with any index after it. The cursor
    /// moves past both, but not past a `.l` or `.h`. Also says whether an index had a symbol in it.
    #[inline]
    pub(super) fn named_register(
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
        if whole.len() == 1 && cursor.peek() == b'[' && is_prefix(name) {
            return Ok(None);
        }
        if let (Some(recorder), Some(id)) = (&mut self.session.recorder, declared.recorded) {
            recorder.note_use(id, start..start + name.len());
        }
        let extent = &mut self.state.registers.extent;
        let reach = match file {
            File::Vgpr => &mut extent.vgprs,
            File::Sgpr => &mut extent.sgprs,
            _ => &mut extent.agprs,
        };
        *reach = whole.end.max(*reach);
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
    fn read_indices(&mut self, cursor: &mut Cursor) -> Result<((i64, i64), bool), Error> {
        let (mut scope, mut has_symbols) = (self.scope(), false);
        let mut index = |cursor: &mut Cursor| {
            if let Some(number) = cursor.lone_decimal() {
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
    fn refuse_released(&mut self, id: SymbolId, at: Range<usize>) -> Result<(), Error> {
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
    pub(super) fn report_clashes(&mut self, isa: &Isa, instruction: Option<&Instruction>) {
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

    /// Adds the names, so that findings can use them.
    pub(super) fn record_register_names(&self, origins: &mut Origins) {
        origins.register_names.extend(self.state.registers.declared.iter().map(|declared| {
            RegisterName {
                name: self.names.symbols.name(declared.symbol).into(),
                file: declared.file.file,
                registers: declared.registers.clone(),
                turns: declared.turns.clone(),
            }
        }));
    }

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

/// Whether a word before `[` names a register file.
fn is_prefix(word: &str) -> bool {
    matches!(word, "v" | "s" | "a" | "acc" | "ttmp")
}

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
    if registers.len() > 1 && is_prefix(name) && !FILES[2].prefixes.contains(&name) {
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
    machine.state.recent.clear();
    Ok(())
}

/// `.release name, …`
fn release(machine: &mut Machine, cursor: &mut Cursor) -> Result<(), Error> {
    need_strict(machine, cursor)?;
    if cursor.at_end() {
        return Err(cursor.expected("the name of a register"));
    }
    machine.state.recent.clear();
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
