//! Types: the dialect's where it has them, else the extension's.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Importer, Meaning};
use crate::binary::Instruction;
use crate::error::{OffsetError, Result, fail};
use crate::grammar::{BRAIN_ENCODING, Id};
use crate::ir::{
    Attr, Container, DYNAMIC, Draft, Float, Image, Length, Member, Sign, Struct, Type, TypeId,
    traits,
};
use crate::print::{Aliased, is_identifier};
use crate::tables::{decoration, dim, enums, opcode};

/// Far more dimensions than a tensor has.
const MOST_DIMENSIONS: u32 = 64;

#[derive(Default)]
pub struct Types {
    /// Structs get a short name, since their members would be repeated at every use.
    alias_names: FxHashSet<String>,
    /// How often each type has been declared.
    declarations: FxHashMap<TypeId, u32>,
    /// Whether any has been declared twice.
    pub has_copies: bool,
}

/// A dot in an alias would make it another dialect's type.
fn alias(name: &str) -> String {
    name.replace('.', "_")
}

impl<'a> Importer<'a> {
    #[inline]
    pub(super) fn ty(&mut self, id: Id) -> Result<TypeId> {
        match self.meaning(id)? {
            Meaning::Type(ty) => Ok(ty),
            _ => fail!(self.at, "%{id} is no type"),
        }
    }

    pub(super) fn declare_type(&mut self, instruction: Instruction<'a>) -> Result<TypeId> {
        if instruction.opcode == opcode::TYPE_STRUCT {
            return self.structure(instruction);
        }
        let ty = match self.dialect_type(instruction)? {
            Some(ty) => self.ir.ty(ty),
            None if self.options.strict => self.stand_in_type(instruction),
            None => {
                let list = self.operand_list(&instruction.operands()?, &mut Draft::default())?;
                self.ir.ty(Type::Instruction(instruction.entry, list))
            }
        };
        if self.ir.type_depth(ty) as usize >= self.options.max_nesting {
            return Err(OffsetError::too_deep(self.at, self.options.max_nesting));
        }
        // A struct inside it may have needed it.
        if self.meanings.get(instruction.index).is_some() || self.options.strict {
            return Ok(ty);
        }
        let count = self.types.declarations.entry(ty).or_default();
        Ok(match std::mem::replace(count, *count + 1) {
            0 => ty,
            number => {
                self.types.has_copies = true;
                self.ir.ty(Type::Copy(number, ty))
            }
        })
    }

    fn dialect_type(&mut self, instruction: Instruction<'a>) -> Result<Option<Type>> {
        Ok(match (instruction.opcode, instruction.words) {
            (opcode::TYPE_VOID, _) => Some(Type::None),
            (opcode::TYPE_BOOL, _) => Some(Type::Int(1, Sign::Signless)),
            (opcode::TYPE_INT, &[width @ (8 | 16 | 32 | 64), is_signed @ (0 | 1)]) => {
                Some(Type::Int(width, if is_signed == 1 { Sign::Signed } else { Sign::Signless }))
            }
            (opcode::TYPE_FLOAT, [16]) => Some(Type::Float(Float::F16)),
            (opcode::TYPE_FLOAT, [16, BRAIN_ENCODING]) => Some(Type::Float(Float::BF16)),
            (opcode::TYPE_FLOAT, [32]) => Some(Type::Float(Float::F32)),
            (opcode::TYPE_FLOAT, [64]) => Some(Type::Float(Float::F64)),
            (opcode::TYPE_VECTOR, &[element, length]) => {
                Some(Type::Vector(length, self.ty(element)?))
                    .filter(|vector| traits::of(&self.ir, vector) != traits::FOREIGN)
            }
            (opcode::TYPE_MATRIX, &[column, columns @ 2..=4]) => {
                let column = self.ty(column)?;
                let is_column = matches!(self.ir[column], Type::Vector(..=4, _))
                    && matches!(self.ir[self.ir.lane(column)], Type::Float(_));
                is_column.then_some(Type::Matrix(columns, column))
            }
            (opcode::TYPE_IMAGE, &[element, ref options @ ..]) => self.image(element, options)?,
            (opcode::TYPE_SAMPLED_IMAGE, &[image]) => {
                let image = self.ty(image)?;
                let can_sample = matches!(self.ir[image], Type::Image(it)
                    if !matches!(it.dim(), dim::BUFFER | dim::SUBPASS_DATA));
                can_sample.then_some(Type::Sampled(image))
            }
            (opcode::TYPE_ARRAY | opcode::TYPE_RUNTIME_ARRAY, _) => self.array(instruction)?,
            (opcode::TYPE_POINTER, &[class, pointee]) if enums::STORAGE_CLASS.has(class) => {
                self.element(pointee)?.map(|pointee| Type::Pointer(pointee, class))
            }
            (opcode::TYPE_FUNCTION, &[result, ref inputs @ ..]) => {
                let result = Some(self.ty(result)?).filter(|&ty| self.ir[ty] != Type::None);
                let inputs = inputs.iter().map(|&input| self.ty(input)).collect::<Result<_>>()?;
                Some(Type::Function(inputs, result.into_iter().collect()))
            }
            (opcode::TYPE_COOPERATIVE_MATRIX_KHR, &[element, ref options @ ..]) => {
                self.cooperative_matrix(element, options)?
            }
            (opcode::TYPE_TENSOR_ARM, &[element, ref shape @ ..]) => self.tensor(element, shape)?,
            _ => None,
        })
    }

    /// A type that the dialect allows inside another.
    fn element(&mut self, id: Id) -> Result<Option<TypeId>> {
        Ok(Some(self.ty(id)?).filter(|&ty| self.ir.element_fault(ty).is_none()))
    }

    fn image(&mut self, element: Id, options: &[u32]) -> Result<Option<Type>> {
        let are_known = Image::TABLES.iter().zip(options).all(|(table, &value)| table.has(value));
        let options = options.try_into().ok().filter(|_| are_known);
        let both = self.element(element)?.zip(options);
        Ok(both.map(|(element, options)| Type::Image(Image { element, options })))
    }

    fn cooperative_matrix(&mut self, element: Id, options: &[Id]) -> Result<Option<Type>> {
        Ok(match (self.element(element)?, self.plain_words(options)?.as_deref()) {
            (Some(element), Some(&[scope, rows @ (1..), columns @ (1..), usage]))
                if enums::SCOPE.has(scope) && enums::COOP_MATRIX_USE_KHR.has(usage) =>
            {
                Some(Type::Coop { rows, columns, element, scope, usage })
            }
            _ => None,
        })
    }

    fn tensor(&mut self, element: Id, shape: &[Id]) -> Result<Option<Type>> {
        let dims = match *shape {
            [rank, sizes] => {
                let (rank, sizes) = (self.plain_word(rank)?, self.definition(sizes)?);
                self.meaning(sizes.id)?;
                if sizes.opcode != opcode::CONSTANT_COMPOSITE
                    || rank != Some(sizes.words.len() as u32)
                {
                    return Ok(None);
                }
                match self.plain_words(sizes.words)? {
                    Some(sizes) if !sizes.is_empty() && !sizes.contains(&0) => {
                        Some(sizes.into_iter().map(u64::from).collect())
                    }
                    _ => return Ok(None),
                }
            }
            [rank] => match self.plain_word(rank)? {
                Some(rank @ 1..=MOST_DIMENSIONS) => Some(vec![DYNAMIC; rank as usize].into()),
                _ => return Ok(None),
            },
            _ => None,
        };
        let (container, extras) = (Container::ArmTensor, [].into());
        Ok(self.element(element)?.map(|element| Type::Shaped { container, dims, element, extras }))
    }

    fn array(&mut self, instruction: Instruction<'a>) -> Result<Option<Type>> {
        let Some(element) = self.element(instruction.words[0])? else { return Ok(None) };
        let length = match instruction.words.get(1) {
            None => None,
            Some(&length) => match self.plain_word(length)? {
                Some(length @ 1..) => Some(Length::Fixed(length)),
                _ if self.options.strict => {
                    Some(Length::Fixed(self.default_size(length, "a specialized array length")?))
                }
                _ => Some(Length::Given(self.global_operand(length)?)),
            },
        };
        for decorate in self.annotations.with(instruction.id, opcode::DECORATE) {
            if let [_, decoration::ARRAY_STRIDE, stride @ (1..)] = *decorate.words {
                let array = self.ir.ty(Type::Array { length, element, stride });
                if self.layouts.fault(&self.ir, array).is_none() {
                    self.is_said[decorate.index] = true;
                    return Ok(Some(Type::Array { length, element, stride }));
                }
            }
        }
        Ok(Some(Type::Array { length, element, stride: 0 }))
    }

    /// Every struct has a name, so that equal ones stay apart and one can refer to itself.
    fn structure(&mut self, instruction: Instruction<'a>) -> Result<TypeId> {
        let name = self.claim_name(instruction.id, "struct", |importer, name| {
            is_identifier(name) && importer.types.alias_names.insert(alias(name))
        });
        let interned = self.ir.name(&name);
        let ty = self.ir.declare_struct(interned);
        *self.meanings.slot(instruction.index) = Some(Meaning::Type(ty));

        let mut body = Struct::default();
        for &member in instruction.words {
            let ty = self.ty(member)?;
            body.members.push(Member { ty, offset: None, decorations: Vec::new() });
        }
        let offsets = self.decorate_struct(instruction.id, &mut body);
        self.ir.define_struct(ty, body.clone());
        // The dialect has offsets for all members or none, and `build` refuses an overlap.
        if body.members.iter().all(|member| member.offset.is_some())
            && self.layouts.fault(&self.ir, ty).is_none()
        {
            offsets.into_iter().for_each(|index| self.is_said[index] = true);
        } else {
            body.members.iter_mut().for_each(|member| member.offset = None);
        }
        self.layouts.add(&self.ir, ty, &body);
        self.ir.define_struct(ty, body);
        self.aliases.add(Aliased::Type(ty), format!("!{}", alias(&name)));
        Ok(ty)
    }

    /// Gives the instructions that the offsets come from.
    fn decorate_struct(&mut self, id: Id, body: &mut Struct) -> Vec<usize> {
        let mut offsets = Vec::new();
        for decorate in self.annotations.with(id, opcode::MEMBER_DECORATE) {
            let Some(member) = body.members.get_mut(decorate.words[1] as usize) else { continue };
            if let [decoration::OFFSET, offset] = decorate.words[2..] {
                offsets.extend(member.offset.is_none().then_some(decorate.index));
                member.offset.get_or_insert(offset);
            } else if let Some(decoration) = self.type_decoration(&decorate.words[2..]) {
                member.decorations.push(decoration);
                self.is_said[decorate.index] = true;
            }
        }
        for decorate in self.annotations.with(id, opcode::DECORATE) {
            if let Some(decoration) = self.type_decoration(&decorate.words[1..]) {
                body.decorations.push(decoration);
                self.is_said[decorate.index] = true;
            }
        }
        offsets
    }

    /// The value of the constant that `build` makes for a number in a type or an attribute.
    pub(super) fn plain_word(&mut self, id: Id) -> Result<Option<u32>> {
        if self.definition(id)?.is_local {
            return Ok(None);
        }
        let Meaning::Literal(value, ty) = self.meaning(id)? else {
            return Ok((self.options.strict
                && self.definition(id)?.opcode == opcode::CONSTANT_NULL)
                .then_some(0));
        };
        Ok(match (&self.ir[value], &self.ir[ty]) {
            (&Attr::Number(bits, _), &Type::Int(width, sign))
                if self.options.strict || (width, sign) == (32, Sign::Signless) =>
            {
                u32::try_from(bits).ok()
            }
            _ => None,
        })
    }

    fn plain_words(&mut self, ids: &[Id]) -> Result<Option<Vec<u32>>> {
        ids.iter().map(|&id| self.plain_word(id)).collect()
    }
}
