//! YAML that is known to give a note back to the byte.

use std::collections::hash_map::Entry::{Occupied, Vacant};
use std::ops::Range;

use gfxas_target::Os;
use rmp::Marker;
use rustc_hash::FxHashMap;

use super::hsa::KeySet;
use super::{Node, Value, hsa, msgpack, pal, print};

/// YAML for a metadata note, if its directive on that runtime turns it back into the same bytes.
pub fn exact_yaml(note: &[u8], os: Os) -> Option<String> {
    let quick = (os == Os::Hsa).then(|| kernel_by_kernel(note));
    quick.flatten().or_else(|| whole(note, os))
}

/// [`whole`], for the usual note. Its kernels mostly repeat each other's entries, above all their
/// long lists of arguments, so each distinct entry is proved and printed once.
fn kernel_by_kernel(note: &[u8]) -> Option<String> {
    let (head, count, mut rest) = msgpack::first_list(note, hsa::KERNELS)?;
    let mut yaml = String::with_capacity(2 * note.len()) + "---\n" + hsa::KERNELS + ":\n";
    let mut known = FxHashMap::<&[u8], Entry>::default();
    for _ in 0..count {
        let (mut keys, mut last) = (KeySet::default(), None);
        for _ in 0..msgpack::take_map_len(&mut rest)? {
            yaml += if last.is_none() { "  - " } else { "    " };
            let bytes = msgpack::take_entry(&mut rest)?;
            let entry = match known.entry(bytes) {
                Occupied(slot) => {
                    yaml.extend_from_within(slot.get().text.clone());
                    slot.into_mut()
                }
                Vacant(slot) => slot.insert(Entry::print(bytes, &mut yaml)?),
            };
            (last.replace(entry.name) < Some(entry.name)).then_some(())?;
            keys |= entry.key;
        }
        hsa::is_whole_kernel(keys).then_some(())?;
    }
    let others = whole(&[head, &[Marker::FixArray(0).to_u8()], rest].concat(), Os::Hsa)?;
    let others = others.strip_prefix(&format!("---\n{}: []\n", hsa::KERNELS))?;
    (count > 0).then(|| yaml + others)
}

/// A key of a kernel with its value, whose YAML gives their bytes back.
struct Entry<'a> {
    name: &'a str,
    key: KeySet,
    /// Where it was first printed.
    text: Range<usize>,
}

impl<'a> Entry<'a> {
    fn print(bytes: &'a [u8], yaml: &mut String) -> Option<Self> {
        let (name, mut value) = msgpack::kernel_entry(bytes)?;
        (name.is_ascii() && reads_back(&value)).then_some(())?;
        let key = hsa::plain_kernel_entry(name, &mut value)?;
        let (start, label) = (yaml.len(), Node::new(Value::Text(name.into()), 0));
        ([label.to_msgpack(), value.to_msgpack()].concat() == bytes).then_some(())?;
        print::entry(&label, &value, 4, yaml);
        Some(Self { name, key, text: start..yaml.len() })
    }
}

fn whole(note: &[u8], os: Os) -> Option<String> {
    let mut tree = Node::from_msgpack(note).ok()?;
    let yaml = tree.to_yaml();
    if !(matches!(tree.value, Value::Map(_)) && reads_back(&tree)) {
        tree = Node::from_yaml(&yaml).ok()?;
    }
    match os {
        Os::Hsa => {
            let mut is_plain = hsa::validate(&mut tree).is_empty();
            // The assembler would read such text as an expression.
            hsa::visit_spelt_integers(&mut tree, &mut |_| is_plain = false);
            is_plain.then_some(())?
        }
        _ => pal::normalize(&mut tree).ok()?,
    }
    (tree.to_msgpack() == note).then_some(yaml)
}

/// Whether a tree is so ordinary that its YAML is known to give it back, without being parsed.
fn reads_back(node: &Node) -> bool {
    match &node.value {
        Value::Unsigned(_) | Value::Negative(_) | Value::Bool(_) => true,
        Value::Text(text) => text.is_ascii(),
        Value::List(items) => items.iter().all(reads_back),
        Value::Map(entries) => {
            entries.is_sorted_by(|a, b| a.0.as_str() < b.0.as_str())
                && entries.iter().all(|(key, value)| {
                    key.as_str().is_some_and(str::is_ascii) && reads_back(value)
                })
        }
        Value::Nil | Value::Float(_) => false,
    }
}

#[cfg(test)]
mod tests {
    use super::{Node, Os, kernel_by_kernel, whole};

    #[test]
    fn both_ways_give_the_same_text() {
        let kernel = "- {.name: k, .symbol: k.kd, .group_segment_fixed_size: 0, .sgpr_count: 300, \
            .kernarg_segment_align: 4, .kernarg_segment_size: 8, .max_flat_workgroup_size: 64, \
            .private_segment_fixed_size: 0, .vgpr_count: 1, .wavefront_size: 64, .agpr_count: 0, \
            .args: [{.offset: 0, .size: 8, .value_kind: by_value, .is_const: true}]}\n";
        let yaml = format!("amdhsa.version: [1, 2]\namdhsa.kernels:\n{}", kernel.repeat(2));
        let note = Node::from_yaml(&yaml).unwrap().to_msgpack();
        assert_eq!(kernel_by_kernel(&note).unwrap(), whole(&note, Os::Hsa).unwrap());

        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let mut damaged = note.clone();
            damaged[random.usize(..note.len())] = random.u8(..);
            if let Some(quick) = kernel_by_kernel(&damaged) {
                assert_eq!(Some(quick), whole(&damaged, Os::Hsa));
            }
        }
    }
}
