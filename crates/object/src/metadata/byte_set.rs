//! Tables that say in one look-up whether a byte is of some kind.

pub const fn of(members: &[u8]) -> [bool; 256] {
    let (mut table, mut index) = ([false; 256], 0);
    while index < members.len() {
        table[members[index] as usize] = true;
        index += 1;
    }
    table
}

pub const fn alphanumerics_and(marks: &[u8]) -> [bool; 256] {
    let (mut table, mut byte) = (of(marks), 0u8);
    while byte.is_ascii() {
        table[byte as usize] |= byte.is_ascii_alphanumeric();
        byte += 1;
    }
    table
}
