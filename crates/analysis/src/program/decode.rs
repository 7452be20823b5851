//! From the bytes of code sections to instructions.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use gfxas_isa::{Instruction, Isa, Traits};
use gfxas_object::image::{Image, Spot};
use gfxas_target::{Target, WaveSize};

use super::{Decoded, NO_NEXT, Program};
use crate::{CodeRange, Operand};

/// `s_nop 0`, which has these bytes on every processor.
const NOP: [u8; 4] = 0xbf80_0000_u32.to_le_bytes();

/// The instruction set as the hardware reads it, which from gfx11 has register halves.
pub fn isa_for(target: &Target, wave: WaveSize) -> Isa {
    let mut target = *target;
    target.wave = wave;
    target.true16 = Some(target.processor.version.major >= 11);
    Isa::new(&target)
}

impl Program {
    pub(super) fn decode(
        &mut self,
        image: &Image,
        ranges: &[CodeRange],
        written: &[(Spot, Instruction)],
    ) {
        let words = ranges.iter().map(|it| (it.end - it.start.offset) as usize / 4).sum();
        self.ops.reserve(words);
        ranges.iter().for_each(|range| self.decode_range(image, range, written));
    }

    /// Data between instructions may look like an instruction that covers the next label, so the
    /// labels of forward branches set the decoder right again.
    fn decode_range(&mut self, image: &Image, range: &CodeRange, written: &[(Spot, Instruction)]) {
        let &CodeRange { start, end, wave } = range;
        let isa = isa_for(&image.target, wave);
        let data = &image.object[start.section].data;
        let mut labels = BinaryHeap::new();
        let (mut offset, mut is_reached) = (start.offset, true);
        while offset + 4 <= end {
            while labels.peek().is_some_and(|&Reverse(label)| label <= offset) {
                labels.pop();
                is_reached = true;
            }
            let label = labels.peek().filter(|_| !is_reached);
            let limit = label.map_or(end, |&Reverse(label)| end.min(label));
            let (spot, code) = (start.at(offset), &data[offset as usize..limit as usize]);
            let Some(mut instruction) = isa.decode_lenient(code) else {
                offset += self.push_unknown(&isa, spot, wave, code);
                continue;
            };
            if instruction.traits().has(Traits::IMAGE)
                && let Ok(index) = written.binary_search_by_key(&spot, |it| it.0)
            {
                instruction = written[index].1;
            }
            let pushed = self.push(&isa, instruction, spot, wave);
            let traits = pushed.traits;
            offset = pushed.end().offset;
            if is_reached && let Some(distance @ 1..) = instruction.branch_offset() {
                labels.push(Reverse(offset + distance as u64));
            }
            is_reached &= !traits.has(NO_NEXT);
            self.all_traits = self.all_traits | traits;
        }
    }

    /// Adds a stand-in with no traits and no operands, so that paths go on past the unknown words.
    /// Gives their size in bytes.
    fn push_unknown(&mut self, isa: &Isa, spot: Spot, wave: WaveSize, code: &[u8]) -> u64 {
        let stand_in = isa.decode(&NOP).expect("every processor has s_nop");
        let pushed = self.push(isa, stand_in, spot, wave);
        pushed.traits = Traits::EMPTY;
        pushed.words = isa.encoded_length(code).map_or(1, |bytes| bytes / 4) as u8;
        4 * u64::from(pushed.words)
    }

    #[inline]
    fn push(
        &mut self,
        isa: &Isa,
        instruction: Instruction,
        spot: Spot,
        wave: WaveSize,
    ) -> &mut Decoded {
        let (traits, first) = (instruction.traits(), self.operands.len());
        isa.registers(&instruction).for_each(|used| self.operands.push(Operand::new(used, traits)));
        self.ops.push_mut(Decoded {
            instruction,
            traits,
            section: spot.section,
            offset: spot.offset as u32,
            words: instruction.words().len() as u8,
            first_operand: first as u32,
            operand_count: (self.operands.len() - first) as u8,
            wave,
            starts_afresh: false,
            ends_block: false,
        })
    }
}
