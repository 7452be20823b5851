//! Instructions that become one operation, and their operands.

use smallvec::smallvec;

use super::functions::Local;
use super::{Importer, Meaning};
use crate::binary::{self, Instruction, Operand, Operands};
use crate::dialect::{OpKind, Property, PropertyKind, Word, is_structural};
use crate::error::{Result, ensure, fail};
use crate::grammar::{Count, Entry, Id};
use crate::ir::{Attr, AttrId, Draft, Successor, Type, TypeId, ValueId};
use crate::tables::{name, op, opcode};
use crate::verify;

impl<'a> Importer<'a> {
    /// An instruction of a block, which neither branches nor declares a merge.
    #[inline]
    pub(super) fn local(&mut self, instruction: Instruction<'a>) -> Result {
        self.at = instruction.at;
        if self.plain_operation(&instruction)? { Ok(()) } else { self.any_operation(instruction) }
    }

    /// The quick way for most instructions, which have only values as operands and no decoration.
    fn plain_operation(&mut self, instruction: &Instruction<'a>) -> Result<bool> {
        let Instruction { entry, words, id, index, .. } = *instruction;
        let Some(kind) = OpKind::of(entry).filter(|kind| kind.shape().is_regular) else {
            return Ok(false);
        };
        let has_attributes = kind.shape().properties().iter().any(|property| !property.is_optional);
        if has_attributes || !entry.takes_only_ids(words.len()) || self.annotations.has(id) {
            return Ok(false);
        }
        let (kept, mut draft) = (self.ir[self.block].ops.len(), Draft::default());
        for &operand in words {
            let Some(value) = self.try_value(operand)? else { break };
            draft.operands.push(value);
        }
        if let Some(result) = self.body.result(index) {
            draft.results.push(result);
        }
        let fits = draft.operands.len() == words.len() && self.append_if_valid(kind, &mut draft);
        if !fits {
            self.ir[self.block].ops.truncate(kept);
        }
        Ok(fits)
    }

    fn any_operation(&mut self, instruction: Instruction<'a>) -> Result {
        let (entry, operands) = self.unwrap(instruction)?;
        let result = self.body.result(instruction.index);
        let kind = match instruction.opcode {
            opcode::FUNCTION_CALL => Some(op::FUNCTION_CALL),
            _ => OpKind::of(entry).filter(|kind| kind.shape().is_regular),
        };
        match kind {
            Some(kind) if self.dialect_operation(kind, &operands, instruction.id, result)? => {}
            _ if self.options.strict && self.equivalent(entry, &operands, instruction)? => {}
            _ => self.extension_with(entry, &operands, instruction, None)?,
        }
        self.annotate(instruction.id)
    }

    /// Adds one of MLIR's operations, and tells whether it keeps MLIR's rules.
    pub(super) fn append_if_valid(&mut self, kind: OpKind, draft: &mut Draft) -> bool {
        // A custom form derives types from each other, and would not arrive at a copy.
        let is_copy = |&value: &ValueId| matches!(self.ir.exact(self.ir[value].ty), Type::Copy(..));
        if self.types.has_copies
            && kind != op::FUNCTION_CALL
            && draft.operands.iter().chain(&draft.results).any(is_copy)
        {
            return false;
        }
        let op = self.ir.append(self.block, kind, self.at, draft);
        self.ir[op].is_verified = verify::operation(&self.ir, op).is_ok();
        self.ir[op].is_verified
    }

    /// What an instruction does and its operands, looking into `OpExtInst` where its set is known.
    fn unwrap(&self, instruction: Instruction<'a>) -> Result<(Entry, Operands<'a>)> {
        use opcode::{EXT_INST, EXT_INST_WITH_FORWARD_REFS_KHR};
        if let (EXT_INST | EXT_INST_WITH_FORWARD_REFS_KHR, &[set, number, ref words @ ..]) =
            (instruction.opcode, instruction.words)
            && let Some(table) = self.sets.table(set)
        {
            let Some(entry) = table.entry(number) else {
                fail!(self.at, "the set {} has no instruction {number}", table.name());
            };
            let operands = binary::operands(entry, words, instruction.at)?;
            if instruction.opcode == EXT_INST && self.sets.is_chosen(set) {
                return Ok((entry, operands));
            }
            let plain = operands.into_iter().map(|operand| match operand {
                Operand::Enum(_, word) => Operand::Word(word),
                other => other,
            });
            let start = [Operand::Id(set), Operand::Word(number)];
            return Ok((instruction.entry, start.into_iter().chain(plain).collect()));
        }
        Ok((instruction.entry, instruction.operands()?))
    }

    /// Adds one of MLIR's operations, unless it cannot hold the operands or breaks MLIR's rules.
    pub(super) fn dialect_operation(
        &mut self,
        kind: OpKind,
        operands: &[Operand],
        id: Id,
        result: Option<ValueId>,
    ) -> Result<bool> {
        let kept = self.ir[self.block].ops.len();
        let mut draft = Draft { results: result.into_iter().collect(), ..Draft::default() };
        let fits = match kind {
            op::FUNCTION_CALL => self.call(operands, id, &mut draft)?,
            _ => self.regular(kind, operands, &mut draft)?,
        };
        if fits {
            let said = self.attributes(id, kind);
            draft.attributes.extend(said.iter().map(|said| said.attribute));
            if self.append_if_valid(kind, &mut draft) {
                self.mark_said(&said);
                return Ok(true);
            }
        }
        self.ir[self.block].ops.truncate(kept);
        Ok(false)
    }

    fn call(&mut self, operands: &[Operand], id: Id, draft: &mut Draft) -> Result<bool> {
        let [Operand::Id(callee), ref arguments @ ..] = *operands else { return Ok(false) };
        let Meaning::Symbol(callee, op::FUNC) = self.meaning(callee)? else { return Ok(false) };
        draft.attributes.push((name::CALLEE, callee));
        draft.results.retain(|&mut result| self.ir[self.ir[result].ty] != Type::None);
        let has_place =
            !draft.results.is_empty() || !self.annotations.has(id) || self.options.strict;
        Ok(has_place && self.take_values(arguments, usize::MAX, draft)?.is_empty())
    }

    /// Fills a draft as the operation's `words` say.
    pub(super) fn regular(
        &mut self,
        kind: OpKind,
        mut rest: &[Operand],
        draft: &mut Draft,
    ) -> Result<bool> {
        for word in kind.shape().words() {
            rest = match (*word, rest) {
                (Word::Operands(slot), _) => {
                    let is_list = kind.shape().operands()[usize::from(slot)].count == Count::Many;
                    self.take_values(rest, if is_list { usize::MAX } else { 1 }, draft)?
                }
                (Word::Literal(property) | Word::Constant(property), _) => {
                    match self.property(property, rest)? {
                        Some((attr, taken)) => {
                            draft.attributes.push((property.name, attr));
                            &rest[taken..]
                        }
                        None => rest,
                    }
                }
                (Word::ResultStorageClass, [_, after @ ..]) => after,
                (Word::ResultStorageClass, []) => return Ok(false),
            };
        }
        Ok(rest.is_empty())
    }

    /// Takes at most so many values, and gives the operands that are left.
    pub(super) fn take_values<'o, 'w>(
        &mut self,
        mut operands: &'o [Operand<'w>],
        most: usize,
        draft: &mut Draft,
    ) -> Result<&'o [Operand<'w>]> {
        for _ in 0..most {
            let [Operand::Id(id), ref rest @ ..] = *operands else { break };
            let Some(value) = self.try_value(id)? else { break };
            draft.operands.push(value);
            operands = rest;
        }
        Ok(operands)
    }

    /// An attribute from the first operands, and how many it takes.
    fn property(
        &mut self,
        property: Property,
        from: &[Operand],
    ) -> Result<Option<(AttrId, usize)>> {
        let attr = match (property.kind, from.first()) {
            (PropertyKind::Enum(table), Some(&Operand::Enum(_, value))) => {
                self.enumerant(table, value)
            }
            (PropertyKind::Enum(table), Some(&Operand::Id(id))) if !property.is_optional => {
                self.plain_word(id)?.and_then(|value| self.enumerant(table, value))
            }
            (PropertyKind::I32, Some(&Operand::Word(word))) => Some(self.ir.i32_attr(word)),
            (PropertyKind::Type, Some(&Operand::Id(id))) => Some(self.global_operand(id)?),
            (PropertyKind::I32s, _) => {
                let word =
                    |it: &Operand| if let Operand::Word(word) = *it { Some(word) } else { None };
                let words: Vec<_> = from.iter().map_while(word).collect();
                return Ok(Some((self.ir.i32_array(&words), words.len())));
            }
            _ => None,
        };
        Ok(attr.map(|attr| (attr, 1)))
    }

    /// The extension's operation for an instruction. Outside functions, a result is a `symbol`.
    pub(super) fn extension(
        &mut self,
        instruction: Instruction<'a>,
        symbol: Option<AttrId>,
    ) -> Result {
        let (entry, operands) = self.unwrap(instruction)?;
        self.extension_with(entry, &operands, instruction, symbol)
    }

    pub(super) fn extension_with(
        &mut self,
        entry: Entry,
        operands: &[Operand],
        instruction: Instruction<'a>,
        symbol: Option<AttrId>,
    ) -> Result {
        let result = self.body.result(instruction.index);
        let is_named = instruction.id == 0 || symbol.is_some() || result.is_some();
        let is_in_place = is_named && !is_structural(entry) && !entry.declares_type();
        ensure!(is_in_place, self.at, "`Op{}` is out of place", entry.name());
        if self.options.strict {
            self.leave_out(entry, instruction, result);
            return Ok(());
        }
        let mut draft = Draft { results: result.into_iter().collect(), ..Draft::default() };
        let list = self.operand_list(operands, &mut draft)?;
        draft.attributes.push((name::OPERANDS, list));
        if let Some(symbol) = symbol {
            draft.attributes.push((name::SYM_NAME, symbol));
            if instruction.ty != 0 {
                let ty = self.ty(instruction.ty)?;
                draft.attributes.push((name::TYPE, self.ir.attr(Attr::Type(ty))));
            }
        }
        self.append(OpKind::extension_for(entry), draft);
        Ok(())
    }

    /// The extension's operands. Values and blocks go to `draft` too.
    pub(super) fn operand_list(
        &mut self,
        operands: &[Operand],
        draft: &mut Draft,
    ) -> Result<AttrId> {
        let mut items = Vec::with_capacity(operands.len());
        for &operand in operands {
            let attr = match operand {
                Operand::Word(word) => Attr::Word(word),
                Operand::Text(words) => Attr::String(binary::text(words).into()),
                Operand::Enum(table, value) => Attr::Enum(table, value),
                // A type is spelt in many functions, and so can hold nothing of this one.
                Operand::Id(id) if self.depth > 0 || !self.is_seen_as_local(id)? => {
                    items.push(self.global_operand(id)?);
                    continue;
                }
                Operand::Id(id) if id == self.body.label => Attr::ThisBlock,
                Operand::Id(id) if let Local::Block(place) = self.local_definition(id) => {
                    draft
                        .successors
                        .push(Successor { block: self.named_block(id, place)?, argument_count: 0 });
                    Attr::Label
                }
                Operand::Id(id) => {
                    draft.operands.push(self.value(id)?);
                    Attr::Operand
                }
            };
            items.push(self.ir.attr(attr));
        }
        Ok(self.ir.attr(Attr::Array(items.into())))
    }

    fn is_seen_as_local(&mut self, id: Id) -> Result<bool> {
        Ok(!matches!(self.local_definition(id), Local::Nothing)
            || !self.definition(id)?.is_local && matches!(self.meaning(id)?, Meaning::Undef))
    }

    /// A type, a constant, a symbol or a parameter, as an operand of the extension.
    pub(super) fn global_operand(&mut self, id: Id) -> Result<AttrId> {
        let attr = match self.parameters.get(&id) {
            Some(&(function, index)) => Attr::Argument(self.global_operand(function)?, index),
            None => match self.meaning(id)? {
                Meaning::Type(ty) => Attr::Type(ty),
                Meaning::Literal(value, ty) => Attr::Constant(value, ty),
                Meaning::Symbol(symbol, _) => return Ok(symbol),
                Meaning::Undef => fail!(self.at, "%{id} cannot be used here"),
            },
        };
        Ok(self.ir.attr(attr))
    }

    pub(super) fn value(&mut self, id: Id) -> Result<ValueId> {
        match self.try_value(id)? {
            Some(value) => Ok(value),
            None => fail!(self.at, "%{id} is no value"),
        }
    }

    /// A value of this function, or a global one brought into the current block.
    #[inline]
    fn try_value(&mut self, id: Id) -> Result<Option<ValueId>> {
        self.local_value(id).map_or_else(|| self.global_value(id), |value| Ok(Some(value)))
    }

    fn global_value(&mut self, id: Id) -> Result<Option<ValueId>> {
        if let Some(&(place, op)) = self.body.brought.get(&id)
            && self.ir[self.block].ops.get(place) == Some(&op)
        {
            return Ok(Some(self.ir.results(op)[0]));
        }
        let definition = self.definition(id)?;
        if definition.ty == 0 || definition.opcode == opcode::FUNCTION {
            return Ok(None);
        }
        let ty = self.ty(definition.ty)?;
        match self.meaning(id)? {
            Meaning::Literal(value, _) => {
                self.produce(op::CONSTANT, Some((name::VALUE, value)), ty)
            }
            Meaning::Symbol(_, kind) if self.options.strict && kind.extension().is_some() => {
                self.nested(|importer| importer.substitute(definition, ty))?
            }
            Meaning::Symbol(symbol, _)
                if definition.opcode == opcode::VARIABLE && self.ir.pointer(ty).is_some() =>
            {
                self.produce(op::MLIR_ADDRESSOF, Some((name::VARIABLE, symbol)), ty)
            }
            Meaning::Symbol(symbol, _) => {
                self.produce(op::MLIR_REFERENCEOF, Some((name::SPEC_CONST, symbol)), ty)
            }
            Meaning::Undef | Meaning::Type(_) => self.produce(op::UNDEF, None, ty),
        }
        let place = self.ir[self.block].ops.len() - 1;
        let op = self.ir[self.block].ops[place];
        self.body.brought.insert(id, (place, op));
        Ok(Some(self.ir.results(op)[0]))
    }

    /// Adds an operation that has a result and no operands.
    pub(super) fn produce(
        &mut self,
        kind: OpKind,
        attribute: Option<(crate::ir::Name, AttrId)>,
        ty: TypeId,
    ) {
        let (results, attributes) =
            (smallvec![self.ir.new_value(ty)], attribute.into_iter().collect());
        self.append(kind, Draft { results, attributes, ..Draft::default() });
    }
}
