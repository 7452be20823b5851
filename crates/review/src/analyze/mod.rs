//! Where a kernel's registers and instructions go. Every figure is a count, and none is a time.
//!
//! The structs here also give the JSON. `function` splits the code at its symbols, and `registers`,
//! `loops` and `mix` count within each part. `text` prints the result, and `page` writes it as HTML.

mod function;
mod loops;
mod mix;
mod page;
mod registers;
mod text;

use std::collections::BTreeMap;

use gfxas_analysis::{Loops, OpId, live_registers};
use gfxas_asm::Loader;
use gfxas_check::{Checker, Code};
use gfxas_diag::{Diagnostic, Location, Source};
use gfxas_disasm::{KernelSummary, metadata};
use gfxas_isa::RegisterCounts;
use serde::Serialize;

use function::Function;
pub use loops::Loop;
pub use mix::{Bytes, Mix};
pub use page::page;
pub use registers::{Occupancy, Registers, Savings};

/// What a caller can choose.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// The bytes of LDS that a launch adds to each workgroup.
    pub dynamic_lds: u32,
    /// Only the kernels or functions with these names; all if empty.
    ///
    /// A C++ name may leave out its parameters, template arguments and scope.
    pub kernels: Vec<String>,
    /// Whether functions that are no kernel get an entry too. In code without kernels, they always do.
    pub functions: bool,
    /// Whether to also gather the listing and the findings that [`page`] shows.
    pub for_page: bool,
    /// The options for those findings, and the limit on the size of the code.
    pub check: gfxas_check::Options,
}

/// The kernels of one source or code object. It prints as `gfxas analyze` does.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Analysis {
    /// In the order of their code.
    pub kernels: Vec<Kernel>,
    /// What the assembler warned of.
    pub warnings: Vec<Diagnostic>,
}

/// One kernel's own code, without the functions that it calls.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Kernel {
    /// The name of its source or code object.
    pub file: String,
    /// The symbol. Code without one goes by its section.
    pub name: String,
    /// The target id.
    pub target: String,
    /// The lanes of a wave.
    pub wave_size: u32,
    /// The instructions that lie on some path.
    pub instructions: u64,
    /// Those instructions by kind.
    pub mix: Mix,
    /// The most VGPRs that are live at one instruction.
    pub peak_live_vgprs: u32,
    /// The most AGPRs that are live at one instruction.
    pub peak_live_agprs: u32,
    /// The most SGPRs that are live at one instruction, without `vcc` and the other special ones.
    pub peak_live_sgprs: u32,
    /// More about the VGPRs.
    pub vgprs: Registers,
    /// More about the AGPRs.
    pub agprs: Registers,
    /// More about the SGPRs.
    pub sgprs: Registers,
    /// `None` for a function that is no kernel.
    pub occupancy: Option<Occupancy>,
    /// The vector registers that the compiler spilled, where the metadata says.
    pub vgpr_spills: Option<u32>,
    /// The scalar registers that the compiler spilled, where the metadata says.
    pub sgpr_spills: Option<u32>,
    /// Private memory for each work-item.
    pub scratch_bytes: u32,
    /// The loops. Each comes directly before those that lie in it.
    pub loops: Vec<Loop>,
    /// The waits and nops that could be weaker, in order.
    pub advice: Vec<Advice>,
    #[serde(skip)]
    listing: page::KernelListing,
}

/// Where an instruction is.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Position {
    /// The address. Before linking, this is the offset in its section.
    pub address: u64,
    /// The bytes from the start of the kernel.
    pub offset: u64,
    /// The line, where the input is a source.
    pub location: Option<Location>,
}

/// A wait or a nop that does more than any rule of the checker needs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Advice {
    /// Where it is.
    pub at: Position,
    /// The number of loops that it lies in.
    pub loop_depth: u32,
    /// The instruction as it stands.
    pub instruction: String,
    /// The instructions that would do in its place. There are none if it can be left out.
    pub weaker: Vec<String>,
}

/// Assembles a source and analyzes it. The error is what the assembler said.
pub fn source(
    source: &Source,
    assembly: &gfxas_asm::Options,
    loader: Loader,
    options: &Options,
) -> Result<Analysis, Vec<Diagnostic>> {
    of_code(&Code::of_source(source, assembly, loader)?, options).map_err(|error| vec![error])
}

/// Analyzes a code object, linked or not. The result calls it `name`.
pub fn binary(name: &str, file: &[u8], options: &Options) -> Result<Analysis, Diagnostic> {
    of_code(&Code::of_binary(name, file, options.check.device)?, options)
}

/// What is worked out once for all the code of an input.
struct Survey<'a> {
    code: &'a Code<'a>,
    checker: &'a Checker<'a>,
    locate: &'a dyn Fn(OpId) -> Location,
    live: Vec<RegisterCounts>,
    loops: loops::LoopTotals,
    advice: BTreeMap<OpId, Vec<String>>,
}

fn of_code(code: &Code, options: &Options) -> Result<Analysis, Diagnostic> {
    let in_file = |error: Diagnostic| error.at(Location::file(&code.name));
    let kernels = code.inspect(&options.check, |checker| kernels(code, checker, options))?;
    Ok(Analysis { kernels: kernels.map_err(in_file)?, warnings: code.warnings.clone() })
}

fn kernels(code: &Code, checker: &Checker, options: &Options) -> Result<Vec<Kernel>, Diagnostic> {
    let (image, program) = (checker.image, checker.program);
    let all = function::all(checker);
    let chosen = function::choose(&all, options)?;
    let count = || {
        let live = live_registers(program, checker.graph);
        let loops = loops::LoopTotals::new(program, Loops::new(program), &live);
        let trees = metadata::trees(&image.object)?;
        let summary = gfxas_disasm::summarize_kernels(image, checker.kernels, &trees);
        Ok::<_, Diagnostic>((live, loops, summary.with_dynamic_lds(options.dynamic_lds)))
    };
    let (advice, counted) = gfxas_threads::join(|| checker.advice(), count);
    let (live, loops, summary) = counted?;
    let advice = advice.into_iter().map(|it| (it.op, it.weaker)).collect();
    let survey = Survey { code, checker, locate: &checker.locator(), live, loops, advice };
    let budgets = registers::Budgets::new(&survey, &all);
    let listings = options.for_page.then(|| page::Listings::new(&survey)).transpose()?;
    let describe = |function: &&Function| {
        let mut kernel =
            survey.describe(function, function.kernel.map(|it| &summary.kernels[it]), &budgets);
        kernel.listing = listings.as_ref().map(|it| it.of(function)).unwrap_or_default();
        kernel
    };
    Ok(chosen.iter().map(describe).collect())
}

impl Survey<'_> {
    fn describe(
        &self,
        function: &Function,
        summary: Option<&KernelSummary>,
        budgets: &registers::Budgets,
    ) -> Kernel {
        let program = self.checker.program;
        let mut mix = Mix::default();
        function.reached(self.checker).for_each(|id| mix.count(&program.op(id)));
        let budget = budgets.of(function, summary);
        let [(peak_live_vgprs, vgprs), (peak_live_agprs, agprs), (peak_live_sgprs, sgprs)] =
            budget.files;
        let advice = |(&id, weaker): (&OpId, &Vec<String>)| self.advice_at(function, id, weaker);
        Kernel {
            file: self.code.name.clone(),
            name: function.name.into(),
            target: self.checker.image.target.id(),
            wave_size: program.op(function.ops.start).wave.lanes(),
            instructions: mix.total(),
            mix,
            peak_live_vgprs,
            peak_live_agprs,
            peak_live_sgprs,
            vgprs,
            agprs,
            sgprs,
            occupancy: budget.occupancy,
            vgpr_spills: summary.and_then(|it| it.vgpr_spills),
            sgpr_spills: summary.and_then(|it| it.sgpr_spills),
            scratch_bytes: summary.map_or(0, |it| it.scratch_bytes),
            loops: self.loops.within(self, function),
            advice: self.advice.range(function.ops.clone()).map(advice).collect(),
            listing: Default::default(),
        }
    }

    fn advice_at(&self, function: &Function, id: OpId, weaker: &[String]) -> Advice {
        Advice {
            at: self.position(function, id),
            loop_depth: self.loops.depth_of(self.checker.program.block_of(id)),
            instruction: self.checker.text_of(id),
            weaker: weaker.to_vec(),
        }
    }

    fn position(&self, function: &Function, id: OpId) -> Position {
        let at = self.checker.program.spot(id);
        Position {
            address: self.checker.image.address(at),
            offset: at.offset - self.checker.program.spot(function.ops.start).offset,
            location: self
                .code
                .origins
                .as_ref()
                .map(|_| (self.locate)(id))
                .filter(|it| it.line > 0),
        }
    }
}
