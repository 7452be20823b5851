//! AMD GPU instructions: parse, validate, encode, decode and print.

mod context;

use gfxas_target::Target;

pub use context::{
    Assembled, Context, Deferred, Error, Fault, Fixup, FixupKind, RegisterCounts, Value,
};

/// One encoded instruction.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Instruction {
    words: [u32; 5],
    len: u8,
}

impl Instruction {
    /// The encoding, as little-endian words.
    pub fn words(&self) -> &[u32] {
        &self.words[..usize::from(self.len)]
    }
}

/// The instruction set of one target. Making one costs next to nothing.
#[derive(Debug, Clone, Copy)]
pub struct Isa(());

impl Isa {
    /// The instruction set of a target.
    pub fn new(_target: &Target) -> Self {
        Self(())
    }

    /// Assembles one statement, from its mnemonic to its end, with no comment or line end in it.
    pub fn assemble(&self, statement: &str, _context: &mut dyn Context) -> Result<Assembled, Error> {
        Err(Error::new(0..statement.len(), "unknown instruction"))
    }

    /// The instruction at the start of `bytes`.
    pub fn decode(&self, _bytes: &[u8]) -> Option<Instruction> {
        None
    }

    /// Appends an instruction's text as LLVM prints it. `symbolic` stands in for the literal or
    /// the branch offset.
    pub fn print(&self, _instruction: &Instruction, _symbolic: Option<&str>, _out: &mut String) {}
}
