//! Operations to text, as `mlir-opt` prints them.

mod attributes;
mod custom;
mod names;
mod operations;
mod pieces;
mod template;
mod types;

use std::ops::Range;

use names::Names;
pub use pieces::Pieces;
use rustc_hash::FxHashMap;

use crate::Options;
use crate::error::{Errors, OffsetError, Result, shorten};
use crate::grammar::Table;
use crate::ir::{AttrId, Ir, OpId, TypeId};
use crate::tables::{STRINGS, Text};

/// Text up to this long is copied as one fixed block, which is quicker than a call of `memcpy`.
const SHORT: usize = 32;

struct Printer<'a> {
    ir: &'a Ir,
    out: Output,
    options: &'a Options,
    indent: usize,
    names: &'a Names,
    /// Set for an import, whose text must read back to the same program even where MLIR's does not.
    import: Option<&'a Aliases>,
    /// How many of the aliases may be used here.
    defined_aliases: usize,
    /// The named structs whose members are being printed.
    open_structs: Vec<TypeId>,
    /// How many types are being printed, one inside the other.
    depth: usize,
    is_too_deep: bool,
}

/// The text so far.
#[derive(Default)]
struct Output {
    bytes: Vec<u8>,
    /// Where a type or a float was first spelt, since copying is quicker than spelling.
    spelt_types: Vec<Option<Range<usize>>>,
    spelt_floats: FxHashMap<(u64, TypeId), (Range<usize>, bool)>,
    /// Where the functions belong that were printed apart.
    holes: Vec<usize>,
}

/// The names that an import gives to structs and large constants, in the order of their definition.
#[derive(Default)]
pub struct Aliases {
    order: Vec<Aliased>,
    names: FxHashMap<Aliased, (usize, String)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Aliased {
    Type(TypeId),
    Constant(AttrId),
}

impl Aliases {
    /// `name` starts with its `!` or `#`.
    pub fn add(&mut self, what: Aliased, name: String) {
        if !self.names.contains_key(&what) {
            self.names.insert(what, (self.order.len(), name));
            self.order.push(what);
        }
    }
}

/// Prints `root` and all that it holds.
pub fn format(ir: &mut Ir, root: OpId, options: &Options, _: &Errors) -> Result<Vec<u8>> {
    let mut names = Names::default();
    names.assign(ir, root, options.generic);
    let mut printer = Printer::new(ir, &names, options);
    printer.put(&ir.foreign_definitions);
    printer.operation(root);
    printer.put("\n");
    Ok(printer.finish(ir[root].at)?.bytes)
}

pub fn into_text(printed: Vec<u8>) -> String {
    String::from_utf8(printed).expect("only whole strings are printed")
}

impl Ir {
    /// A type for a message, in backquotes.
    pub fn show(&self, ty: TypeId) -> String {
        self.excerpt(|printer| printer.ty(ty))
    }

    pub fn show_attr(&self, attr: AttrId) -> String {
        self.excerpt(|printer| printer.attribute(attr))
    }

    fn excerpt(&self, print: impl FnOnce(&mut Printer)) -> String {
        let options = Options { max_output: 256, ..Options::default() };
        let names = Names::default();
        let mut printer = Printer::new(self, &names, &options);
        print(&mut printer);
        format!("`{}`", shorten(&into_text(printer.out.bytes)))
    }
}

impl<'a> Printer<'a> {
    fn new(ir: &'a Ir, names: &'a Names, options: &'a Options) -> Self {
        Self {
            ir,
            out: Output::default(),
            options,
            indent: 0,
            names,
            import: None,
            defined_aliases: usize::MAX,
            open_structs: Vec::new(),
            depth: 0,
            is_too_deep: false,
        }
    }

    /// Fails at `at` if a limit was passed.
    fn finish(self, at: u32) -> Result<Output> {
        if self.is_too_deep {
            return Err(OffsetError::too_deep(at, self.options.max_nesting));
        }
        if self.is_full() {
            Err(OffsetError::too_large(at, self.options.max_output))
        } else {
            Ok(self.out)
        }
    }

    /// Past the limit, lines, types and attributes are left out, so that printing ends quickly.
    fn is_full(&self) -> bool {
        self.out.bytes.len() > self.options.max_output || self.is_too_deep
    }

    fn alias(&self, what: Aliased) -> Option<&'a str> {
        let (place, name) = self.import?.names.get(&what)?;
        (*place < self.defined_aliases).then_some(name)
    }

    #[inline]
    fn put(&mut self, text: &str) {
        self.out.bytes.extend_from_slice(text.as_bytes());
    }

    /// Prints a part of `source`.
    #[inline(always)]
    fn put_part(&mut self, source: &[u8], part: Range<usize>) {
        let (bytes, length) = (&mut self.out.bytes, part.end.wrapping_sub(part.start));
        match source.get(part.start..).and_then(<[u8]>::first_chunk::<SHORT>) {
            Some(block) if length <= SHORT && bytes.capacity() - bytes.len() >= SHORT => {
                let end = bytes.len() + length;
                bytes.extend_from_slice(block);
                bytes.truncate(end);
            }
            _ => self.put_long(source, part),
        }
    }

    #[inline(never)]
    fn put_long(&mut self, source: &[u8], part: Range<usize>) {
        self.out.bytes.extend_from_slice(&source[part]);
    }

    #[inline]
    fn put_static(&mut self, text: Text) {
        self.put_part(STRINGS.as_bytes(), text.range());
    }

    /// Prints a part of the output again.
    #[inline]
    fn repeat(&mut self, part: Range<usize>) {
        match self.out.bytes[part.start..].first_chunk::<SHORT>() {
            Some(&block) if part.len() <= SHORT => self.put_part(&block, 0..part.len()),
            _ => self.out.bytes.extend_from_within(part),
        }
    }

    #[inline(never)]
    fn pieces(&mut self, pieces: &[&str]) {
        pieces.iter().for_each(|piece| self.put(piece));
    }

    fn number(&mut self, number: impl Into<i128>) {
        push_number(&mut self.out.bytes, number.into());
    }

    /// A value's name, or a mask's names with bars between them.
    fn spell(&mut self, table: Table, value: u32) {
        for (index, part) in table.parts(value).flatten().enumerate() {
            self.out.bytes.extend((index > 0).then_some(b'|'));
            self.put_static(part.row().name);
        }
    }

    fn new_line(&mut self, indent: usize) {
        const BLANK_LINE: &[u8; SHORT] = b"\n                               ";
        let length = 1 + 2 * indent;
        self.put_part(BLANK_LINE, 0..length.min(SHORT));
        if length > SHORT && !self.is_full() {
            self.out.bytes.resize(self.out.bytes.len() + length - SHORT, b' ');
        }
    }

    fn separated<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T),
    ) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.put(", ");
            }
            print(self, item);
        }
    }

    fn bracketed<T>(
        &mut self,
        brackets: &str,
        items: impl IntoIterator<Item = T>,
        print: impl FnMut(&mut Self, T),
    ) {
        self.out.bytes.push(brackets.as_bytes()[0]);
        self.separated(items, print);
        self.out.bytes.push(brackets.as_bytes()[1]);
    }

    fn string(&mut self, bytes: &[u8]) {
        self.put("\"");
        for &byte in bytes {
            match byte {
                b'\\' => self.put("\\\\"),
                b' ' | b'!' | b'#'..=b'~' => self.out.bytes.push(byte),
                _ => {
                    self.put("\\");
                    push_hex(&mut self.out.bytes, byte);
                }
            }
        }
        self.put("\"");
    }

    /// A name, in quotes if it needs them.
    fn identifier(&mut self, name: &str) {
        if is_identifier(name) { self.put(name) } else { self.string(name.as_bytes()) }
    }

    fn symbol(&mut self, attr: AttrId) {
        self.put("@");
        self.identifier(self.ir.text(attr).unwrap_or_default());
    }
}

pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$.".contains(&byte))
}

/// `number` has at most 64 bits beside its sign.
#[inline]
fn push_number(out: &mut Vec<u8>, number: i128) {
    if number < 0 {
        out.push(b'-');
    }
    push_digits(out, number.unsigned_abs() as u64);
}

fn push_digits(out: &mut Vec<u8>, mut number: u64) {
    const GROUP: u64 = 100_000_000;
    let mut least = 0;
    if number >= GROUP {
        push_digits(out, number / GROUP);
        (number, least) = (number % GROUP, 8);
    }
    // Up to eight digits gather in one word, the first in the lowest byte.
    let (mut digits, mut count) = (0u64, 0);
    while number > 0 || count < least.max(1) {
        (digits, number, count) =
            (digits << 8 | (u64::from(b'0') + number % 10), number / 10, count + 1);
    }
    let end = out.len() + count;
    out.extend(digits.to_le_bytes());
    out.truncate(end);
}

fn push_hex(out: &mut Vec<u8>, byte: u8) {
    out.extend([byte >> 4, byte & 15].map(|digit| b"0123456789ABCDEF"[usize::from(digit)]));
}
