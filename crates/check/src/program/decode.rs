//! From the bytes of code sections to instructions.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use gfxas_isa::{File, Instruction, Isa, Traits};
use gfxas_object::SymbolKind;
use gfxas_object::image::{Image, Spot};
use gfxas_object::kernel::Kernel;
use gfxas_target::{Target, WaveSize};

use super::{Decoded, Program};
use crate::op::{FLAT_LIKE, Operand, Role};

const NO_NEXT: Traits = Traits::JUMP.with(Traits::INDIRECT_JUMP).with(Traits::ENDS);

/// The instruction set as the hardware reads it, which from gfx11 has register halves.
pub fn isa_for(target: &Target, wave: WaveSize) -> Isa {
    let mut target = *target;
    target.wave = wave;
    target.true16 = Some(target.processor.version.major >= 11);
    Isa::new(&target)
}

/// A stretch of a section, with one wave size and no header.
struct Stretch {
    start: Spot,
    end: u64,
    wave: WaveSize,
}

/// Cuts code sections where functions and kernels start, and leaves out the kernels' headers.
fn stretches(image: &Image, kernels: &[Kernel]) -> Vec<Stretch> {
    #[derive(Clone, Copy)]
    enum Mark {
        Code,
        Header,
        Kernel(WaveSize),
    }
    let wave_of = |kernel: &Kernel| kernel.wave(image.target.processor);
    let sections = image.sections().map(|(section, _)| Spot { section, offset: 0 });
    let functions = image.object.symbols.iter().filter(|it| it.kind == SymbolKind::Function);
    let starts = sections.chain(functions.filter_map(|symbol| image.spot_of(symbol)));
    let mut marks: Vec<_> = starts.map(|spot| (spot, Mark::Code)).collect();
    for kernel in kernels {
        marks.push((kernel.header_at, Mark::Header));
        let after_header = kernel.header_at.at(kernel.header_at.offset + kernel.header_size());
        marks.push((after_header, Mark::Code));
    }
    marks.extend(kernels.iter().filter_map(|it| Some((it.entry?, Mark::Kernel(wave_of(it))))));
    marks.retain(|(spot, _)| image.object[spot.section].is_code());
    // Of several marks at one place the last counts, so the sort must be stable.
    marks.sort_by_key(|&(spot, mark)| (spot, !matches!(mark, Mark::Code)));

    let mut wave = kernels.first().map_or(image.target.wave, wave_of);
    let mut stretches = Vec::new();
    for (index, &(start, mark)) in marks.iter().enumerate() {
        let next = marks.get(index + 1).filter(|(next, _)| next.section == start.section);
        let size = image.object[start.section].data.len().min(u32::MAX as usize) as u64;
        let end = next.map_or(size, |(next, _)| next.offset.min(size));
        if let Mark::Kernel(own) = mark {
            wave = own;
        }
        if start.offset < end && !matches!(mark, Mark::Header) {
            stretches.push(Stretch { start, end, wave });
        }
    }
    stretches
}

impl Program {
    pub(super) fn decode(&mut self, image: &Image, kernels: &[Kernel]) {
        let stretches = stretches(image, kernels);
        let words = stretches.iter().map(|it| (it.end - it.start.offset) as usize / 4).sum();
        self.ops.reserve(words);
        self.operands.reserve(3 * words);
        stretches.iter().for_each(|stretch| self.decode_stretch(image, stretch));
    }

    /// Words that are no instruction are skipped. Data between instructions may look like one that
    /// covers the next label, so the labels of forward branches set the decoder right again.
    fn decode_stretch(&mut self, image: &Image, &Stretch { start, end, wave }: &Stretch) {
        let isa = isa_for(&image.target, wave);
        let data = &image.object[start.section].data;
        let mut labels = BinaryHeap::new();
        let (mut offset, mut is_reached, mut high_bits) = (start.offset, true, 0);
        while offset < end {
            while labels.peek().is_some_and(|&Reverse(label)| label <= offset) {
                labels.pop();
                is_reached = true;
            }
            let label = labels.peek().filter(|_| !is_reached);
            let limit = label.map_or(end, |&Reverse(label)| end.min(label));
            let Some(instruction) = isa.decode(&data[offset as usize..limit as usize]) else {
                offset += 4;
                continue;
            };
            let traits = self.push(&isa, instruction, start.at(offset), wave, high_bits);
            offset += 4 * instruction.words().len() as u64;
            if traits.has(Traits::SETS_HIGH_BITS) {
                high_bits = instruction.words()[0] as u8;
            }
            if let Some(distance @ 1..) = instruction.branch_offset().filter(|_| is_reached) {
                labels.push(Reverse(offset + distance as u64));
            }
            is_reached &= !traits.has(NO_NEXT);
        }
    }

    fn push(
        &mut self,
        isa: &Isa,
        instruction: Instruction,
        spot: Spot,
        wave: WaveSize,
        high_bits: u8,
    ) -> Traits {
        let (traits, first) = (instruction.traits(), self.operands.len());
        isa.registers(&instruction).for_each(|used| self.operands.push(Operand::new(used, traits)));
        if high_bits != 0 {
            self.operands[first..].iter_mut().for_each(|it| extend(it, traits, high_bits));
        }
        self.ops.push(Decoded {
            instruction,
            traits,
            section: spot.section,
            offset: spot.offset as u32,
            first_operand: first as u32,
            operand_count: (self.operands.len() - first) as u8,
            wave,
            starts_afresh: false,
        });
        traits
    }
}

/// Adds the two bits that `s_set_vgpr_msb` gives for an operand's place.
fn extend(operand: &mut Operand, traits: Traits, high_bits: u8) {
    let place = match operand.role {
        Role::Src0 | Role::Address => 0,
        Role::Src1 => 1,
        Role::Data if traits.has(FLAT_LIKE | Traits::DS) => 1,
        Role::Src2 | Role::SecondData => 2,
        Role::Destination | Role::Data => 3,
        Role::ScalarOffset | Role::Other => return,
    };
    if operand.is(File::Vgpr) {
        operand.register.index += u16::from(high_bits >> (2 * place) & 3) << 8;
    }
}
