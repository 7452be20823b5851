//! What mends a violation, as data. The message, the JSON, `--fix` and editors all read it.

use gfxas_analysis::Op;
use gfxas_isa::Traits;

use crate::alu_wait::AluWait;
use crate::gpu::Gpu;
use crate::waits::WaitCounts;

/// What to do at the instruction that a violation is about.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Remedy {
    /// Wait for memory counters before it.
    Wait(WaitCounts),
    /// Wait for counters of the ALUs before it.
    AluWait(AluWait),
    /// Put this many wait states before it.
    WaitStates(u8),
    /// Put this many `v_nop`s before it.
    VectorNops(u8),
    /// Put these instructions before it.
    Insert(Vec<String>),
    /// Give one of its modifiers, such as `wait_vdst`, this value.
    SetModifier(&'static str, u8),
    /// Something that only the author can do, in words.
    Advice(String),
}

impl From<String> for Remedy {
    fn from(advice: String) -> Self {
        Self::Advice(advice)
    }
}

impl From<&str> for Remedy {
    fn from(advice: &str) -> Self {
        Self::Advice(advice.into())
    }
}

impl Remedy {
    /// What an existing wait or `s_nop` does, as a remedy.
    pub fn given_by(gpu: Gpu, op: &Op) -> Option<Self> {
        if op.is(Traits::NOP) {
            Some(Self::WaitStates(1 + op.immediate() as u8 % gpu.longest_nop()))
        } else if op.is(Traits::WAITS_ALU) {
            Some(Self::AluWait(AluWait(op.immediate())))
        } else {
            WaitCounts::of(gpu, op).map(Self::Wait)
        }
    }

    /// One remedy that serves wherever either is needed.
    pub fn or(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Wait(a), Self::Wait(b)) => Some(Self::Wait(a.and(b))),
            (Self::AluWait(a), Self::AluWait(b)) => Some(Self::AluWait(a.and(*b))),
            (Self::WaitStates(a), Self::WaitStates(b)) => Some(Self::WaitStates(*a.max(b))),
            (Self::VectorNops(a), Self::VectorNops(b)) => Some(Self::VectorNops(*a.max(b))),
            _ => (self == other).then(|| self.clone()),
        }
    }

    /// One remedy that does the work of both, one after the other.
    pub fn then(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::WaitStates(a), Self::WaitStates(b)) => Some(Self::WaitStates(a + b)),
            (Self::Wait(_) | Self::AluWait(_), _) => self.or(other),
            _ => None,
        }
    }

    /// The instructions to insert.
    pub fn instructions(&self, gpu: Gpu) -> Vec<String> {
        match self {
            Self::Wait(counts) => counts.instructions(gpu),
            Self::AluWait(wait) => vec![wait.instruction(gpu)],
            &Self::WaitStates(count) => {
                let longest = gpu.longest_nop();
                let lengths =
                    (0..count).step_by(longest.into()).map(|done| longest.min(count - done));
                lengths.map(|length| format!("s_nop {}", length - 1)).collect()
            }
            &Self::VectorNops(count) => vec!["v_nop".into(); count.into()],
            Self::Insert(lines) => lines.clone(),
            Self::SetModifier(..) | Self::Advice(_) => Vec::new(),
        }
    }

    /// The remedy in words.
    pub fn help(&self, gpu: Gpu) -> String {
        match self {
            Self::Advice(advice) => advice.clone(),
            Self::SetModifier(name, value) => format!("give this instruction `{name}:{value}`"),
            Self::VectorNops(count @ 2..) => {
                format!("insert `v_nop` {count} times before this instruction")
            }
            _ => format!(
                "insert `{}` before this instruction",
                self.instructions(gpu).join("` and `")
            ),
        }
    }
}
