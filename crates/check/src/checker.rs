//! All that the rules read, and the order that they run in.

use std::collections::BTreeMap;

use gfxas_analysis::{
    Analysis, Block, BlockId, ByCases, Graph, Node, OpId, Program, Start, isa_for, preloaded_entry,
};
use gfxas_asm::{Declaration, Origins};
use gfxas_diag::Diagnostic;
use gfxas_isa::{Register, Traits};
use gfxas_object::descriptor::Field;
use gfxas_object::image::Image;
use gfxas_object::kernel::{self, Kernel};
use rustc_hash::FxHashMap;

use crate::gpu::Gpu;
use crate::violation::Violation;
use crate::{Allocation, Code, Options, Rule};
use crate::{half_loads, hazards, order, resources, undecoded, unset, waits};

const CHECKS: [fn(&Checker, &mut Vec<Violation>); 9] = [
    waits::check,
    order::lds::check,
    order::refill::check,
    order::barriers::check,
    hazards::check,
    half_loads::check,
    unset::check,
    resources::check,
    undecoded::check,
];

/// Decoded code and its paths.
pub struct Checker<'a> {
    /// What findings call the input.
    pub name: &'a str,
    /// The object.
    pub image: &'a Image<'a>,
    /// The kernels, in the order of their code.
    pub kernels: &'a [Kernel],
    /// The instructions.
    pub program: &'a Program,
    /// The paths.
    pub graph: &'a Graph,
    /// Where things were written, if the input is a source.
    pub(crate) origins: Option<&'a Origins<'a>>,
    pub(crate) warnings: &'a [Diagnostic],
    /// What each kernel's descriptor gives it.
    pub(crate) allocations: Vec<Allocation>,
    /// The traits that any instruction has.
    pub(crate) traits: Traits,
    pub(crate) gpu: Gpu,
    pub(crate) options: &'a Options,
    declarations: FxHashMap<&'a str, &'a [Declaration]>,
    /// The kernel that starts at an instruction.
    entries: FxHashMap<OpId, usize>,
}

impl Checker<'_> {
    pub(crate) fn with<T>(code: &Code, options: &Options, look: impl FnOnce(&Checker) -> T) -> T {
        let (image, origins) = (&code.image, code.origins.as_ref());
        let (kernels, gpu) = (&kernel::find(image), Gpu::new(&image.target));
        let program =
            &Program::new(image, kernels, origins.map_or(&[], Origins::image_instructions));
        // Nothing that a caller has in flight gets past the wait that compiled functions open with.
        let is_shared =
            |entry: &Block| waits::drains_all(gpu, entry.ops.clone().map(|id| program.op(id)));
        let is_code = |block: &Block| is_code(program, origins, block);
        let graph = &Graph::new(program, &roots(image, kernels, program), &is_shared, &is_code);
        let blocks =
            origins.map_or(&[][..], Origins::declarations).chunk_by(|a, b| a.kernel == b.kernel);
        let entries = kernels.iter().enumerate().flat_map(|(index, kernel)| {
            let spots = [preloaded_entry(image, kernel), kernel.entry].into_iter().flatten();
            spots.filter_map(move |spot| Some((program.op_at(spot)?, index)))
        });
        let mut checker = Checker {
            name: &code.name,
            image,
            kernels,
            program,
            graph,
            origins,
            warnings: &code.warnings,
            allocations: Vec::new(),
            traits: program.all_traits(),
            gpu,
            options,
            declarations: blocks.map(|lines| (&*lines[0].kernel, lines)).collect(),
            entries: entries.collect(),
        };
        checker.allocations = (0..kernels.len()).map(|it| Allocation::new(&checker, it)).collect();
        look(&checker)
    }

    /// The violations of the rules that run, in the order of the code.
    pub(crate) fn violations(&self) -> Vec<Violation> {
        let mut violations = Vec::new();
        CHECKS.iter().for_each(|check| check(self, &mut violations));
        violations.retain(|violation| self.runs(violation.rule));
        crate::failures::drop_doubtful(self, &mut violations);
        violations.sort_by_key(Violation::op);
        violations
    }

    pub(crate) fn runs(&self, rule: &Rule) -> bool {
        rule.holds_on(self.gpu) && !self.options.allowed.iter().any(|it| rule.answers_to(it.name))
    }

    /// Runs a forward analysis, and gives what `observe` finds at each instruction. If it finds
    /// anything, the analysis runs again without the paths that the branch conditions rule out.
    pub(crate) fn find_on_feasible_paths<A: Analysis<Facts: PartialEq>, T>(
        &self,
        analysis: &A,
        observe: impl Fn(&A::Facts, OpId, &mut BTreeMap<OpId, T>),
    ) -> BTreeMap<OpId, T> {
        let mut found = BTreeMap::new();
        self.graph.solve(analysis, |facts, id| observe(facts, id, &mut found));
        if !found.is_empty()
            && let Some(by_cases) = ByCases::new(analysis, self.program, self.graph)
        {
            found.clear();
            self.graph.solve(&by_cases, |cases, id| {
                cases.iter().for_each(|facts| observe(facts, id, &mut found));
            });
        }
        found
    }

    /// The kernel that the hardware starts at an instruction.
    pub(crate) fn kernel_starting(&self, id: OpId) -> Option<usize> {
        self.entries.get(&id).copied()
    }

    /// Whether a wave begins at an instruction. Code without kernels is taken as one kernel.
    pub(crate) fn is_entry(&self, id: OpId) -> bool {
        self.entries.contains_key(&id) || self.kernels.is_empty() && id == 0
    }

    pub(crate) fn starts_at_entry(&self, node: &Node) -> bool {
        node.start == Some(Start::Root) && self.is_entry(node.ops.start)
    }

    /// The line of a source that gives a field of a kernel's descriptor.
    pub(crate) fn declaration(&self, kernel: usize, field: Field) -> Option<&Declaration> {
        let lines = self.declarations.get(self.kernels[kernel].name(self.image))?;
        lines.iter().find(|line| line.field == field)
    }

    /// What a message calls a register that an instruction uses.
    pub(crate) fn register_name(&self, id: OpId, register: Register) -> String {
        let spot = self.program.spot(id);
        let named = |it: &Origins| it.register_name(it.find(spot.section, spot.offset)?, register);
        match self.origins.and_then(named) {
            Some(name) => format!("`{name}` ({register})"),
            None => register.to_string(),
        }
    }

    /// An instruction as the disassembler prints it, with a number in place of any label.
    pub fn text_of(&self, id: OpId) -> String {
        let (op, spot) = (self.program.op(id), self.program.spot(id));
        if op.is_unknown() {
            let size = self.program.end(id).offset - spot.offset;
            let words = self.image.bytes_from(spot)[..size as usize].as_chunks().0.iter();
            let words: Vec<_> =
                words.map(|&it| format!("{:#010x}", u32::from_le_bytes(it))).collect();
            return format!(".long {}", words.join(", "));
        }
        let mut text = String::new();
        isa_for(&self.image.target, op.wave).print(op.instruction, None, &mut text);
        text
    }
}

/// The blocks where paths start: kernels and functions or, with no kernel, each section's first.
fn roots(image: &Image, kernels: &[Kernel], program: &Program) -> Vec<BlockId> {
    let sections = image.sections().filter(|_| kernels.is_empty());
    let starts = sections.filter_map(|(section, _)| program.block_at(image.spot_in(section, 0)?));
    starts.chain(program.functions.iter().copied()).collect()
}

/// Whether a block that no known path reaches is meant to run, and is neither data nor padding.
fn is_code(program: &Program, origins: Option<&Origins>, block: &Block) -> bool {
    let last = program.spot(block.last());
    let mut ops = block.ops.clone().map(|id| program.op(id));
    origins.is_none_or(|origins| origins.find(last.section, last.offset).is_some())
        && !ops.clone().any(|op| op.is_unknown())
        && !ops.all(|op| op.is(Traits::NOP | Traits::PADDING))
}
