//! Splits a program at its kernels and functions.

use std::ops::Range;

use gfxas_analysis::{BlockId, OpId};
use gfxas_check::Checker;
use gfxas_diag::Diagnostic;
use gfxas_object::SymbolKind;

use super::Options;

/// The code from one kernel or function to the next.
pub struct Function<'a> {
    pub name: &'a str,
    /// The index of the kernel, if it is one.
    pub kernel: Option<usize>,
    pub blocks: Range<BlockId>,
    /// It ends with the last instruction that lies on some path, so it holds no padding.
    pub ops: Range<OpId>,
}

impl Function<'_> {
    /// The instructions that lie on some path.
    pub fn reached(&self, checker: &Checker) -> impl Iterator<Item = OpId> {
        let blocks = self.blocks.clone().filter(|&block| checker.graph.is_reached[block]);
        blocks.flat_map(|block| checker.program.blocks[block].ops.clone())
    }
}

/// The kernels and functions that have code, in order.
pub fn all<'a>(checker: &Checker<'a>) -> Vec<Function<'a>> {
    let (image, program) = (checker.image, checker.program);
    let kernels = checker.kernels.iter().enumerate();
    let kernels = kernels.filter_map(|(index, it)| Some((it.entry?, it.name(image), Some(index))));
    let symbols = image.object.symbols.iter().filter(|it| it.kind == SymbolKind::Function);
    let functions = symbols.filter_map(|it| Some((image.spot_of(it)?, &*it.name, None)));
    let sections =
        image.sections().filter_map(|(id, it)| Some((image.spot_in(id, 0)?, &*it.name, None)));
    let mut starts: Vec<_> = (kernels.chain(functions).chain(sections))
        .filter_map(|(start, name, kernel)| Some((program.block_at(start)?, name, kernel)))
        .collect();
    // Of several names for one place, the first counts. Kernels that share their code all stay.
    starts.sort_by_key(|start| start.0);
    starts.dedup_by(|later, first| later.0 == first.0 && later.2.is_none());
    let function = |&(first, name, kernel): &(BlockId, &'a str, Option<usize>)| {
        let next = starts.get(starts.partition_point(|start| start.0 <= first));
        let section = |block: BlockId| program.spot(program.blocks[block].ops.start).section;
        let is_own =
            |&block: &BlockId| checker.graph.is_reached[block] && section(block) == section(first);
        let last = (first..next.map_or(program.blocks.len(), |next| next.0)).rfind(is_own)?;
        let ops = program.blocks[first].ops.start..program.blocks[last].ops.end;
        Some(Function { name, kernel, blocks: first..last + 1, ops })
    };
    starts.iter().filter_map(function).collect()
}

/// The ones that the caller asked for.
pub fn choose<'f, 'a>(
    all: &'f [Function<'a>],
    options: &Options,
) -> Result<Vec<&'f Function<'a>>, Diagnostic> {
    let is_called =
        |function: &Function, name: &String| gfxas_disasm::is_called(function.name, name);
    if let Some(name) =
        options.kernels.iter().find(|name| !all.iter().any(|it| is_called(it, name)))
    {
        return Err(gfxas_disasm::no_such_kernel(name, all.iter().map(|it| it.name)));
    }
    let wants_functions = options.functions || all.iter().all(|it| it.kernel.is_none());
    let is_wanted = |function: &&Function| match &options.kernels[..] {
        [] => wants_functions || function.kernel.is_some(),
        names => names.iter().any(|name| is_called(function, name)),
    };
    Ok(all.iter().filter(is_wanted).collect())
}
