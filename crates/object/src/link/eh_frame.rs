//! Joins the `.eh_frame` sections of the inputs, as ld.lld does.
//!
//! Such a section is a list of records. A frame description entry (FDE) describes one function, and
//! points back at a common information entry (CIE). The output has each distinct CIE once, followed
//! by its FDEs. The FDE of a function that is left out of the code object is left out too.

use gfxas_diag::Diagnostic;
use rustc_hash::FxHashMap;

use super::symbols::Symbols;
use crate::elf::records::Record;
use crate::{Relocation, Section};

/// A record's length, then zero in a CIE, or in an FDE the distance back to its CIE.
const HEADER_SIZE: usize = 2 * u32::SIZE;

/// Where each record of an input section starts, and where it went if it was kept.
#[derive(Clone, Default)]
pub(super) struct RecordMoves(Vec<(u64, Option<u64>)>);

impl RecordMoves {
    /// Where the byte at an offset of the input section went.
    pub fn moved(&self, offset: u64) -> Option<u64> {
        let after = self.0.partition_point(|&(from, _)| from <= offset);
        let (from, to) = self.0[after.checked_sub(1)?];
        Some(to?.wrapping_add(offset - from))
    }
}

/// A record that is kept, and the positions of its section and of its row in that one's moves.
struct Kept<'a> {
    bytes: &'a [u8],
    section: usize,
    row: usize,
}

/// The joined contents, and the moves of each section. A section comes with its input's position.
pub(super) fn join(
    sections: &[(usize, &Section)],
    symbols: &Symbols,
    kept_sections: &[Vec<bool>],
) -> Result<(Vec<u8>, Vec<RecordMoves>), Diagnostic> {
    let mut moves = vec![RecordMoves::default(); sections.len()];
    // Each list is a CIE and its FDEs.
    let mut lists: Vec<Vec<Kept>> = Vec::new();
    let mut distinct_cies = FxHashMap::default();
    for (position, &(input, section)) in sections.iter().enumerate() {
        let damaged = |what: &str| symbols.inputs[input].error(format!("in `.eh_frame`, {what}"));
        let mut relocations: Vec<&Relocation> = section.relocations.iter().collect();
        relocations.sort_by_key(|relocation| relocation.offset);
        let (mut start, mut own_cies) = (0, FxHashMap::default());
        while let Some(length) = u32::at(&section.data, start).filter(|&length| length != 0) {
            let bytes = section.data[start..].get(..u32::SIZE + length as usize);
            let bytes = bytes.filter(|bytes| bytes.len() >= HEADER_SIZE);
            let bytes = bytes.ok_or_else(|| damaged("a record has a wrong length"))?;
            let first = relocations.get(relocations.partition_point(|it| it.offset < start as u64));
            let first = first.filter(|it| it.offset < (start + bytes.len()) as u64);
            // In a CIE this is the personality routine, and in an FDE the function.
            let named = first.and_then(|it| it.symbol).map(|id| symbols.reference(input, id));
            let record = Kept { bytes, section: position, row: moves[position].0.len() };
            match u32::take(&mut &bytes[u32::SIZE..]) as usize {
                0 => {
                    let list = *distinct_cies.entry((bytes, named)).or_insert_with(|| {
                        lists.push(vec![record]);
                        lists.len() - 1
                    });
                    own_cies.insert(start, list);
                }
                distance => {
                    let cie = (start + u32::SIZE).checked_sub(distance);
                    let list = cie.and_then(|cie| own_cies.get(&cie));
                    let list = *list.ok_or_else(|| damaged("an FDE points at no CIE"))?;
                    if named.is_some_and(|it| symbols.is_in_kept_section(it, kept_sections)) {
                        lists[list].push(record);
                    }
                }
            }
            moves[position].0.push((start as u64, None));
            start += bytes.len();
        }
        moves[position].0.push((start as u64, None));
    }
    Ok((write(&lists, &mut moves), moves))
}

fn write(lists: &[Vec<Kept>], moves: &mut [RecordMoves]) -> Vec<u8> {
    let mut out = Vec::new();
    for list in lists {
        let cie_start = out.len();
        for record in list {
            let start = out.len();
            moves[record.section].0[record.row].1 = Some(start as u64);
            out.extend_from_slice(record.bytes);
            if start != cie_start {
                let pointer = start + u32::SIZE;
                ((pointer - cie_start) as u32).put_at(&mut out, pointer);
            }
        }
    }
    // A length of zero ends the list.
    0u32.put(&mut out);
    out
}
