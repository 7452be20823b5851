//! Metadata of code object version 2, whose note holds YAML in one fixed form.

use gfxas_diag::nearest;

use super::{Fault, Node, Value, scalar};

/// Values start in this column after their key's.
const VALUE_COLUMN: usize = 17;

#[derive(Clone, Copy)]
enum Shape {
    Text,
    /// An integer of this many bits.
    Integer(u32),
    Bool,
    OneOf(&'static [&'static str]),
    Integers,
    ListOf(&'static Shape),
    Map(&'static [Key]),
}

/// When a key is written out.
#[derive(Clone, Copy, PartialEq)]
enum Presence {
    Required,
    /// Unless it is missing, empty or this value.
    Unless(&'static str),
    /// Always, with zeros if it is missing.
    Always,
    /// Only where it holds this key.
    With(&'static str),
    Never,
}

type Key = (&'static str, Shape, Presence);

use Presence::{Always, Never, Required, Unless, With};
use Shape::{Bool, Integer, Integers, ListOf, Map, OneOf, Text};

const OPTIONAL: Presence = Unless("");

const ROOT: &[Key] = &[
    ("Version", Integers, Required),
    ("Printf", ListOf(&Text), OPTIONAL),
    ("Kernels", ListOf(&Map(KERNEL)), OPTIONAL),
];

const KERNEL: &[Key] = &[
    ("Name", Text, Required),
    ("SymbolName", Text, Required),
    ("Language", Text, Unless("''")),
    ("LanguageVersion", Integers, OPTIONAL),
    ("Attrs", Map(ATTRIBUTES), OPTIONAL),
    ("Args", ListOf(&Map(ARGUMENT)), OPTIONAL),
    ("CodeProps", Map(CODE_PROPERTIES), Always),
    ("DebugProps", Map(DEBUG_PROPERTIES), With("DebuggerABIVersion")),
];

const ATTRIBUTES: &[Key] = &[
    ("ReqdWorkGroupSize", Integers, OPTIONAL),
    ("WorkGroupSizeHint", Integers, OPTIONAL),
    ("VecTypeHint", Text, Unless("''")),
    ("RuntimeHandle", Text, Unless("''")),
];

const ACCESS: Shape = OneOf(&["Default", "ReadOnly", "WriteOnly", "ReadWrite"]);

const VALUE_KINDS: &[&str] = &[
    "ByValue",
    "GlobalBuffer",
    "DynamicSharedPointer",
    "Sampler",
    "Image",
    "Pipe",
    "Queue",
    "HiddenGlobalOffsetX",
    "HiddenGlobalOffsetY",
    "HiddenGlobalOffsetZ",
    "HiddenNone",
    "HiddenPrintfBuffer",
    "HiddenHostcallBuffer",
    "HiddenDefaultQueue",
    "HiddenCompletionAction",
    "HiddenMultiGridSyncArg",
];

const ARGUMENT: &[Key] = &[
    ("Name", Text, Unless("''")),
    ("TypeName", Text, Unless("''")),
    ("Size", Integer(32), Required),
    ("Align", Integer(32), Required),
    ("ValueKind", OneOf(VALUE_KINDS), Required),
    ("ValueType", Text, Never),
    ("PointeeAlign", Integer(32), Unless("0")),
    (
        "AddrSpaceQual",
        OneOf(&["Private", "Global", "Constant", "Local", "Generic", "Region"]),
        OPTIONAL,
    ),
    ("AccQual", ACCESS, OPTIONAL),
    ("ActualAccQual", ACCESS, OPTIONAL),
    ("IsConst", Bool, Unless("false")),
    ("IsRestrict", Bool, Unless("false")),
    ("IsVolatile", Bool, Unless("false")),
    ("IsPipe", Bool, Unless("false")),
];

const CODE_PROPERTIES: &[Key] = &[
    ("KernargSegmentSize", Integer(64), Required),
    ("GroupSegmentFixedSize", Integer(32), Required),
    ("PrivateSegmentFixedSize", Integer(32), Required),
    ("KernargSegmentAlign", Integer(32), Required),
    ("WavefrontSize", Integer(32), Required),
    ("NumSGPRs", Integer(16), Unless("0")),
    ("NumVGPRs", Integer(16), Unless("0")),
    ("MaxFlatWorkGroupSize", Integer(32), Unless("0")),
    ("IsDynamicCallStack", Bool, Unless("false")),
    ("IsXNACKEnabled", Bool, Unless("false")),
    ("NumSpilledSGPRs", Integer(16), Unless("0")),
    ("NumSpilledVGPRs", Integer(16), Unless("0")),
];

const DEBUG_PROPERTIES: &[Key] = &[
    ("DebuggerABIVersion", Integers, OPTIONAL),
    ("ReservedNumVGPRs", Integer(16), Unless("0")),
    ("ReservedFirstVGPR", Integer(16), Unless("65535")),
    ("PrivateSegmentBufferSGPR", Integer(16), Unless("65535")),
    ("WavefrontPrivateSegmentOffsetSGPR", Integer(16), Unless("65535")),
];

/// The note's text for the YAML of an `.amd_amdgpu_hsa_metadata` block.
pub fn canonical(yaml: &str) -> Result<String, Fault> {
    let lines = map_lines(&Node::from_yaml_untyped(yaml)?, ROOT)?;
    Ok(format!("---\n{}\n...\n", lines.join("\n")))
}

/// A value as it is written: after its key, or on lines below it.
enum Written {
    Inline(String),
    Lines(Vec<String>),
}

fn map_lines(map: &Node, keys: &[Key]) -> Result<Vec<String>, Fault> {
    check_keys(map, keys)?;
    let mut lines = Vec::new();
    for &(name, shape, presence) in keys {
        let written = match (map.get(name), presence, shape) {
            (Some(node), ..) => write(node, name, shape)?,
            (None, Required, _) => {
                return Err(map.fault(format!("this map lacks the key `{name}`")));
            }
            (None, Always, Map(inner)) => {
                let required = inner.iter().filter(|key| key.2 == Required);
                Written::Lines(required.map(|key| inline_entry(key.0, "0")).collect())
            }
            (None, ..) => continue,
        };
        match (written, presence) {
            (_, Never) => {}
            (Written::Inline(text), Unless(usual)) if text == usual => {}
            (Written::Inline(text), _) => lines.push(inline_entry(name, &text)),
            (Written::Lines(below), With(key))
                if !below.iter().any(|line| line.starts_with(key)) => {}
            (Written::Lines(below), _) if below.is_empty() => {}
            (Written::Lines(below), _) => {
                lines.push(format!("{name}:"));
                lines.extend(below.iter().map(|line| format!("  {line}")));
            }
        }
    }
    Ok(lines)
}

fn inline_entry(key: &str, value: &str) -> String {
    format!("{:1$} {value}", format!("{key}:"), VALUE_COLUMN - 1)
}

fn check_keys(map: &Node, keys: &[Key]) -> Result<(), Fault> {
    let entries = match &map.value {
        Value::Map(entries) => entries,
        Value::List(items) if items.is_empty() => return Ok(()),
        _ => return Err(map.fault("expected a map of keys")),
    };
    let names = || keys.iter().map(|key| key.0);
    for (key, _) in entries {
        let word = key.as_str().unwrap_or_default();
        if !names().any(|name| name == word) {
            return Err(unknown_word(key, &format!("unknown key `{word}`"), names()));
        }
    }
    Ok(())
}

fn unknown_word<'a>(node: &Node, message: &str, known: impl Iterator<Item = &'a str>) -> Fault {
    let near = nearest(node.as_str().unwrap_or_default(), known);
    Fault { help: near.map(|near| format!("did you mean `{near}`?")), ..node.fault(message) }
}

fn write(node: &Node, name: &str, shape: Shape) -> Result<Written, Fault> {
    let wrong = |expected: &str| node.fault(format!("`{name}` takes {expected}"));
    let text = match (shape, &node.value) {
        (Map(keys), _) => return map_lines(node, keys).map(Written::Lines),
        (Integers | ListOf(_), Value::List(items)) => return write_list(items, name, shape),
        (Integers | ListOf(_), _) => return Err(wrong("a list")),
        (Text, Value::Text(text)) => quoted(text),
        (Integer(bits), Value::Text(text)) => match scalar::integer(text) {
            Some(Value::Unsigned(number)) if number.leading_zeros() >= 64 - bits => {
                number.to_string()
            }
            _ => return Err(wrong(&format!("an integer from 0 to {}", u64::MAX >> (64 - bits)))),
        },
        (Bool, Value::Text(text)) => {
            scalar::older_boolean(text).ok_or_else(|| wrong("`true` or `false`"))?.to_string()
        }
        (OneOf(choices), Value::Text(text)) if choices.contains(&&**text) => text.to_string(),
        (OneOf(choices), _) => {
            return Err(unknown_word(
                node,
                &format!("`{name}` takes one of {}", choices.join(", ")),
                choices.iter().copied(),
            ));
        }
        _ => return Err(wrong("a single value")),
    };
    Ok(Written::Inline(text))
}

fn write_list(items: &[Node], name: &str, shape: Shape) -> Result<Written, Fault> {
    let (item_shape, marks) =
        if let ListOf(inner) = shape { (*inner, ["- ", "  "]) } else { (Integer(32), [""; 2]) };
    let mut lines = Vec::new();
    for item in items {
        let own = match write(item, name, item_shape)? {
            Written::Inline(text) => vec![text],
            Written::Lines(own) => own,
        };
        lines.extend(
            own.iter().enumerate().map(|(index, line)| [marks[index.min(1)], line].concat()),
        );
    }
    Ok(match shape {
        Integers if !lines.is_empty() => Written::Inline(format!("[ {} ]", lines.join(", "))),
        _ => Written::Lines(lines),
    })
}

/// Text with the quotes that LLVM gives it.
fn quoted(text: &str) -> String {
    if text.chars().any(|c| !matches!(c, ' '..='~' | '\t')) {
        let escape = |c| match c {
            '"' | '\\' => format!("\\{c}"),
            '\n' => "\\n".into(),
            '\0'..' ' | '\x7f' => format!("\\x{:02X}", u32::from(c)),
            _ => c.into(),
        };
        return format!("\"{}\"", text.chars().map(escape).collect::<String>());
    }
    let is_other_type =
        ["null", "true", "false"].iter().any(|word| text.eq_ignore_ascii_case(word))
            || (!text.starts_with(char::is_alphabetic)
                && !matches!(scalar::typed(text.into()), Value::Text(_)));
    let is_plain =
        text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-^., \t".contains(&byte))
            && text.trim_ascii() == text
            && !text.starts_with(['-', ',']);
    if is_plain && !is_other_type { text.into() } else { format!("'{}'", text.replace('\'', "''")) }
}
