//! What symbols and sections are called in source.
//!
//! A name from a file may hold anything, and two local symbols may share one. Source uses such a
//! name only in a string, through `.gfxas_name`, and a plain stand-in everywhere else.

use std::borrow::Cow;

use gfxas_isa::Isa;
use gfxas_object::{Binding, SectionId, SymbolId, SymbolKind};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::layout::{Content, Layout};
use crate::lines::reads_as_symbol;
use gfxas_object::image::Image;
use gfxas_object::kernel::DESCRIPTOR_SUFFIX;

/// No register or operand keyword has a longer name.
const LONGEST_KEYWORD: usize = 32;

/// The stand-ins of the symbols and sections that need one.
#[derive(Debug, Default)]
pub struct Names {
    symbols: FxHashMap<SymbolId, String>,
    sections: FxHashMap<SectionId, String>,
    /// The sections whose name an earlier one has.
    repeated: FxHashSet<SectionId>,
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$')
}

/// Names that start with a dot belong to the assembler and to our labels.
fn is_plain_symbol(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.bytes().fold(true, |plain, byte| plain & is_name_byte(byte))
}

fn is_plain_section(name: &str) -> bool {
    name.starts_with('.')
        && !name.starts_with(".L")
        && name.len() > 1
        && name.bytes().all(|byte| is_name_byte(byte) || byte == b'-')
}

/// Hands out stand-ins that nothing else is called.
struct Inventor<'i> {
    stored: FxHashSet<&'i str>,
    count: usize,
}

impl Inventor<'_> {
    fn stand_in(&mut self, prefix: char, name: &str) -> String {
        let stem: String =
            name.bytes().map(|byte| if is_name_byte(byte) { byte.into() } else { '_' }).collect();
        loop {
            self.count += 1;
            let name = format!("{prefix}_{stem}.{}", self.count);
            if ["", DESCRIPTOR_SUFFIX]
                .iter()
                .all(|suffix| !self.stored.contains(&*format!("{name}{suffix}")))
            {
                return name;
            }
        }
    }
}

impl Names {
    pub fn new(image: &Image, layout: &Layout) -> Self {
        let (object, isa) = (&image.object, Isa::new(&image.target));
        let mut names = Self::default();
        let (mut stored, mut odd) = (FxHashSet::default(), FxHashSet::default());
        // Of two symbols with one name, the one that other objects see keeps it.
        let mut order: Vec<_> = (0..).map(SymbolId).zip(&object.symbols).collect();
        order.retain(|(_, symbol)| !matches!(symbol.kind, SymbolKind::Section | SymbolKind::File));
        order.sort_by_key(|(_, symbol)| symbol.binding == Binding::Local);
        for &(id, symbol) in &order {
            let name = &*symbol.name;
            let is_plain = is_plain_symbol(name)
                && (name.len() > LONGEST_KEYWORD || reads_as_symbol(&isa, name));
            if !stored.insert(name) || !is_plain {
                odd.insert(id);
            }
        }
        stored.extend(object.sections.iter().map(|section| &*section.name));
        let mut inventor = Inventor { stored, count: 0 };
        // A block names its descriptor after its kernel, so those two change together.
        for piece in &layout.pieces {
            let Content::Header(index) = piece.content else { continue };
            let kernel = &layout.kernels[index];
            if let Some(code) = kernel.code_symbol.filter(|&code| code != kernel.header_symbol)
                && odd.remove(&code) | odd.remove(&kernel.header_symbol)
            {
                let name = inventor.stand_in('_', &object[code].name);
                names.symbols.insert(kernel.header_symbol, format!("{name}{DESCRIPTOR_SUFFIX}"));
                names.symbols.insert(code, name);
            }
        }
        for (id, symbol) in order.into_iter().filter(|(id, _)| odd.contains(id)) {
            names.symbols.insert(id, inventor.stand_in('_', &symbol.name));
        }
        for (id, section) in
            image.sections().filter(|(_, section)| !is_plain_section(&section.name))
        {
            names.sections.insert(id, inventor.stand_in('.', &section.name));
        }
        let mut seen = FxHashSet::default();
        names.repeated = image
            .sections()
            .filter(|(_, section)| !seen.insert(&section.name))
            .map(|it| it.0)
            .collect();
        names
    }

    pub fn is_repeated(&self, id: SectionId) -> bool {
        self.repeated.contains(&id)
    }

    pub fn symbol<'n>(&'n self, image: &'n Image, id: SymbolId) -> &'n str {
        self.symbols.get(&id).map_or(&image.object[id].name, String::as_str)
    }

    pub fn section<'n>(&'n self, image: &'n Image, id: SectionId) -> &'n str {
        self.sections.get(&id).map_or(&image.object[id].name, String::as_str)
    }
}

/// Bytes as a string literal of printable ASCII.
pub fn quoted(bytes: &[u8]) -> String {
    let escaped = |&byte: &u8| -> Cow<str> {
        match byte {
            b'"' => "\\\"".into(),
            b'\\' => "\\\\".into(),
            b'\n' => "\\n".into(),
            b'\t' => "\\t".into(),
            b' '..=b'~' => char::from(byte).to_string().into(),
            _ => format!("\\{byte:03o}").into(),
        }
    };
    format!("\"{}\"", bytes.iter().map(escaped).collect::<String>())
}
