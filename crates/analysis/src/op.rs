//! One instruction as analyses see it: its traits, and the registers that it touches.

use gfxas_isa::{Field, File, Instruction, Register, Role, Traits, Use};
use gfxas_target::WaveSize;

/// An instruction's position in its program.
pub type OpId = usize;

/// The number of SGPRs that have no other name.
pub const SGPRS: usize = 106;

/// Memory instructions that go through the vector caches.
pub const VMEM: Traits = FLAT_LIKE.with(Traits::BUFFER).with(Traits::IMAGE);
/// Vector memory instructions that take a 64-bit address or an offset, and no resource.
pub const FLAT_LIKE: Traits = Traits::FLAT.with(Traits::GLOBAL).with(Traits::SCRATCH);

/// The 16-bit halves of a register that are meant.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Halves {
    /// Bits 0 to 15.
    Low = 1,
    /// Bits 16 to 31.
    High = 2,
    /// The whole register.
    Both = 3,
}

impl Halves {
    /// Whether a half is in both.
    pub fn overlaps(self, other: Self) -> bool {
        self as u8 & other as u8 != 0
    }
}

/// A register that an instruction names or implies.
#[derive(Debug, Clone, Copy)]
pub struct Operand {
    /// The register or tuple.
    pub register: Register,
    /// What it is for.
    pub role: Role,
    /// The halves that are meant.
    pub halves: Halves,
    /// Whether it is read.
    pub is_read: bool,
    /// Whether it is written.
    pub is_written: bool,
}

impl Operand {
    /// An operand of an instruction with these traits.
    #[inline]
    pub fn new(used: Use, traits: Traits) -> Self {
        let role = used.role;
        let is_data = matches!(role, Role::Data | Role::Dest) && used.register.count == 1;
        let halves = match used.high_half {
            Some(true) => Halves::High,
            Some(false) => Halves::Low,
            None if is_data && traits.has(Traits::HIGH_HALF) => Halves::High,
            None if is_data && traits.has(Traits::LOW_HALF) => Halves::Low,
            None => Halves::Both,
        };
        // A load into one half keeps the other without reading it.
        let is_read = used.is_read && !(used.is_written && traits.has(Traits::LOAD));
        let mut register = used.register;
        if register.count == 32 && traits.has(FLAT_LIKE) {
            // A block transfer touches only the registers that a mask in `m0` picks.
            register.count = 1;
        }
        Self { register, role, halves, is_read, is_written: used.is_written }
    }

    /// Whether it is a VGPR or an AGPR.
    pub fn is_vector(&self) -> bool {
        self.register.file.is_vector()
    }

    /// Whether it is an SGPR, or a special register that can stand for one.
    pub fn is_scalar(&self) -> bool {
        use File::{Exec, FlatScratch, M0, Sgpr, Ttmp, Vcc};
        matches!(self.register.file, Sgpr | Vcc | Exec | M0 | Ttmp | FlatScratch)
    }

    /// Whether it lies in a register file.
    pub fn is(&self, file: File) -> bool {
        self.register.file == file
    }
}

/// A decoded instruction.
#[derive(Debug, Clone, Copy)]
pub struct Op<'a> {
    /// The encoding.
    pub instruction: &'a Instruction,
    /// What it is and does.
    pub traits: Traits,
    /// The registers that it names, then those that it implies.
    pub operands: &'a [Operand],
    /// The wave size that it runs in.
    pub wave: WaveSize,
}

impl<'a> Op<'a> {
    /// Whether it has any of these traits.
    #[inline]
    pub fn is(&self, traits: Traits) -> bool {
        self.traits.has(traits)
    }

    /// Whether it stands in for words that decode to no instruction.
    #[inline]
    pub fn is_unknown(&self) -> bool {
        self.traits == Traits::EMPTY
    }

    /// Whether it jumps to the return address of a compiled function.
    pub fn returns(&self) -> bool {
        const RETURN_ADDRESS: Register = Register::new(File::Sgpr, 30, 2);
        self.is(Traits::INDIRECT_JUMP) && self.reads().any(|it| it.register == RETURN_ADDRESS)
    }

    /// The operands that it reads.
    #[inline]
    pub fn reads(&self) -> impl Iterator<Item = &'a Operand> + Clone + use<'a> {
        self.operands.iter().filter(|operand| operand.is_read)
    }

    /// The operands that it writes.
    #[inline]
    pub fn writes(&self) -> impl Iterator<Item = &'a Operand> + Clone + use<'a> {
        self.operands.iter().filter(|operand| operand.is_written)
    }

    /// Whether it reads a register of a file.
    pub fn reads_file(&self, file: File) -> bool {
        self.reads().any(|operand| operand.is(file))
    }

    /// Whether it writes a register of a file.
    pub fn writes_file(&self, file: File) -> bool {
        self.writes().any(|operand| operand.is(file))
    }

    /// The first register with a role.
    pub fn register(&self, role: Role) -> Option<Register> {
        self.operands.iter().find(|operand| operand.role == role).map(|operand| operand.register)
    }

    /// A field of the encoding, or 0 where the encoding lacks it.
    pub fn get(&self, field: Field) -> u32 {
        self.instruction.get(field).unwrap_or(0)
    }

    /// The constant of an instruction with a 16-bit one.
    pub fn immediate(&self) -> u16 {
        self.instruction.words()[0] as u16
    }

    /// The first or second source of a scalar instruction, if it is an integer from -16 to 64.
    pub fn inline_integer(&self, role: Role) -> Option<i64> {
        let field = if role == Role::Src0 { Field::SSRC0 } else { Field::SSRC1 };
        match i64::from(self.instruction.get(field)?) {
            code @ 128..=192 => Some(code - 128),
            code @ 193..=208 => Some(192 - code),
            _ => None,
        }
    }

    /// Whether an operand of a VALU instruction is the mask of a select, or the carry into a sum.
    pub fn is_lane_mask(&self, operand: &Operand) -> bool {
        let is_narrow = || self.register(Role::Dest).is_some_and(|it| it.count == 1);
        match operand.role {
            Role::Src2 => operand.is_scalar() && operand.register.count == 2 && is_narrow(),
            role => matches!(role, Role::Implied | Role::Other) && operand.is(File::Vcc),
        }
    }

    /// Whether it accesses the global data share.
    pub fn goes_to_gds(&self) -> bool {
        self.is(Traits::GDS) || self.is(Traits::DS) && self.get(Field::GDS) != 0
    }
}
