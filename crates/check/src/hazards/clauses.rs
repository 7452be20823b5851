//! What the instructions under an `s_clause` may be.

use std::ops::Range;

use gfxas_analysis::{Op, OpId, VMEM};
use gfxas_isa::Traits as T;
use rustc_hash::FxHashSet;

use crate::Checker;
use crate::gpu::*;
use crate::remedy::Remedy;
use crate::rule::declare_rules;
use crate::violation::{Subject, Violation};

declare_rules! {
    /// `s_clause N` keeps other waves out while the next N + 1 instructions are issued. AMD's manuals
    /// allow only instructions of the first one's kind among them, apart from nops, sleeps and
    /// delays. The usual cause is a count that was not changed with the code.
    ///
    /// ```asm gfx1100
    /// s_clause 1
    /// global_load_b32 v1, v0, s[0:1]
    /// v_mov_b32 v2, 0
    /// ```
    ClauseContents("clause-contents", Error, GFX101.to(GFX125), "an instruction that does not belong in its clause");

    /// Through an erratum of gfx1250, a wave's first vector memory access must not be in a clause.
    /// clang 23 therefore starts each kernel with `global_wb` and `v_nop`. This is a warning, since
    /// ROCm's loader can be told to put such a start in front of every kernel.
    ///
    /// ```asm gfx1250
    /// s_clause 1
    /// global_load_b32 v1, v0, s[0:1]
    /// global_load_b32 v2, v0, s[0:1] offset:4
    /// ```
    FirstAccessInClause("first-access-in-clause", Warning, GFX125, "a clause that holds a kernel's first vector memory access");
}

/// What may stand in a clause of any kind.
const FILLERS: T = T::NOP.with(T::SLEEPS).with(T::DELAYS).with(T::TRAPS).with(T::SETS_HIGH_BITS);

/// On gfx10.1, clang puts the `s_waitcnt_vscnt` for an erratum inside a clause too.
fn fillers(gpu: Gpu) -> T {
    if gpu.is(GFX101) { FILLERS.with(T::WAITS_STORES) } else { FILLERS }
}

/// The instructions that an `s_clause` holds.
pub fn contents(checker: &Checker, clause: OpId) -> Range<OpId> {
    let length = usize::from(checker.program.op(clause).immediate() & 0x3f) + 1;
    clause + 1..checker.program.len().min(clause + 1 + length)
}

pub fn all<'a>(checker: &'a Checker) -> impl Iterator<Item = OpId> + 'a {
    let Checker { program, graph, .. } = *checker;
    let ids = checker.traits.has(T::STARTS_CLAUSE).then(|| graph.reached(program));
    ids.into_iter().flatten().filter(move |&id| program.traits(id).has(T::STARTS_CLAUSE))
}

/// Whether two instructions can share a clause.
fn are_alike(gpu: Gpu, first: &Op, other: &Op) -> bool {
    let unit = |op: &Op| match () {
        _ if op.is(T::ASYNC_COUNT) => Some(VMEM),
        _ => [T::FLAT, VMEM, T::DS, T::SMEM, T::VALU].into_iter().find(|&unit| op.is(unit)),
    };
    let direction = |op: &Op| [T::ATOMIC, T::STORE].into_iter().find(|&it| op.is(it));
    let has_one_direction = gpu.is(GFX110.to(GFX120)) && first.is(VMEM);
    unit(first).is_some()
        && unit(first) == unit(other)
        && (!has_one_direction || direction(first) == direction(other))
}

/// The first vector memory access on each path from the start of a kernel.
pub fn first_accesses(checker: &Checker) -> Vec<OpId> {
    let Checker { program, graph, .. } = *checker;
    let is_entry = |&node: &usize| checker.starts_at_entry(&graph.nodes[node]);
    let mut open: Vec<_> = (0..graph.nodes.len()).filter(is_entry).collect();
    let (mut known, mut found) = (FxHashSet::from_iter(open.iter().copied()), Vec::new());
    while let Some(node) = open.pop() {
        match graph.nodes[node].ops.clone().find(|&id| program.traits(id).has(VMEM)) {
            Some(access) => found.push(access),
            None => open
                .extend(graph.leaving(node).iter().map(|it| it.to).filter(|&it| known.insert(it))),
        }
    }
    found.sort_unstable();
    found.dedup();
    found
}

pub fn check(checker: &Checker, violations: &mut Vec<Violation>) {
    let program = checker.program;
    let has_first_rule = checker.runs(FirstAccessInClause::RULE);
    let firsts = if has_first_rule { first_accesses(checker) } else { Vec::new() };
    for clause in all(checker) {
        if firsts.binary_search(&(clause + 1)).is_ok() {
            let (rule, start) =
                (FirstAccessInClause::RULE, vec!["global_wb".into(), "v_nop".into()]);
            let message = format!("{} needs another access before it", rule.summary);
            violations.push(Violation::new(
                rule,
                Subject::Op(clause),
                message,
                Remedy::Insert(start),
            ));
        }
        if checker.runs(ClauseContents::RULE) {
            let mut members = contents(checker, clause)
                .filter(|&id| {
                    !program.traits(id).has(fillers(checker.gpu)) && !program.op(id).is_unknown()
                })
                .peekable();
            let Some(first) = members.peek().map(|&id| program.op(id)) else { continue };
            let stranger = members.find(|&id| !are_alike(checker.gpu, &first, &program.op(id)));
            violations.extend(stranger.map(|id| stranger_in_clause(clause, id)));
        }
    }
}

fn stranger_in_clause(clause: OpId, stranger: OpId) -> Violation {
    let advice = match stranger - clause {
        ..=2 => "remove the `s_clause`".into(),
        place => format!("end the clause before this instruction, with `s_clause {}`", place - 2),
    };
    let rule = ClauseContents::RULE;
    Violation::new(rule, Subject::Op(stranger), rule.summary.into(), advice)
        .with_note(Subject::Op(clause), "the clause starts here")
}
