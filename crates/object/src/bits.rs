//! Bit fields in little-endian records.

/// A run of at most 64 bits in a record.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Bits {
    /// The offset of the bytes that hold it.
    pub byte: u8,
    /// Its first bit in those bytes. `shift + width` is at most 64.
    pub shift: u8,
    pub width: u8,
}

impl Bits {
    pub const fn new(byte: u8, shift: u8, width: u8) -> Self {
        Self { byte, shift, width }
    }

    /// The largest value.
    pub fn max(self) -> u64 {
        u64::MAX.checked_shr(64 - u32::from(self.width)).unwrap_or(0)
    }

    pub fn get(self, record: &[u8]) -> u64 {
        (self.load(record) >> self.shift) & self.max()
    }

    /// Stores the bits of `value` that fit.
    pub fn set(self, record: &mut [u8], value: u64) {
        let word =
            self.load(record) & !(self.max() << self.shift) | (value & self.max()) << self.shift;
        for (slot, byte) in record[self.byte.into()..].iter_mut().zip(word.to_le_bytes()) {
            *slot = byte;
        }
    }

    fn load(self, record: &[u8]) -> u64 {
        let bytes = record[self.byte.into()..].iter().take(8);
        bytes.rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
    }
}
