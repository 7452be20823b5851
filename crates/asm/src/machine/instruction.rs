//! Instructions: what the instruction set asks of the assembler, and where its answer goes.

use std::ops::Range;

use gfxas_isa::{Assembled, Context, File, FixupKind, Isa, Register, Traits, Value};

use super::Machine;
use super::recent::Key;
use super::registers::WIDEST_OPERAND;
use crate::cursor::Cursor;
use crate::emitter::{Field, Filler, Marked};
use crate::error::{Error, Problem};
use crate::scope::Definition;
use crate::session::events::NameKind;

/// The assembler, as the parser of one instruction sees it.
struct Surroundings<'m, 'a, 's> {
    machine: &'m mut Machine<'a, 's>,
    /// The line, and where the instruction starts in it.
    line: &'m str,
    column: usize,
    /// Where the last deferred expression starts in the line.
    deferred_at: usize,
    /// Whether the encoding follows from the text alone, and came with no message.
    is_self_contained: bool,
    /// Whether a numbered register is one that the assembler has given to a name.
    meets_name: bool,
    /// The last error that was passed to the parser, which keeps only its words.
    error: Option<Error>,
}

impl Surroundings<'_, '_, '_> {
    /// Reads a register such as `v[n + 1]` or `acc[0:3]`, if its indices take the short way.
    #[inline(always)]
    fn indexed_register(&mut self, cursor: &mut Cursor) -> Option<Register> {
        let (file, prefix) = match cursor.text.as_bytes()[cursor.at..] {
            [b'v', b'[', ..] => (File::Vgpr, 2),
            [b's', b'[', ..] => (File::Sgpr, 2),
            [b'a', b'[', ..] => (File::Agpr, 2),
            [b'a', b'c', b'c', b'[', ..] => (File::Agpr, 4),
            _ => return None,
        };
        cursor.skip(prefix);
        let scope = self.machine.scope();
        let mut first = None;
        // One loop reads both indices, so that the reader of expressions is inlined only once.
        let (first, last) = loop {
            let index = cursor.lone_decimal().or_else(|| {
                self.is_self_contained = false;
                scope.quick_value(cursor)
            });
            let index = u8::try_from(index?).ok()?;
            if first.is_some() || !cursor.eat(b':') {
                break (first.unwrap_or(index), index);
            }
            first = Some(index);
        };
        let more = last.checked_sub(first).filter(|&more| u16::from(more) < WIDEST_OPERAND)?;
        (cursor.peek() == b']').then_some(())?;
        cursor.at += 1;
        Some(Register::new(file, first.into(), more + 1))
    }

    /// [`Context::known_register`] for a source that has given names to registers.
    #[inline(never)]
    fn register_among_names(&mut self, mut cursor: Cursor) -> Option<(Register, usize)> {
        let start = cursor.at;
        if let Some(register) = self.read_name(&mut cursor).ok()? {
            return Some((register, cursor.since(start).end));
        }
        cursor.at = start;
        let register = self.indexed_register(&mut cursor)?;
        self.note_numbered(register, start..cursor.at);
        Some((register, cursor.at))
    }

    #[inline]
    fn read_name(&mut self, cursor: &mut Cursor) -> Result<Option<Register>, Error> {
        let found = self.machine.named_register(cursor)?;
        let has_symbols = found.is_some_and(|found| found.1);
        self.is_self_contained &= !has_symbols && self.machine.session.recorder.is_none();
        Ok(found.map(|found| found.0))
    }

    #[inline]
    fn note_numbered(&mut self, register: Register, at: Range<usize>) {
        self.meets_name |= !self.machine.state.registers.note_numbered(register, at);
    }

    #[cold]
    fn pass_on(&mut self, error: Error) -> gfxas_isa::Error {
        let problem = self.error.insert(error).problem();
        let [start, end] = [problem.range.start, problem.range.end].map(|at| at - self.column);
        let passed = gfxas_isa::Error::new(start..end, problem.message.clone());
        problem.help.iter().fold(passed, gfxas_isa::Error::with_help)
    }

    /// The parser's error, or the full one behind it.
    #[cold]
    fn take_back(&mut self, error: gfxas_isa::Error) -> Error {
        let error = Error::of_instruction(error, self.column);
        // An error about a name or a limit says more than that no form matched.
        let is_meant = |own: &Error| {
            let Problem { is_fatal, notes, message, .. } = own.problem();
            *is_fatal || !notes.is_empty() || *message == error.problem().message
        };
        let own = self.error.take().filter(is_meant);
        own.unwrap_or_else(|| self.machine.suggest_register_name(error, self.line))
    }
}

impl Context for Surroundings<'_, '_, '_> {
    fn expression(
        &mut self,
        _: &str,
        start: usize,
        term_only: bool,
    ) -> Result<(Value, usize), gfxas_isa::Error> {
        self.is_self_contained = false;
        let start = self.column + start;
        let (mut cursor, mut scope) = (Cursor { text: self.line, at: start }, self.machine.scope());
        let value = match term_only {
            true => scope.term(&mut cursor).map(|term| scope.fold(term)),
            false => scope.expression(&mut cursor),
        };
        let value = value.map_err(|error| self.pass_on(error))?;
        if matches!(value, Value::Deferred(_)) {
            self.deferred_at = start;
        }
        Ok((value, cursor.since(start).end - self.column))
    }

    fn known_register(&mut self, start: usize) -> Option<(Register, usize)> {
        let mut cursor = Cursor { text: self.line, at: self.column + start };
        let (register, end) = match self.machine.state.registers.are_in_use() {
            true => self.register_among_names(cursor)?,
            false => (self.indexed_register(&mut cursor)?, cursor.at),
        };
        // A half is left for the parser.
        (Cursor::within(self.line, end).peek() != b'.').then(|| (register, end - self.column))
    }

    fn has_named_registers(&self) -> bool {
        self.machine.state.registers.are_in_use()
    }

    fn named_register(
        &mut self,
        start: usize,
    ) -> Result<Option<(Register, usize)>, gfxas_isa::Error> {
        let start = self.column + start;
        let mut cursor = Cursor { text: self.line, at: start };
        let register = self.read_name(&mut cursor).map_err(|error| self.pass_on(error))?;
        Ok(register.map(|register| (register, cursor.since(start).end - self.column)))
    }

    fn numbered_register(&mut self, register: Register, range: Range<usize>) {
        self.note_numbered(register, range.start + self.column..range.end + self.column);
    }

    fn goes_beyond_llvm(&mut self) -> bool {
        self.machine.session.options.strict
    }

    fn unsupported(&mut self, error: gfxas_isa::Error) {
        // Disassembly must assemble again, whatever the binary held.
        if self.machine.state.roundtrip.is_disassembly {
            self.doubtful(error);
        } else if self.machine.session.options.strict {
            self.refused(error);
        }
    }

    fn doubtful(&mut self, warning: gfxas_isa::Error) {
        if self.machine.session.options.strict {
            self.is_self_contained = false;
            self.machine.session.warn(Error::of_instruction(warning, self.column));
        }
    }

    fn folds_case(&mut self, word: &str) -> bool {
        self.is_self_contained = false;
        self.machine.session.options.strict && self.machine.reserve_for_register(word, self.column)
    }

    fn waives_rules(&mut self) -> bool {
        self.is_self_contained = false;
        self.machine.state.roundtrip.is_flipping
    }

    fn allows_search(&mut self) -> bool {
        self.machine.session.allows_search_for(&self.line[self.column..])
    }

    fn lossy(&mut self, loss: gfxas_isa::Error) {
        self.is_self_contained = false;
        if !self.machine.state.roundtrip.is_flipping {
            self.machine.session.report_loss(Error::of_instruction(loss, self.column));
        }
    }

    fn refused(&mut self, error: gfxas_isa::Error) {
        self.is_self_contained = false;
        self.machine.session.report(Error::of_instruction(error, self.column));
    }
}

impl Machine<'_, '_> {
    /// Assembles the instruction whose mnemonic is at some columns of the cursor's line.
    #[inline]
    pub fn instruction(&mut self, mnemonic: Range<usize>, cursor: &Cursor) -> Result<(), Error> {
        if let Some(recorder) = &mut self.session.recorder {
            recorder.note_word(
                NameKind::Mnemonic,
                &cursor.text[mnemonic.clone()],
                mnemonic.clone(),
            );
        }
        let line = cursor.text.trim_ascii_end();
        if line.ends_with('}') {
            return self.flipped_instruction(mnemonic, cursor);
        }
        self.plain_instruction(mnemonic, line)
    }

    #[inline(always)]
    pub(super) fn plain_instruction(
        &mut self,
        mnemonic: Range<usize>,
        line: &str,
    ) -> Result<(), Error> {
        let column = mnemonic.start;
        let Some(isa) = self.state.isa else { return self.miss_target(&Cursor::within(line, 0)) };
        let key = self.state.recent.is_worth_a_look().then(|| Key::new(&line[column..]));
        if let Some(&assembled) = key.and_then(|key| self.state.recent.find(key)) {
            return self.emit_instruction(&isa, &assembled, mnemonic, column);
        }
        let mut context = Surroundings {
            machine: self,
            line,
            column,
            deferred_at: column,
            is_self_contained: true,
            meets_name: false,
            error: None,
        };
        let assembled = isa.assemble_after(&line[column..], mnemonic.len(), &mut context);
        if context.meets_name {
            context.is_self_contained = false;
            context.machine.report_clashes(&isa, assembled.as_ref().ok().map(|it| &it.instruction));
        }
        let assembled = assembled.map_err(|error| context.take_back(error))?;
        let deferred_at = context.deferred_at;
        if let Some(key) = key.filter(|_| context.is_self_contained) {
            self.state.recent.keep(key, &assembled);
        }
        self.emit_instruction(&isa, &assembled, mnemonic, deferred_at)
    }

    #[inline(always)]
    fn emit_instruction(
        &mut self,
        isa: &Isa,
        assembled: &Assembled,
        mnemonic: Range<usize>,
        deferred_at: usize,
    ) -> Result<(), Error> {
        let Assembled { instruction, fixup, registers, .. } = assembled;
        self.count_registers(*registers, mnemonic.clone())?;
        if self.session.listing.is_on() {
            self.list_instruction(isa, assembled);
        }
        let keeps_image = instruction.traits().has(Traits::IMAGE)
            && self.platform.target.is_some_and(|target| target.processor.version.major < 10);
        let field = fixup.map(|fixup| self.field_of(&fixup));
        let mut emitter = self.emitter();
        emitter.marks.mark(Marked::Instruction, mnemonic.start, emitter.sections, emitter.session);
        if keeps_image {
            emitter.marks.images.push((emitter.sections.position(), *instruction));
        }
        if let (Some(fixup), Some(field)) = (fixup, field) {
            let position = emitter.sections.position().plus(fixup.offset.into());
            emitter.add_fixup(position, field, fixup.value, deferred_at);
        }
        emitter.emit_instruction(instruction.words());
        if !self.state.roundtrip.unused_bits.is_empty() {
            self.set_unused_bits(isa, instruction);
        }
        if let Some(fixup) = fixup
            && let Some(faulty_offset) = isa.faulty_branch_offset(instruction)
        {
            let (from, target) = (self.output.sections.position(), fixup.value);
            return self
                .emitter()
                .emit_filler(Filler::BranchPad { from, target, faulty_offset }, mnemonic);
        }
        Ok(())
    }

    #[cold]
    fn list_instruction(&mut self, isa: &Isa, assembled: &Assembled) {
        let waiting = assembled.fixup.map(|fixup| {
            let (mut text, start) = (String::new(), usize::from(fixup.offset));
            self.scope().print_expression(fixup.value, &mut text);
            (text, start..start + usize::from(self.field_of(&fixup).width()))
        });
        self.session.listing.add_instruction(isa, &assembled.instruction, waiting);
    }

    /// Takes a word as a register or modifier in upper case, unless a symbol has that name.
    fn reserve_for_register(&mut self, word: &str, column: usize) -> bool {
        let symbols = &mut self.names.symbols;
        let id = symbols.named(word);
        let is_free = !symbols[id].is_defined() && symbols[id].order == 0;
        if is_free {
            self.state.folded_words.entry(id).or_insert_with(|| self.session.site(column));
        }
        is_free
    }

    /// A word that was read as a register may have been meant as the symbol defined after it.
    pub(super) fn report_symbols_read_as_registers(&mut self) {
        for (id, site) in std::mem::take(&mut self.state.folded_words) {
            if self.names.symbols[id].definition != Definition::Undefined {
                let name = self.names.symbols.name(id);
                let lower = name.to_ascii_lowercase();
                let message =
                    format!("`{name}` is read as `{lower}` here, and defined as a symbol later");
                let help = format!("define the symbol before this line, or write `{lower}`");
                self.session.report_error_at(site, Error::new(0..0, message).with_help(help));
            }
        }
    }

    fn field_of(&self, fixup: &gfxas_isa::Fixup) -> Field {
        let width = match fixup.kind {
            FixupKind::Branch => return Field::Branch,
            FixupKind::Literal32 => 4,
            FixupKind::Literal64 => 8,
        };
        let is_relative = self.names.expressions.is_pc_relative(fixup.value);
        if is_relative { Field::Relative(width) } else { Field::Data(width) }
    }
}
