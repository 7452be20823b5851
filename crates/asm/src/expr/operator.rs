//! The operators, with GNU as's precedence.

use super::evaluate::Failure;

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

macro_rules! binary_operators {
    ($($name:ident $spelling:literal $precedence:literal: $($bytes:pat_param)|+,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Binary {
            $($name,)*
        }

        impl Binary {
            /// The operator that starts with two bytes.
            #[inline]
            pub fn written(first: u8, second: u8) -> Option<Self> {
                match (first, second) {
                    $($($bytes)|+ => Some(Self::$name),)*
                    _ => None,
                }
            }

            #[inline]
            pub fn spelling(self) -> &'static str {
                [$($spelling),*][self as usize]
            }

            /// A higher one binds tighter.
            #[inline]
            pub fn precedence(self) -> u8 {
                [$($precedence),*][self as usize]
            }
        }
    };
}

binary_operators! {
    LogicalOr "||" 1: (b'|', b'|'),
    LogicalAnd "&&" 2: (b'&', b'&'),
    Equal "==" 3: (b'=', b'='),
    NotEqual "!=" 3: (b'!', b'=') | (b'<', b'>'),
    LessOrEqual "<=" 3: (b'<', b'='),
    GreaterOrEqual ">=" 3: (b'>', b'='),
    ShiftLeft "<<" 6: (b'<', b'<'),
    ShiftRight ">>" 6: (b'>', b'>'),
    Less "<" 3: (b'<', _),
    Greater ">" 3: (b'>', _),
    Add "+" 4: (b'+', _),
    Subtract "-" 4: (b'-', _),
    Or "|" 5: (b'|', _),
    OrNot "!" 5: (b'!', _),
    Xor "^" 5: (b'^', _),
    And "&" 5: (b'&', _),
    Multiply "*" 6: (b'*', _),
    Divide "/" 6: (b'/', _),
    Remainder "%" 6: (b'%', _),
}

impl Binary {
    #[inline]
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
