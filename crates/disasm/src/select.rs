//! Picks out kernels, with all that they refer to.

use gfxas_diag::{Diagnostic, nearest};
use gfxas_object::{SymbolId, SymbolKind};
use rustc_hash::FxHashSet;

use crate::demangle;
use crate::layout::{Content, Layout};
use crate::reference::Referent;
use crate::scan::Scan;
use gfxas_object::image::Image;

/// Whether a name from the user means a symbol: as stored, or as `gfxas info` shows it, with or
/// without its template arguments and its scope.
pub fn is_called(symbol: &str, name: &str) -> bool {
    let last_word = name.split('<').next().and_then(|path| path.rsplit(':').next()).unwrap_or(name);
    let by_short_name = |short: String| {
        let untemplated = short.split('<').next().unwrap_or_default();
        short == name
            || untemplated
                .strip_suffix(name)
                .is_some_and(|scope| scope.is_empty() || scope.ends_with("::"))
    };
    // Demangling is slow, and a mangled name holds its identifiers as they are.
    symbol == name
        || symbol.contains(last_word) && demangle::short_name(symbol).is_some_and(by_short_name)
}

/// The error for a name that [`is_called`] finds among none of these.
pub fn no_such_kernel<'n>(name: &str, known: impl Iterator<Item = &'n str>) -> Diagnostic {
    let help = match nearest(name, known) {
        Some(near) => format!("did you mean `{near}`?"),
        None => "`gfxas info` lists the kernels".into(),
    };
    Diagnostic::error(format!("there is no kernel named `{name}`")).with_help(help)
}

/// The kernels and functions that the user asked for.
#[derive(Debug)]
pub struct Roots {
    /// Indices of kernels.
    pub kernels: Vec<usize>,
    functions: Vec<SymbolId>,
}

impl Roots {
    pub fn named(image: &Image, layout: &Layout, names: &[String]) -> Result<Self, Diagnostic> {
        let kernel_names = || layout.kernels.iter().map(|kernel| kernel.name(image));
        let functions = || {
            layout
                .symbols
                .iter()
                .map(|it| it.1)
                .filter(|&id| image.object[id].kind == SymbolKind::Function)
        };
        let mut roots = Self { kernels: Vec::new(), functions: Vec::new() };
        for name in names {
            let before = roots.kernels.len() + roots.functions.len();
            roots.kernels.extend(
                kernel_names().enumerate().filter(|(_, it)| is_called(it, name)).map(|it| it.0),
            );
            roots
                .functions
                .extend(functions().filter(|&id| is_called(&image.object[id].name, name)));
            if roots.kernels.len() + roots.functions.len() == before {
                return Err(no_such_kernel(name, kernel_names()));
            }
        }
        Ok(roots)
    }
}

/// A part of an object that assembles on its own.
#[derive(Debug)]
pub struct Selection {
    /// For each piece, whether it is in.
    pub pieces: Vec<bool>,
    /// The symbols that those pieces name in relocations.
    pub symbols: FxHashSet<SymbolId>,
}

impl Selection {
    pub fn reached_from(roots: &Roots, image: &Image, layout: &Layout, scans: &[Scan]) -> Self {
        let pieces = &layout.pieces;
        let mut selection =
            Self { pieces: vec![false; pieces.len()], symbols: FxHashSet::default() };
        let piece_of = |id: SymbolId| {
            let spot =
                image.spot_of(&image.object[id]).filter(|spot| layout.is_printed(spot.section));
            spot.map(|spot| layout.piece_at(spot))
        };
        let headers =
            roots.kernels.iter().map(|&index| layout.piece_at(layout.kernels[index].header_at));
        let mut pending: Vec<_> =
            headers.chain(roots.functions.iter().filter_map(|&id| piece_of(id))).collect();
        pending.extend((0..pieces.len()).filter(|&index| pieces[index].content == Content::Notes));
        while let Some(index) = pending.pop() {
            if std::mem::replace(&mut selection.pieces[index], true) {
                continue;
            }
            let piece = &pieces[index];
            pending.extend(piece.continues.then(|| index - 1));
            pending.extend(pieces.get(index + 1).filter(|next| next.continues).map(|_| index + 1));
            let entry = layout.kernel_headed_at(piece.start).and_then(|kernel| kernel.entry);
            pending.extend(entry.map(|entry| layout.piece_at(entry)));
            if piece.content == Content::Code {
                pending.extend(closing_padding(image, layout, index));
            }
            for reference in &scans[index].references {
                match reference.referent {
                    Referent::Place(spot) => pending.push(layout.piece_at(spot)),
                    Referent::Symbol(id) => {
                        selection.symbols.insert(id);
                        pending.extend(piece_of(id));
                    }
                    Referent::Nothing => {}
                }
            }
        }
        selection
    }
}

/// The words after a section's last function, which keep instruction prefetch within the code.
fn closing_padding(image: &Image, layout: &Layout, index: usize) -> Option<usize> {
    let start = layout.pieces[index].start;
    let last = layout.piece_at(start.at(image.object[start.section].size().checked_sub(1)?));
    let piece = &layout.pieces[last];
    (!piece.continues && layout.symbols_in(piece).is_empty()).then_some(last)
}
