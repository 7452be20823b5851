//! A row of the tables of hazards.

use gfxas_analysis::Op;
use gfxas_isa::Traits;

use super::pair::{ANY, Distance, Pair};
use crate::alu_wait::{AluCounter, AluWait};
use crate::gpu::Gpu;
use crate::remedy::Remedy;
use crate::rule::Rule;

/// What a distance is counted in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    WaitStates,
    /// Only VALU instructions count.
    Valus,
}

impl Unit {
    pub fn of(self, distance: Distance) -> u8 {
        if self == Self::Valus { distance.valus } else { distance.wait_states }
    }

    /// The distance that this many nops give.
    pub fn nops(self, count: u8) -> Distance {
        Distance { wait_states: count, valus: if self == Self::Valus { count } else { 0 } }
    }
}

/// What a pattern makes of one more instruction, going back from the second.
#[derive(PartialEq, Eq)]
pub enum Step {
    /// Go on, and note this in [`Between::seen`](super::pair::Between::seen).
    Back(u16),
    Safe,
    /// This is the first instruction of the hazard.
    Found,
}

/// The instructions at one end of a hazard: those that have one of the traits and pass the test.
#[derive(Clone, Copy)]
pub struct End {
    pub traits: Traits,
    test: Option<fn(&Op) -> bool>,
}

impl End {
    #[inline]
    pub fn takes(&self, op: &Op) -> bool {
        op.is(self.traits) && self.test.is_none_or(|test| test(op))
    }
}

/// Given a pair and the distance that it needs, says why its finding may be harmless.
pub type Doubt = fn(&Pair, u8) -> Option<&'static str>;

/// Two instructions that may not follow each other closely.
pub struct Hazard {
    pub rule: &'static Rule,
    pub first: End,
    pub second: End,
    /// How the two must share a register, if they must.
    pub sharing: Option<fn(&Pair) -> bool>,
    /// The greatest distance that the two can need. Without one, only `ended_by` parts them.
    pub spacing: Option<(Unit, u8)>,
    /// The distance, where it is not always the greatest.
    pub needs: Option<fn(&Pair) -> u8>,
    /// Whether an instruction between the two ends the hazard.
    pub ended_by: Option<fn(Gpu, &Op) -> bool>,
    /// Takes the place of the four fields above where more than two instructions take part.
    pub pattern: Option<fn(&Pair) -> Step>,
    /// What mends it, if not the nops that are missing.
    pub remedy: Option<fn(&Pair) -> Remedy>,
    pub doubt: Option<Doubt>,
}

impl Hazard {
    /// A hazard from an instruction with one of the traits `first` to one with one of `second`.
    pub const fn new(rule: &'static Rule, first: Traits, second: Traits) -> Self {
        Self {
            rule,
            first: End { traits: first, test: None },
            second: End { traits: second, test: None },
            sharing: None,
            spacing: None,
            needs: None,
            ended_by: None,
            pattern: None,
            remedy: None,
            doubt: None,
        }
    }

    /// A hazard that `step` finds, and that only code with one of the traits `first` can have.
    pub const fn pattern(
        rule: &'static Rule,
        first: Traits,
        second: Traits,
        step: fn(&Pair) -> Step,
    ) -> Self {
        Self { pattern: Some(step), ..Self::new(rule, first, second) }
    }

    /// A hazard of an instruction that needs a certain other just before it.
    pub const fn after_any(rule: &'static Rule, second: Traits, step: fn(&Pair) -> Step) -> Self {
        Self::pattern(rule, ANY, second, step)
    }

    pub const fn where_first(mut self, test: fn(&Op) -> bool) -> Self {
        self.first.test = Some(test);
        self
    }

    pub const fn where_second(mut self, test: fn(&Op) -> bool) -> Self {
        self.second.test = Some(test);
        self
    }

    /// `test` is only asked where one of the two may write a register that the other uses.
    pub const fn sharing(self, test: fn(&Pair) -> bool) -> Self {
        Self { sharing: Some(test), ..self }
    }

    pub const fn wait_states(self, most: u8) -> Self {
        Self { spacing: Some((Unit::WaitStates, most)), ..self }
    }

    pub const fn valus(self, most: u8) -> Self {
        Self { spacing: Some((Unit::Valus, most)), ..self }
    }

    /// Makes the distance depend on the pair.
    pub const fn depending(self, needs: fn(&Pair) -> u8) -> Self {
        Self { needs: Some(needs), ..self }
    }

    pub const fn until(self, ends: fn(Gpu, &Op) -> bool) -> Self {
        Self { ended_by: Some(ends), ..self }
    }

    pub const fn remedy(self, remedy: fn(&Pair) -> Remedy) -> Self {
        Self { remedy: Some(remedy), ..self }
    }

    /// A finding that `doubt` gives a reason against is a warning.
    pub const fn doubt(self, doubt: Doubt) -> Self {
        Self { doubt: Some(doubt), ..self }
    }

    pub fn unit(&self) -> Unit {
        self.spacing.map_or(Unit::WaitStates, |(unit, _)| unit)
    }

    /// The distance that a pair needs. A hazard that has no distance needs one remedy.
    pub fn distance(&self, pair: &Pair) -> u8 {
        self.needs.map_or(self.spacing.map_or(1, |(_, most)| most), |needs| needs(pair))
    }
}

/// A wait until these counters of the ALUs are zero.
pub fn drain(counters: &[AluCounter]) -> Remedy {
    Remedy::AluWait(counters.iter().fold(AluWait::NONE, |wait, &counter| wait.until(counter, 0)))
}
