//! Names and decorations. What no symbol, type or attribute can hold follows its target.

use rustc_hash::FxHashMap;

use super::Importer;
use crate::binary::{self, Binary, Instruction, Operand};
use crate::dialect::{OWN_DECORATIONS, OpKind, decoration_key, is_anonymous};
use crate::error::Result;
use crate::grammar::Id;
use crate::ir::records::Record;
use crate::ir::{Attr, AttrId, Decoration, Name};
use crate::tables::{decoration, enums, khronos, op, opcode};

/// The instructions that name or decorate each id.
pub struct Annotations<'a>(FxHashMap<Id, Vec<Instruction<'a>>>);

/// An attribute, and the instruction that it says.
pub struct DecorationAttribute {
    pub index: usize,
    pub attribute: (Name, AttrId),
}

/// The id that an instruction names or decorates.
pub fn target(instruction: Instruction) -> Option<Id> {
    use opcode::*;
    let annotates = matches!(
        instruction.opcode,
        NAME | DECORATE
            | DECORATE_ID
            | DECORATE_STRING
            | MEMBER_NAME
            | MEMBER_DECORATE
            | MEMBER_DECORATE_ID_EXT
            | MEMBER_DECORATE_STRING
    );
    annotates.then(|| instruction.words[0])
}

/// Whether only its own function can refer to an id.
fn is_hidden(binary: &Binary, id: Id) -> bool {
    binary.definition(id, 0).is_ok_and(|it| it.is_local && it.opcode != opcode::FUNCTION_PARAMETER)
}

impl<'a> Annotations<'a> {
    pub fn of(binary: &Binary<'a>) -> Self {
        let mut all = FxHashMap::<_, Vec<_>>::default();
        for instruction in binary.globals() {
            let members = match instruction.opcode {
                opcode::GROUP_DECORATE => &instruction.words[1..],
                _ => &[],
            };
            let hidden = members.iter().copied().filter(|&id| is_hidden(binary, id));
            for id in target(instruction).into_iter().chain(hidden) {
                all.entry(id).or_default().push(instruction);
            }
        }
        Self(all)
    }

    pub fn has(&self, id: Id) -> bool {
        self.0.contains_key(&id)
    }

    pub fn with(&self, id: Id, opcode: u32) -> Vec<Instruction<'a>> {
        let Some(all) = self.0.get(&id) else { return Vec::new() };
        all.iter().filter(|it| it.opcode == opcode).copied().collect()
    }
}

impl<'a> Importer<'a> {
    /// Writes the annotations of an id that nothing has said yet.
    #[inline]
    pub(super) fn annotate(&mut self, id: Id) -> Result {
        if self.annotations.has(id) { self.write_annotations(id) } else { Ok(()) }
    }

    fn write_annotations(&mut self, id: Id) -> Result {
        for instruction in self.annotations.0.get(&id).cloned().unwrap_or_default() {
            if instruction.opcode == opcode::GROUP_DECORATE {
                let operands = [instruction.words[0], id].map(Operand::Id);
                self.extension_with(instruction.entry, &operands, instruction, None)?;
            } else if !std::mem::replace(&mut self.is_said[instruction.index], true) {
                self.extension(instruction, None)?;
            }
        }
        Ok(())
    }

    /// An `OpGroupDecorate`, less the targets that functions hide.
    pub(super) fn decorate_globals(&mut self, instruction: Instruction<'a>) -> Result {
        let ids = instruction.words.iter().copied().filter(|&id| !is_hidden(self.binary, id));
        let operands: Vec<_> = ids.map(Operand::Id).collect();
        if operands.len() == 1 && instruction.words.len() > 1 {
            return Ok(());
        }
        self.extension_with(instruction.entry, &operands, instruction, None)
    }

    /// The first name of an id for which `claim` succeeds, or else one that `build` leaves out.
    pub(super) fn claim_name(
        &mut self,
        id: Id,
        kind: &str,
        claim: impl Fn(&mut Self, &str) -> bool,
    ) -> String {
        for instruction in self.annotations.with(id, opcode::NAME) {
            if let Ok(name) = String::from_utf8(binary::text(&instruction.words[1..]))
                && !name.is_empty()
                && !is_anonymous(&name)
                && claim(self, &name)
            {
                self.is_said[instruction.index] = true;
                return name;
            }
        }
        format!("spirv_{kind}_{id}")
    }

    /// A decoration as a type holds it. `words` start with its kind.
    pub(super) fn type_decoration(&mut self, words: &[u32]) -> Option<Decoration> {
        let (&kind, values) = words.split_first().filter(|it| enums::DECORATION.has(*it.0))?;
        let value = match values {
            [] => None,
            &[word] if takes_word(kind) => {
                let long = self.ir.int(64);
                Some(self.ir.attr(Attr::Number(word.into(), long)))
            }
            _ => return None,
        };
        Some(Decoration { kind, value })
    }

    /// The decorations of an id that can be attributes of the operation that defines it.
    pub(super) fn attributes(&mut self, id: Id, kind: OpKind) -> Vec<DecorationAttribute> {
        let mut all = Vec::<DecorationAttribute>::new();
        for instruction in self.annotations.with(id, opcode::DECORATE) {
            let [_, decoration, ref values @ ..] = *instruction.words else { continue };
            let Some(known) = enums::DECORATION.entry(decoration) else { continue };
            let key = self.ir.name(&decoration_key(known.name()));
            let is_free = !kind.shape().has_property(key) || OWN_DECORATIONS.contains(&key);
            if is_free
                && all.iter().all(|said| said.attribute.0 != key)
                && let Some(value) = self.decoration_value(decoration, values, kind)
            {
                all.push(DecorationAttribute { index: instruction.index, attribute: (key, value) });
            }
        }
        all
    }

    fn decoration_value(&mut self, decoration: u32, words: &[u32], on: OpKind) -> Option<AttrId> {
        match (decoration, words) {
            (_, []) => Some(self.ir.attr(Attr::Unit)),
            (decoration::BUILT_IN, &[value]) => {
                Some(self.ir.string_attr(enums::BUILT_IN.entry(value)?.name()))
            }
            (decoration::FPFAST_MATH_MODE, &[value]) => self.enumerant(enums::FASTMATH_MODE, value),
            (decoration::FPROUNDING_MODE, &[value]) => {
                self.enumerant(enums::FP_ROUNDING_MODE, value)
            }
            (decoration::LINKAGE_ATTRIBUTES, [name @ .., linkage])
                if matches!(on, op::FUNC | op::GLOBAL_VARIABLE) =>
            {
                let linkage = self.enumerant(enums::LINKAGE_TYPE, *linkage)?;
                let name = self.ir.attr(Attr::String(binary::text(name).into()));
                Some(
                    self.ir.attr(Attr::Record(Record::Linkage, [Some(name), Some(linkage)].into())),
                )
            }
            // MLIR reads these as signed.
            (_, &[value]) if takes_word(decoration) && i32::try_from(value).is_ok() => {
                Some(self.ir.i32_attr(value))
            }
            _ => None,
        }
    }

    pub(super) fn mark_said(&mut self, said: &[DecorationAttribute]) {
        said.iter().for_each(|said| self.is_said[said.index] = true);
    }
}

/// Whether a decoration's one operand is a number or an enumerant.
fn takes_word(decoration: u32) -> bool {
    use crate::grammar::Kind;
    let parameters = khronos::DECORATION.entry(decoration).map_or(&[][..], |it| it.parameters());
    matches!(parameters, [only] if matches!(only.kind, Kind::Word | Kind::Enum(_)))
}
