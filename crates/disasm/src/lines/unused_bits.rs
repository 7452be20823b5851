//! Finds the unused bits that a binary's producer sets as a habit, so that they are said only once.

use std::collections::BTreeMap;

use gfxas_isa::{Masks, UnusedBits};

use super::proof::{differences, hex_list};
use super::{Fidelity, InstructionLines};
use crate::scan::Scan;

/// A bit counts as a habit if it differs from LLVM's at least this much more often than it agrees.
const LEAST_MAJORITY: i64 = 2;

/// For each mnemonic, the unused bits that mostly differ from LLVM's.
pub fn habits(tables: &[InstructionLines], scans: &[Scan]) -> UnusedBits {
    let mut habits = UnusedBits::default();
    let mut lines = tables.iter().flat_map(InstructionLines::all);
    if !lines.any(|(_, line)| line.fidelity == Fidelity::UnusedBitsFlipped) {
        return habits;
    }
    for ((name, suffix), counts) in count_patterns(tables, scans) {
        let is_habit = |word: usize, bit: u32| {
            let relevant = counts.iter().filter(|(pattern, _)| pattern.unused[word] & bit != 0);
            let vote = |(pattern, &count): (&Pattern, &i64)| {
                if pattern.flipped[word] & bit != 0 { count } else { -count }
            };
            relevant.map(vote).sum::<i64>() >= LEAST_MAJORITY
        };
        let mask =
            |word| (0..u32::BITS).map(|place| 1 << place).filter(|&bit| is_habit(word, bit)).sum();
        let mut masks: Vec<u32> = (0..Masks::default().len()).map(mask).collect();
        while masks.pop_if(|mask| *mask == 0).is_some() {}
        if !masks.is_empty() {
            habits.insert(&format!("{name}{suffix}"), &masks);
        }
    }
    habits
}

/// The directives that state the habits.
pub fn directives(habits: &UnusedBits) -> impl Iterator<Item = String> {
    habits
        .iter()
        .map(|(mnemonic, masks)| format!(".gfxas_unused_bits {mnemonic}, {}", hex_list(masks, 0)))
}

type Mnemonic = (&'static str, &'static str);

/// The bits that an instruction leaves unused, and those of them that differ from LLVM's.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Pattern {
    unused: Masks,
    flipped: Masks,
}

/// How often each mnemonic occurs with each pattern.
fn count_patterns(
    tables: &[InstructionLines],
    scans: &[Scan],
) -> BTreeMap<Mnemonic, BTreeMap<Pattern, i64>> {
    let mut uses: Vec<_> = tables.iter().map(|table| vec![0; table.decoded.len()]).collect();
    for scan in scans {
        scan.occurrences.iter().for_each(|it| uses[scan.table][it.id.index()] += 1);
    }
    let mut counts = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (table, uses) in tables.iter().zip(uses) {
        for ((decoded, line), count) in table.all().zip(uses) {
            let Some(instruction) = decoded.instruction() else { continue };
            if line.fidelity <= Fidelity::UnusedBitsFlipped {
                let mut pattern =
                    Pattern { unused: table.isa.unused_bits(instruction), ..Pattern::default() };
                let normal = table.isa.normalized(instruction);
                let flipped = differences(normal.words(), instruction.words());
                pattern.flipped.iter_mut().zip(flipped).for_each(|(word, mask)| *word = mask);
                let of_mnemonic =
                    counts.entry((instruction.name(), instruction.suffix())).or_default();
                *of_mnemonic.entry(pattern).or_default() += count;
            }
        }
    }
    counts
}
