//! Sampling, reading, writing and querying images.

use super::{Surroundings, Validator, require};
use crate::binary::Instruction;
use crate::error::Result;
use crate::grammar::Id;
use crate::tables::{dim, image_operand, opcode};

/// The operands of `OpTypeImage` that the rules ask for.
#[derive(Clone, Copy)]
struct ImageType {
    element: Id,
    dim: u32,
    is_arrayed: bool,
    is_multisampled: bool,
    /// 1 if it is used with a sampler, 2 if without, and 0 if that is not known.
    sampled: u32,
}

impl ImageType {
    /// How many coordinates pick a texel in one layer.
    fn plane(self) -> u32 {
        match self.dim {
            dim::DIM1D | dim::BUFFER => 1,
            dim::DIM3D | dim::CUBE => 3,
            _ => 2,
        }
    }

    fn has_levels(self) -> bool {
        self.dim <= dim::CUBE && !self.is_multisampled
    }
}

impl Validator<'_> {
    /// An image type, or the one in a sampled image's type.
    fn image_type(&self, ty: Id) -> Option<ImageType> {
        match self.definition(ty) {
            (opcode::TYPE_SAMPLED_IMAGE, &[image]) => self.image_type(image),
            (opcode::TYPE_IMAGE, &[element, dim, _, arrayed, multisampled, sampled, ..]) => {
                Some(ImageType {
                    element,
                    dim,
                    is_arrayed: arrayed == 1,
                    is_multisampled: multisampled == 1,
                    sampled,
                })
            }
            _ => None,
        }
    }

    pub(super) fn image_operation(&self, it: &Instruction, around: Surroundings) -> Result {
        use opcode::*;
        let given = self.type_of(it.words[0]);
        let given = self
            .pointer(given)
            .filter(|_| it.opcode == IMAGE_TEXEL_POINTER)
            .map_or(given, |it| it.1);
        let Some(image) = self.image_type(given) else {
            require!(
                it,
                given == 0 && it.opcode == IMAGE_TEXEL_POINTER,
                "the first operand must be an image"
            );
            return Ok(());
        };
        let source = self.binary.find(it.words[0]).filter(|it| it.opcode == SAMPLED_IMAGE);
        require!(
            it,
            source.is_none_or(|source| source.index > around.block_start),
            "a sampled image must be used in the block that makes it"
        );
        let sizes = image.plane() - u32::from(image.dim == dim::CUBE) + u32::from(image.is_arrayed);
        match it.opcode {
            SAMPLED_IMAGE => {
                let shape = |it: ImageType| {
                    (it.element, it.dim, it.is_arrayed, it.is_multisampled, it.sampled)
                };
                require!(
                    it,
                    self.image_type(it.ty).map(shape) == Some(shape(image)),
                    "the result must hold the operand's type of image"
                );
            }
            IMAGE => require!(
                it,
                self.definition(given).1 == [it.ty],
                "the result must be the operand's type of image"
            ),
            IMAGE_TEXEL_POINTER => {
                require!(
                    it,
                    image.is_multisampled || self.constant(it.words[2]) == Some(0),
                    "the sample must be 0 unless the image is MultiSampled"
                );
                require!(
                    it,
                    self.pointer(it.ty).is_some_and(|it| it.0 == crate::tables::storage::IMAGE),
                    "the result must point to Image"
                );
            }
            IMAGE_QUERY_SIZE | IMAGE_QUERY_SIZE_LOD => {
                require!(it, self.components(it.ty).1 == sizes, "the image has {sizes} sizes");
                require!(
                    it,
                    it.opcode == IMAGE_QUERY_SIZE || image.has_levels(),
                    "the image has no levels of detail"
                );
                let is_word =
                    |&level: &Id| self.definition(self.type_of(level)).1.first() == Some(&32);
                require!(it, it.words[1..].iter().all(is_word), "a level of detail has 32 bits");
            }
            IMAGE_QUERY_LOD | IMAGE_QUERY_LEVELS => {
                require!(it, image.dim <= dim::CUBE, "the image has no levels of detail")
            }
            IMAGE_QUERY_SAMPLES => {
                require!(it, image.is_multisampled, "the image must be MultiSampled")
            }
            IMAGE_QUERY_FORMAT | IMAGE_QUERY_ORDER => {}
            _ => return self.texel_access(it, image),
        }
        Ok(())
    }

    /// An instruction with a coordinate, whose name tells what it does.
    fn texel_access(&self, it: &Instruction, image: ImageType) -> Result {
        let is = |part| it.entry.name().contains(part);
        let (is_storage, is_projected) = (is("Read") || is("Write"), is("Proj"));
        let is_sampled = !is_storage && !is("Fetch");
        let layers = u32::from(image.is_arrayed && !(is_storage && image.dim == dim::CUBE));
        let wanted = image.plane() + layers + u32::from(is_projected);
        require!(
            it,
            self.components(self.type_of(it.words[1])).1 >= wanted,
            "the coordinate needs {wanted} components"
        );
        require!(
            it,
            !is_sampled || !image.is_multisampled,
            "a MultiSampled image cannot be sampled"
        );
        require!(
            it,
            !is_projected || !image.is_arrayed && image.dim != dim::CUBE,
            "a projection needs an image that is neither Arrayed nor Cube"
        );
        require!(
            it,
            !is("Gather") || matches!(image.dim, dim::DIM2D | dim::CUBE | dim::RECT),
            "the image must be Dim2D, Cube or Rect"
        );
        require!(it, !is_storage || image.sampled != 1, "the image cannot be NeedSampler");
        require!(
            it,
            !is("Fetch") || image.sampled == 1 && image.dim != dim::CUBE,
            "the image must be NeedSampler, and no Cube"
        );
        if image.dim == dim::SUBPASS_DATA {
            let is_origin = self.is_constant(it.words[1])
                && self.definition(it.words[1]).1.iter().all(|&it| self.constant(it) == Some(0));
            require!(it, is_origin, "the coordinate of subpass data must be the constant (0, 0)");
        }

        let texel = if is("Write") { self.type_of(it.words[2]) } else { it.ty };
        let texel = if is("Sparse") { self.part(texel, 1).unwrap_or(0) } else { texel };
        let has_type = self.definition(image.element).0 != opcode::TYPE_VOID;
        require!(
            it,
            !has_type || self.components(texel).0 == image.element,
            "a texel's element must have the image's type"
        );

        let mask_at = 2 + usize::from(is("Dref") || is("Gather") || is("Write"));
        let has = |bits| it.words.get(mask_at).is_some_and(|mask| mask & bits != 0);
        use image_operand::*;
        require!(
            it,
            has(SAMPLE) == image.is_multisampled,
            "the image operand Sample goes with a MultiSampled image, and only with one"
        );
        require!(
            it,
            !has(BIAS) || is("Implicit") || is("Gather"),
            "Bias needs an implicit level of detail"
        );
        require!(
            it,
            !has(LOD | GRAD) || !is("Implicit"),
            "Lod and Grad need an explicit level of detail"
        );
        require!(it, has(LOD) != has(GRAD) || !is("Explicit"), "it needs either Lod or Grad");
        require!(it, !has(BIAS | LOD) || image.has_levels(), "the image has no levels of detail");
        require!(
            it,
            !has(CONST_OFFSET | OFFSET) || image.dim != dim::CUBE,
            "a Cube takes no offset"
        );
        if let Some(&level) = it.words.get(mask_at + 1).filter(|_| has(BIAS | LOD)) {
            let wanted = if is_sampled { opcode::TYPE_FLOAT } else { opcode::TYPE_INT };
            let fits =
                matches!(self.definition(self.type_of(level)), (code, [32, ..]) if code == wanted);
            require!(
                it,
                fits,
                "a level of detail has 32 bits, and is a float exactly if the image is sampled"
            );
        }
        Ok(())
    }
}
