//! The line of source for each distinct instruction, worked out once.
//!
//! A line counts only if it assembles back to the same words. Compiled code repeats itself so much
//! that this proof costs less than printing every instruction afresh would.

use std::fmt::Write;
use std::ops::Range;

use gfxas_isa::{Assembled, Context, Deferred, Error, FixupKind, Instruction, Isa, Value};

use crate::census::{self, Census, EntryId, Item};
use crate::pc::Role;
use crate::threads::Threads;

/// The entries that one thread spells at a time.
const PAGE_SIZE: usize = 512;
const USUAL_LINE: usize = 44;
/// Nearly all lines are shorter.
const FIXED_COPY: usize = 64;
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

/// An instruction, or one word that starts none. It is small, since every step reads one.
#[derive(Debug)]
pub struct Entry {
    pub spelling: Spelling,
    pub role: Role,
    /// Whether it is a word that fills the space between functions.
    pub is_padding: bool,
    size: u8,
    /// Where its line is in the text of its page.
    line: Range<u32>,
}

impl Entry {
    /// Appends the item's line to `text`.
    fn new(isa: &Isa, item: &Item, text: &mut String) -> Self {
        let start = text.len();
        *text += INDENT;
        let (spelling, role, first_word) = match item {
            Ok(it) => (spell(isa, it, text), Role::of(it), it.words()[0]),
            Err(word) => {
                let _ = write!(text, ".long {word:#010x}");
                (Spelling::Words, Role::Other, *word)
            }
        };
        let is_padding =
            first_word == 0 || matches!(&text[start + INDENT.len()..], "s_nop 0" | "s_code_end");
        text.push('\n');
        let line = start as u32..text.len() as u32;
        Self { spelling, role, is_padding, size: census::size(item), line }
    }

    pub fn size(&self) -> u64 {
        self.size.into()
    }
}

/// The entries for one wave size.
#[derive(Debug)]
pub struct Glossary {
    pub isa: Isa,
    items: Vec<Item>,
    pages: Vec<Page>,
}

#[derive(Debug)]
struct Page {
    entries: Vec<Entry>,
    text: String,
}

impl Page {
    fn new(isa: &Isa, items: &[Item]) -> Self {
        let mut text = String::with_capacity(items.len() * USUAL_LINE);
        let entries = items.iter().map(|item| Entry::new(isa, item, &mut text)).collect();
        Self { entries, text }
    }
}

impl std::ops::Index<EntryId> for Glossary {
    type Output = Entry;

    fn index(&self, id: EntryId) -> &Entry {
        &self.pages[id.index() / PAGE_SIZE].entries[id.index() % PAGE_SIZE]
    }
}

impl Glossary {
    pub fn new(Census { isa, items, .. }: Census, threads: Threads) -> Self {
        let pages = threads.map(items.chunks(PAGE_SIZE), |items| Page::new(&isa, items));
        Self { isa, items, pages }
    }

    pub fn instruction(&self, id: EntryId) -> Option<Instruction> {
        self.items[id.index()].ok()
    }

    /// An entry's whole line, with its indent and its line end.
    #[inline]
    pub fn line(&self, id: EntryId) -> &str {
        let line = &self[id].line;
        &self.pages[id.index() / PAGE_SIZE].text[line.start as usize..line.end as usize]
    }

    /// Appends that line. A copy of a fixed size needs no call, and no branch that is hard to guess.
    #[inline]
    pub fn append_line(&self, id: EntryId, out: &mut String) {
        let (line, text) = (&self[id].line, &self.pages[id.index() / PAGE_SIZE].text);
        match text.get(line.start as usize..line.start as usize + FIXED_COPY) {
            Some(more) if line.len() <= FIXED_COPY => {
                let end = out.len() + line.len();
                out.push_str(more);
                out.truncate(end);
            }
            _ => out.push_str(self.line(id)),
        }
    }

    /// Whether an expression with a label can stand for an instruction's literal.
    pub fn takes_label(&self, id: EntryId) -> Option<Literal> {
        let instruction = self.instruction(id).filter(|_| self[id].spelling == Spelling::Exact)?;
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
