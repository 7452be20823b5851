//! The instructions of a binary as values, for programs that do not want to parse source.

use serde::Serialize;

use crate::plan::Plan;
use crate::reference::{Form, Referent};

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
    plan.pieces().flat_map(move |(index, piece)| {
        let (scan, image) = (&plan.scans[index], &plan.image);
        let glossary = &plan.glossaries[scan.glossary];
        scan.steps.iter().map(move |step| {
            let (at, size) = (piece.start.at(step.offset()), glossary[step.entry].size());
            let address = image.address(at);
            let branch_target = glossary.instruction(step.entry).and_then(|instruction| {
                let distance = instruction.branch_offset()?;
                let first = scan.references.partition_point(|it| it.at < at.offset);
                let own = scan.references.get(first).filter(|it| it.at == at.offset);
                // Until it is linked, a branch to a symbol holds no distance.
                let place =
                    match own.filter(|it| it.form == Form::Branch).map(|it| (it.referent, it.bias))
                    {
                        Some((Referent::Symbol(id), bias)) => {
                            image.spot_from(image.spot_of(&image.object[id])?, bias)?
                        }
                        Some((Referent::Place(place), _)) => place,
                        _ => return address.checked_add(size)?.checked_add_signed(distance),
                    };
                Some(image.address(place))
            });
            let text = glossary.line(step.entry).trim().to_owned();
            Instruction { address, size: size as u32, text, branch_target }
        })
    })
}
