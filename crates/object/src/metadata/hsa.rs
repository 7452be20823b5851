//! The keys of HSA metadata from code object version 3 on, and the check against them.

use gfxas_diag::nearest;

use super::{Fault, Node, Value, scalar};

/// The key of the list of kernels.
pub const KERNELS: &str = "amdhsa.kernels";

#[derive(Clone, Copy)]
enum Shape {
    Text,
    Integer,
    /// An integer, though LLVM lets anything pass.
    LooseInteger,
    Anything,
    Bool,
    Integers(usize),
    OneOf(&'static [&'static str]),
    ListOf(&'static Shape),
    /// What to call the map, and its known keys. Other keys pass.
    Map(&'static str, &'static [Key]),
}

struct Key {
    name: &'static str,
    shape: Shape,
    required: bool,
}

const fn required(name: &'static str, shape: Shape) -> Key {
    Key { name, shape, required: true }
}

const fn optional(name: &'static str, shape: Shape) -> Key {
    Key { name, shape, required: false }
}

use Shape::{Anything, Bool, Integer, Integers, ListOf, LooseInteger, Map, OneOf, Text};

const ROOT: Shape = Map(
    "the metadata",
    &[
        required(KERNELS, ListOf(&KERNEL)),
        optional("amdhsa.printf", ListOf(&Text)),
        optional("amdhsa.target", Anything),
        required("amdhsa.version", Integers(2)),
    ],
);

const KERNEL: Shape = Map(
    "the kernel",
    &[
        optional(".agpr_count", LooseInteger),
        optional(".args", ListOf(&ARGUMENT)),
        optional(".cluster_dims", Integers(3)),
        optional(".device_enqueue_symbol", Text),
        required(".group_segment_fixed_size", Integer),
        required(".kernarg_segment_align", Integer),
        required(".kernarg_segment_size", Integer),
        optional(
            ".language",
            OneOf(&["OpenCL C", "OpenCL C++", "HCC", "HIP", "OpenMP", "Assembler"]),
        ),
        optional(".language_version", Integers(2)),
        required(".max_flat_workgroup_size", Integer),
        optional(".max_num_workgroups_x", LooseInteger),
        optional(".max_num_workgroups_y", LooseInteger),
        optional(".max_num_workgroups_z", LooseInteger),
        required(".name", Text),
        required(".private_segment_fixed_size", Integer),
        optional(".reqd_workgroup_size", Integers(3)),
        required(".sgpr_count", Integer),
        optional(".sgpr_spill_count", Integer),
        required(".symbol", Text),
        optional(".uniform_work_group_size", Integer),
        optional(".uses_dynamic_stack", Bool),
        optional(".vec_type_hint", Text),
        required(".vgpr_count", Integer),
        optional(".vgpr_spill_count", Integer),
        required(".wavefront_size", Integer),
        optional(".workgroup_processor_mode", Integer),
        optional(".workgroup_size_hint", Integers(3)),
    ],
);

const ACCESS: Shape = OneOf(&["read_only", "write_only", "read_write"]);

const ARGUMENT: Shape = Map(
    "the argument",
    &[
        optional(".access", ACCESS),
        optional(".actual_access", ACCESS),
        optional(
            ".address_space",
            OneOf(&["private", "global", "constant", "local", "generic", "region"]),
        ),
        optional(".is_const", Bool),
        optional(".is_pipe", Bool),
        optional(".is_restrict", Bool),
        optional(".is_volatile", Bool),
        optional(".name", Text),
        required(".offset", Integer),
        optional(".pointee_align", Integer),
        required(".size", Integer),
        optional(".type_name", Text),
        required(".value_kind", OneOf(VALUE_KINDS)),
        optional(".value_type", Anything),
    ],
);

const VALUE_KINDS: &[&str] = &[
    "by_value",
    "global_buffer",
    "dynamic_shared_pointer",
    "sampler",
    "image",
    "pipe",
    "queue",
    "hidden_block_count_x",
    "hidden_block_count_y",
    "hidden_block_count_z",
    "hidden_group_size_x",
    "hidden_group_size_y",
    "hidden_group_size_z",
    "hidden_remainder_x",
    "hidden_remainder_y",
    "hidden_remainder_z",
    "hidden_global_offset_x",
    "hidden_global_offset_y",
    "hidden_global_offset_z",
    "hidden_grid_dims",
    "hidden_none",
    "hidden_printf_buffer",
    "hidden_hostcall_buffer",
    "hidden_heap_v1",
    "hidden_default_queue",
    "hidden_completion_action",
    "hidden_multigrid_sync_arg",
    "hidden_dynamic_lds_size",
    "hidden_private_base",
    "hidden_shared_base",
    "hidden_queue_ptr",
];

/// All that is wrong with a tree. Text that stands where a number or a truth belongs becomes one.
pub fn validate(root: &mut Node) -> Vec<Fault> {
    let mut faults = Vec::new();
    check(root, "the metadata", ROOT, &mut faults);
    faults.sort_by_key(|fault| fault.range.start);
    faults
}

/// What LLVM takes in a valid tree, and is unlikely to be meant.
pub fn doubts(root: &mut Node) -> Vec<Fault> {
    let mut doubts = Vec::new();
    walk(root, ROOT, &mut |node, shape| match (shape, &node.value) {
        (Integer | LooseInteger, _) if node.as_u64().is_none_or(|it| it > u32::MAX.into()) => {
            let (most, found) = (u32::MAX, node.to_inline_yaml());
            doubts.push(node.fault(format!("the runtime expects 0 to {most} here, not `{found}`")));
        }
        (Map(_, keys), Value::Map(entries)) => {
            let unknown = entries.iter().filter(|entry| position(keys, &entry.0).is_none());
            doubts.extend(unknown.filter_map(|(key, _)| misspelt_key(key, keys)));
        }
        _ => {}
    });
    doubts.sort_by_key(|doubt| doubt.range.start);
    doubts
}

#[cold]
fn misspelt_key(key: &Node, keys: &[Key]) -> Option<Fault> {
    let word = key.as_str()?;
    let near = nearest(word, keys.iter().map(|known| known.name))?;
    let fault = key.fault(format!("the runtime passes over the unknown key `{word}`"));
    Some(Fault { help: Some(format!("did you mean `{near}`?")), ..fault })
}

/// Calls `visit` on each value that is text and stands where an integer belongs.
pub fn visit_spelt_integers<'a>(root: &mut Node<'a>, visit: &mut dyn FnMut(&mut Node<'a>)) {
    walk(root, ROOT, &mut |node, shape| {
        if let (Integer | LooseInteger, Value::Text(_)) = (shape, &node.value) {
            visit(node);
        }
    });
}

/// Calls `visit` on each value under known keys, with the shape that it should have.
fn walk<'a>(node: &mut Node<'a>, shape: Shape, visit: &mut impl FnMut(&mut Node<'a>, Shape)) {
    visit(node, shape);
    match (shape, &mut node.value) {
        (Integers(_), Value::List(items)) => {
            items.iter_mut().for_each(|item| walk(item, Integer, visit))
        }
        (ListOf(inner), Value::List(items)) => {
            items.iter_mut().for_each(|item| walk(item, *inner, visit))
        }
        (Map(_, keys), Value::Map(entries)) => {
            for (key, value) in entries {
                if let Some(index) = position(keys, key) {
                    walk(value, keys[index].shape, visit);
                }
            }
        }
        _ => {}
    }
}

fn position(keys: &[Key], key: &Node) -> Option<usize> {
    let name = key.as_str()?;
    keys.iter().position(|known| known.name == name)
}

/// `name` is the key that the value stands under.
fn check(node: &mut Node, name: &str, shape: Shape, faults: &mut Vec<Fault>) {
    if let (Integer | Bool, Value::Text(text)) = (shape, &node.value) {
        let truth = scalar::older_boolean(text).filter(|_| matches!(shape, Bool));
        node.value = truth.map_or_else(|| scalar::typed(text.clone()), Value::Bool);
    }
    match (shape, &mut node.value) {
        (LooseInteger | Anything, _)
        | (Text, Value::Text(_))
        | (Bool, Value::Bool(_))
        | (Integer, Value::Unsigned(_) | Value::Negative(_)) => {}
        (OneOf(choices), Value::Text(text)) if choices.contains(&&**text) => {}
        (Integers(count), Value::List(items)) if items.len() == count => {
            items.iter_mut().for_each(|item| check(item, name, Integer, faults));
        }
        (ListOf(inner), Value::List(items)) => {
            items.iter_mut().for_each(|item| check(item, name, *inner, faults))
        }
        (Map(what, keys), Value::Map(entries)) => {
            let mut seen = 0u32;
            for (key, value) in entries {
                if let Some(index) = position(keys, key) {
                    seen |= 1 << index;
                    check(value, keys[index].name, keys[index].shape, faults);
                }
            }
            let missing = keys
                .iter()
                .enumerate()
                .filter(|(index, key)| key.required && seen & 1 << index == 0);
            faults.extend(missing.map(|(_, key)| missing_key(node, what, key.name, keys)));
        }
        _ => faults.push(wrong_shape(node, name, shape)),
    }
}

#[cold]
fn missing_key(map: &Node, what: &str, name: &str, keys: &[Key]) -> Fault {
    let named =
        map.get(".name").and_then(Node::as_str).map(|own| format!(" `{own}`")).unwrap_or_default();
    let message = format!("{what}{named} lacks the key `{name}`");
    let Value::Map(entries) = &map.value else { return map.fault(message) };
    let is_misspelling = |key: &&Node| {
        position(keys, key).is_none()
            && key.as_str().and_then(|word| nearest(word, [name])).is_some()
    };
    match entries.iter().map(|entry| &entry.0).find(is_misspelling) {
        Some(key) => {
            Fault { help: Some(format!("did you mean `{name}` here?")), ..key.fault(message) }
        }
        None => map.fault(message),
    }
}

#[cold]
fn wrong_shape(node: &Node, name: &str, shape: Shape) -> Fault {
    let (expected, help) = match shape {
        Text => (
            "text".into(),
            Some("write `!str` before text that looks like a number or a truth".into()),
        ),
        Integer | LooseInteger | Anything => ("an integer".into(), None),
        Bool => ("`true` or `false`".into(), None),
        Integers(count) => (format!("a list of {count} integers"), None),
        OneOf(choices) => {
            let near = node.as_str().and_then(|word| nearest(word, choices.iter().copied()));
            let help = near.map_or_else(
                || format!("they are {}", choices.join(", ")),
                |near| format!("did you mean `{near}`?"),
            );
            ("one of a fixed set of words".into(), Some(help))
        }
        ListOf(_) => ("a list".into(), None),
        Map(what, _) => return node.fault(format!("expected a map of keys for {what}")),
    };
    let found = match &node.value {
        Value::List(items) if items.is_empty() => "nothing".into(),
        Value::List(items) => format!("a list of {}", items.len()),
        Value::Map(_) => "a map".into(),
        _ => format!("`{}`", node.to_inline_yaml()),
    };
    Fault { help, ..node.fault(format!("`{name}` takes {expected}, not {found}")) }
}
