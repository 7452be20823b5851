//! Finds missing waits, hazards and wrong resource counts in AMD GPU code.
//!
//! This crate is an implementation detail of `gfxas`, and any release may change it.
//!
//! ```
//! use gfxas_check::Options;
//! use gfxas_diag::Source;
//! use gfxas_target::Target;
//!
//! let source = Source::new("k.s", "global_load_dword v2, v[0:1], off\nv_add_f32 v3, v2, v2\n");
//! let assembly = gfxas_asm::Options::new(Target::parse("gfx942")?);
//! let report = gfxas_check::source(&source, &assembly, &gfxas_asm::no_files, &Options::default());
//! let finding = &report.unwrap().findings[0];
//! assert_eq!(finding.rule.name(), "read-before-wait");
//! assert!(finding.diagnostic.to_string().contains("insert `s_waitcnt vmcnt(0)`"));
//! # Ok::<(), gfxas_diag::Diagnostic>(())
//! ```
//!
//! A source is assembled first, so the checks see only bytes. `program` decodes them into blocks,
//! and `graph` joins those into paths. `waits`, `hazards` and `resources` find violations on the paths,
//! and `locate` puts each at its line or address. `docs/checks.md` explains every rule.

mod alu_wait;
mod gaps;
mod gpu;
mod hazards;
mod locate;
mod remedy;
mod report;
mod resources;
mod rule;
mod violation;
mod waits;

use gfxas_analysis::{Block, BlockId, Graph, Program};
use gfxas_asm::{Declaration, Loader, Origins, Product};
use gfxas_diag::{Diagnostic, Location, Source};
use gfxas_isa::Traits;
use gfxas_object::descriptor::Field;
use gfxas_object::image::Image;
use gfxas_object::kernel::{self, Kernel};
use rustc_hash::FxHashMap;

pub use gaps::gaps;
pub use report::{Finding, Report};
pub use rule::{Level, Rule};

use gpu::Gpu;
use violation::Violation;

/// What a caller can choose.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// The rules to leave out.
    pub allowed: Vec<&'static Rule>,
    /// Whether cautious rules apply even to code that leaves their padding out as a habit.
    pub strict: bool,
}

/// Assembles a source and checks it. The error is what the assembler said.
pub fn source(
    source: &Source,
    assembly: &gfxas_asm::Options,
    loader: Loader,
    options: &Options,
) -> Result<Report, Vec<Diagnostic>> {
    let mut settings = assembly.clone();
    (settings.product, settings.record_origins) = (Product::Object, true);
    let assembly = gfxas_asm::assemble(source, &settings, loader);
    let (Some(object), Some(target)) = (assembly.object, assembly.target) else {
        return Err(assembly.diagnostics);
    };
    let image = Image::new(object, target).map_err(|fault| vec![fault])?;
    let mut report = check(source.name(), &image, Some(&assembly.origins), options);
    report.warnings.splice(..0, assembly.diagnostics);
    Ok(report)
}

/// Checks a code object, linked or not. Findings call it `name`.
pub fn binary(name: &str, file: &[u8], options: &Options) -> Result<Report, Diagnostic> {
    let image = Image::parse(file, None).map_err(|fault| fault.at(Location::file(name)))?;
    Ok(check(name, &image, None, options))
}

/// All that the checks read.
struct Checker<'a> {
    name: &'a str,
    image: &'a Image<'a>,
    kernels: &'a [Kernel],
    /// Where things were written, if the input is a source.
    origins: Option<&'a Origins<'a>>,
    declarations: FxHashMap<&'a str, &'a [Declaration]>,
    program: &'a Program,
    graph: &'a Graph,
    /// The traits that any instruction has.
    traits: Traits,
    gpu: Gpu,
    options: &'a Options,
}

impl Checker<'_> {
    fn runs(&self, rule: &Rule) -> bool {
        rule.holds_on(self.gpu) && !self.options.allowed.iter().any(|it| rule.answers_to(it.name))
    }

    /// The line of a source that gives a field of a kernel's descriptor.
    fn declaration(&self, kernel: usize, field: Field) -> Option<&Declaration> {
        let lines = self.declarations.get(self.kernels[kernel].name(self.image))?;
        lines.iter().find(|line| line.field == field)
    }
}

fn check(name: &str, image: &Image, origins: Option<&Origins>, options: &Options) -> Report {
    let (kernels, gpu) = (&kernel::find(image), Gpu::new(&image.target));
    let program = &Program::new(image, kernels, &[]);
    let traits = program.all_traits();
    let is_shared =
        |entry: &Block| waits::drains_all(gpu, entry.ops.clone().map(|id| program.op(id)));
    let is_code = |block: &Block| is_code(program, origins, block);
    let graph = &Graph::new(program, &roots(image, kernels, program), &is_shared, &is_code);
    let blocks =
        origins.map_or(&[][..], Origins::declarations).chunk_by(|a, b| a.kernel == b.kernel);
    let declarations = blocks.map(|lines| (&*lines[0].kernel, lines)).collect();
    let checker = Checker {
        name,
        image,
        kernels,
        origins,
        declarations,
        program,
        graph,
        traits,
        gpu,
        options,
    };

    Report::new(&checker, find_violations(&checker))
}

fn find_violations(checker: &Checker) -> Vec<Violation> {
    let mut violations = Vec::new();
    for check in [waits::check, hazards::check, resources::check] {
        check(checker, &mut violations);
    }
    violations
}

/// The blocks where paths start: kernels and functions or, with no kernel, each section's first.
fn roots(image: &Image, kernels: &[Kernel], program: &Program) -> Vec<BlockId> {
    let sections = image.sections().filter(|_| kernels.is_empty());
    let starts = sections.filter_map(|(section, _)| program.block_at(image.spot_in(section, 0)?));
    starts.chain(program.functions.iter().copied()).collect()
}

fn is_code(program: &Program, origins: Option<&Origins>, block: &Block) -> bool {
    let last = program.spot(block.last());
    origins.is_none_or(|origins| origins.find(last.section, last.offset).is_some())
}
