//! LEB128: integers of seven bits a byte.

/// The bits of a 64-bit value, read as signed or not.
pub fn widen(value: i64, signed: bool) -> i128 {
    if signed { value.into() } else { (value as u64).into() }
}

/// Appends a value in no fewer than `least_bytes`.
pub fn put(mut value: i128, signed: bool, least_bytes: u64, out: &mut Vec<u8>) {
    for written in 1.. {
        let low = value as u8 & 0x7f;
        value >>= 7;
        let sign = if signed && low & 0x40 != 0 { -1 } else { 0 };
        if value == sign && written >= least_bytes {
            return out.push(low);
        }
        out.push(low | 0x80);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_sign_takes_a_bit_and_padding_keeps_it() {
        let mut out = Vec::new();
        super::put(64, false, 1, &mut out);
        super::put(64, true, 1, &mut out);
        super::put(-2, true, 2, &mut out);
        assert_eq!(out, [0x40, 0xc0, 0x00, 0xfe, 0x7f]);
    }
}
