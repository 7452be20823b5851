//! Compiles an operation's text template to steps, and its word list to items.

use std::collections::BTreeMap;

use crate::output::Output;

/// The expression for each attribute of a shape, by its name.
type Properties<'a> = BTreeMap<&'a str, String>;

/// The expression for a slot: an operand's number, or `r` for the result.
pub fn slot(name: &str) -> &str {
    if name == "r" { "RESULT" } else { name }
}

pub fn steps(mut template: &str, properties: &Properties, out: &mut Output) -> Vec<String> {
    let mut steps = Vec::new();
    let mut group_start = 0;
    while !template.is_empty() {
        if let Some(rest) = template.strip_prefix("(?") {
            (group_start, template) = (steps.len(), rest);
            steps.push(String::new());
        } else if let Some(rest) = template.strip_prefix("?)") {
            steps[group_start] = format!("Step::Optional({})", steps.len() - group_start - 1);
            template = rest;
        } else {
            let (step, length) = step(template, properties, out);
            steps.push(format!("Step::{step}"));
            template = &template[length..];
        }
    }
    steps
}

/// The first step of a template, and its length there.
fn step(template: &str, properties: &Properties, out: &mut Output) -> (String, usize) {
    let rest = &template[1..];
    let name = leading_name(rest);
    let attribute = |style, marks: usize| {
        (format!("Attribute(Style::{style}, {})", properties[name]), name.len() + marks)
    };
    match template.as_bytes()[0] {
        b'%' => (format!("Operands({})", &rest[..1]), 2),
        b'T' => (format!("Types({})", slot(&rest[..1])), 2),
        b'S' => (format!("StorageClass({})", &rest[..1]), 2),
        b'P' => (format!("Pointee({})", &rest[..1]), 2),
        b'F' => ("Signature".to_owned(), 1),
        b'{' => ("Dictionary".to_owned(), 2),
        b'<' => attribute("Angled", 2),
        b'"' => attribute("Quoted", 2),
        b'@' => attribute("Symbols", 1),
        b'~' => attribute("Integers", 1),
        b'#' => attribute("Full", 1),
        b'M' => {
            let access = leading_name(&rest[1..]);
            let alignment = leading_name(&rest[access.len() + 2..]);
            let step = format!("MemoryAccess({}, {})", properties[access], properties[alignment]);
            (step, access.len() + alignment.len() + 3)
        }
        b' ' if !is_token(template.trim_start()) => ("Space".to_owned(), 1),
        _ => {
            let from_token = template.trim_start();
            let marks = 1 + usize::from(from_token[1..].starts_with('>'));
            let (token, after) = from_token.split_at(leading_name(from_token).len().max(marks));
            let length = template.len() - after.trim_start().len();
            (format!("Token({}, {})", out.text(token), out.text(&template[..length])), length)
        }
    }
}

/// Whether a template starts with punctuation or a keyword.
fn is_token(template: &str) -> bool {
    let is_group = template.starts_with("(?") || template.starts_with("?)");
    !is_group && template.starts_with(|c| !"%TSPF{<\"@~#M".contains(c))
}

fn leading_name(text: &str) -> &str {
    text.split(|c: char| !c.is_ascii_lowercase() && c != '_').next().unwrap_or("")
}

pub fn words(list: &str, properties: &Properties) -> Vec<String> {
    let item = |item: &str| match item.split_at(1) {
        ("%", slot) => format!("Word::Operands({slot})"),
        ("^", name) => format!("Word::Constant({})", properties[name]),
        ("S", "r") => "Word::ResultStorageClass".to_owned(),
        _ => format!("Word::Literal({})", properties[item]),
    };
    list.split_whitespace().map(item).collect()
}
