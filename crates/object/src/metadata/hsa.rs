//! Checks HSA metadata, from code object version 3 on, against its keys.

use gfxas_diag::nearest;

use super::hsa_keys::Shape::{
    self, Anything, Bool, Integer, Integers, ListOf, LooseInteger, Map, OneOf, Text,
};
use super::hsa_keys::{KERNEL, Key, ROOT};
use super::{Fault, Node, Value, scalar};

/// The key of the list of kernels.
pub const KERNELS: &str = "amdhsa.kernels";

/// All that is wrong with a tree. Text that stands where a number or a truth belongs becomes one.
pub fn validate(root: &mut Node) -> Vec<Fault> {
    let mut faults = Vec::new();
    check(root, "the metadata", ROOT, &mut faults);
    faults.sort_by_key(|fault| fault.range.start);
    faults
}

/// A bit for each known key of a map that is present.
pub(super) type KeySet = u32;

/// The key of a kernel's entry, if its value is valid and has no text where an integer belongs.
pub(super) fn plain_kernel_entry(name: &str, value: &mut Node) -> Option<KeySet> {
    let Map(_, keys) = KERNEL else { return None };
    let Some(index) = keys.iter().position(|key| key.name == name) else { return Some(0) };
    let (shape, mut faults) = (keys[index].shape, Vec::new());
    check(value, name, shape, &mut faults);
    // The check lets only these be text, and only a kernel has them.
    let is_spelt = matches!(shape, LooseInteger) && value.as_str().is_some();
    (faults.is_empty() && !is_spelt).then_some(1 << index)
}

/// Whether a kernel with these keys lacks none.
pub(super) fn is_whole_kernel(seen: KeySet) -> bool {
    matches!(KERNEL, Map(_, keys) if missing(keys, seen).next().is_none())
}

fn missing(keys: &[Key], seen: KeySet) -> impl Iterator<Item = &Key> {
    let unseen = keys.iter().enumerate().filter(move |(index, _)| seen & 1 << index == 0);
    unseen.map(|(_, key)| key).filter(|key| key.required)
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
            let mut seen: KeySet = 0;
            for (key, value) in entries {
                if let Some(index) = position(keys, key) {
                    seen |= 1 << index;
                    check(value, keys[index].name, keys[index].shape, faults);
                }
            }
            faults.extend(missing(keys, seen).map(|key| missing_key(node, what, key.name, keys)));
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
