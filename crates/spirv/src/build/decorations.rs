//! Decorations, from attributes and from the parts of types.

use super::{Builder, Id, Section};
use crate::dialect::{OWN_DECORATIONS, decoration_key};
use crate::error::{OffsetError, Result, ensure, fail};
use crate::grammar::{Kind, Parameter};
use crate::ir::{Attr, AttrId, OpId};
use crate::tables::{enums, khronos, opcode};

/// The decoration that an attribute such as `no_signed_wrap` or `NoSignedWrap` stands for.
fn decoration_called(key: &str) -> Option<u32> {
    let letters = || key.bytes().filter(|&byte| byte != b'_').map(|byte| byte.to_ascii_lowercase());
    let is_it = |name: &&str| name.bytes().map(|byte| byte.to_ascii_lowercase()).eq(letters());
    Some(khronos::DECORATION.named(khronos::DECORATION.names().find(is_it)?)?.value())
}

impl Builder<'_> {
    /// Writes an operation's attributes that are decorations. Other dialects' are passed over.
    pub(super) fn decorate_result(&mut self, op: OpId, result: Option<Id>) -> Result {
        let (ir, kind, at) = (self.ir, self.ir[op].kind, self.out.at);
        for &(name, value) in ir.attributes(op) {
            if kind.shape().has_property(name) && !OWN_DECORATIONS.contains(&name) {
                continue;
            }
            let key = &ir[name];
            match (*self.decorations.entry(name).or_insert_with(|| decoration_called(key)), result)
            {
                (Some(decoration), Some(id)) => self.decorate(&[id], decoration, Some(value))?,
                (Some(_), None) => fail!(at, "`{}` has no result to decorate", kind.name()),
                (None, _) if key.contains('.') || kind.is_function() => {}
                (None, _) => {
                    let known: Vec<_> = enums::DECORATION.names().map(decoration_key).collect();
                    let known = known.iter().map(String::as_str);
                    return Err(OffsetError::unknown(at, "decoration", key, known));
                }
            }
        }
        Ok(())
    }

    /// `target` is an id, or a struct's id and the index of a member.
    pub(super) fn decorate(&mut self, target: &[u32], kind: u32, value: Option<AttrId>) -> Result {
        let ir = self.ir;
        let values: Vec<_> = match value.map(|value| &ir[value]) {
            None | Some(Attr::Unit) => Vec::new(),
            Some(Attr::Record(_, fields)) => fields.iter().flatten().copied().collect(),
            Some(Attr::Array(items))
                if items.iter().all(|&it| matches!(ir[it], Attr::Record(..))) =>
            {
                return items.iter().try_for_each(|&it| self.decorate(target, kind, Some(it)));
            }
            Some(Attr::Array(items)) => items.to_vec(),
            Some(_) => value.into_iter().collect(),
        };
        let parameters = khronos::DECORATION.entry(kind).map_or(&[][..], |it| it.parameters());
        let name = || khronos::DECORATION.spelling(kind);
        ensure!(
            values.is_empty() || !parameters.is_empty(),
            self.out.at,
            "the decoration {} takes no value",
            name()
        );
        let mut operands = [target, &[kind]].concat();
        let repeated = parameters.iter().chain(parameters.last().into_iter().cycle());
        for (&value, parameter) in values.iter().zip(repeated) {
            let Some(words) = self.decoration_operand(value, parameter.kind)? else {
                fail!(self.out.at, "{} is no value for {}", ir.show_attr(value), name());
            };
            operands.extend(words);
        }
        self.out.emit(Section::Decorations, decorating(parameters, target.len() > 1), &operands)
    }

    fn decoration_operand(&mut self, value: AttrId, kind: Kind) -> Result<Option<Vec<u32>>> {
        let ir = self.ir;
        let number = ir.integer(value).and_then(|bits| u32::try_from(bits).ok());
        let word = match (kind, &ir[value]) {
            (Kind::Text, Attr::String(text)) => return self.out.text(text).map(Some),
            (Kind::Id, Attr::Symbol(_)) => Some(self.symbol(value)?),
            (Kind::Id, _) => number.map(|number| self.out.word_constant(number)).transpose()?,
            (Kind::Enum(table), Attr::String(_)) => {
                let name = ir.text(value).unwrap_or_default();
                let unknown =
                    || OffsetError::unknown(self.out.at, table.name(), name, table.names());
                Some(table.named(name).ok_or_else(unknown)?.value())
            }
            (Kind::Enum(_), &Attr::Enum(_, value)) => Some(value),
            (Kind::Enum(_) | Kind::Word, _) => number,
            _ => None,
        };
        Ok(word.map(|word| vec![word]))
    }

    /// A stride or an offset. Kernels have a layout of their own, and take neither.
    pub(super) fn layout_decoration(&mut self, target: &[u32], kind: u32, bytes: u32) -> Result {
        if self.is_kernel && !self.declared.has(crate::tables::capability::SHADER) {
            return Ok(());
        }
        let operands = [target, &[kind, bytes]].concat();
        self.out.emit(Section::Decorations, decorating(&[], target.len() > 1), &operands)
    }
}

/// The instruction for a decoration with these parameters.
fn decorating(parameters: &[Parameter], is_member: bool) -> u32 {
    let has_id = parameters.iter().any(|parameter| parameter.kind == Kind::Id);
    let is_text = matches!(parameters, [Parameter { kind: Kind::Text, .. }, ..])
        && parameters.iter().all(|parameter| parameter.kind == Kind::Text);
    match (is_member, has_id, is_text) {
        (false, true, _) => opcode::DECORATE_ID,
        (false, _, true) => opcode::DECORATE_STRING,
        (false, ..) => opcode::DECORATE,
        (true, true, _) => opcode::MEMBER_DECORATE_ID_EXT,
        (true, _, true) => opcode::MEMBER_DECORATE_STRING,
        (true, ..) => opcode::MEMBER_DECORATE,
    }
}
