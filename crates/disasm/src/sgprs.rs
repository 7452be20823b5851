//! Finds the SGPRs that each kernel names, so that its printed descriptor can cover them.

use std::cmp::Reverse;

use gfxas_object::image::Image;
use gfxas_object::{SymbolId, SymbolKind};

use crate::layout::{Content, Layout};
use crate::scan::Scan;

/// For each piece, the SGPRs that it names together with all the code that it leads to.
pub fn reachable(image: &Image, layout: &Layout, scans: &[Scan]) -> Vec<u8> {
    let mut sources = vec![Vec::new(); scans.len()];
    for (index, (piece, scan)) in layout.pieces.iter().zip(scans).enumerate() {
        let places = scan.references.iter().filter_map(|it| it.referent.place(image));
        let outside =
            places.filter(|&place| !piece.holds(place) && layout.is_printed(place.section));
        outside.for_each(|place| sources[layout.piece_at(place)].push(index));
        let is_function = |&(_, id): &(_, SymbolId)| image.object[id].kind == SymbolKind::Function;
        if piece.content == Content::Code
            && piece.start.offset != 0
            && !layout.symbols_in(piece).iter().any(is_function)
        {
            sources[index].push(index - 1);
        }
    }
    // The highest count spreads first, so each piece is visited once.
    let mut order: Vec<_> = (0..scans.len()).collect();
    order.sort_unstable_by_key(|&index| Reverse(scans[index].sgprs));
    let mut counts = vec![0; scans.len()];
    for start in order {
        let (count, mut pending) = (scans[start].sgprs, vec![start]);
        while let Some(index) = pending.pop() {
            if counts[index] < count {
                counts[index] = count;
                pending.extend(&sources[index]);
            }
        }
    }
    counts
}
