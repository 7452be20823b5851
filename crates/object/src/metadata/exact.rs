//! YAML that is known to give a note back to the byte.

use gfxas_target::Os;
use rmp::Marker;

use super::{Node, Value, hsa, msgpack, pal, print};

/// YAML for a metadata note, if its directive on that runtime turns it back into the same bytes.
pub fn exact_yaml(note: &[u8], os: Os) -> Option<String> {
    let quick = (os == Os::Hsa).then(|| kernel_by_kernel(note));
    quick.flatten().or_else(|| whole(note, os))
}

/// [`whole`], for the usual note. A tree of one kernel stays in the processor's cache, where one of
/// thousands does not.
fn kernel_by_kernel(note: &[u8]) -> Option<String> {
    let (head, count, mut rest) = msgpack::first_list(note, hsa::KERNELS)?;
    let mut yaml = format!("---\n{}:\n", hsa::KERNELS);
    for _ in 0..count {
        let (mut kernel, bytes) = msgpack::take_item(&mut rest)?;
        let is_exact = reads_back(&kernel)
            && hsa::is_plain_kernel(&mut kernel)
            && kernel.to_msgpack() == bytes;
        is_exact.then(|| print::item(&kernel, 2, &mut yaml))?;
    }
    let others = whole(&[head, &[Marker::FixArray(0).to_u8()], rest].concat(), Os::Hsa)?;
    let others = others.strip_prefix(&format!("---\n{}: []\n", hsa::KERNELS))?;
    (count > 0).then(|| yaml + others)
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
