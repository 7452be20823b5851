//! Follows the value of `s_getpc_b64` through the scalar arithmetic that turns it into an address.
//!
//! | Code | From |
//! |---|---|
//! | `s_add_u32 lo, lo, K`, then `s_addc_u32 hi, hi, K` | compilers: constants, calls, long branches |
//! | `s_sub_u32 lo, lo, K` | older compilers' long branches backwards |
//! | `s_add_nc_u64 pair, pair, K`, or `s_add_pc_i64 K` | compilers, for gfx1250 |
//! | `s_add_i32 t, K, 4`, perhaps `s_abs_i32 t, t`, then `t` in place of `K` | Tensile |
//!
//! [`Evaluator`] knows what each instruction computes, and remembers which literal a value came
//! from. [`Program`](crate::Program) runs it to find where jumps lead, and the disassembler calls
//! [`follow_pc`] to find the literals that it must print as labels. Both name an instruction by
//! its *position* in the code that they pass.

use gfxas_isa::{File, Flow, Instruction, Isa, Register, Traits};
use gfxas_target::WaveSize;

use crate::{Op, Operand, Role};

/// How far from an `s_getpc_b64`, in instructions, [`follow_pc`] needs to see on each side.
pub const REACH: usize = 48;

/// A number that the code gives.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Constant {
    /// The number.
    pub value: i64,
    /// The literal that went into it. A linker or an edit may change that part.
    pub literal: Option<Literal>,
}

/// The part of a [`Constant`] that one instruction's literal gives.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Literal {
    /// The position of the instruction.
    pub position: usize,
    /// The literal as it is encoded, with its sign extended.
    pub value: i64,
    /// Whether it was subtracted.
    pub is_negated: bool,
}

impl Constant {
    const ZERO: Self = Self { value: 0, literal: None };

    fn negated(self) -> Self {
        let literal = self.literal.map(|it| Literal { is_negated: !it.is_negated, ..it });
        Self { value: self.value.wrapping_neg(), literal }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            value: self.value.wrapping_add(other.value),
            literal: self.literal.or(other.literal),
        }
    }
}

/// What an SGPR, or the low word of a pair, is known to hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Value {
    /// A number.
    Number(Constant),
    /// The absolute value of a number.
    Magnitude(Constant),
    /// An address in the code object.
    Address {
        /// The position of the instruction from whose end the address counts.
        anchor: usize,
        /// The bytes from there.
        distance: Constant,
    },
}

impl Value {
    fn plus(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => Some(Self::Number(a.plus(b))),
            (Self::Address { anchor, distance }, Self::Number(more))
            | (Self::Number(more), Self::Address { anchor, distance }) => {
                Some(Self::Address { anchor, distance: distance.plus(more) })
            }
            _ => None,
        }
    }

    fn minus(self, other: Self) -> Option<Self> {
        match other {
            Self::Number(number) => self.plus(Self::Number(number.negated())),
            // A long jump subtracts the magnitude of its distance only if that is negative.
            Self::Magnitude(number) => self.plus(Self::Number(number)),
            Self::Address { .. } => None,
        }
    }
}

/// The SGPRs whose values are known at one point of the code.
#[derive(Debug, Clone, Default)]
pub struct Evaluator {
    known: Vec<(u16, Value)>,
}

impl Evaluator {
    /// Runs the instruction at a position, and gives its result if that is known.
    pub fn step(&mut self, position: usize, op: &Op) -> Option<Value> {
        let result = if op.is(Traits::SALU) { self.result(position, op) } else { None };
        let mut written = op.writes().filter(|it| it.is(File::Sgpr)).peekable();
        let destination = written.peek()?.register.index;
        for Operand { register, .. } in written {
            self.known.retain(|(sgpr, _)| !(register.index..register.end()).contains(sgpr));
        }
        self.known.extend(result.map(|value| (destination, value)));
        result
    }

    /// Keeps only the values that another path agrees on.
    pub fn meet(&mut self, other: &Self) {
        self.known.retain(|entry| other.known.contains(entry));
    }

    /// The address that the indirect jump or call at a position goes to.
    pub fn destination(&self, position: usize, op: &Op) -> Option<Value> {
        let operand = self.source(position, op, Role::Src0)?;
        if op.is(Traits::ADDS) { program_counter(position).plus(operand) } else { Some(operand) }
    }

    fn result(&self, position: usize, op: &Op) -> Option<Value> {
        let source = |role| self.source(position, op, role);
        if op.is(Traits::READS_PC) {
            Some(program_counter(position))
        } else if op.is(Traits::COPIES) {
            source(Role::Src0)
        } else if op.is(Traits::ADDS) {
            source(Role::Src0)?.plus(source(Role::Src1)?)
        } else if op.is(Traits::SUBTRACTS) {
            source(Role::Src0)?.minus(source(Role::Src1)?)
        } else if op.is(Traits::MAGNITUDE) {
            let Value::Number(number) = source(Role::Src0)? else { return None };
            Some(Value::Magnitude(number))
        } else {
            None
        }
    }

    fn source(&self, position: usize, op: &Op, role: Role) -> Option<Value> {
        if let Some(register) = op.register(role) {
            let is_it = |sgpr: u16| register.file == File::Sgpr && sgpr == register.index;
            return self.known.iter().find(|entry| is_it(entry.0)).map(|entry| entry.1);
        }
        if let Some(value) = op.inline_integer(role) {
            return Some(Value::Number(Constant { value, literal: None }));
        }
        let value = signed_literal(op.instruction)?;
        let literal = Some(Literal { position, value, is_negated: false });
        Some(Value::Number(Constant { value, literal }))
    }
}

fn program_counter(position: usize) -> Value {
    Value::Address { anchor: position, distance: Constant::ZERO }
}

/// The literal of a scalar instruction, of 32 or 64 bits, with its sign extended.
pub fn signed_literal(instruction: &Instruction) -> Option<i64> {
    let literal = instruction.literal()?;
    Some(if instruction.words().len() > 2 { literal as i64 } else { (literal as i32).into() })
}

/// What becomes of the program counter that an `s_getpc_b64` reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PcUse {
    /// No address is built on it.
    Unused,
    /// A literal is added to it.
    Offset(Offset),
    /// It is used in some other way.
    Unknown,
}

/// A constant that is added to the program counter.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Offset {
    /// The bytes from the program counter to the address.
    pub distance: i64,
    /// The position of the instruction whose literal holds the distance, or its low half.
    pub low: usize,
    /// What that literal holds beyond the distance.
    pub bias: i64,
    /// Whether the literal counts backwards.
    pub is_negated: bool,
    /// The position of the instruction whose literal holds the high half.
    pub high: Option<usize>,
}

/// Follows the `s_getpc_b64` at a position. In `code`, `None` is a word that is no instruction.
pub fn follow_pc(isa: &Isa, code: &[Option<Instruction>], position: usize) -> PcUse {
    let window = Window { isa, code };
    let pair = code[position].and_then(|it| isa.registers(&it).next());
    let Some(pair) = pair.map(|written| written.register) else { return PcUse::Unused };
    let [low, high] = [0, 1].map(|half| Register::new(pair.file, pair.index + half, 1));
    // A prefetch from a stale address does no harm, so it does not count as a use.
    let mut uses =
        std::iter::successors(window.next_use(position, low), |it| window.next_use(it.0, low))
            .peekable();
    let unless_used = if uses.peek().is_some() { PcUse::Unused } else { PcUse::Unknown };
    let Some((user, instruction)) = uses.find(|it| !it.1.traits().has(Traits::PREFETCH)) else {
        return unless_used;
    };
    let reads_it = isa.registers(&instruction).any(|it| it.is_read && it.register.overlaps(low));
    if !reads_it || instruction.traits().has(crate::INDIRECT) {
        return PcUse::Unused;
    }
    let Some(Value::Address { distance: Constant { value, literal: Some(literal) }, .. }) =
        window.result_at(user)
    else {
        return PcUse::Unknown;
    };
    let has_carry = !instruction.traits().has(Traits::ON_PAIRS | Traits::SUBTRACTS);
    let counted = if literal.is_negated { value.wrapping_neg() } else { value };
    PcUse::Offset(Offset {
        distance: value,
        low: literal.position,
        bias: literal.value.wrapping_sub(counted),
        is_negated: literal.is_negated,
        high: window.carry(user, high).filter(|_| has_carry),
    })
}

struct Window<'a> {
    isa: &'a Isa,
    code: &'a [Option<Instruction>],
}

impl Window<'_> {
    fn result_at(&self, end: usize) -> Option<Value> {
        let (mut evaluator, mut operands, mut result) = (Evaluator::default(), Vec::new(), None);
        for (position, instruction) in self.code[..=end].iter().enumerate() {
            let Some(instruction) = instruction else {
                evaluator = Evaluator::default();
                continue;
            };
            let traits = instruction.traits();
            operands.clear();
            operands.extend(self.isa.registers(instruction).map(|it| Operand::new(it, traits)));
            // Scalar arithmetic is the same in both wave sizes.
            let op = Op { instruction, traits, operands: &operands, wave: WaveSize::Wave64 };
            result = evaluator.step(position, &op);
        }
        result
    }

    /// The next instruction on the straight path that reads or writes a register.
    fn next_use(&self, after: usize, register: Register) -> Option<(usize, Instruction)> {
        for (position, instruction) in self.code.iter().enumerate().skip(after + 1) {
            let instruction = (*instruction)?;
            if self.isa.registers(&instruction).any(|it| it.register.overlaps(register)) {
                return Some((position, instruction));
            }
            if matches!(instruction.flow(), Flow::Jump | Flow::IndirectJump | Flow::End) {
                break;
            }
        }
        None
    }

    /// The instruction that adds a literal and the carry to the high half. gfx12 first extends
    /// the sign of that half.
    fn carry(&self, mut after: usize, high: Register) -> Option<usize> {
        loop {
            let (position, instruction) = self.next_use(after, high)?;
            if !instruction.traits().has(Traits::EXTENDS_SIGN) {
                let adds_literal =
                    instruction.traits().has(Traits::ADDS_CARRY) && instruction.literal().is_some();
                return adds_literal.then_some(position);
            }
            after = position;
        }
    }
}
