//! What the instruction parser asks of the assembler around it, and what it gives back.

use std::ops::Range;

use crate::{File, Instruction, PaddedText, Register};

/// The assembler's handle for an expression whose value is not known yet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Deferred(pub u32);

/// The value of an expression.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Value {
    /// Known now.
    Known(i64),
    /// A label, a relocation, or a symbol that is defined later.
    Deferred(Deferred),
}

/// A fault in one statement. It is one pointer wide, so results stay small.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error(Box<Fault>);

/// The contents of an [`Error`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// The bytes of the statement at fault.
    pub range: Range<usize>,
    /// What is wrong.
    pub message: String,
    /// How to mend it.
    pub help: Option<String>,
}

impl Error {
    /// A fault at a byte range of the statement.
    #[cold]
    pub fn new(range: Range<usize>, message: impl Into<String>) -> Self {
        Self(Box::new(Fault { range, message: message.into(), help: None }))
    }

    /// Sets the remedy.
    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    pub(crate) fn start(&self) -> usize {
        self.0.range.start
    }

    /// The place and the words.
    pub fn into_fault(self) -> Fault {
        *self.0
    }
}

/// What one of the source's own names stands for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Meaning {
    /// A number.
    Constant,
    /// Registers that the source has given the name to.
    Registers {
        /// Their file.
        file: File,
        /// Their numbers.
        range: Range<u16>,
    },
}

/// What the meaning of an operand depends on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dependence {
    /// The same text always means the same.
    TextAlone,
    /// It means the same for as long as [`Context::symbols_version`] stays the same.
    Symbols,
    /// It must be read again each time.
    Moment,
}

/// The symbols and expressions around an instruction.
pub trait Context {
    /// Parses the expression that starts at `statement[start]`, and gives its value and its end.
    ///
    /// With `term_only`, as between `|` bars, it stops before the first binary operator.
    fn expression(
        &mut self,
        statement: &str,
        start: usize,
        term_only: bool,
    ) -> Result<(Value, usize), Error>;

    /// A short way to the value and the end of an expression of numbers and constants. With `None`,
    /// [`Self::expression`] is asked.
    fn plain_constant(&mut self, _statement: &PaddedText, _start: usize) -> Option<(i64, usize)> {
        None
    }

    /// A short way to what the name at `start` stands for, and to its end. With `None`, the other
    /// methods are asked.
    fn meaning(&mut self, _statement: &PaddedText, _start: usize) -> Option<(Meaning, usize)> {
        None
    }

    /// A number that rises whenever the source changes the value of a symbol.
    fn symbols_version(&self) -> u64 {
        0
    }

    /// What the operand that the short ways have just given depends on.
    fn last_dependence(&mut self) -> Dependence {
        Dependence::TextAlone
    }

    /// Whether the source has given names to registers. The next two methods are called only then.
    fn has_named_registers(&self) -> bool {
        false
    }

    /// The register that a name at `statement[start]` stands for, and the end of the name and of any
    /// index after it. A `.l` or `.h` is left to the parser.
    fn named_register(&mut self, _start: usize) -> Result<Option<(Register, usize)>, Error> {
        Ok(None)
    }

    /// Notes a register that is written with its number.
    fn numbered_register(&mut self, _register: Register, _range: Range<usize>) {}

    /// Whether a word that is a register or modifier in lower case may be read as one.
    fn folds_case(&mut self, word: &str) -> bool;

    /// Whether to take operands that have broken a rule between them, such as the constant bus's.
    fn waives_rules(&mut self) -> bool {
        false
    }

    /// Whether an error may be explained by a search through all mnemonics, which is slow.
    fn allows_search(&mut self) -> bool {
        true
    }

    /// Reports that the encoding drops part of what was written, as LLVM's does without a word.
    fn lossy(&mut self, loss: Error);

    /// Reports an error in a statement that is encoded all the same, as it is by LLVM.
    fn refused(&mut self, fault: Error) {
        self.lossy(fault);
    }

    /// Whether to take what LLVM refuses although the hardware can do it, such as a 32-bit literal
    /// in `v_fma_mix_f32`.
    fn goes_beyond_llvm(&mut self) -> bool {
        false
    }

    /// Reports a statement that LLVM takes and encodes as written, but that the hardware does not
    /// allow. Unlike a loss, this is of no concern to a caller that must answer as LLVM does.
    fn unsupported(&mut self, _fault: Error) {}

    /// Like [`Self::unsupported`], for a statement that runs, but probably not as it was meant to.
    fn doubtful(&mut self, _warning: Error) {}
}

/// How a deferred value enters an instruction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FixupKind {
    /// A 32-bit literal.
    Literal32,
    /// A 64-bit literal.
    Literal64,
    /// A signed 16-bit count of words, from the end of this four-byte instruction.
    Branch,
}

/// A place in an instruction that waits for a value. It holds zeros.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fixup {
    /// Bytes from the start of the instruction.
    pub offset: u8,
    /// The width and meaning.
    pub kind: FixupKind,
    /// The expression.
    pub value: Deferred,
    /// Whether the operand is a signed integer, which sets the range of values that fit.
    pub signed: bool,
}

/// One more than the highest register of each file that a statement names; 0 for none.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RegisterCounts {
    /// Scalar registers, without special ones.
    pub sgprs: u16,
    /// Vector registers.
    pub vgprs: u16,
    /// Accumulation registers.
    pub agprs: u16,
}

impl RegisterCounts {
    /// Raises each count to that of `other`.
    #[inline]
    pub fn cover(&mut self, other: Self) {
        self.sgprs = self.sgprs.max(other.sgprs);
        self.vgprs = self.vgprs.max(other.vgprs);
        self.agprs = self.agprs.max(other.agprs);
    }
}

/// An assembled statement.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Assembled {
    /// The encoding.
    pub instruction: Instruction,
    /// The part that is still to be filled in.
    pub fixup: Option<Fixup>,
    /// The registers named.
    pub registers: RegisterCounts,
}
