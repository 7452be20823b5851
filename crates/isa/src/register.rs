//! Registers: their names, and their codes in operand fields.

use std::fmt;
use std::ops::RangeInclusive;

use crate::Isa;
use crate::flags::{Accept, Features};
use crate::print::push_digits;

/// The operand code of `v0`.
pub(crate) const FIRST_VGPR: u16 = 256;
pub(crate) const VECTOR_REGISTERS: u16 = 256;
const VCC: u16 = 106;
const EXEC: u16 = 126;
const LAST_TTMP: u16 = 123;
/// A single register whose name starts with this may be written without it.
pub(crate) const SOURCE_PREFIX: &str = "src_";

/// A numbered file of registers, or one special register.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is named as in assembly")]
pub enum File {
    Vgpr,
    Agpr,
    Sgpr,
    Ttmp,
    Vcc,
    Exec,
    M0,
    Null,
    Scc,
    Vccz,
    Execz,
    FlatScratch,
    XnackMask,
    Tba,
    Tma,
    SharedBase,
    SharedLimit,
    PrivateBase,
    PrivateLimit,
    PopsExitingWaveId,
    FlatScratchBase,
    LdsDirect,
    Pc,
}

/// One register, or several in a row. The halves of a special pair such as `vcc` are 0 and 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Register {
    /// Where it is.
    pub file: File,
    /// The first register.
    pub index: u16,
    /// The number of 32-bit registers.
    pub count: u8,
}

/// A register with a name of its own.
pub(crate) struct Special {
    pub file: File,
    pub name: &'static str,
    /// The first letter with the prefix and without it, so that a search skips most names.
    pub initials: [u8; 2],
    /// Whether it is a pair, with halves `_lo` and `_hi`.
    pub is_pair: bool,
    code: u16,
    generations: RangeInclusive<u8>,
    accept: Accept,
}

const fn single(
    file: File,
    name: &'static str,
    code: u16,
    generations: RangeInclusive<u8>,
    accept: Accept,
) -> Special {
    let initials = match *name.as_bytes() {
        [b's', b'r', b'c', b'_', short, ..] => [b's', short],
        _ => [name.as_bytes()[0]; 2],
    };
    Special { file, name, initials, is_pair: false, code, generations, accept }
}

const fn pair(
    file: File,
    name: &'static str,
    code: u16,
    generations: RangeInclusive<u8>,
    accept: Accept,
) -> Special {
    Special { is_pair: true, ..single(file, name, code, generations, accept) }
}

/// The most used come first.
#[rustfmt::skip]
pub(crate) static SPECIALS: &[Special] = &[
    pair(File::Vcc,                 "vcc",                      VCC,  6..=12, Accept::VCC),
    pair(File::Exec,                "exec",                    EXEC,  6..=12, Accept::EXEC),
    single(File::Null,              "null",                     124, 11..=12, Accept::NULL),
    single(File::Null,              "null",                     125, 10..=10, Accept::NULL),
    single(File::M0,                "m0",                       124,  6..=10, Accept::M0),
    single(File::M0,                "m0",                       125, 11..=12, Accept::M0),
    pair(File::FlatScratch,         "flat_scratch",             102,  8..=9,  Accept::SYSTEM),
    pair(File::FlatScratch,         "flat_scratch",             104,  7..=7,  Accept::SYSTEM),
    pair(File::XnackMask,           "xnack_mask",               104,  8..=9,  Accept::SYSTEM),
    pair(File::Tba,                 "tba",                      108,  6..=8,  Accept::SYSTEM),
    pair(File::Tma,                 "tma",                      110,  6..=8,  Accept::SYSTEM),
    pair(File::FlatScratchBase,     "src_flat_scratch_base",    230, 12..=12, Accept::SCRATCH_BASE),
    single(File::SharedBase,        "src_shared_base",          235,  9..=12, Accept::APERTURE),
    single(File::SharedLimit,       "src_shared_limit",         236,  9..=12, Accept::APERTURE),
    single(File::PrivateBase,       "src_private_base",         237,  9..=12, Accept::APERTURE),
    single(File::PrivateLimit,      "src_private_limit",        238,  9..=12, Accept::APERTURE),
    single(File::PopsExitingWaveId, "src_pops_exiting_wave_id", 239,  9..=10, Accept::STATUS),
    single(File::Vccz,              "src_vccz",                 251,  6..=10, Accept::STATUS),
    single(File::Execz,             "src_execz",                252,  6..=10, Accept::STATUS),
    single(File::Scc,               "src_scc",                  253,  6..=12, Accept::STATUS),
    single(File::LdsDirect,         "src_lds_direct",           254,  6..=12, Accept::LDS_DIRECT),
    single(File::Pc,                "pc",                         0,  0..=0,  Accept::empty()),
];

impl Special {
    fn exists_on(&self, isa: &Isa) -> bool {
        self.generations.contains(&isa.generation())
            && match self.file {
                File::XnackMask => isa.has_xnack_mask,
                File::FlatScratchBase => isa.has(Features::GFX125),
                File::LdsDirect => !isa.has(Features::GFX90A | Features::GFX125),
                _ => true,
            }
    }
}

impl File {
    /// What a numbered register's name starts with.
    pub(crate) fn prefix(self) -> Option<&'static str> {
        match self {
            Self::Vgpr => Some("v"),
            Self::Sgpr => Some("s"),
            Self::Agpr => Some("a"),
            Self::Ttmp => Some("ttmp"),
            _ => None,
        }
    }

    /// Whether each lane has its own copy.
    pub fn is_vector(self) -> bool {
        matches!(self, Self::Vgpr | Self::Agpr)
    }

    /// How many numbered registers the file has.
    #[inline]
    pub(crate) fn size(self, isa: &Isa) -> u16 {
        match self {
            Self::Sgpr => isa.sgprs,
            Self::Ttmp if isa.generation() <= 8 => 12,
            Self::Ttmp => 16,
            _ => VECTOR_REGISTERS,
        }
    }
}

fn first_ttmp(isa: &Isa) -> u16 {
    LAST_TTMP + 1 - File::Ttmp.size(isa)
}

impl Register {
    /// `count` registers from `index`.
    pub const fn new(file: File, index: u16, count: u8) -> Self {
        Self { file, index, count }
    }

    /// The index after the last register.
    pub fn end(self) -> u16 {
        self.index + u16::from(self.count)
    }

    /// Whether the two share a register.
    pub fn overlaps(self, other: Self) -> bool {
        self.file == other.file && self.index < other.end() && other.index < self.end()
    }

    /// What a scalar tuple's first register must be a multiple of.
    pub(crate) fn scalar_alignment(self) -> u16 {
        if self.count <= 2 { self.count.max(1).into() } else { 4 }
    }

    #[inline]
    pub(crate) fn is_aligned(self) -> bool {
        self.count == 1 || self.file.is_vector() || self.index & (self.scalar_alignment() - 1) == 0
    }

    /// Whether an operand can name these vector registers. gfx1250 has more than its fields can
    /// number, so there a range may run past `v255`.
    #[inline]
    pub(crate) fn is_in_vector_file(self, isa: &Isa) -> bool {
        self.end() <= VECTOR_REGISTERS || self.index < VECTOR_REGISTERS && isa.has(Features::GFX125)
    }

    /// Whether this is a tuple of SGPRs that goes on into `vcc`, as LLVM 23 allows.
    #[inline]
    pub(crate) fn reaches_vcc(self, isa: &Isa) -> bool {
        (VCC + 1..=VCC + 2).contains(&self.end())
            && self.file == File::Sgpr
            && self.index < VCC
            && File::Sgpr.size(isa) == VCC
            && isa.has(Features::LLVM23)
    }

    /// The members of a tuple that [reaches `vcc`](Self::reaches_vcc).
    pub(crate) fn members(self, isa: &Isa) -> impl Iterator<Item = Self> {
        (self.index..self.end()).filter_map(|code| Self::from_scalar_code(code, 1, isa))
    }

    /// The operand code and the flag that accepts it, if the target has the register.
    #[inline]
    pub(crate) fn code(self, isa: &Isa) -> Option<(u16, Accept)> {
        let numbered = |first, accept| {
            (self.end() <= self.file.size(isa)).then(|| (first + self.index, accept))
        };
        match self.file {
            File::Vgpr => {
                self.is_in_vector_file(isa).then(|| (FIRST_VGPR + self.index, Accept::VGPR))
            }
            File::Agpr => numbered(FIRST_VGPR, Accept::AGPR),
            File::Sgpr if self.reaches_vcc(isa) => Some((self.index, Accept::SGPR)),
            File::Sgpr => numbered(0, Accept::SGPR),
            File::Ttmp => numbered(first_ttmp(isa), Accept::TTMP),
            File::Vcc => Some((VCC + self.index, Accept::VCC)),
            File::Exec if self.index == 0 => Some((EXEC, Accept::EXEC)),
            File::Exec => Some((EXEC + 1, Accept::EXEC_HI)),
            file => {
                (SPECIALS.iter().find(|special| special.file == file && special.exists_on(isa)))
                    .map(|special| (special.code + self.index, special.accept))
            }
        }
    }

    /// The `count` scalar registers that start at an operand code.
    #[inline]
    pub(crate) fn from_scalar_code(code: u16, count: u8, isa: &Isa) -> Option<Self> {
        if code < File::Sgpr.size(isa) {
            return Some(Self::new(File::Sgpr, code, count));
        }
        if (first_ttmp(isa)..=LAST_TTMP).contains(&code) {
            return Some(Self::new(File::Ttmp, code - first_ttmp(isa), count));
        }
        SPECIALS.iter().find_map(|special| {
            let index =
                code.checked_sub(special.code).filter(|&index| index <= special.is_pair.into())?;
            let count = if special.is_pair { count } else { 1 };
            let fits = index + u16::from(count) <= 2;
            (fits && special.exists_on(isa)).then_some(Self::new(special.file, index, count))
        })
    }

    /// Appends the register's name.
    #[inline]
    pub(crate) fn print(self, out: &mut String) {
        match self.file {
            File::Vgpr => out.push('v'),
            File::Sgpr => out.push('s'),
            file => match file.prefix() {
                Some(prefix) => out.push_str(prefix),
                None => return self.print_special(out),
            },
        }
        if self.count == 1 {
            return push_digits(out, self.index.into());
        }
        out.push('[');
        push_digits(out, self.index.into());
        out.push(':');
        push_digits(out, u64::from(self.end()) - 1);
        out.push(']');
    }

    #[inline(never)]
    fn print_special(self, out: &mut String) {
        let Some(special) = SPECIALS.iter().find(|special| special.file == self.file) else {
            return;
        };
        out.push_str(special.name);
        if special.is_pair && (self.count == 1 || self.file == File::FlatScratchBase) {
            out.push_str(if self.index == 0 { "_lo" } else { "_hi" });
        }
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut name = String::new();
        self.print(&mut name);
        f.write_str(&name)
    }
}
