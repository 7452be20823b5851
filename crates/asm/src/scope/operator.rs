//! The operators, with GNU as's precedence.

use super::evaluate::Failure;
use crate::cursor::Cursor;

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

/// A binary operator as it is written.
#[derive(Debug, Clone, Copy)]
pub struct Infix {
    pub operator: Binary,
    /// A higher one binds tighter.
    pub precedence: u8,
    pub spelling: &'static str,
}

const fn infix(spelling: &'static str, precedence: u8, operator: Binary) -> Infix {
    Infix { operator, precedence, spelling }
}

static INFIXES: [Infix; 20] = [
    infix("||", 1, Binary::LogicalOr),
    infix("&&", 2, Binary::LogicalAnd),
    infix("==", 3, Binary::Equal),
    infix("!=", 3, Binary::NotEqual),
    infix("<>", 3, Binary::NotEqual),
    infix("<=", 3, Binary::LessOrEqual),
    infix(">=", 3, Binary::GreaterOrEqual),
    infix("<", 3, Binary::Less),
    infix(">", 3, Binary::Greater),
    infix("+", 4, Binary::Add),
    infix("-", 4, Binary::Subtract),
    infix("|", 5, Binary::Or),
    infix("!", 5, Binary::OrNot),
    infix("^", 5, Binary::Xor),
    infix("&", 5, Binary::And),
    infix("*", 6, Binary::Multiply),
    infix("/", 6, Binary::Divide),
    infix("%", 6, Binary::Remainder),
    infix("<<", 6, Binary::ShiftLeft),
    infix(">>", 6, Binary::ShiftRight),
];

/// For each byte, the position in [`INFIXES`] of the operator that it is alone.
static SINGLE: [u8; 256] = {
    let (mut positions, mut index) = ([u8::MAX; 256], 0);
    while index < INFIXES.len() {
        if let [byte] = INFIXES[index].spelling.as_bytes() {
            positions[*byte as usize] = index as u8;
        }
        index += 1;
    }
    positions
};

impl Infix {
    /// The operator that is next.
    #[inline(always)]
    pub fn at(cursor: &Cursor) -> Option<&'static Self> {
        let first = cursor.peek();
        let single = INFIXES.get(usize::from(SINGLE[usize::from(first)]));
        if single.is_none() && first != b'=' {
            return None;
        }
        match cursor.peek_at(1) {
            second @ (b'|' | b'&' | b'=' | b'<' | b'>') => Self::double([first, second]).or(single),
            _ => single,
        }
    }

    #[inline(never)]
    fn double(bytes: [u8; 2]) -> Option<&'static Self> {
        INFIXES.iter().find(|infix| infix.spelling.as_bytes() == bytes)
    }
}

impl Binary {
    pub fn spelling(self) -> &'static str {
        INFIXES.iter().find(|infix| infix.operator == self).map_or("", |infix| infix.spelling)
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
