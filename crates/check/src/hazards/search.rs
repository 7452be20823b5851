//! Looks back from an instruction, along every path, for the first instruction of a hazard.
//!
//! Each instruction is summarized once: the hazards that it can start or end, as sets of bits, and
//! its registers. One walk then serves all hazards of two instructions. It keeps the set of those
//! that can still reach this far, and asks a rule only where the summaries allow a match. A pattern
//! of more instructions gets a walk of its own.

use gfxas_analysis::{NodeId, Op, OpId};
use gfxas_isa::{File, Traits};
use rustc_hash::FxHashSet;

use super::hazard::{Hazard, Step, Unit};
use super::matrix::busy_time;
use super::pair::{Between, Distance, Footprint, Pair};
use super::scheduling;
use crate::Checker;
use crate::remedy::Remedy;
use crate::rule::Level;

/// The most instructions and edges that one walk passes, which keeps the whole check linear.
const REACH: usize = 1000;
/// More than any hazard needs.
const FAR: usize = 32;

/// A bit for each hazard of a search.
pub type HazardSet = u64;

pub fn members(set: HazardSet) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(set), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

/// Two instructions that are too close.
pub struct Hit {
    pub hazard: &'static Hazard,
    /// The set that holds only this hazard.
    pub bit: HazardSet,
    pub first: OpId,
    pub between: Between,
    /// The distance that the two need, and the one that they have.
    pub needs: u8,
    pub has: u8,
    /// Why it may be harmless.
    pub doubt: Option<&'static str>,
    /// What mends it, if not the nops that are missing.
    pub remedy: Option<Remedy>,
}

impl Hit {
    pub fn level(&self) -> Level {
        if self.doubt.is_some() { Level::Warning } else { self.hazard.rule.level }
    }

    pub fn missing(&self) -> u8 {
        self.needs.saturating_sub(self.has)
    }
}

/// What the walks need to know of an instruction.
#[derive(Clone, Copy, Default)]
pub struct Summary {
    starts: HazardSet,
    ends: HazardSet,
    footprint: Footprint,
    /// How long it keeps the matrix unit busy.
    busy_time: u8,
    is_salu: bool,
    /// Whether it is an SALU instruction that writes both halves of `exec`.
    replaces_exec: bool,
    /// The distance that it puts between its neighbours.
    pub length: Distance,
    /// The wait states that have been taken off it, if it is a nop.
    pub shortened_by: u8,
    /// The remedies that findings ask for before it. They count as present, so that one mistake
    /// gives one finding: the nops of errors, those of warnings, and the hazards of the others.
    pub required: Distance,
    pub advised: Distance,
    pub mended: HazardSet,
}

/// How far a walk has come on one path.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Progress {
    /// The hazards that nothing on the path has ended.
    live: HazardSet,
    between: Between,
}

/// The ends of nodes that a walk has come to. The lists are kept to spare allocations.
#[derive(Default)]
struct Forks {
    queue: Vec<(NodeId, Progress)>,
    known: FxHashSet<(NodeId, Progress)>,
}

pub struct Search<'a> {
    checker: &'a Checker<'a>,
    hazards: Vec<&'static Hazard>,
    pub summaries: Vec<Summary>,
    /// Whether a walk notes a shortened nop even if it could not help.
    pub notes_every_nop: bool,
    patterns: HazardSet,
    /// The hazards whose instructions must share a register.
    sharing: HazardSet,
    /// For each unit and distance, the hazards that reach past that distance.
    reaching: [[HazardSet; FAR + 1]; 2],
    stops_coexecution: bool,
    forks: Forks,
}

impl<'a> Search<'a> {
    pub fn new(checker: &'a Checker, hazards: impl Iterator<Item = &'static Hazard>) -> Self {
        let can_occur =
            |it: &&Hazard| [it.first, it.second].iter().all(|end| checker.traits.has(end.traits));
        let hazards: Vec<_> = hazards.filter(can_occur).collect();
        assert!(hazards.len() <= HazardSet::BITS as usize, "a processor has too many hazards");
        let reaching = [Unit::WaitStates, Unit::Valus].map(|unit| {
            std::array::from_fn(|distance| {
                let reaches = |(own, most)| own != unit || usize::from(most) > distance;
                those(&hazards, |it| it.spacing.is_none_or(reaches))
            })
        });
        let ended = those(&hazards, |it| it.ended_by.is_some());
        let Checker { program, gpu, .. } = *checker;
        let summarize = |op: Op| Summary {
            starts: those(&hazards, |it| it.first.takes(&op)),
            ends: (members(ended))
                .filter(|&index| hazards[index].ended_by.is_some_and(|ends| ends(gpu, &op)))
                .fold(0, |set, index| set | 1 << index),
            footprint: Footprint::of(&op),
            busy_time: busy_time(gpu, &op),
            is_salu: op.is(Traits::SALU),
            replaces_exec: op.is(Traits::SALU)
                && op.writes().any(|it| it.is(File::Exec) && it.register.count == 2),
            length: Distance {
                wait_states: gpu.wait_states(&op),
                valus: op.is(Traits::VALU).into(),
            },
            ..Summary::default()
        };
        Self {
            checker,
            summaries: (0..program.len()).map(|id| summarize(program.op(id))).collect(),
            patterns: those(&hazards, |it| it.pattern.is_some()),
            sharing: those(&hazards, |it| it.sharing.is_some()),
            reaching,
            notes_every_nop: false,
            stops_coexecution: scheduling::stops_coexecution(checker),
            hazards,
            forks: Forks::default(),
        }
    }

    /// Gathers the hits that end in an instruction, of the hazards that are `wanted`.
    pub fn hits(&mut self, node: NodeId, id: OpId, wanted: HazardSet, hits: &mut Vec<Hit>) {
        let (second, summary) = (self.checker.program.op(id), self.summaries[id]);
        let wanted = wanted & !summary.mended & those(&self.hazards, |it| it.second.takes(&second));
        let mut between = Between::default();
        (between.distance, between.advised) = (summary.required, summary.advised);
        between.time = summary.required.wait_states;
        let mut forks = std::mem::take(&mut self.forks);
        let mut pair = Pair {
            gpu: self.checker.gpu,
            first: second,
            second,
            between,
            stops_coexecution: self.stops_coexecution,
        };

        let start = Progress { live: wanted & !self.patterns, between };
        self.walk(&mut forks, node, id, start, |first, progress| {
            self.pass_for_pairs(first, &summary, progress, &mut pair, hits)
        });
        for index in members(wanted & self.patterns) {
            let start = Progress { live: 1 << index, between };
            self.walk(&mut forks, node, id, start, |first, progress| {
                self.pass_for_pattern(first, progress, &mut pair, hits)
            });
        }
        self.forks = forks;
    }

    /// Shows `pass` each instruction before `id`, path by path, while any hazard is live.
    #[inline]
    fn walk(
        &self,
        forks: &mut Forks,
        mut node: NodeId,
        id: OpId,
        mut progress: Progress,
        mut pass: impl FnMut(OpId, &mut Progress),
    ) {
        let graph = self.checker.graph;
        let (mut ops, mut reach) = (graph.nodes[node].ops.start..id, REACH);
        for next in 0.. {
            // No path may use all of the reach, since others may be waiting.
            let mut allowed = (reach / 2).max(FAR);
            while progress.live != 0
                && let Some(first) = ops.next_back()
            {
                pass(first, &mut progress);
                (reach, allowed) = (reach.saturating_sub(1), allowed - 1);
                if allowed == 0 {
                    progress.live = 0;
                }
            }
            if progress.live != 0 {
                self.blur(&mut progress);
                for edge in graph.entering(node).iter().take(reach) {
                    reach -= 1;
                    if !edge.is_shared && forks.known.insert((edge.from, progress)) {
                        forks.queue.push((edge.from, progress));
                    }
                }
            }
            let Some(&fork) = forks.queue.get(next) else { break };
            (node, progress) = fork;
            ops = graph.nodes[node].ops.clone();
        }
        if !forks.queue.is_empty() {
            forks.queue.clear();
            forks.known.clear();
        }
    }

    /// Forgets distances that no live hazard counts, so that paths which differ only in them join.
    fn blur(&self, Progress { live, between }: &mut Progress) {
        let [states, valus] = self.reaching.each_ref().map(|it| *live & !it[FAR] != 0);
        if !states && !valus && *live & self.patterns == 0 {
            between.distance.wait_states = between.distance.wait_states.min(1);
            (between.time, between.time_from_product) = (0, 0);
            between.is_exec_rewritten = false;
            between.distance.valus = between.distance.valus.min(1);
        }
    }

    #[inline]
    fn pass_for_pairs(
        &self,
        id: OpId,
        second: &Summary,
        progress: &mut Progress,
        pair: &mut Pair<'a>,
        hits: &mut Vec<Hit>,
    ) {
        let (Progress { live, between }, first) = (progress, &self.summaries[id]);
        let may_clash = first.footprint.may_clash(second.footprint);
        let suspects = *live & first.starts & if may_clash { !0 } else { !self.sharing };
        if suspects != 0 {
            (pair.first, pair.between) = (self.checker.program.op(id), *between);
            for index in members(suspects) {
                if self.hazards[index].sharing.is_none_or(|shares| shares(pair)) {
                    hits.extend(self.hit(index, id, pair));
                }
            }
        }
        if may_clash && first.is_salu {
            between.rewritten |= rewritten(&self.checker.program.op(id), &pair.second);
        }
        between.is_exec_rewritten |= first.replaces_exec;
        if first.shortened_by != 0 && (self.notes_every_nop || self.could_help(id, *live)) {
            between.shortened.get_or_insert(id);
        }
        if first.length.wait_states != 0 {
            *live &= !first.ends;
        }
        advance(between, first, second);
        let reaching = |unit: Unit| {
            self.reaching[unit as usize][usize::from(unit.of(between.distance)).min(FAR)]
        };
        *live &= !first.mended & reaching(Unit::WaitStates) & reaching(Unit::Valus);
    }

    /// Whether a nop, were it longer, would work against any of these hazards.
    fn could_help(&self, nop: OpId, live: HazardSet) -> bool {
        let is_valu = self.checker.program.traits(nop).has(Traits::VALU);
        let counts = |it: &Hazard| it.spacing.is_some() && (is_valu || it.unit() != Unit::Valus);
        live & (self.summaries[nop].ends | those(&self.hazards, counts)) != 0
    }

    fn pass_for_pattern(
        &self,
        id: OpId,
        Progress { live, between }: &mut Progress,
        pair: &mut Pair<'a>,
        hits: &mut Vec<Hit>,
    ) {
        let (index, first) = (live.trailing_zeros() as usize, &self.summaries[id]);
        (pair.first, pair.between) = (self.checker.program.op(id), *between);
        match self.hazards[index].pattern.map_or(Step::Safe, |step| step(pair)) {
            step if first.length.wait_states == 0 => {
                if step != Step::Back(between.seen) {
                    between.shortened.get_or_insert(id);
                }
            }
            Step::Back(seen) if first.mended & *live == 0 => {
                between.seen = seen;
                between.distance = between.distance.plus(first.required);
                between.advised = between.advised.plus(first.advised);
            }
            step => {
                hits.extend((step == Step::Found).then(|| self.hit(index, id, pair)).flatten());
                *live = 0;
            }
        }
    }

    fn hit(&self, index: usize, first: OpId, pair: &Pair) -> Option<Hit> {
        let hazard = self.hazards[index];
        let needs = hazard.distance(pair);
        let counts_nops = hazard.spacing.is_some() || hazard.remedy.is_none();
        let has = if counts_nops { hazard.unit().of(pair.between.distance) } else { 0 };
        (has < needs).then(|| Hit {
            hazard,
            bit: 1 << index,
            first,
            between: pair.between,
            needs,
            has,
            doubt: hazard.doubt.and_then(|doubt| doubt(pair, needs)),
            remedy: hazard.remedy.map(|remedy| remedy(pair)),
        })
    }
}

#[inline]
fn those(hazards: &[&Hazard], is_member: impl Fn(&Hazard) -> bool) -> HazardSet {
    hazards.iter().rev().fold(0, |set, hazard| set << 1 | HazardSet::from(is_member(hazard)))
}

/// A bit for each operand of `reader` that `writer` writes in whole.
fn rewritten(writer: &Op, reader: &Op) -> u8 {
    reader.operands.iter().zip(0..u8::BITS).fold(0, |bits, (operand, bit)| {
        let part = operand.register;
        let is_written = writer.writes().map(|it| it.register).any(|whole| {
            whole.file == part.file && whole.index <= part.index && part.end() <= whole.end()
        });
        bits | u8::from(is_written) << bit
    })
}

/// Takes in an instruction, and the nops that findings ask for before it.
#[inline]
fn advance(between: &mut Between, op: &Summary, second: &Summary) {
    between.time = between.time.saturating_add(op.length.wait_states);
    if op.busy_time != 0 {
        // The next product waits for this one, whether it stands in between or is the second itself.
        if between.time_from_product != 0 || second.busy_time != 0 {
            between.time = between.time.max(between.time_from_product.saturating_add(op.busy_time));
        }
        between.time_from_product = between.time;
    }
    between.time = between.time.saturating_add(op.required.wait_states);
    between.distance = between.distance.plus(op.length).plus(op.required);
    between.advised = between.advised.plus(op.advised);
}
