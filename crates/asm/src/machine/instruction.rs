//! Instructions: what the instruction set asks of the assembler, and where its answer goes.

use std::ops::Range;

use gfxas_isa::{Assembled, Context, FixupKind, Isa, Traits, Value};

use super::Machine;
use super::recent::Key;
use crate::cursor::Cursor;
use crate::emitter::{Field, Filler, Marked};
use crate::error::Error;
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
    /// The last error that was passed to the parser, which keeps only its words.
    error: Option<Error>,
}

impl Surroundings<'_, '_, '_> {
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
        let is_meant = |own: &Error| {
            own.problem().is_fatal || own.problem().message == error.problem().message
        };
        self.error.take().filter(is_meant).unwrap_or(error)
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
        let (mut cursor, mut scope) = (Cursor::within(self.line, start), self.machine.scope());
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

    fn folds_case(&mut self, word: &str) -> bool {
        self.is_self_contained = false;
        self.machine.session.options.strict && self.machine.reserve_for_register(word, self.column)
    }

    fn waives_rules(&mut self) -> bool {
        self.is_self_contained = false;
        self.machine.state.roundtrip.is_flipping
    }

    fn allows_search(&mut self) -> bool {
        self.machine.session.searches.allow_mnemonics()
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
            error: None,
        };
        let assembled = isa.assemble_after(&line[column..], mnemonic.len(), &mut context);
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
