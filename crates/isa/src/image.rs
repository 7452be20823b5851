//! How many registers an image instruction's data and address take, and where their numbers lie.

use std::ops::RangeInclusive;

use crate::flags::Features;
use crate::model::{Bits, Field, Slot};
use crate::register::{File, Register};
use crate::{Instruction, Isa, Traits};

/// The first generation whose instructions name the image's dimension.
pub(crate) const FIRST_WITH_DIMENSIONS: u8 = 10;
/// The most registers that gfx10 can list.
pub(crate) const LONGEST_LIST: usize = 13;

/// A kind of image.
pub(crate) struct Dimension {
    pub name: &'static str,
    coordinates: u8,
    /// The coordinates that have a gradient.
    slopes: u8,
}

const fn dimension(name: &'static str, coordinates: u8, slopes: u8) -> Dimension {
    Dimension { name, coordinates, slopes }
}

/// In the order of their codes.
pub(crate) static DIMENSIONS: [Dimension; 8] = [
    dimension("1D", 1, 1),
    dimension("2D", 2, 2),
    dimension("3D", 3, 3),
    dimension("CUBE", 3, 2),
    dimension("1D_ARRAY", 2, 1),
    dimension("2D_ARRAY", 3, 2),
    dimension("2D_MSAA", 3, 2),
    dimension("2D_MSAA_ARRAY", 4, 2),
];

/// The number of data registers that the modifiers call for.
pub(crate) fn data_width(instruction: &Instruction, isa: &Isa) -> u8 {
    let channels = match instruction.traits().has(Traits::GATHERS) {
        true => 4,
        false => instruction.value(Field::DMASK).count_ones().max(1),
    };
    let is_packed = instruction.value(Field::D16) != 0 && !isa.has(Features::UNPACKED_D16);
    (if is_packed { channels.div_ceil(2) } else { channels } + instruction.value(Field::TFE)) as u8
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Gradients {
    None,
    Full,
    Half,
}

/// What an instruction's address holds. The tables give it as three decimal digits.
#[derive(Clone, Copy)]
pub(crate) struct Contents {
    /// Words for an offset, a bias and a comparison.
    extra: u8,
    gradients: Gradients,
    has_coordinates: bool,
    has_level: bool,
}

impl Contents {
    pub fn of(slot: &Slot) -> Self {
        let (extra, gradients, level) = (slot.arg / 100, slot.arg / 10 % 10, slot.arg % 10);
        Self {
            extra: extra as u8,
            gradients: [Gradients::None, Gradients::Full, Gradients::Half][gradients as usize],
            has_coordinates: level != 2,
            has_level: level != 0,
        }
    }

    fn words(self, dimension: &Dimension, is_16_bit: bool) -> u8 {
        let coordinates = if self.has_coordinates { dimension.coordinates } else { 0 };
        let position = coordinates + u8::from(self.has_level);
        let gradients = match self.gradients {
            Gradients::None => 0,
            Gradients::Full => 2 * dimension.slopes,
            Gradients::Half => dimension.slopes.next_multiple_of(2),
        };
        self.extra + gradients + if is_16_bit { position.div_ceil(2) } else { position }
    }

    /// The size that the dimension and `a16` call for.
    pub fn needed(self, instruction: &Instruction) -> u8 {
        let dimension = &DIMENSIONS[instruction.value(Field::DIM) as usize];
        self.words(dimension, instruction.value(Field::A16) != 0)
    }

    /// The sizes that the instruction has for some image.
    pub fn possible(self) -> RangeInclusive<u8> {
        let least = self.extra + 1 + u8::from(self.gradients != Gradients::None);
        least..=self.words(&DIMENSIONS[2], false).max(4)
    }
}

/// The widths of the register ranges that make up an address.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Widths {
    items: [u8; LONGEST_LIST],
    count: u8,
}

impl Widths {
    /// Single registers, and then one range.
    pub fn ending_in(count: u8, last: u8) -> Self {
        let mut widths = Self::default();
        (1..count).for_each(|_| widths.push(1));
        widths.push(last);
        widths
    }

    pub fn push(&mut self, width: u8) {
        if let Some(item) = self.items.get_mut(usize::from(self.count)) {
            *item = width;
            self.count += 1;
        }
    }

    pub fn as_slice(&self) -> &[u8] {
        &self.items[..self.count.into()]
    }

    /// The address of an image: as it was written, or else as the modifiers imply.
    pub fn of_image(instruction: &Instruction, slot: &Slot, isa: &Isa) -> Self {
        let contents = Contents::of(slot);
        match instruction.value(Field::ADDRESS_COUNT) as u8 {
            0 if isa.generation() < FIRST_WITH_DIMENSIONS => {
                Self::ending_in(1, *contents.possible().start())
            }
            0 => {
                let needed = contents.needed(instruction);
                let count = needed.min(list_room(instruction, isa));
                Self::ending_in(count, needed + 1 - count)
            }
            count => Self::ending_in(count, instruction.value(Field::LAST_WIDTH) as u8),
        }
    }

    /// The address of a ray, from the decimal digits in the tables. gfx10 lists every register.
    pub fn of_ray(slot: &Slot, isa: &Isa) -> Self {
        let places = (0..=slot.arg.ilog10()).rev();
        let parts = places.map(|place| (slot.arg / 10u32.pow(place) % 10) as u8);
        if isa.generation() == FIRST_WITH_DIMENSIONS {
            return Self::ending_in(parts.sum(), 1);
        }
        let mut widths = Self::default();
        parts.for_each(|width| widths.push(width));
        widths
    }

    /// The registers of an instruction's address.
    pub fn registers(
        self,
        instruction: Instruction,
        slot: &Slot,
    ) -> impl Iterator<Item = Register> {
        (0..usize::from(self.count)).map(move |index| {
            let first = place(slot, index).get(&instruction.words);
            Register::new(File::Vgpr, first as u16, self.items[index])
        })
    }
}

/// How many ranges a form's address can list.
pub(crate) fn list_room(instruction: &Instruction, isa: &Isa) -> u8 {
    match isa.generation() {
        12.. if instruction.traits().has(Traits::SAMPLER) => 4,
        12.. => 5,
        _ => 1 + 4 * instruction.value(Field::NSA) as u8,
    }
}

/// The field of one range of an address.
pub(crate) fn place(slot: &Slot, index: usize) -> Bits {
    const THIRD_WORD: u8 = 64;
    const FIFTH_ON_GFX12: u8 = 56;
    let first = slot.bits.0[0].0;
    let start = match index as u8 {
        0 => first,
        4 if first == THIRD_WORD => FIFTH_ON_GFX12,
        index if first == THIRD_WORD => THIRD_WORD + 8 * index,
        index => THIRD_WORD + 8 * (index - 1),
    };
    Bits([(start, 8), (0, 0), (0, 0)])
}

/// The ranges of a listed address after the first, which is its slot's own register.
pub(crate) fn later_addresses(
    instruction: &Instruction,
    isa: &Isa,
) -> impl Iterator<Item = Register> {
    let traits = instruction.traits();
    let slot = traits.has(Traits::IMAGE).then(|| instruction.slot(Field::VADDR)).flatten();
    let listed = slot.filter(|slot| slot.kind != crate::model::Kind::Value);
    listed.into_iter().flat_map(|slot| address(instruction, slot, isa).skip(1))
}

/// The registers of an image's or a ray's address.
pub(crate) fn address(
    instruction: &Instruction,
    slot: &Slot,
    isa: &Isa,
) -> impl Iterator<Item = Register> {
    let widths = match instruction.traits().has(Traits::BVH) {
        true => Widths::of_ray(slot, isa),
        false => Widths::of_image(instruction, slot, isa),
    };
    widths.registers(*instruction, slot)
}
