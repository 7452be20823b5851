//! The registers that a kernel declares, uses and keeps live, and the occupancy that follows.

use std::cmp::Reverse;

use gfxas_analysis::{Exit, RegisterSet};
use gfxas_disasm::KernelSummary;
use gfxas_isa::{File, Register, RegisterCounts};
use gfxas_object::descriptor::Field;
use gfxas_object::kernel::Header;
use gfxas_target::OccupancyLimit;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::function::Function;
use super::{Position, Survey};

/// One kind of register in one kernel.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Registers {
    /// The first instruction at which the most are live, if any is live.
    pub peak_at: Option<Position>,
    /// How many the kernel declares. A binary's count of SGPRs includes the reserved ones.
    pub declared: Option<u32>,
    /// The first and last number of each run of declared registers that no instruction names.
    pub unused: Vec<[u16; 2]>,
}

/// The waves on one SIMD, as `gfxas info` counts them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Occupancy {
    /// The waves.
    pub waves: u32,
    /// The SIMD's wave slots.
    pub max_waves: u32,
    /// `hardware`, `vgprs`, `sgprs`, `lds` or `workgroup-size`.
    pub limited_by: &'static str,
    /// Local memory for each workgroup, with what the launch adds.
    pub lds_bytes: u32,
    /// What must go to make room for more waves, if that is possible.
    pub for_more_waves: Option<Savings>,
}

/// How much less a kernel must take. All the savings are needed together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Savings {
    /// Fewer vector registers, with accumulation registers where both are in one file.
    pub vgprs: u32,
    /// Fewer scalar registers.
    pub sgprs: u32,
    /// Fewer bytes of LDS.
    pub lds_bytes: u32,
    /// The waves that then fit.
    pub waves: u32,
}

/// The figures for one kernel.
pub struct Budget {
    /// For VGPRs, AGPRs and SGPRs: the most that are live, and the rest.
    pub files: [(u32, Registers); 3],
    pub occupancy: Option<Occupancy>,
}

pub struct Budgets<'a> {
    survey: &'a Survey<'a>,
    /// The registers of all functions that are no kernel. A kernel with a call may use any of them.
    of_callees: RegisterSet,
    /// What each kernel's source gives for `.amdhsa_next_free_vgpr` and `.amdhsa_next_free_sgpr`.
    written: FxHashMap<(&'a str, bool), u32>,
}

impl<'a> Budgets<'a> {
    pub fn new(survey: &'a Survey<'a>, functions: &[Function]) -> Self {
        let mut budgets =
            Self { survey, of_callees: RegisterSet::default(), written: FxHashMap::default() };
        for function in functions.iter().filter(|it| it.kernel.is_none()) {
            budgets.of_callees.merge(&budgets.named_in(function));
        }
        let lines = survey.code.origins.iter().flat_map(|origins| origins.declarations());
        let counts =
            lines.filter(|it| matches!(it.field, Field::NextFreeVgpr | Field::NextFreeSgpr));
        budgets.written = counts
            .map(|it| ((&*it.kernel, it.field == Field::NextFreeVgpr), it.value as u32))
            .collect();
        budgets
    }

    pub fn of(&self, function: &Function, summary: Option<&KernelSummary>) -> Budget {
        let used = self.used_by(function);
        let declared = summary.map(|summary| self.declared(function, summary, &used));
        let file = |file, index: usize, live: fn(&RegisterCounts) -> u16| {
            let at = |id: &usize| live(&self.survey.live[*id]);
            let peak =
                function.ops.clone().min_by_key(|id| Reverse(at(id))).filter(|id| at(id) > 0);
            let registers = Registers {
                peak_at: peak.map(|id| self.survey.position(function, id)),
                declared: declared.as_ref().map(|it| it.counts[index]),
                unused: declared
                    .as_ref()
                    .map_or(Vec::new(), |it| unused(&used, file, it.numbered[index])),
            };
            (peak.as_ref().map_or(0, at).into(), registers)
        };
        Budget {
            files: [
                file(File::Vgpr, 0, |it| it.vgprs),
                file(File::Agpr, 1, |it| it.agprs),
                file(File::Sgpr, 2, |it| it.sgprs),
            ],
            occupancy: summary
                .zip(declared.as_ref())
                .map(|(summary, it)| occupancy(summary, it.vector_total)),
        }
    }

    fn named_in(&self, function: &Function) -> RegisterSet {
        let mut named = RegisterSet::default();
        for id in function.reached(self.survey.checker) {
            self.survey
                .checker
                .program
                .op(id)
                .operands
                .iter()
                .for_each(|it| named.insert(it.register));
        }
        named
    }

    fn used_by(&self, function: &Function) -> RegisterSet {
        let mut used = self.named_in(function);
        let mut blocks = self.survey.checker.program.blocks[function.blocks.clone()].iter();
        let leaves = |to| !function.blocks.contains(&to);
        if blocks.any(|it| matches!(it.exit, Exit::Call(_)) || it.target().is_some_and(leaves)) {
            used.merge(&self.of_callees);
        }
        used
    }

    fn declared(
        &self,
        function: &Function,
        summary: &KernelSummary,
        used: &RegisterSet,
    ) -> Declared {
        let (target, allocated) = (&summary.target, summary.demand.vgprs);
        let [vgprs, agprs, sgprs] =
            [File::Vgpr, File::Agpr, File::Sgpr].map(|file| extent(used, file));
        let written = |is_vector| self.written.get(&(function.name, is_vector)).copied();
        // The metadata has no rounding, but nothing keeps hand-written metadata true.
        let needed = target.total_vgprs(vgprs.into(), agprs.into()) as u32;
        let stated = Some(summary.vgprs).filter(|count| (needed..=allocated).contains(count));
        let vector_total = written(true).or(stated).unwrap_or(allocated);
        let accum_offset =
            function.kernel.and_then(|index| match &self.survey.checker.kernels[index].header {
                Header::Descriptor(descriptor) => descriptor.accum_offset(target.processor),
                Header::Code(_) => None,
            });
        let (vgprs, agprs) = match accum_offset {
            Some(offset) => (vector_total.min(offset), vector_total.saturating_sub(offset)),
            None => (vector_total, if agprs > 0 { vector_total } else { 0 }),
        };
        Declared {
            counts: [vgprs, agprs, written(false).unwrap_or(summary.sgprs)],
            numbered: [vgprs, agprs, written(false).unwrap_or(sgprs)],
            vector_total,
        }
    }
}

struct Declared {
    /// VGPRs, AGPRs and SGPRs.
    counts: [u32; 3],
    /// The same, but only the SGPRs that are surely not reserved.
    numbered: [u32; 3],
    /// VGPRs and AGPRs, as the descriptor counts them.
    vector_total: u32,
}

/// The most registers of any file.
const MOST_REGISTERS: u16 = 1024;

/// One more than the highest number of a file in a set.
fn extent(set: &RegisterSet, file: File) -> u32 {
    let is_in = |&number: &u16| set.overlaps(Register::new(file, number, 1));
    let members = (0..MOST_REGISTERS).filter(is_in).take(set.count(file).into());
    members.last().map_or(0, |highest| u32::from(highest) + 1)
}

fn unused(used: &RegisterSet, file: File, count: u32) -> Vec<[u16; 2]> {
    let mut runs: Vec<[u16; 2]> = Vec::new();
    let numbers = 0..count.min(MOST_REGISTERS.into()) as u16;
    for number in numbers.filter(|&number| !used.overlaps(Register::new(file, number, 1))) {
        match runs.last_mut() {
            Some([_, last]) if *last + 1 == number => *last = number,
            _ => runs.push([number; 2]),
        }
    }
    runs
}

fn occupancy(summary: &KernelSummary, declared_vgprs: u32) -> Occupancy {
    let (now, demand) = (summary.occupancy, &summary.demand);
    let savings = demand.for_more_waves(&summary.target).map(|smaller| Savings {
        vgprs: match declared_vgprs.saturating_sub(smaller.vgprs) {
            // The descriptor claims more than the metadata does, and that is what holds waves back.
            0 if now.limit == OccupancyLimit::Vgprs => demand.vgprs - smaller.vgprs,
            fewer if smaller.vgprs < demand.vgprs => fewer,
            _ => 0,
        },
        sgprs: demand.sgprs - smaller.sgprs,
        lds_bytes: demand.lds_bytes - smaller.lds_bytes,
        waves: gfxas_target::Occupancy::of(&summary.target, &smaller).waves,
    });
    Occupancy {
        waves: now.waves,
        max_waves: now.max_waves,
        limited_by: now.limit.name(),
        lds_bytes: demand.lds_bytes,
        for_more_waves: savings,
    }
}
