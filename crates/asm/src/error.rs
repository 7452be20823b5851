//! Why a statement fails.

use std::ops::Range;

use crate::session::Site;

/// A problem in the statement that is being read. It is one pointer wide, so results stay small.
#[derive(Debug, Clone)]
pub struct Error(Box<Problem>);

/// The contents of an [`Error`].
#[derive(Debug, Clone)]
pub struct Problem {
    /// The bytes at fault, counted from the start of the line.
    pub range: Range<usize>,
    pub message: String,
    pub help: Option<String>,
    /// Other places that bear on it, such as an earlier definition.
    pub notes: Vec<(String, Site)>,
    /// Whether there is no sense in reading on.
    pub is_fatal: bool,
}

/// The run stops. The reporter already has the reason.
#[derive(Debug)]
pub struct Abort;

impl Error {
    #[cold]
    pub fn new(range: Range<usize>, message: impl Into<String>) -> Self {
        let (message, notes) = (message.into(), Vec::new());
        Self(Box::new(Problem { range, message, help: None, notes, is_fatal: false }))
    }

    /// An error of the instruction set, in a statement that starts at `column`.
    #[cold]
    pub fn of_instruction(error: gfxas_isa::Error, column: usize) -> Self {
        let fault = error.into_fault();
        let range = fault.range.start + column..fault.range.end + column;
        Self::new(range, fault.message).with_any_help(fault.help)
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        self.with_any_help(Some(help.into()))
    }

    pub fn with_any_help(mut self, help: Option<String>) -> Self {
        self.0.help = help;
        self
    }

    pub fn with_note(mut self, message: impl Into<String>, site: Site) -> Self {
        self.0.notes.push((message.into(), site));
        self
    }

    /// Makes the error stop the run.
    pub fn fatal(self) -> Self {
        self.fatal_if(true)
    }

    pub fn fatal_if(mut self, is_fatal: bool) -> Self {
        self.0.is_fatal |= is_fatal;
        self
    }

    pub fn problem(&self) -> &Problem {
        &self.0
    }

    pub fn into_problem(self) -> Problem {
        *self.0
    }
}
