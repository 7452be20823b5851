//! The hash of a name. The build script shares it, and it is the same on every host.

pub fn hash(name: &[u8]) -> u32 {
    let mix = |state: u64, chunk: u64| {
        (state.rotate_left(23) ^ chunk).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    };
    let state = match name.last_chunk() {
        // The last chunk overlaps the one before, which saves a loop over the odd bytes.
        Some(last) => (name.as_chunks().0.iter().chain([last]))
            .fold(0, |state, chunk| mix(state, u64::from_le_bytes(*chunk))),
        None => mix(0, name.iter().fold(0, |chunk, &byte| chunk << 8 | u64::from(byte))),
    };
    (state >> 40) as u32
}
