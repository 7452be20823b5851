//! The line of source for each distinct instruction, worked out once.
//!
//! A line counts only if it assembles back to the same words. Compiled code repeats itself so much
//! that this proof costs less than printing every instruction afresh would.

use std::fmt::Write;
use std::ops::Range;

use gfxas_isa::{Assembled, Context, Deferred, Error, FixupKind, Instruction, Isa, Value};
use gfxas_target::{Target, WaveSize};
use rustc_hash::FxHashMap;

use crate::pc::Role;

pub const INDENT: &str = "  ";
/// Stands for any expression with a label in it.
const PLACEHOLDER: &str = "_label";

/// How a line gives an instruction's words.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Spelling {
    /// As the instruction.
    Exact,
    /// As the instruction, with `flip:{…}` for bits that its syntax cannot say, or a broken rule.
    Flipped,
    /// As data.
    Words,
}

/// An instruction, or one word that starts none.
#[derive(Debug)]
pub struct Entry {
    pub instruction: Option<Instruction>,
    pub spelling: Spelling,
    pub role: Role,
    /// Whether it is a word that fills the space between functions.
    pub is_padding: bool,
    line: Range<usize>,
}

impl Entry {
    pub fn size(&self) -> u64 {
        self.instruction.as_ref().map_or(4, |instruction| 4 * instruction.words().len() as u64)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct EntryId(u32);

/// One thread's entries for one wave size.
#[derive(Debug)]
pub struct Glossary {
    pub isa: Isa,
    instructions: FxHashMap<Instruction, EntryId>,
    words: FxHashMap<u32, EntryId>,
    entries: Vec<Entry>,
    lines: String,
}

impl std::ops::Index<EntryId> for Glossary {
    type Output = Entry;

    fn index(&self, id: EntryId) -> &Entry {
        &self.entries[id.0 as usize]
    }
}

impl Glossary {
    pub fn new(mut target: Target, wave: WaveSize) -> Self {
        target.wave = wave;
        let (instructions, words) = Default::default();
        Self {
            isa: Isa::new(&target),
            instructions,
            words,
            entries: Vec::new(),
            lines: String::new(),
        }
    }

    /// The entry for the start of `code`, unless that is less than a word.
    pub fn look_up(&mut self, code: &[u8]) -> Option<EntryId> {
        let word = u32::from_le_bytes(*code.first_chunk()?);
        let instruction = self.isa.decode(code);
        let next = EntryId(self.entries.len() as u32);
        let id = match instruction {
            Some(instruction) => *self.instructions.entry(instruction).or_insert(next),
            None => *self.words.entry(word).or_insert(next),
        };
        if id == next {
            self.add(instruction, word);
        }
        Some(id)
    }

    /// An entry's whole line, with its indent and its line end.
    pub fn line(&self, entry: &Entry) -> &str {
        &self.lines[entry.line.clone()]
    }

    fn add(&mut self, instruction: Option<Instruction>, word: u32) {
        let start = self.lines.len();
        self.lines += INDENT;
        let spelling = match &instruction {
            Some(instruction) => spell(&self.isa, instruction, &mut self.lines),
            None => {
                let _ = write!(self.lines, ".long {word:#010x}");
                Spelling::Words
            }
        };
        let text = &self.lines[start + INDENT.len()..];
        let is_padding = word == 0 || matches!(text, "s_nop 0" | "s_code_end");
        self.lines.push('\n');
        let role = instruction.as_ref().map_or(Role::Other, Role::of);
        self.entries.push(Entry {
            instruction,
            spelling,
            role,
            is_padding,
            line: start..self.lines.len(),
        });
    }

    /// Whether an expression with a label can stand for an instruction's literal.
    pub fn takes_label(&self, entry: &Entry) -> Option<Literal> {
        let instruction = entry.instruction.filter(|_| entry.spelling == Spelling::Exact)?;
        instruction.literal()?;
        let mut text = String::new();
        self.isa.print(&instruction, Some(PLACEHOLDER), &mut text);
        let (assembled, _) = reassemble(&self.isa, &text)?;
        let fixup = assembled.fixup?;
        let (ours, theirs) = (assembled.instruction.words(), instruction.words());
        let before = usize::from(fixup.offset) / 4;
        (ours.len() == theirs.len() && ours[..before] == theirs[..before]).then_some(Literal {
            offset: fixup.offset.into(),
            is_wide: fixup.kind == FixupKind::Literal64,
        })
    }
}

/// Where an instruction holds its literal.
#[derive(Debug, Clone, Copy)]
pub struct Literal {
    pub offset: u64,
    pub is_wide: bool,
}

/// Whether an operand of this name is a symbol, and not a register such as `v0` or `exec`.
pub fn reads_as_symbol(isa: &Isa, name: &str) -> bool {
    let mut context = Operands::new(name);
    let assembled = isa.assemble(&["s_mov_b32 s0, ", name].concat(), &mut context);
    assembled.is_ok_and(|assembled| assembled.fixup.is_some())
}

/// Appends the most readable text that gives an instruction's words.
fn spell(isa: &Isa, instruction: &Instruction, out: &mut String) -> Spelling {
    let (start, words) = (out.len(), instruction.words());
    isa.print(instruction, None, out);
    let assembled = reassemble(isa, &out[start..]);
    let hex = |words: &mut dyn Iterator<Item = u32>, width: usize| {
        words.map(|word| format!("{word:#0width$x}")).collect::<Vec<_>>().join(", ")
    };
    match assembled.as_ref().map(|(again, breaks_rules)| (again.instruction.words(), breaks_rules))
    {
        Some((again, false)) if again == words => Spelling::Exact,
        Some((again, _)) if again.len() == words.len() => {
            let masks = hex(&mut again.iter().zip(words).map(|(a, b)| a ^ b), 0);
            out.extend([" flip:{", &masks, "}"]);
            Spelling::Flipped
        }
        _ => {
            out.insert_str(start, &format!(".long {} // ", hex(&mut words.iter().copied(), 10)));
            Spelling::Words
        }
    }
}

/// What a text assembles to, and whether its operands break a rule between them.
fn reassemble(isa: &Isa, text: &str) -> Option<(Assembled, bool)> {
    let mut context = Operands::new(PLACEHOLDER);
    let assembled = isa.assemble(text, &mut context).ok().filter(|_| !context.is_lossy)?;
    Some((assembled, context.has_waived))
}

/// The only expressions that printed instructions hold: an integer, or one label.
struct Operands<'a> {
    label: &'a str,
    is_lossy: bool,
    has_waived: bool,
}

impl<'a> Operands<'a> {
    fn new(label: &'a str) -> Self {
        Self { label, is_lossy: false, has_waived: false }
    }
}

impl Context for Operands<'_> {
    fn expression(
        &mut self,
        statement: &str,
        start: usize,
        _: bool,
    ) -> Result<(Value, usize), Error> {
        let rest = statement[start..].trim_ascii_start();
        let unsigned = rest.strip_prefix('-').unwrap_or(rest);
        let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.$".contains(byte);
        let word = &unsigned[..unsigned.bytes().take_while(is_in_word).count()];
        let end = statement.len() - unsigned.len() + word.len();
        let magnitude = match word.strip_prefix("0x") {
            _ if word == self.label => return Ok((Value::Deferred(Deferred(0)), end)),
            Some(digits) => u64::from_str_radix(digits, 16),
            None => word.parse(),
        };
        let value = magnitude.map_err(|_| Error::new(start..end, "not an integer"))? as i64;
        Ok((
            Value::Known(if unsigned.len() < rest.len() { value.wrapping_neg() } else { value }),
            end,
        ))
    }

    fn folds_case(&mut self, word: &str) -> bool {
        word != self.label
    }

    fn waives_rules(&mut self) -> bool {
        self.has_waived = true;
        true
    }

    fn lossy(&mut self, _: Error) {
        self.is_lossy = true;
    }
}
