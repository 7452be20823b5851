//! Makes a descriptor's printed SGPR count cover the registers that its kernel names.
//!
//! Before gfx10, a descriptor holds only the sum of the numbered SGPRs and the reserved ones. The
//! printed block assumes the default reservations, and gives them up if the code needs the room.

use std::cmp::Reverse;

use gfxas_object::descriptor::{Directives, Field};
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
    order.sort_by_key(|&index| Reverse(scans[index].sgprs));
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

/// Gives up reservations until the block declares `named` SGPRs, as far as its bytes stay the same.
pub fn make_room(block: &mut Directives, named: u64) {
    let target = block.target();
    for reservation in [Field::ReserveFlatScratch, Field::ReserveVcc] {
        let declared = block.value(Field::NextFreeSgpr);
        if declared >= named || !reservation.exists_on(target.processor) {
            continue;
        }
        let mut trial = block.clone();
        trial.set(reservation, 0);
        let freed = block.total_sgprs() - trial.total_sgprs();
        trial.set(Field::NextFreeSgpr, (declared + freed).min(target.addressable_sgprs().into()));
        if freed > 0 && trial.check().is_ok() && trial.encode() == block.encode() {
            *block = trial;
        }
    }
}
