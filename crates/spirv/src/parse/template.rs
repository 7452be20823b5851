//! Custom forms that the table of operations describes.

use super::Parser;
use super::operations::OperationParts;
use super::scopes::ValueName;
use crate::dialect::{
    Class, Derivation, OpKind, Property, PropertyKind, RESULT, Relation, Shape, Slot, Step, Style,
};
use crate::error::{Result, ensure, fail};

use crate::ir::{Attr, AttrId, Draft, Type, TypeId};
use crate::tables::{access, class, enums, name, op};

const SPARE_TYPES: &str = "there are more types than operands";
const SLOTS: usize = RESULT as usize + 1;

/// What the text has said of each slot. A list of operands or types goes to [`OperationParts`].
#[derive(Default)]
struct WrittenSlots {
    uses: [Option<ValueName>; RESULT as usize],
    types: [Option<TypeId>; SLOTS],
    storage_classes: [Option<u32>; 2],
    pointee: Option<TypeId>,
    /// Where the last attribute stood.
    attribute_at: u32,
}

fn is_list(shape: &Shape, slot: u8) -> bool {
    shape.has_list && u16::from(slot) + 1 == shape.operands.1
}

impl<'a> Parser<'a> {
    pub(super) fn templated(
        &mut self,
        kind: OpKind,
        at: u32,
        parts: &mut OperationParts,
    ) -> Result {
        let (shape, mut said) = (kind.shape(), WrittenSlots::default());
        let mut steps = shape.steps();
        while let [step, rest @ ..] = steps {
            steps = rest;
            match *step {
                Step::Space => {}
                Step::Optional(length) if !self.starts(rest) => steps = &rest[length.into()..],
                Step::Token(token, _) => self.expect_token(token)?,
                Step::Operands(slot) if !is_list(shape, slot) => {
                    said.uses[usize::from(slot)] = Some(self.value_use()?);
                }
                Step::Types(slot) if !is_list(shape, slot) => {
                    said.types[usize::from(slot)] = Some(self.slot_type(shape, slot)?);
                }
                Step::Dictionary => self.dictionary(&mut parts.draft.attributes)?,
                _ => self.rare_step(step, shape, &mut said, parts)?,
            }
        }
        if said.storage_classes[0].is_some() {
            self.pointer_types(&mut said);
        }
        self.fill_slots(shape, at, &mut said, parts)?;
        if shape.properties.1 == 0 { Ok(()) } else { self.add_implied_attributes(kind, at, parts) }
    }

    /// Whether an optional group is there.
    fn starts(&self, group: &[Step]) -> bool {
        match group.iter().find(|step| !matches!(step, Step::Space)) {
            Some(Step::Token(token, _)) => self.is_next(token.as_str()),
            _ => self.peek() == b'%',
        }
    }

    fn rare_step(
        &mut self,
        step: &Step,
        shape: &Shape,
        said: &mut WrittenSlots,
        parts: &mut OperationParts,
    ) -> Result {
        match *step {
            Step::Operands(_) if self.peek() == b'%' => {
                self.separated(|parser| parser.value_use().map(|it| parts.listed_uses.push(it)))?;
            }
            Step::Types(_) => {
                self.separated(|parser| parser.ty().map(|ty| parts.listed_types.push(ty)))?;
            }
            Step::StorageClass(slot) => {
                said.storage_classes[usize::from(slot)] =
                    Some(self.quoted_enumerant(enums::STORAGE_CLASS)?);
            }
            Step::Pointee(_) => said.pointee = Some(self.ty()?),
            Step::Signature => {
                let mut slot = 0;
                self.bracketed("()", |parser| {
                    let ty = parser.ty()?;
                    if slot < shape.operands.1 as u8 && !is_list(shape, slot) {
                        said.types[usize::from(slot)] = Some(ty);
                        slot += 1;
                    } else {
                        parts.listed_types.push(ty);
                    }
                    Ok(())
                })?;
                self.result_types(&mut parts.result_types)?;
            }
            Step::Attribute(style, property) => {
                said.attribute_at = self.at();
                let is_new = parts.draft.attribute(property.name).is_none();
                ensure!(
                    is_new,
                    self.at(),
                    "the attribute `{}` is given twice",
                    &self.ir[property.name]
                );
                parts.draft.attributes.push((property.name, self.styled(style, property.kind)?));
            }
            Step::MemoryAccess(mask, alignment) => {
                self.memory_access(mask, alignment, &mut parts.draft)?
            }
            _ => {}
        }
        Ok(())
    }

    /// Like MLIR, this blames the type where a slot takes only integers, floats or vectors.
    fn slot_type(&mut self, shape: &Shape, slot: u8) -> Result<TypeId> {
        use crate::ir::traits::{BRAIN, IEEE};
        let (at, ty) = (self.at(), self.ty()?);
        let rule =
            if slot == RESULT { shape.result() } else { shape.operands().get(usize::from(slot)) };
        let Some(rule) = rule.filter(|rule| !self.ir.is(ty, rule.class)) else { return Ok(ty) };
        let (row, within) = (rule.class.row(), |outer: Class| rule.class.is_within(outer));
        let has_kind = match self.ir[ty] {
            _ if within(class::ANY_VECTOR) => self.ir.lane(ty) != ty,
            _ if !within(class::ANY_SCALAR) => true,
            Type::Int(..) => !within(class::ANY_FLOAT),
            Type::Float(_) => row.traits & (IEEE | BRAIN) != 0,
            _ => false,
        };
        ensure!(has_kind, at, "expected {}, not {}", row.description.as_str(), self.ir.show(ty));
        Ok(ty)
    }

    fn styled(&mut self, style: Style, kind: PropertyKind) -> Result<AttrId> {
        let attr = match (style, kind) {
            (Style::Angled, PropertyKind::Enum(table)) => return self.angled_enum(table),
            (Style::Quoted, PropertyKind::Enum(table)) => {
                Attr::Enum(table, self.quoted_enumerant(table)?)
            }
            (Style::Symbols, PropertyKind::String) => return self.symbol_definition(),
            (Style::Symbols, PropertyKind::Symbol) => return self.symbol_reference(),
            (Style::Integers, PropertyKind::I32) => {
                Attr::Number(self.word()?.into(), self.ir.int(32))
            }
            (Style::Symbols, PropertyKind::Symbols) | (Style::Integers, PropertyKind::I32s) => {
                let item = if kind == PropertyKind::Symbols {
                    PropertyKind::Symbol
                } else {
                    PropertyKind::I32
                };
                let mut items = Vec::new();
                self.separated(|parser| parser.styled(style, item).map(|it| items.push(it)))?;
                Attr::Array(items.into())
            }
            (_, PropertyKind::Type) => Attr::Type(self.ty()?),
            _ => return self.attribute(),
        };
        Ok(self.ir.attr(attr))
    }

    /// `["Aligned", 4]`, if that is next.
    fn memory_access(&mut self, mask: Property, alignment: Property, draft: &mut Draft) -> Result {
        if !self.eat("[") {
            return Ok(());
        }
        let value = self.quoted_enumerant(enums::MEMORY_ACCESS)?;
        draft.attributes.push((mask.name, self.ir.attr(Attr::Enum(enums::MEMORY_ACCESS, value))));
        if value & access::ALIGNED != 0 {
            self.expect(",")?;
            draft
                .attributes
                .push((alignment.name, self.styled(Style::Integers, PropertyKind::I32)?));
        }
        self.expect("]")
    }

    /// Works out the pointers of which the text gives only a storage class and a pointee.
    fn pointer_types(&mut self, said: &mut WrittenSlots) {
        // `SubgroupBlockWrite` points to an element of its value.
        let pointee = said.pointee.or(said.types[1].map(|value| self.ir.lane(value)));
        for (ty, class) in said.types.iter_mut().zip(said.storage_classes) {
            if let Some((pointee, class)) = pointee.zip(class) {
                *ty = Some(self.ir.ty(Type::Pointer(pointee, class)));
            }
        }
    }

    /// The type of a slot: as written, or following from another.
    #[inline]
    fn known_type(
        &mut self,
        slot: usize,
        rule: &Slot,
        at: u32,
        said: &WrittenSlots,
        draft: &Draft,
    ) -> Result<Option<TypeId>> {
        match (said.types[slot], rule.relation) {
            (None, Some(Relation::To(Derivation::Same, from))) => Ok(said.types[usize::from(from)]),
            (None, Some(relation)) => self.derived_type(relation, at, said, draft),
            (written, _) => Ok(written),
        }
    }

    fn derived_type(
        &mut self,
        relation: Relation,
        at: u32,
        said: &WrittenSlots,
        draft: &Draft,
    ) -> Result<Option<TypeId>> {
        let (how, from) = match relation {
            Relation::Bool => return Ok(Some(self.ir.int(1))),
            Relation::I32 => return Ok(Some(self.ir.int(32))),
            Relation::To(how, from) => (how, said.types[usize::from(from)]),
        };
        let Some(from) = from else { return Ok(None) };
        if how == Derivation::Bool {
            return Ok(Some(self.ir.bools_like(from)));
        }
        let Some(ty) = self.ir.derive(how, from, draft.attribute(name::INDICES)) else {
            let at = if how == Derivation::Indexed { said.attribute_at } else { at };
            fail!(at, "{}", crate::verify::underivable(&self.ir, how, from));
        };
        Ok(Some(ty))
    }

    fn fill_slots(
        &mut self,
        shape: &Shape,
        at: u32,
        said: &mut WrittenSlots,
        parts: &mut OperationParts,
    ) -> Result {
        if let Some(rule) = shape.result().filter(|_| parts.result_types.is_empty())
            && let Some(ty) = self.known_type(RESULT.into(), rule, at, said, &parts.draft)?
        {
            parts.result_types.push(ty);
        }
        for (slot, rule) in shape.operands().iter().enumerate() {
            said.types[slot] = self.known_type(slot, rule, at, said, &parts.draft)?;
            match (said.uses[slot], said.types[slot]) {
                (Some(used), ty) => self.add_typed(used, ty, &mut parts.draft)?,
                (None, ty) => ensure!(ty.is_none() || rule.relation.is_some(), at, "{SPARE_TYPES}"),
            }
        }
        if !parts.listed_uses.is_empty() || !parts.listed_types.is_empty() {
            let mut types = parts.listed_types.drain(..);
            for used in parts.listed_uses.drain(..) {
                self.add_typed(used, types.next(), &mut parts.draft)?;
            }
            ensure!(types.next().is_none(), at, "{SPARE_TYPES}");
        }
        Ok(())
    }

    #[inline]
    fn add_typed(&mut self, used: ValueName, ty: Option<TypeId>, draft: &mut Draft) -> Result {
        ensure!(
            ty.is_some(),
            used.at,
            "the types after `:` leave out that of `%{}`",
            used.name(self.text)
        );
        draft.operands.push(self.scopes.resolve(&mut self.ir, used, ty)?);
        Ok(())
    }

    /// Adds what the custom form leaves unsaid: empty lists, and a variable's storage class.
    fn add_implied_attributes(
        &mut self,
        kind: OpKind,
        at: u32,
        parts: &mut OperationParts,
    ) -> Result {
        for property in kind.shape().properties() {
            if property.is_optional || parts.draft.attribute(property.name).is_some() {
                continue;
            }
            let attr = if kind == op::VARIABLE {
                let Some((_, class)) = self.ir.pointer(parts.result_types[0]) else {
                    fail!(at, "a variable's type is a pointer");
                };
                Attr::Enum(enums::STORAGE_CLASS, class)
            } else {
                Attr::Array([].into())
            };
            parts.draft.attributes.push((property.name, self.ir.attr(attr)));
        }
        Ok(())
    }
}
