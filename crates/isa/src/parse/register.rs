//! Register syntax: `v1`, `v1.h`, `s[4:7]`, `v[n+1]`, `[s4, s5]` and special names.

use std::ops::Range;

use super::cursor::is_word_byte;
use super::operand::Part;
use super::{Attempt, Cursor, Parser};
use crate::Error;
use crate::register::{File, Register, SPECIALS};

const PREFIXES: [(&str, File); 5] = [
    ("v", File::Vgpr),
    ("s", File::Sgpr),
    ("ttmp", File::Ttmp),
    ("acc", File::Agpr),
    ("a", File::Agpr),
];
const WIDEST_TUPLE: i64 = 32;

/// The first word of a register.
pub(super) enum Head {
    Special(Register),
    Numbered(File, i64, Part),
    /// A file's prefix, with a range in brackets to follow.
    Range(File),
}

pub(super) fn head(word: &str, next: u8) -> Option<Head> {
    let numbered = PREFIXES.iter().find_map(|&(prefix, file)| {
        let rest = word.strip_prefix(prefix)?;
        let (digits, part) = match rest.split_once('.') {
            None if rest.is_empty() => return (next == b'[').then_some(Head::Range(file)),
            None => (rest, Part::Whole),
            Some((digits, "l")) => (digits, Part::Low),
            Some((digits, "h")) => (digits, Part::High),
            Some(_) => return None,
        };
        Some(Head::Numbered(file, digits.parse::<u32>().ok()?.into(), part))
    });
    numbered.or_else(|| special(word).map(Head::Special))
}

fn special(word: &str) -> Option<Register> {
    SPECIALS.iter().find_map(|special| {
        let short = special.name.strip_prefix("src_").filter(|_| !special.is_pair);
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

/// The number of at most three digits at an offset, and the offset after it.
#[inline]
fn small_number(cursor: &Cursor, offset: usize) -> Option<(u16, usize)> {
    let digit = |at| cursor.byte(at).checked_sub(b'0').filter(|&digit| digit < 10).map(u16::from);
    let mut value = digit(offset)?;
    for at in offset + 1..offset + 3 {
        let Some(next) = digit(at) else { return Some((value, at)) };
        value = value * 10 + next;
    }
    Some((value, offset + 3))
}

impl Parser<'_> {
    /// Consumes a sound `v1`, `s1`, `v[2:3]` or `s[2:3]`, as compilers write them. Anything else
    /// is left to [`Self::register`].
    #[inline]
    pub(super) fn plain_register(&mut self) -> Option<Register> {
        let cursor = &self.cursor;
        let file = match cursor.peek() {
            b'v' => File::Vgpr,
            b's' => File::Sgpr,
            _ => return None,
        };
        let (register, length) = if cursor.byte(1) == b'[' {
            let (first, colon) = small_number(cursor, 2).filter(|it| cursor.byte(it.1) == b':')?;
            let (last, close) =
                small_number(cursor, colon + 1).filter(|it| cursor.byte(it.1) == b']')?;
            let count = last.checked_sub(first).filter(|&more| i64::from(more) < WIDEST_TUPLE)? + 1;
            let is_octal = |at| cursor.byte(at) == b'0' && cursor.byte(at + 1).is_ascii_digit();
            if is_octal(2) || is_octal(colon + 1) || cursor.byte(close + 1) == b'.' {
                return None;
            }
            (Register::new(file, first, count as u8), close + 1)
        } else {
            let (index, end) =
                small_number(cursor, 1).filter(|it| !is_word_byte(cursor.byte(it.1)))?;
            (Register::new(file, index, 1), end)
        };
        if register.end() > file.size(self.isa) || !is_aligned(register) {
            return None;
        }
        self.cursor.advance(length);
        self.count(register);
        Some(register)
    }

    pub fn starts_register(&mut self, mut cursor: Cursor) -> bool {
        cursor.peek() == b'[' || self.head(&mut cursor).is_some()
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
        if !is_aligned(register) {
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
        let word = cursor.word();
        let next = cursor.peek();
        self.in_any_case(word, |word| head(word, next))
    }

    fn named(&mut self) -> Attempt<Option<(Register, Part)>> {
        let (start, mut ahead) = (self.cursor.position, self.cursor);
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
        Ok(Some((self.numbered(file, first, last, self.cursor.since(start))?, part)))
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
        if let Some(index) = [first, last].into_iter().find(|index| !(0..size).contains(index)) {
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
        if !(0..WIDEST_TUPLE).contains(&(last - first)) {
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
            if next.file != whole.file
                || next.index != whole.end()
                || i64::from(whole.count) == WIDEST_TUPLE
            {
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
    fn count(&mut self, register: Register) {
        let count = match register.file {
            File::Vgpr => &mut self.registers.vgprs,
            File::Sgpr => &mut self.registers.sgprs,
            File::Agpr => &mut self.registers.agprs,
            _ => return,
        };
        *count = register.end().max(*count);
    }
}

#[inline]
fn is_aligned(register: Register) -> bool {
    register.count == 1
        || register.file.is_vector()
        || register.index & (register.scalar_alignment() - 1) == 0
}
