//! Instructions: what the instruction set asks of the assembler, and where its answer goes.

use std::ops::Range;

use gfxas_diag::Diagnostic;
use gfxas_isa::{Assembled, Context, Error, FixupKind, Value};

use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::fixup::Field;
use crate::layout::Stretch;
use crate::symbol::{Definition, Symbol};

/// The assembler, as seen from a statement that starts at a column.
struct Surroundings<'a, 's, 'o> {
    assembler: &'a mut Assembler<'s, 'o>,
    column: usize,
    /// Where the last deferred expression starts in the line.
    deferred_at: usize,
}

impl Context for Surroundings<'_, '_, '_> {
    fn expression(
        &mut self,
        statement: &str,
        start: usize,
        term_only: bool,
    ) -> Result<(Value, usize), Error> {
        let mut cursor = Cursor::within(statement, start);
        let value = if term_only {
            let term = self.assembler.term(&mut cursor)?;
            self.assembler.fold(term)
        } else {
            self.assembler.expression(&mut cursor)?
        };
        if matches!(value, Value::Deferred(_)) {
            self.deferred_at = self.column + start;
        }
        Ok((value, cursor.since(start).end))
    }

    fn folds_case(&mut self, word: &str) -> bool {
        self.assembler.options.strict && self.assembler.reserve_for_register(word, self.column)
    }

    fn waives_rules(&mut self) -> bool {
        self.assembler.roundtrip.is_flipping
    }

    fn allows_search(&mut self) -> bool {
        self.assembler.searches.allow_mnemonics()
    }

    fn lossy(&mut self, loss: Error) {
        self.assembler.report_loss(shifted(loss, self.column));
    }

    fn refused(&mut self, fault: Error) {
        self.assembler.report(shifted(fault, self.column));
    }
}

impl Assembler<'_, '_> {
    /// Assembles the instruction whose mnemonic is at some columns of the cursor's line.
    #[inline]
    pub fn instruction(&mut self, mnemonic: Range<usize>, cursor: &Cursor) -> Result<(), Error> {
        let line = cursor.text.trim_ascii_end();
        if line.ends_with('}') {
            return self.flipped_instruction(mnemonic, cursor);
        }
        self.plain_instruction(mnemonic, line)
    }

    #[inline]
    pub fn plain_instruction(&mut self, mnemonic: Range<usize>, line: &str) -> Result<(), Error> {
        let column = mnemonic.start;
        let Some(isa) = self.isa else { return Err(self.no_target(&Cursor::within(line, 0))) };
        let mut surroundings = Surroundings { assembler: self, column, deferred_at: column };
        let assembled = isa
            .assemble_after(&line[column..], mnemonic.len(), &mut surroundings)
            .map_err(|e| shifted(e, column))?;
        let deferred_at = surroundings.deferred_at;
        self.count_registers(assembled.registers).map_err(|error| shifted(error, column))?;
        if self.listing.is_some() {
            self.list_assembled(&isa, &assembled);
        }
        self.emit_instruction(&assembled, column, deferred_at);
        if let Some(fixup) = assembled.fixup
            && let Some(faulty_offset) = isa.faulty_branch_offset(&assembled.instruction)
        {
            let (from, target) = (self.sections.position(), fixup.value);
            let pad = Stretch::BranchPad { from, target, faulty_offset, is_needed: false };
            return self.emit_stretch(pad, mnemonic);
        }
        Ok(())
    }

    #[inline]
    fn emit_instruction(&mut self, assembled: &Assembled, column: usize, deferred_at: usize) {
        let position = self.sections.position();
        if self.options.record_origins {
            let site = self.site(column);
            self.instructions.push((position, site));
        }
        if let Some(fixup) = assembled.fixup {
            let field = self.field_of(&fixup);
            self.add_fixup(position.plus(fixup.offset.into()), field, fixup.value, deferred_at);
        }
        self.place_line();
        if self.describes_source() {
            self.describe_instruction();
        }
        self.sections.current().has_instructions = true;
        for word in assembled.instruction.words() {
            self.emit(&word.to_le_bytes());
        }
    }

    /// Takes a word as a register or modifier in upper case, unless a symbol has that name.
    fn reserve_for_register(&mut self, word: &str, column: usize) -> bool {
        let id = self.symbols.named(word);
        let is_free = !self.symbols[id].is_defined() && self.symbols[id].order == 0;
        if is_free && !self.folded_words.contains_key(&id) {
            let site = self.site(column);
            self.folded_words.insert(id, site);
        }
        is_free
    }

    /// A word that was read as a register may have been meant as the symbol defined after it.
    pub fn report_symbols_read_as_registers(&mut self) {
        for (id, site) in std::mem::take(&mut self.folded_words) {
            let Symbol { name, definition, .. } = &self.symbols[id];
            if *definition != Definition::Undefined {
                let lower = name.to_ascii_lowercase();
                let error = Diagnostic::error(format!(
                    "`{name}` is read as `{lower}` here, and defined as a symbol later"
                ));
                let help = format!("define the symbol before this line, or write `{lower}`");
                self.report_at(site, error.with_help(help));
            }
        }
    }

    pub fn field_of(&self, fixup: &gfxas_isa::Fixup) -> Field {
        let width = match fixup.kind {
            FixupKind::Branch => return Field::Branch,
            FixupKind::Literal32 => 4,
            FixupKind::Literal64 => 8,
        };
        let is_relative = self.expressions.is_pc_relative(fixup.value);
        if is_relative { Field::Relative(width) } else { Field::Data(width) }
    }
}

/// An error in a statement, as one in the line where that starts at `column`.
#[cold]
fn shifted(error: Error, column: usize) -> Error {
    let fault = error.into_fault();
    let error = Error::new(fault.range.start + column..fault.range.end + column, fault.message);
    match fault.help {
        Some(help) => error.with_help(help),
        None => error,
    }
}
