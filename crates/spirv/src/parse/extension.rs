//! The extension: `spvx.Opcode(…)` and `!spvx.Opcode<…>`, whose operands follow the grammar.

use super::Parser;
use super::operations::OperationParts;
use crate::dialect::{EXTENSION, OpKind, is_structural};
use crate::error::{OffsetError, Result, ensure, fail};
use crate::grammar::{Entry, Kind, OperandWalk};
use crate::ir::{Attr, AttrId, Draft, Length, Type, TypeId};
use crate::tables::{khronos, name, opcode};

/// The instruction called `Name`, `GL.Name` or `CL.name`.
pub fn instruction_named(name: &str) -> Option<Entry> {
    match name.split_once('.') {
        Some(("GL", name)) => khronos::GL.named(name),
        Some(("CL", name)) => khronos::CL.named(name),
        _ => khronos::CORE.named(name).filter(|&it| !it.declares_type() && !is_structural(it)),
    }
}

impl<'a> Parser<'a> {
    pub(super) fn extension_operation(
        &mut self,
        name: &str,
        at: u32,
        parts: &mut OperationParts,
    ) -> Result<OpKind> {
        let Some(instruction) = instruction_named(name) else {
            let (table, name) = match name.split_once('.') {
                Some((set, name)) => (if set == "CL" { khronos::CL } else { khronos::GL }, name),
                None => (khronos::CORE, name),
            };
            ensure!(
                table.named(name).is_none(),
                at,
                "`{name}` has a form of its own, and none in the extension"
            );
            return Err(OffsetError::unknown(at, "instruction", name, table.names()));
        };
        let (kind, draft) = (OpKind::extension_for(instruction), &mut parts.draft);
        let operands = self.extension_operands(instruction, "()", Some(draft))?;
        draft.attributes.push((name::OPERANDS, operands));

        let is_symbol = draft.attribute(name::SYM_NAME).is_some();
        let (row, is_extended) = (instruction.row(), instruction.opcode().is_none());
        ensure!(
            !is_symbol || row.has_result || is_extended,
            at,
            "`{EXTENSION}{name}` has no result to name"
        );
        if row.has_type || is_extended {
            self.expect(":")?;
            let ty = self.ty()?;
            match is_symbol {
                true => draft.attributes.push((name::TYPE, self.ir.attr(Attr::Type(ty)))),
                false => parts.result_types.push(ty),
            }
        } else {
            ensure!(is_symbol || !row.has_result, at, "write `@name = {EXTENSION}{name}(…)`");
        }
        Ok(kind)
    }

    pub(super) fn extension_type(&mut self, kind: &str, at: u32) -> Result<TypeId> {
        let ty = match kind {
            "array" => {
                self.expect("<")?;
                let length = Some(Length::Given(self.id_operand(false, None)?));
                self.times()?;
                let ty =
                    Type::Array { length, element: self.inner_type()?, stride: self.stride()? };
                self.expect(">").map(|()| ty)?
            }
            "copy" => {
                self.expect("<")?;
                let number = self.unsigned()?;
                self.expect(",")?;
                let ty = Type::Copy(number, self.inner_type()?);
                self.expect(">").map(|()| ty)?
            }
            _ => {
                let found =
                    khronos::CORE.named(&format!("Type{kind}")).filter(|it| it.declares_type());
                let Some(instruction) = found else {
                    let known = khronos::CORE.names().filter_map(|name| name.strip_prefix("Type"));
                    return Err(OffsetError::unknown(
                        at,
                        "type of the extension",
                        kind,
                        known.chain(["array", "copy"]),
                    ));
                };
                let operands = match instruction.parameters() {
                    [] => self.ir.attr(Attr::Array([].into())),
                    _ => self.extension_operands(instruction, "<>", None)?,
                };
                Type::Instruction(instruction, operands)
            }
        };
        Ok(self.ir.ty(ty))
    }

    /// Values and blocks go to `draft`; a type has none.
    fn extension_operands(
        &mut self,
        instruction: Entry,
        brackets: &str,
        mut draft: Option<&mut Draft>,
    ) -> Result<AttrId> {
        // Only its set knows which operands of an extended instruction are ids.
        let allows_words = matches!(
            instruction.opcode(),
            Some(opcode::EXT_INST | opcode::EXT_INST_WITH_FORWARD_REFS_KHR)
        );
        let mut walk = OperandWalk::default();
        walk.start(instruction);
        let operands = self.list(brackets, |parser| {
            let attr = match walk.next() {
                None => fail!(parser.at(), "`{}` takes no more operands", instruction.name()),
                Some(Kind::Id | Kind::IdAndWord) => {
                    return parser.id_operand(allows_words, draft.as_deref_mut());
                }
                Some(Kind::Word) => Attr::Word(parser.word()?),
                Some(Kind::Text) => Attr::String(parser.string()?.into()),
                Some(kind @ (Kind::Opcode | Kind::Enum(_))) => {
                    let table = if let Kind::Enum(table) = kind { table } else { khronos::CORE };
                    let value = parser.enumerant(table)?;
                    walk.enter(table, value);
                    Attr::Enum(table, value)
                }
            };
            Ok(parser.ir.attr(attr))
        })?;
        ensure!(
            walk.may_end(),
            self.last_end as u32 - 1,
            "`{}` needs more operands",
            instruction.name()
        );
        Ok(self.ir.attr(Attr::Array(operands.into())))
    }

    fn id_operand(&mut self, allows_words: bool, draft: Option<&mut Draft>) -> Result<AttrId> {
        let digits = self.run(0, |byte| byte.is_ascii_digit());
        let is_word = digits > 0
            && matches!(self.rest()[digits..].trim_ascii_start(), [b',' | b')' | b'>', ..]);
        let attr = match (self.peek(), draft) {
            (b'@', _) => {
                let symbol = self.symbol_reference()?;
                if !self.eat("[") {
                    return Ok(symbol);
                }
                let argument = Attr::Argument(symbol, self.unsigned()?);
                self.expect("]").map(|()| argument)?
            }
            (b'%', Some(draft)) => {
                let used = self.value_use()?;
                draft.operands.push(self.scopes.resolve(&mut self.ir, used, None)?);
                Attr::Operand
            }
            (b'^', Some(draft)) => {
                draft.successors.push(self.block_use()?);
                Attr::Label
            }
            (_, Some(_)) if self.eat("this") => Attr::ThisBlock,
            _ if is_word && allows_words => Attr::Word(self.word()?),
            _ if is_word => fail!(
                self.at(),
                "this operand is an id; for a constant, add its type, as in `1 : i32`"
            ),
            _ if self.number_is_next() || self.is_next("[") || self.is_next("dense") => {
                let (at, (value, ty)) = (self.at(), self.constant()?);
                if let Some(fault) = crate::verify::constant_fault(&self.ir, value, ty) {
                    fail!(at, "{fault}");
                }
                Attr::Constant(value, ty)
            }
            _ => Attr::Type(self.inner_type()?),
        };
        Ok(self.ir.attr(attr))
    }
}
