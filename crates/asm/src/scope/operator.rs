//! The operators, with GNU as's precedence.

use super::evaluate::Failure;
use crate::cursor::Cursor;
use crate::scan::Text;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unary {
    Plus,
    Negate,
    Complement,
    Not,
}

impl Unary {
    pub fn written(byte: u8) -> Option<Self> {
        match byte {
            b'+' => Some(Self::Plus),
            b'-' => Some(Self::Negate),
            b'~' => Some(Self::Complement),
            b'!' => Some(Self::Not),
            _ => None,
        }
    }

    pub fn spelling(self) -> &'static str {
        ["+", "-", "~", "!"][self as usize]
    }

    pub fn apply(self, value: i64) -> i64 {
        match self {
            Self::Plus => value,
            Self::Negate => value.wrapping_neg(),
            Self::Complement => !value,
            Self::Not => i64::from(value == 0),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Binary {
    LogicalOr,
    LogicalAnd,
    Equal,
    NotEqual,
    LessOrEqual,
    GreaterOrEqual,
    Less,
    Greater,
    Add,
    Subtract,
    Or,
    OrNot,
    Xor,
    And,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
}

/// A binary operator as it is written: its precedence, above five bits for its row in [`SPELLINGS`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Infix(pub u8);

const ROW_BITS: u32 = 5;
/// A sign binds tighter than any binary operator.
const SIGN_PRECEDENCE: u8 = 7;

/// Each operator with its precedence. A higher one binds tighter. Those of two bytes come first.
#[rustfmt::skip]
const SPELLINGS: [(&str, u8, Binary); 20] = [
    ("||", 1, Binary::LogicalOr),
    ("&&", 2, Binary::LogicalAnd),
    ("==", 3, Binary::Equal),
    ("!=", 3, Binary::NotEqual),
    ("<>", 3, Binary::NotEqual),
    ("<=", 3, Binary::LessOrEqual),
    (">=", 3, Binary::GreaterOrEqual),
    ("<<", 6, Binary::ShiftLeft),
    (">>", 6, Binary::ShiftRight),
    ("<",  3, Binary::Less),
    (">",  3, Binary::Greater),
    ("+",  4, Binary::Add),
    ("-",  4, Binary::Subtract),
    ("|",  5, Binary::Or),
    ("!",  5, Binary::OrNot),
    ("^",  5, Binary::Xor),
    ("&",  5, Binary::And),
    ("*",  6, Binary::Multiply),
    ("/",  6, Binary::Divide),
    ("%",  6, Binary::Remainder),
];

/// The bytes that operators are spelt with.
const MARKS: &[u8] = b"|&=!<>+-^*/%";

/// For each byte, its place in [`MARKS`] counted from 1, or else 0.
static MARK_NUMBERS: [u8; 256] = {
    let (mut numbers, mut index) = ([0; 256], 0);
    while index < MARKS.len() {
        numbers[MARKS[index] as usize] = index as u8 + 1;
        index += 1;
    }
    numbers
};

/// The operator that a text starts with, by the [`MARK_NUMBERS`] of its first two bytes.
static INFIXES: [Infix; 256] = {
    let (mut infixes, mut place) = ([Infix::NONE; 256], 0);
    while place < infixes.len() {
        let mut row = SPELLINGS.len();
        while row > 0 {
            row -= 1;
            let bytes = SPELLINGS[row].0.as_bytes();
            if MARK_NUMBERS[bytes[0] as usize] as usize == place / 16
                && (bytes.len() == 1 || MARK_NUMBERS[bytes[1] as usize] as usize == place % 16)
            {
                infixes[place] = Infix(SPELLINGS[row].1 << ROW_BITS | row as u8);
            }
        }
        place += 1;
    }
    infixes
};

/// The operator of each row, in a table that any five bits can index.
static OPERATORS: [Binary; 1 << ROW_BITS] = {
    let (mut operators, mut row) = ([Binary::Add; _], 0);
    while row < SPELLINGS.len() {
        operators[row] = SPELLINGS[row].2;
        row += 1;
    }
    operators
};

/// How many operators have two bytes.
const DOUBLES: usize = {
    let mut row = 0;
    while SPELLINGS[row].0.len() == 2 {
        row += 1;
    }
    row
};

impl Infix {
    /// No operator. It has the precedence 0.
    pub const NONE: Self = Self(0);

    /// The operator that is next.
    #[inline]
    pub fn at(cursor: &Cursor) -> Option<Self> {
        Some(Self::in_text(cursor.text, cursor.at)).filter(|&infix| infix != Self::NONE)
    }

    /// The operator at an offset, or [`Self::NONE`].
    #[inline(always)]
    pub fn in_text(text: &(impl Text + ?Sized), at: usize) -> Self {
        let number = |at| MARK_NUMBERS[usize::from(text.byte(at))];
        INFIXES[usize::from(number(at) << 4 | number(at + 1))]
    }

    /// A sign before a term as an operator, with its left operand: `-x` is `0 - x`.
    pub fn sign(mark: u8) -> Option<(Self, i64)> {
        let (mark, left) = match mark {
            b'+' => ("+", 0),
            b'-' => ("-", 0),
            b'~' => ("^", -1),
            _ => return None,
        };
        Some((Self(Self::in_text(mark, 0).0 | SIGN_PRECEDENCE << ROW_BITS), left))
    }

    #[inline(always)]
    fn row(self) -> usize {
        usize::from(self.0) % OPERATORS.len()
    }

    #[inline(always)]
    pub fn operator(self) -> Binary {
        OPERATORS[self.row()]
    }

    #[inline(always)]
    pub fn precedence(self) -> u8 {
        self.0 >> ROW_BITS
    }

    /// The bytes of its spelling.
    #[inline(always)]
    pub fn length(self) -> usize {
        1 + usize::from(self.row() < DOUBLES)
    }

    /// Whether it is an operator, and is applied before the one that follows its right operand.
    #[inline(always)]
    pub fn goes_before(self, next: Self) -> bool {
        self != Self::NONE && self.0 >= next.precedence() << ROW_BITS
    }
}

impl Binary {
    pub fn spelling(self) -> &'static str {
        SPELLINGS.iter().find(|row| row.2 == self).map_or("", |row| row.0)
    }

    #[inline(always)]
    pub fn apply(self, left: i64, right: i64) -> Result<i64, Failure> {
        let comparison = |holds: bool| -i64::from(holds);
        Ok(match self {
            Self::LogicalOr => i64::from(left != 0 || right != 0),
            Self::LogicalAnd => i64::from(left != 0 && right != 0),
            Self::Equal => comparison(left == right),
            Self::NotEqual => comparison(left != right),
            Self::LessOrEqual => comparison(left <= right),
            Self::GreaterOrEqual => comparison(left >= right),
            Self::Less => comparison(left < right),
            Self::Greater => comparison(left > right),
            Self::ShiftLeft => left.wrapping_shl(right as u32),
            Self::ShiftRight => (left as u64).wrapping_shr(right as u32) as i64,
            Self::Add => left.wrapping_add(right),
            Self::Subtract => left.wrapping_sub(right),
            Self::Or => left | right,
            Self::OrNot => left | !right,
            Self::Xor => left ^ right,
            Self::And => left & right,
            Self::Multiply => left.wrapping_mul(right),
            Self::Divide | Self::Remainder if right == 0 => return Err(Failure::DivisionByZero),
            Self::Divide => left.checked_div(right).ok_or(Failure::Overflow)?,
            Self::Remainder => left.wrapping_rem(right),
        })
    }
}
