//! Everything that printing needs, worked out once: pieces, references, labels and names.

use gfxas_diag::Diagnostic;
use gfxas_isa::UnusedBits;
use gfxas_object::{Binding, Place, Section, SectionId, Symbol, SymbolId, SymbolKind, Visibility};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::dialect::InstructionDialect;
use crate::layout::{Content, Layout, Piece};
use crate::lines::{InstructionLines, unused_bits};
use crate::names::Names;
use crate::print::notes;
use crate::reference::{Reference, ReferenceForm, Referent};
use crate::scan::{Scan, Scanner};
use crate::select::{Roots, Selection};
use crate::threads::Threads;
use crate::{Options, demangle, sgprs};
use gfxas_object::image::{Image, Spot};

const MOST_WARNINGS: usize = 20;

/// A name that is defined at a place.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    /// The label of the address that an `s_getpc_b64` gives.
    Anchor,
    Symbol(SymbolId),
    Label,
}

#[derive(Debug)]
pub struct Plan<'a> {
    pub image: Image<'a>,
    pub options: Options,
    pub layout: Layout,
    pub names: Names,
    /// The demangled names of the functions.
    pub declarations: FxHashMap<SymbolId, String>,
    /// One for each piece.
    pub scans: Vec<Scan>,
    /// The lines of the instructions, for each dialect, wave size and thread.
    pub tables: Vec<InstructionLines>,
    /// Whether some code has 16-bit operands unlike the default of its dialect.
    pub names_true16: bool,
    /// The unused bits that are said once, at the top.
    pub unused_bits: UnusedBits,
    /// For each piece, the SGPRs that its code and all that it leads to name.
    pub sgprs: Vec<u8>,
    /// The source of each section of notes, in parts of whole lines.
    pub notes: FxHashMap<SectionId, Vec<String>>,
    /// `None` where the whole object is printed.
    pub selection: Option<Selection>,
    /// In order of place.
    pub marks: Vec<(Spot, Mark)>,
    /// The symbols that can stand for their places.
    pub aliases: FxHashMap<Spot, SymbolId>,
    /// The symbols that relocations name.
    pub used: FxHashSet<SymbolId>,
    pub threads: Threads,
}

impl<'a> Plan<'a> {
    pub fn new(image: Image<'a>, options: &Options) -> Result<Self, Diagnostic> {
        let mut asked = image.target;
        asked.apply_features(&options.features)?;
        let wave = options.wave.or(Some(asked.wave)).filter(|&wave| asked.supports_wave(wave));
        let layout = Layout::new(&image, wave.unwrap_or(image.target.wave));
        let dialects = InstructionDialect::candidates(&image, options.dialect, asked.true16);
        let roots =
            (!options.kernels.is_empty()).then(|| Roots::named(&image, &layout, &options.kernels));
        let roots = roots.transpose()?;

        let scanner = Scanner::new(&image, &layout)?;
        let threads = scanner.threads;
        let read_code = || {
            let (mut scans, mut tables) = scanner.decode(&dialects);
            let unused_bits = unused_bits::habits(&tables, &scans);
            if !unused_bits.is_empty() {
                tables = threads.map(tables, |table| table.respelt(&unused_bits));
            }
            scanner.find_references(&mut scans, &tables);
            (scans, tables, unused_bits)
        };
        let read_rest = || {
            let notes = notes::sections(&image, &layout, roots.as_ref());
            (notes, Names::new(&image, &layout), declarations(&image, &layout, threads))
        };
        let ((scans, tables, unused_bits), (notes, names, declarations)) =
            threads.join(read_code, read_rest);
        let sgprs = sgprs::reachable(&image, &layout, &scans);
        let selection = roots.map(|roots| Selection::reached_from(&roots, &image, &layout, &scans));
        let (options, marks, aliases) = (options.clone(), Vec::new(), aliases(&image, &layout));
        let mut plan = Self {
            image,
            options,
            layout,
            names,
            declarations,
            scans,
            tables,
            names_true16: false,
            unused_bits,
            sgprs,
            notes,
            selection,
            marks,
            aliases,
            used: FxHashSet::default(),
            threads,
        };
        plan.forget_unprinted_referents();
        let is_unusual = |(index, _)| plan.dialect_of(index).is_some_and(|it| it.true16.is_some());
        let names_true16 = plan.pieces().any(is_unusual);
        plan.names_true16 = names_true16;
        plan.marks = plan.find_marks();
        plan.used = plan.used_symbols();
        Ok(plan)
    }

    /// The pieces that are printed, with their indices.
    pub fn pieces(&self) -> impl Iterator<Item = (usize, &Piece)> {
        let is_selected = |index: usize| self.selection.as_ref().is_none_or(|it| it.pieces[index]);
        self.layout.pieces.iter().enumerate().filter(move |(index, _)| is_selected(*index))
    }

    /// The dialect of a piece of code.
    pub fn dialect_of(&self, piece: usize) -> Option<InstructionDialect> {
        let scan = &self.scans[piece];
        (!scan.occurrences.is_empty()).then(|| self.tables[scan.table].dialect)
    }

    fn references(&self) -> impl Iterator<Item = (Spot, &Reference)> {
        self.pieces().flat_map(|(index, piece)| {
            self.scans[index]
                .references
                .iter()
                .map(|reference| (piece.start.at(reference.at), reference))
        })
    }

    /// The symbols that are no label in a printed piece, such as undefined and absolute ones.
    pub fn loose_symbols(&self) -> impl Iterator<Item = (SymbolId, &Symbol<'a>)> {
        let is_loose = |(id, symbol): &(SymbolId, &Symbol)| {
            let is_wanted = self.selection.as_ref().is_none_or(|it| it.symbols.contains(id));
            is_wanted
                && match symbol.place {
                    _ if symbol.kind == SymbolKind::Section => false,
                    Place::Section(id) => {
                        self.layout.is_printed(id) && self.image.spot_of(symbol).is_none()
                    }
                    _ => true,
                }
        };
        (0..).map(SymbolId).zip(&self.image.object.symbols).filter(is_loose)
    }

    /// A relocation into a section that is left out has nothing to name.
    fn forget_unprinted_referents(&mut self) {
        let home = |referent| match referent {
            Referent::Place(Spot { section, .. }) => Place::Section(section),
            Referent::Symbol(id) => self.image.object[id].place,
            Referent::Nothing => Place::Absolute,
        };
        for reference in self.scans.iter_mut().flat_map(|scan| &mut scan.references) {
            if matches!(home(reference.referent), Place::Section(id) if !self.layout.is_printed(id))
            {
                *reference = Reference::fixed(
                    reference.at,
                    "a relocation here is dropped with the section that it names",
                );
            }
        }
    }

    fn used_symbols(&self) -> FxHashSet<SymbolId> {
        let named = |(_, reference): (Spot, &Reference)| match reference.referent {
            Referent::Symbol(id) => Some(id),
            _ => None,
        };
        self.references().filter_map(named).collect()
    }

    fn find_marks(&self) -> Vec<(Spot, Mark)> {
        let label = |place| (!self.aliases.contains_key(&place)).then_some((place, Mark::Label));
        let mut marks: Vec<_> =
            self.layout.symbols.iter().map(|&(spot, id)| (spot, Mark::Symbol(id))).collect();
        let of_piece = |(index, piece): (usize, &Piece)| {
            let mut own = Vec::new();
            for reference in &self.scans[index].references {
                own.extend(reference.anchor.map(|anchor| (piece.start.at(anchor), Mark::Anchor)));
                if let Referent::Place(place) = reference.referent {
                    own.extend(label(place));
                }
            }
            own.sort_unstable_by_key(|mark| mark.0.offset);
            own.dedup();
            own
        };
        marks.extend(self.threads.map(self.pieces(), of_piece).into_iter().flatten());
        let described =
            self.image.object.sections.iter().filter_map(|section: &Section| section.linked_to);
        let homes = self.loose_symbols().filter_map(|(_, symbol)| match symbol.place {
            Place::Section(id) => Some(id),
            _ => None,
        });
        marks.extend(
            described.chain(homes).filter_map(|section| label(Spot { section, offset: 0 })),
        );
        // Most pieces refer only to themselves, and this sort is quick on runs that are in order.
        marks.sort();
        marks.dedup();
        marks
    }

    /// One warning for each address that stays a number.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let mut fixed = self.references().filter_map(|(at, reference)| match reference.form {
            ReferenceForm::Fixed(reason) => Some((at, reason)),
            _ => None,
        });
        let warning = |(at, reason): (Spot, &str)| {
            let (section, address) = (&self.image.object[at.section].name, self.image.address(at));
            Diagnostic::warning(format!(
                "{section} at {address:#x}: {reason}, so an edit can break it"
            ))
            .with_code("fixed-address")
        };
        let mut warnings: Vec<_> = fixed.by_ref().take(MOST_WARNINGS).map(warning).collect();
        if let more @ 1.. = fixed.count() {
            warnings.push(Diagnostic::warning(format!(
                "{more} more addresses are fixed; each has a comment at its line"
            )));
        }
        warnings
    }
}

/// Done beside the reading of code, this keeps a thread from a job that is cheapest on one alone.
fn declarations(image: &Image, layout: &Layout, threads: Threads) -> FxHashMap<SymbolId, String> {
    let ids = layout.symbols.iter().map(|&(_, id)| id);
    let functions = ids.filter(|&id| image.object[id].kind == SymbolKind::Function);
    let declaration = |id: SymbolId| Some((id, demangle::declaration(&image.object[id].name)?));
    threads.map(functions, declaration).into_iter().flatten().collect()
}

/// A symbol can stand for its place if naming it brings in no relocation that the file lacks.
fn aliases(image: &Image, layout: &Layout) -> FxHashMap<Spot, SymbolId> {
    let stays_here = |symbol: &Symbol| match symbol.binding {
        Binding::Local => true,
        Binding::Global => image.object.linked && symbol.visibility != Visibility::Default,
        Binding::Weak | Binding::Unique => false,
    };
    let is_header =
        |spot| matches!(layout.pieces[layout.piece_at(spot)].content, Content::Header(_));
    // The first symbol at a place wins.
    let usable = layout
        .symbols
        .iter()
        .rev()
        .filter(|&&(spot, id)| stays_here(&image.object[id]) && !is_header(spot));
    usable.copied().collect()
}
