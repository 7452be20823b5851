//! The instructions of a binary as values, for programs that do not want to parse source.

use serde::Serialize;

use crate::layout::Content;
use crate::plan::Plan;
use crate::reference::ReferenceForm;

/// One instruction of a binary.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Instruction {
    /// The address. Before linking, this is the offset in its section.
    pub address: u64,
    /// The size in bytes.
    pub size: u32,
    /// The text, with numbers where source would have labels. An unknown instruction is a `.long`.
    pub text: String,
    /// The address that a branch or `s_call_b64` goes to.
    pub branch_target: Option<u64>,
}

pub fn all(plan: &Plan) -> impl Iterator<Item = Instruction> {
    let code = plan.pieces().filter(|(_, piece)| piece.content == Content::Code);
    code.flat_map(move |(index, piece)| {
        let (scan, image) = (&plan.scans[index], &plan.image);
        let lines = &plan.tables[scan.table];
        scan.occurrences.iter().map(move |occurrence| {
            let (at, size) = (piece.start.at(occurrence.offset()), lines[occurrence.id].size());
            let address = image.address(at);
            let branch_target = lines.instruction(occurrence.id).and_then(|instruction| {
                let distance = instruction.branch_offset()?;
                let first = scan.references.partition_point(|it| it.at < at.offset);
                let own = scan.references.get(first).filter(|it| it.at == at.offset);
                // Until it is linked, a branch to a symbol holds no distance.
                match own.filter(|it| it.form == ReferenceForm::Branch) {
                    Some(it) => {
                        image.address(it.referent.place(image)?).checked_add_signed(it.bias)
                    }
                    None => address.checked_add(size)?.checked_add_signed(distance),
                }
            });
            let text = lines.bare_text(occurrence.id, occurrence.code(piece.section_words(image)));
            Instruction { address, size: size as u32, text, branch_target }
        })
    })
}
