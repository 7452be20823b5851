//! Register syntax: `v1`, `v1.h`, `s[4:7]`, `v[n+1]`, `[s4, s5]` and special names.

use std::ops::Range;

use super::operand::Part;
use super::{Attempt, Cursor, Parser};
use crate::Error;
use crate::flags::Features;
use crate::register::{File, Register, SOURCE_PREFIX, SPECIALS};

pub(super) const WIDEST_TUPLE: i64 = 32;
/// Longer words, such as most C++ names, are not looked for among the registers.
const LONGEST_NAME: usize = 32;

/// The first word of a register.
pub(super) enum Head {
    Special(Register),
    Numbered(File, i64, Part),
    /// A file's prefix, with a range in brackets to follow.
    Range(File),
}

#[inline]
pub(super) fn head(word: &str, next: u8) -> Option<Head> {
    numbered(word.as_bytes(), next).or_else(|| special(word).map(Head::Special))
}

#[inline]
fn numbered(word: &[u8], next: u8) -> Option<Head> {
    let (file, rest) = match word {
        [b'v', rest @ ..] => (File::Vgpr, rest),
        [b's', rest @ ..] => (File::Sgpr, rest),
        [b'a', b'c', b'c', rest @ ..] | [b'a', rest @ ..] => (File::Agpr, rest),
        [b't', b't', b'm', b'p', rest @ ..] => (File::Ttmp, rest),
        _ => return None,
    };
    let (digits, part) = match rest {
        [] => return (next == b'[').then_some(Head::Range(file)),
        [digits @ .., b'.', b'l'] => (digits, Part::Low),
        [digits @ .., b'.', b'h'] => (digits, Part::High),
        digits => (digits, Part::Whole),
    };
    let index = digits.iter().try_fold(0u32, |index, &digit| {
        index.checked_mul(10)?.checked_add(char::from(digit).to_digit(10)?)
    });
    Some(Head::Numbered(file, index.filter(|_| !digits.is_empty())?.into(), part))
}

/// For each first letter of a special register, a bit for each second one. Most words have none.
static SPECIAL_STARTS: [u32; 32] = {
    let (mut starts, mut index) = ([0; 32], 0);
    while index < SPECIALS.len() {
        let name = SPECIALS[index].name.as_bytes();
        starts[name[0] as usize % 32] |= 1 << (name[1] % 32);
        if let [b's', b'r', b'c', b'_', first, second, ..] = *name {
            starts[first as usize % 32] |= 1 << (second % 32);
        }
        index += 1;
    }
    starts
};

#[inline]
fn special(word: &str) -> Option<Register> {
    let [first, second, ..] = *word.as_bytes() else { return None };
    (SPECIAL_STARTS[usize::from(first % 32)] >> (second % 32) & 1 != 0).then_some(())?;
    SPECIALS.iter().filter(|special| special.initials.contains(&first)).find_map(|special| {
        let short = special.name.strip_prefix(SOURCE_PREFIX).filter(|_| !special.is_pair);
        let rest = word.strip_prefix(special.name).or_else(|| word.strip_prefix(short?))?;
        match (rest, special.is_pair) {
            ("", true) if special.file != File::FlatScratchBase => {
                Some(Register::new(special.file, 0, 2))
            }
            ("", false) | ("_lo", true) => Some(Register::new(special.file, 0, 1)),
            ("_hi", true) => Some(Register::new(special.file, 1, 1)),
            _ => None,
        }
    })
}

/// Whether a word means something as an operand already, so that no register can be named so.
pub fn is_reserved_operand(word: &str) -> bool {
    word == "off" || head(word, 0).is_some()
}

impl Parser<'_> {
    pub fn starts_register(&mut self, mut cursor: Cursor) -> bool {
        cursor.peek() == b'['
            || self.has_names && !matches!(self.context.named_register(cursor.position), Ok(None))
            || self.head(&mut cursor).is_some()
    }

    /// Consumes a register, if one is next.
    pub fn register(&mut self) -> Attempt<Option<(Register, Part)>> {
        let start = self.cursor.position;
        let found =
            if self.cursor.eat(b'[') { Some((self.list()?, Part::Whole)) } else { self.named()? };
        let Some((register, _)) = found else { return Ok(None) };
        let range = self.cursor.since(start);
        if register.code(self.isa).is_none() {
            return self.fail(|parser| {
                Error::new(range, format!("{} has no `{register}`", parser.isa.processor))
            });
        }
        if !register.is_aligned() {
            let alignment = register.scalar_alignment();
            return self.fail(|_| {
                Error::new(
                    range,
                    format!(
                        "`{register}` is not aligned: it must start at a multiple of {alignment}"
                    ),
                )
            });
        }
        self.count(register);
        Ok(found)
    }

    fn head(&mut self, cursor: &mut Cursor) -> Option<Head> {
        let word = Some(cursor.word()).filter(|word| word.len() <= LONGEST_NAME)?;
        let next = cursor.peek();
        self.in_any_case(word, |word| head(word, next))
    }

    fn named(&mut self) -> Attempt<Option<(Register, Part)>> {
        let (start, mut ahead) = (self.cursor.position, self.cursor);
        if self.has_names
            && let Some(register) = self.given_name()?
        {
            return Ok(Some((
                register,
                if register.count == 1 { self.part() } else { Part::Whole },
            )));
        }
        let Some(head) = self.head(&mut ahead) else { return Ok(None) };
        self.cursor = ahead;
        let (file, first, last, part) = match head {
            Head::Special(register) => return Ok(Some((register, Part::Whole))),
            Head::Numbered(file, index, part) => (file, index, index, part),
            Head::Range(file) => {
                self.expect(b'[')?;
                let first = self.integer()?;
                let last = if self.cursor.eat(b':') { self.integer()? } else { first };
                self.expect(b']')?;
                (file, first, last, if first == last { self.part() } else { Part::Whole })
            }
        };
        let register = self.numbered(file, first, last, self.cursor.since(start))?;
        if self.has_names {
            self.context.numbered_register(register, self.cursor.since(start));
        }
        Ok(Some((register, part)))
    }

    /// Consumes a name that the source has given to a register, if one is next.
    fn given_name(&mut self) -> Attempt<Option<Register>> {
        match self.context.named_register(self.cursor.position) {
            Ok(found) => Ok(found.map(|(register, end)| {
                self.cursor.advance(end - self.cursor.position);
                register
            })),
            Err(error) => self.fail(|_| error),
        }
    }

    fn part(&mut self) -> Part {
        match self.cursor.peek() {
            b'.' if self.cursor.eat_word(".l") => Part::Low,
            b'.' if self.cursor.eat_word(".h") => Part::High,
            _ => Part::Whole,
        }
    }

    fn numbered(
        &mut self,
        file: File,
        first: i64,
        last: i64,
        range: Range<usize>,
    ) -> Attempt<Register> {
        let (prefix, size) = (file.prefix().unwrap_or_default(), i64::from(file.size(self.isa)));
        let may_run_on = file == File::Vgpr && self.isa.has(Features::GFX125);
        let ends = [first, if may_run_on { first } else { last }];
        if let Some(index) = ends.into_iter().find(|index| !(0..size).contains(index)) {
            return self.fail(|parser| {
                let (processor, most) = (parser.isa.processor, size - 1);
                Error::new(
                    range,
                    format!(
                        "there is no {prefix}{index}: {processor} has {prefix}0 to {prefix}{most}"
                    ),
                )
            });
        }
        if !(0..WIDEST_TUPLE).contains(&last.saturating_sub(first)) {
            return self.fail(|_| {
                Error::new(range, format!("a range runs upward over at most {WIDEST_TUPLE} registers, not from {first} to {last}"))
            });
        }
        Ok(Register::new(file, first as u16, (last - first + 1) as u8))
    }

    /// The rest of `[s4, s5]`.
    fn list(&mut self) -> Attempt<Register> {
        let mut whole = self.list_member()?;
        while self.cursor.eat(b',') {
            let start = self.cursor.position;
            let next = self.list_member()?;
            let longer = Register { count: whole.count + 1, ..whole };
            let follows = match longer.reaches_vcc(self.isa) {
                true => longer.members(self.isa).last() == Some(next),
                false => next.file == whole.file && next.index == whole.end(),
            };
            if !follows || i64::from(whole.count) == WIDEST_TUPLE {
                let range = self.cursor.since(start);
                return self.fail(|_| Error::new(range, format!("registers in a list must be consecutive: `{next}` does not follow `{whole}`")));
            }
            whole.count += 1;
        }
        self.expect(b']')?;
        Ok(whole)
    }

    fn list_member(&mut self) -> Attempt<Register> {
        let token = self.cursor.token();
        match self.named()? {
            Some((register, Part::Whole)) if register.count == 1 => Ok(register),
            _ => self.fail(|_| Error::new(token, "a list holds single 32-bit registers")),
        }
    }

    #[inline]
    pub(super) fn count(&mut self, register: Register) {
        let count = match register.file {
            File::Vgpr => &mut self.registers.vgprs,
            File::Sgpr => &mut self.registers.sgprs,
            File::Agpr => &mut self.registers.agprs,
            _ => return,
        };
        *count = register.end().max(*count);
    }
}
