//! Compares what kernels use with what their descriptors and metadata declare.

pub mod code;
pub mod last_vgpr;
pub mod launch;
pub mod metadata;

use gfxas_analysis::{BlockId, Usage};
use gfxas_object::descriptor::Field;
use gfxas_object::kernel::Kernel;

use crate::violation::{Subject, Violation};
use crate::{Allocation, Checker};

/// A kernel, with what it has and what it uses.
struct Survey<'a> {
    checker: &'a Checker<'a>,
    index: usize,
    kernel: &'a Kernel,
    name: &'a str,
    entry: Option<BlockId>,
    allocation: &'a Allocation,
    usage: Usage,
}

impl Survey<'_> {
    fn field(&self, field: Field) -> Subject {
        Subject::Kernel(self.index, field)
    }

    /// The descriptor as a whole, which a source shows by a line that every descriptor has.
    fn descriptor(&self) -> Subject {
        self.field(Field::NextFreeVgpr)
    }
}

pub fn check(checker: &Checker, violations: &mut Vec<Violation>) {
    if checker.kernels.is_empty() {
        return metadata::check(checker, &[], violations);
    }
    let entry = |kernel: &Kernel| checker.program.block_at(kernel.entry?);
    let entries: Vec<_> = checker.kernels.iter().filter_map(entry).collect();
    let mut usages = Usage::from_each(checker.program, &entries).into_iter();
    let surveys: Vec<_> = (checker.kernels.iter().enumerate())
        .map(|(index, kernel)| Survey {
            checker,
            index,
            kernel,
            name: kernel.name(checker.image),
            entry: entry(kernel),
            allocation: &checker.allocations[index],
            usage: entry(kernel).and_then(|_| usages.next()).unwrap_or_default(),
        })
        .collect();
    for survey in &surveys {
        launch::check(survey, violations);
        code::check(survey, violations);
        last_vgpr::check(survey, violations);
    }
    violations.extend(launch::missing_padding(checker));
    metadata::check(checker, &surveys, violations);
}
