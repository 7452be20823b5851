//! The places of statements in their sections, which become origins after layout.

use gfxas_isa::Instruction;
use gfxas_object::image::Spot;

use super::{Position, Sections};
use crate::session::{Origin, Origins, Session, Site};

/// Which list of origins a statement belongs to.
#[derive(Clone, Copy)]
pub enum Marked {
    Instruction,
    /// A list of integers, which may spell instructions.
    Integers,
    /// A statement with an error.
    Failure,
}

#[derive(Default)]
pub struct Marks {
    /// For each kind of [`Marked`] statement: its place, where it was written, and its turn.
    lists: [Vec<(Position, Site, u32)>; 3],
    /// Image instructions before gfx10, whose encodings leave out all but one address register.
    pub images: Vec<(Position, Instruction)>,
}

impl Marks {
    /// The number of instructions that have been marked.
    pub fn turn(&self) -> u32 {
        self.lists[Marked::Instruction as usize].len() as u32
    }

    /// Notes that the statement at a column starts at the current place, if origins are wanted.
    #[inline(always)]
    pub fn mark(
        &mut self,
        kind: Marked,
        column: usize,
        sections: &Sections,
        session: &mut Session,
    ) {
        if session.options.record_origins {
            self.add(kind, sections.position(), session.site(column));
        }
    }

    #[inline(never)]
    fn add(&mut self, kind: Marked, position: Position, site: Site) {
        let turn = self.turn();
        self.lists[kind as usize].push((position, site, turn));
    }

    /// The image instructions with their final places, in order.
    pub fn placed_images(&self, sections: &Sections) -> Vec<(Spot, Instruction)> {
        let placed = self.images.iter().map(|&(position, it)| (sections.spot_of(position), it));
        let mut placed: Vec<_> = placed.collect();
        placed.sort_unstable_by_key(|image| image.0);
        placed
    }

    /// Gives the marks their final places.
    pub fn place(mut self, sections: &Sections, origins: &mut Origins) {
        let lists = std::mem::take(&mut self.lists);
        [origins.instructions, origins.integer_lists, origins.failures] = lists.map(|list| {
            let placed = list.into_iter().map(|(position, site, turn)| {
                let Spot { section, offset } = sections.spot_of(position);
                Origin { section, offset, site, turn }
            });
            let mut placed: Vec<_> = placed.collect();
            placed.sort_by_key(|origin| (origin.section, origin.offset));
            placed
        });
        origins.image_instructions = self.placed_images(sections);
    }
}
