//! Tests of the object formats. Expected bytes were recorded from LLVM 22 for inputs written here.

mod bundle;
mod descriptor;
mod files;
mod link;
mod metadata;

/// A small seeded generator (xorshift).
struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        self.0
    }

    fn below(&mut self, limit: usize) -> usize {
        (self.next() % limit as u64) as usize
    }

    /// A copy with a few bytes replaced by bytes of `alphabet`, or by any where that is empty.
    fn damage(&mut self, bytes: &[u8], alphabet: &[u8]) -> Vec<u8> {
        let mut copy = bytes.to_vec();
        for _ in 0..=self.below(4) {
            let byte = if alphabet.is_empty() {
                self.next() as u8
            } else {
                alphabet[self.below(alphabet.len())]
            };
            copy[self.below(bytes.len())] = byte;
        }
        copy
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
