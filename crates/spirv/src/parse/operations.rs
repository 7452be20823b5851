//! Operations, regions and blocks, and the generic form.

use super::Parser;
use super::scopes::Use;
use crate::dialect::{EXTENSION, OpKind};
use crate::fault::{Fault, Result, ensure, fail};
use crate::ir::{Attr, BlockId, Draft, RegionId, Successor, TypeId};
use crate::tables::op;

/// What is gathered for one operation. The buffers are reused.
#[derive(Default)]
pub struct Parts<'a> {
    pub draft: Draft,
    pub result_types: Vec<TypeId>,
    /// Operands and types that a template has read, each with its slot.
    pub uses: Vec<(u8, Use<'a>)>,
    pub types: Vec<(u8, TypeId)>,
    /// The names of the results, each with how many it stands for.
    names: Vec<(Use<'a>, u32)>,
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
        self.define_results(&mut parts)?;
        self.ir.append(block, kind, at, &mut parts.draft);
        self.spare_parts.push(parts);
        Ok(())
    }

    fn define_results(&mut self, parts: &mut Parts<'a>) -> Result {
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
        let mut names =
            names.flat_map(|(name, count)| (0..count).map(move |index| Use { index, ..name }));
        for ty in parts.result_types.drain(..) {
            parts.draft.results.push(match names.next() {
                Some(name) => self.scopes.define(&mut self.ir, name, ty)?,
                None => self.ir.new_value(ty),
            });
        }
        Ok(())
    }

    pub(super) fn value_definition(&mut self) -> Result<Use<'a>> {
        if self.peek() != b'%' {
            return Err(self.expected_here("a value such as `%0`"));
        }
        Ok(Use { at: self.at(), name: self.prefixed_name()?, index: 0 })
    }

    pub(super) fn value_use(&mut self) -> Result<Use<'a>> {
        let mut used = self.value_definition()?;
        if matches!(self.rest(), [b'#', b'0'..=b'9', ..]) {
            self.position += 1;
            used.index = self.unsigned()?;
        }
        Ok(used)
    }

    /// Adds operands that the text gives types for. `at` is where a wrong count is reported.
    pub(super) fn add_operands(
        &mut self,
        uses: &[Use<'a>],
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

    /// `{…}`. A function's signature gives the `arguments` of the first block.
    pub(super) fn region(&mut self, arguments: &[(Use<'a>, TypeId)]) -> Result<RegionId> {
        self.expect("{")?;
        let region = self.ir.new_region();
        self.scopes.enter(region);
        if !arguments.is_empty() || !matches!(self.peek(), b'^' | b'}') {
            ensure!(
                self.peek() != b'^',
                self.at(),
                "the first block has no label where the signature names its arguments"
            );
            let block = self.ir.append_block(region);
            arguments.iter().try_for_each(|&(name, ty)| self.add_argument(block, name, ty))?;
            self.block_body(block)?;
        }
        while self.peek() == b'^' {
            let block = self.block_label()?;
            self.ir[region].blocks.push(block);
            self.block_body(block)?;
        }
        self.expect("}")?;
        self.scopes.leave(self.text)?;
        Ok(region)
    }

    fn add_argument(&mut self, block: BlockId, name: Use<'a>, ty: TypeId) -> Result {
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

    fn block_body(&mut self, block: BlockId) -> Result {
        while !matches!(self.peek(), b'^' | b'}') {
            self.nested(|parser| parser.operation(block))?;
        }
        Ok(())
    }

    fn generic(&mut self, parts: &mut Parts<'a>) -> Result<OpKind> {
        let (at, name, draft) = (self.at(), self.utf8_string()?, &mut parts.draft);
        let kind = OpKind::named(&name).ok_or_else(|| unknown_operation(&name, at))?;
        let uses = self.list("()", Self::value_use)?;
        if self.peek() == b'[' {
            draft.successors = self.list("[]", Self::block_use)?.into();
        }
        if self.eat("<") {
            self.dictionary(&mut draft.attributes)?;
            self.expect(">")?;
        }
        if self.eat("(") {
            draft.region = Some(self.region(&[])?);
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
}

pub fn unknown_operation(name: &str, at: u32) -> Fault {
    let rest = name.strip_prefix("spirv.").unwrap_or_default();
    if rest.starts_with("ARM.Graph") {
        return Fault::new(at, "ARM's graph operations are not supported");
    }
    let fault =
        Fault::unknown(at, "operation", name, OpKind::all().map(|it| it.row().name.as_str()));
    match super::extension::instruction_named(rest) {
        Some(_) => fault.help(format!("MLIR lacks it; the extension has `{EXTENSION}{rest}(…)`")),
        None => fault,
    }
}
