//! What each loop is made of.

use std::ops::Range;

use gfxas_analysis::{BlockId, LoopId, Loops, OpId, Program};
use gfxas_isa::RegisterCounts;
use serde::Serialize;

use super::function::Function;
use super::{Bytes, Mix, Position, Survey};

/// One loop. Its counts take in all its paths, and one round of each loop within it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Loop {
    /// The instruction that each round starts with.
    pub at: Position,
    /// 1 for an outermost loop, 2 for one within that, and so on.
    pub depth: u32,
    /// The number of its instructions.
    pub instructions: u64,
    /// Those instructions by kind.
    pub mix: Mix,
    /// What they move.
    pub bytes: Bytes,
    /// The most VGPRs that are live at one of them.
    pub peak_live_vgprs: u32,
    /// From its first instruction to its last, counted from the kernel's first.
    #[serde(skip)]
    pub(super) span: Range<usize>,
}

#[derive(Clone, Default)]
struct Totals {
    mix: Mix,
    bytes: Bytes,
    peak_live_vgprs: u16,
    /// The first and the last instruction.
    ends: Option<(OpId, OpId)>,
}

impl Totals {
    fn add(&mut self, other: &Self) {
        self.mix.add(other.mix);
        self.bytes.add(other.bytes);
        self.peak_live_vgprs = self.peak_live_vgprs.max(other.peak_live_vgprs);
        let both = self.ends.zip(other.ends).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1)));
        self.ends = both.or(self.ends).or(other.ends);
    }
}

/// The loops of a whole program, with their counts.
pub struct LoopTotals {
    loops: Loops,
    totals: Vec<Totals>,
    depths: Vec<u32>,
    /// For each loop, those directly in it, in the order of their headers.
    children: Vec<Vec<LoopId>>,
    /// The outermost loops, in the order of their headers.
    roots: Vec<LoopId>,
}

impl LoopTotals {
    pub fn new(program: &Program, loops: Loops, live: &[RegisterCounts]) -> Self {
        let count = loops.all.len();
        let mut totals = vec![Totals::default(); count];
        for (block, innermost) in program.blocks.iter().zip(&loops.innermost) {
            let Some(innermost) = *innermost else { continue };
            let mut own =
                Totals { ends: Some((block.ops.start, block.last())), ..Totals::default() };
            for id in block.ops.clone() {
                let op = program.op(id);
                own.mix.count(&op);
                own.bytes.count(&op);
                own.peak_live_vgprs = own.peak_live_vgprs.max(live[id].vgprs);
            }
            totals[innermost].add(&own);
        }
        // Each loop comes before the one that it lies in.
        let nested = || loops.all.iter().enumerate().filter_map(|(id, it)| Some((id, it.parent?)));
        for (id, parent) in nested() {
            let inner = totals[id].clone();
            totals[parent].add(&inner);
        }
        let mut depths = vec![1; count];
        nested().rev().for_each(|(id, parent)| depths[id] = depths[parent] + 1);
        let mut order = Vec::from_iter(0..count);
        order.sort_by_key(|&id| loops.all[id].header);
        let (mut children, mut roots) = (vec![Vec::new(); count], Vec::new());
        for id in order {
            loops.all[id].parent.map_or(&mut roots, |parent| &mut children[parent]).push(id);
        }
        Self { loops, totals, depths, children, roots }
    }

    /// The number of loops that a block lies in.
    pub fn depth_of(&self, block: BlockId) -> u32 {
        self.loops.innermost[block].map_or(0, |id| self.depths[id])
    }

    /// The loops of one function, each before those that lie in it.
    pub fn within(&self, survey: &Survey, function: &Function) -> Vec<Loop> {
        let header = |id: LoopId| self.loops.all[id].header;
        let before = |block| self.roots.partition_point(|&id| header(id) < block);
        let roots = &self.roots[before(function.blocks.start)..before(function.blocks.end)];
        let (mut pending, mut found) = (Vec::from_iter(roots.iter().rev().copied()), Vec::new());
        let row = |id: OpId| id.clamp(function.ops.start, function.ops.end) - function.ops.start;
        while let Some(id) = pending.pop() {
            if !survey.checker.graph.is_reached[header(id)]
                || !function.blocks.contains(&header(id))
            {
                continue;
            }
            let Totals { mix, bytes, peak_live_vgprs, ends } = self.totals[id];
            found.push(Loop {
                at: survey.position(function, survey.checker.program.blocks[header(id)].ops.start),
                depth: self.depths[id],
                instructions: mix.total(),
                mix,
                bytes,
                peak_live_vgprs: peak_live_vgprs.into(),
                span: ends.map_or(0..0, |(first, last)| row(first)..row(last + 1)),
            });
            pending.extend(self.children[id].iter().rev());
        }
        found
    }
}
