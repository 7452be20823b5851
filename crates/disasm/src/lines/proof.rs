//! Spells one instruction, and proves the text by assembling it again.

use gfxas_isa::{
    Assembled, Context, Deferred, Encoder, Error, FixupKind, Hole, Instruction, Isa,
    RegisterCounts, UnusedBits, Value,
};

use crate::interner::Decoded;

/// Stands for any expression with a label in it.
const PLACEHOLDER: &str = "_label";

/// How well a line's text gives an instruction's words. The best comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fidelity {
    /// The instruction's text gives them.
    Exact,
    /// `flip:{…}` follows the text, for bits that the hardware does not read.
    UnusedBitsFlipped,
    /// `flip:{…}` follows the text, for bits that the syntax cannot say, or for a broken rule.
    Flipped,
    /// The line is `.long`.
    Words,
}

impl Fidelity {
    /// How much such a line counts against a dialect. A mask that hides meaning counts the most.
    pub fn cost(self) -> u64 {
        match self {
            Self::Exact => 0,
            Self::UnusedBitsFlipped => 1,
            Self::Flipped | Self::Words => 1 << 16,
        }
    }
}

/// Where an instruction holds its literal.
#[derive(Debug, Clone, Copy)]
pub struct LiteralField {
    pub offset: u64,
    pub is_wide: bool,
}

/// Appends the most readable text that gives some words, in a source that sets these unused bits,
/// and the holes of that text.
pub fn spell(
    encoder: &mut Encoder,
    decoded: &Decoded,
    unused: &UnusedBits,
    out: &mut String,
    holes: &mut Vec<Hole>,
) -> (Fidelity, RegisterCounts) {
    let isa = &{ *encoder.isa() };
    let (start, words) = (out.len(), decoded.words());
    let assembled = decoded.instruction().and_then(|instruction| {
        isa.print_template(&isa.normalized(instruction), out, holes);
        let again = reassemble(instruction, |context| encoder.assemble(&out[start..], context));
        again.filter(|(again, _)| again.instruction.words().len() == words.len())
    });
    let Some((Assembled { instruction: again, registers, .. }, breaks_rules)) = assembled else {
        holes.clear();
        let comment = if out.len() > start { " // " } else { "" };
        out.insert_str(start, &format!(".long {}{comment}", hex_list(words, 10)));
        return (Fidelity::Words, RegisterCounts::default());
    };
    let implied = unused.masks_for(isa, &again);
    if !breaks_rules && differences(again.words(), words).zip(implied).all(|(a, b)| a == b) {
        return (Fidelity::Exact, registers);
    }
    let masks: Vec<_> = differences(again.words(), words).collect();
    out.extend([" flip:{", &hex_list(&masks, 0), "}"]);
    let is_harmless = !breaks_rules && isa.ignores(&again, &masks);
    (if is_harmless { Fidelity::UnusedBitsFlipped } else { Fidelity::Flipped }, registers)
}

/// The bits in which each pair of words differs.
pub fn differences<'a>(ours: &'a [u32], theirs: &'a [u32]) -> impl Iterator<Item = u32> + 'a {
    ours.iter().zip(theirs).map(|(a, b)| a ^ b)
}

/// Words in hexadecimal, each at least this wide, with commas between them.
pub fn hex_list(words: &[u32], width: usize) -> String {
    words.iter().map(|word| format!("{word:#0width$x}")).collect::<Vec<_>>().join(", ")
}

/// Where an instruction's literal is, if the same instruction results with a label in its place.
pub fn literal_field(isa: &Isa, instruction: &Instruction) -> Option<LiteralField> {
    instruction.literal()?;
    let mut text = String::new();
    let normal = isa.normalized(instruction);
    isa.print(&normal, Some(PLACEHOLDER), &mut text);
    let (assembled, _) = reassemble(instruction, |context| isa.assemble(&text, context))?;
    let fixup = assembled.fixup?;
    let (ours, theirs) = (assembled.instruction.words(), normal.words());
    let before = usize::from(fixup.offset) / 4;
    (ours.len() == theirs.len() && ours[..before] == theirs[..before]).then_some(LiteralField {
        offset: fixup.offset.into(),
        is_wide: fixup.kind == FixupKind::Literal64,
    })
}

/// Whether an operand of this name is a symbol, and not a register such as `v0` or `exec`.
pub fn reads_as_symbol(isa: &Isa, name: &str) -> bool {
    let mut context = PrintedOperands::new(name);
    let assembled = isa.assemble(&["s_mov_b32 s0, ", name].concat(), &mut context);
    assembled.is_ok_and(|assembled| assembled.fixup.is_some())
}

/// What an instruction's text assembles to, and whether it breaks a rule that `flip` lifts.
fn reassemble(
    original: &Instruction,
    assemble: impl FnOnce(&mut dyn Context) -> Result<Assembled, Error>,
) -> Option<(Assembled, bool)> {
    let mut context = PrintedOperands::new(PLACEHOLDER);
    context.version = (original.words()[0] & 0xffff).into();
    let assembled = assemble(&mut context).ok().filter(|_| !context.is_refused)?;
    Some((assembled, context.breaks_rules))
}

/// The only expressions that printed instructions hold: an integer, one label, or the assembler's
/// built-in names for the operand of `s_version`.
struct PrintedOperands<'a> {
    label: &'a str,
    /// What those names stand for.
    version: i64,
    breaks_rules: bool,
    is_refused: bool,
}

impl<'a> PrintedOperands<'a> {
    fn new(label: &'a str) -> Self {
        Self { label, version: 0, breaks_rules: false, is_refused: false }
    }
}

impl Context for PrintedOperands<'_> {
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
            None if word.starts_with("UC_VERSION_") => {
                return Ok((Value::Known(self.version), statement.len()));
            }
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

    fn goes_beyond_llvm(&mut self) -> bool {
        true
    }

    fn waives_rules(&mut self) -> bool {
        self.breaks_rules = true;
        true
    }

    fn refused(&mut self, _: Error) {
        self.is_refused = true;
    }

    fn lossy(&mut self, _: Error) {
        self.breaks_rules = true;
    }
}
