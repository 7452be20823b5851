//! Everything that printing needs, worked out once: pieces, references, labels and names.

use gfxas_diag::Diagnostic;
use gfxas_object::{Binding, Place, Section, SectionId, Symbol, SymbolId, SymbolKind, Visibility};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::glossary::Glossary;
use crate::image::{Image, Spot};
use crate::layout::{Content, Layout, Piece};
use crate::names::Names;
use crate::print::notes;
use crate::reference::{Form, Reference, Referent};
use crate::scan::{Scan, scan_all};
use crate::select::{Roots, Selection};
use crate::threads::Threads;
use crate::{Options, demangle};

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
    pub glossaries: [Glossary; 2],
    /// The source of each section of notes.
    pub notes: FxHashMap<SectionId, String>,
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
        let code = || image.object.sections.iter().filter(|section| section.is_code());
        if code().any(|section| u32::try_from(section.data.len()).is_err()) {
            return Err(Diagnostic::error("a section of code is limited to 4 GiB"));
        }
        let threads = Threads::for_code(code().map(|section| section.data.len() as u64).sum());
        let wave = options.wave.filter(|&wave| image.target.supports_wave(wave));
        let layout = Layout::new(&image, wave.unwrap_or(image.target.wave));
        let roots =
            (!options.kernels.is_empty()).then(|| Roots::named(&image, &layout, &options.kernels));
        let roots = roots.transpose()?;

        let read_code = || scan_all(&image, &layout, threads);
        let read_rest = || {
            let notes = notes::sections(&image, &layout, roots.as_ref());
            (notes, Names::new(&image, &layout), declarations(&image, &layout, threads))
        };
        let ((notes, names, declarations), (scans, glossaries)) =
            threads.join(read_rest, read_code);
        let selection = roots.map(|roots| Selection::reached_from(&roots, &image, &layout, &scans));
        let (options, marks, aliases) = (options.clone(), Vec::new(), aliases(&image, &layout));
        let mut plan = Self {
            image,
            options,
            layout,
            names,
            declarations,
            scans,
            glossaries,
            notes,
            selection,
            marks,
            aliases,
            used: FxHashSet::default(),
            threads,
        };
        plan.forget_unprinted_referents();
        plan.marks = plan.find_marks();
        plan.used = plan.used_symbols();
        Ok(plan)
    }

    /// The pieces that are printed, with their indices.
    pub fn pieces(&self) -> impl Iterator<Item = (usize, &Piece)> {
        let is_selected = |index: usize| self.selection.as_ref().is_none_or(|it| it.pieces[index]);
        self.layout.pieces.iter().enumerate().filter(move |(index, _)| is_selected(*index))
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
        let mut marks: Vec<_> =
            self.layout.symbols.iter().map(|&(spot, id)| (spot, Mark::Symbol(id))).collect();
        let mut places = Vec::new();
        for (at, reference) in self.references() {
            marks.extend(reference.anchor.map(|anchor| (at.at(anchor), Mark::Anchor)));
            if let Referent::Place(place) = reference.referent {
                places.push(place);
            }
        }
        let described =
            self.image.object.sections.iter().filter_map(|section: &Section| section.linked_to);
        let homes = self.loose_symbols().filter_map(|(_, symbol)| match symbol.place {
            Place::Section(id) => Some(id),
            _ => None,
        });
        places.extend(described.chain(homes).map(|section| Spot { section, offset: 0 }));
        marks.extend(
            places
                .into_iter()
                .filter(|it| !self.aliases.contains_key(it))
                .map(|it| (it, Mark::Label)),
        );
        marks.sort_unstable();
        marks.dedup();
        marks
    }

    /// One warning for each address that stays a number.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let mut fixed = self.references().filter_map(|(at, reference)| match reference.form {
            Form::Fixed(reason) => Some((at, reason)),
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
