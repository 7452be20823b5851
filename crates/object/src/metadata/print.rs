//! Prints metadata as YAML that reads back the same, in gfxas and in llvm-mc.

use std::fmt::Write;

use super::{Node, Value, scalar};

impl Node<'_> {
    /// A YAML document.
    pub fn to_yaml(&self) -> String {
        let mut out = String::from("---\n");
        block(self, 0, &mut out);
        out + "...\n"
    }

    /// The value on one line.
    pub fn to_inline_yaml(&self) -> String {
        let mut out = String::new();
        inline(self, &mut out);
        out
    }
}

/// Lists of numbers, and all that is empty, stay on one line.
fn is_inline(node: &Node) -> bool {
    match &node.value {
        Value::Map(entries) => entries.is_empty(),
        Value::List(items) => {
            items.iter().all(|item| matches!(item.value, Value::Unsigned(_) | Value::Negative(_)))
        }
        _ => true,
    }
}

/// Prints a key and its value, on a line that is already indented.
pub(super) fn entry(key: &Node, value: &Node, indent: usize, out: &mut String) {
    inline(key, out);
    if is_inline(value) {
        out.push_str(": ");
    } else {
        out.push_str(":\n");
        start_line(out, indent + 2);
    }
    block(value, indent + 2, out);
}

fn start_line(out: &mut String, indent: usize) {
    (0..indent / 2).for_each(|_| out.push_str("  "));
}

/// Prints a value whose first line is already indented.
fn block(node: &Node, indent: usize, out: &mut String) {
    match &node.value {
        Value::List(items) if !is_inline(node) => {
            for (index, item) in items.iter().enumerate() {
                start_line(out, if index == 0 { 0 } else { indent });
                out.push_str("- ");
                block(item, indent + 2, out);
            }
        }
        Value::Map(entries) if !is_inline(node) => {
            for (index, (key, value)) in entries.iter().enumerate() {
                start_line(out, if index == 0 { 0 } else { indent });
                entry(key, value, indent, out);
            }
        }
        _ => {
            inline(node, out);
            out.push('\n');
        }
    }
}

fn inline(node: &Node, out: &mut String) {
    let separator = |index| if index == 0 { "" } else { ", " };
    // Writing to a string cannot fail.
    let _ = match &node.value {
        Value::Negative(number) => write!(out, "{number}"),
        Value::Unsigned(number) => write!(out, "{number}"),
        Value::Nil => write!(out, "!nil ''"),
        Value::Bool(truth) => write!(out, "{truth}"),
        Value::Float(number) => write!(out, "{number:?}"),
        Value::Text(string) => return text(string, out),
        Value::List(items) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                out.push_str(separator(index));
                inline(item, out);
            }
            out.write_char(']')
        }
        Value::Map(entries) => {
            out.push('{');
            for (index, (key, value)) in entries.iter().enumerate() {
                out.push_str(separator(index));
                inline(key, out);
                out.push_str(": ");
                inline(value, out);
            }
            out.write_char('}')
        }
    };
}

fn text(string: &str, out: &mut String) {
    if !matches!(scalar::typed(string.into()), Value::Text(_))
        || scalar::older_boolean(string).is_some()
    {
        out.push_str("!str ");
    }
    if is_plain(string) {
        return out.push_str(string);
    }
    out.push('"');
    for character in string.chars() {
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            '\n' => out.push_str("\\n"),
            ' '..='~' => out.push(character),
            _ => out.push_str(&format!("\\U{:08x}", u32::from(character))),
        }
    }
    out.push('"');
}

/// Whether text needs no quotes. It must not be able to pass for the end of the block.
fn is_plain(string: &str) -> bool {
    const IS_PLAIN: [bool; 256] = super::byte_set::alphanumerics_and(b"_. -*$");
    string.bytes().next().is_some_and(|first| !b" -*$".contains(&first))
        && string.bytes().all(|byte| IS_PLAIN[usize::from(byte)])
        && !string.ends_with(' ')
        && !string.starts_with("...")
        && !string.starts_with(".end")
}
