//! What the instructions of a piece refer to: branch targets, addresses and relocations.

use gfxas_analysis::address::{self, Offset, PcUse, signed_literal};
use gfxas_isa::Traits;
use gfxas_object::{Relocation, RelocationKind};
use rustc_hash::FxHashMap;

use super::Occurrence;
use crate::layout::{Layout, Piece};
use crate::lines::{Fidelity, InstructionLines, Line};
use crate::reference::{Reference, ReferenceForm, is_blank};
use gfxas_object::image::{Image, Spot};

const BRANCH_LEAVES: &str = "this branch leaves its section";
const WOULD_BE_PADDED: &str = "gfx10.1 misreads this offset, and a label would bring an `s_nop`";
const NOT_AN_OPERAND: &str = "this offset has an encoding that cannot hold a label";
const PC_NOT_FOLLOWED: &str = "no literal offset from this program counter was found";
const PC_LEAVES: &str = "the address built here is outside the code and data";

pub struct CodeScanner<'s> {
    pub image: &'s Image<'s>,
    pub layout: &'s Layout,
    pub piece: &'s Piece,
    pub lines: &'s InstructionLines,
    pub occurrences: &'s [Occurrence],
}

/// Takes instructions up to one that may use an address, and raises `sgprs` for all of them.
#[inline(never)]
fn next_with_address(
    rest: &mut &[Occurrence],
    lines: &InstructionLines,
    sgprs: &mut u8,
) -> Option<Occurrence> {
    let (mut occurrences, mut most) = (rest.iter(), *sgprs);
    let found = occurrences.find(|occurrence| {
        let line = &lines[occurrence.id];
        most = most.max(line.sgprs);
        line.uses_addresses
    });
    (*rest, *sgprs) = (occurrences.as_slice(), most);
    found.copied()
}

impl CodeScanner<'_> {
    /// In the same pass, raises `sgprs` to the count that the instructions need.
    pub fn references(&self, sgprs: &mut u8) -> Vec<Reference> {
        let mut references = Vec::new();
        // The anchor for each instruction whose literal a relocation fills.
        let mut anchors = FxHashMap::default();
        let mut rest = self.occurrences;
        while let Some(occurrence) = next_with_address(&mut rest, self.lines, sgprs) {
            let position = self.occurrences.len() - rest.len() - 1;
            let Some(instruction) = self.lines.instruction(occurrence.id) else { continue };
            if instruction.traits().has(Traits::READS_PC) {
                self.follow(position, &mut references, &mut anchors);
            } else if self.is_relocated(occurrence) {
                continue;
            } else if instruction.branch_offset().is_some() {
                references.push(self.branch(occurrence));
            } else if instruction.traits().has(Traits::ADDS) {
                references.extend(self.jump(occurrence));
            }
        }
        for relocation in self.image.relocations(self.piece.start, self.piece.size) {
            let operand = self.relocated_operand(relocation, &anchors);
            references
                .push(operand.unwrap_or_else(|| Reference::directive(self.image, relocation)));
        }
        references
    }

    fn line(&self, occurrence: Occurrence) -> &Line {
        &self.lines[occurrence.id]
    }

    fn start(&self, occurrence: Occurrence) -> Spot {
        self.piece.start.at(occurrence.offset())
    }

    fn end(&self, occurrence: Occurrence) -> Spot {
        self.piece.start.at(occurrence.offset() + self.line(occurrence).size())
    }

    fn is_relocated(&self, occurrence: Occurrence) -> bool {
        !self.image.relocations(self.start(occurrence), self.line(occurrence).size()).is_empty()
    }

    fn within_section(&self, from: Spot, distance: i64) -> Option<Spot> {
        self.image.spot_in(from.section, from.offset.checked_add_signed(distance)?)
    }

    fn branch(&self, occurrence: Occurrence) -> Reference {
        let line = self.line(occurrence);
        let instruction = self.lines.instruction(occurrence.id);
        let distance = instruction.and_then(|it| it.branch_offset());
        let faulty = instruction.and_then(|it| self.lines.isa.faulty_branch_offset(it));
        match distance.and_then(|distance| self.within_section(self.end(occurrence), distance)) {
            Some(_) if distance == faulty => Reference::fixed(occurrence.offset(), WOULD_BE_PADDED),
            Some(place) if line.fidelity == Fidelity::Exact => {
                Reference::to(occurrence.offset(), ReferenceForm::Branch, place)
            }
            Some(_) => Reference::fixed(occurrence.offset(), NOT_AN_OPERAND),
            None => Reference::fixed(occurrence.offset(), BRANCH_LEAVES),
        }
    }

    /// `s_add_pc_i64`, which counts from its own end.
    fn jump(&self, occurrence: Occurrence) -> Option<Reference> {
        let (line, at) = (self.line(occurrence), occurrence.offset());
        if self.lines.takes_label(occurrence.id).is_none() {
            return Some(Reference::fixed(at, NOT_AN_OPERAND));
        }
        let distance = signed_literal(self.lines.instruction(occurrence.id)?)?;
        Some(match self.within_section(self.end(occurrence), distance) {
            Some(place) => Reference {
                bias: -(line.size() as i64),
                ..Reference::to(at, ReferenceForm::Distance, place)
            },
            None => Reference::fixed(at, BRANCH_LEAVES),
        })
    }

    fn follow(
        &self,
        position: usize,
        references: &mut Vec<Reference>,
        anchors: &mut FxHashMap<u64, u64>,
    ) {
        let first = position.saturating_sub(address::REACH);
        let near = &self.occurrences[first..self.occurrences.len().min(position + address::REACH)];
        let code: Vec<_> =
            near.iter().map(|&occurrence| self.lines.instruction(occurrence.id).copied()).collect();
        let getpc = self.occurrences[position];
        match address::follow_pc(&self.lines.isa, &code, position - first) {
            PcUse::Unused => {}
            PcUse::Unknown => references.push(Reference::fixed(getpc.offset(), PC_NOT_FOLLOWED)),
            PcUse::Offset(offset) => {
                let (low, high) = (near[offset.low], offset.high.map(|high| near[high]));
                if self.is_relocated(low) {
                    let halves = [Some(low), high].into_iter().flatten();
                    anchors.extend(halves.map(|half| (half.offset(), self.end(getpc).offset)));
                } else {
                    references.extend(
                        self.address(self.end(getpc), &offset, low, high).into_iter().flatten(),
                    );
                }
            }
        }
    }

    /// The literals of an address that has no relocation left.
    fn address(
        &self,
        anchor: Spot,
        offset: &Offset,
        low: Occurrence,
        high: Option<Occurrence>,
    ) -> [Option<Reference>; 2] {
        let fixed = |reason| [Some(Reference::fixed(low.offset(), reason)), None];
        let place = self.image.spot_from(anchor, offset.distance);
        let Some(place) = place.filter(|place| self.layout.is_printed(place.section)) else {
            return fixed(PC_LEAVES);
        };
        let Some(literal) = self.lines.takes_label(low.id) else {
            return fixed(NOT_AN_OPERAND);
        };
        // Only the linker knows how far apart sections are.
        let (low_form, high_form) =
            match (place.section == anchor.section, offset.is_negated, literal.is_wide) {
                (true, true, _) => (ReferenceForm::DistanceBack, None),
                (true, false, true) => (ReferenceForm::Distance, None),
                (true, false, false) => (ReferenceForm::Low, Some(ReferenceForm::High)),
                (false, true, _) => return fixed(NOT_AN_OPERAND),
                (false, false, true) => (ReferenceForm::Specified("@rel64"), None),
                (false, false, false) => (
                    ReferenceForm::Specified("@rel32@lo"),
                    Some(ReferenceForm::Specified("@rel32@hi")),
                ),
            };
        let holds_high_half = |occurrence: &Occurrence| {
            self.lines.instruction(occurrence.id).and_then(signed_literal)
                == Some(offset.distance >> 32)
                && self.lines.takes_label(occurrence.id).is_some()
                && !self.is_relocated(*occurrence)
        };
        let reference = |occurrence: Occurrence, form, bias| Reference {
            bias,
            anchor: Some(anchor.offset),
            ..Reference::to(occurrence.offset(), form, place)
        };
        let high = high.filter(holds_high_half).zip(high_form);
        [
            Some(reference(low, low_form, offset.bias)),
            high.map(|(occurrence, form)| reference(occurrence, form, 0)),
        ]
    }

    /// A relocation as the operand that asks for it.
    fn relocated_operand(
        &self,
        relocation: &Relocation,
        anchors: &FxHashMap<u64, u64>,
    ) -> Option<Reference> {
        let before =
            self.occurrences.partition_point(|occurrence| occurrence.offset() <= relocation.offset);
        let occurrence = *self.occurrences[..before].last()?;
        let (line, at) = (self.line(occurrence), occurrence.offset());
        let [_] = self.image.relocations(self.start(occurrence), line.size()) else { return None };
        let (form, anchor) = if relocation.kind == RelocationKind::Rel16 {
            let is_target = self.lines.instruction(occurrence.id)?.branch_offset().is_some()
                && line.fidelity == Fidelity::Exact;
            ((is_target && relocation.offset == at).then_some(ReferenceForm::Branch)?, None)
        } else {
            let literal = self
                .lines
                .takes_label(occurrence.id)
                .filter(|it| at + it.offset == relocation.offset)?;
            let field = &self.image.bytes_from(self.start(occurrence))
                [literal.offset as usize..line.size() as usize];
            is_blank(self.image, field, relocation).then_some(())?;
            (
                ReferenceForm::in_literal(relocation.kind, literal.is_wide)?,
                anchors.get(&at).copied(),
            )
        };
        let slack = anchor.map_or(0, |anchor| relocation.offset.wrapping_sub(anchor) as i64);
        let reference = Reference::relocated(self.image, relocation, form, slack);
        reference.form.is_operand().then_some(Reference { at, anchor, ..reference })
    }
}
