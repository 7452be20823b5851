//! Follows the value of `s_getpc_b64` to the constants that turn it into an address.
//!
//! | Code | From |
//! |---|---|
//! | `s_add_u32 lo, lo, K`, then `s_addc_u32 hi, hi, K` | compilers: constants, calls, the GOT, long branches |
//! | `s_sub_u32 lo, lo, K` | older compilers' long branches backwards |
//! | `s_add_nc_u64 pair, pair, K` | compilers, for gfx1250 |
//! | `s_add_i32 t, K, 4`, perhaps `s_abs_i32 t, t`, then `t` in place of `K` | Tensile |

use gfxas_isa::{Flow, Instruction, Isa, Register, Traits};

/// How far apart the instructions of one address may be.
pub const REACH: usize = 48;

/// What an instruction does with addresses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Other,
    /// Holds the distance to a label.
    Branch,
    GetPc,
    /// Adds its operand to the program counter.
    AddPc,
    Add,
    AddCarry,
    AddPair,
    Subtract,
    Move,
    Magnitude,
    /// Mends the high half, which gfx12 leaves zero-extended.
    ExtendSign,
}

/// The first row whose traits an instruction has gives its role.
const ROLES: [(Traits, Role); 13] = [
    (Traits::JUMP, Role::Branch),
    (Traits::BRANCH, Role::Branch),
    (Traits::CALL, Role::Branch),
    (Traits::READS_PC, Role::GetPc),
    (Traits::ADDS.with(Traits::INDIRECT_JUMP), Role::AddPc),
    (Traits::ADDS.with(Traits::ON_PAIRS), Role::AddPair),
    (Traits::ON_PAIRS, Role::Other),
    (Traits::ADDS, Role::Add),
    (Traits::ADDS_CARRY, Role::AddCarry),
    (Traits::SUBTRACTS, Role::Subtract),
    (Traits::COPIES, Role::Move),
    (Traits::MAGNITUDE, Role::Magnitude),
    (Traits::EXTENDS_SIGN, Role::ExtendSign),
];

impl Role {
    pub fn of(instruction: &Instruction) -> Self {
        let traits = instruction.traits();
        ROLES.iter().find(|row| traits.with(row.0) == traits).map_or(Self::Other, |row| row.1)
    }
}

/// What becomes of the program counter. Positions count in the code that was given.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    /// No address is built on it.
    Unused,
    Offset(Offset),
    /// It is used in some other way.
    Unknown,
}

/// A constant that is added to the program counter.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Offset {
    /// The bytes from the program counter to the address.
    pub distance: i64,
    /// The instruction whose literal holds it, or its low half.
    pub low: usize,
    /// That literal, less the distance.
    pub bias: i64,
    /// Whether the literal counts backwards.
    pub is_negated: bool,
    /// The instruction whose literal holds the high half.
    pub high: Option<usize>,
}

/// A stretch of code; `None` is a word that is no instruction.
pub struct Tracker<'a> {
    pub isa: &'a Isa,
    pub code: &'a [Option<Instruction>],
}

/// A value that one literal decides.
#[derive(Clone, Copy)]
struct Constant {
    position: usize,
    literal: i64,
    added: i64,
    is_magnitude: bool,
}

fn overlaps(a: Register, b: Register) -> bool {
    a.file == b.file
        && a.index < b.index + u16::from(b.count)
        && b.index < a.index + u16::from(a.count)
}

/// The value of the scalar source that is an inline integer.
fn inline_integer(instruction: &Instruction) -> Option<i64> {
    ["ssrc0", "ssrc1"].into_iter().find_map(|field| match i64::from(instruction.field(field)?) {
        code @ 128..=192 => Some(code - 128),
        code @ 193..=208 => Some(192 - code),
        _ => None,
    })
}

/// A 32-bit literal, or a 64-bit one, with its sign.
pub fn signed_literal(instruction: &Instruction) -> Option<i64> {
    let literal = instruction.literal()?;
    Some(if instruction.words().len() > 2 { literal as i64 } else { (literal as i32).into() })
}

impl Tracker<'_> {
    /// Follows the `s_getpc_b64` at a position.
    pub fn follow(&self, position: usize) -> Fate {
        let pair = self.code[position].and_then(|it| self.isa.registers(&it).next());
        let Some(pair) = pair.map(|written| written.register) else { return Fate::Unused };
        let [low, high] =
            [0, 1].map(|half| Register { index: pair.index + half, count: 1, ..pair });
        let Some((user, instruction)) = self.next_use(position, low) else { return Fate::Unknown };
        let is_indirect = matches!(instruction.flow(), Flow::IndirectJump | Flow::IndirectCall);
        if !self.reads(&instruction, low) || is_indirect {
            return Fate::Unused;
        }
        self.offset(user, &instruction, low, high).map_or(Fate::Unknown, Fate::Offset)
    }

    fn offset(
        &self,
        user: usize,
        instruction: &Instruction,
        low: Register,
        high: Register,
    ) -> Option<Offset> {
        let constant = self.other_operand(user, instruction, low)?;
        let value = constant.literal.checked_add(constant.added)?;
        let plain = Offset {
            distance: value,
            low: constant.position,
            bias: -constant.added,
            is_negated: false,
            high: None,
        };
        let is_first = |register| {
            self.isa.registers(instruction).any(|it| it.field == "ssrc0" && it.register == register)
        };
        match (Role::of(instruction), constant.is_magnitude) {
            (Role::AddPair, false) => Some(plain),
            (Role::Add, false) => Some(Offset { high: self.carry(user, high), ..plain }),
            (Role::Subtract, true) if is_first(low) => Some(plain),
            (Role::Subtract, false) if is_first(low) => {
                Some(Offset { distance: -value, is_negated: true, ..plain })
            }
            _ => None,
        }
    }

    /// The next instruction on the straight path that reads or writes a register.
    fn next_use(&self, after: usize, register: Register) -> Option<(usize, Instruction)> {
        for (position, instruction) in self.code.iter().enumerate().skip(after + 1) {
            let instruction = (*instruction)?;
            if self.isa.registers(&instruction).any(|it| overlaps(it.register, register)) {
                return Some((position, instruction));
            }
            if matches!(instruction.flow(), Flow::Jump | Flow::IndirectJump | Flow::End) {
                break;
            }
        }
        None
    }

    fn reads(&self, instruction: &Instruction, register: Register) -> bool {
        self.isa.registers(instruction).any(|it| it.is_read && overlaps(it.register, register))
    }

    /// The instruction that adds a literal and the carry to the high half.
    fn carry(&self, mut after: usize, high: Register) -> Option<usize> {
        loop {
            let (position, instruction) = self.next_use(after, high)?;
            match Role::of(&instruction) {
                Role::ExtendSign => after = position,
                Role::AddCarry => return instruction.literal().map(|_| position),
                _ => return None,
            }
        }
    }

    /// The source of an instruction that is not `low`.
    fn other_operand(
        &self,
        position: usize,
        instruction: &Instruction,
        low: Register,
    ) -> Option<Constant> {
        if let Some(literal) = signed_literal(instruction) {
            return Some(Constant { position, literal, added: 0, is_magnitude: false });
        }
        let mut sources =
            self.isa.registers(instruction).filter(|it| it.is_read && it.field != "_");
        self.value_before(position, sources.find(|it| !overlaps(it.register, low))?.register)
    }

    /// What a register holds when the instruction at a position reads it.
    fn value_before(&self, reader: usize, register: Register) -> Option<Constant> {
        let writes = |instruction: &Instruction| {
            self.isa
                .registers(instruction)
                .any(|it| it.is_written && overlaps(it.register, register))
        };
        let position = self.code[..reader].iter().rposition(|it| it.as_ref().is_none_or(writes))?;
        let writer = self.code[position].filter(|_| register.count == 1)?;
        let added = match Role::of(&writer) {
            Role::Move => 0,
            Role::Add => inline_integer(&writer)?,
            Role::Magnitude if self.reads(&writer, register) => {
                return self
                    .value_before(position, register)
                    .map(|it| Constant { is_magnitude: true, ..it });
            }
            _ => return None,
        };
        Some(Constant { position, literal: signed_literal(&writer)?, added, is_magnitude: false })
    }
}
