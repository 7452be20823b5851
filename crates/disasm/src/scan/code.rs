//! What the instructions of a piece refer to: branch targets, addresses and relocations.

use gfxas_object::{Relocation, RelocationKind};
use rustc_hash::FxHashMap;

use super::Step;
use crate::glossary::{Entry, Glossary, Spelling};
use crate::image::{Image, Spot};
use crate::layout::{Layout, Piece};
use crate::pc::{self, Fate, Offset, Role, Tracker};
use crate::reference::{Form, Reference, is_blank};

const BRANCH_LEAVES: &str = "this branch leaves its section";
const WOULD_BE_PADDED: &str = "gfx10.1 misreads this offset, and a label would bring an `s_nop`";
const NOT_AN_OPERAND: &str = "this offset has an encoding that cannot hold a label";
const PC_NOT_FOLLOWED: &str = "no literal offset from this program counter was found";
const PC_LEAVES: &str = "the address built here is outside the code and data";

pub struct Code<'s> {
    pub image: &'s Image<'s>,
    pub layout: &'s Layout,
    pub piece: &'s Piece,
    pub glossary: &'s Glossary,
    pub steps: &'s [Step],
}

impl Code<'_> {
    pub fn references(&self) -> Vec<Reference> {
        let mut references = Vec::new();
        // The anchor for each instruction whose literal a relocation fills.
        let mut anchors = FxHashMap::default();
        for (position, &step) in self.steps.iter().enumerate() {
            match self.entry(step).role {
                Role::Branch | Role::AddPc if self.is_relocated(step) => {}
                Role::Branch => references.push(self.branch(step)),
                Role::AddPc => references.extend(self.jump(step)),
                Role::GetPc => self.follow(position, &mut references, &mut anchors),
                _ => {}
            }
        }
        for relocation in self.image.relocations(self.piece.start, self.piece.size) {
            let operand = self.relocated_operand(relocation, &anchors);
            references
                .push(operand.unwrap_or_else(|| Reference::directive(self.image, relocation)));
        }
        references
    }

    fn entry(&self, step: Step) -> &Entry {
        &self.glossary[step.entry]
    }

    fn start(&self, step: Step) -> Spot {
        self.piece.start.at(step.offset())
    }

    fn end(&self, step: Step) -> Spot {
        self.piece.start.at(step.offset() + self.entry(step).size())
    }

    fn is_relocated(&self, step: Step) -> bool {
        !self.image.relocations(self.start(step), self.entry(step).size()).is_empty()
    }

    fn within_section(&self, from: Spot, distance: i64) -> Option<Spot> {
        self.image.spot_in(from.section, from.offset.checked_add_signed(distance)?)
    }

    fn branch(&self, step: Step) -> Reference {
        let entry = self.entry(step);
        let instruction = self.glossary.instruction(step.entry);
        let distance = instruction.and_then(|it| it.branch_offset());
        let faulty = instruction.and_then(|it| self.glossary.isa.faulty_branch_offset(&it));
        match distance.and_then(|distance| self.within_section(self.end(step), distance)) {
            Some(_) if distance == faulty => Reference::fixed(step.offset(), WOULD_BE_PADDED),
            Some(place) if entry.spelling == Spelling::Exact => {
                Reference::to(step.offset(), Form::Branch, place)
            }
            Some(_) => Reference::fixed(step.offset(), NOT_AN_OPERAND),
            None => Reference::fixed(step.offset(), BRANCH_LEAVES),
        }
    }

    /// `s_add_pc_i64`, which counts from its own end.
    fn jump(&self, step: Step) -> Option<Reference> {
        let (entry, at) = (self.entry(step), step.offset());
        if self.glossary.takes_label(step.entry).is_none() {
            return Some(Reference::fixed(at, NOT_AN_OPERAND));
        }
        let distance = pc::signed_literal(&self.glossary.instruction(step.entry)?)?;
        Some(match self.within_section(self.end(step), distance) {
            Some(place) => Reference {
                bias: -(entry.size() as i64),
                ..Reference::to(at, Form::Distance, place)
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
        let first = position.saturating_sub(pc::REACH);
        let near = &self.steps[first..self.steps.len().min(position + pc::REACH)];
        let code: Vec<_> = near.iter().map(|&step| self.glossary.instruction(step.entry)).collect();
        let getpc = self.steps[position];
        match (Tracker { isa: &self.glossary.isa, code: &code }).follow(position - first) {
            Fate::Unused => {}
            Fate::Unknown => references.push(Reference::fixed(getpc.offset(), PC_NOT_FOLLOWED)),
            Fate::Offset(offset) => {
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
        low: Step,
        high: Option<Step>,
    ) -> [Option<Reference>; 2] {
        let fixed = |reason| [Some(Reference::fixed(low.offset(), reason)), None];
        let place = self.image.spot_from(anchor, offset.distance);
        let Some(place) = place.filter(|place| self.layout.is_printed(place.section)) else {
            return fixed(PC_LEAVES);
        };
        let Some(literal) = self.glossary.takes_label(low.entry) else {
            return fixed(NOT_AN_OPERAND);
        };
        // Only the linker knows how far apart sections are.
        let (low_form, high_form) =
            match (place.section == anchor.section, offset.is_negated, literal.is_wide) {
                (true, true, _) => (Form::DistanceBack, None),
                (true, false, true) => (Form::Distance, None),
                (true, false, false) => (Form::Low, Some(Form::High)),
                (false, true, _) => return fixed(NOT_AN_OPERAND),
                (false, false, true) => (Form::Specified("@rel64"), None),
                (false, false, false) => {
                    (Form::Specified("@rel32@lo"), Some(Form::Specified("@rel32@hi")))
                }
            };
        let holds_high_half = |step: &Step| {
            self.glossary.instruction(step.entry).as_ref().and_then(pc::signed_literal)
                == Some(offset.distance >> 32)
                && self.glossary.takes_label(step.entry).is_some()
                && !self.is_relocated(*step)
        };
        let reference = |step: Step, form, bias| Reference {
            bias,
            anchor: Some(anchor.offset),
            ..Reference::to(step.offset(), form, place)
        };
        let high = high.filter(holds_high_half).zip(high_form);
        [
            Some(reference(low, low_form, offset.bias)),
            high.map(|(step, form)| reference(step, form, 0)),
        ]
    }

    /// A relocation as the operand that asks for it.
    fn relocated_operand(
        &self,
        relocation: &Relocation,
        anchors: &FxHashMap<u64, u64>,
    ) -> Option<Reference> {
        let before = self.steps.partition_point(|step| step.offset() <= relocation.offset);
        let step = *self.steps[..before].last()?;
        let (entry, at) = (self.entry(step), step.offset());
        let [_] = self.image.relocations(self.start(step), entry.size()) else { return None };
        let (form, anchor) = if relocation.kind == RelocationKind::Rel16 {
            let is_target = entry.role == Role::Branch && entry.spelling == Spelling::Exact;
            ((is_target && relocation.offset == at).then_some(Form::Branch)?, None)
        } else {
            let literal = self
                .glossary
                .takes_label(step.entry)
                .filter(|it| at + it.offset == relocation.offset)?;
            let field = &self.image.bytes_from(self.start(step))
                [literal.offset as usize..entry.size() as usize];
            is_blank(self.image, field, relocation).then_some(())?;
            (Form::in_literal(relocation.kind, literal.is_wide)?, anchors.get(&at).copied())
        };
        let slack = anchor.map_or(0, |anchor| relocation.offset.wrapping_sub(anchor) as i64);
        let reference = Reference::relocated(self.image, relocation, form, slack);
        reference.form.is_operand().then_some(Reference { at, anchor, ..reference })
    }
}
