//! A finding in terms of instructions and kernels, before it is given a place in a file.

use gfxas_analysis::OpId;
use gfxas_object::descriptor::Field;

use crate::remedy::Remedy;
use crate::{Level, Rule};

/// What a violation is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Op(OpId),
    /// A field in the descriptor of the kernel with this index.
    Kernel(usize, Field),
    Metadata,
}

/// One place where a rule is broken.
#[derive(Debug)]
pub struct Violation {
    pub rule: &'static Rule,
    pub level: Level,
    pub subject: Subject,
    pub message: String,
    pub notes: Vec<(Subject, String)>,
    pub remedy: Remedy,
}

impl Violation {
    pub fn new(
        rule: &'static Rule,
        subject: Subject,
        message: String,
        remedy: impl Into<Remedy>,
    ) -> Self {
        Self { rule, level: rule.level, subject, message, notes: Vec::new(), remedy: remedy.into() }
    }

    pub fn with_note(mut self, subject: Subject, note: impl Into<String>) -> Self {
        self.notes.push((subject, note.into()));
        self
    }

    /// Makes it a warning unless the code is surely wrong.
    pub fn error_only_if(self, is_certain: bool) -> Self {
        Self { level: if is_certain { self.level } else { Level::Warning }, ..self }
    }

    pub fn op(&self) -> Option<OpId> {
        if let Subject::Op(id) = self.subject { Some(id) } else { None }
    }
}
