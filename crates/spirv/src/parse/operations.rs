//! Operations, regions and blocks, and the generic form.

use std::num::NonZeroU32;

use super::Parser;
use super::scanner::continues_name;
use super::scopes::ValueName;
use crate::dialect::{EXTENSION, OpKind};
use crate::error::{OffsetError, Result, ensure, fail};
use crate::ir::{Attr, BlockId, Draft, RegionId, Successor, TypeId};
use crate::tables::op;

/// What is gathered for one operation. The buffers are reused.
#[derive(Default)]
pub struct OperationParts {
    pub draft: Draft,
    pub result_types: Vec<TypeId>,
    /// The operands and types that a template has read for a slot that takes a list.
    pub listed_uses: Vec<ValueName>,
    pub listed_types: Vec<TypeId>,
    /// The names of the results, each with how many it stands for.
    names: Vec<(ValueName, u32)>,
}

impl<'a> Parser<'a> {
    pub(super) fn operation(&mut self, block: BlockId) -> Result {
        let mut parts = self.spare_parts.pop().unwrap_or_default();
        if self.peek() == b'%' {
            self.separated(|parser| {
                let name = parser.value_definition()?;
                parts.names.push((name, if parser.eat(":") { parser.unsigned()? } else { 1 }));
                Ok(())
            })?;
            self.expect("=")?;
        } else if self.peek() == b'@' {
            parts.draft.attributes.push((crate::tables::name::SYM_NAME, self.symbol_definition()?));
            self.expect("=")?;
            let is_extension = self.peek_keyword().starts_with(EXTENSION);
            ensure!(is_extension, self.at(), "only an `spvx` instruction can follow `@name =`");
        }
        let at = self.at();
        let kind =
            if self.peek() == b'"' { self.generic(&mut parts)? } else { self.custom(&mut parts)? };
        self.location()?;
        if !parts.names.is_empty() || !parts.result_types.is_empty() {
            self.define_results(&mut parts)?;
        }
        self.ir.append(block, kind, at, &mut parts.draft);
        self.spare_parts.push(parts);
        Ok(())
    }

    fn define_results(&mut self, parts: &mut OperationParts) -> Result {
        if let (&[(name, 1)], &[ty]) = (&parts.names[..], &parts.result_types[..]) {
            parts.draft.results.push(self.scopes.define(&mut self.ir, name, ty)?);
            parts.names.clear();
            parts.result_types.clear();
            return Ok(());
        }
        let named: u64 = parts.names.iter().map(|name| u64::from(name.1)).sum();
        let count = parts.result_types.len();
        if let Some((first, _)) = parts.names.first() {
            ensure!(
                named == count as u64,
                first.at,
                "the operation has {count} results, but {named} are named"
            );
        }
        let names = parts.names.drain(..);
        let mut names = names
            .flat_map(|(name, count)| (0..count).map(move |index| ValueName { index, ..name }));
        for ty in parts.result_types.drain(..) {
            parts.draft.results.push(match names.next() {
                Some(name) => self.scopes.define(&mut self.ir, name, ty)?,
                None => self.ir.new_value(ty),
            });
        }
        Ok(())
    }

    #[inline]
    pub(super) fn value_definition(&mut self) -> Result<ValueName> {
        let (at, rest) = (self.at(), self.rest());
        let (mut length, mut number) = (0, 0u32);
        while let Some(digit @ b'0'..=b'9') = rest.get(length + 1) {
            (length, number) =
                (length + 1, number.wrapping_mul(10).wrapping_add((digit - b'0').into()));
        }
        if length == 0 {
            (length, number) = (self.run(1, continues_name) - 1, u32::MAX);
        } else if length > 9 || length > 1 && rest[1] == b'0' {
            number = u32::MAX;
        }
        let (Some(b'%'), Some(length)) = (rest.first(), NonZeroU32::new(length as u32)) else {
            return Err(self.missing_value());
        };
        self.advance(1 + length.get() as usize);
        Ok(ValueName { at, length, number, index: 0 })
    }

    #[cold]
    fn missing_value(&mut self) -> OffsetError {
        match self.peek() {
            b'%' => OffsetError::new(self.at(), "expected a name after `%`"),
            _ => self.expected_here("a value such as `%0`"),
        }
    }

    #[inline]
    pub(super) fn value_use(&mut self) -> Result<ValueName> {
        let mut used = self.value_definition()?;
        if self.peek() == b'#' && matches!(self.rest(), [_, b'0'..=b'9', ..]) {
            self.position += 1;
            used.index = self.unsigned()?;
        }
        Ok(used)
    }

    /// Adds operands that the text gives types for. `at` is where a wrong count is reported.
    pub(super) fn add_operands(
        &mut self,
        uses: &[ValueName],
        types: &[TypeId],
        at: u32,
        draft: &mut Draft,
    ) -> Result {
        ensure!(
            uses.len() == types.len(),
            at,
            "there are {} operands, but {} types",
            uses.len(),
            types.len()
        );
        for (&used, &ty) in uses.iter().zip(types) {
            draft.operands.push(self.scopes.resolve(&mut self.ir, used, Some(ty))?);
        }
        Ok(())
    }

    pub(super) fn block_use(&mut self) -> Result<Successor> {
        if self.peek() != b'^' {
            return Err(self.expected("a block such as `^bb1`"));
        }
        let (at, name) = (self.at(), self.prefixed_name()?);
        Ok(Successor { block: self.scopes.use_block(&mut self.ir, name, at), argument_count: 0 })
    }

    /// `{…}` of an operation. A function's signature gives the `arguments` of the first block.
    pub(super) fn region(
        &mut self,
        owner: OpKind,
        arguments: &[(ValueName, TypeId)],
    ) -> Result<RegionId> {
        self.expect("{")?;
        let (region, was_in_spirv_module) = (self.ir.new_region(), self.is_in_spirv_module);
        self.is_in_spirv_module |= owner == op::MODULE;
        let outside = owner.is_function().then(|| self.scopes.start_function());
        self.scopes.enter(region);
        if !arguments.is_empty() || !matches!(self.peek(), b'^' | b'}') {
            ensure!(
                self.peek() != b'^',
                self.at(),
                "the first block has no label where the signature names its arguments"
            );
            let block = self.ir.append_block(region);
            arguments.iter().try_for_each(|&(name, ty)| self.add_argument(block, name, ty))?;
            self.block_body(owner, block)?;
        }
        while self.peek() == b'^' {
            let block = self.block_label()?;
            self.ir.place_block(block);
            self.block_body(owner, block)?;
        }
        self.expect("}")?;
        self.is_in_spirv_module = was_in_spirv_module;
        self.scopes.leave()?;
        outside.map_or(Ok(()), |outside| self.scopes.end_function(outside))?;
        Ok(region)
    }

    fn add_argument(&mut self, block: BlockId, name: ValueName, ty: TypeId) -> Result {
        let value = self.scopes.define(&mut self.ir, name, ty)?;
        self.ir.add_argument(block, value);
        Ok(())
    }

    fn block_label(&mut self) -> Result<BlockId> {
        let (at, name) = (self.at(), self.prefixed_name()?);
        let block = self.scopes.define_block(&mut self.ir, name, at)?;
        if self.peek() == b'(' {
            self.bracketed("()", |parser| {
                let name = parser.value_definition()?;
                parser.expect(":")?;
                let ty = parser.ty()?;
                parser.location()?;
                parser.add_argument(block, name, ty)
            })?;
        }
        self.expect(":")?;
        Ok(block)
    }

    fn block_body(&mut self, owner: OpKind, block: BlockId) -> Result {
        self.nested(|parser| {
            while !matches!(parser.peek(), b'^' | b'}') {
                if parser.position == parser.text.len() {
                    return Err(parser.expected("`}`"));
                }
                if owner.is_module() {
                    parser.module_item(block)
                } else {
                    parser.operation(block)
                }?;
            }
            Ok(())
        })
    }

    fn generic(&mut self, parts: &mut OperationParts) -> Result<OpKind> {
        let (at, name, draft) = (self.at(), self.utf8_string()?, &mut parts.draft);
        let kind = OpKind::named(&name).ok_or_else(|| self.unknown_operation(&name, at))?;
        let uses = self.list("()", Self::value_use)?;
        if self.peek() == b'[' {
            draft.successors = self.list("[]", Self::block_use)?.into();
        }
        if self.eat("<") {
            self.dictionary(&mut draft.attributes)?;
            self.expect(">")?;
        }
        if self.eat("(") {
            draft.region = Some(self.region(kind, &[])?);
            self.expect(")")?;
        }
        self.dictionary(&mut draft.attributes)?;
        self.expect(":")?;
        let types_at = self.at();
        let inputs;
        (inputs, parts.result_types) = self.function_type()?;
        self.add_operands(&uses, &inputs, types_at, draft)?;
        self.share_operands(kind, at, draft)?;
        Ok(kind)
    }

    /// Gives each successor its share of the operands, which the generic form says in attributes.
    fn share_operands(&mut self, kind: OpKind, at: u32, draft: &mut Draft) -> Result {
        let mut take = |key: &str| {
            let index = draft.attributes.iter().position(|entry| self.ir[entry.0] == *key);
            match index.map(|index| &self.ir[draft.attributes.remove(index).1]) {
                Some(Attr::Packed(sizes, _)) => {
                    sizes.iter().map(|&size| u64::from(size as u32)).collect()
                }
                _ => Vec::new(),
            }
        };
        let count = draft.operands.len() as u64;
        let (own, shares) = match kind {
            op::BRANCH => (0, vec![count]),
            op::BRANCH_CONDITIONAL | op::SWITCH => {
                let [1, first, rest] = take("operandSegmentSizes")[..] else {
                    fail!(at, "`operandSegmentSizes` must be `array<i32: 1, N, M>`");
                };
                let rest =
                    if kind == op::SWITCH { take("case_operand_segments") } else { vec![rest] };
                (1, [vec![first], rest].concat())
            }
            _ => (count, Vec::new()),
        };
        let (wanted, given) = (shares.len(), draft.successors.len());
        ensure!(wanted == given, at, "`{}` has {wanted} successors here, not {given}", kind.name());
        ensure!(
            own + shares.iter().sum::<u64>() == count,
            at,
            "the segment sizes do not add up to {count} operands"
        );
        for (successor, share) in draft.successors.iter_mut().zip(shares) {
            successor.argument_count = share as u32;
        }
        Ok(())
    }

    #[cold]
    pub(super) fn unknown_operation(&mut self, name: &str, at: u32) -> OffsetError {
        if !super::foreign::is_foreign(name) {
            return misspelt_operation(name, at);
        }
        self.met_foreign = !self.is_in_spirv_module;
        OffsetError::new(at, format!("`{name}` is not in the SPIR-V dialect"))
            .help("a `spirv.module` holds only `spirv` operations, so lower this one first")
    }
}

fn misspelt_operation(name: &str, at: u32) -> OffsetError {
    let rest = name.strip_prefix("spirv.").unwrap_or_default();
    if rest.starts_with("ARM.Graph") {
        return OffsetError::new(at, "ARM's graph operations are not supported");
    }
    let fault =
        OffsetError::unknown(at, "operation", name, OpKind::all().map(|it| it.row().name.as_str()));
    match super::extension::instruction_named(rest) {
        Some(_) => fault.help(format!("MLIR lacks it; the extension has `{EXTENSION}{rest}(…)`")),
        None => fault,
    }
}
