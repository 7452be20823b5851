//! Floats as bits, and as MLIR prints them.

use std::fmt::Write;

use crate::ir::Float;

impl Float {
    /// The bits of the significand, the hidden one too.
    fn precision(self) -> u32 {
        match self {
            Self::F16 => 11,
            Self::BF16 => 8,
            Self::F32 => 24,
            Self::F64 => 53,
        }
    }

    /// The bits of positive infinity.
    fn infinity(self) -> u64 {
        ((1 << (self.width() - self.precision())) - 1) << (self.precision() - 1)
    }

    /// The power of two of the smallest subnormal.
    fn least_exponent(self) -> i32 {
        3 - (1 << (self.width() - self.precision() - 1)) - self.precision() as i32
    }

    /// The magnitude of a finite value, as a significand and a power of two.
    fn split(self, bits: u64) -> (u64, i32) {
        let fraction_bits = self.precision() - 1;
        let fraction = bits & ((1 << fraction_bits) - 1);
        match (bits & self.infinity()) >> fraction_bits {
            0 => (fraction, self.least_exponent()),
            biased => (fraction | 1 << fraction_bits, self.least_exponent() + biased as i32 - 1),
        }
    }

    /// The bits of the nearest value, with ties to even. `value` is not a NaN.
    pub fn round(self, value: f64) -> u64 {
        if self == Self::F64 {
            return value.to_bits();
        }
        let (significand, exponent) = Self::F64.split(value.to_bits());
        let length = 64 - significand.leading_zeros() as i32;
        let last_place = (exponent + length - self.precision() as i32).max(self.least_exponent());
        let shift = (last_place - exponent).min(63);
        let rounded = (significand + (1 << (shift - 1)) - 1 + (significand >> shift & 1)) >> shift;
        // A carry out of the significand lands in the exponent, where it belongs.
        let scale = ((last_place - self.least_exponent()) as u64) << (self.precision() - 1);
        let sign = u64::from(value.is_sign_negative()) << (self.width() - 1);
        sign | (scale + rounded).min(self.infinity())
    }

    /// Prints six digits if they give the same bits back, else all that are needed. What then has
    /// no decimal point is printed as bits, and the result is true.
    pub fn print(self, bits: u64, out: &mut String) -> bool {
        let decimal = (bits & self.infinity() != self.infinity()).then(|| self.decimal(bits));
        let Some(text) = decimal.flatten() else {
            let _ = write!(out, "0x{bits:X}");
            return true;
        };
        out.push_str(if bits >> (self.width() - 1) == 1 { "-" } else { "" });
        out.push_str(&text);
        false
    }

    fn decimal(self, bits: u64) -> Option<String> {
        let (significand, exponent) = self.split(bits);
        if significand == 0 {
            return Some("0.000000e+00".to_owned());
        }
        let exact = Exact::new(significand, exponent);
        let (digits, power) = exact.rounded(6);
        let short = format!("{}.{:0<6}e{power:+03}", &digits[..1], &digits[1..]);
        let magnitude = bits & !(1 << (self.width() - 1));
        if short.parse().is_ok_and(|value| self.round(value) == magnitude) {
            return Some(short);
        }
        let precision = 2 + self.precision() as usize * 59 / 196;
        let (digits, power) = exact.rounded(precision);
        let whole_digits = power + 1;
        let padding = whole_digits - digits.len() as i32;
        if power < -3 || padding > 3 || padding >= 0 && whole_digits > precision as i32 {
            Some(format!("{}.{:0<1}E{power:+}", &digits[..1], &digits[1..]))
        } else if power < 0 {
            Some(format!("0.{}{digits}", "0".repeat(-whole_digits as usize)))
        } else if padding < 0 {
            let (whole, fraction) = digits.split_at(whole_digits as usize);
            Some(format!("{whole}.{fraction}"))
        } else {
            None
        }
    }
}

/// A value scaled by the least power of ten that makes it an integer.
struct Exact {
    digits: String,
    /// The power of ten of the value's first digit.
    power: i32,
    bit_length: usize,
}

/// The bits before the point. `log2` would make every run of the program load the C math library.
fn whole_bits(value: f64) -> i32 {
    (value.to_bits() >> (f64::MANTISSA_DIGITS - 1)) as i32 + f64::MIN_EXP - 1
}

impl Exact {
    fn new(significand: u64, exponent: i32) -> Self {
        let zeros = significand.trailing_zeros();
        let (odd, exponent) = (significand >> zeros, exponent + zeros as i32);
        let places = (-exponent).max(0);
        let bit_length = match places {
            0 => odd.ilog2() as usize + exponent as usize + 1,
            // That of `odd` times a power of 5, with the 4 in each 5 counted apart to stay in range.
            _ => (whole_bits(odd as f64 * 1.25f64.powi(places)) + 2 * places) as usize,
        };
        // In two steps, since a subnormal's power of two has no reciprocal.
        let value = odd as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2);
        let text = format!("{value:.*e}", bit_length / 3 + 1);
        let (digits, power) = text.split_once('e').unwrap_or_default();
        let power: i32 = power.parse().unwrap_or_default();
        let mut digits = digits.replace('.', "");
        digits.truncate((power + 1 + places) as usize);
        Self { digits, power, bit_length }
    }

    /// At most `precision` digits, and the power of the first. MLIR cuts digits off by an estimate
    /// from the bit length before it rounds, so the last one is at times not rounded at all.
    fn rounded(&self, precision: usize) -> (String, i32) {
        let spare_bits = self.bit_length.saturating_sub((precision * 196).div_ceil(59));
        let kept = &self.digits[..self.digits.len() - spare_bits * 59 / 196];
        let length = kept.len().min(precision);
        let rounds_up = kept.as_bytes().get(length).is_some_and(|&digit| digit >= b'5');
        let digits = (kept[..length].parse().unwrap_or(0) + u64::from(rounds_up)).to_string();
        (digits.trim_end_matches('0').to_owned(), self.power + i32::from(digits.len() > length))
    }
}
