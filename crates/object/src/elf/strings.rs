//! String tables in which a string that ends another shares its bytes.

/// Appends a table of `strings` to `out`, in LLVM's order, and gives each one's offset in it.
pub(crate) fn write_sharing_tails(strings: &[&str], out: &mut Vec<u8>) -> Vec<u32> {
    let start = out.len();
    out.push(0);
    let mut offsets = vec![0; strings.len()];
    let mut previous = "";
    for index in order_by_tail(strings.len(), |index| strings[index].as_bytes()) {
        let string = strings[index];
        if string.is_empty() {
            continue;
        }
        if !previous.ends_with(string) {
            out.extend_from_slice(string.as_bytes());
            out.push(0);
            previous = string;
        }
        offsets[index] = (out.len() - start - string.len() - 1) as u32;
    }
    offsets
}

/// Indices of strings, in falling order of their reversed bytes: a tail follows what it ends.
pub(crate) fn order_by_tail<'a>(count: usize, string: impl Fn(usize) -> &'a [u8]) -> Vec<usize> {
    // The last eight bytes as a number settle most comparisons.
    let key = |bytes: &[u8]| {
        let tail = &bytes[bytes.len().saturating_sub(8)..];
        let mut word = [0; 8];
        word[8 - tail.len()..].copy_from_slice(tail);
        u64::from_le_bytes(word)
    };
    let mut keyed: Vec<_> = (0..count).map(|index| (key(string(index)), index)).collect();
    keyed.sort_unstable_by(|a, b| {
        b.0.cmp(&a.0).then_with(|| string(b.1).iter().rev().cmp(string(a.1).iter().rev()))
    });
    keyed.into_iter().map(|(_, index)| index).collect()
}
