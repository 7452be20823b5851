//! The dialect's types, and the rules on them.

use super::Parser;
use crate::error::{OffsetError, Result, ensure, fail};
use crate::ir::{Container, DYNAMIC, Decoration, Image, Length, Member, Struct, Type, TypeId};
use crate::tables::{dim, enums};

const KINDS: [&str; 9] = [
    "array",
    "rtarray",
    "ptr",
    "matrix",
    "coopmatrix",
    "image",
    "sampled_image",
    "struct",
    "arm.tensor",
];

impl Parser<'_> {
    /// What follows `!spirv.KIND`, where the kind stood at `at`.
    pub(super) fn spirv_type(&mut self, kind: &str, at: u32) -> Result<TypeId> {
        if !KINDS.contains(&kind) {
            return Err(OffsetError::unknown(at, "SPIR-V type", kind, KINDS));
        }
        self.expect("<")?;
        let ty = match kind {
            "array" => {
                let [length] = self.counts("an array has one length, as in `4 x f32`")?;
                let element = self.element()?;
                Type::Array { length: Some(Length::Fixed(length)), element, stride: self.stride()? }
            }
            "rtarray" => {
                Type::Array { length: None, element: self.element()?, stride: self.stride()? }
            }
            "ptr" => self.pointer()?,
            "matrix" => self.matrix()?,
            "coopmatrix" => self.cooperative_matrix()?,
            "image" => self.image()?,
            "sampled_image" => self.sampled_image()?,
            "arm.tensor" => self.tensor()?,
            _ => return self.structure(at),
        };
        self.expect(">")?;
        Ok(self.ir.ty(ty))
    }

    fn next_option(&mut self, table: crate::grammar::Table) -> Result<u32> {
        self.expect(",")?;
        self.enumerant(table)
    }

    fn pointer(&mut self) -> Result<Type> {
        let (pointee, comma) = (self.element()?, self.at());
        self.expect(",")?;
        // MLIR puts an unknown storage class at the comma before it.
        let is_word = !self.peek_keyword().is_empty();
        let class = self.enumerant(enums::STORAGE_CLASS);
        Ok(Type::Pointer(
            pointee,
            class.map_err(|it| if is_word { it.moved_to(comma) } else { it })?,
        ))
    }

    /// Exactly `N` sizes, each above zero and within 32 bits.
    fn counts<const N: usize>(&mut self, rule: &str) -> Result<[u32; N]> {
        let at = self.at();
        let sizes: [u64; N] = self.sizes()?.try_into().map_err(|_| OffsetError::new(at, rule))?;
        ensure!(!sizes.contains(&DYNAMIC), at, "the size must be known");
        ensure!(!sizes.contains(&0), at, "the size must be above zero");
        ensure!(
            sizes.iter().all(|&size| size <= u32::MAX.into()),
            at,
            "the size does not fit in 32 bits"
        );
        Ok(sizes.map(|size| size as u32))
    }

    fn element(&mut self) -> Result<TypeId> {
        let (at, ty) = (self.at(), self.inner_type()?);
        match self.ir.element_fault(ty) {
            Some(fault) => {
                fail!(at, "{} cannot be part of a SPIR-V type: {fault}", self.ir.show(ty))
            }
            None => Ok(ty),
        }
    }

    pub(super) fn stride(&mut self) -> Result<u32> {
        if !self.eat(",") {
            return Ok(0);
        }
        let (at, word) = (self.at(), self.keyword("`stride`")?);
        if word != "stride" {
            return Err(OffsetError::unknown(at, "option", word, ["stride"]));
        }
        self.expect("=")?;
        let (at, stride) = (self.at(), self.unsigned()?);
        ensure!(stride > 0, at, "the stride must be above zero");
        Ok(stride)
    }

    fn matrix(&mut self) -> Result<Type> {
        let at = self.at();
        let [columns] =
            self.counts("a matrix has one count of columns, as in `4 x vector<4xf32>`")?;
        ensure!((2..=4).contains(&columns), at, "a matrix has 2, 3 or 4 columns, not {columns}");
        let (at, column) = (self.at(), self.inner_type()?);
        let is_column = matches!(self.ir[column], Type::Vector(2..=4, it) if matches!(self.ir[it], Type::Float(_)));
        ensure!(
            is_column,
            at,
            "a column is a vector of 2, 3 or 4 floats, not {}",
            self.ir.show(column)
        );
        Ok(Type::Matrix(columns, column))
    }

    fn cooperative_matrix(&mut self) -> Result<Type> {
        let [rows, columns] =
            self.counts("a cooperative matrix has rows and columns, as in `8x16xf32`")?;
        let (element, scope) = (self.element()?, self.next_option(enums::SCOPE)?);
        Ok(Type::Coop {
            rows,
            columns,
            element,
            scope,
            usage: self.next_option(enums::COOP_MATRIX_USE_KHR)?,
        })
    }

    fn image(&mut self) -> Result<Type> {
        let mut image = Image { element: self.element()?, options: [0; 6] };
        for (option, table) in image.options.iter_mut().zip(Image::TABLES) {
            *option = self.next_option(table)?;
        }
        Ok(Type::Image(image))
    }

    fn sampled_image(&mut self) -> Result<Type> {
        let (at, ty) = (self.at(), self.inner_type()?);
        let Type::Image(image) = self.ir[ty] else {
            fail!(at, "a sampled image holds an image, not {}", self.ir.show(ty));
        };
        let can_sample = !matches!(image.dim(), dim::BUFFER | dim::SUBPASS_DATA);
        ensure!(
            can_sample,
            at,
            "an image of {} cannot be sampled",
            enums::DIM.spelling(image.dim())
        );
        Ok(Type::Sampled(ty))
    }

    fn tensor(&mut self) -> Result<Type> {
        let (at, dims) = (self.at(), self.shape()?);
        if let Some(dims) = &dims {
            ensure!(!dims.is_empty(), at, "a tensor has at least one dimension");
            ensure!(!dims.contains(&0), at, "the size must be above zero");
            let unknown = dims.iter().filter(|&&size| size == DYNAMIC).count();
            ensure!(
                unknown == 0 || unknown == dims.len(),
                at,
                "a tensor's sizes are all known, or all `?`"
            );
        }
        let (dims, element) = (dims.map(Into::into), self.element()?);
        Ok(Type::Shaped { container: Container::ArmTensor, dims, element, extras: [].into() })
    }

    fn structure(&mut self, at: u32) -> Result<TypeId> {
        let word = self.peek_keyword();
        if word.is_empty() {
            // As in MLIR, a named struct keeps the order of its decorations, and this one does not.
            let mut body = self.struct_body(at)?;
            let lists = body.members.iter_mut().map(|member| &mut member.decorations);
            lists.chain([&mut body.decorations]).for_each(|list| list.sort_by_key(|it| it.kind));
            return Ok(self.ir.ty(Type::Struct(body.into())));
        }
        self.advance(word.len());
        let name = self.ir.name(word);
        let ty = *self.named_structs.entry(name).or_insert_with(|| self.ir.declare_struct(name));
        let is_open = self.open_structs.contains(&ty);
        if self.eat(">") {
            ensure!(
                is_open,
                at,
                "`{word}` may go without its members only inside the struct of that name"
            );
            return Ok(ty);
        }
        ensure!(!is_open, at, "the struct around this one is called `{word}` too");
        self.expect(",")?;
        self.open_structs.push(ty);
        let body = self.struct_body(at)?;
        self.open_structs.pop();
        let differs = self.ir.structure(ty).is_some_and(|earlier| *earlier != body);
        ensure!(!differs, at, "an earlier struct called `{word}` has other members or decorations");
        self.ir.define_struct(ty, body);
        Ok(ty)
    }

    fn struct_body(&mut self, at: u32) -> Result<Struct> {
        const ALL_OR_NONE: &str = "either all members have an offset, or none";
        let mut body = Struct::default();
        self.bracketed("()", |parser| {
            let (member, offset_at) = parser.member()?;
            match (body.members.first().map(|first| first.offset), member.offset) {
                (Some(None), Some(_)) => fail!(offset_at, "{ALL_OR_NONE}"),
                (Some(Some(_)), None) => fail!(at, "{ALL_OR_NONE}"),
                _ => body.members.push(member),
            }
            Ok(())
        })?;
        while self.eat(",") {
            body.decorations.push(self.decoration()?);
        }
        self.expect(">")?;
        Ok(body)
    }

    /// A member, and where its offset stands.
    fn member(&mut self) -> Result<(Member, u32)> {
        let mut member = Member { ty: self.inner_type()?, offset: None, decorations: Vec::new() };
        if !self.eat("[") {
            return Ok((member, 0));
        }
        let offset_at = self.at();
        member.offset = if self.peek().is_ascii_digit() { Some(self.unsigned()?) } else { None };
        if !self.is_next("]") {
            if member.offset.is_some() {
                self.expect(",")?;
            }
            self.separated(|parser| parser.decoration().map(|it| member.decorations.push(it)))?;
        }
        self.expect("]")?;
        Ok((member, offset_at))
    }

    fn decoration(&mut self) -> Result<Decoration> {
        let kind = self.enumerant(enums::DECORATION)?;
        let value = if self.eat("=") { Some(self.attribute()?) } else { None };
        // The value prints without its type, so the type must not tell two structs apart.
        let word = value.and_then(|value| u32::try_from(self.ir.integer(value)?).ok());
        let long = self.ir.int(64);
        let untyped = word.map(|word| self.ir.attr(crate::ir::Attr::Number(word.into(), long)));
        Ok(Decoration { kind, value: untyped.or(value) })
    }
}
