//! Custom forms that the table of operations describes.

use super::Parser;
use super::operations::Parts;
use crate::dialect::{
    Class, Derivation, Holds, OpKind, Property, RESULT, Relation, Shape, Step, Style,
};
use crate::fault::{Result, ensure, fail};
use crate::grammar::Count;
use crate::ir::{Attr, AttrId, Draft, Type, TypeId};
use crate::tables::{access, class, enums, name, op};

const SLOTS: usize = RESULT as usize + 1;

/// What the text has said of the slots' types, apart from lists of them.
#[derive(Default)]
struct Said {
    storage_classes: [Option<u32>; SLOTS],
    pointee: Option<TypeId>,
    /// Where the last attribute stood.
    attribute_at: u32,
}

impl<'a> Parser<'a> {
    pub(super) fn templated(&mut self, kind: OpKind, at: u32, parts: &mut Parts<'a>) -> Result {
        let (shape, mut said) = (kind.shape(), Said::default());
        let mut steps = shape.steps();
        while let [step, rest @ ..] = steps {
            steps = match *step {
                Step::Optional(length) if !self.starts(rest) => &rest[length.into()..],
                _ => self.step(*step, shape, &mut said, parts).map(|()| rest)?,
            };
        }
        let known = self.slot_types(kind, at, &said, parts)?;
        self.fill_slots(shape, at, known, parts)?;
        self.add_implied_attributes(kind, at, parts)
    }

    /// Whether an optional group is there.
    fn starts(&self, group: &[Step]) -> bool {
        match group.iter().find(|step| !matches!(step, Step::Space)) {
            Some(Step::Token(token)) => self.is_next(token.as_str()),
            _ => self.peek() == b'%',
        }
    }

    fn step(
        &mut self,
        step: Step,
        shape: &Shape,
        said: &mut Said,
        parts: &mut Parts<'a>,
    ) -> Result {
        let is_list = |slot: u8| {
            shape.operands().get(usize::from(slot)).is_some_and(|it| it.count == Count::Many)
        };
        match step {
            Step::Space | Step::Optional(_) => {}
            Step::Token(token) => self.expect(token.as_str())?,
            Step::Operands(slot) if is_list(slot) => {
                if self.peek() == b'%' {
                    self.separated(|parser| {
                        parser.value_use().map(|it| parts.uses.push((slot, it)))
                    })?;
                }
            }
            Step::Operands(slot) => parts.uses.push((slot, self.value_use()?)),
            Step::Types(slot) if is_list(slot) => {
                self.separated(|parser| parser.ty().map(|ty| parts.types.push((slot, ty))))?;
            }
            Step::Types(slot) => parts.types.push((slot, self.slot_type(shape, slot)?)),
            Step::StorageClass(slot) => {
                said.storage_classes[usize::from(slot)] =
                    Some(self.quoted_enumerant(enums::STORAGE_CLASS)?);
            }
            Step::Pointee(_) => said.pointee = Some(self.ty()?),
            Step::Signature => {
                let (inputs, results) = self.function_type()?;
                let last = shape.operands().len() - 1;
                parts
                    .types
                    .extend((0..).zip(inputs).map(|(index, ty)| (last.min(index) as u8, ty)));
                parts.types.extend(results.into_iter().map(|ty| (RESULT, ty)));
            }
            Step::Dictionary => self.dictionary(&mut parts.draft.attributes)?,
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
        }
        Ok(())
    }

    /// Like MLIR, this blames the type where a slot takes only integers, floats or vectors.
    fn slot_type(&mut self, shape: &Shape, slot: u8) -> Result<TypeId> {
        use crate::ir::traits::{BRAIN, IEEE};
        let (at, ty) = (self.at(), self.ty()?);
        let Some((_, rule)) = shape.slots().find(|it| it.0 == slot) else { return Ok(ty) };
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

    fn styled(&mut self, style: Style, kind: Holds) -> Result<AttrId> {
        let attr = match (style, kind) {
            (Style::Angled, Holds::Enum(table)) => return self.angled_enum(table),
            (Style::Quoted, Holds::Enum(table)) => Attr::Enum(table, self.quoted_enumerant(table)?),
            (Style::Symbols, Holds::String) => return self.symbol_definition(),
            (Style::Symbols, Holds::Symbol) => return self.symbol_reference(),
            (Style::Integers, Holds::I32) => Attr::Number(self.word()?.into(), self.ir.int(32)),
            (Style::Symbols, Holds::Symbols) | (Style::Integers, Holds::I32s) => {
                let item = if kind == Holds::Symbols { Holds::Symbol } else { Holds::I32 };
                let mut items = Vec::new();
                self.separated(|parser| parser.styled(style, item).map(|it| items.push(it)))?;
                Attr::Array(items.into())
            }
            (_, Holds::Type) => Attr::Type(self.ty()?),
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
            draft.attributes.push((alignment.name, self.styled(Style::Integers, Holds::I32)?));
        }
        self.expect("]")
    }

    /// The type of each slot: as written, or following from another.
    fn slot_types(
        &mut self,
        kind: OpKind,
        at: u32,
        said: &Said,
        parts: &Parts,
    ) -> Result<[Option<TypeId>; SLOTS]> {
        let mut known = [None; SLOTS];
        for &(slot, ty) in parts.types.iter().rev() {
            known[usize::from(slot)] = Some(ty);
        }
        for (known, class) in known.iter_mut().zip(said.storage_classes) {
            let Some(class) = class else { continue };
            // `SubgroupBlockWrite` points to an element of its value.
            let pointee = said.pointee.unwrap_or_else(|| self.ir.lane(parts.types[0].1));
            *known = Some(self.ir.ty(Type::Pointer(pointee, class)));
        }
        for (slot, rule) in kind.shape().slots() {
            let slot = usize::from(slot);
            known[slot] = match (known[slot], rule.relation) {
                (None, Some(Relation::Bool)) => Some(self.ir.int(1)),
                (None, Some(Relation::I32)) => Some(self.ir.int(32)),
                (None, Some(Relation::To(how, from))) => {
                    let Some(from) = known[usize::from(from)] else { continue };
                    if how == Derivation::Bool {
                        self.ir.bools_like(from);
                    }
                    let Some(ty) = self.ir.derive(how, from, parts.draft.attribute(name::INDICES))
                    else {
                        let at = if how == Derivation::Indexed { said.attribute_at } else { at };
                        fail!(at, "{}", crate::verify::underivable(&self.ir, how, from));
                    };
                    Some(ty)
                }
                (given, _) => given,
            };
        }
        Ok(known)
    }

    fn fill_slots(
        &mut self,
        shape: &Shape,
        at: u32,
        known: [Option<TypeId>; SLOTS],
        parts: &mut Parts<'a>,
    ) -> Result {
        for (slot, rule) in shape.slots() {
            let written = parts.types.iter().filter(|it| it.0 == slot).map(|it| it.1);
            let implied = known[usize::from(slot)].filter(|_| written.clone().next().is_none());
            let mut types = written.chain(implied);
            if slot == RESULT {
                parts.result_types.extend(types);
                continue;
            }
            for &(_, used) in parts.uses.iter().filter(|it| it.0 == slot) {
                let ty = types.next();
                ensure!(
                    ty.is_some(),
                    used.at,
                    "the types after `:` leave out that of `%{}`",
                    used.name
                );
                parts.draft.operands.push(self.scopes.resolve(&mut self.ir, used, ty)?);
            }
            let is_spare = types.next().is_some() && rule.relation.is_none();
            ensure!(!is_spare, at, "there are more types than operands");
        }
        parts.uses.clear();
        parts.types.clear();
        Ok(())
    }

    /// Adds what the custom form leaves unsaid: empty lists, and a variable's storage class.
    fn add_implied_attributes(&mut self, kind: OpKind, at: u32, parts: &mut Parts) -> Result {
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
