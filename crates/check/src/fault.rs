//! A finding in terms of instructions and kernels, before it is given a place in a file.

use gfxas_object::descriptor::Field;

use crate::op::OpId;

/// What a fault is about.
#[derive(Debug, Clone, Copy)]
pub enum Subject {
    Op(OpId),
    /// A field in the descriptor of the kernel with this index.
    Kernel(usize, Field),
    Metadata,
}

#[derive(Debug)]
pub struct Fault {
    pub rule: &'static str,
    pub subject: Subject,
    pub message: String,
    pub notes: Vec<(Subject, String)>,
    pub help: String,
}

impl Fault {
    pub fn new(
        rule: &'static str,
        subject: Subject,
        message: String,
        help: impl Into<String>,
    ) -> Self {
        Self { rule, subject, message, notes: Vec::new(), help: help.into() }
    }

    pub fn with_note(mut self, subject: Subject, note: impl Into<String>) -> Self {
        self.notes.push((subject, note.into()));
        self
    }
}
