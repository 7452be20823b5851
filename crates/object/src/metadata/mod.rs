//! Metadata: the tree that tells a runtime about kernels, as YAML in source and MessagePack in notes.
//!
//! ```
//! use gfxas_object::metadata::Node;
//!
//! let tree = Node::from_yaml("b: [1, -2]\na: text\n").unwrap();
//! let bytes = tree.to_msgpack();
//! assert_eq!(Node::from_msgpack(&bytes).unwrap().to_yaml(), "---\na: text\nb: [1, -2]\n...\n");
//! ```

mod byte_set;
mod exact;
pub mod hsa;
mod hsa_keys;
mod msgpack;
pub mod pal;
mod print;
mod scalar;
pub mod v2;
mod yaml;

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops::Range;

pub use exact::exact_yaml;

/// The deepest nesting of lists and maps.
pub const MOST_DEPTH: usize = 100;

/// A value, and where its text is.
#[derive(Debug, Clone)]
pub struct Node<'a> {
    /// The value.
    pub value: Value<'a>,
    /// The byte offset in the YAML or MessagePack.
    pub offset: u32,
}

/// What metadata can hold.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// A negative integer.
    Negative(i64),
    /// Any other integer.
    Unsigned(u64),
    /// Nothing.
    Nil,
    /// `true` or `false`.
    Bool(bool),
    /// A real number.
    Float(f64),
    /// Text.
    Text(Cow<'a, str>),
    /// A list.
    List(Vec<Node<'a>>),
    /// Keys and their values. YAML gives them in the order in which LLVM stores them.
    Map(Vec<(Node<'a>, Node<'a>)>),
}

/// What is wrong with metadata, and where.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// The bytes at fault.
    pub range: Range<usize>,
    /// What is wrong.
    pub message: String,
    /// How to mend it.
    pub help: Option<String>,
}

impl Fault {
    /// A fault with no remedy.
    #[cold]
    pub fn new(range: Range<usize>, message: impl Into<String>) -> Self {
        Self { range, message: message.into(), help: None }
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<'a> Value<'a> {
    /// An integer of either sign.
    pub fn integer(number: i64) -> Self {
        u64::try_from(number).map_or(Self::Negative(number), Self::Unsigned)
    }

    /// Keys sort by kind, and then by value.
    fn key_order(&self, other: &Self) -> Ordering {
        let rank = |value: &Self| match value {
            Self::Negative(_) => 0,
            Self::Unsigned(_) => 1,
            Self::Nil => 2,
            Self::Bool(_) => 3,
            Self::Float(_) => 4,
            Self::Text(_) => 5,
            Self::List(_) | Self::Map(_) => 6,
        };
        match (self, other) {
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            (Self::Negative(a), Self::Negative(b)) => a.cmp(b),
            (Self::Unsigned(a), Self::Unsigned(b)) => a.cmp(b),
            (Self::Bool(a), Self::Bool(b)) => a.cmp(b),
            (Self::Float(a), Self::Float(b)) => a.total_cmp(b),
            _ => rank(self).cmp(&rank(other)),
        }
    }
}

impl<'a> Node<'a> {
    fn new(value: Value<'a>, offset: usize) -> Self {
        Self { value, offset: offset as u32 }
    }

    /// A map's value for a key.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let Value::Map(entries) = &self.value else { return None };
        entries.iter().find(|entry| entry.0.as_str() == Some(key)).map(|entry| &entry.1)
    }

    /// A map's value for a key, to change.
    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        let Value::Map(entries) = &mut self.value else { return None };
        entries.iter_mut().find(|entry| entry.0.as_str() == Some(key)).map(|entry| &mut entry.1)
    }

    /// A map's value for a key, which is added in its place if the map lacks it.
    pub fn get_or_insert(&mut self, key: &'a str, value: Value<'a>) -> Option<&mut Self> {
        let Value::Map(entries) = &mut self.value else { return None };
        let key = Node { value: Value::Text(key.into()), offset: self.offset };
        let found = entries.binary_search_by(|entry| entry.0.value.key_order(&key.value));
        let index = found.unwrap_or_else(|index| {
            entries.insert(index, (key, Node { value, offset: self.offset }));
            index
        });
        Some(&mut entries[index].1)
    }

    /// A list's items; none for anything else.
    pub fn items(&self) -> &[Self] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    /// A list's items, to change.
    pub fn items_mut(&mut self) -> &mut [Self] {
        if let Value::List(items) = &mut self.value { items } else { &mut [] }
    }

    /// The text, if it is text.
    pub fn as_str(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    /// The number, if it is an integer that is not negative.
    pub fn as_u64(&self) -> Option<u64> {
        if let Value::Unsigned(number) = self.value { Some(number) } else { None }
    }

    /// Where its text starts, and for plain text also where it ends.
    pub fn range(&self) -> Range<usize> {
        let start = self.offset as usize;
        start..start + self.as_str().map_or(1, str::len)
    }

    fn fault(&self, message: impl Into<String>) -> Fault {
        Fault::new(self.range(), message)
    }
}

/// Puts a map's entries in order, and refuses a key that comes twice.
fn sort_entries(entries: &mut [(Node, Node)]) -> Result<(), Fault> {
    let order = |a: &(Node, Node), b: &(Node, Node)| a.0.value.key_order(&b.0.value);
    if entries.is_sorted_by(|a, b| order(a, b).is_lt()) {
        return Ok(());
    }
    entries.sort_by(order);
    match entries.windows(2).find(|pair| order(&pair[0], &pair[1]).is_eq()) {
        Some(pair) => {
            Err(pair[1].0.fault(format!("the key `{}` comes twice", pair[1].0.to_inline_yaml())))
        }
        None => Ok(()),
    }
}
