//! Instructions: from a line to its encoding, and from there into the section.

use std::ops::Range;

use gfxas_isa::{Assembled, Dependence, FixupKind, Isa, Recognized, Traits};

use super::Machine;
use super::recent::Key;
use super::surroundings::Surroundings;
use crate::cursor::Cursor;
use crate::emitter::{Field, Filler, Marked};
use crate::error::Error;
use crate::scope::Definition;
use crate::session::events::NameKind;

impl Machine<'_, '_> {
    /// Assembles the instruction whose mnemonic is at some columns of the cursor's line.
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

    /// Assembles an instruction that has no `flip`, from a line with no blanks at its end.
    pub(super) fn plain_instruction(
        &mut self,
        mnemonic: Range<usize>,
        line: &str,
    ) -> Result<(), Error> {
        let Some(encoder) = &mut self.state.encoder else {
            return self.miss_target(&Cursor::within(line, 0));
        };
        let statement = &line[mnemonic.start..];
        let recognized =
            encoder.learn(statement).filter(|it| it.mnemonic_length() == mnemonic.len());
        self.encode(recognized, Key::of(statement), line, mnemonic.start)
    }

    /// Assembles the statement at a column if an earlier instruction had the same text, or the same
    /// mnemonic and that is no macro's name now. The line has no blanks at its end.
    #[inline(always)]
    pub fn familiar_instruction(
        &mut self,
        line: &str,
        column: usize,
        is_macro: impl FnOnce(&str) -> bool,
    ) -> Option<Result<(), Error>> {
        let statement = line.get(column..)?;
        let key = Key::of(statement);
        if let Some(&assembled) = self.state.recent.find(key, statement, self.names.symbols.changes)
        {
            return Some(self.emit_instruction(&assembled, line, column, column));
        }
        let encoder = self.state.encoder.as_mut().filter(|_| !statement.ends_with('}'))?;
        let recognized = encoder.recognize(statement)?;
        let is_instruction = !is_macro(statement.get(..recognized.mnemonic_length())?);
        is_instruction.then(|| self.encode(Some(recognized), key, line, column))
    }

    /// Assembles the instruction at a column of a line, and keeps its encoding if that may serve again.
    #[inline(never)]
    fn encode(
        &mut self,
        recognized: Option<Recognized>,
        key: Key,
        line: &str,
        column: usize,
    ) -> Result<(), Error> {
        let (statement, version) = (&line[column..], self.names.symbols.changes);
        let encoder = self.state.encoder.as_mut().expect("there is a target");
        let known = recognized.and_then(|it| encoder.assemble_known(it, version).copied());
        let (assembled, dependence, deferred_at) = match known {
            Some(assembled) => (assembled, encoder.dependence(), column),
            None => self.parse(recognized, line, column)?,
        };
        self.state.recent.keep(key, statement, &assembled, (dependence, version));
        self.emit_instruction(&assembled, line, column, deferred_at)
    }

    /// The encoding of an instruction, what it depends on, and where its deferred operand starts.
    #[inline(always)]
    fn parse(
        &mut self,
        recognized: Option<Recognized>,
        line: &str,
        column: usize,
    ) -> Result<(Assembled, Dependence, usize), Error> {
        let statement = &line[column..];
        let mut encoder = self.state.encoder.take().expect("there is a target");
        let mut context = Surroundings::new(self, line, column);
        let (assembled, dependence) = match recognized {
            Some(it) => {
                (encoder.assemble_recognized(it, statement, &mut context), encoder.dependence())
            }
            None => (encoder.isa().assemble(statement, &mut context), Dependence::TextAlone),
        };
        if context.meets_name {
            let instruction = assembled.as_ref().ok().map(|it| &it.instruction);
            context.machine.report_clashes(encoder.isa(), instruction);
        }
        context.machine.state.encoder = Some(encoder);
        let assembled = assembled.map_err(|error| context.take_back(error))?;
        Ok((assembled, dependence.max(context.dependence), context.deferred_at))
    }

    #[inline(always)]
    fn emit_instruction(
        &mut self,
        assembled: &Assembled,
        line: &str,
        column: usize,
        deferred_at: usize,
    ) -> Result<(), Error> {
        let statement = Cursor { text: line, at: column };
        self.count_registers(assembled.registers, statement)?;
        let needs_more = assembled.fixup.is_some()
            || self.session.listing.is_on()
            || !self.state.roundtrip.unused_bits.is_empty()
            || assembled.instruction.traits().has(Traits::IMAGE);
        if needs_more {
            return self.emit_with_extras(assembled, statement, deferred_at);
        }
        let mut emitter = self.emitter();
        emitter.marks.mark(Marked::Instruction, column, emitter.sections, emitter.session);
        emitter.emit_instruction(assembled.instruction.words());
        Ok(())
    }

    /// Emits an instruction with its fixup, its line in the listing, and what else it may need.
    #[inline(never)]
    fn emit_with_extras(
        &mut self,
        assembled: &Assembled,
        statement: Cursor,
        deferred_at: usize,
    ) -> Result<(), Error> {
        let Assembled { instruction, fixup, .. } = assembled;
        let isa = &self.state.isa().expect("there is a target");
        if self.session.listing.is_on() {
            self.list_instruction(isa, assembled);
        }
        let keeps_image = instruction.traits().has(Traits::IMAGE)
            && self.platform.target.is_some_and(|target| target.processor.version.major < 10);
        let field = fixup.map(|fixup| self.field_of(&fixup));
        let mut emitter = self.emitter();
        emitter.marks.mark(Marked::Instruction, statement.at, emitter.sections, emitter.session);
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
                .emit_filler(Filler::BranchPad { from, target, faulty_offset }, statement.here());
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
    pub(super) fn reserve_for_register(&mut self, word: &str, column: usize) -> bool {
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
