//! Each kernel, function and variable as lines that hold no address and no unused bit, so that two
//! builds of the same code read the same. The lines are for reading, and do not assemble.

use std::borrow::Cow;

use gfxas_diag::Diagnostic;
use gfxas_object::image::{Image, Spot};
use gfxas_object::{SymbolId, SymbolKind};
use gfxas_target::LlvmVersion;

use crate::dialect::InstructionDialect;
use crate::layout::{Content, Layout, Piece};
use crate::lines::InstructionLines;
use crate::print::push_bytes;
use crate::reference::{Reference, ReferenceForm, Referent};
use crate::scan::{Occurrence, Scan, Scanner};

/// Stands in a line's text for a label in the same function.
pub const LABEL_PLACEHOLDER: &str = "{label}";

/// What a name of a code object stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ItemKind {
    /// Code that a descriptor leads to.
    Kernel,
    /// Other code.
    Function,
    /// A variable, or all that has no name in one section.
    Data,
}

/// A kernel, a function or some data.
#[derive(Debug)]
pub struct Item<'a> {
    /// Its symbol, or its section's name.
    pub name: &'a str,
    /// What it is.
    pub kind: ItemKind,
    pieces: Vec<usize>,
    size: u64,
}

/// An instruction, or one line of data.
#[derive(Debug)]
pub struct ListedLine<'l> {
    /// Where it is.
    pub at: Spot,
    /// The text, without indent or line end.
    pub text: Cow<'l, str>,
    /// The place that [`LABEL_PLACEHOLDER`] in the text stands for.
    pub label: Option<Spot>,
}

/// The items of a code object.
#[derive(Debug)]
pub struct Listing<'a> {
    /// In the order of the file.
    pub items: Vec<Item<'a>>,
    image: &'a Image<'a>,
    layout: Layout,
    scans: Vec<Scan>,
    tables: Vec<InstructionLines>,
    /// For each piece, the index of its item and its offset there.
    owners: Vec<Option<(usize, u64)>>,
}

impl<'a> Listing<'a> {
    /// Decodes all the code, in the newest dialect, since that names every register half.
    pub fn new(image: &'a Image<'a>) -> Result<Self, Diagnostic> {
        let layout = Layout::new(image, image.target.wave);
        let mut scanner = Scanner::new(image, &layout)?;
        scanner.drops_unused_bits = true;
        let newest = LlvmVersion::ALL.into_iter().max().unwrap_or_default();
        let (mut scans, tables) =
            scanner.decode(&[InstructionDialect { llvm: newest, true16: None }]);
        scanner.find_references(&mut scans, &tables);
        let mut listing =
            Self { items: Vec::new(), image, layout, scans, tables, owners: Vec::new() };
        listing.find_items();
        Ok(listing)
    }

    fn find_items(&mut self) {
        // The items that the next nameless code and data of the section belong to.
        let (mut code, mut data) = (None, None);
        for (index, piece) in self.layout.pieces.iter().enumerate() {
            if piece.start.offset == 0 {
                (code, data) = (None, None);
            }
            let before = self.owners.last().copied().flatten().map(|(item, _)| item);
            let section = &*self.image.object[piece.start.section].name;
            let mut add = |name, kind| {
                self.items.push(Item { name, kind, pieces: Vec::new(), size: 0 });
                self.items.len() - 1
            };
            let owner = match (piece.content, name_at(self.image, &self.layout, piece)) {
                _ if !is_listed(self.image, &self.layout, piece) => None,
                (Content::Code, Some((name, kind))) => Some(*code.insert(add(name, kind))),
                (Content::Code, None) => {
                    Some(*code.get_or_insert_with(|| add(section, ItemKind::Function)))
                }
                (_, Some((name, _))) => Some(add(name, ItemKind::Data)),
                _ if piece.continues => before,
                _ if is_padding(self.image, piece) => None,
                _ => Some(*data.get_or_insert_with(|| add(section, ItemKind::Data))),
            };
            self.owners.push(owner.map(|owner| {
                let item = &mut self.items[owner];
                item.pieces.push(index);
                item.size += piece.size;
                (owner, item.size - piece.size)
            }));
        }
    }

    /// The lines of the item with this index, without the padding after its code.
    pub fn lines(&self, item: usize) -> Vec<ListedLine<'_>> {
        let mut lines = Vec::new();
        let mut unpadded = 0;
        for &index in &self.items[item].pieces {
            let (piece, scan) = (&self.layout.pieces[index], &self.scans[index]);
            let mut references = &scan.references[..];
            lines.reserve(scan.occurrences.len());
            for &occurrence in &scan.occurrences {
                let table = &self.tables[scan.table];
                let end = occurrence.offset() + table[occurrence.id].size();
                let count = references.iter().take_while(|it| it.at < end).count();
                let own = references.split_off(..count).unwrap_or_default();
                lines.push(self.instruction(item, piece, table, occurrence, own));
                unpadded = if table[occurrence.id].is_padding { unpadded } else { lines.len() };
            }
            if piece.content != Content::Code {
                self.data(piece, references, &mut lines);
                unpadded = lines.len();
            }
        }
        lines.truncate(unpadded);
        lines
    }

    /// What to call a place within a function: its symbol, or a label that holds its address.
    pub fn label(&self, place: Spot) -> Cow<'a, str> {
        let symbols = &self.layout.symbols;
        let first = symbols.get(symbols.partition_point(|it| it.0 < place));
        match first.filter(|it| it.0 == place) {
            Some(&(_, id)) => Cow::Borrowed(&*self.image.object[id].name),
            None => format!(".L{:x}", self.image.address(place)).into(),
        }
    }

    /// The index of the item that holds a place, and the place's offset in it.
    pub fn item_at(&self, place: Spot) -> Option<(usize, u64)> {
        self.layout.is_printed(place.section).then_some(())?;
        let piece = self.layout.piece_at(place);
        let (item, start) = self.owners[piece]?;
        Some((item, start + place.offset - self.layout.pieces[piece].start.offset))
    }

    #[inline]
    fn instruction<'l>(
        &self,
        item: usize,
        piece: &Piece,
        table: &'l InstructionLines,
        occurrence: Occurrence,
        references: &[Reference],
    ) -> ListedLine<'l> {
        let at = piece.start.at(occurrence.offset());
        let code = occurrence.code(piece.section_words(self.image));
        let mut line =
            ListedLine { at, text: table.bare_text(occurrence.id, code).into(), label: None };
        for reference in references {
            match table.instruction_in(occurrence.id, code).filter(|_| reference.form.is_operand())
            {
                Some(instruction) => {
                    let is_local =
                        |place: &Spot| self.item_at(*place).is_some_and(|it| it.0 == item);
                    line.label = reference.referent.place(self.image).filter(is_local);
                    let name = line.label.map_or_else(
                        || self.name(reference.referent),
                        |_| LABEL_PLACEHOLDER.into(),
                    );
                    let mut text = String::new();
                    table.isa.print(&instruction, Some(&operand(&name, reference)), &mut text);
                    line.text = text.into();
                }
                None => line
                    .text
                    .to_mut()
                    .extend(self.relocation(reference).map(|it| format!(" // {it}"))),
            }
        }
        line
    }

    fn data(&self, piece: &Piece, references: &[Reference], lines: &mut Vec<ListedLine>) {
        let mut text = String::new();
        match self.image.bytes_from(piece.start).get(..piece.size as usize) {
            Some(bytes) => push_bytes(&mut text, bytes, 0),
            None => text = format!(".zero {}", piece.size),
        }
        let pointers = references.iter().filter_map(|it| {
            Some(format!("// at +{}: {}", it.at - piece.start.offset, self.relocation(it)?))
        });
        let all = text.lines().map(|line| line.trim().to_owned()).chain(pointers);
        lines.extend(all.map(|text| ListedLine {
            at: piece.start,
            text: text.into(),
            label: None,
        }));
    }

    fn relocation(&self, reference: &Reference) -> Option<String> {
        let is_fixed = matches!(reference.form, ReferenceForm::Fixed(_));
        (!is_fixed).then(|| {
            format!("the address of {}", operand(&self.name(reference.referent), reference))
        })
    }

    fn name(&self, referent: Referent) -> String {
        let symbol = |id: SymbolId| &*self.image.object[id].name;
        let place = match referent {
            Referent::Nothing => return "0".into(),
            Referent::Symbol(id) => return symbol(id).into(),
            Referent::Place(place) => place,
        };
        let section = &*self.image.object[place.section].name;
        match (self.item_at(place), self.image.relocations(place, 1)) {
            (Some((item, 0)), _) => self.items[item].name.into(),
            (Some((item, offset)), _) => format!("{}+{offset}", self.items[item].name),
            (None, [slot]) if section == GOT => format!("{}@got", slot.symbol.map_or("", symbol)),
            (None, _) => section.into(),
        }
    }
}

const GOT: &str = ".got";

/// Descriptors and metadata are compared by their fields, and a GOT slot goes by its symbol.
fn is_listed(image: &Image, layout: &Layout, piece: &Piece) -> bool {
    let section = &image.object[piece.start.section];
    let is_plain = section.is_allocated()
        && section.name != GOT
        && section.kind != gfxas_object::elf::SHT_NOTE;
    is_plain && piece.size != 0 && layout.kernel_headed_at(piece.start).is_none()
}

fn is_padding(image: &Image, piece: &Piece) -> bool {
    let mut bytes = image.bytes_from(piece.start).iter().take(piece.size as usize);
    bytes.all(|&byte| byte == 0) && image.relocations(piece.start, piece.size).is_empty()
}

/// The kernel, function or variable that starts with a piece.
fn name_at<'a>(image: &'a Image, layout: &Layout, piece: &Piece) -> Option<(&'a str, ItemKind)> {
    let first = layout.kernels.partition_point(|kernel| kernel.entry < Some(piece.start));
    if let Some(kernel) = layout.kernels.get(first).filter(|it| it.entry == Some(piece.start)) {
        return Some((kernel.name(image), ItemKind::Kernel));
    }
    let here = layout.symbols_in(piece).iter().take_while(|(spot, _)| *spot == piece.start);
    let mut symbols = here.map(|&(_, id)| &image.object[id]);
    let named = symbols.find(|it| matches!(it.kind, SymbolKind::Function | SymbolKind::Object))?;
    Some((&named.name, ItemKind::Function))
}

fn operand(name: &str, reference: &Reference) -> String {
    let specifier = match reference.form {
        ReferenceForm::Low => "@rel32@lo",
        ReferenceForm::High => "@rel32@hi",
        ReferenceForm::Specified(specifier) => specifier,
        _ => "",
    };
    match reference.bias {
        0 => [name, specifier].concat(),
        bias => format!("{name}{specifier}{bias:+}"),
    }
}
