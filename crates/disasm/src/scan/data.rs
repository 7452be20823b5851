//! What a piece of data refers to.

use gfxas_object::Relocation;
use gfxas_object::descriptor::KernelDescriptor;
use gfxas_object::image::Image;
use gfxas_object::kernel::Header;

use crate::layout::{Layout, Piece};
use crate::reference::{Reference, ReferenceForm, is_blank};

const ENTRY_LEAVES: &str = "this kernel's entry is outside the code";

pub fn references(image: &Image, layout: &Layout, piece: &Piece) -> Vec<Reference> {
    let mut free_from = 0;
    let reference = |relocation: &Relocation| {
        let end = relocation.offset + relocation.kind.width() as u64;
        let field = &image.bytes_from(piece.start.at(relocation.offset))[..relocation.kind.width()];
        let is_free = relocation.offset >= free_from && end <= piece.end();
        match ReferenceForm::in_data(relocation.kind)
            .filter(|_| is_free && is_blank(image, field, relocation))
        {
            Some(form) => {
                free_from = end;
                Reference::relocated(image, relocation, form, 0)
            }
            None => Reference::directive(image, relocation),
        }
    };
    let mut references: Vec<_> =
        image.relocations(piece.start, piece.size).iter().map(reference).collect();
    if references.is_empty() {
        references.extend(entry_offset(layout, piece));
    }
    references
}

/// The way to a kernel's code, in a descriptor that cannot be printed as a block.
fn entry_offset(layout: &Layout, piece: &Piece) -> Option<Reference> {
    let kernel = layout.kernel_headed_at(piece.start)?;
    let field = KernelDescriptor::ENTRY_OFFSET_AT as u64;
    let at = piece.start.offset + field;
    (matches!(kernel.header, Header::Descriptor(_)) && at + 8 <= piece.end()).then(|| match kernel
        .entry
    {
        Some(entry) => {
            Reference { bias: field as i64, ..Reference::to(at, ReferenceForm::Relative(8), entry) }
        }
        None => Reference::fixed(at, ENTRY_LEAVES),
    })
}
