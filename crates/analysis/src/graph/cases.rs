//! Rules out paths that would need one SGPR to pass a test and then fail the same test.
//!
//! Generated kernels skip a prefetch where a loop's count is 0, and later skip its wait on the same
//! condition. To see that, facts are kept apart by what the branches so far have shown of the
//! [values](super::values) of SGPRs.

use std::borrow::Cow;

use gfxas_isa::{Field, File, Traits as T};
use rustc_hash::FxHashMap;

use super::values::Values;
use super::{Analysis, Edge, Graph, Node};
use crate::{Block, Op, OpId, Program, Role, SGPRS};

/// The most cases that are kept apart at one point. Further ones join the most similar.
const MOST_CASES: usize = 8;

/// A branch on a comparison of an SGPR with a constant.
struct Test {
    sgpr: usize,
    taken: Values,
    not_taken: Values,
}

impl Test {
    fn ending(program: &Program, block: &Block) -> Option<Self> {
        let branch = program.op(block.last());
        if !branch.is(T::READS_SCC) || branch.instruction.branch_offset()? == 0 {
            return None;
        }
        let id = block.ops.clone().rfind(|&id| program.traits(id).has(T::WRITES_SCC))?;
        let compare =
            Some(program.op(id)).filter(|op| op.is(T::IF_LESS | T::IF_EQUAL | T::IF_GREATER))?;
        let register = compare.reads().find(|it| it.is(File::Sgpr))?.register;
        let constant = match compare.instruction.get(Field::SIMM16) {
            Some(bits) if compare.is(T::SIGNED) => (bits as i16).into(),
            Some(bits) => bits.into(),
            None => compare.inline_integer(Role::Src1)?,
        };
        let mut later_writes = (id..block.last()).flat_map(|id| program.op(id).writes());
        let side =
            |is_taken| Values::passing(compare.traits, constant, is_taken == branch.is(T::IF_SET));
        (!later_writes.any(|it| it.register.overlaps(register))).then(|| Self {
            sgpr: register.index.into(),
            taken: side(true),
            not_taken: side(false),
        })
    }
}

/// What holds on the paths where each SGPR has one of certain values.
#[derive(Clone)]
struct Case<F> {
    sgprs: [Values; SGPRS],
    facts: F,
}

impl<F> Case<F> {
    fn write(&mut self, op: &Op) {
        if op.is(T::INDEXED) {
            self.sgprs.fill(Values::ANY);
        }
        for written in op.writes().filter(|it| it.is(File::Sgpr)).map(|it| it.register) {
            let values =
                if written.count == 1 { Values::result_of(op, &self.sgprs) } else { Values::ANY };
            let sgprs = self.sgprs.iter_mut().skip(written.index.into());
            sgprs.take(written.count.into()).for_each(|sgpr| *sgpr = values);
        }
    }

    /// The number of SGPRs that can have a value in `other` and not here.
    fn distance(&self, other: &Self) -> usize {
        self.sgprs.iter().zip(other.sgprs).filter(|&(own, other)| !own.contains(other)).count()
    }
}

/// The facts of another analysis, for each group of paths that is kept apart.
#[derive(Clone)]
pub struct Cases<F>(Vec<Case<F>>);

impl<F> Cases<F> {
    fn one(facts: F) -> Self {
        Self(vec![Case { sgprs: [Values::ANY; SGPRS], facts }])
    }

    /// The facts of each case.
    pub fn iter(&self) -> impl Iterator<Item = &F> {
        self.0.iter().map(|case| &case.facts)
    }
}

impl<F: Default> Default for Cases<F> {
    fn default() -> Self {
        Self::one(F::default())
    }
}

/// Another analysis, which runs forwards, run once for each case.
pub struct ByCases<'a, A> {
    analysis: &'a A,
    program: &'a Program,
    graph: &'a Graph,
    /// By the instruction after the branch.
    tests: FxHashMap<OpId, Test>,
    is_tested: [bool; SGPRS],
}

impl<'a, A> ByCases<'a, A> {
    /// `None` where no branch tests an SGPR.
    pub fn new(analysis: &'a A, program: &'a Program, graph: &'a Graph) -> Option<Self> {
        let tests: FxHashMap<_, _> = (program.blocks.iter())
            .filter_map(|block| Some((block.ops.end, Test::ending(program, block)?)))
            .collect();
        let mut is_tested = [false; SGPRS];
        tests.values().for_each(|test| is_tested[test.sgpr] = true);
        (!tests.is_empty()).then_some(Self { analysis, program, graph, tests, is_tested })
    }
}

impl<A: Analysis<Facts: PartialEq>> ByCases<'_, A> {
    fn add(cases: &mut Vec<Case<A::Facts>>, new: &Case<A::Facts>) -> bool {
        let mut wider = cases.iter().filter(|case| case.distance(new) == 0);
        if wider.any(|case| !A::merge(&mut case.facts.clone(), &new.facts)) {
            return false;
        }
        // Joining cases that agree in their facts, or in their values, makes up no path.
        let alike = cases.iter().position(|it| it.sgprs == new.sgprs || it.facts == new.facts);
        let is_full = cases.len() == MOST_CASES;
        let nearest = || {
            (0..cases.len()).min_by_key(|&at| cases[at].distance(new) + new.distance(&cases[at]))
        };
        match alike.or_else(|| nearest().filter(|_| is_full)) {
            Some(at) => {
                cases[at].sgprs.iter_mut().zip(new.sgprs).for_each(|(own, new)| *own = *own | new);
                A::merge(&mut cases[at].facts, &new.facts);
            }
            None => cases.push(new.clone()),
        }
        true
    }
}

impl<A: Analysis<Facts: PartialEq>> Analysis for ByCases<'_, A> {
    type Facts = Cases<A::Facts>;

    fn initial(&self, node: &Node) -> Option<Self::Facts> {
        self.analysis.initial(node).map(Cases::one)
    }

    fn step(&self, cases: &mut Self::Facts, id: OpId) {
        let op = self.program.op(id);
        let matters = op.is(T::INDEXED)
            || op.writes().filter(|it| it.is(File::Sgpr)).any(|it| {
                self.is_tested
                    .iter()
                    .take(it.register.end().into())
                    .skip(it.register.index.into())
                    .any(|&is| is)
            });
        for case in &mut cases.0 {
            self.analysis.step(&mut case.facts, id);
            if matters {
                case.write(&op);
            }
        }
    }

    fn merge(cases: &mut Self::Facts, other: &Self::Facts) -> bool {
        other.0.iter().fold(false, |is_news, case| Self::add(&mut cases.0, case) | is_news)
    }

    fn follow<'f>(&self, cases: &'f Self::Facts, edge: &Edge) -> Option<Cow<'f, Self::Facts>> {
        let next = self.graph.nodes[edge.from].ops.end;
        let Some(test) = self.tests.get(&next) else { return Some(Cow::Borrowed(cases)) };
        let is_taken = self.graph.nodes[edge.to].ops.start != next;
        let values = if is_taken { test.taken } else { test.not_taken };
        let possible = cases.0.iter().filter(|case| !(case.sgprs[test.sgpr] & values).is_empty());
        let mut passed: Vec<_> = possible.cloned().collect();
        passed.iter_mut().for_each(|case| case.sgprs[test.sgpr] = case.sgprs[test.sgpr] & values);
        (!passed.is_empty()).then_some(Cow::Owned(Cases(passed)))
    }
}
