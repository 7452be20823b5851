//! The type of a scalar, which LLVM takes from its text whether or not it is quoted.

use std::borrow::Cow;

use super::Value;

/// The value of a scalar with no tag.
#[inline]
pub(super) fn typed(text: Cow<str>) -> Value {
    let could_be_more = match text.as_bytes() {
        [b'.', second, ..] => second.is_ascii_digit(),
        // The only words that are not text are `true`, `false`, `inf`, `infinity` and `nan`.
        [b't', b'r', ..] | [b'f', b'a', ..] | [b'i' | b'I', b'n' | b'N', ..] => true,
        [b'n' | b'N', b'a' | b'A', ..] => true,
        [first, ..] => !first.is_ascii_alphabetic(),
        [] => true,
    };
    let value =
        could_be_more.then(|| integer(&text).or_else(|| boolean(&text)).or_else(|| float(&text)));
    value.flatten().unwrap_or(Value::Text(text))
}

/// The value of a scalar after a tag such as `!str`, if it is of that type.
pub(super) fn tagged<'a>(tag: &str, text: Cow<'a, str>) -> Option<Value<'a>> {
    match tag {
        "!!str" | "!" => Some(typed(text)),
        "!int" => integer(&text),
        "!nil" => Some(Value::Nil),
        "!bool" => boolean(&text).or_else(|| older_boolean(&text).map(Value::Bool)),
        "!float" => float(&text),
        _ => Some(Value::Text(text)),
    }
}

pub(super) fn integer(text: &str) -> Option<Value<'static>> {
    match text.strip_prefix('-') {
        Some(digits) => 0i64.checked_sub_unsigned(unsigned(digits)?).map(Value::integer),
        None => unsigned(text).map(Value::Unsigned),
    }
}

fn unsigned(text: &str) -> Option<u64> {
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        [b'0', b'b' | b'B', ..] => (&text[2..], 2),
        [b'0', b'o', ..] => (&text[2..], 8),
        [b'0', _, ..] => (&text[1..], 8),
        _ => (text, 10),
    };
    u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))
}

fn boolean(text: &str) -> Option<Value<'static>> {
    text.parse().ok().map(Value::Bool)
}

/// The spellings of YAML 1.1.
pub(super) fn older_boolean(text: &str) -> Option<bool> {
    match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => {
            Some(true)
        }
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
            Some(false)
        }
        _ => None,
    }
}

/// What C's `strtod` reads whole, which includes nothing at all.
fn float(text: &str) -> Option<Value<'static>> {
    let number = text.trim_ascii_start();
    let value =
        if text.is_empty() { Some(0.0) } else { number.parse().ok().or_else(|| hex_float(number)) };
    value.map(Value::Float)
}

fn hex_float(text: &str) -> Option<f64> {
    let magnitude = text.strip_prefix(['+', '-']).unwrap_or(text);
    let digits = magnitude.strip_prefix("0x").or(magnitude.strip_prefix("0X"))?;
    let (digits, exponent) = digits.split_once(['p', 'P']).unwrap_or((digits, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mut all = whole.chars().chain(fraction.chars()).peekable();
    all.peek()?;
    let mantissa =
        all.try_fold(0.0, |sum, digit| Some(16.0 * sum + f64::from(digit.to_digit(16)?)))?;
    let places = i32::try_from(4 * fraction.len()).ok()?;
    let exponent = exponent.parse::<i32>().ok()?.saturating_sub(places);
    // In two steps, as the power alone may be out of range.
    let value = mantissa * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2);
    Some(if text.starts_with('-') { -value } else { value })
}
