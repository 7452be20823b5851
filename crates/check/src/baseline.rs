//! Tells the findings that an edit added from those that were there before it.
//!
//! Addresses and line numbers move, so a finding is known by its rule and by the mnemonics and
//! registers of its instructions. Where several look alike, their neighbours decide which is new.

use std::hash::{BuildHasher, Hash};

use gfxas_analysis::OpId;
use gfxas_isa::Traits;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::violation::{Subject, Violation};
use crate::waits::ANY_WAIT;
use crate::{Checker, Report};

/// How many instructions on each side are a finding's neighbours, and how far away they may be.
const NEIGHBOURS: usize = 2;
const REACH: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fingerprint {
    own: u64,
    with_neighbours: u64,
}

impl Fingerprint {
    pub fn new(checker: &Checker, violation: &Violation) -> Self {
        let shape = |subject| match subject {
            Subject::Op(id) => shape_of(checker, id),
            Subject::Kernel(_, field) => hash(field.directive()),
            Subject::Metadata => 0,
        };
        let related = violation.notes.first().map(|note| shape(note.0));
        let processor = checker.image.target.processor.name;
        let own = hash((
            processor,
            violation.rule.name,
            violation.level,
            shape(violation.subject),
            related,
        ));
        let neighbours = match violation.op() {
            Some(id) => {
                let after = id + 1..checker.program.len();
                hash((neighbours(checker, (0..id).rev()), neighbours(checker, after)))
            }
            None => hash(&violation.message),
        };
        Self { own, with_neighbours: hash((own, neighbours)) }
    }
}

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

fn shape_of(checker: &Checker, id: OpId) -> u64 {
    let op = checker.program.op(id);
    op.operands.iter().fold(hash(op.instruction.name()), |all, it| hash((all, it.register)))
}

fn neighbours(checker: &Checker, ids: impl Iterator<Item = OpId>) -> u64 {
    let is_work = |&id: &OpId| !checker.program.traits(id).has(ANY_WAIT | Traits::NOP);
    let nearest = ids.take(REACH).filter(is_work).take(NEIGHBOURS);
    nearest.fold(0, |all, id| hash((all, shape_of(checker, id))))
}

/// The findings of an earlier version of some code. The default has none.
///
/// It is made from the reports of that version, which may be a source or a binary:
/// `Baseline::from_iter([&old_report])`.
#[derive(Debug, Clone, Default)]
pub struct Baseline {
    /// How many findings have each hash, with neighbours or without.
    counts: FxHashMap<u64, usize>,
}

impl<'a> FromIterator<&'a Report> for Baseline {
    fn from_iter<I: IntoIterator<Item = &'a Report>>(reports: I) -> Self {
        let mut counts = FxHashMap::default();
        for print in reports.into_iter().flat_map(|report| &report.fingerprints) {
            for hash in [print.own, print.with_neighbours] {
                *counts.entry(hash).or_default() += 1;
            }
        }
        Self { counts }
    }
}

impl Baseline {
    /// Whether each of these findings was there before. Each earlier finding stands for one.
    pub(crate) fn holds(&self, prints: &[Fingerprint]) -> Vec<bool> {
        let mut taken = FxHashMap::<u64, usize>::default();
        let mut take = |hash: u64| {
            let Some(&count) = self.counts.get(&hash) else { return false };
            let taken = taken.entry(hash).or_default();
            *taken += 1;
            *taken <= count
        };
        let in_place: Vec<_> =
            prints.iter().map(|it| take(it.with_neighbours) && take(it.own)).collect();
        prints.iter().zip(in_place).map(|(print, is_known)| is_known || take(print.own)).collect()
    }
}
