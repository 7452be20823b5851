//! Unified diffs of files in any encoding that ends its lines with the byte LF.

use similar::algorithms::{Capture, myers};
use similar::{ChangeTag, group_diff_ops};

/// The unchanged lines that are shown on each side of a change.
const CONTEXT: usize = 3;

/// A patch from one version of a file to another.
///
/// `similar` can print one too, but only with its `text` feature, which takes a minute to compile.
pub fn patch(name: &str, before: &[u8], after: &[u8]) -> Vec<u8> {
    let [old, new] =
        [before, after].map(|file| file.split_inclusive(|&it| it == b'\n').collect::<Vec<_>>());
    let mut changes = Capture::new();
    let Ok(()) = myers::diff(&mut changes, &old, 0..old.len(), &new, 0..new.len());
    let mut patch = format!("--- {name}\n+++ {name}\n").into_bytes();
    for hunk in group_diff_ops(changes.into_ops(), CONTEXT) {
        let [old_lines, new_lines] =
            [similar::DiffOp::old_range, similar::DiffOp::new_range].map(|range| {
                let count: usize = hunk.iter().map(|change| range(change).len()).sum();
                format!("{},{count}", range(&hunk[0]).start + usize::from(count > 0))
            });
        patch.extend(format!("@@ -{old_lines} +{new_lines} @@\n").bytes());
        for line in hunk.iter().flat_map(|change| change.iter_changes(&old, &new)) {
            patch.push(match line.tag() {
                ChangeTag::Equal => b' ',
                ChangeTag::Delete => b'-',
                ChangeTag::Insert => b'+',
            });
            patch.extend(line.value());
            if !line.value().ends_with(b"\n") {
                patch.extend(b"\n\\ No newline at end of file\n");
            }
        }
    }
    patch
}
