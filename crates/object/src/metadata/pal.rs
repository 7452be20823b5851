//! PAL's metadata, whose register map is keyed by number.

use super::{Fault, Node, Value, scalar, sort_entries};

/// Gives the first pipeline a register map, and turns keys like `0x2c0a (NAME)` into numbers.
pub fn normalize(root: &mut Node) -> Result<(), Fault> {
    let start = root.range();
    let wrong =
        || Fault::new(start.clone(), "expected a map whose `amdpal.pipelines` is a list of maps");
    let pipelines =
        root.get_or_insert("amdpal.pipelines", Value::List(Vec::new())).ok_or_else(wrong)?;
    let Value::List(pipelines) = &mut pipelines.value else { return Err(wrong()) };
    if pipelines.is_empty() {
        pipelines.push(Node::new(Value::Map(Vec::new()), start.start));
    }
    let registers =
        pipelines[0].get_or_insert(".registers", Value::Map(Vec::new())).ok_or_else(wrong)?;
    if registers.value == Value::List(Vec::new()) {
        registers.value = Value::Map(Vec::new());
    }
    let Value::Map(entries) = &mut registers.value else {
        return Err(registers.fault("`.registers` takes a map from register numbers to values"));
    };
    for (key, _) in entries.iter_mut() {
        if let Some(text) = key.as_str() {
            let number = text.split([' ', '(']).next().and_then(scalar::integer);
            key.value =
                number.ok_or_else(|| key.fault("a register's key starts with its number"))?;
        }
    }
    sort_entries(entries)
}
