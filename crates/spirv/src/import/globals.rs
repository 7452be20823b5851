//! Constants and variables outside functions.

use rustc_hash::FxHashSet;
use smallvec::smallvec;

use super::{Importer, Meaning};
use crate::binary::{Binary, Instruction, Operand};
use crate::dialect::{OpKind, SPEC_CONSTANTS};
use crate::error::{Result, fail};
use crate::grammar::Id;
use crate::ir::{Attr, AttrId, Draft, Type, TypeId};
use crate::layout;
use crate::print::Aliased;
use crate::tables::{class, name, op, opcode, storage};
use crate::verify::constant_fault;

/// An array of more scalars than this gets an alias, since every function that reads it spells it.
const LONGEST_INLINE: u64 = 16;

pub struct Globals {
    /// The constants that have a literal. `build` would merge a second one with the first.
    literals: FxHashSet<(Option<AttrId>, TypeId)>,
    /// Holds each `OpUndef` that something outside functions refers to, which takes a symbol.
    shared_undefs: FxHashSet<Id>,
}

impl Globals {
    pub fn of(binary: &Binary) -> Self {
        let undefs: FxHashSet<_> =
            binary.globals_with(opcode::UNDEF).map(|undef| undef.id).collect();
        let users = binary.globals().filter(|it| it.words.iter().any(|word| undefs.contains(word)));
        let operands = users.flat_map(|user| user.operands().unwrap_or_default());
        let shared_undefs = operands
            .filter_map(|it| if let Operand::Id(id) = it { Some(id) } else { None })
            .collect();
        Self { literals: Default::default(), shared_undefs }
    }
}

impl<'a> Importer<'a> {
    /// Chooses the form of something that is not a type.
    pub(super) fn global(&mut self, instruction: Instruction<'a>) -> Result<Meaning> {
        let extension = OpKind::extension_for(instruction.entry);
        if instruction.ty == 0 {
            return Ok(Meaning::Symbol(self.new_symbol(instruction.id, "id"), extension));
        }
        let (ty, is_strict) = (self.ty(instruction.ty)?, self.options.strict);
        let (stem, kind) = match instruction.opcode {
            opcode::CONSTANT_TRUE..=opcode::CONSTANT_COMPOSITE => {
                match self.literal(instruction, ty)? {
                    Some(value) if self.globals.literals.insert((Some(value), ty)) || is_strict => {
                        self.name_if_large(instruction.id, value, ty);
                        return Ok(Meaning::Literal(value, ty));
                    }
                    _ => ("const", None),
                }
            }
            opcode::UNDEF
                if self.ir.is(ty, class::VALUE)
                    && !self.globals.shared_undefs.contains(&instruction.id)
                    && self.globals.literals.insert((None, ty)) =>
            {
                return Ok(Meaning::Undef);
            }
            opcode::UNDEF | opcode::CONSTANT_NULL | opcode::SPEC_CONSTANT_OP => ("const", None),
            opcode::SPEC_CONSTANT_TRUE..=opcode::SPEC_CONSTANT => {
                ("const", self.literal(instruction, ty)?.map(|_| op::SPEC_CONSTANT))
            }
            opcode::SPEC_CONSTANT_COMPOSITE => {
                let parts = self.spec_constants(instruction.words)?;
                let fits =
                    parts.is_some_and(|it| !it.is_empty()) && self.ir.is(ty, class::COMPOSITE);
                ("const", fits.then_some(op::SPEC_CONSTANT_COMPOSITE))
            }
            opcode::VARIABLE => {
                ("var", self.is_plain_variable(instruction, ty)?.then_some(op::GLOBAL_VARIABLE))
            }
            opcode::FUNCTION => ("fn", Some(op::FUNC)),
            _ => ("id", None),
        };
        Ok(Meaning::Symbol(self.new_symbol(instruction.id, stem), kind.unwrap_or(extension)))
    }

    pub(super) fn name_if_large(&mut self, id: Id, value: AttrId, ty: TypeId) {
        let parts = std::iter::successors(Some(ty), |&ty| self.ir.any_part(ty, 0));
        let scalars = parts.filter_map(|ty| self.ir.part_count(ty)).fold(1, u64::saturating_mul);
        if scalars > LONGEST_INLINE && matches!(self.ir[value], Attr::Array(_)) {
            self.aliases.add(Aliased::Constant(value), format!("#constant_{id}"));
        }
    }

    fn new_symbol(&mut self, id: Id, stem: &str) -> AttrId {
        let name = self.claim_name(id, stem, Self::claim_symbol);
        let name = self.ir.name(&name);
        self.ir.attr(Attr::Symbol(name))
    }

    pub(super) fn claim_symbol(&mut self, name: &str) -> bool {
        let name = self.ir.name(name);
        self.symbols.insert(name)
    }

    /// A constant's value as an attribute, if one can hold it.
    pub(super) fn literal(
        &mut self,
        instruction: Instruction,
        ty: TypeId,
    ) -> Result<Option<AttrId>> {
        use opcode::*;
        let width = self.ir.width(ty).filter(|_| self.ir.is(ty, class::ANY_SCALAR));
        let bits = match (instruction.opcode, width, instruction.words) {
            _ if matches!(self.ir.exact(ty), Type::Copy(..)) => return Ok(None),
            (CONSTANT_COMPOSITE, ..) => return self.composite_literal(instruction.words, ty),
            (CONSTANT_TRUE | SPEC_CONSTANT_TRUE, Some(1), _) => 1,
            (CONSTANT_FALSE | SPEC_CONSTANT_FALSE, Some(1), _) => 0,
            (CONSTANT | SPEC_CONSTANT, Some(width @ 8..), words) => match bits(words, width) {
                Some(bits) => bits,
                None => fail!(self.at, "the constant does not have {width} bits"),
            },
            _ => return Ok(None),
        };
        Ok(Some(self.ir.attr(Attr::Number(bits, ty))))
    }

    fn composite_literal(&mut self, parts: &[Id], ty: TypeId) -> Result<Option<AttrId>> {
        let (mut items, mut numbers) = (Vec::new(), Vec::new());
        for &part in parts {
            match self.meaning(part)? {
                Meaning::Literal(item, own) if Some(own) == self.ir.any_part(ty, 0) => {
                    items.push(item);
                    if let Attr::Number(bits, _) = self.ir[item] {
                        numbers.push(bits);
                    }
                }
                _ => return Ok(None),
            }
        }
        let value = match self.ir[ty] {
            Type::Vector(length, _) if numbers.len() == length as usize => {
                self.ir.dense_attr(numbers, ty)
            }
            Type::Coop { .. } if numbers.len() == 1 => self.ir.dense_attr(numbers, ty),
            Type::Array { .. } => self.ir.attr(Attr::Array(items.into())),
            // MLIR 22 has no constant of a struct or a matrix.
            _ => return Ok(None),
        };
        Ok(constant_fault(&self.ir, value, ty).is_none().then_some(value))
    }

    /// The symbols of these ids, if all are the dialect's specialization constants.
    fn spec_constants(&mut self, ids: &[Id]) -> Result<Option<Vec<AttrId>>> {
        let symbol = |meaning| match meaning {
            Meaning::Symbol(symbol, kind) if SPEC_CONSTANTS.contains(&kind) => Some(symbol),
            _ => None,
        };
        ids.iter().map(|&id| self.meaning(id).map(symbol)).collect()
    }

    /// Whether `spirv.GlobalVariable` can say a variable, with nothing for `build` to add or refuse.
    fn is_plain_variable(&mut self, variable: Instruction, ty: TypeId) -> Result<bool> {
        let class = self.ir.pointer(ty).map(|(_, class)| class);
        let is_global = class == Some(variable.words[0])
            && !matches!(class, Some(storage::GENERIC | storage::FUNCTION));
        let is_laid_out = layout::interface_block(&self.ir, ty).is_none_or(|block| {
            layout::is_block(&self.ir, block)
                && self.layouts.of(&self.ir, block, &[]).lacks.is_none()
        });
        let is_whole = is_laid_out && self.spec_constants(&variable.words[1..])?.is_some();
        Ok(is_global && (is_whole || self.options.strict))
    }

    /// Writes the operation that defines a symbol.
    pub(super) fn define(&mut self, instruction: Instruction<'a>) -> Result {
        let Meaning::Symbol(symbol, kind) = self.settle(instruction)? else { return Ok(()) };
        let own_name = self.ir.text(symbol).unwrap_or_default().to_owned();
        let own_name = self.ir.string_attr(&own_name);
        if kind.extension().is_some() {
            let waits = self.sets.is_implied(instruction.id) || self.has_substitute(instruction);
            return if waits { Ok(()) } else { self.extension(instruction, Some(own_name)) };
        }
        let ty = self.ty(instruction.ty)?;
        let mut draft =
            Draft { attributes: smallvec![(name::SYM_NAME, own_name)], ..Draft::default() };
        let said = self.attributes(instruction.id, kind);
        draft.attributes.extend(said.iter().map(|said| said.attribute));
        self.mark_said(&said);
        match kind {
            op::FUNC => return self.function(instruction, draft),
            op::SPEC_CONSTANT => {
                let default = self.literal(instruction, ty)?;
                draft.attributes.extend(default.map(|value| (name::DEFAULT_VALUE, value)));
            }
            op::SPEC_CONSTANT_COMPOSITE => {
                let parts = self.spec_constants(instruction.words)?.unwrap_or_default();
                draft
                    .attributes
                    .push((name::CONSTITUENTS, self.ir.attr(Attr::Array(parts.into()))));
            }
            _ if let (Some(&given), Some((pointee, _))) =
                (instruction.words.get(1), self.ir.pointer(ty)) =>
            {
                match self.initializer(given, pointee)? {
                    Some(symbol) => draft.attributes.push((name::INITIALIZER, symbol)),
                    None => self.losses.change("a variable's initializer".into(), self.at),
                }
            }
            _ => {}
        }
        if kind != op::SPEC_CONSTANT {
            draft.attributes.push((name::TYPE, self.ir.attr(Attr::Type(ty))));
        }
        self.append(kind, draft);
        Ok(())
    }

    /// Declares what is otherwise spelt only where it is used.
    pub(super) fn keep_if_unused(&mut self, instruction: Instruction<'a>) -> Result {
        let is_said = self.is_said[instruction.index];
        match self.settle(instruction)? {
            Meaning::Symbol(symbol, _) if is_said && self.sets.is_implied(instruction.id) => {
                let name = self.ir.text(symbol).unwrap_or_default().to_owned();
                let name = self.ir.string_attr(&name);
                return self.extension(instruction, Some(name));
            }
            Meaning::Symbol(..) => {}
            _ if is_said => {}
            Meaning::Type(_) if self.options.strict => {
                self.losses.note("an unused type".into(), self.at)
            }
            Meaning::Type(ty) => {
                let attributes = smallvec![(name::TYPE, self.ir.attr(Attr::Type(ty)))];
                self.append(op::SPVX_TYPE, Draft { attributes, ..Draft::default() });
            }
            Meaning::Literal(..) | Meaning::Undef => _ = self.value(instruction.id)?,
        }
        Ok(())
    }
}

/// The bits of a number of `width` bits, if it has the right count of words.
pub fn bits(words: &[u32], width: u32) -> Option<u64> {
    match (words, width) {
        (&[low, high], 64) => Some(u64::from(high) << 32 | u64::from(low)),
        (&[word], 1..=32) => Some((word & u32::MAX >> (32 - width)).into()),
        _ => None,
    }
}
