//! Rules on reading, writing and sampling images.

use super::{Verifier, refuse, require};
use crate::dialect::RESULT;
use crate::error::Result;
use crate::ir::{Image, Type, TypeId};
use crate::tables::image_operand::{BIAS, GRAD, LOD};
use crate::tables::{class, dim, enums, name, op};

/// The kinds of image that have levels of detail.
const WITH_LEVELS: [u32; 4] = [dim::DIM1D, dim::DIM2D, dim::DIM3D, dim::CUBE];

impl Verifier<'_> {
    /// The image of the first operand, whose class is `any-image` or `any-sampled`.
    fn image(self) -> Image {
        let ty = if let Type::Sampled(image) = self.ir[self.ty(0)] { image } else { self.ty(0) };
        let Type::Image(image) = self.ir[ty] else { unreachable!("the slot holds an image") };
        image
    }

    fn dim_allows(self, is_allowed: impl Fn(u32) -> bool) -> Result {
        let dim = self.image().dim();
        require!(self, is_allowed(dim), "the image cannot be of {}", enums::DIM.spelling(dim));
        Ok(())
    }

    fn single_sampled(self) -> Result {
        require!(self, !self.image().is_multisampled(), "the image cannot be MultiSampled");
        Ok(())
    }

    fn texel(self, slot: u8) -> Result {
        self.has_type("a texel's element", self.ir.scalar(self.ty(slot)), self.image().element)
    }

    pub(super) fn image_size(self) -> Result {
        let image = self.image();
        self.dim_allows(|dim| dim != dim::SUBPASS_DATA)?;
        require!(
            self,
            !WITH_LEVELS.contains(&image.dim())
                || image.is_multisampled()
                || !image.needs_sampler(),
            "an image with levels of detail has no one size"
        );
        let sizes = match image.dim() {
            dim::DIM1D | dim::BUFFER => 1,
            dim::DIM3D => 3,
            _ => 2,
        } + u32::from(image.is_arrayed());
        let lanes = self.ir.lanes(self.result());
        require!(self, lanes == sizes, "the image has {sizes} sizes, but the result {lanes}");
        Ok(())
    }

    fn storage_image(self, texel: u8) -> Result {
        require!(self, !self.image().needs_sampler(), "the image cannot be NeedSampler");
        self.texel(texel)?;
        self.image_operands()
    }

    pub(super) fn image_read(self) -> Result {
        self.storage_image(RESULT)
    }

    pub(super) fn image_write(self) -> Result {
        self.dim_allows(|dim| dim != dim::SUBPASS_DATA)?;
        self.storage_image(2)
    }

    pub(super) fn image_fetch(self) -> Result {
        self.dim_allows(|dim| dim != dim::CUBE)?;
        require!(self, self.image().needs_sampler(), "the image must be NeedSampler");
        self.texel(RESULT)?;
        self.image_operands()
    }

    pub(super) fn gather(self) -> Result {
        self.dim_allows(|dim| [dim::DIM2D, dim::CUBE, dim::RECT].contains(&dim))?;
        self.sample()
    }

    pub(super) fn sample(self) -> Result {
        self.single_sampled()?;
        self.texel(RESULT)?;
        self.image_operands()
    }

    fn image_operands(self) -> Result {
        let mut values = self.types(self.kind.shape().operands().len() as u8 - 1);
        let Some(mask) = self.ir.word_of(self.op, name::IMAGE_OPERANDS) else {
            require!(self, values.len() == 0, "further operands need a mask such as `[\"Lod\"]`");
            return Ok(());
        };
        require!(self, mask & (LOD | GRAD) != LOD | GRAD, "Lod and Grad exclude each other");
        for bit in [BIAS, LOD, GRAD].into_iter().filter(|bit| mask & bit != 0) {
            let name = || enums::IMAGE_OPERANDS.spelling(bit);
            let class = match (bit, self.kind) {
                (BIAS, op::IMAGE_SAMPLE_IMPLICIT_LOD | op::IMAGE_SAMPLE_PROJ_DREF_IMPLICIT_LOD)
                | (LOD, op::IMAGE_SAMPLE_EXPLICIT_LOD) => class::ANY_FLOAT,
                (LOD, op::IMAGE_FETCH) => return Err(self.beyond_mlir("a level to fetch from")),
                (GRAD, op::IMAGE_SAMPLE_EXPLICIT_LOD) => class::ANY_FLOATS,
                _ => refuse!(self, "{} does not apply", name()),
            };
            self.single_sampled()?;
            for _ in 0..if bit == GRAD { 2 } else { 1 } {
                let Some(ty) = values.next() else { refuse!(self, "{} lacks an operand", name()) };
                let wanted = class.row().description.as_str();
                require!(
                    self,
                    self.ir.is(ty, class),
                    "{} takes {wanted}, not {}",
                    name(),
                    self.show(ty)
                );
                if bit == GRAD {
                    self.gradient(ty)
                } else {
                    self.dim_allows(|it| WITH_LEVELS.contains(&it))
                }?;
            }
        }
        if values.len() > 0 {
            return Err(self.beyond_mlir("image operands other than Bias, Lod and Grad"));
        }
        let has_level = self.kind != op::IMAGE_SAMPLE_EXPLICIT_LOD || mask & (LOD | GRAD) != 0;
        require!(self, has_level, "Lod or Grad is needed");
        Ok(())
    }

    fn gradient(self, ty: TypeId) -> Result {
        let wanted = self.ir.lanes(self.ty(1)) - u32::from(self.image().is_arrayed());
        let lanes = self.ir.lanes(ty);
        require!(self, lanes == wanted, "a gradient has {wanted} components here, not {lanes}");
        Ok(())
    }
}
