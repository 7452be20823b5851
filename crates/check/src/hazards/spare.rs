//! Works out how short each nop could be.
//!
//! All nops are first taken out. The instructions are then checked in order, and each hazard that
//! appears gets its wait states back from the last nop between its two instructions. So the answers
//! hold together: every pair ends up far enough apart, or with all the nops that it had.

use std::collections::BTreeMap;

use gfxas_analysis::{NodeId, OpId};
use gfxas_isa::Traits;

use super::search::{HazardSet, Search, Summary, members};
use super::{clauses, expert, scheduling, table};
use crate::Checker;
use crate::gpu::GFX125;

/// Each `s_nop` and `v_nop` that can run, with the fewest wait states that suffice in its place.
///
/// A wait is a wait state too, and ends some hazards. So the `waits` that the caller would weaken are
/// treated like nops, and get 0 only if no hazard needs them.
pub fn spare_nops(checker: &Checker, waits: &[OpId]) -> BTreeMap<OpId, u8> {
    let Checker { program, graph, gpu, .. } = *checker;
    let is_nop = |&id: &OpId| program.traits(id).has(Traits::NOP | Traits::VECTOR_NOP);
    let nops: Vec<_> = graph.reached(program).filter(is_nop).chain(waits.iter().copied()).collect();
    let mut search = Search::new(checker, table().filter(|it| it.rule.holds_on(gpu)));
    // Under expert scheduling, any nop may stand for a wait that is missing.
    if !nops.is_empty() && !expert::relies_on_distance(checker) {
        let mut is_kept = kept(checker);
        if scheduling::ever_sets(checker, scheduling::EXPERT) {
            waits.iter().for_each(|&wait| is_kept[wait] = true);
        }
        for &id in &nops {
            let nop = &mut search.summaries[id];
            nop.shortened_by = std::mem::take(&mut nop.length).wait_states;
            lengthen(checker, id, nop, is_kept[id].into());
        }
        for &node in &graph.order {
            graph.nodes[node]
                .ops
                .clone()
                .for_each(|id| restore_before(checker, &mut search, node, id));
        }
    }
    nops.iter().map(|&id| (id, search.summaries[id].length.wait_states)).collect()
}

/// The nops that must stay, if shorter: those that a clause counts, and the one that goes with the
/// first access of a gfx1250 kernel.
fn kept(checker: &Checker) -> Vec<bool> {
    let mut is_kept = vec![false; checker.program.len() + 1];
    clauses::all(checker).for_each(|it| is_kept[clauses::contents(checker, it)].fill(true));
    if checker.gpu.is(GFX125) {
        for access in clauses::first_accesses(checker) {
            is_kept[access.saturating_sub(1)..=access + 1].fill(true);
        }
    }
    is_kept
}

fn lengthen(checker: &Checker, id: OpId, nop: &mut Summary, wait_states: u8) {
    let given = wait_states.min(nop.shortened_by);
    nop.shortened_by -= given;
    nop.length.wait_states += given;
    nop.length.valus += given * u8::from(checker.program.traits(id).has(Traits::VALU));
}

fn restore_before(checker: &Checker, search: &mut Search, node: NodeId, id: OpId) {
    let mut hits = Vec::new();
    search.hits(node, id, HazardSet::MAX, &mut hits);
    // One hazard at a time, so that the walk notes a nop that helps against that one.
    for index in members(hits.iter().fold(0, |set, hit| set | hit.bit)) {
        // A pair that stays too close gets all its nops back, since they may decide its level.
        for notes_every_nop in [false, true] {
            search.notes_every_nop = notes_every_nop;
            while let Some((nop, missing)) = {
                hits.clear();
                search.hits(node, id, 1 << index, &mut hits);
                hits.iter().find_map(|hit| Some((hit.between.shortened?, hit.missing())))
            } {
                lengthen(checker, nop, &mut search.summaries[nop], missing);
            }
        }
    }
}
