//! Floating-point constants: reading them, and rounding them to an operand's width.

/// A binary floating-point format.
#[derive(Clone, Copy)]
pub(crate) struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
}

pub(crate) const HALF: Format = Format { exponent_bits: 5, fraction_bits: 10 };
pub(crate) const BFLOAT: Format = Format { exponent_bits: 8, fraction_bits: 7 };
pub(crate) const SINGLE: Format = Format { exponent_bits: 8, fraction_bits: 23 };

impl Format {
    /// The bits of the nearest value, ties to even, in one rounding. `None` where the value
    /// overflows, or is so small that it loses precision.
    pub fn round(self, value: f64) -> Option<u32> {
        let sign = u32::from(value.is_sign_negative()) << (self.exponent_bits + self.fraction_bits);
        let infinity = ((1 << self.exponent_bits) - 1) << self.fraction_bits;
        if value.is_infinite() {
            return Some(sign | infinity);
        }
        let least_exponent = 2 - (1 << (self.exponent_bits - 1));
        let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).max(least_exponent);
        let exact = value.abs() * power_of_two(self.fraction_bits as i32 - exponent);
        let significand = exact.round_ties_even();
        // The significand's leading one, and any carry out of it, add to the exponent.
        let bits =
            (((exponent - least_exponent) as u64) << self.fraction_bits) + significand as u64;
        let underflows = bits < 1 << self.fraction_bits && significand != exact;
        (bits < u64::from(infinity) && !underflows).then_some(sign | bits as u32)
    }
}

/// Exact for the exponents of normal doubles.
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// The floating-point number at the start of `text`, and its length. An integer is none.
pub(crate) fn scan(text: &str) -> Option<(f64, usize)> {
    let bytes = text.as_bytes();
    let is_hex = matches!(bytes, [b'0', b'x' | b'X', ..]);
    let (start, radix, exponent_mark) = if is_hex { (2, 16, b'p') } else { (0, 10, b'e') };
    let digits_end = |from: usize, radix| {
        from + bytes[from..].iter().take_while(|&&byte| char::from(byte).is_digit(radix)).count()
    };
    let whole_end = digits_end(start, radix);
    let has_point = bytes.get(whole_end) == Some(&b'.');
    let digits_stop = if has_point { digits_end(whole_end + 1, radix) } else { whole_end };
    let mut end = digits_stop;
    if bytes.get(end).is_some_and(|byte| byte.eq_ignore_ascii_case(&exponent_mark)) {
        let first_digit = end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-')));
        end = Some(digits_end(first_digit, 10)).filter(|&stop| stop > first_digit)?;
    }
    // `.1st` is a symbol, and `1e1h` a hexadecimal integer.
    let continues = bytes.get(end).is_some_and(|&byte| byte.is_ascii_alphabetic() || byte == b'_');
    if end == whole_end || (continues && (whole_end == 0 || !has_point)) {
        return None;
    }
    let value = if is_hex {
        hexadecimal(&text[start..digits_stop], text.get(digits_stop + 1..end)?)?
    } else {
        text[..end].parse().ok()?
    };
    Some((value, end))
}

fn hexadecimal(digits: &str, exponent: &str) -> Option<f64> {
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let significand = u128::from_str_radix(&[whole, fraction].concat(), 16).ok()?;
    let exponent =
        i32::from(exponent.parse::<i16>().ok()?) - 4 * i32::try_from(fraction.len()).ok()?;
    // In two steps, since the whole power may be out of range where the product is not.
    Some(significand as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
        .filter(|value| !value.is_nan())
}

#[cfg(test)]
mod tests {
    use super::{BFLOAT, HALF, SINGLE, scan};

    #[test]
    fn rounding_happens_once() {
        assert_eq!(HALF.round(1.000_488_281_250_000_2), Some(0x3c01));
        assert_eq!(HALF.round(1.000_488_281_25), Some(0x3c00));
        assert_eq!(BFLOAT.round(-2.0), Some(0xc000));
    }

    #[test]
    fn singles_match_the_hardware_conversion() {
        for value in [0.0, -0.0, 0.1, 3.5e38_f64.next_down() / 2.0, 16_777_217.0, 1.2e-38] {
            assert_eq!(SINGLE.round(value), Some((value as f32).to_bits()), "{value}");
        }
    }

    #[test]
    fn overflow_and_inexact_underflow_are_refused() {
        assert_eq!(HALF.round(65_519.0), Some(0x7bff));
        assert_eq!(HALF.round(65_520.0), None);
        assert_eq!(HALF.round(2f64.powi(-24)), Some(1));
        assert_eq!(HALF.round(1e-7), None);
    }

    #[test]
    fn only_floats_are_scanned() {
        assert_eq!(scan("0x1.8p1, v0"), Some((3.0, 7)));
        assert_eq!(scan(".5|"), Some((0.5, 2)));
        assert_eq!(scan("1e-2"), Some((0.01, 4)));
        for other in ["12", "0x1e", "1e1h", ".text", "."] {
            assert_eq!(scan(other), None, "{other}");
        }
    }
}
