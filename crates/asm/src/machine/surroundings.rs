//! What the instruction set asks of the assembler while it parses an instruction.

use std::ops::Range;

use gfxas_isa::{Context, Dependence, Meaning, PaddedText, Register, Value};

use super::Machine;
use crate::cursor::Cursor;
use crate::error::{Error, Problem};
use crate::scan::Text;
use crate::scope::Definition;

/// The assembler, as the parser of one instruction sees it.
pub(super) struct Surroundings<'m, 'a, 's> {
    pub machine: &'m mut Machine<'a, 's>,
    /// The line, and where the instruction starts in it.
    line: &'m str,
    column: usize,
    /// Where the last deferred expression starts in the line.
    pub deferred_at: usize,
    /// What the encoding depends on so far. One that came with a message must be made again.
    pub dependence: Dependence,
    /// The same for the operand that is being read.
    operand_dependence: Dependence,
    /// Whether a numbered register is one that the assembler has given to a name.
    pub meets_name: bool,
    /// The last error that was passed to the parser, which keeps only its words.
    error: Option<Error>,
}

impl<'m, 'a, 's> Surroundings<'m, 'a, 's> {
    #[inline(always)]
    pub fn new(machine: &'m mut Machine<'a, 's>, line: &'m str, column: usize) -> Self {
        Self {
            machine,
            line,
            column,
            deferred_at: column,
            dependence: Dependence::TextAlone,
            operand_dependence: Dependence::TextAlone,
            meets_name: false,
            error: None,
        }
    }

    #[inline]
    fn depend_on(&mut self, dependence: Dependence) {
        self.dependence = self.dependence.max(dependence);
        self.operand_dependence = self.operand_dependence.max(dependence);
    }

    #[inline]
    fn read_name(&mut self, cursor: &mut Cursor) -> Result<Option<Register>, Error> {
        let found = self.machine.named_register(cursor)?;
        let has_symbols = found.is_some_and(|found| found.1);
        if has_symbols || self.machine.session.recorder.is_some() {
            self.depend_on(Dependence::Moment);
        }
        Ok(found.map(|found| found.0))
    }

    #[inline]
    fn note_numbered(&mut self, register: Register, at: Range<usize>) {
        if !self.machine.state.registers.note_numbered(register, at) {
            self.meets_name = true;
            self.depend_on(Dependence::Moment);
        }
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
    pub fn take_back(&mut self, error: gfxas_isa::Error) -> Error {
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
        self.depend_on(Dependence::Moment);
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

    fn plain_constant(&mut self, statement: &PaddedText, start: usize) -> Option<(i64, usize)> {
        let found = self.machine.scope().quick_value_at(statement, start)?;
        self.depend_on(Dependence::Symbols);
        Some(found)
    }

    fn symbols_version(&self) -> u64 {
        self.machine.names.symbols.changes
    }

    fn last_dependence(&mut self) -> Dependence {
        std::mem::replace(&mut self.operand_dependence, Dependence::TextAlone)
    }

    fn meaning(&mut self, statement: &PaddedText, start: usize) -> Option<(Meaning, usize)> {
        let name = statement.name_at(start);
        // A name that starts or ends with a dot may be a float or half of a named register.
        if matches!(name, [b'.', ..] | [.., b'.', _]) || self.machine.session.recorder.is_some() {
            return None;
        }
        let symbols = &self.machine.names.symbols;
        let end = start + name.len();
        let meaning = match symbols[symbols.find_bytes(name)?].definition {
            Definition::Constant(_) => Meaning::Constant,
            Definition::Register(index) if matches!(statement.byte(end), b'[' | b',' | 0) => {
                self.machine.state.registers.use_name(index, name)?
            }
            _ => return None,
        };
        Some((meaning, end))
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
            self.depend_on(Dependence::Moment);
            self.machine.session.warn(Error::of_instruction(warning, self.column));
        }
    }

    fn folds_case(&mut self, word: &str) -> bool {
        self.depend_on(Dependence::Moment);
        self.machine.session.options.strict && self.machine.reserve_for_register(word, self.column)
    }

    fn waives_rules(&mut self) -> bool {
        self.depend_on(Dependence::Moment);
        self.machine.state.roundtrip.is_flipping
    }

    fn allows_search(&mut self) -> bool {
        self.machine.session.allows_search_for(&self.line[self.column..])
    }

    fn lossy(&mut self, loss: gfxas_isa::Error) {
        self.depend_on(Dependence::Moment);
        if !self.machine.state.roundtrip.is_flipping {
            self.machine.session.report_loss(Error::of_instruction(loss, self.column));
        }
    }

    fn refused(&mut self, error: gfxas_isa::Error) {
        self.depend_on(Dependence::Moment);
        self.machine.session.report(Error::of_instruction(error, self.column));
    }
}
