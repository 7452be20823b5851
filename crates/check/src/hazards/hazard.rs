//! The terms in which the tables of hazards are written.

use gfxas_isa::{File, Traits};

use crate::gpu::{Families, Gpu};
use crate::rule::Rule;
use gfxas_analysis::{Op, Operand, Role, VMEM};

/// Every instruction.
pub const ANY: Traits = Traits::SALU.with(Traits::SMEM).with(Traits::VALU).with(VECTOR_MEMORY);
/// What moves vector registers to or from memory, LDS or the graphics pipeline.
pub const VECTOR_MEMORY: Traits = VMEM.with(Traits::DS).with(Traits::EXPORT);
/// As a distance: so far that every hazard has passed.
pub const PASSED: u8 = u8::MAX;

/// An instruction, and one that may run some time before it.
pub struct Pair<'a> {
    pub gpu: Gpu,
    pub first: Op<'a>,
    pub second: Op<'a>,
}

/// Whether any register of one list is in the other.
#[inline]
pub fn meet<'a>(
    mut these: impl Iterator<Item = &'a Operand>,
    those: impl Iterator<Item = &'a Operand> + Clone,
) -> bool {
    these.any(|this| those.clone().any(|that| this.register.overlaps(that.register)))
}

impl Pair<'_> {
    /// Whether the first writes what the second reads, in an operand that is `wanted`.
    #[inline]
    pub fn feeds(&self, wanted: impl Fn(&Operand) -> bool + Copy) -> bool {
        meet(self.first.writes(), self.second.reads().filter(move |it| wanted(it)))
    }

    pub fn feeds_role(&self, role: Role) -> bool {
        self.feeds(|operand| operand.role == role)
    }

    /// Whether the first writes a vector register that the second reads or writes.
    #[inline]
    pub fn shares_result(&self) -> bool {
        meet(self.first.writes().filter(|it| it.is_vector()), self.second.operands.iter())
    }

    /// Whether both write one vector register.
    #[inline]
    pub fn overwrites_result(&self) -> bool {
        meet(self.first.writes().filter(|it| it.is_vector()), self.second.writes())
    }

    /// Whether the second writes what the first reads, in an operand that is `wanted`.
    #[inline]
    pub fn overwrites_source(&self, wanted: impl Fn(&Operand) -> bool + Copy) -> bool {
        meet(self.second.writes(), self.first.reads().filter(move |it| wanted(it)))
    }

    pub fn first_writes_exec(&self) -> bool {
        self.first.writes_file(File::Exec)
    }
}

/// What to put before the second instruction.
#[derive(Debug, Clone, Copy)]
pub enum Remedy {
    /// As many wait states as are missing.
    WaitStates,
    /// As many `v_nop`s as VALU instructions are missing.
    VectorNops,
    /// A wait until these counters of the ALUs are zero.
    Drain(&'static [&'static str]),
    /// The whole advice.
    Advice(&'static str),
}

/// What a pattern makes of one more instruction, going back from the second.
pub enum Step {
    /// Go on, with this much seen.
    Back(u16),
    Safe,
    /// This is the first instruction of the hazard.
    Found,
}

#[derive(Clone, Copy)]
pub enum Test {
    /// Instructions that conflict must be some distance apart.
    Spacing {
        conflicts: fn(&Pair) -> bool,
        /// The distance, where it is not always `most`.
        needs: Option<fn(&Pair) -> u8>,
        most: u8,
        /// The distance that `first` adds, when it stands between the two.
        distance: fn(&Pair) -> u8,
    },
    /// More than two instructions take part. The number is what the last step gave, at first 0.
    Pattern(fn(&Pair, u16) -> Step),
}

/// A row of the tables. `first` and `second` are traits of which each instruction has some.
pub struct Hazard {
    pub rule: Rule,
    pub first: Traits,
    pub second: Traits,
    /// What else the second instruction must be.
    pub concerns: fn(&Op) -> bool,
    pub test: Test,
    pub remedy: Remedy,
}

/// The wait states that `first` gives.
pub fn wait_states(pair: &Pair) -> u8 {
    let is_nop = pair.first.is(Traits::NOP);
    1 + if is_nop { pair.first.immediate() as u8 % pair.gpu.longest_nop() } else { 0 }
}

impl Hazard {
    /// A row that `between`, and one of the methods that give a test, must complete.
    pub const fn new(name: &'static str, on: Families, summary: &'static str) -> Self {
        Self {
            rule: Rule::new(name, on, summary),
            first: ANY,
            second: ANY,
            concerns: |_| true,
            test: Test::Pattern(|_, _| Step::Safe),
            remedy: Remedy::WaitStates,
        }
    }

    pub const fn between(self, first: Traits, second: Traits) -> Self {
        Self { first, second, ..self }
    }

    pub const fn where_second(self, concerns: fn(&Op) -> bool) -> Self {
        Self { concerns, ..self }
    }

    pub const fn with_xnack(self) -> Self {
        Self { rule: self.rule.with_xnack(), ..self }
    }

    pub const fn cautious(self) -> Self {
        Self { rule: self.rule.cautious(), ..self }
    }

    pub const fn remedy(self, remedy: Remedy) -> Self {
        Self { remedy, ..self }
    }

    pub const fn spaced(
        self,
        most: u8,
        distance: fn(&Pair) -> u8,
        conflicts: fn(&Pair) -> bool,
    ) -> Self {
        Self { test: Test::Spacing { conflicts, needs: None, most, distance }, ..self }
    }

    pub const fn wait_states(self, most: u8, conflicts: fn(&Pair) -> bool) -> Self {
        self.spaced(most, wait_states, conflicts)
    }

    /// Only VALU instructions count as distance.
    pub const fn valus(self, most: u8, conflicts: fn(&Pair) -> bool) -> Self {
        let distance = |pair: &Pair| pair.first.is(Traits::VALU) as u8;
        self.spaced(most, distance, conflicts).remedy(Remedy::VectorNops)
    }

    /// Makes the distance depend on the pair.
    pub const fn depending(mut self, distance: fn(&Pair) -> u8) -> Self {
        if let Test::Spacing { needs, .. } = &mut self.test {
            *needs = Some(distance);
        }
        self
    }

    pub const fn pattern(self, step: fn(&Pair, u16) -> Step) -> Self {
        Self { test: Test::Pattern(step), ..self }
    }
}

impl Hazard {
    #[inline]
    pub fn may_end_in(&self, op: &Op) -> bool {
        op.is(self.second) && (self.concerns)(op)
    }

    pub fn takes_nops(&self) -> bool {
        matches!(self.remedy, Remedy::WaitStates | Remedy::VectorNops)
    }
}

impl Step {
    /// The step of a hazard that lasts until something ends it.
    pub fn until(is_found: bool, has_ended: impl FnOnce() -> bool) -> Self {
        if is_found {
            Self::Found
        } else if has_ended() {
            Self::Safe
        } else {
            Self::Back(0)
        }
    }
}
