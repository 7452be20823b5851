//! Tests of the object formats. Expected bytes were recorded from LLVM 22 for inputs written here.

mod bundle;
mod descriptor;
mod files;
mod link;
mod metadata;

use fastrand::Rng;

/// A copy with a few bytes replaced by bytes of `alphabet`, or by any where that is empty.
fn damage(bytes: &[u8], alphabet: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut copy = bytes.to_vec();
    for _ in 0..=random.usize(..4) {
        let byte = random.choice(alphabet).copied().unwrap_or_else(|| random.u8(..));
        copy[random.usize(..bytes.len())] = byte;
    }
    copy
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
