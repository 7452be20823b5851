//! The operand of `s_wait_alu`, which is called `s_waitcnt_depctr` before gfx12.

use crate::gpu::Gpu;

/// A counter of work within the ALUs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum AluCounter {
    /// SALU writes of SGPRs.
    SaSdst,
    /// VALU writes of VGPRs.
    VaVdst,
    /// VALU writes of SGPRs.
    VaSdst,
    /// VALU reads of SGPRs.
    VaSsrc,
    /// VALU writes of `vcc`.
    VaVcc,
    /// Memory instructions' reads of their registers.
    VmVsrc,
    HoldCnt,
}

/// Each counter with its name, its first bit and its highest count, which stands for not waiting.
const COUNTERS: [(AluCounter, &str, u8, u8); 7] = [
    (AluCounter::SaSdst, "sa_sdst", 0, 1),
    (AluCounter::VaVdst, "va_vdst", 12, 15),
    (AluCounter::VaSdst, "va_sdst", 9, 7),
    (AluCounter::VaSsrc, "va_ssrc", 8, 1),
    (AluCounter::VaVcc, "va_vcc", 1, 1),
    (AluCounter::VmVsrc, "vm_vsrc", 2, 7),
    (AluCounter::HoldCnt, "hold_cnt", 7, 1),
];

/// The counts that one wait allows, as it encodes them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct AluWait(pub u16);

impl AluWait {
    /// A wait for nothing.
    pub const NONE: Self = Self(u16::MAX);

    /// The count that the wait allows, unless it does not wait for that counter.
    pub fn count(self, counter: AluCounter) -> Option<u8> {
        let (_, _, first, highest) = COUNTERS[counter as usize];
        Some((self.0 >> first) as u8 & highest).filter(|&count| count < highest)
    }

    /// This wait, and one until a counter is at most `count`.
    pub fn until(self, counter: AluCounter, count: u8) -> Self {
        let (_, _, first, highest) = COUNTERS[counter as usize];
        let count = count.min(self.count(counter).unwrap_or(highest - 1));
        Self(self.0 & !(u16::from(highest) << first) | u16::from(count) << first)
    }

    /// A wait for all that either waits for.
    pub fn and(self, other: Self) -> Self {
        other.counts().fold(self, |all, (counter, count)| all.until(counter, count))
    }

    fn counts(self) -> impl Iterator<Item = (AluCounter, u8)> {
        COUNTERS.iter().filter_map(move |row| Some((row.0, self.count(row.0)?)))
    }

    pub fn instruction(self, gpu: Gpu) -> String {
        let mnemonic = if gpu.generation >= 12 { "s_wait_alu" } else { "s_waitcnt_depctr" };
        // Early gfx10 has no `hold_cnt`, and writes its bit as zero.
        let counts = self.counts().filter(|it| it.0 != AluCounter::HoldCnt || gpu.generation > 10);
        let text = |(counter, count)| format!(" depctr_{}({count})", COUNTERS[counter as usize].1);
        counts.map(text).fold(mnemonic.into(), |line: String, part| line + &part)
    }
}
